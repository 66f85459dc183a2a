//! Lowers the stages that hardware does not run as their source describes them, for any family that has them.
//!
//! Both read the vertices of a patch or a primitive. `usage` finds which of their slots matter, `layout` packs those in a
//! memory, `copies` sees through private copies of them, and the stage that writes them is either `merged` into the same program
//! or `chained` to it. A merged `geometry` shader emits to a ring, and a chained one is `replayed` for each vertex.

pub mod chained;
mod copies;
pub mod geometry;
mod layout;
mod merged;
pub mod replayed;
#[cfg(all(feature = "geometry", feature = "nv50"))]
pub mod standalone;
pub mod tessellation;
mod usage;
