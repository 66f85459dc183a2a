//! Loads, stores, atomics and fences in `s[]`, `l[]` and `g[]`.
//!
//! The hardware traps on an access outside a `g[]` slot, so each is predicated on a comparison with the size that the
//! driver supplies. A load that is skipped leaves the zeros that were put there before.

use super::super::isa::{self, Flag, Op, field, test};
use super::super::operand::*;
use super::control::ALWAYS;
use super::resources::Element;
use super::{Selector, Words, pure_traits};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Constraints, Kind, Operand};
use crate::back::merge;
use crate::back::select::Select;
use crate::ir::{self, AtomicOp, OpSet, Value};

const GROUPED: OpSet = OpSet::of(&[ir::Op::LoadBuffer, ir::Op::StoreBuffer, ir::Op::LoadScratch, ir::Op::StoreScratch]);
/// The users that read their operands where they stand, and are never fused into a later one.
const PROMPT_USERS: OpSet = {
    use ir::Op::*;
    OpSet::of(&[FAdd, FMad, FMin, FMax, IAdd, ISub, IMin, IMax, UMin, UMax, Or, Xor])
};
/// How far ahead a load from `s[]` looks for its user.
const USER_WINDOW: usize = 16;
/// Video memory is dealt out to at most so many partitions, so many bytes at a time.
const PARTITIONS: usize = 8;
const PARTITION_BYTES: u32 = 256;

/// A place in `g[]`, and the predicate that it is inside its slot.
#[derive(Clone, Copy)]
pub(super) struct Global {
    pub slot: u32,
    pub address: Operand,
    pub guard: u64,
}

/// The first `count` of `words` as a vector.
pub(super) fn vector(words: &mut Words, count: u32, constraints: Constraints) -> &[Operand] {
    words[0] = words[0].with(constraints);
    (1..4).for_each(|index| words[index] = words[index].in_vector(index));
    words.0.get(..count as usize).unwrap_or_default()
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn shared(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let offset = if inst.op == ir::Op::AtomicShared { inst.atomic().1 } else { inst.imm };
        let operands = self.program.operands(inst);
        let index = operands.first().copied().unwrap_or_default();
        let address = self.address(index, offset.saturating_add(self.layout.shared_start()));
        if inst.op == ir::Op::LoadShared {
            let is_near = address.offset < SHARED_REACH * 4;
            let source = self.memory_operand(place(Space::Shared, 0), address);
            return Ok(if is_near && self.is_used_promptly() { source } else { self.copy(source) });
        } else if inst.op == ir::Op::StoreShared {
            let data = self.values[inst.args[1]];
            let data = if data == Operand::constant(0) { ZERO } else { self.register(data) };
            let bits = self.address_bits(address, 2);
            self.effect(Op::StoreShared, bits, &[], &[data]);
            return Ok(Operand::NONE);
        }
        self.require_gt215("the G80 has no atomics")?;
        // In registers, they need no address register of their own inside the loop.
        let [value, comparand] = self.atomic_operands(inst).map(|operand| match operand.space() {
            Space::None => operand,
            _ => self.register(operand),
        });
        let bits = self.address_bits(address, 2) | isa::LOCKING;
        Ok(self.locked_update(inst.atomic().0, bits, value, comparand))
    }

    /// Whether the current value's only user comes before anything could change memory.
    fn is_used_promptly(&self) -> bool {
        let later =
            self.program.insts.slice(self.walk.at.0 + 1..self.program.insts.len()).iter().zip(self.walk.at.0 + 1..);
        let mut quiet =
            later.take(USER_WINDOW).take_while(|(inst, _)| !inst.op.is(ir::Traits::EFFECT | ir::Traits::MARKER));
        self.shader.has_one_use(self.walk.at)
            && quiet.any(|(inst, at)| {
                PROMPT_USERS.contains(inst.op)
                    && inst.args.contains(&self.walk.at)
                    && self.shader.analysis.is_live(Value(at))
            })
    }

    fn atomic_operands(&self, inst: &ir::Inst) -> [Operand; 2] {
        let list = self.program.operands(inst);
        [2, 3].map(|place| list.get(place).and_then(|&value| self.values.get(value)).copied().unwrap_or_default())
    }

    /// `s[]` has no atomics, but a lock for each word. Lanes go round until each has had it.
    fn locked_update(&mut self, atomic: AtomicOp, bits: u64, value: Operand, comparand: Operand) -> Operand {
        self.marker(Kind::Loop, ALWAYS, true);
        let old = self.temp();
        self.effect(Op::LoadShared, bits | Flag::Condition.written(), &[old], &[]);
        let mut combine = |op, bits| self.compute(op, bits, [old, value]);
        let new = match atomic {
            AtomicOp::Add => combine(Op::IAdd, 0),
            AtomicOp::IMin => combine(Op::IMin, isa::SIGNED),
            AtomicOp::IMax => combine(Op::IMax, isa::SIGNED),
            AtomicOp::UMin => combine(Op::IMin, 0),
            AtomicOp::UMax => combine(Op::IMax, 0),
            AtomicOp::And => combine(Op::And, 0),
            AtomicOp::Or => combine(Op::Or, 0),
            AtomicOp::Xor => combine(Op::Xor, 0),
            AtomicOp::Exchange => value,
            AtomicOp::CompareExchange => {
                let matches = self.compute(Op::ISet, test::bits(test::EQUAL), [old, comparand]);
                self.select_words(matches, value, old)
            }
        };
        let has_lock = Flag::Condition.when(test::LESS);
        self.effect(Op::StoreShared, bits | has_lock, &[], &[new]);
        self.walk.add_edge(old);
        self.marker(Kind::BreakIf, has_lock, true);
        let result = self.phi(WORD);
        self.marker(Kind::EndLoop, ALWAYS, true);
        result
    }

    #[inline(never)]
    pub(super) fn find_groups(&mut self) -> Result {
        if !self.shader.analysis.live_ops.intersects(GROUPED) {
            return Ok(());
        }
        let shader = self.shader;
        let max_words = |inst: &ir::Inst| (merge::alignment(shader, inst.args[0]) / 4).max(1);
        self.groups.find(shader, |_, inst| if GROUPED.contains(inst.op) { max_words(inst) } else { 0 })
    }

    /// A member of a group of accesses to `l[]` or `g[]`. All are done where the group's anchor stands.
    pub(super) fn grouped(&mut self, inst: &ir::Inst) -> Result<Operand> {
        if self.groups.of(self.walk.at).anchor == self.walk.at {
            let is_local = matches!(inst.op, ir::Op::LoadScratch | ir::Op::StoreScratch);
            let words = if is_local { self.transfer_group(inst, None) } else { self.access(inst)? };
            self.groups.of(self.walk.at).loaded = self.words.push(words);
        }
        let group = self.groups.of(self.walk.at);
        let is_load = inst.op.is(ir::Traits::READS);
        Ok(if is_load { self.words[group.loaded][inst.imm.wrapping_sub(group.offset) / 4] } else { Operand::NONE })
    }

    /// Loads or stores the current group in `buffer` or else in `l[]`, in pieces that are naturally aligned.
    pub(super) fn transfer_group(&mut self, inst: &ir::Inst, buffer: Option<Element>) -> Words {
        let (group, is_load) = (*self.groups.of(self.walk.at), inst.op.is(ir::Traits::READS));
        let (alignment, mut done, mut all) = (merge::alignment(self.shader, inst.args[0]), 0, Words::default());
        while done < group.words {
            let offset = group.offset + done * 4;
            let fits = |&words: &u32| done + words <= group.words && (alignment | offset) & (words * 4 - 1) == 0;
            let (count, mut piece) = ([4, 2].into_iter().find(fits).unwrap_or(1), Words::default());
            for index in (0..count).filter(|_| !is_load) {
                let data = self.values[group.stored[done + index]];
                piece[index] = if count == 1 { self.register(data) } else { self.own_register(data) };
            }
            match buffer.map(|buffer| self.buffer_place(buffer, inst.args[0], offset, count)) {
                Some(place) if is_load => piece = self.load_global(place, count * 4),
                Some(place) => self.store_global(place, piece, count * 4),
                None => piece = self.transfer_local(inst.args[0], offset, piece, count),
            }
            (0..count).for_each(|index| all[done + index] = if is_load { piece[index] } else { Operand::NONE });
            done += count;
        }
        all
    }

    /// Stores `data`, or loads if there is none.
    fn transfer_local(&mut self, index: Value, offset: u32, mut data: Words, count: u32) -> Words {
        let address = self.address(index, offset);
        let bits = self.address_bits(address, 0) | isa::access_size(count * 4);
        if !data[0].is_none() {
            self.effect(Op::StoreLocal, bits, &[], vector(&mut data, count, Constraints::empty()));
            return Words::default();
        }
        let loaded = self.temps(count);
        let load = Op::LoadLocal.inst(bits, pure_traits(true));
        self.out.function.push(load, vector(&mut { loaded }, count, Constraints::empty()), &[]);
        loaded
    }

    pub(super) fn temps(&mut self, count: u32) -> Words {
        Fixed([0, 1, 2, 3].map(|index| if index < count { self.temp() } else { Operand::NONE }))
    }

    fn buffer_place(&mut self, buffer: Element, index: Value, offset: u32, words: u32) -> Global {
        let base = self.values.get(index).copied().unwrap_or(Operand::constant(0));
        let first = self.offset_by(base, Operand::constant(offset));
        let address = self.register(first);
        let last = self.offset_by(base, Operand::constant(offset + words * 4 - 1));
        let size = self.property(buffer, SupplyKind::BufferSize, 0);
        self.compute(Op::ISet, test::bits(test::LESS), [last, size]);
        Global { slot: buffer.slot, address, guard: self.guard_on_last() }
    }

    pub(super) fn load_global(&mut self, place: Global, bytes: u32) -> Words {
        let (mut uses, count) = (Fixed([place.address; 5]), bytes.div_ceil(4));
        for index in 0..count {
            let zero = self.copy(ZERO);
            uses[1 + index] = if index == 0 { zero.with(Constraints::TIED) } else { zero.in_vector(index) };
        }
        let (loaded, bits) = (self.temps(count), place.guard | isa::access_size(bytes) | global_slot(place.slot));
        let uses = uses.0.get(..=count as usize).unwrap_or_default();
        self.effect(Op::LoadGlobal, bits, vector(&mut { loaded }, count, Constraints::TIED), uses);
        loaded
    }

    /// `data` is in registers.
    pub(super) fn store_global(&mut self, place: Global, data: Words, bytes: u32) {
        let uses = [place.address, data[0], data[1].in_vector(1), data[2].in_vector(2), data[3].in_vector(3)];
        let bits = place.guard | isa::access_size(bytes) | global_slot(place.slot);
        self.effect(Op::StoreGlobal, bits, &[], uses.get(..=bytes.div_ceil(4) as usize).unwrap_or_default());
    }

    /// No instruction orders `g[]` for other workgroups. But a read waits for the writes that went to its memory
    /// partition before it, so this reads from each, as Mesa does, and waits for the results.
    ///
    /// Mesa adds a barrier. That counts warps, and would hang where only some of them reach the fence.
    #[inline(never)]
    pub(super) fn fence(&mut self) {
        let Some(slot) = self.layout.fence_slot else { return };
        let words: [Operand; PARTITIONS] = core::array::from_fn(|partition| {
            let (address, word) = (self.copy(Operand::constant(partition as u32 * PARTITION_BYTES)), self.temp());
            self.effect(Op::LoadGlobal, isa::access_size(4) | global_slot(slot), &[word], &[address]);
            word
        });
        words.into_iter().reduce(|all, word| self.compute(Op::Or, 0, [all, word]));
        self.guard_on_last();
    }

    pub(super) fn buffer_atomic(&mut self, inst: &ir::Inst, buffer: Element) -> Result<Operand> {
        let ((atomic, offset), index) = (inst.atomic(), self.program.operands(inst).first().copied());
        let place = self.buffer_place(buffer, index.unwrap_or_default(), offset, 1);
        self.global_atomic(place, atomic, self.atomic_operands(inst))
    }

    pub(super) fn global_atomic(&mut self, place: Global, atomic: AtomicOp, operands: [Operand; 2]) -> Result<Operand> {
        const SLOT_SHIFT: u32 = 23;
        const OPERATION_SHIFT: u32 = 34;
        const SIGNED: u64 = 1 << 53;
        self.require_gt215("the G80 has no atomics")?;
        let (operation, sign): (u64, _) = match atomic {
            AtomicOp::Add => (0, 0),
            AtomicOp::Exchange => (1, 0),
            AtomicOp::CompareExchange => (2, 0),
            AtomicOp::UMax => (6, 0),
            AtomicOp::IMax => (6, SIGNED),
            AtomicOp::UMin => (7, 0),
            AtomicOp::IMin => (7, SIGNED),
            AtomicOp::And => (10, 0),
            AtomicOp::Or => (11, 0),
            AtomicOp::Xor => (12, 0),
        };
        let value = self.register(operands[0]);
        let (second, third) = if atomic == AtomicOp::CompareExchange {
            (self.register(operands[1]), value)
        } else {
            (value, Operand::NONE)
        };
        let bits = place.guard | u64::from(place.slot) << SLOT_SHIFT | operation << OPERATION_SHIFT | sign;
        // An effect counts as a use.
        if self.shader.has_one_use(self.walk.at) {
            let unread = self.temp();
            self.effect(Op::Atomic, bits, &[unread], &[place.address, second, third]);
            return Ok(Operand::NONE);
        }
        let (zero, old) = (self.copy(ZERO).with(Constraints::TIED), self.temp());
        self.effect(Op::Atomic, bits, &[old.with(Constraints::TIED)], &[place.address, second, third, zero]);
        Ok(old)
    }
}

fn global_slot(slot: u32) -> u64 {
    u64::from(slot) << field::SECOND
}
