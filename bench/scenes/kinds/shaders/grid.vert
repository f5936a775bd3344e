#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    uint cell = gl_VertexIndex / 3;
    vec2 place = (vec2(cell % 1000, cell / 1000) + corner(gl_VertexIndex % 3)) / vec2(500, 250) - 1.0;
    // Drivers may pick other pixels for a line, so its colour depends only on the place.
    tint = vec4(place * 0.2 + 0.5, 0.5, 1.0);
    gl_Position = vec4(place, 0.5, 1.0);
}
