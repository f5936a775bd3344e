// clang-15 -c -emit-llvm -target spir64 -O2 kernel.cl -o - | llvm-spirv-15 - -o kernel.spv

// Sums the lengths of vectors, scaled, to one number for each work-group.
kernel void sum_lengths(global float *sums, global const float2 *vectors, float scale, local float *partial) {
    size_t own = get_local_id(0);
    partial[own] = scale * length(vectors[get_global_id(0)]);
    for (size_t count = get_local_size(0) / 2; count > 0; count /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < count) partial[own] += partial[own + count];
    }
    if (own == 0) sums[get_group_id(0)] = partial[0];
}
