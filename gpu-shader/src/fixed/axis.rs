//! Finds the texels on either side of a coordinate, and their weights, after "Wrapping Operation" in the Vulkan
//! specification.

use crate::ir::{Builder, Value};
use gpu_core::vk::SamplerAddressMode as Mode;

/// The bits of a weight.
pub const WEIGHT_BITS: u32 = 8;
/// The fixed-point value of one texel, and of a weight of 1.
pub const ONE: f32 = (1 << WEIGHT_BITS) as f32;
/// Coordinates past this many texels are clamped, so that they stay exact as floats and fit a word in fixed point.
const FARTHEST: f32 = 4_194_304.0;

/// One coordinate of a point, in one level.
#[derive(Clone, Copy)]
pub struct Coordinate<'a> {
    pub b: &'a Builder,
    pub value: Value,
    /// Whole texels that are added to it.
    pub offset: Value,
    /// The texels along its axis, and as a float how many of them a step of 1 covers.
    pub size: Value,
    pub scale: Value,
    pub mode: Mode,
    /// Whether the level is known only at run time. Results do not depend on it.
    pub has_chosen_level: bool,
}

/// What has been done already to keep the first texel of an [`Axis`] near the image.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// It is at least -1, which stands for the last.
    Repeated,
    /// It is in the image, and has all the weight if it is the last.
    Clamped,
    Any,
}

/// The two texels along one axis.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    coordinate: Coordinate<'a>,
    reach: Reach,
    /// The first, before it is wrapped.
    pub start: Value,
    /// The share of the second, out of [`ONE`].
    pub weight: Value,
}

/// A texel that is in range, and whether the border stands in its place.
#[derive(Clone, Copy)]
pub struct Wrapped {
    pub texel: Value,
    pub is_border: Value,
}

fn modulo(b: &Builder, x: Value, period: Value) -> Value {
    let periods = b.floor(b.fdiv(b.fadd(b.int_to_float(x), 0.5), b.int_to_float(period)));
    b.isub(x, b.imul(b.trunc_to_int(periods), period))
}

impl<'a> Coordinate<'a> {
    fn last(&self) -> Value {
        self.b.isub(self.size, 1)
    }

    fn has_offset(&self) -> bool {
        self.b.constant(self.offset) != Some(0)
    }

    /// The texel that the integer `x` stands for, whatever that is.
    fn wrap(&self, x: Value) -> Wrapped {
        let Self { b, size, mode, .. } = *self;
        let mirror = |x| b.xor(x, b.sar(x, 31));
        let wrapped = match mode {
            Mode::REPEAT => modulo(b, x, size),
            Mode::MIRRORED_REPEAT => b.isub(self.last(), mirror(b.isub(modulo(b, x, b.imul(size, 2)), size))),
            Mode::MIRROR_CLAMP_TO_EDGE => mirror(x),
            _ => b.smax(x, 0),
        };
        let is_border = if mode == Mode::CLAMP_TO_BORDER { b.not(b.ult(x, size)) } else { b.word(0) };
        Wrapped { texel: b.umin(wrapped, self.last()), is_border }
    }

    /// The texel that it lies in.
    pub fn nearest(&self) -> Wrapped {
        let Self { b, value, scale, .. } = *self;
        if self.mode == Mode::REPEAT && !self.has_offset() {
            let x = b.trunc_to_int(b.fmul(b.fsub(value, b.floor(value)), scale));
            return Wrapped { texel: b.umin(x, self.last()), is_border: b.word(0) };
        }
        if self.mode == Mode::CLAMP_TO_EDGE && !self.has_offset() {
            let x = b.trunc_to_int(b.fclamp(b.fmul(value, scale), 0.0, b.int_to_float(self.last())));
            return Wrapped { texel: x, is_border: b.word(0) };
        }
        let x = b.trunc_to_int(b.floor(b.fclamp(b.fmul(value, scale), -FARTHEST, FARTHEST)));
        self.wrap(b.iadd(x, self.offset))
    }

    /// The texels on either side. Lanes where `nearest` holds get all their weight from the one that it lies in. With
    /// `wants_both`, even a texel that has no weight is the one that the specification names.
    pub fn linear(self, nearest: Value, wants_both: bool) -> Axis<'a> {
        let Self { b, value, scale, .. } = self;
        let between = |s| match self.has_chosen_level {
            // The scale comes late, and two levels share the other factor.
            true => b.mul_add(b.fmul(s, ONE), scale, -ONE / 2.0),
            false => b.mul_add(s, b.fmul(scale, ONE), -ONE / 2.0),
        };
        let fixed = |s| b.select(nearest, b.fmul(b.floor(b.fmul(s, scale)), ONE), between(s));
        let (reach, position) = match self.mode {
            Mode::REPEAT if !self.has_offset() => (Reach::Repeated, fixed(b.fsub(value, b.floor(value)))),
            Mode::CLAMP_TO_EDGE if !self.has_offset() && !wants_both => {
                (Reach::Clamped, b.fclamp(fixed(value), 0.0, b.fmul(b.int_to_float(self.last()), ONE)))
            }
            _ => (Reach::Any, b.fclamp(fixed(value), -FARTHEST * ONE, FARTHEST * ONE)),
        };
        let position = b.round_to_int(position);
        let start = b.iadd(b.sar(position, WEIGHT_BITS), self.offset);
        Axis { coordinate: self, reach, start, weight: b.and(position, (1u32 << WEIGHT_BITS) - 1) }
    }
}

impl Axis<'_> {
    /// The first texel, in a lane that is not [at an edge](Self::is_at_edge). It is in range in any.
    pub fn first(&self) -> Value {
        self.coordinate.b.umin(self.start, self.coordinate.last())
    }

    /// Whether the second texel is not the one after [`Self::first`], or either is outside the image.
    pub fn is_at_edge(&self) -> Value {
        self.coordinate.b.ieq(self.first(), self.coordinate.last())
    }

    /// As [`Self::is_at_edge`], but never along an axis of one texel.
    pub fn is_last_of_several(&self) -> Value {
        let b = self.coordinate.b;
        b.ieq(self.first(), b.umax(self.coordinate.last(), 1))
    }

    /// Whether the border stands in the place of both texels.
    pub fn is_in_border(&self) -> Value {
        let Coordinate { b, size, mode, .. } = self.coordinate;
        if mode == Mode::CLAMP_TO_BORDER { b.ult(size, b.iadd(self.start, 1)) } else { b.word(0) }
    }

    /// Whether the second texel has no weight at an edge.
    pub fn is_clamped(&self) -> bool {
        self.reach == Reach::Clamped
    }

    /// Whether [`Self::wrapped`] costs so little that no test for an edge is worth it.
    pub fn wraps_cheaply(&self) -> bool {
        self.reach != Reach::Any
    }

    /// Both texels.
    pub fn wrapped(&self) -> [Wrapped; 2] {
        let b = self.coordinate.b;
        let next = b.iadd(self.first(), 1);
        let second = match self.reach {
            Reach::Repeated => b.and_not(self.is_at_edge(), next),
            Reach::Clamped => b.umin(next, self.coordinate.last()),
            Reach::Any => return [0, 1].map(|step| self.coordinate.wrap(b.iadd(self.start, step))),
        };
        [self.first(), second].map(|texel| Wrapped { texel, is_border: b.word(0) })
    }
}
