//! 64-bit floats and the modes of all floats: the operands that an instruction absorbs, and what the launch sets.

use super::*;
use kshade::internals::sim::case::Stage;
use shaders::{attributes, module, shader, with_attributes};

const TYPES: &str = r#"Capability Float64; Capability Float16; Capability RoundingModeRTZ; Capability DenormPreserve
    Extension "SPV_KHR_float_controls"; %double = TypeFloat 64; %dvec2 = TypeVector %double 2
    %half = TypeFloat 16; %half2 = TypeVector %half 2"#;

fn words(doubles: [f64; 2]) -> [u32; 4] {
    let [a, b] = doubles.map(f64::to_bits);
    [a as u32, (a >> 32) as u32, b as u32, (b >> 32) as u32]
}

fn constant(number: f64) -> String {
    let [low, high, ..] = words([number; 2]);
    format!("(Constant %double {low} {high})")
}

/// The doubles `%p` and `%q` are the first attribute.
fn on_doubles(modes: &str, body: &str) -> String {
    let doubles = "%pq = Bitcast %dvec2 %a; %p = CompositeExtract %double %pq 0; %q = CompositeExtract %double %pq 1";
    with_attributes("%uint", &format!("{TYPES}; {modes}"), &format!("{doubles}; {body}"))
}

/// Checks `result` of 1.5 and -2.25, and returns the instructions on doubles that computed it.
#[track_caller]
fn computed(result: &str, expected: f64) -> Vec<String> {
    let body = on_doubles("", &format!("Store %out (Bitcast %uvec4 (CompositeConstruct %dvec2 {result} %q))"));
    shader(Stage::Vert, &body).run(attributes(&[words([1.5, -2.25])], exact(words([expected, -2.25])))).check_on(&BOTH);
    let listing = listing_of(&compile_validated(request(&module(Stage::Vert, &body))).unwrap());
    listing.lines().filter(|line| line.contains("_f64")).map(|line| line.trim().into()).collect()
}

#[test]
fn a_sum_takes_its_product_and_its_signs() {
    let code = computed("(FSub %double (ExtInst %double %glsl FAbs %q) (FMul %double %p %q))", 5.625);
    assert!(matches!(&code[..], [only] if only.starts_with("v_fma_f64")), "{code:#?}");
    assert!(computed("(FNegate %double %p)", -1.5).is_empty());
}

#[test]
fn constants_are_inline_literal_or_in_scalar_registers() {
    // The high word of the last is that of the inline word 1.0.
    for (number, operand) in [(4.0, "4.0"), (3.0, "0x40080000"), (0.1, "s["), (0.007_812_5, "s[")] {
        let code = computed(&format!("(FMul %double %p {})", constant(number)), 1.5 * number);
        assert!(code[0].contains(operand), "{code:#?}");
    }
    computed(&format!("(ExtInst %double %glsl Fma %p {} {})", constant(3.0), constant(5.0)), 9.5);
}

#[test]
fn a_narrowed_double_is_no_half_to_a_mixed_product() {
    computed("(FConvert %double (FMul %float (FConvert %float %p) (FConvert %float %q)))", -3.375);
}

#[test]
fn each_width_rounds_by_its_own_mode() {
    // Each sum lies three quarters of the way from 1 to the next float.
    let body = "%h = Bitcast %half2 %y; %f = Bitcast %vec4 %b
        %halves = Bitcast %uint (FAdd %half2 %h (VectorShuffle %half2 %h %h 1 0))
        %word = Bitcast %uint (FAdd %float (CompositeExtract %float %f 1) (CompositeExtract %float %f 2))
        Store %out (CompositeConstruct %uvec4 %halves %word (Bitcast %uvec2 (FAdd %double %p %q)))";
    let inputs = [words([1.0, 0.75 * f64::EPSILON]), [0x1200_3c00, 1f32.to_bits(), (0.75 * f32::EPSILON).to_bits(), 0]];
    for truncated in 0..8u32 {
        let [half, word, double] = [0, 1, 2].map(|width| !truncated >> width & 1);
        let widths = (0..3).filter(|width| truncated >> width & 1 != 0);
        let modes =
            String::from_iter(widths.map(|width| format!("ExecutionMode %main RoundingModeRTZ {};", 16 << width)));
        let expected = [(0x3c00 + half) * 0x1_0001, 1f32.to_bits() + word, double, words([1.0; 2])[1]];
        shader(Stage::Vert, &on_doubles(&modes, body)).run(attributes(&inputs, exact(expected))).check_on(&BOTH);
    }
}

#[test]
fn a_doubled_sum_keeps_its_denormals() {
    let body = "%sum = FAdd %float (Bitcast %float %y) (Bitcast %float %z)
        Store %out (CompositeInsert %uvec4 (Bitcast %uint (FMul %float %sum #2.0)) %a 0)";
    let body = on_doubles("ExecutionMode %main DenormPreserve 32", body);
    shader(Stage::Vert, &body).run(attributes(&[[0; 4], [3; 4], [4; 4]], exact([14]))).check_on(&BOTH);
}

#[test]
fn an_attribute_of_three_doubles_takes_two_locations() {
    let body = format!(
        "{TYPES}; %dvec3 = TypeVector %double 3; %in = Load %dvec3 (Variable Input*%dvec3 Input [Location 0])
        %sums = FAdd %dvec2 (VectorShuffle %dvec2 %in %in 0 1) (VectorShuffle %dvec2 %in %in 2 2)
        Store (Variable Output*%dvec2 Output [Location 0]) %sums"
    );
    let run = attributes(&[words([0.1, 1e300]), words([0.2, 0.0])], exact(words([0.1 + 0.2, 1e300])));
    shader(Stage::Vert, &body).run(run).check_on(&BOTH);
}
