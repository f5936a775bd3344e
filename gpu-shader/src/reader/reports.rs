//! Builds the calls by which a shader reports and prints.

use super::parse::Instruction;
use super::sites::{MAX_PRINTED_WORDS, Observation, Report, Subject};
use super::state::Reader;
use super::words::Words;
use crate::interface::{Scalar, Stage};
use crate::ir::{Lanes, Memory, Op, TRUE, Value};
use crate::observe::print::Argument;
use crate::observe::{Event, Finding, Invocation, Site, print};
use gpu_core::Result;
use spirv::BuiltIn;
use std::sync::Arc;

impl Reader<'_> {
    /// Tells the observer what `decode` makes of the words of each real, active lane of the report.
    pub(super) fn report(&self, report: Report, decode: impl Fn(&[u32]) -> Event + Send + Sync + 'static) {
        let (b, Some(observation)) = (self.b, &self.observation) else { return };
        if b.constant(report.lanes) == Some(0) {
            return;
        }
        let (words, event) = (report.words.len(), decode(&vec![0; report.words.len()]));
        let at = if matches!(report.subject, Subject::Attribute(_)) { 0 } else { observation.at };
        let key = (at, report.subject, std::mem::discriminant(&event), words);
        let site = Arc::as_ptr(observation.sites.borrow_mut().entry(key).or_insert_with(|| {
            let observer = observation.observer.clone();
            let template = self.template(observation, report.subject, event);
            Arc::new(Site { observer, template, decode: Box::new(decode), words, has_reported: false.into() })
        }));
        let bytes = ((Site::HEADER_ROWS + words) * size_of::<Lanes>()) as u32;
        if observation.rows.get().1 < bytes {
            observation.rows.set((b.reserve_private(bytes.next_power_of_two()), bytes.next_power_of_two()));
        }
        let lanes = b.and(b.and(report.lanes, b.active()), self.is_real());
        b.when(b.any(lanes), || {
            let rows = b.offset(b.emit(Op::Private, &[]), observation.rows.get().0);
            for (row, &x) in [lanes].iter().chain(&self.invocation()).chain(report.words).enumerate() {
                b.store(b.row(rows, (row * size_of::<Lanes>()) as u32, Memory::Exclusive), 4, TRUE, &[x]);
            }
            let resource = report.resource.unwrap_or_else(|| b.emit(Op::Zeros, &[]));
            b.host(Site::call, site.expose_provenance(), [rows, resource]);
        });
    }

    pub(super) fn template(&self, observation: &Observation, subject: Subject, event: Event) -> Finding {
        let (variable, binding) = match subject {
            Subject::Unknown | Subject::Attribute(_) | Subject::Object(_) => (None, None),
            Subject::Variable(id) => (self.module.name(id), None),
            Subject::Binding(binding) => {
                let resource = &self.interface.bindings[usize::from(binding)];
                (resource.name.clone(), Some((resource.set, resource.binding)))
            }
        };
        let entry = observation.entry.into();
        let source = observation.source.line(observation.at);
        Finding {
            event,
            stage: self.stage,
            entry,
            invocation: Invocation::Global([0; 3]),
            variable,
            binding,
            source,
            resource: 0,
        }
    }

    pub(super) fn invocation(&self) -> [Value; 3] {
        let b = self.b;
        let zero = self.b.word(0);
        let input = |builtin, word| self.builtin_input(builtin, word).unwrap_or(zero);
        match self.stage {
            Stage::Vertex => [input(BuiltIn::VertexIndex, 0), input(BuiltIn::InstanceIndex, 0), zero],
            Stage::Fragment => {
                [b.trunc_to_int(input(BuiltIn::FragCoord, 0)), b.trunc_to_int(input(BuiltIn::FragCoord, 1)), zero]
            }
            Stage::Compute | Stage::Task | Stage::Mesh => {
                [0, 1, 2].map(|axis| input(BuiltIn::GlobalInvocationId, axis))
            }
            Stage::RayGeneration
            | Stage::Intersection
            | Stage::AnyHit
            | Stage::ClosestHit
            | Stage::Miss
            | Stage::Callable => [0, 1, 2].map(|axis| input(BuiltIn::LaunchIdKHR, axis)),
            Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry => {
                [input(BuiltIn::PrimitiveId, 0), input(BuiltIn::InvocationId, 0), zero]
            }
        }
    }

    /// A `DebugPrintf`, which does nothing without an observer.
    pub(super) fn print(&mut self, inst: Instruction) -> Result<()> {
        let Some(observation) = &self.observation else { return Ok(()) };
        let Some(format) = observation.source.string(inst.word(4)?) else {
            invalid!("%{} is no string", inst.word(4)?)
        };
        let mut arguments = Vec::new();
        let mut words = Words::new();
        for &id in inst.rest(5) {
            let numeric = self.numeric_of(id)?;
            let own = self.words_of(id)?;
            let is_bool = self.types.is_boolean(self.data(id)?.ty);
            words.extend(own.iter().map(|&word| if is_bool { self.b.and(word, 1) } else { word }));
            ensure!(words.len() <= MAX_PRINTED_WORDS, "its arguments pass the limit of {MAX_PRINTED_WORDS} words");
            let is_float = numeric.scalar == Scalar::Float;
            let width = numeric.words();
            arguments.push(Argument { is_float, width, components: own.len() / width });
        }
        self.charge(format.len())?;
        let report = Report { subject: Subject::Unknown, lanes: self.b.word(TRUE), resource: None, words: &words };
        self.report(report, move |words| Event::Print(print::format(&format, &arguments, words)));
        Ok(())
    }
}
