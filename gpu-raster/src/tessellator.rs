//! The fixed-function tessellator, after "Tessellation" in the Vulkan specification.
//!
//! - Coordinates are whole multiples of 2^-22, so `1 - u` and `1 - u - v` are exact.
//! - The points of an edge depend on its level alone, and its second half mirrors its first. So patches that give an
//!   edge the same level meet without a crack, whichever way they run along it.
//! - Which points are joined depends only on the numbers of segments, so that is what patterns are cached by.

use crate::topology::Topology;
use gpu_core::limits::MAX_TESSELLATION_LEVEL;
use gpu_shader::interface::{Domain, Spacing};
use std::hash::BuildHasher;

/// The coordinate 1.
const ONE: u32 = 1 << 22;
/// The shortest segment, which keeps the points of a patch distinct.
const SHORTEST: u32 = 6;
/// How many patterns a worker keeps.
const CACHED_PATTERNS: usize = 64;
/// The outer level of each side, going round from the origin along u.
const TRIANGLE_SIDES: [usize; 3] = [1, 2, 0];
const QUAD_SIDES: [usize; 4] = [1, 2, 3, 0];

/// How a pipeline divides its patches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tessellator {
    pub domain: Domain,
    pub spacing: Spacing,
    /// Whether triangles have a negative area in (u, v).
    pub is_reversed: bool,
    /// The list that it makes. In point mode, one of points.
    pub topology: Topology,
}

/// The four outer and two inner levels of a patch, clamped. Those that the domain ignores are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Levels {
    exact: [f32; 6],
    segments: [u32; 6],
}

/// The coordinates of the points along an edge.
struct Edge([u32; MAX_TESSELLATION_LEVEL as usize + 1]);

impl Levels {
    /// Whether the patch stays one triangle, or one pair of them.
    fn is_undivided(&self) -> bool {
        self.segments.iter().all(|&segments| segments <= 1)
    }

    /// Fractional spacing blends the points of two regular divisions, so that two segments grow from nothing. They
    /// grow where Direct3D's do, which spreads them over the edge as the level rises.
    fn edge(&self, level: usize) -> Edge {
        let segments = self.segments[level];
        let is_odd = segments % 2 == 1;
        let coarser_half = (segments - 1) / 2;
        let mut growth = (f64::from(self.exact[level]) - f64::from(segments) + 2.0) / 2.0;
        if self.exact[level] > 1.0 {
            growth = growth.max(f64::from(SHORTEST * segments) / f64::from(ONE));
        }
        let without_top_bit = |x: u32| x - (1 << x.ilog2());
        let growing = match coarser_half.saturating_sub(is_odd.into()) {
            0 => 0,
            grown => 2 * without_top_bit(grown) + 1,
        };
        let mut edge = Edge([0; _]);
        for i in 0..=segments / 2 {
            let coarser = f64::from(i - u32::from(i > growing)) / f64::from(segments.saturating_sub(2).max(1));
            let finer = f64::from(i) / f64::from(segments);
            edge.0[i as usize] = ((coarser + (finer - coarser) * growth) * f64::from(ONE) + 0.5) as u32;
            edge.0[(segments - i) as usize] = ONE - edge.0[i as usize];
        }
        edge
    }
}

/// A level within its limits, and its number of segments.
fn clamp(spacing: Spacing, level: f32) -> (f32, u32) {
    let (least, most) = match spacing {
        Spacing::Equal => (1, MAX_TESSELLATION_LEVEL),
        Spacing::FractionalEven => (2, MAX_TESSELLATION_LEVEL),
        Spacing::FractionalOdd => (1, MAX_TESSELLATION_LEVEL - 1),
    };
    let level = level.max(least as f32).min(most as f32);
    let whole = level as u32 + u32::from((level as u32 as f32) < level);
    match spacing {
        Spacing::Equal => (whole as f32, whole),
        Spacing::FractionalEven => (level, whole.next_multiple_of(2)),
        Spacing::FractionalOdd => (level, whole | 1),
    }
}

impl Tessellator {
    /// What the levels of a patch come to, unless they discard it.
    pub fn levels(&self, given: &[f32; 6]) -> Option<Levels> {
        let (outer, inner) = match self.domain {
            Domain::Triangles => (0..3, 4..5),
            Domain::Quads => (0..4, 4..6),
            Domain::Isolines => (0..2, 4..4),
        };
        if !given[outer.clone()].iter().all(|&level| level > 0.0) {
            return None;
        }
        let mut levels = Levels::default();
        for i in outer.chain(inner.clone()) {
            let spacing = if (self.domain, i) == (Domain::Isolines, 0) { Spacing::Equal } else { self.spacing };
            (levels.exact[i], levels.segments[i]) = clamp(spacing, given[i]);
        }
        if !levels.is_undivided() {
            // An inner level of 1 counts as a little more. With odd spacing its points lie on the rim: a triangle inside would
            // come and go with the outer levels.
            let barely_divided = if self.spacing == Spacing::FractionalOdd { (1.0, 3) } else { (2.0, 2) };
            for i in inner.filter(|&i| given[i].max(1.0) == 1.0) {
                (levels.exact[i], levels.segments[i]) = barely_divided;
            }
        }
        Some(levels)
    }

    /// How many primitives the pattern of these levels has.
    pub fn primitives(&self, levels: &Levels) -> u32 {
        let [a, b, c, d, m, n] = levels.segments;
        let rim = a + b + c + d;
        let inside = match self.domain {
            Domain::Isolines => return a * (b + u32::from(self.topology.corners() == 1)),
            _ if levels.is_undivided() => 0,
            Domain::Triangles => 3 * m * (m - 2) / 4 + 1,
            Domain::Quads => (m - 1) * (n - 1),
        };
        // Euler's formula for a triangulated polygon.
        if self.topology.corners() == 1 { rim + inside } else { rim + 2 * inside - 2 }
    }
}

/// A divided patch. Its points are those of its rim, and then those inside: ring by ring, or row by row.
#[derive(Default)]
pub struct Pattern {
    /// The u and the v of each point.
    pub coordinates: [Vec<f32>; 2],
    /// The points of each primitive, as [`Topology::connect`] orders them.
    pub corners: Vec<[u32; 3]>,
    tessellator: Option<Tessellator>,
    levels: Levels,
}

/// One side of a ring: how many segments it has, and the point that each step along it leads to.
struct Side<F>(u32, F);

/// The side of `segments` that starts `start` points into the ring of `length` points from `first` on.
fn ring_side(first: u32, length: u32, start: u32, segments: u32) -> Side<impl Fn(u32) -> u32> {
    Side(segments, move |step| first + if start + step == length { 0 } else { start + step })
}

/// Fills the band between a side and the next one inwards. It always takes the segment whose middle comes first, and
/// the inner one in a tie.
fn stitch(outer: Side<impl Fn(u32) -> u32>, inner: Side<impl Fn(u32) -> u32>, triangle: &mut impl FnMut([u32; 3])) {
    let (Side(m, outer), Side(n, inner), mut i, mut j) = (outer, inner, 0, 0);
    while i < m || j < n {
        if j == n || (i < m && (2 * i + 1) * (n + 2) < (2 * j + 3) * m) {
            triangle([outer(i), outer(i + 1), inner(j)]);
            i += 1;
        } else {
            triangle([outer(i), inner(j + 1), inner(j)]);
            j += 1;
        }
    }
}

fn connect_triangle(levels: &Levels, triangle: &mut impl FnMut([u32; 3])) {
    let (mut first, mut sides) = (0, TRIANGLE_SIDES.map(|level| levels.segments[level]));
    for inner in (0..levels.segments[4] - 1).rev().step_by(2) {
        let (length, mut start) = (sides.iter().sum(), 0);
        for (side, segments) in (0..).zip(sides) {
            let next = ring_side(first + length, 3 * inner, side * inner, inner);
            stitch(ring_side(first, length, start, segments), next, triangle);
            start += segments;
        }
        (first, sides) = (first + length, [inner; 3]);
    }
    if sides == [1; 3] {
        triangle([first, first + 1, first + 2]);
    }
}

fn connect_quad(levels: &Levels, triangle: &mut impl FnMut([u32; 3])) {
    if levels.is_undivided() {
        return [[1, 2, 3], [1, 3, 0]].into_iter().for_each(triangle);
    }
    let (sides, [m, n]) = (QUAD_SIDES.map(|level| levels.segments[level]), [4, 5].map(|i| levels.segments[i] - 2));
    let (rim, mut start) = (sides.iter().sum(), 0);
    let grid = |x: u32, y: u32| rim + y * (m + 1) + x;
    for (side, segments) in sides.into_iter().enumerate() {
        let inner = |step| match side {
            0 => grid(step, 0),
            1 => grid(m, step),
            2 => grid(m - step, n),
            _ => grid(0, n - step),
        };
        stitch(ring_side(0, rim, start, segments), Side([m, n][side % 2], inner), triangle);
        start += segments;
    }
    for y in 0..n {
        for x in 0..m {
            let [a, b, c, d] = [grid(x, y), grid(x + 1, y), grid(x + 1, y + 1), grid(x, y + 1)];
            // Diagonals point at the centre, so that the pattern is the same from every corner. That of the centre
            // itself runs as in Direct3D.
            let is_centre = (2 * x + 1, 2 * y + 1) == (m, n);
            let [a, b, c, d] = if (2 * x < m) == (2 * y < n) && !is_centre { [a, b, c, d] } else { [b, c, d, a] };
            triangle([a, b, c]);
            triangle([a, c, d]);
        }
    }
}

fn place_triangle(levels: &Levels, point: &mut impl FnMut(u32, u32)) {
    // A side of a ring lies `2 * inset` from the rim, and each of its points straight across from one of `along`.
    let mut place_side = |side: usize, inset: u32, along: &[u32]| {
        for &t in along {
            let (from, to, opposite) = (ONE - t - inset, t - inset, 2 * inset);
            let [u, v] = [[to, opposite], [from, to], [opposite, from]][side];
            point(u, v);
        }
    };
    for (side, level) in TRIANGLE_SIDES.into_iter().enumerate() {
        place_side(side, 0, &levels.edge(level).0[..levels.segments[level] as usize]);
    }
    let (Edge(inner), segments) = (levels.edge(4), levels.segments[4] as usize);
    for ring in 1..segments.div_ceil(2) {
        (0..3).for_each(|side| place_side(side, inner[ring] / 3, &inner[ring..segments - ring]));
    }
    if segments % 2 == 0 {
        point(ONE / 3, ONE / 3);
    }
}

fn place_quad(levels: &Levels, point: &mut impl FnMut(u32, u32)) {
    for (side, level) in QUAD_SIDES.into_iter().enumerate() {
        for &t in &levels.edge(level).0[..levels.segments[level] as usize] {
            let [u, v] = [[t, 0], [ONE, t], [ONE - t, ONE], [0, ONE - t]][side];
            point(u, v);
        }
    }
    let across = levels.edge(4);
    for &v in &levels.edge(5).0[1..levels.segments[5] as usize] {
        across.0[1..levels.segments[4] as usize].iter().for_each(|&u| point(u, v));
    }
}

fn place_isolines(levels: &Levels, point: &mut impl FnMut(u32, u32)) {
    let along = levels.edge(1);
    for &v in &levels.edge(0).0[..levels.segments[0] as usize] {
        along.0[..=levels.segments[1] as usize].iter().for_each(|&u| point(u, v));
    }
}

impl Pattern {
    fn place(&mut self, domain: Domain) {
        let [us, vs] = &mut self.coordinates;
        us.clear();
        vs.clear();
        let point = &mut |u: u32, v: u32| {
            us.push(u as f32 / ONE as f32);
            vs.push(v as f32 / ONE as f32);
        };
        match domain {
            Domain::Triangles => place_triangle(&self.levels, point),
            Domain::Quads => place_quad(&self.levels, point),
            Domain::Isolines => place_isolines(&self.levels, point),
        }
    }

    fn connect(&mut self, &Tessellator { domain, is_reversed, topology, .. }: &Tessellator) {
        let (corners, points) = (&mut self.corners, 0..self.coordinates[0].len() as u32);
        corners.clear();
        let primitive = &mut |[a, b, c]: [u32; 3]| {
            corners.push(topology.connect(&if is_reversed { [a, c, b] } else { [a, b, c] }, 0, 0))
        };
        match domain {
            _ if topology.corners() == 1 => points.for_each(|point| primitive([point; 3])),
            Domain::Triangles => connect_triangle(&self.levels, primitive),
            Domain::Quads => connect_quad(&self.levels, primitive),
            Domain::Isolines => {
                let starts = points.filter(|point| (point + 1) % (self.levels.segments[1] + 1) != 0);
                starts.for_each(|from| primitive([from, from + 1, from + 1]));
            }
        }
    }
}

/// The patterns that a worker has lately made.
#[derive(Default)]
pub struct Patterns(Vec<Pattern>);

impl Patterns {
    /// The pattern of these levels. Unless `may_reuse`, it is made anew.
    pub fn get(&mut self, tessellator: &Tessellator, levels: Levels, may_reuse: bool) -> &Pattern {
        self.0.resize_with(CACHED_PATTERNS, Pattern::default);
        let pattern = &mut self.0[rustc_hash::FxBuildHasher.hash_one(levels.segments) as usize % CACHED_PATTERNS];
        let is_alike = pattern.tessellator.replace(*tessellator) == Some(*tessellator) && may_reuse;
        let earlier = std::mem::replace(&mut pattern.levels, levels);
        if !is_alike || earlier != levels {
            pattern.place(tessellator.domain);
        }
        if !is_alike || earlier.segments != levels.segments {
            pattern.connect(tessellator);
        }
        pattern
    }
}
