//! Bytes and halves in memory, and sums of 64 bits.

use super::*;
use crate::shaders::{WORDS, dispatch, shader, word};
use kshade::internals::sim::case::Stage;

const TYPES: &str = "Capability Int8; Capability Int16; Capability Int64
    Capability StorageBuffer8BitAccess; Capability StorageBuffer16BitAccess; %ulong = TypeInt 64 0
    %lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])";

/// A shader of `lanes` lanes, where `%narrow` is an integer of `bits` bits.
fn on_narrow(bits: u32, lanes: u32, body: &str) -> Shader {
    shader(
        Stage::Comp,
        &format!("{TYPES}; %narrow = TypeInt {bits} 0; ExecutionMode %main LocalSize {lanes} 1 1; {body}"),
    )
}

/// Declares `%numbers`, a runtime array of `%narrow` in the buffer at binding 0, and `%own`, the lane's element.
fn numbers(bits: u32) -> String {
    format!(
        "%numbers_type = TypeStruct (TypeRuntimeArray %narrow [ArrayStride {}]) [Block] [0: Offset 0]
        %numbers = Variable StorageBuffer*%numbers_type StorageBuffer [DescriptorSet 0] [Binding 0] [Volatile]
        %own = AccessChain StorageBuffer*%narrow %numbers #0 %lane",
        bits / 8
    )
}

fn listing_on(target: Target, shader: &Shader) -> String {
    let source = Source { bytes: &shader.case.source_bytes().unwrap(), ..Source::default() };
    let binary = compile_validated(Request { target, source, ..Request::default() }).unwrap();
    kshade::internals::sim::disassemble(binary.code(), target, binary.result.summary.stage, 0).unwrap()
}

#[test]
fn a_narrow_store_to_a_buffer_is_one_store_and_spares_its_neighbours() {
    for (bits, after) in [(8, [0xbbaa_8877, 0x0403_02fe]), (16, [0xbbaa_8877, 0x0403_fdfe])] {
        let body = format!("{}; Store %own (Not %narrow (Load %narrow %own))", numbers(bits));
        let shader = on_narrow(bits, 32 / bits + 1, &body).run(dispatch([0x4455_7788, 0x0403_0201], after));
        shader.check_on(&BOTH);
        let listing = listing_on(Target::Nv50, &shader);
        let counts = ["g0[".into(), format!("ld u{bits}"), format!("st u{bits}")].map(|it| count(&listing, &it));
        assert_eq!(counts, [2, 1, 1], "{listing}");
    }
}

#[test]
fn a_buffer_can_end_within_a_word() {
    // Each lane of the second word stores to its element, and tells in the first word what it finds there afterwards.
    for (bits, spare_bytes, found) in [(8, 0, 0), (8, 1, 0x7), (8, 3, 0x07_0707), (16, 1, 0), (16, 2, 7), (16, 3, 7)] {
        let body = format!(
            "{}; %later = AccessChain StorageBuffer*%narrow %numbers #0 (IAdd %uint %lane #{})
            Store %later (Constant %narrow 7); Store %own (Load %narrow %later)",
            numbers(bits),
            32 / bits
        );
        let mut run = dispatch([u32::MAX], [found]);
        run["spare_bytes"] = json!(spare_bytes);
        on_narrow(bits, 32 / bits, &body).run(run).check_on(&BOTH);
    }
}

#[test]
fn narrow_numbers_go_through_shared_memory_near_its_start_and_far_from_it() {
    for (bits, start) in [(8, 0), (8, 301), (16, 0), (16, 301)] {
        let element = |index: &str| format!("(AccessChain Workgroup*%narrow %table (IAdd %uint {index} #{start}))");
        let body = format!(
            "{WORDS}; %table_type = TypeArray %narrow #400; %table = Variable Workgroup*%table_type Workgroup
            Store {} (UConvert %narrow (Load %uint {own})); ControlBarrier #2 #2 #264
            %other = UConvert %uint (Load %narrow {}); %last = SConvert %uint (Load %narrow {})
            Store {own} (IAdd %uint %other %last)",
            element("%lane"),
            element("(BitwiseXor %uint %lane #1)"),
            element("#3"),
            own = word("%lane"),
        );
        let before = [0x1234_8182, 0xffff_0304, 0x5678_9596, 0x0001_fffe];
        let after = [1, 0, 3, 2].map(|other| (before[other] & u32::MAX >> (32 - bits)) - 2);
        let shader = on_narrow(bits, 4, &body).run(dispatch(before, after));
        shader.check_on(&BOTH);
        for &target in TESLA {
            let listing = listing_on(target, &shader);
            let counts =
                [format!("st b{bits} s["), format!("u{bits} s["), "lock".into()].map(|it| count(&listing, &it));
            assert_eq!(counts, [1, 2, 0], "{listing}");
        }
    }
}

#[test]
fn sums_and_differences_of_64_bits_use_the_carry() {
    const EDGES: [u64; 6] = [0, 1, 0xffff_ffff, 1 << 32, 0x8000_0000_8000_0000, u64::MAX];
    const BIG: u64 = 0x5_8000_0001;
    let big = "(Bitcast %ulong (CompositeConstruct %uvec2 #2147483649 #5))";
    type Reference = fn(u64, u64) -> u64;
    let cases: [(String, Reference, usize); 7] = [
        ("(IAdd %ulong %p %q)".into(), u64::wrapping_add, 1),
        ("(ISub %ulong %p %q)".into(), u64::wrapping_sub, 1),
        ("(SNegate %ulong %p)".into(), |p, _| p.wrapping_neg(), 1),
        (format!("(ISub %ulong %p {big})"), |p, _| p.wrapping_sub(BIG), 1),
        (format!("(ISub %ulong {big} %p)"), |p, _| BIG.wrapping_sub(p), 1),
        ("(ISub %ulong %p (UConvert %ulong (UConvert %uint %q)))".into(), |p, q| p.wrapping_sub(q % (1 << 32)), 1),
        ("(ISub %ulong (IAdd %ulong %p %p) (Not %ulong %q))".into(), |p, q| p.wrapping_mul(2).wrapping_sub(!q), 2),
    ];
    let words = |numbers: [u64; 2]| numbers.map(|number| [number as u32, (number >> 32) as u32]).concat();
    for (expression, reference, carries) in cases {
        let body = format!(
            "{TYPES}; %pair = TypeStruct %ulong %ulong [Block] [0: Offset 0] [1: Offset 8]
            %buffer = Variable StorageBuffer*%pair StorageBuffer [DescriptorSet 0] [Binding 0]
            %first = AccessChain StorageBuffer*%ulong %buffer #0; %p = Load %ulong %first
            %q = Load %ulong (AccessChain StorageBuffer*%ulong %buffer #1); Store %first {expression}"
        );
        let pairs = EDGES.into_iter().flat_map(|p| EDGES.map(|q| (p, q)));
        let runs = pairs.map(|(p, q)| dispatch(words([p, q]), words([reference(p, q), q])));
        let shader = runs.fold(shader(Stage::Comp, &body), Shader::run);
        shader.check_on(&BOTH);
        let listing = listing_on(Target::Nva3, &shader);
        assert_eq!(count(&listing, "addc"), carries, "{listing}");
    }
}
