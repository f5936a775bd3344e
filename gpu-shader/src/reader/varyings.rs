//! Declares Input and Output variables, and interpolates inputs.

use super::builtins::builtin_output;
use super::cells::Cell;
use super::decorations::Decorations;
use super::parse::Instruction;
use super::pointer::{Choice, Place, Pointer};
use super::ports::{self, Link, Port};
use super::state::Reader;
use super::types::{Kind, Shape, TypeId};
use super::words::Words;
use crate::interface::{ExecutionMode, Placement, Stage};
use crate::ir::{Array, Builtin, Carried, Op, Output, StageOp, Value};
use gpu_core::Result;
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_LOCATIONS};
use spirv::{BuiltIn, GlslStd450Op};

impl Reader<'_> {
    pub(super) fn declare_varying(&mut self, inst: Instruction, ty: TypeId, is_output: bool) -> Result<Pointer> {
        let first_cell = self.cells.len();
        let own = self.module.decorations.of(inst.word(1)?);
        // What a block is for may be said on its members.
        let outermost = match &self.types[self.types.innermost(ty).0].kind {
            Kind::Struct(block) => block.members.first().map_or(own, |member| own.with(member.decorations)),
            _ => own,
        };
        if let Some(pointer) = self.declare_shared(ty, outermost)? {
            return Ok(pointer);
        }
        let array = self.array_of(outermost, is_output);
        let is_arrayed = !matches!(array, None | Some(Array::PatchIn | Array::PatchOut));
        let element = match self.types.sequence(ty, Shape::Array) {
            _ if !is_arrayed => ty,
            Some(records) => records.element,
            None => invalid!("it is no array, but each vertex or primitive has one"),
        };
        self.types.value_words(element)?;
        self.charge(self.types[element].nodes as usize)?;
        let initial = self.initializer(inst, self.types[ty].words as usize)?;
        let ports = ports::assign(&self.types, element, own, self.location_limit(own, array, is_output))?;
        for (word, port) in ports.iter().enumerate() {
            let cell = self.connect(port, array, is_output, initial.get(word).copied())?;
            self.cells.push(cell);
        }
        let pointer = match is_arrayed {
            true => Pointer { ty, place: Place::Records(first_cell as u32) },
            false => self.cell_pointer(ty, first_cell),
        };
        if is_output && array.is_some() && !initial.is_empty() {
            self.initialize_shared_output(&pointer, &initial)?;
        }
        Ok(pointer)
    }

    fn location_limit(&self, decorations: Decorations, array: Option<Array>, is_output: bool) -> u32 {
        match (self.stage, is_output) {
            (Stage::Compute | Stage::Task, _) | (Stage::Mesh, false) => 0,
            (Stage::Fragment, _) if is_second_color(decorations) => 1,
            (Stage::Fragment, true) => MAX_COLOR_ATTACHMENTS as u32,
            // Those of a patch may come after all those of its vertices.
            _ if matches!(array, Some(Array::PatchIn | Array::PatchOut)) => 2 * MAX_LOCATIONS,
            _ => MAX_LOCATIONS,
        }
    }

    /// Enters a port in the interface, and gives its cell.
    fn connect(&mut self, port: &Port, array: Option<Array>, is_output: bool, initial: Option<Value>) -> Result<Cell> {
        let is_fragment = self.stage == Stage::Fragment;
        let output = match port.link {
            Link::Varying(varying) if is_output && is_second_color(port.decorations) => {
                Output::SecondColor(varying.slot)
            }
            Link::Varying(varying) if is_output => {
                self.interface.outputs.push(varying);
                Output::Slot(varying.slot)
            }
            Link::Varying(varying) => {
                self.interface.inputs.push(varying);
                self.interface.sample_shading |= is_fragment && varying.placement == Placement::Sample;
                return Ok(
                    array.map_or(Cell::Input(varying.slot), |array| Cell::Record(array, Output::Slot(varying.slot)))
                );
            }
            Link::Builtin(builtin, word) if !is_output && array.is_none() => {
                self.interface.sample_shading |= matches!(builtin, BuiltIn::SampleId | BuiltIn::SamplePosition);
                let weights = [BuiltIn::BaryCoordKHR, BuiltIn::BaryCoordNoPerspKHR];
                if let Some(kind) = weights.iter().position(|&weights| weights == builtin) {
                    self.interface.weight_placements[kind] = port.decorations.placement();
                    self.interface.sample_shading |= port.decorations.sample;
                }
                return Ok(Cell::Builtin(builtin, word));
            }
            Link::Builtin(builtin, word) => match builtin_output(self.stage, builtin, word) {
                Some(output) => output,
                None => return Ok(Cell::Unsupported(builtin)),
            },
        };
        if let Some(array) = array {
            return Ok(Cell::Record(array, output));
        }
        if self.interface.declares(ExecutionMode::Xfb) {
            self.interface.captured.extend(port.captured(output)?);
        }
        Ok(Cell::Output { var: self.b.var(initial.unwrap_or(self.b.word(0))), output, is_stored: initial.is_some() })
    }

    /// One of `InterpolateAtCentroid`, `InterpolateAtSample` and `InterpolateAtOffset`.
    pub(super) fn interpolate_at(&mut self, inst: Instruction, op: GlslStd450Op) -> Result<Words> {
        self.require_stage(Stage::Fragment, "interpolating")?;
        let b = self.b;
        let pointer = self.pointer(inst.word(4)?)?;
        let offset = match op {
            GlslStd450Op::InterpolateAtOffset => self.vector(inst.word(5)?)?,
            GlslStd450Op::InterpolateAtSample => {
                let sample = self.scalar(inst.word(5)?)?;
                [0, 1].map(|axis| b.stage(StageOp::SampleOffset(axis), &[sample]))
            }
            _ => [0, 1].map(|axis| b.stage(StageOp::Builtin(Builtin::CentroidOffset(axis)), &[])),
        };
        let Place::Cells(choices) = &pointer.place else { invalid!("it interpolates something that is no input") };
        let count = self.types.value_words(pointer.ty)?;
        self.charge(choices.len() * count)?;
        let read = |choice: &Choice, word: usize| {
            let plain = match self.cells[choice.first_cell as usize + word] {
                Cell::Input(slot) => b.stage(StageOp::Input(slot), &[]),
                Cell::Builtin(builtin, word) => self.builtin_input(builtin, word)?,
                _ => invalid!("it interpolates something that is no input"),
            };
            let carried = if let Op::Stage(op) = b.inst(plain).op { Carried::read_by(op) } else { None };
            Ok(carried.map_or(plain, |carried| b.stage(StageOp::InputAt(carried), &offset)))
        };
        let word = |word| {
            let pick = |others, choice: &Choice| Ok(b.select(choice.condition, read(choice, word)?, others));
            choices[1..].iter().try_fold(read(&choices[0], word)?, pick)
        };
        (0..count).map(word).collect()
    }

    pub(super) fn sort_varyings(&mut self) -> Result<()> {
        self.interface.inputs.sort_by_key(|varying| varying.slot);
        self.interface.inputs.dedup_by_key(|varying| varying.slot);
        self.interface.outputs.sort_by_key(|varying| varying.slot);
        let mut outputs: Vec<Output> = Vec::new();
        for cell in &self.cells {
            if let Cell::Output { output, .. } = *cell {
                ensure!(!outputs.contains(&output), "the output {output:?} is declared twice");
                outputs.push(output);
            }
        }
        ports::settle_captures(&mut self.interface.captured)
    }

    pub(super) fn write_outputs(&self) {
        if let Some(emitter) = &self.emitter {
            return emitter.finish(self.b);
        }
        for cell in &self.cells {
            if let Cell::Output { var, output, is_stored: true } = *cell {
                self.b.stage(StageOp::Output(output), &[self.b.get(var)]);
            }
        }
    }

    /// Nothing reads the outputs of lanes that end discarded, so those of the others need not be merged with them.
    pub(super) fn abandon_outputs(&self) {
        for cell in &self.cells {
            if let Cell::Output { var, .. } = *cell {
                self.b.set(var, self.b.emit(Op::Undefined, &[]));
            }
        }
    }
}

fn is_second_color(decorations: Decorations) -> bool {
    decorations.index.is_some_and(|index| index != 0)
}
