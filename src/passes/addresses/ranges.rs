//! The range of each old word in the lanes that have come this way.
//!
//! The builder's facts hold everywhere. These also count the comparisons of the open arms, and the exits of the open
//! loops that were not taken. What a comparison narrowed is put back where its arm ends.

use crate::arena::{Context, Table, Vec};
use crate::ir::{Inst, Op, OpSet, Program, Traits, Type, Value};
use crate::passes::rebuild::Rebuild;

/// The ops whose range follows from those of their two operands.
pub(super) const FOLLOWED: OpSet = {
    use Op::*;
    OpSet::of(&[IAdd, ISub, IMul, Shl, UShr, UMin, And, Or, Xor])
};
/// A condition is taken apart into at most so many.
const MAX_PARTS: usize = 8;
/// So many of the values behind a compared one are looked at.
const MAX_TRACED: usize = 24;

/// Unsigned, with both ends included.
#[derive(Clone, Copy, Default)]
pub(super) struct Range {
    pub low: u32,
    pub high: u32,
}

impl Range {
    const ANY: Self = Self { low: 0, high: u32::MAX };
    const NATURAL: Self = Self { low: 0, high: i32::MAX as u32 };

    /// Anything, if either end has wrapped.
    fn between(low: Option<u32>, high: Option<u32>) -> Self {
        low.zip(high).map_or(Self::ANY, |(low, high)| Self { low, high })
    }

    fn and(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    fn is_natural(self) -> bool {
        self.high <= Self::NATURAL.high
    }
}

#[derive(Clone, Copy, Default)]
struct Narrowing {
    value: Value,
    before: Range,
    until: Value,
}

pub(super) struct Ranges<'a> {
    ranges: Table<'a, Value, Range>,
    narrowed: Vec<'a, Narrowing>,
}

impl<'a> Ranges<'a> {
    pub fn new(cx: &'a Context<'a>, program: &Program) -> Self {
        Self { ranges: Table::filled(cx, program.insts.len(), Range::ANY), narrowed: Vec::new(cx) }
    }

    #[inline]
    pub fn arrive_at(&mut self, at: Value) {
        while let Some(&Narrowing { value, before, .. }) = self.narrowed.last().filter(|last| last.until <= at) {
            self.ranges[value] = before;
            self.narrowed.pop();
        }
    }

    pub fn of(&self, r: &mut Rebuild, old: Value) -> Range {
        let new = r.value(old);
        self.ranges[old].and(Range { low: r.b.program.constant(new).unwrap_or(0), high: r.b.known(new).bound })
    }

    /// The same, with what has been learnt of its operands since it was computed.
    pub fn afresh(&self, r: &mut Rebuild, old: Value) -> Range {
        let (range, inst) = (self.of(r, old), &r.old[old]);
        if FOLLOWED.contains(inst.op) { range.and(self.follow(r, inst)) } else { range }
    }

    /// Call it for each word of [`FOLLOWED`].
    pub fn note(&mut self, r: &mut Rebuild, at: Value) {
        self.ranges[at] = self.follow(r, &r.old[at]);
    }

    #[inline(never)]
    fn follow(&self, r: &mut Rebuild, inst: &Inst) -> Range {
        let (x, y) = (self.of(r, inst.args[0]), self.of(r, inst.args[1]));
        let between = Range::between;
        match inst.op {
            Op::IAdd if y.low == y.high && !y.is_natural() => {
                between(x.low.checked_add_signed(y.low as i32), x.high.checked_add_signed(y.low as i32))
            }
            Op::IAdd => between(x.low.checked_add(y.low), x.high.checked_add(y.high)),
            Op::ISub => between(x.low.checked_sub(y.high), x.high.checked_sub(y.low)),
            Op::IMul => between(x.low.checked_mul(y.low), x.high.checked_mul(y.high)),
            Op::Shl if y.high < 32 => between(x.low.checked_mul(1 << (y.low % 32)), x.high.checked_mul(1 << y.high)),
            Op::UShr if y.high < 32 => Range { low: x.low >> y.high, high: x.high >> (y.low % 32) },
            Op::UMin => Range { low: x.low.min(y.low), high: x.high.min(y.high) },
            Op::And => Range { low: 0, high: x.high.min(y.high) },
            Op::Or | Op::Xor => Range { low: 0, high: u32::MAX.unbounded_shr((x.high | y.high).leading_zeros()) },
            _ => Range::ANY,
        }
    }

    /// Call it once the marker has been copied.
    #[inline(never)]
    pub fn pass_marker(&mut self, r: &mut Rebuild, at: Value) {
        let (old, marker) = (r.old, &r.old[at]);
        let (condition, holds, until) = match marker.op {
            Op::BreakIf => (marker.condition(), false, old[marker.opening()].arm_end()),
            Op::If | Op::Else => {
                let Some(arm) = old.insts.get(r.arm_entered(at)) else { return };
                let opening = if marker.op == Op::If { at } else { old[marker.arm_end()].opening() };
                (old[opening].condition(), arm.op == Op::If, arm.arm_end())
            }
            _ => return,
        };
        let mut parts = heapless::Vec::<(Value, bool), MAX_PARTS>::new();
        let (mut next, mut index) = (Some((condition, holds)), 0);
        while let Some((condition, holds)) = next {
            let Inst { op, args: [x, y, _], .. } = old[condition];
            // What finds no room is not learnt.
            match (op, holds) {
                (Op::Not, _) => _ = parts.push((x, !holds)),
                (Op::And, true) | (Op::Or, false) => _ = parts.extend_from_slice(&[(x, holds), (y, holds)]),
                _ if old.operand_type(&old[condition]) != Type::Word => {}
                _ => self.learn(r, if holds { Some(op) } else { op.negation() }, [x, y], until),
            }
            (next, index) = (parts.get(index).copied(), index + 1);
        }
    }

    fn learn(&mut self, r: &mut Rebuild, test: Option<Op>, [x, y]: [Value; 2], until: Value) {
        let (lesser, greater, gap) = match test {
            Some(Op::ULt | Op::ILt) => (x, y, 1),
            Some(Op::UGe | Op::IGe) => (y, x, 0),
            Some(Op::IEq) => (x, y, 0),
            Some(Op::INe) if r.old.constant(y) == Some(0) => (y, x, 1),
            _ => return,
        };
        let (below, mut above) = (self.of(r, lesser), self.of(r, greater));
        if test.is_some_and(Op::is_signed) {
            if !below.is_natural() {
                return;
            }
            above = above.and(Range::NATURAL);
        }
        let lowest = if test == Some(Op::IEq) { above.low } else { 0 };
        self.narrow(r, lesser, Range { low: lowest, high: above.high.saturating_sub(gap) }, until);
        self.narrow(r, greater, Range { low: below.low.saturating_add(gap), ..above }, until);
    }

    fn narrow(&mut self, r: &Rebuild, value: Value, to: Range, until: Value) {
        if !may_be_read_again(r, value) {
            self.narrowed.push(Narrowing { value, before: self.ranges[value], until });
            self.ranges[value] = self.ranges[value].and(to);
        }
    }
}

/// Whether `value` may be computed from a resource that should not change. A back end may read that once for a test and
/// again for an address, and a hostile author can change it in between.
#[inline(never)]
fn may_be_read_again(r: &Rebuild, value: Value) -> bool {
    let mut behind = heapless::Vec::<Value, MAX_TRACED>::new();
    let (mut next, mut index) = (Some(value), 0);
    while let Some(at) = next {
        let inst = &r.old[at];
        let is_suspect = if inst.op.is(Traits::ALU) || inst.op == Op::Extract {
            r.old.uses(at).any(|operand| r.old[operand].op != Op::Const && behind.push(operand).is_err())
        } else {
            inst.resources()[0].is_some() && r.b.interface.is_unchanging(inst)
        };
        if is_suspect {
            return true;
        }
        (next, index) = (behind.get(index).copied(), index + 1);
    }
    false
}
