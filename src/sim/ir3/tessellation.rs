//! The tessellation stages of an a6xx. A patch's vertices and its control shader share a wave, so they need no barrier.
//! That shader stores the levels where the tessellator reads them. Where it keeps its other outputs for the evaluation
//! shader is between those two.

use anyhow::{Result, ensure};

use super::Shader;
use super::bindings::Bindings;
use super::chain::{Chained, Header, LOCAL_STORAGE_BYTES, Link, Part, Primitive, WAVE_THREADS};
use super::isa::Reg;
use super::stages::Inputs;
use crate::sim::machine::Levels;
use crate::sim::tessellator::Domain;

/// What the header's fields can count.
const MAX_PATCH_VERTICES: u32 = 32;

/// The launch state of a control shader.
#[derive(Clone, Copy, Debug)]
pub struct Patches {
    pub link: Link,
    /// Takes a patch's place in the buffers.
    pub place: Option<Reg>,
    pub output_vertices: u32,
    /// The local storage that one patch takes, and that a wave has.
    pub patch_bytes: u32,
    pub wave_bytes: u32,
}

impl Patches {
    /// Runs the vertex shader on patches that have the places from `first_place` on.
    pub fn shade_inputs(
        &self,
        shader: &Shader,
        patches: &[Primitive],
        first_place: u32,
        resources: &mut dyn Bindings,
    ) -> Result<Vec<Chained>> {
        let outputs = self.output_vertices;
        ensure!((1..=MAX_PATCH_VERTICES).contains(&outputs), "a patch cannot have {outputs} vertices");
        let threads = patches.first().map_or(0, |patch| patch.vertices.len() as u32).max(outputs);
        let in_wave = (WAVE_THREADS / threads).min(LOCAL_STORAGE_BYTES / self.patch_bytes.max(1));
        let fits = in_wave != 0 && (in_wave * self.patch_bytes..=LOCAL_STORAGE_BYTES).contains(&self.wave_bytes);
        ensure!(fits, "{} bytes of local storage do not suit a wave's {in_wave} patches", self.wave_bytes);

        let wave = |(first, some): (u32, &[Primitive])| {
            let mut parts = Vec::new();
            for (number, primitive) in (0..).zip(some) {
                // Mesa's code tests the invocation's number, so threads to spare run too. The last patch gets them.
                let is_last = number + 1 == some.len() as u32;
                let count = if is_last { MAX_PATCH_VERTICES.min(WAVE_THREADS - number * threads) } else { threads };
                parts.extend((0..count).map(|thread| Part {
                    header: Header { primitive: number, vertex: thread, invocation: thread, output: None },
                    primitive,
                    place: self.place.map(|register| (register, first + number)),
                    runs_second: true,
                }));
            }
            self.link.run_first(shader, &parts, some.len() as u32 * self.patch_bytes, resources)
        };
        (first_place..).step_by(in_wave as usize).zip(patches.chunks(in_wave as usize)).map(wave).collect()
    }

    /// Runs the control shader.
    pub fn control(shader: &Shader, waves: Vec<Chained>, resources: &mut dyn Bindings) -> Result<()> {
        waves.into_iter().try_for_each(|wave| wave.run_second(shader, false, resources).map(drop))
    }
}

/// What the tessellator reads for a patch.
#[derive(Clone, Debug)]
pub struct Factors {
    /// The only way by which a patch's id reaches the later stages.
    pub primitive_id: u32,
    pub levels: Levels,
}

impl Factors {
    /// The words that a patch takes in the factor buffer.
    pub fn words(domain: Domain) -> usize {
        let (outer, inner) = domain.levels();
        1 + outer + inner
    }

    /// From exactly so many words.
    pub fn new(domain: Domain, words: &[u32]) -> Self {
        let (outer, inner) = words[1..].split_at(domain.levels().0);
        Self { primitive_id: words[0], levels: Levels { outer: outer.to_vec(), inner: inner.to_vec() } }
    }
}

/// Where an evaluation shader gets its point, and its patch's place in the buffers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evaluation {
    pub coordinates: [Option<Reg>; 2],
    pub place: Option<Reg>,
}

impl Evaluation {
    pub fn inputs(&self, point: [f32; 2], place: u32) -> Inputs {
        let ports = self.coordinates.into_iter().zip(point.map(f32::to_bits)).chain([(self.place, place)]);
        ports.filter_map(|(register, word)| Some((register?, word))).collect()
    }
}
