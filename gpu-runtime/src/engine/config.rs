//! The engine's settings, and the environment variables that override them.

use gpu_core::limits::MAX_THREADS;
use gpu_core::owner::Owner;
use gpu_core::{Error, Result};
use gpu_shader::Backend;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// How an engine runs. Only `unrestricted_depth` changes a pixel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The threads that work at once, the queue's own among them.
    pub threads: usize,
    /// What runs shaders.
    pub backend: Backend,
    /// Whether to take the fast paths, or their plain twins.
    pub fast_paths: bool,
    /// Whether to keep to AVX2 on a CPU that has AVX-512.
    pub keeps_to_avx2: bool,
    /// Once the binned triangles and their vertices take this many bytes, they are drawn and the pass goes on. Very large
    /// attachments raise it.
    pub bin_cap_bytes: usize,
    /// After this many lists of large triangles, a fragment shader has earned a second, interleaved routine.
    pub warm_up_lists: usize,
    /// Whether a float attachment takes depths outside 0 to 1, which are otherwise clamped.
    pub unrestricted_depth: bool,
    /// The CPU time without progress after which the device is lost; zero for no limit. The default suits the back end.
    pub timeout: Option<Duration>,
    /// Whether shaders report their bad accesses.
    pub check: bool,
    /// A file to which each finding is also added.
    pub check_log: Option<PathBuf>,
    /// A file to which a trace is added.
    pub trace: Option<PathBuf>,
    /// Prints each routine's IR on stderr.
    pub print_ir: bool,
    /// Prints each routine's machine code on stderr.
    pub print_code: bool,
    /// Prints each pass's counters on stderr.
    pub print_counters: bool,
    /// Names generated code for `perf`.
    pub perf_map: bool,
    /// The device of the safe API that its threads work for.
    pub owner: Option<Owner>,
}

impl Default for Config {
    fn default() -> Self {
        let threads = gpu_core::os::threads::available();
        Self {
            threads,
            backend: Backend::best(),
            fast_paths: true,
            keeps_to_avx2: false,
            bin_cap_bytes: (2 * threads).max(48) << 20,
            warm_up_lists: 64,
            unrestricted_depth: false,
            timeout: None,
            check: false,
            check_log: None,
            trace: None,
            print_ir: false,
            print_code: false,
            print_counters: false,
            perf_map: false,
            owner: None,
        }
    }
}

impl Config {
    /// The defaults, overridden by the `TILEPIPE_` variables. If they ask for a trace, it starts.
    pub fn from_env() -> Result<Self> {
        let config = Self::from_variables(|name| std::env::var_os(name))?;
        config.trace.iter().try_for_each(|path| super::trace::start(path))?;
        Ok(config)
    }

    fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let variable = |name| {
            lookup(name).map(|value| value.to_string_lossy().trim().to_lowercase()).filter(|value| !value.is_empty())
        };
        let path = |name| lookup(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let bad =
            |name: &str, value: &str, wanted: &str| Error::Invalid(format!("{name} has {value:?}; it takes {wanted}"));
        let mut config =
            Self { check_log: path("TILEPIPE_CHECK_LOG"), trace: path("TILEPIPE_TRACE"), ..Self::default() };
        if let Some(value) = variable("TILEPIPE_TIMEOUT") {
            let timeout = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            config.timeout =
                Some(timeout.ok_or_else(|| bad("TILEPIPE_TIMEOUT", &value, "seconds, or 0 for no limit"))?);
        }
        config.check = match variable("TILEPIPE_CHECK").as_deref() {
            None | Some("0") => false,
            Some("1") => true,
            Some(other) => return Err(bad("TILEPIPE_CHECK", other, "0 or 1")),
        };
        if let Some(value) = variable("TILEPIPE_THREADS") {
            let threads = value.parse().ok().filter(|threads| (1..=MAX_THREADS).contains(threads));
            config.threads = threads.ok_or_else(|| bad("TILEPIPE_THREADS", &value, &format!("1 to {MAX_THREADS}")))?;
        }
        match variable("TILEPIPE_BACKEND").as_deref() {
            None => {}
            Some("interpreter") => config.backend = Backend::Interpreter,
            Some("jit") if Backend::best() == Backend::Jit => {}
            Some("jit") => return Err(Error::Unsupported("TILEPIPE_BACKEND=jit on a CPU without AVX2".into())),
            Some(other) => return Err(bad("TILEPIPE_BACKEND", other, "jit or interpreter")),
        }
        for word in variable("TILEPIPE_DEBUG").iter().flat_map(|list| list.split(',')).map(str::trim) {
            match word {
                "ir" => config.print_ir = true,
                "passes" => gpu_shader::print_after_each_pass(),
                "code" => config.print_code = true,
                "counters" => config.print_counters = true,
                "all" | "1" => (config.print_ir, config.print_code, config.print_counters) = (true, true, true),
                "perf" => config.perf_map = true,
                "plain" => config.fast_paths = false,
                "avx2" => config.keeps_to_avx2 = true,
                "" | "0" => {}
                other => {
                    return Err(bad(
                        "TILEPIPE_DEBUG",
                        other,
                        "a list of ir, passes, code, counters, all, perf, plain and avx2",
                    ));
                }
            }
        }
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Config> {
        Config::from_variables(|asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn variables_override_the_defaults() {
        assert_eq!(with("TILEPIPE_THREADS", " 7\r").unwrap().threads, 7);
        assert_eq!(with("TILEPIPE_THREADS", "").unwrap().threads, Config::default().threads);
        assert_eq!(with("TILEPIPE_BACKEND", "Interpreter").unwrap().backend, Backend::Interpreter);
        assert_eq!(with("TILEPIPE_TIMEOUT", "0.25").unwrap().timeout, Some(Duration::from_millis(250)));
        let config = with("TILEPIPE_DEBUG", "ir, counters").unwrap();
        assert_eq!((config.print_ir, config.print_code, config.print_counters), (true, false, true));
    }

    #[test]
    fn a_bad_value_is_named() {
        let error = with("TILEPIPE_THREADS", "0").unwrap_err().to_string();
        assert_eq!(error, "TILEPIPE_THREADS has \"0\"; it takes 1 to 1024");
        assert!(with("TILEPIPE_TIMEOUT", "-1").unwrap_err().to_string().contains("\"-1\""));
        assert!(with("TILEPIPE_BACKEND", "llvm").unwrap_err().to_string().contains("\"llvm\""));
        assert!(with("TILEPIPE_DEBUG", "ir,asm").unwrap_err().to_string().contains("\"asm\""));
    }
}
