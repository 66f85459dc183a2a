//! Where each generation keeps a shader's launch state. Offsets, bits and names are those of Mesa's register database.

use anyhow::{Result, ensure};

use crate::api::Stage;
use crate::sim::ir3::Weights;

/// Some bits of a hardware register.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub offset: u32,
    pub low: u32,
    pub high: u32,
}

pub const fn bits(name: &'static str, offset: u32, low: u32, high: u32) -> Field {
    Field { name, offset, low, high }
}

pub const fn bit(name: &'static str, offset: u32, position: u32) -> Field {
    bits(name, offset, position, position)
}

pub const fn byte(name: &'static str, offset: u32, low: u32) -> Field {
    bits(name, offset, low, low + 7)
}

/// A field that repeats, `per_register` times in each register of an array, `stride` bits apart.
#[derive(Clone, Copy, Debug)]
pub struct FieldArray {
    first: Field,
    per_register: u32,
    stride: u32,
    pub length: u32,
}

impl Field {
    const fn packed(self, per_register: u32, stride: u32, length: u32) -> FieldArray {
        FieldArray { first: self, per_register, stride, length }
    }

    const fn array(self, length: u32) -> FieldArray {
        self.packed(1, 0, length)
    }
}

impl FieldArray {
    pub fn at(&self, index: u32) -> Result<Field> {
        let Field { name, offset, low, high } = self.first;
        ensure!(index < self.length, "{name} has no entry {index}");
        let shift = index % self.per_register * self.stride;
        Ok(bits(name, offset + index / self.per_register, low + shift, high + shift))
    }
}

/// In the order of their blocks of `CP_LOAD_STATE`, and of their bits in `HLSQ_INVALIDATE_CMD`.
pub const STAGES: [Stage; 6] = {
    use Stage::*;
    [Vertex, TessControl, TessEvaluation, Geometry, Fragment, Compute]
};

/// What a stage adds to the number of the vertex stage's block.
pub fn block_of(stage: Stage) -> u32 {
    STAGES.iter().take_while(|&&it| it != stage).count() as u32
}

/// A stage's entry among those for all stages before the rasteriser, for the fragment stage and for compute.
pub fn of_stage(stage: Stage, [early, fragment, compute]: [u32; 3]) -> u32 {
    match stage {
        Stage::Fragment => fragment,
        Stage::Compute => compute,
        _ => early,
    }
}

/// The same for the registers from `SP_VS_OBJ_FIRST_EXEC_OFFSET` to `SP_VS_PVT_MEM_HW_STACK_OFFSET`, of which each
/// stage of an a6xx has a run.
pub fn in_program(stage: Stage, offsets: [u32; 3]) -> u32 {
    let from_vertex_stage = match stage {
        Stage::TessControl => 0x18,
        Stage::TessEvaluation => 0x40,
        Stage::Geometry => 0x71,
        _ => 0,
    };
    of_stage(stage, offsets) + from_vertex_stage
}

/// `SP_xS_CONFIG` of an a6xx.
pub fn config(stage: Stage) -> u32 {
    in_program(stage, [0xa823, 0xab04, 0xa9bb])
}

/// `PC_xS_OUT_CNTL` of an a6xx.
pub fn out_control(stage: Stage) -> u32 {
    match stage {
        Stage::Geometry => 0x9b02,
        Stage::TessControl => 0x9b03,
        Stage::TessEvaluation => 0x9b04,
        _ => 0x9b01,
    }
}

/// How far the VPC's registers for the outputs of a stage lie after those for the vertex stage's.
pub fn output_bank(stage: Stage) -> u32 {
    match stage {
        Stage::Geometry => 1,
        Stage::TessEvaluation => 2,
        _ => 0,
    }
}

/// What every stage has.
pub struct ProgramFields {
    pub full_footprint: Field,
    pub half_footprint: Field,
    pub merged: Option<Field>,
    /// In pairs of entries.
    pub branch_stack: Option<Field>,
    /// Copies of one bit.
    pub double_wave: Vec<Field>,
    pub code_length: Field,
    /// In vec4 on a3xx, and in fours of them after it.
    pub constant_length: Field,
    pub private_size: Option<Field>,
    /// Of textures, samplers and storage descriptors.
    pub descriptor_counts: Option<[Field; 3]>,
    pub storage_enable: Option<Field>,
    /// The registers that take the addresses of the code and of private memory.
    pub code_address: u32,
    pub private_address: u32,
}

/// The layout of one stage. An a3xx has no compute stage, which the caller rules out.
pub fn program(generation: u32, stage: Stage) -> ProgramFields {
    let (pick, own) = (|offsets| of_stage(stage, offsets), |offsets| in_program(stage, offsets));
    let control = pick(match generation {
        3 => [0x22c4, 0x22e0, 0],
        4 => [0x22c4, 0x22e8, 0x2300],
        5 => [0xe590, 0xe5c0, 0xe5f0],
        _ => match stage {
            Stage::TessControl => [0xa830; 3],
            Stage::TessEvaluation => [0xa840; 3],
            Stage::Geometry => [0xa870; 3],
            _ => [0xa800, 0xa980, 0xa9b0],
        },
    });
    let own_wave = |position| bit("SP_xS_CTRL_REG0.THREADSIZE", control, position);
    let double_wave = match (generation, stage) {
        (3, Stage::Fragment) => vec![own_wave(20), bit("HLSQ_CONTROL_0_REG.FSTHREADSIZE", 0x2200, 4)],
        (4, Stage::Fragment) => vec![own_wave(20), bit("HLSQ_CONTROL_0_REG.FSTHREADSIZE", 0x23c0, 4)],
        (3 | 4, _) => vec![own_wave(20)],
        (5, Stage::Fragment) => vec![own_wave(3), bit("HLSQ_CONTROL_0_REG.FSTHREADSIZE", 0xe784, 0)],
        (5, Stage::Compute) => vec![own_wave(3), bit("HLSQ_CONTROL_0_REG.CSTHREADSIZE", 0xe784, 2)],
        (5, _) => vec![own_wave(3)],
        (_, Stage::Fragment) => vec![own_wave(20), bit("HLSQ_FS_CNTL_0.THREADSIZE", 0xb980, 0)],
        (_, Stage::Compute) => vec![own_wave(20), bit("HLSQ_CS_CNTL_1.THREADSIZE", 0xb998, 9)],
        _ => Vec::new(),
    };
    let footprints_at = if generation == 6 { 1 } else { 4 };
    let private_size = |offsets| Some(byte("SP_xS_PVT_MEM_PARAM.MEMSIZEPERITEM", own(offsets), 0));
    let a3xx = ProgramFields {
        half_footprint: bits("SP_xS_CTRL_REG0.HALFREGFOOTPRINT", control, footprints_at, footprints_at + 5),
        full_footprint: bits("SP_xS_CTRL_REG0.FULLREGFOOTPRINT", control, footprints_at + 6, footprints_at + 11),
        merged: None,
        branch_stack: None,
        double_wave,
        code_length: bits("SP_xS_LENGTH_REG", pick([0x22df, 0x22ff, 0]), 0, 31),
        constant_length: bits("HLSQ_xS_CONTROL_REG.CONSTLENGTH", pick([0x2204, 0x2205, 0]), 0, 9),
        private_size: None,
        descriptor_counts: None,
        storage_enable: None,
        code_address: pick([0x22d5, 0x22e3, 0]),
        private_address: 0,
    };
    match generation {
        3 => a3xx,
        4 => {
            let front = pick([0x23c5, 0x23c6, 0x23ca]);
            ProgramFields {
                code_length: bits("SP_xS_LENGTH_REG", pick([0x22e5, 0x22ef, 0x2306]), 0, 31),
                constant_length: byte("HLSQ_xS_CONTROL_REG.CONSTLENGTH", front, 0),
                storage_enable: Some(bit("HLSQ_xS_CONTROL_REG.SSBO_ENABLE", front, 15)),
                code_address: pick([0x22e1, 0x22eb, 0x2302]),
                ..a3xx
            }
        }
        5 => ProgramFields {
            branch_stack: Some(bits("SP_xS_CTRL_REG0.BRANCHSTACK", control, 25, 31)),
            code_length: bits("HLSQ_xS_INSTRLEN", pick([0xe7c4, 0xe7d8, 0xe7dd]), 0, 31),
            constant_length: bits("HLSQ_xS_CONSTLEN", pick([0xe7c3, 0xe7d7, 0xe7dc]), 0, 31),
            private_size: private_size([0xe5ae, 0xe5c5, 0xe5f5]),
            storage_enable: Some(bit("HLSQ_xS_CNTL.SSBO_ENABLE", pick([0xe791, 0xe792, 0xe796]), 0)),
            code_address: pick([0xe5ac, 0xe5c3, 0xe5f3]),
            private_address: pick([0xe5af, 0xe5c6, 0xe5f6]),
            ..a3xx
        },
        _ => {
            let (config, front) = (config(stage), pick([0xb800 + block_of(stage), 0xbb10, 0xb987]));
            ProgramFields {
                // The vertex stage's bit holds for all before the rasteriser.
                merged: Some(bit("SP_xS_CTRL_REG0.MERGEDREGS", pick([0xa800, control, control]), pick([20, 31, 31]))),
                branch_stack: Some(bits("SP_xS_CTRL_REG0.BRANCHSTACK", control, 14, 19)),
                code_length: bits("SP_xS_INSTRLEN", own([0xa824, 0xab05, 0xa9bc]), 0, 27),
                constant_length: byte("HLSQ_xS_CNTL.CONSTLEN", front, 0),
                private_size: private_size([0xa81e, 0xa985, 0xa9b6]),
                descriptor_counts: Some([
                    byte("SP_xS_CONFIG.NTEX", config, 9),
                    bits("SP_xS_CONFIG.NSAMP", config, 17, 21),
                    bits("SP_xS_CONFIG.NIBO", config, 22, 28),
                ]),
                code_address: own([0xa81c, 0xa983, 0xa9b4]),
                private_address: own([0xa81f, 0xa986, 0xa9b7]),
                ..a3xx
            }
        }
    }
}

pub struct VertexFields {
    pub attribute_count: Field,
    pub attribute_mask: FieldArray,
    pub attribute_register: FieldArray,
    pub vertex_id: Field,
    pub instance_id: Field,
    /// Whether the two ids include their base. Without the fields they do not.
    pub adds_base: Option<[Field; 2]>,
    pub link_count: Field,
    pub link_register: FieldArray,
    pub link_mask: FieldArray,
    pub link_location: FieldArray,
    /// What `link_location` adds to a location.
    pub location_bias: u32,
    pub position: FixedOutput,
    pub point_size: FixedOutput,
}

/// How the rasteriser finds an output of its own.
#[derive(Clone, Copy)]
pub enum FixedOutput {
    Register(Field),
    Location(Field),
    /// It is the entry that follows the varyings, and no field says so.
    Unmarked,
}

pub fn vertex(generation: u32) -> VertexFields {
    let (old, a3xx) = (generation < 5, generation == 3);
    let pick = |offsets: [u32; 4]| offsets[generation as usize - 3];
    let (fetch, decode) = (pick([0x2240, 0x2200, 0xe400, 0xa000]), pick([0x2266, 0x228a, 0xe4ca, 0xa0d0]));
    let (links, slots) = (pick([0x22c7, 0x22c7, 0xe593, 0xa803]), if a3xx { 16 } else { 32 });
    let (ids_at, mask_at) = if old { (16, 9) } else { (0, 8) };
    let destination = if old { "VFD_DECODE_INSTR" } else { "VFD_DEST_CNTL_INSTR" };
    let (position, point_size) = match generation {
        3 | 4 => (
            FixedOutput::Register(byte("SP_VS_PARAM_REG.POSREGID", 0x22c6, 0)),
            FixedOutput::Register(byte("SP_VS_PARAM_REG.PSIZEREGID", 0x22c6, 8)),
        ),
        5 => (FixedOutput::Unmarked, FixedOutput::Location(byte("VPC_PACK.PSIZELOC", 0xe29d, 8))),
        _ => (
            FixedOutput::Location(byte("VPC_VS_PACK.POSITIONLOC", 0x9301, 8)),
            FixedOutput::Location(byte("VPC_VS_PACK.PSIZELOC", 0x9301, 16)),
        ),
    };
    VertexFields {
        attribute_count: match generation {
            3 => bits("VFD_CONTROL_0.STRMDECINSTRCNT", fetch, 22, 26),
            4 => bits("VFD_CONTROL_0.STRMDECINSTRCNT", fetch, 20, 25),
            5 => bits("VFD_CONTROL_0.VTXCNT", fetch, 0, 5),
            _ => bits("VFD_CONTROL_0.DECODE_CNT", fetch, 8, 13),
        },
        attribute_mask: bits(destination, decode, 0, 3).array(slots),
        attribute_register: byte(destination, decode, if old { 12 } else { 4 }).array(slots),
        vertex_id: byte("VFD_CONTROL_1.REGID4VTX", fetch + 1, ids_at),
        instance_id: byte("VFD_CONTROL_1.REGID4INST", fetch + 1, ids_at + 8),
        adds_base: (generation == 6)
            .then_some([bit("VFD_ADD_OFFSET.VERTEX", 0xa009, 0), bit("VFD_ADD_OFFSET.INSTANCE", 0xa009, 1)]),
        link_count: match generation {
            3 => bits("SP_VS_PARAM_REG.TOTALVSOUTVAR", 0x22c6, 20, 24),
            4 => bits("SP_VS_PARAM_REG.TOTALVSOUTVAR", 0x22c6, 20, 31),
            5 => bits("SP_PRIMITIVE_CNTL.VSOUT", 0xe592, 0, 4),
            _ => bits("SP_VS_PRIMITIVE_CNTL.OUT", 0xa802, 0, 5),
        },
        link_register: byte("SP_VS_OUT_REG.REGID", links, 0).packed(2, 16, slots),
        link_mask: bits("SP_VS_OUT_REG.COMPMASK", links, mask_at, mask_at + 3).packed(2, 16, slots),
        link_location: bits("SP_VS_VPC_DST_REG", pick([0x22d0, 0x22d8, 0xe5a3, 0xa813]), 0, if a3xx { 6 } else { 7 })
            .packed(4, 8, slots),
        location_bias: if old { 8 } else { 0 },
        position,
        point_size,
    }
}

/// The same with the links of an a6xx's last stage before the rasteriser.
pub fn outputs(last: Stage) -> VertexFields {
    let control = match last {
        Stage::TessEvaluation => 0xa842,
        Stage::Geometry => 0xa873,
        _ => return vertex(6),
    };
    VertexFields {
        link_count: bits("SP_xS_PRIMITIVE_CNTL.OUT", control, 0, 5),
        link_register: byte("SP_xS_OUT_REG.REGID", control + 1, 0).packed(2, 16, 32),
        link_mask: bits("SP_xS_OUT_REG.COMPMASK", control + 1, 8, 11).packed(2, 16, 32),
        link_location: byte("SP_xS_VPC_DST_REG", control + 17, 0).packed(4, 8, 32),
        ..vertex(6)
    }
}

/// A register number, and the fields that must be non-zero for the value to pass through it.
#[derive(Clone)]
pub struct Port {
    pub register: Field,
    pub enables: Vec<Field>,
}

fn port<const N: usize>(register: Field, enables: [Field; N]) -> Port {
    Port { register, enables: enables.to_vec() }
}

pub struct FragmentFields {
    pub weights: Vec<(Weights, Port)>,
    /// The first enable of each is its part of `COORD_MASK`.
    pub coord_xy: Port,
    pub coord_zw: Port,
    pub face: Port,
    pub center_rhw: Option<Port>,
    pub sample_id: Option<Port>,
    pub sample_mask: Option<Port>,
    /// All must be set for helper threads to run.
    pub whole_quads: Vec<Field>,
    pub varying_count: Field,
    pub varying_enables: Vec<Field>,
    pub varying_mode: FieldArray,
    /// A second copy of whether a varying is flat.
    pub varying_flat: Option<FieldArray>,
    pub varying_disabled: Option<FieldArray>,
    pub color_count: Field,
    pub color_register: FieldArray,
    pub color_half: FieldArray,
    pub depth: Port,
    pub sample_mask_out: Option<Port>,
    pub stencil: Option<Port>,
}

/// The order of the kinds in the register numbers of `HLSQ_CONTROL_3_REG` and `HLSQ_CONTROL_4_REG`.
const WEIGHTS: [Weights; 6] = {
    use Weights::*;
    [PerspectivePixel, LinearPixel, PerspectiveCentroid, LinearCentroid, PerspectiveSample, LinearSample]
};

fn weights(control_3: u32, enables: Vec<Vec<Field>>) -> Vec<(Weights, Port)> {
    let register = |index: u32| byte("HLSQ_CONTROL_3/4_REG.IJ", control_3 + index / 4, index % 4 * 8);
    WEIGHTS
        .into_iter()
        .zip((0..).zip(enables).map(|(index, enables)| Port { register: register(index), enables }))
        .collect()
}

pub fn fragment(generation: u32) -> FragmentFields {
    match generation {
        3 => a3xx_fragment(),
        4 => a4xx_fragment(),
        _ => later_fragment(generation == 6),
    }
}

fn a3xx_fragment() -> FragmentFields {
    let coord_mask = |low| bits("RB_RENDER_CONTROL.COORD_MASK", 0x20c1, low, low + 1);
    let clip = |position| bit("GRAS_CL_CLIP_CNTL", 0x2040, position);
    FragmentFields {
        weights: weights(0x2203, (12..16).map(|position| vec![clip(position)]).collect()),
        coord_xy: port(
            byte("HLSQ_CONTROL_1_REG.FRAGCOORDXYREGID", 0x2201, 16),
            [coord_mask(14), clip(12), clip(23), clip(24)],
        ),
        coord_zw: port(
            byte("HLSQ_CONTROL_1_REG.FRAGCOORDZWREGID", 0x2201, 24),
            [coord_mask(16), clip(12), clip(23), clip(24)],
        ),
        face: port(byte("HLSQ_CONTROL_2_REG.FACENESSREGID", 0x2202, 2), [bit("RB_RENDER_CONTROL.FACENESS", 0x20c1, 3)]),
        center_rhw: None,
        sample_id: None,
        sample_mask: None,
        whole_quads: vec![bit("SP_FS_CTRL_REG0.PIXLODENABLE", 0x22e0, 22)],
        varying_count: byte("VPC_PACK.NUMFPNONPOSVAR", 0x2281, 8),
        varying_enables: Vec::new(),
        varying_mode: bits("VPC_VARYING_INTERP_MODE", 0x2282, 0, 1).packed(16, 2, 64),
        varying_flat: Some(bit("SP_FS_FLAT_SHAD_MODE_REG", 0x22e8, 0).packed(32, 1, 64)),
        varying_disabled: None,
        color_count: bits("SP_FS_OUTPUT_REG.MRT", 0x22ec, 0, 1),
        color_register: byte("SP_FS_MRT_REG.REGID", 0x22f0, 0).array(4),
        color_half: bit("SP_FS_MRT_REG.HALF_PRECISION", 0x22f0, 8).array(4),
        depth: port(
            byte("SP_FS_OUTPUT_REG.DEPTH_REGID", 0x22ec, 8),
            [
                bit("SP_FS_OUTPUT_REG.DEPTH_ENABLE", 0x22ec, 7),
                bit("RB_DEPTH_CONTROL.FRAG_WRITES_Z", 0x2100, 0),
                clip(25),
            ],
        ),
        sample_mask_out: None,
        stencil: None,
    }
}

fn a4xx_fragment() -> FragmentFields {
    let render = |position| bit("RB_RENDER_CONTROL2", 0x20a3, position);
    let coord_mask = |low| bits("RB_RENDER_CONTROL2.COORD_MASK", 0x20a3, low, low + 1);
    let control = |position| bit("SP_FS_CTRL_REG1", 0x22e9, position);
    let [perspective, linear] = [0, 1].map(|position| bit("GRAS_CNTL", 0x2003, position));
    let enables = vec![vec![perspective, render(12)], vec![linear, render(15)], vec![perspective, render(13)]];
    FragmentFields {
        weights: weights(0x23c3, enables),
        coord_xy: port(byte("HLSQ_CONTROL_1_REG.COORDREGID", 0x23c1, 16), [coord_mask(0), control(21), perspective]),
        coord_zw: port(byte("HLSQ_CONTROL_1_REG.ZWCOORDREGID", 0x23c1, 24), [coord_mask(2), control(21), perspective]),
        face: port(byte("HLSQ_CONTROL_2_REG.FACEREGID", 0x23c2, 2), [render(5), control(19), perspective]),
        center_rhw: None,
        sample_id: Some(port(byte("HLSQ_CONTROL_2_REG.SAMPLEID_REGID", 0x23c2, 10), [render(6)])),
        sample_mask: Some(port(byte("HLSQ_CONTROL_2_REG.SAMPLEMASK_REGID", 0x23c2, 18), [render(4)])),
        whole_quads: vec![bit("SP_FS_CTRL_REG0.PIXLODENABLE", 0x22e8, 22)],
        varying_count: byte("VPC_PACK.NUMFPNONPOSVAR", 0x2141, 8),
        varying_enables: vec![
            bit("SP_FS_CTRL_REG0.VARYING", 0x22e8, 1),
            control(20),
            bit("VPC_ATTR.ENABLE", 0x2140, 25),
        ],
        varying_mode: bits("VPC_VARYING_INTERP_MODE", 0x2142, 0, 1).packed(16, 2, 128),
        varying_flat: None,
        varying_disabled: None,
        color_count: bits("SP_FS_OUTPUT_REG.MRT", 0x22f0, 0, 3),
        color_register: byte("SP_FS_MRT_REG.REGID", 0x22f1, 0).array(8),
        color_half: bit("SP_FS_MRT_REG.HALF_PRECISION", 0x22f1, 8).array(8),
        depth: port(
            byte("SP_FS_OUTPUT_REG.DEPTH_REGID", 0x22f0, 8),
            [bit("SP_FS_OUTPUT_REG.DEPTH_ENABLE", 0x22f0, 7), bit("RB_FS_OUTPUT_REG.FRAG_WRITES_Z", 0x2100, 5)],
        ),
        sample_mask_out: None,
        stencil: None,
    }
}

/// a5xx and a6xx differ mostly in their offsets.
fn later_fragment(a6xx: bool) -> FragmentFields {
    let pick = |a5xx_value: u32, a6xx_value: u32| if a6xx { a6xx_value } else { a5xx_value };
    let (control_2, render_0, program) = (pick(0xe786, 0xb983), pick(0xe144, 0x8809), pick(0xe5c0, 0xa980));
    let both = |low, high| {
        [bits("GRAS_CNTL", pick(0xe005, 0x8005), low, high), bits("RB_RENDER_CONTROL0", render_0, low, high)]
    };
    let render = |position| bit("RB_RENDER_CONTROL1", render_0 + 1, position);
    // The position, the face and 1/w come from the unit that makes the linear weights.
    let with_linear = |register, enables: &[Field]| Port { register, enables: [enables, &both(3, 3)].concat() };
    let system = |low| byte("HLSQ_CONTROL_2_REG", control_2, low);
    let (outputs, colors) = (pick(0xe5ca, 0xa98c), pick(0xe5cb, 0xa98e));
    let writes = |position| bit("RB_FS_OUTPUT_CNTL", pick(0xe146, 0x880b), position);
    let mut whole_quads = vec![bit("SP_FS_CTRL_REG0.PIXLODENABLE", program, pick(20, 26))];
    let mut varying_enables = vec![
        bit("SP_FS_CTRL_REG0.VARYING", program, pick(16, 22)),
        bit("VPC_CNTL_0.VARYING", pick(0xe280, 0x9304), pick(11, 16)),
    ];
    if a6xx {
        whole_quads.push(bit("SP_FS_CTRL_REG0.LODPIXMASK", program, 23));
        varying_enables.extend([bit("HLSQ_FS_CNTL_0.VARYINGS", 0xb980, 1), bit("RB_RENDER_CONTROL0", render_0, 10)]);
    }
    FragmentFields {
        weights: weights(control_2 + 1, [0, 3, 1, 4, 2, 5].map(|position| both(position, position).to_vec()).to_vec()),
        coord_xy: with_linear(byte("HLSQ_CONTROL_4_REG.XYCOORDREGID", control_2 + 2, 16), &both(6, 7)),
        coord_zw: with_linear(byte("HLSQ_CONTROL_4_REG.ZWCOORDREGID", control_2 + 2, 24), &both(8, 9)),
        face: with_linear(system(0), &[render(pick(1, 2))]),
        center_rhw: Some(with_linear(system(24), if a6xx { vec![render(6)] } else { Vec::new() }.as_slice())),
        sample_id: Some(port(system(8), [render(pick(2, 3))])),
        sample_mask: Some(port(system(16), [render(0)])),
        whole_quads,
        varying_count: byte("NUMNONPOSVAR", pick(0xe29d, 0x9304), 0),
        varying_enables,
        varying_mode: bits("VPC_VARYING_INTERP_MODE", pick(0xe282, 0x9200), 0, 1).packed(16, 2, 128),
        varying_flat: None,
        varying_disabled: Some(bit("VPC_VAR_DISABLE", pick(0xe294, 0x9212), 0).packed(32, 1, 128)),
        color_count: bits("SP_FS_OUTPUT_CNTL.MRT", pick(0xe5ca, 0xa98d), 0, 3),
        color_register: byte("SP_FS_OUTPUT_REG.REGID", colors, 0).array(8),
        color_half: bit("SP_FS_OUTPUT_REG.HALF_PRECISION", colors, 8).array(8),
        depth: port(byte("SP_FS_OUTPUT_CNTL.DEPTH_REGID", outputs, pick(5, 8)), [writes(pick(5, 1))]),
        sample_mask_out: a6xx.then(|| port(byte("SP_FS_OUTPUT_CNTL0.SAMPMASK_REGID", outputs, 16), [writes(2)])),
        stencil: a6xx.then(|| port(byte("SP_FS_OUTPUT_CNTL0.STENCILREF_REGID", outputs, 24), [writes(3)])),
    }
}

// The modes of a location. Linking sets the last two where nothing is written.
pub const FLAT: u32 = 1;
pub const ZERO: u32 = 2;
pub const ONE: u32 = 3;

pub const PREFETCH_COUNT: Field = bits("SP_FS_PREFETCH_CNTL.COUNT", 0xa99e, 0, 2);
pub const PREFETCH_NO_WEIGHTS: Field = bit("SP_FS_PREFETCH_CNTL.IJ_WRITE_DISABLE", 0xa99e, 3);
/// `SRC`, `SAMP_ID`, `TEX_ID`, `DST`, `WRMASK`, `HALF`, and the bits up to and including `CMD`.
pub const PREFETCH_COMMAND: [FieldArray; 7] = {
    const fn part(low: u32, high: u32) -> FieldArray {
        bits("SP_FS_PREFETCH_CMD", 0xa99f, low, high).array(4)
    }
    [part(0, 6), part(7, 10), part(11, 15), part(16, 21), part(22, 25), part(26, 26), part(27, 31)]
};
/// A plain sample. If it is bindless, its ids name sets, and the indices into them are in a word of their own.
pub const PREFETCH_SAMPLE: u32 = 1 << 2;
pub const PREFETCH_BINDLESS: u32 = 1 << 1;
pub const PREFETCH_INDICES: FieldArray = bits("SP_FS_BINDLESS_PREFETCH", 0xa9a3, 0, 31).array(4);

pub const A4XX_GROUP_COUNTS: Field = bits("HLSQ_CL_KERNEL_CONST.NUMWGCONSTID", 0x23d6, 12, 23);
/// The other figures that an a4xx writes to the constant file for every dispatch, and their lengths in words.
pub const A4XX_FIGURES: [(Field, usize); 6] = [
    (bits("HLSQ_CL_CONTROL_0.WGIDCONSTID", 0x23d4, 0, 11), 3),
    (bits("HLSQ_CL_CONTROL_0.KERNELDIMCONSTID", 0x23d4, 12, 23), 1),
    (bits("HLSQ_CL_CONTROL_1.UNK0CONSTID", 0x23d5, 0, 11), 3),
    (bits("HLSQ_CL_CONTROL_1.WORKGROUPSIZECONSTID", 0x23d5, 12, 23), 3),
    (bits("HLSQ_CL_KERNEL_CONST.UNK0CONSTID", 0x23d6, 0, 11), 3),
    (bits("HLSQ_CL_WG_OFFSET.UNK0CONSTID", 0x23da, 0, 11), 3),
];

pub struct ComputeFields {
    /// Each one less than the size.
    pub local_size: [Field; 3],
    pub local_id: Field,
    /// A register; on a4xx a constant word.
    pub group_id: Field,
    /// One less than the size in KiB, and zero for all 32.
    pub shared_size: Option<Field>,
}

pub fn compute(generation: u32) -> ComputeFields {
    let (range, control) = match generation {
        4 => (0x23cd, 0x23d4),
        5 => (0xe7b0, 0xe7b7),
        _ => (0xb990, 0xb997),
    };
    ComputeFields {
        local_size: [2, 12, 22].map(|low| bits("HLSQ_CS_NDRANGE_0.LOCALSIZE", range, low, low + 9)),
        local_id: byte("HLSQ_CS_CNTL_0.LOCALIDREGID", control, 24),
        group_id: bits("HLSQ_CS_CNTL_0.WGIDCONSTID", control, 0, if generation == 4 { 11 } else { 7 }),
        shared_size: (generation == 6).then_some(bits("SP_CS_CTRL_REG1.SHARED_SIZE", 0xa9b1, 0, 4)),
    }
}
