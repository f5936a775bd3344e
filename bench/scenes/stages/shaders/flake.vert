#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) readonly buffer Seeds { vec4 seeds[]; };
layout(location = 0) in vec3 position;
layout(location = 0) out vec4 out_ball;

void main() {
    vec4 seed = seeds[gl_VertexIndex];
    vec3 drift = vec3(seed.x, 9.0 * fract(seed.y - 0.1 * frame.time), seed.z);
    out_ball = vec4(position * 10.0 + drift, 0.015 + 0.025 * seed.w);
}
