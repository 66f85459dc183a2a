//! Structured control flow, phis and calls.

use crate::shaders::*;
use kshade::internals::ir::{Op, Traits};
use kshade::internals::sim::case::Stage;
use serde_json::json;

/// Checks a body that leaves a number in `%r`, for each `%x` below `count`.
fn check(body: &str, count: u32, reference: impl Fn(u32) -> u32) {
    let (body, functions) = body.split_once("---").unwrap_or((body, ""));
    let body = format!("{body}; Store %out (CompositeConstruct %uvec4 %r %r %r %r) --- {functions}");
    let shader = on_words("%sum = Variable Function*%uint Function #0", &body);
    (0..count).fold(shader, |shader, x| shader.run(scalars(&[x], [reference(x)]))).check();
}

/// Appends a decimal digit to `%sum`, so that it tells which blocks ran, in order.
fn mark(digit: u32) -> String {
    format!("Store %sum (IAdd %uint (IMul %uint (Load %uint %sum) #10) #{digit})")
}

const COUNT_TO_X: &str = "Branch %head
    head: %i = Phi %uint #0 %entry %j %next; LoopMerge %done %next 0; Branch %test
    test: BranchConditional (ULessThan %bool %i %x) %body %done";
const NEXT: &str = "next: %j = IAdd %uint %i #1; Branch %head";

#[test]
fn phis_that_swap_read_the_values_from_before_the_edge() {
    let body = "Branch %head
        head: %p = Phi %uint #1 %entry %q %head; %q = Phi %uint #2 %entry %p %head; %i = Phi %uint #0 %entry %j %head
        %j = IAdd %uint %i #1; LoopMerge %done %head 0; BranchConditional (ULessThan %bool %i %x) %head %done
        done: %r = IAdd %uint (IMul %uint %p #10) %q";
    check(body, 4, |x| if x % 2 == 0 { 12 } else { 21 });
}

#[test]
fn a_phi_takes_a_struct_and_an_edge_straight_to_the_merge() {
    let body = "%pair = TypeStruct %bool %uint; %first = CompositeConstruct %pair #false #7
        SelectionMerge %done 0; BranchConditional (IEqual %bool %x #0) %done %else
        else: %second = CompositeConstruct %pair #true %x; Branch %done
        done: %chosen = Phi %pair %second %else %first %entry
        %r = IAdd %uint (CompositeExtract %uint %chosen 1) (Select %uint (CompositeExtract %bool %chosen 0) #10 #0)";
    check(body, 3, |x| if x == 0 { 7 } else { x + 10 });
}

#[test]
fn a_branch_leaves_its_own_selection_early() {
    let body = format!(
        "SelectionMerge %done 0; BranchConditional (UGreaterThan %bool %x #0) %then %done
        then: {}; BranchConditional (UGreaterThan %bool %x #1) %more %done
        more: {}; Branch %done
        done: {}; %r = Load %uint %sum",
        mark(1),
        mark(2),
        mark(3)
    );
    check(&body, 3, |x| [3, 13, 123][x as usize]);
}

#[test]
fn break_and_continue_carry_their_phis() {
    let body = format!(
        "{COUNT_TO_X}
        body: SelectionMerge %odd 0; BranchConditional (IEqual %bool %i #1) %skip %odd
        skip: Branch %next
        odd: SelectionMerge %rest 0; BranchConditional (IEqual %bool %i #3) %stop %rest
        stop: Branch %done
        rest: {}; Branch %next
        {NEXT}
        done: %how = Phi %uint #0 %test #1000 %stop; %r = IAdd %uint %how (Load %uint %sum)",
        mark(5)
    );
    check(&body, 6, |x| [0, 5, 5, 55, 1055, 1055][x as usize]);
}

#[test]
fn cases_fall_through_wherever_the_default_stands() {
    let switch = |targets: &str, ends: [&str; 3]| {
        let [one, two, default] = [1, 2, 9].map(mark);
        format!(
            "SelectionMerge %done 0; Switch %x %default {targets}
            one: {one}; Branch %{}
            two: {two}; Branch %{}
            default: {default}; Branch %{}
            done: %r = Load %uint %sum",
            ends[0], ends[1], ends[2]
        )
    };
    let table = [
        ("1 %one 2 %two 3 %done", ["two", "default", "done"], [9, 129, 29, 0]),
        ("1 %one 2 %two 3 %done", ["default", "done", "two"], [92, 192, 2, 0]),
        ("2 %two 1 %one 3 %default", ["done", "done", "one"], [91, 1, 2, 91]),
        ("2 %two 3 %two 1 %one", ["done", "one", "done"], [9, 1, 21, 21]),
        ("1 %one 2 %two", ["default", "done", "done"], [9, 19, 2, 9]),
    ];
    for (targets, ends, expected) in table {
        println!("{targets} {ends:?}");
        check(&switch(targets, ends), 4, |x| expected[x as usize]);
    }
}

#[test]
fn a_switch_in_a_loop_breaks_continues_and_falls_through() {
    let [one, two, three] = [1, 2, 3].map(mark);
    let body = format!(
        "{COUNT_TO_X}
        body: SelectionMerge %after 0; Switch %i %after 0 %zero 1 %one 2 %next_ 4 %stop
        zero: SelectionMerge %stay 0; BranchConditional (IEqual %bool %x #1) %leave %stay
        leave: {one}; Branch %after
        stay: Branch %one
        one: %digit = Phi %uint #4 %stay #5 %body
        Store %sum (IAdd %uint (Load %uint %sum) %digit); {two}; Branch %after
        next_: Branch %next
        stop: Branch %done
        after: {three}; Branch %next
        {NEXT}
        done: %r = Load %uint %sum"
    );
    check(&body, 7, |x| [0, 13, 42_823, 42_823, 428_233, 428_233, 428_233][x as usize]);
}

#[test]
fn hundreds_of_returns_in_a_switch_do_not_nest() {
    let targets: String = (0..300).map(|case| format!("{} %case{case} ", case * 3)).collect();
    let cases: String = (0..300).map(|case| format!("case{case}: ReturnValue #{};", 1000 - case)).collect();
    let body = format!(
        "%r = FunctionCall %uint %pick (IMul %uint %x #299) ---
        %pick = Function %uint 0 (TypeFunction %uint %uint); %n = FunctionParameter %uint
        start: SelectionMerge %end 0; Switch %n %end {targets}; {cases} end: ReturnValue #1; FunctionEnd"
    );
    check(&body, 4, |x| [1000, 1, 1, 701][x as usize]);
}

#[test]
fn a_switch_may_have_thousands_of_cases_and_a_phi_for_them() {
    let targets: String = (0..5000).map(|case| format!("{case} %case{case} ")).collect();
    let cases: String = (0..5000).map(|case| format!("case{case}: Branch %done;")).collect();
    let edges: String = (0..5000).map(|case| format!("#{} %case{case} ", case * 2)).collect();
    let body = format!(
        "SelectionMerge %done 0; Switch %x %done {targets}; {cases}
        done: %r = Phi %uint #1 %entry {edges}; Store %out (CompositeConstruct %uvec4 %r %r %r %r)"
    );
    let shader = on_words("", &body).run(scalars(&[4321], [8642])).run(scalars(&[5000], [1]));
    shader.check_on(&[kshade::internals::sim::check::Engine::FrontEnd]);
}

#[test]
fn a_callee_returns_from_a_loop_and_writes_through_a_pointer() {
    let body = "%first = FunctionCall %uint %root %x %sum; %second = FunctionCall %uint %root (IAdd %uint %x #20) %sum
        %r = IAdd %uint (IMul %uint (Load %uint %sum) #100) (IAdd %uint (IMul %uint %first #10) %second) ---
        %root = Function %uint 0 (TypeFunction %uint %uint Function*%uint)
        %n = FunctionParameter %uint; %steps = FunctionParameter Function*%uint
        start: Branch %head
        head: %i = Phi %uint #0 %start %j %next; LoopMerge %never %next 0; Branch %body
        body: SelectionMerge %more 0; BranchConditional (UGreaterThanEqual %bool (IMul %uint %i %i) %n) %found %more
        found: ReturnValue %i
        more: Store %steps (IAdd %uint (Load %uint %steps) #1); Branch %next
        next: %j = IAdd %uint %i #1; Branch %head
        never: Unreachable; FunctionEnd";
    let root = |n: u32| (0..).find(|i| i * i >= n).unwrap();
    check(body, 7, |x| (root(x) + root(x + 20)) * 100 + root(x) * 10 + root(x + 20));
}

#[test]
fn each_call_starts_with_its_variables_at_zero() {
    let body = format!(
        "{COUNT_TO_X}
        body: Store %sum (IAdd %uint (Load %uint %sum) (FunctionCall %uint %bump)); Branch %next
        {NEXT}
        done: %r = Load %uint %sum ---
        %bump = Function %uint 0 (TypeFunction %uint); start: %local = Variable Function*%uint Function
        Store %local (IAdd %uint (Load %uint %local) #1); ReturnValue (Load %uint %local); FunctionEnd"
    );
    check(&body, 4, |x| x);
}

/// The neighbour to the right is killed, inside a callee, before the derivative is taken.
#[test]
fn derivatives_work_after_each_way_to_discard() {
    let demote = "Capability DemoteToHelperInvocation; DemoteToHelperInvocation; Return";
    for discard in ["Kill", "TerminateInvocation", "Store %out %v; Kill", demote] {
        let body = format!(
            "%v = FMul %vec4 %at %at; %x = CompositeExtract %float %at 0
            %ignored = FunctionCall %void %clip (FOrdGreaterThan %bool %x (CompositeExtract %float %a 0)) %v
            Store %out (DPdxFine %vec4 %v) ---
            %clip = Function %void 0 (TypeFunction %void %bool %vec4); %c = FunctionParameter %bool
            %u = FunctionParameter %vec4; start: SelectionMerge %kept 0; BranchConditional %c %gone %kept
            gone: {}; kept: Return; FunctionEnd; Capability DerivativeControl",
            discard.replace("%v", "%u")
        );
        let mut discarded = pixel([2.0; 4]);
        discarded["expect"] = json!({"discarded": true});
        println!("{discard}");
        fragment(&body).run(coloured(pixel([3.0; 4]), [6.0, 0.0])).run(discarded).check();
    }
}

#[test]
fn a_loop_that_only_a_kill_ends_does_end() {
    let body = "Branch %head
        head: %v = Phi %float #0.0 %entry %u %next; LoopMerge %never %next 0; Branch %body
        body: SelectionMerge %next_ 0; BranchConditional (FOrdEqual %bool %v (CompositeExtract %float %a 0)) %gone %next_
        gone: Kill
        next_: Branch %next
        next: %u = FAdd %float %v #1.0; Branch %head
        never: Store %out %a";
    let mut run = pixel([3.0; 4]);
    run["expect"] = json!({"discarded": true});
    fragment(body).run(run).check();
}

fn structure(body: &str) -> Vec<Op> {
    let bytes = module(Stage::Vert, &with_attributes("%uint", "%sum = Variable Function*%uint Function", body));
    let shows = |op: &Op| op.is(Traits::MARKER) || *op == Op::LoadVariable;
    translate(source(&bytes), |shader| shader.program.insts.iter().map(|inst| inst.op).filter(shows).collect()).unwrap()
}

#[test]
fn straight_code_needs_no_markers_and_a_plain_loop_no_if() {
    let straight = "Store %sum %x; SelectionMerge %done 0; BranchConditional #false %dead %done
        dead: Store %sum %y; Branch %done
        done: Store %out (CompositeInsert %uvec4 (FunctionCall %uint %get %sum) %a 1) ---
        %get = Function %uint 0 (TypeFunction %uint Function*%uint); %p = FunctionParameter Function*%uint
        start: ReturnValue (Load %uint %p); FunctionEnd";
    assert_eq!(structure(straight), []);
    let counted = format!("{COUNT_TO_X}; body: Branch %next; {NEXT}; done:");
    assert_eq!(structure(&counted), [Op::Loop, Op::LoadVariable, Op::BreakIf, Op::EndLoop]);
}

#[test]
fn the_arms_of_a_selection_may_meet_before_its_merge_block() {
    let body = "SelectionMerge %merge 0; BranchConditional (IEqual %bool %x #0) %shared %else
        else: BranchConditional (IEqual %bool %x #1) %merge %more
        more: Branch %shared
        shared: %sum = IAdd %uint (Phi %uint #10 %entry #20 %more) %x; Branch %merge
        merge: %r = Phi %uint %sum %shared #5 %else; Store %out (CompositeConstruct %uvec4 %r %r %r %r)";
    on_words("", body).run(scalars(&[0], [10])).run(scalars(&[1], [5])).run(scalars(&[2], [22])).check();
}

#[test]
fn a_wide_switch_compares_both_words() {
    let body = "%selector = Bitcast (TypeInt 64 0) (CompositeConstruct %uvec2 %x %y)
        SelectionMerge %merge 0; Switch %selector %merge 1 0 %low 1 7 %high
        low: Branch %merge
        high: Branch %merge
        merge: %r = Phi %uint #0 %entry #1 %low #2 %high; Store %out (CompositeConstruct %uvec4 %r %r %r %r)";
    on_words("Capability Int64", body)
        .run(scalars(&[1, 0], [1]))
        .run(scalars(&[1, 7], [2]))
        .run(scalars(&[1, 1], [0]))
        .check();
}
