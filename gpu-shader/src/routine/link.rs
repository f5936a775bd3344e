//! Copies a shader into a routine, and answers what it asks of its pipeline.

use super::resources::{LongArray, TextureClasses};
use super::sampling::{Sampling, Site};
use crate::Shader;
use crate::ir::{Builder, ImageArgs, ImageOp, Inst, Odds, Op, Output, StageOp, Value};
use crate::passes::Copier;
use crate::shader::TextureUse;
use gpu_core::descriptor::{Descriptor, Sampler, Texture};
use rustc_hash::FxHashMap;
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
        self.inline_watching(provide, |_, _| {})
    }

    /// As [`Self::inline_emitting`]. `watch` sees each instruction that is copied as it is, with its new arguments.
    pub fn inline_watching(
        &self,
        provide: impl Fn(StageOp, &[Value], &Outputs) -> Value,
        watch: impl Fn(&Inst, &[Value]),
    ) -> Outputs {
        let b = self.b;
        let function = &self.shader.0.function;
        let mut copier = Copier::new(b, function);
        let mut outputs = Outputs::default();
        let mut sampling = Sampling::new(self.shader);
        copier.clear_locals();
        for (at, inst) in function.iter() {
            let value = match inst.op {
                Op::Stage(StageOp::Output(output)) => {
                    *outputs.entry(output).insert_entry(copier.value(inst.args[0])).get()
                }
                Op::Stage(StageOp::Descriptor(binding)) => self.descriptor(binding, copier.value(inst.args[0])),
                Op::Stage(StageOp::LastDescriptor(binding)) => self.descriptors(binding).1,
                Op::Stage(StageOp::PushConstants) => b.offset(self.table, self.shader.push_constant_offset() as u32),
                Op::Stage(StageOp::Image(op)) => {
                    let texture = TextureUse::of(function, op, &ImageArgs::from_slice(&inst.args));
                    copier.replace_all(
                        at,
                        &self.image(&mut sampling, texture, op, &ImageArgs::from_slice(&copier.args(inst))),
                    );
                    continue;
                }
                Op::Stage(op) => provide(op, &copier.args(inst), &outputs),
                _ => {
                    watch(inst, &copier.args(inst));
                    copier.copy(at, inst);
                    continue;
                }
            };
            copier.replace(at, value);
        }
        outputs
    }

    /// A pointer to the first descriptor of a binding, and the index of its last.
    fn descriptors(&self, binding: u16) -> (Value, Value) {
        let b = self.b;
        let resource = &self.shader.interface().bindings[usize::from(binding)];
        let entry = b.pointer_field(self.table, usize::from(binding) * size_of::<*const Descriptor>());
        match LongArray::serves(resource) {
            true => (b.pointer_field(entry, offset_of!(LongArray, first)), b.field(entry, offset_of!(LongArray, last))),
            false => (entry, b.word(resource.count - 1)),
        }
    }

    fn descriptor(&self, binding: u16, element: Value) -> Value {
        let (b, (first, last)) = (self.b, self.descriptors(binding));
        // Lane 0 speaks for all, so that even an element that is not uniform gives one valid descriptor.
        let element = b.umin(b.permute(element, 0), last);
        b.offset(first, b.imul(element, size_of::<Descriptor>() as u32))
    }

    fn image(&self, sampling: &mut Sampling, texture: TextureUse, op: ImageOp, args: &ImageArgs) -> [Value; 4] {
        let b = self.b;
        let image = self.descriptor(op.image, args.image_element);
        let sampler = op.sampler.map_or(image, |binding| self.descriptor(binding, args.sampler_element));
        let sampler = b.offset(sampler, offset_of!(Descriptor, sampler) as u32);
        let candidates = self.classes.of(self.shader, texture);
        // A long array's unused elements may be written while the shader runs.
        let is_long = |binding: u16| LongArray::serves(&self.shader.interface().bindings[usize::from(binding)]);
        let may_differ = candidates.len() > 1 || is_long(op.image) || op.sampler.is_some_and(is_long);
        // The class is read through the same pointer as the rest, so that the two cannot disagree.
        let texture = b.pointer_field(image, Descriptor::TEXTURE_OFFSET);
        let results = [(); 4].map(|()| b.var(0));
        for &(_, class, sampler_class) in candidates {
            if class.format().is_none() {
                continue;
            }
            let mut matches = b.word(crate::ir::TRUE);
            if may_differ {
                matches = b.ieq(b.field(texture, offset_of!(Texture, class)), class.bits());
            }
            if may_differ && op.sampler.is_some() {
                matches = b.and(matches, b.ieq(b.field(sampler, offset_of!(Sampler, class)), sampler_class.bits()));
            }
            b.when_with(if candidates.len() > 1 { Odds::Unknown } else { Odds::Even }, matches, || {
                let color =
                    sampling.emit(b, Site { op, view: class, sampler: sampler_class }, [texture, sampler], args);
                results.iter().zip(color).for_each(|(&result, x)| b.set(result, x));
            });
        }
        results.map(|result| b.get(result))
    }
}
