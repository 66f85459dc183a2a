//! The rings of a tessellated draw, which lie in the workspace: first that of the factors, and then the off-chip one.

use super::super::stages::{FACTOR_RING_BYTES, OFFCHIP_RING_BYTES, PATCH_BITS, TESSELLATOR};
use super::super::survey::slots::check_shared_table;
use super::packets::Opcode;
use super::registers::a6xx;
use super::{Emitter, RINGS_AT};
use crate::api::{Stage, Summary, SupplyKind, Uploaded, tess_mode};
use crate::arena::Result;
use crate::back::field::{Field, bit, bits};

pub const RINGS_BYTES: u64 = (FACTOR_RING_BYTES + OFFCHIP_RING_BYTES) as u64;

// In a draw's first word. The kind of primitive counts on from this by the vertices of a patch.
const EMPTY_PATCHES: u32 = 31;
const PATCH_TYPE: Field = bits(12, 2);
const TESS_ENABLE: Field = bit(17);

pub fn control<'s>(stages: &[Uploaded<'s>]) -> Option<&'s Summary> {
    let first = &stages.first()?.result.summary;
    (cfg!(feature = "tessellation") && first.stage == Stage::TessControl).then_some(first)
}

impl Emitter<'_, '_, '_> {
    pub fn ring_address(&self, kind: SupplyKind) -> u64 {
        let before = if kind == SupplyKind::FactorRingAddress { 0 } else { FACTOR_RING_BYTES };
        self.job.work().workspace.address.wrapping_add(RINGS_AT + u64::from(before))
    }

    /// The code adds to the low word of a ring's address alone. The links have checked only neighbouring stages.
    #[inline(never)]
    pub fn check_tessellation(&self) -> Result {
        let (job, Some(_)) = (self.job, control(self.job.stages())) else { return Ok(()) };
        let first = self.ring_address(SupplyKind::FactorRingAddress);
        let is_in_one_span = first >> 32 == first.wrapping_add(RINGS_BYTES - 1) >> 32;
        job.cx.require(is_in_one_span, "the workspace of a tessellated draw crosses a multiple of 4 GiB")?;
        job.stage(Stage::Fragment).map_or(Ok(()), |last| check_shared_table(job.cx, job.first.result, last.result))
    }

    /// The chip's number for the domain, and the bytes of a patch's factors.
    fn domain(&self) -> (u32, u32) {
        let modes = self.job.stages().iter().fold(0, |modes, stage| modes | stage.result.summary.tess_modes);
        let [triangles, quads, isolines] = TESSELLATOR.factors.map(|words| 4 * words.len() as u32);
        match modes & tess_mode::DOMAINS {
            tess_mode::TRIANGLES => (1, triangles),
            tess_mode::ISOLINES => (2, isolines),
            _ => (0, quads),
        }
    }

    #[inline(never)]
    pub fn rings(&mut self, control: &Summary) {
        // The register has one copy, which neither an earlier draw nor this one may see change.
        self.wait_for_idle();
        self.address_register(a6xx::PC_TESSFACTOR_ADDR, self.ring_address(SupplyKind::FactorRingAddress));
        self.wait_for_idle();
        let patch_bytes = control.ring_group_bytes.checked_div(control.patches_per_group).unwrap_or(0);
        let demands = [(FACTOR_RING_BYTES, self.domain().1), (OFFCHIP_RING_BYTES, patch_bytes)];
        let patches = demands.iter().filter_map(|&(room, each)| room.checked_div(each)).fold(1 << PATCH_BITS, u32::min);
        self.packet(Opcode::SetSubdrawSize, &[patches.wrapping_mul(control.input_vertices)]);
    }

    /// What a draw's first word says of its patches.
    pub fn patch_initiator(&self, control: &Summary) -> u32 {
        EMPTY_PATCHES.wrapping_add(control.input_vertices) | PATCH_TYPE.of(self.domain().0) | TESS_ENABLE.of(true)
    }
}
