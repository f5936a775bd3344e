//! A loaded model as a scene.

use super::cameras::Cameras;
use super::choice::{Background, Choices};
use super::document::Document;
use super::environment;
use super::fit::Fit;
use super::lights::{Light, Lights};
use super::material::Traits;
use super::parts::Part;
use super::pipelines::Pipelines;
use super::world::World;
use crate::camera::{Camera, Viewpoint};
use crate::picture::srgb_to_linear;
use crate::scene::{Frame, OwnCameras, Scene};
use anyhow::Result;
use glam::{Mat4, Vec3, Vec4};
use gpu_api::{Attachment, Buffer, DescriptorSet, DescriptorSetBuilder, Device, Image, ImageDesc};
use gpu_api::{Recorder, RenderPass, RenderPassDesc, vk};

const LIGHT_FORMAT: vk::Format = vk::Format::R16G16B16A16_SFLOAT;

/// `Stage` of `model.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Stage {
    background: [f32; 4],
    has_background: u32,
    light_count: u32,
    ambient: f32,
    scale: f32,
    is_behind_glass: u32,
    padding: [u32; 3],
}

/// One instance of a part.
#[derive(Clone, Copy)]
struct Draw {
    part: usize,
    matrix: Mat4,
    is_mirrored: bool,
    is_glass: bool,
    /// How far off it is, if it is blended. The others come first, in the file's order.
    distance: Option<f32>,
}

/// What glass shows: the scene without glass, in linear light, with blurred levels for rough glass.
struct Behind {
    size: [u32; 2],
    image: Image,
    targets: RenderPassDesc,
    set: DescriptorSet,
}

impl Behind {
    fn new(device: &Device, bindings: &DescriptorSetBuilder, size @ [width, height]: [u32; 2]) -> Result<Self> {
        let image = device.create_image(&ImageDesc::new_2d(LIGHT_FORMAT, width, height).all_levels())?;
        let depth = device.create_image(&ImageDesc::new_2d(vk::Format::D32_SFLOAT, width, height))?;
        let targets = RenderPassDesc::new()
            .color(Attachment::new(&image.levels(0..1)?).clear(Vec4::ZERO))
            .depth_stencil(Attachment::new(&depth).clear_depth_stencil(1.0, 0).discard());
        Ok(Self { size, targets, set: bindings.clone().image(5, &image).build()?, image })
    }
}

pub struct Model {
    device: Device,
    world: World,
    fit: Fit,
    lights: Lights,
    cameras: Cameras,
    first_camera: Option<usize>,
    background: Background,
    pipelines: Pipelines,
    light_buffer: Buffer,
    matrix_buffer: Buffer,
    /// All of set 1 but what is behind glass.
    bindings: DescriptorSetBuilder,
    /// Set 1 for a pass that has no glass.
    plain_set: DescriptorSet,
    behind: Option<Behind>,
    /// The time that the vertices and the materials in the device are for.
    uploaded: Option<f32>,
}

impl Model {
    pub fn new(device: &Device, document: &Document, choices: &Choices) -> Result<Self> {
        let environment = environment::create(device)?;
        let (root, mut world) = (document.root(), World::new(device, document, choices)?);
        let fit = Fit::new(&mut world)?;
        let (lights, cameras) = (Lights::new(&root, &mut world, &fit)?, Cameras::new(&root, &world)?);
        world.set_time(0.0);
        let instances: usize = world.parts.iter().map(Part::instance_count).sum();
        let light_buffer = device.create_buffer((lights.count().max(1) * size_of::<Light>()) as u64)?;
        let matrix_buffer = device.create_buffer((instances * size_of::<Mat4>()) as u64)?;
        let bindings = environment.buffer(3, &light_buffer).buffer(4, &matrix_buffer);
        Ok(Self {
            device: device.clone(),
            first_camera: cameras.first(choices.camera.as_deref(), &root, &world, &fit)?,
            world,
            fit,
            lights,
            cameras,
            background: choices.background,
            pipelines: Pipelines::new(device)?,
            light_buffer,
            matrix_buffer,
            plain_set: Behind::new(device, &bindings, [1, 1])?.set,
            bindings,
            behind: None,
            uploaded: None,
        })
    }

    /// Brings the shapes and the materials to the world's moment.
    fn upload(&self, recorder: &mut Recorder) -> Result<()> {
        for part in &self.world.parts {
            if let Some(vertices) = part.posed(&self.world.tree) {
                part.vertices.write(&vertices)?;
            }
        }
        if self.world.animation.changes_looks {
            self.world.materials.iter().try_for_each(|material| material.update(recorder, &self.world.looks()))?;
        }
        Ok(())
    }

    /// The visible instances, in the order of drawing.
    fn draws(&self, eye: Vec3) -> Vec<Draw> {
        let (tree, mut draws) = (&self.world.tree, Vec::new());
        for (index, part) in self.world.parts.iter().enumerate() {
            let Traits { is_blended, is_glass, .. } = part.material.traits;
            for (to_world, is_mirrored) in part.placements(tree).filter(|_| tree.placements[part.node].is_visible) {
                let matrix = (self.fit.matrix * to_world).as_mat4();
                let distance = is_blended.then(|| matrix.transform_point3(part.primitive.centre).distance(eye));
                draws.push(Draw { part: index, matrix, is_mirrored, is_glass, distance });
            }
        }
        let key = |draw: &Draw| draw.distance.map_or(f32::NEG_INFINITY, |distance| -distance);
        draws.sort_by(|a, b| key(a).total_cmp(&key(b)));
        draws
    }

    fn stage(&self, light_count: usize, is_behind_glass: bool) -> Stage {
        let background = match self.background {
            Background::Plain(color) => Some(Vec3::from(color.map(srgb_to_linear)).extend(1.0)),
            // Glass has to show something.
            Background::Transparent => (!is_behind_glass).then_some(Vec4::ZERO),
            Background::Studio => None,
        };
        Stage {
            background: background.unwrap_or_default().into(),
            has_background: background.is_some().into(),
            light_count: light_count as u32,
            ambient: self.lights.ambient,
            scale: self.fit.scale as f32,
            is_behind_glass: is_behind_glass.into(),
            padding: [0; 3],
        }
    }

    /// `first` is the index of the first of `draws` among the matrices.
    fn draw_all(&mut self, pass: &mut RenderPass, draws: &[Draw], mut first: u32, stage: Stage) -> gpu_api::Result<()> {
        for run in draws.chunk_by(|a, b| (a.part, a.is_mirrored) == (b.part, b.is_mirrored)) {
            let (part, instances) = (&self.world.parts[run[0].part], first..first + run.len() as u32);
            first = instances.end;
            if run[0].is_glass && stage.is_behind_glass != 0 {
                continue;
            }
            pass.bind_set(2, &part.material.set)?;
            pass.bind_vertex_buffer(0, &part.vertices)?;
            pass.bind_index_buffer(&part.primitive.indices, vk::IndexType::UINT32)?;
            for pipeline in self.pipelines.of(part, run[0].is_mirrored)? {
                pass.bind_pipeline(&pipeline)?;
                pass.draw_indexed(0..part.primitive.index_count, 0, instances.clone())?;
            }
        }
        Ok(())
    }

    fn fill(
        &mut self,
        pass: &mut RenderPass,
        set: &DescriptorSet,
        draws: &[Draw],
        stage: Stage,
    ) -> gpu_api::Result<()> {
        let (opaque, blended) = draws.split_at(draws.partition_point(|draw| draw.distance.is_none()));
        pass.bind_set(1, set)?;
        pass.push_constants(0, &stage)?;
        self.draw_all(pass, opaque, 0, stage)?;
        pass.bind_pipeline(&self.pipelines.backdrop)?;
        pass.draw(0..3, 0..1)?;
        self.draw_all(pass, blended, opaque.len() as u32, stage)
    }
}

impl OwnCameras for Model {
    fn count(&self) -> usize {
        self.cameras.count()
    }

    fn first(&self) -> Option<usize> {
        self.first_camera
    }

    fn viewpoint(&mut self, camera: usize, seconds: f32, aspect: f32) -> Result<Viewpoint> {
        self.world.set_time(seconds);
        self.cameras.viewpoint(camera, &self.world, &self.fit, aspect)
    }
}

impl Scene for Model {
    fn camera(&self) -> Camera {
        Camera::new(Vec3::ZERO, 3.2, -0.45, 0.25).free()
    }

    fn outline(&self) -> &[Vec3] {
        &self.fit.samples
    }

    fn samples(&self) -> u32 {
        4
    }

    fn color_format(&self) -> vk::Format {
        vk::Format::B8G8R8A8_SRGB
    }

    fn is_changing(&self) -> bool {
        self.world.animation.duration > 0.0
    }

    fn own_cameras(&mut self) -> Option<&mut dyn OwnCameras> {
        Some(self)
    }

    fn record(&mut self, recorder: &mut Recorder, frame: &Frame) -> Result<()> {
        let seconds = if self.is_changing() { frame.seconds } else { 0.0 };
        if self.uploaded.replace(seconds) != Some(seconds) {
            self.world.set_time(seconds);
            self.upload(recorder)?;
        }
        let (draws, lights) = (self.draws(frame.eye), self.lights.placed(&self.world, &self.fit)?);
        self.matrix_buffer.write(&Vec::from_iter(draws.iter().map(|draw| draw.matrix)))?;
        self.light_buffer.write(&lights)?;

        let mut set = self.plain_set.clone();
        if draws.iter().any(|draw| draw.is_glass) {
            let kept = self.behind.take().filter(|behind| behind.size == frame.size);
            let behind = kept.map_or_else(|| Behind::new(&self.device, &self.bindings, frame.size), Ok)?;
            let stage = self.stage(lights.len(), true);
            recorder.render_pass(&behind.targets, |pass| self.fill(pass, &set, &draws, stage))?;
            recorder.generate_mipmaps(&behind.image)?;
            set = self.behind.insert(behind).set.clone();
        }
        let stage = self.stage(lights.len(), false);
        Ok(recorder.render_pass(frame.targets, |pass| self.fill(pass, &set, &draws, stage))?)
    }
}
