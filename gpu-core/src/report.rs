//! Messages for the user. Each is one line on stderr, and also goes to whoever listens.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// What a shader printed.
    Output,
    /// Work goes on, in a lesser way.
    Warning,
    /// A call failed, the device was lost, or a check found a bad access.
    Error,
}

static LISTENER: OnceLock<fn(Level, &str)> = OnceLock::new();

/// Has `listener` hear every later message of the process. Only the first listener is kept.
pub fn listen(listener: fn(Level, &str)) {
    LISTENER.get_or_init(|| listener);
}

/// `text` with its control characters escaped, so that what a program or a shader has named cannot pass for a line of ours.
pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\t' { c.escape_debug().to_string() } else { c.into() }).collect()
}

/// Gives a message. Unlike `eprintln!`, it does not panic where stderr is closed.
pub fn say(level: Level, message: &dyn Display) {
    let message = one_line(&message.to_string());
    let _ = std::io::stderr().write_all(format!("tilepipe: {message}\n").as_bytes());
    if let Some(listener) = LISTENER.get() {
        listener(level, &message);
    }
}

/// Gives a [`Level::Warning`].
pub fn warn(message: &dyn Display) {
    say(Level::Warning, message);
}

/// Gives a [`Level::Error`].
pub fn error(message: &dyn Display) {
    say(Level::Error, message);
}
