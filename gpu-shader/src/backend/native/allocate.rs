//! The steps of register allocation, and their result.

use super::allocation::{Allocation, Line};
use super::draft::{Draft, Spot, Step};
use super::graph::Graph;
use super::liveness::Liveness;
use super::machine::{Class, Location, Move, Selection};
use super::moves::{Room, sequence};
use super::slots::Slots;
use super::webs::Webs;
use std::ops::Range;

pub fn allocate(selection: Selection) -> Allocation {
    let Selection { items, pool_rows, frame_bytes, banks } = selection;
    let graph = Graph::new(items);
    let liveness = Liveness::new(&graph, pool_rows.len());
    let webs = Webs::new(&graph, &liveness, &pool_rows);
    let draft = super::assign::assign(&graph, &liveness, &webs, banks);

    let spare_bytes = banks[Class::Vector.index()].bytes;
    let first_spare = frame_bytes.next_multiple_of(spare_bytes);
    let spare = [first_spare, first_spare + spare_bytes].map(Location::Frame);
    let slots = Slots::new((&graph, &liveness, &webs), &draft, &pool_rows, banks, first_spare + 2 * spare_bytes);
    let locate = |spot: Spot| match (spot.register, pool_rows[spot.vreg.index()]) {
        (Some(register), _) => Location::Register(register),
        (None, Some(row)) => Location::Pool(row),
        (None, None) => Location::Frame(slots.offsets[webs.slot(spot.vreg)]),
    };
    let room = |class: Class, occupied| Room { class, registers: banks[class.index()].registers, occupied, spare };
    let (lines, blocks) = write_lines(&draft, locate, room);

    #[cfg(debug_assertions)]
    let permanent = super::check::permanent_places(&graph, &liveness, &pool_rows, |vreg| locate(Spot::in_memory(vreg)));
    let operands = draft.operands.iter().map(|&spot| locate(spot)).collect();
    let allocation = Allocation { graph, lines, blocks, operands, frame_bytes: slots.frame_bytes };
    #[cfg(debug_assertions)]
    super::check::check(&allocation, &permanent).unwrap_or_else(|why| panic!("the allocation is wrong: {why}"));
    allocation
}

fn write_lines(
    draft: &Draft,
    locate: impl Fn(Spot) -> Location,
    room: impl Fn(Class, u32) -> Room,
) -> (Vec<Line>, Vec<Range<usize>>) {
    let mut lines = Vec::with_capacity(draft.steps.len());
    let mut blocks = Vec::with_capacity(draft.edges.len());
    let mut first_step = 0;
    for (&end, edge) in draft.block_ends.iter().zip(&draft.edges) {
        let first_line = lines.len();
        lines.extend(draft.steps[first_step..end].iter().map(|step| match *step {
            Step::Inst { inst, first_operand } => Line::Inst { inst, first_operand },
            Step::Transfer(transfer) => Line::Move(Move {
                class: transfer.to.vreg.class(),
                from: locate(transfer.from),
                to: locate(transfer.to),
            }),
        }));
        for class in Class::ALL.into_iter().filter(|_| !edge.transfers.is_empty()) {
            let transfers = edge.transfers.iter().filter(|transfer| transfer.to.vreg.class() == class);
            let copies: Vec<_> = transfers.map(|transfer| (locate(transfer.from), locate(transfer.to))).collect();
            lines.extend(sequence(&copies, room(class, edge.occupied[class.index()])).into_iter().map(Line::Move));
        }
        blocks.push(first_line..lines.len());
        first_step = end;
    }
    (lines, blocks)
}
