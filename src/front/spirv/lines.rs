//! The line of high-level source behind an instruction, by `OpLine` or by `NonSemantic.Shader.DebugInfo.100`.
//!
//! A compile never needs this, so it keeps no table for it. Each id is looked for by a walk over the module.

use super::Opcode;
use super::words::{Instruction, Module};
use crate::api::{Excerpt, SourceLine};
use crate::arena::Context;
use crate::front::locate::lines;

const DEBUG_INFO: &[u8] = b"NonSemantic.Shader.DebugInfo.100";
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;
/// Where an extended instruction's own operands start.
const FIRST_ARGUMENT: u32 = 4;
/// For SPIR-V 1.0, glslang starts the text with such comments, and ends them with a directive.
const PROCESS_NOTE: &[u8] = b"// OpModuleProcessed";
const LINE_DIRECTIVE: &[u8] = b"#line";

struct Reader<'t> {
    source: &'t [u8],
    module: Module<'t>,
}

pub fn locate(source: &[u8], word: u32) -> Option<SourceLine> {
    let reader = Reader { source, module: Module::new(&Context::new(&mut [], 1, None), source).ok()? };
    let marker = reader.marker_before(word)?;
    let (mut line, text) = if marker.is(Opcode::Line) { reader.plain(&marker)? } else { reader.extended(&marker)? };
    line.text = reader.line_of(text, line.line).unwrap_or_default();
    Some(line)
}

impl<'t> Reader<'t> {
    fn instructions(&self) -> impl Iterator<Item = Instruction<'t>> {
        core::iter::successors(Some(Instruction::HEADER), |inst| self.module.instruction(inst.end))
    }

    /// The first instruction with `opcode` whose operand `index` is `id`.
    fn find(&self, opcode: Opcode, index: u32, id: u32) -> Option<Instruction<'t>> {
        self.instructions().find(|inst| inst.is(opcode) && self.module.operand(inst, index) == Some(id))
    }

    /// The `OpLine` or the `DebugLine` that holds at `word`.
    fn marker_before(&self, word: u32) -> Option<Instruction<'t>> {
        let (mut debug_set, mut marker) = (None, None);
        for inst in self.instructions().take_while(|inst| inst.at <= word) {
            if inst.is(Opcode::ExtInstImport) && self.string(&inst, 1).of(self.source) == DEBUG_INFO {
                debug_set = self.module.operand(&inst, 0);
            }
            let is_debug = inst.is(Opcode::ExtInst) && self.module.operand(&inst, 2) == debug_set;
            let number = self.module.operand(&inst, 3).filter(|_| is_debug);
            if inst.is(Opcode::Line) || number == Some(DEBUG_LINE) {
                marker = Some(inst);
            } else if inst.is(Opcode::NoLine) || inst.is(Opcode::FunctionEnd) || number == Some(DEBUG_NO_LINE) {
                marker = None;
            }
        }
        marker
    }

    /// What an `OpLine` says, and the text of its file.
    fn plain(&self, marker: &Instruction) -> Option<(SourceLine, Excerpt)> {
        let operand = |index| self.module.operand(marker, index);
        let (file, line, column) = (operand(0)?, operand(1)?, operand(2)?);
        let text = self.find(Opcode::Source, 2, file).map(|inst| self.string(&inst, 3)).unwrap_or_default();
        Some((SourceLine { line, column, file: self.named_string(file), text: Excerpt::default() }, text))
    }

    /// The same for a `DebugLine`, whose arguments are a `DebugSource`, two lines and two columns.
    fn extended(&self, marker: &Instruction) -> Option<(SourceLine, Excerpt)> {
        let argument = |inst: &Instruction, index| self.module.operand(inst, FIRST_ARGUMENT + index);
        let constant = |index| self.module.operand(&self.find(Opcode::Constant, 1, argument(marker, index)?)?, 2);
        let source = self.find(Opcode::ExtInst, 1, argument(marker, 0)?)?;
        let string = |index| argument(&source, index).map(|id| self.named_string(id)).unwrap_or_default();
        let line = SourceLine { line: constant(1)?, column: constant(3)?, file: string(0), text: Excerpt::default() };
        Some((line, string(1)))
    }

    fn named_string(&self, id: u32) -> Excerpt {
        self.find(Opcode::String, 0, id).map(|inst| self.string(&inst, 1)).unwrap_or_default()
    }

    /// The string at operand `index`. In a big-endian module its letters are out of order, and it is empty.
    fn string(&self, inst: &Instruction, index: u32) -> Excerpt {
        let words = if self.module.big_endian { 0 } else { inst.operand_count().saturating_sub(index) };
        let all = Excerpt { offset: inst.end.wrapping_sub(words).wrapping_mul(4), bytes: words.wrapping_mul(4) };
        Excerpt { bytes: all.of(self.source).iter().take_while(|&&byte| byte != 0).count() as u32, ..all }
    }

    /// A directive of the author's may renumber the lines or name another file, so then there is none.
    fn line_of(&self, text: Excerpt, number: u32) -> Option<Excerpt> {
        let starts_with = |line: &Excerpt, start| line.of(self.source).trim_ascii_start().starts_with(start);
        let notes = lines(self.source, text).take_while(|line| starts_with(line, PROCESS_NOTE)).count();
        let own = || lines(self.source, text).skip(if notes == 0 { 0 } else { notes + 1 });
        let is_renumbered = own().any(|line| starts_with(&line, LINE_DIRECTIVE));
        own().nth(number.checked_sub(1)? as usize).filter(|_| !is_renumbered)
    }
}
