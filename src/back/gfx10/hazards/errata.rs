//! The sequences that GFX10.1 runs wrongly, and the instruction that breaks each up.
//!
//! Other known hazards cannot arise. No vector instruction here writes EXEC, so neither the EXEC read-then-write hazard
//! nor the one between `v_cmpx` and `v_permlane` applies. There are no clauses, prefetches, FLAT accesses, scalar
//! stores or changes of the denormal mode, and scratch offsets are never negative. Selection limits scattered addresses
//! and marks the first position export, and `labels` keeps clear of the bad branch length.

use super::super::isa::*;
use super::waits::Counts;
use bitflags::bitflags;

/// The `s_waitcnt_depctr` that waits until vector memory has read its SGPRs.
pub const VECTOR_MEMORY_SOURCES_READ: u32 = 0xffe3;
const EXEC_BITS: u128 = 0b11 << code::EXEC;

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Recent: u8 {
        /// Since the last wait for stores.
        const VECTOR_MEMORY = 1 << 0;
        const LDS = 1 << 1;
        const BRANCH_AFTER_VECTOR_MEMORY = 1 << 2;
        const BRANCH_AFTER_LDS = 1 << 3;
        /// The instruction just before.
        const LONG_SCATTERED_IMAGE = 1 << 4;
        const WRITELANE = 1 << 5;
    }
}

/// A set of scalar registers. It is kept in halves because the arena does not align to 16 bytes.
#[derive(Clone, Copy, Default)]
struct Scalars([u64; 2]);

impl Scalars {
    fn bits(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }

    fn add(&mut self, bits: u128) {
        self.0 = [self.0[0] | bits as u64, self.0[1] | (bits >> 64) as u64];
    }
}

#[derive(Clone, Copy, Default)]
pub struct Hazards {
    /// A scalar instruction must not overwrite these until the vector memory or LDS access has read them.
    read_by_vector_memory: Scalars,
    /// A vector instruction must not overwrite these until the scalar load has read them.
    read_by_scalar_load: Scalars,
    recent: Recent,
}

fn is_scalar_alu(format: Format) -> bool {
    matches!(format, Format::Sop1 | Format::Sop2)
}

impl Hazards {
    /// The next word to put before `instruction`, if it needs any more.
    #[inline]
    pub fn remedy_for(&mut self, instruction: &Hardware) -> Option<Word> {
        let (format, mut written) = (instruction.opcode.format(), instruction.result.scalar_bits());
        if instruction.opcode.saves_and_writes_exec() {
            written |= EXEC_BITS;
        }
        if instruction.opcode.is_valu() {
            written |= instruction.carry.scalar_bits();
            return (written & self.read_by_scalar_load.bits() != 0).then(|| self.settle_scalar_loads());
        }
        if written & self.read_by_vector_memory.bits() != 0 {
            return Some(self.settle_vector_memory());
        }
        let other_memory = match format {
            Format::Ds => Recent::BRANCH_AFTER_VECTOR_MEMORY,
            _ if instruction.is_vector_memory() => Recent::BRANCH_AFTER_LDS,
            _ => return None,
        };
        if self.recent.contains(other_memory) {
            return Some(self.settle_stores());
        }
        let needs_gap = match format {
            Format::Mubuf => self.recent.contains(Recent::LONG_SCATTERED_IMAGE) && instruction.imm & 6 != 0,
            _ => self.recent.contains(Recent::WRITELANE) && instruction.address_words() != 0,
        };
        needs_gap.then(|| self.separate())
    }

    /// The next word that is needed before any register may be written.
    pub fn remedy_for_registers(&mut self) -> Option<Word> {
        if self.read_by_scalar_load.bits() != 0 {
            Some(self.settle_scalar_loads())
        } else {
            (self.read_by_vector_memory.bits() != 0).then(|| self.settle_vector_memory())
        }
    }

    /// Prepares for a loop whose body has these kinds of access: any of them may come before any other, with a branch
    /// between. Returns a word to put before the loop, where that saves one in every round.
    pub fn enter_loop(&mut self, has_vector_memory: bool, has_lds: bool) -> Option<Word> {
        let other = if has_lds { Recent::VECTOR_MEMORY } else { Recent::LDS };
        let remedy = (has_vector_memory != has_lds && self.recent.contains(other)).then(|| self.settle_stores());
        self.recent |= if has_vector_memory { Recent::VECTOR_MEMORY } else { Recent::empty() };
        self.recent |= if has_lds { Recent::LDS } else { Recent::empty() };
        self.note_branch();
        remedy
    }

    fn settle_scalar_loads(&mut self) -> Word {
        self.read_by_scalar_load = Scalars::default();
        Word::DISCARD_ZERO
    }

    fn settle_vector_memory(&mut self) -> Word {
        self.read_by_vector_memory = Scalars::default();
        Word::program_control(S_WAITCNT_DEPCTR, VECTOR_MEMORY_SOURCES_READ)
    }

    pub fn settle_stores(&mut self) -> Word {
        self.recent = Recent::empty();
        Word::WAIT_FOR_STORES
    }

    fn separate(&mut self) -> Word {
        self.recent.remove(Recent::LONG_SCATTERED_IMAGE | Recent::WRITELANE);
        Word::program_control(S_NOP, 0)
    }

    #[inline]
    pub fn note(&mut self, instruction: &Hardware) {
        let format = instruction.opcode.format();
        let read = || instruction.sources.iter().fold(0, |bits, source| bits | source.scalar_bits());
        self.recent.remove(Recent::LONG_SCATTERED_IMAGE | Recent::WRITELANE);
        if instruction.opcode.is_valu() || format == Format::Vintrp {
            self.read_by_vector_memory = Scalars::default();
            self.recent.set(Recent::WRITELANE, instruction.opcode == V_WRITELANE);
        } else if is_scalar_alu(format) && instruction.result.size != 0 {
            self.read_by_scalar_load = Scalars::default();
        } else if format == Format::Smem {
            self.read_by_scalar_load.add(read());
        } else if format == Format::Ds || instruction.is_vector_memory() {
            self.read_by_vector_memory.add(read() | EXEC_BITS);
            self.recent |= if format == Format::Ds { Recent::LDS } else { Recent::VECTOR_MEMORY };
            self.recent.set(Recent::LONG_SCATTERED_IMAGE, instruction.address_words() >= 2);
        }
    }

    pub fn note_wait(&mut self, counts: Counts) {
        if counts.lgkm == 0 {
            self.read_by_scalar_load = Scalars::default();
        }
    }

    pub fn note_branch(&mut self) {
        self.recent.remove(Recent::LONG_SCATTERED_IMAGE | Recent::WRITELANE);
        if self.recent.contains(Recent::VECTOR_MEMORY) {
            self.recent |= Recent::BRANCH_AFTER_VECTOR_MEMORY;
        }
        if self.recent.contains(Recent::LDS) {
            self.recent |= Recent::BRANCH_AFTER_LDS;
        }
    }

    /// Adds what is pending on another path to here.
    pub fn join(&mut self, other: &Self) {
        self.read_by_vector_memory.add(other.read_by_vector_memory.bits());
        self.read_by_scalar_load.add(other.read_by_scalar_load.bits());
        self.recent |= other.recent;
    }
}
