//! Image instructions, which become [`ImageOp`]s for linking to expand.

use super::handles::{Handle, Handles, Image, Texel};
use super::items::Item;
use super::opcodes::base_operand;
use super::parse::Instruction;
use super::pointer::{Place, Pointer};
use super::state::Reader;
use super::types::{ImageType, Kind, TypeId};
use super::words::Words;
use crate::interface::{DeclaredImage, Scalar, Stage};
use crate::ir::{Builtin, Dim, ImageArgs, ImageKind, ImageOp, Lod, Memory, StageOp, Value};
use gpu_core::Result;
use spirv::{ImageOperands, Op};

/// An image instruction in the making.
#[derive(Clone, Copy)]
struct Request {
    image: Image,
    sampler: Option<Handle>,
    kind: ImageKind,
    compare: bool,
    args: ImageArgs,
    /// The id of an offset for each texel of a gather.
    gather_offsets: Option<u32>,
    asks_residency: bool,
}

/// Whether it gives or reads a residency code.
pub(super) fn is_sparse(inst: Instruction) -> bool {
    inst.is_in(Op::ImageSparseSampleImplicitLod, Op::ImageSparseTexelsResident) || inst.op == Op::ImageSparseRead
}

/// The instruction that a sparse one adds a residency code to.
fn without_residency(op: Op) -> Option<Op> {
    Some(match op {
        Op::ImageSparseSampleImplicitLod => Op::ImageSampleImplicitLod,
        Op::ImageSparseSampleExplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSampleDrefImplicitLod,
        Op::ImageSparseSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseFetch => Op::ImageFetch,
        Op::ImageSparseGather => Op::ImageGather,
        Op::ImageSparseDrefGather => Op::ImageDrefGather,
        Op::ImageSparseRead => Op::ImageRead,
        _ => return None,
    })
}

impl ImageType {
    fn shape(self) -> Dim {
        match self.dim {
            spirv::Dim::Dim1D | spirv::Dim::DimBuffer => Dim::D1,
            spirv::Dim::Dim3D => Dim::D3,
            spirv::Dim::DimCube => Dim::Cube,
            _ => Dim::D2,
        }
    }

    pub(super) fn declared(self) -> DeclaredImage {
        DeclaredImage {
            dim: self.shape(),
            arrayed: self.arrayed,
            multisampled: self.multisampled,
            scalar: self.component.map_or(Scalar::Float, |component| component.scalar),
            is_wide: self.component.is_some_and(|component| component.is_pair()),
        }
    }

    fn axes(self) -> usize {
        match self.shape() {
            Dim::D1 => 1,
            Dim::D2 => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }

    /// The integers that name a texel. A cube's third covers both its face and its layer.
    fn texel_coordinates(self) -> usize {
        self.axes() + usize::from(self.arrayed && self.shape() != Dim::Cube)
    }

    fn allows(self, kind: ImageKind) -> bool {
        use spirv::Dim::{Dim2D, DimBuffer, DimCube, DimSubpassData};
        let is_filterable = !self.storage && !self.multisampled && self.dim != DimBuffer;
        match kind {
            _ if self.dim == DimSubpassData => kind == ImageKind::Read,
            ImageKind::Sample(_) | ImageKind::LevelOfDetail => is_filterable,
            ImageKind::Gather(_) => is_filterable && matches!(self.dim, Dim2D | DimCube),
            ImageKind::Fetch => !self.storage && self.dim != DimCube,
            ImageKind::Read | ImageKind::Write | ImageKind::Atomic(_) => self.storage,
            ImageKind::Size | ImageKind::Levels | ImageKind::Samples => true,
        }
    }
}

impl Reader<'_> {
    pub(super) fn load_handles(&self, ty: TypeId, handle: Handle) -> Result<Handles> {
        Ok(match self.types[ty].kind {
            Kind::Sampler => Handles { image: None, sampler: Some(handle) },
            Kind::Image(ty) => Handles { image: Some(Image { handle, ty }), sampler: None },
            Kind::SampledImage(ty) => Handles { image: Some(Image { handle, ty }), sampler: Some(handle) },
            _ => unsupported!("loading a whole array of descriptors"),
        })
    }

    fn image(&self, id: u32) -> Result<Image> {
        let &Item::Handles(Handles { image: Some(image), .. }) = self.item(id)? else { invalid!("%{id} is no image") };
        Ok(image)
    }

    fn sampler(&self, id: u32) -> Result<Handle> {
        let &Item::Handles(Handles { sampler: Some(sampler), .. }) = self.item(id)? else {
            invalid!("%{id} has no sampler")
        };
        Ok(sampler)
    }

    /// The first `count` components of `id` as single words, then zeros.
    fn padded<const N: usize>(&self, id: u32, count: usize) -> Result<[Value; N]> {
        let numeric = self.numeric_of(id)?;
        let is_float = numeric.scalar == Scalar::Float;
        if is_float && numeric.bits != 32 {
            unsupported!("an image operand of {}-bit floats", numeric.bits);
        }
        let words: Words = self.numbers(id, (!is_float).then_some(true))?.iter().map(|number| number.low()).collect();
        ensure!(words.len() >= count, "%{id} has {} components, fewer than {count}", words.len());
        Ok(std::array::from_fn(|i| if i < count { words[i] } else { self.b.word(0) }))
    }

    fn request(&self, image: Image, kind: ImageKind) -> Request {
        Request {
            image,
            sampler: None,
            kind,
            compare: false,
            args: ImageArgs::zero(self.b),
            gather_offsets: None,
            asks_residency: false,
        }
    }

    pub(super) fn image_instruction(&mut self, inst: Instruction) -> Result<()> {
        let request = match inst.op {
            Op::SampledImage | Op::Image => {
                let sampler = (inst.op == Op::SampledImage).then(|| self.sampler(inst.word(3)?)).transpose()?;
                return self.bind(inst, Item::Handles(Handles { image: Some(self.image(inst.word(2)?)?), sampler }));
            }
            Op::ImageWrite => return self.submit(self.write_request(inst)?).map(drop),
            Op::ImageSparseTexelsResident => return self.texels_resident(inst),
            _ if is_sparse(inst) => return self.sparse_read(inst),
            Op::ImageFetch | Op::ImageRead => self.read_request(inst)?,
            _ if inst.is_in(Op::ImageQueryFormat, Op::ImageQuerySamples) => self.query_request(inst)?,
            _ => self.sample_request(inst)?,
        };
        let words = self.results(request, self.result_type(inst)?)?;
        self.define(inst, &words)
    }

    /// An instruction that gives a residency code beside its texel. The code is zero if all is resident.
    fn sparse_read(&mut self, inst: Instruction) -> Result<()> {
        let Some(plain) = without_residency(inst.op) else { unsupported!("Op{:?}", inst.op) };
        let request = match plain {
            Op::ImageFetch | Op::ImageRead => self.read_request(Instruction { op: plain, ..inst })?,
            _ => self.sample_request(Instruction { op: plain, ..inst })?,
        };
        let texel_type = match &self.types[self.result_type(inst)?].kind {
            Kind::Struct(both) if both.members.len() == 2 => both.members[1].ty,
            _ => invalid!("its type is no struct of a code and a texel"),
        };
        let kind = if let ImageKind::Gather(_) = request.kind { ImageKind::Gather(0) } else { request.kind };
        let missing = self.submit(Request { kind, compare: false, asks_residency: true, ..request })?;
        let code = missing.into_iter().fold(self.b.word(0), |any, lanes| self.b.or(any, lanes));
        let words: Words = [code].into_iter().chain(self.results(request, texel_type)?).collect();
        self.define(inst, &words)
    }

    fn texels_resident(&mut self, inst: Instruction) -> Result<()> {
        let code = self.index(inst.word(2)?)?;
        self.define(inst, &[self.b.ieq(code, 0)])
    }

    /// What a request gives, as the words of a value of this type.
    fn results(&self, request: Request, ty: TypeId) -> Result<Words> {
        let (reads, mut results) = (matches!(request.kind, ImageKind::Read | ImageKind::Fetch), self.submit(request)?);
        if self.numeric(ty)?.is_pair() {
            // A texel of 64 bits has only red, and the alpha that stands in. A query's answers are small.
            let zero = self.b.word(0);
            results = match reads {
                true => Words::from_slice(&[results[0], results[1], zero, zero, zero, zero, results[3], zero]),
                false => results.iter().flat_map(|&word| [word, zero]).collect(),
            };
        }
        results.truncate(self.types.value_words(ty)?);
        Ok(results)
    }

    fn sample_request(&self, inst: Instruction) -> Result<Request> {
        use Op::*;
        let b = self.b;
        let image = self.image(inst.word(2)?)?;
        let coordinates = inst.word(3)?;
        let projects = inst.is_in(ImageSampleProjImplicitLod, ImageSampleProjDrefExplicitLod);
        let compare = inst.is_in(ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod)
            || matches!(inst.op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod | ImageDrefGather);
        let kind = match inst.op {
            ImageGather => match self.constant(inst.word(4)?)? {
                component @ 0..4 => ImageKind::Gather(component as u8),
                other => invalid!("a texel has no component {other}"),
            },
            ImageDrefGather => ImageKind::Gather(0),
            _ => ImageKind::Sample(Lod::Implicit),
        };
        let mut request = Request { sampler: Some(self.sampler(inst.word(2)?)?), compare, ..self.request(image, kind) };
        let args = &mut request.args;
        let axes = image.ty.axes();
        args.coordinates = self.padded(coordinates, axes + usize::from(image.ty.arrayed))?;
        if compare {
            args.reference = self.scalar(inst.word(4)?)?;
        }
        if projects {
            let divisor = self.padded::<4>(coordinates, axes + 1)?[axes];
            let divided = args.coordinates[..axes].iter_mut().chain(compare.then_some(&mut args.reference));
            divided.for_each(|x| *x = b.fdiv(*x, divisor));
        }
        self.with_operands(request, inst, 4 + usize::from(compare || inst.op == ImageGather))
    }

    fn read_request(&self, inst: Instruction) -> Result<Request> {
        let b = self.b;
        let image = self.image(inst.word(2)?)?;
        let mut request =
            self.request(image, if inst.op == Op::ImageRead { ImageKind::Read } else { ImageKind::Fetch });
        request.args.coordinates = self.padded(inst.word(3)?, image.ty.texel_coordinates())?;
        if image.ty.dim == spirv::Dim::DimSubpassData {
            self.require_stage(Stage::Fragment, "an input attachment")?;
            for (axis, x) in (0..2).zip(&mut request.args.coordinates) {
                *x = b.iadd(*x, b.stage(StageOp::Builtin(Builtin::Pixel(axis)), &[]));
            }
            request.args.coordinates[2] = b.stage(StageOp::Builtin(Builtin::AttachmentLayer), &[]);
            request.image.ty.arrayed = true;
        }
        self.with_operands(request, inst, 4)
    }

    fn write_request(&self, inst: Instruction) -> Result<Request> {
        let image = self.image(inst.word(0)?)?;
        let texel = inst.word(2)?;
        let mut request = self.request(image, ImageKind::Write);
        request.args.coordinates = self.padded(inst.word(1)?, image.ty.texel_coordinates())?;
        request.args.texel.iter_mut().zip(self.words_of(texel)?).for_each(|(place, word)| *place = *word);
        self.with_operands(request, inst, 3)
    }

    fn query_request(&self, inst: Instruction) -> Result<Request> {
        let image = self.image(inst.word(2)?)?;
        let mut request = self.request(image, ImageKind::Size);
        match inst.op {
            Op::ImageQuerySize => {}
            Op::ImageQuerySizeLod => request.args.lod = self.index(inst.word(3)?)?,
            Op::ImageQueryLevels => request.kind = ImageKind::Levels,
            Op::ImageQuerySamples => request.kind = ImageKind::Samples,
            Op::ImageQueryLod => {
                (request.kind, request.sampler) = (ImageKind::LevelOfDetail, Some(self.sampler(inst.word(2)?)?));
                request.args.coordinates = self.padded(inst.word(3)?, image.ty.axes())?;
            }
            other => unsupported!("Op{other:?}"),
        }
        Ok(request)
    }

    /// Adds the optional image operands, whose mask is operand `index`. Their ids follow in the order of its bits.
    fn with_operands(&self, mut request: Request, inst: Instruction, mut index: usize) -> Result<Request> {
        let mask = inst.operands.get(index).copied().unwrap_or(0);
        let mut next_id = || {
            index += 1;
            inst.word(index)
        };
        let args = &mut request.args;
        let axes = request.image.ty.axes();
        let samples = matches!(request.kind, ImageKind::Sample(_));
        let gathers = matches!(request.kind, ImageKind::Gather(_));
        for bit in (0..32).map(|shift| 1 << shift).filter(|bit| mask & bit != 0) {
            match ImageOperands::from_bits_retain(bit) {
                ImageOperands::BIAS if samples => args.lod = self.scalar(next_id()?)?,
                ImageOperands::LOD if samples => {
                    (request.kind, args.lod) = (ImageKind::Sample(Lod::Explicit), self.scalar(next_id()?)?);
                }
                ImageOperands::LOD if request.kind == ImageKind::Fetch => args.lod = self.index(next_id()?)?,
                ImageOperands::GRAD if samples => {
                    request.kind = ImageKind::Sample(Lod::Gradients);
                    args.gradients = [self.padded(next_id()?, axes)?, self.padded(next_id()?, axes)?];
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => args.offset = self.padded(next_id()?, axes)?,
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS if gathers => {
                    request.gather_offsets = Some(next_id()?);
                }
                ImageOperands::MIN_LOD if samples => args.min_lod = self.scalar(next_id()?)?,
                ImageOperands::SAMPLE => args.sample = self.index(next_id()?)?,
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next_id()?,
                // Texels are never cached, and the format says whether they are signed.
                ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::VOLATILE_TEXEL | ImageOperands::NONTEMPORAL => {}
                ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND => {}
                other => unsupported!("Op{:?} with {other:?}", inst.op),
            }
        }
        Ok(request)
    }

    fn submit(&self, request: Request) -> Result<Words> {
        let Request { image: Image { handle, ty }, sampler, kind, compare, mut args, gather_offsets, asks_residency } =
            request;
        ensure!(ty.allows(kind), "this image of {:?} does not allow {kind:?}", ty.dim);
        match kind {
            ImageKind::Sample(Lod::Implicit) | ImageKind::LevelOfDetail => {
                self.require_quads("an implicit level of detail")?;
            }
            ImageKind::Write | ImageKind::Atomic(_) => args.mask = self.write_mask(Memory::Shared)?,
            _ => {}
        }
        let b = self.b;
        let mut elements = [handle.element, sampler.map_or(args.sampler_element, |sampler| sampler.element)];
        let is_scattered = self.module.has_non_uniform_indices && elements.iter().any(|&x| b.constant(x).is_none());
        if !is_scattered {
            elements = elements.map(|element| self.uniform(element));
        }
        let sampler = sampler.map(|sampler| sampler.binding);
        let image = handle.binding;
        let op = ImageOp {
            kind,
            dim: ty.shape(),
            arrayed: ty.arrayed,
            compare,
            image,
            sampler,
            is_scattered,
            asks_residency,
        };
        let at = |elements: &[Value]| ImageArgs { image_element: elements[0], sampler_element: elements[1], ..args };
        if self.has_checks() && !asks_residency {
            b.for_each_distinct(&elements, 0, |elements, lanes| {
                self.check_image(ImageOp { is_scattered: false, ..op }, &at(elements), lanes);
                Words::new()
            });
        }
        let Some(offsets) = gather_offsets else { return Ok(b.image(op, &at(&elements)).into()) };
        // Each offset names the texel with the lowest coordinates of its footprint, which a gather gives last.
        let gather = |xy: &[Value]| b.image(op, &ImageArgs { offset: [xy[0], xy[1], b.word(0)], ..at(&elements) })[3];
        Ok(self.vector::<8>(offsets)?.chunks(2).map(gather).collect())
    }

    pub(super) fn texel_pointer(&mut self, inst: Instruction) -> Result<()> {
        let base = base_operand(inst);
        let source = self.base_of(inst)?;
        let (Some(handle), &Kind::Image(ty)) = (self.descriptor_at(&source), &self.types[source.ty].kind) else {
            invalid!("%{} points at no image", inst.word(base)?)
        };
        let Kind::Pointer(pointee) = self.types[self.result_type(inst)?].kind else {
            invalid!("its type is no pointer")
        };
        let coordinates = self.padded(inst.word(base + 1)?, ty.texel_coordinates())?;
        let sample = self.index(inst.word(base + 2)?)?;
        let place = Place::Texel(Texel { image: Image { handle, ty }, coordinates, sample });
        self.bind(inst, Item::Pointer(Pointer { ty: pointee, place }))
    }

    /// An atomic access to the first component of a texel.
    pub(super) fn access_texel(&self, texel: Texel, kind: ImageKind, operands: [[Value; 2]; 2]) -> Result<Words> {
        let mut request = self.request(texel.image, kind);
        (request.args.coordinates, request.args.sample) = (texel.coordinates, texel.sample);
        request.args.texel.copy_from_slice(operands.as_flattened());
        self.submit(request)
    }
}
