//! The SPIR-V front end. It reads the module where it lies, and follows the entry point's control flow once: calls are
//! inlined as they are met, and every value becomes a run of scalars, each at its own width.
//!
//! The module is untrusted and is not validated first. Instead an operand is checked where it is used, for what the IR
//! needs of it: that it is defined, has enough components, and has the width that is required. So some invalid
//! modules are accepted, but none gives ill-formed IR. Of each enumeration, the code lists what it honours and what has
//! no meaning here, and refuses the rest; `docs/spirv.md` has the same lists, and a test holds the two together.
//!
//! | Files | Their part |
//! |---|---|
//! | `words`, `ids` | instructions, and what each id stands for |
//! | `preamble`, `decorations`, `types`, `formats`, `declarations` | what comes before the functions |
//! | `reflect`, `lines` | a list of that for a driver, and the source line of an instruction |
//! | `blocks`, `control`, `switch`, `calls` | the walk through the control flow |
//! | `pointers`, `memory`, `workgroup`, `interface`, `built_ins` | access chains, and each kind of storage |
//! | `geometry`, `feedback` | emitting vertices, and capturing them |
//! | `references`, `origins`, `handles` | pointers and images that are chosen while the shader runs |
//! | `conversions`, `addresses` | changes of width, and physical storage buffers |
//! | `masks`, `float_controls` | the operands and modes that modify an instruction |
//! | `instructions` and the rest | what is inside a block |

mod addresses;
mod arithmetic;
mod bits;
mod blocks;
mod built_ins;
mod calls;
mod composites;
mod control;
mod conversions;
mod declarations;
mod decorations;
mod dots;
mod feedback;
mod float_controls;
mod formats;
mod geometry;
mod glsl;
mod handles;
mod ids;
mod images;
mod instructions;
mod interface;
mod lanes;
pub mod limits;
#[cfg(feature = "source-map")]
mod lines;
mod masks;
mod matrices;
mod memory;
mod origins;
mod pointers;
mod preamble;
mod references;
#[cfg(feature = "reflect")]
mod reflect;
mod subgroups;
mod switch;
mod synchronization;
mod transcendentals;
mod types;
mod words;
mod workgroup;

#[cfg(feature = "source-map")]
pub(super) use lines::locate;

use crate::api::{Source, State};
use crate::arena::{BitSet, Boxed, Context, ErrorCode, Failed, Result, Subject, Table, Vec};
use crate::ir::{Builder, Flow, Value, VariableId};
use ::spirv::Op as Opcode;
use blocks::{Block, BlockId};
use calls::Call;
use control::Construct;
use decorations::Annotation;
use ids::Definition;
use pointers::{Global, GlobalId, Pointer};
use preamble::EntryPoint;
#[cfg(feature = "reflect")]
pub use reflect::reflect;
use switch::{Case, Switch};
use types::{Member, TypeId, TypeInfo};
use words::{Instruction, Module};

struct Translator<'a, 'i, 't> {
    cx: &'a Context<'a>,
    b: &'t mut Builder<'a, 'i>,
    /// The instruction being translated.
    inst: Instruction<'t>,

    ids: Vec<'a, Definition>,
    annotations: Vec<'a, Annotation>,
    types: Table<'a, TypeId, TypeInfo>,
    members: Vec<'a, Member>,
    /// The scalars of every value. Values share them where one is a part of another.
    scalars: Vec<'a, Value>,
    pointers: Vec<'a, Pointer>,
    globals: Table<'a, GlobalId, Global>,
    /// By id. Empty until a chosen pointer or image is used.
    origins: Vec<'a, origins::Origin>,
    /// The parts of an aggregate that are still to be visited, each with the index of its next child.
    walk: Vec<'a, (Pointer, u32)>,
    /// Those of this block. One from outside may be outside a loop, where it is cheaper than its factors are here.
    products: Vec<'a, matrices::Product>,

    source: &'t Source<'t>,
    state: &'t State,
    module: Module<'t>,
    entry: EntryPoint,
    outputs: Vec<'a, interface::Output>,
    written_outputs: BitSet<'a, VariableId>,
    /// How many clip distances come before the cull distances, among the inputs and among the outputs.
    input_clip_distances: u32,
    output_clip_distances: u32,

    flow: Flow<'a>,
    blocks: Table<'a, BlockId, Block>,
    /// The block being translated.
    block: BlockId,
    constructs: Vec<'a, Construct>,
    switches: Vec<'a, Switch>,
    cases: Vec<'a, Case>,
    calls: Vec<'a, Call>,
    calls_made: u32,
}

/// Translates the entry point that `source` names.
#[inline(never)]
pub fn translate(b: &mut Builder, source: &Source, state: &State) -> Result {
    let cx = b.cx;
    let module = Module::new(cx, source.bytes)?;
    let translator = &mut *Boxed::new(cx, || Translator::new(b, source, state, module))?;
    translator.read_preamble()?;
    translator.read_declarations()?;
    translator.index_functions()?;
    translator.run_entry_point()?;
    translator.write_outputs()
}

impl<'a, 'i, 't> Translator<'a, 'i, 't> {
    #[inline(always)]
    fn new(b: &'t mut Builder<'a, 'i>, source: &'t Source<'t>, state: &'t State, module: Module<'t>) -> Self {
        let (cx, expected_ids) = (b.cx, module.expected_ids());
        Self {
            cx,
            source,
            state,
            module,
            inst: Instruction::HEADER,
            entry: EntryPoint::default(),
            ids: Vec::filled(cx, expected_ids, Definition::default()),
            annotations: Vec::with_capacity(cx, 24),
            types: Table::with_capacity(cx, 16),
            members: Vec::new(cx),
            scalars: Vec::with_capacity(cx, expected_ids * 2),
            pointers: Vec::with_capacity(cx, expected_ids / 4),
            globals: Table::new(cx),
            origins: Vec::new(cx),
            walk: Vec::with_capacity(cx, 2),
            products: Vec::new(cx),
            outputs: Vec::new(cx),
            written_outputs: BitSet::new(cx, 0),
            input_clip_distances: 0,
            output_clip_distances: 0,
            flow: Flow::new(cx),
            blocks: Table::with_capacity(cx, 1),
            block: BlockId::NONE,
            constructs: Vec::with_capacity(cx, 1),
            switches: Vec::new(cx),
            cases: Vec::new(cx),
            calls: Vec::with_capacity(cx, 1),
            calls_made: 0,
            b,
        }
    }

    /// Refuses the source as invalid unless `holds`.
    #[inline]
    fn require(&self, holds: bool, otherwise: &'static str) -> Result {
        if holds { Ok(()) } else { Err(self.cx.invalid(otherwise)) }
    }

    /// Refuses the source unless `amount` is at most `limit`.
    #[inline]
    fn limit(&self, amount: u32, limit: u32, what: &'static str) -> Result {
        if amount <= limit { Ok(()) } else { Err(self.cx.over_limit(what, limit)) }
    }

    #[cold]
    fn unsupported_instruction(&self) -> Failed {
        self.cx.fail_on(ErrorCode::Unsupported, "an instruction", Subject::SpirvOpcode, self.inst.opcode)
    }

    #[cold]
    fn unsupported_decoration(&self, cause: &'static str, number: u32) -> Failed {
        self.cx.fail_on(ErrorCode::Unsupported, cause, Subject::SpirvDecoration, number)
    }

    #[cold]
    fn misplaced_instruction(&self) -> Failed {
        self.cx.fail_on(
            ErrorCode::InvalidSource,
            "an instruction is out of place",
            Subject::SpirvOpcode,
            self.inst.opcode,
        )
    }
}
