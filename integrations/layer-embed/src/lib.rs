//! Embeds the API layer's shared library, since `cargo install` installs only programs.
//!
//! Cargo builds every crate type of a dependency, so the shared library already lies beside the Rust one, for the right
//! target and profile. Its name may hold a hash, which only the compiler's arguments give. Artifact dependencies will
//! replace this crate once they are stable.

use std::path::{Path, PathBuf};

use proc_macro::TokenStream;

/// The shared library of the calling crate's dependency `steadyframe-layer`, as a reference to an array of bytes. It is
/// empty in a build that links none: a type check, or a target with no shared libraries.
#[proc_macro]
pub fn layer_library(_: TokenStream) -> TokenStream {
    let code = shared_library().map_or("&[]".to_owned(), |path| format!("include_bytes!({path:?})"));
    code.parse().expect("both forms are Rust")
}

fn shared_library() -> Option<PathBuf> {
    // Cargo moves a long command line into a file.
    let mut arguments = std::env::args().flat_map(|argument| match argument.strip_prefix('@') {
        Some(file) => std::fs::read_to_string(file).unwrap_or_default().lines().map(str::to_owned).collect(),
        None => vec![argument],
    });
    let rlib =
        arguments.find_map(|it| Some(it.strip_prefix("steadyframe_layer=")?.strip_suffix(".rlib")?.to_owned()))?;
    let rlib = std::path::absolute(Path::new(&rlib)).ok()?;
    let name = rlib.file_name()?.to_str()?.strip_prefix("lib")?;
    let names = [format!("lib{name}.so"), format!("lib{name}.dylib"), format!("{name}.dll")];
    names.into_iter().map(|name| rlib.with_file_name(name)).find(|path| path.is_file())
}
