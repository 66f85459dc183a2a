//! Fills in what a driver must program: the register writes, the addresses to supply, and the summary.

pub mod counts;
pub mod fields;
pub mod fixed;
mod fragment;
pub mod registers;
mod stages;
mod vertex;

use super::Job;
use super::chip::{CACHED_UNITS, Chip, MAX_PRELOADED_UNITS, PRIVATE_UNIT};
use super::operand::{FIRST_SHARED, FULL_FILE, NO_REGISTER, SHARED_FILE};
use super::stages::{first_of_chain, has_vertices};
use super::survey::Preload;
use super::survey::sets::SETS;
use super::survey::slots::STORAGE;
use crate::api::{Compiled, RegisterSpace, RegisterWrite, Request, Stage, Supply, SupplyKind, SupplyPlace};
use crate::arena::{Context, Result};
use crate::back::machine::{Constraints, Operand};
use crate::back::output;
use crate::passes::Shader;
use fields::stages::in_stage;
use fields::{Field, Row, StageFields, compute};
use fixed::Settings;

/// In vec4. An a6xx needs this much for an indirect draw, whatever the shader reads.
const LEAST_VERTEX_CONSTANTS: u32 = 8;

struct Launch<'a, 's> {
    cx: &'a Context<'a>,
    chip: &'static Chip,
    stage: Stage,
    job: &'s Job<'a>,
    result: &'s mut Compiled,
}

/// The register of each vector among `operands`, in order.
fn vectors<'s>(job: &'s Job, operands: &'s [Operand]) -> impl Iterator<Item = u32> {
    operands.iter().filter(|operand| !operand.is(Constraints::ADJACENT)).map(|first| {
        let (class, unit) =
            (first.temp().map(|temp| job.function.classes[temp]).unwrap_or_default(), u32::from(first.register));
        match class.file {
            FULL_FILE if class.size > 1 => unit / 2,
            SHARED_FILE => unit + u32::from(FIRST_SHARED),
            _ => unit,
        }
    })
}

#[inline(never)]
pub fn describe<'a>(shader: &Shader<'a>, request: &Request, job: &Job<'a>, result: &mut Compiled) -> Result {
    let (cx, interface, function) = (shader.cx, &shader.interface, &job.function);
    output::check_shared(cx, interface.shared_bytes, request.grants.shared_bytes, super::chip::MAX_SHARED_BYTES)?;
    let launch = &mut Launch { cx, chip: job.chip, stage: interface.stage, job, result };
    let (fields, preloads) = match interface.stage {
        Stage::Vertex => (&fields::VERTEX, Preload::VertexId as u32..Preload::LocalId as u32),
        Stage::Fragment => (&fields::FRAGMENT, 0..Preload::VertexId as u32),
        Stage::Compute => (&fields::COMPUTE, Preload::LocalId as u32..Preload::ALL.len() as u32),
        _ => (&fields::VERTEX, 0..0),
    };
    launch.program(fields)?;

    let mut inputs = vectors(job, function.defs(&function.insts[0]));
    let mut outputs = vectors(job, function.insts.last().map(|end| function.uses(end)).unwrap_or_default());
    let (loaded, mut low_registers) = (job.survey.preloads().fold(0, |all, preload| all | preload.bit()), 0);
    if job.chip.is_a6xx() && has_vertices(interface.stage) {
        launch.stage_inputs(interface, &mut inputs);
    }
    for (index, row) in
        (Preload::PerspectivePixel as u32..).zip(&fields::PRELOADS).filter(|(index, _)| preloads.contains(index))
    {
        let register = if loaded >> index & 1 != 0 { inputs.next() } else { None }.unwrap_or(NO_REGISTER.into());
        low_registers |= 1u32.unbounded_shl(register);
        launch.set(row, register);
    }
    match interface.stage {
        stage if has_vertices(stage) => {
            if stage == Stage::Vertex {
                launch.attributes(low_registers, inputs)?;
            }
            if stage != Stage::TessControl && interface.chained_to.is_none() {
                launch.links(&mut outputs)?;
            }
            if first_of_chain(&launch.result.summary).is_some() {
                launch.second_of_chain(interface, outputs.next());
            }
        }
        Stage::Fragment => {
            launch.prefetches(inputs);
            launch.varyings();
            launch.colors_and_depth(outputs);
            launch.enables();
            launch.set(&fields::fragment::POST_DEPTH_COVERAGE, interface.post_depth_coverage.into());
        }
        _ if interface.is_size_supplied => launch.compute([0; 3], interface.shared_bytes),
        _ => launch.compute(interface.workgroup_size, interface.shared_bytes),
    }
    launch.result.registers.iter_mut().for_each(|write| write.mask |= !fixed::left_to_others(job.chip, write.offset));
    cx.check()
}

impl Launch<'_, '_> {
    #[inline(never)]
    fn write(&mut self, field: Field, value: u32) {
        let (offset, mask, value) =
            (in_stage(self.stage, field.offset).into(), field.mask(), value << (field.low % 32) & field.mask());
        match self.result.registers.iter_mut().rfind(|write| write.offset == offset) {
            Some(write) => (write.mask, write.value) = (write.mask | mask, write.value | value),
            None => {
                let write = RegisterWrite { space: RegisterSpace::Adreno, offset, mask, value };
                // A failure is recorded.
                let _ = self.result.registers.push(self.cx, "too many register writes", write);
            }
        }
    }

    #[inline]
    fn set(&mut self, row: &Row, value: u32) {
        self.set_nth(row, 0, 0, value);
    }

    #[inline]
    fn set_nth(&mut self, row: &Row, index: u32, stride: u32, value: u32) {
        let field = self.chip.pick(*row);
        if field.width != 0 {
            self.write(field.nth(index, stride), value);
        }
    }

    #[inline(never)]
    fn settle(&mut self, settings: Settings) {
        self.chip.pick(settings).iter().for_each(|setting| self.write(setting.field, setting.value.into()));
    }

    fn supply(&mut self, kind: SupplyKind, offsets: [u16; 4]) -> Result {
        let (words, offset) = (self.chip.address_words(), in_stage(self.stage, self.chip.pick(offsets)).into());
        let supply = Supply { kind, words, place: SupplyPlace::Register, offset, ..Supply::default() };
        self.result.supplies.push(self.cx, "too many supplied values", supply)
    }

    #[inline(never)]
    fn program(&mut self, fields: &StageFields) -> Result {
        let Job { chip, frame, occupancy, branch_stack, .. } = self.job;
        let is_double = occupancy.is_double(frame.registers);
        if *branch_stack > occupancy.stack_limit(is_double) {
            return Err(self
                .cx
                .over_limit("the branches nest deeper than the chip's stack", occupancy.stack_limit(is_double)));
        }
        // The result may have the first program of a chain already.
        let summary = &mut self.result.summary;
        summary.registers = summary.registers.max(frame.registers);
        summary.scalar_registers = summary.scalar_registers.max(frame.usage[2].footprint);
        (summary.wave_size, summary.waves) =
            (chip.single_wave << u32::from(is_double), 2 * occupancy.pairs(summary.registers, is_double));
        summary.scratch_bytes = summary.scratch_bytes.max(frame.scratch_bytes);
        summary.scratch_stride = summary.scratch_stride.max(frame.scratch_stride());
        self.result.statistics.spills += frame.usage[0].spills + frame.usage[1].spills;
        // The vertex shader's choice of one register file for both widths holds for the stages after it.
        let follows_vertex = has_vertices(self.stage) && self.stage != Stage::Vertex;

        self.set(&fields.half_footprint, frame.usage[1].footprint.div_ceil(4));
        self.set(&fields.full_footprint, frame.registers.div_ceil(4));
        self.set(&fields.merged, u32::from(!follows_vertex));
        self.set(&fields.branch_stack, branch_stack.div_ceil(2));
        fields.double_wave.iter().for_each(|row| self.set(row, is_double.into()));
        self.lengths(fields);
        self.set(&fields.private_size, frame.scratch_bytes.div_ceil(PRIVATE_UNIT));
        let slots = self.job.survey.slots;
        self.set(&fields.storage_enable, u32::from(slots[STORAGE] != 0));
        fields.slot_counts.iter().zip(slots.0).for_each(|(row, count)| self.set(row, count));
        self.settle(if follows_vertex { fixed::LATER_STAGE } else { fields.fixed });
        if self.job.survey.sets != 0 {
            self.sets(fields)?;
        }
        let is_second = first_of_chain(&self.result.summary).is_some();
        self.supply(if is_second { SupplyKind::ChainedAddress } else { SupplyKind::CodeAddress }, fields.code_address)?;
        if frame.scratch_bytes == 0 { Ok(()) } else { self.supply(SupplyKind::ScratchAddress, fields.private_address) }
    }

    #[inline(never)]
    fn sets(&mut self, fields: &StageFields) -> Result {
        let survey = &self.job.survey;
        self.set(&fields.bindless_tables, survey.bindless_tables.into());
        for index in (0..SETS).filter(|set| survey.sets >> set & 1 != 0) {
            for offset in fields.set_addresses.map(|first| u32::from(first) + 2 * index) {
                let supply = Supply { kind: SupplyKind::TableAddress, index, words: 2, offset, ..Supply::default() };
                self.result.supplies.push(self.cx, "too many supplied values", supply)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn lengths(&mut self, fields: &StageFields) {
        let (chip, units) = (self.chip, self.job.code_units());
        let units = if chip.generation == 5 && units > MAX_PRELOADED_UNITS { 0 } else { units };
        fields.code_length.iter().for_each(|row| self.set(row, units));
        self.set(&fields.is_preloaded, u32::from(units != 0));

        let least = if chip.is_a6xx() && self.stage == Stage::Vertex { LEAST_VERTEX_CONSTANTS } else { 0 };
        let vec4 = self.job.constants.words().div_ceil(4).max(least);
        let length = if chip.generation == 3 { vec4 } else { vec4.div_ceil(4) };
        fields.constant_length.iter().for_each(|row| self.set(row, length));
        self.set(&fields.last_constant, vec4.saturating_sub(1));
    }

    /// A size of zero is left to the dispatch.
    #[inline(never)]
    fn compute(&mut self, workgroup_size: [u32; 3], shared_bytes: u32) {
        let job = self.job;
        (self.result.summary.workgroup_size, self.result.summary.shared_bytes) = (workgroup_size, shared_bytes);
        (0..)
            .zip(workgroup_size)
            .for_each(|(axis, size)| self.set_nth(&compute::LOCAL_WIDTH, axis, 10, size.saturating_sub(1)));
        self.set(&compute::SHARED_SIZE, shared_bytes.div_ceil(1024).max(2) - 1);
        self.set(&compute::CONSTANT_ROOM, job.constants.words().div_ceil(4 * 64).max(2) - 2);
        compute::FIGURES.iter().for_each(|(row, word)| self.set(row, job.survey.ranges.counts.start + word));
        // After a miss in the cache, an a6xx may check the fetch against the fragment shader's length.
        if self.chip.is_a6xx() && job.code_units() > CACHED_UNITS {
            self.set(&fields::FRAGMENT.code_length[0], job.code_units());
        }
    }
}
