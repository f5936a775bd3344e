//! Expands image instructions in place, or as calls of functions that several of them share.
//!
//! In place, taps share their addressing and keep their values in registers. But each is hundreds of instructions, so
//! a shader with very many would be slow to compile and too long for the instruction cache.

use crate::Shader;
use crate::fixed::{image, view::View};
use crate::ir::{Builder, Function, ImageArgs, ImageOp, Op, StageOp, Value};
use gpu_core::descriptor::{SamplerClass, ViewClass};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A shader with more instructions that sample makes calls for them.
const MAX_INLINED_SAMPLES: usize = 64;
/// With this many functions, sites are too unlike each other to share any more.
const MAX_FUNCTIONS: usize = 1024;
/// The pointers to the texture and to the sampler come before the other parameters.
const POINTERS: u8 = 2;

type Arguments = [Value; size_of::<ImageArgs>() / size_of::<Value>()];

/// All that shapes the code of an image instruction but its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub op: ImageOp,
    pub view: ViewClass,
    pub sampler: SamplerClass,
}

/// A site, and those of its arguments that are constant.
type Key = (Site, Vec<Option<u32>>);

pub struct Sampling {
    makes_calls: bool,
    functions: FxHashMap<Key, Arc<Function>>,
}

fn expand(b: &Builder, site: Site, [texture, sampler]: [Value; 2], args: &ImageArgs) -> [Value; 4] {
    let format = site.view.format().expect("only a class with a format is expanded");
    image::expand(View { b, texture, class: site.view, format }, site.sampler, sampler, site.op, args)
}

fn function_for((site, constants): &Key) -> Function {
    let b = &Builder::new();
    let pointers = [0, 1].map(|position| b.emit(Op::PointerParameter(position), &[]));
    let mut positions = POINTERS..;
    let mut parameter = || b.emit(Op::Parameter(positions.next().unwrap_or_default()), &[]);
    let args: Vec<Value> =
        constants.iter().map(|constant| constant.map_or_else(&mut parameter, |word| b.word(word))).collect();
    b.emit(Op::Return, &expand(b, *site, pointers, &ImageArgs::from_slice(&args)));
    b.function().clone()
}

impl Sampling {
    pub fn new(shader: &Shader) -> Self {
        let samples = |op: Op| matches!(op, Op::Stage(StageOp::Image(image)) if image.sampler.is_some());
        let count = shader.0.function.insts.iter().filter(|inst| samples(inst.op)).count();
        Self { makes_calls: count > MAX_INLINED_SAMPLES, functions: FxHashMap::default() }
    }

    /// The results of an instruction, for the texture and the sampler at `pointers`.
    pub fn emit(&mut self, b: &Builder, site: Site, pointers: [Value; 2], args: &ImageArgs) -> [Value; 4] {
        if !self.makes_calls || site.op.sampler.is_none() || self.functions.len() == MAX_FUNCTIONS {
            return expand(b, site, pointers, args);
        }
        // The pointers say which binding and which elements are meant.
        let op = ImageOp { image: 0, sampler: Some(0), ..site.op };
        let args: Arguments =
            bytemuck::cast(ImageArgs { image_element: b.word(0), sampler_element: b.word(0), ..*args });
        // Sites that differ only in a small constant, as taps do in their offsets, still share a function.
        let constant = |arg: Value| b.constant(arg).filter(|&word| word == 0 || word == crate::ir::TRUE);
        let key = (Site { op, ..site }, args.map(constant).into());
        let function = self.functions.entry(key).or_insert_with_key(|key| Arc::new(function_for(key)));
        let passed: Vec<Value> =
            pointers.into_iter().chain(args.into_iter().filter(|&arg| constant(arg).is_none())).collect();
        let results = b.call(function, &passed);
        std::array::from_fn(|word| results[word])
    }
}
