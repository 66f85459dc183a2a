//! Branches, and the hazards that cross them.
//!
//! A join takes the worst of the states that lead to it. A loop is walked only once, so its back edge must bring the
//! head nothing new: the branch waits for what was not pending on entry, and for as long as the first instructions
//! of the loop need.

use super::super::isa::{self, FULL_DELAY, Form, JP, JUMP, NOP, PREDE, PREDF, PREDT};
use super::Encoder;
use crate::arena::Result;
use crate::back::machine::{Constraints, Inst, Kind, Operand, Traits};

/// An `If` or a loop that the walk is in.
#[derive(Clone, Copy, Default)]
pub struct Construct {
    /// The last branch to the next join, counted from one. Until then each holds the one before it as its offset.
    branches: u32,
    /// The scoreboard's saved states: at the start, and at the end.
    entry: u32,
    exit: u32,
    /// For a loop: its first word, and its first entry among the instructions near a head.
    head: u32,
    first_near_head: u32,
    /// In how many places threads wait while it runs.
    depth: u32,
    /// For a predicated `If`: the word that starts its second arm.
    turn: Option<u64>,
}

impl Encoder<'_, '_> {
    /// Emits the marker at `at`, and returns the position of the last instruction that it has dealt with.
    #[inline(never)]
    pub(super) fn marker(&mut self, at: u32) -> Result<u32> {
        let insts = &self.function.insts;
        let (marker, next) = (&insts[at], insts[at + 1].kind);
        self.function.cx.spend(self.board.len() / 16)?;
        self.release_address();
        if self.frame.scratch_bytes > isa::memory::OFFSET_REACH {
            self.spill_base = None;
        }
        match marker.kind {
            Kind::If => {
                // With an empty first arm, the threads that would take it skip the second.
                let inverted = isa::opposite(isa::bits_of(marker)).filter(|_| next == Kind::Else);
                self.begin(marker);
                self.leave(at, inverted.unwrap_or(isa::bits_of(marker)));
                if isa::bits_of(marker) == isa::SHPS {
                    self.leave(at, isa::GET_ONE);
                }
                if inverted.is_some() {
                    self.board.merge_into(self.open.top().exit);
                    return Ok(at + 1);
                }
                self.board.merge_into(self.open.top().entry);
            }
            Kind::Else => self.second_arm(at, next != Kind::EndIf),
            Kind::EndIf => {
                self.board.merge_into(self.open.top().exit);
                self.finish(at);
            }
            Kind::Loop => {
                self.close_head(at);
                // The delay that its first instruction needs on entry is then not repeated in each round.
                let first = &insts[at + 1];
                if first.kind == Kind::Target {
                    self.settle(
                        self.prepare(Form::of(first), isa::bits_of(first), &[], self.function.uses(first)).delay,
                        0,
                    );
                }
                self.begin(marker);
                self.board.merge_into(self.open.top().entry);
                (self.open.top().head, self.head_slot) = (self.words.label(), Some(self.board.slot));
            }
            Kind::BreakIf => return self.exit_loop(at),
            _ => {
                self.go_round(at, isa::bits_of(marker))?;
                self.finish(at);
            }
        }
        Ok(at)
    }

    fn begin(&mut self, marker: &Inst) {
        let turn = isa::opposite(isa::bits_of(marker)).filter(|&bits| matches!(bits, PREDT | PREDF));
        let parks_threads = marker.is(Traits::DIVERGENT) && turn.is_none();
        let depth = self.open.last().map_or(0, |outer| outer.depth) + u32::from(parks_threads);
        let (entry, exit) = (self.board.push(), self.board.push());
        self.open.push(Construct { branches: 0, entry, exit, head: 0, first_near_head: self.heads.len(), depth, turn });
        self.branch_stack = self.branch_stack.max(depth);
    }

    fn second_arm(&mut self, at: u32, has_code: bool) {
        let (construct, is_divergent) = (*self.open.top(), self.function.insts[at].is(Traits::DIVERGENT));
        if let Some(turn) = construct.turn.filter(|_| has_code) {
            self.leave(at, turn);
        } else if has_code {
            self.open.top().branches = 0;
            self.leave(at, JUMP);
            // The first arm's threads start to wait before those of the second stop.
            self.branch_stack = self.branch_stack.max(construct.depth + u32::from(is_divergent));
            self.join(construct.branches, is_divergent);
        }
        self.board.merge_into(construct.exit);
        self.board.restore(construct.entry);
    }

    fn exit_loop(&mut self, at: u32) -> Result<u32> {
        let insts = &self.function.insts;
        let bits = isa::bits_of(&insts[at]);
        let copies = insts.slice(at + 1..insts.len()).iter().take_while(|inst| inst.kind == Kind::Move).count() as u32;
        let end = at + 1 + copies;
        // A test that ends the loop is its back edge too, if the copies for the next round can go first.
        self.function.cx.spend(copies * insts[at].uses().len() as u32 / 8)?;
        let is_last = insts[end].kind == Kind::EndLoop
            && (bits == JUMP || (at + 1..end).all(|copy| self.spares_exit(&insts[copy], &insts[at])));
        let Some(staying) = isa::opposite(bits).filter(|_| is_last) else {
            self.leave(at, bits);
            self.board.merge_into(self.open.top().exit);
            return Ok(at);
        };
        for copy in (at + 1..end).filter(|_| bits != JUMP) {
            self.note_near_head(copy, self.board.slot);
            self.copy(&insts[copy]);
        }
        self.go_round(at, staying)?;
        self.board.merge_into(self.open.top().exit);
        self.finish(end);
        Ok(end)
    }

    /// Whether a copy leaves alone the values that leave the loop by `exit`.
    fn spares_exit(&self, copy: &Inst, exit: &Inst) -> bool {
        let (function, [to]) = (self.function, self.function.defs(copy)) else { return false };
        let end = |operand: &Operand| {
            let size = operand.temp().map_or(1 << u32::from(self.frame.is_merged), |temp| function.classes[temp].size);
            u32::from(operand.register) + u32::from(size)
        };
        let overlaps = |value: &Operand| {
            value.is(Constraints::IN_SLOT) == to.is(Constraints::IN_SLOT)
                && u32::from(value.register) < end(to)
                && u32::from(to.register) < end(value)
        };
        !function.uses(exit).iter().any(|value| value.is(Constraints::EDGE) && overlaps(value))
    }

    /// Waits for the predicates of the marker at `at`, and returns the word of its branch.
    fn branch_word(&mut self, at: u32, bits: u64) -> u64 {
        let uses = self.function.uses(&self.function.insts[at]);
        let edges = uses.iter().take_while(|operand: &&Operand| operand.is(Constraints::EDGE)).count();
        let issue = self.prepare(Form::Flow, bits, &[], uses.get(edges..).unwrap_or_default());
        self.settle(issue.delay, 0);
        self.close_head(at);
        issue.word
    }

    /// A branch to the next join of the innermost construct, or the start of a predicated arm.
    fn leave(&mut self, at: u32, bits: u64) {
        let word = self.branch_word(at, bits);
        if matches!(bits, PREDT | PREDF) {
            self.words.push(bits, None);
            self.board.slot += 1;
        } else if bits != NOP {
            self.words.push(word | u64::from(self.open.top().branches), None);
            self.open.top().branches = self.words.code.len();
        }
    }

    fn go_round(&mut self, at: u32, bits: u64) -> Result {
        let (function, construct) = (self.function, *self.open.top());
        let word = self.branch_word(at, bits);
        if bits == NOP {
            return Ok(());
        }
        let mut delay = 0;
        for &(position, distance) in self.heads.slice(construct.first_near_head..self.heads.len()) {
            function.cx.spend(1)?;
            let inst = &function.insts[position];
            let needed = match inst.kind {
                Kind::Target => self.prepare(Form::of(inst), isa::bits_of(inst), &[], function.uses(inst)).delay,
                Kind::Move if inst.operands().all(|index| !function.operands[index].is(Constraints::IN_SLOT)) => {
                    self.prepare(Form::Move, isa::MOV, &[], function.uses(inst)).delay
                }
                _ => self.board.read(0..self.board.len(), false, (0, 0)).0,
            };
            delay = delay.max(needed.saturating_sub(distance));
        }
        self.settle(delay, self.board.beyond(construct.entry).flags());
        self.words.push(word | u64::from(construct.head.wrapping_sub(self.words.code.len())), None);
        Ok(())
    }

    /// Notes an instruction that issued at `slot`, if a delay from the previous round could reach it.
    pub(super) fn note_near_head(&mut self, at: u32, slot: u32) {
        match self.head_slot.map(|head| slot - head) {
            Some(distance) if distance < FULL_DELAY => _ = self.heads.push((at, distance)),
            _ => self.head_slot = None,
        }
    }

    /// Past a marker the distance from the head depends on the way, so every delay must be over by then.
    fn close_head(&mut self, at: u32) {
        self.note_near_head(at, self.board.slot);
        self.head_slot = None;
    }

    /// Points a chain of branches at the next word.
    fn join(&mut self, mut branches: u32, is_divergent: bool) {
        let target = self.words.label();
        while let Some(word) = self.words.code.get_mut(branches.wrapping_sub(1)) {
            let offset = target + 1 - branches;
            branches = *word as u32;
            *word = *word ^ u64::from(branches) | u64::from(offset);
        }
        self.words.flags |= if is_divergent { JP } else { 0 };
    }

    fn finish(&mut self, at: u32) {
        let (construct, marker) = (self.open.pop().unwrap_or_default(), &self.function.insts[at]);
        self.board.restore(construct.exit);
        if construct.turn.is_some() {
            self.words.push(PREDE, None);
            self.board.slot += 1;
        } else {
            self.join(construct.branches, marker.is(Traits::DIVERGENT));
        }
        self.board.pop_to(construct.entry);
        if marker.kind == Kind::EndLoop {
            self.heads.truncate(construct.first_near_head);
        }
    }
}
