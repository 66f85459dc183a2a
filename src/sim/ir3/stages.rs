//! Starts the waves of a vertex, a fragment or a dispatch, with what the hardware preloads.

use anyhow::{Context, Result, bail, ensure};

use super::Shader;
use super::bindings::{Bindings, Table};
use super::execute::narrow;
use super::hazards::{Reader, Wait};
use super::isa::{Instruction, Reg};
use super::registers::Lanes;
use super::resources::Scratch;
use super::wave::{Core, Stop, Wave};
use crate::sim::case::{Dim, Run};
use crate::sim::raster::Quad;
use crate::sim::texture::Lookup;

/// What a thread starts with in its registers.
pub type Inputs = Vec<(Reg, u32)>;

/// One scalar of the varying storage.
#[derive(Clone, Copy, Debug)]
pub struct Varying {
    pub vertices: [u32; 3],
    pub flat: bool,
}

/// A kind of barycentric weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    PerspectivePixel,
    PerspectiveCentroid,
    PerspectiveSample,
    LinearPixel,
    LinearCentroid,
    LinearSample,
}

/// A 2D sample that is taken before the shader starts.
#[derive(Clone, Copy, Debug)]
pub struct Prefetch {
    /// The location of the first of the two coordinates.
    pub location: u32,
    pub texture: (Table, u32),
    pub sampler: (Table, u32),
    pub destination: Reg,
    pub write_mask: u32,
}

/// The launch state of a fragment shader. Each register is the first of those that the value takes.
#[derive(Clone, Debug, Default)]
pub struct Fragment {
    pub weights: Vec<(Weights, Reg)>,
    /// 1/w at the pixel's centre.
    pub center_rhw: Option<Reg>,
    pub coord_xy: Option<Reg>,
    pub coord_zw: Option<Reg>,
    pub face: Option<Reg>,
    pub sample_id: Option<Reg>,
    pub sample_mask: Option<Reg>,
    pub varyings: Vec<Varying>,
    pub prefetches: Vec<Prefetch>,
    /// Whether helper threads run.
    pub whole_quads: bool,
}

/// The launch state of a dispatch. Each register is the first of three.
#[derive(Clone, Debug, Default)]
pub struct Compute {
    pub local_size: [u32; 3],
    pub groups: [u32; 3],
    pub local_id: Option<Reg>,
    pub group_id: Option<Reg>,
    /// The constant word at which an a4xx puts the workgroup's id.
    pub group_id_constant: Option<usize>,
    pub shared_bytes: u32,
}

/// A vertex or fragment of a wave that has run to its end.
pub struct Thread {
    wave: Wave,
    lane: usize,
}

impl Thread {
    pub(super) fn first_of(wave: Wave) -> Thread {
        Thread { wave, lane: 0 }
    }

    /// Runs a wave of a draw to its end.
    pub(super) fn finish(mut wave: Wave, program: &[Instruction], mut core: Core) -> Result<Thread> {
        match wave.run(program, &mut core)? {
            Stop::End => Ok(Thread::first_of(wave)),
            Stop::Chain => bail!("the shader chains, and no stage follows in its wave"),
            Stop::Barrier => bail!("a barrier outside a compute shader"),
        }
    }

    /// Turns to another of the wave.
    pub(super) fn at(&mut self, lane: usize) -> &mut Self {
        self.lane = lane;
        self
    }

    pub fn is_killed(&self) -> bool {
        self.wave.helpers >> self.lane & 1 == 1
    }

    /// What the next stage finds in a register.
    pub fn output(&mut self, register: Reg) -> Result<u32> {
        ensure!(register.number < Reg::FIRST_SHARED, "{register} cannot hold an output");
        let cell = self.wave.source(register, Reader::End).context("an output at the end")?;
        Ok(self.wave.registers.get(cell, self.lane))
    }
}

const QUAD: usize = 4;
const MAX_PREFETCHES: usize = 4;
/// x and y of the fragment's position come in this many steps to a pixel.
const SUBPIXELS: f32 = 16.0;
const MAX_GROUP_THREADS: u64 = 1024;
const MAX_SHARED_BYTES: u32 = 32 * 1024;

/// Writes what the hardware provides before the first instruction. No two values may share a register.
pub(super) struct Preloader {
    wave: Wave,
    taken: Vec<bool>,
}

impl Preloader {
    fn new(shader: &Shader, width: usize) -> Preloader {
        Preloader { wave: Wave::new(shader, width), taken: vec![false; shader.footprint.halves()] }
    }

    /// A wave of a stage before the rasteriser, whose threads have their inputs in the same registers.
    pub fn with_inputs(shader: &Shader, inputs: &[Inputs]) -> Result<Wave> {
        ensure!(!shader.double_wave, "vertex waves cannot be doubled");
        let mut preloader = Preloader::new(shader, inputs.len());
        for (index, &(register, _)) in inputs[0].iter().enumerate() {
            preloader.put(Some(register), |lane| [inputs[lane][index].1])?;
        }
        Ok(preloader.wave)
    }

    fn put<const N: usize>(&mut self, first: Option<Reg>, values: impl Fn(usize) -> [u32; N]) -> Result<()> {
        for (component, register) in first.into_iter().flat_map(|first| (0..N).map(move |i| (i, first.plus(i as u32))))
        {
            let cell = self.wave.footprint.cell(register).context("a preloaded value")?;
            ensure!(!self.taken[cell.halves()].contains(&true), "two values are preloaded into {register}");
            self.taken[cell.halves()].fill(true);
            (0..self.wave.width).for_each(|lane| self.wave.registers.set(cell, lane, values(lane)[component]));
        }
        Ok(())
    }
}

impl Shader<'_> {
    /// Runs one vertex, whose attributes and system values are `inputs`.
    pub fn run_vertex(&self, inputs: &[(Reg, u32)], resources: &mut dyn Bindings) -> Result<Thread> {
        self.run_vertices(&self.load()?, &[inputs.to_vec()], resources)
    }

    /// Runs a wave of vertices.
    pub(super) fn run_vertices(
        &self,
        program: &[Instruction],
        inputs: &[Inputs],
        resources: &mut dyn Bindings,
    ) -> Result<Thread> {
        Thread::finish(Preloader::with_inputs(self, inputs)?, program, Core::before_rasteriser(self, resources))
    }

    /// Runs the quad around the run's fragment, whose other three threads are helpers.
    pub fn run_fragment(&self, state: &Fragment, run: &Run, resources: &mut dyn Bindings) -> Result<Thread> {
        let quad = Quad::of_run(run, run.frag_coord());
        let (lane, varyings) = (quad.anchor as usize, std::slice::from_ref(&state.varyings));
        self.run_quads(&self.load()?, state, &[quad], varyings, resources).map(|thread| Thread { lane, ..thread })
    }

    /// Runs a wave of quads, each with its own `varyings` in place of the state's.
    pub(super) fn run_quads(
        &self,
        program: &[Instruction],
        state: &Fragment,
        quads: &[Quad],
        varyings: &[Vec<Varying>],
        resources: &mut dyn Bindings,
    ) -> Result<Thread> {
        let mut preloader = Preloader::new(self, QUAD * quads.len());
        let (quad, pixel) = (|lane: usize| &quads[lane / QUAD], |lane: usize| (lane % QUAD) as u32);
        let is_covered = |lane: usize| quad(lane).coverage >> pixel(lane) & 1 == 1;
        for &(kind, register) in &state.weights {
            preloader.put(Some(register), |lane| weights(quad(lane), kind, pixel(lane)).map(f32::to_bits))?;
        }
        preloader.put(state.center_rhw, |lane| [quad(lane).frag_coord[3].to_bits()])?;
        preloader.put(state.coord_xy, |lane| {
            [0, 1].map(|axis| ((quad(lane).frag_coord[axis] + quad(lane).offset(pixel(lane))[axis]) * SUBPIXELS) as u32)
        })?;
        preloader.put(state.coord_zw, |lane| [2, 3].map(|axis| quad(lane).frag_coord[axis].to_bits()))?;
        preloader.put(state.face, |lane| [if quad(lane).front_facing { 0 } else { u32::MAX }])?;
        preloader.put(state.sample_id, |lane| [quad(lane).sample])?;
        preloader.put(state.sample_mask, |lane| [if is_covered(lane) { quad(lane).sample_mask } else { 0 }])?;
        if !state.prefetches.is_empty() {
            ensure!(self.chip.generation() >= 6 && state.prefetches.len() <= MAX_PREFETCHES, "too many prefetches");
            let has_weights = state.weights.contains(&(Weights::PerspectivePixel, Reg::full(0)));
            ensure!(has_weights, "a prefetch needs the perspective weights of the pixel in r0.xy");
            ensure!(program.iter().any(Instruction::fetches_varying), "after a prefetch, some varying must be fetched");
        }
        for prefetch in &state.prefetches {
            let texels = quads.iter().zip(varyings).map(|(quad, varyings)| prefetch.sample(quad, varyings, resources));
            preloader.prefetched(prefetch, texels.collect::<Result<Vec<_>>>().context("a prefetch")?.as_flattened())?;
        }

        let mut wave = preloader.wave;
        wave.helpers = (0..wave.width).filter(|&lane| !is_covered(lane)).map(|lane| 1 << lane).sum();
        wave.has_whole_quads = state.whole_quads;
        Thread::finish(wave, program, Core { varyings: Some(varyings), may_kill: true, ..Core::new(self, resources) })
    }

    /// Runs a dispatch. Each wave of a group runs as far as it can before the next starts, so a missing barrier shows.
    pub fn run_compute(&self, state: &Compute, resources: &mut dyn Bindings) -> Result<()> {
        ensure!(self.chip.generation() >= 4, "compute starts with a4xx");
        ensure!(state.shared_bytes <= MAX_SHARED_BYTES, "{} bytes of shared memory are too many", state.shared_bytes);
        let threads = state.local_size.iter().fold(1u64, |count, &side| count.saturating_mul(side.into()));
        ensure!((1..=MAX_GROUP_THREADS).contains(&threads), "a workgroup cannot have {threads} threads");
        let program = self.load()?;
        let mut core = Core::new(self, resources);
        let [columns, rows, layers] = state.groups;
        for group in (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z]))) {
            core.shared = Scratch::new("shared", state.shared_bytes, 1, self.poison);
            if let Some(first) = state.group_id_constant {
                let place = core.constants.get_mut(first..first + 3);
                place.context("the workgroup id lies beyond the declared constants")?.copy_from_slice(&group);
            }
            let mut waves = self.start_group(state, threads as usize, group)?;
            self.run_group(&mut waves, &program, &mut core).with_context(|| format!("workgroup {group:?}"))?;
        }
        Ok(())
    }

    fn start_group(&self, state: &Compute, threads: usize, group: [u32; 3]) -> Result<Vec<Wave>> {
        ensure!(state.group_id.is_none_or(Reg::is_shared), "the workgroup id goes to shared registers");
        ensure!(!state.local_id.is_some_and(Reg::is_shared), "the local id cannot go to shared registers");
        let [width, height, _] = state.local_size;
        let start = |first: usize| {
            let mut preloader = Preloader::new(self, self.wave_size().min(threads - first));
            preloader.put(state.group_id, |_| group)?;
            preloader.put(state.local_id, |lane| {
                let index = (first + lane) as u32;
                [index % width, index / width % height, index / width / height]
            })?;
            Ok(preloader.wave)
        };
        (0..threads).step_by(self.wave_size()).map(start).collect()
    }

    fn run_group(&self, waves: &mut [Wave], program: &[Instruction], core: &mut Core) -> Result<()> {
        loop {
            let stops = waves.iter_mut().map(|wave| wave.run(program, core)).collect::<Result<Vec<_>>>()?;
            ensure!(!stops.contains(&Stop::Chain), "a compute shader chains");
            if !stops.contains(&Stop::Barrier) {
                return Ok(());
            }
            ensure!(!stops.contains(&Stop::End), "a wave ends while another waits at a barrier");
            let (needed, resident) = (waves.len(), self.resident_waves() as usize);
            ensure!(needed <= resident, "a barrier waits for {needed} waves, and only {resident} fit in a core");
        }
    }
}

fn weights(quad: &Quad, kind: Weights, pixel: u32) -> [f32; 2] {
    let given = &quad.barycentrics;
    let (plane, [dx, dy]) = match kind {
        Weights::PerspectivePixel => (given.perspective, [0.0; 2]),
        Weights::PerspectiveCentroid => (given.perspective, given.centroid),
        Weights::PerspectiveSample => (given.perspective, given.sample),
        Weights::LinearPixel => (given.linear, [0.0; 2]),
        Weights::LinearCentroid => (given.linear, given.centroid),
        Weights::LinearSample => (given.linear, given.sample),
    };
    let [x, y] = quad.offset(pixel);
    plane.at([x + dx, y + dy])
}

impl Prefetch {
    fn sample(&self, quad: &Quad, varyings: &[Varying], resources: &mut dyn Bindings) -> Result<[[u32; 4]; QUAD]> {
        let Some((image, levels)) = resources.texture(self.texture, Some(self.sampler), false)? else {
            return Ok([[0; 4]; QUAD]);
        };
        ensure!(image.dim == Dim::D2, "the image is {:?}, not 2D", image.dim);
        let pair = varyings.get(self.location as usize..).and_then(<[_]>::first_chunk::<2>);
        let pair = pair.filter(|pair| !pair[0].flat && !pair[1].flat).context("no two smooth varyings lie there")?;
        let place = |pixel| pair.map(|varying| varying.at(weights(quad, Weights::PerspectivePixel, pixel)));
        let gradient = |pixel| [place(pixel)[0] - place(0)[0], place(pixel)[1] - place(0)[1], 0.0];
        let lod = levels.apply(image.lod(gradient(1), gradient(2)));
        Ok([0, 1, 2, 3].map(|pixel| {
            let [u, v] = place(pixel);
            let words = image.sample(&Lookup { point: image.locate([u, v, 0.0, 0.0]), lod, ..Lookup::default() }).words;
            if self.destination.half { words.map(narrow) } else { words }
        }))
    }
}

impl Preloader {
    fn prefetched(&mut self, prefetch: &Prefetch, texels: &[[u32; 4]]) -> Result<()> {
        for component in (0..4).filter(|component| prefetch.write_mask >> component & 1 == 1) {
            let register = prefetch.destination.plus(component as u32);
            self.put(Some(register), |lane| [texels[lane][component]])?;
            self.wave.scoreboard.write(self.wave.footprint.cell(register)?, Lanes::MAX, Some(Wait::Sy))?;
        }
        Ok(())
    }
}
