//! The result map, which picks each input of the rasteriser from the vertex shader's `o[]`, and the methods that say
//! what its entries are: the position, the clip and cull distances, the fragment shader's words, and the point size.

use super::launch::graphics::*;
use crate::api::{RegisterSpace, Varying, slot};
use crate::arena::{Fixed, Result};
use crate::back::link::{Link, written};

const SEMANTIC_VIEWPORT: u32 = 0x0fd4;
const POINT_COORD_REPLACE_MAP: u32 = 0x13c0;
const CLIP_DISTANCE_ENABLE: u32 = 0x1510;
const VP_RESULT_MAP_SIZE: u32 = 0x16ac;
const VP_RESULT_MAP: u32 = 0x16bc;
const GP_VIEWPORT_ID_ENABLE: u32 = 0x1900;
const SEMANTIC_COLOR: u32 = 0x1904;
const SEMANTIC_CLIP: u32 = 0x1908;
const SEMANTIC_LAYER: u32 = 0x190c;
const SEMANTIC_PTSZ: u32 = 0x1910;
const SEMANTIC_PRIM_ID: u32 = 0x1914;
const CLIP_DISTANCE_MODE: u32 = 0x1940;

const MAP_ENTRIES: u32 = 64;
/// The entry that gives 0.0.
const MAP_ZERO: u8 = 0x40;
/// In `VP_GP_BUILTIN_ATTR_EN`.
const PRIMITIVE_ID: u32 = 1 << 8;

/// The word that holds a component, if the entry has it.
fn word_of(varying: &Varying, component: u32) -> Option<u32> {
    let components = u32::from(varying.components);
    let rank = (components & !(!0 << component)).count_ones();
    (components >> component & 1 != 0).then_some(varying.place.wrapping_add(rank))
}

#[inline(never)]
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
    let [words, _, _, position] = written(fragment, FP_INTERPOLANT_CTRL).to_le_bytes().map(u32::from);
    let clipping = vertex.summary.clip_distances.min(8);
    let distances = clipping.saturating_add(vertex.summary.cull_distances).min(8);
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
    // Four bits an entry: one more than the component of the point's coordinates that takes its place.
    let (mut replaced, mut primitive_id) = (Fixed([0; MAP_ENTRIES as usize / 8]), 0);
    for input in fragment.inputs.iter() {
        for component in 0..4 {
            let Some(word) = word_of(input, component) else { continue };
            let entry = first.wrapping_add(word).wrapping_sub(position.count_ones());
            match input.slot.into() {
                slot::POINT_COORD => replaced[entry / 8] |= (component + 1) << (entry % 8 * 4),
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
    write(link, SEMANTIC_CLIP, distances << 8 | FIRST_VARYING);
    write(link, CLIP_DISTANCE_ENABLE, (1 << distances) - 1);
    write(link, CLIP_DISTANCE_MODE, (clipping..distances).fold(0, |culling, distance| culling | 1 << (distance * 4)));
    write(link, SEMANTIC_PTSZ, if has_point_size { (size - 1) << 4 | 1 } else { 0 });
    write(link, SEMANTIC_PRIM_ID, primitive_id);
    let ids = written(vertex, VP_GP_BUILTIN_ATTR_EN);
    write(link, VP_GP_BUILTIN_ATTR_EN, if primitive_id != 0 { ids | PRIMITIVE_ID } else { ids });
    // No entry counts as a colour, a layer or a viewport.
    write(link, SEMANTIC_COLOR, first << 8 | first);
    for method in [SEMANTIC_LAYER, SEMANTIC_VIEWPORT, GP_VIEWPORT_ID_ENABLE] {
        write(link, method, 0);
    }

    // The fragment shader was compiled as if there were no distances before its words.
    write(link, FP_INTERPOLANT_CTRL, written(fragment, FP_INTERPOLANT_CTRL).wrapping_add(distances << 8));
    let [low, high] = [0, 4].map(|word| u64::from(written(fragment, NOPERSPECTIVE_BITMAP + word)));
    let linear = (high << 32 | low) << distances;
    write(link, NOPERSPECTIVE_BITMAP, linear as u32);
    write(link, NOPERSPECTIVE_BITMAP + 4, (linear >> 32) as u32);
    for shared in [STACK_SIZE_LOG, LOCAL_SIZE_LOG] {
        write(link, shared, written(vertex, shared).max(written(fragment, shared)));
    }
    Ok(())
}
