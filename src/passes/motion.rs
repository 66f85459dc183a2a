//! Code motion: what a loop would compute again in every round goes before it, and what only one arm of an `If` needs
//! goes into that arm.
//!
//! Both are cautious. A hoisted value holds a register throughout its loop, so each loop takes only a few. Nothing
//! that a derivative depends on is sunk, since the other lanes of its quad may not enter the arm.

use super::nesting::Nesting;
use super::rebuild::{Rebuild, rebuild};
use super::{Shader, spend_in_batches};
use crate::arena::{BitSet, Boxed, Result, Table};
use crate::ir::{BufferChecks, Inst, Op, Program, Traits, Value};

/// How many more values than before may be live throughout a loop.
const MAX_HOISTED: u32 = 8;
/// How far up two arms are followed in search of one that holds both.
const MAX_CLIMB: u32 = 16;
/// A copy of the program is not worth fewer moves than this. A move out of a loop counts double.
const MIN_GAIN: u32 = 4;

struct Moves<'a> {
    nesting: Nesting<'a>,
    /// For a `Loop`, the first instruction to go before it; for an `If` or `Else`, the first to go after it; and for
    /// an instruction that moves, the next that goes with it.
    next: Table<'a, Value, Value>,
    is_moved: BitSet<'a, Value>,
    gain: u32,
}

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    let (cx, live_ops, len) = (shader.cx, shader.analysis.live_ops, shader.program.insts.len());
    if !live_ops.contains(Op::If) && !live_ops.contains(Op::Loop) {
        return Ok(false);
    }
    let nesting = Nesting::new(cx, &shader.program)?;
    let next = Table::filled(cx, len, Value::NONE);
    let moves = &mut *Boxed::new(cx, || Moves { nesting, next, is_moved: BitSet::new(cx, len), gain: 0 })?;
    if live_ops.contains(Op::Loop) {
        moves.hoist(shader)?;
    }
    if live_ops.contains(Op::If) {
        moves.sink(shader)?;
    }
    if moves.gain < MIN_GAIN {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            match r.old[at].op {
                Op::Loop => {
                    moves.copy_list(r, at);
                    r.copy(at);
                }
                Op::If | Op::Else => {
                    r.copy(at);
                    moves.copy_list(r, r.arm_entered(at));
                }
                _ if moves.is_moved.contains(at) => {}
                _ => r.copy(at),
            }
        }
        Ok(())
    })?;
    Ok(true)
}

/// Whether it gives the same wherever it stands, and is harmless in a lane that did not ask for it.
fn is_movable(inst: &Inst) -> bool {
    match inst.op {
        Op::LoadUniform | Op::BufferSize => inst.descriptor().is_none(),
        Op::Interpolate => !inst.is_interpolated_at_offset(),
        op => op.is(Traits::ALU) || matches!(op, Op::Input | Op::System | Op::Supplied | Op::LoadConstant),
    }
}

/// One that follows an exit may be a stray where the source would not run it. It must then be checked on its own, or
/// it would spoil a neighbour that it is merged with.
fn is_steady_load(shader: &Shader, inst: &Inst, follows_exit: bool) -> bool {
    let is_checked_alone = || {
        shader.capabilities.buffer_checks == BufferChecks::EachWord
            && !shader.program.may_wrap(inst.address(), inst.offset())
    };
    inst.op == Op::LoadBuffer
        && inst.descriptor().is_none()
        && shader.interface.is_unchanging(inst)
        && (!follows_exit || is_checked_alone())
}

impl<'a> Moves<'a> {
    fn copy_list(&self, r: &mut Rebuild, marker: Value) {
        let mut at = marker;
        while let Some(&next) = self.next.get(at).filter(|next| next.is_some()) {
            r.take_origin_of(next);
            r.copy(next);
            at = next;
        }
        r.take_origin_of(marker);
    }

    #[inline(never)]
    fn hoist(&mut self, shader: &Shader<'a>) -> Result {
        let program = &shader.program;
        // For each `Loop`: the end of its list, and how many more registers the list holds.
        let mut lists = Table::filled(shader.cx, program.insts.len(), (Value::NONE, 0u32));
        let mut with_exit = BitSet::new(shader.cx, program.insts.len());
        for (at, inst) in shader.live() {
            shader.cx.spend(1)?;
            if inst.op == Op::BreakIf {
                with_exit.insert(inst.opening());
            }
            let arm = self.nesting.arm(at);
            let is_in_loop = || program[arm].op == Op::Loop && program.repeats(program[arm].arm_end());
            if arm.is_none()
                || !(is_movable(inst) || is_steady_load(shader, inst, with_exit.contains(arm)))
                || !is_in_loop()
            {
                continue;
            }
            let is_hoisted = |operand| operand > arm && self.is_moved.contains(operand);
            if !program.uses(at).all(|operand| operand < arm || is_hoisted(operand) || program[operand].op == Op::Const)
            {
                continue;
            }
            let freed = program.uses(at).filter(|&operand| is_hoisted(operand) && shader.analysis.uses[operand] == 1);
            let (last, held) = lists[arm];
            let held = (held + 1).saturating_sub(freed.count() as u32);
            if held <= MAX_HOISTED {
                self.next[if last.is_none() { arm } else { last }] = at;
                lists[arm] = (at, held);
                self.is_moved.insert(at);
                self.gain += match inst.op {
                    Op::FNeg | Op::FAbs | Op::System => 0,
                    Op::LoadBuffer => MIN_GAIN,
                    _ => 2,
                };
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn sink(&mut self, shader: &Shader<'a>) -> Result {
        let (cx, program) = (shader.cx, &shader.program);
        // The innermost arm that holds all the uses seen so far. A value that has had none names itself.
        let mut wanted_in = Table::with_capacity(cx, program.insts.len());
        program.insts.keys().for_each(|at| _ = wanted_in.push(at));
        let mut feeds_derivative = BitSet::new(cx, 0);
        for at in program.insts.keys().rev() {
            spend_in_batches(cx, at)?;
            let inst = &program[at];
            if !shader.analysis.is_live(at) || inst.op == Op::Const {
                continue;
            }
            let is_pinned = feeds_derivative.contains(at) || program.takes_derivatives(at);
            let mut arm = self.nesting.arm(at);
            if self.is_moved.contains(at) {
                arm = self.nesting.arm(arm);
            } else if wanted_in[at] != arm
                && !is_pinned
                && is_movable(inst)
                && let Some(inner) = self.deepest_arm(program, arm, wanted_in[at])
            {
                self.next[at] = core::mem::replace(&mut self.next[inner], at);
                self.is_moved.insert(at);
                self.gain += 1;
                arm = inner;
            }
            if inst.op == Op::EndLoop {
                // What goes round is needed in the loop itself, and its phi is seen too late to say so.
                for again in program.phis(inst.opening()).map(|phi| program[phi].again()) {
                    wanted_in[again] = Value::NONE;
                }
            }
            for operand in program.uses(at) {
                let earlier = wanted_in[operand];
                wanted_in[operand] = if earlier == operand { arm } else { self.common_arm(earlier, arm) };
                if is_pinned {
                    feeds_derivative.insert(operand);
                }
            }
        }
        Ok(())
    }

    fn common_arm(&self, mut first: Value, mut second: Value) -> Value {
        for _ in 0..MAX_CLIMB {
            if first == second || first.is_none() || second.is_none() {
                return first.max(second);
            }
            (first, second) = (first.min(second), self.nesting.arm(first.max(second)));
        }
        Value::NONE
    }

    /// The deepest arm from `wanted` outwards that lies inside `outer`, with no loop between.
    fn deepest_arm(&self, program: &Program, outer: Value, wanted: Value) -> Option<Value> {
        let (mut arm, mut deepest) = (wanted, None);
        for _ in 0..MAX_CLIMB {
            if arm == outer {
                return deepest;
            }
            deepest = if program.insts.get(arm)?.op == Op::Loop { None } else { deepest.or(Some(arm)) };
            arm = self.nesting.arm(arm);
        }
        None
    }
}
