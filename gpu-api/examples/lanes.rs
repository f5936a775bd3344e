//! Runs a fragment shader on many inputs at once with `execute_lanes`, and checks a law that it should keep.

use glam::{Vec3, Vec4};
use gpu_api::pixel::{Register, SampleRequest, from_register, to_register};
use gpu_api::{PixelShader, Result, ShaderModule};

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> sun: vec4f;

    @fragment fn lambert(@location(0) normal: vec3f) -> @location(0) vec4f {
        return vec4f(vec3f(max(dot(normalize(normal), sun.xyz), 0)), 1);
    }";

fn main() -> Result<()> {
    let shader = ShaderModule::from_wgsl(SHADER)?.fragment("lambert")?.to_program()?;
    let sun = [to_register(Vec3::Y)];
    let normals: Vec<Vec3> = (0..360u16).map(|degrees| Vec3::Y.rotate_z(f32::from(degrees).to_radians())).collect();

    // Each invocation has a list of input registers, and they all share the buffers.
    let registers: Vec<Register> = normals.iter().copied().map(to_register).collect();
    let inputs: Vec<&[Register]> = registers.chunks(1).collect();
    let derivatives = [Default::default()];
    let mut no_texture = |_: &SampleRequest| Ok(Register::default());
    let mut colors = Vec::<Vec4>::new();
    shader
        .execute_lanes(&inputs, &derivatives, &[(0, &sun)], &mut no_texture, &mut |_, execution| {
            colors.push(from_register(execution.outputs[0]));
        })
        .map_err(|(_, error)| error)?;

    assert_eq!(colors.len(), normals.len());
    for (normal, color) in normals.iter().zip(&colors) {
        assert!((color.x - normal.y.max(0.0)).abs() < 1e-6, "{normal} is lit as {color}");
    }
    println!("{} normals follow the cosine law", colors.len());
    Ok(())
}
