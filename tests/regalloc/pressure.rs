//! Far more values than registers. Work is counted in the budget's units, so no test here depends on a clock.

use crate::bench::{allocate, edge, file, push, with_function};
use kshade::back::machine::{Class, Function, Kind, Operand};
use kshade::back::regalloc::{File, RegisterSet, Usage, checker};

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
