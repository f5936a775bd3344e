//! What the registers of one class hold at some point. Every other live value is in memory.

use super::liveness::{Gain, Use};
use super::machine::VReg;

/// The most that a target may have in one class.
const MAX_REGISTERS: usize = u32::BITS as usize;

/// The numbers of the bits that are set.
pub fn members(mut set: u32) -> impl Iterator<Item = u8> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then_some(set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(lowest)
    })
}

#[derive(Clone, Copy, Default)]
pub struct Held {
    pub vreg: VReg,
    pub next_use: Use,
    /// Whether memory holds the value too.
    pub is_stored: bool,
}

impl Held {
    /// How little is lost if it gives up its register at `position`.
    pub fn idleness(&self, position: u32) -> u64 {
        let distance = u64::from(self.next_use.position.saturating_sub(position)) + 1;
        let weight = match self.next_use.gain {
            Gain::Nothing => 1 << 24,
            Gain::Little => 2,
            Gain::Load => 1,
        };
        distance * weight * if self.is_stored { 3 } else { 1 }
    }
}

#[derive(Clone, Default)]
pub struct Registers {
    held: [Held; MAX_REGISTERS],
    occupied: u32,
}

impl Registers {
    /// A bit for each register that holds a value.
    pub fn occupied(&self) -> u32 {
        self.occupied
    }

    pub fn iter(&self) -> impl Iterator<Item = (u8, Held)> + Clone {
        members(self.occupied).map(|register| (register, self.held[usize::from(register)]))
    }

    pub fn get(&self, register: u8) -> Option<Held> {
        (self.occupied & 1 << register != 0).then(|| self.held[usize::from(register)])
    }

    pub fn find(&self, vreg: VReg) -> Option<u8> {
        members(self.occupied).find(|&register| self.held[usize::from(register)].vreg == vreg)
    }

    /// Whether memory holds a value that is live.
    pub fn is_stored(&self, vreg: VReg) -> bool {
        self.find(vreg).is_none_or(|register| self.held[usize::from(register)].is_stored)
    }

    pub fn put(&mut self, register: u8, held: Held) {
        self.held[usize::from(register)] = held;
        self.occupied |= 1 << register;
    }

    pub fn free(&mut self, register: u8) {
        self.occupied &= !(1 << register);
    }

    /// Notes the next use of what `register` holds, or frees it if there is none.
    pub fn look_ahead(&mut self, register: u8, next_use: Option<Use>) {
        match next_use {
            Some(next_use) => self.held[usize::from(register)].next_use = next_use,
            None => self.free(register),
        }
    }
}
