//! What a launch has to do for one shader.

use super::packets::HEADER_ROWS;
use gpu_ray::HitLanes;
use gpu_shader::ir::Lanes;
use gpu_shader::routine::rays::{Found, Packet, Placement};
use gpu_shader::{Shader, Stage};
use std::mem::offset_of;
use std::ops::Range;

pub(super) struct Habits {
    pub stage: Stage,
    pub reads_instances: bool,
    pub reads_vertices: bool,
    /// Whether it needs an outgoing packet.
    pub calls: bool,
    /// Whether its table depends on its entry, so that a batch serves only one.
    pub has_own_tables: bool,
    /// The rows that go with a lane that is gathered into another packet.
    pub reads: Vec<u32>,
    /// The rows that come back.
    pub writes: Vec<u32>,
}

/// The rows from one offset in a packet to another.
fn rows(bytes: Range<usize>) -> Range<usize> {
    bytes.start / size_of::<Lanes>()..bytes.end / size_of::<Lanes>()
}

fn row(offset: usize) -> usize {
    offset / size_of::<Lanes>()
}

/// The rows of a [`Found`] that are in use.
pub(super) fn found_rows(attribute_words: usize) -> usize {
    row(offset_of!(Found, attributes)) + attribute_words
}

impl Habits {
    /// The sizes are the largest of the pipeline.
    pub fn of(shader: &Shader, payload_words: usize, attribute_words: usize) -> Self {
        let stage = shader.stage();
        let reads_instances = shader.reads_placement(0..offset_of!(Placement, vertices));
        let reads_vertices = shader.reads_placement(offset_of!(Placement, vertices)..size_of::<Placement>());
        // An intersection shader hands the payload on to an any-hit shader.
        let words =
            if stage == Stage::Intersection { payload_words } else { shader.interface().incoming_words as usize };
        let mut writes: Vec<usize> = (HEADER_ROWS..HEADER_ROWS + words).collect();
        let mut reads: Vec<usize> = shader.packet_rows().collect();
        let (committed, candidates) = (offset_of!(Packet, committed), offset_of!(Packet, candidates));
        if matches!(stage, Stage::AnyHit | Stage::Intersection) {
            writes.push(row(offset_of!(Packet, verdict)));
        }
        if stage == Stage::Intersection {
            reads.extend(rows(0..committed).chain(rows(candidates..candidates + size_of::<HitLanes>())));
            writes.extend(row(committed)..row(committed) + found_rows(attribute_words));
        }
        if reads_instances || reads_vertices {
            let hits = if stage == Stage::ClosestHit { committed } else { candidates };
            reads.extend(rows(offset_of!(Packet, rays.structure)..offset_of!(Packet, rays.flags)));
            reads.extend([offset_of!(HitLanes, instance), offset_of!(HitLanes, place)].map(|field| row(hits + field)));
        }
        reads.extend(&writes);
        reads.sort_unstable();
        reads.dedup();

        let narrow = |rows: Vec<usize>| rows.into_iter().map(|row| row as u32).collect();
        Self {
            stage,
            reads_instances,
            reads_vertices,
            calls: stage != Stage::Intersection && shader.suspends(),
            has_own_tables: shader.maps_shader_record(),
            reads: narrow(reads),
            writes: narrow(writes),
        }
    }
}
