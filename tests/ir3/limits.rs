//! The registers that a shader may have, and what happens beyond them.

use super::*;
use kshade::{ErrorCode, host};

/// Reverses a buffer of `count` vectors, which are all live at once.
fn crowded(lanes: u32, count: u32, barrier: &str) -> String {
    let mut text = format!("COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH {lanes}\nDCL BUFFER[0]\nDCL TEMP[0..{count}]\n");
    (0..count).for_each(|at| text += &format!("IMM UINT32 {{{}, 0, 0, 0}}\n", 16 * at));
    (0..count).for_each(|at| text += &format!("LOAD TEMP[{at}], BUFFER[0], IMM[{at}].x\n"));
    text += barrier;
    (0..count).for_each(|at| text += &format!("STORE BUFFER[0], IMM[{at}].x, TEMP[{}].wzyx\n", count - 1 - at));
    text + "END"
}

fn reverses(count: u32) -> Value {
    let (before, after): (Vec<_>, Vec<_>) = ((0..4 * count).collect(), (0..4 * count).rev().collect());
    json!({"groups": [1, 1, 1], "buffers": {"BUFFER[0]": before}, "expect": {"buffers": {"BUFFER[0]": exact(after)}}})
}

#[test]
fn past_r47_values_spill_to_private_memory() {
    // The second needs more private memory than an instruction's offset reaches.
    for count in [60, 320] {
        let (text, targets) = (crowded(1, count, ""), [Target::A530, Target::A630]);
        for target in targets {
            let result = compile(target, &text).result;
            assert!(result.statistics.spills > 0 && result.summary.scratch_bytes > 0);
            assert!((185..=192).contains(&result.summary.registers));
        }
        check_on(&targets, &text, reverses(count));
    }
}

#[test]
fn spills_need_private_memory_and_a_grant() {
    let text = crowded(1, 60, "");
    let error = host::compile(&request(Target::A420, &text)).unwrap_err();
    assert_eq!((error.code, error.number), (ErrorCode::Limit, 192));
    assert!(error.cause.contains("no private memory"));
    let ungranted = Request { grants: Grants::default(), ..request(Target::A630, &text) };
    assert_eq!(host::compile(&ungranted).unwrap_err().code, ErrorCode::NotGranted);
}

#[test]
fn the_grant_covers_whole_units_of_private_memory() {
    let text = crowded(1, 50, "");
    for (target, size_register) in [(Target::A530, 0xe5f5), (Target::A630, 0xa9b6)] {
        let granted = |scratch_bytes| {
            host::compile(&Request { grants: Grants { scratch_bytes, ..Grants::default() }, ..request(target, &text) })
        };
        let binary = granted(512).unwrap();
        let summary = binary.result.summary;
        assert!((1..512).contains(&summary.scratch_bytes));
        assert_eq!((summary.scratch_stride, summary.stack_bytes, field(&binary, size_register, 0, 7)), (512, 0, 1));
        let error = granted(511).unwrap_err();
        assert_eq!((error.code, error.number), (ErrorCode::NotGranted, 512));
    }
}

#[test]
fn a_barrier_keeps_the_whole_workgroup_resident() {
    let registers = |target, barrier| compile(target, &crowded(1024, 20, barrier)).result.summary.registers;
    assert!(registers(Target::A630, "") > 80);
    assert!(registers(Target::A630, "BARRIER\n") <= 48);
    assert!(registers(Target::A530, "BARRIER\n") <= 12);
    check_on(&[Target::A530, Target::A630], &crowded(1024, 20, "BARRIER\n"), reverses(20));
}

#[test]
fn a_large_footprint_halves_the_wave() {
    assert_eq!(compile(Target::A530, &fragment("MOV OUT[0], IN[0]")).result.summary.wave_size, 64);
    let mut text = "FRAG\nDCL OUT[0], COLOR\nDCL TEMP[0..1]\n".to_owned();
    (0..28).for_each(|at| text += &format!("DCL IN[{at}], GENERIC[{at}], PERSPECTIVE\n"));
    text += "KILL_IF IN[0]\nIF IN[0].x\nRCP TEMP[1], IN[0].y\nDDX TEMP[0], TEMP[1]\nENDIF\n";
    (0..28).for_each(|at| text += &format!("MAD TEMP[0], TEMP[0], IN[{at}], IN[{at}]\n"));
    let summary = compile(Target::A530, &(text + "MOV OUT[0], TEMP[0]\nEND")).result.summary;
    assert!(summary.registers > 96);
    assert_eq!(summary.wave_size, 32);
}

#[test]
fn the_workgroup_id_is_in_high_registers_and_costs_no_footprint() {
    let text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL SV[0], BLOCK_ID\nDCL BUFFER[0]\nDCL TEMP[0]
        IMM UINT32 {4, 9, 0, 0}\nUMUL TEMP[0].x, SV[0].x, IMM[0].x\nUADD TEMP[0].y, SV[0].z, IMM[0].y
        STORE BUFFER[0].x, TEMP[0].x, TEMP[0].y\nEND";
    let binary = compile(Target::A630, text);
    let code = listing_of(&binary);
    assert!(code.contains("r48.x") && code.contains("r48.z"), "{code}");
    assert_eq!((field(&binary, 0xb997, 0, 7), field(&binary, 0xa9b0, 7, 12)), (48 * 4, 1));
    let run = json!({"groups": [3, 1, 2], "buffers": {"BUFFER[0]": [0, 0, 0]}, "expect": {"buffers": {"BUFFER[0]": exact([10; 3])}}});
    check_on(&ADRENO[1..], text, run);
}

/// Before a6xx each resource has supplies of its own, which compete with the uniforms and the literals for room.
#[test]
fn a_result_holds_full_tables_of_resources() {
    let mut text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL SV[0], THREAD_ID\nDCL TEMP[0..1]\n".to_owned();
    for at in 0..32 {
        let [a, b] = [0, 2000].map(|more| 70_000 + at + more);
        text += &format!("DCL BUFFER[{at}]\nDCL CONST[{at}][0..15]\nIMM UINT32 {{{a}, {b}, 0, 0}}\n");
    }
    let mut run = json!({"groups": [1, 1, 1], "expect": {}});
    for at in 0..32 {
        for vec4 in [0, 4, 8, 12] {
            text += &format!("UADD TEMP[0].x, TEMP[0].x, CONST[{at}][{vec4}].x\n");
        }
        text += &format!(
            "LOAD TEMP[1].x, BUFFER[{at}], SV[0].x\nXOR TEMP[1].x, TEMP[1].x, IMM[{at}].x\nUADD TEMP[1].x, TEMP[1].x, TEMP[0].x
             XOR TEMP[1].x, TEMP[1].x, IMM[{at}].y\nSTORE BUFFER[{at}].x, SV[0].x, TEMP[1].x\n"
        );
        run["buffers"][format!("CONST[{at}]")] = json!(vec![1; 64]);
        run["buffers"][format!("BUFFER[{at}]")] = json!([0]);
        run["expect"]["buffers"][format!("BUFFER[{at}]")] = exact([(70_000 + at + 4 * (at + 1)) ^ (72_000 + at)]);
    }
    check_on(&ADRENO[1..], &(text + "END"), run);
}
