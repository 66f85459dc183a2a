//! The instructions that the back end uses, their registers, and the meaning of the machine form's spare fields.

mod hardware;
mod opcodes;
mod selects;
mod variants;

pub(super) use hardware::{Argument, Hardware, Word};
pub use opcodes::Opcode::*;
pub use opcodes::{Format, Generation, Opcode, Properties};
pub use selects::*;
pub use variants::*;

use crate::back::machine::{Class, Constraints, Inst, Operand};
use bitflags::bitflags;

pub const SCALAR_FILE: u8 = 0;
pub const VECTOR_FILE: u8 = 1;
/// VGPRs whose inactive lanes matter, as in a scan across the wave. They lie above the others, so that no value shares
/// one even on the other side of a branch, and they are copied and spilled in all lanes.
pub const WHOLE_WAVE_FILE: u8 = 2;
pub const SGPR: Class = Class::new(SCALAR_FILE, 1, 1);
pub const VGPR: Class = Class::new(VECTOR_FILE, 1, 1);

/// Consecutive SGPRs that hold an address or a descriptor.
pub const fn sgprs(count: u32) -> Class {
    Class::new(SCALAR_FILE, count as u8, if count < 4 { count as u8 } else { 4 })
}

/// Operand numbers as the hardware has them. SGPR *n* is *n*.
pub mod code {
    /// The SGPRs from here to `VCC` are the back end's own.
    pub const FIRST_RESERVED: u16 = 99;
    /// Zero, for scratch accesses at a constant address.
    pub const SCRATCH_BASE: u16 = 99;
    /// In a fragment shader, the lanes that are not helpers.
    pub const LIVE_LANES: u16 = 100;
    /// A pair that holds nothing from one machine instruction to the next.
    pub const TEMPORARY: u16 = 102;
    /// A pair for the allocator's copies. Between them, it holds EXEC while code runs in all lanes.
    pub const SPARE: u16 = 104;
    pub const VCC: u16 = 106;
    pub const M0: u16 = 124;
    pub const NULL: u16 = 125;
    pub const EXEC: u16 = 126;
    pub const ZERO: u16 = 128;
    /// The inline constants -1 to -16 follow this one, which is 64.
    pub const LAST_POSITIVE: u16 = 192;
    pub const FIRST_FLOAT: u16 = 240;
    pub const SDWA: u16 = 249;
    pub const DPP: u16 = 250;
    pub const LITERAL: u16 = 255;
    pub const FIRST_VGPR: u16 = 256;
}

/// To an instruction with [`Modifiers::ALL_LANES`]: the lanes that are really active.
pub const ACTIVE_LANES: Operand = Operand::physical(code::SPARE);
pub const EXEC: Operand = Operand::physical(code::EXEC);
pub const LIVE_LANES: Operand = Operand::physical(code::LIVE_LANES);
pub const M0: Operand = Operand::physical(code::M0);
pub const NULL: Operand = Operand::physical(code::NULL);
pub const TEMPORARY: Operand = Operand::physical(code::TEMPORARY);

pub const INLINE_INTEGERS: core::ops::RangeInclusive<i32> = -16..=64;
/// Each as a word and as a half. The last is 1 / 2π.
const INLINE_FLOATS: [(f32, u16); 9] = [
    (0.5, 0x3800),
    (-0.5, 0xb800),
    (1.0, 0x3c00),
    (-1.0, 0xbc00),
    (2.0, 0x4000),
    (-2.0, 0xc000),
    (4.0, 0x4400),
    (-4.0, 0xc400),
    (0.159_154_94, 0x3118),
];

/// The operand number of a word that needs no literal.
pub fn inline_constant(bits: u32) -> Option<u16> {
    match bits as i32 {
        small @ 0..=64 => Some(code::ZERO + small as u16),
        negative @ -16..0 => Some(code::LAST_POSITIVE + negative.unsigned_abs() as u16),
        _ => {
            INLINE_FLOATS.iter().position(|(float, _)| float.to_bits() == bits).map(|at| code::FIRST_FLOAT + at as u16)
        }
    }
}

/// A half that needs no literal. A float is named by its operand number, since its bits would be a literal for a word.
pub fn inline_half(bits: u16, is_float: bool) -> Option<Operand> {
    let integer = i32::from(bits as i16);
    if INLINE_INTEGERS.contains(&integer) {
        return Some(Operand::constant(integer as u32));
    }
    let at = INLINE_FLOATS.iter().position(|&(_, half)| half == bits).filter(|_| is_float)?;
    Some(Operand::physical(code::FIRST_FLOAT + at as u16))
}

/// A 64-bit float that needs no literal.
pub fn inline_double(bits: u64) -> Option<Operand> {
    const INLINE_DOUBLES: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];
    let at = INLINE_DOUBLES.iter().position(|double| double.to_bits() == bits);
    at.map(|at| Operand::physical(code::FIRST_FLOAT + at as u16)).or((bits == 0).then_some(Operand::constant(0)))
}

/// Whether a source is a constant that needs no literal.
pub fn is_inline(source: &Operand) -> bool {
    match source.bits() {
        Some(bits) => inline_constant(bits).is_some(),
        None => source.temp().is_none() && (code::FIRST_FLOAT..code::SDWA).contains(&source.register),
    }
}

// The modifiers of a vector instruction's source. In one on pairs, `NEGATED` and `FROM_HIGH` are the low lane's.
pub const NEGATED: Constraints = Constraints::target_bit(0);
pub const ABSOLUTE: Constraints = Constraints::target_bit(1);
/// It is the high half of its register: `OP_SEL`, or SDWA where the instruction has none.
pub const FROM_HIGH: Constraints = Constraints::target_bit(4);
/// `NEG_HI` and `OP_SEL_HI`: the same for the high lane of a pair.
pub const HIGH_NEGATED: Constraints = ABSOLUTE;
pub const HIGH_FROM_HIGH: Constraints = Constraints::target_bit(5);
/// In `v_fma_mix`, `OP_SEL_HI` says that the source is a half.
pub const MIXED_HALF: Constraints = HIGH_FROM_HIGH;
/// On the second source of `v_permlanex16`, `OP_SEL` is `BOUND_CTRL`.
pub const ZERO_IF_INACTIVE: Constraints = FROM_HIGH;
pub const SOURCE_MODIFIERS: Constraints = NEGATED.union(ABSOLUTE).union(FROM_HIGH).union(HIGH_FROM_HIGH);

/// A scalar instruction's source is one word of a wide temp. The three bits above say which.
const ONE_WORD: Constraints = Constraints::target_bit(2);
const WORD_SHIFT: u32 = Constraints::TARGET_SHIFT + 3;

/// Word `index` of an address or a descriptor.
pub fn word_of(wide: Operand, index: u16) -> Operand {
    wide.with(ONE_WORD | Constraints::from_bits_retain(index << WORD_SHIFT))
}

pub fn word_index(operand: &Operand) -> Option<u16> {
    operand.is(ONE_WORD).then_some(operand.constraints.bits() >> WORD_SHIFT)
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u32 {
        /// Clamps a float result to 0..=1.
        const CLAMP = 1 << 0;
        /// Source 0 comes from another lane, and `imm` is a [`Dpp`].
        const DPP = 1 << 1;
        /// Globally coherent; on an atomic, returns the old value.
        const GLC = 1 << 2;
        /// Misses the level 1 cache too.
        const DLC = 1 << 3;
        /// The vector address is a byte offset, or an element index.
        const OFFEN = 1 << 4;
        const IDXEN = 1 << 5;
        /// One more result tells whether a texel was missing.
        const TFE = 1 << 6;
        /// Integer coordinates.
        const UNORM = 1 << 7;
        /// The last export of its kind.
        const DONE = 1 << 8;
        /// EXEC tells which pixels are valid.
        const VALID_MASK = 1 << 9;
        /// Two 16-bit values an export register.
        const COMPRESSED = 1 << 10;
        /// Helper lanes must not run it.
        const EXACT = 1 << 11;
        /// It reads its VGPRs in the whole quad, active or not.
        const READS_QUAD = 1 << 12;
        /// On a branch: the condition is to be false.
        const INVERTED = 1 << 13;
        /// On a `BreakIf`: always taken. On an `EndLoop`: never reached.
        const UNCONDITIONAL = 1 << 14;
        /// Multiplies a float result, before any clamp.
        const TIMES_2 = 1 << 15;
        const TIMES_4 = 1 << 16;
        const HALVED = Self::TIMES_2.bits() | Self::TIMES_4.bits();
        /// It runs in the lanes that are not active too.
        const ALL_LANES = 1 << 17;
        /// It reads a [`Part`] of each source, which `imm` names.
        const PARTS = 1 << 18;
    }
}

/// Where an export goes.
pub mod export {
    pub const FIRST_COLOR: u32 = 0;
    pub const DEPTH: u32 = 8;
    pub const NULL: u32 = 9;
    pub const FIRST_POSITION: u32 = 12;
    pub const FIRST_PARAMETER: u32 = 32;
    pub const MAX_PARAMETERS: u32 = 32;
}

#[inline]
pub fn modifiers(inst: &Inst) -> Modifiers {
    Modifiers::from_bits_retain(inst.modifiers)
}
