#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    uint mote = gl_VertexIndex / 3;
    tint = random_color(mote);
    gl_Position = vec4(random_place(mote) + vec3(corner(gl_VertexIndex % 3) * 0.001, 0.0), 1.0);
}
