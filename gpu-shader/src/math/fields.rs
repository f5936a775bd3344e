//! The fields of a float.

pub(super) const SIGN_BIT: u32 = 1 << 31;

pub(super) const MANTISSA_BITS: u32 = 23;

pub(super) const MANTISSA_MASK: u32 = (1 << MANTISSA_BITS) - 1;

pub(super) const EXPONENT_BIAS: i32 = 127;

/// Adding this to a float below 2^22 rounds it to a whole number, and leaves that number in the low bits.
pub(super) const ROUNDER: f32 = 1.5 * (1 << MANTISSA_BITS) as f32;
