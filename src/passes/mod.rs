//! The middle end: from loose IR to strict, optimised IR and the facts that a back end needs about it.

mod arrays;
mod counted;
mod divergence;
mod expand;
mod flatten;
mod helpers;
mod motion;
mod nesting;
mod pair_halves;
mod promote;
mod rebuild;
#[cfg(feature = "tessellation")]
pub mod stages;
mod summary;
mod termination;
mod unroll;
mod uses;
mod vector_indexing;
mod widths;
mod zero_shared;

// For the lowerings that a back end does on the IR.
#[cfg(feature = "nv50")]
pub(crate) use rebuild::{Rebuild, rebuild};
pub use uses::count as count_uses;

use crate::api::Compiled;
use crate::arena::{Context, Result, Table};
use crate::ir::{Capabilities, Inst, Interface, OpSet, Program, Value};

/// Sees the program after each step. Hosts print and validate through it; `()` sees nothing and costs nothing.
pub trait Observer {
    fn after_pass(&mut self, _name: &'static str, _interface: &Interface, _program: &Program) {}
}

impl Observer for () {}

/// How a value may differ between the lanes of a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// The same in every lane, and computed once a wave by the target's scalar unit.
    #[default]
    Scalar,
    /// The same in every active lane, but computed by each.
    Uniform,
    Divergent,
}

/// What is known about the finished program.
pub struct Analysis<'a> {
    /// How often live instructions use each value, saturating. An instruction that is live for its effect, or a marker
    /// of a live construct, counts one more. So zero means dead: a back end skips it.
    pub uses: Table<'a, Value, u8>,
    /// Of each value. For a marker: of the condition of its `If`, or the worst of its loop's `BreakIf`s.
    pub uniformity: Table<'a, Value, Uniformity>,
    /// The ops of the live instructions.
    pub live_ops: OpSet,
}

impl<'a> Analysis<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { uses: Table::new(cx), uniformity: Table::new(cx), live_ops: OpSet::EMPTY }
    }

    #[inline]
    pub fn is_live(&self, at: Value) -> bool {
        self.uses[at] != 0
    }

    pub fn live_count(&self) -> u32 {
        self.uses.iter().filter(|&&uses| uses != 0).count() as u32
    }
}

/// One shader on its way through the compiler.
#[repr(C)]
pub struct Shader<'a> {
    pub cx: &'a Context<'a>,
    pub program: Program<'a>,
    /// Valid after [`optimize`].
    pub analysis: Analysis<'a>,
    pub capabilities: Capabilities,
    pub interface: Interface<'a>,
}

impl<'a> Shader<'a> {
    pub fn new(cx: &'a Context<'a>, capabilities: Capabilities) -> Self {
        Self { cx, capabilities, interface: Interface::new(cx), program: Program::new(cx), analysis: Analysis::new(cx) }
    }

    /// Gives the program's memory back, once a back end has selected from it.
    pub fn release_program(&mut self) {
        (self.program, self.analysis) = (Program::new(self.cx), Analysis::new(self.cx));
    }

    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.analysis.uses[value] == 1
    }

    /// An absent value is not.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        value.is_some() && self.analysis.uniformity[value] == Uniformity::Divergent
    }

    /// The end of the bytes that a `LoadUniform` may read.
    pub fn uniform_reach(&self, load: &Inst) -> u32 {
        let address = load.address();
        let farthest = if address.is_some() { self.program.known(address).bound } else { 0 };
        let declared = self.interface.resources[load.resource()].bytes;
        load.offset().saturating_add(farthest).saturating_add(load.ty().bytes()).min(declared)
    }

    /// The live instructions, in order.
    #[inline]
    pub fn live(&self) -> impl Iterator<Item = (Value, &Inst)> {
        let all = self.program.insts.entries().zip(self.analysis.uses.iter());
        all.filter_map(|(placed, &uses)| (uses != 0).then_some(placed))
    }
}

/// Charges a scan that visits every position, a batch at a time.
#[inline]
fn pace(cx: &Context, at: Value) -> Result {
    const BATCH: u32 = 32;
    if at.0.is_multiple_of(BATCH) { cx.spend(BATCH) } else { Ok(()) }
}

/// Unrolling an outer loop can make an inner one countable, and each round is followed by another while it finds work.
const MAX_ROUNDS: u32 = 4;

/// A step that may write the program anew. [`optimize`] gives their order.
pub enum Pass<'r> {
    VectorIndexing,
    LowerWidths,
    /// Promotion of a loose program, which also repairs it.
    MakeStrict,
    Promote,
    Unroll,
    Flatten,
    EnsureTermination {
        rounds: u32,
    },
    RestrainHelpers,
    /// The result gets the placements.
    PlaceArrays(&'r mut Compiled),
    ZeroShared,
    Expand,
    PairHalves,
    Move,
}

impl Pass<'_> {
    /// Says whether the program changed, and if so shows it to `observer`. The use counts must be current, and stay so.
    #[inline(always)]
    pub fn run(self, shader: &mut Shader, observer: &mut impl Observer) -> Result<bool> {
        let (name, changed) = match self {
            Pass::VectorIndexing => ("vector indexing", vector_indexing::run(shader)?),
            Pass::LowerWidths => ("lower widths", widths::run(shader)?),
            Pass::MakeStrict => ("promote", promote::run(shader, true)?),
            Pass::Promote => ("promote", promote::run(shader, false)?),
            Pass::Unroll => ("unroll", unroll::run(shader)?),
            Pass::Flatten => ("flatten", flatten::run(shader)?),
            Pass::EnsureTermination { rounds } => ("ensure termination", termination::run(shader, rounds)?),
            Pass::RestrainHelpers => ("restrain helpers", helpers::run(shader)?),
            Pass::PlaceArrays(result) => ("place arrays", arrays::run(shader, result)?),
            Pass::ZeroShared => ("zero shared memory", zero_shared::run(shader)?),
            Pass::Expand => ("expand", expand::run(shader)?),
            Pass::PairHalves => ("pair halves", pair_halves::run(shader)?),
            Pass::Move => ("move", motion::run(shader)?),
        };
        if changed {
            #[cfg(feature = "defmt")]
            defmt::trace!("after {=str}: {=u32} instructions", name, shader.program.insts.len());
            observer.after_pass(name, &shader.interface, &shader.program);
        }
        Ok(changed)
    }
}

/// The first passes, which make the program strict and commit to no placement, so that they may run again.
#[inline]
pub(crate) fn simplify(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    uses::count(shader)?;
    Pass::VectorIndexing.run(shader, observer)?;
    Pass::LowerWidths.run(shader, observer)?;
    Pass::MakeStrict.run(shader, observer)?;
    for _ in 0..MAX_ROUNDS {
        let unrolled = Pass::Unroll.run(shader, observer)?;
        let promoted = unrolled && Pass::Promote.run(shader, observer)?;
        if !Pass::Flatten.run(shader, observer)? && !unrolled && !promoted {
            break;
        }
    }
    // Any copy may fold an index, and leave more to promote.
    Pass::Promote.run(shader, observer)?;
    Ok(())
}

/// Stops the shader's loops after `rounds` in all, or refuses it if it could still hang. This comes before a back end's
/// lowerings and [`optimize`], whose own loops and barriers must be left as they are.
#[inline(never)]
pub fn ensure_termination(shader: &mut Shader, rounds: u32, observer: &mut impl Observer) -> Result {
    summary::note_sample_shading(shader);
    simplify(shader, observer)?;
    Pass::EnsureTermination { rounds }.run(shader, observer)?;
    shader.interface.is_metered = true;
    Ok(())
}

/// Runs the passes. `result` gets the array placements, the loop count, and the flags that do not depend on a target.
///
/// A pass that finds nothing to do makes no copy, and the observer does not hear of it.
#[inline(never)]
pub fn optimize(shader: &mut Shader, result: &mut Compiled, observer: &mut impl Observer) -> Result {
    summary::note_sample_shading(shader);
    simplify(shader, observer)?;
    if Pass::RestrainHelpers.run(shader, observer)? {
        Pass::Promote.run(shader, observer)?;
    }
    if Pass::PlaceArrays(result).run(shader, observer)? {
        Pass::Promote.run(shader, observer)?;
    }
    Pass::ZeroShared.run(shader, observer)?;
    Pass::Expand.run(shader, observer)?;
    Pass::PairHalves.run(shader, observer)?;
    Pass::Move.run(shader, observer)?;
    divergence::analyze(shader, divergence::Scope::Wave)?;
    summary::report(shader, result)
}
