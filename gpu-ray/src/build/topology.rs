//! Decides the links of a tree, from the top down. The order of the nodes depends on the input alone.
//!
//! Large runs get one node each, a level at a time. Every run below that is one job, which makes a whole subtree.

use super::split::{Effort, Piece, cut, halve};
use super::{Threads, map};
use crate::simd::{Kernel, dispatch};
use crate::tree::{Link, MAX_DEPTH, WIDTH};
use fearless_simd::Simd;

/// The pieces of a subtree that is one job. They stay in a core's own cache.
const JOB_PIECES: usize = 1 << 13;

pub type Links = [Link; WIDTH];

/// Pieces that are to become a node.
struct Run<'a> {
    pieces: &'a mut [Piece],
    /// The place of the first among all.
    first: usize,
    /// How many levels of nodes it may have.
    levels: u32,
    /// The node and the child that lead to it.
    parent: (usize, usize),
}

struct Job<'a> {
    run: Run<'a>,
    effort: Effort,
    /// Runs longer than this are handed back.
    max_pieces: usize,
}

/// The nodes of a job, with links that count from its first, and the runs that it left.
type Subtree<'a> = (Vec<Links>, Vec<Run<'a>>);

/// Cuts `pieces` until there are eight parts or all are leaves. Gives the length of each, and zeros after them.
#[inline(always)]
fn parts<S: Simd>(simd: S, run: &mut Run, effort: Effort, sample: &mut Vec<Piece>) -> [usize; WIDTH] {
    let (leaf, total) = (1 << effort.leaf_bits, run.pieces.len());
    if leaf == 1 && total <= WIDTH {
        return std::array::from_fn(|child| usize::from(child < total));
    }
    // The heuristic may leave a part too long for the levels below. Equal parts always fit.
    let capacity = (leaf as u64) << (WIDTH.ilog2() * (run.levels - 1));
    let mut is_even = false;
    loop {
        let (mut lengths, mut priorities) = ([0; WIDTH], [0.0; WIDTH]);
        lengths[0] = total;
        for count in 1..WIDTH {
            let long = (0..count).filter(|&part| lengths[part] > leaf);
            let Some(part) = long.reduce(|a, b| if priorities[b] > priorities[a] { b } else { a }) else { break };
            let pieces = &mut run.pieces[lengths[..part].iter().sum()..][..lengths[part]];
            let sides = if is_even { halve(pieces) } else { cut(simd, pieces, effort, sample) };
            for later in (part + 1..count).rev() {
                (lengths[later + 1], priorities[later + 1]) = (lengths[later], priorities[later]);
            }
            for (side, length) in [sides.at, pieces.len() - sides.at].into_iter().enumerate() {
                // With no surface to go by, the longest part is cut next.
                let area = sides.areas[side];
                (lengths[part + side], priorities[part + side]) =
                    (length, if area > 0.0 { area } else { length as f32 });
            }
        }
        if is_even || lengths.iter().all(|&length| length as u64 <= capacity) {
            return lengths;
        }
        is_even = true;
    }
}

impl<'a> Kernel for Job<'a> {
    type Output = Subtree<'a>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Subtree<'a> {
        let (mut nodes, mut left, mut sample) = (Vec::<Links>::new(), Vec::new(), Vec::new());
        let mut waiting = vec![self.run];
        while let Some(mut run) = waiting.pop() {
            let (index, mut links) = (nodes.len(), Links::default());
            if index > 0 {
                nodes[run.parent.0][run.parent.1] = Link(index as u32);
            }
            let lengths = parts(simd, &mut run, self.effort, &mut sample);
            for (child, length) in lengths.into_iter().enumerate().rev().filter(|part| part.1 > 0) {
                let (before, pieces) = run.pieces.split_at_mut(run.pieces.len() - length);
                let first = run.first + before.len();
                run.pieces = before;
                if length <= 1 << self.effort.leaf_bits {
                    links[child] = Link::leaf(first, length);
                } else {
                    let list = if length > self.max_pieces { &mut left } else { &mut waiting };
                    list.push(Run { pieces, first, levels: run.levels - 1, parent: (index, child) });
                }
            }
            nodes.push(links);
        }
        (nodes, left)
    }
}

/// Reorders `pieces` so that each leaf is a run of them, and gives the links of every node.
pub fn arrange(threads: &dyn Threads, pieces: &mut [Piece], effort: Effort) -> Vec<Links> {
    let (mut nodes, is_plain) = (Vec::<Links>::new(), threads.is_plain());
    let mut runs = vec![Run { pieces, first: 0, levels: MAX_DEPTH, parent: (0, 0) }];
    while !runs.is_empty() {
        // The longest go first, so that the threads end together.
        runs.sort_by_key(|run| std::cmp::Reverse(run.pieces.len()));
        let parents: Vec<_> = runs.iter().map(|run| run.parent).collect();
        let subtrees = map(threads, std::mem::take(&mut runs), |run| {
            let max_pieces = if run.pieces.len() > JOB_PIECES { 0 } else { JOB_PIECES };
            dispatch(is_plain, Job { run, effort, max_pieces })
        });
        for ((subtree, left), (parent, child)) in subtrees.into_iter().zip(parents) {
            let base = nodes.len();
            if base > 0 {
                nodes[parent][child] = Link(base as u32);
            }
            let moved =
                |link: Link| if link.is_leaf() || link == Link::ROOT { link } else { Link(link.0 + base as u32) };
            nodes.extend(subtree.into_iter().map(|links| links.map(moved)));
            runs.extend(left.into_iter().map(|run| Run { parent: (base + run.parent.0, run.parent.1), ..run }));
        }
    }
    nodes
}
