//! The values of specialization constants.

use gpu_core::float_mode;

/// The value of a specialization constant: a `bool`, `u32`, `i32` or `f32`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant {
    pub(crate) bits: u32,
    pub(crate) number: f64,
}

macro_rules! constants {
    ($($type:ty => $bits:expr),+) => {$(
        impl From<$type> for Constant {
            fn from(value: $type) -> Self {
                Self { bits: $bits(value), number: float_mode::with_default(|| value.into()) }
            }
        }
    )+};
}

constants!(bool => u32::from, u32 => u32::from, i32 => i32::cast_unsigned, f32 => f32::to_bits);

/// What a module knows a constant by.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Key {
    Id(u32),
    /// That of an `override` of WGSL that has no id.
    #[cfg(feature = "wgsl")]
    Name(String),
}
