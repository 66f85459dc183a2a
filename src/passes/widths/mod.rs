//! Lowers the widths that a chip lacks to words.
//!
//! A byte, and a half on a chip that holds none, becomes a word whose upper bits mean nothing; a reader that minds them
//! extends it first. 64 bits become two words, and are packed again only for an op that the chip has. This runs before
//! promotion, so all that crosses control flow is a variable or a loose value, and phis are made at the lowered width.
//! Where the first passes run again, what has been lowered comes through unchanged.
//!
//! - `narrow` lowers arithmetic on bytes and halves, and `int64` and `float64` that on 64 bits.
//! - `lanes` lowers the subgroup operations.
//! - `variables` retypes variables, and `memory` reaches buffers at the widths that the chip can.

mod float64;
mod int64;
mod lanes;
mod memory;
mod narrow;
mod variables;

use super::Shader;
use super::rebuild::{Rebuild, rebuild};
use crate::arena::{BitSet, Boxed, Result, Table};
use crate::ir::{AtomicOperands, Inst, Modes, Op, OpSet, Traits, Type, Value, VariableId, Widths};
pub(super) use int64::Words;
use memory::PendingStores;
use narrow::Reading;
use variables::Placement;

struct Lowering<'a> {
    widths: &'static Widths,
    /// The high word of each old value of 64 bits. The copy's own map has the low one.
    high_words: Table<'a, Value, Value>,
    variables: Table<'a, VariableId, Placement>,
    /// The old loads that were served together with an earlier one.
    served: BitSet<'a, Value>,
    pending: PendingStores,
}

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.program.has_other_widths {
        return Ok(false);
    }
    let (cx, widths) = (shader.cx, shader.capabilities.widths);
    let high_words = Table::filled(cx, shader.program.insts.len(), Value::NONE);
    let (variables, served) = (Table::new(cx), BitSet::new(cx, 0));
    let lowering =
        &mut *Boxed::new(cx, || Lowering { widths, high_words, variables, served, pending: PendingStores::default() })?;
    rebuild(shader, |r| {
        lowering.place_variables(&mut r.b)?;
        while let Some(at) = r.next()? {
            lowering.visit(r, at);
        }
        lowering.flush_stores(&mut r.b);
        Ok(())
    })?;
    Ok(true)
}

/// Unrolling and the splitting of addresses come later than the first run, and may bring narrow accesses together.
#[inline(never)]
pub(super) fn run_again(shader: &mut Shader) -> Result<bool> {
    Ok(shader.program.has_other_widths && memory::has_neighbours(shader)? && run(shader)?)
}

impl Lowering<'_> {
    fn visit(&mut self, r: &mut Rebuild, at: Value) {
        let (old, inst) = (r.old, &r.old[at]);
        let is_narrow_store = inst.op.is_store() && inst.op != Op::StoreVariable && inst.ty().is_narrow();
        if !is_narrow_store && !inst.op.is(Traits::ALU) && !r.b.interface.is_unchanging(inst) {
            self.flush_stores(&mut r.b);
        }
        let involves = |ty| inst.ty() == ty || old.operand_type(inst) == ty;
        r.b.exact = inst.is_exact();
        match Modes::of(inst.op) {
            _ if old.is_basic(inst) || inst.op.is(Traits::PHI) || involves(Type::HalfPair) => r.copy(at),
            Modes::VARIABLE => self.variable_access(r, at),
            mode if !mode.is_empty() => self.memory_access(r, at),
            _ if inst.op.is(Traits::EFFECT) => self.wide_effect(r, at),
            _ if cfg!(feature = "subgroups") && OpSet::LANES.contains(inst.op) => self.lane_operation(r, at),
            _ if cfg!(feature = "float64") && old.is_float64(inst) => self.float64_arithmetic(r, at),
            _ if involves(Type::Double) => self.int64_arithmetic(r, at),
            _ => self.narrow_arithmetic(r, at),
        }
        r.b.exact = false;
    }

    /// Whether values of `ty` stay as they are.
    fn holds(&self, ty: Type) -> bool {
        ty.is_basic() || ty == Type::Half && self.widths.holds_halves()
    }

    /// What stands for an old value: itself if its type is held, and otherwise a word. Of 64 bits, the low word.
    fn lowered(&self, r: &mut Rebuild, old: Value) -> Value {
        let value = r.value(old);
        match r.b.program.insts.get(value) {
            // Constants are copied as they are.
            Some(&inst @ Inst { op: Op::Const, .. }) if !self.holds(inst.ty()) => r.b.word(inst.bits()),
            _ => value,
        }
    }

    fn words(&self, r: &mut Rebuild, old: Value) -> Words {
        let (low, high) = (self.lowered(r, old), self.high_words[old]);
        Words { low, high: if high.is_some() { high } else { r.b.word(0) } }
    }

    /// An old operand for an op that takes 64 bits whole. A narrow one is widened.
    fn whole(&self, r: &mut Rebuild, old: Value, reading: Reading) -> Value {
        match r.old.insts.get(old).map(Inst::ty) {
            Some(Type::Double) => self.words(r, old).packed(&mut r.b),
            _ => self.widened(r, old, reading),
        }
    }

    /// Defines `at` by the result of such an op.
    fn define_whole(&mut self, r: &mut Rebuild, at: Value, result: Value, reading: Reading) {
        let ty = r.old[at].ty();
        if ty == Type::Double {
            let words = Words::of(&mut r.b, result);
            return self.define_words(r, at, words);
        }
        let value = self.narrowed(&mut r.b, result, ty, reading);
        r.define(at, value);
    }

    /// The clock, or an atomic of 64 bits.
    #[inline(never)]
    fn wide_effect(&mut self, r: &mut Rebuild, at: Value) {
        let inst = &r.old[at];
        let result = if inst.op.is(Traits::LIST) {
            let AtomicOperands { address, descriptor, value, comparand } = r.old.atomic_operands(inst);
            let operands = [address, descriptor, value, comparand].map(|it| self.whole(r, it, Reading::LowBits));
            r.b.emit_list(*inst, &operands)
        } else {
            r.b.emit(*inst)
        };
        self.define_whole(r, at, result, Reading::LowBits);
    }

    fn define_words(&mut self, r: &mut Rebuild, at: Value, words: Words) {
        r.define(at, words.low);
        self.high_words[at] = words.high;
    }
}
