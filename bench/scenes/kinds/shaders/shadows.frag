#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(binding = 1) uniform sampler2DShadow depths;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    float lit = 0.0;
    for (int i = 0; i < 9; i++) lit += texture(depths, vec3(uv + vec2(i % 3 - 1, i / 3 - 1) / 1024.0, 0.5));
    color = vec4(lit / 9.0);
}
