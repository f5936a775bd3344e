//! What an observer is told, and how it reads.

use crate::Stage;
use std::fmt::{Display, Formatter, Result};

/// What a shader does with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// It reads.
    Load,
    /// It writes.
    Store,
    /// It does both at once.
    Atomic,
}

/// What has happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// An access passes the end of a buffer's bound range.
    Buffer {
        /// What is done.
        access: Access,
        /// The index into the buffer's run-time array, if the access goes through that.
        index: Option<i32>,
        /// The first byte. From 2^31 on it may stand for a larger one.
        offset: u32,
        /// How many bytes.
        bytes: u32,
        /// The size of the range.
        size: u32,
    },
    /// An access through a device address leaves its buffer, or has none.
    DeviceAddress {
        /// What is done.
        access: Access,
        /// The address.
        address: u64,
        /// How many bytes.
        bytes: u32,
        /// The size of the buffer; zero if there is none.
        size: u32,
    },
    /// An attribute passes the end of its vertex buffer.
    Attribute {
        /// The attribute.
        location: u32,
        /// The number of the vertex buffer.
        binding: u32,
        /// The first byte.
        offset: u32,
        /// How many bytes.
        bytes: u32,
        /// The size of the bound range.
        size: u32,
    },
    /// An access through a kernel's pointer leaves the variable or the buffer that it points into.
    Object {
        /// What is done.
        access: Access,
        /// The first byte.
        offset: i32,
        /// How many bytes.
        bytes: u32,
        /// The size of the object; zero if there is none.
        size: u32,
    },
    /// An access is outside an image or a texel buffer.
    Texel {
        /// What is done.
        access: Access,
        /// The coordinates, then any layer.
        coordinates: Vec<i32>,
        /// The size of the level along the same axes; zeros if there is no such level.
        size: Vec<u32>,
        /// The mip level.
        level: i32,
        /// The sample.
        sample: i32,
    },
    /// An index is outside an array, a vector or a matrix whose size the shader declares.
    Index {
        /// What is done.
        access: Access,
        /// The index.
        index: i32,
        /// The number of elements.
        count: u32,
    },
    /// An index is outside an array of descriptors.
    DescriptorIndex {
        /// The index.
        index: i32,
        /// The number of descriptors.
        count: u32,
    },
    /// A descriptor was never written, or is null.
    NoDescriptor {
        /// Its element of the binding.
        index: u32,
    },
    /// The text of a `debugPrintfEXT`.
    Print(String),
}

/// Which run of the shader it has happened in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Invocation {
    /// That of a vertex.
    Vertex {
        /// Its `VertexIndex`.
        index: u32,
        /// Its `InstanceIndex`.
        instance: u32,
    },
    /// That of the fragment at these coordinates.
    Pixel([u32; 2]),
    /// That with this `GlobalInvocationId` or `LaunchIdKHR`.
    Global([u32; 3]),
    /// That of a tessellation or a geometry shader.
    Primitive {
        /// The `PrimitiveId` of the patch or the primitive.
        id: u32,
        /// Its `InvocationId`, or zero if it has none.
        invocation: u32,
    },
}

/// An event, and where it has happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What has happened.
    pub event: Event,
    /// The shader's stage.
    pub stage: Stage,
    /// The name of its entry point.
    pub entry: String,
    /// The invocation.
    pub invocation: Invocation,
    /// The name of the variable or its block, if the module has one.
    pub variable: Option<String>,
    /// The variable's descriptor set and binding.
    pub binding: Option<(u32, u32)>,
    /// The file and the line, if the module has them.
    pub source: Option<(String, u32)>,
    /// The host address at which the buffer's range or the image's memory starts, or zero.
    pub resource: usize,
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic => "atomic",
        })
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Buffer { access, index, offset, bytes, size } => {
                write!(f, "{access} of {bytes} bytes at ")?;
                match (index, *offset as i32) {
                    (Some(index), ..0) => write!(f, "index {index}"),
                    (Some(index), _) => write!(f, "index {index} (offset {offset})"),
                    _ => write!(f, "offset {offset}"),
                }?;
                write!(f, " is outside a buffer of {size} bytes")
            }
            Self::DeviceAddress { access, address, bytes, size } => {
                write!(f, "{access} of {bytes} bytes at the device address {address:#x} is ")?;
                if *size == 0 { write!(f, "in no buffer") } else { write!(f, "outside its buffer of {size} bytes") }
            }
            Self::Attribute { location, binding, offset, bytes, size } => {
                write!(f, "attribute {location}, {bytes} bytes at offset {offset}, ")?;
                write!(f, "is outside vertex buffer {binding} of {size} bytes")
            }
            Self::Object { access, bytes, size: 0, .. } => write!(f, "{access} of {bytes} bytes is in no object"),
            Self::Object { access, offset, bytes, size } => {
                write!(f, "{access} of {bytes} bytes at offset {offset} is outside an object of {size} bytes")
            }
            Self::Texel { access, coordinates, size, level, sample } => {
                write!(f, "{access} of texel {coordinates:?}")?;
                let others = [("level", level), ("sample", sample)];
                others.iter().filter(|(_, x)| **x != 0).try_for_each(|(name, x)| write!(f, ", {name} {x},"))?;
                write!(f, " is outside an image of {size:?}")
            }
            Self::Index { access, index, count } => write!(f, "{access} at index {index} is outside {count} elements"),
            Self::DescriptorIndex { index, count } => write!(f, "index {index} is outside {count} descriptors"),
            Self::NoDescriptor { index } => write!(f, "descriptor {index} is null or was never written"),
            Self::Print(text) => f.write_str(text),
        }
    }
}

impl Display for Invocation {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Vertex { index, instance } => write!(f, "vertex {index} of instance {instance}"),
            Self::Primitive { id, invocation } => write!(f, "primitive {id}, invocation {invocation}"),
            Self::Pixel(pixel) => write!(f, "pixel {pixel:?}"),
            Self::Global(id) => write!(f, "invocation {id:?}"),
        }
    }
}

/// A print is just its text.
impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if let Event::Print(text) = &self.event {
            return f.write_str(text);
        }
        self.source.iter().try_for_each(|(file, line)| write!(f, "{file}:{line}: "))?;
        write!(f, "{}", self.event)?;
        match (&self.variable, self.binding) {
            (Some(name), Some((set, binding))) => write!(f, ": {name:?} (set {set}, binding {binding})"),
            (Some(name), None) => write!(f, ": {name:?}"),
            (None, Some((set, binding))) => write!(f, ": set {set}, binding {binding}"),
            (None, None) => Ok(()),
        }?;
        write!(f, ", in {} shader {:?}, {}", self.stage, self.entry, self.invocation)
    }
}
