//! What a kernel's pointer means.
//!
//! Each variable and buffer is an *object* at a made-up 32-bit address. A pointer is two words: [`BIAS`] plus an offset,
//! and a *tag* that stands for that address. Arithmetic changes only the first, so the tag tells the object. Neither is
//! trusted: they choose a range of memory, and an offset that is checked against it.
//!
//! As an integer, a 64-bit pointer is those two words. A 32-bit one is their sum, which loses the tag: an access
//! through it then looks the address up.

use crate::ir::{Builder, MAX_PRIVATE_BYTES, Value};
use crate::math::Number;
use gpu_core::limits::{MAX_PUSH_CONSTANT_BYTES, MAX_WORKGROUP_BYTES};
use gpu_core::{Error, Result};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// The first word of a pointer to the start of an object. It keeps a pointer just before the start below the start,
/// and puts null out of every object's range.
pub const BIAS: u32 = 1 << 31;
/// The tag of a 32-bit pointer that was made from an integer. No object has it, and neither has null.
pub const LOST: u32 = 1;
/// The addresses that buffers may have.
pub const BUFFER_ADDRESSES: Range<u32> = 0x1000_0000..0xffff_0000;
/// The element of the kernel's binding that holds its first buffer.
pub const FIRST_BUFFER_ELEMENT: u32 = 3;
/// Bytes of local memory in a work-group.
pub const MAX_LOCAL_BYTES: u32 = 4 * MAX_WORKGROUP_BYTES;
/// Atomics need this much, whatever the type says.
const MIN_ALIGNMENT: u32 = 8;

/// The memory that holds an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Private,
    Local,
    /// The arguments that are no pointers.
    Values,
    Constants,
    Globals,
    /// An entry of [`Map::buffers`].
    Buffer(usize),
}

impl Space {
    /// The addresses of its objects.
    pub fn window(self) -> Range<u32> {
        let (start, bytes) = match self {
            Self::Private => (0x0100_0000, MAX_PRIVATE_BYTES),
            Self::Local => (0x0200_0000, MAX_LOCAL_BYTES),
            Self::Values => (0x0300_0000, 1 << 16),
            Self::Constants => (0x0400_0000, 1 << 24),
            Self::Globals => (0x0800_0000, 1 << 26),
            Self::Buffer(_) => return BUFFER_ADDRESSES,
        };
        start..start + bytes
    }
}

/// The kinds of memory that a pointer's type lets it reach, as bits.
pub mod reach {
    pub const PRIVATE: u8 = 1;
    pub const LOCAL: u8 = 2;
    pub const GLOBAL: u8 = 4;
    pub const CONSTANT: u8 = 8;
}

#[derive(Clone, Copy)]
pub struct Object {
    pub space: Space,
    pub start: u32,
    /// A buffer's size is known only when it is bound.
    pub bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub address: u32,
    pub element: u32,
    pub reach: u8,
}

/// The objects of one kernel.
#[derive(Default)]
pub struct Map {
    pub is_wide: bool,
    /// Whether two buffers may share memory.
    pub has_overlap: bool,
    /// By tag. Private variables are placed only once it is known which of them need memory.
    pub objects: FxHashMap<u32, Object>,
    pub buffers: Vec<Buffer>,
    /// The bytes of each private variable.
    pub variables: Vec<u32>,
    pub local_bytes: u32,
    /// Those without padding, and without what we need ourselves.
    pub asked_local_bytes: u32,
    pub value_bytes: u32,
    pub constants: Arc<[u8]>,
}

impl Map {
    /// The tag of an address, or the address of a tag.
    pub fn tag(&self, address: u32) -> u32 {
        if self.is_wide { address } else { address ^ BIAS }
    }

    pub fn pushes_values(&self) -> bool {
        self.value_bytes as usize <= MAX_PUSH_CONSTANT_BYTES
    }

    /// Puts an object after the first `used` bytes of a space, and gives the bytes that it takes.
    pub fn place(space: Space, used: u32, bytes: u32, alignment: u32) -> Result<Range<u32>> {
        let start = used.next_multiple_of(alignment.max(MIN_ALIGNMENT));
        let limit = space.window().len() as u32;
        // No two objects may start at one address.
        let end = start.saturating_add(bytes.max(1));
        let name = match space {
            Space::Private => "private",
            Space::Local => "local",
            Space::Constants => "constant",
            _ => "global",
        };
        if end > limit {
            return Err(Error::Invalid(format!("{name} memory passes the limit of {limit} bytes")));
        }
        Ok(start..end)
    }

    /// A pointer to a new object.
    pub fn add(&mut self, b: &Builder, space: Space, bytes: Range<u32>) -> [Value; 2] {
        let tag = self.tag(space.window().start + bytes.start);
        self.objects.insert(tag, Object { space, start: bytes.start, bytes: bytes.len() as u32 });
        [b.word(BIAS), b.word(tag)]
    }

    /// Local memory for our own use.
    pub fn reserve_local(&mut self, bytes: u32, alignment: u32) -> Result<Range<u32>> {
        Self::place(Space::Local, self.local_bytes, bytes, alignment).inspect(|bytes| self.local_bytes = bytes.end)
    }

    pub fn add_local(&mut self, b: &Builder, bytes: u32, alignment: u32) -> Result<[Value; 2]> {
        let place = self.reserve_local(bytes, alignment)?;
        self.asked_local_bytes += bytes;
        Ok(self.add(b, Space::Local, place))
    }

    /// A pointer to a buffer, which is an earlier one if that has the same address.
    pub fn add_buffer(&mut self, b: &Builder, buffer: Buffer) -> [Value; 2] {
        if buffer.address == 0 {
            return [b.word(0); 2];
        }
        let tag = self.tag(buffer.address);
        let space = Space::Buffer(self.buffers.len());
        match self.objects.entry(tag).or_insert(Object { space, start: 0, bytes: 0 }).space {
            Space::Buffer(earlier) if earlier < self.buffers.len() => self.buffers[earlier].reach |= buffer.reach,
            _ => self.buffers.push(buffer),
        }
        [b.word(BIAS), b.word(tag)]
    }

    /// A pointer as an integer.
    pub fn address(&self, b: &Builder, [low, tag]: [Value; 2]) -> Number {
        if self.is_wide { Number::Pair([low, tag]) } else { Number::Word(b.iadd(low, tag)) }
    }

    /// An integer as a pointer.
    pub fn pointer(&self, b: &Builder, address: Number) -> [Value; 2] {
        if self.is_wide { address.pair(b) } else { [b.isub(address.low(), LOST), b.word(LOST)] }
    }

    /// Whether a pointer is to an object in the window of `space`, and its offset from the start of that.
    pub fn locate(&self, b: &Builder, [low, tag]: [Value; 2], space: Space) -> (Value, Value) {
        let window = space.window();
        let offset = b.iadd(b.iadd(low, tag), (self.tag(window.start) ^ BIAS).wrapping_neg());
        let start = if self.is_wide { b.isub(tag, window.start) } else { offset };
        (b.ult(start, window.len() as u32), offset)
    }

    /// The same for a buffer, which with 32 bits reaches up to the next one.
    pub fn locate_in_buffer(&self, b: &Builder, [low, tag]: [Value; 2], buffer: Buffer) -> (Value, Value) {
        if self.is_wide {
            return (b.ieq(tag, buffer.address), b.iadd(low, BIAS));
        }
        let later = self.buffers.iter().map(|other| other.address).filter(|&address| address > buffer.address);
        let offset = b.isub(b.iadd(low, tag), buffer.address);
        (b.ult(offset, later.min().unwrap_or(BUFFER_ADDRESSES.end) - buffer.address), offset)
    }

    /// What gives the string at an address in constant memory.
    pub fn strings(&self) -> impl Fn(u64) -> Option<Vec<u8>> + Send + Sync + use<> {
        let constants = self.constants.clone();
        let is_wide = self.is_wide;
        move |address| {
            let address =
                if is_wide { ((address >> 32) as u32).wrapping_add(address as u32 ^ BIAS) } else { address as u32 };
            let bytes = constants.get(address.checked_sub(Space::Constants.window().start)? as usize..)?;
            Some(bytes.iter().copied().take_while(|&byte| byte != 0).collect())
        }
    }
}
