//! Fills the leaves of a tree from the input, and finds all bounds. That ends a build, and is the whole of an update.

use super::split::Piece;
use super::topology::Links;
use super::{Threads, map};
use crate::bounds::{greater, lesser, triangle_bounds, union, with_margin};
use crate::input::Source;
use crate::tree::{Bounds, Id, Kind, Leaf, Link, NOWHERE, Node, Tree};
use bytemuck::Zeroable;

/// The nodes of one job.
const JOB_NODES: u32 = 256;

/// What a build has decided, and an update finds in the tree.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub links: &'a [Links],
    pub pieces: &'a [Piece],
}

#[inline(always)]
fn links(tree: &Tree, index: u32, plan: Option<Plan>) -> Links {
    match plan {
        Some(plan) => plan.links.get(index as usize).copied(),
        None => tree.node(index).map(|node| node.links),
    }
    .unwrap_or_default()
}

#[inline(always)]
fn id(link: Link, leaf: Leaf, lane: usize, plan: Option<Plan>) -> Id {
    plan.map_or_else(|| leaf.id(lane), |plan| plan.pieces[link.first() as usize + lane].id())
}

/// Calls `fetch` for each primitive in the leaves of a node.
#[inline(always)]
fn look_ahead<'a>(
    tree: &Tree,
    sources: &[Source<'a>],
    index: u32,
    plan: Option<Plan>,
    fetch: impl Fn(&Source<'a>, u32),
) {
    for link in links(tree, index, plan).into_iter().filter(|link| link.is_leaf()) {
        let Some(leaf) = tree.leaf(link) else { continue };
        for id in (0..leaf.count).map(|lane| id(link, leaf, lane, plan)) {
            sources.get(id.geometry() as usize).into_iter().for_each(|source| fetch(source, id.primitive()));
        }
    }
}

/// Writes the primitives of a leaf, and gives their bounds.
#[inline(always)]
fn fill(tree: &Tree, sources: &[Source], link: Link, plan: Option<Plan>) -> Option<Bounds> {
    if tree.kind == Kind::Instances {
        let (record, bounds) = sources.first()?.instance(link.first());
        tree.set_record(link.first(), record);
        return Some(bounds);
    }
    let (leaf, mut bounds) = (tree.leaf(link)?, NOWHERE);
    for lane in 0..leaf.count {
        let id = id(link, leaf, lane, plan);
        let source = sources.get(id.geometry() as usize)?;
        leaf.set_id(lane, id);
        if tree.kind == Kind::Boxes {
            bounds = source.aabb(id.primitive())?;
        } else if let Some(vertices) = source.triangle(id.primitive()) {
            leaf.set_vertices(lane, &vertices);
            bounds = union(bounds, triangle_bounds(&vertices));
        } else {
            leaf.set_vertices(lane, &[[f32::NAN; 3]; 3]);
        }
    }
    Some(bounds)
}

/// Writes a node with the bounds of its leaves.
fn fill_node(tree: &Tree, sources: &[Source], index: u32, plan: Option<Plan>) {
    // The leaves take the input in no order that the CPU could foresee.
    if tree.kind == Kind::Triangles {
        look_ahead(tree, sources, index + 2, plan, Source::prefetch_indices);
        look_ahead(tree, sources, index + 1, plan, Source::prefetch_vertices);
    }
    let mut node = Node { links: links(tree, index, plan), ..Node::zeroed() };
    for child in 0..node.links.len() {
        let link = &mut node.links[child];
        if let Some(plan) = plan.filter(|_| link.is_leaf() && tree.kind == Kind::Instances) {
            *link = Link::leaf(plan.pieces[link.first() as usize].id().primitive() as usize, 1);
        }
        let bounds = if link.is_leaf() { fill(tree, sources, *link, plan) } else { None };
        node.set_bounds(child, bounds.map_or(NOWHERE, with_margin));
    }
    tree.set_node(index, node);
}

/// Gives a node the bounds of those of its children that are nodes. A link that leads backward is damage.
fn join_children(tree: &Tree, index: u32) -> Option<()> {
    let mut node = tree.node(index)?;
    for (child, link) in node.links.into_iter().enumerate().filter(|(_, link)| !link.is_leaf() && link.0 > index) {
        let planes = tree.node(link.0)?.planes;
        let join = |[least, greatest]: [[f32; 8]; 2]| {
            [least.into_iter().fold(f32::MAX, lesser), greatest.into_iter().fold(f32::MIN, greater)]
        };
        node.set_bounds(child, planes.map(join));
    }
    tree.set_node(index, node);
    Some(())
}

pub fn fit(threads: &dyn Threads, tree: &Tree, sources: &[Source], plan: Option<Plan>) {
    let jobs = (0..tree.nodes).step_by(JOB_NODES as usize).map(|first| first..tree.nodes.min(first + JOB_NODES));
    map(threads, jobs.collect(), |nodes| nodes.for_each(|index| fill_node(tree, sources, index, plan)));
    (0..tree.nodes).rev().for_each(|index| _ = join_children(tree, index));
}
