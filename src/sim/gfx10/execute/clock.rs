//! How long a wave takes, and how busy it keeps each unit: a model for comparing two programs, not for predicting a GPU.
//!
//! Instructions issue in order. Each waits for its unit and for the arithmetic that it reads, and `s_waitcnt` waits for
//! memory. The figures are those of ACO's own estimator, where every access hits the nearest cache or none.

use crate::sim::gfx10::WaveSize;
use crate::sim::gfx10::isa::scalar_ops::Action;
use crate::sim::gfx10::isa::{Body, FIRST_VGPR, Instruction, RegisterSet, ScalarLoadAction, Type};
use crate::sim::machine::Cycles;

const TRANSCENDENTALS: [&str; 7] = ["v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_"];
const QUARTER_RATE: [&str; 4] = ["v_mul_lo_u32", "v_mul_hi_", "v_mad_u64", "v_mad_i64"];

/// In cycles, for 32 lanes.
#[derive(Clone, Copy)]
struct Cost {
    issue: u64,
    /// How long it keeps the unit for slow arithmetic.
    slow_unit: u64,
    latency: u64,
}

const SCALAR: Cost = Cost { issue: 1, slow_unit: 0, latency: 2 };
const VECTOR: Cost = Cost { issue: 1, slow_unit: 0, latency: 5 };
const MULTIPLY: Cost = Cost { issue: 4, slow_unit: 4, latency: 8 };
const TRANSCENDENTAL: Cost = Cost { issue: 1, slow_unit: 4, latency: 10 };
const DOUBLE: Cost = Cost { issue: 16, slow_unit: 16, latency: 22 };
const DOUBLE_TRANSCENDENTAL: Cost = Cost { latency: 24, ..DOUBLE };
const ACCESS: Cost = Cost { issue: 1, slow_unit: 0, latency: 0 };

const SCALAR_LOAD_CYCLES: u64 = 30;
const LDS_CYCLES: u64 = 20;
const VECTOR_MEMORY_CYCLES: u64 = 320;
const EXPORT_CYCLES: u64 = 16;

/// In one cycle, each of these can take an instruction from a different wave.
#[derive(Clone, Copy, strum::EnumCount)]
enum Unit {
    Scalar,
    Branch,
    Vector,
    Slow,
    Lds,
    Memory,
    Export,
}

impl Unit {
    /// Waits and hints need none.
    fn of(instruction: &Instruction) -> Option<Unit> {
        use Action::*;
        Some(match &instruction.body {
            Body::Scalar(scalar) => match scalar.op.action {
                Wait | WaitFor(_) | WaitDependencies | Barrier | Clause | Prefetch | Hint | End => return None,
                Branch(_) | Message => Unit::Branch,
                _ => Unit::Scalar,
            },
            Body::ScalarLoad(_) => Unit::Scalar,
            Body::Vector(_) | Body::Interpolate(_) => Unit::Vector,
            Body::Lds(_) => Unit::Lds,
            Body::Buffer(_) | Body::Flat(_) | Body::Image(_) => Unit::Memory,
            Body::Export(_) => Unit::Export,
        })
    }
}

pub struct Clock {
    /// When the next instruction can issue.
    pub now: u64,
    /// The cycles so far in which nothing could issue.
    pub stalled: u64,
    slow_unit_free: u64,
    /// How long it has kept each [`Unit`].
    work: [u64; <Unit as strum::EnumCount>::COUNT],
    /// When each register's value is ready, by operand number.
    ready: Vec<u64>,
    /// A wave of 64 issues a vector instruction twice.
    halves: u64,
}

fn numbers(set: &RegisterSet) -> impl Iterator<Item = usize> {
    let files = [(0, set.scalar), (FIRST_VGPR, set.vector[0]), (FIRST_VGPR + 128, set.vector[1])];
    files.into_iter().flat_map(|(first, bits)| {
        let lowest_first = std::iter::successors(Some(bits), |bits| Some(bits & bits.checked_sub(1)?));
        lowest_first.take_while(|&bits| bits != 0).map(move |bits| (first + bits.trailing_zeros()) as usize)
    })
}

impl Clock {
    pub fn new(size: WaveSize) -> Self {
        Clock {
            now: 0,
            stalled: 0,
            slow_unit_free: 0,
            work: Default::default(),
            ready: vec![0; FIRST_VGPR as usize + 256],
            halves: size.lanes() as u64 / 32,
        }
    }

    /// Returns when the access that `instruction` starts, if any, is done.
    pub fn issue(&mut self, instruction: &Instruction) -> u64 {
        let is_among = |name: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let (cost, times, memory) = match &instruction.body {
            Body::Scalar(_) => (SCALAR, 1, 0),
            Body::Vector(vector) if vector.op.has_type(|ty| ty == Type::F64) => (
                if is_among(&vector.op.name, &TRANSCENDENTALS) { DOUBLE_TRANSCENDENTAL } else { DOUBLE },
                self.halves,
                0,
            ),
            Body::Vector(vector) if is_among(&vector.op.name, &TRANSCENDENTALS) => (TRANSCENDENTAL, self.halves, 0),
            Body::Vector(vector) if is_among(&vector.op.name, &QUARTER_RATE) => (MULTIPLY, self.halves, 0),
            Body::Vector(_) | Body::Interpolate(_) => (VECTOR, self.halves, 0),
            Body::ScalarLoad(load) if matches!(load.action, ScalarLoadAction::Time(_)) => (ACCESS, 1, 1),
            Body::ScalarLoad(_) => (ACCESS, 1, SCALAR_LOAD_CYCLES),
            Body::Lds(_) => (ACCESS, self.halves, LDS_CYCLES),
            Body::Buffer(_) | Body::Flat(_) | Body::Image(_) => (ACCESS, self.halves, VECTOR_MEMORY_CYCLES),
            Body::Export(_) => (ACCESS, self.halves, EXPORT_CYCLES),
        };
        let mut start = numbers(&instruction.reads).fold(self.now, |start, register| start.max(self.ready[register]));
        if cost.slow_unit != 0 {
            start = start.max(self.slow_unit_free);
            self.slow_unit_free = start + cost.slow_unit * times;
        }
        numbers(&instruction.writes).for_each(|register| self.ready[register] = start + cost.latency);
        if let Some(unit) = Unit::of(instruction) {
            self.work[unit as usize] += cost.issue * times;
        }
        self.work[Unit::Slow as usize] += cost.slow_unit * times;
        self.wait_until(start);
        self.now += cost.issue * times;
        self.now + memory
    }

    /// What the wave has taken, if a SIMD holds `resident` such waves.
    pub fn cycles(&self, resident: u32) -> Cycles {
        Cycles::of_wave(self.now, self.work.into_iter().max().unwrap_or(0), resident.into())
    }

    pub fn wait_until(&mut self, time: u64) {
        self.stalled += time.saturating_sub(self.now);
        self.now = self.now.max(time);
    }
}
