//! A geometry shader's stores to its ring, and the messages that tell the hardware of them. And another shader's stores
//! to its feedback buffers.

use super::super::feedback;
use super::super::geometry::{MESSAGE_ID_BITS, message, sgpr};
use super::memory::BUFFER_OFFSETS;
use super::*;
use crate::api::SupplyKind;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn emitting_op(&mut self, ir: &ir::Inst) -> Operand {
        match ir.op {
            Op::StoreEmitted => self.store_emitted(ir),
            Op::EmitVertex => self.send(message::EMIT | ir.stream() << message::STREAM_SHIFT),
            Op::EndPrimitive => self.send(message::CUT | ir.stream() << message::STREAM_SHIFT),
            _ => self.send(message::DONE),
        }
        Operand::NONE
    }

    /// The descriptor adds the lane's part, and interleaves the lanes word by word, so each word takes a store.
    fn store_emitted(&mut self, ir: &ir::Inst) {
        let (address, offset) = self.vector_address(ir.address(), ir.offset(), BUFFER_OFFSETS);
        let stream = self.shader.program.constant(ir.args[2]).unwrap_or(0);
        let ring = self.preloaded(Preload::supplied(SupplyKind::EmittingRing, stream));
        let uses = [ring, address, self.preloaded(Preload::Sgpr(sgpr::RING_OFFSET as u8)), self.vgpr(ir.args[1])];
        let addressing = if address.is_none() { Modifiers::empty() } else { Modifiers::OFFEN };
        let store = inst(BUFFER_STORE, Traits::empty()).imm(offset).modified(Modifiers::GLC | addressing);
        self.function.push(store, &[], &uses);
    }

    #[inline(never)]
    pub(super) fn store_captured(&mut self, ir: &ir::Inst) -> Operand {
        let (buffer, offset) = feedback::place_of(ir);
        if let [address, words @ ..] = self.shader.program.operands(ir) {
            let uses =
                [self.preloaded(Preload::supplied(SupplyKind::FeedbackBuffer, buffer)), self.vgpr(*address), ZERO];
            self.uses.extend_from_slice(&uses);
            self.list_vector(words);
            let opcode = BUFFER_STORES.of(Extent::Words(words.len() as u32)).unwrap_or(BUFFER_STORE);
            self.push_listed(inst(opcode, Traits::empty()).imm(offset).modified(Modifiers::OFFEN));
        }
        Operand::NONE
    }

    /// It counts for the active lanes. Without any it can hang the chip, but an arm that has a message is always skipped then.
    fn send(&mut self, message: u32) {
        self.point_m0_at_wave();
        self.function.push(inst(MESSAGE, Traits::empty()).imm(message), &[], &[]);
    }

    pub(super) fn point_m0_at_wave(&mut self) {
        if core::mem::replace(&mut self.m0, M0Holds::MessageId) != M0Holds::MessageId {
            let ((offset, width), info) = (MESSAGE_ID_BITS, self.preloaded(Preload::Sgpr(sgpr::WAVE_INFO as u8)));
            self.function.push(inst(S_BFE, Traits::FENCE), &[M0], &[info, Operand::constant(offset | width << 16)]);
        }
    }
}
