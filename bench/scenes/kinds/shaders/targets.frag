#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colors[8];

void main() {
    for (int i = 0; i < 8; i++) colors[i] = tint * (1.0 - float(i) / 8.0);
}
