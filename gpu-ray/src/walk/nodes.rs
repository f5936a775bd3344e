//! Takes up to eight rays down a tree together, nearest child first.
//!
//! Each ray tests the eight boxes of a node at once, and enters only those that it meets itself. The rays share the
//! stack, the sorting, the cache misses and the mispredicted branches, which cost far more than the tests do. So rays
//! that stay together gain much, and rays that part lose little.

use super::beam::Beam;
use super::sort::sorted;
use crate::each;
use crate::tree::{Link, MAX_DEPTH, Node, Tree, WIDTH};
use fearless_simd::{Simd, f32x8, i32x8, prelude::*, u32x8};

/// Each node leaves seven children waiting, on both levels. There is always room for a further node's.
pub const STACK_ENTRIES: usize = 2 * MAX_DEPTH as usize * (WIDTH - 1) + WIDTH;

const LAST_ROOM: usize = STACK_ENTRIES - WIDTH;

/// A box begins this share earlier and ends this much later, which outweighs the rounding of both tests (Ize, 2013).
const SLACK: f32 = 1.0 / (1 << 20) as f32;
/// Twice that, in the last places of a distance: it undoes the first and adds the second.
const SLACK_STEPS: i32 = 32;
/// The bits of a key that say which rays meet the box. The others are those of the least distance to it.
const RAY_BITS: u32 = 0xff;

/// The children that wait, the nearest on top.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Entries {
    keys: [u32; STACK_ENTRIES],
    links: [u32; STACK_ENTRIES],
}

pub struct Stack<'a> {
    entries: &'a mut Entries,
    len: usize,
}

impl<'a> Stack<'a> {
    #[inline(always)]
    pub fn new(entries: &'a mut Entries, len: u32) -> Self {
        Self { entries, len: (len as usize).min(STACK_ENTRIES) }
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len as u32
    }

    /// Only a damaged tree fills the stack, and then the link is dropped.
    #[inline(always)]
    pub fn push(&mut self, link: Link, rays: u32) {
        if self.len < STACK_ENTRIES {
            (self.entries.keys[self.len], self.entries.links[self.len]) = (rays, link.0);
            self.len += 1;
        }
    }

    /// The next link above `floor` whose box may begin within the limit of some of its rays, and those.
    #[inline(always)]
    fn pop<S: Simd>(&mut self, floor: u32, limits: f32x8<S>) -> Option<(Link, u32)> {
        while self.len > floor as usize {
            self.len -= 1;
            let key = *self.entries.keys.get(self.len)?;
            let rays = key & limits.simd_ge(f32::from_bits(key & !RAY_BITS)).to_bitmask() as u32;
            if rays != 0 {
                return Some((Link(self.entries.links[self.len]), rays));
            }
        }
        None
    }
}

/// Rays as the box test needs them.
pub struct Slabs<S: Simd> {
    origin: [[f32; 8]; 3],
    /// The reciprocal of the direction, a little smaller.
    scale: [[f32; 8]; 3],
    /// For each axis, the offset in bytes of the row of planes that a ray meets first.
    first: [[u32; 8]; 3],
    /// Not below zero.
    t_min: [f32; 8],
    simd: S,
}

const ROW_BYTES: usize = size_of::<[f32; WIDTH]>();

impl<S: Simd> Slabs<S> {
    /// The divisions are left out where a walk through `tree` tests no box.
    #[inline(always)]
    pub fn new(beam: &Beam<S>, t_min: f32x8<S>, tree: &Tree) -> Self {
        let simd = t_min.simd;
        let t_min = t_min.simd_gt(0.0).select(t_min, f32x8::splat(simd, 0.0)).into();
        let mut slabs = Self { origin: [[0.0; 8]; 3], scale: [[0.0; 8]; 3], first: [[0; 8]; 3], t_min, simd };
        if tree.entry().is_leaf() {
            return slabs;
        }
        for axis in 0..3 {
            let direction = beam.direction[axis];
            slabs.origin[axis] = beam.origin[axis].into();
            // A finite scale makes no NaN where the ray lies in a plane.
            slabs.scale[axis] = (f32x8::splat(simd, 1.0 - SLACK) / direction).min(1e38).max(-1e38).into();
            slabs.first[axis] = (direction.bitcast::<u32x8<S>>() >> 31 << ROW_BYTES.ilog2()).into();
        }
        slabs
    }

    /// The bits of the distances at which a ray meets the two planes of an axis. Those of positive floats sort as they
    /// do, and the others come below zero. Integers are quicker to compare, and every CPU orders them alike.
    ///
    /// # Safety
    /// `node` can be read.
    #[inline(always)]
    unsafe fn distances(&self, node: *const Node, ray: usize, axis: usize) -> [i32x8<S>; 2] {
        let (simd, first) = (self.simd, self.first[axis][ray] as usize);
        // SAFETY: the caller's promise, and the offset is that of one of the two rows.
        let [near, far]: [f32x8<S>; 2] = unsafe {
            let rows = (&raw const (*node).planes[axis]).cast::<[f32; WIDTH]>();
            [rows.byte_add(first).read().simd_into(simd), rows.byte_add(first ^ ROW_BYTES).read().simd_into(simd)]
        };
        let (origin, scale) = (self.origin[axis][ray], self.scale[axis][ray]);
        [((near - origin) * scale).bitcast(), ((far - origin) * scale).bitcast()]
    }

    /// The key of each child: zero unless one of `rays` meets it within its limit.
    ///
    /// # Safety
    /// `node` can be read.
    #[inline(always)]
    unsafe fn test(&self, node: *const Node, rays: u32, limits: &[f32; 8]) -> u32x8<S> {
        const BITS: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
        let simd = self.simd;
        let (mut nearest, mut met) = (u32x8::splat(simd, u32::MAX), u32x8::splat(simd, 0));
        for ray in each(rays) {
            // SAFETY: `node` can be read.
            let [x, y, z] =
                unsafe { [self.distances(node, ray, 0), self.distances(node, ray, 1), self.distances(node, ray, 2)] };
            let near = x[0].max(y[0]).max(z[0].max(self.t_min[ray].to_bits() as i32));
            let far = (x[1].min(y[1]).min(z[1]) + SLACK_STEPS).min(limits[ray].to_bits() as i32);
            let is_missed: u32x8<S> = near.simd_gt(far).to_vector().bitcast();
            nearest = nearest.min(near.bitcast::<u32x8<S>>() | is_missed);
            met |= !is_missed & BITS[ray];
        }
        let keys = nearest & (i32::MAX as u32 & !RAY_BITS) | met;
        met.simd_eq(0).select(met, keys)
    }
}

/// The walk of some rays through one tree.
pub struct Descent<S: Simd> {
    pub tree: Tree,
    pub slabs: Slabs<S>,
    /// The entries below this belong to the level above.
    pub floor: u32,
    /// How many more nodes may be visited. A sound tree has none twice, so this ends every cycle.
    pub budget: u32,
}

impl<S: Simd> Descent<S> {
    /// The next leaf whose box some of the rays meet within their limits, and those rays.
    #[inline(always)]
    pub fn next_leaf(&mut self, stack: &mut Stack, limits: &[f32; 8]) -> Option<(Link, u32)> {
        let all_limits = f32x8::simd_from(self.slabs.simd, *limits);
        let (mut link, mut rays) = stack.pop(self.floor, all_limits)?;
        while !link.is_leaf() {
            let (Some(node), ..=LAST_ROOM, 1..) = (self.tree.node_at(link.0), stack.len, self.budget) else {
                stack.len = stack.len.min(self.floor as usize);
                return None;
            };
            self.budget -= 1;
            // SAFETY: the node is inside the tree.
            let keys = unsafe { self.slabs.test(node, rays, limits) };
            let met = !keys.simd_eq(0).to_bitmask() as u8;
            if met == 0 {
                (link, rays) = stack.pop(self.floor, all_limits)?;
                continue;
            }
            // SAFETY: the node is inside the tree. The read is volatile so that what is checked is what is used.
            let child = |index: u32| unsafe { (&raw const (*node).links[index as usize % WIDTH]).read_volatile() };
            if met & (met - 1) == 0 {
                (link, rays) = (child(met.trailing_zeros()), keys[met.trailing_zeros() as usize % WIDTH] & RAY_BITS);
                continue;
            }
            // SAFETY: the node is inside the tree.
            let [keys, links] = sorted(keys, bytemuck::cast(unsafe { (&raw const (*node).links).read() }));
            stack.entries.keys[stack.len..][..WIDTH].copy_from_slice(&keys);
            stack.entries.links[stack.len..][..WIDTH].copy_from_slice(&links);
            stack.len += met.count_ones() as usize - 1;
            self.tree.prefetch(Link(stack.entries.links[stack.len - 1]));
            (link, rays) = (Link(stack.entries.links[stack.len]), stack.entries.keys[stack.len] & RAY_BITS);
        }
        Some((link, rays))
    }
}
