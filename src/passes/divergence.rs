//! Finds which values may differ between the lanes of a wave, or of a whole workgroup.
//!
//! A forward sweep starts from the hope that every loop phi is as uniform as its first value. Where a loop disproves
//! that, the sweep is repeated from there. A long chain of phis could ask for a sweep each, so the last round gives up
//! the hope instead, which keeps the time linear.

use super::{Shader, Uniformity, pace};
use crate::arena::{Result, Table};
use crate::ir::{Inst, Op, OpSet, Program, SystemValue, Traits, Type, Value};

const MAX_SWEEPS: u32 = 8;

type Levels<'a> = Table<'a, Value, Uniformity>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Wave,
    Workgroup,
}

#[inline(never)]
pub(super) fn analyze(shader: &mut Shader, scope: Scope) -> Result {
    let Shader { cx, program, analysis, capabilities, .. } = shader;
    analysis.uniformity = Table::filled(cx, program.insts.len(), Uniformity::Scalar);
    let (levels, scalar) = (&mut analysis.uniformity, capabilities.scalar);
    let mut start = Value(0);
    for sweep in 1..=MAX_SWEEPS {
        let mut last_marker = Value::NONE;
        if sweep == MAX_SWEEPS {
            start = Value(0);
        }
        let all = (0..).map(Value).zip(program.insts.iter().zip(analysis.uses.iter()));
        for (at, (inst, &uses)) in all.skip(core::mem::take(&mut start).0 as usize) {
            pace(cx, at)?;
            if uses == 0 {
                continue;
            }
            let level = |operand: Value| levels.get(operand).copied().unwrap_or_default();
            let worst = if inst.op.is(Traits::LIST) {
                program.operands(inst).iter().fold(Uniformity::Scalar, |worst, &operand| worst.max(level(operand)))
            } else {
                level(inst.args[0]).max(level(inst.args[1])).max(level(inst.args[2]))
            };
            if inst.op.is(Traits::ALU) {
                let scalar = match program.working_type(inst) {
                    Type::Word | Type::Bool => scalar,
                    Type::Double => capabilities.widths.scalar_double,
                    Type::Byte | Type::Half | Type::HalfPair => capabilities.widths.scalar_narrow,
                };
                levels[at] = worst.max(best(inst.op, scalar));
                continue;
            }
            if !inst.op.is(Traits::MARKER | Traits::PHI) {
                let differs = scope == Scope::Workgroup && differs_between_waves(inst);
                levels[at] = if differs { Uniformity::Divergent } else { of_operation(inst, worst, scalar) };
                continue;
            }
            levels[at] = match inst.op {
                Op::LoopPhi if sweep == MAX_SWEEPS => Uniformity::Divergent,
                Op::Phi | Op::ExitPhi if levels[last_marker] == Uniformity::Divergent => Uniformity::Divergent,
                Op::Loop => levels[at].max(best(Op::Const, scalar)),
                Op::Else => levels[Value(program[Value(inst.imm)].imm)],
                Op::EndIf | Op::EndLoop => levels[Value(inst.imm)],
                _ => worst,
            };
            match inst.op {
                Op::BreakIf => levels[Value(inst.imm)] = levels[Value(inst.imm)].max(worst),
                Op::EndLoop if has_stale_phi(program, &analysis.uses, levels, Value(inst.imm)) => {
                    start = start.min(Value(inst.imm));
                }
                _ => {}
            }
            if inst.op.is(Traits::MARKER) {
                last_marker = at;
            }
        }
        if start.is_none() {
            break;
        }
    }
    if analysis.live_ops.contains(Op::BreakIf) {
        for at in program.insts.keys().filter(|&at| program[at].op == Op::BreakIf) {
            levels[at] = levels[Value(program[at].imm)];
        }
    }
    cx.check()
}

fn has_stale_phi(program: &Program, uses: &Table<Value, u8>, levels: &Levels, opening: Value) -> bool {
    program.phis(opening).any(|phi| uses[phi] != 0 && levels[program[phi].args[1]] > levels[phi])
}

/// Waves do not run in step, so they may find different things in memory that can be written.
fn differs_between_waves(inst: &Inst) -> bool {
    inst.op.is(Traits::CROSS_LANE | Traits::READS) || inst.op == Op::System && inst.imm == SystemValue::WaveId as u32
}

fn best(op: Op, scalar: OpSet) -> Uniformity {
    if scalar.contains(op) { Uniformity::Scalar } else { Uniformity::Uniform }
}

#[inline]
fn of_operation(inst: &Inst, operands: Uniformity, scalar: OpSet) -> Uniformity {
    const PER_LANE: OpSet = {
        use Op::*;
        let inputs = OpSet::of(&[Input, Interpolate, LoadPatchInput, LoadPatchOutput, IsHelper, Elect]);
        let private = OpSet::of(&[LoadVariable, LoadScratch, NewArray, LoadArray]);
        let atomics = OpSet::of(&[AtomicBuffer, AtomicGlobal, AtomicShared, AtomicImage]);
        inputs.union(private).union(atomics).union(OpSet::of(&[DdxCoarse, DdyCoarse, DdxFine, DdyFine]))
    };
    match inst.op {
        Op::System => match inst.system_value().0 {
            SystemValue::GroupId | SystemValue::WaveId | SystemValue::PatchVertices | SystemValue::WaveRegister => {
                best(Op::System, scalar)
            }
            _ => Uniformity::Divergent,
        },
        Op::Any | Op::All | Op::Ballot | Op::ReadFirst => best(inst.op, scalar),
        op if PER_LANE.contains(op) => Uniformity::Divergent,
        op if op.is(Traits::READS) || op.is_image() => operands.max(Uniformity::Uniform),
        op => operands.max(best(op, scalar)),
    }
}
