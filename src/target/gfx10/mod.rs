//! AMD GFX10.

mod descriptor;

pub use descriptor::*;
