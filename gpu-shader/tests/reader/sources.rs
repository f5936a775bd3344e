//! SPIR-V from WGSL, from GLSL and from assembly.

pub use test_modules::optimized;

pub fn wgsl(source: &str) -> Vec<u32> {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let module = naga::front::wgsl::parse_str(source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
    let options = naga::back::spv::Options { lang_version: (1, 3), ..Default::default() };
    naga::back::spv::write_vec(&module, &info, &options, None).unwrap()
}

/// `stage` is `vert`, `frag` or `comp`, and `target` is such as `vulkan1.1`.
pub fn glsl_for(target: &str, stage: &str, source: &str) -> Vec<u32> {
    glsl_with(&["--target-env", target], stage, source)
}

/// A source that names no version gets one.
pub fn glsl_with(options: &[&str], stage: &str, source: &str) -> Vec<u32> {
    let source = if source.starts_with("#version") { source.into() } else { format!("#version 460\n{source}") };
    test_modules::glsl(stage, &options.join(" "), &source)
}

pub fn glsl(stage: &str, source: &str) -> Vec<u32> {
    glsl_for("vulkan1.1", stage, source)
}

pub fn assembly(source: &str) -> Vec<u32> {
    test_modules::assembly("--target-env vulkan1.2", source)
}
