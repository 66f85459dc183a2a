//! Takes the constants out of addresses, so that neighbouring accesses share the rest and can be merged.
//!
//! Beside each integer that it copies, the pass builds the same sum without its constants. An access takes that as its
//! address and the constants as its offset, and whichever of the two sums is left unused dies.
//!
//! - `ranges` follows what the branches on the way prove about an index. A clamp that they make needless is left out
//!   of the second sum only, since the accesses here never leave their arm.
//! - `ranks` regroups sums and products, so that the terms which change least often are combined first.

mod ranges;
mod ranks;

use super::Shader;
use super::rebuild::Rebuild;
use crate::arena::{Boxed, Result, Table};
use crate::ir::{BufferChecks, Inst, Op, OpSet, Traits, Type, Value};
use ranges::Ranges;
use ranks::Ranks;

const ACCESSES: OpSet = {
    use Op::*;
    OpSet::of(&[LoadBuffer, StoreBuffer, LoadShared, StoreShared, LoadScratch, StoreScratch])
};
/// No instruction has room for a larger offset, and no access would be its neighbour.
const MAX_OFFSET: u32 = 1 << 24;

/// A new value and a constant, whose sum is some old value.
#[derive(Clone, Copy, Default)]
struct Split {
    base: Value,
    constant: u32,
}

pub(super) struct Splitting<'a> {
    /// The base is absent where there is nothing to take out.
    splits: Table<'a, Value, Split>,
    ranges: Ranges<'a>,
    ranks: Ranks<'a>,
}

/// Whether nothing but one user needs the sum or product that `value` is, with or without a constant added.
fn is_private(r: &Rebuild, value: Value) -> bool {
    r.analysis.uses[value] == 1 && r.analysis.uses[r.old.split_sum(value).0] == 1
}

impl<'a> Splitting<'a> {
    #[inline(never)]
    pub fn plan(shader: &Shader<'a>) -> Result<Option<Boxed<'a, Self>>> {
        let (cx, program) = (shader.cx, &shader.program);
        let may_improve = |inst: &Inst| match inst.op {
            Op::IAdd | Op::Or | Op::UMin => program.constant(inst.args[1]).is_some(),
            Op::IMul => program.constant(inst.args[1]).is_none(),
            _ => false,
        };
        if !shader.analysis.live_ops.intersects(ACCESSES) || !shader.live().any(|(_, inst)| may_improve(inst)) {
            return Ok(None);
        }
        let (splits, ranges) = (Table::filled(cx, program.insts.len(), Split::default()), Ranges::new(cx, program));
        Boxed::new(cx, || Self { splits, ranges, ranks: Ranks::new(cx) }).map(Some)
    }

    /// Copies the instruction at `at`.
    #[inline]
    pub fn visit(&mut self, r: &mut Rebuild, at: Value) {
        let inst = &r.old[at];
        self.ranges.arrive_at(at);
        if ACCESSES.contains(inst.op) && self.splits.get(inst.address()).is_some_and(|split| split.base.is_some()) {
            let access = self.split_access(r, at);
            let value = r.b.emit(access);
            r.define(at, value);
        } else if inst.ty() == Type::Word && ranges::FOLLOWED.contains(inst.op) {
            self.copy_arithmetic(r, at);
        } else {
            r.copy(at);
            if inst.op.is(Traits::MARKER) {
                self.ranges.pass_marker(r, at);
            }
        }
    }

    #[inline(never)]
    fn copy_arithmetic(&mut self, r: &mut Rebuild, at: Value) {
        let Inst { op, args: [x, y, _], .. } = r.old[at];
        if matches!(op, Op::IAdd | Op::IMul) {
            let operands = [x, y].map(|operand| (r.value(operand), is_private(r, operand)));
            let value = self.ranks.combine(&mut r.b, op, operands);
            r.define(at, value);
        } else {
            r.copy(at);
        }
        self.ranges.note(r, at);
        self.splits[at] = self.split(r, at).unwrap_or_default();
    }

    fn parts(&self, r: &mut Rebuild, old: Value) -> Split {
        Some(self.splits[old]).filter(|split| split.base.is_some()).unwrap_or(Split { base: r.value(old), constant: 0 })
    }

    fn split(&mut self, r: &mut Rebuild, at: Value) -> Option<Split> {
        let Inst { op, args: [x, y, _], .. } = r.old[at];
        let (first, second) = (self.parts(r, x), self.parts(r, y));
        let has_parts = self.splits[x].base.is_some() || self.splits[y].base.is_some();
        let whole = r.value(x);
        Some(match (op, r.b.program.constant(second.base).filter(|_| second.constant == 0)) {
            (Op::IAdd, Some(bits)) => Split { constant: first.constant.wrapping_add(bits), ..first },
            (Op::Or, Some(bits)) if r.b.known(whole).mask() & bits == 0 => {
                Split { constant: first.constant.wrapping_add(bits), ..first }
            }
            (Op::UMin, Some(last)) if self.ranges.afresh(r, x).high <= last => first,
            _ if !has_parts => return None,
            (Op::Shl | Op::IMul, Some(bits)) => {
                let factor = if op == Op::Shl { 1 << (bits % 32) } else { bits };
                Split { base: r.b.binary(op, first.base, second.base), constant: first.constant.wrapping_mul(factor) }
            }
            (Op::IAdd, None) => {
                let operands = [(first.base, is_private(r, x)), (second.base, is_private(r, y))];
                let base = self.ranks.combine(&mut r.b, op, operands);
                Split { base, constant: first.constant.wrapping_add(second.constant) }
            }
            (Op::ISub, None) => Split {
                base: r.b.isub(first.base, second.base),
                constant: first.constant.wrapping_sub(second.constant),
            },
            _ => return None,
        })
    }

    #[inline(never)]
    fn split_access(&mut self, r: &mut Rebuild, at: Value) -> Inst {
        let (access, address) = (r.translated(at), r.old[at].address());
        let (Split { base, constant }, lowest) = (self.splits[address], self.ranges.of(r, address).low);
        let is_buffer = matches!(access.op, Op::LoadBuffer | Op::StoreBuffer);
        let b = &mut *r.b;
        let checks = if is_buffer { b.capabilities.buffer_checks } else { BufferChecks::BelowLimit };
        // Two elements would then be merged, and an array may end between them.
        if checks == BufferChecks::WholeAccess && b.program.alignment(base) > b.program.alignment(access.address()) {
            return access;
        }
        let adds_up = checks != BufferChecks::BelowLimit || b.known(base).is_natural() || lowest >= constant;
        if adds_up
            && constant.saturating_add(access.offset()) < MAX_OFFSET
            && constant.is_multiple_of(4.min(access.ty().bytes()))
        {
            access.with_address(base).advanced(constant)
        } else {
            access.with_address(b.with_word(Op::IAdd, base, constant))
        }
    }
}
