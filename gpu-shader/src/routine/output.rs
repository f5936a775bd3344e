//! What a batch of fragments does to its tile: the depth and stencil tests, and the colour writes.

use super::fragment::FragmentKey;
use super::link::Outputs;
use super::tile::{PLANE_QUADS, Planes};
use crate::fixed::depth_stencil::Stencil;
use crate::fixed::{blend, compare, texel};
use crate::ir::{Address, Builder, Memory, Output, TRUE, Value};
use gpu_core::format::{Format, Numeric};
use gpu_core::state::DynamicValues;
use gpu_core::vk::CompareOp;
use smallvec::SmallVec;
use std::array::from_fn;
use std::mem::offset_of;

/// A value for each sample.
pub type PerSample = SmallVec<[Value; 4]>;

/// The two quads of a batch, in the tile.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub b: &'a Builder,
    pub key: &'a FragmentKey,
    pub tile: Value,
    /// The byte offset of each quad in a plane.
    pub quads: [Value; 2],
    /// A pointer to the draw's `DynamicValues`.
    pub values: Value,
    pub is_front: Value,
}

/// The outcome of one sample's tests, before anything is written.
pub struct Tested {
    /// Old and new.
    depth: Option<[Value; 2]>,
    stencil: Option<[Value; 2]>,
    pub passed: Value,
}

impl Target<'_> {
    fn halves(&self, plane: usize) -> [(Value, Value); 2] {
        self.quads.map(|quad| (self.tile, self.b.iadd(quad, (plane * PLANE_QUADS * 16) as u32)))
    }

    /// Both quads as one row, if the second follows the first.
    fn row(&self, plane: usize) -> Option<Address> {
        let [(tile, first), _] = self.halves(plane);
        self.key.fills_rows.then(|| self.b.row(tile, first, Memory::Exclusive))
    }

    fn load(&self, plane: usize) -> Value {
        match self.row(plane) {
            Some(row) => self.b.load(row, 4)[0],
            None => self.b.load_halves(self.halves(plane), Memory::Exclusive),
        }
    }

    fn store(&self, plane: usize, x: Value) {
        match self.row(plane) {
            Some(row) => self.b.store(row, 4, TRUE, &[x]),
            None => self.b.store_halves(self.halves(plane), x),
        }
    }

    /// What an attachment holds at `sample`, or at its first if it has no such sample.
    pub fn read(&self, format: Format, planes: Planes, sample: Value) -> texel::Color {
        let b = self.b;
        let word = |word: usize| {
            (1..self.key.tile.samples).fold(self.load(planes.plane(word, 0)), |others, own| {
                b.select(b.ieq(sample, own), self.load(planes.plane(word, own as usize)), others)
            })
        };
        texel::decode(b, format, &(0..format.words()).map(word).collect::<texel::Words>())
    }

    /// Whether the stored depth is within the bounds, which are rounded as it was.
    fn is_in_bounds(&self, sample: usize, format: Format) -> Value {
        let b = self.b;
        let stored = self.load(self.key.tile.depth_planes().plane(0, sample));
        let bound = |at: usize| b.field(self.values, offset_of!(DynamicValues, depth_bounds) + at);
        let [low, high] = [0, 4].map(|at| texel::encode(b, format, [bound(at); 4], false)[0]);
        let at_most = |x, y| compare(b, CompareOp::LESS_OR_EQUAL, x, y, format.numeric() == Numeric::Float);
        b.and(at_most(low, stored), at_most(stored, high))
    }

    /// Tests one sample whose depth, within the range of its format, is `z`. A shader may have given the stencil reference.
    pub fn test(&self, sample: usize, z: Value, reference: Option<Value>) -> Tested {
        let b = self.b;
        let tile = &self.key.tile;
        let state = &self.key.depth_stencil;
        let mut tested = Tested { depth: None, stencil: None, passed: b.word(TRUE) };
        let bounded = tile.depth.filter(|_| state.depth_bounds);
        let in_bounds = bounded.map_or(b.word(TRUE), |format| self.is_in_bounds(sample, format));
        if let (Some(op), Some(format)) = (state.depth_test, tile.depth) {
            let (old, new) =
                (self.load(tile.depth_planes().plane(0, sample)), texel::encode(b, format, [z; 4], true)[0]);
            tested.passed = compare(b, op, new, old, format.numeric() == Numeric::Float);
            tested.depth = state.depth_write.then_some([old, new]);
        }
        if let Some(faces) = state.stencil.filter(|_| tile.stencil) {
            let stencil = Stencil::new(b, faces, self.values, self.is_front, reference);
            let old = self.load(tile.stencil_planes().plane(0, sample));
            let passed = stencil.test(old);
            tested.stencil = Some([old, b.select(in_bounds, stencil.update(old, passed, tested.passed), old)]);
            tested.passed = b.and(tested.passed, passed);
        }
        Tested { passed: b.and(tested.passed, in_bounds), ..tested }
    }

    /// Writes what the tests leave in the lanes that are `covered`, and gives the lanes that passed.
    pub fn commit(&self, sample: usize, tested: &Tested, covered: Value) -> Value {
        let b = self.b;
        let tile = &self.key.tile;
        let passed = self.b.and(covered, tested.passed);
        if let Some([old, new]) = tested.depth {
            self.store(tile.depth_planes().plane(0, sample), b.select(passed, new, old));
        }
        if let Some([old, new]) = tested.stencil {
            self.store(tile.stencil_planes().plane(0, sample), b.select(covered, new, old));
        }
        passed
    }

    pub fn write_ids(&self, ids: Value, covered: &[Value]) {
        for (sample, &covered) in covered.iter().enumerate() {
            let plane = self.key.tile.ids().plane(0, sample);
            self.store(plane, self.b.select(covered, ids, self.load(plane)));
        }
    }

    pub fn write_colors(&self, outputs: &Outputs, covered: &[Value]) {
        let b = self.b;
        let tile = &self.key.tile;
        let constant = from_fn(|i| b.field(self.values, offset_of!(DynamicValues, blend_constants) + 4 * i));
        for (index, (format, state)) in tile.colors.into_iter().zip(self.key.colors).enumerate() {
            let Some(format) = format.filter(|_| !state.write_mask.is_empty()) else { continue };
            let Some(location) = self.key.color_locations.0[index].map(usize::from) else { continue };
            let is_opaque = self.key.alpha_to_one && !format.is_integer();
            let component = |output: Output, i: usize| {
                let written = outputs.get(&output).copied().filter(|_| i < 3 || !is_opaque);
                written.unwrap_or_else(|| texel::missing(b, format, i))
            };
            let color = from_fn(|i| component(Output::Slot((4 * location + i) as u8), i));
            let second = from_fn(|i| component(Output::SecondColor(i as u8), i));
            let written = texel::channel_bits(format, state.write_mask.as_raw());
            let all = texel::channel_bits(format, 0xf);
            for (sample, &covered) in covered.iter().enumerate() {
                let plane = |word| tile.color_planes(index).plane(word, sample);
                let old: texel::Words = (0..format.words()).map(|word| self.load(plane(word))).collect();
                let new = match (self.key.logic_op, state.blend.filter(|_| !format.is_integer())) {
                    (Some(op), _) => blend::combine_bits(b, format, op, color, &old),
                    (None, Some(equations)) => blend::blend(
                        b,
                        format,
                        equations,
                        self.key.advanced_blend[index],
                        [color, second],
                        constant,
                        &old,
                    ),
                    (None, None) => texel::encode(b, format, color, false),
                };
                for word in (0..format.words()).filter(|&word| written[word] != 0) {
                    let kept = if written[word] == all[word] { 0 } else { !written[word] };
                    let merged = b.or(b.and(new[word], !kept), b.and(old[word], kept));
                    self.store(plane(word), b.select(covered, merged, old[word]));
                }
            }
        }
    }
}
