//! Puts the calls of shaders under the watchdog, and them and their compiling into the trace.

use super::trace;
use super::watchdog::Watchdog;
use gpu_shader::context::{Label, Supervisor};
use gpu_shader::{Scratch, Shader};
use std::sync::Arc;

pub struct Supervision(pub Arc<Watchdog>);

impl Supervisor for Supervision {
    fn sees_every_call(&self) -> bool {
        trace::is_on()
    }

    fn call(
        &self,
        pipeline: &Label,
        shader: Option<&Shader>,
        scratch: &mut Scratch,
        call: &mut dyn FnMut(&mut Scratch),
    ) {
        let start = trace::is_on().then(trace::now);
        let watched = shader.filter(|shader| shader.has_loops());
        if watched.is_some() {
            self.0.enter(&scratch.pulse);
        }
        call(scratch);
        if let Some(shader) = watched {
            self.0.leave(&scratch.pulse, || format!("the {shader} of {pipeline}"));
        }
        if let Some(start) = start {
            trace::charge(pipeline, start);
        }
    }

    fn compile(&self, pipeline: &Label, shader: &Shader, compile: &mut dyn FnMut()) {
        let _span = trace::named("compile", || format!("compile {shader} of {pipeline}").into());
        compile();
    }

    fn verdict(&self) -> Option<String> {
        self.0.verdict()
    }
}
