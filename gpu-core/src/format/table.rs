//! The rows of the format table.

use super::{Channel, Codec, Numeric};
use ash::vk::{self, Format as F};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Color,
    Depth,
    Stencil,
    /// Stored as two planes: this depth format and `S8_UINT`.
    DepthStencil(vk::Format),
    /// The row describes one block.
    Compressed(Codec),
    /// Sampled only through a Y'CbCr conversion. With several planes, the row gives just the channels' widths.
    Ycbcr {
        /// The formats of one and of two components.
        parts: [vk::Format; 2],
        planes: usize,
        /// Whether chroma has half the width, and half the height.
        halved: [bool; 2],
    },
}

const BITS_8: [F; 2] = [F::R8_UNORM, F::R8G8_UNORM];
const BITS_10: [F; 2] = [F::R10X6_UNORM_PACK16, F::R10X6G10X6_UNORM_2PACK16];
const BITS_12: [F; 2] = [F::R12X4_UNORM_PACK16, F::R12X4G12X4_UNORM_2PACK16];
const BITS_16: [F; 2] = [F::R16_UNORM, F::R16G16_UNORM];

const fn ycbcr(parts: [vk::Format; 2], planes: usize, subsampling: u32) -> Class {
    Class::Ycbcr { parts, planes, halved: [subsampling != 444, subsampling == 420] }
}

pub struct Row {
    pub vk: vk::Format,
    pub bytes: u32,
    pub numeric: Numeric,
    pub channels: [Option<Channel>; 4],
    pub class: Class,
}

/// `order` names the channels from the lowest bit up; `X` is bits that hold none.
const fn row(vk: vk::Format, order: &str, widths: &[u32], numeric: Numeric, class: Class) -> Row {
    let (mut channels, mut offset, mut i) = ([None; 4], 0, 0);
    while i < order.len() {
        let bits = widths[i % widths.len()];
        let channel = Some(Channel { offset, bits });
        match order.as_bytes()[i] {
            b'R' => channels[0] = channel,
            b'G' => channels[1] = channel,
            b'B' => channels[2] = channel,
            b'A' => channels[3] = channel,
            _ => {}
        }
        (offset, i) = (offset + bits, i + 1);
    }
    Row { vk, bytes: offset / 8, numeric, channels, class }
}

macro_rules! formats {
    ($($order:ident $widths:tt $class:expr => $($name:ident $numeric:ident),+;)+) => {
        pub static TABLE: &[Row] = {
            use {Class::*, Codec::*};
            &[$($(row(vk::Format::$name, stringify!($order), &$widths, Numeric::$numeric, $class),)+)+]
        };
    };
}

formats! {
    R [8] Color => R8_UNORM Unorm, R8_SNORM Snorm, R8_USCALED Uscaled, R8_SSCALED Sscaled, R8_UINT Uint, R8_SINT Sint,
        R8_SRGB Srgb;
    RG [8] Color => R8G8_UNORM Unorm, R8G8_SNORM Snorm, R8G8_USCALED Uscaled, R8G8_SSCALED Sscaled, R8G8_UINT Uint,
        R8G8_SINT Sint, R8G8_SRGB Srgb;
    RGB [8] Color => R8G8B8_UNORM Unorm, R8G8B8_SNORM Snorm, R8G8B8_USCALED Uscaled, R8G8B8_SSCALED Sscaled,
        R8G8B8_UINT Uint, R8G8B8_SINT Sint;
    BGR [8] Color => B8G8R8_UNORM Unorm, B8G8R8_SNORM Snorm, B8G8R8_USCALED Uscaled, B8G8R8_SSCALED Sscaled,
        B8G8R8_UINT Uint, B8G8R8_SINT Sint;
    RGBA [8] Color => R8G8B8A8_UNORM Unorm, R8G8B8A8_SNORM Snorm, R8G8B8A8_USCALED Uscaled, R8G8B8A8_SSCALED Sscaled,
        R8G8B8A8_UINT Uint, R8G8B8A8_SINT Sint, R8G8B8A8_SRGB Srgb;
    RGBA [8] Color => A8B8G8R8_UNORM_PACK32 Unorm, A8B8G8R8_SNORM_PACK32 Snorm, A8B8G8R8_USCALED_PACK32 Uscaled,
        A8B8G8R8_SSCALED_PACK32 Sscaled, A8B8G8R8_UINT_PACK32 Uint, A8B8G8R8_SINT_PACK32 Sint, A8B8G8R8_SRGB_PACK32 Srgb;
    BGRA [8] Color => B8G8R8A8_UNORM Unorm, B8G8R8A8_SNORM Snorm, B8G8R8A8_UINT Uint, B8G8R8A8_SINT Sint,
        B8G8R8A8_USCALED Uscaled, B8G8R8A8_SSCALED Sscaled, B8G8R8A8_SRGB Srgb;
    A [8] Color => A8_UNORM_KHR Unorm;
    R [16] Color => R16_UNORM Unorm, R16_SNORM Snorm, R16_USCALED Uscaled, R16_SSCALED Sscaled, R16_UINT Uint,
        R16_SINT Sint, R16_SFLOAT Float;
    RG [16] Color => R16G16_UNORM Unorm, R16G16_SNORM Snorm, R16G16_USCALED Uscaled, R16G16_SSCALED Sscaled,
        R16G16_UINT Uint, R16G16_SINT Sint, R16G16_SFLOAT Float;
    RGB [16] Color => R16G16B16_UNORM Unorm, R16G16B16_SNORM Snorm, R16G16B16_USCALED Uscaled,
        R16G16B16_SSCALED Sscaled, R16G16B16_UINT Uint, R16G16B16_SINT Sint, R16G16B16_SFLOAT Float;
    RGBA [16] Color => R16G16B16A16_UNORM Unorm, R16G16B16A16_SNORM Snorm, R16G16B16A16_USCALED Uscaled,
        R16G16B16A16_SSCALED Sscaled, R16G16B16A16_UINT Uint, R16G16B16A16_SINT Sint, R16G16B16A16_SFLOAT Float;
    R [32] Color => R32_UINT Uint, R32_SINT Sint, R32_SFLOAT Float;
    RG [32] Color => R32G32_UINT Uint, R32G32_SINT Sint, R32G32_SFLOAT Float;
    RGB [32] Color => R32G32B32_UINT Uint, R32G32B32_SINT Sint, R32G32B32_SFLOAT Float;
    RGBA [32] Color => R32G32B32A32_UINT Uint, R32G32B32A32_SINT Sint, R32G32B32A32_SFLOAT Float;
    R [64] Color => R64_UINT Uint, R64_SINT Sint, R64_SFLOAT Float;
    RG [64] Color => R64G64_UINT Uint, R64G64_SINT Sint, R64G64_SFLOAT Float;
    RGB [64] Color => R64G64B64_UINT Uint, R64G64B64_SINT Sint, R64G64B64_SFLOAT Float;
    RGBA [64] Color => R64G64B64A64_UINT Uint, R64G64B64A64_SINT Sint, R64G64B64A64_SFLOAT Float;
    XR [6, 10] Color => R10X6_UNORM_PACK16 Unorm;
    XRXG [6, 10] Color => R10X6G10X6_UNORM_2PACK16 Unorm;
    XR [4, 12] Color => R12X4_UNORM_PACK16 Unorm;
    XRXG [4, 12] Color => R12X4G12X4_UNORM_2PACK16 Unorm;
    GR [4] Color => R4G4_UNORM_PACK8 Unorm;
    BGRA [4] Color => A4R4G4B4_UNORM_PACK16 Unorm;
    RGBA [4] Color => A4B4G4R4_UNORM_PACK16 Unorm;
    ABGR [4] Color => R4G4B4A4_UNORM_PACK16 Unorm;
    ARGB [4] Color => B4G4R4A4_UNORM_PACK16 Unorm;
    BGR [5, 6, 5] Color => R5G6B5_UNORM_PACK16 Unorm;
    RGB [5, 6, 5] Color => B5G6R5_UNORM_PACK16 Unorm;
    ABGR [1, 5, 5, 5] Color => R5G5B5A1_UNORM_PACK16 Unorm;
    ARGB [1, 5, 5, 5] Color => B5G5R5A1_UNORM_PACK16 Unorm;
    BGRA [5, 5, 5, 1] Color => A1R5G5B5_UNORM_PACK16 Unorm;
    RGBA [5, 5, 5, 1] Color => A1B5G5R5_UNORM_PACK16_KHR Unorm;
    BGRA [10, 10, 10, 2] Color => A2R10G10B10_UNORM_PACK32 Unorm, A2R10G10B10_SNORM_PACK32 Snorm,
        A2R10G10B10_USCALED_PACK32 Uscaled, A2R10G10B10_SSCALED_PACK32 Sscaled, A2R10G10B10_UINT_PACK32 Uint,
        A2R10G10B10_SINT_PACK32 Sint;
    RGBA [10, 10, 10, 2] Color => A2B10G10R10_UNORM_PACK32 Unorm, A2B10G10R10_SNORM_PACK32 Snorm,
        A2B10G10R10_USCALED_PACK32 Uscaled, A2B10G10R10_SSCALED_PACK32 Sscaled, A2B10G10R10_UINT_PACK32 Uint,
        A2B10G10R10_SINT_PACK32 Sint;
    RGB [11, 11, 10] Color => B10G11R11_UFLOAT_PACK32 Float;
    RGBX [9, 9, 9, 5] Color => E5B9G9R9_UFLOAT_PACK32 SharedExponent;
    R [16] Depth => D16_UNORM Unorm;
    RX [24, 8] Depth => X8_D24_UNORM_PACK32 Unorm;
    R [32] Depth => D32_SFLOAT Float;
    R [8] Stencil => S8_UINT Uint;
    R [16] DepthStencil(F::D16_UNORM) => D16_UNORM_S8_UINT Unorm;
    RX [24, 8] DepthStencil(F::X8_D24_UNORM_PACK32) => D24_UNORM_S8_UINT Unorm;
    R [32] DepthStencil(F::D32_SFLOAT) => D32_SFLOAT_S8_UINT Float;

    X [64] Compressed(Bc1 { alpha: false }) => BC1_RGB_UNORM_BLOCK Unorm, BC1_RGB_SRGB_BLOCK Srgb;
    X [64] Compressed(Bc1 { alpha: true }) => BC1_RGBA_UNORM_BLOCK Unorm, BC1_RGBA_SRGB_BLOCK Srgb;
    X [128] Compressed(Bc2) => BC2_UNORM_BLOCK Unorm, BC2_SRGB_BLOCK Srgb;
    X [128] Compressed(Bc3) => BC3_UNORM_BLOCK Unorm, BC3_SRGB_BLOCK Srgb;
    X [64] Compressed(Bc4) => BC4_UNORM_BLOCK Unorm, BC4_SNORM_BLOCK Snorm;
    X [128] Compressed(Bc5) => BC5_UNORM_BLOCK Unorm, BC5_SNORM_BLOCK Snorm;
    X [128] Compressed(Bc6) => BC6H_UFLOAT_BLOCK Float, BC6H_SFLOAT_BLOCK Float;
    X [128] Compressed(Bc7) => BC7_UNORM_BLOCK Unorm, BC7_SRGB_BLOCK Srgb;
    X [64] Compressed(Etc2 { alpha: false }) => ETC2_R8G8B8_UNORM_BLOCK Unorm, ETC2_R8G8B8_SRGB_BLOCK Srgb;
    X [64] Compressed(Etc2 { alpha: true }) => ETC2_R8G8B8A1_UNORM_BLOCK Unorm, ETC2_R8G8B8A1_SRGB_BLOCK Srgb;
    X [128] Compressed(Etc2Eac) => ETC2_R8G8B8A8_UNORM_BLOCK Unorm, ETC2_R8G8B8A8_SRGB_BLOCK Srgb;
    X [64] Compressed(Eac(1)) => EAC_R11_UNORM_BLOCK Unorm, EAC_R11_SNORM_BLOCK Snorm;
    X [128] Compressed(Eac(2)) => EAC_R11G11_UNORM_BLOCK Unorm, EAC_R11G11_SNORM_BLOCK Snorm;
    X [128] Compressed(Astc([4, 4])) => ASTC_4X4_UNORM_BLOCK Unorm, ASTC_4X4_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([5, 4])) => ASTC_5X4_UNORM_BLOCK Unorm, ASTC_5X4_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([5, 5])) => ASTC_5X5_UNORM_BLOCK Unorm, ASTC_5X5_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([6, 5])) => ASTC_6X5_UNORM_BLOCK Unorm, ASTC_6X5_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([6, 6])) => ASTC_6X6_UNORM_BLOCK Unorm, ASTC_6X6_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([8, 5])) => ASTC_8X5_UNORM_BLOCK Unorm, ASTC_8X5_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([8, 6])) => ASTC_8X6_UNORM_BLOCK Unorm, ASTC_8X6_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([8, 8])) => ASTC_8X8_UNORM_BLOCK Unorm, ASTC_8X8_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([10, 5])) => ASTC_10X5_UNORM_BLOCK Unorm, ASTC_10X5_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([10, 6])) => ASTC_10X6_UNORM_BLOCK Unorm, ASTC_10X6_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([10, 8])) => ASTC_10X8_UNORM_BLOCK Unorm, ASTC_10X8_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([10, 10])) => ASTC_10X10_UNORM_BLOCK Unorm, ASTC_10X10_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([12, 10])) => ASTC_12X10_UNORM_BLOCK Unorm, ASTC_12X10_SRGB_BLOCK Srgb;
    X [128] Compressed(Astc([12, 12])) => ASTC_12X12_UNORM_BLOCK Unorm, ASTC_12X12_SRGB_BLOCK Srgb;

    GBGR [8] ycbcr(BITS_8, 1, 422) => G8B8G8R8_422_UNORM Unorm;
    BGRG [8] ycbcr(BITS_8, 1, 422) => B8G8R8G8_422_UNORM Unorm;
    RGB [8] ycbcr(BITS_8, 2, 420) => G8_B8R8_2PLANE_420_UNORM Unorm;
    RGB [8] ycbcr(BITS_8, 3, 420) => G8_B8_R8_3PLANE_420_UNORM Unorm;
    RGB [8] ycbcr(BITS_8, 2, 422) => G8_B8R8_2PLANE_422_UNORM Unorm;
    RGB [8] ycbcr(BITS_8, 3, 422) => G8_B8_R8_3PLANE_422_UNORM Unorm;
    RGB [8] ycbcr(BITS_8, 2, 444) => G8_B8R8_2PLANE_444_UNORM Unorm;
    RGB [8] ycbcr(BITS_8, 3, 444) => G8_B8_R8_3PLANE_444_UNORM Unorm;
    XRXGXBXA [6, 10] ycbcr(BITS_10, 1, 444) => R10X6G10X6B10X6A10X6_UNORM_4PACK16 Unorm;
    XGXBXGXR [6, 10] ycbcr(BITS_10, 1, 422) => G10X6B10X6G10X6R10X6_422_UNORM_4PACK16 Unorm;
    XBXGXRXG [6, 10] ycbcr(BITS_10, 1, 422) => B10X6G10X6R10X6G10X6_422_UNORM_4PACK16 Unorm;
    XRXGXB [6, 10] ycbcr(BITS_10, 2, 420) => G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16 Unorm;
    XRXGXB [6, 10] ycbcr(BITS_10, 3, 420) => G10X6_B10X6_R10X6_3PLANE_420_UNORM_3PACK16 Unorm;
    XRXGXB [6, 10] ycbcr(BITS_10, 2, 422) => G10X6_B10X6R10X6_2PLANE_422_UNORM_3PACK16 Unorm;
    XRXGXB [6, 10] ycbcr(BITS_10, 3, 422) => G10X6_B10X6_R10X6_3PLANE_422_UNORM_3PACK16 Unorm;
    XRXGXB [6, 10] ycbcr(BITS_10, 2, 444) => G10X6_B10X6R10X6_2PLANE_444_UNORM_3PACK16 Unorm;
    XRXGXB [6, 10] ycbcr(BITS_10, 3, 444) => G10X6_B10X6_R10X6_3PLANE_444_UNORM_3PACK16 Unorm;
    XRXGXBXA [4, 12] ycbcr(BITS_12, 1, 444) => R12X4G12X4B12X4A12X4_UNORM_4PACK16 Unorm;
    XGXBXGXR [4, 12] ycbcr(BITS_12, 1, 422) => G12X4B12X4G12X4R12X4_422_UNORM_4PACK16 Unorm;
    XBXGXRXG [4, 12] ycbcr(BITS_12, 1, 422) => B12X4G12X4R12X4G12X4_422_UNORM_4PACK16 Unorm;
    XRXGXB [4, 12] ycbcr(BITS_12, 2, 420) => G12X4_B12X4R12X4_2PLANE_420_UNORM_3PACK16 Unorm;
    XRXGXB [4, 12] ycbcr(BITS_12, 3, 420) => G12X4_B12X4_R12X4_3PLANE_420_UNORM_3PACK16 Unorm;
    XRXGXB [4, 12] ycbcr(BITS_12, 2, 422) => G12X4_B12X4R12X4_2PLANE_422_UNORM_3PACK16 Unorm;
    XRXGXB [4, 12] ycbcr(BITS_12, 3, 422) => G12X4_B12X4_R12X4_3PLANE_422_UNORM_3PACK16 Unorm;
    XRXGXB [4, 12] ycbcr(BITS_12, 2, 444) => G12X4_B12X4R12X4_2PLANE_444_UNORM_3PACK16 Unorm;
    XRXGXB [4, 12] ycbcr(BITS_12, 3, 444) => G12X4_B12X4_R12X4_3PLANE_444_UNORM_3PACK16 Unorm;
    GBGR [16] ycbcr(BITS_16, 1, 422) => G16B16G16R16_422_UNORM Unorm;
    BGRG [16] ycbcr(BITS_16, 1, 422) => B16G16R16G16_422_UNORM Unorm;
    RGB [16] ycbcr(BITS_16, 2, 420) => G16_B16R16_2PLANE_420_UNORM Unorm;
    RGB [16] ycbcr(BITS_16, 3, 420) => G16_B16_R16_3PLANE_420_UNORM Unorm;
    RGB [16] ycbcr(BITS_16, 2, 422) => G16_B16R16_2PLANE_422_UNORM Unorm;
    RGB [16] ycbcr(BITS_16, 3, 422) => G16_B16_R16_3PLANE_422_UNORM Unorm;
    RGB [16] ycbcr(BITS_16, 2, 444) => G16_B16R16_2PLANE_444_UNORM Unorm;
    RGB [16] ycbcr(BITS_16, 3, 444) => G16_B16_R16_3PLANE_444_UNORM Unorm;
}

const _: () = assert!(TABLE.len() < u8::MAX as usize, "a format is a byte");

/// The rows of Vulkan 1.0's formats, by their number. One that is missing is past the end of the table.
pub static CORE_ROWS: [u8; 185] = {
    let (mut rows, mut i) = ([u8::MAX; _], 0);
    while i < TABLE.len() {
        if (TABLE[i].vk.as_raw() as usize) < rows.len() {
            rows[TABLE[i].vk.as_raw() as usize] = i as u8;
        }
        i += 1;
    }
    rows
};
