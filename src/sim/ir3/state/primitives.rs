//! The registers of an a6xx that launch its tessellation and geometry stages.

use anyhow::{Context, Result, ensure};

use super::State;
use super::fields::{self, Field, bits, byte};
use crate::api::{Stage, topology};
use crate::sim::ir3::isa::Reg;
use crate::sim::ir3::{Evaluation, Geometry, Link, Patches};
use crate::sim::tessellator::{Domain, Output};

const PRIMITIVE_ID: Field = byte("VFD_CONTROL_1.REGID4PRIMID", 0xa001, 16);
const CONTROL_PLACE: Field = byte("VFD_CONTROL_2.REGID_HSRELPATCHID", 0xa002, 0);
const CONTROL_HEADER: Field = byte("VFD_CONTROL_2.REGID_INVOCATIONID", 0xa002, 8);
const EVALUATION_ID: Field = byte("VFD_CONTROL_3.REGID_DSPRIMID", 0xa003, 0);
const EVALUATION_PLACE: Field = byte("VFD_CONTROL_3.REGID_DSRELPATCHID", 0xa003, 8);
const U: Field = byte("VFD_CONTROL_3.REGID_TESSX", 0xa003, 16);
const V: Field = byte("VFD_CONTROL_3.REGID_TESSY", 0xa003, 24);
const GEOMETRY_HEADER: Field = byte("VFD_CONTROL_5.REGID_GSHEADER", 0xa005, 0);
/// In `PC_xS_OUT_CNTL`.
const READS_PRIMITIVE_ID: u32 = 1 << 11;
const VEC4_BYTES: u32 = 16;

/// Which of the optional stages a draw has.
#[derive(Clone, Copy)]
pub struct Enabled {
    pub tessellation: bool,
    pub geometry: bool,
}

impl Enabled {
    /// Those before the rasteriser, in order.
    pub fn stages(self) -> Vec<Stage> {
        let optional = [Stage::TessControl, Stage::TessEvaluation, Stage::Geometry];
        let is_on = |&stage: &Stage| if stage == Stage::Geometry { self.geometry } else { self.tessellation };
        [Stage::Vertex].into_iter().chain(optional.into_iter().filter(is_on)).collect()
    }
}

impl State<'_> {
    /// A stage that is off has no configuration and no ports, and only the last one has outputs.
    pub fn check_stages(&self, enabled: Enabled) -> Result<()> {
        let stages = enabled.stages();
        for (stage, config, front) in [
            (Stage::TessControl, "SP_HS_CONFIG", "HLSQ_HS_CNTL"),
            (Stage::TessEvaluation, "SP_DS_CONFIG", "HLSQ_DS_CNTL"),
            (Stage::Geometry, "SP_GS_CONFIG", "HLSQ_GS_CNTL"),
        ] {
            if !stages.contains(&stage) {
                let front_offset = fields::program(6, stage).constant_length.offset;
                self.registers.require(&[(config, fields::config(stage), 0), (front, front_offset, 0)])?;
            }
        }
        let mut unused = Vec::new();
        if !enabled.tessellation {
            unused.extend([CONTROL_PLACE, CONTROL_HEADER, EVALUATION_ID, EVALUATION_PLACE, U, V]);
        }
        unused.extend((!enabled.geometry).then_some(GEOMETRY_HEADER));
        unused.extend((stages.len() == 1).then_some(PRIMITIVE_ID));
        unused.into_iter().try_for_each(|port| self.require_no_register(port))?;
        for &stage in &stages[..stages.len() - 1] {
            let has_outputs = self.out_control(stage)? & !READS_PRIMITIVE_ID != 0;
            ensure!(!has_outputs, "PC_xS_OUT_CNTL gives the {stage:?} stage outputs, and it is not the last");
        }
        Ok(())
    }

    fn out_control(&self, stage: Stage) -> Result<u32> {
        self.registers.word("PC_xS_OUT_CNTL", fields::out_control(stage))
    }

    fn link(&self, header: Field, primitive_id: Field) -> Result<Link> {
        Ok(Link {
            header: self.register(header)?.with_context(|| format!("{} names no register", header.name))?,
            primitive_id: self.register(primitive_id)?,
            passes_primitive_id: self.reads_primitive_id()?,
        })
    }

    pub fn reads_primitive_id(&self) -> Result<bool> {
        Ok(self.out_control(self.stage)? & READS_PRIMITIVE_ID != 0)
    }

    /// Of a control shader, whose patches have so many vertices.
    pub fn patches(&self, vertices: u32) -> Result<Patches> {
        let vec4 = self.get(bits("PC_HS_INPUT_SIZE", 0x9801, 0, 10))?;
        ensure!(vec4.is_multiple_of(vertices), "PC_HS_INPUT_SIZE is not the size of {vertices} vertices");
        Ok(Patches {
            link: self.link(CONTROL_HEADER, PRIMITIVE_ID)?,
            place: self.register(CONTROL_PLACE)?,
            output_vertices: self.registers.word("PC_TESS_NUM_VERTEX", 0x9800)?,
            patch_bytes: VEC4_BYTES * vec4,
            wave_bytes: 256 * self.registers.word("SP_HS_WAVE_INPUT_SIZE", 0xa831)?,
        })
    }

    /// Of an evaluation shader, with the register for the patch's id.
    pub fn evaluation(&self) -> Result<(Evaluation, Option<Reg>)> {
        let coordinates = [self.register(U)?, self.register(V)?];
        Ok((Evaluation { coordinates, place: self.register(EVALUATION_PLACE)? }, self.register(EVALUATION_ID)?))
    }

    /// The chip counts v upwards, so its triangles turn the other way than Vulkan's.
    pub fn tessellator_output(&self, domain: Domain) -> Result<Output> {
        ensure!(self.get(bits("PC_TESS_CNTL.SPACING", 0x9802, 0, 1))? != 1, "PC_TESS_CNTL names no spacing");
        let outputs = [Output::Points, Output::Lines, Output::CounterClockwise, Output::Clockwise];
        let output = outputs[self.get(bits("PC_TESS_CNTL.OUTPUT", 0x9802, 2, 3))? as usize];
        let suits = output == Output::Points || (output == Output::Lines) == (domain == Domain::Isolines);
        ensure!(suits, "PC_TESS_CNTL asks for {output:?} from {domain:?}");
        Ok(output)
    }

    /// The topology of what a geometry shader puts out.
    pub fn emitted_topology(&self) -> Result<u32> {
        let all = [topology::POINT_LIST, topology::LINE_STRIP, topology::TRIANGLE_STRIP];
        let output = self.get(bits("PC_PRIMITIVE_CNTL_5.GS_OUTPUT", 0x9b05, 16, 17))?;
        all.get(output as usize).copied().context("a geometry shader's triangles are TESS_CW_TRIS")
    }

    /// Of a geometry shader, whose primitives have so many vertices from the stage `before`.
    pub fn geometry(&self, vertices: u32, before: Stage) -> Result<Geometry> {
        self.registers.require(&[("VPC_GS_PARAM", 0x9100, 0xff)])?;
        let vec4 = self.get(bits("PC_PRIMITIVE_CNTL_6.STRIDE_IN_VPC", 0x9b06, 0, 10))?;
        ensure!(vec4.is_multiple_of(vertices), "PC_PRIMITIVE_CNTL_6 is not the size of {vertices} vertices");
        let vertex_size = match 4 * vec4 / vertices {
            64 => 63,
            words => words.min(64),
        };
        self.registers.require(&[("SP_GS_PRIM_SIZE", 0xa871, vertex_size)])?;
        let counts = self.registers.word("PC_PRIMITIVE_CNTL_5", 0x9b05)?;
        ensure!(counts & !0x3_7cff == 0, "PC_PRIMITIVE_CNTL_5 has bits that Mesa never sets");
        let flags = self.register(byte("SP_GS_PRIMITIVE_CNTL.FLAGS_REGID", 0xa873, 6))?;
        Ok(Geometry {
            link: self
                .link(GEOMETRY_HEADER, if before == Stage::TessEvaluation { EVALUATION_ID } else { PRIMITIVE_ID })?,
            primitive_bytes: VEC4_BYTES * vec4,
            invocations: (counts >> 10 & 0x1f) + 1,
            max_vertices: (counts & 0xff) + 1,
            has_points: self.emitted_topology()? == topology::POINT_LIST,
            flags: flags.context("SP_GS_PRIMITIVE_CNTL.FLAGS_REGID names no register")?,
        })
    }
}
