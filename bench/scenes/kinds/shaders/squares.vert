#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    tint = random_color(gl_InstanceIndex);
    gl_Position = vec4(random_place(gl_InstanceIndex) + vec3(corner(gl_VertexIndex) * 0.003, 0.0), 1.0);
}
