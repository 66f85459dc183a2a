//! Tessellation, lowered to ordinary IR before the other passes run. A family gives only its [`Tessellator`].
//!
//! The hardware runs the vertex and the control shader on a group of patches, as one program or as a chain of two, and the
//! evaluation shader in place of a vertex shader. It knows nothing of their varyings. Those travel through memory that
//! the code lays out:
//!
//! ```text
//! vertex --shared memory--> control --off-chip ring--> evaluation
//!                            |    ^ \--factor ring---> tessellator
//!                            shared
//! ```
//!
//! `outputs` sends each control output only where it is read, `merge` or `chain` joins the vertex shader to the control
//! shader, and `evaluation` reads the ring.

mod chain;
mod evaluation;
mod merge;
mod outputs;

use super::chained::Earlier;
use super::layout::{Layout, Place};
use super::usage::Usage;
use super::{copies, merged};
use crate::api::{Compiled, ResourceKind, Stage, State, SupplyKind, Varying, tess_mode};
use crate::arena::{Boxed, ErrorCode, Fixed, Result};
use crate::ir::{Builder, MergedControl, Preloaded, Tessellator};
use crate::passes::{self, Observer, Shader};

/// What the lowering needs of the request.
pub struct Setting<'r> {
    pub state: &'r State,
    /// Zero if the request sets no bound.
    pub granted_shared_bytes: u32,
    /// Bits from [`tess_mode`] that the source's language implies.
    pub implied_modes: u32,
    /// The set that a merged vertex shader's resources move to, if its language numbers each stage's from zero.
    pub vertex_set: Option<u32>,
}

/// What the steps of the lowering learn and pass on.
struct Plan {
    chip: &'static Tessellator,
    /// Of the outputs, and once those are placed, of the inputs.
    usage: Usage,
    /// Bits from [`tess_mode`]: this shader's and the other stage's.
    modes: u32,
    /// Of the patch that this stage reads. For an evaluation shader, zero means that the driver supplies it.
    input_vertices: u32,
    output_vertices: u32,
    ring: Layout,
    /// Shared memory holds the outputs of all the group's patches, and then their inputs. A chained control shader has
    /// none for its outputs, and keeps them at the far end of the off-chip ring.
    shared_outputs: Layout,
    shared_inputs: Layout,
    /// The invocations of a patch depend on each other's progress.
    synchronizes: bool,
    patches: u32,
}

/// Leaves no patch access in `shader`, and fills in what `result` says about tessellation.
#[inline(never)]
pub fn lower<'a>(
    shader: &mut Shader<'a>,
    vertex: &mut Earlier<'a>,
    setting: &Setting,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, stage) = (shader.cx, shader.interface.stage);
    let chip = match (stage, shader.capabilities.tessellator) {
        (Stage::TessControl | Stage::TessEvaluation, Some(chip)) if cfg!(feature = "tessellation") => chip,
        _ => return Ok(()),
    };
    let plan = &mut *Boxed::new(cx, || Plan::new(chip))?;
    plan.begin(shader, setting)?;
    copies::simplify_and_bypass(shader, observer)?;
    if stage == Stage::TessEvaluation {
        evaluation::lower(shader, plan, result)?;
    } else {
        outputs::lower(shader, plan, result)?;
        observer.after_pass("place control outputs", &shader.interface, &shader.program);
        // Only now is it known which inputs matter.
        passes::simplify(shader, observer)?;
        if let Some(chain) = shader.capabilities.chain() {
            chain::connect(shader, plan, chain, (vertex, setting.vertex_set), observer)?;
        } else if let Some(chip) = plan.merged() {
            merge::size_group(shader, plan, chip, setting.granted_shared_bytes)?;
            let mut boundary = None;
            if let Some(vertex) = vertex {
                passes::simplify(vertex, observer)?;
                boundary = Some(merged::prepend(shader, vertex, setting.vertex_set)?);
            }
            merge::connect(shader, plan, chip, boundary)?;
        }
    }
    observer.after_pass("lower tessellation", &shader.interface, &shader.program);
    let summary = &mut result.summary;
    (summary.input_vertices, summary.output_vertices) = (plan.input_vertices, plan.output_vertices);
    (summary.ring_patch_bytes, summary.ring_vertex_bytes) = (plan.ring.patch_bytes, plan.ring.vertex_bytes);
    let at_far_end = if plan.merged().is_some() { 0 } else { plan.shared_outputs.bytes(plan.output_vertices) };
    summary.ring_group_bytes = plan.patches * (plan.ring.bytes(plan.output_vertices) + at_far_end);
    (summary.patches_per_group, summary.tess_modes) = (plan.patches, plan.modes);
    Ok(())
}

impl Plan {
    fn new(chip: &'static Tessellator) -> Self {
        Self {
            chip,
            usage: Usage::default(),
            modes: 0,
            input_vertices: 0,
            output_vertices: 0,
            ring: Layout::default(),
            shared_outputs: Layout::default(),
            shared_inputs: Layout::default(),
            synchronizes: false,
            patches: 0,
        }
    }

    #[inline(never)]
    fn begin(&mut self, shader: &Shader, setting: &Setting) -> Result {
        let (state, declared) = (setting.state, &shader.interface.tessellation);
        self.modes = declared.modes() | state.tess_modes | setting.implied_modes;
        if (self.modes & tess_mode::DOMAINS).count_ones() > 1 || (self.modes & tess_mode::SPACINGS).count_ones() > 1 {
            return Err(shader.cx.fail(ErrorCode::InvalidRequest, "the tessellation modes contradict each other"));
        }
        self.input_vertices = if state.patch_vertices == 0 { declared.output_vertices } else { state.patch_vertices };
        if shader.interface.stage == Stage::TessControl {
            self.output_vertices = declared.output_vertices;
        }
        self.ring.pack(|slot| state.may_share(slot));
        Ok(())
    }

    /// Never in a build that has no such chip.
    fn merged(&self) -> Option<&'static MergedControl> {
        self.chip.merged.as_ref().filter(|_| cfg!(feature = "gfx10"))
    }

    /// The start of a ring, or of the group's part of it: `offset` tells that on a chip that has groups.
    fn ring_start(&self, b: &mut Builder, kind: ResourceKind, offset: impl Fn(&MergedControl) -> &Preloaded) -> Place {
        match (self.merged(), kind) {
            (Some(chip), _) => Place::in_buffer(b, kind, offset(chip)),
            (None, ResourceKind::FactorRing) => Place::at_supplied(b, SupplyKind::FactorRingAddress, 0),
            (None, _) => Place::at_supplied(b, SupplyKind::OffchipRingAddress, 0),
        }
    }

    /// The result's entry for a slot of the ring.
    fn ring_varying<const N: usize>(&self, slot: u32, components: u8, names: &Fixed<u8, N>) -> Varying {
        Varying {
            slot: slot as u8,
            components,
            source_index: names[slot],
            flat: false,
            place: self.ring.offset(slot * 4),
        }
    }
}
