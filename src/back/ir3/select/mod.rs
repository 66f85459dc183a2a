//! Instruction selection for Adreno.
//!
//! Each value becomes an [`Operand`], which need not be a register. Constants, uniforms and negations stay as they are
//! until an instruction uses them, and [`legalize`] loads only those that it cannot take. Everything else is emitted as
//! it comes. A user that can do better looks back and does the work itself, and the first instruction then dies.
//!
//! A boolean is a word that holds 0 or 1. A half is in a half register, as is a byte on its way to or from memory.

mod arrays;
mod control;
mod conversions;
mod descriptors;
mod floats;
mod guarded;
mod integers;
mod io;
mod legalize;
mod memory;
mod preamble;
mod reuse;
#[cfg(feature = "subgroups")]
mod shuffles;
mod storage_images;
mod subgroups;
mod textures;
mod vectors;

use super::Job;
use super::chip::Chip;
use super::isa::{self, Form, texture};
use super::operand::*;
use super::survey::{Preload, Survey};
use crate::api::{Compiled, Stage, State};
use crate::arena::{Boxed, Context, Failed, Fixed, Result, Table, Vec};
use crate::back::constants::Constants;
use crate::back::machine::{Class, Function, Inst, Kind, Operand, Temp, Traits};
use crate::back::merge::Groups;
use crate::back::select::{Parts, Select, Walk};
use crate::ir::{self, Program, Value};
use crate::ir::{
    conversion_ops, float_ops, image_ops, integer_ops, logic_ops, marker_ops, phi_ops, width_ops, word_ops,
};
use crate::passes::Shader;
use control::Branch;

/// The members of a vector. Those past its end are absent.
type Words = Fixed<Operand, 4>;

struct Selector<'a, 's> {
    cx: &'a Context<'a>,
    chip: &'static Chip,
    shader: &'s Shader<'a>,
    program: &'s Program<'a>,
    state: &'s State,
    survey: &'s mut Survey<'a>,
    result: &'s Compiled,
    function: &'s mut Function<'a>,
    constants: &'s mut Constants<'a>,
    walk: Walk<'a, 's, (Operand, reuse::Derived)>,
    values: Table<'a, Value, Operand>,
    /// The walk passes over what comes from here on, once that has been selected as the preamble.
    main_end: Value,
    /// Of the temps up to the last that has one.
    positions: Table<'a, Temp, vectors::VectorPosition>,
    next_position: u32,
    /// How often the IR uses each word of the promoted ranges.
    popularity: Vec<'a, u8>,
    /// The index that a0.x holds, and the temp that stands for a0.x.
    address: Option<(Operand, Operand)>,
    /// For each component of p0: the boolean that it holds, and the temp that stands for it.
    predicates: Fixed<(Operand, Operand), 4>,
    last_predicate: u32,
    /// For the open `If`s with an empty arm: the value that it gives each phi.
    preset: Vec<'a, control::Preset>,
    /// The results of accesses, which `Extract` and the other members of a group refer to.
    words: Vec<'a, Words>,
    groups: Groups<'a>,
    /// The operands of the instruction being built.
    list: Vec<'a, Operand>,
    outputs: Vec<'a, Operand>,
    /// The number of the first temp of each [`Preload`]. The others follow it.
    preloaded: Fixed<u8, { Preload::ALL.len() }>,
    /// Arrays that stand for state: whether the thread is a helper, and the shared registers of a mask.
    helper: Operand,
    broadcast: Operand,
    /// The condition of the last ballot since the IR's last marker, and the place of its mask among the words.
    last_ballot: (Operand, u32),
}

#[inline(never)]
pub fn select<'a>(shader: &Shader<'a>, state: &State, job: &mut Job<'a>, result: &mut Compiled) -> Result {
    let (cx, program) = (shader.cx, &shader.program);
    let Job { chip, survey, function, constants, .. } = job;
    survey.ranges.supply(shader, &survey.resources, constants);
    let mut selector = Boxed::new(cx, || Selector {
        cx,
        chip,
        shader,
        program,
        state,
        popularity: Vec::filled(cx, survey.ranges.words(), 0),
        survey,
        result,
        function,
        constants,
        walk: Walk::new(shader),
        values: Table::filled(cx, program.insts.len(), Operand::NONE),
        main_end: Value::NONE,
        positions: Table::new(cx),
        next_position: 0,
        address: None,
        predicates: Fixed::default(),
        last_predicate: 0,
        preset: Vec::new(cx),
        words: Vec::new(cx),
        groups: Groups::new(shader),
        list: Vec::new(cx),
        outputs: Vec::new(cx),
        preloaded: Fixed::default(),
        helper: Operand::NONE,
        broadcast: Operand::NONE,
        last_ballot: (Operand::NONE, 0),
    })?;
    selector.run()?;
    drop(selector);
    let most = job.survey.ranges.file_words();
    if job.constants.words() > most {
        return Err(cx.over_limit("the shader needs more constants than the chip has", most));
    }
    job.constants.report(result)
}

impl<'a: 's, 's> Select<'a, 's> for Selector<'a, 's> {
    type Recipe = (Operand, reuse::Derived);
    type Branch = Branch;
    #[cfg(feature = "std")]
    const NAMES: &'static crate::back::machine::print::Names = &super::names::NAMES;

    fn parts(&mut self) -> Parts<'_, 'a, 's, Self::Recipe> {
        Parts { walk: &mut self.walk, function: self.function, values: &mut self.values }
    }

    fn begin(&mut self) -> Result {
        self.find_groups()?;
        self.enter()?;
        self.preamble()?;
        self.prepare_main()
    }

    #[inline]
    fn select(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use ir::Op::*;
        let first = self.operand(inst.args[0]);
        Ok(match inst.op {
            _ if self.walk.at >= self.main_end => Operand::NONE,
            Const => Operand::constant(inst.bits()),
            Extract => self.words[first.value][inst.index()],
            float_ops!() => self.float(inst)?,
            conversion_ops!() | width_ops!() => self.conversion(inst)?,
            integer_ops!() | word_ops!() | logic_ops!() => self.integer(inst)?,
            System => self.system_value(inst)?,
            Supplied => self.supplied(inst.supplied().0, inst.supplied().1, 1, 0),
            Precomputed => self.precomputed(inst),
            Input | Interpolate => self.input(inst),
            Output => self.output(inst),
            LoadUniform => self.uniform(inst)?,
            LoadConstant => self.constant_element(inst),
            LoadBuffer | StoreBuffer | LoadGlobal | StoreGlobal | LoadShared | StoreShared | LoadScratch
            | StoreScratch => self.load_or_store(inst)?,
            AtomicBuffer | AtomicGlobal | AtomicShared => self.atomic(inst)?,
            BufferSize => self.buffer_size(inst)?,
            NewArray => self.zeroed_array(inst.length()),
            LoadArray => self.load_element(self.values[inst.array()], first, inst.offset()),
            StoreArray => self.store_in_array(inst),
            image_ops!() => self.image(inst)?,
            DdxCoarse => self.derivative(texture::DSX, first)?,
            DdyCoarse => self.derivative(texture::DSY, first)?,
            DdxFine => self.derivative(texture::DSXPP, first)?,
            DdyFine => self.derivative(texture::DSYPP, first)?,
            Demote => self.kill(first),
            IsHelper => self.load_element(self.helper, Operand::NONE, 0),
            Any | All | ReadFirst if !self.shader.is_divergent(inst.args[0]) => first,
            Any | All => self.voted(inst.op, first)?,
            Elect => self.elect()?,
            ReadFirst => self.read_first(first)?,
            Ballot => self.ballot(first, inst.index())?,
            #[cfg(feature = "subgroups")]
            Shuffle | ReadLane | Swizzle | QuadSwizzle => self.shuffle(inst)?,
            #[cfg(not(feature = "subgroups"))]
            Shuffle | ReadLane | Swizzle | QuadSwizzle => return Err(self.unselectable()),
            Barrier => self.barrier(inst.fence()),
            Component
            | Clock
            | ir::dot_ops!()
            | Reduce
            | InclusiveScan
            | ExclusiveScan
            | LoadVariable
            | StoreVariable
            | LoadPatchInput
            | LoadPatchOutput
            | StorePatchOutput
            | ir::geometry_ops!()
            | marker_ops!()
            | phi_ops!() => return Err(self.unselectable()),
        })
    }

    fn end(&mut self) -> Result {
        self.exit();
        Ok(())
    }

    fn phi_class(&self, phi: Value) -> Class {
        class_of(self.program[phi].ty())
    }

    fn before_marker(&mut self, kind: Kind) {
        self.last_ballot.0 = Operand::NONE;
        if kind == Kind::If {
            self.preset_phis();
        }
    }

    fn edge_value(&mut self, phi: Value, value: Value) -> Operand {
        let source = self.take_preset(phi).unwrap_or_else(|| self.edge_source(value));
        // The allocator's copies come last in a block, where only a branch has delays for them to fill.
        let is_before_branch = self.program[self.walk.at].op == ir::Op::BreakIf;
        if source.bits().is_some() && !is_before_branch {
            self.copy_as(self.program[phi].ty(), source)
        } else {
            self.edge(source)
        }
    }

    fn conditional_branch(&mut self, kind: Kind, condition: Value) -> Branch {
        if kind == Kind::If
            && let Some(predication) = self.predication(condition)
        {
            return predication;
        }
        let taken_if_true = self.branch_on(condition);
        if kind == Kind::If { taken_if_true.opposite() } else { taken_if_true }
    }

    fn plain_branch(kind: Kind, is_reached: bool) -> Branch {
        Branch::plain(if kind == Kind::EndLoop && is_reached { isa::JUMP } else { isa::NOP })
    }

    fn marker(&mut self, kind: Kind, branch: Branch, is_divergent: bool) {
        present(&branch.predicates).iter().for_each(|&predicate| self.walk.add_condition(predicate));
        let (mut marker, scope_start) = (Form::Flow.inst(branch.bits, Traits::empty()), self.walk.scope_start());
        marker.kind = kind;
        self.walk.push_marker(self.function, marker, is_divergent);
        self.address = None;
        if kind == Kind::Loop {
            // A later round may find anything in p0.
            self.predicates = Fixed::default();
        } else if kind.ends_scope() {
            let is_gone = |held: &&mut (Operand, Operand)| self.function.definition(held.1) >= Some(scope_start);
            self.predicates.0.iter_mut().filter(is_gone).for_each(|held| *held = Default::default());
        }
    }
}

impl Selector<'_, '_> {
    /// `NONE` for an absent value.
    #[inline]
    fn operand(&self, value: Value) -> Operand {
        self.values.get(value).copied().unwrap_or_default()
    }

    #[inline]
    fn operands(&self, inst: &ir::Inst) -> [Operand; 3] {
        inst.args.map(|value| self.operand(value))
    }

    /// Operand number `place` of an instruction that takes a list.
    fn listed(&self, inst: &ir::Inst, place: u32) -> Value {
        self.program.operands(inst).get(place as usize).copied().unwrap_or_default()
    }

    fn stage(&self) -> Stage {
        self.shader.interface.stage
    }

    /// For an op that the passes must have replaced, or that belongs to another part of the selector.
    fn unselectable(&self) -> Failed {
        self.cx.internal("an operation cannot be selected")
    }

    fn require(&self, generation: u32, lack: &'static str) -> Result {
        if self.chip.generation >= generation { Ok(()) } else { Err(self.cx.unsupported(lack)) }
    }

    #[inline]
    fn file_of(&self, operand: Operand) -> Option<u8> {
        Some(self.function.classes[operand.temp()?].file)
    }

    /// Adds an instruction whose operands are legal, and returns its result.
    #[inline]
    fn pure(&mut self, form: Form, bits: u64, class: Class, uses: &[Operand]) -> Operand {
        let result = self.function.temp(class);
        self.function.push(form.inst(bits, Traits::PURE), &[result], uses);
        result
    }

    /// The word and the sources of the arithmetic that defines `operand`, if that can be done again anywhere.
    #[inline]
    fn producer(&self, operand: Operand) -> Option<(u64, &[Operand])> {
        let inst: &Inst = self.function.insts.get(self.function.definition(operand)?)?;
        let uses = self.function.uses(inst);
        let is_plain = inst.kind == Kind::Target && inst.traits == Traits::PURE && Form::of(inst).is_arithmetic();
        (is_plain && uses.last().is_some_and(|last| last.register != A0)).then_some((isa::bits_of(inst), uses))
    }

    /// The same for category 2. An absent second source is `NONE`.
    fn binary_producer(&self, operand: Operand) -> Option<(u64, [Operand; 2])> {
        let (bits, uses) = self.producer(operand).filter(|&(bits, _)| isa::category(bits) == 2)?;
        Some((bits, [*uses.first()?, uses.get(1).copied().unwrap_or_default()]))
    }
}

fn class_of(ty: ir::Type) -> Class {
    if ty.is_narrow() { HALF } else { WORD }
}

/// The operands before the first absent one.
fn present(operands: &[Operand]) -> &[Operand] {
    operands.get(..operands.iter().take_while(|operand| !operand.is_none()).count()).unwrap_or_default()
}
