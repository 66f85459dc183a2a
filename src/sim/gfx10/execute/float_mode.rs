//! What the MODE register and an instruction's modifiers do to its sources and its result.

use crate::sim::gfx10::isa::arithmetic::{bits, float};
use crate::sim::gfx10::isa::rounding::{Precision, Rounding};
use crate::sim::gfx10::isa::vector_ops::Denormals;
use crate::sim::gfx10::isa::{Part, Source, Type, field, flag, signed_field};

// Each of these fields has two bits for singles, and then two for halves and doubles.
pub const ROUND_MODE: Part = Part { low: 0, bits: 4 };
/// The first bit of two keeps denormal sources, and the second denormal results.
pub const DENORMAL_MODE: Part = Part { low: 4, bits: 4 };
pub const DX10_CLAMP: u32 = 8;

/// The MODE register, as it governs one instruction.
#[derive(Clone, Copy)]
pub struct FloatMode(u32);

impl FloatMode {
    pub fn new(mode: u32, denormals: Denormals) -> Self {
        FloatMode(match denormals {
            Denormals::ByMode => mode,
            Denormals::SinglesFlushed => mode & !(0b0011 << DENORMAL_MODE.low),
            Denormals::SourcesKept => mode | 0b0101 << DENORMAL_MODE.low,
        })
    }

    fn setting(self, part: Part, ty: Type) -> u32 {
        field(self.0, part.low + if matches!(ty, Type::F16 | Type::F64) { 2 } else { 0 }, 2)
    }

    pub fn precision(self, ty: Type) -> Precision {
        use Rounding::*;
        Precision { ty, rounding: [NearestEven, Up, Down, TowardZero][self.setting(ROUND_MODE, ty) as usize] }
    }

    /// The value that a row's arithmetic gets for the bits of a source.
    pub fn widen(self, source: &Source, mut raw: u64) -> i64 {
        let (Part { low, bits: width }, ty) = (source.part, source.ty);
        if width < 32 {
            raw = match source.sign_extend {
                true => signed_field(raw as u32, low, width) as u64,
                false => field(raw as u32, low, width).into(),
            };
        }
        let with_sign =
            |value: i64, sign: u32| value & !(i64::from(source.absolute) << sign) ^ i64::from(source.negate) << sign;
        match ty {
            Type::RawF32 => with_sign(ty.wrap(raw as i64), 31),
            _ if !ty.is_float() => ty.wrap(raw as i64),
            _ if flag(self.setting(DENORMAL_MODE, ty), 0) => with_sign(bits(ty.decode(raw)), 63),
            _ => with_sign(bits(ty.flush(ty.decode(raw))), 63),
        }
    }

    /// The bits that a destination of type `ty` gets for a row's result.
    pub fn narrow(self, ty: Type, result: i64, clamp: bool, output_scale: u32) -> u64 {
        if !ty.is_float() {
            return if clamp { ty.saturate(result) } else { result } as u64;
        }
        let (precision, keeps_denormals) = (self.precision(ty), flag(self.setting(DENORMAL_MODE, ty), 1));
        let mut value = precision.round(float(result));
        // The hardware ignores OMOD where it keeps denormals, and with OMOD it gives no negative zero.
        if output_scale != 0 && !keeps_denormals {
            value = precision.scale(value, [0, 1, 2, -1][output_scale as usize]) + 0.0;
        }
        if clamp && (!value.is_nan() || flag(self.0, DX10_CLAMP)) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        ty.encode(if keeps_denormals { value } else { ty.flush(value) })
    }
}
