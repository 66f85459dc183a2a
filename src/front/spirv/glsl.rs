//! The extended instruction set `GLSL.std.450`.

use super::float_controls::{LEAST_NORMAL_HALF, flush, preserve};
use super::ids::{Domain, Operand, Vector};
use super::interface::SamplePoint;
use super::pointers::Storage;
use super::{Translator, transcendentals as real};
use crate::arena::{Fixed, Result};
use crate::front::floats::{Packing, compare, exactly, sign};
use crate::ir::{Builder, Op, Sampling, Type, Value};
use core::f32::consts::PI;
use spirv::GlslStd450Op as Glsl;

/// The operand of an `OpExtInst` that is the function's first.
const FIRST: u32 = 4;

/// The functions that are one IR op.
fn plain_op(function: Glsl) -> Option<Op> {
    use Glsl::*;
    Some(match function {
        Round | RoundEven => Op::RoundEven,
        Trunc => Op::Trunc,
        FAbs => Op::FAbs,
        SAbs => Op::IAbs,
        Floor => Op::Floor,
        Ceil => Op::Ceil,
        Fract => Op::Fract,
        Exp2 => Op::Exp2,
        Log2 => Op::Log2,
        Sqrt => Op::Sqrt,
        InverseSqrt => Op::Rsq,
        FMin | NMin => Op::FMin,
        FMax | NMax => Op::FMax,
        UMin => Op::UMin,
        UMax => Op::UMax,
        SMin => Op::IMin,
        SMax => Op::IMax,
        Fma => Op::FMad,
        Ldexp => Op::Ldexp,
        _ => return None,
    })
}

fn operand_count(function: Glsl) -> u32 {
    use Glsl::*;
    match function {
        FClamp | NClamp | UClamp | SClamp | FMix | SmoothStep | FaceForward | Refract => 3,
        Atan2 | Pow | Step | Distance | Cross | Reflect => 2,
        _ => plain_op(function).map_or(1, Op::arity),
    }
}

fn domain(function: Glsl) -> Domain {
    use Glsl::*;
    match function {
        SAbs | SSign | UMin | UMax | SMin | SMax | UClamp | SClamp => Domain::Integers,
        _ => Domain::Floats,
    }
}

/// All do but the angles, the exponentials and their inverses.
fn takes_doubles(function: Glsl) -> bool {
    !(Glsl::Radians as u32..=Glsl::Log2 as u32).contains(&(function as u32))
}

/// Whether a function of halves is computed on words: its steps need their range or their precision, or exist only for
/// them.
fn needs_words(function: Glsl) -> bool {
    use Glsl::*;
    match function {
        FSign | SSign | FClamp | NClamp | UClamp | SClamp | FMix | Step | Cross | FaceForward | Reflect => false,
        _ => plain_op(function).is_none(),
    }
}

/// One component of a function that treats each alike.
#[inline(never)]
fn formula(b: &mut Builder, function: Glsl, [x, y, z]: [Value; 3]) -> Value {
    use Glsl::*;
    match function {
        FSign => sign(b, x),
        SSign => {
            let ty = b.program[x].ty();
            let (low, high) = (b.wide_constant(ty, ty.mask()), b.constant(ty, 1));
            clamp(b, [Op::IMax, Op::IMin], x, low, high)
        }
        Radians => b.with_float(Op::FMul, x, PI / 180.0),
        Degrees => b.with_float(Op::FMul, x, 180.0 / PI),
        Sin => b.sin(x),
        Cos => b.cos(x),
        Tan => real::tan(b, x),
        Asin => real::asin(b, x),
        Acos => real::acos(b, x),
        Atan => {
            let one = b.float(1.0);
            real::atan2(b, x, one)
        }
        Atan2 => real::atan2(b, x, y),
        Sinh => real::hyperbolic(b, x, -1.0),
        Cosh => real::hyperbolic(b, x, 1.0),
        Tanh => real::tanh(b, x),
        Asinh => real::asinh(b, x),
        Acosh => real::acosh(b, x),
        Atanh => real::atanh(b, x),
        Pow => b.pow(x, y),
        Exp => real::exp(b, x),
        Log => real::log(b, x),
        FClamp | NClamp => clamp(b, [Op::FMax, Op::FMin], x, y, z),
        UClamp => clamp(b, [Op::UMax, Op::UMin], x, y, z),
        SClamp => clamp(b, [Op::IMax, Op::IMin], x, y, z),
        FMix => mix(b, x, y, z),
        Fma if b.capabilities.truncates_products => b.multiply_add(x, y, z),
        Step => {
            let is_below = compare(b, Op::FLt, y, x);
            let [zero, one] = [0.0, 1.0].map(|constant| b.float_like(x, constant));
            b.select(is_below, zero, one)
        }
        SmoothStep => {
            let (distance, width) = (b.fsub(z, x), b.fsub(y, x));
            let ratio = b.fdiv(distance, width);
            let (t, minus_two, three) = (b.unary(Op::FSat, ratio), b.float_like(x, -2.0), b.float_like(x, 3.0));
            let (square, slope) = (b.fmul(t, t), b.multiply_add(t, minus_two, three));
            b.fmul(square, slope)
        }
        _ => match plain_op(function) {
            Some(op) => b.ternary(op, x, y, z),
            None => {
                b.cx.internal("a function has no formula");
                x
            }
        },
    }
}

fn clamp(b: &mut Builder, [max, min]: [Op; 2], x: Value, low: Value, high: Value) -> Value {
    if max == Op::FMax && b.program.constant(low) == Some(0) && b.program.float_constant(high) == Some(1.0) {
        return b.unary(Op::FSat, x);
    }
    let raised = b.binary(max, x, low);
    b.binary(min, raised, high)
}

/// Two steps give `y` exactly when `weight` is one. Between constant words of like size, one step is as good.
fn mix(b: &mut Builder, x: Value, y: Value, weight: Value) -> Value {
    let exponent = |value| b.program.constant(value).map(|bits| bits >> 23 & 0xff);
    if let (Some(from), Some(to), false) = (exponent(x), exponent(y), !b.may_rearrange())
        && from.abs_diff(to) <= 8
        && b.program[x].ty() == Type::Word
    {
        let difference = b.fsub(y, x);
        return b.multiply_add(weight, difference, x);
    }
    let negated = b.fneg(weight);
    // Only the specification's own form keeps an infinite `x`.
    let kept = if b.exact {
        let rest = b.with_float(Op::FAdd, negated, 1.0);
        b.fmul(rest, x)
    } else {
        b.multiply_add(negated, x, x)
    };
    b.multiply_add(weight, y, kept)
}

pub(super) fn difference_of_products(b: &mut Builder, first: [Value; 2], second: [Value; 2]) -> Value {
    let subtracted = b.fmul(second[0], second[1]);
    let negated = b.fneg(subtracted);
    b.multiply_add(first[0], first[1], negated)
}

fn length(b: &mut Builder, x: &Vector) -> Value {
    if x.width() == 1 {
        return b.fabs(x.at(0));
    }
    let square = b.dot(x, x);
    b.unary(Op::Sqrt, square)
}

#[inline(never)]
fn geometric(b: &mut Builder, function: Glsl, [x, y, z, _]: &[Vector; 4]) -> Vector {
    let width = x.width();
    match function {
        Glsl::Length => Vector::scalar(length(b, x)),
        Glsl::Distance => {
            let difference = Vector::from_fn(width, |index| b.fsub(x.at(index), y.at(index)));
            Vector::scalar(length(b, &difference))
        }
        Glsl::Normalize if width == 1 => Vector::scalar(sign(b, x.at(0))),
        Glsl::Normalize => {
            let square = b.dot(x, x);
            let scale = b.unary(Op::Rsq, square);
            x.map(|component| b.fmul(component, scale))
        }
        Glsl::Cross => Vector::from_fn(3, |index| {
            let (next, last) = ((index + 1) % 3, (index + 2) % 3);
            difference_of_products(b, [x.at(next), y.at(last)], [x.at(last), y.at(next)])
        }),
        Glsl::FaceForward => {
            let facing = b.dot(y, z);
            let is_kept = b.with_float(Op::FLt, facing, 0.0);
            x.map(|component| {
                let negated = b.fneg(component);
                b.select(is_kept, component, negated)
            })
        }
        Glsl::Reflect => {
            let cosine = b.dot(y, x);
            let scale = b.with_float(Op::FMul, cosine, -2.0);
            Vector::from_fn(width, |index| b.multiply_add(scale, y.at(index), x.at(index)))
        }
        Glsl::Refract => refract(b, x, y, z.at(0)),
        _ => {
            b.cx.internal("a function is not geometric");
            *x
        }
    }
}

fn refract(b: &mut Builder, incident: &Vector, normal: &Vector, ratio: Value) -> Vector {
    let cosine = b.dot(normal, incident);
    let [one, minus_one, zero] = [1.0, -1.0, 0.0].map(|constant| b.float_like(cosine, constant));
    let (negated_sine_squared, ratio_squared) = (b.multiply_add(cosine, cosine, minus_one), b.fmul(ratio, ratio));
    let k = b.multiply_add(ratio_squared, negated_sine_squared, one);
    let (is_reflected, root) = (b.flt(k, zero), b.unary(Op::Sqrt, k));
    let scale = b.multiply_add(ratio, cosine, root);
    Vector::from_fn(incident.width(), |index| {
        let bent = difference_of_products(b, [ratio, incident.at(index)], [scale, normal.at(index)]);
        b.select(is_reflected, zero, bent)
    })
}

fn packing(b: &Builder, function: Glsl) -> Result<Packing> {
    use Glsl::*;
    Ok(match function {
        PackSnorm4x8 | UnpackSnorm4x8 => Packing::Snorm8,
        PackUnorm4x8 | UnpackUnorm4x8 => Packing::Unorm8,
        PackSnorm2x16 | UnpackSnorm2x16 => Packing::Snorm16,
        PackUnorm2x16 | UnpackUnorm2x16 => Packing::Unorm16,
        PackHalf2x16 | UnpackHalf2x16 => Packing::Half,
        _ => return Err(b.cx.internal("a function has no packing")),
    })
}

/// What is left of `x` without its `whole` part. It has the sign of `x` even if it is zero, as it is for an infinity.
fn fraction(b: &mut Builder, x: Value, whole: Value) -> Value {
    exactly(b, |b| {
        let (magnitude, whole, zero) = (b.fabs(x), b.fabs(whole), b.float_like(x, 0.0));
        let (rest, is_infinite) = (b.fsub(magnitude, whole), b.with_float(Op::FEq, magnitude, f32::INFINITY));
        let rest = b.select(is_infinite, zero, rest);
        real::with_sign_of(b, rest, x)
    })
}

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn glsl_instruction(&mut self) -> Result {
        use Glsl::*;
        let function = Glsl::from_u32(self.word(3)).filter(|&function| function != IMix);
        match function.ok_or_else(|| self.cx.invalid("GLSL.std.450 has no such function"))? {
            function @ (Determinant | MatrixInverse) => self.determinant_or_inverse(FIRST, function == MatrixInverse),
            function @ (Modf | ModfStruct | Frexp | FrexpStruct) => self.split_float(function),
            function @ (InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset) => {
                self.interpolate(function)
            }
            function @ (PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16) => {
                let packing = packing(self.b, function)?;
                let x = self.vector_at_least(FIRST, Type::Word, packing.fields())?;
                let fields = Vector::from_fn(packing.fields(), |field| packing.pack(self.b, x.at(field), field));
                let word = self.fold(Op::Or, &fields);
                self.define_scalars(&[word])
            }
            function @ (UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16) => {
                let (packing, word) = (packing(self.b, function)?, self.scalar_of(FIRST, Type::Word)?);
                let mut fields = Vector::from_fn(packing.fields(), |field| packing.unpack(self.b, word, field));
                if packing == Packing::Half && self.entry.floats.flushes_halves {
                    fields = fields.map(|half| flush(self.b, half, LEAST_NORMAL_HALF));
                }
                self.define_scalars(&fields)
            }
            function @ (FindILsb | FindUMsb | FindSMsb) => self.find_bit(function),
            PackDouble2x32 => {
                let words = self.vector_at_least(FIRST, Type::Word, 2)?;
                let double = self.b.pack(Type::Double, [words.at(0), words.at(1)]);
                self.define_scalars(&[double])
            }
            UnpackDouble2x32 => {
                let words = self.b.unpack(self.scalar_of(FIRST, Type::Double)?);
                self.define_scalars(&words)
            }
            function => self.vector_function(function),
        }
    }

    #[inline(never)]
    fn vector_function(&mut self, function: Glsl) -> Result {
        use Glsl::*;
        let (mut operands, count) = (Fixed::default(), operand_count(function));
        let (ty, start) = (self.operand_type(FIRST, domain(function))?, self.scalars.len());
        self.require(ty != Type::Double || takes_doubles(function), "the function takes no 64-bit floats")?;
        // The exponent, and the ratio of the refractive indices, may have any width.
        let alike = count - u32::from(matches!(function, Ldexp | Refract));
        let width = self.vectors(FIRST, [count, alike], ty, &mut operands)?;
        if function == Refract && ty == Type::Double {
            let ratio = self.scalar_of(FIRST + 2, self.operand_type(FIRST + 2, Domain::Floats)?)?;
            operands[2] = Vector::scalar(self.b.resize_float(ratio, ty));
        }
        // Vulkan's bound for an exponential allows for a product in halves.
        let is_native = function == Exp && self.b.capabilities.widths.has(Op::Exp2, Type::Half);
        let is_widened = ty == Type::Half && needs_words(function) && !is_native;
        if is_widened {
            self.widen_operands(&mut operands.0);
        }
        self.b.exact |= matches!(function, NMin | NMax | NClamp);
        let result = match function {
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => {
                geometric(self.b, function, &operands.0)
            }
            _ => Vector::from_fn(width, |index| {
                let [x, y, z] = [0, 1, 2].map(|at| operands[at].at(index));
                let value = formula(self.b, function, [x, y, z]);
                if self.entry.floats.preserves && self.b.exact {
                    preserve(self.b, function, x, y, value)
                } else {
                    value
                }
            }),
        };
        self.scalars.extend_from_slice(&result);
        if is_widened {
            self.convert_words(start..self.scalars.len(), self.result()?.0);
        }
        self.define_computed(start)
    }

    #[inline(never)]
    fn widen_operands(&mut self, operands: &mut [Vector]) {
        for operand in operands {
            *operand = operand.map(|x| self.b.resize_float(x, Type::Word));
        }
    }

    /// The result may have any width, and is minus one if there is no such bit.
    #[inline(never)]
    fn find_bit(&mut self, function: Glsl) -> Result {
        let (ty, to) =
            (self.operand_type(FIRST, Domain::Integers)?, self.type_within(self.result()?.0, Domain::Integers)?);
        let op = if function == Glsl::FindILsb { Op::FindLsb } else { Op::FindMsb };
        let found = self.vector_of(FIRST, ty)?.map(|mut x| {
            if function == Glsl::FindSMsb {
                let signs = self.b.with_word(Op::IShr, x, ty.bits() - 1);
                x = self.b.xor(x, signs);
            }
            let bit = self.b.unary(op, x);
            self.b.resize(bit, to, true)
        });
        self.define_scalars(&found)
    }

    /// The second part of the result goes into a struct or through a pointer.
    #[inline(never)]
    fn split_float(&mut self, function: Glsl) -> Result {
        let ty = self.operand_type(FIRST, Domain::Floats)?;
        let (x, start, b) = (self.vector_of(FIRST, ty)?, self.scalars.len(), &mut *self.b);
        let is_modf = matches!(function, Glsl::Modf | Glsl::ModfStruct);
        let second = x.map(|x| b.unary(if is_modf { Op::Trunc } else { Op::FrexpExponent }, x));
        let first = Vector::from_fn(x.width(), |index| match is_modf {
            true => fraction(b, x.at(index), second.at(index)),
            false => b.unary(Op::FrexpMantissa, x.at(index)),
        });
        self.scalars.extend_from_slice(&first);
        self.check_and_flush(start..self.scalars.len(), self.operand(FIRST)?.ty)?;
        self.scalars.extend_from_slice(&second);
        let pointer = matches!(function, Glsl::Modf | Glsl::Frexp).then(|| self.pointer(FIRST + 1)).transpose()?;
        let ty = match &pointer {
            Some(pointer) => pointer.ty,
            None => self.member(&self.types[self.result()?.0], 1)?.ty,
        };
        let second = Operand { ty, start: start + x.width(), len: x.width() };
        if !is_modf {
            self.convert_words(second.range(), ty);
        }
        let Some(pointer) = &pointer else { return self.define_pushed(start) };
        self.store(pointer, second)?;
        self.define_result(start..second.start)
    }

    #[inline(never)]
    fn interpolate(&mut self, function: Glsl) -> Result {
        self.require_fragment_stage()?;
        let pointer = self.pointer(FIRST)?;
        let is_input = matches!(pointer.storage, Storage::Input | Storage::BuiltIn) && self.types[pointer.ty].is_leaf();
        self.require(is_input, "only a scalar or vector input can be interpolated")?;
        let mut point = SamplePoint { sampling: Sampling::Offset, offset: [Value::NONE; 2] };
        match function {
            Glsl::InterpolateAtCentroid => point.sampling = Sampling::Centroid,
            Glsl::InterpolateAtOffset => {
                let offset = self.as_words(FIRST + 1, 2)?;
                point.offset = [offset.at(0), offset.at(1)];
            }
            _ => {
                let sample = self.as_word(FIRST + 1)?;
                point.offset = [0, 1].map(|axis| {
                    let position = self.sample_position(sample, axis);
                    self.b.with_float(Op::FAdd, position, -0.5)
                });
            }
        }
        let vector = self.read_input(&pointer, Some(&point))?;
        self.define_computed_scalars(&vector)
    }
}
