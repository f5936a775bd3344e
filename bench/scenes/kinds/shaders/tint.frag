#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;

void main() { color = tint; }
