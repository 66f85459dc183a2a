//! Regroups `(a + b) + c`, and products likewise, where `a` changes more often than the other two.
//!
//! Then `b + c` can leave a loop, or run once a wave on a scalar unit. Any grouping gives the same bits, so a rank is only
//! a guess, made from the new instructions as they come.

use crate::arena::{Context, Table};
use crate::ir::{Builder, Op, OpSet, SystemValue, Traits, Value};

/// In the order of how much there is to save.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    differs_by_lane: bool,
    /// Of the innermost loop in which it changes.
    depth: u8,
}

impl Rank {
    fn with(self, other: Self) -> Self {
        Self { differs_by_lane: self.differs_by_lane | other.differs_by_lane, depth: self.depth.max(other.depth) }
    }
}

pub(super) struct Ranks<'a> {
    ranks: Table<'a, Value, Rank>,
    /// The loops that are open after the last of them.
    depth: u8,
}

impl<'a> Ranks<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { ranks: Table::new(cx), depth: 0 }
    }

    /// `op` of two new values. Each comes with whether it may be taken apart.
    #[inline(never)]
    pub fn combine(&mut self, b: &mut Builder, op: Op, [x, y]: [(Value, bool); 2]) -> Value {
        for ((inner, is_private), (other, _)) in [(x, y), (y, x)] {
            let [first, second, _] = b.program[inner].args;
            // A constant term is better off in an offset, or as the third operand of a sum.
            let has_constant = [second, other].iter().any(|&term| b.program.constant(term).is_some());
            if !is_private || b.program[inner].op != op || has_constant && op == Op::IAdd {
                continue;
            }
            self.catch_up(b);
            let (often, seldom) =
                if self.ranks[first] > self.ranks[second] { (first, second) } else { (second, first) };
            if self.ranks[often] > self.ranks[seldom].with(self.ranks[other]) {
                let steady = b.binary(op, seldom, other);
                return b.binary(op, often, steady);
            }
        }
        b.binary(op, x.0, y.0)
    }

    fn catch_up(&mut self, b: &Builder) {
        let has_scalar_unit = b.capabilities.scalar != OpSet::EMPTY;
        for inst in b.program.insts.slice(self.ranks.len()..b.program.insts.len()) {
            let operands = b.program.operands(inst).iter().filter_map(|&operand| self.ranks.get(operand));
            let inherited = operands.fold(Rank::default(), |rank, &operand| rank.with(operand));
            let by_lane = Rank { differs_by_lane: has_scalar_unit, depth: 0 };
            self.ranks.push(match inst.op {
                Op::System if inst.is_system_value(SystemValue::GroupId) => inherited,
                Op::System | Op::Input | Op::Interpolate => by_lane,
                op if op.is(Traits::ALU | Traits::STABLE) => inherited,
                Op::LoadShared => Rank { depth: self.depth, ..by_lane },
                _ => Rank { depth: self.depth, ..inherited },
            });
            match inst.op {
                Op::Loop => self.depth = self.depth.wrapping_add(1),
                Op::EndLoop => self.depth = self.depth.wrapping_sub(1),
                _ => {}
            }
        }
    }
}
