//! The fragment stage: interpolates the entries of the result map across each quad, and takes the shader's results from
//! the registers that the methods name.

use std::array::from_fn;

use anyhow::{Context, Result, ensure};

use super::super::methods::graphics::*;
use super::super::{Chip, Fragment, Interpolant, ProgramKind, Quad};
use super::Engine;
use crate::sim::case::Plane;
use crate::sim::machine::Pixel;
use crate::sim::raster;

const MULTIPLE_RESULTS: u32 = 1;
const EXPORTS_DEPTH: u32 = 1 << 8;
const DEPTH_FROM_SHADER: u32 = 0x11;
const EXPORTS_SAMPLE_MASK: u32 = 1;
const FORCE_PER_SAMPLE: u32 = 2;
const SAMPLE_SHADING_ENABLED: u32 = 0x10;
const ORIGIN_UPPER_LEFT: u32 = 0x10;
const MAKES_PRIMITIVE_ID: u32 = 1 << 8;

/// When the shader runs once a sample, that sample is the centroid. The centre stays where it is.
fn centroid(quad: &raster::Quad, per_sample: bool) -> [f32; 2] {
    if per_sample { quad.barycentrics.sample } else { quad.barycentrics.centroid }
}

impl Quad {
    pub fn of(quad: &raster::Quad, inputs: Vec<Interpolant>, per_sample: bool) -> Quad {
        let [x, y, z, w] = quad.frag_coord;
        Quad {
            positions: [0, 1, 2, 3].map(|pixel| quad.offset(pixel)).map(|[dx, dy]| [x + dx, y + dy, z, w]),
            centroid: centroid(quad, per_sample),
            covered: quad.coverage,
            front_facing: quad.front_facing,
            sample_id: quad.sample,
            inputs,
        }
    }
}

impl Interpolant {
    /// A fragment input, from its values at the three corners of the primitive.
    pub fn across(quad: &raster::Quad, words: [u32; 3], per_sample: bool) -> Interpolant {
        if words == [words[0]; 3] {
            return Interpolant::constant(words[0]);
        }
        let ([v0, v1, v2], weights) = (words.map(f32::from_bits), &quad.barycentrics);
        let values = |plane: &Plane| {
            [[0.0; 2], centroid(quad, per_sample)].map(|[x, y]| {
                [0, 1, 2, 3].map(|pixel| quad.offset(pixel)).map(|[dx, dy]| {
                    let [i, j] = plane.at([x + dx, y + dy]);
                    v0 + i * (v1 - v0) + j * (v2 - v0)
                })
            })
        };
        Interpolant { flat: words[0], perspective: values(&weights.perspective), linear: values(&weights.linear) }
    }
}

impl Engine<'_> {
    /// `mapped` has the entries of the result map for each vertex. The stage must be set up even if no quad comes.
    pub(super) fn shade_quads(&mut self, quads: Vec<raster::Quad>, mapped: &[Vec<u32>]) -> Result<()> {
        let code = self.code(ProgramKind::Fragment)?;
        let [count, first, ..] = self.graphics.required(FP_INTERPOLANT_CTRL)?.to_le_bytes().map(u32::from);
        let map_size = if self.has_geometry()? { GP_RESULT_MAP_SIZE } else { VP_RESULT_MAP_SIZE };
        ensure!(first + count <= self.graphics.required(map_size)?, "an input is beyond the result map");
        let (mut gpu, per_sample) = (self.load(&code)?, self.is_per_sample()?);
        for quad in quads {
            let input = |entry| Ok(Interpolant::across(&quad, self.corners(&quad, entry, mapped)?, per_sample));
            let inputs = (first..first + count).map(input).collect::<Result<_>>()?;
            let [a, b, c, d] = gpu.shade_quad(&Quad::of(&quad, inputs, per_sample))?.map(|it| self.pixel(it));
            self.trace.fragments.push((quad, [a?, b?, c?, d?]));
        }
        Ok(())
    }

    fn multisample_control(&self) -> Result<u32> {
        if self.chip == Chip::G80 { Ok(0) } else { self.graphics.required(FP_MULTISAMPLE) }
    }

    fn is_per_sample(&self) -> Result<bool> {
        let control = self.multisample_control()?;
        ensure!(control != EXPORTS_SAMPLE_MASK, "FP_MULTISAMPLE exports a mask without FORCE_PER_SAMPLE");
        Ok(control & FORCE_PER_SAMPLE != 0 && self.graphics.required(SAMPLE_SHADING)? & SAMPLE_SHADING_ENABLED != 0)
    }

    /// An entry's value at each corner, unless the rasteriser has one of its own for it.
    fn corners(&self, quad: &raster::Quad, entry: u32, mapped: &[Vec<u32>]) -> Result<[u32; 3]> {
        let methods = &self.graphics;
        let replacement = methods.required(POINT_COORD_REPLACE_MAP + entry / 8 * 4)? >> (entry % 8 * 4) & 0xf;
        if replacement != 0 {
            methods.require(&[(POINT_SPRITE_ENABLE, 1), (POINT_SPRITE_CTRL, ORIGIN_UPPER_LEFT)])?;
            let [s, t] = quad.point_coord;
            let coordinates = [s, t, 0, 1f32.to_bits()];
            return Ok([*coordinates.get(replacement as usize - 1).context("a point has four coordinates")?; 3]);
        }
        let is_id = methods.required(VP_GP_BUILTIN_ATTR_EN)? & MAKES_PRIMITIVE_ID != 0
            && !self.has_geometry()?
            && methods.required(SEMANTIC_PRIM_ID)? == entry;
        Ok(quad.corners.map(|corner| if is_id { quad.primitive } else { mapped[corner][entry as usize] }))
    }

    /// Colours come first, then the sample mask, then depth.
    fn pixel(&self, fragment: Fragment) -> Result<Pixel> {
        let Some(mut registers) = fragment else { return Ok(Pixel::default()) };
        let control = self.graphics.required(FP_CONTROL)?;
        let has_depth = control & EXPORTS_DEPTH != 0;
        self.graphics.require(&[(FP_CTRL_UNK196C, if has_depth { DEPTH_FROM_SHADER } else { 0 })])?;
        let depth = has_depth.then(|| registers.pop()).flatten();
        let sample_mask = (self.multisample_control()? & EXPORTS_SAMPLE_MASK != 0).then(|| registers.pop()).flatten();
        let targets = if control & MULTIPLE_RESULTS != 0 { 0..8 } else { 0..1 };
        let colors = targets.zip(registers.chunks_exact(4)).map(|(at, color)| (at, from_fn(|it| Some(color[it]))));
        Ok(Pixel { alive: true, colors: colors.collect(), depth, stencil: None, sample_mask })
    }
}
