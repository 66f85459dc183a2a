//! All that front ends and passes may know about a target.

use super::OpSet;
use crate::api::Grants;
use bitflags::bitflags;

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    /// The ops that the back end does not select. Arithmetic among them is expanded into simpler ops.
    pub missing: OpSet,
    /// The ops that can run once a wave, on scalar registers. Empty if the target has no scalar unit.
    pub scalar: OpSet,
    /// Lanes a wave, or zero if it is not known until registers are allocated.
    pub wave_size: u32,
    pub vector_indexing: VectorIndexing,
    pub arrays: ArrayCosts,
    /// An `If` whose two arms hold at most this many cheap instructions becomes selects.
    pub flatten_limit: u32,
    /// The shared memory that a workgroup can have, for sources that do not declare how much they use. A back end gives
    /// the chip's, and the pipeline lowers it to the request's grant. Zero means the 32 KiB that OpenGL promises.
    pub shared_bytes: u32,
    pub addresses: Addresses,
    /// `FMad` cuts its product short, instead of rounding it to nearest or keeping it whole.
    pub truncates_products: bool,
}

/// Whether a shader may reach memory by raw 64-bit addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addresses {
    #[default]
    Absent,
    /// The back end selects `LoadGlobal` and its kin. Only the request can make them `Allowed`.
    Present,
    Allowed,
}

impl Capabilities {
    /// What is left of the chip's once the caller has had its say.
    pub fn within(mut self, grants: &Grants) -> Self {
        if grants.shared_bytes != 0 {
            self.shared_bytes = self.shared_bytes().min(grants.shared_bytes);
        }
        if self.addresses == Addresses::Present && grants.raw_addresses != 0 {
            self.addresses = Addresses::Allowed;
        }
        self
    }

    pub fn shared_bytes(&self) -> u32 {
        if self.shared_bytes == 0 { 32 << 10 } else { self.shared_bytes }
    }
}

bitflags! {
    /// Kinds of storage.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modes: u8 {
        /// Temporaries, and the copies that front ends keep of inputs and outputs.
        const VARIABLE = 1 << 0;
        const UNIFORM = 1 << 1;
        const BUFFER = 1 << 2;
        const SHARED = 1 << 3;
        const PATCH_INPUT = 1 << 4;
        const PATCH_OUTPUT = 1 << 5;
    }
}

/// Which accesses to one component of a vector become accesses to whole vectors or fixed components. The others become
/// address arithmetic, which variables do not have.
#[derive(Clone, Copy, Debug, Default)]
pub struct VectorIndexing {
    pub modes: Modes,
    pub constant_loads: bool,
    pub dynamic_loads: bool,
    pub constant_stores: bool,
    pub dynamic_stores: bool,
}

impl VectorIndexing {
    /// For a target that can address a component of anything in memory.
    pub const ALL_IN_VARIABLES: Self = Self {
        modes: Modes::VARIABLE,
        constant_loads: true,
        dynamic_loads: true,
        constant_stores: true,
        dynamic_stores: true,
    };
}

/// What a dynamically indexed array may become. Lengths count elements; sizes count words.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrayCosts {
    /// The longest array for which selects beat a register array.
    pub selects_over_registers: u32,
    /// The longest array for which selects beat scratch memory.
    pub selects_over_scratch: u32,
    /// The size of all register arrays together. Zero if the target has none.
    pub register_words: u32,
    /// Whether lanes may index a register array differently.
    pub divergent_register_index: bool,
    /// Whether there is scratch memory to use. Without it, selects serve at any length.
    pub scratch: bool,
}
