//! Turns a mesh's primitives into vertex and index buffers of one layout.

use super::document::{Document, known};
use anyhow::{Context, Result, ensure};
use glam::{Mat4, Vec3};
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use gpu_api::{Buffer, Device, RenderPass, VertexLayout, vk};
use std::mem::offset_of;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    /// Zero where the file has none.
    normal: [f32; 3],
    coordinates: [[f32; 2]; 2],
    color: [f32; 4],
    joints: [f32; 4],
    weights: [f32; 4],
}

pub struct Primitive {
    pub topology: vk::PrimitiveTopology,
    pub has_normals: bool,
    pub has_joints: bool,
    pub centre: Vec3,
    vertices: Buffer,
    indices: Buffer,
    index_count: u32,
}

fn fill<const N: usize>(
    (document, source): (&Document, &gltf::json::mesh::Primitive),
    vertices: &mut [Vertex],
    semantic: Semantic,
    field: fn(&mut Vertex) -> &mut [f32; N],
) -> Result<bool> {
    let Some(&index) = source.attributes.get(&Checked::Valid(semantic)) else { return Ok(false) };
    let values = document.floats(index)?;
    ensure!(values.len() >= vertices.len(), "accessor {index} has {} of {} vertices", values.len(), vertices.len());
    vertices.iter_mut().zip(values).for_each(|(vertex, value)| *field(vertex) = value);
    Ok(true)
}

impl Primitive {
    pub fn layout() -> VertexLayout {
        let (three, four) = (vk::Format::R32G32B32_SFLOAT, vk::Format::R32G32B32A32_SFLOAT);
        VertexLayout::per_vertex(size_of::<Vertex>())
            .attribute(0, three, offset_of!(Vertex, position))
            .attribute(1, three, offset_of!(Vertex, normal))
            .attribute(2, four, offset_of!(Vertex, coordinates))
            .attribute(3, four, offset_of!(Vertex, color))
            .attribute(4, four, offset_of!(Vertex, joints))
            .attribute(5, four, offset_of!(Vertex, weights))
    }

    pub fn new(device: &Device, document: &Document, source: &gltf::json::mesh::Primitive) -> Result<Self> {
        let positions = source.attributes.get(&Checked::Valid(Semantic::Positions)).context("it has no positions")?;
        let blank = Vertex { color: [1.0; 4], ..bytemuck::Zeroable::zeroed() };
        let mut vertices: Vec<_> =
            document.floats(*positions)?.into_iter().map(|position| Vertex { position, ..blank }).collect();
        let (from, to) = ((document, source), &mut vertices);
        let has_normals = fill(from, to, Semantic::Normals, |vertex| &mut vertex.normal)?;
        fill(from, to, Semantic::TexCoords(0), |vertex| &mut vertex.coordinates[0])?;
        fill(from, to, Semantic::TexCoords(1), |vertex| &mut vertex.coordinates[1])?;
        fill(from, to, Semantic::Colors(0), |vertex| &mut vertex.color)?;
        let has_joints = fill(from, to, Semantic::Joints(0), |vertex| &mut vertex.joints)?
            && fill(from, to, Semantic::Weights(0), |vertex| &mut vertex.weights)?;

        let count = vertices.len() as u32;
        let mut indices = source.indices.map_or_else(|| Ok((0..count).collect()), |index| document.integers(index))?;
        ensure!(indices.iter().all(|index| *index < count), "an index runs past its {count} vertices");
        let topology = match known(source.mode, "primitive mode")? {
            Mode::Points => vk::PrimitiveTopology::POINT_LIST,
            Mode::Lines => vk::PrimitiveTopology::LINE_LIST,
            Mode::LineLoop => {
                indices.extend(indices.first().copied());
                vk::PrimitiveTopology::LINE_STRIP
            }
            Mode::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
            Mode::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
            Mode::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
            Mode::TriangleFan => vk::PrimitiveTopology::TRIANGLE_FAN,
        };
        Ok(Self {
            topology,
            has_normals,
            has_joints,
            centre: vertices.iter().map(|vertex| Vec3::from(vertex.position) / count as f32).sum(),
            vertices: device.create_buffer_from(&vertices)?,
            indices: device.create_buffer_from(&indices)?,
            index_count: indices.len() as u32,
        })
    }

    pub fn has_faces(&self) -> bool {
        self.topology >= vk::PrimitiveTopology::TRIANGLE_LIST
    }

    /// Where its vertices are in the world, as the vertex shader will find.
    pub fn positions(&self, joints: &[Mat4], is_skinned: bool) -> Result<impl Iterator<Item = Vec3>> {
        Ok(self.vertices.read::<Vertex>()?.into_iter().map(move |vertex| {
            let moved = |joint: f32| {
                joints.get(joint as usize).map_or(Vec3::ZERO, |m| m.transform_point3(vertex.position.into()))
            };
            if is_skinned { (0..4).map(|i| moved(vertex.joints[i]) * vertex.weights[i]).sum() } else { moved(0.0) }
        }))
    }

    pub fn draw(&self, pass: &mut RenderPass) -> gpu_api::Result<()> {
        pass.bind_vertex_buffer(0, &self.vertices)?;
        pass.bind_index_buffer(&self.indices, vk::IndexType::UINT32)?;
        pass.draw_indexed(0..self.index_count, 0, 0..1)
    }
}
