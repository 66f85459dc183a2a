//! Every small parallel copy, run on a model of the registers and slots.

use crate::bench::with_function;
use kshade::internals::arena::{self, Context};
use kshade::internals::back::regalloc::copies::{Copy, Location, Machine, Sequencer};

const FIRST_SLOT: usize = 32;
const FIRST_TEMPORARY: u16 = 16;
const CONSTANT: u32 = 1000;

struct Model {
    /// The registers and then the slots. Each starts with its own number.
    units: Vec<u32>,
    moves: usize,
    temporaries: u16,
}

fn first_unit(location: Location) -> Option<usize> {
    match location {
        Location::Register(register) => Some(register.into()),
        Location::Slot(slot) => Some(FIRST_SLOT + usize::from(slot)),
        Location::Constant(_) => None,
    }
}

/// Does `copy`, reading from `before`.
fn apply(copy: &Copy, before: &[u32], after: &mut [u32]) {
    for part in 0..usize::from(copy.size) {
        after[first_unit(copy.to).unwrap() + part] = first_unit(copy.from).map_or(CONSTANT, |from| before[from + part]);
    }
}

impl Machine for Model {
    fn emit(&mut self, copy: &Copy) {
        apply(copy, &self.units.clone(), &mut self.units);
        self.moves += 1;
    }

    fn temporary(&mut self, _: &Copy) -> Location {
        self.temporaries += 1;
        Location::Register(FIRST_TEMPORARY + 2 * (self.temporaries - 1))
    }
}

/// Returns how many temporaries it took.
fn check<'a>(cx: &'a Context<'a>, sequencer: &mut Sequencer, copies: &[Copy]) -> usize {
    let start: Vec<u32> = (0..2 * FIRST_SLOT as u32).collect();
    let (mut expected, mut pending) = (start.clone(), arena::Vec::new(cx));
    copies.iter().for_each(|copy| apply(copy, &start, &mut expected));
    pending.extend_from_slice(copies);
    let mut model = Model { units: start, moves: 0, temporaries: 0 };
    sequencer.run(&mut pending, &mut model).unwrap();
    let temporaries = usize::from(FIRST_TEMPORARY)..FIRST_SLOT;
    expected[temporaries.clone()].copy_from_slice(&model.units[temporaries]);
    assert_eq!(model.units, expected, "{copies:?}");
    let needed = copies.iter().filter(|copy| copy.to != copy.from).count();
    assert_eq!(model.moves, needed + usize::from(model.temporaries), "{copies:?}");
    model.temporaries.into()
}

/// Every way to fill `targets` from `sources` of the same size, or from a constant.
fn all_copies(targets: &[(Location, u8)], sources: &[(Location, u8)]) -> Vec<Vec<Copy>> {
    targets.iter().fold(vec![Vec::new()], |lists, &(to, size)| {
        let froms = sources.iter().filter(|source| source.1 == size).map(|source| source.0);
        let copies = froms.chain([Location::Constant(CONSTANT)]).map(|from| Copy { to, from, size, tag: 0 });
        copies.flat_map(|copy| lists.iter().map(move |list| [list, &[copy][..]].concat())).collect()
    })
}

fn cycles(copies: &[Copy]) -> usize {
    let source = |at: &usize| copies.iter().position(|copy| copy.to == copies[*at].from);
    let is_lowest_of_cycle = |&start: &usize| {
        let way: Vec<_> = std::iter::successors(source(&start), source).take(copies.len()).collect();
        way.first() != Some(&start) && way.iter().min() == Some(&start)
    };
    (0..copies.len()).filter(is_lowest_of_cycle).count()
}

#[test]
fn single_units_take_one_extra_move_for_each_cycle() {
    let places = [0, 1, 2].map(Location::Register).into_iter().chain([0, 1].map(Location::Slot));
    let places: Vec<_> = places.map(|place| (place, 1)).collect();
    with_function(|function| {
        let sequencer = &mut Sequencer::new(function.cx);
        for copies in all_copies(&places, &places) {
            assert_eq!(check(function.cx, sequencer, &copies), cycles(&copies), "{copies:?}");
        }
    });
}

#[test]
fn mixed_sizes_may_overlap_in_part() {
    // The ways to tile six units with values of one and two.
    let tile = |joins: u16| {
        let starts = (0..6).filter(|unit| joins << 1 >> unit & 1 == 0);
        starts.map(|unit| (Location::Register(unit), 1 + (joins >> unit & 1) as u8)).collect::<Vec<_>>()
    };
    let tilings: Vec<_> = (1..32).filter(|joins| joins & joins >> 1 == 0).map(tile).collect();
    with_function(|function| {
        let sequencer = &mut Sequencer::new(function.cx);
        for (targets, sources) in tilings.iter().flat_map(|to| tilings.iter().map(move |from| (to, from))) {
            for copies in all_copies(targets, sources) {
                check(function.cx, sequencer, &copies);
            }
        }
    });
}
