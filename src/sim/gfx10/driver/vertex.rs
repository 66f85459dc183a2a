//! Draws the vertex of a run, between two neighbours.

use anyhow::Result;

use super::{Driver, Job, shuffled};
use crate::api::{ResourceKind, Varying, slot};
use crate::sim::case::{Outcome, Run};
use crate::sim::gfx10::{Vertex, VertexOutput};

/// The export target of parameter 0.
const FIRST_PARAMETER: u32 = 32;

/// The ID that the hardware gives, and the base that the driver supplies. What the run leaves open is not zero, so that
/// code which drops either one fetches the wrong element.
pub(super) fn id_and_base(run: &Run, index: &str, base: &str) -> (u32, u32) {
    match (run.builtin(index, 0), run.builtin(base, 0)) {
        (Some(index), Some(base)) => (index.wrapping_sub(base), base),
        (Some(index), None) => (index - index / 2, index / 2),
        (None, base) => (5, base.unwrap_or(7)),
    }
}

impl Driver<'_> {
    pub(super) fn shade_vertex(&self, job: &mut Job, neighbours: bool, outcome: &mut Outcome) -> Result<()> {
        let run = job.run;
        let (vertex_id, base_vertex) = id_and_base(run, "VertexIndex", "BaseVertex");
        // TGSI's instance ID leaves its base out, so none can be made up for it.
        let (instance_id, base_instance) = match run.builtin("INSTANCEID", 0) {
            Some(id) => (id, run.builtin("BaseInstance", 0).unwrap_or(0)),
            None => id_and_base(run, "InstanceIndex", "BaseInstance"),
        };
        (job.base_vertex, job.base_instance) = (base_vertex, base_instance);

        for (entry, resource) in self.compiled.resources.iter().enumerate() {
            if resource.binding.kind == ResourceKind::VertexBuffer {
                let attribute = resource.binding.binding;
                let instanced = self.instanced_attributes >> attribute & 1 != 0;
                let first = if instanced {
                    instance_id.wrapping_add(base_instance)
                } else {
                    vertex_id.wrapping_add(base_vertex)
                };
                self.bind_attribute(job, entry, first.into(), &self.elements_of(run, attribute))?;
            }
        }
        job.supply()?;

        let steps: &[u32] = if neighbours { &[1, 0, 2] } else { &[0] };
        let vertex =
            |&step| Vertex { vertex_id: vertex_id.wrapping_add(step), instance_id: instance_id.wrapping_add(step) };
        let outputs = job.gpu.run_vertices(&self.program, &steps.iter().map(vertex).collect::<Vec<_>>())?;
        self.record_vertex(&outputs[steps.len() / 2], outcome);
        Ok(())
    }

    /// The run's attribute, and then those of its two neighbours.
    fn elements_of(&self, run: &Run, attribute: u32) -> [[u32; 4]; 3] {
        let input = self.compiled.inputs.iter().find(|input| u32::from(input.slot) == attribute);
        let given = run.inputs.get(&input.and_then(Varying::key).unwrap_or(attribute));
        let word = |component: usize| given.and_then(|words| words.get(component)).copied().unwrap_or(0);
        [std::array::from_fn(word), std::array::from_fn(|component| word(shuffled(component))), [0; 4]]
    }

    /// Takes the built-ins from where the rasteriser would, and the other outputs from where the result says they are.
    pub(super) fn record_vertex(&self, vertex: &VertexOutput, outcome: &mut Outcome) {
        vertex.record_builtins(outcome);
        for output in self.compiled.outputs.iter() {
            let words = match (output.place.checked_sub(FIRST_PARAMETER), u32::from(output.slot)) {
                (Some(parameter), _) => vertex.parameters.get(&parameter).copied().unwrap_or_default().into(),
                (None, slot::POSITION) => vertex.position.into(),
                (None, slot::POINT_SIZE) => vec![vertex.point_size],
                (None, slot::LAYER) => vec![vertex.layer],
                (None, slot::VIEWPORT) => vec![vertex.viewport],
                (None, distances) => {
                    let before = 4 * distances.saturating_sub(slot::CLIP_DISTANCE) as usize;
                    vertex.clip_distances.iter().chain(&vertex.cull_distances).skip(before).take(4).copied().collect()
                }
            };
            outcome.outputs.extend(output.key().map(|key| (key, words)));
        }
    }
}
