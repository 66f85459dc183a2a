//! Starts a geometry warp, a primitive a lane, and collects what it emits.
//!
//! The vertices of all lanes lie in `p[]`. A lane's `a[]` has a pointer to each of its own, and then the primitive's id.
//! The words of one vertex are `$vstride` apart, and the offset of an operand counts in such steps: so Mesa's code has
//! it. Where a vertex lies is the hardware's choice, and a program that leaves its own primitive fails.

use anyhow::{Context, Result, ensure};

use super::super::instruction::{Memory, ProgramKind};
use super::super::methods::graphics::*;
use super::program::Program;
use super::warp::Warp;
use super::{Gpu, WARP_LANES, lanes};

/// All that envytools has seen in `$vstride`.
pub const VERTEX_STRIDE: usize = 0x20;
const POINTERS: usize = 6;
const MAKES_PRIMITIVE_ID: u32 = 1 << 8;
const MAX_RESULTS: u32 = 128;
/// In all the vertices that one primitive may become. It is the limit that Mesa states.
const MAX_EMITTED_WORDS: u32 = 1024;
const POINTS: u32 = 1;
/// The room of one vertex of every lane.
const BATCH: usize = VERTEX_STRIDE * MAX_RESULTS as usize;

#[derive(Clone, Debug, Default)]
pub struct Primitive {
    /// For each vertex, the entries of the vertex program's result map.
    pub vertices: Vec<Vec<u32>>,
    pub id: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Emitted {
    pub starts_strip: bool,
    /// `o[]` as `emit` found it.
    pub results: Vec<Option<u32>>,
}

/// What a geometry warp has beside its registers.
#[derive(Default)]
pub struct Emitter {
    primitives: Vec<Primitive>,
    emitted: Vec<Vec<Emitted>>,
    max_vertices: usize,
    makes_strips: bool,
    /// The lanes whose next vertex continues a strip.
    in_strip: u32,
}

/// No vertex is at zero, so that `$a0` finds none.
fn pointer(lane: usize, vertex: usize) -> usize {
    (1 + vertex) * BATCH + lane
}

impl Gpu<'_> {
    /// Runs one warp. Gives the vertices that each primitive became.
    pub fn shade_primitives(&mut self, primitives: &[Primitive]) -> Result<Vec<Vec<Emitted>>> {
        ensure!((1..=WARP_LANES).contains(&primitives.len()), "a warp has {WARP_LANES} lanes");
        let program = Program::load(self, ProgramKind::Geometry)?;
        let mut warp = Warp::new(&program, u32::MAX >> (WARP_LANES - primitives.len()), self.poison);
        for vertex in 0..POINTERS {
            let has_vertex = |lane: usize| primitives.get(lane).is_some_and(|it| vertex < it.vertices.len());
            let given = |lane| if has_vertex(lane) { pointer(lane, vertex) as u32 } else { self.poison };
            warp.attributes.push(std::array::from_fn(given));
        }
        if self.methods.required(VP_GP_BUILTIN_ATTR_EN)? & MAKES_PRIMITIVE_ID != 0 {
            warp.attributes.push(std::array::from_fn(|lane| primitives.get(lane).map_or(self.poison, |it| it.id)));
        }

        let (results, vertices) =
            (self.methods.required(GP_REG_ALLOC_RESULT)?, self.methods.required(GP_VERTEX_OUTPUT_COUNT)?);
        ensure!((1..=MAX_RESULTS).contains(&results), "GP_REG_ALLOC_RESULT cannot be {results}");
        ensure!((1..=MAX_EMITTED_WORDS / results).contains(&vertices), "there is no room for {vertices} such vertices");
        warp.outputs = vec![[None; WARP_LANES]; results as usize];
        warp.emitter = Emitter {
            primitives: primitives.to_vec(),
            emitted: vec![Vec::new(); primitives.len()],
            max_vertices: vertices as usize,
            makes_strips: self.methods.required(GP_OUTPUT_PRIMITIVE_TYPE)? != POINTS,
            in_strip: 0,
        };
        warp.finish(self)?;
        Ok(warp.emitter.emitted)
    }
}

impl Warp<'_> {
    /// A word of `p[]`.
    pub fn vertex_word(&self, memory: &Memory, lane: usize) -> Result<u32> {
        let base = usize::from(self.addresses[usize::from(memory.base)][lane]);
        let address = base + memory.offset as usize / 4 * VERTEX_STRIDE;
        let vertices = &self.emitter.primitives[lane].vertices;
        let vertex = (address / BATCH).checked_sub(1).filter(|_| address % VERTEX_STRIDE == lane);
        let word = vertex.and_then(|vertex| vertices.get(vertex)?.get(address % BATCH / VERTEX_STRIDE));
        word.copied().with_context(|| format!("address {address:#x} of p[] is no word of the lane's primitive"))
    }

    /// It clears `o[]`, as envytools says. What a vertex past the count would do is not known.
    pub fn emit(&mut self, mask: u32) -> Result<()> {
        let Emitter { emitted, max_vertices, makes_strips, in_strip, .. } = &mut self.emitter;
        for lane in lanes(mask) {
            ensure!(emitted[lane].len() < *max_vertices, "a vertex is emitted past GP_VERTEX_OUTPUT_COUNT");
            let results = self.outputs.iter_mut().map(|row| row[lane].take()).collect();
            emitted[lane].push(Emitted { starts_strip: *in_strip >> lane & 1 == 0, results });
        }
        *in_strip |= if *makes_strips { mask } else { 0 };
        Ok(())
    }

    pub fn restart(&mut self, mask: u32) {
        self.emitter.in_strip &= !mask;
    }
}
