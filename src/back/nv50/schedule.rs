//! What the scheduler knows of Tesla. Other warps hide every latency, but each register beyond the first few costs
//! warps. So an input is read just before its first use, and a fetch stands beside the sum that consumes it.

use crate::back::machine::{Function, Inst, Traits};
use crate::back::schedule::{Costs, Demand, Pressure, States, Timing};

/// With this many, and two that alignment wastes, both chips still hold all their warps.
const FREE_REGISTERS: i16 = 8;

pub struct Model;

impl Costs for Model {
    const VECTOR_FILE: u8 = 0;

    fn timing(&self, _: &Inst, _: States) -> Timing {
        Timing::default()
    }

    /// Loads keep their order too, since a fence within a block has no instruction to stand between them.
    fn states(&self, _: &Function, inst: &Inst) -> States {
        States { reads: 0, writes: if inst.traits == Traits::PURE { 0 } else { States::MEMORY } }
    }

    fn free_registers(&self, _: Demand) -> Pressure {
        Pressure { vector: FREE_REGISTERS, scalar: 0 }
    }

    fn free_registers_above(&self, _: i16) -> i16 {
        FREE_REGISTERS
    }
}
