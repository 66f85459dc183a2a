//! 64-bit integers, against Rust's own, and raw addresses.

use crate::common::{Shader, exact};
use crate::shaders::*;
use kshade::api::Grants;
use kshade::internals::sim::case::Stage;
use kshade::{ErrorCode, Request, Target, host};
use serde_json::{Value, json};

const TYPES: &str = "Capability Int64; %ulong = TypeInt 64 0; %long = TypeInt 64 1; %ulong2 = TypeVector %ulong 2";

const PAIRS: [(u64, u64); 7] = [
    (0x1234_5678_ffff_ffff, 1),
    (5, 0xffff_ffff_0000_0021),
    (u64::MAX, 0x8000_0000_0000_0020),
    (0x8000_0080_0000_0001, 0x0000_0001_8000_003f),
    (0x7_0000_0000, 0x7_0000_0000),
    (-1_000_000_000_007i64 as u64, 1000),
    (0x3_8000_0000, 0x3_7fff_ffc0),
];

fn words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// Checks a `%ulong` made from `%p` and `%q`, which are the vector `%pq`.
fn check(result: &str, reference: fn(u64, u64) -> u64) {
    let body = format!(
        "%pq = Bitcast %ulong2 %a; %p = CompositeExtract %ulong %pq 0; %q = CompositeExtract %ulong %pq 1
        %r = Bitcast %uvec2 {result}; Store %out (CompositeConstruct %uvec4 %r %r)"
    );
    let runs = PAIRS
        .map(|(p, q)| attributes(&[[words(p), words(q)].concat().try_into().unwrap()], exact(words(reference(p, q)))));
    runs.into_iter().fold(on_words(TYPES, &body), Shader::run).check();
}

#[test]
fn arithmetic_carries_between_the_words() {
    check("(IAdd %ulong %p %q)", u64::wrapping_add);
    check("(ISub %ulong %p %q)", u64::wrapping_sub);
    check("(IMul %ulong %p %q)", u64::wrapping_mul);
    check("(BitwiseXor %ulong (SNegate %ulong %p) (Not %ulong %q))", |p, q| p.wrapping_neg() ^ !q);
    check("(BitwiseOr %ulong (BitwiseAnd %ulong %p (Constant %ulong 255 65280)) %q)", |p, q| p & 0xff00_0000_00ff | q);
    check("(ShiftLeftLogical %ulong %p %z)", |p, _| p);
    let count = "(BitwiseAnd %ulong %q (Constant %ulong 63 0))";
    check(&format!("(ShiftLeftLogical %ulong %p {count})"), |p, q| p << (q % 64));
    check(&format!("(ShiftRightLogical %ulong %p {count})"), |p, q| p >> (q % 64));
    check(&format!("(ShiftRightArithmetic %ulong %p {count})"), |p, q| (p as i64 >> (q % 64)) as u64);
}

#[test]
fn division_and_its_three_remainders() {
    check("(UDiv %ulong %p %q)", |p, q| p / q);
    check("(UMod %ulong %p %q)", |p, q| p % q);
    check("(UDiv %ulong %p (Constant %ulong 0 4))", |p, _| p >> 34);
    check("(SDiv %long %p %q)", |p, q| (p as i64 / q as i64) as u64);
    check("(SRem %long %p %q)", |p, q| (p as i64 % q as i64) as u64);
    check("(SMod %long %p %q)", |p, q| {
        let (p, q) = (i128::from(p as i64), i128::from(q as i64));
        ((p % q + q) % q) as u64
    });
}

#[test]
fn comparisons_and_what_is_made_of_them() {
    let tests =
        ["IEqual", "INotEqual", "ULessThan", "SLessThan", "UGreaterThanEqual", "SGreaterThan", "ULessThanEqual"];
    let bits = tests.iter().fold("#0".to_owned(), |bits, test| {
        format!("(IAdd %uint (IMul %uint {bits} #2) (Select %uint ({test} %bool %p %q) #1 #0))")
    });
    check(&format!("(UConvert %ulong {bits})"), |p, q| {
        let holds = [p == q, p != q, p < q, (p as i64) < q as i64, p >= q, p as i64 > q as i64, p <= q];
        holds.iter().fold(0, |bits, &bit| bits * 2 + u64::from(bit))
    });
    check("(ExtInst %ulong %glsl UMin %p %q)", u64::min);
    check("(ExtInst %long %glsl SMax %p %q)", |p, q| (p as i64).max(q as i64) as u64);
    check("(ExtInst %long %glsl SAbs %p)", |p, _| (p as i64).unsigned_abs());
    check("(ExtInst %long %glsl SSign %p)", |p, _| (p as i64).signum() as u64);
}

#[test]
fn bits_are_counted_reversed_and_moved_across_the_words() {
    check("(BitCount %ulong %p)", |p, _| p.count_ones().into());
    check("(BitReverse %ulong %p)", |p, _| p.reverse_bits());
    check("(BitFieldUExtract %ulong %p #28 #12)", |p, _| p >> 28 & 0xfff);
    check("(BitFieldSExtract %ulong %p #28 #12)", |p, _| ((p as i64) << 24 >> 52) as u64);
    check("(BitFieldSExtract %ulong %p #5 #0)", |_, _| 0);
    check("(BitFieldUExtract %ulong %p #0 #64)", |p, _| p);
    check("(BitFieldInsert %ulong %p %q #28 #12)", |p, q| p & !(0xfff << 28) | (q & 0xfff) << 28);
    check("(ExtInst %long %glsl FindILsb %q)", |_, q| q.trailing_zeros().into());
    check("(ExtInst %long %glsl FindUMsb %p)", |p, _| p.ilog2().into());
    check("(ExtInst %long %glsl FindSMsb %p)", |p, _| {
        (p ^ (p as i64 >> 63) as u64).checked_ilog2().map_or(!0, u64::from)
    });
    let high = |sign| format!("(CompositeExtract %ulong ({sign}MulExtended (TypeStruct %ulong %ulong) %p %q) 1)");
    check(&high("U"), |p, q| ((u128::from(p) * u128::from(q)) >> 64) as u64);
    check(&high("S"), |p, q| ((i128::from(p as i64) * i128::from(q as i64)) >> 64) as u64);
    let carry = "(CompositeExtract %ulong (IAddCarry (TypeStruct %ulong %ulong) %p %q) 1)";
    check(carry, |p, q| p.overflowing_add(q).1.into());
}

#[test]
fn conversions_round_once() {
    check("(SConvert %long (UConvert %uint %p))", |p, _| p as i32 as u64);
    check("(UConvert %ulong (Bitcast %uint (ConvertUToF %float %p)))", |p, _| (p as f32).to_bits().into());
    check("(UConvert %ulong (Bitcast %uint (ConvertSToF %float %p)))", |p, _| (p as i64 as f32).to_bits().into());
    let halved = "(ShiftRightArithmetic %long %p #1)";
    check(&format!("(ConvertFToS %long (ConvertSToF %float {halved}))"), |p, _| (p as i64 >> 1) as f32 as i64 as u64);
    check("(ConvertFToU %ulong (ConvertUToF %float (ShiftRightLogical %ulong %q #1)))", |_, q| (q >> 1) as f32 as u64);
}

#[test]
fn vectors_keep_their_pairs_together() {
    let (swapped, bit) = ("(VectorShuffle %ulong2 %pq %pq 3 0)", "(BitwiseAnd %ulong %p (Constant %ulong 1 0))");
    check(&format!("(CompositeExtract %ulong (ISub %ulong2 %pq {swapped}) 1)"), |p, q| q.wrapping_sub(p));
    check(&format!("(VectorExtractDynamic %ulong %pq {bit})"), |p, q| if p & 1 == 0 { p } else { q });
    check(&format!("(CompositeExtract %ulong (VectorInsertDynamic %ulong2 %pq %p {bit}) 1)"), |p, q| {
        if p & 1 == 0 { q } else { p }
    });
    let least = format!("(Select %ulong2 (ULessThan (TypeVector %bool 2) %pq {swapped}) %pq {swapped})");
    check(&format!("(CompositeExtract %ulong {least} 1)"), u64::min);
}

const ADDRESSES: &str = "Capability PhysicalStorageBufferAddresses; %push = Variable PushConstant*%pushed PushConstant";
/// Just below a multiple of 2^32, so that offsets carry.
const BASE: u64 = 0x12_ffff_fff8;

/// A compute shader with a `%pointer` to `%target` in `%first`.
fn with_address(types: &str, body: &str) -> String {
    format!(
        "{TYPES}; {types}; %pointer = TypePointer PhysicalStorageBuffer %target [ArrayStride 8]
        %pushed = TypeStruct %pointer [Block] [0: Offset 0]; {ADDRESSES}
        %first = Load %pointer (AccessChain PushConstant*%pointer %push #0); {body}"
    )
}

fn check_addressing(types: &str, body: &str, start: u64, before: &[u32], after: &[u32]) {
    let key = format!("{BASE:#x}");
    let expected: Value = json!({"buffers": {&key: exact(after)}});
    let run = json!({"groups": [1, 1, 1], "push": words(start), "buffers": {key: before}, "expect": expected});
    let mut shader = shader(Stage::Comp, &with_address(types, body)).may_refuse(BEFORE_VULKAN).run(run);
    shader.options.grants.raw_addresses = 1;
    shader.check();
}

const WORD_ARRAY: &str = "%target = TypeStruct (TypeRuntimeArray %uint [ArrayStride 4]) [Block] [0: Offset 0]";

#[test]
fn an_index_from_an_address_is_signed_and_carries() {
    let body = "ExecutionMode %main LocalSize 4 1 1; %lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
        %own = AccessChain PhysicalStorageBuffer*%uint %first #0 (ISub %int %lane #3)
        Store %own (IAdd %uint (Load %uint %own 2 4) %lane) 2 4
        %old = AtomicIAdd %uint (AccessChain PhysicalStorageBuffer*%uint %first #0 #1) #1 #0 #5";
    check_addressing(WORD_ARRAY, body, BASE + 12, &[10, 20, 30, 40, 1], &[10, 21, 32, 43, 21]);
}

#[test]
fn a_linked_list_is_followed_to_its_null() {
    let types = "TypeForwardPointer %pointer PhysicalStorageBuffer
        %target = TypeStruct %pointer %uint [Block] [0: Offset 0] [1: Offset 8]";
    let body = "Branch %head
        head: %node = Phi %pointer %first %entry %next %body; %sum = Phi %uint #0 %entry %more %body; LoopMerge %done %body 0
        BranchConditional (INotEqual %bool (ConvertPtrToU %ulong %node) (Constant %ulong 0 0)) %body %done
        body: %more = IAdd %uint %sum (Load %uint (AccessChain PhysicalStorageBuffer*%uint %node #1) 2 4)
        %next = Load %pointer (AccessChain PhysicalStorageBuffer*%pointer %node #0) 2 8; Branch %head
        done: Store (AccessChain PhysicalStorageBuffer*%uint %first #1) %sum 2 4";
    let list = |first| [&words(BASE + 32)[..], &[first, 0], &[0, 0, 300, 0], &words(BASE + 16), &[20, 0]].concat();
    check_addressing(types, body, BASE, &list(1), &list(321));
}

#[test]
fn addresses_are_stepped_cast_and_far_offsets_carry() {
    let types = "%target = TypeStruct %uint %uvec2 [Block] [0: Offset 0] [1: Offset 4096]";
    let body = "%stepped = PtrAccessChain %pointer %first #+1
        %far = AccessChain PhysicalStorageBuffer*%uvec2 %stepped #1; %pair = Load %uvec2 %far 2 8
        %before = ConvertUToPtr PhysicalStorageBuffer*%uvec2 (ISub %ulong (ConvertPtrToU %ulong %far) (Constant %ulong 8 0))
        Store %before (VectorShuffle %uvec2 %pair %pair 1 0) 2 8
        %old = AtomicCompareExchange %uint (AccessChain PhysicalStorageBuffer*%uint %far (CompositeExtract %uint %pair 0)) #1 #0 #0 #9 #7
        Store (AccessChain PhysicalStorageBuffer*%uint %far #0) (IAdd %uint %old #1) 2 4";
    check_addressing(types, body, BASE - 4096, &[0, 0, 1, 7], &[7, 1, 8, 9]);
}

#[test]
fn halves_are_reached_by_address_too() {
    let types =
        "Capability Int16; %ushort = TypeInt 16 0; %target = TypeStruct (TypeVector %ushort 2) [Block] [0: Offset 0]";
    let body = "%at = AccessChain PhysicalStorageBuffer*(TypeVector %ushort 2) %first #0; %pair = Load (TypeVector %ushort 2) %at 2 2
        Store %at (VectorShuffle (TypeVector %ushort 2) %pair %pair 1 0) 2 2";
    check_addressing(types, body, BASE + 6, &[0, 0x0002_0001, 0x0004_0003], &[0, 0x0003_0001, 0x0004_0002]);
}

#[test]
fn addresses_are_refused_unless_the_request_allows_them() {
    let module = module(Stage::Comp, &with_address(WORD_ARRAY, ""));
    let refusal = |target, raw_addresses| {
        let grants = Grants { raw_addresses, ..Grants::default() };
        host::compile(&Request { target, source: source(&module), grants, ..Request::default() }).err()
    };
    #[cfg(feature = "gfx10")]
    {
        assert_eq!(refusal(Target::Gfx1010, 0).map(|error| error.code), Some(ErrorCode::NotGranted));
        assert_eq!(refusal(Target::Gfx1010, 1), None);
    }
    #[cfg(feature = "nv50")]
    assert_eq!(refusal(Target::Nva3, 1).map(|error| error.cause), Some("raw addresses on this chip"));
}
