//! 16-bit values in half registers, and memory that is reached by the byte and the half.

use super::*;
use half::f16;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, dispatch, on_words, scalars, shader, word};

const TYPES: &str = "Capability Float16; Capability Int16; Capability Int8
    %half = TypeFloat 16; %ushort = TypeInt 16 0; %uchar = TypeInt 8 0";
const WITH_HALVES: [Target; 2] = [Target::A530, Target::A630];

/// Gives the bits of `%r`, which `body` makes from the low halves of `%x` and `%y`: `%p` and `%q`, of type `ty`.
fn on_halves(ty: &str, locals: &str, body: &str) -> Shader {
    let body = format!(
        "%p = Bitcast {ty} (UConvert %ushort %x); %q = Bitcast {ty} (UConvert %ushort %y); {body}
        %bits = UConvert %uint (Bitcast %ushort %r); Store %out (CompositeConstruct %uvec4 %bits %bits %bits %bits)"
    );
    on_words(&format!("{TYPES}; {locals}"), &body)
}

fn compiled(target: Target, shader: &Shader) -> Binary {
    let bytes = shader.case.source_bytes().unwrap();
    let source = Source { bytes: &bytes, ..Source::default() };
    compile_validated(Request { target, source, grants: shader.options.grants, ..Request::default() }).unwrap()
}

#[track_caller]
fn assert_counts<const N: usize>(targets: &[Target], shader: &Shader, expected: [(&str, usize); N]) {
    for &target in targets {
        let code = listing_of(&compiled(target, shader));
        assert_eq!(expected.map(|(name, _)| (name, count(&code, name))), expected, "{code}");
    }
}

fn check_all(shader: &Shader, targets: &[Target]) {
    shader.check_on(&Vec::from_iter(targets.iter().map(|&target| Engine::Chip(target))));
}

fn bits(value: f32) -> u32 {
    f16::from_f32(value).to_bits().into()
}

fn constant(value: f32) -> String {
    format!("(Constant %half {})", bits(value))
}

fn gives([p, q]: [f32; 2], result: f32) -> Value {
    scalars(&[0xabcd_0000 | bits(p), bits(q)], [bits(result)])
}

#[test]
fn a_product_and_a_sum_are_one_half_instruction_from_a5xx_on() {
    let shader = on_halves("%half", "", "%r = FAdd %half (FMul %half %p %q) %q").run(gives([1.5, 2.0], 5.0));
    assert_counts(&WITH_HALVES, &shader, [("mad.f16", 1), ("f32", 0)]);
    assert_counts(&[Target::A330, Target::A420], &shader, [("mad.f16", 0)]);
    check_all(&shader, ADRENO);
}

#[test]
fn constants_come_from_the_table_the_file_or_a_register() {
    let [two, three, five] = [2.0, 3.0, -5.0].map(constant);
    let body = format!("%r = ExtInst %half %glsl Fma (FMul %half (FAdd %half %p {two}) {three}) {five} {three}");
    check_all(&on_halves("%half", "", &body).run(gives([1.5, 0.0], -49.5)), ADRENO);
    let body = format!("%r = Select %half (FOrdLessThan %bool %p %q) {five} (FNegate %half %q)");
    check_all(&on_halves("%half", "", &body).run(gives([1.0, 2.0], -5.0)).run(gives([3.0, 2.0], -2.0)), ADRENO);
}

#[test]
fn functions_have_opcodes_of_their_own() {
    let body =
        "%r = ExtInst %half %glsl InverseSqrt (ExtInst %half %glsl Exp2 (FAdd %half %p (ExtInst %half %glsl Log2 %q)))";
    let shader = on_halves("%half", "", body).run(gives([1.0, 8.0], 0.25));
    assert_counts(&WITH_HALVES, &shader, [("hlog2", 1), ("hexp2", 1), ("hrsq", 1), ("f32", 0)]);
    check_all(&shader, ADRENO);
}

#[test]
fn integers_wrap_and_widen_without_a_conversion() {
    let body = "%r = ExtInst %ushort %glsl UMax (IMul %ushort (IAdd %ushort %p %q) (Constant %ushort 65519)) %q";
    let shader = on_halves("%ushort", "", body).run(scalars(&[0x1_ffff, 0x7_1003], [0xefde]));
    assert_counts(&WITH_HALVES, &shader, [("add.u hr", 1), ("mul.s24 hr", 1), ("max.u r", 1), ("cov.u16", 0)]);
    check_all(&shader, ADRENO);
}

#[test]
fn a_float_widens_in_its_arithmetic_but_narrows_apart_to_round_to_nearest() {
    let body = "%r = FConvert %half (FMul %float (FConvert %float (FAdd %half %p %q)) #1.0004)";
    let shader = on_halves("%half", "", body).run(scalars(&[bits(1.0), bits(0.5)], [bits(1.5) + 1]));
    assert_counts(&WITH_HALVES, &shader, [("add.f r", 1), ("cov.f16f32", 0), ("cov.f32f16", 1)]);
    check_all(&shader, ADRENO);
}

#[test]
fn halves_stay_halves_round_a_loop() {
    let locals = "%u = Variable Function*%half Function; %v = Variable Function*%half Function
        %n = Variable Function*%uint Function";
    let body = format!(
        "Store %u %p; Store %v {}; Store %n #0; Branch %head
        head: LoopMerge %done %next 0; BranchConditional (ULessThan %bool (Load %uint %n) %z) %next %done
        next: %old = Load %half %u; Store %u (Load %half %v); Store %v (FSub %half %old %q)
        Store %n (IAdd %uint (Load %uint %n) #1); Branch %head
        done: %r = Load %half %u",
        constant(3.0)
    );
    let runs =
        [(0, 1.0), (1, 3.0), (4, 0.0), (5, 2.0)].map(|(rounds, u)| scalars(&[bits(1.0), bits(0.5), rounds], [bits(u)]));
    let shader = runs.into_iter().fold(on_halves("%half", locals, &body), Shader::run);
    assert_counts(&WITH_HALVES, &shader, [("f32", 0), ("cov.u16u32", 1)]);
    check_all(&shader, ADRENO);
}

#[test]
fn guards_hold_for_nan_and_infinity() {
    type Guard = (String, fn(f32, f32) -> f32);
    let ([zero, one, seven], values) =
        ([0.0, 1.0, 7.0].map(constant), [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.5, -2.0]);
    let chosen = |test| format!("Select %half ({test} %bool %p %q) {one} {zero}");
    let guards: [Guard; 9] = [
        ("ExtInst %half %glsl NMin %p %q".into(), f32::min),
        ("ExtInst %half %glsl NMax (FNegate %half %p) %q".into(), |p, q| (-p).max(q)),
        (format!("ExtInst %half %glsl NClamp (FAdd %half %p %q) {zero} {one}"), |p, q| {
            if (p + q).is_nan() { 0.0 } else { (p + q).clamp(0.0, 1.0) }
        }),
        ("Select %half (FUnordGreaterThanEqual %bool %p %q) %p %q".into(), |p, q| if p < q { q } else { p }),
        (chosen("FOrdLessThan"), |p, q| f32::from(p < q)),
        (chosen("FOrdGreaterThanEqual"), |p, q| f32::from(p >= q)),
        (chosen("FOrdEqual"), |p, q| f32::from(p == q)),
        (chosen("FUnordNotEqual"), |p, q| f32::from(p != q)),
        (format!("Select %half (IsInf %bool %p) {one} {zero}"), |p, _| f32::from(p.is_infinite())),
    ];
    for (guard, expected) in guards {
        let body = format!("%g = {guard}; %r = Select %half (IsNan %bool %g) {seven} %g");
        let runs = values
            .into_iter()
            .flat_map(|p| values.map(|q| (p, q)))
            .map(|(p, q)| gives([p, q], Some(expected(p, q)).filter(|result| !result.is_nan()).unwrap_or(7.0)));
        check_all(&runs.fold(on_halves("%half", "", &body), Shader::run), ADRENO);
    }
}

#[test]
fn shared_memory_is_reached_at_its_own_width() {
    for (ty, name, low_bits) in [("%ushort", "u16", 0xffff), ("%uchar", "u8", 0xff)] {
        let element = |index: &str| format!("(AccessChain Workgroup*{ty} %tile {index})");
        let body = format!(
            "{TYPES}; {WORDS}; ExecutionMode %main LocalSize 4 1 1
            %row = TypeArray {ty} #4; %tile = Variable Workgroup*%row Workgroup
            %id = CompositeExtract %uint (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn LocalInvocationId])) 0
            Store {} (UConvert {ty} (Load %uint {own})); ControlBarrier #2 #2 #264
            Store {own} (UConvert %uint (Load {ty} {}))",
            element("%id"),
            element("(ISub %uint #3 %id)"),
            own = word("%id"),
        );
        let before = [0x1234_5678, 0xffff_fffe, 0x8081_8283, 0x0001_0100];
        let shader = shader(Stage::Comp, &body).run(dispatch(before, [3, 2, 1, 0].map(|at| before[at] & low_bits)));
        assert_counts(&WITH_HALVES, &shader, [(&format!("stl.{name}"), 1), (&format!("ldl.{name}"), 1), ("atomic", 0)]);
        assert_counts(&[Target::A420], &shader, [("atomic", 2)]);
        check_all(&shader, &ADRENO[1..]);
    }
}

#[test]
fn raw_addresses_are_reached_at_their_own_width() {
    let member = |ty: &str, index: u32| format!("(AccessChain PhysicalStorageBuffer*{ty} %first #{index})");
    let body = format!(
        "{TYPES}; Capability PhysicalStorageBufferAddresses
        %target = TypeStruct %ushort %ushort %uchar %uchar [Block] [0: Offset 2] [1: Offset 4] [2: Offset 7] [3: Offset 9]
        %pointer = TypePointer PhysicalStorageBuffer %target; %pushed = TypeStruct %pointer [Block] [0: Offset 0]
        %push = Variable PushConstant*%pushed PushConstant
        %first = Load %pointer (AccessChain PushConstant*%pointer %push #0)
        Store {} (IAdd %ushort (Load %ushort {} 2 2) (Constant %ushort 1)) 2 2
        Store {} (Load %uchar {} 2 1) 2 1",
        member("%ushort", 1),
        member("%ushort", 0),
        member("%uchar", 3),
        member("%uchar", 2),
    );
    let (before, after) = ([0x1234_5678u32, 0x9abc_def0, 0x1111_1111], [0x1234_5678, 0x9abc_1235, 0x1111_9a11]);
    let expect = json!({"buffers": {"0x10000": exact(after)}});
    let run = json!({"groups": [1, 1, 1], "push": [0x1_0000, 0], "buffers": {"0x10000": before}, "expect": expect});
    let mut shader = shader(Stage::Comp, &body).run(run);
    shader.options.grants.raw_addresses = 1;
    assert_counts(
        &[Target::A630],
        &shader,
        [("ldg.u16", 1), ("stg.u16", 1), ("ldg.u8", 1), ("stg.u8", 1), ("atomic", 0)],
    );
    check_all(&shader, &ADRENO[3..]);
}

#[test]
fn halves_have_a_file_of_their_own_before_a6xx() {
    let shader = on_halves("%half", "", "%r = FAdd %half %p %q");
    assert_eq!(field(&compiled(Target::A530, &shader), 0xe590, 4, 9), 1);
    let merged = compiled(Target::A630, &shader);
    assert_eq!((field(&merged, 0xa800, 1, 6), field(&merged, 0xa800, 20, 20)), (0, 1));
}

/// On a6xx halves reach only the lower half of the file. Those that find no room there are in private memory, and go
/// from one slot to the next through the allocator's spare register.
#[test]
fn a_loop_may_carry_more_halves_than_there_are_half_registers() {
    const CARRIED: u16 = 220;
    let each = |line: &dyn Fn(u16) -> String| String::from_iter((1..=CARRIED).map(line));
    let locals = each(&|it| format!("%v{it} = Variable Function*%ushort Function (Constant %ushort {it});"));
    let shift = each(&|it| match it {
        CARRIED => format!("Store %v{it} %p;"),
        _ => format!("Store %v{it} (Load %ushort %v{});", it + 1),
    });
    let hash = each(&|it| format!("%h{it} = IAdd %ushort (IMul %ushort %h{} %q) (Load %ushort %v{it});", it - 1));
    let body = format!(
        "Branch %head; head: LoopMerge %end %next 0; Branch %test
        test: %now = Load %uint %round; BranchConditional (ULessThan %bool %now %z) %next %end
        next: {shift} Store %round (IAdd %uint %now #1); Branch %head
        end: %h0 = CopyObject %ushort %p; {hash} %r = CopyObject %ushort %h{CARRIED}"
    );
    let shader = on_halves("%ushort", &format!("{locals} %round = Variable Function*%uint Function #0"), &body);
    let expected = (3..=CARRIED).chain([7, 7]).fold(7u16, |hash, it| hash.wrapping_mul(3).wrapping_add(it));
    check_all(&shader.run(scalars(&[7, 3, 2], [expected.into()])), &[Target::A630]);
}
