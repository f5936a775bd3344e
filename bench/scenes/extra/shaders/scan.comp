#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
const uint THREADS = 128, EACH = 6;
layout(local_size_x = THREADS) in;
layout(binding = 1) readonly buffer Values { uint values[]; };
layout(binding = 2) writeonly buffer Sums { uint sums[]; };
shared uint totals[THREADS];

void main() {
    uint thread = gl_LocalInvocationIndex, first = gl_GlobalInvocationID.x * EACH;
    uint own[EACH], total = 0;
    for (uint i = 0; i < EACH; i++) own[i] = total += values[first + i];
    totals[thread] = total;
    for (uint reach = 1; reach < THREADS; reach *= 2) {
        barrier();
        uint before = thread >= reach ? totals[thread - reach] : 0;
        barrier();
        totals[thread] += before;
    }
    for (uint i = 0; i < EACH; i++) sums[first + i] = totals[thread] - total + own[i];
}
