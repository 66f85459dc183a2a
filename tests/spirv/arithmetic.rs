//! The core instructions on scalars and vectors, against Rust's own arithmetic.

use crate::common::{exact, floats};
use crate::shaders::*;
use std::array::from_fn;

const INTEGERS: [[[i32; 4]; 2]; 2] =
    [[[7, -7, 7, -7], [3, 3, -3, -3]], [[0, i32::MAX, -0x1234_5678, 12], [5, 31, 9, 12]]];
const FLOATS: [[f32; 4]; 2] = [[7.5, -7.5, 0.75, -9.25], [2.0, 2.0, -4.0, -4.0]];

fn check_integers(expression: &str, reference: fn(i32, i32) -> i32) {
    let mut shader = on_words("", &format!("Store %out ({expression})"));
    for [a, b] in INTEGERS {
        let b = if expression.starts_with("Shift") { b.map(|count| count & 31) } else { b };
        let expected: [u32; 4] = from_fn(|index| reference(a[index], b[index]) as u32);
        shader = shader.run(attributes(&[a.map(i32::cast_unsigned), b.map(i32::cast_unsigned)], exact(expected)));
    }
    println!("{expression}");
    shader.check();
}

/// Turns a `%bvec4` into ones and zeros.
fn as_words(condition: &str) -> String {
    format!("Select %uvec4 ({condition}) (ConstantComposite %uvec4 #1 #1 #1 #1) (ConstantNull %uvec4)")
}

type Table<'t, In, Out> = &'t [(&'t str, fn(In, In) -> Out)];

#[test]
fn integer_arithmetic() {
    let table: Table<i32, i32> = &[
        ("IAdd", i32::wrapping_add),
        ("ISub", i32::wrapping_sub),
        ("IMul", i32::wrapping_mul),
        ("SDiv", |a, b| a / b),
        ("SRem", |a, b| a % b),
        ("SMod", |a, b| (a % b + b) % b),
        ("UDiv", |a, b| (a as u32 / b as u32) as i32),
        ("UMod", |a, b| (a as u32 % b as u32) as i32),
        ("BitwiseAnd", |a, b| a & b),
        ("BitwiseOr", |a, b| a | b),
        ("BitwiseXor", |a, b| a ^ b),
        ("ShiftLeftLogical", |a, b| a << b),
        ("ShiftRightArithmetic", |a, b| a >> b),
        ("ShiftRightLogical", |a, b| (a as u32 >> b) as i32),
    ];
    for (name, reference) in table {
        check_integers(&format!("{name} %uvec4 %a %b"), *reference);
    }
    check_integers("SNegate %uvec4 %a", |a, _| -a);
    check_integers("SMod %uvec4 %a (ConstantComposite %uvec4 #8 #8 #8 #8)", |a, _| a.rem_euclid(8));
    check_integers("Not %uvec4 %a", |a, _| !a);
    check_integers("BitReverse %uvec4 %a", |a, _| a.reverse_bits());
    check_integers("BitCount %uvec4 %a", |a, _| a.count_ones() as i32);
}

#[test]
fn both_words_of_extended_arithmetic() {
    let table: Table<i32, i32> = &[
        ("IAddCarry", |a, b| (a as u32).overflowing_add(b as u32).1.into()),
        ("ISubBorrow", |a, b| ((a as u32) < b as u32).into()),
        ("UMulExtended", |a, b| ((u64::from(a as u32) * u64::from(b as u32)) >> 32) as i32),
        ("SMulExtended", |a, b| ((i64::from(a) * i64::from(b)) >> 32) as i32),
    ];
    let low = [i32::wrapping_add, i32::wrapping_sub, i32::wrapping_mul, i32::wrapping_mul];
    for ((name, high), low) in table.iter().zip(low) {
        let pair = format!("({name} (TypeStruct %uvec4 %uvec4) %a %b)");
        check_integers(&format!("CompositeExtract %uvec4 {pair} 0"), low);
        check_integers(&format!("CompositeExtract %uvec4 {pair} 1"), *high);
    }
}

#[test]
fn integer_comparisons() {
    let table: Table<i32, i32> = &[
        ("IEqual", |a, b| (a == b).into()),
        ("INotEqual", |a, b| (a != b).into()),
        ("SLessThan", |a, b| (a < b).into()),
        ("SLessThanEqual", |a, b| (a <= b).into()),
        ("SGreaterThan", |a, b| (a > b).into()),
        ("SGreaterThanEqual", |a, b| (a >= b).into()),
        ("ULessThan", |a, b| ((a as u32) < b as u32).into()),
        ("ULessThanEqual", |a, b| (a as u32 <= b as u32).into()),
        ("UGreaterThan", |a, b| (a as u32 > b as u32).into()),
        ("UGreaterThanEqual", |a, b| (a as u32 >= b as u32).into()),
    ];
    for (name, reference) in table {
        check_integers(&as_words(&format!("{name} %bvec4 %a %b")), *reference);
    }
}

#[test]
fn logic() {
    let [p, q] = ["%a", "%b"].map(|name| format!("(SLessThan %bvec4 {name} (ConstantNull %uvec4))"));
    let table: Table<i32, i32> = &[
        ("LogicalAnd", |a, b| (a < 0 && b < 0).into()),
        ("LogicalOr", |a, b| (a < 0 || b < 0).into()),
        ("LogicalEqual", |a, b| ((a < 0) == (b < 0)).into()),
        ("LogicalNotEqual", |a, b| ((a < 0) != (b < 0)).into()),
    ];
    for (name, reference) in table {
        check_integers(&as_words(&format!("{name} %bvec4 {p} {q}")), *reference);
    }
    check_integers(&as_words(&format!("LogicalNot %bvec4 {p}")), |a, _| (a >= 0).into());

    let reduced = as_words(&format!("CompositeConstruct %bvec4 (Any %bool {p}) (All %bool {p}) #true #false"));
    on_words("", &format!("Store %out ({reduced})"))
        .run(attributes(&[[0, 0, 0, 0]], exact([0, 0, 1, 0])))
        .run(attributes(&[[0, 0, 0, !0]], exact([1, 0, 1, 0])))
        .run(attributes(&[[!0; 4]], exact([1, 1, 1, 0])))
        .check();
}

#[test]
fn bit_fields_from_empty_to_whole() {
    let (base, insert) = (0x8765_43a1u32, 0x0fed_cba9u32);
    let mut shader = on_words(
        "",
        "Store %out (CompositeConstruct %uvec4 (BitFieldUExtract %uint %x %z %w) (BitFieldSExtract %uint %x %z %w) \
         (BitFieldInsert %uint %x %y %z %w) #0)",
    );
    for (offset, count) in [(0, 0), (32, 0), (4, 4), (8, 12), (31, 1), (1, 31), (0, 32)] {
        let mask = ((1u64 << count) - 1) << offset;
        let field = (u64::from(base) & mask) >> offset;
        let signed = if count == 0 { 0 } else { ((field << (64 - count)) as i64 >> (64 - count)) as u32 };
        let inserted = u64::from(base) & !mask | u64::from(insert) << offset & mask;
        shader = shader.run(scalars(&[base, insert, offset, count], [field as u32, signed, inserted as u32]));
    }
    shader.check();
}

#[test]
fn float_arithmetic() {
    let table: Table<f32, f32> = &[
        ("FAdd %vec4 %a %b", |a, b| a + b),
        ("FSub %vec4 %a %b", |a, b| a - b),
        ("FMul %vec4 %a %b", |a, b| a * b),
        ("FDiv %vec4 %a %b", |a, b| a / b),
        ("FRem %vec4 %a %b", |a, b| a % b),
        ("FMod %vec4 %a %b", |a, b| a - b * (a / b).floor()),
        ("FNegate %vec4 %a", |a, _| -a),
        ("VectorTimesScalar %vec4 %a %y", |a, _| a * 2.0),
        ("VectorTimesScalar %vec4 %a (Dot %float %a %b)", |a, _| a * 34.0),
        ("ConvertSToF %vec4 (ConvertFToS %ivec4 %a)", |a, _| a.trunc()),
        ("ConvertUToF %vec4 (ConvertFToU %uvec4 (FMul %vec4 %a %a))", |a, _| (a * a).trunc()),
    ];
    let [a, b] = FLOATS;
    for (expression, reference) in table {
        println!("{expression}");
        let expected: [f32; 4] = from_fn(|index| reference(a[index], b[index]));
        on_floats(&format!("Store %out ({expression})")).run(float_run(&FLOATS, expected)).check();
    }
}

#[test]
fn comparisons_treat_nan_as_their_names_say() {
    let inputs = [[1.0, 2.0, 3.0, f32::NAN], [2.0; 4]].map(|input| input.map(f32::to_bits));
    let operands = "(Bitcast %vec4 %a) (Bitcast %vec4 %b)";
    for (relation, [less, equal, greater]) in [
        ("Equal", [0, 1, 0]),
        ("NotEqual", [1, 0, 1]),
        ("LessThan", [1, 0, 0]),
        ("LessThanEqual", [1, 1, 0]),
        ("GreaterThan", [0, 0, 1]),
        ("GreaterThanEqual", [0, 1, 1]),
    ] {
        for (order, unordered) in [("FOrd", 0), ("FUnord", 1)] {
            let (compare, expected) =
                (format!("{order}{relation} %bvec4 {operands}"), [less, equal, greater, unordered]);
            println!("{compare}");
            let body = format!("Store %out ({})", as_words(&compare));
            on_words("", &body).run(attributes(&inputs, exact(expected))).check();
            let body = format!("Store %out ({})", as_words(&format!("LogicalNot %bvec4 ({compare})")));
            on_words("", &body).run(attributes(&inputs, exact(expected.map(|bit| bit ^ 1)))).check();
        }
    }
}

#[test]
fn nan_and_infinity_are_recognised() {
    let input = [f32::MAX, f32::NEG_INFINITY, f32::INFINITY, f32::NAN].map(f32::to_bits);
    for (test, expected) in [("IsNan", [0, 0, 0, 1]), ("IsInf", [0, 1, 1, 0])] {
        let body = format!("Store %out ({})", as_words(&format!("{test} %bvec4 (Bitcast %vec4 %a)")));
        on_words("", &body).run(attributes(&[input], exact(expected))).check();
    }
}

#[test]
fn quantizing_flushes_what_is_too_small_for_a_half() {
    let input = [1.5 + 1.0 / 8192.0, -1e-5, 0.25, -1024.0].map(f32::to_bits);
    let expected = exact(floats([1.5, -0.0, 0.25, -1024.0]));
    on_floats("Store %out (QuantizeToF16 %vec4 %a)").run(attributes(&[input], expected)).check();
}

/// The product rounds to exactly what is subtracted, so only a fused operation leaves anything.
#[test]
fn no_contraction_and_invariant_keep_each_rounding() {
    let factor = 1.0 + 1.0 / 8192.0f32;
    let run = scalars(&floats([factor, -(factor * factor)]), [0; 4]);
    let marked = "Store %out (FAdd %vec4 (FMul %vec4 %a %a [NoContraction]) %b [NoContraction])";
    on_floats(marked).run(run.clone()).check();
    on_floats("Decorate %out Invariant; Store %out (FAdd %vec4 (FMul %vec4 %a %a) %b)").run(run).check();
}
