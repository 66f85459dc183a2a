//! The entry states and exports of the graphics stages.

use anyhow::Result;
use kshade::internals::sim::case::{Barycentrics, Plane};
use kshade::internals::sim::gfx10::descriptor::BufferDescriptor;
use kshade::internals::sim::gfx10::registers::*;
use kshade::internals::sim::gfx10::{Chip, DomainPoint, Gpu, Patches, Permission, Program, Quad, VertexIds, WaveSize};
use kshade::internals::sim::machine::{Levels, Pixel};
use kshade::internals::sim::raster;

use crate::bench::{assemble, assert_fails, gpu_with};

fn load(stage: StageRegisters, listing: &str, with_remedy: bool, writes: &[(u32, u32)]) -> (Gpu, Program) {
    let code = assemble(listing, with_remedy, Chip::Gfx1010, WaveSize::Wave64);
    let mut gpu = gpu_with(stage, &code, WaveSize::Wave64);
    writes.iter().for_each(|&(address, value)| gpu.registers.write_masked(address, value, value));
    (gpu, Program::decode(&code, Chip::Gfx1010, WaveSize::Wave64).unwrap())
}

/// One position and one parameter, and all four input VGPRs.
const VERTEX_STATE: [(u32, u32); 4] =
    [(SPI_VS_OUT_CONFIG, 0), (SPI_SHADER_POS_FORMAT, 4), (PA_CL_VS_OUT_CNTL, 0), (SPI_SHADER_PGM_RSRC1_VS, 3 << 24)];

#[test]
fn vertex_exports_keep_the_rules() {
    let shade = |listing: &str, with_remedy| {
        let (mut gpu, program) = load(VS, listing, with_remedy, &VERTEX_STATE);
        gpu.run_vertices(&program, &[VertexIds { vertex_id: 5, instance_id: 9, primitive_id: 0 }])
    };
    let listing = "
        f80008cf 03000000 | exp pos0 v0, v0, v0, v3 done
        f8000201 00000003 | exp param0 v3, off, off, off
        bf8cff1f | s_waitcnt expcnt(1)
        +bf8cff0f | s_waitcnt expcnt(0)
        7e000280 | v_mov_b32_e32 v0, 0
        bf810000 | s_endpgm";
    let output = shade(listing, true).unwrap().remove(0);
    assert_eq!((output.position, output.varyings), ([5, 5, 5, 9].map(Some), [(0, 9)].into()));
    assert_fails(shade(listing, false), "expcnt: v0 is overwritten");

    let breaches = [
        ("f80000cf 00000000 | exp pos0 v0, v0, v0, v0", "no position export was marked `done`"),
        ("f800020f 00000000 | exp param0 v0, v0, v0, v0", "pos0 is declared but was not exported"),
        ("f800021f 00000000 | exp param1 v0, v0, v0, v0", "declares 1 parameters"),
        ("f80000df 00000000 | exp pos1 v0, v0, v0, v0", "declares 1 positions"),
        ("f800000f 00000000 | exp mrt0 v0, v0, v0, v0", "cannot export to mrt0"),
        (
            "
        befe0480 | s_mov_b64 exec, 0
        f80000cf 00000000 | exp pos0 v0, v0, v0, v0",
            "position 0 with EXEC = 0",
        ),
    ];
    for (listing, cause) in breaches {
        assert_fails(shade(&format!("{listing}\nbf810000 | s_endpgm"), true), cause);
    }
}

const DUAL_QUAD_DISABLE: u32 = 1 << 15;

/// The last pixel of a quad, in which parameter 0 grows by 2 to the right and by 8 downwards. The target is packed f16.
fn shade_pixel(listing: &str, with_remedy: bool, db_control: u32) -> Result<Pixel> {
    shade_with(listing, with_remedy, &[(DB_SHADER_CONTROL, db_control | DUAL_QUAD_DISABLE)], false)
}

fn shade_with(listing: &str, with_remedy: bool, changes: &[(u32, u32)], is_fully_covered: bool) -> Result<Pixel> {
    let state = [
        (SPI_PS_INPUT_ENA, 2),
        (SPI_PS_INPUT_ADDR, 2),
        (SPI_PS_IN_CONTROL, 1),
        (SPI_PS_INPUT_CNTL_0, 0),
        (SPI_SHADER_COL_FORMAT, 4),
        (CB_SHADER_MASK, 0xf0),
        (SPI_SHADER_Z_FORMAT, 0),
        (DB_SHADER_CONTROL, DUAL_QUAD_DISABLE),
    ];
    let state = state.map(|write| *changes.iter().find(|change| change.0 == write.0).unwrap_or(&write));
    let (mut gpu, program) = load(PS, listing, with_remedy, &state);
    let perspective = Plane { center: [0.5, 0.25], dx: [0.25, 0.0], dy: [0.0, 0.5] };
    let parameters = [(0, [[1.0, 9.0, 17.0].map(f32::to_bits); 4])].into();
    let barycentrics = Barycentrics { perspective, ..Barycentrics::default() };
    let coverage = if is_fully_covered { 15 } else { 8 };
    let raster = raster::Quad { coverage, is_fully_covered, anchor: 3, barycentrics, ..Default::default() };
    let quad = Quad { raster, parameters, layer: 0 };
    Ok(gpu.run_quads(&program, &[quad])?.remove(3))
}

#[test]
fn helper_lanes_feed_derivatives() {
    let listing = "
        befc0300 | s_mov_b32 m0, s0
        be82047e | s_mov_b64 s[2:3], exec
        +befe0a7e | s_wqm_b64 exec, exec
        c8080000 | v_interp_p1_f32_e32 v2, v0, attr0.x
        c8090001 | v_interp_p2_f32_e32 v2, v1, attr0.x
        0a0604fa ff084402 | v_subrev_f32_dpp v3, v2, v2 quad_perm:[0,1,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
        befe0402 | s_mov_b64 exec, s[2:3]
        5e040702 | v_cvt_pkrtz_f16_f32_e32 v2, v2, v3
        f8001c03 00000002 | exp mrt0 v2, v2, off, off done compr vm
        bf810000 | s_endpgm";
    let color =
        |with_remedy| shade_pixel(listing, with_remedy, 0).unwrap().colors[&1].map(|word| word.map(f32::from_bits));
    assert_eq!(color(true), [Some(9.0), Some(8.0), None, None]);
    assert_eq!(color(false), [Some(9.0), Some(9.0), None, None]);
}

#[test]
fn a_covered_wave_gets_no_centroid_beside_its_centre() {
    let listing = "
        5e040102 | v_cvt_pkrtz_f16_f32_e32 v2, v2, v0
        f8001c03 00000002 | exp mrt0 v2, v2, off, off done compr vm
        bf810000 | s_endpgm";
    for is_covered in [false, true] {
        let pixel = shade_with(listing, true, &[(SPI_PS_INPUT_ENA, 6), (SPI_PS_INPUT_ADDR, 6)], is_covered).unwrap();
        let [centroid, centre, ..] = pixel.colors[&1];
        assert_eq!((centre, centroid == centre), (Some(0.5f32.to_bits()), !is_covered));
    }
}

#[test]
fn pixel_shaders_keep_the_rules() {
    const KILL_ENABLE: u32 = 1 << 6;
    let discard = "
        befe0480 | s_mov_b64 exec, 0
        +f8001890 00000000 | exp null off, off, off, off done vm
        bf810000 | s_endpgm";
    assert!(!shade_pixel(discard, true, KILL_ENABLE).unwrap().alive);
    assert_fails(shade_pixel(discard, true, 0), "without DB_SHADER_CONTROL.KILL_ENABLE");
    assert_fails(shade_pixel(discard, false, KILL_ENABLE), "must have `done` and `vm`");
    assert_fails(shade_with(discard, true, &[(DB_SHADER_CONTROL, KILL_ENABLE)], false), "DUAL_QUAD_DISABLE");
    for (format, is_alive) in [(0, true), (1, false)] {
        let control = (DB_SHADER_CONTROL, KILL_ENABLE | DUAL_QUAD_DISABLE);
        let without_target = [(SPI_SHADER_COL_FORMAT, format), (CB_SHADER_MASK, 0), control];
        assert_eq!(shade_with(discard, true, &without_target, false).unwrap().alive, is_alive);
    }
    let breaches = [
        ("f800180f 00000000 | exp mrt0 v0, v0, v0, v0 done vm", "`compr` does not suit"),
        ("f800181f 00000000 | exp mrt1 v0, v0, v0, v0 done vm", "gives mrt1 no format"),
        ("c80a0002 | v_interp_mov_f32_e32 v2, p0, attr0.x", "M0 does not hold the primitive mask"),
    ];
    breaches.iter().for_each(|(listing, cause)| assert_fails(shade_pixel(listing, true, 0), cause));
}

#[test]
fn a_control_shader_feeds_the_factor_ring() {
    // Each vertex leaves its ID in LDS, and each of the two control points of an isoline stores that as a factor.
    let listing = "
        8706ff03 000000ff | s_and_b32 s6, s3, 0xff
        92fe8006 | s_bfm_b64 exec, s6, 0
        34060682 | v_lshlrev_b32_e32 v3, 2, v3
        d8340000 00000203 | ds_write_b32 v3, v2
        bf8cc07f | s_waitcnt lgkmcnt(0)
        bf8a0000 | s_barrier
        9386ff03 00080008 | s_bfe_u32 s6, s3, 0x80008
        92fe8006 | s_bfm_b64 exec, s6, 0
        d5480004 02151101 | v_bfe_u32 v4, v1, 8, 5
        360202ff 000000ff | v_and_b32_e32 v1, 0xff, v1
        d5430005 04110701 | v_mad_u32_u24 v5, v1, 3, v4
        340a0a82 | v_lshlrev_b32_e32 v5, 2, v5
        d8d80000 05000005 | ds_read_b32 v5, v5
        d7460004 04110301 | v_lshl_add_u32 v4, v1, 1, v4
        34080882 | v_lshlrev_b32_e32 v4, 2, v4
        bf8cc07f | s_waitcnt lgkmcnt(0)
        e0705000 04020504 | buffer_store_dword v5, v4, s[8:11], s4 offen glc
        bf810000 | s_endpgm";
    let state = [
        (VGT_SHADER_STAGES_EN, 0x105),
        (VGT_LS_HS_CONFIG, 2 | 3 << 8 | 2 << 14),
        (VGT_TF_PARAM, 0),
        (HS.resources, 1 << 28),
        (HS.resources + 4, 1 << 18 | 4 << 1),
    ];
    let (mut gpu, program) = load(HS, listing, true, &state);
    let ring = gpu.memory.map_words("the factor ring", &[0; 8], Permission::ReadWrite);
    for (address, word) in (HS.user_data..).step_by(4).zip(BufferDescriptor::raw(ring, 32).words()) {
        gpu.registers.write(address, word);
    }
    gpu.run_patches(
        &program,
        Patches { vertex_ids: &[40, 41, 42, 43, 44, 45], factor_offset: 16, ..Patches::default() },
    )
    .unwrap();
    assert_eq!(gpu.tessellation_levels(ring + 16, 1).unwrap(), Levels { outer: vec![44, 43], inner: vec![] });
}

#[test]
fn an_evaluation_shader_gets_its_point_and_ring_offset() {
    let listing = "
        7e080201 | v_mov_b32_e32 v4, s1
        f80008cf 04030201 | exp pos0 v1, v2, v3, v4 done
        bf810000 | s_endpgm";
    let state = [&VERTEX_STATE[..], &[(VGT_SHADER_STAGES_EN, 1 << 6), (VS.resources + 4, 1 << 7)]].concat();
    let (mut gpu, program) = load(VS, listing, true, &state);
    let point = DomainPoint { u: 0.25, v: 0.5, patch_in_group: 2, patch_id: 7 };
    let position = gpu.run_domain(&program, &[point], 0x8000).unwrap()[0].position;
    assert_eq!(position, [0.5f32.to_bits(), 2, 7, 0x8000].map(Some));
}
