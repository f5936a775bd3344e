#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    uint x = results[gl_GlobalInvocationID.x] + gl_GlobalInvocationID.x;
    for (uint i = 0; i < 4 + unknown_zero(); i++) x = hash(x);
    results[gl_GlobalInvocationID.x] = x;
}
