//! Work that runs side by side gives what it would in order, and work costs only the tiles that it touches.

use crate::harness::*;
use gpu_core::image::Surface;
use gpu_core::memory::Span;
use gpu_raster::Target;
use gpu_runtime::{ComputePipeline, Config, Engine};

const SIDE: u32 = 384;
const SIZE: [u32; 2] = [SIDE; 2];
const WORDS: u32 = SIDE * SIDE;
const R32: vk::Format = vk::Format::R32_UINT;

const MIX: &str = "
    @group(0) @binding(0) var<storage> source: array<u32>;
    @group(0) @binding(1) var<storage, read_write> mixed: array<u32>;
    @group(0) @binding(2) var picture: texture_2d<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        let at = arrayLength(&source) - 1 - id.x;
        mixed[id.x] = mixed[id.x] * 3 + source[at] + textureLoad(picture, vec2u(at % 384, at / 384), 0).x;
    }";
/// Its vertices read the last word and the last texel, which are the last to be written.
const SHOW: &str = "
    @group(0) @binding(0) var<storage> source: array<u32>;
    @group(0) @binding(1) var picture: texture_2d<u32>;
    @group(0) @binding(2) var last: texture_2d<u32>;
    struct In { @builtin(position) position: vec4f, @location(0) @interpolate(flat) salt: u32 }
    @vertex fn vertex(@location(0) position: vec4f) -> In {
        return In(position, source[arrayLength(&source) - 1] + textureLoad(last, vec2u(383), 0).x);
    }
    @fragment fn fragment(in: In) -> @location(0) u32 {
        return textureLoad(picture, 383 - vec2u(in.position.xy), 0).x * 5 + in.salt;
    }";

/// What a random chain of passes, dispatches and transfers leaves in some buffers and images.
fn chain(seed: u64, threads: usize) -> Vec<Vec<u32>> {
    let rng = &mut seeded(seed);
    let mut words = || (0..WORDS).map(|_| rng.random()).collect::<Vec<u32>>();
    let buffers: [Span; 5] = from_fn(|_| buffer(&words()));
    let images: [Image; 5] = from_fn(|_| Image::filled(R32, SIZE, &words()));
    let mix = ComputePipeline::new(shader(&spirv(MIX), Stage::Compute, "main")).unwrap();
    let show = Call::new(&Shaders::new(SHOW), SIZE, &whole_screen(0.0, [0.0; 4]));
    let pipelines = Pipelines::new([&show].into_iter()).unwrap();
    let as_texels = |buffer: Span| Surface::in_buffer(buffer, format(R32), [SIDE, SIDE, 1], 0, 0).unwrap();
    let views = images.each_ref().map(Image::view);
    let steps: Vec<_> = (0..60)
        .map(|_| {
            let from = rng.random_range(0..5);
            let [to, other] = [1, 3].map(|skipped| (from + skipped + rng.random_range(0..2)) % 5);
            let drawn = Resources::of(&[storage(buffers[other]), views[from], views[other]]);
            let mixed = Resources::of(&[storage(buffers[from]), storage(buffers[to]), views[other]]);
            (rng.random_range(0..9), from, to, drawn, mixed)
        })
        .collect();
    let mut gpu = Gpu::with(|config| config.threads = threads);
    // SAFETY: memory is never freed, and the steps and the pipelines outlive the work.
    gpu.finished(|executor| unsafe {
        steps.iter().try_for_each(|&(kind, from, to, ref drawn, ref mixed)| match kind {
            0 => executor.copy_buffer(buffers[from], buffers[to].clamped(0, 4 * u64::from(WORDS))),
            1 => executor.copy_texels(&images[from].surface(), &as_texels(buffers[to])),
            2 => executor.copy_texels(&as_texels(buffers[from]), &images[to].surface()),
            3 => executor.blit(&whole_blit(images[from].surface(), images[to].surface(), false)),
            4..=6 => executor.dispatch(&mix, mixed, [0; 3], [WORDS / 64, 1, 1]),
            _ => {
                executor.begin_pass(&pass(&[images[to].kept()], None, None))?;
                executor.draw(&show.draw(&pipelines), drawn)?;
                executor.end_pass()
            }
        })
    })
    .unwrap();
    buffers.into_iter().map(read).chain(images.iter().map(Image::read)).collect()
}

#[test]
fn a_chain_of_work_gives_on_many_threads_what_it_gives_on_one() {
    for seed in 0..4 {
        let expected = chain(seed, 1);
        for threads in [2, 5] {
            chain(seed, threads)
                .iter()
                .zip(&expected)
                .for_each(|(found, own)| assert_same(found, own, format!("seed {seed}")));
        }
    }
}

#[test]
fn a_pass_visits_only_the_tiles_that_its_draws_and_clears_touch() {
    const SIZE: [u32; 2] = [2048; 2];
    let engine = Engine::new(Config::from_env().unwrap(), DIRECTORY.clone());
    let image = Image::new(vk::Format::R8_UNORM, SIZE, 1);
    let call = Call::new(&Shaders::flat(), SIZE, &rectangle(SIZE, rect(1000, 60, 16, 16), 0.0, [1.0; 4]));
    let cleared = vk::ClearRect { rect: rect(1921, 1921, 3, 5), base_array_layer: 0, layer_count: 1 };
    let clear = Step::Clear(Target::Color(0), [1f32.to_bits(); 4], cleared);
    engine.tile_costs.start();
    Gpu::on(engine.clone()).render(&pass(&[image.kept()], None, None), [call.into(), clear, Step::Flush]);
    assert_eq!(engine.tile_costs.finish().len(), 3);
    assert_eq!(image.read::<u8>().iter().filter(|&&texel| texel == 255).count(), 16 * 16 + 3 * 5);
}

#[test]
fn instances_that_share_batches_draw_what_they_would_alone() {
    let shaders = Shaders::new(
        "struct In { @builtin(position) position: vec4f, @location(0) @interpolate(flat) number: u32 }
        @vertex fn vertex(@location(0) position: vec4f, @location(1) step: vec4f, @builtin(instance_index) i: u32) -> In {
            return In(position + vec4f(vec2f(vec2u(i % 37, i / 37 % 31)) * 0.04 + step.xy, 0, 0), i);
        }
        @fragment fn fragment(in: In) -> @location(0) u32 { return in.number; }",
    );
    let rng = &mut seeded(1);
    let steps: Vec<[f32; 4]> = (0..1000).map(|_| from_fn(|_| rng.random_range(0.0..0.1))).collect();
    for topology in
        [vk::PrimitiveTopology::TRIANGLE_STRIP, vk::PrimitiveTopology::LINE_LIST, vk::PrimitiveTopology::POINT_LIST]
    {
        let mut call = Call::new(&shaders, SIZE, &rectangle(SIZE, rect(3, 2, 9, 7), 0.0, [0.0; 4])[..5]);
        call.state.primitive_topology = topology;
        call.buffers[1] = buffer(&steps);
        let step = &mut call.state.attributes[1];
        (step.binding, step.offset, step.stride, step.per_instance, step.divisor) = (1, 0, 16, true, 3);
        call.first_instance = 7;
        call.instances = 2500;
        let [plain, fast] = [false, true].map(|fast_paths| {
            let image = Image::new(R32, SIZE, 1);
            Gpu::with(|config| config.fast_paths = fast_paths).paint(&image, [call.clone()]);
            image.read::<u32>()
        });
        assert_eq!(plain.iter().max(), Some(&2506));
        assert_same(&fast, &plain, format!("{topology:?}"));
    }
}
