//! Stands in for the rasteriser: makes the quad around the one fragment that a [`Run`] describes.

use std::array::from_fn;

use super::super::{Interpolant, Quad};
use crate::sim::case::{Plane, Run};

/// The lane of the run's own pixel. The other three are helpers.
pub fn fragment_lane(run: &Run) -> usize {
    let [x, y, ..] = run.frag_coord().map(|coordinate| (coordinate.floor() as i64 & 1) as usize);
    x + 2 * y
}

/// Each lane's distance in pixels from the run's own.
fn offsets(run: &Run) -> [[f32; 2]; 4] {
    let own = fragment_lane(run);
    from_fn(|lane| [(lane % 2) as f32 - (own % 2) as f32, (lane / 2) as f32 - (own / 2) as f32])
}

/// When the shader runs once a sample, that sample is the centroid. The centre stays where it is.
fn centroid(run: &Run, per_sample: bool) -> [f32; 2] {
    if per_sample { run.barycentrics.sample } else { run.barycentrics.centroid }
}

impl Quad {
    pub fn around(run: &Run, inputs: Vec<Interpolant>, per_sample: bool) -> Quad {
        let [x, y, z, w] = run.frag_coord();
        // Where the run leaves w open, it is not 1, so that a missing perspective correction shows.
        let w = if run.builtin("FragCoord", 3).is_some() { w } else { 0.25 };
        Quad {
            positions: offsets(run).map(|[dx, dy]| [x + dx, y + dy, z, w]),
            centroid: centroid(run, per_sample),
            covered: 1 << fragment_lane(run),
            front_facing: run.builtin("FrontFacing", 0) != Some(0),
            sample_id: run.builtin("SampleId", 0).unwrap_or(0),
            inputs,
        }
    }
}

impl Interpolant {
    /// A fragment input, from its values at the three vertices of the triangle.
    pub fn between(run: &Run, words: [u32; 3], per_sample: bool) -> Interpolant {
        if words == [words[0]; 3] {
            return Interpolant::constant(words[0]);
        }
        let ([v0, v1, v2], weights) = (words.map(f32::from_bits), &run.barycentrics);
        let values = |plane: &Plane| {
            [[0.0; 2], centroid(run, per_sample)].map(|[x, y]| {
                offsets(run).map(|[dx, dy]| {
                    let [i, j] = plane.at([x + dx, y + dy]);
                    v0 + i * (v1 - v0) + j * (v2 - v0)
                })
            })
        };
        Interpolant { flat: words[0], perspective: values(&weights.perspective), linear: values(&weights.linear) }
    }
}
