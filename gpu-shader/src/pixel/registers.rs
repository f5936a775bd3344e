//! What goes into a pixel shader, and what comes out.

use bytemuck::Pod;
use std::fmt::Debug;

/// The raw bits of four components.
pub type Register = [u32; 4];

/// The register of up to four numbers of 32 bits: an array, or a vector of `glam` or of any crate whose vectors become arrays.
/// The other components are zero.
pub fn to_register<T: Pod, const N: usize>(vector: impl Into<[T; N]>) -> Register {
    const { assert!(size_of::<T>() == 4 && N <= 4, "a register has four components of 32 bits") };
    let components = vector.into();
    std::array::from_fn(|i| components.get(i).map_or(0, |&component| bytemuck::cast(component)))
}

/// The first components of a register, as the array or the vector that the caller expects.
pub fn from_register<V: From<[T; N]>, T: Pod, const N: usize>(register: Register) -> V {
    const { assert!(size_of::<T>() == 4 && N <= 4, "a register has four components of 32 bits") };
    V::from(std::array::from_fn(|i| bytemuck::cast(register[i])))
}

/// A constant buffer's slot, and its rows.
pub type ConstantBuffer<'a> = (u32, &'a [Register]);

/// How an input register changes along x and along y, as the bits of floats.
pub type Derivative = [Register; 2];

/// What one invocation did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// A register for each of [`Interface::outputs`]. They mean nothing if it was discarded.
    pub outputs: Vec<Register>,
    /// Whether it was discarded.
    pub discarded: bool,
    /// How many instructions it took. The count may change from one release to the next.
    pub instructions: u64,
    /// How many requests it made of the [`Sampler`].
    pub samples: u64,
}

impl Execution {
    /// An invocation that gave these outputs.
    pub fn new(outputs: impl Into<Vec<Register>>) -> Self {
        Self { outputs: outputs.into(), ..Self::default() }
    }

    /// An invocation that was discarded.
    pub fn discard() -> Self {
        Self { discarded: true, ..Self::default() }
    }
}
