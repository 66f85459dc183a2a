//! The address spaces, locks and atomics.

use kshade::internals::sim::nv50::methods::{compute::GRIDDIM, graphics::*};
use kshade::internals::sim::nv50::{Chip, Gpu, ProgramKind, Vertex};

use crate::{POISON, assemble, block, compute};

#[test]
fn local_memory_is_private_and_starts_poisoned() {
    let listing = "
        00000005 c0000780  shl $a1 $r0 0x0
        d4000801 60000780  st u8 l[$a1+0x4] $r0
        d0000805 40c00780  ld b32 $r1 l[0x4]
        30020001 c4100780  shl b32 $r0 $r0 0x2
        d0000005 a0c00781  exit st b32 g0[$r0] $r1";
    assert_eq!(compute(listing, 2, &[0; 2]).unwrap(), [0xdead_be00, 0xdead_01ef]);
}

#[test]
fn a_lock_loop_loses_no_update() {
    let listing = "
        00000801 e42fc780  st b32 s[0x10] $r63
        86000003 00004000  bar inc wait 0x0 all
        a0007003 00000000  joinat 0x38
        10000805 4480c780  ld lock $c0 $r1 b32 s[0x10]
        20000205 04000780  add b32 $r1 $r1 $r0
        00000801 e4a04080  (l $c0) st unlock b32 s[0x10] $r1
        10003003 00000700  (geu $c0) bra 0x18
        f0000001 e0000782  join nop
        86000003 00004000  bar inc wait 0x0 all
        10000805 4400c780  ld $r1 b32 s[0x10]
        d0007e05 a0c00781  exit st b32 g0[$r63] $r1";
    let code = assemble(ProgramKind::Compute, listing);
    let mut gpu = block(&code, 40, &[0]);
    // A backward branch pushes an entry for each lane that falls out of the loop.
    gpu.methods.write(kshade::internals::sim::nv50::methods::compute::STACK_SIZE_LOG, 6);
    gpu.launch().unwrap();
    assert_eq!(gpu.globals[0].take().unwrap().words, [(0..40).sum::<u32>()]);
}

#[test]
fn atomics_return_the_old_value_lane_by_lane() {
    let listing = "
        20018005 00000003  add b32 $r1 $r0 0x1
        d0017e09 e0c00780  ld add u32 $r2 g0[$r63] $r1
        30020205 c4100780  shl b32 $r1 $r1 0x2
        d0000209 a0c00781  exit st b32 g0[$r1] $r2";
    assert_eq!(compute(listing, 3, &[10, 0, 0, 0]).unwrap(), [16, 10, 11, 13]);
    let swap = "
        20108005 00000003  add b32 $r1 $r0 0x10
        d0007e09 e0c04789  exit cas b32 $r2 g0[$r63] $r0 $r1";
    assert_eq!(compute(swap, 3, &[1]).unwrap(), [0x11]);
    assert_eq!(compute("d0007e01 c0e00799  exit red max s32 g0[$r63] $r0", 3, &[u32::MAX]).unwrap(), [2]);
}

#[test]
fn the_launch_header_holds_sizes_and_the_block_id() {
    let listing = "
        a0004e01 04200780  cvt u32 $r0 u16 u16 s[0xe]
        30020001 c4100780  shl b32 $r0 $r0 0x2
        1000c405 0423c780  mov b32 $r1 b32 s[0x8]
        d0000005 a0c00781  exit st b32 g0[$r0] $r1";
    let code = assemble(ProgramKind::Compute, listing);
    let mut gpu = block(&code, 1, &[0; 3]);
    gpu.methods.write(GRIDDIM, 2 << 16 | 3);
    gpu.launch().unwrap();
    assert_eq!(gpu.globals[0].take().unwrap().words, [0x2_0003, 0x2_0003, 0]);
}

#[test]
fn a_vertex_reads_packed_attributes_and_indexed_constants() {
    let listing = "
        00020209 c0200780  shl $a2 a[0x4] 0x2
        29000001 04e04788  add b32 o[0x0] a[0x0] c3[$a2+0x4]
        10007e09 24c0c788  ld o[0x8] b32 c3[0xfc]
        1000800d 24c0c789  exit ld o[0xc] b32 c3[0x100]";
    let code = assemble(ProgramKind::Vertex, listing);
    let mut gpu = Gpu::new(Chip::G80, &code, 0x100, POISON);
    let inputs = [(VP_ATTR_EN, 0), (VP_ATTR_EN + 4, 0x40), (VP_GP_BUILTIN_ATTR_EN, 0x10)];
    for (method, value) in
        inputs.into_iter().chain([(VP_START_ID, 0x100), (VP_REG_ALLOC_TEMP, 4), (VP_REG_ALLOC_RESULT, 4)])
    {
        gpu.methods.write(method, value);
    }
    gpu.constants[3] = Some(vec![0, 0, 0, 30]);
    let mut vertex = Vertex { instance_id: 2, ..Vertex::default() };
    vertex.attributes[9][2] = 4;
    assert_eq!(gpu.shade_vertices(&[Some(vertex)]).unwrap(), [[Some(34), None, Some(POISON), Some(0)]]);
}
