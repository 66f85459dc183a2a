//! Promotes parts of uniform buffers to the constant file, where an operand reads them at no cost.
//!
//! Loads are taken in order. Each extends a range that it touches, or starts one, for as long as there is room.

use crate::api::{ResourceKind, Supply, SupplyKind};
use crate::back::constants::Constants;
use crate::back::resources::Resources;
use crate::ir::{Inst, ResourceId};
use crate::passes::Shader;

/// A stage's share of the constant file.
pub const CONSTANT_WORDS: u32 = 1024;
/// Where literals stop, to leave room for what the driver supplies.
pub const LITERALS_END: u32 = 928;
/// Where ranges stop. An indexed array stops sooner, to leave room for the plain uniforms that come after it.
const RANGES_END: u32 = 832;
const ARRAYS_END: u32 = 704;
const MAX_RANGES: usize = 16;

/// Some words of a buffer.
#[derive(Clone, Copy)]
struct Range {
    resource: ResourceId,
    first: u32,
    end: u32,
}

impl Range {
    /// The words that a `LoadUniform` may read.
    #[inline]
    fn of(shader: &Shader, load: &Inst) -> Self {
        let (address, wave_size) = (load.args[0], shader.capabilities.wave_size);
        let reach =
            if address.is_some() { shader.program.known_in(&shader.interface, wave_size, address).bound } else { 0 };
        Self { resource: ResourceId(load.object), first: load.imm / 4, end: load.imm.saturating_add(reach) / 4 + 1 }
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
}

impl Ranges {
    /// The word of the constant file that `load` reads when its address is zero.
    #[inline]
    pub fn place_of(&self, shader: &Shader, load: &Inst) -> Option<u32> {
        let (wanted, mut offset) = (Range::of(shader, load), 0);
        self.ranges.iter().find_map(|range| {
            offset += range.words();
            let holds = range.resource == wanted.resource && range.first <= wanted.first && wanted.end <= range.end;
            holds.then(|| offset - (range.end - wanted.first))
        })
    }

    /// Makes room for what `load` may read, in whole units, and returns whether there was any.
    pub fn promote(&mut self, shader: &Shader, load: &Inst, unit: u32) -> bool {
        let exact = Range::of(shader, load);
        let wanted = Range { first: exact.first & !(unit - 1), end: (exact.end + unit - 1) & !(unit - 1), ..exact };
        let room = if load.args[0].is_some() { ARRAYS_END } else { RANGES_END }.saturating_sub(self.words);
        for range in self.ranges.iter_mut().filter(|range| range.resource == wanted.resource) {
            let joined = Range { first: range.first.min(wanted.first), end: range.end.max(wanted.end), ..wanted };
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

    pub fn words(&self) -> u32 {
        self.words
    }

    /// Starts the constant file with the ranges.
    pub fn supply(&self, shader: &Shader, resources: &Resources, constants: &mut Constants) {
        for range in &self.ranges {
            let (kind, index, first) = match shader.interface.resources[range.resource].kind {
                ResourceKind::PushConstants => (SupplyKind::PushConstants, range.first, 0),
                _ => (SupplyKind::UniformRange, resources.entry(range.resource), range.first),
            };
            constants.append(Supply { kind, index, first, words: range.words(), ..Supply::default() });
        }
    }
}
