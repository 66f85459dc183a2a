//! Plays the part of Mesa's Vulkan driver, Turnip, which is bindless and runs only on a6xx.

use anyhow::{Context, Result};
use kshade::internals::sim::case::{Dim, Run};
use kshade::internals::sim::ir3::{Resources, Table};

use crate::binary::{Binary, spirv, upload};
use crate::listing::Binding;

/// Up to 128 bytes of push constants lie at c504, in the last 8 vec4 of the constant file. The listing places more.
const PUSH_CONSTANTS_AT: usize = 4 * 504;
const CONSTANT_WORDS: usize = 4 * 512;

/// The values of `VkDescriptorType`.
mod descriptor_type {
    pub const SAMPLER: u32 = 0;
    pub const COMBINED_IMAGE_SAMPLER: u32 = 1;
    pub const UNIFORM_BUFFER: u32 = 6;
    pub const STORAGE_BUFFER: u32 = 7;
    pub const INPUT_ATTACHMENT: u32 = 10;
}

impl Binding {
    /// A combined image and sampler takes two descriptors.
    fn stride(&self) -> u32 {
        if self.descriptor_type == descriptor_type::COMBINED_IMAGE_SAMPLER { 2 } else { 1 }
    }

    fn descriptors(&self) -> std::ops::Range<u32> {
        self.first_descriptor..self.first_descriptor + self.count * self.stride()
    }

    /// What a run calls an element.
    fn key(&self, element: u32) -> String {
        let Binding { set, binding, .. } = self;
        if self.count == 1 { format!("{set}.{binding}") } else { format!("{set}.{binding}[{element}]") }
    }
}

pub fn push_constants(binary: &Binary, run: &Run, constants: &mut Vec<u32>, poison: u32) -> Result<()> {
    if let Some(first) = binary.listing.constant_offset("push_consts")? {
        upload(constants, first, &run.push);
    } else if !run.push.is_empty() {
        constants.resize(CONSTANT_WORDS, poison);
        upload(constants, PUSH_CONSTANTS_AT, &run.push);
    }
    Ok(())
}

pub fn bind(binary: &Binary, resources: &mut Resources) -> Result<()> {
    use descriptor_type::*;
    resources.add_buffer("table", binary.table.clone());
    // It is the only uniform buffer outside the sets, and the listing omits which slot it got.
    (0..2).for_each(|slot| resources.bind_buffer(Table::Uniform, slot, "table"));
    for binding in binary.listing.bindings()? {
        let table = Table::Set(binding.set);
        for (element, index) in (0..).zip(binding.descriptors().step_by(binding.stride() as usize)) {
            let key = binding.key(element);
            match binding.descriptor_type {
                SAMPLER => resources.bind_sampler(table, index, &key),
                UNIFORM_BUFFER | STORAGE_BUFFER => resources.bind_buffer(table, index, &key),
                // Turnip keeps two texture slots for each attachment, after a pair for depth and stencil.
                INPUT_ATTACHMENT => {
                    let attachment = attachment_index(binary, binding.set, binding.binding)? + element;
                    resources.bind_image(Table::Texture, 2 * (attachment + 1), &key)
                }
                _ => resources.bind_image(table, index, &key),
            }
            if binding.descriptor_type == COMBINED_IMAGE_SAMPLER {
                resources.bind_sampler(table, index + 1, &key);
            }
        }
    }
    Ok(())
}

/// The listing omits a prefetch's set, so it is the one that has a 2D texture at that index.
pub fn prefetched_set(binary: &Binary, run: &Run, index: u32) -> Result<Table> {
    let is_there = |binding: &&Binding| {
        let image = run.textures.get(&binding.key(index.wrapping_sub(binding.first_descriptor) / binding.stride()));
        binding.descriptors().contains(&index) && image.is_some_and(|image| image.dim == Dim::D2)
    };
    Ok(Table::Set(binary.listing.bindings()?.iter().find(is_there).context("no texture to prefetch")?.set))
}

fn attachment_index(binary: &Binary, set: u32, binding: u32) -> Result<u32> {
    let has = |decoration: [u32; 3]| binary.operands(spirv::OP_DECORATE).any(|operands| operands == decoration);
    let found = binary.operands(spirv::OP_DECORATE).find_map(|operands| match *operands {
        [id, spirv::INPUT_ATTACHMENT_INDEX, index] => {
            (has([id, spirv::DESCRIPTOR_SET, set]) && has([id, spirv::BINDING, binding])).then_some(index)
        }
        _ => None,
    });
    found.context("an input attachment has no index")
}
