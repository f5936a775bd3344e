//! Copies, and blits that scale and flip.

use crate::harness::*;
use crate::reference::texture::{Lookup, Texture};
use gpu_core::image::Surface;
use gpu_runtime::Blit;

fn cells([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| pixels([width, height]).map(move |[x, y]| [x, y, z]))
}

#[test]
fn a_box_is_copied_through_a_buffer_with_its_own_pitches() {
    let (mut gpu, vk) = (Gpu::new(), vk::Format::R32_UINT);
    // Large enough to be shared among threads.
    let (from, to, extent) =
        (Image::shaped(vk, [512, 300, 1], 1, 3, 1), Image::shaped(vk, [600, 310, 4], 1, 1, 1), [501, 290, 2]);
    let number = |[x, y, z]: [u32; 3]| 1 + x + 1000 * y + 1_000_000 * z;
    upload(from.surface(), &cells([512, 300, 3]).map(number).collect::<Vec<_>>());
    let memory = buffer(&vec![0u32; 507 * 295 * 2]);
    let between = Surface::in_buffer(memory, format(vk), extent, 507, 295).unwrap();
    gpu.copy(&from.surface().region([3, 5, 1], extent).unwrap(), &between).unwrap();
    gpu.copy(&between, &to.surface().region([7, 2, 2], extent).unwrap()).unwrap();
    let moved = |offset: [u32; 3]| {
        move |cell: [u32; 3]| {
            let inside: [u32; 3] = from_fn(|i| cell[i].wrapping_sub(offset[i]));
            if (0..3).all(|i| inside[i] < extent[i]) {
                number([inside[0] + 3, inside[1] + 5, inside[2] + 1])
            } else {
                0
            }
        }
    };
    assert_same(&read(memory), &cells([507, 295, 2]).map(moved([0; 3])).collect::<Vec<_>>(), "the buffer");
    assert_same(&to.read(), &cells([600, 310, 4]).map(moved([7, 2, 2])).collect::<Vec<_>>(), "the image");
    assert!(gpu.copy(&from.surface(), &to.surface()).is_err());
}

#[test]
fn blits_scale_and_flip_along_every_axis() {
    let (mut gpu, mut rng) = (Gpu::new(), seeded(1));
    for case in 0..120 {
        let (format, linear, depth) =
            ([RGBA8, vk::Format::R16G16_SFLOAT][case % 2], case % 4 >= 2, [1, 5, 5][case % 3]);
        let (texture, to) =
            (Texture::random(&mut rng, format, [19, 8, depth], 1, 1), Image::shaped(RGBA32F, [23, 9, depth], 1, 1, 1));
        let mut corners = |extent: [u32; 3]| -> [[i32; 3]; 2] {
            let ends = extent.map(|side| {
                let start = rng.random_range(0..side as i32);
                let ends = [start, rng.random_range(start + 1..=side as i32)];
                if side > 1 && rng.random() { [ends[1], ends[0]] } else { ends }
            });
            from_fn(|corner| ends.map(|ends| ends[corner]))
        };
        let ([from_start, from_end], [start, end]) = (corners([19, 8, depth]), corners([23, 9, depth]));
        gpu.clear(&to.surface(), [9f32.to_bits(); 4]);
        gpu.blit(&Blit {
            from: texture.image.surface(),
            from_corners: [from_start, from_end],
            to: to.surface(),
            to_corners: [start, end],
            linear,
        })
        .unwrap();
        let filter = if linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let info = sampler_info(filter, vk::SamplerAddressMode::CLAMP_TO_EDGE).unnormalized_coordinates(true);
        for (cell, found) in cells([23, 9, depth]).zip(to.read::<[u32; 4]>()) {
            let along: [f64; 3] =
                from_fn(|i| (f64::from(cell[i]) + 0.5 - f64::from(start[i])) / f64::from(end[i] - start[i]));
            if along.iter().all(|t| (0.0..1.0).contains(t)) {
                let at = from_fn(|i| f64::from(from_start[i]) + along[i] * f64::from(from_end[i] - from_start[i]));
                texture.assert_sample(&info, &Lookup { axes: 3, at, ..Default::default() }, found);
            } else {
                assert_eq!(found, [9f32.to_bits(); 4], "case {case}: {cell:?} is outside the blit");
            }
        }
    }
}

#[test]
fn halved_bytes_are_the_mean_of_four_with_ties_to_even() {
    let mut gpu = Gpu::new();
    let mut rng = seeded(3);
    for (format, bytes) in [(vk::Format::R8_UNORM, 1), (vk::Format::R8G8_UNORM, 2), (vk::Format::B8G8R8A8_UNORM, 4)] {
        let from = Image::shaped(format, [77, 11, 1], 1, 1, 1);
        let to = Image::shaped(format, [37, 4, 1], 1, 1, 1);
        let codes: Vec<u8> = (0..77 * 11 * bytes).map(|_| if rng.random() { 255 } else { rng.random() }).collect();
        upload(from.surface(), &codes);
        gpu.blit(&Blit { from_corners: [[1, 3, 0], [75, 11, 1]], ..whole_blit(from.surface(), to.surface(), true) })
            .unwrap();
        let mean = |[x, y]: [u32; 2], byte: u32| {
            let code = |[i, j]: [u32; 2]| codes[(((3 + 2 * y + j) * 77 + 1 + 2 * x + i) * bytes + byte) as usize];
            (pixels([2, 2]).map(code).map(f64::from).sum::<f64>() / 4.0).round_ties_even() as u8
        };
        let expected: Vec<u8> = pixels([37, 4]).flat_map(|at| (0..bytes).map(move |byte| mean(at, byte))).collect();
        assert_same(&to.read::<u8>(), &expected, format!("{format:?}"));
    }
}

#[test]
fn each_layer_gets_its_own_mip_level() {
    let (mut gpu, texture) = (Gpu::new(), Texture::random(&mut seeded(2), RGBA8, [38, 10, 1], 2, 5));
    gpu.blit(&whole_blit(texture.image.level(0), texture.image.level(1), true)).unwrap();
    for ([x, y, layer], found) in cells([19, 5, 5]).zip(texels::<[u8; 4]>(texture.image.level(1))) {
        let mean = |c: usize| {
            pixels([2, 2]).map(|[i, j]| texture.levels[0].at([2 * x + i, 2 * y + j, layer])[c]).sum::<f64>() / 4.0
        };
        assert!((0..4).all(|c| (f64::from(found[c]) - 255.0 * mean(c)).abs() < 0.6), "{x}, {y} of layer {layer}");
    }
}

#[test]
fn a_blit_outside_its_destination_is_refused() {
    let (mut gpu, from, to) = (Gpu::new(), Image::new(RGBA8, [4, 4], 1), Image::new(RGBA8, [4, 4], 1));
    for to_corners in [[[-1, 0, 0], [3, 4, 1]], [[0, 0, 0], [4, 5, 1]], [[i32::MIN; 3], [i32::MAX; 3]]] {
        assert!(gpu.blit(&Blit { to_corners, ..whole_blit(from.surface(), to.surface(), true) }).is_err());
    }
}
