//! 16-bit floats and integers, against the `half` crate and Rust's own.

use crate::common::{Shader, close, exact, floats};
use crate::shaders::*;
use half::f16;
use kshade::internals::sim::case::Stage;
use serde_json::json;

const TYPES: &str = "Capability Float16; Capability Int16; Capability StorageBuffer16BitAccess
    %half = TypeFloat 16; %ushort = TypeInt 16 0; %short = TypeInt 16 1; %half2 = TypeVector %half 2
    %ushort2 = TypeVector %ushort 2; %ushort3 = TypeVector %ushort 3; %ushort4 = TypeVector %ushort 4";

/// A shader that gives the bits of `result`, a `ty` made from `%p` and `%q`: the low halves of `%x` and `%y`.
fn on_halves(ty: &str, result: &str) -> Shader {
    let low = |word| format!("Bitcast {ty} (UConvert %ushort {word})");
    let body = format!(
        "%p = {}; %q = {}; %r = UConvert %uint (Bitcast %ushort {result})
        Store %out (CompositeConstruct %uvec4 %r %r %r %r)",
        low("%x"),
        low("%y")
    );
    on_words(TYPES, &body)
}

#[test]
fn each_float_operation_rounds_to_sixteen_bits() {
    type Reference = fn(f16, f16) -> f16;
    let cases: [(&str, Reference); 6] = [
        ("(FAdd %half %p %q)", |p, q| p + q),
        ("(FSub %half (FAdd %half %p %q) %q)", |p, q| p + q - q),
        ("(FMul %half %p (Constant %half 16896))", |p, _| p * f16::from_f32(3.0)),
        ("(ExtInst %half %glsl FMax %p (FNegate %half %q))", |p, q| p.max(-q)),
        ("(Select %half (FOrdLessThan %bool %p %q) %p %q)", |p, q| p.min(q)),
        ("(ConvertSToF %half (ConvertFToS %short %p))", |p, _| f16::from_f32(f32::from(p.to_f32() as i16))),
    ];
    for (expression, reference) in cases {
        let runs = [(1.5, 2.25), (0.75, 2048.0), (-3.140625, 0.5), (1001.0, -7.0)].map(|(p, q)| {
            let (p, q) = (f16::from_f32(p), f16::from_f32(q));
            scalars(&[p, q].map(|half| 0xabcd_0000 | u32::from(half.to_bits())), [reference(p, q).to_bits().into()])
        });
        runs.into_iter().fold(on_halves("%half", expression), Shader::run).check();
    }
}

#[test]
fn a_formula_has_the_range_of_a_word_on_the_way() {
    let pair = "(CompositeConstruct %half2 %p %q)";
    let matrix = format!("(CompositeConstruct (TypeMatrix %half2 2) {pair} (CompositeConstruct %half2 %q %p))");
    let tiny = f16::from_bits(2).to_f32();
    for (expression, [p, q], expected) in [
        ("(FDiv %half %p %q)".to_owned(), [3.0 * tiny, tiny], 3.0),
        (format!("(ExtInst %half %glsl Length {pair})"), [3000.0, 4000.0], 5000.0),
        (format!("(CompositeExtract %half (ExtInst %half2 %glsl Normalize {pair}) 0)"), [3000.0, 4000.0], 0.6),
        (format!("(ExtInst %half %glsl Determinant {matrix})"), [1001.0, 1000.0], 2001.0),
        ("(ExtInst %half %glsl Tanh %p)".to_owned(), [9.0, 0.0], 1.0),
    ] {
        let bits = |number| u32::from(f16::from_f32(number).to_bits());
        on_halves("%half", &expression).run(scalars(&[bits(p), bits(q)], [bits(expected)])).check();
    }
}

#[test]
fn the_simple_functions_of_halves() {
    let [zero, one] = ["(Constant %half 0)", "(Constant %half 15360)"];
    let parts = |function, second| format!("(ExtInst (TypeStruct %half {second}) %glsl {function} %p)");
    for (expression, expected) in [
        ("(ExtInst %half %glsl FSign %p)".to_owned(), -1.0),
        ("(ExtInst %half %glsl Step %p %q)".to_owned(), 1.0),
        (format!("(ExtInst %half %glsl FClamp %q {zero} {one})"), 1.0),
        ("(ExtInst %half %glsl FMix %p %q (Constant %half 14336))".to_owned(), -1.75),
        ("(ExtInst %half %glsl Ldexp %p (Constant %short -2))".to_owned(), -1.375),
        ("(Dot %half (CompositeConstruct %half2 %p %q) (CompositeConstruct %half2 %q %q))".to_owned(), -7.0),
        (format!("(CompositeExtract %half {} 0)", parts("ModfStruct", "%half")), -0.5),
        (format!("(CompositeExtract %half {} 0)", parts("FrexpStruct", "%short")), -0.6875),
        (format!("(ConvertSToF %half (CompositeExtract %short {} 1))", parts("FrexpStruct", "%short")), 3.0),
    ] {
        let bits = |number| u32::from(f16::from_f32(number).to_bits());
        on_halves("%half", &expression).run(scalars(&[bits(-5.5), bits(2.0)], [bits(expected)])).check();
    }
}

#[test]
fn each_integer_operation_wraps_and_keeps_its_sign() {
    type Reference = fn(i16, i16) -> i16;
    let cases: [(&str, Reference); 12] = [
        ("(IAdd %short %p %q)", i16::wrapping_add),
        ("(IMul %short %p %q)", i16::wrapping_mul),
        ("(SDiv %short %p %q)", i16::wrapping_div),
        ("(SRem %short %p %q)", i16::wrapping_rem),
        ("(UDiv %ushort (Not %ushort %p) (Constant %ushort 7))", |p, _| (!p as u16 / 7) as i16),
        ("(ShiftRightArithmetic %short %p #3)", |p, _| p >> 3),
        ("(ShiftRightLogical %short (ShiftLeftLogical %short %p #4) #2)", |p, _| ((p as u16) << 4 >> 2) as i16),
        ("(Select %short (SLessThan %bool %p %q) %p %q)", i16::min),
        (
            "(Select %short (ULessThan %bool (SNegate %short %p) %q) %p %q)",
            |p, q| if (-p as u16) < q as u16 { p } else { q },
        ),
        ("(ExtInst %short %glsl SAbs %p)", |p, _| p.abs()),
        ("(ExtInst %short %glsl SMax %p (Constant %short -5))", |p, _| p.max(-5)),
        ("(UConvert %ushort (ShiftRightLogical %uint (SConvert %int %p) #12))", |p, _| (i32::from(p) >> 12) as i16),
    ];
    for (expression, reference) in cases {
        let runs = [(30000, 20000), (-1234, 77), (5, -3), (-32767, -2)].map(|(p, q): (i16, i16)| {
            scalars(&[p, q].map(|half| 0x1234_0000 | u32::from(half as u16)), [(reference(p, q) as u16).into()])
        });
        runs.into_iter().fold(on_halves("%short", expression), Shader::run).check();
    }
}

#[test]
fn a_half_goes_round_a_loop_and_a_switch_matches_a_negative_one() {
    let body = "%step = FConvert %half (Bitcast %float %y); Branch %head
        head: %sum = Phi %half (Constant %half 0) %entry %more %head; %i = Phi %uint #0 %entry %j %head
        %more = FAdd %half %sum %step; %j = IAdd %uint %i #1
        LoopMerge %done %head 0; BranchConditional (ULessThan %bool %j %x) %head %done
        done: SelectionMerge %end 0; Switch (SConvert %short %z) %end -2 %case
        case: Branch %end
        end: %found = Phi %uint #1 %case #0 %done; %r = Bitcast %uint (FConvert %float %more)
        Store %out (CompositeConstruct %uvec4 %r %found %r %r)";
    let step = f16::from_f32(0.1);
    let sum = (0..50).fold(f16::ZERO, |sum, _| sum + step).to_f32().to_bits();
    on_words(TYPES, body)
        .run(scalars(&[50, step.to_f32().to_bits(), 0xfffe], [sum, 1]))
        .run(scalars(&[1, 2f32.to_bits(), 2], [2f32.to_bits(), 0]))
        .check();
}

#[test]
fn bitcasts_put_the_first_half_lowest() {
    let body = "%parts = Bitcast %ushort4 (VectorShuffle %uvec2 %a %a 0 1)
        %turned = Bitcast %uvec2 (VectorShuffle %ushort4 %parts %parts 3 0 1 2)
        %pair = Bitcast %half2 %x; %swapped = Bitcast %uint (VectorShuffle %half2 %pair %pair 1 0)
        Store %out (CompositeConstruct %uvec4 %turned %swapped %swapped)";
    let run = attributes(&[[0x4200_3c00, 0x4444_3333, 0, 0]], exact([0x3c00_4444, 0x3333_4200, 0x3c00_4200]));
    on_words(TYPES, body).run(run).check();
}

#[test]
fn lanes_that_write_neighbouring_halves_both_succeed() {
    let body = format!(
        "{TYPES}; ExecutionMode %main LocalSize 5 1 1
        %block = TypeStruct %ushort %ushort3 (TypeRuntimeArray %ushort [ArrayStride 2]) [Block] [0: Offset 0] [1: Offset 2] [2: Offset 10]
        %halves = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]
        %lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
        %own = AccessChain StorageBuffer*%ushort %halves #2 %lane
        %bias = Load %ushort (AccessChain StorageBuffer*%ushort %halves #0)
        Store %own (IAdd %ushort (Load %ushort %own) %bias)
        Store (AccessChain StorageBuffer*%ushort3 %halves #1) (CompositeConstruct %ushort3 %bias (Constant %ushort 7) (Constant %ushort 8))"
    );
    let before = [0x1111_f000, 0x3333_2222, 0x1001_4444, 0x0003_0002, 0x0005_0004, 0x0007_0006];
    let after = [0xf000_f000, 0x0008_0007, 0x0001_4444, 0xf003_f002, 0xf005_f004, 0x0007_0006];
    shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN).run(dispatch(before, after)).check();
}

#[test]
fn a_dynamic_component_of_a_packed_uniform_stays_inside_it() {
    let body = "%block = TypeStruct %ushort3 [Block] [0: Offset 2]
        %uniform = Variable Uniform*%block Uniform [DescriptorSet 0] [Binding 0]
        %r = UConvert %uint (Load %ushort (AccessChain Uniform*%ushort %uniform #0 %x))
        Store %out (CompositeConstruct %uvec4 %r %r %r %r)";
    // A stray index gives zero or a component, so there the vector is zero and only its neighbours are not.
    let runs = [(0, 1), (1, 2), (2, 3), (3, 0), (u32::MAX, 0)].map(|(index, expected)| {
        let mut run = scalars(&[index], [expected]);
        let [first, second] = if index < 3 { [0x0001_0009, 0x0003_0002] } else { [9, 0] };
        run["buffers"] = json!({"0.0": [first, second, 0x0009_0009, 0]});
        run
    });
    runs.into_iter().fold(on_words(TYPES, body), Shader::run).check();
}

#[test]
fn inputs_and_outputs_are_words_outside_the_shader() {
    let body = format!(
        "{TYPES}; Capability StorageInputOutput16; %in = Load %half (Variable Input*%half Input [Location 0])
        Store (Variable Output*%half Output [Location 0]) (FAdd %half %in %in)
        Store (Variable Output*%short Output [Location 1]) (ConvertFToS %short %in)"
    );
    let expected = json!({"0": close([-4100.0]), "1": exact([-2050i32 as u32])});
    shader(Stage::Vert, &body)
        .run(json!({"inputs": {"0": floats([-2050.5; 4])}, "expect": {"outputs": expected}}))
        .check();
}
