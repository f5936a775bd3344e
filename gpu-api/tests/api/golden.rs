//! PNG files, and golden images.

use super::*;
use gpu_core::format::Format;
use std::path::{Path, PathBuf};

const DEEP: vk::Format = vk::Format::R16G16B16A16_UNORM;

fn holding<T: bytemuck::Pod>(device: &Device, format: vk::Format, texels: &[T]) -> Result<Image> {
    let image = device.create_image(&ImageDesc::new_2d(format, texels.len() as u32, 1))?;
    image.write(texels).map(|()| image)
}

fn saved_pixels(image: &Image, device: &Device) -> Result<Vec<[u16; 4]>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    image.save_png(&file).unwrap_or_else(|error| panic!("{:?}: {error}", image.format()));
    device.load_png(&file, DEEP)?.read()
}

fn write_png(path: &Path, color: png::ColorType, depth: png::BitDepth, data: &[u8]) {
    let mut encoder = png::Encoder::new(std::fs::File::create(path).unwrap(), 2, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == png::ColorType::Indexed {
        encoder.set_palette(&[255, 255, 255, 0, 0, 0][..]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
}

#[test]
fn an_image_of_any_format_can_be_saved() -> Result<()> {
    let device = Device::new()?;
    let mut count = 0;
    for format in Format::all() {
        // The others are for buffers, or for the driver alone.
        let Ok(image) = device.create_image(&ImageDesc::new_2d(format.vk(), 3, 2).layers(2)) else { continue };
        assert_eq!(saved_pixels(&image, &device)?.len(), 12, "{format:?}");
        count += 1;
    }
    assert!(count > 150, "{count}");
    Ok(())
}

#[test]
fn each_kind_of_number_has_its_brightness() -> Result<()> {
    use vk::Format as F;
    let device = Device::new()?;
    let reds = |image: Result<Image>| Ok(Vec::from_iter(saved_pixels(&image?, &device)?.iter().map(|pixel| pixel[0])));
    assert_eq!(reds(holding(&device, F::R32_SFLOAT, &[-1.0, 0.25, 7.0, f32::NAN])), Ok(vec![0, 0x4000, 0xffff, 0]));
    assert_eq!(reds(holding(&device, F::D32_SFLOAT, &[0.25f32])), Ok(vec![0x4000]));
    assert_eq!(reds(holding(&device, F::X8_D24_UNORM_PACK32, &[0xff12_3456u32])), Ok(vec![0x1234]));
    assert_eq!(reds(holding(&device, F::R32_UINT, &[300u32, 70_000])), Ok(vec![300, 0xffff]));
    assert_eq!(reds(holding(&device, F::R8_SINT, &[-128i8, 0, 127])), Ok(vec![0, 0x8080, 0xffff]));
    assert_eq!(reds(holding(&device, F::R16_SNORM, &[-32767i16, 0, 32767])), Ok(vec![0, 0x8000, 0xffff]));
    let codes: Vec<[u8; 4]> = (0..=255).map(|code| [1, 2, code, 255 - code]).collect();
    let expected: Vec<_> = codes.iter().map(|&[b, g, r, a]| [r, g, b, a].map(|code| u16::from(code) * 0x101)).collect();
    assert_eq!(saved_pixels(&holding(&device, F::B8G8R8A8_SRGB, &codes)?, &device)?, expected);
    assert_eq!(saved_pixels(&holding(&device, F::R8G8_UINT, &[[1u8, 2]])?, &device)?, [[0x101, 0x202, 0, 0xffff]]);

    let samples = device.create_image(&ImageDesc::new_2d(RGBA8, 1, 1).samples(4))?;
    let cleared = RenderPassDesc::new().color(Attachment::new(&samples).clear([0.2, 0.0, 0.0, 1.0]));
    run(&device, |recorder| recorder.render_pass(&cleared, |_| Ok(())))?;
    assert_eq!(reds(Ok(samples)), Ok::<_, Error>(vec![0x3333]));
    Ok(())
}

#[test]
fn a_golden_file_passes_however_an_editor_has_stored_its_pixels() -> Result<()> {
    use png::{BitDepth::*, ColorType::*};
    let device = Device::new()?;
    let pixels = [[0u8, 0, 0, 255], [255; 4]];
    let image = holding(&device, RGBA8, &pixels)?;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.png");
    let forms: [(_, _, &[u8]); 4] = [
        (Grayscale, One, &[0x40]),
        (Indexed, Eight, &[1, 0]),
        (Rgb, Eight, &[0, 0, 0, 255, 255, 255]),
        (Grayscale, Sixteen, &[0, 0, 255, 255]),
    ];
    for (color, depth, data) in forms {
        write_png(&path, color, depth, data);
        image.check_golden(&path)?;
        assert_eq!(device.load_png(&path, vk::Format::R8G8B8A8_SRGB)?.read::<[u8; 4]>()?, pixels);
    }
    std::fs::write(&path, "version https://git-lfs.github.com/spec/v1").unwrap();
    refused(image.check_golden(&path), "signature");
    refused(device.load_png(&path, RGBA8), "a.png: Invalid PNG signature");
    Ok(())
}

#[test]
fn a_difference_is_counted_and_drawn_until_it_is_gone() -> Result<()> {
    let device = Device::new()?;
    let folder = tempfile::tempdir().unwrap();
    let [golden, actual, difference]: [PathBuf; 3] =
        ["a.png", "a.actual.png", "a.diff.png"].map(|name| folder.path().join(name));
    let old = holding(&device, RGBA8, &[[9u8; 4], [9; 4]])?;
    let new = holding(&device, RGBA8, &[[9u8; 4], [9, 9, 12, 9]])?;
    refused(old.check_golden(&golden), "TILEPIPE_ACCEPT=1");
    std::fs::rename(&actual, &golden).unwrap();

    refused(new.check_golden(&golden), "1 of 2 pixels differ, by up to 3 of 255, the first at [1, 0]");
    assert_eq!(device.load_png(&actual, RGBA8)?.read::<u8>()?, new.read::<u8>()?);
    let marks = device.load_png(&difference, RGBA8)?.read::<[u8; 4]>()?;
    assert!(marks[0][0] == marks[0][1] && marks[1] == [255, 0, 0, 255], "{marks:?}");
    refused(image(&device, RGBA8).check_golden(&golden), "it has [2, 1] pixels, and the image [8, 8]");

    old.check_golden(&golden)?;
    assert!(!actual.exists() && !difference.exists());
    Ok(())
}
