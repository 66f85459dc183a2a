//! The middle end: from loose IR to strict, optimised IR and the facts that a back end needs about it.

mod accesses;
mod addresses;
mod arrays;
mod atomics;
mod counted_loop;
mod divergence;
mod expand;
mod flatten;
mod helpers;
mod invariance;
mod lanes;
mod motion;
mod nesting;
mod pair_halves;
#[cfg(feature = "ir3")]
pub mod preamble;
mod promote;
mod rebuild;
mod shader;
#[cfg(any(feature = "tessellation", feature = "geometry"))]
pub mod stages;
mod summary;
mod termination;
mod trip_count;
mod unroll;
mod uses;
mod vector_indexing;
mod watchdog;
mod widths;
#[cfg(feature = "launch")]
mod ycbcr;
mod zero_shared;

// For the lowerings that a back end does on the IR.
#[cfg(feature = "nv50")]
pub(crate) use rebuild::Rebuild;
#[cfg(any(feature = "gfx10", feature = "nv50"))]
pub(crate) use rebuild::rebuild;
pub use shader::{Analysis, Shader, Uniformity};
pub use uses::count as count_uses;
#[cfg(feature = "launch")]
pub use ycbcr::convert_ycbcr;

use crate::api::Compiled;
use crate::arena::{Context, Result};
use crate::ir::{Interface, Program, Value};

/// Sees the program after each step. Hosts print and validate through it; `()` sees nothing and costs nothing.
pub trait Observer {
    fn after_pass(&mut self, _name: &'static str, _interface: &Interface, _program: &Program) {}
}

impl Observer for () {}

/// Charges a scan that visits every position, a batch at a time.
#[inline]
fn spend_in_batches(cx: &Context, at: Value) -> Result {
    const BATCH: u32 = 32;
    if at.0.is_multiple_of(BATCH) { cx.spend(BATCH) } else { Ok(()) }
}

/// Unrolling an outer loop can make an inner one countable, and each round is followed by another while it finds work.
const MAX_ROUNDS: u32 = 4;

/// A step that may write the program anew. [`optimize`] gives their order.
pub enum Pass<'r> {
    VectorIndexing,
    LowerAtomics,
    LowerWidths,
    /// Promotion of a loose program, which also repairs it.
    MakeStrict,
    Promote,
    Unroll,
    Flatten,
    EnsureTermination {
        rounds: u32,
    },
    ConfineInvariance,
    RestrainHelpers,
    LowerLanes,
    /// The result gets the placements.
    PlaceArrays(&'r mut Compiled),
    PrepareAccesses,
    /// Lowering the widths again, for the narrow accesses that have become neighbours.
    MergeNarrowAccesses,
    Expand,
    PairHalves,
    Move,
}

impl Pass<'_> {
    /// Says whether it made a new program, and if so shows it to `observer`. The use counts must be current, and stay so.
    #[inline(always)]
    pub fn run(self, shader: &mut Shader, observer: &mut impl Observer) -> Result<bool> {
        let (name, changed) = match self {
            Pass::VectorIndexing => ("vector indexing", vector_indexing::run(shader)?),
            Pass::LowerAtomics => ("lower atomics", atomics::run(shader)?),
            Pass::LowerWidths => ("lower widths", widths::run(shader)?),
            Pass::MakeStrict => ("promote", promote::run(shader, true)?),
            Pass::Promote => ("promote", promote::run(shader, false)?),
            Pass::Unroll => ("unroll", unroll::run(shader)?),
            Pass::Flatten => ("flatten", flatten::run(shader)?),
            Pass::EnsureTermination { rounds } => ("ensure termination", termination::run(shader, rounds)?),
            Pass::ConfineInvariance => ("confine invariance", invariance::run(shader)?),
            Pass::RestrainHelpers => ("restrain helpers", helpers::run(shader)?),
            Pass::LowerLanes => ("lower lanes", lanes::run(shader)?),
            Pass::PlaceArrays(result) => ("place arrays", arrays::run(shader, result)?),
            Pass::PrepareAccesses => ("prepare accesses", accesses::run(shader)?),
            Pass::MergeNarrowAccesses => ("merge narrow accesses", widths::run_again(shader)?),
            Pass::Expand => ("expand", expand::run(shader)?),
            Pass::PairHalves => ("pair halves", pair_halves::run(shader)?),
            Pass::Move => ("move", motion::run(shader)?),
        };
        #[cfg(feature = "defmt")]
        defmt::trace!("after {=str}: {=u32} instructions", name, shader.program.insts.len());
        if changed {
            observer.after_pass(name, &shader.interface, &shader.program);
        }
        Ok(changed)
    }
}

/// The first passes, which make the program strict and commit to no placement, so that they may run again.
#[inline]
pub(crate) fn simplify(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    let is_strict = core::mem::take(&mut shader.is_strict);
    if !is_strict {
        uses::count(shader)?;
    }
    Pass::VectorIndexing.run(shader, observer)?;
    Pass::LowerAtomics.run(shader, observer)?;
    Pass::LowerWidths.run(shader, observer)?;
    if !is_strict {
        Pass::MakeStrict.run(shader, observer)?;
    }
    let mut may_flatten = true;
    for _ in 0..MAX_ROUNDS {
        let unrolled = Pass::Unroll.run(shader, observer)?;
        if unrolled {
            Pass::Promote.run(shader, observer)?;
        }
        may_flatten = (may_flatten || unrolled) && Pass::Flatten.run(shader, observer)?;
        if !may_flatten && !unrolled {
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
    shader.interface.is_metered = true;
    simplify(shader, observer)?;
    Pass::EnsureTermination { rounds }.run(shader, observer)?;
    Ok(())
}

/// Runs the passes. `result` gets the array placements, the loop count, and the flags that do not depend on a target.
///
/// A pass that finds nothing to do makes no copy, and the observer does not hear of it.
#[inline(never)]
pub fn optimize(shader: &mut Shader, result: &mut Compiled, observer: &mut impl Observer) -> Result {
    summary::note_sample_shading(shader);
    simplify(shader, observer)?;
    Pass::ConfineInvariance.run(shader, observer)?;
    if Pass::RestrainHelpers.run(shader, observer)? {
        Pass::Promote.run(shader, observer)?;
    }
    Pass::LowerLanes.run(shader, observer)?;
    if Pass::PlaceArrays(result).run(shader, observer)? {
        Pass::Promote.run(shader, observer)?;
    }
    Pass::PrepareAccesses.run(shader, observer)?;
    Pass::MergeNarrowAccesses.run(shader, observer)?;
    Pass::Expand.run(shader, observer)?;
    Pass::PairHalves.run(shader, observer)?;
    Pass::Move.run(shader, observer)?;
    divergence::analyze(shader, divergence::Scope::Wave)?;
    summary::report(shader, result)
}
