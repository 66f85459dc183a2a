//! Keeps helper lanes from doing harm.
//!
//! A helper runs a fragment shader only so that its neighbours can take derivatives. Its stores and atomics are dropped.
//! A lane that the source kills becomes one too, and runs on with values that the source never meant to use. So:
//!
//! - a killed lane does not vote, and loads from no raw address;
//! - it is not counted or elected, and nor is any helper if the shader writes memory, since the write would be lost;
//! - it leaves a loop that constants do not bound, and so does any helper that may be waiting for its own write.
//!
//! Where the chip can vote, such lanes stay in a loop while any other does, so derivatives after it are right.

use super::divergence::{self, Scope};
use super::rebuild::{Predication, Rebuild, rebuild};
use super::trip_count::{self, Trips};
use super::{Shader, Uniformity};
use crate::api::Stage;
use crate::arena::{Result, Table, Vec};
use crate::ir::{Flags, Inst, Op, OpSet, Payload, Traits, Type, Value, Variable, VariableId};

/// Where the chip cannot vote: for how many rounds in all a killed lane follows loops that its neighbours run alike.
const ROUNDS_FOR_KILLED_LANES: u32 = 1 << 16;

/// The ops whose result depends on which lanes count.
const COUNTS_LANES: OpSet =
    OpSet::of(&[Op::Ballot, Op::Elect, Op::ReadFirst, Op::Reduce, Op::InclusiveScan, Op::ExclusiveScan]);
const HARMED: OpSet = COUNTS_LANES.union(OpSet::of(&[Op::Loop, Op::Any, Op::All, Op::ReadLane, Op::LoadGlobal]));

/// The lanes that leave a loop early.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Leavers {
    #[default]
    None,
    Killed,
    /// Killed lanes, once they have used up [`ROUNDS_FOR_KILLED_LANES`].
    LongKilled,
    Helpers,
}

struct Plan<'a> {
    /// By the instruction at which they leave: a loop's first `BreakIf`, or its `EndLoop` if it has none.
    leavers: Table<'a, Value, Leavers>,
    /// From here on a lane may have been killed, in this round of a loop or in an earlier one.
    killed_from: Value,
    helpers_count: bool,
}

/// Returns whether it made a new program, which then has variables.
#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    let ops = shader.analysis.live_ops;
    let has_cause = ops.contains(Op::Demote) || ops.intersects(OpSet::MEMORY_WRITES);
    if shader.interface.stage != Stage::Fragment || !has_cause || !ops.intersects(HARMED) {
        return Ok(false);
    }
    if ops.contains(Op::Loop) {
        divergence::analyze(shader, Scope::Wave)?;
    }
    let Some(plan) = plan(shader)? else { return Ok(false) };
    rebuild(shader, |r| restrain(r, &plan))?;
    Ok(true)
}

#[inline(never)]
fn plan<'a>(shader: &Shader<'a>) -> Result<Option<Plan<'a>>> {
    let Shader { cx, program, analysis, capabilities, .. } = shader;
    let loses_writes =
        analysis.live_ops.intersects(OpSet::MEMORY_WRITES) && !capabilities.missing.contains(Op::IsHelper);
    let killed_from = first_reached(shader, |inst| inst.op == Op::Demote && inst.flags.contains(Flags::KILLS))?;
    let may_stick = |inst: &Inst| loses_writes && OpSet::MEMORY_WRITES.union(COUNTS_LANES).contains(inst.op);
    let stuck_from = first_reached(shader, may_stick)?;
    let last_derivative = shader.live().map(|(at, _)| at).filter(|&at| program.takes_derivatives(at)).last();
    let mut plan = Plan {
        leavers: Table::filled(cx, program.insts.len(), Leavers::None),
        killed_from,
        helpers_count: !loses_writes,
    };
    // Of each open loop: its `Loop`, its first `BreakIf`, and whether constants bound it.
    let (mut loops, mut has_work) = (Vec::<(Value, Value, bool)>::new(cx), false);
    for (at, inst) in shader.live() {
        cx.spend(1)?;
        match inst.op {
            Op::Loop => _ = loops.push((at, Value::NONE, false)),
            Op::BreakIf => {
                let (_, first_break, is_bounded) = loops.top();
                *first_break = at.min(*first_break);
                *is_bounded |= matches!(trip_count::trips(cx, program, at)?, Trips::Constant(_));
            }
            Op::EndLoop => {
                let is_helping = last_derivative > loops.first().map(|&(outermost, ..)| outermost);
                let (_, first_break, is_bounded) = loops.pop().unwrap_or_default();
                let is_divergent = analysis.uniformity[at] == Uniformity::Divergent;
                let leavers = match () {
                    _ if is_bounded || !program.repeats(at) => continue,
                    _ if at > stuck_from && is_divergent => Leavers::Helpers,
                    _ if at < killed_from => continue,
                    _ if capabilities.missing.contains(Op::All) && is_helping && !is_divergent => Leavers::LongKilled,
                    _ => Leavers::Killed,
                };
                (plan.leavers[first_break.min(at)], has_work) = (leavers, true);
            }
            op => has_work |= HARMED.contains(op) && at > killed_from || COUNTS_LANES.contains(op) && loses_writes,
        }
    }
    Ok(has_work.then_some(plan))
}

/// The first position that may run after an instruction that is `wanted`: that one, or the outermost loop around it.
fn first_reached(shader: &Shader, wanted: impl Fn(&Inst) -> bool) -> Result<Value> {
    let (mut outermost, mut its_end) = (Value::NONE, Value(0));
    for (at, inst) in shader.live() {
        shader.cx.spend(1)?;
        if inst.op == Op::Loop && at >= its_end {
            (outermost, its_end) = (at, inst.arm_end());
        } else if wanted(inst) {
            return Ok(if at < its_end { outermost } else { at });
        }
    }
    Ok(Value::NONE)
}

/// What each lane keeps about itself.
#[derive(Clone, Copy)]
struct Lane {
    is_killed: VariableId,
    rounds_since_killed: VariableId,
}

impl Lane {
    fn is_killed(self, r: &mut Rebuild) -> Value {
        r.b.load_variable(self.is_killed, 0, Value::NONE)
    }

    fn leaves(self, r: &mut Rebuild, leavers: Leavers) -> Value {
        let mut wants_to = if leavers == Leavers::Helpers { is_helper(r) } else { self.is_killed(r) };
        if leavers == Leavers::LongKilled {
            let (before, step) =
                (r.b.load_variable(self.rounds_since_killed, 0, Value::NONE), r.b.select_words(wants_to, 1, 0));
            let rounds = r.b.iadd(before, step);
            r.b.store_variable(self.rounds_since_killed, 0, Value::NONE, rounds);
            wants_to = r.b.with_word(Op::UGe, rounds, ROUNDS_FOR_KILLED_LANES);
        }
        if r.b.capabilities.missing.contains(Op::All) { wants_to } else { r.b.unary(Op::All, wants_to) }
    }
}

fn is_helper(r: &mut Rebuild) -> Value {
    r.b.emit(Inst::new(Op::IsHelper, []))
}

#[inline(never)]
fn restrain(r: &mut Rebuild, plan: &Plan) -> Result {
    let [is_killed, rounds_since_killed] =
        [Type::Bool, Type::Word].map(|ty| r.b.variable(Variable { ty, width: 1, length: 1, source_id: 0 }));
    let (lane, mut loads) = (Lane { is_killed, rounds_since_killed }, Predication::default());
    while let Some(at) = r.next()? {
        let (inst, may_be_killed) = (&r.old[at], at > plan.killed_from);
        loads.cover(r, at, inst.op == Op::LoadGlobal && may_be_killed, |r| {
            let is_killed = lane.is_killed(r);
            r.b.not(is_killed)
        });
        match inst.op {
            Op::Demote if inst.flags.contains(Flags::KILLS) => {
                let (before, condition) = (lane.is_killed(r), r.value(inst.condition()));
                let after = r.b.or(before, condition);
                r.b.store_variable(is_killed, 0, Value::NONE, after);
                r.copy(at);
            }
            Op::BreakIf | Op::EndLoop if plan.leavers[at] != Leavers::None => {
                let leaves = lane.leaves(r, plan.leavers[at]);
                if inst.op == Op::BreakIf {
                    r.break_also_if(at, leaves);
                } else {
                    r.abandon_loop_if(leaves);
                    r.copy(at);
                }
            }
            op if COUNTS_LANES.contains(op) && !plan.helpers_count => {
                let is_left_out = is_helper(r);
                leave_out(r, at, is_left_out);
            }
            op if op.is(Traits::CROSS_LANE) && HARMED.contains(op) && may_be_killed => {
                let is_left_out = lane.is_killed(r);
                leave_out(r, at, is_left_out);
            }
            _ => r.copy(at),
        }
    }
    loads.finish(r);
    Ok(())
}

/// Copies the operation across the wave at `at` so that some lanes take no part in it.
#[inline(never)]
fn leave_out(r: &mut Rebuild, at: Value, is_left_out: Value) {
    let (mut inst, b) = (r.translated(at), &mut *r.b);
    let [operand, lane, _] = inst.args;
    let takes_part = b.not(is_left_out);
    match inst.op {
        Op::Elect | Op::ReadFirst => {
            let otherwise = if inst.op == Op::Elect { b.boolean(false) } else { operand };
            b.begin_if(takes_part);
            let among_the_rest = b.emit(inst);
            b.end_if();
            let result = b.phi(among_the_rest, otherwise);
            return r.define(at, result);
        }
        Op::ReadLane if b.program.constant(lane).is_some() => {}
        // The lowest active lane would choose for all, and it may be one that is left out.
        Op::ReadLane => inst = inst.with_op(Op::Shuffle),
        Op::All => inst.args[0] = b.or(operand, is_left_out),
        op if op.payload() == Payload::Reduction => {
            let identity = b.wide_constant(inst.ty(), inst.reduction().identity(inst.ty()));
            inst.args[0] = b.select_by_words(takes_part, operand, identity);
        }
        _ => inst.args[0] = b.and(operand, takes_part),
    }
    let result = b.emit(inst);
    r.define(at, result);
}
