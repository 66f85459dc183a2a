//! Starts waves as the hardware does: reads a stage's registers, fills in the entry state, and collects the results.

mod compute;
mod geometry;
mod pixel;
mod stream_out;
mod tessellation;
mod vertex;

use anyhow::{Context, Result, ensure};

use super::execute::exports::ExportRules;
use super::execute::{Group, Meter, Setup, Textures, Wave};
use super::isa::{field, flag};
use super::registers::{RegisterFile, StageRegisters};
use super::{Memory, Permission, Program, WaveSize};
pub use geometry::Primitive;
pub use pixel::Quad;
pub use stream_out::{Primitives, StreamOut};
pub use tessellation::{DomainPoint, Patches};
pub use vertex::VertexIds;

/// Instruction prefetch runs this far past the end of the code, and faults if that is unmapped.
const PREFETCH_BYTES: usize = 192;
const MOST_WAVES_IN_GROUP: u32 = 32;
const LDS_GRANULE: u32 = 512;
const LDS_BYTES: u32 = 64 << 10;

/// What a driver sets up before it launches a shader.
pub struct Gpu {
    pub registers: RegisterFile,
    pub memory: Memory,
    /// What registers, LDS and scratch hold until they are written.
    pub poison: u32,
    pub meter: Meter,
    pub stream_out: StreamOut,
    /// What the next waves of a vertex or an evaluation shader make, if their vertices are to be captured.
    pub captured: Option<Primitives>,
    pub(super) textures: Textures,
}

impl Gpu {
    /// All addresses will have `address_high` as their upper half.
    pub fn new(address_high: u32, poison: u32) -> Self {
        Self::with(Memory::new(address_high), poison)
    }

    pub fn with(memory: Memory, poison: u32) -> Self {
        let meter = Meter { steps_left: 50_000_000, cycles: Default::default(), executed: Vec::new() };
        let (registers, stream_out, textures) = Default::default();
        Gpu { registers, memory, poison, meter, stream_out, captured: None, textures }
    }

    /// Maps code, with whatever follows it, and points a stage at it.
    pub fn load_code(&mut self, stage: StageRegisters, bytes: Vec<u8>) -> u64 {
        let address = self.memory.map("the code", bytes, Permission::Read);
        self.registers.write_program_address(stage, address);
        address
    }

    fn stage<'a>(&self, program: &'a Program, registers: StageRegisters, exports: ExportRules) -> Result<Stage<'a>> {
        let read = |address| self.registers.require(address);
        let (rsrc1, rsrc2) = (read(registers.resources)?, read(registers.resources + 4)?);
        let wave32 = flag(read(registers.wave32.0)?, registers.wave32.1);
        ensure!(wave32 == (program.wave == WaveSize::Wave32), "the launch state's wave size is not the code's");

        let code_address = self.registers.program_address(registers)?;
        let fetched = self.memory.read(code_address, program.code.len() + PREFETCH_BYTES);
        ensure!(fetched.context("the code cannot be prefetched")?.starts_with(&program.code), "other code is loaded");

        let vgprs = (field(rsrc1, 0, 6) + 1) * if wave32 { 8 } else { 4 };
        let is_compute = registers.program == super::registers::COMPUTE_PGM_LO;
        let rsrc3 = self.registers.get(super::registers::COMPUTE_PGM_RSRC3).unwrap_or(0);
        let shared_vgprs = 8 * if is_compute { field(rsrc3, 0, 4) } else { field(rsrc2, 28, 4) };
        let granule = if program.chip == super::Chip::Gfx1010 { 4 } else { 8 };
        let may_share = !wave32 && vgprs.is_multiple_of(granule);
        ensure!(shared_vgprs == 0 || may_share, "shared VGPRs need wave64, and follow whole granules of {granule}");
        let all = vgprs + shared_vgprs;
        ensure!(program.vgprs <= all && all <= 256, "the code uses {} VGPRs, and RSRC1 has {vgprs}", program.vgprs);
        ensure!(!flag(rsrc1, 23), "IEEE mode is not modelled");
        let lds_bytes = registers.lds_size.map_or(0, |low| field(rsrc2, low, 9.min(27 - low)) * LDS_GRANULE);
        ensure!(lds_bytes <= LDS_BYTES, "a group cannot have {lds_bytes} bytes of LDS");
        let has_scratch = flag(rsrc2, 0);
        let scratch_size = if has_scratch { read(registers.scratch_ring)? } else { 0 };
        let (scratch_waves, scratch_bytes) = (field(scratch_size, 0, 12), field(scratch_size, 12, 13) << 10);
        ensure!(!has_scratch || scratch_waves >= MOST_WAVES_IN_GROUP, "the scratch ring has no room for a whole group");

        let user_count = field(rsrc2, 1, 5) | u32::from(!is_compute && flag(rsrc2, 27)) << 5;
        ensure!(user_count <= if is_compute { 16 } else { 32 }, "the stage cannot have {user_count} user SGPRs");
        let user_sgprs = (0..user_count).map(|index| self.user_data(registers.user_data + 4 * index)).collect();
        let setup = Setup {
            code_address,
            vgprs,
            shared_vgprs,
            resident_waves: resident_waves(program, vgprs + shared_vgprs / 2),
            mode: field(rsrc1, 12, 8) | field(rsrc1, 21, 1) << 8,
            memory_ordered: flag(rsrc1, registers.mem_ordered),
            wgp_mode: registers.wgp_mode.is_some_and(|bit| flag(rsrc1, bit)),
            lds_bytes,
            scratch_bytes_per_lane: scratch_bytes / program.wave.lanes() as u32,
            scratch_ring_bytes: u64::from(scratch_waves) * u64::from(scratch_bytes),
            exports,
            poison: self.poison,
        };
        Ok(Stage { program, setup, rsrc1, rsrc2, user_sgprs, has_scratch })
    }

    fn user_data(&self, address: u32) -> u32 {
        self.registers.get(address).unwrap_or(self.poison)
    }

    fn group<'a>(&'a mut self, stage: &'a Stage) -> Group<'a> {
        Group::new(stage.program, &stage.setup, &mut self.memory, &mut self.textures, &mut self.meter)
    }
}

/// A program, and what the registers that all stages have say about it.
struct Stage<'a> {
    program: &'a Program,
    setup: Setup,
    rsrc1: u32,
    rsrc2: u32,
    user_sgprs: Vec<u32>,
    has_scratch: bool,
}

impl Stage<'_> {
    fn lanes(&self) -> usize {
        self.program.wave.lanes()
    }

    /// Waves take the last places of the ring, so that code which ignores the offset fails.
    fn scratch_offset(&self, index: usize) -> u32 {
        let wave_bytes = u64::from(self.setup.scratch_bytes_per_lane) * self.lanes() as u64;
        (self.setup.scratch_ring_bytes - (index as u64 + 1) * wave_bytes) as u32
    }

    fn wave_with(&self, index: usize, launched: u64, sgprs: impl Iterator<Item = u32>) -> Wave {
        let mut wave = Wave::new(&self.setup, self.program.wave, index, launched);
        wave.sgprs.iter_mut().zip(sgprs).for_each(|(sgpr, value)| *sgpr = value);
        wave.scratch_offset = self.scratch_offset(index);
        wave
    }

    /// A wave whose SGPRs are the user data, the `system` values that are on, and the scratch offset.
    fn wave(&self, index: usize, launched: u64, system: &[Option<u32>]) -> Wave {
        let scratch = self.has_scratch.then(|| self.scratch_offset(index));
        let sgprs = self.user_sgprs.iter().chain(system.iter().flatten()).copied().chain(scratch);
        self.wave_with(index, launched, sgprs)
    }
}

/// How many waves of `vgprs` registers a SIMD holds. It has 1024 of 32 lanes.
fn resident_waves(program: &Program, vgprs: u32) -> u32 {
    let (slots, granule) = if program.chip == super::Chip::Gfx1010 { (20, 8) } else { (16, 16) };
    (1024 / (vgprs * program.wave.lanes() as u32 / 32).next_multiple_of(granule)).min(slots)
}

/// The mask of the first `count` lanes.
fn first_lanes(count: usize) -> u64 {
    u64::MAX.checked_shr(64 - count as u32).unwrap_or(0)
}

/// Fills one lane of the first VGPRs. `None` leaves a register poisoned.
fn load_vgprs(wave: &mut Wave, lane: usize, values: &[Option<u32>]) -> Result<()> {
    ensure!(values.len() <= wave.vgprs.len(), "the stage's {} input VGPRs exceed what RSRC1 declares", values.len());
    for (vgpr, value) in wave.vgprs.iter_mut().zip(values) {
        vgpr[lane] = value.unwrap_or(vgpr[lane]);
    }
    Ok(())
}
