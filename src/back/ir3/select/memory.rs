//! Uniforms, and the memory that is reached by address: shared, private and global.

use super::super::isa::memory::{self, Atomic, LDG_REACH, OFFSET_REACH};
use super::super::isa::{self, Form, Type, at};
use super::super::operand::*;
use super::super::stages::chain_of;
use super::reuse::Derived;
use super::{Selector, Words, class_of, present};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Operand, Traits};
use crate::back::select::Select;
use crate::ir::{self, AtomicOp, Op, OpSet, Value};

const GROUPED: OpSet = {
    use Op::*;
    OpSet::of(&[LoadBuffer, StoreBuffer, LoadShared, StoreShared, LoadScratch, StoreScratch, LoadGlobal, StoreGlobal])
};
/// `c<a0.x + n>` has ten bits and a sign for n.
const RELATIVE_REACH: u32 = 512;
const VEC4_BYTES: u32 = 16;
/// Uniforms are grouped by this many, since a matrix is read in any order.
const MATRIX_WORDS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Load,
    Store,
    Atomic(AtomicOp),
    Size,
}

/// What one instruction moves.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub action: Action,
    /// In bytes. The address may be absent.
    pub address: Value,
    pub offset: u32,
    pub count: u32,
    /// What is stored. A comparison has the expected value first.
    pub data: Words,
}

impl Transfer {
    fn single(action: Action, address: Value, offset: u32, data: Words) -> Self {
        Self { action, address, offset, count: 1, data }
    }

    /// The components that it gives back.
    pub fn mask(&self) -> u32 {
        if self.action == Action::Store { 0 } else { (1 << self.count) - 1 }
    }

    /// Loads are coherent in hardware. One that must be so only has to stay, and to keep its order.
    pub fn traits(&self, inst: &ir::Inst) -> Traits {
        match self.action {
            Action::Load if !inst.flags.contains(ir::Flags::COHERENT) => Traits::PURE | Traits::READS,
            Action::Size => Traits::PURE,
            _ => Traits::empty(),
        }
    }

    /// The form of an access that does not go to shared memory.
    pub fn form(&self) -> Form {
        if matches!(self.action, Action::Store | Action::Size) { Form::Local } else { Form::Remote }
    }
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn find_groups(&mut self) -> Result {
        let (shader, ranges, is_a6xx) = (self.shader, &self.survey.ranges, self.chip.is_a6xx());
        if !shader.analysis.live_ops.intersects(GROUPED) && !self.survey.loads_uniforms {
            return Ok(());
        }
        self.groups.boundary = self.survey.preamble.start;
        let is_promoted = |inst: &ir::Inst| inst.op == Op::LoadUniform && ranges.place_of(shader, inst).is_some();
        self.groups.find(shader, is_promoted, |_, inst| match inst.op {
            Op::LoadBuffer if self.survey.is_read_as_texture(self.result, inst.resource()) => 0,
            Op::LoadUniform if is_promoted(inst) => {
                if inst.address().is_some() {
                    MATRIX_WORDS
                } else {
                    0
                }
            }
            Op::LoadUniform if is_a6xx && shader.program.alignment(inst.address()) < VEC4_BYTES => 1,
            Op::LoadUniform if is_a6xx => MATRIX_WORDS,
            Op::LoadConstant => 0,
            _ => 4,
        })
    }

    #[inline]
    pub(super) fn uniform(&mut self, load: &ir::Inst) -> Result<Operand> {
        let Some(word) = self.survey.ranges.place_of(self.shader, load) else { return self.load_or_store(load) };
        if load.address().is_none() {
            self.popularity[word] = self.shader.analysis.uses[self.walk.at];
            return Ok(indexed(CONSTANT_FILE, word));
        }
        // The whole group is read while a0.x has its index, so that two arrays do not take turns word by word.
        let group = *self.groups.of(self.walk.at);
        if group.anchor == self.walk.at {
            let first = word.saturating_sub((load.offset() - group.offset) / 4);
            (first..first + group.words).for_each(|word| _ = self.indexed_uniform(load.address(), word));
        }
        Ok(self.indexed_uniform(load.address(), word))
    }

    #[inline(never)]
    pub(super) fn constant_element(&mut self, load: &ir::Inst) -> Operand {
        if let Some(first) = self.survey.ranges.place_of_arrays() {
            return self.indexed_uniform(load.address(), first + load.offset() / 4);
        }
        let words = self.chip.address_words();
        let base = [0, words - 1].map(|word| self.supplied(SupplyKind::ConstantsAddress, 0, words, word));
        self.load_global(&Transfer::single(Action::Load, load.address(), load.offset(), Words::default()), base)[0]
    }

    #[inline(never)]
    fn indexed_uniform(&mut self, address: Value, word: u32) -> Operand {
        self.once((self.values[address], Derived::Uniform(word)), |this| {
            let index = this.scaled(address, 2, word - word % RELATIVE_REACH);
            let a0 = this.address(index);
            this.pure(Form::Move, isa::MOV, WORD, &[indexed(RELATIVE_CONSTANT, word % RELATIVE_REACH), a0])
        })
    }

    pub(super) fn atomic_data(&self, operation: AtomicOp, value: Value, comparand: Value) -> Words {
        let comparand = if operation == AtomicOp::CompareExchange { self.operand(comparand) } else { Operand::NONE };
        Fixed([self.operand(value), comparand, Operand::NONE, Operand::NONE])
    }

    #[inline(never)]
    pub(super) fn atomic(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let (operation, offset) = inst.atomic();
        let ir::AtomicOperands { address, value, comparand, .. } = self.program.atomic_operands(inst);
        let data = self.atomic_data(operation, value, comparand);
        Ok(self.transfer(inst, &Transfer::single(Action::Atomic(operation), address, offset, data))?[0])
    }

    #[inline(never)]
    pub(super) fn buffer_size(&mut self, inst: &ir::Inst) -> Result<Operand> {
        Ok(self.transfer(inst, &Transfer::single(Action::Size, inst.descriptor(), 0, Words::default()))?[0])
    }

    /// The words of a group are all moved where its anchor stands. A byte or a half goes alone, as does a
    /// fetch.
    #[inline(never)]
    pub(super) fn load_or_store(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let is_store = inst.op.is_store();
        let action = if is_store { Action::Store } else { Action::Load };
        let mut transfer = Transfer::single(action, inst.address(), inst.offset(), Words::default());
        let is_fetched = inst.op == Op::LoadBuffer && self.survey.is_read_as_texture(self.result, inst.resource());
        if inst.ty().is_narrow() || is_fetched {
            if is_store {
                transfer.data[0] = self.register_as(inst.ty(), self.values[inst.stored()]);
            }
            return Ok(self.transfer(inst, &transfer)?[0]);
        }
        let mut group = *self.groups.of(self.walk.at);
        // Each piece gets one entry among the words.
        let first_word = group.offset / 4;
        let start = if inst.op == Op::LoadUniform && self.chip.is_a6xx() { first_word % 4 } else { 0 };
        if group.anchor == self.walk.at {
            (0..group.words)
                .filter(|_| is_store)
                .for_each(|index| transfer.data[index] = self.values[group.stored[index]]);
            group.loaded = self.words.len();
            *self.groups.of(self.walk.at) = group;
            let mut done = 0;
            while done < group.words {
                (transfer.offset, transfer.count) =
                    (group.offset + 4 * done, (4 - (start + done) % 4).min(group.words - done));
                let words = self.transfer(inst, &transfer)?;
                self.words.push(words);
                done += transfer.count;
            }
        }
        let place = start + (inst.offset() / 4).wrapping_sub(first_word);
        let piece = place / 4;
        // Only the first piece may begin inside a vector of four.
        let word_in_piece = if piece == 0 { place - start } else { place % 4 };
        Ok(if is_store { Operand::NONE } else { self.words[group.loaded + piece][word_in_piece] })
    }

    fn transfer(&mut self, inst: &ir::Inst, transfer: &Transfer) -> Result<Words> {
        Ok(match inst.op {
            Op::LoadShared | Op::StoreShared if chain_of(&self.shader.interface).is_some() => {
                self.addressed(inst, transfer, Form::Local, [memory::LDLW, memory::STLW])
            }
            Op::LoadShared | Op::StoreShared | Op::AtomicShared => {
                self.addressed(inst, transfer, Form::Local, [memory::LDL, memory::STL])
            }
            Op::LoadScratch | Op::StoreScratch => {
                self.addressed(inst, transfer, transfer.form(), [memory::LDP, memory::STP])
            }
            Op::LoadGlobal | Op::StoreGlobal | Op::AtomicGlobal => {
                self.require(6, "the chip has no raw addresses")?;
                self.addressed(inst, transfer, transfer.form(), [memory::LDG, memory::STG])
            }
            Op::LoadUniform if self.chip.is_a6xx() => self.load_constants(inst, transfer),
            Op::LoadBuffer | Op::StoreBuffer | Op::AtomicBuffer | Op::BufferSize
                if self.is_read_as_texture(inst)? =>
            {
                self.read_as_texture(inst, transfer)
            }
            Op::LoadUniform | Op::LoadBuffer | Op::StoreBuffer | Op::AtomicBuffer | Op::BufferSize => {
                self.access_resource(inst, transfer)?
            }
            _ => return Err(self.unselectable()),
        })
    }

    pub(super) fn access_resource(&mut self, inst: &ir::Inst, transfer: &Transfer) -> Result<Words> {
        if self.chip.is_a6xx() {
            return Ok(self.described(inst, transfer));
        }
        let word = self.word_number(inst, transfer);
        self.guarded(inst, transfer, word)
    }

    /// A high word from the constant file gets a register for each low word, so that later accesses find the two together.
    #[inline(never)]
    fn beside(&mut self, low: Operand, high: Operand) -> Operand {
        match high.is_constant_word() && self.is_register(low) {
            true => self.once((low, Derived::HighWord(high.value)), |this| this.copy(high)),
            false => high,
        }
    }

    /// A 64-bit sum.
    pub(super) fn add_wide(&mut self, [low, high]: [Operand; 2], addend: Operand) -> [Operand; 2] {
        if addend == ZERO {
            return [low, high];
        }
        let sum = self.compute(isa::ADD_U, [low, addend]);
        let carry = self.compute(isa::CMPS_U | isa::LT, [sum, low]);
        [sum, self.compute(isa::ADD_U, [high, carry])]
    }

    #[inline(never)]
    fn addressed(&mut self, inst: &ir::Inst, transfer: &Transfer, form: Form, [load, store]: [u64; 2]) -> Words {
        let is_atomic = matches!(transfer.action, Action::Atomic(_));
        let reach = if inst.op == Op::LoadGlobal { LDG_REACH } else { OFFSET_REACH };
        let near = if is_atomic { 0 } else { transfer.offset & (reach - 1) };
        let (low, far) = (self.operand(transfer.address), transfer.offset - near);
        let base = match load {
            memory::LDG => {
                let high =
                    if is_atomic { self.program.atomic_operands(inst).descriptor } else { inst.raw_address()[1] };
                let [low, high] = self.add_wide([low, self.operand(high)], Operand::constant(far));
                [low, self.beside(low, high)]
            }
            _ => [self.plus(low, far), Operand::NONE],
        };
        let typed = |bits| memory::with_type(bits, Type::integer(inst.ty(), false));
        let (bits, base_field, data_field) = match transfer.action {
            Action::Atomic(operation) => {
                let space = if load == memory::LDG { memory::GLOBAL } else { 0 };
                (memory::atomic(Atomic::Addressed, operation) | space, Field::Bit14, Field::Bit24)
            }
            Action::Store => (typed(store) | memory::storing(near, transfer.count), Field::Bit41, Field::Bit1),
            Action::Load | Action::Size => {
                (typed(load) | memory::loading(near, transfer.count), Field::Bit14, Field::Bit1)
            }
        };
        self.add_vector(present(&base), base_field);
        self.add_vector(present(&transfer.data.0), data_field);
        self.issue_as(class_of(inst.ty()), form, bits, transfer.traits(inst), transfer.mask())
    }

    /// `ldc` reads within one vec4, which it names by its number.
    #[inline(never)]
    fn load_constants(&mut self, inst: &ir::Inst, transfer: &Transfer) -> Words {
        let word = transfer.offset / 4;
        if self.shader.program.alignment(transfer.address) >= VEC4_BYTES {
            let vec4 = self.scaled(transfer.address, 4, word / 4);
            return self.load_vec4(inst, vec4, word % 4, transfer.count);
        }
        let index = self.scaled(transfer.address, 2, word);
        let vec4 = self.compute(isa::SHR_B, [index, Operand::constant(2)]);
        let [x, y, z, w] = self.load_vec4(inst, vec4, 0, 4).0;
        let [is_odd, is_upper] = [1, 2].map(|bit| self.compute(isa::AND_B, [index, Operand::constant(bit)]));
        let [lower, upper] = [(y, x), (w, z)].map(|(odd, even)| self.compute(isa::SEL_B32, [odd, is_odd, even]));
        Fixed([self.compute(isa::SEL_B32, [upper, is_upper, lower]); 4])
    }

    fn load_vec4(&mut self, inst: &ir::Inst, vec4: Operand, component: u32, count: u32) -> Words {
        let mut bits =
            memory::LDC | memory::shape(1, count) | at(component, memory::LDC_COMPONENT) | self.descriptor(inst);
        match vec4.bits().filter(|&number| number < memory::LDC_REACH) {
            Some(number) => bits |= memory::LDC_IMMEDIATE | at(number, memory::LDC_VEC4),
            None => self.add_vector(&[vec4], Field::Bit24),
        }
        self.issue(Form::Remote, bits, Traits::PURE, (1 << count) - 1)
    }
}
