//! Draws the patch of a run among others, and evaluates a point of it.

use anyhow::{Context, Result, ensure};

use super::vertex::id_and_base;
use super::{Driver, Job, shuffled};
use crate::api::{ResourceKind, Varying, slot, tess_mode};
use crate::back::gfx10::raw_buffer_descriptor;
use crate::sim::case::{Outcome, Run};
use crate::sim::gfx10::registers::VGT_TF_PARAM;
use crate::sim::gfx10::{DomainPoint, Patches, Permission};

/// Where the group's part of each ring starts. They differ, and are not zero, so that code must use the right one.
const OFFCHIP_OFFSET: u32 = 0x300;
const FACTOR_OFFSET: u32 = 0x140;
const OFFCHIP_BLOCK_BYTES: u32 = 32 << 10;
/// Of a quad, which has the most.
const FACTOR_BYTES: u32 = 24;

/// What a control shader leaves for the evaluation shader.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The group's part of the off-chip ring.
    block: Vec<u32>,
    in_group: u32,
    vertices: u32,
}

impl Job<'_> {
    /// Maps a ring that has `block` at `offset`, and returns the block's address. What lies before is not mapped.
    fn map_ring(&mut self, driver: &Driver, kind: ResourceKind, offset: u32, block: &[u32], access: Permission) -> u64 {
        let address = self.gpu.memory.map_words(&format!("the {kind:?}"), block, access);
        // The descriptor's range is wide, so that a stray access faults rather than being dropped.
        let descriptor = raw_buffer_descriptor(address - u64::from(offset), u32::MAX);
        let entry = driver.compiled.resources.iter().position(|resource| resource.binding.kind == kind);
        self.stage_descriptors.extend(entry.map(|entry| (entry, vec![descriptor])));
        address
    }
}

impl Driver<'_> {
    /// Runs a control shader on a full group, and gives what it left for [`Driver::run_evaluation`].
    pub fn run_control(&self, run: &Run, poison: u32) -> Result<(Outcome, Patch)> {
        let (mut job, mut outcome) = (Job::new(self.compiled, self.upload, run, poison), Outcome::default());
        let patch = self.shade_patch(&mut job, self.neighbours, &mut outcome)?;
        job.scene.collect(&mut job.gpu.memory, &mut outcome)?;
        Ok((outcome, patch))
    }

    /// Runs an evaluation shader on a control shader's ring, in place of the run's inputs.
    pub fn run_evaluation(&self, patch: &Patch, run: &Run, poison: u32) -> Result<Outcome> {
        let (mut job, mut outcome) = (Job::new(self.compiled, self.upload, run, poison), Outcome::default());
        self.shade_point(&mut job, patch, self.neighbours, &mut outcome)?;
        job.scene.collect(&mut job.gpu.memory, &mut outcome)?;
        Ok(outcome)
    }

    /// For each word of a slot in the ring: its number in the run, and its place in the group's block.
    fn ring_words(&self, varying: &Varying, patch: &Patch) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (summary, Varying { slot, components, place, .. }) = (self.compiled.summary, *varying);
        let start = patch.in_group * (summary.ring_patch_bytes + patch.vertices * summary.ring_vertex_bytes) + place;
        let vertices = if u32::from(slot) < slot::TESS_LEVEL_OUTER { patch.vertices } else { 1 };
        let words = (0..4 * vertices).filter(move |word| components >> (word % 4) & 1 != 0);
        words.map(move |word| (word as usize, ((start + word / 4 * summary.ring_vertex_bytes) / 4 + word % 4) as usize))
    }

    pub(super) fn shade_patch(&self, job: &mut Job, neighbours: bool, outcome: &mut Outcome) -> Result<Patch> {
        let (run, summary, poison) = (job.run, &self.compiled.summary, job.gpu.poison);
        let count = if neighbours { summary.patches_per_group } else { 1 };
        // The patch that straddles two waves, if any does.
        let in_group = (summary.wave_size / summary.output_vertices).min(count - 1);
        let (vertex_id, base_vertex) = id_and_base(run, "VertexIndex", "BaseVertex");
        let (instance_id, base_instance) = id_and_base(run, "InstanceIndex", "BaseInstance");
        let before = in_group * summary.input_vertices;
        // The group's first vertex must have an index too, so a run that names none gets a high one.
        let vertex_id = if run.builtin("VertexIndex", 0).is_some() { vertex_id } else { vertex_id + before };
        (job.base_vertex, job.base_instance) = (base_vertex, base_instance);
        for (entry, resource) in self.compiled.resources.iter().enumerate() {
            if resource.binding.kind == ResourceKind::VertexBuffer {
                let attribute = resource.binding.binding;
                let (first, in_group, count) = match self.instanced_attributes.unbounded_shr(attribute) & 1 {
                    0 => (vertex_id.wrapping_add(base_vertex), in_group, count),
                    _ => (instance_id.wrapping_add(base_instance), 0, 1),
                };
                let start = i64::from(first) - i64::from(in_group * summary.input_vertices);
                self.bind_attribute(
                    job,
                    entry,
                    start,
                    self.patches_of(run, attribute, in_group, count)?.as_chunks().0,
                )?;
            }
        }

        let block_bytes = summary.ring_group_bytes;
        ensure!(block_bytes <= OFFCHIP_BLOCK_BYTES, "a group cannot have {block_bytes} bytes of the off-chip ring");
        let [ring, factors] = [
            (ResourceKind::OffchipRing, OFFCHIP_OFFSET, block_bytes),
            (ResourceKind::FactorRing, FACTOR_OFFSET, count * FACTOR_BYTES),
        ]
        .map(|(kind, offset, bytes)| {
            job.map_ring(self, kind, offset, &vec![poison; bytes as usize / 4], Permission::ReadWrite)
        });
        if summary.tess_modes & tess_mode::DOMAINS == 0 {
            // An evaluation shader's result would set the domain.
            job.tess_modes = run.builtin("TessModes", 0).unwrap_or(tess_mode::QUADS);
            let domains = [tess_mode::ISOLINES, tess_mode::TRIANGLES, tess_mode::QUADS];
            let domain =
                domains.iter().position(|mode| job.tess_modes & mode != 0).context("TessModes has no domain")?;
            job.gpu.registers.write(VGT_TF_PARAM, domain as u32);
        }
        job.supply()?;
        let patches = Patches {
            count,
            first_patch_id: run.builtin("PrimitiveId", 0).unwrap_or(0).wrapping_sub(in_group),
            first_vertex_id: vertex_id.wrapping_sub(before),
            instance_id,
            off_chip_offset: OFFCHIP_OFFSET,
            factor_offset: FACTOR_OFFSET,
        };
        job.gpu.run_patches(&self.program, patches)?;

        let block =
            if block_bytes == 0 { Vec::new() } else { job.gpu.memory.read_words(ring, block_bytes as usize / 4)? };
        let patch = Patch { block, in_group, vertices: summary.output_vertices };
        for output in self.compiled.outputs.iter() {
            self.ring_words(output, &patch)
                .for_each(|(word, place)| outcome.set_varying(output, word, patch.block[place]));
        }
        let (outer, inner) = job.gpu.tessellation_levels(factors, in_group)?;
        for (name, levels) in [("TessLevelOuter", outer), ("TessLevelInner", inner)] {
            for (index, level) in levels.into_iter().enumerate() {
                let off_chip = outcome.builtins.get(name).and_then(|words| *words.get(index)?);
                ensure!(off_chip.is_none_or(|word| word == level), "the two rings disagree on {name}[{index}]");
                outcome.set_builtin(name, index, level);
            }
        }
        Ok(patch)
    }

    /// An attribute's words for `count` patches, of which number `in_group` is the run's.
    fn patches_of(&self, run: &Run, attribute: u32, in_group: u32, count: u32) -> Result<Vec<u32>> {
        let input = self.compiled.inputs.iter().find(|input| u32::from(input.slot) == attribute);
        let (input, vertices) = (input.context("a vertex buffer has no input")?, self.compiled.summary.input_vertices);
        let given = |word| run.varying_at_vertices(input, word).map_or(0, |words| words[0]);
        let patch = |number| {
            (0..4 * vertices as usize)
                .map(move |word| given(if number == in_group { word } else { word / 4 * 4 + shuffled(word % 4) }))
        };
        Ok((0..count).flat_map(patch).collect())
    }

    /// The ring that a control shader would leave for the inputs of a run, with a neighbour before it.
    pub(super) fn patch_of(&self, run: &Run, poison: u32) -> Result<Patch> {
        let summary = &self.compiled.summary;
        let vertices = Some(summary.input_vertices).filter(|&known| known != 0).or(run.patch_vertices);
        let vertices = vertices.context("the run does not give patch_vertices")?;
        let words = (summary.ring_patch_bytes + vertices * summary.ring_vertex_bytes) as usize / 4;
        let mut patch = Patch { block: [vec![0; words], vec![poison; words]].concat(), in_group: 1, vertices };
        for input in self.compiled.inputs.iter() {
            for (word, place) in self.ring_words(input, &patch) {
                patch.block[place] = run.varying_at_vertices(input, word).map_or(0, |words| words[0]);
            }
        }
        Ok(patch)
    }

    pub(super) fn shade_point(
        &self,
        job: &mut Job,
        patch: &Patch,
        neighbours: bool,
        outcome: &mut Outcome,
    ) -> Result<()> {
        job.map_ring(self, ResourceKind::OffchipRing, OFFCHIP_OFFSET, &patch.block, Permission::Read);
        job.patch_vertices = patch.vertices;
        job.supply()?;
        let [u, v] = [0, 1].map(|axis| f32::from_bits(job.run.builtin("TessCoord", axis).unwrap_or(0)));
        let patch_id = job.run.builtin("PrimitiveId", 0).unwrap_or(0);
        let point = DomainPoint { u, v, patch_in_group: patch.in_group, patch_id };
        let others = [DomainPoint::default(), point, DomainPoint { u: v, v: u, ..point }];
        let points = if neighbours { &others } else { &others[1..2] };
        let outputs = job.gpu.run_domain(&self.program, points, OFFCHIP_OFFSET)?;
        self.record_vertex(&outputs[points.len() / 2], outcome);
        Ok(())
    }
}
