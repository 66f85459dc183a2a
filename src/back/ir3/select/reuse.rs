//! What Adreno's selector keeps in the operand cache.

use super::super::operand::CONSTANT_FILE;
use super::Selector;
use crate::back::machine::Operand;
use crate::back::select::{Reach, Recipe, scatter};

/// What was made further back than this is made again, so that it does not hold a register all the way.
const MAX_DISTANCE: u32 = 256;

const SHIFT_PLACES: u32 = 16;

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
    /// This word of the constant file, as the rest of the address that the operand starts.
    HighWord(u32),
    /// As a member of a vector of constants, which this number sums up.
    Member(u32),
    /// From no operand: the thread's number in its run of so many.
    Place(u32),
}

impl Recipe for (Operand, Derived) {
    const PLACES: u32 = 64;

    fn place(self) -> u32 {
        let (source, how) = self;
        let salt = match how {
            Derived::Copy if source.register == CONSTANT_FILE => return source.value % Self::PLACES,
            Derived::Uniform(word) => return word.wrapping_add(source.value.wrapping_mul(16)) % Self::PLACES,
            // These have places of their own, where the sums that are made from them do not push them out.
            Derived::Shifted(_) => return Self::PLACES + scatter(source.value, SHIFT_PLACES),
            Derived::Copy => 0,
            Derived::Place(lanes) => lanes,
            Derived::Half | Derived::Angle => 1,
            Derived::Plus(number) | Derived::AtMost(number) | Derived::Member(number) | Derived::HighWord(number) => {
                number
            }
        };
        scatter(source.value ^ salt.rotate_left(12), Self::PLACES)
    }

    fn reach(self) -> Reach {
        Reach::Instructions(MAX_DISTANCE)
    }
}

impl Selector<'_, '_> {
    pub(super) fn recall(&self, source: Operand, how: Derived) -> Option<Operand> {
        self.walk.recall(self.function, (source, how))
    }
}
