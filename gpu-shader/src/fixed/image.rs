//! Expands an image instruction for one class of view and sampler. Outside the image, reads give zeros and writes
//! are dropped.

use super::sample::{Sampling, coordinate_count};
use super::texel::{self, Color};
use super::texels::{Source, Texels};
use super::view::{Level, View};
use super::{cache, ycbcr};
use crate::ir::{AtomicOp, Dim, ImageArgs, ImageKind, ImageOp, Memory, Odds, Ordering, Value};
use gpu_core::descriptor::Texture;

/// The level of integer coordinates, their `x`, `y` and slice, and whether they are inside the image.
fn locate(view: &View, op: ImageOp, args: &ImageArgs) -> (Level, [Value; 3], Value) {
    let b = view.b;
    let axes = if op.dim == Dim::Cube { 2 } else { coordinate_count(op.dim) };
    let level = view.level(args.lod, false);
    let mut inside = b.and(b.ult(args.lod, view.levels()), b.ult(args.sample, view.samples()));
    inside = b.and(inside, view.may_read(args.lod));
    let mut at = [b.word(0); 3];
    if axes < 3 && (op.arrayed || op.dim == Dim::Cube) {
        at[2] = b.imul(args.coordinates[axes], view.samples());
        inside = b.and(inside, b.ult(args.coordinates[axes], view.layers()));
    }
    // The test of `x` comes last, since taps along a row share all the others.
    for axis in (0..axes).rev() {
        at[axis] = b.iadd(args.coordinates[axis], args.offset[axis]);
        inside = b.and(inside, b.ieq(b.umin(at[axis], b.isub(level.extent[axis], 1)), at[axis]));
    }
    at[2] = b.iadd(at[2], args.sample);
    (level, at, inside)
}

fn size(view: &View, op: ImageOp, level: Value) -> Color {
    let b = view.b;
    let axes = if op.dim == Dim::Cube { 2 } else { coordinate_count(op.dim) };
    let mut size = [b.word(0); 4];
    size[..axes].copy_from_slice(&view.level(level, false).extent[..axes]);
    if op.arrayed {
        // A sixth of up to 2,048 layers.
        size[axes] = if op.dim == Dim::Cube { b.shr(b.imul(view.layers(), 10923), 16) } else { view.layers() };
    }
    size
}

/// What keeps a texture from being read with this shape, if anything does. A shape without layers reads the first.
pub fn misfit(dim: Dim, arrayed: bool, texture: &Texture) -> Option<&'static str> {
    let [width, height, depth] = texture.extent;
    let has_cubes = texture.layers >= 6 && (!arrayed || texture.layers.is_multiple_of(6));
    match dim {
        // An empty descriptor reads as zeros in every shape.
        _ if texture.class.format().is_none() => None,
        Dim::D3 => (texture.layers > 1).then_some("has layers"),
        _ if depth > 1 => Some("is a volume"),
        Dim::D1 if height > 1 => Some("has more than one row"),
        Dim::Cube if width != height || !has_cubes => Some("does not have six square layers for each cube"),
        _ => None,
    }
}

/// The results of an instruction. It uses private memory for a cached view.
pub fn expand(sampling: &Sampling) -> Color {
    expand_or(sampling, || {
        let source = Source::Decoder(sampling.texels.view.b.reserve_private(cache::REQUEST_BYTES));
        results(&Sampling { texels: Texels { source, neighbours: None, ..sampling.texels }, ..*sampling })
    })
}

/// As [`expand`], but the results are those of `if_missing` for a subgroup that meets a texel which is not in its cache.
pub fn expand_or(sampling: &Sampling, if_missing: impl FnOnce() -> Color) -> Color {
    let View { b, class, .. } = sampling.texels.view;
    let reads =
        matches!(sampling.op.kind, ImageKind::Sample(_) | ImageKind::Gather(_) | ImageKind::Fetch | ImageKind::Read);
    if sampling.op.asks_residency {
        return missing_texels(sampling);
    }
    if !class.is_cached() || !reads {
        return results(sampling);
    }
    let least = b.var(u32::MAX);
    let found = results(&Sampling { texels: Texels { source: Source::Cache(least), ..sampling.texels }, ..*sampling });
    b.branch_with(Odds::Likely, b.none(b.ieq(b.get(least), 0)), || found, if_missing)
}

/// Runs the instruction on a view whose texels are 1 where they have no memory, and else 0. So exactly those texels
/// count that have a weight in the real result.
fn missing_texels(sampling: &Sampling) -> Color {
    let view = sampling.texels.view;
    let b = view.b;
    let marks = View::new(b, view.texture, view.class.with_float_texels());
    let Some(marks) = marks.filter(|_| view.class.is_partly_resident()) else { return [b.word(0); 4] };
    let texels = Texels { view: marks, source: Source::Residency, neighbours: None, rows_ahead: None };
    let class = sampling.class.averaging_with_no_border();
    let found = results(&Sampling { texels, class, is_hot: false, ..*sampling });
    let is_gather = matches!(sampling.op.kind, ImageKind::Gather(_));
    std::array::from_fn(|i| b.flt(0.0, found[if is_gather { i } else { 0 }]))
}

fn results(sampling: &Sampling) -> Color {
    let Sampling { mut texels, op, args, .. } = *sampling;
    if texels.view.class.bricks().is_some() {
        // The fast paths count on a row's texels lying side by side.
        (texels.neighbours, texels.rows_ahead) = (None, None);
    }
    let sampling = &Sampling { texels, ..*sampling };
    if let (ImageKind::Sample(lod), Some(cosited)) = (op.kind, texels.view.class.cosited_chroma()) {
        return ycbcr::sample(sampling, lod, cosited);
    }
    // Any other instruction sees just the luma of a format that has its chroma apart.
    let format = texels.view.format.components().map_or(texels.view.format, |[_, luma, _]| luma.format);
    let view = View { format, ..texels.view };
    let texels = Texels { view, ..texels };
    let sampling = Sampling { texels, ..*sampling };
    let b = view.b;
    let one_result = |x| [x, b.word(0), b.word(0), b.word(0)];
    match op.kind {
        ImageKind::Sample(lod) => view.swizzle(sampling.sample(lod)),
        ImageKind::Gather(component) => sampling.gather(component.into()),
        ImageKind::LevelOfDetail => sampling.query(),
        ImageKind::Size => size(&view, op, args.lod),
        ImageKind::Levels => one_result(view.levels()),
        ImageKind::Samples => one_result(view.samples()),
        ImageKind::Fetch | ImageKind::Read => {
            let (level, at, inside) = locate(&view, op, args);
            let memory = if op.kind == ImageKind::Fetch { Memory::Guarded } else { Memory::Shared };
            view.swizzle(texel::decode(b, format, &texels.fetch(&level, at, inside, memory)))
        }
        // No valid shader writes these. A cache may be one row that all views share.
        _ if view.class.is_cached() || !format.bytes().is_power_of_two() => one_result(b.word(0)),
        ImageKind::Write => {
            let (level, at, inside) = locate(&view, op, args);
            texels.store(&level, at, b.and(args.mask, inside), &texel::encode(b, format, args.texel, false));
            one_result(b.word(0))
        }
        ImageKind::Atomic(atomic) => update(&texels, atomic, op, args),
    }
}

fn update(texels: &Texels, atomic: AtomicOp, op: ImageOp, args: &ImageArgs) -> Color {
    let View { b, format, .. } = texels.view;
    let (level, at, inside) = locate(&texels.view, op, args);
    let (row, x) = texels.locate(&level, at, inside);
    let words = match format.bytes() {
        4 => 1,
        8 if format.is_wide() => 2,
        // An atomic on a narrower texel would reach past it.
        _ => return [b.word(0); 4],
    };
    let numbers = [&args.texel[..words], &args.texel[2..][..words]];
    let old =
        b.atomic(atomic, Ordering::Relaxed, texels.address(&row, x, Memory::Shared), b.and(args.mask, inside), numbers);
    std::array::from_fn(|word| old.get(word).copied().unwrap_or(b.word(0)))
}
