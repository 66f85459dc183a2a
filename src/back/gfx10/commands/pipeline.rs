//! Binds a pipeline: the registers of the stages and their links, and those that tell where the workspace's parts are.

use super::super::state::registers::*;
use super::packets::{Packets, event, halves};
use super::workspace::Workspace;
use crate::api::{Stage, Target, shader_flag};
use crate::back::commands::Job;
use crate::back::field::{bit, bits};

/// In both scratch size registers.
const WAVES: Field = bits(0, 12);
/// In `VGT_TF_PARAM`: how a patch is shared among the shader engines.
const DISTRIBUTION_MODE: Field = bits(17, 2);
const TRAPEZOIDS: u32 = 3;
const INDEX_LS_HS_CONFIG: u32 = 2;
/// In words. `VGT_HS_OFFCHIP_PARAM` and `VGT_TF_MEMORY_BASE` follow it.
const VGT_TF_RING_SIZE: u32 = 0x30938;
const VGT_TF_MEMORY_BASE_HI: u32 = 0x30984;
/// In 256 bytes. `VGT_GSVS_RING_SIZE` follows it.
const VGT_ESGS_RING_SIZE: u32 = 0x30900;
const CB_COLOR_CONTROL: u32 = 0x28808;
const DISABLE_DUAL_QUAD: Field = bit(0);
/// In `SPI_PS_INPUT_ENA`. The hardware hangs with no barycentrics at all.
const PERSP_CENTER_ENA: u32 = bit(1).mask();

/// The two words of a register pair that takes an address in units of 256 bytes.
pub fn shifted(address: u64) -> [u32; 2] {
    let [low, high] = halves(address >> 8);
    [low, high & 0xff]
}

pub fn write(job: &Job, workspace: &Workspace, packets: &mut Packets) {
    if workspace.factor_bytes | workspace.geometry_bytes != 0 {
        // The rings may move only while nothing uses them, and the hardware's pointers into them must start again.
        packets.event(event::VS_PARTIAL_FLUSH);
        packets.event(event::VGT_FLUSH);
    }
    if workspace.factor_bytes != 0 {
        rings(workspace, packets);
    }
    if job.geometry().is_some() {
        // The other ring, from the earlier stage, is in LDS.
        packets.set_all(VGT_ESGS_RING_SIZE, &[0, workspace.geometry_bytes >> 8]);
        super::context::write_geometry(packets);
    }
    let scratch_size = StageRegisters::of(job.first.result.summary.stage).scratch_size;
    // Only these have bits from several writes.
    let (mut stages, mut groups, mut tessellator) = (0, 0, 0);
    for write in job.writes() {
        let merge = |bits: &mut u32| *bits = *bits & !write.mask | write.value;
        match write.offset {
            VGT_SHADER_STAGES_EN => merge(&mut stages),
            GE_CNTL => merge(&mut groups),
            VGT_TF_PARAM => merge(&mut tessellator),
            VGT_LS_HS_CONFIG => packets.set_indexed(VGT_LS_HS_CONFIG, INDEX_LS_HS_CONFIG, write.value),
            register if register == COMPUTE_DISPATCH_INITIATOR || register == scratch_size => {}
            // These are the fragment stage's inputs, which its link writes whole.
            _ if write.mask != u32::MAX => {}
            register => packets.set(register, write.value),
        }
    }
    if !job.is_dispatch() {
        packets.set(VGT_SHADER_STAGES_EN, stages);
        packets.set(GE_CNTL, groups);
        if job.target() == Target::Gfx1030 {
            // Reusing vertices between the tessellator and a geometry shader hangs the chip.
            packets.set(super::context::VGT_REUSE_OFF, job.geometry().is_some_and(|it| it.evaluates_patches()).into());
        }
    }
    if workspace.factor_bytes != 0 {
        packets.set(VGT_TF_PARAM, tessellator | DISTRIBUTION_MODE.of(TRAPEZOIDS));
    }
    if workspace.scratch_waves != 0 {
        packets.set(scratch_size, WAVES.of(workspace.scratch_waves) | WAVESIZE.of(workspace.scratch_blocks));
    }
    match job.stage(Stage::Fragment).map(|fragment| fragment.result.summary.flags) {
        // RB+ cannot blend two sources.
        Some(flags) if flags & shader_flag::DUAL_SOURCE != 0 && job.target() != Target::Gfx1010 => {
            packets.set_field(CB_COLOR_CONTROL, DISABLE_DUAL_QUAD, 1);
        }
        None if !job.is_dispatch() => no_fragment_stage(job.target(), packets),
        _ => {}
    }
}

fn rings(workspace: &Workspace, packets: &mut Packets) {
    let [low, high] = shifted(workspace.factor_ring());
    // The field above the number of blocks stays zero, which makes each 32 KiB.
    packets.set_all(VGT_TF_RING_SIZE, &[workspace.factor_bytes / 4, workspace.offchip_blocks - 1, low]);
    packets.set(VGT_TF_MEMORY_BASE_HI, high);
}

/// The hardware starts no pixel wave that could neither export, discard nor store, so this needs no code.
fn no_fragment_stage(target: Target, packets: &mut Packets) {
    packets.set(SPI_PS_INPUT_ENA, PERSP_CENTER_ENA);
    packets.set(SPI_PS_INPUT_ADDR, PERSP_CENTER_ENA);
    for register in [SPI_PS_IN_CONTROL, SPI_BARYC_CNTL, SPI_SHADER_Z_FORMAT, SPI_SHADER_COL_FORMAT, CB_SHADER_MASK] {
        packets.set(register, 0);
    }
    packets.set(DB_SHADER_CONTROL, Z_ORDER.of(EARLY_Z_THEN_LATE_Z) | DUAL_QUAD_DISABLE.of(target == Target::Gfx1010));
}
