//! Lowers the stages that hardware does not run as their source describes them, for any family that has them.

pub mod tessellation;
