//! Instruction selection for Tesla.
//!
//! Each value becomes an [`Operand`], which need not be a register. Constants, attributes, uniforms and negations stay
//! as they are until an instruction uses them, and [`legalize`] loads only those that it cannot take. Fusion looks
//! back: a sum takes over the product that feeds it, whose own instruction then dies.
//!
//! Flag and address registers are too few to allocate, and cheap to set again. So they are caches that selection
//! manages, and a boolean is a word of zeros or ones.

mod addresses;
mod arithmetic;
mod control;
mod descriptors;
mod floats;
#[cfg(feature = "geometry")]
mod geometry;
mod gradients;
mod integers;
mod io;
mod legalize;
mod memory;
mod sampling;
mod shared;
#[cfg(feature = "subgroups")]
mod shuffles;
mod storage_images;
mod subgroups;
mod textures;
mod widths;

use super::chip::{Chip, Features};
use super::isa::{self, Op};
use super::operand::{CONSTANT_REACH, Place, WORD, constant_at};
use super::survey::Survey;
use crate::api::{Compiled, Stage};
use crate::arena::{Boxed, Context, Fixed, Result, Table, Vec};
use crate::back::constants::Constants;
use crate::back::machine::{Class, Function, Inst, Kind, Operand, Traits};
use crate::back::merge::Groups;
use crate::back::select::{Parts, Select, Walk};
use crate::ir::{self, Program, Type, Value, arithmetic_ops, image_ops, marker_ops, phi_ops};
use crate::passes::Shader;
use addresses::Addresses;

/// The results of one access. Those that nobody reads are absent.
type Words = Fixed<Operand, 4>;

/// A shader as machine code, before it has registers.
pub struct Selected<'a> {
    pub function: Function<'a>,
    pub constants: Constants<'a>,
    /// Selection may use halves of registers and immediate forms, which reach only the lower registers.
    pub may_use_low_registers: bool,
    pub uses_low_registers: bool,
    /// Some instruction has no form that reaches all registers.
    pub must_use_low_registers: bool,
    pub reserves_registers: bool,
}

impl<'a> Selected<'a> {
    pub fn new(shader: &Shader<'a>, may_use_low_registers: bool) -> Self {
        Self {
            function: Function::new(shader.cx, shader.analysis.live_count() + 8),
            constants: Constants::new(shader.cx),
            may_use_low_registers,
            uses_low_registers: false,
            must_use_low_registers: false,
            reserves_registers: false,
        }
    }
}

struct Selector<'a, 's> {
    cx: &'a Context<'a>,
    chip: &'static Chip,
    shader: &'s Shader<'a>,
    program: &'s Program<'a>,
    survey: &'s Survey<'a>,
    result: &'s Compiled,
    out: &'s mut Selected<'a>,
    walk: Walk<'a, 's, legalize::Made>,
    values: Table<'a, Value, Operand>,
    addresses: Addresses<'a>,
    /// From this position on, the stream has no marker and no use of the condition register.
    condition_free_from: u32,
    /// The boolean that the condition register holds, and the start of the scope that set it.
    condition: Option<(Operand, u32)>,
    /// The last address and end of a buffer that were compared for a guard, and the position after that.
    guarded: Option<([Operand; 2], u32)>,
    /// The results of what has several: an access, or a sum of 64 bits.
    words: Vec<'a, Words>,
    groups: Groups<'a>,
    /// The operands of the fetch or the exit being built.
    list: Vec<'a, Operand>,
    /// What the hardware gives a lane at its start: the thread's id, or w at the pixel's centre and at its centroid.
    preloaded: Fixed<Operand, 2>,
    /// If the survey asks for it: the thread's number in its block. Warps are filled in that order.
    thread: Operand,
    /// Their mask, if it has been made since the last marker.
    active_lanes: Operand,
    /// From this position on, a result that goes to `o[]` is part of the next vertex.
    vertex_start: u32,
}

#[inline(never)]
pub fn select<'a>(
    shader: &Shader<'a>,
    chip: &'static Chip,
    survey: &Survey<'a>,
    result: &Compiled,
    out: &mut Selected<'a>,
) -> Result {
    let (cx, program) = (shader.cx, &shader.program);
    let mut selector = Boxed::new(cx, || Selector {
        cx,
        chip,
        shader,
        program,
        survey,
        result,
        out,
        walk: Walk::new(shader),
        values: Table::filled(cx, program.insts.len(), Operand::NONE),
        addresses: Addresses::new(cx),
        condition_free_from: 0,
        condition: None,
        guarded: None,
        words: Vec::new(cx),
        groups: Groups::new(shader),
        list: Vec::new(cx),
        preloaded: Fixed::default(),
        thread: Operand::NONE,
        active_lanes: Operand::NONE,
        vertex_start: 0,
    })?;
    selector.run()?;
    selector.drop_unused_words();
    cx.check()
}

fn constant(inst: &ir::Inst) -> Operand {
    Operand::constant(if inst.ty() == Type::Bool { inst.bits().wrapping_neg() } else { inst.bits() })
}

/// Of an instruction without effects. If it `reads` memory, flags or an address register, it must keep its place.
fn pure_traits(reads: bool) -> Traits {
    if reads { Traits::PURE | Traits::READS } else { Traits::PURE }
}

impl<'a: 's, 's> Select<'a, 's> for Selector<'a, 's> {
    type Recipe = legalize::Made;
    /// The predicate that tells when an `If` takes its first arm, a `BreakIf` leaves, or an `EndLoop` goes round.
    type Branch = u64;
    #[cfg(feature = "std")]
    const NAMES: &'static crate::back::machine::print::Names = &super::names::NAMES;

    fn parts(&mut self) -> Parts<'_, 'a, 's, Self::Recipe> {
        Parts { walk: &mut self.walk, function: &mut self.out.function, values: &mut self.values }
    }

    fn begin(&mut self) -> Result {
        self.out.constants.add_arrays(&self.shader.interface.constants, Some(self.arrays_start()));
        self.find_groups().map(|()| self.enter())
    }

    fn select(&mut self, inst: &ir::Inst) -> Result<Operand> {
        use ir::Op::*;
        Ok(match inst.op {
            Const => constant(inst),
            Extract => self.result_word(inst.args[0], inst.index()),
            arithmetic_ops!() => self.arithmetic(inst)?,

            System => self.system_value(inst)?,
            Supplied => self.supplied(inst),
            Precomputed => return Err(self.cx.internal("the chip has no preamble")),
            Input => self.input(inst),
            Interpolate => self.varying(inst)?,
            Output => self.output(inst)?,

            LoadBuffer | StoreBuffer if inst.ty().is_narrow() => self.access(inst)?[0],
            LoadBuffer | StoreBuffer | LoadScratch | StoreScratch => self.grouped(inst)?,
            AtomicBuffer if inst.ty() == Type::Double => {
                let words = self.access(inst)?;
                self.several_results(words)
            }
            LoadUniform | AtomicBuffer | BufferSize => self.access(inst)?[0],
            LoadConstant => {
                let address = self.address(inst.address(), 4 * self.arrays_start() + inst.offset());
                self.memory_operand(constant_at(0, 0), address)
            }
            LoadShared => self.load_shared(inst),
            StoreShared => self.store_shared(inst),
            AtomicShared => self.shared_atomic(inst)?,
            Component | LoadVariable | StoreVariable | NewArray | LoadArray | StoreArray => self.not_lowered()?,
            LoadGlobal | StoreGlobal | AtomicGlobal => self.not_lowered()?,
            #[cfg(feature = "geometry")]
            LoadPatchInput | EmitVertex | EndPrimitive if self.stage() == Stage::Geometry => self.geometry(inst),
            LoadPatchInput | LoadPatchOutput | StorePatchOutput | ir::geometry_ops!() => self.not_lowered()?,
            image_ops!() => {
                let words = self.access(inst)?;
                self.several_results(words)
            }

            ir::derivative_ops!() => self.derivative_of(inst)?,
            Demote => self.discard(inst),
            Barrier => self.barrier(inst.fence()),
            Clock => self.clock(),
            IsHelper => return Err(self.cx.unsupported("the chip cannot tell a helper invocation")),
            Any | All | ReadFirst if !self.shader.is_divergent(inst.args[0]) => {
                self.register(self.values[inst.args[0]])
            }
            Any => self.vote(Op::VoteAny, self.values[inst.condition()])?,
            All => self.vote(Op::VoteAll, self.values[inst.condition()])?,
            Ballot => self.ballot(inst)?,
            Elect => self.elect()?,
            ReadFirst => self.read_first(self.values[inst.args[0]])?,
            #[cfg(feature = "subgroups")]
            Shuffle | ReadLane | Swizzle | QuadSwizzle => self.shuffle(inst)?,
            #[cfg(not(feature = "subgroups"))]
            Shuffle | ReadLane | Swizzle | QuadSwizzle => self.not_lowered()?,
            Reduce | InclusiveScan | ExclusiveScan | marker_ops!() | phi_ops!() => self.not_lowered()?,
        })
    }

    fn after_value(&mut self) {
        self.export_early();
    }

    fn end(&mut self) -> Result {
        self.exit();
        Ok(())
    }

    fn phi_class(&self, _: Value) -> Class {
        WORD
    }

    fn edge_value(&mut self, _: Value, value: Value) -> Operand {
        let source = &self.program[value];
        self.edge(if source.op == ir::Op::Const { constant(source) } else { self.values[value] })
    }

    fn conditional_branch(&mut self, _: Kind, condition: Value) -> u64 {
        self.predicate(self.values[condition])
    }

    fn plain_branch(_: Kind, is_reached: bool) -> u64 {
        if is_reached { control::ALWAYS } else { isa::opposite(control::ALWAYS) }
    }

    fn marker(&mut self, kind: Kind, predicate: u64, is_divergent: bool) {
        // A later round of a loop may find another value there.
        let scope = self.walk.scope_start();
        self.condition.take_if(|&mut (_, set_in)| kind == Kind::Loop || kind.ends_scope() && set_in == scope);
        let mut marker = Inst::new(kind, 0, Traits::empty());
        isa::flip_bits(&mut marker, predicate);
        self.walk.push_marker(&mut self.out.function, marker, is_divergent);
        (self.condition_free_from, self.active_lanes) = (self.out.function.insts.len(), Operand::NONE);
        if kind == Kind::Loop && self.stage().is_geometry() {
            self.vertex_start = self.out.function.insts.len();
        }
        if !matches!(kind, Kind::If | Kind::BreakIf) {
            self.addresses.forget();
        }
    }
}

impl Selector<'_, '_> {
    /// Drops the word of each boolean that is only needed as a flag.
    #[inline(never)]
    fn drop_unused_words(&mut self) {
        let function = &mut self.out.function;
        for inst in function.insts.iter().filter(|inst| isa::bits_of(inst) & isa::WRITES_FLAGS != 0) {
            for result in function.operands.slice_mut(inst.defs()) {
                if result.temp().is_some_and(|temp| function.temps[temp].uses == 0) && Op::of(inst) != Op::LoadShared {
                    *result = Operand::NONE;
                }
            }
        }
    }

    /// The word of `c0[]` where the constant arrays lie. Short ones end, and others begin, where an operand's reach does.
    fn arrays_start(&self) -> u32 {
        let words = self.shader.interface.constants.len();
        if words <= CONSTANT_REACH / 2 { CONSTANT_REACH - words } else { CONSTANT_REACH }
    }

    fn stage(&self) -> Stage {
        self.shader.interface.stage
    }

    fn require(&self, feature: Features, lack: &'static str) -> Result {
        if self.chip.features.contains(feature) { Ok(()) } else { Err(self.cx.unsupported(lack)) }
    }

    fn require_op(&self, op: Op, lack: &'static str) -> Result {
        if self.chip.has(op) { Ok(()) } else { Err(self.cx.unsupported(lack)) }
    }

    /// For an op that the chip's capabilities keep from getting here.
    fn not_lowered<T>(&self) -> Result<T> {
        Err(self.cx.internal("an operation cannot be selected"))
    }

    /// What stands for a value with several results.
    fn several_results(&mut self, words: Words) -> Operand {
        Operand::constant(self.words.push(words))
    }

    fn result_word(&self, value: Value, index: u32) -> Operand {
        self.words[self.values[value].value][index]
    }

    /// A temp for the next instruction to define.
    #[inline]
    fn temp(&mut self) -> Operand {
        self.out.function.temp(WORD)
    }

    /// Adds an instruction whose operands are legal, and which stays whether or not its results are used.
    fn effect(&mut self, op: Op, bits: u64, defs: &[Operand], uses: &[Operand]) {
        self.out.function.push(op.inst(bits, Traits::empty()), defs, uses);
    }

    /// Adds an instruction whose operands are legal, and returns its result.
    #[inline]
    fn pure(&mut self, op: Op, bits: u64, uses: &[Operand]) -> Operand {
        let result = self.temp();
        let reads =
            matches!(op, Op::LoadShared | Op::MoveShared | Op::LoadAttribute) || uses.iter().any(Operand::can_change);
        self.out.function.push(op.inst(bits, pure_traits(reads)), &[result], uses);
        result
    }

    /// The position of the ordinary long instruction that defines `operand`, which may be given more to do.
    fn amendable(&self, operand: Operand) -> Option<u32> {
        let (function, position) = (&self.out.function, self.out.function.definition(operand)?);
        let inst = function.insts.get(position).filter(|inst| inst.is(Traits::PURE))?;
        let is_immediate = Op::of(inst) != Op::Move && function.uses(inst).iter().any(|source| source.bits().is_some());
        let is_whole = function.defs(inst) == [operand] && isa::bits_of(inst) & isa::PREDICATE == 0;
        (is_whole && !is_immediate && Op::of(inst).info().form.contains(isa::Form::OUTPUT)).then_some(position)
    }
}
