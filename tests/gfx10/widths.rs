//! Bytes, halves, pairs and 64 bits: the instructions that they get, and their values against the `half` crate and Rust's
//! own integers. `tests/spirv` has each operation alone; here are the operands that an instruction absorbs.

use super::*;
use half::f16;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, attributes, dispatch, module, shader, with_attributes, word};

const TYPES: &str = "Capability Float16; Capability Int16; Capability Int8; Capability Int64
    Capability StorageBuffer16BitAccess; Capability StorageBuffer8BitAccess
    %half = TypeFloat 16; %ushort = TypeInt 16 0; %ubyte = TypeInt 8 0; %ulong = TypeInt 64 0
    %half2 = TypeVector %half 2; %ushort2 = TypeVector %ushort 2";

/// The words `%x`, `%y` and `%z`, as pairs of halves.
const INPUTS: [[f32; 2]; 3] = [[1.5, -2.25], [0.25, 3.0], [-0.75, 0.125]];

fn bits(number: f32) -> u32 {
    f16::from_f32(number).to_bits().into()
}

fn pair([low, high]: [f32; 2]) -> u32 {
    bits(low) | bits(high) << 16
}

fn constant_pair(lanes: [f32; 2]) -> String {
    let [low, high] = lanes.map(bits);
    format!("(ConstantComposite %half2 (Constant %half {low}) (Constant %half {high}))")
}

fn listing_for(stage: Stage, body: &str) -> String {
    listing_of(&compile_validated(request(&module(stage, body))).unwrap())
}

/// Checks the bits of `result`, and returns the vector instructions that computed it. The `inputs` are `%x` to `%z`, the
/// pairs `%p` to `%r`, and their halves `%p0` to `%r1`.
#[track_caller]
fn computed_from(inputs: [u32; 3], result: &str, expected: u32) -> Vec<String> {
    let mut body = String::new();
    for (name, word) in [("%p", "%x"), ("%q", "%y"), ("%r", "%z")] {
        body += &format!("{name} = Bitcast %half2 {word};");
        body.extend((0..2).map(|lane| format!("{name}{lane} = CompositeExtract %half {name} {lane};")));
    }
    body += &format!("%bits = Bitcast %uint {result}; Store %out (CompositeConstruct %uvec4 %bits %x %y %z)");
    let body = with_attributes("%uint", TYPES, &body);
    shader(Stage::Vert, &body).run(attributes(&inputs.map(|word| [word; 4]), exact([expected]))).check_on(&BOTH);
    let listing = listing_for(Stage::Vert, &body);
    let after_fetch = listing.lines().map(str::trim).skip_while(|line| !line.starts_with("buffer_load"));
    let is_export_zero = |line: &str| line.starts_with("v_mov_b32") && line.ends_with(", 0");
    after_fetch.filter(|line| line.starts_with("v_") && !is_export_zero(line)).map(String::from).collect()
}

#[track_caller]
fn assert_selects(result: &str, expected: u32, mnemonics: &[&str]) {
    let code = computed_from(INPUTS.map(pair), result, expected);
    assert_eq!(
        Vec::from_iter(code.iter().map(|line| kshade::internals::sim::gfx10::mnemonic(line))),
        mnemonics,
        "{code:#?}"
    );
}

#[test]
fn two_products_are_rounded_straight_into_a_pair() {
    let wide = |half| format!("(FConvert %float {half})");
    let rounded = |a, b| format!("(FConvert %half (FMul %float (Bitcast %float {a}) {}))", wide(b));
    let packed = format!("(CompositeConstruct %half2 {} {})", rounded("%y", "%p0"), rounded("%z", "%p1"));
    let code = computed_from([pair([1.5, -2.25]), 3f32.to_bits(), 0.5f32.to_bits()], &packed, pair([4.5, -1.125]));
    assert!(code.iter().any(|line| line.starts_with("v_fma_mixhi")), "{code:#?}");
    assert!(!code.iter().any(|line| line.starts_with("v_perm")), "{code:#?}");
}

#[test]
fn a_pair_takes_its_product_swizzles_negation_and_clamp_in_one_instruction() {
    let product = "(FMul %half2 (VectorShuffle %half2 %p %p 1 0) (VectorShuffle %half2 %q %q 0 0))";
    let addend = "(CompositeConstruct %half2 (FNegate %half %r0) %r1)";
    let difference = format!("(FSub %half2 {addend} {product})");
    assert_selects(&difference, pair([1.3125, -0.25]), &["v_pk_fma_f16"]);
    let [zero, one] = [0.0, 1.0].map(|bound| constant_pair([bound; 2]));
    assert_selects(
        &format!("(ExtInst %half2 %glsl FClamp {difference} {zero} {one})"),
        pair([1.0, 0.0]),
        &["v_pk_fma_f16"],
    );
}

#[test]
fn constant_pairs_keep_both_lanes() {
    // A word with the bits of the last would be the inline constant 1.0.
    for lanes in [[2.0, 2.0], [3.0, 3.0], [0.5, 4.0], [4.0, 0.0], [0.0, 1.875]] {
        let sum = format!("(FAdd %half2 %p {})", constant_pair(lanes));
        computed_from(INPUTS.map(pair), &sum, pair([INPUTS[0][0] + lanes[0], INPUTS[0][1] + lanes[1]]));
    }
    let sum = "(IAdd %ushort2 (Bitcast %ushort2 %x) (ConstantComposite %ushort2 (Constant %ushort 65535) (Constant %ushort 65535)))";
    assert_eq!(computed_from([0x0005_0000, 0, 0], sum, 0x0004_ffff).len(), 1);
}

#[test]
fn a_high_half_needs_no_shift() {
    let wide = |half: &str| format!("(FConvert %float {half})");
    assert_selects(&wide("%p1"), (-2.25f32).to_bits(), &["v_cvt_f32_f16_sdwa"]);
    let floor = wide("(ExtInst %half %glsl Floor (FNegate %half %p1))");
    assert_selects(&floor, 2f32.to_bits(), &["v_floor_f16_sdwa", "v_cvt_f32_f16"]);
    let fused = wide("(FAdd %half (FMul %half %p1 %q1) %r0)");
    assert_selects(&fused, (-7.5f32).to_bits(), &["v_fma_f16", "v_cvt_f32_f16"]);
    let choice = "(Select %uint (FOrdLessThan %bool %p1 %q1) %y %z)";
    assert_selects(choice, pair(INPUTS[1]), &["v_cmp_lt_f16_sdwa", "v_cndmask_b32"]);
}

#[test]
fn a_multiply_add_of_words_converts_its_halves() {
    let [p1, q0, r0] = ["%p1", "(FNegate %half %q0)", "%r0"].map(|half| format!("(FConvert %float {half})"));
    let sum = format!("(FSub %float #4.0 (FMul %float {p1} (ExtInst %float %glsl FAbs {q0})))");
    assert_selects(&sum, 4.5625f32.to_bits(), &["v_fma_mix_f32"]);
    assert_selects(&format!("(FAdd %float {p1} {r0})"), (-3f32).to_bits(), &["v_fma_mix_f32"]);
    assert_selects(&format!("(FMul %float {p1} #10.0)"), (-22.5f32).to_bits(), &["v_cvt_f32_f16_sdwa", "v_mul_f32"]);
    let rounded = format!("(CompositeConstruct %half2 (FConvert %half {sum}) %r1)");
    assert_selects(&rounded, pair([4.5625, 0.125]), &["v_fma_mixlo_f16", "v_perm_b32"]);
}

#[test]
fn modifiers_of_a_half_leave_its_neighbour_out() {
    let choice = "(Select %half (FOrdLessThan %bool %p0 %q1) (FNegate %half %p0) (ExtInst %half %glsl FAbs %r0))";
    computed_from(INPUTS.map(pair), &format!("(CompositeConstruct %half2 {choice} %p1)"), pair([-1.5, -2.25]));
    // A clamp on the low half of a word must not go into the instruction that made the word.
    let low = "(CompositeExtract %half (Bitcast %half2 (FAdd %float (Bitcast %float %x) (Bitcast %float %y))) 0)";
    let clamped =
        format!("(FConvert %float (ExtInst %half %glsl FClamp {low} (Constant %half 0) (Constant %half 15360)))");
    computed_from([0x4100_3800, 0, 0], &clamped, 0.5f32.to_bits());
}

#[test]
fn denormals_and_the_bits_of_a_nan_survive() {
    computed_from([0x0001_0003, 0x0002_8001, 0], "(FAdd %half2 %p %q)", 0x0003_0002);
    computed_from([0x7c01_0000, 0x0000_fd55, 0], "(CompositeConstruct %half2 %p1 %q0)", 0xfd55_7c01);
}

#[test]
fn guards_on_halves_hold_for_nan_and_infinity() {
    let inputs = [[f32::NAN, f32::INFINITY], [0.5, 0.25], [0.0; 2]].map(pair);
    let [zero, one] = [0.0, 1.0].map(|bound| constant_pair([bound; 2]));
    computed_from(inputs, "(ExtInst %half2 %glsl NMin %p %q)", pair([0.5, 0.25]));
    computed_from(inputs, &format!("(ExtInst %half2 %glsl NClamp (FMul %half2 %p %q) {zero} {one})"), pair([0.0, 1.0]));
    computed_from(inputs, "(Select %uint (FUnordGreaterThanEqual %bool %p0 %q1) #1 #2)", 1);
    computed_from(inputs, "(Select %uint (FOrdGreaterThanEqual %bool %p0 %q1) #1 #2)", 2);
}

/// Three lanes each copy an element of type `ty` through shared memory, to the one four further on.
fn narrow_copy(ty: &str, bytes: u32) -> String {
    format!(
        "{TYPES}; ExecutionMode %main LocalSize 3 1 1
        %block = TypeStruct (TypeRuntimeArray {ty} [ArrayStride {bytes}]) [Block] [0: Offset 0]
        %all = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]
        %row = TypeArray {ty} #4; %tile = Variable Workgroup*%row Workgroup
        %lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
        Store (AccessChain Workgroup*{ty} %tile %lane) (Load {ty} (AccessChain StorageBuffer*{ty} %all #0 %lane))
        ControlBarrier #2 #2 #264
        %other = Load {ty} (AccessChain Workgroup*{ty} %tile (ISub %uint #2 %lane))
        Store (AccessChain StorageBuffer*{ty} %all #0 (IAdd %uint %lane #4)) %other"
    )
}

#[test]
fn a_narrow_store_is_one_store() {
    let before = [0x4433_2211, 0x8877_6655, 0xaaaa_aaaa, 0xbbbb_bbbb];
    for (ty, bytes, store, after) in [
        ("%ubyte", 1, "buffer_store_byte", [0x4433_2211, 0x8811_2233, 0xaaaa_aaaa, 0xbbbb_bbbb]),
        ("%ushort", 2, "buffer_store_short", [0x4433_2211, 0x8877_6655, 0x4433_6655, 0xbbbb_2211]),
    ] {
        let body = narrow_copy(ty, bytes);
        shader(Stage::Comp, &body).run(dispatch(before, after)).check_on(&BOTH);
        let listing = listing_for(Stage::Comp, &body);
        assert_eq!([store, "buffer_store", "buffer_atomic"].map(|name| count(&listing, name)), [1, 1, 0], "{listing}");
    }
}

#[test]
fn a_high_half_is_stored_as_it_lies() {
    let body = format!(
        "{TYPES}; {WORDS}; %shorts = TypeStruct (TypeRuntimeArray %ushort [ArrayStride 2]) [Block] [0: Offset 0]
        %halves = Variable StorageBuffer*%shorts StorageBuffer [DescriptorSet 0] [Binding 1]
        %high = CompositeExtract %ushort (Bitcast %ushort2 (Load %uint {})) 1
        Store (AccessChain StorageBuffer*%ushort %halves #0 #1) %high",
        word("#0")
    );
    let expect = json!({"buffers": {"0.1": exact([0x1234_0007])}});
    let run = json!({"groups": [1, 1, 1], "buffers": {"0.0": [0x1234_5678], "0.1": [7]}, "expect": expect});
    shader(Stage::Comp, &body).run(run).check_on(&BOTH);
    let listing = listing_for(Stage::Comp, &body);
    assert_eq!(["buffer_store_short_d16_hi", "v_lshr"].map(|name| count(&listing, name)), [1, 0], "{listing}");
}

const DOUBLES: [(u64, u64); 6] = [
    (0x1234_5678_ffff_ffff, 1),
    (5, 0xffff_ffff_0000_0021),
    (0x7_0000_0003, 0x7_0000_0003),
    (0x3_8000_0000, 0x3_7fff_ffc0),
    (0x8000_0000_0000_0000, 0x7fff_ffff_ffff_ffff),
    (u64::MAX, 0x20),
];

/// Checks `result`, made from `%p` and `%q`, on both units, and that each uses its instruction.
#[track_caller]
fn assert_doubles(result: &str, reference: fn(u64, u64) -> u64, [scalar, vector]: [&str; 2]) {
    let words = |double: u64| [double as u32, (double >> 32) as u32];
    for (salt, mnemonic) in [("#0", scalar), ("%lane", vector)] {
        let input = |member| {
            let loaded = format!("(Load %uvec2 (AccessChain Uniform*%uvec2 %inputs #{member}))");
            format!("Bitcast %ulong (BitwiseXor %uvec2 {loaded} (CompositeConstruct %uvec2 {salt} {salt}))")
        };
        let body = format!(
            "{TYPES}; {WORDS}; ExecutionMode %main LocalSize 2 1 1; %two = TypeStruct %uvec2 %uvec2 [Block] [0: Offset 0] [1: Offset 8]
            %inputs = Variable Uniform*%two Uniform [DescriptorSet 0] [Binding 1]
            %lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
            %p = {}; %q = {}; %r = Bitcast %uvec2 {result}; %own = IMul %uint %lane #2
            Store {} (CompositeExtract %uint %r 0); Store {} (CompositeExtract %uint %r 1)",
            input(0),
            input(1),
            word("%own"),
            word("(IAdd %uint %own #1)")
        );
        let runs = DOUBLES.map(|(p, q)| {
            let mut run = dispatch([0; 4], words(reference(p, q)));
            run["buffers"]["0.1"] = json!([words(p), words(q)].concat());
            run
        });
        runs.into_iter().fold(shader(Stage::Comp, &body), Shader::run).check_on(&BOTH);
        let listing = listing_for(Stage::Comp, &body);
        assert_eq!(count(&listing, mnemonic), 1, "{mnemonic} in\n{listing}");
    }
}

#[test]
fn sums_of_64_bits_carry() {
    assert_doubles("(IAdd %ulong %p %q)", u64::wrapping_add, ["s_addc_u32", "v_add_co_ci_u32"]);
    assert_doubles("(ISub %ulong %p %q)", u64::wrapping_sub, ["s_subb_u32", "v_sub_co_ci_u32"]);
    let low_word = "(UConvert %ulong (UConvert %uint (IAdd %ulong %p (Constant %ulong 1000 2000))))";
    assert_doubles(low_word, |p, _| (p as u32).wrapping_add(1000).into(), ["s_add_u32", "v_add_co_u32"]);
}

#[test]
fn shifts_of_64_bits_are_one_instruction() {
    let shift = |op, value| format!("({op} %ulong {value} (BitwiseAnd %ulong %q (Constant %ulong 63 0)))");
    assert_doubles(&shift("ShiftLeftLogical", "%p"), |p, q| p << (q % 64), ["s_lshl_b64", "v_lshlrev_b64"]);
    assert_doubles(&shift("ShiftRightLogical", "%p"), |p, q| p >> (q % 64), ["s_lshr_b64", "v_lshrrev_b64"]);
    let signed = |p, q| (p as i64 >> (q % 64)) as u64;
    assert_doubles(&shift("ShiftRightArithmetic", "%p"), signed, ["s_ashr_i64", "v_ashrrev_i64"]);
    let bit = shift("ShiftLeftLogical", "(Constant %ulong 1 0)");
    assert_doubles(&bit, |_, q| 1 << (q % 64), ["s_lshl_b64", "v_lshlrev_b64"]);
}

#[test]
fn comparisons_of_64_bits_see_both_words() {
    let holds = |test, right| format!("(UConvert %ulong (Select %uint ({test} %bool %p {right}) #1 #0))");
    assert_doubles(&holds("IEqual", "%q"), |p, q| (p == q).into(), ["s_cmp_eq_u64", "v_cmp_eq_i64"]);
    assert_doubles(&holds("ULessThan", "%q"), |p, q| (p < q).into(), ["s_subb_u32", "v_cmp_lt_u64"]);
    let signed = |p, q| (p as i64 >= q as i64).into();
    assert_doubles(&holds("SGreaterThanEqual", "%q"), signed, ["s_subb_u32", "v_cmp_ge_i64"]);
    let to_constant = holds("SLessThan", "(Constant %ulong 1000 4)");
    assert_doubles(&to_constant, |p, _| ((p as i64) < 0x4_0000_03e8).into(), ["s_subb_u32", "v_cmp_"]);
}
