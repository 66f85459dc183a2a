//! The walk through structured control flow, with the open constructs on a stack.
//!
//! Translation follows branches. One that names the merge block or the continue target of an open construct ends the
//! current arm instead: by simply falling out of it if nothing lies between, or else by a jump, which [`Flow`] turns
//! into flags. When a construct's last arm has ended, the walk goes on at its merge block.
//!
//! [`Flow`]: crate::ir::Flow

use super::blocks::BlockId;
use super::limits::MAX_OPEN_CONSTRUCTS;
use super::{Opcode, Translator};
use crate::arena::{Failed, Result};
use crate::ir::{Label, Value};
use spirv::LoopControl;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Function,
    Then,
    Else,
    /// The one arm of a selection whose condition is a constant.
    Taken,
    /// Around a selection whose arms meet before its merge block, and what follows up to that.
    Joined,
    Loop,
    /// A loop up to its continue target, which stands as its merge block.
    Body,
    Switch,
    Case,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    pub role: Role,
    pub header: BlockId,
    /// `NONE` for a conditional branch that has no merge instruction. Its arms end where the enclosing arm does.
    pub merge: BlockId,
    /// The target of the `Else` arm to come.
    pub otherwise: BlockId,
    /// The region that a jump to `merge` leaves. A function gets one only when it needs it.
    pub label: Option<Label>,
    /// Whether a loop is open here, in this function or a caller.
    pub is_in_loop: bool,
}

/// What the walk does next.
#[derive(Clone, Copy)]
pub(super) enum Next {
    /// Goes to a block whose phis have their values.
    Arrive(BlockId),
    /// Carries on within the current block, from this position.
    Resume(u32),
    EndArm,
    Finish,
}

/// What a branch to some block amounts to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// The arm goes on in that block.
    None,
    FallOut,
    Jump(Label),
}

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn run_entry_point(&mut self) -> Result {
        let mut next = self.call_entry_point()?;
        loop {
            self.cx.spend(1)?;
            next = match next {
                Next::Arrive(block) => self.arrive(block)?,
                Next::Resume(at) => self.run_block(at)?,
                Next::EndArm => self.end_arm()?,
                Next::Finish => return Ok(()),
            };
        }
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.constructs.last().is_some_and(|construct| construct.is_in_loop)
    }

    pub(super) fn open(&mut self, construct: Construct) -> Result {
        self.limit(self.constructs.len() + 1, MAX_OPEN_CONSTRUCTS, "calls and control flow nest too deeply")?;
        self.constructs.push(Construct { is_in_loop: construct.role == Role::Loop || self.is_in_loop(), ..construct });
        self.cx.check()
    }

    /// The innermost construct that is more than a conditional branch without a merge block.
    pub(super) fn enclosing(&self) -> Construct {
        let is_real = |construct: &&Construct| construct.merge.is_some() || construct.role == Role::Function;
        self.constructs.iter().rev().find(is_real).copied().unwrap_or_default()
    }

    fn exit_to(&self, target: BlockId) -> Result<Exit> {
        self.cx.spend(self.constructs.len() / 4)?;
        let mut is_direct = true;
        for construct in self.constructs.iter().rev().take_while(|construct| construct.role != Role::Function) {
            let is_loop = construct.role == Role::Loop;
            let falls_to = if is_loop { construct.header } else { construct.merge };
            if target == falls_to && is_direct {
                return Ok(Exit::FallOut);
            }
            if target == construct.merge {
                return construct.label.map(Exit::Jump).ok_or_else(|| self.unstructured());
            }
            is_direct &= construct.merge.is_none();
        }
        Ok(Exit::None)
    }

    #[cold]
    fn unstructured(&self) -> Failed {
        self.cx.invalid("the control flow is not structured")
    }

    #[inline(never)]
    fn arrive(&mut self, target: BlockId) -> Result<Next> {
        match self.exit_to(target)? {
            Exit::FallOut => {}
            Exit::Jump(label) => self.flow.leave(self.b, label),
            Exit::None if self.falls_through_to(target) => return Ok(Next::EndArm),
            Exit::None => return self.enter(target),
        }
        self.blocks[target].visit.reached = true;
        Ok(Next::EndArm)
    }

    fn enter(&mut self, block: BlockId) -> Result<Next> {
        let visit = &mut self.blocks[block].visit;
        visit.reached = false;
        if core::mem::replace(&mut visit.translated, true) {
            return Err(self.unstructured());
        }
        self.block = block;
        if self.blocks[block].is_loop_header {
            self.seek(self.blocks[block].exit)?;
            self.prepare_for_returns()?;
            let (merge, label) = (self.target(0)?, Some(self.flow.begin_loop(self.b)));
            if self.word(2) & LoopControl::UNROLL.bits() != 0 {
                self.b.hint_unrolling();
            }
            self.open(Construct { role: Role::Loop, header: block, merge, label, ..Construct::default() })?;
        }
        self.load_phis().map(Next::Resume)
    }

    /// Translates the current instruction, which ends its block or is the merge instruction before that.
    #[inline(never)]
    pub(super) fn end_block(&mut self, mut opcode: Opcode) -> Result<Next> {
        let mut merge = BlockId::NONE;
        if matches!(opcode, Opcode::LoopMerge | Opcode::SelectionMerge) {
            self.check_control(opcode)?;
            if opcode == Opcode::SelectionMerge {
                merge = self.target(0)?;
            } else {
                self.require(self.blocks[self.block].exit == self.inst.at, "a block has two ends")?;
                let (merge, label) = (self.target(1)?, Some(self.flow.begin_block(self.b)));
                self.open(Construct { role: Role::Body, merge, label, ..Construct::default() })?;
            }
            self.seek(self.skip_debug_instructions(self.inst.end)?)?;
            opcode = self.opcode();
        }
        match opcode {
            Opcode::BranchConditional => self.conditional_branch(merge),
            Opcode::Switch if merge.is_some() => self.begin_switch(merge),
            _ if merge.is_some() => Err(self.unstructured()),
            Opcode::Branch => {
                let target = self.target(0)?;
                self.branch(self.block, target)
            }
            Opcode::Return | Opcode::ReturnValue => self.return_from_call(),
            // A killed lane runs on as a helper, so that its neighbours can take derivatives.
            Opcode::Kill | Opcode::TerminateInvocation => {
                let always = self.b.boolean(true);
                self.kill_if(always).map(|()| Next::EndArm)
            }
            Opcode::Unreachable => Ok(Next::EndArm),
            _ => Err(self.unstructured()),
        }
    }

    fn kill_if(&mut self, condition: Value) -> Result {
        self.require_fragment_stage()?;
        self.flow.kill_if(self.b, condition);
        Ok(())
    }

    fn branch(&mut self, from: BlockId, to: BlockId) -> Result<Next> {
        self.store_phis(from, to).map(|()| Next::Arrive(to))
    }

    #[inline(never)]
    fn conditional_branch(&mut self, merge: BlockId) -> Result<Next> {
        let (header, condition) = (self.block, self.condition(0)?);
        let (then, otherwise) = (self.target(1)?, self.target(2)?);
        let taken = match self.b.program.constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None if self.leaves_at_once(condition, true, then, merge)? => otherwise,
            None if self.leaves_at_once(condition, false, otherwise, merge)? => then,
            None => {
                // An empty first arm would only be turned round later.
                let is_reversed = then == merge || merge.is_none() && self.exit_to(then)? == Exit::FallOut;
                let (then, otherwise) = if is_reversed { (otherwise, then) } else { (then, otherwise) };
                let condition = if is_reversed { self.b.not(condition) } else { condition };
                self.prepare_for_returns()?;
                let has_two_arms = merge.is_some() && otherwise != merge;
                let merge = if has_two_arms { self.meeting_point(then, otherwise, merge)? } else { merge };
                self.flow.begin_if(self.b, condition);
                self.open(Construct { role: Role::Then, header, merge, otherwise, ..Construct::default() })?;
                return self.branch(header, then);
            }
        };
        if merge.is_some() {
            self.open(Construct { role: Role::Taken, header, merge, ..Construct::default() })?;
        }
        self.branch(header, taken)
    }

    /// Where the two arms of a selection meet. If that is before its `merge` block, this opens a region that ends there.
    #[inline(never)]
    fn meeting_point(&mut self, then: BlockId, otherwise: BlockId, merge: BlockId) -> Result<BlockId> {
        let [mut block, other] =
            [then, otherwise].map(|arm| if self.is_exit(arm, merge) { BlockId::NONE } else { arm });
        while block.is_some() && self.blocks[block].visit.first_arm != self.block {
            self.blocks[block].visit.first_arm = self.block;
            [block, _] = self.next_in_arm(block, merge)?;
        }
        block = other;
        for _ in 0..self.blocks.len() {
            if block.is_none() {
                break;
            }
            if self.blocks[block].visit.first_arm == self.block {
                let label = Some(self.flow.begin_block(self.b));
                return self
                    .open(Construct { role: Role::Joined, merge, label, ..Construct::default() })
                    .map(|()| block);
            }
            [block, _] = self.next_in_arm(block, merge)?;
        }
        Ok(merge)
    }

    /// Whether a branch to `target` leaves an open construct, or the one that ends at `merge`.
    pub(super) fn is_exit(&self, target: BlockId, merge: BlockId) -> bool {
        target == merge || self.constructs.iter().any(|construct| construct.merge == target)
    }

    /// What can follow `block` in its arm, stepping over an inner construct. A branch that opens none has a second such
    /// block only if one is a case to fall into.
    pub(super) fn next_in_arm(&mut self, block: BlockId, merge: BlockId) -> Result<[BlockId; 2]> {
        let mut next = [BlockId::NONE; 2];
        let Some(exit) = self.module.instruction(self.blocks[block].exit) else { return Ok(next) };
        let goes_on = exit.is(Opcode::Branch) || exit.is(Opcode::SelectionMerge) || exit.is(Opcode::LoopMerge);
        self.cx.spend(1 + self.constructs.len() / 4)?;
        for index in if exit.is(Opcode::BranchConditional) { 1..3 } else { 0..goes_on.into() } {
            let successor = self.block_named(self.module.operand(&exit, index).unwrap_or(0))?;
            if !self.is_exit(successor, merge) {
                next = [successor, next[0]];
            }
        }
        Ok(next)
    }

    /// If going to `target` does nothing but break, continue, return or kill, does so where `condition` is `wanted`.
    /// That needs no `If`.
    #[inline(never)]
    fn leaves_at_once(&mut self, condition: Value, wanted: bool, target: BlockId, merge: BlockId) -> Result<bool> {
        let (mut from, mut to, mut exit) = (self.block, target, self.exit_to(target)?);
        if target == merge || exit == Exit::FallOut {
            return Ok(false);
        }
        let only = self.module.instruction(self.blocks[target].start).filter(|_| exit == Exit::None);
        match only {
            Some(inst) if inst.is(Opcode::Branch) => {
                (from, to) = (target, self.block_named(self.module.operand(&inst, 0).unwrap_or(0))?);
                exit = if to == merge { Exit::None } else { self.exit_to(to)? };
                if exit == Exit::FallOut && merge.is_some() {
                    // There is code after the merge block, which has to be skipped.
                    let enclosing = self.enclosing();
                    exit = enclosing.label.filter(|_| enclosing.merge == to).map_or(Exit::None, Exit::Jump);
                }
            }
            Some(inst) if inst.is(Opcode::Return) => {
                (to, exit) = (BlockId::NONE, Exit::Jump(self.prepare_for_returns()?))
            }
            Some(inst) if inst.is(Opcode::Kill) || inst.is(Opcode::TerminateInvocation) => {
                let condition = if wanted { condition } else { self.b.not(condition) };
                return self.kill_if(condition).map(|()| true);
            }
            _ => {}
        }
        let Exit::Jump(label) = exit else { return Ok(false) };
        if to.is_some() {
            // Lanes that stay will store again before they get there.
            self.store_phis(from, to)?;
            self.blocks[to].visit.reached = true;
        }
        let condition = if wanted { condition } else { self.b.not(condition) };
        self.flow.leave_if(self.b, condition, label);
        Ok(true)
    }

    #[inline(never)]
    fn end_arm(&mut self) -> Result<Next> {
        let Construct { role, header, merge, otherwise, .. } = *self.constructs.top();
        match role {
            Role::Function => return self.end_call(),
            Role::Case => return self.end_case(),
            Role::Then => {
                self.constructs.top().role = Role::Else;
                self.flow.begin_else(self.b);
                return self.branch(header, otherwise);
            }
            Role::Else | Role::Joined | Role::Loop | Role::Body => self.flow.end(self.b),
            Role::Taken | Role::Switch => {}
        }
        self.constructs.pop();
        if self.blocks.get(merge).is_some_and(|merge| merge.visit.reached) {
            return Ok(Next::Arrive(merge));
        }
        if let (Role::Body, Some(whole_loop)) = (role, self.constructs.top().label) {
            // Nothing continues, so only killed lanes get here.
            self.flow.leave(self.b, whole_loop);
        }
        Ok(Next::EndArm)
    }
}
