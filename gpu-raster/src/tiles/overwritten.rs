//! Finds the attachments that a tile need not load, because its first work leaves nothing of them.

use super::coverage::{Shape, corners_in};
use crate::bins::id::{CLEAR, DRAW_BITS};
use crate::draws::DrawList;
use crate::rect::Rect;
use crate::targets::Targets;
use gpu_shader::routine::fragment::Triangle;
use gpu_shader::routine::vertex::ScreenVertex;

/// Those that the clears at the start of `list` replace in `tile`, or the triangle after them, as a sum of their bits.
///
/// # Safety
/// The vertices of the triangles are alive.
pub unsafe fn overwritten(targets: &Targets, draws: &DrawList, list: &[&Triangle], tile: &Rect) -> u32 {
    let mut bits = 0;
    for entry in list {
        if entry.id & DRAW_BITS != CLEAR {
            // SAFETY: the entry is a primitive, whose vertices are alive.
            return bits | unsafe { replaced_by(targets, draws, entry, tile) };
        }
        let (_, clear) = &draws.clears[entry.primitive as usize];
        bits |= u32::from(targets.covers(clear, tile)) * clear.target.bit();
    }
    bits
}

unsafe fn replaced_by(targets: &Targets, draws: &DrawList, triangle: &Triangle, tile: &Rect) -> u32 {
    let state = draws.state_of(triangle.id & DRAW_BITS);
    let replaces = state.fragment.as_ref().map_or(0, |stage| stage.replaces);
    let pixels = tile.intersect(&targets.area);
    if replaces == 0 || state.scissor.intersect(&pixels) != pixels {
        return 0;
    }
    // SAFETY: every vertex starts with a `ScreenVertex`.
    let vertices = triangle.corners.map(|vertex| unsafe { *vertex.cast::<ScreenVertex>() });
    let shape = Shape::Triangle(corners_in(tile, vertices));
    let pixels = pixels.relative_to(tile.min);
    let is_covered = match targets.samples() {
        1 => shape.covers::<1>(&pixels),
        2 => shape.covers::<2>(&pixels),
        4 => shape.covers::<4>(&pixels),
        _ => shape.covers::<8>(&pixels),
    };
    if is_covered { replaces } else { 0 }
}
