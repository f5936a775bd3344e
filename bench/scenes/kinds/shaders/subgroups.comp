#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

// Only quads of lanes meet in the result, which is thus the same at any subgroup size.
void main() {
    uint x = hash(gl_GlobalInvocationID.x);
    for (uint i = 0; i < 16 + unknown_zero(); i++) {
        uint before = subgroupExclusiveAdd(x);
        x += before - subgroupShuffle(before, gl_SubgroupInvocationID & ~3u);
        x ^= subgroupShuffleXor(x, 1) >> 3;
    }
    results[gl_GlobalInvocationID.x] = x;
}
