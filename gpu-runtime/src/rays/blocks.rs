//! Cuts a launch into blocks that are as square as it allows, since neighbouring rays meet the same things.

use gpu_ray::lanes_where;
use gpu_shader::ir::{LANES, Lanes};
use std::array::from_fn;

pub(super) struct Blocks {
    launch: [u32; 3],
    size: [u32; 3],
    counts: [u64; 3],
    /// The points of a block along a Z curve, so that each batch is compact too.
    batches: Vec<[Lanes; 3]>,
}

impl Blocks {
    /// Blocks of up to `invocations`, a power of two.
    pub fn new(launch: [u32; 3], invocations: usize) -> Self {
        let (mut size, mut points) = ([1; 3], vec![[0; 3]]);
        while points.len() < invocations {
            let growing = (0..3).filter(|&axis| size[axis] < launch[axis]);
            let Some(axis) = growing.min_by_key(|&axis| (axis == 2, size[axis])) else { break };
            let half = points.len();
            points.extend_from_within(..);
            points[half..].iter_mut().for_each(|point| point[axis] += size[axis]);
            size[axis] *= 2;
        }
        // The lanes that a tiny launch leaves over lie outside it.
        points.resize(points.len().max(LANES), launch);
        let rows_of = |eight: &[[u32; 3]; LANES]| [0, 1, 2].map(|axis| eight.map(|point| point[axis]));
        let batches = points.as_chunks().0.iter().map(rows_of).collect();
        Self { launch, size, counts: [0, 1, 2].map(|axis| launch[axis].div_ceil(size[axis]).into()), batches }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().product()
    }

    /// The launch ids of each batch of a block, and the lanes that lie inside the launch.
    #[inline]
    pub fn batches(&self, block: u64) -> impl Iterator<Item = ([Lanes; 3], u32)> {
        let [across, down, _] = self.counts;
        let place = [block % across, block / across % down, block / (across * down)];
        let corner = [0, 1, 2].map(|axis| place[axis] as u32 * self.size[axis]);
        let is_whole = (0..3).all(|axis| corner[axis] + self.size[axis] <= self.launch[axis])
            && self.size.iter().product::<u32>() >= LANES as u32;
        self.batches.iter().map(move |batch| {
            let ids: [Lanes; 3] = from_fn(|axis| from_fn(|lane| corner[axis] + batch[axis][lane]));
            let inside = |axis: usize| lanes_where(|lane| ids[axis][lane] < self.launch[axis]);
            (ids, if is_whole { (1 << LANES) - 1 } else { inside(0) & inside(1) & inside(2) })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_is_in_one_block() {
        for size @ [width, height, depth] in [[1, 1, 1], [37, 21, 1], [700, 1, 1], [1, 3, 300], [5, 0, 2]] {
            let blocks = Blocks::new(size, 256);
            let mut points = Vec::new();
            for (ids, lanes) in (0..blocks.count()).flat_map(|block| blocks.batches(block)) {
                points.extend(gpu_ray::each(lanes).map(|lane| ids.map(|row| row[lane])));
            }
            points.sort_unstable();
            let all = (0..width).flat_map(|x| (0..height).flat_map(move |y| (0..depth).map(move |z| [x, y, z])));
            assert_eq!(points, all.collect::<Vec<_>>());
        }
    }
}
