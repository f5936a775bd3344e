#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    uint speck = gl_VertexIndex / 3 + call.index;
    tint = random_color(speck);
    gl_Position = vec4(random_place(speck) + vec3(corner(gl_VertexIndex % 3) * 0.008, 0.0), 1.0);
}
