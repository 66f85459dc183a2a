//! Buffers, LDS, scratch and images.

use kshade::internals::sim::case::{Compare, Dim, Image};
use kshade::internals::sim::gfx10::POISON;

use crate::bench::{Bench, assert_fails};

#[test]
fn a_buffer_checks_each_word() {
    let listing = "
        34040082 | v_lshlrev_b32_e32 v2, 2, v0
        e0341004 84000202 | buffer_load_dwordx2 v[2:3], v2, s[0:3], 4 offen offset:4
        bf8c3f70 | s_waitcnt vmcnt(0)
        4a020702 | v_add_nc_u32_e32 v1, v2, v3";
    Bench::new(4).expect(listing, &[205, 103, 0, 0]);
}

#[test]
fn a_typed_load_converts() {
    let listing = "
        e87b0000 80000200 | tbuffer_load_format_xyzw v[2:5], off, s[0:3], 0 format:[BUF_FMT_8_8_SNORM]
        bf8c3f70 | s_waitcnt vmcnt(0)
        d54b0001 0415ed03 | v_fma_f32 v1, v3, 4.0, v5";
    Bench { buffer: vec![0x8000], ..Bench::new(1) }.expect_floats(listing, &[-3.0]);
}

#[test]
fn a_typed_load_must_be_aligned() {
    let listing =
        "e87b0001 80000200 | tbuffer_load_format_xyzw v[2:5], off, s[0:3], 0 format:[BUF_FMT_8_8_SNORM] offset:1";
    assert_fails(Bench::new(1).run(listing), "misaligned");
}

#[test]
fn compare_and_swap_orders_its_operands_by_encoding() {
    let buffer = "
        4a020087 | v_add_nc_u32_e32 v1, 7, v0
        7e0402ff 00000064 | v_mov_b32_e32 v2, 0x64
        e0c44000 80000100 | buffer_atomic_cmpswap v[1:2], off, s[0:3], 0 glc
        bf8c3f70 | s_waitcnt vmcnt(0)";
    Bench::new(3).expect(buffer, &[100, 7, 7]);
    let lds = "
        7e040280 | v_mov_b32_e32 v2, 0
        4a020087 | v_add_nc_u32_e32 v1, 7, v0
        d8340000 00000202 | ds_write_b32 v2, v2
        d8c00000 01010202 | ds_cmpst_rtn_b32 v1, v2, v2, v1
        bf8cc07f | s_waitcnt lgkmcnt(0)";
    Bench::new(3).expect(lds, &[0, 7, 7]);
}

#[test]
fn wide_atomics_carry_and_compare_both_words() {
    let buffer = "
        7e0402c1 | v_mov_b32_e32 v2, -1
        7e060280 | v_mov_b32_e32 v3, 0
        e1484000 80000200 | buffer_atomic_add_x2 v[2:3], off, s[0:3], 0 glc
        bf8c3f70 | s_waitcnt vmcnt(0)
        7e020303 | v_mov_b32_e32 v1, v3";
    Bench::new(2).expect(buffer, &[101, 102]);
    let lds = "
        7e040280 | v_mov_b32_e32 v2, 0
        7e060281 | v_mov_b32_e32 v3, 1
        7e080280 | v_mov_b32_e32 v4, 0
        4a0a0087 | v_add_nc_u32_e32 v5, 7, v0
        d9340000 00000202 | ds_write_b64 v2, v[2:3]
        d9c00000 06040202 | ds_cmpst_rtn_b64 v[6:7], v2, v[2:3], v[4:5]
        bf8cc07f | s_waitcnt lgkmcnt(0)
        7e020307 | v_mov_b32_e32 v1, v7";
    Bench::new(3).expect(lds, &[1, 7, 7]);
    assert_fails(
        Bench::new(4).run("e1480004 80000200 | buffer_atomic_add_x2 v[2:3], off, s[0:3], 0 offset:4"),
        "misaligned",
    );
}

#[test]
fn a_d16_load_keeps_the_other_half() {
    let lds = "
        7e0202ff 11803344 | v_mov_b32_e32 v1, 0x11803344
        da800000 00000100 | ds_write_b8_d16_hi v0, v1
        da940000 01000000 | ds_read_i8_d16_hi v1, v0
        bf8cc07f | s_waitcnt lgkmcnt(0)";
    Bench::new(1).expect(lds, &[0xff80_3344]);
    let typed = "
        e8790000 80200100 | tbuffer_load_format_d16_xy v1, off, s[0:3], 0 format:[BUF_FMT_8_8_SNORM]
        bf8c3f70 | s_waitcnt vmcnt(0)";
    Bench { buffer: vec![0x807f], ..Bench::new(1) }.expect(typed, &[0xbc00_3c00]);
}

#[test]
fn an_append_counts_the_active_lanes() {
    let listing = "
        7e040280 | v_mov_b32_e32 v2, 0
        d8340004 00000202 | ds_write_b32 v2, v2 offset:4
        d8f80004 01000000 | ds_append v1 offset:4
        d8f80004 01000000 | ds_append v1 offset:4
        d8f40004 01000000 | ds_consume v1 offset:4
        bf8cc07f | s_waitcnt lgkmcnt(0)";
    Bench::new(3).expect(listing, &[6, 6, 6]);
}

#[test]
fn waves_meet_in_lds_at_a_barrier() {
    let listing = "
        34040082 | v_lshlrev_b32_e32 v2, 2, v0
        d8340000 00000002 | ds_write_b32 v2, v0
        +bf8cc07f | s_waitcnt lgkmcnt(0)
        bf8a0000 | s_barrier
        3a0404ff 00000100 | v_xor_b32_e32 v2, 0x100, v2
        d8d80000 01000002 | ds_read_b32 v1, v2
        bf8cc07f | s_waitcnt lgkmcnt(0)";
    Bench::new(128).expect(listing, &[64, 65]);
    Bench::new(128).needs_remedy(listing, "still in flight at the barrier");
    Bench::new(64).expect(listing, &[POISON]);
    assert_fails(Bench::new(129).run(listing), "LDS address 0x200 is beyond the 512 bytes");
}

#[test]
fn scratch_is_private_and_bounded() {
    let listing = "
        +80041004 | s_add_u32 s4, s4, s16
        b984f814 | s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s4
        b985f815 | s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s5
        7e040294 | v_mov_b32_e32 v2, 20
        dc704ffc 007d0002 | scratch_store_dword v2, v0, off offset:-4
        dc304ffc 017d0002 | scratch_load_dword v1, v2, off offset:-4
        bf8c3f70 | s_waitcnt vmcnt(0)";
    let bench = |scratch| Bench { scratch, ..Bench::new(3) };
    bench(2).expect(listing, &[0, 1, 2]);
    bench(2).needs_remedy(listing, "not this wave's scratch");
    assert_fails(bench(1).run(listing), "scratch address 0x10 is beyond the 16 bytes");
    assert_fails(bench(0).run(listing), "grants no scratch");
}

#[test]
fn a_global_address_must_be_mapped() {
    let listing = "
        34040082 | v_lshlrev_b32_e32 v2, 2, v0
        dc308004 01000002 | global_load_dword v1, v2, s[0:1] offset:4
        bf8c3f70 | s_waitcnt vmcnt(0)";
    Bench { buffer: vec![5, 6, 7], ..Bench::new(2) }.expect(listing, &[6, 7]);
    assert_fails(Bench::new(2).run(listing), "of the buffer go beyond its 8 bytes");
}

#[test]
fn the_scalar_cache_misses_vector_stores() {
    let listing = "
        e0700000 80000000 | buffer_store_dword v0, off, s[0:3], 0
        bbfd0000 | s_waitcnt_vscnt null, 0x0
        +f4800000 00000000 | s_dcache_inv
        f4200500 fa000000 | s_buffer_load_dword s20, s[0:3], null
        bf8cc07f | s_waitcnt lgkmcnt(0)";
    Bench::new(1).needs_remedy(listing, "stale");
}

/// A quad on a 4 x 4 image of two levels, in which each texel holds 100 * level + 10 * y + x. v2 and v3 are the
/// coordinates, half the image apart from lane to lane.
fn textured(instructions: &str, values: &[f32]) {
    let level = |level: u32| {
        let (size, texel) = (4 >> level, move |x: u32, y: u32| [((100 * level + 10 * y + x) as f32).to_bits(); 4]);
        (0..size * size).flat_map(|index| texel(index % size, index / size)).collect::<Vec<_>>()
    };
    let (texels, mips, absent) = (level(0), vec![level(1)], vec![[3, 3, 0, 0]]);
    let image =
        Image { dim: Dim::D2, size: [4, 4, 1], texels, mips, absent, compare: Compare::Less, ..Image::default() };
    let listing = format!(
        "
        36040081 | v_and_b32_e32 v2, 1, v0
        2c060081 | v_lshrrev_b32_e32 v3, 1, v0
        d5860002 18000102 | v_cvt_f32_u32_e64 v2, v2 div:2
        d5860003 18000103 | v_cvt_f32_u32_e64 v3, v3 div:2
        {instructions}
        bf8c3f70 | s_waitcnt vmcnt(0)"
    );
    Bench { image, ..Bench::new(4) }.expect_floats(&listing, values);
}

#[test]
fn the_level_comes_from_the_quad_or_the_operands() {
    textured(
        "f0800108 00220102 | image_sample v1, v[2:3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D",
        &[100.0, 101.0, 110.0, 111.0],
    );
    textured("f1800208 00220102 | image_get_lod v1, v[2:3], s[8:15], s[4:7] dmask:0x2 dim:SQ_RSRC_IMG_2D", &[1.0; 4]);
    let biased = "
        7e0802f3 | v_mov_b32_e32 v4, -1.0
        f094010a 00220104 00000302 | image_sample_b v1, [v4, v2, v3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D";
    textured(biased, &[0.0, 2.0, 20.0, 22.0]);
}

#[test]
fn offsets_references_and_gathers() {
    let offset = "
        7e0802ff 0000013f | v_mov_b32_e32 v4, 0x13f
        f0dc010a 00220104 00000302 | image_sample_lz_o v1, [v4, v2, v3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D";
    textured(offset, &[13.0, 11.0, 0.0, 31.0]);
    let compare = "
        7e0802f6 | v_mov_b32_e32 v4, 4.0
        f0bc010a 00220104 00000302 | image_sample_c_lz v1, [v4, v2, v3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D";
    textured(compare, &[0.0, 0.0, 1.0, 1.0]);
    textured(
        "f11c0108 00220102 | image_gather4_lz v[1:4], v[2:3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D",
        &[3.0, 1.0, 23.0, 21.0],
    );
}

#[test]
fn tfe_reports_absent_texels() {
    let listing = "
        7e0a0280 | v_mov_b32_e32 v5, 0
        f001010a 00020400 00000000 | image_load v[4:5], [v0, v0], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D tfe
        bf8c3f70 | s_waitcnt vmcnt(0)
        7e020d05 | v_cvt_f32_u32_e32 v1, v5";
    textured(listing, &[0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn gradients_and_texels_may_be_halves() {
    // Each direction starts a word. Half the image from pixel to pixel is level 1.
    let gradients = "
        7e0802ff 00003800 | v_mov_b32_e32 v4, 0x3800
        7e0a02ff 38000000 | v_mov_b32_e32 v5, 0x38000000
        f088010b 00220104 00030205 | image_sample_d_g16 v1, [v4, v5, v2, v3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D";
    textured(gradients, &[100.0, 101.0, 110.0, 111.0]);
    let texels = "
        f09c0308 80220102 | image_sample_lz v1, v[2:3], s[8:15], s[4:7] dmask:0x3 dim:SQ_RSRC_IMG_2D d16
        bf8c3f70 | s_waitcnt vmcnt(0)
        cc204801 0c05e501 | v_fma_mix_f32 v1, v1, 1.0, v1 op_sel:[1,0,0] op_sel_hi:[1,0,1]";
    textured(texels, &[0.0, 4.0, 40.0, 44.0]);
}
