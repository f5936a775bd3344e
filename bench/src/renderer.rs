//! Sets a scene up on a device and renders its frames.

use crate::assets::{self, Assets};
use crate::device::{Buffer, Device};
use crate::feature::Feature;
use crate::image::Image;
use crate::launch::Table;
use crate::pipeline::{self, Target};
use crate::scene::{Scene, WORLD, Work, bound_names};
use crate::world::{self, World};
use anyhow::{Context, Result};
use ash::vk::{self, BufferUsageFlags as Usage};
use bytemuck::cast_slice;
use std::collections::BTreeMap;

const STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

/// A scene on a device.
pub struct Renderer<'a> {
    scene: &'a Scene,
    gpu: Device,
    uniforms: Buffer,
    readback: Option<Buffer>,
    images: BTreeMap<&'a str, Image>,
    /// The images that every frame uploads, each with its texels.
    streamed: Vec<(Image, Buffer)>,
    buffers: BTreeMap<String, Buffer>,
    meshes: BTreeMap<&'a str, (Buffer, Buffer)>,
    world: Option<World>,
    passes: Vec<(Option<Target>, Vec<Bound<'a>>)>,
}

/// Work with the objects that its calls bind.
struct Bound<'a> {
    work: &'a Work,
    pipeline: vk::Pipeline,
    table: Option<Table>,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    /// It has a query for each call, if those are counted.
    queries: Option<vk::QueryPool>,
}

impl<'a> Renderer<'a> {
    /// Opens a device, and creates and fills everything that the scene names.
    ///
    /// # Safety
    /// The scene describes valid Vulkan usage: like its shaders, it is trusted.
    pub unsafe fn new(scene: &'a Scene, assets: &'a Assets) -> Result<Self> {
        // SAFETY: every object is made on `gpu`, from parameters that the caller vouches for.
        unsafe {
            let gpu = Device::open(scene)?;
            let (mut images, mut buffers, mut meshes) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
            let mut streamed = Vec::new();
            for (name, description) in &scene.image {
                let image = gpu.image(description)?;
                if let Some(texels) = assets.texels.get(name) {
                    let staging = gpu.buffer_of(texels, Usage::TRANSFER_SRC)?;
                    gpu.submit(|| gpu.upload(&image, &staging))?;
                    streamed.extend(description.streamed.then_some((image, staging)));
                }
                images.insert(name.as_str(), image);
            }
            for (name, buffer) in &scene.buffer {
                let buffer = gpu.buffer(buffer.words as usize * 4, Usage::STORAGE_BUFFER | Usage::TRANSFER_DST)?;
                if let Some(floats) = assets.floats.get(name) {
                    buffer.bytes.copy_from_slice(cast_slice(floats));
                }
                buffers.insert(name.clone(), buffer);
            }
            for (name, (vertices, indices)) in &assets.meshes {
                let traced = if scene.object.is_empty() { Usage::empty() } else { world::INPUT };
                let vertices = gpu.buffer_of(cast_slice(vertices), Usage::VERTEX_BUFFER | traced)?;
                let indices = gpu.buffer_of(cast_slice(indices), Usage::INDEX_BUFFER | traced)?;
                meshes.insert(name.as_str(), (vertices, indices));
            }
            let mut world = None;
            if !scene.object.is_empty() {
                let (structures, objects) = World::new(&gpu, scene, &assets.placed, &meshes)?;
                if !scene.times_builds {
                    gpu.submit(|| structures.build(&gpu))?;
                }
                world = Some(structures);
                buffers.insert("objects".into(), objects);
            }
            for (name, meshlets) in &assets.meshlets {
                for (part, bytes) in
                    [("vertices", cast_slice(&assets.meshes[name].0)), ("meshlets", cast_slice(meshlets))]
                {
                    buffers.insert(format!("{name}.{part}"), gpu.buffer_of(bytes, Usage::STORAGE_BUFFER)?);
                }
            }
            let uniforms = gpu.buffer_of(cast_slice(&assets::uniforms(0)), Usage::UNIFORM_BUFFER)?;
            let output_size = scene.image.get(&scene.output).map(|i| (i.size[0] * i.size[1] * 4) as usize);
            let readback = output_size.map(|size| gpu.buffer(size, Usage::TRANSFER_DST)).transpose()?;
            let mut this =
                Self { scene, gpu, uniforms, readback, images, streamed, buffers, meshes, world, passes: Vec::new() };

            let binds = || scene.work().flat_map(|w| &w.bind);
            let is_read =
                |name: &String| *name == scene.output || binds().flat_map(|b| bound_names(b)).any(|b| b == name);
            for pass in &scene.pass {
                let images: Vec<_> = pass.attachments().map(|name| this.images[name.as_str()]).collect();
                let kept: Vec<_> = pass.attachments().map(is_read).collect();
                let target =
                    (!images.is_empty()).then(|| pipeline::target(&this.gpu, pass, &images, &kept)).transpose()?;
                let mut bound = Vec::new();
                for work in &pass.work {
                    let (layout, set) = this.descriptors(work)?;
                    let (pipeline, table) =
                        pipeline::pipeline(&this.gpu, assets, (scene, pass, work), layout, target.as_ref())
                            .with_context(|| format!("pipeline of {:?}", work.shaders))?;
                    let info = vk::QueryPoolCreateInfo::default().query_count(work.calls * pass.repeats);
                    let queries = work.counted.then(|| this.gpu.vk.create_query_pool(&info, None)).transpose()?;
                    bound.push(Bound { work, pipeline, table, layout, set, queries });
                }
                this.passes.push((target, bound));
            }
            Ok(this)
        }
    }

    /// The pipeline layout of `work`, and its one descriptor set, written.
    fn descriptors(&self, work: &Work) -> Result<(vk::PipelineLayout, vk::DescriptorSet)> {
        // SAFETY: the pool is sized for this set, and each write has the type of its binding.
        unsafe {
            use vk::DescriptorType as Type;
            let vk = &self.gpu.vk;
            let whole = |b: &Buffer| [vk::DescriptorBufferInfo { buffer: b.vk, offset: 0, range: vk::WHOLE_SIZE }];
            let mut entries = vec![(Type::UNIFORM_BUFFER, whole(&self.uniforms), Default::default())];
            for bind in &work.bind {
                entries.push(match bind.split_once(':') {
                    None if bind == WORLD => (Type::ACCELERATION_STRUCTURE_KHR, Default::default(), Default::default()),
                    Some((image, "storage")) => {
                        let info = vk::DescriptorImageInfo::default().image_view(self.images[image].view);
                        (Type::STORAGE_IMAGE, Default::default(), vec![info.image_layout(vk::ImageLayout::GENERAL)])
                    }
                    None => (Type::STORAGE_BUFFER, whole(&self.buffers[bind.as_str()]), Default::default()),
                    Some((_, sampler)) => {
                        let sampler = self.gpu.sampler(sampler)?;
                        let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
                        let info = |name| vk::DescriptorImageInfo {
                            sampler,
                            image_view: self.images[name].view,
                            image_layout,
                        };
                        (Type::COMBINED_IMAGE_SAMPLER, Default::default(), bound_names(bind).map(info).collect())
                    }
                });
            }
            let sizes: Vec<_> = entries
                .iter()
                .map(|(ty, _, images)| vk::DescriptorPoolSize { ty: *ty, descriptor_count: images.len().max(1) as u32 })
                .collect();
            let binding = |(i, size): (u32, &vk::DescriptorPoolSize)| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(i).stage_flags(STAGES);
                binding.descriptor_type(size.ty).descriptor_count(size.descriptor_count)
            };
            let bindings: Vec<_> = (0..).zip(&sizes).map(binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [vk.create_descriptor_set_layout(&info, None)?];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(vk.create_descriptor_pool(&info, None)?);
            let set = vk.allocate_descriptor_sets(&info.set_layouts(&sets))?[0];
            for (i, (ty, buffer, image)) in (0..).zip(&entries) {
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(i).descriptor_type(*ty);
                let top = self.world.as_ref().map(World::top);
                let mut top =
                    vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(top.as_slice());
                let write = match *ty {
                    Type::ACCELERATION_STRUCTURE_KHR => write.descriptor_count(1).push_next(&mut top),
                    Type::COMBINED_IMAGE_SAMPLER | Type::STORAGE_IMAGE => write.image_info(image),
                    _ => write.buffer_info(buffer),
                };
                vk.update_descriptor_sets(&[write], &[]);
            }
            let push = [vk::PushConstantRange { stage_flags: STAGES, offset: 0, size: 4 }];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
            Ok((vk.create_pipeline_layout(&info, None)?, set))
        }
    }

    /// Submits a command buffer with nothing in it, and waits.
    pub fn empty_submit(&self) -> Result<()> {
        // SAFETY: nothing is recorded.
        unsafe { self.gpu.submit(|| ()) }
    }

    /// Records a frame anew, and runs it. This is what is timed.
    pub fn frame(&mut self, index: u32) -> Result<()> {
        // SAFETY: `new` vouched for the scene, and the device is idle whenever the host touches a buffer.
        unsafe {
            self.uniforms
                .bytes
                .copy_from_slice(cast_slice(&gpu_core::float_mode::with_default(|| assets::uniforms(index))));
            match &self.world {
                Some(world) if self.scene.times_builds => self.gpu.submit(|| world.build(&self.gpu)),
                _ => self.gpu.submit(|| self.record()),
            }
        }
    }

    /// How long the last frame took to record.
    pub fn recording_time(&self) -> std::time::Duration {
        self.gpu.recording_time.get()
    }

    /// The output of the last frame, as the host sees it.
    pub fn output(&self) -> Result<&[u8]> {
        // SAFETY: `new` vouched for the scene.
        unsafe {
            if self.scene.times_builds {
                self.gpu.submit(|| self.record())?;
            }
            Ok(self.readback.as_ref().unwrap_or_else(|| &self.buffers[self.scene.output.as_str()]).bytes)
        }
    }

    /// The commands of all passes.
    ///
    /// # Safety
    /// Called inside [`Device::submit`].
    unsafe fn record(&self) {
        // SAFETY: the command buffer is recording, and `new` vouched for the scene.
        unsafe {
            let (vk, cmd) = (&self.gpu.vk, self.gpu.commands);
            for (name, _) in self.scene.buffer.iter().filter(|(_, buffer)| !buffer.random) {
                vk.cmd_fill_buffer(cmd, self.buffers[name.as_str()].vk, 0, vk::WHOLE_SIZE, 0);
            }
            self.streamed.iter().for_each(|(image, staging)| self.gpu.upload(image, staging));
            for (pass, (target, bound)) in self.scene.pass.iter().zip(&self.passes) {
                for (pool, calls) in bound.iter().filter_map(|b| Some((b.queries?, b.work.calls))) {
                    vk.cmd_reset_query_pool(cmd, pool, 0, calls * pass.repeats);
                }
                for repeat in 0..pass.repeats {
                    self.gpu.barrier(None);
                    match target {
                        Some(target) => self.render_pass(target, bound, repeat),
                        None => bound.iter().for_each(|b| self.outside_pass(b)),
                    }
                }
            }
            if let Some(readback) = &self.readback {
                let (image, source) = (&self.images[self.scene.output.as_str()], vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
                self.gpu.barrier(Some((image, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL, source)));
                vk.cmd_copy_image_to_buffer(cmd, image.vk, source, readback.vk, &[image.whole()]);
            }
            let to_host = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE);
            let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
            let to_host = [to_host.dst_access_mask(vk::AccessFlags::HOST_READ)];
            vk.cmd_pipeline_barrier(cmd, all, host, Default::default(), &to_host, &[], &[]);
        }
    }

    /// One run of a render pass.
    ///
    /// # Safety
    /// Called while recording, outside a render pass.
    unsafe fn render_pass(&self, target: &Target, bound: &[Bound], repeat: u32) {
        let (vk, cmd) = (&self.gpu.vk, self.gpu.commands);
        let info = vk::RenderPassBeginInfo::default().render_pass(target.pass).framebuffer(target.framebuffer);
        let info = info.render_area(target.area).clear_values(&target.clears);
        let (width, height) = (target.area.extent.width as f32, target.area.extent.height as f32);
        // SAFETY: the caller vouches for the state of the command buffer, and `new` for the scene.
        unsafe {
            vk.cmd_begin_render_pass(cmd, &info, vk::SubpassContents::INLINE);
            vk.cmd_set_viewport(cmd, 0, &[vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }]);
            vk.cmd_set_scissor(cmd, 0, &[target.area]);
            bound.iter().for_each(|b| self.calls(b, vk::PipelineBindPoint::GRAPHICS, repeat * b.work.calls));
            vk.cmd_end_render_pass(cmd);
        }
    }

    /// The dispatches or launches of one pipeline, with the layouts of the images that they write.
    ///
    /// # Safety
    /// Called while recording, outside a render pass.
    unsafe fn outside_pass(&self, bound: &Bound) {
        use vk::{ImageLayout as Layout, PipelineBindPoint as Point};
        let written = || bound.work.bind.iter().filter_map(|bind| self.images.get(bind.strip_suffix(":storage")?));
        // SAFETY: the caller vouches for the state of the command buffer, and `new` for the scene.
        unsafe {
            written().for_each(|image| self.gpu.barrier(Some((image, Layout::UNDEFINED, Layout::GENERAL))));
            self.calls(bound, if bound.table.is_some() { Point::RAY_TRACING_KHR } else { Point::COMPUTE }, 0);
            written()
                .for_each(|image| self.gpu.barrier(Some((image, Layout::GENERAL, Layout::SHADER_READ_ONLY_OPTIMAL))));
        }
    }

    /// The draws, dispatches or launches of one pipeline, numbered from `first`.
    ///
    /// # Safety
    /// Called while recording: inside its render pass for draws, outside any for the others.
    unsafe fn calls(&self, bound: &Bound, point: vk::PipelineBindPoint, first: u32) {
        // SAFETY: the caller vouches for the state of the command buffer, and `new` for the scene.
        unsafe {
            let (vk, cmd, work) = (&self.gpu.vk, self.gpu.commands, bound.work);
            let mesh = work.mesh.as_ref().map(|name| &self.meshes[name.as_str()]);
            let ([x, y, z], has_mesh_shader) = (work.groups, work.uses(Feature::Mesh));
            vk.cmd_bind_pipeline(cmd, point, bound.pipeline);
            for call in first..first + work.calls {
                vk.cmd_bind_descriptor_sets(cmd, point, bound.layout, 0, &[bound.set], &[]);
                vk.cmd_push_constants(cmd, bound.layout, STAGES, 0, &call.to_ne_bytes());
                bound.queries.inspect(|&pool| vk.cmd_begin_query(cmd, pool, call, Default::default()));
                if point == vk::PipelineBindPoint::COMPUTE {
                    vk.cmd_dispatch(cmd, x, y, z);
                    self.gpu.barrier(None);
                } else if let Some([generation, miss, hit, callable]) = &bound.table {
                    self.gpu.rays.cmd_trace_rays(cmd, generation, miss, hit, callable, x, y, z);
                    self.gpu.barrier(None);
                } else if has_mesh_shader {
                    self.gpu.mesh.cmd_draw_mesh_tasks(cmd, x, y, z);
                } else if let Some((vertices, indices)) = mesh {
                    vk.cmd_bind_vertex_buffers(cmd, 0, &[vertices.vk], &[0]);
                    vk.cmd_bind_index_buffer(cmd, indices.vk, 0, vk::IndexType::UINT32);
                    vk.cmd_draw_indexed(cmd, indices.bytes.len() as u32 / 4, work.instances, 0, 0, 0);
                } else {
                    vk.cmd_draw(cmd, work.vertices, work.instances, 0, 0);
                }
                bound.queries.inspect(|&pool| vk.cmd_end_query(cmd, pool, call));
            }
        }
    }
}
