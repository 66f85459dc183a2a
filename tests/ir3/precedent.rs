//! Where the code follows Mesa's precedent, though the encoding has room for more. The simulator holds it to that.

use super::*;
use kshade::api::{State, state_flag};
use kshade::{ErrorCode, host};

#[test]
fn an_a420_narrows_an_index_with_a_conversion_of_its_own() {
    let text = vertex(
        "IMM UINT32 {15, 0, 0, 0}\nAND TEMP[0].x, IN[1].x, IMM[0].x\nUARL ADDR[0].x, TEMP[0].x
         MOV OUT[1], CONST[0][ADDR[0].x]",
    );
    let conversions = |target| count(&listing_of(&compile(target, &text)), "cov.");
    assert_eq!([Target::A420, Target::A530].map(conversions), [1, 0]);
    check_on(ADRENO, &text, turns([18, 0, 0, 0], &Vec::from_iter(0..64), [8, 9, 10, 11]));
}

#[test]
fn ldg_loads_one_word_within_1024_bytes_before_a6xx() {
    let text = vertex("MOV OUT[1], CONST[0][300]").replace("[0..15]", "[0..300]");
    let state = State { flags: state_flag::NO_PROMOTED_UNIFORMS, ..State::default() };
    for &target in &ADRENO[..3] {
        let code = listing_of(&compile_validated(Request { state, ..request(target, &text) }).unwrap());
        assert_eq!(count(&code, "ldg"), 4, "{code}");
    }
    let run = turns([0; 4], &Vec::from_iter(0..1204), [1200, 1201, 1202, 1203]);
    Shader::tgsi(&text).state(state).run(run).check();
}

#[test]
fn lanes_that_may_differ_vote_only_on_a6xx() {
    let divergent = vertex("VOTE_ANY OUT[1], IN[1].x");
    for &target in &ADRENO[..3] {
        assert_eq!(host::compile(&request(target, &divergent)).unwrap_err().code, ErrorCode::Unsupported);
    }
    check_on(&ADRENO[3..], &divergent, turns([1, 0, 0, 0], &[], [u32::MAX; 4]));
    check_on(ADRENO, &vertex("VOTE_ALL OUT[1], CONST[0][0].x"), turns([0; 4], &[1, 0, 0, 0], [u32::MAX; 4]));
}

#[test]
fn a_24_bit_multiply_is_signed_so_it_takes_only_23_bits() {
    for (mask, short_multiplies) in [(0x7f_ffffu32, 1), (0xff_ffff, 0)] {
        let text = vertex(&format!(
            "IMM UINT32 {{{mask}, 0, 0, 0}}\nAND TEMP[0], IN[1], IMM[0].x\nUMUL OUT[1], TEMP[0].x, TEMP[0].y"
        ));
        assert_eq!(count(&listing(&text), "mul.s24"), short_multiplies);
        check_on(ADRENO, &text, turns([u32::MAX, 3, 0, 0], &[], [3 * mask; 4]));
    }
}

/// The simulator has this order from Mesa's binaries, so the result shows it.
#[test]
fn a_compare_and_swap_has_the_new_value_before_the_comparand() {
    for (place, back) in
        [("BUFFER[0]", ""), ("MEMORY[0]", "LOAD TEMP[0].x, MEMORY[0], IMM[0].x\nSTORE BUFFER[0].x, IMM[0].x, TEMP[0]")]
    {
        let text = format!(
            "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL BUFFER[0]\nDCL MEMORY[0], SHARED\nDCL TEMP[0]
             IMM UINT32 {{0, 7, 0, 0}}\nATOMCAS TEMP[0].x, {place}, IMM[0].x, IMM[0].x, IMM[0].y\n{back}\nEND"
        );
        let expect = json!({"buffers": {"BUFFER[0]": exact([7])}});
        check_on(&ADRENO[1..], &text, json!({"groups": [1, 1, 1], "buffers": {"BUFFER[0]": [0]}, "expect": expect}));
    }
}
