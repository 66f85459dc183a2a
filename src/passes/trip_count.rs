//! Recognises a counted loop, and finds how often it goes round.

use super::Analysis;
use crate::arena::{Context, Result};
use crate::ir::{Inst, Known, Op, OpSet, Program, Traits, Type, Value, conversion_ops, eval, float_ops};

/// Float counters, and those that shift or multiply, are run for at most so many rounds to see whether they end.
const MAX_SIMULATED_ROUNDS: u32 = 256;
/// The operations that may lie between a counter and its test, or its next value.
const MAX_CHAIN: usize = 4;
/// The instructions before a test that may be repeated to move it.
const MAX_HEAD: usize = 8;
/// Those that are passed over in search of a loop's first test.
const MAX_SEARCHED_HEAD: usize = 24;

/// What is known about how often a loop goes round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trips {
    /// At most this often, by a test that folds in each round.
    Constant(u32),
    /// A counter steps towards a limit that it cannot miss.
    Finite,
    /// This often if it is unrolled, so that the compiler does its arithmetic. A chip might round or approximate
    /// otherwise, and miss the end.
    IfFolded(u32),
    Unknown,
}

/// A value as a function of one loop phi: operations whose other operands are constants, the last first.
struct Chain {
    phi: Value,
    steps: heapless::Vec<Value, MAX_CHAIN>,
}

impl Chain {
    fn find(program: &Program, mut value: Value) -> Option<Self> {
        let mut steps = heapless::Vec::new();
        while program[value].op.is(Traits::ALU) && !program.is_float64(&program[value]) {
            steps.push(value).ok()?;
            let mut variable = program.uses(value).filter(|&operand| program.constant(operand).is_none());
            value = variable.next().filter(|_| variable.next().is_none())?;
        }
        (program[value].op == Op::LoopPhi).then_some(Self { phi: value, steps })
    }

    /// Its value, and whether every chip is known to find the same.
    fn evaluate(&self, program: &Program, counter: u64) -> (u64, bool) {
        self.steps.iter().rev().fold((counter, true), |(bits, is_exact), &step| {
            let inst = &program[step];
            let operands = inst.args.map(|operand| program.constant(operand).map_or(bits, u64::from));
            let result = eval::evaluate_typed(inst.op, inst.ty(), program.operand_type(inst), operands);
            let is_of_other_floats = !program.is_basic(inst) && matches!(inst.op, float_ops!() | conversion_ops!());
            let is_step_exact = eval::is_exact_on_every_chip(inst.op, operands.map(|bits| bits as u32), result as u32);
            (result, is_exact && is_step_exact && !is_of_other_floats)
        })
    }
}

/// The bound that the `BreakIf` at `at` puts on its loop.
pub(super) fn trips(cx: &Context, program: &Program, at: Value) -> Result<Trips> {
    let (opening, condition) = (program[at].opening(), program[at].condition());
    if program.constant(condition) == Some(1) {
        return Ok(Trips::Constant(0));
    }
    let mut best = Trips::Unknown;
    for test in sides(program, condition).into_iter().filter(|test| test.is_some()) {
        best = best.min(simulate(cx, program, opening, test)?);
        if reaches_limit(program, opening, &program[test]) {
            best = best.min(Trips::Finite);
        }
    }
    Ok(best)
}

/// Whether the `BreakIf` at `at` has only a little arithmetic before it in its loop, and is not taken in the first round.
pub(super) fn is_needless_at_first(program: &Program, at: Value) -> bool {
    let opening = program[at].opening();
    let is_arithmetic = |inst: &Inst| inst.op.is(Traits::ALU) || inst.op == Op::Const;
    let mut head = program.insts.slice(opening.next().0..at.0).iter().rev().take(MAX_HEAD);
    let test = Chain::find(program, program[at].condition()).filter(|test| is_phi_of(program, opening, test.phi));
    let first = test.and_then(|test| Some(test.evaluate(program, program.wide_constant(program[test.phi].first())?).0));
    first == Some(0) && head.find(|inst| !is_arithmetic(inst)).is_some_and(|inst| inst.op == Op::LoopPhi)
}

/// The phi that the first test of the loop at `opening` counts up.
fn first_counter(program: &Program, opening: Value) -> Option<Rising> {
    let first_break = program.insts.iter().skip(opening.0 as usize).find(|inst| inst.op == Op::BreakIf)?;
    Rising::find(program, opening, first_break.condition()).filter(|rising| program[rising.counter].op == Op::LoopPhi)
}

/// How often a loop gets past its first test, if that counts up and nothing else ends the loop.
pub(super) fn rounds_of_counter(program: &Program, opening: Value) -> Option<u32> {
    let Rising { first, last, step, .. } = first_counter(program, opening)?;
    Some((last - first).checked_div(step)? + 1)
}

/// That counter, and its values in the first of each `together` rounds. Once the test is at the bottom, it has no others.
pub(super) fn range_of_counter(program: &Program, opening: Value, together: u32) -> Option<(Value, Known)> {
    let Rising { counter, first, last, step } = first_counter(program, opening)?;
    let zeros = (first | step.checked_mul(together)?).trailing_zeros() as u8;
    Some((counter, Known::integer(last.checked_sub(step * (together - 1))?, zeros)))
}

/// The conditions of a loop's exits at its top and at its bottom, with either side of an `Or`. Some are absent.
pub(super) fn usual_tests(program: &Program, opening: Value) -> [[Value; 2]; 2] {
    let body = program.insts.slice(opening.next().0..program[opening].arm_end().0);
    let is_exit = |inst: &&Inst| inst.op == Op::BreakIf && inst.opening() == opening;
    let first = body.iter().skip_while(|inst| inst.op.is(Traits::PHI)).take(MAX_SEARCHED_HEAD).find(is_exit);
    [first, body.last().filter(is_exit)]
        .map(|exit| exit.map_or([Value::NONE; 2], |exit| sides(program, exit.condition())))
}

/// Either side of an `Or` ends a loop.
fn sides(program: &Program, condition: Value) -> [Value; 2] {
    let inst = &program[condition];
    if inst.op == Op::Or { [inst.args[0], inst.args[1]] } else { [condition, Value::NONE] }
}

/// What holds in every round of a phi that is stepped or halved. `known` tells of any other value.
#[inline(never)]
pub(super) fn facts_of_counter(
    program: &Program,
    phi: Value,
    tests: &[[Value; 2]; 2],
    known: impl Fn(Value) -> Known,
) -> Option<Known> {
    let [first, again, _] = Some(&program[phi]).filter(|phi| phi.ty() == Type::Word)?.args;
    let (first, step) = match (program[again].op, program[again].args) {
        (Op::UShr, [x, ..]) if x == phi => return Some(Known::integer(known(first).bound, 0)),
        (Op::IAdd, [x, y, _]) if x == phi || y == phi => (known(first), known(if x == phi { y } else { x })),
        _ => return None,
    };
    let bounds = tests.as_flattened().iter().filter_map(|&test| {
        let (counter, last) = match program.insts.get(test).map(|test| (test.op, test.args))? {
            (Op::IGe | Op::UGe, [counter, limit, _]) => (counter, known(limit).bound.saturating_sub(1)),
            (Op::ILt | Op::ULt, [limit, counter, _]) => (counter, known(limit).bound),
            _ => return None,
        };
        let ahead = if counter == phi { step.bound } else { (counter == again).then_some(0)? };
        let bound = last.saturating_add(ahead).max(first.bound);
        // Then no step wraps, and a signed test reads the counter as an unsigned one would.
        (bound.saturating_add(step.bound) < eval::SIGN - 1).then_some(bound)
    });
    Some(Known::integer(bounds.min().unwrap_or(u32::MAX), first.zeros.min(step.zeros)))
}

/// The usual counter: it rises from `first` by `step`, and a test ends the loop once it is past `last`.
struct Rising {
    counter: Value,
    first: u32,
    last: u32,
    step: u32,
}

impl Rising {
    fn find(program: &Program, opening: Value, test: Value) -> Option<Self> {
        let (counter, last) = match (program[test].op, program[test].args) {
            (Op::IGe | Op::UGe, [counter, limit, _]) => (counter, program.constant(limit)?.checked_sub(1)?),
            (Op::ILt | Op::ULt, [limit, counter, _]) => (counter, program.constant(limit)?),
            _ => return None,
        };
        let (step, (phi, ahead)) = (step_of(program, opening, counter)?, program.split_sum(counter));
        let first = program.constant(program[phi].first())?.wrapping_add(ahead);
        let stays_natural = first <= last && last.checked_add(step).is_some_and(|past| past < eval::SIGN);
        stays_natural.then_some(Self { counter, first, last, step })
    }
}

fn is_phi_of(program: &Program, opening: Value, value: Value) -> bool {
    program[value].op == Op::LoopPhi && value > opening
}

fn simulate(cx: &Context, program: &Program, opening: Value, test: Value) -> Result<Trips> {
    if let Some(Rising { first, last, step, .. }) = Rising::find(program, opening, test) {
        let rounds = (last - first).checked_div(step).map(|steps| steps + 1);
        return Ok(rounds.filter(|&rounds| rounds <= MAX_SIMULATED_ROUNDS).map_or(Trips::Unknown, Trips::Constant));
    }
    let Some(test) = Chain::find(program, test).filter(|test| is_phi_of(program, opening, test.phi)) else {
        return Ok(Trips::Unknown);
    };
    let [first, again, _] = program[test.phi].args;
    let step = Chain::find(program, again).filter(|step| step.phi == test.phi);
    let (Some(mut counter), Some(step)) = (program.wide_constant(first), step) else { return Ok(Trips::Unknown) };
    let mut is_exact = true;
    for round in 0..=MAX_SIMULATED_ROUNDS {
        cx.spend(1)?;
        let (leaves, test_is_exact) = test.evaluate(program, counter);
        if leaves != 0 {
            return Ok(if is_exact && test_is_exact { Trips::Constant(round) } else { Trips::IfFolded(round) });
        }
        let (next, step_is_exact) = step.evaluate(program, counter);
        (counter, is_exact) = (next, is_exact && test_is_exact && step_is_exact);
    }
    Ok(Trips::Unknown)
}

/// The constant by which the word `value` changes each round, if it is a counter of the loop or a constant away from one.
fn step_of(program: &Program, opening: Value, value: Value) -> Option<u32> {
    let phi = program.split_sum(value).0;
    let (base, step) = program.split_sum(is_phi_of(program, opening, phi).then(|| program[phi].again())?);
    (base == phi && step != 0 && program[phi].ty() == Type::Word).then_some(step)
}

/// Whether `test` compares a counter with a fixed limit in such a way that it must come true.
fn reaches_limit(program: &Program, opening: Value, test: &Inst) -> bool {
    if !matches!(test.op, Op::IEq | Op::INe | Op::ILt | Op::IGe | Op::ULt | Op::UGe) {
        return false;
    }
    let [a, b, _] = test.args;
    [(a, b), (b, a)].into_iter().any(|(counter, limit)| {
        let Some(step) = step_of(program, opening, counter) else { return false };
        // The counter visits every value of one residue modulo `stride`, so also one of the highest and the lowest.
        let stride = 1u32 << step.trailing_zeros();
        let test_with = |counter_bits: u32, limit_bits: u32| {
            let operands = if counter == a { [counter_bits, limit_bits, 0] } else { [limit_bits, counter_bits, 0] };
            eval::evaluate(test.op, test.ty(), operands) != 0
        };
        match program.constant(limit) {
            Some(limit) if !matches!(test.op, Op::IEq | Op::INe) => {
                let lowest = if matches!(test.op, Op::ILt | Op::IGe) { eval::SIGN } else { 0 };
                test_with(lowest.wrapping_add(stride - 1), limit) || test_with(lowest.wrapping_sub(stride), limit)
            }
            constant => {
                let is_fixed = constant.is_some() || is_invariant(program, opening, limit);
                is_fixed && (test.op == Op::INe || stride == 1 && test_with(0, 0))
            }
        }
    })
}

/// A shader that writes memory might write its own uniform buffer, through another binding.
fn is_invariant(program: &Program, opening: Value, value: Value) -> bool {
    let is_outside = |value: Value| value < opening || program.constant(value).is_some();
    let is_unchanging = program[value].op == Op::LoadUniform && !program.ops.intersects(OpSet::MEMORY_WRITES);
    is_outside(value) || is_unchanging && program.uses(value).all(is_outside)
}

/// The number of live loops that repeat, and whether all of them are sure to end.
#[inline(never)]
pub(super) fn survey<'a>(cx: &'a Context<'a>, program: &Program, analysis: &Analysis) -> Result<(u32, bool)> {
    let (mut loops, mut all_end) = (0, true);
    let mut ending = crate::arena::BitSet::new(cx, 0);
    for at in program.insts.keys().filter(|&at| analysis.is_live(at)) {
        cx.spend(1)?;
        let opening = program[at].opening();
        if program[at].op == Op::BreakIf && all_end && trips(cx, program, at)? <= Trips::Finite {
            ending.insert(opening);
        } else if program[at].op == Op::EndLoop && program.repeats(at) {
            loops += 1;
            all_end &= ending.contains(opening);
        }
    }
    Ok((loops, all_end))
}
