//! Records the draws of a render pass.

use super::attachment::Targets;
use super::{Recorder, RenderPassDesc, check_workgroups};
use crate::hazard::{Role, Scope};
use crate::name::{Name, about};
use crate::pipeline::{Graphics, scalar_of};
use crate::{Buffer, DescriptorSet, Error, GraphicsPipeline, Result, ensure, raw, vk};
use bytemuck::NoUninit;
use gpu_core::limits::{MAX_IMAGE_SIZE, MAX_MESH_WORKGROUPS, MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A render pass that is being recorded. The viewport and the scissor start as the whole of its attachments.
pub struct RenderPass<'a> {
    pub(super) recorder: &'a mut Recorder,
    targets: Targets,
    scope: Scope,
    pipeline: Option<Arc<Graphics>>,
    /// Whether the bound sets, and the capture, are known to fit the pipeline.
    pub(super) is_checked: bool,
    /// The bytes of each vertex buffer, and the indices of the index buffer.
    vertex_bytes: [Option<(u64, Name)>; MAX_VERTEX_BUFFERS],
    index_count: Option<(u64, Name)>,
    /// The kind and the stream of each query that has begun.
    pub(super) counting: Vec<(raw::QueryKind, u32)>,
    /// How many buffers vertices are being captured to.
    pub(super) capture_buffers: usize,
}

impl fmt::Debug for RenderPass<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RenderPass").field("extent", &self.targets.extent).finish_non_exhaustive()
    }
}

impl Recorder {
    /// Records a render pass with the draws that `draws` makes, and returns its result.
    pub fn render_pass<T>(
        &mut self,
        desc: &RenderPassDesc,
        draws: impl FnOnce(&mut RenderPass) -> Result<T>,
    ) -> Result<T> {
        let Some(label) = &desc.label else { return self.record_pass(desc, draws) };
        let name = Name::new("pass");
        name.set(label);
        self.recording.commands.mark(|| raw::trace::Mark::Begin(label.clone()))?;
        let result = about(&[&name], || self.record_pass(desc, draws));
        self.recording.commands.mark(|| raw::trace::Mark::End)?;
        result
    }

    fn record_pass<T>(&mut self, desc: &RenderPassDesc, draws: impl FnOnce(&mut RenderPass) -> Result<T>) -> Result<T> {
        let mut scope = Scope::default();
        let targets = self.begin_pass(desc, &mut scope)?;
        let vk::Extent2D { width, height } = targets.extent;
        let (pipeline, is_checked, vertex_bytes, index_count, counting, capture_buffers) = Default::default();
        let mut pass = RenderPass {
            recorder: self,
            targets,
            scope,
            pipeline,
            is_checked,
            vertex_bytes,
            index_count,
            counting,
            capture_buffers,
        };
        let whole = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        pass.set_viewports(&[(whole, pass.targets.extent.into())])?;
        let result = draws(&mut pass);
        self.recording.commands.end_render_pass()?;
        result
    }
}

fn check_viewport(viewport: vk::Viewport) -> Result<()> {
    let (vk::Viewport { x, y, width, height, min_depth, max_depth }, max) = (viewport, MAX_IMAGE_SIZE as f32);
    let is_in_range = width > 0.0
        && [x, y, width, height].iter().all(|number| number.abs() <= max)
        && [min_depth, max_depth].iter().all(|depth| (0.0..=1.0).contains(depth));
    ensure!(is_in_range, "{viewport:?} needs a positive width, numbers within {max} and depths from 0 to 1");
    Ok(())
}

fn check_scissor(scissor: vk::Rect2D) -> Result<()> {
    let fits = |offset: i32, size| offset >= 0 && offset.checked_add_unsigned(size).is_some();
    let vk::Rect2D { offset, extent } = scissor;
    ensure!(fits(offset.x, extent.width) && fits(offset.y, extent.height), "the scissor {scissor:?} is out of range");
    Ok(())
}

pub(super) fn count(what: &str, range: &Range<u32>) -> Result<u32> {
    ensure!(range.start <= range.end, "the {what} {range:?} run backwards");
    Ok(range.end - range.start)
}

impl RenderPass<'_> {
    pub(super) fn commands(&mut self) -> &mut raw::CommandBuffer {
        &mut self.recorder.recording.commands
    }

    /// Picks the pipeline of later draws, if it fits the attachments.
    pub fn bind_pipeline(&mut self, pipeline: &GraphicsPipeline) -> Result<()> {
        self.recorder.device.check_owns(&pipeline.device, "the pipeline")?;
        about(&[&pipeline.inner.name], || self.check_targets(&pipeline.inner))?;
        self.recorder.recording.retain(&pipeline.inner);
        self.commands().bind_graphics_pipeline(&pipeline.inner.raw)?;
        (self.pipeline, self.is_checked) = (Some(pipeline.inner.clone()), false);
        Ok(())
    }

    /// As [`Recorder::bind_set`].
    pub fn bind_set(&mut self, index: u32, set: &DescriptorSet) -> Result<()> {
        self.is_checked = false;
        self.recorder.bind_set(index, set)
    }

    /// As [`Recorder::push_constants`].
    pub fn push_constants<T: NoUninit>(&mut self, offset: u32, value: &T) -> Result<()> {
        self.recorder.push_constants(offset, value)
    }

    /// Binds vertex buffer number `index`.
    pub fn bind_vertex_buffer(&mut self, index: u32, buffer: &Buffer) -> Result<()> {
        self.use_buffer(buffer, Role::Input("vertices"))?;
        self.commands().bind_vertex_buffer(index, Some(&buffer.raw), 0, vk::WHOLE_SIZE)?;
        self.vertex_bytes[index as usize] = Some((buffer.size(), buffer.name.clone()));
        Ok(())
    }

    /// Binds indices of type `UINT16` or `UINT32`.
    pub fn bind_index_buffer(&mut self, buffer: &Buffer, index_type: vk::IndexType) -> Result<()> {
        let index_bytes = match index_type {
            vk::IndexType::UINT16 => 2,
            vk::IndexType::UINT32 => 4,
            other => return Err(Error::Unsupported(format!("the index type {other:?}"))),
        };
        self.use_buffer(buffer, Role::Input("indices"))?;
        self.commands().bind_index_buffer(Some(&buffer.raw), 0, vk::WHOLE_SIZE, index_type)?;
        self.index_count = Some((buffer.size() / index_bytes, buffer.name.clone()));
        Ok(())
    }

    /// Maps clip space to this rectangle. A negative height turns it upside down.
    pub fn set_viewport(&mut self, viewport: vk::Viewport) -> Result<()> {
        check_viewport(viewport)?;
        self.commands().set(raw::DynamicValue::Viewport(0, viewport))
    }

    /// Limits drawing to this rectangle.
    pub fn set_scissor(&mut self, scissor: vk::Rect2D) -> Result<()> {
        check_scissor(scissor)?;
        self.commands().set(raw::DynamicValue::Scissor(0, scissor))
    }

    /// Sets 1 to 16 viewports, each with its scissor, for shaders to pick from. [`Self::set_viewport`] and
    /// [`Self::set_scissor`] change the first.
    pub fn set_viewports(&mut self, viewports: &[(vk::Viewport, vk::Rect2D)]) -> Result<()> {
        let count = viewports.len();
        ensure!((1..=MAX_VIEWPORTS).contains(&count), "a pass has 1 to {MAX_VIEWPORTS} viewports, not {count}");
        viewports.iter().try_for_each(|&(viewport, scissor)| check_viewport(viewport).and(check_scissor(scissor)))?;
        for (index, &(viewport, scissor)) in (0..).zip(viewports) {
            self.commands().set(raw::DynamicValue::Viewport(index, viewport))?;
            self.commands().set(raw::DynamicValue::Scissor(index, scissor))?;
        }
        self.commands().set(raw::DynamicValue::ViewportCount(count as u8))
    }

    /// Draws these vertices of these instances.
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) -> Result<()> {
        let counts = (count("vertices", &vertices)?, count("instances", &instances)?);
        self.check_draw(vertices.end, instances.end)?;
        self.commands().draw(counts.0, counts.1, vertices.start, instances.start)
    }

    /// Draws these indices, each plus `vertex_offset`. A vertex that lies outside its buffer reads as zero.
    pub fn draw_indexed(&mut self, indices: Range<u32>, vertex_offset: i32, instances: Range<u32>) -> Result<()> {
        let counts = (count("indices", &indices)?, count("instances", &instances)?);
        let (bound, name) = self.bound_indices()?;
        ensure!(
            u64::from(indices.end) <= *bound,
            "the indices {indices:?} run past the end of a buffer of {bound}{name}"
        );
        self.check_draw(0, instances.end)?;
        self.commands().draw_indexed(counts.0, counts.1, indices.start, vertex_offset, instances.start)
    }

    /// Makes `count` draws from `arguments`, each four words as in [`vk::DrawIndirectCommand`].
    pub fn draw_indirect(&mut self, arguments: &Buffer, count: u32) -> Result<()> {
        self.check_draw(0, 0)?;
        self.indirect(raw::DrawKind::Vertices, arguments, count)
    }

    /// Makes `count` draws from `arguments`, each five words as in [`vk::DrawIndexedIndirectCommand`].
    pub fn draw_indexed_indirect(&mut self, arguments: &Buffer, count: u32) -> Result<()> {
        self.bound_indices()?;
        self.check_draw(0, 0)?;
        self.indirect(raw::DrawKind::Indices, arguments, count)
    }

    /// Runs this many task workgroups along each axis, or mesh workgroups if the pipeline has no task shader: up to 65535
    /// along an axis, and 2^22 in all.
    pub fn draw_mesh_tasks(&mut self, workgroups: [u32; 3]) -> Result<()> {
        check_workgroups(workgroups)?;
        let fits = workgroups.map(u64::from).iter().product::<u64>() <= MAX_MESH_WORKGROUPS.into();
        ensure!(fits, "{workgroups:?} workgroups exceed the limit of {MAX_MESH_WORKGROUPS} in a draw");
        self.check_pipeline(raw::Stage::Mesh)?;
        self.commands().draw_mesh(raw::MeshGroups { count: workgroups, first: 0 })
    }

    /// Makes `count` such draws from `arguments`, each three words as in [`vk::DrawMeshTasksIndirectCommandEXT`].
    pub fn draw_mesh_tasks_indirect(&mut self, arguments: &Buffer, count: u32) -> Result<()> {
        self.check_pipeline(raw::Stage::Mesh)?;
        self.indirect(raw::DrawKind::Groups, arguments, count)
    }

    fn indirect(&mut self, kind: raw::DrawKind, arguments: &Buffer, count: u32) -> Result<()> {
        self.use_buffer(arguments, Role::Input("indirect arguments"))?;
        self.commands().draw_indirect(kind, &arguments.raw, 0, count, kind.bytes() as u32)
    }

    pub(super) fn use_buffer(&mut self, buffer: &Buffer, role: Role) -> Result<()> {
        self.recorder.use_buffer(buffer)?;
        self.scope.add(buffer.region(), role)
    }

    pub(super) fn bound_pipeline(&self) -> Result<&Arc<Graphics>> {
        self.pipeline.as_ref().ok_or_else(|| Error::Invalid("a draw has no pipeline bound".into()))
    }

    fn bound_indices(&self) -> Result<&(u64, Name)> {
        self.index_count.as_ref().ok_or_else(|| Error::Invalid("an indexed draw has no index buffer bound".into()))
    }

    fn check_targets(&self, pipeline: &Graphics) -> Result<()> {
        let (tests, has) = (pipeline.state.depth_stencil, |aspect| self.targets.depth_stencil.contains(aspect));
        let (depth, stencil) = (has(vk::ImageAspectFlags::DEPTH), has(vk::ImageAspectFlags::STENCIL));
        ensure!(depth || tests.depth_test.is_none(), "the pipeline tests depth, but the pass has none");
        ensure!(stencil || tests.stencil.is_none(), "the pipeline tests stencil, but the pass has none");
        for output in pipeline.stages.get(raw::Stage::Fragment).iter().flat_map(|shader| &shader.interface().outputs) {
            let (location, scalar) = (usize::from(output.slot / 4), output.scalar);
            let Some(&format) = self.targets.colors.get(location) else { continue };
            ensure!(
                scalar_of(format) == scalar,
                "colour attachment {location} is {format:?}, but the shader writes {scalar:?}"
            );
            let blends = pipeline.state.colors[location].blend.is_some();
            ensure!(!(blends && format.is_integer()), "colour attachment {location} is {format:?}, which cannot blend");
        }
        Ok(())
    }

    /// Checks all but the vertex buffers, for a kind of draw that needs `stage`.
    fn check_pipeline(&mut self, stage: raw::Stage) -> Result<()> {
        let pipeline = self.bound_pipeline()?;
        ensure!(
            pipeline.stages.get(stage).is_some(),
            "this kind of draw needs a pipeline with a {stage} shader{}",
            pipeline.name
        );
        if !self.is_checked {
            let pipeline = pipeline.clone();
            if self.capture_buffers > 0 {
                check_capture(&pipeline, self.capture_buffers)?;
            }
            for shader in pipeline.stages.all().iter().rev() {
                about(&[&pipeline.name], || self.recorder.check_resources(shader, &mut self.scope))?;
            }
            self.is_checked = true;
        }
        Ok(())
    }

    /// Takes the numbers of vertices and of instances that are known to be read.
    pub(super) fn check_draw(&mut self, vertices: u32, instances: u32) -> Result<()> {
        self.check_pipeline(raw::Stage::Vertex)?;
        let pipeline = self.bound_pipeline()?;
        for attribute in &pipeline.state.attributes {
            let (binding, count) = (attribute.binding, if attribute.per_instance { instances } else { vertices });
            let Some((size, name)) = &self.vertex_bytes[binding as usize] else {
                return Err(Error::Invalid(format!("a draw has no vertex buffer {binding} bound{}", pipeline.name)));
            };
            let Some(last) = count.checked_sub(1) else { continue };
            let end =
                u64::from(last) * u64::from(attribute.stride) + u64::from(attribute.offset + attribute.format.bytes());
            ensure!(
                end <= *size,
                "{count} elements need {end} bytes of vertex buffer {binding}, which has {size}{name}"
            );
        }
        Ok(())
    }
}

/// Checks that a pipeline has vertices to capture, and that `buffers` are enough for them.
pub(super) fn check_capture(pipeline: &Graphics, buffers: usize) -> Result<()> {
    let last = pipeline.stages.before_fragments();
    let Some(highest) = last.interface().captured.iter().map(|word| word.buffer).max() else {
        return Err(Error::Invalid(format!("vertices are being captured, but the {last} has no `xfb_offset`")));
    };
    ensure!((highest as usize) < buffers, "the {last} writes to capture buffer {highest}, but there are {buffers}");
    Ok(())
}
