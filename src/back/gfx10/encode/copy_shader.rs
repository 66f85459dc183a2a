//! The copy shader, which takes a vertex that a geometry shader emitted from the ring, captures it, and exports it.
//!
//! For each stream it is a row of loads, of stores and of exports, so it needs no selection and no allocation: each word
//! of the vertex has a register of its own. The user SGPRs have the descriptors of the ring and of the feedback buffers,
//! and v0 has the number of the vertex's first word. All of a wave's vertices are of one stream.

use super::super::Job;
use super::super::feedback::{self, STREAM_BITS, VERTICES_BITS, sgpr};
use super::super::geometry::INTERLEAVED_LANES;
use super::super::hazards::{Counts, VECTOR_MEMORY_SOURCES_READ};
use super::super::isa::*;
use super::super::vertex_exports::{self, MISC_SLOTS, VertexExport};
use super::labels::BAD_DISTANCE;
use super::{formats, padded_words};
use crate::api::{Compiled, MAX_VERTEX_STREAMS, Request, UPLOAD_ALIGNMENT};
use crate::arena::{Result, Vec};
use crate::ir::{CapturedWord, Interface, IoAddress};
use crate::passes::Shader;

pub const DESCRIPTOR_WORDS: u32 = 4;
const ADDRESS_VGPR: u32 = 0;
const ZERO_VGPR: u32 = 1;
const SPARE_VGPR: u32 = 2;
const FIRST_WORD_VGPR: u32 = 3;
const MAX_VGPRS: u32 = 256;
/// One past the largest offset that a load holds.
const OFFSETS: u32 = 1 << 12;
const TEMPORARY: Argument = Argument::register(code::TEMPORARY);
const SAVED_LANES: Argument = Argument::registers(code::SPARE, 2);
const VCC: Argument = Argument::registers(code::VCC, 2);

/// The ring's descriptor, and one for each feedback buffer that is in use.
pub fn copy_shader_user_sgprs(interface: &Interface) -> u32 {
    let buffers = if interface.captured.is_on() { feedback::buffers(&interface.captured).count() } else { 0 };
    (1 + buffers as u32) * DESCRIPTOR_WORDS
}

struct Copier<'a, 'c> {
    generation: Generation,
    interface: &'c Interface<'a>,
    words: &'c mut Vec<'a, u32>,
    /// What each register from [`FIRST_WORD_VGPR`] on holds. The captured words come first, in their order.
    held: Vec<'a, IoAddress>,
    instructions: u32,
    has_zero: bool,
}

/// Puts it at the end of the upload.
#[inline(never)]
pub fn append_copy_shader<'a>(
    shader: &Shader<'a>,
    request: &Request,
    job: &mut Job<'a>,
    result: &mut Compiled,
) -> Result {
    let exports = vertex_exports::list(shader, &job.chip, &request.state, &job.survey.outputs, result)?;
    let (cx, generation, interface) = (shader.cx, job.chip.generation, &shader.interface);
    cx.spend((interface.emitted.len() + interface.captured.words.len()) * (1 + interface.emitted.len() / 8))?;
    let end = formats::encode_word(Word::program_control(S_CODE_END, 0), generation);
    let start = job.words.len().next_multiple_of(UPLOAD_ALIGNMENT / 4);
    job.words.resize(start, end);

    let mut copier =
        Copier { generation, interface, words: &mut job.words, held: Vec::new(cx), instructions: 0, has_zero: false };
    copier.compute(V_LSHLREV, ADDRESS_VGPR, &[Argument::constant(2), Argument::vgpr(ADDRESS_VGPR)]);
    let mut most_held =
        if interface.captured.is_on() && interface.geometry.has_streams { copier.other_streams() } else { 0 };
    copier.copy(0);
    exports.iter().for_each(|export| copier.export(export));
    copier.put_word(S_ENDPGM, 0);
    result.statistics.instructions += copier.instructions;
    most_held = most_held.max(copier.held.len());
    if most_held > MAX_VGPRS - FIRST_WORD_VGPR {
        return Err(cx.over_limit("a stream's vertex has too many components", MAX_VGPRS - FIRST_WORD_VGPR));
    }
    job.copy_vgprs = FIRST_WORD_VGPR + most_held;

    let summary = &mut result.summary;
    (summary.copy_offset, summary.copy_bytes) = (start * 4, (job.words.len() - start) * 4);
    job.words.resize(padded_words(job.words.len()), end);
    summary.upload_bytes = job.words.len() * 4;
    cx.check()
}

impl Copier<'_, '_> {
    fn put(&mut self, instruction: &Hardware) {
        formats::encode(instruction, self.generation, self.words);
        self.instructions += 1;
    }

    fn put_word(&mut self, opcode: Opcode, imm: u32) {
        self.words.push(formats::encode_word(Word::program_control(opcode, imm), self.generation));
        self.instructions += 1;
    }

    #[inline(never)]
    fn op(&mut self, opcode: Opcode, result: Argument, sources: &[Argument]) -> Argument {
        self.put(&Hardware::new(opcode, result, sources));
        result
    }

    fn compute(&mut self, opcode: Opcode, result: u32, sources: &[Argument]) -> Argument {
        self.op(opcode, Argument::vgpr(result), sources)
    }

    /// Leaves the words of a vertex of `stream` in their registers, and captures it.
    fn copy(&mut self, stream: u32) {
        let interface = self.interface;
        self.held.clear();
        interface.captured.words_of(stream).for_each(|word| _ = self.held.push(word.address));
        let captured = self.held.len();
        for word in interface.emitted.iter().filter(|word| word.stream == stream) {
            if !self.held.contains(&word.address) {
                self.held.push(word.address);
            }
        }
        self.load(stream, captured);
        if interface.captured.is_on() && captured != 0 {
            self.capture(stream);
        }
    }

    /// Only the first `captured` registers need their zeros.
    #[inline(never)]
    fn load(&mut self, stream: u32, captured: u32) {
        let (interface, address, mut offset) = (self.interface, Argument::vgpr(ADDRESS_VGPR), 0);
        let words = || interface.emitted.iter().filter(|word| word.stream == stream);
        for word in words().filter(|word| word.constant.is_none()) {
            if offset >= OFFSETS {
                self.compute(V_ADD_U32, ADDRESS_VGPR, &[Argument::constant(core::mem::take(&mut offset)), address]);
            }
            for index in self.held.keys() {
                if self.held[index] == word.address {
                    let sources = [Argument::registers(0, 4), address, Argument::constant(0)];
                    let mut load = Hardware::new(BUFFER_LOAD, Argument::vgpr(FIRST_WORD_VGPR + index), &sources);
                    (load.imm, load.modifiers) = (offset, Modifiers::OFFEN | Modifiers::GLC | Modifiers::DLC);
                    self.put(&load);
                }
            }
            offset += u32::from(interface.geometry.max_vertices.max(1)) * INTERLEAVED_LANES * 4;
        }
        for index in self.held.keys() {
            let constant = words().find(|word| word.address == self.held[index]).map_or(Some(0), |word| word.constant);
            if let Some(bits) = constant.filter(|&bits| bits != 0 || index < captured) {
                self.compute(V_MOV, FIRST_WORD_VGPR + index, &[Argument::constant(bits)]);
            }
        }
        self.put_word(S_WAITCNT, Counts { vector: 0, ..Counts::NONE }.pack());
    }

    fn zero(&mut self) -> Argument {
        if !core::mem::replace(&mut self.has_zero, true) {
            self.compute(V_MOV, ZERO_VGPR, &[Argument::constant(0)]);
        }
        Argument::vgpr(ZERO_VGPR)
    }

    fn register_of(&mut self, slot: u32, component: u32) -> Option<Argument> {
        let address = IoAddress { slot, component };
        let word = self.interface.emitted.iter().find(|word| (word.stream, word.address) == (0, address))?;
        let index = self.held.iter().position(|&held| held == address)? as u32;
        Some(if word.constant == Some(0) { self.zero() } else { Argument::vgpr(FIRST_WORD_VGPR + index) })
    }

    fn export(&mut self, &VertexExport { slot, target, modifiers }: &VertexExport) {
        let sources = match slot == MISC_SLOTS[0] {
            true => self.misc_sources(),
            false => [0, 1, 2, 3].map(|component| self.register_of(slot, component).unwrap_or_else(|| self.zero())),
        };
        let enabled = (0..).zip(sources).fold(0, |mask, (index, source)| mask | u32::from(source.is_vgpr()) << index);
        let mut export = Hardware::new(EXPORT, Argument::NONE, &sources);
        (export.imm, export.modifiers) = (enabled | target << 4, modifiers);
        self.put(&export);
    }

    fn misc_sources(&mut self) -> [Argument; 4] {
        let [size, mut layer, viewport] = MISC_SLOTS.map(|slot| self.register_of(slot, 0));
        if let Some(viewport) = viewport {
            let low = layer.map(|it| self.compute(V_AND, SPARE_VGPR, &[Argument::constant(0xffff), it]));
            let sources = [viewport, Argument::constant(16), low.unwrap_or(Argument::constant(0))];
            layer = Some(self.compute(V_LSHL_OR, SPARE_VGPR, &sources));
        }
        [size.unwrap_or_default(), Argument::NONE, layer.unwrap_or_default(), Argument::NONE]
    }
}

/// Transform feedback.
impl Copier<'_, '_> {
    fn feedback_sgpr(&self, number: u32) -> Argument {
        let place = copy_shader_user_sgprs(self.interface) + feedback::sgpr_place(&self.interface.captured, number);
        Argument::register(place as u16)
    }

    fn config_field(&mut self, (offset, width): (u32, u32)) -> Argument {
        self.op(S_BFE, TEMPORARY, &[self.feedback_sgpr(sgpr::CONFIG), Argument::constant(offset | width << 16)])
    }

    /// Ends each wave that is not of stream 0, and gives the most words that one held.
    #[inline(never)]
    fn other_streams(&mut self) -> u32 {
        let (own, mut most_held) = (self.config_field(STREAM_BITS), 0);
        for stream in 1..MAX_VERTEX_STREAMS {
            if self.interface.captured.words_of(stream).next().is_some() {
                self.end_if(S_CMP_EQ, own, stream, |this| this.copy(stream));
                most_held = most_held.max(self.held.len());
            }
        }
        self.end_if(S_CMP_LG, own, 0, |_| ());
        most_held
    }

    /// Where the comparison holds, the wave ends after `body`.
    fn end_if(&mut self, comparison: Opcode, value: Argument, constant: u32, body: impl FnOnce(&mut Self)) {
        self.op(comparison, Argument::NONE, &[value, Argument::constant(constant)]);
        let branch = self.words.len();
        self.put_word(S_CBRANCH_SCC0, 0);
        body(self);
        self.put_word(S_ENDPGM, 0);
        if self.words.len() - branch - 1 == BAD_DISTANCE as u32 {
            self.put_word(S_NOP, 0);
        }
        self.words[branch] |= self.words.len() - branch - 1;
    }

    #[inline(never)]
    fn capture(&mut self, stream: u32) {
        let (captured, all_lanes) = (&self.interface.captured, Argument::constant(u32::MAX));
        let vertices = self.config_field(VERTICES_BITS);
        let low_lanes = self.compute(V_MBCNT_LO, SPARE_VGPR, &[all_lanes, Argument::constant(0)]);
        let lane = self.compute(V_MBCNT_HI, SPARE_VGPR, &[all_lanes, low_lanes]);
        self.op(V_CMP_GT_U32, VCC, &[vertices, lane]);
        let vertex = self.compute(V_ADD_U32, SPARE_VGPR, &[self.feedback_sgpr(sgpr::WRITE_INDEX), lane]);
        self.op(S_AND_SAVEEXEC_B64, SAVED_LANES, &[VCC]);
        let (mut words, mut register, mut addressed) = (&*captured.words, FIRST_WORD_VGPR, None);
        while let Some(run @ [first, ..]) = feedback::next_run(&mut words) {
            if captured.stream_of(first) == stream {
                if addressed.replace(first.buffer) != Some(first.buffer) {
                    self.address(first.buffer, vertex);
                }
                self.store(first, register, run.len() as u32);
                register += run.len() as u32;
            }
        }
        // Only stream 0 goes on.
        if stream == 0 {
            if self.generation == Generation::Gfx10_1 {
                self.put_word(S_WAITCNT_DEPCTR, VECTOR_MEMORY_SOURCES_READ);
            }
            self.op(S_MOV_B64, Argument::registers(code::EXEC, 2), &[SAVED_LANES]);
        }
    }

    fn address(&mut self, buffer: u32, vertex: Argument) {
        let stride = Argument::constant(self.interface.captured.strides[buffer].into());
        let before = self.compute(V_MUL_LO, ADDRESS_VGPR, &[stride, vertex]);
        self.compute(
            V_LSHL_ADD,
            ADDRESS_VGPR,
            &[self.feedback_sgpr(sgpr::FIRST_OFFSET + buffer), Argument::constant(2), before],
        );
    }

    #[inline(never)]
    fn store(&mut self, first: &CapturedWord, register: u32, words: u32) {
        let before = feedback::buffers(&self.interface.captured).filter(|&buffer| buffer < first.buffer).count() as u32;
        let descriptor = Argument::registers(((1 + before) * DESCRIPTOR_WORDS) as u16, DESCRIPTOR_WORDS as u8);
        let data = Argument { size: words as u8, ..Argument::vgpr(register) };
        let sources = [descriptor, Argument::vgpr(ADDRESS_VGPR), Argument::constant(0), data];
        let mut store =
            Hardware::new(BUFFER_STORES.of(Extent::Words(words)).unwrap_or(BUFFER_STORE), Argument::NONE, &sources);
        (store.imm, store.modifiers) = (first.offset, Modifiers::OFFEN);
        self.put(&store);
    }
}
