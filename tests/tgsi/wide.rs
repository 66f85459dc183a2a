//! Doubles and 64-bit integers, against the host's arithmetic.

use super::*;

fn longs(numbers: [u64; 2]) -> Vec<u32> {
    numbers.iter().flat_map(|&number| [number as u32, (number >> 32) as u32]).collect()
}

fn doubles(numbers: [f64; 2]) -> Vec<u32> {
    longs(numbers.map(f64::to_bits))
}

/// Only GFX10 has doubles.
#[track_caller]
fn computes(code: &str, sources: &[Vec<u32>], result: impl AsRef<[u32]>) {
    let has_doubles = code.starts_with('D') || code.contains("2D");
    vertex(code).may_refuse(if has_doubles { ALL_BUT_GFX10 } else { &[] }).run(gives(sources, exact(result))).check();
}

type Table<'t, F> = &'t [(&'t str, F)];

#[test]
fn doubles_with_one_operand() {
    let table: Table<fn(f64) -> f64> = &[
        ("DABS", f64::abs),
        ("DNEG", |x| -x),
        ("DFLR", f64::floor),
        ("DCEIL", f64::ceil),
        ("DTRUNC", f64::trunc),
        ("DROUND", f64::round_ties_even),
        ("DFRAC", |x| x - x.floor()),
        ("DSSG", f64::signum),
    ];
    for (opcode, host) in table {
        for x in [[-1e10 - 0.75, 2.5], [1e15 + 0.75, -3.25]] {
            computes(&format!("{opcode} OUT[1], IN[0]"), &[doubles(x)], doubles(x.map(host)));
        }
    }
    computes("DSSG OUT[1], IN[0]", &[doubles([0.0, f64::NAN])], [0; 4]);
    // Beyond a float's range, and with exact results.
    let x = [2f64.powi(600), 2f64.powi(-402)];
    let roots: Table<fn(f64) -> f64> = &[("DRCP", f64::recip), ("DSQRT", f64::sqrt), ("DRSQ", |x| x.sqrt().recip())];
    for (opcode, host) in roots {
        computes(&format!("{opcode} OUT[1], IN[0]"), &[doubles(x)], doubles(x.map(host)));
    }
}

#[test]
fn doubles_with_several_operands() {
    let table: Table<fn(f64, f64) -> f64> = &[
        ("DADD", |x, y| x + y),
        ("DMUL", |x, y| x * y),
        ("DDIV", |x, y| x / y),
        ("DMIN", f64::min),
        ("DMAX", f64::max),
    ];
    let (x, y) = ([0.1, -7e200], [0.7, -3e100]);
    for (opcode, host) in table {
        let result = doubles([0, 1].map(|at| host(x[at], y[at])));
        computes(&format!("{opcode} OUT[1], IN[0], IN[1]"), &[doubles(x), doubles(y)], result);
    }
    let (x, y, z) = ([0.1f64, 3.0], [10.0, 1e-300], [-1.0, 0.0]);
    let sources = [x, y, z].map(doubles);
    computes("DFMA OUT[1], IN[0], IN[1], IN[2]", &sources, doubles([0, 1].map(|at| x[at].mul_add(y[at], z[at]))));
    computes("DMAD_PRECISE OUT[1], IN[0], IN[1], IN[2]", &sources, doubles([0, 1].map(|at| x[at] * y[at] + z[at])));
    computes("DMAD OUT[1], IN[0].zwzw, IN[1].xyxy, IN[2]", &sources, doubles([29.0, 30.0]));
    let scaled = doubles([0.1 * 2f64.powi(700), 3.0 / 32.0]);
    computes("DLDEXP OUT[1], IN[0], IN[1]", &[doubles(x), ints([700, 9, -5, 9])], scaled);
}

#[test]
fn modifiers_and_saturation_act_on_the_whole_number() {
    let sources = [doubles([-0.1, 3.0]), doubles([0.3, 0.5])];
    computes("DADD OUT[1], -|IN[0]|, -IN[1]", &sources, doubles([-0.1 - 0.3, -3.5]));
    computes("DADD_SAT OUT[1], IN[0], IN[1]", &sources, doubles([-0.1 + 0.3, 1.0]));
    computes("DADD OUT[1].zw, IN[0].zwxy, IN[1]", &sources, doubles([0.0, -0.1 + 0.5]));
    computes(
        "U64ADD OUT[1], -IN[0], |IN[1]|",
        &[longs([1, 1 << 32]), longs([0, !2])],
        longs([!0, (3 - (1i64 << 32)) as u64]),
    );
}

#[test]
fn comparisons_write_x_and_z() {
    let masks =
        |holds: [bool; 2]| holds.into_iter().flat_map(|holds| [u32::MAX * u32::from(holds), 0]).collect::<Vec<_>>();
    let of_doubles: Table<fn(&f64, &f64) -> bool> =
        &[("DSLT", f64::lt), ("DSGE", f64::ge), ("DSEQ", f64::eq), ("DSNE", f64::ne)];
    for (opcode, host) in of_doubles {
        for (x, y) in [([1.0, -0.0], [1f64.next_up(), 0.0]), ([f64::NAN, 2.0], [1.0, -2.0])] {
            let result = masks([0, 1].map(|at| host(&x[at], &y[at])));
            computes(&format!("{opcode} OUT[1].xz, IN[0], IN[1]"), &[doubles(x), doubles(y)], result);
        }
    }
    let of_integers: Table<fn(u64, u64) -> bool> = &[
        ("U64SEQ", |x, y| x == y),
        ("U64SNE", |x, y| x != y),
        ("U64SLT", |x, y| x < y),
        ("U64SGE", |x, y| x >= y),
        ("I64SLT", |x, y| (x as i64) < y as i64),
        ("I64SGE", |x, y| x as i64 >= y as i64),
    ];
    for (opcode, host) in of_integers {
        for (x, y) in [([1 << 63, 5 << 32], [0, 5 << 32]), ([1, 1 << 32], [1 << 31, 7])] {
            let result = masks([0, 1].map(|at| host(x[at], y[at])));
            computes(&format!("{opcode} OUT[1].xz, IN[0], IN[1]"), &[longs(x), longs(y)], result);
        }
    }
}

#[test]
fn integers() {
    let (x, y) = ([0xfedc_ba98_7654_3210, 0x1_ffff_ffff], [0x3_9000_0001, -77i64 as u64]);
    let table: Table<fn(u64, u64) -> u64> = &[
        ("U64ADD", u64::wrapping_add),
        ("U64MUL", u64::wrapping_mul),
        ("U64DIV", |x, y| x / y),
        ("U64MOD", |x, y| x % y),
        ("I64DIV", |x, y| (x as i64 / y as i64) as u64),
        ("I64MOD", |x, y| (x as i64 % y as i64) as u64),
        ("U64MIN", u64::min),
        ("U64MAX", u64::max),
        ("I64MIN", |x, y| (x as i64).min(y as i64) as u64),
        ("I64MAX", |x, y| (x as i64).max(y as i64) as u64),
    ];
    for (opcode, host) in table {
        let result = longs([0, 1].map(|at| host(x[at], y[at])));
        computes(&format!("{opcode} OUT[1], IN[0], IN[1]"), &[longs(x), longs(y)], result);
    }
    let signed: Table<fn(i64) -> i64> = &[("I64ABS", i64::abs), ("I64NEG", |x| -x), ("I64SSG", i64::signum)];
    for (opcode, host) in signed {
        computes(&format!("{opcode} OUT[1], IN[0]"), &[longs(x)], longs(x.map(|x| host(x as i64) as u64)));
    }
    let shifts: Table<fn(u64, u32) -> u64> = &[
        ("U64SHL", u64::wrapping_shl),
        ("U64SHR", u64::wrapping_shr),
        ("I64SHR", |x, by| (x as i64).wrapping_shr(by) as u64),
    ];
    for (opcode, host) in shifts {
        let result = longs([host(x[0], 37), host(x[1], 68)]);
        computes(&format!("{opcode} OUT[1], IN[0], IN[1]"), &[longs(x), vec![37, 68, 1, 1]], result);
    }
}

#[test]
fn conversions_go_between_pairs_and_x_and_y() {
    let (words, big) = ([-7i32 as u32, 0x7fff_ffff], [-(1i64 << 40) as u64 - 3, (1 << 55) + 12_345]);
    let (floats_, fractions) = ([-3e12f32, 0.1], [-1e9 - 0.75, 2e9 + 0.5]);
    let padded = |[x, y]: [u32; 2]| vec![x, y, 9, 9];
    let widening = [
        ("F2D", padded(floats_.map(f32::to_bits)), doubles(floats_.map(f64::from))),
        ("I2D", padded(words), doubles(words.map(|x| f64::from(x as i32)))),
        ("U2D", padded(words), doubles(words.map(f64::from))),
        ("I2I64", padded(words), longs(words.map(|x| x as i32 as u64))),
        ("U2I64", padded(words), longs(words.map(u64::from))),
        ("F2I64", padded(floats_.map(f32::to_bits)), longs(floats_.map(|x| x as i64 as u64))),
        ("F2U64", floats([1e19, 2.5, 9.0, 9.0]), longs([1e19f32 as u64, 2])),
        ("D2I64", doubles([-1e17, 5e9 + 0.5]), longs([-1e17 as i64 as u64, 5_000_000_000])),
        ("D2U64", doubles([1e19, 5e9 + 0.5]), longs([1e19 as u64, 5_000_000_000])),
        ("I642D", longs(big), doubles(big.map(|x| x as i64 as f64))),
        ("U642D", longs(big), doubles(big.map(|x| x as f64))),
    ];
    for (opcode, source, result) in widening {
        computes(&format!("{opcode} OUT[1], IN[0]"), &[source], result);
    }
    let narrowing = [
        ("D2F", doubles(fractions), fractions.map(|x| (x as f32).to_bits())),
        ("D2I", doubles(fractions), fractions.map(|x| x as i32 as u32)),
        ("D2U", doubles([4e9 + 0.5, 1.5]), [4_000_000_000, 1]),
        ("I642F", longs(big), big.map(|x| (x as i64 as f32).to_bits())),
        ("U642F", longs(big), big.map(|x| (x as f32).to_bits())),
    ];
    for (opcode, source, result) in narrowing {
        computes(&format!("{opcode} OUT[1].xy, IN[0]"), &[source], result);
    }
}

#[test]
fn immediates_need_no_arithmetic_of_the_chip() {
    let cases = [
        ("FLT64 {0.10000000, -2.5e-310}".to_owned(), doubles([0.1, -2.5e-310])),
        (format!("FLT64 {{{:10.8}, -inf}}", f64::MAX), doubles([f64::MAX, f64::NEG_INFINITY])),
        ("FLT64 {0x3ff0000000000001}".to_owned(), doubles([1f64.next_up(), 0.0])),
        ("INT64 {-9223372036854775808, -2}".to_owned(), longs([1 << 63, !1])),
        ("UINT64 {18446744073709551615, 0x100000002}".to_owned(), longs([u64::MAX, 0x1_0000_0002])),
    ];
    for (immediate, words) in cases {
        computes(&format!("IMM[0] {immediate}\nMOV OUT[1], IMM[0]"), &[], words);
    }
}

#[test]
fn a_vector_of_three_doubles_takes_two_flat_inputs() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL IN[1].xy, GENERIC[1], CONSTANT\nDCL OUT[0], COLOR\nDCL TEMP[0]
        DADD TEMP[0].xy, IN[0].xyxy, IN[0].zwzw\nDADD TEMP[0].zw, TEMP[0].xyxy, IN[1].xyxy\nD2F OUT[0].y, TEMP[0].zwzw\nEND";
    let inputs = inputs(&[doubles([1e12, 0.25]), doubles([-1e12, 9.0])]);
    let run = json!({"inputs": inputs, "expect": {"outputs": {"0": exact(floats([0.0, 0.25]))}}});
    Shader::tgsi(text).may_refuse(ALL_BUT_GFX10).run(run).check();
}
