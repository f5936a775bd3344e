//! Any image instruction, with any operands, on a random view of a random image, whether or not the two fit.

use super::guarded::*;
use crate::harness::*;
use gpu_core::descriptor::{Conversion, Descriptor, Sampler, Texture};
use gpu_core::format::Format;
use gpu_core::image::{ImageDesc, ImageLayout, Surface, each_aspect};
use gpu_core::memory::Span;

/// The type of `t`, and what is done with it. `I` stands for a cast to integers.
const INSTRUCTIONS: [(&str, &str); 20] = [
    ("1d<f32>", "textureLoad(t, I(p).x, I(p).y)"),
    ("2d<f32>", "textureSampleLevel(t, s, p.xy, q.x)"),
    ("2d<f32>", "textureSampleGrad(t, s, p.xy, q.xy, r.xy, vec2i(-8, 7))"),
    ("2d<f32>", "textureGather(1, t, s, p.xy)"),
    ("2d_array<f32>", "textureSampleGrad(t, s, p.xy, I(p).z, q.xy, r.xy)"),
    ("2d_array<u32>", "textureLoad(t, I(p).xy, I(p).z, I(p).w)"),
    ("3d<f32>", "textureSampleGrad(t, s, p.xyz, q.xyz, r.xyz)"),
    ("3d<f32>", "textureLoad(t, I(p).xyz, I(p).w)"),
    ("cube<f32>", "textureSampleGrad(t, s, p.xyz, q.xyz, r.xyz)"),
    ("cube_array<f32>", "textureSampleLevel(t, s, p.xyz, I(p).w, q.x)"),
    ("cube_array<f32>", "textureGather(0, t, s, p.xyz, I(p).w)"),
    ("multisampled_2d<f32>", "textureLoad(t, I(p).xy, I(p).z)"),
    ("depth_2d_array", "vec4f(textureSampleCompareLevel(t, c, p.xy, I(p).z, q.x))"),
    ("depth_cube", "textureGatherCompare(t, c, p.xyz, q.x)"),
    ("storage_1d<rgba32uint, write>", "textureStore(t, I(p).x, vec4u(I(q)))"),
    ("storage_2d_array<rgba8unorm, write>", "textureStore(t, I(p).xy, I(p).z, q)"),
    ("storage_3d<r32uint, write>", "textureStore(t, I(p).xyz, vec4u(I(q)))"),
    ("storage_3d<r32uint, read>", "textureLoad(t, I(p).xyz)"),
    ("storage_2d_array<r32uint, atomic>", "textureAtomicAdd(t, I(p).xy, I(p).z, 1u)"),
    ("storage_2d<r64uint, atomic>", "textureAtomicMax(t, I(p).xy, u64(I(q).x))"),
];

fn random_layout(rng: &mut SmallRng) -> ImageLayout {
    // Each kind of format is as likely as the next, however many rows it has.
    let kinds: [fn(Format) -> bool; 5] =
        [|f| f.codec().is_some(), Format::is_ycbcr, Format::is_wide, Format::is_plain, Format::is_plain];
    let kind = kinds.choose(rng).unwrap();
    let format =
        *Format::all().filter(|f| kind(*f) && !f.image_features().is_empty()).collect::<Vec<_>>().choose(rng).unwrap();
    let mut extent = [rng.random_range(1..20), rng.random_range(1..20), 1];
    let (mut layers, mut samples) = (rng.random_range(1..15), 1);
    match rng.random_range(0..4) {
        0 if !format.is_ycbcr() => (extent[2], layers) = (layers, 1),
        1 if format.is_plain() => samples = 2 << rng.random_range(0..3),
        _ => {}
    }
    let most = if samples > 1 || format.is_ycbcr() { 0 } else { extent.into_iter().max().unwrap_or(1u32).ilog2() };
    let levels = 1 + rng.random_range(0..=most);
    ImageLayout::new(ImageDesc { format, extent, levels, layers, samples, linear: rng.random() }).unwrap()
}

/// A view, and the surfaces that it shows.
fn random_view(rng: &mut SmallRng, layout: &ImageLayout, memory: Span) -> (Texture, Vec<Surface>) {
    let ImageDesc { format, extent, levels, layers, .. } = *layout.desc();
    let [(level, level_count), (layer, layer_count)] = [levels, layers].map(|all| {
        let first = rng.random_range(0..all);
        (first, rng.random_range(1..=all - first))
    });
    let aspects: Vec<_> = each_aspect(format.aspects()).collect();
    if format.components().is_some() {
        let plane = |&aspect| layout.surface(memory, aspect, 0, layer, layer_count).unwrap();
        let planes: Vec<_> = aspects.iter().map(plane).collect();
        let conversion = Conversion { cosited: rng.random(), ..Default::default() };
        return (Texture::converted(&planes, format, &conversion).unwrap(), planes);
    }
    let aspect_mask = *aspects.choose(rng).unwrap();
    let range = vk::ImageSubresourceRange {
        aspect_mask,
        base_mip_level: level,
        level_count,
        base_array_layer: layer,
        layer_count,
    };
    let mut view = view_of(layout, memory, range, Default::default(), &DIRECTORY.caches);
    view.set_min_lod(rng.random_range(-20.0..5.0));
    let surface = |mip_level: u32| {
        let layer_count = layer_count * (extent[2] >> mip_level).max(1);
        layout.surface(memory, aspect_mask, mip_level, layer, layer_count).unwrap()
    };
    (view, (level..level + level_count).map(surface).collect())
}

fn random_sampler(rng: &mut SmallRng) -> Descriptor {
    let [mag, min, mipmap, u, v, w, compare, reduction] = [2, 2, 2, 5, 5, 5, 8, 5].map(|end| rng.random_range(0..end));
    let [bias, min_lod, max_lod, anisotropy] =
        [0.0, 0.0, 99.0, 16.0].map(|usual| if rng.random_ratio(1, 5) { f32::from_bits(wild_word(rng)) } else { usual });
    let info = vk::SamplerCreateInfo {
        flags: vk::SamplerCreateFlags::from_raw(rng.random()),
        mag_filter: vk::Filter::from_raw(mag),
        min_filter: vk::Filter::from_raw(min),
        mipmap_mode: vk::SamplerMipmapMode::from_raw(mipmap),
        address_mode_u: vk::SamplerAddressMode::from_raw(u),
        address_mode_v: vk::SamplerAddressMode::from_raw(v),
        address_mode_w: vk::SamplerAddressMode::from_raw(w),
        ..Default::default()
    };
    let info =
        info.mip_lod_bias(bias).min_lod(min_lod).max_lod(max_lod).unnormalized_coordinates(rng.random_ratio(1, 8));
    let info = info
        .anisotropy_enable(rng.random())
        .max_anisotropy(anisotropy)
        .compare_enable(true)
        .compare_op(vk::CompareOp::from_raw(compare));
    Descriptor::default().with_sampler(
        Sampler::extended(&info, vk::SamplerReductionMode::from_raw((reduction - 2).max(0)), rng.random()).unwrap(),
    )
}

#[test]
fn no_instruction_reaches_outside_its_view() {
    for_each_seed(120, |seed, rng, gpu| {
        let layout = random_layout(rng);
        let memory = Guarded::new(rng, layout.size());
        let (view, surfaces) = random_view(rng, &layout, memory.span);
        let rows = surfaces.iter().flat_map(|surface| surface.rows().map(|(y, slice)| surface.row(y, slice)));
        let own: Vec<_> = rows.map(|row| filled(rng, row)).collect();
        let (ty, instruction) = *INSTRUCTIONS.choose(rng).unwrap();
        let instruction = instruction.replace("I(", "bitcast<vec4i>(");
        let has_result = !instruction.starts_with("textureStore") && !instruction.starts_with("textureAtomic");
        let body = if has_result {
            format!("return bitcast<vec4u>({instruction});")
        } else {
            format!("{instruction}; return vec4u();")
        };
        let declaration = format!("var t: texture_{ty};\nfn run(p: vec4f, q: vec4f, r: vec4f) -> vec4u {{ {body} }}");
        let (view, sampler, queries) = ([texture(view)], [random_sampler(rng)], wild_batches(rng));
        let bindings =
            [(&declaration[..], &view[..]), ("var s: sampler", &sampler), ("var c: sampler_comparison", &sampler)];
        let case = format!("seed {seed}: {instruction} of {ty} on {:?}", layout.desc());
        memory.assert_confined(&own, &case, || gpu.evaluate::<[u32; 4]>(&bindings, "run(p, q, r)", &queries));
    });
}

#[test]
fn a_texel_buffer_of_any_format_ends_with_its_range() {
    let formats: Vec<_> = Format::all().filter(|&format| Texture::of_buffer(Span::EMPTY, format).is_ok()).collect();
    for_each_seed(40, |seed, rng, gpu| {
        let (format, bytes) = (*formats.choose(rng).unwrap(), rng.random_range(0..200));
        let memory = Guarded::new(rng, bytes);
        let view = [texture(Texture::of_buffer(memory.span, format).unwrap())];
        let declaration = "var t: texture_storage_1d<rgba32uint, read_write>;
            fn run(at: vec4i) -> vec4u { textureStore(t, at.x, vec4u(at)); return textureLoad(t, at.y); }";
        let (own, queries) = ([filled(rng, memory.span)], wild_batches(rng));
        let work = || gpu.evaluate::<[u32; 4]>(&[(declaration, &view)], "run(bitcast<vec4i>(p))", &queries);
        memory.assert_confined(&own, &format!("seed {seed}: {format:?}"), work);
    });
}

#[test]
fn an_array_may_mix_converted_views_with_others() {
    let image = Image::new(vk::Format::G8_B8R8_2PLANE_420_UNORM, [2, 2], 1);
    let planes = [vk::ImageAspectFlags::PLANE_0, vk::ImageAspectFlags::PLANE_1].map(|aspect| image.plane(aspect, 0));
    let converted = Texture::converted(&planes, image.layout.desc().format, &Default::default()).unwrap();
    let views = [Image::filled(R32F, [1, 1], &[5f32]).view(), texture(converted), Descriptor::default()];
    let bindings =
        [("var t: binding_array<texture_2d<f32>, 3>", &views[..]), ("var s: sampler", &[Descriptor::default()])];
    // The loop invites the loads of every class out of their branches.
    let expression = "vec4f(sum(group.x, u32(p.x)))";
    let sum = "var unused: sampler;
        fn sum(element: u32, count: u32) -> f32 {
            var all = 0.0;
            for (var i = 0u; i < count; i++) { all += textureSampleLevel(t[element], s, vec2f(f32(i)), 0.0).x; }
            return all;
        }";
    let found =
        Gpu::new().evaluate::<[f32; 4]>(&[bindings[0], bindings[1], (sum, &[])], expression, &[[[2.0; 4]; 3]; 24]);
    assert_eq!([found[0][0], found[8][0], found[16][0]], [10.0, 0.0, 0.0]);
}

#[test]
fn a_descriptor_of_any_bits_reaches_only_what_the_device_has() {
    for_each_seed(12, |_, rng, gpu| {
        let mut forged = || {
            let words: [u32; size_of::<Descriptor>() / 4] = from_fn(|_| rng.random::<u32>() | 1 << 19);
            bytemuck::cast::<_, Descriptor>(words)
        };
        let mut descriptors: Vec<Descriptor> = (0..40).map(|_| forged()).collect();
        let empty = descriptors.clone();
        // These have a real view, and any sampler.
        descriptors.iter_mut().for_each(|descriptor| descriptor.view = Image::new(RGBA8, [3, 5], 1).view().view);
        for descriptors in [empty, descriptors] {
            let bindings = [
                ("var t: binding_array<texture_2d<f32>, 40>", &descriptors[..]),
                ("var s: binding_array<sampler, 2>", &descriptors[..2]),
                ("var<storage> b: array<u32>", &descriptors[..1]),
            ];
            let expression =
                "vec4u(bitcast<vec3u>(textureSampleGrad(t[id.x], s[id.x % 2], p.xy, q.xy, r.xy).xyz), b[id.x])";
            let found = gpu.evaluate::<[u32; 4]>(&bindings, expression, &[[[0.3; 4], [9.0; 4], [0.01; 4]]; 48]);
            assert!(found.iter().all(|words| words[3] == 0));
        }
    });
}
