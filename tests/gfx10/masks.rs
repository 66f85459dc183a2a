//! Jumps and other booleans cross divergent joins as lane masks.

use super::*;

/// Runs `body` in 64 lanes whose words are their numbers, and expects no select.
#[track_caller]
fn assert_masks_give(body: &str, expected: impl Fn(u32) -> u32) {
    let (text, lanes) = (per_lane(64, body), (0..64).collect::<Vec<_>>());
    let after: Vec<_> = lanes.iter().copied().map(expected).collect();
    Shader::tgsi(&text).run(turns(&[5], &lanes, &after)).check_on(&BOTH);
    let listing = listing(&text);
    assert_eq!(count(&listing, "v_cndmask"), 0, "{listing}");
}

/// An effect, so that its arm stays a branch.
const STORE: &str = "STORE BUFFER[0].x, TEMP[0].x, TEMP[1].x";

#[test]
fn a_break_from_either_arm_of_a_divergent_branch() {
    let arm = |step: &str, limit: &str| {
        format!(
            "UADD TEMP[1].x, TEMP[1].x, {step}\n{STORE}\nUSGE TEMP[2].x, TEMP[1].x, {limit}\nUIF TEMP[2].x\nBRK\nENDIF"
        )
    };
    let (odd, even) = (arm("IMM[0].y", "IMM[1].x"), arm("IMM[1].z", "IMM[1].y"));
    let body = format!(
        "IMM UINT32 {{40, 70, 3, 0}}\nBGNLOOP\nAND TEMP[2].x, TEMP[1].x, IMM[0].y
         UIF TEMP[2].x\n{odd}\nELSE\n{even}\nENDIF\nENDLOOP"
    );
    assert_masks_give(&body, |mut x| {
        loop {
            let (step, limit) = if x % 2 == 1 { (1, 40) } else { (3, 70) };
            x += step;
            if x >= limit {
                return x;
            }
        }
    });
}

#[test]
fn a_return_from_a_loop_that_lanes_leave_in_different_rounds() {
    let body = format!(
        "BGNLOOP\nUSGE TEMP[2].x, TEMP[3].x, CONST[0][0].x\nUIF TEMP[2].x\nBRK\nENDIF
         UADD TEMP[1].x, TEMP[1].x, IMM[0].y\n{STORE}\nAND TEMP[2].x, TEMP[1].x, IMM[0].w\nUIF TEMP[2].x\nRET\nENDIF
         UADD TEMP[3].x, TEMP[3].x, IMM[0].y\nENDLOOP\nNOT TEMP[1].x, TEMP[1].x"
    );
    assert_masks_give(&body, |x| (x + 1..=x + 5).find(|x| x & 16 != 0).unwrap_or(!(x + 5)));
}
