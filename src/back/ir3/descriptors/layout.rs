//! Where the texels of a linear image lie. A descriptor states only the first level's pitches, and the chip works out
//! the rest, so these are its rules, with the padding that Mesa adds for blits.

use super::super::chip::Chip;
use crate::api::{Channels, Format, ImageLayout, LevelLayout, Target, View, view_type};
use crate::arena::{Context, Result};

/// Layers and slices lie a multiple of this apart.
pub const PAGE: u64 = 4096;
pub const ALIGNMENT: u32 = 64;
/// The most that a descriptor can give as the least distance between the slices of a volume's levels.
const MAX_LEAST_SLICE: u64 = 15 * PAGE;

fn round_up(bytes: u64, power_of_two: u64) -> u64 {
    (bytes + power_of_two - 1) & !(power_of_two - 1)
}

/// Log2 of what the rows of every level are aligned to.
pub fn row_alignment(chip: &Chip, view: &View, format: Format) -> u32 {
    let texel = (format.bytes() * view.samples).trailing_zeros();
    match chip.generation {
        3 | 4 => texel + 5,
        6 if view.row_pitch != 0 => texel.saturating_sub(2) + 6,
        _ => texel + 6,
    }
}

fn check_limits(cx: &Context, chip: &Chip, view: &View, format: Format) -> Result {
    let [width, height, depth] = view.size;
    let is_volume = view.view_type == view_type::VOLUME;
    let side = chip.pick(if is_volume { [1024, 2048, 2048, 2048] } else { [8192, 16384, 16384, 16384] });
    let layers = if is_volume { side } else { chip.pick([256, 256, 256, 2048]) };
    if format.channels == Channels::X32Y32Z32 {
        Err(cx.unsupported("the chip has three 32-bit channels only in buffers"))
    } else if view.view_type == view_type::CUBE_ARRAY && chip.generation == 3 {
        Err(cx.unsupported("the chip has no cube arrays"))
    } else if view.samples > chip.pick([1, 1, 4, 4]) {
        Err(cx.over_limit("samples in a texel", chip.pick([1, 1, 4, 4])))
    } else if width.max(height) > side {
        Err(cx.over_limit("texels along an image's side", side))
    } else if depth > layers {
        Err(cx.over_limit("an image's slices, layers or faces", layers))
    } else {
        Ok(())
    }
}

pub fn lay_out(cx: &Context, target: Target, view: &View, format: Format, layout: &mut ImageLayout) -> Result {
    let chip = Chip::of(target);
    check_limits(cx, chip, view, format)?;
    let alignment = 1 << row_alignment(chip, view, format);
    let row = u64::from(view.size[0] * format.bytes() * view.samples);
    let pitch = if view.row_pitch == 0 { round_up(row, alignment) } else { view.row_pitch.into() };
    let is_pitch_sound = pitch >= row && pitch & (alignment - 1) == 0;
    cx.require(is_pitch_sound, "an image's row pitch is shorter than a row, or not a multiple of the chip's unit")?;
    let most = chip.pick([1u32 << 18, 1 << 21, 1 << 22, 1 << 22]) - 1;
    if pitch > u64::from(most) {
        return Err(cx.over_limit("bytes in a row of an image", most));
    }
    (layout.alignment, layout.sample_grid) = (ALIGNMENT, [view.samples, 1]);
    for (index, level) in (0..view.levels).zip(&mut layout.levels) {
        let row_pitch = round_up((pitch >> index).max(1), alignment);
        let padding = if index + 1 == view.levels { chip.pick([1, 1, 32, 4]) } else { 1 };
        let slice_pitch = row_pitch * round_up(view.size_of_level(index)[1].into(), padding);
        *level = LevelLayout { offset: 0, slice_pitch, row_pitch: row_pitch as u32, tile_rows: 1 };
    }
    let levels = layout.levels.get_mut(..view.levels as usize).unwrap_or_default();
    layout.bytes = match view.view_type {
        view_type::VOLUME => {
            space_slices(cx, chip, view, levels)?;
            level_by_level(view, levels)
        }
        view_type::LINE_ARRAY | view_type::PLANE_ARRAY if chip.generation == 3 => {
            let first = levels.first().map_or(0, |first| round_up(first.slice_pitch, PAGE));
            levels.iter_mut().for_each(|level| level.slice_pitch = first);
            level_by_level(view, levels)
        }
        _ if chip.generation == 3 => level_by_level(view, levels),
        _ => layer_by_layer(view, levels),
    };
    let most_pages = chip.pick([1 << 17, 1 << 14, 1 << 14, 1 << 23]);
    if view.size[2] > 1 && layout.levels[0].slice_pitch >= most_pages * PAGE {
        return Err(cx.over_limit("4 KiB pages in a layer of an image", most_pages as u32 - 1));
    }
    Ok(())
}

/// Each level has all its slices together. Returns the size.
fn level_by_level(view: &View, levels: &mut [LevelLayout]) -> u64 {
    (0..).zip(levels).fold(0, |offset, (index, level)| {
        level.offset = offset;
        offset + level.slice_pitch * u64::from(view.size_of_level(index)[2])
    })
}

/// Each layer has all its levels together. Returns the size.
fn layer_by_layer(view: &View, levels: &mut [LevelLayout]) -> u64 {
    let end = levels.iter_mut().fold(0, |offset, level| {
        level.offset = offset;
        offset + level.slice_pitch
    });
    levels.iter_mut().for_each(|level| level.slice_pitch = round_up(end, PAGE));
    round_up(end, PAGE) * u64::from(view.size[2])
}

/// The slices of a volume come closer from level to level, until they reach a distance that the descriptor states.
fn space_slices(cx: &Context, chip: &Chip, view: &View, levels: &mut [LevelLayout]) -> Result {
    let (mut first, mut earlier, mut has_stopped, mut is_by_rule) = (0, LevelLayout::default(), false, true);
    for (index, level) in (0..).zip(levels) {
        let needed = level.slice_pitch;
        let by_rule = match chip.generation {
            6 if index != 0 => first >> (2 * index),
            _ => round_up(u64::from(level.row_pitch) * u64::from(view.size_of_level(index)[1]), PAGE),
        };
        level.slice_pitch = match chip.generation {
            _ if index == 0 => round_up(needed, PAGE),
            _ if has_stopped => earlier.slice_pitch,
            6 => {
                let is_irregular = 2 * level.row_pitch != earlier.row_pitch || by_rule < needed;
                has_stopped = is_irregular || by_rule & (PAGE - 1) != 0;
                round_up(if is_irregular { needed } else { by_rule }, PAGE)
            }
            _ => round_up(needed, PAGE),
        };
        has_stopped |= !chip.is_a6xx() && index != 0 && level.slice_pitch <= MAX_LEAST_SLICE;
        is_by_rule &=
            index == 0 || level.slice_pitch == by_rule || (by_rule..=MAX_LEAST_SLICE).contains(&level.slice_pitch);
        (first, earlier) = (if index == 0 { level.slice_pitch } else { first }, *level);
    }
    if is_by_rule {
        Ok(())
    } else {
        Err(cx.unsupported("the chip cannot find the levels of a linear volume of this size"))
    }
}
