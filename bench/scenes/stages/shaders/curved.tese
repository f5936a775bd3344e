#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(triangles, fractional_odd_spacing, cw) in;
layout(location = 0) in vec3 corner[];
layout(location = 1) in vec3 normal[];
layout(location = 2) in vec3 near[];
layout(location = 3) in vec3 far[];
layout(location = 4) patch in vec3 centre;
layout(location = 5) patch in vec3 tint;
layout(location = 0) out vec3 out_world;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out vec2 out_uv;
layout(location = 3) flat out vec3 out_tint;

void main() {
    vec3 at = gl_TessCoord, world = 6.0 * at.x * at.y * at.z * centre;
    for (int i = 0; i < 3; i++) {
        float own = at[i], next = at[(i + 1) % 3];
        world += own * (own * own * corner[i] + 3.0 * next * (own * near[i] + next * far[i]));
    }
    gl_Position = frame.camera * vec4(world, 1.0);
    out_world = world;
    out_normal = at.x * normal[0] + at.y * normal[1] + at.z * normal[2];
    out_uv = at.xy;
    out_tint = tint;
}
