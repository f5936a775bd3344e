//! Copies a shader into a routine, and answers what it asks of its pipeline.

use super::bindings::Bindings;
use super::images::Site;
use super::resources::TextureClasses;
use crate::Shader;
use crate::fixed::texel::Color;
use crate::ir::{Builder, ImageArgs, ImageKind, Inst, Op, Output, StageOp, Value};
use crate::passes::Copier;
use crate::shader::TextureUse;
use gpu_core::descriptor::Descriptor;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::offset_of;

/// What a shader wrote.
pub type Outputs = FxHashMap<Output, Value>;

/// A shader with its resources.
pub struct Linker<'a> {
    pub b: &'a Builder,
    pub shader: &'a Shader,
    /// A pointer to the shader's table.
    pub table: Value,
    pub classes: &'a TextureClasses,
}

impl Linker<'_> {
    /// `provide` answers inputs, built-ins and workgroup memory, at the point where the shader asks. It gets their arguments.
    pub fn inline(&self, provide: impl Fn(StageOp, &[Value]) -> Value) -> Outputs {
        self.inline_emitting(|op, args, _| provide(op, args))
    }

    /// As [`Self::inline`], but `provide` also sees the outputs that were written last.
    pub fn inline_emitting(&self, provide: impl Fn(StageOp, &[Value], &Outputs) -> Value) -> Outputs {
        self.inline_watching(provide, |_, _| false)
    }

    /// As [`Self::inline_emitting`]. `watch` sees each instruction that asks for nothing, with its new arguments. It
    /// says whether it has emitted something in its place, which only one whose result is not used allows.
    pub fn inline_watching(
        &self,
        provide: impl Fn(StageOp, &[Value], &Outputs) -> Value,
        watch: impl Fn(&Inst, &[Value]) -> bool,
    ) -> Outputs {
        self.copy(provide, watch, |site, texture| site.link(texture))
    }

    /// As [`Self::inline`], and `image` gives the results of image instructions.
    pub fn inline_with_images(
        &self,
        provide: impl Fn(StageOp, &[Value]) -> Value,
        image: impl Fn(&Site, TextureUse) -> Color,
    ) -> Outputs {
        self.copy(|op, args, _| provide(op, args), |_, _| false, image)
    }

    fn copy(
        &self,
        provide: impl Fn(StageOp, &[Value], &Outputs) -> Value,
        watch: impl Fn(&Inst, &[Value]) -> bool,
        image: impl Fn(&Site, TextureUse) -> Color,
    ) -> Outputs {
        let b = self.b;
        let function = &self.shader.0.function;
        let mut copier = Copier::new(b, function);
        let mut outputs = Outputs::default();
        let bindings = Bindings { b, shader: self.shader, table: self.table };
        copier.clear_locals();
        let partners = function.partners();
        let mut end_of_loops = 0;
        let mut read_images = FxHashSet::default();
        for (at, inst) in function.iter() {
            if inst.op.is_loop() {
                end_of_loops = partners[at.index()].max(end_of_loops);
            }
            let args = copier.args(inst);
            let Op::Stage(op) = inst.op else {
                if !watch(inst, &args) {
                    copier.copy(at, inst);
                }
                continue;
            };
            let value = match op {
                StageOp::Output(output) => *outputs.entry(output).insert_entry(args[0]).get(),
                StageOp::Environment => bindings.environment(),
                StageOp::Descriptor(binding) => bindings.descriptor(binding, args[0]),
                StageOp::LastDescriptor(binding) => bindings.elements(binding, offset_of!(Descriptor, view))[1],
                StageOp::Buffer(binding) => bindings.buffer(binding, args[0]).0,
                StageOp::BufferSize(binding) => bindings.buffer(binding, args[0]).1,
                StageOp::Texture(binding) => {
                    let slot = bindings.view(binding, args[0]);
                    bindings.lookup().texture(slot, bindings.lookup().view_class(slot))
                }
                StageOp::PushConstants => bindings.push_constants(),
                StageOp::Image(op) => {
                    let texture = TextureUse::of(function, op, &ImageArgs::from_slice(&inst.args));
                    let args = ImageArgs::from_slice(&args);
                    let is_read = matches!(op.kind, ImageKind::Sample(_) | ImageKind::Fetch);
                    let is_first_read = is_read && at.0 >= end_of_loops && read_images.insert(texture.image);
                    let site = Site { bindings, classes: self.classes, op, args, is_first_read };
                    copier.replace_all(at, &image(&site, texture));
                    continue;
                }
                _ => provide(op, &args, &outputs),
            };
            copier.replace(at, value);
        }
        outputs
    }
}
