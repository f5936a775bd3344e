//! Execution modes that WGSL cannot declare, added to its SPIR-V.

use super::*;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

const OP_EXECUTION_MODE: u32 = 16;
const PIXEL_CENTER_INTEGER: u32 = 6;
const ORIGIN_UPPER_LEFT: u32 = 7;
const ORIGIN_LOWER_LEFT: u32 = 8;

/// A shader that shows its position, with these modes in place of its own.
fn showing_position(modes: &[u32]) -> Result<Shader> {
    let source = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f { return at; }";
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let mut words = spv::write_vec(&module, &info, &Default::default(), None).unwrap();
    let first = 3 << 16 | OP_EXECUTION_MODE;
    let at = words.iter().position(|&word| word == first).unwrap();
    let entry = words[at + 1];
    words.splice(at..at + 3, modes.iter().flat_map(|&mode| [first, entry, mode]));
    ShaderModule::from_spirv(bytemuck::cast_slice(&words))?.fragment("main")
}

#[test]
fn the_origin_and_the_centre_of_a_pixel_follow_the_shader() -> Result<()> {
    let device = Device::new()?;
    let conventions: [(&[u32], [f32; 2]); 4] = [
        (&[ORIGIN_UPPER_LEFT], [3.5, 1.5]),
        (&[ORIGIN_LOWER_LEFT], [3.5, 6.5]),
        (&[ORIGIN_UPPER_LEFT, PIXEL_CENTER_INTEGER], [3.0, 1.0]),
        (&[ORIGIN_LOWER_LEFT, PIXEL_CENTER_INTEGER], [3.0, 6.0]),
    ];
    for (modes, expected) in conventions {
        let desc = GraphicsPipelineDesc::new(&module().vertex("cover")?).fragment(&showing_position(modes)?);
        let target = image(&device, vk::Format::R32G32_SFLOAT);
        run(&device, |recorder| {
            recorder.render_pass(&onto(&target), |pass| {
                pass.bind_pipeline(&device.create_graphics_pipeline(&desc)?)?;
                paint(pass, [0.0; 4], 0.0)?;
                pass.draw(0..3, 0..1)
            })
        })?;
        assert_eq!(target.read::<[f32; 2]>()?[SIDE as usize + 3], expected, "{modes:?}");
    }
    Ok(())
}
