//! Categories 1 to 4: their operands and their timing, and the varying fetches.

use anyhow::{Context, Result, ensure};

use super::arithmetic::{compute, convert, float, flush, narrow};
use crate::sim::ir3::Varying;
use crate::sim::ir3::hazards::{Reader, Wait};
use crate::sim::ir3::isa::*;
use crate::sim::ir3::registers::{Cell, Lanes, each};
use crate::sim::ir3::wave::{AddressState, Core, InputState, Wave};

/// A source whose place and timing have been checked.
enum Input {
    Uniform(u32),
    Register(Cell),
    /// A value for each thread.
    Gathered(Vec<u32>),
}

impl Wave {
    pub fn single_move(&mut self, mov: &Move, repeat: u32, core: &Core) -> Result<()> {
        let Move { conversion, destination, source } = mov;
        for step in 0..=repeat {
            let input = self.input(source, step, conversion.from.is_float(), Reader::Alu, core)?;
            let value = |wave: &Wave, lane| convert(*conversion, wave.value(&input, lane));
            match destination.place {
                Place::RelativeRegister(offset) => {
                    for (lane, index) in self.relative_indices(i32::from(offset) + step as i32)? {
                        let cell = self.relative_cell(index, destination.half)?;
                        self.scoreboard.write(cell, 1 << lane, None)?;
                        self.registers.set(cell, lane, value(self, lane));
                    }
                }
                _ => {
                    let register = destination.register().context("a move writes a register")?.plus(step);
                    if register == Reg::A0 {
                        self.write_address()?;
                    }
                    self.write_each(register, None, value)?;
                }
            }
            self.scoreboard.slot += 1;
        }
        Ok(())
    }

    /// A part issues in each slot, but all read the values from before the first.
    pub fn permute(&mut self, permute: &Permute) -> Result<()> {
        let first_slot = self.scoreboard.slot;
        let mut values = Vec::new();
        for &source in &permute.sources {
            let cell = self.source(source, Reader::Alu)?;
            values.push((0..self.width).map(|lane| self.registers.get(cell, lane)).collect::<Vec<_>>());
            self.scoreboard.slot += 1;
        }
        self.scoreboard.slot = first_slot;
        for (&destination, values) in permute.destinations.iter().zip(values) {
            self.write_each(destination, None, |_, lane| convert(permute.conversion, values[lane]))?;
            self.scoreboard.slot += 1;
        }
        Ok(())
    }

    pub fn active_mask(&mut self, destination: Reg, repeat: u32) -> Result<()> {
        let active = self.control.active();
        for step in 0..=repeat {
            self.write_each(destination.plus(step), None, |_, _| (active >> (32 * step)) as u32)?;
            self.scoreboard.slot += 1;
        }
        Ok(())
    }

    pub fn alu(&mut self, alu: &Alu, repeat: u32, core: &Core) -> Result<()> {
        use AluOp::*;
        if alu.op.fetches_varying() {
            return self.fetch_varying(alu, repeat, core);
        }
        let wait = (alu.category == 4).then_some(Wait::Ss);
        let reads_addend_late = matches!(alu.op, MadF16 | MadF32 | MadU24 | MadS24 | MadshM16);
        for step in 0..=repeat {
            let mut inputs = [const { Input::Uniform(0) }; 3];
            for (index, source) in alu.sources.iter().enumerate() {
                let early = if index == 2 && reads_addend_late { Reader::Addend } else { Reader::Alu };
                let reader = wait.map_or(early, Reader::Late);
                inputs[index] = self.input(source, step, alu.op.domain() == Domain::Float, reader, core)?;
            }
            let [a, b, c] = &inputs;
            self.write_each(alu.destination.plus(step), wait, |wave, lane| {
                compute(alu, [wave.value(a, lane), wave.value(b, lane), wave.value(c, lane)])
            })?;
            self.scoreboard.slot += 1;
        }
        if alu.category == 4 {
            // Its repeats read their sources a slot apart, but fill no delay for other instructions.
            self.scoreboard.slot -= 1 + u64::from(repeat);
        }
        Ok(())
    }

    /// `bary.f` and `flat.b`.
    fn fetch_varying(&mut self, alu: &Alu, repeat: u32, core: &Core) -> Result<()> {
        let (location, weights) = (alu.sources[0], alu.sources[1]);
        let Place::Immediate(first) = location.place else { unreachable!("the rules allow only an immediate") };
        ensure!(self.input != InputState::Freed, "a varying is fetched after (ei)");
        for step in (0..=repeat).filter(|_| alu.destination.number != Reg::NONE) {
            let of_quads = self.varying(first as u32 + if location.steps { step } else { 0 }, core)?;
            let varying = of_quads[0];
            // Linking makes a zero of a layer or a viewport that nothing writes, as Turnip does.
            let is_flat = varying.flat || varying.vertices == [0; 3];
            ensure!(is_flat || alu.op == AluOp::Bary, "flat.b reads a varying that is set up for interpolation");
            let ij = match weights.register().filter(|_| !varying.flat) {
                Some(i) => Some([self.source(i, Reader::Alu)?, self.source(i.plus(1), Reader::Alu)?]),
                None => None,
            };
            self.write_each(alu.destination.plus(step), None, |wave, lane| {
                let varying = of_quads[lane / 4];
                let weights = ij.map(|ij| ij.map(|cell| float(wave.registers.get(cell, lane), false)));
                let bits = weights.map_or(varying.vertices[0], |weights| varying.at(weights).to_bits());
                if alu.destination.half { narrow(bits) } else { bits }
            })?;
            self.scoreboard.slot += 1;
        }
        self.scoreboard.slot += u64::from(alu.destination.number == Reg::NONE);
        if alu.ends_input {
            ensure!(self.control.is_converged(), "(ei) is not executed by all threads");
            ensure!(self.input != InputState::Loading, "missing (ss): (ei) frees the storage that an ldlv still reads");
            self.input = InputState::Freed;
        }
        Ok(())
    }

    /// What each quad has at a location.
    pub fn varying(&self, location: u32, core: &Core) -> Result<Vec<Varying>> {
        ensure!(self.input != InputState::Freed, "a varying is fetched after (ei)");
        let varyings = core.varyings.context("a varying is fetched outside a fragment shader")?;
        let declared = varyings[0].len();
        let varying: Option<_> = varyings.iter().map(|of_quad| of_quad.get(location as usize).copied()).collect();
        varying.with_context(|| format!("location {location} lies beyond the {declared} declared varying components"))
    }

    /// Writes a register of every active thread. A shared one takes the first thread's value, and needs `(ss)`.
    fn write_each(&mut self, register: Reg, wait: Option<Wait>, value: impl Fn(&Wave, usize) -> u32) -> Result<()> {
        let active = self.control.active();
        if !register.is_shared() {
            let cell = self.destination(register, wait)?;
            each(active).for_each(|lane| self.registers.set(cell, lane, value(self, lane)));
        } else if let Some(lane) = each(active).next() {
            let cell = self.footprint.cell(register)?;
            self.scoreboard.write(cell, Lanes::MAX, Some(Wait::Ss))?;
            self.registers.set_all(cell, value(self, lane));
        }
        Ok(())
    }

    fn write_address(&mut self) -> Result<()> {
        self.require_address_released()?;
        self.address = AddressState::Written;
        Ok(())
    }

    #[inline]
    fn value(&self, input: &Input, lane: usize) -> u32 {
        match input {
            Input::Uniform(value) => *value,
            Input::Register(cell) => self.registers.get(*cell, lane),
            Input::Gathered(values) => values[lane],
        }
    }

    fn input(&mut self, source: &Operand, step: u32, is_float: bool, reader: Reader, core: &Core) -> Result<Input> {
        let step = if source.steps { step } else { 0 };
        // The constant file holds only words: a half float is converted, and a half integer is the low bits.
        let demote = |bits: u32| match (source.half, is_float) {
            (true, true) => narrow(bits),
            (true, false) => bits & 0xffff,
            (false, _) => bits,
        };
        Ok(match source.place {
            Place::Immediate(value) => Input::Uniform(value as u32),
            Place::TableFloat(index) => Input::Uniform(demote(FLOAT_TABLE[usize::from(index)].1.to_bits())),
            Place::Register(number) => {
                Input::Register(self.source(Reg { number, half: source.half }.plus(step), reader)?)
            }
            Place::Constant(number) => Input::Uniform(demote(self.constant(i32::from(number) + step as i32, core)?)),
            Place::RelativeRegister(offset) | Place::RelativeConstant(offset) => {
                let mut values = vec![0; self.width];
                for (lane, index) in self.relative_indices(i32::from(offset) + step as i32)? {
                    values[lane] = if let Place::RelativeConstant(_) = source.place {
                        demote(self.constant(index, core)?)
                    } else {
                        let cell = self.relative_cell(index, source.half)?;
                        self.scoreboard.read(cell, 1 << lane, reader)?;
                        self.registers.get(cell, lane)
                    };
                }
                Input::Gathered(values)
            }
        })
    }

    fn constant(&self, index: i32, core: &Core) -> Result<u32> {
        let declared = core.constants.len();
        let value = usize::try_from(index).ok().and_then(|index| core.constants.get(index));
        let value = value.with_context(|| format!("constant word {index} lies beyond the {declared} declared"))?;
        self.scoreboard.read_constant(index as usize).map(|()| *value)
    }

    /// `a0.x + offset` for each active thread.
    fn relative_indices(&mut self, offset: i32) -> Result<Vec<(usize, i32)>> {
        ensure!(self.address != AddressState::Released, "a0.x is used after its (ul), or was never written");
        self.address = AddressState::InUse;
        let a0 = self.source(Reg::A0, Reader::Control)?;
        let index = |lane| (lane, i32::from(self.registers.get(a0, lane) as i16) + offset);
        Ok(each(self.control.active()).map(index).collect())
    }

    fn relative_cell(&self, index: i32, half: bool) -> Result<Cell> {
        let number = u16::try_from(index).ok().filter(|&number| number < Reg::FIRST_SHARED);
        let number = number.with_context(|| format!("the relative index {index} lies outside the register file"))?;
        self.footprint.cell(Reg { number, half })
    }
}

impl Varying {
    /// The value at the weights `[i, j]`.
    pub(crate) fn at(&self, [i, j]: [f32; 2]) -> f32 {
        let [origin, first, second] = self.vertices.map(|bits| float(bits, false));
        if self.vertices.iter().all(|&bits| bits == self.vertices[0]) && (i + j).is_finite() {
            return origin;
        }
        flush(origin + i * (first - origin) + j * (second - origin))
    }
}
