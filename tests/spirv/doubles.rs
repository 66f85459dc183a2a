//! 64-bit floats against Rust's own, and 64-bit and 16-bit numbers as inputs and outputs.

use crate::common::{Shader, exact};
use crate::shaders::*;
use kshade::internals::sim::case::Stage;
use serde_json::json;

const TYPES: &str =
    "Capability Float64; %double = TypeFloat 64; %dvec2 = TypeVector %double 2; %dmat2 = TypeMatrix %dvec2 2";

fn words(values: &[u64]) -> Vec<u32> {
    values.iter().flat_map(|&value| [value as u32, (value >> 32) as u32]).collect()
}

/// `%result` is made from `%p`, `%q`, `%r` and `%s`, which are the columns `%u` and `%v` of `%m`. It must be right to 48
/// bits, which no float is.
#[track_caller]
fn check(expression: &str, reference: fn([f64; 4]) -> f64) {
    println!("{expression}");
    let body = format!(
        "%u = Bitcast %dvec2 %a; %v = Bitcast %dvec2 %b; %m = CompositeConstruct %dmat2 %u %v
        %p = CompositeExtract %double %u 0; %q = CompositeExtract %double %u 1; %r = CompositeExtract %double %v 0
        %s = CompositeExtract %double %v 1; %both = Bitcast %dvec2 %c; %result = {expression}
        %error = ExtInst %double %glsl FAbs (FSub %double %result (CompositeExtract %double %both 0))
        %is_near = Select %uint (FOrdLessThanEqual %bool %error (CompositeExtract %double %both 1)) #1 #0
        Store %out (CompositeConstruct %uvec4 %is_near #0 #0 #0)"
    );
    let runs =
        [[0.1, 0.7, 0.3, -0.9], [1e40 / 3.0, 2e41, 1e41 / 7.0, 5e39], [-2.5, 3.1, 1.0 / 3.0, 8.5]].map(|operands| {
            let expected = reference(operands);
            let all = [&operands[..], &[expected, expected.abs() / 2f64.powi(48)]].concat();
            attributes(words(&Vec::from_iter(all.into_iter().map(f64::to_bits))).as_chunks().0, exact([1]))
        });
    runs.into_iter().fold(on_words(TYPES, &body).may_refuse(BUT_GFX10), Shader::run).check();
}

fn glsl(call: &str) -> String {
    format!("ExtInst %double %glsl {call}")
}

fn second_of(call: &str) -> String {
    format!("CompositeExtract %double (ExtInst %dvec2 %glsl {call}) 1")
}

#[test]
fn arithmetic_and_matrices() {
    check("FDiv %double %p %q", |[p, q, ..]| p / q);
    check("FMod %double %p %q", |[p, q, ..]| p - q * (p / q).floor());
    check("Dot %double %u %v", |[p, q, r, s]| p * r + q * s);
    check("CompositeExtract %double (MatrixTimesVector %dvec2 %m %u) 0", |[p, q, r, _]| p * p + r * q);
    check(&glsl("Determinant %m"), |[p, q, r, s]| p * s - q * r);
    check("CompositeExtract %double (ExtInst %dmat2 %glsl MatrixInverse %m) 1 1", |[p, q, r, s]| p / (p * s - q * r));
}

#[test]
fn functions() {
    check(&glsl("Sqrt %q"), |[_, q, ..]| q.sqrt());
    check(&glsl("InverseSqrt %q"), |[_, q, ..]| 1.0 / q.sqrt());
    check(&glsl("Fract %p"), |[p, ..]| p - p.floor());
    check(&glsl("FSign %s"), |[.., s]| s.signum());
    check(&glsl("FClamp %s %p %q"), |[p, q, _, s]| s.clamp(p, q));
    check(&glsl("FMix %p %q %r"), |[p, q, r, _]| p * (1.0 - r) + q * r);
    check(&glsl("SmoothStep %p %q %r"), |[p, q, r, _]| ((r - p) / (q - p)).powi(2) * (3.0 - 2.0 * (r - p) / (q - p)));
    check(&glsl("Ldexp %p #+200"), |[p, ..]| p * 2f64.powi(200));
    check(&glsl("Distance %u %v"), |[p, q, r, s]| (p - r).hypot(q - s));
    check(&second_of("Normalize %u"), |[p, q, ..]| q / p.hypot(q));
    check(&second_of("Reflect %u %v"), |[p, q, r, s]| q - 2.0 * (p * r + q * s) * s);
    check(&second_of("Refract %u %v %r"), |[p, q, r, s]| {
        let cosine = p * r + q * s;
        r * q - (r * cosine + (1.0 - r * r * (1.0 - cosine * cosine)).sqrt()) * s
    });
    check("CompositeExtract %double (ExtInst (TypeStruct %double %double) %glsl ModfStruct %p) 0", |[p, ..]| p.fract());
    check(&glsl("PackDouble2x32 (ExtInst %uvec2 %glsl UnpackDouble2x32 %q)"), |[_, q, ..]| q);
}

#[test]
fn each_rounding_mode_narrows_a_double() {
    let step = 2f64.powi(-23);
    let inputs = [1.0 + step / 2.0, 1.0 + step * 1.5, -1.0 - step * 0.75, 1e300];
    let (one, minus_one, largest) = (1f32.to_bits(), (-1f32).to_bits(), f32::MAX.to_bits());
    let expected = [
        [one, one + 2, minus_one + 1, largest + 1],
        [one, one + 1, minus_one, largest],
        [one + 1, one + 2, minus_one, largest + 1],
        [one, one + 1, minus_one + 1, largest],
    ];
    for default in ["", "Capability RoundingModeRTZ; ExecutionMode %main RoundingModeRTZ 32"] {
        for (mode, expected) in expected.into_iter().enumerate() {
            let body = format!(
                "{default}; %all = CompositeConstruct (TypeVector %double 4) (Bitcast %dvec2 %a) (Bitcast %dvec2 %b)
                Store %out (Bitcast %uvec4 (FConvert %vec4 %all [FPRoundingMode {mode}]))"
            );
            let run = attributes(words(&inputs.map(f64::to_bits)).as_chunks().0, exact(expected));
            on_words(TYPES, &body).may_refuse(BUT_GFX10).run(run).check();
        }
    }
}

const LONGS: &str = "Capability Int64; %long = TypeInt 64 0; %long3 = TypeVector %long 3";

#[test]
fn a_wide_attribute_and_a_wide_varying_run_on_into_the_next_location() {
    let body = format!(
        "{LONGS}; %in = Variable Input*(TypeArray %long3 #2) Input [Location 0]
        %which = Load %uint (Variable Input*%uint Input [Location 4]); %v = Load %long3 (AccessChain Input*%long3 %in %which)
        Store (Variable Output*%long3 Output [Location 0]) (VectorShuffle %long3 %v %v 2 1 0)
        Store (Variable Output*%long Output [Location 1] [Component 2]) (Load %long (AccessChain Input*%long %in #0 #2))"
    );
    let inputs =
        json!({"0": [1, 2, 3, 4], "1": [5, 6, 0, 0], "2": [7, 8, 9, 10], "3": [11, 12, 0, 0], "4": [1, 0, 0, 0]});
    let expect = json!({"outputs": {"0": exact([11, 12, 9, 10]), "1": exact([7, 8, 5, 6])}});
    shader(Stage::Vert, &body).run(json!({"inputs": inputs, "expect": expect})).check();
}

#[test]
fn a_wide_fragment_input_is_flat() {
    let body = format!(
        "{TYPES}; %v = Load %double (Variable Input*%double Input [Location 0] [Component 2] [Flat])
        Store (Variable Output*%uvec2 Output [Location 0]) (Bitcast %uvec2 %v)"
    );
    let run = json!({"inputs": {"0": [1, 2, 3, 4]}, "expect": {"outputs": {"0": exact([3, 4])}}});
    shader(Stage::Frag, &body).run(run).check();
}

#[test]
fn wide_values_pass_through_a_patch() {
    let body = format!(
        "{LONGS}; ExecutionMode %main OutputVertices 1; %in = Variable Input*(TypeArray %long3 #32) Input [Location 0]
        %out = Variable Output*%long3 Output [Location 0] [Patch]; Store %out (Load %long3 (AccessChain Input*%long3 %in #0))
        %last = Load %uint (Variable Input*%uint Input [BuiltIn PatchVertices])
        Store (AccessChain Output*%long %out %last) (Load %long (AccessChain Input*%long %in #1 %last))"
    );
    let inputs = json!({"0": [1, 2, 3, 4, 0, 0, 0, 0], "1": [5, 6, 0, 0, 7, 8, 0, 0]});
    let expect = json!({"outputs": {"0": exact([1, 2, 3, 4]), "1": exact([7, 8])}});
    let run = json!({"patch_vertices": 2, "inputs": inputs, "expect": expect});
    shader(Stage::Tesc, &body).may_refuse(BUT_GFX10).run(run).check();
}

#[test]
fn a_short_is_a_word_outside_the_shader() {
    let body = "Capability Int16; Capability StorageInputOutput16; %short2 = TypeVector (TypeInt 16 1) 2
        Store (Variable Output*%short2 Output [Location 0]) (SNegate %short2 (Load %short2 (Variable Input*%short2 Input [Location 0])))";
    let run = json!({"inputs": {"0": [5, -7i32 as u32, 0, 0]}, "expect": {"outputs": {"0": exact([-5i32 as u32, 7])}}});
    shader(Stage::Vert, body).run(run).check();
}

#[test]
fn a_wide_constant_is_specialised_by_one_entry_or_two() {
    use kshade::api::Specialization;
    let specialized = |ty: &str, given: &[u32]| {
        let body = format!(
            "Store %out (Bitcast %uvec4 (CompositeConstruct (TypeVector {ty} 2) (SpecConstant {ty} 0 0 [SpecId 3]) (ConstantNull {ty})))"
        );
        let module = module(Stage::Vert, &with_attributes("%uint", TYPES, &body));
        let specializations = &Vec::from_iter(given.iter().map(|&bits| Specialization { id: 3, bits }));
        translate(kshade::Source { specializations, ..source(&module) }, |shader| {
            let outputs = shader.program.insts.iter().filter(|inst| inst.op == kshade::internals::ir::Op::Output);
            Vec::from_iter(outputs.take(2).map(|output| shader.program.constant(output.exported()).unwrap()))
        })
    };
    assert_eq!(specialized("%double", &[1, 2]), Ok(vec![1, 2]));
    assert_eq!(specialized("%double", &[1.5f32.to_bits()]), Ok(words(&[1.5f64.to_bits()])));
    assert_eq!(specialized("(TypeInt 64 1)", &[u32::MAX]), Ok(vec![u32::MAX; 2]));
    assert_eq!(specialized("(TypeInt 64 0)", &[u32::MAX]), Ok(vec![u32::MAX, 0]));
}
