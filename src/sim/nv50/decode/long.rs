//! The long form: the map of its opcodes, and the arithmetic among them.

use anyhow::Result;

use super::super::instruction::*;
use super::operands::{DESTINATION, FIRST, SECOND, THIRD};
use super::{Fields, LOGIC, ROUNDINGS, SUMS, bare, inverted, negated, plain, product, width};

const WIDE: u32 = 58;
const SIGNED: u32 = 59;
const NEGATE_FIRST: u32 = 58;
const NEGATE_LAST: u32 = 59;

impl Fields {
    pub(super) fn long(&self) -> Result<Instruction> {
        let address = || Operand::Address(self.address_register(Form::Long));
        let address_out = || Operand::Address(self.small(DESTINATION, 3));
        let register = |field| self.register(Form::Long, field, 32);
        Ok(match (self.opcode(), self.subopcode()) {
            (0x0, 0) => self.load_attribute()?,
            (0x0, 1) => plain(Op::Transfer, register(DESTINATION), [Operand::Flags(self.flags_in())]),
            (0x0, 2) => plain(Op::Transfer, register(DESTINATION), [address()]),
            (0x0, 3) => plain(Op::Transfer, register(DESTINATION), [self.special()]),
            (0x0, 4) => self.store_output()?,
            (0x0, 5) => Instruction {
                flags_out: self.forced_flags_out(),
                ..plain(Op::Transfer, Operand::None, [register(FIRST)])
            },
            (0x0, 6) => {
                let count = Operand::Immediate(self.field(SECOND, 4));
                plain(Op::ShiftAddress, address_out(), [self.first(Form::Long, 32)?, count])
            }
            (0x0, 7) => self.store_shared()?,
            (0x1, 0) => {
                let bits = width(self.flag(WIDE));
                let op = Op::Move { bits, lanes: self.small(THIRD, 4), special_unit: self.flag(57) };
                plain(op, self.destination(bits), [self.first(Form::Long, bits)?])
            }
            (0x1, 1) => self.load_constant(),
            (0x1, 2) => self.load_shared()?,
            (0x1, 3) if matches!(self.field(FIRST, 2), 1 | 2) => {
                self.needs(Since::G200);
                Instruction { flags_out: self.forced_flags_out(), ..bare(Op::Vote { all: self.flag(10) }) }
            }
            (0x2..=0x7, _) | (0xd, 0) => Instruction { flags_out: self.flags_out(), ..self.integer()? },
            (0x8, 0) => self.interpolate(Form::Long, register(DESTINATION), [48, 49, 50])?,
            (0x9, _) | (0xb, 6) => self.function()?,
            (0xa, _) => Instruction { flags_out: self.flags_out(), ..self.convert()? },
            (0xd, 1) => plain(Op::AddAddress, address_out(), [address(), Operand::Immediate(self.field(FIRST, 16))]),
            (0xd, _) => self.local_or_global()?,
            (0xb | 0xc, _) | (0xe, 0 | 1) => Instruction { flags_out: self.flags_out(), ..self.float()? },
            (0xe, _) => Instruction { flags_out: self.flags_out(), ..self.double() },
            (0xf, 0..=4) => self.long_texture()?,
            (0xf, 6) if self.kind == ProgramKind::Geometry && matches!(self.field(FIRST, 2), 1 | 2) => {
                bare(if self.flag(10) { Op::Restart } else { Op::Emit })
            }
            (0xf, 7) if self.flag(34) => {
                plain(Op::PerformanceEvent, Operand::None, [Operand::Immediate(self.field(10, 4))])
            }
            (0xf, 7) => bare(Op::Nop),
            _ => return self.unknown(),
        })
    }

    fn special(&self) -> Operand {
        let number = self.small(THIRD, 4);
        if number >= 8 {
            self.needs(Since::Gt215);
        }
        Operand::Special(number)
    }

    fn integer(&self) -> Result<Instruction> {
        let first = |bits| self.first(Form::Long, bits);
        let bits = || width(self.flag(WIDE));
        let typed = || Type::integer(self.flag(SIGNED), bits());
        let binary = |op| Ok(plain(op, self.destination(bits()), [first(bits())?, self.second(bits())]));
        let shift = |op| {
            let count = if self.flag(52) { Operand::Immediate(self.field(SECOND, 7)) } else { self.second(bits()) };
            Ok(plain(op, self.destination(bits()), [first(bits())?, count]))
        };
        let carried = |sum| {
            if sum == Sum::AddCarry {
                self.flags_in();
            }
            sum
        };
        match (self.opcode(), self.subopcode()) {
            (0x2 | 0x3, 0) => {
                let op = Op::Sum(carried(self.choose(SUMS, 22, 28)), bits());
                let sum = plain(op, self.destination(bits()), [first(bits())?, self.third(bits())]);
                Ok(Instruction { saturate: self.flag(59), ..sum })
            }
            (0x3, 3) => binary(Op::Compare(self.small(THIRD, 3), typed())),
            (0x3, 4) => binary(Op::Max(typed())),
            (0x3, 5) => binary(Op::Min(typed())),
            (0x3, 6) => shift(Op::ShiftLeft(Type::raw(bits()))),
            (0x3, 7) => shift(Op::ShiftRight(typed())),
            (0x4, 0) => {
                let product = self.multiplication(48, 47, 46);
                let bits = product.factors[0].bits;
                Ok(plain(Op::Multiply(product), self.destination(32), [first(bits)?, self.second(bits)]))
            }
            (0x5, 0) => {
                let sources = [first(bits())?, self.second(bits()), self.third(32)];
                Ok(plain(Op::AbsoluteDifference(typed()), self.destination(32), sources))
            }
            (0x6, _) | (0x7, 0) => {
                let variant = (self.opcode() & 1) << 3 | self.subopcode();
                let bits = if variant < 3 { 16 } else { 24 };
                let product = product(!matches!(variant, 0 | 3 | 6), bits, variant >= 6);
                let op = Op::MultiplyAdd(carried(self.choose(SUMS, 58, 59)), product);
                let sum = plain(op, self.destination(32), [first(bits)?, self.second(bits), self.third(32)]);
                Ok(Instruction { saturate: matches!(variant, 2 | 5 | 8), ..sum })
            }
            (0xd, 0) => {
                let sources = [inverted(first(bits())?, self.flag(48)), inverted(self.second(bits()), self.flag(49))];
                Ok(plain(Op::Logic(self.choose(LOGIC, 46, 47), bits()), self.destination(bits()), sources))
            }
            _ => self.unknown(),
        }
    }

    fn first_modified(&self, operand: Operand) -> Source {
        Source { absolute: self.flag(52), ..negated(operand, self.flag(NEGATE_FIRST)) }
    }

    /// The sources of a float compare, min or max.
    fn both_modified(&self, first: Operand, second: Operand) -> [Source; 2] {
        [self.first_modified(first), Source { absolute: self.flag(51), ..negated(second, self.flag(NEGATE_LAST)) }]
    }

    /// Single precision rounds to nearest or to zero only.
    fn single_rounding(&self, field: u32) -> Result<Rounding> {
        match self.choose(ROUNDINGS, field, field + 1) {
            Rounding::Down | Rounding::Up => self.unknown(),
            rounding => Ok(rounding),
        }
    }

    fn float(&self) -> Result<Instruction> {
        let (destination, first) = (self.destination(32), || self.first(Form::Long, 32));
        let signed_first = || first().map(|first| negated(first, self.flag(NEGATE_FIRST)));
        let last = |operand| negated(operand, self.flag(NEGATE_LAST));
        let compare = |op| first().map(|first| plain(op, destination, self.both_modified(first, self.second(32))));
        let odd = self.subopcode() & 1 == 1;
        Ok(match (self.opcode(), self.subopcode()) {
            (0xb, 0 | 1) => {
                let op = Op::FloatAdd(self.single_rounding(SECOND)?, Type::F32);
                Instruction { saturate: odd, ..plain(op, destination, [signed_first()?, last(self.third(32))]) }
            }
            (0xb, 3) => compare(Op::Compare(self.small(THIRD, 4), Type::F32))?,
            (0xb, 4) => compare(Op::Max(Type::F32))?,
            (0xb, 5) => compare(Op::Min(Type::F32))?,
            (0xc, 0) => {
                let op = Op::FloatMultiply(self.single_rounding(THIRD)?, Type::F32);
                let multiply = plain(op, destination, [signed_first()?, last(self.second(32))]);
                Instruction { saturate: self.flag_since(52, Since::G200), ..multiply }
            }
            (0xc, 2 | 3) => {
                plain(Op::Select, destination, [first()?.into(), self.second(32).into(), negated(self.third(32), odd)])
            }
            (0xc, 4) => {
                plain(self.quad(), destination, [FIRST, THIRD].map(|field| self.register(Form::Long, field, 32)))
            }
            (0xe, _) => {
                let sources = [signed_first()?, self.second(32).into(), last(self.third(32))];
                Instruction { saturate: odd, ..plain(Op::FloatMultiplyAdd, destination, sources) }
            }
            _ => return self.unknown(),
        })
    }

    fn quad(&self) -> Op {
        let choices = [QuadOp::Add, QuadOp::SubtractReversed, QuadOp::Subtract, QuadOp::Second];
        let lane = match (self.flag(18), self.flag(16)) {
            (false, _) => QuadLane::Fixed(self.small(16, 2)),
            (true, false) => QuadLane::Horizontal,
            (true, true) => QuadLane::Vertical,
        };
        Op::Quad([58, 56, 54, 20].map(|field| self.choose(choices, field, field + 1)), lane)
    }

    fn function(&self) -> Result<Instruction> {
        let register = || self.register(Form::Long, FIRST, 32);
        let (function, source) = match (self.opcode(), self.subopcode()) {
            (0x9, 0) => (Function::Reciprocal, self.first_modified(register())),
            (0x9, 2) => (Function::ReciprocalRoot, self.first_modified(register())),
            (0x9, 3) => (Function::Log2, self.first_modified(register())),
            (0x9, 4) => (Function::Sine, register().into()),
            (0x9, 5) => (Function::Cosine, register().into()),
            (0x9, 6) => (Function::Exp2, register().into()),
            (0x9, _) => return self.unknown(),
            _ => {
                let function = if self.flag(46) { Function::PrepareExp2 } else { Function::PrepareSine };
                (function, self.first_modified(self.first(Form::Long, 32)?))
            }
        };
        let saturate = function == Function::Exp2 && self.flag(59);
        Ok(Instruction { saturate, ..plain(Op::Function(function), self.destination(32), [source]) })
    }

    fn double(&self) -> Instruction {
        self.needs(Since::G200Only);
        let pair = |field| self.register(Form::Long, field, 64);
        let first = negated(pair(FIRST), self.flag(NEGATE_FIRST));
        let addend = || negated(pair(THIRD), self.flag(NEGATE_LAST));
        let rounding = |field| self.choose(ROUNDINGS, field, field + 1);
        let compared = || self.both_modified(pair(FIRST), pair(SECOND));
        match self.subopcode() {
            2 => plain(Op::FusedMultiplyAdd(rounding(54)), pair(DESTINATION), [first, pair(SECOND).into(), addend()]),
            3 => plain(Op::FloatAdd(rounding(SECOND), Type::F64), pair(DESTINATION), [first, addend()]),
            4 => plain(Op::FloatMultiply(rounding(49), Type::F64), pair(DESTINATION), [first, pair(SECOND).into()]),
            5 => plain(Op::Min(Type::F64), pair(DESTINATION), compared()),
            6 => plain(Op::Max(Type::F64), pair(DESTINATION), compared()),
            _ => plain(Op::Compare(self.small(THIRD, 4), Type::F64), self.destination(32), compared()),
        }
    }
}
