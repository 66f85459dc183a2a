//! The checker accepts a right allocation, written by hand, and names the fault when one word of it is changed.
//!
//! A listing has an instruction between semicolons: its definitions, its kind, and its uses. `a3` is temp `a` at unit 3,
//! and `#3` the constant that goes there. Marks follow, as in [`MARKS`]. A `~` makes a marker divergent,
//! and a `*` an instruction pure.

use crate::bench::{file, with_function};
use kshade::internals::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Temp, Traits};
use kshade::internals::back::regalloc::{File, checker};

const MARKS: [(char, Constraints); 6] = [
    ('^', Constraints::PRESET),
    ('+', Constraints::ADJACENT),
    ('=', Constraints::TIED),
    ('!', Constraints::EARLY),
    ('>', Constraints::EDGE),
    ('$', Constraints::IN_SLOT),
];

const KINDS: [Kind; 9] = {
    use Kind::*;
    [Target, Entry, Move, If, Else, EndIf, Loop, BreakIf, EndLoop]
};

fn class(name: char) -> Class {
    match name {
        'd' => Class::new(0, 2, 2),
        'h' => Class { ceiling: 4, ..Class::new(0, 1, 1) },
        'r' => Class { is_array: true, ..Class::new(0, 3, 1) },
        'u' | 'v' | 'w' => Class::new(1, 1, 1),
        _ => Class::new(0, 1, 1),
    }
}

fn operand(word: &str) -> Operand {
    let value = match word.as_bytes()[0] {
        b'#' => Operand::constant(0),
        name => Operand::of(Temp((name - b'a').into())),
    };
    let register = word.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap_or(Operand::NO_REGISTER);
    let marks = MARKS.iter().filter(|(mark, _)| word.contains(*mark));
    marks.fold(Operand { register, ..value }, |operand, &(_, constraint)| operand.with(constraint))
}

fn write(function: &mut Function, listing: &str) {
    function.classes.extend_from_slice(&('a'..='z').map(class).collect::<Vec<_>>());
    for line in listing.split(';') {
        let words: Vec<_> = line.split_whitespace().collect();
        let kind_of =
            |word: &str| KINDS.into_iter().find(|kind| format!("{kind:?}") == word.trim_end_matches(['~', '*']));
        let (at, kind) = words.iter().enumerate().find_map(|(at, word)| Some((at, kind_of(word)?))).unwrap();
        let traits = match words[at].chars().last() {
            Some('~') => Traits::DIVERGENT,
            Some('*') => Traits::PURE,
            _ => Traits::empty(),
        };
        let operands = |words: &[&str]| words.iter().copied().map(operand).collect::<Vec<_>>();
        function.push(Inst::new(kind, 0, traits), &operands(&words[..at]), &operands(&words[at + 1..]));
    }
}

fn check(listing: &str) -> anyhow::Result<()> {
    with_function(|function| {
        write(function, listing);
        checker::check(function, &[File { vector_align: 2, ..file(8) }, File { per_wave: true, ..file(8) }])
    })
}

#[track_caller]
fn assert_caught(listing: &str, right: &str, wrong: &str, fault: &str) {
    check(listing).unwrap();
    let message = format!("{:#}", check(&listing.replace(right, wrong)).expect_err("the corruption went unseen"));
    assert!(message.contains(fault), "{message}");
}

const LOST: &str = "a use wants";

#[test]
fn a_value_that_is_elsewhere_or_overwritten() {
    assert_caught("a0 Target; b1 Target; Target a0", "Target a0", "Target a1", LOST);
    assert_caught("a0 Target; b1 Target; Target a0", "b1", "b0", LOST);
    assert_caught("d0 Target; b2 Target; Target d0", "b2", "b1", LOST);
    assert_caught("a0 Target; a0$ Move a0; b0 Target; a1 Move a0$; Target a1", "Move a0$", "Move a0", LOST);
    assert_caught("a0 Target; a0$ Move a0; a1 Move a0$", "Move a0$", "Move a1$", "nothing known");
    assert_caught("a0 Target; b1 Target", "b1", "a1", "defined twice");
    assert_caught("a0 Target", "a0", "a", "no register");
}

#[test]
fn a_value_or_the_spare_register_above_a_ceiling() {
    let verdict = |listing, spare| {
        with_function(|function| {
            write(function, listing);
            checker::check(function, &[File { spare, ..file(8) }]).map_err(|error| format!("{error:#}"))
        })
    };
    assert_eq!(verdict("h3 Target", 0), Ok(()));
    assert!(verdict("h4 Target", 0).unwrap_err().contains("it is above its class's ceiling"));
    assert!(verdict("h3 Target", 4).unwrap_err().contains("the spare register is above"));
}

#[test]
fn a_broken_constraint() {
    assert_caught("a0 b1+ Target", "b1", "b2", "not adjacent");
    assert_caught("a0 b1+ Target", "a0 b1", "a1 b2", "a vector is not aligned");
    assert_caught("d2 Target", "d2", "d3", "not aligned");
    assert_caught("a0 Target; b0= Target a0=", "b0", "b1", "tied");
    assert_caught("a0 Target; b1! Target a0", "b1", "b0", "early");
    assert_caught("d0 a2 Target", "a2", "a1", "definitions overlap");
}

#[test]
fn a_place_that_is_out_of_bounds() {
    assert_caught("a7 Target", "a7", "a8", "not allocatable");
    assert_caught("a0 Target; a8 Move a0; If a8; Else; EndIf", "a8", "a9", "not allocatable");
    assert_caught("a0 Target; a0$ Move a0; Target a0", "Target a0", "Target a0$", "only moves and edges");
}

#[test]
fn a_move_that_cannot_be_made() {
    assert_caught("a0 Target; a0$ Move a0; a1 Move a0$", "a1 ", "a1$ ", "slot to slot");
    assert_caught("a1 Move #", "a1", "a1$", "constant to a slot");
    assert_caught("a0 Target; a1 Move a0", "a1", "u1", "changes file");
    assert_caught("a0 Entry; b1 Move #", "a0 Entry; b1 Move #", "b1 Move #; a0 Entry", "preloaded");
}

#[test]
fn an_array_that_is_moved_or_overwritten() {
    assert_caught("r0 Target; a3 Target; Target r0", "a3", "a2", LOST);
    assert_caught("r0 Target; Target r0", "Target r0", "r3 Move r0; Target r3", "an array is moved");
}

#[test]
fn a_fault_on_one_way_through_a_branch() {
    assert_caught("a0 Target; If; b1 Target; Else; EndIf; Target a0", "b1", "b0", LOST);
    assert_caught("a0 Target; If; Else; b1 Target; EndIf; Target a0", "b1", "b0", LOST);
    assert_caught("a0 Target; a1 Move a0; If; Else; EndIf; Target a1", "a1 Move a0; If", "If; a1 Move a0", LOST);
    let join = "a0 Target; If; p1 Move #; Else #1>; a1 Move a0; p1> EndIf a1>; Target p1";
    assert_caught(join, "p1 Move #;", "", LOST);
    assert_caught(join, "a1 Move a0;", "", LOST);
    assert_caught(join, "EndIf a1>", "EndIf a0>", "location");
    assert_caught(join, "Else #1>", "Else", "do not match");
    assert_caught(join, "Else", "BreakIf", "out of place");
}

#[test]
fn a_fault_in_a_later_round_of_a_loop() {
    assert_caught("a0 Target; Loop; BreakIf a0; b1 Target; EndLoop", "b1", "b0", LOST);
    assert_caught("a0 Target; Loop; Loop; BreakIf a0; EndLoop; b1 Target; BreakIf; EndLoop", "b1", "b0", LOST);
    // The copy of `p` would be the previous round's.
    let counter = "a0 Target; p0> Loop a0>; p1 Move p0; BreakIf p1; b0 Target; EndLoop b0>";
    assert_caught(counter, "p1 Move p0; BreakIf p1", "BreakIf p1; p1 Move p0", LOST);
    let exits = "Loop; a0 Target; BreakIf a0>; b1 Target; b0 Move b1; BreakIf b0>; p0> EndLoop; Target p0";
    assert_caught(exits, "b0 Move b1;", "", LOST);
}

#[test]
fn a_wave_runs_both_arms_of_a_divergent_branch() {
    check("a0 Target; If~; b0 Target; Else~; Target a0; EndIf~").unwrap();
    check("u0 Target; If; v0 Target; Else; Target u0; EndIf").unwrap();
    assert_caught("u0 Target; If~; v1 Target; Else~; Target u0; EndIf~", "v1", "v0", LOST);
    assert_caught("u0 Target; If; u1 Move u0; Else; u1 Move u0; EndIf; Target u1", "; If", "; If~", LOST);
    assert_caught("u0 Target; If; Else u0>; v0> EndIf u0>", "; If", "; If~", "per-wave");
}

#[test]
fn a_value_is_defined_again_only_by_the_same_pure_instruction_on_constants() {
    let twice = "a0 Target* #; b0 Target; a1 Target* #; Target a1";
    assert_caught(twice, "a1 Target* #", "a1 Target*", "defined twice");
    assert_caught(twice, "Target*", "Target", "defined twice");
    assert_caught("c2 Target; a0 Target* #; a1 Target* #", "#", "c2", "defined twice");
}

#[test]
fn a_spill_or_a_reload_in_one_arm_serves_only_that_arm() {
    let spill = "a0 Target; a0$ Move a0; If~; b0 Target; a1 Move a0$; Else~; EndIf~; a0 Move a0$; Target a0";
    assert_caught(spill, "a0$ Move a0; If~", "If~; a0$ Move a0", "nothing known");
    assert_caught(spill, "a0 Move a0$; Target a0", "Target a1", LOST);
}

#[test]
fn a_preset_is_written_before_the_branch_and_outlasts_its_arm() {
    let first = "v0 Move #; If~; u0 Target; Else~ u0>; a0 Target; v0> EndIf~ #0>^; Target v0";
    assert_caught(first, "v0 Move #; If~", "If~; v0 Move #", LOST);
    assert_caught(first, "a0 Target", "v0 Move #", LOST);
    assert_caught(first, "#0>^", "#0>", "preset");
    let second = "v0 Move #; If~; a0 Target; Else~ #0>^; u0 Target; v0> EndIf~ u0>; Target v0";
    assert_caught(second, "v0 Move #; If~", "If~; v0 Move #", LOST);
    assert_caught(second, "a0 Target", "w0 Target", LOST);
}
