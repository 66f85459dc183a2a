//! What the scheduler knows of Adreno: delay slots, the waits for slower results, and the steps of occupancy.
//!
//! a0.x and each component of p0 are states to it, so their values never overlap. That is all the allocation that they
//! need.

use super::chip::{Chip, Occupancy};
use super::isa::{self, FULL_DELAY, Form};
use super::operand::{A0, FULL_FILE, HALF_FILE, P0, STATE_FILE};
use crate::arena::Result;
use crate::back::machine::{Class, Function, Inst, Kind, Operand};
use crate::back::schedule::{self, Costs, Demand, Pressure, Stall, States, Timing};

/// The slots that are worth putting between an instruction and the `(ss)`, or the `(sy)`, that waits for it.
const LOCAL_DELAY: u16 = 10;
const REMOTE_DELAY: u16 = 64;
/// A `nop` costs far more than a cycle of waiting, during which other waves run.
const NOP: Stall = Stall::EachCycle(12);
const WAIT: Stall = Stall::EachCycle(1);
/// Fetches in flight hide latency as well as more waves do. So a block with this many may use some registers for each,
/// beyond the least that are free, and up to a most that depends on the chip.
const MANY_FETCHES: u32 = 4;
const REGISTERS_A_FETCH: u32 = 4;
const LEAST_REGISTERS: u32 = 32;
const MOST_REGISTERS: [u32; 4] = [48, 48, 48, 128];
/// Registers to leave for the gaps between vectors.
const SLACK: u32 = 1;

struct Model<'m> {
    chip: &'m Chip,
    occupancy: &'m Occupancy,
    ceiling: u32,
    has_states: bool,
    /// Pressure is counted in halves, since they share the file with words.
    is_merged: bool,
}

/// Returns how many registers can be used at no cost.
pub fn schedule(function: &mut Function, chip: &Chip, occupancy: &Occupancy, ceiling: u32) -> Result<u32> {
    let files = function.classes.iter().fold(0u8, |files, class| files | 1 << (class.file % 4));
    let (has_states, is_merged) = (files & 1 << STATE_FILE != 0, chip.is_a6xx() && files & 1 << HALF_FILE != 0);
    let free = schedule::schedule(function, &Model { chip, occupancy, ceiling, has_states, is_merged })?;
    if has_states {
        name_state_registers(function);
    }
    Ok((free >> u32::from(is_merged)) + SLACK)
}

/// Each temp that stands for a0.x or p0 becomes that register, now that its place is fixed.
fn name_state_registers(function: &mut Function) {
    let Function { cx, operands, classes, .. } = function;
    for (index, operand) in (0..).zip(operands.iter_mut()) {
        cx.pace(index);
        if operand.register >= A0
            && operand.register < P0 + 4
            && operand.temp().is_some_and(|temp| classes[temp].file == STATE_FILE)
        {
            *operand = Operand::physical(operand.register);
        }
    }
}

/// No other temp has a register so high, if it has one yet.
fn state_bits(operands: &[Operand]) -> u8 {
    let named = operands.iter().filter(|operand| (A0..P0 + 4).contains(&operand.register) && operand.temp().is_some());
    named
        .fold(0, |bits, state| bits | if state.register == A0 { 2 } else { 4 << (state.register.wrapping_sub(P0) % 4) })
}

impl Model<'_> {
    /// The pressure that costs no more than `pressure`, or than `least` registers.
    fn step_above(&self, pressure: i16, least: u32) -> i16 {
        let shift = u32::from(self.is_merged);
        let registers = (pressure as u32).div_ceil(1 << shift).max(least);
        (self.occupancy.step_above(registers).min(self.ceiling).saturating_sub(SLACK) << shift) as i16
    }
}

impl Costs for Model<'_> {
    const VECTOR_FILE: u8 = FULL_FILE;

    fn pressure_of(&self, class: Class) -> Pressure {
        let vector = match class.file {
            FULL_FILE => i16::from(class.size) << u32::from(self.is_merged),
            HALF_FILE if self.is_merged => class.size.into(),
            _ => 0,
        };
        Pressure { vector, scalar: 0 }
    }

    fn timing(&self, inst: &Inst, states: States) -> Timing {
        let slow = |delay, stall, clause| Timing { delay, weight: delay + 1, stall, clause, ..Timing::default() };
        match Form::of(inst) {
            _ if inst.kind != Kind::Target => Timing::default(),
            form if form.is_arithmetic() => Timing {
                issue: 1,
                is_forwarded: states.writes & !States::MEMORY == 0,
                ..slow(FULL_DELAY as u16, NOP, 0)
            },
            // `(sy)` waits for all fetches, so those that are ready should join it.
            form if form.is_remote() => slow(REMOTE_DELAY, WAIT, 1),
            Form::Undefined => slow(0, WAIT, 0),
            _ => slow(LOCAL_DELAY, WAIT, 0),
        }
    }

    fn states(&self, function: &Function, inst: &Inst) -> States {
        let States { reads, writes } = States::from_traits(inst);
        if !self.has_states {
            return States { reads, writes };
        }
        States { reads: reads | state_bits(function.uses(inst)), writes: writes | state_bits(function.defs(inst)) }
    }

    /// A phi is most likely read by arithmetic.
    fn slack(&self, user: &Inst, position: u32) -> u16 {
        let form = if user.kind == Kind::Target { Form::of(user) } else { Form::Move };
        form.slack(isa::bits_of(user), position).0 as u16
    }

    fn state_delay(&self, writer: &Inst, reader: &Inst) -> u16 {
        let is_forwarded = (Form::of(writer), Form::of(reader)) == (Form::StoreElement, Form::LoadElement);
        if is_forwarded { FULL_DELAY as u16 - self.slack(reader, 0) } else { 0 }
    }

    fn free_registers(&self, demand: Demand) -> Pressure {
        let for_fetches =
            if demand.loads >= MANY_FETCHES { LEAST_REGISTERS + REGISTERS_A_FETCH * demand.loads } else { 0 };
        // Chains can only be interleaved with some registers more than the source's order needs. An a6xx can spare them.
        let needed = demand.peak.vector.unsigned_abs() as u32 >> u32::from(self.is_merged);
        let for_chains = if self.chip.is_a6xx() { LEAST_REGISTERS.max(needed + needed / 4) } else { 0 };
        let least = for_fetches.max(for_chains).min(self.chip.pick(MOST_REGISTERS));
        Pressure { vector: self.step_above(demand.peak.vector, least), scalar: 0 }
    }

    fn free_registers_above(&self, needed: i16) -> i16 {
        self.step_above(needed, 0)
    }
}
