//! PM4, the packets of the command processor.

use super::super::state::registers::Field;
use crate::back::commands::Writer;
use crate::back::field::{bit, bits};

pub mod opcode {
    pub const SET_BASE: u32 = 0x11;
    pub const INDEX_BUFFER_SIZE: u32 = 0x13;
    pub const DISPATCH_DIRECT: u32 = 0x15;
    pub const DISPATCH_INDIRECT: u32 = 0x16;
    pub const DRAW_INDIRECT: u32 = 0x24;
    pub const DRAW_INDEX_INDIRECT: u32 = 0x25;
    pub const INDEX_BASE: u32 = 0x26;
    pub const DRAW_INDEX_2: u32 = 0x27;
    pub const CONTEXT_CONTROL: u32 = 0x28;
    pub const DRAW_INDEX_AUTO: u32 = 0x2d;
    pub const NUM_INSTANCES: u32 = 0x2f;
    pub const STRMOUT_BUFFER_UPDATE: u32 = 0x34;
    pub const WRITE_DATA: u32 = 0x37;
    pub const WAIT_REG_MEM: u32 = 0x3c;
    pub const PFP_SYNC_ME: u32 = 0x42;
    pub const EVENT_WRITE: u32 = 0x46;
    pub const RELEASE_MEM: u32 = 0x49;
    pub const CONTEXT_REG_RMW: u32 = 0x51;
    pub const ACQUIRE_MEM: u32 = 0x58;
    pub const LOAD_SH_REG_INDEX: u32 = 0x63;
    pub const SET_CONTEXT_REG: u32 = 0x69;
    pub const SET_SH_REG: u32 = 0x76;
    pub const SET_UCONFIG_REG: u32 = 0x79;
    pub const SET_UCONFIG_REG_INDEX: u32 = 0x7a;
    pub const SET_SH_REG_INDEX: u32 = 0x9b;
}

/// `EVENT_TYPE`, with the `EVENT_INDEX` that each needs.
pub mod event {
    const WAITS: u32 = 4 << 8;
    const AT_END_OF_PIPE: u32 = 5 << 8;
    pub const CS_PARTIAL_FLUSH: u32 = 7 | WAITS;
    pub const VS_PARTIAL_FLUSH: u32 = 15 | WAITS;
    pub const PS_PARTIAL_FLUSH: u32 = 16 | WAITS;
    pub const CACHE_FLUSH_AND_INV_TS: u32 = 20 | AT_END_OF_PIPE;
    pub const SO_VGTSTREAMOUT_FLUSH: u32 = 31;
    pub const VGT_FLUSH: u32 = 36;
    pub const SQ_NON_EVENT: u32 = 38;
    pub const FLUSH_AND_INV_DB_META: u32 = 44;
    pub const FLUSH_AND_INV_CB_META: u32 = 46;
}

const TYPE_3: u32 = 3 << 30;
/// The words after the header, less one.
const COUNT: Field = bits(16, 14);
const OPCODE: Field = bits(8, 8);
const FOR_COMPUTE: Field = bit(1);
const ONE_WORD_NOP: u32 = 0xffff_1000;
const STREAM_ALIGNMENT_WORDS: u32 = 8;
/// Beside a register's number: a way of writing it that the register needs.
const INDEX: Field = bits(28, 4);
/// Has the kernel's mask of compute units applied to the value.
pub const INDEX_CU_MASK: u32 = 3;

const SH_BASE: u32 = 0xb000;
const CONTEXT_BASE: u32 = 0x28000;
const UCONFIG_BASE: u32 = 0x30000;

pub const fn header(opcode: u32, words: u32) -> u32 {
    TYPE_3 | COUNT.with(words.wrapping_sub(1)) | OPCODE.with(opcode)
}

/// How packets name a register: in words, from the start of its space.
pub const fn number(register: u32) -> u32 {
    register.wrapping_sub(match register {
        ..CONTEXT_BASE => SH_BASE,
        CONTEXT_BASE..UCONFIG_BASE => CONTEXT_BASE,
        _ => UCONFIG_BASE,
    }) / 4
}

/// The header and the first word of a packet that sets `count` registers.
pub const fn setting(register: u32, index: u32, count: u32) -> [u32; 2] {
    let opcode = match (register, index) {
        (..CONTEXT_BASE, 0) => opcode::SET_SH_REG,
        (..CONTEXT_BASE, _) => opcode::SET_SH_REG_INDEX,
        (CONTEXT_BASE..UCONFIG_BASE, _) => opcode::SET_CONTEXT_REG,
        (_, 0) => opcode::SET_UCONFIG_REG,
        _ => opcode::SET_UCONFIG_REG_INDEX,
    };
    [header(opcode, count + 1), number(register) | INDEX.with(index)]
}

pub const fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

/// Writes packets, and lets registers that follow each other share one.
pub struct Packets<'p, 'w> {
    pub out: &'p mut Writer<'w>,
    /// The last packet, while more registers may join it.
    run: Run,
}

#[derive(Clone, Copy, Default)]
struct Run {
    position: u32,
    header: u32,
    /// Zero if no register may.
    next_register: u32,
}

impl<'p, 'w> Packets<'p, 'w> {
    pub fn new(out: &'p mut Writer<'w>) -> Self {
        Self { out, run: Run::default() }
    }

    /// Whole packets.
    pub fn raw(&mut self, words: &[u32]) {
        self.run.next_register = 0;
        self.out.extend(words);
    }

    #[inline(never)]
    pub fn packet(&mut self, opcode: u32, body: &[u32]) {
        self.out.push(header(opcode, body.len() as u32));
        self.raw(body);
    }

    pub fn compute_packet(&mut self, opcode: u32, body: &[u32]) {
        self.out.push(header(opcode, body.len() as u32) | FOR_COMPUTE.mask());
        self.raw(body);
    }

    pub fn event(&mut self, event: u32) {
        self.packet(opcode::EVENT_WRITE, &[event]);
    }

    #[inline(never)]
    pub fn set(&mut self, register: u32, value: u32) {
        if register == self.run.next_register {
            self.run.header = self.run.header.wrapping_add(COUNT.with(1));
            self.out.patch(self.run.position, self.run.header);
        } else {
            let [header, number] = setting(register, 0, 1);
            (self.run.position, self.run.header) = (self.out.position(), header);
            self.out.push(header);
            self.out.push(number);
        }
        self.out.push(value);
        self.run.next_register = register.wrapping_add(4);
    }

    pub fn set_all(&mut self, first: u32, values: &[u32]) {
        (0..).zip(values).for_each(|(index, &value)| self.set(first.wrapping_add(4 * index), value));
    }

    pub fn set_indexed(&mut self, register: u32, index: u32, value: u32) {
        let [header, number] = setting(register, index, 1);
        self.raw(&[header, number, value]);
    }

    /// Sets one field of a context register whose others are the driver's.
    pub fn set_field(&mut self, register: u32, field: Field, value: u32) {
        self.packet(opcode::CONTEXT_REG_RMW, &[number(register), field.mask(), field.of(value)]);
    }

    /// The command processor fetches a stream in blocks.
    pub fn pad(&mut self) {
        let missing = self.out.position().wrapping_neg() % STREAM_ALIGNMENT_WORDS;
        (0..missing).for_each(|_| self.raw(&[ONE_WORD_NOP]));
    }
}
