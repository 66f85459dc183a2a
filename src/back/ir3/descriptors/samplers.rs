//! Samplers. From a4xx on their first two words are the same.

use super::super::chip::Chip;
use crate::api::{Descriptor, Sampler, address_mode, filter};
use crate::arena::{Context, Result};
use crate::back::field::{Field, bit, bits};

const FILTER_ANISOTROPIC: u32 = 2;
/// In the third word: the entry of the table of border colours.
const BORDER_ENTRY: Field = bits(7, 25);

/// The levels of detail are in the second word, as is a field that comes with `true`. The rest are in the first.
struct Fields {
    mip_linear: Field,
    /// The next field of this width is for minification.
    magnification: u32,
    /// Those of the other two axes follow.
    wrap: u32,
    anisotropy: Field,
    compare: (bool, Field),
    unnormalized: (bool, Field),
    bias: (bool, Field),
    max_lod: Field,
    min_lod: Field,
    /// The bits that a level of detail loses.
    coarseness: u32,
}

const A3XX: Fields = Fields {
    mip_linear: bit(1),
    magnification: 2,
    wrap: 6,
    anisotropy: bits(15, 3),
    compare: (false, bits(20, 3)),
    unnormalized: (false, bit(31)),
    bias: (true, bits(0, 11)),
    max_lod: bits(12, 10),
    min_lod: bits(22, 10),
    coarseness: 2,
};
const LATER: Fields = Fields {
    mip_linear: bit(0),
    magnification: 1,
    wrap: 5,
    anisotropy: bits(14, 3),
    compare: (true, bits(1, 3)),
    unnormalized: (true, bit(5)),
    bias: (false, bits(19, 13)),
    max_lod: bits(8, 12),
    min_lod: bits(20, 12),
    coarseness: 0,
};

fn wrap_number(mode: u32) -> u32 {
    match mode {
        address_mode::CLAMP_TO_EDGE => 1,
        address_mode::MIRRORED_REPEAT => 2,
        same => same,
    }
}

pub fn sampler(cx: &Context, sampler: &Sampler, descriptor: &mut Descriptor) -> Result {
    let chip = Chip::of(descriptor.target);
    if !chip.is_a6xx() && sampler.address_modes.contains(&address_mode::MIRROR_CLAMP_TO_EDGE) {
        return Err(cx.unsupported("the chip mirrors once only in an image whose sides are powers of two"));
    }
    let fields = if chip.generation == 3 { &A3XX } else { &LATER };
    let anisotropy = sampler.max_anisotropy.checked_ilog2().unwrap_or(0);
    let filter = |choice| if choice == filter::LINEAR && anisotropy != 0 { FILTER_ANISOTROPIC } else { choice };
    let level = |field: Field, steps: u32| field.of((steps >> fields.coarseness).min(field.largest()));
    let most_bias = (fields.bias.1.largest() / 2) as i32;

    let mut first = fields.mip_linear.of(sampler.mipmap_mode) | fields.anisotropy.of(anisotropy);
    first |= (filter(sampler.mag_filter) | filter(sampler.min_filter) << 2) << fields.magnification;
    first |= sampler.address_modes.iter().rfold(0, |later, &mode| later << 3 | wrap_number(mode)) << fields.wrap;
    let mut second = level(fields.max_lod, sampler.max_lod) | level(fields.min_lod, sampler.min_lod);
    for ((is_in_second, field), value) in [
        (fields.compare, if sampler.compare_enable == 0 { 0 } else { sampler.compare_op }),
        (fields.unnormalized, (sampler.unnormalized_coordinates != 0).into()),
        (fields.bias, (sampler.lod_bias >> fields.coarseness).min(most_bias).max(-most_bias - 1) as u32),
    ] {
        *(if is_in_second { &mut second } else { &mut first }) |= field.of(value);
    }
    descriptor.word_count = chip.pick(super::SAMPLER_WORDS);
    (descriptor.words[0], descriptor.words[1]) = (first, second);
    if sampler.address_modes.contains(&address_mode::CLAMP_TO_BORDER) {
        descriptor.words[2] = if chip.generation >= 5 { BORDER_ENTRY.of(sampler.border_color) } else { 0 };
        descriptor.texture_words[0] = sampler.border_color + 1;
    }
    Ok(())
}

/// The `VkBorderColor` of a sampler that clamps to its border. The chip finds the colour in a table, which a launch
/// writes.
pub fn border_of(descriptor: &Descriptor) -> Option<u32> {
    descriptor.texture_words[0].checked_sub(1)
}
