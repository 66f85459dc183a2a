//! Neither folding nor a rule nor an expansion goes against a shader's float modes.

use crate::bench::*;
use crate::widths::edge_words;
use kshade::internals::ir::{Op::*, *};

/// `op` of two constants, and of the same two from memory.
fn under(modes: FloatModes, op: Op, operands: [u32; 2]) -> [u32; 2] {
    let report = check(capabilities(), &operands, |b, _| {
        b.require_float_modes(modes);
        let pairs = [operands.map(|bits| b.word(bits)), [uniform(b, 0), uniform(b, 1)]];
        for (row, [x, y]) in (0..).zip(pairs) {
            let result = b.binary(op, x, if op.arity() == 2 { y } else { Value::NONE });
            output(b, row, result);
        }
    });
    [report.row(0)[0], report.row(1)[0]]
}

#[test]
fn results_round_toward_zero() {
    let truncated =
        |op, x: f32, y: f32| under(FloatModes::TRUNCATES_WORDS, op, [x.to_bits(), y.to_bits()]).map(f32::from_bits);
    assert_eq!(truncated(FAdd, 1.0, -1e-30), [1f32.next_down(); 2]);
    assert_eq!(truncated(FMul, f32::MAX, -2.0), [f32::MIN; 2]);
    assert_eq!(truncated(UToF, f32::from_bits(u32::MAX), 0.0), [4_294_967_296f32.next_down(); 2]);
    assert_eq!(under(FloatModes::TRUNCATES_HALVES, FToHalfBits, [1e9f32.to_bits(), 0]), [0x7bff; 2]);
}

#[test]
fn denormals_are_kept() {
    assert_eq!(under(FloatModes::KEEPS_WORD_DENORMALS, FAdd, [3, 4]), [7; 2]);
    assert_eq!(under(FloatModes::KEEPS_WORD_DENORMALS, FMax, [3, 4]), [4; 2]);
    assert_eq!(under(FloatModes::empty(), FAdd, [3, 4]), [0; 2]);
}

#[test]
fn a_loop_with_a_float_counter_is_unrolled_only_if_no_step_rounds() {
    for (step, loops) in [(0.25, 0), (0.1, 1)] {
        let report = check(capabilities(), &[], |b, flow| {
            b.require_float_modes(FloatModes::TRUNCATES_WORDS);
            let (counter, label) = (variable(b, 1, 1), flow.begin_loop(b));
            let before = b.load_variable(counter, 0, Value::NONE);
            let is_done = b.with_float(FGe, before, 1.0);
            flow.leave_if(b, is_done, label);
            let after = b.with_float(FAdd, before, step);
            b.store_variable(counter, 0, Value::NONE, after);
            output(b, 0, after);
            flow.end(b);
        });
        assert_eq!(report.count(Loop), loops);
    }
}

#[test]
fn integer_division_stays_exact() {
    for seed in 0..300 {
        check(
            Capabilities { missing: OpSet::of(&[UDiv]), ..capabilities() },
            &edge_words(&mut Random::new(seed)),
            |b, _| {
                b.require_float_modes(FloatModes::TRUNCATES_WORDS);
                let (x, y) = (input(b, 0), input(b, 1));
                let quotient = b.binary(UDiv, x, y);
                output(b, 0, quotient);
            },
        );
    }
}

#[test]
fn a_mode_that_the_chip_lacks_is_refused_by_name() {
    let chip = Capabilities { float_modes: FloatModes::KEEPS_DENORMALS, ..capabilities() };
    let cause = refusal(chip, |b| b.require_float_modes(FloatModes::TRUNCATES_HALVES));
    assert_eq!(cause, "the chip cannot round toward zero at this width");
}
