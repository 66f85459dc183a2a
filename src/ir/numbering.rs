//! The table behind value numbering: it finds an earlier instruction equal to a new one.
//!
//! It holds positions only, and compares against the stream. The input chooses the constants and so can make hashes
//! collide; therefore a search looks at a few buckets at most, and the price of a miss is a repeated instruction.

use super::{Inst, Program, Traits, Value};
use crate::arena::{Context, Vec};

const MAX_PROBES: u32 = 24;

pub(super) struct Numbering<'a> {
    buckets: Vec<'a, Value>,
    occupied: u32,
}

pub(super) enum Found {
    Nothing,
    Usable(Value),
    Unusable(Value),
}

#[inline]
fn hash(program: &Program, inst: &Inst) -> u32 {
    let mix = |state: u32, word: u32| (state.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1);
    let head = inst.head().into_iter().fold(0, mix);
    let [a, b, c] = inst.args;
    let state = if inst.op.is(Traits::LIST) {
        program.operands(inst).iter().fold(head, |state, operand| mix(state, operand.0))
    } else {
        mix(head, a.0 ^ b.0.rotate_left(11) ^ c.0.rotate_left(22))
    };
    state ^ state >> 16
}

#[inline]
fn equal(program: &Program, a: &Inst, b: &Inst) -> bool {
    a.head() == b.head() && if a.op.is(Traits::LIST) { have_equal_lists(program, a, b) } else { a.args == b.args }
}

#[inline(never)]
fn have_equal_lists(program: &Program, a: &Inst, b: &Inst) -> bool {
    program.operands(a).iter().eq(program.operands(b))
}

impl<'a> Numbering<'a> {
    pub(super) fn new(cx: &'a Context<'a>, expected: u32) -> Self {
        let buckets = expected.clamp(32, super::builder::MAX_INSTRUCTIONS).next_power_of_two() * 2;
        Self { buckets: Vec::filled(cx, buckets, Value::NONE), occupied: 0 }
    }

    /// Notes that `inst` will be at `position`, if its first bucket is free. Then it is new, as most are.
    #[inline]
    pub(super) fn insert_at_once(&mut self, program: &Program, inst: &Inst, position: Value) -> bool {
        if inst.op.is(Traits::LIST) {
            return false;
        }
        let first = hash(program, inst) & self.buckets.len().wrapping_sub(1);
        let Some(bucket) = self.buckets.get_mut(first).filter(|bucket| bucket.is_none()) else { return false };
        (*bucket, self.occupied) = (position, self.occupied + 1);
        true
    }

    /// Looks for an instruction equal to `inst`. Unless there is a `usable` one, notes that `inst` will be at `position`.
    #[inline]
    pub(super) fn find_or_insert(
        &mut self,
        program: &Program,
        inst: &Inst,
        position: Value,
        usable: impl Fn(Value) -> bool,
    ) -> Found {
        let (start, mask) = (hash(program, inst), self.buckets.len().wrapping_sub(1));
        let (mut bucket, mut found) = (start & mask, Found::Nothing);
        for probe in 0..MAX_PROBES {
            bucket = start.wrapping_add(probe) & mask;
            let candidate = self.buckets[bucket];
            let Some(earlier) = program.insts.get(candidate) else {
                self.occupied += 1;
                break;
            };
            if equal(program, earlier, inst) {
                if usable(candidate) {
                    return Found::Usable(candidate);
                }
                found = Found::Unusable(candidate);
                break;
            }
        }
        self.buckets[bucket] = position;
        found
    }

    #[inline]
    pub(super) fn is_crowded(&self) -> bool {
        self.occupied > self.buckets.len() / 2
    }

    #[cold]
    pub(super) fn grow(&mut self, cx: &'a Context<'a>, program: &Program) {
        let buckets = self.buckets.len().saturating_mul(2);
        let old = core::mem::replace(&mut self.buckets, Vec::with_capacity(cx, buckets));
        self.buckets.resize(buckets, Value::NONE);
        let mask = buckets.wrapping_sub(1);
        self.occupied = 0;
        for (_, &position) in old.entries() {
            let Some(inst) = program.insts.get(position) else { continue };
            let start = hash(program, inst);
            let mut probes = (0..MAX_PROBES).map(|probe| start.wrapping_add(probe) & mask);
            if let Some(bucket) = probes.find(|&bucket| self.buckets[bucket].is_none()) {
                self.buckets[bucket] = position;
                self.occupied += 1;
            }
        }
    }
}
