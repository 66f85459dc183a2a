//! The ALUs, against values worked out from AMD's RDNA manuals.

use kshade::internals::sim::gfx10::{Chip, POISON, Program, WaveSize};

use crate::bench::{Bench, assert_fails};

#[test]
fn scalar_results_and_scc() {
    let cases = [
        ("801483c1 | s_add_u32 s20, -1, 3", 2, 1),
        ("811483c1 | s_add_i32 s20, -1, 3", 2, 0),
        ("819481ff 80000000 | s_sub_i32 s20, 0x80000000, 1", 0x7fff_ffff, 1),
        ("80948281 | s_sub_u32 s20, 1, 2", u32::MAX, 1),
        ("831481c2 | s_min_i32 s20, -2, 1", -2i32 as u32, 1),
        ("839481c2 | s_min_u32 s20, -2, 1", 1, 0),
        ("8f14bf82 | s_lshl_b32 s20, 2, 63", 0, 0),
        ("9414ffb8 00040002 | s_bfe_i32 s20, 56, 0x40002", -2i32 as u32, 1),
        ("9394ffc1 0020001c | s_bfe_u32 s20, -1, 0x20001c", 15, 1),
        ("989481ff 10000001 | s_lshl4_add_u32 s20, 0x10000001, 1", 17, 1),
        ("be9409ff 00000402 | s_wqm_b32 s20, 0x402", 0xf0f, 1),
        ("be9410c1 | s_bcnt1_i32_b64 s20, -1", 64, 1),
    ];
    let report = "
        7e020214 | v_mov_b32_e32 v1, s20
        85158081 | s_cselect_b32 s21, 1, 0
        d7610001 00010215 | v_writelane_b32 v1, s21, 1";
    for (instruction, result, scc) in cases {
        Bench::new(2).expect(&format!("{instruction}{report}"), &[result, scc]);
    }
}

#[test]
fn vector_integers() {
    let cases = [
        ("d5268001 00010481 | v_sub_nc_u32_e64 v1, 1, 2 clamp", 0),
        ("d77f8001 000104ff 7fffffff | v_add_nc_i32 v1, 0x7fffffff, 2 clamp", 0x7fff_ffff),
        ("d56a0001 000182c1 | v_mul_hi_u32 v1, -1, -1", 0xffff_fffe),
        ("d56c0001 000104c1 | v_mul_hi_i32 v1, -1, 2", u32::MAX),
        ("d5420001 020506ff 01ffffff | v_mad_i32_i24 v1, 0x1ffffff, 3, 1", -2i32 as u32),
        ("d5490001 021108ff 000000f0 | v_bfe_i32 v1, 0xf0, 4, 4", u32::MAX),
        ("d5480001 028108c1 | v_bfe_u32 v1, -1, 4, 32", 0),
        ("d5580001 031d12c5 | v_med3_i32 v1, -5, 9, -7", -5i32 as u32),
        ("7e0276c2 | v_ffbh_i32_e32 v1, -2", 31),
        ("d54e0001 02112081 | v_alignbit_b32 v1, 1, 16, 4", 0x1000_0001),
        ("d7440001 03fd1287 0d0c0004 | v_perm_b32 v1, 7, 9, 0xd0c0004", 0xff00_0907),
        ("7e0210ff 7f800000 | v_cvt_i32_f32_e32 v1, 0x7f800000", 0x7fff_ffff),
        ("7e020ef3 | v_cvt_u32_f32_e32 v1, -1.0", 0),
        ("d52f0001 0001eaff 3f803fff | v_cvt_pkrtz_f16_f32_e64 v1, 0x3f803fff, -2.0", 0xc000_3c01),
        ("d7680001 0001ecf3 | v_cvt_pknorm_i16_f32 v1, -1.0, 4.0", 0x7fff_8001),
    ];
    for (instruction, result) in cases {
        Bench::new(1).expect(instruction, &[result]);
    }
}

#[test]
fn vector_floats() {
    let cases = [
        ("d5030101 2801e4ff 40400000 | v_add_f32_e64 v1, -|0x40400000|, 1.0 mul:2", -4.0),
        ("d5038001 0001e4ff 7fc00000 | v_add_f32_e64 v1, 0x7fc00000, 1.0 clamp", 0.0),
        ("d5080001 0001ec81 | v_mul_f32_e64 v1, 1, 4.0", 0.0),
        ("d50f0001 0001e8ff 7fc00000 | v_min_f32_e64 v1, 0x7fc00000, 2.0", 2.0),
        ("d5100001 000100ff 80000000 | v_max_f32_e64 v1, 0x80000000, 0", 0.0),
        ("d5070001 000100ff 7f800000 | v_mul_legacy_f32_e64 v1, 0x7f800000, 0", 0.0),
        (
            "d54b0001 83fdfeff 3f800001 | v_fma_f32 v1, 0x3f800001, 0x3f800001, neg(0x3f800001)",
            f32::EPSILON * (1.0 + f32::EPSILON),
        ),
        ("d5410001 83fdfeff 3f800001 | v_mad_f32 v1, 0x3f800001, 0x3f800001, neg(0x3f800001)", f32::EPSILON),
        ("7e0240ff b0000000 | v_fract_f32_e32 v1, 0xb0000000", 1f32.next_down()),
        ("7e026cf0 | v_cos_f32_e32 v1, 0.5", -1.0),
        ("7e0280ff 41400000 | v_frexp_mant_f32_e32 v1, 0x41400000", 0.75),
        ("d5470001 03d1eef2 | v_cubema_f32 v1, 1.0, -4.0, 2.0", -8.0),
        ("d5440001 03d1eef2 | v_cubeid_f32 v1, 1.0, -4.0, 2.0", 3.0),
        ("cc200001 0bc9e8ff 00004200 | v_fma_mix_f32 v1, 0x4200, 2.0, 1.0 op_sel_hi:[1,0,0]", 7.0),
    ];
    for (instruction, result) in cases {
        Bench::new(1).expect_floats(instruction, &[result]);
    }
}

#[test]
fn parts_of_a_register() {
    let setup = "
        7e0202ff 11223344 | v_mov_b32_e32 v1, 0x11223344
        7e0402ff 40003c80 | v_mov_b32_e32 v2, 0x40003c80
        ";
    let cases = [
        ("640204f2 | v_add_f16_e32 v1, 1.0, v2", 0x1122_4040),
        ("d74b4801 0201e902 | v_fma_f16 v1, v2, 2.0, 0 op_sel:[1,0,0,1]", 0x4400_3344),
        ("cc0f5a01 18020502 | v_pk_add_f16 v1, v2, v2 op_sel:[1,1] neg_hi:[0,1]", 0x0000_4400),
        (
            "7e0202f9 00080602 | v_mov_b32_sdwa v1, sext(v2) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_0",
            0xffff_ff80,
        ),
        (
            "7e0202f9 00011202 | v_mov_b32_sdwa v1, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1",
            0x113c_3344,
        ),
        (
            "7e0216f9 00050602 | v_cvt_f32_f16_sdwa v1, v2 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1",
            0x4000_0000,
        ),
    ];
    for (instruction, result) in cases {
        Bench::new(1).expect(&format!("{setup}{instruction}"), &[result]);
    }
}

#[test]
fn carries_and_masks_are_per_lane() {
    let listing = "
        d70f6a01 000200c2 | v_add_co_u32 v1, vcc, -2, v0
        d5281401 01a90085 | v_add_co_ci_u32_e64 v1, s[20:21], 5, 0, vcc
        7daa0083 | v_cmpx_ne_u32_e32 3, v0
        4a02028a | v_add_nc_u32_e32 v1, 10, v1
        befe048f | s_mov_b64 exec, 15";
    Bench::new(4).expect(listing, &[15, 15, 16, 6]);
}

#[test]
fn lanes_exchange_values() {
    let cases: [(&str, [u32; 6]); 6] = [
        ("7e0202fa ff00b100 | v_mov_b32_dpp v1, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf", [1, 0, 3, 2, 5, 4]),
        ("7e0202fa ff011200 | v_mov_b32_dpp v1, v0 row_shr:2 row_mask:0xf bank_mask:0xf", [POISON, POISON, 0, 1, 2, 3]),
        (
            "7e0202fa f1090d00 | v_mov_b32_dpp v1, v0 row_shl:13 row_mask:0xf bank_mask:0x1 bound_ctrl:1",
            [13, 14, 15, 0, POISON, POISON],
        ),
        ("7e0202e9 05397700 | v_mov_b32_dpp v1, v0 dpp8:[7,6,5,4,3,2,1,0]", [7, 6, 5, 4, 3, 2]),
        ("d7780001 0201ff00 00543210 | v_permlanex16_b32 v1, v0, 0x543210, 0", [16, 17, 18, 19, 20, 21]),
        ("d7650001 00010e8b | v_mbcnt_lo_u32_b32 v1, 11, 7", [7, 8, 9, 9, 10, 10]),
    ];
    for wave in [WaveSize::Wave32, WaveSize::Wave64] {
        cases.iter().for_each(|(instruction, values)| Bench { wave, ..Bench::new(32) }.expect(instruction, values));
    }
}

#[test]
fn a_comparison_reads_its_neighbour() {
    let listing = "
        7d8200fa ff00b100 | v_cmp_lt_u32_dpp vcc, v0, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
        7e02026a | v_mov_b32_e32 v1, vcc_lo";
    Bench::new(4).expect(listing, &[0b1010]);
}

#[test]
fn swizzles_pick_lanes() {
    let cases = [
        ("d8d480b1 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(QUAD_PERM,1,0,3,2)", [1, 0, 3, 2, 5]),
        ("d8d4101f 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", [4, 5, 6, 7, 0]),
        ("d8d40c1f 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(REVERSE,4)", [3, 2, 1, 0, 7]),
        ("d8d4003c 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(BROADCAST,4,1)", [1, 1, 1, 1, 5]),
        ("d8d4045d 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(BITMASK_PERM,\"ppp1i\")", [3, 2, 3, 2, 7]),
        ("d8d4c03c 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,0,1)", [1, 2, 3, 0, 5]),
        ("d8d4c420 01000000 | ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,1,1)", [31, 0, 1, 2, 3]),
    ];
    let wait = "bf8cc07f | s_waitcnt lgkmcnt(0)";
    for (instruction, values) in cases {
        Bench::new(32).expect(&format!("{instruction}\n{wait}"), &values);
    }
}

#[test]
fn both_halves_of_a_wave_see_a_shared_vgpr() {
    let listing = "
        7e2002fa cf00e400 | v_mov_b32_dpp v16, v0 quad_perm:[0,1,2,3] row_mask:0xc bank_mask:0xf
        7e020310 | v_mov_b32_e32 v1, v16";
    Bench { shared_vgprs: 1, ..Bench::new(64) }.expect(listing, &[32, 33, 34]);
    assert_fails(Bench::new(64).run(listing), "uses 17 VGPRs");
    assert_fails(Bench { shared_vgprs: 1, wave: WaveSize::Wave32, ..Bench::new(32) }.run(listing), "need wave64");
}

#[test]
fn only_gfx1030_has_dot_products() {
    let setup = "
        7e0202f2 | v_mov_b32_e32 v1, 1.0
        7e0402ff c0004203 | v_mov_b32_e32 v2, 0xc0004203
        ";
    let cases = [
        ("cc164001 1a018302 | v_dot4_i32_i8 v1, v2, -1, 0", -5i32 as u32),
        ("cc174001 1a05ff02 01010101 | v_dot4_u32_u8 v1, v2, 0x1010101, 1", 262),
        ("cc17c001 1b060502 | v_dot4_u32_u8 v1, v2, v2, -1 clamp", u32::MAX),
        ("cc184001 1a018302 | v_dot8_i32_i4 v1, v2, -1, 0", -5i32 as u32),
        ("cc144001 1a01ff02 00010002 | v_dot2_i32_i16 v1, v2, 0x10002, 0", 2 * 0x4203 - 0x4000),
        ("cc154001 1a01ff02 00010002 | v_dot2_u32_u16 v1, v2, 0x10002, 0", 2 * 0x4203 + 0xc000),
        ("1a020482 | v_dot4c_i32_i8 v1, 2, v2", 0x3f80_0006),
        ("040204ff 40000000 | v_dot2c_f32_f16 v1, 0x40000000, v2", (-3f32).to_bits()),
        ("cc134201 1c0604ff 40000000 | v_dot2_f32_f16 v1, 0x40000000, v2, v1 neg_hi:[0,1,0]", 5f32.to_bits()),
        ("780204ff 3c003c00 | v_pk_fmac_f16 v1, 0x3c003c00, v2", 0xb000_4203),
    ];
    for (instruction, result) in cases {
        Bench { chip: Chip::Gfx1030, ..Bench::new(1) }.expect(&format!("{setup}{instruction}"), &[result]);
    }
    let dot = [0xcc16_4001u32, 0x1a01_8302].map(u32::to_le_bytes).concat();
    assert_fails(Program::decode(&dot, Chip::Gfx1010, WaveSize::Wave64), "has no vector opcode");
}

#[test]
fn m0_indexes_vgprs() {
    let listing = "
        befc0383 | s_mov_b32 m0, 3
        7e088500 | v_movreld_b32_e32 v4, v0
        4a100e85 | v_add_nc_u32_e32 v8, 5, v7
        7e028705 | v_movrels_b32_e32 v1, v5";
    Bench::new(2).expect(listing, &[5, 6]);
}

#[test]
fn a_long_jump_skips_code() {
    let listing = "
        7e020281 | v_mov_b32_e32 v1, 1
        be941f00 | s_getpc_b64 s[20:21]
        80149014 | s_add_u32 s20, s20, 16
        82158015 | s_addc_u32 s21, s21, 0
        be802014 | s_setpc_b64 s[20:21]
        7e020282 | v_mov_b32_e32 v1, 2";
    Bench::new(1).expect(listing, &[1]);
}
