//! Makes one operation on a pair of halves out of two on single halves.
//!
//! A forward scan compares each operation with the last few that have no partner yet. Two are paired if their operands
//! are together already: the same half, two constants, or the two lanes of one word or pair. One operand may need packing,
//! which costs what the pairing saves, and lets their users pair for free. The pair stands where the first one stood,
//! which becomes its low lane: a chip crosses the lanes of an operand for free, but not those of a result.

use super::Shader;
use super::rebuild::{Rebuild, rebuild};
use crate::arena::{Fixed, Result, Table};
use crate::ir::{Op, OpSet, Program, Traits, Type, Value};

/// How many operations may wait for a partner.
const WINDOW: u32 = 16;

struct Pairs<'a> {
    partners: Table<'a, Value, Value>,
}

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.program.has_other_widths || shader.capabilities.widths.half_pair == OpSet::EMPTY {
        return Ok(false);
    }
    let partners = Table::filled(shader.cx, shader.program.insts.len(), Value::NONE);
    let mut pairs = Pairs { partners };
    if !pairs.find(shader)? {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            match pairs.partners[at] {
                Value::NONE => r.copy(at),
                partner if partner < at => {}
                partner => build(r, [at, partner]),
            }
        }
        Ok(())
    })?;
    Ok(true)
}

/// The word that a half was taken from.
fn source_word(program: &Program, half: Value) -> Option<Value> {
    let inst = program.insts.get(half).filter(|inst| matches!(inst.op, Op::Truncate | Op::High))?;
    Some(inst.args[0])
}

impl Pairs<'_> {
    /// Returns whether there are any.
    #[inline(never)]
    fn find(&mut self, shader: &Shader) -> Result<bool> {
        let (program, pairable) = (&shader.program, shader.capabilities.widths.half_pair);
        let (mut waiting, mut count, mut has_found) = (Fixed([Value::NONE; WINDOW as usize]), 0, false);
        for (at, inst) in shader.live() {
            shader.cx.spend(1)?;
            if inst.op.is(Traits::MARKER) {
                count = 0;
            }
            if inst.ty() != Type::Half || !pairable.contains(inst.op) || !inst.op.keeps_type() || inst.op.takes_count()
            {
                continue;
            }
            let candidates = (count.max(WINDOW) - WINDOW..count).rev().map(|index| waiting[index % WINDOW]);
            let costs = candidates.filter_map(|first| Some((self.packs_needed(program, first, at)?, first)));
            // A modifier is free on a single half.
            let affordable = u32::from(!matches!(inst.op, Op::FNeg | Op::FAbs | Op::FSat));
            match costs.min_by_key(|&(packs, _)| packs).filter(|&(packs, _)| packs <= affordable) {
                Some((_, first)) => (self.partners[first], self.partners[at], has_found) = (at, first, true),
                None => (waiting[count % WINDOW], count) = (at, count + 1),
            }
        }
        Ok(has_found)
    }

    /// How many operands must be packed for `second` to be done along with `first`, if it can be.
    fn packs_needed(&self, program: &Program, first: Value, second: Value) -> Option<u32> {
        let (a, b) = (&program[first], &program[second]);
        if (a.op, a.flags) != (b.op, b.flags) || self.partners[first].is_some() {
            return None;
        }
        program.uses(first).zip(program.uses(second)).try_fold(0, |packs, (ours, theirs)| {
            let is_constant = |value| program.constant(value).is_some();
            let shares_word = source_word(program, ours).is_some_and(|word| source_word(program, theirs) == Some(word));
            if ours == theirs
                || self.partners[ours] == theirs
                || shares_word
                || is_constant(ours) && is_constant(theirs)
            {
                return Some(packs);
            }
            (theirs < first || is_constant(theirs)).then_some(packs + 1)
        })
    }
}

fn build(r: &mut Rebuild, [low, high]: [Value; 2]) {
    let old = r.old;
    let mut operands = Fixed([Value::NONE; 3]);
    for (place, lanes) in (0u32..).zip(old.uses(low).zip(old.uses(high))) {
        let halves = <[Value; 2]>::from(lanes).map(|half| {
            // The other lane of a word may be taken from it later than the first.
            if half > low && source_word(old, half).is_some() {
                r.copy(half);
            }
            r.value(half)
        });
        operands[place] = r.b.pack(Type::HalfPair, halves);
    }
    let pair = r.b.emit(old[low].with_args(operands.0).with_type(Type::HalfPair));
    for (at, half) in [low, high].into_iter().zip(r.b.unpack(pair)) {
        r.define(at, half);
    }
}
