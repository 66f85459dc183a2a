//! Transform feedback around one draw. The buffers that are in use become the chip's first ones, in order.
//!
//! The GT215 keeps an offset and a limit for each. The G80 has neither: its addresses start at the offsets, and a limit on
//! the number of primitives keeps it within the shortest buffer. So it can neither tell where it stopped nor go on.

use super::channel::{COMPUTE, Channel, MEMORY_HANDLE, any, graphics::*};
use super::indirect::{aligned, launch_own};
use super::resources::bind_global;
use super::workspace::Workspace;
use crate::api::{Feedback, Range, Splice, Target, topology};
use crate::arena::Result;
use crate::back::commands::Job;
use crate::back::nv50::descriptors::linear_global;
use crate::back::nv50::feedback::words;

const REPORT_BYTES: u32 = 16;

/// Copies a counter from `g0[]` to `g1[]`, as the offset of a word within its buffer. A counter may hold anything, and it
/// is not known how the chip compares an offset that is past its limit. The parameters are the counter's place, the
/// buffer's size, and the copy's place.
static CLAMP_COUNTER: [u64; 6] = [
    0x0423c780_1000c805, // mov b32 $r1 b32 s[0x10]
    0x80c00780_d0000209, // ld b32 $r2 g0[$r1]
    0xa4200780_3002ca09, // min u32 $r2 b32 s[0x14] $r2
    0x0fffffff_d03c0409, // and b32 $r2 $r2 0xfffffffc
    0x0423c780_1000cc05, // mov b32 $r1 b32 s[0x18]
    0xa0c00781_d0010209, // exit st b32 g1[$r1] $r2
];

pub fn resumes(job: &Job) -> bool {
    job.feedback_buffers().any(|(_, buffer)| buffer.resumes != 0)
}

/// Leaves the offsets to resume from in the workspace, for the FIFO. It takes the place of the fragment shader.
#[inline(never)]
pub fn read_counters(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    let channel = &mut channel.on(&COMPUTE);
    channel.write(any::SERIALIZE, 0);
    bind_global(channel, 1, &linear_global(workspace.stream_offsets));
    for (index, (_, buffer)) in (0..).zip(job.feedback_buffers()).filter(|(_, (_, buffer))| buffer.resumes != 0) {
        let (counter, place) = aligned(Range { address: buffer.counter, bytes: 4 });
        bind_global(channel, 0, &linear_global(counter));
        launch_own(channel, &CLAMP_COUNTER, &[place, buffer.bytes(), 4 * index], [1, 1])?;
    }
    channel.hold_fifo(workspace.semaphore);
    Ok(())
}

#[inline(never)]
pub fn begin(job: &Job, table: &Feedback, channel: &mut Channel, workspace: &Workspace) -> Result {
    let (is_g80, count) = (job.target() == Target::Nv50, table.buffers().count_ones());
    if is_g80 && job.feedback_buffers().any(|(_, buffer)| buffer.counter != 0) {
        return Err(job.cx.unsupported("the G80 has no counters for transform feedback"));
    } else if is_g80 {
        // As in Mesa, the last capture must end before its methods change.
        channel.write(any::SERIALIZE, 0);
    } else if resumes(job) {
        channel.out.push(channel.class.header(STRMOUT_OFFSET, count));
        splice(channel, workspace.stream_offsets.address, count)?;
    }
    let (corners, mut primitives, mut stride) = (corners(job), u32::MAX, 0);
    for (index, (number, buffer)) in (0..).zip(job.feedback_buffers()) {
        let (method, address, words) = (STRMOUT_ADDRESS + 16 * index, buffer.range.address, words(table, number));
        channel.check_address(address.saturating_add(buffer.range.bytes) | buffer.counter);
        stride = table.stride(number);
        if is_g80 {
            channel.write_address(method, address.wrapping_add(buffer.offset.into()), &[words]);
            primitives = primitives.min((buffer.bytes() - buffer.offset).checked_div(corners * stride).unwrap_or(0));
        } else {
            channel.write_address(method, address, &[words, buffer.bytes()]);
            if buffer.resumes == 0 {
                channel.write(STRMOUT_OFFSET + 4 * index, buffer.offset);
            }
        }
    }
    let layout = if count == 1 { INTERLEAVED.of(true) | INTERLEAVED_STRIDE.of(stride) } else { SEPARATE.of(count) };
    channel.write(STRMOUT_BUFFERS_CTRL, layout | LIMIT_MODE_OFFSET.of(!is_g80));
    if is_g80 {
        channel.write(STRMOUT_PRIMITIVE_LIMIT, primitives);
    }
    channel.write(DMA_STRMOUT, MEMORY_HANDLE);
    channel.write(STRMOUT_PARAMS_LATCH, 1);
    // A limit of zero might mean none.
    channel.write(STRMOUT_ENABLE, (primitives != 0).into());
    Ok(())
}

/// A report is longer than a counter. So it goes to the workspace, and the FIFO takes its offset for the value of a fence.
#[inline(never)]
pub fn end(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    let counters = (0..).zip(job.feedback_buffers()).map(|(index, (_, it))| (index, it.counter)).filter(|it| it.1 != 0);
    let report = |index: u32| workspace.stream_reports + u64::from(index * REPORT_BYTES);
    if counters.clone().next().is_some() {
        channel.write(any::SERIALIZE, 0);
        for (index, _) in counters.clone() {
            channel.write_address(QUERY_ADDRESS, report(index), &[0, QUERY_STRMOUT_OFFSET | QUERY_INDEX.of(index)]);
        }
        channel.hold_fifo(workspace.semaphore);
    }
    for (index, counter) in counters {
        channel.write_address(QUERY_ADDRESS, counter, &[]);
        channel.out.push(channel.class.header(QUERY_SEQUENCE, 2));
        splice(channel, report(index) + 4, 1)?;
        channel.out.push(QUERY_FENCE);
    }
    channel.write(STRMOUT_ENABLE, 0);
    channel.write(STRMOUT_PARAMS_LATCH, 1);
    Ok(())
}

fn splice(channel: &mut Channel, address: u64, words: u32) -> Result {
    channel.out.splice(Splice { address, words, position: channel.out.position(), repeats: 1, period: 0 })
}

/// Of the primitives that reach the rasteriser.
fn corners(job: &Job) -> u32 {
    use topology::*;
    match job.geometry().map_or(job.work().topology, |geometry| geometry.output_topology) {
        POINT_LIST => 1,
        LINE_LIST | LINE_STRIP | LINE_LIST_WITH_ADJACENCY | LINE_STRIP_WITH_ADJACENCY => 2,
        _ => 3,
    }
}
