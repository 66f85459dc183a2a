//! Loads: what they may pass, which cache they go through, and how many are in flight before a wait.

use super::*;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, module, shader, word};

/// `%words` is the result, `%source` a buffer of `element`s at binding 1, and `%lane` the invocation's number.
fn frame(lanes: u32, (element, stride): (&str, u32), decorations: &str, body: &str) -> String {
    format!(
        "Capability Int16; Capability StorageBuffer16BitAccess; ExecutionMode %main LocalSize {lanes} 1 1; {WORDS}
        %ushort = TypeInt 16 0
        %sources = TypeStruct (TypeRuntimeArray {element} [ArrayStride {stride}]) [Block] [0: Offset 0]
        %source = Variable StorageBuffer*%sources StorageBuffer [DescriptorSet 0] [Binding 1] {decorations}
        %lane = CompositeExtract %uint (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn LocalInvocationId])) 0
        {body}"
    )
}

fn on_words(lanes: u32, decorations: &str, body: &str) -> String {
    frame(lanes, ("%uint", 4), decorations, body)
}

fn load(index: &str) -> String {
    format!("(Load %uint (AccessChain StorageBuffer*%uint %source #0 {index}))")
}

fn beyond_lane(step: u32) -> String {
    format!("(IAdd %uint %lane #{step})")
}

/// Checks the first words of the result, and returns the listing.
#[track_caller]
fn checked(body: &str, source: &[u32], expected: &[u32]) -> String {
    let buffers = json!({"0.0": vec![0; 1024], "0.1": source});
    let run = json!({"buffers": buffers, "expect": {"buffers": {"0.0": exact(expected)}}});
    shader(Stage::Comp, body).run(run).check_on(&BOTH);
    listing_of(&compile_validated(request(&module(Stage::Comp, body))).unwrap())
}

fn loads_before_first_wait(code: &str) -> usize {
    code.lines().take_while(|line| !line.contains("vmcnt")).filter(|line| line.starts_with("buffer_load")).count()
}

fn counting() -> Vec<u32> {
    (1000..2024).collect()
}

#[test]
fn only_a_load_that_cannot_change_passes_stores_and_barriers() {
    let copy =
        |step| format!("Store {} {}; ControlBarrier #2 #2 #264;", word(&beyond_lane(step)), load(&beyond_lane(step)));
    let body = String::from_iter([0, 128, 256].map(copy));
    for (decorations, together) in [("[NonWritable]", 3), ("[Aliased]", 1)] {
        let code = checked(&on_words(128, decorations, &body), &counting(), &counting()[..384]);
        assert_eq!(loads_before_first_wait(&code), together, "{code}");
    }
}

#[test]
fn a_load_passes_a_store_to_shared_memory() {
    let tile = |index: &str| format!("(AccessChain Workgroup*%uint %tile {index})");
    let fill = |step| format!("Store {} {};", tile(&beyond_lane(step)), load(&beyond_lane(step)));
    let body = format!(
        "%tile = Variable Workgroup*%row Workgroup; {} ControlBarrier #2 #2 #264; Store {} (Load %uint {})",
        String::from_iter([0, 8, 16, 24].map(fill)),
        word("%lane"),
        tile("(IMul %uint %lane #4)"),
    );
    let body = format!("%row = TypeArray %uint #32; {body}");
    let code =
        checked(&on_words(8, "[Aliased]", &body), &counting(), &[1000, 1004, 1008, 1012, 1016, 1020, 1024, 1028]);
    assert_eq!(loads_before_first_wait(&code), 4, "{code}");
}

#[test]
fn a_uniform_address_in_a_buffer_that_cannot_change_takes_the_scalar_cache() {
    let body = format!("Store {} {}", word("%lane"), load(&load("#0")));
    for (decorations, scalar) in [("[NonWritable]", 2), ("[NonWritable] [Coherent]", 0), ("[Aliased]", 0)] {
        let code = checked(&on_words(2, decorations, &body), &[2, 5, 9], &[9, 9]);
        assert_eq!(count(&code, "s_buffer_load"), scalar, "{code}");
    }
}

#[test]
fn halves_through_the_scalar_cache_end_with_their_buffer() {
    let body = format!(
        "%rounds = IAdd %uint (ArrayLength %uint %source 0) #3; Branch %head
        head: %at = Phi %uint #0 %entry %next %head; %sum = Phi %uint #0 %entry %more %head
        %half = Load %ushort (AccessChain StorageBuffer*%ushort %source #0 %at)
        %more = IAdd %uint (IMul %uint %sum #3) (UConvert %uint %half); %next = IAdd %uint %at #1
        %goes_on = ULessThan %bool %next %rounds; LoopMerge %done %head 0; BranchConditional %goes_on %head %done
        done: Store {} %more",
        word("%lane")
    );
    let sum = [0xffff, 1, 3, 0x8000, 0, 0, 0].into_iter().fold(0, |sum, half| sum * 3 + half);
    let code = checked(&frame(1, ("%ushort", 2), "[NonWritable]", &body), &[0x0001_ffff, 0x8000_0003], &[sum]);
    assert_eq!((count(&code, "s_buffer_load"), count(&code, "buffer_load")), (1, 0), "{code}");
}

/// Loads in the lanes below `limit` for each of `limits`, takes `otherwise` in the others, and adds all up.
fn conditional_loads(limits: &[u32], otherwise: &str) -> String {
    let (mut body, mut before, mut sum) = (String::new(), "entry".to_owned(), "#0".to_owned());
    for limit in limits {
        let loaded = load(&beyond_lane(10 * limit));
        body += &format!(
            "%in{limit} = ULessThan %bool %lane #{limit}; SelectionMerge %end{limit} 0
            BranchConditional %in{limit} %arm{limit} %end{limit}
            arm{limit}: %loaded{limit} = CopyObject %uint {loaded}; Branch %end{limit}
            end{limit}: %got{limit} = Phi %uint %loaded{limit} %arm{limit} {otherwise} %{before};"
        );
        (before, sum) = (format!("end{limit}"), format!("(IAdd %uint {sum} %got{limit})"));
    }
    on_words(4, "[NonWritable]", &format!("{body} Store {} {sum}", word("%lane")))
}

#[test]
fn the_other_arm_forces_no_wait() {
    for (otherwise, in_lane) in [("#0", [0; 4]), ("#7", [7; 4]), ("%lane", [0, 1, 2, 3])] {
        let term = |lane: u32, limit| if lane < limit { 1000 + lane + 10 * limit } else { in_lane[lane as usize] };
        let sums = [0, 1, 2, 3].map(|lane| (1..4).map(|limit| term(lane, limit)).sum());
        let code = checked(&conditional_loads(&[1, 2, 3], otherwise), &counting(), &sums);
        assert_eq!(loads_before_first_wait(&code), 3, "{code}");
    }
}

#[test]
fn many_loads_are_worth_fewer_waves_and_few_are_not() {
    let compiled = |loads: u32| {
        let terms = (0..loads).map(|step| load(&beyond_lane(8 * step)));
        let sum = terms.fold("#0".to_owned(), |sum, term| format!("(BitwiseXor %uint {sum} {term})"));
        let body = on_words(8, "[NonWritable]", &format!("Store {} {sum}", word("%lane")));
        let module = module(Stage::Comp, &body);
        compile_validated(Request { target: Target::Gfx1030, ..request(&module) }).unwrap()
    };
    let (few, many) = (compiled(8), compiled(60));
    assert_eq!(few.result.summary.waves, 16);
    assert!(many.result.summary.waves < 16, "{}", listing_of(&many));
    assert!(loads_before_first_wait(&listing_of(&many)) > 32, "{}", listing_of(&many));
}

#[test]
fn the_push_constants_that_are_read_first_get_the_registers() {
    let read = |index| format!("(Load %uint (AccessChain PushConstant*%uint %push #0 #{index}))");
    let hash = (0..24)
        .rev()
        .fold("%lane".to_owned(), |sum, index| format!("(BitwiseXor %uint (IMul %uint {sum} #3) {})", read(index)));
    let declared = "%pushed = TypeStruct (TypeArray %uint #24 [ArrayStride 4]) [Block] [0: Offset 0]
        %push = Variable PushConstant*%pushed PushConstant";
    let body = on_words(1, "", &format!("{declared}; Store {} {hash}", word("%lane")));
    let push = Vec::from_iter(100..124u32);
    let expected = push.iter().rev().fold(0u32, |sum, word| sum.wrapping_mul(3) ^ word);
    let run = json!({"push": push, "buffers": {"0.0": [0]}, "expect": {"buffers": {"0.0": exact([expected])}}});
    shader(Stage::Comp, &body).run(run).check_on(&BOTH);
    let binary = compile_validated(request(&module(Stage::Comp, &body))).unwrap();
    let supplied = binary.result.supplies.iter().filter(|supply| supply.kind == kshade::api::SupplyKind::PushConstants);
    assert_eq!(Vec::from_iter(supplied.map(|supply| (supply.index, supply.words))), [(12, 12)]);
}
