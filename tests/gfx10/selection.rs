//! What selection fuses, and what it must not.

use super::*;

fn vertex(body: &str) -> String {
    format!(
        "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL CONST[0][0..3]\nDCL TEMP[0..1]\nIMM FLT32 {{2.0, 0.5, 3.0, 0.0}}
         MOV OUT[0], IN[0]\n{body}\nEND"
    )
}

/// Checks the value of x for the input (1.5, -2, 0.25, 4), and returns the vector instructions that computed it.
fn arithmetic(body: &str, x: f32) -> Vec<String> {
    let expect = json!({"outputs": {"0": close([x])}});
    let run = json!({"inputs": {"0": floats([1.5, -2.0, 0.25, 4.0])}, "expect": expect});
    Shader::tgsi(&vertex(body)).run(run).check_on(&BOTH);
    let listing = listing(&vertex(body));
    let after_fetch = listing.lines().map(str::trim).skip_while(|line| !line.starts_with("buffer_load"));
    after_fetch.filter(|line| line.starts_with("v_")).map(String::from).collect()
}

#[test]
fn negation_absolute_value_and_saturation_are_free() {
    let code = arithmetic("MUL TEMP[0].x, -|IN[0].y|, IN[0].z\nADD_SAT OUT[0].x, IN[0].x, -TEMP[0].x", 1.0);
    assert!(matches!(&code[..], [only] if only.starts_with("v_fma") && only.ends_with("clamp")), "{code:?}");
}

#[test]
fn doubling_is_an_output_modifier() {
    let code = arithmetic("MAX TEMP[0].x, IN[0].x, IN[0].y\nMUL OUT[0].x, TEMP[0].x, IMM[0].x", 3.0);
    assert!(matches!(&code[..], [only] if only.ends_with("mul:2")), "{code:?}");
}

#[test]
fn a_scaled_value_is_scaled_once_when_it_feeds_a_sum() {
    arithmetic(
        "MAX TEMP[0].x, IN[0].x, IN[0].y\nMUL TEMP[0].x, TEMP[0].x, IMM[0].x\nADD OUT[0].x, TEMP[0].x, IN[0].w",
        7.0,
    );
    arithmetic(
        "MUL TEMP[0].x, IN[0].x, IN[0].y\nMUL TEMP[0].x, TEMP[0].x, IMM[0].y\nADD OUT[0].x, TEMP[0].x, IN[0].w",
        2.5,
    );
}

#[test]
fn a_clamp_comes_after_the_scale_not_before() {
    arithmetic("ADD_SAT TEMP[0].x, IN[0].x, IN[0].z\nMUL OUT[0].x, TEMP[0].x, IMM[0].x", 2.0);
}

#[test]
fn a_shared_value_is_not_clamped_in_place() {
    arithmetic(
        "ADD TEMP[0].x, IN[0].x, IN[0].z\nMOV_SAT TEMP[1].x, TEMP[0].x\nADD OUT[0].x, TEMP[0].x, TEMP[1].x",
        2.75,
    );
}

#[test]
fn precise_products_are_not_contracted() {
    let code = arithmetic("MUL_PRECISE TEMP[0].x, IN[0].x, IN[0].y\nADD_PRECISE OUT[0].x, TEMP[0].x, IN[0].w", 1.0);
    assert!(code.len() == 2 && !code.concat().contains("fma"), "{code:?}");
}

#[test]
fn a_matrix_is_one_scalar_load_and_no_copies() {
    let rows =
        ["x", "y", "z", "w"].iter().enumerate().map(|(row, to)| format!("DP4 OUT[0].{to}, IN[0], CONST[0][{row}]\n"));
    let listing = listing(&vertex(&rows.collect::<String>()));
    assert_eq!((count(&listing, "s_buffer_load"), count(&listing, "v_mov")), (1, 0), "{listing}");
}

#[test]
fn uniform_integers_stay_on_the_scalar_unit() {
    let listing =
        listing(&per_lane(64, "UMUL TEMP[2].x, CONST[0][0].x, CONST[0][0].y\nXOR TEMP[1].x, TEMP[1].x, TEMP[2].x"));
    assert_eq!((count(&listing, "s_mul_i32"), count(&listing, "v_mul")), (1, 0), "{listing}");
}

#[test]
fn helper_lanes_sample_but_do_not_store() {
    let text =
        "FRAG\nDCL IN[0], POSITION, LINEAR\nDCL OUT[0], COLOR\nDCL BUFFER[0]\nDCL TEMP[0]\nIMM UINT32 {0, 1, 0, 0}
        ATOMUADD TEMP[0].x, BUFFER[0], IMM[0].x, IMM[0].y\nDDX OUT[0], IN[0].x\nEND";
    let expect = json!({"outputs": {"0": close([1.0; 4])}, "buffers": {"BUFFER[0]": exact([8])}});
    Shader::tgsi(text).run(json!({"buffers": {"BUFFER[0]": [7]}, "expect": expect})).check_on(&BOTH);
}
