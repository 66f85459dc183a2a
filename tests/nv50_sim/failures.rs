//! Each thing that the simulator must refuse to run.

use kshade::internals::sim::nv50::methods::compute::CP_REG_ALLOC_TEMP;
use kshade::internals::sim::nv50::{Chip, ProgramKind, decode};

use crate::{assemble, assert_fails, block, compute};

#[track_caller]
fn refuses(listing: &str, cause: &str) {
    assert_fails(compute(listing, 2, &[0]), cause);
}

#[test]
fn stray_bits_and_truncated_code() {
    assert_fails(decode(&[0xf000_0001, 0xf000_0780], ProgramKind::Vertex), "unknown bits 00000000 10000000");
    assert_fails(decode(&[0xf000_0001], ProgramKind::Vertex), "ends inside an instruction");
    refuses("f0000001 e0000780  nop", "no instruction starts at address 0x8");
    refuses("10000803 00000780  bra 0x4", "no instruction starts at address 0x4");
}

#[test]
fn a_misaligned_long_instruction() {
    let listing = "
        10008004           mov b32 $r1 $r0
        f0000001 e0000781  exit nop";
    refuses(listing, "at 0x4, `exit nop`: a long instruction is not aligned");
}

#[test]
fn an_instruction_that_the_chip_lacks() {
    for listing in [
        "10000001 4400c781  exit ld $r0 b32 s[0x0]",
        "c0000001 00100781  exit mul sat rn f32 $r0 $r0 $r0",
        "d0007e01 c0c00781  exit red add u32 g0[$r63] $r0",
    ] {
        let code = assemble(ProgramKind::Compute, listing);
        let mut gpu = block(&code, 1, &[0]);
        gpu.launch().unwrap();
        gpu.chip = Chip::G80;
        assert_fails(gpu.launch(), "the G80 lacks");
    }
    refuses("e0000401 a0000781  exit min f64 $r0d $r2d $r0d", "the Gt215 lacks");
}

#[test]
fn registers_beyond_the_allocation() {
    refuses("10001001 0403c781  exit mov b32 $r0 $r8", "$r8 is beyond the 8 registers");
    refuses("100000fd 0403c781  exit mov b32 $r63 $r0", "$r63 is beyond");
    refuses("d00000fd 60c00781  exit st b32 l[0x0] $r63", "$r63 is beyond");
    refuses("d0000005 40800781  exit ld b64 $r1d l[0x0]", "not aligned");
    refuses("00000015 c0000781  exit shl $a5 $r0 0x0", "there is no $a5");
}

#[test]
fn addresses_beyond_their_space() {
    refuses("d0002001 40c00781  exit ld b32 $r0 l[0x10]", "beyond the 16 bytes");
    refuses("00002001 e4200781  exit st b32 s[0x40] $r0", "beyond the 64 bytes");
    refuses("d0007e01 80800781  exit ld b64 $r0d g0[$r63]", "beyond the 4 bytes");
    refuses("d0000001 80c00781  exit ld b32 $r0 g0[$r0]", "not aligned to 4");
    refuses("10000001 2480c781  exit ld $r0 b32 c2[0x0]", "c2[] is not bound");
    refuses("00000801 e4a00781  exit st unlock b32 s[0x10] $r0", "does not hold this lock");
}

#[test]
fn misuse_of_the_stack() {
    let endless_pushes = "
        40000003 00000000  breakaddr 0x0
        10000003 00000780  bra 0x0";
    refuses(endless_pushes, "overflows its 4 entries");
    refuses("f0000001 e0000782  join nop", "not this join's");
    refuses("50000003 00000780  break", "no `breakaddr`");
    let exit_in_quads = "
        60000003 00000000  quadon
        f0000001 e0000781  exit nop";
    refuses(exit_in_quads, "inside `quadon`");
}

#[test]
fn a_barrier_in_a_split_warp() {
    let listing = "
        303f01fd 640087c8  set $c0 # e u32 $r0 $r63
        10002003 00000100  (e $c0) bra 0x10
        86000003 00004000  bar inc wait 0x0 all
        f0000001 e0000781  exit nop";
    refuses(listing, "part of a warp");
}

#[test]
fn a_runaway_loop() {
    refuses("10000003 00000780  bra 0x0", "still running");
}

#[test]
fn a_block_that_cannot_be_resident() {
    let code = assemble(ProgramKind::Compute, "f0000001 e0000781  exit nop");
    let mut gpu = block(&code, 512, &[]);
    gpu.methods.write(CP_REG_ALLOC_TEMP, 32);
    gpu.launch().unwrap();
    gpu.methods.write(CP_REG_ALLOC_TEMP, 33);
    assert_fails(gpu.launch(), "needs 16896 registers");
}
