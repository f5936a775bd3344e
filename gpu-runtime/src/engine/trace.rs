//! The profiler: a trace in the JSON array form of Chrome's trace events, which Perfetto opens.
//!
//! Events are appended under a file lock after each submission, one to a line. So the file is whole whenever the program
//! dies, and all devices and processes can share it.

use gpu_core::os::{clock, threads};
use gpu_core::{Error, Result};
use gpu_shader::context::Label;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use v_jsonescape::escape_fmt;

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const END: &str = "\n]\n";
/// The track of the program's labels, which need not nest with our spans.
const LABEL_TRACK: u32 = 0;

static TRACER: OnceLock<Mutex<Tracer>> = OnceLock::new();

thread_local! {
    /// The innermost phase of this thread, which the threads that help it show too.
    static PHASE: Cell<&'static str> = const { Cell::new("work") };
    static TRACK: u32 = {
        static COUNT: AtomicU32 = AtomicU32::new(LABEL_TRACK);
        let track = COUNT.fetch_add(1, Relaxed) + 1;
        name_track(track, threads::own_name().as_deref().unwrap_or("program"));
        track
    };
}

struct Tracer {
    /// Gone after a failed write.
    file: Option<File>,
    events: String,
    /// Microseconds in shaders since the last flush, by pipeline.
    costs: FxHashMap<u64, (Label, f64)>,
}

/// Moves to where events go on in `file`, and gives what comes before them.
fn seek_tail(mut file: &File) -> std::io::Result<&'static str> {
    let size = file.metadata()?.len();
    let place = SeekFrom::Start(size.saturating_sub(END.len() as u64));
    let mut end = Vec::new();
    file.seek(place)?;
    file.read_to_end(&mut end)?;
    file.seek(place)?;
    match size {
        0 => Ok("["),
        _ if end == END.as_bytes() => Ok(","),
        _ => Err(std::io::Error::other("it holds something other than a trace")),
    }
}

fn locked<T>(file: &File, work: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<T> {
    file.lock()?;
    let result = work();
    file.unlock().and(result)
}

/// Starts to trace the whole process, unless that has begun. An earlier trace in the file is continued.
pub fn start(path: &Path) -> Result<()> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    let file = file.and_then(|file| locked(&file, || seek_tail(&file)).map(|_| file));
    let file = file.map_err(|error| Error::Invalid(format!("cannot write a trace to {path:?}: {error}")))?;
    if TRACER.set(Tracer { file: Some(file), events: String::new(), costs: Default::default() }.into()).is_ok() {
        name_track(LABEL_TRACK, "debug labels");
    }
    Ok(())
}

/// Whether a trace is being made.
#[inline]
pub fn is_on() -> bool {
    TRACER.get().is_some()
}

/// Microseconds on a clock that all processes share.
pub(crate) fn now() -> f64 {
    clock::monotonic().as_nanos() as f64 / 1e3
}

/// Adds an event of the type `kind`. `rest` is its other members.
fn add(track: u32, kind: char, name: &str, rest: std::fmt::Arguments) {
    if let Some(tracer) = TRACER.get() {
        let (name, process) = (escape_fmt(name), std::process::id());
        let event = format!(r#"{{"ph":"{kind}","name":"{name}","pid":{process},"tid":{track},{rest}}}"#);
        tracer.lock().events.extend([",\n", &event]);
    }
}

fn name_track(track: u32, name: &str) {
    add(track, 'M', "thread_name", format_args!(r#""args":{{"name":"{}"}}"#, escape_fmt(name)));
}

/// A stretch of this thread's time, which ends when this is dropped.
pub struct Span {
    name: Cow<'static, str>,
    start: f64,
    outer_phase: &'static str,
}

/// A span with a name that is made only for a trace. Threads that help with it show `phase`.
#[inline]
pub fn named(phase: &'static str, name: impl FnOnce() -> Cow<'static, str>) -> Option<Span> {
    is_on().then(|| Span { name: name(), start: now(), outer_phase: PHASE.replace(phase) })
}

/// A span called `phase`.
#[inline]
pub fn span(phase: &'static str) -> Option<Span> {
    named(phase, || phase.into())
}

#[inline]
pub(crate) fn phase() -> &'static str {
    if is_on() { PHASE.get() } else { "" }
}

impl Drop for Span {
    fn drop(&mut self) {
        let category = PHASE.replace(self.outer_phase);
        let (track, start, duration) = (TRACK.with(|track| *track), self.start, now() - self.start);
        add(track, 'X', &self.name, format_args!(r#""cat":"{category}","ts":{start:.3},"dur":{duration:.3}"#));
    }
}

/// Notes a step of the scheduler. `numbers` are members of a JSON object.
pub(crate) fn note_step(name: &str, numbers: std::fmt::Arguments) {
    add(
        TRACK.with(|track| *track),
        'i',
        name,
        format_args!(r#""cat":"schedule","ts":{:.3},"args":{{{numbers}}}"#, now()),
    );
}

/// A place that a program marks among its commands.
#[derive(Clone, Debug)]
pub enum Mark {
    /// Opens a labelled region.
    Begin(String),
    /// Closes the innermost one.
    End,
    /// A labelled point.
    Point(String),
}

impl Mark {
    /// Notes that the queue has come to this place.
    pub fn reach(&self) {
        let (kind, name) = match self {
            Self::Begin(name) => ('B', name.as_str()),
            Self::End => ('E', ""),
            Self::Point(name) => ('i', name.as_str()),
        };
        add(LABEL_TRACK, kind, name, format_args!(r#""cat":"label","ts":{:.3}"#, now()));
    }
}

/// Adds the time since `start` to what the shaders of a pipeline have cost.
#[cold]
pub(crate) fn charge(pipeline: &Label, start: f64) {
    let micros = now() - start;
    if let Some(tracer) = TRACER.get() {
        tracer.lock().costs.entry(pipeline.number()).or_insert_with(|| (pipeline.clone(), 0.0)).1 += micros;
    }
}

/// Writes the events so far, and what each pipeline has cost since the last call.
#[inline]
pub fn flush() {
    if let Some(tracer) = TRACER.get() {
        write(tracer);
    }
}

#[cold]
fn write(tracer: &Mutex<Tracer>) {
    let (costs, track) = (std::mem::take(&mut tracer.lock().costs), TRACK.with(|track| *track));
    for (label, micros) in costs.into_values() {
        add(
            track,
            'i',
            &label.to_string(),
            format_args!(r#""cat":"cost","ts":{:.3},"args":{{"shader_us":{micros:.3}}}"#, now()),
        );
    }
    let mut tracer = tracer.lock();
    let events = std::mem::take(&mut tracer.events);
    let (Some(file), Some(events)) = (&tracer.file, events.strip_prefix(',')) else { return };
    let append =
        || seek_tail(file).and_then(|lead| Write::write_all(&mut &*file, [lead, events, END].concat().as_bytes()));
    if let Err(error) = locked(file, append) {
        gpu_core::report::warn(&format!("the trace ends here: {error}"));
        tracer.file = None;
    }
}
