//! Reads a device's shaders, and tells the user what they print and what the sanitizer finds in them.

use super::{Bounds, Config, Label, Shader, Stage, trace};
use gpu_core::Result;
use gpu_core::report::{self, Level};
use gpu_shader::observe::{Event, Finding, Observer};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

/// The most findings that wait to be taken. Later ones are only printed.
const MAX_KEPT: usize = 1024;

/// How one device reads shaders.
pub struct ShaderReader {
    /// How exactly buffer accesses are bounded.
    pub bounds: Bounds,
    /// Whether a descriptor that holds nothing may be used.
    pub allows_null: bool,
    /// What the program calls the resource at an address.
    pub name_resource: Box<dyn Fn(usize) -> Option<String> + Send + Sync>,
    checks: bool,
    log: Option<PathBuf>,
    findings: Mutex<Vec<String>>,
}

impl ShaderReader {
    /// A reader that checks if `config` says so.
    pub fn new(config: &Config) -> Self {
        if let Some(path) = config.check_log.as_ref().filter(|_| config.check) {
            // An empty log shows that a device was checked. A failure is told with the first finding.
            let _ = std::fs::File::options().create(true).append(true).open(path);
        }
        let (bounds, findings) = (Bounds::Safe, Mutex::default());
        Self {
            bounds,
            allows_null: false,
            name_resource: Box::new(|_| None),
            checks: config.check,
            log: config.check_log.clone(),
            findings,
        }
    }

    /// Whether shaders report their bad accesses.
    pub fn checks(&self) -> bool {
        self.checks
    }

    /// The findings since the last call.
    pub fn take_findings(&self) -> Vec<String> {
        std::mem::take(&mut self.findings.lock())
    }

    /// Reads one entry point for `pipeline`. `constants` pairs a specialization constant's id with its value.
    pub fn read(
        self: &Arc<Self>,
        pipeline: &Label,
        words: &[u32],
        stage: Stage,
        entry: &str,
        constants: &[(u32, u64)],
    ) -> Result<Shader> {
        self.read_bounded(pipeline, words, (stage, entry), constants, self.bounds)
    }

    /// As [`Self::read`], with other bounds than the device's.
    pub fn read_bounded(
        self: &Arc<Self>,
        pipeline: &Label,
        words: &[u32],
        (stage, entry): (Stage, &str),
        constants: &[(u32, u64)],
        bounds: Bounds,
    ) -> Result<Shader> {
        let _span = trace::named("compile", || format!("read a shader of {pipeline}").into());
        let print = |text: &str| report::say(Level::Output, &text.trim_end_matches('\n'));
        Shader::observed(words, stage, entry, constants, bounds, &self.observer(pipeline, print))
    }

    /// What tells of the bad accesses of one shader of `pipeline`, and hands its prints to `print`.
    pub fn observer(self: &Arc<Self>, pipeline: &Label, print: impl Fn(&str) + Send + Sync + 'static) -> Observer {
        let own = self.clone();
        let pipeline = pipeline.clone();
        // Two instructions of one line may make the very same access.
        let seen = Mutex::new(HashSet::new());
        let sink = move |finding: Finding| match &finding.event {
            Event::Print(text) => print(text),
            Event::NoDescriptor { .. } | Event::Attribute { size: 0, .. } if own.allows_null => {}
            _ if seen.lock().insert(finding.to_string()) => own.tell(&pipeline, &finding),
            _ => {}
        };
        Observer { checks: self.checks, sink: Arc::new(sink) }
    }

    fn tell(&self, pipeline: &Label, finding: &Finding) {
        let resource = (self.name_resource)(finding.resource).map_or(String::new(), |name| format!(", {name}"));
        let message = report::one_line(&format!("{finding} ({pipeline}{resource})"));
        report::error(&message);
        if let Some(path) = &self.log {
            let file = std::fs::File::options().create(true).append(true).open(path);
            if let Err(error) = file.and_then(|mut file| file.write_all(format!("{message}\n").as_bytes())) {
                report::warn(&format!("cannot add a finding to {path:?}: {error}"));
            }
        }
        let mut findings = self.findings.lock();
        if findings.len() < MAX_KEPT {
            findings.push(message);
        }
    }
}
