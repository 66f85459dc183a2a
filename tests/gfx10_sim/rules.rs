//! Each wait, hazard and limit that the simulator checks, broken and kept.

use kshade::internals::sim::Runaway;
use kshade::internals::sim::gfx10::Chip;

use crate::bench::{Bench, assert_fails};

#[test]
fn a_result_in_flight_needs_a_wait() {
    let cases = [
        (
            "
        e0300000 80000200 | buffer_load_dword v2, off, s[0:3], 0
        e0300000 80000300 | buffer_load_dword v3, off, s[0:3], 0
        bf8c3f71 | s_waitcnt vmcnt(1)
        7e020302 | v_mov_b32_e32 v1, v2
        +bf8c3f70 | s_waitcnt vmcnt(0)
        7e020303 | v_mov_b32_e32 v1, v3",
            "vmcnt: v3 is read",
        ),
        (
            "
        e0300000 80000200 | buffer_load_dword v2, off, s[0:3], 0
        e0300000 80000200 | buffer_load_dword v2, off, s[0:3], 0
        +bf8c3f70 | s_waitcnt vmcnt(0)
        7e040280 | v_mov_b32_e32 v2, 0",
            "vmcnt: v2 is overwritten while 0x0",
        ),
        (
            "
        f4200500 fa000000 | s_buffer_load_dword s20, s[0:3], null
        f4200540 fa000000 | s_buffer_load_dword s21, s[0:3], null
        bf8cc17f | s_waitcnt lgkmcnt(1)
        +bf8cc07f | s_waitcnt lgkmcnt(0)
        7e020214 | v_mov_b32_e32 v1, s20",
            "lgkmcnt: s20 is read",
        ),
        (
            "
        d8d80000 01000000 | ds_read_b32 v1, v0
        f4200500 fa000000 | s_buffer_load_dword s20, s[0:3], null
        bf8cc17f | s_waitcnt lgkmcnt(1)
        +bf8cc07f | s_waitcnt lgkmcnt(0)",
            "lgkmcnt: v1 is read",
        ),
    ];
    cases.iter().for_each(|(listing, cause)| Bench::new(1).needs_remedy(listing, cause));
}

#[test]
fn a_float_atomic_reads_the_denormal_mode_late() {
    let listing = "
        e0fc0000 80000000 | buffer_atomic_fmin v0, off, s[0:3], 0
        bf800001 | s_nop 1
        +bf800000 | s_nop 0
        bfa50003 | s_denorm_mode 3";
    Bench { chip: Chip::Gfx1030, ..Bench::new(1) }.needs_remedy(listing, "after a float atomic");
}

#[test]
fn gfx1010_has_hazards_that_gfx1030_lacks() {
    let cases = [
        (
            "
        e0700000 80000000 | buffer_store_dword v0, off, s[0:3], 0
        +bfa3ffe3 | s_waitcnt_depctr 0xffe3
        befe0481 | s_mov_b64 exec, 1",
            "scalar write of exec_lo",
        ),
        (
            "
        be940380 | s_mov_b32 s20, 0
        f4200540 28000000 | s_buffer_load_dword s21, s[0:3], s20
        +befd0380 | s_mov_b32 null, 0
        7e280500 | v_readfirstlane_b32 s20, v0",
            "VALU write of s20",
        ),
        (
            "
        be94047e | s_mov_b64 s[20:21], exec
        +bfa3fffe | s_waitcnt_depctr 0xfffe
        7da40080 | v_cmpx_eq_u32_e32 0, v0",
            "VALU write of EXEC",
        ),
        (
            "
        7da40080 | v_cmpx_eq_u32_e32 0, v0
        7e000000 | v_nop
        +7e000300 | v_mov_b32_e32 v0, v0
        d7770001 02010100 | v_permlane16_b32 v1, v0, 0, 0",
            "v_permlane after v_cmpx",
        ),
        (
            "
        d8340000 00000000 | ds_write_b32 v0, v0
        bf820000 | s_branch 0
        +bbfd0000 | s_waitcnt_vscnt null, 0x0",
            "between LDS and VMEM",
        ),
        (
            "
        d7610002 00010080 | v_writelane_b32 v2, 0, 0
        +bf800000 | s_nop 0
        f000010a 00020300 00000000 | image_load v3, [v0, v0], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D",
            "NSA right after v_writelane",
        ),
    ];
    for (listing, cause) in cases {
        Bench::new(1).needs_remedy(listing, cause);
        Bench { chip: Chip::Gfx1030, ..Bench::new(1) }.launch(listing, false).unwrap();
    }
}

#[test]
fn gfx1010_forbids_instructions_that_gfx1030_runs() {
    let far_branch = format!("bf82003f | s_branch 63{}", "\nbf800000 | s_nop 0".repeat(63));
    let cases = [
        (far_branch.as_str(), "offset of 0x3f"),
        ("bfa00001 | s_inst_prefetch 0x1", "s_inst_prefetch"),
        ("
        befe0480 | s_mov_b64 exec, 0
        f088010c 00220100 00000000 00000000 | image_sample_d v1, [v0, v0, v0, v0, v0, v0], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D
        bf8c3f70 | s_waitcnt vmcnt(0)", "over five addresses"),
        ("
        bfa10001 | s_clause 0x1
        f000010a 00020200 00000000 | image_load v2, [v0, v0], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D
        f000010a 00020300 00000000 | image_load v3, [v0, v0], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D", "NSA in a clause"),
        ("
        bf820002 | s_branch 2
        dc304ffe 017d0000 | scratch_load_dword v1, v0, off offset:-2", "unaligned scratch offset"),
        ("
        bf820002 | s_branch 2
        dc300004 017d0002 | flat_load_dword v1, v[2:3] offset:4", "FLAT with an offset"),
    ];
    for (listing, cause) in cases {
        assert_fails(Bench::new(1).run(listing), cause);
        Bench { chip: Chip::Gfx1030, ..Bench::new(1) }.run(listing).unwrap();
    }
}

#[test]
fn the_constant_bus_carries_two_values() {
    Bench::new(1).run("d76d0001 03fc0000 00001234 | v_add3_u32 v1, s0, s0, 0x1234").unwrap();
    // The assembler refuses these, so their words were edited.
    let breaches = [
        "d76d0001 03fc0200 00001234 | v_add3_u32 v1, s0, s1, 0x1234",
        "d5010001 01a80200 | v_cndmask_b32_e64 v1, s0, s1, vcc",
        "d6ff0002 00000400 | v_lshlrev_b64 v[2:3], s0, s[2:3]",
    ];
    breaches.iter().for_each(|listing| assert_fails(Bench::new(1).run(listing), "constant bus"));
}

#[test]
fn registers_end_where_the_launch_state_says() {
    Bench::new(1).run("7e1e0280 | v_mov_b32_e32 v15, 0").unwrap();
    assert_fails(Bench::new(1).run("7e200280 | v_mov_b32_e32 v16, 0"), "uses 17 VGPRs, and RSRC1 has 16");
    let indexed = "
        befc038f | s_mov_b32 m0, 15
        +befc038e | s_mov_b32 m0, 14
        7e028480 | v_movreld_b32_e32 v1, 0";
    Bench::new(1).needs_remedy(indexed, "beyond the 16 VGPRs");
}

#[test]
fn lanes_without_an_invocation_may_not_store() {
    assert_fails(Bench::new(1).run("befe0483 | s_mov_b64 exec, 3"), "unused lanes 0x2 write memory");
}

#[test]
fn an_endless_loop_is_stopped() {
    assert!(Bench::new(1).run("bf82ffff | s_branch 65535").unwrap_err().is::<Runaway>());
}
