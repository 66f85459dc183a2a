//! Operands, their types, and sets of registers.

use std::fmt;
use std::ops::Range;

use crate::sim::gfx10::WaveSize;

// Registers are numbered as in a nine-bit source field.
pub const VCC: u32 = 106;
pub const TRAP_REGISTERS: Range<u32> = 108..124;
pub const M0: u32 = 124;
pub const NULL: u32 = 125;
pub const EXEC: u32 = 126;
pub const FIRST_VGPR: u32 = 256;

/// How an ALU opcode understands an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    None,
    U16,
    I16,
    F16,
    U32,
    I32,
    F32,
    /// 32 bits that take the float modifiers but are otherwise left alone, denormal or not.
    RawF32,
    U64,
    I64,
    F64,
    /// A bit for each lane, in scalar registers.
    Mask,
}

impl Type {
    pub fn words(self, wave: WaveSize) -> u32 {
        match self {
            Type::None => 0,
            Type::U64 | Type::I64 | Type::F64 => 2,
            Type::Mask => wave.lanes() as u32 / 32,
            _ => 1,
        }
    }

    pub fn is_16_bit(self) -> bool {
        matches!(self, Type::U16 | Type::I16 | Type::F16)
    }

    pub fn is_64_bit(self) -> bool {
        matches!(self, Type::U64 | Type::I64 | Type::F64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::RawF32 | Type::F64)
    }

    /// The low bits of `value`, extended as this type's sign asks.
    pub fn wrap(self, value: i64) -> i64 {
        match self {
            Type::U16 | Type::F16 => i64::from(value as u16),
            Type::I16 => i64::from(value as i16),
            Type::U32 | Type::F32 | Type::RawF32 => i64::from(value as u32),
            Type::I32 => i64::from(value as i32),
            _ => value,
        }
    }

    /// The nearest value that this integer type holds.
    pub fn saturate(self, value: i64) -> i64 {
        match self {
            Type::U16 => value.clamp(0, u16::MAX.into()),
            Type::I16 => value.clamp(i16::MIN.into(), i16::MAX.into()),
            Type::U32 => value.clamp(0, u32::MAX.into()),
            Type::I32 => value.clamp(i32::MIN.into(), i32::MAX.into()),
            _ => value,
        }
    }
}

/// Consecutive registers; none, for an operand that is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub first: u32,
    pub count: u32,
}

impl Registers {
    pub const OFF: Registers = Registers::new(0, 0);

    pub const fn new(first: u32, count: u32) -> Self {
        Registers { first, count }
    }

    pub const fn vgprs(first: u32, count: u32) -> Self {
        Registers { first: FIRST_VGPR + first, count }
    }

    pub fn is_off(self) -> bool {
        self.count == 0
    }

    pub fn is_vector(self) -> bool {
        self.first >= FIRST_VGPR
    }

    pub fn numbers(self) -> Range<u32> {
        self.first..self.first + self.count
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match (self.first, self.count) {
            (_, 0) => "off",
            (NULL, _) => "null",
            (M0, 1) => "m0",
            (VCC, 1) => "vcc_lo",
            (VCC, 2) => "vcc",
            (EXEC, 1) => "exec_lo",
            (EXEC, 2) => "exec",
            (first, 1) if first == VCC + 1 => "vcc_hi",
            (first, 1) if first == EXEC + 1 => "exec_hi",
            (first, count) => {
                let (file, first) = (if self.is_vector() { 'v' } else { 's' }, first % FIRST_VGPR);
                return match count {
                    1 => write!(f, "{file}{first}"),
                    _ => write!(f, "{file}[{first}:{}]", first + count - 1),
                };
            }
        };
        f.write_str(name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Registers(Registers),
    Integer(i32),
    /// An index into [`INLINE_FLOATS`].
    Float(usize),
    Literal(u32),
    VccIsZero,
    ExecIsZero,
    Scc,
}

/// The last is 1 / 2π.
pub const INLINE_FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_943_091_895_32];

impl Operand {
    pub fn registers(self) -> Registers {
        match self {
            Operand::Registers(registers) => registers,
            _ => Registers::OFF,
        }
    }

    /// The bits that a constant gives an operand of type `ty`.
    pub fn constant(self, ty: Type) -> Option<u64> {
        Some(match (self, ty) {
            (Operand::Integer(value), _) => i64::from(value) as u64,
            (Operand::Float(index), Type::F16) => half::f16::from_f64(INLINE_FLOATS[index]).to_bits().into(),
            (Operand::Float(index), _) if ty.is_64_bit() => INLINE_FLOATS[index].to_bits(),
            (Operand::Float(index), _) => (INLINE_FLOATS[index] as f32).to_bits().into(),
            (Operand::Literal(value), Type::I64) => i64::from(value as i32) as u64,
            (Operand::Literal(value), Type::F64) => u64::from(value) << 32,
            (Operand::Literal(value), _) => value.into(),
            _ => return None,
        })
    }
}

/// A set of registers, which never holds `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet {
    pub scalar: u128,
    pub vector: [u128; 2],
}

impl RegisterSet {
    pub const EXEC: RegisterSet = RegisterSet { scalar: 3 << EXEC, vector: [0; 2] };

    pub fn of(registers: Registers) -> Self {
        let mut set = RegisterSet::default();
        set.insert(registers);
        set
    }

    pub fn insert(&mut self, registers: Registers) {
        for number in registers.numbers().filter(|_| registers.first != NULL) {
            match number.checked_sub(FIRST_VGPR) {
                Some(vgpr) => self.vector[vgpr as usize / 128] |= 1 << (vgpr % 128),
                None => self.scalar |= 1 << number,
            }
        }
    }

    /// The lowest register that both sets hold.
    pub fn first_shared(&self, other: &RegisterSet) -> Option<Registers> {
        let files = [
            (0, self.scalar & other.scalar),
            (FIRST_VGPR, self.vector[0] & other.vector[0]),
            (FIRST_VGPR + 128, self.vector[1] & other.vector[1]),
        ];
        let (base, shared) = files.into_iter().find(|&(_, shared)| shared != 0)?;
        Some(Registers::new(base + shared.trailing_zeros(), 1))
    }

    /// How many VGPRs a wave needs to have all of these.
    pub fn vgpr_count(&self) -> u32 {
        match self.vector {
            [low, 0] => 128 - low.leading_zeros(),
            [_, high] => 256 - high.leading_zeros(),
        }
    }
}
