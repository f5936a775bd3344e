//! Chooses instructions, walking backwards so that each value is made only in the forms that its users asked for:
//! a scalar register, a vector register, or a row of the frame.
//!
//! Constants, and values from outside one of our own loops, are memory operands: the allocator never sees them.

use super::Header;
use super::machine::{Arg, Inst, Item, Lowered, Place, RAX, RBP, RCX, RDX, Role, Step, frame};
use crate::Pulse;
use crate::ir::{Function, LANES, Lanes, Op, Signal, Value, Var};
use crate::passes::{Phis, Uniformity};
use iced_x86::Code::{self, *};
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

pub const PRIVATE_OFFSET: i32 = size_of::<Header>() as i32;

/// The forms of a value that have been asked for.
#[derive(Clone, Copy, Default)]
pub struct Forms {
    pub scalar: Option<VReg>,
    /// The scalar, sign-extended.
    pub wide: Option<VReg>,
    pub vector: Option<VReg>,
    pub row: Option<i32>,
}

impl Forms {
    pub fn wants_scalar(&self) -> bool {
        self.scalar.is_some() || self.wide.is_some()
    }

    pub fn wants_vector(&self) -> bool {
        self.vector.is_some() || self.row.is_some()
    }
}

/// Where a vector is.
#[derive(Clone, Copy)]
pub enum Vector {
    Register(VReg),
    /// A register that may not be read from its spill slot.
    Pinned(VReg),
    Memory(Arg),
}

pub struct Lowerer<'a> {
    pub function: &'a Function,
    pub uniformity: Uniformity,
    pub facts: Vec<crate::ir::Facts>,
    pub forms: Vec<Forms>,
    /// The first `Part` for each later word of each load. Repeats share its forms.
    pub parts: FxHashMap<(Value, u8), Value>,
    /// The innermost loop around each instruction, and how many of our own loops are.
    nesting: Vec<(Value, u16)>,
    scalar_phis: Vec<bool>,
    at: Value,
    current: Inst,
    items: Vec<Item>,
    vregs: usize,
    pool: FxHashMap<Lanes, u32>,
    frame_bytes: i32,
}

pub fn lower(function: &Function) -> Lowered {
    let (mut l, partners) = (Lowerer::new(function), function.partners());

    for (at, inst) in function.iter().rev() {
        let start = l.items.len();
        l.at = at;
        match inst.op {
            Op::If => l.branch(inst.args[0]),
            Op::Else => l.items.push(Item::Else),
            Op::Scope => l.items.push(Item::Scope(at)),
            Op::Loop { .. } => l.items.push(Item::Loop),
            Op::End => l.end(function.insts[partners[at.index()] as usize].op),
            Op::Signal(signal) => l.signal(signal),
            Op::Break(label) => l.items.push(Item::Break(label)),
            Op::Set(var) => l.set(var, inst.args[0]),
            Op::Get(var) => l.get(var),
            Op::Barrier => l.barrier(),
            Op::Host(target) => l.call_host(target, &inst.args),
            Op::Load { .. } => l.load(at),
            Op::Store { bytes, .. } => l.store(&inst.args, bytes),
            Op::StoreHalves => l.store_halves(&inst.args),
            Op::Atomic(op, memory) => l.atomic(at, op, memory),
            // x86 keeps the order that acquire and release ask for.
            Op::Fence | Op::Nop | Op::Part(_) => {}
            op if op.is_constant() => {}
            _ => l.define(at),
        }
        l.items[start..].reverse();
    }
    l.items.reverse();
    let mut pool = vec![[0; LANES]; l.pool.len()];
    l.pool.iter().for_each(|(lanes, &row)| pool[row as usize] = *lanes);
    Lowered { items: l.items, vregs: l.vregs, pool, frame_bytes: l.frame_bytes }
}

impl<'a> Lowerer<'a> {
    fn new(function: &'a Function) -> Self {
        let (uniformity, phis) = (Uniformity::of(function), Phis::of(function));
        let (mut facts, mut parts, mut nesting) = (Vec::new(), FxHashMap::default(), Vec::new());
        let (mut open, mut scalar_phis) = (vec![(Value::default(), 0)], vec![false; function.var_count as usize]);
        for (at, inst) in function.iter() {
            let around = open[open.len() - 1];
            facts.push(crate::ir::Facts::of(inst, &facts));
            nesting.push(if let Op::Part(_) = inst.op { nesting[inst.args[0].index()] } else { around });
            match inst.op {
                Op::Loop { watched } => open.push((at, around.1 + u16::from(!watched))),
                Op::If | Op::Scope => open.push(around),
                Op::End => _ = open.pop(),
                Op::Part(word) => _ = parts.entry((inst.args[0], word)).or_insert(at),
                Op::Get(var) => {
                    let mut sources = phis.sets[var.index()].iter().map(|&set| function[function[set].args[0]].op);
                    scalar_phis[var.index()] = !uniformity.is_varying(at) && sources.any(super::scalar::counts);
                }
                _ => {}
            }
        }
        Self {
            function,
            uniformity,
            facts,
            forms: vec![Forms::default(); function.insts.len()],
            parts,
            nesting,
            scalar_phis,
            at: Value::default(),
            current: Inst::default(),
            items: Vec::new(),
            vregs: 0,
            pool: FxHashMap::default(),
            frame_bytes: PRIVATE_OFFSET + function.private_bytes as i32,
        }
    }

    pub fn vreg(&mut self, class: RegClass) -> VReg {
        self.vregs += 1;
        VReg::new(self.vregs - 1, class)
    }

    pub fn new_row(&mut self) -> i32 {
        self.frame_bytes += size_of::<Lanes>() as i32;
        self.frame_bytes - size_of::<Lanes>() as i32
    }

    pub fn pool_row(&mut self, lanes: Lanes) -> Arg {
        let next = self.pool.len() as u32;
        Arg::Pool(*self.pool.entry(lanes).or_insert(next))
    }

    pub fn pooled(&mut self, lanes: Lanes) -> Vector {
        Vector::Memory(self.pool_row(lanes))
    }

    pub fn constant_lanes(&self, value: Value) -> Option<Lanes> {
        self.function.constant_lanes(value).or((self.function[value].op == Op::Undefined).then_some([0; LANES]))
    }

    fn canonical(&self, value: Value) -> usize {
        match self.function[value].op {
            Op::Part(word) => self.parts[&(self.function[value].args[0], word)].index(),
            _ => value.index(),
        }
    }

    fn ask(&mut self, value: Value, class: RegClass, form: fn(&mut Forms) -> &mut Option<VReg>) -> VReg {
        let index = self.canonical(value);
        let vreg = form(&mut self.forms[index]).unwrap_or_else(|| self.vreg(class));
        *form(&mut self.forms[index]).insert(vreg)
    }

    /// Lane 0 of `value` in a general register, zero-extended; or a pointer.
    pub fn scalar(&mut self, value: Value) -> VReg {
        let Some([word, ..]) = self.constant_lanes(value) else {
            return self.ask(value, RegClass::Int, |forms| &mut forms.scalar);
        };
        let vreg = self.vreg(RegClass::Int);
        self.define_from(vreg, Mov_r32_imm32, Arg::R32, Arg::Imm(word as i32));
        vreg
    }

    /// Lane 0 of `value`, which is no constant, sign-extended.
    pub fn wide(&mut self, value: Value) -> VReg {
        match (self.facts[value.index()].max as i32) >= 0 {
            true => self.scalar(value),
            false => self.ask(value, RegClass::Int, |forms| &mut forms.wide),
        }
    }

    /// The offset of a row of the frame that holds `value`.
    pub fn row(&mut self, value: Value) -> i32 {
        if self.function[value].op.is_constant() {
            let (row, vector) = (self.new_row(), self.vector(value));
            let vreg = self.in_register(vector);
            self.aside(|l| l.store_row(row, vreg));
            return row;
        }
        let index = self.canonical(value);
        let row = self.forms[index].row.unwrap_or_else(|| self.new_row());
        *self.forms[index].row.insert(row)
    }

    pub fn vector(&mut self, value: Value) -> Vector {
        if let Some(lanes) = self.constant_lanes(value) {
            return self.pooled(lanes);
        }
        if self.nesting[value.index()].1 < self.nesting[self.at.index()].1 {
            return Vector::Memory(frame(self.row(value)));
        }
        Vector::Register(self.ask(value, RegClass::Float, |forms| &mut forms.vector))
    }

    /// Whether the current instruction, which has not asked for `value` yet, is the last to need its register.
    pub fn dies_here(&self, value: Value) -> bool {
        !self.function[value].op.is_constant()
            && self.forms[self.canonical(value)].vector.is_none()
            && self.nesting[value.index()] == self.nesting[self.at.index()]
    }

    pub fn in_register(&mut self, vector: Vector) -> VReg {
        match vector {
            Vector::Register(vreg) | Vector::Pinned(vreg) => vreg,
            Vector::Memory(memory) => {
                let vreg = self.vreg(RegClass::Float);
                self.define_from(vreg, VEX_Vmovaps_ymm_ymmm256, Arg::Ymm, memory);
                vreg
            }
        }
    }

    pub fn operand(&mut self, operand: Operand) -> Place {
        self.current.operands.push(operand);
        Place::Operand(self.current.operands.len() as u8 - 1)
    }

    pub fn read(&mut self, vreg: VReg) -> Place {
        self.operand(Operand::reg_use(vreg))
    }

    /// A result that only the last step writes.
    pub fn write(&mut self, vreg: VReg) -> Place {
        self.operand(Operand::reg_def(vreg))
    }

    /// A result that shares no register with an input.
    pub fn write_early(&mut self, vreg: VReg) -> Place {
        self.operand(Operand::reg_def_at_start(vreg))
    }

    /// A result that starts as a copy of `input`.
    pub fn overwrite(&mut self, vreg: VReg, input: VReg) -> Place {
        let index = self.current.operands.len();
        self.read(input);
        self.operand(Operand::reg_reuse_def(vreg, index))
    }

    pub fn temp(&mut self, class: RegClass) -> Place {
        let vreg = self.vreg(class);
        self.write_early(vreg)
    }

    pub fn read_vector(&mut self, vector: Vector) -> Place {
        let vreg = self.in_register(vector);
        self.read(vreg)
    }

    /// An argument that may be memory.
    pub fn read_any(&mut self, vector: Vector) -> Arg {
        match vector {
            Vector::Register(vreg) => Arg::Ymm(self.operand(Operand::any_use(vreg))),
            Vector::Pinned(vreg) => Arg::Ymm(self.read(vreg)),
            Vector::Memory(memory) => memory,
        }
    }

    pub fn step(&mut self, code: Code, args: &[Arg]) {
        self.push_step(Step::Plain(code, args.into()));
    }

    pub fn push_step(&mut self, step: Step) {
        self.current.steps.push(step);
    }

    pub fn commit(&mut self) {
        self.items.push(Item::Inst(std::mem::take(&mut self.current)));
    }

    /// Adds the last step of an instruction.
    pub fn finish(&mut self, code: Code, args: &[Arg]) {
        self.step(code, args);
        self.commit();
    }

    /// Emits instructions ahead of the one being put together.
    fn aside(&mut self, emit: impl FnOnce(&mut Self)) {
        let unfinished = std::mem::take(&mut self.current);
        emit(self);
        self.current = unfinished;
    }

    pub fn define_from(&mut self, vreg: VReg, code: Code, view: fn(Place) -> Arg, source: Arg) {
        self.aside(|l| {
            let result = l.write(vreg);
            l.finish(code, &[view(result), source]);
        });
    }

    fn store_row(&mut self, row: i32, vreg: VReg) {
        let source = self.read(vreg);
        self.finish(VEX_Vmovaps_ymmm256_ymm, &[frame(row), Arg::Ymm(source)]);
    }

    pub fn or_new(&mut self, vreg: Option<VReg>, class: RegClass) -> VReg {
        vreg.unwrap_or_else(|| self.vreg(class))
    }

    /// Makes the other wanted forms from a scalar.
    pub fn spread_scalar(&mut self, scalar: VReg, forms: Forms) {
        if let Some(wide) = forms.wide {
            let (source, result) = (self.read(scalar), self.write(wide));
            self.finish(Movsxd_r64_rm32, &[Arg::R64(result), Arg::R32(source)]);
        }
        if forms.wants_vector() {
            let vector = self.or_new(forms.vector, RegClass::Float);
            let (source, result) = (self.read(scalar), self.write(vector));
            self.step(VEX_Vmovd_xmm_rm32, &[Arg::Xmm(result), Arg::R32(source)]);
            self.finish(VEX_Vpbroadcastd_ymm_xmmm32, &[Arg::Ymm(result), Arg::Xmm(result)]);
            self.spread_vector(vector, Forms { row: forms.row, ..Forms::default() });
        }
    }

    /// Makes the other wanted forms from a vector.
    pub fn spread_vector(&mut self, vector: VReg, forms: Forms) {
        if let Some(row) = forms.row {
            self.store_row(row, vector);
        }
        if forms.wants_scalar() {
            let scalar = self.or_new(forms.scalar, RegClass::Int);
            let (source, result) = (self.read(vector), self.write(scalar));
            self.finish(VEX_Vmovd_rm32_xmm, &[Arg::R32(result), Arg::Xmm(source)]);
            self.spread_scalar(scalar, Forms { wide: forms.wide, ..Forms::default() });
        }
    }

    fn define(&mut self, value: Value) {
        let (forms, op) = (self.forms[value.index()], self.function[value].op);
        if !forms.wants_scalar() && !forms.wants_vector() {
            return;
        }
        let prefers_scalar = forms.wants_scalar() && !self.uniformity.is_varying(value);
        if super::scalar::is_only_scalar(op) || (prefers_scalar && super::scalar::has_scalar_form(op)) {
            let scalar = self.or_new(forms.scalar, RegClass::Int);
            self.define_scalar(value, scalar);
            self.spread_scalar(scalar, forms);
        } else {
            let vector = self.or_new(forms.vector, RegClass::Float);
            self.define_vector(value, vector);
            self.spread_vector(vector, forms);
        }
    }

    fn get(&mut self, var: Var) {
        let (forms, is_scalar) = (self.forms[self.at.index()], self.scalar_phis[var.index()]);
        let phi = match is_scalar {
            true => self.or_new(forms.scalar, RegClass::Int),
            false => self.or_new(forms.vector, RegClass::Float),
        };
        self.items.push(Item::Get(var, phi));
        if is_scalar { self.spread_scalar(phi, forms) } else { self.spread_vector(phi, forms) }
    }

    fn set(&mut self, var: Var, x: Value) {
        let vreg = if self.scalar_phis[var.index()] {
            self.scalar(x)
        } else {
            let vector = self.vector(x);
            self.in_register(vector)
        };
        self.items.push(Item::Set(var, vreg));
    }

    fn branch(&mut self, condition: Value) {
        self.current.role = Role::Branch(self.set_flags(condition));
        self.commit();
        self.items.push(Item::If);
    }

    fn signal(&mut self, signal: Signal) {
        self.step(Mov_r64_rm64, &[Arg::R64(RAX), frame(offset_of!(Header, pulse) as i32)]);
        self.finish(Mov_rm8_imm8, &[Arg::Mem(RAX, None, Pulse::offset_of(signal) as i32), Arg::Imm(1)]);
    }

    fn end(&mut self, opener: Op) {
        if opener == (Op::Loop { watched: true }) {
            self.step(Mov_r64_rm64, &[Arg::R64(RAX), frame(offset_of!(Header, stop) as i32)]);
            self.step(Cmp_rm8_imm8, &[Arg::Mem(RAX, None, 0), Arg::Imm(0)]);
            self.finish(Jne_rel32_64, &[Arg::Exit]);
        }
        self.items.push(Item::End);
    }

    /// The prologue leaves the stack aligned for a call, and `rbp` survives one.
    fn call_host(&mut self, [function, context]: [usize; 2], pointers: &[Value]) {
        let (first, second) = (self.scalar(pointers[0]), self.scalar(pointers[1]));
        let (first, second, [rsi, rdi]) = (self.read(first), self.read(second), [6, 7].map(Place::Fixed));
        let [function, context] = [function, context].map(|word| self.pool_row(bytemuck::cast([word as u64; 4])));
        self.current.role = Role::Clobber;
        self.step(Mov_r64_rm64, &[Arg::R64(RDX), Arg::R64(second)]);
        self.step(Mov_r64_rm64, &[Arg::R64(rsi), Arg::R64(first)]);
        self.step(Mov_r64_rm64, &[Arg::R64(rdi), context]);
        self.step(Mov_r32_imm32, &[Arg::R32(RCX), Arg::Imm(1)]);
        self.step(VEX_Vzeroupper, &[]);
        self.finish(Call_rm64, &[function]);
    }

    fn barrier(&mut self) {
        self.current.role = Role::Clobber;
        self.current.steps.extend(switch_subgroup(1));
        self.push_step(Step::Label(1));
        self.commit();
    }
}

/// Goes on with the next subgroup. This one resumes at label `resume`; label 0 passes the turn on again.
pub fn switch_subgroup(resume: u8) -> [Step; 5] {
    let step = |code, args: &[Arg]| Step::Plain(code, args.into());
    let (resume_field, next_field) = (frame(offset_of!(Header, resume) as i32), frame(offset_of!(Header, next) as i32));
    [
        step(Lea_r64_m, &[Arg::R64(RAX), Arg::LabelAddress(resume)]),
        step(Mov_rm64_r64, &[resume_field, Arg::R64(RAX)]),
        Step::Label(0),
        step(Mov_r64_rm64, &[Arg::R64(RBP), next_field]),
        step(Jmp_rm64, &[resume_field]),
    ]
}
