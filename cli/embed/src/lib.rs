//! Puts the driver library into the `tilepipe` command.
//!
//! Stable Cargo cannot name the `cdylib` of a dependency. But it tells the compiler where that dependency's Rust library is,
//! and one run of the compiler has written both side by side. So nothing here knows how Cargo lays out its folders.

use proc_macro::{Literal, TokenStream};
use std::path::PathBuf;

/// The words that the compiler, in which this macro runs, was started with. A long list comes in a file.
fn compiler_arguments() -> Vec<String> {
    let expand = |word: String| match word.strip_prefix('@') {
        Some(file) => {
            std::fs::read_to_string(file).expect("the compiler has read it").lines().map(From::from).collect()
        }
        None => vec![word],
    };
    std::env::args().flat_map(expand).collect()
}

/// The bytes of the file with the given name that was built with the dependency `vulkan_tilepipe`, as a `&[u8]`.
///
/// There are none where the code is only checked, since no library is built then.
#[proc_macro]
pub fn driver_library(name: TokenStream) -> TokenStream {
    let arguments = compiler_arguments();
    let mut libraries = arguments.iter().filter_map(|word| word.strip_prefix("vulkan_tilepipe=").map(PathBuf::from));
    let links = arguments.iter().any(|word| word.starts_with("--emit") && word.contains("link"));
    let code = match libraries.next() {
        _ if !links => "&[]".into(),
        Some(library) => {
            let folder = library.with_file_name("");
            let folder = std::path::absolute(folder).expect("the compiler has a working folder");
            format!("include_bytes!(concat!({}, {name}))", Literal::string(&folder.to_string_lossy()))
        }
        None => r#"compile_error!("the crate does not depend on gpu-vulkan")"#.into(),
    };
    code.parse().expect("it is Rust")
}
