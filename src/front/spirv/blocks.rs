//! Blocks and their phis. A branch can point forwards, so one quick sweep finds the functions and labels first.
//!
//! A phi is a variable. Each edge stores to it, and its block loads it at once into a value of its own. So phis that
//! feed each other need no care: what an edge stores was all loaded before.

use super::ids::Kind;
use super::pointers::{Pointer, Storage};
use super::types::TypeId;
use super::words::Instruction;
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::VariableId;

crate::key! {
    BlockId(u32)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    id: u32,
    /// The position of its first instruction that does something.
    pub start: u32,
    /// The position of its merge instruction, or else of its last.
    pub exit: u32,
    pub is_loop_header: bool,
    pub visit: Visit,
}

/// What has happened to a block during one call of its function.
#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    call: u32,
    /// Some branch leads here. A merge block that none leads to is never translated.
    pub reached: bool,
    pub translated: bool,
    /// Where in a phi the last edge was found. Edges tend to come in that order.
    next_edge: u16,
    /// The variables of its phis are consecutive from this one.
    phi_variables: VariableId,
    /// If it is a switch's target, the first of its cases.
    pub case: u32,
    /// The header of the selection whose first arm it was last found in.
    pub first_arm: BlockId,
}

impl Translator<'_, '_, '_> {
    /// Defines every function and label from the current instruction on.
    #[inline(never)]
    pub(super) fn index_functions(&mut self) -> Result {
        const FUNCTION: u32 = Opcode::Function as u32;
        const LABEL: u32 = Opcode::Label as u32;
        const LOOP_MERGE: u32 = Opcode::LoopMerge as u32;
        const SELECTION_MERGE: u32 = Opcode::SelectionMerge as u32;
        const BRANCH: u32 = Opcode::Branch as u32;
        const UNREACHABLE: u32 = Opcode::Unreachable as u32;
        const TERMINATE: u32 = Opcode::TerminateInvocation as u32;
        loop {
            match self.inst.opcode {
                FUNCTION => self.define(self.word(1), Kind::Function, TypeId::NONE, self.inst.at)?,
                LABEL => {
                    let (id, start) = (self.word(0), self.skip_debug_instructions(self.inst.end)?);
                    let block = self.blocks.push(Block { id, start, ..Block::default() });
                    self.define(id, Kind::Label, TypeId::NONE, block.0)?;
                }
                opcode @ (LOOP_MERGE | SELECTION_MERGE | BRANCH..=UNREACHABLE | TERMINATE) => {
                    if let Some(block @ Block { exit: 0, .. }) = self.blocks.last_mut() {
                        (block.exit, block.is_loop_header) = (self.inst.at, opcode == LOOP_MERGE);
                    }
                }
                _ => {}
            }
            if self.inst.end == self.module.len() {
                break;
            }
            self.advance()?;
        }
        self.require(self.inst.is(Opcode::FunctionEnd) || self.is_debug(&self.inst), "the module ends too soon")
    }

    fn is_debug(&self, inst: &Instruction) -> bool {
        let is_ignored = |set| self.definition(set).kind == Kind::IgnoredInstructions;
        inst.is(Opcode::Line)
            || inst.is(Opcode::NoLine)
            || inst.is(Opcode::ExtInst) && self.module.operand(inst, 2).is_some_and(is_ignored)
    }

    /// The position of the first instruction from `at` on that is not there only for debuggers.
    pub(super) fn skip_debug_instructions(&self, mut at: u32) -> Result<u32> {
        while let Some(inst) = self.module.instruction(at).filter(|inst| self.is_debug(inst)) {
            self.cx.spend(1)?;
            at = inst.end;
        }
        Ok(at)
    }

    /// The block that operand `index` names.
    pub(super) fn target(&mut self, index: u32) -> Result<BlockId> {
        self.block_named(self.word(index))
    }

    pub(super) fn block_named(&mut self, id: u32) -> Result<BlockId> {
        let (block, call) = (BlockId(self.lookup(id, Kind::Label)?.data), self.calls.top().serial);
        let visit = &mut self.blocks[block].visit;
        if visit.call != call {
            *visit = Visit { call, ..Visit::default() };
        }
        Ok(block)
    }

    /// Gives the phis of `to` their values for the edge from `from`.
    #[inline(never)]
    pub(super) fn store_phis(&mut self, from: BlockId, to: BlockId) -> Result {
        let (resume, mut at) = (self.inst.at, self.blocks[to].start);
        let first_variable = self.blocks[to].visit.phi_variables;
        let mut object = first_variable.0;
        while self.module.instruction(at).is_some_and(|inst| inst.is(Opcode::Phi)) {
            self.seek(at)?;
            let ty = self.type_operand(0)?;
            if first_variable.is_none() {
                object = self.private_variable(ty, self.word(1))?.object;
                if at == self.blocks[to].start {
                    self.blocks[to].visit.phi_variables = VariableId(object);
                }
            }
            let edge = self.find_edge(from, to)?;
            let value = self.any_value(edge)?;
            self.store(&Pointer { object, ..Pointer::new(Storage::Variable, ty) }, value)?;
            object = object.saturating_add(self.types[ty].variables);
            at = self.skip_debug_instructions(self.inst.end)?;
        }
        if self.inst.at == resume { Ok(()) } else { self.seek(resume) }
    }

    /// The index of the current phi's operand for the edge from `from`.
    fn find_edge(&mut self, from: BlockId, to: BlockId) -> Result<u32> {
        let (id, edges) = (self.blocks[from].id, self.inst.operand_count().saturating_sub(2) / 2);
        let hint = u32::from(self.blocks[to].visit.next_edge).min(edges);
        for edge in (hint..edges).chain(0..hint) {
            self.cx.spend(1)?;
            if self.word(3 + edge * 2) == id {
                self.blocks[to].visit.next_edge = edge as u16;
                return Ok(2 + edge * 2);
            }
        }
        Err(self.cx.invalid("a phi has no value for one of its block's predecessors"))
    }

    /// Defines the phis that start the current block. Returns the position of what follows them.
    #[inline(never)]
    pub(super) fn load_phis(&mut self) -> Result<u32> {
        let Block { start: mut at, visit, .. } = self.blocks[self.block];
        let mut object = visit.phi_variables.0;
        while self.module.instruction(at).is_some_and(|inst| inst.is(Opcode::Phi)) {
            self.seek(at)?;
            self.require(visit.phi_variables.is_some(), "a function starts with a phi")?;
            let ty = self.type_operand(0)?;
            let value = self.load(&Pointer { object, ..Pointer::new(Storage::Variable, ty) })?;
            self.define_result(value.range())?;
            object = object.saturating_add(self.types[ty].variables);
            at = self.skip_debug_instructions(self.inst.end)?;
        }
        Ok(at)
    }
}
