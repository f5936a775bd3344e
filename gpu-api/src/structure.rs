//! Acceleration structures, which shaders trace rays through.
//!
//! A structure has memory of its own, which can be bound as nothing else and which the host never reads. So no use of
//! it can clash with a use of a buffer, and only its inputs are guarded.

use crate::{Buffer, Device, Result, ensure, raw, vk};
use gpu_ray::{IndexType, Kind, Matrix, Place, Range, Shape, Structure, VertexFormat};
use rustc_hash::FxHashMap;
use std::sync::Arc;

const IDENTITY: Matrix = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
const BOX_BYTES: u32 = size_of::<vk::AabbPositionsKHR>() as u32;

/// Triangles or boxes for a [`BottomLevel`]. A primitive with a NaN, or with an index past the end, is never hit.
#[derive(Clone, Debug)]
#[must_use]
pub struct Geometry {
    data: Buffer,
    /// `None` for boxes.
    format: Option<vk::Format>,
    stride: u32,
    indices: Option<(Buffer, vk::IndexType)>,
    is_opaque: bool,
}

impl Geometry {
    /// Opaque triangles, of three `vertices` each. A vertex starts with its position in `format`, and has `stride` bytes.
    pub fn triangles(vertices: &Buffer, format: vk::Format, stride: u32) -> Self {
        Self { data: vertices.clone(), format: Some(format), stride, indices: None, is_opaque: true }
    }

    /// Opaque boxes, of six `f32`s each: the least corner, then the greatest. A shader decides what is inside them.
    pub fn boxes(boxes: &Buffer) -> Self {
        Self { data: boxes.clone(), format: None, stride: BOX_BYTES, indices: None, is_opaque: true }
    }

    /// Makes a triangle of each three `indices`, which are of 16 or 32 bits.
    pub fn indices(self, indices: &Buffer, kind: vk::IndexType) -> Self {
        Self { indices: Some((indices.clone(), kind)), ..self }
    }

    /// Whether a hit counts at once. If not, a shader is asked.
    pub fn opaque(self, is_opaque: bool) -> Self {
        Self { is_opaque, ..self }
    }

    pub(crate) fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        std::iter::once(&self.data).chain(self.indices.as_ref().map(|(indices, _)| indices))
    }

    pub(crate) fn lower(&self) -> Result<gpu_ray::Geometry> {
        let (place, stride) = (|buffer: &Buffer| Place::Span(buffer.raw.memory()), u64::from(self.stride));
        let (shape, bytes, primitive_bytes) = match (self.format.map(VertexFormat::new).transpose()?, &self.indices) {
            (None, indices) => {
                ensure!(indices.is_none(), "boxes cannot have indices");
                (Shape::Boxes, self.data.size(), stride)
            }
            (Some(format), None) => {
                (Shape::Triangles { format, indices: None, transform: None }, self.data.size(), 3 * stride)
            }
            (Some(format), Some((buffer, kind))) => {
                let kind = IndexType::new(*kind)?;
                let shape = Shape::Triangles { format, indices: Some((place(buffer), kind)), transform: None };
                (shape, buffer.size(), 3 * kind as u64)
            }
        };
        ensure!(stride > 0, "a geometry has a stride of 0");
        // A slice that starts at a position inside the first vertex ends short of a whole stride.
        let padded = bytes.next_multiple_of(if self.indices.is_none() && shape != Shape::Boxes { stride } else { 1 });
        ensure!(
            padded.is_multiple_of(primitive_bytes),
            "{bytes} bytes are not a whole number of primitives of {primitive_bytes} bytes"
        );
        let range = Range::default().primitive_count((padded / primitive_bytes) as u32);
        Ok(gpu_ray::Geometry { shape, data: place(&self.data), stride: self.stride, is_opaque: self.is_opaque, range })
    }
}

/// A [`BottomLevel`] at its place in a [`TopLevel`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Instance {
    pub(crate) bottom: BottomLevel,
    transform: Matrix,
    custom_index: u32,
    record_offset: u32,
    mask: u8,
    flags: vk::GeometryInstanceFlagsKHR,
}

impl Instance {
    /// `bottom` where it stands, for every ray.
    pub fn new(bottom: &BottomLevel) -> Self {
        let (bottom, flags) = (bottom.clone(), Default::default());
        Self { bottom, transform: IDENTITY, custom_index: 0, record_offset: 0, mask: u8::MAX, flags }
    }

    /// The first three rows of the matrix from its own space to the world's. With no inverse it is never hit.
    pub fn transform(self, rows: [[f32; 4]; 3]) -> Self {
        Self { transform: rows, ..self }
    }

    /// 24 bits that shaders can read.
    pub fn custom_index(self, custom_index: u32) -> Self {
        Self { custom_index, ..self }
    }

    /// The first of its hit groups in a ray-tracing pipeline, below 2^24.
    pub fn record_offset(self, record_offset: u32) -> Self {
        Self { record_offset, ..self }
    }

    /// Only rays whose mask shares a bit with this meet it.
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// Changes which side of its triangles is the front, whether they can be culled, and what is opaque.
    pub fn flags(self, flags: vk::GeometryInstanceFlagsKHR) -> Self {
        Self { flags, ..self }
    }

    /// As a `VkAccelerationStructureInstanceKHR`.
    pub(crate) fn pack(&self) -> Result<[u32; 16]> {
        let Self { custom_index, record_offset, .. } = *self;
        ensure!(custom_index >> 24 == 0, "the custom index {custom_index} does not fit 24 bits");
        ensure!(record_offset >> 24 == 0, "the record offset {record_offset} does not fit 24 bits");
        let [a, b, c] = self.transform.map(|row| row.map(f32::to_bits));
        let [low, high] = bytemuck::cast(self.bottom.stored.room.address);
        let rest = [custom_index | u32::from(self.mask) << 24, record_offset | self.flags.as_raw() << 24, low, high];
        Ok(bytemuck::cast([a, b, c, rest]))
    }
}

/// Bottom levels, by address.
pub(crate) type Bottoms = FxHashMap<u64, Arc<Stored>>;

/// The memory of a structure, and all that its instances name.
#[derive(Debug)]
pub(crate) struct Stored {
    pub room: Structure,
    pub kind: Kind,
    /// The primitives of each geometry.
    pub counts: Vec<u32>,
    pub bottoms: Bottoms,
    _memory: raw::Buffer,
}

impl Stored {
    pub fn new(device: &Device, kind: Kind, counts: Vec<u32>, bottoms: Bottoms) -> Result<Arc<Self>> {
        let size = kind.max_size(counts.iter().copied().map(u64::from).sum());
        let memory = raw::Buffer::over(device.directory(), &raw::Memory::with_headroom(size)?.into(), true)?;
        Ok(Arc::new(Self {
            room: Structure { address: memory.address(), size },
            kind,
            counts,
            bottoms,
            _memory: memory,
        }))
    }
}

/// A tree over triangles or over boxes. It has its own copy of them.
#[derive(Clone, Debug)]
pub struct BottomLevel {
    pub(crate) device: Device,
    pub(crate) stored: Arc<Stored>,
}

/// A tree over [`Instance`]s, which a [descriptor set](crate::DescriptorSetBuilder::top_level) gives to shaders. It
/// keeps their bottom levels alive.
///
/// ```
/// use gpu_api::{Device, Geometry, Instance, vk};
///
/// let device = Device::new()?;
/// let vertices = device.create_buffer_from(&[[0.0f32, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])?;
/// let mesh = device.create_bottom_level(&[Geometry::triangles(&vertices, vk::Format::R32G32B32_SFLOAT, 12)])?;
/// let scene = device.create_top_level(&[Instance::new(&mesh).custom_index(7)])?;
/// let set = device.descriptor_set().top_level(0, &scene).build()?;
/// # Ok::<(), gpu_api::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TopLevel {
    pub(crate) device: Device,
    pub(crate) stored: Arc<Stored>,
}
