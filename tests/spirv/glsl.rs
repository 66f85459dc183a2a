//! Every function of `GLSL.std.450` but those that interpolate or take a matrix.

use crate::common::{close, exact, floats};
use crate::shaders::*;
use kshade::internals::sim::case::Stage;
use serde_json::json;
use std::array::from_fn;

/// Checks a function of as many operands as `runs` give, to the 4096 ULP that Vulkan asks of the roughest.
fn check<const N: usize>(name: &str, runs: &[[[f32; 4]; N]], reference: impl Fn([f32; N]) -> f32) {
    let mut shader =
        on_floats(&format!("Store %out (ExtInst %vec4 %glsl {name} {})", ["%a", "%b", "%c"][..N].join(" ")));
    for inputs in runs {
        let expected: [f32; 4] = from_fn(|index| reference(inputs.map(|input| input[index])));
        let expected = json!({"type": "f32", "words": floats(expected), "abs": 1e-6, "rel": 2.4e-4});
        shader = shader.run(attributes(&inputs.map(|input| input.map(f32::to_bits)), expected));
    }
    println!("{name}");
    shader.check();
}

type Table<'t> = &'t [(&'t str, fn(f32) -> f32)];

#[test]
fn functions_of_any_number() {
    let table: Table = &[
        ("RoundEven", f32::round_ties_even),
        ("Round", f32::round_ties_even),
        ("Trunc", f32::trunc),
        ("Floor", f32::floor),
        ("Ceil", f32::ceil),
        ("Fract", |x| x - x.floor()),
        ("FAbs", f32::abs),
        ("FSign", |x| if x == 0.0 { 0.0 } else { x.signum() }),
        ("Radians", f32::to_radians),
        ("Degrees", f32::to_degrees),
        ("Sin", f32::sin),
        ("Cos", f32::cos),
        ("Tan", f32::tan),
        ("Atan", f32::atan),
        ("Sinh", f32::sinh),
        ("Cosh", f32::cosh),
        ("Tanh", f32::tanh),
        ("Asinh", f32::asinh),
        ("Exp", f32::exp),
        ("Exp2", f32::exp2),
    ];
    for (name, reference) in table {
        check(name, &[[[-2.5, -0.75, 0.0, 0.5]], [[1.0, 2.25, 3.5, -5.25]]], |[x]| reference(x));
    }
    check("Tanh", &[[[-200.0, 200.0, 11.0, -11.0]]], |[x]| x.tanh());
    check("Atan", &[[[-1e20, 1e-4, 0.99, 300.0]]], |[x]| x.atan());
}

#[test]
fn functions_of_a_narrower_domain() {
    let positive: Table =
        &[("Log", f32::ln), ("Log2", f32::log2), ("Sqrt", f32::sqrt), ("InverseSqrt", |x| x.sqrt().recip())];
    for (name, reference) in positive {
        check(name, &[[[0.01, 0.5, 3.0, 1e6]]], |[x]| reference(x));
    }
    let within_one = [[[-1.0, -0.6, -0.001, 0.0]], [[0.44, 0.46, 0.999, 1.0]]];
    check("Asin", &within_one, |[x]| x.asin());
    check("Acos", &within_one, |[x]| x.acos());
    check("Atanh", &[[[-0.9, -0.25, 0.0, 0.6]]], |[x]| x.atanh());
    check("Acosh", &[[[1.0, 1.5, 4.0, 100.0]]], |[x]| x.acosh());
}

#[test]
fn functions_of_two_and_three_operands() {
    let pairs = [[[1.0, 3.0, -1.0, -3.0], [3.0, -1.0, -3.0, 1.0]], [[0.0, 2.0, -2.0, 2.0], [-1.0, 0.0, 0.0, 2.0]]];
    check("Atan2", &pairs, |[y, x]| y.atan2(x));
    check("FMin", &pairs, |[x, y]| x.min(y));
    check("FMax", &pairs, |[x, y]| x.max(y));
    check("Step", &pairs, |[edge, x]| (x >= edge).into());
    check("Pow", &[[[2.0, 0.5, 9.0, 1.0], [10.0, -2.0, 0.5, 7.0]]], |[x, y]| x.powf(y));
    let triples = [[[-1.0, 0.5, 4.0, 1.0], [0.0, 0.75, 5.0, 1.5], [2.0, 1.0, 5.5, 1.625]]];
    check("Fma", &triples, |[x, y, z]| x * y + z);
    check("FMix", &triples, |[x, y, weight]| x * (1.0 - weight) + y * weight);
    check("FMix", &[[[1e20; 4], [1.0; 4], [1.0; 4]]], |_| 1.0);
    let ranges = [[[-1.0, 0.5, 1.5, 4.0], [0.0; 4], [2.0; 4]]];
    check("FClamp", &ranges, |[x, low, high]| x.clamp(low, high));
    check("SmoothStep", &[[ranges[0][1], ranges[0][2], ranges[0][0]]], |[low, high, x]| {
        let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    });
}

#[test]
fn the_n_functions_prefer_a_number_to_nan() {
    let pairs = [[[f32::NAN, 1.0, 5.0, -1.0], [2.0, f32::NAN, 3.0, 0.0]]];
    check("NMin", &pairs, |[x, y]| x.min(y));
    check("NMax", &pairs, |[x, y]| x.max(y));
    check("NClamp", &[[[f32::NAN, -1.0, 1.5, 9.0], [1.0; 4], [2.0; 4]]], |[x, low, high]| x.max(low).min(high));
}

#[test]
fn integer_functions() {
    let inputs = [[0, -1, -40, 12], [-3, 5, -50, 2], [-2, 7, -45, 9]].map(|input| input.map(i32::cast_unsigned));
    for (call, expected) in [
        ("SAbs %a", [0, 1, 40, 12]),
        ("SSign %a", [0, -1, -1, 1]),
        ("SMin %a %b", [-3, -1, -50, 2]),
        ("SMax %a %b", [0, 5, -40, 12]),
        ("UMin %a %b", [0, 5, -50, 2]),
        ("UMax %a %b", [-3, -1, -40, 12]),
        ("SClamp %a %b %c", [-2, 5, -45, 9]),
        ("UClamp %a %b %c", [-3, 7, -45, 9]),
        ("FindILsb %a", [-1, 0, 3, 2]),
        ("FindUMsb %a", [-1, 31, 31, 3]),
        ("FindSMsb %a", [-1, -1, 5, 3]),
    ] {
        println!("{call}");
        let run = attributes(&inputs, exact(expected.map(i32::cast_unsigned)));
        on_words("", &format!("Store %out (ExtInst %uvec4 %glsl {call})")).run(run).check();
    }
}

#[test]
fn geometric_functions() {
    let inputs = [[0.6, -0.8, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [1.0, 2.0, 2.0, 4.0], [0.5; 4]];
    let xyz = |name: &str| format!("(VectorShuffle %vec3 {name} {name} 0 1 2)");
    let lengths = "CompositeConstruct %vec4 (ExtInst %float %glsl Length %c) (ExtInst %float %glsl Distance %b %c) \
        (ExtInst %float %glsl Length (FNegate %float %x)) (ExtInst %float %glsl Normalize (FNegate %float %x))";
    let cross = format!("CompositeConstruct %vec4 (ExtInst %vec3 %glsl Cross {} {}) #0.0", xyz("%a"), xyz("%c"));
    for (expression, expected) in [
        (lengths, [5.0, 22f32.sqrt(), 0.6, -1.0]),
        (&cross, [-1.6, -1.2, 2.0, 0.0]),
        ("ExtInst %vec4 %glsl Normalize %c", [0.2, 0.4, 0.4, 0.8]),
        ("ExtInst %vec4 %glsl FaceForward %c %a %b", [1.0, 2.0, 2.0, 4.0]),
        ("ExtInst %vec4 %glsl FaceForward %c %c %b", [-1.0, -2.0, -2.0, -4.0]),
        ("ExtInst %vec4 %glsl Reflect %a %b", [0.6, 0.8, 0.0, 0.0]),
        ("ExtInst %vec4 %glsl Refract %a %b %w", [0.3, -0.91f32.sqrt(), 0.0, 0.0]),
        ("ExtInst %vec4 %glsl Refract %a %b #2.0", [0.0; 4]),
    ] {
        println!("{expression}");
        on_floats(&format!("Store %out ({expression})")).run(float_run(&inputs, expected)).check();
    }
}

#[test]
fn floats_are_split_and_joined() {
    let locals = "%whole = Variable Function*%vec4 Function; %exponent = Variable Function*%ivec4 Function";
    let modf =
        "%pair = ExtInst (TypeStruct %vec4 %vec4) %glsl ModfStruct %a; %first = ExtInst %vec4 %glsl Modf %a %whole";
    let frexp = "%pair = ExtInst (TypeStruct %vec4 %ivec4) %glsl FrexpStruct %a
        %first = ExtInst %vec4 %glsl Frexp %a %exponent";
    let (fractions, wholes) = ([0.5, -0.75, 0.0, 0.125], [2.0, -5.0, 0.0, 0.0]);
    let (mantissas, exponents) = ([0.625, -0.71875, 0.0, 0.5], [2.0, 3.0, 0.0, -2.0]);
    for (split, result, expected) in [
        (modf, "%first", fractions),
        (modf, "(CompositeExtract %vec4 %pair 0)", fractions),
        (modf, "(Load %vec4 %whole)", wholes),
        (modf, "(CompositeExtract %vec4 %pair 1)", wholes),
        (frexp, "%first", mantissas),
        (frexp, "(CompositeExtract %vec4 %pair 0)", mantissas),
        (frexp, "(ConvertSToF %vec4 (Load %ivec4 %exponent))", exponents),
        (frexp, "(ExtInst %vec4 %glsl Ldexp %a (CompositeExtract %ivec4 %pair 1))", [10.0, -46.0, 0.0, 0.03125]),
    ] {
        let body = with_attributes("%float", locals, &format!("{split}; Store %out {result}"));
        shader(Stage::Vert, &body).run(float_run(&[[2.5, -5.75, 0.0, 0.125]], expected)).check();
    }
}

#[test]
fn packing_clamps_and_rounds_and_unpacking_undoes_it() {
    let input = [-2.0f32, 0.25, 2.0, -0.25];
    let table: [(&str, u32, &[f32]); 5] = [
        ("Snorm4x8", 0xe07f_2081, &[-1.0, 32.0 / 127.0, 1.0, -32.0 / 127.0]),
        ("Unorm4x8", 0x00ff_4000, &[0.0, 64.0 / 255.0, 1.0, 0.0]),
        ("Snorm2x16", 0x2000_8001, &[-1.0, 8192.0 / 32767.0]),
        ("Unorm2x16", 0x4000_0000, &[0.0, 16384.0 / 65535.0]),
        ("Half2x16", 0x3400_c000, &[-2.0, 0.25]),
    ];
    for (format, packed, unpacked) in table {
        println!("{format}");
        let (ty, components) = if unpacked.len() == 4 { ("%vec4", "0 1 2 3") } else { ("%vec2", "0 1") };
        let pack = format!(
            "%f = Bitcast %vec4 %a; %r = ExtInst %uint %glsl Pack{format} (VectorShuffle {ty} %f %f {components})
            Store %out (CompositeConstruct %uvec4 %r %r %r %r)"
        );
        on_words("", &pack).run(attributes(&[input.map(f32::to_bits)], exact([packed]))).check();
        let unpack = format!(
            "%r = ExtInst {ty} %glsl Unpack{format} %x; Store %out (Bitcast %uvec4 (VectorShuffle %vec4 %r %r 0 1 2 3))"
        );
        on_words("", &unpack).run(attributes(&[[packed; 4]], close(unpacked))).check();
    }
    let most_negative = "Store %out (Bitcast %uvec4 (ExtInst %vec4 %glsl UnpackSnorm4x8 %x))";
    on_words("", most_negative).run(attributes(&[[0x80; 4]], close([-1.0, 0.0]))).check();
}
