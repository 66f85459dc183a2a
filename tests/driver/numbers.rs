//! The builder's numbers of 8, 16 and 64 bits, and its dot products, against the host's arithmetic.

use kshade::Target;
use kshade::api::Stage;
use kshade::builder::{AtomicOp, Builder, Conversion, Op, SystemValue, Type, Value};
use serde_json::json;

use crate::building::{first_of, shader};
use crate::common::{ADRENO, TESLA, exact};

const TYPES: [(Type, u32); 4] = [(Type::Bits8, 8), (Type::Bits16, 16), (Type::Bits32, 32), (Type::Bits64, 64)];

fn bits_of(ty: Type) -> u32 {
    TYPES.iter().find(|known| known.0 == ty).unwrap().1
}

/// The low bits of each number, with no gaps.
pub fn packed(ty: Type, numbers: &[u64]) -> Vec<u32> {
    let mut bytes =
        Vec::from_iter(numbers.iter().flat_map(|it| it.to_le_bytes().into_iter().take(bits_of(ty) as usize / 8)));
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn without_doubles() -> Vec<Target> {
    [ADRENO, TESLA].concat()
}

/// `build` gets `operands` from memory, and its results are stored side by side.
#[track_caller]
fn computes(
    (from, operands): (Type, &[u64]),
    (to, expected): (Type, &[u64]),
    may_refuse: &[Target],
    build: impl FnOnce(&Builder, &[Value]) -> Vec<Value>,
) {
    let built = shader(Stage::Compute, |b| {
        let (source, results) =
            (b.uniform_buffer(0, 0, from.times(1), operands.len() as u32), b.storage_buffer(0, 1, to.times(1)));
        let loaded = Vec::from_iter((0..operands.len() as u32).map(|index| b.load(source, b.word(index))));
        (0..).zip(build(b, &loaded)).for_each(|(index, result)| b.store(results, b.word(index), result));
    });
    let expected = packed(to, expected);
    let buffers = json!({"0.0": packed(from, operands), "0.1": vec![0; expected.len()]});
    built
        .may_refuse(may_refuse)
        .run(json!({"buffers": buffers, "expect": {"buffers": {"0.1": exact(expected)}}}))
        .check();
}

#[test]
fn integers_of_each_type() {
    use Op::*;
    for (ty, bits) in TYPES {
        let spare = 64 - bits;
        let (x, y) = (0x9e37_79b9_7f4a_7c15u64 >> spare, 0x1234_5678_9abc_def1u64 >> spare);
        let (signed_x, signed_y) = ((x << spare) as i64 >> spare, y as i64);
        #[rustfmt::skip]
        let binary = [
            (Iadd, x.wrapping_add(y)), (Isub, y.wrapping_sub(x)), (Imul, x.wrapping_mul(y)), (Udiv, y / x), (Urem, y % x),
            (Imin, x), (Imax, y), (Umin, y), (Umax, x), (And, x & y), (Or, x | y), (Xor, x ^ y),
            (UmulHigh, ((u128::from(x) * u128::from(y)) >> bits) as u64),
            (ImulHigh, ((i128::from(signed_x) * i128::from(signed_y)) >> bits) as u64),
        ];
        let unary = [(Iabs, signed_x.unsigned_abs()), (Not, !x), (BitReverse, x.reverse_bits() >> spare)];
        let shifts = [(Shl, x << 3), (Ushr, x >> 3), (Ishr, (signed_x >> 3) as u64)];
        let divisions = [(Udiv, x / y), (Idiv, (signed_x / signed_y) as u64), (Irem, (signed_x % signed_y) as u64)];
        let mut expected =
            Vec::from_iter([&binary[..], &unary, &shifts, &divisions].concat().iter().map(|case| case.1));
        expected.extend([u64::MAX, (x >> 2) & 31, x.count_ones().into()]);
        computes((ty, &[x, y]), (ty, &expected), &[], |b, operands| {
            let [x, y] = [operands[0], operands[1]];
            let mut results = Vec::from_iter(binary.map(|(op, _)| b.binary(op, y, x)));
            results.extend(unary.map(|(op, _)| b.unary(op, x)));
            results.extend(shifts.map(|(op, _)| b.binary(op, x, b.word(bits + 3))));
            results.extend(divisions.map(|(op, _)| b.binary(op, x, y)));
            results.push(b.ternary(Select, b.binary(Ilt, x, y), b.constant(ty, u64::MAX), y));
            results.push(b.ternary(UbitField, x, b.word(2), b.word(5)));
            results.push(b.convert(Conversion::UintToUint, ty, b.unary(BitCount, x)));
            results
        });
    }
}

/// The bits of a number that the type holds exactly, and as a normal one.
fn float_bits(ty: Type, value: f64) -> u64 {
    let word = u64::from((value as f32).to_bits());
    match ty {
        Type::Bits16 => word >> 16 & 0x8000 | ((word & 0x7fff_ffff) - (112 << 23)) >> 13,
        Type::Bits32 => word,
        _ => value.to_bits(),
    }
}

#[test]
fn halves_and_doubles() {
    use Op::*;
    let (x, y) = (-2.75f64, 4.0f64);
    let binary = [(Fadd, x + y), (Fsub, x - y), (Fmul, x * y), (Fdiv, x / y), (Fmin, x), (Fmax, y)];
    #[rustfmt::skip]
    let unary = [
        (Fneg, -x), (Fabs, x.abs()), (Floor, x.floor()), (Ceil, x.ceil()), (Trunc, x.trunc()),
        (RoundEven, x.round_ties_even()), (Fract, x - x.floor()),
    ];
    let of_y = [(Sqrt, y.sqrt()), (Rsqrt, y.sqrt().recip()), (Saturate, 1.0)];
    for (ty, may_refuse) in [(Type::Bits16, vec![]), (Type::Bits64, without_doubles())] {
        let expected = [&binary[..], &unary, &of_y, &[(Fmad, x * y + x), (Select, y)]].concat();
        let expected = Vec::from_iter(expected.iter().map(|case| float_bits(ty, case.1)));
        computes((ty, &[x, y].map(|it| float_bits(ty, it))), (ty, &expected), &may_refuse, |b, operands| {
            let [x, y] = [operands[0], operands[1]];
            let mut results = Vec::from_iter(binary.map(|(op, _)| b.binary(op, x, y)));
            results.extend(unary.map(|(op, _)| b.unary(op, x)));
            results.extend(of_y.map(|(op, _)| b.unary(op, y)));
            results.extend([b.ternary(Fmad, x, y, x), b.ternary(Select, b.binary(Flt, x, y), y, x)]);
            results
        });
    }
    let tenth = 0.1f64;
    computes(
        (Type::Bits64, &[tenth.to_bits()]),
        (Type::Bits64, &[(tenth / 0.7).to_bits()]),
        &without_doubles(),
        |b, x| vec![b.binary(Fdiv, x[0], b.constant(Type::Bits64, 0.7f64.to_bits()))],
    );
}

#[test]
fn conversions_between_all_types() {
    use Conversion::*;
    for ((from, from_bits), (to, _)) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
        let minus_three = -3i64 as u64;
        let expected = [minus_three & u64::MAX >> (64 - from_bits), minus_three];
        computes((from, &[minus_three]), (to, &expected), &[], |b, x| {
            vec![b.convert(UintToUint, to, x[0]), b.convert(IntToInt, to, x[0])]
        });
        let refusing = |float: Type| if float == Type::Bits64 { without_doubles() } else { vec![] };
        if to != Type::Bits8 {
            let expected = [-3.0, 100.0].map(|it| float_bits(to, it));
            computes((from, &[minus_three, 100]), (to, &expected), &refusing(to), |b, x| {
                vec![b.convert(IntToFloat, to, x[0]), b.convert(UintToFloat, to, x[1])]
            });
        }
        if from != Type::Bits8 {
            let floats = [-3.75, 200.5].map(|it| float_bits(from, it));
            computes((from, &floats), (to, &[minus_three, 200]), &refusing(from), |b, x| {
                vec![b.convert(FloatToInt, to, x[0]), b.convert(FloatToUint, to, x[1])]
            });
            if to != Type::Bits8 {
                let may_refuse = [refusing(from), refusing(to)].concat();
                computes((from, &floats), (to, &[float_bits(to, -3.75)]), &may_refuse, |b, x| {
                    vec![b.convert(FloatToFloat, to, x[0])]
                });
            }
        }
    }
}

#[test]
fn bitcasts_regroup_from_the_lowest_bits() {
    let cast = |b: &Builder, to, value| b.convert(Conversion::Bitcast, to, value);
    computes((Type::Bits32, &[0x0403_0201]), (Type::Bits16, &[0x0304, 0x0102]), &[], |b, x| {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|at| b.component(cast(b, Type::Bits8, x[0]), at));
        let halves = cast(b, Type::Bits16, b.vec4(fourth, third, second, first));
        vec![b.component(halves, 0), b.component(halves, 1)]
    });
    computes((Type::Bits16, &[1, 2, 3, 4]), (Type::Bits32, &[0x4_0003]), &[], |b, x| {
        vec![b.component(cast(b, Type::Bits32, cast(b, Type::Bits64, b.vec4(x[0], x[1], x[2], x[3]))), 1)]
    });
}

#[test]
fn dot_products() {
    use Op::*;
    let (x, y) = (0x80ff_7f03u32, 0xf102_90feu32);
    let dot = |bits: u32, signs: [bool; 2]| -> i64 {
        let field = |word: u32, at: u32, is_signed| {
            let top = word << (32 - bits - at);
            if is_signed { i64::from(top as i32 >> (32 - bits)) } else { i64::from(top >> (32 - bits)) }
        };
        (0..32).step_by(bits as usize).map(|at| field(x, at, signs[0]) * field(y, at, signs[1])).sum()
    };
    let (unsigned, signed, mixed) = ([false; 2], [true; 2], [true, false]);
    for addend in [5, u32::MAX - 5, 1 << 31] {
        #[rustfmt::skip]
        let wrapping = [
            (Udot4, dot(8, unsigned)), (Idot4, dot(8, signed)), (MixedDot4, dot(8, mixed)),
            (Udot2, dot(16, unsigned)), (Idot2, dot(16, signed)), (MixedDot2, dot(16, mixed)),
        ];
        let mut cases = Vec::from_iter(wrapping.map(|(op, dot)| (op, addend.wrapping_add(dot as u32))));
        cases.push((Udot4Sat, addend.saturating_add(dot(8, unsigned) as u32)));
        cases.push((Idot4Sat, (addend as i32).saturating_add(dot(8, signed) as i32) as u32));
        let expected = Vec::from_iter(cases.iter().map(|case| u64::from(case.1)));
        computes((Type::Bits32, &[x, y, addend].map(u64::from)), (Type::Bits32, &expected), &[], |b, x| {
            cases.iter().map(|case| b.ternary(case.0, x[0], x[1], x[2])).collect()
        });
    }
}

/// Each of five lanes passes an element of three numbers through every kind of place. The buffer's last stays as it is.
#[test]
fn memory_has_elements_of_any_type_with_no_gaps() {
    for (ty, _) in TYPES {
        let built = shader(Stage::Compute, |b| {
            b.workgroup_size([5, 1, 1]);
            let (id, element) = (first_of(b, SystemValue::LocalId), ty.times(3));
            let (_, shared, own) = (b.shared(Type::Bits8.times(1), 1), b.shared(element, 5), b.array(element, 6));
            let (buffer, pushed) = (b.storage_buffer(0, 0, element), b.push_constants(ty.times(1), 2));
            b.store(shared, id, b.load(buffer, id));
            b.barrier();
            b.store(own, id, b.load(shared, b.binary(Op::Isub, b.word(4), id)));
            let sum = b.variable(b.binary(Op::Iadd, b.load(own, id), b.load(pushed, b.word(1))));
            let length = b.convert(Conversion::UintToUint, ty, b.size(buffer));
            b.store(buffer, id, b.binary(Op::Iadd, b.get(sum), length));
        });
        let before = Vec::from_iter((1..=24u64).map(|at| at.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let moved =
            |at: usize| if at < 15 { before[(4 - at / 3) * 3 + at % 3].wrapping_add(100 + 8) } else { before[at] };
        let expect = json!({"buffers": {"0.0": exact(packed(ty, &Vec::from_iter((0..24).map(moved))))}});
        built
            .run(json!({"buffers": {"0.0": packed(ty, &before)}, "push": packed(ty, &[1, 100]), "expect": expect}))
            .check();
    }
}

#[test]
fn atomics_on_floats_and_64_bits() {
    let floats = |ty, values: [f64; 3]| packed(ty, &values.map(|it| float_bits(ty, it)));
    for (ty, may_refuse) in [(Type::Bits32, vec![Target::Nv50]), (Type::Bits64, without_doubles())] {
        let built = shader(Stage::Compute, |b| {
            b.workgroup_size([6, 1, 1]);
            let (buffer, id) = (b.storage_buffer(0, 0, ty.times(1)), first_of(b, SystemValue::LocalId));
            for (index, op) in (0..).zip([AtomicOp::Fadd, AtomicOp::Fmin, AtomicOp::Fmax]) {
                b.atomic(
                    op,
                    buffer,
                    b.word(index),
                    b.convert(Conversion::UintToFloat, ty, b.binary(Op::Iadd, id, b.word(1))),
                );
            }
        });
        let expect = json!({"buffers": {"0.0": exact(floats(ty, [23.5, 1.0, 6.0]))}});
        built.may_refuse(&may_refuse).run(json!({"buffers": {"0.0": floats(ty, [2.5; 3])}, "expect": expect})).check();
    }
    let built = shader(Stage::Compute, |b| {
        let (buffer, long) = (b.storage_buffer(0, 0, Type::Bits64.times(1)), |bits| b.constant(Type::Bits64, bits));
        let old = b.atomic(AtomicOp::Add, buffer, b.word(0), long(1));
        b.compare_exchange(buffer, b.word(1), old, long(5 << 32));
    });
    let [before, after] = [[0xffff_ffff, 5 << 32], [1 << 32, 0xffff_ffff]].map(|longs| packed(Type::Bits64, &longs));
    let run = json!({"buffers": {"0.0": before}, "expect": {"buffers": {"0.0": exact(after)}}});
    built.may_refuse(&without_doubles()).run(run).check();
}
