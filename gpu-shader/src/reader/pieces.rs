//! Turns the words of a value into the bytes of memory, and back.

use super::types::Numeric;
use super::words::Words;
use crate::interface::Scalar;
use crate::ir::{Builder, Op, Unary, Value};
use crate::math::integer;
use smallvec::{SmallVec, smallvec};

/// The most that one access covers.
const MAX_RUN_BYTES: u32 = 16;

/// What a word of a value is in memory.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Word,
    Bool,
    Narrow(Numeric),
}

/// One word of a value.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u32,
    /// Which word it is.
    pub position: u32,
    pub form: Form,
}

pub(super) type Pieces = SmallVec<[Piece; 16]>;

impl Piece {
    fn bytes(&self) -> u32 {
        if let Form::Narrow(numeric) = self.form { numeric.bits / 8 } else { 4 }
    }

    pub fn end(&self) -> u32 {
        self.offset.saturating_add(self.bytes())
    }

    fn encode(&self, b: &Builder, x: Value) -> Value {
        match self.form {
            Form::Word => x,
            Form::Bool => b.and(x, 1),
            Form::Narrow(Numeric { scalar: Scalar::Float, .. }) => match b.inst(x) {
                // A plain copy keeps even a signalling NaN.
                copied if copied.op == Op::Unary(Unary::HalfToFloat) => b.and(copied.args[0], 0xffff),
                _ => b.float_to_half(x),
            },
            Form::Narrow(numeric) => integer::extend(b, x, numeric.bits, false),
        }
    }

    /// From the low bits of `x`.
    fn decode(&self, b: &Builder, x: Value) -> Value {
        match self.form {
            Form::Word => x,
            Form::Bool => b.not(b.ieq(x, 0)),
            Form::Narrow(Numeric { scalar: Scalar::Float, .. }) => b.half_to_float(x),
            Form::Narrow(Numeric { scalar, bits }) => integer::extend(b, x, bits, scalar == Scalar::Sint),
        }
    }
}

/// Pieces that follow one another in memory. None straddles two of its words.
#[derive(Clone, Copy)]
pub(super) struct Run<'a>(pub &'a [Piece]);

/// The accesses that cover `pieces`, which are in the order of memory. Only loads have sizes such as 3 and 6.
pub(super) fn runs(mut pieces: &[Piece], stores: bool) -> impl Iterator<Item = Run<'_>> {
    std::iter::from_fn(move || {
        let start = pieces.first()?.offset;
        let mut bytes = 0;
        let mut count = 1;
        for (index, piece) in pieces.iter().enumerate() {
            if piece.offset - start != bytes || bytes % 4 + piece.bytes() > 4 || bytes == MAX_RUN_BYTES {
                break;
            }
            bytes += piece.bytes();
            if !stores || bytes < 3 || bytes % 4 == 0 {
                count = index + 1;
            }
        }
        pieces.split_off(..count).map(Run)
    })
}

impl Run<'_> {
    pub fn offset(self) -> u32 {
        self.0[0].offset
    }

    pub fn bytes(self) -> u32 {
        self.0.iter().map(Piece::bytes).sum()
    }

    /// The word of the run that holds `piece`, and its first bit there.
    fn place(self, piece: &Piece) -> (usize, u32) {
        let byte = piece.offset - self.offset();
        (byte as usize / 4, 8 * (byte % 4))
    }

    /// The run's words, from those of the whole value.
    pub fn pack(self, b: &Builder, value: &[Value]) -> Words {
        let mut packed: Words = smallvec![b.word(0); self.bytes().div_ceil(4) as usize];
        for piece in self.0 {
            let (word, bit) = self.place(piece);
            packed[word] = b.or(b.shl(piece.encode(b, value[piece.position as usize]), bit), packed[word]);
        }
        packed
    }

    /// The reverse of [`Self::pack`].
    pub fn unpack(self, b: &Builder, packed: &[Value], value: &mut [Value]) {
        for piece in self.0 {
            let (word, bit) = self.place(piece);
            value[piece.position as usize] = piece.decode(b, b.shr(packed[word], bit));
        }
    }
}
