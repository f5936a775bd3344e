//! What a structure is built from, and how its primitives are read. One that lies outside its buffer is inactive.

use crate::bounds::{inverse, is_finite, placed_bounds, triangle_bounds};
use crate::bytes::{Bytes, Place};
use crate::tree::{Bounds, Kind, NOWHERE, Record, Tree};
use crate::{Instance, Matrix};
use gpu_core::directory::Directory;
use gpu_core::memory::prefetch;
use gpu_core::vk::{self, Format as F};

/// Which primitives of a geometry are used.
pub type Range = vk::AccelerationStructureBuildRangeInfoKHR;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    Float32,
    Float64,
    Float16,
    Snorm16,
    Unorm16,
    Snorm8,
    Unorm8,
}

/// Each kind of number, with its formats of two, three and four.
const VERTEX_FORMATS: [(Number, [F; 3]); 7] = [
    (Number::Float32, [F::R32G32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32B32A32_SFLOAT]),
    (Number::Float64, [F::R64G64_SFLOAT, F::R64G64B64_SFLOAT, F::R64G64B64A64_SFLOAT]),
    (Number::Float16, [F::R16G16_SFLOAT, F::R16G16B16_SFLOAT, F::R16G16B16A16_SFLOAT]),
    (Number::Snorm16, [F::R16G16_SNORM, F::R16G16B16_SNORM, F::R16G16B16A16_SNORM]),
    (Number::Unorm16, [F::R16G16_UNORM, F::R16G16B16_UNORM, F::R16G16B16A16_UNORM]),
    (Number::Snorm8, [F::R8G8_SNORM, F::R8G8B8_SNORM, F::R8G8B8A8_SNORM]),
    (Number::Unorm8, [F::R8G8_UNORM, F::R8G8B8_UNORM, F::R8G8B8A8_UNORM]),
];

/// A format that the positions of triangles can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexFormat {
    number: Number,
    has_z: bool,
}

impl VertexFormat {
    const USUAL: Self = Self { number: Number::Float32, has_z: true };

    /// Fails unless positions can have `format`.
    pub fn new(format: vk::Format) -> gpu_core::Result<Self> {
        let own = |&(number, formats): &(Number, [F; 3])| {
            formats.contains(&format).then_some(Self { number, has_z: format != formats[0] })
        };
        let refusal = || gpu_core::Error::Unsupported(format!("an acceleration structure with vertices of {format:?}"));
        VERTEX_FORMATS.iter().find_map(own).ok_or_else(refusal)
    }

    #[inline(never)]
    fn decode(self, vertex: Bytes) -> Option<[f32; 3]> {
        let coordinate = |axis: u64| {
            Some(match self.number {
                Number::Float32 => vertex.read(4 * axis)?,
                Number::Float64 => vertex.read::<f64>(8 * axis)? as f32,
                Number::Float16 => half::f16::from_bits(vertex.read(2 * axis)?).to_f32(),
                Number::Snorm16 => (f32::from(vertex.read::<i16>(2 * axis)?) / 32767.0).max(-1.0),
                Number::Unorm16 => f32::from(vertex.read::<u16>(2 * axis)?) / 65535.0,
                Number::Snorm8 => (f32::from(vertex.read::<i8>(axis)?) / 127.0).max(-1.0),
                Number::Unorm8 => f32::from(vertex.read::<u8>(axis)?) / 255.0,
            })
        };
        Some([coordinate(0)?, coordinate(1)?, if self.has_z { coordinate(2)? } else { 0.0 }])
    }
}

/// The size of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexType {
    /// 16 bits.
    Short = 2,
    /// 32 bits.
    Word = 4,
}

impl IndexType {
    /// Fails unless indices can have this type.
    pub fn new(kind: vk::IndexType) -> gpu_core::Result<Self> {
        match kind {
            vk::IndexType::UINT16 => Ok(Self::Short),
            vk::IndexType::UINT32 => Ok(Self::Word),
            _ => Err(gpu_core::Error::Unsupported(format!("an acceleration structure with {kind:?} indices"))),
        }
    }
}

/// What the data of a geometry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Positions.
    Triangles {
        /// Their format.
        format: VertexFormat,
        /// The indices, if there are any.
        indices: Option<(Place, IndexType)>,
        /// A [`Matrix`] for the positions.
        transform: Option<Place>,
    },
    /// `VkAabbPositionsKHR`s.
    Boxes,
    /// `VkAccelerationStructureInstanceKHR`s.
    Instances,
    /// The addresses of those: pointers of the host if the array is at one, and else device addresses.
    InstancePointers,
}

impl Shape {
    /// The structure that it makes.
    pub fn kind(self) -> Kind {
        match self {
            Self::Triangles { .. } => Kind::Triangles,
            Self::Boxes => Kind::Boxes,
            Self::Instances | Self::InstancePointers => Kind::Instances,
        }
    }
}

/// One array of primitives.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// What it holds.
    pub shape: Shape,
    /// The positions, boxes or instances.
    pub data: Place,
    /// The bytes from one of them to the next.
    pub stride: u32,
    /// Whether hits count without a shader's word.
    pub is_opaque: bool,
    /// The part that is used.
    pub range: Range,
}

/// A geometry whose addresses are looked up.
pub(crate) struct Source<'a> {
    directory: &'a Directory,
    pub count: u32,
    pub is_opaque: bool,
    shape: Shape,
    is_on_host: bool,
    data: Bytes,
    stride: u64,
    indices: Bytes,
    transform: Option<Matrix>,
}

impl<'a> Source<'a> {
    /// # Safety
    /// Work is marked as running in `directory` while this is in use, and its places are live.
    pub unsafe fn new(directory: &'a Directory, geometry: &Geometry) -> Self {
        let Geometry { shape, is_opaque, range, .. } = *geometry;
        // SAFETY: work is marked as running in `directory` while this is in use, and its places are live.
        let at = |place: Place, offset: u64| unsafe { place.after(offset).bytes(directory) };
        let stride = u64::from(geometry.stride);
        let count = range.primitive_count;
        let primitive_offset = u64::from(range.primitive_offset);
        let data = at(geometry.data, primitive_offset);
        let is_on_host = matches!(geometry.data, Place::Host(_));
        let mut source =
            Self { directory, count, is_opaque, shape, is_on_host, data, stride, indices: data, transform: None };
        if let Shape::Triangles { indices, transform, .. } = shape
            && count > 0
        {
            let vertex_offset = stride * u64::from(range.first_vertex);
            match indices {
                Some((indices, _)) => {
                    source.indices = at(indices, primitive_offset);
                    source.data = at(geometry.data, vertex_offset);
                }
                None => source.data = at(geometry.data, primitive_offset + vertex_offset),
            }
            source.transform =
                transform.map(|place| at(place, range.transform_offset.into()).read(0).unwrap_or([[f32::NAN; 4]; 3]));
        }
        source
    }

    /// The offsets of a triangle's vertices.
    #[inline(always)]
    fn corners(&self, primitive: u32) -> Option<[u64; 3]> {
        let Shape::Triangles { ref indices, .. } = self.shape else { return None };
        let first = 3 * u64::from(Some(primitive).filter(|&index| index < self.count)?);
        let [a, b, c] = match indices {
            None => [first, first + 1, first + 2],
            Some((_, IndexType::Short)) => self.indices.read::<[u16; 3]>(2 * first)?.map(u64::from),
            Some((_, IndexType::Word)) => self.indices.read::<[u32; 3]>(4 * first)?.map(u64::from),
        };
        Some([a.wrapping_mul(self.stride), b.wrapping_mul(self.stride), c.wrapping_mul(self.stride)])
    }

    /// Starts fetching the indices of a triangle.
    #[inline(always)]
    pub fn prefetch_indices(&self, primitive: u32) {
        if let Shape::Triangles { indices: Some((_, kind)), .. } = self.shape {
            prefetch(self.indices.start().wrapping_add(3 * kind as usize * primitive as usize));
        }
    }

    /// Starts fetching the vertices of a triangle.
    #[inline(always)]
    pub fn prefetch_vertices(&self, primitive: u32) {
        self.corners(primitive)
            .into_iter()
            .flatten()
            .for_each(|at| prefetch(self.data.start().wrapping_add(at as usize)));
    }

    /// The vertices of a triangle, unless no ray can hit it.
    #[inline(always)]
    pub fn triangle(&self, primitive: u32) -> Option<[[f32; 3]; 3]> {
        let Shape::Triangles { format, .. } = self.shape else { return None };
        let [a, b, c] = self.corners(primitive)?;
        let mut vertices: [[f32; 3]; 3] = if format == VertexFormat::USUAL {
            [self.data.read(a)?, self.data.read(b)?, self.data.read(c)?]
        } else {
            [format.decode(self.data.skip(a))?, format.decode(self.data.skip(b))?, format.decode(self.data.skip(c))?]
        };
        if let Some(matrix) = &self.transform {
            vertices = vertices.map(|[x, y, z]| matrix.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]));
        }
        is_finite(vertices.as_flattened()).then_some(vertices)
    }

    /// The bounds of a box, unless no ray can hit it.
    pub fn aabb(&self, primitive: u32) -> Option<Bounds> {
        let index = Some(primitive).filter(|&index| index < self.count)?;
        let [least, greatest]: [[f32; 3]; 2] = self.data.read(u64::from(index) * self.stride)?;
        (0..3)
            .all(|axis| least[axis] <= greatest[axis])
            .then(|| [0, 1, 2].map(|axis| [least[axis], greatest[axis]].map(|plane| plane.clamp(f32::MIN, f32::MAX))))
    }

    /// An instance, and its bounds.
    pub fn instance(&self, primitive: u32) -> (Record, Bounds) {
        let given = || {
            let offset = u64::from(Some(primitive).filter(|&index| index < self.count)?) * self.stride;
            match self.shape {
                Shape::InstancePointers => {
                    let place =
                        self.data.read(offset).map(if self.is_on_host { Place::Host } else { Place::Device })?;
                    // SAFETY: the promise of `new`.
                    unsafe { place.bytes(self.directory) }.read(0)
                }
                _ => self.data.read::<[u64; 8]>(offset),
            }
        };
        let [matrix @ .., words, reference] = given().unwrap_or_default();
        let (object_to_world, [index_and_mask, offset_and_flags]) = (bytemuck::cast(matrix), bytemuck::cast(words));
        let world_to_object = inverse(&object_to_world);
        // SAFETY: the promise of `new`.
        let bounds = world_to_object
            .and_then(|_| placed_bounds(&unsafe { Tree::bottom(self.directory, reference) }?, &object_to_world));
        let record = Record {
            transforms: Instance { object_to_world, world_to_object: world_to_object.unwrap_or_default() },
            index_and_mask: if bounds.is_some() { index_and_mask } else { 0 },
            offset_and_flags,
            reference,
        };
        (record, bounds.unwrap_or(NOWHERE))
    }

    /// The bounds of any primitive, with no margin.
    #[inline(always)]
    pub fn bounds(&self, primitive: u32) -> Bounds {
        match self.shape.kind() {
            Kind::Triangles => self.triangle(primitive).as_ref().map_or(NOWHERE, triangle_bounds),
            Kind::Boxes => self.aabb(primitive).unwrap_or(NOWHERE),
            Kind::Instances => self.instance(primitive).1,
        }
    }
}
