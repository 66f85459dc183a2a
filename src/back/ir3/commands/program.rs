//! A stage's registers, its code and its private memory.

use super::super::chip::{CACHED_UNITS, MAX_PRELOADED_UNITS, PRIVATE_UNIT};
use super::super::descriptors::{check_reach, split_address};
use super::super::stages::first_of_chain;
use super::super::state::fields::stages::in_stage;
use super::super::state::fields::{COMPUTE, FRAGMENT, VERTEX};
use super::packets::State;
use super::registers::a6xx;
use super::{Emitter, of_stage, private_memory_at, register_of};
use crate::api::{Stage, Summary, SupplyPlace, Target};
use crate::arena::Result;
use crate::back::link::written;

pub const CODE_UNIT_BYTES: u32 = 128;

/// The private memory of all the threads that one core can hold. It is a multiple of 4 KiB.
fn private_bytes_of_core(summary: &Summary) -> u32 {
    summary.scratch_stride.saturating_mul(if summary.target == Target::A530 { 1024 } else { 2048 })
}

/// For each of a result's programs.
pub fn private_bytes(summary: &Summary) -> u64 {
    let cores = match summary.target {
        Target::A530 => 4,
        Target::A630 => 2,
        _ => 1,
    };
    cores * u64::from(private_bytes_of_core(summary))
}

pub fn code_units(summary: &Summary) -> u32 {
    summary.code_bytes.div_ceil(CODE_UNIT_BYTES)
}

/// What one stage of the hardware runs.
pub struct Program {
    pub stage: Stage,
    /// In the upload.
    pub offset: u32,
    pub code_units: u32,
    /// The place of the supplies that are for its constant file.
    pub constants: SupplyPlace,
}

/// A result's program, after the one that is chained to it if there is such.
pub fn programs(summary: &Summary) -> impl Iterator<Item = Program> + use<> {
    let first_units = summary.chained_offset / CODE_UNIT_BYTES;
    let first = first_of_chain(summary).map(|stage| Program {
        stage,
        offset: 0,
        code_units: first_units,
        constants: SupplyPlace::EarlierConstant,
    });
    let (offset, code_units) = (summary.chained_offset, code_units(summary).saturating_sub(first_units));
    first.into_iter().chain([Program { stage: summary.stage, offset, code_units, constants: SupplyPlace::Constant }])
}

impl Emitter<'_, '_, '_> {
    /// The stages' own registers and then the link's. Few are written twice, which is cheaper than finding them.
    pub fn compiled_registers(&mut self) {
        let stages = self.job.stages();
        for write in stages.iter().flat_map(|stage| stage.result.registers.iter()) {
            self.register(write.offset, write.value);
        }
        for write in stages.iter().filter_map(|stage| stage.linkage).flat_map(|linkage| linkage.registers.iter()) {
            let own = || stages.iter().fold(0, |bits, stage| bits | written(stage.result, write.offset));
            self.register(write.offset, write.value | if write.mask == u32::MAX { 0 } else { own() & !write.mask });
        }
    }

    /// Stages that run at once have private memory of their own, since a wave finds its part by the stride.
    pub fn place_stages(&mut self) -> Result {
        let mut private_address = self.job.work().workspace.address.wrapping_add(private_memory_at(self.job.stages()));
        for stage in self.job.stages() {
            let summary = &stage.result.summary;
            check_reach(self.job.cx, self.chip, stage.address, summary.upload_bytes.into())?;
            for program in programs(summary) {
                let code_address = stage.address.wrapping_add(program.offset.into());
                self.place(
                    program.stage,
                    summary,
                    code_address,
                    if summary.scratch_stride == 0 { 0 } else { private_address },
                );
                private_address = private_address.wrapping_add(private_bytes(summary));
            }
        }
        Ok(())
    }

    pub fn place(&mut self, stage: Stage, summary: &Summary, code_address: u64, private_address: u64) {
        let first = in_stage(stage, self.chip.pick(of_stage(stage, [&VERTEX, &FRAGMENT, &COMPUTE]).code_address));
        let ([code_low, code_high], [low, high]) = (split_address(code_address), split_address(private_address));
        let (each, of_core) = (summary.scratch_stride / PRIVATE_UNIT, private_bytes_of_core(summary));
        // The hardware's stack of return addresses, which no code uses, comes after the private memory.
        let (size, stack_offset) = (of_core >> 12, of_core >> 11);
        match self.chip.generation {
            4 => self.register(first, code_low),
            5 => self.registers(first, &[code_low, code_high, each | stack_offset << 8, low, high, size]),
            _ => {
                let first_instruction = 0;
                self.registers(first.wrapping_sub(1), &[first_instruction, code_low, code_high, each, low, high, size]);
                self.register(register_of(stage, a6xx::SP_XS_PVT_MEM_HW_STACK_OFFSET), stack_offset);
            }
        }
    }

    /// Fills the instruction cache. Before a6xx it takes all of a shader or none.
    pub fn preload(&mut self, stage: Stage, units: u32, address: u64) {
        if self.chip.is_a6xx() || units <= MAX_PRELOADED_UNITS {
            self.load(State::code(stage), 0, units.min(CACHED_UNITS), address);
        }
    }
}
