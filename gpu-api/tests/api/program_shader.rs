//! Fragment shaders that run with no pipeline.

use crate::*;
use gpu_api::pixel::{self, Derivative, Execution, Input, Output, Register, SampleKind, SampleRequest};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Plain, looping, discarding, with derivatives, with dependent and branching samples, with subgroups, and storing.
pub const BODIES: [&str; 8] = [
    "let c = a * rows[1] + f32(n);",
    "var c = a; for (var i = 0u; i < n % 7u; i++) { if c.x > 0.8 { break; } c = fract(c.yzwx * 1.7 + rows[i % 2u]); }",
    "if a.x < 0.3 { discard; } let c = textureSampleLevel(t, s, a.xy, a.z);",
    "let c = dpdx(a) + dpdy(a * a) + textureSample(t, s, a.zw);",
    "let c = textureSample(t, s, textureSample(t, s, a.xy).yx);",
    "var c = a; if a.y > 0.5 { c = textureLoad(t, vec2u(n % 4u, 1), 0); } if c.x > 0.6 { c += textureSampleLevel(t, s, c.xy, 0); }",
    "let c = subgroupAdd(a) + f32(textureDimensions(t).x);",
    "let c = a + f32(atomicLoad(&counter));",
];

pub fn fragment(body: &str) -> Shader {
    let source = format!(
        "@group(0) @binding(0) var<uniform> rows: array<vec4f, 2>;
        @group(0) @binding(1) var t: texture_2d<f32>;
        @group(0) @binding(2) var s: sampler;
        @group(1) @binding(3) var<storage, read_write> counter: atomic<u32>;
        @fragment fn main(@location(0) a: vec4f, @location(2) @interpolate(flat) n: u32) -> @location(0) vec4f {{
            {body} return c;
        }}"
    );
    ShaderModule::from_wgsl(&source).unwrap().fragment("main").unwrap()
}

fn floats(components: [f32; 4]) -> Register {
    components.map(f32::to_bits)
}

/// Depends on all that a request holds, and fails near the right edge.
fn texture(request: &SampleRequest) -> Result<Register> {
    let [s, t, ..] = request.coordinates;
    let detail = match request.kind {
        SampleKind::Gradients(gradients) => gradients.as_flattened().iter().sum(),
        SampleKind::Level(level) => level,
        SampleKind::Fetch { texel, .. } => texel[0] as f32 / 4.0,
        _ => return Ok([4, 4, 0, 0]),
    };
    if s > 0.97 { Err(Error::Invalid(format!("no texel at {s}"))) } else { Ok(floats([detail, s, t, 1.0])) }
}

const ROWS: [Register; 2] = [[0x3e00_0000; 4], [0x4000_0000; 4]];
const BUFFERS: [pixel::ConstantBuffer; 2] = [(0, &ROWS), (pixel::slot(1, 3), &[[5, 0, 0, 0]])];

#[test]
fn lanes_give_in_order_what_each_gives_alone_up_to_the_first_error() {
    let (mut rng, mut failures, mut successes) = (SmallRng::seed_from_u64(4), 0, 0);
    for shader in BODIES.map(|body| fragment(body).to_program().unwrap()) {
        for _ in 0..40 {
            let derivatives: Vec<Derivative> =
                vec![[(); 2].map(|()| floats(rng.random::<[f32; 4]>().map(|d| d / 16.0))); 2];
            let invocation = |rng: &mut SmallRng| {
                [floats(rng.random()), rng.random()][..if rng.random_bool(0.02) { 1 } else { 2 }].to_vec()
            };
            let inputs: Vec<_> = (0..rng.random_range(0..21)).map(|_| invocation(&mut rng)).collect();
            let (mut expected, mut expected_end) = (Vec::new(), Ok(()));
            for (index, inputs) in inputs.iter().enumerate() {
                match shader.execute_with_derivatives(inputs, &derivatives, &BUFFERS, &mut texture) {
                    Ok(execution) => expected.push((index, execution)),
                    Err(error) => {
                        expected_end = Err((index, error));
                        break;
                    }
                }
            }
            let (mut found, lanes) = (Vec::new(), inputs.iter().map(Vec::as_slice).collect::<Vec<_>>());
            let end = shader
                .execute_lanes(&lanes, &derivatives, &BUFFERS, &mut texture, &mut |i, e| found.push((i, e.clone())));
            (failures, successes) = (failures + usize::from(end.is_err()), successes + found.len());
            assert_eq!((found, end), (expected, expected_end));
        }
    }
    assert!(failures > 20 && successes > 1000, "{failures} failures and {successes} successes prove little");
}

fn execute(body: usize, a: [f32; 4], n: u32) -> Result<Execution> {
    fragment(BODIES[body]).to_program()?.execute(&[floats(a), [n; 4]], &BUFFERS, &mut texture)
}

#[test]
fn an_invocation_gives_its_values_and_its_own_counts() {
    assert_eq!(execute(0, [1.0, 2.0, 3.0, 4.0], 3).unwrap().outputs, [floats([5.0, 7.0, 9.0, 11.0])]);
    assert!(execute(1, [0.0; 4], 3).unwrap().instructions > execute(1, [0.0; 4], 1).unwrap().instructions);
    let [discarded, kept] = [0.25, 0.5].map(|x| execute(2, [x, 0.75, 2.0, 0.0], 0).unwrap());
    assert_eq!((discarded.discarded, kept.discarded, kept.samples), (true, false, 1));
    assert_eq!(kept.outputs, [floats([2.0, 0.5, 0.75, 1.0])]);
    assert_eq!(execute(4, [0.5; 4], 0).unwrap().samples, 2);
    assert_eq!(execute(7, [1.0; 4], 9).unwrap().outputs, [floats([6.0; 4])]);
}

#[test]
fn a_quad_has_the_derivatives_that_one_invocation_is_given() {
    let shader = fragment(BODIES[3]).to_program().unwrap();
    let quad = [0.0, 0.125, 0.25, 0.375].map(|step| [floats([0.25 + step; 4]), [0; 4]]);
    let derivatives = [[floats([0.125; 4]), floats([0.25; 4])], Derivative::default()];
    let alone = shader.execute_with_derivatives(&quad[0], &derivatives, &BUFFERS, &mut texture).unwrap();
    let [first, ..] = shader.execute_quad(quad.each_ref().map(|inputs| &inputs[..]), &BUFFERS, &mut texture).unwrap();
    assert_eq!(first, alone);
    assert_eq!(alone.outputs, [floats([0.75, 0.25, 0.25, 1.0].map(|texel| 0.125 + 0.1875 + texel))]);
}

#[test]
fn the_interface_lists_registers_and_slots() {
    let source = "
        var<immediate> push: vec4f;
        @group(2) @binding(1) var t: texture_2d<f32>;
        struct Out { @builtin(frag_depth) depth: f32, @location(1) color: vec4f }
        @fragment fn main(@builtin(front_facing) front: bool, @builtin(position) at: vec4f, @location(3) uv: vec2f) -> Out {
            return Out(at.z, select(push, textureLoad(t, vec2i(uv), 0), front));
        }";
    let shader = ShaderModule::from_wgsl(source).unwrap().fragment("main").unwrap().to_program().unwrap();
    let expected = pixel::Interface::new().varying(3, 2).input(Input::Position).input(Input::FrontFacing);
    let expected = expected.color(1).output(Output::Depth).constant_buffer(pixel::PUSH_CONSTANTS, 1);
    assert_eq!(*shader.interface(), expected.texture(pixel::slot(2, 1)));
    let (inputs, push) = ([[0; 4], floats([0.0, 0.0, 0.5, 1.0]), [0; 4]], [[7; 4]]);
    let execution = shader.execute(&inputs, &[(pixel::PUSH_CONSTANTS, &push)], &mut texture).unwrap();
    assert_eq!(execution.outputs, [[7; 4], floats([0.5, 0.0, 0.0, 0.0])]);
}

#[test]
fn what_is_missing_is_named() {
    let (shader, inputs) = (fragment(BODIES[0]).to_program().unwrap(), [[0; 4]; 2]);
    refused(shader.execute(&inputs[..1], &BUFFERS, &mut texture), "needs 2 input registers, and got 1");
    refused(shader.execute(&inputs, &[], &mut texture), "slot 0 is missing");
    refused(shader.execute(&inputs, &[(0, &ROWS[..1])], &mut texture), "has 1 of its 2 rows");
    refused(module().vertex("cover").unwrap().to_program(), "needs a fragment shader");
}

#[test]
fn an_endless_loop_is_an_error() {
    let shader = fragment(&format!("var c = a; while c.x < 2 {{ {} }}", "c = fract(c.yzwx * c);".repeat(20)));
    refused(shader.to_program().unwrap().execute(&[[0; 4]; 2], &BUFFERS, &mut texture), "did not end");
}
