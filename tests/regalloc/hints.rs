//! Where a copy is not needed, there is none.

use crate::bench::{allocate, edge, file, push, with_function};
use kshade::internals::back::machine::{Class, Constraints, Function, Kind, Operand};
use kshade::internals::back::regalloc::{File, checker};

const WORD: Class = Class::new(0, 1, 1);

fn compute(function: &mut Function, uses: &[Operand]) -> Operand {
    let result = function.temp(WORD);
    push(function, Kind::Target, &[result], uses);
    result
}

fn vector(members: &[Operand]) -> Vec<Operand> {
    (0..).zip(members).map(|(index, member)| member.in_vector(index)).collect()
}

#[track_caller]
fn assert_moves(expected: usize, write: impl FnOnce(&mut Function)) {
    with_function(|function| {
        write(function);
        let mut files = [File { vector_align: 4, ..file(16) }];
        allocate(function, &mut files, |_, _, _| ()).unwrap();
        checker::check(function, &files).unwrap();
        let moves = function.insts.iter().filter(|inst| inst.kind == Kind::Move).count();
        assert_eq!(moves, expected, "\n{}", checker::print(function));
    });
}

#[test]
fn a_loop_counter_and_its_sum_stay_put() {
    assert_moves(0, |function| {
        let (limit, zero, start) = (compute(function, &[]), compute(function, &[]), compute(function, &[]));
        let [counter, sum, total] = [WORD; 3].map(|class| function.temp(class));
        push(function, Kind::Loop, &[edge(counter), edge(sum)], &[edge(zero), edge(start)]);
        let is_done = compute(function, &[counter, limit]);
        push(function, Kind::BreakIf, &[], &[edge(sum), is_done]);
        let term = compute(function, &[counter]);
        let (next_sum, next) = (compute(function, &[sum, term]), compute(function, &[counter]));
        push(function, Kind::EndLoop, &[edge(total)], &[edge(next), edge(next_sum)]);
        compute(function, &[total]);
    });
}

#[test]
fn a_branch_with_an_empty_arm_copies_nothing() {
    for working_arm in [Kind::Else, Kind::EndIf] {
        assert_moves(0, |function| {
            let (condition, old, phi) = (compute(function, &[]), compute(function, &[]), function.temp(WORD));
            push(function, Kind::If, &[], &[condition]);
            for (end, defs) in [(Kind::Else, &[][..]), (Kind::EndIf, &[edge(phi)])] {
                let value = if end == working_arm { compute(function, &[old]) } else { old };
                push(function, end, defs, &[edge(value)]);
            }
            compute(function, &[phi]);
        });
    }
}

#[test]
fn an_arm_that_ignores_the_old_value_still_takes_its_register() {
    assert_moves(0, |function| {
        let (condition, old, phi) = (compute(function, &[]), compute(function, &[]), function.temp(WORD));
        push(function, Kind::If, &[], &[condition]);
        let new = compute(function, &[]);
        push(function, Kind::Else, &[], &[edge(new)]);
        push(function, Kind::EndIf, &[edge(phi)], &[edge(old)]);
        compute(function, &[phi]);
    });
}

#[test]
fn fresh_values_are_made_in_their_vector() {
    assert_moves(0, |function| {
        let kept = compute(function, &[]);
        let [z, x, w, y] = [(); 4].map(|()| {
            let step = compute(function, &[kept]);
            compute(function, &[step])
        });
        let result = compute(function, &vector(&[x, y, z, w]));
        compute(function, &[result, kept]);
    });
}

#[test]
fn outputs_are_made_in_their_fixed_registers() {
    assert_moves(0, |function| {
        let [y, x] = [(); 2].map(|()| compute(function, &[]));
        push(function, Kind::Target, &[], &vector(&[x.fixed(5), y]));
    });
}

#[test]
fn an_early_result_follows_its_hint() {
    assert_moves(0, |function| {
        let (address, loaded) = (compute(function, &[]), function.temp(WORD));
        push(function, Kind::Target, &[loaded.with(Constraints::EARLY)], &[address]);
        push(function, Kind::Target, &[], &[loaded.fixed(7)]);
    });
}

#[test]
fn a_tied_use_is_copied_only_if_it_lives_on() {
    for lives_on in [false, true] {
        assert_moves(lives_on.into(), |function| {
            let (factor, sum, result) = (compute(function, &[]), compute(function, &[]), function.temp(WORD));
            push(function, Kind::Target, &[result.with(Constraints::TIED)], &[factor, sum.with(Constraints::TIED)]);
            compute(function, &[result, if lives_on { sum } else { factor }]);
        });
    }
}

#[test]
fn a_tied_vector_that_lives_on_is_copied_once() {
    assert_moves(2, |function| {
        let [x, y] = [(); 2].map(|()| compute(function, &[]));
        let [red, green] = [WORD; 2].map(|class| function.temp(class));
        let (defs, uses) = ([red.with(Constraints::TIED), green], [x.with(Constraints::TIED), y]);
        push(function, Kind::Target, &vector(&defs), &vector(&uses));
        compute(function, &[red, green, x, y]);
    });
}

#[test]
fn a_value_keeps_off_the_fixed_register_of_one_that_overlaps_it() {
    assert_moves(0, |function| {
        let [first, second] = [(); 2].map(|()| compute(function, &[]));
        compute(function, &[first]);
        let (scale, x) = (compute(function, &[second]), compute(function, &[]));
        let y = compute(function, &[scale]);
        push(function, Kind::Target, &[], &[x.fixed(0), y.fixed(1)]);
    });
}

#[test]
fn values_that_shift_along_fixed_registers_move_once_each() {
    assert_moves(3, |function| {
        let [a, b, c] = [WORD; 3].map(|class| function.temp(class));
        push(function, Kind::Entry, &[a.fixed(0), b.fixed(1), c.fixed(2)], &[]);
        push(function, Kind::Target, &[], &[a.fixed(1), b.fixed(2), c.fixed(3)]);
    });
}

#[test]
fn phis_that_meet_in_a_vector_are_made_side_by_side() {
    assert_moves(0, |function| {
        let (condition, phis) = (compute(function, &[]), [WORD; 3].map(|class| function.temp(class)));
        push(function, Kind::If, &[], &[condition]);
        for (end, defs) in [(Kind::Else, &[][..]), (Kind::EndIf, &phis.map(edge))] {
            let [z, x, y] = [(); 3].map(|()| compute(function, &[]));
            push(function, end, defs, &[x, y, z].map(edge));
        }
        push(function, Kind::Target, &[], &vector(&phis));
    });
}

#[test]
fn a_register_that_is_read_late_is_not_the_next_to_be_taken() {
    for (timing, is_reused) in [(Constraints::empty(), true), (Constraints::LATE, false)] {
        with_function(|function| {
            let source = compute(function, &[]);
            push(function, Kind::Target, &[], &[source.with(timing)]);
            let next = compute(function, &[]);
            push(function, Kind::Target, &[], &[next]);
            allocate(function, &mut [file(16)], |_, _, _| ()).unwrap();
            let register = |at: u32| function.defs(&function.insts[at])[0].register;
            assert_eq!(register(0) == register(2), is_reused);
        });
    }
}
