#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    uint stack[32], depth = 1, sum = 0;
    stack[0] = 1;
    while (depth > 0) {
        uint node = stack[--depth], bits = hash(node + gl_GlobalInvocationID.x / 4 * 4096);
        sum += bits;
        if (node >= 1024) continue;
        if ((bits & 7) != 0) stack[depth++] = 2 * node;
        if ((bits & 56) < 24) stack[depth++] = 2 * node + 1;
    }
    results[gl_GlobalInvocationID.x] = sum;
}
