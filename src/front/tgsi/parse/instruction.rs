//! Instructions: the opcode and its suffixes, the operands, and what trails them.

use super::Parser;
use super::keywords::keywords;
use crate::api::Stage;
use crate::arena::{Failed, Result};
use crate::front::tgsi::MAX_INSTRUCTIONS;
use crate::front::tgsi::opcodes::{Form, Opcode, Refused, Role};
use crate::front::tgsi::shader::{Declaration, File, Instruction, Saturate, Target};

/// A gather may have an offset for each of its texels.
const MAX_OFFSETS: u8 = 4;

keywords! {
    Qualifier { COHERENT, VOLATILE, RESTRICT, STREAM_CACHE_POLICY }
}

impl Parser<'_, '_> {
    #[inline(never)]
    pub(super) fn instruction(&mut self) -> Result {
        if self.shader.instructions.len() >= MAX_INSTRUCTIONS {
            return Err(self.cx.over_limit("too many instructions", MAX_INSTRUCTIONS));
        }
        let mut instruction = self.opcode()?;
        let signature = instruction.opcode.signature();
        let mut needs_comma = signature.destination != Role::Absent;
        if needs_comma {
            instruction.mask = self.destination(signature.destination)?;
        }
        instruction.sources = self.shader.operands.len();
        for &role in signature.sources.iter().take_while(|&&role| role != Role::Absent) {
            if core::mem::replace(&mut needs_comma, true) && !self.text.eat(b',') {
                return Err(self.text.expected("expected `,` and another operand"));
            }
            self.source(role, 4)?;
        }
        match signature.form {
            Form::Texture | Form::View => self.texture_suffix(&mut instruction)?,
            Form::Memory | Form::Atomic(_) | Form::AtomicLoop => self.memory_suffix(&mut instruction)?,
            Form::Control => self.label(&mut instruction)?,
            _ => {}
        }
        if self.text.peek() == b',' {
            return Err(self.text.expected("too many operands"));
        }
        self.shader.instructions.push(instruction);
        Ok(())
    }

    fn opcode(&mut self) -> Result<Instruction> {
        let whole = self.text.peek_word();
        let (mut word, position) = (whole, whole.position);
        let mut instruction = Instruction { line: position.line, column: position.column, ..Instruction::default() };
        let mut opcode = Opcode::find(&word);
        if opcode.is_none() {
            instruction.precise = word.strip_suffix(b"_PRECISE");
            if word.strip_suffix(b"_SAT") {
                instruction.saturate = Saturate::Unsigned;
            } else if word.strip_suffix(b"_SATNV") {
                instruction.saturate = Saturate::Signed;
            }
            opcode = Opcode::find(&word);
        }
        instruction.opcode = opcode.ok_or_else(|| self.refuse_opcode(Refused::find(&word)))?;
        if instruction.opcode.signature().fragment_only && self.interface.stage != Stage::Fragment {
            return Err(self.text.invalid_at(position, "only a fragment shader has this opcode"));
        }
        if instruction.saturate != Saturate::No && instruction.opcode.signature().destination == Role::Absent {
            return Err(self.text.invalid_at(position, "the opcode has no result to saturate"));
        }
        self.text.skip(&whole);
        Ok(instruction)
    }

    #[cold]
    fn refuse_opcode(&self, known: Option<Refused>) -> Failed {
        let position = self.text.position();
        match (known, self.text.peek()) {
            (Some(opcode), _) => self.text.unsupported_at(position, opcode.feature()),
            (None, b'A'..=b'Z' | b'a'..=b'z') => self.text.invalid_at(position, "an unknown opcode"),
            (None, b'#' | b';' | b'/') => self.text.invalid_at(position, "TGSI has no comments"),
            (None, _) => self.text.invalid_at(position, "expected an instruction or a declaration"),
        }
    }

    fn texture_suffix(&mut self, instruction: &mut Instruction) -> Result {
        if instruction.opcode.signature().form == Form::Texture {
            let target = if self.text.eat(b',') { self.text.keyword(Target::find) } else { None };
            instruction.target = target.ok_or_else(|| self.text.expected("expected a texture target"))?;
        }
        let most = if matches!(instruction.opcode, Opcode::TG4 | Opcode::GATHER4) { MAX_OFFSETS } else { 1 };
        while instruction.offsets < most && self.text.eat(b',') {
            // Mesa prints a target after the opcodes that are newer than its list of those without one.
            if instruction.opcode.signature().form == Form::View && self.text.keyword(Target::find).is_some() {
                return Ok(());
            }
            self.source(Role::Integer, 3)?;
            instruction.offsets += 1;
        }
        if (2..MAX_OFFSETS).contains(&instruction.offsets) {
            return Err(self.text.expected("a gather takes one offset or four"));
        }
        Ok(())
    }

    fn memory_suffix(&mut self, instruction: &mut Instruction) -> Result {
        let resource = self.shader.operands[instruction.sources - u32::from(instruction.opcode == Opcode::STORE)];
        if resource.file == File::CONST && instruction.opcode != Opcode::LOAD {
            return Err(self.text.invalid_at(instruction.position(), "only LOAD takes a constant buffer"));
        }
        let mut image = Declaration::default();
        while self.text.eat(b',') {
            self.cx.spend(1)?;
            match self.text.keyword(Qualifier::find) {
                Some(Qualifier::COHERENT | Qualifier::VOLATILE) => instruction.coherent = true,
                // A promise and a hint.
                Some(Qualifier::RESTRICT | Qualifier::STREAM_CACHE_POLICY) => {}
                None if self.image_attribute(&mut image) => {}
                None => return Err(self.text.expected("expected a memory qualifier, a target or a format")),
            }
        }
        instruction.target = image.target;
        let declared = self.shader.declarations[resource.declaration].format;
        if image.format.is_known() && declared.is_known() && image.format != declared {
            return Err(self
                .text
                .invalid_at(instruction.position(), "the format is not that of the image's declaration"));
        }
        Ok(())
    }

    /// Only a call needs its label. The others repeat what the nesting says.
    fn label(&mut self, instruction: &mut Instruction) -> Result {
        if self.text.eat(b':') {
            instruction.link = self.text.unsigned()?;
        } else if instruction.opcode == Opcode::CAL {
            return Err(self.text.expected("expected `:` and the number of a BGNSUB instruction"));
        }
        Ok(())
    }
}
