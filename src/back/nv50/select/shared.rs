//! Loads, stores and atomics in `s[]`. A word near its start is an operand, and needs no load if it is used at once.

use super::super::isa::{self, Flag, Op, shared, test};
use super::super::operand::*;
use super::Selector;
use super::addresses::Address;
use super::control::ALWAYS;
use super::memory::Pair;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Kind, Operand};
use crate::back::select::Select;
use crate::ir::{self, AtomicOp, OpSet, Type, Value};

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
        let operands = self
            .atomic_words(inst)
            .map(|words| words.map(|word| if word.is_none() { word } else { self.register(word) }));
        let bits = self.address_bits(address, 4);
        if inst.ty() != Type::Double {
            return Ok(self.locked_update(atomic, [bits, 0], operands)[0]);
        }
        let upper = self.address_bits(address.after(4), 4);
        let [low, high] = self.locked_update(atomic, [bits, upper], operands);
        Ok(self.several_results(Fixed([low, high, Operand::NONE, Operand::NONE])))
    }

    /// `s[]` has no atomics, but a lock for each word. Lanes go round until each has had it. That of the low word serves
    /// for 64 bits, whose `value` has a high word.
    #[inline(never)]
    fn locked_update(&mut self, atomic: AtomicOp, [lower, upper]: [u64; 2], operands: [Pair; 2]) -> Pair {
        let (is_wide, lower) = (!operands[0][1].is_none(), lower | isa::LOCKING);
        self.marker(Kind::Loop, ALWAYS, true);
        let mut old = [self.temp(), Operand::NONE];
        self.effect(Op::LoadShared, lower | shared::load(4) | Flag::Condition.written(), &[old[0]], &[]);
        if is_wide {
            old[1] = self.pure(Op::LoadShared, upper | shared::load(4), &[]);
        }
        let new = if is_wide {
            self.updated_pair(atomic, old, operands)
        } else {
            [self.updated_word(atomic, old[0], operands[0][0], operands[1][0]), Operand::NONE]
        };
        let has_lock = Flag::Condition.when(test::LESS);
        for (bits, word) in [(upper, new[1]), (lower, new[0])].into_iter().filter(|(_, word)| !word.is_none()) {
            self.effect(Op::StoreShared, bits | shared::store(4) | has_lock, &[], &[word]);
        }
        old.into_iter().filter(|word| !word.is_none()).for_each(|word| self.walk.add_edge(word));
        self.marker(Kind::BreakIf, has_lock, true);
        let result = old.map(|word| if word.is_none() { word } else { self.phi(WORD) });
        self.marker(Kind::EndLoop, ALWAYS, true);
        result
    }

    fn updated_word(&mut self, atomic: AtomicOp, old: Operand, value: Operand, comparand: Operand) -> Operand {
        let (op, bits) = match atomic {
            AtomicOp::Add => (Op::IAdd, 0),
            AtomicOp::IMin => (Op::IMin, isa::SIGNED),
            AtomicOp::IMax => (Op::IMax, isa::SIGNED),
            AtomicOp::UMin => (Op::IMin, 0),
            AtomicOp::UMax => (Op::IMax, 0),
            AtomicOp::And => (Op::And, 0),
            AtomicOp::Or => (Op::Or, 0),
            AtomicOp::Xor => (Op::Xor, 0),
            AtomicOp::FAdd => (Op::FAdd, self.rounded(isa::SUM_TO_ZERO)),
            AtomicOp::FMin => (Op::FMin, 0),
            AtomicOp::FMax => (Op::FMax, 0),
            AtomicOp::Exchange => return value,
            AtomicOp::CompareExchange => {
                let matches = self.compute(Op::ISet, test::bits(test::EQUAL), [old, comparand]);
                return self.select_words(matches, value, old);
            }
        };
        self.compute(op, bits, [old, value])
    }

    /// The passes have made the other operations on 64 bits into loops around a comparison.
    fn updated_pair(&mut self, atomic: AtomicOp, old: Pair, [value, comparand]: [Pair; 2]) -> Pair {
        match atomic {
            AtomicOp::Add => self.add_with_carry(old, value),
            AtomicOp::CompareExchange => {
                let equal = [0, 1]
                    .map(|at| self.compute(Op::ISet, test::bits(test::EQUAL), [Fixed(old)[at], Fixed(comparand)[at]]));
                let matches = self.compute(Op::And, 0, equal);
                [(value[0], old[0]), (value[1], old[1])].map(|(new, old)| self.select_words(matches, new, old))
            }
            _ => value,
        }
    }
}
