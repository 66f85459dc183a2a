//! `--prev` and `--next`: finds the slots that two stages share. Either stage comes to the same mask.

use anyhow::{Result, ensure};
use kshade::Request;
use kshade::api::{Stage, State, slot, state_flag};
use kshade::ir::{IoAddress, Op};
use kshade::sim::check::{self, Options};

use crate::files::ShaderFile;
use crate::request::stage_name;

/// A stage, and a bit for each slot that its live code reads or writes.
struct Slots {
    stage: Stage,
    read: u128,
    written: u128,
}

fn slots(file: &ShaderFile, request: &Request) -> Result<Slots> {
    let found = check::with_ir(request, true, Options::default().capabilities, &mut (), |shader, ()| {
        let mut slots = Slots { stage: shader.interface.stage, read: 0, written: 0 };
        for (_, inst) in shader.live() {
            let (mask, is_indexed) = match inst.op {
                Op::Input | Op::Interpolate => (&mut slots.read, false),
                Op::Output => (&mut slots.written, false),
                Op::LoadPatchInput => (&mut slots.read, inst.args[0].is_some()),
                Op::StorePatchOutput => (&mut slots.written, inst.args[0].is_some()),
                _ => continue,
            };
            let (first, count) = (IoAddress::unpack(inst.imm).slot, if is_indexed { inst.object.max(1) } else { 1 });
            (first..slot::COUNT).take(count.into()).for_each(|slot| *mask |= 1 << slot);
        }
        Ok(slots)
    });
    found.map_err(|error| file.blame(error))
}

/// The state for `request` between these neighbours, and the shader to merge it with.
pub fn link(
    file: &ShaderFile,
    request: &Request,
    previous: Option<ShaderFile>,
    next: Option<ShaderFile>,
) -> Result<(State, Option<ShaderFile>)> {
    if previous.is_none() && next.is_none() {
        return Ok((request.state, None));
    }
    let own = slots(file, request)?;
    let neighbour = |file: &ShaderFile| slots(file, &Request { source: file.source(), ..*request });
    let mut state = request.state;
    if let Some(previous) = &previous {
        let shared = shared_slots(&neighbour(previous)?, &own)?;
        if own.stage != Stage::TessControl {
            set_mask(&mut state, shared);
        }
    }
    if let Some(next) = &next {
        let shared = shared_slots(&own, &neighbour(next)?)?;
        if own.stage == Stage::TessEvaluation {
            eprintln!("kshade: note: an evaluation shader keeps all its outputs; its mask describes its inputs");
        } else {
            set_mask(&mut state, shared);
        }
    }
    Ok((state, previous.filter(|_| own.stage == Stage::TessControl)))
}

fn shared_slots(earlier: &Slots, later: &Slots) -> Result<u128> {
    use Stage::*;
    let fit = matches!(
        (earlier.stage, later.stage),
        (Vertex, TessControl) | (TessControl, TessEvaluation) | (Vertex | TessEvaluation, Fragment)
    );
    ensure!(fit, "a {} shader cannot follow a {} shader", stage_name(later.stage), stage_name(earlier.stage));
    // With two-sided lighting, the rasteriser passes a back colour as the front one.
    let back_colors =
        if later.stage == Fragment { (later.read >> slot::FRONT_COLOR & 3) << slot::BACK_COLOR } else { 0 };
    Ok(earlier.written & (later.read | back_colors))
}

fn set_mask(state: &mut State, slots: u128) {
    (state.varyings, state.patch_varyings) = (slots as u64, (slots >> slot::PATCH) as u32);
    state.flags |= state_flag::LINKED;
}
