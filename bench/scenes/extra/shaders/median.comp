#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) readonly buffer Samples { float samples[]; };
layout(binding = 2) writeonly buffer Medians { uint medians[]; };
const ivec2 SIZE = ivec2(1600, 960);

void main() {
    ivec2 centre = ivec2(gl_GlobalInvocationID.xy);
    // An insertion sort, whose indices differ from one invocation to the next.
    uint sorted[9];
    for (int i = 0; i < 9; i++) {
        ivec2 at = clamp(centre + ivec2(i % 3, i / 3) - 1, ivec2(0), SIZE - 1);
        uint value = uint(samples[at.y * SIZE.x + at.x] * 1024.0);
        int slot = i;
        for (; slot > 0 && sorted[slot - 1] > value; slot--) sorted[slot] = sorted[slot - 1];
        sorted[slot] = value;
    }
    medians[centre.y * SIZE.x + centre.x] = sorted[4];
}
