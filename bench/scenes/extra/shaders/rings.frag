#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 p = (uv - 0.5) * vec2(16.0, 9.0) + frame.time;
    float ring = smoothstep(0.3, 0.4, abs(fract(length(p)) - 0.5));
    color = vec4((0.5 + 0.5 * cos(p.xyx + vec3(0.0, 2.0, 4.0))) * (0.2 + 2.0 * ring), 1.0);
}
