//! Images against the types that shaders declare for them.

use super::*;

/// Runs a shader that declares `picture` as `declared`, and gives what it reads of it.
fn read(image: &Image, device: &Device, declared: &str, expression: &str) -> Result<u32> {
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> word: u32;
        @group(0) @binding(3) var picture: {declared};
        @compute @workgroup_size(1) fn main() {{ word = u32({expression}.x); }}"
    );
    let pipeline = device.create_compute_pipeline(&ShaderModule::from_wgsl(&source)?.compute("main")?)?;
    let word = device.create_buffer(4)?;
    run(device, |recorder| {
        recorder.bind_set(0, &device.descriptor_set().buffer(0, &word).image(3, image).build()?)?;
        recorder.dispatch(&pipeline, [1, 1, 1])
    })?;
    Ok(word.read()?[0])
}

#[test]
fn an_image_of_the_wrong_shape_or_numbers_is_refused_by_its_binding() -> Result<()> {
    let device = Device::new()?;
    let flat = ImageDesc::new_2d(RGBA8, 4, 4);
    let integers = ImageDesc::new_2d(vk::Format::R32_UINT, 4, 4);
    for (desc, declared, cause) in [
        (flat.clone(), "texture_3d<f32>", "as 3D and the image is flat"),
        (ImageDesc::new_3d(RGBA8, 4, 4, 4), "texture_2d<f32>", "as 2D and the image is a volume"),
        (flat.clone(), "texture_1d<f32>", "as 1D and the image has more than one row"),
        (flat.clone().layers(5), "texture_cube<f32>", "as a cube and the image does not have six square layers"),
        (flat.clone().layers(8), "texture_cube_array<f32>", "as a cube and the image does not have six square layers"),
        (flat.clone().samples(4), "texture_2d<f32>", "with one sample and the image has 4"),
        (flat.clone(), "texture_2d<u32>", "with unsigned integers and R8G8B8A8_UNORM gives floats"),
        (integers.clone(), "texture_2d<i32>", "with signed integers and R32_UINT gives unsigned integers"),
        (integers, "texture_storage_2d<r32float, write>", "with floats and R32_UINT gives unsigned integers"),
    ] {
        let size =
            if declared.contains("1d") { "vec2(textureDimensions(picture))" } else { "textureDimensions(picture)" };
        let result = read(&device.create_image(&desc)?, &device, declared, size);
        refused(result, &format!("set 0, binding 3 (\"picture\"), but it is declared {cause}"));
    }
    Ok(())
}

#[test]
fn a_row_serves_as_a_1d_image_and_the_first_layer_as_a_2d_one() -> Result<()> {
    let device = Device::new()?;
    let rows = device.create_image(&ImageDesc::new_2d(vk::Format::R32_UINT, 2, 1).layers(2))?;
    rows.write(&[5u32, 6, 7, 8])?;
    assert_eq!(read(&rows, &device, "texture_1d<u32>", "textureLoad(picture, 1, 0)")?, 6);
    assert_eq!(read(&rows, &device, "texture_2d<u32>", "textureLoad(picture, vec2(1, 0), 0)")?, 6);
    Ok(())
}

#[test]
fn a_program_shader_that_writes_is_refused_by_its_binding() -> Result<()> {
    for (statement, binding) in [
        ("words[u32(input[1])] = 1;", "set 1, binding 2 (\"words\")"),
        ("atomicAdd(&count, u32(input[1]));", "set 0, binding 4 (\"count\")"),
        ("textureStore(picture, vec2(0), vec4(input[1]));", "set 0, binding 5 (\"picture\")"),
    ] {
        let module = ShaderModule::from_wgsl(&format!(
            "@group(0) @binding(0) var<storage, read_write> input: array<f32>;
            @group(1) @binding(2) var<storage, read_write> words: array<u32>;
            @group(0) @binding(4) var<storage, read_write> count: atomic<u32>;
            @group(0) @binding(5) var picture: texture_storage_2d<rgba8unorm, write>;
            @fragment fn main() -> @location(0) vec4f {{ let first = input[0]; {statement} return vec4(first); }}"
        ))?;
        refused(module.fragment("main")?.to_program(), &format!("a store to {binding}"));
    }
    Ok(())
}
