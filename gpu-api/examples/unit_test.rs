//! Tests a fragment shader with no device, pipeline or image.

use gpu_api::pixel::{SampleRequest, to_register};
use gpu_api::{PixelShader, Result, ShaderModule};

const SHADER: &str = "
    @group(0) @binding(0) var<uniform> tint: vec4f;
    @group(0) @binding(1) var leaf: texture_2d<f32>;
    @group(0) @binding(2) var filtering: sampler;

    @fragment fn cut_out(@location(0) uv: vec2f) -> @location(0) vec4f {
        let texel = textureSample(leaf, filtering, uv);
        if texel.a < 0.5 { discard; }
        return texel * tint;
    }";

fn main() -> Result<()> {
    let shader = ShaderModule::from_wgsl(SHADER)?.fragment("cut_out")?.to_program()?;
    let tint = [to_register([0.5f32, 1.0, 0.25, 1.0])];
    // A white texture that fades in from left to right.
    let mut texture = |request: &SampleRequest| Ok(to_register([1.0, 1.0, 1.0, request.coordinates[0]]));

    let left = shader.execute(&[to_register([0.25f32, 0.5])], &[(0, &tint)], &mut texture)?;
    assert!(left.discarded);

    let right = shader.execute(&[to_register([0.75f32, 0.5])], &[(0, &tint)], &mut texture)?;
    assert_eq!(right.outputs, [to_register([0.5f32, 1.0, 0.25, 0.75])]);
    println!("{} instructions and {} sample", right.instructions, right.samples);
    Ok(())
}
