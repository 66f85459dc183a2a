//! Reading and writing registers.
//!
//! A range that is indexed is one variable, and so is each other TEMP, OUT or ADDR register. But those are *cells*:
//! between two changes of control flow their values stay in a table here, and only what is still needed at the end is
//! stored. Code without branches makes no variable at all.

use super::{Channels, Translator};
use crate::api::{ResourceKind, Stage};
use crate::arena::Fixed;
use crate::front::tgsi::opcodes::Role;
use crate::front::tgsi::shader::{CellId, Declaration, DeclarationId, File, Indirect, Operand, Saturate, Shader};
use crate::ir::{Inst, Op, ResourceDecl, ResourceId, TexelFormat, Type, Value, Variable, VariableId};

const REGISTER_BYTES: u32 = 16;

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

/// A resource, or an element of an array of them.
#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub resource: ResourceId,
    pub element: Value,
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
        let is_float = self.instruction.opcode.signature().sources.get(source as usize) == Some(&Role::Float);
        if operand.absolute {
            value = self.b.unary(if is_float { Op::FAbs } else { Op::IAbs }, value);
        }
        match (operand.negate, is_float) {
            (false, _) => value,
            (true, true) => self.b.fneg(value),
            (true, false) => self.b.ineg(value),
        }
    }

    fn read(&mut self, operand: &Operand, component: u32) -> Value {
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
            File::CONST => {
                let buffer = self.b.resource(ResourceKind::UniformBuffer, 0, operand.dimension as u32, 1);
                let offset = number * REGISTER_BYTES + component * 4;
                self.b.declare_bytes(buffer, offset + 4);
                self.b.emit(Inst::new(Op::LoadUniform, []).with_object(buffer.0).with_imm(offset))
            }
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

    #[inline(never)]
    pub(super) fn saturated(&mut self, value: Value) -> Value {
        match self.instruction.saturate {
            Saturate::No => value,
            Saturate::Unsigned => self.b.unary(Op::FSat, value),
            Saturate::Signed => self.clamp(value, -1.0, 1.0),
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

    #[inline(never)]
    fn cell_variable(&mut self, cell: CellId) -> VariableId {
        if self.cells[cell].variable.is_none() {
            self.cells[cell].variable = self.new_variable(self.cells[cell].number, 1);
        }
        self.cells[cell].variable
    }

    #[inline(never)]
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
    #[inline(never)]
    pub(super) fn subscript(&mut self, register: &Operand, offset: i32) -> Value {
        let value = self.read_direct(register, register.component(0));
        if offset == 0 { value } else { self.b.with_word(Op::IAdd, value, offset as u32) }
    }

    /// The operand's index, counted from register `first`.
    fn index_from(&mut self, operand: &Operand, first: i32) -> Value {
        self.subscript(&self.indirect(operand).index, i32::from(operand.index) - first)
    }

    /// The operand's index within `range`, kept inside it.
    #[inline(never)]
    pub(super) fn index_within(&mut self, operand: &Operand, range: &Declaration) -> Value {
        let index = self.index_from(operand, range.first.into());
        self.b.clamp_index(index, range.len())
    }

    #[inline(never)]
    fn read_indexed_constant(&mut self, operand: &Operand, component: u32) -> Value {
        let (buffer, range) = (self.descriptor(operand, ResourceKind::UniformBuffer), self.constant_range(operand));
        let index = self.index_within(operand, &range);
        let address = self.b.with_word(Op::Shl, index, REGISTER_BYTES.ilog2());
        self.b.declare_bytes(buffer.resource, u32::from(range.end) * REGISTER_BYTES);
        let load = Inst::new(Op::LoadUniform, [address, buffer.element]).with_object(buffer.resource.0);
        self.b.emit(load.with_imm(u32::from(range.first) * REGISTER_BYTES + component * 4))
    }

    /// The registers that are declared in any of the buffers that a CONST operand may name.
    pub(super) fn constant_range(&mut self, operand: &Operand) -> Declaration {
        let mut range = self.shader.declarations[operand.declaration];
        for buffer in self.reachable(operand) {
            let other = &self.shader.declarations[self.shader.registers[File::CONST][buffer].declaration];
            (range.first, range.end) = (range.first.min(other.first), range.end.max(other.end));
        }
        range
    }

    /// The number of the resource that `operand` names, and the register that is added to it.
    fn resource_subscript(&self, operand: &Operand) -> (u32, Operand) {
        match operand.file {
            File::CONST => (operand.dimension as u32, self.indirect(operand).dimension),
            _ => (operand.index as u32, self.indirect(operand).index),
        }
    }

    /// The resources that `operand` may name. For an indirect one they are the unbroken run of declared numbers around
    /// its constant part. Constant buffer 0 holds the loose uniforms, and is in no array of blocks.
    #[inline(never)]
    fn reachable(&self, operand: &Operand) -> core::ops::Range<u32> {
        let (number, register) = self.resource_subscript(operand);
        let (mut first, mut end) = (number, number + 1);
        if register.file != File::NULL {
            let is_declared = |number| self.shader.register(operand.file, number).is_some();
            while first > u32::from(operand.file == File::CONST) && is_declared(first - 1) {
                first -= 1;
            }
            while is_declared(end) {
                end += 1;
            }
            // A failure is recorded, and ends the translation at the next instruction.
            let _ = self.cx.spend((end - first) / 4);
        }
        first..end
    }

    #[inline(never)]
    pub(super) fn descriptor(&mut self, operand: &Operand, kind: ResourceKind) -> Descriptor {
        let ((number, register), run) = (self.resource_subscript(operand), self.reachable(operand));
        let format = if operand.file == File::IMAGE { self.common_format(run.clone()) } else { TexelFormat::UNKNOWN };
        let (binding, count) = (run.start, run.end - run.start);
        let resource = self.b.declare_resource(&ResourceDecl { kind, set: 0, binding, count, bytes: 0, format });
        let is_array = run.end - run.start > 1;
        let element = if is_array { self.subscript(&register, (number - run.start) as i32) } else { Value::NONE };
        Descriptor { resource, element }
    }

    /// The format of `images`, if they all have the same.
    fn common_format(&self, images: core::ops::Range<u32>) -> TexelFormat {
        let shader = self.shader;
        let formats = images.map(|image| shader.declarations[shader.registers[File::IMAGE][image].declaration].format);
        formats.reduce(|first, other| if first == other { first } else { TexelFormat::UNKNOWN }).unwrap_or_default()
    }

    /// Whether the registers of `file` are a tessellation patch's, which lanes share.
    pub(super) fn is_in_patch(&self, file: File) -> bool {
        matches!(
            (file, self.b.interface.stage),
            (File::IN | File::OUT, Stage::TessControl) | (File::IN, Stage::TessEvaluation)
        )
    }
}
