//! Instruction selection: one forward walk from IR to machine form.
//!
//! A value that the scalar unit can compute goes in an SGPR, and any other in a VGPR. A boolean is a lane mask whose
//! bits mean something only in the active lanes. Every instruction is selected as it comes. A consumer that can do its
//! operand's work too (a multiply before an add, a compare before a branch) just does it, and dead-code removal takes
//! the operand's own instruction away.

mod alu;
mod control;
mod exports;
mod image;
mod inputs;
mod memory;
mod texture_address;

use super::Job;
use super::chip::Chip;
use super::entry::{Entry, Preload};
use super::isa::*;
use super::survey::Survey;
use crate::api::{Compiled, MAX_RESOURCES, Request, State};
use crate::arena::{Boxed, Fixed, Result, Table, Vec};
use crate::back::edges::Edges;
use crate::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Temp, Traits};
use crate::back::merge::Groups;
use crate::ir::{self, Op, Value};
use crate::passes::{Shader, Uniformity};

#[derive(Clone, Copy, Default)]
struct Selected {
    temp: Temp,
    /// The same value in a VGPR. It is good for the block in which it was made.
    copy: Temp,
}

/// A loaded descriptor, which is good until the scope that loaded it ends.
#[derive(Clone, Copy, Default)]
struct Loaded {
    temp: Temp,
    element: memory::Index,
}

/// What M0 holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum M0Holds {
    Unknown,
    PrimitiveMask,
    Index(Value),
}

#[repr(C)]
struct Selector<'a, 's> {
    shader: &'s Shader<'a>,
    state: &'s State,
    chip: &'s Chip,
    survey: &'s Survey<'a>,
    entry: &'s Entry<'a>,
    function: &'s mut Function<'a>,
    result: &'s mut Compiled,
    values: Table<'a, Value, Selected>,
    groups: Groups<'a>,
    edges: Edges<'a>,
    constructs: Vec<'a, control::Construct>,
    /// The first temp made since the last marker.
    block_start: Temp,
    /// By entry in the result.
    descriptors: Vec<'a, Loaded>,
    /// The end of the last loop that is in no other.
    outer_loop_end: Value,
    m0: M0Holds,
    /// The first temp of each vertex attribute, or the number of each fragment attribute.
    attributes: Fixed<u32, 64>,
    vertex_index: Operand,
    zeros: Fixed<Temp, 4>,
    offset_barycentrics: Option<inputs::OffsetBarycentrics>,
    /// The perspective and the linear barycentrics of the centroid, where the hardware's cannot be used as they are.
    centroids: [Option<[Operand; 2]>; 2],
    /// Operand lists in the making.
    defs: Vec<'a, Operand>,
    uses: Vec<'a, Operand>,
}

#[inline(never)]
pub fn select<'a>(shader: &Shader<'a>, request: &Request, job: &mut Job<'a>, result: &mut Compiled) -> Result {
    let cx = shader.cx;
    let mut selector = Boxed::new(cx, || Selector {
        shader,
        state: &request.state,
        chip: &job.chip,
        survey: &job.survey,
        entry: &job.entry,
        function: &mut job.function,
        values: Table::filled(cx, shader.program.insts.len(), Selected::default()),
        groups: Groups::new(shader),
        edges: Edges::new(cx),
        constructs: Vec::new(cx),
        block_start: Temp(0),
        descriptors: Vec::filled(cx, result.resources.len().min(MAX_RESOURCES) as u32, Loaded::default()),
        outer_loop_end: Value(0),
        m0: M0Holds::Unknown,
        attributes: Fixed::default(),
        vertex_index: Operand::NONE,
        zeros: Fixed::default(),
        offset_barycentrics: None,
        centroids: [None; 2],
        defs: Vec::new(cx),
        uses: Vec::new(cx),
        result,
    })?;
    selector.run()
}

/// A machine instruction without its operands.
fn inst(opcode: Opcode, traits: Traits) -> Inst {
    Inst::new(Kind::Target, opcode.0, traits)
}

/// Gives an instruction its spare fields.
trait Fields {
    fn imm(self, imm: u32) -> Self;
    fn modified(self, modifiers: Modifiers) -> Self;
}

impl Fields for Inst {
    fn imm(mut self, imm: u32) -> Self {
        self.imm = imm;
        self
    }

    fn modified(mut self, modifiers: Modifiers) -> Self {
        self.modifiers |= modifiers.bits();
        self
    }
}

const ZERO: Operand = Operand::constant(0);
const ONE: Operand = Operand::constant(1);
const ALL_ONES: Operand = Operand::constant(u32::MAX);

impl Selector<'_, '_> {
    fn run(&mut self) -> Result {
        let shader = self.shader;
        self.find_groups()?;
        self.find_image_results();
        self.enter()?;
        for at in shader.program.insts.keys().filter(|&at| shader.analysis.is_live(at)) {
            shader.cx.spend(1)?;
            let ir = &shader.program[at];
            let result = match ir.op {
                // These are made where they are used, if at all.
                Op::Const | Op::FNeg | Op::FAbs | Op::Output => continue,
                // These are made by the instruction that they follow.
                Op::Extract | Op::Phi | Op::LoopPhi | Op::ExitPhi => continue,
                op if op.is(ir::Traits::ALU) => self.alu(at, ir),
                op if op.is(ir::Traits::MARKER) => self.marker(at, ir),
                op if op.is_image() => self.image(at, ir),
                Op::System | Op::Supplied | Op::Input | Op::Interpolate => self.input(ir),
                Op::DdxCoarse | Op::DdyCoarse | Op::DdxFine | Op::DdyFine => {
                    let value = self.vgpr(ir.args[0]);
                    self.derivative(ir.op, value)
                }
                op if op.is(ir::Traits::CROSS_LANE) || matches!(op, Op::Demote | Op::IsHelper) => self.wave_op(ir),
                _ => self.memory(at, ir),
            };
            self.values[at].temp = result.temp().unwrap_or_default();
        }
        self.export()
    }

    fn is_scalar(&self, value: Value) -> bool {
        self.shader.analysis.uniformity[value] == Uniformity::Scalar
    }

    fn is_vgpr(&self, operand: Operand) -> bool {
        operand.temp().is_some_and(|temp| self.function.classes[temp].file == VECTOR_FILE)
    }

    fn preloaded(&self, what: Preload) -> Operand {
        self.entry.find(what).unwrap_or_else(|| {
            self.shader.cx.internal("a value was not preloaded");
            ZERO
        })
    }

    /// Adds an instruction with one result.
    #[inline(never)]
    fn define(&mut self, inst: Inst, class: Class, uses: &[Operand]) -> Operand {
        let result = self.function.temp(class);
        self.function.push(inst, &[result], uses);
        result
    }

    fn valu(&mut self, opcode: Opcode, uses: &[Operand]) -> Operand {
        self.define(inst(opcode, Traits::PURE), VGPR, uses)
    }

    /// A vector instruction on operands of any kind.
    #[inline(never)]
    fn valu_on<const N: usize>(&mut self, opcode: Opcode, uses: [Operand; N]) -> Operand {
        let uses = uses.map(|operand| self.make_vector_source(operand));
        self.valu(opcode, &uses)
    }

    fn salu(&mut self, opcode: Opcode, uses: &[Operand]) -> Operand {
        self.define(inst(opcode, Traits::PURE), SGPR, uses)
    }

    /// A scalar instruction on lane masks; `opcode` is its 32-bit form.
    fn mask_op(&mut self, opcode: Opcode, uses: &[Operand]) -> Operand {
        self.define(inst(self.chip.on_mask(opcode), Traits::PURE), self.chip.mask(), uses)
    }

    /// A vector comparison. Its short form, and that of a select, need the mask in VCC.
    fn compare(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let mask = self.function.temp(self.chip.mask());
        let hinted = Operand { register: code::VCC, ..mask.with(Constraints::HINT) };
        self.function.push(inst(opcode, Traits::PURE), &[hinted], &[a, b]);
        mask
    }

    /// Where `value` is: a temp of either file, or a constant.
    #[inline]
    fn operand(&mut self, value: Value) -> Operand {
        let (ir, temp) = (&self.shader.program[value], self.values[value].temp);
        if temp.is_some() { Operand::of(temp) } else { self.operand_without_temp(value, ir) }
    }

    #[inline(never)]
    fn operand_without_temp(&mut self, value: Value, ir: &ir::Inst) -> Operand {
        if !matches!(ir.op, Op::FNeg | Op::FAbs) {
            return self.plain_operand(value);
        }
        if let Some(copy) = self.copy_in_block(value) {
            return copy;
        }
        let (inner, modifiers) = self.strip_modifiers(value);
        let (opcode, mask) = match (modifiers.contains(NEGATED), modifiers.contains(ABSOLUTE)) {
            (true, true) => (V_OR, ir::eval::SIGN),
            (false, true) => (V_AND, !ir::eval::SIGN),
            (negated, false) => (V_XOR, u32::from(negated) << 31),
        };
        let inner = self.plain_operand(inner);
        let result = self.valu_on(opcode, [Operand::constant(mask), inner]);
        self.values[value].copy = Temp(result.value);
        result
    }

    /// As [`Selector::operand`], for anything but a negation or an absolute value.
    fn plain_operand(&self, value: Value) -> Operand {
        let ir = &self.shader.program[value];
        match ir.op {
            Op::Const if ir.ty() == ir::Type::Bool => Operand::constant(ir.imm.wrapping_neg()),
            Op::Const => Operand::constant(ir.imm),
            Op::Extract => self.image_result(ir),
            _ => Operand::of(self.values[value].temp),
        }
    }

    /// The value under any negations and absolute values, and the source modifiers that stand for them.
    #[inline]
    fn strip_modifiers(&self, mut value: Value) -> (Value, Constraints) {
        let mut modifiers = Constraints::empty();
        loop {
            let ir = &self.shader.program[value];
            match ir.op {
                Op::FNeg if !modifiers.contains(ABSOLUTE) => modifiers ^= NEGATED,
                Op::FNeg => {}
                Op::FAbs => modifiers |= ABSOLUTE,
                _ => return (value, modifiers),
            }
            value = ir.args[0];
        }
    }

    fn copy_in_block(&self, value: Value) -> Option<Operand> {
        let copy = self.values[value].copy;
        (copy.is_some() && copy >= self.block_start).then(|| Operand::of(copy))
    }

    #[inline(never)]
    fn vgpr(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        if self.is_vgpr(operand) {
            return operand;
        }
        self.copy_in_block(value).unwrap_or_else(|| {
            let copy = self.valu(V_MOV, &[operand]);
            self.values[value].copy = Temp(copy.value);
            copy
        })
    }

    fn make_vgpr(&mut self, operand: Operand) -> Operand {
        if self.is_vgpr(operand) { operand } else { self.valu(V_MOV, &[operand]) }
    }

    /// A source for a vector instruction: a VGPR or an inline constant. Scalar operand folding does better, later.
    fn vector_source(&mut self, value: Value) -> Operand {
        match self.shader.program.constant(value).filter(|&bits| inline_constant(bits).is_some()) {
            Some(bits) => Operand::constant(bits),
            None => self.vgpr(value),
        }
    }

    fn make_vector_source(&mut self, operand: Operand) -> Operand {
        if operand.bits().and_then(inline_constant).is_some() { operand } else { self.make_vgpr(operand) }
    }

    #[inline(never)]
    fn float_source(&mut self, value: Value) -> Operand {
        let (inner, modifiers) = self.strip_modifiers(value);
        self.vector_source(inner).with(modifiers)
    }

    /// An SGPR or a constant, for a value that is not divergent.
    fn scalar_source(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        self.make_scalar_source(operand)
    }

    fn make_scalar_source(&mut self, operand: Operand) -> Operand {
        if self.is_vgpr(operand) { self.salu(V_READFIRSTLANE, &[operand]) } else { operand }
    }

    fn make_sgpr(&mut self, operand: Operand) -> Operand {
        if operand.bits().is_some() { self.salu(S_MOV, &[operand]) } else { self.make_scalar_source(operand) }
    }

    /// Starts a vector of `count` new temps in `defs`, and returns the first. The others have the next numbers.
    fn new_vector(&mut self, class: Class, count: u32) -> Operand {
        self.defs.clear();
        for index in 0..count {
            let temp = self.function.temp(class);
            self.defs.push(temp.in_vector(index));
        }
        self.defs.first().copied().unwrap_or_default()
    }

    /// Adds an instruction whose operands are in `defs` and `uses`.
    fn push_listed(&mut self, inst: Inst) {
        self.function.push(inst, &self.defs, &self.uses);
        self.defs.clear();
        self.uses.clear();
    }
}
