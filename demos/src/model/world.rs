//! All that a model's scene holds, as it stands at one moment.

use super::accessor::Accessors;
use super::animation::Animation;
use super::choice::Choices;
use super::document::Document;
use super::field::Field;
use super::material::Material;
use super::nodes::Tree;
use super::parts::{self, Part};
use anyhow::Result;
use gpu_api::Device;
use serde_json::Value;
use std::rc::Rc;

/// The members of the file that hold its materials, cameras and lights.
const LOOKS: [&str; 3] = ["materials", "cameras", "extensions"];
/// The subject and its light are measured in at most so many steps through an animation.
const MAX_STEPS: usize = 32;
/// A heavy model gets fewer, so that about this many vertices and instances are placed in all.
const MEASURED_ITEMS: usize = 1 << 21;

pub struct World {
    pub tree: Tree,
    /// The nodes of the scene.
    pub nodes: Vec<usize>,
    pub parts: Vec<Part>,
    pub materials: Vec<Rc<Material>>,
    pub animation: Animation,
    /// A copy of those members, for the animation to change.
    looks: Value,
    /// The time that all this is for, once one is set.
    seconds: Option<f32>,
}

impl World {
    pub fn new(device: &Device, document: &Document, choices: &Choices) -> Result<Self> {
        let (root, mut accessors) = (document.root(), Accessors::new(document));
        let looks = LOOKS.into_iter().map(|member| (member, root.at(member).to_value())).collect();
        let tree = Tree::new(&root)?;
        let nodes = tree.scene(&root, choices.scene.as_deref())?;
        let animation = Animation::new(&mut accessors, choices.animation.as_deref(), &tree.poses, &looks)?;
        let (parts, materials) = parts::load(device, &mut accessors, &nodes, choices.variant.as_deref())?;
        Ok(Self { tree, nodes, parts, materials, animation, looks, seconds: None })
    }

    pub fn looks(&self) -> Field<'_> {
        Field::root(&self.looks)
    }

    pub fn set_time(&mut self, seconds: f32) {
        if self.seconds.replace(seconds) != Some(seconds) {
            self.animation.apply(seconds, &mut self.tree.poses, &mut self.looks);
            self.tree.place();
        }
    }

    /// Times that stand for the whole animation.
    pub fn moments(&self) -> Vec<f32> {
        let duration = self.animation.duration;
        if duration <= 0.0 {
            return vec![0.0];
        }
        let moved = |part: &Part| part.primitive.shape.as_ref().map_or(0, |shape| shape.vertices.len());
        let items: usize = self.parts.iter().map(|part| part.instance_count() + moved(part)).sum();
        let steps = (MEASURED_ITEMS / (items + self.nodes.len()).max(1)).clamp(2, MAX_STEPS);
        (0..=steps).map(|step| duration * (step as f32 / steps as f32)).collect()
    }
}
