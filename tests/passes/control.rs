//! Dead code, promotion, unrolling and if-conversion, by what they leave.

use crate::bench::*;
use kshade::api::shader_flag;
use kshade::internals::ir::*;

const INPUTS: [u32; 16] = [5, 1, 2, 3, 4, 0, 6, 7, 3, 1, 0, 2, 3, 0, 1, 2];

fn accumulate(b: &mut Builder, sum: VariableId, value: Value) {
    let before = b.load_variable(sum, 0, Value::NONE);
    let tripled = b.with_word(Op::IMul, before, 3);
    let after = b.iadd(tripled, value);
    b.store_variable(sum, 0, Value::NONE, after);
}

fn output_variable(b: &mut Builder, variable: VariableId) {
    let value = b.load_variable(variable, 0, Value::NONE);
    output(b, 0, value);
}

fn is_bounded(report: &Report) -> bool {
    report.result.summary.flags & shader_flag::BOUNDED != 0
}

#[test]
fn straight_code_is_not_copied() {
    let report = check(capabilities(), &INPUTS, |b, _| {
        let (sum, x) = (variable(b, 1, 1), input(b, 0));
        accumulate(b, sum, x);
        b.binary(Op::Xor, x, x);
        b.unary(Op::BitCount, x);
        output_variable(b, sum);
    });
    assert_eq!((report.passes.len(), report.count(Op::BitCount)), (0, 0));
    assert_eq!(report.result.summary.flags, shader_flag::BOUNDED | shader_flag::WRITES_MEMORY);
}

#[test]
fn a_loop_that_only_feeds_itself_is_dead() {
    let report = check(capabilities(), &INPUTS, |b, flow| {
        let (sum, limit) = (variable(b, 1, 1), input(b, 0));
        count_to(b, flow, limit, |b, _, _, count| accumulate(b, sum, count));
        output(b, 0, limit);
    });
    assert_eq!((report.count(Op::Loop), report.result.statistics.loops), (0, 0));
}

#[test]
fn a_loop_has_phis_only_for_what_it_carries() {
    let report = check(capabilities(), &INPUTS, |b, flow| {
        let (sum, temporary, limit) = (variable(b, 1, 1), variable(b, 1, 1), input(b, 0));
        count_to(b, flow, limit, |b, flow, label, count| {
            b.store_variable(temporary, 0, Value::NONE, count);
            let is_late = b.with_word(Op::IEq, count, 5);
            flow.begin_if(b, is_late);
            flow.leave(b, label);
            flow.end(b);
            let value = b.load_variable(temporary, 0, Value::NONE);
            accumulate(b, sum, value);
        });
        output_variable(b, sum);
    });
    assert_eq!(report.count(Op::If), 0, "a jump under an `If` is a `BreakIf`");
    assert!(is_bounded(&report));
}

fn counted(rounds: u32, breaks_early: bool) -> Report {
    check(capabilities(), &INPUTS, |b, flow| {
        let (sum, limit, x) = (variable(b, 1, 1), b.word(rounds), input(b, 0));
        count_to(b, flow, limit, |b, flow, label, count| {
            accumulate(b, sum, x);
            if breaks_early {
                let is_met = b.ieq(count, x);
                flow.leave_if(b, is_met, label);
            }
        });
        output_variable(b, sum);
    })
}

#[test]
fn short_counted_loops_are_unrolled() {
    assert_eq!(counted(6, false).count(Op::Loop), 0);
    let early = counted(6, true);
    assert_eq!((early.count(Op::LoopPhi), early.result.statistics.loops), (0, 0));
    let long = counted(5000, false);
    assert_eq!((long.count(Op::LoopPhi), long.result.statistics.loops, is_bounded(&long)), (2, 1, true));
}

#[test]
fn unrolling_dissolves_an_array() {
    let report = check(capabilities(), &INPUTS, |b, flow| {
        let (array, sum, limit, x) = (variable(b, 60, 1), variable(b, 1, 1), b.word(60), input(b, 0));
        count_to(b, flow, limit, |b, _, _, count| {
            let value = b.xor(x, count);
            b.store_variable(array, 0, count, value);
        });
        count_to(b, flow, limit, |b, _, _, count| {
            let value = b.load_variable(array, 0, count);
            accumulate(b, sum, value);
        });
        output_variable(b, sum);
    });
    assert_eq!((report.count(Op::Loop), report.result.arrays.len()), (0, 0));
}

#[test]
fn a_counter_that_may_miss_its_limit_is_not_bounded() {
    let bounded = |op, step| {
        is_bounded(&check(capabilities(), &[8], |b, flow| {
            let (counter, limit) = (variable(b, 1, 1), uniform(b, 0));
            let label = flow.begin_loop(b);
            let count = b.load_variable(counter, 0, Value::NONE);
            let is_done = if op == Op::ULt { b.binary(op, limit, count) } else { b.binary(op, count, limit) };
            flow.leave_if(b, is_done, label);
            let next = b.with_word(Op::IAdd, count, step);
            b.store_variable(counter, 0, Value::NONE, next);
            flow.end(b);
            output_variable(b, counter);
        }))
    };
    assert_eq!([bounded(Op::UGe, 1), bounded(Op::IEq, 1)], [true; 2]);
    assert_eq!([bounded(Op::UGe, 2), bounded(Op::IEq, 2), bounded(Op::ULt, 1)], [false; 3]);
}

#[test]
fn short_arms_without_effects_become_selects() {
    let ifs = |length: u32, stores: bool| {
        let report = check(capabilities(), &INPUTS, |b, flow| {
            let (sum, x) = (variable(b, 1, 1), input(b, 0));
            let is_small = b.with_word(Op::ULt, x, 4);
            flow.begin_if(b, is_small);
            (0..length).for_each(|_| accumulate(b, sum, x));
            if stores {
                output(b, 1, x);
            }
            flow.end(b);
            output_variable(b, sum);
        });
        report.count(Op::If)
    };
    assert_eq!([ifs(2, false), ifs(20, false), ifs(2, true)], [0, 1, 1]);
}

/// The clamps left in a loop that counts from `first` by `step` while below `limit`, and clamps its counter to `most`.
fn clamps_on_counter(first: i32, step: i32, limit: i32, most: u32) -> usize {
    let report = check(capabilities(), &INPUTS, |b, flow| {
        let (sum, counter, first) = (variable(b, 1, 1), variable(b, 1, 1), b.word(first as u32));
        b.store_variable(counter, 0, Value::NONE, first);
        let label = flow.begin_loop(b);
        let count = b.load_variable(counter, 0, Value::NONE);
        let is_done = b.with_word(Op::IGe, count, limit as u32);
        flow.leave_if(b, is_done, label);
        let (next, clamped) = (b.with_word(Op::IAdd, count, step as u32), b.with_word(Op::UMin, count, most));
        b.store_variable(counter, 0, Value::NONE, next);
        accumulate(b, sum, clamped);
        flow.end(b);
        output_variable(b, sum);
    });
    assert_eq!(report.count(Op::Loop), 1);
    report.count(Op::UMin)
}

#[test]
fn a_counter_loses_its_clamp_only_if_it_stays_within_it() {
    assert_eq!(clamps_on_counter(0, 1, 100, 99), 0);
    assert_eq!(clamps_on_counter(0, 1, 101, 99), 1);
    assert_eq!(clamps_on_counter(-1, 1, 100, 99), 1);
    // This one steps over its limit twice, and comes back from below zero.
    assert_eq!(clamps_on_counter(0, 0x0300_0000, 0x7f00_0000, i32::MAX as u32), 1);
}
