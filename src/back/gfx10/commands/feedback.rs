//! Turns stream-out on before a draw, and off after it. The hardware holds each buffer's size, stride and offset, and
//! the command processor moves that offset from and to memory.

use super::super::descriptors::check_address;
use super::super::state::registers::Field;
use super::packets::{Packets, event, halves, opcode};
use crate::api::{Feedback, FeedbackBuffer, MAX_VERTEX_STREAMS};
use crate::arena::Result;
use crate::back::commands::Job;
use crate::back::field::{bit, bits};

/// `VGT_STRMOUT_BUFFER_CONFIG` follows it.
pub const VGT_STRMOUT_CONFIG: u32 = 0x28b94;
/// Stream 0 is the one that is rasterised.
const ALL_STREAMS_EN: u32 = bits(0, 4).mask();
const STREAM_0_BUFFER_EN: Field = bits(0, 4);
/// In words. The buffer's `VGT_STRMOUT_VTX_STRIDE` follows it.
const VGT_STRMOUT_BUFFER_SIZE_0: u32 = 0x28ad0;
const REGISTER_BYTES_A_BUFFER: u32 = 16;
const CP_STRMOUT_CNTL: u32 = 0x300fc;
const OFFSET_UPDATE_DONE: u32 = bit(0).mask();

// In `STRMOUT_BUFFER_UPDATE`.
const STORE_BUFFER_FILLED_SIZE: u32 = bit(0).mask();
const OFFSET_SOURCE: Field = bits(1, 2);
const FROM_PACKET: u32 = 0;
const FROM_MEMORY: u32 = 2;
const NO_OFFSET: u32 = 3;
const IN_BYTES: u32 = bit(7).mask();
const SELECT_BUFFER: Field = bits(8, 2);

/// In `WRITE_DATA` and `WAIT_REG_MEM`.
const TO_REGISTER: u32 = 0;
const UNTIL_REGISTER_IS_EQUAL: u32 = 3;
const POLL_INTERVAL: u32 = 4;

#[inline(never)]
pub fn begin(job: &Job, table: &Feedback, packets: &mut Packets) -> Result {
    wait_for_offsets(packets);
    for (number, buffer) in job.feedback_buffers() {
        check_address(job.cx, buffer.range.address)?;
        check_address(job.cx, buffer.counter)?;
        packets.set_all(size_register(number), &[buffer.bytes() / 4, table.stride(number) / 4]);
        let source = first_offset(buffer, packets)?;
        let ([low, high], from) = (halves(source), if source == 0 { FROM_PACKET } else { FROM_MEMORY });
        packets.packet(opcode::STRMOUT_BUFFER_UPDATE, &[update(number, from), 0, 0, low, high]);
    }
    let buffers = (0..MAX_VERTEX_STREAMS)
        .fold(0, |all, stream| all | STREAM_0_BUFFER_EN.nth(stream).of(table.buffers_of(stream)));
    packets.set_all(VGT_STRMOUT_CONFIG, &[ALL_STREAMS_EN, buffers]);
    Ok(())
}

/// The address of the offset that a buffer starts at, or zero for its very start. Mesa's drivers disagree on the unit of
/// an offset in the packet, and agree on that of one in memory.
fn first_offset(buffer: &FeedbackBuffer, packets: &mut Packets) -> Result<u64> {
    if buffer.resumes != 0 {
        return Ok(buffer.counter);
    } else if buffer.offset == 0 {
        return Ok(0);
    }
    let word = packets.out.reserve(1, 4)?;
    packets.out.set(word, 0, buffer.offset);
    Ok(word.address)
}

#[inline(never)]
pub fn end(job: &Job, packets: &mut Packets) {
    wait_for_offsets(packets);
    for (number, buffer) in job.feedback_buffers() {
        if buffer.counter != 0 {
            let ([low, high], store) = (halves(buffer.counter), update(number, NO_OFFSET) | STORE_BUFFER_FILLED_SIZE);
            packets.packet(opcode::STRMOUT_BUFFER_UPDATE, &[store, low, high, 0, 0]);
        }
        // Otherwise a driver's query would go on counting primitives as written.
        packets.set(size_register(number), 0);
    }
    packets.set_all(VGT_STRMOUT_CONFIG, &[0, 0]);
}

fn size_register(buffer: u32) -> u32 {
    VGT_STRMOUT_BUFFER_SIZE_0 + buffer * REGISTER_BYTES_A_BUFFER
}

fn update(buffer: u32, source: u32) -> u32 {
    SELECT_BUFFER.of(buffer) | IN_BYTES | OFFSET_SOURCE.of(source)
}

/// Until all earlier primitives are counted, and the command processor has the offsets.
fn wait_for_offsets(packets: &mut Packets) {
    let (register, done) = (CP_STRMOUT_CNTL / 4, OFFSET_UPDATE_DONE);
    packets.packet(opcode::WRITE_DATA, &[TO_REGISTER, register, 0, 0]);
    packets.event(event::SO_VGTSTREAMOUT_FLUSH);
    packets.packet(opcode::WAIT_REG_MEM, &[UNTIL_REGISTER_IS_EQUAL, register, 0, done, done, POLL_INTERVAL]);
}
