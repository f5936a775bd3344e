//! The stages that WGSL lacks are committed as SPIR-V, so that building needs no shader compiler.

use std::path::Path;
use std::process::Command;

/// The words of a module, without the one that names the compiler's version.
fn code(path: &Path) -> Vec<u8> {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    [&bytes[..8], &bytes[12..]].concat()
}

#[test]
#[ignore = "needs glslang-tools"]
fn each_module_is_what_its_source_compiles_to() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/shaders");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let modules: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "spv")).collect();
    assert!(!modules.is_empty());
    for module in modules {
        let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join(module.file_name().unwrap());
        let mut compile = Command::new("glslangValidator");
        let output = compile
            .args(["--target-env", "vulkan1.2", "-g0", "-o"])
            .args([&fresh, &module.with_extension("")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        if std::env::var_os("TILEPIPE_TEST_REWRITE").is_some() {
            std::fs::copy(&fresh, &module).unwrap();
        }
        assert!(code(&module) == code(&fresh), "{} is stale; TILEPIPE_TEST_REWRITE=1 rewrites it", module.display());
    }
}
