//! Turns a piece's indices into primitives, and into a list of the distinct vertices that they need.

use super::piece::{Piece, read_indices};
use crate::draws::{DrawList, Elements};
use crate::simd::with_simd;
use crate::topology::Topology;
use gpu_shader::ir::LANES;
use std::ops::Range;

/// Entries of the table that finds repeated indices. A miss only shades a vertex again.
const RECENT: usize = 2048;

/// A primitive as a geometry shader takes it: its `PrimitiveId`, and the records of as many vertices as it has.
pub type Input = (u32, [u32; 6]);

/// Repeats the last item up to a whole batch.
pub fn pad<T: Copy + Default>(items: &mut Vec<T>) {
    items.resize(items.len().next_multiple_of(LANES), items.last().copied().unwrap_or_default());
}

/// All that an assembly depends on.
#[derive(Clone, Copy, PartialEq)]
struct Source {
    elements: Elements,
    topology: Topology,
    /// The first place, how many there are, and how many the draw has.
    range: [u32; 3],
    later_instances: Option<u32>,
    may_shade_unused: bool,
}

#[derive(Default)]
pub struct Assembly {
    /// The index of each vertex to shade, padded to whole batches.
    pub vertices: Vec<u32>,
    pub vertex_count: usize,
    /// Three positions in `vertices` for each primitive, as [`Topology::connect`] orders them, padded to whole batches.
    /// For a shader that takes them whole, all that each primitive spans.
    pub corners: Vec<u32>,
    pub primitives: usize,
    /// The number of the first primitive in its instance.
    pub first_primitive: u32,
    /// Where several instances share it, how many after the first each vertex belongs to, padded as `vertices` is.
    pub later_instances: Vec<u32>,
    /// The primitives of each of those instances, or zero if there is only one.
    primitives_each: u32,
    /// The number of each primitive in its instance, if some have been left out.
    pub numbers: Vec<u32>,
    /// The primitives that are the first of a strip, in order.
    pub strip_heads: Vec<u32>,
    indices: Vec<u32>,
    recent: Vec<u16>,
    source: Option<Source>,
}

impl Assembly {
    /// The index buffers may have changed.
    pub fn forget(&mut self) {
        self.source = None;
    }

    #[inline]
    pub fn corners(&self, primitive: usize) -> [u32; 3] {
        self.corners.as_chunks().0[primitive]
    }

    /// Each primitive as a geometry shader takes it, if they were assembled for one.
    pub fn whole_primitives(&self) -> impl Iterator<Item = Input> {
        let width = self.source.map_or(1, |source| source.topology.width());
        let widen = move |own: &[u32]| std::array::from_fn(|i| own[i.min(width - 1)]);
        (self.first_primitive..).zip(self.corners.chunks_exact(width).take(self.primitives).map(widen))
    }

    /// Makes way for the primitives of a later stage, which fills `vertices` and `corners` and then calls `seal`.
    pub fn clear(&mut self) {
        self.vertices.clear();
        self.corners.clear();
        self.strip_heads.clear();
        self.numbers.clear();
        self.primitives_each = 0;
    }

    /// Counts and pads `vertices`, and `corners`, of which each primitive has `width`.
    #[inline]
    pub fn seal(&mut self, width: usize) {
        (self.vertex_count, self.primitives) = (self.vertices.len(), self.corners.len() / width);
        pad(&mut self.vertices);
        self.corners.resize(width * self.primitives.next_multiple_of(LANES), 0);
    }

    /// Instances, and draws of the same mesh, find their assembly still here.
    pub fn assemble(&mut self, draws: &DrawList, piece: &Piece, fast_paths: bool) {
        let (record, state) = draws.record(piece.draw);
        let (pipeline, elements) = (state.pipeline(), record.elements);
        let may_shade_unused = fast_paths && pipeline.has_inert_vertices;
        let source = Source {
            elements,
            topology: pipeline.assembled,
            range: [piece.first, piece.count, record.primitives],
            later_instances: state.packs_instances().then_some(piece.later_instances),
            may_shade_unused,
        };
        if self.source.replace(source) == Some(source) && fast_paths {
            return;
        }
        self.clear();
        self.connect(&source, piece);
        self.find_vertices(may_shade_unused);
        self.vertices.iter_mut().for_each(|index| *index = index.wrapping_add_signed(elements.vertex_offset));
        source.later_instances.inspect(|&later| self.repeat(later));
        self.seal(source.topology.width());
    }

    /// Adds the same vertices and primitives for more instances.
    fn repeat(&mut self, later_instances: u32) {
        let vertices = self.vertices.len();
        let corners = self.corners.len();
        self.primitives_each = corners as u32 / 3;
        self.later_instances.clear();
        self.later_instances.resize(vertices, 0);
        for instance in 1..=later_instances {
            self.vertices.extend_from_within(..vertices);
            self.later_instances.resize(self.vertices.len(), instance);
            self.corners.extend_from_within(..corners);
            self.corners[instance as usize * corners..]
                .iter_mut()
                .for_each(|corner| *corner += instance * vertices as u32);
        }
        pad(&mut self.later_instances);
    }

    /// The number of a primitive in its instance.
    #[inline]
    pub fn number_of(&self, primitive: u32) -> u32 {
        match self.numbers.get(primitive as usize) {
            Some(&number) => number,
            None => self.first_primitive + primitive.checked_rem(self.primitives_each).unwrap_or(primitive),
        }
    }

    /// Fills `corners` with indices.
    fn connect(&mut self, &Source { ref elements, topology, range: [.., places], .. }: &Source, piece: &Piece) {
        let (span, step) = (topology.span(), topology.step());
        let spacing = if elements.restart.is_some() { 1 } else { step };
        let end_of = |places: u32| (places - 1) * spacing + span;
        let range = piece.first * spacing..end_of(piece.first + piece.count);
        self.first_primitive = piece.first;
        if topology.is_whole {
            return self.gather(elements, topology, piece, range, end_of(places));
        }
        if (topology.corners(), span, spacing) == (3, 3, 3) {
            read_indices(elements, range, &mut self.corners);
            if topology.provoking_last {
                self.corners
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .for_each(|own: &mut [u32; 3]| *own = [own[2], own[0], own[1]]);
            }
            return;
        }
        let (mut strip, mut element) = (piece.strip, range.start);
        self.indices.clear();
        read_indices(elements, strip.start..strip.start + 1, &mut self.indices);
        read_indices(elements, range, &mut self.indices);
        for run in self.indices[1..].split(|&index| Some(index) == elements.restart) {
            let hub = run.first().copied().filter(|_| element == strip.start).unwrap_or(self.indices[0]);
            let first = (element - strip.start).div_ceil(step);
            let rest = run.get(((element - strip.start).next_multiple_of(step) - (element - strip.start)) as usize..);
            if self.corners.is_empty() {
                self.first_primitive = strip.earlier_primitives + first;
            }
            if first == 0 {
                self.strip_heads.push(self.corners.len() as u32 / 3);
            }
            for (nth, own) in (first..).zip(rest.unwrap_or_default().windows(span as usize).step_by(step as usize)) {
                self.corners.extend(topology.connect(own, nth, hub));
            }
            strip.restart_at(element + run.len() as u32, topology);
            element = strip.start;
        }
    }

    /// Fills `corners` with all the indices of each primitive that lies in `range`, in a draw that ends at `end`.
    fn gather(&mut self, elements: &Elements, topology: Topology, piece: &Piece, range: Range<u32>, end: u32) {
        if topology.is_list() && elements.restart.is_none() {
            return read_indices(elements, range, &mut self.corners);
        }
        // A triangle of a strip with adjacency looks two elements to either side.
        let (mut strip, read) = (piece.strip, range.start.saturating_sub(2)..range.end.saturating_add(2).min(end));
        self.indices.clear();
        read_indices(elements, strip.start..strip.start + 1, &mut self.indices);
        read_indices(elements, read.clone(), &mut self.indices);
        let (mut hub, indices) = (self.indices[0], &self.indices[1..]);
        let is_restart = |index: &u32| Some(*index) == elements.restart;
        for element in range.start..=range.end - topology.span() {
            let at = (element - read.start) as usize;
            if is_restart(&indices[at]) {
                strip.restart_at(element, topology);
                continue;
            }
            hub = if element == strip.start { indices[at] } else { hub };
            let ahead = indices[at..].iter().take(topology.width() + 2).take_while(|index| !is_restart(index)).count();
            if (element - strip.start).is_multiple_of(topology.step()) && ahead >= topology.width() {
                let nth = (element - strip.start) / topology.step();
                if self.corners.is_empty() {
                    self.first_primitive = strip.earlier_primitives + nth;
                }
                let element = |distance: i32| {
                    (distance < ahead as i32).then(|| indices[at.wrapping_add_signed(distance as isize)])
                };
                topology.gather(element, nth, hub, &mut self.corners);
            }
        }
    }

    /// Fills `vertices`, and turns `corners` into positions in it.
    fn find_vertices(&mut self, may_shade_unused: bool) {
        let widen = |(low, high): (u32, u32), &index: &u32| (low.min(index), high.max(index));
        let (low, high) = with_simd!(_simd => self.corners.iter().fold((u32::MAX, 0), widen));
        // Most meshes use their vertices about in order, and then the whole range is cheaper than finding repeats.
        if may_shade_unused
            && high.checked_sub(low).is_some_and(|spread| (spread as usize) < self.corners.len() / 3 + LANES)
        {
            self.vertices.extend(low..=high);
            return with_simd!(_simd => self.corners.iter_mut().for_each(move |index| *index -= low));
        }
        self.recent.resize(RECENT, 0);
        self.corners.iter().for_each(|&index| self.recent[index as usize % RECENT] = u16::MAX);
        for corner in &mut self.corners {
            let recent = &mut self.recent[*corner as usize % RECENT];
            if self.vertices.get(usize::from(*recent)) != Some(corner) {
                *recent = self.vertices.len() as u16;
                self.vertices.push(*corner);
            }
            *corner = u32::from(*recent);
        }
    }
}
