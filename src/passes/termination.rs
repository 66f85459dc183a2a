//! Makes a shader end, for a caller who does not trust its author.
//!
//! Each loop that is not proved short draws its rounds from a counter, and is left when that runs out. From then on the
//! lane writes no memory and emits no vertex, and passes through what is left of the shader, barriers included.
//!
//! A barrier strands the workgroup unless all of it arrives, so it may stand only in *shared* constructs: those whose
//! conditions are the same in the whole workgroup. Shared loops have a counter of their own, which is then the same in
//! every lane too, so that running out leaves them shared.

use super::divergence::{self, Scope};
use super::rebuild::{Predication, Rebuild, rebuild};
use super::trip_count::{self, Trips};
use super::{Shader, Uniformity};
use crate::api::Stage;
use crate::arena::{BitSet, Result, Table, Vec};
use crate::ir::{Fence, Op, OpSet, Type, Value, Variable, VariableId};

/// A nest of loops is short if constants bound it to this many rounds in all.
const SHORT_ROUNDS: u32 = 4096;

/// The components of the variable that holds the counters. Each is the rounds that are left, plus one.
const SHARED_COUNTER: u32 = 0;
const OWN_COUNTER: u32 = 1;

/// The positions of the `Loop`s that spend a counter, and of those among them that are shared.
struct Plan<'a> {
    metered: BitSet<'a, Value>,
    shared: BitSet<'a, Value>,
}

#[inline(never)]
pub(super) fn run(shader: &mut Shader, rounds: u32) -> Result<bool> {
    divergence::analyze(shader, Scope::Workgroup)?;
    let Some(plan) = plan(shader)? else { return Ok(false) };
    rebuild(shader, |r| meter(r, &plan, rounds))?;
    Ok(true)
}

#[inline(never)]
fn plan<'a>(shader: &Shader<'a>) -> Result<Option<Plan<'a>>> {
    let Shader { cx, program, analysis, .. } = shader;
    let mut bounds = Table::filled(cx, program.insts.len(), u32::MAX);
    for (at, inst) in shader.live().filter(|(_, inst)| inst.op == Op::BreakIf) {
        if let Trips::Constant(trips) = trip_count::trips(cx, program, at)? {
            bounds[inst.opening()] = bounds[inst.opening()].min(trips + 1);
        }
    }
    let (mut plan, mut outer) = (None, Vec::new(cx));
    // Of the code at hand: whether it is shared, and how often it can run without spending a counter.
    let (mut is_shared, mut repeats) = (true, 1u32);
    for (at, inst) in shader.live() {
        cx.spend(1)?;
        match inst.op {
            Op::If | Op::Loop => {
                outer.push((is_shared, repeats));
                is_shared &= analysis.uniformity[at] != Uniformity::Divergent;
            }
            Op::EndIf | Op::EndLoop => (is_shared, repeats) = outer.pop().unwrap_or_default(),
            Op::Barrier if inst.fence().contains(Fence::EXECUTION) && !is_shared => {
                return Err(cx.unsupported("a barrier that part of the workgroup might miss, with grants.loop_rounds"));
            }
            _ => {}
        }
        if inst.op == Op::Loop && repeats.saturating_mul(bounds[at]) <= SHORT_ROUNDS {
            repeats *= bounds[at];
        } else if inst.op == Op::Loop {
            let plan = plan.get_or_insert_with(|| Plan { metered: BitSet::new(cx, 0), shared: BitSet::new(cx, 0) });
            plan.metered.insert(at);
            if is_shared {
                plan.shared.insert(at);
            }
        }
    }
    Ok(plan)
}

#[inline(never)]
fn meter(r: &mut Rebuild, plan: &Plan, rounds: u32) -> Result {
    let counters = r.b.variable(Variable { ty: Type::Word, width: 2, length: 1, source_id: 0 });
    let full = r.b.word(rounds.saturating_add(1));
    for counter in [SHARED_COUNTER, OWN_COUNTER] {
        r.b.store_variable(counters, counter, Value::NONE, full);
    }
    let mut writes = Predication::default();
    let is_geometry = cfg!(feature = "geometry") && r.b.interface.stage == Stage::Geometry;
    while let Some(at) = r.next()? {
        let op = r.old[at].op;
        // The count of emitted vertices is among the values that an abandoned loop loses.
        let emits = is_geometry && matches!(op, Op::Output | Op::EmitVertex | Op::EndPrimitive);
        writes.cover(r, at, emits || OpSet::MEMORY_WRITES.contains(op), |r| is_running(r, counters));
        r.copy(at);
        if plan.metered.contains(at) {
            let counter = if plan.shared.contains(at) { SHARED_COUNTER } else { OWN_COUNTER };
            let before = r.b.load_variable(counters, counter, Value::NONE);
            let at_least_one = r.b.with_word(Op::UMax, before, 1);
            let after = r.b.with_word(Op::ISub, at_least_one, 1);
            r.b.store_variable(counters, counter, Value::NONE, after);
            let has_run_out = r.b.with_word(Op::IEq, after, 0);
            r.abandon_loop_if(has_run_out);
        }
    }
    writes.finish(r);
    Ok(())
}

fn is_running(r: &mut Rebuild, counters: VariableId) -> Value {
    let [shared, own] = [SHARED_COUNTER, OWN_COUNTER].map(|counter| r.b.load_variable(counters, counter, Value::NONE));
    let least = r.b.binary(Op::UMin, shared, own);
    r.b.with_word(Op::INe, least, 0)
}
