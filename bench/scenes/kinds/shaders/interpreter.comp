#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

#define FOUR(n) \
    case n: a = b * (2 * n + 3u) + (c >> n % 13); break; \
    case n + 1: b = c * (2 * n + 5u) + (d >> n % 11); break; \
    case n + 2: c = d * (2 * n + 7u) + (a >> n % 7); break; \
    case n + 3: d = a * (2 * n + 9u) + (b >> n % 5); break;

void main() {
    uint a = gl_GlobalInvocationID.x, b = 1, c = 2, d = 3;
    for (uint step = 0; step < 64 + unknown_zero(); step++) {
        switch (hash(step + gl_GlobalInvocationID.x) % 32) {
            FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28)
        }
    }
    results[gl_GlobalInvocationID.x] = a ^ b ^ c ^ d;
}
