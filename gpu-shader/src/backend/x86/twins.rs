//! Gathers that have the same offsets from two bases, as the rows of a bilinear footprint do.
//!
//! Taking the offsets out of their vector is half the work of a gather, and such *twins* do it once.

use super::HALF_LANES;
use super::lower::Lowerer;
use crate::backend::native::machine::Class;
use crate::ir::{Function, LANES, Memory, Op, Value};
use crate::passes::Uniformity;
use rustc_hash::FxHashMap;
use std::array::from_fn;

/// The second twin is loaded with the first, if it comes within this many instructions.
const MAX_DISTANCE: usize = 16;

fn is_gather(function: &Function, uniformity: &Uniformity, load: Value) -> bool {
    let (Op::Load { bytes: 4 | 8, memory: Memory::Guarded }, &[base, offset, _]) =
        (function[load].op, function[load].args.as_slice())
    else {
        return false;
    };
    let has_one_base = !uniformity.is_scattered(function, base) && function[base].op != Op::Private;
    let is_irregular = function.split_constant(offset).0 == Some(offset) && function[offset].op != Op::Permute;
    has_one_base && is_irregular && uniformity.is_varying(offset)
}

/// The twin of each gather that has one.
pub fn find_twins(function: &Function, uniformity: &Uniformity) -> FxHashMap<Value, Value> {
    let mut twins = FxHashMap::default();
    for (first, inst) in function.iter().filter(|&(at, _)| is_gather(function, uniformity, at)) {
        let following = (first.0 + 1..).map(Value).zip(&function.insts[first.index() + 1..]).take(MAX_DISTANCE);
        let second = following.take_while(|(_, later)| later.op.is_pure()).find(|&(at, later)| {
            let is_alike = later.op == inst.op && later.args[1] == inst.args[1] && later.args[0] < first;
            is_alike && !twins.contains_key(&at) && is_gather(function, uniformity, at)
        });
        if let Some((second, _)) = second.filter(|_| !twins.contains_key(&first)) {
            twins.extend([(first, second), (second, first)]);
        }
    }
    twins
}

impl Lowerer<'_> {
    pub fn load_twins(&mut self, loads: [Value; 2]) {
        let function = self.function;
        let addresses = self.addresses(function[loads[0]].args[0], function[loads[0]].args[1]);
        let opened = &self.open(addresses);
        let second_base = Some(self.scalar(function[loads[1]].args[0]));
        let wanted = loads.map(|load| self.wanted_results(load));
        let results = wanted
            .map(|words| [0, 1].map(|word| self.or_new(words[word].and_then(|forms| forms.vector), Class::Vector)));
        if function[loads[0]].results() == 1 {
            let targets = [(None, results[0][0]), (second_base, results[1][0])];
            self.blend_loads(opened, 0, &from_fn::<_, LANES, _>(|lane| lane), &targets);
        } else {
            let [low, high] = [0, 2].map(|first| {
                let targets = [None, second_base].map(|base| (base, self.vreg(Class::Vector)));
                self.blend_loads(opened, 0, &[0, 1, HALF_LANES, HALF_LANES + 1].map(|lane| first + lane), &targets);
                targets.map(|(_, pairs)| pairs)
            });
            for twin in 0..2 {
                self.split_pairs([low[twin], high[twin]], results[twin].map(Some));
            }
        }
        for (results, wanted) in results.into_iter().zip(wanted) {
            for (result, forms) in results.into_iter().zip(wanted) {
                forms.inspect(|&forms| self.spread_vector(result, forms));
            }
        }
    }
}
