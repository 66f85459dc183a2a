//! A draw, an instance at a time: fetches its indices, and passes them through the stages that are on.
//!
//! Only a geometry shader's group reuses vertices. With stream-out on, the VS stage runs on each corner of each primitive.

use anyhow::{Result, bail, ensure};

use super::Processor;
use super::state::{self, *};
use crate::api::topology;
use crate::sim::gfx10::isa::{field, flag};
use crate::sim::gfx10::registers::*;
use crate::sim::gfx10::{Chip, DomainPoint, Patches, Primitive, Primitives, Program, Quad, VertexIds};
use crate::sim::machine::{Pixel, Vertex};
use crate::sim::raster;
use crate::sim::tessellator::{Domain, Output};

const PATCH: u32 = 9;
const OFFCHIP_BLOCK_BYTES: u32 = 32 << 10;
/// A quad's six levels.
const MOST_FACTOR_BYTES: u32 = 24;
// In `VGT_SHADER_STAGES_EN`.
const HS_EN: u32 = 2;
const ES_EN: u32 = 3;
const GS_EN: u32 = 5;
const PRIMGEN_EN: u32 = 13;
/// By `VGT_GS_OUT_PRIM_TYPE`.
const EMITTED_TOPOLOGIES: [u32; 3] = [topology::POINT_LIST, topology::LINE_STRIP, topology::TRIANGLE_STRIP];
// Fields of DB_SHADER_CONTROL.
const KILL_ENABLE: u32 = 6;
const EXEC_ON_NOOP: u32 = 10;
const PS_ITER_SAMPLES: u32 = 7 << 4;
const PS_ITER_SAMPLE: u32 = 1 << 16;

pub struct Indices {
    pub address: u64,
    /// Those from this one on read as zero.
    pub size: u32,
    pub first: u32,
}

/// Vulkan's number for a `VGT_PRIMITIVE_TYPE`, and the vertices from one primitive to the next.
fn topology_of(primitive_type: u32) -> Result<(u32, usize)> {
    Ok(match primitive_type {
        1 => (topology::POINT_LIST, 1),
        2 => (topology::LINE_LIST, 2),
        3 => (topology::LINE_STRIP, 1),
        4 => (topology::TRIANGLE_LIST, 3),
        5 => (topology::TRIANGLE_FAN, 1),
        6 => (topology::TRIANGLE_STRIP, 1),
        10 => (topology::LINE_LIST_WITH_ADJACENCY, 4),
        11 => (topology::LINE_STRIP_WITH_ADJACENCY, 1),
        12 => (topology::TRIANGLE_LIST_WITH_ADJACENCY, 6),
        13 => (topology::TRIANGLE_STRIP_WITH_ADJACENCY, 2),
        _ => bail!("primitive type {primitive_type} is not modelled"),
    })
}

impl Processor<'_> {
    pub(super) fn draw(&mut self, indices: Option<Indices>, count: u32, instances: u32) -> Result<()> {
        let registers = &self.gpu.registers;
        let (stages, primitive_type) =
            (registers.require(VGT_SHADER_STAGES_EN)?, registers.require(VGT_PRIMITIVE_TYPE)?);
        ensure!(!flag(stages, PRIMGEN_EN), "NGG is not modelled");
        ensure!(flag(stages, GS_EN) == (field(stages, ES_EN, 2) != 0), "the ES stage goes with the GS stage");
        ensure!(flag(stages, HS_EN) == (primitive_type == PATCH), "patches go with the HS stage, and only they");
        state::check_draw(registers, self.chip, flag(stages, HS_EN), flag(stages, GS_EN))?;
        self.order.start_draw()?;

        let (ids, restarts) = self.vertex_ids(indices, count)?;
        let control = flag(stages, HS_EN).then(|| self.program(HS)).transpose()?;
        let geometry = flag(stages, GS_EN).then(|| self.program(GS)).transpose()?;
        let (vertex, pixel) = (self.program(VS)?, self.pixel_program()?);
        for instance_id in 0..instances {
            let earlier = self.trace.emitted.len();
            let (mut topology, mut vertices) = (topology::POINT_LIST, Vec::new());
            match (&control, &geometry) {
                (Some(control), _) => {
                    (topology, vertices) = self.tessellate(control, geometry.as_ref(), &vertex, &ids, instance_id)?
                }
                (None, Some(geometry)) => {
                    let primitives = self.primitives(primitive_type, &ids, &restarts, instance_id)?;
                    self.trace.emitted.extend(self.gpu.run_primitives(
                        [geometry, &vertex],
                        &primitives,
                        instance_id,
                        None,
                    )?);
                }
                (None, None) => {
                    (topology, vertices) = self.shade_vertices(&vertex, primitive_type, &ids, &restarts, instance_id)?
                }
            }
            let is_list = self.gpu.captured.take().is_some() || control.is_some();
            let mut restarts = if is_list { Vec::new() } else { restarts.clone() };
            if geometry.is_some() {
                let emitted = &self.trace.emitted[earlier..];
                topology = EMITTED_TOPOLOGIES[self.gpu.registers.require(VGT_GS_OUT_PRIM_TYPE)? as usize];
                vertices = emitted.iter().map(|it| it.vertex.clone()).collect();
                restarts = (0..emitted.len()).filter(|&at| emitted[at].starts_strip).collect();
            }
            let quads = self.rasterizer.quads(topology, &vertices, &restarts)?;
            self.shade_quads(pixel.as_ref(), quads, &vertices)?;
            self.trace.vertices.extend(vertices);
        }
        Ok(())
    }

    /// The IDs, and the places among them at which a strip starts anew.
    fn vertex_ids(&self, indices: Option<Indices>, count: u32) -> Result<(Vec<u32>, Vec<usize>)> {
        let registers = &self.gpu.registers;
        let restarts = flag(registers.require(GE_MULTI_PRIM_IB_RESET_EN)?, 0);
        let restart = restarts.then(|| registers.require(VGT_MULTI_PRIM_IB_RESET_INDX)).transpose()?;
        let Some(Indices { address, size, first }) = indices else { return Ok(((0..count).collect(), Vec::new())) };
        ensure!(size != 0 || self.chip != Chip::Gfx1010, "hazard: an empty index buffer hangs gfx1010");
        let bytes = 2 << registers.require(VGT_INDEX_TYPE)?;
        let (mut ids, mut restarts) = (Vec::new(), Vec::new());
        for number in (u64::from(first)..).take(count as usize) {
            let stored = if number < size.into() {
                self.gpu.memory.read(address + number * bytes, bytes as usize)?
            } else {
                &[]
            };
            match stored.iter().rfold(0, |id, &byte| id << 8 | u32::from(byte)) {
                id if restart.is_some_and(|restart| id == field(restart, 0, 8 * bytes as u32)) => {
                    restarts.push(ids.len())
                }
                id => ids.push(id),
            }
        }
        Ok((ids, restarts))
    }

    fn primitives(
        &self,
        primitive_type: u32,
        ids: &[u32],
        restarts: &[usize],
        instance_id: u32,
    ) -> Result<Vec<Primitive>> {
        let primitive = |(number, places): (u32, Vec<usize>)| Primitive {
            id: self.tessellator.first_patch.wrapping_add(number),
            vertices: places.into_iter().map(|at| [Some(ids[at]), None, None, Some(instance_id)]).collect(),
        };
        Ok((0..).zip(raster::primitives(topology_of(primitive_type)?.0, ids.len(), restarts)?).map(primitive).collect())
    }

    fn shade_vertices(
        &mut self,
        program: &Program,
        primitive_type: u32,
        ids: &[u32],
        restarts: &[usize],
        instance_id: u32,
    ) -> Result<(u32, Vec<Vertex>)> {
        let (mut topology, step) = topology_of(primitive_type)?;
        let vertex = |(at, &vertex_id)| VertexIds { vertex_id, instance_id, primitive_id: (at / step) as u32 };
        let mut all: Vec<_> = ids.iter().enumerate().map(vertex).collect();
        if let Some(corners) = self.capture_primitives()? {
            let own = |places: Vec<usize>| match places[..] {
                [_, from, to, _] => vec![from, to],
                [first, _, second, _, third, _] => vec![first, second, third],
                _ => places,
            };
            let primitives = (0..).zip(raster::primitives(topology, ids.len(), restarts)?.into_iter().map(own));
            let all_corners = primitives.flat_map(|(primitive_id, places)| {
                Vec::from_iter(places.iter().map(|&at| VertexIds { primitive_id, ..all[at] }))
            });
            all = all_corners.collect();
            ensure!(all.len().is_multiple_of(corners), "VGT_GS_OUT_PRIM_TYPE is not what the draw makes");
            topology = [topology::POINT_LIST, topology::LINE_LIST, topology::TRIANGLE_LIST][corners - 1];
        }
        let waves = all.chunks(self.vertices_a_wave(program)).map(|wave| self.gpu.run_vertices(program, wave));
        Ok((topology, waves.collect::<Result<Vec<_>>>()?.concat()))
    }

    /// If stream-out is on, has the next waves captured, and gives the corners of their primitives. The points that a
    /// machine states make no primitives, and each counts as one.
    fn capture_primitives(&mut self) -> Result<Option<usize>> {
        let is_stated = self.tessellator.points.is_some();
        let corners = if is_stated { 1 } else { 1 + self.gpu.registers.require(VGT_GS_OUT_PRIM_TYPE)? as usize };
        self.gpu.captured = self.gpu.buffers_of_stream(0)?.map(|_| Primitives { stream: 0, corners });
        Ok(self.gpu.captured.map(|it| it.corners))
    }

    /// No captured primitive straddles two waves.
    fn vertices_a_wave(&self, program: &Program) -> usize {
        let corners = self.gpu.captured.map_or(1, |it| it.corners);
        program.wave.lanes() / corners * corners
    }

    /// Groups take the last parts of both rings, so that a short ring or an ignored offset shows. With a `geometry`
    /// shader, `last` is its copy shader, and the vertices go to the trace.
    fn tessellate(
        &mut self,
        control: &Program,
        geometry: Option<&Program>,
        last: &Program,
        ids: &[u32],
        instance_id: u32,
    ) -> Result<(u32, Vec<Vertex>)> {
        let read = |register| self.gpu.registers.require(register);
        let (config, offchip) = (read(VGT_LS_HS_CONFIG)?, read(VGT_HS_OFFCHIP_PARAM)?);
        let (capacity, inputs) = (field(config, 0, 8), field(config, 8, 6));
        ensure!(capacity * inputs != 0, "VGT_LS_HS_CONFIG leaves a group no vertex");
        let count_bits = if self.chip == Chip::Gfx1010 { 9 } else { 10 };
        ensure!(offchip >> count_bits == 0, "only off-chip blocks of 32 KiB are modelled");
        let factor_ring = (u64::from(read(VGT_TF_MEMORY_BASE_HI)?) << 32 | u64::from(read(VGT_TF_MEMORY_BASE)?)) << 8;
        let factor_bytes = 4 * field(read(VGT_TF_RING_SIZE)?, 0, 16);
        self.gpu.memory.require_lent("the factor ring", factor_ring, factor_bytes.into())?;
        let (topology, corners) = corners_of(read(VGT_TF_PARAM)?);

        let (mut vertices, whole) = (Vec::new(), &ids[..ids.len() - ids.len() % inputs as usize]);
        for (group, vertex_ids) in (0..).zip(whole.chunks((capacity * inputs) as usize)) {
            let Some(factor_offset) = factor_bytes.checked_sub(capacity * MOST_FACTOR_BYTES) else {
                bail!("the factor ring is too small for a group");
            };
            let off_chip_offset = (offchip - group % (offchip + 1)) * OFFCHIP_BLOCK_BYTES;
            let (first, count) = (group * capacity, vertex_ids.len() as u32 / inputs);
            let first_patch_id = self.tessellator.first_patch.wrapping_add(first);
            let patches = Patches { first_patch_id, vertex_ids, instance_id, off_chip_offset, factor_offset };
            self.gpu.run_patches(control, patches)?;

            let mut points = Vec::new();
            for patch_in_group in 0..count {
                let levels = self.gpu.tessellation_levels(factor_ring + u64::from(factor_offset), patch_in_group)?;
                let made = self.tessellator.points_in(first + patch_in_group, &levels, corners);
                let patch_id = first_patch_id.wrapping_add(patch_in_group);
                points.extend(made.iter().map(|&[u, v]| DomainPoint { u, v, patch_in_group, patch_id }));
                self.trace.patches.push(levels);
            }
            if let Some(geometry) = geometry {
                let primitive = |places: Vec<usize>| Primitive {
                    id: points[places[0]].patch_id,
                    vertices: places.into_iter().map(|at| points[at].vgprs()).collect(),
                };
                let all: Vec<_> = raster::primitives(topology, points.len(), &[])?.into_iter().map(primitive).collect();
                let emitted = self.gpu.run_primitives([geometry, last], &all, instance_id, Some(off_chip_offset))?;
                self.trace.emitted.extend(emitted);
                continue;
            }
            self.capture_primitives()?;
            for wave in points.chunks(self.vertices_a_wave(last)) {
                vertices.extend(self.gpu.run_domain(last, wave, off_chip_offset)?);
            }
        }
        Ok((if self.tessellator.points.is_some() { topology::POINT_LIST } else { topology }, vertices))
    }

    /// The hardware starts no pixel wave that could neither export, discard nor store.
    fn pixel_program(&self) -> Result<Option<Program>> {
        let read = |register| self.gpu.registers.require(register);
        let (control, formats) = (read(DB_SHADER_CONTROL)?, read(SPI_SHADER_COL_FORMAT)? | read(SPI_SHADER_Z_FORMAT)?);
        let runs = formats | read(CB_SHADER_MASK)? != 0 || flag(control, KILL_ENABLE) || flag(control, EXEC_ON_NOOP);
        runs.then(|| self.program(PS)).transpose()
    }

    fn shade_quads(&mut self, program: Option<&Program>, quads: Vec<raster::Quad>, vertices: &[Vertex]) -> Result<()> {
        let registers = &self.gpu.registers;
        let iterates = registers.require_bits(PA_SC_MODE_CNTL_1, PS_ITER_SAMPLE)? != 0;
        let has_samples = registers.require_bits(DB_EQAA, PS_ITER_SAMPLES)? != 0;
        ensure!(iterates == has_samples, "PA_SC_MODE_CNTL_1 and DB_EQAA disagree on shading each sample");
        let is_overruled =
            iterates && self.chip == Chip::Gfx1030 && field(registers.require(PA_CL_VRS_CNTL)?, 9, 3) != 1;
        ensure!(!is_overruled, "PA_CL_VRS_CNTL does not let the rate of the samples override the variable one");
        let Some(program) = program else {
            for quad in quads {
                let pixels = [0, 1, 2, 3].map(|at| Pixel { alive: flag(quad.coverage, at), ..Pixel::default() });
                self.trace.fragments.push((quad, pixels));
            }
            return Ok(());
        };
        let places = program.wave.lanes() / 4;
        for some in quads.chunks(places) {
            // A wave's last quad takes its last place, so that the upper half of a wave64's masks is in use.
            let place_of = |index: usize| if index + 1 == some.len() { places - 1 } else { index };
            let mut wave = vec![Quad::default(); places];
            for (index, quad) in some.iter().enumerate() {
                let raster = raster::Quad { sample: if iterates { quad.sample } else { 0 }, ..quad.clone() };
                wave[place_of(index)] = Quad::between(raster, quad.corners.map(|at| &vertices[at]), self.gpu.poison);
            }
            let (before, pixels) = (self.gpu.meter.cycles, self.gpu.run_quads(program, &wave)?);
            self.trace.fragment_cycles += self.gpu.meter.cycles - before;
            let shaded =
                |(index, quad): (usize, &raster::Quad)| (quad.clone(), pixels.as_chunks().0[place_of(index)].clone());
            self.trace.fragments.extend(some.iter().enumerate().map(shaded));
        }
        Ok(())
    }
}

/// What the tessellator makes of a patch whose levels are all 1, by `VGT_TF_PARAM`.
fn corners_of(parameters: u32) -> (u32, &'static [[f32; 2]]) {
    let domain = [Domain::Isolines, Domain::Triangles, Domain::Quads][field(parameters, 0, 2).min(2) as usize];
    let outputs = [Output::Points, Output::Lines, Output::Clockwise, Output::CounterClockwise];
    domain.corners(outputs[field(parameters, 5, 3).min(3) as usize])
}
