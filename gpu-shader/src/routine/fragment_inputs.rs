//! Answers what a fragment shader asks of its batch: varyings, built-ins, and attachments that lie in the tile.

use super::batch::{Batch, Offset, Sample, any_sample};
use super::depth_promise::DepthPromise;
use super::fragment_call::{FragmentCall, Rate, Triangle};
use super::images::Site;
use super::interpolate::Figure;
use super::link::{Linker, Outputs};
use super::output::Target;
use crate::fixed::texel::Color;
use crate::interface::{ExecutionMode, Interpolation, Placement, ResourceKind};
use crate::ir::{Builtin, StageOp, TRUE, Value};
use crate::shader::TextureUse;
use crate::{Carried, Shader};
use gpu_core::descriptor::Texture;
use rustc_hash::FxHashMap;
use spirv::FragmentShadingRate;
use std::mem::offset_of;

/// What a shader's inputs are made from.
struct Inputs<'a> {
    shader: &'a Shader,
    /// For each input that it uses.
    shares: Vec<Option<[Value; 2]>>,
    /// The triangle's coverage, and what early tests have left of it.
    rasterized: &'a [Value],
    live: &'a [Value],
}

impl Batch<'_> {
    /// Runs the shader. `live` is what early tests have left of the `rasterized` samples.
    pub fn run_shader(&self, linker: &Linker, rasterized: &[Value], live: &[Value]) -> Outputs {
        let inputs = Inputs { shader: linker.shader, shares: self.shares(linker.shader, rasterized), rasterized, live };
        linker.inline_with_images(|op, args| self.provide(&inputs, op, args), |site, texture| self.image(site, texture))
    }

    /// Where the invocation is.
    fn own_offset(&self) -> Offset {
        if self.key.rate == Rate::Pixel { [self.b.word(0); 2] } else { self.samples[0].offset }
    }

    /// The centre if all samples are covered, or else the first that is.
    fn centroid(&self, covered: &[Value]) -> Offset {
        if self.samples.len() == 1 {
            return self.samples[0].offset;
        }
        let b = self.b;
        let whole = covered.iter().fold(b.word(TRUE), |all, &one| b.and(all, one));
        [0, 1].map(|axis| {
            let samples = self.samples.iter().zip(covered).rev();
            let first = samples.fold(b.word(0), |later, (sample, &is_in)| b.select(is_in, sample.offset[axis], later));
            b.select(whole, 0, first)
        })
    }

    /// The shares of the corners in each input. They are made once, ahead of the shader's own branches.
    fn shares(&self, shader: &Shader, rasterized: &[Value]) -> Vec<Option<[Value; 2]>> {
        let mut made = FxHashMap::default();
        let of_input = |&input: &Carried| {
            let (interpolation, placement) = shader.interpolation(input);
            let at = match placement {
                Placement::Centroid => self.at(self.centroid(rasterized)),
                Placement::Centre if self.key.rate != Rate::Supersample => self.centre,
                Placement::Centre | Placement::Sample => self.at(self.own_offset()),
            };
            let shares =
                || *made.entry((interpolation, at)).or_insert_with(|| self.triangles.shares(interpolation, at));
            (interpolation != Interpolation::Flat).then(shares)
        };
        shader.used_inputs().iter().map(of_input).collect()
    }

    fn carried(&self, inputs: &Inputs, input: Carried, offset: &[Value]) -> Value {
        let index = inputs.shader.used_inputs().binary_search(&input).expect("every input that is read is carried");
        let shares = inputs.shares[index].map(|declared| match *offset {
            [x, y] => self.triangles.shares_without_branch(inputs.shader.interpolation(input).0, self.at([x, y])),
            _ => declared,
        });
        match (input, self.key.outline.figure, shares) {
            (Carried::PointCoord(axis), Figure::Point, Some(shares)) => self.b.fadd(shares[usize::from(axis)], 0.5),
            _ => self.triangles.varying(self.key.outline.words() + index, shares),
        }
    }

    /// `FragCoord.x` or `FragCoord.y`, by the shader's conventions.
    fn window_coordinate(&self, shader: &Shader, axis: usize) -> Value {
        let (b, declares) = (self.b, |mode| shader.interface().declares(mode));
        let mut pixel = self.pixel[axis];
        let mut offset = self.own_offset()[axis];
        if axis == 1 && declares(ExecutionMode::OriginLowerLeft) {
            (pixel, offset) = (b.isub(b.field(self.call, offset_of!(FragmentCall, last_row)), pixel), b.fneg(offset));
        }
        let half_side = self.key.fragment_size.sides()[axis] as f32 / 2.0;
        let centre = if declares(ExecutionMode::PixelCenterInteger) { half_side - 0.5 } else { half_side };
        b.fadd(b.int_to_float(pixel), b.fadd(offset, centre))
    }

    /// `FragCoord.z`. Where a promise refers to it, it keeps between the corners, as a depth that is not exported does.
    pub fn window_depth(&self, shader: &Shader) -> Value {
        let depth = self.depth(self.own_offset());
        if DepthPromise::of(shader).is_none() || !self.key.depth_stays_between_corners() {
            return depth;
        }
        let [low, high] = self.corner_depths();
        self.b.fclamp(depth, low, high)
    }

    fn builtin(&self, inputs: &Inputs, builtin: Builtin) -> Value {
        let b = self.b;
        let own = self.own_offset();
        match builtin {
            Builtin::FragCoord(axis @ (0 | 1)) => self.window_coordinate(inputs.shader, usize::from(axis)),
            Builtin::FragCoord(2) => self.window_depth(inputs.shader),
            Builtin::Pixel(axis) => self.pixel[usize::from(axis)],
            Builtin::FragCoord(_) => self.triangles.inverse_w(self.at(own)),
            Builtin::FrontFacing => b.sar(self.target.is_front, 31),
            Builtin::Real => b.sar(any_sample(b, inputs.live), 31),
            Builtin::SampleMask => {
                let covered =
                    if inputs.shader.interface().post_depth_coverage { inputs.live } else { inputs.rasterized };
                let bits = self.samples.iter().zip(covered).map(|(sample, &one)| b.shl(b.shr(one, 31), sample.index));
                bits.fold(b.word(0), |mask, bit| b.or(mask, bit))
            }
            Builtin::ShadingRate => {
                let flags = [FragmentShadingRate::HORIZONTAL2_PIXELS, FragmentShadingRate::VERTICAL2_PIXELS];
                let sides = self.key.fragment_size.sides().into_iter().zip(flags);
                b.word(sides.filter(|&(side, _)| side == 2).map(|(_, flag)| flag.bits()).sum())
            }
            Builtin::SampleId => self.samples[0].index,
            Builtin::CentroidOffset(axis) => self.centroid(inputs.rasterized)[usize::from(axis)],
            Builtin::PrimitiveId => {
                let [low, high] = self.halves.map(|triangle| b.field(triangle, offset_of!(Triangle, primitive)));
                b.select(b.lanes(|lane| lane << 29), high, low)
            }
            Builtin::ViewIndex => b.field(self.call, offset_of!(FragmentCall, view)),
            Builtin::AttachmentLayer => b.field(self.call, offset_of!(FragmentCall, layer)),
            _ => b.word(0),
        }
    }

    fn provide(&self, inputs: &Inputs, op: StageOp, args: &[Value]) -> Value {
        match (op, Carried::read_by(op)) {
            (_, Some(input)) => self.carried(inputs, input, args),
            (StageOp::SampleOffset(axis), _) => Sample::new(self.b, self.key, args[0]).offset[usize::from(axis)],
            (StageOp::Builtin(builtin), _) => self.builtin(inputs, builtin),
            _ => self.b.word(0),
        }
    }

    /// The results of an image instruction. Only the descriptor tells whether an input attachment lies in the tile.
    fn image(&self, site: &Site, texture: TextureUse) -> Color {
        let Site { bindings, op, args, .. } = site;
        let kind = bindings.shader.interface().bindings[usize::from(op.image)].kind;
        let from_memory = site.link(texture);
        if !self.key.reads_tile || kind != ResourceKind::InputAttachment {
            return from_memory;
        }
        let b = self.b;
        let slot = bindings.view(op.image, args.image_element);
        let view = bindings.lookup().texture(slot, bindings.lookup().view_class(slot));
        let starts = b.pointer_field(self.call, offset_of!(FragmentCall, attachments));
        let whole_tile = Target { tile: b.pointer_field(self.call, offset_of!(FragmentCall, tile)), ..self.target };
        self.key.tile.attachments().fold(from_memory, |others, (index, format, planes)| {
            let [low, high] = [0, 4].map(|half| {
                b.ieq(b.field(view, Texture::TEXELS_OFFSET + half), b.field(starts, index * size_of::<usize>() + half))
            });
            b.branch(b.and(low, high), || whole_tile.read(format, planes, args.sample), || others)
        })
    }
}
