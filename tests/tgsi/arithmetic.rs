//! Each arithmetic opcode, on attributes, so that nothing is folded away.

use super::*;

const A: [f32; 4] = [1.5, -2.25, 4.0, 0.75];
const B: [f32; 4] = [3.0, -2.25, -0.5, 2.0];
const C: [f32; 4] = [0.25, 8.0, 0.5, -6.0];
const I: [i32; 4] = [-77, 0x1234_5678, 0, i32::MIN];
const J: [i32; 4] = [5, 0x1234_5678, -3, 33];

fn instruction(opcode: &str, sources: usize) -> Shader {
    vertex(&format!("{opcode} OUT[1], {}", ["IN[0]", "IN[1]", "IN[2]", "IN[3]"][..sources].join(", ")))
}

fn float_opcode(opcode: &str, sources: usize, result: [f32; 4]) {
    instruction(opcode, sources).run(gives(&[A, B, C].map(floats), close(result))).check();
}

fn each(formula: impl Fn(f32, f32, f32) -> f32) -> [f32; 4] {
    std::array::from_fn(|at| formula(A[at], B[at], C[at]))
}

fn dot(a: [f32; 4], b: [f32; 4], width: usize) -> f32 {
    (0..width).map(|at| a[at] * b[at]).sum()
}

fn integer_opcode(opcode: &str, sources: usize, formula: impl Fn(i32, i32) -> i32) {
    let result = ints::<4>(std::array::from_fn(|at| formula(I[at], J[at])));
    instruction(opcode, sources).run(gives(&[I, J, I].map(ints), exact(result))).check();
}

#[test]
fn floats_channel_by_channel() {
    float_opcode("MOV", 1, A);
    float_opcode("ABS", 1, A.map(f32::abs));
    float_opcode("FLR", 1, A.map(f32::floor));
    float_opcode("CEIL", 1, A.map(f32::ceil));
    float_opcode("TRUNC", 1, A.map(f32::trunc));
    float_opcode("ROUND", 1, A.map(f32::round_ties_even));
    float_opcode("FRC", 1, [0.5, 0.75, 0.0, 0.75]);
    float_opcode("ADD", 2, each(|a, b, _| a + b));
    float_opcode("SUB", 2, each(|a, b, _| a - b));
    float_opcode("MUL", 2, each(|a, b, _| a * b));
    float_opcode("DIV", 2, each(|a, b, _| a / b));
    float_opcode("MIN", 2, each(|a, b, _| a.min(b)));
    float_opcode("MAX", 2, each(|a, b, _| a.max(b)));
    for opcode in ["MAD", "FMA", "MAD_PRECISE"] {
        float_opcode(opcode, 3, each(|a, b, c| a * b + c));
    }
    for opcode in ["LRP", "LRP_PRECISE"] {
        float_opcode(opcode, 3, each(|a, b, c| a * b + (1.0 - a) * c));
    }
    float_opcode("CMP", 3, [0.25, -2.25, 0.5, -6.0]);
    float_opcode("CND", 3, [3.0, -2.25, -0.5, 2.0]);
    let ranges = [[0.5, -3.0, 9.0, 1.0], [0.0; 4], [2.0; 4]];
    instruction("CLAMP", 3).run(gives(&ranges.map(floats), close([0.5, 0.0, 2.0, 1.0]))).check();
    let choices = [[1.0; 4], [2.0; 4], [0.5, 0.6, -1.0, 9.0]];
    instruction("CND", 3).run(gives(&choices.map(floats), close([2.0, 1.0, 2.0, 1.0]))).check();
    instruction("SSG", 1).run(gives(&[floats([-3.0, 0.0, 0.1, -0.0])], close([-1.0, 0.0, 1.0, 0.0]))).check();
    instruction("LDEXP", 2).run(gives(&[floats(A), ints([1, -2, 0, 10])], close([3.0, -0.5625, 4.0, 768.0]))).check();
}

#[test]
fn comparisons_and_their_nans() {
    let sources = [[1.0, 2.0, 3.0, f32::NAN], [2.0; 4]].map(floats);
    let sets = [("SLT", [1, 0, 0, 0]), ("SGE", [0, 1, 1, 0]), ("SEQ", [0, 1, 0, 0]), ("SNE", [1, 0, 1, 1])];
    for (opcode, holds) in sets {
        instruction(&format!("F{opcode}"), 2).run(gives(&sources, exact(ints(holds.map(|bit| -bit))))).check();
    }
    let others = [("SGT", [0, 0, 1, 0]), ("SLE", [1, 1, 0, 0]), ("SFL", [0; 4]), ("STR", [1; 4])];
    for (opcode, holds) in sets.into_iter().chain(others) {
        instruction(opcode, 2).run(gives(&sources, close(holds.map(|bit| bit as f32)))).check();
    }
    vertex("FSNE OUT[1], IN[0], IN[0]").run(gives(&sources, exact(ints([0, 0, 0, -1])))).check();
}

#[test]
fn scalar_results_fill_all_channels() {
    let x = A[0];
    let unary = [
        ("RCP", 1.0 / x),
        ("RCC", 1.0 / x),
        ("RSQ", 1.0 / x.sqrt()),
        ("SQRT", x.sqrt()),
        ("EX2", x.exp2()),
        ("LG2", x.log2()),
        ("SIN", x.sin()),
        ("COS", x.cos()),
    ];
    unary.into_iter().for_each(|(opcode, result)| float_opcode(opcode, 1, [result; 4]));
    float_opcode("POW", 2, [3.375; 4]);
    float_opcode("DP2", 2, [dot(A, B, 2); 4]);
    float_opcode("DP3", 2, [dot(A, B, 3); 4]);
    float_opcode("DP4", 2, [dot(A, B, 4); 4]);
    float_opcode("DPH", 2, [dot(A, B, 3) + B[3]; 4]);
    float_opcode("DP2A", 3, [dot(A, B, 2) + C[0]; 4]);
    instruction("RCC", 1)
        .run(gives(&[floats([-1e-30; 4])], exact(floats([-(2f32.powi(64)); 4]))))
        .run(gives(&[floats([1e30; 4])], exact(floats([2f32.powi(-64); 4]))))
        .check();
}

#[test]
fn old_vector_opcodes() {
    float_opcode("DST", 2, [1.0, A[1] * B[1], A[2], B[3]]);
    float_opcode("XPD", 2, [10.125, 12.75, 3.375, 1.0]);
    float_opcode("EXP", 1, [2.0, 0.5, A[0].exp2(), 1.0]);
    float_opcode("SCS", 1, [A[0].cos(), A[0].sin(), 0.0, 1.0]);
    float_opcode("NRM4", 1, A.map(|a| a / dot(A, A, 4).sqrt()));
    let with_one = |[x, y, z, _]: [f32; 4]| [x, y, z, 1.0];
    float_opcode("NRM", 1, with_one(A.map(|a| a / dot(A, A, 3).sqrt())));
    float_opcode("RFL", 2, with_one(each(|a, b, _| 2.0 * dot(A, B, 3) / dot(A, A, 3) * a - b)));
    float_opcode("X2D", 3, [-15.75, 12.75, -15.75, 12.75]);
    instruction("LOG", 1).run(gives(&[floats([-12.0; 4])], close([3.0, 1.5, 12f32.log2(), 1.0]))).check();
    instruction("LIT", 1)
        .run(gives(&[floats([0.5, 0.5, 9.0, 3.0])], close([1.0, 0.5, 0.125, 1.0])))
        .run(gives(&[floats([-0.5, 0.5, 9.0, 3.0])], close([1.0, 0.0, 0.0, 1.0])))
        .run(gives(&[floats([2.0, -1.0, 9.0, 0.0])], close([1.0, 2.0, 1.0, 1.0])))
        .run(gives(&[floats([2.0, 1.01, 9.0, 500.0])], close([1.0, 2.0, 1.01f32.powi(128), 1.0])))
        .check();
}

#[test]
fn conversions() {
    let values = [floats([1.5, -2.25, 2.5, -0.75])];
    for (opcode, result) in [("F2I", [1, -2, 2, 0]), ("ARL", [1, -3, 2, -1]), ("ARR", [2, -2, 2, -1])] {
        instruction(opcode, 1).run(gives(&values, exact(ints(result)))).check();
    }
    instruction("F2U", 1).run(gives(&[floats([1.5, 3e9, 0.0, 7.9])], exact([1, 3_000_000_000, 0, 7]))).check();
    instruction("I2F", 1).run(gives(&[ints(I)], close(I.map(|int| int as f32)))).check();
    instruction("U2F", 1).run(gives(&[ints(I)], close(I.map(|int| int as u32 as f32)))).check();
}

#[test]
fn packing() {
    let values = [floats([0.2, -2.0, 1.0, 3.0])];
    for (opcode, word) in [("PK2H", 0xc000_3266), ("PK2US", 0x3333), ("PK4UB", 0xffff_0033), ("PK4B", 0x7f7f_8119)] {
        instruction(opcode, 1).run(gives(&values, exact([word; 4]))).check();
    }
    let unpacked = [
        ("UP2H", 0xc000_3800, [0.5, -2.0, 0.5, -2.0]),
        ("UP2US", 0xffff_3333, [0.2, 1.0, 0.2, 1.0]),
        ("UP4UB", 0x66ff_0033, [0.2, 0.0, 1.0, 0.4]),
        ("UP4B", 0x7f80_8100, [0.0, -1.0, -1.0, 1.0]),
    ];
    for (opcode, word, result) in unpacked {
        instruction(opcode, 1).run(gives(&[vec![word, 1, 2, 3]], close(result))).check();
    }
}

#[test]
fn integers() {
    let unsigned = |formula: fn(u32, u32) -> u32| move |a: i32, b: i32| formula(a as u32, b as u32) as i32;
    integer_opcode("UARL", 1, |a, _| a);
    integer_opcode("INEG", 1, |a, _| a.wrapping_neg());
    integer_opcode("IABS", 1, |a, _| a.wrapping_abs());
    integer_opcode("ISSG", 1, |a, _| a.signum());
    integer_opcode("UADD", 2, i32::wrapping_add);
    integer_opcode("UMUL", 2, i32::wrapping_mul);
    integer_opcode("UMAD", 3, |a, b| a.wrapping_mul(b).wrapping_add(a));
    integer_opcode("SAD", 3, |a, b| (a.abs_diff(b) as i32).wrapping_add(a));
    integer_opcode("IMUL_HI", 2, |a, b| ((i64::from(a) * i64::from(b)) >> 32) as i32);
    integer_opcode("UMUL_HI", 2, unsigned(|a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32));
    integer_opcode("IDIV", 2, |a, b| a / b);
    integer_opcode("MOD", 2, |a, b| a % b);
    integer_opcode("UDIV", 2, unsigned(|a, b| a / b));
    integer_opcode("UMOD", 2, unsigned(|a, b| a % b));
    integer_opcode("IMIN", 2, i32::min);
    integer_opcode("IMAX", 2, i32::max);
    integer_opcode("UMIN", 2, unsigned(u32::min));
    integer_opcode("UMAX", 2, unsigned(u32::max));
    integer_opcode("USEQ", 2, |a, b| -i32::from(a == b));
    integer_opcode("USNE", 2, |a, b| -i32::from(a != b));
    integer_opcode("ISLT", 2, |a, b| -i32::from(a < b));
    integer_opcode("ISGE", 2, |a, b| -i32::from(a >= b));
    integer_opcode("USLT", 2, |a, b| -i32::from((a as u32) < b as u32));
    integer_opcode("USGE", 2, |a, b| -i32::from(a as u32 >= b as u32));
    integer_opcode("UCMP", 3, |a, b| if a != 0 { b } else { a });
    for opcode in ["UDIV", "UMOD"] {
        instruction(opcode, 2).run(gives(&[I, [0; 4]].map(ints), exact([u32::MAX; 4]))).check();
    }
}

#[test]
fn bits() {
    let highest = |a: i32| 31 - a.leading_zeros() as i32;
    integer_opcode("NOT", 1, |a, _| !a);
    integer_opcode("AND", 2, |a, b| a & b);
    integer_opcode("OR", 2, |a, b| a | b);
    integer_opcode("XOR", 2, |a, b| a ^ b);
    integer_opcode("SHL", 2, |a, b| a.wrapping_shl(b as u32));
    integer_opcode("ISHR", 2, |a, b| a.wrapping_shr(b as u32));
    integer_opcode("USHR", 2, |a, b| (a as u32).wrapping_shr(b as u32) as i32);
    integer_opcode("POPC", 1, |a, _| a.count_ones() as i32);
    integer_opcode("BREV", 1, |a, _| a.reverse_bits());
    integer_opcode("LSB", 1, |a, _| if a == 0 { -1 } else { a.trailing_zeros() as i32 });
    integer_opcode("UMSB", 1, |a, _| highest(a));
    integer_opcode("IMSB", 1, |a, _| highest(if a < 0 { !a } else { a }));
    let (word, offsets, widths) = (vec![0x8765_43a1; 4], vec![4, 0, 28, 7], vec![4, 32, 4, 0]);
    let fields = [word.clone(), offsets.clone(), widths.clone()];
    instruction("UBFE", 3).run(gives(&fields, exact([0xa, 0x8765_43a1, 8, 0]))).check();
    instruction("IBFE", 3).run(gives(&fields, exact([0xffff_fffa, 0x8765_43a1, 0xffff_fff8, 0]))).check();
    let inserted = exact([0x8765_43c1, 0x1fc, 0xc765_43a1, 0x8765_43a1]);
    instruction("BFI", 4).run(gives(&[word, vec![0x1fc; 4], offsets, widths], inserted)).check();
}

#[test]
fn modifiers_follow_the_type_of_the_source() {
    let sources = [A, B].map(floats);
    vertex("ADD OUT[1], -|IN[0].yxwz|, -IN[1].x").run(gives(&sources, close([-5.25, -4.5, -3.75, -7.0]))).check();
    vertex("MOV_SAT OUT[1], IN[0]").run(gives(&sources, close([1.0, 0.0, 1.0, 0.75]))).check();
    vertex("MOV_SATNV OUT[1], IN[0]").run(gives(&sources, close([1.0, -1.0, 1.0, 0.75]))).check();
    vertex("MUL_SAT_PRECISE OUT[1].yw, IN[0], IN[0]").run(gives(&sources, close([0.0, 1.0, 0.0, 0.5625]))).check();
    let integers = [[1, -2, 3, 0], [-10, 20, -30, 40]].map(ints);
    vertex("UADD OUT[1], -IN[0], |IN[1]|").run(gives(&integers, exact([9, 22, 27, 40]))).check();
    let mixed = [ints([1, 0, 1, 0]), floats(A)];
    vertex("UCMP OUT[1], -IN[0], -IN[1], |IN[1]|").run(gives(&mixed, close([-1.5, 2.25, -4.0, 0.75]))).check();
}

#[test]
fn sources_are_read_before_the_destination_is_written() {
    for declaration in ["DCL TEMP[0]", "DCL TEMP[0..1], ARRAY(1)\nMOV TEMP[TEMP[0].x+1](1), IN[1]"] {
        vertex(&format!(
            "{declaration}
             MOV TEMP[0], IN[0]
             MOV TEMP[0].xy, TEMP[0].yxxx
             XPD TEMP[0].xyz, TEMP[0], IN[1]
             MOV OUT[1], TEMP[0]"
        ))
        .run(gives(&[A, B].map(floats), close([8.25, 10.875, 0.5625, 0.75])))
        .check();
    }
}

#[test]
fn legacy_rules_make_zero_times_anything_zero() {
    let sources = [[0.0, f32::INFINITY, 2.0, 0.0], [f32::INFINITY, 0.0, 3.0, f32::NAN], [1.0; 4]].map(floats);
    let results = [
        ("MUL OUT[1], IN[0], IN[1]", [0.0, 0.0, 6.0, 0.0]),
        ("MAD OUT[1], IN[0], IN[1], IN[2]", [1.0, 1.0, 7.0, 1.0]),
        ("DP4 OUT[1], IN[0], IN[1]", [6.0; 4]),
        ("LRP OUT[1], IN[0].x, IN[1], IN[2]", [1.0; 4]),
        ("POW OUT[1], IN[0].x, IN[0].w", [1.0; 4]),
    ];
    for (index, (code, result)) in results.into_iter().enumerate() {
        let property = ["LEGACY_MATH_RULES", "MUL_ZERO_WINS"][index % 2];
        vertex(&format!("PROPERTY {property} 1\n{code}")).run(gives(&sources, close(result))).check();
    }
}

#[test]
fn precise_and_invariant_code_is_not_contracted() {
    // The product is 1 - 2^-26, which rounds to 1. Fused, the difference would survive.
    let sources = [[1.0 + 2f32.powi(-13); 4], [1.0 - 2f32.powi(-13); 4], [-1.0; 4]].map(floats);
    for (declaration, suffix) in [("", "_PRECISE"), ("DCL OUT[2], GENERIC[1], INVARIANT", "")] {
        let copy = if declaration.is_empty() { "" } else { "MOV OUT[2], OUT[1]" };
        let code = format!("MUL{suffix} TEMP[0], IN[0], IN[1]\nADD{suffix} OUT[1], TEMP[0], IN[2]\n{copy}");
        vertex(&format!("{declaration}\nDCL TEMP[0]\n{code}")).run(gives(&sources, exact([0; 4]))).check();
    }
}

#[test]
fn guards_give_the_same_for_nan_and_infinity_on_every_chip() {
    // The first operand is NaN, infinity, minus infinity and minus zero; the others are 2 and 3.
    let specials = [floats([f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0]), floats([2.0; 4]), floats([3.0; 4])];
    for (code, expected) in [
        ("SSG OUT[1], IN[0]", [0.0, 1.0, -1.0, 0.0]),
        ("CMP OUT[1], IN[0], IN[1], IN[2]", [3.0, 3.0, 2.0, 3.0]),
        ("CND OUT[1], IN[1], IN[2], IN[0]", [3.0, 2.0, 3.0, 3.0]),
        ("SLT OUT[1], IN[0], IN[1]", [0.0, 0.0, 1.0, 1.0]),
        ("SLE OUT[1], IN[0], IN[1]", [0.0, 0.0, 1.0, 1.0]),
        ("SGE OUT[1], IN[0], IN[1]", [0.0, 1.0, 0.0, 0.0]),
        ("SGT OUT[1], IN[0], IN[1]", [0.0, 1.0, 0.0, 0.0]),
        ("SEQ OUT[1], IN[0], IN[0]", [0.0, 1.0, 1.0, 1.0]),
        ("SNE OUT[1], IN[0], IN[0]", [1.0, 0.0, 0.0, 0.0]),
        ("MAX OUT[1], IN[0], IN[1]", [2.0, f32::INFINITY, 2.0, 2.0]),
        ("MIN OUT[1], IN[0], -IN[1]", [-2.0, -2.0, f32::NEG_INFINITY, -2.0]),
        ("CLAMP OUT[1], IN[0], IN[1], IN[2]", [2.0, 3.0, 2.0, 2.0]),
        ("MOV_SAT OUT[1], IN[0]", [0.0, 1.0, 0.0, 0.0]),
        ("MOV_SATNV OUT[1], IN[0]", [-1.0, 1.0, -1.0, 0.0]),
        ("PK4UB OUT[1], IN[0]\nUP4UB OUT[1], OUT[1]", [0.0, 1.0, 0.0, 0.0]),
        ("PK4B OUT[1], IN[0]\nUP4B OUT[1], OUT[1]", [-1.0, 1.0, -1.0, 0.0]),
    ] {
        vertex(code).run(gives(&specials, close(expected))).check();
    }
}
