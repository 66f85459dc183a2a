//! From allocated machine form to words, in one pass.
//!
//! [`lower`] and [`control`] turn each machine instruction into hardware ones. Each of those gets in front of it the waits
//! and remedies that it needs, and then its bits from [`formats`]. [`labels`] carries what is pending along branches. If a
//! branch turns out too long, or of the one length that GFX10.1 mishandles, it is marked and the pass runs again; code is
//! never shifted.

mod all_lanes;
mod control;
mod copy_shader;
mod formats;
mod labels;
mod lower;
mod moves;
#[cfg(all(test, feature = "std"))]
mod round_trip;
#[cfg(all(test, feature = "std"))]
mod whole_wave;

pub use copy_shader::{DESCRIPTOR_WORDS, append_copy_shader, copy_shader_user_sgprs};

use super::Job;
use super::allocate::Frame;
use super::chip::Chip;
use super::hazards::{Counts, Pending};
use super::isa::*;
use super::state::entry::Entry;
use super::survey::Survey;
use crate::api::{Compiled, Request};
use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::Function;
use crate::back::source_map::Placement;
use labels::{Label, Labels};

/// The prefetcher reads this far past the last instruction, in whole lines.
const PREFETCH_BYTES: u32 = 192;
const CACHE_LINE_BYTES: u32 = 64;

struct Emitter<'a, 'e> {
    chip: &'e Chip,
    survey: &'e Survey<'e>,
    entry: &'e Entry<'a>,
    frame: &'e Frame,
    function: &'e Function<'a>,
    words: &'e mut Vec<'a, u32>,
    placement: &'e mut Placement<'a>,
    instructions: u32,
    pending: Pending,
    labels: Boxed<'a, Labels<'a>>,
    constructs: Vec<'a, control::Construct>,
    /// Where a wave goes once all its pixels are discarded.
    all_discarded: Label,
    /// The shader's constant arrays, after the padding.
    constants: Label,
    /// EXEC is full, and [`ACTIVE_LANES`] has what it was.
    runs_all_lanes: bool,
}

#[inline(never)]
pub fn encode(job: &mut Job, request: &Request, result: &mut Compiled) -> Result {
    let cx = job.function.cx;
    control::link_markers(&mut job.function)?;
    job.words = Vec::with_capacity(cx, job.function.insts.len() * 2 + (PREFETCH_BYTES + CACHE_LINE_BYTES) / 4);
    let labels = Boxed::new(cx, || Labels::new(cx, request.grants.branch_range))?;
    let mut emitter = Boxed::new(cx, || Emitter {
        chip: &job.chip,
        survey: &job.survey,
        entry: &job.entry,
        frame: &job.frame,
        function: &job.function,
        words: &mut job.words,
        placement: &mut job.placement,
        instructions: 0,
        pending: Pending::default(),
        labels,
        constructs: Vec::new(cx),
        all_discarded: Label::NONE,
        constants: Label::NONE,
        runs_all_lanes: false,
    })?;
    while !emitter.try_emit()? {}
    result.statistics.instructions = emitter.instructions;
    drop(emitter);

    result.summary.code_bytes = job.words.len() * 4;
    result.summary.upload_bytes = padded_words(job.words.len()) * 4;
    job.words.resize(
        result.summary.upload_bytes / 4,
        formats::encode_word(Word::program_control(S_CODE_END, 0), job.chip.generation),
    );
    cx.check()
}

fn padded_words(code_words: u32) -> u32 {
    (code_words + PREFETCH_BYTES / 4).next_multiple_of(CACHE_LINE_BYTES / 4)
}

impl Emitter<'_, '_> {
    /// Returns whether every branch came out right.
    fn try_emit(&mut self) -> Result<bool> {
        self.words.clear();
        (self.instructions, self.runs_all_lanes) = (0, false);
        self.pending.clear();
        self.labels.restart();
        (self.all_discarded, self.constants) = (self.labels.new_label(), self.labels.new_label());
        self.prologue();
        let (mut at, mut hardware) = (0, Boxed::new(self.function.cx, || Hardware::new(S_NOP, Argument::NONE, &[]))?);
        while at < self.function.insts.len() {
            self.function.cx.spend(2)?;
            if self.function.origins.is_kept() {
                self.placement.set_from(self.words.len() * 4, at);
            }
            at += self.lower(at, &mut hardware);
        }
        self.epilogue();
        self.function.cx.check()?;
        self.labels.place(self.constants, padded_words(self.words.len()));
        Ok(self.labels.resolve(self.words, self.chip.is_first_generation()))
    }

    /// Adds one hardware instruction, after the waits and remedies that it needs.
    #[inline(never)]
    fn put(&mut self, instruction: &Hardware) {
        if let Some(counts) = self.pending.waits.needed_by(instruction) {
            self.wait(counts);
        }
        if self.chip.is_first_generation() {
            while let Some(remedy) = self.pending.hazards.remedy_for(instruction) {
                self.put_word(remedy);
            }
            self.pending.hazards.note(instruction);
        }
        self.pending.waits.note(instruction);
        formats::encode(instruction, self.chip.generation, self.words);
        self.instructions += 1;
    }

    /// Adds an instruction that neither waits nor hazards concern.
    fn put_word(&mut self, word: Word) {
        self.words.push(formats::encode_word(word, self.chip.generation));
        self.instructions += 1;
    }

    fn wait(&mut self, counts: Counts) {
        self.pending.waits.retire(counts);
        self.pending.hazards.note_wait(counts);
        self.put_word(Word::program_control(S_WAITCNT, counts.pack()));
    }

    /// Waits for those of `counts` that anything is pending on.
    fn wait_if_pending(&mut self, counts: Counts) {
        if let Some(counts) = self.pending.waits.draining(counts) {
            self.wait(counts);
        }
    }

    /// Adds an instruction with no spare fields.
    #[inline(never)]
    fn op(&mut self, opcode: Opcode, result: Argument, sources: &[Argument]) {
        self.put(&Hardware::new(opcode, result, sources));
    }

    /// A lane mask at hardware register `code`.
    fn mask(&self, code: u16) -> Argument {
        Argument::registers(code, self.chip.mask().size)
    }

    fn mask_op(&mut self, opcode: Opcode, result: u16, sources: &[Argument]) {
        self.op(self.chip.on_mask(opcode), self.mask(result), sources);
    }
}
