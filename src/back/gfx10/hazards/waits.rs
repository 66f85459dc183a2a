//! Waits for memory, as late and as loosely as is safe.
//!
//! Nothing interlocks: the code must wait on a counter before it touches a register that a load has yet to write.
//! Vector loads return in order, and so do LDS accesses, so it is enough to wait until only the younger ones are left.
//! Scalar loads return in any order, and need their counter at zero. An export reads its registers late.

use super::super::isa::{Argument, Format, Hardware, code};
use crate::arena::Fixed;
use crate::back::regalloc::RegisterSet;

const MAX_LOADS: usize = 48;
/// A count that waits for nothing.
const ANY: u8 = 63;
const ANY_EXPORTS: u8 = 7;

/// The operand of `s_waitcnt`: how many operations of each kind may still be outstanding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counts {
    pub vector: u8,
    /// LDS accesses and scalar loads.
    pub lgkm: u8,
    pub exports: u8,
}

impl Counts {
    pub const NONE: Self = Self { vector: ANY, lgkm: ANY, exports: ANY_EXPORTS };

    pub fn pack(self) -> u32 {
        let [vector, lgkm, exports] = [self.vector, self.lgkm, self.exports].map(u32::from);
        vector & 0xf | exports << 4 | lgkm << 8 | vector >> 4 << 14
    }

    fn if_any(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// The loads of one source write their registers in order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Source {
    #[default]
    Lds,
    Memory,
    Sampler,
}

/// A load into VGPRs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Load {
    vgpr: u8,
    size: u8,
    source: Source,
    /// How many operations on its counter were issued after it, on the path with the fewest.
    younger: u8,
}

impl Load {
    fn is_lds(&self) -> bool {
        self.source == Source::Lds
    }

    fn overlaps(&self, argument: &Argument) -> bool {
        let first = code::FIRST_VGPR + u16::from(self.vgpr);
        first < argument.codes().end && argument.code < first + u16::from(self.size)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Waits {
    loads: Fixed<Load, MAX_LOADS>,
    load_count: u32,
    /// More loads met at a join than the list holds.
    overflowed: bool,
    /// The SGPRs that scalar loads have yet to write, in two halves.
    scalars: [u64; 2],
    /// The VGPRs that exports have yet to read.
    exported: RegisterSet,
    exporting: bool,
    storing_to_lds: bool,
    /// A message is on its way, which shares the counter of LDS.
    is_sending: bool,
}

fn vgprs(argument: &Argument) -> core::ops::Range<u32> {
    let first = u32::from(argument.code.wrapping_sub(code::FIRST_VGPR));
    if argument.is_vgpr() { first..first + u32::from(argument.size) } else { 0..0 }
}

impl Waits {
    fn loads(&self) -> &[Load] {
        self.loads.0.get(..self.load_count as usize).unwrap_or_default()
    }

    fn scalars(&self) -> u128 {
        u128::from(self.scalars[0]) | u128::from(self.scalars[1]) << 64
    }

    #[inline]
    pub fn needed_by(&self, instruction: &Hardware) -> Option<Counts> {
        if self.load_count == 0 && self.scalars() == 0 && !self.exporting {
            return None;
        }
        if self.overflowed {
            return self.for_all_registers();
        }
        let mut counts = Counts::NONE;
        let mut wait_for = |load: &Load| {
            let count = if load.is_lds() { &mut counts.lgkm } else { &mut counts.vector };
            *count = load.younger.min(*count);
        };
        let mut scalars = instruction.carry.scalar_bits();
        for argument in &instruction.sources {
            if argument.is_vgpr() {
                self.loads().iter().filter(|load| load.overlaps(argument)).for_each(&mut wait_for);
            } else {
                scalars |= argument.scalar_bits();
            }
        }
        if instruction.result.is_vgpr() {
            // An atomic reads the register that it writes, and has it among its sources. LLVM waits for LDS in any case.
            let lands_later = |load: &Load| !load.is_lds() && source_of(instruction) == Some(load.source);
            self.loads()
                .iter()
                .filter(|load| load.overlaps(&instruction.result) && !lands_later(load))
                .for_each(&mut wait_for);
        } else {
            scalars |= instruction.result.scalar_bits();
        }
        if self.load_count as usize == MAX_LOADS && source_of(instruction).is_some() {
            wait_for(&self.loads[0]);
        }
        // LLVM trusts no count but zero while a scalar load or a message shares the counter, even for an LDS access.
        if scalars & self.scalars() != 0 || counts.lgkm != ANY && (self.scalars() != 0 || self.is_sending) {
            counts.lgkm = 0;
        }
        let result = &instruction.result;
        if self.exporting && (result.code == code::EXEC || self.exported.contains_any(vgprs(result))) {
            counts.exports = 0;
        }
        counts.if_any()
    }

    /// Those of `counts` that anything is pending on.
    pub fn draining(&self, counts: Counts) -> Option<Counts> {
        let registers = self.draining_registers(counts);
        Counts { lgkm: if self.storing_to_lds { counts.lgkm } else { registers.lgkm }, ..registers }.if_any()
    }

    fn draining_registers(&self, counts: Counts) -> Counts {
        let has = |is_lds| self.overflowed || self.loads().iter().any(|load| load.is_lds() == is_lds);
        let vector = if has(false) { counts.vector } else { ANY };
        let lgkm = if has(true) || self.scalars() != 0 { counts.lgkm } else { ANY };
        Counts { vector, lgkm, exports: if self.exporting { counts.exports } else { ANY_EXPORTS } }
    }

    pub fn note_message(&mut self) {
        self.is_sending = true;
    }

    /// At the top of a loop whose body stores to LDS: the round before may have.
    pub fn assume_lds_stores(&mut self) {
        self.storing_to_lds = true;
    }

    /// The wait after which no register is pending.
    pub fn for_all_registers(&self) -> Option<Counts> {
        self.draining_registers(Counts { vector: 0, lgkm: 0, exports: 0 }).if_any()
    }

    pub fn retire(&mut self, counts: Counts) {
        let before = core::mem::take(&mut self.load_count);
        for index in 0..before {
            let load = self.loads[index];
            if load.younger < if load.is_lds() { counts.lgkm } else { counts.vector } {
                self.add(load);
            }
        }
        if counts.lgkm == 0 {
            (self.scalars, self.storing_to_lds, self.is_sending) = ([0; 2], false, false);
            self.overflowed &= counts.vector != 0;
        }
        if counts.exports == 0 {
            (self.exported, self.exporting) = (RegisterSet::EMPTY, false);
        }
    }

    fn add(&mut self, load: Load) {
        if self.load_count as usize == MAX_LOADS {
            self.overflowed = true;
        } else {
            self.loads[self.load_count] = load;
            self.load_count += 1;
        }
    }

    #[inline]
    pub fn note(&mut self, instruction: &Hardware) {
        let result = instruction.result;
        if let Some(source) = source_of(instruction) {
            let is_lds = source == Source::Lds;
            let loads = self.loads.0.get_mut(..self.load_count as usize).unwrap_or_default();
            for load in loads.iter_mut().filter(|load| load.is_lds() == is_lds) {
                load.younger = (load.younger + 1).min(ANY - 1);
            }
            self.storing_to_lds |= is_lds && result.size == 0;
            if result.size != 0 {
                self.add(Load { vgpr: result.code as u8, size: result.size, source, younger: 0 });
            }
        } else if instruction.opcode.format() == Format::Smem {
            let scalars = self.scalars() | result.scalar_bits();
            self.scalars = [scalars as u64, (scalars >> 64) as u64];
        } else if instruction.opcode.format() == Format::Export {
            instruction.sources.iter().for_each(|source| self.exported.insert(vgprs(source)));
            self.exporting = true;
        }
    }

    /// Adds what is pending on another path to here.
    pub fn join(&mut self, other: &Self) {
        for load in other.loads() {
            let is_same = |known: &&mut Load| Load { younger: load.younger, ..**known } == *load;
            match self.loads.0.iter_mut().take(self.load_count as usize).find(is_same) {
                Some(known) => known.younger = known.younger.min(load.younger),
                None => self.add(*load),
            }
        }
        self.overflowed |= other.overflowed;
        self.scalars = [self.scalars[0] | other.scalars[0], self.scalars[1] | other.scalars[1]];
        self.exported = self.exported.union(&other.exported);
        self.exporting |= other.exporting;
        self.storing_to_lds |= other.storing_to_lds;
        self.is_sending |= other.is_sending;
    }
}

/// For an instruction that counts in an ordered counter. Vector stores have their own.
#[inline]
fn source_of(instruction: &Hardware) -> Option<Source> {
    match instruction.opcode.format() {
        Format::Ds => Some(Source::Lds),
        Format::Mimg if instruction.source(1).size != 0 => Some(Source::Sampler),
        format => (format.is_vector_memory() && instruction.result.size != 0).then_some(Source::Memory),
    }
}
