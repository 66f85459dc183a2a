//! Operands in memory, fusion, the short forms, and the multiplications that the chip lacks.

use super::*;

#[test]
fn a_transform_reads_attributes_and_uniforms_and_writes_results_in_place() {
    let rows = ["x", "y", "z", "w"].into_iter().enumerate();
    let text = vertex(&String::from_iter(rows.map(|(row, to)| format!("DP4 OUT[0].{to}, IN[0], CONST[0][{row}]\n"))));
    let listing = listing(&text);
    assert_eq!(["", " a[", " c1[", " o[", "exit"].map(|part| count(&listing, part)), [16, 16, 16, 4, 1], "{listing}");
}

/// Checks the value of x for the input (1.5, -2, 0.25, 4), and counts the instructions beside the three for y, z and w.
fn arithmetic(body: &str, x: f32) -> usize {
    let text = vertex(&format!("MOV OUT[0], IN[1]\n{body}"));
    Shader::tgsi(&text).run(gives(floats([1.5, -2.0, 0.25, 4.0]), [0; 4], close([x]))).check_on(&BOTH);
    listing(&text).lines().count() - 3
}

#[test]
fn negation_is_free_and_a_product_joins_its_sum_and_its_clamp() {
    // Only one of the attributes can stay in `a[]`, and a maximum deals with NaN.
    assert_eq!(arithmetic("MUL TEMP[0].x, -IN[0].y, IN[0].z\nADD_SAT OUT[0].x, IN[0].x, -TEMP[0].x", 1.0), 4);
    assert_eq!(arithmetic("MUL_PRECISE TEMP[0].x, IN[0].y, IN[0].z\nADD_PRECISE OUT[0].x, IN[0].x, TEMP[0].x", 1.0), 3);
}

#[test]
fn a_shared_value_is_not_clamped_or_exported_in_place() {
    arithmetic(
        "ADD TEMP[0].x, IN[0].x, IN[0].z\nMOV_SAT TEMP[1].x, TEMP[0].x\nADD OUT[0].x, TEMP[0].x, TEMP[1].x",
        2.75,
    );
    arithmetic("ADD OUT[0].y, IN[0].x, IN[0].z\nMUL OUT[0].x, OUT[0].y, IN[0].w", 7.0);
}

#[test]
fn short_instructions_pair_up_across_long_ones() {
    let body = "MOV TEMP[0], IN[0]\nMOV TEMP[1], IN[1]\n".to_owned()
        + &"MUL TEMP[0].x, TEMP[0].x, TEMP[0].x\nMAX TEMP[1].x, -TEMP[1].x, TEMP[1].y\n".repeat(9);
    let text = vertex(&format!("{body}ADD OUT[0], TEMP[0].x, TEMP[1].x"));
    Shader::tgsi(&text).run(gives(floats([-1.0; 4]), floats([2.0, -5.0, 0.0, 0.0]), close([-1.0]))).check_on(&BOTH);
    let result = compile(&text).result;
    let short = 2 * result.statistics.instructions - result.summary.code_bytes / 4;
    assert!(short >= 8, "{}", listing(&text));
}

#[test]
fn literals_beyond_the_reach_of_an_operand_still_arrive() {
    let literal = |index: u32| index.wrapping_mul(0x0101_0107) | 1;
    let step = |index| {
        let op = ["XOR", "UADD", "UMIN"][index as usize % 3];
        format!("IMM UINT32 {{{}}}\n{op} TEMP[0].x, TEMP[0].x, IMM[{index}].x\n", literal(index))
    };
    let text = vertex(&format!("MOV TEMP[0], IN[0]\n{}MOV OUT[0], TEMP[0].x", String::from_iter((0..200).map(step))));
    let expected = (0..200).fold(77u32, |word, index| match (index % 3, literal(index)) {
        (0, literal) => word ^ literal,
        (1, literal) => word.wrapping_add(literal),
        (_, literal) => word.min(literal),
    });
    Shader::tgsi(&text).run(gives([77; 4], [0; 4], exact([expected]))).check_on(&BOTH);
}

#[test]
fn a_product_is_as_long_as_its_factors_are_wide() {
    const WORDS: [u32; 6] = [0, 0xffff, 0x1_0001, 0xff_ffff, 0x8000_0001, u32::MAX];
    for (masks, most) in [([0xffff, 0xffff], 1), ([0xff_ffff, 0xff], 1), ([u32::MAX, 0xffff], 3), ([u32::MAX; 2], 4)] {
        let text = vertex(&format!(
            "IMM UINT32 {{{}, {}}}\nAND TEMP[0].xy, IN[0], IMM[0]\nUMAD OUT[0], TEMP[0].x, TEMP[0].y, IN[1].x",
            masks[0], masks[1]
        ));
        let runs = WORDS.into_iter().flat_map(|a| WORDS.map(|b| (a, b))).map(|(a, b)| {
            gives([a, b, 0, 0], [9; 4], exact([(a & masks[0]).wrapping_mul(b & masks[1]).wrapping_add(9)]))
        });
        runs.fold(Shader::tgsi(&text), Shader::run).check_on(&BOTH);
        assert_eq!(count(&listing(&text), "mul"), most, "{}", listing(&text));
    }
}
