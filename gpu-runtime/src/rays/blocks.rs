//! Cuts a launch into blocks that are as square as it allows, since neighbouring rays meet the same things.

pub(super) struct Blocks {
    launch: [u32; 3],
    size: [u32; 3],
    counts: [u64; 3],
    /// The points of a block along a Z curve, so that each batch is compact too.
    points: Vec<[u32; 3]>,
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
        Self { launch, size, counts: [0, 1, 2].map(|axis| launch[axis].div_ceil(size[axis]).into()), points }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().product()
    }

    /// Visits the launch ids of a block.
    #[inline]
    pub fn for_each_point(&self, block: u64, visit: impl FnMut([u32; 3])) {
        let [across, down, _] = self.counts;
        let place = [block % across, block / across % down, block / (across * down)];
        let [x, y, z] = [0, 1, 2].map(|axis| place[axis] as u32 * self.size[axis]);
        let [width, height, depth] = self.launch;
        let moved = self.points.iter().map(|point| [x + point[0], y + point[1], z + point[2]]);
        moved.filter(|point| (point[0] < width) & (point[1] < height) & (point[2] < depth)).for_each(visit);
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
            (0..blocks.count()).for_each(|block| blocks.for_each_point(block, |point| points.push(point)));
            points.sort_unstable();
            let all = (0..width).flat_map(|x| (0..height).flat_map(move |y| (0..depth).map(move |z| [x, y, z])));
            assert_eq!(points, all.collect::<Vec<_>>());
        }
    }
}
