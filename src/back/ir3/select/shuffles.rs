//! Shuffles, in the compute shaders of an a6xx.
//!
//! `shfl` reads the thread at a distance that is the same for the whole wave. Where threads want different distances,
//! it runs once for each. It leaves its destination alone if that thread is not active, so the destination starts as a
//! value of this shader.

use super::super::isa::memory::{self, Shuffle};
use super::super::isa::{self, Form};
use super::super::operand::*;
use super::Selector;
use super::control::Branch;
use crate::arena::Result;
use crate::back::machine::{Constraints, Kind, Operand, Traits};
use crate::back::select::Select;
use crate::ir::{self, LanePattern, Op, SystemValue, Value};

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn shuffle(&mut self, inst: &ir::Inst) -> Result<Operand> {
        let ([value, lane, _], is_uniform) = (self.operands(inst), !self.shader.is_divergent(inst.args[1]));
        let value = self.register(value);
        Ok(match inst.op {
            Op::Swizzle | Op::QuadSwizzle => self.swizzle(value, inst.lane_pattern()),
            _ if is_uniform => self.read_lane(value, lane),
            Op::ReadLane => self.read_first(lane).map(|lane| self.read_lane(value, lane))?,
            _ => match self.common_distance(inst.args[1]) {
                Some((mode, distance)) => self.shfl(mode, value, distance, ZERO),
                None => self.shuffle_by_rounds(value, lane),
            },
        })
    }

    /// `value` in the thread at `distance`, or `fallback` if that is not active.
    fn shfl(&mut self, mode: Shuffle, value: Operand, distance: Operand, fallback: Operand) -> Operand {
        let (destination, distance) = (self.copy(fallback), self.within_wave(distance));
        self.add_run(&[destination], Operand::NONE.in_field(Field::Bit32).constraints | Constraints::TIED);
        self.add_vector(&[value], Field::Bit1);
        if distance.bits().is_none() {
            self.add_vector(&[distance], Field::Bit24);
        }
        self.issue(Form::Local, memory::shfl(mode, distance.bits()), Traits::PURE, 1)[0]
    }

    fn within_wave(&mut self, lane: Operand) -> Operand {
        let mask = self.lanes() - 1;
        match lane.bits() {
            Some(bits) => Operand::constant(bits & mask),
            None => self.compute(isa::AND_B, [lane, Operand::constant(mask)]),
        }
    }

    /// How each thread gets from its own number to `lane`, if that is the same for all.
    fn common_distance(&mut self, lane: Value) -> Option<(Shuffle, Operand)> {
        let (program, mask) = (self.program, self.lanes() - 1);
        let mut inst = &program[lane];
        if inst.op == Op::And && program.constant(inst.args[1]).is_some_and(|bits| bits & mask == mask) {
            inst = &program[inst.args[0]];
        }
        let mode = match inst.op {
            Op::Xor => Shuffle::Xor,
            Op::IAdd => Shuffle::RotateDown,
            Op::ISub => Shuffle::RotateUp,
            _ => return None,
        };
        let is_own = |value: Value| program[value].is_system_value(SystemValue::LaneId);
        let distance = match inst.args {
            [own, distance, _] if is_own(own) => distance,
            [distance, own, _] if is_own(own) && inst.op != Op::ISub => distance,
            _ => return None,
        };
        (!self.shader.is_divergent(distance)).then(|| (mode, self.values[distance]))
    }

    fn swizzle(&mut self, value: Operand, pattern: LanePattern) -> Operand {
        let constant = |number: u8| Operand::constant(number.into());
        match pattern {
            LanePattern::Xor(bits) | LanePattern::QuadSwap(bits) => {
                self.shfl(Shuffle::Xor, value, constant(bits), ZERO)
            }
            LanePattern::Rotate { by, cluster } => {
                let ahead = self.shfl(Shuffle::RotateDown, value, constant(by), ZERO);
                if u32::from(cluster) == self.lanes() {
                    return ahead;
                }
                let back = constant(cluster.wrapping_sub(by));
                let (behind, place) = (self.shfl(Shuffle::RotateUp, value, back, ZERO), self.place_in(cluster.into()));
                let is_ahead = self.compute(isa::CMPS_U | isa::LT, [place, back]);
                self.compute(isa::SEL_B32, [ahead, is_ahead, behind])
            }
            LanePattern::QuadBroadcast(which) => {
                let place = self.place_in(4);
                (1..4).fold(value, |chosen, bits| {
                    let other = self.shfl(Shuffle::Xor, value, constant(bits), ZERO);
                    let is_wanted = self.compute(isa::EQUALS, [place, constant(which ^ bits)]);
                    self.compute(isa::SEL_B32, [other, is_wanted, chosen])
                })
            }
        }
    }

    /// If that thread is not active, the shared register still holds what this shader last put there.
    fn read_lane(&mut self, value: Operand, lane: Operand) -> Operand {
        let (own, lane) = (self.place_in(self.lanes()), self.within_wave(lane));
        let is_read = self.compute(isa::EQUALS, [own, lane]);
        let skip = self.branch_if(is_read).opposite();
        self.unless(skip, |this| this.store_element(this.broadcast, Operand::NONE, 0, value));
        self.posted()
    }

    /// Each round serves the threads that want the same distance as the first that still waits. All stay to the end,
    /// since only active threads can be read.
    #[inline(never)]
    fn shuffle_by_rounds(&mut self, value: Operand, lane: Operand) -> Operand {
        let own = self.place_in(self.lanes());
        let difference = self.compute(isa::SUB_U, [lane, own]);
        let wanted = self.within_wave(difference);
        [ZERO, ONE].into_iter().for_each(|first| self.walk.add_edge(first));
        let [so_far, is_waiting] = [WORD; 2].map(|class| self.phi(class));
        self.marker(Kind::Loop, Self::plain_branch(Kind::Loop, true), false);
        let skip = self.branch_if(is_waiting).opposite();
        self.unless(skip, |this| this.post(wanted));
        let distance = self.posted();
        let offered = self.shfl(Shuffle::RotateDown, value, distance, ZERO);
        let differs = self.compute(isa::DIFFERS, [wanted, distance]);
        let result = self.compute(isa::SEL_B32, [so_far, differs, offered]);
        let still_waits = self.compute(isa::AND_B, [is_waiting, differs]);
        let is_done = self.vote(Op::Any, still_waits).opposite();
        self.walk.add_edge(result);
        self.marker(Kind::BreakIf, is_done, false);
        [result, still_waits].into_iter().for_each(|again| self.walk.add_edge(again));
        let last = self.phi(WORD);
        self.marker(Kind::EndLoop, Branch::plain(isa::JUMP), false);
        last
    }
}
