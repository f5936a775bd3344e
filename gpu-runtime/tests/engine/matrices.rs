//! Cooperative matrices.

use crate::harness::*;
use gpu_shader::Stage;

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

/// An instruction by its number, since older assemblers lack those of cooperative matrices.
fn numbered(opcode: u32, operands: &str) -> String {
    format!("!{} {operands}", (1 + operands.split_whitespace().count() as u32) << 16 | opcode)
}

/// What an instruction makes of the 16 by 16 words `%in`, as the matrix `%out` of the type `ty`.
fn apply(opcode: u32, ty: &str, operands: &str, given: &[[u32; 16]; 16]) -> Vec<u32> {
    let stride = if ty == "%small" { "%eight" } else { "%sixteen" };
    let source = format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %words ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %two = OpConstant %uint 2
        %three = OpConstant %uint 3
        %eight = OpConstant %uint 8
        %sixteen = OpConstant %uint 16
        {large}
        {small}
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block
        %to_word = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %to_block StorageBuffer
        %of_none = OpTypeFunction %void
        %of_two = OpTypeFunction %uint %uint %uint
        %of_five = OpTypeFunction %uint %uint %uint %uint %uint %uint
        %main = OpFunction %void None %of_none
        %start = OpLabel
        %first = OpAccessChain %to_word %buffer %zero %zero
        %unused = OpUndef %uint
        {load}
        {instruction}
        {store}
        OpReturn
        OpFunctionEnd
        %add = OpFunction %uint None %of_two
        %a = OpFunctionParameter %uint
        %b = OpFunctionParameter %uint
        %adding = OpLabel
        %sum = OpIAdd %uint %a %b
        OpReturnValue %sum
        OpFunctionEnd
        %mix = OpFunction %uint None %of_five
        %row = OpFunctionParameter %uint
        %column = OpFunctionParameter %uint
        %own = OpFunctionParameter %uint
        %scalar = OpFunctionParameter %uint
        %other = OpFunctionParameter %uint
        %mixing = OpLabel
        %p = OpIMul %uint %row %own
        %q = OpIMul %uint %column %other
        %r = OpIAdd %uint %p %q
        %s = OpIMul %uint %r %scalar
        OpReturnValue %s
        OpFunctionEnd",
        large = numbered(4456, "%large %uint %three %sixteen %sixteen %two"),
        small = numbered(4456, "%small %uint %three %eight %eight %two"),
        load = numbered(4457, "%large %in %first %zero %sixteen"),
        instruction = numbered(opcode, &format!("{ty} %out %in {operands}")),
        store = numbered(4458, &format!("%first %out %zero {stride}")),
    );
    let words = buffer(given);
    let module = test_modules::assembly("--target-env spv1.3", &source);
    Gpu::new().dispatch_shader(shader(&module, Stage::Compute, "main"), &Resources::of(&[storage(words)]), 1);
    read(words)
}

#[test]
fn a_matrix_is_turned_mapped_and_reduced() {
    const REDUCE: u32 = 5366;
    const PER_ELEMENT: u32 = 5369;
    const TRANSPOSE: u32 = 5390;
    let mut rng = seeded(2);
    let given: [[u32; 16]; 16] = from_fn(|_| from_fn(|_| rng.random_range(0..1000)));
    let check = |opcode, side: usize, operands, element: &dyn Fn(usize, usize) -> u32| {
        let found = apply(opcode, if side == 8 { "%small" } else { "%large" }, operands, &given);
        let expected: Vec<u32> = (0..side * side).map(|at| element(at / side, at % side)).collect();
        assert_same(&found[..side * side], &expected, format!("{opcode} {operands}"));
    };
    check(TRANSPOSE, 16, "", &|row, column| given[column][row]);
    check(PER_ELEMENT, 16, "%mix %three %in", &|row, column| 3 * (row + column) as u32 * given[row][column]);
    check(REDUCE, 16, "1 %add", &|row, _| given[row].iter().sum());
    check(REDUCE, 16, "2 %add", &|_, column| given.iter().map(|row| row[column]).sum());
    check(REDUCE, 8, "3 %add", &|_, _| given.as_flattened().iter().sum());
    check(REDUCE, 8, "4 %add", &|row, column| (0..4).map(|i| given[2 * row + i / 2][2 * column + i % 2]).sum());
}
