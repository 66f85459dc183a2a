//! Fills in what a driver must program: the register writes, the addresses to supply, and the summary.

pub mod fields;

use super::Job;
use super::chip::Chip;
use super::linkage::{has_link, link_number, most_links};
use super::operand::{FIRST_SHARED, FULL_FILE, NO_REGISTER, SHARED_FILE};
use super::survey::Preload;
use crate::api::{Compiled, RegisterSpace, RegisterWrite, Request, Stage, Supply, SupplyKind, SupplyPlace, slot};
use crate::arena::{Context, Fixed, Result};
use crate::back::machine::{Constraints, Operand};
use crate::back::output;
use crate::passes::Shader;
use fields::{Field, Row, StageFields, compute, fragment, vertex};

const PRIVATE_UNIT: u32 = 512;
/// An a5xx runs a shader of more code units than this from memory, and is then given no length.
const MAX_PRELOADED_UNITS: u32 = 32;
const NO_LOCATION: u32 = 0xff;

struct Launch<'a, 's> {
    cx: &'a Context<'a>,
    chip: &'static Chip,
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
    let launch = &mut Launch { cx, chip: job.chip, job, result };
    let (fields, preloads) = match interface.stage {
        Stage::Vertex => (&fields::VERTEX, Preload::VertexId as u32..Preload::LocalId as u32),
        Stage::Fragment => (&fields::FRAGMENT, 0..Preload::VertexId as u32),
        _ => (&fields::COMPUTE, Preload::LocalId as u32..Preload::ALL.len() as u32),
    };
    launch.program(fields)?;

    let mut inputs = vectors(job, function.defs(&function.insts[0]));
    let outputs = vectors(job, function.insts.last().map(|end| function.uses(end)).unwrap_or_default());
    let needs = job.survey.preloads().fold(0, |needs, preload| needs | preload.bit());
    for (index, row) in (0..).zip(&fields::PRELOADS).filter(|(index, _)| preloads.contains(index)) {
        let register = match needs >> index & 1 {
            _ if index == Preload::GroupId as u32 && job.chip.generation == 4 => Some(job.survey.ranges.words()),
            0 => None,
            _ => inputs.next(),
        };
        launch.set(row, register.unwrap_or(NO_REGISTER.into()));
    }
    match interface.stage {
        Stage::Vertex => launch.vertex(inputs, outputs)?,
        Stage::Fragment => launch.fragment(needs, inputs, outputs),
        _ => launch.compute(interface.workgroup_size, interface.shared_bytes),
    }
    cx.check()
}

impl Launch<'_, '_> {
    #[inline(never)]
    fn write(&mut self, field: Field, value: u32) {
        let (offset, mask, value) = (field.offset.into(), field.mask(), value << (field.low % 32) & field.mask());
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

    fn supply(&mut self, kind: SupplyKind, offsets: [u16; 4]) -> Result {
        let (words, offset) = (self.chip.address_words(), self.chip.pick(offsets).into());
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
        let summary = &mut self.result.summary;
        (summary.registers, summary.scalar_registers) = (frame.registers, frame.usage[2].footprint);
        (summary.wave_size, summary.waves) =
            (chip.single_wave << u32::from(is_double), 2 * occupancy.pairs(frame.registers, is_double));
        summary.scratch_bytes = frame.scratch_bytes;
        self.result.statistics.spills = frame.usage[0].spills + frame.usage[1].spills;

        self.set(&fields.half_footprint, frame.usage[1].footprint.div_ceil(4));
        self.set(&fields.full_footprint, frame.registers.div_ceil(4));
        self.set(&fields.merged, 1);
        self.set(&fields.branch_stack, branch_stack.div_ceil(2));
        fields.double_wave.iter().for_each(|row| self.set(row, is_double.into()));
        let (units, vec4) = (self.job.code_units(), self.job.constants.words().div_ceil(4));
        self.set(&fields.code_length, if chip.generation == 5 && units > MAX_PRELOADED_UNITS { 0 } else { units });
        self.set(&fields.constant_length, if chip.generation == 3 { vec4 } else { vec4.div_ceil(4) });
        self.set(&fields.private_size, frame.scratch_bytes.div_ceil(PRIVATE_UNIT));
        let slots = self.job.survey.slots;
        self.set(&fields.storage_enable, u32::from(slots[2] != 0));
        fields.slot_counts.iter().zip(slots.0).for_each(|(row, count)| self.set(row, count));
        self.supply(SupplyKind::CodeAddress, fields.code_address)?;
        if frame.scratch_bytes == 0 { Ok(()) } else { self.supply(SupplyKind::ScratchAddress, fields.private_address) }
    }

    #[inline(never)]
    fn vertex(&mut self, inputs: impl Iterator<Item = u32>, outputs: impl Iterator<Item = u32>) -> Result {
        let (survey, chip) = (&self.job.survey, self.chip);
        self.set(&vertex::VIEW_ID, NO_REGISTER.into());
        self.set(&vertex::ADDS_BASE, 1);
        self.set(&vertex::ATTRIBUTE_COUNT, self.result.inputs.len() as u32);
        for ((index, slot), register) in (0..).zip(survey.inputs.slots()).zip(inputs) {
            self.set_nth(&vertex::ATTRIBUTE_MASK, index, 32, survey.inputs.of_slot(slot));
            self.set_nth(&vertex::ATTRIBUTE_REGISTER, index, 32, register);
        }

        let links = survey.outputs.slots().filter(|&slot| has_link(chip, slot)).count() as u32;
        let most = most_links(chip);
        if links > most {
            return Err(self.cx.over_limit("the shader has more outputs than the chip can link", most));
        }
        self.set(&vertex::LINK_COUNT, links);
        let mut point_size = if has_link(chip, slot::POINT_SIZE) { NO_LOCATION } else { NO_REGISTER.into() };
        for (index, register) in (0..self.result.outputs.len()).zip(outputs) {
            let Some(&output) = self.result.outputs.get(index) else { break };
            let is_linked = has_link(chip, output.slot.into());
            match u32::from(output.slot) {
                slot::POSITION => self.set(&vertex::POSITION, if is_linked { output.place } else { register }),
                slot::POINT_SIZE => point_size = if is_linked { output.place } else { register },
                _ => {}
            }
            if is_linked {
                let link = link_number(chip, self.result, &output);
                self.set_nth(&vertex::LINK_REGISTER, link, 16, register);
                self.set_nth(&vertex::LINK_MASK, link, 16, output.components.into());
                self.set_nth(&vertex::LINK_LOCATION, link, 8, output.place + chip.pick(vertex::LOCATION_BIAS));
            }
        }
        self.set(&vertex::POINT_SIZE, point_size);
        Ok(())
    }

    #[inline(never)]
    fn fragment(&mut self, preloads: u32, prefetched: impl Iterator<Item = u32>, outputs: impl Iterator<Item = u32>) {
        let survey = &self.job.survey;
        self.set(&fragment::CENTER_RHW, NO_REGISTER.into());
        self.set(&fragment::PREFETCH_COUNT, survey.prefetches.len() as u32);
        for ((index, command), register) in (0..).zip(&survey.prefetch_commands).zip(prefetched) {
            if register >= fragment::PREFETCH_REGISTERS {
                self.cx.internal("a prefetch cannot reach its registers");
            }
            self.set_nth(&fragment::PREFETCH_COMMAND, index, 32, command | register << fragment::PREFETCH_DESTINATION);
        }
        self.varyings();

        let mut registers = Fixed([u32::from(NO_REGISTER); (slot::COUNT - slot::COLOR_TARGET) as usize]);
        survey
            .outputs
            .slots()
            .zip(outputs)
            .for_each(|(slot, register)| registers[slot.wrapping_sub(slot::COLOR_TARGET)] = register);
        let writes = |slot| survey.outputs.of_slot(slot) != 0;
        let colors = (0..slot::COLOR_TARGET_COUNT)
            .rfind(|target| writes(slot::COLOR_TARGET + target))
            .map_or(0, |last| last + 1);
        let colors = if self.chip.generation == 3 { colors.max(1) } else { colors };
        self.set(&fragment::COLOR_COUNT, colors - u32::from(self.chip.generation == 3));
        (0..colors).for_each(|target| self.set_nth(&fragment::COLOR, target, 32, registers[target]));
        self.set(&fragment::DEPTH, registers[slot::DEPTH - slot::COLOR_TARGET]);
        self.set(&fragment::SAMPLE_MASK, registers[slot::SAMPLE_MASK - slot::COLOR_TARGET]);

        let others = [
            (fragment::HELPERS, survey.takes_derivatives),
            (fragment::VARYINGS, survey.locations_end != 0),
            (fragment::WRITES_DEPTH, writes(slot::DEPTH)),
            (fragment::WRITES_SAMPLE_MASK, writes(slot::SAMPLE_MASK)),
            (fragment::NO_PIXEL_WEIGHTS, preloads & Preload::PerspectivePixel.bit() == 0),
        ];
        let needs = others.iter().fold(preloads, |needs, &(need, holds)| if holds { needs | need } else { needs });
        fragment::ENABLES.iter().for_each(|(any, row)| self.set(row, if needs & any != 0 { u32::MAX } else { 0 }));
    }

    /// Each of the three arrays is written sixteen locations at a time.
    fn varyings(&mut self) {
        const RUN: u32 = 16;
        let survey = &self.job.survey;
        let located = |components: &crate::back::components::Components| {
            components
                .slots()
                .fold(0u128, |all, slot| all | u128::from(components.of_slot(slot)) << (survey.locations[slot] % 128))
        };
        let (flat, smooth) = (located(&survey.inputs), located(&survey.interpolated));
        self.set(&fragment::LOCATION_COUNT, survey.locations_end);
        for first in (0..survey.locations_end.div_ceil(RUN)).map(|run| run * RUN) {
            let count = (survey.locations_end - first).min(RUN);
            let [flat, used] = [flat, flat | smooth].map(|all| (all >> (first % 128)) as u32 & 0xffff);
            let modes =
                if flat == 0 { 0 } else { (0..RUN).fold(0, |modes, index| modes | (flat >> index & 1) << (2 * index)) };
            for (row, value) in [(&fragment::MODE, modes), (&fragment::IS_FLAT, flat), (&fragment::IS_UNUSED, !used)] {
                let entry = self.chip.pick(*row);
                if entry.width != 0 {
                    self.write(
                        Field { width: entry.width * count as u8, ..entry.nth(first, entry.width.into()) },
                        value,
                    );
                }
            }
        }
    }

    fn compute(&mut self, workgroup_size: [u32; 3], shared_bytes: u32) {
        (self.result.summary.workgroup_size, self.result.summary.shared_bytes) = (workgroup_size, shared_bytes);
        (0..)
            .zip(workgroup_size)
            .for_each(|(axis, size)| self.set_nth(&compute::LOCAL_WIDTH, axis, 10, size.wrapping_sub(1)));
        self.set(&compute::SHARED_SIZE, shared_bytes.div_ceil(1024).max(2) - 1);
    }
}
