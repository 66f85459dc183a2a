use kshade::internals::sim::ir3::Chip::*;

use crate::bench::*;

/// Checks that a program runs, and fails once `needed` is replaced.
#[track_caller]
fn needs(program: &str, needed: &str, instead: &str, cause: &str) {
    vertex(A630, program, &[0, 0, 0]).unwrap();
    assert_fails(vertex(A630, &program.replacen(needed, instead, 1), &[0, 0, 0]), cause);
}

#[test]
fn delay_slots() {
    needs("add.u r0.y, r0.x, 1; (rpt2)nop; add.u r1.x, r0.y, 1; end", "rpt2", "rpt1", "needs 3 slots");
    needs("add.u r0.z, r0.x, 1; nop; mad.f32 r1.x, r0.x, r0.y, (neg)r0.z; end", " nop;", "", "needs 1 slots");
    needs("add.u r0.x, r0.y, 1; (rpt5)nop; add.s r1.x, hr0.x, hr0.y; end", "rpt5", "rpt4", "needs 6 slots");
    needs("add.u r0.x, r0.y, 1; (rpt5)nop; rcp r1.x, r0.x; (ss)end", "rpt5", "rpt4", "needs 6 slots");
    needs("cmps.u.lt p0.x, r0.x, 2; (rpt5)nop; br p0.x, #1; end", "rpt5", "rpt4", "needs 6 slots");
    needs("(nop3) add.u r0.y, r0.x, 1; add.u r1.x, r0.y, 1; end", "(nop3) ", "", "needs 3 slots");
}

#[test]
fn only_arithmetic_and_nops_fill_a_delay() {
    let program = "add.u r0.y, r0.x, 1; (rpt1)nop; rcp r2.x, r0.x; jump #1; add.u r1.x, r0.y, 1; end";
    assert_fails(vertex(A630, program, &[0]), "needs 3 slots after its write, and has 2");
}

#[test]
fn results_need_their_flag() {
    needs("rcp r1.x, r0.x; (ss)end", "(ss)", "(sy)", "missing (ss): r1.x is read");
    needs("rcp r1.x, r0.x; (ss)mov.u32u32 r1.x, r0.x; end", "(ss)", "", "missing (ss): r1.x is written");
    needs("ldp.u32 r1.x, p[r0.x+4], 1; (sy)end", "(sy)", "(ss)", "missing (sy)");
    needs("mov.u32u32 r48.x, r0.x; (ss)mov.u32u32 r1.x, r48.x; end", "(ss)", "", "missing (ss)");
    needs("stc.u32 c[0], r0.x, 1; (ss)mov.u32u32 r1.x, c0.x; end", "(ss)", "(sy)", "missing (ss): constant");
}

#[test]
fn late_sources_must_not_be_overwritten() {
    needs("rcp r2.x, r0.x; (ss)add.u r0.x, r0.y, 1; end", "(ss)", "(sy)", "may still read it");
    needs("stp.u32 p[r0.x+4], r0.y, 1; (ss)add.u r0.y, r0.x, 1; end", "(ss)", "(sy)", "may still read it");
    needs("ldp.u32 r2.x, p[r0.x+4], 1; (sy)add.u r0.x, r0.y, 1; end", "(sy)", "", "may still read it");
}

#[test]
fn relative_addressing() {
    let load = "mova a0.x, hr0.x; (rpt5)nop; (ul)mov.u32u32 r1.x, c<a0.x + 1>; end";
    assert_eq!(vertex(A630, load, &[2]).unwrap(), 103);
    assert_fails(vertex(A630, load, &[15]), "constant word 16 lies beyond");
    needs(load, "(ul)", "", "missing (ul)");
    needs(load, "rpt5", "rpt4", "needs 6 slots");
    needs(load, " end", "mov.u32u32 r1.x, c<a0.x + 1>; end", "after its (ul)");

    let store = "mova a0.x, hr0.x; (rpt5)nop; (ul)mov.u32u32 r<a0.x + 2>, c0.x; end";
    assert_eq!(vertex(A630, store, &[2]).unwrap(), 100);
    assert_fails(vertex(A630, store, &[14]), "r4.x lies beyond the footprint");
}

#[test]
fn the_clock_counts_slots_and_waits() {
    let cycles = |program| {
        let (code, run) = (assemble(A630, program), kshade::internals::sim::case::Run::default());
        let mut resources = kshade::internals::sim::ir3::Resources::new(A630, &run);
        shader(A630, &code).run_vertex(&[], &mut resources).map(|_| resources.cycles).unwrap()
    };
    let both = |program| (cycles(program).alone, cycles(program).busy);
    assert_eq!(both("add.u r0.y, r0.x, 1; (rpt2)nop; add.u r1.x, r0.y, 1; end"), (6, 6));
    assert_eq!(both("rcp r1.x, r0.x; (ss)end"), (12, 4));
    assert_eq!(both("rcp r1.x, r0.x; (rpt5)nop; (ss)end"), (12, 8));
}
