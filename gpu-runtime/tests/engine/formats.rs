//! Every format through every path that its features promise, against a decoder that knows only the format's name.

use crate::harness::*;
use crate::reference::codec::{Codec, linear_to_srgb, srgb_to_linear};
use crate::reference::is_among;
use gpu_core::descriptor::Texture;
use gpu_core::format::Format;
use gpu_core::image::each_aspect;
use gpu_core::state::VertexAttribute;
use vk::FormatFeatureFlags as Feature;

/// Odd, so that rows end inside a batch.
const SIZE: [u32; 2] = [13, 7];
const TEXELS: usize = 13 * 7;

/// The plain formats of one aspect that have `feature`, each with its own generator.
fn formats(feature: Feature) -> impl Iterator<Item = (vk::Format, Codec, SmallRng)> {
    let has = |f: &Format| {
        (f.image_features() | f.buffer_features()).contains(feature) && each_aspect(f.aspects()).count() == 1
    };
    let all: Vec<_> = Format::all().filter(|f| f.is_plain() && !f.is_wide()).filter(has).collect();
    assert!(!all.is_empty());
    all.into_iter().map(|format| (format.vk(), Codec::new(format.vk()), seeded(format.vk().as_raw() as u64)))
}

fn is_depth(vk: vk::Format) -> bool {
    format(vk).aspects() == vk::ImageAspectFlags::DEPTH
}

fn random_texels(vk: vk::Format, codec: &Codec, rng: &mut SmallRng) -> Vec<u8> {
    codec.random(rng, TEXELS, |x| if is_depth(vk) { (0.0..=1.0).contains(&x) } else { !x.is_nan() })
}

/// The widest format whose components are of the same kind.
fn wide(codec: &Codec) -> vk::Format {
    match codec.scalar() {
        "u32" => vk::Format::R32G32B32A32_UINT,
        "i32" => vk::Format::R32G32B32A32_SINT,
        _ => RGBA32F,
    }
}

fn coordinates() -> Vec<Query> {
    pixels(SIZE).map(|[x, y]| [[x as f32, y as f32, (y * SIZE[0] + x) as f32, 0.0]; 3]).collect()
}

#[track_caller]
fn assert_read(vk: vk::Format, codec: &Codec, stored: &[u8], found: &[[u32; 4]]) {
    assert_eq!(found.len() * codec.bytes, stored.len());
    for (expected, found) in codec.decode_all(stored).into_iter().zip(found) {
        let found = found.map(|word| codec.number(word));
        let close =
            |i: usize| found[i] == expected[i] || (found[i] - expected[i]).abs() <= codec.read_error(i, expected[i]);
        assert!((0..4).all(close), "{vk:?} reads as {found:?}, not {expected:?}");
    }
}

/// Values to write: first those that the format holds exactly, then for floats some between them and out of range.
fn values(vk: vk::Format, codec: &Codec, rng: &mut SmallRng) -> Vec<[u32; 4]> {
    let mut values = codec.decode_all(&random_texels(vk, codec, rng));
    if codec.scalar() == "f32" {
        let range = if is_depth(vk) { 0.0..1.0 } else { -1.3..1.3 };
        values[TEXELS / 2..].fill_with(|| from_fn(|_| rng.random_range(range.clone())));
    }
    values.into_iter().map(|value| value.map(|x| codec.word(x))).collect()
}

#[track_caller]
fn assert_written(vk: vk::Format, codec: &Codec, values: &[[u32; 4]], stored: &[u8]) {
    assert_eq!(values.len() * codec.bytes, stored.len());
    for (i, (value, texel)) in values.iter().zip(stored.chunks(codec.bytes)).enumerate() {
        for channel in (0..4).filter(|&channel| codec.has(channel)) {
            let wanted = match (codec.number(value[channel]), codec.numeric.as_str()) {
                (x, "UNORM" | "SRGB") => x.clamp(0.0, 1.0),
                (x, "SNORM") => x.clamp(-1.0, 1.0),
                (x, "UFLOAT") => x.max(0.0),
                (x, _) => x,
            };
            let found = codec.decode(texel)[channel];
            let is_exact = codec.word(found) == codec.word(wanted) || found == wanted;
            let may_round = i >= TEXELS / 2 && codec.scalar() == "f32" && codec.bits(channel) < 32;
            let around = codec.neighbours(texel, channel).into_iter().filter(|x| !x.is_nan());
            assert!(
                is_exact || (may_round && is_among(wanted, around, 0.0)),
                "{vk:?}: {wanted} in channel {channel} became {found}"
            );
        }
    }
}

#[test]
fn every_format_is_fetched_and_sampled() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::SAMPLED_IMAGE) {
        let stored = random_texels(vk, &codec, &mut rng);
        let (view, declaration) =
            (Image::filled(vk, SIZE, &stored).view(), format!("var t: texture_2d<{}>", codec.scalar()));
        let nearest = sampler(&sampler_info(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT));
        let sample = match codec.scalar() {
            "f32" => "textureSampleLevel(t, s, (p.xy + 0.5) / vec2f(13, 7), 0.0)".into(),
            scalar => format!(
                "vec4<{scalar}>({})",
                (0..4)
                    .map(|i| format!("textureGather({i}, t, s, (p.xy + 0.75) / vec2f(13, 7)).w,"))
                    .collect::<String>()
            ),
        };
        for expression in ["textureLoad(t, vec2i(p.xy), 0)", &sample] {
            let found =
                gpu.evaluate(&[(&declaration, &[view]), ("var s: sampler", &[nearest])], expression, &coordinates());
            assert_read(vk, &codec, &stored, &found);
        }
    }
}

#[test]
fn every_format_is_read_from_a_texel_buffer() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::UNIFORM_TEXEL_BUFFER) {
        let stored = random_texels(vk, &codec, &mut rng);
        let view = texture(Texture::of_buffer(buffer(&stored), format(vk)).unwrap());
        let declaration = format!("var t: texture_1d<{}>", codec.scalar());
        assert_read(
            vk,
            &codec,
            &stored,
            &gpu.evaluate(&[(&declaration, &[view])], "textureLoad(t, i32(p.z), 0)", &coordinates()),
        );
    }
}

#[test]
fn every_format_is_fetched_as_a_vertex_attribute() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::VERTEX_BUFFER) {
        let (stored, scalar) = (random_texels(vk, &codec, &mut rng), codec.scalar());
        let shaders = Shaders::new(&format!(
            "struct In {{ @builtin(position) position: vec4f, @location(0) @interpolate(flat) value: vec4<{scalar}> }}
            @vertex fn vertex(@builtin(vertex_index) i: u32, @location(0) value: vec4<{scalar}>) -> In {{
                return In(vec4f((vec2f(vec2u(i % 13, i / 13)) + 0.5) / vec2f(6.5, 3.5) - 1.0, 0.0, 1.0), value);
            }}
            @fragment fn fragment(in: In) -> @location(0) vec4<{scalar}> {{ return in.value; }}"
        ));
        let (mut call, image) = (Call::new(&shaders, SIZE, &[]), Image::new(wide(&codec), SIZE, 1));
        let stride = codec.bytes as u32;
        call.state.attributes = vec![VertexAttribute { format: format(vk), stride, ..call.state.attributes[0] }];
        (call.state.primitive_topology, call.buffers[0], call.count) =
            (vk::PrimitiveTopology::POINT_LIST, buffer(&stored), TEXELS as u32);
        gpu.paint(&image, [call]);
        assert_read(vk, &codec, &stored, &image.read());
    }
}

#[test]
fn every_format_is_cleared() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::TRANSFER_DST) {
        let (values, image) = (values(vk, &codec, &mut rng), Image::new(vk, SIZE, 1));
        for ([x, y], &value) in pixels(SIZE).zip(&values) {
            gpu.clear(&image.surface().region([x, y, 0], [1; 3]).unwrap(), value);
        }
        assert_written(vk, &codec, &values, &image.read());
    }
}

#[test]
fn every_format_is_cleared_drawn_to_kept_and_resolved() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::COLOR_ATTACHMENT) {
        let shaders = Shaders::fragment(&format!(
            "@group(0) @binding(0) var<storage> values: array<vec4<{0}>>;
            @fragment fn fragment(in: In) -> @location(0) vec4<{0}> {{
                return values[u32(in.position.y) * 13 + u32(in.position.x)];
            }}",
            codec.scalar()
        ));
        let mut values = values(vk, &codec, &mut rng);
        let whole = Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4])).binding(&[storage(buffer(&values))]);
        let part = |scissor| [whole.clone().with(|call| call.values.scissor = scissor)];
        // The top row is left to the clear, and the two halves of the rest to a pass each.
        let clear = values[20];
        values[..13].fill(clear);
        for samples in [1, 4] {
            let (image, resolved) = (Image::new(vk, SIZE, samples), Image::new(vk, SIZE, 1));
            gpu.render(&pass(&[image.cleared(clear.map(f32::from_bits))], None, None), part(rect(0, 1, 5, 6)));
            let kept = gpu_raster::Attachment { resolve: (samples > 1).then(|| resolved.surface()), ..image.kept() };
            gpu.render(&pass(&[kept], None, None), part(rect(5, 1, 8, 6)));
            for sample in image.read::<u8>().chunks(TEXELS * codec.bytes) {
                assert_written(vk, &codec, &values, sample);
            }
            if samples > 1 {
                assert_written(vk, &codec, &values, &resolved.read());
                gpu.clear(&resolved.surface(), [0; 4]);
                gpu.resolve(&image.surface(), &resolved.surface());
                assert_written(vk, &codec, &values, &resolved.read());
            }
        }
    }
}

#[test]
fn every_depth_format_stores_what_a_shader_exports() {
    let shaders = Shaders::fragment(
        "@group(0) @binding(0) var<storage> values: array<vec4f>;
        @fragment fn fragment(in: In) -> @builtin(frag_depth) f32 {
            return values[u32(in.position.y) * 13 + u32(in.position.x)].x;
        }",
    );
    for (vk, codec, mut rng) in formats(Feature::DEPTH_STENCIL_ATTACHMENT).filter(|(vk, ..)| is_depth(*vk)) {
        let (values, image) = (values(vk, &codec, &mut rng), Image::new(vk, SIZE, 1));
        let call = Call::new(&shaders, SIZE, &whole_screen(0.0, [0.0; 4])).binding(&[storage(buffer(&values))]);
        Gpu::new().render(&pass(&[], Some(image.kept()), None), [call.depth_tested(vk::CompareOp::ALWAYS)]);
        assert_written(vk, &codec, &values, &image.read());
    }
}

#[test]
fn every_format_is_blitted_from_and_to() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::BLIT_SRC) {
        let stored = random_texels(vk, &codec, &mut rng);
        let (image, features) = (Image::filled(vk, SIZE, &stored), format(vk).image_features());
        if features.contains(Feature::BLIT_DST) {
            let copy = Image::new(vk, SIZE, 1);
            gpu.blit(&whole_blit(image.surface(), copy.surface(), false)).unwrap();
            assert_same(&codec.decode_all(&copy.read()), &codec.decode_all(&stored), format!("{vk:?}"));
        }
        // Depth and stencil are blitted only to their own format.
        if format(vk).aspects() == vk::ImageAspectFlags::COLOR {
            let widened = Image::new(wide(&codec), SIZE, 1);
            gpu.blit(&whole_blit(image.surface(), widened.surface(), false)).unwrap();
            assert_read(vk, &codec, &stored, &widened.read());
            let values = values(vk, &codec, &mut rng);
            upload(widened.surface(), &values);
            let result = gpu.blit(&whole_blit(widened.surface(), image.surface(), false));
            assert_eq!(result.is_ok(), features.contains(Feature::BLIT_DST), "{vk:?}");
            if result.is_ok() {
                assert_written(vk, &codec, &values, &image.read());
            }
        }
    }
}

#[test]
fn every_format_is_written_and_read_as_a_storage_image() {
    let mut gpu = Gpu::new();
    for (vk, codec, mut rng) in formats(Feature::STORAGE_IMAGE) {
        // The engine takes the format from the view, so the declaration needs only the right kind of component.
        let declared = codec.scalar().replace("f32", "float").replace("u32", "uint").replace("i32", "sint");
        let declaration = format!("var t: texture_storage_2d<rgba32{declared}, read_write>");
        let wgsl = format!(
            "@group(0) @binding(0) {declaration};
            @group(0) @binding(1) var<storage> values: array<vec4<{}>>;
            @compute @workgroup_size(13) fn main(@builtin(global_invocation_id) id: vec3u) {{
                textureStore(t, vec2u(id.x % 13, id.x / 13), values[id.x]);
            }}",
            codec.scalar()
        );
        let (values, image) = (values(vk, &codec, &mut rng), Image::new(vk, SIZE, 1));
        gpu.dispatch(&wgsl, &Resources::of(&[image.view(), storage(buffer(&values))]), SIZE[1]);
        assert_written(vk, &codec, &values, &image.read());
        assert_fenced(image.memory);
        let found = gpu.evaluate(&[(&declaration, &[image.view()])], "textureLoad(t, vec2i(p.xy))", &coordinates());
        assert_read(vk, &codec, &image.read(), &found);
    }
}

#[test]
fn image_atomics_count_every_invocation() {
    for (vk, codec, _) in formats(Feature::STORAGE_IMAGE_ATOMIC).filter(|(vk, ..)| *vk != R32F) {
        let (declared, image) = (codec.numeric.to_lowercase(), Image::new(vk, SIZE, 1));
        let wgsl = format!(
            "@group(0) @binding(0) var t: texture_storage_2d<r32{declared}, atomic>;
            @compute @workgroup_size(91) fn main(@builtin(global_invocation_id) id: vec3u) {{
                textureAtomicAdd(t, vec2u(id.x / 3 % 13, id.x / 39 % 7), {}(2));
            }}",
            codec.scalar()
        );
        Gpu::new().dispatch(&wgsl, &Resources::of(&[image.view()]), 3000);
        assert_same(&image.read(), &[6000u32; TEXELS], format!("{vk:?}"));
    }
}

#[test]
fn every_srgb_code_survives_decoding_and_encoding() {
    let (mut gpu, vk) = (Gpu::new(), vk::Format::R8G8B8A8_SRGB);
    let codes: Vec<u8> = (0..=255u8).flat_map(|code| [code, !code, code.wrapping_mul(7), code]).collect();
    let (image, linear, back) =
        (Image::filled(vk, [256, 1], &codes), Image::new(RGBA32F, [256, 1], 1), Image::new(vk, [256, 1], 1));
    gpu.blit(&whole_blit(image.surface(), linear.surface(), false)).unwrap();
    assert_read(vk, &Codec::new(vk), &codes, &linear.read());
    assert_eq!([0, 255].map(|code| linear.read::<[f32; 4]>()[code][0]), [0.0, 1.0]);
    gpu.blit(&whole_blit(linear.surface(), back.surface(), false)).unwrap();
    assert_same(&back.read(), &codes, "blitted back");

    let unchanged = blended(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
    let call = Call::new(&Shaders::flat(), [256, 1], &whole_screen(0.0, [0.7, 0.2, 0.9, 0.0]));
    gpu.render(&pass(&[image.kept()], None, None), [call.with(|call| call.state.colors = vec![unchanged])]);
    assert_same(&image.read(), &codes, "under a transparent layer");
}

#[test]
fn srgb_encoding_gives_a_code_next_to_the_exact_value() {
    let values: Vec<f32> = (0..4096).map(|i| srgb_to_linear(f64::from(i) / 4095.0) as f32).collect();
    let (from, to) = (Image::filled(R32F, [4096, 1], &values), Image::new(vk::Format::R8_SRGB, [4096, 1], 1));
    Gpu::new().blit(&whole_blit(from.surface(), to.surface(), false)).unwrap();
    let codes = to.read::<u8>();
    assert!(codes.is_sorted());
    for (value, code) in values.into_iter().zip(codes) {
        assert!((linear_to_srgb(value.into()) * 255.0 - f64::from(code)).abs() < 0.6, "{value} became {code}");
    }
}
