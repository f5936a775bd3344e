//! Builds what a shader asks of its stage: inputs, outputs, buffers and images.

use super::image::ImageOp;
use super::{Builder, Op, StageOp, Value};

/// The arguments of an image instruction. Those that do not apply are zero.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ImageArgs {
    /// The array element of the image.
    pub image_element: Value,
    /// The array element of the sampler.
    pub sampler_element: Value,
    /// The coordinates, after any projective division, then the layer.
    pub coordinates: [Value; 4],
    /// Whole texels added to the coordinates.
    pub offset: [Value; 3],
    /// A level, a level of detail or a bias.
    pub lod: Value,
    /// The least level of detail. Zero changes nothing, since all up to zero read alike.
    pub min_lod: Value,
    /// The sample of a multisampled image.
    pub sample: Value,
    /// The depth to compare with.
    pub reference: Value,
    /// The derivatives of the coordinates along x and along y.
    pub gradients: [[Value; 3]; 2],
    /// What is written.
    pub texel: [Value; 4],
    /// The lanes that write.
    pub mask: Value,
}

impl ImageArgs {
    /// All arguments zero.
    pub fn zero(b: &Builder) -> Self {
        Self::from_slice(&[b.word(0); size_of::<Self>() / size_of::<Value>()])
    }

    /// From the arguments of an instruction.
    pub fn from_slice(args: &[Value]) -> Self {
        *bytemuck::from_bytes(bytemuck::cast_slice(args))
    }
}

impl Builder {
    /// An image instruction. Results that its kind does not have are zero.
    pub fn image(&self, op: ImageOp, args: &ImageArgs) -> [Value; 4] {
        let first = self.stage(StageOp::Image(op), bytemuck::cast_slice(bytemuck::bytes_of(args)));
        std::array::from_fn(|word| self.part(first, word))
    }
}

impl Builder {
    /// The start and the length of the bytes that a uniform element of a binding names.
    pub fn buffer(&self, binding: u16, element: Value) -> (Value, Value) {
        (self.stage(StageOp::Buffer(binding), &[element]), self.stage(StageOp::BufferSize(binding), &[element]))
    }
}

impl Builder {
    /// A stage operation.
    pub fn stage(&self, op: StageOp, args: &[Value]) -> Value {
        self.emit(Op::Stage(op), args)
    }
}
