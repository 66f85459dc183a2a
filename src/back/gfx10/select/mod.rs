//! Instruction selection for GFX10.
//!
//! A value that the scalar unit can compute goes in an SGPR, and any other in a VGPR. A boolean is a lane mask whose
//! bits mean something only in the active lanes. A consumer may do its operand's work too: a multiply before an add, a
//! compare before a branch.

mod alu;
mod arrays;
mod atomics;
mod booleans;
mod control;
mod descriptors;
mod dots;
mod doubles;
mod emitting;
mod exports;
mod halves;
mod inputs;
mod int64;
mod integers;
mod lanes;
mod mask_phis;
mod memory;
mod opcodes;
mod reductions;
mod texture_address;
mod textures;

use super::Job;
use super::chip::Chip;
use super::isa::*;
use super::state::entry::{Entry, Preload};
use super::survey::Survey;
use crate::api::{Compiled, Request, State};
use crate::arena::{BitSet, Boxed, Fixed, Result, Table, Vec};
use crate::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Temp, Traits};
use crate::back::merge::Groups;
use crate::back::select::{Parts, Reach, Recipe, Select, Walk};
use crate::ir::{self, Op, Type, Value};
use crate::passes::{Shader, Uniformity};

/// What the cache holds a register for.
#[derive(Clone, Copy, PartialEq)]
enum Made {
    /// A scalar, a constant or a negation, in a VGPR.
    Copy(Value),
    /// What the lanes agree on, in an SGPR.
    Scalar(Value),
    /// An address plus the part of an offset that no instruction holds.
    Address(Value, u32),
    /// A zero for this place in a vector, so that vectors of zeros need no copies.
    Zero(u32),
    /// One of the barycentrics moved by an offset. Each component of an input asks for the same.
    Barycentric { is_linear: bool, word: u8, offset: [Value; 2] },
    /// The first word of the sampler of this entry, as a gather needs it.
    GatherSampler(u16, descriptors::Index),
    /// By its entry in the result.
    Descriptor(u16, descriptors::Index),
}

impl Default for Made {
    fn default() -> Self {
        Self::Copy(Value::NONE)
    }
}

impl Recipe for Made {
    /// Enough for ten descriptors.
    const PLACES: u32 = 80;

    /// Only copies share their places.
    fn place(self) -> u32 {
        const COPIES: u32 = 64;
        const ZEROS: u32 = 4;
        const BARYCENTRICS: u32 = 2;
        match self {
            Self::Copy(value) => value.0 % COPIES,
            Self::Scalar(value) => value.0 % COPIES,
            Self::Address(value, excess) => value.0.wrapping_add(excess >> 12) % COPIES,
            Self::GatherSampler(entry, _) => u32::from(entry) % COPIES,
            Self::Zero(place) => COPIES + place % ZEROS,
            Self::Barycentric { word, .. } => COPIES + ZEROS + u32::from(word),
            Self::Descriptor(entry, _) => COPIES + ZEROS + BARYCENTRICS + u32::from(entry),
        }
    }

    fn reach(self) -> Reach {
        if matches!(self, Self::Descriptor(..)) { Reach::Scope } else { Reach::Block }
    }
}

/// What M0 holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum M0Holds {
    Unknown,
    PrimitiveMask,
    MessageId,
    Index(Value),
}

struct Selector<'a, 's> {
    shader: &'s Shader<'a>,
    state: &'s State,
    chip: &'s Chip,
    survey: &'s Survey<'a>,
    entry: &'s Entry<'a>,
    function: &'s mut Function<'a>,
    result: &'s mut Compiled,
    walk: Walk<'a, 's, Made>,
    /// A temp, unless the value is made where it is used.
    values: Table<'a, Value, Operand>,
    /// For each image instruction, a mask: of the results that are used and, once it is selected, of those that it has.
    image_results: Table<'a, Value, u8>,
    groups: Groups<'a>,
    constructs: Vec<'a, control::Construct>,
    /// The masks that were clear in the inactive lanes when they were made.
    masked_by_exec: BitSet<'a, Temp>,
    /// The register arrays that may no longer hold only zeros.
    written_arrays: BitSet<'a, Temp>,
    /// The current marker's machine phis that are parts of a boolean phi.
    incoming_masks: Vec<'a, (Value, Operand)>,
    /// The end of the last loop that is in no other.
    outer_loop_end: Value,
    m0: M0Holds,
    /// The first temp of each vertex attribute, or the number of each fragment attribute.
    attributes: Boxed<'a, Fixed<u32, 64>>,
    vertex_index: Operand,
    /// The perspective and the linear barycentrics of the centroid, where the hardware's cannot be used as they are.
    centroids: [Option<[Operand; 2]>; 2],
    /// Operand lists in the making.
    defs: Vec<'a, Operand>,
    uses: Vec<'a, Operand>,
}

#[inline(never)]
pub fn select<'a>(shader: &Shader<'a>, request: &Request, job: &mut Job<'a>, result: &mut Compiled) -> Result {
    let cx = shader.cx;
    // Apart, since the selector passes through one frame.
    let attributes = Boxed::new(cx, Fixed::default)?;
    let mut selector = Boxed::new(cx, || Selector {
        shader,
        state: &request.state,
        chip: &job.chip,
        survey: &job.survey,
        entry: &job.entry,
        function: &mut job.function,
        walk: Walk::new(shader),
        values: Table::filled(cx, shader.program.insts.len(), Operand::NONE),
        image_results: Table::new(cx),
        groups: Groups::new(shader),
        constructs: Vec::new(cx),
        masked_by_exec: BitSet::new(cx, 0),
        written_arrays: BitSet::new(cx, 0),
        incoming_masks: Vec::new(cx),
        outer_loop_end: Value(0),
        m0: M0Holds::Unknown,
        attributes,
        vertex_index: Operand::NONE,
        centroids: [None; 2],
        defs: Vec::new(cx),
        uses: Vec::new(cx),
        result,
    })?;
    selector.run()
}

/// A machine instruction without its operands.
fn inst(opcode: Opcode, traits: Traits) -> Inst {
    Inst::new(Kind::Target, opcode as u16, traits)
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

impl<'a: 's, 's> Select<'a, 's> for Selector<'a, 's> {
    type Recipe = Made;
    type Branch = Modifiers;
    #[cfg(feature = "std")]
    const NAMES: &'static crate::back::machine::print::Names = &super::names::NAMES;

    fn parts(&mut self) -> Parts<'_, 'a, 's, Self::Recipe> {
        Parts { walk: &mut self.walk, function: self.function, values: &mut self.values }
    }

    fn begin(&mut self) -> Result {
        self.find_groups()?;
        self.find_image_results();
        self.enter()?;
        self.load_descriptors_early();
        Ok(())
    }

    fn select(&mut self, ir: &ir::Inst) -> Result<Operand> {
        let at = self.walk.at;
        let result = match ir.op {
            // These are made where they are used, if at all. An `Extract` is made by the instruction that it follows.
            ir::value_ops!() => return Ok(Operand::NONE),
            _ if matches!(ir.op, Op::FNeg | Op::FAbs | Op::Output) => return Ok(Operand::NONE),
            ir::arithmetic_ops!() => self.alu(at, ir),
            ir::interface_ops!() => self.input(ir),
            ir::memory_ops!() => self.memory(at, ir),
            ir::image_ops!() => self.image(at, ir),
            ir::derivative_ops!() => {
                let (inner, modifiers) = self.strip_modifiers(ir.args[0]);
                let value = self.vgpr(if modifiers == NEGATED { inner } else { ir.args[0] });
                self.derivative(ir.op, value.with(if modifiers == NEGATED { NEGATED } else { Constraints::empty() }))
            }
            ir::wave_ops!() => self.wave_op(ir),
            ir::lane_ops!() if cfg!(feature = "subgroups") => self.lane_op(ir),
            Op::StoreCaptured if cfg!(feature = "feedback") => self.store_captured(ir),
            ir::geometry_ops!() if cfg!(feature = "geometry") => self.emitting_op(ir),
            ir::lane_ops!() | ir::geometry_ops!() | ir::marker_ops!() | ir::phi_ops!() => {
                self.valu(self.cannot_select(), &[])
            }
        };
        Ok(result.temp().map_or(Operand::NONE, Operand::of))
    }

    fn end(&mut self) -> Result {
        self.export()
    }

    fn before_marker(&mut self, kind: Kind) {
        let at = self.walk.at;
        if kind == Kind::Loop && at >= self.outer_loop_end {
            self.outer_loop_end = self.shader.program[at].arm_end();
            self.load_descriptors_for(at);
        }
        if self.shader.is_divergent(at) {
            self.prepare_masks(kind);
        }
    }

    fn phi_class(&self, phi: Value) -> Class {
        match (self.shader.program[phi].ty() == Type::Bool, self.is_scalar(phi)) {
            (true, _) => self.chip.mask(),
            (false, true) => SGPR,
            (false, false) => VGPR,
        }
    }

    fn edge_value(&mut self, phi: Value, value: Value) -> Operand {
        match self.shader.program.constant(value) {
            _ if self.shader.program[phi].ty() == Type::Bool => self.operand(value),
            Some(bits) => Operand::constant(bits),
            None if self.is_scalar(phi) => self.scalar_source(value),
            None => self.vgpr(value),
        }
    }

    /// A boolean that lanes reach by different ways.
    fn joins_by_itself(&self, phi: Value) -> bool {
        let ir = &self.shader.program[phi];
        ir.ty() == Type::Bool && ir.op != Op::LoopPhi && self.shader.is_divergent(self.walk.at)
    }

    fn add_own_edge(&mut self, kind: Kind, phi: Value, value: Value) {
        if kind == Kind::BreakIf { self.add_leaving_lanes(phi, value) } else { self.add_incoming(phi, kind) }
    }

    fn add_own_phis(&mut self, phi: Value) {
        self.add_mask_phis(phi);
    }

    /// A divergent branch takes a mask as its last use; any other tests SCC.
    fn conditional_branch(&mut self, kind: Kind, condition: Value) -> Modifiers {
        if kind == Kind::BreakIf && self.shader.program.constant(condition) == Some(1) {
            return Modifiers::UNCONDITIONAL;
        }
        let is_inverted = if self.shader.is_divergent(if kind == Kind::If { self.walk.at } else { condition }) {
            let (mask, is_inverted) = self.mask_of(condition);
            self.walk.add_condition(mask);
            is_inverted
        } else {
            self.set_scc(condition)
        };
        if is_inverted { Modifiers::INVERTED } else { Modifiers::empty() }
    }

    fn plain_branch(_: Kind, is_reached: bool) -> Modifiers {
        if is_reached { Modifiers::empty() } else { Modifiers::UNCONDITIONAL }
    }

    fn marker(&mut self, kind: Kind, branch: Modifiers, is_divergent: bool) {
        if matches!(kind, Kind::If | Kind::Loop) {
            self.save_exec(is_divergent);
        }
        self.walk.push_marker(self.function, Inst::new(kind, 0, Traits::empty()).modified(branch), is_divergent);
        if is_divergent {
            self.constructs.top().same_lanes_since = self.function.classes.next_key();
        }
        if self.shader.program.ops.contains(Op::NewArray) {
            self.m0 = M0Holds::Unknown;
        }
        if kind.ends_scope() {
            self.change_exec(kind);
        }
    }

    fn after_marker(&mut self, _: Kind) {
        self.unite_incoming();
    }
}

impl Selector<'_, '_> {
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
    fn define(&mut self, inst: Inst, class: Class, uses: &[Operand]) -> Operand {
        let result = self.function.temp(class);
        self.function.push(inst, &[result], uses);
        result
    }

    fn valu(&mut self, opcode: Opcode, uses: &[Operand]) -> Operand {
        self.define(inst(opcode, Traits::PURE), VGPR, uses)
    }

    /// A vector instruction on operands of any kind.
    fn valu_on<const N: usize>(&mut self, opcode: Opcode, uses: [Operand; N]) -> Operand {
        let uses = uses.map(|operand| self.make_vector_source(operand));
        self.valu(opcode, &uses)
    }

    fn salu(&mut self, opcode: Opcode, uses: &[Operand]) -> Operand {
        self.define(inst(opcode, Traits::PURE), SGPR, uses)
    }

    /// A scalar instruction on lane masks; `opcode` is its 32-bit form.
    fn mask_op(&mut self, opcode: Opcode, uses: &[Operand]) -> Operand {
        let result = self.define(inst(self.chip.on_mask(opcode), Traits::PURE), self.chip.mask(), uses);
        self.track_exec_masking(opcode, uses, result);
        result
    }

    /// A vector comparison. Its short form, and that of a select, need the mask in VCC.
    fn compare(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let mask = self.function.temp(self.chip.mask());
        let hinted = Operand { register: code::VCC, ..mask.with(Constraints::HINT) };
        self.function.push(inst(opcode, Traits::PURE), &[hinted], sources);
        self.masked_by_exec.insert(Temp(mask.value));
        mask
    }

    /// Where `value` is: a temp of either file, or a constant.
    #[inline]
    fn operand(&mut self, value: Value) -> Operand {
        let place = self.values[value];
        if place.is(Constraints::TEMP) { place } else { self.operand_without_temp(value) }
    }

    fn operand_without_temp(&mut self, value: Value) -> Operand {
        match self.shader.program[value].op {
            Op::FNeg | Op::FAbs => self.once(Made::Copy(value), |this| this.apply_modifiers(value)),
            _ => self.plain_operand(value),
        }
    }

    fn apply_modifiers(&mut self, value: Value) -> Operand {
        let (inner, modifiers) = self.strip_modifiers(value);
        self.change_signs(self.plain_operand(inner), self.shader.program[value].ty(), modifiers)
    }

    /// Does to a register what `modifiers` would. Of 64 bits, it is the high word.
    fn change_signs(&mut self, register: Operand, ty: Type, modifiers: Constraints) -> Operand {
        const HALF_SIGN: u32 = 1 << 15;
        let signs = match ty {
            Type::Half => HALF_SIGN,
            Type::HalfPair => HALF_SIGN | ir::eval::SIGN,
            Type::Word | Type::Bool | Type::Byte | Type::Double => ir::eval::SIGN,
        };
        let (opcode, mask) = match (modifiers.contains(NEGATED), modifiers.contains(ABSOLUTE)) {
            (true, true) => (V_OR, signs),
            (false, true) => (V_AND, !signs),
            (negated, false) => (V_XOR, if negated { signs } else { 0 }),
        };
        self.valu_on(opcode, [Operand::constant(mask), register])
    }

    /// As [`Selector::operand`], for anything but a negation or an absolute value.
    fn plain_operand(&self, value: Value) -> Operand {
        let ir = &self.shader.program[value];
        match ir.op {
            Op::Const if ir.ty() == Type::Bool => Operand::constant(ir.bits().wrapping_neg()),
            Op::Const => Operand::constant(ir.bits()),
            Op::Extract => self.image_result(ir),
            _ => self.values[value],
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

    fn vgpr(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        if self.is_vgpr(operand) {
            return operand;
        }
        self.once(Made::Copy(value), |this| this.valu(V_MOV, &[operand]))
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
        if is_inline(&operand) { operand } else { self.make_vgpr(operand) }
    }

    fn float_source(&mut self, value: Value) -> Operand {
        let (inner, modifiers) = self.strip_modifiers(value);
        self.vector_source(inner).with(modifiers)
    }

    /// An SGPR or a constant, for a value that is not divergent.
    fn scalar_source(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        if !self.is_vgpr(operand) {
            return operand;
        }
        self.once(Made::Scalar(value), |this| this.make_scalar_source(operand))
    }

    fn make_scalar_source(&mut self, operand: Operand) -> Operand {
        if self.is_vgpr(operand) { self.salu(V_READFIRSTLANE, &[operand]) } else { operand }
    }

    fn scalar_sources(&mut self, values: [Value; 2]) -> [Operand; 2] {
        let operands = values.map(|value| self.scalar_source(value));
        self.make_scalar_sources(operands)
    }

    /// An instruction has room for one literal.
    fn make_scalar_sources(&mut self, operands: [Operand; 2]) -> [Operand; 2] {
        let [first, second] = operands.map(|operand| self.make_scalar_source(operand));
        let is_literal = |source: &Operand| source.bits().is_some() && !is_inline(source);
        [first, if is_literal(&first) && is_literal(&second) { self.make_sgpr(second) } else { second }]
    }

    /// A temp of either file, for a value whose bits another value shares.
    fn register_of(&mut self, value: Value) -> Operand {
        let operand = self.operand(value);
        self.make_register(operand)
    }

    fn make_register(&mut self, operand: Operand) -> Operand {
        if operand.temp().is_some() { operand } else { self.make_sgpr(operand) }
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
