//! Lowers the stages that hardware does not run as their source describes them, for any family that has them.
//!
//! Both read the vertices of a patch or a primitive. `usage` finds which of their slots matter, `layout` packs those in a
//! memory, `copies` sees through private copies of them, and `merged` puts the stage that writes them in the same program.

mod copies;
pub mod geometry;
mod layout;
mod merged;
#[cfg(all(feature = "geometry", feature = "nv50"))]
pub mod standalone;
pub mod tessellation;
mod usage;
