//! Branches and their targets.
//!
//! A forward branch leaves a copy of what is pending, which its label joins in. A backward branch settles every register
//! first, so a loop's top need not be revisited.

use super::super::hazards::Pending;
use super::super::isa::*;
use super::Emitter;
use crate::arena::{Context, Table, Vec};

crate::key! {
    Label(u32)
}

/// What a short branch's signed 16 bits reach, in words.
const SHORT_RANGE: u32 = i16::MAX as u32;
/// GFX10.1 mishandles a branch of exactly this many words.
pub(super) const BAD_DISTANCE: i32 = 0x3f;
/// After this many attempts every branch is made long, which always works.
const MAX_ROUNDS: u32 = 6;
/// `s_getpc`, `s_add` with its literal, `s_addc` and `s_setpc`.
const LONG_JUMP_WORDS: u32 = 5;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    #[default]
    Short,
    /// Followed by a no-op, which changes its distance.
    Padded,
    Long,
}

#[derive(Clone, Copy, Default)]
struct Branch {
    /// The word that holds its distance.
    word: u32,
    target: Label,
    form: Form,
}

pub struct Labels<'a> {
    addresses: Table<'a, Label, u32>,
    /// Every attempt makes the same branches in the same order, so their forms carry over.
    branches: Vec<'a, Branch>,
    next_branch: u32,
    arriving: Vec<'a, (Label, Pending)>,
    range: u32,
    rounds: u32,
}

const UNBOUND: u32 = u32::MAX;

impl<'a> Labels<'a> {
    pub fn new(cx: &'a Context<'a>, range: u32) -> Self {
        let range = if range == 0 { SHORT_RANGE } else { range.min(SHORT_RANGE) };
        Self {
            addresses: Table::new(cx),
            branches: Vec::new(cx),
            next_branch: 0,
            arriving: Vec::new(cx),
            range,
            rounds: 0,
        }
    }

    pub fn restart(&mut self) {
        self.addresses.clear();
        self.arriving.clear();
        self.next_branch = 0;
        self.rounds += 1;
    }

    pub fn new_label(&mut self) -> Label {
        self.addresses.push(UNBOUND)
    }

    pub fn place(&mut self, label: Label, word: u32) {
        self.addresses[label] = word;
    }

    fn add(&mut self, branch: Branch) {
        self.branches.resize(self.branches.len().max(self.next_branch + 1), branch);
        self.branches[self.next_branch] = branch;
        self.next_branch += 1;
    }

    pub fn is_wanted(&self, label: Label) -> bool {
        self.arriving.iter().any(|(target, _)| *target == label)
    }

    /// Fills in the distances. Returns false if a branch needs another form.
    pub fn resolve(&mut self, words: &mut Vec<u32>, has_bad_distance: bool) -> bool {
        let mut settled = true;
        for branch in self.branches.iter_mut() {
            let (target, form) = (self.addresses[branch.target], branch.form);
            if form == Form::Long {
                // `s_getpc` gives the address of the `s_add` whose literal this is.
                words[branch.word] = target.wrapping_sub(branch.word - 1).wrapping_mul(4);
                continue;
            }
            let distance = target.wrapping_sub(branch.word + 1) as i32;
            let is_bad = has_bad_distance && distance == BAD_DISTANCE;
            words[branch.word] |= u32::from(distance as u16);
            if distance.unsigned_abs() > self.range || is_bad && form == Form::Padded {
                branch.form = Form::Long;
            } else if is_bad {
                branch.form = Form::Padded;
            }
            settled &= branch.form == form;
        }
        if !settled && self.rounds >= MAX_ROUNDS {
            self.branches.iter_mut().for_each(|branch| branch.form = Form::Long);
        }
        settled
    }
}

impl Emitter<'_, '_> {
    #[inline(never)]
    pub(super) fn bind(&mut self, label: Label) {
        self.labels.addresses[label] = self.words.len();
        let pending = &mut self.pending;
        self.labels.arriving.retain(|(target, arriving)| {
            if *target == label {
                pending.join(arriving);
            }
            *target != label
        });
    }

    /// `opcode` is `s_branch` or one of the conditional ones.
    #[inline(never)]
    pub(super) fn branch(&mut self, opcode: Opcode, target: Label) {
        let is_backward = self.labels.addresses[target] != UNBOUND;
        if is_backward {
            self.settle();
        }
        self.pending.hazards.note_branch();
        let form = self.labels.branches.get(self.labels.next_branch).map_or(Form::Short, |branch| branch.form);
        if form == Form::Long {
            self.long_jump(opcode, target, is_backward);
        } else {
            self.labels.add(Branch { word: self.words.len(), target, form });
            self.put_word(Word::program_control(opcode, 0));
        }
        if form == Form::Padded {
            self.put_word(Word::program_control(S_NOP, 0));
        }
        if !is_backward {
            self.send_pending(target);
        }
        if opcode == S_BRANCH {
            self.pending.clear();
        }
    }

    #[inline(never)]
    fn send_pending(&mut self, target: Label) {
        match self.labels.arriving.iter_mut().find(|(label, _)| *label == target) {
            Some((_, arriving)) => arriving.join(&self.pending),
            None => _ = self.labels.arriving.push((target, self.pending)),
        }
    }

    /// Leaves no register pending.
    pub(super) fn settle(&mut self) {
        if let Some(counts) = self.pending.waits.for_all_registers() {
            self.wait(counts);
        }
        self.settle_hazards();
    }

    fn settle_hazards(&mut self) {
        while let Some(remedy) = self.pending.hazards.remedy_for_registers() {
            self.put_word(remedy);
        }
    }

    /// Jumps through a register pair; a conditional branch skips that on the opposite condition. SCC is lost, but never
    /// lives across a branch.
    fn long_jump(&mut self, opcode: Opcode, target: Label, is_backward: bool) {
        // Scratch accesses use the same pair, and a remedy inside the sequence would upset its distances.
        self.settle_hazards();
        if opcode != S_BRANCH {
            self.put_word(Word::program_control(opcode.opposite_branch(), LONG_JUMP_WORDS));
        }
        let address = Argument::registers(code::TEMPORARY, 2);
        self.address_of(target, address, is_backward);
        self.op(S_SETPC, Argument::NONE, &[address]);
    }

    /// Puts the address of `target` in the first two of `registers`.
    pub(super) fn address_of(&mut self, target: Label, registers: Argument, is_backward: bool) {
        let address = Argument::registers(registers.code, 2);
        self.op(S_GETPC, address, &[]);
        self.op(S_ADD, address.word(0), &[address.word(0), Argument::literal(0)]);
        self.labels.add(Branch { word: self.words.len().wrapping_sub(1), target, form: Form::Long });
        self.op(
            S_ADDC,
            address.word(1),
            &[address.word(1), Argument::constant(if is_backward { u32::MAX } else { 0 })],
        );
    }
}
