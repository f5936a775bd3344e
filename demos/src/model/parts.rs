//! The things to draw: each primitive at each node that has its mesh.

use super::accessor::Accessors;
use super::choice::pick;
use super::field::Field;
use super::material::Material;
use super::nodes::{Tree, transform};
use super::primitive::Primitive;
use super::shape::Vertex;
use super::texture::Textures;
use anyhow::{Result, ensure};
use glam::{DMat4, DVec3, Mat4, Vec3, Vec4};
use gpu_api::{Buffer, Device};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The bytes that each frame needs to draw a primitive once.
const INSTANCE_COST: usize = 512;

/// The nodes that move a mesh, each with the inverse of its bind matrix.
type Skin = Rc<[(usize, DMat4)]>;
type Mesh = Vec<(Rc<Primitive>, Rc<Material>)>;

pub struct Part {
    pub primitive: Rc<Primitive>,
    pub material: Rc<Material>,
    pub node: usize,
    skin: Option<Skin>,
    /// Where it stands within its node, which is once unless the node is instanced.
    instances: Rc<[DMat4]>,
    /// The primitive's own, unless the part changes its shape.
    pub vertices: Buffer,
}

impl Part {
    /// What its vertices are relative to. For a skin that is a point on it, so that single precision is enough.
    fn space(&self, tree: &Tree) -> DMat4 {
        match self.skin.as_ref().and_then(|skin| skin.first()) {
            Some(&(joint, _)) => DMat4::from_translation(tree.placements[joint].to_world.w_axis.truncate()),
            None => tree.placements[self.node].to_world,
        }
    }

    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// The transform of each instance to the world, and whether it turns the winding round.
    pub fn placements(&self, tree: &Tree) -> impl Iterator<Item = (DMat4, bool)> {
        let (space, sign) = (self.space(tree), tree.placements[self.node].to_world.determinant().signum());
        self.instances.iter().map(move |instance| (space * *instance, sign * instance.determinant() < 0.0))
    }

    /// Its vertices in the tree's pose, if it changes its shape.
    pub fn posed(&self, tree: &Tree) -> Option<Vec<Vertex>> {
        let shape = self.primitive.shape.as_ref()?;
        let to_space = DMat4::from_translation(-self.space(tree).w_axis.truncate());
        let matrix = |&(joint, inverse): &(usize, DMat4)| to_space * tree.placements[joint].to_world * inverse;
        let joints = self.skin.iter().flat_map(|skin| skin.iter()).map(|joint| matrix(joint).as_mat4());
        Some(shape.posed(&tree.poses[self.node].weights, &Vec::from_iter(joints)))
    }
}

fn read_skin(accessors: &mut Accessors, skin: &Field) -> Result<Skin> {
    let inverses = skin.find("inverseBindMatrices").map(|index| accessors.vectors(&index, 16)).transpose()?;
    let given = inverses.iter().flat_map(|all| all.values.as_chunks().0).map(Mat4::from_cols_array);
    let joints = skin.at("joints").items()?;
    let pairs = joints.iter().zip(given.chain(std::iter::repeat(Mat4::IDENTITY)));
    pairs.map(|(joint, inverse)| Ok((joint.index_in("nodes")?, inverse.as_dmat4()))).collect()
}

fn read_instances(accessors: &mut Accessors, node: &Field) -> Result<Rc<[DMat4]>> {
    let attributes = node.at("extensions/EXT_mesh_gpu_instancing/attributes");
    let mut read = |name, width| attributes.find(name).map(|index| accessors.vectors(&index, width)).transpose();
    let (translations, rotations, scales) = (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let counts = Vec::from_iter([&translations, &rotations, &scales].into_iter().flatten().map(|all| all.count()));
    let count = counts.first().copied().unwrap_or(1);
    ensure!(counts.iter().all(|other| *other == count), "{attributes} differ in their counts: {counts:?}");
    accessors.document.budget.spend(count, size_of::<DMat4>())?;
    let instance = |i| {
        let scale = scales.as_ref().map_or(DVec3::ONE, |all| Vec3::from_slice(all.element(i)).as_dvec3());
        let rotation = rotations.as_ref().map_or(Vec4::W, |all| Vec4::from_slice(all.element(i)));
        let translation = translations.as_ref().map_or(Vec3::ZERO, |all| Vec3::from_slice(all.element(i)));
        transform(scale, rotation.as_dvec4(), translation.as_dvec3())
    };
    Ok((0..count).map(instance).collect())
}

/// The material that `primitive` has in `variant`.
fn material_index(primitive: &Field, variant: Option<usize>) -> Result<Option<usize>> {
    let mut index = primitive.find("material");
    for mapping in primitive.at("extensions/KHR_materials_variants/mappings").items()? {
        for listed in mapping.at("variants").items()? {
            if Some(listed.integer()?) == variant {
                index = Some(mapping.at("material"));
            }
        }
    }
    index.map(|index| index.index_in("materials")).transpose()
}

/// Loads each mesh, skin and material once.
struct Loader<'a, 'b> {
    device: &'a Device,
    accessors: &'b mut Accessors<'a>,
    textures: Textures<'a>,
    variant: Option<usize>,
    meshes: BTreeMap<usize, Mesh>,
    skins: BTreeMap<usize, Skin>,
    materials: BTreeMap<Option<usize>, Rc<Material>>,
}

impl<'a> Loader<'a, '_> {
    fn material(&mut self, index: Option<usize>) -> Result<Rc<Material>> {
        if !self.materials.contains_key(&index) {
            let material = Material::new(self.device, self.accessors.document, &mut self.textures, index)?;
            self.materials.insert(index, Rc::new(material));
        }
        Ok(self.materials[&index].clone())
    }

    fn skin(&mut self, index: &Field) -> Result<Skin> {
        let key = index.integer()?;
        if !self.skins.contains_key(&key) {
            self.skins.insert(key, read_skin(self.accessors, &index.follow("skins")?)?);
        }
        Ok(self.skins[&key].clone())
    }

    fn mesh(&mut self, index: &Field<'a>) -> Result<Mesh> {
        let key = index.integer()?;
        if !self.meshes.contains_key(&key) {
            let mut mesh = Vec::new();
            for source in index.follow("meshes")?.at("primitives").items()? {
                let material = self.material(material_index(&source, self.variant)?)?;
                let primitive = Primitive::new(self.device, self.accessors, &source, &material.coordinate_sets)?;
                mesh.extend(primitive.map(|primitive| (Rc::new(primitive), material)));
            }
            self.meshes.insert(key, mesh);
        }
        Ok(self.meshes[&key].clone())
    }

    fn parts_of(&mut self, index: usize) -> Result<Vec<Part>> {
        let document = self.accessors.document;
        let node = document.root().at("nodes").item(index);
        let Some(mesh) = node.find("mesh") else { return Ok(Vec::new()) };
        let skin = node.find("skin").map(|skin| self.skin(&skin)).transpose()?;
        let (instances, mut parts) = (read_instances(self.accessors, &node)?, Vec::new());
        for (primitive, material) in self.mesh(&mesh)? {
            document.budget.spend(instances.len(), INSTANCE_COST)?;
            let mut vertices = primitive.vertices.clone();
            if primitive.shape.is_some() {
                document.budget.spend(vertices.size() as usize, 1)?;
                vertices = self.device.create_buffer(vertices.size())?;
            }
            let has_joints = primitive.shape.as_ref().is_some_and(|shape| !shape.influences.is_empty());
            let skin = skin.clone().filter(|skin| has_joints && !skin.is_empty());
            parts.push(Part { primitive, material, node: index, skin, instances: instances.clone(), vertices });
        }
        Ok(parts)
    }
}

/// The parts at `nodes`, and the materials that they have in `variant`.
pub fn load<'a>(
    device: &'a Device,
    accessors: &mut Accessors<'a>,
    nodes: &[usize],
    variant: Option<&str>,
) -> Result<(Vec<Part>, Vec<Rc<Material>>)> {
    let variants = accessors.document.root().at("extensions/KHR_materials_variants/variants");
    let mut loader = Loader {
        device,
        textures: Textures::new(device, accessors.document)?,
        accessors,
        variant: variant.map(|wanted| pick("variant", wanted, &variants)).transpose()?,
        meshes: BTreeMap::new(),
        skins: BTreeMap::new(),
        materials: BTreeMap::new(),
    };
    let mut parts = Vec::new();
    for &node in nodes {
        parts.extend(loader.parts_of(node)?);
    }
    Ok((parts, loader.materials.into_values().collect()))
}
