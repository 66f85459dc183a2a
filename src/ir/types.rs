//! The type of a value: a boolean, or a number of bits. Floats and integers share a width; an operation says how to
//! read its operands.

#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
#[cfg_attr(feature = "std", derive(strum::Display, strum::EnumString), strum(serialize_all = "snake_case"))]
pub enum Type {
    /// 32 bits.
    #[default]
    Word,
    Bool,
    Byte,
    Half,
    /// 64 bits.
    Double,
    /// Two halves in 32 bits, on which an operation acts apart.
    HalfPair,
}

impl Type {
    pub const fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::Byte => 8,
            Type::Half => 16,
            Type::Word | Type::HalfPair => 32,
            Type::Double => 64,
        }
    }

    /// In memory, where there are no booleans.
    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// All of its bits.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Every chip has these two, and most shaders have no other.
    #[inline]
    pub const fn is_basic(self) -> bool {
        matches!(self, Type::Word | Type::Bool)
    }

    pub const fn is_narrow(self) -> bool {
        matches!(self, Type::Byte | Type::Half)
    }

    /// The largest float below one, of a half or a word.
    pub const fn largest_fraction(self) -> f32 {
        if matches!(self, Type::Half) { 1.0 - 1.0 / 2048.0 } else { 1.0 - f32::EPSILON / 2.0 }
    }

    /// The bits of a value of this type, read as a signed integer.
    pub const fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }
}
