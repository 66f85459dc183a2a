//! Plays the part of Mesa's OpenGL driver, whose listings do not say where the resources are.
//!
//! So a case must keep to a plan. Its uniform block is binding 0, and it has at most one storage buffer. Textures and
//! images are declared in the order of their bindings, and an image that is only read is the only image.

use anyhow::Result;
use kshade::internals::sim::case::{Run, parse_binding};
use kshade::internals::sim::ir3::{Resources, Table};

use crate::binary::{Binary, upload};
use crate::listing::{number_after, register};

/// The uniform blocks: OpenGL's own, and the case's.
const BLOCKS: [&str; 2] = ["state", "0.0"];
/// All that the first holds: the scale and the offset that leave a window's y as it is, and those that flip it.
const WINDOW_TRANSFORM: [f32; 4] = [1.0, 0.0, -1.0, 0.0];
/// An a4xx mirrors each storage descriptor in a vec4 of the constant file, from this word on.
const A4XX_DESCRIPTORS_AT: usize = 0x700;
/// On a6xx each stage has a bindless set, with the buffers first and the images from this descriptor on.
const A6XX_IMAGES_AT: u32 = 32;
const A6XX_SETS: u32 = 5;

fn in_binding_order<'a>(keys: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut keys: Vec<_> = keys.map(String::as_str).filter(|key| !BLOCKS.contains(key)).collect();
    keys.sort_by_key(|key| parse_binding(key));
    keys
}

pub fn bind(binary: &Binary, run: &Run, resources: &mut Resources, constants: &mut [u32]) -> Result<()> {
    bind_uniforms(binary, resources, constants)?;
    let (buffers, images) = (in_binding_order(run.buffers.keys()), in_binding_order(run.images.keys()));
    // After the textures come the images that are only read, or the copies that an a4xx gathers from.
    let textures = in_binding_order(run.textures.keys());
    for (slot, key) in (0..).zip(textures.iter().chain(&images).chain(&textures)) {
        resources.bind_image(Table::Texture, slot, key);
        resources.bind_sampler(Table::Sampler, slot, key);
    }
    let generation = binary.driver.chip().generation();
    let (tables, first_image) = match generation {
        6 => ((0..A6XX_SETS).map(Table::Set).collect(), A6XX_IMAGES_AT),
        _ => (vec![Table::Storage], buffers.len() as u32),
    };
    for table in tables {
        (0..).zip(&buffers).for_each(|(slot, key)| resources.bind_buffer(table, slot, key));
        (first_image..).zip(&images).for_each(|(slot, key)| resources.bind_image(table, slot, key));
    }
    let layouts: Vec<_> = images.iter().filter_map(|key| resources.image_layout(key)).collect();
    if generation == 4 {
        let of_buffers = buffers.iter().map(|key| [resources.buffer_address(key) as u32, 0, 0, 0]);
        let of_images = layouts.iter().map(|&[texel, row, slice, address]| [address, row, slice, texel]);
        upload(constants, A4XX_DESCRIPTORS_AT, &of_buffers.chain(of_images).flatten().collect::<Vec<_>>());
    } else if let Some(first) = binary.listing.constant_offset("image_dims")? {
        // Three pitches for each image, in the order of the first accesses.
        upload(constants, first, &layouts.iter().flat_map(|layout| layout[..3].to_vec()).collect::<Vec<_>>());
    }
    Ok(())
}

fn bind_uniforms(binary: &Binary, resources: &mut Resources, constants: &mut [u32]) -> Result<()> {
    let (chip, listing) = (binary.driver.chip(), &binary.listing);
    resources.add_buffer(BLOCKS[0], WINDOW_TRANSFORM.map(f32::to_bits).to_vec());
    (0..).zip(BLOCKS).for_each(|(slot, key)| resources.bind_buffer(Table::Uniform, slot, key));
    for range in listing.0.split(";   range[").skip(1) {
        let words = resources.buffer_words(BLOCKS[number_after(range, "block:          ")? as usize]);
        let [start, end] =
            [number_after(range, "vec4 (")?, number_after(range, "b -> ")?].map(|bytes| bytes as usize / 4);
        let place = register(range.split_once("offset:").unwrap_or_default().1.trim_start())?;
        upload(constants, place.number.into(), words.get(start..end.min(words.len())).unwrap_or_default());
    }
    if let Some(first) = listing.constant_offset("ubo_ptrs")? {
        let length = if chip.has_wide_addresses() { 2 } else { 1 };
        let split = |address: u64| [address as u32, (address >> 32) as u32].into_iter().take(length);
        upload(
            constants,
            first,
            &BLOCKS.map(|key| resources.buffer_address(key)).into_iter().flat_map(split).collect::<Vec<_>>(),
        );
    }
    Ok(())
}
