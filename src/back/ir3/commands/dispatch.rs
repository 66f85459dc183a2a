//! A compute shader's pipeline, and its dispatch.

use super::super::chip::CACHED_UNITS;
use super::super::descriptors::split_address;
use super::super::state::counts;
use super::super::state::fields::compute::LOCAL_WIDTH;
use super::packets::{Event, Opcode, State};
use super::program::code_units;
use super::registers::{a4xx, a5xx, a6xx};
use super::{COUNTS_AT, Emitter};
use crate::api::Stage;
use crate::arena::Result;

const MARKER_COMPUTE: u32 = 8;
const THREE_DIMENSIONS: u32 = 3;

impl Emitter<'_, '_, '_> {
    #[inline(never)]
    pub fn compute_pipeline(&mut self) -> Result {
        const ENABLED: u32 = 1;
        match self.chip.generation {
            4 => {
                self.register(a4xx::SP_SP_CTRL_REG, 0x86_0010);
                self.register(a4xx::HLSQ_UPDATE_CONTROL, 0x38);
            }
            5 => {
                self.register(a5xx::SP_SP_CNTL, 0);
                self.register(a5xx::HLSQ_CS_CONFIG, ENABLED);
                self.register(a5xx::SP_CS_CONFIG, ENABLED);
            }
            _ => self.register(a6xx::HLSQ_INVALIDATE_CMD, a6xx::invalidate::COMPUTE_STAGE),
        }
        self.compiled_registers();
        self.place_stages()?;
        match self.chip.generation {
            4 => {
                self.register(a4xx::HLSQ_MODE_CONTROL, 3);
                self.register(a4xx::HLSQ_UPDATE_CONTROL, 0);
            }
            5 => self.register(a5xx::HLSQ_UPDATE_CNTL, 0x1f0_0000),
            _ => {}
        }
        self.preload(Stage::Compute, code_units(&self.job.first.result.summary), self.job.first.address);
        Ok(())
    }

    #[inline(never)]
    pub fn dispatch(&mut self) -> Result {
        let (work, stated) = (self.job.work(), self.job.first.result.summary.workgroup_size);
        let size = if stated == [0; 3] { work.workgroup_size } else { stated };
        if !work.is_indirect() && work.groups.contains(&0) {
            return Ok(());
        }
        // An a4xx writes the counts to the constant file itself.
        if let Some(place) = counts::place(self.job.first.result).filter(|_| self.chip.generation > 4) {
            self.group_counts(place / 4);
        }
        // After a miss in its cache, an a6xx may check a fetch against the fragment shader's length, in the other set
        // of context registers. So that gets our length, and an event on each side keeps it there.
        let units = code_units(&self.job.first.result.summary);
        let is_long = self.chip.is_a6xx() && units > CACHED_UNITS;
        if is_long {
            self.register(a6xx::SP_FS_INSTRLEN, units);
            self.event(Event::Label);
        }
        let local_size = size.iter().rfold(0, |later, side| later << 10 | side.wrapping_sub(1)) << 2;
        let [x, y, z] = if work.is_indirect() { [0; 3] } else { work.groups };
        let threads = [x.wrapping_mul(size[0]), y.wrapping_mul(size[1]), z.wrapping_mul(size[2])];
        if self.chip.is_a6xx() {
            self.packet(Opcode::SetMarker, &[MARKER_COMPUTE]);
        }
        let range = [local_size | THREE_DIMENSIONS, threads[0], 0, threads[1], 0, threads[2], 0];
        self.registers(self.chip.pick(LOCAL_WIDTH).offset, &range);
        match self.chip.generation {
            5 => self.registers(a5xx::HLSQ_CS_KERNEL_GROUP_X, &[1; 3]),
            6 => self.registers(a6xx::HLSQ_CS_KERNEL_GROUP_X, &[1; 3]),
            _ => {}
        }
        if work.is_indirect() {
            self.dispatch_indirect(local_size);
        } else {
            self.packet(Opcode::Dispatch, &[0, x, y, z]);
        }
        if is_long {
            self.event(Event::Label);
        }
        Ok(())
    }

    fn dispatch_indirect(&mut self, local_size: u32) {
        let [low, high] = split_address(self.job.work().indirect.address);
        if !self.chip.is_a6xx() {
            self.write_back();
        }
        if self.chip.generation == 4 {
            self.packet(Opcode::DispatchIndirect, &[0, low, local_size]);
        } else {
            self.packet(Opcode::DispatchIndirect, &[0, low, high, local_size]);
        }
    }

    /// Loads the counts of workgroups to a vec4 of the constant file.
    fn group_counts(&mut self, vec4: u32) {
        let (work, state) = (self.job.work(), State::constants(Stage::Compute));
        if self.chip.is_a6xx() && work.is_indirect() && work.indirect.address & 15 == 0 {
            return self.load(state, vec4, 1, work.indirect.address);
        } else if work.is_indirect() || !self.chip.is_a6xx() {
            // An earlier dispatch may still be reading the copy, or the one constant file of an a5xx.
            self.wait_for_idle();
        }
        if !work.is_indirect() {
            self.load_inline(state, vec4, 1, 4);
            return self.out.extend(&[work.groups[0], work.groups[1], work.groups[2], 0]);
        }
        let copy = work.workspace.address.wrapping_add(COUNTS_AT);
        for offset in [0, 4, 8] {
            let ([to_low, to_high], [low, high]) =
                (split_address(copy + offset), split_address(work.indirect.address + offset));
            self.packet(Opcode::CopyWord, &[0, to_low, to_high, low, high]);
        }
        self.packet(Opcode::WaitForMemoryWrites, &[]);
        self.invalidate_cache();
        self.load(state, vec4, 4, copy);
    }
}
