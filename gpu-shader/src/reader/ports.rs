//! Assigns the words of Input and Output variables to slots and builtins, after Vulkan's "Location Assignment", and to
//! the buffers of transform feedback.

use super::decorations::Decorations;
use super::types::{Kind, Numeric, Shape, TypeId, Types};
use crate::interface::{Captured, Interpolation, Scalar, Varying};
use crate::ir::Output;
use gpu_core::Result;
use gpu_core::limits::{MAX_CAPTURE_BUFFERS, MAX_CAPTURE_STRIDE, MAX_STREAMS};
use spirv::BuiltIn;

/// What one word of a variable is connected to.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Varying(Varying),
    Builtin(BuiltIn, u32),
}

/// One word of a variable.
pub(super) struct Port {
    pub link: Link,
    /// Those of the variable and of all members around the word.
    pub decorations: Decorations,
    /// Where it lies in a captured vertex, if it is captured.
    capture_offset: Option<u32>,
}

impl Port {
    /// How transform feedback captures the word, which is `output`.
    pub fn captured(&self, output: Output) -> Result<Option<Captured>> {
        let (Some(offset), Some(buffer)) = (self.capture_offset, self.decorations.xfb_buffer) else { return Ok(None) };
        let stride = self.decorations.xfb_stride.unwrap_or(0);
        let stream = self.decorations.stream.unwrap_or(0);
        ensure!(
            (buffer as usize) < MAX_CAPTURE_BUFFERS,
            "XfbBuffer {buffer} passes the limit of {MAX_CAPTURE_BUFFERS} buffers"
        );
        ensure!((stream as usize) < MAX_STREAMS, "stream {stream} passes the limit of {MAX_STREAMS} streams");
        ensure!(stride <= MAX_CAPTURE_STRIDE, "XfbStride {stride} passes the limit of {MAX_CAPTURE_STRIDE} bytes");
        Ok(Some(Captured { output, buffer, offset, stride, stream }))
    }
}

/// Sorts the captured words, and gives all those of a buffer the stride that any of them declares.
pub(super) fn settle_captures(captured: &mut [Captured]) -> Result<()> {
    captured.sort_by_key(|word| (word.buffer, word.offset));
    for words in captured.chunk_by_mut(|x, y| x.buffer == y.buffer) {
        let (Captured { buffer, stream, .. }, stride) = (words[0], words.iter().map(|word| word.stride).max());
        for word in words {
            word.stride = stride.unwrap_or(0);
            let Captured { offset, stride, .. } = *word;
            ensure!(word.stream == stream, "XfbBuffer {buffer} is fed by two streams");
            let fits = (offset | stride).is_multiple_of(4) && offset < stride;
            ensure!(fits, "Offset {offset} is no word of XfbBuffer {buffer}, whose stride is {stride}");
        }
    }
    Ok(())
}

/// The ports of a variable of type `ty`, in the order of its words.
pub(super) fn assign(types: &Types, ty: TypeId, decorations: Decorations, location_limit: u32) -> Result<Vec<Port>> {
    let next_location = decorations.location;
    let next_offset = decorations.offset;
    let mut assignment = Assignment { types, location_limit, next_location, next_offset, ports: Vec::new() };
    assignment.assign(ty, decorations)?;
    Ok(assignment.ports)
}

struct Assignment<'a> {
    types: &'a Types,
    location_limit: u32,
    next_location: Option<u32>,
    next_offset: Option<u32>,
    ports: Vec<Port>,
}

impl Assignment<'_> {
    /// `decorations` are those of the variable and of all members around `ty`.
    fn assign(&mut self, ty: TypeId, decorations: Decorations) -> Result<()> {
        let types = self.types;
        if let Some(builtin) = decorations.builtin {
            (0..types[ty].words).for_each(|word| self.push(Link::Builtin(builtin, word), decorations));
            return Ok(());
        }
        self.align_capture(ty);
        match &types[ty].kind {
            Kind::Struct(structure) => structure.members.iter().try_for_each(|member| {
                self.next_location = member.decorations.location.or(self.next_location);
                // What has an offset is captured whole. Otherwise each member says whether it is.
                if decorations.offset.is_none() {
                    self.next_offset = member.decorations.offset;
                }
                self.assign(member.ty, decorations.with(member.decorations))
            }),
            Kind::Sequence(vector) if vector.shape == Shape::Vector => {
                self.fill_location(vector.element, vector.count, decorations)
            }
            Kind::Sequence(array) => (0..array.count).try_for_each(|index| {
                // Each block of an array has a buffer of its own.
                let (inner, blocks) = types.innermost(array.element);
                let skipped = if types.is_block(inner) { index.saturating_mul(blocks) } else { 0 };
                let xfb_buffer = decorations.xfb_buffer.map(|buffer| buffer.saturating_add(skipped));
                self.assign(array.element, Decorations { xfb_buffer, ..decorations })
            }),
            _ => self.fill_location(ty, 1, decorations),
        }?;
        self.align_capture(ty);
        Ok(())
    }

    /// Whatever holds a number of 64 bits starts and ends at a multiple of 8 bytes.
    fn align_capture(&mut self, ty: TypeId) {
        if self.next_offset.is_some() && self.holds_pair(ty) {
            self.next_offset = self.next_offset.map(|offset| offset.saturating_add(offset & 4));
        }
    }

    fn holds_pair(&self, ty: TypeId) -> bool {
        match &self.types[ty].kind {
            Kind::Struct(structure) => structure.members.iter().any(|member| self.holds_pair(member.ty)),
            Kind::Sequence(sequence) => self.holds_pair(sequence.element),
            _ => self.types[ty].words == 2,
        }
    }

    fn push(&mut self, link: Link, decorations: Decorations) {
        self.ports.push(Port { link, decorations, capture_offset: self.next_offset });
        self.next_offset = self.next_offset.map(|offset| offset.saturating_add(4));
    }

    fn fill_location(&mut self, element: TypeId, count: u32, decorations: Decorations) -> Result<()> {
        let Some(Numeric { scalar, .. }) = self.types[element].numeric.filter(|_| !self.types.is_boolean(element))
        else {
            invalid!("a varying is no number")
        };
        let Some(location) = self.next_location else { invalid!("a varying has no Location") };
        let first = decorations.component.unwrap_or(0);
        let limit = self.location_limit;
        // A number of 64 bits travels as two integers, and may run on into the next location.
        let is_pair = self.types[element].words == 2;
        let (scalar, count) = if is_pair { (Scalar::Uint, 2 * count) } else { (scalar, count) };
        let last = location.saturating_add((count - 1) / 4);
        ensure!(last < limit, "location {last} passes the limit of {limit} locations");
        ensure!(first <= 4u32.saturating_sub(count), "{count} components from component {first} do not fit a location");
        let interpolation = match decorations {
            _ if decorations.flat || decorations.per_primitive || scalar != Scalar::Float => Interpolation::Flat,
            Decorations { no_perspective: true, .. } => Interpolation::Linear,
            _ => Interpolation::Perspective,
        };
        let placement = decorations.placement();
        for slot in (first..first + count).map(|component| (location * 4 + component) as u8) {
            self.push(Link::Varying(Varying { slot, scalar, interpolation, placement }), decorations);
        }
        self.next_location = Some(last + 1);
        Ok(())
    }
}
