#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) uniform sampler2D glow;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = vec4(1.0 - exp(-texture(glow, uv).rgb), 1.0); }
