//! Launches results through their tables. The results here are written out, so that the compiler plays no part.

use kshade::api::*;
use kshade::internals::arena::{Context, List};
use kshade::internals::sim::case::Case;
use kshade::internals::sim::gfx10::registers::*;
use kshade::internals::sim::gfx10::{Chip, POISON, WaveSize, run};

use crate::bench::{assemble, assert_fails};

fn add<T: Copy + Default, const N: usize>(list: &mut List<T, N>, item: T) {
    assert!(list.push(&Context::new(&mut [], 1, None), "entries", item).is_ok());
}

/// A result with 16 VGPRs, the address of table 0 in s[0:1], and one more supply in s2.
fn result(
    stage: Stage,
    registers: StageRegisters,
    third: SupplyKind,
    listing: &str,
    state: &[(u32, u32)],
) -> (Compiled, Vec<u8>) {
    let (mut compiled, mut code) = (Compiled::default(), assemble(listing, true, Chip::Gfx1030, WaveSize::Wave64));
    let code_bytes = code.len() as u32;
    code.resize(code.len() + 192, 0);
    compiled.summary = Summary {
        target: Target::Gfx1030,
        stage,
        code_bytes,
        upload_bytes: code_bytes + 192,
        wave_size: 64,
        ..Summary::default()
    };
    for &(offset, value) in
        [(registers.resources, 3), (registers.resources + 4, 3 << 1), (registers.wave32.0, 0)].iter().chain(state)
    {
        add(&mut compiled.registers, RegisterWrite { offset, mask: u32::MAX, value, ..RegisterWrite::default() });
    }
    let supplies = [
        (SupplyKind::CodeAddress, registers.program, 2),
        (SupplyKind::TableAddress, registers.user_data, 2),
        (third, registers.user_data + 8, 1),
    ];
    for (kind, offset, words) in supplies {
        add(&mut compiled.supplies, Supply { kind, offset, words, ..Supply::default() });
    }
    (compiled, code)
}

fn resource(kind: ResourceKind, binding: u32) -> Resource {
    Resource {
        binding: Binding { kind, binding, count: 1, offset: 16, ..Binding::default() },
        read: true,
        ..Resource::default()
    }
}

fn varying(slot: u32, source_index: u8, place: u32) -> Varying {
    Varying { slot: slot as u8, components: 15, source_index, flat: false, place }
}

fn check(compiled: &Compiled, code: &[u8], case: &str) -> anyhow::Result<()> {
    let case = Case::parse_lines(case)?.remove(0);
    case.runs[0].expect.check(&run(compiled, code, &case.runs[0], POISON)?)
}

#[test]
fn a_vertex_gets_its_own_attribute() {
    let listing = "
        f4080100 fa000010 | s_load_dwordx4 s[4:7], s[0:1], 0x10
        4a000002 | v_add_nc_u32_e32 v0, s2, v0
        bf8cc07f | s_waitcnt lgkmcnt(0)
        e0042000 80010200 | buffer_load_format_xy v[2:3], v0, s[4:7], 0 idxen
        bf8c3f70 | s_waitcnt vmcnt(0)
        f80008cf 00000000 | exp pos0 v0, v0, v0, v0 done
        f8000203 00000302 | exp param0 v2, v3, off, off
        bf810000 | s_endpgm";
    let state = [(SPI_VS_OUT_CONFIG, 0), (SPI_SHADER_POS_FORMAT, 4), (PA_CL_VS_OUT_CNTL, 0)];
    let (mut compiled, code) = result(Stage::Vertex, VS, SupplyKind::BaseVertex, listing, &state);
    add(&mut compiled.resources, resource(ResourceKind::VertexBuffer, 3));
    add(&mut compiled.outputs, varying(4, 4, 32));
    let case = r#"{"name": "", "stage": "vert", "runs": [{
        "inputs": {"3": [6, 7, 8, 9]}, "builtins": {"VertexIndex": [41]},
        "expect": {"outputs": {"4": {"type": "u32", "words": [6, 7]}}, "builtins": {"Position": {"words": [41]}}}}]}"#;
    check(&compiled, &code, case).unwrap();
    assert_fails(check(&compiled, &code, &case.replace("[6, 7]", "[6, 8]")), "output 4, word 1: got 7");
}

#[test]
fn a_tgsi_fragment_gets_its_inputs_and_facing() {
    let listing = "
        befc0303 | s_mov_b32 m0, s3
        c8020102 | v_interp_mov_f32_e32 v0, p0, attr0.y
        7e020202 | v_mov_b32_e32 v1, s2
        f800180f 02020100 | exp mrt0 v0, v1, v2, v2 done vm
        bf810000 | s_endpgm";
    let inputs = [(SPI_PS_INPUT_ENA, 0x1002), (SPI_PS_INPUT_ADDR, 0x1002), (SPI_PS_IN_CONTROL, 1)];
    let outputs =
        [(SPI_SHADER_COL_FORMAT, 9), (CB_SHADER_MASK, 0xf00), (SPI_SHADER_Z_FORMAT, 0), (DB_SHADER_CONTROL, 0)];
    let (mut compiled, code) =
        result(Stage::Fragment, PS, SupplyKind::PushConstants, listing, &[&inputs[..], &outputs].concat());
    compiled.summary.push_constant_bytes = 4;
    add(&mut compiled.inputs, varying(9, 1, 0));
    add(&mut compiled.outputs, varying(slot::COLOR_TARGET + 2, 0, 0));
    let case = r#"{"name": "", "stage": "frag", "tgsi": "FRAG\nDCL IN[0], FACE, CONSTANT", "runs": [{
        "inputs": {"0": [3212836864, 0, 0, 0], "1": [6, 7, 8, 9]}, "push": [5],
        "expect": {"outputs": {"0": {"type": "u32", "words": [7, 5, 3212836864]}}}}]}"#;
    check(&compiled, &code, case).unwrap();
}

#[test]
fn only_a_resource_listed_as_written_takes_stores() {
    let listing = "
        f4080100 fa000010 | s_load_dwordx4 s[4:7], s[0:1], 0x10
        7e020202 | v_mov_b32_e32 v1, s2
        bf8cc07f | s_waitcnt lgkmcnt(0)
        e0c80000 80010100 | buffer_atomic_add v1, off, s[4:7], 0
        bf810000 | s_endpgm";
    let size = [(COMPUTE_NUM_THREAD_X, 5), (COMPUTE_NUM_THREAD_X + 4, 2), (COMPUTE_NUM_THREAD_X + 8, 7)];
    let (mut compiled, code) = result(Stage::Compute, COMPUTE, SupplyKind::GroupCount, listing, &size);
    add(&mut compiled.resources, resource(ResourceKind::StorageBuffer, 1));
    let case = r#"{"name": "", "stage": "comp", "runs": [{"buffers": {"0.1": [1]}, "groups": [3, 1, 2],
        "expect": {"buffers": {"0.1": {"type": "u32", "words": [1261]}}}}]}"#;
    assert_fails(check(&compiled, &code, case), "a store to 0.1, which is read-only");
    compiled.resources[0].written = true;
    check(&compiled, &code, case).unwrap();
}
