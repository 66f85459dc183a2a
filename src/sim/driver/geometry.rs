//! Draws the primitive of a run among others, with no fragment stage.

use anyhow::{Context, Result};

use super::{Driver, Scene};
use crate::api::Work;
use crate::sim::case::{Emitted, Outcome, Run};
use crate::sim::machine::Trace;

/// The run's primitive. As a triangle, or with three invocations, it straddles two waves of 64.
const OWN: u32 = 21;

impl Driver<'_> {
    /// After an evaluation shader, the outcome has the vertices from all primitives that join the corners of the domain.
    pub(super) fn draw_primitive(
        &self,
        scene: &mut Scene,
        run: &Run,
        work: Work,
        outcome: &mut Outcome,
    ) -> Result<Trace> {
        let summary = &self.binary.result.summary;
        let (stages, (work, own)) = if summary.evaluates_patches() {
            let control =
                self.control.context("a geometry shader after an evaluation shader needs a control shader")?;
            scene.bind_run(&control.result, run)?;
            (vec![control, self.binary], Driver { binary: control, ..*self }.bind_patches(scene, run, work)?)
        } else {
            let (count, own) = if self.neighbours { (OWN + 2, OWN) } else { (1, 0) };
            (vec![self.binary], (self.bind_primitives(scene, run, work, summary.primitive_vertices, count, own)?, own))
        };
        let id = run.builtin("PrimitiveId", 0).unwrap_or(0);
        scene.machine.tessellator.first_patch = id.wrapping_sub(own);
        let trace = scene.launch(&stages, work)?;
        for emitted in trace.emitted.iter().filter(|it| (it.instance + 1, it.primitive_id) == (work.instances, id)) {
            let mut vertex = Outcome::default();
            self.record_vertex(&emitted.vertex, &mut vertex);
            outcome.emitted.push(Emitted { new_strip: emitted.starts_strip, vertex });
        }
        Ok(trace)
    }
}
