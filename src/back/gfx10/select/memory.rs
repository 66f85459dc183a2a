//! Descriptors, buffers, raw addresses, shared and scratch memory, and register arrays.
//!
//! The hardware checks every buffer access against its descriptor. What is left to do here is to keep the choice of
//! descriptor inside its array.

use super::super::entry::descriptor_words;
use super::super::survey::{is_push_constant, is_ring_access};
use super::*;
use crate::api::{Binding, Place, SupplyKind};
use crate::back::merge::{Group, alignment};
use crate::back::resources::touched_by;
use crate::ir::{AtomicOp, Flags, ResourceId};

/// One past the largest offset that each kind of instruction holds.
const SCALAR_OFFSETS: u32 = 1 << 20;
const BUFFER_OFFSETS: u32 = 1 << 12;
const SHARED_OFFSETS: u32 = 1 << 16;
const FLAT_OFFSETS: u32 = 1 << 11;
const SGPRS_FOR_LOOP_DESCRIPTORS: u32 = 32;

/// What tells one descriptor of an array from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Index {
    Fixed(u32),
    Computed(Value),
}

/// An index into an array of descriptors, and where it is.
#[derive(Clone, Copy)]
pub(super) struct Element {
    index: Index,
    pub operand: Operand,
    pub divergent: bool,
}

impl Element {
    pub const FIRST: Self = Self::at(0);

    pub const fn at(index: u32) -> Self {
        Self { index: Index::Fixed(index), operand: Operand::constant(index), divergent: false }
    }
}

/// How far each atomic is from the swap, for buffers and images alike.
pub(super) fn atomic_variant(op: AtomicOp) -> u16 {
    match op {
        AtomicOp::Exchange => 0,
        AtomicOp::CompareExchange => 1,
        AtomicOp::Add => 2,
        AtomicOp::IMin => 5,
        AtomicOp::UMin => 6,
        AtomicOp::IMax => 7,
        AtomicOp::UMax => 8,
        AtomicOp::And => 9,
        AtomicOp::Or => 10,
        AtomicOp::Xor => 11,
    }
}

/// The traits and cache policy of a vector load.
pub(super) fn vector_load(opcode: Opcode, ir: &ir::Inst) -> Inst {
    let reads = if ir.op.is(ir::Traits::READS) { Traits::READS } else { Traits::empty() };
    if ir.flags.contains(Flags::COHERENT) {
        inst(opcode, reads).modified(Modifiers::GLC | Modifiers::DLC)
    } else {
        inst(opcode, reads | Traits::PURE)
    }
}

fn is_scalar_load(shader: &Shader, survey: &Survey, at: Value, ir: &ir::Inst) -> bool {
    // The scalar cache sees no vector store, of this wave or of another.
    let may_change = survey.writes_buffers || survey.fences_memory || ir.flags.contains(Flags::COHERENT);
    let is_constant = ir.op == Op::LoadUniform || !may_change;
    is_constant && shader.analysis.uniformity[at] != Uniformity::Divergent
}

impl Selector<'_, '_> {
    pub(super) fn find_groups(&mut self) -> Result {
        let (shader, survey) = (self.shader, self.survey);
        self.groups.find(shader, |at, ir| match ir.op {
            _ if is_push_constant(shader, ir) && !survey.push_constants_in_memory => 0,
            Op::LoadUniform | Op::LoadBuffer if is_scalar_load(shader, survey, at, ir) => 16,
            _ => 4,
        })
    }

    pub(super) fn binding(&self, entry: u32) -> Binding {
        self.result.resources.get(entry as usize).map(|resource| resource.binding).unwrap_or_default()
    }

    /// `index` may be absent.
    pub(super) fn element(&mut self, entry: u32, index: Value) -> Element {
        if index.is_none() || self.binding(entry).count == 1 {
            return Element::FIRST;
        }
        let operand = self.operand(index);
        let divergent = self.shader.is_divergent(index) && self.is_vgpr(operand);
        Element { index: Index::Computed(index), operand, divergent }
    }

    #[inline(never)]
    pub(super) fn descriptor(&mut self, entry: u32, element: Element) -> Operand {
        if self.binding(entry).place == Place::UserRegisters {
            return self.preloaded(Preload::supplied(SupplyKind::Descriptor, entry));
        }
        self.once(Made::Descriptor(entry as u16, element.index), |this| this.load_descriptor(entry, element))
    }

    fn load_descriptor(&mut self, entry: u32, element: Element) -> Operand {
        let binding = self.binding(entry);
        let (dynamic, fixed) = match (element.operand.bits(), binding.count.checked_sub(1)) {
            (Some(index), Some(last)) => (NULL, binding.offset + index.min(last) * binding.stride),
            (_, last) => {
                let supplied = || self.preloaded(Preload::supplied(SupplyKind::LastDescriptor, entry));
                let last = last.map_or_else(supplied, Operand::constant);
                let index = self.make_scalar_source(element.operand);
                let index = self.salu(S_MIN_U32, &[index, last]);
                (self.salu(S_MUL, &[index, Operand::constant(binding.stride)]), binding.offset)
            }
        };
        let (dynamic, fixed) = self.scalar_offset(dynamic, fixed);
        let (table, words) =
            (Preload::supplied(SupplyKind::TableAddress, binding.table), descriptor_words(binding.kind));
        let load = inst(S_LOAD.plus(words.trailing_zeros() as u16), Traits::PURE | Traits::DESCRIPTOR_LOAD).imm(fixed);
        self.define(load, sgprs(words), &[self.preloaded(table), dynamic])
    }

    /// Loads before the loop at `opening` the descriptors that it would wait for in each round.
    #[inline(never)]
    pub(super) fn load_descriptors_for(&mut self, opening: Value) {
        let (shader, mut room) = (self.shader, SGPRS_FOR_LOOP_DESCRIPTORS);
        for at in (opening.0..shader.program[opening].imm).map(Value) {
            shader.cx.pace(at.0);
            let ir = &shader.program[at];
            let is_in_registers = is_push_constant(shader, ir) && !self.survey.push_constants_in_memory;
            if !shader.analysis.is_live(at) || is_in_registers {
                continue;
            }
            for id in touched_by(ir).into_iter().filter(|id| id.is_some()) {
                let entry = self.survey.resources.entry(id);
                let (binding, first) = (self.binding(entry), Made::Descriptor(entry as u16, Element::FIRST.index));
                let is_loaded = self.walk.recall(self.function, first).is_some();
                if let Some(left) = room.checked_sub(descriptor_words(binding.kind))
                    && (binding.count == 1 && binding.place == Place::Table && !is_loaded)
                {
                    room = left;
                    self.descriptor(entry, Element::FIRST);
                }
            }
        }
    }

    /// The register and the constant offset of a scalar load.
    fn scalar_offset(&mut self, dynamic: Operand, fixed: u32) -> (Operand, u32) {
        match (fixed < SCALAR_OFFSETS, dynamic == NULL) {
            (true, _) => (dynamic, fixed),
            (false, true) => (self.make_sgpr(Operand::constant(fixed)), 0),
            (false, false) => (self.salu(S_ADD, &[dynamic, Operand::constant(fixed)]), 0),
        }
    }

    /// The VGPR, if one is needed, and the constant offset, which is below `limit`, of a vector access.
    fn vector_address(&mut self, address: Value, offset: u32, limit: u32) -> (Operand, u32) {
        let excess = Operand::constant(offset & !(limit - 1));
        let register = match (address.is_some(), excess == ZERO) {
            (false, true) => Operand::NONE,
            (false, false) => self.make_vgpr(excess),
            (true, true) => self.vgpr(address),
            (true, false) => {
                let address = self.vgpr(address);
                self.valu_on(V_ADD_U32, [excess, address])
            }
        };
        (register, offset & (limit - 1))
    }

    /// What a store or an atomic needs beside its opcode.
    pub(super) fn effect(&self, opcode: Opcode, returns: bool) -> Inst {
        let mut modifiers = Modifiers::empty();
        modifiers.set(Modifiers::EXACT, self.survey.takes_derivatives || self.survey.discards);
        modifiers.set(Modifiers::GLC, returns);
        inst(opcode, Traits::empty()).modified(modifiers)
    }

    /// Whether an atomic's result is used; it counts one use for its effect.
    pub(super) fn returns(&self, atomic: Value) -> bool {
        self.shader.analysis.uses[atomic] > 1
    }

    /// Adds `values` to `uses`, as one vector.
    pub(super) fn list_vector(&mut self, values: &[Value], constraints: Constraints) {
        for (index, &value) in (0..).zip(values) {
            let operand =
                if self.shader.program.constant(value) == Some(0) { self.zero(index) } else { self.vgpr(value) };
            self.uses.push(if index == 0 { operand.with(constraints) } else { operand.in_vector(index) });
        }
    }

    fn zero(&mut self, place: u32) -> Operand {
        self.once(Made::Zero(place), |this| this.make_vgpr(ZERO))
    }

    /// Adds an atomic's data to `uses` and, if it returns, its result to `defs`: the old value replaces the data.
    pub(super) fn list_atomic_data(&mut self, op: AtomicOp, data: [Value; 2], returns: bool) -> Operand {
        let count = if op == AtomicOp::CompareExchange { 2 } else { 1 };
        let tied = if returns { Constraints::TIED } else { Constraints::empty() };
        self.list_vector(data.get(..count).unwrap_or_default(), tied);
        let result = self.new_vector(VGPR, if returns { count as u32 } else { 0 });
        self.defs.iter_mut().take(1).for_each(|def| *def = def.with(tied));
        result
    }

    #[inline(never)]
    pub(super) fn memory(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        match ir.op {
            Op::LoadUniform if is_push_constant(self.shader, ir) && !self.survey.push_constants_in_memory => {
                self.preloaded(Preload::supplied(SupplyKind::PushConstants, ir.imm / 4))
            }
            Op::LoadUniform | Op::LoadBuffer | Op::LoadGlobal | Op::LoadShared | Op::LoadScratch => {
                let group = *self.groups.of(at);
                if group.anchor == at {
                    self.groups.of(at).loaded = self.access(at, ir, &group).value;
                }
                Operand::of(Temp(self.groups.of(at).loaded.wrapping_add((ir.imm - group.offset) / 4)))
            }
            Op::StoreBuffer | Op::StoreGlobal | Op::StoreShared | Op::StoreScratch => {
                let group = *self.groups.of(at);
                if group.anchor == at { self.access(at, ir, &group) } else { Operand::NONE }
            }
            Op::AtomicBuffer | Op::AtomicGlobal | Op::AtomicShared => self.atomic(at, ir),
            Op::BufferSize => self.buffer_size(ResourceId(ir.object), ir.args[0]),
            Op::NewArray => {
                let class = Class { is_array: true, ..Class::new(VECTOR_FILE, ir.imm as u8, 1) };
                self.define(inst(ZERO_ARRAY, Traits::FENCE), class, &[])
            }
            Op::LoadArray | Op::StoreArray => self.array_access(ir),
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    /// Issues a whole group, and returns the first word of a load.
    fn access(&mut self, at: Value, ir: &ir::Inst, group: &Group) -> Operand {
        let stored = if ir.op.is(ir::Traits::EFFECT) { group.stored.0.get(..group.words as usize) } else { None };
        match ir.op {
            Op::LoadShared | Op::StoreShared => self.shared_access(ir, group, stored),
            Op::LoadScratch | Op::StoreScratch => {
                let (address, offset) = self.scratch_address(ir.args[0], group.offset);
                self.uses.push(address);
                let access = stored.map_or(vector_load(SCRATCH_LOAD, ir), |_| inst(SCRATCH_STORE, Traits::empty()));
                self.finish_access(access.imm(offset), group.words, stored)
            }
            // Never a scalar load, which would run even if no lane has come this way, and could fault.
            Op::LoadGlobal | Op::StoreGlobal => {
                let offset = self.list_raw_address(ir.args[0], ir.args[1], group.offset);
                let coherent = ir.flags.contains(Flags::COHERENT);
                let access = stored.map_or(vector_load(GLOBAL_LOAD, ir), |_| self.effect(GLOBAL_STORE, coherent));
                self.finish_access(access.imm(offset), group.words, stored)
            }
            _ if stored.is_none() && is_scalar_load(self.shader, self.survey, at, ir) => self.scalar_load(ir, group),
            _ => {
                let (address, offset) = self.vector_address(ir.args[0], group.offset, BUFFER_OFFSETS);
                let (waterfall, mut enable) = self.begin_buffer_access(ir, ir.args[1], address);
                if is_ring_access(self.shader, ir) {
                    enable |= if stored.is_some() { Modifiers::GLC } else { Modifiers::GLC | Modifiers::DLC };
                }
                let coherent = ir.flags.contains(Flags::COHERENT);
                let access = stored.map_or(vector_load(BUFFER_LOAD, ir), |_| self.effect(BUFFER_STORE, coherent));
                let first = self.finish_access(access.imm(offset).modified(enable), group.words, stored);
                self.end_waterfall(waterfall, first, if stored.is_some() { 0 } else { group.words })
            }
        }
    }

    /// A constant address of any size is left to the emitter, which has a register for it.
    fn scratch_address(&mut self, address: Value, offset: u32) -> (Operand, u32) {
        if address.is_none() {
            return (Operand::NONE, offset);
        } else if !self.is_scalar(address) {
            return self.vector_address(address, offset, FLAT_OFFSETS);
        }
        let (base, excess) = (self.operand(address), Operand::constant(offset & !(FLAT_OFFSETS - 1)));
        let base = match base.bits() {
            Some(bits) => self.make_sgpr(Operand::constant(bits.wrapping_add(excess.value))),
            None if excess == ZERO => self.make_sgpr(base),
            None => self.scalar_sum(address, excess),
        };
        (base, offset & (FLAT_OFFSETS - 1))
    }

    /// Lists a 64-bit address, and returns the part of `offset` that is left for the instruction.
    fn list_raw_address(&mut self, low: Value, high: Value, offset: u32) -> u32 {
        let (mut low, mut high) = (self.vgpr(low), self.vgpr(high));
        if offset >= FLAT_OFFSETS {
            let excess = offset & !(FLAT_OFFSETS - 1);
            // The sum carries if half of it reaches the top bit.
            let half = self.valu_on(V_LSHRREV, [Operand::constant(1), low]);
            let half_sum = self.valu_on(V_ADD_U32, [Operand::constant(excess / 2), half]);
            let carry = self.valu_on(V_LSHRREV, [Operand::constant(31), half_sum]);
            (low, high) =
                (self.valu_on(V_ADD_U32, [Operand::constant(excess), low]), self.valu_on(V_ADD_U32, [carry, high]));
        }
        self.uses.extend_from_slice(&[low, high.in_vector(1)]);
        offset & (FLAT_OFFSETS - 1)
    }

    /// Lists the descriptor and the address.
    fn begin_buffer_access(
        &mut self,
        ir: &ir::Inst,
        index: Value,
        address: Operand,
    ) -> (control::Waterfall, Modifiers) {
        let entry = self.survey.resources.entry(ResourceId(ir.object));
        let mut element = [self.element(entry, index)];
        let waterfall = self.begin_waterfall(&mut element, ir.op.is(ir::Traits::EFFECT));
        let descriptor = self.descriptor(entry, element[0]);
        self.uses.extend_from_slice(&[descriptor, address, ZERO]);
        (waterfall, if address.is_none() { Modifiers::empty() } else { Modifiers::OFFEN })
    }

    fn finish_access(&mut self, mut access: Inst, words: u32, stored: Option<&[Value]>) -> Operand {
        self.list_vector(stored.unwrap_or_default(), Constraints::empty());
        let first = self.new_vector(VGPR, if stored.is_some() { 0 } else { words });
        access.op = Opcode::of(&access).for_words(words).0;
        self.push_listed(access);
        first
    }

    fn scalar_load(&mut self, ir: &ir::Inst, group: &Group) -> Operand {
        let entry = self.survey.resources.entry(ResourceId(ir.object));
        let element = self.element(entry, ir.args[1]);
        let descriptor = self.descriptor(entry, element);
        let address = if ir.args[0].is_some() { self.operand(ir.args[0]) } else { NULL };
        let address = self.make_sgpr(address);
        let (address, offset) = self.scalar_offset(address, group.offset);
        let words = group.words.next_power_of_two();
        let first = self.new_vector(SGPR, words);
        self.uses.extend_from_slice(&[descriptor, address]);
        let reads = if ir.op == Op::LoadBuffer { Traits::READS } else { Traits::empty() };
        let opcode = S_BUFFER_LOAD.plus(words.trailing_zeros() as u16);
        self.push_listed(inst(opcode, Traits::PURE | reads).imm(offset));
        first
    }

    fn shared_address(&mut self, address: Value, offset: u32) -> (Operand, u32) {
        let (address, offset) = self.vector_address(address, offset, SHARED_OFFSETS);
        (if address.is_none() { self.make_vgpr(ZERO) } else { address }, offset)
    }

    /// A wide LDS access must be aligned to its size, so a group may take several.
    fn shared_access(&mut self, ir: &ir::Inst, group: &Group, stored: Option<&[Value]>) -> Operand {
        let (address, offset) = self.shared_address(ir.args[0], group.offset);
        let first = Operand::of(self.function.classes.next_key());
        let mut done = 0;
        while done < group.words {
            let at = offset + done * 4;
            let aligned = 1 << (alignment(self.shader, ir.args[0]) | at).trailing_zeros();
            let (words, read, write) = match (group.words - done).min(aligned / 4) {
                4.. => (4, DS_READ_B128, DS_WRITE_B128),
                3 => (3, DS_READ_B96, DS_WRITE_B96),
                2 => (2, DS_READ_B64, DS_WRITE_B64),
                _ => (1, DS_READ_B32, DS_WRITE_B32),
            };
            self.uses.push(address);
            if let Some(stored) = stored {
                self.list_vector(
                    stored.get(done as usize..(done + words) as usize).unwrap_or_default(),
                    Constraints::empty(),
                );
                self.push_listed(inst(write, Traits::empty()).imm(at));
            } else {
                self.new_vector(VGPR, words);
                self.push_listed(inst(read, Traits::PURE | Traits::READS).imm(at));
            }
            done += words;
        }
        if stored.is_some() { Operand::NONE } else { first }
    }

    fn atomic(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let list = self.shader.program.operands(ir);
        let [address, index, value, comparand] = [0, 1, 2, 3].map(|at| list.get(at).copied().unwrap_or_default());
        let ((op, offset), returns) = (ir.atomic(), self.returns(at));
        if ir.op == Op::AtomicBuffer {
            let (address, offset) = self.vector_address(address, offset, BUFFER_OFFSETS);
            let (waterfall, enable) = self.begin_buffer_access(ir, index, address);
            let result = self.list_atomic_data(op, [value, comparand], returns);
            self.push_listed(
                self.effect(BUFFER_ATOMIC_SWAP.plus(atomic_variant(op)), returns).imm(offset).modified(enable),
            );
            return self.end_waterfall(waterfall, result, returns.into());
        }
        if ir.op == Op::AtomicGlobal {
            let offset = self.list_raw_address(address, index, offset);
            let result = self.list_atomic_data(op, [value, comparand], returns);
            self.push_listed(self.effect(GLOBAL_ATOMIC_SWAP.plus(atomic_variant(op)), returns).imm(offset));
            return result;
        }
        let (address, offset) = self.shared_address(address, offset);
        self.uses.push(address);
        if op == AtomicOp::CompareExchange {
            self.list_vector(&[comparand], Constraints::empty());
        }
        self.list_vector(&[value], Constraints::empty());
        let opcode = match op {
            AtomicOp::Add => DS_ADD,
            AtomicOp::IMin => DS_MIN_I32,
            AtomicOp::IMax => DS_MAX_I32,
            AtomicOp::UMin => DS_MIN_U32,
            AtomicOp::UMax => DS_MAX_U32,
            AtomicOp::And => DS_AND,
            AtomicOp::Or => DS_OR,
            AtomicOp::Xor => DS_XOR,
            AtomicOp::Exchange => DS_WRITE_B32,
            AtomicOp::CompareExchange => DS_CMPST,
        };
        let result = self.new_vector(VGPR, returns.into());
        self.push_listed(inst(opcode.plus(if returns { DS_RETURN } else { 0 }), Traits::empty()).imm(offset));
        result
    }

    /// `NUM_RECORDS` of the descriptor: bytes for a raw buffer, texels for a formatted one.
    pub(super) fn buffer_size(&mut self, buffer: ResourceId, index: Value) -> Operand {
        self.read_descriptor(buffer, index, |this, descriptor| this.salu(S_MOV, &[word_of(descriptor, 2)]))
    }

    pub(super) fn read_descriptor(
        &mut self,
        resource: ResourceId,
        index: Value,
        read: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let entry = self.survey.resources.entry(resource);
        let mut element = [self.element(entry, index)];
        let waterfall = self.begin_waterfall(&mut element, false);
        let descriptor = self.descriptor(entry, element[0]);
        let word = read(self, descriptor);
        let word = if element[0].divergent { self.make_vgpr(word) } else { word };
        self.end_waterfall(waterfall, word, 1)
    }

    fn array_access(&mut self, ir: &ir::Inst) -> Operand {
        let [index, array, value] = ir.args;
        if index.is_some() && core::mem::replace(&mut self.m0, M0Holds::Index(index)) != M0Holds::Index(index) {
            let index = self.scalar_source(index);
            self.function.push(inst(S_MOV, Traits::FENCE), &[M0], &[index]);
        }
        let (array, relative) = (self.operand(array), if index.is_some() { M0 } else { Operand::NONE });
        if ir.op == Op::LoadArray {
            return self.define(inst(READ_ARRAY, Traits::PURE).imm(ir.imm), VGPR, &[array, relative]);
        }
        let value = self.operand(value);
        self.function.push(inst(WRITE_ARRAY, Traits::FENCE).imm(ir.imm), &[], &[array, value, relative]);
        Operand::NONE
    }
}
