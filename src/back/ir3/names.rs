//! Adreno's words for printing the machine form.

use super::isa::memory::*;
use super::isa::texture::*;
use super::isa::{self, *};
use super::operand::*;
use crate::back::machine::print::Names;
use crate::back::machine::{Inst, Operand};

pub const NAMES: Names = Names { opcode, place, modifiers: &[(NEGATE, "neg"), (ABSOLUTE, "abs"), (INVERT, "not")] };

macro_rules! named {
    ($($word:ident),* $(,)?) => { &[$(($word, stringify!($word))),*] };
}

#[rustfmt::skip]
const WORDS: &[(u64, &str)] = named![
    KILL, END, SHPE, MOV, ADD_F, MIN_F, MAX_F, MUL_F, CMPS_F, ABSNEG_F, FLOOR_F, CEIL_F, RNDNE_F, TRUNC_F, ADD_U, SUB_U,
    CMPS_U, CMPS_S, MIN_U, MIN_S, MAX_U, MAX_S, ABSNEG_S, AND_B, OR_B, NOT_B, XOR_B, MUL_S24, MULL_U, BFREV_B,
    CLZ_B, SHL_B, SHR_B, ASHR_B, BARY_F, CBITS_B, MADSH_M16, MAD_S24, MAD_F16, MAD_F32, SEL_B16, SEL_B32, SHRM, SHLM, SHRG, SHLG, ANDG, RCP, RSQ,
    LOG2, EXP2, SIN, COS, SQRT, ISAM, ISAML, ISAMM, SAM, SAMB, SAML, SAMGQ, GETLOD, GETSIZE, GETBUF, GETINFO, DSX,
    DSY, GATHER4R, SAMGP0, DSXPP, DSYPP, LDG, LDL, LDP, STG, STL, STP, LDLV, STC, LDC, LDIB_B, RESINFO_B, STIB_B, LDIB,
    LDGB, STGB, STIB,
];

/// The bits of a word that tell its opcode from others.
fn opcode_bits(word: u64) -> u64 {
    const CATEGORY: u64 = at(7, 61);
    const DESCRIBED: u64 = at(63, 53) | 1 << 22;
    let field = match category(word) {
        0 => at(15, 55) | at(1, 49),
        1 => 0,
        2 | 4 => at(63, 53),
        3 => at(15, 55) | 1 << 13,
        7 => at(15, 55),
        6 if word & DESCRIBED == LDC & DESCRIBED => DESCRIBED | at(63, 14),
        _ => at(31, 54),
    };
    word & (CATEGORY | field)
}

/// What has no name of its own, such as an atomic, goes by its form.
fn opcode(inst: &Inst) -> String {
    let (form, bits) = (Form::of(inst), opcode_bits(isa::bits_of(inst)));
    match WORDS.iter().find(|&&(word, _)| opcode_bits(word) == bits) {
        Some((_, name)) if !matches!(form, Form::LoadElement | Form::StoreElement | Form::Undefined) => {
            name.to_lowercase().replace('_', ".")
        }
        _ => format!("{form:?}"),
    }
}

fn place(operand: &Operand) -> String {
    let word = |index: u32| format!("{}.{}", index / 4, ['x', 'y', 'z', 'w'][index as usize % 4]);
    match operand.register {
        CONSTANT_FILE => format!("c{}", word(operand.value)),
        RELATIVE_CONSTANT => format!("c<a0.x + {}>", operand.value),
        TABLE_FLOAT => {
            format!("({})", FLOAT_TABLE.get(operand.value as usize).map_or(f32::NAN, |&it| f32::from_bits(it)))
        }
        BITWISE_IMMEDIATE => operand.value.to_string(),
        A0 => "a0.x".into(),
        register if (P0..P0 + 4).contains(&register) => format!("p{}", word((register - P0).into())),
        register => format!("r{}", word(register.into())),
    }
}
