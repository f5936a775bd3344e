//! What only GLSL can ask of a fragment: combined samplers, projection, run-time offsets, level queries and helpers.

use crate::harness::*;
use crate::reference::texture::{Lookup, Texture};
use crate::sampling::{lookup, queries};
use gpu_core::descriptor::{Descriptor, Sampler};
use vk::{Filter, SamplerAddressMode as Mode};

fn shaders(source: &str) -> Shaders {
    Shaders {
        fragment: Some(glsl_fragment(&format!("layout(location = 0) out vec4 color;\n{source}"))),
        ..Shaders::flat()
    }
}

fn combined(image: &Image, info: &vk::SamplerCreateInfo) -> Descriptor {
    let mut descriptor = image.view();
    descriptor.sampler = Sampler::new(info).unwrap();
    descriptor
}

/// What `expression` gives for each query, whose rows it sees as `p`, `q` and `r`. The queries are a row of pixels.
fn evaluate<T: bytemuck::Pod>(
    (declared, descriptors): (&str, &[Descriptor]),
    expression: &str,
    queries: &[Query],
) -> Vec<T> {
    let shaders = shaders(&format!(
        "layout(binding = 0) readonly buffer Queries {{ mat3x4 queries[]; }};
        layout(binding = 1) uniform {declared};
        void main() {{
            mat3x4 query = queries[int(gl_FragCoord.x)];
            vec4 p = query[0], q = query[1], r = query[2];
            color = vec4({expression});
        }}"
    ));
    let size = [queries.len() as u32, 1];
    let (image, mut call) = (Image::new(RGBA32F, size, 1), Call::new(&shaders, size, &whole_screen(0.0, [0.0; 4])));
    call.resources.bindings = vec![cells(&[storage(buffer(queries))]), cells(descriptors)];
    Gpu::new().paint(&image, [call]);
    image.read()
}

fn assert_samples(
    texture: &Texture,
    info: &vk::SamplerCreateInfo,
    [declared, expression]: [&str; 2],
    lookup: impl Fn(Query) -> Lookup,
) {
    let queries = queries(&mut seeded(1));
    for (&query, found) in
        queries.iter().zip(evaluate((declared, &[combined(&texture.image, info)]), expression, &queries))
    {
        texture.assert_sample(info, &lookup(query), found);
    }
}

fn trilinear() -> vk::SamplerCreateInfo<'static> {
    sampler_info(Filter::LINEAR, Mode::REPEAT).mipmap_mode(vk::SamplerMipmapMode::LINEAR)
}

#[test]
fn projection_divides_the_coordinates_and_the_reference() {
    let texture = Texture::random(&mut seeded(2), vk::Format::D16_UNORM, [9, 7, 1], 3, 1);
    for point in ["vec3(p.xy, 1.0) * 4.0", "vec4(p.xyz, 1.0) * -0.5"] {
        assert_samples(&texture, &trilinear(), ["sampler2D t", &format!("textureProjLod(t, {point}, q.x)")], |query| {
            lookup(2, query)
        });
    }
    let info = trilinear().compare_enable(true).compare_op(vk::CompareOp::GREATER);
    let shadow = ["sampler2DShadow t", "textureProjLodOffset(t, vec4(p.xy, q.y, 1.0) * 8.0, q.x, ivec2(2, -1))"];
    assert_samples(&texture, &info, shadow, |query| Lookup {
        reference: Some(query[1][1].into()),
        offset: [2, -1, 0],
        ..lookup(2, query)
    });
}

#[test]
fn a_layer_is_rounded_to_the_nearest() {
    let layered = |axes: usize, query: Query| Lookup {
        layer: query[0][axes].round_ties_even().clamp(0.0, 2.0) as u32,
        ..lookup(axes, query)
    };
    let rows = Texture::random(&mut seeded(3), RGBA8, [9, 1, 1], 3, 3);
    assert_samples(&rows, &trilinear(), ["sampler1DArray t", "textureLod(t, p.xy, q.x)"], |query| layered(1, query));
    let depths = Texture::random(&mut seeded(4), D32, [5, 6, 1], 1, 3);
    let info = trilinear().compare_enable(true).compare_op(vk::CompareOp::LESS);
    let shadow = ["sampler2DArrayShadow t", "texture(t, vec4(p.xyz, q.y))"];
    assert_samples(&depths, &info, shadow, |query| Lookup { reference: Some(query[1][1].into()), ..layered(2, query) });
}

#[test]
fn gathers_and_fetches_take_offsets_of_every_kind() {
    let numbers: Vec<f32> = (0..64).map(|i| i as f32).collect();
    let descriptor = combined(&Image::filled(R32F, [8, 8], &numbers), &trilinear());
    let queries: Vec<Query> =
        (-32..32).map(|i| [[0.25, 0.5, 0.0, 0.0], [i as f32, -(i / 3) as f32, 0.0, 0.0], [0.0; 4]]).collect();
    let evaluate = |expression| evaluate::<[f32; 4]>(("sampler2D t", &[descriptor]), expression, &queries);
    // The point lies between columns 1 and 2, and rows 3 and 4.
    let at = |[x, y]: [i32; 2]| ((3 + y).rem_euclid(8) * 8 + (1 + x).rem_euclid(8)) as f32;
    let expected = (-32..32).map(|i| [[0, 1], [1, 1], [1, 0], [0, 0]].map(|[x, y]| at([x + i, y - i / 3])));
    assert_same(&evaluate("textureGatherOffset(t, p.xy, ivec2(q.xy))"), &expected.collect::<Vec<_>>(), "one offset");
    let found = evaluate("textureGatherOffsets(t, p.xy, ivec2[](ivec2(0), ivec2(3, -2), ivec2(-9, 1), ivec2(31)))");
    assert_eq!(found[0], [[0, 0], [3, -2], [-9, 1], [31, 31]].map(at));
    assert_eq!(evaluate("texelFetchOffset(t, ivec2(1, 3), 0, ivec2(4, -3))")[0], [at([4, -3]), 0.0, 0.0, 1.0]);
}

#[test]
fn a_level_query_gives_the_level_and_the_unclamped_detail() {
    let descriptor = combined(&Image::shaped(RGBA8, [64, 64, 1], 5, 1, 1), &trilinear().min_lod(0.5));
    let queries: Vec<Query> = (0..32).map(|i| [[((i / 2) as f32 / 2.0 - 7.0).exp2(); 4]; 3]).collect();
    let expression = "textureQueryLod(t, gl_FragCoord.xy * p.xy), textureQueryLevels(t), 0.0";
    for (i, found) in evaluate::<[f32; 4]>(("sampler2D t", &[descriptor]), expression, &queries).into_iter().enumerate()
    {
        let lod = (i / 2) as f32 / 2.0 - 1.0;
        let expected = [lod.clamp(0.5, 4.0), lod, 5.0];
        assert!((0..3).all(|c| (found[c] - expected[c]).abs() < 1.0 / 256.0), "{found:?}, not {expected:?}");
    }
}

#[test]
fn each_combined_sampler_of_an_array_keeps_its_own_sampler() {
    let image = Image::filled(R32F, [2, 1], &[1.0f32, 3.0]);
    let infos = [
        trilinear(),
        sampler_info(Filter::NEAREST, Mode::REPEAT),
        sampler_info(Filter::LINEAR, Mode::CLAMP_TO_EDGE),
        sampler_info(Filter::LINEAR, Mode::CLAMP_TO_BORDER),
    ];
    let reads: String = (0..4).map(|i| format!(", textureLod(t[int(q.x) + {i}], p.xy, 0.0).x")).collect();
    let query = [[1.125, 0.5, 0.0, 0.0], [0.0; 4], [0.0; 4]];
    let found =
        evaluate::<[f32; 4]>(("sampler2D t[4]", &infos.map(|info| combined(&image, &info))), &reads[1..], &[query; 4]);
    assert_eq!(found, [[1.5, 1.0, 3.0, 0.75]; 4]);
}

#[test]
fn helpers_fill_the_quads_and_store_nothing() {
    let shaders = shaders(
        "layout(binding = 0) buffer Count { uint count; };
        void main() {
            float real = float(!gl_HelperInvocation);
            atomicAdd(count, 1u);
            color = vec4(real, dFdxFine(real), dFdyFine(real), 0.0);
        }",
    );
    let (size, area, count) = ([8, 8], rect(1, 2, 4, 3), buffer(&[0u32]));
    let (image, call) = (Image::new(RGBA32F, size, 1), Call::new(&shaders, size, &whole_screen(0.0, [0.0; 4])));
    Gpu::new().paint(&image, [call.binding(&[storage(count)]).with(|call| call.values.scissor = area)]);
    let real = |x, y| f32::from(contains(area, [x, y]));
    let expected = |[x, y]: [u32; 2]| {
        [1.0, real(x | 1, y) - real(x & !1, y), real(x, y | 1) - real(x, y & !1), 0.0].map(|c| c * real(x, y))
    };
    assert_same(&image.read(), &pixels(size).map(expected).collect::<Vec<_>>(), "helpers");
    assert_eq!(read::<u32>(count), [12]);
}

#[test]
fn a_discarded_fragment_does_not_spin_in_a_later_loop() {
    let shaders = shaders(
        "void main() {
            int steps = int(gl_FragCoord.x) % 3;
            if (steps == 0) discard;
            color = vec4(0.0);
            for (int left = 6; left > 0; left -= steps) color += 1.0;
        }",
    );
    let image = Image::new(R32F, [6, 1], 1);
    Gpu::new().paint(&image, [Call::new(&shaders, [6, 1], &whole_screen(0.0, [0.0; 4]))]);
    assert_eq!(image.read::<f32>(), [0.0, 6.0, 3.0, 0.0, 6.0, 3.0]);
}

#[test]
fn a_derivative_group_picks_the_level_of_a_compute_shader() {
    let image = Image::shaped(R32F, [16, 16, 1], 5, 1, 1);
    (0..5).for_each(|level| upload(image.level(level), &vec![level as f32; 256 >> (2 * level)]));
    // Rows are four texels apart and columns one. A line of four stays in its row, where its halves are two apart.
    for (group, expected) in [("quads", 2.0), ("linear", 1.0)] {
        let source = format!(
            "#extension GL_NV_compute_shader_derivatives : require
            layout(derivative_group_{group}NV, local_size_x = 4, local_size_y = 4) in;
            layout(binding = 0) buffer Levels {{ float levels[]; }};
            layout(binding = 1) uniform sampler2D t;
            void main() {{ levels[gl_LocalInvocationIndex] = texture(t, gl_LocalInvocationID.xy * vec2(1, 4) / 16).x; }}"
        );
        let levels = buffer(&[-1f32; 16]);
        let resources = Resources::of(&[storage(levels), combined(&image, &trilinear())]);
        Gpu::new().dispatch_shader(glsl(gpu_shader::Stage::Compute, &source), &resources, 1);
        let found = read::<f32>(levels);
        assert!(found.iter().all(|level| (level - expected).abs() < 0.01), "{group}: {found:?}");
    }
}

#[test]
fn a_program_shader_cannot_follow_a_device_address() {
    let source = "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Color { vec4 value; };
        layout(location = 0) flat in uvec2 address;
        layout(location = 0) out vec4 color;
        void main() { color = Color(address).value; }";
    let refusal = gpu_shader::ProgramShader::from_shader(&glsl_fragment(source)).unwrap_err();
    assert_eq!(refusal.to_string(), "a device address in a ProgramShader is not supported");
}

#[test]
fn samples_give_the_same_bits_in_place_and_through_calls() {
    const SIZE: [u32; 2] = [16; 2];
    let mut rng = seeded(1);
    let texture = Image::shaped(RGBA8, [32, 32, 1], 3, 1, 1);
    for level in 0..3 {
        upload(texture.level(level), &(0..1024 >> (2 * level)).map(|_| rng.random()).collect::<Vec<u32>>());
    }
    let mut descriptor = texture.view();
    descriptor.sampler = sampler(&sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT)).sampler;
    // The further samples never run, and are there to make the shader long.
    let picture = |further: u32| {
        let idle: String = (0..further).map(|i| format!("o += texture(t, uv + {i}.5);")).collect();
        let shader = glsl_fragment(&format!(
            "layout(binding = 0) uniform sampler2D t; layout(location = 0) out vec4 o;
            void main() {{
                vec2 uv = gl_FragCoord.xy * gl_FragCoord.yx / 99;
                o = texture(t, uv) + textureLodOffset(t, uv, 1.0, ivec2(1, -1)) + textureGather(t, uv, 2);
                if (gl_FragCoord.x < 0) {{ {idle} }}
            }}"
        ));
        let image = Image::new(RGBA32F, SIZE, 1);
        let call = Call::new(&Shaders::flat(), SIZE, &whole_screen(0.5, [0.0; 4])).staged(shader);
        Gpu::new().paint(&image, [call.binding(&[descriptor])]);
        image.read::<[u32; 4]>()
    };
    let in_place = picture(0);
    assert_ne!(in_place[20], in_place[21]);
    assert_same(&picture(100), &in_place, "through calls");
}

#[test]
fn what_is_worked_out_once_for_a_draw_follows_its_buffer_and_its_constants() {
    const SIZE: [u32; 2] = [130, 4];
    let shader = glsl_fragment(
        "layout(binding = 0) uniform U { float scale; }; layout(push_constant) uniform P { float shift; };
        layout(location = 0) out vec4 o;
        void main() { o = vec4(0); if (gl_FragCoord.x > 1) o = vec4(sqrt(scale * scale) * 2 + shift); }",
    );
    let scale = buffer(&[3f32]);
    let call = Call::new(&Shaders::flat(), SIZE, &whole_screen(0.5, [0.0; 4]))
        .staged(shader)
        .adding()
        .binding(&[storage(scale)]);
    let shifted = call.clone().with(|call| call.resources.push_constants[..4].copy_from_slice(&10f32.to_le_bytes()));
    let image = Image::new(RGBA32F, SIZE, 1);
    let mut gpu = Gpu::new();
    for value in [3f32, 5.0] {
        // SAFETY: the memory is never freed, and no work is running.
        unsafe { scale.bytes_mut() }.copy_from_slice(&value.to_le_bytes());
        gpu.paint(&image, [call.clone(), shifted.clone(), call.clone()]);
        let expected = |[x, _]: [u32; 2]| [if x == 0 { 0.0 } else { 6.0 * value + 10.0 }; 4];
        assert_same(&image.read::<[f32; 4]>(), &pixels(SIZE).map(expected).collect::<Vec<_>>(), value);
    }
}

#[test]
fn threads_that_race_to_swap_one_word_lose_nothing() {
    const GROUPS: u32 = 2000;
    let source = "layout(local_size_x = 8) in; layout(binding = 0) buffer B { uint total; };
        void main() {
            uint seen = 0, old;
            do { old = seen; seen = atomicCompSwap(total, old, old + 1); } while (seen != old);
        }";
    for backend in [gpu_shader::Backend::Interpreter, gpu_shader::Backend::best()] {
        let total = buffer(&[0u32]);
        let mut gpu = Gpu::with(|config| (config.backend, config.threads) = (backend, 4));
        gpu.dispatch_shader(glsl(Stage::Compute, source), &Resources::of(&[storage(total)]), GROUPS);
        assert_eq!(read::<u32>(total), [8 * GROUPS], "{backend:?}");
    }
}

#[test]
fn atomics_on_halves_leave_their_neighbours_alone() {
    let shader = glsl(
        Stage::Compute,
        "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        #extension GL_EXT_shader_atomic_float2 : require
        layout(local_size_x = 20) in;
        layout(binding = 0) buffer Halves { float16_t halves[]; };
        shared float16_t common_half;
        void main() {
            uint id = gl_GlobalInvocationID.x;
            atomicAdd(halves[id % 2], float16_t(1 + id % 2));
            atomicMin(halves[2], -float16_t(id));
            if (gl_LocalInvocationIndex == 0) common_half = 2040.0hf;
            barrier();
            atomicAdd(common_half, 1.0hf);
            barrier();
            if (id == 0) halves[3] = common_half;
            atomicMax(halves[4], float16_t(id));
            atomicExchange(halves[5], 9.0hf);
        }",
    );
    let halves = buffer(&[0.0, 0.0, 0.0, 7.0, 0.0].map(|x| half::f16::from_f32(x).to_bits()));
    Gpu::new().dispatch_shader(shader, &Resources::of(&[storage(halves)]), 50);
    let found: Vec<f32> = read(halves).into_iter().map(|bits| half::f16::from_bits(bits).to_f32()).collect();
    assert_eq!(found, [500.0, 1000.0, -999.0, 2048.0, 999.0]);
    assert_fenced(halves);
}
