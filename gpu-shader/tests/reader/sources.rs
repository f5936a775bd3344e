//! SPIR-V from WGSL, from GLSL and from assembly.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

pub fn wgsl(source: &str) -> Vec<u32> {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let module = naga::front::wgsl::parse_str(source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let options = naga::back::spv::Options { lang_version: (1, 3), ..Default::default() };
    naga::back::spv::write_vec(&module, &info, &options, None).unwrap()
}

/// Feeds `input` to a program that writes a module to the file after `-o`.
fn tool(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u32> {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let name = format!("{}-{}.spv", std::process::id(), RUNS.fetch_add(1, Ordering::Relaxed));
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut command = Command::new(program);
    command.args(arguments).arg("-o").arg(&path).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|e| panic!("cannot run {program}: {e}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stdout));
    let bytes = std::fs::read(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

/// `stage` is `vert`, `frag` or `comp`, and `target` is such as `vulkan1.1`.
pub fn glsl_for(target: &str, stage: &str, source: &str) -> Vec<u32> {
    glsl_with(&["--target-env", target], stage, source)
}

/// A source that names no version gets one.
pub fn glsl_with(options: &[&str], stage: &str, source: &str) -> Vec<u32> {
    let source = if source.starts_with("#version") { source.into() } else { format!("#version 460\n{source}") };
    tool("glslangValidator", &[&["-V", "--stdin", "-S", stage], options].concat(), source.as_bytes())
}

pub fn glsl(stage: &str, source: &str) -> Vec<u32> {
    glsl_for("vulkan1.1", stage, source)
}

pub fn optimized(module: &[u32]) -> Vec<u32> {
    tool("spirv-opt", &["-O", "-"], bytemuck::cast_slice(module))
}

pub fn assembly(source: &str) -> Vec<u32> {
    tool("spirv-as", &["--target-env", "vulkan1.2", "-"], source.as_bytes())
}
