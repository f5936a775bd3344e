//! Reductions and scans across the lanes of a subgroup.

use super::Number;
use crate::ir::{Builder, LANES, TRUE, Value};

/// The distances at which the steps of a reduction or a scan combine lanes.
fn distances() -> impl Iterator<Item = u32> {
    (0..LANES.ilog2()).map(|step| 1 << step)
}

/// In each lane, what the lane `source(own)` has.
pub fn permute(b: &Builder, x: Number, source: impl Fn(u32) -> u32) -> Number {
    x.map(|word| b.permute(word, b.lanes(&source)))
}

/// In each lane, all the lanes of its cluster combined. `cluster` is a power of two.
pub fn reduce(b: &Builder, x: Number, cluster: u32, combine: impl Fn(Number, Number) -> Number) -> Number {
    let steps = distances().filter(|&distance| distance < cluster);
    let total = steps.fold(x, |x, distance| combine(x, permute(b, x, |lane| lane ^ distance)));
    // Every lane has the total, but only this shows that it is uniform.
    if cluster >= LANES as u32 { permute(b, total, |_| 0) } else { total }
}

/// The greatest unsigned word of all lanes.
pub fn highest(b: &Builder, x: Value) -> Value {
    reduce(b, Number::Word(x), LANES as u32, |x, y| Number::Word(b.umax(x.low(), y.low()))).low()
}

/// In each lane, what the lane `distance` below has, or `fill` if there is none.
pub fn shift_up(b: &Builder, x: Number, distance: u32, fill: Number) -> Number {
    let has_source = b.lanes(|lane| if lane >= distance { TRUE } else { 0 });
    Number::select(b, has_source, permute(b, x, |lane| lane.saturating_sub(distance)), fill)
}

/// In each lane, all the lanes up to and with it combined.
pub fn scan(b: &Builder, x: Number, identity: Number, combine: impl Fn(Number, Number) -> Number) -> Number {
    distances().fold(x, |x, distance| combine(shift_up(b, x, distance, identity), x))
}
