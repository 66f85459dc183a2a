//! A run of bits in a hardware register, so that each is declared once and used by its name.

/// `width` bits from bit `shift` of a register.
#[derive(Clone, Copy)]
pub struct Field {
    shift: u32,
    width: u32,
}

pub const fn bits(shift: u32, width: u32) -> Field {
    Field { shift, width }
}

pub const fn bit(shift: u32) -> Field {
    bits(shift, 1)
}

impl Field {
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.shift
    }

    pub const fn largest(self) -> u32 {
        self.mask() >> self.shift
    }

    /// `value` in the field's place.
    pub fn of(self, value: impl Into<u32>) -> u32 {
        self.with(value.into())
    }

    /// [`Field::of`], in a constant.
    pub const fn with(self, value: u32) -> u32 {
        value << self.shift & self.mask()
    }

    /// The field's value in `word`.
    pub const fn read(self, word: u32) -> u32 {
        (word & self.mask()) >> self.shift
    }

    /// Entry `index` of an array of such fields that starts with this one, and ends within the register.
    pub const fn nth(self, index: u32) -> Self {
        Self { shift: (self.shift + index * self.width) % 32, ..self }
    }
}
