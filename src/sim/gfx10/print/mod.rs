//! Prints instructions in the syntax of LLVM's assembler. This file has the ALU encodings.

mod memory;

use std::fmt::{self, Display};

use super::isa::*;
use crate::sim::gfx10::isa::scalar_ops::{self, Encoding};
use crate::sim::gfx10::isa::vector_ops::{Action, Shape};

/// A mnemonic, operands separated by commas, and modifiers separated by spaces.
pub(super) struct Line {
    text: String,
    operands: usize,
}

impl Line {
    pub fn new(name: impl Display) -> Self {
        Line { text: name.to_string(), operands: 0 }
    }

    pub fn operand(&mut self, operand: impl Display) -> &mut Self {
        self.text += &format!("{} {operand}", if self.operands > 0 { "," } else { "" });
        self.operands += 1;
        self
    }

    /// An operand that is left out when it is off.
    pub fn optional(&mut self, registers: Registers) -> &mut Self {
        if registers.is_off() { self } else { self.operand(registers) }
    }

    pub fn modifier(&mut self, present: bool, modifier: impl Display) -> &mut Self {
        if present {
            self.text += &format!(" {modifier}");
        }
        self
    }

    fn output_modifiers(&mut self, clamp: bool, scale: u32) -> &mut Self {
        self.modifier(clamp, "clamp").modifier(scale != 0, ["", "mul:2", "mul:4", "div:2"][scale as usize])
    }

    /// A modifier with a bit for each operand, left out if all have their default.
    fn bits(&mut self, name: &str, default: bool, bits: impl Iterator<Item = bool>) -> &mut Self {
        let bits: Vec<_> = bits.collect();
        self.modifier(bits.contains(&!default), format!("{name}:{}", list(bits.iter().map(|&bit| u32::from(bit)))))
    }
}

fn list(items: impl Iterator<Item = u32>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = match &self.body {
            Body::Scalar(scalar) => scalar.line(),
            Body::Vector(vector) => vector.line(),
            Body::Interpolate(interpolate) => interpolate.line(),
            Body::ScalarLoad(load) => load.line(),
            Body::Buffer(buffer) => buffer.line(),
            Body::Flat(flat) => flat.line(),
            Body::Lds(lds) => lds.line(),
            Body::Image(image) => image.line(),
            Body::Export(export) => export.line(),
        };
        f.pad(&line.text)
    }
}

impl Operand {
    pub(super) fn text(self, ty: Type) -> String {
        match self {
            Operand::Registers(registers) => registers.to_string(),
            Operand::Integer(value) => value.to_string(),
            Operand::Float(index) if ty.is_64_bit() => format!("{:?}", INLINE_FLOATS[index]),
            Operand::Float(index) => format!("{:?}", INLINE_FLOATS[index] as f32),
            Operand::Literal(value) => {
                // A literal that an inline constant could have given is marked, or it would assemble shorter.
                let mut inline = (-16..=64).map(Operand::Integer).chain((0..INLINE_FLOATS.len()).map(Operand::Float));
                let bits = |operand: Operand| operand.constant(ty).map(|bits| ty.wrap(bits as i64));
                let has_twin =
                    inline.any(|operand| bits(operand) == bits(self)) && (!ty.is_16_bit() || value <= 0xffff);
                if has_twin { format!("lit({value:#x})") } else { format!("{value:#x}") }
            }
            Operand::VccIsZero => "src_vccz".into(),
            Operand::ExecIsZero => "src_execz".into(),
            Operand::Scc => "src_scc".into(),
        }
    }
}

impl Scalar {
    fn line(&self) -> Line {
        use scalar_ops::Action::*;
        let (mut line, immediate) = (Line::new(&self.op.name), self.immediate);
        let sources = || self.sources.iter().zip(&self.op.sources).map(|(source, &ty)| source.text(ty));
        let first_source = || sources().next().unwrap_or_default();
        let hex = format!("{immediate:#x}");
        match (self.op.encoding, self.op.action) {
            (_, GetRegister) => line.operand(self.dst).operand(hardware_register(immediate)),
            (_, SetRegister) => line.operand(hardware_register(immediate)).operand(first_source()),
            (_, Call) => line.operand(self.dst).operand(immediate),
            (_, Wait) => line.operand(wait_counts(immediate)),
            (_, End | CodeEnd | Barrier) => line.modifier(immediate != 0, immediate),
            (_, Message) => line.operand(scalar_ops::Message::decode(immediate).map_or(hex, |(_, name)| name)),
            (_, Branch(_)) => line.operand(immediate),
            (_, Hint | DenormalMode) if immediate <= 64 => line.operand(immediate),
            (Encoding::Sopp, _) => line.operand(hex),
            (Encoding::Sopk, _) if self.dst.is_off() => line.operand(first_source()).operand(hex),
            (Encoding::Sopk, _) => line.operand(self.dst).operand(hex),
            (encoding, _) => {
                let fields = if encoding == Encoding::Sop1 { 1 } else { 2 };
                sources().take(fields).fold(line.optional(self.dst), Line::operand)
            }
        };
        line
    }
}

fn hardware_register(immediate: u16) -> String {
    let [id, low, last] = [(0, 6), (6, 5), (11, 5)].map(|(low, count)| field(immediate.into(), low, count));
    let name = match id {
        1 => "HW_REG_MODE".into(),
        20 => "HW_REG_FLAT_SCR_LO".into(),
        21 => "HW_REG_FLAT_SCR_HI".into(),
        29 => "HW_REG_SHADER_CYCLES".into(),
        _ => id.to_string(),
    };
    if (low, last) == (0, 31) { format!("hwreg({name})") } else { format!("hwreg({name}, {low}, {})", last + 1) }
}

/// The counters that are waited for, or all of them if none is.
fn wait_counts(immediate: u16) -> String {
    let counters = scalar_ops::wait_limits(immediate);
    let idle = counters.iter().all(|(_, limit, largest)| limit == largest);
    let shown = counters.iter().filter(|(_, limit, largest)| idle || limit != largest);
    shown.map(|(counter, limit, _)| format!("{counter:?}cnt({limit})").to_lowercase()).collect::<Vec<_>>().join(" ")
}

impl Source {
    fn text(&self) -> String {
        let mut text = self.operand.text(self.ty);
        if self.absolute {
            text = format!("|{text}|");
        }
        match (self.sign_extend, self.negate) {
            (true, _) => format!("sext({text})"),
            (_, true) if !self.absolute && self.operand.constant(self.ty).is_some() && !text.starts_with("lit") => {
                format!("neg({text})")
            }
            (_, true) => format!("-{text}"),
            _ => text,
        }
    }
}

impl Vector {
    fn line(&self) -> Line {
        let op = self.op;
        let suffix = match self.form {
            Form::Short if op.has_long_form() && op.dst != Type::None => "_e32",
            Form::Long { .. } if op.has_short_form() && op.dst != Type::None => "_e64",
            Form::Sdwa { .. } => "_sdwa",
            Form::Dpp { .. } | Form::Dpp8 { .. } => "_dpp",
            _ => "",
        };
        let mut line = Line::new(format!("{}{suffix}", op.name));
        line.optional(if op.shape == Shape::WritesExec { Registers::OFF } else { self.dst }).optional(self.carry_out);
        let sources = &self.sources[..self.sources.len() - usize::from(op.has_implied_source())];
        let packed = matches!(self.form, Form::Packed) && !matches!(op.shape, Shape::Mixed { .. });
        for (index, source) in sources.iter().enumerate() {
            line.operand(match source.operand {
                Operand::Literal(value) if op.shape == Shape::Literal(index) => format!("{value:#x}"),
                operand if packed => operand.text(if source.ty.is_float() { source.ty } else { Type::U32 }),
                _ => source.text(),
            });
        }
        let upper = |source: &Source| source.part.low != 0;
        let high = || (0..sources.len()).map(|index| self.high.get(index));
        match &self.form {
            Form::Long { op_sel } if matches!(op.action, Action::Permute16 { .. }) => {
                line.bits("op_sel", false, (0..2).map(|bit| flag(*op_sel, bit)))
            }
            Form::Long { op_sel } => line.bits("op_sel", false, sources.iter().map(upper).chain([flag(*op_sel, 3)])),
            Form::Packed if !packed => line.bits("op_sel", false, sources.iter().map(upper)).bits(
                "op_sel_hi",
                false,
                sources.iter().map(|source| source.ty == Type::F16),
            ),
            Form::Packed => line
                .bits("op_sel", false, sources.iter().map(upper))
                .bits("op_sel_hi", true, high().map(|source| source.is_none_or(upper)))
                .bits("neg_lo", false, sources.iter().map(|source| source.negate))
                .bits("neg_hi", false, high().map(|source| source.is_some_and(|source| source.negate))),
            _ => &mut line,
        }
        .output_modifiers(self.clamp, self.output_scale);
        self.lane_and_part_modifiers(&mut line);
        line
    }

    fn lane_and_part_modifiers(&self, line: &mut Line) {
        match self.form {
            Form::Sdwa { unused } => {
                let unused = ["PAD", "SEXT", "PRESERVE"][unused as usize];
                let dst = format!("dst_sel:{} dst_unused:UNUSED_{unused}", part_name(self.dst_part));
                line.modifier(self.op.dst != Type::Mask, dst);
                for (index, source) in self.sources.iter().enumerate().take(2) {
                    line.modifier(true, format!("src{index}_sel:{}", part_name(source.part)));
                }
            }
            Form::Dpp { control, row_mask, bank_mask, bound_control, fetch_inactive } => {
                line.modifier(true, format!("{} row_mask:{row_mask:#x} bank_mask:{bank_mask:#x}", dpp_name(control)));
                line.modifier(bound_control, "bound_ctrl:1").modifier(fetch_inactive, "fi:1");
            }
            Form::Dpp8 { selects, fetch_inactive } => {
                line.modifier(true, format!("dpp8:{}", list((0..8).map(|lane| field(selects, 3 * lane, 3)))));
                line.modifier(fetch_inactive, "fi:1");
            }
            _ => {}
        }
    }
}

fn part_name(part: Part) -> String {
    match part.bits {
        8 => format!("BYTE_{}", part.low / 8),
        16 => format!("WORD_{}", part.low / 16),
        _ => "DWORD".into(),
    }
}

fn dpp_name(control: u32) -> String {
    let name = match control >> 4 {
        0x10 => "row_shl",
        0x11 => "row_shr",
        0x12 => "row_ror",
        0x14 => return if control == 0x140 { "row_mirror" } else { "row_half_mirror" }.into(),
        0x15 => "row_share",
        0x16 => "row_xmask",
        _ => return format!("quad_perm:{}", list((0..4).map(|lane| field(control, 2 * lane, 2)))),
    };
    format!("{name}:{}", control & 15)
}

impl Interpolate {
    fn line(&self) -> Line {
        let InterpolationModifiers { negate, absolute, clamp, output_scale } = self.long.unwrap_or_default();
        let operand = Operand::Registers(self.weight);
        let weight = Source { operand, ty: Type::F32, part: Part::WHOLE, sign_extend: false, negate, absolute }.text();
        let (name, source) = match self.step {
            InterpolationStep::First => ("p1", weight),
            InterpolationStep::Second => ("p2", weight),
            InterpolationStep::Move(parameter) => ("mov", ["p10", "p20", "p0"][parameter].into()),
        };
        let mut line = Line::new(format!("v_interp_{name}_f32_e{}", if self.long.is_some() { 64 } else { 32 }));
        let attribute = format!("attr{}.{}", self.attribute, ["x", "y", "z", "w"][self.channel as usize]);
        line.operand(self.dst).operand(source).operand(attribute).output_modifiers(clamp, output_scale);
        line
    }
}
