//! Looks ahead at the code, for what must be known when a variable is declared.

use super::Reader;
use super::functions::Functions;
use super::parse::Instruction;
use gpu_core::Result;
use spirv::{GlslStd450Op, Op};

#[derive(Default)]
pub(super) struct Usage {
    /// Whether a fragment can be killed or demoted.
    pub discards: bool,
    /// Whether a fragment can run on after it is discarded.
    pub demotes: bool,
    used: Vec<bool>,
    /// A union-find forest of the pointers that may share a variable: one more than the parent, or zero at a root.
    parents: Vec<u32>,
    /// For each root, whether a pointer of its tree takes an index that is not constant.
    indexed: Vec<bool>,
}

impl Usage {
    pub fn new(reader: &Reader, functions: &Functions) -> Result<Self> {
        let bound = reader.module.bound as usize;
        let mut usage =
            Self { used: vec![false; bound], parents: vec![0; bound], indexed: vec![false; bound], ..Self::default() };
        for &inst in functions.reachable.iter().flat_map(|&function| functions.all[function].code) {
            inst.blame(usage.note(reader, functions, inst))?;
        }
        Ok(usage)
    }

    /// Whether the entry point statically uses the variable.
    pub fn is_used(&self, id: u32) -> bool {
        self.used.get(id as usize) == Some(&true)
    }

    /// Whether the variable may be indexed dynamically.
    pub fn is_indexed(&mut self, id: u32) -> Result<bool> {
        let root = self.root(id)?;
        Ok(self.indexed[root])
    }

    fn note(&mut self, reader: &Reader, functions: &Functions, inst: Instruction) -> Result<()> {
        match inst.op {
            Op::Kill | Op::TerminateInvocation => self.discards = true,
            Op::DemoteToHelperInvocation => (self.discards, self.demotes) = (true, true),
            Op::Store | Op::AtomicStore => self.mark(inst.word(0)?),
            Op::CopyMemory => [inst.word(0)?, inst.word(1)?].into_iter().for_each(|id| self.mark(id)),
            Op::Load | Op::ArrayLength | Op::ImageTexelPointer => self.mark(inst.word(2)?),
            Op::CopyObject => self.derive(inst.word(1)?, inst.word(2)?, false)?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                // Only constants are bound so far.
                let is_dynamic = inst.rest(3).iter().any(|&index| reader.items.get(index).is_none());
                self.derive(inst.word(1)?, inst.word(2)?, is_dynamic)?;
            }
            Op::FunctionCall => {
                let callee = &functions.all[functions.named(inst.word(2)?)?];
                for (parameter, &argument) in callee.parameters.iter().zip(inst.rest(3)) {
                    self.derive(parameter.word(1)?, argument, false)?;
                }
            }
            Op::ExtInst => {
                if let Some(GlslStd450Op::Modf | GlslStd450Op::Frexp) = GlslStd450Op::from_u32(inst.word(3)?) {
                    self.mark(inst.word(5)?);
                }
            }
            _ if inst.is_in(Op::AtomicLoad, Op::AtomicXor) => self.mark(inst.word(2)?),
            _ => {}
        }
        Ok(())
    }

    fn mark(&mut self, id: u32) {
        if let Some(used) = self.used.get_mut(id as usize) {
            *used = true;
        }
    }

    fn derive(&mut self, derived: u32, base: u32, is_dynamic: bool) -> Result<()> {
        self.mark(base);
        let (derived, base) = (self.root(derived)?, self.root(base)?);
        self.indexed[base] |= is_dynamic || self.indexed[derived];
        if derived != base {
            self.parents[derived] = base as u32 + 1;
        }
        Ok(())
    }

    fn root(&mut self, id: u32) -> Result<usize> {
        let mut node = id as usize;
        ensure!(node < self.parents.len(), "%{id} is not below the id bound of {}", self.parents.len());
        while let Some(parent) = (self.parents[node] as usize).checked_sub(1) {
            if self.parents[parent] != 0 {
                self.parents[node] = self.parents[parent];
            }
            node = parent;
        }
        Ok(node)
    }
}
