//! Errors on their way to becoming a `VkResult` and a line on stderr.

use ash::vk;

/// A failed call.
pub struct Error {
    code: vk::Result,
    /// None where failing is an ordinary answer, or where the cause has been told already. It is not yet text, since
    /// there may be no memory for that.
    cause: Option<gpu_core::Error>,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub fn new(code: vk::Result, message: impl ToString) -> Self {
        Self { code, cause: Some(gpu_core::Error::Invalid(message.to_string())) }
    }

    pub fn unsupported(what: impl ToString) -> Self {
        gpu_core::Error::Unsupported(what.to_string()).into()
    }

    pub fn invalid(cause: impl ToString) -> Self {
        Self::new(vk::Result::ERROR_UNKNOWN, cause)
    }

    /// As `from`, where what has run out is the driver's own memory and not the device's.
    pub fn on_host(error: gpu_core::Error) -> Self {
        match error {
            gpu_core::Error::OutOfMemory(_) => Self { code: vk::Result::ERROR_OUT_OF_HOST_MEMORY, cause: Some(error) },
            _ => error.into(),
        }
    }

    /// Prints the message, and gives the code.
    #[cold]
    pub fn report(self) -> vk::Result {
        if let Some(cause) = self.cause {
            gpu_runtime::report(&cause);
        }
        self.code
    }
}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Self { code, cause: None }
    }
}

impl From<gpu_core::Error> for Error {
    #[cold]
    fn from(error: gpu_core::Error) -> Self {
        let code = match error {
            gpu_core::Error::Unsupported(_) => vk::Result::ERROR_FEATURE_NOT_PRESENT,
            gpu_core::Error::OutOfMemory(_) => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            gpu_core::Error::DeviceLost(_) => return vk::Result::ERROR_DEVICE_LOST.into(),
            _ => vk::Result::ERROR_UNKNOWN,
        };
        Self { code, cause: Some(error) }
    }
}

/// Fails, naming the first of `features` that is asked for.
pub fn refuse(features: &[(bool, &str)]) -> Result {
    features.iter().find(|(is_asked, _)| *is_asked).map_or(Ok(()), |(_, name)| Err(Error::unsupported(name)))
}
