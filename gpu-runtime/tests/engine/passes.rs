//! Passes: draw order, the bin cap, loads and stores, render areas, and clears inside a pass.

use crate::harness::*;
use gpu_core::state::{StencilFace, StencilValues};
use gpu_raster::{Attachment, Load, Pass, Target};

const SIZE: [u32; 2] = [141, 83];
const NOTHING: [Step; 0] = [];

fn random_rect(rng: &mut SmallRng, largest: u32) -> vk::Rect2D {
    let [x, y] = SIZE.map(|side| rng.random_range(-4..side as i32));
    rect(x, y, rng.random_range(1..=largest), rng.random_range(1..=largest))
}

fn covered(area: vk::Rect2D) -> impl Iterator<Item = usize> {
    let ends = |start: i32, size: u32, limit: u32| start.max(0)..(start + size as i32).min(limit as i32);
    let columns = ends(area.offset.x, area.extent.width, SIZE[0]);
    ends(area.offset.y, area.extent.height, SIZE[1])
        .flat_map(move |y| columns.clone().map(move |x| (y * SIZE[0] as i32 + x) as usize))
}

/// `vertices` in draws of very different lengths, which chunks both split and join.
fn in_many_draws(rng: &mut SmallRng, call: &Call) -> Vec<Call> {
    let (mut calls, mut first) = (Vec::new(), 0);
    while first < call.count {
        let longest = if rng.random_bool(0.02) { 4000 } else { 9 };
        let count = (3 * rng.random_range(1..longest)).min(call.count - first);
        calls.push(Call { first, count, ..call.clone() });
        first += count;
    }
    calls
}

#[test]
fn draw_order_holds_across_chunks_threads_and_rounds() {
    let mut rng = seeded(1);
    let layers: Vec<_> = (0..12_000).map(|_| (random_rect(&mut rng, 12), rng.random_range(1..100) as f32)).collect();
    // Each layer takes the pixel from its own value, so that swapping any two neighbours changes the result.
    let mut expected = vec![0.0; pixels(SIZE).count()];
    layers.iter().for_each(|&(area, value)| covered(area).for_each(|i| expected[i] = value - expected[i]));
    let vertices: Vec<_> = layers.iter().flat_map(|&(area, value)| rectangle(SIZE, area, 0.0, [value; 4])).collect();
    let mut call = Call::new(&Shaders::flat(), SIZE, &vertices).adding();
    call.state.colors[0].blend.iter_mut().flatten().for_each(|equation| equation.op = vk::BlendOp::SUBTRACT);
    for (threads, cap) in [(1, usize::MAX), (5, usize::MAX), (5, 1)] {
        let mut gpu = Gpu::with(|config| (config.threads, config.bin_cap_bytes) = (threads, cap));
        for calls in [vec![call.clone()], in_many_draws(&mut rng, &call)] {
            let image = Image::new(R32F, SIZE, 1);
            gpu.paint(&image, calls);
            assert_same(&image.read(), &expected, format!("{threads} threads, cap {cap}"));
        }
    }
}

#[test]
fn unstored_and_multisampled_attachments_survive_the_bin_cap() {
    let mut rng = seeded(2);
    // Few depths, so that ties show the order too. Some tiles are first touched in a late round, and one never is.
    let mut layer = |i: u32| (random_rect(&mut rng, 9), rng.random_range(1..8) as f32 / 8.0, i as f32);
    let is_wanted = |&(area, _, i): &(vk::Rect2D, f32, f32)| area.offset.x < if i < 9000.0 { 50 } else { 118 };
    let layers: Vec<_> = (1..14_000).map(&mut layer).filter(is_wanted).collect();
    let mut expected = vec![(-1.0, 1.0, 0); pixels(SIZE).count()];
    for &(area, z, value) in &layers {
        // The stencil lets only the first three nearer layers through.
        for i in covered(area) {
            if z < expected[i].1 && expected[i].2 < 3 {
                expected[i] = (value, z, expected[i].2 + 1);
            }
        }
    }
    let expected: Vec<f32> = expected.into_iter().map(|(value, ..)| value).collect();
    let vertices: Vec<_> = layers.iter().flat_map(|&(area, z, value)| rectangle(SIZE, area, z, [value; 4])).collect();
    for (samples, shaders) in
        [(1, Shaders::flat()), (4, Shaders::flat()), (1, Shaders::costly_flat()), (4, Shaders::costly_flat())]
    {
        let mut call = Call::new(&shaders, SIZE, &vertices).depth_tested(vk::CompareOp::LESS);
        let face = StencilFace {
            compare: vk::CompareOp::GREATER,
            pass: vk::StencilOp::INCREMENT_AND_CLAMP,
            ..Default::default()
        };
        call.state.depth_stencil.stencil = Some([face; 2]);
        call.values.stencil = [StencilValues { reference: 3, compare_mask: 0xff, write_mask: 0xff }; 2];
        for cap in [1, 300_000, usize::MAX] {
            let [color, depth, stencil] = [R32F, D32, S8].map(|format| Image::new(format, SIZE, samples));
            let unstored = |image: &Image, value| Attachment { store: false, ..image.cleared([value; 4]) };
            let resolved = Image::new(R32F, SIZE, 1);
            let color = match samples {
                1 => resolved.cleared([-1.0; 4]),
                _ => Attachment { resolve: Some(resolved.surface()), ..unstored(&color, -1.0) },
            };
            let pass = pass(&[color], Some(unstored(&depth, 1.0)), Some(unstored(&stencil, 0.0)));
            Gpu::with(|config| config.bin_cap_bytes = cap).render(&pass, in_many_draws(&mut rng, &call));
            assert_same(&resolved.read(), &expected, format!("{samples} samples, cap {cap}"));
            assert!(cap > 1 || depth.read::<f32>().iter().any(|&z| z != 0.0), "the cap was never reached");
        }
    }
}

#[test]
fn nothing_changes_outside_the_render_area() {
    let (mut gpu, shaders, inner) = (Gpu::new(), Shaders::flat(), rect(30, 11, 71, 60));
    let formats = [vk::Format::R8_UNORM, vk::Format::R16_UNORM, RGBA8, vk::Format::R16G16B16A16_UNORM];
    for area in [rect(1, 1, 1, 1), rect(63, 13, 2, 52), rect(5, 3, 131, 77), rect(64, 64, 77, 19), rect(9, 9, 0, 0)] {
        for (format, samples, clears) in
            formats.into_iter().flat_map(|f| [(f, 1, true), (f, 1, false), (f, 4, true), (f, 4, false)])
        {
            let (image, resolved) = (Image::new(format, SIZE, samples), Image::new(format, SIZE, 1));
            gpu.clear(&image.surface(), [0.2f32.to_bits(); 4]);
            gpu.clear(&resolved.surface(), [0.2f32.to_bits(); 4]);
            let attachment = if clears { image.cleared([0.0; 4]) } else { image.kept() };
            let attachment = Attachment { resolve: (samples > 1).then(|| resolved.surface()), ..attachment };
            let call = Call::new(&shaders, SIZE, &rectangle(SIZE, inner, 0.0, [1.0; 4]));
            gpu.render(&Pass { area, ..pass(&[attachment], None, None) }, [call]);
            let byte = |pixel| match (contains(area, pixel), contains(inner, pixel)) {
                (true, true) => 0xff,
                (true, false) if clears => 0,
                _ => 0x33u8,
            };
            let bytes = image.surface().format().bytes() as usize;
            let expected: Vec<_> = pixels(SIZE).flat_map(|pixel| std::iter::repeat_n(byte(pixel), bytes)).collect();
            let case = format!("{area:?}, {format:?}, {samples} samples, cleared: {clears}");
            assert_same(&image.read(), &expected.repeat(samples as usize), &case);
            if samples > 1 {
                assert_same(&resolved.read(), &expected, &case);
            }
        }
    }
}

#[test]
fn clears_and_flushes_keep_their_place_among_draws() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(3), [Shaders::flat(), Shaders::costly_flat()]);
    for case in 0..60 {
        let samples = [1, 4][case % 2];
        let (color, depth) = (
            Image::shaped(R32F, [SIZE[0], SIZE[1], 1], 1, 2, samples),
            Image::shaped(D32, [SIZE[0], SIZE[1], 1], 1, 2, samples),
        );
        let (mut colors, mut depths) =
            ([(); 2].map(|()| vec![-1.0; pixels(SIZE).count()]), vec![0.5; pixels(SIZE).count()]);
        let mut steps = Vec::new();
        for value in (1..8).map(|i| i as f32) {
            let area = if rng.random_bool(0.3) { rect(0, 0, SIZE[0], SIZE[1]) } else { random_rect(&mut rng, 120) };
            let (z, layers) = (rng.random::<f32>(), [0..1, 0..2, 1..2].choose(&mut rng).unwrap().clone());
            let cleared =
                vk::ClearRect { rect: area, base_array_layer: layers.start, layer_count: layers.len() as u32 };
            steps.push(match rng.random_range(0..6) {
                0 => Step::Flush,
                1 => {
                    layers.for_each(|layer| covered(area).for_each(|i| colors[layer as usize][i] = value));
                    Step::Clear(Target::Color(0), [value.to_bits(); 4], cleared)
                }
                2 => {
                    covered(area).filter(|_| layers.start == 0).for_each(|i| depths[i] = z);
                    Step::Clear(Target::Depth, [z.to_bits(); 4], cleared)
                }
                _ => {
                    for i in covered(area) {
                        if z < depths[i] {
                            (colors[0][i], depths[i]) = (value, z);
                        }
                    }
                    let call =
                        Call::new(shaders.choose(&mut rng).unwrap(), SIZE, &rectangle(SIZE, area, z, [value; 4]));
                    call.depth_tested(vk::CompareOp::LESS).into()
                }
            });
        }
        let depth = Attachment { store: false, ..depth.cleared([0.5; 4]) };
        gpu.render(&pass(&[color.cleared([-1.0; 4])], Some(depth), None), steps);
        assert_same(&color.read(), &colors.map(|layer| layer.repeat(samples as usize)).concat(), case);
    }
}

#[test]
fn a_pass_with_no_draws_clears_each_plane_on_its_own() {
    let (mut gpu, image) = (Gpu::new(), Image::new(vk::Format::D32_SFLOAT_S8_UINT, SIZE, 1));
    let plane = image.plane(vk::ImageAspectFlags::STENCIL, 0);
    let stencil = |load| Some(Attachment { surface: plane, load, ..image.kept() });
    gpu.render(&pass(&[], Some(image.cleared([0.25; 4])), stencil(Load::Clear([0x107; 4]))), NOTHING);
    gpu.render(&pass(&[], Some(image.cleared([0.75; 4])), stencil(Load::Keep)), NOTHING);
    assert!(image.read::<f32>().iter().all(|&z| z == 0.75));
    assert!(texels::<u8>(plane).iter().all(|&stencil| stencil == 7));
}

#[test]
fn a_pass_with_no_attachments_runs_each_fragment_once() {
    let shaders = Shaders::fragment(
        "@group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
        @fragment fn fragment(in: In) {
            if u32(in.position.x) % 3 == 0 { discard; }
            atomicAdd(&counts[u32(in.position.y) * 141 + u32(in.position.x)], 1u);
        }",
    );
    let (counts, area) = (buffer(&vec![0u32; pixels(SIZE).count()]), rect(3, 5, 101, 71));
    let call = Call::new(&shaders, SIZE, &rectangle(SIZE, area, 0.0, [0.0; 4])).binding(&[storage(counts)]);
    Gpu::new().render(&Pass { area: rect(0, 0, SIZE[0], SIZE[1]), layers: 1, ..Default::default() }, [call]);
    let expected: Vec<_> = pixels(SIZE).map(|pixel| u32::from(contains(area, pixel) && pixel[0] % 3 != 0)).collect();
    assert_same(&read(counts), &expected, "fragments");
}

#[test]
fn more_draws_than_one_list_holds_each_keep_their_push_constants() {
    let shaders = Shaders::new(
        "var<immediate> number: u32;
        @vertex fn vertex() -> @builtin(position) vec4f {
            return vec4f((vec2f(vec2u(number, number / 128) % 128) + 0.5) / 64.0 - 1.0, 0.0, 1.0);
        }
        @fragment fn fragment() -> @location(0) vec4f { return vec4f(f32(number)); }",
    );
    let mut call = Call::new(&shaders, [128, 128], &[]).adding();
    (call.count, call.state.primitive_topology) = (1, vk::PrimitiveTopology::POINT_LIST);
    let numbered =
        |i: u32| call.clone().with(|call| call.resources.push_constants[..4].copy_from_slice(&i.to_le_bytes()));
    let image = Image::new(R32F, [128, 128], 1);
    Gpu::new().paint(&image, (0..70_000).map(numbered));
    let expected: Vec<_> = (0..1 << 14).map(|i| (i..70_000).step_by(1 << 14).sum::<u32>() as f32).collect();
    assert_same(&image.read(), &expected, "sums");
}

#[test]
fn a_render_area_larger_than_an_attachment_is_refused() {
    let pass = Pass { area: rect(1, 0, SIZE[0], SIZE[1]), ..pass(&[Image::new(R32F, SIZE, 1).kept()], None, None) };
    assert!(Gpu::new().try_render(&pass, NOTHING).unwrap_err().to_string().contains("not inside"));
}
