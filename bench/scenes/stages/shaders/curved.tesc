#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "level.glsl"
#include "sight.glsl"
// The control points of a point-normal triangle: each invocation has a corner and the edge that leaves it.
layout(vertices = 3) out;
layout(location = 0) in vec3 world[];
layout(location = 1) in vec3 normal[];
layout(location = 2) in vec3 tint[];
layout(location = 0) out vec3 out_corner[];
layout(location = 1) out vec3 out_normal[];
layout(location = 2) out vec3 out_near[];
layout(location = 3) out vec3 out_far[];
layout(location = 4) patch out vec3 out_centre;
layout(location = 5) patch out vec3 out_tint;

vec3 toward(int from, int to) {
    return (2.0 * world[from] + world[to] - dot(world[to] - world[from], normal[from]) * normal[from]) / 3.0;
}

void main() {
    int here = gl_InvocationID, next = (here + 1) % 3;
    out_corner[gl_InvocationID] = world[here];
    out_normal[gl_InvocationID] = normal[here];
    out_near[gl_InvocationID] = toward(here, next);
    out_far[gl_InvocationID] = toward(next, here);
    gl_TessLevelOuter[(here + 2) % 3] = is_in_sight(world[here], 1.0) ? level(world[here], world[next]) : 0.0;
    barrier();
    if (here == 0) {
        vec3 edges = out_near[0] + out_near[1] + out_near[2] + out_far[0] + out_far[1] + out_far[2];
        out_centre = edges / 4.0 - (world[0] + world[1] + world[2]) / 6.0;
        out_tint = tint[0];
        gl_TessLevelInner[0] = (gl_TessLevelOuter[0] + gl_TessLevelOuter[1] + gl_TessLevelOuter[2]) / 3.0;
    }
}
