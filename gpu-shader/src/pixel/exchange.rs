//! How generated code and Rust pass words to each other: in rows of eight lanes, around an `Op::Host`.

use crate::ir::{Builder, Dim, ImageArgs, Lanes, Memory, TRUE, Value};
use gpu_core::vk::ImageViewType;

/// The rows that hold an [`ImageArgs`].
pub const IMAGE_ROWS: usize = size_of::<ImageArgs>() / size_of::<Value>();

/// Each view type, with its shape and whether it is arrayed.
pub const VIEW_TYPES: [(ImageViewType, Dim, bool); 7] = [
    (ImageViewType::TYPE_1D, Dim::D1, false),
    (ImageViewType::TYPE_1D_ARRAY, Dim::D1, true),
    (ImageViewType::TYPE_2D, Dim::D2, false),
    (ImageViewType::TYPE_2D_ARRAY, Dim::D2, true),
    (ImageViewType::TYPE_3D, Dim::D3, false),
    (ImageViewType::CUBE, Dim::Cube, false),
    (ImageViewType::CUBE_ARRAY, Dim::Cube, true),
];

/// Which row holds each argument of an image instruction, as the index of a value.
pub fn image_rows() -> ImageArgs {
    ImageArgs::from_slice(&std::array::from_fn::<_, IMAGE_ROWS, _>(|row| Value(row as u32)))
}

pub fn load_row(b: &Builder, rows: Value, row: usize) -> Value {
    b.load(b.row(rows, (row * size_of::<Lanes>()) as u32, Memory::Exclusive), 4)[0]
}

pub fn store_row(b: &Builder, rows: Value, row: usize, x: Value) {
    b.store(b.row(rows, (row * size_of::<Lanes>()) as u32, Memory::Exclusive), 4, TRUE, &[x]);
}
