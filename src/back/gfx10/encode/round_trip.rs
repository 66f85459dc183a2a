//! Whichever form the encoder picks for a random instruction, the simulator's decoder must read the same one back.

use super::super::isa::*;
use super::formats::encode;
use crate::back::testing::{seeded, words_from};
use crate::sim::gfx10::decode::Decoder;
use crate::sim::gfx10::isa::{Body, Instruction, Operand, Source, Type};
use crate::sim::gfx10::{Chip, WaveSize};
use proptest::prelude::*;
use proptest::sample::select;

/// Each with its name and its count of sources.
const VECTOR_OPCODES: &[(Opcode, &str, usize)] = &[
    (V_RCP, "v_rcp_f32", 1),
    (V_FRACT, "v_fract_f32", 1),
    (V_ADD_F32, "v_add_f32", 2),
    (V_SUB_F32, "v_sub_f32", 2),
    (V_MUL_F32, "v_mul_f32", 2),
    (V_MAX_F32, "v_max_f32", 2),
    (V_SUB_U32, "v_sub_nc_u32", 2),
    (V_LSHLREV, "v_lshlrev_b32", 2),
    (V_XOR, "v_xor_b32", 2),
    (V_CMP_LT_F32, "v_cmp_lt_f32", 2),
    (V_CMP_LE_U32, "v_cmp_le_u32", 2),
    (V_CNDMASK, "v_cndmask_b32", 3),
    (V_FMA, "v_fma_f32", 3),
    (V_MIN3_F32, "v_min3_f32", 3),
    (V_LSHL_ADD, "v_lshl_add_u32", 3),
];

/// A register or a constant's bits; whether it is negated; whether its absolute value is taken.
type Input = (Result<u32, u32>, bool, bool);

/// One spelling for all the forms of an operation.
fn canonical(name: &str, mut inputs: Vec<Input>) -> (String, Vec<Input>) {
    let mut name = ["fmac", "fmaak", "fmamk"].iter().fold(name.to_owned(), |name, form| name.replace(form, "fma"));
    for (reversed, plain) in [("subrev", "sub"), ("_gt_", "_lt_"), ("_ge_", "_le_")] {
        if name.contains(reversed) {
            name = name.replace(reversed, plain);
            inputs.swap(0, 1);
        }
    }
    if ["v_add_", "v_mul_", "v_max_", "v_xor_", "v_fma_"].iter().any(|commuting| name.starts_with(commuting)) {
        inputs[..2].sort();
    }
    (name, inputs)
}

fn decoded_input(source: &Source) -> Input {
    let value = match source.operand {
        Operand::Registers(registers) => Ok(registers.first),
        constant => Err(constant.constant(Type::U32).unwrap() as u32),
    };
    (value, source.negate, source.absolute)
}

fn round_trip(instruction: &Hardware) -> Instruction {
    let code: Vec<u8> = words_from(|words| encode(instruction, Generation::Gfx10_1, words))
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .collect();
    let decoded = Decoder::new(&code, Chip::Gfx1010, WaveSize::Wave64).decode(0).unwrap();
    assert_eq!(decoded.size as usize, code.len());
    decoded
}

/// Often one of a few, so that a source is the result too.
fn vgpr() -> impl Strategy<Value = u32> {
    prop_oneof![0..2u32, 0..256u32].prop_map(|number| u32::from(code::FIRST_VGPR) + number)
}

/// An instruction has room for one literal.
fn input(literal: u32) -> impl Strategy<Value = Input> {
    let constants = vec![literal, literal, 0, 64, -16i32 as u32, 0.5f32.to_bits(), (-4.0f32).to_bits()];
    let value =
        prop_oneof![3 => vgpr().prop_map(Ok), 1 => (0..106u32).prop_map(Ok), 2 => select(constants).prop_map(Err)];
    (value, prop::bool::weighted(0.1), prop::bool::weighted(0.1))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn vector_arithmetic(
        (opcode, name, count) in select(VECTOR_OPCODES),
        inputs in prop_oneof![60..70u32, any::<u32>()].prop_flat_map(|literal| [input(literal), input(literal), input(literal)]),
        result in vgpr(),
        mask in select(vec![code::VCC, 0, 98]),
        clamp in prop::bool::weighted(0.1),
    ) {
        let (is_float, compares) = (name.ends_with("f32"), opcode.format() == Format::Vopc);
        let modified = |(value, negated, absolute): Input| (value, negated && is_float, absolute && is_float);
        let mut inputs = inputs.map(modified)[..count].to_vec();
        if opcode == V_CNDMASK {
            inputs[2].0 = Ok(mask.into());
        }
        let argument = |&(value, negated, absolute): &Input| {
            let mut argument = value.map_or_else(Argument::constant, |code| Argument::register(code as u16));
            argument.modifiers.set(NEGATED, negated);
            argument.modifiers.set(ABSOLUTE, absolute);
            argument
        };
        let (result, clamp) = (if compares { mask } else { result as u16 }, clamp && is_float && !compares);
        let mut instruction = Hardware::new(opcode, Argument::register(result), &Vec::from_iter(inputs.iter().map(argument)));
        instruction.modifiers.set(Modifiers::CLAMP, clamp);

        let Body::Vector(read) = round_trip(&instruction).body else { panic!("not a vector instruction") };
        prop_assert_eq!((read.dst.first, read.clamp), (result.into(), clamp));
        prop_assert_eq!(canonical(&read.op.name, read.sources.iter().map(decoded_input).collect()), canonical(name, inputs));
    }

    #[test]
    fn buffer_accesses(
        (data, address, descriptor, scalar) in (0..253u16, 0..256u32, 0..25u16, 0..106u16),
        (words, offset) in (1..=4u8, 0..4096u32),
        (stores, is_coherent) in any::<(bool, bool)>(),
    ) {
        let data = Argument::registers(code::FIRST_VGPR + data, words);
        let (opcodes, result, stored) = if stores { (BUFFER_STORES, Argument::NONE, data) } else { (BUFFER_LOADS, data, Argument::NONE) };
        let sources = [Argument::registers(descriptor * 4, 4), Argument::vgpr(address), Argument::register(scalar), stored];
        let modifiers = if is_coherent { Modifiers::OFFEN | Modifiers::GLC } else { Modifiers::OFFEN };
        let instruction = Hardware { imm: offset, modifiers, ..Hardware::new(opcodes.of(Extent::Words(words.into())).unwrap(), result, &sources) };

        let Body::Buffer(read) = round_trip(&instruction).body else { panic!("not a buffer access") };
        let registers = [read.descriptor, read.address, read.scalar_offset.registers(), read.data];
        let given = [sources[0], sources[1], sources[2], data].map(|each| (each.code.into(), each.size.into()));
        prop_assert_eq!(registers.map(|each| (each.first, each.count)), given);
        prop_assert_eq!((read.name.contains("store"), read.offset, read.policy.glc), (stores, offset, is_coherent));
    }
}
