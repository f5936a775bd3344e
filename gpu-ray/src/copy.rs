//! Copies of structures, their sizes, and their serialized form.
//!
//! A structure has no holes and no pointers into itself, so a clone and a compacted copy are the same bytes.
//!
//! The serialized form begins as Vulkan prescribes. Numbers are little-endian.
//!
//! | Offset | Contents |
//! |---|---|
//! | 0 | The [`Version`]: the UUID of the release that wrote it, then `tilepipe bvh` and [`Version::FORMAT`] as a word |
//! | 32 | The size of the whole, in 64 bits |
//! | 40 | The size of the structure, in 64 bits |
//! | 48 | The number `n` of instances, in 64 bits |
//! | 56 | The reference of each instance, in 64 bits. The application may change them, and they override the structure's |
//! | 56 + 8`n` | The structure, as `tree.rs` describes it |

use crate::bytes::Bytes;
use crate::tree::{Record, Tree};
use crate::{Kind, Place, Structure};
use gpu_core::directory::Directory;
use gpu_core::{Error, Result};

const SIZES_OFFSET: u64 = size_of::<Version>() as u64;
const REFERENCES_OFFSET: u64 = SIZES_OFFSET + 24;

/// The first bytes of a serialized structure. The second half alone says who can read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(pub [[u8; 16]; 2]);

impl Version {
    /// Counts the changes of the layout. Programs keep files of version 1, so a later one must go on reading them.
    pub const FORMAT: u32 = 1;

    /// What the driver with this UUID writes.
    pub fn of(driver: [u8; 16]) -> Self {
        let mut format = *b"tilepipe bvh    ";
        format[12..].copy_from_slice(&Self::FORMAT.to_le_bytes());
        Self([driver, format])
    }

    /// Whether this release reads what follows, whichever wrote it.
    pub fn is_readable(self) -> bool {
        self == Self::of(self.0[0])
    }
}

/// A number that can be asked of a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// The bytes that it takes, and so that a compacted copy needs.
    Size,
    /// The bytes of its serialized form.
    SerializedSize,
    /// How many references that form lists.
    References,
}

impl Property {
    /// Its value. What is no structure counts as an empty one.
    ///
    /// # Safety
    /// Work is marked as running in `directory`.
    pub unsafe fn of(self, directory: &Directory, structure: Structure) -> u64 {
        // SAFETY: work is marked as running in `directory`.
        self.of_tree(Tree::open(unsafe { structure.bytes(directory) }))
    }

    fn of_tree(self, tree: Option<Tree>) -> u64 {
        let size = tree.map_or(Kind::Triangles.max_size(0), |tree| tree.bytes().len());
        let references = tree.filter(|tree| tree.kind == Kind::Instances).map_or(0, |tree| tree.items.into());
        match self {
            Self::Size => size,
            Self::SerializedSize => REFERENCES_OFFSET + 8 * references + size,
            Self::References => references,
        }
    }
}

/// A copy. A source that is damaged, or too large for the target, leaves a structure that every ray misses.
#[derive(Clone, Copy, Debug)]
pub enum Transfer {
    /// From the first structure to the second.
    Copy(Structure, Structure),
    /// From a structure to memory.
    Serialize(Structure, Place, Version),
    /// From memory to a structure.
    Deserialize(Place, Structure),
}

impl Transfer {
    /// Makes the copy.
    ///
    /// # Safety
    /// Work is marked as running in `directory`, and the place is live.
    pub unsafe fn run(self, directory: &Directory) -> Result<()> {
        // SAFETY: work is marked as running in `directory`, and the place is live.
        unsafe {
            match self {
                Self::Copy(from, to) => match Tree::open(from.bytes(directory).take(to.bytes(directory).len())) {
                    Some(tree) => to.bytes(directory).copy_from(tree.bytes()),
                    None => Tree::erase(to.bytes(directory)),
                },
                Self::Serialize(from, to, version) => {
                    serialize(Tree::open(from.bytes(directory)), to.bytes(directory), version)?
                }
                Self::Deserialize(from, to) => {
                    if deserialize(from.bytes(directory), to.bytes(directory)).is_none() {
                        Tree::erase(to.bytes(directory));
                    }
                }
            }
        }
        Ok(())
    }
}

fn serialize(tree: Option<Tree>, to: Bytes, version: Version) -> Result<()> {
    let sizes @ [total, size, references] =
        [Property::SerializedSize, Property::Size, Property::References].map(|property| property.of_tree(tree));
    if total > to.len() {
        let room = to.len();
        return Err(Error::Invalid(format!("a serialized acceleration structure needs {total} bytes, and has {room}")));
    }
    to.write(0, version.0);
    to.write(SIZES_OFFSET, sizes);
    let body = to.skip(total - size).take(size);
    let Some(tree) = tree else {
        Tree::create(body, Kind::Triangles, 0, 0);
        return Ok(());
    };
    for index in 0..references {
        to.write(REFERENCES_OFFSET + 8 * index, tree.record(index as u32).map_or(0, |record| record.reference));
    }
    body.copy_from(tree.bytes());
    Ok(())
}

fn deserialize(from: Bytes, to: Bytes) -> Option<()> {
    if !from.read(0).map(Version).is_some_and(Version::is_readable) {
        gpu_core::report::warn(&"a serialized acceleration structure has an unknown format: every ray will miss it");
        return None;
    }
    let [total, size, references]: [u64; 3] = from.read(SIZES_OFFSET)?;
    let start = references.checked_mul(8)?.checked_add(REFERENCES_OFFSET)?;
    if start.checked_add(size)? != total || total > from.len() || size > to.len() {
        return None;
    }
    to.copy_from(from.skip(start).take(size));
    let tree = Tree::open(to.take(size)).filter(|&tree| Property::References.of_tree(Some(tree)) == references)?;
    for index in 0..references {
        let reference = from.read(REFERENCES_OFFSET + 8 * index)?;
        tree.set_record(index as u32, Record { reference, ..tree.record(index as u32)? });
    }
    Some(())
}
