//! Storage buffers and images.
//!
//! An a6xx checks every access against its descriptor. Older chips are given each place twice, as coordinates and in
//! bytes, which must agree; nothing says that they check a buffer's bounds, so a stray access to one is an error.

use anyhow::{Result, bail, ensure};

use super::arithmetic::{float, narrow};
use super::memory::first_components;
use crate::sim::case::Dim;
use crate::sim::ir3::hazards::Wait;
use crate::sim::ir3::isa::{Access, Field, Resource, Type};
use crate::sim::ir3::registers::each;
use crate::sim::ir3::resources::{Descriptor, Table};
use crate::sim::ir3::wave::{Core, Wave};

/// One thread's operands.
struct Request {
    coordinates: [u32; 4],
    data: [u32; 4],
    byte_offset: u64,
    may_write: bool,
}

impl Wave {
    pub fn storage(&mut self, resource: &Resource, core: &mut Core) -> Result<()> {
        let Resource { access, shape, a6xx_form, .. } = *resource;
        let wait = if matches!(access, Access::Store | Access::Size) { Wait::Ss } else { Wait::Sy };
        let (table, indices) = self.descriptor_indices(&resource.binding, Table::Storage, wait)?;
        let mut read = |field: Option<Field>, count| self.late_field(field.unwrap_or(Field::Immediate(0)), count, wait);
        // The old forms of a buffer access say 4d, and have one coordinate.
        let coordinates = read(resource.coordinates, if shape.dimensions == 4 { 1 } else { shape.dimensions })?;
        let byte_offsets = read(resource.byte_offset, if core.generation == 5 { 2 } else { 1 })?;
        let data = match access {
            Access::Atomic(op) => {
                read(resource.data.map(|r| Field::Register(r.plus(a6xx_form.into()))), op.data_count())?
            }
            _ => read(resource.data.map(Field::Register), shape.count)?,
        };

        let mut results = vec![[0; 4]; self.width];
        for lane in each(self.control.active()) {
            let request = Request {
                coordinates: coordinates[lane],
                data: if shape.element == Type::F16 {
                    data[lane].map(|h| float(h, true).to_bits())
                } else {
                    data[lane]
                },
                byte_offset: u64::from(byte_offsets[lane][1]) << 32 | u64::from(byte_offsets[lane][0]),
                may_write: self.helpers >> lane & 1 == 0,
            };
            let words = match core.resources.descriptor(table, indices[lane][0])? {
                Descriptor::Buffer(buffer) => core.access_buffer(resource, buffer, &request)?,
                Descriptor::Image(image) => core.access_image(resource, image, &request)?,
                Descriptor::Sampler(_) => bail!("{table:?} {} is a sampler", indices[lane][0]),
            };
            results[lane] = if shape.element == Type::F16 { words.map(narrow) } else { words };
        }
        let count = if access == Access::Size { 3 } else { shape.count };
        resource.destination.map_or(Ok(()), |first| self.write_results(first, first_components(count), wait, &results))
    }
}

/// Applies an access to the words of one element.
fn apply(resource: &Resource, words: &mut [u32], request: &Request) -> [u32; 4] {
    let old = std::array::from_fn(|i| words.get(i).copied().unwrap_or(0));
    match (resource.access, words) {
        (Access::Store, words) if request.may_write => {
            words.iter_mut().zip(request.data).take(resource.shape.count as usize).for_each(|(word, new)| *word = new);
        }
        (Access::Atomic(op), [word, ..]) if request.may_write => {
            op.apply(word, [request.data[0], request.data[1]], resource.shape.element.is_signed());
        }
        _ => {}
    }
    old
}

impl Core<'_, '_> {
    fn access_buffer(&mut self, resource: &Resource, buffer: usize, request: &Request) -> Result<[u32; 4]> {
        let base = self.old_base(Descriptor::Buffer(buffer));
        let words = &mut self.resources.buffers[buffer].1;
        if resource.access == Access::Size {
            let size = words.len() as u32 * if self.generation == 5 { 4 } else { 1 };
            return Ok(if resource.a6xx_form { [size, 0, 0, 0] } else { [size & 0xffff, size >> 16, 0, 0] });
        }
        let dimensions = if resource.a6xx_form { 1 } else { 4 };
        ensure!(!resource.shape.typed && resource.shape.dimensions == dimensions, "a buffer is untyped.{dimensions}d");
        let first = request.coordinates[0] as usize;
        if !resource.a6xx_form {
            let (end, length) = (first + resource.shape.count as usize, words.len());
            ensure!(end <= length, "words {first}..{end} lie beyond the {length} of the buffer");
            ensure!(request.byte_offset == base + 4 * first as u64, "the byte offset is not that of word {first}");
        }
        Ok(apply(resource, words.get_mut(first..).unwrap_or_default(), request))
    }

    fn access_image(&mut self, resource: &Resource, number: usize, request: &Request) -> Result<[u32; 4]> {
        let (base, pitches) = (self.old_base(Descriptor::Image(number)), self.resources.image_pitches(number));
        let image = &mut self.resources.images[number].1;
        let is_atomic = matches!(resource.access, Access::Atomic(_));
        if resource.access == Access::Size {
            ensure!(resource.a6xx_form, "before a6xx the driver supplies the size of an image");
            return Ok([image.size[0], image.size[1], image.size[2], 0]);
        }
        let dimensions = match image.dim {
            Dim::Buffer => 1,
            Dim::D2 | Dim::Subpass => 2,
            _ => 3,
        };
        // A 1D image, which is bound a texel high, may go without its y.
        let is_row = image.size[1] == 1 && resource.shape.dimensions + 1 == dimensions;
        let typed = !(is_atomic && self.generation == 4);
        let suits = resource.shape.typed == typed && (resource.shape.dimensions == dimensions || is_row);
        ensure!(suits, "the shape does not suit a {:?} image", image.dim);
        let [x, y, z, _] = request.coordinates;
        let position = if is_row { [x, 0, y] } else { [x, y, z] };

        let Some(texel) = image.to_mut().texel_mut(position.map(|place| place as i32), 0, 0) else { return Ok([0; 4]) };
        if !resource.a6xx_form {
            let bytes =
                base + position.iter().zip(pitches).map(|(&place, pitch)| u64::from(place * pitch)).sum::<u64>();
            let expected = if is_atomic && self.generation == 5 { bytes / 4 } else { bytes };
            ensure!(request.byte_offset == expected, "the offset is not that of texel {position:?}");
        }
        Ok(apply(resource, texel, request))
    }

    /// What the byte offset of an old form counts from: an a4xx takes a whole address.
    fn old_base(&self, descriptor: Descriptor) -> u64 {
        if self.generation == 4 { self.resources.address(descriptor) } else { 0 }
    }
}
