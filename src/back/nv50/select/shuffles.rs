//! Shuffles: through `s[]` in a compute shader, as [`subgroups`](super::subgroups) describes, and by `quadop` in a
//! fragment's quad.

use super::super::chip::WARP_LANES;
use super::super::isa::{Op, quad};
use super::super::operand::*;
use super::Selector;
use super::control::ALWAYS;
use super::subgroups::LANE_MASK;
use crate::api::Stage;
use crate::arena::Result;
use crate::back::machine::Operand;
use crate::ir::{self, LanePattern};

const HALF_BITS: u32 = 16;
const HALF_MASK: u32 = 0xffff;

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn shuffle(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let [value, mut lane, _] = self.operands(inst);
        if inst.op == ir::Op::QuadSwizzle && self.stage() == Stage::Fragment {
            return Ok(self.across_quad(value, inst.lane_pattern()));
        }
        self.require_exchange()?;
        if inst.op == ir::Op::ReadLane && self.shader.is_divergent(inst.args[1]) {
            lane = self.read_first(lane)?;
        }
        let source = match inst.lane_pattern() {
            _ if !lane.is_none() => self.within_cluster(lane, WARP_LANES),
            LanePattern::Xor(bits) | LanePattern::QuadSwap(bits) => {
                self.step(Op::Xor, 0, [self.thread, Operand::constant(bits.into())])
            }
            LanePattern::Rotate { by, cluster } => {
                let ahead = self.step(Op::IAdd, 0, [self.thread, Operand::constant(by.into())]);
                self.within_cluster(ahead, cluster.into())
            }
            LanePattern::QuadBroadcast(which) => self.within_cluster(Operand::constant(which.into()), 4),
        };
        let source = self.existing_thread(source);
        let (data, own, other) = (self.register(value), self.word_of(self.thread), self.word_of(source));
        self.store_exchanged(own, ALWAYS, data);
        Ok(self.read_shared(other, 4))
    }

    /// The thread at `place`, modulo `lanes`, in this thread's run of so many.
    fn within_cluster(&mut self, place: Operand, lanes: u32) -> Operand {
        let mask = lanes.wrapping_sub(1) & LANE_MASK;
        let first = self.step(Op::And, 0, [self.thread, Operand::constant(!mask)]);
        let place = place.bits().map_or_else(|| self.masked(place, mask), |bits| Operand::constant(bits & mask));
        self.offset_by(first, place)
    }

    /// Nothing has cleared the words of the lanes that the last warp lacks.
    fn existing_thread(&mut self, thread: Operand) -> Operand {
        let [width, height, depth] = [0, 1, 2].map(|axis| self.block_size(axis));
        let last = match (width.bits(), height.bits(), depth.bits()) {
            (Some(x), Some(y), Some(z)) if (x * y * z).is_multiple_of(WARP_LANES) => return thread,
            (Some(x), Some(y), Some(z)) => Operand::constant(x * y * z - 1),
            _ => {
                let area = self.compute(Op::Mul24, 0, [width, height]);
                self.compute(Op::Mad24, 0, [area, depth, Operand::constant(u32::MAX)])
            }
        };
        self.step(Op::IMin, 0, [thread, last])
    }

    /// `quadop` adds floats. So each half of the word crosses as the low bits of a float near one, added to zero.
    fn across_quad(&mut self, value: Operand, pattern: LanePattern) -> Operand {
        let halves = [self.masked(value, HALF_MASK), self.shift(Op::ShiftRight, value, HALF_BITS)];
        let [low, high] = halves.map(|half| {
            let float = self.compute(Op::Or, 0, [half, Operand::constant(1f32.to_bits())]);
            self.float_across_quad(float, pattern)
        });
        let halves = [self.masked(low, HALF_MASK), self.shift(Op::ShiftLeft, high, HALF_BITS)];
        self.compute(Op::Or, 0, halves)
    }

    fn float_across_quad(&mut self, float: Operand, pattern: LanePattern) -> Operand {
        let other = match pattern {
            LanePattern::QuadBroadcast(which) => which.into(),
            LanePattern::QuadSwap(1) => quad::ACROSS,
            LanePattern::QuadSwap(2) => quad::DOWN,
            // Each lane in turn is read by the one that wants it.
            _ => {
                return (0..4).fold(ZERO, |sum, other| {
                    let action = |lane| if pattern.source(lane) == other { quad::ADD } else { quad::KEEP_OWN };
                    self.pure(Op::Quad, quad::bits(other, [0, 1, 2, 3].map(action)), &[float, sum])
                });
            }
        };
        self.pure(Op::Quad, quad::bits(other, [quad::ADD; 4]), &[float, ZERO])
    }
}
