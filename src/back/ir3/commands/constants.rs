//! Fills a stage's constant file from its supplies. Ranges of uniform buffers are fetched by the command processor, and
//! each run of other words is carried in one packet. Both move whole vec4.

use super::super::descriptors::{MAX_UNIFORM_BYTES, split_address};
use super::super::state::counts;
use super::Emitter;
use super::packets::State;
use super::program::Program;
use crate::api::{Format, Supply, SupplyKind, SupplyPlace, Uploaded};
use crate::arena::{Fixed, Result};

/// The words of the largest constant file.
const FILE_WORDS: u32 = 2048;

/// Whether its words go into a packet. The counts of a launch are loaded with the launch.
fn is_inline(supply: &Supply, file: SupplyPlace) -> bool {
    supply.place == file && supply.kind != SupplyKind::UniformRange && !counts::has(supply.kind)
}

fn end_of(supply: &Supply) -> u32 {
    supply.offset.saturating_add(supply.words)
}

impl<'j> Emitter<'_, 'j, '_> {
    #[inline(never)]
    pub fn constants(&mut self, stage: &Uploaded<'j>, program: &Program) -> Result {
        let (state, file) = (State::constants(program.stage), program.constants);
        let mut rest = &stage.result.supplies[..];
        while let [first, later @ ..] = rest {
            self.job
                .cx
                .require(first.place == SupplyPlace::Register || end_of(first) <= FILE_WORDS, "a supply is damaged")?;
            if !is_inline(first, file) {
                if first.kind == SupplyKind::UniformRange && first.place == file {
                    self.uniform_range(stage, first, state)?;
                }
                rest = later;
                continue;
            }
            let (mut end, mut count) = (end_of(first), 1);
            for next in later {
                if !is_inline(next, file) || !(end..=end | 3).contains(&next.offset) || end_of(next) > FILE_WORDS {
                    break;
                }
                (end, count) = (end_of(next), count + 1);
            }
            let (run, after) = rest.split_at_checked(count).unwrap_or_default();
            let (mut word, units) = (first.offset & !3, end.div_ceil(4) - first.offset / 4);
            self.load_inline(state, word / 4, units, 4 * units);
            for supply in run {
                self.zeros(supply.offset - word);
                self.supply(stage, supply)?;
                word = end_of(supply);
            }
            self.zeros(end.wrapping_neg() % 4);
            rest = after;
        }
        Ok(())
    }

    /// The buffer and the range start an upload unit, so the rest of the last unit lies in the same page.
    fn uniform_range(&mut self, stage: &Uploaded<'j>, supply: &Supply, state: State) -> Result {
        let range = self.job.range(self.job.bound(stage, self.job.resource_of(stage, supply)?, 0)?)?;
        let address = range.address.wrapping_add(4 * u64::from(supply.first));
        self.job.cx.require(address & 63 == 0, "a uniform buffer's dynamic offset is not a multiple of 64")?;
        self.load(state, supply.offset / 4, 4 * supply.words.div_ceil(16), address);
        Ok(())
    }

    fn supply(&mut self, stage: &Uploaded<'j>, supply: &Supply) -> Result {
        for index in 0..supply.words {
            let word = match supply.kind {
                SupplyKind::BufferAddress | SupplyKind::BufferSize | SupplyKind::ImageLayout => {
                    self.of_resource(stage, supply, index)?
                }
                SupplyKind::OffchipRingAddress | SupplyKind::FactorRingAddress if cfg!(feature = "tessellation") => {
                    Fixed(split_address(self.ring_address(supply.kind)))[supply.index.min(1)]
                }
                _ => self.job.supplied(stage, supply, index)?,
            };
            self.out.push(word);
        }
        Ok(())
    }

    /// What the code of an a4xx or an a5xx reaches a resource with, and checks against.
    #[inline(never)]
    fn of_resource(&self, stage: &Uploaded<'j>, supply: &Supply, index: u32) -> Result<u32> {
        let (resource, spare) = (self.job.resource_of(stage, supply)?, &mut Default::default());
        let shift = match supply.kind {
            SupplyKind::ImageLayout => 2,
            SupplyKind::BufferAddress => self.chip.address_words() - 1,
            _ => 0,
        };
        let descriptor = self.job.descriptor(stage, resource, supply.first.wrapping_add(index >> shift), spare)?;
        let (view, level, [low, high]) =
            (&descriptor.view, &descriptor.base_level, split_address(descriptor.view.address));
        let words = match supply.kind {
            SupplyKind::ImageLayout => {
                let texel = Format::from_vulkan(view.format).map_or(0, Format::bytes);
                [texel, level.row_pitch, level.slice_pitch as u32, low]
            }
            SupplyKind::BufferAddress => [low, high, 0, 0],
            _ => [view.bytes.try_into().unwrap_or(u32::MAX); 4],
        };
        Ok(Fixed(words)[index & ((1 << shift) - 1)])
    }

    /// Fails if an a6xx could not reach all of a block through its descriptor.
    pub fn check_block(&self, bytes: u32) -> Result {
        if bytes > MAX_UNIFORM_BYTES {
            return Err(self.job.cx.over_limit("bytes in a uniform block", MAX_UNIFORM_BYTES));
        }
        Ok(())
    }
}
