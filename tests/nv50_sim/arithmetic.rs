//! Single operations on `$r0` to `$r2`, at the corners where Tesla differs from IEEE 754 or from other chips.

use crate::compute;

const LOAD: &str = "
    10007e11 0403c780  mov b32 $r4 $r63
    d0000801 80a00780  ld b128 $r0q g0[$r4]";
const STORE: &str = "d0000801 a0c00781  exit st b32 g0[$r4] $r0";

fn integers(listing: &str, [a, b, c]: [u32; 3]) -> u32 {
    compute(&[LOAD, listing, STORE].join("\n"), 1, &[a, b, c, 0]).unwrap()[0]
}

fn floats(listing: &str, operands: [f32; 3]) -> f32 {
    f32::from_bits(integers(listing, operands.map(f32::to_bits)))
}

#[test]
fn multiply_add_truncates_its_product() {
    let mad = "e0010001 00008780  add f32 $r0 (mul $r0 $r1) $r2";
    let ulp = f32::EPSILON;
    // The exact product is 1.5 + 1.5 ulp. Fused, the result would be 1.5 ulp, and with a rounded product 2.
    assert_eq!(floats(mad, [1.0 + ulp, 1.5, -1.5]), ulp);
    assert_eq!(floats(mad, [1.0 + ulp, 1.5, 0.0]), 1.5 + 2.0 * ulp);
    assert_eq!(floats(mad, [f32::MAX, 2.0, -f32::MAX]), f32::MAX);
}

#[test]
fn denormals_flush_on_the_way_in_and_out() {
    let multiply = "c0010001 00000780  mul rn f32 $r0 $r0 $r1";
    assert_eq!(floats(multiply, [1e-40, 1e30, 0.0]), 0.0);
    assert_eq!(floats(multiply, [-1e-30, 1e-10, 0.0]).to_bits(), 1 << 31);
}

#[test]
fn rounding_to_zero_sees_a_tiny_term() {
    let add = "b0030001 00004780  add rz f32 $r0 $r0 $r1";
    assert_eq!(floats(add, [1.0, -1e-30, 0.0]), 1f32.next_down());
    assert_eq!(floats(add, [f32::MAX, f32::MAX, 0.0]), f32::MAX);
}

#[test]
fn nan_loses_to_a_number_but_survives_saturation() {
    assert_eq!(floats("b0010001 a0000780  min f32 $r0 $r0 $r1", [f32::NAN, 3.0, 0.0]), 3.0);
    assert_eq!(floats("b0010001 80000780  max f32 $r0 $r0 $r1", [3.0, f32::NAN, 0.0]), 3.0);
    assert_eq!(floats("c0010001 40008780  slct b32 $r0 $r0 $r1 f32 $r2", [1.0, 2.0, f32::NAN]), 2.0);
    assert!(floats("a0000001 c4084780  cvt sat f32 $r0 f32 $r0", [f32::NAN; 3]).is_nan());
}

#[test]
fn conversions_clamp_and_round() {
    let to_integer = |x: f32| integers("a0000001 8c024780  cvt rmi s32 $r0 f32 $r0", [x.to_bits(); 3]) as i32;
    assert_eq!([-1.5, 1e20, f32::NAN].map(to_integer), [-2, i32::MAX, 0]);
    assert_eq!(integers("a0000001 2c014780  cvt neg s32 $r0 s32 $r0", [1 << 31; 3]), i32::MAX as u32);
    assert_eq!(integers("a0000001 44064780  cvt rz f32 $r0 u32 $r0", [u32::MAX; 3]), 0x4f7f_ffff);
    assert_eq!(integers("a0000205 c0044780  cvt rp f16 $r0h f32 $r1", [7, 1.0001f32.to_bits(), 0]), 0x3c01_0007);
}

#[test]
fn sine_and_exponential_need_their_preparation() {
    let sine = "
        b0000001 c0000780  presin f32 $r0 $r0
        90000001 80000780  sin f32 $r0 $r0";
    let exponential = "
        b0000001 c0004780  preex2 f32 $r0 $r0
        90000001 c0000780  ex2 f32 $r0 $r0";
    assert!((floats(sine, [-7.0; 3]) - (-7f32).sin()).abs() < 1e-6);
    assert_eq!([-3.0, 200.0, -200.0].map(|x| floats(exponential, [x; 3])), [0.125, f32::INFINITY, 0.0]);
    assert_ne!(floats("90000001 c0000780  ex2 f32 $r0 $r0", [1.0; 3]), 2.0);
}

#[test]
fn shift_counts_do_not_wrap() {
    assert_eq!(integers("30010001 c4000780  shl b32 $r0 $r0 $r1", [1, 33, 0]), 0);
    assert_eq!(integers("30010001 ec000780  shr s32 $r0 $r0 $r1", [1 << 31, 64, 0]), u32::MAX);
}

#[test]
fn multiplies_read_16_or_24_bits() {
    assert_eq!(integers("40020201 00008780  mul $r0 s16 $r0h u16 $r1l", [0xffff_0000, 0x1_8000, 0]), -0x8000i32 as u32);
    assert_eq!(integers("40010001 00014780  mul $r0 high u24 $r0 $r1", [0xff80_0000, 0x80_0000, 0]), 1 << 30);
    assert_eq!(integers("60010001 88008780  subr $r0 (mul s24 $r0 $r1) $r2", [0xff_ffff, 5, 1]), 6);
}

#[test]
fn a_carry_passes_through_a_flag_register() {
    let wide_add = "
        200001fd 040047d8  add b32 $c1 # $r0 $r1
        30400401 040fd780  addc b32 $r0 $r2 $r63 $c1";
    assert_eq!([[u32::MAX, 1, 7], [1, 1, 7]].map(|operands| integers(wide_add, operands)), [8, 7]);
    assert_eq!(integers("20000001 0c004780  add b32 sat $r0 $r0 $r1", [1 << 31, u32::MAX, 0]), 1 << 31);
}
