#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    uint place = atomicAdd(results[0], 1);
    results[1 + place] = place;
}
