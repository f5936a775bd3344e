//! Any vertex or fragment shader is an error, or draws the same bits on both back ends.

#![no_main]

#[expect(dead_code)]
#[path = "../../gpu-runtime/tests/engine/harness/memory.rs"]
mod memory;
mod mutation;

use gpu_core::descriptor::DescriptorCell;
use gpu_core::limits::{MAX_PUSH_CONSTANT_BYTES, MAX_VERTEX_BUFFERS};
use gpu_core::memory::Span;
use gpu_core::state::{ColorState, DynamicValues, FixedState, VertexAttribute};
use gpu_core::{Result, vk};
use gpu_raster::{Draw, GraphicsPipeline, Pass};
use gpu_runtime::{Config, Engine, Executor};
use gpu_shader::context::{Binding, Bindings};
use gpu_shader::interface::Interface;
use gpu_shader::ir::{Builder, Output, StageOp};
use gpu_shader::{Backend, Shader, Stage};
use memory::{Image, RGBA8, RGBA32F};
use std::time::Duration;

/// Larger shaders are valid, but take the fuzzer's time and show it nothing new.
const MAX_COST: usize = 10_000;
const SIDE: u32 = 16;
const LOCATIONS: u32 = 4;
const BUFFER_WORDS: u32 = 256;
/// One triangle is large enough for two batches to be interleaved, and the other is small.
const CORNERS: [[f32; 2]; 6] = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0], [0.0, 0.0], [0.3, 0.1], [0.1, 0.3]];

/// Every binding has the same buffer, texture and sampler.
struct Scene {
    target: Image,
    texture: Image,
    vertices: Span,
    buffer: Span,
    descriptors: [DescriptorCell; 1],
    push_constants: [u8; MAX_PUSH_CONSTANT_BYTES],
}

impl Bindings for Scene {
    fn binding(&self, _set: u32, _binding: u32) -> Binding<'_> {
        Binding { descriptors: &self.descriptors, transient: false }
    }

    fn push_constants(&self) -> &[u8; MAX_PUSH_CONSTANT_BYTES] {
        &self.push_constants
    }
}

fn numbers(count: u32) -> Vec<f32> {
    (0..count).map(|i| (i * 7 % 16) as f32 / 8.0 - 0.5).collect()
}

impl Scene {
    fn new() -> Self {
        let texture = Image::shaped(RGBA8, [SIDE, SIDE, 1], 3, 1, 1);
        let buffer = memory::buffer(&numbers(BUFFER_WORDS));
        let mut descriptor = memory::storage(buffer);
        descriptor.view = texture.view().view;
        descriptor.sampler =
            memory::sampler(&memory::sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT)).sampler;
        let vertex = |[x, y]: [f32; 2]| [[x, y, 0.5, 1.0], [y, x, 1.0, 0.5], [x * y, 0.0, x, 1.0], [1.0; 4]];
        Self {
            target: Image::new(RGBA32F, [SIDE; 2], 1),
            texture,
            vertices: memory::buffer(&CORNERS.map(vertex)),
            buffer,
            descriptors: [descriptor.into()],
            push_constants: bytemuck::cast_slice(&numbers(MAX_PUSH_CONSTANT_BYTES as u32 / 4)).try_into().unwrap(),
        }
    }

    /// Undoes what a shader has stored.
    fn reset(&self) {
        for span in [self.buffer, self.texture.memory] {
            // SAFETY: the memory is never freed, and no work is running.
            unsafe { span.bytes_mut() }.copy_from_slice(bytemuck::cast_slice(&numbers(span.len() as u32 / 4)));
        }
    }

    /// The picture and the buffer afterwards.
    fn draw(&self, vertex: &Shader, fragment: &Shader, backend: Backend) -> Result<[Vec<u32>; 2]> {
        let pipeline = GraphicsPipeline::new(vertex.clone(), Some(fragment.clone()), state())?;
        let mut config = Config::default();
        config.backend = backend;
        config.threads = 1;
        config.timeout = Some(Duration::from_millis(100));
        config.warm_up_lists = 0;
        let mut executor = Executor::new(Engine::new(config, memory::DIRECTORY.clone()));
        let area = vk::Rect2D::default().extent(vk::Extent2D { width: SIDE, height: SIDE });
        let colors = [Some(self.target.cleared([0.0; 4]))].into_iter().collect();
        let viewport = vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0);
        let draw = Draw {
            pipeline: &pipeline,
            values: &DynamicValues { viewport, scissor: area, ..Default::default() },
            more_viewports: &[],
            vertex_buffers: &[self.vertices; MAX_VERTEX_BUFFERS],
            indices: None,
            first: 0,
            count: CORNERS.len() as u32,
            vertex_offset: 0,
            first_instance: 0,
            instances: 2,
            draw_index: 0,
            occlusion: None,
            keeps_state: false,
        };
        self.reset();
        // SAFETY: the memory is never freed, and the pipeline outlives the pass.
        unsafe {
            executor.begin_pass(&Pass { area, layers: 1, colors, ..Pass::default() })?;
            executor.draw(&draw, self)?;
            executor.end_pass()?;
            executor.finish()?;
        }
        [self.target.memory, self.texture.memory, self.buffer].into_iter().for_each(memory::assert_fenced);
        Ok([self.target.read(), memory::read(self.buffer)])
    }
}

fn state() -> FixedState {
    let attribute = |location| VertexAttribute {
        location,
        binding: 0,
        format: memory::format(RGBA32F),
        offset: 16 * location,
        stride: 16 * LOCATIONS,
        per_instance: false,
        divisor: 1,
    };
    let colors = vec![ColorState { blend: None, write_mask: vk::ColorComponentFlags::RGBA }];
    FixedState { attributes: (0..LOCATIONS).map(attribute).collect(), colors, ..Default::default() }
}

/// A shader that hands its inputs on, as the partner of the one that is fuzzed.
fn plain(stage: Stage) -> Shader {
    let b = Builder::new();
    let copy = |slot: u8, output| _ = b.stage(StageOp::Output(output), &[b.stage(StageOp::Input(slot), &[])]);
    if stage == Stage::Vertex {
        (0..4).for_each(|slot| copy(slot, Output::Position(slot)));
    }
    let slots = if stage == Stage::Vertex { 4 * LOCATIONS as u8 } else { 4 };
    (0..slots).for_each(|slot| copy(slot, Output::Slot(slot)));
    Shader::from_ir(stage, "plain", &b.finish(), Interface::default())
}

thread_local!(static SCENE: Scene = Scene::new());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_eq!(Backend::best(), Backend::Jit, "there is no JIT here to compare with the interpreter");
    let module = mutation::words(input);
    let read = |stage| Shader::from_spirv(&module, stage, "main", &[]).ok().filter(|shader| shader.cost() <= MAX_COST);
    let (vertex, fragment) = match (read(Stage::Vertex), read(Stage::Fragment)) {
        (None, None) => return,
        (vertex, fragment) => (vertex.unwrap_or(plain(Stage::Vertex)), fragment.unwrap_or(plain(Stage::Fragment))),
    };
    SCENE.with(|scene| {
        // An endless loop is an error too.
        let Ok(compiled) = scene.draw(&vertex, &fragment, Backend::Jit) else { return };
        let Ok(interpreted) = scene.draw(&vertex, &fragment, Backend::Interpreter) else { return };
        assert_eq!(compiled, interpreted);
    });
});
