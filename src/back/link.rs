//! Joins two compiled stages. Each was compiled alone, so which hardware place feeds which is known only here, from the
//! slots in their results. Each family's `link.rs` turns that into its registers.

use super::Family;
use crate::api::{Compiled, Linkage, RegisterSpace, RegisterWrite, Stage, Target, Varying, tess_mode};
use crate::arena::{Context, Error, ErrorCode, Failed, Result, Subject};

/// Gives the register writes that join two stages, or says why they do not fit. The pairs are a vertex, an evaluation or
/// a geometry shader and a fragment shader; a control shader and an evaluation shader, which may be merged with a
/// geometry shader; and on Tesla a vertex and a geometry shader. An input that nothing writes reads as zero.
///
/// After an error `linkage` is empty.
///
/// ```
/// use kshade::{Linkage, Request, Source, Target, host};
///
/// let compile = |text: &str| {
///     let source = Source { bytes: text.as_bytes(), ..Source::default() };
///     host::compile(&Request { target: Target::Gfx1010, source, ..Request::default() })
/// };
/// let vertex = compile("VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[3]\nMOV OUT[0], IN[0]\nEND")?;
/// let fragment = compile("FRAG\nDCL IN[0], GENERIC[3], LINEAR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND")?;
///
/// let mut linkage = Linkage::default();
/// kshade::link(&vertex.result, &fragment.result, &mut linkage)?;
/// // SPI_PS_INPUT_CNTL_0 takes parameter 0.
/// assert_eq!((linkage.registers[0].offset, linkage.registers[0].value), (0x28644, 0));
/// assert!(kshade::link(&fragment.result, &vertex.result, &mut linkage).is_err());
/// # Ok::<(), kshade::Error>(())
/// ```
pub fn link(earlier: &Compiled, later: &Compiled, linkage: &mut Linkage) -> core::result::Result<(), Error> {
    let cx = Context::new(&mut [], 0, None);
    linkage.registers.clear();
    if (Link { cx: &cx, earlier, later, linkage }).join().and_then(|()| cx.check()).is_err() {
        linkage.registers.clear();
    }
    cx.error().map_or(Ok(()), Err)
}

/// Two stages of one target, in an order that it can run.
pub(super) struct Link<'l> {
    pub cx: &'l Context<'l>,
    pub earlier: &'l Compiled,
    pub later: &'l Compiled,
    linkage: &'l mut Linkage,
}

impl Link<'_> {
    fn join(&mut self) -> Result {
        use Stage::*;
        let (earlier, later) = (&self.earlier.summary, &self.later.summary);
        self.require(earlier.target != Target::None && later.target != Target::None, "a stage failed to compile")?;
        self.require(earlier.target == later.target, "the stages were compiled for different targets")?;
        match (earlier.stage, later.stage) {
            (Vertex | TessEvaluation | Geometry, Fragment) => {}
            (TessControl, _) if later.evaluates_patches() => {}
            (Vertex, Geometry) if !earlier.target.merges_geometry() => {}
            (Vertex | TessEvaluation, Geometry) => {
                self.require(false, "a geometry shader takes the stage before it as `previous`")?
            }
            (Vertex, TessControl) => self.require(false, "a control shader takes its vertex shader as `previous`")?,
            _ => self.require(false, "the later stage cannot follow the earlier one")?,
        }
        match Family::of(earlier.target) {
            #[cfg(feature = "gfx10")]
            Family::Gfx10 => super::gfx10::link(self),
            #[cfg(feature = "ir3")]
            Family::Ir3 => super::ir3::link(self),
            #[cfg(feature = "nv50")]
            Family::Nv50 => super::nv50::link(self),
            other => Err(other.missing(self.cx)),
        }
    }

    pub fn require(&self, holds: bool, cause: &'static str) -> Result {
        self.cx.require(holds, cause)
    }

    /// The stages do not fit because of this slot.
    pub fn misfit(&self, cause: &'static str, slot: u8) -> Failed {
        self.cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::Slot, slot.into())
    }

    /// The modes of a control and an evaluation shader together. The code of both has the ring's layout built in, so that
    /// can only be checked.
    #[allow(dead_code, reason = "a build may have no family that tessellates")]
    pub fn tessellation_modes(&self) -> Result<u32> {
        let (control, evaluation) = (&self.earlier.summary, &self.later.summary);
        let is_alike = control.ring_patch_bytes == evaluation.ring_patch_bytes
            && control.ring_vertex_bytes == evaluation.ring_vertex_bytes;
        self.require(is_alike, "the stages were compiled with different masks of varyings")?;
        for input in self.later.inputs.iter() {
            // A place that the control shader does not list holds zeros.
            if self.earlier.outputs.iter().any(|output| (output.slot == input.slot) != (output.place == input.place)) {
                return Err(self.misfit("the stages were compiled with different masks of varyings", input.slot));
            }
        }
        let agrees = [0, control.output_vertices].contains(&evaluation.input_vertices);
        self.require(
            agrees,
            "the evaluation shader expects another number of vertices than the control shader writes",
        )?;
        let modes = control.tess_modes | evaluation.tess_modes;
        let is_one_of = |choices: u32| (modes & choices).count_ones() <= 1;
        let agrees = is_one_of(tess_mode::DOMAINS) && is_one_of(tess_mode::SPACINGS);
        self.require(agrees, "the stages' tessellation modes contradict each other")?;
        if evaluation.stage.is_geometry() {
            let corners =
                if modes & tess_mode::POINTS != 0 { 1 } else { 3 - u32::from(modes & tess_mode::ISOLINES != 0) };
            let agrees = evaluation.primitive_vertices == corners;
            self.require(agrees, "the geometry shader reads other primitives than the tessellator makes")?;
        }
        Ok(modes)
    }

    /// The earlier stage's entries for a slot.
    pub fn outputs(&self, slot: u32) -> impl Iterator<Item = &Varying> {
        self.earlier.outputs.iter().filter(move |output| u32::from(output.slot) == slot)
    }

    /// Adds a write, or merges it into an earlier one to the same register.
    #[inline(never)]
    pub fn write(&mut self, space: RegisterSpace, offset: u32, mask: u32, value: u32) {
        let write = RegisterWrite { space, offset, mask, value: value & mask };
        if let Some(same) =
            self.linkage.registers.iter_mut().find(|other| (other.space, other.offset) == (space, offset))
        {
            (same.mask, same.value) = (same.mask | mask, same.value & !mask | write.value);
            return;
        }
        // A failure is recorded, and `link` reports it.
        let _ = self.linkage.registers.push(self.cx, "too many register writes", write);
    }
}

/// The bits that a result puts in a register. Those that it leaves alone are zero.
#[inline(never)]
pub(super) fn written(result: &Compiled, offset: u32) -> u32 {
    let writes = result.registers.iter().filter(|write| write.offset == offset);
    writes.fold(0, |bits, write| bits & !write.mask | write.value & write.mask)
}
