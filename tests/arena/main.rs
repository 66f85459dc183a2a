//! The arena, its containers and the budget.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::mem::MaybeUninit;
use std::rc::Rc;

use kshade::internals::arena::{self, BitSet, Boxed, Context, ErrorCode, Fixed, List, Poll};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const GUARD: u8 = 0xa5;
const GUARD_BYTES: usize = 64;

fn code(cx: &Context) -> Option<ErrorCode> {
    cx.error().map(|error| error.code)
}

/// Runs `work` in `bytes` bytes that start `skew` past an 8-byte boundary, and checks that it stayed inside them.
#[allow(unsafe_code)]
fn in_arena<T>(bytes: usize, skew: usize, work: impl for<'a> FnOnce(&'a Context<'a>) -> T) -> T {
    let mut memory = vec![MaybeUninit::new(GUARD); bytes + 3 * GUARD_BYTES];
    let start = GUARD_BYTES + memory.as_ptr().align_offset(8) + skew;
    let result = work(&Context::new(&mut memory[start..start + bytes], u64::MAX, None));
    // SAFETY: these bytes were written above, and were not lent.
    let mut outside = memory[..start].iter().chain(&memory[start + bytes..]).map(|byte| unsafe { byte.assume_init() });
    assert!(outside.all(|byte| byte == GUARD));
    result
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Push(u16),
    Resize(u32, u16),
    Truncate(u32),
    Shrink,
    Renew(u32),
}

const TABLES: usize = 6;

fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let step = prop_oneof![
        4 => any::<u16>().prop_map(Step::Push),
        2 => (0..200u32, any::<u16>()).prop_map(|(len, value)| Step::Resize(len, value)),
        1 => (0..100u32).prop_map(Step::Truncate),
        1 => Just(Step::Shrink),
        2 => (0..100u32).prop_map(Step::Renew),
    ];
    prop::collection::vec((0..TABLES, step), 1..150)
}

/// Takes the steps on tables and on `Vec`s, which must agree until the arena fails. Gives the peak and the error.
fn replay<'a>(cx: &'a Context<'a>, steps: &[(usize, Step)]) -> (usize, Option<ErrorCode>) {
    let mut tables: [arena::Vec<u16>; TABLES] = std::array::from_fn(|_| arena::Vec::new(cx));
    let mut models: [Vec<u16>; TABLES] = Default::default();
    for &(which, step) in steps {
        let (table, model) = (&mut tables[which], &mut models[which]);
        match step {
            Step::Push(value) => drop((table.push(value), model.push(value))),
            Step::Resize(len, value) => drop((table.resize(len, value), model.resize(len as usize, value))),
            Step::Truncate(len) => drop((table.truncate(len), model.truncate(len as usize))),
            Step::Shrink => table.shrink_to_fit(),
            Step::Renew(capacity) => (*table, *model) = (arena::Vec::with_capacity(cx, capacity), Vec::new()),
        }
        assert!(cx.check().is_err() || tables.iter().zip(&models).all(|(table, model)| **table == **model));
    }
    (cx.arena_peak(), code(cx))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_peak_is_exactly_the_least_arena(steps in steps(), skew in 0..8usize, short in 1..4000usize) {
        let (peak, error) = in_arena(1 << 16, skew, |cx| replay(cx, &steps));
        prop_assert_eq!(error, None);
        prop_assert_eq!(in_arena(peak, skew, |cx| replay(cx, &steps)), (peak, None));
        // Below that, the peak is only the padding, and nothing was allocated.
        if peak >= 8 {
            for bytes in [peak - 1, peak.saturating_sub(short)] {
                prop_assert_eq!(in_arena(bytes, skew, |cx| replay(cx, &steps)).1, Some(ErrorCode::ArenaTooSmall));
            }
        }
    }

    #[test]
    fn all_that_is_given_back_joins_up_again(steps in steps()) {
        in_arena(1 << 16, 0, |cx| {
            replay(cx, &steps);
            assert_eq!(arena::Vec::filled(cx, 1 << 16, 0u8).len(), 1 << 16);
        });
    }

    #[test]
    fn a_bit_set_is_a_set(steps in prop::collection::vec((0..3, 0..300u32, 0..100u32), 0..60)) {
        in_arena(4096, 0, |cx| {
            let (mut bits, mut model) = (BitSet::new(cx, 10), BTreeSet::new());
            for (action, key, count) in steps {
                match action {
                    0 => assert_eq!(bits.insert(key), model.insert(key)),
                    1 => assert_eq!(bits.remove(key), model.remove(&key)),
                    _ => drop((bits.insert_range(key..key + count), model.extend(key..key + count))),
                }
            }
            assert!((0..500).all(|key| bits.contains(key) == model.contains(&key)));
        });
    }
}

#[test]
fn a_hole_is_used_before_the_top() {
    in_arena(1024, 0, |cx| {
        let first = arena::Vec::filled(cx, 100, 1u8);
        let second = arena::Vec::filled(cx, 100, 2u8);
        let peak = cx.arena_peak();
        drop(first);
        let _halves = [arena::Vec::filled(cx, 48, 3u8), arena::Vec::filled(cx, 48, 4u8)];
        assert_eq!((cx.arena_peak(), &*second), (peak, &[2; 100][..]));
    });
}

#[test]
fn a_stray_index_harms_nothing_once_a_compilation_has_failed() {
    in_arena(64, 0, |cx| {
        let mut table = arena::Vec::filled(cx, 2, 7u32);
        cx.invalid("the first fault");
        table[2] = 9;
        assert!(table.slice(1..3).is_empty() && table.slice_mut(1..3).is_empty());
        assert_eq!((&*table, code(cx)), (&[7, 7][..], Some(ErrorCode::InvalidSource)));
        assert_eq!(Fixed([1, 2, 3])[u32::MAX], 3);
    });
}

#[test]
#[cfg_attr(debug_assertions, should_panic = "an index is outside its table")]
fn a_stray_index_panics_in_tests_and_is_an_error_elsewhere() {
    in_arena(64, 0, |cx| {
        let mut table = arena::Vec::filled(cx, 2, 7u32);
        assert_eq!((table.get(2), code(cx)), (None, None));
        table[2] = 9;
        assert_eq!((&*table, code(cx)), (&[7, 7][..], Some(ErrorCode::Internal)));
    });
}

#[test]
fn a_size_that_overflows_is_too_large() {
    in_arena(64, 0, |cx| {
        assert!(arena::Vec::filled(cx, u32::MAX, 0u64).is_empty());
        assert!(arena::Vec::filled(cx, u32::MAX, 0u8).is_empty());
        assert_eq!(code(cx), Some(ErrorCode::ArenaTooSmall));
    });
}

#[test]
fn a_box_drops_its_value_and_gives_back_its_room() {
    let shared = Rc::new(());
    in_arena(8, 0, |cx| {
        for _ in 0..2 {
            let _boxed = Boxed::new(cx, || shared.clone()).unwrap();
            assert_eq!(Rc::strong_count(&shared), 2);
        }
        assert!(Boxed::new(cx, || [0u8; 9]).is_err());
    });
}

#[test]
fn the_first_error_wins() {
    in_arena(0, 0, |cx| {
        let mut list = List::<u8, 1>::default();
        assert!(list.push(cx, "full", 1).is_ok() && list.push(cx, "full", 2).is_err());
        cx.invalid("a consequence");
        assert_eq!(
            cx.error().map(|error| (error.code, error.cause, error.number)),
            Some((ErrorCode::Limit, "full", 1))
        );
    });
}

#[test]
fn a_budget_allows_exactly_its_work_and_polls_along_the_way() {
    for budget in [0, 1, 511, 512, 513, 100_000] {
        let polls = Cell::new(0);
        let count = || polls.replace(polls.get() + 1) == u64::MAX;
        let cx = Context::new(&mut [], budget, Some(Poll::new(&count)));
        assert_eq!(std::iter::repeat_with(|| cx.spend(1)).take_while(Result::is_ok).count() as u64, budget);
        assert_eq!(code(&cx), Some(ErrorCode::OutOfBudget));
        assert!(polls.get() >= budget / 512 && polls.get() <= budget / 512 + 2);
    }
}

#[test]
fn a_key_that_changes_its_answer_stays_inside_its_table() {
    #[derive(Clone, Copy)]
    struct Fickle;
    thread_local!(static ANSWER: Cell<u32> = const { Cell::new(0) });
    impl arena::Key for Fickle {
        fn from_index(_: u32) -> Self {
            Self
        }
        fn index(self) -> u32 {
            ANSWER.replace(80)
        }
    }
    let written = in_arena(64, 0, |cx| {
        let mut table = arena::Table::filled(cx, 4, 0u8);
        table[Fickle] = 7;
        table.to_vec()
    });
    assert_eq!(written, [7, 0, 0, 0]);
}
