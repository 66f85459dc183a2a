//! The insides of the compiler, for its own command, tests, benchmarks and fuzzers. Nothing here is stable.

pub use crate::pipeline::compile_observed;

pub mod arena {
    pub use crate::arena::*;
}

pub mod back {
    pub use crate::back::*;
}

pub mod front {
    pub use crate::front::*;
}

pub mod ir {
    pub use crate::ir::*;
}

pub mod passes {
    pub use crate::passes::*;
}

pub mod sim {
    pub use crate::sim::*;
}
