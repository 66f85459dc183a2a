//! Reading and writing registers.
//!
//! A range that is indexed is one variable, and so is each other TEMP, OUT or ADDR register. But those are *cells*:
//! between two changes of control flow their values stay in a table here, and only what is still needed at the end is
//! stored. Code without branches makes no variable at all.

use super::{Channels, Translator};
use crate::api::Stage;
use crate::arena::Fixed;
use crate::front::floats::clamp;
use crate::front::tgsi::opcodes::Role;
use crate::front::tgsi::shader::{CellId, Declaration, DeclarationId, File, Indirect, Operand, Saturate, Shader};
use crate::ir::{Op, Type, Value, Variable, VariableId};
use core::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The components written since control flow last changed.
    values: Fixed<Value, 4>,
    variable: VariableId,
    number: u16,
}

/// A register of a variable.
#[derive(Clone, Copy)]
struct Element {
    variable: VariableId,
    fixed: u32,
    dynamic: Value,
}

impl Translator<'_, '_, '_> {
    /// One channel of a source, after its swizzle and its modifiers.
    #[inline(never)]
    pub(super) fn source(&mut self, source: u32, channel: u32) -> Value {
        let operand = self.operand(source);
        let value = self.read(&operand, operand.component(channel));
        if operand.absolute || operand.negate { self.modified(source, value) } else { value }
    }

    pub(super) fn modified(&mut self, source: u32, mut value: Value) -> Value {
        let operand = self.operand(source);
        let is_float = matches!(self.role(source), Role::Float | Role::Double);
        if operand.absolute {
            value = self.b.unary(if is_float { Op::FAbs } else { Op::IAbs }, value);
        }
        match (operand.negate, is_float) {
            (false, _) => value,
            (true, true) => self.b.fneg(value),
            (true, false) => self.b.ineg(value),
        }
    }

    pub(super) fn role(&self, source: u32) -> Role {
        self.instruction.opcode.signature().sources.get(source as usize).copied().unwrap_or(Role::Absent)
    }

    #[inline(always)]
    pub(super) fn read(&mut self, operand: &Operand, component: u32) -> Value {
        match operand.file {
            File::IN | File::OUT if self.is_in_patch(operand.file) => self.read_patch(operand, component),
            _ if operand.indirect.is_none() => self.read_direct(operand, component),
            File::CONST => self.read_indexed_constant(operand, component),
            _ => {
                let element = self.indexed_element(operand);
                self.load(element, component)
            }
        }
    }

    /// An operand with no index register, outside a patch.
    #[inline(never)]
    pub(super) fn read_direct(&mut self, operand: &Operand, component: u32) -> Value {
        let number = operand.index as u32;
        match operand.file {
            File::TEMP | File::OUT | File::ADDR => self.read_private(operand, component),
            File::IMM => self.b.word(self.shader.immediates[number][component]),
            File::CONST => self.read_constant(operand, component),
            File::IN => self.input(&self.shader.declarations[operand.declaration], number, component),
            File::SV => self.system_value(self.shader.declarations[operand.declaration].semantic, component),
            _ => self.b.word(0),
        }
    }

    fn read_private(&mut self, operand: &Operand, component: u32) -> Value {
        if let Some(element) = self.fixed_element(operand) {
            return self.load(element, component);
        }
        match self.cells.get(operand.cell) {
            Some(cell) if cell.values[component].is_some() => cell.values[component],
            // In a loop, a write that has not been seen yet may come first.
            Some(cell) if cell.variable.is_some() || self.region.is_in_loop() => {
                self.cells[operand.cell].number = operand.index as u16;
                let variable = self.cell_variable(operand.cell);
                self.b.load_variable(variable, component, Value::NONE)
            }
            _ => self.b.word(0),
        }
    }

    fn load(&mut self, element: Element, component: u32) -> Value {
        self.b.load_variable(element.variable, element.fixed * 4 + component, element.dynamic)
    }

    #[inline(never)]
    pub(super) fn write(&mut self, result: &Channels) {
        let (operand, mut result) = (self.destination(), *result);
        if self.instruction.saturate != Saturate::No {
            result = self.channels(|this, channel| this.saturated(result[channel]));
        }
        if self.is_in_patch(operand.file) {
            return self.write_patch(&operand, &result);
        }
        let element = match operand.indirect.is_some() {
            true => Some(self.indexed_element(&operand)),
            false => self.fixed_element(&operand),
        };
        let instruction = self.instruction;
        let written = (0..4).filter(|&channel| instruction.writes(channel));
        if let Some(Element { variable, fixed, dynamic }) = element {
            written.for_each(|channel| self.b.store_variable(variable, fixed * 4 + channel, dynamic, result[channel]));
        } else if let Some(cell) = self.cells.get_mut(operand.cell) {
            if cell.values == Fixed::default() {
                self.cached.push(operand.cell);
            }
            cell.number = operand.index as u16;
            written.for_each(|channel| cell.values[channel] = result[channel]);
        }
    }

    pub(super) fn saturated(&mut self, value: Value) -> Value {
        match self.instruction.saturate {
            Saturate::No => value,
            Saturate::Unsigned => self.b.unary(Op::FSat, value),
            Saturate::Signed => clamp(self.b, value, -1.0, 1.0),
        }
    }

    /// Moves the cells' values to their variables, before control flow changes. Only instructions from number
    /// `horizon` on can still run.
    #[inline(never)]
    pub(super) fn store_cells(&mut self, horizon: u32) {
        for at in self.cached.keys() {
            let cell = self.cached[at];
            let values = core::mem::take(&mut self.cells[cell].values);
            if self.shader.reads_end[cell] > horizon {
                let variable = self.cell_variable(cell);
                for component in (0..4).filter(|&component| values[component].is_some()) {
                    self.b.store_variable(variable, component, Value::NONE, values[component]);
                }
            }
        }
        self.cached.clear();
    }

    fn cell_variable(&mut self, cell: CellId) -> VariableId {
        if self.cells[cell].variable.is_none() {
            self.cells[cell].variable = self.new_variable(self.cells[cell].number, 1);
        }
        self.cells[cell].variable
    }

    pub(super) fn new_variable(&mut self, first: u16, length: u32) -> VariableId {
        self.b.variable(Variable { ty: Type::Word, width: 4, length, source_id: first.into() })
    }

    /// The indexed range whose variable holds the registers of `declaration`, if any does.
    pub(super) fn array_of(&self, file: File, declaration: DeclarationId) -> Option<DeclarationId> {
        [Shader::whole(file), declaration].into_iter().find(|&range| self.arrays[range].is_some())
    }

    /// Where a register that is named directly is, if it is in an array.
    fn fixed_element(&self, operand: &Operand) -> Option<Element> {
        let array = self.array_of(operand.file, operand.declaration)?;
        let fixed = (operand.index as u32).wrapping_sub(self.shader.declarations[array].first.into());
        Some(Element { variable: self.arrays[array], fixed, dynamic: Value::NONE })
    }

    fn indexed_element(&mut self, operand: &Operand) -> Element {
        let array = self.array_of(operand.file, operand.declaration).unwrap_or_default();
        let (range, variable) = (&self.shader.declarations[operand.declaration], self.arrays[array]);
        if array == operand.declaration {
            return Element { variable, fixed: 0, dynamic: self.index_from(operand, range.first.into()) };
        }
        // The variable holds the whole file, so its own bounds would not keep the access inside the array.
        Element { variable, fixed: range.first.into(), dynamic: self.index_within(operand, range) }
    }

    pub(super) fn indirect(&self, operand: &Operand) -> Indirect {
        self.shader.indirects.get(operand.indirect).copied().unwrap_or_default()
    }

    /// `register + offset`. An absent register reads as zero.
    pub(super) fn subscript(&mut self, register: &Operand, offset: i32) -> Value {
        let value = self.read_direct(register, register.component(0));
        if offset == 0 { value } else { self.b.with_word(Op::IAdd, value, offset as u32) }
    }

    /// The number of the register that the operand names, and those that it may be.
    pub(super) fn register_choice(&mut self, operand: &Operand) -> (Value, Range<u32>) {
        let reach = match operand.indirect.is_some() {
            true => self.shader.declarations[operand.declaration].registers(),
            false => operand.index as u32..operand.index as u32 + 1,
        };
        (self.index_from(operand, 0), reach)
    }

    /// The operand's index, counted from register `first`.
    fn index_from(&mut self, operand: &Operand, first: i32) -> Value {
        self.subscript(&self.indirect(operand).index, i32::from(operand.index) - first)
    }

    /// The operand's index within `range`, kept inside it.
    pub(super) fn index_within(&mut self, operand: &Operand, range: &Declaration) -> Value {
        let index = self.index_from(operand, range.first.into());
        self.b.clamp_index(index, range.len())
    }

    /// Whether the registers of `file` are those of a patch or a primitive, which lanes share.
    pub(super) fn is_in_patch(&self, file: File) -> bool {
        matches!(
            (file, self.b.interface.stage),
            (File::IN | File::OUT, Stage::TessControl) | (File::IN, Stage::TessEvaluation | Stage::Geometry)
        )
    }
}
