#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec3 world[];
layout(location = 1) in vec3 normal[];
layout(location = 3) flat in vec3 tint[];
layout(location = 0) out vec3 out_world;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out vec3 out_weights;
layout(location = 3) flat out vec3 out_tint;

void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        out_world = world[i];
        out_normal = normal[i];
        out_weights = vec3(equal(ivec3(i), ivec3(0, 1, 2)));
        out_tint = tint[i];
        EmitVertex();
    }
}
