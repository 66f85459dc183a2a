//! Makes the sources of arithmetic legal, and loads into registers what it cannot take.
//!
//! Constants and shared registers come over one port. Category 2 can use it for either source, and can name a few
//! numbers directly; category 3 can use it for all but its second source; category 4 cannot use it.

use super::super::isa::{self, Form, Type};
use super::super::operand::*;
use super::Selector;
use super::reuse::Derived;
use crate::back::machine::{Constraints, Operand, Traits};
use crate::back::select::Select;
use crate::ir::eval::SIGN;

/// A literal is taken to be used about this often.
const LITERAL_POPULARITY: u8 = 3;

/// `constant` as category 2 names it, if it can.
#[inline]
fn immediate(constant: Operand, is_float: bool) -> Option<Operand> {
    if is_float {
        isa::FLOAT_TABLE.iter().position(|&bits| bits == constant.value).map(|index| indexed(TABLE_FLOAT, index as u32))
    } else {
        ((constant.value as i32).unsigned_abs() <= isa::MAX_IMMEDIATE).then_some(constant)
    }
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
        let (form, reads_half) = match isa::category(bits) {
            2 => (Form::Binary, bits & isa::FULL == 0),
            3 => (Form::Ternary, matches!(bits, isa::MAD_F16 | isa::SEL_B16)),
            _ => (Form::Function, bits & isa::FULL == 0),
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
        let class = if reads_half != (bits & isa::OTHER_WIDTH != 0) { HALF } else { WORD };
        self.pure(form, bits, class, sources.get(..count).unwrap_or_default())
    }

    #[inline]
    fn legalize(&mut self, form: Form, bits: u64, sources: &mut [Operand; 4], count: usize) {
        let is_float = isa::reads_floats(bits);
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
                && let Some(named) = immediate(*source, is_float)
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
            if victim == Some(index) {
                *source = self.load_plain(*source);
            } else if let Some(value) = source.bits() {
                *source = self.literal(value).unwrap_or_else(|| self.register(*source));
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

    pub(super) fn has_room_for_literals(&self) -> bool {
        self.constants.words() + 4 <= self.survey.ranges.literals_end()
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
        if source.is(INVERT) {
            self.pure(Form::Binary, isa::XOR_B, WORD, &[source.without(INVERT), ONE])
        } else if source.is(MODIFIERS) {
            self.pure(Form::Binary, isa::ABSNEG_F, WORD, &[source])
        } else if self.file_of(source) == Some(HALF_FILE) {
            self.pure(Form::Move, isa::MOV_HALF, HALF, &[source])
        } else {
            self.pure(Form::Move, isa::MOV, WORD, &[source])
        }
    }

    pub(super) fn convert(&mut self, from: Type, to: Type, source: Operand) -> Operand {
        let source = if source.is(MODIFIERS) { self.register(source) } else { source };
        let rounds = matches!((from, to), (Type::F32, Type::F16) | (Type::U32 | Type::S32, Type::F32));
        let bits = isa::convert(from, to) | if rounds { isa::ROUND_EVEN } else { 0 };
        self.pure(
            Form::Move,
            bits,
            if matches!(to, Type::F16 | Type::U16 | Type::S16) { HALF } else { WORD },
            &[source],
        )
    }

    /// `source` with one more of the [`MODIFIERS`].
    pub(super) fn modified(&self, source: Operand, modifier: Constraints) -> Operand {
        match (source.bits(), modifier) {
            (Some(bits), NEGATE) => Operand::constant(bits ^ SIGN),
            (Some(bits), ABSOLUTE) => Operand::constant(bits & !SIGN),
            (Some(bits), _) => Operand::constant(bits ^ 1),
            (None, ABSOLUTE) => source.without(NEGATE).with(ABSOLUTE),
            (None, _) => source.flip(modifier),
        }
    }

    /// A temp that stands for a0.x or a component of p0, written by an instruction whose operands are legal.
    pub(super) fn set_state(&mut self, register: u16, form: Form, bits: u64, uses: &[Operand]) -> Operand {
        let state = Operand { register, ..self.function.temp(STATE) };
        self.function.push(form.inst(bits, Traits::PURE), &[state], uses);
        state
    }
}
