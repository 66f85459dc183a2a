//! The interpreter's image instructions, on top of [`crate::sim::texture`].

use anyhow::Result;

use super::interpret::Machine;
use super::memory::{self, after_atomic};
use crate::api::ResourceKind;
use crate::ir::{Dim, FloatModes, ImageForm, ImageOperands as Place, Op, Value};
use crate::sim::case::Image;
use crate::sim::texture::{Lookup, Texel, cube_gradient};

impl Machine<'_> {
    /// Keeps the results for `Extract`. An image that the run does not list reads as zero.
    pub(super) fn image(&mut self, at: Value, lane: usize) -> Result<u32> {
        let inst = &self.program[at];
        let (form, operands) = (inst.image_form(), self.program.image_operands(inst));
        let resource = &self.launch.interface.resources[inst.resource()];
        let is_storage = matches!(resource.kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer);
        let images = if is_storage { &self.memory.images } else { &self.launch.run.textures };
        let access = Access { machine: self, form, operands, lane };
        let texel = match memory::key(self.launch.run, resource, access.word(Place::IMAGE)) {
            Some(key) if matches!(inst.op, Op::StoreImage | Op::AtomicImage) && !self.helpers[lane] => {
                let (position, level, sample) =
                    (access.position(), access.word(Place::LOD), access.word(Place::SAMPLE));
                let data = [0, 1, 2, 3].map(|component| access.word(Place::DATA + component));
                let texel = self.memory.images.get_mut(&key).and_then(|image| image.texel_mut(position, level, sample));
                resident(match texel {
                    Some(texel) if inst.op == Op::StoreImage => std::mem::replace(texel, data),
                    Some(texel) => atomic(self.launch.interface.float_modes, form, texel, data),
                    None => [0; 4],
                })
            }
            Some(key) => access.read(inst.op, &images[&key]),
            None => resident([0; 4]),
        };
        let [x, y, z, w] = texel.words;
        self.texels.insert((at, lane), [x, y, z, w, (!texel.resident).into()]);
        Ok(x)
    }
}

/// Gives the old value. One of 64 bits lies in the first two channels.
fn atomic(modes: FloatModes, form: ImageForm, texel: &mut [u32; 4], data: [u32; 4]) -> [u32; 4] {
    let (ty, mut old) = (form.atomic_type(), [0; 4]);
    let words = ty.bytes() as usize / 4;
    let join = |from: &[u32]| from[..words].iter().rfold(0, |high, &low| high << 32 | u64::from(low));
    let new = after_atomic(modes, form.atomic, ty, [join(texel), join(&data), join(&data[words..])]);
    for word in 0..words {
        old[word] = std::mem::replace(&mut texel[word], (new >> (32 * word)) as u32);
    }
    old
}

fn resident(words: [u32; 4]) -> Texel {
    Texel { words, resident: true }
}

/// One lane's part in an image instruction.
struct Access<'a, 'm> {
    machine: &'a Machine<'m>,
    form: ImageForm,
    operands: Place,
    lane: usize,
}

impl Access<'_, '_> {
    fn word(&self, place: u32) -> u32 {
        self.machine.read(self.operands[place], self.lane)
    }

    fn float(&self, place: u32) -> f32 {
        f32::from_bits(self.word(place))
    }

    fn vector(&self, first: u32) -> [f32; 3] {
        [0, 1, 2].map(|axis| self.float(first + axis))
    }

    fn position(&self) -> [i32; 3] {
        let third = if self.operands.has(Place::LAYER) { Place::LAYER } else { Place::COORDINATE + 2 };
        [Place::COORDINATE, Place::COORDINATE + 1, third].map(|place| self.word(place) as i32)
    }

    fn read(&self, op: Op, image: &Image) -> Texel {
        match op {
            Op::Sample => image.sample(&self.lookup(image, self.level_of_detail(image))),
            Op::Gather => {
                image.gather(&self.lookup(image, self.float(Place::LOD)), self.form.gather_component as usize)
            }
            Op::QuerySize => {
                let axes = if self.form.dim == Dim::Cube { 2 } else { self.form.dim.coordinates() as usize };
                let mut size = [0; 4];
                size[..axes].copy_from_slice(&image.extent(self.word(Place::LOD))[..axes]);
                size[axes] = if self.form.arrayed { image.layers() } else { 0 };
                resident(size)
            }
            Op::QueryLevels => resident([image.levels(), 0, 0, 0]),
            Op::QuerySamples => resident([image.sample_count(), 0, 0, 0]),
            Op::QueryLod => {
                let lod = self.level_of_detail(image);
                resident([(image.level(lod) as f32).to_bits(), lod.to_bits(), 0, 0])
            }
            _ => image.fetch(self.position(), self.word(Place::LOD), self.word(Place::SAMPLE)),
        }
    }

    fn lookup(&self, image: &Image, lod: f32) -> Lookup {
        let [x, y, z] = self.vector(Place::COORDINATE);
        let mut coordinates = [x, y, z, 0.0];
        coordinates[self.form.dim.coordinates() as usize] = self.float(Place::LAYER);
        Lookup {
            point: image.locate(coordinates),
            lod,
            offset: [0, 1, 2].map(|axis| self.word(Place::OFFSET + axis) as i32),
            reference: self.operands.has(Place::REFERENCE).then(|| self.float(Place::REFERENCE)),
        }
    }

    fn level_of_detail(&self, image: &Image) -> f32 {
        let gradient = |axis: usize, given: u32| {
            let implicit =
                |index| self.machine.derivative(self.operands[Place::COORDINATE + index], self.lane & !3, axis);
            let gradient = if self.operands.has(given) { self.vector(given) } else { [0, 1, 2].map(implicit) };
            if self.form.dim == Dim::Cube { cube_gradient(self.vector(Place::COORDINATE), gradient) } else { gradient }
        };
        let lod = match self.operands.has(Place::LOD) {
            true => self.float(Place::LOD),
            false => image.lod(gradient(0, Place::DDX), gradient(1, Place::DDY)),
        } + self.float(Place::BIAS);
        if self.operands.has(Place::MIN_LOD) { lod.max(self.float(Place::MIN_LOD)) } else { lod }
    }
}
