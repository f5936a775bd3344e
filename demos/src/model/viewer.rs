//! A loaded model as a scene. It is moved and scaled into the unit ball, so one camera and one sun suit every model.

use super::animation::Animation;
use super::document::{Document, item};
use super::material::{Material, Materials, Traits};
use super::nodes::{Joints, Tree};
use super::primitive::Primitive;
use crate::camera::Camera;
use crate::scene::{Frame, Scene, backdrop, shaders};
use crate::sun::{LIGHTING, Sun};
use anyhow::{Context, Result, ensure};
use glam::{Mat4, Vec3};
use gpu_api::{Blend, Buffer, DescriptorSet, Device, GraphicsPipeline, GraphicsPipelineDesc, Recorder, RenderPass};
use gpu_api::{ShaderModule, vk};
use std::collections::HashMap;
use std::rc::Rc;

/// The camera frames the model as it stands at this many moments of its animation.
const FRAMED_MOMENTS: u32 = 8;

/// All that shapes a part's pipelines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    traits: Traits,
    topology: vk::PrimitiveTopology,
    is_skinned: bool,
    /// A transform that mirrors turns the winding round.
    is_mirrored: bool,
}

#[derive(Clone)]
struct Pipelines {
    caster: GraphicsPipeline,
    shaded: GraphicsPipeline,
}

impl Variant {
    fn pipelines(self, device: &Device, module: &ShaderModule) -> gpu_api::Result<Pipelines> {
        let Traits { textures, is_masked, is_blended, is_unlit, is_double_sided } = self.traits;
        let switches = (1..).zip([is_masked, is_blended, is_unlit, self.is_skinned]);
        let module = switches.fold(module.specialize(0, textures), |module, (id, is_on)| module.specialize(id, is_on));
        let cull = if is_double_sided { vk::CullModeFlags::NONE } else { vk::CullModeFlags::BACK };
        let front = if self.is_mirrored { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE };
        let stages = |vertex| -> gpu_api::Result<_> {
            let desc = GraphicsPipelineDesc::new(&module.vertex(vertex)?).vertex_buffer(Primitive::layout());
            Ok(desc.topology(self.topology).cull(cull, front).depth_test(vk::CompareOp::LESS, !is_blended))
        };
        let caster = stages("caster")?.depth_bias(1.0, 1.5);
        let caster = if is_masked { caster.fragment(&module.fragment("cut_out")?) } else { caster };
        let shaded = stages("place")?.fragment(&module.fragment("paint")?);
        let shaded = if is_blended { shaded.blend(0, Blend::ALPHA) } else { shaded };
        Ok(Pipelines {
            caster: device.create_graphics_pipeline(&caster)?,
            shaded: device.create_graphics_pipeline(&shaded)?,
        })
    }
}

/// One primitive at one node.
struct Part {
    primitive: Rc<Primitive>,
    material: Material,
    pipelines: Pipelines,
    /// Where its joints start among the matrices of the model.
    first_joint: u32,
    is_skinned: bool,
}

impl Part {
    fn draw(&self, pass: &mut RenderPass, pipeline: &GraphicsPipeline) -> gpu_api::Result<()> {
        pass.bind_pipeline(pipeline)?;
        pass.bind_set(2, &self.material.set)?;
        pass.push_constants(0, &self.first_joint)?;
        self.primitive.draw(pass)
    }
}

/// What moves.
struct Rig {
    tree: Tree,
    animation: Animation,
    joints: Vec<Joints>,
    joint_count: u32,
}

impl Rig {
    fn add(&mut self, joints: Joints) -> u32 {
        let first = self.joint_count;
        self.joint_count += joints.count() as u32;
        self.joints.push(joints);
        first
    }

    fn matrices(&self, seconds: f32) -> Vec<Mat4> {
        let mut poses = self.tree.rest.clone();
        self.animation.apply(seconds, &mut poses);
        let world = self.tree.place(&poses);
        self.joints.iter().flat_map(|joints| joints.matrices(&world)).collect()
    }
}

fn load_parts(device: &Device, document: &Document, module: &ShaderModule, rig: &mut Rig) -> Result<Vec<Part>> {
    let (root, world, mut materials) =
        (&document.root, rig.tree.place(&rig.tree.rest), Materials::new(device, document));
    let skins =
        root.skins.iter().map(|skin| Ok(rig.add(Joints::of_skin(document, skin)?))).collect::<Result<Vec<_>>>()?;
    let (mut parts, mut primitives, mut variants) = (Vec::new(), HashMap::new(), HashMap::new());
    for (node, _) in rig.tree.order.clone() {
        let Some(mesh) = root.nodes[node].mesh else { continue };
        let skin = root.nodes[node].skin.map(|skin| item(&skins, skin, "skin")).transpose()?;
        let own_joint = rig.add(Joints::rigid(node));
        for (i, source) in item(&root.meshes, mesh, "mesh")?.primitives.iter().enumerate() {
            let key = (mesh.value(), i);
            let load =
                || Primitive::new(device, document, source).with_context(|| format!("mesh {mesh}, primitive {i}"));
            let primitive: Rc<Primitive> = primitives.get(&key).cloned().map_or_else(|| load().map(Rc::new), Ok)?;
            primitives.insert(key, primitive.clone());

            let (material, skin) = (materials.get(source.material)?, skin.filter(|_| primitive.has_joints));
            let is_unlit = material.traits.is_unlit || !(primitive.has_normals || primitive.has_faces());
            let (traits, is_skinned) = (Traits { is_unlit, ..material.traits }, skin.is_some());
            let is_mirrored = !is_skinned && world[node].determinant() < 0.0;
            let variant = Variant { traits, topology: primitive.topology, is_skinned, is_mirrored };
            let pipelines = variants.get(&variant).cloned().map_or_else(|| variant.pipelines(device, module), Ok)?;
            variants.insert(variant, pipelines.clone());
            parts.push(Part { primitive, material, pipelines, first_joint: *skin.unwrap_or(&own_joint), is_skinned });
        }
    }
    Ok(parts)
}

/// The transform that brings the model into the unit ball.
fn fit(parts: &[Part], rig: &Rig) -> Result<Mat4> {
    let (mut min, mut max, duration) = (Vec3::INFINITY, Vec3::NEG_INFINITY, rig.animation.duration());
    for moment in 0..if duration > 0.0 { FRAMED_MOMENTS } else { 1 } {
        let matrices = rig.matrices(duration * moment as f32 / FRAMED_MOMENTS as f32);
        for part in parts {
            let positions = part.primitive.positions(&matrices[part.first_joint as usize..], part.is_skinned)?;
            positions.filter(|at| at.is_finite()).for_each(|at| (min, max) = (min.min(at), max.max(at)));
        }
    }
    ensure!(min.x <= max.x, "its scene has nothing to draw");
    let scale = Some(2.0 / min.distance(max)).filter(|scale| scale.is_finite()).unwrap_or(1.0);
    Ok(Mat4::from_scale(Vec3::splat(scale)) * Mat4::from_translation(-min.midpoint(max)))
}

pub struct Model {
    parts: Vec<Part>,
    rig: Rig,
    fit: Mat4,
    matrices: Buffer,
    matrix_set: DescriptorSet,
    sun: Sun,
    backdrop: GraphicsPipeline,
}

impl Model {
    pub fn new(device: &Device, document: &Document) -> Result<Self> {
        let module = shaders(&[LIGHTING, include_str!("../shaders/model.wgsl")])?;
        let (tree, animation) = (Tree::new(document)?, Animation::first_of(document)?);
        let mut rig = Rig { tree, animation, joints: Vec::new(), joint_count: 0 };
        let parts = load_parts(device, document, &module, &mut rig)?;
        let matrices = device.create_buffer_from(&rig.matrices(0.0))?;
        let model = Self {
            fit: fit(&parts, &rig)?,
            parts,
            rig,
            matrix_set: device.descriptor_set().buffer(0, &matrices).build()?,
            matrices,
            sun: Sun::new(device, Vec3::ZERO, 1.1)?,
            backdrop: backdrop(device, &module, "studio")?,
        };
        if document.root.meshes.iter().flat_map(|mesh| &mesh.primitives).any(|primitive| primitive.targets.is_some()) {
            eprintln!("tilepipe: morph targets are not supported, so meshes keep their base shape");
        }
        Ok(model)
    }
}

impl Scene for Model {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::ZERO, 3.0, -0.45, 0.25)
    }

    fn samples(&self) -> u32 {
        4
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> gpu_api::Result<()> {
        let matrices: Vec<_> = self.rig.matrices(frame.seconds).into_iter().map(|matrix| self.fit * matrix).collect();
        recorder.update_buffer(&self.matrices, &matrices)?;
        recorder.bind_set(3, &self.matrix_set)?;
        let (mut blended, opaque): (Vec<_>, Vec<_>) =
            self.parts.iter().partition(|part| part.material.traits.is_blended);
        let distance = |part: &Part| {
            let matrix = matrices.get(part.first_joint as usize).unwrap_or(&self.fit);
            matrix.transform_point3(part.primitive.centre).distance(frame.eye)
        };
        blended.sort_by(|a, b| distance(b).total_cmp(&distance(a)));

        self.sun.cast(recorder, |pass| opaque.iter().try_for_each(|part| part.draw(pass, &part.pipelines.caster)))?;
        recorder.render_pass(frame.targets, |pass| {
            opaque.iter().try_for_each(|part| part.draw(pass, &part.pipelines.shaded))?;
            pass.bind_pipeline(&self.backdrop)?;
            pass.draw(0..3, 0..1)?;
            blended.iter().try_for_each(|part| part.draw(pass, &part.pipelines.shaded))
        })
    }
}
