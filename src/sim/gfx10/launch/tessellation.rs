//! Launches the two tessellation stages. The rings are ordinary memory.

use anyhow::{Result, ensure};

use super::{ExportRules, Gpu, field, first_lanes, flag, load_vgprs};
use crate::sim::gfx10::Program;
use crate::sim::gfx10::isa::EXEC;
use crate::sim::gfx10::registers::*;
use crate::sim::machine::{Levels, Vertex};

/// In SPI_SHADER_PGM_RSRC1_HS.
const LS_VGPR_COMP_CNT: u32 = 28;
/// In VGT_SHADER_STAGES_EN: LS_EN, HS_EN and DYNAMIC_HS.
const TESSELLATION_ON: u32 = 0x105;

/// One workgroup of patches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patches<'a> {
    pub first_patch_id: u32,
    pub vertex_ids: &'a [u32],
    pub instance_id: u32,
    /// The byte offsets that the hardware gives the group in the two rings.
    pub off_chip_offset: u32,
    pub factor_offset: u32,
}

/// A vertex that the tessellator made.
#[derive(Clone, Copy, Debug, Default)]
pub struct DomainPoint {
    pub u: f32,
    pub v: f32,
    pub patch_in_group: u32,
    pub patch_id: u32,
}

impl DomainPoint {
    pub fn vgprs(&self) -> [Option<u32>; 4] {
        [self.u.to_bits(), self.v.to_bits(), self.patch_in_group, self.patch_id].map(Some)
    }
}

impl Gpu {
    /// Runs the merged vertex and control shaders on one group of patches.
    pub fn run_patches(&mut self, program: &Program, patches: Patches) -> Result<()> {
        let stage = self.stage(program, HS, ExportRules::None)?;
        let stages = self.registers.require(VGT_SHADER_STAGES_EN)?;
        ensure!(stages & TESSELLATION_ON == TESSELLATION_ON, "VGT_SHADER_STAGES_EN does not turn tessellation on");
        let config = self.registers.require(VGT_LS_HS_CONFIG)?;
        let (capacity, inputs, outputs) = (field(config, 0, 8), field(config, 8, 6), field(config, 14, 6));
        ensure!(inputs.min(outputs) > 0 && capacity * inputs.max(outputs) <= 256, "VGT_LS_HS_CONFIG is out of range");
        let count = patches.vertex_ids.len() as u32 / inputs;
        ensure!(count <= capacity, "a group has at most {capacity} patches");
        stage.check_residency((capacity * inputs.max(outputs)) as usize)?;

        let (width, poison) = (stage.lanes() as u32, self.poison);
        let vgpr_count = 3 + field(stage.rsrc1, LS_VGPR_COMP_CNT, 2) as usize;
        let address = [0, 4].map(|half| self.user_data(SPI_SHADER_USER_DATA_ADDR_LO_HS + half));
        let mut waves = Vec::new();
        for (index, first) in (0..count * inputs.max(outputs)).step_by(width as usize).enumerate() {
            let [vertices, points] = [inputs, outputs].map(|each| (count * each).saturating_sub(first).min(width));
            let scratch = if stage.has_scratch { stage.scratch_offset(index) } else { poison };
            let system =
                [patches.off_chip_offset, vertices | points << 8, patches.factor_offset, scratch, poison, poison];
            let sgprs = address.iter().chain(&system).chain(&stage.user_sgprs).copied();
            let mut wave = stage.wave_with(index, first_lanes(vertices.max(points) as usize), sgprs);
            // A merged program builds EXEC itself.
            wave.sgprs[EXEC as usize..].fill(poison);
            for lane in 0..vertices.max(points) {
                let (thread, is_vertex, is_point) = (first + lane, lane < vertices, lane < points);
                let (patch, point) = (thread / outputs, thread % outputs);
                let values = [
                    is_point.then_some(patches.first_patch_id.wrapping_add(patch)),
                    is_point.then_some(patch | point << 8),
                    patches.vertex_ids.get(thread as usize).copied(),
                    is_vertex.then_some(thread),
                    None,
                    is_vertex.then_some(patches.instance_id),
                ];
                load_vgprs(&mut wave, lane as usize, &values[..vgpr_count])?;
            }
            waves.push(wave);
        }
        self.group(&stage).run(&mut waves)
    }

    /// The outer and inner levels that the tessellator reads for a patch, from its group's part of the factor ring.
    pub fn tessellation_levels(&mut self, group_address: u64, patch: u32) -> Result<Levels> {
        let domain = self.registers.require(VGT_TF_PARAM)?;
        let (is_triangle, is_quad) = (flag(domain, 0), flag(domain, 1));
        let (outer, inner) = if is_quad {
            (4, 2)
        } else if is_triangle {
            (3, 1)
        } else {
            (2, 0)
        };
        let address = group_address + 4 * u64::from(patch) * (outer + inner) as u64;
        let mut levels = Vec::new();
        for address in (address..).step_by(4).take(outer + inner) {
            self.memory.touch(address, self.poison)?;
            levels.extend(self.memory.read_words(address, 1)?);
        }
        if inner == 0 {
            levels.reverse();
        }
        let inner = levels.split_off(outer);
        Ok(Levels { outer: levels, inner })
    }

    /// Runs an evaluation shader on one wave of points, from the group that had `off_chip_offset`.
    pub fn run_domain(
        &mut self,
        program: &Program,
        points: &[DomainPoint],
        off_chip_offset: u32,
    ) -> Result<Vec<Vertex>> {
        self.run_vs(
            program,
            &points.iter().map(DomainPoint::vgprs).collect::<Vec<_>>(),
            Some(off_chip_offset),
            self.captured,
        )
    }
}
