//! Unrolls counted loops, and tidies the others: it drops idle phis and loops that turned out to run once, and
//! moves a test that cannot fail at first from the top to the bottom.
//!
//! Unrolling is worth most where it makes array indices constant, since the array then needs no storage at all.

use super::Shader;
use super::rebuild::{LoopPlan, rebuild};
use super::trip_count::{Trips, is_needless_at_first, rounds_of_counter, trips};
use super::watchdog::never_holds;
use crate::arena::{BitSet, Result, Table, Vec};
use crate::ir::{Flags, Inst, Op, Traits, Value};

/// The rounds, and the instructions after unrolling, up to which a loop is unrolled for its own sake.
const MAX_ROUNDS: u32 = 32;
const MAX_SIZE: u32 = 640;
/// The size up to which a loop is unrolled so that the loads of its rounds can overlap.
const MAX_SIZE_FOR_LOADS: u32 = 1280;
/// Of a longer loop with loads, so many rounds of so many instructions in all are laid out together.
const MAX_TOGETHER: u8 = 4;
const MAX_SIZE_TOGETHER: u32 = 400;
/// The size up to which a loop is unrolled for the sake of an array.
const MAX_SIZE_FOR_ARRAYS: u32 = 4096;
/// What all unrolling together may add to a program, beyond doubling it.
const MAX_GROWTH: u32 = 8192;

#[derive(Clone, Copy, Default)]
struct Candidate {
    /// Its instructions, counting the loops inside as they will be.
    size: u32,
    rounds: Option<u32>,
    has_loop: bool,
    /// It reads a texture, or a buffer that none of its stores can reach.
    waits: bool,
    /// A branch or a barrier keeps the loads of one round apart from those of the next.
    is_divided: bool,
    /// The source asks for it to be unrolled.
    is_hinted: bool,
    /// Its first `BreakIf` could as well stand at its end.
    can_rotate: bool,
    /// Whether it indexes an array by its counters alone.
    indexes_array: bool,
}

/// Returns whether it made a new program.
#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.analysis.live_ops.contains(Op::Loop) {
        return Ok(false);
    }
    let mut plans = Table::filled(shader.cx, shader.program.insts.len(), LoopPlan::Keep);
    let mut never_true = BitSet::new(shader.cx, 0);
    if !plan(shader, &mut plans, &mut never_true)? {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            match r.old[at].op {
                Op::Loop => r.begin_loop(at, plans[at], &[]),
                Op::And if never_true.contains(at) => {
                    let never = r.b.boolean(false);
                    r.define(at, never);
                }
                _ => r.copy(at),
            }
        }
        Ok(())
    })?;
    Ok(true)
}

/// Returns whether there is anything to do.
#[inline(never)]
fn plan(shader: &Shader, plans: &mut Table<Value, LoopPlan>, never_true: &mut BitSet<Value>) -> Result<bool> {
    let (cx, program) = (shader.cx, &shader.program);
    let (mut outer, mut current) = (Vec::new(cx), Candidate::default());
    let mut from_counters = BitSet::new(cx, program.insts.len());
    let (mut has_work, mut allowance) = (false, MAX_GROWTH + program.insts.len());
    for (at, inst) in shader.live() {
        cx.spend(1)?;
        if outer.is_empty() && !matches!(inst.op, Op::Const | Op::Pack | Op::Loop) {
            continue;
        }
        let is_counter = inst.op == Op::LoopPhi && from_counters.contains(inst.first());
        let will_fold = inst.op.is(Traits::ALU) && program.uses(at).all(|operand| from_counters.contains(operand));
        if inst.op == Op::Const || is_counter || will_fold {
            from_counters.insert(at);
        }
        current.size = current.size.saturating_add(cost_of(inst));
        match inst.op {
            Op::Loop => {
                outer.push(core::mem::take(&mut current));
                current.is_hinted = inst.flags.contains(Flags::UNROLLS);
            }
            Op::LoadBuffer => current.waits |= shader.interface.is_unchanging(inst),
            Op::Sample | Op::Fetch => current.waits = true,
            Op::If | Op::Barrier => current.is_divided = true,
            Op::LoopPhi => has_work |= program.is_idle_phi(at),
            Op::LoadVariable | Op::StoreVariable => current.indexes_array |= from_counters.contains(inst.address()),
            Op::BreakIf if never_holds(cx, program, inst.condition())? => {
                has_work |= never_true.insert(inst.condition())
            }
            Op::BreakIf => {
                current.can_rotate |= is_needless_at_first(program, at);
                let trips = trips(cx, program, at)?;
                if let Trips::Constant(rounds) | Trips::IfFolded(rounds) = trips
                    && (trips == Trips::Constant(rounds) || shader.interface.float_modes.suit_folding())
                {
                    current.rounds = Some(rounds.min(current.rounds.unwrap_or(rounds)));
                }
            }
            Op::EndLoop => {
                let inner = core::mem::replace(&mut current, outer.pop().unwrap_or_default());
                let size = inner
                    .unrolled_size(shader.capabilities.unroll_limit)
                    .filter(|&size| size <= allowance.saturating_add(inner.size));
                if let Some(size) = size {
                    allowance -= size.saturating_sub(inner.size);
                    plans[inst.opening()] = LoopPlan::Unroll;
                } else if inner.can_rotate && program[Value(at.0 - 1)].op != Op::BreakIf {
                    let together = inner.rounds_together(shader, inst.opening(), allowance);
                    let growth = inner.size * u32::from(together - 1);
                    (allowance, current.size) = (allowance - growth, current.size.saturating_add(growth));
                    plans[inst.opening()] = LoopPlan::Rotate { together };
                }
                // A loop that runs once and has other exits would only be copied as it is.
                has_work |= plans[inst.opening()] != LoopPlan::Keep && program.repeats(at);
                has_work |= !program.repeats(at) && is_needless(shader, inst.opening());
                current.size = current.size.saturating_add(size.unwrap_or(inner.size));
                current.has_loop |= size.is_none() || inner.has_loop;
                current.indexes_array |= inner.indexes_array;
            }
            _ => {}
        }
    }
    Ok(has_work)
}

/// Whether a loop that runs once still has the shape of one that repeats.
fn is_needless(shader: &Shader, opening: Value) -> bool {
    let first = &shader.program[opening.next()];
    first.op != Op::BreakIf || shader.program.constant(first.condition()).is_some()
}

fn cost_of(inst: &Inst) -> u32 {
    match inst.op {
        Op::Const | Op::Extract | Op::FNeg | Op::FAbs => 0,
        op if op.is(Traits::PHI) => 0,
        _ => 1,
    }
}

impl Candidate {
    /// A metered loop keeps its rounds, since the driver has granted a number of them.
    #[inline(never)]
    fn rounds_together(&self, shader: &Shader, opening: Value, allowance: u32) -> u8 {
        let may_pay = self.waits
            && !self.is_divided
            && !self.has_loop
            && shader.capabilities.unroll_limit > MAX_SIZE
            && !shader.interface.is_metered;
        let rounds = if may_pay { rounds_of_counter(&shader.program, opening).unwrap_or(1) } else { 1 };
        let fits = |count: u32| {
            rounds.is_multiple_of(count) && self.size.saturating_mul(count) <= MAX_SIZE_TOGETHER.min(allowance)
        };
        (2..=MAX_TOGETHER).rev().find(|&count| fits(count.into())).unwrap_or(1)
    }

    fn unrolled_size(&self, chip_limit: u32) -> Option<u32> {
        let rounds = self.rounds?;
        let size = self.size.saturating_mul(rounds.max(1));
        let limit = if self.waits { MAX_SIZE_FOR_LOADS.min(chip_limit) } else { MAX_SIZE };
        let is_small = rounds <= MAX_ROUNDS && size <= limit && !self.has_loop;
        (rounds <= 1
            || is_small
            || self.is_hinted && size <= chip_limit
            || self.indexes_array && size <= MAX_SIZE_FOR_ARRAYS)
            .then_some(size)
    }
}
