//! Decodes the scalar and vector ALU encodings.

use anyhow::{Context, Result, bail, ensure};

use super::*;
use crate::sim::gfx10::isa::scalar_ops::{self, Encoding};
use crate::sim::gfx10::isa::vector_ops::{self, Action, INTERPOLATION, Shape, VOP1, VOP2, VOP3P, VectorOp};

// Values of a short encoding's first source that announce a second instruction word.
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP: u32 = 250;

impl Decoder<'_> {
    pub(super) fn scalar(&mut self, word: u32) -> Result<Scalar> {
        let (encoding, opcode) = match field(word, 23, 7) {
            0x7f => (Encoding::Sopp, field(word, 16, 7)),
            0x7e => (Encoding::Sopc, field(word, 16, 7)),
            0x7d => (Encoding::Sop1, field(word, 8, 8)),
            opcode @ 0x60.. => (Encoding::Sopk, opcode - 0x60),
            opcode => (Encoding::Sop2, opcode),
        };
        let op = scalar_ops::find(encoding, opcode).with_context(|| format!("unknown {encoding:?} opcode {opcode}"))?;
        let (dst_code, immediate) = (field(word, 16, 7), word as u16);
        let mut sources = Vec::new();
        for (index, &ty) in op.sources.iter().enumerate() {
            let computes = matches!(op.action, scalar_ops::Action::Compute(..) | scalar_ops::Action::Compare(_));
            sources.push(match (encoding, index) {
                (Encoding::Sopk, _) if opcode == scalar_ops::SETREG_LITERAL => Operand::Literal(self.literal()?),
                (Encoding::Sopk, _) if computes && index + 1 == op.sources.len() => {
                    Operand::Integer(if ty == Type::I32 { (immediate as i16).into() } else { immediate.into() })
                }
                (Encoding::Sopk, _) | (Encoding::Sop1, 1) => self.operand(dst_code, ty)?,
                _ => self.operand(field(word, 8 * index as u32, 8), ty)?,
            });
        }
        Ok(Scalar { op, dst: Registers::new(dst_code, op.dst.words(self.wave)), sources, immediate })
    }

    fn vector_op(&self, opcode: u32) -> Result<&'static VectorOp> {
        vector_ops::find(opcode, self.chip).with_context(|| format!("{:?} has no vector opcode {opcode:#x}", self.chip))
    }

    /// An instruction without modifiers. `codes` are the source fields, in the order of the encoding.
    fn plain_vector(&mut self, op: &'static VectorOp, form: Form, dst: u32, codes: [u32; 3]) -> Result<Vector> {
        let dst = match (op.action, op.shape) {
            (_, Shape::WritesExec) => EXEC,
            (Action::ReadLane | Action::ReadFirstLane, _) => dst,
            _ if op.dst == Type::Mask => dst,
            _ => FIRST_VGPR + dst,
        };
        let mut codes = codes.into_iter();
        let mut sources = Vec::new();
        for (index, &ty) in op.sources.iter().enumerate() {
            let operand = match op.shape {
                Shape::Literal(position) if position == index => Operand::Literal(self.literal()?),
                Shape::Accumulate | Shape::AccumulatePacked if index == 2 => self.operand(dst, ty)?,
                Shape::ReadsVcc if index == 3 => self.operand(VCC, ty)?,
                _ => self.operand(codes.next().unwrap_or_default(), ty)?,
            };
            sources.push(Source { operand, ty, part: Part::WHOLE, sign_extend: false, negate: false, absolute: false });
        }
        let dst = Registers::new(dst, op.dst.words(self.wave));
        let dst_part = if op.dst.is_16_bit() { Part::half(false) } else { Part::WHOLE };
        let carry_out = Registers::new(VCC, if op.shape == Shape::CarryOut { Type::Mask.words(self.wave) } else { 0 });
        let halves = sources.iter().filter(|source| op.shape == Shape::AccumulatePacked && source.ty.is_16_bit());
        let high = halves.map(|&source| Source { part: Part::half(true), ..source }).collect();
        Ok(Vector { op, form, dst, dst_part, carry_out, sources, high, clamp: false, output_scale: 0 })
    }

    pub(super) fn short_vector(&mut self, word: u32) -> Result<Vector> {
        let (opcode, dst) = match field(word, 25, 6) {
            0x3f => (VOP1 + field(word, 9, 7), field(word, 17, 8)),
            0x3e => (field(word, 17, 8), VCC),
            opcode => (VOP2 + opcode, field(word, 17, 8)),
        };
        ensure!(opcode < VOP1 || !flag(word, 16), "unknown VOP1 opcode");
        let op = self.vector_op(opcode)?;
        let (first, second) = (field(word, 0, 9), FIRST_VGPR + field(word, 9, 8));
        if !matches!(first, DPP8 | DPP8_FETCH_INACTIVE | SDWA | DPP) {
            return self.plain_vector(op, Form::Short, dst, [first, second, VCC]);
        }
        let is_simple = op.is_arithmetic() && !op.has_type(Type::is_64_bit) && !matches!(op.shape, Shape::Literal(_));
        ensure!(is_simple, "{} takes neither DPP nor SDWA", op.name);
        let extra = self.next_word()?;
        if first == SDWA {
            return self.sdwa(op, dst, second, extra);
        }
        ensure!(op.shape != Shape::WritesExec, "a comparison that writes EXEC takes no DPP");
        let form = match first {
            DPP => Form::Dpp {
                control: field(extra, 8, 9),
                fetch_inactive: flag(extra, 18),
                bound_control: flag(extra, 19),
                bank_mask: field(extra, 24, 4),
                row_mask: field(extra, 28, 4),
            },
            _ => Form::Dpp8 { selects: extra >> 8, fetch_inactive: first == DPP8_FETCH_INACTIVE },
        };
        let mut vector = self.plain_vector(op, form, dst, [FIRST_VGPR + field(extra, 0, 8), second, VCC])?;
        if let Form::Dpp { control, .. } = vector.form {
            ensure!(dpp_source(control, 0).is_ok(), "DPP control {control:#x} is reserved");
            ensure!(vector.high.is_empty() || field(extra, 20, 4) == 0, "packed sources take no NEG or ABS from DPP");
            for (source, low) in vector.sources.iter_mut().zip([20, 22]) {
                (source.negate, source.absolute) = (flag(extra, low), flag(extra, low + 1));
            }
        }
        Ok(vector)
    }

    fn sdwa(&mut self, op: &'static VectorOp, dst: u32, second: u32, extra: u32) -> Result<Vector> {
        ensure!(!op.has_implied_source(), "{} takes no SDWA", op.name);
        let compares = op.dst == Type::Mask;
        let code = |number: u32, scalar_bit| number % FIRST_VGPR + if flag(extra, scalar_bit) { 0 } else { FIRST_VGPR };
        let dst = if compares && flag(extra, 15) { field(extra, 8, 7) } else { dst };
        let unused = match field(extra, 11, 2) {
            _ if compares => Unused::Pad,
            0 => Unused::Pad,
            1 => Unused::SignExtend,
            2 => Unused::Preserve,
            _ => bail!("SDWA's DST_UNUSED 3 is reserved"),
        };
        let mut vector = self.plain_vector(op, Form::Sdwa { unused }, dst, [code(extra, 23), code(second, 31), VCC])?;
        ensure!(self.literal.is_none(), "SDWA takes no literal");
        for (source, low) in vector.sources.iter_mut().zip([16, 24]) {
            source.part = sdwa_part(field(extra, low, 3))?;
            [source.sign_extend, source.negate, source.absolute] = [3, 4, 5].map(|bit| flag(extra, low + bit));
        }
        if !compares {
            vector.dst_part = sdwa_part(field(extra, 8, 3))?;
            (vector.clamp, vector.output_scale) = (flag(extra, 13), field(extra, 14, 2));
        }
        Ok(vector)
    }

    pub(super) fn long_vector(&mut self, word: u32) -> Result<Body> {
        let (opcode, extra) = (field(word, 16, 10), self.next_word()?);
        if (INTERPOLATION..INTERPOLATION + 3).contains(&opcode) {
            return long_interpolate(opcode - INTERPOLATION, word, extra).map(Body::Interpolate);
        }
        let op = self.vector_op(opcode)?;
        ensure!(op.has_long_form(), "{} has no VOP3 form", op.name);
        // An opcode with a carry keeps its register where the others have ABS and OP_SEL.
        let modifiers = if op.shape == Shape::CarryOut { 0 } else { word };
        let op_sel = field(modifiers, 11, 4);
        let mut vector = self.plain_vector(op, Form::Long { op_sel }, field(word, 0, 8), source_fields(extra))?;
        vector.carry_out.first = field(word, 8, 7);
        (vector.clamp, vector.output_scale) = (flag(word, 15), field(extra, 27, 2));
        let mut selectable = if matches!(op.action, Action::Permute16 { .. }) { 3 } else { 0 };
        for (index, source) in (0..3).zip(&mut vector.sources) {
            (source.absolute, source.negate) = (flag(modifiers, 8 + index), flag(extra, 29 + index));
            if source.ty.is_16_bit() && !op.has_short_form() {
                source.part = Part::half(flag(op_sel, index));
                selectable |= 1 << index;
            }
        }
        if op.dst.is_16_bit() && !op.has_short_form() {
            vector.dst_part = Part::half(flag(op_sel, 3));
            selectable |= 8;
        }
        ensure!(op_sel & !selectable == 0, "{} does not take OP_SEL {op_sel:#b}", op.name);
        Ok(Body::Vector(vector))
    }

    pub(super) fn packed_vector(&mut self, word: u32) -> Result<Vector> {
        let (op, extra) = (self.vector_op(VOP3P + field(word, 16, 7))?, self.next_word()?);
        let mut vector = self.plain_vector(op, Form::Packed, field(word, 0, 8), source_fields(extra))?;
        let op_sel_high = field(extra, 27, 2) | field(word, 14, 1) << 2;
        for (index, source) in (0..).zip(&mut vector.sources) {
            (source.part, source.negate) = (Part::half(flag(word, 11 + index)), flag(extra, 29 + index));
            let (select_high, negate_high) = (flag(op_sel_high, index), flag(word, 8 + index));
            if let Shape::Mixed { .. } = op.shape {
                // Here OP_SEL_HI tells halves from singles, and NEG_HI is the absolute value.
                (source.ty, source.absolute) = (if select_high { Type::F16 } else { Type::F32 }, negate_high);
                source.part.bits = if select_high { 16 } else { 32 };
            } else if source.ty.is_16_bit() {
                vector.high.push(Source { part: Part::half(select_high), negate: negate_high, ..*source });
            } else {
                ensure!(
                    source.part.low == 0 && select_high && !negate_high,
                    "a whole word has no halves to choose from"
                );
                source.part = Part::WHOLE;
            }
        }
        if op.shape == (Shape::Mixed { upper: true }) {
            vector.dst_part = Part::half(true);
        }
        vector.clamp = flag(word, 15);
        Ok(vector)
    }
}

fn source_fields(word: u32) -> [u32; 3] {
    [0, 9, 18].map(|low| field(word, low, 9))
}

fn sdwa_part(select: u32) -> Result<Part> {
    Ok(match select {
        0..=3 => Part { low: 8 * select, bits: 8 },
        4 | 5 => Part::half(select == 5),
        6 => Part::WHOLE,
        _ => bail!("SDWA select 7 is reserved"),
    })
}

fn interpolation_step(opcode: u32, source: u32) -> Result<(InterpolationStep, Registers)> {
    Ok(match opcode {
        0 => (InterpolationStep::First, Registers::vgprs(source, 1)),
        1 => (InterpolationStep::Second, Registers::vgprs(source, 1)),
        2 if source < 3 => (InterpolationStep::Move(source as usize), Registers::OFF),
        _ => bail!("unknown interpolation opcode or parameter"),
    })
}

pub(super) fn interpolate(word: u32) -> Result<Interpolate> {
    let (step, weight) = interpolation_step(field(word, 16, 2), field(word, 0, 8))?;
    let dst = Registers::vgprs(field(word, 18, 8), 1);
    Ok(Interpolate { step, dst, weight, attribute: field(word, 10, 6), channel: field(word, 8, 2), long: None })
}

fn long_interpolate(opcode: u32, word: u32, extra: u32) -> Result<Interpolate> {
    let (step, weight) = interpolation_step(opcode, field(extra, 9, 8))?;
    ensure!(weight.is_off() || flag(extra, 17), "a barycentric weight must be in a VGPR");
    let long = Some(InterpolationModifiers {
        negate: flag(extra, 30),
        absolute: flag(word, 9),
        clamp: flag(word, 15),
        output_scale: field(extra, 27, 2),
    });
    let dst = Registers::vgprs(field(word, 0, 8), 1);
    Ok(Interpolate { step, dst, weight, attribute: field(extra, 0, 6), channel: field(extra, 6, 2), long })
}
