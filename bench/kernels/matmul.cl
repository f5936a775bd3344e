// The product of two square matrices, in tiles that go through local memory.
#define TILE 16

kernel void matmul(global float *product, global const float *left, global const float *right, int side) {
    local float left_tile[TILE][TILE], right_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < side; start += TILE) {
        left_tile[y][x] = left[row * side + start + x];
        right_tile[y][x] = right[(start + y) * side + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left_tile[y][k] * right_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * side + column] = sum;
}
