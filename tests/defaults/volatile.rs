//! Each volatile access in the source is one in the code.

use crate::shaders::*;
use kshade::Target;
use kshade::internals::sim::case::Stage;

#[test]
#[cfg(feature = "gfx10")]
fn volatile_loads_are_not_shared_widened_or_reordered() {
    for (indices, loads) in [([0, 0], 2), ([0, 2], 2), ([1, 0], 2), ([0, 1], 1)] {
        let [first, second] = indices.map(|index| format!("(Load %uint {} 1)", word(&format!("#{index}"))));
        let module = module(Stage::Comp, &format!("{WORDS}; Store {} (ISub %uint {first} {second})", word("#5")));
        let binary = kshade::host::compile(&crate::request(Target::Gfx1030, &module)).unwrap();
        let listing =
            kshade::internals::sim::disassemble(binary.code(), Target::Gfx1030, kshade::api::Stage::Compute, 64)
                .unwrap();
        assert_eq!(listing.matches("buffer_load_dword").count(), loads, "{indices:?}\n{listing}");
    }
}
