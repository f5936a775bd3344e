#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "cascade.glsl"
layout(triangles, invocations = 4) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec3 world[];

void main() {
    vec3 corners[3];
    for (int i = 0; i < 3; i++) corners[i] = in_cascade((frame.light * vec4(world[i], 1.0)).xyz, gl_InvocationID);
    vec2 low = min(corners[0].xy, min(corners[1].xy, corners[2].xy));
    vec2 high = max(corners[0].xy, max(corners[1].xy, corners[2].xy));
    if (any(greaterThan(max(low, -high), vec2(1.0)))) return;
    for (int i = 0; i < 3; i++) {
        gl_Position = vec4(corners[i], 1.0);
        gl_Layer = gl_InvocationID;
        EmitVertex();
    }
}
