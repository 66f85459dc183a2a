//! Ballots, shuffles, reductions and scans. A subgroup is a wave.

use super::Translator;
use crate::api::builder::record::Kind;
use crate::api::builder::{Op as Public, Shuffle};
use crate::arena::Result;
use crate::ir::{Builder, Inst, LanePattern, Op, Reduction, SystemValue, Type, Value};

const QUAD: u32 = 4;

/// The lane that each lane reads, where a cluster has `lanes`.
fn source_lane(b: &mut Builder, how: Shuffle, operand: Value, lanes: u32) -> Value {
    let (own, within) = (b.system(SystemValue::LaneId, 0), lanes.wrapping_sub(1));
    let moved = match how {
        Shuffle::Index | Shuffle::Broadcast => operand,
        Shuffle::Xor => b.xor(own, operand),
        Shuffle::Rotate => b.iadd(own, operand),
    };
    if lanes == b.capabilities.wave_size {
        return moved;
    }
    let (first, place) = (b.with_word(Op::And, own, !within), b.with_word(Op::And, moved, within));
    b.or(first, place)
}

/// Only the moves within a quad reach a fragment shader's helper lanes, so any shuffle of a quad is made of them.
fn shuffle(b: &mut Builder, how: Shuffle, value: Value, operand: Value, lanes: u32) -> Value {
    let constant = b.program.constant(operand).map(|operand| (operand & lanes.wrapping_sub(1)) as u8);
    let is_whole_wave = lanes == b.capabilities.wave_size;
    let pattern = match (how, constant) {
        (Shuffle::Index | Shuffle::Broadcast, Some(lane)) if lanes == QUAD => LanePattern::QuadBroadcast(lane),
        (Shuffle::Xor, Some(bits)) if lanes == QUAD => LanePattern::QuadSwap(bits),
        _ if lanes == QUAD => {
            let lane = source_lane(b, how, operand, lanes);
            let place = b.with_word(Op::And, lane, QUAD - 1);
            return (1..QUAD).fold(b.swizzle(value, LanePattern::QuadBroadcast(0)), |chosen, other| {
                let offered = b.swizzle(value, LanePattern::QuadBroadcast(other as u8));
                let is_meant = b.with_word(Op::IEq, place, other);
                b.select(is_meant, offered, chosen)
            });
        }
        (Shuffle::Xor, Some(bits)) => LanePattern::Xor(bits),
        (Shuffle::Rotate, Some(by)) => LanePattern::Rotate { by, cluster: lanes as u8 },
        (Shuffle::Index, Some(_)) | (Shuffle::Broadcast, _) if is_whole_wave => return b.read_lane(value, operand),
        _ => {
            let lane = source_lane(b, how, operand, lanes);
            return b.shuffle(value, lane);
        }
    };
    b.swizzle(value, pattern)
}

impl Translator<'_, '_, '_> {
    /// The lanes of the cluster that an operand asks for.
    fn cluster(&self, operand: u32) -> Result<u32> {
        let lanes = self.number(operand);
        self.require(lanes == 0 || lanes.is_power_of_two(), "a cluster's size is not a power of two")?;
        Ok(if lanes == 0 { self.b.wave_size() } else { lanes.min(self.b.wave_size()) })
    }

    pub(super) fn read_first(&mut self, value: Value) -> Value {
        if self.b.program[value].ty() != Type::Bool {
            return self.b.unary(Op::ReadFirst, value);
        }
        let is_first = self.b.emit(Inst::new(Op::Elect, []));
        let holds_in_first = self.b.and(is_first, value);
        self.b.unary(Op::Any, holds_in_first)
    }

    #[inline(never)]
    pub(super) fn elect(&mut self) {
        let is_first = self.b.emit(Inst::new(Op::Elect, []));
        self.give(is_first);
    }

    #[inline(never)]
    pub(super) fn ballot(&mut self) -> Result {
        let (ballot, lanes) = (Inst::new(Op::Ballot, [self.condition()?]), self.b.wave_size());
        for word in 0..4 {
            let bits = if word * u32::BITS < lanes { self.b.emit(ballot.with_index(word)) } else { self.b.word(0) };
            self.give(bits);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn shuffle(&mut self) -> Result {
        const ALL: [Shuffle; 4] = [Shuffle::Index, Shuffle::Broadcast, Shuffle::Xor, Shuffle::Rotate];
        let how = *ALL.get(self.call.variant() as usize).ok_or_else(|| self.cx.invalid("an unknown shuffle"))?;
        let (vector, operand, lanes) = (self.values(0)?, self.words(1, 1)?[0], self.cluster(2)?);
        for component in 0..vector.width {
            let value = shuffle(self.b, how, vector.at(component), operand, lanes);
            self.give(value);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn combine_lanes(&mut self, kind: Kind) -> Result {
        let (op, vector) = (self.operation()?, self.values(0)?);
        let is_inverse = [Public::Fsub as u32, Public::Fdiv as u32].contains(&self.call.variant());
        self.require(Reduction::OPS.contains(&op) && !is_inverse, "the operation cannot combine lanes")?;
        self.require_form(op, vector.ty)?;
        for component in 0..vector.width {
            let value = match kind {
                Kind::Reduce => self.b.reduce(op, vector.at(component), self.cluster(1)?),
                _ => self.b.scan(op, vector.at(component), self.has(1)),
            };
            self.give(value);
        }
        Ok(())
    }
}
