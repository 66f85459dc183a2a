//! Delay slots are filled, fetches overlap, and what is left is encoded compactly.

use super::*;

#[test]
fn independent_chains_fill_each_others_delays() {
    let rows = (0..4).map(|row| format!("DP4 OUT[1].{}, IN[1], CONST[0][{row}]\n", &"xyzw"[row..=row]));
    let binary = compile(Target::A630, &vertex(&rows.collect::<String>()));
    assert_eq!(binary.result.statistics.instructions, 16 + 1, "{}", listing_of(&binary));
}

#[test]
fn delays_ride_on_their_instruction_on_a6xx_only() {
    let text = vertex("MUL TEMP[0].x, IN[1].x, IN[1].y\nMAX OUT[1].x, TEMP[0].x, IN[1].x\nMOV OUT[1].yzw, IN[1]");
    assert!(listing(&text).contains("(nop"), "{}", listing(&text));
    let older = listing_of(&compile(Target::A530, &text));
    assert!(older.contains("nop") && !older.contains("(nop"), "{older}");
}

#[test]
fn neighbouring_components_are_one_repeated_instruction() {
    let text = vertex("MUL OUT[1], IN[1], CONST[0][1]");
    for &target in ADRENO {
        let binary = compile(target, &text);
        assert!(listing_of(&binary).starts_with("(rpt3)mul.f"), "{}", listing_of(&binary));
        assert_eq!((binary.result.summary.code_bytes, binary.result.statistics.instructions), (16, 5));
    }
}

#[test]
fn samples_go_out_together_and_are_waited_for_once() {
    let taps = ["xyxy", "yzyz", "zwzw", "wxwx"].map(|place| {
        format!("MUL TEMP[0], IN[0].{place}, IN[1]\nTEX TEMP[1], TEMP[0], SAMP[0], 2D\nMAX TEMP[2], TEMP[2], TEMP[1]\n")
    });
    let code = listing(&fragment(&format!("MOV TEMP[2], CONST[0][0]\n{}MOV OUT[0], TEMP[2]", taps.concat())));
    assert_eq!((count(&code, "sam "), code.matches("(sy)").count()), (4, 1), "{code}");
}

#[test]
fn arithmetic_from_after_a_branch_fills_its_delay() {
    let code = listing(&vertex(
        "MOV TEMP[0], IN[1]\nBGNLOOP\nFSGE TEMP[1].x, TEMP[0].x, IN[1].y\nUIF TEMP[1].x\nBRK\nENDIF\n\
         MUL TEMP[1].x, TEMP[0].x, IN[1].z\nEX2 TEMP[0].x, TEMP[1].x\nENDLOOP\nMOV OUT[1], TEMP[0]",
    ));
    let places = ["cmps.f", "mul.f", "br ", "exp2"].map(|name| code.find(name).expect(name));
    assert!(places.is_sorted(), "{code}");
}

#[test]
fn only_a_divergent_branch_has_a_join_point() {
    let branching = |condition| {
        listing(&fragment(&format!("MOV OUT[0], IN[1]\nIF {condition}\nTEX OUT[0], IN[0], SAMP[0], 2D\nENDIF")))
    };
    assert_eq!(count(&branching("CONST[0][0].x"), "(jp)"), 0);
    let divergent = branching("IN[1].x");
    assert_eq!((count(&divergent, "(jp)"), count(&divergent, "jump")), (1, 0), "{divergent}");
}

#[test]
fn varyings_are_freed_before_a_discard() {
    let text = fragment("KILL_IF IN[0].x\nMOV OUT[0], IN[1]");
    for &target in ADRENO {
        let code = listing_of(&compile(target, &text));
        assert!(code.find("(ei)").unwrap() < code.find("kill").unwrap(), "{code}");
    }
}

#[test]
fn two_comparisons_share_a_branch_on_a6xx() {
    let text = fragment(
        "FSLT TEMP[0], IN[1], IN[0]\nAND TEMP[0].x, TEMP[0].x, TEMP[0].y\nMOV OUT[0], IN[0]
         UIF TEMP[0].x\nTEX OUT[0], IN[0].yxyx, SAMP[0], 2D\nENDIF",
    );
    assert_eq!(count(&listing(&text), "brao !p0"), 1, "{}", listing(&text));
    check_on(ADRENO, &text, paints([0.5, 0.75, 0.0, 0.0], [5.0, 6.0, 7.0, 8.0]));
    check_on(ADRENO, &text, paints([0.5, -1.0, 0.0, 0.0], [0.5, -1.0, 0.0, 0.0]));
}

#[test]
fn a_short_divergent_arm_that_waits_for_nothing_is_predicated_on_a6xx() {
    let kernel = |first: &str, second: &str| {
        format!(
            "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 2\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]\nDCL TEMP[0]
             IMM[0] UINT32 {{0, 4, 8, 7}}\nUIF SV[0].x\n{first}\nELSE\n{second}\nENDIF\nEND"
        )
    };
    let [first, second] = ["STORE BUFFER[0].x, IMM[0].x, IMM[0].w", "STORE BUFFER[0].x, IMM[0].y, IMM[0].z"];
    let loading = "LOAD TEMP[0].x, BUFFER[0], IMM[0].z\nSTORE BUFFER[0].x, IMM[0].x, TEMP[0].x";
    for (text, expected, after) in [
        (kernel(first, second), [3, 0], [7, 8, 3]),
        (kernel(first, ""), [2, 0], [7, 2, 3]),
        (kernel("", second), [2, 0], [1, 8, 3]),
        (kernel(loading, ""), [0, 1], [3, 2, 3]),
    ] {
        let code = listing(&text);
        assert_eq!([count(&code, "pred"), count(&code, "(jp)")], expected, "{code}");
        let run = json!({"buffers": {"BUFFER[0]": [1, 2, 3]}, "expect": {"buffers": {"BUFFER[0]": exact(after)}}});
        check_on(&ADRENO[1..], &text, run);
    }
}

#[test]
fn a_shift_or_a_mask_joins_the_logic_after_it_on_a6xx() {
    for (inner, outer, name, result) in [
        ("USHR", "AND", "shrm", 0x1234 >> 4 & 0x1f0),
        ("SHL", "AND", "shlm", 0x1234 << 4 & 0x1f0),
        ("USHR", "OR", "shrg", 0x1234 >> 4 | 0x1f0),
        ("SHL", "OR", "shlg", 0x1234 << 4 | 0x1f0),
        ("AND", "OR", "andg", 0x1234 & 4 | 0x1f0),
    ] {
        let text = vertex(&format!(
            "IMM UINT32 {{4, 0, 0, 0}}\n{inner} TEMP[0].x, IN[1].x, IMM[0].x\n{outer} OUT[1].x, TEMP[0].x, IN[1].y
             MOV OUT[1].yzw, IN[1]"
        ));
        assert_eq!([count(&listing(&text), name), count(&listing(&text), ".b ")], [1, 0], "{}", listing(&text));
        check_on(ADRENO, &text, turns([0x1234, 0x1f0, 0, 0], &[], [result, 0x1f0, 0, 0]));
    }
}

#[test]
fn a_loop_does_not_repeat_the_delay_of_its_entry() {
    let code = listing(&vertex(
        "MUL TEMP[0].y, IN[1].x, IN[1].y\nMOV TEMP[0].x, IN[1].x\nBGNLOOP\nEX2 TEMP[0].z, TEMP[0].y
         ADD TEMP[0].y, TEMP[0].z, TEMP[0].y\nADD TEMP[0].x, TEMP[0].x, TEMP[0].y
         FSGE TEMP[1].x, TEMP[0].x, IN[1].z\nUIF TEMP[1].x\nBRK\nENDIF\nENDLOOP\nMOV OUT[1], TEMP[0].x",
    ));
    let lines = Vec::from_iter(code.lines());
    let (at, branch) = lines.iter().enumerate().find(|(_, line)| line.contains("#-")).unwrap();
    let back: usize = branch.rsplit_once("#-").unwrap().1.parse().unwrap();
    assert!(lines[at - back].contains("exp2"), "{code}");
}
