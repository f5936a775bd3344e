//! The depth and stencil tests, depth bias and clamp, and occlusion counts.

use crate::harness::*;
use crate::reference::codec::Codec;
use crate::reference::{compare, compare_ops};
use gpu_core::state::{DepthBias, StencilFace, StencilValues};
use gpu_raster::Attachment;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use vk::{CompareOp, StencilOp};

const SIZE: [u32; 2] = [70, 19];
const PIXELS: usize = 70 * 19;
const DEPTH_FORMATS: [vk::Format; 3] = [vk::Format::D16_UNORM, vk::Format::X8_D24_UNORM_PACK32, D32];

fn depths(image: &Image) -> Vec<f64> {
    Codec::new(image.surface().format().vk()).decode_all(&image.read()).into_iter().map(|texel| texel[0]).collect()
}

/// Each takes its own way through the engine. The last discards every third column.
fn shaders() -> [Shaders; 5] {
    [
        Shaders::flat(),
        Shaders::costly_flat(),
        Shaders { fragment: None, ..Shaders::flat() },
        Shaders::fragment(
            "struct Out { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }
            @fragment fn fragment(in: In) -> Out { return Out(in.flat_color, in.position.z); }",
        ),
        Shaders::fragment(
            "@fragment fn fragment(in: In) -> @location(0) vec4f {
                if u32(in.position.x) % 3 == 0 { discard; }
                return in.flat_color;
            }",
        ),
    ]
}

fn random_rect(rng: &mut SmallRng) -> vk::Rect2D {
    rect(rng.random_range(-20..60), rng.random_range(-9..15), rng.random_range(1..90), rng.random_range(1..30))
}

#[test]
fn every_depth_comparison_holds_in_every_format() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(1), shaders());
    for (format, op) in DEPTH_FORMATS.into_iter().flat_map(|format| compare_ops().map(move |op| (format, op))) {
        let samples = *[1, 4].choose(&mut rng).unwrap();
        let (color, depth, counter) =
            (Image::new(R32F, SIZE, samples), Image::new(format, SIZE, samples), Arc::new(AtomicU64::new(0)));
        let (mut colors, mut stored, mut passed, mut calls) = ([0.0; PIXELS], [0.5; PIXELS], 0, Vec::new());
        for i in 0..25 {
            let (area, z, kind) = (random_rect(&mut rng), rng.random_range(0..=4) as f32 / 4.0, i % 5);
            // Another comparison in between moves the depths both ways, whatever the engine has assumed of them.
            let (op, writes) = (if i % 7 == 3 { CompareOp::ALWAYS } else { op }, i % 11 != 5);
            for (at, pixel) in pixels(SIZE).enumerate() {
                if contains(area, pixel) && (kind != 4 || pixel[0] % 3 != 0) && compare(op, z, stored[at]) {
                    colors[at] = if kind == 2 { colors[at] } else { i as f32 };
                    stored[at] = if writes { z } else { stored[at] };
                    passed += u64::from(samples);
                }
            }
            let mut call = Call::new(&shaders[kind], SIZE, &rectangle(SIZE, area, z, [i as f32; 4])).depth_tested(op);
            (call.state.depth_stencil.depth_write, call.occlusion) = (writes, Some(counter.clone()));
            calls.push(call);
        }
        gpu.render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([0.5; 4])), None), calls);
        let case = format!("{format:?}, {op:?}, {samples} samples");
        assert_same(&color.read(), &colors.repeat(samples as usize), &case);
        let quarters: Vec<_> = depths(&depth).into_iter().map(|z| (z * 16384.0).round() as f32 / 16384.0).collect();
        assert_same(&quarters, &stored.repeat(samples as usize), &case);
        assert_eq!(counter.load(Ordering::Relaxed), passed, "{case}");
    }
}

#[test]
fn many_layers_at_the_stored_depth_all_pass_an_inclusive_test() {
    let (mut gpu, shaders, size) = (Gpu::new(), Shaders::flat(), [64, 64]);
    for (format, op) in
        DEPTH_FORMATS.into_iter().flat_map(|f| [(f, CompareOp::LESS_OR_EQUAL), (f, CompareOp::GREATER_OR_EQUAL)])
    {
        for z in [0.0, -0.0, 1e-9, 0.3, 0.7, 0.999_999_94, 1.0] {
            let (color, depth) = (Image::new(R32F, size, 1), Image::new(format, size, 1));
            let mut call = Call::new(&shaders, size, &whole_screen(z, [1.0; 4])).adding().depth_tested(op);
            (call.instances, call.state.depth_stencil.depth_write) = (20, false);
            gpu.render(&pass(&[color.cleared([0.0; 4])], Some(depth.cleared([z; 4])), None), [call]);
            assert_same(&color.read(), &[20f32; 64 * 64], format!("{format:?}, {op:?}, {z}"));
        }
    }
}

fn apply(op: StencilOp, old: u8, reference: u8) -> u8 {
    match op {
        StencilOp::KEEP => old,
        StencilOp::ZERO => 0,
        StencilOp::REPLACE => reference,
        StencilOp::INCREMENT_AND_CLAMP => old.saturating_add(1),
        StencilOp::DECREMENT_AND_CLAMP => old.saturating_sub(1),
        StencilOp::INVERT => !old,
        StencilOp::INCREMENT_AND_WRAP => old.wrapping_add(1),
        _ => old.wrapping_sub(1),
    }
}

#[test]
fn every_stencil_operation_and_comparison_holds_on_both_faces() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(2), shaders());
    for case in 0..64 {
        let faces = [case, 63 - case].map(|n| {
            let [pass, fail, depth_fail] = [0, 3, 5].map(|shift| StencilOp::from_raw((n + shift) % 8));
            StencilFace { compare: CompareOp::from_raw(n / 8), fail, depth_fail, pass }
        });
        let mut mask = || *[u32::MAX, rng.random()].choose(&mut rng).unwrap();
        let values = [(); 2].map(|()| StencilValues { reference: mask(), compare_mask: mask(), write_mask: mask() });
        let (kind, counter) = (case as usize % 5, Arc::new(AtomicU64::new(0)));
        let before: Vec<(u8, f32)> = (0..PIXELS).map(|i| (i as u8, *[0.25, 0.75].choose(&mut rng).unwrap())).collect();
        let (stencil, depth): (Vec<_>, Vec<_>) = before.iter().copied().unzip();
        let (stencil, depth, color) =
            (Image::filled(S8, SIZE, &stencil), Image::filled(D32, SIZE, &depth), Image::new(R32F, SIZE, 1));
        let mut vertices = [rect(0, 0, 35, 19), rect(35, 0, 35, 19)].map(|half| rectangle(SIZE, half, 0.5, [1.0; 4]));
        vertices[0].reverse();
        let mut call = Call::new(&shaders[kind], SIZE, vertices.as_flattened()).depth_tested(CompareOp::LESS);
        (call.state.depth_stencil.stencil, call.values.stencil, call.occlusion) =
            (Some(faces), values, Some(counter.clone()));
        gpu.render(&pass(&[color.cleared([0.0; 4])], Some(depth.kept()), Some(stencil.kept())), [call]);

        let outcome = |([x, _], &(old, z)): ([u32; 2], &(u8, f32))| {
            let (face, StencilValues { reference, compare_mask, write_mask }) =
                (faces[x as usize / 35], values[x as usize / 35]);
            let passes = compare(face.compare, (reference & compare_mask) as u8, old & compare_mask as u8);
            let op = if !passes {
                face.fail
            } else if z > 0.5 {
                face.pass
            } else {
                face.depth_fail
            };
            let new = old & !write_mask as u8 | apply(op, old, reference as u8) & write_mask as u8;
            if kind == 4 && x % 3 == 0 { (old, false) } else { (new, passes && z > 0.5) }
        };
        let (expected, drawn): (Vec<u8>, Vec<bool>) = pixels(SIZE).zip(&before).map(outcome).unzip();
        let case = format!("shader {kind}, {faces:?}, {values:?}");
        assert_same(&stencil.read(), &expected, &case);
        assert_same(&depth.read::<f32>().iter().map(|&z| z == 0.5).collect::<Vec<_>>(), &drawn, &case);
        assert_same(
            &color.read(),
            &drawn.iter().map(|&drawn| f32::from(drawn && kind != 2)).collect::<Vec<_>>(),
            &case,
        );
        assert_eq!(counter.load(Ordering::Relaxed), drawn.iter().filter(|&&drawn| drawn).count() as u64, "{case}");
    }
}

/// Its depth runs from `left` to `right` across the image.
fn slope(left: f32, right: f32) -> Call {
    let vertices = rectangle(SIZE, rect(0, 0, SIZE[0], SIZE[1]), 0.0, [1.0; 4]);
    let vertices = vertices.map(|[[x, y, _, w], color]| [[x, y, if x < 0.0 { left } else { right }, w], color]);
    Call::new(&Shaders::flat(), SIZE, &vertices).depth_tested(CompareOp::ALWAYS)
}

fn drawn_depths(gpu: &mut Gpu, format: vk::Format, call: Call) -> Vec<f64> {
    let depth = Image::new(format, SIZE, 1);
    gpu.render(&pass(&[], Some(depth.cleared([1.0; 4])), None), [call]);
    depths(&depth)
}

#[test]
fn depth_bias_adds_its_slope_and_constant_up_to_its_clamp() {
    let mut gpu = Gpu::new();
    // The least and the greatest unit that Vulkan allows; a float's is fixed by the exponent of 0.75.
    for (format, units) in DEPTH_FORMATS.into_iter().zip([[-16, -15], [-24, -23], [-24, -24]]) {
        let plain = drawn_depths(&mut gpu, format, slope(0.5, 0.75));
        for (constant, slope_factor, clamp) in [
            (900.0, 0.0, 0.0),
            (0.0, -3.0, 0.0),
            (-700.0, 2.0, 0.0),
            (0.0, 9.0, 0.01),
            (0.0, -9.0, -0.01),
            (0.0, -9.0, 0.01),
        ] {
            let mut call = slope(0.5, 0.75);
            (call.state.depth_bias_enable, call.values.depth_bias) =
                (true, DepthBias { constant, clamp, slope: slope_factor });
            let bias = units.map(|exponent| {
                match f64::from(constant) * 2f64.powi(exponent) + f64::from(slope_factor) * 0.25 / 70.0 {
                    bias if clamp > 0.0 => bias.min(clamp.into()),
                    bias if clamp < 0.0 => bias.max(clamp.into()),
                    bias => bias,
                }
            });
            for (biased, plain) in drawn_depths(&mut gpu, format, call).into_iter().zip(&plain) {
                let holds = crate::reference::is_among(biased - plain, bias.into_iter(), 2f64.powi(units[0]) + 2e-7);
                assert!(
                    holds,
                    "{format:?}, {constant}, {slope_factor}, {clamp}: {} is not in {bias:?}",
                    biased - plain
                );
            }
        }
    }
}

#[test]
fn the_viewport_maps_depth_and_clips_or_clamps_it() {
    let mut gpu = Gpu::new();
    for (near, far, clamps) in
        [(0.0, 1.0, false), (0.25, 0.5, false), (0.75, 0.25, false), (0.25, 0.5, true), (0.75, 0.25, true)]
    {
        let mut call = slope(-0.7, 2.1);
        (call.values.viewport, call.state.depth_clamp_enable) =
            (call.values.viewport.min_depth(near).max_depth(far), clamps);
        for ([x, _], found) in pixels(SIZE).zip(drawn_depths(&mut gpu, D32, call)) {
            let z = -0.7 + 2.8 * (x as f32 + 0.5) / 70.0;
            let mapped = near + (far - near) * z.clamp(0.0, 1.0);
            // Columns 17 and 42 lie on the planes, and may fall either way.
            let is_drawn = clamps || if matches!(x, 17 | 42) { found != 1.0 } else { (0.0..=1.0).contains(&z) };
            let expected = if is_drawn { mapped } else { 1.0 };
            assert!(
                (found - f64::from(expected)).abs() < 1e-4,
                "{near} to {far}, clamped: {clamps}: column {x} is {found}"
            );
        }
    }
}

#[test]
fn a_depth_pre_pass_matches_the_pass_that_shades() {
    let (mut gpu, mut rng, shaders) = (Gpu::new(), seeded(3), shaders());
    let mut corner = |_| {
        let w = rng.random_range(0.5..3.0);
        [[rng.random_range(-3.0..3.0), rng.random_range(-3.0..3.0), rng.random_range(-0.1..0.9) * w, w], [1.0; 4]]
    };
    let vertices: Vec<Vertex> = (0..60).map(&mut corner).collect();
    for (format, samples) in DEPTH_FORMATS.into_iter().flat_map(|format| [(format, 1), (format, 4)]) {
        let (color, depth) = (Image::new(R32F, SIZE, samples), Image::new(format, SIZE, samples));
        let first = Call::new(&shaders[2], SIZE, &vertices).depth_tested(CompareOp::LESS);
        gpu.render(&pass(&[], Some(depth.cleared([1.0; 4])), None), [first]);
        for shaders in &shaders[..2] {
            let second = Call::new(shaders, SIZE, &vertices).depth_tested(CompareOp::EQUAL);
            gpu.render(
                &pass(&[color.cleared([0.0; 4])], Some(Attachment { store: false, ..depth.kept() }), None),
                [second],
            );
            let found: Vec<_> = color
                .read::<f32>()
                .into_iter()
                .zip(depths(&depth))
                .map(|(color, z)| color == 1.0 || z == 1.0)
                .collect();
            assert_same(&found, &vec![true; found.len()], format!("{format:?}, {samples} samples"));
            assert!(color.read::<f32>().iter().sum::<f32>() > 500.0);
        }
    }
}

#[test]
fn a_hidden_fragment_has_its_effects_unless_it_asks_for_early_tests() {
    for (attribute, runs) in [("", PIXELS as u32), ("@early_depth_test(force)", 0)] {
        let shaders = Shaders::fragment(&format!(
            "@group(0) @binding(0) var<storage, read_write> runs: atomic<u32>;
            @fragment {attribute} fn fragment(in: In) {{ atomicAdd(&runs, 1u); }}"
        ));
        let (count, depth) = (buffer(&[0u32]), Image::new(D32, SIZE, 1));
        let call = Call::new(&shaders, SIZE, &whole_screen(0.75, [0.0; 4])).binding(&[storage(count)]);
        Gpu::new().render(&pass(&[], Some(depth.cleared([0.5; 4])), None), [call.depth_tested(CompareOp::LESS)]);
        assert_eq!(read::<u32>(count), [runs]);
    }
}

#[test]
fn depth_does_not_depend_on_the_order_of_the_corners() {
    const SIZE: [u32; 2] = [200, 150];
    const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [1, 0, 2], [2, 1, 0]];
    let mut rng = seeded(7);
    let plain = Shaders::flat();
    let clipping = Shaders::flat().routing(&[(Output::ClipDistance(0), 1), (Output::ClipDistance(1), 2)]);
    // The triangles are small, large, cut by the depth range, cut by the guard band, and cut by clip distances.
    let kinds = [
        (0.3, 0.0..1.0, &plain),
        (1.5, 0.0..1.0, &plain),
        (1.0, -1.0..2.0, &plain),
        (900.0, -0.2..1.2, &plain),
        (1.0, 0.0..1.0, &clipping),
    ];
    for (kind, (reach, depths, shaders)) in kinds.into_iter().enumerate() {
        let mut corner = || {
            let w: f32 = rng.random_range(0.5..8.0);
            let [x, y] = from_fn(|_| rng.random_range(-reach..reach) * w);
            [[x, y, rng.random_range(depths.clone()) * w, w], from_fn(|_| rng.random_range(-0.5..1.0))]
        };
        let triangles: [[Vertex; 3]; 12] = from_fn(|_| from_fn(|_| corner()));
        let mut first: Option<Vec<u32>> = None;
        for (fast_paths, order) in [true, false].into_iter().flat_map(|fast| ORDERS.map(|order| (fast, order))) {
            let vertices = triangles.map(|corners| order.map(|i| corners[i]));
            let call = Call::new(shaders, SIZE, vertices.as_flattened()).depth_tested(CompareOp::LESS);
            let color = Image::new(R32F, SIZE, 1);
            let depth = Image::new(D32, SIZE, 1);
            let pass = pass(&[color.cleared([0.0; 4])], Some(depth.cleared([1.0; 4])), None);
            Gpu::with(|config| config.fast_paths = fast_paths).render(&pass, [call]);
            let found: Vec<u32> = depth.read();
            assert!(found.iter().filter(|&&bits| bits != 1f32.to_bits()).count() > 500, "kind {kind} draws little");
            assert_same(&found, first.get_or_insert_with(|| found.clone()), format!("kind {kind}, {order:?}"));
        }
    }
}

#[test]
fn only_a_float_attachment_of_an_unrestricted_device_takes_depths_beyond_the_unit_range() {
    let stored = |format, unrestricted, z| {
        let depth = Image::new(format, [1, 1], 1);
        let call = Call::new(&Shaders::flat(), [1, 1], &whole_screen(z, [0.0; 4])).depth_tested(vk::CompareOp::ALWAYS);
        let call = call.with(|call| call.values.viewport = call.values.viewport.min_depth(-4.0).max_depth(4.0));
        Gpu::with(|config| config.unrestricted_depth = unrestricted)
            .render(&pass(&[], Some(depth.kept()), None), [call]);
        depth.read::<u32>()[0]
    };
    assert_eq!([0.25, 0.875].map(|z| f32::from_bits(stored(D32, true, z))), [-2.0, 3.0]);
    assert_eq!([0.25, 0.875].map(|z| f32::from_bits(stored(D32, false, z))), [0.0, 1.0]);
    assert_eq!([0.25, 0.875].map(|z| stored(vk::Format::X8_D24_UNORM_PACK32, true, z)), [0, 0xff_ffff]);
}

#[test]
fn a_resolve_puts_negative_depths_in_order() {
    for (resolve_mode, expected) in [(vk::ResolveModeFlags::MIN, -3.0), (vk::ResolveModeFlags::MAX, -0.5)] {
        let (samples, resolved) = (Image::new(D32, [1, 1], 4), Image::new(D32, [1, 1], 1));
        upload(samples.surface(), &[-1.0f32, -3.0, -0.5, -2.0]);
        let depth = Attachment { resolve: Some(resolved.surface()), resolve_mode, ..samples.kept() };
        Gpu::new().render(&pass(&[], Some(depth), None), Vec::<Step>::new());
        assert_eq!(resolved.read::<f32>(), [expected]);
    }
}
