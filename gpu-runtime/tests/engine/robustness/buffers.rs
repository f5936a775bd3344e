//! Wild indices into buffers, arrays of descriptors and vertices.

use super::SIZE;
use super::guarded::*;
use crate::harness::*;
use gpu_core::descriptor::{Descriptor, Texture};
use gpu_core::format::Format;
use gpu_core::memory::Span;
use gpu_raster::Indices;
use gpu_runtime::{Config, Engine};
use std::time::Duration;

/// The type of an element of `data`, and a body that uses the indices `at`.
const ACCESSES: [(&str, &str); 7] = [
    ("u32", "data[at.x] = at.z; return vec4u(data[at.y]);"),
    ("vec3u", "data[at.x].y = at.z; return data[at.y].xyzz;"),
    ("mat4x4f", "data[at.x][at.w] = vec4f(1); return bitcast<vec4u>(data[at.y][at.z]);"),
    ("array<vec2u, 5>", "data[at.x][at.w] = at.zz; return data[at.y][at.z].xyxy;"),
    ("u64", "data[at.x] = u64(at.z) << 9; return vec4u(u32(data[at.y] >> 20));"),
    ("atomic<u32>", "return vec4u(atomicAdd(&data[at.x], 1u), atomicExchange(&data[at.y], at.z), 0, 0);"),
    ("atomic<u64>", "return vec4u(u32(atomicAdd(&data[at.x], u64(at.z)) >> 9));"),
];

/// A buffer between neighbours in one allocation, or at either end of it. Its length may cut an element.
fn random_buffer(rng: &mut SmallRng) -> (Guarded, Span) {
    let (before, bytes, after) = (16 * rng.random_range(0..2), rng.random_range(0..300), 40 * rng.random_range(0..2));
    let memory = Guarded::new(rng, before + bytes + after);
    let span = memory.span.clamped(before, bytes);
    (memory, span)
}

#[test]
fn no_index_reaches_outside_its_buffer() {
    for_each_seed(56, |seed, rng, gpu| {
        let ((memory, span), (ty, body)) = (random_buffer(rng), ACCESSES[seed as usize % ACCESSES.len()]);
        let declaration =
            format!("var<storage, read_write> data: array<{ty}>;\nfn run(at: vec4u) -> vec4u {{ {body} }}");
        let indices = [
            "bitcast<vec4u>(p)",
            "bitcast<vec4u>(queries[8 * group.x][0])",
            "bitcast<vec4u>(queries[8 * group.x][0]) + id.x % 8",
        ];
        let (expression, own, queries) =
            (format!("run({})", indices.choose(rng).unwrap()), [filled(rng, span)], wild_batches(rng));
        let work = || gpu.evaluate::<[u32; 4]>(&[(&declaration, &[storage(span)])], &expression, &queries);
        memory.assert_confined(&own, &format!("seed {seed}: {expression} of {ty}"), work);
    });
}

#[test]
fn wild_elements_of_any_kind_reach_only_what_is_bound() {
    for_each_seed(16, |seed, rng, gpu| {
        let (memory, span) = random_buffer(rng);
        let view = texture(Texture::of_buffer(span, format(vk::Format::R16_UINT)).unwrap());
        let kinds = [storage(span), view, sampler(&Default::default()), Descriptor::default()];
        let [buffers, views] =
            [(); 2].map(|()| (0..rng.random_range(0..50)).map(|_| *kinds.choose(rng).unwrap()).collect::<Vec<_>>());
        let count = [", 3", ", 40", ""].choose(rng).unwrap();
        let declarations = [
            format!("var<storage, read_write> data: binding_array<Words{count}>; struct Words {{ at: array<u32> }}"),
            format!(
                "var t: binding_array<texture_2d<u32>{count}>;
                fn run(at: vec4u) -> vec4u {{
                    data[at.x].at[at.y] = at.z;
                    return textureLoad(t[at.z], vec2u(at.w, 0), 0) + data[at.w].at[at.x];
                }}"
            ),
        ];
        let (own, queries) = ([filled(rng, span)], wild_batches(rng));
        let bindings = [(&declarations[0][..], &buffers[..]), (&declarations[1], &views)];
        let work = || gpu.evaluate::<[u32; 4]>(&bindings, "run(bitcast<vec4u>(p))", &queries);
        memory.assert_confined(&own, &format!("seed {seed}"), work);
    });
}

#[test]
fn no_draw_fetches_outside_its_vertices_or_its_indices() {
    let shaders = Shaders::new(
        "@group(0) @binding(0) var<storage, read_write> seen: atomic<u32>;
        @vertex fn vertex(@location(0) a: vec4u, @location(1) b: vec4u, @builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            atomicAdd(&seen, dot(a + 3 * b, vec4u(1, 5, 7, 11)) + i);
            return bitcast<vec4f>(a);
        }
        @fragment fn fragment() {}",
    );
    let formats: Vec<_> = Format::all().filter(|format| !format.buffer_features().is_empty()).collect();
    for_each_seed(40, |seed, rng, gpu| {
        let ((memory, span), image) = (random_buffer(rng), Image::new(R32F, SIZE, 1));
        let mut call = Call::new(&shaders, SIZE, &[]);
        (call.buffers[0], call.state.primitive_topology) =
            (span, vk::PrimitiveTopology::from_raw(rng.random_range(0..6)));
        for attribute in &mut call.state.attributes {
            (attribute.format, attribute.per_instance) = (*formats.choose(rng).unwrap(), rng.random());
            [attribute.offset, attribute.stride, attribute.divisor] = from_fn(|_| wild_word(rng));
        }
        let draw = |rng: &mut SmallRng| Call {
            indices: rng.random::<bool>().then(|| Indices::new(span, 1 << rng.random_range(0..3))),
            first: wild_word(rng),
            count: rng.random_range(0..200),
            vertex_offset: wild_word(rng) as i32,
            first_instance: wild_word(rng),
            instances: rng.random_range(0..4),
            ..call.clone()
        };
        let (draws, own): (Vec<_>, _) = ((0..20).map(|_| draw(rng)).collect(), [filled(rng, span)]);
        memory.assert_confined(&own, &format!("seed {seed}: {:?}", call.state.attributes), || {
            let seen = buffer(&[0u32]);
            gpu.paint(&image, draws.iter().map(|draw| draw.clone().binding(&[storage(seen)])));
            read::<u32>(seen)
        });
        assert_fenced(image.memory);
    });
}

#[test]
fn a_draw_of_the_largest_counts_runs_until_it_is_stopped() {
    for (indexed, topology) in [(false, 3), (true, 4), (true, 5), (false, 0)] {
        let (engine, image) = (Engine::new(Config::from_env().unwrap(), DIRECTORY.clone()), Image::new(R32F, SIZE, 1));
        let call = Call::new(&Shaders::flat(), SIZE, &whole_screen(0.0, [1.0; 4]));
        let mut call = if indexed { call.indexed(&[0, 1, 2], 4) } else { call };
        (call.count, call.instances, call.first_instance) = (u32::MAX, u32::MAX, u32::MAX);
        call.state.primitive_topology = vk::PrimitiveTopology::from_raw(topology);
        let mut gpu = Gpu::on(engine.clone());
        let stopper = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(300));
            engine.stop();
        });
        let result = gpu.try_render(&pass(&[image.kept()], None, None), [call]);
        stopper.join().unwrap();
        assert!(matches!(result, Err(gpu_core::Error::DeviceLost(_))), "{result:?}");
        assert_fenced(image.memory);
    }
}
