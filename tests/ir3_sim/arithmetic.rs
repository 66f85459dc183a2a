use kshade::internals::sim::ir3::Chip::*;

use crate::bench::*;

#[test]
fn integer_results() {
    for (program, inputs, expected) in [
        ("mull.u r1.x, r0.x, r0.y; end", [0x1_ffff, 0x2_ffff, 0], 0xfffe_0001),
        ("madsh.m16 r1.x, r0.x, r0.y, r0.z; end", [0x7_0003, 0x5_0009, 1], 0xf_0001),
        ("mul.s24 r1.x, r0.x, r0.y; end", [0x00ff_ffff, 3, 0], -3i32 as u32),
        ("clz.b r1.x, r0.x; end", [0, 0, 0], u32::MAX),
        ("clz.s r1.x, r0.x; end", [!0xff, 0, 0], 24),
        ("shl.b r1.x, r0.x, r0.y; end", [1, 33, 0], 2),
        ("ashr.b r1.x, r0.x, r0.y; end", [1 << 31, 31, 0], u32::MAX),
        ("(sat)sub.u r1.x, r0.x, r0.y; end", [1, 2, 0], 0),
        ("and.b r1.x, r0.x, (neg)r0.y; end", [0xff, 0x0f, 0], 0xf0),
        ("sel.b32 r1.x, r0.x, r0.y, r0.z; end", [5, 0, 7], 7),
        ("shlg r1.x, 16, r0.x, r0.y; end", [2, 1, 0], 0x2_0001),
        ("add.s r1.x, hr0.x, hr0.y; end", [0xfffe_0001, 0, 0], u32::MAX),
        ("cov.u32f32 r1.x, r0.x; end", [0x100_0003, 0, 0], 16_777_218f32.to_bits()),
        ("cov.u32f32 (even)r1.x, r0.x; end", [0x100_0003, 0, 0], 16_777_220f32.to_bits()),
    ] {
        assert_eq!(vertex(A630, program, &inputs).unwrap(), expected, "{program}");
    }
}

#[test]
fn float_results() {
    let near_one = 1.0 + f32::EPSILON;
    for (program, inputs, expected) in [
        ("mad.f32 r1.x, r0.x, r0.y, (neg)r0.z; end", [near_one, near_one, near_one * near_one], 0.0f32),
        ("min.f r1.x, r0.x, r0.y; end", [f32::NAN, 2.0, 0.0], 2.0),
        ("(sat)add.f r1.x, r0.x, (0.5); end", [0.75, 0.0, 0.0], 1.0),
        ("mul.f r1.x, r0.x, (4.0); end", [1e-39, 0.0, 0.0], 0.0),
        ("rcp r1.x, (abs)r0.x; (ss)end", [-4.0, 0.0, 0.0], 0.25),
    ] {
        assert_eq!(vertex(A630, program, &inputs.map(f32::to_bits)).unwrap(), expected.to_bits(), "{program}");
    }
}

#[test]
fn halves_alias_only_in_the_merged_file() {
    let program = "mov.u16u16 hr2.y, 7; end";
    assert_eq!(vertex(A630, program, &[0, 0, 0, 0, 0x1111_2222]).unwrap(), 0x7_2222);
    assert_eq!(vertex(A530, program, &[0, 0, 0, 0, 0x1111_2222]).unwrap(), 0x1111_2222);
}

#[test]
fn repeats_and_swaps() {
    assert_eq!(vertex(A330, "(rpt2)mov.u32u32 r0.z, (r)c0.y; end", &[]).unwrap(), 103);
    assert_eq!(vertex(A630, "swz.u32u32 r0.x, r1.x, r1.x, r0.x; end", &[3, 0, 0, 0, 4]).unwrap(), 3);
}

#[test]
fn an_unwritten_register_holds_the_poison() {
    assert_eq!(vertex(A630, "end", &[]).unwrap(), POISON);
}
