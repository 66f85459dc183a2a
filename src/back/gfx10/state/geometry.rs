//! The registers of a geometry shader: those of its merged program, of its ring, and of its copy shader.

use super::super::encode::{DESCRIPTOR_WORDS, copy_shader_user_sgprs};
use super::super::feedback;
use super::super::geometry::{Group, STREAM_ENDS, vgpr};
use super::entry::{Preload, user_data};
use super::registers::*;
use super::{Launch, float_mode};
use crate::api::{Grants, Stage, Supply, SupplyKind};
use crate::back::field::{bit, bits};
use crate::ir::FloatModes;

// In RSRC1 and RSRC2.
const WGP_MODE: Field = bit(27);
const GS_VGPR_COMP_CNT: Field = bits(29, 2);
const ES_VGPR_COMP_CNT: Field = bits(16, 2);
const OC_LDS_EN: Field = bit(18);
const LDS_SIZE: Field = bits(19, 8);

// In `VGT_SHADER_STAGES_EN`.
const ES_EN: Field = bits(3, 2);
const ES_IS_EVALUATION: u32 = 1;
const ES_IS_VERTEX: u32 = 2;
const GS_EN: Field = bit(5);
const VS_IS_COPY: u32 = 2;

// In `VGT_GS_MODE`.
const GS_SCENARIO_G: u32 = 3;
/// The most vertices that the hardware keeps a mark of a cut for.
const CUT_MODE: Field = bits(4, 2);
const CUT_256: u32 = 2;
const CUT_128: u32 = 3;
const GS_WRITE_OPTIMIZE: Field = bit(20);
const ONCHIP: Field = bits(21, 2);

const VGT_GS_MAX_VERT_OUT: u32 = 0x28b38;
/// The words of a vertex in stream 0. Those of the other three follow it.
const VGT_GS_VERT_ITEMSIZE: u32 = 0x28b5c;
const VGT_GS_INSTANCE_CNT: u32 = 0x28b90;
const INSTANCES_ENABLE: Field = bit(0);
const INSTANCES: Field = bits(2, 7);

impl Launch<'_, '_> {
    #[inline(never)]
    pub(super) fn geometry(&mut self, grants: &Grants) -> (u32, u32) {
        let (group, summary) = (Group::new(&self.shader.interface.geometry, grants), &self.result.summary);
        let (corners, invocations, tessellates) =
            (summary.primitive_vertices, summary.invocations, summary.evaluates_patches());
        // A group ends with the primitive that reaches this count, so all of that one's vertices must still fit.
        let vertices = ES_VERTS_PER_SUBGRP.of(group.vertices - (corners - 1));
        let primitives =
            GS_PRIMS_PER_SUBGRP.of(group.primitives) | GS_INST_PRIMS_IN_SUBGRP.of(group.primitives * invocations);
        self.write(VGT_GS_ONCHIP_CNTL, vertices | primitives);
        self.write(VGT_GS_INSTANCE_CNT, INSTANCES_ENABLE.of(true) | INSTANCES.of(invocations));
        self.ring();
        self.copy_shader();

        let [reads_id, reads_invocation] =
            [vgpr::PRIMITIVE_ID, vgpr::INVOCATION].map(|register| self.is_preloaded(Preload::Vgpr(register as u8)));
        let stages = GS_EN.of(true) | VS_EN.of(VS_IS_COPY) | MAX_PRIMGRP_IN_WAVE.of(2u32);
        if tessellates {
            let tessellation = LS_EN.of(true) | HS_EN.of(true) | DYNAMIC_HS.of(true) | ES_EN.of(ES_IS_EVALUATION);
            self.write_bits(VGT_SHADER_STAGES_EN, !HS_W32_EN.mask(), stages | tessellation);
            self.tessellator_modes();
            if reads_id {
                self.write_bits(GE_CNTL, BREAK_WAVE_AT_EOI.mask(), BREAK_WAVE_AT_EOI.of(true));
            }
        } else {
            self.write(VGT_SHADER_STAGES_EN, stages | ES_EN.of(ES_IS_VERTEX));
            self.group_primitives(group.primitives, 0);
        }

        // With six vertices the hardware fills all five registers, whatever this says.
        let last_own = match (reads_invocation, reads_id) {
            (true, _) => vgpr::INVOCATION,
            (_, true) => vgpr::PRIMITIVE_ID,
            _ => (corners > 2).into(),
        };
        let last_earlier = self.job.entry.vgpr_count - 1 - vgpr::FIRST_EARLIER;
        let lds = LDS_SIZE.of(self.shader.interface.shared_bytes.div_ceil(rsrc2::LDS_BLOCK_BYTES));
        (
            WGP_MODE.of(true) | GS_VGPR_COMP_CNT.of(last_own),
            ES_VGPR_COMP_CNT.of(last_earlier) | OC_LDS_EN.of(tessellates) | lds,
        )
    }

    fn ring(&mut self) {
        let (vertices, streams) = (self.result.summary.emitted_vertices, self.shader.interface.geometry.ring_words.0);
        let cuts = CUT_MODE.of(if vertices <= 128 { CUT_128 } else { CUT_256 });
        self.write(VGT_GS_MODE, GS_MODE.of(GS_SCENARIO_G) | cuts | GS_WRITE_OPTIMIZE.of(true) | ONCHIP.of(1u32));
        self.write(VGT_GS_MAX_VERT_OUT, vertices);
        let mut end = 0;
        for (register, words) in STREAM_ENDS.into_iter().zip(streams) {
            end += vertices * u32::from(words);
            self.write(register, end);
        }
        (0..).zip(streams).for_each(|(stream, words)| self.write(VGT_GS_VERT_ITEMSIZE + stream * 4, words.into()));
    }

    fn copy_shader(&mut self) {
        let registers = StageRegisters::of(Stage::Vertex);
        let blocks = rsrc1::VGPRS.of((self.job.copy_vgprs - 1) / 4);
        let modes = float_mode(FloatModes::empty()) | rsrc1::DX10_CLAMP.of(true) | registers.mem_ordered.of(true);
        self.write(registers.rsrc1, blocks | modes);
        self.write(
            registers.rsrc2,
            rsrc2::USER_SGPR.of(copy_shader_user_sgprs(&self.shader.interface)) | self.stream_out(),
        );
        self.vertex_outputs();
        self.write(VGT_PRIMITIVEID_EN, 0);
        let code = Supply { kind: SupplyKind::CopyAddress, words: 2, offset: registers.program, ..Supply::default() };
        let buffers =
            feedback::buffers(&self.shader.interface.captured).map(|buffer| (SupplyKind::FeedbackBuffer, buffer));
        let descriptors = (0..).zip([(SupplyKind::CopiedRing, 0)].into_iter().chain(buffers));
        let place =
            |(place, (kind, index))| user_data(Stage::Vertex, kind, index, place * DESCRIPTOR_WORDS, DESCRIPTOR_WORDS);
        for supply in [code].into_iter().chain(descriptors.map(place)) {
            // A failure is recorded, and `common` reports it.
            let _ = self.result.supplies.push(self.shader.cx, "too many values to supply", supply);
        }
    }
}
