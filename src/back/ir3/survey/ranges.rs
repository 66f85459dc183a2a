//! Promotes parts of uniform buffers to the constant file, where an operand reads them at no cost.
//!
//! Loads are taken in order. Each extends a range that it touches, or starts one, for as long as there is room.

use super::super::chip::Chip;
use super::super::stages;
use super::super::state::counts::Counts;
use crate::api::{ResourceKind, Stage, Supply, SupplyKind};
use crate::back::constants::Constants;
use crate::back::resources::Resources;
use crate::ir::{Inst, Interface, ResourceId};
use crate::passes::Shader;

/// A stage's share of the constant file. This and the next five are subject to [`halvings`].
const CONSTANT_WORDS: u32 = 1024;
/// Where literals stop, to leave room for what the driver supplies.
pub const LITERALS_END: u32 = 928;
/// Where ranges stop. An indexed array stops sooner, to leave room for the plain uniforms that come after it.
const RANGES_END: u32 = 832;
const ARRAYS_END: u32 = 704;
/// Constant arrays of more words than this, in all, are read from the upload.
const MAX_ARRAY_WORDS: u32 = 256;
/// The most that the results of a preamble take from the ranges.
pub const PREAMBLE_WORDS: u32 = 256;
const MAX_RANGES: usize = 16;
/// Of the words after [`LITERALS_END`], those for the sizes and addresses of resources. The rest are for single values.
const RESOURCE_WORDS: u32 = 88;
/// The most that those sizes and addresses can take: full tables of uniform buffers and of images.
const MAX_RESOURCE_WORDS: u32 = 32 * (BUFFER_WORDS + IMAGE_WORDS);
const BUFFER_WORDS: u32 = 3;
const IMAGE_WORDS: u32 = 7;
/// Each resource has two supplies, and a run of literals may follow each. With more, those could fill the result.
const MAX_RESOURCES_WITH_LITERALS: u32 = 48;

/// An a6xx hangs if the stages of a draw have more than 2048 words in all, and a fragment shader may take half. So each of
/// the four programs that tessellation and geometry can make has a quarter of a share.
pub fn halvings(interface: &Interface) -> u8 {
    let is_one_of_four = stages::chain_of(interface).is_some() || interface.stage == Stage::TessEvaluation;
    if stages::IS_BUILT && is_one_of_four { 2 } else { 0 }
}

/// Some words of a buffer.
#[derive(Clone, Copy)]
struct Range {
    resource: ResourceId,
    first: u32,
    end: u32,
    /// The word after the last that the code may read. A buffer need not have the padding from there to `end`.
    reach: u32,
}

impl Range {
    /// The words that a `LoadUniform` may read.
    #[inline]
    fn of(shader: &Shader, load: &Inst) -> Self {
        let first = load.offset() / 4;
        let end = shader.uniform_reach(load).div_ceil(4).max(first + 1);
        Self { resource: load.resource(), first, end, reach: end }
    }

    fn holds(&self, other: &Self) -> bool {
        self.resource == other.resource && self.first <= other.first && other.end <= self.end
    }

    fn words(&self) -> u32 {
        self.end - self.first
    }
}

#[derive(Default)]
pub struct Ranges {
    /// They lie in the constant file in this order, from its start.
    ranges: heapless::Vec<Range, MAX_RANGES>,
    words: u32,
    /// Follows the ranges.
    pub counts: Counts,
    /// The results of the preamble follow the counts.
    precomputed: u32,
    /// The words that ranges and literals give up to a shader's many resources.
    ceded: u32,
    has_room_for_literals: bool,
    halvings: u8,
    /// The words of the shader's constant arrays, if they follow the counts.
    array_words: u32,
}

impl Ranges {
    /// Keeps room for the preamble's results, and for the sizes and addresses that guard each access before a6xx. Call it
    /// first.
    pub fn reserve(&mut self, shader: &Shader, chip: &Chip, precomputed: u32) {
        use ResourceKind::*;
        (self.precomputed, self.halvings) = (precomputed, halvings(&shader.interface));
        let (mut words, mut count) = (0u32, 0);
        for declared in shader.interface.resources.iter().filter(|_| !chip.is_a6xx()) {
            let each = match declared.kind {
                Texture | UniformTexelBuffer | Sampler => continue,
                StorageImage | StorageTexelBuffer => IMAGE_WORDS,
                _ => BUFFER_WORDS,
            };
            let all = if declared.count == 0 { MAX_RESOURCE_WORDS } else { declared.count.saturating_mul(each) };
            (words, count) = (words.saturating_add(all), count + 1);
        }
        self.ceded = words.min(MAX_RESOURCE_WORDS).saturating_sub(RESOURCE_WORDS);
        self.has_room_for_literals = count <= MAX_RESOURCES_WITH_LITERALS;
        self.array_words = Some(shader.interface.constants.len())
            .filter(|&words| words <= self.share_of(MAX_ARRAY_WORDS))
            .unwrap_or(0);
    }

    fn share_of(&self, words: u32) -> u32 {
        words.unbounded_shr(self.halvings.into())
    }

    /// The most words that the program's constant file may have.
    pub fn file_words(&self) -> u32 {
        self.share_of(CONSTANT_WORDS)
    }

    /// The word of the constant file at which the constant arrays start, if they are there.
    pub fn place_of_arrays(&self) -> Option<u32> {
        // The workgroup id of an a4xx takes a vec4 after the counts.
        (self.array_words != 0).then(|| self.words().next_multiple_of(4) + 4)
    }

    /// The word of the constant file at which literals must stop.
    pub fn literals_end(&self) -> u32 {
        if self.has_room_for_literals { self.share_of(LITERALS_END) - self.ceded } else { 0 }
    }

    /// The word of the constant file that `load` reads when its address is zero.
    #[inline]
    pub fn place_of(&self, shader: &Shader, load: &Inst) -> Option<u32> {
        let (wanted, mut offset) = (Range::of(shader, load), 0);
        self.ranges.iter().find_map(|range| {
            offset += range.words();
            let is_supplied = range.holds(&wanted) && wanted.end <= range.reach;
            is_supplied.then(|| offset - (range.end - wanted.first))
        })
    }

    /// Makes room for what `load` may read, in whole units, and returns whether there was any.
    pub fn promote(&mut self, shader: &Shader, load: &Inst, unit: u32) -> bool {
        let exact = Range::of(shader, load);
        if let Some(range) = self.ranges.iter_mut().find(|range| range.holds(&exact)) {
            range.reach = range.reach.max(exact.reach);
            return true;
        }
        let wanted = Range { first: exact.first & !(unit - 1), end: (exact.end + unit - 1) & !(unit - 1), ..exact };
        let room = self
            .share_of(if load.address().is_some() { ARRAYS_END } else { RANGES_END })
            .saturating_sub(self.words + self.ceded + self.array_words + self.precomputed);
        for range in self.ranges.iter_mut().filter(|range| range.resource == wanted.resource) {
            let (first, end) = (range.first.min(wanted.first), range.end.max(wanted.end));
            let joined = Range { first, end, reach: range.reach.max(wanted.reach), ..wanted };
            let growth = joined.words() - range.words();
            if growth <= room.min(wanted.words() + unit) {
                (*range, self.words) = (joined, self.words + growth);
                return true;
            }
        }
        let fits = wanted.words() <= room && self.ranges.push(wanted).is_ok();
        self.words += if fits { wanted.words() } else { 0 };
        fits
    }

    /// Call it after the last promotion.
    pub fn close(&mut self, shader: &Shader, chip: &Chip) {
        self.counts.place(chip, shader.interface.stage, self.words);
    }

    /// The word of the constant file that holds a result of the preamble.
    pub fn place_of_result(&self, index: u32) -> u32 {
        self.counts.end + index
    }

    /// Of the ranges, the counts and the preamble's results. On an a4xx the workgroup id comes next.
    pub fn words(&self) -> u32 {
        self.counts.end + self.precomputed
    }

    /// Starts the constant file with the ranges and the counts.
    #[inline(never)]
    pub fn supply(&self, shader: &Shader, resources: &Resources, constants: &mut Constants) {
        for range in &self.ranges {
            let (kind, index, first) = match shader.interface.resources[range.resource].kind {
                ResourceKind::PushConstants => (SupplyKind::PushConstants, range.first, 0),
                _ => (SupplyKind::UniformRange, resources.entry(range.resource), range.first),
            };
            constants.append(Supply { kind, index, first, words: range.reach - range.first, ..Supply::default() });
            constants.skip(range.end - range.reach);
        }
        self.counts.supply(shader.interface.stage, constants);
        constants.skip(self.precomputed);
        constants.skip(self.place_of_arrays().map_or(0, |place| place - self.words()));
        constants.add_arrays(&shader.interface.constants, self.place_of_arrays());
    }
}
