//! Loads, stores, atomics and fences in `l[]` and `g[]`.
//!
//! The hardware traps on an access outside a `g[]` slot, so each is predicated on a comparison with the size that the
//! driver supplies. A load that is skipped leaves the zeros that were put there before.

use super::super::isa::{self, Op, global_slot, test};
use super::super::operand::*;
use super::descriptors::Element;
use super::{Selector, Words, pure_traits};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Constraints, Inst, Kind, Operand};
use crate::ir::{self, AtomicOp, OpSet, Type, Value};

const GROUPED: OpSet = OpSet::of(&[ir::Op::LoadBuffer, ir::Op::StoreBuffer, ir::Op::LoadScratch, ir::Op::StoreScratch]);
/// Video memory is dealt out to at most so many partitions, so many bytes at a time.
const PARTITIONS: usize = 8;
const PARTITION_BYTES: u32 = 256;
/// A guard serves a second access to its address within so many instructions.
const GUARD_DISTANCE: u32 = 64;

/// A low and a high word.
pub(super) type Pair = [Operand; 2];

/// A place in `g[]`, and the predicate that it is inside its slot.
#[derive(Clone, Copy)]
pub(super) struct Global {
    pub slot: u32,
    pub address: Operand,
    pub guard: u64,
    /// A register that is zero where the guard fails, for a load to overwrite. It may be absent.
    pub miss: Operand,
}

/// The first `count` of `words` as a vector.
pub(super) fn vector(words: &mut Words, count: u32, constraints: Constraints) -> &[Operand] {
    words[0] = words[0].with(constraints);
    (1..4).for_each(|index| words[index] = words[index].in_vector(index));
    words.0.get(..count as usize).unwrap_or_default()
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn find_groups(&mut self) -> Result {
        if !self.shader.analysis.live_ops.intersects(GROUPED) {
            return Ok(());
        }
        let shader = self.shader;
        let max_words = |inst: &ir::Inst| (shader.program.alignment(inst.address()) / 4).max(1);
        self.groups.find(shader, |_| (), |_, inst| if GROUPED.contains(inst.op) { max_words(inst) } else { 0 })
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
        Ok(if is_load { self.words[group.loaded][inst.offset().wrapping_sub(group.offset) / 4] } else { Operand::NONE })
    }

    /// Loads or stores the current group in `buffer` or else in `l[]`, in pieces that are naturally aligned.
    pub(super) fn transfer_group(&mut self, inst: &ir::Inst, buffer: Option<Element>) -> Words {
        let (group, is_load) = (*self.groups.of(self.walk.at), inst.op.is(ir::Traits::READS));
        let (alignment, mut done, mut all) = (self.shader.program.alignment(inst.address()), 0, Words::default());
        while done < group.words {
            let offset = group.offset + done * 4;
            let fits = |&words: &u32| done + words <= group.words && (alignment | offset) & (words * 4 - 1) == 0;
            let (count, mut piece) = ([4, 2].into_iter().find(fits).unwrap_or(1), Words::default());
            for index in (0..count).filter(|_| !is_load) {
                let data = self.values[group.stored[done + index]];
                piece[index] = if count == 1 { self.register(data) } else { self.own_register(data) };
            }
            match buffer.map(|buffer| self.buffer_place(buffer, inst.address(), offset, count * 4)) {
                Some(place) if is_load => piece = self.load_global(place, count * 4),
                Some(place) => self.store_global(place, piece, count * 4),
                None => piece = self.transfer_local(inst.address(), offset, piece, count),
            }
            (0..count).for_each(|index| all[done + index] = if is_load { piece[index] } else { Operand::NONE });
            done += count;
        }
        all
    }

    /// Loads or stores a byte or a half.
    #[inline(never)]
    pub(super) fn transfer_narrow(&mut self, inst: &ir::Inst, buffer: Element) -> Operand {
        let bytes = inst.ty().bytes();
        let data = inst.op.is_store().then(|| self.register(self.values[inst.stored()]));
        let place = self.buffer_place(buffer, inst.address(), inst.offset(), bytes);
        let Some(data) = data else { return self.load_global(place, bytes)[0] };
        self.store_global(place, Fixed([data; 4]), bytes);
        Operand::NONE
    }

    /// Stores `data`, or loads if there is none.
    fn transfer_local(&mut self, index: Value, offset: u32, mut data: Words, count: u32) -> Words {
        let address = self.address(index, offset);
        let bits = self.address_bits(address, 1) | isa::access_size(count * 4);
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

    fn buffer_place(&mut self, buffer: Element, index: Value, offset: u32, bytes: u32) -> Global {
        let base = self.values.get(index).copied().unwrap_or(Operand::constant(0));
        let address = match (base.bits(), offset) {
            (Some(base), _) => self.register(Operand::constant(base.wrapping_add(offset))),
            (None, 0) => self.register(base),
            (None, _) => self.step(Op::IAdd, 0, [base, Operand::constant(offset)]),
        };
        // The address is a multiple of `bytes`, so the access is inside if it starts before the last such multiple.
        let mut end = self.property(buffer, SupplyKind::BufferSize, 0);
        if bytes > 1 {
            let whole_units = self.register(Operand::constant(bytes.wrapping_neg()));
            end = self.step(Op::And, 0, [whole_units, end]);
        }
        if self.guarded.is_some_and(|(compared, since)| compared == [address, end] && self.keeps_guard_since(since)) {
            return Global { slot: buffer.slot, address, guard: isa::Flag::Guard.is_true(), miss: Operand::NONE };
        }
        let miss = self.compute(Op::ISet, test::bits(test::LESS), [address, end]);
        let guard = self.guard_on_last();
        self.guarded = Some(([address, end], self.out.function.insts.len()));
        Global { slot: buffer.slot, address, guard, miss }
    }

    /// Whether the few instructions from position `start` on leave the flag registers alone.
    fn keeps_guard_since(&self, start: u32) -> bool {
        let insts = &self.out.function.insts;
        let is_plain = |inst: &Inst| inst.kind == Kind::Target && !Op::of(inst).is_control();
        let keeps = |inst: &Inst| is_plain(inst) && isa::bits_of(inst) & isa::WRITES_FLAGS == 0;
        insts.len() - start <= GUARD_DISTANCE && insts.slice(start..insts.len()).iter().all(keeps)
    }

    pub(super) fn load_global(&mut self, place: Global, bytes: u32) -> Words {
        let (mut uses, count) = (Fixed([place.address; 5]), bytes.div_ceil(4));
        for index in 0..count {
            let zero = if index == 0 && !place.miss.is_none() { place.miss } else { self.copy(ZERO) };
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
        let Some(slot) = self.survey.fence_slot else { return };
        let words: [Operand; PARTITIONS] = core::array::from_fn(|partition| {
            let (address, word) = (self.copy(Operand::constant(partition as u32 * PARTITION_BYTES)), self.temp());
            self.effect(Op::LoadGlobal, isa::access_size(4) | global_slot(slot), &[word], &[address]);
            word
        });
        words.into_iter().reduce(|all, word| self.compute(Op::Or, 0, [all, word]));
        self.guard_on_last();
    }

    /// The value of an atomic, and its comparand if it has one. Only 64 bits have a high word.
    pub(super) fn atomic_words(&self, inst: &ir::Inst) -> [Pair; 2] {
        let ir::AtomicOperands { value, comparand, .. } = self.program.atomic_operands(inst);
        [value, comparand].map(|operand| match self.values.get(operand) {
            Some(_) if inst.ty() == Type::Double => self.both_words(operand),
            word => [word.copied().unwrap_or_default(), Operand::NONE],
        })
    }

    pub(super) fn buffer_atomic(&mut self, inst: &ir::Inst, buffer: Element) -> Result<Pair> {
        let ((atomic, offset), address) = (inst.atomic(), self.program.atomic_operands(inst).address);
        let (place, [value, comparand]) =
            (self.buffer_place(buffer, address, offset, inst.ty().bytes()), self.atomic_words(inst));
        if inst.ty() == Type::Double {
            return Ok(self.wide_atomic(place, atomic, [value, comparand]));
        }
        Ok([self.global_atomic(place, atomic, [value[0], comparand[0]])?, Operand::NONE])
    }

    #[inline(never)]
    fn wide_atomic(&mut self, place: Global, atomic: AtomicOp, [value, comparand]: [Pair; 2]) -> Pair {
        let compares = atomic == AtomicOp::CompareExchange;
        let sources = if compares { [comparand, value] } else { [value, [Operand::NONE; 2]] };
        let [second, third, zero] = [sources[0], sources[1], [ZERO; 2]].map(|[low, high]| {
            if low.is_none() { [low, high] } else { [self.own_register(low), self.own_register(high).in_vector(1)] }
        });
        let old = [self.temp(), self.temp()];
        let bits = place.guard | isa::atomic(atomic, place.slot) | isa::WIDE_ATOMIC;
        let uses = [place.address, second[0], second[1], third[0], third[1], zero[0].with(Constraints::TIED), zero[1]];
        self.effect(Op::Atomic, bits, &[old[0].with(Constraints::TIED), old[1].in_vector(1)], &uses);
        old
    }

    pub(super) fn global_atomic(&mut self, place: Global, atomic: AtomicOp, operands: [Operand; 2]) -> Result<Operand> {
        self.require_op(Op::Atomic, "the G80 has no atomics")?;
        let value = self.register(operands[0]);
        let (second, third) = if atomic == AtomicOp::CompareExchange {
            (self.register(operands[1]), value)
        } else {
            (value, Operand::NONE)
        };
        let bits = place.guard | isa::atomic(atomic, place.slot);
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
