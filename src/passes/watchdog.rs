//! Recognises the exit of a loop that would be taken only after 2^62 rounds or more, which no machine lives to see.
//!
//! WebGPU's compilers give every loop such a count, in two words, lest a driver assume that the loop ends. Nothing here
//! assumes that. The count would cost each round five instructions, and keep the loop from being laid out straight.

use crate::arena::{Context, Result, Vec};
use crate::ir::{Op, Program, Traits, Value};

const LOWEST_HIGH_WORD: u32 = 1 << 30;
/// How far apart the phis of the two words may stand.
const MAX_GAP: u32 = 4;

/// The value that `test` compares with zero.
fn tested(program: &Program, test: Value) -> Option<Value> {
    let [value, zero, _] = program[test].args;
    (program[test].op == Op::IEq && program.constant(zero) == Some(0)).then_some(value)
}

/// Whether `condition` is that both words of such a count are zero.
#[inline]
pub(super) fn never_holds(cx: &Context, program: &Program, condition: Value) -> Result<bool> {
    let [x, y, _] = program[condition].args;
    if program[condition].op != Op::And {
        return Ok(false);
    }
    let Some((x, y)) = tested(program, x).zip(tested(program, y)) else { return Ok(false) };
    Ok(counts_down_from_afar(cx, program, [x, y])? || counts_down_from_afar(cx, program, [y, x])?)
}

/// Follows the high and the low word back together, along every path, to constants.
#[inline(never)]
fn counts_down_from_afar(cx: &Context, program: &Program, words: [Value; 2]) -> Result<bool> {
    let (mut seen, mut pending) = (Vec::new(cx), Vec::new(cx));
    pending.push(words);
    while let Some([high, low]) = pending.pop() {
        cx.spend(1 + seen.len() / 8)?;
        let (a, b) = (&program[high], &program[low]);
        match (a.op, b.op) {
            _ if seen.contains(&[high, low]) => continue,
            (Op::Const, Op::Const) if a.bits() >= LOWEST_HIGH_WORD => continue,
            (Op::ISub, Op::IAdd)
                if program.constant(b.args[1]) == Some(u32::MAX) && is_borrow(program, a.args[1], b.args[0]) =>
            {
                pending.push([a.args[0], b.args[0]]);
            }
            (Op::Select, Op::Select) if a.args[0] == b.args[0] => {
                pending.extend_from_slice(&[[a.args[1], b.args[1]], [a.args[2], b.args[2]]]);
            }
            _ if are_phis_of_one_join(program, high.min(low), high.max(low)) => {
                program.uses(high).zip(program.uses(low)).for_each(|words| _ = pending.push(words.into()));
            }
            _ => return Ok(false),
        }
        seen.push([high, low]);
    }
    cx.check().map(|()| true)
}

/// Whether `value` is one where `low` is zero, and zero elsewhere.
fn is_borrow(program: &Program, value: Value, low: Value) -> bool {
    let [test, one, zero] = program[value].args;
    program[value].op == Op::Select
        && tested(program, test) == Some(low)
        && [one, zero].map(|it| program.constant(it)) == [Some(1), Some(0)]
}

fn are_phis_of_one_join(program: &Program, first: Value, last: Value) -> bool {
    last.0 - first.0 <= MAX_GAP && program.insts.slice(first.0..last.0 + 1).iter().all(|inst| inst.op.is(Traits::PHI))
}
