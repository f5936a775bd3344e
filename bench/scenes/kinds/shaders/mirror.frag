#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(binding = 1) uniform samplerCube sky;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = textureLod(sky, vec3(sin(uv * 9.0), cos(uv.x * 7.0 + uv.y * 5.0)), uv.x * 4.0); }
