//! Tells the command where Cargo puts the driver library, which it builds first because it is a dependency.
//!
//! Stable Cargo cannot name a dependency's `cdylib`, so the place is worked out from `OUT_DIR`, which is
//! `PROFILE/build/PACKAGE/out`.

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let (name, section) = match std::env::var("CARGO_CFG_TARGET_OS").expect("Cargo names the system").as_str() {
        "windows" => ("vulkan_tilepipe.dll", r#".section .rdata, "dr""#),
        "macos" => ("libvulkan_tilepipe.dylib", ".const"),
        _ => ("libvulkan_tilepipe.so", r#".section .rodata.tilepipe_library, "a""#),
    };
    println!("cargo::rustc-env=TILEPIPE_LIBRARY_NAME={name}");
    println!("cargo::rustc-env=TILEPIPE_READ_ONLY_SECTION={section}");
    let library = out.join("../../../deps").join(name);
    // In the assembler's strings any byte may be written in octal.
    let escaped: String = library.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
    println!("cargo::rustc-env=TILEPIPE_LIBRARY_ESCAPED={escaped}");
}
