// SPDX-License-Identifier: MIT
//! Compile libtickwheel into the crate.

use std::{fs, io};

fn main() -> io::Result<()> {
    let mut sources = Vec::new();
    for entry in fs::read_dir("c/tools/lib")? {
        let path = entry?.path();
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                sources.push(entry?.path());
            }
        } else {
            sources.push(path);
        }
    }
    sources.retain(|path| path.extension() == Some("c".as_ref()));
    sources.sort();

    let version = format!("\"{}\"", env!("CARGO_PKG_VERSION"));
    cc::Build::new()
        .files(sources)
        .includes(["c/module/uapi", "c/tools/lib"])
        .flag("-std=gnu11")
        .flag("-fvisibility=hidden")
        .flag("-fno-semantic-interposition")
        .define("_GNU_SOURCE", None)
        .define("LIBRARY_VERSION", version.as_str())
        .warnings(false)
        .compile("tickwheel");

    let compiler = autocfg::new();
    if compiler.probe_rustc_version(1, 80) {
        println!("cargo:rustc-check-cfg=cfg(has_into_future)");
    }
    if compiler.probe_rustc_version(1, 64) {
        autocfg::emit("has_into_future");
    }

    for directory in ["c/tools/lib", "c/module/core", "c/module/uapi"] {
        println!("cargo:rerun-if-changed={directory}/");
    }
    Ok(())
}
