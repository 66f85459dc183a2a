//! NaNs, infinities, signed zeros, denormals and rounding modes, bit for bit, both at run time and when folded.

use crate::shaders::*;
use half::f16;

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;
const DENORMAL: f32 = f32::MIN_POSITIVE / 4.0;
const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;
const PRESERVE: &str = "Capability SignedZeroInfNanPreserve; ExecutionMode %main SignedZeroInfNanPreserve 32";
const HALVES: &str = "Capability Float16; %half = TypeFloat 16";

fn glsl(call: &str) -> String {
    format!("ExtInst %float %glsl {call}")
}

/// `expression` is a float made from `%p`, `%q` and `%r`. Any NaN passes for any other.
#[track_caller]
fn check<const N: usize>(modes: &str, expression: &str, runs: &[([f32; N], f32)]) {
    println!("{modes}: {expression}");
    let shader = |[p, q, r]: [String; 3]| {
        let body = format!(
            "{modes}; %p = Bitcast %float {p}; %q = Bitcast %float {q}; %r = Bitcast %float {r}; %value = {expression}
            %bits = Select %uint (IsNan %bool %value) #{} (Bitcast %uint %value)
            Store %out (CompositeConstruct %uvec4 %bits %bits %bits %bits)",
            NAN.to_bits()
        );
        on_words("", &body)
    };
    let mut at_run_time = shader(["%x", "%y", "%z"].map(str::to_owned));
    for (operands, expected) in runs {
        println!("  {operands:?}");
        let constant = |index: usize| format!("#{}", operands.get(index).map_or(0, |operand| operand.to_bits()));
        shader([0, 1, 2].map(constant)).run(scalars(&[], [expected.to_bits()])).check();
        at_run_time = at_run_time.run(scalars(&operands.map(f32::to_bits), [expected.to_bits()]));
    }
    at_run_time.check();
}

#[test]
fn minima_maxima_and_clamps_prefer_a_number() {
    for kind in ["F", "N"] {
        let runs = |high: f32, low: f32| [([NAN, 2.0], 2.0), ([2.0, NAN], 2.0), ([INF, 2.0], high), ([-INF, 2.0], low)];
        check("", &glsl(&format!("{kind}Min %p %q")), &runs(2.0, -INF));
        check("", &glsl(&format!("{kind}Max %p %q")), &runs(INF, 2.0));
        let runs = |low: f32, high: f32| [([NAN, low, high], low), ([INF, low, high], high), ([-INF, low, high], low)];
        check("", &glsl(&format!("{kind}Clamp %p %q %r")), &runs(-2.0, 3.0));
        check("", &glsl(&format!("{kind}Clamp %p #0.0 #1.0")), &runs(0.0, 1.0));
    }
}

#[test]
fn steps_and_signs_are_numbers() {
    let signs = [([NAN], 0.0), ([INF], 1.0), ([-INF], -1.0), ([0.0], 0.0), ([DENORMAL], 0.0)];
    check("", &glsl("FSign %p"), &signs);
    check("", &glsl("Step %p %q"), &[([0.0, NAN], 1.0), ([NAN, 0.0], 1.0), ([INF, INF], 1.0), ([0.0, -INF], 0.0)]);
    let ramp = [([NAN, 1.0, 3.0], 0.0), ([INF, 1.0, 3.0], 1.0), ([-INF, 1.0, 3.0], 0.0), ([1.0; 3], 0.0)];
    check("", &glsl("SmoothStep %q %r %p"), &ramp);
}

#[test]
fn each_comparison_is_ordered_or_not_as_it_says() {
    type Reference = fn(&f32, &f32) -> bool;
    let relations: [(&str, Reference); 6] = [
        ("Equal", f32::eq),
        ("NotEqual", f32::ne),
        ("LessThan", f32::lt),
        ("GreaterThan", f32::gt),
        ("LessThanEqual", f32::le),
        ("GreaterThanEqual", f32::ge),
    ];
    for (relation, holds) in relations {
        for (order, of_nan) in [("Ord", false), ("Unord", true)] {
            // A choice between the operands themselves must not become a minimum or a maximum.
            let runs = [[NAN, 1.0], [1.0, NAN], [INF, -INF], [0.0, -0.0]].map(|[p, q]| {
                let is_first = if p.is_nan() || q.is_nan() { of_nan } else { holds(&p, &q) };
                ([p, q], if is_first { p } else { q })
            });
            check("", &format!("Select %float (F{order}{relation} %bool %p %q) %p %q"), &runs);
        }
    }
    let test = |opcode: &str| format!("Select %float ({opcode} %bool (FMul %float %p %q)) #1.0 #2.0");
    check("", &test("IsInf"), &[([-INF, 2.0], 1.0), ([1e30, 1e30], 1.0), ([NAN, 1.0], 2.0), ([f32::MAX, 1.0], 2.0)]);
    check("", &test("IsNan"), &[([NAN, 2.0], 1.0), ([INF, 0.0], 1.0), ([INF, 1.0], 2.0)]);
}

#[test]
fn packing_takes_a_nan_for_the_lowest_value() {
    for (format, ty, one) in [("Unorm4x8", "%vec4", 255.0), ("Snorm4x8", "%vec4", 127.0)]
        .into_iter()
        .chain([("Unorm2x16", "%vec2", 65535.0), ("Snorm2x16", "%vec2", 32767.0)])
    {
        let lowest = if format.starts_with('S') { one + 2.0 } else { 0.0 };
        let vector = format!("(CompositeInsert {ty} %p (ConstantNull {ty}) 0)");
        let packed = format!("ConvertUToF %float (ExtInst %uint %glsl Pack{format} {vector})");
        check("", &packed, &[([NAN], lowest), ([-INF], lowest), ([INF], one)]);
    }
}

#[test]
fn both_parts_of_modf_have_the_operands_sign() {
    let part =
        |index| format!("CompositeExtract %float (ExtInst (TypeStruct %float %float) %glsl ModfStruct %p) {index}");
    for modes in ["", PRESERVE] {
        let fractions = [([INF], 0.0), ([-INF], -0.0), ([-2.0], -0.0), ([-0.0], -0.0), ([-2.5], -0.5), ([NAN], NAN)];
        check(modes, &part(0), &fractions);
        check(modes, &part(1), &[([-INF], -INF), ([-0.5], -0.0), ([2.5], 2.0), ([NAN], NAN)]);
    }
}

#[test]
fn preserving_keeps_zeros_infinities_and_nans() {
    let kept = [NAN, INF, -INF, 0.0, -0.0].map(|value| ([value], value));
    let narrowed = "FConvert %float (FConvert %half %p)";
    for expression in ["FMul %float %p #1.0", "FSub %float %p #0.0", "FDiv %float %p #2.0", narrowed] {
        check(&format!("{PRESERVE}; {HALVES}"), expression, &kept);
    }
    for function in ["Trunc", "Floor", "Ceil", "RoundEven", "Radians", "Sinh", "Asinh"] {
        check(PRESERVE, &glsl(&format!("{function} %p")), &kept);
    }
    for function in ["Sin", "Tan", "Asin", "Atan", "Tanh", "Atanh"] {
        check(PRESERVE, &glsl(&format!("{function} %p")), &[([NAN], NAN), ([-0.0], -0.0), ([0.0], 0.0)]);
    }
    check(PRESERVE, "FNegate %float %p", &[([0.0], -0.0), ([-0.0], 0.0), ([INF], -INF), ([NAN], NAN)]);
    check(PRESERVE, "FAdd %float %p #0.0", &[([-0.0], 0.0)]);
    check(PRESERVE, "FMul %float %p #0.0", &[([INF], NAN), ([-1.0], -0.0)]);
    check(PRESERVE, &glsl("Fract %p"), &[([NAN], NAN), ([INF], NAN)]);
    check(PRESERVE, &glsl("FMix %p %q %r"), &[([INF, 1.0, 0.5], INF), ([-0.0, -0.0, 0.5], -0.0)]);
    let degrees = format!("ExtInst %float %glsl Round ({})", glsl(&format!("Degrees ({})", glsl("Atan2 %p %q"))));
    check(PRESERVE, &degrees, &[([NAN, 1.0], NAN), ([1.0, NAN], NAN), ([-INF, -INF], -135.0), ([INF, 1.0], 90.0)]);
}

fn flushing(bits: u32) -> String {
    format!("{HALVES}; Capability DenormFlushToZero; ExecutionMode %main DenormFlushToZero {bits}")
}

#[test]
fn flushing_words_reaches_what_is_no_arithmetic_on_the_chip() {
    let flushed = [([DENORMAL], 0.0), ([f32::MIN_POSITIVE], f32::MIN_POSITIVE), ([INF], INF), ([NAN], NAN)];
    let unit = "(ConstantComposite %vec2 #1.0 #1.0)";
    for expression in [
        "FMul %float %p #1.0",
        "FDiv %float (FAdd %float %p #0.0) #1.0",
        "FNegate %float (FNegate %float %p)",
        &glsl("FAbs %p"),
        &glsl("FMax %p %p"),
        &glsl("Ldexp %p #0"),
        &format!("Dot %float (CompositeConstruct %vec2 %p #0.0) {unit}"),
    ] {
        check(&flushing(32), expression, &flushed);
    }
    check(&flushing(32), "FNegate %float %p", &[([DENORMAL], -0.0)]);
    check(&flushing(32), "Select %float (IsNan %bool %q) %q (CopyObject %float %p)", &[([DENORMAL], DENORMAL)]);
}

#[test]
fn a_chain_of_arithmetic_is_flushed_only_at_its_end() {
    use kshade::internals::sim::check::{Options, with_ir};
    let chain = "Store %out (FMul %vec4 (FAdd %vec4 (FMul %vec4 %a %b) %c) %d)";
    let module = on_floats(&format!("{}; {chain}", flushing(32))).case.source_bytes().unwrap();
    let request = kshade::Request { source: source(&module), ..Default::default() };
    let selects = with_ir(&request, true, Options::default().capabilities, &mut (), |shader, ()| {
        Ok(shader.live().filter(|(_, inst)| inst.op == kshade::internals::ir::Op::Select).count())
    });
    assert_eq!(selects.unwrap(), 4);
}

#[test]
fn flushing_halves_reaches_results_and_unpacking() {
    let (tiny, least) = (LEAST_NORMAL_HALF / 2.0, LEAST_NORMAL_HALF);
    let half = "(FConvert %half %p)";
    check(&flushing(16), &format!("FConvert %float {half}"), &[([tiny], 0.0), ([-tiny], -0.0), ([least], least)]);
    check(&flushing(32), &format!("FConvert %float {half}"), &[([tiny], tiny)]);
    let product = format!("FConvert %float (FMul %half {half} (FConvert %half %q))");
    check(&flushing(16), &product, &[([least, -0.5], -0.0), ([least, 2.0], least * 2.0)]);
    let unpacked = "CompositeExtract %float (ExtInst %vec2 %glsl UnpackHalf2x16 (ConvertFToU %uint %p)) 0";
    check(&flushing(16), unpacked, &[([1023.0], 0.0), ([1024.0], least)]);
}

#[test]
fn a_conversion_rounds_as_its_decoration_says() {
    let (unit, most, least) = (f16::EPSILON.to_f32(), f16::MAX.to_f32(), f16::MIN_POSITIVE_SUBNORMAL.to_f32());
    // A number, the halves just inside and outside it, and the nearest of them.
    let between = [
        (1.0 + 0.75 * unit, 1.0, 1.0 + unit, 1.0 + unit),
        (1.0 + 0.25 * unit, 1.0, 1.0 + unit, 1.0),
        (1e9, most, INF, INF),
        (least / 4.0, 0.0, least, 0.0),
        (1.5, 1.5, 1.5, 1.5),
        (INF, INF, INF, INF),
    ];
    for mode in 0..4 {
        let mut runs = vec![([NAN], NAN)];
        for (x, inside, outside, nearest) in between {
            runs.push(([x], [nearest, inside, outside, inside][mode]));
            runs.push(([-x], -[nearest, inside, inside, outside][mode]));
        }
        check(HALVES, &format!("FConvert %float (FConvert %half %p [FPRoundingMode {mode}])"), &runs);
    }
}

#[test]
fn rounding_to_nearest_reaches_the_product_of_a_multiply_add() {
    // The square is a little more than one and a half units in the last place above 2.25.
    let factor = 1.5f32.next_up();
    let nearest = [([factor, factor, 0.25], 2.5f32.next_up().next_up())];
    for expression in ["FAdd %float (FMul %float %p %q) %r", &glsl("Fma %p %q %r")] {
        check("Capability RoundingModeRTE; ExecutionMode %main RoundingModeRTE 32", expression, &nearest);
    }
}

#[test]
fn denormals_are_preserved_and_results_truncated_on_request() {
    for (mode, operands, expected) in
        [("DenormPreserve", [DENORMAL, DENORMAL], DENORMAL * 2.0), ("RoundingModeRTZ", [1.0, f32::EPSILON * 0.75], 1.0)]
    {
        let body = format!(
            "Capability {mode}; ExecutionMode %main {mode} 32
            Store %out (Bitcast %uvec4 (FAdd %vec4 (Bitcast %vec4 %a) (Bitcast %vec4 %b)))"
        );
        on_words("", &body)
            .may_refuse(BUT_GFX10)
            .run(scalars(&operands.map(f32::to_bits), [expected.to_bits()]))
            .check();
    }
}

#[test]
fn fast_math_flags_that_leave_something_out_make_it_exact() {
    let default =
        |flags: u32| format!("Capability FloatControls2; ExecutionModeId %main FPFastMathDefault %float #{flags}");
    let (all, but_nan) = (0x7_000f, 0x7_000e);
    check(&default(but_nan), "FMul %float %p #0.0", &[([INF], NAN)]);
    check(&default(all), &format!("FMul %float %p #0.0 [FPFastMathMode {but_nan}]"), &[([INF], NAN)]);
    check(&default(0), &glsl("Tanh %p"), &[([-0.0], -0.0)]);
}
