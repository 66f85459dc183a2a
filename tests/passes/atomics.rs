//! Wide and float atomics, by the chip's instructions and by loops.

use crate::bench::*;
use kshade::api::ResourceKind;
use kshade::internals::ir::{Op::*, *};

const SWAPS_ONLY: Widths = Widths {
    atomics: Atomics::everywhere(AtomicSet::WORDS.with(AtomicOp::CompareExchange, Type::Double)),
    ..kshade::internals::sim::ir::WIDTHS
};

/// Every lane applies `op` with its own operand to the first words of the output.
fn contend(op: AtomicOp, ty: Type) -> u64 {
    let report = check(Capabilities { widths: &SWAPS_ONLY, ..capabilities() }, &[], |b, _| {
        let (buffer, lane) = (b.resource(ResourceKind::StorageBuffer, 0, 1, 1), lane(b));
        let centred = b.with_word(ISub, lane, 3);
        let operand = if op.is_float() { b.convert(IToF, ty, centred) } else { b.resize(centred, ty, true) };
        b.atomic(Inst::new(LoadBuffer, []).with_resource(buffer), op, [operand, Value::NONE]);
    });
    assert_eq!(report.count(Loop), 1);
    u64::from(report.after[1]) << 32 | u64::from(report.after[0])
}

#[test]
fn a_loop_loses_no_lane_s_part() {
    use AtomicOp::*;
    assert_eq!([Add, IMin, IMax, UMax].map(|op| contend(op, Type::Double) as i64), [4, -3, 4, -1]);
    assert_eq!([FAdd, FMin, FMax].map(|op| f32::from_bits(contend(op, Type::Word) as u32)), [4.0, -3.0, 4.0]);
    #[cfg(feature = "float64")]
    assert_eq!([FAdd, FMin, FMax].map(|op| f64::from_bits(contend(op, Type::Double))), [4.0, -3.0, 4.0]);
}

#[test]
fn a_loop_gives_the_old_value() {
    let report = check(Capabilities { widths: &SWAPS_ONLY, ..capabilities() }, &[], |b, _| {
        b.interface.shared_bytes = 8 * LANES;
        let lane = lane(b);
        let (access, mut old) = (Inst::new(LoadShared, [b.with_word(Shl, lane, 3)]), Value::NONE);
        for (op, bits) in [(AtomicOp::Exchange, u32::MAX.into()), (AtomicOp::Add, 2), (AtomicOp::Xor, 1)] {
            let operand = b.wide_constant(Type::Double, bits);
            old = b.atomic(access, op, [operand, Value::NONE]);
        }
        crate::widths::report(b, 0, old);
    });
    assert_eq!([report.row(0), report.row(1)], [[1; LANES as usize]; 2]);
}

#[test]
fn a_chip_without_a_wide_swap_refuses_by_name() {
    let cause = refusal(Capabilities { widths: &Widths::WORDS_ONLY, ..capabilities() }, |b| {
        let one = b.wide_constant(Type::Double, 1);
        b.atomic(Inst::new(LoadShared, []), AtomicOp::Add, [one, Value::NONE]);
    });
    assert_eq!(cause, "the chip has no 64-bit atomics on this kind of memory");
}
