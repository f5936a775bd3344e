//! The interface and the shape of the IR, for what cannot be seen by running a compute shader.

use crate::sources::{glsl, glsl_for, wgsl};
use gpu_shader::interface::{Interface, Interpolation, Placement, ResourceKind, Scalar, Stage};
use gpu_shader::ir::{
    AtomicOp, Binary, Dim, Function, Fused, ImageArgs, ImageKind, ImageOp, Lod, Memory, Op, Output, StageOp, validate,
};
use gpu_shader::reader::read;

fn translate(words: &[u32], stage: Stage) -> (Function, Interface) {
    let (function, interface) = read(words, stage, "main", &[]).unwrap();
    validate(&function, false).unwrap();
    (function, interface)
}

fn find<T>(function: &Function, pick: impl Fn(Op) -> Option<T>) -> Vec<T> {
    function.insts.iter().filter_map(|inst| pick(inst.op)).collect()
}

fn outputs(function: &Function) -> Vec<Output> {
    let mut outputs =
        find(function, |op| if let Op::Stage(StageOp::Output(output)) = op { Some(output) } else { None });
    outputs.sort();
    outputs
}

fn images(function: &Function) -> Vec<(ImageOp, ImageArgs)> {
    let image = |inst: &gpu_shader::ir::Inst| match inst.op {
        Op::Stage(StageOp::Image(op)) => Some((op, ImageArgs::from_slice(&inst.args))),
        _ => None,
    };
    function.insts.iter().filter_map(image).collect()
}

#[test]
fn the_interface_lists_what_the_entry_point_uses() {
    let source = "
        struct Light { direction: vec3f, transform: mat3x3f }
        @group(1) @binding(4) var<uniform> light: Light;
        @group(0) @binding(0) var unused: texture_3d<f32>;
        @group(0) @binding(1) var colours: texture_2d<f32>;
        @group(0) @binding(2) var linear: sampler;
        @fragment fn main(@location(2) @interpolate(linear, centroid) uv: vec2f, @location(0) @interpolate(flat) id: u32)
            -> @location(1) vec2f {
            if id == 0 { discard; }
            return textureSample(colours, linear, uv).xy * light.direction.x;
        }";
    let (function, interface) = translate(&wgsl(source), Stage::Fragment);
    let bindings: Vec<_> = interface.bindings.iter().map(|r| (r.set, r.binding, r.kind, r.min_bytes)).collect();
    use ResourceKind::*;
    assert_eq!(bindings, [(1, 4, UniformBuffer, 60), (0, 1, SampledImage, 0), (0, 2, Sampler, 0)]);
    let inputs: Vec<_> = interface
        .inputs
        .iter()
        .map(|v| (v.slot, v.scalar, v.interpolation, v.placement == Placement::Centroid))
        .collect();
    let uv = |slot| (slot, Scalar::Float, Interpolation::Linear, true);
    assert_eq!(inputs, [(0, Scalar::Uint, Interpolation::Flat, false), uv(8), uv(9)]);
    assert_eq!(outputs(&function), [Output::Slot(4), Output::Slot(5), Output::Alive]);
    let (op, _) = images(&function)[0];
    assert_eq!((op.kind, op.image, op.sampler), (ImageKind::Sample(Lod::Implicit), 1, Some(2)));
}

#[test]
fn varyings_follow_locations_and_components() {
    let source = "
        layout(location = 1) in mat2 turn;
        layout(location = 3) out Block { vec2 pair[2]; layout(location = 9, component = 3) flat int id; } block;
        layout(location = 9, component = 1) out vec2 squeezed;
        layout(location = 12) out float never_stored;
        void main() {
            block.pair[gl_VertexIndex] = turn[gl_BaseInstance];
            block.id = gl_DrawID;
            squeezed.y = 1.0;
            gl_Position = vec4(1.0);
        }";
    for target in ["vulkan1.0", "vulkan1.3"] {
        let (function, interface) = translate(&glsl_for(target, "vert", source), Stage::Vertex);
        assert_eq!(interface.inputs.iter().map(|v| v.slot).collect::<Vec<_>>(), [4, 5, 8, 9]);
        assert_eq!(interface.outputs.iter().map(|v| v.slot).collect::<Vec<_>>(), [12, 13, 16, 17, 37, 38, 39, 48]);
        let expected = [&[0, 1, 2, 3].map(Output::Position)[..], &[12, 13, 16, 17, 38, 39].map(Output::Slot)].concat();
        assert_eq!(outputs(&function), expected);
    }
}

#[test]
fn products_fuse_unless_precise() {
    let fused = |body: &str| {
        let source =
            format!("layout(location = 0) in vec4 v; layout(location = 0) out float o; void main() {{ {body} }}");
        let (function, _) = translate(&glsl("frag", &source), Stage::Fragment);
        find(&function, |op| if let Op::Fused(fused) = op { Some(fused) } else { None })
    };
    assert_eq!(fused("o = v.x * v.y + v.z;"), [Fused::MulAdd]);
    assert_eq!(fused("o = v.x * v.y - v.z;"), [Fused::MulSub]);
    assert_eq!(fused("o = (v.zw - v.xy * v.w).x;"), [Fused::NegMulAdd; 2]);
    assert_eq!(fused("o = dot(v, v);"), [Fused::MulAdd; 3]);
    assert_eq!(fused("precise float exact = v.x * v.y + v.z; o = exact;"), []);
}

#[test]
fn contiguous_words_are_one_access_of_the_right_kind() {
    let source = "
        layout(binding = 0, row_major) uniform U { mat2x3 rows; };
        layout(binding = 1) readonly buffer R { vec4 steady; };
        layout(binding = 2) coherent readonly buffer C { vec3 changing; };
        layout(binding = 3) buffer W { mat2x3 columns; vec4 sum; };
        void main() { columns = rows; sum = steady + changing.xyzz; }";
    let (function, _) = translate(&glsl("comp", source), Stage::Compute);
    let loads =
        find(&function, |op| if let Op::Load { bytes: n @ 5.., memory } = op { Some((n, memory)) } else { None });
    let row = (8, Memory::Constant);
    assert_eq!(loads, [row, row, row, (16, Memory::Constant), (12, Memory::Shared)]);
    assert_eq!(find(&function, |op| if let Op::Store { bytes, .. } = op { Some(bytes) } else { None }), [12, 12, 16]);
}

#[test]
fn derivatives_subtract_lanes_of_a_quad() {
    let lanes = |call: &str| {
        let source = format!(
            "layout(location = 0) in float v; layout(location = 0) out float o; void main() {{ o = {call}(v); }}"
        );
        let (function, _) = translate(&glsl("frag", &source), Stage::Fragment);
        let difference = function.insts.iter().find(|inst| inst.op == Op::Binary(Binary::FSub)).unwrap();
        [0, 1].map(|side| function.constant_lanes(function[difference.args[side]].args[1]).unwrap())
    };
    assert_eq!(lanes("dFdx"), [[1, 1, 1, 1, 5, 5, 5, 5], [0, 0, 0, 0, 4, 4, 4, 4]]);
    assert_eq!(lanes("dFdyCoarse"), [[2, 2, 2, 2, 6, 6, 6, 6], [0, 0, 0, 0, 4, 4, 4, 4]]);
    assert_eq!(lanes("dFdxFine"), [[1, 1, 3, 3, 5, 5, 7, 7], [0, 0, 2, 2, 4, 4, 6, 6]]);
    assert_eq!(lanes("dFdyFine"), [[2, 3, 2, 3, 6, 7, 6, 7], [0, 1, 0, 1, 4, 5, 4, 5]]);
}

#[test]
fn image_operands_reach_their_arguments() {
    let source = "
        layout(binding = 0) uniform sampler2DShadow shadow;
        layout(binding = 1) uniform texture2DArray layers[3];
        layout(binding = 2) uniform sampler filters[2];
        layout(binding = 3) uniform sampler2D plain;
        layout(binding = 4, r32ui) uniform uimageCubeArray counts;
        layout(binding = 5) uniform samplerBuffer table;
        layout(binding = 6, input_attachment_index = 0) uniform subpassInputMS previous;
        layout(location = 0) out vec4 o;
        vec4 look(texture2DArray image, sampler how) {
            return textureGradOffset(sampler2DArray(image, how), vec3(1, 2, 3), vec2(4, 5), vec2(6, 7), ivec2(-1, 2));
        }
        void main() {
            o = vec4(textureProjLod(shadow, vec4(2, 4, 6, 8), 3.0));
            o += look(layers[2], filters[1]);
            o += textureGatherOffsets(plain, vec2(0), ivec2[](ivec2(1, 2), ivec2(3, 4), ivec2(5, 6), ivec2(7, 0)), 2);
            o += imageAtomicCompSwap(counts, ivec3(1, 2, 13), 8u, 9u);
            o += texelFetch(table, 5);
            o += subpassLoad(previous, 3);
        }";
    let (function, interface) = translate(&glsl("frag", source), Stage::Fragment);
    let binding = |index: u16| &interface.bindings[usize::from(index)];
    let integer = |value| function.constant(value).unwrap() as i32;
    let float = |value| f32::from_bits(function.constant(value).unwrap());
    let [projected, gradients, gathers @ .., atomic, fetch, attachment] = &images(&function)[..] else {
        panic!("{function}")
    };

    let (op, args) = projected;
    assert_eq!((op.kind, op.compare), (ImageKind::Sample(Lod::Explicit), true));
    assert_eq!(
        (args.coordinates.map(float), float(args.reference), float(args.lod)),
        ([0.25, 0.5, 0.0, 0.0], 0.75, 3.0)
    );

    let (op, args) = gradients;
    assert_eq!((op.kind, op.arrayed, binding(op.image).count), (ImageKind::Sample(Lod::Gradients), true, 3));
    assert_eq!([args.image_element, args.sampler_element].map(integer), [2, 1]);
    assert_eq!(args.gradients.map(|axis| axis.map(float)), [[4.0, 5.0, 0.0], [6.0, 7.0, 0.0]]);
    assert_eq!((args.coordinates.map(float), args.offset.map(integer)), ([1.0, 2.0, 3.0, 0.0], [-1, 2, 0]));

    let gathers: Vec<_> = gathers.iter().map(|(op, args)| (op.kind, args.offset.map(integer))).collect();
    assert_eq!(gathers, [[1, 2, 0], [3, 4, 0], [5, 6, 0], [7, 0, 0]].map(|offset| (ImageKind::Gather(2), offset)));

    let (op, args) = atomic;
    assert_eq!((op.kind, op.dim), (ImageKind::Atomic(AtomicOp::CompareExchange), Dim::Cube));
    assert_eq!((args.coordinates.map(integer), args.texel.map(integer)), ([1, 2, 13, 0], [9, 0, 8, 0]));

    let summary = |(op, _): &(ImageOp, ImageArgs)| (op.kind, op.dim, binding(op.image).kind);
    assert_eq!(summary(fetch), (ImageKind::Fetch, Dim::D1, ResourceKind::UniformTexelBuffer));
    assert_eq!(summary(attachment), (ImageKind::Read, Dim::D2, ResourceKind::InputAttachment));
    assert_eq!(integer(attachment.1.sample), 3);
}
