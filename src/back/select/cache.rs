//! Remembers what selection has put in registers of its own accord, such as loaded constants, addresses and descriptors,
//! so that each is made once. The IR's value numbering never sees those.
//!
//! Each recipe has one place, and a collision costs a repeat. An entry notes the scope that made it, so it lapses when
//! that ends, and nothing is ever swept.

use super::Walk;
use crate::back::machine::{Function, Operand, Temp};

/// How a register is made, and from what.
pub trait Recipe: Copy + Default + PartialEq {
    /// How many places the cache starts with.
    const PLACES: u32;

    /// The cache grows to hold a place beyond [`Recipe::PLACES`].
    fn place(self) -> u32;

    fn reach(self) -> Reach;
}

/// How long a result is worth its register. None outlasts its scope.
#[derive(Clone, Copy)]
pub enum Reach {
    Block,
    Instructions(u32),
    Scope,
}

/// Spreads numbers that differ little over `places`, which is a power of two.
pub const fn scatter(number: u32, places: u32) -> u32 {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    number.wrapping_mul(GOLDEN_RATIO).rotate_left(places.trailing_zeros()) & places.wrapping_sub(1)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry<R> {
    recipe: R,
    result: Temp,
    /// The length of the stream, and how many scopes were open, once it was made.
    end: u32,
    depth: u32,
}

impl<R: Recipe> Walk<'_, '_, R> {
    pub fn recall(&self, function: &Function, recipe: R) -> Option<Operand> {
        let entry = self.cache.get(recipe.place()).filter(|entry| entry.recipe == recipe)?;
        let is_in_scope = |depth| self.scopes.get(depth).is_some_and(|scope| scope.start < entry.end);
        let horizon = match recipe.reach() {
            Reach::Block => self.block_start,
            Reach::Instructions(count) => function.insts.len().saturating_sub(count),
            Reach::Scope => 0,
        };
        (entry.end > horizon && entry.depth.checked_sub(1).is_none_or(is_in_scope)).then(|| Operand::of(entry.result))
    }

    /// Anything but a plain temp is left out.
    pub fn remember(&mut self, function: &Function, recipe: R, result: Operand) {
        let Some(result) = result.temp().filter(|&temp| result == Operand::of(temp)) else { return };
        let place = recipe.place();
        if place >= self.cache.len() {
            self.cache.resize(R::PLACES.max(place + 1), Entry::default());
        }
        self.cache[place] = Entry { recipe, result, end: function.insts.len(), depth: self.scopes.len() };
    }
}
