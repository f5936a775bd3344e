#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    uint64_t x = gl_GlobalInvocationID.x + 2, modulus = 4294967291ul - unknown_zero();
    for (uint i = 0; i < 32 + unknown_zero(); i++) x = x * x % modulus;
    results[gl_GlobalInvocationID.x] = uint(x);
}
