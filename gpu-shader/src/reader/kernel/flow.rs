//! Finds the structure of arbitrary control flow, as in Ramsey, "Beyond Relooper" (2022).
//!
//! - A loop is a set of blocks that all reach each other. One with several entries gets a *dispatcher* as its header,
//!   through which every edge to an entry goes. No block is ever copied.
//! - A block that several others lead to follows its immediate dominator.
//! - A block outside its dominator's loop follows that loop, so that lanes which leave at different times meet again.

use crate::reader::functions::{Block, Functions, Label, Plan};
use crate::reader::limits::MAX_STEPS;
use crate::reader::module::Module;
use gpu_core::Result;
use spirv::Op;
use std::ops::Range;

/// Every call is inlined, so there is no stack for a function to call itself on.
pub(super) fn refuse_recursion(module: &Module, functions: &Functions) -> Result<()> {
    let calls = |function: usize| functions.all[function].code.iter().filter(|inst| inst.op == Op::FunctionCall);
    let (mut is_open, mut is_seen) = (vec![false; functions.all.len()], vec![false; functions.all.len()]);
    let mut path = vec![(functions.reachable[0], calls(functions.reachable[0]))];
    while let Some((function, rest)) = path.last_mut() {
        (is_open[*function], is_seen[*function]) = (true, true);
        let Some(call) = rest.next() else {
            is_open[*function] = false;
            path.pop();
            continue;
        };
        let id = call.word(2)?;
        match functions.named(id)? {
            callee if is_open[callee] => {
                unsupported!("recursion: the function {} calls itself", module.name(id).unwrap_or(format!("%{id}")))
            }
            callee if !is_seen[callee] => path.push((callee, calls(callee))),
            _ => {}
        }
    }
    Ok(())
}

#[derive(Clone, Default)]
struct Node {
    successors: Vec<Label>,
    predecessors: Vec<Label>,
    /// The header of the innermost loop around it. A header is not inside its own.
    home: Option<Label>,
    /// The set of nodes that it was last put in, and the last search that found it.
    set: usize,
    search: usize,
    dominator: Option<Ancestry>,
    forward_edges: u32,
}

/// A place in the dominator tree, with a second link that makes any climb logarithmic (Myers, 1983).
#[derive(Clone, Copy)]
struct Ancestry {
    parent: Label,
    jump: Label,
    depth: usize,
}

struct Planner<'f, 'a> {
    functions: &'f mut Functions<'a>,
    nodes: Vec<Node>,
    /// The last number that was given to a set or a search.
    stamp: usize,
    steps: usize,
}

/// Fills in the plans of all functions that the entry point can call.
pub(super) fn plan(functions: &mut Functions) -> Result<()> {
    functions.plans = vec![Plan::default(); functions.blocks.len()];
    let mut planner = Planner { nodes: vec![Node::default(); functions.blocks.len()], functions, stamp: 0, steps: 0 };
    for function in planner.functions.reachable.clone() {
        let blocks = planner.functions.all[function].blocks.clone();
        let first_dispatcher = planner.nodes.len();
        let reached = planner.link(blocks.clone())?;
        planner.find_loops(reached.clone())?;
        planner.functions.all[function].dispatchers = first_dispatcher..planner.nodes.len();
        planner.place(blocks.start, reached.into_iter().chain(first_dispatcher..planner.nodes.len()).collect());
    }
    Ok(())
}

impl Planner<'_, '_> {
    /// Finds the edges, and gives the blocks that can be reached.
    fn link(&mut self, blocks: Range<Label>) -> Result<Vec<Label>> {
        let reached: Vec<Label> =
            blocks.clone().filter(|&block| self.functions.blocks[block].post_order != 0).collect();
        for &block in &reached {
            let terminator = self.functions.blocks[block].terminator;
            let ids = (0..).map_while(|edge| self.functions.successor(terminator, edge));
            let mut targets = ids.map(|id| self.functions.target(block, id)).collect::<Result<Vec<_>>>()?;
            targets.sort_unstable();
            targets.dedup();
            ensure!(!targets.contains(&blocks.start), "the branch at word {} leads to a first block", terminator.at);
            targets.iter().for_each(|&target| self.nodes[target].predecessors.push(block));
            self.nodes[block].successors = targets;
            // The plan takes the place of these.
            (self.functions.blocks[block].merge, self.functions.blocks[block].forward_edges) = (None, 1);
        }
        Ok(reached)
    }

    fn new_set(&mut self, members: &[Label]) -> usize {
        self.stamp += 1;
        members.iter().for_each(|&member| self.nodes[member].set = self.stamp);
        self.stamp
    }

    /// The nodes of `set` that `roots` reach within it, each after all that it was the first to reach.
    fn post_order(&mut self, set: usize, roots: &[Label]) -> Vec<Label> {
        self.stamp += 1;
        let search = self.stamp;
        let mut order = Vec::new();
        let mut path = Vec::new();
        let is_new = |node: &mut Node| node.set == set && std::mem::replace(&mut node.search, search) != search;
        for &root in roots {
            path.extend(is_new(&mut self.nodes[root]).then_some((root, 0)));
            while let Some((node, edge)) = path.pop() {
                self.steps += 1;
                let Some(&next) = self.nodes[node].successors.get(edge) else {
                    order.push(node);
                    continue;
                };
                path.push((node, edge + 1));
                path.extend(is_new(&mut self.nodes[next]).then_some((next, 0)));
            }
        }
        order
    }

    /// Takes out of `set` all that reaches `root` within it.
    fn take_component(&mut self, set: usize, root: Label) -> Vec<Label> {
        let mut component = Vec::new();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            self.steps += 1;
            if self.nodes[node].set == set {
                self.nodes[node].set = 0;
                component.push(node);
                pending.extend(&self.nodes[node].predecessors);
            }
        }
        component
    }

    /// The loops of a set of blocks are its strong components (Kosaraju). Those inside one are found without its entries.
    fn find_loops(&mut self, all: Vec<Label>) -> Result<()> {
        let mut pending = vec![all];
        while let Some(members) = pending.pop() {
            let set = self.new_set(&members);
            for root in self.post_order(set, &members).into_iter().rev() {
                let component = self.take_component(set, root);
                if component.len() > 1 || (component.len() == 1 && self.nodes[root].successors.contains(&root)) {
                    pending.push(self.add_loop(component));
                }
            }
            ensure!(
                self.steps <= 4 * MAX_STEPS,
                "loops nest so deeply that they pass the limit of {} steps",
                4 * MAX_STEPS
            );
        }
        Ok(())
    }

    /// Gives the blocks that are no entries.
    fn add_loop(&mut self, component: Vec<Label>) -> Vec<Label> {
        let set = self.new_set(&component);
        let is_entry = |&node: &Label| self.nodes[node].predecessors.iter().any(|&from| self.nodes[from].set != set);
        let (entries, body): (Vec<Label>, Vec<Label>) = component.into_iter().partition(is_entry);
        let mut header = entries[0];
        if entries.len() > 1 {
            let first = header;
            let functions = &mut *self.functions;
            header = self.nodes.len();
            self.nodes.push(Node { successors: entries.clone(), home: self.nodes[first].home, ..Node::default() });
            functions.blocks.push(Block { id: 0, phis: &[], body: &[], ..functions.blocks[first] });
            for &entry in &entries {
                (functions.plans[entry].dispatcher, self.nodes[entry].home) = (Some(header), Some(header));
            }
            functions.plans.push(Plan { cases: entries, ..Plan::default() });
        }
        self.functions.plans[header].is_loop = true;
        body.iter().for_each(|&node| self.nodes[node].home = Some(header));
        body
    }

    /// Says what each block follows. With the dispatchers in place, every backward edge leads to a header.
    fn place(&mut self, entry: Label, all: Vec<Label>) {
        let plans = &self.functions.plans;
        for &node in all.iter().filter(|&&node| plans[node].cases.is_empty()) {
            let successors = &mut self.nodes[node].successors;
            successors.iter_mut().for_each(|to| *to = plans[*to].dispatcher.unwrap_or(*to));
        }
        let set = self.new_set(&all);
        let order = self.post_order(set, &[entry]);
        self.nodes[entry].dominator = Some(Ancestry { parent: entry, jump: entry, depth: 0 });
        for &node in order.iter().rev() {
            self.nodes[node].set = 0;
            for to in std::mem::take(&mut self.nodes[node].successors) {
                if self.nodes[to].set == set {
                    let parent =
                        self.nodes[to].dominator.map_or(node, |known| self.common_dominator(known.parent, node));
                    self.nodes[to].dominator = Some(self.child_of(parent));
                    self.nodes[to].forward_edges += 1;
                }
            }
        }
        // The later a block comes, the further out its scope is.
        for &node in &order[..order.len() - 1] {
            let dominator = self.ancestry(node).parent;
            let plans = &mut self.functions.plans;
            let innermost = if plans[dominator].is_loop { Some(dominator) } else { self.nodes[dominator].home };
            let loops = std::iter::successors(innermost, |&header| self.nodes[header].home);
            match loops.take_while(|&header| Some(header) != self.nodes[node].home).last() {
                Some(left) => plans[left].exits.push(node),
                None if self.nodes[node].forward_edges > 1 => plans[dominator].merges.push(node),
                None => {}
            }
        }
    }

    fn ancestry(&self, node: Label) -> Ancestry {
        self.nodes[node].dominator.expect("a node comes after one that leads to it")
    }

    fn child_of(&self, parent: Label) -> Ancestry {
        let first = self.ancestry(parent);
        let second = self.ancestry(first.jump);
        let are_equal = first.depth - second.depth == second.depth - self.ancestry(second.jump).depth;
        Ancestry { parent, jump: if are_equal { second.jump } else { parent }, depth: first.depth + 1 }
    }

    fn common_dominator(&self, mut x: Label, mut y: Label) -> Label {
        while x != y {
            let of_x = self.ancestry(x);
            let of_y = self.ancestry(y);
            let climb =
                |from: Ancestry, depth| if self.ancestry(from.jump).depth >= depth { from.jump } else { from.parent };
            (x, y) = match of_x.depth.cmp(&of_y.depth) {
                std::cmp::Ordering::Greater => (climb(of_x, of_y.depth), y),
                std::cmp::Ordering::Less => (x, climb(of_y, of_x.depth)),
                _ if of_x.jump != of_y.jump => (of_x.jump, of_y.jump),
                _ => (of_x.parent, of_y.parent),
            };
        }
        x
    }
}
