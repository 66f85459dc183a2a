//! Remembers what selection has put in registers of its own accord, such as loaded constants and addresses, so that it
//! is made once. The IR's value numbering never sees those. Each key has one place, and a collision costs a repeat.

use super::super::operand::CONSTANT_FILE;
use super::Selector;
use crate::back::machine::Operand;

const PLACES: u32 = 64;
/// What was made further back than this is made again, so that it does not hold a register all the way.
const MAX_DISTANCE: u32 = 256;

/// How a register was made from an operand.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Derived {
    #[default]
    Copy,
    Half,
    Angle,
    Shifted(u32),
    Plus(u32),
    AtMost(u32),
    /// This word of the constant file, with the operand as the address.
    Uniform(u32),
    /// As a member of a vector of constants, which this number sums up.
    Member(u32),
}

#[derive(Clone, Copy, Default)]
pub struct Made {
    source: Operand,
    how: Derived,
    result: Operand,
}

#[inline]
fn place_of(source: Operand, how: Derived) -> u32 {
    let salt = match how {
        Derived::Copy if source.register == CONSTANT_FILE => return source.value % PLACES,
        Derived::Uniform(word) => return word.wrapping_add(source.value.wrapping_mul(16)) % PLACES,
        Derived::Copy => 0,
        Derived::Half | Derived::Angle => 1,
        Derived::Shifted(number) | Derived::Plus(number) | Derived::AtMost(number) | Derived::Member(number) => number,
    };
    (source.value ^ salt.rotate_left(12)).wrapping_mul(0x9e37_79b9) >> (u32::BITS - PLACES.ilog2())
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn recall(&self, source: Operand, how: Derived) -> Option<Operand> {
        let made = self.made.get(place_of(source, how)).filter(|made| (made.source, made.how) == (source, how))?;
        let distance = self.function.insts.len().wrapping_sub(self.temps[made.result.temp()?].position);
        (distance <= MAX_DISTANCE).then_some(made.result)
    }

    pub(super) fn remember(&mut self, source: Operand, how: Derived, result: Operand) {
        self.made.resize(PLACES, Made::default());
        self.made[place_of(source, how)] = Made { source, how, result };
    }

    /// What `make` gives, or gave before.
    #[inline]
    pub(super) fn once(&mut self, source: Operand, how: Derived, make: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.recall(source, how).unwrap_or_else(|| {
            let result = make(self);
            self.remember(source, how, result);
            result
        })
    }

    /// Forgets what was made from `position` on, since its scope has ended.
    pub(super) fn forget_since(&mut self, position: u32) {
        let is_gone = |result: Operand| result.temp().is_some_and(|temp| self.temps[temp].position >= position);
        self.made.iter_mut().filter(|made| is_gone(made.result)).for_each(|made| *made = Made::default());
        self.predicates.0.iter_mut().filter(|held| is_gone(held.1)).for_each(|held| *held = Default::default());
    }
}
