//! What the two tessellation shaders hand each other.

use super::*;

/// Patch `p` draws points for the two ends of its line, in row `p % 4`. The others are off the screen.
fn ends(level: u32) -> String {
    let control = format!(
        "layout(vertices = 3) out;
        layout(location = 0) in vec4 color[];
        layout(location = 0) out float own[];
        layout(location = 1) out float next[];
        layout(location = 2) patch out float shared_by_all[3];
        void main() {{
            own[gl_InvocationID] = color[gl_InvocationID % gl_PatchVerticesIn].x;
            barrier();
            next[gl_InvocationID] = own[(gl_InvocationID + 1) % 3];
            shared_by_all[gl_InvocationID] = gl_PrimitiveID + gl_InvocationID;
            gl_TessLevelOuter = float[](1, {level}, 0, 0);
        }}"
    );
    let evaluation = format!(
        "layout(isolines, point_mode) in;
        layout(location = 1) in float next[];
        layout(location = 2) patch in float shared_by_all[3];
        layout(location = 0) out vec4 worth;
        {PLACES}
        void main() {{
            uint end = uint(gl_TessCoord.x);
            gl_Position = end == gl_TessCoord.x ? pixel(gl_PrimitiveID / 4 * 2 + end, gl_PrimitiveID % 4) : vec4(9, 9, 0, 1);
            worth = vec4(end == 0 ? next[gl_PrimitiveID % 2] : shared_by_all[gl_PatchVerticesIn - 1]);
        }}"
    );
    let mut call = call(20).staged(glsl(Stage::TessellationControl, &control));
    (call.state.primitive_topology, call.state.patch_control_points) = (vk::PrimitiveTopology::PATCH_LIST, 2);
    picture(&call.staged(glsl(Stage::TessellationEvaluation, &evaluation)))
}

#[test]
fn invocations_share_a_patch_whether_or_not_batches_span_patches() {
    for level in [1, 40] {
        assert_eq!(ends(level), "1296ha.. 23a7ib.. 54d8.... 65e9....", "level {level}");
    }
}
