//! The result map, which picks each input of the rasteriser from the vertex shader's `o[]`, and the methods that say
//! what its entries are: the position, the clip and cull distances, the fragment shader's words, and the point size.

use super::methods::graphics::*;
use super::state::FIRST_VARYING;
use super::survey::W;
use crate::api::{Compiled, RegisterSpace, Varying, slot};
use crate::arena::{Context, Fixed, Result};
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

/// What a fragment shader takes from the rasteriser.
pub(super) struct Interpolants<'i> {
    inputs: &'i [Varying],
    /// `FP_INTERPOLANT_CTRL` and `NOPERSPECTIVE_BITMAP`, as if there were no distances before its words.
    control: u32,
    linear: u64,
}

#[cfg_attr(not(feature = "launch"), expect(dead_code))]
pub(super) const NO_INTERPOLANTS: Interpolants =
    Interpolants { inputs: &[], control: 1 << W << UMASK.mask().trailing_zeros(), linear: 0 };

pub(in crate::back) fn link(link: &mut Link) -> Result {
    let (cx, vertex, fragment) = (link.cx, link.earlier, link.later);
    let [low, high] = [0, 4].map(|word| u64::from(written(fragment, NOPERSPECTIVE_BITMAP + word)));
    let (control, linear) = (written(fragment, FP_INTERPOLANT_CTRL), high << 32 | low);
    let write = &mut |method, value| link.write(RegisterSpace::Method3d, method, u32::MAX, value);
    map_results(cx, vertex, &Interpolants { inputs: &fragment.inputs, control, linear }, write)?;
    for shared in [STACK_SIZE_LOG, LOCAL_SIZE_LOG, ISA_FLAGS] {
        write(shared, written(vertex, shared).max(written(fragment, shared)));
    }
    Ok(())
}

#[inline(never)]
fn map_entry(vertex: &Compiled, slot: u32, component: u32) -> u8 {
    let mut outputs = vertex.outputs.iter().filter(|output| u32::from(output.slot) == slot);
    outputs.find_map(|output| word_of(output, component)).map_or(MAP_ZERO, |word| word as u8)
}

pub(super) fn map_results(
    cx: &Context,
    vertex: &Compiled,
    fragment: &Interpolants,
    write: &mut impl FnMut(u32, u32),
) -> Result {
    let is_written = |slot: u32| vertex.outputs.iter().any(|output| u32::from(output.slot) == slot);
    if is_written(slot::LAYER) || is_written(slot::VIEWPORT) {
        return Err(cx.unsupported("the chip takes no layer or viewport from a vertex shader"));
    }
    let interpolants = fragment.control;
    let (words, position) = (INTERPOLANT_COUNT.read(interpolants), UMASK.read(interpolants));
    let clipping = vertex.summary.clip_distances.min(MAX_DISTANCES);
    let distances = clipping.saturating_add(vertex.summary.cull_distances).min(MAX_DISTANCES);
    let (first, has_point_size) = (FIRST_VARYING + distances, is_written(slot::POINT_SIZE));
    let size = first + words + u32::from(has_point_size);
    if size > MAP_ENTRIES {
        return Err(cx.over_limit("the two stages need more entries than the chip's result map has", MAP_ENTRIES));
    }

    let mut map = Fixed([MAP_ZERO; MAP_ENTRIES as usize]);
    for entry in 0..first {
        let slot = (entry / 4).checked_sub(1).map_or(slot::POSITION, |half| slot::CLIP_DISTANCE + half);
        map[entry] = map_entry(vertex, slot, entry % 4);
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
                slot::PRIMITIVE_ID if !is_written(slot::PRIMITIVE_ID) => primitive_id = entry,
                slot => map[entry] = map_entry(vertex, slot, component),
            }
        }
    }
    if has_point_size {
        map[size - 1] = map_entry(vertex, slot::POINT_SIZE, 0);
    }

    write(VP_RESULT_MAP_SIZE, size);
    for (word, &entries) in (0..size.div_ceil(4)).zip(map.0.as_chunks().0) {
        write(VP_RESULT_MAP + word * 4, u32::from_le_bytes(entries));
    }
    (0..).zip(replaced.0).for_each(|(word, entries)| write(POINT_COORD_REPLACE_MAP + word * 4, entries));
    write(SEMANTIC_CLIP, CLIP_START.of(FIRST_VARYING) | CLIP_NUM.of(distances));
    write(CLIP_DISTANCE_ENABLE, (1 << distances) - 1);
    let modes = (clipping..distances).fold(0, |modes, distance| modes | DISTANCE_CULLS.nth(distance).of(true));
    write(CLIP_DISTANCE_MODE, modes);
    write(SEMANTIC_PTSZ, if has_point_size { PTSZ_EN.of(true) | PTSZ_ID.of(size - 1) } else { 0 });
    write(SEMANTIC_PRIM_ID, primitive_id);
    let ids = written(vertex, VP_GP_BUILTIN_ATTR_EN);
    write(VP_GP_BUILTIN_ATTR_EN, ids | PRIMITIVE_ID.of(primitive_id != 0));
    // No entry counts as a colour, a layer or a viewport.
    write(SEMANTIC_COLOR, FFC0_ID.of(first) | BFC0_ID.of(first));
    for method in [SEMANTIC_LAYER, SEMANTIC_VIEWPORT, GP_VIEWPORT_ID_ENABLE] {
        write(method, 0);
    }

    write(FP_INTERPOLANT_CTRL, interpolants & !INTERPOLANT_OFFSET.mask() | INTERPOLANT_OFFSET.of(first));
    let linear = fragment.linear << distances;
    write(NOPERSPECTIVE_BITMAP, linear as u32);
    write(NOPERSPECTIVE_BITMAP + 4, (linear >> 32) as u32);
    Ok(())
}
