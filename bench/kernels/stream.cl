// So little arithmetic that memory, and the cost of starting a work-item, decide.
kernel void stream(global float *sums, global const float *left, global const float *right) {
    size_t i = get_global_id(0);
    sums[i] = 3.0f * left[i] + right[i];
}
