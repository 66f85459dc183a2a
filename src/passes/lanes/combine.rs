//! Reductions and scans. Each lane combines the values of its *members*: the active lanes of its cluster, or those below it.

use super::sets::LaneSet;
use crate::ir::{Builder, Inst, LanePattern, Op, Reduction, SystemValue, Traits, Type, Value};
use crate::passes::counted_loop::CountedLoop;
use crate::passes::widths::Words;

/// `is_full`: every lane of the wave is active.
pub(super) fn lower(b: &mut Builder, inst: &Inst, is_uniform: bool, is_full: bool) -> Value {
    use Op::*;
    let (op, ty) = (inst.reduction().op, inst.ty());
    let is_idempotent = !matches!(op, IAdd | IMul | Xor | FAdd | FMul);
    match ty {
        _ if is_uniform && is_idempotent && inst.op != ExclusiveScan => inst.args[0],
        Type::Bool => of_booleans(b, inst),
        Type::Word if is_uniform && !matches!(op, IMul | FMul) => of_uniform(b, inst),
        Type::Word if b.has(inst.op) => b.emit(*inst),
        _ if b.capabilities.widths.has(inst.op, ty) => b.emit(*inst),
        Type::Double if op == IAdd && b.has(inst.op) => sum_in_pieces(b, inst),
        _ if is_full && b.has(Swizzle) => by_swizzles(b, inst),
        _ if b.has(Shuffle) => by_shuffles(b, inst),
        _ => by_loop(b, inst),
    }
}

/// The part of `lanes` that `op`, a reduction or a scan, combines for this lane.
fn members(b: &mut Builder, op: Op, reduction: Reduction, lanes: LaneSet) -> LaneSet {
    let own = b.system(SystemValue::LaneId, 0);
    let first = b.with_word(Op::And, own, reduction.cluster.wrapping_neg());
    let end = match op {
        Op::Reduce => b.with_word(Op::IAdd, first, reduction.cluster),
        Op::InclusiveScan => b.with_word(Op::IAdd, own, 1),
        _ => own,
    };
    lanes.between(b, first, end)
}

#[inline(never)]
fn of_booleans(b: &mut Builder, inst: &Inst) -> Value {
    let (value, op) = (inst.args[0], inst.reduction().op);
    let deciding = if op == Op::And { b.not(value) } else { value };
    let deciding = LaneSet::where_true(b, deciding);
    let deciding = members(b, inst.op, inst.reduction(), deciding);
    if op == Op::Xor {
        let count = deciding.count(b);
        let parity = b.with_word(Op::And, count, 1);
        return b.with_word(Op::INe, parity, 0);
    }
    let has_none = deciding.is_empty(b);
    if op == Op::And { has_none } else { b.not(has_none) }
}

#[inline(never)]
fn of_uniform(b: &mut Builder, inst: &Inst) -> Value {
    let (value, reduction, active) = (inst.args[0], inst.reduction(), LaneSet::active(b));
    let count = members(b, inst.op, reduction, active).count(b);
    let combined = match reduction.op {
        Op::IAdd => return b.imul(value, count),
        Op::Xor => {
            let parity = b.with_word(Op::And, count, 1);
            return b.imul(value, parity);
        }
        Op::FAdd => {
            let times = b.unary(Op::UToF, count);
            b.fmul(value, times)
        }
        _ => value,
    };
    if inst.op != Op::ExclusiveScan {
        return combined;
    }
    let (is_first, identity) = (b.with_word(Op::IEq, count, 0), b.word(reduction.identity(Type::Word) as u32));
    b.select(is_first, identity, combined)
}

/// The high words may wrap. The halves of the low words are summed apart, and so keep their carries.
#[inline(never)]
fn sum_in_pieces(b: &mut Builder, inst: &Inst) -> Value {
    let [low, high] = b.unpack(inst.args[0]);
    let pieces = [b.with_word(Op::And, low, 0xffff), b.with_word(Op::UShr, low, 16), high];
    let [lowest, middle, high] =
        pieces.map(|piece| b.emit(inst.with_args([piece, Value::NONE, Value::NONE]).with_type(Type::Word)));
    let middle = Words { low: b.with_word(Op::Shl, middle, 16), high: b.with_word(Op::UShr, middle, 16) };
    Words { low: lowest, high }.combined(b, Op::IAdd, middle).packed(b)
}

/// A word, or the two of 64 bits, on its way between lanes.
#[derive(Clone, Copy)]
struct Share(Words);

impl Share {
    fn of(b: &mut Builder, value: Value) -> Self {
        let is_wide = b.program[value].ty() == Type::Double;
        Self(if is_wide { Words::of(b, value) } else { Words { low: value, high: Value::NONE } })
    }

    fn identity(b: &mut Builder, inst: &Inst) -> Self {
        let identity = b.wide_constant(inst.ty(), inst.reduction().identity(inst.ty()));
        Self::of(b, identity)
    }

    fn whole(self, b: &mut Builder) -> Value {
        if self.0.high.is_some() { self.0.packed(b) } else { self.0.low }
    }

    /// Applies `each` to a word of this and the same word of `other`.
    fn with(self, other: Self, mut each: impl FnMut(Value, Value) -> Value) -> Self {
        let low = each(self.0.low, other.0.low);
        Self(Words { low, high: if self.0.high.is_some() { each(self.0.high, other.0.high) } else { Value::NONE } })
    }

    fn map(self, mut each: impl FnMut(Value) -> Value) -> Self {
        self.with(self, |word, _| each(word))
    }

    /// Combined with `other` where `condition` holds.
    fn taking(self, b: &mut Builder, op: Op, other: Self, condition: Value) -> Self {
        let combined = if self.0.high.is_some() && !op.is(Traits::FLOAT) {
            Self(self.0.combined(b, op, other.0))
        } else {
            let (ours, theirs) = (self.whole(b), other.whole(b));
            let combined = b.binary(op, ours, theirs);
            Self::of(b, combined)
        };
        combined.with(self, |then, otherwise| b.select(condition, then, otherwise))
    }
}

/// With no lane to pass over, each step reads at a fixed distance, which doubles: a butterfly for a reduction, and the
/// lane so far below for a scan.
#[inline(never)]
fn by_swizzles(b: &mut Builder, inst: &Inst) -> Value {
    let Reduction { op, cluster } = inst.reduction();
    let (mut scan, own) = (Share::of(b, inst.args[0]), b.system(SystemValue::LaneId, 0));
    let below =
        |distance: u32| LanePattern::Rotate { by: cluster.wrapping_sub(distance) as u8, cluster: cluster as u8 };
    for distance in (0..cluster.trailing_zeros()).map(|step| 1 << step) {
        let (pattern, exists) = match inst.op {
            Op::Reduce => (LanePattern::Xor(distance as u8), b.boolean(true)),
            _ => (below(distance), b.with_word(Op::UGe, own, distance)),
        };
        let other = scan.map(|word| b.swizzle(word, pattern));
        scan = scan.taking(b, op, other, exists);
    }
    if inst.op == Op::ExclusiveScan {
        let (is_first, identity) = (b.with_word(Op::IEq, own, 0), Share::identity(b, inst));
        scan = scan.with(identity, |word, identity| {
            let earlier = b.swizzle(word, below(1));
            b.select(is_first, identity, earlier)
        });
    } else if inst.op == Op::Reduce && matches!(op, Op::FMin | Op::FMax) && cluster >= b.capabilities.wave_size {
        // Which of two zeros is the less may depend on their order, and the result was promised to be uniform.
        let first = b.word(0);
        scan = scan.map(|word| b.read_lane(word, first));
    }
    scan.whole(b)
}

/// Pointer jumping (Hillis and Steele, 1986), which passes over inactive lanes: each lane points at the member before it,
/// and in each step takes both the value and the pointer of the lane that it points at.
#[inline(never)]
fn by_shuffles(b: &mut Builder, inst: &Inst) -> Value {
    let (reduction, active) = (inst.reduction(), LaneSet::active(b));
    let previous = members(b, Op::ExclusiveScan, reduction, active).last(b);
    let (mut scan, mut pointer, own) = (Share::of(b, inst.args[0]), previous, b.system(SystemValue::LaneId, 0));
    // A lane that points nowhere reads itself. In a full wave each shuffle then has two distances, which suits Adreno.
    let follow = |b: &mut Builder, pointer: Value| {
        let points = b.with_word(Op::IGe, pointer, 0);
        (points, b.select(points, pointer, own))
    };
    for _ in 0..reduction.cluster.trailing_zeros() {
        let (has_more, source) = follow(b, pointer);
        let earlier = scan.map(|word| b.binary(Op::Shuffle, word, source));
        scan = scan.taking(b, reduction.op, earlier, has_more);
        pointer = b.binary(Op::Shuffle, pointer, source);
    }
    if inst.op == Op::ExclusiveScan {
        let ((has_previous, source), identity) = (follow(b, previous), Share::identity(b, inst));
        scan = scan.with(identity, |word, identity| {
            let earlier = b.binary(Op::Shuffle, word, source);
            b.select(has_previous, earlier, identity)
        });
    } else if inst.op == Op::Reduce {
        let last = members(b, Op::Reduce, reduction, active).last(b);
        let is_whole_wave = reduction.cluster >= b.capabilities.wave_size && b.has(Op::ReadLane);
        scan = scan.map(|word| b.binary(if is_whole_wave { Op::ReadLane } else { Op::Shuffle }, word, last));
    }
    scan.whole(b)
}

/// All lanes go through the wave together, and each keeps what it reads of its members.
#[inline(never)]
fn by_loop(b: &mut Builder, inst: &Inst) -> Value {
    let (own, identity, active) = (Share::of(b, inst.args[0]), Share::identity(b, inst), LaneSet::active(b));
    let (members, end) = (members(b, inst.op, inst.reduction(), active), active.end(b));
    let lanes = CountedLoop::begin(b);
    let before = identity.map(|word| b.loop_phi(word));
    let (read, is_member) =
        (own.map(|word| b.binary(Op::ReadLane, word, lanes.counter)), members.contains(b, lanes.counter));
    let after = before.taking(b, inst.reduction().op, read, is_member);
    before.with(after, |phi, again| {
        b.close_loop_phi(phi, again);
        phi
    });
    lanes.end_at(b, 1, end);
    after.map(|word| b.exit_phi(Type::Word, &[word])).whole(b)
}
