//! Tessellation, lowered to ordinary IR before the passes run.
//!
//! The hardware runs the vertex and the control shader as one program, on a group of patches, and the evaluation shader
//! in place of a vertex shader. It knows nothing of their varyings. Those travel through memory that the code lays out:
//!
//! ```text
//! vertex --LDS--> control --off-chip ring--> evaluation
//!                  |   ^ \--factor ring----> tessellator
//!                  +LDS+
//! ```
//!
//! [`usage`] finds who reads and writes each slot, [`outputs`] sends each control output only where it is read,
//! [`merge`] joins the vertex shader to the control shader, and [`evaluation`] reads the ring. [`layout`] packs slots.

mod copies;
mod evaluation;
mod layout;
mod merge;
mod outputs;
mod usage;

use super::chip::Chip;
use crate::api::{Compiled, Request, Stage, Varying, tess_mode};
use crate::arena::{Boxed, ErrorCode, Fixed, Result};
use crate::back::resources::varying;
use crate::front::Language;
use crate::ir::{Builder, Op, SystemValue, Value};
use crate::passes::{self, Observer, Shader};
use layout::Layout;
use usage::Usage;

/// The SGPRs that the hardware fills for a merged program, before the user data.
pub mod control_sgpr {
    pub const OFFCHIP_OFFSET: u32 = 2;
    /// The wave's vertex lanes in byte 0, and its control lanes in byte 1.
    pub const LANE_COUNTS: u32 = 3;
    pub const FACTOR_OFFSET: u32 = 4;
    pub const SCRATCH_OFFSET: u32 = 5;
    pub const FIRST_USER: u32 = 8;
}

pub mod control_vgpr {
    pub const PATCH_ID: u32 = 0;
    /// The patch's number in its group in bits 0 to 7, and the invocation's in its patch in bits 8 to 12.
    pub const PATCH_AND_INVOCATION: u32 = 1;
    pub const VERTEX_ID: u32 = 2;
    pub const VERTEX_IN_GROUP: u32 = 3;
    pub const INSTANCE_ID: u32 = 5;
}

/// Counted from the end of the user data. The one before it is for stream-out, and always there.
pub const EVALUATION_OFFCHIP_OFFSET: u32 = 1;

/// The coordinates u and v come first.
pub mod evaluation_vgpr {
    pub const PATCH_IN_GROUP: u32 = 2;
    pub const PATCH_ID: u32 = 3;
}

/// What the steps of the lowering learn and pass on.
#[derive(Default)]
struct Plan {
    /// Of the outputs, and once those are placed, of the inputs.
    usage: Usage,
    /// Bits from [`tess_mode`]: this shader's and the other stage's.
    modes: u32,
    /// Of the patch that this stage reads. For an evaluation shader, zero means that the driver supplies it.
    input_vertices: u32,
    output_vertices: u32,
    ring: Layout,
    /// LDS holds the outputs of all the group's patches, and then their inputs.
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
    vertex: Option<&mut Shader<'a>>,
    request: &Request,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, stage) = (shader.cx, shader.interface.stage);
    if !matches!(stage, Stage::TessControl | Stage::TessEvaluation) {
        return Ok(());
    }
    let plan = &mut *Boxed::new(cx, Plan::default)?;
    plan.begin(shader, request)?;
    passes::simplify(shader, observer)?;
    if copies::bypass(shader)? {
        observer.after_pass("bypass patch copies", &shader.interface, &shader.program);
    }
    if stage == Stage::TessEvaluation {
        evaluation::lower(shader, plan, result)?;
    } else {
        outputs::lower(shader, plan, result)?;
        observer.after_pass("place control outputs", &shader.interface, &shader.program);
        // Only now is it known which inputs matter.
        passes::simplify(shader, observer)?;
        merge::size_group(shader, plan, &Chip::new(cx, request)?, request.grants.shared_bytes)?;
        if let Some(vertex) = vertex {
            passes::simplify(vertex, observer)?;
            let boundary = merge::prepend(shader, vertex, request)?;
            merge::connect(shader, plan, Some(boundary))?;
        } else {
            merge::connect(shader, plan, None)?;
        }
    }
    observer.after_pass("lower tessellation", &shader.interface, &shader.program);
    let summary = &mut result.summary;
    (summary.input_vertices, summary.output_vertices) = (plan.input_vertices, plan.output_vertices);
    (summary.ring_patch_bytes, summary.ring_vertex_bytes) = (plan.ring.patch_bytes, plan.ring.vertex_bytes);
    summary.ring_group_bytes = plan.patches * plan.ring.bytes(plan.output_vertices);
    (summary.patches_per_group, summary.tess_modes) = (plan.patches, plan.modes);
    Ok(())
}

impl Plan {
    #[inline(never)]
    fn begin(&mut self, shader: &Shader, request: &Request) -> Result {
        let (state, declared) = (&request.state, &shader.interface.tessellation);
        let origin =
            if Language::of(request.source.bytes) == Language::Tgsi { tess_mode::LOWER_LEFT_ORIGIN } else { 0 };
        self.modes = declared.modes() | state.tess_modes | origin;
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

    /// The result's entry for a slot of the ring.
    fn ring_varying<const N: usize>(&self, slot: u32, components: u8, names: &Fixed<u8, N>) -> Varying {
        varying(slot, components.into(), names[slot], self.ring.offset(slot * 4))
    }
}

fn sgpr(b: &mut Builder, number: u32) -> Value {
    b.system(SystemValue::WaveRegister, number)
}

fn vgpr(b: &mut Builder, number: u32) -> Value {
    b.system(SystemValue::LaneRegister, number)
}

/// In a merged program.
fn patch_in_group(b: &mut Builder) -> Value {
    let both = vgpr(b, control_vgpr::PATCH_AND_INVOCATION);
    b.with_word(Op::And, both, 0xff)
}
