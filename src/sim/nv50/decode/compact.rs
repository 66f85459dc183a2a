//! The short and immediate forms. They share a layout: six-bit register fields, and three modifier bits between them.

use anyhow::Result;

use super::super::instruction::*;
use super::operands::{DESTINATION, FIRST, SECOND};
use super::{Fields, LOGIC, SUMS, inverted, negated, plain, product, width};

const MODIFIER_1: u32 = 8;
const MODIFIER_2: u32 = 15;
const MODIFIER_3: u32 = 22;

impl Fields {
    /// The operations that have no immediate form, and then the rest.
    pub(super) fn short(&self) -> Result<Instruction> {
        let register = |field, bits| self.register(Form::Short, field, bits);
        Ok(match self.opcode() {
            0x1 => {
                let bits = width(self.flag(MODIFIER_2));
                let op = Op::Move { bits, lanes: 0xf, special_unit: self.flag(17) };
                plain(op, register(DESTINATION, bits), [self.first(Form::Short, bits)?])
            }
            0x5 => {
                let bits = width(self.flag(MODIFIER_2));
                let (op, sum) =
                    (Op::AbsoluteDifference(Type::integer(self.flag(MODIFIER_1), bits)), register(DESTINATION, 32));
                plain(op, sum, [register(FIRST, bits), register(SECOND, bits), sum])
            }
            0x8 => self.interpolate(Form::Short, register(DESTINATION, 32), [24, 25, MODIFIER_1])?,
            0x9 => {
                let source =
                    Source { absolute: self.flag(MODIFIER_2), ..negated(register(FIRST, 32), self.flag(MODIFIER_3)) };
                plain(Op::Function(Function::Reciprocal), register(DESTINATION, 32), [source])
            }
            0xf => self.short_texture(),
            _ => self.compact(Form::Short)?,
        })
    }

    pub(super) fn compact(&self, form: Form) -> Result<Instruction> {
        let destination = |bits| self.register(form, DESTINATION, bits);
        let sources = |bits| self.first(form, bits).map(|first| [first, self.compact_second(form, bits)]);
        let float_sources =
            || sources(32).map(|[a, b]| [negated(a, self.flag(MODIFIER_2)), negated(b, self.flag(MODIFIER_3))]);
        let sum = || self.choose(SUMS, MODIFIER_3, 28);
        Ok(match self.opcode() {
            // With no first source in the way, this destination field is a long one.
            0x1 => {
                let bits = width(self.flag(MODIFIER_2));
                let op = Op::Move { bits, lanes: 0xf, special_unit: false };
                plain(op, self.register(Form::Long, DESTINATION, bits), [self.compact_second(form, bits)])
            }
            0x2 | 0x3 => {
                let bits = width(self.flag(MODIFIER_2));
                let add = plain(Op::Sum(sum(), bits), destination(bits), sources(bits)?);
                Instruction { saturate: self.flag(MODIFIER_1), ..add }
            }
            0x4 => {
                let product = self.multiplication(MODIFIER_3, MODIFIER_2, MODIFIER_1);
                plain(Op::Multiply(product), destination(32), sources(product.factors[0].bits)?)
            }
            0x6 | 0x7 => {
                let variants = [(false, 16, false), (true, 16, false), (true, 16, true), (false, 24, false)];
                let (signed, bits, saturate) = self.choose(variants, MODIFIER_1, MODIFIER_2);
                let ([a, b], op) = (sources(bits)?, Op::MultiplyAdd(sum(), product(signed, bits, false)));
                Instruction { saturate, ..plain(op, destination(32), [a, b, destination(32)]) }
            }
            0xb => {
                let add = plain(Op::FloatAdd(Rounding::Nearest, Type::F32), destination(32), float_sources()?);
                Instruction { saturate: self.flag(MODIFIER_1), ..add }
            }
            0xc => {
                let multiply =
                    plain(Op::FloatMultiply(Rounding::Nearest, Type::F32), destination(32), float_sources()?);
                Instruction { saturate: self.flag_since(MODIFIER_1, Since::G200), ..multiply }
            }
            0xd if form == Form::Immediate => {
                let ([a, b], logic) = (sources(32)?, self.choose(LOGIC, MODIFIER_1, MODIFIER_2));
                plain(Op::Logic(logic, 32), destination(32), [inverted(a, self.flag(MODIFIER_3)), b.into()])
            }
            0xe => {
                let [a, b] = sources(32)?;
                let sources =
                    [negated(a, self.flag(MODIFIER_2)), b.into(), negated(destination(32), self.flag(MODIFIER_3))];
                Instruction { saturate: self.flag(MODIFIER_1), ..plain(Op::FloatMultiplyAdd, destination(32), sources) }
            }
            _ => return self.unknown(),
        })
    }

    /// A 16-bit multiply has a sign bit for each factor. A 24-bit one shares the first, and the second means `high`.
    pub(super) fn multiplication(&self, wide: u32, first: u32, second: u32) -> Product {
        if self.flag(wide) {
            product(self.flag(first), 24, self.flag(second))
        } else {
            Product { factors: [first, second].map(|bit| Type::integer(self.flag(bit), 16)), high: false }
        }
    }

    pub(super) fn interpolate(&self, form: Form, destination: Operand, modes: [u32; 3]) -> Result<Instruction> {
        self.only_in(&[ProgramKind::Fragment])?;
        let [centroid, multiplied, flat] = modes.map(|bit| self.flag(bit));
        if flat && (centroid || multiplied) {
            return self.unknown();
        }
        let varying = self.indexed(form, Space::Varying, Type::B32, SECOND, 8);
        let multiplier = match multiplied {
            true => negated(self.register(form, FIRST, 32), form == Form::Long && self.flag(58)),
            false => Source::default(),
        };
        Ok(plain(Op::Interpolate { centroid, flat }, destination, [varying.into(), multiplier]))
    }
}
