//! What every launch needs of the context, and what a stage finds through its registers: code, constants and private
//! memory.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{Debt, Processor, SHADER_BLOCK};
use crate::sim::ir3::decode::{decode, words};
use crate::sim::ir3::isa::FlowOp;
use crate::sim::ir3::state::State;
use crate::sim::ir3::state::fields::{self, bit, bits, block_of};
use crate::sim::ir3::{Chip, Shader};

const CODE_UNIT_BYTES: usize = 128;
/// Before a6xx a shader of up to so many code units runs from the instruction buffer.
const MAX_PRELOADED_UNITS: u32 = 32;

impl Processor<'_> {
    /// The registers that change what instructions do, or that Mesa sets for the chip to work at all.
    pub fn check_context(&self) -> Result<()> {
        use Debt::*;
        self.require_paid(&[DrawStateGroups, Invalidation, WaitAfterCacheEvent, SetInvalidation])?;
        self.registers.require(match self.chip.generation() {
            4 => &[
                ("SP_MODE_CONTROL", 0x0ec3, 0x1e),
                ("TPL1_TP_MODE_CONTROL", 0x0f03, 0x3a),
                ("HLSQ_MODE_CONTROL", 0x0e05, 3),
            ],
            5 => &[("SP_MODE_CNTL", 0x0ec2, 0x1e), ("TPL1_MODE_CNTL", 0x0f02, 0x544), ("HLSQ_MODE_CNTL", 0x0e06, 1)],
            _ => &[("SP_TP_MODE_CNTL", 0xb309, 0xa2), ("SP_FLOAT_CNTL", 0xae04, 0), ("HLSQ_SHARED_CONSTS", 0xbb11, 0)],
        })?;
        match self.chip {
            Chip::A618 => self.registers.require(&[("SP_CHICKEN_BITS", 0xae03, 0x430)]),
            Chip::A630 => self.registers.require(&[("SP_CHICKEN_BITS", 0xae03, 0x1430)]),
            _ => Ok(()),
        }
    }

    pub fn code(&self, state: &State) -> Result<Vec<u8>> {
        let (generation, first) = (self.chip.generation(), state.program.code_address);
        let (address, units) =
            (self.registers.address(self.chip, "SP_xS_OBJ_START", first)?, state.get(state.program.code_length)?);
        ensure!(address.is_multiple_of(CODE_UNIT_BYTES as u64), "the code at {address:#x} is not aligned");
        if generation == 6 {
            self.registers.require(&[("SP_xS_OBJ_FIRST_EXEC_OFFSET", first - 1, 0)])?;
            let front = bit("HLSQ_xS_CNTL.ENABLED", state.program.constant_length.offset, 8);
            let config = bit("SP_xS_CONFIG.ENABLED", fields::config(state.stage), 8);
            ensure!(self.registers.agreed(&[front, config])? == 1, "the {:?} stage is not enabled", state.stage);
        }
        let preloaded = self.preloaded.get(&(SHADER_BLOCK + block_of(state.stage), 0));
        let needs_preload = generation == 6 || (1..=MAX_PRELOADED_UNITS).contains(&units);
        ensure!(!needs_preload || preloaded == Some(&address), "the instruction cache was not loaded with the code");
        let memory = &self.machine.memory;
        if (generation, units) != (5, 0) {
            return Ok(memory.read(address, units as usize * CODE_UNIT_BYTES)?.to_vec());
        }
        // An a5xx is not told the length of a long shader.
        let mut code = Vec::new();
        loop {
            let unit = memory.read(address + code.len() as u64, CODE_UNIT_BYTES)?;
            code.extend(unit);
            if words(unit)?.any(|word| decode(self.chip, word).is_ok_and(|it| it.is_flow(FlowOp::End))) {
                return Ok(code);
            }
        }
    }

    pub fn shader<'c>(&self, state: &State, code: &'c [u8]) -> Result<Shader<'c>> {
        let (poison, loaded) = (self.machine.poison, self.loaded.get(&(SHADER_BLOCK + block_of(state.stage), 1)));
        let word = |index| loaded.and_then(|words| *words.get(index)?).unwrap_or(poison);
        let shader = state.shader(code, (0..state.constant_words()?).map(word).collect(), poison)?;
        self.private_memory(state)?;
        Ok(Shader { step_limit: self.machine.step_limit.unwrap_or(shader.step_limit), ..shader })
    }

    /// Where the threads of all cores keep their private memory. The waves themselves hold its contents.
    pub fn private_memory(&self, state: &State) -> Result<Range<u64>> {
        let (stride, first) = (512 * state.get_optional(state.program.private_size)?, state.program.private_address);
        if stride == 0 {
            return Ok(0..0);
        }
        let (cores, threads, stack) = match self.chip {
            Chip::A530 => (4, 1024, bits("SP_xS_PVT_MEM_PARAM.HWSTACKOFFSET", first - 1, 8, 23)),
            chip => {
                let offset = fields::in_program(state.stage, [0xa825, 0xa9a9, 0xa9bd]);
                (if chip == Chip::A630 { 2 } else { 1 }, 2048, bits("SP_xS_PVT_MEM_HW_STACK_OFFSET", offset, 0, 18))
            }
        };
        let of_core = u64::from(self.registers.word("SP_xS_PVT_MEM_SIZE", first + 2)?) << 12;
        ensure!(of_core >= threads * u64::from(stride), "a core's private memory is too small for its threads");
        ensure!(u64::from(state.get(stack)?) << 11 >= of_core, "the hardware's stack lies within the private memory");
        let address = self.registers.address(self.chip, "SP_xS_PVT_MEM_ADDR", first)?;
        self.machine.memory.require_lent("the private memory", address, cores * of_core)?;
        Ok(address..address + cores * of_core)
    }
}
