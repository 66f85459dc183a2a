//! Checks that constructs nest, and notes on each opening instruction what its translation must know in advance.

use crate::arena::{Context, Result, Vec};
use crate::front::tgsi::opcodes::Opcode::{self, *};
use crate::front::tgsi::shader::{File, Shader};

const MAX_NESTING: u32 = 128;

/// A construct that is still open. Each field is the number of an instruction.
#[derive(Clone, Copy, Default)]
struct Open {
    opening: u32,
    /// The opening, or the latest ELSE, CASE or DEFAULT.
    arm: u32,
    has_default: bool,
    /// What a BRK, a CONT and a RET inside would leave.
    breaks: Option<u32>,
    continues: Option<u32>,
    subroutine: Option<u32>,
}

struct Linker<'a, 'l> {
    cx: &'a Context<'a>,
    shader: &'l mut Shader<'a>,
    open: Vec<'a, Open>,
    has_ended: bool,
}

#[inline(never)]
pub fn link<'a>(cx: &'a Context<'a>, shader: &mut Shader<'a>) -> Result {
    let mut linker = Linker { cx, shader, open: Vec::new(cx), has_ended: false };
    for at in linker.shader.instructions.keys() {
        cx.set_position(linker.shader.instructions[at].position());
        cx.spend(1)?;
        linker.instruction(at)?;
    }
    linker.check_closed()?;
    if linker.has_ended { Ok(()) } else { Err(cx.invalid("the text ends with no END instruction")) }
}

impl Linker<'_, '_> {
    fn instruction(&mut self, at: u32) -> Result {
        let opcode = self.shader.opcode_at(at);
        let inner = self.open.last().copied().unwrap_or_default();
        let arm = if self.open.is_empty() { NOP } else { self.shader.opcode_at(inner.arm) };
        if self.has_ended && self.open.is_empty() && !matches!(opcode, BGNSUB | END | NOP) {
            return Err(self.cx.invalid("only subroutines may follow END"));
        }
        if arm == SWITCH && !matches!(opcode, CASE | DEFAULT | ENDSWITCH) {
            return Err(self.cx.invalid("expected CASE or DEFAULT"));
        }
        let (opened, properties) =
            (Open { opening: at, arm: at, has_default: false, ..inner }, &mut self.shader.properties);
        match (opcode, arm) {
            (IF | UIF, _) => self.push(opened)?,
            (SWITCH, _) => self.push(Open { breaks: Some(at), ..opened })?,
            (BGNLOOP, _) => self.push(Open { breaks: Some(at), continues: Some(at), ..opened })?,
            (BGNSUB, _) => {
                self.check_closed()?;
                self.push(Open { subroutine: Some(at), ..opened })?;
            }
            (ELSE, IF | UIF) | (CASE | DEFAULT, SWITCH | CASE | DEFAULT) => self.next_arm(at, opcode)?,
            (ENDIF, IF | UIF | ELSE) | (ENDLOOP, BGNLOOP) | (ENDSWITCH, SWITCH | CASE | DEFAULT) | (ENDSUB, BGNSUB) => {
                self.shader.instructions[inner.arm].link = at;
                self.open.pop();
            }
            (ELSE | ENDIF, _) => return Err(self.cx.invalid("the innermost open construct is not an IF")),
            (ENDLOOP, _) => return Err(self.cx.invalid("the innermost open construct is not a loop")),
            (CASE | DEFAULT | ENDSWITCH, _) => {
                return Err(self.cx.invalid("the innermost open construct is not a SWITCH"));
            }
            (ENDSUB, _) => return Err(self.cx.invalid("the innermost open construct is not a subroutine")),
            (BRK | BREAKC, _) => {
                let target = inner.breaks.ok_or_else(|| self.cx.invalid("a break outside any loop or SWITCH"))?;
                if self.shader.opcode_at(target) == SWITCH {
                    self.note_jump(at, Some(target));
                }
            }
            (CONT, _) if inner.continues.is_none() => return Err(self.cx.invalid("a CONT outside any loop")),
            (CONT, _) => self.note_jump(at, inner.continues),
            (RET, _) => self.note_jump(at, inner.subroutine),
            (CAL, _) => {
                properties.has_calls = true;
                if self.shader.opcode_at(self.shader.instructions[at].link) != BGNSUB {
                    return Err(self
                        .cx
                        .invalid("the label is not the number of a BGNSUB, counting instructions from 0"));
                }
            }
            (END, _) => {
                self.check_closed()?;
                self.has_ended = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn push(&mut self, construct: Open) -> Result {
        if self.open.len() >= MAX_NESTING {
            return Err(self.cx.over_limit("control flow nests too deeply", MAX_NESTING));
        }
        self.open.push(construct);
        Ok(())
    }

    fn next_arm(&mut self, at: u32, opcode: Opcode) -> Result {
        let inner = self.open.top();
        if opcode == DEFAULT && core::mem::replace(&mut inner.has_default, true) {
            return Err(self.cx.invalid("the SWITCH has a DEFAULT already"));
        }
        if opcode == CASE {
            let label = self.shader.operands[self.shader.instructions[at].sources];
            if label.file != File::IMM || label.indirect.is_some() {
                return Err(self.cx.invalid("a CASE takes an immediate"));
            }
        }
        self.shader.instructions[core::mem::replace(&mut inner.arm, at)].link = at;
        Ok(())
    }

    /// With no `construct`, the jump leaves the main program.
    fn note_jump(&mut self, at: u32, construct: Option<u32>) {
        match construct {
            _ if self.shader.is_idle_jump(at) => {}
            Some(opening) => self.shader.instructions[opening].left_early = true,
            None => self.shader.properties.returns_early = true,
        }
    }

    fn check_closed(&self) -> Result {
        let Some(inner) = self.open.last() else { return Ok(()) };
        let opening = &self.shader.instructions[inner.opening];
        self.cx.set_position(opening.position());
        Err(self.cx.invalid(match opening.opcode {
            BGNLOOP => "this loop has no ENDLOOP",
            SWITCH => "this SWITCH has no ENDSWITCH",
            BGNSUB => "this subroutine has no ENDSUB",
            _ => "this IF has no ENDIF",
        }))
    }
}
