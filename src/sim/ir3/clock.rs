//! How long a wave takes, and how busy it keeps each unit: a model for comparing two programs, not for predicting a GPU.
//!
//! Each slot takes a cycle, and `(ss)` and `(sy)` wait for all that they cover. The latencies are rounded from those
//! that Mesa's scheduler assumes for an a6xx whose accesses hit the cache, and the rates are those by which it weighs
//! what to move into a preamble.

use super::hazards::Wait;
use super::isa::{Access, Body, Instruction, Memory};
use crate::sim::machine::Cycles;

/// Special functions and shared memory.
const SS_CYCLES: u64 = 10;
const UNIFORM_CYCLES: u64 = 30;
const TEXTURE_CYCLES: u64 = 60;
const MEMORY_CYCLES: u64 = 110;
/// For how long one instruction takes the unit for special functions, and a sample or a load the unit that fetches.
const FUNCTION_RATE: u64 = 4;
const FETCH_RATE: u64 = 8;

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: u64,
    /// When all that `(ss)` covers is done, and all that `(sy)` does.
    done: [u64; 2],
    /// How long the current instruction takes, if `(sy)` covers it.
    sy_cycles: u64,
    /// The cycles of work for the unit that issues, that for special functions and that which fetches.
    slots: u64,
    functions: u64,
    fetches: u64,
}

impl Default for Clock {
    /// What starts before the first instruction is a prefetch.
    fn default() -> Self {
        Clock { now: 0, done: [0; 2], sy_cycles: TEXTURE_CYCLES, slots: 0, functions: 0, fetches: 0 }
    }
}

impl Clock {
    pub fn wait(&mut self, wait: Wait) {
        self.now = self.now.max(self.done[wait as usize]);
    }

    pub fn issue(&mut self, instruction: &Instruction) {
        let slots = u64::from(1 + instruction.repeat + instruction.nops);
        (self.now, self.slots) = (self.now + slots, self.slots + slots);
        match &instruction.body {
            Body::Alu(alu) if alu.category == 4 => self.functions += slots * FUNCTION_RATE,
            Body::Texture(_) | Body::Memory(Memory::LoadUniform { .. }) => self.fetches += FETCH_RATE,
            Body::Memory(Memory::Resource(resource)) if resource.access == Access::Load => self.fetches += FETCH_RATE,
            _ => {}
        }
        self.sy_cycles = match instruction.body {
            Body::Texture(_) => TEXTURE_CYCLES,
            Body::Memory(Memory::LoadUniform { .. }) => UNIFORM_CYCLES,
            _ => MEMORY_CYCLES,
        };
    }

    /// What the wave has taken, if `resident` such waves take turns.
    pub fn cycles(&self, resident: u32) -> Cycles {
        Cycles::of_wave(self.now, self.slots.max(self.functions).max(self.fetches), resident.into())
    }

    /// The current instruction has a result that `wait` covers.
    pub fn start(&mut self, wait: Wait) {
        let done = &mut self.done[wait as usize];
        *done = (*done).max(self.now + if wait == Wait::Ss { SS_CYCLES } else { self.sy_cycles });
    }
}
