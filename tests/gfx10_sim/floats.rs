//! Doubles and the MODE register, against the host's IEEE 754 arithmetic.

use proptest::prelude::*;

use crate::bench::Bench;

const LANES: usize = 64;

/// Gives each lane two doubles in v[2:3] and v[4:5], and returns what `listing` leaves in v[2:3].
fn on_pairs(listing: &str, pairs: &[[f64; 2]]) -> Vec<f64> {
    let load = "
        341e0084 | v_lshlrev_b32_e32 v15, 4, v0
        e0381000 8000020f | buffer_load_dwordx4 v[2:5], v15, s[0:3], 0 offen
        bf8c3f70 | s_waitcnt vmcnt(0)";
    let store = "
        e0741000 8000020f | buffer_store_dwordx2 v[2:3], v15, s[0:3], 0 offen
        bf810000 | s_endpgm";
    let buffer = pairs.as_flattened().iter().flat_map(|x| [x.to_bits() as u32, (x.to_bits() >> 32) as u32]).collect();
    let words = Bench { buffer, ..Bench::new(pairs.len() as u32) }.run(&format!("{load}\n{listing}{store}")).unwrap();
    words.chunks(4).map(|lane| f64::from_bits(u64::from(lane[1]) << 32 | u64::from(lane[0]))).collect()
}

#[track_caller]
fn assert_gives(listing: &str, pairs: &[[f64; 2]], expected: impl Fn(f64, f64) -> f64) {
    for (&[a, b], got) in pairs.iter().zip(on_pairs(listing, pairs)) {
        let want = expected(a, b);
        let is_same = got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan());
        assert!(is_same, "{a:e} and {b:e} give {got:e}, not {want:e}: {listing}");
    }
}

fn any_pairs() -> impl Strategy<Value = Vec<[f64; 2]>> {
    let double = prop_oneof![prop::num::f64::ANY, any::<u64>().prop_map(f64::from_bits), -4.0..4.0];
    prop::collection::vec(prop::array::uniform2(double), LANES)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn doubles_round_as_the_host_does(pairs in any_pairs()) {
        assert_gives("d5640002 40020902 | v_add_f64 v[2:3], v[2:3], -v[4:5]", &pairs, |a, b| a - b);
        assert_gives("d5650102 00020902 | v_mul_f64 v[2:3], |v[2:3]|, v[4:5]", &pairs, |a, b| a.abs() * b);
        assert_gives("d54c0002 03fe0902 40080000 | v_fma_f64 v[2:3], v[2:3], v[4:5], 0x40080000", &pairs, |a, b| a.mul_add(b, 3.0));
        assert_gives("d54c0002 840a0902 | v_fma_f64 v[2:3], v[2:3], v[4:5], -v[2:3]", &pairs, |a, b| a.mul_add(b, -a));
    }

    /// The sequence is the one that LLVM 22 emits for `fdiv double`.
    #[test]
    fn the_division_helpers_give_the_nearest_quotient(pairs in any_pairs()) {
        let listing = "
            d56e1406 040a0904 | v_div_scale_f64 v[6:7], s[20:21], v[4:5], v[4:5], v[2:3]
            d56e6a0c 040a0902 | v_div_scale_f64 v[12:13], vcc, v[2:3], v[4:5], v[2:3]
            7e105f06 | v_rcp_f64_e32 v[8:9], v[6:7]
            d54c000a 23ca1106 | v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0
            d54c0008 04221508 | v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
            d54c000a 23ca1106 | v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0
            d54c0008 04221508 | v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
            d565000a 0002110c | v_mul_f64 v[10:11], v[12:13], v[8:9]
            d54c0006 24321506 | v_fma_f64 v[6:7], -v[6:7], v[10:11], v[12:13]
            d5700006 042a1106 | v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[10:11]
            d5600002 040a0906 | v_div_fixup_f64 v[2:3], v[6:7], v[4:5], v[2:3]";
        assert_gives(listing, &pairs, |a, b| a / b);
    }

    /// The middle of what LLVM 22 emits for `llvm.sqrt.f64`, which scales smaller numbers first.
    #[test]
    fn the_estimate_of_a_root_refines_to_the_nearest(squares in prop::collection::vec(1e-9..1e9, LANES)) {
        let listing = "
            7e086302 | v_rsq_f64_e32 v[4:5], v[2:3]
            d5650006 00020902 | v_mul_f64 v[6:7], v[2:3], v[4:5]
            d5650004 0001e104 | v_mul_f64 v[4:5], v[4:5], 0.5
            d54c0008 23c20d04 | v_fma_f64 v[8:9], -v[4:5], v[6:7], 0.5
            d54c0006 041a1106 | v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]
            d54c0004 04121104 | v_fma_f64 v[4:5], v[4:5], v[8:9], v[4:5]
            d54c0008 240a0d06 | v_fma_f64 v[8:9], -v[6:7], v[6:7], v[2:3]
            d54c0006 041a0908 | v_fma_f64 v[6:7], v[8:9], v[4:5], v[6:7]
            d54c0008 240a0d06 | v_fma_f64 v[8:9], -v[6:7], v[6:7], v[2:3]
            d54c0002 041a0908 | v_fma_f64 v[2:3], v[8:9], v[4:5], v[6:7]";
        assert_gives(listing, &Vec::from_iter(squares.into_iter().map(|square| [square, 0.0])), |a, _| a.sqrt());
    }
}

#[test]
fn a_double_reciprocal_or_root_has_only_a_single_s_accuracy() {
    let cases = [
        ("7e045f02 | v_rcp_f64_e32 v[2:3], v[2:3]", 1.0 / 3.0),
        ("7e046302 | v_rsq_f64_e32 v[2:3], v[2:3]", 3f64.sqrt().recip()),
        ("7e046902 | v_sqrt_f64_e32 v[2:3], v[2:3]", 3f64.sqrt()),
    ];
    for (instruction, exact) in cases {
        let error = on_pairs(instruction, &[[3.0, 0.0]])[0].to_bits().abs_diff(exact.to_bits());
        assert!((1 << 24..1 << 29).contains(&error), "{instruction} is {error} units off");
    }
}

#[test]
fn doubles_are_split_and_joined() {
    let cases = [
        ("7e047d02 | v_fract_f64_e32 v[2:3], v[2:3]", -1e-30, 1f64.next_down()),
        ("7e043302 | v_rndne_f64_e32 v[2:3], v[2:3]", -2.5, -2.0),
        ("7e047b02 | v_frexp_mant_f64_e32 v[2:3], v[2:3]", 5e-324, 0.5),
        ("d5680002 00018502 | v_ldexp_f64 v[2:3], v[2:3], -2", 3.0 * 5e-324, 5e-324),
        ("7e040903 | v_cvt_f64_i32_e32 v[2:3], v3", -0.0, -2147483648.0),
    ];
    for (instruction, source, result) in cases {
        assert_gives(instruction, &[[source, 0.0]], |_, _| result);
    }
}

#[test]
fn each_width_has_its_rounding_mode() {
    let (tiny, one) = (1e-40, 1f64);
    let add = "d5640002 00020902 | v_add_f64 v[2:3], v[2:3], v[4:5]";
    let pairs = [[one, tiny], [one, -tiny], [-one, tiny], [f64::MAX, f64::MAX], [one, -one]];
    let modes = [
        ("bfa40003 | s_round_mode 0x3", [one, one, -one, f64::INFINITY, 0.0]),
        ("bfa40004 | s_round_mode 0x4", [one.next_up(), one, -one.next_down(), f64::INFINITY, 0.0]),
        ("bfa40008 | s_round_mode 0x8", [one, one.next_down(), -one, f64::MAX, -0.0]),
        ("bfa4000c | s_round_mode 0xc", [one, one.next_down(), -one.next_down(), f64::MAX, 0.0]),
    ];
    for (mode, sums) in modes {
        let got = on_pairs(&format!("{mode}\n{add}"), &pairs);
        assert!(got.iter().map(|sum| sum.to_bits()).eq(sums.map(f64::to_bits)), "{mode}: {got:?}");
    }
    let (singles, halves) = ("bfa40003 | s_round_mode 0x3", "bfa4000c | s_round_mode 0xc");
    let (to_single, to_half) =
        ("7e020cc1 | v_cvt_f32_u32_e32 v1, -1", "7e0214ff 3fffffff | v_cvt_f16_f32_e32 v1, 0x3fffffff");
    let zero = "7e020280 | v_mov_b32_e32 v1, 0";
    let cases = [(singles, 0x4f7f_ffff, 0x4000), (halves, 0x4f80_0000, 0x3fff)];
    for (mode, single, half) in cases {
        Bench::new(1).expect(&[mode, to_single].join("\n"), &[single]);
        Bench::new(1).expect(&[mode, zero, to_half].join("\n"), &[half]);
    }
}

#[test]
fn each_width_has_its_denormal_mode() {
    let (single, double) =
        ("d5080001 0001e481 | v_mul_f32_e64 v1, 1, 1.0", "d5650001 0001e481 | v_mul_f64 v[1:2], 1, 1.0");
    for (mode, keeps_singles) in [("bfa50003 | s_denorm_mode 3", true), ("bfa5000c | s_denorm_mode 12", false)] {
        Bench::new(1).expect(&[mode, single].join("\n"), &[keeps_singles.into()]);
        Bench::new(1).expect(&[mode, double].join("\n"), &[(!keeps_singles).into()]);
    }
}
