//! Folding, and the algebraic rules that the builder applies to each new instruction.
//!
//! Rules come in two tiers, so that nothing recurses. An *identity* finds that the value already exists or is a
//! constant. A *rewrite* changes the instruction into a better one, and may [`build`] operands for it, which see only
//! folding and identities. No rule makes an op that the target lacks, and none rounds differently if the instruction is
//! [`Flags::EXACT`].
//!
//! Other float arithmetic may be fused and reassociated, may change the sign of a zero, and may give a number where the
//! source's would give NaN, as in `x * 0`. No rule gives a NaN where the source's would not. A *guard* (a comparison, a
//! minimum, a maximum, a saturation or a select) keeps its meaning for NaN and infinity in every rule.
//!
//! The rules are for words and booleans, but for those of `widths`, which take whatever gives or reads another type.

mod access;
mod floats;
mod identities;
mod integers;
mod logic;
mod modes;
mod widths;

pub(super) use access::simplify_access;

use super::{Builder, Flags, Inst, Op, Program, Traits, Type, Value, eval};
use identities::Found;

/// Rewrites only improve, but a bound on their chains makes that easy to trust.
const MAX_REWRITES: u32 = 6;

/// An operand, with what defines it.
#[derive(Clone, Copy)]
struct Operand<'p> {
    value: Value,
    inst: &'p Inst,
}

/// Stands for an absent operand, and matches no rule.
const ABSENT: Inst = Inst::bare(Op::Else);

impl<'p> Operand<'p> {
    #[inline]
    fn new(program: &'p Program, value: Value) -> Self {
        Self { value, inst: program.insts.get(value).unwrap_or(&ABSENT) }
    }

    #[inline]
    fn constant(self) -> Option<u32> {
        self.inst.constant()
    }

    #[inline]
    fn is(self, bits: u32) -> bool {
        self.constant() == Some(bits)
    }

    /// Whether it is `op` with `value` as its first operand.
    #[inline]
    fn is_of(self, op: Op, value: Value) -> bool {
        self.inst.op == op && self.inst.args[0] == value
    }

    /// If it is `op` of `value` and something, in either order, the something.
    fn partner(self, op: Op, value: Value) -> Option<Value> {
        let [a, b, _] = self.inst.args;
        if self.inst.op != op { None } else { (a == value).then_some(b).or((b == value).then_some(a)) }
    }
}

/// What a rewrite looks at: a copy of the instructions that define the operands, since the stream may grow meanwhile.
struct Subject {
    inst: Inst,
    x: Inst,
    y: Inst,
}

impl Subject {
    /// The same instruction with another op or operands.
    #[inline]
    fn to<const N: usize>(&self, op: Op, operands: [Value; N]) -> Option<Inst> {
        let exact = if op.is(Traits::FLOAT) { Flags::EXACT | Flags::INVARIANT } else { Flags::empty() };
        Some(Inst::new(op, operands).with_flags(self.inst.flags & exact).with_type(self.inst.ty()))
    }

    /// `op` of `value` and a constant word.
    fn to_with(&self, b: &mut Builder, op: Op, value: Value, bits: u32) -> Option<Inst> {
        self.to(op, [value, b.word(bits)])
    }
}

/// If `inst` is `op` of a value and a constant, those two.
#[inline]
fn with_constant(b: &Builder, inst: &Inst, op: Op) -> Option<(Value, u32)> {
    if inst.op == op { Some((inst.args[0], b.program.constant(inst.args[1])?)) } else { None }
}

/// The opposite of a test, if it has one that may be built here.
fn negated(b: &Builder, test: &Inst) -> Option<Inst> {
    let negation = test.op.negation()?;
    let may_be_built = b.program.is_basic(test)
        || b.capabilities.widths.has(negation, b.program.operand_type(test))
            && b.program.operands(test).iter().all(|&operand| b.is_visible(operand));
    may_be_built.then(|| test.with_op(negation))
}

/// The value of an ALU instruction.
#[inline]
pub(super) fn simplify(b: &mut Builder, inst: &mut Inst) -> Value {
    if floats::is_plain(&b.program, inst) {
        let [x, y, z] = inst.args;
        inst.args = [x.min(y), x.max(y), z];
        return b.number(inst);
    }
    apply_rules(b, inst)
}

#[inline(never)]
fn apply_rules(b: &mut Builder, inst: &mut Inst) -> Value {
    for _ in 0..MAX_REWRITES {
        if !b.interface.float_modes.is_empty() && modes::forbid_rules(b, inst) {
            return b.number(inst);
        }
        if let Some(value) = reduce(b, inst) {
            return value;
        }
        let definition = |value| *Operand::new(&b.program, value).inst;
        let subject = &Subject { inst: *inst, x: definition(inst.args[0]), y: definition(inst.args[1]) };
        let has_select = subject.x.op == Op::Select || subject.y.op == Op::Select;
        let is_basic = b.program.is_basic(inst);
        let through_select = if has_select && is_basic { logic::through_select(b, subject) } else { None };
        let rewritten = through_select.or_else(|| match inst.op {
            _ if !is_basic => widths::rewrite(b, subject),
            op if op.is(Traits::FLOAT) => floats::rewrite(b, subject),
            Op::Select => logic::rewrite_select(b, subject),
            Op::And | Op::Or | Op::Xor | Op::Not if inst.ty() == Type::Bool => logic::rewrite_boolean(b, subject),
            _ => integers::rewrite(b, subject),
        });
        match rewritten {
            Some(better) => *inst = better,
            None => return b.number(inst),
        }
    }
    reduce(b, inst).unwrap_or_else(|| b.number(inst))
}

/// How a rewrite makes a new operand. It is inexact, and has the type of `a`.
#[inline(never)]
fn build(b: &mut Builder, op: Op, a: Value, other: Value) -> Value {
    let mut inst = Inst::new(op, [a, other]).with_type(b.program[a].ty());
    if op == Op::Not {
        inst = negated(b, &b.program[a]).unwrap_or(inst);
    }
    reduce(b, &mut inst).unwrap_or_else(|| b.number(&inst))
}

/// The value of `inst`, if that is a constant or exists already.
#[inline(always)]
fn reduce(b: &mut Builder, inst: &mut Inst) -> Option<Value> {
    let found = if b.program.is_basic(inst) { find(b, inst) } else { widths::find(b, inst) };
    Some(match found? {
        Found::Value(value) => value,
        Found::Constant(bits) => b.wide_constant(inst.ty(), bits),
    })
}

/// Folds, orders the operands, and tries the identities.
#[inline(never)]
fn find(b: &Builder, inst: &mut Inst) -> Option<Found> {
    let [mut x, mut y, z] = inst.args.map(|value| Operand::new(&b.program, value));
    let bits = |operand: Operand| if operand.value.is_none() { Some(0) } else { operand.constant() };
    if let (Some(x), Some(y), Some(z)) = (bits(x), bits(y), bits(z)) {
        return Some(Found::Constant(eval::evaluate(inst.op, inst.ty(), [x, y, z]).into()));
    }
    // One order for commuting operands, with a constant second, lets numbering and the rules see one form.
    let rank = |operand: Operand| (operand.constant().is_some(), operand.value);
    if inst.op.is(Traits::COMMUTES) && rank(x) > rank(y) {
        inst.args.swap(0, 1);
        (x, y) = (y, x);
    }
    identities::find(b, inst, x, y, z)
}
