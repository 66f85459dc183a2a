//! Integer arithmetic: the cheaper instructions that small values allow, and the scalar unit for what the lanes share.

use super::*;

const WORDS: [u32; 8] = [0, 1, 0x80, 0xff7f, 0x0123_4567, 0x8000_0000, 0xfedc_ba98, u32::MAX];

/// Checks that `body` leaves `expected(x, lane)` in `X`, given each lane's word `X`. `T` and `Y` are temporaries, and
/// `K` has the four `constants`. Returns the listing.
#[track_caller]
fn computes(constants: [u32; 4], body: &str, expected: impl Fn(u32, u32) -> u32) -> String {
    let names = [(" T", " TEMP[2].x"), (" X", " TEMP[1].x"), (" Y", " TEMP[3].x"), (" K", " IMM[1]")];
    let body = names.iter().fold(body.to_owned(), |body, (name, register)| body.replace(name, register));
    let [x, y, z, w] = constants;
    let text = per_lane(8, &format!("IMM UINT32 {{{x}, {y}, {z}, {w}}}\n{}", body.replace(';', "\n")));
    let after = Vec::from_iter(WORDS.into_iter().zip(0..).map(|(word, lane)| expected(word, lane)));
    Shader::tgsi(&text).run(turns(&[0xfedc_ba98, 7, 36, 0], &WORDS, &after)).check_on(&BOTH);
    listing(&text)
}

#[track_caller]
fn assert_has(code: &str, present: &str, absent: &str) {
    assert!(count(code, present) > 0 && count(code, absent) == 0, "{code}");
}

#[test]
fn factors_of_24_bits_multiply_at_full_rate_and_no_wider_ones_do() {
    let product = |mask: u32| {
        computes([mask, 0xab_cdef, 0, 0], "AND T, X, K.x;UMUL X, T, K.y", |x, _| (x & mask).wrapping_mul(0xab_cdef))
    };
    assert_has(&product(0xff_ffff), "v_mul_u32_u24", "v_mul_lo");
    assert_has(&product(0x1ff_ffff), "v_mul_lo", "v_mul_u32_u24");

    let signed = |shift: u32| {
        let expected = |x: u32, _| ((x as i32 >> shift).wrapping_mul(-1001) as u32).wrapping_add(x);
        computes([shift, -1001i32 as u32, 0, 0], "ISHR T, X, K.x;UMAD X, T, K.y, X", expected)
    };
    assert_has(&signed(10), "v_mad_i32_i24", "v_mul_lo");
    assert_has(&signed(7), "v_mul_lo", "v_mad_i32_i24");
}

#[test]
fn a_sum_takes_in_a_shift() {
    let code = computes([3, 0, 0, 0], "SHL T, X, K.x;UADD X, T, SV[0].x", |x, lane| (x << 3) + lane);
    assert_has(&code, "v_lshl_add_u32", "v_add_nc_u32");
}

#[test]
fn a_constant_of_few_bits_multiplies_by_shifts() {
    for factor in [17, 34, 31, 0x8000_0001, u32::MAX >> 1] {
        let code = computes([factor, 0, 0, 0], "UMUL X, X, K.x", |x, _| x.wrapping_mul(factor));
        assert_has(&code, "v_lshl", "v_mul_");
    }
}

#[test]
fn the_scalar_unit_multiplies_the_shared_part_of_an_index() {
    let body = "UADD T, SV[0].x, CONST[0][0].x;UMUL T, T, K.x;XOR X, X, T";
    let code = computes([1001, 0, 0, 0], body, |x, lane| x ^ (0xfedc_ba98 + lane).wrapping_mul(1001));
    assert_has(&code, "v_mad_u32_u24", "v_mul_lo");
}

#[test]
fn bytes_and_halves_are_read_where_they_lie() {
    let code = computes([8, 0, 0, 0], "UBFE T, X, K.x, K.x;U2F X, T", |x, _| ((x >> 8 & 0xff) as f32).to_bits());
    assert_has(&code, "v_cvt_f32_ubyte1", "v_bfe");
    let code = computes([8, 16, 0, 0], "IBFE T, X, K.y, K.x;I2F X, T", |x, _| f32::from((x >> 16) as i8).to_bits());
    assert_has(&code, "v_cvt_f32_i32_sdwa", "v_bfe");
    let body = "ISHR T, X, K.x;AND Y, X, K.y;IMAX X, T, Y";
    let code = computes([16, 0xffff, 0, 0], body, |x, _| (x as i32 >> 16).max(x as i32 & 0xffff) as u32);
    assert_has(&code, "v_max_i32_sdwa", "v_ashr");
    // SDWA has no room for a literal.
    computes([24, 0x1234, 0, 0], "USHR T, X, K.x;XOR X, T, K.y", |x, _| x >> 24 ^ 0x1234);
}

#[test]
fn a_clamp_is_a_median_only_if_its_limits_are_in_order() {
    let clamp = |low: i32, high: i32| {
        let expected = |x: u32, _| (x as i32).max(low).min(high) as u32;
        computes([low as u32, high as u32, 0, 0], "IMAX T, X, K.x;IMIN X, T, K.y", expected)
    };
    assert_has(&clamp(-1000, 1000), "v_med3_i32", "v_min");
    assert_eq!(count(&clamp(1000, -1000), "v_med3"), 0);
    // The last words are NaN and negative.
    #[allow(clippy::manual_clamp, reason = "`clamp` would keep a NaN")]
    let expected = |x, _| f32::from_bits(x).max(0.25).min(3.0).to_bits();
    let code = computes([0.25f32.to_bits(), 3f32.to_bits(), 0, 0], "MAX T, X, K.x;MIN X, T, K.y", expected);
    assert_has(&code, "v_med3_f32", "v_min");
}

#[test]
fn the_address_of_a_vector_takes_two_instructions() {
    let body = "UADD T, X, CONST[0][0].y;USHR T, T, K.x;SHL X, T, K.y";
    computes([2, 4, 0, 0], body, |x, _| x.wrapping_add(7) >> 2 << 4);
    computes([4, 2, 0, 0], body, |x, _| x.wrapping_add(7) >> 4 << 2);
}

#[test]
fn a_field_is_inserted_by_one_instruction() {
    let code = computes([5, 9, 0, 0], "BFI X, X, SV[0].x, K.x, K.y", |x, lane| x & !(0x1ff << 5) | lane << 5);
    assert_eq!(count(&code, "v_xor"), 0, "{code}");
}

#[test]
fn a_uniform_quotient_needs_the_vector_unit_only_for_its_reciprocal() {
    let body = "UDIV T, CONST[0][0].x, CONST[0][0].y;XOR X, X, T";
    assert_has(&computes([0; 4], body, |x, _| x ^ (0xfedc_ba98 / 7)), "s_mul_hi_u32", "v_mul_hi");
}

#[test]
fn uniform_fields_and_leading_bits_stay_scalar() {
    let body = "IBFE T, CONST[0][0].x, CONST[0][0].y, CONST[0][0].y;XOR X, X, T";
    assert_has(&computes([0; 4], body, |x, _| x ^ ((0xfedc_ba98u32 << 18) as i32 >> 25) as u32), "s_bfe_i32", "v_bfe");
    for (word, position) in [("z", 5), ("w", u32::MAX)] {
        let body = format!("UMSB T, CONST[0][0].{word};XOR X, X, T");
        assert_has(&computes([0; 4], &body, |x, _| x ^ position), "s_flbit", "v_ffbh");
    }
}

#[test]
fn the_first_lanes_of_a_single_wave_need_no_comparison() {
    let code = computes([3, 0, 0, 0], "USLT T, SV[0].x, K.x;AND X, X, T", |x, lane| if lane < 3 { x } else { 0 });
    assert_has(&code, "s_bfm", "v_cmp");
}
