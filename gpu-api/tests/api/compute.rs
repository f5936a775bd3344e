//! Dispatches, transfers and reflection.

use super::*;

#[test]
fn commands_run_in_order_on_either_back_end() -> Result<()> {
    for desc in [DeviceDesc::new().threads(3), DeviceDesc::new().backend(Backend::Interpreter)] {
        let device = Device::with_desc(&desc)?;
        let (words, step, copy) = (device.create_buffer(48)?, device.create_buffer(16)?, device.create_buffer(48)?);
        let set = device.descriptor_set().buffer(0, &words.slice(16..32)?).buffer(1, &step).build()?;
        let (start, end) = run(&device, |recorder| {
            let start = recorder.timestamp()?;
            recorder.fill_buffer(&words, 1)?;
            recorder.bind_set(0, &set)?;
            recorder.update_buffer(&step, &[glam::UVec4::splat(10)])?;
            recorder.dispatch(&kernel(&device, "add"), [2, 1, 1])?;
            recorder.update_buffer(&step, &[100u32])?;
            recorder.dispatch_indirect(&kernel(&device, "add"), &device.create_buffer_from(&[1u32; 3])?)?;
            recorder.copy_buffer(&words, &copy)?;
            Ok((start, recorder.timestamp()?))
        })?;
        // The second workgroup's stores fall outside the slice, and are dropped.
        assert_eq!(copy.read::<[u32; 4]>()?, [[1; 4], [111; 4], [1; 4]]);
        assert!(start.read()? <= end.read()?);
    }
    Ok(())
}

#[test]
fn a_shader_describes_what_it_uses() -> Result<()> {
    let shader = module().compute("add")?;
    let mut bindings = shader.bindings();
    bindings.sort_by_key(|binding| binding.binding);
    let found: Vec<_> = bindings.iter().map(|b| (b.name.as_deref().unwrap(), b.descriptor_type, b.min_size)).collect();
    use vk::DescriptorType as Type;
    assert_eq!(found, [("words", Type::STORAGE_BUFFER, 0), ("step", Type::UNIFORM_BUFFER, 16)]);
    assert_eq!((shader.workgroup_size(), module().vertex("cover")?.push_constant_size()), (Some([4, 1, 1]), 32));
    Ok(())
}

#[test]
fn an_override_reaches_a_storage_image() -> Result<()> {
    let module = ShaderModule::from_wgsl(
        "@id(7) override base: i32 = 0;
         @group(0) @binding(0) var out: texture_storage_2d<r32sint, write>;
         @compute @workgroup_size(8, 8) fn main(@builtin(local_invocation_index) i: u32) {
             textureStore(out, vec2(i % 8, i / 8), vec4(base + i32(i)));
         }",
    )?;
    let device = Device::new()?;
    let (out, shader) = (image(&device, vk::Format::R32_SINT), module.specialize(7, -5).compute("main")?);
    run(&device, |recorder| {
        recorder.bind_set(0, &device.descriptor_set().image(0, &out).build()?)?;
        recorder.dispatch(&device.create_compute_pipeline(&shader)?, [1, 1, 1])
    })?;
    assert_eq!(out.read::<i32>()?, Vec::from_iter(-5..59));
    Ok(())
}

#[test]
fn spirv_is_read_from_bytes() -> Result<()> {
    let main = u32::from_le_bytes(*b"main");
    let instructions: [(u32, &[u32]); 10] = [
        (17, &[1]),              // OpCapability Shader
        (14, &[0, 1]),           // OpMemoryModel Logical GLSL450
        (15, &[5, 1, main, 0]),  // OpEntryPoint GLCompute
        (16, &[1, 17, 2, 3, 4]), // OpExecutionMode LocalSize
        (19, &[2]),              // OpTypeVoid
        (33, &[3, 2]),           // OpTypeFunction
        (54, &[2, 1, 0, 3]),     // OpFunction
        (248, &[4]),             // OpLabel
        (253, &[]),              // OpReturn
        (56, &[]),               // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, 5, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    let bytes: &[u8] = bytemuck::cast_slice(&words);
    assert_eq!(ShaderModule::from_spirv(bytes)?.compute("main")?.workgroup_size(), Some([2, 3, 4]));
    refused(ShaderModule::from_spirv(&bytes[..21]), "not whole words");
    refused(ShaderModule::from_spirv(b"#version 450"), "magic number");
    Ok(())
}

#[test]
fn layers_are_written_copied_and_read_apart() -> Result<()> {
    let device = Device::new()?;
    let image = device.create_image(&ImageDesc::new_2d(vk::Format::R8_UINT, 2, 1).layers(3))?;
    image.layers(1..2)?.write(&[7u8, 9])?;
    run(&device, |recorder| recorder.copy_image(&image.layers(1..2)?, &image.layers(2..3)?))?;
    assert_eq!(image.read::<u8>()?, [0, 0, 7, 9, 7, 9]);
    Ok(())
}
