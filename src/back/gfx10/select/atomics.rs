//! Atomics on buffers, raw addresses and shared memory, on words and on 64 bits.

use super::memory::BUFFER_OFFSETS;
use super::*;
use crate::ir::{AtomicOp, AtomicOperands};

/// The VGPRs of the value, and then those of any comparand.
pub(super) type AtomicData = heapless::Vec<Operand, 4>;

pub(super) fn data_words(op: AtomicOp, ty: Type) -> u32 {
    ty.bits() / 32 * if op == AtomicOp::CompareExchange { 2 } else { 1 }
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn atomic(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let AtomicOperands { address, descriptor: index, value, comparand } = self.shader.program.atomic_operands(ir);
        let ((op, offset), ty) = (ir.atomic(), ir.ty());
        // An atomic counts one use for its effect.
        let (atomics, returns) = (Atomics::of(op, ty), self.shader.analysis.uses[at] > 1);
        let results = if returns { ty.bits() / 32 } else { 0 };
        let mut data = AtomicData::new();
        self.add_atomic_words(&mut data, value);
        let value_words = data.len();
        if op == AtomicOp::CompareExchange {
            self.add_atomic_words(&mut data, comparand);
        }
        if ir.op == Op::AtomicBuffer {
            let (address, offset) = self.vector_address(address, offset, BUFFER_OFFSETS);
            let (waterfall, enable) = self.begin_buffer_access(ir, index, address);
            let result = self.list_atomic_data(&data, returns);
            self.push_listed(self.effect(atomics.buffer, returns).imm(offset).modified(enable));
            return self.end_waterfall(waterfall, result, results);
        }
        if ir.op == Op::AtomicGlobal {
            let offset = self.list_raw_address([address, index], offset);
            let result = self.list_atomic_data(&data, returns);
            self.push_listed(self.effect(atomics.global, returns).imm(offset));
            return result;
        }
        let (address, offset) = self.shared_address(address, offset);
        self.uses.push(address);
        // LDS takes any comparand first, and apart from the value.
        let (value, comparand) = data.split_at_checked(value_words).unwrap_or_default();
        self.list_words(comparand, Constraints::empty());
        self.list_words(value, Constraints::empty());
        let opcode = if returns { atomics.shared_returning } else { atomics.shared };
        let result = self.new_vector(VGPR, results);
        self.push_listed(inst(opcode, Traits::empty()).imm(offset));
        result
    }

    fn add_atomic_words(&mut self, data: &mut AtomicData, value: Value) {
        if self.shader.program[value].ty() == Type::Double {
            let words = self.words_of(value).map(|word| self.make_vgpr(word));
            _ = data.extend_from_slice(&words);
        } else {
            _ = data.push(self.vector_member(value, data.len() as u32));
        }
    }

    /// Adds one vector to `uses`, whose first member gets `constraints`.
    fn list_words(&mut self, words: &[Operand], constraints: Constraints) {
        for (index, &word) in (0..).zip(words) {
            self.uses.push(if index == 0 { word.with(constraints) } else { word.in_vector(index) });
        }
    }

    /// Adds an atomic's data to `uses` and, if it returns, its result to `defs`: the old value replaces the data.
    pub(super) fn list_atomic_data(&mut self, data: &[Operand], returns: bool) -> Operand {
        let tied = if returns { Constraints::TIED } else { Constraints::empty() };
        self.list_words(data, tied);
        let result = self.new_vector(VGPR, if returns { data.len() as u32 } else { 0 });
        self.defs.iter_mut().take(1).for_each(|def| *def = def.with(tied));
        result
    }
}
