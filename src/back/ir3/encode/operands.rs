//! Finds where each operand is, and puts it in its field.

use super::super::allocate::Frame;
use super::super::isa::{self, DESTINATION, Form, RELATIVE_SOURCE, at};
use super::super::operand::*;
use crate::back::machine::{Function, Operand};
use core::ops::Range;

/// The scoreboard's cells start with a0.x and p0, which have eight numbers between them.
const STATE_CELLS: u32 = 8;

// The kinds of source in categories 2 to 4.
const RELATIVE_IS_CONSTANT: u64 = 1 << 10;
const TABLE_IS_HALF: u64 = 1 << 10;
const IS_CONSTANT: u64 = 1 << 12;
const IS_IMMEDIATE: u64 = 1 << 13;
const IS_TABLE: u64 = IS_IMMEDIATE | 1 << 11;
const IMMEDIATE_MASK: u32 = (1 << 11) - 1;
// And in category 1.
const MOVES_CONSTANT: u64 = 1 << 53;
const MOVES_IMMEDIATE: u64 = 1 << 54;

/// An operand that is in registers.
#[derive(Clone)]
pub struct Place {
    /// As an instruction names it.
    pub number: u32,
    pub cells: Range<u32>,
    pub is_half: bool,
}

impl Place {
    /// Of a temp that is one word of the full file, where that is not merged.
    #[inline]
    pub fn of_word(function: &Function, operand: &Operand) -> Option<Self> {
        let (class, number) = (function.classes.get(operand.temp()?)?, u32::from(operand.register));
        let cells = STATE_CELLS + number..STATE_CELLS + number + 1;
        (class.file == FULL_FILE && class.size == 1).then_some(Self { number, cells, is_half: false })
    }

    pub fn is_shared(&self) -> bool {
        (u32::from(FIRST_SHARED)..u32::from(FIRST_SHARED + SHARED_REGISTERS)).contains(&self.number)
    }
}

impl Frame {
    fn first_cell(&self, file: u8) -> u32 {
        let words = STATE_CELLS + (self.registers << u32::from(self.is_merged));
        match file {
            FULL_FILE => STATE_CELLS,
            HALF_FILE => words,
            SHARED_FILE => words + self.usage[1].footprint,
            _ => words + self.usage[1].footprint + self.usage[2].footprint,
        }
    }

    pub fn cells(&self) -> u32 {
        self.first_cell(STATE_FILE)
    }

    #[inline]
    pub fn locate(&self, function: &Function, operand: &Operand) -> Option<Place> {
        let (unit, shift) = (u32::from(operand.register), u32::from(self.is_merged));
        let Some(temp) = operand.temp() else {
            let first = match operand.register {
                ..FIRST_SHARED => return Some(self.word(unit << shift, 1 << shift)),
                A0..NO_REGISTER => unit - u32::from(A0),
                _ => return None,
            };
            return Some(Place { number: unit, cells: first..first + 1, is_half: false });
        };
        let class = function.classes[temp];
        let size = u32::from(class.size);
        if class.file == FULL_FILE && size >> shift != 0 {
            return Some(self.word(unit, size));
        }
        let (first, is_half) = (self.first_cell(class.file) + unit, class.file != SHARED_FILE);
        Some(Place {
            number: unit + if is_half { 0 } else { FIRST_SHARED.into() },
            cells: first..first + size,
            is_half,
        })
    }

    #[inline]
    fn word(&self, unit: u32, size: u32) -> Place {
        let first = STATE_CELLS + unit;
        Place { number: unit >> u32::from(self.is_merged), cells: first..first + size, is_half: false }
    }

    /// One element of an array.
    pub fn element(&self, array: &Place, index: u32) -> Place {
        let size = if self.is_merged && !array.is_shared() { 2 } else { 1 };
        let first = array.cells.start + index * size;
        Place { number: array.number + index, cells: first..first + size, is_half: false }
    }
}

/// What use number `index` adds to the word `bits`, and the bit of its field that a repeat may step.
#[inline]
pub fn source(form: Form, bits: u64, index: u32, operand: &Operand, place: Option<&Place>) -> (u64, u64) {
    let (field, steps) = match (place, operand.bits()) {
        (Some(place), _) if place.number == u32::from(A0) => return (0, 0),
        (Some(place), _) => (u64::from(place.number), !place.is_shared()),
        (_, Some(value)) if category_1(form) => return (u64::from(value) | MOVES_IMMEDIATE, 0),
        _ if category_1(form) && operand.register == CONSTANT_FILE => (u64::from(operand.value) | MOVES_CONSTANT, true),
        (_, value) => {
            let (field, steps) = outside_registers(bits, operand);
            (field, steps || form == Form::Varying && value.is_some())
        }
    };
    let (low, modifiers) = match (form, index) {
        (Form::Ternary | Form::Binary | Form::Function, _) => arithmetic_field(form, index, operand),
        // The second weight follows the first, and the pair does not step.
        (Form::Varying, 0) => (0, 0),
        (Form::Varying, 1) => return (field << 16, 0),
        (Form::Flow, _) => {
            let low = if index == 0 { isa::PREDICATES[0] } else { isa::PREDICATES[1] };
            return ((field % 4) << (low + 1), 0);
        }
        _ if category_1(form) => (0, 0),
        _ => return (operand.field().map_or(0, |low| field << low), 0),
    };
    (field << low | modifiers, u64::from(steps) << low)
}

/// How categories 2 to 4 name a source that is in no register, and whether a repeat may step it.
#[inline]
pub fn outside_registers(bits: u64, operand: &Operand) -> (u64, bool) {
    let kind = match operand.register {
        _ if operand.bits().is_some() => return (u64::from(operand.value & IMMEDIATE_MASK) | IS_IMMEDIATE, false),
        CONSTANT_FILE | BITWISE_IMMEDIATE => IS_CONSTANT,
        RELATIVE_CONSTANT => RELATIVE_SOURCE | RELATIVE_IS_CONSTANT,
        _ if bits & isa::FULL == 0 => IS_TABLE | TABLE_IS_HALF,
        _ => IS_TABLE,
    };
    (u64::from(operand.value) | kind, operand.register == CONSTANT_FILE)
}

/// Where source number `index` of categories 2 to 4 starts, and its modifiers in their places.
#[inline]
pub fn arithmetic_field(form: Form, index: u32, operand: &Operand) -> (u32, u64) {
    let (negate, absolute) = (u32::from(operand.is(NEGATE)), u32::from(operand.is(ABSOLUTE)));
    match (form, index) {
        (Form::Ternary, 0) => (0, at(negate, 14)),
        (Form::Ternary, 1) => (47, at(negate, 30)),
        (Form::Ternary, _) => (16, at(negate, 31)),
        _ => (index % 2 * 16, at(negate | absolute << 1, index % 2 * 16 + 14)),
    }
}

fn category_1(form: Form) -> bool {
    matches!(form, Form::Move | Form::LoadElement | Form::StoreElement)
}

/// What a definition adds to the word.
#[inline]
pub fn destination(form: Form, operand: &Operand, place: &Place) -> u64 {
    let is_named = form.is_arithmetic() || form == Form::Function || operand.field().is_some();
    if is_named { at(place.number, DESTINATION) } else { 0 }
}
