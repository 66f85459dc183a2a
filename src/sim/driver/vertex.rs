//! Draws the vertex of a run as a point, between two neighbours and with no fragment stage.

use anyhow::{Context, Result, ensure};

use super::{Driver, Scene, shuffled};
use crate::api::{Bound, Format, ResourceKind, Varying, View, Work, slot, topology};
use crate::sim::case::{Outcome, Run};
use crate::sim::machine::{Trace, Vertex};
use crate::sim::memory::Permission;
use crate::sim::{chip, texel};

/// The ID that the hardware gives, and the base that the driver names. What the run leaves open is not zero, so that code
/// which drops either one fetches the wrong element. The ID is at most `most` unless the run fixes it.
pub(super) fn id_and_base(run: &Run, index: &str, base: &str, most: u32) -> (u32, u32) {
    match (run.builtin(index, 0), run.builtin(base, 0)) {
        (Some(index), Some(base)) => (index.wrapping_sub(base), base),
        (Some(index), None) => (index.div_ceil(2).min(most), index - index.div_ceil(2).min(most)),
        (None, base) => (most, base.unwrap_or(7)),
    }
}

impl Driver<'_> {
    pub(super) fn draw_vertex(&self, scene: &mut Scene, run: &Run, work: Work, outcome: &mut Outcome) -> Result<Trace> {
        const MOST_INSTANCES: u32 = 4096;
        let result = &self.binary.result;
        let (vertex_id, base_vertex) = id_and_base(run, "VertexIndex", "BaseVertex", 5);
        // TGSI's instance ID leaves its base out, so none can be made up for it. Each earlier instance runs too.
        let (instance_id, first_instance) = match run.builtin("INSTANCEID", 0) {
            Some(id) => (id, run.builtin("BaseInstance", 0).unwrap_or(0)),
            None => id_and_base(run, "InstanceIndex", "BaseInstance", self.neighbours.into()),
        };
        ensure!(instance_id < MOST_INSTANCES, "a run's instance must be among the first {MOST_INSTANCES} of its draw");

        for input in result.inputs.iter() {
            let given = run.inputs.get(&input.key().unwrap_or(input.slot.into()));
            let word = |component: usize| given.and_then(|words| words.get(component)).copied().unwrap_or(0);
            let (own, other) = (std::array::from_fn(word), std::array::from_fn(|component| word(shuffled(component))));
            match instance_id.checked_div(result.divisor(input.slot.into())) {
                None => {
                    self.bind_attribute(scene, input, vertex_id.wrapping_add(base_vertex), &[own, other, [0; 4]])?
                }
                Some(earlier) => {
                    let elements: Vec<_> = std::iter::repeat_n(other, earlier as usize).chain([own]).collect();
                    self.bind_attribute(scene, input, first_instance, &elements)?;
                }
            }
        }

        let steps: &[u32] = if self.neighbours { &[1, 0, 2] } else { &[0] };
        let indices: Vec<_> = steps.iter().map(|&step| vertex_id.wrapping_add(step)).collect();
        let work = Work {
            topology: topology::POINT_LIST,
            indices: scene.map("the indices", &indices, Permission::Read),
            index_bytes: 4,
            count: indices.len() as u32,
            vertex_offset: base_vertex as i32,
            instances: instance_id + 1,
            first_instance,
            ..work
        };
        let trace = scene.launch(&[self.binary], work)?;
        let own = instance_id as usize * steps.len() + steps.len() / 2;
        self.record_vertex(trace.vertices.get(own).context("the draw shaded too few vertices")?, outcome);
        Ok(trace)
    }

    /// Binds a buffer whose elements from `first` on are `elements`. Those before are not mapped.
    pub(super) fn bind_attribute(
        &self,
        scene: &mut Scene,
        input: &Varying,
        first: u32,
        elements: &[[u32; 4]],
    ) -> Result<()> {
        const PADDING: u8 = 0xa5;
        let (format, padding) = (self.attribute_format, self.attribute_padding);
        let packed = texel::Format(Format::from_vulkan(format).context("the attributes' format is unknown")?.word());
        let stored = |element: &[u32; 4]| std::iter::repeat_n(PADDING, padding as usize).chain(packed.pack(element));
        let stride = padding + packed.bytes() as u32;
        let (memory, skipped) = (&mut scene.machine.memory, u64::from(first) * u64::from(stride));
        let bytes = skipped + elements.len() as u64 * u64::from(stride);
        let start = memory.reserve(bytes);
        memory.map_at(start + skipped, "a vertex buffer", elements.iter().flat_map(stored).collect(), Permission::Read);
        let (kind, address, bytes) =
            (ResourceKind::VertexBuffer, start + u64::from(padding), bytes - u64::from(padding));
        let descriptor = scene.describe(&View { kind, address, bytes, format, stride, ..View::default() })?;
        scene.resources.push(Bound { binding: input.slot.into(), descriptor, ..Bound::default() });
        Ok(())
    }

    /// Takes the built-ins from where the rasteriser does, and the other outputs from where the result says they are.
    pub(super) fn record_vertex(&self, vertex: &Vertex, outcome: &mut Outcome) {
        let summary = &self.binary.result.summary;
        let distances: Vec<_> = vertex.clip_distances.iter().chain(&vertex.cull_distances).copied().collect();
        for output in self.binary.result.outputs.iter() {
            for component in (0..4).filter(|component| output.components >> component & 1 != 0) {
                let varying =
                    || vertex.varyings.get(&chip::word_of_output(summary.target, output, component)?).copied();
                let fixed = match u32::from(output.slot) {
                    slot::POSITION => vertex.position[component],
                    slot::POINT_SIZE => vertex.point_size,
                    // The rasteriser may take only the low half of what a fragment shader gets.
                    slot::LAYER => varying().filter(|word| Some(word & 0xffff) == vertex.layer).or(vertex.layer),
                    slot::VIEWPORT => vertex.viewport,
                    number @ slot::CLIP_DISTANCE..slot::POSITION => {
                        distances.get(4 * (number - slot::CLIP_DISTANCE) as usize + component).copied().flatten()
                    }
                    _ => None,
                };
                fixed.or_else(varying).into_iter().for_each(|word| outcome.set_varying(output, component, word));
            }
        }
        outcome.split_distances(summary.clip_distances);
    }
}
