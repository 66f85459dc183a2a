//! A stage's result map picks each input of the next from its `o[]`. For a geometry shader those are just the words that
//! it reads. For the rasteriser, methods say what the entries are: the position, the clip and cull distances, the
//! fragment shader's words, the layer, the viewport, the point size, and what only transform feedback takes.

use super::feedback;
use super::methods::graphics::*;
use super::state::FIRST_VARYING;
use super::survey::W;
use crate::api::{Compiled, Feedback, RegisterSpace, Varying, slot};
use crate::arena::{Context, Result};
use crate::back::link::{Link, written};

const MAP_ENTRIES: u32 = 64;
/// The entries that give 0.0.
const VP_MAP_ZERO: u8 = 0x40;
const GP_MAP_ZERO: u8 = 0x80;
/// Each holds for all stages of a draw, and must be the largest that any asks for.
pub(super) const SHARED_BY_STAGES: [u32; 3] = [STACK_SIZE_LOG, LOCAL_SIZE_LOG, ISA_FLAGS];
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
    let (cx, earlier, later) = (link.cx, link.earlier, link.later);
    let write = &mut |method, value| link.write(RegisterSpace::Method3d, method, u32::MAX, value);
    if later.summary.stage.is_geometry() {
        map_vertices(earlier, later, write);
    } else {
        let [low, high] = [0, 4].map(|word| u64::from(written(later, NOPERSPECTIVE_BITMAP + word)));
        let (control, linear) = (written(later, FP_INTERPOLANT_CTRL), high << 32 | low);
        map_results(cx, earlier, &Interpolants { inputs: &later.inputs, control, linear }, write)?;
    }
    for shared in SHARED_BY_STAGES {
        write(shared, written(earlier, shared).max(written(later, shared)));
    }
    Ok(())
}

/// The result map of a vertex or a geometry shader. Entries past its room are counted and dropped.
struct Map<'m> {
    stage: &'m Compiled,
    entries: [u8; MAP_ENTRIES as usize],
    /// For each entry, its byte of `STRMOUT_MAP`.
    captured: [u8; MAP_ENTRIES as usize],
    size: u32,
}

impl<'m> Map<'m> {
    /// With `size` entries that give zero.
    fn new(stage: &'m Compiled, size: u32) -> Self {
        let zero = if stage.summary.stage.is_geometry() { GP_MAP_ZERO } else { VP_MAP_ZERO };
        Self { stage, entries: [zero; _], captured: [0; _], size }
    }

    /// Its word of `o[]`, if the stage writes the component.
    #[inline(never)]
    fn word(&self, slot: u32, component: u32) -> Option<u8> {
        let mut outputs = self.stage.outputs.iter().filter(|output| u32::from(output.slot) == slot);
        outputs.find_map(|output| word_of(output, component)).map(|word| word as u8)
    }

    fn set(&mut self, entry: u32, slot: u32, component: u32) {
        if let Some((word, entry)) = self.word(slot, component).zip(self.entries.get_mut(entry as usize)) {
            *entry = word;
        }
    }

    /// Gives the new entry.
    fn append(&mut self, slot: u32, component: u32) -> u32 {
        self.set(self.size, slot, component);
        self.size += 1;
        self.size - 1
    }

    /// Marks an entry for each captured word: one that the rasteriser has already, or else a new one.
    #[inline(never)]
    fn capture(&mut self, table: &Feedback) {
        for capture in table.captures.iter() {
            let first = feedback::first_place(table, capture.buffer.into()) + capture.offset / 4;
            for step in 0..u32::from(capture.components) {
                let (slot, component) = (capture.output.into(), u32::from(capture.first_component) + step);
                let word = self.word(slot, component);
                let mut entries = self.entries.iter().zip(&self.captured).take(self.size as usize);
                let known = entries.position(|(&entry, &place)| Some(entry) == word && place == 0);
                let entry = known.unwrap_or_else(|| self.append(slot, component) as usize);
                if let Some(place) = self.captured.get_mut(entry) {
                    *place = IS_CAPTURED | (first + step) as u8;
                }
            }
        }
    }

    fn write(&self, write: &mut impl FnMut(u32, u32)) {
        let (size, first) = match self.stage.summary.stage.is_geometry() {
            true => (GP_RESULT_MAP_SIZE, GP_RESULT_MAP),
            false => (VP_RESULT_MAP_SIZE, VP_RESULT_MAP),
        };
        write(size, self.size);
        self.write_bytes(first, &self.entries, write);
    }

    fn write_bytes(&self, first: u32, bytes: &[u8], write: &mut impl FnMut(u32, u32)) {
        for (word, &bytes) in (0..self.size.div_ceil(4)).zip(bytes.as_chunks().0) {
            write(first + word * 4, u32::from_le_bytes(bytes));
        }
    }
}

/// Into a geometry shader's `p[]`. A map cannot be empty.
fn map_vertices(vertex: &Compiled, geometry: &Compiled, write: &mut impl FnMut(u32, u32)) {
    let words: u32 = geometry.inputs.iter().map(|input| input.components.count_ones()).sum();
    let mut map = Map::new(vertex, words.max(1));
    for (input, component) in geometry.inputs.iter().flat_map(|input| (0..4).map(move |component| (input, component))) {
        if let Some(word) = word_of(input, component) {
            map.set(word, input.slot.into(), component);
        }
    }
    map.write(write);
    write(VP_GP_BUILTIN_ATTR_EN, written(vertex, VP_GP_BUILTIN_ATTR_EN) | written(geometry, VP_GP_BUILTIN_ATTR_EN));
}

/// From `last`, a vertex or a geometry shader, to the rasteriser.
pub(super) fn map_results(
    cx: &Context,
    last: &Compiled,
    fragment: &Interpolants,
    write: &mut impl FnMut(u32, u32),
) -> Result {
    let is_written = |slot: u32| last.outputs.iter().any(|output| u32::from(output.slot) == slot);
    let is_geometry = last.summary.stage.is_geometry();
    // The methods that take them name the geometry stage, and Mesa offers them in no other.
    if !is_geometry && (is_written(slot::LAYER) || is_written(slot::VIEWPORT)) {
        return Err(cx.unsupported("the chip takes no layer or viewport from a vertex shader"));
    }
    let interpolants = fragment.control;
    let (words, position) = (INTERPOLANT_COUNT.read(interpolants), UMASK.read(interpolants));
    let clipping = last.summary.clip_distances.min(MAX_DISTANCES);
    let distances = clipping.saturating_add(last.summary.cull_distances).min(MAX_DISTANCES);
    let first = FIRST_VARYING + distances;

    let mut map = Map::new(last, first + words);
    for entry in 0..first {
        map.set(entry, (entry / 4).checked_sub(1).map_or(slot::POSITION, |half| slot::CLIP_DISTANCE + half), entry % 4);
    }
    let mut replaced = [0; (MAP_ENTRIES / REPLACEMENTS_A_WORD) as usize];
    let (mut primitive_id, mut layer, mut viewport) = (0, None, None);
    for input in fragment.inputs.iter() {
        for component in 0..4 {
            let Some(word) = word_of(input, component) else { continue };
            let entry = first.wrapping_add(word).wrapping_sub(position.count_ones());
            map.set(entry, input.slot.into(), component);
            match (input.slot.into(), replaced.get_mut((entry / REPLACEMENTS_A_WORD) as usize)) {
                (slot::POINT_COORD, Some(entries)) => {
                    *entries |= REPLACEMENT.nth(entry % REPLACEMENTS_A_WORD).of(component + 1);
                }
                (slot::PRIMITIVE_ID, _) if !is_geometry && !is_written(slot::PRIMITIVE_ID) => primitive_id = entry,
                (slot::LAYER, _) if component == 0 => layer = Some(entry),
                (slot::VIEWPORT, _) if component == 0 => viewport = Some(entry),
                _ => {}
            }
        }
    }
    let mut entry_of = |slot, read: Option<u32>| is_written(slot).then(|| read.unwrap_or_else(|| map.append(slot, 0)));
    let (layer, viewport) = (entry_of(slot::LAYER, layer), entry_of(slot::VIEWPORT, viewport));
    let point_size = entry_of(slot::POINT_SIZE, None);
    if let Some(table) = feedback::table_of(last) {
        map.capture(table);
        map.write_bytes(STRMOUT_MAP, &map.captured, write);
    }
    if map.size > MAP_ENTRIES {
        return Err(cx.over_limit("the two stages need more entries than the chip's result map has", MAP_ENTRIES));
    }

    map.write(write);
    write(GP_ENABLE, is_geometry.into());
    (0..).zip(replaced).for_each(|(word, entries)| write(POINT_COORD_REPLACE_MAP + word * 4, entries));
    write(SEMANTIC_CLIP, CLIP_START.of(FIRST_VARYING) | CLIP_NUM.of(distances));
    write(CLIP_DISTANCE_ENABLE, (1 << distances) - 1);
    let modes = (clipping..distances).fold(0, |modes, distance| modes | DISTANCE_CULLS.nth(distance).of(true));
    write(CLIP_DISTANCE_MODE, modes);
    write(SEMANTIC_PTSZ, point_size.map_or(0, |entry| PTSZ_EN.of(true) | PTSZ_ID.of(entry)));
    write(SEMANTIC_PRIM_ID, primitive_id);
    if !is_geometry {
        write(VP_GP_BUILTIN_ATTR_EN, written(last, VP_GP_BUILTIN_ATTR_EN) | PRIMITIVE_ID.of(primitive_id != 0));
    }
    // No entry counts as a colour.
    write(SEMANTIC_COLOR, FFC0_ID.of(first) | BFC0_ID.of(first));
    write(SEMANTIC_LAYER, layer.unwrap_or(0));
    write(LAYER, LAYER_USE_GP.of(layer.is_some()));
    write(SEMANTIC_VIEWPORT, viewport.unwrap_or(0));
    write(GP_VIEWPORT_ID_ENABLE, viewport.is_some().into());

    write(FP_INTERPOLANT_CTRL, interpolants & !INTERPOLANT_OFFSET.mask() | INTERPOLANT_OFFSET.of(first));
    let linear = fragment.linear << distances;
    write(NOPERSPECTIVE_BITMAP, linear as u32);
    write(NOPERSPECTIVE_BITMAP + 4, (linear >> 32) as u32);
    Ok(())
}
