//! The fetches that take more than one instruction, with levels that differ in every lane of a quad.

use super::*;

/// Eight texels wide, and each texel holds the number of its level.
fn levels() -> Value {
    let level = |level: usize| floats(vec![level as f32; 4 * (8 >> level) * (8 >> level)]);
    let mips = [1, 2, 3].map(level);
    json!({"dim": "2D", "type": "f32", "size": [8, 8, 1], "wrap": "clamp", "texels": level(0), "mips": mips})
}

/// `IN[0].xy` moves one texel a pixel, and `IN[0].w` is 0, 1, 2 and 3 in the four pixels of the quad. Each pixel in turn
/// is the visible one, and must read that level.
fn each_lane_reads_its_own_level(fetch: &str) {
    let text = format!(
        "FRAG\nDCL IN[0], GENERIC[0], LINEAR\nDCL OUT[0], COLOR\nDCL SAMP[0]\nDCL TEMP[0..1]
         IMM FLT32 {{0.125, 0, 0, 0}}\n{fetch}\nEND"
    );
    let runs = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|[x, y]: [f32; 2]| {
        let own = x + 2.0 * y;
        let corners = [0.5, 0.5, 0.0, own, 0.625, 0.5, 0.0, own + 1.0, 0.5, 0.625, 0.0, own + 2.0];
        json!({
            "varyings": {"0": floats(corners)}, "barycentrics": {"linear": {"dx": [1.0, 0.0], "dy": [0.0, 1.0]}},
            "builtins": {"FragCoord": floats([x + 0.5, y + 0.5, 0.0, 1.0])},
            "textures": {"SAMP[0]": levels()}, "expect": {"outputs": {"0": close([own; 4])}}
        })
    });
    runs.into_iter().fold(Shader::tgsi(&text), Shader::run).check_on(&BOTH);
}

#[test]
fn a_level_may_differ_within_a_quad() {
    each_lane_reads_its_own_level("TXL OUT[0], IN[0], SAMP[0], 2D");
}

#[test]
fn a_bias_may_differ_within_a_quad() {
    each_lane_reads_its_own_level("TXB OUT[0], IN[0], SAMP[0], 2D");
}

#[test]
fn gradients_may_differ_within_a_quad() {
    each_lane_reads_its_own_level(
        "EX2 TEMP[0], IN[0].w\nMUL TEMP[0], TEMP[0], IMM[0]\nTXD OUT[0], IN[0], TEMP[0], TEMP[0].yxzw, SAMP[0], 2D",
    );
}

#[test]
fn gradients_leave_the_registers_of_waiting_lanes_alone() {
    // The odd lanes fetch, and wake the even ones, whose word is in a register that the fetching arm is free to use.
    let body =
        "DCL SAMP[0]\nIMM FLT32 {0.5, 0, 0, 0}\nUADD TEMP[3].x, TEMP[1].x, SV[0].x\nAND TEMP[2].x, SV[0].x, IMM[0].y
                UIF TEMP[2].x\nTXD TEMP[2], IMM[1].x, IMM[1], IMM[1].yxzw, SAMP[0], 2D\nF2U TEMP[1].x, TEMP[2].x
                ELSE\nMOV TEMP[1].x, TEMP[3].x\nENDIF";
    let mut run = turns(&[10; 6], &[10, 2, 12, 2, 14, 2]);
    run["textures"] = json!({"SAMP[0]": levels()});
    Shader::tgsi(&per_lane(6, body)).run(run).check_on(&BOTH);
}

#[test]
fn a_uniform_level_and_a_constant_layer_cost_nothing() {
    let listing = listing(&vertex(
        "DCL SAMP[0]\nIMM FLT32 {2.5, 0, 0, 0}\nMOV TEMP[0], IN[0]\nMOV TEMP[0].z, IMM[0].x\nMOV TEMP[0].w, CONST[0][0].x
         TXL OUT[0], TEMP[0], SAMP[0], 2D_ARRAY",
    ));
    assert_eq!(["texlod", "quadop", "cvt", "min"].map(|part| count(&listing, part)), [1, 0, 0, 0], "{listing}");
}

/// Four by two texels that repeat. Component `c` of texel `n` is `10 * n + c`.
fn numbered() -> Value {
    let texels = Vec::from_iter((0..32).map(|at| (at / 4 * 10 + at % 4) as f32));
    json!({"dim": "2D", "type": "f32", "size": [4, 2, 1], "wrap": "repeat", "texels": floats(texels), "mips": [vec![0; 8]]})
}

fn check_gather(gather: &str, at: [f32; 3], expected: [f32; 4]) {
    let mut run = gives(floats([at[0], at[1], at[2], 0.0]), [1, u32::MAX, 0, 0], close(expected));
    run["textures"] = json!({"SAMP[0]": numbered()});
    Shader::tgsi(&vertex(&format!("DCL SAMP[0]\nIMM UINT32 {{0, 1, 2, 3}}\n{gather}"))).run(run).check_on(&BOTH);
}

#[test]
fn any_component_is_gathered_and_wraps_as_the_sampler_does() {
    for (component, name) in (0u8..).zip(["x", "y", "z", "w"]) {
        let gather = format!("TG4 OUT[0], IN[0], IMM[0].{name}, SAMP[0], 2D");
        let texels = |numbers: [f32; 4]| numbers.map(|number| 10.0 * number + f32::from(component));
        check_gather(&gather, [0.4, 0.3, 0.0], texels([5.0, 6.0, 2.0, 1.0]));
        check_gather(&gather, [0.1, 0.2, 0.0], texels([3.0, 0.0, 4.0, 7.0]));
        check_gather(&format!("{gather}, IN[1].xyz"), [0.4, 0.3, 0.0], texels([2.0, 3.0, 7.0, 6.0]));
    }
}

#[test]
fn a_gather_compares_each_texel() {
    check_gather("TG4 OUT[0], IN[0], IMM[0].x, SAMP[0], SHADOW2D", [0.4, 0.3, 55.0], [0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn the_first_component_takes_one_instruction_on_the_gt215() {
    let listing = listing(&vertex("DCL SAMP[0]\nIMM UINT32 {0}\nTG4 OUT[0], IN[0], IMM[0].x, SAMP[0], 2D"));
    assert_eq!(["texgather", "texlod"].map(|part| count(&listing, part)), [1, 0], "{listing}");
}
