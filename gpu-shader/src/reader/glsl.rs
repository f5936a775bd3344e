//! The extended instructions of `GLSL.std.450`.

use super::Reader;
use super::arithmetic::{BinaryRule, UnaryRule};
use super::items::Words;
use super::parse::Instruction;
use crate::ir::{Builder, Value};
use crate::math::{self, Normalized};
use gpu_core::Result;
use smallvec::smallvec;
use spirv::GlslStd450Op as Glsl;

/// The operand after the result, the set and the instruction's number.
const FIRST: usize = 4;

fn unary_rule(op: Glsl) -> Option<UnaryRule> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => |b, x| b.round(x),
        Glsl::Trunc => |b, x| b.trunc(x),
        Glsl::Floor => |b, x| b.floor(x),
        Glsl::Ceil => |b, x| b.ceil(x),
        Glsl::Fract => |b, x| b.fsub(x, b.floor(x)),
        Glsl::FAbs => Builder::fabs,
        Glsl::SAbs => math::sabs,
        Glsl::FSign => math::sign,
        Glsl::SSign => |b, x| b.sclamp(x, -1, 1),
        Glsl::Radians => |b, x| b.fmul(x, 1f32.to_radians()),
        Glsl::Degrees => |b, x| b.fmul(x, 1f32.to_degrees()),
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
        Glsl::Sqrt => |b, x| b.sqrt(x),
        Glsl::InverseSqrt => math::inverse_sqrt,
        Glsl::FindILsb => math::find_lsb,
        Glsl::FindSMsb => math::find_signed_msb,
        Glsl::FindUMsb => math::find_msb,
        _ => return None,
    })
}

fn binary_rule(op: Glsl) -> Option<BinaryRule> {
    Some(match op {
        Glsl::Atan2 => math::atan2,
        Glsl::Pow => math::pow,
        Glsl::Ldexp => math::ldexp,
        Glsl::FMin => math::min,
        Glsl::FMax => math::max,
        Glsl::NMin => math::min_number,
        Glsl::NMax => math::max_number,
        Glsl::UMin => |b, x, y| b.umin(x, y),
        Glsl::UMax => |b, x, y| b.umax(x, y),
        Glsl::SMin => |b, x, y| b.smin(x, y),
        Glsl::SMax => |b, x, y| b.smax(x, y),
        Glsl::Step => |b, edge, x| b.select(b.flt(x, edge), 0f32, 1f32),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn extended(&mut self, inst: Instruction) -> Result<()> {
        use Glsl::*;
        ensure!(self.module.is_glsl_set(inst.word(2)?), "%{} is no instruction set", inst.word(2)?);
        let op = inst.enumerant(3, "instruction of GLSL.std.450", Glsl::from_u32)?;
        let (b, algebra) = (self.b, self.algebra(inst)?);
        let words = match op {
            FClamp => self.map(inst, FIRST, &|[x, low, high]| b.fclamp(x, low, high))?,
            SClamp => self.map(inst, FIRST, &|[x, low, high]| b.sclamp(x, low, high))?,
            UClamp => self.map(inst, FIRST, &|[x, low, high]| b.umin(b.umax(x, low), high))?,
            NClamp => {
                self.map(inst, FIRST, &|[x, low, high]| math::min_number(b, math::max_number(b, x, low), high))?
            }
            Fma => self.map(inst, FIRST, &|[x, y, z]| b.mul_add(x, y, z))?,
            FMix => self.map(inst, FIRST, &|[x, y, t]| algebra.mix(x, y, t))?,
            SmoothStep => self.map(inst, FIRST, &|[low, high, x]| algebra.smoothstep(low, high, x))?,
            Modf | ModfStruct | Frexp | FrexpStruct => self.split_float(inst, op)?,
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => self.interpolate_at(inst, op)?,
            Determinant | MatrixInverse => self.square_matrix(inst, op)?,
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => self.geometric(inst, op)?,
            _ => match (unary_rule(op), binary_rule(op)) {
                (Some(rule), _) => self.map(inst, FIRST, &|[x]| rule(b, x))?,
                (_, Some(rule)) => self.map(inst, FIRST, &|[x, y]| rule(b, x, y))?,
                _ => self.packing(inst.word(FIRST)?, op)?,
            },
        };
        self.define(inst, &words)
    }

    /// The second part goes through a pointer, or follows the first in a struct.
    fn split_float(&mut self, inst: Instruction, op: Glsl) -> Result<Words> {
        let split = if matches!(op, Glsl::Modf | Glsl::ModfStruct) { math::modf } else { math::frexp };
        let (mut first, second): (Words, Words) = self.operand(inst, FIRST)?.iter().map(|&x| split(self.b, x)).unzip();
        if matches!(op, Glsl::Modf | Glsl::Frexp) {
            self.store(&self.pointer(inst.word(FIRST + 1)?)?, &second)?;
        } else {
            first.extend(second);
        }
        Ok(first)
    }

    fn square_matrix(&self, inst: Instruction, op: Glsl) -> Result<Words> {
        let (algebra, matrix) = (self.algebra(inst)?, self.matrix(inst, FIRST)?);
        ensure!(matrix.rows() == matrix.columns(), "the matrix is not square");
        Ok(match op {
            Glsl::Determinant => smallvec![algebra.determinant(&matrix)],
            _ => algebra.inverse(&matrix).words().into(),
        })
    }

    fn geometric(&self, inst: Instruction, op: Glsl) -> Result<Words> {
        let (b, algebra) = (self.b, self.algebra(inst)?);
        Ok(match op {
            Glsl::Length => smallvec![algebra.length(&self.operand(inst, FIRST)?)],
            Glsl::Distance => smallvec![algebra.length(&self.map(inst, FIRST, &|[x, y]| b.fsub(x, y))?)],
            Glsl::Normalize => algebra.normalize(&self.operand(inst, FIRST)?),
            Glsl::Cross => algebra.cross(self.vector(inst.word(FIRST)?)?, self.vector(inst.word(FIRST + 1)?)?),
            Glsl::FaceForward => {
                let [normal, incident, reference] = self.operands(inst, FIRST)?;
                algebra.face_forward(&normal, &incident, &reference)
            }
            Glsl::Reflect => {
                let [incident, normal] = self.operands(inst, FIRST)?;
                algebra.reflect(&incident, &normal)
            }
            _ => {
                let [incident, normal] = self.operands(inst, FIRST)?;
                algebra.refract(&incident, &normal, self.scalar(inst.word(FIRST + 2)?)?)
            }
        })
    }

    fn packing(&self, id: u32, op: Glsl) -> Result<Words> {
        use Normalized::{Signed, Unsigned};
        let b = self.b;
        let one = |word: Value| smallvec![word];
        Ok(match op {
            Glsl::PackSnorm4x8 => one(math::pack_normalized::<4>(b, self.vector(id)?, Signed)),
            Glsl::PackUnorm4x8 => one(math::pack_normalized::<4>(b, self.vector(id)?, Unsigned)),
            Glsl::PackSnorm2x16 => one(math::pack_normalized::<2>(b, self.vector(id)?, Signed)),
            Glsl::PackUnorm2x16 => one(math::pack_normalized::<2>(b, self.vector(id)?, Unsigned)),
            Glsl::PackHalf2x16 => one(math::pack_halves(b, self.vector(id)?)),
            Glsl::UnpackSnorm4x8 => math::unpack_normalized::<4>(b, self.scalar(id)?, Signed)[..].into(),
            Glsl::UnpackUnorm4x8 => math::unpack_normalized::<4>(b, self.scalar(id)?, Unsigned)[..].into(),
            Glsl::UnpackSnorm2x16 => math::unpack_normalized::<2>(b, self.scalar(id)?, Signed)[..].into(),
            Glsl::UnpackUnorm2x16 => math::unpack_normalized::<2>(b, self.scalar(id)?, Unsigned)[..].into(),
            Glsl::UnpackHalf2x16 => math::unpack_halves(b, self.scalar(id)?)[..].into(),
            other => unsupported!("{other:?} of GLSL.std.450"),
        })
    }
}
