//! The register writes and the figures with which a driver launches the code.

pub mod descriptor;
pub mod entry;
mod geometry;
pub mod registers;

use super::Job;
use super::chip::MAX_SHARED_BYTES;
use super::isa::export;
use super::tessellation::control_vgpr;
use crate::api::{Compiled, RegisterWrite, Request, Stage, Supply, SupplyKind, shader_flag, slot, tess_mode};
use crate::arena::{Context, Result};
use crate::back::output;
use crate::ir::{DepthLayout, FloatModes, Type};
use crate::passes::Shader;
use entry::{Preload, user_data};
use registers::*;

struct Launch<'l, 'a> {
    shader: &'l Shader<'a>,
    job: &'l Job<'a>,
    result: &'l mut Compiled,
}

/// The scratch memory that a lane takes once its wave's has been rounded up to whole blocks. That is what must be granted.
pub(super) fn scratch_stride(cx: &Context, job: &Job, granted: u32) -> Result<u32> {
    const MAX_WAVE_BYTES: u32 = WAVESIZE.largest() * SCRATCH_BLOCK_BYTES;
    let lanes_log2 = job.chip.wave_size.trailing_zeros();
    if job.frame.scratch_bytes > MAX_WAVE_BYTES >> lanes_log2 {
        return Err(cx.over_limit("the shader needs more scratch memory than a wave can have", MAX_WAVE_BYTES));
    }
    let stride = (job.frame.scratch_bytes << lanes_log2).next_multiple_of(SCRATCH_BLOCK_BYTES) >> lanes_log2;
    output::check_scratch(cx, stride, granted)?;
    Ok(stride)
}

/// Each has a word for only half the lanes.
fn shared_vgprs(job: &Job) -> u32 {
    if job.survey.shares_vgprs { 2 * job.chip.block_vgprs() } else { 0 }
}

/// Both rounding modes, with the one that halves and doubles share set for `ty`.
pub(super) fn rounding_modes(modes: FloatModes, ty: Type) -> u32 {
    let mode = |ty| if modes.truncates(ty) { rsrc1::TOWARD_ZERO } else { 0 };
    rsrc1::ROUNDING_32.of(mode(Type::Word)) | rsrc1::ROUNDING_16_64.of(mode(ty))
}

fn float_mode(modes: FloatModes) -> u32 {
    let words = if modes.contains(FloatModes::KEEPS_WORD_DENORMALS) { rsrc1::KEEP_DENORMALS } else { 0 };
    let denormals = rsrc1::DENORMAL_MODE_32.of(words) | rsrc1::DENORMAL_MODE_16_64.of(rsrc1::KEEP_DENORMALS);
    rsrc1::ROUNDING_MODES.of(rounding_modes(modes, Type::Half)) | denormals
}

#[inline(never)]
pub(super) fn describe<'a>(shader: &Shader<'a>, request: &Request, job: &Job<'a>, result: &mut Compiled) -> Result {
    let (cx, interface, frame) = (shader.cx, &shader.interface, &job.frame);
    output::check_shared(cx, interface.shared_bytes, request.grants.shared_bytes, MAX_SHARED_BYTES)?;
    let summary = &mut result.summary;
    summary.wave_size = job.chip.wave_size;
    summary.registers = frame.vgprs;
    summary.scalar_registers = frame.sgprs;
    summary.waves = job.chip.waves(frame.vgprs + shared_vgprs(job) / 2);
    summary.scratch_bytes = frame.scratch_bytes;
    summary.shared_bytes = interface.shared_bytes;
    result.statistics.spills = frame.spills;

    let mut launch = Launch { shader, job, result };
    let (rsrc1, rsrc2) = match interface.stage {
        Stage::Compute => launch.compute(),
        Stage::Fragment => launch.fragment(),
        Stage::TessControl => launch.control(),
        Stage::TessEvaluation => launch.evaluation(),
        stage if stage.is_geometry() => launch.geometry(&request.grants),
        _ => launch.vertex(),
    };
    launch.common(rsrc1, rsrc2)
}

impl Launch<'_, '_> {
    fn write_bits(&mut self, offset: u32, mask: u32, value: u32) {
        let write = RegisterWrite { space: space_of(offset), offset, mask, value };
        // A failure is recorded, and `common` reports it.
        let _ = self.result.registers.push(self.shader.cx, "too many register writes", write);
    }

    fn write(&mut self, offset: u32, value: u32) {
        self.write_bits(offset, u32::MAX, value);
    }

    fn is_preloaded(&self, what: Preload) -> bool {
        self.job.entry.find(what).is_some()
    }

    /// `rsrc1` and `rsrc2` hold the fields that are the stage's own.
    fn common(&mut self, rsrc1: u32, rsrc2: u32) -> Result {
        let (cx, stage, Job { chip, entry, frame, .. }) = (self.shader.cx, self.shader.interface.stage, self.job);
        let registers = StageRegisters::of(stage);
        let shared_blocks = shared_vgprs(self.job) / SHARED_VGPR_BLOCK;
        let vgprs = if shared_blocks == 0 { frame.vgprs } else { chip.granted_vgprs(frame.vgprs) };
        let vgpr_blocks = vgprs.saturating_sub(1) / if chip.is_wave64() { 4 } else { 8 };
        let rsrc2 = if stage == Stage::Compute { rsrc2 } else { rsrc2 | rsrc2::SHARED_VGPR_CNT.of(shared_blocks) };
        let modes = float_mode(self.shader.interface.float_modes) | rsrc1::DX10_CLAMP.of(true);
        self.write(registers.rsrc1, rsrc1 | rsrc1::VGPRS.of(vgpr_blocks) | modes | registers.mem_ordered.of(true));
        let user_sgprs = entry.user_sgpr_count();
        let user_fields = rsrc2::USER_SGPR.of(user_sgprs) | rsrc2::USER_SGPR_MSB.of(user_sgprs >> 5);
        self.write(registers.rsrc2, rsrc2 | user_fields | rsrc2::SCRATCH_EN.of(frame.scratch_bytes != 0));

        let code = Supply { kind: SupplyKind::CodeAddress, words: 2, offset: registers.program, ..Supply::default() };
        self.result.supplies.push(cx, "too many values to supply", code)?;
        if frame.scratch_bytes != 0 {
            let blocks = self.result.summary.scratch_stride * chip.wave_size / SCRATCH_BLOCK_BYTES;
            self.write_bits(registers.scratch_size, WAVESIZE.mask(), WAVESIZE.of(blocks));
            let address = user_data(stage, SupplyKind::ScratchAddress, 0, entry.scratch_address, 2);
            self.result.supplies.push(cx, "too many values to supply", address)?;
        }
        cx.check()
    }

    fn compute(&mut self) -> (u32, u32) {
        let (interface, chip) = (&self.shader.interface, &self.job.chip);
        if interface.is_size_supplied {
            self.ask_for_group_size();
        } else {
            self.write_group_size();
        }
        self.write(COMPUTE_PGM_RSRC3, CS_SHARED_VGPR_CNT.of(shared_vgprs(self.job) / SHARED_VGPR_BLOCK));
        let initiator = COMPUTE_SHADER_EN.of(true) | CS_W32_EN.of(!chip.is_wave64());
        self.write_bits(COMPUTE_DISPATCH_INITIATOR, COMPUTE_SHADER_EN.mask() | CS_W32_EN.mask(), initiator);
        let group_ids = (0..3).fold(0, |ids, axis| ids | u32::from(self.is_preloaded(Preload::GroupId(axis))) << axis);
        let rsrc2 = rsrc2::CS_TGID_EN.of(group_ids)
            | rsrc2::CS_TG_SIZE_EN.of(self.is_preloaded(Preload::GroupInfo))
            | rsrc2::CS_TIDIG_COMP_CNT.of(self.job.entry.vgpr_count - 1)
            | rsrc2::CS_LDS_SIZE.of(interface.shared_bytes.div_ceil(rsrc2::LDS_BLOCK_BYTES));
        (rsrc1::CS_WGP_MODE.of(true), rsrc2)
    }

    fn write_group_size(&mut self) {
        let size = self.shader.interface.workgroup_size;
        self.result.summary.workgroup_size = size;
        for (register, lanes) in COMPUTE_NUM_THREAD.into_iter().zip(size) {
            self.write(register, NUM_THREAD_FULL.of(lanes));
        }
        let waves = self.job.chip.waves_in_group(size.iter().product());
        // Groups of one wave are handed to a compute unit in pairs.
        self.write(COMPUTE_RESOURCE_LIMITS, SIMD_DEST_CNTL.of(waves.is_multiple_of(4)) | CU_GROUP_COUNT.of(waves == 1));
    }

    fn ask_for_group_size(&mut self) {
        for (index, offset) in (0..).zip(COMPUTE_NUM_THREAD) {
            let size = Supply { kind: SupplyKind::GroupSize, index, words: 1, offset, ..Supply::default() };
            let _ = self.result.supplies.push(self.shader.cx, "too many values to supply", size);
        }
        self.write(COMPUTE_RESOURCE_LIMITS, 0);
    }

    /// One past the highest export target in `targets`, counted from their first.
    fn exports(&self, targets: core::ops::Range<u32>) -> u32 {
        let places = self.result.outputs.iter().map(|output| output.place).filter(|place| targets.contains(place));
        places.max().map_or(0, |last| last + 1 - targets.start)
    }

    /// Writes which stages run, but for the wave size in `others`, which is another stage's.
    fn enable_stages(&mut self, wave32: Field, others: u32) {
        let tessellates = self.shader.interface.stage != Stage::Vertex;
        let stages = LS_EN.of(tessellates) | HS_EN.of(tessellates) | DYNAMIC_HS.of(tessellates) | VS_EN.of(tessellates);
        let sizes = MAX_PRIMGRP_IN_WAVE.of(2u32) | wave32.of(!self.job.chip.is_wave64());
        self.write_bits(VGT_SHADER_STAGES_EN, !others, stages | sizes);
    }

    /// Writes how many primitives or patches go to one shader engine together, but for the bits of `others`.
    fn group_primitives(&mut self, primitives: u32, others: u32) {
        let sizes = PRIM_GRP_SIZE.of(primitives) | VERT_GRP_SIZE.of(NO_VERTEX_GROUPS);
        self.write_bits(GE_CNTL, !(others | PACKET_TO_ONE_PA.mask()), sizes);
    }

    fn vertex(&mut self) -> (u32, u32) {
        self.enable_stages(VS_W32_EN, 0);
        self.group_primitives(USUAL_PRIMITIVE_GROUP, 0);
        (self.before_rasterizer(), self.stream_out())
    }

    /// The fields of the VS stage's RSRC2 that ask for the SGPRs of transform feedback.
    fn stream_out(&self) -> u32 {
        let is_on = self.shader.interface.captured.is_on();
        if is_on { rsrc2::VS_SO_EN.of(true) | rsrc2::VS_SO_BASE_EN.of(self.result.feedback.buffers()) } else { 0 }
    }

    /// The state of the VS stage, whichever shader it runs. Returns its own fields of RSRC1.
    fn before_rasterizer(&mut self) -> u32 {
        self.vertex_outputs();
        let has_primitive_id = self.is_preloaded(Preload::PrimitiveId);
        self.write(VGT_PRIMITIVEID_EN, PRIMITIVEID_EN.of(has_primitive_id));
        self.write(VGT_GS_MODE, if has_primitive_id { GS_MODE.of(GS_SCENARIO_A) } else { 0 });
        rsrc1::VS_VGPR_COMP_CNT.of(self.job.entry.vgpr_count - 1)
    }

    /// What the VS stage exports.
    fn vertex_outputs(&mut self) {
        let parameters = self.exports(export::FIRST_PARAMETER..u32::MAX);
        let positions = self.exports(export::FIRST_POSITION..export::FIRST_PARAMETER);
        self.write(SPI_VS_OUT_CONFIG, VS_EXPORT_COUNT.of(parameters.max(1) - 1) | NO_PC_EXPORT.of(parameters == 0));
        self.write(
            SPI_SHADER_POS_FORMAT,
            (0..positions).fold(0, |formats, index| formats | POS0_EXPORT_FORMAT.nth(index).of(POSITION_4COMP)),
        );

        let (outputs, interface) = (&self.job.survey.outputs, &self.shader.interface);
        let writes = |slot: u32| outputs[slot] != 0;
        let distances = u32::from(outputs[slot::CLIP_DISTANCE] | outputs[slot::CLIP_DISTANCE + 1] << 4);
        let clipping = distances & !(u32::MAX << interface.clip_distances.min(8));
        let has_misc = writes(slot::POINT_SIZE) || writes(slot::LAYER) || writes(slot::VIEWPORT);
        // A primitive that is wholly clipped can be culled too.
        let control = CLIP_DIST_ENA.of(clipping)
            | CULL_DIST_ENA.of(distances)
            | USE_VTX_POINT_SIZE.of(writes(slot::POINT_SIZE))
            | USE_VTX_RENDER_TARGET_INDX.of(writes(slot::LAYER))
            | USE_VTX_VIEWPORT_INDX.of(writes(slot::VIEWPORT))
            | VS_OUT_MISC_VEC_ENA.of(has_misc)
            | VS_OUT_MISC_SIDE_BUS_ENA.of(has_misc || !self.job.chip.is_first_generation() && positions > 1)
            | VS_OUT_CCDIST0_VEC_ENA.of(writes(slot::CLIP_DISTANCE))
            | VS_OUT_CCDIST1_VEC_ENA.of(writes(slot::CLIP_DISTANCE + 1));
        self.write(PA_CL_VS_OUT_CNTL, control);
    }

    fn control(&mut self) -> (u32, u32) {
        let (Job { survey, entry, .. }, summary) = (self.job, &mut self.result.summary);
        if !survey.writes_memory {
            // The rings do not count.
            summary.flags &= !shader_flag::WRITES_MEMORY;
        }
        let (patches, lds_blocks) = (summary.patches_per_group, summary.shared_bytes.div_ceil(rsrc2::LDS_BLOCK_BYTES));
        let vertices = HS_NUM_INPUT_CP.of(summary.input_vertices) | HS_NUM_OUTPUT_CP.of(summary.output_vertices);
        self.write(VGT_LS_HS_CONFIG, NUM_PATCHES.of(patches) | vertices);
        self.group_primitives(patches, BREAK_WAVE_AT_EOI.mask());
        self.enable_stages(HS_W32_EN, VS_W32_EN.mask());
        self.either_tessellation_stage();
        let last_vertex_vgpr = entry.vgpr_count - 1 - control_vgpr::VERTEX_ID;
        (rsrc1::HS_WGP_MODE.of(true) | rsrc1::LS_VGPR_COMP_CNT.of(last_vertex_vgpr), rsrc2::HS_LDS_SIZE.of(lds_blocks))
    }

    fn evaluation(&mut self) -> (u32, u32) {
        // The hardware needs these figures whenever it tessellates, though there is no geometry shader.
        let subgroup =
            ES_VERTS_PER_SUBGRP.of(250u32) | GS_PRIMS_PER_SUBGRP.of(126u32) | GS_INST_PRIMS_IN_SUBGRP.of(126u32);
        self.write(VGT_GS_ONCHIP_CNTL, subgroup);
        self.enable_stages(VS_W32_EN, HS_W32_EN.mask());
        self.tessellator_modes();
        (self.before_rasterizer(), rsrc2::VS_OC_LDS_EN.of(true) | self.stream_out())
    }

    /// For a program that has the evaluation shader in it.
    fn tessellator_modes(&mut self) {
        let mask = tessellator::PARTITIONING.mask() | tessellator::TOPOLOGY.mask();
        self.write_bits(VGT_TF_PARAM, mask, tessellator_output(self.result.summary.tess_modes));
        self.either_tessellation_stage();
    }

    fn either_tessellation_stage(&mut self) {
        if self.is_preloaded(Preload::PrimitiveId) {
            self.write_bits(GE_CNTL, BREAK_WAVE_AT_EOI.mask(), BREAK_WAVE_AT_EOI.of(true));
        }
        if let Some(domain) = tessellator_domain(self.result.summary.tess_modes) {
            self.write_bits(VGT_TF_PARAM, tessellator::TYPE.mask(), domain);
        }
    }

    fn fragment(&mut self) -> (u32, u32) {
        let Job { chip, entry, .. } = self.job;
        self.write(SPI_PS_INPUT_ENA, entry.pixel_inputs);
        self.write(SPI_PS_INPUT_ADDR, entry.pixel_inputs);
        let attributes = self.result.inputs.len() as u32;
        self.write(SPI_PS_IN_CONTROL, NUM_INTERP.of(attributes) | PS_W32_EN.of(!chip.is_wave64()));
        let position = if self.shader.interface.is_per_sample { POSITION_AT_SAMPLE } else { 0 };
        self.write(SPI_BARYC_CNTL, POS_FLOAT_LOCATION.of(position));
        for attribute in 0..attributes {
            let input = self.result.inputs.get(attribute as usize).copied().unwrap_or_default();
            let control = FLAT_SHADE.of(input.flat) | PT_SPRITE_TEX.of(u32::from(input.slot) == slot::POINT_COORD);
            self.write_bits(SPI_PS_INPUT_CNTL_0 + attribute * 4, !ATTRIBUTE_OFFSET.mask(), control);
        }
        let exports_depth = self.depth_state();
        self.color_state(exports_depth);
        (0, 0)
    }

    fn color_state(&mut self, exports_depth: bool) {
        let survey = &self.job.survey;
        let (mut formats, mut channels) = (0, 0);
        let written = (0..slot::COLOR_TARGET_COUNT).filter(|target| survey.color_targets >> target & 1 != 0);
        for (export, target) in (0..).zip(written) {
            let is_half = survey.half_color_targets >> target & 1 != 0;
            let format = if is_half { export_format::ABGR16_FLOAT } else { export_format::ABGR32 };
            formats |= COL0_EXPORT_FORMAT.nth(export).of(format);
            channels |= OUTPUT0_ENABLE.nth(target).mask();
        }
        if survey.discards && formats == 0 && !exports_depth {
            // Without export memory the hardware skips the export that tells which pixels are left.
            formats = export_format::R32;
        }
        self.write(SPI_SHADER_COL_FORMAT, formats);
        self.write(CB_SHADER_MASK, channels);
    }

    /// Returns whether anything is exported to the depth unit.
    fn depth_state(&mut self) -> bool {
        let (survey, interface) = (&self.job.survey, &self.shader.interface);
        let [depth, stencil, mask] =
            [slot::DEPTH, slot::STENCIL, slot::SAMPLE_MASK].map(|slot| survey.outputs[slot] != 0);
        let format = match (depth, stencil, mask) {
            (_, _, true) => export_format::ABGR32,
            (_, true, _) => export_format::GR32,
            (true, ..) => export_format::R32,
            _ => export_format::NONE,
        };
        self.write(SPI_SHADER_Z_FORMAT, format);
        // A shader that stores must run even for pixels that the depth test would have spared it.
        let (stores, early) = (survey.writes_memory, interface.early_fragment_tests);
        let control = Z_EXPORT_ENABLE.of(depth)
            | STENCIL_TEST_VAL_EXPORT_ENABLE.of(stencil)
            | MASK_EXPORT_ENABLE.of(mask)
            | KILL_ENABLE.of(survey.discards)
            | Z_ORDER.of(if stores && !early { LATE_Z } else { EARLY_Z_THEN_LATE_Z })
            | EXEC_ON_HIER_FAIL.of(stores)
            | EXEC_ON_NOOP.of(stores)
            | DEPTH_BEFORE_SHADER.of(early)
            | PRE_SHADER_DEPTH_COVERAGE_ENABLE.of(interface.post_depth_coverage)
            | DUAL_QUAD_DISABLE.of(self.job.chip.is_first_generation())
            | CONSERVATIVE_Z_EXPORT.of(match interface.depth_layout {
                DepthLayout::Any => EXPORT_ANY_Z,
                DepthLayout::Less => EXPORT_LESS_THAN_Z,
                DepthLayout::Greater => EXPORT_GREATER_THAN_Z,
            });
        self.write(DB_SHADER_CONTROL, control);
        format != export_format::NONE
    }
}

/// `VGT_TF_PARAM.TYPE`, if these modes name a domain.
pub fn tessellator_domain(modes: u32) -> Option<u32> {
    Some(tessellator::TYPE.of(match modes & tess_mode::DOMAINS {
        tess_mode::TRIANGLES => tessellator::TRIANGLE,
        tess_mode::QUADS => tessellator::QUAD,
        tess_mode::ISOLINES => tessellator::ISOLINE,
        _ => return None,
    }))
}

/// `VGT_TF_PARAM.PARTITIONING` and `TOPOLOGY`.
pub fn tessellator_output(modes: u32) -> u32 {
    use tessellator::*;
    let has = |mode: u32| modes & mode != 0;
    let partitioning = match modes & tess_mode::SPACINGS {
        tess_mode::FRACTIONAL_ODD => FRACTIONAL_ODD,
        tess_mode::FRACTIONAL_EVEN => FRACTIONAL_EVEN,
        _ => INTEGER,
    };
    let topology = match has(tess_mode::CLOCKWISE) != has(tess_mode::LOWER_LEFT_ORIGIN) {
        _ if has(tess_mode::POINTS) => POINTS,
        _ if has(tess_mode::ISOLINES) => LINES,
        true => CLOCKWISE,
        false => COUNTER_CLOCKWISE,
    };
    PARTITIONING.of(partitioning) | TOPOLOGY.of(topology)
}
