//! What a caller asks for and what it gets back, as plain data. The result types are laid out for C too, so the two
//! languages share one definition.

#[cfg(feature = "builder")]
pub mod builder;
mod compiled;
mod descriptor;
mod features;
mod feedback;
mod format;
mod launch;
mod messages;
mod pipeline;
mod reflection;
mod request;
mod sizes;
pub mod slot;
mod source_map;
mod validate;

pub use compiled::*;
pub use descriptor::*;
pub use features::*;
pub use feedback::*;
pub use format::*;
pub use launch::*;
pub use pipeline::*;
pub use reflection::*;
pub use request::*;
pub use sizes::*;
pub use source_map::*;
pub use validate::*;
