//! Predication, and the warp's stack: used where lanes may part, and no deeper than the result says.

use super::*;
use kshade::Grant;
use kshade::internals::sim::nv50::methods::compute::STACK_SIZE_LOG;

const LANES: u32 = 40;

/// Too long to flatten or to predicate.
fn long_arm() -> String {
    "XOR TEMP[2].x, TEMP[1].x, TEMP[0].x\nXOR TEMP[1].x, TEMP[2].x, SV[0].x\nUADD TEMP[1].x, TEMP[1].x, SV[0].x\n"
        .repeat(6)
}

fn after_long_arm(word: u32, lane: u32) -> u32 {
    (0..6).fold(word, |word, _| (word ^ (4 * lane) ^ lane) + lane)
}

/// Checks that each lane turns 7 into what `result` gives for its number, and returns the listing.
fn run(body: &str, result: impl Fn(u32) -> u32) -> String {
    let text = per_lane(LANES, body);
    Shader::tgsi(&text).run(turns(&[7; LANES as usize], &Vec::from_iter((0..LANES).map(result)))).check_on(&BOTH);
    listing(&text)
}

#[test]
fn a_short_arm_that_cannot_be_flattened_is_predicated() {
    let body = "AND TEMP[2].x, SV[0].x, IMM[0].y\nUIF TEMP[2].x\nSTORE MEMORY[0].x, TEMP[0].x, SV[0].x\nENDIF
                LOAD TEMP[1].x, MEMORY[0], TEMP[0].x";
    let listing = run(body, |lane| lane * (lane % 2));
    assert!(listing.lines().any(|line| line.contains("$c0) st") && line.contains("s[")), "{listing}");
}

#[test]
fn only_a_divergent_branch_joins() {
    let branch = |condition| format!("AND TEMP[2].x, {condition}, IMM[0].y\nUIF TEMP[2].x\n{}ENDIF", long_arm());
    let divergent = run(&branch("SV[0].x"), |lane| if lane % 2 == 1 { after_long_arm(7, lane) } else { 7 });
    assert_eq!(["joinat", "join ", "bra"].map(|part| count(&divergent, part)), [1; 3], "{divergent}");
    let uniform = run(&branch("CONST[0][0].x"), |lane| after_long_arm(7, lane));
    assert_eq!(["join", "bra"].map(|part| count(&uniform, part)), [0, 1], "{uniform}");
    assert_eq!(method(&compile(&per_lane(LANES, &branch("CONST[0][0].x"))), STACK_SIZE_LOG), 0);
}

#[test]
fn a_short_arm_goes_before_the_branch_around_a_long_one() {
    let (long, short) = (long_arm(), "UADD TEMP[1].x, TEMP[1].x, IMM[0].w\n".to_owned());
    for (condition, is_first_short) in
        [("SV[0].x", true), ("SV[0].x", false), ("CONST[0][0].x", true), ("CONST[0][0].x", false)]
    {
        let (first, second) = if is_first_short { (&short, &long) } else { (&long, &short) };
        let body = format!("AND TEMP[2].x, {condition}, IMM[0].y\nUIF TEMP[2].x\n{first}ELSE\n{second}ENDIF");
        let holds = |lane| condition != "SV[0].x" || lane % 2 == 1;
        let listing = run(&body, |lane| if holds(lane) == is_first_short { 7 + 16 } else { after_long_arm(7, lane) });
        assert_eq!(count(&listing, "bra"), 1, "{listing}");
    }
}

#[test]
fn the_condition_register_is_set_again_only_after_something_changed_it() {
    let arm = long_arm();
    let on = |register: u32, body: &str| {
        format!("UIF TEMP[{register}].x\n{body}ENDIF\nUADD TEMP[1].x, TEMP[1].x, SV[0].x\n")
    };
    let conditions = "AND TEMP[4].x, SV[0].x, IMM[0].y\nAND TEMP[5].x, SV[0].x, IMM[0].z\n";
    let step = |word, lane: u32, bit: u32| lane + if lane & bit != 0 { after_long_arm(word, lane) } else { word };
    let kept =
        run(&format!("{conditions}{}", on(4, &arm).repeat(3)), |lane| (0..3).fold(7, |word, _| step(word, lane, 1)));
    assert_eq!(count(&kept, " $c0 "), 1, "{kept}");
    // The inner `If` sets it in some lanes only, so neither condition is there afterwards.
    for (register, bit) in [(4, 1), (5, 4)] {
        let changed = run(&format!("{conditions}{}{}", on(4, &on(5, &arm)), on(register, &arm)), |lane| {
            step(lane + if lane & 1 != 0 { step(7, lane, 4) } else { 7 }, lane, bit)
        });
        assert_eq!(count(&changed, " $c0 "), 3, "{changed}");
    }
}

#[test]
fn branches_that_end_an_arm_share_its_join() {
    let (arm, on) = (long_arm(), |bit| format!("AND TEMP[2].x, SV[0].x, IMM[0].{bit}\nUIF TEMP[2].x\n"));
    let body = format!("{}{arm}{}{arm}ENDIF\nELSE\n{}{arm}{arm}{arm}ENDIF\nENDIF", on("y"), on("z"), on("w"));
    let listing = run(&body, |lane| {
        let times = if lane & 1 != 0 { 1 + (lane >> 2 & 1) } else { 3 * (lane >> 4 & 1) };
        (0..times).fold(7, |word, _| after_long_arm(word, lane))
    });
    assert_eq!(count(&listing, "joinat"), 1, "{listing}");
}

#[test]
fn only_a_divergent_loop_breaks() {
    let until = |limit| {
        format!(
            "MOV TEMP[3].x, IMM[0].x\nBGNLOOP\nUSGE TEMP[2].x, TEMP[3].x, {limit}\nUIF TEMP[2].x\nBRK\nENDIF
             UADD TEMP[1].x, TEMP[1].x, TEMP[0].x\nUADD TEMP[3].x, TEMP[3].x, IMM[0].y\nENDLOOP"
        )
    };
    let divergent = run(&until("SV[0].x"), |lane| 7 + 4 * lane * lane);
    assert_eq!(["breakaddr", ") break"].map(|part| count(&divergent, part)), [1, 1], "{divergent}");
    assert_eq!(count(&run(&until("CONST[0][0].x"), |lane| 7 + 12 * lane), "break"), 0);
}

#[test]
fn the_stack_grows_with_the_nesting() {
    // Each level parts one more lane from the rest, and has work to do after its join.
    let nested = |depth: u32| {
        let open = "USLT TEMP[2].x, TEMP[3].x, SV[0].x\nUIF TEMP[2].x\nUADD TEMP[3].x, TEMP[3].x, IMM[0].y\n";
        let close = "ENDIF\nUMAD TEMP[1].x, TEMP[1].x, CONST[0][0].x, IMM[0].y\n";
        format!(
            "MOV TEMP[3].x, IMM[0].x\n{}{}{}",
            open.repeat(depth as usize),
            long_arm(),
            close.repeat(depth as usize)
        )
    };
    for (depth, entries) in [(2, 4), (4, 8), (20, 64)] {
        run(&nested(depth), |lane| {
            let start = if lane >= depth { after_long_arm(7, lane) } else { 7 };
            (0..depth.min(lane + 1)).fold(start, |word, _| word.wrapping_mul(3).wrapping_add(1))
        });
        let binary = compile(&per_lane(LANES, &nested(depth)));
        assert_eq!(1 << (method(&binary, STACK_SIZE_LOG) - 1), entries);
        let granted = |stack_bytes| {
            let grants = Grants { stack_bytes, ..Grants::default() };
            let compiled = kshade::host::compile(&Request { grants, ..request(&per_lane(LANES, &nested(depth))) });
            compiled.map(|binary| binary.result.summary.stack_bytes).map_err(|error| (error.grant, error.number))
        };
        let bytes = 64 * entries;
        assert_eq!([0, bytes, bytes - 1].map(granted), [Ok(bytes), Ok(bytes), Err((Grant::StackBytes, bytes))]);
    }
}

#[test]
fn a_vote_counts_the_active_lanes_of_its_warp() {
    for (vote, holds) in [("VOTE_ANY", [true, true]), ("VOTE_ALL", [false, true])] {
        // Lanes 16 to 31 and 32 to 39 are not zero.
        let text = per_lane(LANES, &format!("USGE TEMP[2].x, SV[0].x, IMM[0].w\n{vote} TEMP[1].x, TEMP[2].x"));
        let after = Vec::from_iter((0..LANES as usize).map(|lane| if holds[lane / 32] { u32::MAX } else { 0 }));
        Shader::tgsi(&text).run(turns(&[7; LANES as usize], &after)).check_on(&GT215);
    }
}
