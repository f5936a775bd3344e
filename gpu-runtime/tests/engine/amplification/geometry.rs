//! Geometry shaders.

use super::*;
use vk::PrimitiveTopology as Topology;

/// `put` emits a point of some worth.
fn source(modes: &str, declarations: &str, main: &str) -> String {
    format!(
        "{modes}
        layout(location = 0) in vec4 color[];
        layout(location = 0) out vec4 worth;
        {PLACES} {declarations}
        void put(vec4 at, float own) {{ gl_Position = at; gl_PointSize = 1; worth = vec4(own); EmitVertex(); }}
        void main() {{ {main} }}"
    )
}

fn drawn(topology: Topology, vertices: u32, modes: &str, declarations: &str, main: &str) -> Call {
    let shader = glsl(Stage::Geometry, &source(modes, declarations, main));
    call(vertices).staged(shader).with(|call| call.state.primitive_topology = topology)
}

/// Each primitive fills its row: the column of a vertex gets its place in the primitive, from 1.
fn corners_seen(mode: &str, topology: Topology, vertices: u32) -> String {
    let modes = format!("layout({mode}) in; layout(points, max_vertices = 6) out;");
    let main = "for (int i = 0; i < gl_in.length(); i++) put(pixel(uint(color[i].x), gl_PrimitiveIDIn), i + 1);";
    picture(&drawn(topology, vertices, &modes, "", main))
}

#[test]
fn input_points_are_one_vertex() {
    assert_eq!(corners_seen("points", Topology::POINT_LIST, 4), "1....... .1...... ..1..... ...1....");
}

#[test]
fn input_lines_are_two_vertices() {
    assert_eq!(corners_seen("lines", Topology::LINE_LIST, 8), "12...... ..12.... ....12.. ......12");
}

#[test]
fn input_lines_with_adjacency_are_four_vertices() {
    let found = corners_seen("lines_adjacency", Topology::LINE_STRIP_WITH_ADJACENCY, 6);
    assert_eq!(found, "1234.... .1234... ..1234.. ........");
}

#[test]
fn input_triangles_are_three_vertices() {
    assert_eq!(corners_seen("triangles", Topology::TRIANGLE_LIST, 8), "123..... ...123.. ........ ........");
}

#[test]
fn input_triangles_with_adjacency_are_six_vertices() {
    let found = corners_seen("triangles_adjacency", Topology::TRIANGLE_LIST_WITH_ADJACENCY, 8);
    assert_eq!(found, "123456.. ........ ........ ........");
}

#[test]
fn invocations_run_each_primitive_that_often() {
    let modes = "layout(points, invocations = 5) in; layout(points, max_vertices = 1) out;";
    let call =
        drawn(Topology::POINT_LIST, 3, modes, "", "put(pixel(gl_InvocationID, gl_PrimitiveIDIn), color[0].x + 1);");
    assert_eq!(picture(&call), "11111... 22222... 33333... ........");
}

#[test]
fn vertices_past_the_declared_maximum_are_dropped() {
    let modes = "layout(points) in; layout(points, max_vertices = 5) out;";
    let main = "for (int i = 0; i < 300 * color[0].x * (color[0].x - 1) + color[0].x * 2; i++)
        put(pixel(i % 8, gl_PrimitiveIDIn), 1);";
    assert_eq!(picture(&drawn(Topology::POINT_LIST, 4, modes, "", main)), "........ 11...... 11111... 11111...");
}

fn zigzag(mode: &str, after_each: &str) -> String {
    let modes = format!("layout(points) in; layout({mode}, max_vertices = 4) out;");
    let main = format!("for (int i = 0; i < 4; i++) {{ put(corner(zigzag[i]), 1); {after_each} }}");
    picture(&drawn(Topology::POINT_LIST, 1, &modes, &zigzag_source(), &main))
}

#[test]
fn output_points_are_drawn_as_points() {
    assert_eq!(zigzag("points", ""), plain_zigzag(Topology::POINT_LIST));
}

#[test]
fn an_output_line_strip_runs_until_it_is_ended() {
    assert_eq!(zigzag("line_strip", ""), plain_zigzag(Topology::LINE_STRIP));
    assert_eq!(zigzag("line_strip", "if (i == 1) EndPrimitive();"), plain_zigzag(Topology::LINE_LIST));
}

#[test]
fn an_output_triangle_strip_runs_until_it_is_ended() {
    assert_eq!(zigzag("triangle_strip", ""), plain_zigzag(Topology::TRIANGLE_STRIP));
    assert_eq!(zigzag("triangle_strip", "if (i == 2) EndPrimitive();"), plain_zigzag(Topology::TRIANGLE_LIST));
}

#[test]
fn only_the_first_stream_is_drawn() {
    let modes = "layout(points) in; layout(points, max_vertices = 3) out;";
    let main = "put(pixel(0, 0), 1); gl_Position = pixel(1, 0); EmitStreamVertex(1); put(pixel(2, 0), 3);";
    assert_eq!(picture(&drawn(Topology::POINT_LIST, 1, modes, "", main)), "1.3..... ........ ........ ........");
}

#[test]
fn indices_may_differ_between_lanes_and_pass_their_arrays() {
    let vertex = "layout(location = 0) out vec4 color;
        layout(location = 1) out Block { float table[3]; dvec3 wide; } block;
        void main() {
            color = vec4(gl_VertexIndex);
            block.table = float[](0, 10, 20);
            block.wide = dvec3(0, 0, gl_VertexIndex);
        }";
    let modes = "layout(lines) in; layout(points, max_vertices = 2) out;";
    let declarations = "layout(location = 1) in Block { float table[3]; dvec3 wide; } blocks[];";
    let main = "uint own = gl_PrimitiveIDIn;
        put(pixel(0, own), float(blocks[own % 2].wide.z) + blocks[1].table[own % 3]);
        put(pixel(1, own), color[own << 28].x + 1);";
    let call = drawn(Topology::LINE_LIST, 8, modes, declarations, main).staged(glsl(Stage::Vertex, vertex));
    assert_eq!(picture(&call), ".1...... d4...... o6...... 78......");
}

#[test]
fn the_fragment_shader_sees_the_primitive_id_that_was_written() {
    let modes = "layout(points) in; layout(points, max_vertices = 1) out;";
    let main = "gl_PrimitiveID = 9 - gl_PrimitiveIDIn; put(pixel(gl_PrimitiveIDIn, 0), 0);";
    let fragment = glsl_fragment("layout(location = 0) out vec4 color; void main() { color = vec4(gl_PrimitiveID); }");
    let call = drawn(Topology::POINT_LIST, 3, modes, "", main).staged(fragment);
    assert_eq!(picture(&call), "987..... ........ ........ ........");
}
