//! How long one wave takes on its own: a model for comparing two programs, not for predicting a GPU.
//!
//! Each slot takes a cycle, and `(ss)` and `(sy)` wait for all that they cover. The latencies are rounded from those
//! that Mesa's scheduler assumes for an a6xx whose accesses hit the cache.

use super::hazards::Wait;
use super::isa::{Body, Instruction, Memory};

/// Special functions and shared memory.
const SS_CYCLES: u64 = 10;
const UNIFORM_CYCLES: u64 = 30;
const TEXTURE_CYCLES: u64 = 60;
const MEMORY_CYCLES: u64 = 110;

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: u64,
    /// When all that `(ss)` covers is done, and all that `(sy)` does.
    done: [u64; 2],
    /// How long the current instruction takes, if `(sy)` covers it.
    sy_cycles: u64,
}

impl Default for Clock {
    /// What starts before the first instruction is a prefetch.
    fn default() -> Self {
        Clock { now: 0, done: [0; 2], sy_cycles: TEXTURE_CYCLES }
    }
}

impl Clock {
    pub fn wait(&mut self, wait: Wait) {
        self.now = self.now.max(self.done[wait as usize]);
    }

    pub fn issue(&mut self, instruction: &Instruction) {
        self.now += u64::from(1 + instruction.repeat + instruction.nops);
        self.sy_cycles = match instruction.body {
            Body::Texture(_) => TEXTURE_CYCLES,
            Body::Memory(Memory::LoadUniform { .. }) => UNIFORM_CYCLES,
            _ => MEMORY_CYCLES,
        };
    }

    /// The current instruction has a result that `wait` covers.
    pub fn start(&mut self, wait: Wait) {
        let done = &mut self.done[wait as usize];
        *done = (*done).max(self.now + if wait == Wait::Ss { SS_CYCLES } else { self.sy_cycles });
    }
}
