//! Messages for the user. Each is one line on stderr, and also goes to whoever listens.

use smallvec::SmallVec;
use std::fmt::{Display, Write as _};
use std::io::Write as _;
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

/// Has `listener` hear every later message of the process, on any thread and under any lock. Only the first is kept.
pub fn listen(listener: fn(Level, &str)) {
    LISTENER.get_or_init(|| listener);
}

const PREFIX: &str = "tilepipe: ";

/// Text whose control characters are escaped. A short one needs no allocation, since it may say that there is no memory.
#[derive(Default)]
struct Line(SmallVec<[u8; 256]>);

impl Line {
    fn push(&mut self, character: char) {
        self.0.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.0).expect("only whole characters were added")
    }
}

impl std::fmt::Write for Line {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        for character in text.chars() {
            if character.is_control() && character != '\t' {
                character.escape_debug().for_each(|part| self.push(part));
            } else {
                self.push(character);
            }
        }
        Ok(())
    }
}

/// `text` with its control characters escaped, so that what a program or a shader has named cannot pass for a line of ours.
pub fn one_line(text: &str) -> String {
    let mut line = Line::default();
    let _ = line.write_str(text);
    line.text().into()
}

/// Gives a message. Unlike `eprintln!`, it does not panic where stderr is closed.
pub fn say(level: Level, message: &dyn Display) {
    let mut line = Line::default();
    let _ = write!(line, "{PREFIX}{message}");
    let end = line.0.len();
    line.push('\n');
    let _ = std::io::stderr().write_all(&line.0);
    if let Some(listener) = LISTENER.get() {
        listener(level, &line.text()[PREFIX.len()..end]);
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
