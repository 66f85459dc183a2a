//! The work that hostile shaders cost. `benches/limits.rs` shows that work stands for time.

use std::cell::Cell;

use kshade::internals::ir::{MAX_INSTRUCTIONS, MAX_LISTED_OPERANDS};
use kshade::{Compiled, Error, ErrorCode, Poll, Request, Target};

use crate::shapes::{SHAPES, colliding_constant};
use crate::{chips, request};

const ARENA_BYTES: usize = 256 << 20;

fn families() -> impl Iterator<Item = Target> {
    chips().filter(|target| matches!(target, Target::Gfx1010 | Target::A630 | Target::Nva3))
}

fn make(name: &str, count: u32) -> Vec<u8> {
    (SHAPES.iter().find(|shape| shape.name == name).unwrap().make)(count)
}

fn compile(request: &Request) -> (Result<(), Error>, u64) {
    let (mut arena, mut result) = (Box::new_uninit_slice(ARENA_BYTES), Box::<Compiled>::default());
    (kshade::compile(request, &mut arena, &mut vec![0; 4 << 20], &mut result), result.statistics.work)
}

#[test]
fn work_grows_in_step_with_the_source() {
    let linear =
        ["colliding constants", "distinct constants", "a switch", "cases and a phi", "cases that fall through"];
    for name in linear.into_iter().chain(["cases of one block", "loops", "breaks", "returns", "live values"]) {
        let sources = [500, 2000].map(|count| make(name, count));
        for target in families() {
            let [(small, little), (_, much)] = sources.each_ref().map(|source| compile(&request(target, source)));
            assert!(small.err().is_none_or(|error| error.code == ErrorCode::Limit), "{name} on {target}: {small:?}");
            // A square would make it sixteen times. Full constant and register files add a step.
            assert!(much <= 7 * little, "{name} on {target}: {little} units, then {much}");
        }
    }
}

#[test]
fn every_shape_gives_code_or_a_named_refusal() {
    for shape in SHAPES {
        let source = (shape.make)(6);
        for target in families() {
            let (outcome, _) = compile(&request(target, &source));
            let is_fair = |code| matches!(code, ErrorCode::Limit | ErrorCode::Unsupported);
            assert!(outcome.err().is_none_or(|error| is_fair(error.code)), "{} on {target}: {outcome:?}", shape.name);
        }
    }
}

/// A miss in the table of values shows as a constant that is there twice.
#[test]
fn the_colliding_constants_do_collide() {
    let constants = |constant: fn(u32) -> u32| {
        let each =
            |at: u32| format!("IMM UINT32 {{{}}}\nUMAD TEMP[0].x, TEMP[0], IN[0], IMM[{at}]\n", constant(at % 100));
        let text = format!("VERT\nDCL IN[0]\nDCL TEMP[0]\n{}END", (0..200).map(each).collect::<String>());
        let count = |shader: &kshade::internals::passes::Shader, _: &mut ()| {
            Ok(shader.program.insts.iter().filter(|inst| inst.op == kshade::internals::ir::Op::Const).count())
        };
        kshade::internals::sim::check::with_ir(
            &request(Target::None, text.as_bytes()),
            false,
            <_>::default(),
            &mut (),
            count,
        )
        .unwrap()
    };
    assert!(constants(colliding_constant) > constants(|index| index + 100) + 50);
}

#[test]
fn what_multiplies_is_refused_by_a_limit_before_the_budget() {
    for (name, count, limit) in [("divisions", 400, MAX_INSTRUCTIONS), ("phis times breaks", 800, MAX_LISTED_OPERANDS)]
    {
        let error = compile(&request(families().next().unwrap(), &make(name, count))).0.unwrap_err();
        assert_eq!((error.code, error.number), (ErrorCode::Limit, limit), "{name}: {error}");
    }
}

/// So large a shader is also polled between charges: while tables are filled, moved and scanned.
#[test]
fn a_call_that_is_cancelled_at_any_poll_ends_there_and_leaves_no_code() {
    let source = make("a wide sum", 1200);
    for target in families() {
        let (polls, last) = (Cell::new(0), Cell::new(u32::MAX));
        let poll = || polls.replace(polls.get() + 1) >= last.get();
        let request = Request { poll: Some(Poll::new(&poll)), ..request(target, &source) };
        compile(&request).0.unwrap();
        let all = polls.get();
        for cancelled in (0..all).rev().step_by(all as usize / 25).chain(all - 4..all) {
            polls.set(0);
            last.set(cancelled);
            let (mut arena, mut output) = (Box::new_uninit_slice(ARENA_BYTES), vec![0; 1 << 20]);
            let error = kshade::compile(&request, &mut arena, &mut output, &mut Box::default()).unwrap_err();
            assert_eq!((error.code, polls.get()), (ErrorCode::Cancelled, cancelled + 1), "{target}");
            assert!(output.iter().all(|&byte| byte == 0), "{target} at poll {cancelled}");
        }
    }
}
