//! What a0.x reaches: register arrays and the constant file.

use super::*;
use kshade::api::ArrayHome;

const ARRAY: &str = "DCL TEMP[100..107], ARRAY(1)\nIMM UINT32 {0, 1, 7, 8}";

#[test]
fn an_array_is_read_and_written_in_order_through_a0() {
    let text = vertex(&format!(
        "{ARRAY}\nUARL ADDR[0].x, IN[1].x\nUARL ADDR[1].x, IN[1].y
         MOV TEMP[ADDR[0].x+100](1).x, IN[1].z\nMOV OUT[1].x, TEMP[ADDR[1].x+100](1).x
         MOV TEMP[ADDR[1].x+100](1).x, IN[1].w\nMOV OUT[1].y, TEMP[ADDR[0].x+100](1).x
         MOV OUT[1].z, TEMP[103].x\nMOV OUT[1].w, TEMP[107].x"
    ));
    let binary = compile(Target::A630, &text);
    let code = listing_of(&binary);
    assert_eq!(binary.result.arrays[0].home, ArrayHome::Registers);
    assert_eq!((count(&code, "u32 r<a0.x"), count(&code, ", r<a0.x")), (2, 2), "{code}");
    for (indices, output) in [([3, 3], [5, 6, 6, 0]), ([3, 7], [0, 5, 5, 6]), ([0, 900], [0, 5, 0, 6])] {
        check_on(ADRENO, &text, turns([indices[0], indices[1], 5, 6], &[], output));
    }
}

#[test]
fn an_array_lives_round_a_loop_and_past_its_last_access_in_it() {
    // Each round reads what the one before wrote, and then computes enough to take any register that is free.
    let text = vertex(&format!(
        "{ARRAY}\nMOV TEMP[0].x, IMM[0].x\nMOV TEMP[1], IN[1]\nBGNLOOP\nUSGE TEMP[2].x, TEMP[0].x, CONST[0][0].x
         UIF TEMP[2].x\nBRK\nENDIF\nUARL ADDR[0].x, TEMP[0].x\nUADD TEMP[2].x, TEMP[ADDR[0].x+100](1).x, IMM[0].z
         MOV TEMP[ADDR[0].x+101](1).x, TEMP[2].x\nUADD TEMP[3], TEMP[1], TEMP[2].x\nXOR TEMP[4], TEMP[3], TEMP[1].yzwx
         UADD TEMP[1], TEMP[3].wzyx, TEMP[4]\nUADD TEMP[0].x, TEMP[0].x, IMM[0].y\nENDLOOP\nMOV OUT[1], TEMP[1]"
    ));
    let after = (1..=5).fold([1, 2, 3, 4], |old: [u32; 4], round| {
        let sums = old.map(|word| word + 7 * round);
        std::array::from_fn(|at| sums[3 - at] + (sums[at] ^ old[(at + 1) % 4]))
    });
    assert!(listing(&text).contains("r<a0.x"));
    check_on(ADRENO, &text, turns([1, 2, 3, 4], &[5], after));
}

#[test]
fn arithmetic_reads_constants_through_a0_on_a6xx_only() {
    let text = vertex("UARL ADDR[0].x, IN[1].x\nUADD OUT[1], CONST[0][ADDR[0].x], IN[1]");
    let code = listing(&text);
    assert_eq!((count(&code, "mova"), count(&code, "c<a0.x"), count(&code, "mov.")), (1, 4, 0), "{code}");
    assert_eq!(count(&code, "(ul)"), 1, "{code}");
    assert_eq!(count(&listing_of(&compile(Target::A530, &text)), "mov."), 4);
    check_on(ADRENO, &text, turns([2, 0, 0, 100], &(0..64).collect::<Vec<_>>(), [10, 9, 10, 111]));
}

#[test]
fn an_instruction_that_reads_through_a0_is_not_taken_for_the_constant() {
    let text = vertex("UARL ADDR[0].x, IN[1].x\nNOT TEMP[0], CONST[0][ADDR[0].x]\nUMIN OUT[1], TEMP[0], IN[1].y");
    check_on(ADRENO, &text, turns([1, !5, 0, 0], &(0..64).collect::<Vec<_>>(), [!5, !5, !6, !7]));
}

#[test]
fn two_indices_take_turns_in_a0() {
    let text = vertex(
        "UARL ADDR[0].x, IN[1].x\nUARL ADDR[1].x, IN[1].y\nUADD OUT[1], CONST[0][ADDR[0].x], CONST[0][ADDR[1].x].wzyx",
    );
    assert_eq!(count(&listing(&text), "mova"), 2, "{}", listing(&text));
    check_on(ADRENO, &text, turns([2, 15, 0, 0], &(0..64).collect::<Vec<_>>(), [71; 4]));
}

#[test]
fn temporaries_that_are_never_written_read_as_zero_in_both_arms() {
    let text = vertex("UIF IN[1].x\nUADD OUT[1], TEMP[5], IN[1]\nELSE\nUDIV OUT[1], TEMP[6], IN[1].y\nENDIF");
    check_on(ADRENO, &text, turns([1, 2, 3, 4], &[], [1, 2, 3, 4]));
    check_on(ADRENO, &text, turns([0, 2, 3, 4], &[], [0; 4]));
}
