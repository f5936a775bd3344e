//! Errors on their way to becoming a `VkResult` and a line on stderr.

use ash::vk;

/// A failed call.
pub struct Error {
    code: vk::Result,
    /// None where failing is an ordinary answer, or where the cause has been told already.
    message: Option<Box<str>>,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub fn new(code: vk::Result, message: impl ToString) -> Self {
        Self { code, message: Some(message.to_string().into()) }
    }

    pub fn unsupported(what: impl ToString) -> Self {
        gpu_core::Error::Unsupported(what.to_string()).into()
    }

    pub fn invalid(cause: impl ToString) -> Self {
        Self::new(vk::Result::ERROR_UNKNOWN, cause)
    }

    /// Prints the message, and gives the code.
    #[cold]
    pub fn report(self) -> vk::Result {
        if let Some(message) = self.message {
            gpu_api::raw::report(&message);
        }
        self.code
    }
}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Self { code, message: None }
    }
}

impl From<gpu_core::Error> for Error {
    #[cold]
    fn from(error: gpu_core::Error) -> Self {
        match error {
            gpu_core::Error::Unsupported(_) => Self::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, error),
            gpu_core::Error::OutOfMemory(_) => Self::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, error),
            gpu_core::Error::DeviceLost(_) => vk::Result::ERROR_DEVICE_LOST.into(),
            _ => Self::invalid(error),
        }
    }
}

/// Fails, naming the first of `features` that is asked for.
pub fn refuse(features: &[(bool, &str)]) -> Result {
    features.iter().find(|(is_asked, _)| *is_asked).map_or(Ok(()), |(_, name)| Err(Error::unsupported(name)))
}
