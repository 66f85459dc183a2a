//! The result map, which picks each input of the rasteriser from the vertex shader's `o[]`, and the methods that say
//! what its entries are: the position, the clip and cull distances, the fragment shader's words, and the point size.

use super::methods::graphics::*;
use super::state::FIRST_VARYING;
use crate::api::{RegisterSpace, Varying, slot};
use crate::arena::{Fixed, Result};
use crate::back::link::{Link, written};

const MAP_ENTRIES: u32 = 64;
/// The entry that gives 0.0.
const MAP_ZERO: u8 = 0x40;
const MAX_DISTANCES: u32 = 8;
const REPLACEMENTS_A_WORD: u32 = 8;

/// The word that holds a component, if the entry has it.
fn word_of(varying: &Varying, component: u32) -> Option<u32> {
    let components = u32::from(varying.components);
    let rank = (components & !(!0 << component)).count_ones();
    (components >> component & 1 != 0).then_some(varying.place.wrapping_add(rank))
}

fn map_entry(link: &Link, slot: u32, component: u32) -> u8 {
    link.outputs(slot).find_map(|output| word_of(output, component)).map_or(MAP_ZERO, |word| word as u8)
}

fn write(link: &mut Link, method: u32, value: u32) {
    link.write(RegisterSpace::Method3d, method, u32::MAX, value);
}

pub(in crate::back) fn link(link: &mut Link) -> Result {
    let (vertex, fragment) = (link.earlier, link.later);
    if link.outputs(slot::LAYER).chain(link.outputs(slot::VIEWPORT)).next().is_some() {
        return Err(link.cx.unsupported("the chip takes no layer or viewport from a vertex shader"));
    }
    let interpolants = written(fragment, FP_INTERPOLANT_CTRL);
    let (words, position) = (INTERPOLANT_COUNT.read(interpolants), UMASK.read(interpolants));
    let clipping = vertex.summary.clip_distances.min(MAX_DISTANCES);
    let distances = clipping.saturating_add(vertex.summary.cull_distances).min(MAX_DISTANCES);
    let (first, has_point_size) = (FIRST_VARYING + distances, link.outputs(slot::POINT_SIZE).next().is_some());
    let size = first + words + u32::from(has_point_size);
    if size > MAP_ENTRIES {
        return Err(link.cx.over_limit("the two stages need more entries than the chip's result map has", MAP_ENTRIES));
    }

    let mut map = Fixed([MAP_ZERO; MAP_ENTRIES as usize]);
    for entry in 0..first {
        let slot = (entry / 4).checked_sub(1).map_or(slot::POSITION, |half| slot::CLIP_DISTANCE + half);
        map[entry] = map_entry(link, slot, entry % 4);
    }
    let (mut replaced, mut primitive_id) = (Fixed([0; (MAP_ENTRIES / REPLACEMENTS_A_WORD) as usize]), 0);
    for input in fragment.inputs.iter() {
        for component in 0..4 {
            let Some(word) = word_of(input, component) else { continue };
            let entry = first.wrapping_add(word).wrapping_sub(position.count_ones());
            match input.slot.into() {
                slot::POINT_COORD => {
                    replaced[entry / REPLACEMENTS_A_WORD] |=
                        REPLACEMENT.nth(entry % REPLACEMENTS_A_WORD).of(component + 1);
                }
                slot::PRIMITIVE_ID => primitive_id = entry,
                slot => map[entry] = map_entry(link, slot, component),
            }
        }
    }
    if has_point_size {
        map[size - 1] = map_entry(link, slot::POINT_SIZE, 0);
    }

    write(link, VP_RESULT_MAP_SIZE, size);
    for (word, &entries) in (0..size.div_ceil(4)).zip(map.0.as_chunks().0) {
        write(link, VP_RESULT_MAP + word * 4, u32::from_le_bytes(entries));
    }
    (0..).zip(replaced.0).for_each(|(word, entries)| write(link, POINT_COORD_REPLACE_MAP + word * 4, entries));
    write(link, SEMANTIC_CLIP, CLIP_START.of(FIRST_VARYING) | CLIP_NUM.of(distances));
    write(link, CLIP_DISTANCE_ENABLE, (1 << distances) - 1);
    let modes = (clipping..distances).fold(0, |modes, distance| modes | DISTANCE_CULLS.nth(distance).of(true));
    write(link, CLIP_DISTANCE_MODE, modes);
    write(link, SEMANTIC_PTSZ, if has_point_size { PTSZ_EN.of(true) | PTSZ_ID.of(size - 1) } else { 0 });
    write(link, SEMANTIC_PRIM_ID, primitive_id);
    let ids = written(vertex, VP_GP_BUILTIN_ATTR_EN);
    write(link, VP_GP_BUILTIN_ATTR_EN, ids | PRIMITIVE_ID.of(primitive_id != 0));
    // No entry counts as a colour, a layer or a viewport.
    write(link, SEMANTIC_COLOR, FFC0_ID.of(first) | BFC0_ID.of(first));
    for method in [SEMANTIC_LAYER, SEMANTIC_VIEWPORT, GP_VIEWPORT_ID_ENABLE] {
        write(link, method, 0);
    }

    // The fragment shader was compiled as if there were no distances before its words.
    write(link, FP_INTERPOLANT_CTRL, interpolants & !INTERPOLANT_OFFSET.mask() | INTERPOLANT_OFFSET.of(first));
    let [low, high] = [0, 4].map(|word| u64::from(written(fragment, NOPERSPECTIVE_BITMAP + word)));
    let linear = (high << 32 | low) << distances;
    write(link, NOPERSPECTIVE_BITMAP, linear as u32);
    write(link, NOPERSPECTIVE_BITMAP + 4, (linear >> 32) as u32);
    for shared in [STACK_SIZE_LOG, LOCAL_SIZE_LOG] {
        write(link, shared, written(vertex, shared).max(written(fragment, shared)));
    }
    Ok(())
}
