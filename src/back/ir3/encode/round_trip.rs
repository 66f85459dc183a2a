//! However random instructions and `nop`s are folded into words, the simulator's decoder must read the same slots back.

use super::super::isa::{self, Form};
use super::super::operand::{CONSTANT_FILE, NEGATE, indexed};
use super::operands::{self, Place};
use super::words::Words;
use crate::back::machine::Operand;
use crate::back::testing::{seeded, words_from};
use crate::sim::ir3::Chip;
use crate::sim::ir3::decode::decode;
use crate::sim::ir3::isa::{AluOp, Body, FlowOp, Place as Read};
use proptest::prelude::*;
use proptest::sample::select;

/// Each with the decoder's name for it, and its count of sources.
const OPERATIONS: &[(Form, u64, AluOp, usize)] = &[
    (Form::Binary, isa::FLOOR_F, AluOp::Floor, 1),
    (Form::Binary, isa::ADD_F, AluOp::AddF, 2),
    (Form::Binary, isa::MUL_F, AluOp::MulF, 2),
    (Form::Binary, isa::MAX_S, AluOp::MaxS, 2),
    (Form::Binary, isa::XOR_B, AluOp::Xor, 2),
    (Form::Ternary, isa::MAD_F32, AluOp::MadF32, 3),
    (Form::Function, isa::RSQ, AluOp::Rsq, 1),
];

/// What issues in one slot: an operation, its destination, and each source with whether it is negated.
type Slot = Option<(AluOp, u16, Vec<(Read, bool)>)>;

fn moved_on(place: Read, count: u16) -> Read {
    match place {
        Read::Register(number) => Read::Register(number + count),
        Read::Constant(number) => Read::Constant(number + count),
        other => other,
    }
}

/// Instructions that may be repeats of one another, and then some `nop`s.
fn run() -> impl Strategy<Value = Vec<Slot>> {
    let place = prop_oneof![
        3 => (0..180u16).prop_map(Read::Register),
        1 => (0..1000u16).prop_map(Read::Constant),
        1 => (-511..512).prop_map(Read::Immediate),
    ];
    let sources = prop::array::uniform3((place, any::<bool>(), select(vec![0, 1, 1, 1, 2])));
    let counts = (1..7u16, prop_oneof![Just(0), 0..12usize]);
    (select(OPERATIONS), 0..180u16, sources, counts).prop_map(|((form, _, op, count), to, sources, (length, nops))| {
        let source = |round, (index, &(place, negated, stride)): (usize, &(Read, bool, u16))| match place {
            Read::Immediate(_) if form != Form::Binary => (Read::Register(0), negated),
            Read::Constant(_) if form == Form::Ternary && index == 1 => (Read::Register(0), negated),
            _ => (moved_on(place, round * stride), negated),
        };
        let slot = |round| {
            Some((op, to + round, sources[..count].iter().enumerate().map(|each| source(round, each)).collect()))
        };
        (0..length).map(slot).chain(vec![None; nops]).collect()
    })
}

fn write(words: &mut Words, op: AluOp, to: u16, sources: &[(Read, bool)]) {
    let &(form, bits, ..) = OPERATIONS.iter().find(|operation| operation.2 == op).unwrap();
    let register = |number: u16| Place { number: number.into(), cells: 0..0, is_half: false };
    let (mut word, mut steps) = (bits + operands::destination(form, &Operand::physical(to), &register(to)), 0);
    for (index, &(read, negated)) in (0..).zip(sources) {
        let (operand, place) = match read {
            Read::Register(number) => (Operand::physical(number), Some(register(number))),
            Read::Constant(number) => (indexed(CONSTANT_FILE, number.into()), None),
            Read::Immediate(value) => (Operand::constant(value as u32), None),
            _ => unreachable!(),
        };
        let operand = if negated { operand.with(NEGATE) } else { operand };
        let (field, step) = operands::source(form, bits, index, &operand, place.as_ref());
        (word, steps) = (word + field, steps | step);
    }
    words.push(word, form.is_arithmetic().then_some(steps));
}

fn read(word: u64) -> Vec<Slot> {
    let instruction = decode(Chip::A630, word).unwrap();
    let slot = |round: u16| match &instruction.body {
        Body::Flow(flow) if flow.op == FlowOp::Nop => None,
        Body::Alu(alu) => {
            let sources =
                alu.sources.iter().map(|each| (moved_on(each.place, round * u16::from(each.steps)), each.negate));
            Some((alu.op, alu.destination.number + round, sources.collect()))
        }
        other => panic!("{other:?}"),
    };
    (0..=instruction.repeat as u16).map(slot).chain(vec![None; instruction.nops as usize]).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn arithmetic_with_repeats_and_nops(runs in prop::collection::vec(run(), 1..4), has_trailing_nops: bool) {
        let slots = runs.concat();
        let code = words_from(|code| {
            let mut words = Words::new(code, has_trailing_nops);
            for group in slots.chunk_by(|one, next| one.is_none() && next.is_none()) {
                match &group[0] {
                    Some((op, to, sources)) => write(&mut words, *op, *to, sources),
                    None => words.nops(group.len() as u32),
                }
            }
            assert_eq!(words.slots as usize, slots.len());
        });
        prop_assert_eq!(Vec::from_iter(code.into_iter().flat_map(read)), slots);
    }
}
