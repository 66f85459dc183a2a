//! Loads, stores and atomics in `s[]`. A word near its start is an operand, and needs no load if it is used at once.

use super::super::isa::{self, Flag, Op, shared, test};
use super::super::operand::*;
use super::Selector;
use super::addresses::Address;
use super::control::ALWAYS;
use crate::arena::Result;
use crate::back::machine::{Kind, Operand};
use crate::back::select::Select;
use crate::ir::{self, AtomicOp, OpSet, Value};

/// The users that read their operands where they stand, and are never fused into a later one.
const PROMPT_USERS: OpSet = {
    use ir::Op::*;
    OpSet::of(&[FAdd, FMad, FMin, FMax, IAdd, ISub, IMin, IMax, UMin, UMax, Or, Xor])
};
/// How far ahead a load from `s[]` looks for its user.
const USER_WINDOW: usize = 16;

impl Selector<'_, '_> {
    fn shared_address(&mut self, index: Value, offset: u32) -> Address {
        self.address(index, offset.saturating_add(self.survey.shared_start()))
    }

    #[inline(never)]
    pub(super) fn load_shared(&mut self, inst: &ir::Inst) -> Operand {
        let address = self.shared_address(inst.address(), inst.offset());
        if inst.ty().is_narrow() {
            return self.read_shared(address, inst.ty().bytes());
        }
        let source = self.memory_operand(place(Space::Shared, 0), address);
        if address.offset < SHARED_REACH * 4 && self.is_used_promptly() { source } else { self.copy(source) }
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

    #[inline(never)]
    pub(super) fn store_shared(&mut self, inst: &ir::Inst) -> Operand {
        let (address, bytes) = (self.shared_address(inst.address(), inst.offset()), inst.ty().bytes());
        let data = match self.values[inst.stored()] {
            data if inst.ty().is_narrow() => self.low_half(data),
            data if data == Operand::constant(0) => ZERO,
            data => self.register(data),
        };
        let bits = self.address_bits(address, bytes) | shared::store(bytes);
        self.effect(Op::StoreShared, bits, &[], &[data]);
        Operand::NONE
    }

    #[inline(never)]
    pub(super) fn shared_atomic(&mut self, inst: &ir::Inst) -> Result<Operand> {
        // The locks came with the atomics of `g[]`.
        self.require_op(Op::Atomic, "the G80 has no atomics")?;
        let (atomic, offset) = inst.atomic();
        let address = self.shared_address(self.program.atomic_operands(inst).address, offset);
        // In registers, they need no address register of their own inside the loop.
        let [value, comparand] =
            self.atomic_data(inst).map(|operand| if operand.is_none() { operand } else { self.register(operand) });
        let bits = self.address_bits(address, 4) | isa::LOCKING;
        Ok(self.locked_update(atomic, bits, value, comparand))
    }

    /// `s[]` has no atomics, but a lock for each word. Lanes go round until each has had it.
    fn locked_update(&mut self, atomic: AtomicOp, bits: u64, value: Operand, comparand: Operand) -> Operand {
        self.marker(Kind::Loop, ALWAYS, true);
        let old = self.temp();
        self.effect(Op::LoadShared, bits | shared::load(4) | Flag::Condition.written(), &[old], &[]);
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
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => self.not_lowered().unwrap_or(value),
            AtomicOp::CompareExchange => {
                let matches = self.compute(Op::ISet, test::bits(test::EQUAL), [old, comparand]);
                self.select_words(matches, value, old)
            }
        };
        let has_lock = Flag::Condition.when(test::LESS);
        self.effect(Op::StoreShared, bits | shared::store(4) | has_lock, &[], &[new]);
        self.walk.add_edge(old);
        self.marker(Kind::BreakIf, has_lock, true);
        let result = self.phi(WORD);
        self.marker(Kind::EndLoop, ALWAYS, true);
        result
    }
}
