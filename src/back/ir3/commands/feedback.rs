//! Transform feedback, which the VPC does. It has a program for each stream, with an entry for each location of a vertex,
//! that names a buffer and an offset. It writes no primitive that would pass a buffer's size.

use super::super::descriptors::{check_reach, split_address};
use super::super::link::{LOCATION_STRIDE, SOURCE_STRIDE, output_registers, written_by_stage};
use super::super::state::fields::stages::in_stage;
use super::super::state::fields::{Row, vertex};
use super::packets::{Event, Opcode};
use super::registers::a6xx;
use super::{Emitter, FEEDBACK_ENDS_AT, FEEDBACK_STARTS_AT};
use crate::api::{Feedback, FeedbackBuffer, MAX_FEEDBACK_BUFFERS, MAX_VERTEX_STREAMS, Stage};
use crate::arena::{Fixed, Result};
use crate::back::field::{Field, bit, bits};

/// The registers from one buffer's to the next one's.
const BUFFER_REGISTERS: u32 = 7;
/// Of a buffer's base, and of the word that gets its end. What a buffer lacks of that is added to its offset and its size.
const ALIGNMENT: u32 = 32;

/// The words of a stream's program. Each is for two locations.
const PROGRAM_WORDS: u32 = 64;
const ENTRY_BITS: u32 = 12;
const ENTRY_BUFFER: Field = bits(0, 2);
const ENTRY_WORD: Field = bits(2, 9);
const ENTRY_ENABLE: Field = bit(11);
/// In `VPC_SO_CNTL`, beside the number of the word that `VPC_SO_PROG` takes next.
const RESET_PROGRAMS: u32 = 1 << 16;
// In `VPC_SO_STREAM_CNTL`: for each buffer its stream counted from one, and a bit for each stream.
const BUFFER_STREAM: Field = bits(0, 3);
const STREAM_ENABLE: Field = bit(15);

// In the first words of the packets that move a register, beside its offset.
const LOAD_ONE_WORD: u32 = 1 << 31 | 1 << 19;
/// With a bit that nobody has named.
const LOAD_TIMES_FOUR: u32 = 1 << 30 | 1 << 18;
const STORE_ONE_WORD: u32 = 1 << 18;
const ADD_OPERAND: u32 = 1 << 29;
// In `CP_COND_WRITE5`, which compares without sign.
const IF_NOT_LESS: u32 = 5;
const POLL_MEMORY: u32 = 1 << 4;
const WRITE_MEMORY: u32 = 1 << 8;

fn of_buffer(first: u16, number: u32) -> u32 {
    u32::from(first) + number * BUFFER_REGISTERS
}

fn skew(buffer: &FeedbackBuffer) -> u32 {
    buffer.range.address as u32 % ALIGNMENT
}

impl Emitter<'_, '_, '_> {
    #[inline(never)]
    pub fn begin_feedback(&mut self, table: &Feedback) -> Result {
        let mut streams = 0;
        for (number, buffer) in self.job.feedback_buffers() {
            self.bind_feedback_buffer(number, buffer)?;
            let stream = table.stream(number) % MAX_VERTEX_STREAMS;
            streams |= BUFFER_STREAM.nth(number).of(stream + 1) | STREAM_ENABLE.nth(stream).of(true);
        }
        self.context_register(a6xx::VPC_SO_STREAM_CNTL, streams);
        for number in 0..MAX_FEEDBACK_BUFFERS as u32 {
            self.context_register(of_buffer(a6xx::VPC_SO_BUFFER_STRIDE, number), table.stride(number) / 4);
        }
        self.context_register(a6xx::VPC_SO_CNTL, RESET_PROGRAMS);
        let next = &mut 0;
        (0..MAX_VERTEX_STREAMS).try_for_each(|stream| self.stream_program(table, stream, next))?;
        self.register(a6xx::VPC_SO_DISABLE, 0);
        Ok(())
    }

    fn bind_feedback_buffer(&mut self, number: u32, buffer: &FeedbackBuffer) -> Result {
        let (cx, skew, offset) = (self.job.cx, skew(buffer), of_buffer(a6xx::VPC_SO_BUFFER_OFFSET, number));
        check_reach(cx, self.chip, buffer.range.address, buffer.range.bytes)?;
        check_reach(cx, self.chip, buffer.counter, 4)?;
        let [low, high] = split_address(buffer.range.address - u64::from(skew));
        self.registers(of_buffer(a6xx::VPC_SO_BUFFER_BASE, number), &[low, high, buffer.bytes() + skew]);
        self.register(offset, buffer.offset.wrapping_add(skew));
        if buffer.resumes != 0 {
            let start = self.job.work().workspace.address.wrapping_add(FEEDBACK_STARTS_AT + u64::from(4 * number));
            self.clamp_counter(buffer, start);
            self.move_register(Opcode::LoadRegister, offset | LOAD_ONE_WORD, start);
            self.packet(Opcode::ChangeRegister, &[offset | ADD_OPERAND, !3, skew]);
        }
        Ok(())
    }

    /// Leaves at `copy` the lesser of the counter and the buffer's size. A counter may hold anything, and it is not known
    /// what the chip does with an offset that is past the size.
    fn clamp_counter(&mut self, buffer: &FeedbackBuffer, copy: u64) {
        let (scratch, [low, high], bytes) = (u32::from(a6xx::CP_SCRATCH_REG), split_address(copy), buffer.bytes());
        // An earlier draw's stream may have just stored the counter.
        self.wait_for_words();
        self.move_register(Opcode::LoadRegister, scratch | LOAD_ONE_WORD, buffer.counter);
        self.move_register(Opcode::StoreRegister, scratch | STORE_ONE_WORD, copy);
        self.wait_for_words();
        let condition = IF_NOT_LESS | POLL_MEMORY | WRITE_MEMORY;
        self.packet(Opcode::WriteIf, &[condition, low, high, bytes, u32::MAX, low, high, bytes]);
        self.wait_for_words();
    }

    /// Until what the command processor has stored can be read back.
    fn wait_for_words(&mut self) {
        self.packet(Opcode::WaitForMemoryWrites, &[]);
        self.packet(Opcode::WaitForEngine, &[]);
    }

    /// Mesa's drivers write the programs with this packet only.
    fn context_register(&mut self, offset: impl Into<u32>, value: u32) {
        self.packet(Opcode::SetContextRegisters, &[offset.into(), value]);
    }

    fn move_register(&mut self, opcode: Opcode, control: u32, address: u64) {
        let [low, high] = split_address(address);
        self.packet(opcode, &[control, low, high]);
    }

    /// An entry of the links at the launch: those of the linkage, or without a fragment stage the last stage's own.
    fn link_field(&self, row: &Row, link: u32, stride: u32) -> u32 {
        let (last, field) = (self.job.last_vertex_stage().result, self.chip.pick(*row).nth(link, stride));
        let offset = u32::from(in_stage(last.summary.stage, field.offset));
        let linkage = self.job.stage(Stage::Fragment).and_then(|stage| stage.linkage);
        let linked = linkage.and_then(|linkage| linkage.registers.iter().find(|write| write.offset == offset));
        (linked.map_or_else(|| written_by_stage(last, field.offset), |write| write.value) & field.mask())
            >> (field.low % 32)
    }

    /// The locations that the links copy a register to. Outputs that are equal may share one, and each has its link.
    fn locations_of(&self, register: u32) -> impl Iterator<Item = u32> {
        (0..self.link_field(&vertex::LINK_COUNT, 0, 0)).filter_map(move |link| {
            let component = register.checked_sub(self.link_field(&vertex::LINK_REGISTER, link, SOURCE_STRIDE))?;
            let is_copied = self.link_field(&vertex::LINK_MASK, link, SOURCE_STRIDE).unbounded_shr(component) & 1 != 0;
            is_copied.then(|| self.link_field(&vertex::LINK_LOCATION, link, LOCATION_STRIDE) + component)
        })
    }

    /// `next` is the word that `VPC_SO_PROG` takes next, which counts on by itself.
    #[inline(never)]
    fn stream_program(&mut self, table: &Feedback, stream: u32, next: &mut u32) -> Result {
        let (last, mut program) = (self.job.last_vertex_stage().result, Fixed([0u32; PROGRAM_WORDS as usize]));
        let entry_of = |location: u32| (location / 2 % PROGRAM_WORDS, location % 2 * ENTRY_BITS);
        for capture in table.captures.iter().filter(|capture| table.stream(capture.buffer.into()) == stream) {
            let first = output_registers(self.chip, last, capture.output.into()).map(|(register, _)| register);
            for word in 0..u32::from(capture.components) {
                let register = first.map_or(u32::MAX, |first| first + u32::from(capture.first_component) + word);
                let mut entries = self.locations_of(register).map(entry_of);
                let free = entries.find(|&(index, shift)| ENTRY_ENABLE.read(program[index] >> shift) == 0);
                let (index, shift) = free.ok_or_else(|| self.job.cx.bad_request("a captured output has no link"))?;
                let place = ENTRY_BUFFER.of(capture.buffer) | ENTRY_WORD.of(capture.offset / 4 + word);
                program[index] |= (place | ENTRY_ENABLE.of(true)) << shift;
            }
        }
        for (index, &word) in (stream * PROGRAM_WORDS..).zip(&program.0).filter(|(_, word)| **word != 0) {
            if core::mem::replace(next, index + 1) != index {
                self.context_register(a6xx::VPC_SO_CNTL, index);
            }
            self.context_register(a6xx::VPC_SO_PROG, word);
        }
        Ok(())
    }

    #[inline(never)]
    pub fn end_feedback(&mut self) {
        self.register(a6xx::VPC_SO_DISABLE, 1);
        let (ends, scratch) =
            (self.job.work().workspace.address.wrapping_add(FEEDBACK_ENDS_AT), u32::from(a6xx::CP_SCRATCH_REG));
        for (number, buffer) in self.job.feedback_buffers() {
            let end = ends.wrapping_add((number * ALIGNMENT).into());
            self.address_register(of_buffer(a6xx::VPC_SO_FLUSH_BASE, number), end);
            self.packet(Opcode::WriteEvent, &[Event::FlushFeedback as u32 + number]);
            if buffer.counter != 0 {
                self.move_register(Opcode::LoadRegister, scratch | LOAD_ONE_WORD | LOAD_TIMES_FOUR, end);
                if skew(buffer) != 0 {
                    self.packet(
                        Opcode::ChangeRegister,
                        &[scratch | ADD_OPERAND, u32::MAX, skew(buffer).wrapping_neg()],
                    );
                }
                self.move_register(Opcode::StoreRegister, scratch | STORE_ONE_WORD, buffer.counter);
            }
        }
        self.register(a6xx::VPC_SO_STREAM_CNTL, 0);
    }
}
