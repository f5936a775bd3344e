//! What reflection shows of the stages between vertices and fragments, and of transform feedback.

use crate::sources::glsl_for;
use gpu_shader::interface::{Domain, ExecutionMode, Mode, Primitive, Spacing, Tessellation, Winding};
use gpu_shader::ir::{Array, Output, validate};
use gpu_shader::reader::read;
use gpu_shader::{Shader, Stage};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const CONTROL: &str = "layout(vertices = 5) out;
    layout(location = 0) in vec2 given[];
    layout(location = 0) out vec2 kept[];
    layout(location = 1) out float looked_at[];
    layout(location = 2) out float unread[];
    layout(location = 3) patch out float whole[3];
    void main() {
        kept[gl_InvocationID] = given[gl_PatchVerticesIn - 1];
        looked_at[gl_InvocationID] = unread[gl_InvocationID] = gl_in[0].gl_Position.y;
        barrier();
        whole[gl_PrimitiveID] = gl_TessLevelInner[1] = looked_at[4 - gl_InvocationID];
    }";
const EVALUATION: &str = "layout(quads, fractional_odd_spacing, cw, point_mode) in;
    layout(location = 0) in vec2 kept[];
    layout(location = 3) patch in float whole[3];
    void main() { gl_Position = vec4(kept[2].y, whole[1], gl_TessCoord.xy); }";
const GEOMETRY: &str = "layout(lines_adjacency, invocations = 3) in;
    layout(points, max_vertices = 7) out;
    out gl_PerVertex { layout(xfb_buffer = 0, xfb_offset = 4) float gl_PointSize; float gl_ClipDistance[2]; };
    struct Mixed { float first; double second; };
    layout(location = 0, stream = 2, xfb_buffer = 1, xfb_offset = 8, xfb_stride = 40) out Mixed mixed;
    layout(location = 2, xfb_buffer = 2) out Block { float skipped; layout(xfb_offset = 0) float taken; } blocks[2];
    void main() {
        gl_PointSize = gl_in[gl_InvocationID].gl_Position.x;
        EmitStreamVertex(0);
        mixed.first = 1;
        EmitStreamVertex(2);
        EndStreamPrimitive(2);
    }";
const MESH: &str = "#extension GL_EXT_mesh_shader : require
    layout(local_size_x = 4) in;
    layout(lines, max_vertices = 9, max_primitives = 11) out;
    taskPayloadSharedEXT vec3 handed[2];
    layout(location = 0) perprimitiveEXT out float own[];
    void main() {
        SetMeshOutputsEXT(2, 1);
        own[gl_LocalInvocationIndex] = handed[1].z;
        gl_PrimitiveLineIndicesEXT[0] = uvec2(0, 1);
    }";

fn module(stage: Stage) -> Vec<u32> {
    let (name, source) = match stage {
        Stage::TessellationControl => ("tesc", CONTROL),
        Stage::TessellationEvaluation => ("tese", EVALUATION),
        Stage::Geometry => ("geom", GEOMETRY),
        _ => ("mesh", MESH),
    };
    glsl_for("vulkan1.2", name, source)
}

fn shader(stage: Stage) -> Shader {
    Shader::from_spirv(&module(stage), stage, "main", &[]).unwrap()
}

#[test]
fn reflection_shows_the_modes() {
    let control = shader(Stage::TessellationControl);
    assert_eq!(control.interface().modes, [Mode { mode: ExecutionMode::OutputVertices, operands: vec![5] }]);
    let (domain, spacing, winding) = (Some(Domain::Quads), Some(Spacing::FractionalOdd), Some(Winding::Clockwise));
    let tessellation = Tessellation { domain, spacing, winding, point_mode: true };
    assert_eq!(shader(Stage::TessellationEvaluation).interface().tessellation, tessellation);
    let [geometry, mesh] = [Stage::Geometry, Stage::Mesh].map(|stage| shader(stage).interface().clone());
    assert_eq!(geometry.input_primitive, Some(Primitive::LinesAdjacency));
    assert_eq!((geometry.invocations, geometry.output_vertices, geometry.streams), (3, 7, 0b101));
    assert_eq!(mesh.output_primitive, Some(Primitive::Lines));
    assert_eq!((mesh.output_vertices, mesh.output_primitives, mesh.payload_bytes), (9, 11, 24));
}

#[test]
fn captured_words_follow_their_offsets_and_alignments() {
    let geometry = shader(Stage::Geometry);
    let words = geometry.interface().captured.iter();
    let found: Vec<_> = words.map(|word| (word.output, word.buffer, word.offset, word.stream)).collect();
    let expected = [
        (Output::PointSize, 0, 4, 0),
        (Output::Slot(0), 1, 8, 2),
        (Output::Slot(4), 1, 16, 2),
        (Output::Slot(5), 1, 20, 2),
        (Output::Slot(12), 2, 0, 0),
        (Output::Slot(20), 3, 0, 0),
    ];
    assert_eq!(found, expected);
    assert_eq!(geometry.interface().captured[1].stride, 40);
    assert!(geometry.writes(Output::PointSize) && !geometry.writes(Output::ClipDistance(0)));
}

#[test]
fn a_record_holds_only_what_is_read() {
    let [control, evaluation] = [Stage::TessellationControl, Stage::TessellationEvaluation].map(shader);
    let vertex = control.record(Array::VerticesOut, evaluation.reads(Array::VerticesIn));
    assert_eq!([0, 1, 4, 8].map(|slot| vertex.position(Output::Slot(slot))), [None, Some(0), Some(1), None]);
    let patch = control.record(Array::PatchOut, evaluation.reads(Array::PatchIn));
    assert_eq!([Output::Level(5), Output::Slot(16)].map(|word| patch.position(word)), [Some(5), Some(6)]);
    assert_eq!((vertex.words(), patch.words()), (4, 8));
}

#[test]
fn mutated_modules_give_valid_ir_or_an_error() {
    let mut rng = SmallRng::seed_from_u64(2);
    for stage in [Stage::TessellationControl, Stage::TessellationEvaluation, Stage::Geometry, Stage::Mesh] {
        let (seed, mut survivors) = (module(stage), 0);
        for _ in 0..3000 {
            let (mut words, at) = (seed.clone(), rng.random_range(0..seed.len()));
            let changes = [rng.random_range(0..seed[3]), words[at] ^ 1 << rng.random_range(0..32), u32::MAX];
            words[at] = changes[rng.random_range(0..changes.len())];
            if let Ok((function, _)) = read(&words, stage, "main", &[]) {
                validate(&function, false).unwrap();
                survivors += 1;
            }
        }
        assert!((300..2700).contains(&survivors), "{survivors} survivors say little");
    }
}
