//! Far more values than registers. Work is counted in the budget's units, so no test here depends on a clock.

use crate::bench::{allocate, edge, file, push, with_function};
use kshade::internals::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Traits};
use kshade::internals::back::regalloc::{File, RegisterSet, Usage, checker};

const WORD: Class = Class::new(0, 1, 1);

fn define(function: &mut Function, class: Class, count: u32) -> Vec<Operand> {
    let one = |_| {
        let value = function.temp(class);
        push(function, Kind::Target, &[value], &[]);
        value
    };
    (0..count).map(one).collect()
}

fn read(function: &mut Function, values: &[Operand]) {
    for &value in values {
        push(function, Kind::Target, &[], &[value]);
    }
}

fn run(file: File, write: impl FnOnce(&mut Function)) -> (u64, Usage) {
    with_function(|function| {
        write(function);
        let usages = allocate(function, &mut [file], |_, _, _| ()).unwrap();
        checker::check(function, &[file]).unwrap();
        (function.cx.work_spent(), usages[0])
    })
}

#[track_caller]
fn assert_linear(write: impl Fn(&mut Function, u32)) {
    let [small, large] = [500, 2000].map(|count| run(file(32), |function| write(function, count)).0);
    assert!(large < 5 * small, "four times the values take {large} units of work, against {small}");
}

#[test]
fn spilling_takes_linear_work() {
    assert_linear(|function, count| {
        let values = define(function, WORD, count);
        read(function, &values);
    });
}

#[test]
fn a_long_cycle_of_phis_takes_linear_work_in_either_direction() {
    for turn in [<[Operand]>::rotate_left, <[Operand]>::rotate_right] {
        assert_linear(|function, count| {
            let first_values: Vec<_> = define(function, WORD, count).into_iter().map(edge).collect();
            let mut phis: Vec<_> = (0..count).map(|_| edge(function.temp(WORD))).collect();
            push(function, Kind::Loop, &phis, &first_values);
            push(function, Kind::BreakIf, &[], &[]);
            turn(&mut phis, 1);
            push(function, Kind::EndLoop, &[], &phis);
        });
    }
}

#[test]
fn slots_are_used_again() {
    let (_, usage) = run(file(32), |function| {
        for _ in 0..8 {
            let values = define(function, WORD, 532);
            read(function, &values);
        }
    });
    assert!(usage.spills == 8 * 500 && usage.slots <= 510, "{usage:?}");
}

#[test]
fn a_loop_gets_room_below_the_ceiling_of_its_halves() {
    let (half, full) = (Class { ceiling: 8, ..WORD }, Class::new(0, 2, 2));
    let (_, usage) = run(File { allocatable: RegisterSet::of(2..32), spare: 0, ..file(32) }, |function| {
        let outer = define(function, full, 6);
        push(function, Kind::Loop, &[], &[]);
        let condition = define(function, half, 1);
        push(function, Kind::BreakIf, &[], &condition);
        push(function, Kind::EndLoop, &[], &[]);
        read(function, &outer);
    });
    assert_eq!(usage.spills, 0);
}

/// The stores and the reloads at each depth of loops.
fn traffic_by_depth(units: u16, write: impl FnOnce(&mut Function)) -> Vec<(usize, usize)> {
    with_function(|function| {
        write(function);
        allocate(function, &mut [file(units)], |_, _, _| ()).unwrap();
        checker::check(function, &[file(units)]).unwrap();
        let (mut traffic, mut depth) = (vec![(0, 0)], 0);
        let count = |operands: &[Operand]| operands.iter().filter(|operand| operand.is(Constraints::IN_SLOT)).count();
        for inst in function.insts.iter() {
            match inst.kind {
                Kind::Loop => depth += 1,
                Kind::EndLoop => depth -= 1,
                _ => {}
            }
            traffic.resize(traffic.len().max(depth + 1), (0, 0));
            if inst.kind == Kind::Move {
                traffic[depth].0 += count(function.defs(inst));
                traffic[depth].1 += count(function.uses(inst));
            }
        }
        traffic
    })
}

/// A loop that steps each of `values` once, and reads `invariants`. Returns the values after it.
fn step_in_loop(function: &mut Function, values: &[Operand], invariants: &[Operand]) -> Vec<Operand> {
    let edges = |values: &[Operand]| values.iter().copied().map(edge).collect::<Vec<_>>();
    let [phis, next, exits] = [(); 3].map(|()| values.iter().map(|_| function.temp(WORD)).collect::<Vec<_>>());
    push(function, Kind::Loop, &edges(&phis), &edges(values));
    push(function, Kind::BreakIf, &[], &edges(&phis));
    read(function, invariants);
    for (&next, &phi) in next.iter().zip(&phis) {
        push(function, Kind::Target, &[next], &[phi]);
    }
    push(function, Kind::EndLoop, &edges(&exits), &edges(&next));
    exits
}

#[test]
fn what_a_loop_does_not_use_is_spilled_around_it_even_from_outside_a_branch() {
    let traffic = traffic_by_depth(32, |function| {
        let outer = define(function, WORD, 20);
        function.push(Inst::new(Kind::If, 0, Traits::DIVERGENT), &[], &[]);
        let inner = define(function, WORD, 26);
        let results = step_in_loop(function, &inner, &outer[..2]);
        read(function, &results);
        read(function, &outer);
        function.push(Inst::new(Kind::Else, 0, Traits::DIVERGENT), &[], &[]);
        function.push(Inst::new(Kind::EndIf, 0, Traits::DIVERGENT), &[], &[]);
    });
    assert_eq!(traffic, [(14, 14), (0, 0)]);
}

#[test]
fn a_loop_reloads_its_invariants_before_it_stores_what_it_changes() {
    let traffic = traffic_by_depth(32, |function| {
        let (invariants, values) = (define(function, WORD, 20), define(function, WORD, 24));
        let results = step_in_loop(function, &values, &invariants);
        read(function, &results);
    });
    assert!(traffic[1].0 <= 1 && traffic[1].1 <= 15, "{traffic:?}");
}

#[test]
fn a_phi_in_memory_costs_one_store_and_one_reload_a_round() {
    let traffic = traffic_by_depth(32, |function| {
        let values = define(function, WORD, 40);
        let results = step_in_loop(function, &values, &[]);
        read(function, &results);
    });
    assert!(traffic[1].0 <= 10 && traffic[1].1 <= 10, "{traffic:?}");
}

#[test]
fn constants_are_recomputed_and_never_stored() {
    let traffic = traffic_by_depth(32, |function| {
        let constants: Vec<_> = (0..40).map(|_| function.temp(WORD)).collect();
        for (bits, &constant) in (0..).zip(&constants) {
            function.push(Inst::new(Kind::Target, 0, Traits::PURE), &[constant], &[Operand::constant(bits)]);
        }
        let values = define(function, WORD, 8);
        let results = step_in_loop(function, &values, &constants);
        read(function, &results);
    });
    assert_eq!(traffic, [(0, 0), (0, 0)]);
}
