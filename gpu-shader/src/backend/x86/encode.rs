//! Encodes the blocks, after the constant pool.

pub(super) use crate::backend::native::allocation::{Allocation, Line};

use super::control::switch_subgroup;
use super::convention::{self, ARGUMENTS, KEPT_SCALARS, KEPT_VECTORS, Saving, UNFINISHED, vector_place};
use super::cpu::{LOW_REGISTERS, SCRATCH_VECTORS};
use super::step::{Arg, Listing, Place, RBP, RCX, RSP, Step, frame};
use super::{bytes, evex};
use crate::backend::native::condition::Condition;
use crate::backend::native::layout::Placed;
use crate::backend::native::machine::{Class, Location, Move};
use crate::backend::native::target::{Encoded, Kind};
use crate::ir::{LANES, ROW_BYTES, WORD_BYTES};
use iced_x86::Code::{self, *};
use iced_x86::{FastFormatter, Instruction, OpKind, Register};
use smallvec::SmallVec;

/// How many labels one instruction may have.
const LOCAL_LABELS: usize = 4;

struct Assembler<'a> {
    code: &'a Listing,
    bytes: Vec<u8>,
    /// The position of each block, of the exit, and then of each instruction's labels.
    labels: Vec<usize>,
    exit_label: usize,
    first_local: usize,
    /// Instructions that end in a 32-bit distance to a label, by their end.
    jumps: Vec<(usize, usize)>,
    listing: Option<Vec<(usize, Instruction, Option<usize>)>>,
}

pub fn encode(code: &Listing, allocation: &Allocation, order: &[Placed], kind: Kind, lists: bool) -> Encoded {
    let exit_label = allocation.blocks.len();
    let mut a = Assembler {
        code,
        bytes: bytemuck::cast_slice(&code.pool).to_vec(),
        labels: vec![0; exit_label + 1],
        exit_label,
        first_local: 0,
        jumps: Vec::new(),
        listing: lists.then(Vec::new),
    };
    let entry = a.bytes.len();
    let prologue = a.enter(kind);
    let body = if kind == Kind::Callee { entry } else { a.bytes.len() };
    order.iter().for_each(|placed| a.block(allocation, placed, kind));
    let exit = a.bytes.len();
    a.leave(kind);

    let mut bytes = std::mem::take(&mut a.bytes);
    for &(end, label) in &a.jumps {
        bytes[end - 4..end].copy_from_slice(&(a.labels[label] as i32 - end as i32).to_le_bytes());
    }
    let unwinding = cfg!(windows).then(|| convention::append_unwinding(&mut bytes, entry, &prologue));
    Encoded { bytes, body, entry, exit, unwinding, listing: a.format() }
}

/// What the prologue does, in order.
fn savings(kind: Kind) -> Vec<Saving> {
    if kind == Kind::Callee {
        return vec![Saving::Take(convention::CALLEE_STACK_BYTES)];
    }
    let pushes = KEPT_SCALARS.iter().copied().map(Saving::Push);
    pushes.chain([Saving::Take(convention::ROUTINE_STACK_BYTES)]).chain(KEPT_VECTORS.map(Saving::Vector)).collect()
}

/// The memory that `arg` means, if it names an operand that is there.
fn resolve(arg: Arg, locations: &[Location]) -> Option<Memory> {
    let (operand, index, skip) = match arg {
        Arg::R32(Place::Operand(i)) | Arg::R64(Place::Operand(i)) => (i, None, 0),
        Arg::Ymm(Place::Operand(i)) | Arg::Zmm(Place::Operand(i)) => (i, None, 0),
        Arg::Lane(Place::Operand(i), lane) => (i, None, u32::from(lane) * WORD_BYTES),
        Arg::CurrentLane(Place::Operand(i)) => (i, Some((RCX, WORD_BYTES as u8)), 0),
        Arg::Pool(row) => return Some(Memory::Pool(row * ROW_BYTES)),
        Arg::Mem(base, index, displacement) => return Some(Memory::Based(base, index, displacement)),
        _ => return None,
    };
    match locations[usize::from(operand)] {
        Location::Register(_) => None,
        Location::Frame(offset) => Some(Memory::Based(RBP, index, (offset + skip) as i32)),
        Location::Pool(row) => Some(Memory::Pool(row * ROW_BYTES + skip)),
    }
}

enum Memory {
    Based(Place, Option<(Place, u8)>, i32),
    /// This many bytes into the pool.
    Pool(u32),
}

fn number(place: Place, locations: &[Location]) -> u32 {
    match place {
        Place::Fixed(number) => number.into(),
        Place::Operand(i) => match locations[usize::from(i)] {
            Location::Register(number) => number.into(),
            other => unreachable!("{other:?} stands where only a register can"),
        },
    }
}

/// Whether `arg` is a vector register that AVX2 cannot reach.
fn is_high(arg: Arg, locations: &[Location]) -> bool {
    match arg.vector() {
        Some(Place::Fixed(number)) => number >= LOW_REGISTERS,
        Some(Place::Operand(i)) => matches!(locations[usize::from(i)], Location::Register(LOW_REGISTERS..)),
        None => false,
    }
}

fn set_memory(instruction: &mut Instruction, operand: u32, memory: Memory, locations: &[Location]) {
    instruction.set_op_kind(operand, OpKind::Memory);
    match memory {
        Memory::Based(base, index, displacement) => {
            instruction.set_memory_base(Register::RAX + number(base, locations));
            if let Some((index, scale)) = index {
                instruction.set_memory_index(Register::RAX + number(index, locations));
                instruction.set_memory_index_scale(scale.into());
            }
            instruction.set_memory_displacement64(displacement as u64);
            instruction.set_memory_displ_size(u32::from(displacement != 0));
        }
        Memory::Pool(offset) => {
            instruction.set_memory_base(Register::RIP);
            instruction.set_memory_displacement64(offset.into());
            instruction.set_memory_displ_size(8);
        }
    }
}

fn set_immediate(instruction: &mut Instruction, operand: u32, immediate: i32) {
    let code = instruction.code();
    if matches!(code, Mov_r32_imm32 | Imul_r32_rm32_imm32 | Cmp_rm32_imm32 | Add_rm32_imm32 | Sub_rm32_imm32)
        || matches!(code, And_rm32_imm32 | Or_rm32_imm32 | Xor_rm32_imm32)
    {
        instruction.set_op_kind(operand, OpKind::Immediate32);
        instruction.set_immediate32(immediate as u32);
    } else if matches!(code, Add_rm64_imm32 | Sub_rm64_imm32) {
        instruction.set_op_kind(operand, OpKind::Immediate32to64);
        instruction.set_immediate32to64(immediate.into());
    } else {
        instruction.set_op_kind(operand, OpKind::Immediate8);
        instruction.set_immediate8(immediate as u8);
    }
}

impl Assembler<'_> {
    /// Gives the end of each instruction that moves the stack or saves a register.
    fn enter(&mut self, kind: Kind) -> Vec<(usize, Saving)> {
        let mut prologue = Vec::new();
        for saving in savings(kind) {
            match saving {
                Saving::Push(number) => self.plain(Push_r64, &[Arg::R64(Place::Fixed(number))]),
                Saving::Take(bytes) => self.plain(Sub_rm64_imm32, &[Arg::R64(RSP), Arg::Imm(bytes)]),
                Saving::Vector(number) => {
                    let place = Arg::Mem(RSP, None, vector_place(number));
                    self.plain(VEX_Vmovaps_xmmm128_xmm, &[place, Arg::Xmm(Place::Fixed(number))]);
                }
            }
            prologue.push((self.bytes.len(), saving));
        }
        if kind == Kind::Routine {
            let [frame, subgroups, start, _] = ARGUMENTS;
            self.plain(Mov_rm32_r32, &[Arg::Mem(RSP, None, UNFINISHED), Arg::R32(subgroups)]);
            self.plain(Mov_r64_rm64, &[Arg::R64(RBP), Arg::R64(frame)]);
            self.plain(Jmp_rm64, &[Arg::R64(start)]);
        }
        prologue
    }

    fn leave(&mut self, kind: Kind) {
        self.labels[self.exit_label] = self.bytes.len();
        if kind == Kind::Routine {
            self.plain(VEX_Vzeroupper, &[]);
        }
        for saving in savings(kind).into_iter().rev() {
            match saving {
                Saving::Push(number) => self.plain(Pop_r64, &[Arg::R64(Place::Fixed(number))]),
                Saving::Take(bytes) => self.plain(Add_rm64_imm32, &[Arg::R64(RSP), Arg::Imm(bytes)]),
                Saving::Vector(number) => {
                    let place = Arg::Mem(RSP, None, vector_place(number));
                    self.plain(VEX_Vmovaps_xmm_xmmm128, &[Arg::Xmm(Place::Fixed(number)), place]);
                }
            }
        }
        self.plain(Retnq, &[]);
    }

    fn block(&mut self, allocation: &Allocation, placed: &Placed, kind: Kind) {
        self.labels[placed.block] = self.bytes.len();
        let mut condition: Option<Condition> = None;
        for line in &allocation.lines[allocation.blocks[placed.block].clone()] {
            match *line {
                Line::Move(copy) => self.copy(copy),
                Line::Inst { inst, first_operand } => {
                    let sequence = &self.code.sequences[allocation.graph.insts[inst].code as usize];
                    self.steps(&self.code.steps[sequence.steps.clone()], &allocation.operands[first_operand..]);
                    condition = sequence.condition;
                }
            }
        }
        if let Some((holds, target)) = placed.branch {
            let condition = condition.expect("a branch follows the instruction that decides it");
            self.jump(if holds { condition } else { condition.not() }.codes().0, target);
        }
        if let Some(target) = placed.jump {
            self.jump(Jmp_rel32_64, target);
        }
        match kind {
            _ if !placed.returns => {}
            Kind::Callee => self.plain(Jmp_rel32_64, &[Arg::Exit]),
            Kind::Routine => {
                self.plain(Dec_rm32, &[Arg::Mem(RSP, None, UNFINISHED)]);
                self.plain(Je_rel32_64, &[Arg::Exit]);
                self.steps(&switch_subgroup(0), &[]);
            }
        }
    }

    fn copy(&mut self, Move { class, from, to }: Move) {
        let (vector, rows): (fn(Place) -> Arg, _) = if self.code.is_wide { (Arg::Zmm, 2) } else { (Arg::Ymm, 1) };
        let view = if class == Class::Scalar { Arg::R64 } else { vector };
        let [target, source] = [to, from].map(|location| match location {
            Location::Register(number) => view(Place::Fixed(number)),
            Location::Frame(offset) => frame(offset),
            Location::Pool(row) => Arg::Pool(row),
        });
        let are_zeros = |row: u32| self.code.pool[row as usize..][..rows].iter().all(|lanes| *lanes == [0; LANES]);
        let is_zero = matches!(from, Location::Pool(row) if are_zeros(row));
        match (class, matches!(to, Location::Register(_))) {
            _ if is_zero => self.plain(VEX_Vpxor_ymm_ymm_ymmm256, &[target; 3]),
            (Class::Scalar, true) => self.plain(Mov_r64_rm64, &[target, source]),
            (Class::Scalar, false) => self.plain(Mov_rm64_r64, &[target, source]),
            (Class::Vector, true) => self.plain(VEX_Vmovups_ymm_ymmm256, &[target, source]),
            (Class::Vector, false) => self.plain(VEX_Vmovups_ymmm256_ymm, &[target, source]),
        }
    }

    fn steps(&mut self, steps: &[Step], locations: &[Location]) {
        if steps.iter().any(|step| matches!(step, Step::Label(_))) {
            self.first_local = self.labels.len();
            self.labels.extend([0; LOCAL_LABELS]);
        }
        for step in steps {
            match step {
                Step::Plain(code, args) => self.in_fitting_form(*code, args, locations),
                Step::Locked(code, args) => self.instruction(*code, args, locations, true),
                Step::Label(label) => self.labels[self.first_local + usize::from(*label)] = self.bytes.len(),
            }
        }
    }

    fn plain(&mut self, code: Code, args: &[Arg]) {
        self.in_fitting_form(code, args, &[]);
    }

    /// Encodes an instruction in the form that has its registers.
    fn in_fitting_form(&mut self, code: Code, args: &[Arg], locations: &[Location]) {
        let is_wide = args.iter().any(|arg| matches!(arg, Arg::Zmm(_)));
        if !is_wide && !evex::is_evex(code) && !args.iter().any(|&arg| is_high(arg, locations)) {
            return self.instruction(code, args, locations, false);
        }
        let extended = evex::on_any_register(code);
        if extended.is_none() && !is_wide {
            return self.through_scratch(code, args, locations);
        }
        let sized = |code| if is_wide { evex::on_whole_registers(code) } else { code };
        let extended = sized(extended.unwrap_or(code));
        if !evex::compares(code) || matches!(args[0], Arg::Mask) {
            return self.instruction(extended, args, locations, false);
        }
        let mut into_mask = SmallVec::<[Arg; 4]>::from_slice(args);
        into_mask[0] = Arg::Mask;
        self.instruction(extended, &into_mask, locations, false);
        self.instruction(sized(EVEX_Vpmovm2d_ymm_kr), &[args[0], Arg::Mask], locations, false);
    }

    /// For an instruction that only AVX2 has. Each of those only writes its first operand, and only reads the others.
    fn through_scratch(&mut self, code: Code, args: &[Arg], locations: &[Location]) {
        let copy = EVEX_Vmovups_ymm_k1z_ymmm256;
        let mut low = SmallVec::<[Arg; 4]>::from_slice(args);
        for (arg, scratch) in low[1..].iter_mut().zip(SCRATCH_VECTORS).filter(|(arg, _)| is_high(**arg, locations)) {
            self.instruction(copy, &[Arg::Ymm(scratch), *arg], locations, false);
            *arg = Arg::Ymm(scratch);
        }
        if !is_high(args[0], locations) {
            return self.instruction(code, &low, locations, false);
        }
        low[0] = Arg::Ymm(SCRATCH_VECTORS[0]);
        self.instruction(code, &low, locations, false);
        self.instruction(copy, &[args[0], low[0]], locations, false);
    }

    fn jump(&mut self, code: Code, label: usize) {
        // `Instruction::with_branch` would make the tables of iced's encoder.
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        instruction.set_op0_kind(OpKind::NearBranch64);
        self.push(instruction, Some(label));
    }

    fn instruction(&mut self, code: Code, args: &[Arg], locations: &[Location], is_locked: bool) {
        let mut instruction = Instruction::default();
        let mut target = None;
        instruction.set_code(code);
        instruction.set_has_lock_prefix(is_locked);
        for (i, &arg) in (0..).zip(args) {
            if let Some(memory) = resolve(arg, locations) {
                set_memory(&mut instruction, i, memory, locations);
                continue;
            }
            let mut set_register =
                |first: Register, place| instruction.set_op_register(i, first + number(place, locations));
            match arg {
                Arg::R8(place) => set_register(Register::AL, place),
                Arg::R16(place) => set_register(Register::AX, place),
                Arg::R32(place) => set_register(Register::EAX, place),
                Arg::R64(place) => set_register(Register::RAX, place),
                Arg::Xmm(place) => set_register(Register::XMM0, place),
                Arg::Ymm(place) => set_register(Register::YMM0, place),
                Arg::Zmm(place) => set_register(Register::ZMM0, place),
                Arg::Mask => instruction.set_op_register(i, Register::K1),
                Arg::UnderMask => instruction.set_op_mask(Register::K1),
                Arg::Imm(immediate) => set_immediate(&mut instruction, i, immediate),
                Arg::Label(label) => return self.jump(code, self.first_local + usize::from(label)),
                Arg::Exit => return self.jump(code, self.exit_label),
                Arg::LabelAddress(label) => {
                    set_memory(&mut instruction, i, Memory::Pool(0), locations);
                    target = Some(self.first_local + usize::from(label));
                }
                _ => unreachable!("{arg:?} is memory"),
            }
        }
        self.push(instruction, target);
    }

    fn push(&mut self, instruction: Instruction, target: Option<usize>) {
        self.listing.iter_mut().for_each(|listing| listing.push((self.bytes.len(), instruction, target)));
        bytes::append(&mut self.bytes, &instruction);
        self.jumps.extend(target.map(|label| (self.bytes.len(), label)));
    }

    fn format(&self) -> String {
        let Some(listing) = &self.listing else { return String::new() };
        let mut text = String::new();
        let mut formatter = FastFormatter::new();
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
