//! Branches of every length, and what stays pending along them.

use super::*;

/// `steps` instructions that multiply `TEMP[1].x` by 17 each.
fn padding(steps: u32) -> String {
    "UMAD TEMP[1].x, TEMP[1].x, IMM[0].w, TEMP[1].x\n".repeat(steps as usize)
}

/// Goes round `CONST[0][0].x` times; the odd lanes run the padding.
fn looping(steps: u32) -> String {
    let body = format!(
        "BGNLOOP\nUSGE TEMP[2].x, TEMP[3].x, CONST[0][0].x\nUIF TEMP[2].x\nBRK\nENDIF
         AND TEMP[2].x, SV[0].x, IMM[0].y\nUIF TEMP[2].x\n{}ENDIF\nUADD TEMP[3].x, TEMP[3].x, IMM[0].y\nENDLOOP",
        padding(steps)
    );
    per_lane(2, &body)
}

fn run_looping(steps: u32) -> Shader {
    Shader::tgsi(&looping(steps)).run(turns(&[3], &[5, 7], &[5, 7u32.wrapping_mul(17u32.wrapping_pow(3 * steps))]))
}

#[test]
fn no_branch_has_the_length_that_the_first_generation_mishandles() {
    // Each step takes two words, and the extra instruction one more, so the branches pass through every length.
    let mut padded = 0;
    for steps in 20..36 {
        for extra in ["", "NOT TEMP[1].x, TEMP[1].x\n"] {
            let text = looping(steps).replacen("UMAD", &format!("{extra}UMAD"), 1);
            let listing = listing(&text);
            assert!(!listing.lines().any(|line| line.contains("branch") && line.ends_with(" 63")), "{listing}");
            padded += count(&listing, "s_nop");
        }
        run_looping(steps).check_on(&BOTH);
    }
    assert_ne!(padded, 0);
}

#[test]
fn far_branches_go_through_a_register() {
    let mut shader = run_looping(40);
    shader.options.grants.branch_range = 8;
    shader.check_on(&BOTH);
    let text = looping(40);
    let short_range = Request { grants: shader.options.grants, ..request(&text) };
    assert_eq!(count(&listing_of(&compile_validated(short_range).unwrap()), "s_setpc"), 3);
    assert_eq!(count(&listing(&text), "s_setpc"), 0);
}

#[test]
fn a_body_past_the_real_range_runs() {
    assert_eq!(count(&listing(&looping(17_000)), "s_setpc"), 3);
    run_looping(17_000).check_on(&BOTH[..1]);
}

#[test]
fn a_uniform_condition_leaves_exec_alone() {
    let listing = listing(&per_lane(64, &format!("UIF CONST[0][0].x\n{}ENDIF", padding(20))));
    assert!(!listing.contains("exec") && count(&listing, "s_cbranch_scc") == 1, "{listing}");
}

#[test]
fn a_wait_in_a_skipped_arm_does_not_count() {
    let body = format!("UIF CONST[0][0].x\n{}ENDIF\nUADD TEMP[1].x, TEMP[1].x, IMM[0].y", padding(20));
    Shader::tgsi(&per_lane(1, &body)).run(turns(&[0], &[5], &[6])).check_on(&BOTH);
}

#[test]
fn hazard_remedies_are_for_the_first_generation_only() {
    let body = "DCL MEMORY[0], SHARED\nBGNLOOP\nUSGE TEMP[2].x, TEMP[3].x, CONST[0][0].x\nUIF TEMP[2].x\nBRK\nENDIF
        ATOMUADD TEMP[1].x, MEMORY[0], IMM[0].x, IMM[0].w\nUIF TEMP[1].x\nSTORE BUFFER[0].x, IMM[0].z, TEMP[1].x\nENDIF
        UADD TEMP[3].x, TEMP[3].x, IMM[0].y\nENDLOOP";
    let text = per_lane(1, body);
    Shader::tgsi(&text).run(turns(&[3], &[9, 9], &[32, 32])).check_on(&BOTH);
    let remedies = |target| {
        let listing = listing_of(&compile_validated(Request { target, ..request(&text) }).unwrap());
        [count(&listing, "s_waitcnt_vscnt") != 0, count(&listing, "s_waitcnt_depctr") != 0]
    };
    assert_eq!((remedies(Target::Gfx1010), remedies(Target::Gfx1030)), ([true; 2], [false; 2]));
}
