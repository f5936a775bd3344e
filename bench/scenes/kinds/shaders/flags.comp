#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { vec4 results[]; };
layout(binding = 2) readonly buffer Effects { mat4 effects[]; };

// Only the first is on.
#define EFFECT(n) if (effects[n][0][0] >= float(n)) x = effects[n] * x * 0.3 + pow(effects[n][1], effects[n][2]) * 0.1;
#define FOUR(n) EFFECT(n) EFFECT(n + 1) EFFECT(n + 2) EFFECT(n + 3)
#define SIXTEEN(n) FOUR(n) FOUR(n + 4) FOUR(n + 8) FOUR(n + 12)

void main() {
    vec4 x = random_color(gl_GlobalInvocationID.x);
    SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
    results[gl_GlobalInvocationID.x] = x;
}
