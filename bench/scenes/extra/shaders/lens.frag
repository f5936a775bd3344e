#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) uniform sampler2D sharp;
layout(binding = 2) uniform sampler2D blurred;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 p = uv - 0.5;
    float r2 = dot(p, p);
    vec3 c;
    for (int i = 0; i < 3; i++) c[i] = texture(sharp, 0.5 + p * (0.9 + (0.15 + 0.02 * i) * r2))[i];
    c += 0.15 * texture(blurred, uv).rgb;
    color = vec4(pow(c, vec3(1.1, 1.0, 0.9)) * (1.0 - r2), 1.0);
}
