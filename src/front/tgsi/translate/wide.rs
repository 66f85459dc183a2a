//! The opcodes on 64 bits. A register holds two such numbers, in xy and in zw, with the low word first.
//!
//! Registers stay words: a number is packed as it is read and unpacked as it is written, and the IR's builder cancels the
//! two between one opcode and the next.

use super::{Channels, Translator};
use crate::arena::Fixed;
use crate::front::tgsi::opcodes::{Form, Opcode, Role};
use crate::front::tgsi::shader::Saturate;
use crate::ir::{Type, Value};

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn wide_arithmetic(&mut self) -> Channels {
        let signature = self.instruction.opcode.signature();
        if signature.destination != Role::Double {
            // Comparisons write x and z, but conversions x and y.
            let is_comparison = matches!(signature.form, Form::Mask(_));
            return self.channels(|this, channel| {
                this.of_pair(if is_comparison { channel / 2 } else { channel % 2 }, Type::Word)
            });
        }
        let mut result = Channels::default();
        for pair in 0..2 {
            if self.instruction.writes(2 * pair) || self.instruction.writes(2 * pair + 1) {
                let number = self.of_pair(pair, Type::Double);
                let number = self.saturated(number);
                [result[2 * pair], result[2 * pair + 1]] = self.b.unpack(number);
            }
        }
        // The words must not be saturated again.
        self.instruction.saturate = Saturate::No;
        result
    }

    /// The result, of type `to`, from the first or the second number of each source.
    #[inline(never)]
    fn of_pair(&mut self, pair: u32, to: Type) -> Value {
        let (signature, mut sources) = (self.instruction.opcode.signature(), Fixed([Value::NONE; 4]));
        for source in 0..signature.source_count() {
            sources[source] = match self.role(source) {
                Role::Double | Role::Long => self.wide_source(source, pair),
                _ if self.instruction.opcode == Opcode::DLDEXP => self.source(source, 2 * pair),
                // Mesa writes the second count of a shift in y, though its interpreter reads z.
                _ => self.source(source, pair),
            };
        }
        match signature.form {
            Form::Convert(op) => self.b.convert(op, to, sources[0]),
            form => self.channelwise(form, sources.0),
        }
    }

    fn wide_source(&mut self, source: u32, pair: u32) -> Value {
        let operand = self.operand(source);
        let words = [0, 1].map(|word| self.read(&operand, operand.component(2 * pair + word)));
        let number = self.b.pack(Type::Double, words);
        self.modified(source, number)
    }
}
