#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#include "kinds.glsl"
layout(binding = 1) uniform sampler2D pictures[4];
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    uint which = hash(uint(gl_FragCoord.x) + uint(gl_FragCoord.y) * 4096) % 4;
    color = textureLod(pictures[nonuniformEXT(which)], uv * 4.0, 0.5);
}
