//! Texture instructions: how their arguments lie in registers, and the rules that hold across a quad.
//!
//! A quad has one level of detail. Its derivatives come from the argument registers of its lanes as they are, whether
//! or not those lanes are active.

use std::array::from_fn;

use anyhow::{Context, Result, bail, ensure};

use super::super::instruction::*;
use super::warp::Warp;
use super::{Gpu, QUAD_LANES, Sampled, WARP_LANES, lanes};
use crate::sim::case::{Dim, Image};
use crate::sim::texture::{Lookup, Point, cube_gradient};

/// The part of a layer argument that is known to be read.
const LAYER_MASK: u32 = 0x1ff;
/// `texquerylod` has eight fractional bits.
const LOD_ONE: f32 = 256.0;
/// How far from 1 the major axis of a cube direction may be.
const CUBE_TOLERANCE: f32 = 1e-3;

type Arguments = [u32; 4];

/// An instruction and its image, which together say what each argument is.
struct Access<'a> {
    texture: &'a Texture,
    image: &'a Image,
    coordinates: usize,
    layered: bool,
    compares: bool,
    sampled: Option<&'a Sampled>,
}

impl Texture {
    /// Of the texture and the sampler. A fetch uses the first sampler, whichever it names.
    pub fn slots(&self) -> (u8, u8) {
        (self.texture, if self.op == TextureOp::Fetch { 0 } else { self.sampler })
    }
}

impl Warp<'_> {
    pub fn texture(&mut self, gpu: &Gpu, texture: &Texture, mask: u32) -> Result<()> {
        let (first, count) = (usize::from(texture.first), usize::from(texture.arguments));
        if gpu.sampled.get(&texture.slots()).is_some_and(|it| it.image.is_none()) {
            let results = self.registers[first..].iter_mut().take(texture.mask.count_ones() as usize);
            results.for_each(|register| lanes(mask).for_each(|lane| register[lane] = 0));
            return Ok(());
        }
        let access = Access::new(gpu, texture)?;
        let derivatives = texture.derivatives || self.program.kind == ProgramKind::Fragment;
        for base in (0..WARP_LANES).step_by(QUAD_LANES).filter(|base| mask >> base & 0xf != 0) {
            let quad: [Arguments; QUAD_LANES] =
                from_fn(|lane| from_fn(|i| if i < count { self.registers[first + i][base + lane] } else { 0 }));
            let (executing, visible) = (mask >> base & 0xf, self.visible >> base & 0xf);
            access.check_quad(&quad, executing, visible)?;
            let lod = if derivatives { access.implicit_lod(&quad) } else { f32::NEG_INFINITY };
            for lane in lanes(executing) {
                let skipped = texture.live && visible >> lane & 1 == 0;
                let words = if skipped { [gpu.poison; 4] } else { access.result(&quad[lane], lod) };
                for (register, component) in self.registers[first..].iter_mut().zip(lanes(texture.mask.into())) {
                    register[base + lane] = words[component];
                }
            }
        }
        Ok(())
    }
}

impl<'a> Access<'a> {
    fn new(gpu: &'a Gpu, texture: &'a Texture) -> Result<Self> {
        use TextureOp::*;
        let (sampled, (slot, sampler)) = (gpu.sampled.get(&texture.slots()), texture.slots());
        ensure!(gpu.samplers.contains(&sampler), "$s{sampler} is not bound");
        let image = sampled.map_or(gpu.textures.get(&slot).copied(), |it| it.image.as_ref());
        let image = image.with_context(|| format!("$t{slot} is not bound"))?;
        let (op, dim) = (texture.op, image.dim);
        ensure!(op != Coverage, "coverage samples are not simulated");
        ensure!(dim != Dim::CubeArray || gpu.chip.has(Since::Gt215), "the {:?} has no cube arrays", gpu.chip);
        // After `texprep`, a cube array is read as an array of faces.
        ensure!(op == Size || texture.cube == dim.is_cube() || dim == Dim::CubeArray, "the texture is a {dim:?}");

        let coordinates = match dim {
            Dim::D1 | Dim::D1Array | Dim::Buffer => 1,
            Dim::D3 => 3,
            _ => 2 + usize::from(texture.cube),
        };
        let layered = matches!(dim, Dim::D1Array | Dim::D2Array | Dim::CubeArray);
        let needed = coordinates + usize::from(layered) + usize::from(matches!(op, Fetch | Bias | Lod));
        let compares = match usize::from(texture.arguments).checked_sub(needed) {
            _ if op == Size => false,
            Some(0) => false,
            Some(1) if !matches!(op, Fetch | Prepare | Gather) => true,
            // The layer has no bearing on the level of detail.
            None if op == QueryLod && usize::from(texture.arguments) == coordinates => false,
            _ => bail!("{} arguments do not suit a {dim:?} texture", texture.arguments),
        };
        ensure!(!compares || sampled.is_none_or(|it| it.compares), "$s{sampler} does not compare");
        Ok(Access { texture, image, coordinates, layered, compares, sampled })
    }

    /// The bias or level of detail, which comes last.
    fn last(&self, arguments: &Arguments) -> u32 {
        arguments[usize::from(self.texture.arguments) - 1]
    }

    fn position(&self, arguments: &Arguments) -> [f32; 3] {
        from_fn(|axis| if axis < self.coordinates { f32::from_bits(arguments[axis]) } else { 0.0 })
    }

    fn check_quad(&self, quad: &[Arguments; QUAD_LANES], executing: u32, visible: u32) -> Result<()> {
        if matches!(self.texture.op, TextureOp::Bias | TextureOp::Lod) {
            let level = |lane: usize| super::float::number(self.last(&quad[lane]));
            let first = level(executing.trailing_zeros() as usize);
            let equal = lanes(executing).map(level).all(|other| other == first || other.is_nan() && first.is_nan());
            ensure!(equal, "the bias or level of detail differs within a quad");
        }
        for lane in lanes(if self.texture.cube { executing & visible } else { 0 }) {
            let major = self.position(&quad[lane]).into_iter().fold(0.0, |major: f32, axis| major.max(axis.abs()));
            let scaled = !major.is_normal() || (major - 1.0).abs() < CUBE_TOLERANCE;
            ensure!(scaled, "a cube direction was not divided by its largest magnitude");
        }
        Ok(())
    }

    fn implicit_lod(&self, quad: &[Arguments; QUAD_LANES]) -> f32 {
        let origin = self.position(&quad[0]);
        let [dx, dy] = [1, 2].map(|lane| {
            let neighbour = self.position(&quad[lane]);
            let step = from_fn(|axis| neighbour[axis] - origin[axis]);
            if self.texture.cube { cube_gradient(origin, step) } else { step }
        });
        self.image.lod(dx, dy)
    }

    fn point(&self, arguments: &Arguments) -> Point {
        let [x, y, z] = self.position(arguments);
        let layer = if self.layered { arguments[self.coordinates] } else { 0 };
        match self.image.dim {
            _ if self.texture.cube => self.image.locate([x, y, z, (layer & LAYER_MASK) as f32]),
            Dim::CubeArray => Point { uvw: [x, y, z], slice: layer.min(self.image.size[2] - 1) },
            _ => Point { uvw: [x, y, z], slice: (layer & LAYER_MASK).min(self.image.layers() - 1) },
        }
    }

    fn result(&self, arguments: &Arguments, implicit_lod: f32) -> [u32; 4] {
        let (image, last) = (self.image, f32::from_bits(self.last(arguments)));
        let lookup = |lod: f32| Lookup {
            point: self.point(arguments),
            lod: self.sampled.map_or(lod, |it| (lod + it.bias).max(it.levels[0]).min(it.levels[1])),
            offset: self.texture.offsets.unwrap_or_default(),
            reference: self.compares.then(|| f32::from_bits(arguments[self.coordinates + usize::from(self.layered)])),
        };
        match self.texture.op {
            TextureOp::Auto | TextureOp::Coverage => image.sample(&lookup(implicit_lod)).words,
            TextureOp::Bias => image.sample(&lookup(implicit_lod + last)).words,
            TextureOp::Lod => image.sample(&lookup(last)).words,
            TextureOp::Gather => image.gather(&lookup(0.0), 0).words,
            TextureOp::Fetch => self.fetch(arguments),
            TextureOp::Size => self.size(arguments[0]),
            TextureOp::Prepare => {
                let Point { uvw: [u, v, _], slice } = self.point(arguments);
                [u.to_bits(), v.to_bits(), slice, 0]
            }
            TextureOp::QueryLod => {
                let fixed = |lod: f32| i32::from((lod * LOD_ONE).round() as i16) as u32;
                [fixed(image.level(implicit_lod) as f32), fixed(implicit_lod), 0, 0]
            }
        }
    }

    /// A multisample texture looks like a larger plain one, with a small block of samples for each texel.
    fn sample_block_log2(&self) -> [u32; 2] {
        let log2 = self.image.sample_count().ilog2();
        [log2.div_ceil(2), log2 / 2]
    }

    fn fetch(&self, arguments: &Arguments) -> [u32; 4] {
        let offsets = self.texture.offsets.unwrap_or_default();
        let [x, y, z] =
            from_fn(
                |axis| if axis < self.coordinates { (arguments[axis] as i32).wrapping_add(offsets[axis]) } else { 0 },
            );
        let z = if self.layered { arguments[self.coordinates] as i32 } else { z };
        let [across, down] = self.sample_block_log2();
        let (column, row) = (x as u32 % (1 << across), y as u32 % (1 << down));
        let sample = column & 1 | row << 1 | (column & 2) << 1;
        self.image.fetch([x >> across, y >> down, z], self.last(arguments), sample).words
    }

    fn size(&self, level: u32) -> [u32; 4] {
        let (image, [across, down]) = (self.image, self.sample_block_log2());
        let [width, height, depth] = image.extent(level);
        match image.dim {
            Dim::D1Array => [width, image.layers(), 1, image.levels()],
            Dim::D3 => [width, height, depth, image.levels()],
            _ => [width << across, height << down, image.layers(), image.levels()],
        }
    }
}
