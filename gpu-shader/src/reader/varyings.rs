//! Assigns the words of Input and Output variables to slots and builtins, after Vulkan's "Location Assignment".

use super::Reader;
use super::builtins::builtin_output;
use super::decorations::Decorations;
use super::items::Words;
use super::parse::Instruction;
use super::pointer::{Choice, Place, Pointer};
use super::types::{Kind, Numeric, Shape, TypeId, Types};
use super::variables::Cell;
use crate::interface::{Interpolation, Placement, Scalar, Stage, Varying};
use crate::ir::{Builtin, Carried, Op, Output, StageOp};
use gpu_core::Result;
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_LOCATIONS};
use spirv::{BuiltIn, GlslStd450Op};

/// What one word of a variable is connected to.
enum Port {
    Varying(Varying),
    Builtin(BuiltIn, u32),
}

struct Assignment<'a> {
    types: &'a Types,
    location_limit: u32,
    next_location: Option<u32>,
    ports: Vec<Port>,
}

impl Assignment<'_> {
    /// `decorations` are those of the variable and of all members around `ty`.
    fn assign(&mut self, ty: TypeId, decorations: Decorations) -> Result<()> {
        let types = self.types;
        if let Some(builtin) = decorations.builtin {
            self.ports.extend((0..types[ty].words).map(|word| Port::Builtin(builtin, word)));
            return Ok(());
        }
        match &types[ty].kind {
            Kind::Struct(structure) => structure.members.iter().try_for_each(|member| {
                self.next_location = member.decorations.location.or(self.next_location);
                self.assign(member.ty, decorations.with(member.decorations))
            }),
            Kind::Sequence(vector) if vector.shape == Shape::Vector => {
                self.fill_location(vector.element, vector.count, decorations)
            }
            Kind::Sequence(array) => (0..array.count).try_for_each(|_| self.assign(array.element, decorations)),
            _ => self.fill_location(ty, 1, decorations),
        }
    }

    fn fill_location(&mut self, element: TypeId, count: u32, decorations: Decorations) -> Result<()> {
        let Some(Numeric { scalar, .. }) = self.types[element].numeric.filter(|_| !self.types.is_boolean(element))
        else {
            invalid!("a varying is no number")
        };
        let Some(location) = self.next_location else { invalid!("a varying has no Location") };
        let (first, limit) = (decorations.component.unwrap_or(0), self.location_limit);
        // A number of 64 bits travels as two integers, and may run on into the next location.
        let is_pair = self.types[element].words == 2;
        let (scalar, count) = if is_pair { (Scalar::Uint, 2 * count) } else { (scalar, count) };
        let last = location.saturating_add((count - 1) / 4);
        ensure!(last < limit, "location {last} passes the limit of {limit} locations");
        ensure!(first <= 4u32.saturating_sub(count), "{count} components from component {first} do not fit a location");
        let interpolation = match decorations {
            _ if decorations.flat || scalar != Scalar::Float => Interpolation::Flat,
            Decorations { no_perspective: true, .. } => Interpolation::Linear,
            _ => Interpolation::Perspective,
        };
        let slots = (first..first + count).map(|component| (location * 4 + component) as u8);
        let placement = match decorations {
            Decorations { sample: true, .. } => Placement::Sample,
            Decorations { centroid: true, .. } => Placement::Centroid,
            _ => Placement::Centre,
        };
        self.ports.extend(slots.map(|slot| Port::Varying(Varying { slot, scalar, interpolation, placement })));
        self.next_location = Some(last + 1);
        Ok(())
    }
}

impl Reader<'_> {
    pub(super) fn declare_varying(&mut self, inst: Instruction, ty: TypeId, is_output: bool) -> Result<Pointer> {
        let (b, first_cell, words) = (self.b, self.cells.len(), self.types.value_words(ty)?);
        self.charge(self.types[ty].nodes as usize)?;
        let decorations = self.module.decorations.of(inst.word(1)?);
        let is_second_color = decorations.index.is_some_and(|index| index != 0);
        let location_limit = match self.stage {
            Stage::Compute => 0,
            Stage::Fragment if is_second_color => 1,
            Stage::Fragment if is_output => MAX_COLOR_ATTACHMENTS as u32,
            _ => MAX_LOCATIONS,
        };
        let mut assignment =
            Assignment { types: &self.types, location_limit, next_location: decorations.location, ports: Vec::new() };
        assignment.assign(ty, decorations)?;
        let initial = self.initializer(inst, words)?;
        for (word, port) in assignment.ports.into_iter().enumerate() {
            let output_cell = |output| {
                let var = b.var(initial.as_ref().map_or(b.word(0), |initial| initial[word]));
                Cell::Output { var, output, is_stored: initial.is_some() }
            };
            self.interface.sample_shading |= match port {
                Port::Varying(varying) => !is_output && varying.placement == Placement::Sample,
                Port::Builtin(builtin, _) => matches!(builtin, BuiltIn::SampleId | BuiltIn::SamplePosition),
            };
            self.cells.push(match port {
                Port::Varying(varying) if is_output && is_second_color => {
                    output_cell(Output::SecondColor(varying.slot))
                }
                Port::Varying(varying) if is_output => {
                    self.interface.outputs.push(varying);
                    output_cell(Output::Slot(varying.slot))
                }
                Port::Varying(varying) => {
                    self.interface.inputs.push(varying);
                    Cell::Input(varying.slot)
                }
                Port::Builtin(builtin, word) if is_output => {
                    builtin_output(self.stage, builtin, word).map_or(Cell::Unsupported(builtin), output_cell)
                }
                Port::Builtin(builtin, word) => Cell::Builtin(builtin, word),
            });
        }
        Ok(self.cell_pointer(ty, first_cell))
    }

    /// One of `InterpolateAtCentroid`, `InterpolateAtSample` and `InterpolateAtOffset`.
    pub(super) fn interpolate_at(&mut self, inst: Instruction, op: GlslStd450Op) -> Result<Words> {
        self.require_stage(Stage::Fragment, "interpolating")?;
        let (b, pointer) = (self.b, self.pointer(inst.word(4)?)?);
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
        Ok(())
    }

    pub(super) fn write_outputs(&self) {
        for cell in &self.cells {
            if let Cell::Output { var, output, is_stored: true } = *cell {
                self.b.stage(StageOp::Output(output), &[self.b.get(var)]);
            }
        }
    }
}
