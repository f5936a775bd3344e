//! Puts the blocks in the order in which they lie in memory, so that the usual path takes few jumps.

use super::allocation::Allocation;
use super::graph::Exit;

/// A block that is encoded, and the jumps at its end.
pub struct Placed {
    pub block: usize,
    /// Where it goes if the condition of its last instruction has this outcome.
    pub branch: Option<(bool, usize)>,
    /// Where it goes otherwise, unless that comes next.
    pub jump: Option<usize>,
    pub returns: bool,
}

/// Where a jump to each block may go instead, since the block would only jump on.
fn shortcuts(allocation: &Allocation) -> Vec<usize> {
    let blocks = &allocation.graph.blocks;
    let onward = |block: usize| match blocks[block].exit {
        Exit::Jump(next) if block > 0 && allocation.blocks[block].is_empty() => Some(next),
        _ => None,
    };
    let mut targets: Vec<usize> = (0..blocks.len()).collect();
    for block in (0..blocks.len()).rev() {
        // A loop of empty blocks keeps its latch.
        if let Some(next) = onward(block).filter(|&next| next > block || onward(next).is_none()) {
            targets[block] = targets[next];
        }
    }
    targets
}

pub fn lay_out(allocation: &Allocation) -> Vec<Placed> {
    let blocks = &allocation.graph.blocks;
    let targets = shortcuts(allocation);
    let mut order: Vec<usize> = (0..blocks.len()).filter(|&block| targets[block] == block).collect();
    // Rare blocks go last, and one that leaves a loop goes just before where it leads.
    order.sort_by_key(|&block| match blocks[block].exit {
        Exit::Jump(target) if blocks[block].leaves_loop => (blocks[block].is_cold, 2 * target - 1),
        _ => (blocks[block].is_cold, 2 * block),
    });
    let place = |(index, &block): (usize, &usize)| {
        let next = order.get(index + 1).copied();
        let (branch, onward) = match blocks[block].exit {
            Exit::Return => (None, None),
            Exit::Jump(target) => (None, Some(targets[target])),
            Exit::Branch(sides) => {
                let [first, second] = sides.map(|side| targets[side]);
                let prefers_second = next == Some(first) || (next != Some(second) && second <= block);
                if prefers_second { (Some((false, second)), Some(first)) } else { (Some((true, first)), Some(second)) }
            }
        };
        Placed { block, branch, jump: onward.filter(|_| onward != next), returns: onward.is_none() }
    };
    order.iter().enumerate().map(place).collect()
}
