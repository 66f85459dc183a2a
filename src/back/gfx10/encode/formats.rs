//! The bit layout of each instruction format. A vector instruction gets the shortest encoding that its operands allow.

use super::super::isa::*;
use crate::arena::Vec;
use crate::back::machine::Constraints;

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
    pub const VOP3P: u32 = 0b1_1001_1000 << 23;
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

pub fn encode_word(word: Word, generation: Generation) -> u32 {
    let (op, operands) = (word.opcode.number(generation), u32::from(word.register) << 16 | u32::from(word.operand));
    match word.opcode.format() {
        Format::Sop1 => prefix::SOP1 | op << 8 | operands,
        Format::Sopk => prefix::SOPK | op << 23 | operands,
        _ => prefix::SOPP | op << 16 | operands,
    }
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
pub fn encode(instruction: &Hardware, generation: Generation, words: &mut Vec<u32>) {
    let (op, imm, result) = (instruction.opcode.number(generation), instruction.imm, register(instruction.result));
    let [a, b, c] = [0, 1, 2].map(|index| instruction.source(index));
    let flag = |modifier, bit: u32| u32::from(instruction.modifiers.contains(modifier)) << bit;
    // A load's result and a store's data share a field.
    let data = |source: Argument| if instruction.result.size != 0 { result } else { register(source) };
    let (first, second) = match instruction.opcode.format() {
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => {
            return encode_vector(instruction, generation, [a, b, c], words);
        }
        Format::Sop1 => (prefix::SOP1 | result << 16 | op << 8 | any(a), literal(&[a])),
        Format::Sop2 => (prefix::SOP2 | op << 23 | result << 16 | any(b) << 8 | any(a), literal(&[a, b])),
        Format::Sopc => (prefix::SOPC | op << 16 | any(b) << 8 | any(a), literal(&[a, b])),
        Format::Sopp | Format::Sopk | Format::Pseudo => {
            (encode_word(Word::program_control(instruction.opcode, imm), generation), None)
        }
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
fn encode_vector(instruction: &Hardware, generation: Generation, sources: [Argument; 3], words: &mut Vec<u32>) {
    let (opcode, used) = (instruction.opcode, sources[0].modifiers | sources[1].modifiers | sources[2].modifiers);
    let needs_two_words = Modifiers::CLAMP | Modifiers::HALVED | Modifiers::PARTS;
    let is_plain = used.is_empty() && !instruction.modifiers.intersects(needs_two_words);
    let (first, second) = match if is_plain { short_form(instruction, generation, sources) } else { None } {
        Some(word) if instruction.modifiers.contains(Modifiers::DPP) => {
            (extended(word, code::DPP), Some(instruction.imm | register(sources[0])))
        }
        Some(word) => (word, None),
        None => {
            let [first, second] = match opcode.format() {
                Format::Vop3p => packed_form(instruction, generation, sources),
                _ if used.contains(FROM_HIGH) && opcode.has_short_form() => sdwa_form(instruction, generation, sources),
                _ if instruction.modifiers.contains(Modifiers::PARTS) => sdwa_form(instruction, generation, sources),
                _ => long_form(instruction, generation, sources),
            };
            (first, Some(second))
        }
    };
    words.push(first);
    second.into_iter().for_each(|word| _ = words.push(word));
    literal(&sources).into_iter().for_each(|word| _ = words.push(word));
}

/// A short form whose first source announces a second word.
fn extended(word: u32, extension: u16) -> u32 {
    const FIRST_SOURCE: u32 = 0x1ff;
    word & !FIRST_SOURCE | u32::from(extension)
}

#[inline]
fn short_word(opcode: Opcode, generation: Generation, result: Argument, [a, b]: [Argument; 2]) -> u32 {
    let op = opcode.number(generation);
    match opcode.format() {
        Format::Vop1 => prefix::VOP1 | register(result) << 17 | op << 9 | any(a),
        Format::Vopc => prefix::VOPC | op << 17 | register(b) << 9 | any(a),
        _ => op << 25 | register(result) << 17 | register(b) << 9 | any(a),
    }
}

/// The second source must be a VGPR, and any mask VCC.
#[inline]
fn short_form(instruction: &Hardware, generation: Generation, [a, b, c]: [Argument; 3]) -> Option<u32> {
    let (opcode, result) = (instruction.opcode, instruction.result);
    let word = |opcode, a, b| short_word(opcode, generation, result, [a, b]);
    if opcode == V_FMA {
        let (a, b) = if b.is_vgpr() { (a, b) } else { (b, a) };
        return match () {
            () if !b.is_vgpr() => None,
            () if c.code == result.code => Some(word(V_FMAC, a, b)),
            () if c.code == code::LITERAL => Some(word(V_FMAAK, a, b)),
            () if a.code == code::LITERAL && c.is_vgpr() => Some(word(V_FMAMK, b, c)),
            () => None,
        };
    }
    match opcode.format() {
        Format::Vop1 => Some(word(opcode, a, b)),
        Format::Vop2 if opcode == V_CNDMASK && c.code != code::VCC => None,
        Format::Vopc if result.code != code::VCC => None,
        Format::Vop2 | Format::Vopc if b.is_vgpr() => Some(word(opcode, a, b)),
        Format::Vop2 | Format::Vopc if a.is_vgpr() => Some(word(opcode.reversed()?, b, a)),
        _ => None,
    }
}

/// A bit for each source that has `modifier`.
fn each(sources: [Argument; 3], modifier: Constraints) -> u32 {
    let [a, b, c] = sources.map(|source| u32::from(source.is(modifier)));
    a | b << 1 | c << 2
}

fn source_fields(sources: [Argument; 3]) -> u32 {
    let [a, b, c] = sources.map(any);
    each(sources, NEGATED) << 29 | c << 18 | b << 9 | a
}

fn long_form(instruction: &Hardware, generation: Generation, mut sources: [Argument; 3]) -> [u32; 2] {
    if instruction.opcode == V_WRITELANE {
        // A third source is only the register whose other lanes it keeps.
        sources[2] = Argument::NONE;
    }
    let op = instruction.opcode.number(generation)
        + match instruction.opcode.format() {
            Format::Vop1 => VOP1_IN_VOP3,
            Format::Vop2 => VOP2_IN_VOP3,
            _ => 0,
        };
    let flag = |modifier, bit: u32| u32::from(instruction.modifiers.contains(modifier)) << bit;
    // A carry takes the place of the modifiers, of which such an instruction has none.
    let middle = each(sources, FROM_HIGH) << 11 | each(sources, ABSOLUTE) << 8 | any(instruction.carry) << 8;
    let multiplier = flag(Modifiers::TIMES_2, 27) | flag(Modifiers::TIMES_4, 28);
    let first = prefix::VOP3 | op << 16 | flag(Modifiers::CLAMP, 15) | middle | register(instruction.result);
    [first, multiplier | source_fields(sources)]
}

fn packed_form(instruction: &Hardware, generation: Generation, sources: [Argument; 3]) -> [u32; 2] {
    // Assemblers set `OP_SEL_HI` for a third source that is absent.
    let op_sel_high = each(sources, HIGH_FROM_HIGH) | u32::from(instruction.sources.len() < 3) << 2;
    let clamp = u32::from(instruction.modifiers.contains(Modifiers::CLAMP));
    let lanes = op_sel_high >> 2 << 14 | each(sources, FROM_HIGH) << 11 | each(sources, HIGH_NEGATED) << 8;
    let first = prefix::VOP3P | instruction.opcode.number(generation) << 16 | clamp << 15 | lanes;
    [first | register(instruction.result), (op_sel_high & 0b11) << 27 | source_fields(sources)]
}

fn sdwa_form(instruction: &Hardware, generation: Generation, [a, b, _]: [Argument; 3]) -> [u32; 2] {
    let (opcode, result) = (instruction.opcode, instruction.result);
    let half_or_whole = |source: Argument| if source.is(FROM_HIGH) { Part::HighHalf } else { Part::Whole } as u8;
    let [a_part, b_part] = match instruction.modifiers.contains(Modifiers::PARTS) {
        true => (instruction.imm as u16).to_le_bytes(),
        false => [a, b].map(half_or_whole),
    };
    let fields = |source: Argument, part: u8| {
        let [negated, absolute] = [NEGATED, ABSOLUTE].map(|modifier| u32::from(source.is(modifier)));
        u32::from(!source.is_vgpr()) << 7 | absolute << 5 | negated << 4 | u32::from(part)
    };
    let destination = match opcode.format() {
        Format::Vopc if result.code == code::VCC => 0,
        Format::Vopc => 1 << 7 | any(result),
        _ => u32::from(instruction.modifiers.contains(Modifiers::CLAMP)) << 5 | Part::Whole as u32,
    };
    let second = if opcode.format() == Format::Vop1 { 0 } else { fields(b, b_part) };
    let word = extended(short_word(opcode, generation, result, [a, b]), code::SDWA);
    [word, second << 24 | fields(a, a_part) << 16 | destination << 8 | register(a)]
}
