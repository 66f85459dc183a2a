//! The simulator's decoder must read a random instruction back from every form that the encoder offers for it.

use super::super::isa::{Form, Op};
use super::super::operand::{self, NEGATE, constant_at, place};
use super::forms::{Instruction, Registers};
use crate::back::machine::{Operand, Temp};
use crate::back::testing::seeded;
use crate::sim::nv50::decode;
use crate::sim::nv50::instruction::{self as read, Logic, Memory, ProgramKind, Rounding, Source, Space, Sum, Type};
use proptest::prelude::*;
use proptest::sample::select;

const REGISTERS: Registers = Registers { zero: 127, reserved: 124 };

/// Each with the decoder's name for it, and its count of sources.
const OPERATIONS: &[(Op, read::Op, usize)] = &[
    (Op::FAdd, read::Op::FloatAdd(Rounding::Nearest, Type::F32), 2),
    (Op::FMul, read::Op::FloatMultiply(Rounding::Nearest, Type::F32), 2),
    (Op::FMad, read::Op::FloatMultiplyAdd, 3),
    (Op::FMin, read::Op::Min(Type::F32), 2),
    (Op::IAdd, read::Op::Sum(Sum::Add, 32), 2),
    (Op::IMax, read::Op::Max(Type::integer(false, 32)), 2),
    (Op::ShiftLeft, read::Op::ShiftLeft(Type::B32), 2),
    (Op::Xor, read::Op::Logic(Logic::Xor, 32), 2),
];

/// An operand as the encoder has it, and as the decoder does.
type Pair = (Operand, read::Operand);

/// Often one of a few, so that a source is the result too, and often near the end of the short form's reach.
fn register() -> impl Strategy<Value = Pair> {
    prop_oneof![0..2u8, 60..68u8, 0..124u8].prop_map(|number| {
        (Operand { register: number.into(), ..Operand::of(Temp(0)) }, read::Operand::Register { number, bits: 32 })
    })
}

fn memory(space: Space) -> impl Strategy<Value = Pair> {
    prop_oneof![0..36i32, 0..127i32].prop_map(move |word| {
        let given = match space {
            Space::Constant(bank) => constant_at(bank.into(), 4 * word as u32),
            Space::Output => place(operand::Space::Output, 4 * word as u32),
            _ => place(operand::Space::Attribute, 4 * word as u32),
        };
        (given, read::Operand::Memory(Memory { space, access: Type::B32, base: 0, offset: 4 * word, increment: false }))
    })
}

/// One bit negates a product, whichever factor it came from.
fn meaning(op: read::Op, result: read::Operand, mut sources: [Source; 3]) -> (read::Op, read::Operand, [Source; 3]) {
    if op == read::Op::FloatMultiplyAdd {
        sources[0].negate ^= std::mem::take(&mut sources[1].negate);
    }
    (op, result, sources)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn arithmetic_in_each_form(
        (op, name, count) in select(OPERATIONS),
        result in prop_oneof![4 => register(), 1 => memory(Space::Output)],
        first in prop_oneof![3 => register(), 1 => memory(Space::Attribute)],
        second in prop_oneof![
            2 => register(),
            1 => select(vec![0, 1, 2, 15]).prop_flat_map(|bank| memory(Space::Constant(bank))),
            1 => any::<u32>().prop_map(|bits| (Operand::constant(bits), read::Operand::Immediate(bits))),
        ],
        third in register(),
        signs: [bool; 3],
    ) {
        let (mut given, mut sources) = (Vec::new(), [Source::default(); 3]);
        for (((operand, read), negate), source) in [first, second, third].into_iter().zip(signs).zip(&mut sources).take(count) {
            let negate = negate && op.info().accepts.contains(NEGATE);
            given.push(if negate { operand.with(NEGATE) } else { operand });
            *source = Source { negate, ..read.into() };
        }
        let instruction = Instruction::new(op, 0, result.0, &given);
        let forms = match instruction.immediate() {
            Some(_) if !op.info().form.contains(Form::IMMEDIATE) => [None, None],
            Some(value) => [instruction.with_immediate(value, &REGISTERS), None],
            None => [Some(instruction.long(&REGISTERS)), instruction.short(&REGISTERS).map(u64::from)],
        };
        for bits in forms.into_iter().flatten() {
            let found = decode(&[bits as u32, (bits >> 32) as u32], ProgramKind::Vertex).unwrap();
            prop_assert_eq!(meaning(found.op, found.destination, found.sources), meaning(name, result.1, sources));
        }
    }
}
