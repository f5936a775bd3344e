//! An allocation in which values have their registers, and no slot has an address yet.

use super::machine::VReg;

/// A value in a register, or with none in its place in memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub vreg: VReg,
    pub register: Option<u8>,
}

impl Spot {
    pub fn in_register(vreg: VReg, register: u8) -> Self {
        Self { vreg, register: Some(register) }
    }

    pub fn in_memory(vreg: VReg) -> Self {
        Self { vreg, register: None }
    }
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub from: Spot,
    pub to: Spot,
}

#[derive(Clone, Copy)]
pub enum Step {
    /// An instruction of the graph, and where its operands start among the draft's.
    Inst {
        inst: usize,
        first_operand: usize,
    },
    Transfer(Transfer),
}

/// What happens at a jump.
#[derive(Clone, Default)]
pub struct Edge {
    /// They all read before any of them writes.
    pub transfers: Vec<Transfer>,
    /// For each class, the registers that hold a value afterwards.
    pub occupied: [u32; 2],
}

#[derive(Default)]
pub struct Draft {
    pub steps: Vec<Step>,
    /// For each block, where its steps end.
    pub block_ends: Vec<usize>,
    pub edges: Vec<Edge>,
    pub operands: Vec<Spot>,
}

impl Draft {
    /// Each value that is ever in memory, some of them many times.
    pub fn spilled(&self) -> impl Iterator<Item = VReg> {
        let in_blocks = self.steps.iter().filter_map(|step| match step {
            Step::Transfer(transfer) => Some(transfer),
            Step::Inst { .. } => None,
        });
        let transfers = in_blocks.chain(self.edges.iter().flat_map(|edge| &edge.transfers));
        let spots = transfers.flat_map(|transfer| [&transfer.from, &transfer.to]).chain(&self.operands);
        spots.filter(|spot| spot.register.is_none()).map(|spot| spot.vreg)
    }
}
