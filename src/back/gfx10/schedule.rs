//! What the scheduler knows of GFX10. A wave stalls at the first use of a result, and memory is taken to miss the nearest
//! cache. A wait for one scalar load is a wait for all, so those start as early as their registers allow.

use super::chip::Chip;
use super::isa::*;
use crate::back::machine::{Function, Inst, Kind, Traits};
use crate::back::schedule::{Costs, Demand, Pressure, Profile, Stall, States, Timing};

/// Loads are started early in this many SGPRs at most, which leaves slack for alignment.
const FREE_SGPRS: i16 = 88;
/// The same slack among VGPRs, whose vectors need gaps.
const VGPR_SLACK: u32 = 1;
/// Fewer waves must gain this part of the cost, since the estimate is rough.
const LEAST_GAIN: u64 = 32;

/// The memories that no access to another can change, beside that of buffers and images.
const SHARED_MEMORY: u8 = States::MEMORY << 1;
const SCRATCH_MEMORY: u8 = States::MEMORY << 2;
/// The register arrays, and M0, which indexes them.
const ARRAYS: u8 = States::MEMORY << 3;

/// The kinds of load, each with what it costs to wait for one. The dearest end up first.
#[derive(Clone, Copy)]
enum Load {
    Shared = 40,
    Vector = 50,
    Scalar = 60,
    Descriptor = 70,
}

pub struct Model<'m> {
    pub chip: &'m Chip,
    pub ceiling: u32,
}

impl Costs for Model<'_> {
    const VECTOR_FILE: u8 = VECTOR_FILE;
    const SCALAR_FILE: Option<u8> = Some(SCALAR_FILE);
    const SAVES_REGISTERS_FOR_LOADS: bool = true;

    /// A wave of 64 issues each vector instruction twice.
    fn timing(&self, inst: &Inst, _: States) -> Timing {
        let (opcode, halves) = (Opcode::of(inst), (self.chip.wave_size / 32) as u8);
        let arithmetic = |issue: u8, latency: u16| {
            let delay = latency.saturating_sub(issue.into());
            Timing { issue, delay, weight: latency, stall: Stall::EachCycle(1), ..Timing::default() }
        };
        let load = |load: Load, latency| Timing {
            issue: halves,
            delay: if opcode.format() == Format::Smem { Timing::EARLIEST } else { latency },
            weight: latency,
            stall: Stall::Once(load as u8),
            is_forwarded: false,
            clause: load as u8,
        };
        match opcode.format() {
            _ if inst.kind != Kind::Target => Timing::default(),
            _ if opcode.is(Properties::FLOAT64) => arithmetic(16 * halves, 22),
            _ if opcode.is(Properties::SPECIAL) => arithmetic(halves, 10),
            _ if opcode.is(Properties::QUARTER_RATE) => arithmetic(4 * halves, 8),
            format if opcode.is_valu() || format == Format::Vintrp => arithmetic(halves, 5),
            Format::Pseudo if matches!(opcode, READ_ARRAY | WRITE_ARRAY) => arithmetic(halves, 5),
            Format::Pseudo if opcode == INTERPOLATE => arithmetic(2 * halves, 6),
            Format::Pseudo if opcode == PERMUTE_OTHER_HALF => arithmetic(32, 32),
            Format::Smem if inst.is(Traits::DESCRIPTOR_LOAD) => load(Load::Descriptor, 32),
            Format::Smem => load(Load::Scalar, 32),
            Format::Ds if inst.is(Traits::PURE) => load(Load::Shared, 24),
            format if format.is_vector_memory() && !inst.defs().is_empty() => load(Load::Vector, 320),
            format if format.is_vector_memory() || format == Format::Ds => arithmetic(halves, 24),
            _ => arithmetic(1, 2),
        }
    }

    fn states(&self, function: &Function, inst: &Inst) -> States {
        if inst.traits == Traits::PURE {
            return States::default();
        }
        let touched = match Opcode::of(inst).format() {
            _ if matches!(Opcode::of(inst), READ_ARRAY | WRITE_ARRAY) || function.defs(inst) == [M0] => ARRAYS,
            Format::Ds => SHARED_MEMORY,
            Format::Scratch => SCRATCH_MEMORY,
            Format::Smem | Format::Mubuf | Format::Mimg | Format::Global => States::MEMORY,
            _ => States::MEMORY | SHARED_MEMORY | SCRATCH_MEMORY,
        };
        let States { reads, writes } = States::from_traits(inst);
        States { reads: reads * touched, writes: writes * touched }
    }

    /// Registers are free up to the next step down in occupancy.
    fn free_registers(&self, demand: Demand) -> Pressure {
        let vector = self.free_registers_above(demand.peak.vector);
        Pressure { vector: vector.max(demand.peak.vector.min(self.ceiling as i16)), scalar: FREE_SGPRS }
    }

    /// A small dispatch takes as long as one wave, and a large one as long as each wave's share of a full SIMD. So this
    /// takes the occupancy at which the product of the two is least.
    fn registers_worth_using(&self, free: i16, profile: &Profile) -> i16 {
        let cost = |registers: i16| {
            let alone = profile.cycles(registers);
            let share = profile.issue.max(alone / self.chip.waves(registers as u32).max(1));
            u64::from(alone) * u64::from(share)
        };
        if profile.blocks() == 0 {
            return free;
        }
        let (mut best, mut least, mut registers) = (free, cost(free), free);
        loop {
            let more = self.free_registers_above(registers + VGPR_SLACK as i16 + 1);
            if more <= registers {
                return best;
            }
            registers = more;
            let cost = cost(registers);
            if cost < least - least / LEAST_GAIN {
                (best, least) = (registers, cost);
            }
        }
    }

    fn free_registers_above(&self, needed: i16) -> i16 {
        self.chip.round_to_occupancy(needed as u32).min(self.ceiling).saturating_sub(VGPR_SLACK) as i16
    }
}
