//! Links an image instruction: in place for the few classes that it is known to meet, or else as a call.
//!
//! In place, taps share their addressing and keep their values in registers. But each is hundreds of instructions, and
//! suits only its own classes.

use super::bindings::Bindings;
use super::fragment_call::FILLED_ROWS;
use super::resources::TextureClasses;
use crate::Stage;
use crate::fixed::image;
use crate::fixed::sample::Sampling;
use crate::fixed::shared::{self, Subject};
use crate::fixed::texel::Color;
use crate::fixed::texels::{Neighbours, Source, Texels};
use crate::fixed::view::View;
use crate::ir::{ImageArgs, ImageOp, Memory, Odds, Value};
use crate::shader::TextureUse;
use gpu_core::descriptor::{Descriptor, Sampler, SamplerClass, ViewClass};
use std::mem::offset_of;

/// A longer shader would take too long to compile with two copies of each filter.
const MAX_COST_FOR_SECOND_COPIES: usize = 600;

/// One image instruction of a shader.
pub struct Site<'a> {
    pub bindings: Bindings<'a>,
    pub classes: &'a TextureClasses,
    pub op: ImageOp,
    pub args: ImageArgs,
    /// Whether no earlier instruction reads its image, and it stands in no loop.
    pub is_first_read: bool,
}

impl Site<'_> {
    /// Its results.
    pub fn link(&self, texture: TextureUse) -> Color {
        let elements = [self.args.image_element, self.args.sampler_element];
        match *self.classes.of(self.bindings.shader, texture) {
            _ if self.op.is_scattered => self.call_for_any_lanes(elements),
            [] => self.call(elements),
            [(_, view, sampler)] => self.expand(view, sampler),
            ref several => self.expand_each(several.iter().map(|&(_, view, sampler)| (view, sampler))),
        }
    }

    fn neighbours(&self) -> Option<Neighbours> {
        let likely = if self.bindings.shader.stage() == Stage::Fragment { Neighbours::Pairs } else { Neighbours::Row };
        (!self.classes.is_plain()).then_some(likely)
    }

    /// The binding of the sampler and its element. An instruction that has none never reads it.
    fn sampler_of(&self, [image, sampler]: [Value; 2]) -> (u16, Value) {
        self.op.sampler.map_or((self.op.image, image), |binding| (binding, sampler))
    }

    /// The slot of the view and a pointer to the sampler, for uniform elements.
    fn subject(&self, elements: [Value; 2]) -> (Value, Value) {
        let (binding, element) = self.sampler_of(elements);
        let sampler = self.bindings.uniform_field(binding, element, offset_of!(Descriptor, sampler));
        (self.bindings.view(self.op.image, elements[0]), sampler)
    }

    fn classes_of(&self, slot: Value, sampler: Value) -> [Value; 2] {
        let b = self.bindings.b;
        let sampler_class = self.op.sampler.map_or(b.word(0), |_| b.field(sampler, offset_of!(Sampler, class)));
        [self.bindings.lookup().view_class(slot), sampler_class]
    }

    fn call_with(&self, subject: Subject, classes: [Value; 2], args: &ImageArgs) -> Color {
        shared::call(self.bindings.b, (self.op, args), (subject, classes), self.neighbours())
    }

    fn call(&self, elements: [Value; 2]) -> Color {
        let (slot, sampler) = self.subject(elements);
        let classes = self.classes_of(slot, sampler);
        let texture = self.bindings.lookup().texture(slot, classes[0]);
        self.call_with(Subject::Uniform([texture, sampler]), classes, &self.args)
    }

    /// A shader that may index in each lane mostly has one index for a whole subgroup.
    fn call_for_any_lanes(&self, elements: [Value; 2]) -> Color {
        let b = self.bindings.b;
        let firsts = elements.map(|element| b.first_of(element, b.active()));
        let agrees = b.and(b.ieq(elements[0], firsts[0]), b.ieq(elements[1], firsts[1]));
        let is_uniform = b.none(b.and_not(agrees, b.active()));
        b.branch(is_uniform, || self.call(firsts), || self.call_for_each_class(elements))
    }

    fn call_for_each_class(&self, elements: [Value; 2]) -> Color {
        let b = self.bindings.b;
        let lookup = self.bindings.lookup();
        let slot = b.load(self.bindings.field(self.op.image, elements[0], offset_of!(Descriptor, view)), 4)[0];
        let (binding, element) = self.sampler_of(elements);
        let sampler = self.bindings.field(binding, element, offset_of!(Descriptor, sampler));
        let sampler_class = self.op.sampler.map_or(b.word(0), |_| b.load(sampler, 4)[0]);
        let results = b.for_each_distinct(&[lookup.view_class(slot), sampler_class], 4, |classes, lanes| {
            let subject = Subject::Scattered { texture: lookup.textures(slot, classes[0]), sampler };
            let args = ImageArgs { mask: b.and(self.args.mask, lanes), ..self.args };
            self.call_with(subject, [classes[0], classes[1]], &args).into()
        });
        std::array::from_fn(|word| results[word])
    }

    fn expand(&self, view: ViewClass, class: SamplerClass) -> Color {
        let b = self.bindings.b;
        let (slot, sampler) = self.subject([self.args.image_element, self.args.sampler_element]);
        let classes = [view.bits(), class.bits()].map(|bits| b.word(bits));
        let texture = self.bindings.lookup().texture(slot, classes[0]);
        let Some(view) = View::new(b, texture, view) else { return [b.word(0); 4] };
        let neighbours = self.neighbours();
        let looks_ahead = self.is_first_read && neighbours == Some(Neighbours::Pairs);
        let rows_ahead = looks_ahead.then_some(if self.classes.fills_rows { FILLED_ROWS } else { 2 });
        let texels = Texels { view, source: Source::Memory, neighbours, rows_ahead };
        let is_hot = self.classes.is_hot && self.bindings.shader.cost() <= MAX_COST_FOR_SECOND_COPIES;
        let at = b.trusted(sampler, 0, Memory::Constant);
        let sampling = Sampling { texels, class, sampler: at, op: self.op, args: &self.args, is_hot };
        image::expand_or(&sampling, || self.call_with(Subject::Uniform([texture, sampler]), classes, &self.args))
    }

    fn expand_each(&self, pairs: impl Iterator<Item = (ViewClass, SamplerClass)>) -> Color {
        let b = self.bindings.b;
        let (slot, sampler) = self.subject([self.args.image_element, self.args.sampler_element]);
        let found = self.classes_of(slot, sampler);
        let results = [(); 4].map(|()| b.var(0));
        for (view, class) in pairs {
            b.when_with(Odds::Unknown, b.and(b.ieq(found[0], view.bits()), b.ieq(found[1], class.bits())), || {
                results.iter().zip(self.expand(view, class)).for_each(|(&result, x)| b.set(result, x));
            });
        }
        results.map(|result| b.get(result))
    }
}
