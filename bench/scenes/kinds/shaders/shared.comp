#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 32) in;
layout(binding = 1) buffer Results { uint results[]; };
shared uint room[8192];

void main() {
    uint own = gl_LocalInvocationIndex + unknown_zero();
    room[own] = hash(gl_GlobalInvocationID.x);
    barrier();
    results[gl_GlobalInvocationID.x] = room[own ^ 5];
}
