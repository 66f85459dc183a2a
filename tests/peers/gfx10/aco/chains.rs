//! Plays RADV for the geometry and tessellation stages. A case's shader is compiled among partners, so that every program
//! of its pipeline is ACO's, and the registers are those that RADV has worked out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kshade::api::{Grants, State, Summary, tess_mode, topology};
use kshade::gfx10::{emitting_ring_descriptor, raw_buffer_descriptor};
use kshade::internals::sim::case::{Case, Emitted, Outcome, Run, Stage};
use kshade::internals::sim::gfx10::registers::*;
use kshade::internals::sim::gfx10::{DomainPoint, Gpu, Meter, POISON, Patches, Primitive};
use kshade::internals::sim::tessellator::Domain;
use kshade::{Request, Source, Target, host};

use super::launch::{ADDRESS_HIGH, Binary, Rings};
use super::scene::Scene;
use crate::Setting;
use crate::partners::{self, Interface};

const RING_BYTES: u32 = 4 << 20;
/// Where the group's parts of the two rings of tessellation start.
const OFF_CHIP_OFFSET: u32 = 32 << 10;
const FACTOR_OFFSET: u32 = 96;
/// The entries of RADV's table of rings.
const COPIED_RING: usize = 3;
const EMITTING_RING: usize = 4;
const FACTOR_RING: usize = 5;
const OFF_CHIP_RING: usize = 6;
/// `VGT_SHADER_STAGES_EN`: a vertex and a geometry shader and a copy shader; or the stages of tessellation.
const GEOMETRY_STAGES: u32 = 2 << 3 | 1 << 5 | 2 << 6;
const TESSELLATION_STAGES: u32 = 0x105 | 1 << 6;
/// `VGT_GS_MODE`, for up to 1024 vertices.
const SCENARIO_G: u32 = 3;
/// The peer does not save a geometry shader's `LDS_SIZE`, so it gets all.
const ALL_LDS_OF_GS: u32 = 128 << 19;
const LDS_SIZE_OF_HS: u32 = 18;

pub fn is_chained(case: &Case) -> bool {
    matches!(case.stage, Stage::Tesc | Stage::Tese | Stage::Geom)
}

/// What a case's shader declares.
struct Shape {
    interface: Interface,
    summary: Summary,
    input_vertices: u32,
    domain: Domain,
}

impl Shape {
    fn of(case: &Case) -> Result<Self> {
        let source = Source { bytes: &case.source_bytes()?, stage: case.stage.into(), ..Source::default() };
        let patch_vertices = case.runs.first().and_then(|run| run.patch_vertices).unwrap_or(1);
        let (state, grants) =
            (State { patch_vertices, ..State::default() }, Grants { scratch_bytes: u32::MAX, ..Grants::default() });
        let summary = host::compile(&Request { target: Target::Gfx1010, source, state, grants, ..Request::default() })?
            .result
            .summary;
        let domain = match summary.tess_modes & tess_mode::DOMAINS {
            tess_mode::ISOLINES => Domain::Isolines,
            tess_mode::TRIANGLES => Domain::Triangles,
            _ => Domain::Quads,
        };
        let input_vertices = if case.stage == Stage::Geom { summary.primitive_vertices } else { patch_vertices };
        Ok(Self { interface: Interface::of(case)?, summary, input_vertices, domain })
    }
}

fn path(folder: &Path, stage: Stage, extension: &str) -> PathBuf {
    folder.join(format!("shader.{stage:?}{extension}").to_lowercase())
}

/// Writes out a pipeline for `chains.py`.
pub fn extract(folder: &Path, case: &Case) -> Result<()> {
    let Shape { interface, input_vertices, domain, .. } = Shape::of(case)?;
    let partners = match case.stage {
        Stage::Tesc => {
            vec![(Stage::Vert, interface.feeding_vertex()), (Stage::Tese, interface.storing_evaluation(domain))]
        }
        Stage::Tese => vec![
            (Stage::Vert, partners::NUMBERING_VERTEX.into()),
            (Stage::Tesc, interface.feeding_control(input_vertices)),
        ],
        _ => vec![(Stage::Vert, interface.feeding_vertex())],
    };
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("patch"), input_vertices.to_string())?;
    std::fs::write(path(folder, case.stage, ".spv"), case.source_bytes()?)?;
    partners.iter().try_for_each(|(stage, text)| Ok(std::fs::write(path(folder, *stage, ""), text)?))
}

pub struct Chain {
    stage: Stage,
    shape: Shape,
    /// The merged program, and the one in the VS stage.
    pub programs: [Binary; 2],
}

impl Chain {
    pub fn load(folder: &Path, case: &Case, setting: Setting) -> Result<Self> {
        let paths = match case.stage {
            Stage::Geom => [".spv", ".spv.copy"].map(|extension| path(folder, Stage::Geom, extension)),
            _ => [Stage::Tesc, Stage::Tese].map(|stage| path(folder, stage, ".spv")),
        };
        let module = case.source_bytes()?;
        let [merged, last] = paths.map(|path| Binary::load(&path, &module, setting));
        Ok(Self { stage: case.stage, shape: Shape::of(case)?, programs: [merged?, last?] })
    }

    /// The run's primitive or patch is the last of a few, unless the others would leave a trace in memory.
    pub fn run(&self, given: &Run) -> Result<(Outcome, Meter)> {
        let Shape { interface, summary, input_vertices, .. } = &self.shape;
        let is_alone = !given.expect.buffers.is_empty() || !given.expect.images.is_empty();
        let own = if is_alone { 0 } else { self.programs[0].facts.patches_per_group.unwrap_or(3).min(3) - 1 };
        let (vertices, mut run) = (*input_vertices as usize, given.clone());
        let others = (0..own as usize * vertices).map(|at| (at + 1) % vertices);
        run.buffers.insert(partners::TABLE.into(), interface.table(given, others.chain(0..vertices)));
        run.buffers.insert(partners::RESULTS.into(), vec![POISON; interface.result_words(summary.output_vertices)]);

        let (scene, memory) = Scene::map(&run, self.programs[0].target, ADDRESS_HIGH)?;
        let (mut gpu, mut outcome) = (Gpu::with(memory, POISON), Outcome::default());
        let [first, second] = [(); 2].map(|()| gpu.memory.lend(RING_BYTES.into()));
        let rings: &Rings = &[
            (COPIED_RING, raw_buffer_descriptor(first, RING_BYTES)),
            (EMITTING_RING, emitting_ring_descriptor(first, 0)),
            (FACTOR_RING, raw_buffer_descriptor(first, RING_BYTES)),
            (OFF_CHIP_RING, raw_buffer_descriptor(second, RING_BYTES)),
        ];
        let is_geometry = self.stage == Stage::Geom;
        gpu.registers.write(VGT_SHADER_STAGES_EN, if is_geometry { GEOMETRY_STAGES } else { TESSELLATION_STAGES });
        for (binary, stage) in self.programs.iter().zip([if is_geometry { GS } else { HS }, VS]) {
            binary.bind(stage, rings, &run, &scene, &mut gpu)?;
        }
        let first_id = run.builtin("PrimitiveId", 0).unwrap_or(0).wrapping_sub(own);
        if is_geometry {
            self.emit(&mut gpu, first_id, own, &mut outcome)?;
        } else {
            self.tessellate(&mut gpu, &run, first, first_id, own, &mut outcome)?;
        }
        scene.collect(&gpu.memory, &mut outcome)?;
        if let Some(results) = outcome.buffers.remove(partners::RESULTS) {
            interface.record(&results, &mut outcome);
        }
        Ok((outcome, gpu.meter))
    }

    fn emit(&self, gpu: &mut Gpu, first_id: u32, own: u32, outcome: &mut Outcome) -> Result<()> {
        let ([merged, copy], Shape { summary, input_vertices, .. }) = (&self.programs, &self.shape);
        let emitted =
            [topology::POINT_LIST, topology::LINE_STRIP].iter().take_while(|&&it| it != summary.output_topology);
        gpu.registers.write(VGT_GS_OUT_PRIM_TYPE, emitted.count() as u32);
        gpu.registers.write(VGT_GS_MODE, SCENARIO_G);
        gpu.registers.write(VGT_ESGS_RING_ITEMSIZE, 1);
        gpu.registers.write(VGT_GSVS_RING_SIZE, RING_BYTES >> 8);
        gpu.registers.write(GS.resources + 4, merged.facts.rsrc2 | ALL_LDS_OF_GS);
        let primitive = |number: u32| {
            let vertices = (number * input_vertices..).take(*input_vertices as usize);
            Primitive {
                id: first_id.wrapping_add(number),
                vertices: vertices.map(|id| [Some(id), None, None, Some(0)]).collect(),
            }
        };
        let all =
            gpu.run_primitives([&merged.program, &copy.program], &Vec::from_iter((0..=own).map(primitive)), 0, None)?;
        for emitted in all.iter().filter(|it| it.primitive_id == first_id.wrapping_add(own)) {
            let mut vertex = Outcome::default();
            copy.record_vertex(&emitted.vertex, &mut vertex);
            outcome.emitted.push(Emitted { new_strip: emitted.starts_strip, vertex });
        }
        Ok(())
    }

    fn tessellate(
        &self,
        gpu: &mut Gpu,
        run: &Run,
        factors: u64,
        first_id: u32,
        own: u32,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let ([merged, last], Shape { summary, input_vertices, domain, .. }) = (&self.programs, &self.shape);
        let written = if self.stage == Stage::Tesc { summary.output_vertices } else { *input_vertices };
        let patches = merged.facts.patches_per_group.context("the peer saved no size of a group")?;
        gpu.registers.write(VGT_LS_HS_CONFIG, patches | input_vertices << 8 | written << 14);
        gpu.registers.write(VGT_TF_PARAM, *domain as u32 - Domain::Isolines as u32);
        gpu.registers.write(HS.resources + 4, merged.facts.rsrc2 | merged.facts.lds_blocks << LDS_SIZE_OF_HS);
        let vertex_ids = &Vec::from_iter(0..(own + 1) * input_vertices);
        let (off_chip_offset, factor_offset) = (OFF_CHIP_OFFSET, FACTOR_OFFSET);
        let group = Patches { first_patch_id: first_id, vertex_ids, instance_id: 0, off_chip_offset, factor_offset };
        gpu.run_patches(&merged.program, group)?;

        let point = |[u, v]: [f32; 2]| DomainPoint { u, v, patch_in_group: own, patch_id: first_id.wrapping_add(own) };
        if self.stage == Stage::Tese {
            let at = [0, 1].map(|axis| f32::from_bits(run.builtin("TessCoord", axis).unwrap_or(0)));
            last.record_vertex(&gpu.run_domain(&last.program, &[point(at)], off_chip_offset)?[0], outcome);
            return Ok(());
        }
        let levels = gpu.tessellation_levels(factors + u64::from(factor_offset), own)?;
        for (name, levels) in [("TessLevelOuter", levels.outer), ("TessLevelInner", levels.inner)] {
            outcome.builtins.insert(name.into(), levels.into_iter().map(Some).collect());
        }
        let points = Vec::from_iter((0..written).map(|vertex| point([vertex as f32, 0.0])));
        gpu.run_domain(&last.program, &points, off_chip_offset).map(drop)
    }
}
