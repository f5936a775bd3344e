//! Looks ahead at the code, for what must be known when a variable is declared.

use super::functions::Functions;
use super::items::Item;
use super::module::Module;
use super::opcodes::{base_operand, is_atomic, is_ray_query, query_of};
use super::parse::{IdMap, Instruction};
use gpu_core::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{GlslStd450Op, Op};

#[derive(Default)]
pub(super) struct Usage {
    /// Whether a fragment can be killed or demoted.
    pub discards: bool,
    /// Whether a fragment can run on after it is discarded.
    pub demotes: bool,
    /// Whether any instruction is an atomic, a fence, or a load that asks to see the stores of others.
    pub synchronizes: bool,
    used: Vec<bool>,
    /// A union-find forest of the pointers that may share a variable: one more than the parent, or zero at a root.
    parents: Vec<u32>,
    /// For each root, whether a pointer of its tree takes an index that is not constant.
    indexed: Vec<bool>,
    /// The target of each write, with the constant that it stores, if it does.
    writes: Vec<(u32, Option<u32>)>,
    /// The constant behind each pointer that nothing else writes through.
    only_constants: FxHashMap<u32, u32>,
    /// The roots that anything writes through.
    written: FxHashSet<usize>,
}

impl Usage {
    pub fn new(module: &Module, items: &IdMap<Item>, functions: &Functions) -> Result<Self> {
        let bound = module.bound as usize;
        let mut usage =
            Self { used: vec![false; bound], parents: vec![0; bound], indexed: vec![false; bound], ..Self::default() };
        for inst in functions.reachable_code() {
            inst.blame(usage.note(items, functions, inst))?;
        }
        usage.find_only_constants()?;
        Ok(usage)
    }

    fn find_only_constants(&mut self) -> Result<()> {
        let mut only_writes = FxHashMap::default();
        for (target, constant) in std::mem::take(&mut self.writes) {
            let write = constant.map(|constant| (target, constant));
            only_writes.entry(self.root(target)?).and_modify(|earlier| *earlier = None).or_insert(write);
        }
        self.written = only_writes.keys().copied().collect();
        self.only_constants = only_writes.into_values().flatten().collect();
        Ok(())
    }

    /// The constant that is stored to the whole variable, if that is the only write to it.
    pub fn only_constant(&self, id: u32) -> Option<u32> {
        self.only_constants.get(&id).copied()
    }

    /// Whether the entry point statically uses the variable.
    pub fn is_used(&self, id: u32) -> bool {
        self.used.get(id as usize) == Some(&true)
    }

    /// Whether anything may write to the variable.
    pub fn is_written(&mut self, id: u32) -> Result<bool> {
        let root = self.root(id)?;
        Ok(self.written.contains(&root))
    }

    /// Whether the variable may be indexed dynamically.
    pub fn is_indexed(&mut self, id: u32) -> Result<bool> {
        let root = self.root(id)?;
        Ok(self.indexed[root])
    }

    fn note(&mut self, items: &IdMap<Item>, functions: &Functions, inst: Instruction) -> Result<()> {
        // Only constants are bound so far.
        let is_constant = |id: u32| items.get(id).is_some();
        let is_special_load = inst.op == Op::Load && super::opcodes::sees_others(inst.rest(3));
        self.synchronizes |= is_atomic(inst) || is_special_load || inst.op == Op::MemoryBarrier;
        match inst.op {
            Op::Kill | Op::TerminateInvocation => self.discards = true,
            Op::DemoteToHelperInvocation => (self.discards, self.demotes) = (true, true),
            Op::Store => {
                self.write(inst.word(0)?, Some(inst.word(1)?).filter(|&id| is_constant(id)))?;
                self.mark(inst.word(1)?);
            }
            // These may take a variable as a pointer that is data.
            Op::ReturnValue => self.mark(inst.word(0)?),
            Op::EmitMeshTasksEXT => inst.rest(3).iter().for_each(|&id| self.mark(id)),
            Op::Variable => inst.rest(3).iter().for_each(|&id| self.mark(id)),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::CompositeInsert => self.mark(inst.word(2)?),
            Op::CompositeConstructReplicateEXT => self.mark(inst.word(2)?),
            Op::Select | Op::Phi | Op::CompositeConstruct | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                inst.rest(2).iter().for_each(|&id| self.mark(id));
            }
            Op::AtomicStore => self.write(inst.word(0)?, None)?,
            Op::CooperativeMatrixStoreKHR => self.write(inst.word(0)?, None)?,
            Op::CooperativeMatrixLoadKHR | Op::BufferPointerEXT | Op::Bitcast => self.mark(inst.word(2)?),
            _ if base_operand(inst) == 3 => self.mark(inst.word(3)?),
            Op::CopyMemory | Op::CopyMemorySized => {
                self.write(inst.word(0)?, None)?;
                self.mark(inst.word(1)?);
            }
            Op::Load | Op::ArrayLength | Op::ImageTexelPointer => self.mark(inst.word(2)?),
            Op::CopyObject => self.derive(inst.word(1)?, inst.word(2)?, false)?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                let is_dynamic = !inst.rest(3).iter().all(|&index| is_constant(index));
                self.derive(inst.word(1)?, inst.word(2)?, is_dynamic)?;
            }
            Op::FunctionCall => {
                let callee = &functions.all[functions.named(inst.word(2)?)?];
                for (parameter, &argument) in callee.parameters.iter().zip(inst.rest(3)) {
                    self.derive(parameter.word(1)?, argument, false)?;
                }
            }
            Op::CooperativeMatrixPerElementOpNV => {
                let callee = &functions.all[functions.named(inst.word(3)?)?];
                for (parameter, &operand) in callee.parameters.iter().skip(3).zip(inst.rest(4)) {
                    self.derive(parameter.word(1)?, operand, false)?;
                }
            }
            Op::ExtInst => {
                if let Some(GlslStd450Op::Modf | GlslStd450Op::Frexp) = GlslStd450Op::from_u32(inst.word(3)?) {
                    self.write(inst.word(5)?, None)?;
                }
            }
            Op::TraceRayKHR => self.write(inst.word(10)?, None)?,
            Op::ExecuteCallableKHR => self.write(inst.word(1)?, None)?,
            _ if is_ray_query(inst) => self.mark(query_of(inst)?),
            _ if is_atomic(inst) => self.write(inst.word(2)?, None)?,
            _ => {}
        }
        Ok(())
    }

    fn mark(&mut self, id: u32) {
        if let Some(used) = self.used.get_mut(id as usize) {
            *used = true;
        }
    }

    fn write(&mut self, target: u32, constant: Option<u32>) -> Result<()> {
        self.root(target)?;
        self.used[target as usize] = true;
        self.writes.push((target, constant));
        Ok(())
    }

    fn derive(&mut self, derived: u32, base: u32, is_dynamic: bool) -> Result<()> {
        self.mark(base);
        let derived = self.root(derived)?;
        let base = self.root(base)?;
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
