//! Cooperative matrices. The lanes of a subgroup hold the columns, so that a stretch of a row is one value.
//!
//! To one lane a matrix is a vector of its elements, row by row. All that works on each element alike needs nothing here.

use super::layout::Layout;
use super::numbers::Numbers;
use super::parse::Instruction;
use super::pieces::{Form, Piece, Run};
use super::pointer::{Location, Place, Pointer};
use super::state::Reader;
use super::types::{Kind, Numeric, Sequence, Shape, TypeId};
use super::words::Words;
use crate::interface::Scalar;
use crate::ir::{Address, Builder, LANES, Value, WORD_BYTES};
use crate::math::Number;
use gpu_core::Result;
use smallvec::smallvec;
use spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Operands, Scope};

const WIDTH: u32 = LANES as u32;
/// The most rows, and the most columns.
const MAX_SIDE: u32 = 64;

/// The low bits that stand for `x` in memory.
fn encode(b: &Builder, numeric: Numeric, x: Value) -> Value {
    Run(&[piece(numeric)]).pack(b, &[x])[0]
}

fn decode(b: &Builder, numeric: Numeric, bits: Value) -> Value {
    let mut words: Words = smallvec![bits];
    Run(&[piece(numeric)]).unpack(b, &[bits], &mut words);
    words[0]
}

fn piece(numeric: Numeric) -> Piece {
    Piece { offset: 0, position: 0, form: if numeric.bits < 32 { Form::Narrow(numeric) } else { Form::Word } }
}

fn low_bits(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

/// The memory of a matrix. Positions in it count `unit` bits.
struct Storage {
    at: Location,
    /// The numbers of the matrix.
    element: Numeric,
    /// The numbers that memory holds, each `bytes` after the last. Workgroup memory with no layout gives each a word.
    stored: Numeric,
    bytes: u32,
    is_encoded: bool,
    /// The narrower of the two numbers.
    unit: u32,
}

impl Storage {
    /// The address of the stored number that has the unit at `position`, and the unit's first bit in it.
    fn locate(&self, b: &Builder, start: Address, position: Value) -> (Address, Value) {
        let units = self.stored.bits / self.unit;
        let offset = b.iadd(start.offset, b.imul(b.shr(position, units.ilog2()), self.bytes));
        (Address { offset, ..start }, b.imul(b.and(position, units - 1), self.unit))
    }

    fn read_bits(&self, b: &Builder, at: Address) -> Value {
        let word = b.load(at, self.bytes)[0];
        if self.is_encoded { word } else { encode(b, self.stored, word) }
    }

    fn read(&self, b: &Builder, start: Address, position: Value) -> Value {
        if !self.is_encoded && self.stored == self.element {
            return b.load(self.locate(b, start, position).0, self.bytes)[0];
        }
        let part = |part: u32| {
            let (at, shift) = self.locate(b, start, b.iadd(position, part));
            b.shl(b.and(b.shr(self.read_bits(b, at), shift), low_bits(self.unit)), part * self.unit)
        };
        decode(
            b,
            self.element,
            (0..self.element.bits / self.unit).fold(b.word(0), |bits, index| b.or(bits, part(index))),
        )
    }

    fn write(&self, b: &Builder, (start, lanes): (Address, Value), position: Value, x: Value) {
        if !self.is_encoded && self.stored == self.element {
            return b.store(self.locate(b, start, position).0, self.bytes, lanes, &[x]);
        }
        for part in 0..self.element.bits / self.unit {
            let (at, shift) = self.locate(b, start, b.iadd(position, part));
            let bits = b.and(b.shr(encode(b, self.element, x), part * self.unit), low_bits(self.unit));
            // Lanes that share a stored number take turns.
            for turn in (0..self.stored.bits).step_by(self.unit as usize) {
                let others = low_bits(self.stored.bits) & !(low_bits(self.unit) << turn);
                let merged = b.or(b.and(self.read_bits(b, at), others), b.shl(bits, turn));
                let word = if self.is_encoded { merged } else { decode(b, self.stored, merged) };
                b.store(at, self.bytes, b.and(lanes, b.ieq(shift, turn)), &[word]);
            }
        }
    }
}

impl Reader<'_> {
    pub(super) fn cooperative_type(&mut self, inst: Instruction) -> Result<Sequence> {
        let element = self.type_named(inst.word(1)?)?;
        ensure!(matches!(self.types[element].kind, Kind::Number(_)), "%{} cannot be its element type", inst.word(1)?);
        let size @ [rows, columns] = [self.constant(inst.word(3)?)?, self.constant(inst.word(4)?)?];
        let fits = |side: u32| side.is_multiple_of(WIDTH) && (1..=MAX_SIDE).contains(&side);
        if self.constant(inst.word(2)?)? != Scope::Subgroup as u32 || self.numeric(element)?.is_pair() {
            unsupported!("a cooperative matrix of 64-bit numbers, or of another scope than Subgroup");
        }
        if !fits(rows) || !fits(columns) {
            unsupported!("a cooperative matrix of {rows} by {columns}");
        }
        self.cooperative_sizes.insert(TypeId(self.types.0.len() as u32), size);
        Ok(Sequence { shape: Shape::Vector, element, count: rows * columns / WIDTH, array_stride: None })
    }

    pub(super) fn cooperative_size(&self, ty: TypeId) -> Result<[u32; 2]> {
        let Some(&size) = self.cooperative_sizes.get(&ty) else { invalid!("a type is no cooperative matrix") };
        Ok(size)
    }

    pub(super) fn cooperative_length(&mut self, inst: Instruction) -> Result<()> {
        let [rows, columns] = self.cooperative_size(self.type_named(inst.word(2)?)?)?;
        self.define(inst, &[self.b.word(rows * columns / WIDTH)])
    }

    /// Where a matrix of `ty` lies, and the position of each of a lane's elements. `rest` is its layout and its stride.
    fn storage(&mut self, pointer: Pointer, ty: TypeId, rest: &[u32]) -> Result<(Storage, Vec<Value>)> {
        let b = self.b;
        let [rows, columns] = self.cooperative_size(ty)?;
        self.charge((rows * columns) as usize)?;
        let (Place::Memory(at), &[layout, stride, ..]) = (pointer.place, rest) else {
            invalid!("a cooperative matrix needs memory, a layout and a stride")
        };
        let element = self.numeric(ty)?;
        let (stored, bytes, is_encoded) = match at.layout {
            Layout::Explicit { .. } => (element, element.bits / 8, true),
            Layout::Packed { .. } => match self.numeric(pointer.ty)? {
                wide if wide.is_pair() => (Numeric { scalar: Scalar::Uint, bits: 32 }, WORD_BYTES, false),
                narrow => (narrow, WORD_BYTES, false),
            },
        };
        let unit = stored.bits.min(element.bits);
        let pointee_bits = self.types[pointer.ty].bytes.saturating_mul(8);
        let stride = self.uniform(self.index(stride)?);
        let stride = match pointee_bits >= unit {
            true => b.imul(stride, pointee_bits / unit),
            false => b.shr(stride, (unit / pointee_bits.max(1)).ilog2()),
        };
        let adjacent = b.word(element.bits / unit);
        let (down, across) = match CooperativeMatrixLayout::from_u32(self.constant(layout)?) {
            Some(CooperativeMatrixLayout::RowMajorKHR) => (stride, adjacent),
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => (adjacent, stride),
            other => unsupported!("the layout {other:?} of a cooperative matrix"),
        };
        let position = |row: u32, first: u32| b.iadd(b.imul(across, b.lanes(|lane| first + lane)), b.imul(down, row));
        let positions = (0..rows).flat_map(|row| (0..columns).step_by(LANES).map(move |first| position(row, first)));
        // All lanes give the same pointer. Where that shows, a row is one load.
        let at = Location { offset: self.uniform(at.offset), ..at };
        Ok((Storage { at, element, stored, bytes, is_encoded, unit }, positions.collect()))
    }

    /// The pointer `id`. If it is untyped, its stride counts the elements of the matrix `ty`.
    fn matrix_pointer(&self, id: u32, ty: TypeId) -> Result<Pointer> {
        self.pointer_to(id, || Ok(self.types.part(ty, 0)?.0))
    }

    pub(super) fn load_cooperative(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        let pointer = self.matrix_pointer(inst.word(2)?, ty)?.with_access(inst.rest(5));
        let (storage, positions) = self.storage(pointer, ty, inst.rest(3))?;
        let read = |start, _| positions.iter().map(|&position| storage.read(self.b, start, position)).collect();
        let words = self.access(storage.at, positions.len(), read);
        self.define(inst, &words)
    }

    pub(super) fn store_cooperative(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let ty = self.data(inst.word(1)?)?.ty;
        let (storage, positions) = self.storage(self.matrix_pointer(inst.word(0)?, ty)?, ty, inst.rest(2))?;
        let writers = self.writers(storage.at.memory)?;
        let words = self.words_of(inst.word(1)?)?;
        self.access(storage.at, 0, |start, lanes| {
            let target = (start, b.and(lanes, writers));
            positions.iter().zip(words).for_each(|(&position, &x)| storage.write(b, target, position, x));
            Words::new()
        });
        Ok(())
    }

    /// Each lane takes its element of a row from the row that has its own number.
    pub(super) fn transpose_cooperative(&mut self, inst: Instruction) -> Result<()> {
        let (b, id) = (self.b, inst.word(2)?);
        let [rows, columns] = self.cooperative_size(self.data(id)?.ty)?;
        self.charge((rows * columns) as usize)?;
        let numbers = self.numbers(id, None)?;
        let element = |row: u32, column: u32| {
            b.permute(numbers[((row * columns + column) / WIDTH) as usize].low(), column % WIDTH)
        };
        let stretch = |column: u32, first: u32| {
            let pick =
                |others, lane: u32| b.select(b.ieq(b.lanes(|own| own), lane), element(first + lane, column), others);
            Number::Word((1..WIDTH).fold(element(first, column), pick))
        };
        let turned = (0..columns).flat_map(|column| (0..rows).step_by(LANES).map(move |first| stretch(column, first)));
        self.define_numbers(inst, &turned.collect::<Numbers>())
    }

    /// Each element of the first factor is spread over the lanes, and multiplies a row of the second.
    pub(super) fn multiply_cooperative(&mut self, inst: Instruction) -> Result<()> {
        let b = self.b;
        let operands = Operands::from_bits_retain(inst.rest(5).first().copied().unwrap_or(0));
        if operands.contains(Operands::SATURATING_ACCUMULATION_KHR) {
            unsupported!("a product of cooperative matrices that saturates");
        }
        let is_float = self.numeric(self.result_type(inst)?)?.scalar == Scalar::Float;
        let matrix = |index: usize, signed: Operands| -> Result<([u32; 2], Vec<Value>)> {
            let id = inst.word(index)?;
            let numbers = self.numbers(id, (!is_float).then_some(operands.contains(signed)))?;
            Ok((self.cooperative_size(self.data(id)?.ty)?, numbers.iter().map(|number| number.low()).collect()))
        };
        let ([rows, depth], left) = matrix(2, Operands::MATRIX_A_SIGNED_COMPONENTS_KHR)?;
        let ([inner, columns], right) = matrix(3, Operands::MATRIX_B_SIGNED_COMPONENTS_KHR)?;
        let (size, mut sums) = matrix(4, Operands::MATRIX_C_SIGNED_COMPONENTS_KHR)?;
        ensure!(inner == depth && size == [rows, columns], "the sizes of the three matrices do not fit together");
        self.charge((rows * columns * depth / WIDTH) as usize)?;
        let stretches = (columns / WIDTH) as usize;
        // The sums of one step do not depend on each other, so none waits for the last.
        for (step, factors) in (0..).zip(right.chunks(stretches)) {
            for (row, sums) in (0..).zip(sums.chunks_mut(stretches)) {
                let x = b.permute(left[((row * depth + step) / WIDTH) as usize], step % WIDTH);
                for (sum, &y) in sums.iter_mut().zip(factors) {
                    *sum = if is_float { b.mul_add(x, y, *sum) } else { b.iadd(b.imul(x, y), *sum) };
                }
            }
        }
        self.define_numbers(inst, &sums.into_iter().map(Number::Word).collect::<Numbers>())
    }
}
