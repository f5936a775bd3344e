//! Short, safe ways to run work on an `Executor`. Device memory is never freed, so every span stays live.

mod call;
mod memory;
mod shaders;

pub use call::*;
pub use gpu_core::vk;
pub use gpu_shader::Stage;
pub use gpu_shader::ir::{Builtin, Output};
pub use memory::*;
pub use rand::Rng;
pub use rand::rngs::SmallRng;
pub use rand::seq::IndexedRandom;
pub use shaders::*;
pub use std::array::from_fn;

use gpu_core::Result;
use gpu_core::descriptor::Descriptor;
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_raster::{Attachment, Capture, ClearValue, Pass, Statistics, Target};
use gpu_runtime::{Blit, ComputePipeline, Config, Engine, Executor};
use std::sync::Arc;

pub fn seeded(seed: u64) -> SmallRng {
    rand::SeedableRng::seed_from_u64(seed)
}

pub fn rect(x: i32, y: i32, width: u32, height: u32) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
}

pub fn contains(rect: vk::Rect2D, [x, y]: [u32; 2]) -> bool {
    let within = |c: u32, start: i32, size: u32| (0..i64::from(size)).contains(&(i64::from(c) - i64::from(start)));
    within(x, rect.offset.x, rect.extent.width) && within(y, rect.offset.y, rect.extent.height)
}

/// Every pixel, row by row.
pub fn pixels([width, height]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> + Clone {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

/// Like `assert_eq!`, but prints only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T], case: impl std::fmt::Display) {
    assert_eq!(found.len(), expected.len(), "{case}: the lengths differ");
    let wrong: Vec<_> = (0..found.len()).filter(|&i| found[i] != expected[i]).collect();
    if let Some(&i) = wrong.first() {
        panic!("{case}: {} of {} differ; at {i} is {:?}, not {:?}", wrong.len(), found.len(), found[i], expected[i]);
    }
}

/// A pass over the whole of its attachments.
pub fn pass(colors: &[Attachment], depth: Option<Attachment>, stencil: Option<Attachment>) -> Pass {
    let [width, height, layers] = colors.iter().chain(&depth).chain(&stencil).next().unwrap().surface.extent();
    Pass {
        area: rect(0, 0, width, height),
        layers,
        view_mask: 0,
        samples: None,
        colors: colors.iter().copied().map(Some).collect(),
        depth,
        stencil,
    }
}

/// One command inside a pass.
#[derive(Clone)]
pub enum Step {
    Draw(Box<Call>),
    Clear(Target, ClearValue, vk::ClearRect),
    Flush,
    /// Later draws count into these.
    Count(Arc<Statistics>),
    BeginCapture(Capture),
    /// The offsets that capture has reached are written to this buffer.
    EndCapture(Span),
}

impl From<Call> for Step {
    fn from(call: Call) -> Self {
        Self::Draw(Box::new(call))
    }
}

/// What one invocation of [`Gpu::evaluate`] reads.
pub type Query = [[f32; 4]; 3];

pub struct Gpu(Executor);

impl Gpu {
    /// The environment's settings, so that the whole suite can run on any back end.
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    pub fn with(change: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::from_env().unwrap();
        change(&mut config);
        Self::on(Engine::new(config, DIRECTORY.clone()))
    }

    pub fn on(engine: Arc<Engine>) -> Self {
        Self(Executor::new(engine))
    }

    /// Starts some work, and waits for it even if that fails.
    pub fn finished(&mut self, start: impl FnOnce(&mut Executor) -> Result<()>) -> Result<()> {
        let started = start(&mut self.0);
        started.and(self.0.finish())
    }

    pub fn try_render(&mut self, pass: &Pass, steps: impl IntoIterator<Item = impl Into<Step>>) -> Result<()> {
        let steps: Vec<Step> = steps.into_iter().map(Into::into).collect();
        let calls = steps.iter().filter_map(|step| if let Step::Draw(call) = step { Some(&**call) } else { None });
        let pipelines = Pipelines::new(calls)?;
        // SAFETY: memory is never freed, and the steps and the pipelines outlive the pass.
        self.finished(|executor| unsafe {
            executor.begin_pass(pass)?;
            for step in &steps {
                match step {
                    Step::Draw(call) => match call.mesh_groups {
                        Some(groups) => executor.draw_mesh(&call.draw(&pipelines), groups, &call.resources)?,
                        None => executor.draw(&call.draw(&pipelines), &call.resources)?,
                    },
                    Step::Clear(target, value, rect) => executor.clear_attachment(*target, *value, *rect)?,
                    Step::Flush => executor.flush()?,
                    Step::Count(statistics) => executor.count_into(Some(statistics)),
                    Step::BeginCapture(capture) => executor.begin_capture(*capture)?,
                    Step::EndCapture(to) => {
                        to.bytes_mut().copy_from_slice(bytemuck::cast_slice(&executor.end_capture()?))
                    }
                }
            }
            executor.end_pass()
        })
    }

    pub fn render(&mut self, pass: &Pass, steps: impl IntoIterator<Item = impl Into<Step>>) {
        self.try_render(pass, steps).unwrap();
    }

    pub fn peak_bin_bytes(&self) -> usize {
        self.0.peak_bin_bytes()
    }

    /// What a draw writes to the first capture buffer, which has room for `room` items.
    pub fn captured<T: bytemuck::Pod>(&mut self, call: Call, room: usize) -> Vec<T> {
        let (mut capture, reached) = (Capture::default(), buffer(&[0u32; 4]));
        capture.buffers[0] = buffer(&vec![T::zeroed(); room]);
        let call = call.with(|call| call.state.rasterizer_discard_enable = true);
        self.paint(
            &Image::new(RGBA8, [1, 1], 1),
            [Step::BeginCapture(capture), call.into(), Step::EndCapture(reached)],
        );
        assert_fenced(capture.buffers[0]);
        read(capture.buffers[0].clamped(0, read::<u32>(reached)[0].into()))
    }

    /// Draws to one attachment that starts as zeros.
    pub fn paint(&mut self, image: &Image, steps: impl IntoIterator<Item = impl Into<Step>>) {
        self.render(&pass(&[image.cleared([0.0; 4])], None, None), steps);
    }

    pub fn dispatch(&mut self, wgsl: &str, resources: &Resources, groups: u32) {
        self.dispatch_shader(shader(&spirv(wgsl), Stage::Compute, "main"), resources, groups);
    }

    pub fn dispatch_shader(&mut self, shader: gpu_shader::Shader, resources: &Resources, groups: u32) {
        let pipeline = ComputePipeline::new(shader).unwrap();
        // SAFETY: memory is never freed.
        self.finished(|executor| unsafe { executor.dispatch(&pipeline, resources, [0; 3], [groups, 1, 1]) }).unwrap();
    }

    /// The 16 bytes that `expression` gives for each query, whose rows it sees as `p`, `q` and `r`.
    /// Each of `bindings` is a WGSL declaration, from `var` on, and its descriptors.
    pub fn evaluate<T: bytemuck::Pod>(
        &mut self,
        bindings: &[(&str, &[Descriptor])],
        expression: &str,
        queries: &[Query],
    ) -> Vec<T> {
        let declare = |(i, (declaration, _))| format!("@group(0) @binding({}) {declaration};\n", i + 2);
        let declarations: String = bindings.iter().copied().enumerate().map(declare).collect();
        let wgsl = format!(
            "{declarations}
            @group(0) @binding(0) var<storage> queries: array<mat3x4f>;
            @group(0) @binding(1) var<storage, read_write> results: array<vec4u>;
            @compute @workgroup_size(8)
            fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {{
                if id.x >= arrayLength(&queries) {{ return; }}
                let p = queries[id.x][0];
                let q = queries[id.x][1];
                let r = queries[id.x][2];
                results[id.x] = bitcast<vec4u>({expression});
            }}"
        );
        let results = buffer(&vec![[0xdead_u32; 4]; queries.len()]);
        let mut resources = Resources::of(&[storage(buffer(queries)), storage(results)]);
        resources.bindings.extend(bindings.iter().map(|(_, descriptors)| cells(descriptors)));
        self.dispatch(&wgsl, &resources, queries.len().div_ceil(8) as u32);
        read(results)
    }

    pub fn clear(&mut self, to: &Surface, value: ClearValue) {
        // SAFETY: memory is never freed.
        self.finished(|executor| unsafe { executor.clear_texels(to, value) }).unwrap();
    }

    pub fn copy(&mut self, from: &Surface, to: &Surface) -> Result<()> {
        // SAFETY: memory is never freed.
        self.finished(|executor| unsafe { executor.copy_texels(from, to) })
    }

    pub fn blit(&mut self, blit: &Blit) -> Result<()> {
        // SAFETY: memory is never freed.
        self.finished(|executor| unsafe { executor.blit(blit) })
    }

    pub fn resolve(&mut self, from: &Surface, to: &Surface) {
        // SAFETY: memory is never freed.
        self.finished(|executor| unsafe { executor.resolve(from, to) }).unwrap();
    }
}

/// A blit of all of one surface onto all of another.
pub fn whole_blit(from: Surface, to: Surface, linear: bool) -> Blit {
    let corners = |surface: &Surface| [[0; 3], surface.extent().map(|side| side as i32)];
    Blit { from, from_corners: corners(&from), to, to_corners: corners(&to), linear }
}
