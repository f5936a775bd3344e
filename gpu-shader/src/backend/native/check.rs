//! Proves an allocation right, in builds with debug assertions, by running it on the names of values.
//!
//! It trusts nothing that the allocator worked out: it follows what each location holds along every path, until that
//! settles, and looks at each operand.

use super::allocation::{Allocation, Line};
use super::graph::{Exit, Graph};
use super::liveness::Liveness;
use super::machine::{Access, Class, Inst, Location, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// The check takes blocks times slots, so larger functions go without.
const MAX_WORK: usize = 1 << 22;

/// A location. Registers of different classes are different places.
type Place = (Location, bool);
type Names = SmallVec<[VReg; 2]>;
/// The values that each place is known to hold.
type Contents = FxHashMap<Place, Names>;

fn place(class: Class, location: Location) -> Place {
    (location, class == Class::Vector && matches!(location, Location::Register(_)))
}

/// The places of constants, and of the values that earlier calls have kept.
pub fn permanent_places(
    graph: &Graph,
    liveness: &Liveness,
    pool_rows: &[Option<u32>],
    home: impl Fn(VReg) -> Location,
) -> FxHashMap<Location, VReg> {
    let inputs = graph.insts.iter().flat_map(|inst| &inst.operands).filter_map(|operand| operand.input());
    let arguments = graph.blocks.iter().flat_map(|block| block.arguments.iter().copied());
    let is_permanent = |vreg: &VReg| pool_rows[vreg.index()].is_some() || liveness.lives[vreg.index()].is_kept;
    inputs.chain(arguments).filter(is_permanent).map(|vreg| (home(vreg), vreg)).collect()
}

struct Run<'a> {
    permanent: &'a FxHashMap<Location, VReg>,
    contents: Contents,
}

impl Run<'_> {
    fn names(&self, place: Place) -> Names {
        let known = self.contents.get(&place).into_iter().flatten();
        known.chain(self.permanent.get(&place.0)).copied().collect()
    }

    fn write(&mut self, place: Place, names: Names) -> Result<(), String> {
        match self.permanent.get(&place.0) {
            Some(owner) if !names.contains(owner) => return Err(format!("{owner:?} is overwritten in {:?}", place.0)),
            Some(_) => {}
            None => _ = self.contents.insert(place, names),
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst, locations: &[Location]) -> Result<(), String> {
        let operands =
            || inst.operands.iter().zip(locations).map(|(&operand, &at)| (operand, place(operand.vreg.class(), at)));
        for (operand, at) in operands() {
            let wants_memory = matches!(operand.access, Access::ReadMemory | Access::WriteMemory);
            if operand.access != Access::ReadAny && wants_memory == matches!(at.0, Location::Register(_)) {
                return Err(format!("{operand:?} cannot be in {:?}", at.0));
            }
            if operand.input().is_some_and(|input| !self.names(at).contains(&input)) {
                return Err(format!("{:?} does not hold {operand:?}", at.0));
            }
            let is_early = matches!(operand.access, Access::WriteEarly | Access::WriteMemory);
            let rivals =
                operands().filter(|(other, other_at)| *other_at == at && (is_early || other.output().is_some()));
            if operand.output().is_some() && rivals.count() > 1 {
                return Err(format!("{operand:?} shares {:?}", at.0));
            }
        }
        if inst.clobbers {
            self.contents.retain(|(location, _), _| !matches!(location, Location::Register(_)));
        }
        operands()
            .try_for_each(|(operand, at)| operand.output().map_or(Ok(()), |output| self.write(at, [output][..].into())))
    }

    /// The phis take the names of their arguments, all at once.
    fn rename(&mut self, phis: &[VReg], arguments: &[VReg]) {
        let mut successors: FxHashMap<VReg, Names> = phis.iter().map(|&phi| (phi, Names::new())).collect();
        for (&phi, &argument) in phis.iter().zip(arguments) {
            successors.entry(argument).or_insert_with(|| [argument][..].into()).push(phi);
        }
        for names in self.contents.values_mut() {
            let renamed =
                names.iter().flat_map(|name| successors.get(name).cloned().unwrap_or_else(|| [*name][..].into()));
            *names = renamed.collect();
        }
    }
}

/// Keeps in `known` only what `arriving` has too. Says whether that changed it.
fn meet(known: &mut Option<Contents>, arriving: &Contents) -> bool {
    let Some(known) = known else {
        *known = Some(arriving.clone());
        return true;
    };
    let mut has_changed = false;
    for (place, names) in known {
        let before = names.len();
        names.retain(|name| arriving.get(place).is_some_and(|others| others.contains(name)));
        has_changed |= names.len() != before;
    }
    has_changed
}

pub fn check(allocation: &Allocation, permanent: &FxHashMap<Location, VReg>) -> Result<(), String> {
    let graph = &allocation.graph;
    if graph.blocks.len() * (allocation.lines.len() / 16) > MAX_WORK {
        return Ok(());
    }
    let mut starts: Vec<Option<Contents>> = vec![None; graph.blocks.len()];
    let mut waiting = BTreeSet::from([0]);
    while let Some(index) = waiting.pop_first() {
        let mut run = Run { permanent, contents: starts[index].clone().unwrap_or_default() };
        for line in &allocation.lines[allocation.blocks[index].clone()] {
            let outcome = match *line {
                Line::Inst { inst, first_operand } => {
                    run.instruction(&graph.insts[inst], &allocation.operands[first_operand..])
                }
                Line::Move(copy) => run.write(place(copy.class, copy.to), run.names(place(copy.class, copy.from))),
            };
            outcome.map_err(|why| format!("in block {index}, {why}"))?;
        }
        let successors: SmallVec<[usize; 2]> = match graph.blocks[index].exit {
            Exit::Return => SmallVec::new(),
            Exit::Branch(sides) => sides.into(),
            Exit::Jump(target) => {
                run.rename(&graph.blocks[target].phis, &graph.blocks[index].arguments);
                [target][..].into()
            }
        };
        waiting.extend(successors.into_iter().filter(|&next| meet(&mut starts[next], &run.contents)));
    }
    Ok(())
}
