//! Running another program, where the systems differ.

pub use system::{hand_over, ignore_interrupts, status_code};

#[cfg(unix)]
mod system {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitStatus};

    /// This process becomes the program, so it returns only with the reason why it could not.
    pub fn hand_over(command: &mut Command) -> std::io::Error {
        command.exec()
    }

    pub fn ignore_interrupts() {
        // SAFETY: ignoring a signal runs no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    }

    /// What a shell would report.
    pub fn status_code(status: ExitStatus) -> u8 {
        status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
    }
}

#[cfg(windows)]
mod system {
    use std::process::{Command, ExitStatus};
    use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

    /// A process cannot become another here, so it waits for the program and ends with its status.
    pub fn hand_over(command: &mut Command) -> std::io::Error {
        match command.spawn().inspect(|_| ignore_interrupts()).and_then(|mut child| child.wait()) {
            Ok(status) => std::process::exit(status.code().unwrap_or(1)),
            Err(error) => error,
        }
    }

    /// Children that start later would inherit this.
    pub fn ignore_interrupts() {
        // SAFETY: no handler is given, so none runs.
        unsafe { SetConsoleCtrlHandler(None, true.into()) };
    }

    /// A status that does not fit, as that of a crash, must not be cut down to success.
    pub fn status_code(status: ExitStatus) -> u8 {
        status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX)
    }
}
