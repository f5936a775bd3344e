//! Image instructions as calls of functions that all the shaders of a device share.
//!
//! A family has the instructions that differ only in their view and their sampler, whose classes are the key of a member.

use super::image;
use super::sample::Sampling;
use super::texel::Color;
use super::texels::{Neighbours, Source, Texels};
use super::view::View;
use crate::ir::{Address, Builder, Family, Function, ImageArgs, ImageKind, ImageOp, Memory, Op, TRUE, Value};
use std::sync::Arc;

const ARGUMENTS: usize = size_of::<ImageArgs>() / size_of::<Value>();

/// The view and the sampler of a call.
#[derive(Clone, Copy)]
pub enum Subject {
    /// Pointers to the `Texture` and to the `Sampler`.
    Uniform([Value; 2]),
    /// Each lane has its own.
    Scattered {
        /// The words of the pointer to its `Texture`.
        texture: [Value; 2],
        /// Where its `Sampler` lies.
        sampler: Address,
    },
}

/// All that shapes the members of a family.
#[derive(Clone, Copy)]
struct Shape {
    op: ImageOp,
    neighbours: Option<Neighbours>,
    /// The arguments that are not passed, since they are zero or hold in every lane.
    constants: [Option<u32>; ARGUMENTS],
}

impl Shape {
    fn name(&self) -> String {
        let ImageOp { kind, dim, arrayed, compare, is_scattered, asks_residency, .. } = self.op;
        let flags = [
            (arrayed, " array"),
            (compare, " of depths"),
            (is_scattered, " in each lane"),
            (asks_residency, " for residency"),
        ];
        let flags: String = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        let letter = |constant: &Option<u32>| constant.map_or('x', |word| if word == 0 { '0' } else { '1' });
        let arguments: String = self.constants.iter().map(letter).collect();
        format!("{kind:?} of {dim:?}{flags}, {:?}, {arguments}", self.neighbours)
    }

    fn member(&self, [view_class, sampler_class]: [u32; 2]) -> Function {
        let b = &Builder::new();
        let mut positions = 0..;
        let mut next = |op: fn(u8) -> Op| b.emit(op(positions.next().unwrap_or_default()), &[]);
        let sampler = next(Op::PointerParameter);
        let (sampler_offset, texture) = match self.op.is_scattered {
            true => (next(Op::Parameter), b.pointer(&[next(Op::Parameter), next(Op::Parameter)])),
            false => (b.word(0), next(Op::PointerParameter)),
        };
        let args = self.constants.map(|constant| constant.map_or_else(|| next(Op::Parameter), |word| b.word(word)));
        let results = View::new(b, texture, bytemuck::cast(view_class)).map_or([b.word(0); 4], |view| {
            image::expand(&Sampling {
                texels: Texels { view, source: Source::Memory, neighbours: self.neighbours, rows_ahead: None },
                class: bytemuck::cast(sampler_class),
                sampler: b.trusted(sampler, sampler_offset, Memory::Constant),
                op: self.op,
                args: &ImageArgs::from_slice(&args),
                is_hot: false,
            })
        });
        // A comparison has one result, so its other channels are never decoded.
        b.emit(Op::Return, &results[..self.results().into()]);
        b.function().clone()
    }

    fn results(&self) -> u8 {
        if self.op.compare && matches!(self.op.kind, ImageKind::Sample(_)) { 1 } else { 4 }
    }
}

/// The results of an instruction, for a view and a sampler of these uniform `classes`.
pub fn call(
    b: &Builder,
    (op, args): (ImageOp, &ImageArgs),
    (subject, classes): (Subject, [Value; 2]),
    neighbours: Option<Neighbours>,
) -> Color {
    let args: [Value; ARGUMENTS] =
        bytemuck::cast(ImageArgs { image_element: b.word(0), sampler_element: b.word(0), ..*args });
    let constants = args.map(|arg| b.constant(arg).filter(|&word| word == 0 || word == TRUE));
    let (is_scattered, mut parameters) = match subject {
        Subject::Uniform([texture, sampler]) => (false, vec![sampler, texture]),
        Subject::Scattered { texture: [low, high], sampler } => (true, vec![sampler.base, sampler.offset, low, high]),
    };
    parameters.extend(args.into_iter().zip(constants).filter(|(_, constant)| constant.is_none()).map(|(arg, _)| arg));
    let shape = Shape { op: ImageOp { is_scattered, ..op }, neighbours, constants };
    let family = Arc::new(Family { name: shape.name(), make: Box::new(move |key| shape.member(key)) });
    let has_effect = matches!(op.kind, ImageKind::Write | ImageKind::Atomic(_));
    let results = b.call((&family, classes), &parameters, shape.results(), has_effect);
    std::array::from_fn(|word| results.get(word).copied().unwrap_or(b.word(0)))
}
