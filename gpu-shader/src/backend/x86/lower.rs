//! Chooses instructions, walking backwards so that each value is made only in the forms that its users asked for.

use super::cpu::Cpu;
use super::pairs::{Role, find_roles};
use super::step::{Arg, Listing, Place, Sequence, Step};
use super::twins::find_twins;
use crate::backend::native::condition::Condition;
use crate::backend::native::machine::{Access, Class, Inst, Item, Operand, Selection, VReg};
use crate::backend::native::survey::{Survey, has_scalar_form, is_only_scalar};
use crate::backend::native::target::Links;
use crate::ir::{Function, LANES, Lanes, MAX_RESULTS, Op, Type, Unary, Value, Var};
use iced_x86::Code::{self, *};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The forms of a value that have been asked for.
#[derive(Clone, Copy, Default)]
pub struct Forms {
    pub scalar: Option<VReg>,
    /// The scalar, sign-extended.
    pub wide: Option<VReg>,
    pub vector: Option<VReg>,
    /// The second register of a double, or of the pointers of all lanes.
    pub second: Option<VReg>,
}

impl Forms {
    pub fn wants_scalar(&self) -> bool {
        self.scalar.is_some() || self.wide.is_some()
    }

    pub fn is_wanted(&self) -> bool {
        self.wants_scalar() || self.vector.is_some() || self.second.is_some()
    }
}

/// Two vectors, and the register that is to hold both.
#[derive(Clone, Copy)]
pub struct Pack {
    pub halves: [VReg; 2],
    pub result: VReg,
}

/// The instruction that is being put together.
#[derive(Default)]
struct Unfinished {
    inst: Inst,
    steps: SmallVec<[Step; 2]>,
    condition: Option<Condition>,
}

pub struct Lowerer<'a> {
    pub function: &'a Function,
    pub links: &'a Links<'a>,
    pub cpu: Cpu,
    pub survey: Survey,
    pub forms: Vec<Forms>,
    pub twins: FxHashMap<Value, Value>,
    /// It is empty unless vectors have sixteen lanes.
    pub roles: Vec<Role>,
    /// What is to be packed after each instruction.
    pub packs: FxHashMap<Value, SmallVec<[Pack; 2]>>,
    /// Whether the operation that is being selected has sixteen lanes.
    pub is_operation_wide: bool,
    at: Value,
    current: Unfinished,
    /// In reverse order.
    items: Vec<Item>,
    listing: Listing,
    pool_rows: Vec<Option<u32>>,
    constants: FxHashMap<[Lanes; 2], VReg>,
}

pub fn lower(function: &Function, links: &Links, cpu: Cpu) -> (Selection, Listing) {
    let partners = function.partners();
    let mut l = Lowerer::new(function, links, cpu);
    for (at, inst) in function.iter().rev() {
        let start = l.items.len();
        l.at = at;
        match inst.op {
            Op::If(odds) => l.branch(inst.args[0], odds),
            Op::Once(flag) => l.once(flag),
            Op::Forget(row) => l.forget(row),
            Op::Else => l.items.push(Item::Else),
            Op::Scope => l.items.push(Item::Scope(at)),
            Op::Loop { .. } => l.items.push(Item::Loop),
            Op::End => l.end(function.insts[partners[at.index()] as usize].op),
            Op::Break(label) => l.items.push(Item::Break(label)),
            Op::Set(var) => l.set(var, inst.args[0]),
            Op::Get(var) => l.get(var),
            Op::Signal(signal) => l.signal(signal),
            Op::Barrier => l.barrier(),
            Op::Fence(ordering) => l.fence(ordering),
            Op::Host(target) => l.call_host(target, &inst.args),
            Op::Call { callee, .. } => l.call(at, callee),
            Op::Return => l.pass_in_rows(&inst.args, 0),
            Op::Load { .. } => l.load(at),
            Op::Bilinear => l.bilinear(at),
            Op::Prefetch => l.prefetch(inst.args[0], inst.args[1]),
            Op::Store { bytes, .. } => l.store(&inst.args, bytes),
            Op::StoreHalves => l.store_halves(&inst.args),
            Op::Atomic(atomic) => l.atomic(at, atomic),
            _ => l.define(at),
        }
        l.packs.remove(&at).into_iter().flatten().for_each(|pack| l.pack(pack));
        l.items[start..].reverse();
    }
    l.items.reverse();
    let banks = cpu.banks(l.is_wide());
    (Selection { items: l.items, pool_rows: l.pool_rows, frame_bytes: links.frame.spills, banks }, l.listing)
}

impl<'a> Lowerer<'a> {
    fn new(function: &'a Function, links: &'a Links, cpu: Cpu) -> Self {
        let survey = Survey::of(function);
        let is_wide = cpu.has_avx512 && function.storage.is_wide;
        Self {
            function,
            links,
            twins: find_twins(function, &survey.uniformity),
            roles: if is_wide { find_roles(function, &survey) } else { Vec::new() },
            cpu,
            survey,
            packs: FxHashMap::default(),
            is_operation_wide: false,
            forms: vec![Forms::default(); function.insts.len()],
            at: Value::default(),
            current: Unfinished::default(),
            items: Vec::with_capacity(function.insts.len()),
            listing: Listing { is_wide, ..Listing::default() },
            pool_rows: Vec::new(),
            constants: FxHashMap::default(),
        }
    }

    /// Whether vectors have sixteen lanes.
    pub fn is_wide(&self) -> bool {
        self.listing.is_wide
    }

    /// How many instructions lie between `value` and the current one.
    pub fn distance_to(&self, value: Value) -> u32 {
        self.at.0.abs_diff(value.0)
    }

    pub fn vreg(&mut self, class: Class) -> VReg {
        self.pool_rows.push(None);
        VReg::new(self.pool_rows.len() - 1, class)
    }

    pub fn or_new(&mut self, vreg: Option<VReg>, class: Class) -> VReg {
        vreg.unwrap_or_else(|| self.vreg(class))
    }

    /// A vector that the pool holds.
    pub fn pooled(&mut self, lanes: Lanes) -> VReg {
        self.pooled_halves([lanes; 2])
    }

    /// As [`Self::pooled`]. The second half counts only where vectors have sixteen lanes.
    pub fn pooled_halves(&mut self, halves: [Lanes; 2]) -> VReg {
        *self.constants.entry(halves).or_insert_with(|| {
            self.pool_rows.push(Some(self.listing.pool.len() as u32));
            self.listing.pool.extend(&halves[..if self.listing.is_wide { 2 } else { 1 }]);
            VReg::new(self.pool_rows.len() - 1, Class::Vector)
        })
    }

    pub fn is_pooled(&self, vreg: VReg) -> bool {
        self.pool_rows[vreg.index()].is_some()
    }

    /// Memory that holds `address`.
    pub fn pooled_address(&mut self, address: usize) -> Arg {
        let vreg = self.pooled(bytemuck::cast([address as u64; 4]));
        Arg::Pool(self.pool_rows[vreg.index()].expect("a constant has a row"))
    }

    pub fn constant_lanes(&self, value: Value) -> Option<Lanes> {
        self.function.constant_lanes(value).or((self.function[value].op == Op::Undefined).then_some([0; LANES]))
    }

    pub fn canonical(&self, value: Value) -> Value {
        self.survey.canonical(self.function, value)
    }

    /// The forms that are wanted of each result of an instruction that has several, if any are.
    pub fn wanted_results(&self, first: Value) -> [Option<Forms>; MAX_RESULTS] {
        std::array::from_fn(|i| {
            self.survey.result(first, i as u8).map(|value| self.forms[value.index()]).filter(Forms::is_wanted)
        })
    }

    pub fn ask(&mut self, value: Value, class: Class, form: fn(&mut Forms) -> &mut Option<VReg>) -> VReg {
        let index = self.canonical(value).index();
        let asked = *form(&mut self.forms[index]);
        let vreg = self.or_new(asked, class);
        *form(&mut self.forms[index]).insert(vreg)
    }

    /// Lane 0 of `value` in a general register, zero-extended; or a pointer.
    pub fn scalar(&mut self, value: Value) -> VReg {
        let Some([word, ..]) = self.constant_lanes(value) else {
            return self.ask(value, Class::Scalar, |forms| &mut forms.scalar);
        };
        let vreg = self.vreg(Class::Scalar);
        self.define_from(vreg, Mov_r32_imm32, Arg::R32, Arg::Imm(word as i32));
        vreg
    }

    /// Lane 0 of `value`, which is no constant, sign-extended.
    pub fn wide(&mut self, value: Value) -> VReg {
        match (self.survey.facts[value.index()].max as i32) >= 0 {
            true => self.scalar(value),
            false => self.ask(value, Class::Scalar, |forms| &mut forms.wide),
        }
    }

    pub fn vector(&mut self, value: Value) -> VReg {
        match self.constant_lanes(value) {
            Some(lanes) => self.pooled(lanes),
            None if !self.is_wide() && self.survey.is_spread_at_use(self.function, value, self.at) => self.aside(|l| {
                let scalar = l.scalar(value);
                let vector = l.vreg(Class::Vector);
                l.spread_scalar(scalar, Forms { vector: Some(vector), ..Forms::default() });
                vector
            }),
            None => self.ask(value, Class::Vector, |forms| &mut forms.vector),
        }
    }

    /// What has the same top bits as `mask`. A blend, a ballot and a branch look at no others.
    pub fn signs_of(&self, mask: Value) -> Value {
        let inst = &self.function[mask];
        if inst.op == Op::Unary(Unary::IsNegative) { inst.args[0] } else { mask }
    }

    /// Whether `value` is a constant, or comes from outside the present loop, and so is likely to be in memory.
    pub fn is_from_afar(&self, value: Value) -> bool {
        self.function[value].op.is_constant() || self.survey.home(self.canonical(value)) != self.survey.home(self.at)
    }

    /// Whether the current instruction, which has not asked for `value` yet, is the last to need its register.
    pub fn dies_here(&self, value: Value) -> bool {
        !self.is_from_afar(value) && self.forms[self.canonical(value).index()].vector.is_none()
    }

    pub fn operand(&mut self, vreg: VReg, access: Access) -> Place {
        self.current.inst.operands.push(Operand { vreg, access });
        Place::Operand(self.current.inst.operands.len() as u8 - 1)
    }

    pub fn read(&mut self, vreg: VReg) -> Place {
        let is_same = |operand: &Operand| operand.vreg == vreg && operand.access == Access::Read;
        match self.current.inst.operands.iter().position(is_same) {
            Some(position) => Place::Operand(position as u8),
            None => self.operand(vreg, Access::Read),
        }
    }

    /// A vector that may be a memory operand.
    pub fn read_any(&mut self, vreg: VReg) -> Arg {
        let place = self.operand(vreg, Access::ReadAny);
        self.view(place)
    }

    /// A result that is written only once all inputs of its class are read.
    pub fn write(&mut self, vreg: VReg) -> Place {
        self.operand(vreg, Access::Write)
    }

    /// A result that shares no register with an input.
    pub fn write_early(&mut self, vreg: VReg) -> Place {
        self.operand(vreg, Access::WriteEarly)
    }

    /// A result that starts as a copy of `input`.
    pub fn overwrite(&mut self, vreg: VReg, input: VReg) -> Place {
        self.operand(vreg, Access::Overwrite(input))
    }

    pub fn temp(&mut self, class: Class) -> Place {
        let vreg = self.vreg(class);
        self.write_early(vreg)
    }

    pub fn step(&mut self, code: Code, args: &[Arg]) {
        self.push_step(Step::Plain(code, args.into()));
    }

    pub fn push_step(&mut self, step: Step) {
        self.current.steps.push(step);
    }

    pub fn commit(&mut self) {
        let Unfinished { inst, steps, condition } = std::mem::take(&mut self.current);
        let first = self.listing.steps.len();
        self.listing.steps.extend(steps);
        self.items.push(Item::Inst(Inst { code: self.listing.sequences.len() as u32, ..inst }));
        self.listing.sequences.push(Sequence { steps: first..self.listing.steps.len(), condition });
    }

    /// Adds the last step of an instruction.
    pub fn finish(&mut self, code: Code, args: &[Arg]) {
        self.step(code, args);
        self.commit();
    }

    /// Ends an instruction that leaves every register changed.
    pub fn commit_clobbering(&mut self) {
        self.current.inst.clobbers = true;
        self.commit();
    }

    /// Ends an instruction that has set the flags, and opens the construct that they decide.
    pub fn commit_deciding(&mut self, condition: Condition, construct: Item) {
        self.current.condition = Some(condition);
        self.commit();
        self.items.push(construct);
    }

    pub fn push_item(&mut self, item: Item) {
        self.items.push(item);
    }

    /// Emits instructions ahead of the one being put together.
    pub fn aside<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let unfinished = std::mem::take(&mut self.current);
        let result = emit(self);
        self.current = unfinished;
        result
    }

    pub fn define_from(&mut self, vreg: VReg, code: Code, view: fn(Place) -> Arg, source: Arg) {
        self.aside(|l| {
            let result = l.write(vreg);
            l.finish(code, &[view(result), source]);
        });
    }

    /// Makes the other wanted forms from a scalar.
    pub fn spread_scalar(&mut self, scalar: VReg, forms: Forms) {
        if let Some(wide) = forms.wide {
            let source = self.read(scalar);
            let result = self.write(wide);
            self.finish(Movsxd_r64_rm32, &[Arg::R64(result), Arg::R32(source)]);
        }
        if let Some(vector) = forms.vector {
            let source = self.read(scalar);
            let result = self.write(vector);
            if self.is_wide() {
                return self.finish(EVEX_Vpbroadcastd_zmm_k1z_r32, &[Arg::Zmm(result), Arg::R32(source)]);
            }
            self.step(VEX_Vmovd_xmm_rm32, &[Arg::Xmm(result), Arg::R32(source)]);
            self.finish(VEX_Vpbroadcastd_ymm_xmmm32, &[Arg::Ymm(result), Arg::Xmm(result)]);
        }
    }

    /// Makes the other wanted forms from a vector.
    pub fn spread_vector(&mut self, vector: VReg, forms: Forms) {
        if forms.wants_scalar() {
            let scalar = self.or_new(forms.scalar, Class::Scalar);
            let source = self.read(vector);
            let result = self.write(scalar);
            self.finish(VEX_Vmovd_rm32_xmm, &[Arg::R32(result), Arg::Xmm(source)]);
            self.spread_scalar(scalar, Forms { wide: forms.wide, ..Forms::default() });
        }
    }

    fn define(&mut self, value: Value) {
        let forms = self.forms[value.index()];
        let inst = &self.function[value];
        match self.role(value) {
            Role::First(second) => return self.define_pair([value, second]),
            Role::Second(_) => return,
            Role::Alone | Role::Doubled => {}
        }
        if !forms.is_wanted() || matches!(inst.op, Op::Part(_)) {
            return;
        }
        let prefers_scalar = forms.wants_scalar() && !self.survey.uniformity.is_varying(value);
        if inst.ty == Type::Double {
            let results = [forms.vector, forms.second].map(|form| self.or_new(form, Class::Vector));
            self.define_double(value, results);
        } else if inst.op == Op::Pointer {
            self.define_pointers(value, forms);
        } else if is_only_scalar(inst) || (prefers_scalar && has_scalar_form(inst.op)) {
            let scalar = self.or_new(forms.scalar, Class::Scalar);
            self.define_scalar(value, scalar);
            self.spread_scalar(scalar, forms);
        } else {
            let vector = self.or_new(forms.vector, Class::Vector);
            match self.role(value) {
                Role::Doubled => self.define_wide([value; 2], vector),
                _ => self.define_vector(value, vector),
            }
            self.spread_vector(vector, forms);
        }
    }

    fn get(&mut self, var: Var) {
        let forms = self.forms[self.at.index()];
        if let Some((both, vars)) = self.pair_of_phi(self.at) {
            self.get_pair(self.at, both, vars);
        } else if self.survey.scalar_phis[var.index()] {
            let phi = self.or_new(forms.scalar, Class::Scalar);
            self.items.push(Item::Get(var, phi));
            self.spread_scalar(phi, forms);
        } else {
            let phi = self.or_new(forms.vector, Class::Vector);
            self.items.push(Item::Get(var, phi));
            self.spread_vector(phi, forms);
        }
    }

    fn set(&mut self, var: Var, x: Value) {
        if let Some((_, vars)) = self.pair_of_phi(self.survey.gets[var.index()]) {
            return self.set_pair((self.at, var), vars);
        }
        let vreg = if self.survey.scalar_phis[var.index()] { self.scalar(x) } else { self.vector(x) };
        self.items.push(Item::Set(var, vreg));
    }
}
