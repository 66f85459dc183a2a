//! The lane ops on other widths. Narrow values are widened, and 64 bits go a word at a time wherever the words do not
//! meet. Other reductions of 64 bits stay whole, for the lanes pass or the chip.

use super::Lowering;
use super::int64::Words;
use super::narrow::Reading;
use crate::ir::{Op, Payload, Type, Value};
use crate::passes::rebuild::Rebuild;

impl Lowering<'_> {
    #[inline(never)]
    pub(super) fn lane_operation(&mut self, r: &mut Rebuild, at: Value) {
        let (inst, [operand, lane, _]) = (&r.old[at], r.old[at].args);
        let (ty, lane) = (inst.ty(), r.value(lane));
        if ty == Type::Half && self.widths.has(inst.op, ty) {
            return r.copy(at);
        }
        let combiner = (inst.op.payload() == Payload::Reduction).then(|| inst.reduction().op);
        let apply = |r: &mut Rebuild, value: Value| {
            let ty = r.b.program[value].ty();
            r.b.emit(inst.with_args([value, lane, Value::NONE]).with_type(ty))
        };
        if ty == Type::Double && matches!(combiner, None | Some(Op::And | Op::Or | Op::Xor)) {
            let Words { low, high } = self.words(r, operand);
            let words = Words { low: apply(r, low), high: apply(r, high) };
            return self.define_words(r, at, words);
        }
        let value = self.whole(r, operand, combiner.map_or(Reading::LowBits, Reading::of_operands));
        let mut result = apply(r, value);
        // A word's identity for these is not a narrow one in its low bits.
        if let (Op::ExclusiveScan, Some(op @ (Op::IMin | Op::IMax)), true) = (inst.op, combiner, ty.is_narrow()) {
            result = r.b.with_word(op, result, ty.signed(inst.reduction().identity(ty)) as u32);
        }
        self.define_whole(r, at, result, combiner.map_or(Reading::LowBits, Reading::of_result));
    }
}
