//! The registers of a geometry shader: those of its merged program, of its ring, and of its copy shader.

use super::super::encode::copy_shader_vgprs;
use super::super::geometry::{Group, vgpr};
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

/// In an invocation's words: where streams 1 to 3 start, and where the last ends.
const STREAM_ENDS: [u32; 4] = [0x28a60, 0x28a64, 0x28a68, VGT_GSVS_RING_ITEMSIZE];
const VGT_GSVS_RING_ITEMSIZE: u32 = 0x28ab0;
const VGT_GS_MAX_VERT_OUT: u32 = 0x28b38;
/// The words of a vertex in stream 0. Those of the other three follow it.
const VGT_GS_VERT_ITEMSIZE: u32 = 0x28b5c;
const VGT_GS_INSTANCE_CNT: u32 = 0x28b90;
const INSTANCES_ENABLE: Field = bit(0);
const INSTANCES: Field = bits(2, 7);

const DESCRIPTOR_WORDS: u32 = 4;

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

    /// All of it is stream 0's.
    fn ring(&mut self) {
        let (vertices, words) = (self.result.summary.emitted_vertices, self.result.summary.emitted_vertex_bytes / 4);
        let cuts = CUT_MODE.of(if vertices <= 128 { CUT_128 } else { CUT_256 });
        self.write(VGT_GS_MODE, GS_MODE.of(GS_SCENARIO_G) | cuts | GS_WRITE_OPTIMIZE.of(true) | ONCHIP.of(1u32));
        self.write(VGT_GS_MAX_VERT_OUT, vertices);
        STREAM_ENDS.into_iter().for_each(|register| self.write(register, vertices * words));
        (0..4).for_each(|stream| self.write(VGT_GS_VERT_ITEMSIZE + stream * 4, if stream == 0 { words } else { 0 }));
    }

    fn copy_shader(&mut self) {
        let registers = StageRegisters::of(Stage::Vertex);
        let blocks = rsrc1::VGPRS.of((copy_shader_vgprs(&self.shader.interface) - 1) / 4);
        let modes = float_mode(FloatModes::empty()) | rsrc1::DX10_CLAMP.of(true) | registers.mem_ordered.of(true);
        self.write(registers.rsrc1, blocks | modes);
        self.write(registers.rsrc2, rsrc2::USER_SGPR.of(DESCRIPTOR_WORDS));
        self.vertex_outputs();
        self.write(VGT_PRIMITIVEID_EN, 0);
        let code = Supply { kind: SupplyKind::CopyAddress, words: 2, offset: registers.program, ..Supply::default() };
        for supply in [code, user_data(Stage::Vertex, SupplyKind::CopiedRing, 0, 0, DESCRIPTOR_WORDS)] {
            // A failure is recorded, and `common` reports it.
            let _ = self.result.supplies.push(self.shader.cx, "too many values to supply", supply);
        }
    }
}
