//! Turns a piece's indices into primitives, and into a list of the distinct vertices that they need.

use super::chunker::Piece;
use crate::draws::{DrawList, Elements};
use gpu_core::limits::LANES;
use gpu_core::{Error, Result, vk};
use std::ops::Range;

/// Entries of the table that finds repeated indices. A miss only shades a vertex again.
const RECENT: usize = 2048;

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// Each has this many vertices of its own.
    List(u32),
    /// Each has this many, and shares all but one with the one before.
    Strip(u32),
    Fan,
}

impl Topology {
    pub fn new(topology: vk::PrimitiveTopology) -> Result<Self> {
        Ok(match topology {
            vk::PrimitiveTopology::POINT_LIST => Self::List(1),
            vk::PrimitiveTopology::LINE_LIST => Self::List(2),
            vk::PrimitiveTopology::TRIANGLE_LIST => Self::List(3),
            vk::PrimitiveTopology::LINE_STRIP => Self::Strip(2),
            vk::PrimitiveTopology::TRIANGLE_STRIP => Self::Strip(3),
            vk::PrimitiveTopology::TRIANGLE_FAN => Self::Fan,
            other => return Err(Error::Unsupported(format!("the topology {other:?}"))),
        })
    }

    pub fn corners(self) -> u32 {
        match self {
            Self::List(corners) | Self::Strip(corners) => corners,
            Self::Fan => 3,
        }
    }

    #[inline]
    pub fn primitives(self, elements: u32) -> u32 {
        match self {
            Self::List(corners) => elements / corners,
            _ => elements.saturating_sub(self.corners() - 1),
        }
    }
}

/// Appends the indices at `range` of a draw, without its vertex offset. Past the buffer they are zero.
fn read_indices(elements: &Elements, range: Range<u32>, out: &mut Vec<u32>) {
    let Some(indices) = elements.indices else { return out.extend(range.map(|i| elements.first.wrapping_add(i))) };
    let (size, end) = (u64::from(indices.index_bytes), out.len() + range.len());
    let memory =
        indices.memory.clamped((u64::from(elements.first) + u64::from(range.start)) * size, range.len() as u64 * size);
    // SAFETY: the draw list's caller keeps the index buffer alive and unchanged.
    let bytes = unsafe { memory.bytes() };
    match size {
        1 => out.extend(bytes.iter().map(|&index| u32::from(index))),
        2 => out.extend(bytes.as_chunks().0.iter().map(|&index| u32::from(u16::from_le_bytes(index)))),
        _ => out.extend(bytes.as_chunks().0.iter().map(|&index| u32::from_le_bytes(index))),
    }
    out.resize(end, 0);
}

fn restart_index(draws: &DrawList, draw: u32) -> Option<u32> {
    let (pipeline, indices) = (draws.state_of(draw).pipeline(), draws.records[draw as usize].elements.indices?);
    let restarts = pipeline.state.primitive_restart && !matches!(pipeline.topology, Topology::List(_));
    restarts.then(|| u32::MAX >> (32 - 8 * indices.index_bytes))
}

/// The last element in `range` that restarts a strip or a fan.
pub fn last_restart(draws: &DrawList, draw: u32, range: Range<u32>) -> Option<u32> {
    let (restart, mut indices) = (restart_index(draws, draw)?, Vec::new());
    read_indices(&draws.records[draw as usize].elements, range.clone(), &mut indices);
    indices.iter().rposition(|&index| index == restart).map(|i| range.start + i as u32)
}

/// All that an assembly depends on.
#[derive(Clone, Copy, PartialEq)]
struct Source {
    elements: Elements,
    topology: Topology,
    restart: Option<u32>,
    range: [u32; 2],
    may_shade_unused: bool,
}

#[derive(Default)]
pub struct Assembly {
    /// The index of each vertex to shade, padded to whole batches.
    pub vertices: Vec<u32>,
    pub vertex_count: usize,
    /// Three positions in `vertices` for each primitive, the provoking one first, padded to whole batches.
    pub corners: Vec<u32>,
    pub primitives: usize,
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

    /// Instances, and draws of the same mesh, find their assembly still here.
    pub fn assemble(&mut self, draws: &DrawList, piece: &Piece, fast_paths: bool) {
        let (pipeline, elements) = (draws.state_of(piece.draw).pipeline(), draws.records[piece.draw as usize].elements);
        let may_shade_unused = fast_paths && pipeline.has_inert_vertices;
        let (topology, restart) = (pipeline.topology, restart_index(draws, piece.draw));
        let source = Source { elements, topology, restart, range: [piece.first, piece.count], may_shade_unused };
        if self.source.replace(source) == Some(source) && fast_paths {
            return;
        }
        self.connect(&source, piece);
        self.primitives = self.corners.len() / 3;
        self.find_vertices(may_shade_unused);
        self.vertices.iter_mut().for_each(|index| *index = index.wrapping_add_signed(elements.vertex_offset));
        self.vertex_count = self.vertices.len();
        self.vertices.resize(self.vertex_count.next_multiple_of(LANES), self.vertices.last().copied().unwrap_or(0));
        self.corners.resize(3 * self.primitives.next_multiple_of(LANES), 0);
    }

    /// Fills `corners` with indices. Points and lines repeat their last.
    fn connect(&mut self, Source { elements, topology, restart, .. }: &Source, piece: &Piece) {
        let (first, end, size) = (piece.first, piece.first + piece.count, topology.corners() as usize);
        self.corners.clear();
        self.indices.clear();
        if let Topology::List(corners) = *topology {
            let out = if corners == 3 { &mut self.corners } else { &mut self.indices };
            read_indices(elements, first * corners..end * corners, out);
            return self
                .corners
                .extend(self.indices.chunks(size).flat_map(|own| [own[0], own[size - 1], own[size - 1]]));
        }
        read_indices(elements, piece.strip_start..piece.strip_start + 1, &mut self.indices);
        read_indices(elements, first..end + size as u32 - 1, &mut self.indices);
        let (mut start, mut hub) = (piece.strip_start, self.indices[0]);
        for (element, own) in (first..).zip(self.indices[1..].windows(size)) {
            if Some(own[0]) == *restart {
                (start, hub) = (element + 1, own[1]);
            }
            if own.iter().all(|&index| Some(index) != *restart) {
                self.corners.extend(match topology {
                    Topology::Fan => [own[1], own[2], hub],
                    Topology::Strip(3) if (element - start) % 2 == 1 => [own[0], own[2], own[1]],
                    _ => [own[0], own[1], own[size - 1]],
                });
            }
        }
    }

    /// Fills `vertices`, and turns `corners` into positions in it.
    fn find_vertices(&mut self, may_shade_unused: bool) {
        self.vertices.clear();
        let (low, high) =
            self.corners.iter().fold((u32::MAX, 0), |(low, high), &index| (low.min(index), high.max(index)));
        // Most meshes use their vertices about in order, and then the whole range is cheaper than finding repeats.
        if may_shade_unused && high.checked_sub(low).is_some_and(|spread| (spread as usize) < self.primitives + LANES) {
            self.vertices.extend(low..=high);
            return self.corners.iter_mut().for_each(|index| *index -= low);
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
