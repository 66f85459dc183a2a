//! Control flow, through [`Flow`](crate::ir::Flow). A subroutine is inlined by jumping to its instructions.
//!
//! A SWITCH is a row of `If`s, one a case, each entered by the lanes that match it or fall into it. The BRK that ends
//! a case costs nothing: those lanes just do not fall into the next.

use super::Translator;
use crate::api::Stage;
use crate::arena::{Fixed, Result};
use crate::front::floats::compare;
use crate::front::tgsi::opcodes::Opcode::*;
use crate::ir::{Fence, Inst, Label, Op, Value};

const MAX_CALL_DEPTH: u32 = 32;
/// In the operand of MEMBAR: storage buffers, atomic buffers and images; and shared memory.
const MEMBAR_MEMORY: u32 = 0b0111;
const MEMBAR_SHARED: u32 = 0b1000;
/// The order may be kept for the workgroup alone. That for the whole device serves too.
const MEMBAR_THREAD_GROUP: u32 = 0b1_0000;
const MEMBAR_ALL: u32 = MEMBAR_MEMORY | MEMBAR_SHARED | MEMBAR_THREAD_GROUP;

/// A function, a loop or a SWITCH. It inherits what it does not replace from the one around it.
#[derive(Clone, Copy, Default)]
pub struct Region {
    breaks: Label,
    continues: Label,
    returns: Label,
    /// It has a block of its own, to be left by CONT, BRK or RET.
    has_block: bool,
    /// The number of the outermost BGNLOOP.
    loop_start: Option<u32>,
    /// For a subroutine: where its caller goes on, and how many calls are open.
    resume: u32,
    call_depth: u32,
    /// For a SWITCH: its operand, the lanes that no CASE matches, and those that run the current case.
    selector: Value,
    unmatched: Value,
    running: Value,
}

impl Region {
    pub fn is_in_loop(&self) -> bool {
        self.loop_start.is_some()
    }
}

impl Translator<'_, '_, '_> {
    pub(super) fn begin_main(&mut self) {
        self.region.returns = self.begin_region(self.shader.properties.returns_early);
    }

    pub(super) fn end_main(&mut self) {
        if self.region.has_block {
            self.leave_straight_code();
        }
        self.end_region();
    }

    /// Returns the label of its block, if it has one.
    #[inline(never)]
    fn begin_region(&mut self, has_block: bool) -> Label {
        self.outer_regions.push(self.region);
        self.region.has_block = has_block;
        if has_block { self.flow.begin_block(self.b) } else { Label::default() }
    }

    #[inline(never)]
    fn end_region(&mut self) {
        if self.region.has_block {
            self.flow.end(self.b);
        }
        self.region = self.outer_regions.pop().unwrap_or_default();
    }

    fn leave_straight_code(&mut self) {
        let horizon = if self.shader.properties.has_calls { 0 } else { self.region.loop_start.unwrap_or(self.next) };
        self.store_cells(horizon);
    }

    #[inline(never)]
    pub(super) fn control(&mut self) -> Result {
        let (opcode, at) = (self.instruction.opcode, self.next - 1);
        let operand = if opcode.signature().source_count() != 0 { self.source(0, 0) } else { Value::NONE };
        match opcode {
            CAL => return self.call(),
            BGNSUB => self.next = self.instruction.link + 1,
            ENDSUB if !self.region.has_block => self.end_call(),
            BRK | CONT | RET if self.shader.is_idle_jump(at) => {}
            _ => {
                self.leave_straight_code();
                return self.branch(at, operand);
            }
        }
        Ok(())
    }

    fn branch(&mut self, at: u32, operand: Value) -> Result {
        match self.instruction.opcode {
            IF => {
                let zero = self.b.float(0.0);
                let condition = compare(self.b, Op::FNe, operand, zero);
                self.begin_if(condition);
            }
            UIF => {
                let condition = self.is_nonzero(operand);
                self.begin_if(condition);
            }
            ELSE => self.flow.begin_else(self.b),
            ENDIF => self.flow.end(self.b),
            BGNLOOP => {
                let breaks = self.flow.begin_loop(self.b);
                self.region.continues = self.begin_region(self.instruction.left_early);
                (self.region.breaks, self.region.loop_start) = (breaks, self.region.loop_start.or(Some(at)));
            }
            ENDLOOP => {
                self.end_region();
                self.flow.end(self.b);
            }
            BREAKC => {
                let condition = self.is_nonzero(operand);
                self.flow.leave_if(self.b, condition, self.region.breaks);
            }
            SWITCH => return self.begin_switch(operand),
            CASE | DEFAULT | ENDSWITCH => self.switch_label(at, operand),
            ENDSUB => self.end_call(),
            _ => {
                if let Some(label) = self.jump_target(at) {
                    self.flow.leave(self.b, label);
                }
            }
        }
        Ok(())
    }

    fn jump_target(&self, at: u32) -> Option<Label> {
        match self.shader.opcode_at(at) {
            BRK => Some(self.region.breaks),
            CONT => Some(self.region.continues),
            RET => Some(self.region.returns),
            _ => None,
        }
    }

    /// An IF around a lone jump is a conditional jump.
    fn begin_if(&mut self, condition: Value) {
        match self.jump_target(self.next).filter(|_| self.shader.opcode_at(self.next + 1) == ENDIF) {
            Some(label) => {
                self.flow.leave_if(self.b, condition, label);
                self.next += 2;
            }
            None => self.flow.begin_if(self.b, condition),
        }
    }

    fn call(&mut self) -> Result {
        let (entry, resume) = (self.instruction.link, self.next);
        // Only a call inside itself can find its own place to resume among the open ones.
        if self.region.resume == resume || self.outer_regions.iter().any(|region| region.resume == resume) {
            return Err(self.cx.unsupported("recursion"));
        }
        self.cx.spend(self.outer_regions.len())?;
        if self.region.call_depth >= MAX_CALL_DEPTH {
            return Err(self.cx.over_limit("calls nest too deeply", MAX_CALL_DEPTH));
        }
        self.region.returns = self.begin_region(self.shader.instructions[entry].left_early);
        (self.region.resume, self.region.call_depth, self.next) = (resume, self.region.call_depth + 1, entry + 1);
        Ok(())
    }

    fn end_call(&mut self) {
        self.next = self.region.resume;
        self.end_region();
    }

    fn begin_switch(&mut self, selector: Value) -> Result {
        let (switch, nobody) = (self.instruction, self.b.boolean(false));
        let mut matched = nobody;
        while self.instruction.opcode != ENDSWITCH {
            self.cx.spend(1)?;
            self.instruction = self.shader.instructions[self.instruction.link];
            if self.instruction.opcode == CASE {
                let label = self.source(0, 0);
                let matches = self.b.ieq(selector, label);
                matched = self.b.or(matched, matches);
            }
        }
        self.region.breaks = self.begin_region(switch.left_early);
        self.region = Region { selector, unmatched: self.b.not(matched), running: nobody, ..self.region };
        Ok(())
    }

    fn switch_label(&mut self, at: u32, label: Value) {
        let previous = self.shader.opcode_at(at - 1);
        if !matches!(previous, SWITCH | CASE | DEFAULT) {
            self.flow.end(self.b);
        }
        let entering = match self.instruction.opcode {
            ENDSWITCH => return self.end_region(),
            CASE => self.b.ieq(self.region.selector, label),
            _ => self.region.unmatched,
        };
        self.region.running = if previous == BRK { entering } else { self.b.or(self.region.running, entering) };
        if !matches!(self.shader.opcode_at(at + 1), CASE | DEFAULT | ENDSWITCH) {
            self.flow.begin_if(self.b, self.region.running);
        }
    }

    #[inline(never)]
    pub(super) fn effect(&mut self) -> Result {
        match self.instruction.opcode {
            KILL | DEMOTE => {
                let always = self.b.boolean(true);
                self.discard_if(always);
            }
            KILL_IF => {
                let (operand, mut any, mut seen) = (self.operand(0), Value::NONE, Fixed([false; 4]));
                for channel in
                    (0..4).filter(|&channel| !core::mem::replace(&mut seen[operand.component(channel)], true))
                {
                    let value = self.source(0, channel);
                    let is_negative = self.is_negative(value);
                    any = if any.is_none() { is_negative } else { self.b.or(any, is_negative) };
                }
                self.discard_if(any);
            }
            EMIT | ENDPRIM => return self.emit(),
            BARRIER if !matches!(self.b.interface.stage, Stage::Compute | Stage::TessControl) => {
                return Err(self.cx.invalid("only compute and control shaders have barriers"));
            }
            BARRIER => self.barrier(Fence::EXECUTION | Fence::SHARED),
            MEMBAR => {
                let kinds = self.source(0, 0);
                let known = self.b.program.constant(kinds).filter(|kinds| kinds & !MEMBAR_ALL == 0);
                let (kinds, mut fence) = (known.unwrap_or(MEMBAR_ALL), Fence::empty());
                fence.set(Fence::MEMORY, kinds & MEMBAR_MEMORY != 0);
                fence.set(Fence::SHARED, kinds & MEMBAR_SHARED != 0 && self.b.interface.stage == Stage::Compute);
                self.barrier(fence);
            }
            _ => {}
        }
        Ok(())
    }

    fn barrier(&mut self, fence: Fence) {
        if !fence.is_empty() {
            self.b.emit(Inst::barrier(fence));
        }
    }

    fn discard_if(&mut self, condition: Value) {
        if self.instruction.opcode != DEMOTE {
            self.flow.kill_if(self.b, condition);
        } else {
            self.b.emit(Inst::new(Op::Demote, [condition]));
        }
    }
}
