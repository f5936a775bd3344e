#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 2) uniform sampler2D depth;
layout(location = 0) in vec2 corner;
layout(location = 1) flat in vec3 tint;
layout(location = 0) out vec4 color;

float eye_distance(float z) { return 50.0 / (100.0 - 99.5 * z); }

void main() {
    vec2 uv = gl_FragCoord.xy / vec2(textureSize(depth, 0));
    float gap = eye_distance(texture(depth, uv).r) - eye_distance(gl_FragCoord.z);
    float falloff = max(1.0 - dot(corner, corner), 0.0);
    // A bright colour at a low alpha adds light and hides little.
    color = vec4(tint, 0.15 * falloff * falloff * clamp(gap, 0.0, 1.0));
}
