//! Operands: `-|FILE[dimension][ADDR[0].x+index](array).swizzle|`, checked against the declarations.

use super::Parser;
use crate::api::Stage;
use crate::arena::{Position, Result};
use crate::front::tgsi::opcodes::Role;
use crate::front::tgsi::shader::{Declaration, DeclarationId, File, Indirect, MAX_LARGE_FILE, Operand, Shader};

const UNDECLARED: &str = "the register is not declared";

/// What stands in one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Subscript {
    register: Operand,
    offset: i16,
    array_key: Option<u32>,
}

impl Subscript {
    fn is_indirect(&self) -> bool {
        self.register.file != File::NULL
    }
}

fn component(letter: u8) -> Option<u8> {
    match letter.to_ascii_lowercase() {
        letter @ b'x'..=b'z' => Some(letter - b'x'),
        letter => (letter == b'w').then_some(3),
    }
}

fn holds_values(file: File) -> bool {
    matches!(file, File::NULL | File::TEMP | File::IN | File::OUT | File::ADDR | File::IMM | File::SV | File::CONST)
}

impl Parser<'_, '_> {
    pub(super) fn file(&mut self) -> Result<File> {
        if let Some(file) = self.text.usual_file() {
            return Ok(file);
        }
        let position = self.text.position();
        match self.text.keyword(File::find) {
            Some(File::RES) => Err(self.text.unsupported_at(position, "RES registers")),
            Some(File::PRED) => Err(self.text.unsupported_at(position, "predicate registers")),
            Some(file) => Ok(file),
            None => Err(self.text.expected("expected a register")),
        }
    }

    /// All four components, if no mask is given.
    pub(super) fn write_mask(&mut self) -> Result<u8> {
        if !self.text.eat(b'.') {
            return Ok(0b1111);
        }
        let word = self.text.peek_word();
        let add =
            |mask: u8, &letter| component(letter).map(|at| 1 << at).filter(|&bit| bit > mask).map(|bit| mask | bit);
        let mask = word.text.iter().try_fold(0, add).filter(|&mask| mask != 0);
        let mask = mask.ok_or_else(|| self.text.expected("expected a mask: some of x, y, z and w, in that order"))?;
        self.text.skip(&word);
        Ok(mask)
    }

    /// One letter for all channels, or from `least` to four letters.
    fn swizzle(&mut self, least: usize) -> Result<u8> {
        if !self.text.eat(b'.') {
            return Ok(Operand::IDENTITY);
        }
        let word = self.text.peek_word();
        let swizzle = match word.text {
            [letter] => component(*letter).map(|at| at * 0b01_01_01_01),
            letters if (least..=4).contains(&letters.len()) => {
                letters.iter().rev().try_fold(0, |swizzle, &letter| Some(swizzle << 2 | component(letter)?))
            }
            _ => None,
        };
        let swizzle = swizzle.ok_or_else(|| self.text.expected("expected a swizzle: one or four of x, y, z and w"))?;
        self.text.skip(&word);
        Ok(swizzle)
    }

    /// Returns the write mask.
    pub(super) fn destination(&mut self, role: Role) -> Result<u8> {
        let position = self.text.position();
        let operand = self.register(role)?;
        let is_writable = match role {
            Role::Resource => matches!(operand.file, File::BUFFER | File::IMAGE | File::MEMORY),
            _ => matches!(operand.file, File::NULL | File::TEMP | File::OUT | File::ADDR),
        };
        if !is_writable {
            return Err(self.text.invalid_at(position, "the instruction cannot write this register file"));
        }
        let mask = self.write_mask()?;
        if operand.file == File::OUT {
            self.shader.declarations[operand.declaration].mask |= mask;
        }
        self.shader.operands.push(operand);
        Ok(mask)
    }

    /// `swizzle_letters` is the least that a swizzle has.
    pub(super) fn source(&mut self, role: Role, swizzle_letters: usize) -> Result {
        let (negate, absolute) = (self.text.eat(b'-'), self.text.eat(b'|'));
        let position = self.text.position();
        let operand = self.register(role)?;
        let (fits, wanted) = match (role, operand.file) {
            (Role::Sampler | Role::Resource, File::TEMP | File::IN) => {
                return Err(self.text.unsupported_at(position, "bindless handles"));
            }
            (Role::Sampler, file) => (file == File::SAMP, "expected a SAMP register"),
            (Role::View, file) => (file == File::SVIEW, "expected an SVIEW register"),
            (Role::Resource, file) => (
                matches!(file, File::BUFFER | File::IMAGE | File::MEMORY | File::CONST | File::HWATOMIC),
                "expected a BUFFER, IMAGE, MEMORY or HWATOMIC register",
            ),
            (_, file) => (holds_values(file), "expected a register that holds a value"),
        };
        if !fits {
            return Err(self.text.invalid_at(position, wanted));
        }
        if (negate || absolute) && !matches!(role, Role::Float | Role::Integer | Role::Double | Role::Long) {
            return Err(self.text.invalid_at(position, "only a value can be negated or made absolute"));
        }
        self.note_read(&operand);
        let swizzle = self.swizzle(swizzle_letters)?;
        self.shader.operands.push(Operand { swizzle, negate, absolute, ..operand });
        if absolute { self.text.expect(b'|') } else { Ok(()) }
    }

    fn note_read(&mut self, operand: &Operand) {
        if operand.cell.is_some() {
            let end = &mut self.shader.reads_end[operand.cell];
            *end = (*end).max(self.shader.instructions.len() + 1);
        }
    }

    #[inline(never)]
    fn register(&mut self, role: Role) -> Result<Operand> {
        let position = self.text.position();
        let mut file = self.file()?;
        let (mut dimension, mut index) = (None, self.subscript(file)?);
        if self.text.peek() == b'[' {
            (dimension, index) = (Some(index), self.subscript(file)?);
        } else if file == File::CONSTBUF && role == Role::Resource {
            (file, dimension, index) = (File::CONST, Some(index), Subscript::default());
        }
        let (has_dimension, dimension) = (dimension.is_some(), dimension.unwrap_or_default());
        let mut operand = Operand { file, dimension: dimension.offset, index: index.offset, ..Operand::default() };
        if index.is_indirect() || dimension.is_indirect() {
            operand.indirect =
                self.shader.indirects.push(Indirect { dimension: dimension.register, index: index.register });
        }
        if index.is_indirect() && index.array_key.is_none() && self.has_vertices(file) {
            operand.declaration = self.patch_array(file, index.offset as u32, position)?;
        } else if file == File::CONST && role == Role::Resource && (index.is_indirect() || index.offset != 0) {
            return Err(self.text.invalid_at(position, "LOAD takes a whole constant buffer, such as CONST[1][0]"));
        } else if index.is_indirect() && matches!(file, File::TEMP | File::IN | File::OUT | File::IMM) {
            operand.declaration = self.indexed_range(file, index.array_key, position)?;
        } else if index.is_indirect() && matches!(file, File::NULL | File::ADDR | File::SV | File::MEMORY) {
            return Err(self.text.invalid_at(position, "this register file cannot be indexed"));
        } else {
            let names_one_register = (role != Role::Resource || file == File::HWATOMIC) && operand.indirect.is_none();
            self.resolve(&mut operand, names_one_register, position)?;
        }
        let is_per_vertex = self.has_vertices(file) && !self.shader.declarations[operand.declaration].is_per_patch();
        match (has_dimension, is_per_vertex) {
            (true, false) if !file.has_buffers() => Err(self.text.invalid_at(position, "the register takes one index")),
            (false, true) => Err(self.text.invalid_at(position, "the register needs the index of a vertex too")),
            _ => Ok(operand),
        }
    }

    #[inline]
    fn subscript(&mut self, file: File) -> Result<Subscript> {
        match self.text.usual_subscript() {
            Some(number) => Ok(Subscript { offset: number.into(), ..Subscript::default() }),
            None => self.any_subscript(file),
        }
    }

    #[inline(never)]
    fn any_subscript(&mut self, file: File) -> Result<Subscript> {
        self.text.expect(b'[')?;
        let mut subscript = Subscript::default();
        if self.text.peek().is_ascii_alphabetic() {
            subscript.register = self.index_register()?;
        }
        if !subscript.is_indirect() || matches!(self.text.peek(), b'+' | b'-') {
            let is_negative = subscript.is_indirect() && self.text.eat_sign();
            let magnitude = self.register_number()?;
            subscript.offset = if is_negative { -magnitude } else { magnitude };
        }
        self.text.expect(b']')?;
        if self.text.peek() == b'(' {
            subscript.array_key = self.array_key(file)?;
        }
        Ok(subscript)
    }

    fn register_number(&mut self) -> Result<i16> {
        Ok(self.text.unsigned_below(MAX_LARGE_FILE, "a register's number is too high")? as i16)
    }

    /// `FILE[number].component`.
    #[inline(never)]
    fn index_register(&mut self) -> Result<Operand> {
        let position = self.text.position();
        let file = self.file()?;
        if file == File::NULL || !holds_values(file) || self.has_vertices(file) {
            return Err(self.text.invalid_at(position, "this register file cannot give an index"));
        }
        self.text.expect(b'[')?;
        let mut operand = Operand { file, index: self.register_number()?, ..Operand::default() };
        self.text.expect(b']')?;
        operand.swizzle = self.swizzle(4)?;
        self.resolve(&mut operand, true, position)?;
        self.note_read(&operand);
        Ok(operand)
    }

    /// Finds the declaration of the register that `operand` names, and gives the register a cell if it needs one.
    fn resolve(&mut self, operand: &mut Operand, names_one_register: bool, position: Position) -> Result {
        let (file, index) = (operand.file, operand.index as u32);
        if file == File::NULL || file == File::IMM && index < self.shader.immediates.len() {
            operand.declaration = Shader::whole(file);
            return Ok(());
        }
        let number = match file {
            File::CONST | File::HWATOMIC => operand.dimension as u32,
            // There is one shared memory. Mesa declares it as number 1, and uses it as number 0.
            File::MEMORY => self.shader.registers[file].len().wrapping_sub(1),
            _ => index,
        };
        let register = if file == File::CONSTBUF { None } else { self.shader.register(file, number) };
        let mut register = register.ok_or_else(|| self.text.invalid_at(position, UNDECLARED))?;
        let declared = self.shader.declarations[register.declaration].registers();
        if file.has_buffers() && names_one_register && !declared.contains(&index) {
            return Err(self.text.invalid_at(position, UNDECLARED));
        }
        let is_private =
            matches!(file, File::TEMP | File::ADDR) || file == File::OUT && self.interface.stage != Stage::TessControl;
        if is_private && register.cell.is_none() {
            // The epilogue reads the outputs.
            register.cell = self.shader.reads_end.push(if file == File::OUT { u32::MAX } else { 0 });
            self.shader.registers[file][number] = register;
        }
        (operand.declaration, operand.cell) = (register.declaration, register.cell);
        Ok(())
    }

    /// The varyings of a patch that an indirect access with no array id may reach. Mesa gives none an id, and puts the
    /// array's first register in the constant part. So they are those around `number` whose semantic continues its own.
    #[inline(never)]
    fn patch_array(&mut self, file: File, number: u32, position: Position) -> Result<DeclarationId> {
        let id =
            self.shader.register(file, number).ok_or_else(|| self.text.invalid_at(position, UNDECLARED))?.declaration;
        let named = self.shader.declarations[id];
        let run = self.shader.run_around(file, number, |other, declared| {
            (declared.semantic, declared.slot_of(other)) == (named.semantic, named.slot_of(other))
        });
        self.cx.spend(run.len() as u32 / 2)?;
        if run == named.registers() {
            return Ok(id);
        }
        let slot = named.slot_of(run.start) as u8;
        self.add_declaration(Declaration { first: run.start as u16, end: run.end as u16, slot, ..named })
    }

    /// The range that an indirect access may reach, which is marked as indexed.
    fn indexed_range(&mut self, file: File, array_key: Option<u32>, position: Position) -> Result<DeclarationId> {
        let whole = Shader::whole(file);
        let range = match array_key {
            Some(key) => self.arrays.get(key).copied().filter(|array| array.is_some()),
            None => Some(whole).filter(|&whole| self.shader.declarations[whole].len() != 0),
        };
        let range = range.ok_or_else(|| self.text.invalid_at(position, "the array is not declared"))?;
        // Arrays that share registers must share a variable.
        let stored = if self.has_overlaps && file != File::TEMP { whole } else { range };
        self.shader.declarations[stored].indexed = true;
        Ok(range)
    }
}
