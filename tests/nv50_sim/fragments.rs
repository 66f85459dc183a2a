//! Interpolation, helper lanes, derivatives and textures.

use anyhow::Result;
use kshade::internals::sim::case::{Dim, Image};
use kshade::internals::sim::nv50::methods::graphics::*;
use kshade::internals::sim::nv50::{Chip, Gpu, Interpolant, ProgramKind, Quad};

use crate::{POISON, assemble, assert_fails};

/// Leaves the two inputs in `$r0` and `$r1`: u is 0.125 on the left and 0.625 on the right, and v is 0.375.
const PROLOGUE: &str = "
    80000010           interp $r4 v[0x0]
    90000810           rcp f32 $r4 $r4
    82010800           interp $r0 v[0x4] $r4
    82020804           interp $r1 v[0x8] $r4";
const EPILOGUE: &str = "f0000001 e0000781  exit nop";

/// Four texels square, with three levels. A texel holds its x, y, slice and level.
fn image(dim: Dim, slices: u32) -> Image {
    let level = |level: u32| {
        let side = 4 >> level;
        (0..side * side * slices).flat_map(|i| [i % side, i / side % side, i / side / side, level]).collect()
    };
    Image { dim, size: [4, 4, slices], texels: level(0), mips: vec![level(1), level(2)], ..Image::default() }
}

/// The results of the top left pixel, which alone is drawn.
fn shade(listing: &str, image: &Image) -> Result<Option<Vec<u32>>> {
    let code = assemble(ProgramKind::Fragment, &[PROLOGUE, listing, EPILOGUE].join("\n"));
    let mut gpu = Gpu::new(Chip::Gt215, &code, 0, POISON);
    let program = [(FP_START_ID, 0), (FP_REG_ALLOC_TEMP, 8), (FP_RESULT_COUNT, 4), (FP_CONTROL, 1 << 20)];
    for (method, value) in program.into_iter().chain([(FP_INTERPOLANT_CTRL, 0x0802_0402), (NOPERSPECTIVE_BITMAP, 0)]) {
        gpu.methods.write(method, value);
    }
    gpu.methods.write(FP_TEX_LIMITS, 0x54);
    gpu.textures.insert(0, image);
    gpu.samplers.insert(0);
    let input = |values| Interpolant { perspective: [values; 2], ..Interpolant::default() };
    let inputs = vec![input([0.125, 0.625, 0.125, 0.625]), input([0.375; 4])];
    let quad = Quad { positions: [[0.0, 0.0, 0.0, 0.3]; 4], covered: 1, inputs, ..Quad::default() };
    Ok(gpu.shade_quad(&quad)?[0].take())
}

fn results(listing: &str, dim: Dim, slices: u32) -> Vec<u32> {
    shade(listing, &image(dim, slices)).unwrap().unwrap()
}

#[test]
fn derivatives_come_from_helper_lanes() {
    let words = results("c0140005 89800780  quadop f32 sub subr sub subr $r1 dx $r0 $r0", Dim::D2, 1);
    assert_eq!(words[..2], [0.125f32, 0.5].map(f32::to_bits));
}

#[test]
fn discard_takes_only_its_own_lanes() {
    let discard_left = "
        b00101fd 600047c8  set $c0 # l f32 $r0 $r1
        00000003 00000280  (lg $c0) discard";
    let discard_right = "
        b00101fd 600107c8  set $c0 # g f32 $r0 $r1
        00000003 00000280  (lg $c0) discard";
    assert_eq!(shade(discard_left, &image(Dim::D2, 1)).unwrap(), None);
    assert!(shade(discard_right, &image(Dim::D2, 1)).unwrap().is_some());
}

#[test]
fn the_quad_chooses_the_level_and_results_are_packed() {
    assert_eq!(
        results("f2400001 01008780  texauto all $r0:#:#:$r1 $t0 $s0 $r0:$r1 0x1 0x0 0x0", Dim::D2, 1)[..2],
        [1, 1]
    );
    let biased = "
        10008009 0bf80003  mov b32 $r2 0xbf800000
        f6800001 2000c780  texbias all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1:$r2 0x0 0x0 0x0";
    assert_eq!(results(biased, Dim::D2, 1), [0, 1, 0, 0]);
    assert_eq!(results("f6400001 60020780  texquerylod all $r0:$r1:#:# $t0 $s0 $r0:$r1", Dim::D2, 1)[..2], [256, 256]);
}

#[test]
fn a_level_must_be_equal_among_the_lanes_that_fetch() {
    let varying = "10000009 0403c780  mov b32 $r2 $r0";
    let all = "f6800001 4000c780  texlod all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1:$r2 0x0 0x0 0x0";
    let left = "
        b00101fd 600047c8  set $c0 # l f32 $r0 $r1
        f6800001 4000c280  (lg $c0) texlod all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1:$r2 0x0 0x0 0x0";
    assert_fails(shade(&[varying, all].join("\n"), &image(Dim::D2, 1)), "differs within a quad");
    assert_eq!(results(&[varying, left].join("\n"), Dim::D2, 1), [0, 1, 0, 0]);
}

#[test]
fn a_live_fetch_gives_helpers_nothing() {
    let listing = "
        f2400001 00000784  texauto live $r0:#:#:# $t0 $s0 $r0:$r1 0x0 0x0 0x0
        c0010005 800fc780  quadop f32 add add add add $r1 l1 $r0 $r63";
    assert_eq!(results(listing, Dim::D2, 1)[..2], [0, POISON]);
}

#[test]
fn integer_forms() {
    let fetch = "
        10018001 00000003  mov b32 $r0 0x1
        10008005 00000003  mov b32 $r1 0x0
        10028009 00000003  mov b32 $r2 0x2
        1001800d 00000003  mov b32 $r3 0x1
        f7c00001 0010c780  texfetch all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1:$r2:$r3 0x0 0x1 0x0";
    assert_eq!(results(fetch, Dim::D2Array, 3), [1, 1, 2, 1]);
    let size = "
        10018001 00000003  mov b32 $r0 0x1
        f6000001 6000c780  texsize all $r0:$r1:$r2:$r3 $t0 $s0 $r0";
    assert_eq!(results(size, Dim::CubeArray, 12), [2, 2, 2, 3]);
}

#[test]
fn gather_and_depth_comparison() {
    assert_eq!(
        results("f7400001 8000c780  texgather all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1 0x0 0x0 0x0", Dim::D2, 1),
        [0, 1, 1, 0]
    );
    let compare = "
        10008009 0bf80003  mov b32 $r2 0xbf800000
        f2800001 00000780  texauto all $r0:#:#:# $t0 $s0 $r0:$r1:$r2 0x0 0x0 0x0";
    assert_eq!(results(compare, Dim::D2, 1)[0], 1f32.to_bits());
}

#[test]
fn a_prepared_cube_array_is_read_as_faces() {
    let listing = "
        10008009 03f80003  mov b32 $r2 0x3f800000
        1001800d 00000003  mov b32 $r3 0x1
        fec00001 60014780  texprep cube all $r0:$r1:$r2:# $t0 $s0 $r0:$r1:$r2:$r3
        1000800d 00000003  mov b32 $r3 0x0
        f6c00001 4000c780  texlod all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1:$r2:$r3 0x0 0x0 0x0";
    assert_eq!(results(listing, Dim::CubeArray, 12), [2, 1, 10, 0]);
}

#[test]
fn misuse_is_refused() {
    let refuses = |listing, dim, cause| assert_fails(shade(listing, &image(dim, 6)), cause);
    let unscaled = "
        10008009 04000003  mov b32 $r2 0x40000000
        fa800001 00000780  texauto cube all $r0:#:#:# $t0 $s0 $r0:$r1:$r2";
    refuses(unscaled, Dim::Cube, "not divided by its largest");
    refuses("f2400001 00000780  texauto all $r0:#:#:# $t0 $s0 $r0:$r1 0x0 0x0 0x0", Dim::D3, "2 arguments do not suit");
    refuses("f2420001 00000780  texauto all $r0:#:#:# $t0 $s1 $r0:$r1 0x0 0x0 0x0", Dim::D2, "$s1 is not bound");
    refuses("f2404001 00000780  texauto all $r0:#:#:# $t32 $s0 $r0:$r1 0x0 0x0 0x0", Dim::D2, "beyond TEX_LIMITS");
    refuses("f7800001 8000c780  texgather all $r0:$r1:$r2:$r3 $t0 $s0 $r0:$r1:$r2 0x0 0x0 0x0", Dim::D2, "do not suit");
    refuses("80010001 00040780  interp $r0 flat v[0x4]", Dim::D2, "whether v[0x4] is flat");
    refuses("80030001 00000780  interp $r0 v[0xc]", Dim::D2, "not an enabled input");
}
