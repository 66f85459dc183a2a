//! Writes the code in one walk: before each instruction, the `nop`s and the flags that the hazards ask for.

mod control;
mod operands;
#[cfg(all(test, feature = "std"))]
mod round_trip;
mod words;

use super::Job;
use super::allocate::Frame;
use super::chip::Chip;
use super::hazards::{Pending, Scoreboard};
use super::isa::{self, DESTINATION, EI, Form, SS, SY, Type, UL, at, memory, texture};
use super::operand::*;
use super::upload::code_offset;
use crate::api::Compiled;
use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand};
use crate::back::source_map::Placement;
use control::Construct;
use operands::Place;
use words::Words;

/// An instruction whose operands are in their fields, and what it must wait for.
#[derive(Default)]
struct Issue {
    word: u64,
    /// The fields that a repeat may step.
    steps: u64,
    delay: u32,
    pending: Pending,
    is_relative: bool,
}

struct Encoder<'a, 's> {
    chip: &'static Chip,
    function: &'s Function<'a>,
    frame: &'s Frame,
    words: Words<'a, 's>,
    placement: &'s mut Placement<'a>,
    /// Of the program in the upload.
    code_offset: u32,
    board: Scoreboard<'a>,
    open: Vec<'a, Construct>,
    /// For the open loops: the instructions within a delay of the head, and their distances from it.
    heads: Vec<'a, (u32, u32)>,
    /// The slot of the innermost loop's head, while those are being gathered.
    head_slot: Option<u32>,
    branch_stack: u32,
    /// The word that used a0.x last, until it gets its `(ul)`.
    last_relative: Option<u32>,
    /// What the register for spills is known to hold.
    spill_base: Option<u32>,
}

#[inline(never)]
pub fn encode(job: &mut Job, result: &mut Compiled) -> Result {
    let Job { chip, function, frame, code, placement, survey, .. } = job;
    let cx = function.cx;
    *code = Vec::with_capacity(cx, function.insts.len() + function.insts.len() / 4);
    let mut encoder = Boxed::new(cx, || Encoder {
        chip,
        function,
        frame,
        words: Words::new(code, chip.is_a6xx()),
        placement,
        code_offset: code_offset(&result.summary),
        board: Scoreboard::new(cx, frame.cells()),
        open: Vec::new(cx),
        heads: Vec::new(cx),
        head_slot: None,
        branch_stack: 0,
        last_relative: None,
        spill_base: None,
    })?;
    if encoder.code_offset != 0 {
        // The first program of the chain may have left anything in flight.
        encoder.words.flags = SS | SY;
    }
    encoder.run(!survey.fetches.is_empty())?;
    job.branch_stack = encoder.branch_stack;
    result.statistics.instructions += encoder.words.slots;
    drop(encoder);
    if job.code.len() > job.chip.branch_reach {
        return Err(cx.over_limit("the code is longer than the chip's branches reach", job.chip.branch_reach));
    }
    cx.check()
}

impl Encoder<'_, '_> {
    fn run(&mut self, has_varyings: bool) -> Result {
        let function = self.function;
        let (last_fetch, loads_flag) = if has_varyings { self.last_fetch() } else { (0, 0) };
        let mut at = 0;
        while let Some(inst) = function.insts.get(at) {
            function.cx.spend(1)?;
            let (form, is_last_fetch) = (Form::of(inst), has_varyings && at == last_fetch);
            let slot = self.board.slot;
            if function.origins.is_kept() {
                self.placement.set_from(self.code_offset + self.words.code.len() * 8, at);
            }
            match inst.kind {
                Kind::Entry => self.enter(inst),
                Kind::Move => self.copy(inst),
                Kind::Target if is_last_fetch && form == Form::Varying => {
                    self.settle(0, loads_flag);
                    self.instruction(form, isa::bits_of(inst) | EI, function.defs(inst), function.uses(inst));
                }
                Kind::Target if self.compute_word(form, inst).is_some() => {}
                Kind::Target => self.instruction(form, isa::bits_of(inst), function.defs(inst), function.uses(inst)),
                _ => at = self.marker(at)?,
            }
            if is_last_fetch && form != Form::Varying {
                self.free_varyings(loads_flag);
            }
            if self.head_slot.is_some() && !inst.kind.is_marker() {
                // An instruction that fills a slot issues in the last one that went by.
                self.note_near_head(at, self.board.slot.saturating_sub(1).max(slot));
            }
            at += 1;
        }
        Ok(())
    }

    /// Where the varying storage can be freed, and the flag that waits for any `ldlv` there. All varyings are fetched in
    /// the first block after the preamble. If prefetches took them all, that is where the block starts.
    fn last_fetch(&self) -> (u32, u64) {
        let (mut last, mut flag, mut is_in_preamble) = (0, 0, false);
        for (at, inst) in (0..).zip(self.function.insts.iter()) {
            match (inst.kind, Form::of(inst)) {
                (Kind::If, _) if isa::bits_of(inst) == isa::SHPS => is_in_preamble = true,
                (Kind::EndIf, _) if is_in_preamble => (last, is_in_preamble) = (at, false),
                (kind, _) if kind.is_marker() && !is_in_preamble => break,
                (_, Form::Varying) => last = at,
                (_, Form::FlatVarying) => (last, flag) = (at, SS),
                _ => {}
            }
        }
        (last, flag)
    }

    fn enter(&mut self, entry: &Inst) {
        for prefetched in self.function.defs(entry).iter().filter(|def| def.is(PREFETCHED)) {
            if let Some(place) = self.frame.locate(self.function, prefetched) {
                self.board.mark(place.cells, Pending::RESULT_SY);
            }
        }
        if self.frame.scratch_bytes <= memory::OFFSET_REACH {
            self.reach_spill(0);
        }
    }

    /// A fetch that only carries `(ei)`.
    fn free_varyings(&mut self, flags: u64) {
        let (location, _) = operands::source(Form::Varying, isa::BARY_F, 0, &ZERO, None);
        self.settle(0, flags);
        self.words.push(isa::BARY_F | EI | at(NO_REGISTER.into(), DESTINATION) | location, None);
        self.board.slot += 1;
    }

    /// One of the allocator's moves, spills or reloads.
    #[inline(never)]
    fn copy(&mut self, inst: &Inst) {
        let (&[to], &[from]) = (self.function.defs(inst), self.function.uses(inst)) else { return };
        let is_half = self.frame.locate(self.function, &to).is_some_and(|place| place.is_half);
        let Some(slot) = [to, from].into_iter().find(|operand| operand.is(Constraints::IN_SLOT)) else {
            return self.instruction(Form::Move, if is_half { isa::MOV_HALF } else { isa::MOV }, &[to], &[from]);
        };
        let (file, unit_bytes) =
            (u32::from(is_half && !self.frame.is_merged), if is_half || self.frame.is_merged { 2 } else { 4 });
        let address = self.frame.spills_at[file] + u32::from(slot.register) * unit_bytes;
        let (base, offset) = (self.reach_spill(address), address % memory::OFFSET_REACH);
        let typed = |bits| memory::with_type(bits, if is_half { Type::U16 } else { Type::U32 });
        if to.is(Constraints::IN_SLOT) {
            let uses = [base.in_field(Field::Bit41), from.in_field(Field::Bit1)];
            self.instruction(Form::Local, typed(memory::STP) | memory::storing(offset, 1), &[], &uses);
        } else {
            let bits = typed(memory::LDP) | memory::loading(offset, 1);
            self.instruction(Form::Remote, bits, &[to.in_field(Field::Bit32)], &[base.in_field(Field::Bit14)]);
        }
    }

    /// A register from which an offset reaches `address`.
    fn reach_spill(&mut self, address: u32) -> Operand {
        let Some(register) = self.frame.spill_register.map(Operand::physical) else { return Operand::NONE };
        let base = address - address % memory::OFFSET_REACH;
        if self.spill_base.replace(base) != Some(base) {
            self.instruction(Form::Move, isa::MOV, &[register], &[Operand::constant(base)]);
        }
        register
    }

    /// The array of an element's move, or the one element that it names.
    fn element(&self, form: Form, bits: u64, array: Place) -> Place {
        let (low, relative) = if form == Form::LoadElement {
            (0, isa::RELATIVE_SOURCE)
        } else {
            (DESTINATION, isa::RELATIVE_DESTINATION)
        };
        if bits & relative != 0 || isa::is_movmsk(bits) {
            return array;
        }
        Place { number: array.number, ..self.frame.element(&array, (bits >> low) as u32 & 0xff) }
    }

    /// Encodes an instruction and looks up its hazards, but changes nothing.
    #[inline]
    fn prepare(&self, form: Form, bits: u64, defs: &[Operand], uses: &[Operand]) -> Issue {
        let mut issue = Issue { word: bits, ..Issue::default() };
        for (index, operand) in (0..).zip(uses) {
            let mut place = self.frame.locate(self.function, operand);
            if index == 0 && matches!(form, Form::LoadElement | Form::StoreElement) {
                place = place.map(|array| self.element(form, bits, array));
            }
            if let Some(place) = place.as_ref().filter(|_| index == 0 && form == Form::StoreElement) {
                issue.word += at(place.number, DESTINATION);
                issue.pending |= self.board.pending(place.cells.clone());
                continue;
            }
            let (field, step) = operands::source(form, bits, index, operand, place.as_ref());
            (issue.word, issue.steps) = (issue.word + field, issue.steps | step);
            if let Some(Place { number, cells, is_half }) = place {
                let is_address = number == u32::from(A0);
                let slack = if is_address { (0, 0) } else { form.slack(bits, index) };
                let (delay, pending) = self.board.read(cells, is_half, slack);
                (issue.delay, issue.pending) = (issue.delay.max(delay), issue.pending | pending);
                issue.is_relative |= is_address;
            }
        }
        for operand in defs {
            let Some(place) = self.frame.locate(self.function, operand) else { continue };
            issue.word += operands::destination(form, operand, &place);
            if !operand.is(UNWRITTEN) {
                issue.pending |= self.board.pending(place.cells);
            }
        }
        issue
    }

    /// Lets `delay` slots go by, and has the next word wait as `flags` say.
    #[inline]
    fn settle(&mut self, delay: u32, flags: u64) {
        if delay != 0 {
            self.words.nops(delay);
            self.board.slot += delay;
        }
        if flags != 0 {
            self.words.flags |= flags;
            self.board.wait(flags);
        }
    }

    fn release_address(&mut self) {
        if let Some(index) = self.last_relative.take() {
            self.words.code[index] |= UL;
        }
    }

    /// A short cut of [`Self::instruction`] for most of the code: arithmetic whose registers are one cell each. It does
    /// nothing for anything else.
    #[inline]
    fn compute_word(&mut self, form: Form, inst: &Inst) -> Option<()> {
        let (function, bits) = (self.function, isa::bits_of(inst));
        let (Form::Binary | Form::Ternary, false, [result]) = (form, self.frame.is_merged, function.defs(inst)) else {
            return None;
        };
        let result = Place::of_word(function, result)?;
        let (mut word, mut steps, mut delay) = (bits + at(result.number, DESTINATION), 0, 0);
        let mut pending = self.board.pending(result.cells.clone());
        for (index, operand) in (0..).zip(function.uses(inst)) {
            let (field, step) = if operand.register < CONSTANT_FILE {
                let place = Place::of_word(function, operand)?;
                let (its_delay, its_pending) = self.board.read_word(place.cells.start, form.slack(bits, index).0);
                (delay, pending) = (delay.max(its_delay), pending | its_pending);
                (u64::from(place.number), true)
            } else {
                operands::outside_registers(bits, operand)
            };
            let (low, modifiers) = operands::arithmetic_field(form, index, operand);
            (word, steps) = (word + (field << low | modifiers), steps | u64::from(step) << low);
        }
        self.settle(delay, pending.flags());
        self.words.push(word, Some(steps));
        self.board.slot += 1;
        self.board.compute(result.cells, false);
        Some(())
    }

    fn instruction(&mut self, form: Form, bits: u64, defs: &[Operand], uses: &[Operand]) {
        match (form, defs, uses) {
            (Form::Undefined, ..) => return,
            (Form::Move, [to], [from])
                if matches!(bits, isa::MOV | isa::MOV_HALF)
                    && to.register == from.register
                    && self.is_same_file(to, from) =>
            {
                return;
            }
            (Form::Move, [to], _) if *to == Operand::physical(A0) => self.release_address(),
            (Form::End, ..) => self.release_address(),
            _ => {}
        }
        let Issue { word, steps, delay, pending, is_relative } = self.prepare(form, bits, defs, uses);
        self.settle(delay, if form == Form::Barrier || bits == isa::SHPE { SS | SY } else { pending.flags() });
        let may_repeat = form.is_arithmetic()
            && !is_relative
            && (word >> DESTINATION & 0xff) < u64::from(FIRST_SHARED)
            && (form != Form::Varying || self.chip.is_a6xx() && bits & !EI == isa::BARY_F);
        self.words.push(word, may_repeat.then_some(steps));
        if is_relative {
            self.last_relative = Some(self.words.code.len().wrapping_sub(1));
        }
        match form {
            Form::FineDerivative => self.words.push(word | texture::SECOND_PASS, None),
            Form::SplitGradients => self.finish_gradients(word),
            Form::End if bits == isa::CHMASK => self.words.push(isa::CHSH, None),
            Form::Barrier => self.words.flags |= SS | SY,
            Form::Flow if bits == isa::SHPE => self.words.slots = 0,
            Form::StoreElement if isa::is_movmsk(bits) => self.words.slots += (bits >> isa::REPEAT) as u32 % 4,
            _ => {}
        }
        self.board.slot += u32::from(form.is_arithmetic() || form == Form::Flow);
        self.record(form, bits, defs, uses);
        // Mesa lets nothing overlap a `resinfo`.
        if memory::is_resinfo(bits) {
            self.settle(0, SS);
            self.settle(1, 0);
        }
    }

    /// The parts that follow `samgp0`. Each of the last two waits for those before it.
    fn finish_gradients(&mut self, first: u64) {
        let [_, rest @ ..] = texture::SAMGP;
        for (opcode, flags) in rest.into_iter().zip([0, SY, SY]) {
            self.settle(0, flags);
            self.words.push(first & !texture::OPCODE | opcode, None);
        }
    }

    fn is_same_file(&self, to: &Operand, from: &Operand) -> bool {
        let file = |operand: &Operand| operand.temp().map(|temp| self.function.classes[temp].file);
        file(to) == file(from)
    }

    #[inline]
    fn computed(&mut self, place: Place) {
        if place.is_shared() {
            self.board.mark(place.cells, Pending::RESULT_SS)
        } else {
            self.board.compute(place.cells, place.is_half)
        }
    }

    /// Notes what an instruction that has been issued leaves in flight.
    #[inline]
    fn record(&mut self, form: Form, bits: u64, defs: &[Operand], uses: &[Operand]) {
        let (frame, function) = (self.frame, self.function);
        let places = |operand: &'_ Operand| frame.locate(function, operand);
        if form == Form::StoreElement {
            if let Some(array) = uses.first().and_then(places) {
                self.computed(self.element(form, bits, array));
            }
        } else if form.is_arithmetic() {
            defs.iter().filter_map(places).for_each(|place| self.computed(place));
        } else if !matches!(form, Form::Flow | Form::End) {
            let (source, result) = match form.is_remote() {
                true => (Pending::SOURCE_EITHER, Pending::RESULT_SY),
                false => (Pending::SOURCE_SS, Pending::RESULT_SS),
            };
            uses.iter().filter_map(places).for_each(|place| self.board.mark(place.cells, source));
            let written = defs.iter().filter(|def| !def.is(UNWRITTEN));
            written.filter_map(places).for_each(|place| self.board.mark(place.cells, result));
        }
    }
}
