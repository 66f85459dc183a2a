//! The waits and the cache operations around a launch.

use super::packets::{Packets, event, halves, opcode};
use crate::back::field::{bit, bits};

/// The fields of `GCR_CNTL`, one or two for each cache: of instructions, metadata, scalars, vectors, and levels 1 and 2.
mod acquire {
    use super::*;
    pub const GLI_INV: u32 = bits(0, 2).with(1);
    pub const GLM_WB: u32 = bit(4).mask();
    pub const GLM_INV: u32 = bit(5).mask();
    pub const GLK_INV: u32 = bit(7).mask();
    pub const GLV_INV: u32 = bit(8).mask();
    pub const GL1_INV: u32 = bit(9).mask();
    pub const GL2_INV: u32 = bit(14).mask();
    pub const GL2_WB: u32 = bit(15).mask();
    /// The metadata cache cannot be written back without being dropped.
    pub const WRITE_BACK: u32 = GL2_WB | GLM_WB | GLM_INV;
}

/// The same in `RELEASE_MEM`, and what that writes.
mod release {
    use super::*;
    const GLM_WB: u32 = bit(12).mask();
    const GLM_INV: u32 = bit(13).mask();
    const GL2_WB: u32 = bit(21).mask();
    /// Colour and depth go to level 2 before that is written back.
    const SEQ_FORWARD: u32 = bits(22, 2).with(1);
    pub const WRITE_BACK: u32 = GL2_WB | GLM_WB | GLM_INV | SEQ_FORWARD;
    pub const AFTER_WRITES_ARE_CONFIRMED: u32 = bits(24, 3).with(3);
    pub const ONE_WORD: u32 = bits(29, 3).with(1);
}

/// In `WRITE_DATA`.
const TO_MEMORY: u32 = bits(8, 4).with(5);
const WR_CONFIRM: u32 = bit(20).mask();
/// In `WAIT_REG_MEM`.
const UNTIL_EQUAL: u32 = bits(0, 3).with(3);
const IN_MEMORY: u32 = bits(4, 2).with(1);
const POLL_INTERVAL: u32 = 10;
/// As a size in 256 bytes.
const ALL_MEMORY: u64 = (1 << 56) - 1;

/// Acts on all of memory, and holds up the prefetch parser until it is done.
fn acquire(packets: &mut Packets, caches: u32) {
    let [low, high] = halves(ALL_MEMORY);
    packets.packet(opcode::ACQUIRE_MEM, &[0, low, high, 0, 0, POLL_INTERVAL, caches]);
}

pub fn before(packets: &mut Packets) {
    use acquire::*;
    packets.event(event::PS_PARTIAL_FLUSH);
    packets.event(event::CS_PARTIAL_FLUSH);
    acquire(packets, GLI_INV | GLK_INV | GLV_INV | GL1_INV | GL2_INV | WRITE_BACK);
}

pub fn after_dispatch(packets: &mut Packets) {
    packets.event(event::CS_PARTIAL_FLUSH);
    acquire(packets, acquire::WRITE_BACK);
}

/// Only an event at the end of the pipe flushes colour and depth, and the word at `fence` is how to wait for one.
pub fn after_draw(packets: &mut Packets, fence: u64) {
    use release::*;
    const DONE: u32 = 1;
    let [low, high] = halves(fence);
    packets.packet(opcode::WRITE_DATA, &[TO_MEMORY | WR_CONFIRM, low, high, 0]);
    packets.event(event::FLUSH_AND_INV_CB_META);
    packets.event(event::FLUSH_AND_INV_DB_META);
    let (flush, signal) = (event::CACHE_FLUSH_AND_INV_TS | WRITE_BACK, AFTER_WRITES_ARE_CONFIRMED | ONE_WORD);
    packets.packet(opcode::RELEASE_MEM, &[flush, signal, low, high, DONE, 0, 0]);
    packets.packet(opcode::WAIT_REG_MEM, &[UNTIL_EQUAL | IN_MEMORY, low, high, DONE, u32::MAX, POLL_INTERVAL]);
    packets.packet(opcode::PFP_SYNC_ME, &[0]);
}
