//! The opcodes that compute a value from registers alone.

use super::{Channels, Translator};
use crate::arena::Fixed;
use crate::front::floats::{Packing, clamp, compare, sign};
use crate::front::tgsi::opcodes::Form;
use crate::front::tgsi::opcodes::Opcode::*;
use crate::ir::{Flags, Inst, Op, Value};

const X: u32 = 0;
const Y: u32 = 1;
const Z: u32 = 2;
const W: u32 = 3;
/// RCC keeps the magnitude of its result between the reciprocal of this and this: 2^64.
const RCC_LIMIT: f32 = 1.844_674_4e19;
const LIT_EXPONENT_LIMIT: f32 = 128.0;

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn arithmetic(&mut self, form: Form) -> Channels {
        match form {
            Form::Scalar(op) => {
                let x = self.source(0, X);
                Fixed([self.b.unary(op, x); 4])
            }
            Form::Replicated => Fixed([self.replicated(); 4]),
            Form::Vector => self.channels(Self::vector),
            _ => {
                let count = self.instruction.opcode.signature().source_count();
                self.channels(|this, channel| {
                    let mut sources = Fixed([Value::NONE; 4]);
                    (0..count).for_each(|source| sources[source] = this.source(source, channel));
                    this.channelwise(form, sources.0)
                })
            }
        }
    }

    #[inline(always)]
    pub(super) fn channelwise(&mut self, form: Form, sources @ [a, b, ..]: [Value; 4]) -> Value {
        match form {
            Form::Each(op) => self.b.binary(op, a, b),
            Form::Set(op) => self.set_on(op, a, b),
            Form::Mask(op) => {
                let holds = compare(self.b, op, a, b);
                self.mask_of(holds)
            }
            _ => self.formula(sources),
        }
    }

    #[inline(never)]
    fn formula(&mut self, [a, b, c, d]: [Value; 4]) -> Value {
        match self.instruction.opcode {
            MUL => self.multiply(a, b),
            MAD => self.multiply_add(a, b, c),
            FMA if self.shader.properties.legacy_math => self.multiply_add(a, b, c),
            FMA | DFMA => {
                let fused = Inst::new(Op::FMad, [a, b, c]).with_type(self.b.program[a].ty());
                self.b.emit(fused.with_flags(Flags::EXACT))
            }
            DMAD => self.b.multiply_add(a, b, c),
            SUB => self.b.fsub(a, b),
            DIV => self.b.fdiv(a, b),
            LRP => {
                // Not `a * (b - c) + c`, which misses `b` at the end of the range.
                let minus_a = self.b.fneg(a);
                let rest = if self.b.exact || self.shader.properties.legacy_math {
                    let weight = self.b.with_float(Op::FAdd, minus_a, 1.0);
                    self.multiply(weight, c)
                } else {
                    self.multiply_add(minus_a, c, c)
                };
                self.multiply_add(a, b, rest)
            }
            CLAMP => {
                let raised = self.b.fmax(a, b);
                self.b.fmin(raised, c)
            }
            SGT => self.set_on(Op::FLt, b, a),
            SLE => self.set_on(Op::FGe, b, a),
            SFL => self.b.float(0.0),
            STR => self.b.float(1.0),
            CMP => {
                let is_negative = self.is_negative(a);
                self.b.select(is_negative, b, c)
            }
            CND => {
                let half = self.b.float(0.5);
                let is_over = compare(self.b, Op::FLt, half, c);
                self.b.select(is_over, a, b)
            }
            SSG | DSSG => sign(self.b, a),
            ARL | ARR => {
                let whole = self.b.unary(if self.instruction.opcode == ARL { Op::Floor } else { Op::RoundEven }, a);
                self.b.unary(Op::FToI, whole)
            }
            MOV | UARL => a,
            _ => self.integer_formula([a, b, c, d]),
        }
    }

    fn integer_formula(&mut self, [a, b, c, d]: [Value; 4]) -> Value {
        match self.instruction.opcode {
            UCMP => {
                let is_set = self.is_nonzero(a);
                self.b.select(is_set, b, c)
            }
            UMAD => {
                let product = self.b.imul(a, b);
                self.b.iadd(product, c)
            }
            SAD => {
                let (larger, smaller) = (self.b.binary(Op::IMax, a, b), self.b.binary(Op::IMin, a, b));
                let distance = self.b.isub(larger, smaller);
                self.b.iadd(distance, c)
            }
            ISSG | I64SSG => {
                let ty = self.b.program[a].ty();
                let minus_one = self.b.wide_constant(ty, ty.mask());
                let raised = self.b.binary(Op::IMax, a, minus_one);
                self.b.with_word(Op::IMin, raised, 1)
            }
            IMSB => {
                let sign = self.b.with_word(Op::IShr, a, 31);
                let magnitude = self.b.xor(a, sign);
                self.b.unary(Op::FindMsb, magnitude)
            }
            UBFE | IBFE => {
                let op = if self.instruction.opcode == UBFE { Op::UBitField } else { Op::IBitField };
                let field = self.b.ternary(op, a, b, c);
                self.unless_whole_word(c, a, field)
            }
            BFI => {
                let one = self.b.word(1);
                let beyond = self.b.binary(Op::Shl, one, d);
                let ones = self.b.isub(beyond, one);
                let (mask, moved) = (self.b.binary(Op::Shl, ones, c), self.b.binary(Op::Shl, b, c));
                let others = self.b.not(mask);
                let (inserted, kept) = (self.b.and(moved, mask), self.b.and(a, others));
                let merged = self.b.or(inserted, kept);
                self.unless_whole_word(d, b, merged)
            }
            _ => self.b.ineg(a),
        }
    }

    /// The IR takes a field's width modulo 32.
    fn unless_whole_word(&mut self, width: Value, whole: Value, part: Value) -> Value {
        let is_whole = self.b.with_word(Op::UGe, width, u32::BITS);
        self.b.select(is_whole, whole, part)
    }

    #[inline(never)]
    fn replicated(&mut self) -> Value {
        match self.instruction.opcode {
            DP2 => self.dot(0, 1, 2),
            DP3 => self.dot(0, 1, 3),
            DP4 => self.dot(0, 1, 4),
            DP2A => {
                let (product, addend) = (self.dot(0, 1, 2), self.source(2, X));
                self.b.fadd(product, addend)
            }
            DPH => {
                let (product, addend) = (self.dot(0, 1, 3), self.source(1, W));
                self.b.fadd(product, addend)
            }
            PK2H => self.pack(Packing::Half),
            PK2US => self.pack(Packing::Unorm16),
            PK4UB => self.pack(Packing::Unorm8),
            PK4B => self.pack(Packing::Snorm8),
            READ_HELPER => {
                let is_helper = self.b.emit(Inst::new(Op::IsHelper, []));
                self.mask_of(is_helper)
            }
            _ => {
                let x = self.source(0, X);
                self.of_scalar(x)
            }
        }
    }

    fn of_scalar(&mut self, x: Value) -> Value {
        match self.instruction.opcode {
            SIN => self.b.sin(x),
            COS => self.b.cos(x),
            POW => {
                let exponent = self.source(1, X);
                if self.shader.properties.legacy_math {
                    self.legacy_power(x, exponent)
                } else {
                    self.b.pow(x, exponent)
                }
            }
            _ => self.clamped_reciprocal(x),
        }
    }

    fn clamped_reciprocal(&mut self, x: Value) -> Value {
        let reciprocal = self.b.unary(Op::Rcp, x);
        let (magnitude, sign) = (self.b.fabs(reciprocal), self.b.with_word(Op::And, x, 1 << 31));
        let bounded = clamp(self.b, magnitude, 1.0 / RCC_LIMIT, RCC_LIMIT);
        self.b.or(bounded, sign)
    }

    #[inline(never)]
    fn vector(&mut self, channel: u32) -> Value {
        match (self.instruction.opcode, channel) {
            (LIT | DST, X) | (LIT | EXP | LOG | SCS | XPD | RFL | NRM, W) => self.b.float(1.0),
            (SCS, Z) => self.b.word(0),
            (DST, Y) => self.product(0, Y, 1, Y),
            (DST, _) => self.source(channel - Z, channel),
            (XPD, _) => {
                let (next, last) = ((channel + 1) % 3, (channel + 2) % 3);
                let (forward, backward) = (self.product(0, next, 1, last), self.product(0, last, 1, next));
                self.b.fsub(forward, backward)
            }
            (RFL, _) => {
                let (projection, square) = (self.dot(0, 1, 3), self.dot(0, 0, 3));
                let ratio = self.b.fdiv(projection, square);
                let (scale, axis, ray) = (self.b.fadd(ratio, ratio), self.source(0, channel), self.source(1, channel));
                let scaled = self.multiply(scale, axis);
                self.b.fsub(scaled, ray)
            }
            (opcode @ (NRM | NRM4), _) => {
                let square = self.dot(0, 0, if opcode == NRM { 3 } else { 4 });
                let (scale, value) = (self.b.unary(Op::Rsq, square), self.source(0, channel));
                self.multiply(value, scale)
            }
            (X2D, _) => {
                let row = channel % 2;
                let (first, second) = (self.product(1, X, 2, row * 2), self.product(1, Y, 2, row * 2 + 1));
                let (offset, origin) = (self.b.fadd(first, second), self.source(0, row));
                self.b.fadd(origin, offset)
            }
            (INTERP_CENTROID | INTERP_SAMPLE | INTERP_OFFSET, _) => self.interpolate(channel),
            (FBFETCH, _) => self.fetch_color(channel),
            _ => {
                let x = self.source(0, X);
                self.vector_of_scalar(x, channel)
            }
        }
    }

    fn vector_of_scalar(&mut self, x: Value, channel: u32) -> Value {
        match (self.instruction.opcode, channel) {
            (LIT, Y) => self.b.with_float(Op::FMax, x, 0.0),
            (LIT, _) => {
                let (y, w, zero) = (self.source(0, Y), self.source(0, W), self.b.float(0.0));
                let (base, exponent) =
                    (self.b.fmax(y, zero), clamp(self.b, w, -LIT_EXPONENT_LIMIT, LIT_EXPONENT_LIMIT));
                let (is_lit, specular) = (compare(self.b, Op::FLt, zero, x), self.legacy_power(base, exponent));
                self.b.select(is_lit, specular, zero)
            }
            (EXP, X) => {
                let whole = self.b.unary(Op::Floor, x);
                self.b.unary(Op::Exp2, whole)
            }
            (EXP, Y) => self.b.unary(Op::Fract, x),
            (EXP, _) => self.b.unary(Op::Exp2, x),
            (LOG, _) => self.logarithm(x, channel),
            (SCS, X) => self.b.cos(x),
            (SCS, _) => self.b.sin(x),
            (UP2H, _) => Packing::Half.unpack(self.b, x, channel % 2),
            (UP2US, _) => Packing::Unorm16.unpack(self.b, x, channel % 2),
            (UP4UB, _) => Packing::Unorm8.unpack(self.b, x, channel),
            _ => Packing::Snorm8.unpack(self.b, x, channel),
        }
    }

    /// The exponent, the mantissa and the logarithm of `|x|`.
    fn logarithm(&mut self, x: Value, channel: u32) -> Value {
        let magnitude = self.b.fabs(x);
        let logarithm = self.b.unary(Op::Log2, magnitude);
        if channel == Z {
            return logarithm;
        }
        let exponent = self.b.unary(Op::Floor, logarithm);
        if channel == X {
            return exponent;
        }
        let negated = self.b.fneg(exponent);
        let scale = self.b.unary(Op::Exp2, negated);
        self.multiply(magnitude, scale)
    }

    fn pack(&mut self, packing: Packing) -> Value {
        (0..packing.fields()).fold(self.b.word(0), |word, channel| {
            let value = self.source(0, channel);
            let placed = packing.pack(self.b, value, channel);
            self.b.or(word, placed)
        })
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        self.b.binary(if self.shader.properties.legacy_math { Op::FMulLegacy } else { Op::FMul }, a, b)
    }

    fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        if !self.shader.properties.legacy_math {
            return self.b.multiply_add(a, b, c);
        }
        let product = self.multiply(a, b);
        self.b.fadd(product, c)
    }

    #[inline(never)]
    fn product(&mut self, left: u32, left_channel: u32, right: u32, right_channel: u32) -> Value {
        let (a, b) = (self.source(left, left_channel), self.source(right, right_channel));
        self.multiply(a, b)
    }

    /// Of the first `width` channels of two sources.
    #[inline(never)]
    fn dot(&mut self, left: u32, right: u32, width: u32) -> Value {
        let first = self.product(left, X, right, X);
        (1..width).fold(first, |sum, channel| {
            let (a, b) = (self.source(left, channel), self.source(right, channel));
            self.multiply_add(a, b, sum)
        })
    }

    /// Anything to the power of zero is one.
    fn legacy_power(&mut self, base: Value, exponent: Value) -> Value {
        let logarithm = self.b.unary(Op::Log2, base);
        let scaled = self.b.binary(Op::FMulLegacy, logarithm, exponent);
        self.b.unary(Op::Exp2, scaled)
    }

    fn set_on(&mut self, op: Op, a: Value, b: Value) -> Value {
        let holds = compare(self.b, op, a, b);
        self.b.select_words(holds, 1f32.to_bits(), 0)
    }

    pub(super) fn is_negative(&mut self, value: Value) -> Value {
        let zero = self.b.float(0.0);
        compare(self.b, Op::FLt, value, zero)
    }

    pub(super) fn is_nonzero(&mut self, word: Value) -> Value {
        self.b.with_word(Op::INe, word, 0)
    }
}
