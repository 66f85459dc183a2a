//! Loads and stores on buffers, raw addresses, and shared and scratch memory.
//!
//! The hardware checks every buffer access against its descriptor, so no bounds are tested here.
//!
//! A load never fills half a register (D16), since it would then have to wait for the other half.

use super::super::survey::is_ring_access;
use super::*;
use crate::api::SupplyKind;
use crate::back::merge::Group;

/// One past the largest offset that each kind of instruction holds.
const SCALAR_OFFSETS: u32 = 1 << 20;
pub(super) const BUFFER_OFFSETS: u32 = 1 << 12;
const SHARED_OFFSETS: u32 = 1 << 16;
const FLAT_OFFSETS: u32 = 1 << 11;

/// What one load or store moves.
struct Transfer<'t> {
    offset: u32,
    extent: Extent,
    /// The value of each register of a store. A load has none.
    stored: &'t [Value],
}

impl<'t> Transfer<'t> {
    fn of(member: &ir::Inst, group: &'t Group) -> Self {
        let stored = group.stored.0.get(..group.words as usize).filter(|_| member.op.is_store()).unwrap_or_default();
        Self { offset: group.offset, extent: Extent::Words(group.words), stored }
    }

    fn loaded_registers(&self) -> u32 {
        if self.stored.is_empty() { self.extent.registers() } else { 0 }
    }
}

fn is_scalar_load(shader: &Shader, survey: &Survey, at: Value, ir: &ir::Inst) -> bool {
    // The scalar cache sees no vector store, of this wave or of another.
    let may_change = survey.writes_buffers || survey.fences_memory || ir.is_coherent();
    let is_constant = shader.interface.is_unchanging(ir) && !ir.is_coherent() || !may_change;
    is_constant && shader.analysis.uniformity[at] != Uniformity::Divergent
}

impl Selector<'_, '_> {
    pub(super) fn find_groups(&mut self) -> Result {
        let (shader, survey) = (self.shader, self.survey);
        self.groups.find(
            shader,
            |_| (),
            |at, ir| match ir.op {
                _ if survey.is_preloaded(shader, ir) => 0,
                // A load that starts before its buffer gives only zeros, and a stray may spoil no more than sixteen bytes.
                Op::LoadBuffer if shader.program.may_wrap(ir.address(), ir.offset()) => 4,
                Op::LoadUniform | Op::LoadConstant | Op::LoadBuffer if is_scalar_load(shader, survey, at, ir) => 16,
                _ => 4,
            },
        )
    }

    /// A load stays behind the stores before it, unless none can change what it gives.
    fn load_traits(&self, ir: &ir::Inst) -> Traits {
        let may_change = ir.op.is(ir::Traits::READS) && !self.shader.interface.is_unchanging(ir);
        if may_change { Traits::READS | Traits::PURE } else { Traits::PURE }
    }

    /// The traits and cache policy of a vector load.
    pub(super) fn vector_load(&self, opcode: Opcode, ir: &ir::Inst) -> Inst {
        if ir.is_coherent() {
            inst(opcode, Traits::READS).modified(Modifiers::GLC | Modifiers::DLC)
        } else {
            inst(opcode, self.load_traits(ir))
        }
    }

    /// The register and the constant offset of a scalar load.
    pub(super) fn scalar_offset(&mut self, dynamic: Operand, fixed: u32) -> (Operand, u32) {
        match (fixed < SCALAR_OFFSETS, dynamic == NULL) {
            (true, _) => (dynamic, fixed),
            (false, true) => (self.make_sgpr(Operand::constant(fixed)), 0),
            (false, false) => (self.salu(S_ADD, &[dynamic, Operand::constant(fixed)]), 0),
        }
    }

    /// The VGPR, if one is needed, and the constant offset, which is below `limit`, of a vector access.
    pub(super) fn vector_address(&mut self, address: Value, offset: u32, limit: u32) -> (Operand, u32) {
        let excess = Operand::constant(offset & !(limit - 1));
        let register = match (address.is_some(), excess == ZERO) {
            (false, true) => Operand::NONE,
            (false, false) => self.once(Made::Address(address, excess.value), |this| this.make_vgpr(excess)),
            (true, true) => self.vgpr(address),
            (true, false) => self.once(Made::Address(address, excess.value), |this| {
                let address = this.vgpr(address);
                this.valu_on(V_ADD_U32, [excess, address])
            }),
        };
        (register, offset & (limit - 1))
    }

    /// What a store or an atomic needs beside its opcode.
    pub(super) fn effect(&self, opcode: Opcode, returns: bool) -> Inst {
        let mut modifiers = Modifiers::empty();
        modifiers.set(Modifiers::EXACT, self.survey.runs_helpers || self.survey.discards);
        modifiers.set(Modifiers::GLC, returns);
        inst(opcode, Traits::empty()).modified(modifiers)
    }

    /// Adds `values` to `uses`, as one vector.
    pub(super) fn list_vector(&mut self, values: &[Value]) {
        for (index, &value) in (0..).zip(values) {
            let operand = self.vector_member(value, index);
            self.uses.push(operand.in_vector(index));
        }
    }

    pub(super) fn vector_member(&mut self, value: Value, index: u32) -> Operand {
        if self.shader.program.constant(value) == Some(0) { self.zero(index) } else { self.vgpr(value) }
    }

    fn zero(&mut self, place: u32) -> Operand {
        self.once(Made::Zero(place), |this| this.make_vgpr(ZERO))
    }

    #[inline(never)]
    pub(super) fn memory(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        match ir.op {
            Op::LoadUniform if self.survey.is_preloaded(self.shader, ir) => {
                self.preloaded(Preload::supplied(SupplyKind::PushConstants, ir.offset() / 4))
            }
            _ if ir.ty().is_narrow() => self.narrow_access(at, ir),
            Op::LoadUniform | Op::LoadConstant | Op::LoadBuffer | Op::LoadGlobal | Op::LoadShared | Op::LoadScratch => {
                let group = *self.groups.of(at);
                if group.anchor == at {
                    self.groups.of(at).loaded = self.access(at, ir, &Transfer::of(ir, &group)).value;
                }
                Operand::of(Temp(self.groups.of(at).loaded.wrapping_add((ir.offset() - group.offset) / 4)))
            }
            Op::StoreBuffer | Op::StoreGlobal | Op::StoreShared | Op::StoreScratch => {
                let group = *self.groups.of(at);
                if group.anchor == at { self.access(at, ir, &Transfer::of(ir, &group)) } else { Operand::NONE }
            }
            Op::AtomicBuffer | Op::AtomicGlobal | Op::AtomicShared => self.atomic(at, ir),
            Op::BufferSize => self.buffer_size(ir.resource(), ir.descriptor()),
            Op::NewArray => self.new_array(ir),
            Op::LoadArray | Op::StoreArray => self.array_access(ir),
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    /// A store can take the high half of a register as it is.
    fn narrow_access(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let extent = if ir.ty() == Type::Byte { Extent::Byte } else { Extent::Half };
        // Outside a loop, one more wait for vector memory is seldom alone, and takes fewer instructions.
        if ir.op == Op::LoadBuffer && at < self.outer_loop_end && is_scalar_load(self.shader, self.survey, at, ir) {
            return self.narrow_scalar_load(ir);
        } else if !ir.op.is_store() {
            return self.access(at, ir, &Transfer { offset: ir.offset(), extent, stored: &[] });
        }
        let (holder, is_high) = self.holder_of(ir.stored());
        let extent = if is_high { Extent::HighHalf } else { extent };
        self.access(at, ir, &Transfer { offset: ir.offset(), extent, stored: &[holder] })
    }

    /// Returns the first register of a load.
    fn access(&mut self, at: Value, ir: &ir::Inst, transfer: &Transfer) -> Operand {
        match ir.op {
            Op::LoadShared | Op::StoreShared => self.shared_access(ir, transfer),
            Op::LoadScratch | Op::StoreScratch => {
                let (address, offset) = self.scratch_address(ir.address(), transfer.offset);
                self.uses.push(address);
                self.finish_access(self.transfer_inst(ir, transfer.extent).imm(offset), transfer)
            }
            // Never a scalar load, which would run even if no lane has come this way, and could fault.
            Op::LoadGlobal | Op::StoreGlobal => {
                let offset = self.list_raw_address(ir.raw_address(), transfer.offset);
                self.finish_access(self.transfer_inst(ir, transfer.extent).imm(offset), transfer)
            }
            Op::LoadUniform | Op::LoadConstant | Op::LoadBuffer
                if ir.ty() == Type::Word && is_scalar_load(self.shader, self.survey, at, ir) =>
            {
                self.scalar_load(ir, transfer)
            }
            Op::LoadConstant => {
                let (address, offset) = self.vector_address(ir.address(), transfer.offset, BUFFER_OFFSETS);
                let descriptor = self.constants_descriptor();
                self.uses.extend_from_slice(&[descriptor, address, ZERO]);
                let load = self.transfer_inst(ir, transfer.extent).imm(offset).modified(Modifiers::OFFEN);
                self.finish_access(load, transfer)
            }
            Op::LoadUniform | Op::LoadBuffer | Op::StoreBuffer => {
                let (address, offset) = self.vector_address(ir.address(), transfer.offset, BUFFER_OFFSETS);
                let (waterfall, mut enable) = self.begin_buffer_access(ir, ir.descriptor(), address);
                if is_ring_access(self.shader, ir) {
                    enable |= if ir.op.is_store() { Modifiers::GLC } else { Modifiers::GLC | Modifiers::DLC };
                }
                let access = self.transfer_inst(ir, transfer.extent).imm(offset).modified(enable);
                let first = self.finish_access(access, transfer);
                self.end_waterfall(waterfall, first, transfer.loaded_registers())
            }
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    /// The vector load or store that moves `extent` for `ir`.
    fn transfer_inst(&self, ir: &ir::Inst, extent: Extent) -> Inst {
        let opcode = |transfers: &Transfers| transfers.of(extent).unwrap_or_else(|| self.cannot_select());
        match ir.op {
            Op::LoadUniform | Op::LoadConstant | Op::LoadBuffer => self.vector_load(opcode(&BUFFER_LOADS), ir),
            Op::LoadGlobal => self.vector_load(opcode(&GLOBAL_LOADS), ir),
            Op::LoadScratch => self.vector_load(opcode(&SCRATCH_LOADS), ir),
            Op::LoadShared => inst(opcode(&SHARED_LOADS), Traits::PURE | Traits::READS),
            Op::StoreBuffer => self.effect(opcode(&BUFFER_STORES), ir.is_coherent()),
            Op::StoreGlobal => self.effect(opcode(&GLOBAL_STORES), ir.is_coherent()),
            Op::StoreScratch => inst(opcode(&SCRATCH_STORES), Traits::empty()),
            Op::StoreShared => inst(opcode(&SHARED_STORES), Traits::empty()),
            _ => inst(self.cannot_select(), Traits::empty()),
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
    pub(super) fn list_raw_address(&mut self, address: [Value; 2], offset: u32) -> u32 {
        let [mut low, mut high] = address.map(|word| self.vgpr(word));
        if offset >= FLAT_OFFSETS {
            let excess = Operand::constant(offset & !(FLAT_OFFSETS - 1));
            [low, high] = self.vector_carry_chain([V_ADD_CO, V_ADD_CO_CI], [low, high], [excess, ZERO]);
        }
        self.uses.extend_from_slice(&[low, high.in_vector(1)]);
        offset & (FLAT_OFFSETS - 1)
    }

    /// Lists the descriptor and the address.
    pub(super) fn begin_buffer_access(
        &mut self,
        ir: &ir::Inst,
        index: Value,
        address: Operand,
    ) -> (control::Waterfall, Modifiers) {
        let entry = self.survey.resources.entry(ir.resource());
        let mut element = [self.element(entry, index)];
        let waterfall = self.begin_waterfall(&mut element, ir.op.is(ir::Traits::EFFECT));
        let descriptor = self.descriptor(entry, element[0]);
        self.uses.extend_from_slice(&[descriptor, address, ZERO]);
        (waterfall, if address.is_none() { Modifiers::empty() } else { Modifiers::OFFEN })
    }

    fn finish_access(&mut self, access: Inst, transfer: &Transfer) -> Operand {
        self.list_vector(transfer.stored);
        let first = self.new_vector(VGPR, transfer.loaded_registers());
        self.push_listed(access);
        first
    }

    fn scalar_load(&mut self, ir: &ir::Inst, transfer: &Transfer) -> Operand {
        let descriptor = if ir.op == Op::LoadConstant {
            self.constants_descriptor()
        } else {
            let entry = self.survey.resources.entry(ir.resource());
            let element = self.element(entry, ir.descriptor());
            self.descriptor(entry, element)
        };
        let address = if ir.address().is_some() { self.scalar_source(ir.address()) } else { NULL };
        let address = self.make_sgpr(address);
        // A scalar load adds its offset without wrapping.
        let (address, offset) = if transfer.offset != 0
            && ir.op == Op::LoadBuffer
            && self.shader.program.may_wrap(ir.address(), transfer.offset)
        {
            (self.salu(S_ADD, &[address, Operand::constant(transfer.offset)]), 0)
        } else {
            self.scalar_offset(address, transfer.offset)
        };
        let words = transfer.extent.registers().next_power_of_two();
        let first = self.new_vector(SGPR, words);
        self.uses.extend_from_slice(&[descriptor, address]);
        let opcode = SCALAR_BUFFER_LOADS[words.trailing_zeros()];
        self.push_listed(inst(opcode, self.load_traits(ir)).imm(offset));
        first
    }

    /// The scalar cache has only words. One that starts within the buffer may end beyond it, so the part is tested too.
    fn narrow_scalar_load(&mut self, ir: &ir::Inst) -> Operand {
        let entry = self.survey.resources.entry(ir.resource());
        let element = self.element(entry, ir.descriptor());
        let descriptor = self.descriptor(entry, element);
        let place = match (ir.address().is_some(), Operand::constant(ir.offset())) {
            (false, offset) => self.make_sgpr(offset),
            (true, ZERO) => self.scalar_source(ir.address()),
            (true, offset) => self.scalar_sum(ir.address(), offset),
        };
        let aligned = self.salu(S_AND, &[place, Operand::constant(!3)]);
        let word = self.define(inst(S_BUFFER_LOAD_DWORD, self.load_traits(ir)), SGPR, &[descriptor, aligned]);
        let first_bit = self.salu(S_LSHL, &[place, Operand::constant(3)]);
        self.function.push(inst(S_CMP_LT_U32, Traits::FEEDS_NEXT), &[], &[place, word_of(descriptor, 2)]);
        let mask = self.salu(S_CSELECT, &[Operand::constant(ir.ty().mask() as u32), ZERO]);
        let part = self.salu(S_LSHR, &[word, first_bit]);
        self.salu(S_AND, &[part, mask])
    }

    pub(super) fn shared_address(&mut self, address: Value, offset: u32) -> (Operand, u32) {
        let (address, offset) = self.vector_address(address, offset, SHARED_OFFSETS);
        (if address.is_none() { self.zero(0) } else { address }, offset)
    }

    /// A wide LDS access must be aligned to its size, so a group may take several, or one that has two addresses.
    fn shared_access(&mut self, ir: &ir::Inst, whole: &Transfer) -> Operand {
        let (address, start) = self.shared_address(ir.address(), whole.offset);
        let first = Operand::of(self.function.classes.next_key());
        let mut done = 0;
        while done < whole.extent.registers() {
            let offset = start + done * 4;
            let aligned_bytes = 1 << (self.shader.program.alignment(ir.address()) | offset).trailing_zeros();
            if let Some(words) = self.shared_pair(whole, done, (address, offset), aligned_bytes) {
                done += words;
                continue;
            }
            let extent = match whole.extent {
                Extent::Words(words) => Extent::Words((words - done).min(aligned_bytes / 4).max(1)),
                narrow => narrow,
            };
            let stored = whole.stored.get(done as usize..(done + extent.registers()) as usize).unwrap_or_default();
            self.uses.push(address);
            self.finish_access(self.transfer_inst(ir, extent).imm(offset), &Transfer { offset, extent, stored });
            done += extent.registers();
        }
        if ir.op.is_store() { Operand::NONE } else { first }
    }

    /// Moves two aligned units of `whole`, from word `done` on, if its offset can name both. Returns how many words.
    fn shared_pair(
        &mut self,
        whole: &Transfer,
        done: u32,
        (address, offset): (Operand, u32),
        unit_bytes: u32,
    ) -> Option<u32> {
        let (opcodes, unit) = match unit_bytes {
            4 => ([DS_READ2_B32, DS_WRITE2_B32], offset / 4),
            8 => ([DS_READ2_B64, DS_WRITE2_B64], offset / 8),
            _ => return None,
        };
        let words = unit_bytes / 2;
        if done + words > whole.extent.registers() || unit >= u8::MAX.into() {
            return None;
        }
        self.uses.push(address);
        let access = if let Some(stored) = whole.stored.get(done as usize..(done + words) as usize) {
            let (first, second) = stored.split_at_checked(stored.len() / 2).unwrap_or_default();
            self.list_vector(first);
            self.list_vector(second);
            inst(opcodes[1], Traits::empty())
        } else {
            self.new_vector(VGPR, words);
            inst(opcodes[0], Traits::PURE | Traits::READS)
        };
        self.push_listed(access.imm(unit | (unit + 1) << 8));
        Some(words)
    }
}
