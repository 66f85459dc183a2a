//! From a parsed [`Shader`] to loose IR.
//!
//! An instruction is translated channel by channel, for the channels that it writes. All of them are computed before
//! any is written, so a destination may be a source too.

mod arithmetic;
mod bounds;
mod control;
mod framebuffer;
mod lanes;
mod linkage;
mod memory;
mod registers;
pub mod resources;
mod system;
mod texture;
mod wide;

use super::MAX_INSTRUCTIONS;
use super::opcodes::{Form, Opcode};
use super::shader::{CellId, DeclarationId, Instruction, Operand, Shader};
use crate::api::State;
use crate::arena::{Boxed, Context, Fixed, Position, Result, Table, Vec};
use crate::ir::{Builder, Flow, Value, VariableId};

/// An instruction's result, by channel.
type Channels = Fixed<Value, 4>;

struct Translator<'a, 'i, 't> {
    cx: &'a Context<'a>,
    b: &'t mut Builder<'a, 'i>,
    shader: &'t Shader<'a>,
    state: &'t State,
    /// The instruction being translated.
    instruction: Instruction,
    /// The number of the next one.
    next: u32,
    cells: Table<'a, CellId, registers::Cell>,
    /// The cells that hold a value.
    cached: Vec<'a, CellId>,
    /// The variable of each range that is indexed.
    arrays: Table<'a, DeclarationId, VariableId>,
    flow: Flow<'a>,
    /// The innermost function, loop or SWITCH, and those around it.
    region: control::Region,
    outer_regions: Vec<'a, control::Region>,
    bounds: bounds::Bounds<'a>,
    /// HELPER_INVOCATION, which a later DEMOTE does not change.
    began_as_helper: Value,
}

#[inline(never)]
pub fn translate<'a>(b: &mut Builder<'a, '_>, shader: &Shader<'a>, state: &State) -> Result {
    let cx = b.cx;
    let translator = &mut *Boxed::new(cx, || Translator {
        cx,
        flow: Flow::new(cx),
        b,
        shader,
        state,
        instruction: Instruction::default(),
        next: 0,
        cells: Table::filled(cx, shader.reads_end.len(), registers::Cell::default()),
        cached: Vec::new(cx),
        arrays: Table::filled(cx, shader.declarations.len(), VariableId::NONE),
        region: control::Region::default(),
        outer_regions: Vec::new(cx),
        bounds: bounds::Bounds::new(cx),
        began_as_helper: Value::NONE,
    })?;
    translator.b.invariant = shader.declarations.iter().any(|declaration| declaration.invariant);
    translator.b.interface.has_invariants = translator.b.invariant;
    translator.b.interface.has_legacy_products = shader.properties.legacy_math;
    translator.prologue()?;
    translator.main_program()?;
    cx.set_position(Position::default());
    translator.epilogue()
}

impl Translator<'_, '_, '_> {
    fn main_program(&mut self) -> Result {
        self.begin_main();
        for _ in 0..=MAX_INSTRUCTIONS {
            self.instruction = self.shader.instructions[self.next];
            self.next += 1;
            self.cx.set_position(self.instruction.position());
            self.b.note_origin();
            // The builder charges only for what it appends, and a channel may fold to nothing.
            self.cx.spend(1 + self.instruction.mask.count_ones())?;
            self.b.exact = self.instruction.precise;
            if self.instruction.opcode == Opcode::END {
                self.end_main();
                return Ok(());
            }
            self.instruction()?;
        }
        Err(self.cx.over_limit("too many instructions after inlining", MAX_INSTRUCTIONS))
    }

    fn instruction(&mut self) -> Result {
        let signature = self.instruction.opcode.signature();
        let result = match signature.form {
            Form::Control => return self.control(),
            Form::Effect => return self.effect(),
            Form::Memory if self.instruction.opcode == Opcode::STORE => return self.store(),
            Form::Memory | Form::Atomic(_) | Form::AtomicLoop => self.access_memory()?,
            Form::Texture | Form::View => self.texture()?,
            Form::Lanes => self.across_lanes(),
            Form::Clock => self.clock(),
            _ if signature.is_wide => self.wide_arithmetic(),
            form => self.arithmetic(form),
        };
        self.write(&result);
        Ok(())
    }

    fn operand(&self, source: u32) -> Operand {
        self.shader.operands[self.instruction.sources + source]
    }

    fn destination(&self) -> Operand {
        self.shader.operands[self.instruction.sources.wrapping_sub(1)]
    }

    /// Computes the channels that the instruction writes.
    #[inline]
    fn channels(&mut self, mut compute: impl FnMut(&mut Self, u32) -> Value) -> Channels {
        let (mut result, mut remaining) = (Channels::default(), self.instruction.mask);
        while remaining != 0 {
            let channel = remaining.trailing_zeros();
            result[channel] = compute(self, channel);
            remaining &= remaining - 1;
        }
        result
    }

    /// TGSI's booleans are words: all ones or zero.
    fn mask_of(&mut self, condition: Value) -> Value {
        self.b.select_words(condition, u32::MAX, 0)
    }
}
