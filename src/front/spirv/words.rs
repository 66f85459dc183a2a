//! The module as words and instructions. The bytes stay where they are, in either order and at any alignment.

use super::limits::{MAX_ID_BOUND, MAX_SPARSE_ID};
use super::{Opcode, Translator};
use crate::arena::{Context, Position, Result};

const HEADER_WORDS: u32 = 5;
const VERSION_THAT_LISTS_ALL: u32 = 0x0001_0400;
const LATEST_VERSION: u32 = 0x0001_0600;

/// The opcodes that make up most of a module, by number, and `Nop` elsewhere. `Opcode::from_u32` tests a hundred ranges.
static COMMON_OPCODES: [Opcode; Opcode::Return as usize + 1] = {
    use Opcode::*;
    #[rustfmt::skip]
    let common = [
        Name, MemberName, Decorate, MemberDecorate, Capability, TypeVoid, TypeInt, TypeFloat, TypeVector, TypeMatrix,
        TypeStruct, TypePointer, TypeFunction, Constant, ConstantComposite, Variable, Function, Load, Store, AccessChain,
        VectorShuffle, CompositeConstruct, CompositeExtract, ExtInst, IAdd, FAdd, FSub, FMul, FDiv, FNegate, Dot,
        VectorTimesScalar, MatrixTimesVector, MatrixTimesMatrix, Phi, SelectionMerge, Branch, BranchConditional, Return,
    ];
    let (mut table, mut index) = ([Nop; _], 0);
    while index < common.len() {
        table[common[index] as usize] = common[index];
        index += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub(super) struct Module<'t> {
    words: &'t [[u8; 4]],
    pub big_endian: bool,
    id_bound: u32,
    /// An entry point lists every variable that it uses, not only its inputs and outputs.
    pub lists_all_variables: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'t> {
    pub opcode: u32,
    /// The offset of its first word in the module.
    pub at: u32,
    /// The offset of the instruction that follows.
    pub end: u32,
    /// The words after the first.
    operands: &'t [[u8; 4]],
}

impl Instruction<'_> {
    /// Stands before the first instruction.
    pub const HEADER: Self = Self { opcode: 0, at: 0, end: HEADER_WORDS, operands: &[] };

    #[inline]
    pub fn is(&self, opcode: Opcode) -> bool {
        self.opcode == opcode as u32
    }

    #[inline]
    pub fn operand_count(&self) -> u32 {
        self.operands.len() as u32
    }

    /// Makes the instruction that is wrapped in an `OpSpecConstantOp` read like an ordinary one from its third
    /// operand on.
    pub fn unwrap_operation(&mut self, opcode: u32) {
        self.opcode = opcode;
        self.operands = self.operands.get(1..).unwrap_or_default();
    }
}

impl<'t> Module<'t> {
    pub fn new(cx: &Context, bytes: &'t [u8]) -> Result<Self> {
        let (words @ [magic, version, _, id_bound, _, ..], []) = bytes.as_chunks() else {
            return Err(cx.invalid("the module is cut short, or is not a whole number of words"));
        };
        let big_endian = u32::from_le_bytes(*magic) != spirv::MAGIC_NUMBER;
        let mut module = Self { words, big_endian, id_bound: 0, lists_all_variables: false };
        module.lists_all_variables = module.decode(*version) >= VERSION_THAT_LISTS_ALL;
        module.id_bound = module.decode(*id_bound);
        cx.set_position(Position { word: 1, ..Position::default() });
        match module.decode(*version) {
            0x0001_0000..=LATEST_VERSION => {}
            ..0x0001_0000 => return Err(cx.invalid("the version is below 1.0")),
            _ => return Err(cx.unsupported("SPIR-V after version 1.6")),
        }
        cx.set_position(Position { word: 3, ..Position::default() });
        if module.id_bound > MAX_ID_BOUND {
            return Err(cx.over_limit("the id bound is too high", MAX_ID_BOUND));
        }
        Ok(module)
    }

    #[inline]
    fn decode(&self, word: [u8; 4]) -> u32 {
        if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }
    }

    pub fn len(&self) -> u32 {
        self.words.len() as u32
    }

    pub fn id_bound(&self) -> u32 {
        self.id_bound
    }

    /// The bound, unless the module is too short to define that many ids.
    pub fn expected_ids(&self) -> u32 {
        self.id_bound.min(self.len() / 2)
    }

    pub fn id_limit(&self) -> u32 {
        MAX_SPARSE_ID.max(self.len() * 2)
    }

    #[inline]
    pub fn instruction(&self, at: u32) -> Option<Instruction<'t>> {
        let (first, rest) = self.words.get(at as usize..)?.split_first()?;
        let first = self.decode(*first);
        let operands = rest.get(..((first >> 16) as usize).checked_sub(1)?)?;
        Some(Instruction { opcode: first & 0xffff, at, end: at + (first >> 16), operands })
    }

    #[inline]
    pub fn operand(&self, inst: &Instruction, index: u32) -> Option<u32> {
        inst.operands.get(index as usize).map(|&word| self.decode(word))
    }
}

impl Translator<'_, '_, '_> {
    /// Makes the instruction at word `at` the current one.
    #[inline]
    pub(super) fn seek(&mut self, at: u32) -> Result {
        self.cx.set_position(Position { word: at, ..Position::default() });
        self.inst = self.module.instruction(at).ok_or_else(|| match at < self.module.len() {
            true => self.cx.invalid("an instruction's length is zero or runs past the end"),
            false => self.cx.invalid("the module ends too soon"),
        })?;
        self.cx.spend(1)
    }

    #[inline]
    pub(super) fn advance(&mut self) -> Result {
        self.seek(self.inst.end)
    }

    /// `Nop` stands for a number that names no opcode.
    #[inline]
    pub(super) fn opcode(&self) -> Opcode {
        let common = COMMON_OPCODES.get(self.inst.opcode as usize).copied().filter(|&opcode| opcode != Opcode::Nop);
        common.or_else(|| Opcode::from_u32(self.inst.opcode)).unwrap_or(Opcode::Nop)
    }

    /// Operand word `index` of the current instruction. If there is none, the error is recorded and this is zero.
    #[inline]
    pub(super) fn word(&self, index: u32) -> u32 {
        self.module.operand(&self.inst, index).unwrap_or_else(|| self.missing_operand())
    }

    #[inline]
    pub(super) fn optional_word(&self, index: u32) -> Option<u32> {
        self.module.operand(&self.inst, index)
    }

    #[cold]
    fn missing_operand(&self) -> u32 {
        self.cx.invalid("an instruction has too few operands");
        0
    }

    /// Whether the string at operand `index` starts with `text`, and if `whole`, ends there.
    pub(super) fn string_matches(&self, index: u32, text: &[u8], whole: bool) -> bool {
        let byte = |at: u32| self.optional_word(index + at / 4).map(|word| (word >> (at % 4 * 8)) as u8);
        (0..).zip(text).all(|(at, &wanted)| byte(at) == Some(wanted)) && (!whole || byte(text.len() as u32) == Some(0))
    }

    /// The index of the operand after the string at `index`.
    pub(super) fn after_string(&self, index: u32) -> u32 {
        let count = self.inst.operand_count();
        (index..count).find(|&at| self.word(at) >> 24 == 0).map_or(count, |last| last + 1)
    }
}
