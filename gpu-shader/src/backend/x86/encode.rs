//! Lays the blocks out and encodes them, after the constant pool.

use super::allocate::{Graph, SLOT_BYTES};
use super::lower::switch_subgroup;
use super::machine::{Arg, Place, RBP, RDX, RSP, Role, Step, frame};
use crate::ir::Lanes;
use iced_x86::Code::{self, *};
use iced_x86::{Encoder, FastFormatter, Instruction, OpKind, Register};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output, RegClass};

/// `rbx`, `rbp` and `r12` to `r15`.
const CALLEE_SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];
const FIRST_ARGUMENT: Place = Place::Fixed(7);
const SECOND_ARGUMENT: Place = Place::Fixed(6);
/// How many labels one instruction may have.
const LOCAL_LABELS: usize = 3;

pub struct Encoded {
    pub bytes: Vec<u8>,
    /// Where a call enters, and where each subgroup starts.
    pub entry: usize,
    pub body: usize,
    /// Where a call returns.
    pub exit: usize,
    /// Where a call enters that goes on at its third argument.
    pub reentry: usize,
    pub frame_bytes: usize,
    pub listing: String,
}

struct Assembler<'a> {
    graph: &'a Graph,
    encoder: Encoder,
    position: usize,
    /// The position of each block, of the exit, and then of each instruction's labels.
    labels: Vec<usize>,
    first_local: usize,
    /// The spill slot that each vector register is known to equal. The allocator often reloads what it has just
    /// spilled, which would put a store and a load in the middle of a chain.
    mirrors: [Option<Allocation>; 16],
    /// Instructions that end in a 32-bit distance to a label, by their end.
    jumps: Vec<(usize, usize)>,
    listing: Option<Vec<(usize, Instruction, Option<usize>)>>,
}

pub fn encode(graph: &Graph, allocation: &Output, list: bool) -> Encoded {
    let mut encoder = Encoder::new(64);
    encoder.set_buffer(bytemuck::cast_slice(&graph.pool).to_vec());
    let (entry, exit) = (graph.pool.len() * size_of::<Lanes>(), graph.blocks.len());
    let (labels, listing) = (vec![0; exit + 1], list.then(Vec::new));
    let mut a = Assembler {
        graph,
        encoder,
        position: entry,
        labels,
        first_local: 0,
        mirrors: [None; 16],
        jumps: Vec::new(),
        listing,
    };

    a.prologue();
    let body = a.position;
    a.blocks(allocation);
    a.labels[exit] = a.position;
    a.plain(Pop_r64, &[Arg::R64(SECOND_ARGUMENT)]);
    CALLEE_SAVED.iter().rev().for_each(|&number| a.plain(Pop_r64, &[Arg::R64(Place::Fixed(number))]));
    a.plain(VEX_Vzeroupper, &[]);
    a.plain(Retnq, &[]);
    let reentry = a.position;
    a.prologue();
    a.plain(Jmp_rm64, &[Arg::R64(RDX)]);

    let mut bytes = a.encoder.take_buffer();
    for &(end, label) in &a.jumps {
        bytes[end - 4..end].copy_from_slice(&(a.labels[label] as i32 - end as i32).to_le_bytes());
    }
    let frame_bytes = graph.frame_bytes as usize + allocation.num_spillslots * SLOT_BYTES;
    Encoded { bytes, entry, body, exit: a.labels[exit], reentry, frame_bytes, listing: a.format() }
}

impl Assembler<'_> {
    fn prologue(&mut self) {
        CALLEE_SAVED.iter().for_each(|&number| self.plain(Push_r64, &[Arg::R64(Place::Fixed(number))]));
        // The number of subgroups that have not finished stays on top of the stack.
        self.plain(Push_r64, &[Arg::R64(SECOND_ARGUMENT)]);
        self.plain(Mov_r64_rm64, &[Arg::R64(RBP), Arg::R64(FIRST_ARGUMENT)]);
    }

    fn blocks(&mut self, allocation: &Output) {
        let graph = self.graph;
        let only_jumps = |block: Block| {
            let is_jump =
                |item| matches!(item, InstOrEdit::Inst(inst) if matches!(graph.insts[inst.index()].role, Role::Jump));
            block.index() != 0 && allocation.block_insts_and_edits(graph, block).all(is_jump)
        };
        // Jumps go straight to where an empty block leads. A cycle of them, an empty loop, keeps its latch.
        let mut targets: Vec<Block> = (0..graph.blocks.len()).map(Block::new).collect();
        for block in (0..graph.blocks.len()).rev().map(Block::new).filter(|&block| only_jumps(block)) {
            let next = graph.blocks[block.index()].succs[0];
            if next > block || !only_jumps(next) {
                targets[block.index()] = targets[next.index()];
            }
        }
        let mut order: Vec<Block> = (0..targets.len()).map(Block::new).filter(|&b| targets[b.index()] == b).collect();
        order.sort_by_key(|block| graph.blocks[block.index()].is_exit);
        for (i, &block) in order.iter().enumerate() {
            self.labels[block.index()] = self.position;
            if i == 0 || graph.blocks[block.index()].preds[..] != [order[i - 1]] {
                self.mirrors = [None; 16];
            }
            let succs = &graph.blocks[block.index()].succs;
            let (target, next) = (|side: usize| targets[succs[side].index()], order.get(i + 1).copied());
            for item in allocation.block_insts_and_edits(graph, block) {
                let inst = match item {
                    InstOrEdit::Inst(inst) => inst,
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        self.copy(from, to);
                        continue;
                    }
                };
                self.steps(&graph.insts[inst.index()].steps, allocation.inst_allocs(inst));
                let onward = match graph.insts[inst.index()].role {
                    Role::Plain => continue,
                    Role::Clobber => {
                        self.mirrors = [None; 16];
                        continue;
                    }
                    Role::Return => {
                        self.finish_subgroup();
                        continue;
                    }
                    Role::Jump => target(0),
                    Role::Branch(condition) => {
                        let (condition, taken) =
                            if next == Some(target(0)) { (condition.not(), 1) } else { (condition, 0) };
                        self.jump(condition.codes().0, target(taken).index());
                        target(1 - taken)
                    }
                };
                if Some(onward) != next {
                    self.jump(Jmp_rel32_64, onward.index());
                }
            }
        }
    }

    fn finish_subgroup(&mut self) {
        self.plain(Dec_rm32, &[Arg::Mem(RSP, None, 0)]);
        self.plain(Je_rel32_64, &[Arg::Exit]);
        self.steps(&switch_subgroup(0), &[]);
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let class = from.as_reg().or(to.as_reg()).expect("a move has a register").class();
        let (code, view): (_, fn(Place) -> Arg) = match (class, to.is_reg()) {
            (RegClass::Int, true) => (Mov_r64_rm64, Arg::R64),
            (RegClass::Int, false) => (Mov_rm64_r64, Arg::R64),
            (_, true) => (VEX_Vmovaps_ymm_ymmm256, Arg::Ymm),
            (_, false) => (VEX_Vmovaps_ymmm256_ymm, Arg::Ymm),
        };
        let (register, slot) = if to.is_reg() { (to, from) } else { (from, to) };
        let mirror =
            register.as_reg().filter(|_| class == RegClass::Float && slot.is_stack()).map(|register| register.hw_enc());
        if mirror.is_some_and(|register| self.mirrors[register] == Some(slot)) {
            return;
        }
        self.forget(to);
        self.instruction(code, &[view(Place::Operand(0)), view(Place::Operand(1))], &[to, from], false);
        mirror.into_iter().for_each(|register| self.mirrors[register] = Some(slot));
    }

    /// A slot is about to change.
    fn forget(&mut self, slot: Allocation) {
        self.mirrors.iter_mut().filter(|mirror| **mirror == Some(slot)).for_each(|mirror| *mirror = None);
    }

    fn steps(&mut self, steps: &[Step], allocations: &[Allocation]) {
        if steps.iter().any(|step| matches!(step, Step::Label(_))) {
            self.first_local = self.labels.len();
            self.labels.extend([0; LOCAL_LABELS]);
        }
        for step in steps {
            match step {
                Step::Plain(code, args) => self.instruction(*code, args, allocations, false),
                Step::Locked(code, args) => self.instruction(*code, args, allocations, true),
                Step::Label(label) => self.labels[self.first_local + usize::from(*label)] = self.position,
            }
        }
    }

    fn plain(&mut self, code: Code, args: &[Arg]) {
        self.instruction(code, args, &[], false);
    }

    fn jump(&mut self, code: Code, label: usize) {
        self.push(Instruction::with_branch(code, 0).expect("the code is a jump"), Some(label));
    }

    fn instruction(&mut self, code: Code, args: &[Arg], allocations: &[Allocation], locked: bool) {
        let number = |place| match place {
            Place::Fixed(number) => u32::from(number),
            Place::Operand(i) => {
                allocations[usize::from(i)].as_reg().expect("an address is in a register").hw_enc() as u32
            }
        };
        let (mut instruction, mut target) = (Instruction::default(), None);
        instruction.set_code(code);
        instruction.set_has_lock_prefix(locked);
        for (i, &arg) in (0..).zip(args) {
            let mut memory = |base, index: Option<(Register, u8)>, displacement: i32| {
                instruction.set_op_kind(i, OpKind::Memory);
                instruction.set_memory_base(base);
                instruction.set_memory_index(index.map_or(Register::None, |(index, _)| index));
                instruction.set_memory_index_scale(index.map_or(1, |(_, scale)| scale.into()));
                instruction.set_memory_displacement64(displacement as u64);
                instruction.set_memory_displ_size(if base == Register::RIP { 8 } else { u32::from(displacement != 0) });
            };
            match self.spilled(arg, allocations).unwrap_or(arg) {
                Arg::Mem(base, index, displacement) => {
                    let index = index.map(|(index, scale)| (Register::RAX + number(index), scale));
                    memory(Register::RAX + number(base), index, displacement);
                }
                Arg::Pool(row) => memory(Register::RIP, None, row as i32 * size_of::<Lanes>() as i32),
                Arg::LabelAddress(label) => {
                    memory(Register::RIP, None, 0);
                    target = Some(self.first_local + usize::from(label));
                }
                Arg::Label(label) => return self.jump(code, self.first_local + usize::from(label)),
                Arg::Exit => return self.jump(code, self.graph.blocks.len()),
                Arg::Imm(immediate) if takes_wide_immediate(code) => {
                    instruction.set_op_kind(i, OpKind::Immediate32);
                    instruction.set_immediate32(immediate as u32);
                }
                Arg::Imm(immediate) => {
                    instruction.set_op_kind(i, OpKind::Immediate8);
                    instruction.set_immediate8(immediate as u8);
                }
                Arg::R8(place) => instruction.set_op_register(i, Register::AL + number(place)),
                Arg::R16(place) => instruction.set_op_register(i, Register::AX + number(place)),
                Arg::R32(place) => instruction.set_op_register(i, Register::EAX + number(place)),
                Arg::R64(place) => instruction.set_op_register(i, Register::RAX + number(place)),
                Arg::Xmm(place) => instruction.set_op_register(i, Register::XMM0 + number(place)),
                Arg::Ymm(place) => instruction.set_op_register(i, Register::YMM0 + number(place)),
            }
        }
        if let Some(&(Arg::Xmm(place) | Arg::Ymm(place))) =
            args.first().filter(|_| instruction.op0_kind() == OpKind::Register)
        {
            self.mirrors[number(place) as usize] = None;
        }
        self.push(instruction, target);
    }

    /// What stands for a register argument that was left on the stack: its slot, or a register with a copy.
    fn spilled(&self, arg: Arg, allocations: &[Allocation]) -> Option<Arg> {
        let (Arg::R32(Place::Operand(i)) | Arg::R64(Place::Operand(i)) | Arg::Ymm(Place::Operand(i))) = arg else {
            return None;
        };
        let allocation = allocations[usize::from(i)];
        let slot = allocation.as_stack()?;
        if let Some(register) = self.mirrors.iter().position(|&mirror| mirror == Some(allocation)) {
            return Some(Arg::Ymm(Place::Fixed(register as u8)));
        }
        Some(frame(self.graph.frame_bytes + (slot.index() * SLOT_BYTES) as i32))
    }

    fn push(&mut self, instruction: Instruction, target: Option<usize>) {
        self.listing.iter_mut().for_each(|listing| listing.push((self.position, instruction, target)));
        let length = self.encoder.encode(&instruction, self.position as u64);
        self.position += length.unwrap_or_else(|error| panic!("cannot encode {:?}: {error}", instruction.code()));
        self.jumps.extend(target.map(|label| (self.position, label)));
    }

    fn format(&self) -> String {
        let Some(listing) = &self.listing else { return String::new() };
        let (mut text, mut formatter) = (String::new(), FastFormatter::new());
        formatter.options_mut().set_use_hex_prefix(true);
        for &(position, mut instruction, target) in listing {
            match target.map(|label| self.labels[label] as u64) {
                Some(target) if instruction.op0_kind() == OpKind::NearBranch64 => instruction.set_near_branch64(target),
                Some(target) => instruction.set_memory_displacement64(target),
                None => {}
            }
            text += &format!("{position:6X}  ");
            formatter.format(&instruction, &mut text);
            text.push('\n');
        }
        text
    }
}

fn takes_wide_immediate(code: Code) -> bool {
    matches!(code, Mov_r32_imm32 | Imul_r32_rm32_imm32 | Cmp_rm32_imm32 | Add_rm32_imm32 | Sub_rm32_imm32)
        || matches!(code, And_rm32_imm32 | Or_rm32_imm32 | Xor_rm32_imm32)
}
