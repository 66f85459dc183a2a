//! Launches the VS stage, and reads its exports as the primitive assembler does.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::stream_out::{Primitives, stores_vertices};
use super::{ExportRules, Gpu, field, first_lanes, flag, load_vgprs};
use crate::sim::gfx10::Program;
use crate::sim::gfx10::execute::exports::Exported;
use crate::sim::gfx10::isa::ExportTarget;
use crate::sim::gfx10::registers::*;
use crate::sim::machine::Vertex;

/// In SPI_SHADER_PGM_RSRC1_VS.
const VGPR_COMP_CNT: u32 = 24;
/// In SPI_SHADER_PGM_RSRC2_VS.
const OC_LDS_EN: u32 = 7;
/// In SPI_VS_OUT_CONFIG.
const NO_PC_EXPORT: u32 = 7;
/// In SPI_SHADER_POS_FORMAT.
const FOUR_COMPONENTS: u32 = 4;
// Fields of PA_CL_VS_OUT_CNTL.
const USE_VTX_POINT_SIZE: u32 = 16;
const USE_VTX_RENDER_TARGET_INDX: u32 = 18;
const USE_VTX_VIEWPORT_INDX: u32 = 19;
/// The enables of the two vectors of distances follow it.
const VS_OUT_MISC_VEC_ENA: u32 = 21;

/// The IDs of a vertex, without the bases that the shader adds.
#[derive(Clone, Copy, Debug, Default)]
pub struct VertexIds {
    pub vertex_id: u32,
    pub instance_id: u32,
    /// Of the primitive that it provokes.
    pub primitive_id: u32,
}

impl Gpu {
    /// Runs a vertex shader on one wave of vertices.
    pub fn run_vertices(&mut self, program: &Program, vertices: &[VertexIds]) -> Result<Vec<Vertex>> {
        let has_id = self.registers.get(VGT_PRIMITIVEID_EN).is_some_and(|enable| flag(enable, 0));
        let inputs =
            |ids: &VertexIds| [Some(ids.vertex_id), None, has_id.then_some(ids.primitive_id), Some(ids.instance_id)];
        self.run_vs(program, &vertices.iter().map(inputs).collect::<Vec<_>>(), None, self.captured)
    }

    /// Runs a wave of the VS stage. It evaluates patches if it has an offset into the off-chip ring.
    pub(super) fn run_vs(
        &mut self,
        program: &Program,
        inputs: &[[Option<u32>; 4]],
        off_chip_offset: Option<u32>,
        captured: Option<Primitives>,
    ) -> Result<Vec<Vertex>> {
        let (config, formats) =
            (self.registers.require(SPI_VS_OUT_CONFIG)?, self.registers.require(SPI_SHADER_POS_FORMAT)?);
        let control = self.registers.require(PA_CL_VS_OUT_CNTL)?;
        let positions = 1 + field(control, VS_OUT_MISC_VEC_ENA, 3).count_ones();
        let wanted: u32 = (0..positions).map(|index| FOUR_COMPONENTS << (4 * index)).sum();
        ensure!(formats == wanted, "SPI_SHADER_POS_FORMAT is {formats:#x}, but PA_CL_VS_OUT_CNTL needs {wanted:#x}");
        let parameters = if flag(config, NO_PC_EXPORT) { 0 } else { field(config, 1, 5) + 1 };

        let captures = stores_vertices(self.registers.require(VS.resources + 4)?);
        let is_rasterized = captured.is_none_or(|it| it.stream == 0);
        let exports =
            if is_rasterized { ExportRules::Vertex { positions, parameters, captures } } else { ExportRules::None };
        let stage = self.stage(program, VS, exports)?;
        let from_domain = field(self.registers.require(VGT_SHADER_STAGES_EN)?, 6, 2) == 1;
        ensure!(from_domain == off_chip_offset.is_some(), "VGT_SHADER_STAGES_EN.VS_EN names another kind of shader");
        ensure!(inputs.len() <= stage.lanes(), "{} vertices do not fit one wave", inputs.len());
        let offset = off_chip_offset.filter(|_| flag(stage.rsrc2, OC_LDS_EN));
        let mut system = self.stream_out_sgprs(stage.rsrc2, captured, inputs.len())?;
        // Stream-out's first SGPR comes with the offset, even if it holds nothing.
        system[0] = system[0].or(offset.map(|_| self.poison));
        system.push(offset);
        let mut waves = [stage.wave(0, first_lanes(inputs.len()), &system)];
        for (lane, values) in inputs.iter().enumerate() {
            load_vgprs(&mut waves[0], lane, &values[..=field(stage.rsrc1, VGPR_COMP_CNT, 2) as usize])?;
        }
        self.group(&stage).run(&mut waves)?;
        Ok((0..inputs.len()).map(|lane| assemble(&waves[0].exported, lane, control)).collect())
    }
}

fn assemble(exported: &[Exported], lane: usize, control: u32) -> Vertex {
    let (mut positions, mut parameters) = ([[None; 4]; 4], BTreeMap::new());
    for each in exported {
        let slot = match each.export.target {
            ExportTarget::Position(index) => &mut positions[index as usize],
            ExportTarget::Parameter(index) => parameters.entry(index).or_insert([None; 4]),
            _ => continue,
        };
        slot.iter_mut().zip(each.channels(lane)).for_each(|(old, new)| *old = new.or(*old));
    }
    // The vectors that are enabled take the position exports in order.
    let mut later = positions.into_iter().skip(1);
    let [misc, near, far] = [0, 1, 2]
        .map(|vector| flag(control, VS_OUT_MISC_VEC_ENA + vector).then(|| later.next()).flatten().unwrap_or_default());
    let distances = |enables: u32| {
        (0..).zip(near.into_iter().chain(far)).filter(|&(bit, _)| flag(enables, bit)).map(|(_, word)| word).collect()
    };
    let words = |(index, channels): (u32, [Option<u32>; 4])| {
        (4 * index..).zip(channels).filter_map(|(place, word)| Some((place, word?)))
    };
    Vertex {
        position: positions[0],
        point_size: misc[0].filter(|_| flag(control, USE_VTX_POINT_SIZE)),
        layer: misc[2].filter(|_| flag(control, USE_VTX_RENDER_TARGET_INDX)).map(|word| field(word, 0, 16)),
        viewport: misc[2].filter(|_| flag(control, USE_VTX_VIEWPORT_INDX)).map(|word| field(word, 16, 4)),
        clip_distances: distances(control),
        // A clip distance may have both bits, which lets a wholly clipped primitive be culled.
        cull_distances: distances(control >> 8 & !control),
        varyings: parameters.into_iter().flat_map(words).collect(),
    }
}
