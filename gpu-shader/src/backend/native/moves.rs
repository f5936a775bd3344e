//! Puts copies that happen all at once in an order in which none destroys what another reads.

use super::machine::Location::{self, Register};
use super::machine::{Class, Move};
use super::registers::members;
use rustc_hash::FxHashMap;

/// What the copies of one edge may use besides their own locations.
#[derive(Clone, Copy)]
pub struct Room {
    pub class: Class,
    pub registers: u32,
    /// The registers that hold a value afterwards.
    pub occupied: u32,
    /// Two places in the frame, for when no register is free.
    pub spare: [Location; 2],
}

struct Sequencer {
    room: Room,
    /// The source of each location that has not been written yet.
    sources: FxHashMap<Location, Location>,
    /// How many of those copies read each location.
    readers: FxHashMap<Location, u32>,
    /// The locations that nothing reads any more: stores, then copies within memory, then registers. That order frees
    /// the most registers for the copies within memory.
    ready: [Vec<Location>; 3],
    moves: Vec<Move>,
}

/// Each copy is a source and a target. No two have the same target.
pub fn sequence(copies: &[(Location, Location)], room: Room) -> Vec<Move> {
    let copies = || copies.iter().copied().filter(|(from, to)| from != to);
    let mut sequencer = Sequencer {
        room,
        sources: copies().map(|(from, to)| (to, from)).collect(),
        readers: FxHashMap::default(),
        ready: Default::default(),
        moves: Vec::new(),
    };
    copies().for_each(|(from, _)| *sequencer.readers.entry(from).or_default() += 1);
    copies().for_each(|(_, to)| sequencer.note_if_ready(to));
    sequencer.drain();
    // Only cycles are left.
    for (_, to) in copies() {
        if sequencer.sources.contains_key(&to) {
            sequencer.open_cycle(to);
            sequencer.drain();
        }
    }
    sequencer.moves
}

impl Sequencer {
    fn is_read(&self, location: Location) -> bool {
        self.readers.get(&location).is_some_and(|&readers| readers > 0)
    }

    fn note_if_ready(&mut self, to: Location) {
        let rank = match (self.sources.get(&to).filter(|_| !self.is_read(to)), to) {
            (None, _) => return,
            (_, Register(_)) => 2,
            (Some(Register(_)), _) => 0,
            _ => 1,
        };
        self.ready[rank].push(to);
    }

    fn release(&mut self, from: Location) {
        *self.readers.entry(from).or_default() -= 1;
        self.note_if_ready(from);
    }

    fn drain(&mut self) {
        while let Some(to) = self.ready.iter_mut().find_map(Vec::pop) {
            let from = self.sources.remove(&to).expect("a location is ready once");
            self.copy(from, to);
            self.release(from);
        }
    }

    /// Sets aside what `to` is waiting for, so that its source can be written.
    fn open_cycle(&mut self, to: Location) {
        let aside = self.free_register().unwrap_or(self.room.spare[0]);
        let from = self.sources.insert(to, aside).expect("a cycle is not done yet");
        self.copy(from, aside);
        self.readers.insert(aside, 1);
        self.release(from);
    }

    fn free_register(&self) -> Option<Location> {
        let holds_result =
            |number: u8| self.room.occupied & 1 << number != 0 && !self.sources.contains_key(&Register(number));
        members(self.room.registers)
            .find(|&number| !holds_result(number) && !self.is_read(Register(number)))
            .map(Register)
    }

    fn push(&mut self, from: Location, to: Location) {
        self.moves.push(Move { class: self.room.class, from, to });
    }

    fn copy(&mut self, from: Location, to: Location) {
        if matches!(from, Register(_)) || matches!(to, Register(_)) {
            self.push(from, to);
        } else if let Some(carrier) = self.free_register() {
            self.push(from, carrier);
            self.push(carrier, to);
        } else {
            let borrowed = Register(self.room.registers.trailing_zeros() as u8);
            self.push(borrowed, self.room.spare[1]);
            self.push(from, borrowed);
            self.push(borrowed, to);
            self.push(self.room.spare[1], borrowed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::prelude::*;

    #[test]
    fn any_copies_act_as_if_they_happened_at_once() {
        let mut rng = SmallRng::seed_from_u64(1);
        let places: Vec<Location> = (0..3).map(Register).chain((0..4).map(Location::Frame)).collect();
        let spare = [Location::Frame(8), Location::Frame(9)];
        for _ in 0..5000 {
            let targets: Vec<Location> = places.iter().copied().filter(|_| rng.random_bool(0.85)).collect();
            let copies: Vec<_> = targets.iter().map(|&to| (*places.choose(&mut rng).unwrap(), to)).collect();
            let occupied = (0..3).filter(|&number| targets.contains(&Register(number))).map(|number| 1 << number).sum();
            let mut contents: FxHashMap<Location, Location> = places.iter().map(|&place| (place, place)).collect();
            for Move { from, to, .. } in sequence(&copies, Room { class: Class::Vector, registers: 7, occupied, spare })
            {
                assert!(matches!(from, Register(_)) || matches!(to, Register(_)));
                contents.insert(to, contents[&from]);
            }
            assert!(copies.iter().all(|(from, to)| contents[to] == *from), "{copies:?}");
            assert!(places[3..].iter().all(|slot| targets.contains(slot) || contents[slot] == *slot), "{copies:?}");
        }
    }
}
