#version 460
// Takes each record through numbers of every width.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const int64_t BIAS = 1;
struct Record { int64_t big; double real; f16vec3 halves; int8_t tiny; uint8_t kind; };
layout(binding = 0, scalar) buffer Records { Record records[]; };
shared u8vec3 staged[8];

void main() {
    uint i = gl_LocalInvocationIndex;
    Record r = records[i];
    staged[i] = u8vec3(r.kind, r.tiny, 200);
    barrier();
    switch (int(r.big >> 40)) {
        case 0: r.kind = staged[7 - i].x + staged[i].z; break;
        default: r.kind = uint8_t(r.tiny / int8_t(-3));
    }
    r.tiny = subgroupExclusiveMin(r.tiny);
    r.real = fma(r.real, double(r.big), -1.0lf) / sqrt(double(r.halves.z));
    r.big = subgroupInclusiveAdd(r.big % 1000003l + BIAS);
    r.halves = r.halves.yzx / float16_t(3);
    records[i] = r;
}
