//! Unpacks the primitives that Draco has compressed.

use super::accessor::{Component, MAX_ELEMENTS, Numbers};
use super::document::Document;
use super::field::Field;
use anyhow::{Context, Result};
use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

pub struct Unpacked<'a> {
    document: &'a Document,
    extension: Field<'a>,
    mesh: Mesh,
}

impl<'a> Unpacked<'a> {
    /// Nothing, if the primitive is not compressed.
    pub fn of(document: &'a Document, primitive: &Field<'a>) -> Result<Option<Self>> {
        let Some(extension) = primitive.find("extensions/KHR_draco_mesh_compression") else { return Ok(None) };
        let limits = DecodeLimits::default().with_max_points(MAX_ELEMENTS as u64).with_max_faces(MAX_ELEMENTS as u64);
        let (mut packed, mut mesh) = (DecoderBuffer::new(document.view(&extension)?).with_limits(limits), Mesh::new());
        let decoded = MeshDecoder::new().decode(&mut packed, &mut mesh);
        decoded.with_context(|| format!("cannot unpack the data of {extension}"))?;
        document.budget.spend(mesh.num_faces(), size_of::<[u32; 3]>())?;
        Ok(Some(Self { document, extension, mesh }))
    }

    /// Three for each triangle.
    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The attribute `name`, which `accessor` describes, unless it was left uncompressed.
    pub fn attribute(&self, name: &str, accessor: &Field) -> Result<Option<Numbers>> {
        let Some(id) = self.extension.at("attributes").find(name) else { return Ok(None) };
        let attribute = u32::try_from(id.integer()?).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = attribute.with_context(|| format!("{id} names an attribute that the data lacks"))?;
        let (component, width) = (Component::of(accessor)?, usize::from(attribute.num_components()).max(1));
        self.document.budget.spend(self.mesh.num_points() * width, size_of::<f32>())?;
        let stored = attribute.read_f32s(self.mesh.num_points(), width);
        let values = stored.into_iter().map(|number| component.scale(number.into()) as f32).collect();
        Ok(Some(Numbers { values, width }))
    }
}
