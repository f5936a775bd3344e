//! The tree of nodes. Its numbers are doubles, since a map's or a drawing's may lie far from the origin.

use super::choice::pick;
use super::field::Field;
use anyhow::{Result, bail, ensure};
use glam::{DMat4, DQuat, DVec3, DVec4};

/// What an animation may change of a node.
pub struct Pose {
    /// A file gives this or the next three.
    matrix: DMat4,
    pub translation: DVec3,
    pub rotation: DVec4,
    pub scale: DVec3,
    /// One for each morph target. Those that are missing are 0.
    pub weights: Vec<f32>,
    pub is_visible: bool,
}

impl Pose {
    fn of(node: &Field) -> Result<Self> {
        let mesh = node.find("mesh").map(|mesh| mesh.follow("meshes")).transpose()?;
        let weights = node.find("weights").or_else(|| mesh?.find("weights"));
        let weights = weights.map_or(Ok(Vec::new()), |weights| weights.numbers())?;
        Ok(Self {
            matrix: DMat4::from_cols_array(&node.at("matrix").numbers_or(DMat4::IDENTITY.to_cols_array())?),
            translation: node.at("translation").numbers_or([0.0; 3])?.into(),
            rotation: node.at("rotation").numbers_or(DVec4::W.into())?.into(),
            scale: node.at("scale").numbers_or([1.0; 3])?.into(),
            weights: weights.into_iter().map(|weight| weight as f32).collect(),
            is_visible: node.at("extensions/KHR_node_visibility/visible").flag_or(true)?,
        })
    }
}

pub fn transform(scale: DVec3, rotation: DVec4, translation: DVec3) -> DMat4 {
    DMat4::from_scale_rotation_translation(scale, DQuat::from_vec4(rotation.normalize_or(DVec4::W)), translation)
}

/// A node with all that it inherits.
#[derive(Clone, Copy)]
pub struct Placement {
    pub to_world: DMat4,
    pub is_visible: bool,
}

pub struct Tree {
    pub poses: Vec<Pose>,
    /// Where the poses were when [`Self::place`] last ran.
    pub placements: Vec<Placement>,
    parents: Vec<Option<usize>>,
    /// All nodes, each after its parent.
    order: Vec<usize>,
}

impl Tree {
    pub fn new(root: &Field) -> Result<Self> {
        let nodes = root.at("nodes").items()?;
        let (mut parents, mut children) = (vec![None; nodes.len()], vec![Vec::new(); nodes.len()]);
        for (parent, node) in nodes.iter().enumerate() {
            for child in node.at("children").items()? {
                let child = child.index_in("nodes")?;
                ensure!(parents[child].replace(parent).is_none(), "node {child} has two parents");
                children[parent].push(child);
            }
        }
        let mut order = Vec::from_iter((0..nodes.len()).filter(|node| parents[*node].is_none()));
        let mut visited = 0;
        while let Some(&node) = order.get(visited) {
            order.append(&mut children[node]);
            visited += 1;
        }
        if let Some(node) = children.iter().position(|unvisited| !unvisited.is_empty()) {
            bail!("node {node}, or one above it, is its own ancestor");
        }
        let poses = nodes.iter().map(Pose::of).collect::<Result<_>>()?;
        let placements = vec![Placement { to_world: DMat4::IDENTITY, is_visible: true }; nodes.len()];
        Ok(Self { poses, placements, parents, order })
    }

    /// The nodes of the scene `wanted`, or of the default one. A file with no scene shows all.
    pub fn scene(&self, root: &Field, wanted: Option<&str>) -> Result<Vec<usize>> {
        let scenes = root.at("scenes");
        let scene = match (wanted, root.find("scene")) {
            (Some(wanted), _) => scenes.item(pick("scene", wanted, &scenes)?),
            (None, Some(index)) => index.follow("scenes")?,
            (None, None) => scenes.item(0),
        };
        let mut is_shown = vec![!scene.exists(); self.poses.len()];
        for node in scene.at("nodes").items()? {
            is_shown[node.index_in("nodes")?] = true;
        }
        for &node in &self.order {
            is_shown[node] |= self.parents[node].is_some_and(|parent| is_shown[parent]);
        }
        Ok((0..is_shown.len()).filter(|node| is_shown[*node]).collect())
    }

    pub fn place(&mut self) {
        for &node in &self.order {
            let Pose { matrix, translation, rotation, scale, is_visible, .. } = self.poses[node];
            let own = matrix * transform(scale, rotation, translation);
            let parent = self.parents[node].map(|parent| self.placements[parent]);
            self.placements[node] = Placement {
                to_world: parent.map_or(own, |parent| parent.to_world * own),
                is_visible: is_visible && parent.is_none_or(|parent| parent.is_visible),
            };
        }
    }
}
