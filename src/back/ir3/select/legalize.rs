//! Makes the sources of arithmetic legal, and loads into registers what it cannot take.
//!
//! Constants and shared registers come over one port. Category 2 can use it for either source, and can name a few
//! numbers directly; category 3 can use it for all but its second source; category 4 cannot use it.
//!
//! A constant comes here with the width of its reader. The constant file has only words, so a half float is widened to lie
//! there.

use super::super::isa::{self, Form};
use super::super::operand::*;
use super::reuse::Derived;
use super::{Selector, class_of};
use crate::back::machine::{Constraints, Operand, Traits};
use crate::back::select::Select;
use crate::ir::eval::evaluate;
use crate::ir::{Op, Type};

/// A literal is taken to be used about this often.
const LITERAL_POPULARITY: u8 = 3;

/// The word from which a half instruction reads the constant `bits`.
fn widened(bits: u32, is_float: bool) -> u32 {
    if is_float { evaluate(Op::HalfBitsToF, Type::Word, [bits, 0, 0]) } else { bits as i16 as u32 }
}

/// The constant `word` as category 2 names it, if it can.
#[inline]
fn immediate(word: u32, is_float: bool) -> Option<Operand> {
    if is_float {
        isa::FLOAT_TABLE.iter().position(|&bits| bits == word).map(|index| indexed(TABLE_FLOAT, index as u32))
    } else {
        ((word as i32).unsigned_abs() <= isa::MAX_IMMEDIATE).then_some(Operand::constant(word))
    }
}

fn sign_bit(width: Type) -> u32 {
    1 << (width.bits() - 1)
}

pub fn negated(float: Operand, width: Type) -> Operand {
    float.bits().map_or(float.flip(NEGATE), |bits| Operand::constant(bits ^ sign_bit(width)))
}

pub fn absolute(float: Operand, width: Type) -> Operand {
    float.bits().map_or(float.without(NEGATE).with(ABSOLUTE), |bits| Operand::constant(bits & !sign_bit(width)))
}

pub fn inverted(boolean: Operand) -> Operand {
    boolean.bits().map_or(boolean.flip(INVERT), |bits| Operand::constant(bits ^ 1))
}

impl Selector<'_, '_> {
    /// An instruction of categories 2 to 4.
    #[inline]
    pub(super) fn compute<const N: usize>(&mut self, bits: u64, sources: [Operand; N]) -> Operand {
        let mut all = [Operand::NONE; 4];
        all.iter_mut().zip(sources).for_each(|(place, source)| *place = source);
        self.compute_first(bits, &mut all, N)
    }

    #[inline(never)]
    fn compute_first(&mut self, bits: u64, sources: &mut [Operand; 4], mut count: usize) -> Operand {
        let form = match isa::category(bits) {
            2 => Form::Binary,
            3 => Form::Ternary,
            _ => Form::Function,
        };
        self.legalize(form, bits, sources, count);
        if let Some(a0) = self.fold_relative(form, sources, count)
            && let Some(last) = sources.get_mut(count)
        {
            (*last, count) = (a0, count + 1);
        }
        if form == Form::Function {
            // Its own result can take the register without waiting, unless it shares the source with its twin.
            let hint = if matches!(bits, isa::SIN | isa::COS) { Constraints::empty() } else { Constraints::HINT };
            sources[0] = sources[0].with(Constraints::LATE | hint);
        }
        let class = if isa::reads_halves(bits) != (bits & isa::OTHER_WIDTH != 0) { HALF } else { WORD };
        self.pure(form, bits, class, sources.get(..count).unwrap_or_default())
    }

    #[inline]
    fn legalize(&mut self, form: Form, bits: u64, sources: &mut [Operand; 4], count: usize) {
        let (is_float, is_half) = (isa::reads_floats(bits), isa::reads_halves(bits));
        let as_word = |constant: u32| if is_half { widened(constant, is_float) } else { constant };
        let barred = match form {
            _ if !is_float => MODIFIERS,
            Form::Ternary => ABSOLUTE | INVERT,
            _ => INVERT,
        };
        let (mut has_immediate, mut ported) = (form != Form::Binary, 0u8);
        for (index, source) in sources.iter_mut().take(count).enumerate() {
            if source.is(barred) {
                *source = self.register(*source);
            } else if source.is(Constraints::CONSTANT)
                && !has_immediate
                && let Some(named) = immediate(as_word(source.value), is_float)
            {
                (*source, has_immediate) = (named, true);
            } else if !source.is(Constraints::TEMP) || self.file_of(*source) == Some(SHARED_FILE) {
                ported |= 1 << index;
            }
        }
        if ported == 0 {
            return;
        }
        let commutes = form == Form::Ternary && matches!(bits, isa::MAD_F32 | isa::MAD_F16 | isa::MAD_S24);
        let victim = match (form, ported & 3) {
            (Form::Function, _) => Some(0),
            (Form::Ternary, 2 | 3) if !commutes => Some(1),
            (_, 3) => Some(usize::from(self.worth_loading(sources[1]) >= self.worth_loading(sources[0]))),
            _ => None,
        };
        for (index, source) in sources.iter_mut().enumerate().filter(|(index, _)| ported >> index & 1 != 0) {
            if let Some(value) = source.bits() {
                let literal = if victim == Some(index) { None } else { self.literal(as_word(value)) };
                let width = if is_half { Type::Half } else { Type::Word };
                *source = literal.unwrap_or_else(|| self.register_as(width, *source));
            } else if victim == Some(index) {
                *source = self.load_plain(*source);
            }
        }
        if commutes && ported & 2 != 0 && victim != Some(1) {
            sources.swap(0, 1);
        }
    }

    /// Of two sources, the one that is loaded already or will be used again should get the register.
    fn worth_loading(&self, source: Operand) -> (bool, u8, u32) {
        let uses = self.popularity.get(source.value).filter(|_| source.register == CONSTANT_FILE);
        (
            self.recall(source.without(MODIFIERS), Derived::Copy).is_some(),
            uses.copied().unwrap_or(LITERAL_POPULARITY),
            source.value,
        )
    }

    /// Lets sources read `c<a0.x + n>` in place of the moves that did, if a0.x is still the same. Returns a0.x.
    #[inline]
    fn fold_relative(&self, form: Form, sources: &mut [Operand; 4], count: usize) -> Option<Operand> {
        let (_, a0) = self.address.filter(|_| self.chip.is_a6xx() && form != Form::Function)?;
        let is_ported = |source: &Operand| source.is_constant_word() || self.file_of(*source) == Some(SHARED_FILE);
        let (mut is_port_free, mut folded) = (!sources.iter().take(count).any(is_ported), None);
        for (index, source) in sources.iter_mut().take(count).enumerate() {
            let fits = |word: &Operand| match (form, index) {
                (Form::Binary, _) => is_port_free,
                (_, 0) => true,
                (_, 1) => false,
                // The hardware misreads a third source of `c<a0.x + 0>`.
                _ => word.value != 0,
            };
            if let Some(word) = self.relative(*source).filter(fits) {
                (*source, is_port_free, folded) = (word.with(source.constraints & MODIFIERS), false, Some(a0));
            }
        }
        folded
    }

    /// The constant that `operand` was read from, if that was through the index that a0.x holds now.
    fn relative(&self, operand: Operand) -> Option<Operand> {
        let load = self.function.insts.get(self.function.definition(operand)?)?;
        let &[word, a0] = self.function.uses(load) else { return None };
        (isa::bits_of(load) == isa::MOV && word.register == RELATIVE_CONSTANT && a0 == self.address?.1).then_some(word)
    }

    /// Puts a factor that could be read through a0.x first, where it can. The other then needs a register.
    #[inline]
    pub(super) fn order_factors(&mut self, a: Operand, b: Operand) -> [Operand; 2] {
        if self.address.is_none() || !self.chip.is_a6xx() {
            return [a, b];
        }
        let [first, second] = if self.relative(b).is_some() { [b, a] } else { [a, b] };
        if self.relative(first).is_some() && second.is_constant_word() && self.worth_loading(second).1 > 1 {
            return [first, self.load_plain(second)];
        }
        [first, second]
    }

    /// `source` in a register, with its modifiers left to the user.
    fn load_plain(&mut self, source: Operand) -> Operand {
        self.register(source.without(MODIFIERS)).with(source.constraints & MODIFIERS)
    }

    fn literal(&mut self, bits: u32) -> Option<Operand> {
        self.constants
            .literal_below(bits, self.survey.ranges.literals_end() * 4)
            .map(|offset| indexed(CONSTANT_FILE, offset / 4))
    }

    #[inline]
    pub(super) fn is_register(&self, source: Operand) -> bool {
        !source.is(MODIFIERS) && self.file_of(source).is_some_and(|file| file != SHARED_FILE)
    }

    /// `source` in a register of the thread, without modifiers.
    #[inline]
    pub(super) fn register(&mut self, source: Operand) -> Operand {
        if self.is_register(source) { source } else { self.load(source) }
    }

    #[inline(never)]
    fn load(&mut self, source: Operand) -> Operand {
        self.once((source, Derived::Copy), |this| this.copy(source))
    }

    /// The same in a new register.
    pub(super) fn copy(&mut self, source: Operand) -> Operand {
        self.copy_as(if self.file_of(source) == Some(HALF_FILE) { Type::Half } else { Type::Word }, source)
    }

    /// [`Self::register`] for what may be a narrow constant, which does not show its width.
    pub(super) fn register_as(&mut self, width: Type, source: Operand) -> Operand {
        if width.is_narrow() && source.bits().is_some() {
            return self.once((source, Derived::Half), |this| this.copy_as(width, source));
        }
        self.register(source)
    }

    pub(super) fn copy_as(&mut self, width: Type, source: Operand) -> Operand {
        if source.is(INVERT) {
            self.pure(Form::Binary, isa::XOR_B, WORD, &[source.without(INVERT), ONE])
        } else if source.is(MODIFIERS) {
            self.pure(Form::Binary, isa::at_width(isa::ABSNEG_F, width), class_of(width), &[source])
        } else {
            self.pure(Form::Move, if width.is_narrow() { isa::MOV_HALF } else { isa::MOV }, class_of(width), &[source])
        }
    }

    /// A temp that stands for a0.x or a component of p0, written by an instruction whose operands are legal.
    pub(super) fn set_state(&mut self, register: u16, form: Form, bits: u64, uses: &[Operand]) -> Operand {
        let state = Operand { register, ..self.function.temp(STATE) };
        self.function.push(form.inst(bits, Traits::PURE), &[state], uses);
        state
    }
}
