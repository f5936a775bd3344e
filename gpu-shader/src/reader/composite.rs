//! Builds composites and takes them apart, which only moves words between lists.

use super::items::{Data, Item};
use super::limits::MAX_VALUE_WORDS;
use super::numbers::{Numbers, flatten};
use super::parse::Instruction;
use super::state::Reader;
use super::types::{Shape, TypeId};
use super::words::Words;
use crate::math::{Matrix, Number, integer};
use gpu_core::Result;
use spirv::Op;

impl Reader<'_> {
    pub(super) fn composite(&mut self, inst: Instruction) -> Result<()> {
        let words = match inst.op {
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => return self.construct(inst),
            Op::CompositeExtract => return self.extract(inst),
            Op::CopyObject => return self.copy(inst, inst.word(2)?),
            Op::CopyLogical => Words::from_slice(self.words_of(inst.word(2)?)?),
            Op::CompositeInsert => self.insert(inst)?,
            Op::VectorShuffle => self.shuffle(inst)?,
            Op::VectorExtractDynamic => self.extract_dynamic(inst)?,
            Op::VectorInsertDynamic => self.insert_dynamic(inst)?,
            Op::Transpose => flatten(self.matrix(inst, 2)?.transposed().numbers()),
            Op::Select => self.select(inst)?,
            other => unsupported!("Op{other:?}"),
        };
        self.define(inst, &words)
    }

    /// What `id` stands for, without the ids of its factors, which a later call may bind anew.
    pub(super) fn copy_of(&self, id: u32) -> Result<Item> {
        Ok(match self.item(id)? {
            &Item::Data(data) => Item::Data(Data { factors: None, ..data }),
            Item::Type(_) => invalid!("%{id} is a type, not a value"),
            other => other.clone(),
        })
    }

    /// Makes the value `id` the result of the instruction.
    pub(super) fn copy(&mut self, inst: Instruction, id: u32) -> Result<()> {
        self.note_copy(inst.word(1)?, id);
        self.bind(inst, self.copy_of(id)?)
    }

    pub(super) fn matrix(&self, inst: Instruction, index: usize) -> Result<Matrix> {
        let id = inst.word(index)?;
        let Some(matrix) = self.types.sequence(self.data(id)?.ty, Shape::Matrix) else {
            invalid!("%{id} is no matrix")
        };
        Ok(Matrix::new(
            &self.numbers(id, None)?,
            self.types[matrix.element].words as usize / self.numeric_of(id)?.words(),
        ))
    }

    pub(super) fn construct(&mut self, inst: Instruction) -> Result<()> {
        let mut words = Words::new();
        for &part in inst.rest(2) {
            words.extend_from_slice(self.words_of(part)?);
            ensure!(words.len() <= MAX_VALUE_WORDS as usize, "a value passes the limit of {MAX_VALUE_WORDS} words");
        }
        self.types.value_words(self.result_type(inst)?)?;
        self.define(inst, &words.repeat(self.repeats(inst, words.len())?))
    }

    /// How many times the parts of a composite, which have so many `words`, stand in it.
    pub(super) fn repeats(&self, inst: Instruction, words: usize) -> Result<usize> {
        use Op::{CompositeConstructReplicateEXT, ConstantCompositeReplicateEXT, SpecConstantCompositeReplicateEXT};
        let ty = self.result_type(inst)?;
        let replicates = matches!(
            inst.op,
            CompositeConstructReplicateEXT | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT
        );
        Ok(if replicates || self.cooperative_sizes.contains_key(&ty) {
            self.types[ty].words as usize / words.max(1)
        } else {
            1
        })
    }

    /// The type and the first word of the part that `indices` lead to.
    fn find_part(&self, whole: TypeId, indices: &[u32]) -> Result<(TypeId, u32)> {
        indices.iter().try_fold((whole, 0), |(ty, start), &index| {
            self.types.part(ty, index).map(|(part, first_word)| (part, start + first_word))
        })
    }

    fn extract(&mut self, inst: Instruction) -> Result<()> {
        let whole = self.data(inst.word(2)?)?;
        let (ty, first_word) = self.find_part(whole.ty, inst.rest(3))?;
        self.bind(inst, Item::Data(Data { ty, start: whole.start + first_word, factors: None }))
    }

    fn insert(&self, inst: Instruction) -> Result<Words> {
        let part = self.words_of(inst.word(2)?)?;
        let whole = inst.word(3)?;
        let (ty, first_word) = self.find_part(self.data(whole)?.ty, inst.rest(4))?;
        let expected = self.types[ty].words as usize;
        ensure!(part.len() == expected, "it inserts {} components where {expected} belong", part.len());
        let mut words = Words::from_slice(self.words_of(whole)?);
        words[first_word as usize..][..expected].copy_from_slice(part);
        Ok(words)
    }

    fn shuffle(&self, inst: Instruction) -> Result<Words> {
        const UNDEFINED: u32 = u32::MAX;
        let first = self.numbers(inst.word(2)?, None)?;
        let second = self.numbers(inst.word(3)?, None)?;
        let pick = |&index: &u32| match first.iter().chain(&second).nth(index as usize) {
            Some(&number) => Ok(number),
            None if index == UNDEFINED => Ok(integer::constant(self.b, first[0], 0)),
            None => invalid!("the vectors have no component {index}"),
        };
        Ok(flatten(&inst.rest(4).iter().map(pick).collect::<Result<Numbers>>()?))
    }

    fn extract_dynamic(&self, inst: Instruction) -> Result<Words> {
        let b = self.b;
        let vector = self.numbers(inst.word(2)?, None)?;
        let index = self.index(inst.word(3)?)?;
        let pick = |others, (i, &x)| Number::select(b, b.ieq(index, i), x, others);
        Ok(flatten(&[(1u32..).zip(&vector[1..]).fold(vector[0], pick)]))
    }

    fn insert_dynamic(&self, inst: Instruction) -> Result<Words> {
        let b = self.b;
        let component = self.number(inst.word(3)?, None)?;
        let index = self.index(inst.word(4)?)?;
        let vector = (0u32..).zip(self.numbers(inst.word(2)?, None)?);
        Ok(vector.flat_map(|(i, x)| Number::select(b, b.ieq(index, i), component, x).words()).collect())
    }

    fn select(&self, inst: Instruction) -> Result<Words> {
        let if_true = self.words_of(inst.word(3)?)?;
        let if_false = self.words_of(inst.word(4)?)?;
        let conditions = self.operand(inst, 2)?;
        let count = if_true.len();
        ensure!(count == if_false.len(), "its sides have {count} and {} components", if_false.len());
        ensure!(count.is_multiple_of(conditions.len()), "{} conditions meet {count} components", conditions.len());
        Ok((0..count)
            .map(|i| self.b.select(conditions[i * conditions.len() / count], if_true[i], if_false[i]))
            .collect())
    }
}
