//! `grants.loop_rounds`: every shader ends, and no barrier is stranded.

use crate::common::Shader;
use crate::shaders::*;
use kshade::api::shader_flag;
use kshade::internals::sim::case::Stage;
use kshade::internals::sim::check::{self, Engine, Verdict};
use kshade::{Request, host};

const LANE: &str = "%lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])";

fn metered(lanes: u32, rounds: u32, body: &str) -> Shader {
    let body = format!("{WORDS}; ExecutionMode %main LocalSize {lanes} 1 1; {LANE}; {body}");
    let mut shader = shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN);
    shader.options.grants.loop_rounds = rounds;
    shader
}

/// A loop called `name` that runs `body`, and goes round again while `condition` holds of its count `%name`.
fn repeat(name: &str, body: &str, condition: &str) -> String {
    format!(
        "Branch %{name}_before; {name}_before: Branch %{name}_head
        {name}_head: %{name}_old = Phi %uint #0 %{name}_before %{name} %{name}_next; %{name} = IAdd %uint %{name}_old #1
        LoopMerge %{name}_done %{name}_next 0; Branch %{name}_body; {name}_body: {body}; Branch %{name}_next
        {name}_next: BranchConditional {condition} %{name}_head %{name}_done; {name}_done:"
    )
}

fn count_in(index: &str) -> String {
    format!("%old{} = AtomicIAdd %uint {} #1 #0 #1", index.replace(['#', '%'], ""), word(index))
}

#[test]
fn an_endless_loop_stops_and_nothing_is_written_after_it() {
    let body = format!("{}; {}; {}", count_in("#0"), repeat("i", &count_in("#1"), "#true"), count_in("#2"));
    metered(1, 10, &body).run(dispatch([0; 3], [1, 10, 0])).check();
}

#[test]
fn nested_loops_share_the_counter_and_a_shader_within_it_is_unchanged() {
    let below_limit = |name| format!("(ULessThan %bool %{name} (Load %uint {}))", word("#0"));
    let inner = repeat("j", &count_in("#1"), &below_limit("j"));
    let body = format!("{}; Store {} (IAdd %uint %i %old1)", repeat("i", &inner, &below_limit("i")), word("#2"));
    metered(1, 12, &body).run(dispatch([3, 0, 0], [3, 9, 11])).run(dispatch([4, 0, 0], [4, 9, 0])).check();
}

#[test]
fn a_short_constant_loop_spends_nothing_but_a_long_nest_does() {
    let hundred = |name: &str, body: &str| repeat(name, body, &format!("(ULessThan %bool %{name} #100)"));
    metered(1, 5, &hundred("i", &count_in("#0"))).run(dispatch([0], [100])).check();
    metered(1, 5, &hundred("i", &hundred("j", &count_in("#0")))).run(dispatch([0], [5])).check();
}

#[test]
fn lanes_that_run_out_still_come_to_every_barrier() {
    let spin = repeat("j", &count_in("#1"), "(IEqual %bool %lane #100)");
    let body = repeat("i", &format!("{spin}; ControlBarrier #2 #2 #328; {}", count_in("#0")), "#true");
    // Lane 100 runs out in the first round. The others make all six, each with one round of the inner loop.
    metered(128, 6, &body).run(dispatch([0, 0], [127 * 6, 128 * 6])).check();
}

#[test]
fn a_barrier_that_some_might_miss_is_refused() {
    let in_if = |condition: &str| {
        format!(
            "SelectionMerge %end 0; BranchConditional {condition} %then %end; then: ControlBarrier #2 #2 #264; Branch %end; end:"
        )
    };
    let group = "(CompositeExtract %uint (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn WorkgroupId])) 0)";
    let view = "(Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 1] [NonWritable])";
    for (body, is_refused) in [
        (in_if(&format!("(IEqual %bool (Load %uint (AccessChain StorageBuffer*%uint {view} #0 #0)) #0)")), true),
        (in_if("(IEqual %bool %lane #0)"), true),
        (in_if("(GroupNonUniformAny %bool #3 (IEqual %bool %lane #0))"), true),
        (in_if(&format!("(IEqual %bool (Load %uint {}) #0)", word("#0"))), true),
        (repeat("i", "ControlBarrier #2 #2 #264", "(ULessThan %bool %i %lane)"), true),
        (in_if(&format!("(IEqual %bool {group} #0)")), false),
    ] {
        let mut shader = metered(128, 9, &body).run(dispatch([0], [0]));
        // A promise that a buffer will not change is good enough for a preamble, but not for this.
        shader.options.capabilities.preamble_words = 1;
        match check::check(&shader.case, Engine::Optimized, &shader.options) {
            Verdict::Unsupported(why) => assert!(is_refused && why.contains("barrier"), "{why}: {body}"),
            verdict => assert!(!is_refused && verdict == Verdict::Passed, "{verdict:?}: {body}"),
        }
    }
}

#[test]
fn the_result_says_that_the_loops_are_bounded() {
    let body = repeat("i", "", "(INotEqual %bool (IMul %uint %i %i) %x)")
        + " Store %out (CompositeConstruct %uvec4 %i %i %i %i)";
    let module = module(Stage::Vert, &with_attributes("%uint", "", &body));
    for engine in Engine::all() {
        let Engine::Chip(target) = engine else { continue };
        for rounds in [0, 100] {
            let mut request = Request { target, source: source(&module), ..Request::default() };
            request.grants.loop_rounds = rounds;
            let flags = host::compile(&request).unwrap().result.summary.flags;
            assert_eq!(flags & shader_flag::BOUNDED != 0, rounds != 0, "{target}");
        }
    }
}
