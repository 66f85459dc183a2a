//! Storage buffers and images.
//!
//! An a6xx checks every access against its descriptor. Older chips are given each place twice, as coordinates and in
//! bytes, which must agree; nothing says that they check a buffer's bounds, so a stray access to one is an error.

use anyhow::{Context, Result, ensure};

use super::arithmetic::{float, narrow};
use super::memory::first_components;
use crate::sim::case::Dim;
use crate::sim::ir3::bindings::{Slot, Storage, StorageImage, Table, Texel};
use crate::sim::ir3::hazards::Wait;
use crate::sim::ir3::isa::{Access, Field, Resource, Type};
use crate::sim::ir3::registers::each;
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
            let slot = (table, indices[lane][0]);
            let words = match core.resources.storage(slot, shape.typed)? {
                Storage::Null => [0; 4],
                Storage::Buffer { address, words } => core.access_buffer(resource, address, words, &request)?,
                Storage::Image(image) => core.access_image(resource, slot, image, &request)?,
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

impl Core<'_> {
    fn access_buffer(
        &mut self,
        resource: &Resource,
        address: u64,
        length: usize,
        request: &Request,
    ) -> Result<[u32; 4]> {
        if resource.access == Access::Size {
            let size = length as u32 * if self.generation == 5 { 4 } else { 1 };
            return Ok(if resource.a6xx_form { [size, 0, 0, 0] } else { [size & 0xffff, size >> 16, 0, 0] });
        }
        let dimensions = if resource.a6xx_form { 1 } else { 4 };
        ensure!(!resource.shape.typed && resource.shape.dimensions == dimensions, "a buffer is untyped.{dimensions}d");
        let first = request.coordinates[0] as usize;
        let end = first + resource.shape.count as usize;
        if !resource.a6xx_form {
            ensure!(end <= length, "words {first}..{end} lie beyond the {length} of the buffer");
            let expected = self.old_base(address) + 4 * first as u64;
            ensure!(request.byte_offset == expected, "the byte offset is not that of word {first}");
        }
        let (places, mut words) = ((first..end.min(length)).map(|index| address + 4 * index as u64), [0; 4]);
        for (word, place) in words.iter_mut().zip(places.clone()) {
            *word = self.resources.load(place)?;
        }
        let old = apply(resource, &mut words[..places.len()], request);
        if resource.access != Access::Load && request.may_write {
            places.zip(words).try_for_each(|(place, word)| self.resources.store(place, word))?;
        }
        Ok(old)
    }

    fn access_image(
        &mut self,
        resource: &Resource,
        slot: Slot,
        image: StorageImage,
        request: &Request,
    ) -> Result<[u32; 4]> {
        let ([width, height, depth], given) = (image.size, resource.shape.dimensions);
        let is_atomic = matches!(resource.access, Access::Atomic(_));
        let is_line = matches!(image.dim, Some(Dim::D1 | Dim::D1Array));
        if resource.access == Access::Size {
            ensure!(resource.a6xx_form, "before a6xx the driver supplies the size of an image");
            return Ok(if is_line { [width, depth, 1, 0] } else { [width, height, depth, 0] });
        }
        let fits = match image.dim {
            None => given == 3 || depth == 1 || (height, given) == (1, 2),
            Some(Dim::Buffer) => given == 1,
            Some(Dim::D1) => given <= 2,
            Some(Dim::D1Array) => given == 2,
            Some(Dim::D2 | Dim::Subpass) => given >= 2,
            Some(_) => given == 3,
        };
        let typed = !(is_atomic && self.generation == 4);
        ensure!(fits && resource.shape.typed == typed, "the shape does not suit a {:?} image", image.dim);
        // A 1D array has its layer in place of y.
        let [x, y, z, _] = request.coordinates;
        let position = if is_line || (image.dim, height, given) == (None, 1, 2) { [x, 0, y] } else { [x, y, z] };
        if position.iter().zip(image.size).any(|(&place, side)| place >= side) {
            return Ok([0; 4]);
        }

        let by_pitches =
            image.pitches.map(|all| position.iter().zip(all).map(|(&at, step)| u64::from(at) * step).sum());
        let offset = if resource.a6xx_form {
            by_pitches.context("the descriptor has no pitches")?
        } else {
            let stated = request.byte_offset * if is_atomic && self.generation == 5 { 4 } else { 1 };
            let stated = stated.wrapping_sub(self.old_base(image.address));
            ensure!(by_pitches.is_none_or(|it: u64| it == stated), "the offset is not that of texel {position:?}");
            stated
        };
        let texel = Texel { position, address: image.address + offset };
        let mut words = self.resources.load_texel(slot, texel)?;
        let old = apply(resource, &mut words, request);
        if resource.access != Access::Load && request.may_write {
            self.resources.store_texel(slot, texel, words)?;
        }
        Ok(old)
    }

    /// What the byte offset of an old form counts from: an a4xx takes a whole address.
    fn old_base(&self, address: u64) -> u64 {
        if self.generation == 4 { address } else { 0 }
    }
}
