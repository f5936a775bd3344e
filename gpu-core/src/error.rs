//! The error that every crate of tilepipe returns.

/// Why the engine refused a request.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Valid Vulkan that tilepipe does not offer. The text names it.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// Input that breaks a rule or a stated limit. The text names the cause.
    #[error("{0}")]
    Invalid(String),
    /// The system refused this many bytes, or they exceed a limit.
    #[error("out of memory: cannot allocate {0} bytes")]
    OutOfMemory(u64),
    /// Work was abandoned. The text says why.
    #[error("the device is lost: {0}")]
    DeviceLost(String),
}

/// `main` and `unwrap` show an error in this form, so it is the message, with its lines as lines.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

/// The result of an engine call.
pub type Result<T> = std::result::Result<T, Error>;

/// The message of a caught panic, if it has one.
pub fn panic_text(payload: &(dyn std::any::Any + Send)) -> Option<&str> {
    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied())
}
