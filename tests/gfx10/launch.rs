//! The launch state, against values worked out from the register reference.

use super::*;
use kshade::api::{State, slot, state_flag};

const SPI_VS_OUT_CONFIG: u32 = 0x286c4;
const PA_CL_VS_OUT_CNTL: u32 = 0x2881c;
const VGT_PRIMITIVEID_EN: u32 = 0x28a84;
const VGT_SHADER_STAGES_EN: u32 = 0x28b54;
const GE_CNTL: u32 = 0x3096c;
const COMPUTE_TMPRING_SIZE: u32 = 0xb860;

const VERTEX: &str = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[3]\nDCL OUT[2].x, GENERIC[5]
    DCL OUT[3].x, PSIZE\nMOV OUT[0], IN[0]\nSQRT OUT[1], IN[0].x\nMOV OUT[2].x, IN[0].y\nMOV OUT[3].x, IN[0].z\nEND";

#[test]
fn a_vertex_stage_counts_its_parameters_and_positions() {
    let binary = compile_validated(request(VERTEX)).unwrap();
    assert_eq!(register(&binary, SPI_VS_OUT_CONFIG), 1 << 1);
    assert_eq!(register(&binary, PA_CL_VS_OUT_CNTL), 1 << 16 | 1 << 21 | 1 << 24);
    let places: Vec<_> = binary.result.outputs.iter().map(|output| (u32::from(output.slot), output.place)).collect();
    assert_eq!(places, [(slot::POSITION, 12), (slot::POINT_SIZE, 13), (3, 32), (5, 33)]);
}

#[test]
fn parameters_are_whole_so_that_nothing_stale_is_read() {
    let listing = listing(VERTEX);
    assert!(listing.lines().filter(|line| line.contains("param")).all(|line| !line.contains("off")), "{listing}");
}

#[test]
fn an_unread_varying_goes_with_its_arithmetic() {
    let state = State { flags: state_flag::LINKED, varyings: 1 << 5, ..State::default() };
    let binary = compile_validated(Request { state, ..request(VERTEX) }).unwrap();
    let linked = listing_of(&binary);
    assert_eq!((count(&linked, "exp param"), count(&linked, "v_sqrt"), count(&listing(VERTEX), "v_sqrt")), (1, 0, 1));
}

#[test]
fn the_upload_covers_the_prefetcher() {
    let summary = compile_validated(request(VERTEX)).unwrap().result.summary;
    assert!(summary.upload_bytes >= summary.code_bytes + 192 && summary.upload_bytes.is_multiple_of(64));
}

#[test]
fn a_vertex_stage_sets_how_primitives_are_grouped() {
    let binary = compile_validated(request(VERTEX)).unwrap();
    assert_eq!([GE_CNTL, VGT_SHADER_STAGES_EN].map(|offset| register(&binary, offset)), [0x20080, 2 << 15]);
}

#[test]
fn the_primitive_id_reaches_a_fragment_shader_that_is_linked_to_it() {
    let fragment = "FRAG\nDCL IN[0], PRIM_ID, CONSTANT\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0].x\nEND";
    let state = State { flags: state_flag::LINKED, varyings: 1 << slot::PRIMITIVE_ID, ..State::default() };
    let [vertex, fragment] =
        [VERTEX, fragment].map(|text| compile_validated(Request { state, ..request(text) }).unwrap());
    let mut linkage = kshade::Linkage::default();
    kshade::link(&vertex.result, &fragment.result, &mut linkage).unwrap();
    // Parameter 0, flat.
    assert_eq!((register(&vertex, VGT_PRIMITIVEID_EN), linkage.registers[0].value), (1, 1 << 10));

    let without = compile_validated(request(VERTEX)).unwrap();
    assert!(kshade::link(&without.result, &fragment.result, &mut linkage).is_err());
}

#[test]
fn the_scratch_that_the_hardware_takes_is_told_and_granted() {
    let body = "DCL TEMP[200..300], ARRAY(1)\nDCL ADDR[0]\nUARL ADDR[0], TEMP[1].x
        MOV TEMP[ADDR[0].x+200](1).x, TEMP[0].x\nUARL ADDR[0], TEMP[0].x\nMOV TEMP[1].x, TEMP[ADDR[0].x+200](1).x";
    let text = per_lane(64, body);
    for wave_size in [32, 64] {
        let granting = |scratch_bytes| {
            let (state, grants) =
                (State { wave_size, ..State::default() }, Grants { scratch_bytes, ..Grants::default() });
            kshade::host::compile(&Request { state, grants, ..request(&text) })
        };
        let binary = granting(u32::MAX).unwrap();
        let (used, stride) = (binary.result.summary.scratch_bytes, binary.result.summary.scratch_stride);
        assert_eq!(stride * wave_size, 1024 * (register(&binary, COMPUTE_TMPRING_SIZE) >> 12));
        assert!(used < stride, "{used}");
        let error = granting(used).unwrap_err();
        assert_eq!((error.code, error.number), (ErrorCode::NotGranted, stride));
        assert_eq!(granting(stride).unwrap().code(), binary.code());
    }
}
