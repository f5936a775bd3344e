//! The studio that lights every model, blurred once for each roughness.

use gpu_api::{DescriptorSetBuilder, Device, ImageDesc, Result, SamplerDesc, ShaderModule, vk};

pub const LOBES: &str = include_str!("../shaders/model/lobes.wgsl");
const FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
const SIDE: u32 = 256;
/// How many directions make a texel of each level. The levels run from a mirror to a matt surface.
const SAMPLES: [u32; 6] = [1, 16, 64, 256, 1024, 1024];
const TABLE_SIDE: u32 = 32;
const WORKGROUP_SIDE: u32 = 8;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Blur {
    roughness: f32,
    samples: u32,
}

/// Bindings 0 to 2 of set 1 in `model.wgsl`.
pub fn create(device: &Device) -> Result<DescriptorSetBuilder> {
    let module = ShaderModule::from_wgsl(&[LOBES, include_str!("../shaders/model/environment.wgsl")].concat())?;
    let cube = device.create_image(&ImageDesc::new_2d(FORMAT, SIDE, SIDE).layers(6).levels(SAMPLES.len() as u32))?;
    let table = device.create_image(&ImageDesc::new_2d(FORMAT, TABLE_SIDE, TABLE_SIDE))?;
    let blur = device.create_compute_pipeline(&module.compute("blur")?)?;
    let mut recorder = device.record();
    for (level, samples) in (0..).zip(SAMPLES) {
        recorder.bind_set(0, &device.descriptor_set().image(0, &cube.levels(level..level + 1)?).build()?)?;
        recorder.push_constants(0, &Blur { roughness: level as f32 / (SAMPLES.len() - 1) as f32, samples })?;
        let groups = (SIDE >> level) / WORKGROUP_SIDE;
        recorder.dispatch(&blur, [groups, groups, 6])?;
    }
    recorder.bind_set(0, &device.descriptor_set().image(1, &table).build()?)?;
    let groups = TABLE_SIDE / WORKGROUP_SIDE;
    recorder.dispatch(&device.create_compute_pipeline(&module.compute("tabulate")?)?, [groups, groups, 1])?;
    device.submit(&recorder.finish()?)?;

    let sampler = SamplerDesc::linear().address_modes([vk::SamplerAddressMode::CLAMP_TO_EDGE; 3]);
    Ok(device.descriptor_set().image(0, &cube).image(1, &table).sampler(2, &device.create_sampler(&sampler)?))
}
