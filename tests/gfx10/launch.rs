//! The launch state, against values worked out from the register reference.

use super::*;
use kshade::api::{State, slot, state_flag};

const SPI_VS_OUT_CONFIG: u32 = 0x286c4;
const PA_CL_VS_OUT_CNTL: u32 = 0x2881c;
const SPI_SHADER_COL_FORMAT: u32 = 0x28714;
const CB_SHADER_MASK: u32 = 0x2823c;
const DB_SHADER_CONTROL: u32 = 0x2880c;

fn register(binary: &Binary, offset: u32) -> u32 {
    binary.result.registers.iter().find(|write| write.offset == offset).unwrap().value
}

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
fn colour_formats_skip_absent_targets() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR[1]\nDCL OUT[1], COLOR[3]
        KILL_IF IN[0].x\nMOV OUT[0], IN[0]\nMOV OUT[1], IN[0].wzyx\nEND";
    let state = State { half_color_targets: 1 << 3, ..State::default() };
    let binary = compile_validated(Request { state, ..request(text) }).unwrap();
    assert_eq!([SPI_SHADER_COL_FORMAT, CB_SHADER_MASK].map(|offset| register(&binary, offset)), [0x49, 0xf0f0]);
    assert_eq!(register(&binary, DB_SHADER_CONTROL), 1 << 4 | 1 << 6);
    let outputs = json!({"0": close([1.0, 2.0, 3.0, 0.5]), "1": close([0.5, 3.0, 2.0, 1.0])});
    let run = json!({"inputs": {"0": floats([1.0, 2.0, 3.0, 0.5])}, "expect": {"outputs": outputs}});
    Shader::tgsi(text).state(state).run(run).check_on(&BOTH);
}

#[test]
fn the_upload_covers_the_prefetcher() {
    let summary = compile_validated(request(VERTEX)).unwrap().result.summary;
    assert!(summary.upload_bytes >= summary.code_bytes + 192 && summary.upload_bytes.is_multiple_of(64));
}
