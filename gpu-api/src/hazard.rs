//! Refuses work that writes what it also reads in another role.
//!
//! The draws of a pass run in any order, and the engine relies on indices, uniforms and textures holding still while
//! they do. Storage resources may alias each other: races among those are the shader's own.

use crate::name::Name;
use crate::{Result, ensure};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// A part of one allocation: bytes of a buffer, or levels and layers of an image.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Region {
    pub allocation: Name,
    pub axes: [Range<u64>; 2],
}

impl Region {
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |(a, b): (&Range<u64>, &Range<u64>)| a.start.max(b.start) < a.end.min(b.end);
        self.allocation == other.allocation && self.axes.iter().zip(&other.axes).all(meet)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Attachment,
    /// Written by transform feedback.
    Capture,
    /// Bound as storage to a shader that writes any.
    WrittenStorage,
    ReadStorage,
    /// Read, as what the text names.
    Input(&'static str),
}

impl Role {
    fn writes(self) -> bool {
        matches!(self, Self::Attachment | Self::Capture | Self::WrittenStorage)
    }

    fn is_storage(self) -> bool {
        matches!(self, Self::WrittenStorage | Self::ReadStorage)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Attachment => "an attachment",
            Self::Capture => "a buffer of a capture",
            Self::WrittenStorage => "storage of a shader that writes",
            Self::ReadStorage => "storage",
            Self::Input(name) => name,
        }
    }
}

/// What one render pass or one dispatch uses.
#[derive(Default)]
pub(crate) struct Scope {
    written: FxHashSet<(Region, Role)>,
    read: FxHashSet<(Region, Role)>,
}

impl Scope {
    pub fn add(&mut self, region: Region, role: Role) -> Result<()> {
        let usage = (region, role);
        let may_repeat = !matches!(role, Role::Attachment | Role::Capture);
        if may_repeat && (self.read.contains(&usage) || self.written.contains(&usage)) {
            return Ok(());
        }
        let readers = role.writes().then_some(&self.read).into_iter().flatten();
        for (earlier, earlier_role) in self.written.iter().chain(readers) {
            ensure!(
                !earlier.overlaps(&usage.0) || (role.is_storage() && earlier_role.is_storage()),
                "one pass or dispatch uses the same memory as {} and as {}{}",
                earlier_role.name(),
                role.name(),
                earlier.allocation
            );
        }
        if role.writes() { &mut self.written } else { &mut self.read }.insert(usage);
        Ok(())
    }
}
