//! The steps from a module to a function, in order.

use super::bounds::Bounds;
use super::cells::Cell;
use super::emitter::{Emitter, drop_unstored_outputs};
use super::state::Reader;
use super::{builtins, control, discards, functions, module, sites, usage};
use crate::interface::{Interface, Stage};
use crate::ir::{Builder, Function};
use crate::observe::{Observer, Site};
use gpu_core::Result;
use std::sync::Arc;

/// The IR and the interface of the entry point called `entry`.
///
/// `specialization` pairs a `SpecId` with the bits of its value.
pub fn read(words: &[u32], stage: Stage, entry: &str, specialization: &[(u32, u64)]) -> Result<(Function, Interface)> {
    read_with(words, stage, entry, specialization, Bounds::Safe)
}

/// As [`read`], with a choice of bounds.
pub fn read_with(
    words: &[u32],
    stage: Stage,
    entry: &str,
    specialization: &[(u32, u64)],
    bounds: Bounds,
) -> Result<(Function, Interface)> {
    translate(words, stage, entry, specialization, bounds, None).map(|(function, interface, _)| (function, interface))
}

/// Also gives the sites of the observer, which must outlive all code that is made from the function.
pub(crate) fn translate(
    words: &[u32],
    stage: Stage,
    entry: &str,
    specialization: &[(u32, u64)],
    bounds: Bounds,
    observer: Option<&Observer>,
) -> Result<(Function, Interface, Vec<Arc<Site>>)> {
    let module = module::Module::new(words, stage, entry)?;
    let builder = Builder::new();
    let mut reader = Reader::new(&builder, &module, stage, bounds);
    if let Some(observer) = observer.filter(|observer| observer.checks || !module.printf_sets.is_empty()) {
        reader.observation = Some(sites::Observation::new(words, entry, observer)?);
        reader.bounds = if observer.checks { Bounds::Exact } else { bounds };
    }
    reader.apply_float_modes()?;
    reader.declare_types_and_constants(specialization)?;
    reader.apply_fast_math_defaults()?;
    reader.apply_execution_modes()?;
    let functions = functions::Functions::new(&module)?;
    reader.usage = usage::Usage::new(&module, &reader.items, &functions)?;
    reader.declare_globals()?;
    reader.discards = discards::Discards::new(&builder, &reader.usage);
    reader.emitter = (stage == Stage::Geometry).then(|| Emitter::new(&builder, &reader.cells));
    control::inline_entry_point(&mut reader, &functions, &mut Reader::execute)?;
    reader.write_outputs();
    reader.interface.ignores_lanes =
        !reader.cells.iter().any(|cell| matches!(cell, Cell::Builtin(builtin, _) if builtins::names_lane(*builtin)));
    reader.interface.ignores_others = !reader.usage.synchronizes && !module.decorations.has_coherent;
    reader.return_payload()?;
    reader.discards.finish(&builder);
    reader.interface.uses_device_addresses = reader.uses_device_addresses.get();
    let interface = reader.interface;
    let sites = reader.observation.map(sites::Observation::into_sites);
    let cells = reader.cells;
    let mut function = builder.finish();
    if stage == Stage::Geometry {
        drop_unstored_outputs(&mut function, &cells);
    }
    Ok((function, interface, sites.unwrap_or_default()))
}
