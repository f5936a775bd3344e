#version 460
// Atomics on 64 bits and on floats.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
layout(local_size_x = 12) in;
layout(binding = 0) buffer Totals { uint64_t sum; int64_t least; double real; float single; float most; };
shared uint misaligning;
shared uint64_t partial;

void main() {
    uint i = gl_LocalInvocationIndex;
    atomicAdd(misaligning, 1);
    atomicAdd(partial, 0xf0000000ul);
    barrier();
    atomicAdd(sum, partial + misaligning);
    atomicMin(least, -int64_t(i) << 32);
    atomicAdd(real, 0.25lf);
    atomicAdd(single, float(i));
    atomicMax(most, i == 11 ? uintBitsToFloat(0x7fc00000) : float(i));
}
