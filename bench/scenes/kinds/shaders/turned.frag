#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = texture(picture, mat2(2, 1, -1, 2) * uv); }
