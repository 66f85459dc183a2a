//! Register arrays, and the index in a0.x through which they and the constant file are reached.

use super::super::isa::{self, DESTINATION, Form, at};
use super::super::operand::*;
use super::{Selector, present};
use crate::back::machine::{Class, Operand, Traits};
use crate::ir::{self, Op, Value};

/// How far past its start an array is followed, in search of the elements that need no zeroing.
const LOOKAHEAD: u32 = 1024;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn zeroed_array(&mut self, length: u32) -> Operand {
        let (array, written) = (self.new_array(FULL_FILE, length), self.written_first());
        for element in (0..length.min(u128::BITS)).filter(|element| written >> element & 1 == 0) {
            self.store_element(array, Operand::NONE, element, ZERO);
        }
        array
    }

    #[inline(never)]
    pub(super) fn store_in_array(&mut self, store: &ir::Inst) -> Operand {
        let [array, index, value] = [store.array(), store.address(), store.stored()].map(|value| self.operand(value));
        self.store_element(array, index, store.offset(), value);
        Operand::NONE
    }

    /// A bit for each element of the new array that is written before anything can read it.
    fn written_first(&self) -> u128 {
        let end = self.program.insts.len().min(self.walk.at.0 + LOOKAHEAD);
        let later = (self.walk.at.0 + 1..end)
            .map(Value)
            .filter(|&at| self.shader.analysis.is_live(at))
            .map(|at| &self.program[at]);
        // A failure is recorded, and ends the walk at the next instruction.
        let _ = self.cx.spend((end - self.walk.at.0) / 8);
        later
            .take_while(|inst| {
                !inst.op.is(ir::Traits::MARKER) && (inst.op, inst.array()) != (Op::LoadArray, self.walk.at)
            })
            .filter(|inst| (inst.op, inst.address(), inst.array()) == (Op::StoreArray, Value::NONE, self.walk.at))
            .fold(0, |written, store| written | 1 << (store.offset() % u128::BITS))
    }

    pub(super) fn new_array(&mut self, file: u8, length: u32) -> Operand {
        self.pure(Form::Undefined, 0, Class { is_array: true, ..Class::new(file, length as u8, 1) }, &[])
    }

    /// The temp that stands for a0.x while it holds `index`. `NONE` if there is no index.
    pub(super) fn address(&mut self, index: Operand) -> Operand {
        match self.address {
            _ if index.is_none() => index,
            Some((held, a0)) if held == index => a0,
            _ => {
                let half = self.narrow(index);
                let a0 = self.set_state(A0, Form::Move, isa::MOVA, &[half]);
                self.address = Some((index, a0));
                a0
            }
        }
    }

    pub(super) fn load_element(&mut self, array: Operand, index: Operand, element: u32) -> Operand {
        let (a0, result) = (self.address(index), self.function.temp(WORD));
        let bits = isa::MOV | at(element, 0) | if a0.is_none() { 0 } else { isa::RELATIVE_SOURCE };
        self.function.push(
            Form::LoadElement.inst(bits, Traits::PURE | Traits::READS),
            &[result],
            present(&[array, a0]),
        );
        result
    }

    pub(super) fn store_element(&mut self, array: Operand, index: Operand, element: u32, value: Operand) {
        let value = if value.is(MODIFIERS) { self.register(value) } else { value };
        let a0 = self.address(index);
        let bits = isa::MOV | at(element, DESTINATION) | if a0.is_none() { 0 } else { isa::RELATIVE_DESTINATION };
        self.function.push(Form::StoreElement.inst(bits, Traits::empty()), &[], present(&[array, value, a0]));
    }
}
