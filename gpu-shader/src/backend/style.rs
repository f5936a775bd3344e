//! What every back end is told about how to compile.

use crate::ir::Function;

/// Whether to take the fast paths, and what to show of the result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Whether to take the fast paths. Results do not depend on it.
    pub optimize: bool,
    /// Whether to keep to AVX2 on a CPU that has AVX-512. Results do not depend on it.
    pub keeps_to_avx2: bool,
    /// Prints each routine's IR on stderr.
    pub print_ir: bool,
    /// Prints each routine's machine code on stderr.
    pub print_code: bool,
    /// Lists each routine in `/tmp/perf-PID.map`, where `perf` looks for the names of generated code.
    pub perf_map: bool,
}

impl Style {
    pub(super) fn list_ir(self, name: &str, function: &Function) {
        if self.print_ir {
            eprintln!("tilepipe: IR of {name}\n{function}");
        }
    }
}
