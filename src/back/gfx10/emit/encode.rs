//! The bit layout of each instruction format. A vector instruction gets the shortest encoding that its operands allow.

use super::super::isa::*;
use super::hardware::{Argument, Hardware};
use crate::arena::Vec;

/// The bits that tell the formats apart, in place.
mod prefix {
    pub const SOP2: u32 = 0b10 << 30;
    pub const SOPK: u32 = 0b1011 << 28;
    pub const SOP1: u32 = 0b1_0111_1101 << 23;
    pub const SOPC: u32 = 0b1_0111_1110 << 23;
    pub const SOPP: u32 = 0b1_0111_1111 << 23;
    pub const SMEM: u32 = 0b11_1101 << 26;
    pub const VOP1: u32 = 0b011_1111 << 25;
    pub const VOPC: u32 = 0b011_1110 << 25;
    pub const VOP3: u32 = 0b11_0101 << 26;
    pub const VINTRP: u32 = 0b11_0010 << 26;
    pub const DS: u32 = 0b11_0110 << 26;
    pub const MUBUF: u32 = 0b11_1000 << 26;
    pub const MIMG: u32 = 0b11_1100 << 26;
    /// FLAT, in its scratch segment.
    pub const SCRATCH: u32 = 0b11_0111 << 26 | 1 << 14;
    /// FLAT, in its global segment.
    pub const GLOBAL: u32 = 0b11_0111 << 26 | 2 << 14;
    pub const EXPORT: u32 = 0b11_1110 << 26;
}

/// Where the short formats' opcodes are among the long format's.
const VOP2_IN_VOP3: u32 = 0x100;
const VOP1_IN_VOP3: u32 = 0x180;
/// All rows and banks are written, and a lane whose source is inactive reads zero.
const DPP_ALL_LANES: u32 = 0xff << 24 | 1 << 19;

pub fn program_control(opcode: Opcode, imm: u32) -> u32 {
    prefix::SOPP | opcode.number() << 16 | imm & 0xffff
}

pub fn set_register(hardware_register: u32, source: u16) -> u32 {
    prefix::SOPK | S_SETREG.number() << 23 | u32::from(source) << 16 | hardware_register
}

/// `s_waitcnt_vscnt null, 0`.
pub fn wait_for_stores() -> u32 {
    prefix::SOPK | S_WAITCNT_VSCNT.number() << 23 | u32::from(code::NULL) << 16
}

/// `s_mov_b32 null, 0`.
pub fn discard_zero() -> u32 {
    prefix::SOP1 | u32::from(code::NULL) << 16 | S_MOV.number() << 8 | u32::from(code::ZERO)
}

/// A source field, which tells VGPRs from the rest.
fn any(argument: Argument) -> u32 {
    argument.code.into()
}

/// A field that takes only one kind of register.
fn register(argument: Argument) -> u32 {
    u32::from(argument.code) & 0xff
}

#[inline]
pub fn encode(instruction: &Hardware, words: &mut Vec<u32>) {
    let (op, imm, result) = (instruction.opcode.number(), instruction.imm, register(instruction.result));
    let [a, b, c] = [0, 1, 2].map(|index| instruction.source(index));
    let flag = |modifier, bit: u32| u32::from(instruction.modifiers.contains(modifier)) << bit;
    // A load's result and a store's data share a field.
    let data = |source: Argument| if instruction.result.size != 0 { result } else { register(source) };
    let (first, second) = match instruction.opcode.format() {
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => {
            return encode_vector(instruction, [a, b, c], words);
        }
        Format::Sop1 => (prefix::SOP1 | result << 16 | op << 8 | any(a), literal(&[a])),
        Format::Sop2 => (prefix::SOP2 | op << 23 | result << 16 | any(b) << 8 | any(a), literal(&[a, b])),
        Format::Sopc => (prefix::SOPC | op << 16 | any(b) << 8 | any(a), literal(&[a, b])),
        Format::Sopp | Format::Sopk | Format::Pseudo => (program_control(instruction.opcode, imm), None),
        Format::Smem => (prefix::SMEM | op << 18 | result << 6 | any(a) >> 1, Some(any(b) << 25 | imm)),
        Format::Vintrp => (prefix::VINTRP | result << 18 | op << 16 | imm << 8 | register(a), None),
        Format::Ds => {
            (prefix::DS | op << 18 | imm, Some(result << 24 | register(c) << 16 | register(b) << 8 | register(a)))
        }
        Format::Mubuf => {
            let caching = flag(Modifiers::DLC, 15) | flag(Modifiers::GLC, 14);
            let addressing = flag(Modifiers::IDXEN, 13) | flag(Modifiers::OFFEN, 12);
            let registers = any(c) << 24 | any(a) >> 2 << 16 | data(instruction.source(3)) << 8 | register(b);
            (prefix::MUBUF | op << 18 | caching | addressing | imm, Some(registers | flag(Modifiers::TFE, 23)))
        }
        Format::Mimg => {
            let caching = flag(Modifiers::GLC, 13) | flag(Modifiers::DLC, 7);
            let form = flag(Modifiers::TFE, 16) | flag(Modifiers::UNORM, 12) | (imm & 0xf) << 8 | imm >> 4 << 3;
            words.push(prefix::MIMG | op << 18 | caching | form | instruction.address_words() << 1);
            words.push(any(b) >> 2 << 21 | any(a) >> 2 << 16 | data(c) << 8 | register(instruction.source(3)));
            for word in 0..instruction.address_words() as usize {
                words.push(bytes([4, 5, 6, 7].map(|index| instruction.source(index + 4 * word))));
            }
            return;
        }
        Format::Scratch => {
            (prefix::SCRATCH | op << 18 | imm, Some(result << 24 | any(c) << 16 | register(b) << 8 | register(a)))
        }
        Format::Global => {
            let caching = flag(Modifiers::GLC, 16) | flag(Modifiers::DLC, 12);
            let registers = result << 24 | u32::from(code::NULL) << 16 | register(b) << 8 | register(a);
            (prefix::GLOBAL | op << 18 | caching | imm, Some(registers))
        }
        Format::Export => {
            let flags = flag(Modifiers::VALID_MASK, 12) | flag(Modifiers::DONE, 11) | flag(Modifiers::COMPRESSED, 10);
            (prefix::EXPORT | flags | imm, Some(bytes([a, b, c, instruction.source(3)])))
        }
    };
    words.push(first);
    second.into_iter().for_each(|word| _ = words.push(word));
}

fn bytes(vgprs: [Argument; 4]) -> u32 {
    u32::from_le_bytes(vgprs.map(|vgpr| vgpr.code as u8))
}

fn literal(sources: &[Argument]) -> Option<u32> {
    sources.iter().find(|source| source.code == code::LITERAL).map(|source| source.literal)
}

#[inline]
fn encode_vector(instruction: &Hardware, sources: [Argument; 3], words: &mut Vec<u32>) {
    let plain = !instruction.modifiers.intersects(Modifiers::CLAMP | Modifiers::HALVED)
        && sources.iter().all(|source| !source.negated && !source.absolute);
    match short_form(instruction, sources).filter(|_| plain) {
        Some(word) if instruction.modifiers.contains(Modifiers::DPP) => {
            words.push(word & !0x1ff | u32::from(code::DPP));
            words.push(DPP_ALL_LANES | instruction.imm << 8 | register(sources[0]));
        }
        Some(word) => _ = words.push(word),
        None => long_form(instruction, sources, words),
    }
    literal(&sources).into_iter().for_each(|word| _ = words.push(word));
}

#[inline]
fn short_form(instruction: &Hardware, [a, b, c]: [Argument; 3]) -> Option<u32> {
    let (opcode, result) = (instruction.opcode, instruction.result);
    let vop2 = |opcode: Opcode, a, b| opcode.number() << 25 | register(result) << 17 | register(b) << 9 | any(a);
    if opcode.format() == Format::Vop1 {
        return Some(prefix::VOP1 | register(result) << 17 | opcode.number() << 9 | any(a));
    }
    if opcode == V_FMA {
        let (a, b) = if b.is_vgpr() { (a, b) } else { (b, a) };
        return match () {
            () if !b.is_vgpr() => None,
            () if c.code == result.code => Some(vop2(V_FMAC, a, b)),
            () if c.code == code::LITERAL => Some(vop2(V_FMAAK, a, b)),
            () if a.code == code::LITERAL && c.is_vgpr() => Some(vop2(V_FMAMK, b, c)),
            () => None,
        };
    }
    let (opcode, a, b) = if b.is_vgpr() { (opcode, a, b) } else { (opcode.reversed().filter(|_| a.is_vgpr())?, b, a) };
    match opcode.format() {
        Format::Vop2 if opcode != V_CNDMASK || c.code == code::VCC => Some(vop2(opcode, a, b)),
        Format::Vopc if result.code == code::VCC => {
            Some(prefix::VOPC | opcode.number() << 17 | register(b) << 9 | any(a))
        }
        _ => None,
    }
}

fn long_form(instruction: &Hardware, sources: [Argument; 3], words: &mut Vec<u32>) {
    let op = instruction.opcode.number()
        + match instruction.opcode.format() {
            Format::Vop1 => VOP1_IN_VOP3,
            Format::Vop2 => VOP2_IN_VOP3,
            _ => 0,
        };
    let pack = |[a, b, c]: [bool; 3]| u32::from(a) | u32::from(b) << 1 | u32::from(c) << 2;
    let (absolute, negated) = (pack(sources.map(|source| source.absolute)), pack(sources.map(|source| source.negated)));
    let flag = |modifier, bit: u32| u32::from(instruction.modifiers.contains(modifier)) << bit;
    let multiplier = flag(Modifiers::TIMES_2, 27) | flag(Modifiers::TIMES_4, 28);
    let [a, b, c] = sources.map(any);
    words.push(prefix::VOP3 | op << 16 | flag(Modifiers::CLAMP, 15) | absolute << 8 | register(instruction.result));
    words.push(negated << 29 | multiplier | c << 18 | b << 9 | a);
}
