//! The memory that a piece of work may read and write.
//!
//! Work runs beside other work only if their footprints do not conflict. A program's barriers play no part in that, so
//! one that is missing changes no result.

use smallvec::SmallVec;
use std::ops::Range;

/// Some addresses of the host.
pub type Addresses = Range<usize>;

/// All addresses.
pub const EVERYWHERE: Addresses = 0..usize::MAX;
/// More ranges than this become one that covers them all, so that a comparison stays quick.
const MAX_RANGES: usize = 24;

#[derive(Clone, Debug, Default)]
struct Ranges(SmallVec<[Addresses; 8]>);

impl Ranges {
    fn add(&mut self, new: Addresses) {
        if new.is_empty() || self.0.iter().any(|old| old.start <= new.start && new.end <= old.end) {
            return;
        }
        self.0.push(new);
        if self.0.len() > MAX_RANGES {
            let hull = self.0.drain(..).reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
            self.0.extend(hull);
        }
    }

    fn meet(&self, other: &Self) -> bool {
        self.0.iter().any(|own| other.0.iter().any(|theirs| own.start < theirs.end && theirs.start < own.end))
    }
}

/// What some work may touch. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    read: Ranges,
    written: Ranges,
}

impl Footprint {
    /// Of work that reads one range and writes another.
    pub fn new(read: Addresses, written: Addresses) -> Self {
        let mut footprint = Self::default();
        footprint.add(read, false);
        footprint.add(written, true);
        footprint
    }

    /// Adds a range that is read, and perhaps written as well.
    pub fn add(&mut self, addresses: Addresses, is_written: bool) {
        if is_written { self.written.add(addresses) } else { self.read.add(addresses) }
    }

    /// Whether either writes what the other touches.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.written.meet(&other.written) || self.written.meet(&other.read) || self.read.meet(&other.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_write_makes_a_conflict() {
        let copy = Footprint::new(0..10, 10..20);
        assert!(!copy.conflicts_with(&Footprint::new(0..10, 20..30)));
        for other in [Footprint::new(19..20, 0..0), Footprint::new(0..0, 9..10), Footprint::new(0..0, 19..30)] {
            assert!(copy.conflicts_with(&other) && other.conflicts_with(&copy));
        }
    }

    #[test]
    fn no_range_is_lost_among_many() {
        let mut many = Footprint::default();
        (0..100).for_each(|i| many.add(10 * i..10 * i + 1, true));
        assert!((0..100).all(|i| many.conflicts_with(&Footprint::new(10 * i..10 * i + 1, 0..0))));
    }
}
