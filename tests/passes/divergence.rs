//! The three levels of uniformity.

use crate::bench::*;
use kshade::internals::ir::*;
use kshade::internals::passes::Uniformity::{self, *};

/// The level of what `build` gives, on a target whose scalar unit has no floats.
fn level(build: impl FnOnce(&mut Builder, &mut Flow) -> Value) -> Uniformity {
    use Op::*;
    let scalar = OpSet::of(&[Const, LoadUniform, IAdd, IMul, IGe, ULt, Select, BitReverse, ReadFirst, LoadBuffer]);
    let capabilities = Capabilities { scalar, flatten_limit: 0, ..capabilities() };
    let report = check(capabilities, &[3, 1, 2, 3, 4, 0, 6, 7], |b, flow| {
        let value = build(b, flow);
        let marked = b.unary(BitReverse, value);
        output(b, 0, marked);
    });
    report.live.iter().find(|(inst, _)| inst.op == BitReverse).unwrap().1
}

#[test]
fn an_operation_is_as_bad_as_its_operands_and_its_unit() {
    let of = |op, source: fn(&mut Builder, u32) -> Value| {
        level(|b, _| {
            let x = source(b, 0);
            b.ternary(op, x, if op.arity() == 2 { x } else { Value::NONE }, Value::NONE)
        })
    };
    assert_eq!([of(Op::IMul, uniform), of(Op::UToF, uniform), of(Op::IMul, input)], [Scalar, Uniform, Divergent]);
    assert_eq!(of(Op::ReadFirst, input), Scalar);
}

#[test]
fn a_phi_is_divergent_if_its_branch_is() {
    let joined = |source: fn(&mut Builder, u32) -> Value| {
        level(|b, flow| {
            let (result, x) = (variable(b, 1, 1), source(b, 0));
            let is_small = b.with_word(Op::ULt, x, 4);
            flow.begin_if(b, is_small);
            let y = uniform(b, 1);
            let square = b.imul(y, y);
            b.store_variable(result, 0, Value::NONE, square);
            flow.end(b);
            b.load_variable(result, 0, Value::NONE)
        })
    };
    assert_eq!([joined(uniform), joined(input)], [Scalar, Divergent]);
}

#[test]
fn a_counter_leaves_a_divergent_loop_divergent() {
    let last_count = |source: fn(&mut Builder, u32) -> Value| {
        level(|b, flow| {
            let (limit, mut last) = (source(b, 0), Value::NONE);
            count_to(b, flow, limit, |_, _, _, count| last = count);
            last
        })
    };
    assert_eq!([last_count(uniform), last_count(input)], [Scalar, Divergent]);
}

#[test]
fn divergence_passes_down_a_chain_of_phis_of_any_length() {
    for length in [2, 7, 8, 9, 30] {
        let head = level(|b, flow| {
            let (chain, limit) = (variable(b, length, 1), uniform(b, 0));
            count_to(b, flow, limit, |b, _, _, _| {
                for link in 0..length {
                    let next =
                        if link + 1 < length { b.load_variable(chain, link * 4 + 4, Value::NONE) } else { lane(b) };
                    b.store_variable(chain, link * 4, Value::NONE, next);
                }
            });
            b.load_variable(chain, 0, Value::NONE)
        });
        assert_eq!(head, Divergent, "{length} phis");
    }
}

#[test]
fn a_load_that_may_start_before_its_buffer_does_not_leave_its_arm_for_a_preamble() {
    let level_with = |mask: u32| {
        let capabilities = Capabilities { preamble_words: 8, flatten_limit: 0, ..capabilities() };
        let report = check(capabilities, &[3, 1, 2, 3, 4, 0, 6, 7], |b, flow| {
            let buffer = b.resource(kshade::api::ResourceKind::StorageBuffer, 0, 0, 1);
            b.interface.resources[buffer].is_unchanging = true;
            let (x, lane) = (uniform(b, 4), lane(b));
            let (address, is_first) = (b.with_word(Op::And, x, mask), b.with_word(Op::IEq, lane, 0));
            flow.begin_if(b, is_first);
            let word = b.emit(Inst::new(Op::LoadBuffer, [address]).with_resource(buffer));
            output(b, 0, word);
            flow.end(b);
        });
        report.live.iter().find(|(inst, _)| inst.op == Op::LoadBuffer).unwrap().1
    };
    assert_eq!([level_with(0xfc), level_with(!3)], [Draw, Uniform]);
}
