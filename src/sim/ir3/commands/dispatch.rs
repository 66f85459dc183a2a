//! `CP_EXEC_CS` and its indirect form.

use anyhow::{Context, Result, ensure};

use super::bound::Bound;
use super::{Debt, Processor, SP_FS_INSTRLEN};
use crate::api::Stage;
use crate::sim::ir3::Compute;
use crate::sim::ir3::state::State;
use crate::sim::ir3::state::fields::{self, bits};

const RM6_COMPUTE: u32 = 8;
/// The code units that the instruction cache of an a6xx holds.
const CACHED_UNITS: u32 = 64;

impl Processor<'_> {
    pub fn dispatch_indirect(&mut self, address: u64, local_size: u32) -> Result<()> {
        // The firmware of an a6xx waits by itself.
        if self.chip.generation() < 6 {
            self.require_paid(&[Debt::WriteBack, Debt::WaitAfterLaunch])?;
        }
        let words = self.machine.memory.read_words(address, 3)?;
        self.dispatch([words[0], words[1], words[2]], Some(local_size))
    }

    /// An indirect dispatch states the workgroup's size again, and the firmware fills in the grid from it.
    pub fn dispatch(&mut self, groups: [u32; 3], stated_size: Option<u32>) -> Result<()> {
        self.check_context()?;
        let (generation, state) = (self.chip.generation(), State::new(self.chip, Stage::Compute, &self.registers)?);
        let compute = self.compute(&state, groups, stated_size)?;
        let is_long = generation == 6 && state.get(state.program.code_length)? > CACHED_UNITS;
        if is_long {
            let is_safe =
                self.registers.word("SP_FS_INSTRLEN", SP_FS_INSTRLEN)? == state.get(state.program.code_length)?;
            ensure!(is_safe, "the chip may check a fetch against SP_FS_INSTRLEN");
            self.require_paid(&[Debt::Label])?;
        }
        let code = self.code(&state)?;
        let mut shader = self.shader(&state, &code)?;
        if generation == 4 {
            let unmodelled = fields::A4XX_FIGURES.map(|(field, words)| (field, vec![self.machine.poison; words]));
            for (field, words) in [(fields::A4XX_GROUP_COUNTS, groups.to_vec())].into_iter().chain(unmodelled) {
                let place =
                    shader.constants.get_mut(state.get(field)? as usize..).and_then(|it| it.get_mut(..words.len()));
                place.with_context(|| format!("{} lies beyond the constants", field.name))?.copy_from_slice(&words);
            }
        }
        let mut bound = Bound::new(&state, &self.loaded, &self.preloaded, self.machine);
        shader.run_compute(&compute, &mut bound)?;
        self.trace.cycles += bound.cycles;
        self.owe(&[Debt::WriteBack, Debt::WaitAfterLaunch, Debt::WaitForEngine]);
        Ok(())
    }

    fn compute(&self, state: &State, groups: [u32; 3], stated_size: Option<u32>) -> Result<Compute> {
        let (generation, registers) = (self.chip.generation(), &self.registers);
        let fields = fields::compute(generation);
        let ([x, y, z], range) = (fields.local_size.map(|field| state.get(field)), fields.local_size[0].offset);
        let local_size = [x? + 1, y? + 1, z? + 1];
        ensure!(state.get(bits("NDRANGE_0.KERNELDIM", range, 0, 1))? == 3, "a grid has three dimensions");
        let size_fields = registers.word("NDRANGE_0", range)? & !3;
        ensure!(stated_size.is_none_or(|it| it == size_fields), "the packet has another workgroup size than NDRANGE_0");
        for ((axis, side), count) in (0..).zip(local_size).zip(groups) {
            let threads = registers.word("the grid's size in NDRANGE", range + 1 + 2 * axis)?;
            ensure!(stated_size.is_some() || threads == side * count, "NDRANGE has another grid than the packet");
            registers.require(&[("the grid's offset in NDRANGE", range + 2 + 2 * axis, 0)])?;
            if generation > 4 {
                registers.require(&[("HLSQ_CS_KERNEL_GROUP", range + 9 + axis, 1)])?;
            }
        }
        match generation {
            4 => registers.require(&[("SP_SP_CTRL_REG", 0x22c0, 0x86_0010), ("HLSQ_UPDATE_CONTROL", 0x23db, 0)])?,
            5 => registers.require(&[
                ("SP_SP_CNTL", 0xe580, 0),
                ("SP_CS_CONFIG", 0xe589, 1),
                ("HLSQ_CS_CONFIG", 0xe790, 1),
            ])?,
            _ => ensure!(self.marker == Some(RM6_COMPUTE), "CP_SET_MARKER has not set RM6_COMPUTE"),
        }
        let kib = Some(state.get_optional(fields.shared_size)?).filter(|&less_one| less_one > 0);
        Ok(Compute {
            local_size,
            groups,
            local_id: state.register(fields.local_id)?,
            group_id: state.register(fields.group_id)?.filter(|_| generation != 4),
            group_id_constant: (generation == 4).then_some(state.get(fields.group_id)? as usize),
            shared_bytes: 1024 * kib.map_or(32, |less_one| less_one + 1),
        })
    }
}
