//! Expands an image instruction for one class of view and sampler. Outside the image, reads give zeros and writes
//! are dropped.

use super::sample::{Sampling, coordinate_count};
use super::texel::{self, Color};
use super::view::View;
use super::ycbcr;
use crate::ir::{Dim, ImageArgs, ImageKind, ImageOp, Memory, Ordering, Value};
use gpu_core::descriptor::{SamplerClass, Texture};

/// The byte offset of the texel at integer coordinates, or of the first texel, and whether the coordinates are inside.
fn locate(view: &View, op: ImageOp, args: &ImageArgs) -> (Value, Value) {
    let b = view.b;
    let axes = if op.dim == Dim::Cube { 2 } else { coordinate_count(op.dim) };
    let level = view.level(args.lod);
    let mut inside = b.and(b.ult(args.lod, view.levels()), b.ult(args.sample, view.samples()));
    inside = b.and(inside, view.may_read(args.lod));
    let mut at = [b.word(0); 3];
    for (axis, at) in at.iter_mut().enumerate().take(axes) {
        *at = b.iadd(args.coordinates[axis], args.offset[axis]);
        inside = b.and(inside, b.ult(*at, level.extent[axis]));
    }
    if axes < 3 && (op.arrayed || op.dim == Dim::Cube) {
        at[2] = b.imul(args.coordinates[axes], view.samples());
        inside = b.and(inside, b.ult(args.coordinates[axes], view.layers()));
    }
    let row = view.row_offset(&level, at[1], b.iadd(at[2], args.sample));
    (b.and(view.texel_offset(row, at[0]), inside), inside)
}

fn size(view: &View, op: ImageOp, level: Value) -> Color {
    let b = view.b;
    let axes = if op.dim == Dim::Cube { 2 } else { coordinate_count(op.dim) };
    let mut size = [b.word(0); 4];
    size[..axes].copy_from_slice(&view.level(level).extent[..axes]);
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

/// The results of `op`. `sampler` points at the `Sampler` of class `class`.
pub fn expand(view: View, class: SamplerClass, sampler: Value, op: ImageOp, args: &ImageArgs) -> Color {
    if let (ImageKind::Sample(lod), Some(cosited)) = (op.kind, view.class.cosited_chroma()) {
        return ycbcr::sample(&Sampling { view, class, sampler, op, args }, lod, cosited);
    }
    // Any other instruction sees just the luma of a format that has its chroma apart.
    let view = View { format: view.format.components().map_or(view.format, |[_, luma, _]| luma.format), ..view };
    let b = view.b;
    let format = view.format;
    let sampling = Sampling { view, class, sampler, op, args };
    let one_result = |x| [x, b.word(0), b.word(0), b.word(0)];
    match op.kind {
        ImageKind::Sample(lod) => view.swizzle(sampling.sample(lod)),
        ImageKind::Gather(component) => sampling.gather(component.into()),
        ImageKind::LevelOfDetail => sampling.query(),
        ImageKind::Size => size(&view, op, args.lod),
        ImageKind::Levels => one_result(view.levels()),
        ImageKind::Samples => one_result(view.samples()),
        ImageKind::Fetch | ImageKind::Read => {
            let (offset, inside) = locate(&view, op, args);
            let memory = if op.kind == ImageKind::Fetch { Memory::Guarded } else { Memory::Shared };
            let mut words = b.load(view.address(offset, memory), format.bytes());
            words.iter_mut().for_each(|word| *word = b.and(*word, inside));
            view.swizzle(texel::decode(b, format, &words))
        }
        ImageKind::Write if !format.bytes().is_power_of_two() => one_result(b.word(0)),
        ImageKind::Write => {
            let ((offset, inside), words) = (locate(&view, op, args), texel::encode(b, format, args.texel, false));
            b.store(view.address(offset, Memory::Shared), format.bytes(), b.and(args.mask, inside), &words);
            if view.class.writes_blocks() {
                let written = b.trusted(b.pointer_field(view.texture, Texture::WRITTEN_OFFSET), 0, Memory::Shared);
                b.store(written, 4, args.mask, &[b.word(1)]);
            }
            one_result(b.word(0))
        }
        ImageKind::Atomic(atomic) => {
            let (offset, inside) = locate(&view, op, args);
            let address = view.address(offset, Memory::Shared);
            let mask = b.and(args.mask, inside);
            let [operand, operand_high, comparand, comparand_high] = args.texel;
            match format.bytes() {
                4 => one_result(b.atomic(atomic, Ordering::Relaxed, address, mask, [&[operand], &[comparand]])[0]),
                8 if format.is_wide() => {
                    let numbers = [&[operand, operand_high][..], &[comparand, comparand_high]];
                    let old = b.atomic(atomic, Ordering::Relaxed, address, mask, numbers);
                    [old[0], old[1], b.word(0), b.word(0)]
                }
                // An atomic on a narrower texel would reach past it.
                _ => one_result(b.word(0)),
            }
        }
    }
}
