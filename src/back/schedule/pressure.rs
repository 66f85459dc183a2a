//! Counts of live registers. They only guide choices, so one that wraps does no harm.

use core::ops::{Add, AddAssign, Sub, SubAssign};

/// Units of the file that sets the occupancy, and of the one that a wave's lanes share. A difference may be negative.
#[derive(Clone, Copy, Default)]
pub struct Pressure {
    pub vector: i16,
    pub scalar: i16,
}

impl Pressure {
    pub fn max(self, other: Self) -> Self {
        Self { vector: self.vector.max(other.vector), scalar: self.scalar.max(other.scalar) }
    }

    pub(super) fn fits(self, limit: Self) -> bool {
        self.vector <= limit.vector && self.scalar <= limit.scalar
    }

    pub(super) fn grows(self) -> bool {
        self.vector > 0 || self.scalar > 0
    }

    /// Whether each file that `growth` adds to stays within `limit`.
    pub(super) fn has_room(self, growth: Self, limit: Self) -> bool {
        let room = limit - self;
        growth.vector <= room.vector.max(0) && growth.scalar <= room.scalar.max(0)
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { vector: self.vector.wrapping_add(other.vector), scalar: self.scalar.wrapping_add(other.scalar) }
    }
}

impl Sub for Pressure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { vector: self.vector.wrapping_sub(other.vector), scalar: self.scalar.wrapping_sub(other.scalar) }
    }
}

impl AddAssign for Pressure {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
