//! The order of the code: what is started early, and what fills a wait.

use super::*;
use kshade::internals::sim::driver::Driver;

fn fragment(body: &str) -> String {
    format!(
        "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL IN[1], GENERIC[1], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL SAMP[0]
         DCL TEMP[0..3]\nIMM FLT32 {{0.25, 0.375, 3.0, 5.0}}\n{body}\nEND"
    )
}

fn position(listing: &str, mnemonic: &str) -> Vec<usize> {
    let lines = listing.lines().enumerate();
    lines.filter(|(_, line)| line.trim_start().starts_with(mnemonic)).map(|(number, _)| number).collect()
}

#[test]
fn a_sample_takes_its_address_along_and_starts_before_the_first_wait() {
    let code = listing(&fragment(
        "TEX TEMP[0], IN[0], SAMP[0], 2D\nMUL TEMP[0], TEMP[0], TEMP[0]\nMAD TEMP[1], IN[0], IMM[0].z, IMM[0].x
         TEX TEMP[1], TEMP[1], SAMP[0], 2D\nADD OUT[0], TEMP[0], TEMP[1]",
    ));
    assert!(position(&code, "image_sample")[1] < position(&code, "s_waitcnt vmcnt")[0], "{code}");
}

#[test]
fn later_arithmetic_fills_the_wait_for_a_sample() {
    let code = listing(&fragment(
        "TEX TEMP[0], IN[0], SAMP[0], 2D\nMUL TEMP[0], TEMP[0], TEMP[0]\nEX2 TEMP[1].x, IN[1].x\nMUL OUT[0], TEMP[0], TEMP[1].x",
    ));

    assert!(position(&code, "v_exp")[0] < position(&code, "s_waitcnt vmcnt")[0], "{code}");
}

#[test]
fn independent_chains_take_no_longer_than_their_instructions() {
    let chain = |lane: char| format!("MAD TEMP[0].{lane}, TEMP[0].{lane}, TEMP[0].{lane}, IN[1].{lane}\n").repeat(4);
    let cycles = |lanes: &str| {
        let text = fragment(&format!(
            "MOV TEMP[0], IN[0]\n{}MOV OUT[0], TEMP[0]",
            lanes.chars().map(chain).collect::<String>()
        ));
        let binary = compile_validated(request(&text)).unwrap();
        let run = serde_json::from_value(json!({"inputs": {"0": floats([0.0; 4]), "1": floats([0.0; 4])}})).unwrap();
        Driver::new(&binary).timed(&run).unwrap().1.alone
    };
    // One after the other, each further chain would take five cycles a step, and four more to interpolate.
    assert!(cycles("xyzw") - cycles("x") < 3 * 4 * 5, "{} and {}", cycles("xyzw"), cycles("x"));
}

#[test]
fn an_input_that_both_arms_read_is_interpolated_once() {
    let arm = |op| format!("{op} TEMP[0].x, IN[1].x\n") + &"SIN TEMP[0].x, TEMP[0].x\n".repeat(6);
    let code =
        listing(&fragment(&format!("IF IN[0].x\n{}ELSE\n{}ENDIF\nMOV OUT[0], TEMP[0].x", arm("EX2"), arm("LG2"))));
    assert_eq!((count(&code, "v_interp_p1"), count(&code, "s_and_saveexec")), (2, 1), "{code}");
}

#[test]
fn a_counted_loop_has_one_branch() {
    let text = per_lane(
        4,
        "IMM UINT32 {100, 0, 0, 0}\nBGNLOOP\nUSGE TEMP[3].x, TEMP[2].x, IMM[1].x\nUIF TEMP[3].x\nBRK\nENDIF
         UMAD TEMP[1].x, TEMP[1].x, IMM[0].z, TEMP[2].x\nUADD TEMP[2].x, TEMP[2].x, IMM[0].y\nENDLOOP",
    );
    let after =
        [0, 1, 2, 3].map(|first| (0..100).fold(first, |sum: u32, round| sum.wrapping_mul(4).wrapping_add(round)));
    Shader::tgsi(&text).run(turns(&[], &[0, 1, 2, 3], &after)).check_on(&BOTH);
    let code = listing(&text);
    assert_eq!((count(&code, "s_cbranch"), count(&code, "s_branch")), (1, 0), "{code}");
}

#[test]
fn a_loop_waits_for_no_descriptor_and_its_counter_needs_no_clamp() {
    let text = per_lane(
        4,
        "IMM UINT32 {100, 0, 0, 0}\nDCL ADDR[0]\nBGNLOOP\nISGE TEMP[3].x, TEMP[2].x, IMM[1].x\nUIF TEMP[3].x\nBRK\nENDIF
         UARL ADDR[0].x, TEMP[2].x\nUADD TEMP[1].x, TEMP[1].x, CONST[0][ADDR[0].x].x\nUADD TEMP[2].x, TEMP[2].x, IMM[0].y
         ENDLOOP",
    );
    let constants: Vec<u32> = (0..1024).collect();
    let sum: u32 = (0..100).map(|round| 4 * round).sum();
    Shader::tgsi(&text).run(turns(&constants, &[0, 1, 2, 3], &[sum, sum + 1, sum + 2, sum + 3])).check_on(&BOTH);
    let code = listing(&text);
    let waits = position(&code, "s_waitcnt lgkmcnt");
    assert!(position(&code, "s_load").iter().all(|load| *load < waits[0]), "{code}");
    assert_eq!(count(&code, "s_min_u32"), 0, "{code}");
}
