//! The pipeline of a draw on a6xx, its attributes, and the draw.

use super::super::descriptors::split_address;
use super::super::isa;
use super::super::link::{fields_without_fragment_stage, written_by_stage};
use super::super::state::counts;
use super::super::state::fields::linked;
use super::super::state::fields::stages::in_stage;
use super::packets::{Opcode, State, packets};
use super::program::{CODE_UNIT_BYTES, programs};
use super::registers::a6xx;
use super::{Emitter, tessellation};
use crate::api::{Compiled, Stage, Summary, shader_flag, slot, topology};
use crate::arena::{Fixed, Result};
use crate::back::field::{Field, bit, bits};
use crate::back::link::written;

const EARLY_DEPTH: u32 = 0;
const LATE_DEPTH: u32 = 1;
const MAX_ATTRIBUTES: u32 = 32;
const MAX_SAMPLES: u32 = 4;

// In `VFD_DECODE`.
const FETCH_INDEX: Field = bits(0, 5);
const INSTANCED: Field = bit(17);
// In a draw's first word. With no visibility stream named, every tile gets every primitive.
const INDICES_FROM_MEMORY: u32 = 0;
const INDICES_COUNTED: u32 = 2 << 6;
const INDEX_SIZE: Field = bits(10, 2);
const GS_ENABLE: Field = bit(16);
// In the second word of `CP_DRAW_INDIRECT_MULTI`.
const INDIRECT_PLAIN: u32 = 2;
const INDIRECT_INDEXED: u32 = 4;
const COUNTS_VEC4: Field = bits(8, 14);

/// The chip's number for each of Vulkan's topologies, up to patches.
const PRIMITIVES: Fixed<u8, { topology::PATCH_LIST as usize }> = Fixed([9, 2, 3, 4, 6, 5, 10, 11, 12, 13]);

/// One view, and neither tessellation nor a geometry stage unless the results turn them on.
static EVERY_DRAW: &[[u32; 2]] = &packets(
    6,
    [
        (a6xx::HLSQ_INVALIDATE_CMD, a6xx::invalidate::DRAW_STAGES),
        (a6xx::SP_HS_CONFIG, 0),
        (a6xx::HLSQ_HS_CNTL, 0),
        (a6xx::SP_DS_CONFIG, 0),
        (a6xx::HLSQ_DS_CNTL, 0),
        (a6xx::SP_GS_CONFIG, 0),
        (a6xx::HLSQ_GS_CNTL, 0),
        (a6xx::PC_TESS_CNTL, 0),
        (a6xx::PC_MULTIVIEW_CNTL, 0),
        (a6xx::VFD_MULTIVIEW_CNTL, 0),
        (a6xx::HLSQ_CONTROL_1_REG, 7),
    ],
);

/// What a fragment shader of one `end` writes, and its link with any vertex shader.
static EMPTY_FRAGMENT_STAGE: &[[u32; 2]] = &packets(
    6,
    [
        (a6xx::SP_FS_CTRL_REG0, 0x8110_0080),
        (a6xx::SP_FS_INSTRLEN, 1),
        (a6xx::SP_FS_CONFIG, 0x100),
        (a6xx::SP_FS_PREFETCH_CNTL, 8),
        (a6xx::SP_FS_OUTPUT_CNTL0, 0xfcfc_fc00),
        (a6xx::SP_FS_OUTPUT_CNTL1, 0),
        (a6xx::HLSQ_FS_CNTL, 0x100),
        (a6xx::HLSQ_FS_CNTL_0, 1),
        (a6xx::HLSQ_CONTROL_2_REG, 0xfcfc_fcfc),
        (a6xx::HLSQ_CONTROL_3_REG, 0xfcfc_fcfc),
        (a6xx::HLSQ_CONTROL_4_REG, 0xfcfc_fcfc),
        (a6xx::HLSQ_CONTROL_5_REG, 0xfcfc),
        (a6xx::GRAS_CNTL, 0),
        (a6xx::GRAS_LRZ_PS_INPUT_CNTL, 0),
        (a6xx::GRAS_SAMPLE_CNTL, 0),
        (a6xx::RB_RENDER_CONTROL0, 0),
        (a6xx::RB_RENDER_CONTROL1, 0),
        (a6xx::RB_FS_OUTPUT_CNTL0, 0),
        (a6xx::RB_SAMPLE_CNTL, 0),
        (a6xx::VPC_CNTL_0, 0xff00_ff00),
        (a6xx::VPC_VAR_DISABLE, u32::MAX),
        (a6xx::VPC_VAR_DISABLE + 1, u32::MAX),
        (a6xx::VPC_VAR_DISABLE + 2, u32::MAX),
        (a6xx::VPC_VAR_DISABLE + 3, u32::MAX),
        (a6xx::SP_XS_TEX_COUNT[1], 0),
    ],
);

impl Emitter<'_, '_, '_> {
    #[inline(never)]
    pub fn draw_pipeline(&mut self) -> Result {
        self.out.extend(EVERY_DRAW.as_flattened());
        self.compiled_registers();
        self.place_stages()?;
        for stage in self.job.stages() {
            for program in programs(&stage.result.summary) {
                self.preload(program.stage, program.code_units, stage.address.wrapping_add(program.offset.into()));
            }
        }
        if let Some(control) = tessellation::control(self.job.stages()) {
            self.rings(control);
        }
        let fragment = self.job.stage(Stage::Fragment).map(|stage| stage.result);
        if fragment.is_none() {
            self.empty_fragment_stage()?;
        }
        self.colors_and_depth(fragment);
        Ok(())
    }

    /// Mesa's drivers run a shader that does nothing where a draw has none. Ours lies in the stream's data.
    #[inline(never)]
    fn empty_fragment_stage(&mut self) -> Result {
        // The chip fetches ahead, so a unit of `nop`s follows.
        let code = self.reserve(2 * CODE_UNIT_BYTES / 4, CODE_UNIT_BYTES)?;
        self.out.copy(code, 0, &split_address(isa::END));
        self.out.extend(EMPTY_FRAGMENT_STAGE.as_flattened());
        self.place(Stage::Fragment, &Summary::default(), code.address, 0);
        self.preload(Stage::Fragment, 1, code.address);

        let offsets = || linked::REGISTERS[3].iter().chain(&[a6xx::VPC_VS_PACK]);
        let mut values = [0; linked::REGISTERS[3].len() + 1];
        let last = self.job.stages().last().unwrap_or(self.job.first).result;
        offsets().zip(&mut values).for_each(|(&offset, value)| *value = written_by_stage(last, offset));
        fields_without_fragment_stage(self.chip, last, |field, part| {
            if let Some((_, value)) = offsets().zip(&mut values).find(|(offset, _)| **offset == field.offset) {
                *value |= part << (field.low % 32) & field.mask();
            }
        });
        offsets().zip(values).for_each(|(&offset, value)| self.register(in_stage(last.summary.stage, offset), value));
        Ok(())
    }

    fn colors_and_depth(&mut self, fragment: Option<&Compiled>) {
        let (mut components, mut decides_coverage, mut writes_depth) = (0, false, false);
        for output in fragment.iter().flat_map(|result| result.outputs.iter()) {
            match u32::from(output.slot) {
                slot::DEPTH | slot::STENCIL => writes_depth = true,
                slot::SAMPLE_MASK => decides_coverage = true,
                slot => {
                    components |= u32::from(output.components & 0xf) << (slot.wrapping_sub(slot::COLOR_TARGET) % 8 * 4)
                }
            }
        }
        self.register(a6xx::SP_FS_RENDER_COMPONENTS, components);
        self.register(a6xx::RB_RENDER_COMPONENTS, components);
        let targets = fragment.map_or(0, |result| written(result, a6xx::SP_FS_OUTPUT_CNTL1.into()));
        self.register(a6xx::RB_FS_OUTPUT_CNTL1, targets);

        let has = |flags: u32| fragment.is_some_and(|result| result.summary.flags & flags != 0);
        let is_forced = has(shader_flag::EARLY_FRAGMENT_TESTS);
        let must_run_first =
            writes_depth || decides_coverage || has(shader_flag::WRITES_MEMORY | shader_flag::DISCARDS);
        let is_early = is_forced || !must_run_first && self.job.work().early_depth != 0;
        for register in [a6xx::GRAS_SU_DEPTH_PLANE_CNTL, a6xx::RB_DEPTH_PLANE_CNTL] {
            self.register(register, if is_early { EARLY_DEPTH } else { LATE_DEPTH });
        }
        // The coarse depth test comes before any shader.
        if must_run_first && !is_forced {
            self.register(a6xx::GRAS_LRZ_CNTL, 0);
            self.register(a6xx::RB_LRZ_CNTL, 0);
        }
    }

    /// Each attribute has a buffer of its own.
    #[inline(never)]
    pub fn attributes(&mut self) -> Result {
        let vertex = self.job.first.result;
        for input in vertex.inputs.iter() {
            let (index, divisor) = (input.place % MAX_ATTRIBUTES, vertex.divisor(input.slot.into()));
            let [low, high, bytes, stride, format, ..] = self.job.attribute(input.slot.into())?.words;
            self.registers(u32::from(a6xx::VFD_FETCH) + 4 * index, &[low, high, bytes, stride]);
            let decode = format | FETCH_INDEX.of(index) | INSTANCED.of(divisor != 0);
            self.registers(u32::from(a6xx::VFD_DECODE) + 2 * index, &[decode, divisor.max(1)]);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn draw(&mut self) -> Result {
        let work = self.job.work();
        if work.samples > MAX_SAMPLES {
            return Err(self.job.cx.over_limit("samples in a pixel", MAX_SAMPLES));
        } else if !work.is_indirect() && (work.count == 0 || work.instances == 0) {
            return Ok(());
        }
        // Its other bit is clear, so a flat input comes from a primitive's first vertex.
        let restarts = work.is_indexed() && work.primitive_restart != 0;
        self.register(a6xx::PC_PRIMITIVE_CNTL_0, restarts.into());
        if restarts {
            self.register(a6xx::PC_RESTART_INDEX, if work.index_bytes == 2 { 0xffff } else { u32::MAX });
        }
        let source = if work.is_indexed() { INDICES_FROM_MEMORY } else { INDICES_COUNTED };
        let primitives = match tessellation::control(self.job.stages()) {
            Some(control) => self.patch_initiator(control),
            None => PRIMITIVES[work.topology].into(),
        };
        let initiator =
            primitives | source | INDEX_SIZE.of(work.index_bytes / 2) | GS_ENABLE.of(self.job.geometry().is_some());
        let [low, high] = split_address(work.indices.address);
        let most = (work.indices.bytes >> (work.index_bytes / 2)).try_into().unwrap_or(u32::MAX);
        let vec4 = counts::place(self.job.first.result).map(|word| word / 4);
        if work.is_indirect() {
            self.job.cx.require(work.draw_index == 0, "the chip numbers an indirect draw itself, as 0")?;
            let ([at_low, at_high], counts) = (split_address(work.indirect.address), COUNTS_VEC4.of(vec4.unwrap_or(0)));
            // These chips' firmware reads the record without waiting for earlier packets.
            self.packet(Opcode::WaitForEngine, &[]);
            let indexed = [initiator, INDIRECT_INDEXED | counts, 1, low, high, most, at_low, at_high, 0];
            let plain = [initiator, INDIRECT_PLAIN | counts, 1, at_low, at_high, 0];
            self.packet(Opcode::DrawIndirectMulti, if work.is_indexed() { &indexed } else { &plain });
            return Ok(());
        }
        self.registers(a6xx::VFD_INDEX_OFFSET, &[work.base_vertex(), work.first_instance]);
        if let Some(vec4) = vec4 {
            self.load_inline(State::constants(Stage::Vertex), vec4, 1, 4);
            self.out.extend(&[work.draw_index, work.base_vertex(), work.first_instance, 0]);
        }
        let words = [initiator, work.instances, work.count, work.first, low, high, most];
        self.packet(Opcode::Draw, if work.is_indexed() { &words } else { &words[..3] });
        Ok(())
    }
}
