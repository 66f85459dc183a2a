//! Draws the primitive of a run among others, with no fragment stage.

use anyhow::{Context, Result};

use std::sync::Arc;

use super::{Driver, Scene, partners, shuffled};
use crate::api::{ResourceKind, Stage, Summary, Varying, Work, slot};
use crate::host::Binary;
use crate::sim::case::{Emitted, Outcome, Run};
use crate::sim::machine::Trace;
use crate::sim::memory::Permission;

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
        let (count, own) = if self.neighbours { (OWN + 2, OWN) } else { (1, 0) };
        let partner;
        let (stages, (work, own)) = if summary.evaluates_patches() {
            let control =
                self.control.context("a geometry shader after an evaluation shader needs a control shader")?;
            scene.bind_run(&control.result, run)?;
            (vec![control, self.binary], Driver { binary: control, ..*self }.bind_patches(scene, run, work)?)
        } else if !summary.target.merges_geometry() {
            partner = self.feed_primitives(scene, run, work, count, own)?;
            (vec![&*partner.0, self.binary], (partner.1, own))
        } else {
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

    /// Makes up the vertex shader and the draw of `count` primitives, of which number `own` is the run's.
    fn feed_primitives(
        &self,
        scene: &mut Scene,
        run: &Run,
        work: Work,
        count: u32,
        own: u32,
    ) -> Result<(Arc<Binary>, Work)> {
        let (summary, inputs) = (&self.binary.result.summary, &self.binary.result.inputs);
        let distances_before = |input: &Varying| {
            u32::from(input.slot).checked_sub(slot::CLIP_DISTANCE).filter(|&half| half < 2).map(|half| 4 * half)
        };
        let ends =
            inputs.iter().filter_map(|it| Some(distances_before(it)? + u8::BITS - it.components.leading_zeros()));
        let reader = Summary { clip_distances: ends.max().unwrap_or(0), cull_distances: 0, ..*summary };
        let (vertex_shader, slots) = partners::vertex_shader(&reader, inputs)?;

        let (vertices, mut table) = (summary.primitive_vertices, Vec::new());
        for (is_own, vertex) in [true, false].into_iter().flat_map(|it| (0..vertices as usize).map(move |at| (it, at)))
        {
            for input in &slots {
                let width = if input.key().is_none() && distances_before(input).is_some() { 8 } else { 4 };
                let given =
                    |component| run.varying_at_vertices(input, width * vertex + component).map_or(0, |it| it[0]);
                table.extend((0..4).map(|component| given(if is_own { component } else { shuffled(component) })));
            }
        }
        table.resize(partners::TABLE_VERTICES * 4 * slots.len().max(1), 0);
        scene.bind_words(Stage::Vertex, ResourceKind::UniformBuffer, 0, &table)?;

        let index = |at: u32| at % vertices + if at / vertices == own { 0 } else { vertices };
        let indices = Vec::from_iter((0..count * vertices).map(index));
        let work = Work {
            topology: summary.input_topology().context("the stage reads no primitives")?,
            indices: scene.map("the indices", &indices, Permission::Read),
            index_bytes: 4,
            count: indices.len() as u32,
            instances: 1,
            ..work
        };
        Ok((vertex_shader, work))
    }
}
