#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) uniform sampler2D ripples;
layout(location = 0) in vec3 world;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(texture(ripples, world.xz * 0.03 + frame.time).xzy * 2.0 - 1.0);
    float fresnel = pow(1.0 - clamp(dot(n, normalize(frame.eye - world)), 0.0, 1.0), 3.0);
    color = vec4(mix(vec3(0.0, 0.1, 0.2), vec3(0.5, 0.6, 0.8), fresnel), 0.6 + 0.4 * fresnel);
}
