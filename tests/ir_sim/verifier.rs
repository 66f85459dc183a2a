use kshade::internals::ir::{Form, verify};
use kshade::internals::ir::{Inst, Op, ResourceId, Value};

use crate::{Draft, NONE, draft};

#[track_caller]
fn rejects(cause: &str, write: impl FnOnce(&mut Draft) -> Value) {
    draft(|d| {
        write(d);
        let fault = format!("{:#}", verify(&d.interface, &d.program, Form::Strict).unwrap_err());
        assert!(fault.contains(cause), "{fault}");
    });
}

fn two_arms(d: &mut Draft) -> [Value; 2] {
    let always = d.truth();
    d.branch(always, |d, _| d.lane())
}

#[test]
fn only_loose_code_may_use_a_value_after_its_scope() {
    draft(|d| {
        let [then, _] = two_arms(d);
        d.op(Op::Not, [then]);
        verify(&d.interface, &d.program, Form::Loose).unwrap();
        assert!(verify(&d.interface, &d.program, Form::Strict).is_err());
    });
}

#[test]
fn operands_must_fit() {
    rejects("absent", |d| d.op(Op::FNeg, [NONE]));
    rejects("too late", |d| d.op(Op::FNeg, [Value(0)]));
    rejects("outside the program", |d| d.op(Op::FNeg, [Value(9)]));
    rejects("too many operands", |d| d.op(Op::Const, [Value(0)]));
    rejects("cannot take a bool", |d| {
        let always = d.truth();
        d.op(Op::FNeg, [always])
    });
    rejects("does not fit", |d| {
        let barrier = d.op(Op::Barrier, []);
        d.op(Op::FNeg, [barrier])
    });
    rejects("not declared", |d| d.push(Inst::new(Op::LoadBuffer, []).with_resource(ResourceId(1))));
    rejects("not declared", |d| d.op(Op::LoadVariable, []));
    rejects("no place", |d| d.op(Op::IsHelper, []));
}

#[test]
fn markers_must_nest_and_link() {
    rejects("never ends", |d| d.op(Op::Loop, []));
    rejects("out of place", |d| d.op(Op::Else, []));
    rejects("wrongly linked", |d| {
        let start = d.op(Op::Loop, []);
        d.end(Op::EndLoop, start, start.next())
    });
    rejects("BreakIf is out of place", |d| {
        let (always, start) = (d.truth(), d.op(Op::Loop, []));
        d.branch(always, |d, _| d.push(Inst::new(Op::BreakIf, [always]).linked_to(start)));
        d.end(Op::EndLoop, start, start)
    });
    rejects("inside control flow", |d| {
        let always = d.truth();
        d.branch(always, |d, _| d.op(Op::NewArray, []))[0]
    });
}

#[test]
fn a_phi_takes_each_value_from_its_own_path() {
    rejects("scope has ended", |d| {
        let [then, _] = two_arms(d);
        d.op(Op::Phi, [then, then])
    });
    rejects("follows no EndIf", |d| {
        let arms = two_arms(d);
        d.lane();
        d.op(Op::Phi, arms)
    });
    let leave_early = |d: &mut Draft| {
        let (always, start) = (d.truth(), d.op(Op::Loop, []));
        d.break_if(start, always);
        let late = d.lane();
        d.end(Op::EndLoop, start, start);
        late
    };
    rejects("too late", |d| {
        let late = leave_early(d);
        d.exit_phi(&[late])
    });
    rejects("has 1 exits", |d| {
        leave_early(d);
        d.exit_phi(&[])
    });
}
