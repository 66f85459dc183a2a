//! Killed lanes and other helpers. The run's pixel is at (3, 4), so lane 1 of its quad, and the other three are helpers.

use crate::common::{Shader, exact, floats};
use crate::shaders::*;
use kshade::Target;
use serde_json::{Value, json};

const ON_THE_LEFT: &str = "(FOrdLessThan %bool (CompositeExtract %float %at 0) #3.0)";
const WITHOUT_VOTES: &[Target] = &[Target::A330, Target::A420, Target::A530, Target::Nv50];

fn run(a: [f32; 4]) -> Value {
    json!({"inputs": {"0": floats(a)}, "builtins": {"FragCoord": floats([3.5, 4.5, 0.25, 1.0])}})
}

/// The slope keeps the helpers running. `body` gives a float in `%result`.
fn after_ending(ending: &str, body: &str) -> Shader {
    fragment(&format!(
        "Capability GroupNonUniformVote; Capability GroupNonUniformBallot; %x = CompositeExtract %float %at 0
        %left = {}; SelectionMerge %on 0; BranchConditional %left %end %on; end: {ending}; on: {body}
        Store %out (CompositeConstruct %vec4 %result (DPdx %float %x) #0.0 #0.0)",
        ON_THE_LEFT.trim_matches(['(', ')'])
    ))
}

#[test]
fn a_killed_lane_neither_votes_nor_counts() {
    let as_float = |test: &str| format!("%result = Select %float ({test}) #1.0 #0.0");
    let count = |test: &str| {
        format!(
            "%result = ConvertUToF %float (GroupNonUniformBallotBitCount %uint #3 0 (GroupNonUniformBallot %uvec4 #3 {test}))"
        )
    };
    for ending in ["Kill", r#"Extension "SPV_KHR_terminate_invocation"; TerminateInvocation"#] {
        for (body, expected, may_refuse) in [
            (as_float("GroupNonUniformAny %bool #3 %left"), 0.0, WITHOUT_VOTES),
            (as_float("GroupNonUniformAll %bool #3 (LogicalNot %bool %left)"), 1.0, WITHOUT_VOTES),
            (count("(GroupNonUniformElect %bool #3)"), 1.0, BEFORE_VULKAN),
            (count("%left"), 0.0, BEFORE_VULKAN),
            (as_float("GroupNonUniformBroadcastFirst %bool #3 %left"), 0.0, BEFORE_VULKAN),
        ] {
            let run = coloured(run([0.0; 4]), [expected, 1.0, 0.0, 0.0]);
            after_ending(ending, &body).may_refuse(may_refuse).run(run).check();
        }
    }
}

#[test]
fn a_killed_lane_follows_a_loop_that_its_neighbours_run_alike() {
    let body = format!(
        "%settings = TypeStruct %uint [Block] [0: Offset 0]
        %buffer = Variable Uniform*%settings Uniform [DescriptorSet 0] [Binding 0]; %x = CompositeExtract %float %at 0
        %n = Load %uint (AccessChain Uniform*%uint %buffer #0)
        SelectionMerge %on 0; BranchConditional {ON_THE_LEFT} %end %on; end: Kill; on: Branch %head
        head: %i = Phi %uint #0 %on %next %body; %c = Phi %float %x %on %half %body; %more = ULessThan %bool %i %n
        LoopMerge %done %body 0; BranchConditional %more %body %done
        body: %next = IAdd %uint %i #1; %half = FMul %float %c #0.5; Branch %head
        done: %slope = DPdx %float %c; Store %out (CompositeConstruct %vec4 %slope %slope %slope %slope)"
    );
    let mut run = coloured(run([0.0; 4]), [0.0625; 4]);
    run["buffers"] = json!({"0.0": [4]});
    fragment(&body).run(run).check();
}

/// `body` comes before a derivative, and leaves `after` in a buffer that held one zero.
fn check_write(body: &str, after: u32, may_refuse: &[Target]) {
    let slope = "Store %out (DPdx %vec4 %at)";
    let mut run = run([0.0; 4]);
    (run["buffers"], run["expect"]) = (json!({"0.0": [0]}), json!({"buffers": {"0.0": exact([after])}}));
    fragment(&format!("{WORDS}; Capability GroupNonUniformBallot; {body}; {slope}"))
        .may_refuse(may_refuse)
        .run(run)
        .check();
}

#[test]
fn a_helper_leaves_a_loop_that_waits_for_its_own_write() {
    let swap = format!("AtomicCompareExchange %uint {} #1 #0 #0 (IAdd %uint %seen #7) %seen", word("#0"));
    // A helper's atomic gives nothing, so the guess is one that nothing could equal.
    let body = format!(
        "Branch %before; before: Branch %head; head: %seen = Phi %uint #5 %before %guess %head; %old = {swap}
        %guess = BitwiseAnd %uint (Select %uint {ON_THE_LEFT} (IAdd %uint %old #9) %old) #255
        %again = INotEqual %bool %old %seen; LoopMerge %done %head 0; BranchConditional %again %head %done; done:"
    );
    check_write(&body, 7, &[Target::A330, Target::Nv50, Target::Nva3]);
}

#[test]
fn no_helper_is_elected_to_write() {
    let body = format!(
        "SelectionMerge %on 0; BranchConditional (GroupNonUniformElect %bool #3) %add %on
        add: %old = AtomicIAdd %uint {} #1 #0 #3; Branch %on; on:",
        word("#0")
    );
    check_write(&body, 3, BEFORE_VULKAN);
}

#[test]
fn a_killed_lane_loads_from_no_raw_address() {
    let body = r#"Capability PhysicalStorageBufferAddresses; Extension "SPV_KHR_physical_storage_buffer"
        %low = Select %uint %left #0 #4096; %address = CompositeConstruct %uvec2 %low #0
        %result = Load %float (Bitcast PhysicalStorageBuffer*%float %address) 2 4"#;
    let mut shader = after_ending("Kill", body).may_refuse(BEFORE_VULKAN);
    shader.options.grants.raw_addresses = 1;
    let mut run = coloured(run([0.0; 4]), [2.5, 1.0, 0.0, 0.0]);
    run["buffers"] = json!({"0x1000": floats([2.5])});
    let is_compiled = |engine: &_| *engine != kshade::internals::sim::check::Engine::FrontEnd;
    shader
        .run(run)
        .check_on(&Vec::from_iter(kshade::internals::sim::check::Engine::all().into_iter().filter(is_compiled)));
}
