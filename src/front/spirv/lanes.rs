//! The subgroup instructions that move values between lanes, or combine them.

use super::ids::{Domain, Vector};
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Builder, LanePattern, Op, SystemValue, Value};
use spirv::GroupOperation;

/// Stands for a cluster as large as the wave.
const WHOLE_WAVE: u32 = 0;

/// What a reduction or a scan combines with.
pub(super) fn combination(opcode: Opcode) -> Option<(Domain, Op)> {
    use {Domain::*, Opcode::*};
    Some(match opcode {
        GroupNonUniformIAdd => (Integers, Op::IAdd),
        GroupNonUniformIMul => (Integers, Op::IMul),
        GroupNonUniformSMin => (Integers, Op::IMin),
        GroupNonUniformSMax => (Integers, Op::IMax),
        GroupNonUniformUMin => (Integers, Op::UMin),
        GroupNonUniformUMax => (Integers, Op::UMax),
        GroupNonUniformBitwiseAnd => (Integers, Op::And),
        GroupNonUniformBitwiseOr => (Integers, Op::Or),
        GroupNonUniformBitwiseXor => (Integers, Op::Xor),
        GroupNonUniformFAdd => (Floats, Op::FAdd),
        GroupNonUniformFMul => (Floats, Op::FMul),
        GroupNonUniformFMin => (Floats, Op::FMin),
        GroupNonUniformFMax => (Floats, Op::FMax),
        GroupNonUniformLogicalAnd => (Booleans, Op::And),
        GroupNonUniformLogicalOr => (Booleans, Op::Or),
        GroupNonUniformLogicalXor => (Booleans, Op::Xor),
        _ => return None,
    })
}

/// The pattern of a move whose operand is the constant `number`. A shift is a rotation, since what comes in from beyond
/// the wave is undefined.
fn fixed_pattern(opcode: Opcode, number: u32, cluster: u32) -> Option<LanePattern> {
    use Opcode::*;
    // No wave has more lanes than a byte counts, and each pattern repeats with the wave.
    let (number, cluster) = (number as u8, u8::try_from(cluster).unwrap_or(WHOLE_WAVE as u8));
    Some(match opcode {
        GroupNonUniformShuffleXor => LanePattern::Xor(number),
        GroupNonUniformShuffleUp => LanePattern::Rotate { by: number.wrapping_neg(), cluster },
        GroupNonUniformShuffleDown | GroupNonUniformRotateKHR => LanePattern::Rotate { by: number, cluster },
        GroupNonUniformQuadBroadcast => LanePattern::QuadBroadcast(number),
        GroupNonUniformQuadSwap => LanePattern::QuadSwap(number.wrapping_add(1)),
        _ => return None,
    })
}

/// The lane that a shuffle or a rotation by `operand` reads.
fn source_lane(b: &mut Builder, opcode: Opcode, operand: Value, cluster: u32) -> Value {
    let op = match opcode {
        Opcode::GroupNonUniformShuffle => return operand,
        Opcode::GroupNonUniformShuffleXor => Op::Xor,
        Opcode::GroupNonUniformShuffleUp => Op::ISub,
        _ => Op::IAdd,
    };
    let own = b.system(SystemValue::LaneId, 0);
    let moved = b.binary(op, own, operand);
    if cluster == WHOLE_WAVE {
        return moved;
    }
    let (first, within) = (b.with_word(Op::And, own, !(cluster - 1)), b.with_word(Op::And, moved, cluster - 1));
    b.or(first, within)
}

impl Translator<'_, '_, '_> {
    /// Broadcasts, shuffles, rotations and the moves within a quad. Operand `index` is the value, and the next says where
    /// it comes from.
    #[inline(never)]
    pub(super) fn move_between_lanes(&mut self, opcode: Opcode, index: u32) -> Result {
        use Opcode::*;
        let is_clustered = opcode == GroupNonUniformRotateKHR && self.inst.operand_count() > index + 2;
        let cluster = if is_clustered { self.cluster_size(index + 2)? } else { WHOLE_WAVE };
        let (vector, operand) = (self.any_vector(index)?, self.as_word(index + 1)?);
        let constant = self.b.program.constant(operand);
        self.require(constant.is_some() || opcode != GroupNonUniformQuadSwap, "an operand is not a constant")?;
        let moved = vector.map(|value| match (opcode, constant.and_then(|it| fixed_pattern(opcode, it, cluster))) {
            (_, Some(pattern)) => self.b.swizzle(value, pattern),
            (GroupNonUniformBroadcast | SubgroupReadInvocationKHR, _) => self.b.read_lane(value, operand),
            (GroupNonUniformShuffle, _) if constant.is_some() => self.b.read_lane(value, operand),
            (GroupNonUniformQuadBroadcast, _) => {
                let quad = Vector::from_fn(4, |lane| self.b.swizzle(value, LanePattern::QuadBroadcast(lane as u8)));
                self.pick(&quad, operand)
            }
            _ => {
                let lane = source_lane(self.b, opcode, operand, cluster);
                self.b.shuffle(value, lane)
            }
        });
        self.define_scalars(&moved)
    }

    /// Reductions and scans.
    #[inline(never)]
    pub(super) fn combine_lanes(&mut self, domain: Domain, op: Op) -> Result {
        let vector = self.vector_of(4, self.operand_type(4, domain)?)?;
        let combined = match GroupOperation::from_u32(self.word(3)) {
            Some(GroupOperation::Reduce) => vector.map(|value| self.b.reduce(op, value, WHOLE_WAVE)),
            Some(GroupOperation::ClusteredReduce) => {
                let cluster = self.cluster_size(5)?;
                vector.map(|value| self.b.reduce(op, value, cluster))
            }
            Some(GroupOperation::InclusiveScan) => vector.map(|value| self.b.scan(op, value, true)),
            Some(GroupOperation::ExclusiveScan) => vector.map(|value| self.b.scan(op, value, false)),
            _ => return Err(self.cx.unsupported("a partitioned or unknown group operation")),
        };
        self.define_computed_scalars(&combined)
    }

    fn cluster_size(&self, index: u32) -> Result<u32> {
        let lanes = self.constant(index)?;
        self.require(lanes.is_power_of_two(), "a cluster's size is not a power of two").map(|()| lanes)
    }
}
