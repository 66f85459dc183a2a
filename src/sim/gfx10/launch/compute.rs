//! Launches compute workgroups.

use anyhow::{Result, ensure};

use super::{ExportRules, Gpu, Stage, Wave, field, first_lanes, flag, load_vgprs};
use crate::sim::gfx10::registers::{COMPUTE, COMPUTE_NUM_THREAD_X};
use crate::sim::gfx10::{Chip, Program};

// Fields of COMPUTE_PGM_RSRC2.
const TGID_X_EN: u32 = 7;
const TG_SIZE_EN: u32 = 10;
const TIDIG_COMP_CNT: u32 = 11;

impl Gpu {
    /// Runs a grid of workgroups, one after another.
    pub fn dispatch(&mut self, program: &Program, [columns, rows, layers]: [u32; 3]) -> Result<()> {
        let stage = self.stage(program, COMPUTE, ExportRules::None)?;
        let mut size = [0; 3];
        for (axis, length) in (0..).zip(&mut size) {
            *length = field(self.registers.require(COMPUTE_NUM_THREAD_X + 4 * axis)?, 0, 16);
        }
        let threads: u64 = size.iter().map(|&length| u64::from(length)).product();
        ensure!((1..=1024).contains(&threads), "a group cannot have {threads} threads");
        stage.check_residency(threads as usize)?;
        for z in 0..layers {
            for y in 0..rows {
                for x in 0..columns {
                    self.group(&stage).run(&mut stage.compute_waves([x, y, z], size)?)?;
                }
            }
        }
        Ok(())
    }
}

impl Stage<'_> {
    /// All waves of a group must be resident at once, or its first barrier hangs.
    pub(super) fn check_residency(&self, threads: usize) -> Result<()> {
        let resident = self.setup.resident_waves as usize * if self.setup.wgp_mode { 4 } else { 2 };
        let waves = threads.div_ceil(self.lanes());
        ensure!(waves <= resident, "a group has {waves} waves, and only {resident} fit");
        Ok(())
    }

    fn compute_waves(&self, id: [u32; 3], [width, height, depth]: [u32; 3]) -> Result<Vec<Wave>> {
        let threads = (width * height * depth) as usize;
        let count = threads.div_ceil(self.lanes());
        let index_position = if self.program.chip == Chip::Gfx1010 { 6 } else { 20 };
        let [x, y, z] = [0, 1, 2].map(|axis| flag(self.rsrc2, TGID_X_EN + axis).then_some(id[axis as usize]));
        let id_count = (field(self.rsrc2, TIDIG_COMP_CNT, 2) as usize + 1).min(3);
        let start = |index: usize| {
            let info = u32::from(index == 0) << 31 | (index << index_position | count) as u32;
            let own = index * self.lanes()..threads.min((index + 1) * self.lanes());
            let mut wave =
                self.wave(index, first_lanes(own.len()), &[x, y, z, flag(self.rsrc2, TG_SIZE_EN).then_some(info)]);
            for (lane, thread) in own.map(|thread| thread as u32).enumerate() {
                let local_id = [thread % width, thread / width % height, thread / width / height].map(Some);
                load_vgprs(&mut wave, lane, &local_id[..id_count])?;
            }
            Ok(wave)
        };
        (0..count).map(start).collect()
    }
}
