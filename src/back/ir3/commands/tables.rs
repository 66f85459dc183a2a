//! Binds descriptors. An a6xx finds its tables and sets in memory, and is told their addresses. Earlier chips get
//! theirs in packets.

use super::super::descriptors::{SAMPLER_WORDS, STORAGE_WORDS, TEXTURE_WORDS, border_of};
use super::super::survey::sets::{DESCRIPTOR_BYTES, DESCRIPTORS_OF_64_BYTES, SETS};
use super::super::survey::slots::{SAMPLERS, STORAGE, TEXTURES, UNIFORMS, table_of};
use super::packets::State;
use super::program::programs;
use super::registers::{a4xx, a5xx, a6xx};
use super::{Emitter, register_of};
use crate::api::{Descriptor, Place, Resource, Stage, SupplyKind, Uploaded};
use crate::arena::{Fixed, Result};
use crate::back::commands::Data;

/// No table of slots is longer.
const MAX_SLOTS: u32 = 128;

/// The lengths of a stage's four tables of slots.
fn slot_counts(stage: &Uploaded) -> Fixed<u32, 4> {
    let mut counts = Fixed([0; 4]);
    for binding in stage.result.resources.iter().map(|it| &it.binding).filter(|it| it.place != Place::Table) {
        let count = &mut counts[table_of(binding)];
        *count = binding.offset.saturating_add(binding.count).min(MAX_SLOTS).max(*count);
    }
    counts
}

impl<'j> Emitter<'_, 'j, '_> {
    /// Gives `bind` the resource, the slot and the descriptor of each element that is in a slot.
    fn for_each_slot(
        &mut self,
        stage: &Uploaded,
        mut bind: impl FnMut(&mut Self, &Resource, u32, &Descriptor),
    ) -> Result {
        let (job, spare) = (self.job, &mut Descriptor::default());
        for resource in stage.result.resources.iter() {
            self.check_block(resource.bytes)?;
            let slots = (resource.binding.offset..MAX_SLOTS).zip(0..resource.binding.count);
            for (slot, element) in slots.filter(|_| resource.binding.place != Place::Table) {
                bind(self, resource, slot, job.descriptor(stage, resource, element, spare)?);
            }
        }
        Ok(())
    }

    /// A table of descriptors, all null, which the chip is told of and prefetches.
    fn table(&mut self, state: State, register: u16, count: u32, words: [u32; 4]) -> Result<Data> {
        if count == 0 {
            return Ok(Data::default());
        }
        let table = self.reserve(count * self.chip.pick(words), DESCRIPTOR_BYTES)?;
        self.load(state, 0, count, table.address);
        self.address_register(register, table.address);
        Ok(table)
    }

    #[inline(never)]
    pub fn tables_in_memory(&mut self) -> Result {
        let (stages, first) = (self.job.stages(), self.job.first.result.summary.stage);
        let (register, count_register, stale) = if first == Stage::Compute {
            (a6xx::SP_CS_IBO, a6xx::SP_CS_IBO_COUNT, a6xx::invalidate::COMPUTE_STORAGE)
        } else {
            (a6xx::SP_IBO, a6xx::SP_IBO_COUNT, a6xx::invalidate::DRAW_STORAGE)
        };
        let count = stages.iter().map(|stage| slot_counts(stage)[STORAGE]).max().unwrap_or(0);
        self.register(a6xx::HLSQ_INVALIDATE_CMD, stale);
        let storage = self.table(State::storage(first), register, count, STORAGE_WORDS)?;
        self.register(count_register, count);
        for uploaded in stages {
            programs(&uploaded.result.summary).try_for_each(|it| self.tables_of_stage(uploaded, it.stage, storage))?;
        }
        self.sets()?;
        self.border_table()
    }

    #[inline(never)]
    fn tables_of_stage(&mut self, uploaded: &Uploaded, stage: Stage, storage: Data) -> Result {
        let counts = slot_counts(uploaded);
        let [samplers, textures] = [a6xx::SP_XS_TEX_SAMP, a6xx::SP_XS_TEX_CONST].map(|all| register_of(stage, all));
        let samplers = self.table(State::samplers(stage), samplers, counts[SAMPLERS], SAMPLER_WORDS)?;
        let textures = self.table(State::textures(stage), textures, counts[TEXTURES], TEXTURE_WORDS)?;
        self.register(register_of(stage, a6xx::SP_XS_TEX_COUNT), counts[TEXTURES]);
        self.for_each_slot(uploaded, |this, resource, slot, descriptor| {
            let (table, words) = match table_of(&resource.binding) {
                TEXTURES => (textures, TEXTURE_WORDS),
                SAMPLERS => (samplers, SAMPLER_WORDS),
                UNIFORMS => {
                    this.load_inline(State::uniform_buffers(stage), slot, 1, 2);
                    return this.out.extend(&descriptor.words[..2]);
                }
                _ => (storage, STORAGE_WORDS),
            };
            this.out.copy(table, slot * this.chip.pick(words), descriptor.used_words());
        })
    }

    /// The stages of a draw share their sets.
    #[inline(never)]
    fn sets(&mut self) -> Result {
        let (job, mut addresses) = (self.job, Fixed([0; SETS as usize]));
        let supplies = job.stages().iter().flat_map(|stage| stage.result.supplies.iter());
        for supply in supplies.filter(|supply| supply.kind == SupplyKind::TableAddress && supply.index < SETS) {
            if addresses[supply.index] == 0 {
                addresses[supply.index] = self.set(supply.index)?;
            }
            self.address_register(supply.offset, addresses[supply.index] | u64::from(DESCRIPTORS_OF_64_BYTES));
        }
        if addresses.0.iter().any(|&address| address != 0) {
            let stale = if job.is_dispatch() { a6xx::invalidate::COMPUTE_SETS } else { a6xx::invalidate::DRAW_SETS };
            self.register(a6xx::HLSQ_INVALIDATE_CMD, stale);
        }
        Ok(())
    }

    #[inline(never)]
    fn set(&mut self, number: u32) -> Result<u64> {
        let job = self.job;
        let words_of = |_: &Resource| DESCRIPTOR_BYTES / 4;
        let set =
            job.write_table(self.out, job.stages(), number, words_of, |stage, resource, element, spare, entry| {
                job.descriptor(stage, resource, element, spare).map(|descriptor| entry.fill(descriptor.used_words()))
            })?;
        super::check_reach(job.cx, self.chip, set.address, 0).map(|()| set.address)
    }

    /// A packet of `count` descriptors, all null. Returns the position of the first.
    fn blank_packet(&mut self, state: State, count: u32, words: u32) -> u32 {
        if count != 0 {
            self.load_inline(state, 0, count, count * words);
        }
        let position = self.out.position();
        self.zeros(count * words);
        position
    }

    /// Fills in one of its descriptors.
    fn fill(&mut self, first: u32, slot: u32, words: &[u32]) {
        let start = first.wrapping_add(slot * words.len() as u32);
        (0..).zip(words).for_each(|(index, &word)| self.out.patch(start.wrapping_add(index), word));
    }

    #[inline(never)]
    pub fn tables_in_packets(&mut self) -> Result {
        let (chip, stage, mut counts) = (self.chip, Stage::Compute, slot_counts(self.job.first));
        let mut borders = Data::default();
        if chip.generation == 4 {
            // It takes its samplers in pairs, and reads one even for a fetch.
            counts[SAMPLERS] = 2 * counts[SAMPLERS].max(counts[TEXTURES].min(1)).div_ceil(2);
            borders = self.a4xx_border_table(counts[SAMPLERS])?;
            self.register(a4xx::TPL1_TP_TEX_COUNT, 0);
            self.register(a4xx::TPL1_TP_FS_TEX_COUNT, counts[TEXTURES] << 8);
        } else {
            self.border_table()?;
            self.registers(a5xx::TPL1_VS_TEX_COUNT, &[0; 4]);
            self.registers(a5xx::TPL1_FS_TEX_COUNT, &[0, counts[TEXTURES]]);
        }
        let [sampler_words, texture_words, storage_words] =
            [SAMPLER_WORDS, TEXTURE_WORDS, STORAGE_WORDS].map(|words| chip.pick(words));
        let samplers = self.blank_packet(State::samplers(stage), counts[SAMPLERS], sampler_words);
        let textures = self.blank_packet(State::textures(stage), counts[TEXTURES], texture_words);
        let (first_part, first_words) = (chip.generation - 4, storage_words - 2);
        let storage = [(first_part, first_words), (first_part + 1, 2)]
            .map(|(part, words)| self.blank_packet(State::storage_part(part), counts[STORAGE], words));

        self.for_each_slot(self.job.first, |this, resource, slot, descriptor| {
            let is_moved = resource.binding.place == Place::TextureSlot;
            let all = if is_moved { &descriptor.texture_words } else { &descriptor.words };
            let words = |from: u32, to: u32| all.get(from as usize..to as usize).unwrap_or_default();
            match table_of(&resource.binding) {
                TEXTURES => this.fill(textures, slot, words(0, texture_words)),
                SAMPLERS => {
                    this.fill(samplers, slot, words(0, sampler_words));
                    border_of(descriptor).into_iter().for_each(|color| this.a4xx_border(borders, slot, color));
                }
                STORAGE => {
                    this.fill(storage[0], slot, words(0, first_words));
                    this.fill(storage[1], slot, words(first_words, storage_words));
                }
                _ => {}
            }
        })
    }
}
