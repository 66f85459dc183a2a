//! What a chip demands of the launch state, though no run of one shader would show the lack. Each rule is one that
//! Mesa's drivers keep.

use anyhow::{Result, ensure};

use super::State;
use super::fields::{self, Field, bit, bits, byte};
use crate::api::Stage;

const NO_LOCATION: u32 = 0xff;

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
            bytes("VFD_CONTROL_1.REGID4VIEWID", 0xa001, &[24]),
            bytes("VFD_CONTROL_4", 0xa004, &[0]),
            bytes("VFD_CONTROL_5", 0xa005, &[8]),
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

impl State<'_> {
    pub(super) fn require_no_register(&self, port: Field) -> Result<()> {
        ensure!(self.register(port)?.is_none(), "{} names a register, {:x}[{}]", port.name, port.offset, port.low);
        Ok(())
    }

    pub(super) fn check_demands(&self) -> Result<()> {
        let (generation, stage) = (self.chip.generation(), self.stage);
        unmodelled_ports(generation, stage).into_iter().try_for_each(|port| self.require_no_register(port))?;
        if generation == 6 {
            let mode = self.get(bits("SP_MODE_CONTROL", 0xab00, 0, 3))?;
            ensure!(mode == 0b101, "SP_MODE_CONTROL must demote constants, and give isam the mode of OpenGL");
        }
        match (generation, stage) {
            (3 | 4, Stage::Vertex) => {
                ensure!(
                    self.get(fields::vertex(generation).attribute_count)? != 0,
                    "the chip must fetch some attribute"
                );
            }
            (6, Stage::Vertex) => {
                ensure!(self.get(self.program.constant_length)? >= 2, "a vertex shader needs 8 vec4 of constants");
            }
            (6, Stage::Fragment) => {
                ensure!(
                    self.get(byte("VPC_CNTL_0.VIEWIDLOC", 0x9304, 24))? == NO_LOCATION,
                    "the view's id has a location"
                );
                self.registers.agreed(&[
                    bit("RB_RENDER_CONTROL1.FRAGCOORDSAMPLEMODE", 0x880a, 4),
                    bit("RB_RENDER_CONTROL1.FRAGCOORDSAMPLEMODE", 0x880a, 5),
                    bit("GRAS_LRZ_PS_INPUT_CNTL.FRAGCOORDSAMPLEMODE", 0x8101, 1),
                    bit("GRAS_LRZ_PS_INPUT_CNTL.FRAGCOORDSAMPLEMODE", 0x8101, 2),
                    bit("GRAS_SAMPLE_CNTL.PER_SAMP_MODE", 0x8109, 0),
                    bit("RB_SAMPLE_CNTL.PER_SAMP_MODE", 0x8810, 0),
                ])?;
            }
            (6, Stage::Compute) => {
                let mode = self.get(bits("SP_CS_CTRL_REG1.CONSTANTRAMMODE", 0xa9b1, 5, 6))?;
                let room = [128, 192, 256, 512][mode as usize];
                ensure!(4 * self.get(self.program.constant_length)? <= room, "CONSTANTRAMMODE allows only {room} vec4");
            }
            _ => {}
        }
        Ok(())
    }
}
