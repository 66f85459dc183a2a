//! What a simulator is given, and what comes out of it. It runs a command stream on a memory image, and knows nothing
//! of the compiler's results or of a case.

use std::collections::BTreeMap;

use super::memory::Memory;
use super::raster::{Quad, Rasterizer};
use crate::api::Splice;

/// What a driver hands the GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Submission<'a> {
    pub commands: &'a [u32],
    pub splices: &'a [Splice],
}

/// A GPU before a submission. No register has been written.
pub struct Machine {
    pub memory: Memory,
    /// What registers and on-chip memory hold until they are written.
    pub poison: u32,
    /// The instructions after which a launch counts as a [`Runaway`](super::Runaway). Without it, the family's own limit.
    pub step_limit: Option<u64>,
    pub rasterizer: Rasterizer,
    pub tessellator: Tessellator,
}

/// Stands in for the tessellator. By default it makes the corners of each patch's domain.
#[derive(Clone, Debug, Default)]
pub struct Tessellator {
    /// The ID of an instance's first patch, or of a geometry shader's first primitive, as if so many had gone before.
    pub first_patch: u32,
    /// A patch of each instance, counted from its first, and the u and v of the only points to make in it.
    pub points: Option<(u32, Vec<[f32; 2]>)>,
    /// Beside those, each other patch gets its point (0, 0).
    pub evaluates_others: bool,
}

/// What the tessellator read for a patch, as the bits of floats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    pub outer: Vec<u32>,
    pub inner: Vec<u32>,
}

impl Machine {
    pub fn new(memory: Memory, poison: u32) -> Self {
        Self {
            memory,
            poison,
            step_limit: None,
            rasterizer: Rasterizer::Quads(Vec::new()),
            tessellator: Tessellator::default(),
        }
    }
}

/// What left the shader cores, other than through memory. Each draw adds to the lists.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// One for each index of each instance, in order, but for those that restart a strip. After a geometry shader, those
    /// that it emitted.
    pub vertices: Vec<Vertex>,
    pub emitted: Vec<Emitted>,
    pub patches: Vec<Levels>,
    pub fragments: Vec<(Quad, [Pixel; 4])>,
    /// What all waves took, by the family's model of issue and latency.
    pub cycles: Cycles,
    /// The fragment stage's part of that.
    pub fragment_cycles: Cycles,
}

/// A vertex from a geometry shader, and the primitive that the shader ran on.
#[derive(Clone, Debug, Default)]
pub struct Emitted {
    pub instance: u32,
    pub primitive_id: u32,
    pub starts_strip: bool,
    pub vertex: Vertex,
}

/// The whole primitives of strips whose vertices each say whether they start one. Every other triangle has its last two
/// vertices swapped, so that all wind alike and the first provokes, as Vulkan has it.
pub fn assemble_strips<V: Clone>(vertices: impl IntoIterator<Item = (bool, V)>, corners: usize) -> Vec<Vec<V>> {
    let (mut primitives, mut strip) = (Vec::new(), Vec::new());
    for (starts_strip, vertex) in vertices {
        if starts_strip {
            strip.clear();
        }
        strip.push(vertex);
        if let Some(first) = strip.len().checked_sub(corners) {
            let mut primitive = strip[first..].to_vec();
            if corners == 3 && first % 2 == 1 {
                primitive.swap(1, 2);
            }
            primitives.push(primitive);
        }
    }
    primitives
}

/// What waves take, in two measures, so that neither a stall nor a low occupancy can hide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    /// Each with a SIMD to itself.
    pub alone: u64,
    /// Each one's share of a SIMD that holds as many as the registers allow.
    pub busy: u64,
}

impl Cycles {
    /// For a wave that takes `alone`, and keeps its busiest unit for `work`. The `resident` waves fill each other's
    /// stalls until that unit is never idle. ACO estimates throughput by the same rule.
    pub fn of_wave(alone: u64, work: u64, resident: u64) -> Self {
        Cycles { alone, busy: work.max(alone.div_ceil(resident)) }
    }
}

impl std::ops::AddAssign for Cycles {
    fn add_assign(&mut self, more: Self) {
        *self = Cycles { alone: self.alone + more.alone, busy: self.busy + more.busy };
    }
}

impl std::ops::Sub for Cycles {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Cycles { alone: self.alone - earlier.alone, busy: self.busy - earlier.busy }
    }
}

/// What the fixed-function units take from a vertex. `None` was not written, or is not enabled.
#[derive(Clone, Debug, Default)]
pub struct Vertex {
    pub position: [Option<u32>; 4],
    pub point_size: Option<u32>,
    pub layer: Option<u32>,
    pub viewport: Option<u32>,
    pub clip_distances: Vec<Option<u32>>,
    pub cull_distances: Vec<Option<u32>>,
    /// By their words in the chip's storage: four for each parameter on GFX10, locations on Adreno, `o[]` on Tesla.
    pub varyings: BTreeMap<u32, u32>,
}

/// What the depth and colour units take from a pixel. `None` was not written, or is not enabled.
#[derive(Clone, Debug, Default)]
pub struct Pixel {
    /// It was covered, and not discarded.
    pub alive: bool,
    /// By colour target, with narrow formats widened to 32 bits.
    pub colors: BTreeMap<u32, [Option<u32>; 4]>,
    pub depth: Option<u32>,
    pub stencil: Option<u32>,
    pub sample_mask: Option<u32>,
}
