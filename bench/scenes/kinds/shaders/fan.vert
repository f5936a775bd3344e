#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    uint blade = gl_VertexIndex / 3, side = gl_VertexIndex % 3;
    float angle = float(blade + side) * PI / 40000.0;
    tint = vec4(angle / 2.0, 0.5, 0.2, 1.0);
    gl_Position = vec4(side == 0 ? vec2(-1.0) : 2.0 * vec2(cos(angle), sin(angle)) - 1.0, 0.5, 1.0);
}
