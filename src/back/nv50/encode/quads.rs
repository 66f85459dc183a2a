//! The two fetches that take several instructions with no room between them for the allocator's moves.

use super::super::isa::{self, Flag, Op, quad, test, texture};
use super::super::operand::*;
use super::Encoder;
use super::flow::DIVERGENT_BRANCH_ENTRIES;
use crate::back::machine::{Constraints, Inst};

/// Four for the arguments of a fetch, and one to scale a cube's direction with.
pub const RESERVED_REGISTERS: u32 = 5;

impl Encoder<'_, '_> {
    /// The lanes whose level equals that of lane 0 branch to the fetch first, then those that agree with lane 1, and
    /// so on. Where whole quads agree, as they mostly do, it runs once.
    #[inline(never)]
    pub(super) fn fetch_by_level(&mut self, inst: &Inst) {
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        let level = uses.last().copied().unwrap_or_default().without(Constraints::ADJACENT);
        self.need_stack(DIVERGENT_BRANCH_ENTRIES);
        let push = self.jump(Op::PushJoin, 0);
        let branches = [0, 1, 2, 3].map(|lane| {
            let difference = quad::bits(lane, [quad::OWN_MINUS_OTHER; 4]) | Flag::Guard.written();
            self.push(Op::Quad, difference, &[], &[level, level]);
            self.jump(Op::Branch, Flag::Guard.when(test::EQUAL))
        });
        branches.into_iter().for_each(|branch| self.land(Some(branch)));
        self.push(Op::Texture, isa::bits_of(inst), defs, uses);
        self.land(Some(push));
        self.is_joining = true;
    }

    /// Wakes the whole quad. Its inactive lanes may hold anything in any allocated register, so only the reserved ones
    /// are written.
    #[inline(never)]
    pub(super) fn fetch_by_gradients(&mut self, inst: &Inst) {
        let (bits, count) = (isa::bits_of(inst), texture::argument_count(isa::bits_of(inst)));
        let uses = self.function.uses(inst);
        let source = |index: u32| uses.get(1 + index as usize).copied().unwrap_or_default();
        let (lane, axes) =
            (uses.first().map_or(0, |lane| lane.value), (uses.len() as u32).saturating_sub(1 + count) / 2);
        // A lane on the other side of the quad is a step forwards or backwards.
        let steps = |side: u32| {
            let step = if lane & side == 0 { quad::ADD } else { quad::OWN_MINUS_OTHER };
            quad::bits(lane, [0, 1, 2, 3].map(|other| if (other ^ lane) & side == 0 { quad::KEEP_OWN } else { step }))
        };
        self.need_stack(1);
        self.control(Op::QuadOn, 0);
        for axis in 0..axes {
            let target = reserved(axis);
            self.push(Op::Quad, quad::bits(lane, [quad::ADD; 4]), &[target], &[source(axis), ZERO]);
            self.push(Op::Quad, steps(1), &[target], &[source(count + axis), target]);
            self.push(Op::Quad, steps(2), &[target], &[source(count + axes + axis), target]);
        }
        if bits & texture::CUBE != 0 {
            self.scale_direction();
        }
        (axes..count).for_each(|index| self.push(Op::Move, 0, &[reserved(index)], &[source(index)]));
        self.push(Op::Texture, bits, &[reserved(0)], &[reserved(0)]);
        self.control(Op::QuadPop, 0);
    }

    fn scale_direction(&mut self) {
        let (scale, magnitude) = (reserved(RESERVED_REGISTERS - 1), |axis| reserved(axis).with(ABSOLUTE));
        self.push(Op::FMax, 0, &[scale], &[magnitude(0), magnitude(1)]);
        self.push(Op::FMax, 0, &[scale], &[magnitude(2), scale]);
        self.push(Op::Rcp, 0, &[scale], &[scale]);
        for coordinate in [0, 1, 2].map(reserved) {
            self.push(Op::FMul, 0, &[coordinate], &[coordinate, scale]);
        }
    }
}
