//! Placing the code, the methods, and the limits of the chips.

use super::*;
use kshade::ffi::{CResult, kshade_nv50_place_code};
use kshade::internals::back::nv50::{PREFETCH_BYTES, place_code};
use kshade::internals::sim::nv50::methods::{compute, graphics};
use kshade::internals::sim::nv50::{ProgramKind, disassemble};

fn looping() -> Binary {
    compile(&per_lane(
        32,
        "BGNLOOP\nUSGE TEMP[2].x, TEMP[1].x, SV[0].x\nUIF TEMP[2].x\nBRK\nENDIF\nUADD TEMP[1].x, TEMP[1].x, IMM[0].z\nENDLOOP",
    ))
}

/// The targets of the control instructions, as the disassembler reads them.
fn targets(code: &[u8]) -> Vec<u32> {
    let listing = disassemble(code, ProgramKind::Compute).unwrap();
    let jumps = listing.lines().filter(|line| line.contains("bra ") || line.contains("breakaddr"));
    jumps.map(|line| u32::from_str_radix(line.rsplit_once("0x").unwrap().1, 16).unwrap()).collect()
}

#[test]
fn placing_moves_every_target_and_nothing_else() {
    let binary = looping();
    let original = targets(binary.code());
    assert_eq!((original.len(), binary.result.summary.relocation_count), (2, 2));
    // The second carries from the low field of a target into its high one.
    for address in [0x100, 0x3_fff8, (1 << 24) - PREFETCH_BYTES - binary.result.summary.code_bytes] {
        let mut placed = vec![0; binary.code().len()];
        place_code(&binary.result.summary, &binary.output, address, &mut placed).unwrap();
        assert_eq!(targets(&placed), Vec::from_iter(original.iter().map(|target| target + address)));
        assert_eq!(placed.chunks(8).zip(binary.code().chunks(8)).filter(|(new, old)| new != old).count(), 2);
    }
}

#[test]
fn a_bad_placement_writes_nothing() {
    let binary = looping();
    let (summary, output, bytes) = (&binary.result.summary, &binary.output[..], binary.code().len());
    let mut stray = output.to_vec();
    stray[summary.relocations_offset as usize..][..4].copy_from_slice(&summary.code_bytes.to_le_bytes());
    for (output, address, room, error) in [
        (output, 4, bytes, ErrorCode::InvalidRequest),
        (output, (1 << 24) - PREFETCH_BYTES - summary.code_bytes + 8, bytes, ErrorCode::InvalidRequest),
        (output, u32::MAX - 7, bytes, ErrorCode::InvalidRequest),
        (&output[..output.len() - 1], 0, bytes, ErrorCode::InvalidRequest),
        (&stray, 0, bytes, ErrorCode::InvalidRequest),
        (output, 0, bytes - 1, ErrorCode::OutputTooSmall),
    ] {
        let mut placed = vec![0xa5; room];
        assert_eq!(place_code(summary, output, address, &mut placed), Err(error));
        assert!(placed.iter().all(|&byte| byte == 0xa5));
    }
}

#[test]
#[expect(unsafe_code, reason = "it calls the C interface")]
fn c_places_the_same_code_and_refuses_bad_pointers() {
    let Binary { mut output, result: compiled } = looping();
    let (mut placed, mut expected) = (vec![0u8; output.len()], vec![0; output.len()]);
    place_code(&compiled.summary, &output, 0x800, &mut expected).unwrap();
    let mut result: Box<CResult> = unsafe { Box::new_zeroed().assume_init() };
    result.compiled = *compiled;
    let (from, bytes) = (output.as_mut_ptr(), output.len());
    let place =
        |result, to: *mut u8| unsafe { kshade_nv50_place_code(result, from.cast(), bytes, 0x800, to.cast(), bytes) };
    assert_eq!(place(&*result, placed.as_mut_ptr()), ErrorCode::Ok);
    assert_eq!(place(std::ptr::null(), placed.as_mut_ptr()), ErrorCode::InvalidRequest);
    assert_eq!(place(&*result, std::ptr::null_mut()), ErrorCode::InvalidRequest);
    assert_eq!(place(&*result, from), ErrorCode::InvalidRequest);
    assert_eq!(placed, expected);
}

#[test]
fn only_the_attribute_components_in_use_are_enabled() {
    let binary = compile(&vertex("ADD OUT[0], IN[0].yyww, IN[1].z"));
    assert_eq!([graphics::VP_ATTR_EN, graphics::VP_REG_ALLOC_RESULT].map(|at| method(&binary, at)), [0x4a, 4]);
    // The hardware draws nothing without an input.
    assert_eq!(method(&compile(&vertex("MOV OUT[0], CONST[0][0]")), graphics::VP_ATTR_EN), 1);
}

#[test]
fn colours_the_sample_mask_and_depth_leave_in_that_order() {
    let text =
        "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], POSITION\nDCL OUT[1], SAMPLEMASK\nDCL OUT[2], COLOR[1]
                MOV OUT[0].z, IN[0].x\nMOV OUT[1].x, IN[0].y\nMOV OUT[2], IN[0].wzwz\nEND";
    let binary = compile(text);
    let mut places = Vec::from_iter(binary.result.outputs.iter().map(|output| (output.source_index, output.place)));
    places.sort();
    assert_eq!((places, method(&binary, graphics::FP_RESULT_COUNT)), (vec![(0, 9), (1, 8), (2, 4)], 10));
    let words = floats([0.25, 0.0, 3.0, 4.0]);
    let outputs = json!({"1": exact([5]), "2": close([4.0, 3.0, 4.0, 3.0])});
    let run = json!({"inputs": {"0": [words[0], 5, words[2], words[3]]}, "expect": {"outputs": outputs}});
    Shader::tgsi(text).run(run).check_on(&GT215);
}

#[test]
fn shared_variables_follow_the_launch_header() {
    let binary =
        compile(&per_lane(13, "STORE MEMORY[0].x, TEMP[0].x, SV[0].x\nBARRIER\nLOAD TEMP[1].x, MEMORY[0], IMM[0].z"));
    assert_eq!((binary.result.summary.shared_bytes, method(&binary, compute::SHARED_SIZE)), (52, 128));
}

#[test]
fn a_refusal_names_what_the_chip_lacks() {
    let storage = vertex("DCL BUFFER[0]\nLOAD OUT[0], BUFFER[0], IN[0].x");
    let atomic = per_lane(1, "ATOMUADD TEMP[1].x, BUFFER[0], IMM[0].z, IMM[0].y");
    for (target, text, code, cause) in [
        (Target::Nva3, storage, ErrorCode::Unsupported, "outside compute"),
        (Target::Nv50, atomic, ErrorCode::Unsupported, "no atomics"),
        (Target::Nva3, per_lane(513, ""), ErrorCode::Limit, "workgroup"),
    ] {
        let error = kshade::host::compile(&Request { target, ..request(&text) }).unwrap_err();
        assert!(error.code == code && error.cause.contains(cause), "{error}");
    }
}
