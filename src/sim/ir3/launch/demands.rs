//! What a chip demands of the launch state, though no run of one shader would show the lack. Each rule is one that
//! Mesa's drivers keep.

use anyhow::{Result, ensure};

use super::Driver;
use super::fields::{self, Field, bit, bits, byte};
use crate::api::{Stage, SupplyKind, SupplyPlace, shader_flag};

const NO_LOCATION: u32 = 0xff;
/// The code units that the instruction cache of an a6xx holds.
const CACHED_UNITS: u32 = 64;

/// The register numbers of the values that the simulator has no model of. Left at zero, each would overwrite r0.x.
fn unmodelled_ports(generation: u32, stage: Stage) -> Vec<Field> {
    let bytes = |name, offset, lows: &[u32]| lows.iter().map(|&low| byte(name, offset, low)).collect::<Vec<_>>();
    match (generation, stage) {
        (3, Stage::Vertex) => bytes("VFD_VS_THREADING_THRESHOLD.REGID_VTXCNT", 0x227e, &[8]),
        (4, Stage::Vertex) => bytes("VFD_CONTROL_3.REGID_VTXCNT", 0x2203, &[8]),
        (4, Stage::Fragment) => {
            [bytes("HLSQ_CONTROL_3_REG", 0x23c3, &[24]), bytes("HLSQ_CONTROL_4_REG", 0x23c4, &[0, 8])].concat()
        }
        (5, Stage::Vertex) => [
            bytes("VFD_CONTROL_1.REGID4PRIMID", 0xe401, &[16]),
            bytes("VFD_CONTROL_2", 0xe402, &[0, 8]),
            bytes("VFD_CONTROL_3", 0xe403, &[0, 8]),
            bytes("VFD_CONTROL_4", 0xe404, &[0]),
        ]
        .concat(),
        (5, Stage::Fragment) => bytes("SP_FS_OUTPUT_CNTL.SAMPLEMASK_REGID", 0xe5ca, &[13]),
        (5, Stage::Compute) => bytes("HLSQ_CS_CNTL_0", 0xe7b7, &[8, 16]),
        (6, Stage::Vertex) => [
            bytes("VFD_CONTROL_1.REGID4PRIMID", 0xa001, &[16]),
            bytes("VFD_CONTROL_2", 0xa002, &[0, 8]),
            bytes("VFD_CONTROL_3", 0xa003, &[0, 8, 16, 24]),
            bytes("VFD_CONTROL_4", 0xa004, &[0]),
            bytes("VFD_CONTROL_5", 0xa005, &[0, 8]),
        ]
        .concat(),
        (6, Stage::Fragment) => bytes("HLSQ_CONTROL_5_REG", 0xb986, &[0, 8]),
        (6, Stage::Compute) => {
            [bytes("HLSQ_CS_CNTL_0", 0xb997, &[8, 16]), bytes("HLSQ_CS_CNTL_1.LINEARLOCALIDREGID", 0xb998, &[0])]
                .concat()
        }
        _ => Vec::new(),
    }
}

impl Driver<'_> {
    pub(super) fn check_demands(&self) -> Result<()> {
        let (generation, stage) = (self.chip.generation(), self.compiled.summary.stage);
        for field in unmodelled_ports(generation, stage) {
            ensure!(
                self.register(field)?.is_none(),
                "{} names a register, {:x}[{}]",
                field.name,
                field.offset,
                field.low
            );
        }
        if generation == 6 {
            let mode = self.get(bits("SP_MODE_CONTROL", 0xab00, 0, 3))?;
            ensure!(mode == 0b101, "SP_MODE_CONTROL must demote constants, and give isam the mode of OpenGL");
        }
        match stage {
            Stage::Vertex => self.check_vertex(generation),
            Stage::Fragment => self.check_fragment(generation),
            _ => self.check_compute(generation),
        }
    }

    /// The word of the constant file that holds word `index` of a supply.
    fn place_of(&self, kind: SupplyKind, index: u32) -> Option<u32> {
        let mut supplies =
            self.compiled.supplies.iter().filter(|it| (it.kind, it.place) == (kind, SupplyPlace::Constant));
        supplies.find(|it| (it.index..it.index + it.words).contains(&index)).map(|it| it.offset + index - it.index)
    }

    /// An indirect launch writes `values` in this order, with a whole upload unit. Returns where they start.
    fn indirect_block(&self, values: [(SupplyKind, u32); 3]) -> Result<Option<u32>> {
        let starts =
            (0..).zip(values).filter_map(|(word, (kind, index))| Some(self.place_of(kind, index)?.checked_sub(word)));
        let starts: Vec<_> = starts.collect();
        let Some(&first) = starts.first() else { return Ok(None) };
        let is_apart = |start: u32| {
            let others = self.compiled.supplies.iter().filter(|it| values.iter().all(|&(kind, _)| it.kind != kind));
            let mut constants = others.filter(|it| it.place == SupplyPlace::Constant);
            constants.all(|it| it.offset + it.words <= start || it.offset >= start + 16)
        };
        let fits =
            first.is_some_and(|start| start % 16 == 0 && is_apart(start)) && starts.iter().all(|&it| it == first);
        ensure!(fits, "an indirect launch cannot write the {:?} where it lies", values[0].0);
        Ok(first)
    }

    fn check_vertex(&self, generation: u32) -> Result<()> {
        use SupplyKind::*;
        let block = self.indirect_block([(DrawIndex, 0), (BaseVertex, 0), (BaseInstance, 0)])?;
        if generation < 5 {
            ensure!(self.get(fields::vertex(generation).attribute_count)? != 0, "the chip must fetch some attribute");
        } else if generation == 6 {
            ensure!(block != Some(0), "an indirect draw cannot write to c0");
            ensure!(self.get(self.program.constant_length)? >= 2, "a vertex shader needs 8 vec4 of constants");
        }
        Ok(())
    }

    fn check_fragment(&self, generation: u32) -> Result<()> {
        let follows = |flag: u32, copies: &[Field]| {
            let is_flagged = self.compiled.summary.flags & flag != 0;
            copies.iter().try_for_each(|&field| {
                let all = u32::MAX >> (31 - field.high + field.low);
                ensure!(self.get(field)? == if is_flagged { all } else { 0 }, "{} contradicts the flags", field.name);
                Ok(())
            })
        };
        if generation == 3 {
            follows(shader_flag::DUAL_SOURCE, &[bit("RB_RENDER_CONTROL.DUAL_COLOR_IN_ENABLE", 0x20c1, 0)])?;
        }
        if generation < 6 {
            let taken = |location| {
                let mut inputs = self.compiled.inputs.iter();
                inputs.any(|input| input.place <= location && input.components >> (location - input.place).min(4) != 0)
            };
            let gap = (0..self.get(fields::fragment(generation).varying_count)?).find(|&location| !taken(location));
            ensure!(gap.is_none(), "the varyings are not packed");
            return Ok(());
        }
        ensure!(self.get(byte("VPC_CNTL_0.VIEWIDLOC", 0x9304, 24))? == NO_LOCATION, "the view's id has a location");
        let dual = [0xa98c, 0x880b].map(|offset| bit("DUAL_COLOR_IN_ENABLE", offset, 0));
        follows(shader_flag::DUAL_SOURCE, &dual)?;
        let per_sample = [
            bits("RB_RENDER_CONTROL1.FRAGCOORDSAMPLEMODE", 0x880a, 4, 5),
            bits("GRAS_LRZ_PS_INPUT_CNTL.FRAGCOORDSAMPLEMODE", 0x8101, 1, 2),
            bit("GRAS_SAMPLE_CNTL.PER_SAMP_MODE", 0x8109, 0),
            bit("RB_SAMPLE_CNTL.PER_SAMP_MODE", 0x8810, 0),
        ];
        follows(shader_flag::PER_SAMPLE, &per_sample)
    }

    fn check_compute(&self, generation: u32) -> Result<()> {
        let block = self.indirect_block([0, 1, 2].map(|axis| (SupplyKind::GroupCount, axis)))?;
        if generation == 4 {
            let written = self.get(fields::A4XX_GROUP_COUNTS)?;
            ensure!(block.is_none_or(|start| start == written), "the chip writes the group counts elsewhere");
        } else if generation == 6 {
            let room = [128, 192, 256, 512][self.get(bits("SP_CS_CTRL_REG1.CONSTANTRAMMODE", 0xa9b1, 5, 6))? as usize];
            ensure!(4 * self.get(self.program.constant_length)? <= room, "CONSTANTRAMMODE allows only {room} vec4");
            let units = self.get(self.program.code_length)?;
            let is_safe = units <= CACHED_UNITS || self.get(fields::program(6, Stage::Fragment).code_length)? == units;
            ensure!(is_safe, "the chip may check a fetch against SP_FS_INSTRLEN");
        }
        Ok(())
    }
}
