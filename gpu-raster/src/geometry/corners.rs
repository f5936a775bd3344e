//! Gives each primitive vertices of its own, for a fragment shader that asks for barycentric weights or for the values
//! at its corners. Those then are varyings like any other, and so come through clipping as the specification wants.

use super::assemble::Assembly;
use super::shaded::{Shaded, grow};
use crate::pipeline::GraphicsPipeline;
use crate::topology::Topology;
use gpu_shader::Carried;
use gpu_shader::routine::vertex::ScreenVertex;

/// Primitives that share no vertex.
#[derive(Default)]
pub struct Unshared {
    pub assembly: Assembly,
    pub shaded: Shaded,
}

/// Replaces the start of `to` by the items of `from` that `picked` names.
fn pick<T: Copy + Default>(to: &mut Vec<T>, from: &[T], picked: &[u32]) {
    grow(to, picked.len());
    to.iter_mut().zip(picked).for_each(|(item, &index)| *item = from[index as usize]);
}

impl Unshared {
    /// Takes the same primitives.
    pub fn fill(&mut self, pipeline: &GraphicsPipeline, assembly: &Assembly, shaded: &Shaded) {
        let corners = pipeline.topology.corners();
        let list = Topology::list(corners as u8, pipeline.topology.provoking_last);
        let own = &mut self.assembly;
        own.clear();
        own.strip_heads.extend(&assembly.strip_heads);
        self.shaded.words.clear();
        for primitive in 0..assembly.primitives {
            let given = pipeline.topology.in_order(assembly.corners(primitive));
            let vertices = &given[..corners as usize];
            let first = own.vertices.len() as u32;
            own.corners.extend(list.connect(&[first, first + 1, first + 2], 0, 0));
            own.numbers.push(assembly.number_of(primitive as u32));
            own.vertices.extend(vertices);
            (0..vertices.len())
                .for_each(|corner| add_vertex(&mut self.shaded.words, pipeline, shaded, vertices, corner));
        }
        own.seal(3);
        let picked = &own.vertices[..own.vertex_count];
        self.shaded.words_each = shaded.words_each;
        grow(&mut self.shaded.words, picked.len() * shaded.words_each);
        pick(&mut self.shaded.positions, &shaded.positions, picked);
        pick(&mut self.shaded.point_sizes, &shaded.point_sizes, picked);
        pick(&mut self.shaded.clip_distances, &shaded.clip_distances, picked);
        pick(&mut self.shaded.routes, &shaded.routes, picked);
    }
}

/// Appends the words of one corner of the primitive with these `vertices`.
fn add_vertex(words: &mut Vec<u32>, pipeline: &GraphicsPipeline, shaded: &Shaded, vertices: &[u32], corner: usize) {
    let start = words.len();
    words.extend(shaded.vertex(vertices[corner]));
    for (word, &carried) in (size_of::<ScreenVertex>() / size_of::<u32>()..).zip(&pipeline.vertex_key.carried) {
        words[start + word] = match carried {
            // A point or a line repeats its last vertex for those that it lacks.
            Carried::AtCorner(_, asked) => shaded.vertex(vertices[usize::from(asked).min(vertices.len() - 1)])[word],
            Carried::Weight(asked) | Carried::ScreenWeight(asked) => f32::from(usize::from(asked) == corner).to_bits(),
            _ => continue,
        };
    }
}
