//! Links with the library in `$KSHADE`, and with the memory map of `$BOARD`.

use std::env::var;

fn main() {
    let [library, board, package] = ["KSHADE", "BOARD", "CARGO_MANIFEST_DIR"].map(|name| {
        println!("cargo::rerun-if-env-changed={name}");
        var(name).expect("scripts/test-firmware builds this package")
    });
    for folder in [format!("{library}/lib"), format!("{package}/memory/{board}")] {
        println!("cargo::rustc-link-search={folder}\ncargo::rerun-if-changed={folder}");
    }
    // Cortex-M's script includes the map by itself.
    let map = (board != "cortex-m").then_some("memory.x");
    for script in map.into_iter().chain(["link.x", "embedded-test.x", "defmt.x"]) {
        println!("cargo::rustc-link-arg=-T{script}");
    }
}
