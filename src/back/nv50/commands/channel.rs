//! Packets, and the methods that a launch needs beside those of its shaders. The names are those of envytools.

use crate::api::Stage;
use crate::arena::Context;
use crate::back::commands::Writer;
use crate::back::field::{Field, bit, bits};
use crate::back::nv50::descriptors::{ADDRESS_BITS, halves};

pub const MAX_PACKET_WORDS: u32 = 2047;
const COUNT: Field = bits(18, 11);
const SUBCHANNEL: Field = bits(13, 3);
/// All of the packet's words go to its first method.
const SAME_METHOD: Field = bit(30);
/// Likewise, and their number is in the next word.
const LONG_PACKET: u32 = 3 << 16;

/// The handle of the DMA object that covers the channel's address space, as nouveau names it.
pub const MEMORY_HANDLE: u32 = 0xbeef_0201;

/// What every subchannel takes.
pub mod any {
    pub const OBJECT: u32 = 0x000;
    /// The address, the value, and what to do. Not on the G80.
    pub const SEMAPHORE_ADDRESS: u32 = 0x010;
    pub const ACQUIRE_EQUAL: u32 = 1;
    pub const DMA_SEMAPHORE: u32 = 0x060;
    pub const SERIALIZE: u32 = 0x110;
}

pub mod graphics {
    use super::*;
    pub use crate::back::nv50::methods::graphics::*;

    /// For queries, vertices, `l[]`, the stack, code and constants, samplers, headers and texels.
    pub const DMA_QUERY: u32 = 0x0188;
    pub const DMA_OBJECTS: usize = 8;
    pub const DMA_STRMOUT: u32 = 0x01a8;
    /// For each array: `FETCH`, the start and the divisor.
    pub const VERTEX_ARRAY_FETCH: u32 = 0x0900;
    /// The count follows.
    pub const VERTEX_BUFFER_FIRST: u32 = 0x0d74;
    pub const STRMOUT_PARAMS_LATCH: u32 = 0x0da4;
    pub const STRMOUT_PRIMITIVE_LIMIT: u32 = 0x0da8;
    pub const WATCHDOG_TIMER: u32 = 0x0de4;
    pub const LOCAL_WARPS_LOG_ALLOC: u32 = 0x0f44;
    pub const VERTEX_RUNOUT_ADDRESS: u32 = 0x0f84;
    pub const UNK0FDC: u32 = 0x0fdc;
    pub const VERTEX_ARRAY_PER_INSTANCE: u32 = 0x1000;
    pub const VERTEX_ARRAY_LIMIT: u32 = 0x1080;
    /// Not on the G80.
    pub const VERTEX_ID_BASE: u32 = 0x1118;
    pub const LINKED_TSC: u32 = 0x1234;

    pub const STRMOUT_BUFFERS_CTRL: u32 = 0x1294;
    pub const INTERLEAVED: Field = bit(0);
    /// Each buffer has its own limit, in place of the one on primitives. Not on the G80.
    pub const LIMIT_MODE_OFFSET: Field = bit(1);
    /// The number of buffers, unless there is one that is interleaved.
    pub const SEPARATE: Field = bits(4, 4);
    pub const INTERLEAVED_STRIDE: Field = bits(8, 12);

    pub const SHADE_MODEL: u32 = 0x12d4;
    pub const FRAG_COLOR_CLAMP_EN: u32 = 0x13a8;
    pub const LANES: u32 = 0x1400;
    pub const VERTEX_ARRAY_FLUSH: u32 = 0x142c;
    /// `VB_INSTANCE_BASE` follows.
    pub const VB_ELEMENT_BASE: u32 = 0x1434;
    pub const COND_MODE: u32 = 0x1558;

    pub const VERTEX_BEGIN_GL: u32 = 0x15dc;
    pub const INSTANCE_NEXT: Field = bit(28);

    pub const VERTEX_END_GL: u32 = 0x15e0;
    pub const EDGEFLAG: u32 = 0x15e4;
    pub const VB_ELEMENT_U32: u32 = 0x15e8;

    /// Below the flag is the number of indices.
    pub const VB_ELEMENT_U16_SETUP: u32 = 0x15ec;
    pub const SKIPS_FIRST_INDEX: Field = bit(31);

    pub const VB_ELEMENT_U16: u32 = 0x15f0;
    /// The index follows.
    pub const PRIM_RESTART_ENABLE: u32 = 0x1644;

    /// Not on the G80.
    pub const TEX_MISC: u32 = 0x1664;
    pub const SEAMLESS_CUBE_MAP: Field = bit(2);

    pub const PROVOKING_VERTEX_LAST: u32 = 0x1684;
    pub const VERTEX_TWO_SIDE_ENABLE: u32 = 0x1688;
    /// A word for each buffer. Not on the G80.
    pub const STRMOUT_OFFSET: u32 = 0x1780;
    pub const STRMOUT_ENABLE: u32 = 0x17b8;
    pub const PIXEL_CENTER_INTEGER: u32 = 0x1924;
    pub const REG_MODE: u32 = 0x19a0;
    pub const UNK19C0: u32 = 0x19c0;
    /// Every 16 bytes: the address, the words of a vertex, and but on the G80 the limit of the offset.
    pub const STRMOUT_ADDRESS: u32 = 0x1a80;
    pub const VERTEX_ARRAY_ATTRIB: u32 = 0x1ac0;

    /// The address, the value, and what to do.
    pub const QUERY_ADDRESS: u32 = 0x1b00;
    pub const QUERY_SEQUENCE: u32 = 0x1b08;
    /// Writes the value alone, once the last unit of the pipeline has seen the method.
    pub const QUERY_FENCE: u32 = 0x1000_f010;
    /// Writes a report of four words: the value, the offset of a stream output buffer, and the time.
    pub const QUERY_STRMOUT_OFFSET: u32 = 0x0d00_5002;
    pub const QUERY_INDEX: Field = bits(5, 3);
}

pub mod compute {
    use super::*;
    pub use crate::back::nv50::methods::compute::*;

    pub const DMA_GLOBAL: u32 = 0x1a0;
    /// For `l[]`, the stack, code and constants, samplers, headers and texels.
    pub const DMA_LOCAL: u32 = 0x1b8;
    pub const DMA_OBJECTS: usize = 6;
    pub const UNK0290: u32 = 0x290;
    pub const UNK02A0: u32 = 0x2a0;
    pub const LANES32_ENABLE: u32 = 0x2b8;
    pub const LOCAL_WARPS_LOG_ALLOC: u32 = 0x2fc;
    pub const LAUNCH: u32 = 0x368;
    pub const LINKED_TSC: u32 = 0x378;
    pub const ISA_FLAGS: u32 = 0x37c;

    pub const UNK0384: u32 = 0x384;
    /// Without it only block 0,0 runs.
    pub const WHOLE_GRID: Field = bit(8);

    pub const GRIDID: u32 = 0x388;

    pub const GRIDDIM: u32 = 0x3a4;
    pub const GRID_X: Field = bits(0, 16);
    pub const GRID_Y: Field = bits(16, 16);

    pub const REG_MODE: u32 = 0x3b8;

    /// Not on the G80.
    pub const TEX_MISC: u32 = 0x3e8;
    pub const SEAMLESS_CUBE_MAP: Field = bit(1);

    pub const GLOBAL: u32 = 0x400;
    pub const GLOBAL_STRIDE: u32 = 0x20;
}

/// The methods that both classes have, at other numbers.
pub struct Class {
    subchannel: u32,
    /// The handle of the class's object, as Mesa names it.
    pub handle: u32,
    pub stack_address: u32,
    pub local_address: u32,
    /// The address, and then `CB_DEF_SET`.
    pub cb_def_address: u32,
    /// `CB_DATA` follows.
    pub cb_addr: u32,
    pub set_program_cb: u32,
    /// The address, and then the last entry's number.
    pub tic_address: u32,
    pub tsc_address: u32,
    pub tic_flush: u32,
    pub tsc_flush: u32,
    pub tex_cache_ctl: u32,
    pub code_cb_flush: u32,
}

pub static GRAPHICS: Class = Class {
    subchannel: 3,
    handle: 0xbeef_5097,
    stack_address: 0x0d94,
    local_address: 0x12d8,
    cb_def_address: 0x1280,
    cb_addr: 0x0f00,
    set_program_cb: 0x1694,
    tic_address: 0x1574,
    tsc_address: 0x155c,
    tic_flush: 0x1334,
    tsc_flush: 0x1330,
    tex_cache_ctl: 0x1338,
    code_cb_flush: 0x1440,
};
pub static COMPUTE: Class = Class {
    subchannel: 6,
    handle: 0xbeef_50c0,
    stack_address: 0x218,
    local_address: 0x294,
    cb_def_address: 0x2a4,
    cb_addr: 0x238,
    set_program_cb: 0x3c8,
    tic_address: 0x2c4,
    tsc_address: 0x22c,
    tic_flush: 0x280,
    tsc_flush: 0x27c,
    tex_cache_ctl: 0x3d0,
    code_cb_flush: 0x380,
};

impl Class {
    /// Of a packet of `words` words, for `method` and those after it.
    pub fn header(&self, method: u32, words: u32) -> u32 {
        COUNT.of(words) | SUBCHANNEL.of(self.subchannel) | method
    }

    pub fn same_method_header(&self, method: u32, words: u32) -> u32 {
        self.header(method, words) | SAME_METHOD.of(true)
    }

    pub fn long_header(&self, method: u32) -> u32 {
        self.header(method, 0) | LONG_PACKET
    }
}

/// What each stage has of its own.
pub struct Program {
    pub code_address: u32,
    /// `BIND_TIC` follows.
    pub bind_tsc: u32,
    /// Its name in `SET_PROGRAM_CB`.
    pub number: u32,
    /// The channel has 128 constant buffers. The stage's sixteen start here.
    pub first_buffer: u32,
}

impl Program {
    pub fn of(stage: Stage) -> Self {
        match stage {
            Stage::Vertex => Self { code_address: 0x0f7c, bind_tsc: 0x1444, number: 0, first_buffer: 0 },
            _ if stage.is_geometry() => Self { code_address: 0x0f70, bind_tsc: 0x144c, number: 2, first_buffer: 16 },
            Stage::Fragment => Self { code_address: 0x0fa4, bind_tsc: 0x1454, number: 3, first_buffer: 32 },
            _ => Self { code_address: 0x210, bind_tsc: 0x3c0, number: 0, first_buffer: 48 },
        }
    }
}

/// Writes the methods of one class.
pub struct Channel<'c, 'w> {
    pub cx: &'c Context<'c>,
    pub out: &'c mut Writer<'w>,
    pub class: &'static Class,
}

impl<'w> Channel<'_, 'w> {
    pub fn on(&mut self, class: &'static Class) -> Channel<'_, 'w> {
        Channel { cx: self.cx, out: self.out, class }
    }

    pub fn write(&mut self, method: u32, value: u32) {
        self.out.pair([self.class.header(method, 1), value]);
    }

    #[inline(never)]
    pub fn write_all(&mut self, first: u32, values: &[u32]) {
        self.out.push(self.class.header(first, values.len() as u32));
        self.out.extend(values);
    }

    /// An address, high word first, and the methods that follow it.
    #[inline(never)]
    pub fn write_address(&mut self, first: u32, address: u64, more: &[u32]) {
        self.check_address(address);
        self.out.push(self.class.header(first, 2 + more.len() as u32));
        self.out.pair(halves(address));
        more.iter().for_each(|&word| self.out.push(word));
    }

    /// A failure is recorded, and the launch ends with it.
    pub fn check_address(&self, address: u64) {
        let _ = self.cx.require(address >> ADDRESS_BITS == 0, "the chip's addresses have 40 bits");
    }

    /// Stops the FIFO until all earlier work has ended, so that it may then read what that wrote. The word at `address`
    /// is overwritten. It may hold either value at first, so the FIFO waits for one and then for the other.
    pub fn hold_fifo(&mut self, address: u64) {
        self.write(any::SERIALIZE, 0);
        self.write(any::DMA_SEMAPHORE, MEMORY_HANDLE);
        for value in [0, 1] {
            self.on(&GRAPHICS).write_address(graphics::QUERY_ADDRESS, address, &[value, graphics::QUERY_FENCE]);
            self.write_address(any::SEMAPHORE_ADDRESS, address, &[value, any::ACQUIRE_EQUAL]);
        }
    }
}
