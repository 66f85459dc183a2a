use kshade::internals::ir::{Form, VectorLayout, verify};
use kshade::internals::ir::{Inst, Op, Value};
use kshade::internals::sim::case::Run;
use kshade::internals::sim::ir;

use crate::{Draft, NONE, draft};

/// What each lane has in the value that `write` gives.
fn lanes(write: impl FnOnce(&mut Draft) -> Value) -> anyhow::Result<Vec<u32>> {
    draft(|d| {
        let (value, lane) = (write(d), d.lane());
        let address = d.with_word(Op::IMul, lane, 4);
        d.op(Op::StoreBuffer, [address, NONE, value]);
        verify(&d.interface, &d.program, Form::Strict)?;
        let run = Run { buffers: [("0.0".into(), vec![0; 4])].into(), ..Run::default() };
        Ok(ir::run(&d.interface, &d.program, 64, &run)?.buffers["0.0"].clone())
    })
}

#[test]
fn a_vote_sees_only_the_lanes_of_its_arm() {
    let ballots = lanes(|d| {
        let (lane, always) = (d.lane(), d.truth());
        let is_one = d.with_word(Op::IEq, lane, 1);
        let arms = d.branch(is_one, |d, _| d.op(Op::Ballot, [always]));
        d.op(Op::Phi, arms)
    });
    assert_eq!(ballots.unwrap(), [0b1101, 0b0010, 0b1101, 0b1101]);
}

#[test]
fn loop_phis_change_together_and_each_lane_keeps_its_own_exit() {
    let exits = lanes(|d| {
        let [zero, ten, twenty] = [0, 10, 20].map(|bits| d.word(bits));
        let (lane, start) = (d.lane(), d.op(Op::Loop, []));
        let [round, a, b] = [zero, ten, twenty].map(|first| d.op(Op::LoopPhi, [first, NONE]));
        let is_own = d.op(Op::IEq, [round, lane]);
        d.break_if(start, is_own);
        let is_last = d.with_word(Op::IEq, round, 2);
        d.break_if(start, is_last);
        let next = d.with_word(Op::IAdd, round, 1);
        for (phi, again) in [(round, next), (a, b), (b, a)] {
            d.program.insts[phi].args[1] = again;
        }
        d.end(Op::EndLoop, start, start);
        d.exit_phi(&[a, round])
    });
    assert_eq!(exits.unwrap(), [10, 20, 10, 2]);
}

#[test]
fn a_component_outside_its_vector_is_dropped_and_reads_zero() {
    let loaded = lanes(|d| {
        d.interface.shared_bytes = 12;
        let (lane, seven) = (d.lane(), d.word(7));
        let component =
            d.push(Inst::new(Op::Component, [NONE, lane]).with_vector_layout(VectorLayout { width: 3, step: 4 }));
        d.op(Op::StoreShared, [component, seven]);
        d.op(Op::LoadShared, [component])
    });
    assert_eq!(loaded.unwrap(), [7, 7, 7, 0]);
}

#[test]
fn a_stray_access_to_shared_scratch_or_array_memory_fails() {
    for op in [Op::LoadShared, Op::LoadScratch, Op::LoadArray] {
        for words in [3, 4] {
            let loaded = lanes(|d| {
                (d.interface.shared_bytes, d.interface.scratch_bytes) = (4 * words, 4 * words);
                let (lane, array) = (d.lane(), d.push(Inst::new(Op::NewArray, []).with_length(words)));
                let byte = d.with_word(Op::IMul, lane, 4);
                d.op(op, if op == Op::LoadArray { [lane, array] } else { [byte, NONE] })
            });
            assert_eq!(loaded.is_err_and(|error| format!("{error:#}").contains("outside")), words == 3, "{op:?}");
        }
    }
}
