//! The copy shader, which takes a vertex that a geometry shader emitted from the ring, and exports it.
//!
//! It is a row of loads and a row of exports, so it needs no selection and no allocation: each word of the vertex has a
//! register of its own. The ring's descriptor is in the first user SGPRs, and v0 has the number of the vertex's first word.

use super::super::Job;
use super::super::geometry::INTERLEAVED_LANES;
use super::super::hazards::Counts;
use super::super::isa::*;
use super::super::vertex_exports::{self, MISC_SLOTS, VertexExport};
use super::{formats, padded_words};
use crate::api::{Compiled, Request, UPLOAD_ALIGNMENT};
use crate::arena::{Result, Vec};
use crate::ir::{EmittedWord, Interface, IoAddress};
use crate::passes::Shader;

const ADDRESS_VGPR: u32 = 0;
const ZERO_VGPR: u32 = 1;
const LAYER_AND_VIEWPORT_VGPR: u32 = 2;
const FIRST_WORD_VGPR: u32 = 3;
/// One past the largest offset that a load holds.
const OFFSETS: u32 = 1 << 12;

pub fn copy_shader_vgprs(interface: &Interface) -> u32 {
    FIRST_WORD_VGPR + interface.emitted.len()
}

struct Copier<'a, 'c> {
    generation: Generation,
    emitted: &'c [EmittedWord],
    words: &'c mut Vec<'a, u32>,
    instructions: u32,
    has_zero: bool,
}

/// Puts it at the end of the upload.
#[inline(never)]
pub fn append_copy_shader(shader: &Shader, request: &Request, job: &mut Job, result: &mut Compiled) -> Result {
    let exports = vertex_exports::list(shader, &job.chip, &request.state, &job.survey.outputs, result)?;
    let (generation, emitted) = (job.chip.generation, &*shader.interface.emitted);
    shader.cx.spend(emitted.len() as u32 * (1 + exports.len() / 4))?;
    let end = formats::encode_word(Word::program_control(S_CODE_END, 0), generation);
    let start = job.words.len().next_multiple_of(UPLOAD_ALIGNMENT / 4);
    job.words.resize(start, end);

    let mut copier = Copier { generation, emitted, words: &mut job.words, instructions: 0, has_zero: false };
    copier.load(result.summary.emitted_vertices * INTERLEAVED_LANES * 4);
    exports.iter().for_each(|export| copier.export(export));
    copier.put_word(S_ENDPGM, 0);
    result.statistics.instructions += copier.instructions;

    let summary = &mut result.summary;
    (summary.copy_offset, summary.copy_bytes) = (start * 4, (job.words.len() - start) * 4);
    job.words.resize(padded_words(job.words.len()), end);
    summary.upload_bytes = job.words.len() * 4;
    shader.cx.check()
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

    fn compute(&mut self, opcode: Opcode, result: u32, sources: &[Argument]) -> Argument {
        self.put(&Hardware::new(opcode, Argument::vgpr(result), sources));
        Argument::vgpr(result)
    }

    /// A vertex's words are `stride` bytes apart.
    fn load(&mut self, stride: u32) {
        let address = self.compute(V_LSHLREV, ADDRESS_VGPR, &[Argument::constant(2), Argument::vgpr(ADDRESS_VGPR)]);
        let (words, mut offset) = ((FIRST_WORD_VGPR..).zip(self.emitted), 0);
        for (register, _) in words.clone().filter(|(_, word)| word.constant.is_none()) {
            if offset >= OFFSETS {
                self.compute(V_ADD_U32, ADDRESS_VGPR, &[Argument::constant(core::mem::take(&mut offset)), address]);
            }
            let sources = [Argument::registers(0, 4), address, Argument::constant(0)];
            let mut load = Hardware::new(BUFFER_LOAD, Argument::vgpr(register), &sources);
            (load.imm, load.modifiers) = (offset, Modifiers::OFFEN | Modifiers::GLC | Modifiers::DLC);
            self.put(&load);
            offset += stride;
        }
        for (register, word) in words {
            if let Some(bits @ 1..) = word.constant {
                self.compute(V_MOV, register, &[Argument::constant(bits)]);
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
        let mut words = (FIRST_WORD_VGPR..).zip(self.emitted);
        let (register, word) = words.find(|(_, word)| word.address == IoAddress { slot, component })?;
        Some(if word.constant == Some(0) { self.zero() } else { Argument::vgpr(register) })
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
            let low = layer.map(|it| self.compute(V_AND, LAYER_AND_VIEWPORT_VGPR, &[Argument::constant(0xffff), it]));
            let sources = [viewport, Argument::constant(16), low.unwrap_or(Argument::constant(0))];
            layer = Some(self.compute(V_LSHL_OR, LAYER_AND_VIEWPORT_VGPR, &sources));
        }
        [size.unwrap_or_default(), Argument::NONE, layer.unwrap_or_default(), Argument::NONE]
    }
}
