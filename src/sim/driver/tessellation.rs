//! Draws the patch of a run among others. A lone control shader gets a made-up evaluation shader, which stores all that
//! it reads. A lone evaluation shader gets a made-up control shader, which writes the run's inputs.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::partners::{compiled_with, mask_of, semantic};
use super::vertex::id_and_base;
use super::{Driver, Scene, shuffled};
use crate::api::{
    Bound, ResourceKind, Stage, State, Summary, Varying, View, Work, slot, state_flag, tess_mode, topology,
};
use crate::sim::case::{Outcome, Run};
use crate::sim::machine::{Tessellator, Trace};
use crate::sim::memory::Permission;

const SLOT_BYTES: u32 = 16;

fn is_per_vertex(varying: &Varying) -> bool {
    u32::from(varying.slot) < slot::TESS_LEVEL_OUTER
}

/// A partner's state: a set of slots that lays the ring out as `summary` says, with `known` in their places.
fn state_beside(summary: &Summary, known: &[Varying]) -> State {
    let parts = [
        (slot::TESS_LEVEL_OUTER..slot::PATCH + slot::PATCH_COUNT, 0, summary.ring_patch_bytes),
        (0..slot::TESS_LEVEL_OUTER, summary.ring_patch_bytes, summary.ring_vertex_bytes),
    ];
    let mut slots = 0u128;
    for (mut candidates, start, bytes) in parts {
        for place in (start..start + bytes).step_by(SLOT_BYTES as usize) {
            let fixed = known.iter().find(|varying| varying.place == place).map(|varying| u32::from(varying.slot));
            slots |= candidates.find(|&slot| fixed.is_none_or(|fixed| fixed == slot)).map_or(0, |slot| 1 << slot);
        }
    }
    let (varyings, patch_varyings) = (slots as u64, (slots >> slot::PATCH) as u32);
    State { varyings, patch_varyings, flags: state_flag::LINKED, tess_modes: summary.tess_modes, ..State::default() }
}

impl Driver<'_> {
    pub(super) fn draw_control(
        &self,
        scene: &mut Scene,
        run: &Run,
        work: Work,
        outcome: &mut Outcome,
    ) -> Result<Trace> {
        let (result, poison) = (&self.binary.result, scene.machine.poison);
        let (outputs, vertices) = (&result.outputs[..], result.summary.output_vertices);
        let mut state = State { patch_vertices: vertices, ..state_beside(&result.summary, outputs) };
        if state.tess_modes & tess_mode::DOMAINS == 0 {
            state.tess_modes |= run.builtin("TessModes", 0).unwrap_or(tess_mode::QUADS);
        }
        let evaluation = compiled_with(scene.target, storing_evaluation(outputs, state.tess_modes), state)?;
        let words = 4 * outputs.len() * vertices as usize;
        let stored = scene.map("the patch's outputs", &vec![poison; words], Permission::ReadWrite);
        let (kind, stage) = (ResourceKind::StorageBuffer, Stage::TessEvaluation);
        let descriptor =
            scene.describe(&View { kind, address: stored.address, bytes: stored.bytes, ..View::default() })?;
        scene.resources.push(Bound { stage, descriptor, ..Bound::default() });

        let (work, own) = self.bind_patches(scene, run, work)?;
        scene.machine.tessellator = tessellator(run, own, (0..vertices).map(|vertex| [vertex as f32, 0.0]).collect());
        let trace = scene.launch(&[self.binary, &evaluation], work)?;

        let stored = if words == 0 { Vec::new() } else { scene.machine.memory.read_words(stored.address, words)? };
        for (index, output) in outputs.iter().enumerate() {
            let all = 0..if is_per_vertex(output) { 4 * vertices as usize } else { 4 };
            for word in all.filter(|word| output.components >> (word % 4) & 1 != 0) {
                outcome.set_varying(output, word, stored[4 * (word / 4 * outputs.len() + index) + word % 4]);
            }
        }
        let patches = (work.count / result.summary.input_vertices) as usize;
        let levels = &trace.patches[trace.patches.len() - patches + own as usize];
        for (name, levels) in [("TessLevelOuter", &levels.outer), ("TessLevelInner", &levels.inner)] {
            for (index, &level) in levels.iter().enumerate() {
                let off_chip = outcome.builtins.get(name).and_then(|words| *words.get(index)?);
                ensure!(off_chip.is_none_or(|word| word == level), "the two rings disagree on {name}[{index}]");
                outcome.set_builtin(name, index, level);
            }
        }
        Ok(trace)
    }

    /// Binds a control shader's attributes for a whole group, and gives the draw and the number of the run's patch.
    pub(super) fn bind_patches(&self, scene: &mut Scene, run: &Run, work: Work) -> Result<(Work, u32)> {
        let summary = &self.binary.result.summary;
        let (patches, vertices) = (if self.neighbours { summary.patches_per_group } else { 1 }, summary.input_vertices);
        // The patch that straddles two waves, if any does.
        let own = (summary.wave_size / summary.output_vertices).min(patches - 1);
        Ok((self.bind_primitives(scene, run, work, vertices, patches, own)?, own))
    }

    /// Binds the attributes of `count` patches or primitives, of which number `own` is the run's, and gives the draw.
    pub(super) fn bind_primitives(
        &self,
        scene: &mut Scene,
        run: &Run,
        work: Work,
        vertices: u32,
        count: u32,
        own: u32,
    ) -> Result<Work> {
        let result = &self.binary.result;
        let (vertex_id, base_vertex) = id_and_base(run, "VertexIndex", "BaseVertex", 5);
        let (instance_id, first_instance) = id_and_base(run, "InstanceIndex", "BaseInstance", 0);
        for input in result.inputs.iter() {
            let is_distance =
                input.key().is_none() && (slot::CLIP_DISTANCE..slot::POSITION).contains(&input.slot.into());
            let width = if is_distance && result.summary.stage == Stage::Geometry { 8 } else { 4 };
            let given = |vertex: usize, component| {
                run.varying_at_vertices(input, width * vertex + component).map_or(0, |it| it[0])
            };
            let own = (0..vertices as usize).map(|vertex| std::array::from_fn(|component| given(vertex, component)));
            let others = (0..vertices as usize).map(|vertex| std::array::from_fn(|at| given(vertex, shuffled(at))));
            let (first, elements): (_, Vec<_>) = match instance_id.checked_div(result.divisor(input.slot.into())) {
                None => (
                    vertex_id.wrapping_add(base_vertex),
                    own.chain(others.cycle()).take((count * vertices) as usize).collect(),
                ),
                Some(earlier) => (first_instance, others.take(1).cycle().take(earlier as usize).chain(own).collect()),
            };
            self.bind_attribute(scene, input, first, &elements)?;
        }
        let mut indices: Vec<_> = (0..count * vertices).map(|at| vertex_id.wrapping_add(at)).collect();
        indices.rotate_right((own * vertices) as usize);
        Ok(Work {
            topology: result.summary.input_topology().context("the stage reads no primitives")?,
            indices: scene.map("the indices", &indices, Permission::Read),
            index_bytes: 4,
            count: indices.len() as u32,
            vertex_offset: base_vertex as i32,
            instances: instance_id + 1,
            first_instance,
            ..work
        })
    }

    pub(super) fn draw_point(&self, scene: &mut Scene, run: &Run, work: Work, outcome: &mut Outcome) -> Result<Trace> {
        let result = &self.binary.result;
        let partner;
        let (control, work, own) = match self.control {
            Some(control) => {
                scene.bind_run(&control.result, run)?;
                let (work, own) = Driver { binary: control, ..*self }.bind_patches(scene, run, work)?;
                (control, work, own)
            }
            None => {
                let vertices = Some(result.summary.input_vertices).filter(|&known| known != 0).or(run.patch_vertices);
                let (vertices, inputs) =
                    (vertices.context("the run does not give patch_vertices")?, &result.inputs[..]);
                let state = state_beside(&result.summary, inputs);
                partner = compiled_with(scene.target, copying_control(inputs, vertices), state)?;
                let mut table = vec![run.builtin("PrimitiveId", 0).unwrap_or(0); 4];
                for (vertex, input) in (0..vertices as usize).flat_map(|at| inputs.iter().map(move |it| (at, it))) {
                    let given = |component| run.varying_at_vertices(input, 4 * vertex + component);
                    table.extend((0..4).map(|component| given(component).map_or(0, |words| words[0])));
                }
                scene.bind_words(Stage::TessControl, ResourceKind::UniformBuffer, 0, &table)?;
                (&*partner, Work { topology: topology::PATCH_LIST, count: 2 * vertices, instances: 1, ..work }, 1)
            }
        };
        let [u, v] = [0, 1].map(|axis| f32::from_bits(run.builtin("TessCoord", axis).unwrap_or(0)));
        let points = if self.neighbours { vec![[u, v], [v, u]] } else { vec![[u, v]] };
        scene.machine.tessellator = Tessellator { evaluates_others: self.neighbours, ..tessellator(run, own, points) };
        let trace = scene.launch(&[control, self.binary], work)?;
        let in_instance = trace.vertices.len() / work.instances as usize;
        let before = trace.vertices.len() - in_instance + if self.neighbours { own as usize } else { 0 };
        self.record_vertex(trace.vertices.get(before).context("the draw evaluated too few points")?, outcome);
        Ok(trace)
    }
}

/// It makes `points` in patch `own`, whose ID is the run's.
fn tessellator(run: &Run, own: u32, points: Vec<[f32; 2]>) -> Tessellator {
    let first_patch = run.builtin("PrimitiveId", 0).unwrap_or(0).wrapping_sub(own);
    Tessellator { first_patch, points: Some((own, points)), evaluates_others: false }
}

/// Takes u for a vertex's number, and stores each of `slots` for it in buffer 0, vertex after vertex.
fn storing_evaluation(slots: &[Varying], modes: u32) -> String {
    // Gallium's numbers. Equal spacing leaves any other to the control shader.
    const EQUAL: u32 = 2;
    let primitive = match modes & tess_mode::DOMAINS {
        tess_mode::ISOLINES => 1,
        tess_mode::TRIANGLES => 4,
        _ => 7,
    };
    let mut declarations = format!(
        "TESS_EVAL\nPROPERTY TES_PRIM_MODE {primitive}\nPROPERTY TES_SPACING {EQUAL}\nDCL SV[0], TESSCOORD\n\
         DCL OUT[0], POSITION\nDCL BUFFER[0]\nDCL TEMP[0]\nDCL ADDR[0]\n"
    );
    let mut body = format!(
        "IMM[0] UINT32 {{{SLOT_BYTES}, {}, 0, 0}}\nMOV OUT[0], SV[0]\nF2U TEMP[0].x, SV[0].xxxx\n\
         UARL ADDR[0].x, TEMP[0].xxxx\nUMUL TEMP[0].x, TEMP[0].xxxx, IMM[0].yyyy\n",
        SLOT_BYTES as usize * slots.len()
    );
    for (number, varying) in (1..).zip(slots) {
        let (declared, read) = match u32::from(varying.slot) {
            slot::TESS_LEVEL_OUTER | slot::TESS_LEVEL_INNER => ("SV", "SV"),
            _ if is_per_vertex(varying) => ("IN[]", "IN[ADDR[0].x]"),
            _ => ("IN", "IN"),
        };
        let _ = writeln!(declarations, "DCL {declared}[{number}], {}", semantic(varying.slot.into()));
        let _ = writeln!(body, "STORE BUFFER[0].{}, TEMP[0].xxxx, {read}[{number}]", mask_of(varying));
        body += "UADD TEMP[0].x, TEMP[0].xxxx, IMM[0].xxxx\n";
    }
    declarations + &body + "END\n"
}

/// Uniform buffer 0 starts with a patch's ID. That patch gets what follows for each of `slots`, vertex after vertex,
/// and any other gets zeros.
fn copying_control(slots: &[Varying], vertices: u32) -> String {
    let mut declarations = format!(
        "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT {vertices}\nDCL SV[0], INVOCATIONID\nDCL SV[1], PRIM_ID\n\
         DCL CONST[0][0..{}]\nDCL TEMP[0]\nDCL ADDR[0]\n",
        vertices as usize * slots.len()
    );
    let mut body = format!(
        "IMM[0] UINT32 {{{}, 0, 0, 0}}\nMOV TEMP[0].x, SV[0].xxxx\nUMUL TEMP[0].y, SV[0].xxxx, IMM[0].xxxx\n\
         UARL ADDR[0].xy, TEMP[0]\nUSEQ TEMP[0].z, SV[1].xxxx, CONST[0][0].xxxx\n",
        slots.len()
    );
    for (number, varying) in (1..).zip(slots) {
        let (declared, written, row) =
            if is_per_vertex(varying) { ("OUT[]", "OUT[ADDR[0].x]", "ADDR[0].y+") } else { ("OUT", "OUT", "") };
        let _ = writeln!(declarations, "DCL {declared}[{number}], {}", semantic(varying.slot.into()));
        let _ = writeln!(body, "AND {written}[{number}].{}, CONST[0][{row}{number}], TEMP[0].zzzz", mask_of(varying));
    }
    declarations + &body + "END\n"
}
