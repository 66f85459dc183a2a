//! Category 5: the layout of its operands, derivatives, and what the generations leave to the code.

use anyhow::{Result, bail, ensure};

use super::arithmetic::{float, flush, narrow};
use crate::sim::case::{Dim, Image, WordType};
use crate::sim::ir3::bindings::{Bindings, Levels, Slot, Table};
use crate::sim::ir3::hazards::{Reader, Wait};
use crate::sim::ir3::isa::{Field, Reg, Texture, TextureIndices, TextureOp};
use crate::sim::ir3::registers::{Cell, Lanes};
use crate::sim::ir3::wave::{Core, Wave};
use crate::sim::texture::{Lookup, cube_gradient};

/// Gradients start at this place in the first run of sources, or after it if the rest is longer.
const GRADIENTS_AT: usize = 4;
/// `getlod` gives this many steps to a level.
const LOD_STEPS: f32 = 256.0;
/// The first thread of every quad.
const QUAD_LEADERS: Lanes = Lanes::MAX / 15;

/// An instruction with its sources resolved.
struct Operands<'a> {
    texture: &'a Texture,
    wave: &'a Wave,
    generation: u32,
    is_fragment: bool,
    first: Vec<Cell>,
    second: Vec<Cell>,
}

impl Texture {
    fn axes(&self) -> usize {
        2 + usize::from(self.three_d)
    }

    /// The quad position that one part of a split `samgq` serves.
    fn gradient_part(&self) -> Option<usize> {
        use TextureOp::*;
        [Gradient0, Gradient1, Gradient2, Gradient3].iter().position(|&op| op == self.op)
    }

    fn has_gradients(&self) -> bool {
        self.op == TextureOp::SampleGradient || self.gradient_part().is_some()
    }

    fn has_level(&self) -> bool {
        matches!(self.op, TextureOp::FetchLod | TextureOp::SampleBias | TextureOp::SampleLod)
    }

    /// The sources of the first run before any gradients.
    fn coordinate_count(&self) -> usize {
        let extras = [self.shadow, self.array, self.projected, self.op == TextureOp::FetchSample];
        self.axes() + extras.iter().filter(|&&present| present).count()
    }
}

impl Wave {
    pub fn texture(&mut self, texture: &Texture, core: &mut Core) -> Result<()> {
        use TextureOp::*;
        if !texture.op.has_texture() {
            return self.across_quad(texture, core);
        }
        let is_fragment = core.varyings.is_some();
        if is_fragment && matches!(texture.op, Sample | SampleBias | GetLod) {
            self.require_quads()?;
        }
        let is_broken = texture.op == SampleGradient && core.is_before_rasteriser && core.generation == 6;
        ensure!(!is_broken, "an a6xx vertex shader needs samgp0 to samgp3 in place of samgq");

        let first_count = match texture.op {
            GetSize => 1,
            _ if texture.has_gradients() => texture.coordinate_count().max(GRADIENTS_AT) + 2 * texture.axes(),
            _ => texture.coordinate_count(),
        };
        let second_count = usize::from(texture.offset) * texture.axes() + usize::from(texture.has_level());
        let mut run = |first: Option<Reg>, count: usize| {
            first.map_or(Ok(Vec::new()), |first| self.late_sources(first, count as u32, Wait::Sy))
        };
        let (first, second) = (run(texture.first, first_count)?, run(texture.second, second_count)?);
        let slots = self.texture_slots(texture, core.generation)?;

        let operands = Operands { texture, wave: self, generation: core.generation, is_fragment, first, second };
        let results = self.for_active(|lane| {
            let words = operands.evaluate(lane, slots[lane], core.resources)?;
            Ok(if texture.result.is_half() && texture.result.is_float() { words.map(narrow) } else { words })
        })?;
        let lanes = self.control.active() & texture.gradient_part().map_or(Lanes::MAX, |part| QUAD_LEADERS << part);
        self.write_lanes(lanes, texture.destination, texture.write_mask, Wait::Sy, &results)
    }

    /// The texture and the sampler of each thread.
    fn texture_slots(&mut self, texture: &Texture, generation: u32) -> Result<Vec<[Slot; 2]>> {
        let binding = texture.binding;
        let a1 = binding.uses_a1.then(|| self.source(Reg::A1, Reader::Late(Wait::Sy))).transpose()?;
        let indices = match binding.indices {
            TextureIndices::Immediate { texture, sampler } => vec![[texture, sampler, 0, 0]; self.width],
            TextureIndices::Registers { pair, uniform } => {
                let indices = self.late_field(Field::Register(pair), 2, Wait::Sy)?;
                if uniform && generation > 3 {
                    self.require_uniform(&indices, "the texture index")?;
                }
                indices
            }
        };
        let slots = |(lane, [mut texture, sampler, ..]): (usize, [u32; 4])| {
            let Some(set) = binding.set else { return [(Table::Texture, texture), (Table::Sampler, sampler)] };
            let a1 = a1.map(|cell| self.registers.get(cell, lane));
            if let (Some(a1), TextureIndices::Immediate { .. }) = (a1, binding.indices) {
                texture = a1 >> 3;
            }
            [(Table::Set(set), texture), (Table::Set(a1.map_or(set, |a1| a1 & 7)), sampler)]
        };
        Ok(indices.into_iter().enumerate().map(slots).collect())
    }

    fn require_quads(&self) -> Result<()> {
        ensure!(self.has_whole_quads, "a derivative is taken, and helper threads are not enabled or ended by (eq)");
        Ok(())
    }

    /// Derivatives and quad shuffles. They read a neighbour's register whether or not that thread is active.
    fn across_quad(&mut self, texture: &Texture, core: &Core) -> Result<()> {
        use TextureOp::*;
        if core.varyings.is_some() || !texture.op.is_quad_shuffle() {
            self.require_quads()?;
        }
        let Some(first) = texture.first else { bail!("the simulator has no model of {}", texture.op.name()) };
        let values = self.late_field(Field::Register(first), texture.write_mask.ilog2() + 1, Wait::Sy)?;
        let chosen = texture.second.map(|which| self.late_field(Field::Register(which), 1, Wait::Sy)).transpose()?;
        if texture.op.is_fine_derivative() && !texture.projected {
            // The second of the pair writes the result. Until then the first does not hold its source either.
            self.scoreboard.forget_late_sources();
            return Ok(());
        }
        let of = |lane: usize| values.get(lane).copied().unwrap_or([self.poison; 4]);
        let difference = |from: usize, step: usize| {
            std::array::from_fn(|i| {
                let bits = flush(float(of(from + step)[i], first.half) - float(of(from)[i], first.half)).to_bits();
                if texture.destination.half { narrow(bits) } else { bits }
            })
        };
        let results = self.for_active(|lane| {
            Ok(match texture.op {
                Dsx => difference(lane & !3, 1),
                Dsy => difference(lane & !3, 2),
                FineDsx => difference(lane & !1, 1),
                FineDsy => difference(lane & !2, 2),
                QuadHorizontal => of(lane ^ 1),
                QuadVertical => of(lane ^ 2),
                QuadDiagonal => of(lane ^ 3),
                _ => of(lane & !3 | chosen.as_ref().map_or(0, |chosen| chosen[lane][0] as usize & 3)),
            })
        })?;
        self.write_results(texture.destination, texture.write_mask, Wait::Sy, &results)
    }
}

impl Operands<'_> {
    fn evaluate(&self, lane: usize, [texture, sampler]: [Slot; 2], resources: &mut dyn Bindings) -> Result<[u32; 4]> {
        use TextureOp::*;
        let op = self.texture.op;
        if let (Fetch, Some(words)) = (op, resources.buffer_as_texture(texture)) {
            return Ok([words.get(self.integer(self.first[0], lane) as usize).copied().unwrap_or(0), 0, 0, 1]);
        }
        let is_sampled = !matches!(op, GetSize | GetBufferSize | GetInfo | Fetch | FetchLod | FetchSample);
        let Some((image, levels)) = resources.texture(texture, is_sampled.then_some(sampler), self.texture.array)?
        else {
            return Ok([0; 4]);
        };
        // An a3xx answers with the fields of its descriptor, which count from zero.
        let count = |count: u32| count - u32::from(self.generation == 3);
        match op {
            GetSize => {
                let [width, height, depth] = image.extent(self.integer(self.first[0], lane) as u32);
                Ok([width, height, if image.dim == Dim::D3 { depth } else { self.wave.poison }, count(image.layers())])
            }
            GetBufferSize => Ok([image.size[0], 0, 0, 0]),
            GetInfo => Ok([self.wave.poison, self.wave.poison, count(image.levels()), image.sample_count()]),
            Fetch | FetchLod | FetchSample => self.fetch(lane, image),
            _ => self.sample(lane, image, levels),
        }
    }

    fn fetch(&self, lane: usize, image: &Image) -> Result<[u32; 4]> {
        let texture = self.texture;
        let has_depth = !matches!(image.dim, Dim::D2 | Dim::Subpass | Dim::Buffer);
        let has_third = texture.three_d || texture.array;
        ensure!(has_third == has_depth || image.dim == Dim::Subpass, "the flags do not suit a {:?} image", image.dim);
        let last =
            |cells: &[Cell], present: bool| cells.last().filter(|_| present).map_or(0, |&c| self.integer(c, lane));
        let level = last(&self.second, texture.has_level()) as u32;
        let sample = last(&self.first, texture.op == TextureOp::FetchSample) as u32;
        let mut position = self.offsets(lane);
        for (axis, place) in position.iter_mut().enumerate().take(2 + usize::from(has_third)) {
            // An a3xx wants the coordinates of level 0.
            let shift = if self.generation == 3 && axis < texture.axes() { level.min(31) } else { 0 };
            *place = place.wrapping_add(self.integer(self.first[axis], lane) >> shift);
        }
        Ok(image.fetch(position, level, sample).words)
    }

    fn sample(&self, lane: usize, image: &Image, levels: Levels) -> Result<[u32; 4]> {
        use TextureOp::*;
        let (texture, axes) = (self.texture, self.texture.axes());
        let suits = texture.three_d == (image.dim == Dim::D3 || image.dim.is_cube())
            && (texture.array == matches!(image.dim, Dim::D2Array | Dim::CubeArray) || texture.op == GetLod);
        ensure!(suits, "the flags do not suit a {:?} image", image.dim);

        let direction = self.coordinates(lane);
        let mut place = [direction[0], direction[1], direction[2], 0.0];
        if texture.array {
            // From a4xx on the layer is truncated, and the code adds the half.
            let layer = self.real(self.first[axes + usize::from(texture.shadow)], lane);
            place[axes] = (layer + if self.generation == 3 { 0.5 } else { 0.0 }).floor();
        }
        let explicit = self.second.last().filter(|_| texture.has_level()).map_or(0.0, |&cell| self.real(cell, lane));
        let lod = match self.gradients(lane) {
            Some(gradients) => {
                let [dx, dy] = gradients.map(|g| if image.dim.is_cube() { cube_gradient(direction, g) } else { g });
                image.lod(dx, dy) + explicit
            }
            None => explicit,
        };
        let reference = texture.shadow.then(|| self.real(self.first[axes], lane) / self.projector(lane));
        let lookup =
            Lookup { point: image.locate(place), lod: levels.apply(lod), offset: self.offsets(lane), reference };
        if let Some(component) = [GatherR, GatherG, GatherB, GatherA].iter().position(|&op| op == texture.op) {
            ensure!(self.generation > 4 || image.word_type == WordType::F32, "an a4xx cannot gather integers");
            return Ok(image.gather(&lookup, component).words);
        }
        let fixed_point = |lod: f32| (lod * LOD_STEPS).round() as i16 as u32;
        Ok(match texture.op {
            GetLod => [fixed_point(image.level(lookup.lod) as f32), fixed_point(lod + levels.bias), 0, 0],
            _ => image.sample(&lookup).words,
        })
    }

    fn gradients(&self, lane: usize) -> Option<[[f32; 3]; 2]> {
        use TextureOp::*;
        let axes = self.texture.axes();
        if self.texture.has_gradients() {
            let given = &self.first[self.first.len() - 2 * axes..];
            return Some([self.vector(&given[..axes], lane), self.vector(&given[axes..], lane)]);
        }
        (self.is_fragment && matches!(self.texture.op, Sample | SampleBias | GetLod)).then(|| {
            let [origin, right, below] = [0, 1, 2].map(|corner| self.coordinates(lane & !3 | corner));
            [right, below].map(|end| std::array::from_fn(|axis| end[axis] - origin[axis]))
        })
    }

    fn coordinates(&self, lane: usize) -> [f32; 3] {
        self.vector(&self.first[..self.texture.axes()], lane).map(|value| value / self.projector(lane))
    }

    fn projector(&self, lane: usize) -> f32 {
        if self.texture.projected { self.real(self.first[self.texture.coordinate_count() - 1], lane) } else { 1.0 }
    }

    fn offsets(&self, lane: usize) -> [i32; 3] {
        let given = if self.texture.offset { &self.second[..self.texture.axes()] } else { &[] };
        std::array::from_fn(|axis| given.get(axis).map_or(0, |&cell| self.integer(cell, lane)))
    }

    fn vector(&self, cells: &[Cell], lane: usize) -> [f32; 3] {
        std::array::from_fn(|axis| cells.get(axis).map_or(0.0, |&cell| self.real(cell, lane)))
    }

    fn real(&self, cell: Cell, lane: usize) -> f32 {
        float(self.wave.registers.get(cell, lane), cell.name.half)
    }

    fn integer(&self, cell: Cell, lane: usize) -> i32 {
        let bits = self.wave.registers.get(cell, lane);
        if cell.name.half { (bits as i16).into() } else { bits as i32 }
    }
}
