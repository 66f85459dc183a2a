//! A fragment shader's prefetches, varyings and outputs, and the enables of all that it needs.

use super::super::operand::NO_REGISTER;
use super::super::survey::Preload;
use super::Launch;
use super::fields::{Field, fragment};
use crate::api::{shader_flag, slot};
use crate::arena::Fixed;
use crate::back::components::Components;

impl Launch<'_, '_> {
    pub(super) fn prefetches(&mut self, registers: impl Iterator<Item = u32>) {
        let survey = &self.job.survey;
        self.set(&fragment::PREFETCH_COUNT, survey.prefetches.len() as u32);
        for ((index, &(command, indices)), register) in (0..).zip(&survey.prefetch_commands).zip(registers) {
            if register >= fragment::PREFETCH_REGISTERS {
                self.cx.internal("a prefetch cannot reach its registers");
            }
            self.set_nth(&fragment::PREFETCH_COMMAND, index, 32, command | register << fragment::PREFETCH_DESTINATION);
            if command & fragment::PREFETCH_IS_BINDLESS != 0 {
                self.set_nth(&fragment::PREFETCH_INDICES, index, 32, indices);
            }
        }
    }

    /// Each of the three arrays is written sixteen locations at a time.
    pub(super) fn varyings(&mut self) {
        const RUN: u32 = 16;
        let survey = &self.job.survey;
        let located = |components: &Components| {
            components
                .slots()
                .fold(0u128, |all, slot| all | u128::from(components.of_slot(slot)) << (survey.locations[slot] % 128))
        };
        let (flat, smooth) = (located(&survey.inputs), located(&survey.interpolated));
        self.set(&fragment::LOCATION_COUNT, survey.locations_end);
        for first in (0..2 * survey.locations_end.div_ceil(2 * RUN)).map(|run| run * RUN) {
            let [flat, used] = [flat, flat | smooth].map(|all| (all >> (first % 128)) as u32 & 0xffff);
            let modes =
                if flat == 0 { 0 } else { (0..RUN).fold(0, |modes, index| modes | (flat >> index & 1) << (2 * index)) };
            for (row, value) in [(&fragment::MODE, modes), (&fragment::IS_FLAT, flat), (&fragment::IS_UNUSED, !used)] {
                let entry = self.chip.pick(*row);
                if entry.width != 0 {
                    self.write(Field { width: entry.width * RUN as u8, ..entry.nth(first, entry.width.into()) }, value);
                }
            }
        }
    }

    pub(super) fn colors_and_depth(&mut self, outputs: impl Iterator<Item = u32>) {
        let (written, chip) = (&self.job.survey.outputs, self.chip);
        let mut registers = Fixed([u32::from(NO_REGISTER); (slot::COUNT - slot::COLOR_TARGET) as usize]);
        for (slot, register) in written.slots().zip(outputs) {
            registers[slot.wrapping_sub(slot::COLOR_TARGET)] = register;
        }
        let is_written = |target: &u32| written.of_slot(slot::COLOR_TARGET + target) != 0;
        let colors = (0..chip.color_targets).rfind(is_written).map_or(0, |last| last + 1);
        let count = match chip.generation {
            // Its field is one less, and leaves out a second source.
            3 if self.has(shader_flag::DUAL_SOURCE) => 0,
            3 => colors.saturating_sub(1),
            // It needs a colour target to go with a depth buffer.
            4 => colors.max(1),
            _ => colors,
        };
        self.set(&fragment::COLOR_COUNT, count);
        let named = if chip.is_a6xx() { colors } else { chip.color_targets };
        (0..named).for_each(|target| self.set_nth(&fragment::COLOR, target, 32, registers[target]));
        self.set(&fragment::DEPTH, registers[slot::DEPTH - slot::COLOR_TARGET]);
        self.set(&fragment::SAMPLE_MASK, registers[slot::SAMPLE_MASK - slot::COLOR_TARGET]);
        self.set(&fragment::STENCIL, registers[slot::STENCIL - slot::COLOR_TARGET]);
    }

    pub(super) fn enables(&mut self) {
        let survey = &self.job.survey;
        let (preloads, writes) = (survey.needs(), |slot| survey.outputs.of_slot(slot) != 0);
        let others = [
            (fragment::HELPERS, survey.takes_derivatives),
            (fragment::VARYINGS, survey.locations_end != 0),
            (fragment::WRITES_DEPTH, writes(slot::DEPTH)),
            (fragment::WRITES_SAMPLE_MASK, writes(slot::SAMPLE_MASK)),
            (fragment::WRITES_STENCIL, writes(slot::STENCIL)),
            (fragment::NO_PIXEL_WEIGHTS, preloads & Preload::PerspectivePixel.bit() == 0),
            (fragment::PER_SAMPLE, self.has(shader_flag::PER_SAMPLE)),
            (fragment::DUAL_SOURCE, self.has(shader_flag::DUAL_SOURCE)),
        ];
        let needs = others.iter().fold(preloads, |needs, &(need, holds)| if holds { needs | need } else { needs });
        fragment::ENABLES.iter().for_each(|(any, row)| self.set(row, if needs & any != 0 { u32::MAX } else { 0 }));

        // The first pair of weights counts even if it is not loaded.
        let others = survey.preloads().filter(|&preload| preload != Preload::PerspectivePixel);
        self.set(&fragment::INPUT_WORDS, others.fold(2, |words, it| words + if it == Preload::Face { 1 } else { 2 }));
    }

    fn has(&self, flag: u32) -> bool {
        self.result.summary.flags & flag != 0
    }
}
