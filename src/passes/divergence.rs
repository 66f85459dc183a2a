//! Finds which values may differ between the lanes of a wave, or of a whole workgroup, and which are the same in a
//! whole draw.
//!
//! A forward sweep starts from the hope that every loop phi is as uniform as its first value. Where a loop disproves
//! that, the sweep is repeated from there. A long chain of phis could ask for a sweep each, so the last round gives up
//! the hope instead, which keeps the time linear.

use super::{Shader, Uniformity, spend_in_batches};
use crate::arena::{Result, Table};
use crate::ir::{Capabilities, Inst, Interface, Op, OpSet, Program, SystemValue, Traits, Type, Value};
use crate::ir::{arithmetic_ops, derivative_ops, marker_ops, phi_ops, value_ops};

const MAX_SWEEPS: u32 = 8;

type Levels<'a> = Table<'a, Value, Uniformity>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Wave,
    Workgroup,
}

#[inline(never)]
pub(super) fn analyze(shader: &mut Shader, scope: Scope) -> Result {
    let Shader { cx, program, analysis, capabilities, interface, .. } = shader;
    analysis.uniformity = Table::filled(cx, program.insts.len(), Uniformity::Scalar);
    let (levels, scalar) = (&mut analysis.uniformity, &capabilities.scalar);
    // The best that arithmetic can be outside a scalar unit, and the best that control flow can be.
    let has_preamble = scope == Scope::Wave && capabilities.preamble_words != 0;
    let (computed, controlled) =
        if has_preamble { (Uniformity::Draw, Uniformity::Uniform) } else { (Uniformity::Uniform, Uniformity::Scalar) };
    let mut start = Value(0);
    for sweep in 1..=MAX_SWEEPS {
        let mut last_marker = Value::NONE;
        if sweep == MAX_SWEEPS {
            start = Value(0);
        }
        let rest = core::mem::take(&mut start).0..program.insts.len();
        for (at, inst) in rest.clone().map(Value).zip(program.insts.slice(rest)) {
            spend_in_batches(cx, at)?;
            if analysis.uses[at] == 0 {
                continue;
            }
            let level = |operand: Value| levels.get(operand).copied().unwrap_or_default();
            let worst = if inst.op.is(Traits::LIST) {
                program.operands(inst).iter().fold(Uniformity::Scalar, |worst, &operand| worst.max(level(operand)))
            } else {
                level(inst.args[0]).max(level(inst.args[1])).max(level(inst.args[2]))
            };
            if inst.op.is(Traits::ALU) {
                let may_be_scalar =
                    worst == Uniformity::Scalar || worst != Uniformity::Divergent && is_worth_moving(program, inst);
                let is_scalar = may_be_scalar && has_scalar_form(program, capabilities, inst);
                levels[at] = if is_scalar { Uniformity::Scalar } else { worst.max(computed) };
                continue;
            }
            if has_preamble
                && worst <= Uniformity::Draw
                && is_fixed_in_draw(program, interface, at, last_marker.is_none())
            {
                levels[at] = Uniformity::Draw;
                continue;
            }
            if !inst.op.is(Traits::MARKER | Traits::PHI) {
                let differs = scope == Scope::Workgroup && differs_between_waves(inst);
                levels[at] = match worst {
                    _ if differs => Uniformity::Divergent,
                    worst if worst != Uniformity::Divergent && is_scalar_load(capabilities, interface, inst) => {
                        Uniformity::Scalar
                    }
                    worst => of_operation(inst, worst, capabilities),
                };
                continue;
            }
            levels[at] = match inst.op {
                Op::LoopPhi if sweep == MAX_SWEEPS => Uniformity::Divergent,
                Op::Phi | Op::ExitPhi if levels[last_marker] == Uniformity::Divergent => Uniformity::Divergent,
                Op::Loop => levels[at].max(best(Op::Const, scalar)),
                Op::Else => levels[program[inst.arm_end()].opening()],
                Op::EndIf | Op::EndLoop => levels[inst.opening()],
                _ => worst.max(controlled),
            };
            match inst.op {
                Op::BreakIf => levels[inst.opening()] = levels[inst.opening()].max(worst),
                Op::EndLoop if has_stale_phi(program, &analysis.uses, levels, inst.opening()) => {
                    start = start.min(inst.opening());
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
            levels[at] = levels[program[at].opening()];
        }
    }
    cx.check()
}

fn has_scalar_form(program: &Program, capabilities: &Capabilities, inst: &Inst) -> bool {
    match program.working_type(inst) {
        Type::Word | Type::Bool => capabilities.scalar.contains(inst.op),
        Type::Double => capabilities.widths.scalar_double.contains(inst.op),
        Type::Byte | Type::Half | Type::HalfPair => capabilities.widths.scalar_narrow.contains(inst.op),
    }
}

/// Whether the scalar unit should fetch the operands from a lane. That costs as much as one vector instruction, and integer
/// arithmetic mostly leads on to more. Logic and selects are as likely to be working on floats.
fn is_worth_moving(program: &Program, inst: &Inst) -> bool {
    use Op::*;
    const INTEGER_ARITHMETIC: OpSet = OpSet::of(&[
        IAdd, ISub, IMul, UMulHigh, IMulHigh, IMin, IMax, UMin, UMax, Shl, UShr, IShr, IEq, INe, ILt, IGe, ULt, UGe,
    ]);
    INTEGER_ARITHMETIC.contains(inst.op) && program.working_type(inst) == Type::Word
}

/// Whether `inst` is a load that the scalar unit makes, if the lanes agree on its address.
fn is_scalar_load(capabilities: &Capabilities, interface: &Interface, inst: &Inst) -> bool {
    matches!(inst.op, Op::LoadUniform | Op::LoadConstant | Op::LoadBuffer)
        && capabilities.scalar.contains(inst.op)
        && inst.ty() == Type::Word
        && interface.is_unchanging(inst)
        && !inst.is_coherent()
}

fn has_stale_phi(program: &Program, uses: &Table<Value, u8>, levels: &Levels, opening: Value) -> bool {
    program.phis(opening).any(|phi| uses[phi] != 0 && levels[program[phi].again()] > levels[phi])
}

/// Whether only its operands could make it differ within a draw, and it may run where the source would not run it. An
/// element of an array of descriptors need not be bound, unless the shader always reaches it; and a load from before
/// its buffer would spoil a neighbour that it is merged with.
fn is_fixed_in_draw(program: &Program, interface: &Interface, at: Value, is_always_run: bool) -> bool {
    use Op::*;
    let inst = &program[at];
    let is_bound =
        || is_always_run || inst.resources().into_iter().all(|id| id.is_none() || interface.resources[id].count == 1);
    match inst.op {
        Const | Extract | Supplied | LoadConstant => true,
        LoadBuffer if !is_always_run && program.may_wrap(inst.address(), inst.offset()) => false,
        LoadBuffer => interface.is_unchanging(inst) && !inst.is_coherent() && is_bound(),
        LoadUniform | BufferSize | QuerySize | QueryLevels | QuerySamples => is_bound(),
        Sample | Fetch => !program.takes_derivatives(at) && is_bound(),
        _ => false,
    }
}

/// Waves do not run in step, so they may find different things in memory that can be written.
fn differs_between_waves(inst: &Inst) -> bool {
    inst.op.is(Traits::CROSS_LANE | Traits::READS) || inst.op == Op::Clock || inst.is_system_value(SystemValue::WaveId)
}

fn best(op: Op, scalar: &OpSet) -> Uniformity {
    if scalar.contains(op) { Uniformity::Scalar } else { Uniformity::Uniform }
}

#[inline]
fn of_operation(inst: &Inst, operands: Uniformity, capabilities: &Capabilities) -> Uniformity {
    use {Op::*, SystemValue::*};
    let (scalar, wave_size) = (&capabilities.scalar, capabilities.wave_size);
    let as_operands = operands.max(best(inst.op, scalar));
    match inst.op {
        Op::System => match inst.system_value().0 {
            GroupId | WaveId | PatchVertices | WaveRegister => as_operands,
            _ => Uniformity::Divergent,
        },
        Any | All | Ballot | ReadFirst | ReadLane | Clock => best(inst.op, scalar),
        Reduce if inst.reduction().cluster >= wave_size => best(inst.op, scalar),
        Shuffle | Swizzle | QuadSwizzle | Reduce | InclusiveScan | ExclusiveScan => Uniformity::Divergent,
        Input | Interpolate | LoadPatchInput | LoadPatchOutput | IsHelper | Elect | derivative_ops!() => {
            Uniformity::Divergent
        }
        LoadVariable | LoadScratch | NewArray | LoadArray => Uniformity::Divergent,
        AtomicBuffer | AtomicGlobal | AtomicShared | AtomicImage => Uniformity::Divergent,
        LoadBuffer | LoadGlobal | LoadShared | LoadImage | StoreImage => operands.max(Uniformity::Uniform),
        Sample | Gather | Fetch | QuerySize | QueryLevels | QuerySamples | QueryLod => {
            operands.max(Uniformity::Uniform)
        }
        Supplied | Precomputed | Component | LoadUniform | LoadConstant | BufferSize | Output | Demote | Barrier => {
            as_operands
        }
        StoreVariable | StoreBuffer | StoreGlobal | StoreShared | StorePatchOutput | StoreScratch | StoreArray => {
            as_operands
        }
        value_ops!() | arithmetic_ops!() | crate::ir::geometry_ops!() | marker_ops!() | phi_ops!() => as_operands,
    }
}
