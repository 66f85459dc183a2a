//! Spills of both files, and the grants that they need.

use super::*;
use std::fmt::Write;

/// Keeps 150 values that differ by lane alive across a store.
fn many_vectors() -> (String, u32) {
    let mut body = String::new();
    for temp in 2..152 {
        writeln!(body, "UMAD TEMP[{temp}].x, TEMP[{}].x, IMM[0].z, SV[0].x", temp - 1).unwrap();
        writeln!(body, "XOR TEMP[{temp}].x, TEMP[{temp}].x, TEMP[1].x").unwrap();
    }
    (2..152).rev().for_each(|temp| writeln!(body, "UMAD TEMP[1].x, TEMP[1].x, TEMP[{temp}].x, IMM[0].y").unwrap());
    let values: Vec<u32> =
        (0..150).scan(3u32, |last, _| Some(std::mem::replace(last, last.wrapping_mul(4) ^ 3))).collect();
    let values = values.iter().map(|value| value.wrapping_mul(4) ^ 3);
    (per_lane(1, &body), values.rev().fold(3u32, |sum, value| sum.wrapping_mul(value).wrapping_add(1)))
}

#[test]
fn vectors_spill_to_scratch_under_a_ceiling() {
    let (text, expected) = many_vectors();
    let mut shader = Shader::tgsi(&text).run(turns(&[], &[3], &[expected]));
    shader.options.grants.registers = 16;
    shader.check_on(&BOTH);
    let result = compile_validated(Request { grants: shader.options.grants, ..request(&text) }).unwrap().result;
    assert!(result.summary.registers <= 16 && result.summary.scratch_bytes >= 4 * (150 - 16));
    assert_eq!(compile_validated(request(&text)).unwrap().result.statistics.spills, 0);
}

#[test]
fn scratch_must_be_granted() {
    let (text, _) = many_vectors();
    let compile = |scratch_bytes| {
        kshade::host::compile(&Request {
            grants: Grants { registers: 16, scratch_bytes, ..Grants::default() },
            ..request(&text)
        })
    };
    let error = compile(0).unwrap_err();
    assert_eq!(error.code, ErrorCode::NotGranted);
    assert_eq!(compile(error.number).unwrap().result.summary.scratch_stride, error.number);
}

#[test]
fn a_large_workgroup_keeps_to_the_registers_that_let_it_be_resident() {
    let text = many_vectors().0.replace("BLOCK_WIDTH 1\n", "BLOCK_WIDTH 1024\n");
    let summary = compile_validated(request(&text)).unwrap().result.summary;
    // Sixteen waves go on four SIMDs.
    assert!(summary.waves >= 4 && summary.registers <= 128, "{summary:?}");
}

#[test]
fn scalars_spill_to_lanes_without_scratch() {
    let mut body = String::new();
    for temp in 2..152 {
        writeln!(body, "UMUL TEMP[{temp}].x, CONST[0][{temp}].x, CONST[0][0].x").unwrap();
        writeln!(body, "UMUL TEMP[1].x, TEMP[1].x, TEMP[{temp}].x").unwrap();
    }
    (2..152).for_each(|temp| writeln!(body, "UMAD TEMP[1].x, TEMP[1].x, IMM[0].w, TEMP[{temp}].x").unwrap());
    let constants: Vec<u32> = (0..1024).map(|word| 2 * word + 3).collect();
    let factors = || (2..152).map(|temp| constants[temp * 4] * 3);
    let expected =
        factors().fold(factors().fold(7, u32::wrapping_mul), |sum, term| sum.wrapping_mul(16).wrapping_add(term));
    let text = per_lane(1, &body);
    Shader::tgsi(&text).run(turns(&constants, &[7], &[expected])).check_on(&BOTH);
    let binary = compile_validated(request(&text)).unwrap();
    assert!(count(&listing_of(&binary), "v_writelane") > 0 && binary.result.summary.scratch_bytes == 0);
}
