use kshade::internals::sim::ir3::Chip::*;
use kshade::internals::sim::ir3::{Footprint, Shader};

use crate::bench::*;

/// Stores r1.x at the thread's place.
const STORE: &str = "(rpt5)nop; stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0; end";
const IF_ELSE: &str = "cmps.u.lt p0.x, r0.x, 2; (rpt5)nop; br p0.x, #3; mov.u32u32 r1.x, 7; jump #2;
    (jp)mov.u32u32 r1.x, 9; (jp)nop";

fn results(program: &str, threads: u32) -> anyhow::Result<Vec<u32>> {
    dispatch(A630, &format!("{program}; {STORE}"), threads)
}

#[test]
fn threads_part_and_rejoin() {
    assert_eq!(results(IF_ELSE, 4).unwrap(), [9, 9, 7, 7]);
    assert_fails(results(&IF_ELSE.replace("(jp)mov", "mov"), 4), "missing (jp)");
    assert_fails(results(&IF_ELSE.replace("(jp)nop", "nop"), 4), "missing (jp)");
}

#[test]
fn waiting_threads_take_the_branch_stack() {
    let code = assemble(A630, &format!("{IF_ELSE}; {STORE}"));
    let with_stack = |branch_stack| dispatch_with(&Shader { branch_stack, ..shader(A630, &code) }, 4);
    with_stack(1).unwrap();
    assert_fails(with_stack(0), "the branch stack has 0");
}

#[test]
fn each_thread_leaves_a_loop_in_its_own_time() {
    let program = "mov.u32u32 r1.x, 7; (rpt2)nop; (nop3) add.u r1.x, r1.x, r0.x; cmps.u.lt p0.x, r1.x, 10;
        (rpt5)nop; br p0.x, #-3; (jp)nop";
    assert_fails(results(program, 4), "runaway");
    let from_one = format!("add.u r0.y, r0.x, 1; {}", program.replace("r1.x, r0.x", "r1.x, r0.y"));
    assert_eq!(results(&from_one, 4).unwrap(), [10, 11, 10, 11]);
}

#[test]
fn predication_needs_no_branch() {
    let program = "cmps.u.lt p0.x, r0.x, 2; (rpt5)nop; predt; mov.u32u32 r1.x, 9; predf; mov.u32u32 r1.x, 7; prede";
    assert_eq!(results(program, 3).unwrap(), [9, 9, 7]);
}

#[test]
fn a_shared_register_takes_the_first_active_thread() {
    let program = "cmps.u.lt p0.x, r0.x, 2; (rpt5)nop; br p0.x, #2; mov.u32u32 r48.x, r0.x;
        (ss)(jp)mov.u32u32 r1.x, r48.x";
    assert_eq!(results(program, 4).unwrap(), [2; 4]);
}

/// Each thread writes its id to shared memory, and reads that of the thread 64 further on or back.
const EXCHANGE: &str = "(nop3) shl.b r0.y, r0.x, 2; xor.b r0.z, r0.y, 256; (rpt5)nop; stl.u32 l[r0.y], r0.x, 1; bar.g;
    (sy)(ss)nop; ldl.u32 r1.x, l[r0.z], 1; (ss)nop";

#[test]
fn a_barrier_orders_waves() {
    assert_eq!(results(EXCHANGE, 128).unwrap(), (0..128).map(|id| id ^ 64).collect::<Vec<_>>());
    assert_eq!(results(&EXCHANGE.replace("bar.g", "nop"), 128).unwrap()[0], POISON);
    assert_fails(results(&EXCHANGE.replace("(sy)(ss)", ""), 128), "after a barrier");
}

#[test]
fn a_group_with_a_barrier_must_be_resident() {
    let code = assemble(A630, &format!("{EXCHANGE}; {STORE}"));
    let with = |full| Shader { footprint: Footprint { full, half: 0, merged: true }, ..shader(A630, &code) };
    dispatch_with(&with(12), 1024).unwrap();
    assert_fails(dispatch_with(&with(13), 1024), "only 14 fit");
}
