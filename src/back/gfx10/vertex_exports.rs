//! Which exports take a vertex to the rasteriser and the fragment shader, whatever code makes them.

use super::chip::Chip;
use super::isa::{Modifiers, export};
use super::survey::Components;
use crate::api::{Compiled, State, slot};
use crate::arena::{Result, Vec};
use crate::back::resources::varying;
use crate::passes::Shader;

/// These share one export, which goes by the first.
pub const MISC_SLOTS: [u32; 3] = [slot::POINT_SIZE, slot::LAYER, slot::VIEWPORT];
/// The slots that only the rasteriser can read.
const RASTERISER_ONLY: [u32; 2] = [slot::POSITION, slot::POINT_SIZE];

#[derive(Clone, Copy, Default)]
pub struct VertexExport {
    pub slot: u32,
    pub target: u32,
    pub modifiers: Modifiers,
}

/// The exports in their order. `result` gets an entry for each slot in each.
#[inline(never)]
pub fn list<'a>(
    shader: &Shader<'a>,
    chip: &Chip,
    state: &State,
    outputs: &Components,
    result: &mut Compiled,
) -> Result<Vec<'a, VertexExport>> {
    let (cx, mut exports) = (shader.cx, Vec::with_capacity(shader.cx, 8));
    let writes = |slot: &u32| outputs[*slot] != 0;
    let mut report = |slot: u32, target| {
        let output = varying(slot, outputs[slot].into(), shader.interface.output_names[slot], target);
        result.outputs.push(cx, "too many outputs", output)
    };
    let positions = [&[slot::POSITION][..], &MISC_SLOTS, &[slot::CLIP_DISTANCE], &[slot::CLIP_DISTANCE + 1]];
    for slots in positions {
        let (target, is_needed) =
            (export::FIRST_POSITION + exports.len(), |it: &&u32| **it == slot::POSITION || writes(it));
        if let Some(&slot) = slots.first().filter(|_| slots.iter().any(|it| is_needed(&it))) {
            slots.iter().filter(is_needed).try_for_each(|&slot| report(slot, target))?;
            exports.push(VertexExport { slot, target, modifiers: Modifiers::empty() });
        }
    }
    if chip.is_first_generation() {
        // Otherwise a first position that is not also the last can hang the chip.
        exports[0].modifiers |= Modifiers::VALID_MASK;
    }
    exports.top().modifiers |= Modifiers::DONE;

    let state = state.for_outputs_of(shader.interface.stage);
    let parameters =
        (0..slot::POINT_COORD).filter(|it| writes(it) && !RASTERISER_ONLY.contains(it) && state.may_share(*it));
    for (target, slot) in (export::FIRST_PARAMETER..).zip(parameters) {
        if target == export::FIRST_PARAMETER + export::MAX_PARAMETERS {
            return Err(cx.over_limit("too many varyings", export::MAX_PARAMETERS));
        }
        report(slot, target)?;
        exports.push(VertexExport { slot, target, modifiers: Modifiers::empty() });
    }
    Ok(exports)
}
