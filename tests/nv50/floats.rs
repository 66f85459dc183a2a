//! Where the hardware treats a NaN otherwise than the IR does.

use super::*;

const SPECIAL: [f32; 7] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -2.0, -0.0, 0.25, 3.0];

/// `body` turns `IN[0].x` into `OUT[0].x` as `expected` does. `IN[1]` is (1, 0, 5, 6).
fn holds(body: &str, expected: impl Fn(f32) -> f32) {
    let text = vertex(&format!("IMM FLT32 {{0, 1, 0, 0}}\nMOV OUT[0], IN[1]\n{body}"));
    let runs = SPECIAL.map(|x| gives(floats([x; 4]), floats([1.0, 0.0, 5.0, 6.0]), close([expected(x)])));
    runs.into_iter().fold(Shader::tgsi(&text), Shader::run).check_on(&BOTH);
}

fn saturated(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { x.clamp(0.0, 1.0) }
}

#[test]
fn saturation_turns_a_nan_into_zero_whichever_instruction_carries_it() {
    holds("MOV_SAT OUT[0].x, IN[0].x", saturated);
    holds("MOV_SAT OUT[0].x, -|IN[0].x|", |_| 0.0);
    holds("ADD_SAT OUT[0].x, IN[0].x, IN[1].y", saturated);
    holds("MUL_SAT OUT[0].x, IN[0].x, IN[1].x", saturated);
    holds("MUL_SAT OUT[0].x, IN[0].x, IN[1].y", |_| 0.0);
    holds("MAD_SAT OUT[0].x, IN[0].x, IN[1].x, IN[1].y", saturated);
    holds("EX2_SAT OUT[0].x, IN[0].x", |x| saturated(x.exp2()));
    holds("FLR_SAT OUT[0].x, IN[0].x", |x| saturated(x.floor()));
    holds("MAX TEMP[0].x, IN[0].x, IMM[0].x\nMIN OUT[0].x, TEMP[0].x, IMM[0].y", saturated);
}

#[test]
fn saturating_a_number_is_free() {
    let listing = listing(&vertex("I2F TEMP[0], IN[0]\nMOV_SAT OUT[0], TEMP[0]"));
    assert_eq!(["", "sat"].map(|part| count(&listing, part)), [4, 4], "{listing}");
}

#[test]
fn a_nan_is_on_neither_side_of_zero() {
    let choice = |holds: bool| if holds { 5.0 } else { 6.0 };
    let select = |test: &str| format!("{test}\nUCMP OUT[0].x, TEMP[0].x, IN[1].z, IN[1].w");
    holds("CMP OUT[0].x, IN[0].x, IN[1].z, IN[1].w", |x| choice(x < 0.0));
    holds(&select("FSLT TEMP[0].x, IN[0].x, IMM[0].x"), |x| choice(x < 0.0));
    holds(&select("FSLT TEMP[0].x, IMM[0].x, IN[0].x"), |x| choice(x > 0.0));
    holds(&select("FSGE TEMP[0].x, IN[0].x, IMM[0].x"), |x| choice(x >= 0.0));
    holds(&select("FSGE TEMP[0].x, IMM[0].x, IN[0].x"), |x| choice(x <= 0.0));
    holds(&select("FSLT TEMP[0].x, IN[0].x, IN[1].x"), |x| choice(x < 1.0));
    holds(&select("FSNE TEMP[0].x, IN[0].x, IMM[0].x"), |x| choice(x != 0.0));
}

#[test]
fn extremes_prefer_a_number_and_conversions_saturate() {
    holds("MIN TEMP[0].x, IN[0].x, IN[1].z\nMAX OUT[0].x, -IN[1].z, TEMP[0].x", |x| {
        if x.is_nan() { 5.0 } else { x.clamp(-5.0, 5.0) }
    });
    holds("F2I TEMP[0].x, IN[0].x\nI2F OUT[0].x, TEMP[0].x", |x| x as i32 as f32);
    holds("F2U TEMP[0].x, IN[0].x\nU2F OUT[0].x, TEMP[0].x", |x| x as u32 as f32);
    holds("CEIL TEMP[0].x, IN[0].x\nF2I TEMP[0].x, TEMP[0].x\nI2F OUT[0].x, TEMP[0].x", |x| x.ceil() as i32 as f32);
}

#[test]
fn legacy_products_are_a_mode_of_the_chip() {
    const ISA_FLAGS: u32 = 0x1690;
    let (plain, legacy) =
        ["", "PROPERTY LEGACY_MATH_RULES 1"].map(|it| vertex(&format!("{it}\nMUL OUT[0], IN[0], IN[1]"))).into();
    assert_eq!(listing(&legacy), listing(&plain));
    assert_eq!([&plain, &legacy].map(|text| method(&compile(text), ISA_FLAGS)), [0, 1 << 16]);
    let run =
        gives(floats([0.0, f32::INFINITY, 0.0, 2.0]), floats([f32::NAN, 0.0, 5.0, 3.0]), close([0.0, 0.0, 0.0, 6.0]));
    Shader::tgsi(&legacy).run(run).check_on(&BOTH);
}
