//! Executes the vector ALU, and interpolation.
//!
//! Each active lane widens its sources, applies the arithmetic of the opcode's table row, and narrows the result.

use anyhow::{Context, Result, ensure};

use super::float_mode::FloatMode;
use super::scalar::order_bit;
use super::{Group, Wave, lanes};
use crate::sim::gfx10::isa::arithmetic::{bits, float};
use crate::sim::gfx10::isa::vector_ops::{Action, Denormals, Shape, VectorOp};
use crate::sim::gfx10::isa::*;

/// Where DPP sends a lane for its first source.
enum Fetch {
    Lane(usize),
    Zero,
    /// The lane is not written.
    Disabled,
}

fn fetch(form: &Form, lane: usize, exec: u64) -> Fetch {
    let is_on = |lane: usize| exec >> lane & 1 != 0;
    match *form {
        Form::Dpp { row_mask, bank_mask, .. }
            if !flag(row_mask, lane as u32 / 16) || !flag(bank_mask, lane as u32 / 4 % 4) =>
        {
            Fetch::Disabled
        }
        Form::Dpp { control, bound_control, fetch_inactive, .. } => match dpp_source(control, lane) {
            Ok(Some(source)) if fetch_inactive || is_on(source) => Fetch::Lane(source),
            _ if bound_control => Fetch::Zero,
            _ => Fetch::Disabled,
        },
        Form::Dpp8 { selects, fetch_inactive } => {
            let source = lane & !7 | field(selects, 3 * (lane as u32 % 8), 3) as usize;
            if fetch_inactive || is_on(source) { Fetch::Lane(source) } else { Fetch::Zero }
        }
        _ => Fetch::Lane(lane),
    }
}

impl Wave {
    pub(super) fn vector(&mut self, vector: &Vector) -> Result<()> {
        let exec = self.exec();
        let source = |wave: &Wave, index: usize, lane| wave.read(vector.sources[index].operand, Type::U32, lane) as u32;
        let chosen_lane = |wave: &Wave| source(wave, 1, 0) as usize % wave.size.lanes();
        match vector.op.action {
            Action::ReadFirstLane => {
                self.write_scalar(vector.dst, source(self, 0, lanes(exec).next().unwrap_or(0)).into());
            }
            Action::ReadLane => self.write_scalar(vector.dst, source(self, 0, chosen_lane(self)).into()),
            Action::WriteLane => *self.word_mut(vector.dst, 0, chosen_lane(self)) = source(self, 0, 0),
            Action::Permute16 { across_rows } => {
                let op_sel = if let Form::Long { op_sel } = vector.form { op_sel } else { 0 };
                let (fetch_inactive, bound_control) = (flag(op_sel, 0), flag(op_sel, 1));
                let selects = u64::from(source(self, 1, 0)) | u64::from(source(self, 2, 0)) << 32;
                let before: [u32; 64] = std::array::from_fn(|lane| source(self, 0, lane));
                for lane in lanes(exec) {
                    let row = (lane & !15) ^ (16 * usize::from(across_rows));
                    let from = row + (selects >> (4 * (lane % 16)) & 15) as usize;
                    let readable = fetch_inactive || exec >> from & 1 != 0;
                    if readable || bound_control {
                        *self.word_mut(vector.dst, 0, lane) = if readable { before[from] } else { 0 };
                    }
                }
            }
            Action::MoveRelative { source: moves_source, dst: moves_dst } if exec != 0 => {
                let mut from = vector.sources[0].operand;
                if moves_source {
                    from = Operand::Registers(self.relative_vgpr(from.registers(), false)?);
                }
                let to = if moves_dst { self.relative_vgpr(vector.dst, true)? } else { vector.dst };
                for lane in lanes(exec) {
                    *self.word_mut(to, 0, lane) = self.read(from, Type::U32, lane) as u32;
                }
            }
            Action::Swap => {
                let other = vector.sources[0].operand.registers();
                for lane in lanes(exec) {
                    let value = self.word(other, 0, lane);
                    *self.word_mut(other, 0, lane) = std::mem::replace(self.word_mut(vector.dst, 0, lane), value);
                }
            }
            Action::MoveRelative { .. } | Action::Nop => {}
            _ => self.arithmetic(vector, exec),
        }
        Ok(())
    }

    fn relative_vgpr(&self, base: Registers, written: bool) -> Result<Registers> {
        let (index, declared) = (self.sgprs[M0 as usize], self.vgprs.len() as u32);
        let register = Registers::new(base.first.saturating_add(index), 1);
        ensure!(register.first < FIRST_VGPR + declared, "{base} plus M0 = {index} is beyond the {declared} VGPRs");
        self.waits.check_indexed(register, written, self.exec())?;
        Ok(register)
    }

    fn arithmetic(&mut self, vector: &Vector, exec: u64) {
        let op = vector.op;
        let mode = FloatMode::new(self.mode, op.denormals);
        let narrow = |result| mode.narrow(op.dst, result, vector.clamp, vector.output_scale);
        // No lane is written until all have read, since a lane may read its neighbour.
        let (mut results, mut written, mut mask) = ([0; 64], exec, 0);
        for lane in lanes(exec) {
            let first = fetch(&vector.form, lane, exec);
            if let Fetch::Disabled = first {
                written &= !(1 << lane);
                continue;
            }
            let (low, high) = (self.values(&vector.sources, mode, lane, &first), &vector.high);
            if high.is_empty() {
                let (result, bit) = evaluate(op, mode, lane, low);
                (results[lane], mask) = (narrow(result), mask | u64::from(bit) << lane);
                continue;
            }
            let high = self.values(high, mode, lane, &first);
            results[lane] = match op.action {
                Action::DotOfHalves => {
                    narrow(evaluate(op, mode, lane, [high[0], high[1], evaluate(op, mode, lane, low).0, 0]).0)
                }
                _ => narrow(evaluate(op, mode, lane, low).0) & 0xffff | narrow(evaluate(op, mode, lane, high).0) << 16,
            };
        }
        if op.dst == Type::Mask {
            return self.write_scalar(vector.dst, mask);
        }
        self.write_scalar(vector.carry_out, mask);
        for lane in lanes(written) {
            let dst = self.word_mut(vector.dst, 0, lane);
            *dst = merge(vector, *dst, results[lane] as u32);
            if vector.dst.count == 2 {
                *self.word_mut(vector.dst, 1, lane) = (results[lane] >> 32) as u32;
            }
        }
    }

    /// One lane's sources, widened.
    fn values(&self, sources: &[Source], mode: FloatMode, lane: usize, first: &Fetch) -> [i64; 4] {
        let mut values = [0; 4];
        for (index, (value, source)) in values.iter_mut().zip(sources).enumerate() {
            let raw = match (index, first) {
                (0, &Fetch::Lane(from)) => self.read(source.operand, source.ty, from),
                (0, _) => 0,
                _ => self.read(source.operand, source.ty, lane),
            };
            *value = if source.ty == Type::Mask { (raw >> lane & 1) as i64 } else { mode.widen(source, raw) };
        }
        values
    }
}

/// One lane's result, and its bit of a comparison or carry mask.
fn evaluate(op: &VectorOp, mode: FloatMode, lane: usize, values: [i64; 4]) -> (i64, bool) {
    let [a, b, c, _] = values;
    // A mixed-precision opcode computes a single, and then converts it.
    let precision = || mode.precision(if let Shape::Mixed { .. } = op.shape { Type::F32 } else { op.dst });
    match op.action {
        Action::Integer(arithmetic) => {
            let result = arithmetic(a, b, c);
            let bit = match op.dst {
                Type::Mask => result != 0,
                Type::U64 => (result as u64) < c as u64,
                Type::I64 => i128::from(a) * i128::from(b) + i128::from(c) < 0,
                _ => result >> 32 != 0,
            };
            (result, bit)
        }
        Action::Float(arithmetic) => (bits(arithmetic(float(a), float(b), float(c))), false),
        Action::Rounded(arithmetic) => {
            let mut numbers = [0.0; 4];
            for ((number, value), ty) in numbers.iter_mut().zip(values).zip(&op.sources) {
                *number = if ty.is_float() { float(value) } else { value as f64 };
            }
            (bits(arithmetic(precision(), numbers)), false)
        }
        Action::DotOfHalves if op.dst.is_float() => (bits(precision().fma(float(a), float(b), float(c))), false),
        Action::DotOfHalves => (a * b + c, false),
        Action::ScaleForDivision => {
            let (scaled, changes_quotient) = division::scale(precision(), float(a), float(b), float(c));
            (bits(scaled), changes_quotient)
        }
        Action::Compare(orders) if op.sources[0].is_float() => {
            let order = float(a).partial_cmp(&float(b)).map_or(8, |order| 1 << (order as i32 + 1));
            (0, orders & order != 0)
        }
        Action::Compare(orders) => (0, orders & order_bit(op.sources[0], a, b) != 0),
        Action::CountLowerLanes(base) => {
            (i64::from((a & ((1 << lane.saturating_sub(base).min(32)) - 1)).count_ones()) + b, false)
        }
        _ => unreachable!("{} moves data between lanes or registers", op.name),
    }
}

/// The destination's new bits. Without SDWA, a 16-bit result leaves the other half alone.
fn merge(vector: &Vector, old: u32, result: u32) -> u32 {
    let part = vector.dst_part;
    match &vector.form {
        _ if !vector.high.is_empty() => result,
        Form::Sdwa { unused: Unused::Pad } => part.insert(0, result),
        Form::Sdwa { unused: Unused::SignExtend } => (signed_field(result, 0, part.bits) << part.low) as u32,
        _ => part.insert(old, result),
    }
}

impl Group<'_> {
    pub(super) fn interpolate(&self, wave: &mut Wave, interpolate: &Interpolate) -> Result<()> {
        let (primitive_mask, quads) = self.primitives.as_ref().context("only a pixel shader can interpolate")?;
        ensure!(wave.sgprs[M0 as usize] == *primitive_mask, "M0 does not hold the primitive mask");
        let InterpolationModifiers { negate, absolute, clamp, output_scale } = interpolate.long.unwrap_or_default();
        let (mode, operand) = (FloatMode::new(wave.mode, Denormals::ByMode), Operand::Registers(interpolate.weight));
        let source = Source { operand, ty: Type::F32, part: Part::WHOLE, sign_extend: false, negate, absolute };
        for lane in lanes(wave.exec()) {
            let attributes = &quads[(lane / 4).min(quads.len() - 1)];
            let attribute =
                attributes.get(interpolate.attribute as usize).context("the attribute is beyond NUM_INTERP")?;
            let parameters = attribute[interpolate.channel as usize];
            let [p10, p20, p0] = parameters.map(|word| Type::F32.decode(word.into()));
            let weight = float(mode.widen(&source, wave.read_vector(interpolate.weight, lane)));
            let dst = wave.word_mut(interpolate.dst, 0, lane);
            let step = |slope, start| {
                let value = mode.precision(Type::F32).fma(slope, weight, start);
                mode.narrow(Type::F32, bits(value), clamp, output_scale) as u32
            };
            *dst = match interpolate.step {
                InterpolationStep::First => step(p10, p0),
                InterpolationStep::Second => step(p20, Type::F32.decode((*dst).into())),
                InterpolationStep::Move(parameter) => parameters[parameter],
            };
        }
        Ok(())
    }
}
