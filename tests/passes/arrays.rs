//! Array placement: each array on its own, packed, contained and zeroed.

use crate::bench::*;
use kshade::api::ArrayHome;
use kshade::internals::ir::*;

const INDICES: [u32; 16] = [0, 1, 2, 3, 3, 2, 1, 0, 3, 1, 0, 2, 3, 0, 1, 2];

/// Stores to `components` of one element and loads them from another, both chosen by `index`.
fn exercise(b: &mut Builder, array: VariableId, components: u32, index: fn(&mut Builder, u32) -> Value) -> Value {
    let (stored, loaded, mut sum) = (index(b, 0), index(b, 1), b.word(0));
    for component in 0..components {
        let value = b.with_word(Op::IAdd, stored, component + 10);
        b.store_variable(array, component, stored, value);
    }
    for component in 0..components {
        let value = b.load_variable(array, component, loaded);
        sum = b.iadd(sum, value);
    }
    sum
}

fn scratch_shader(components: u32) -> Report {
    check(capabilities(), &INDICES, |b, flow| {
        let array = variable(b, 64, 4);
        let temporaries: Vec<_> = (0..40).map(|_| variable(b, 1, 4)).collect();
        let index = input(b, 0);
        let condition = b.with_word(Op::ULt, index, 2);
        flow.begin_if(b, condition);
        let mut sum = exercise(b, array, components, input);
        for &temporary in &temporaries {
            sum = b.imul(sum, index);
            b.store_variable(temporary, 1, Value::NONE, sum);
        }
        flow.end(b);
        let total = temporaries.iter().fold(index, |total, &temporary| {
            let value = b.load_variable(temporary, 1, Value::NONE);
            b.iadd(total, value)
        });
        output(b, 0, total);
    })
}

#[test]
fn only_the_indexed_array_goes_to_memory() {
    let report = scratch_shader(4);
    assert_eq!((report.scratch_bytes, report.count(Op::LoadScratch)), (1024, 4));
    let [placement] = report.result.arrays[..] else { panic!("{:?}", report.result.arrays) };
    assert_eq!((placement.home, placement.components, placement.bytes), (ArrayHome::Scratch, 15, 1024));
    assert_eq!(report.result.statistics.loops, 1, "a large array is zeroed by a loop");
}

#[test]
fn only_the_components_in_use_take_space() {
    assert_eq!(scratch_shader(1).scratch_bytes, 256);
}

#[test]
fn arrays_that_are_never_live_together_share_space() {
    let bytes = |in_loop: bool| {
        let report = check(capabilities(), &INDICES, |b, flow| {
            let both = |b: &mut Builder| {
                for (row, length) in [(0, 20), (1, 50)] {
                    let array = variable(b, length, 1);
                    let sum = exercise(b, array, 1, input);
                    output(b, row, sum);
                }
            };
            let limit = uniform(b, 3);
            if in_loop { count_to(b, flow, limit, |b, _, _, _| both(b)) } else { both(b) }
        });
        report.scratch_bytes
    };
    assert_eq!(bytes(false), 200);
    assert_eq!(bytes(true), 280, "each round may read what the last one wrote");
}

#[test]
fn the_home_follows_the_length_and_the_index() {
    let home = |length, index: fn(&mut Builder, u32) -> Value| {
        let report = check(capabilities(), &INDICES, |b, _| {
            let array = variable(b, length, 2);
            let sum = exercise(b, array, 2, index);
            output(b, 0, sum);
        });
        report.result.arrays[0].home
    };
    assert_eq!([home(4, input), home(8, input)], [ArrayHome::Selects, ArrayHome::Scratch]);
    let with_uniform_index = [home(3, uniform), home(8, uniform), home(30, uniform)];
    assert_eq!(with_uniform_index, [ArrayHome::Selects, ArrayHome::Registers, ArrayHome::Scratch]);
}

#[test]
fn an_array_that_is_filled_first_is_not_zeroed() {
    let report = check(capabilities(), &INDICES, |b, _| {
        let (array, index) = (variable(b, 20, 1), input(b, 0));
        for element in 0..20 {
            let value = b.with_word(Op::IMul, index, element + 3);
            b.store_variable(array, element * 4, Value::NONE, value);
        }
        let value = b.load_variable(array, 0, index);
        output(b, 0, value);
    });
    assert_eq!(report.count(Op::StoreScratch), 20);
}

#[test]
fn stray_indices_stay_inside_their_array() {
    for (length, index) in [(4, input as fn(&mut Builder, u32) -> Value), (6, input), (12, uniform), (40, input)] {
        for stray in [u32::MAX, length, 1 << 31] {
            let inputs: Vec<u32> = [stray; LANES as usize].into_iter().chain([1; LANES as usize]).collect();
            let build = |b: &mut Builder, _: &mut Flow| {
                let (stray, sane, mark) = (index(b, 0), index(b, LANES / 8), b.word(7));
                let sane = b.clamp_index(sane, length);
                let arrays = [(); 3].map(|()| variable(b, length, 1));
                for (array, value) in arrays.into_iter().zip([100, 7, 300]) {
                    let value = b.word(value);
                    b.store_variable(array, 0, sane, value);
                }
                b.store_variable(arrays[1], 0, stray, mark);
                for (row, (array, index)) in arrays.into_iter().zip([sane, stray, sane]).enumerate() {
                    let value = b.load_variable(array, 0, index);
                    output(b, row as u32, value);
                }
            };
            let report = optimize(capabilities(), &inputs, build, |_| {});
            assert_eq!((report.row(0)[0], report.row(2)[0]), (100, 300));
            assert!(matches!(report.row(1)[0], 0 | 7));
        }
    }
}

const TABLE_LENGTH: u32 = 12;

fn fill(b: &mut Builder, array: VariableId, first: u32) {
    for element in 0..TABLE_LENGTH {
        let value = b.word(first + element);
        b.store_variable(array, element * 4, Value::NONE, value);
    }
}

/// The home of an array that `build` fills, and reads by calling its last argument.
fn home_of_table(build: impl FnOnce(&mut Builder, &mut Flow, VariableId, &dyn Fn(&mut Builder, u32))) -> ArrayHome {
    let report = check(capabilities(), &INDICES, |b, flow| {
        let array = variable(b, TABLE_LENGTH, 1);
        build(b, flow, array, &|b, row| {
            let index = input(b, 0);
            let value = b.load_variable(array, 0, index);
            output(b, row, value);
        });
    });
    report.result.arrays[0].home
}

#[test]
fn a_table_that_each_round_fills_alike_lies_in_the_upload() {
    let home = home_of_table(|b, flow, array, read| {
        let limit = uniform(b, 3);
        count_to(b, flow, limit, |b, _, _, _| {
            fill(b, array, 0);
            fill(b, array, 50);
            read(b, 0);
        });
    });
    assert_eq!(home, ArrayHome::Upload);
}

#[test]
fn an_array_of_constants_that_may_differ_between_reads_is_no_table() {
    let refilled = home_of_table(|b, _, array, read| {
        for row in 0..2 {
            fill(b, array, row * 50);
            read(b, row);
        }
    });
    let filled_in_some_lanes = home_of_table(|b, flow, array, read| {
        let index = input(b, 0);
        let is_small = b.with_word(Op::ULt, index, 2);
        flow.begin_if(b, is_small);
        fill(b, array, 50);
        flow.end(b);
        read(b, 0);
    });
    let changed_for_the_next_round = home_of_table(|b, flow, array, read| {
        let limit = uniform(b, 3);
        fill(b, array, 50);
        count_to(b, flow, limit, |b, _, _, _| {
            read(b, 0);
            fill(b, array, 70);
        });
    });
    assert_eq!([refilled, filled_in_some_lanes, changed_for_the_next_round], [ArrayHome::Scratch; 3]);
}
