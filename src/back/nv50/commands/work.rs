//! The dispatch or the draw. The chip repeats nothing by itself: each z of a grid is a launch, and each instance a
//! draw. Indices are data of a method, which the FIFO fetches from the index buffer.

use super::channel::{Channel, compute, graphics};
use super::workspace::Workspace;
use crate::api::{Splice, Stage, SupplyKind, Target, Work, launch_step, shader_flag, topology};
use crate::arena::Result;
use crate::back::commands::Job;
use crate::back::nv50::chip::MAX_BLOCK_DEPTH;
use crate::back::nv50::state::block_methods;

/// Each takes a few command words.
const MAX_INSTANCES: u32 = 1 << 20;
/// What one entry of the channel's ring can fetch.
const MAX_SPLICE_WORDS: u32 = (1 << 21) - 1;

pub fn start(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    let work = job.work();
    if !job.is_dispatch() {
        prepare_draw(job, channel);
    } else if job.first.result.summary.workgroup_size == [0; 3] {
        if work.workgroup_size[2] > MAX_BLOCK_DEPTH {
            return Err(job.cx.over_limit("the workgroup is deeper than the chip's", MAX_BLOCK_DEPTH));
        }
        size_block(channel, work.workgroup_size);
    }
    if work.is_indirect() {
        let (address, words) = (workspace.commands.address, (workspace.commands.bytes / 4) as u32);
        channel.out.splice(Splice { address, words, position: channel.out.position(), repeats: 1, period: 0 })
    } else if job.is_dispatch() {
        dispatch(job, channel);
        Ok(())
    } else {
        draw(job, channel, workspace)
    }
}

pub fn size_block(channel: &mut Channel, size: [u32; 3]) {
    block_methods(size).into_iter().for_each(|(method, value)| channel.write(method, value));
}

fn prepare_draw(job: &Job, channel: &mut Channel) {
    use graphics::*;
    let work = job.work();
    let restarts = work.is_indexed() && work.primitive_restart != 0;
    channel.write_all(PRIM_RESTART_ENABLE, &[restarts.into(), index_mask(work)]);
    if job.stage(Stage::Fragment).is_some_and(|it| it.result.summary.flags & shader_flag::PER_SAMPLE != 0) {
        let samples = work.samples.max(1);
        channel.write(SAMPLE_SHADING, SAMPLE_SHADING_ENABLE.of(samples > 1) | MIN_SAMPLES.of(samples));
    }
}

/// The method that takes the z of a launch, if the shader reads it.
pub fn layer_method(job: &Job) -> Option<u32> {
    job.first.result.supplies.iter().find(|supply| supply.kind == SupplyKind::GroupLayer).map(|supply| supply.offset)
}

pub fn index_mask(work: &Work) -> u32 {
    if work.index_bytes == 2 { u16::MAX.into() } else { u32::MAX }
}

/// For `VERTEX_BEGIN_GL`, which has OpenGL's numbers.
pub fn primitive(work: &Work) -> u32 {
    match work.topology {
        list @ (topology::POINT_LIST | topology::LINE_LIST) => list,
        adjacent @ topology::LINE_LIST_WITH_ADJACENCY.. => adjacent + 4,
        other => other + 1,
    }
}

fn dispatch(job: &Job, channel: &mut Channel) {
    use compute::*;
    let ([x, y, z], layer_method) = (job.work().groups, layer_method(job));
    if x == 0 || y == 0 {
        return;
    }
    channel.write(GRIDDIM, GRID_X.of(x) | GRID_Y.of(y));
    for layer in 0..z {
        if let Some(method) = layer_method {
            channel.write(method, layer);
        }
        channel.write(LAUNCH, 0);
    }
}

fn draw(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    use graphics::*;
    let (cx, work, is_g80) = (job.cx, job.work(), job.target() == Target::Nv50);
    let offset = if work.is_indexed() { work.vertex_offset as u32 } else { 0 };
    if work.count == 0 || work.instances == 0 {
        return Ok(());
    } else if work.instances > MAX_INSTANCES {
        return Err(cx.over_limit("instances in a draw", MAX_INSTANCES));
    }
    channel.write_all(VB_ELEMENT_BASE, &[offset, work.first_instance]);
    if !is_g80 {
        channel.write(VERTEX_ID_BASE, offset);
    }
    if work.is_indexed() && work.includes(launch_step::FLUSH_BEFORE) && !is_g80 {
        channel.hold_fifo(workspace.semaphore);
    }
    let (start, mut first_indices) = (channel.out.position(), None);
    for instance in 0..work.instances {
        channel.write(VERTEX_BEGIN_GL, primitive(work) | INSTANCE_NEXT.of(instance != 0));
        if work.is_indexed() {
            let indices = send_indices(channel, work)?;
            first_indices.get_or_insert(indices);
        } else {
            channel.write_all(VERTEX_BUFFER_FIRST, &[work.first, work.count]);
        }
        channel.write(VERTEX_END_GL, 0);
    }
    let period = (channel.out.position() - start).checked_div(work.instances).unwrap_or(0);
    first_indices.map_or(Ok(()), |first| channel.out.splice(Splice { repeats: work.instances, period, ..first }))
}

/// The packets around one instance's indices, and the splice that belongs among them.
fn send_indices(channel: &mut Channel, work: &Work) -> Result<Splice> {
    use graphics::*;
    let start = work.indices.address.saturating_add(u64::from(work.first) * u64::from(work.index_bytes));
    let (are_halves, skipped) = (work.index_bytes == 2, start as u32 % 4 / 2);
    let words = if are_halves { work.count.saturating_add(skipped).div_ceil(2) } else { work.count };
    if words > MAX_SPLICE_WORDS {
        return Err(channel.cx.over_limit("words of indices in a draw", MAX_SPLICE_WORDS));
    }
    channel.check_address(start.saturating_add(4 * u64::from(words)));
    if are_halves {
        channel.write(VB_ELEMENT_U16_SETUP, SKIPS_FIRST_INDEX.of(skipped) | work.count);
    }
    channel.out.extend(&[channel.class.long_header(if are_halves { VB_ELEMENT_U16 } else { VB_ELEMENT_U32 }), words]);
    let position = channel.out.position();
    if are_halves {
        channel.write(VB_ELEMENT_U16_SETUP, 0);
    }
    Ok(Splice { address: start & !3, words, position, repeats: 1, period: 0 })
}
