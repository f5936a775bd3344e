//! Cooperative matrices.

use crate::harness::*;

#[test]
fn a_product_takes_its_factors_by_rows_or_by_columns() {
    let source = "
        enable wgpu_cooperative_matrix;
        @group(0) @binding(0) var<storage, read_write> numbers: array<f32>;
        @compute @workgroup_size(8) fn main() {
            let left = coopLoadT<coop_mat8x8<f32, A>>(&numbers[0], 8u);
            let right = coopLoad<coop_mat8x8<f32, B>>(&numbers[64], 8u);
            let sum = coopLoadT<coop_mat8x8<f32, C>>(&numbers[128], 8u);
            coopStoreT(coopMultiplyAdd(left, right, sum), &numbers[128], 8u);
        }";
    let mut rng = seeded(1);
    let given @ [left, columns, sum]: [[[f32; 8]; 8]; 3] =
        from_fn(|_| from_fn(|_| from_fn(|_| rng.random_range(-99..99) as f32)));
    let numbers = buffer(&given);
    Gpu::new().dispatch(source, &Resources::of(&[storage(numbers)]), 1);
    let element = |row: usize, column: usize| (0..8).map(|i| left[row][i] * columns[column][i]).sum::<f32>();
    let expected: [[f32; 8]; 8] = from_fn(|row| from_fn(|column| element(row, column) + sum[row][column]));
    assert_eq!(read::<[[f32; 8]; 8]>(numbers)[2], expected);
}
