//! Checks a program against the rules of [`crate::ir`]: structure, marker links, operands, types, scopes and phis.

use anyhow::{Context, Result, bail, ensure};

use super::*;
use crate::api::{ResourceKind, Stage, slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As a front end leaves it: a value may be used after its scope has ended.
    Loose,
    Strict,
}

pub fn verify(interface: &Interface, program: &Program, form: Form) -> Result<()> {
    let ends = scope_ends(program)?;
    let mut walk = Walk { interface, program, form, ends, open: Vec::new(), breaks: Vec::new(), marker: None };
    for at in program.insts.keys() {
        walk.step(at).with_context(|| text::describe(program, at))?;
    }
    Ok(())
}

/// Checks the markers, and gives for each instruction the marker that ends its arm or loop.
fn scope_ends(program: &Program) -> Result<Vec<Value>> {
    // The instruction that opened each construct, and the one that opened its current arm.
    let mut open: Vec<(Value, Value)> = Vec::new();
    let mut ends = Vec::new();
    for at in program.insts.keys() {
        let inst = &program[at];
        let follows = |op| open.last().is_some_and(|&(_, arm)| program[arm].op == op && program[arm].arm_end() == at);
        let names_opening = open.last().is_some_and(|&(opening, _)| inst.opening() == opening);
        let linked = match inst.op {
            Op::Else => follows(Op::If),
            Op::EndIf => follows(Op::Else) && names_opening,
            Op::EndLoop => follows(Op::Loop) && names_opening,
            Op::BreakIf => names_opening && program[inst.opening()].op == Op::Loop,
            _ => true,
        };
        ensure!(linked, "%{} {:?} is out of place, or wrongly linked", at.0, inst.op);
        match inst.op {
            Op::If | Op::Loop => open.push((at, at)),
            Op::Else => open.last_mut().into_iter().for_each(|(_, arm)| *arm = at),
            Op::EndIf | Op::EndLoop => drop(open.pop()),
            _ => {}
        }
        ends.push(open.last().map_or(Value::NONE, |&(_, arm)| program[arm].arm_end()));
    }
    ensure!(open.is_empty(), "an If or a Loop never ends");
    Ok(ends)
}

/// What an operand must be.
#[derive(Clone, Copy)]
enum Operand {
    Of(Type),
    OptionalWord,
    /// An optional word, or a `Component`.
    Address,
    Array,
    ImageResult,
}

const WORD: Operand = Operand::Of(Type::Word);
const BOOL: Operand = Operand::Of(Type::Bool);

struct Walk<'p, 'a, 'b> {
    interface: &'p Interface<'a>,
    program: &'p Program<'b>,
    form: Form,
    ends: Vec<Value>,
    /// For each open construct, its `BreakIf`s so far.
    open: Vec<Vec<Value>>,
    /// Those of the construct that ended last.
    breaks: Vec<Value>,
    /// The last instruction that is no phi.
    marker: Option<Value>,
}

impl Walk<'_, '_, '_> {
    fn step(&mut self, at: Value) -> Result<()> {
        let inst = &self.program[at];
        ensure!(self.program.ops.contains(inst.op), "the program's set of ops lacks it");
        let operands = self.program.operands(inst);
        if inst.op.is(Traits::LIST) {
            ensure!(operands.len() == inst.args[1].0 as usize, "its list is outside the pool");
        } else {
            ensure!(inst.args[operands.len()..].iter().all(|extra| extra.is_none()), "it has too many operands");
        }
        let points = self.points_of_use(at, operands.len())?;
        for (place, (&value, point)) in operands.iter().zip(points).enumerate() {
            self.operand(value, self.expected(inst, place), point).with_context(|| format!("operand {place}"))?;
        }
        let (from, to) = (self.program.operand_type(inst), inst.ty());
        ensure!(self.admits(inst, from, to), "it cannot take a {from} and give a {to}");
        ensure!(to.is_basic() || self.program.has_other_widths, "the program claims to have no other widths");
        self.payload(inst)?;
        match inst.op {
            Op::If | Op::Loop => self.open.push(Vec::new()),
            Op::BreakIf => self.open.last_mut().into_iter().for_each(|breaks| breaks.push(at)),
            Op::EndIf | Op::EndLoop => self.breaks = self.open.pop().unwrap_or_default(),
            _ => {}
        }
        if !inst.op.is(Traits::PHI) {
            self.marker = Some(at);
        }
        Ok(())
    }

    /// Where each operand is read: a phi's at the end of the path that it stands for.
    fn points_of_use(&self, at: Value, count: usize) -> Result<Vec<Value>> {
        let marker = |op| {
            self.marker.filter(|&marker| self.program[marker].op == op).with_context(|| format!("it follows no {op:?}"))
        };
        let program = self.program;
        Ok(match self.program[at].op {
            Op::Phi => marker(Op::EndIf).map(|end| vec![program[program[end].opening()].arm_end(), end])?,
            Op::LoopPhi => marker(Op::Loop).map(|start| vec![start, program[start].arm_end()])?,
            Op::ExitPhi => {
                marker(Op::EndLoop)?;
                ensure!(count == self.breaks.len(), "its loop has {} exits", self.breaks.len());
                self.breaks.clone()
            }
            _ => vec![at; count],
        })
    }

    fn expected(&self, inst: &Inst, place: usize) -> Operand {
        use Op::*;
        match (inst.op, place) {
            (Select, 0) | (If | BreakIf | Demote | Any | All | Ballot, _) => BOOL,
            (op, 1 | 2) if op.takes_count() => WORD,
            (AtomicBuffer | AtomicShared | AtomicGlobal, 2) => Operand::Of(inst.ty()),
            (AtomicBuffer | AtomicShared | AtomicGlobal, 3)
                if inst.ty() != Type::Word && inst.atomic().0 == AtomicOp::CompareExchange =>
            {
                Operand::Of(inst.ty())
            }
            (Select | phi_ops!(), _) => Operand::Of(inst.ty()),
            (op, _) if op.is(Traits::ALU) || op.keeps_type() => Operand::Of(self.program.operand_type(inst)),
            (Extract, _) => Operand::ImageResult,
            (StoreVariable | StoreShared, 1) | (StoreBuffer | StoreGlobal, 2) => Operand::Of(inst.ty()),
            (LoadArray | StoreArray, 1) => Operand::Array,
            (LoadVariable | StoreVariable | LoadUniform | LoadBuffer | StoreBuffer | LoadShared | StoreShared, 0)
            | (AtomicBuffer | AtomicShared | LoadPatchInput | LoadPatchOutput | StorePatchOutput, 0) => {
                Operand::Address
            }
            (Component | BufferSize | StoreEmitted | LoadScratch | StoreScratch | LoadArray | StoreArray, 0)
            | (LoadUniform | LoadBuffer | StoreBuffer | LoadPatchInput | LoadPatchOutput | StorePatchOutput, 1)
            | (AtomicBuffer | AtomicShared, 1 | 3)
            | (AtomicGlobal, 3)
            | (Interpolate, _) => Operand::OptionalWord,
            _ if inst.op.is_image() => Operand::OptionalWord,
            _ => WORD,
        }
    }

    fn operand(&self, value: Value, expected: Operand, point: Value) -> Result<()> {
        if value.is_none() {
            ensure!(matches!(expected, Operand::OptionalWord | Operand::Address), "it is absent");
            return Ok(());
        }
        let source = self.program.insts.get(value).context("it is outside the program")?;
        // A back end makes constants where it needs them, so one may stand anywhere before its user.
        let is_constant = source.op == Op::Const;
        ensure!(value < point || is_constant && self.program[point].op.is(Traits::MARKER), "it is defined too late");
        let in_scope = is_constant || point <= self.ends[value.0 as usize];
        ensure!(in_scope || self.form == Form::Loose, "its scope has ended");
        let fits = match expected {
            Operand::Array => source.op == Op::NewArray,
            Operand::ImageResult => source.op.is_image() && source.op != Op::StoreImage,
            Operand::Address if source.op == Op::Component => true,
            Operand::Address | Operand::OptionalWord => gives_value(source.op) && source.ty() == Type::Word,
            Operand::Of(ty) => gives_value(source.op) && source.ty() == ty,
        };
        ensure!(fits, "it is a {:?} of type {:?}, which does not fit", source.op, source.ty());
        Ok(())
    }

    /// Whether the op goes from a first operand of type `from` to a result of type `to`.
    fn admits(&self, inst: &Inst, from: Type, to: Type) -> bool {
        use {Op::*, Type::*};
        let is_float = |ty| matches!(ty, Word | Half | Double);
        let is_integer = |ty| matches!(ty, Byte | Half | Word | Double);
        let is_of_pairs = from == HalfPair && inst.op.keeps_type() && !inst.op.takes_count();
        let usual = if inst.op.is(Traits::TEST) {
            Bool
        } else if inst.op.keeps_type() {
            from
        } else {
            Word
        };
        match inst.op {
            Const | Select | phi_ops!() => true,
            FDiv | RcpEstimate | RsqEstimate if from != Double => false,
            FMulLegacy | Exp2 | Log2 | Sin | Cos | SinTurns | CosTurns if from == Double => false,
            float_ops!() => (is_float(from) || is_of_pairs) && to == usual,
            integer_ops!() => (is_integer(from) || is_of_pairs) && to == usual,
            word_ops!() => is_integer(from) && to == usual,
            dot_ops!() | FToHalfBits | HalfBitsToF => (from, to) == (Word, Word),
            FToI | FToU => is_float(from) && is_integer(to),
            IToF | UToF => is_integer(from) && is_float(to),
            FConvert => is_float(from) && is_float(to) && from != to,
            ZeroExtend | SignExtend => is_integer(from) && is_integer(to) && from.bits() < to.bits(),
            Truncate => is_integer(from) && is_integer(to) && from.bits() > to.bits() || (from, to) == (HalfPair, Half),
            High => matches!((from, to), (Word | HalfPair, Half) | (Double, Word)),
            Pack => matches!((from, to), (Half, Word | HalfPair) | (Word, Double)),
            Bitcast => matches!((from, to), (Word, HalfPair) | (HalfPair, Word)),
            derivative_ops!() => matches!(from, Word | Half) && to == from,
            Reduce | InclusiveScan | ExclusiveScan if inst.combines_floats() => is_float(from) && to == from,
            Reduce | InclusiveScan | ExclusiveScan if from == Bool => {
                matches!(inst.reduction().op, And | Or | Xor) && to == from
            }
            lane_ops!() => from != HalfPair && to == from,
            AtomicBuffer | AtomicGlobal | AtomicShared => matches!(to, Word | Double),
            Clock => to == Double,
            ReadFirst => is_integer(from) && to == from,
            LoadVariable | StoreVariable => self.variable(inst).is_none_or(|variable| variable.ty == to),
            LoadUniform | LoadBuffer | StoreBuffer | LoadGlobal | StoreGlobal | LoadShared | StoreShared => {
                is_integer(to)
            }
            System if inst.is_system_value(SystemValue::FrontFacing) => to == Bool,
            _ => to == usual,
        }
    }

    fn variable(&self, inst: &Inst) -> Option<&Variable> {
        self.interface.variables.get(inst.variable())
    }

    fn resource(&self, id: ResourceId, kinds: &[ResourceKind]) -> Result<()> {
        let kind = self.interface.resources.get(id).context("its resource is not declared")?.kind;
        ensure!(kinds.contains(&kind), "it cannot use a {kind:?}");
        Ok(())
    }

    fn stage(&self, stages: &[Stage]) -> Result<()> {
        ensure!(stages.contains(&self.interface.stage), "it has no place in a {:?} shader", self.interface.stage);
        Ok(())
    }

    /// Checks the payload, and where the instruction stands.
    fn payload(&self, inst: &Inst) -> Result<()> {
        use ResourceKind::*;
        match inst.op {
            Op::Const => ensure!(u64::from(inst.bits()) <= inst.ty().mask(), "it has too many bits"),
            Op::Extract => ensure!(inst.index() <= ImageForm::RESIDENCY, "there is no such result"),
            Op::Input | Op::Interpolate | Op::Output if inst.io().slot >= slot::COUNT => bail!("there is no such slot"),
            Op::Clock => ensure!(inst.index() <= 1, "there is no such clock"),
            Op::Swizzle | Op::QuadSwizzle => {
                let is_quad =
                    matches!(inst.lane_pattern(), LanePattern::QuadBroadcast(..4) | LanePattern::QuadSwap(..4));
                ensure!(is_quad == (inst.op == Op::QuadSwizzle), "its pattern is for the other swizzle");
            }
            Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => {
                let Reduction { op, cluster } = inst.reduction();
                ensure!(Reduction::OPS.contains(&op), "{op:?} does not combine lanes");
                ensure!(cluster.is_power_of_two(), "its cluster is no power of two");
            }
            Op::Output if self.interface.stage == Stage::Geometry => {}
            Op::StoreCaptured => self.stage(&[Stage::Vertex, Stage::TessEvaluation])?,
            #[allow(unreachable_patterns, reason = "it is one of them")]
            geometry_ops!() => self.stage(&[Stage::Geometry])?,
            Op::Output | Op::NewArray => ensure!(self.open.is_empty(), "it stands inside control flow"),
            Op::Interpolate | Op::IsHelper => self.stage(&[Stage::Fragment])?,
            Op::Demote => self.stage(&[Stage::Fragment, Stage::Geometry])?,
            Op::LoadPatchInput => self.stage(&[Stage::TessControl, Stage::TessEvaluation, Stage::Geometry])?,
            Op::LoadPatchOutput | Op::StorePatchOutput => self.stage(&[Stage::TessControl])?,
            Op::LoadVariable | Op::StoreVariable => {
                let variable = self.variable(inst).context("its variable is not declared")?;
                ensure!(inst.component() < variable.width.into(), "its variable has no such component");
            }
            Op::LoadUniform => self.resource(
                inst.resource(),
                &[UniformBuffer, StorageBuffer, PushConstants, ClipPlanes, SamplePositions],
            )?,
            Op::LoadBuffer | Op::StoreBuffer | Op::AtomicBuffer | Op::BufferSize => {
                self.resource(inst.resource(), &[StorageBuffer, UniformBuffer, OffchipRing, FactorRing])?
            }
            Op::Sample | Op::Gather | Op::QueryLod => {
                self.resource(inst.resource(), &[Texture])?;
                self.resource(inst.image_form().sampler, &[Sampler])?;
            }
            Op::Fetch => self.resource(inst.resource(), &[Texture, UniformTexelBuffer])?,
            Op::LoadImage | Op::StoreImage | Op::AtomicImage => {
                self.resource(inst.resource(), &[StorageImage, StorageTexelBuffer])?
            }
            Op::QuerySize | Op::QueryLevels | Op::QuerySamples => {
                self.resource(inst.resource(), &[Texture, UniformTexelBuffer, StorageImage, StorageTexelBuffer])?
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn gives_value(op: Op) -> bool {
    let is_atomic = matches!(op, Op::AtomicBuffer | Op::AtomicGlobal | Op::AtomicShared);
    is_atomic || op == Op::Clock || !(op.is(Traits::EFFECT | Traits::MARKER) || op.is_image() || op == Op::Component)
}
