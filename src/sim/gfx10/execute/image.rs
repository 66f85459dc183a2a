//! Executes image instructions: unpacks their address words for the shared texture model.

use anyhow::{Result, ensure};
use hashbrown::HashMap;

use super::{Group, Wave, lanes};
use crate::sim::case::{self, Dim};
use crate::sim::gfx10::Memory;
use crate::sim::gfx10::descriptor::{ImageDescriptor, SamplerDescriptor};
use crate::sim::gfx10::isa::format::Number;
use crate::sim::gfx10::isa::memory_ops::{ImageAction, Lod, Sampling};
use crate::sim::gfx10::isa::{Dimension, Image, signed_field};
use crate::sim::texture::{Lookup, Point, Texel};

const ZERO: Texel = Texel { words: [0; 4], resident: true };

/// The images that have been sampled, by their descriptors. Like the hardware's cache, it does not see stores.
pub type Textures = HashMap<[u32; 8], case::Image>;

impl Group<'_> {
    pub(super) fn image(&mut self, wave: &mut Wave, instruction: &Image) -> Result<()> {
        if wave.exec() == 0 {
            return Ok(());
        }
        let words = wave.descriptor(instruction.descriptor);
        let image = ImageDescriptor::parse(words, self.program.chip)?;
        image.iter().try_for_each(|image| check_dimension(instruction, image))?;
        // No lane is written until all have read, since derivatives read the neighbours' addresses.
        let requests = lanes(wave.exec()).map(|lane| Request { wave, instruction, lane });
        let texels: Vec<_> = match &image {
            // A null descriptor reads as zero, and drops writes.
            None => requests.map(|_| ZERO).collect(),
            Some(image) if instruction.action.uses_sampler() => {
                let gathers = matches!(instruction.action, ImageAction::Sample(sampling) if sampling.gather);
                let sampler = SamplerDescriptor::parse(wave.descriptor(instruction.sampler), gathers)?;
                if !self.textures.contains_key(&words) {
                    self.textures.insert(words, image.surface.load(self.memory, |place| image.address_of(place))?);
                }
                let texture = self.textures.get_mut(&words).expect("it has just been loaded");
                (texture.wrap, texture.compare) = (sampler.wrap, sampler.compare);
                requests.map(|request| request.filter(texture, &sampler)).collect()
            }
            Some(image) => requests.map(|request| request.serve(image, self.memory)).collect::<Result<_>>()?,
        };
        let number = image.map_or(Number::Uint, |image| image.number);
        lanes(wave.exec()).zip(texels).for_each(|(lane, texel)| wave.return_texel(instruction, number, lane, texel));
        Ok(())
    }
}

fn check_dimension(instruction: &Image, image: &ImageDescriptor) -> Result<()> {
    let (dimension, surface) = (instruction.dimension, &image.surface);
    let axes = match surface.dim {
        Dim::D1 | Dim::D1Array | Dim::Buffer => 1,
        Dim::D3 => 3,
        _ => 2,
    };
    // Only sampling tells a cube from an array of faces.
    let cube_fits = !instruction.action.uses_sampler() || surface.dim.is_cube() == (dimension == Dimension::Cube);
    // Such an instruction reads the only sample of a plain image.
    let samples_fit = dimension.has_sample() || surface.samples == 1;
    let fits = dimension.axes() == axes && samples_fit && cube_fits;
    ensure!(fits, "the image is {:?} with {} samples", surface.dim, surface.samples);
    Ok(())
}

impl Wave {
    fn return_texel(&mut self, instruction: &Image, number: Number, lane: usize, texel: Texel) {
        let (data, reports) = (instruction.data, instruction.tfe || instruction.lwe);
        // The hardware writes the data or the failure code, never both, so the code must clear the registers first.
        if reports && !texel.resident {
            *self.word_mut(data, data.count - 1, lane) = 1;
            return;
        }
        let mask = match instruction.action {
            ImageAction::Sample(Sampling { gather: true, .. }) => 15,
            ImageAction::Atomic(atomic) if instruction.policy.glc => (1 << atomic.words) - 1,
            ImageAction::Atomic(_) | ImageAction::Store { .. } => 0,
            _ => instruction.mask,
        };
        let channels = lanes(mask.into()).map(|channel| texel.words[channel]);
        self.set_channels(data, instruction.packing, number, lane, channels);
    }
}

/// One lane's part in an image instruction.
#[derive(Clone, Copy)]
struct Request<'a> {
    wave: &'a Wave,
    instruction: &'a Image,
    lane: usize,
}

impl Request<'_> {
    fn word(self, index: usize) -> u32 {
        let (word, part) = self.instruction.values[index];
        part.extract(self.wave.word(self.instruction.address[word], 0, self.lane))
    }

    fn float(self, index: usize) -> f32 {
        match self.instruction.values[index].1.bits {
            16 => half::f16::from_bits(self.word(index) as u16).to_f32(),
            _ => f32::from_bits(self.word(index)),
        }
    }

    /// The index of the last address, which is the level or its clamp where there is one.
    fn last(self) -> usize {
        self.instruction.values.len() - 1
    }

    /// One float for each filtered axis.
    fn vector(self, first: usize) -> [f32; 3] {
        [0, 1, 2].map(|axis| if axis < self.instruction.dimension.axes() { self.float(first + axis) } else { 0.0 })
    }

    /// An access without a sampler, which goes to memory.
    fn serve(self, image: &ImageDescriptor, memory: &mut Memory) -> Result<Texel> {
        let (action, surface) = (self.instruction.action, &image.surface);
        let mip = match action {
            ImageAction::Size => return Ok(Texel { words: image.size(self.word(0)), ..ZERO }),
            ImageAction::Load { mip } | ImageAction::Store { mip } => mip,
            _ => false,
        };
        let (position, level, sample) = self.position(mip);
        let Some(address) = image.locate((level, position.map(|it| it as u32), sample)) else { return Ok(ZERO) };
        if !memory.is_resident(address) {
            return Ok(Texel { resident: !matches!(action, ImageAction::Load { .. }), ..ZERO });
        }
        let old = surface.read(memory, address)?;
        match action {
            ImageAction::Store { .. } => {
                // The channels that DMASK leaves out are stored as zero.
                let (&Image { data, packing, mask, .. }, mut texel) = (self.instruction, [0; 4]);
                for (index, channel) in (0..).zip(lanes(mask.into())) {
                    texel[channel] = self.wave.channel(data, packing, image.number, index, self.lane);
                }
                surface.store(memory, address, texel)?;
            }
            ImageAction::Atomic(atomic) => {
                let mut texel = old;
                atomic.apply(&mut texel, self.wave.words(self.instruction.data, self.lane));
                surface.store(memory, address, texel)?;
            }
            _ => {}
        }
        Ok(Texel { words: old, ..ZERO })
    }

    fn filter(self, image: &case::Image, sampler: &SamplerDescriptor) -> Texel {
        let ImageAction::Sample(sampling) = self.instruction.action else {
            let lod = self.implicit_lod(image, 0) + sampler.bias;
            let words = [(image.level(sampler.clamp(lod)) as f32).to_bits(), lod.max(f32::MIN).to_bits(), 0, 0];
            return Texel { words, ..ZERO };
        };
        let mut lookup = self.lookup(image, sampling);
        lookup.lod = sampler.clamp(lookup.lod + sampler.bias);
        if sampler.is_unnormalized && !self.instruction.unnormalized {
            lookup.point.uvw = [0, 1, 2].map(|axis| lookup.point.uvw[axis] / image.size[axis] as f32);
        }
        if sampling.gather {
            image.gather(&lookup, self.instruction.mask.trailing_zeros() as usize)
        } else {
            image.sample(&lookup)
        }
    }

    /// The integer coordinates, level and sample.
    fn position(self, mip: bool) -> ([i32; 3], u32, u32) {
        let (dimension, mut position) = (self.instruction.dimension, [0; 3]);
        for (axis, coordinate) in position.iter_mut().enumerate().take(dimension.axes()) {
            *coordinate = self.word(axis) as i32;
        }
        if dimension.has_slice() {
            position[2] = self.word(dimension.axes()) as i32;
        }
        let sample =
            if dimension.has_sample() { self.word(dimension.axes() + usize::from(dimension.has_slice())) } else { 0 };
        (position, if mip { self.word(self.last()) } else { 0 }, sample)
    }

    fn lookup(self, image: &case::Image, sampling: Sampling) -> Lookup {
        let axes = self.instruction.dimension.axes();
        let mut next = 0;
        let mut take = |present: bool, count: usize| {
            next += if present { count } else { 0 };
            present.then(|| next - count)
        };
        let offsets = take(sampling.offset, 1).map_or(0, |index| self.word(index));
        let bias = take(sampling.lod == Lod::Biased, 1).map_or(0.0, |index| self.float(index));
        let reference = take(sampling.compare, 1).map(|index| self.float(index));
        let gradients = take(sampling.lod == Lod::Gradients, 2 * axes).unwrap_or_default();
        let last = self.float(self.last());
        let lod = match sampling.lod {
            Lod::Implicit | Lod::Biased => self.implicit_lod(image, next) + bias,
            Lod::Gradients => image.lod(self.vector(gradients), self.vector(gradients + axes)),
            Lod::Explicit => last,
            Lod::Zero => 0.0,
        };
        Lookup {
            point: self.point(image, next),
            lod: if sampling.clamp { lod.max(last) } else { lod },
            offset: [0, 8, 16].map(|low| signed_field(offsets, low, 6)),
            reference,
        }
    }

    /// The hardware truncates a layer, so rounding it is the code's job.
    fn point(self, image: &case::Image, first: usize) -> Point {
        let (dimension, mut uvw) = (self.instruction.dimension, self.vector(first));
        let slice = if dimension.has_slice() { self.float(first + dimension.axes()).floor() } else { 0.0 };
        if dimension == Dimension::Cube {
            // Face coordinates run from 1 to 2, and the slice is 8 * layer + face.
            uvw = [uvw[0] - 1.0, uvw[1] - 1.0, 0.0];
            let face = (slice.rem_euclid(8.0) as u32).min(5);
            return Point { uvw, slice: 6 * image.layer((slice / 8.0).floor()) + face };
        }
        if self.instruction.unnormalized {
            uvw = [0, 1, 2].map(|axis| uvw[axis] / image.size[axis] as f32);
        }
        Point { uvw, slice: image.layer(slice) }
    }

    /// From whatever the quad's registers hold, whether or not its lanes are on.
    fn implicit_lod(self, image: &case::Image, first: usize) -> f32 {
        let [corner, right, below] =
            [0, 1, 2].map(|lane| Request { lane: self.lane & !3 | lane, ..self }.vector(first));
        let gradient = |to: [f32; 3]| [0, 1, 2].map(|axis| to[axis] - corner[axis]);
        image.lod(gradient(right), gradient(below))
    }
}
