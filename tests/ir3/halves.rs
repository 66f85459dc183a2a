//! 16-bit values in half registers. TGSI has no such type, but its packing instructions give the same IR.

use super::*;

const ONE_AND_A_HALF: u32 = 0x3e00;
const TWO: u32 = 0x4000;
const THREE: u32 = 0x4200;
const FIVE: u32 = 0x4500;
const NUMBERS: &str = "IMM UINT32 {65535, 0, 3, 1}\nIMM FLT32 {1.0004, 0, 0, 0}";

/// Rounds `TEMP[2].x` to a half: as bits in `TEMP[3].x`, and as a float in `TEMP[2].x`.
const ROUND: &str = "MOV TEMP[2].y, IMM[0].y\nPK2H TEMP[3].x, TEMP[2]\nUP2H TEMP[2].x, TEMP[3].x";

fn with_two_halves(body: &str) -> String {
    vertex(&format!("{NUMBERS}\nUP2H TEMP[0].x, IN[1].x\nUP2H TEMP[1].x, IN[1].y\n{body}\nMOV OUT[1], TEMP[3].x"))
}

#[test]
fn a_product_and_a_sum_become_one_half_instruction_from_a5xx_on() {
    let text = with_two_halves(&format!(
        "MUL TEMP[2].x, TEMP[0].x, TEMP[1].x\n{ROUND}\nADD TEMP[2].x, TEMP[2].x, TEMP[1].x\n{ROUND}"
    ));
    for &target in ADRENO {
        let code = listing_of(&compile(target, &text));
        let has_halves = !matches!(target, Target::A330 | Target::A420);
        assert_eq!((count(&code, "mad.f16 hr") == 1, count(&code, "f32") == 0), (has_halves, has_halves), "{code}");
    }
    check_on(ADRENO, &text, turns([ONE_AND_A_HALF, TWO, 0, 0], &[], [FIVE; 4]));
}

#[test]
fn functions_and_comparisons_take_halves() {
    let text = with_two_halves(&format!(
        "EX2 TEMP[2].x, TEMP[1].x\n{ROUND}\nFSLT TEMP[3].x, TEMP[0].x, TEMP[2].x\nAND TEMP[3].x, TEMP[3].x, IMM[0].z"
    ));
    let code = listing(&text);
    assert_eq!((count(&code, "hexp2 hr"), count(&code, "f32")), (1, 0), "{code}");
    check_on(ADRENO, &text, turns([THREE, TWO, 0, 0], &[], [3; 4]));
    check_on(ADRENO, &text, turns([FIVE, TWO, 0, 0], &[], [0; 4]));
}

#[test]
fn a_constant_that_no_half_equals_keeps_its_operation_wide() {
    let text = with_two_halves(&format!("MUL TEMP[2].x, TEMP[0].x, IMM[1].x\n{ROUND}"));
    assert_eq!(count(&listing(&text), "mul.f r"), 1, "{}", listing(&text));
    check_on(ADRENO, &text, turns([ONE_AND_A_HALF, 0, 0, 0], &[], [ONE_AND_A_HALF + 1; 4]));
}

#[test]
fn integers_wrap_in_half_registers() {
    let text = vertex(&format!(
        "{NUMBERS}\nAND TEMP[0], IN[1], IMM[0].x\nUADD TEMP[1].x, TEMP[0].x, TEMP[0].y\nAND TEMP[1].x, TEMP[1].x, IMM[0].x
         UMUL TEMP[1].x, TEMP[1].x, TEMP[0].z\nAND TEMP[1].x, TEMP[1].x, IMM[0].x\nUMAX OUT[1], TEMP[1].x, TEMP[0].w"
    ));
    let code = listing(&text);
    assert_eq!(["add.u hr", "mul.s24 hr", "max.u hr", "and.b"].map(|name| count(&code, name)), [1, 1, 1, 0], "{code}");
    check_on(ADRENO, &text, turns([0x1_ffff, 0x7_1003, 0x11, 5], &[], [0x1022; 4]));
}

#[test]
fn halves_have_a_file_of_their_own_before_a6xx() {
    let text = with_two_halves(&format!("ADD TEMP[2].x, TEMP[0].x, TEMP[1].x\n{ROUND}"));
    assert_eq!(field(&compile(Target::A530, &text), 0xe590, 4, 9), 1);
    let merged = compile(Target::A630, &text);
    assert_eq!((field(&merged, 0xa800, 1, 6), field(&merged, 0xa800, 20, 20)), (0, 1));
}
