//! The packets that start a dispatch or a draw. The counts of an indirect one reach the shader's user registers through
//! the command processor.

use super::super::state::registers::{COMPUTE_DISPATCH_INITIATOR, Field};
use super::packets::{Packets, event, halves, number, opcode};
use crate::api::{Range, Stage, SupplyKind, Target, Work, shader_flag, tess_mode, topology};
use crate::arena::Result;
use crate::back::commands::Job;
use crate::back::field::{bit, bits};
use crate::back::link::written;

const FORCE_START_AT_000: u32 = bit(2).mask();
/// Waves may start out of order.
const ORDER_MODE: u32 = bit(6).mask();
/// It acts only on a queue of high priority.
const TUNNEL_ENABLE: u32 = bit(13).mask();
/// The address of `SET_BASE` that indirect records are found from.
const BASE_OF_RECORDS: u32 = 1;

/// `SOURCE_SELECT`, in a draw's initiator.
const INDICES_FROM_MEMORY: u32 = 0;
const INDICES_COUNTED: u32 = 2;
const VGT_PRIMITIVE_TYPE: u32 = 0x30908;
const INDEX_PRIMITIVE_TYPE: u32 = 1;
const VGT_INDEX_TYPE: u32 = 0x3090c;
const INDEX_INDEX_TYPE: u32 = 2;
const INDEX_TYPE_32: Field = bit(0);
const GE_MULTI_PRIM_IB_RESET_EN: u32 = 0x3092c;
const VGT_GS_OUT_PRIM_TYPE: u32 = 0x28a6c;
const DB_EQAA: u32 = 0x28804;
const PS_ITER_SAMPLES: Field = bits(4, 3);
const PA_SC_MODE_CNTL_1: u32 = 0x28a4c;
const PS_ITER_SAMPLE: Field = bit(16);
const PA_CL_VRS_CNTL: u32 = 0x28848;
/// One overrides the variable shading rate with that of the samples.
const SAMPLE_ITER_COMBINER_MODE: Field = bits(9, 3);
/// An indirect draw always writes its bases somewhere. This takes those that the shader does not read.
const SPI_SHADER_USER_DATA_GS_0: u32 = 0xb230;
/// Or this, past the copy shader's own, if the GS stage is on.
const SPI_SHADER_USER_DATA_VS_31: u32 = 0xb1ac;

/// The values of `VGT_PRIMITIVE_TYPE`.
mod primitive {
    pub const POINTLIST: u32 = 1;
    pub const LINELIST: u32 = 2;
    pub const LINESTRIP: u32 = 3;
    pub const TRILIST: u32 = 4;
    pub const TRIFAN: u32 = 5;
    pub const TRISTRIP: u32 = 6;
    pub const PATCH: u32 = 9;
    pub const LINELIST_ADJ: u32 = 10;
    pub const LINESTRIP_ADJ: u32 = 11;
    pub const TRILIST_ADJ: u32 = 12;
    pub const TRISTRIP_ADJ: u32 = 13;
}

/// The values of `VGT_GS_OUT_PRIM_TYPE`: what reaches the rasteriser.
const POINTS: u32 = 0;
const LINES: u32 = 1;
const TRIANGLES: u32 = 2;

pub fn dispatch(job: &Job, packets: &mut Packets) {
    let (work, result) = (job.work(), job.first.result);
    let initiator = written(result, COMPUTE_DISPATCH_INITIATOR) | FORCE_START_AT_000 | ORDER_MODE | TUNNEL_ENABLE;
    let [x, y, z] = work.groups;
    if work.is_indirect() {
        for count in result.supplies.iter().filter(|supply| supply.kind == SupplyKind::GroupCount) {
            let [low, high] = halves(work.indirect.address.wrapping_add(4 * u64::from(count.index)));
            packets.packet(opcode::LOAD_SH_REG_INDEX, &[low, high, number(count.offset), count.words]);
        }
        let [low, high] = halves(work.indirect.address);
        packets.compute_packet(opcode::SET_BASE, &[BASE_OF_RECORDS, low, high]);
        packets.compute_packet(opcode::DISPATCH_INDIRECT, &[0, initiator]);
    } else if x.min(y).min(z) != 0 {
        packets.compute_packet(opcode::DISPATCH_DIRECT, &[x, y, z, initiator]);
    }
}

pub fn draw(job: &Job, packets: &mut Packets) -> Result {
    let work = job.work();
    primitives(job, packets);
    sample_rate(job, packets);
    if work.is_indirect() {
        return indirect_draw(job, packets);
    }
    // The hardware would take no instances for one.
    if work.count == 0 || work.instances == 0 {
        return Ok(());
    }
    packets.packet(opcode::NUM_INSTANCES, &[work.instances]);
    if work.is_indexed() {
        let [low, high] =
            halves(work.indices.address.wrapping_add(u64::from(work.first) * u64::from(work.index_bytes)));
        let available = index_count(work, work.indices).saturating_sub(work.first);
        packets.packet(opcode::DRAW_INDEX_2, &[available, low, high, work.count, INDICES_FROM_MEMORY]);
    } else {
        packets.packet(opcode::DRAW_INDEX_AUTO, &[work.count, INDICES_COUNTED]);
    }
    Ok(())
}

fn index_count(work: &Work, indices: Range) -> u32 {
    (indices.bytes >> if work.index_bytes == 2 { 1 } else { 2 }).try_into().unwrap_or(u32::MAX)
}

fn primitives(job: &Job, packets: &mut Packets) {
    use primitive::*;
    let work = job.work();
    let modes = job.stages().iter().fold(0, |modes, stage| modes | stage.result.summary.tess_modes);
    let (assembled, rasterized) = match work.topology {
        topology::POINT_LIST => (POINTLIST, POINTS),
        topology::LINE_LIST => (LINELIST, LINES),
        topology::LINE_STRIP => (LINESTRIP, LINES),
        topology::TRIANGLE_LIST => (TRILIST, TRIANGLES),
        topology::TRIANGLE_STRIP => (TRISTRIP, TRIANGLES),
        topology::TRIANGLE_FAN => (TRIFAN, TRIANGLES),
        topology::LINE_LIST_WITH_ADJACENCY => (LINELIST_ADJ, LINES),
        topology::LINE_STRIP_WITH_ADJACENCY => (LINESTRIP_ADJ, LINES),
        topology::TRIANGLE_LIST_WITH_ADJACENCY => (TRILIST_ADJ, TRIANGLES),
        topology::TRIANGLE_STRIP_WITH_ADJACENCY => (TRISTRIP_ADJ, TRIANGLES),
        _ if modes & tess_mode::POINTS != 0 => (PATCH, POINTS),
        _ if modes & tess_mode::ISOLINES != 0 => (PATCH, LINES),
        _ => (PATCH, TRIANGLES),
    };
    packets.set_indexed(VGT_PRIMITIVE_TYPE, INDEX_PRIMITIVE_TYPE, assembled);
    let emitted = job.geometry().map(|geometry| match geometry.output_topology {
        topology::POINT_LIST => POINTS,
        topology::LINE_STRIP => LINES,
        _ => TRIANGLES,
    });
    packets.set(VGT_GS_OUT_PRIM_TYPE, emitted.unwrap_or(rasterized));
    // On GFX10.3 the register has a switch for instance packing too, so every draw needs it.
    packets.set_indexed(VGT_INDEX_TYPE, INDEX_INDEX_TYPE, INDEX_TYPE_32.of(work.index_bytes == 4));
    // Without an event before it, the change reaches a draw that is still under way.
    packets.event(event::SQ_NON_EVENT);
    packets.set(GE_MULTI_PRIM_IB_RESET_EN, (work.is_indexed() && work.primitive_restart != 0).into());
}

fn sample_rate(job: &Job, packets: &mut Packets) {
    let flags = job.stage(Stage::Fragment).map_or(0, |fragment| fragment.result.summary.flags);
    let runs = if flags & shader_flag::PER_SAMPLE != 0 { job.work().samples } else { 1 };
    packets.set_field(DB_EQAA, PS_ITER_SAMPLES, runs.checked_ilog2().unwrap_or(0));
    packets.set_field(PA_SC_MODE_CNTL_1, PS_ITER_SAMPLE, (runs > 1).into());
    if job.target() != Target::Gfx1010 {
        packets.set(PA_CL_VRS_CNTL, SAMPLE_ITER_COMBINER_MODE.of(runs > 1));
    }
}

fn indirect_draw(job: &Job, packets: &mut Packets) -> Result {
    let work = job.work();
    let (opcode, source) = if work.is_indexed() {
        let mut indices = work.indices;
        if index_count(work, indices) == 0 {
            // GFX10.1 hangs on an empty buffer. An index outside it reads as zero anyway.
            indices = Range { address: packets.out.reserve(1, 4)?.address, bytes: 4 };
        }
        packets.packet(opcode::INDEX_BASE, &halves(indices.address));
        packets.packet(opcode::INDEX_BUFFER_SIZE, &[index_count(work, indices)]);
        (opcode::DRAW_INDEX_INDIRECT, INDICES_FROM_MEMORY)
    } else {
        (opcode::DRAW_INDIRECT, INDICES_COUNTED)
    };
    let unused = if job.geometry().is_some() { SPI_SHADER_USER_DATA_VS_31 } else { SPI_SHADER_USER_DATA_GS_0 };
    let [base_vertex, base_instance] = [SupplyKind::BaseVertex, SupplyKind::BaseInstance].map(|kind| {
        let supply = job.first.result.supplies.iter().find(|supply| supply.kind == kind);
        number(supply.map_or(unused, |supply| supply.offset))
    });
    let [low, high] = halves(work.indirect.address);
    packets.packet(opcode::SET_BASE, &[BASE_OF_RECORDS, low, high]);
    packets.packet(opcode, &[0, base_vertex, base_instance, source]);
    Ok(())
}
