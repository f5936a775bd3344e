//! Makes one gather of checked loads that read neighbouring members of the same element in each lane.
//!
//! Compilers load a structure member by member, and a gather of four words costs about what one of one word does. The
//! loads stay behind a branch, for a subgroup in which some lane passes its limit.

use super::copier::rewrite;
use super::uniformity::Uniformity;
use crate::ir::{Address, Facts, Function, Memory, Odds, Op, UNCHECKED, Value, WORD_BYTES};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const MAX_LOAD_BYTES: u32 = 16;

/// The base, the offset without its constant, the limit, and the kind of memory.
type Element = (Value, Value, Value, Memory);

#[derive(Clone, Copy)]
struct Member {
    load: Value,
    /// The constant part of its offset.
    start: u32,
    bytes: u32,
}

/// Loads that one can stand for, in the order of memory.
struct Group {
    element: Element,
    members: SmallVec<[Member; 4]>,
}

impl Group {
    fn bytes(&self) -> u32 {
        let first = self.members[0].start;
        self.members.iter().map(|member| member.start - first + member.bytes).max().unwrap_or(0)
    }

    fn has_room_for(&self, member: Member) -> bool {
        let skipped = member.start - self.members[0].start;
        skipped.is_multiple_of(WORD_BYTES) && skipped <= MAX_LOAD_BYTES - member.bytes
    }
}

/// Adds the groups that the loads of one element form, each under its earliest load.
fn divide(element: Element, mut members: Vec<Member>, groups: &mut FxHashMap<Value, Group>) {
    members.sort_by_key(|member| member.start);
    let mut own: Vec<Group> = Vec::new();
    for member in members {
        match own.last_mut().filter(|group| group.has_room_for(member)) {
            Some(group) => group.members.push(member),
            None => own.push(Group { element, members: [member].into_iter().collect() }),
        }
    }
    for group in own.into_iter().filter(|group| group.members.len() > 1) {
        let earliest = group.members.iter().map(|member| member.load).min().unwrap_or_default();
        groups.insert(earliest, group);
    }
}

fn find_groups(function: &Function) -> FxHashMap<Value, Group> {
    let uniformity = Uniformity::of(function);
    let mut facts: Vec<Facts> = Vec::with_capacity(function.insts.len());
    let mut groups = FxHashMap::default();
    let mut open: FxHashMap<Element, Vec<Member>> = FxHashMap::default();
    for (at, inst) in function.iter() {
        facts.push(Facts::of(inst, &facts));
        if (inst.op.is_control() || inst.op.has_effect()) && inst.op != Op::Prefetch && !open.is_empty() {
            std::mem::take(&mut open).into_iter().for_each(|(element, members)| divide(element, members, &mut groups));
        }
        let (Op::Load { bytes, memory }, &[base, offset, limit]) = (inst.op, inst.args.as_slice()) else { continue };
        let (Some(rest), lanes) = function.split_constant(offset) else { continue };
        // Elements of one word may turn out to be a row, which is quicker still.
        let has_large_elements = uniformity.is_varying(rest) && facts[rest.index()].zeros > 2;
        let is_gather = has_large_elements || uniformity.is_scattered(function, base);
        let is_checked = function.constant(limit) != Some(UNCHECKED);
        let bytes = u32::from(bytes);
        if is_gather && is_checked && bytes.is_multiple_of(WORD_BYTES) && lanes.iter().all(|&lane| lane == lanes[0]) {
            open.entry((base, rest, limit, memory)).or_default().push(Member { load: at, start: lanes[0], bytes });
        }
    }
    open.into_iter().for_each(|(element, members)| divide(element, members, &mut groups));
    groups
}

/// Takes a predicated function.
pub fn merge_loads(old: &Function) -> Option<Function> {
    let groups = Some(find_groups(old)).filter(|groups| !groups.is_empty())?;
    let mut is_merged = vec![false; old.insts.len()];
    Some(rewrite(old, |copier, at, inst| {
        let b = copier.b;
        let Some(group) = groups.get(&at) else {
            if !is_merged[at.index()] {
                copier.copy(at, inst);
            }
            return;
        };
        let (base, rest, limit, memory) = group.element;
        let [base, rest, limit] = [base, rest, limit].map(|value| copier.value(value));
        let address = |member: &Member| Address { base, offset: b.iadd(rest, member.start), limit, memory };
        let first = &group.members[0];
        let words_of = |member: &Member| {
            let skipped = (member.start - first.start) / WORD_BYTES;
            skipped as usize..(skipped + member.bytes / WORD_BYTES) as usize
        };
        let together = || {
            // The minimum changes nothing, but lets the offset have all 32 bits.
            let offset = b.umin(address(first).offset, limit);
            let memory = if memory == Memory::Constant { Memory::Shared } else { memory };
            let words = b.load(b.trusted(base, offset, memory), group.bytes());
            group.members.iter().flat_map(|member| words[words_of(member)].to_vec()).collect::<Vec<_>>()
        };
        let apart = || group.members.iter().flat_map(|member| b.load(address(member), member.bytes)).collect();
        let words = b.branch_with(Odds::Likely, b.all(b.fits(address(first), group.bytes())), together, apart);
        let mut rest = words.as_slice();
        for member in &group.members {
            let own;
            (own, rest) = rest.split_at(words_of(member).len());
            copier.replace_all(member.load, own);
            is_merged[member.load.index()] = true;
        }
    }))
}
