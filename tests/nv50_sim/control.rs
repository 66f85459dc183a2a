//! Divergence, reconvergence and barriers.

use crate::compute;

#[test]
fn both_sides_of_a_branch_run_and_rejoin() {
    // The vote at the join sees the lanes of both sides only if the warp is whole again.
    let listing = "
        30020005 c4100780  shl b32 $r1 $r0 0x2
        303f01fd 640087c8  set $c0 # e u32 $r0 $r63
        a0007003 00000000  joinat 0x38
        10006003 00000280  (lg $c0) bra 0x30
        10108009 00000003  mov b32 $r2 0x10
        10007003 00000780  bra 0x38
        10208009 00000003  mov b32 $r2 0x20
        10000201 60000292  join (lg $c0) vote any $c1
        20000409 04001280  (lg $c1) add b32 $r2 $r2 $r0
        d0000209 a0c00781  exit st b32 g0[$r1] $r2";
    assert_eq!(compute(listing, 3, &[0; 3]).unwrap(), [0x20, 0x11, 0x12]);
}

#[test]
fn lanes_leave_a_loop_one_by_one_from_inside_an_if() {
    let listing = "
        30020005 c4100780  shl b32 $r1 $r0 0x2
        10007e09 0403c780  mov b32 $r2 $r63
        4000a003 00000000  breakaddr 0x50
        a0007003 00000000  joinat 0x38
        303f01fd 640087c8  set $c0 # e u32 $r0 $r63
        10007003 00000100  (e $c0) bra 0x38
        50000003 00000780  break
        20000409 04000782  join add b32 $r2 $r2 $r0
        20418001 00000003  sub b32 $r0 $r0 0x1
        10003003 00000780  bra 0x18
        d0000209 a0c00781  exit st b32 g0[$r1] $r2";
    let triangular: Vec<u32> = (0..40).map(|n| n * (n + 1) / 2).collect();
    assert_eq!(compute(listing, 40, &[0; 40]).unwrap(), triangular);
}

#[test]
fn a_call_waits_for_early_returns() {
    let listing = "
        30020005 c4100780  shl b32 $r1 $r0 0x2
        20003003 00000000  call 0x18
        d0000201 a0c00781  exit st b32 g0[$r1] $r0
        303f01fd 640087c8  set $c0 # e u32 $r0 $r63
        30000003 00000280  (lg $c0) ret
        10098001 00000003  mov b32 $r0 0x9
        30000003 00000780  ret";
    assert_eq!(compute(listing, 2, &[5; 2]).unwrap(), [0, 9]);
}

#[test]
fn a_barrier_orders_warps() {
    let write = "
        d0208005 00000003  xor b32 $r1 $r0 0x20
        303f03fd 640087c8  set $c0 # e u32 $r1 $r63
        00000801 e4200280  (lg $c0) st b32 s[0x10] $r0";
    let read = "
        10000805 4400c780  ld $r1 b32 s[0x10]
        30020001 c4100780  shl b32 $r0 $r0 0x2
        d0000005 a0c00781  exit st b32 g0[$r0] $r1";
    let first_word = |between| compute(&[write, between, read].join("\n"), 33, &[0; 33]).unwrap()[0];
    assert_eq!(first_word("86000003 00004000  bar inc wait 0x0 all"), 32);
    assert_eq!(first_word(""), crate::POISON);
}

#[test]
fn quadon_wakes_lanes_that_never_started() {
    let listing = "
        10007e05 0403c780  mov b32 $r1 $r63
        60000003 00000000  quadon
        10007e09 04020780  (l3) mov b32 $r2 $r63
        70000003 00000000  quadpop
        c0030401 800fc780  quadop f32 add add add add $r0 l3 $r2 $r63
        d0000201 a0c00781  exit st b32 g0[$r1] $r0";
    assert_eq!(compute(listing, 1, &[1]).unwrap(), [0]);
}
