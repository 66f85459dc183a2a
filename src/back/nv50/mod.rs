//! NVIDIA Tesla: the G80 (`nv50`) and the GT215 (`nva3`). `docs/nv50.md` has the launch contract.
//!
//! `texels` packs what goes to storage images, `gathers` makes samples of those that the chip lacks, `geometry` prepares
//! that stage, `survey` places inputs, outputs and resources, `select` makes machine code, `schedule` orders it,
//! `allocate` gives it registers, `branches` shapes its control flow, `encode` writes it, and `state` and `link` give the
//! methods their values. `feedback` has the layouts that can be captured. `chip`, `isa` and `methods` are the hardware's data.
//! The hardware interlocks, so there are no hazards to settle. `descriptors` and `commands` launch a result.

mod allocate;
mod branches;
mod chip;
#[cfg(feature = "launch")]
pub(super) mod commands;
#[cfg(feature = "launch")]
pub(super) mod descriptors;
mod encode;
mod feedback;
mod gathers;
#[cfg(feature = "geometry")]
mod geometry;
mod hardware;
mod isa;
mod link;
mod methods;
#[cfg(feature = "std")]
mod names;
mod operand;
mod relocate;
mod schedule;
mod select;
mod state;
mod survey;
mod texels;

pub use chip::capabilities;
pub(super) use hardware::hardware;
pub(super) use link::link;
pub use relocate::{PREFETCH_BYTES, place_code};

use super::{Observer, output};
use crate::api::{Compiled, Request, Stage};
use crate::arena::{Boxed, Result, Vec};
use crate::back::machine::Function;
use crate::back::source_map;
use crate::ir::DerivativeGroup;
use crate::passes::Shader;
use chip::{Chip, HIGH_ZERO, LOW_ZERO, VECTOR_ALIGN, WARP_LANES};
use encode::{Encoded, RESERVED_REGISTERS, Registers};
use select::Selected;
use survey::Survey;

/// What is done to the IR before the passes.
#[inline]
pub(super) fn lower(shader: &mut Shader, request: &Request, observer: &mut impl Observer) -> Result {
    if state::has_legacy_products(shader) {
        shader.capabilities.missing.remove(crate::ir::Op::FMulLegacy);
    }
    #[cfg(feature = "geometry")]
    if shader.interface.stage == Stage::Geometry {
        geometry::lower(shader, request, observer)?;
    }
    gathers::sample_instead(shader, Chip::of(request.target), observer)?;
    texels::convert_texels(shader, observer)
}

#[inline(never)]
pub fn generate(
    shader: &mut Shader,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, chip) = (shader.cx, Chip::of(request.target));
    let limit = chip.register_limit(shader)?;
    if let Some(table) = feedback::table_of(result) {
        feedback::check(cx, table)?;
    }
    let survey = &mut *Boxed::new(cx, || Survey::new(cx, shader.program.insts.len()))?;
    survey.scan(shader, request, result)?;
    survey.place_exchange(shader, chip);

    // Halves and immediates reach only the lower registers. The rare shader that needs more is selected again.
    let mut may_use_low_registers = true;
    let (mut selected, usage) = loop {
        let mut selected = Boxed::new(cx, || Selected::new(shader, may_use_low_registers))?;
        select::select(shader, chip, survey, result, &mut selected)?;
        if !selected.uses_low_registers {
            shader.release_program();
        }
        observer.after_step("selection", &selected.function);
        super::schedule::schedule(&mut selected.function, &schedule::Model)?;
        observer.after_step("scheduling", &selected.function);
        match allocate::allocate(&mut selected, limit, request.grants.registers, observer)? {
            Some(usage) => break (selected, usage),
            None => may_use_low_registers = false,
        }
    };
    let reserved = usage.footprint.next_multiple_of(VECTOR_ALIGN);
    let footprint = if selected.reserves_registers { reserved + RESERVED_REGISTERS } else { usage.footprint };
    let registers = Registers { zero: if footprint <= LOW_ZERO { LOW_ZERO } else { HIGH_ZERO }, reserved };

    let Selected { function, constants, .. } = &mut *selected;
    if shader.interface.stage == Stage::Fragment || shader.interface.derivative_group != DerivativeGroup::None {
        super::quads::clear_exposed_registers(function, 0, isa::reads_quad)?;
    }
    branches::shape_branches(function)?;
    let encoded = &mut *Boxed::new(cx, || Encoded::new(function))?;
    encode::encode(function, constants, registers, shader.interface.scratch_bytes, encoded)?;

    let summary = &mut result.summary;
    (summary.wave_size, summary.registers) = (WARP_LANES, footprint);
    summary.waves = chip.occupancy(footprint);
    summary.scratch_bytes = shader.interface.scratch_bytes.saturating_add(usage.slots * 4);
    (result.statistics.instructions, result.statistics.spills) = (encoded.code.instructions, usage.spills);
    state::describe(shader, request, chip, survey, encoded.stack_entries, result)?;
    constants.report(result)?;
    write_output(function, encoded, &constants.literals, output, result, observer)
}

#[inline(never)]
fn write_output<'a>(
    function: &Function<'a>,
    encoded: &Encoded<'a>,
    literals: &[u32],
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, summary, units) = (function.cx, &mut result.summary, &encoded.code.units);
    if units.len() > relocate::CODE_END / 8 {
        return Err(cx.over_limit("the code is longer than a branch can reach", relocate::CODE_END));
    }
    let mut words = Vec::with_capacity(cx, units.len() * 2 + literals.len() as u32 + encoded.relocations.len());
    units.entries().for_each(|(_, &unit)| words.extend_from_slice(&[unit as u32, (unit >> 32) as u32]));
    words.extend_from_slice(literals);
    (summary.code_bytes, summary.upload_bytes) = (units.len() * 8, words.len() * 4);
    (summary.constants_offset, summary.constants_bytes) = (summary.code_bytes, literals.len() as u32 * 4);
    (summary.relocations_offset, summary.relocation_count) = (summary.upload_bytes, encoded.relocations.len());
    words.extend_from_slice(&encoded.relocations);
    if function.origins.is_kept() {
        source_map::append(function, &encoded.code.placement(cx), &mut words, summary, observer);
    }
    output::write(cx, &words, output, summary)
}
