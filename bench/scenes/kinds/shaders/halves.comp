#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "kinds.glsl"
layout(local_size_x = 64) in;
layout(binding = 1) buffer Results { vec4 results[]; };

void main() {
    f16vec4 x = f16vec4(random_color(gl_GlobalInvocationID.x)), gain = f16vec4(0.5, 0.25, 0.125, 0.25);
    for (uint i = 0; i < 64 + unknown_zero(); i++) x = x.yzwx * gain + gain;
    results[gl_GlobalInvocationID.x] = vec4(x);
}
