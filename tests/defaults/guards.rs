//! The guards that shaders put around NaN and infinity, through the whole compiler.

use crate::common::{Shader, close, floats};
use serde_json::json;

const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;

/// `steps` turn `T`, which starts as the input, into the output. `Y` is a second input, and `C` is 0, 1, 32 and 1e-8.
#[track_caller]
fn check(steps: &str, [x, y]: [f32; 2], expected: f32) {
    let steps = steps.replace("$T", "TEMP[0]").replace("$U", "TEMP[1]").replace("$Y", "IN[1]").replace("$C", "IMM[0]");
    let text = format!(
        "VERT; DCL IN[0]; DCL IN[1]; DCL OUT[0], POSITION; DCL TEMP[0..1]; IMM FLT32 {{0.0, 1.0, 32.0, 1e-8}}
         MOV TEMP[0], IN[0]; {steps}; MOV OUT[0], TEMP[0]; END"
    );
    let inputs = json!({"0": floats([x; 4]), "1": floats([y; 4])});
    let run = json!({"inputs": inputs, "expect": {"outputs": {"0": close([expected; 4])}}});
    Shader::tgsi(&text.replace(';', "\n")).run(run).check();
}

#[test]
fn a_maximum_catches_the_nan_of_what_is_never_negative() {
    for producer in ["POW $T, $T.x, $C.z", "SQRT $T, $T.x", "LG2 $T, $T.x; MUL $T, $T, $T", "LG2 $T, $T.x; FRC $T, $T"]
    {
        check(&format!("{producer}; MAX $T, $T, $C.x"), [-0.5, 0.0], 0.0);
        check(&format!("{producer}; MOV_SAT $T, $T"), [-0.5, 0.0], 0.0);
        check(&format!("{producer}; MIN $T, $T, $C.y"), [-0.5, 0.0], 1.0);
        check(&format!("{producer}; MAX $T, $T, $Y; MAX $T, $T, $C.x"), [-0.5, -3.0], 0.0);
    }
}

#[test]
fn the_order_of_a_clamp_says_what_a_nan_becomes() {
    check("MAX $T, $T, $C.x; MIN $T, $T, $C.y", [NAN, 0.0], 0.0);
    check("MIN $T, $T, $C.y; MAX $T, $T, $C.x", [NAN, 0.0], 1.0);
    check("MIN_SAT $T, $T, $C.y", [NAN, 0.0], 1.0);
}

#[test]
fn a_select_passes_on_a_nan_that_a_minimum_would_drop() {
    let is_nan = "SNE $T, $T, $T";
    check(&format!("FSLT $U, $T, $Y; UCMP $T, $U, $T, $Y; {is_nan}"), [2.0, NAN], 1.0);
    check(&format!("FSGE $U, $Y, $T; UCMP $T, $U, $Y, $T; {is_nan}"), [NAN, 2.0], 1.0);
}

#[test]
fn a_difference_of_infinities_is_not_zero() {
    check("ADD $T, $T, -$Y; SGE $T, $T, $C.x", [INFINITY; 2], 0.0);
    check("ADD $T, $T, -$Y; SEQ $T, $T, $C.x", [INFINITY; 2], 0.0);
    check("ADD $T, $T, -$T; SNE $T, $T, $C.x", [INFINITY; 2], 1.0);
}

#[test]
fn an_epsilon_keeps_a_divisor_from_zero() {
    check("ADD $T, -$T, $C.y; ADD $T, $T, $C.w; RCP $T, $T.x", [1.0, 0.0], 1e8);
}
