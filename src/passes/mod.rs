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
mod summary;
mod termination;
mod unroll;
mod uses;
mod vector_indexing;
mod widths;
mod zero_shared;

// For the lowerings that back ends do on the IR.
#[cfg(any(feature = "gfx10", feature = "nv50"))]
pub(crate) use rebuild::{Rebuild, rebuild};
#[cfg(feature = "gfx10")]
pub(crate) use {counted::CountedLoop, uses::count as count_uses};

use crate::api::Compiled;
use crate::arena::{Context, Result, Table};
use crate::ir::{Capabilities, Inst, Interface, OpSet, Program, ResourceId, Value};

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
        let declared = self.interface.resources[ResourceId(load.object)].bytes;
        load.imm.saturating_add(farthest).saturating_add(load.ty().bytes()).min(declared)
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

/// Runs one pass, shows `observer` the program if the pass changed it, and says whether it did.
macro_rules! pass {
    ($observer:ident, $shader:ident, $name:literal, $run:expr) => {{
        let changed = $run?;
        if changed {
            $observer.after_pass($name, &$shader.interface, &$shader.program);
        }
        changed
    }};
}

/// The first passes, which make the program strict and commit to no placement, so that they may run again.
#[inline]
pub(crate) fn simplify(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    uses::count(shader)?;
    pass!(observer, shader, "vector indexing", vector_indexing::run(shader));
    pass!(observer, shader, "lower widths", widths::run(shader));
    pass!(observer, shader, "promote", promote::run(shader, true));
    for _ in 0..MAX_ROUNDS {
        let unrolled = pass!(observer, shader, "unroll", unroll::run(shader));
        let promoted = unrolled && pass!(observer, shader, "promote", promote::run(shader, false));
        if !pass!(observer, shader, "flatten", flatten::run(shader)) && !unrolled && !promoted {
            break;
        }
    }
    // Any copy may fold an index, and leave more to promote.
    pass!(observer, shader, "promote", promote::run(shader, false));
    Ok(())
}

/// Stops the shader's loops after `rounds` in all, or refuses it if it could still hang. This comes before a back end's
/// lowerings and [`optimize`], whose own loops and barriers must be left as they are.
#[inline(never)]
pub fn ensure_termination(shader: &mut Shader, rounds: u32, observer: &mut impl Observer) -> Result {
    summary::note_sample_shading(shader);
    simplify(shader, observer)?;
    pass!(observer, shader, "ensure termination", termination::run(shader, rounds));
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
    if pass!(observer, shader, "restrain helpers", helpers::run(shader)) {
        pass!(observer, shader, "promote", promote::run(shader, false));
    }
    if pass!(observer, shader, "place arrays", arrays::run(shader, result)) {
        pass!(observer, shader, "promote", promote::run(shader, false));
    }
    pass!(observer, shader, "zero shared memory", zero_shared::run(shader));
    pass!(observer, shader, "expand", expand::run(shader));
    pass!(observer, shader, "pair halves", pair_halves::run(shader));
    pass!(observer, shader, "move", motion::run(shader));
    divergence::analyze(shader, divergence::Scope::Wave)?;
    summary::report(shader, result)
}
