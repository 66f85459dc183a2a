use kshade::internals::sim::case::{Dim, Image, Plane, Run};
use kshade::internals::sim::ir3::Chip::*;
use kshade::internals::sim::ir3::isa::Reg;
use kshade::internals::sim::ir3::*;

use crate::bench::*;

/// Varyings 0 and 1 equal the weights, which are in r0.xy. Varying 2 is flat.
fn state() -> Fragment {
    let smooth = |vertices: [f32; 3]| Varying { vertices: vertices.map(f32::to_bits), flat: false };
    Fragment {
        weights: vec![(Weights::PerspectivePixel, Reg::full(0))],
        varyings: vec![smooth([0.0, 1.0, 0.0]), smooth([0.0, 0.0, 1.0]), Varying { vertices: [5, 6, 7], flat: true }],
        whole_quads: true,
        ..Fragment::default()
    }
}

/// The weights are (0.75, 0.25), and i grows by `step` a pixel. Each word of a texture holds its own index, plus 100
/// in level 1. Texture 1 has two layers.
fn shade(chip: Chip, program: &str, state: &Fragment, step: f32) -> anyhow::Result<Thread> {
    let flat =
        Image { size: [2, 2, 1], texels: (0..16).collect(), mips: vec![(100..104).collect()], ..Image::default() };
    let layered = Image { dim: Dim::D2Array, size: [1, 1, 2], texels: (0..8).collect(), ..Image::default() };
    let mut run = Run { textures: [("0".into(), flat), ("1".into(), layered)].into(), ..Run::default() };
    run.barycentrics.perspective = Plane { center: [0.75, 0.25], dx: [step, 0.0], dy: [0.0; 2] };
    let mut resources = Resources::new(chip, &run);
    for slot in 0..2 {
        resources.bind_image(Table::Texture, slot, &slot.to_string());
        resources.bind_sampler(Table::Sampler, slot, &slot.to_string());
    }
    shader(chip, &assemble(chip, program)).run_fragment(state, &run, &mut resources)
}

fn result(chip: Chip, program: &str) -> anyhow::Result<u32> {
    shade(chip, program, &state(), 0.125)?.output(Reg::full(4))
}

#[test]
fn varyings_are_fetched_until_ei() {
    assert_eq!(result(A330, "bary.f (ei)r1.x, 1, r0.x; end").unwrap(), 0.25f32.to_bits());
    assert_eq!(result(A330, "bary.f (ei)r1.x, 2, r0.x; end").unwrap(), 5);
    assert_eq!(result(A630, "flat.b r1.x, 2, 2; end").unwrap(), 5);
    assert_fails(result(A420, "bary.f r1.x, 1, r0.x; end"), "missing (ei)");
    assert_fails(result(A630, "bary.f (ei)r1.x, 1, r0.x; flat.b r1.x, 2, 2; end"), "after (ei)");
    assert_fails(result(A630, "bary.f r1.x, 3, r0.x; end"), "beyond the 3 declared");

    let loaded = "ldlv.u32 r1.x, l[2], 1; (ss)bary.f (ei)r63.x, 0, r0.x; end";
    assert_eq!(result(A420, loaded).unwrap(), 5);
    assert_fails(result(A420, &loaded.replace("(ss)", "")), "an ldlv still reads");
}

#[test]
fn derivatives_need_helpers() {
    let program = "dsx (f32)(x)r1.x, r0.x; (sy)end";
    assert_eq!(result(A630, program).unwrap(), 0.125f32.to_bits());
    assert_eq!(result(A630, "dsxpp.1 (x)r1.x, r0.x; dsxpp.1.p (x)r1.x, r0.x; (sy)end").unwrap(), 0.125f32.to_bits());
    assert_fails(result(A630, "dsxpp.1 (x)r1.x, r0.x; (sy)end"), "twice in a row");
    assert_fails(result(A630, &format!("(eq)nop; {program}")), "ended by (eq)");
    assert_fails(shade(A630, program, &Fragment { whole_quads: false, ..state() }, 0.0), "not enabled");
}

#[test]
fn a_killed_thread_goes_on_as_a_helper() {
    let program = "cmps.f.gt p0.x, r0.x, (0.5); (rpt5)nop; kill p0.x; dsx (f32)(x)r1.x, r0.x; (sy)end";
    let mut thread = shade(A630, program, &state(), 0.125).unwrap();
    assert!(thread.is_killed());
    assert_eq!(thread.output(Reg::full(4)).unwrap(), 0.125f32.to_bits());
    assert!(!shade(A630, "end", &state(), 0.125).unwrap().is_killed());
}

#[test]
fn texture_forms() {
    for (program, expected) in [
        ("sam (u32)(y)r0.w, r0.x, s#0, t#0; (sy)end", 5),
        ("mov.f32f32 r2.x, (1.000000); (rpt5)nop; saml (u32)(x)r1.x, r0.x, r2.x, s#0, t#0; (sy)end", 100),
        ("(rpt1)mov.u32u32 r2.x, 1; (rpt5)nop; sam.o (u32)(x)r1.x, r0.x, r2.x, s#0, t#0; (sy)end", 8),
        ("(rpt3)mov.f32f32 r1.x, (1.000000); (rpt5)nop; samgq (u32)(x)r1.x, r0.x, s#0, t#0; (sy)end", 100),
        ("(rpt1)mov.u32u32 r2.x, 1; (rpt5)nop; isam.1d (u32)(x)r1.x, r2.x, s#0, t#0; (sy)end", 12),
        ("gather4g (u32)(x)r1.x, r0.x, s#0, t#0; (sy)end", 13),
        ("getinfo (u32)(z)r0.z, t#0; (sy)end", 2),
        ("(rpt1)mov.u32u32 r2.x, 1; (rpt5)nop; getsize (u32)(x)r1.x, r2.x, t#0; (sy)end", 1),
    ] {
        assert_eq!(result(A630, program).unwrap(), expected, "{program}");
    }
    let mut minified = shade(A630, "sam (u32)(y)r0.w, r0.x, s#0, t#0; (sy)end", &state(), 1.0).unwrap();
    assert_eq!(minified.output(Reg::full(4)).unwrap(), 101);
    assert_fails(result(A630, "sam (u32)(x)r1.x, r0.x, s#1, t#1; (sy)end"), "do not suit a D2Array");
    assert_fails(result(A630, "sam (u32)(x)r1.x, r0.x, s#1, t#0; (sy)end"), "belongs to another texture");
}

#[test]
fn only_an_a3xx_rounds_a_layer() {
    let program = "bary.f (ei)r0.z, 0, r0.x; (rpt5)nop; sam.a (u32)(x)r1.x, r0.x, s#1, t#1; (sy)end";
    assert_eq!([A330, A420].map(|chip| result(chip, program).unwrap()), [4, 0]);
}

#[test]
fn a_prefetch_arrives_with_sy() {
    let slots = ((Table::Texture, 0), (Table::Sampler, 0));
    let prefetch =
        Prefetch { location: 0, texture: slots.0, sampler: slots.1, destination: Reg::full(4), write_mask: 1 };
    let state = Fragment { prefetches: vec![prefetch], ..state() };
    let fetched = |program: &str| shade(A630, program, &state, 0.125)?.output(Reg::full(4));
    assert_eq!(fetched("bary.f (ei)r63.x, 0, r0.x; (sy)end").unwrap(), 4);
    assert_fails(fetched("bary.f (ei)r63.x, 0, r0.x; end"), "missing (sy)");
    assert_fails(fetched("(sy)end"), "some varying must be fetched");
}

#[test]
fn the_footprint_covers_what_is_preloaded() {
    let beyond = Fragment { coord_zw: Some(Reg::full(15)), ..state() };
    assert_fails(shade(A630, "end", &beyond, 0.0), "r4.x lies beyond the footprint");
    let overlapping = Fragment { face: Some(Reg::half(1)), ..state() };
    assert_fails(shade(A630, "end", &overlapping, 0.0), "two values are preloaded");
}
