//! Every way to reach a texel gives the bits of the plain one: in place or shared, in rows or lane by lane, from a full
//! cache or from none, in bricks or not, and near or far.

use crate::harness::*;
use gpu_core::descriptor::{Descriptor, Texture};
use gpu_core::format::Format;
use gpu_core::image::{BlockRegion, Bricks, Caches, ImageDesc, ImageLayout};
use gpu_core::memory::Allocation;
use gpu_runtime::Backend;

/// The type of `t`, and what is done with it. `p.xy` is a point, `q.xy` its texel, `p.z` a layer and `p.w` a level.
const INSTRUCTIONS: [(&str, &str); 9] = [
    ("2d<f32>", "textureSampleLevel(t, s, p.xy, 0.0)"),
    ("2d<f32>", "textureSampleLevel(t, s, p.xy, p.w, vec2i(-1, 2))"),
    ("2d<f32>", "textureSampleGrad(t, s, p.xy, r.xy, r.zw)"),
    ("2d<f32>", "textureGather(0, t, s, p.xy)"),
    ("2d<f32>", "textureLoad(t, vec2i(q.xy), 0)"),
    ("2d<f32>", "textureLoad(t, vec2i(vec2u(id.x % 8, group.x)) - vec2i(1), i32(p.w))"),
    ("2d_array<f32>", "textureSampleLevel(t, s, p.xy, i32(p.z), p.w)"),
    ("cube<f32>", "textureSampleLevel(t, s, vec3f(p.xy * 2.0 - 1.0, p.z - 2.5), p.w)"),
    ("3d<f32>", "textureSampleLevel(t, s, p.xyz / vec3f(1.0, 1.0, 6.0), p.w)"),
];
const LAYERS: u32 = 6;
const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TILEPIPE_TEST_SEEDS").map_or(60, |count| count.parse().unwrap())
}

fn random_format(rng: &mut SmallRng, is_compressed: bool) -> vk::Format {
    use vk::Format as F;
    let common =
        [F::R8G8B8A8_SRGB, F::B8G8R8A8_UNORM, F::R16G16B16A16_SFLOAT, F::B10G11R11_UFLOAT_PACK32, F::R8G8B8_UNORM];
    let suits = |format: &Format| {
        let is_filtered = format.image_features().contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR);
        is_filtered && !format.is_ycbcr() && format.codec().is_some() == is_compressed
    };
    // ASTC has more formats than all other codecs together.
    let all: Vec<Format> =
        Format::all().filter(suits).filter(|format| format.block() == [4, 4] || rng.random_ratio(1, 4)).collect();
    if !is_compressed && rng.random() { *common.choose(rng).unwrap() } else { all.choose(rng).unwrap().vk() }
}

/// An image of random bits that suits the type `ty`.
fn random_image(rng: &mut SmallRng, vk: vk::Format, ty: &str) -> Image {
    let width = *[1, 2, 7, 16, 37, 70].choose(rng).unwrap();
    let height = if ty.starts_with("cube") { width } else { *[1, 5, 16, 40].choose(rng).unwrap() };
    let (depth, layers) = if ty.starts_with("3d") { (LAYERS, 1) } else { (1, LAYERS) };
    let levels = if rng.random() { 1 } else { u32::max(width, height).ilog2() + 1 };
    let image = Image::shaped(vk, [width, height, depth], levels, layers, 1);
    scramble(rng, &image);
    image
}

fn scramble(rng: &mut SmallRng, image: &Image) {
    // SAFETY: memory is never freed, and no work is running.
    rng.fill(unsafe { image.memory.bytes_mut() });
}

fn random_sampler(rng: &mut SmallRng) -> Descriptor {
    let mut filter = || vk::Filter::from_raw(rng.random_ratio(3, 4).into());
    let info = sampler_info(filter(), vk::SamplerAddressMode::REPEAT).mag_filter(filter());
    let [u, v, w] = from_fn(|_| vk::SamplerAddressMode::from_raw(*[0, 0, 1, 2, 2, 3, 4].choose(rng).unwrap()));
    let info = info
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(rng.random_range(0..2)));
    sampler(
        &info
            .border_color(vk::BorderColor::from_raw(2 * rng.random_range(0..3)))
            .anisotropy_enable(rng.random_ratio(1, 4))
            .max_anisotropy(4.0),
    )
}

/// Batches that are mostly rows of texels, on their centres or between them, and often at an edge.
fn random_queries(rng: &mut SmallRng, image: &Image) -> Vec<Query> {
    let [width, height, _] = image.layout.desc().extent.map(|side| side as f32);
    let batch = |_| {
        let start = [width, height].map(|side| rng.random_range(-2.0..side + 1.0).floor());
        let [x, y] = start.map(|texel| texel + *[0.5, 0.5, 0.75].choose(rng).unwrap());
        let step = *[1.0, 1.0, 1.0, 0.0, 1.37].choose(rng).unwrap();
        let layer = rng.random_range(0..LAYERS) as f32;
        let level = *[0.0, 0.0, 1.0, 1.5, 9.0].choose(rng).unwrap();
        let gradients = from_fn(|_| rng.random_range(-0.2..0.2));
        from_fn::<Query, 8, _>(|lane| {
            let x = x + step * lane as f32;
            [[x / width, y / height, layer, level], [x, y, 0.0, 0.0], gradients]
        })
    };
    (0..24).flat_map(batch).collect()
}

/// Which NaN comes out may differ between routines.
fn canonical(texels: Vec<[f32; 4]>) -> Vec<[u32; 4]> {
    texels.into_iter().map(|texel| texel.map(|x| if x.is_nan() { u32::MAX } else { x.to_bits() })).collect()
}

struct Case {
    ty: &'static str,
    instruction: &'static str,
    sampler: Descriptor,
    queries: Vec<Query>,
}

impl Case {
    fn new(rng: &mut SmallRng, vk: vk::Format) -> (Self, Image) {
        let (ty, instruction) = *INSTRUCTIONS.choose(rng).unwrap();
        let image = random_image(rng, vk, ty);
        (Self { ty, instruction, sampler: random_sampler(rng), queries: random_queries(rng, &image) }, image)
    }

    fn run(&self, gpu: &mut Gpu, view: Descriptor) -> Vec<[u32; 4]> {
        let declaration = format!("var t: texture_{}", self.ty);
        let bindings = [(&declaration[..], &[view][..]), ("var s: sampler", &[self.sampler])];
        canonical(gpu.evaluate(&bindings, self.instruction, &self.queries))
    }

    /// Each lane takes the view and the sampler that its number leaves after dividing by how many there are.
    fn run_scattered(&self, gpu: &mut Gpu, views: &[Descriptor], samplers: &[Descriptor]) -> Vec<[u32; 4]> {
        let textures = format!("var t: binding_array<texture_{}, {}>", self.ty, views.len());
        let declaration = format!("var s: binding_array<sampler, {}>", samplers.len());
        let instruction = self.instruction.replace("t, ", &format!("t[id.x % {}], ", views.len()));
        let instruction = instruction.replace(" s, ", &format!(" s[id.x % {}], ", samplers.len()));
        canonical(gpu.evaluate(&[(&textures, views), (&declaration, samplers)], &instruction, &self.queries))
    }

    fn name(&self, seed: u64, image: &Image) -> String {
        format!("seed {seed}: {} on {:?} with {:?}", self.instruction, image.layout.desc(), self.sampler.sampler)
    }
}

fn plain() -> Gpu {
    Gpu::with(|config| config.fast_paths = false)
}

#[test]
fn fast_paths_and_both_back_ends_give_the_plain_bits() {
    let mut gpus = [plain(), Gpu::new(), Gpu::with(|config| config.backend = Backend::Interpreter)];
    for seed in seeds() {
        let rng = &mut seeded(seed);
        let vk = random_format(rng, seed % 4 == 0);
        let (case, image) = Case::new(rng, vk);
        let [expected, others @ ..] = gpus.each_mut().map(|gpu| case.run(gpu, image.view()));
        others.iter().for_each(|found| assert_same(found, &expected, case.name(seed, &image)));
    }
}

#[test]
fn lanes_with_textures_of_their_own_get_what_each_would_alone() {
    let mut gpus = [Gpu::new(), Gpu::with(|config| config.backend = Backend::Interpreter)];
    for seed in seeds().step_by(3) {
        let rng = &mut seeded(seed);
        let formats = [seed % 2 == 0, false].map(|is_compressed| random_format(rng, is_compressed));
        let (case, first) = Case::new(rng, formats[0]);
        let others = [formats[0], formats[0], formats[1]].map(|vk| random_image(rng, vk, case.ty).view());
        let views = [first.view(), others[0], others[1], others[2], Descriptor::default()];
        let mut biased = case.sampler;
        biased.sampler.lod_bias = 0.75;
        let samplers = [case.sampler, biased, case.sampler, biased, random_sampler(rng)];
        let alone = |(view, sampler)| Case { sampler, queries: case.queries.clone(), ..case }.run(&mut gpus[0], view);
        let alone: Vec<_> = views.into_iter().zip(samplers).map(alone).collect();
        let expected: Vec<_> = (0..case.queries.len()).map(|lane| alone[lane % views.len()][lane]).collect();
        for gpu in &mut gpus {
            assert_same(&case.run_scattered(gpu, &views, &samplers), &expected, case.name(seed, &first));
        }
    }
}

#[test]
fn an_image_in_bricks_reads_as_one_in_rows() {
    let mut gpu = Gpu::new();
    for seed in seeds() {
        let rng = &mut seeded(seed);
        let (ty, instruction) = *INSTRUCTIONS.choose(rng).unwrap();
        let (image_type, extent, layers) = match ty.starts_with("3d") {
            true => (vk::ImageType::TYPE_3D, [70, 40, 35], 1),
            false => (vk::ImageType::TYPE_2D, [270, 270, 1], LAYERS),
        };
        let mut formats = std::iter::repeat_with(|| random_format(rng, seed % 4 == 0));
        let vk = formats.find(|&vk| Bricks::of(image_type, format(vk)).is_some()).unwrap();
        let in_rows = Image::shaped(vk, extent, 3, layers, 1);
        scramble(rng, &in_rows);
        let layout = ImageLayout::in_bricks(image_type, *in_rows.layout.desc()).unwrap();
        let in_bricks = Image { memory: buffer(&vec![0u8; layout.size() as usize]), layout };
        for [from, to] in (0..3).map(|level| [&in_rows, &in_bricks].map(|image| image.level(level))) {
            // SAFETY: memory is never freed, and no work is running.
            to.rows().for_each(|(y, slice)| unsafe { from.copy_row(&to, y, slice) });
        }
        let case = Case { ty, instruction, sampler: random_sampler(rng), queries: random_queries(rng, &in_rows) };
        let [expected, found] = [&in_rows, &in_bricks].map(|image| case.run(&mut gpu, image.view()));
        assert_same(&found, &expected, case.name(seed, &in_rows));
        assert_fenced(in_bricks.memory);
    }
}

/// A plain view of what a compressed image decodes to.
fn decoded_view(image: &Image) -> Descriptor {
    let ImageDesc { format, extent, levels, layers, .. } = *image.layout.desc();
    let decoded = Image::shaped(format.decoded().vk(), extent, levels, layers, 1);
    let [across, down] = format.block();
    for level in 0..levels {
        let [blocks, texels] = [image, &decoded].map(|image| image.level(level));
        let pitch = (blocks.extent()[0] * across * format.decoded().bytes()) as usize;
        let decode_row = |(y, slice): (u32, u32)| {
            let mut strip = vec![0u8; pitch * down as usize];
            format.decode_blocks(&read::<u8>(blocks.row(y / down, slice)), &mut strip, pitch);
            strip[(y % down) as usize * pitch..][..texels.row(y, slice).len()].to_vec()
        };
        upload(texels, &texels.rows().flat_map(decode_row).collect::<Vec<u8>>());
    }
    use vk::ComponentSwizzle as Swizzle;
    let channels = format.codec().unwrap().channels();
    let unless_missing = |channel: u32, missing: Swizzle| if channel < channels { Swizzle::IDENTITY } else { missing };
    let [g, b, a] =
        [unless_missing(1, Swizzle::ZERO), unless_missing(2, Swizzle::ZERO), unless_missing(3, Swizzle::ONE)];
    decoded.view_of(decoded.whole_range(), vk::ComponentMapping { r: Swizzle::R, g, b, a })
}

#[test]
fn a_compressed_image_reads_as_its_decoded_copy_with_any_cache() {
    let mut gpu = Gpu::new();
    for seed in seeds().step_by(2) {
        let rng = &mut seeded(seed);
        let vk = random_format(rng, true);
        let (case, image) = Case::new(rng, vk);
        let expected = case.run(&mut gpu, decoded_view(&image));
        for limit in [u64::MAX, 5000, 0] {
            let caches = Caches::new(limit);
            let view = texture(view_of(&image.layout, image.memory, image.whole_range(), Default::default(), &caches));
            for _ in 0..2 {
                assert_same(
                    &case.run(&mut gpu, view),
                    &expected,
                    format!("{}, limit {limit}", case.name(seed, &image)),
                );
            }
            assert!(caches.used_bytes() <= limit);
        }
    }
}

#[test]
fn a_cache_holds_what_was_read_and_drops_what_is_written() {
    let rng = &mut seeded(1);
    let mut gpu = Gpu::new();
    let image = Image::shaped(vk::Format::BC3_UNORM_BLOCK, [2048, 512, 1], 1, 1, 1);
    scramble(rng, &image);
    let corners = [0.0, 31.0, 32.0, 500.0].map(|at| [[0.0; 4], [at, at, 0.0, 0.0], [0.0; 4]]);
    let case =
        Case { ty: "2d<f32>", instruction: INSTRUCTIONS[4].1, sampler: Descriptor::default(), queries: corners.into() };
    let band_bytes = 32 * 4096;
    for limit in [u64::MAX, band_bytes] {
        let caches = Caches::new(limit);
        let _bound = caches.blocks(&image.layout, &unowned(image.memory));
        let view = texture(view_of(&image.layout, image.memory, image.whole_range(), Default::default(), &caches));
        let before = case.run(&mut gpu, view);
        assert_same(&before, &case.run(&mut gpu, decoded_view(&image)), "before the write");
        assert_eq!(caches.used_bytes(), 0, "a few reads fill no page");
        (0..16).for_each(|_| assert_same(&case.run(&mut gpu, view), &before, "while the pages fill"));
        assert!(caches.used_bytes() <= limit.min(3 * band_bytes));

        scramble(rng, &image);
        let after = case.run(&mut gpu, decoded_view(&image));
        // A second image over the same memory shares the cache.
        caches.blocks(&image.layout, &unowned(image.memory)).written(BlockRegion {
            level: 0,
            offset: [7, 7, 0],
            extent: [1; 3],
        });
        let found = case.run(&mut gpu, view);
        assert_same(&found[..2], &after[..2], "the page that was written");
        if limit == u64::MAX {
            assert_same(&found[2..], &before[2..], "the other pages");
        }
    }
}

#[test]
fn texels_past_four_gibibytes_are_read_and_written() {
    let desc = ImageDesc {
        format: format(RGBA32F),
        extent: [16384, 16384, 1],
        levels: 2,
        layers: 2,
        samples: 1,
        linear: false,
    };
    let layout = ImageLayout::new(desc).unwrap();
    let memory = Box::leak(Box::new(Allocation::sparse(layout.size()).unwrap())).span();
    let range = vk::ImageSubresourceRange::default().aspect_mask(COLOR).level_count(2).layer_count(2);
    let view = [texture(Texture::of_image(&layout, memory, desc.format, range, Default::default(), false).unwrap())];
    let texel = |level, [x, y, layer]: [u32; 3]| {
        layout.surface(memory, COLOR, level, layer, 1).unwrap().region([x, y, 0], [1; 3]).unwrap()
    };
    upload(texel(1, [8191, 8191, 1]), &[[8f32; 4]]);
    let places = [[0, 0, 0], [16383, 8200, 0], [5, 16383, 0], [16383, 16383, 1]];
    for (round, mut gpu) in
        [Gpu::new(), Gpu::with(|config| config.backend = Backend::Interpreter)].into_iter().enumerate()
    {
        let queries = places.map(|[x, y, layer]| [[x, y, layer, round as u32].map(|c| c as f32); 3]);
        let write = "var t: texture_storage_2d_array<rgba32float, write>;
            fn put(p: vec4f) -> vec4f { textureStore(t, vec2i(p.xy), i32(p.z), p); return p; }";
        gpu.evaluate::<[f32; 4]>(&[(write, &view)], "put(p)", &queries);
        assert_eq!(places.map(|place| texels::<[f32; 4]>(texel(0, place))[0]), queries.map(|query| query[0]));

        let linear = [sampler(&sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT))];
        let bindings = [("var t: texture_2d_array<f32>", &view[..]), ("var s: sampler", &linear)];
        let at_centre = "textureSampleLevel(t, s, (p.xy + 0.5) / 16384.0, i32(p.z), 0.0)";
        assert_eq!(gpu.evaluate::<[f32; 4]>(&bindings, at_centre, &queries), queries.map(|query| query[0]));
        assert_eq!(
            gpu.evaluate::<[f32; 4]>(&bindings, "textureSampleLevel(t, s, vec2f(0.0), 1, 1.0)", &queries[..1]),
            [[2.0; 4]]
        );
    }
}

#[test]
fn quads_of_pixels_get_the_plain_bits() {
    const SIZE: [u32; 2] = [40, 12];
    let instructions = [
        "textureSample(t, s, at)",
        "textureSampleBias(t, s, at, 0.5, vec2i(1, -1))",
        "textureSampleLevel(t, s, at, 0.0)",
        "textureLoad(t, vec2i(in.position.xy) + vec2i(-1, 1), 0)",
    ];
    let mut gpus = [plain(), Gpu::new(), Gpu::with(|config| config.backend = Backend::Interpreter)];
    for seed in seeds().step_by(2) {
        let rng = &mut seeded(seed);
        let vk = random_format(rng, seed % 8 == 0);
        let image = random_image(rng, vk, "2d");
        let [along, across] = *[[1.0, 0.0], [1.0, 0.0], [0.4, 0.1], [2.5, 0.7], [0.2, 3.0]].choose(rng).unwrap();
        let instruction = instructions.choose(rng).unwrap();
        let shaders = Shaders::fragment(&format!(
            "@group(0) @binding(0) var t: texture_2d<f32>;
            @group(0) @binding(1) var s: sampler;
            @fragment fn fragment(in: In) -> @location(0) vec4f {{
                let at = mat2x2f({along:?}, {across:?}, 0.0, 1.0) * in.position.xy / vec2f(textureDimensions(t));
                return {instruction};
            }}"
        ));
        let call =
            Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4])).binding(&[image.view(), random_sampler(rng)]);
        let [expected, others @ ..] = gpus.each_mut().map(|gpu| {
            let target = Image::new(RGBA32F, SIZE, 1);
            gpu.paint(&target, [call.clone()]);
            canonical(target.read())
        });
        let name = format!("seed {seed}: {instruction} on {:?}", image.layout.desc());
        others.iter().for_each(|found| assert_same(found, &expected, &name));
    }
}

/// A draw gathers two rows at once, and once it is hot has a filter of its own for the first level.
#[test]
fn pixels_sample_the_bits_of_the_plain_path() {
    const SIZE: [u32; 2] = [40, 24];
    for seed in seeds() {
        let rng = &mut seeded(seed);
        let (ty, point) =
            *[("2d<f32>", "in.color.xy"), ("2d<f32>", "in.color.xy"), ("3d<f32>", "in.color.xyz")].choose(rng).unwrap();
        let shaders = Shaders::fragment(&format!(
            "@group(0) @binding(0) var t: texture_{ty};
            @group(0) @binding(1) var s: sampler;
            @fragment fn fragment(in: In) -> @location(0) vec4f {{ return textureSample(t, s, {point}); }}"
        ));
        let format = random_format(rng, false);
        let texture = random_image(rng, format, ty);
        let [width, height, _] = texture.layout.desc().extent.map(|side| side as f32);
        let strip = |row: u32| {
            let step = *[0.3, 1.0, 1.0, 1.0004, 1.002, 1.3, 1.45, 3.0].choose(rng).unwrap();
            let [left, top] =
                [width, height].map(|side| rng.random_range(-4.0..side).floor() + *[0.0, 0.25].choose(rng).unwrap());
            let depth = rng.random();
            [[0, 0], [SIZE[0], 0], [0, 4], [SIZE[0], 0], [SIZE[0], 4], [0, 4]].map(|[x, y]| {
                let point = [(left + step * x as f32) / width, (top + step * y as f32) / height, depth, 0.0];
                vertex(SIZE, [x, 4 * row + y].map(f64::from), 0.0, point)
            })
        };
        let vertices: Vec<Vertex> = (0..SIZE[1] / 4).flat_map(strip).collect();
        let call = Call::new(&shaders, SIZE, &vertices).binding(&[texture.view(), random_sampler(rng)]);
        let drawn = |change: fn(&mut gpu_runtime::Config)| {
            let image = Image::new(RGBA32F, SIZE, 1);
            Gpu::with(change).paint(&image, [call.clone()]);
            canonical(image.read())
        };
        let plain = drawn(|config| config.fast_paths = false);
        assert_same(&drawn(|config| config.warm_up_lists = 0), &plain, format!("seed {seed}, {format:?}"));
    }
}
