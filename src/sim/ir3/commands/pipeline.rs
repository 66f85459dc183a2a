//! The stages of a draw, an instance at a time: vertices are fetched and shaded, pass through the tessellation and
//! geometry stages that are on, and fill the varying storage, from which they may be captured. Then the rasteriser's quads are shaded. No vertex is reused.

use std::ops::Range;

use anyhow::{Context, Result};

use super::bound::Bound;
use super::feedback::{Capture, STREAMS};
use super::varyings::{Locations, for_rasteriser, varyings};
use super::{Loaded, Preloaded};
use crate::api::{Stage, topology};
use crate::sim::ir3::isa::{Instruction, Reg};
use crate::sim::ir3::state::fields::{self, bits};
use crate::sim::ir3::state::{Registers, State};
use crate::sim::ir3::{Emission, Factors, Inputs, Patches, Primitive, Shader};
use crate::sim::machine::{Emitted, Machine, Trace, Vertex};
use crate::sim::raster;
use crate::sim::tessellator::Domain;

const QUAD: usize = 4;

/// A stage that is ready to run.
pub struct Program<'a> {
    pub state: &'a State<'a>,
    pub shader: Shader<'a>,
    pub instructions: Vec<Instruction>,
}

/// What a draw makes of its indices.
#[derive(Clone, Copy)]
pub enum Assembly {
    /// By Vulkan's number.
    Topology(u32),
    Patches(Subdraws),
}

/// The firmware draws so many patches at a time, and each of those has a place in the buffers.
#[derive(Clone, Copy)]
pub struct Subdraws {
    pub patch_vertices: u32,
    pub patches: u32,
    pub domain: Domain,
    pub factor_buffer: u64,
}

/// The vertices that enter or leave a stage.
struct Vertices<T> {
    topology: u32,
    all: Vec<T>,
    /// The places at which a strip starts anew.
    restarts: Vec<usize>,
    /// After the tessellator, and unless a geometry shader made them: the patch of each.
    patches: Vec<PatchIds>,
}

impl<T> Vertices<T> {
    fn new(topology: u32) -> Self {
        Self { topology, all: Vec::new(), restarts: Vec::new(), patches: Vec::new() }
    }

    fn primitives(&self) -> Result<Vec<Vec<usize>>> {
        raster::primitives(self.topology, self.all.len(), &self.restarts)
    }
}

/// The patch that a point lies in.
#[derive(Clone, Copy)]
struct PatchIds {
    /// As the draw counts it, and as the factor buffer tells the stages.
    counted: u32,
    told: u32,
}

impl PatchIds {
    fn for_stage(self, is_enabled: bool, poison: u32) -> u32 {
        if is_enabled { self.told } else { poison }
    }
}

pub struct Pipeline<'a> {
    pub registers: &'a Registers,
    /// Those before the rasteriser, in order.
    pub stages: &'a [Program<'a>],
    pub fragment: &'a Program<'a>,
    /// The register of the last of them that goes to each location.
    pub links: Vec<Option<Reg>>,
    pub private_memory: &'a [Range<u64>],
    pub loaded: &'a Loaded,
    pub preloaded: &'a Preloaded,
    pub machine: &'a mut Machine,
    pub trace: &'a mut Trace,
    pub capture: Capture,
    pub instance: u32,
}

impl<'a> Pipeline<'a> {
    /// Runs an instance, given the registers of each of its vertices.
    pub fn run(&mut self, assembly: Assembly, all: Vec<Inputs>, restarts: Vec<usize>) -> Result<()> {
        let shaded = match assembly {
            Assembly::Topology(topology) => self.last_stages(Vertices { all, restarts, ..Vertices::new(topology) })?,
            Assembly::Patches(subdraws) => self.tessellate(subdraws, &all)?,
        };
        let vertices = shaded.all.iter().map(|it| self.vertex(it)).collect::<Result<Vec<_>>>()?;
        let quads = self.machine.rasterizer.quads(shaded.topology, &vertices, &shaded.restarts)?;
        self.trace.vertices.extend(vertices);
        self.shade_quads(&quads, &shaded)
    }

    fn stage(&self, stage: Stage) -> Option<&'a Program<'a>> {
        self.stages.iter().find(|it| it.state.stage == stage)
    }

    fn vertex(&self, storage: &Locations) -> Result<Vertex> {
        for_rasteriser(self.registers, self.stages[self.stages.len() - 1].state.stage, storage)
    }

    /// Does some work with what is bound to a stage.
    fn within<T>(&mut self, program: &Program, work: impl FnOnce(&mut Bound) -> Result<T>) -> Result<T> {
        let mut bound = Bound::new(program.state, self.loaded, self.preloaded, self.machine);
        bound.private_memory = self.private_memory;
        let result = work(&mut bound).with_context(|| format!("the {:?} stage", program.state.stage));
        self.trace.cycles += bound.cycles;
        result
    }

    /// Runs the vertex stage or the evaluation stage, and any geometry stage after it.
    fn last_stages(&mut self, inputs: Vertices<Inputs>) -> Result<Vertices<Locations>> {
        let first = self.stage(Stage::TessEvaluation).unwrap_or(&self.stages[0]);
        if let Some(geometry) = self.stage(Stage::Geometry) {
            return self.emit([first, geometry], inputs);
        }
        let (links, mut all) = (self.links.clone(), Vec::new());
        self.within(first, |bound| {
            for wave in inputs.all.chunks(first.shader.wave_size()) {
                let mut threads = first.shader.run_vertices(&first.instructions, wave, bound)?;
                for lane in 0..wave.len() {
                    all.push(threads.at(lane).varying_storage(&links)?);
                }
            }
            Ok(())
        })?;
        let shaded = Vertices { topology: inputs.topology, all, restarts: inputs.restarts, patches: inputs.patches };
        self.capture(0, &shaded).map(|()| shaded)
    }

    fn capture(&mut self, stream: usize, vertices: &Vertices<Locations>) -> Result<()> {
        self.capture.write(stream, vertices.primitives()?, &vertices.all, &mut self.machine.memory)
    }

    fn emit(&mut self, [first, second]: [&Program; 2], inputs: Vertices<Inputs>) -> Result<Vertices<Locations>> {
        let gets_id = first.state.stage == Stage::Vertex || first.state.reads_primitive_id()?;
        let (mut primitives, mut counted_ids) = (Vec::new(), Vec::new());
        for (number, places) in (0..).zip(inputs.primitives()?) {
            let own = self.machine.tessellator.first_patch.wrapping_add(number);
            let ids = inputs.patches.get(places[0]).copied().unwrap_or(PatchIds { counted: own, told: own });
            primitives.push(Primitive {
                id: ids.for_stage(gets_id, self.machine.poison),
                vertices: places.iter().map(|&at| inputs.all[at].clone()).collect(),
            });
            counted_ids.push(ids.counted);
        }
        let topology = second.state.emitted_topology()?;
        let Some(example) = primitives.first() else { return Ok(Vertices::new(topology)) };
        let (geometry, links) =
            (second.state.geometry(example.vertices.len() as u32, first.state.stage)?, self.links.clone());
        let waves = self.within(first, |bound| geometry.shade_inputs(&first.shader, &primitives, bound))?;
        let emitted =
            self.within(second, |bound| geometry.emit(&second.shader, waves, bound, |it| it.varying_storage(&links)))?;
        let mut streams: [_; STREAMS] = std::array::from_fn(|_| Vertices::new(topology));
        for (Emission { primitive, stream, starts_strip }, storage) in emitted {
            if stream == 0 {
                let (instance, primitive_id, vertex) = (self.instance, counted_ids[primitive], self.vertex(&storage)?);
                self.trace.emitted.push(Emitted { instance, primitive_id, starts_strip, vertex });
            }
            let own = &mut streams[stream as usize];
            own.restarts.extend(starts_strip.then_some(own.all.len()));
            own.all.push(storage);
        }
        streams.iter().enumerate().try_for_each(|(stream, vertices)| self.capture(stream, vertices))?;
        let [rasterised, ..] = streams;
        Ok(rasterised)
    }

    /// Patches take the last places in the buffers, so that a short buffer shows.
    fn tessellate(&mut self, subdraws: Subdraws, inputs: &[Inputs]) -> Result<Vertices<Locations>> {
        let (Subdraws { patch_vertices, domain, .. }, evaluation) = (subdraws, &self.stages[2]);
        let (first_id, poison) = (self.machine.tessellator.first_patch, self.machine.poison);
        let patch = |(number, vertices): (u32, &[Inputs])| Primitive {
            id: first_id.wrapping_add(number),
            vertices: vertices.to_vec(),
        };
        let patches: Vec<_> = (0..).zip(inputs.chunks_exact(patch_vertices as usize)).map(patch).collect();
        let (topology, corners) = domain.corners(evaluation.state.tessellator_output(domain)?);
        let ((ports, id_port), reads_id) = (evaluation.state.evaluation()?, evaluation.state.reads_primitive_id()?);
        let is_last = self.stage(Stage::Geometry).is_none();
        let topology =
            if is_last && self.machine.tessellator.points.is_some() { topology::POINT_LIST } else { topology };

        let mut shaded = Vertices::new(topology);
        for some in patches.chunks(subdraws.patches as usize) {
            let first_place = subdraws.patches - some.len() as u32;
            let mut points = Vertices::<Inputs>::new(topology);
            for ((place, patch), factors) in (first_place..).zip(some).zip(self.control(subdraws, some, first_place)?) {
                let ids = PatchIds { counted: patch.id, told: factors.primitive_id };
                let number = patch.id.wrapping_sub(first_id);
                for &point in self.machine.tessellator.points_in(number, &factors.levels, corners) {
                    // With a geometry stage, all threads of the wave get the id.
                    let id = id_port.filter(|_| is_last).map(|register| (register, ids.for_stage(reads_id, poison)));
                    points.all.push(ports.inputs(point, place).into_iter().chain(id).collect());
                    points.patches.push(ids);
                }
                self.trace.patches.push(factors.levels);
            }
            let more = self.last_stages(points)?;
            shaded.topology = more.topology;
            shaded.restarts.extend(more.restarts.iter().map(|at| shaded.all.len() + at));
            shaded.all.extend(more.all);
            shaded.patches.extend(more.patches);
        }
        Ok(shaded)
    }

    /// Runs the first two stages of a subdraw, and gives what the tessellator then reads.
    fn control(&mut self, subdraws: Subdraws, patches: &[Primitive], first_place: u32) -> Result<Vec<Factors>> {
        let (vertex, control, words) = (&self.stages[0], &self.stages[1], Factors::words(subdraws.domain));
        let start = subdraws.factor_buffer + 4 * words as u64 * u64::from(first_place);
        let addresses = (start..).step_by(4).take(words * patches.len());
        for address in addresses.clone() {
            let Machine { memory, poison, .. } = self.machine;
            memory.touch(address, *poison)?;
            memory.upload(address, &poison.to_le_bytes())?;
        }
        let state = control.state.patches(subdraws.patch_vertices)?;
        let waves = self.within(vertex, |bound| state.shade_inputs(&vertex.shader, patches, first_place, bound))?;
        self.within(control, |bound| Patches::control(&control.shader, waves, bound))?;
        let stored = addresses.map(|address| self.machine.memory.read_words(address, 1)).collect::<Result<Vec<_>>>()?;
        Ok(stored.concat().chunks(words).map(|words| Factors::new(subdraws.domain, words)).collect())
    }

    fn shade_quads(&mut self, quads: &[raster::Quad], vertices: &Vertices<Locations>) -> Result<()> {
        let (Program { state, shader, instructions }, registers) = (self.fragment, self.registers);
        let components = registers.agreed(&[0xa98b, 0x880d].map(|offset| bits("RENDER_COMPONENTS", offset, 0, 31)))?;
        let fields = fields::fragment(6);
        let (inputs, modes) = (state.fragment(&fields)?, state.varying_modes(&fields)?);
        let outputs = state.fragment_outputs(&fields, components)?;
        let (counts_primitives, before) = (self.stage(Stage::Geometry).is_none(), self.trace.cycles);
        let shaded = self.within(self.fragment, |bound| {
            let mut shaded = Vec::new();
            for wave in quads.chunks(shader.wave_size() / QUAD) {
                let varyings = wave.iter().map(|quad| {
                    let id = vertices.patches.get(quad.corners[0]).map_or(quad.primitive, |patch| patch.told);
                    varyings(registers, &modes, quad, counts_primitives.then_some(id), &vertices.all, shader.poison)
                });
                let varyings = varyings.collect::<Result<Vec<_>>>()?;
                let mut threads = shader.run_quads(instructions, &inputs, wave, &varyings, bound)?;
                for (number, quad) in wave.iter().enumerate() {
                    let [a, b, c, d] = [0, 1, 2, 3].map(|pixel| outputs.read(threads.at(QUAD * number + pixel)));
                    shaded.push((quad.clone(), [a?, b?, c?, d?]));
                }
            }
            Ok(shaded)
        })?;
        self.trace.fragments.extend(shaded);
        self.trace.fragment_cycles += self.trace.cycles - before;
        Ok(())
    }
}
