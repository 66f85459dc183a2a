//! Instruction selection: one walk over the IR.
//!
//! Each value becomes an [`Operand`], which need not be a register. Constants, uniforms and negations stay as they are
//! until an instruction uses them, and [`legalize`] loads only those that it cannot take. Everything else is emitted as
//! it comes. A user that can do better looks back and does the work itself, and the first instruction then dies.
//!
//! A boolean is a word that holds 0 or 1.

mod arrays;
mod control;
mod floats;
mod guarded;
mod halves;
mod images;
mod integers;
mod io;
mod legalize;
mod memory;
mod reuse;
mod storage;
mod textures;
mod vectors;

use super::Job;
use super::chip::Chip;
use super::isa::{self, Form};
use super::operand::*;
use super::ranges::CONSTANT_WORDS;
use super::survey::{Preload, Survey};
use crate::api::{Compiled, Stage, State};
use crate::arena::{Boxed, Context, Fixed, Result, Table, Vec};
use crate::back::constants::Constants;
use crate::back::edges::Edges;
use crate::back::machine::{Class, Function, Inst, Kind, Operand, Temp, Traits};
use crate::back::merge::Groups;
use crate::ir::{self, Program, Value};
use crate::passes::Shader;

/// The members of a vector. Those past its end are absent.
type Words = Fixed<Operand, 4>;

#[derive(Clone, Copy, Default)]
struct TempInfo {
    /// Where in the stream it is defined.
    position: u32,
    seat: vectors::Seat,
}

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
    /// The IR instruction being selected.
    at: Value,
    values: Table<'a, Value, Operand>,
    temps: Table<'a, Temp, TempInfo>,
    next_seat: u32,
    made: Vec<'a, reuse::Made>,
    /// How often the IR uses each word of the promoted ranges.
    popularity: Vec<'a, u8>,
    /// Where each open construct starts in the stream.
    scopes: Vec<'a, u32>,
    /// The index that a0.x holds, and the temp that stands for a0.x.
    address: Option<(Operand, Operand)>,
    /// For each component of p0: the boolean that it holds, and the temp that stands for it.
    predicates: Fixed<(Operand, Operand), 4>,
    last_predicate: u32,
    /// For the open `If`s with an empty arm: the marker that ends it, and the value for each phi.
    preset: Vec<'a, (Value, Operand)>,
    /// The results of accesses, which `Extract` and the other members of a group refer to.
    words: Vec<'a, Words>,
    groups: Groups<'a>,
    edges: Edges<'a>,
    /// The operands of the instruction being built.
    list: Vec<'a, Operand>,
    outputs: Vec<'a, Operand>,
    /// The first temp of each [`Preload`]. The others follow it.
    preloaded: Fixed<Temp, { Preload::ALL.len() }>,
    /// Arrays that stand for state: whether the thread is a helper, and two shared registers.
    helper: Operand,
    broadcast: Operand,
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
        at: Value(0),
        values: Table::filled(cx, program.insts.len(), Operand::NONE),
        temps: Table::with_capacity(cx, program.insts.len()),
        next_seat: 0,
        made: Vec::new(cx),
        scopes: Vec::new(cx),
        address: None,
        predicates: Fixed::default(),
        last_predicate: 0,
        preset: Vec::new(cx),
        words: Vec::new(cx),
        groups: Groups::new(shader),
        edges: Edges::new(cx),
        list: Vec::new(cx),
        outputs: Vec::new(cx),
        preloaded: Fixed::default(),
        helper: Operand::NONE,
        broadcast: Operand::NONE,
    })?;
    selector.run()?;
    drop(selector);
    if job.constants.words() > CONSTANT_WORDS {
        return Err(cx.over_limit("the shader needs more constants than the chip has", CONSTANT_WORDS));
    }
    job.constants.report(result)?;
    job.function.remove_dead()
}

impl Selector<'_, '_> {
    fn run(&mut self) -> Result {
        self.find_groups()?;
        self.begin()?;
        for (at, inst) in self.shader.live() {
            self.cx.spend(1)?;
            self.at = at;
            if !inst.op.is(ir::Traits::PHI) {
                self.values[at] = self.select(inst)?;
            }
        }
        self.end();
        self.cx.check()
    }

    #[inline]
    fn select(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use ir::Op::*;
        Ok(match inst.op {
            Const => Operand::constant(inst.imm),
            LoadUniform => self.uniform(inst)?,
            Extract => self.words[self.values[inst.args[0]].value][inst.imm],
            FToHalfBits | HalfBitsToF => self.convert_half(inst),
            IToF | UToF | DdxCoarse | DdxFine | DdyCoarse | DdyFine => self.float(inst)?,
            op if op.is(ir::Traits::FLOAT) => self.float(inst)?,
            op if op.is(ir::Traits::ALU) => self.integer(inst)?,
            System | Supplied | Input | Interpolate | Output => self.input_or_output(inst)?,
            NewArray | LoadArray | StoreArray => self.array(inst),
            LoadShared | StoreShared | AtomicShared | LoadScratch | StoreScratch | LoadBuffer | StoreBuffer
            | AtomicBuffer | BufferSize | LoadGlobal | StoreGlobal | AtomicGlobal => self.memory(inst)?,
            op if op.is_image() => self.image(inst)?,
            _ => self.control(inst)?,
        })
    }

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

    fn require(&self, generation: u32, lack: &'static str) -> Result {
        if self.chip.generation >= generation { Ok(()) } else { Err(self.cx.unsupported(lack)) }
    }

    /// A temp for the next instruction to define.
    #[inline]
    fn temp(&mut self, class: Class) -> Operand {
        self.temps.push(TempInfo { position: self.function.insts.len(), ..TempInfo::default() });
        self.function.temp(class)
    }

    #[inline]
    fn file_of(&self, operand: Operand) -> Option<u8> {
        Some(self.function.classes[operand.temp()?].file)
    }

    /// Adds an instruction whose operands are legal, and returns its result.
    #[inline]
    fn pure(&mut self, form: Form, bits: u64, class: Class, uses: &[Operand]) -> Operand {
        let result = self.temp(class);
        self.function.push(form.inst(bits, Traits::PURE), &[result], uses);
        result
    }

    /// The word and the sources of the arithmetic that defines `operand`, if that can be done again anywhere.
    #[inline]
    fn producer(&self, operand: Operand) -> Option<(u64, &[Operand])> {
        let inst: &Inst = self.function.insts.get(self.temps[operand.temp()?].position)?;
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

/// The operands before the first absent one.
fn present(operands: &[Operand]) -> &[Operand] {
    operands.get(..operands.iter().take_while(|operand| !operand.is_none()).count()).unwrap_or_default()
}
