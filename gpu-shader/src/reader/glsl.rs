//! The extended instructions of `GLSL.std.450`.

use super::conversions::resize_float;
use super::numbers::{BinaryRule, Numbers, Signed, UnaryRule, flatten};
use super::parse::Instruction;
use super::state::Reader;
use super::words::Words;
use crate::ir::{Builder, Value};
use crate::math::Number::{self, Word};
use crate::math::{self, Algebra, Normalized, integer};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::GlslStd450Op as Glsl;

/// The operand after the result, the set and the instruction's number.
const FIRST: usize = 4;

/// The functions that have no form for 64 bits.
fn word_rule(op: Glsl) -> Option<fn(&Builder, Value) -> Value> {
    Some(match op {
        Glsl::Sin => math::sin,
        Glsl::Cos => math::cos,
        Glsl::Tan => math::tan,
        Glsl::Asin => math::asin,
        Glsl::Acos => math::acos,
        Glsl::Atan => math::atan,
        Glsl::Sinh => math::sinh,
        Glsl::Cosh => math::cosh,
        Glsl::Tanh => math::tanh,
        Glsl::Asinh => math::asinh,
        Glsl::Acosh => math::acosh,
        Glsl::Atanh => math::atanh,
        Glsl::Exp => math::exp,
        Glsl::Log => math::log,
        Glsl::Exp2 => math::exp2,
        Glsl::Log2 => math::log2,
        Glsl::FindILsb => math::find_lsb,
        Glsl::FindSMsb => math::find_signed_msb,
        Glsl::FindUMsb => math::find_msb,
        _ => return None,
    })
}

fn unary_rule(op: Glsl) -> Option<UnaryRule> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => |a, x| a.round(x),
        Glsl::Trunc => |a, x| a.trunc(x),
        Glsl::Floor => |a, x| a.floor(x),
        Glsl::Ceil => |a, x| a.ceil(x),
        Glsl::Fract => |a, x| a.sub(x, a.floor(x)),
        Glsl::FAbs => |a, x| a.abs(x),
        Glsl::SAbs => |a, x| integer::abs(a.b, x),
        Glsl::FSign => |a, x| a.sign(x),
        Glsl::SSign => |a, x| clamp_signed(a.b, x, [u64::MAX, 1].map(|bound| integer::constant(a.b, x, bound))),
        Glsl::Sqrt => |a, x| a.sqrt(x),
        Glsl::InverseSqrt => |a, x| a.inverse_sqrt(x),
        _ => return None,
    })
}

fn binary_rule(op: Glsl) -> Option<BinaryRule> {
    Some(match op {
        Glsl::Atan2 => |a, y, x| Word(a.atan2(y.low(), x.low())),
        Glsl::Pow => |a, x, y| Word(math::pow(a.b, x.low(), y.low())),
        Glsl::FMin => |a, x, y| a.min(x, y),
        Glsl::FMax => |a, x, y| a.max(x, y),
        Glsl::NMin => |a, x, y| a.min_number(x, y),
        Glsl::NMax => |a, x, y| a.max_number(x, y),
        Glsl::UMin => |a, x, y| integer::umin(a.b, x, y),
        Glsl::UMax => |a, x, y| integer::umax(a.b, x, y),
        Glsl::SMin => |a, x, y| integer::smin(a.b, x, y),
        Glsl::SMax => |a, x, y| integer::smax(a.b, x, y),
        Glsl::Step => |a, edge, x| Number::select(a.b, a.lt(x, edge), a.constant(x, 0.0), a.constant(x, 1.0)),
        _ => return None,
    })
}

fn clamp_signed(b: &Builder, x: Number, [low, high]: [Number; 2]) -> Number {
    integer::smin(b, integer::smax(b, x, low), high)
}

fn signedness(op: Glsl) -> Signed {
    use Glsl::*;
    match op {
        SAbs | SSign | SMin | SMax | SClamp | FindSMsb => Some(true),
        UMin | UMax | UClamp | FindUMsb => Some(false),
        _ => None,
    }
}

/// Whether the result of halves is a half without rounding.
fn is_exact(op: Glsl) -> bool {
    use Glsl::*;
    matches!(op, Round | RoundEven | Trunc | Floor | Ceil | FAbs | FSign | Step)
        || matches!(op, FMin | FMax | FClamp | NMin | NMax | NClamp | FaceForward)
}

impl Reader<'_> {
    pub(super) fn extended(&mut self, inst: Instruction) -> Result<()> {
        use Glsl::*;
        self.module.require_glsl_set(inst.word(2)?)?;
        let op = inst.enumerant(3, "instruction of GLSL.std.450", Glsl::from_u32)?;
        let b = self.b;
        let a = self.algebra(inst)?;
        let signed = signedness(op);
        let ternary = |each: &dyn Fn([Number; 3]) -> Number| self.map(inst, FIRST, signed, each);
        let numbers = match op {
            FClamp => ternary(&|[x, low, high]| a.clamp(x, low, high))?,
            SClamp => ternary(&|[x, low, high]| clamp_signed(b, x, [low, high]))?,
            UClamp => ternary(&|[x, low, high]| integer::umin(b, integer::umax(b, x, low), high))?,
            NClamp => ternary(&|[x, low, high]| a.min_number(a.max_number(x, low), high))?,
            Fma => ternary(&|[x, y, z]| a.fused_mul_add(x, y, z))?,
            FMix => ternary(&|[x, y, t]| a.mix(x, y, t))?,
            Radians | Degrees => self.change_unit(inst, op)?,
            SmoothStep => ternary(&|[low, high, x]| a.smoothstep(low, high, x))?,
            Ldexp => self.scale(inst)?,
            Modf | ModfStruct | Frexp | FrexpStruct => self.split_float(inst, op)?,
            Determinant | MatrixInverse => self.square_matrix(inst, op)?,
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.interpolate_at(inst, op)?.into_iter().map(Word).collect()
            }
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => self.geometric(inst, op)?,
            _ => match (word_rule(op), unary_rule(op), binary_rule(op)) {
                (Some(rule), ..) => self.map(inst, FIRST, signed, &|[x]| Word(rule(b, x.low())))?,
                (_, Some(rule), _) => self.map(inst, FIRST, signed, &|[x]| rule(a, x))?,
                (.., Some(rule)) => self.map(inst, FIRST, signed, &|[x, y]| rule(a, x, y))?,
                _ => return self.define(inst, &self.packing(inst.word(FIRST)?, op)?),
            },
        };
        if is_exact(op) { self.define(inst, &flatten(&numbers)) } else { self.define_numbers(inst, &numbers) }
    }

    /// Vulkan defines these as products with a constant of the operand's own type.
    fn change_unit(&self, inst: Instruction, op: Glsl) -> Result<Numbers> {
        let algebra = self.algebra(inst)?;
        let numeric = self.numeric_of(inst.word(FIRST)?)?;
        let factor = if op == Glsl::Radians { 1f64.to_radians() } else { 1f64.to_degrees() };
        self.map(inst, FIRST, None, &|[x]| algebra.mul(x, numeric.fit(self.b, algebra.constant(x, factor))))
    }

    fn scale(&self, inst: Instruction) -> Result<Numbers> {
        let b = self.b;
        let algebra = self.algebra(inst)?;
        let word = |exponent: Number| match exponent {
            Word(word) => word,
            _ => clamp_signed(b, exponent, [i32::MIN, i32::MAX].map(|bound| Number::constant(b, true, bound as u64)))
                .low(),
        };
        let pairs =
            self.numbers(inst.word(FIRST)?, None)?.into_iter().zip(self.numbers(inst.word(FIRST + 1)?, Some(true))?);
        Ok(pairs.map(|(x, exponent)| algebra.ldexp(x, word(exponent))).collect())
    }

    /// The second part goes through a pointer, or follows the first in a struct.
    fn split_float(&mut self, inst: Instruction, op: Glsl) -> Result<Numbers> {
        let algebra = self.algebra(inst)?;
        let numbers = self.numbers(inst.word(FIRST)?, None)?;
        let split = if matches!(op, Glsl::Modf | Glsl::ModfStruct) { Algebra::modf } else { Algebra::frexp };
        let (mut first, second): (Numbers, Numbers) = numbers.iter().map(|&x| split(algebra, x)).unzip();
        if matches!(op, Glsl::Modf | Glsl::Frexp) {
            let pointer = self.pointer(inst.word(FIRST + 1)?)?;
            self.store(&pointer, &self.fit(pointer.ty, &second)?)?;
        } else {
            first.extend(second);
        }
        Ok(first)
    }

    fn square_matrix(&self, inst: Instruction, op: Glsl) -> Result<Numbers> {
        let algebra = self.algebra(inst)?;
        let matrix = self.matrix(inst, FIRST)?;
        ensure!(matrix.rows() == matrix.columns(), "the matrix is not square");
        Ok(match op {
            Glsl::Determinant => smallvec![algebra.determinant(&matrix)],
            _ => algebra.inverse(&matrix).numbers().into(),
        })
    }

    fn geometric(&self, inst: Instruction, op: Glsl) -> Result<Numbers> {
        let algebra = self.algebra(inst)?;
        let first = self.numbers(inst.word(FIRST)?, None)?;
        let second = || self.operands(inst, FIRST, None).map(|[_, second]| second);
        Ok(match op {
            Glsl::Length => smallvec![algebra.length(&first)],
            Glsl::Distance => smallvec![algebra.length(&self.map(inst, FIRST, None, &|[x, y]| algebra.sub(x, y))?)],
            Glsl::Normalize => algebra.normalize(&first),
            Glsl::Cross => match (first[..].try_into(), second()?[..].try_into()) {
                (Ok(x), Ok(y)) => algebra.cross(x, y),
                _ => invalid!("the vectors have {} components, not 3", first.len()),
            },
            Glsl::FaceForward => {
                let [normal, incident, reference] = self.operands(inst, FIRST, None)?;
                algebra.face_forward(&normal, &incident, &reference)
            }
            Glsl::Reflect => algebra.reflect(&first, &second()?),
            _ => {
                let eta = resize_float(
                    self.b,
                    self.number(inst.word(FIRST + 2)?, None)?,
                    first[0].is_pair(),
                    algebra.rounding,
                );
                algebra.refract(&first, &second()?, eta)
            }
        })
    }

    fn packing(&self, id: u32, op: Glsl) -> Result<Words> {
        use Normalized::{Signed, Unsigned};
        let b = self.b;
        let halves = self.floats.of_width(16);
        let one = |word: Value| smallvec![word];
        Ok(match op {
            Glsl::PackSnorm4x8 => one(math::pack_normalized::<4>(b, self.vector(id)?, Signed)),
            Glsl::PackUnorm4x8 => one(math::pack_normalized::<4>(b, self.vector(id)?, Unsigned)),
            Glsl::PackSnorm2x16 => one(math::pack_normalized::<2>(b, self.vector(id)?, Signed)),
            Glsl::PackUnorm2x16 => one(math::pack_normalized::<2>(b, self.vector(id)?, Unsigned)),
            Glsl::PackHalf2x16 => one(math::pack_halves(b, self.vector(id)?.map(|x| halves.fit(b, Word(x), 16).low()))),
            Glsl::UnpackSnorm4x8 => math::unpack_normalized::<4>(b, self.scalar(id)?, Signed)[..].into(),
            Glsl::UnpackUnorm4x8 => math::unpack_normalized::<4>(b, self.scalar(id)?, Unsigned)[..].into(),
            Glsl::UnpackSnorm2x16 => math::unpack_normalized::<2>(b, self.scalar(id)?, Signed)[..].into(),
            Glsl::UnpackUnorm2x16 => math::unpack_normalized::<2>(b, self.scalar(id)?, Unsigned)[..].into(),
            Glsl::UnpackHalf2x16 => {
                math::unpack_halves(b, self.scalar(id)?).map(|x| halves.flush(b, Word(x), 16).low())[..].into()
            }
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => {
                self.floats.of_width(64).flush(b, Number::Pair(self.vector(id)?), 64).pair(b)[..].into()
            }
            other => unsupported!("{other:?} of GLSL.std.450"),
        })
    }
}
