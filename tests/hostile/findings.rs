//! The least shader for each kind of fault that fuzzing or review has found.

use kshade::api::{Grants, shader_flag};
use kshade::internals::sim::check::compile_validated;
use kshade::internals::sim::{self, case::Run};
use kshade::{Request, Target};
use serde_json::json;

use crate::{chips, request};

/// Instructions stand between semicolons.
fn lines(text: &str) -> String {
    text.replace(';', "\n")
}

#[test]
fn a_derivative_shows_nothing_of_what_idle_lanes_held() {
    let level = |texels: u32| (0..4 * texels).map(|word| word * texels).collect::<Vec<_>>();
    let image = json!({"dim": "2D", "type": "f32", "size": [2, 2, 1], "texels": level(4), "mips": [level(1)]});
    let run: Run = serde_json::from_value(json!({"textures": {"SAMP[0]": image}})).unwrap();
    for instruction in ["DDX OUT[0], TEMP[0]", "DDY_FINE OUT[0], TEMP[0]", "TEX OUT[0], TEMP[0], SAMP[0], 2D"] {
        // Only the first pixel of the quad takes the branch.
        let text = lines(&format!(
            "FRAG; DCL IN[0], POSITION, LINEAR; DCL OUT[0], COLOR; DCL SAMP[0]; DCL TEMP[0]; IMM FLT32 {{1.5, 0.0}}
             DP2 TEMP[0].x, IN[0], IMM[0].x; FSGE TEMP[0].x, IMM[0].x, TEMP[0]
             UIF TEMP[0].x; TEX_LZ TEMP[0], IN[0], SAMP[0], 2D; {instruction}; ENDIF; END"
        ));
        for target in chips() {
            let binary = compile_validated(request(target, text.as_bytes())).unwrap();
            let [one, other] = [1e9f32, 0.0].map(|poison| sim::run_poisoned(&binary, &run, poison.to_bits()).unwrap());
            assert_eq!(one, other, "{instruction} on {target}");
        }
    }
}

#[test]
fn no_loop_is_proved_to_end_by_arithmetic_that_chips_round_differently() {
    let (one, add) = (1f32.to_bits(), "ADD TEMP[0].x, TEMP[0], IMM[0].x");
    for (first, step, is_bounded) in [
        (one, add, true),
        (one, "MUL TEMP[0].x, TEMP[0], IMM[0].z", true),
        (one, "MAD TEMP[0].x, TEMP[0], IMM[0].y, IMM[0].x", false),
        (one, "EX2 TEMP[0].x, TEMP[0]", false),
        (one, "ADD TEMP[0].x, TEMP[0], IMM[0].y", false),
        (f32::NAN.to_bits(), &format!("MAX TEMP[0].x, TEMP[0], IMM[0].x; {add}"), false),
        (f32::MIN_POSITIVE.to_bits() / 2, add, false),
        ((-0f32).to_bits(), add, false),
    ] {
        // The body is too long to unroll.
        let body = "MAD TEMP[1], TEMP[1], TEMP[1].yzwx, IN[0];".repeat(200);
        let text = lines(&format!(
            "VERT; DCL IN[0]; DCL OUT[0], POSITION; DCL TEMP[0..1]; IMM FLT32 {{1.0, 1.1, 2.0, 15.0}}
             IMM UINT32 {{{first}}}; MOV TEMP[0].x, IMM[1]
             BGNLOOP; FSGE TEMP[0].y, TEMP[0].x, IMM[0].w; BREAKC TEMP[0].y; {body} {step}; ENDLOOP; MOV OUT[0], TEMP[1]; END"
        ));
        let flags = compile_validated(request(chips().next().unwrap(), text.as_bytes())).unwrap().result.summary.flags;
        assert_eq!(flags & shader_flag::BOUNDED != 0, is_bounded, "{first:#x}, {step}");
    }
}

/// The source never loops on the count that it discards for, so the helper lane must not either.
#[test]
fn a_killed_lane_leaves_a_loop_that_would_end_only_after_billions_of_rounds() {
    let run: Run = serde_json::from_value(json!({"inputs": {"0": [i32::MAX, 0, 0, 0]}})).unwrap();
    let kill = "ISLT TEMP[1].x, IMM[0].x, IN[0].x; UIF TEMP[1].x; KILL; ENDIF";
    let repeat = |counter: &str, limit: &str, body: &str| {
        format!(
            "BGNLOOP; ISGE TEMP[1].x, {counter}, {limit}; BREAKC TEMP[1].x; {body}; UADD {counter}, {counter}, IMM[0].y; ENDLOOP"
        )
    };
    let mix = "UMAD TEMP[0].y, TEMP[0], TEMP[0], TEMP[0].x";
    // A short loop needs no way out for killed lanes, but they must still be known as killed after it.
    let short = |body| repeat("TEMP[0].z", "IMM[0].x", body);
    for before in [kill.into(), short(kill), format!("{kill}; {}", short(mix))] {
        let text = lines(&format!(
            "FRAG; DCL IN[0], GENERIC[0], CONSTANT; DCL OUT[0], COLOR; DCL TEMP[0..1]; IMM INT32 {{8, 1}}
             {before}; {}; MOV OUT[0], TEMP[0]; END",
            repeat("TEMP[0].x", "IN[0].x", mix)
        ));
        for target in chips() {
            let binary = compile_validated(request(target, text.as_bytes())).unwrap();
            assert!(sim::run(&binary, &run).unwrap().discarded, "{target}: {before}");
        }
    }
}

/// The index is known only once the patch size is, and the array's slots have different homes.
#[test]
#[cfg(feature = "gfx10")]
fn a_patch_index_may_become_a_constant_late() {
    let text = lines(
        "TESS_CTRL; PROPERTY TCS_VERTICES_OUT 2; DCL SV[0], VERTICESIN; DCL SV[1], INVOCATIONID; DCL TEMP[0]
         DCL OUT[0..3], ARRAY(1), PATCH; DCL OUT[4], TESSOUTER
         MOV OUT[SV[0].x](1).x, SV[1]; BARRIER; MOV OUT[4], OUT[3](1); END",
    );
    compile_validated(request(Target::Gfx1010, text.as_bytes())).unwrap();
}

/// On a6xx an index passes through a half register, and those reach only the lower half of the file.
#[test]
fn register_arrays_leave_room_below_a_ceiling() {
    for length in 90..100 {
        let text = lines(&format!(
            "VERT; DCL IN[0]; DCL OUT[0], POSITION; DCL TEMP[0..{length}], ARRAY(1); DCL TEMP[100]; MOV TEMP[100], IN[0]
             BGNLOOP; BREAKC TEMP[100].x; MOV TEMP[TEMP[100].y](1).x, IN[0].z; MOV TEMP[100], TEMP[TEMP[100].z](1).x
             ENDLOOP; MOV OUT[0], TEMP[100]; END"
        ));
        for target in chips().filter(|&target| target == Target::A630) {
            compile_validated(Request { grants: Grants::default(), ..request(target, text.as_bytes()) }).unwrap();
        }
    }
}

/// An Adreno's constant file has no room for the second array, but a plain load brings in all of it but its last words.
#[test]
fn neighbouring_uniforms_may_lie_on_both_sides_of_the_constant_files_edge() {
    let buffers = json!({"CONST[0]": vec![1000; 4 * 180], "CONST[1]": [1, 2, 3, 4, 10, 20, 30, 40]});
    let run: Run = serde_json::from_value(json!({"inputs": {"0": [1, 0, 0, 0]}, "buffers": buffers})).unwrap();
    for last in 168..180 {
        let text = lines(&format!(
            "VERT; DCL IN[0]; DCL OUT[0], GENERIC[0]; DCL CONST[0][0..{last}]; DCL CONST[1][0..1]; DCL TEMP[0]; DCL ADDR[0]
             UARL ADDR[0].x, IN[0].x; MOV OUT[0].x, CONST[0][ADDR[0].x].x
             MOV OUT[0].yz, CONST[1][ADDR[0].x].xxww; MOV OUT[0].w, CONST[1][1].x; END"
        ));
        for target in chips() {
            let binary = compile_validated(request(target, text.as_bytes())).unwrap();
            let outputs = sim::run(&binary, &run).unwrap().outputs;
            assert_eq!(outputs[&0], [1000, 10, 40, 10].map(Some), "{target}, {last}");
        }
    }
}

/// On a6xx the outputs alone then fill more of the file than halves reach, and the spare register must still lie there.
#[test]
fn many_outputs_leave_room_for_the_spare_register() {
    for outputs in 22..=30 {
        let each = |line: fn(u32) -> String| String::from_iter((0..outputs).map(line));
        let text = lines(&format!(
            "VERT; DCL IN[0]; {} {} PK2H OUT[0].w, IN[0]; END",
            each(|it| format!("DCL OUT[{it}], GENERIC[{it}];")),
            each(|it| format!("IMM UINT32 {{{it}, 100, 200, 300}}; UMAD OUT[{it}], IN[0].z, IMM[{it}].x, IMM[{it}];")),
        ));
        let run: Run = serde_json::from_value(json!({"inputs": {"0": [0, 0, 2, 0]}})).unwrap();
        let last = outputs - 1;
        // A low ceiling is raised to just what the shader needs.
        for (target, registers) in chips().filter(|&target| target == Target::A630).flat_map(|it| [(it, 8), (it, 0)]) {
            let mut request = request(target, text.as_bytes());
            request.grants.registers = registers;
            let found = sim::run(&compile_validated(request).unwrap(), &run).unwrap().outputs;
            assert_eq!(found[&last], [last, 100, 200, 300].map(|word| Some(word + 2 * last)));
        }
    }
}
