//! Turns a mesh's primitives into vertex and index buffers of one layout.

use super::accessor::{Accessors, Numbers};
use super::bounds::Bounds;
use super::draco;
use super::field::Field;
use super::shape::{Attribute, Enclosure, Influences, Shape, Vertex, outline};
use anyhow::{Context, Result, ensure};
use glam::Vec3;
use gpu_api::{Buffer, Device, VertexLayout, vk};
use std::mem::offset_of;
use std::ops::Range;
use std::rc::Rc;

/// The attributes of one primitive, wherever they are kept.
struct Source<'a, 'b> {
    accessors: &'b mut Accessors<'a>,
    primitive: &'b Field<'a>,
    unpacked: Option<draco::Unpacked<'a>>,
    /// The vertices that each attribute must have.
    count: usize,
}

impl Source<'_, '_> {
    fn checked(&self, index: &Field, values: Rc<Numbers>) -> Result<Option<Rc<Numbers>>> {
        ensure!(values.count() >= self.count, "{index} has {} of {} vertices", values.count(), self.count);
        Ok(Some(values))
    }

    fn attribute(&mut self, name: &str) -> Result<Option<Rc<Numbers>>> {
        let Some(index) = self.primitive.at("attributes").find(name) else { return Ok(None) };
        let accessor = index.follow("accessors")?;
        let unpacked = self.unpacked.as_ref().map_or(Ok(None), |unpacked| unpacked.attribute(name, &accessor))?;
        let values = unpacked.map_or_else(|| self.accessors.numbers(&index), |values| Ok(Rc::new(values)))?;
        self.checked(&index, values)
    }

    fn change(&mut self, target: &Field, name: &str) -> Result<Option<Rc<Numbers>>> {
        let Some(index) = target.find(name) else { return Ok(None) };
        let values = self.accessors.numbers(&index)?;
        self.checked(&index, values)
    }

    fn influences(&mut self) -> Result<Vec<Influences>> {
        let mut all = Vec::new();
        loop {
            let joints = self.attribute(&format!("JOINTS_{}", all.len()))?;
            let weights = self.attribute(&format!("WEIGHTS_{}", all.len()))?;
            let Some((joints, weights)) = joints.zip(weights) else { return Ok(all) };
            all.push(Influences { joints, weights });
        }
    }

    fn indices(&self) -> Result<(vk::PrimitiveTopology, Vec<u32>)> {
        if let Some(unpacked) = &self.unpacked {
            return Ok((vk::PrimitiveTopology::TRIANGLE_LIST, unpacked.indices()));
        }
        let mut indices = match self.primitive.find("indices") {
            Some(index) => self.accessors.integers(&index)?,
            None => (0..self.count as u32).collect(),
        };
        let mode = self.primitive.at("mode");
        let topology = match mode.integer_or(4)? {
            0 => vk::PrimitiveTopology::POINT_LIST,
            1 => vk::PrimitiveTopology::LINE_LIST,
            2 => {
                // A loop is a strip that returns to its start.
                indices.extend(indices.first().copied());
                vk::PrimitiveTopology::LINE_STRIP
            }
            3 => vk::PrimitiveTopology::LINE_STRIP,
            4 => vk::PrimitiveTopology::TRIANGLE_LIST,
            5 => vk::PrimitiveTopology::TRIANGLE_STRIP,
            6 => vk::PrimitiveTopology::TRIANGLE_FAN,
            _ => return Err(mode.unknown()),
        };
        Ok((topology, indices))
    }
}

/// The file's name for each part of a [`Vertex`], and the numbers of that part.
fn places(coordinate_sets: &[usize]) -> Vec<(String, Range<usize>)> {
    let place = |offset: usize, width: usize| offset / size_of::<f32>()..offset / size_of::<f32>() + width;
    let mut places = vec![
        ("POSITION".into(), place(offset_of!(Vertex, position), 3)),
        ("NORMAL".into(), place(offset_of!(Vertex, normal), 3)),
        ("TANGENT".into(), place(offset_of!(Vertex, tangent), 4)),
        ("COLOR_0".into(), place(offset_of!(Vertex, color), 4)),
    ];
    for (i, set) in coordinate_sets.iter().enumerate() {
        places.push((format!("TEXCOORD_{set}"), place(offset_of!(Vertex, coordinates) + i * size_of::<[f32; 2]>(), 2)));
    }
    places
}

/// Numbers the vertices anew in the order of their use, and gives each one's old number.
///
/// Many primitives may share one long accessor, and each must pay only for its own vertices.
fn compact(indices: &mut [u32], count: usize) -> Option<Vec<usize>> {
    let (mut origins, mut numbers_from_one) = (Vec::new(), vec![0u32; count]);
    for index in indices {
        let number = numbers_from_one.get_mut(*index as usize)?;
        if *number == 0 {
            origins.push(*index as usize);
            *number = origins.len() as u32;
        }
        *index = *number - 1;
    }
    Some(origins)
}

pub struct Primitive {
    pub topology: vk::PrimitiveTopology,
    pub has_normals: bool,
    pub has_tangents: bool,
    /// Kept only if it has morph targets or joints.
    pub shape: Option<Shape>,
    pub outline: Vec<Vec3>,
    /// The middle of its box.
    pub centre: Vec3,
    pub enclosure: Enclosure,
    pub vertices: Buffer,
    pub indices: Buffer,
    pub index_count: u32,
}

impl Primitive {
    pub fn layout() -> VertexLayout {
        let (three, four) = (vk::Format::R32G32B32_SFLOAT, vk::Format::R32G32B32A32_SFLOAT);
        VertexLayout::per_vertex(size_of::<Vertex>())
            .attribute(0, three, offset_of!(Vertex, position))
            .attribute(1, three, offset_of!(Vertex, normal))
            .attribute(2, four, offset_of!(Vertex, tangent))
            .attribute(3, four, offset_of!(Vertex, coordinates))
            .attribute(4, four, offset_of!(Vertex, color))
    }

    /// Nothing, if it has no vertices. `coordinate_sets` are those of its material.
    pub fn new<'a>(
        device: &Device,
        accessors: &mut Accessors<'a>,
        primitive: &Field<'a>,
        coordinate_sets: &[usize],
    ) -> Result<Option<Self>> {
        let document = accessors.document;
        let mut source = Source { accessors, primitive, unpacked: draco::Unpacked::of(document, primitive)?, count: 0 };
        source.count = source.attribute("POSITION")?.map_or(0, |positions| positions.count());
        let (topology, mut indices) = source.indices()?;
        if source.count == 0 || indices.is_empty() {
            document.warn(format!("{primitive} has no vertices, and is left out"));
            return Ok(None);
        }
        let origins = compact(&mut indices, source.count);
        let origins =
            origins.with_context(|| format!("an index of {primitive} runs past its {} vertices", source.count))?;
        document.budget.spend(origins.len(), size_of::<Vertex>())?;

        let mut vertices = vec![Vertex { color: [1.0; 4], ..bytemuck::Zeroable::zeroed() }; origins.len()];
        let changes = primitive.at("targets").items()?;
        let mut targets = Vec::from_iter(changes.iter().map(|_| Vec::new()));
        for (name, place) in places(coordinate_sets) {
            let Some(values) = source.attribute(&name)? else { continue };
            Attribute { place: place.clone(), values }.apply(&mut vertices, &origins, |number, given| *number = given);
            for (target, change) in targets.iter_mut().zip(&changes) {
                target.extend(source.change(change, &name)?.map(|values| Attribute { place: place.clone(), values }));
            }
        }
        let shape = Shape { vertices, origins, targets, influences: source.influences()? };

        let outline = outline(&shape.vertices);
        let bounds = Bounds::around(outline.iter().map(|point| point.as_dvec3()));
        let is_list = topology == vk::PrimitiveTopology::TRIANGLE_LIST;
        let has = |name| primitive.at("attributes").at(name).exists();
        Ok(Some(Self {
            topology,
            has_normals: has("NORMAL"),
            has_tangents: has("NORMAL") && has("TANGENT"),
            outline,
            centre: if bounds.is_empty() { Vec3::ZERO } else { bounds.centre().as_vec3() },
            enclosure: Enclosure::of(&shape.vertices, if is_list { &indices } else { &[] }),
            vertices: device.create_buffer_from(&shape.vertices)?,
            indices: device.create_buffer_from(&indices)?,
            index_count: indices.len() as u32,
            shape: Some(shape).filter(|shape| !shape.targets.is_empty() || !shape.influences.is_empty()),
        }))
    }

    pub fn has_faces(&self) -> bool {
        self.topology >= vk::PrimitiveTopology::TRIANGLE_LIST
    }
}
