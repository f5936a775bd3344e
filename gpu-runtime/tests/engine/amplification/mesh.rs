//! Task and mesh shaders, each in the form of both extensions.

use super::*;
use gpu_raster::MeshGroups;
use vk::PrimitiveTopology as Topology;

/// Macros that let one source serve for either extension. They take a primitive's corners as a `uvec3`.
const FORMS: [&str; 2] = [
    "#extension GL_EXT_mesh_shader : require
    #define VERTICES gl_MeshVerticesEXT
    #define PRIMITIVES gl_MeshPrimitivesEXT
    #define PER_PRIMITIVE perprimitiveEXT
    #define PAYLOAD(way, members) struct Handed { members }; taskPayloadSharedEXT Handed handed;
    #define START(count) EmitMeshTasksEXT(count, 1, 1)
    #define COUNT(vertices, primitives) SetMeshOutputsEXT(vertices, primitives)
    #define JOIN1(i, corners) gl_PrimitivePointIndicesEXT[i] = (corners).x
    #define JOIN2(i, corners) gl_PrimitiveLineIndicesEXT[i] = (corners).xy
    #define JOIN3(i, corners) gl_PrimitiveTriangleIndicesEXT[i] = (corners)\n",
    "#extension GL_NV_mesh_shader : require
    #define VERTICES gl_MeshVerticesNV
    #define PRIMITIVES gl_MeshPrimitivesNV
    #define PER_PRIMITIVE perprimitiveNV
    #define PAYLOAD(way, members) taskNV way Handed { members } handed;
    #define START(count) gl_TaskCountNV = count
    #define COUNT(vertices, primitives) gl_PrimitiveCountNV = primitives
    #define JOIN(n, i, corners) for (uint k = 0; k < n; k++) gl_PrimitiveIndicesNV[n * (i) + k] = (corners)[k]
    #define JOIN1(i, corners) JOIN(1, i, corners)
    #define JOIN2(i, corners) JOIN(2, i, corners)
    #define JOIN3(i, corners) JOIN(3, i, corners)\n",
];

/// `put` makes a vertex of some worth, and `own` is the invocation.
fn drawn(form: &str, groups: u32, declarations: &str, main: &str) -> Call {
    let source = format!(
        "{form} {declarations} {PLACES}
        layout(location = 0) out vec4 worth[];
        void put(uint i, vec4 at, float x) {{
            VERTICES[i].gl_Position = at;
            VERTICES[i].gl_PointSize = 1;
            worth[i] = vec4(x);
        }}
        void main() {{ uint own = gl_LocalInvocationIndex; {main} }}"
    );
    let groups = Some(MeshGroups { count: [groups, 1, 1], first: 0 });
    call(0).staged(glsl(Stage::Mesh, &source)).with(|call| call.mesh_groups = groups)
}

fn assert_zigzag(mode: &str, corners: u32, topology: Topology) {
    let modes = format!("layout(local_size_x = 4) in; layout({mode}, max_vertices = 4, max_primitives = 4) out;");
    let main =
        format!("COUNT(4, 5 - {corners}); put(own, corner(zigzag[own]), 1); JOIN{corners}(own, own + uvec3(0, 1, 2));");
    for form in FORMS {
        assert_eq!(picture(&drawn(form, 1, &(modes.clone() + &zigzag_source()), &main)), plain_zigzag(topology));
    }
}

#[test]
fn output_points_have_one_corner() {
    assert_zigzag("points", 1, Topology::POINT_LIST);
}

#[test]
fn output_lines_have_two_corners() {
    assert_zigzag("lines", 2, Topology::LINE_STRIP);
}

#[test]
fn output_triangles_have_three_corners() {
    assert_zigzag("triangles", 3, Topology::TRIANGLE_STRIP);
}

/// Twenty invocations each make a point.
fn points_within(form: &str, vertices: u32, primitives: u32) -> String {
    let modes = format!(
        "layout(local_size_x = 20) in; layout(points, max_vertices = {vertices}, max_primitives = {primitives}) out;"
    );
    let main = "COUNT(gl_NumSubgroups * 99, 20 * gl_NumSubgroups / 3); put(own, pixel(own % 8, own / 8), own + 1); JOIN1(own, uvec3(own));";
    picture(&drawn(&format!("#extension GL_KHR_shader_subgroup_basic : require\n{form}"), 1, &modes, main))
}

#[test]
fn primitives_past_the_declared_maximum_are_dropped() {
    FORMS.iter().for_each(|form| assert_eq!(points_within(form, 20, 11), "12345678 9ab..... ........ ........"));
}

#[test]
fn vertices_past_the_declared_maximum_are_dropped() {
    FORMS.iter().for_each(|form| assert_eq!(points_within(form, 10, 20), "12345678 9a...... ........ ........"));
}

#[test]
fn a_task_starts_workgroups_and_hands_them_its_payload() {
    let task = "layout(local_size_x = 12) in;
        PAYLOAD(out, uint row; float worths[12];)
        shared float table[12];
        void main() {
            table[gl_LocalInvocationIndex] = gl_LocalInvocationIndex;
            barrier();
            handed.worths[gl_LocalInvocationIndex] = table[11 - gl_LocalInvocationIndex];
            handed.row = gl_WorkGroupID.x;
            START(2 * gl_WorkGroupID.x);
        }";
    let declarations = "layout(local_size_x = 1) in; layout(points, max_vertices = 1, max_primitives = 1) out;
        PAYLOAD(in, uint row; float worths[12];)";
    let main = "COUNT(1, 1); put(0, pixel(gl_WorkGroupID.x, handed.row), handed.worths[gl_WorkGroupID.x]); JOIN1(0, uvec3(0));";
    for form in FORMS {
        let call = drawn(form, 4, declarations, main).staged(glsl(Stage::Task, &format!("{form}{task}")));
        assert_eq!(picture(&call), "........ ba...... ba98.... ba9876..");
    }
}

#[test]
fn primitives_that_share_vertices_have_outputs_of_their_own() {
    let declarations = "layout(local_size_x = 2) in; layout(triangles, max_vertices = 4, max_primitives = 2) out;
        layout(location = 1) PER_PRIMITIVE out float shade[];";
    let main = "COUNT(4, 2);
        for (uint i = own; i < 4; i += 2) put(i, corner(vec2(i % 2 * 8, i / 2 * 4)), 0);
        JOIN3(own, own + uvec3(0, 1, 2));
        shade[own] = 1 + own;
        PRIMITIVES[own].gl_PrimitiveID = int(2 + 3 * own);";
    let fragment = "layout(location = 1) PER_PRIMITIVE in float shade; layout(location = 0) out vec4 color;
        void main() { color = vec4(shade + gl_PrimitiveID); }";
    for form in FORMS {
        let call = drawn(form, 1, declarations, main).staged(glsl_fragment(&format!("{form}{fragment}")));
        assert_eq!(picture(&call), "33333337 33333777 33377777 37777777");
    }
}

#[test]
fn a_culled_primitive_is_not_drawn() {
    let modes = "layout(local_size_x = 8) in; layout(points, max_vertices = 8, max_primitives = 8) out;";
    let main = "COUNT(8, 8); put(own, pixel(own, 0), 1); JOIN1(own, uvec3(own));
        if (own > 1) PRIMITIVES[own].gl_CullPrimitiveEXT = own % 3 == 0;";
    assert_eq!(picture(&drawn(FORMS[0], 1, modes, main)), "111.11.1 ........ ........ ........");
}

#[test]
fn the_older_form_packs_corners_and_reads_outputs_back() {
    let modes = "layout(local_size_x = 16) in; layout(points, max_vertices = 16, max_primitives = 6) out;";
    let main = "COUNT(16, 6); put(own, pixel(own % 8, own / 8), own);
        if (own < 2) writePackedPrimitiveIndices4x8NV(4 * own, own == 0 ? 0x0f080301 : 0x02020c0a);
        barrier();
        float opposite = worth[15 - own].y;
        barrier();
        worth[own].x = opposite + 1;";
    assert_eq!(picture(&drawn(FORMS[1], 1, modes, main)), ".f.d.... 8.6.4..1 ........ ........");
}

#[test]
fn the_first_invocation_gives_the_counts() {
    let modes = "layout(local_size_x = 20) in; layout(points, max_vertices = 4, max_primitives = 4) out;";
    let main = "uint count = own == 0 ? 4 : own % 3;
        COUNT(count, count);
        if (own < 4) { put(own, corner(zigzag[own]), 1); JOIN1(own, uvec3(own)); }";
    let call = drawn(FORMS[0], 1, &(modes.to_string() + &zigzag_source()), main);
    assert_eq!(picture(&call), plain_zigzag(Topology::POINT_LIST));
}
