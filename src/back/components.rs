//! Which components of which input or output slots a shader uses.

use crate::api::slot;
use crate::arena::Fixed;

/// A set of components, by packed [`IoAddress`](crate::ir::IoAddress).
#[derive(Clone, Copy, Default)]
pub struct Components(Fixed<u64, { (slot::COUNT as usize).div_ceil(16) }>);

impl Components {
    pub fn insert(&mut self, address: u32) {
        self.0[address / 64] |= 1 << (address % 64);
    }

    /// How many members are below `address`.
    pub fn rank(&self, address: u32) -> u32 {
        let whole = self.0.0.iter().take(address as usize / 64).filter(|&&word| word != 0);
        whole.map(|word| word.count_ones()).sum::<u32>() + (self.0[address / 64] & !(!0 << (address % 64))).count_ones()
    }

    pub(crate) fn len(&self) -> u32 {
        self.rank(slot::COUNT * 4)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(Fixed(core::array::from_fn(|word| self.0.0[word] | other.0.0[word])))
    }

    pub fn of_slot(&self, slot: u32) -> u32 {
        (self.0[slot / 16] >> (slot % 16 * 4)) as u32 & 0xf
    }

    /// The first sixteen slots, four bits each.
    pub fn low_slots(&self) -> u64 {
        self.0[0]
    }

    /// The slots with a member, in order.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        let (mut index, mut rest) = (0, self.0[0]);
        core::iter::from_fn(move || {
            while rest == 0 {
                index += 1;
                rest = *self.0.0.get(index as usize)?;
            }
            let slot = rest.trailing_zeros() / 4;
            rest &= !(0xf << (slot * 4));
            Some(index * 16 + slot)
        })
    }
}
