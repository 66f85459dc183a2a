//! What the hardware does not check, and the code must: results that are still in flight, and sequences that run wrongly.
//!
//! The encoder shows each instruction to `waits` and, on GFX10.1, to `errata`. Each says what must come before it.

mod errata;
mod waits;

pub use errata::VECTOR_MEMORY_SOURCES_READ;
pub use waits::Counts;

/// What earlier instructions have left unfinished.
#[derive(Clone, Copy, Default)]
pub struct Pending {
    pub waits: waits::Waits,
    pub hazards: errata::Hazards,
}

impl Pending {
    #[inline(never)]
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn join(&mut self, other: &Self) {
        self.waits.join(&other.waits);
        self.hazards.join(&other.hazards);
    }
}
