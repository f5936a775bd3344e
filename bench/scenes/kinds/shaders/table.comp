#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

// The words come from a formula only to keep this file short.
#define W4(i) (i) * 40503u % 1021u, (i) * 9973u % 1019u, (i) * 7919u % 1013u, (i) * 613u % 1009u
#define W16(i) W4(i), W4(i + 1u), W4(i + 2u), W4(i + 3u)
#define W64(i) W16(i), W16(i + 4u), W16(i + 8u), W16(i + 12u)
#define W256(i) W64(i), W64(i + 16u), W64(i + 32u), W64(i + 48u)
const uint TABLE[1024] = uint[](W256(1u), W256(65u), W256(129u), W256(193u));

void main() {
    uint x = gl_GlobalInvocationID.x;
    for (int i = 0; i < 4; i++) x += TABLE[x % 1024];
    results[gl_GlobalInvocationID.x] = x;
}
