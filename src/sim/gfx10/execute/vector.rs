//! Executes the vector ALU, and interpolation.
//!
//! Each active lane widens its sources, applies the arithmetic of the opcode's table row, and narrows the result.

use anyhow::{Context, Result, ensure};
use half::f16;

use super::scalar::order_bit;
use super::{Group, Wave, lanes};
use crate::sim::gfx10::isa::arithmetic::{bits, float, flush};
use crate::sim::gfx10::isa::vector_ops::Action;
use crate::sim::gfx10::isa::*;

// Bits of the MODE register. Each precision has one that keeps denormal inputs, and then one for results.
const KEEP_SINGLE_DENORMALS: u32 = 4;
const KEEP_HALF_DENORMALS: u32 = 6;
const DX10_CLAMP: u32 = 8;

/// The part of the MODE register that governs one instruction.
#[derive(Clone, Copy)]
struct FloatMode(u32);

impl FloatMode {
    fn keeps_denormals(self, ty: Type, result: bool) -> bool {
        flag(self.0, if ty == Type::F16 { KEEP_HALF_DENORMALS } else { KEEP_SINGLE_DENORMALS } + u32::from(result))
    }

    fn flush_half(self, half: f16, result: bool) -> f16 {
        let denormal = half.to_bits() & 0x7c00 == 0;
        if denormal && !self.keeps_denormals(Type::F16, result) { f16::ZERO.copysign(half) } else { half }
    }

    /// The value that a row's arithmetic gets for the bits of a source.
    fn widen(self, source: &Source, mut raw: u64) -> i64 {
        let Part { low, bits: width } = source.part;
        if width < 32 {
            raw = match source.sign_extend {
                true => signed_field(raw as u32, low, width) as u64,
                false => field(raw as u32, low, width).into(),
            };
        }
        let mut value = match source.ty {
            Type::F16 => half_to_single(self.flush_half(f16::from_bits(raw as u16), false)),
            Type::F32 if !self.keeps_denormals(Type::F32, false) => flush(f32::from_bits(raw as u32)),
            Type::F32 | Type::RawF32 => f32::from_bits(raw as u32),
            integer => return integer.wrap(raw as i64),
        };
        if source.absolute {
            value = value.abs();
        }
        bits(if source.negate { -value } else { value })
    }

    /// The bits that a destination of type `ty` gets for a row's result.
    fn narrow(self, ty: Type, result: i64, clamp: bool, output_scale: u32) -> u64 {
        if !ty.is_float() {
            return if clamp { ty.saturate(result) } else { result } as u64;
        }
        let (mut value, keeps_denormals) = (float(result), self.keeps_denormals(ty, true));
        // The hardware ignores OMOD where it keeps denormals, and with OMOD it gives no negative zero.
        if output_scale != 0 && !keeps_denormals {
            value = value * [1.0, 2.0, 4.0, 0.5][output_scale as usize] + 0.0;
        }
        if clamp && (!value.is_nan() || flag(self.0, DX10_CLAMP)) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        match ty {
            Type::F16 => self.flush_half(f16::from_f32(value), true).to_bits().into(),
            _ => if keeps_denormals { value } else { flush(value) }.to_bits().into(),
        }
    }
}

/// Unlike the usual conversion, this leaves a signalling NaN signalling, for `v_cmp_class` to see.
fn half_to_single(half: f16) -> f32 {
    let signalling = half.is_nan() && half.to_bits() & 0x200 == 0;
    f32::from_bits(half.to_f32().to_bits() & !(u32::from(signalling) << 22))
}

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
            Action::Integer(_) | Action::Float(_) | Action::Compare(_) | Action::CountLowerLanes(_) => {
                self.arithmetic(vector, exec);
            }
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
        let mode = FloatMode(if op.always_flushes { self.mode & !(3 << KEEP_SINGLE_DENORMALS) } else { self.mode });
        let narrow = |result| mode.narrow(op.dst, result, vector.clamp, vector.output_scale);
        // No lane is written until all have read, since a lane may read its neighbour.
        let (mut results, mut written, mut mask) = ([0; 64], exec, 0);
        for lane in lanes(exec) {
            let first = fetch(&vector.form, lane, exec);
            if let Fetch::Disabled = first {
                written &= !(1 << lane);
                continue;
            }
            let (result, bit) = self.evaluate(vector, &vector.sources, mode, lane, &first);
            mask |= u64::from(bit) << lane;
            results[lane] = narrow(result);
            if let Form::Packed { high } = &vector.form
                && !high.is_empty()
            {
                results[lane] =
                    results[lane] & 0xffff | narrow(self.evaluate(vector, high, mode, lane, &first).0) << 16;
            }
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

    /// One lane's exact result, and its bit of a comparison or carry mask.
    fn evaluate(
        &self,
        vector: &Vector,
        sources: &[Source],
        mode: FloatMode,
        lane: usize,
        first: &Fetch,
    ) -> (i64, bool) {
        let mut values = [0; 3];
        for (index, (value, source)) in values.iter_mut().zip(sources).enumerate() {
            let raw = match (index, first) {
                (0, &Fetch::Lane(from)) => self.read(source.operand, source.ty, from),
                (0, _) => 0,
                _ => self.read(source.operand, source.ty, lane),
            };
            *value = if source.ty == Type::Mask { (raw >> lane & 1) as i64 } else { mode.widen(source, raw) };
        }
        let ([a, b, c], op) = (values, vector.op);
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
}

/// The destination's new bits. Without SDWA, a 16-bit result leaves the other half alone.
fn merge(vector: &Vector, old: u32, result: u32) -> u32 {
    let part = vector.dst_part;
    match &vector.form {
        Form::Packed { high } if !high.is_empty() => result,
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
        let (mode, operand) = (FloatMode(wave.mode), Operand::Registers(interpolate.weight));
        let source = Source { operand, ty: Type::F32, part: Part::WHOLE, sign_extend: false, negate, absolute };
        for lane in lanes(wave.exec()) {
            let attributes = &quads[(lane / 4).min(quads.len() - 1)];
            let attribute =
                attributes.get(interpolate.attribute as usize).context("the attribute is beyond NUM_INTERP")?;
            let parameters = attribute[interpolate.channel as usize];
            let [p10, p20, p0] = parameters.map(f32::from_bits);
            let weight = float(mode.widen(&source, wave.read_vector(interpolate.weight, lane)));
            let dst = wave.word_mut(interpolate.dst, 0, lane);
            let finish = |value: f32| mode.narrow(Type::F32, bits(value), clamp, output_scale) as u32;
            *dst = match interpolate.step {
                InterpolationStep::First => finish(p10.mul_add(weight, p0)),
                InterpolationStep::Second => finish(p20.mul_add(weight, f32::from_bits(*dst))),
                InterpolationStep::Move(parameter) => parameters[parameter],
            };
        }
        Ok(())
    }
}
