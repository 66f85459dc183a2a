//! Lowers the subgroup operations that a chip lacks, and those that need no more than a ballot.
//!
//! | Operation | Becomes |
//! |---|---|
//! | Of a uniform value | The value, or its product with a count of lanes |
//! | Of a boolean | A test of a ballot |
//! | A swizzle | A shuffle, and the reverse where the chip has it |
//! | A shuffle | A loop that reads each lane in turn |
//! | A reduction or a scan | A few swizzles where all lanes are active, twice as many shuffles if the chip has those, and otherwise such a loop |
//!
//! The loops count lanes, so they are bounded, and need no metering. `combine` has the reductions and scans, and `sets` the
//! ballots.

mod combine;
mod sets;

use super::Shader;
use super::counted_loop::CountedLoop;
use super::divergence::{self, Scope};
use super::rebuild::{Rebuild, rebuild};
use crate::api::Stage;
use crate::arena::Result;
use crate::ir::{Builder, Inst, LanePattern, Op, OpSet, Payload, SystemValue, Type, Value};
use crate::passes::Uniformity;
use sets::LaneSet;

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !cfg!(feature = "subgroups") || !shader.analysis.live_ops.intersects(OpSet::LANES) {
        return Ok(false);
    }
    divergence::analyze(shader, Scope::Wave)?;
    // From where on the waves are full again: after the outermost divergent construct.
    let mut full_from = if starts_full(shader) { Value(0) } else { Value::NONE };
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            let inst = &r.old[at];
            if matches!(inst.op, Op::If | Op::Loop) && r.analysis.uniformity[at] == Uniformity::Divergent {
                full_from =
                    full_from.max(if inst.op == Op::If { r.old[inst.arm_end()].arm_end() } else { inst.arm_end() });
            }
            if OpSet::LANES.contains(inst.op) { lower(r, at, at >= full_from) } else { r.copy(at) }
        }
        Ok(())
    })?;
    Ok(true)
}

fn starts_full(shader: &Shader) -> bool {
    let (interface, wave_size) = (&shader.interface, shader.capabilities.wave_size);
    let lanes = interface.workgroup_size.into_iter().fold(1, u32::wrapping_mul);
    interface.stage == Stage::Compute && !interface.is_size_supplied && lanes.is_multiple_of(wave_size)
}

#[inline(never)]
fn lower(r: &mut Rebuild, at: Value, is_full: bool) {
    let [is_uniform, has_uniform_lane, _] =
        r.old[at].args.map(|operand| r.analysis.uniformity.get(operand).is_some_and(|&it| it != Uniformity::Divergent));
    let (inst, b) = (&r.translated(at), &mut *r.b);
    let [value, lane, _] = inst.args;
    // A back end may have withdrawn some, now that it knows the stage.
    if !b.capabilities.can_lower(inst.op) {
        b.cx.unsupported("the chip has no subgroup shuffles or arithmetic in this stage");
    }
    let result = match inst.op {
        op if op.payload() == Payload::Reduction => combine::lower(b, inst, is_uniform, is_full),
        _ if is_uniform => value,
        _ if inst.ty() == Type::Bool => move_boolean(b, inst),
        Op::Shuffle if has_uniform_lane && b.has(Op::ReadLane) => b.binary(Op::ReadLane, value, lane),
        Op::Shuffle => match xor_pattern(b, lane) {
            Some(pattern) if b.has(Op::Swizzle) && inst.ty() == Type::Word => b.swizzle(value, pattern),
            _ => move_value(b, inst),
        },
        _ => move_value(b, inst),
    };
    r.define(at, result);
}

/// Unrolling leaves many a shuffle by the lane's own number with constant bits flipped.
fn xor_pattern(b: &Builder, lane: Value) -> Option<LanePattern> {
    let Inst { op: Op::Xor, args: [own, bits, _], .. } = b.program[lane] else { return None };
    let bits = b.program.constant(bits).filter(|_| b.program[own].is_system_value(SystemValue::LaneId))?;
    Some(LanePattern::Xor(bits as u8))
}

fn move_value(b: &mut Builder, inst: &Inst) -> Value {
    if b.has(inst.op) {
        return b.emit(*inst);
    }
    let (value, lane) = (inst.args[0], source_lane(b, inst));
    if b.has(Op::Shuffle) {
        return b.binary(Op::Shuffle, value, lane);
    }
    let (lane, end) = (b.with_word(Op::And, lane, b.capabilities.wave_size - 1), LaneSet::active(b).end(b));
    let zero = b.word(0);
    let lanes = CountedLoop::begin(b);
    let kept = b.loop_phi(zero);
    let (read, is_wanted) = (b.binary(Op::ReadLane, value, lanes.counter), b.ieq(lane, lanes.counter));
    let found = b.select(is_wanted, read, kept);
    b.close_loop_phi(kept, found);
    lanes.end_at(b, 1, end);
    b.exit_phi(Type::Word, &[found])
}

/// A ballot would leave out the helper lanes that a quad needs.
fn move_boolean(b: &mut Builder, inst: &Inst) -> Value {
    if inst.op == Op::QuadSwizzle {
        let word = b.select_words(inst.args[0], 1, 0);
        let moved = move_value(b, &inst.with_args([word, Value::NONE, Value::NONE]).with_type(Type::Word));
        return b.with_word(Op::INe, moved, 0);
    }
    let lane = source_lane(b, inst);
    let lane = b.with_word(Op::And, lane, b.capabilities.wave_size - 1);
    LaneSet::where_true(b, inst.args[0]).contains(b, lane)
}

/// The lane that each lane reads.
fn source_lane(b: &mut Builder, inst: &Inst) -> Value {
    match inst.op {
        Op::Shuffle => return inst.args[1],
        Op::ReadLane => return b.unary(Op::ReadFirst, inst.args[1]),
        _ => {}
    }
    let own = b.system(SystemValue::LaneId, 0);
    let (within, cluster) = match inst.lane_pattern() {
        LanePattern::Xor(bits) | LanePattern::QuadSwap(bits) => return b.with_word(Op::Xor, own, bits.into()),
        LanePattern::Rotate { by, cluster } => (b.with_word(Op::IAdd, own, by.into()), u32::from(cluster)),
        LanePattern::QuadBroadcast(which) => (b.word(which.into()), 4),
    };
    let (first, within) =
        (b.with_word(Op::And, own, cluster.wrapping_neg()), b.with_word(Op::And, within, cluster.wrapping_sub(1)));
    b.or(first, within)
}
