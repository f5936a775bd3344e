//! The tree of nodes, and the skins that hang on it.

use super::document::{Document, item};
use anyhow::{Result, ensure};
use glam::{Mat4, Quat, Vec3, Vec4};

/// The most nodes from a root to a leaf. Skeletons have some dozens.
const MAX_DEPTH: u32 = 4096;

/// A node's own transform. A file gives the matrix or the other three.
#[derive(Clone, Copy)]
pub struct Pose {
    matrix: Mat4,
    pub translation: Vec3,
    pub rotation: Vec4,
    pub scale: Vec3,
}

pub struct Tree {
    pub rest: Vec<Pose>,
    /// The nodes of the scene with their parents, which come first.
    pub order: Vec<(usize, Option<usize>)>,
}

impl Tree {
    pub fn new(document: &Document) -> Result<Self> {
        let root = &document.root;
        let scene = root.scene.map(|index| item(&root.scenes, index, "scene")).transpose()?.or(root.scenes.first());
        let mut waiting: Vec<_> = scene.iter().flat_map(|scene| &scene.nodes).map(|&node| (node, None, 1)).collect();
        let (mut order, mut is_seen) = (Vec::new(), vec![false; root.nodes.len()]);
        while let Some((index, parent, depth)) = waiting.pop() {
            let children = item(&root.nodes, index, "node")?.children.iter().flatten();
            ensure!(!is_seen[index.value()], "node {index} has two parents, or is its own ancestor");
            ensure!(depth <= MAX_DEPTH, "node {index} nests past the limit of {MAX_DEPTH} levels");
            is_seen[index.value()] = true;
            waiting.extend(children.map(|&child| (child, Some(index.value()), depth + 1)));
            order.push((index.value(), parent));
        }
        let pose = |node: &gltf::json::Node| Pose {
            matrix: node.matrix.as_ref().map_or(Mat4::IDENTITY, Mat4::from_cols_array),
            translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
            rotation: node.rotation.unwrap_or_default().0.into(),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        };
        Ok(Self { rest: root.nodes.iter().map(pose).collect(), order })
    }

    /// Each node's transform to the world.
    pub fn place(&self, poses: &[Pose]) -> Vec<Mat4> {
        let mut world = vec![Mat4::IDENTITY; poses.len()];
        for &(node, parent) in &self.order {
            let Pose { matrix, translation, rotation, scale } = poses[node];
            let rotation = Quat::from_vec4(rotation.normalize_or(Vec4::W));
            let own = matrix * Mat4::from_scale_rotation_translation(scale, rotation, translation);
            world[node] = parent.map_or(own, |parent| world[parent] * own);
        }
        world
    }
}

/// The nodes that move a mesh, each with the inverse of its bind matrix. A rigid mesh has one.
pub struct Joints(Vec<(usize, Mat4)>);

impl Joints {
    pub fn rigid(node: usize) -> Self {
        Self(vec![(node, Mat4::IDENTITY)])
    }

    pub fn of_skin(document: &Document, skin: &gltf::json::Skin) -> Result<Self> {
        let inverses = skin.inverse_bind_matrices.map(|index| document.floats::<16>(index)).transpose()?;
        let inverses = inverses.iter().flatten().map(Mat4::from_cols_array).chain(std::iter::repeat(Mat4::IDENTITY));
        let joint = |(&node, inverse)| item(&document.root.nodes, node, "node").map(|_| (node.value(), inverse));
        skin.joints.iter().zip(inverses).map(joint).collect::<Result<_>>().map(Self)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn matrices(&self, world: &[Mat4]) -> impl Iterator<Item = Mat4> {
        self.0.iter().map(|&(node, inverse)| world[node] * inverse)
    }
}
