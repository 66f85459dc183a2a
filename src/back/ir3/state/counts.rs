//! The block of constants that tells a shader of its draw or dispatch. An indirect launch fills it from memory in one
//! piece, so its order and its alignment are the hardware's, and nothing else lies in it.

use super::super::chip::Chip;
use crate::api::{Stage, Supply, SupplyKind};
use crate::back::constants::Constants;

/// As `CP_DRAW_INDIRECT_MULTI` writes them.
const OF_DRAW: [SupplyKind; 3] = [SupplyKind::DrawIndex, SupplyKind::BaseVertex, SupplyKind::BaseInstance];
const ALL_AXES: u32 = 0b111;

/// Where an a4xx writes the figures of every dispatch, in words from the start of the block.
pub mod a4xx {
    pub const GROUP_COUNTS: u32 = 0;
    pub const DIMENSIONS: u32 = 3;
    /// Takes the figures that nobody has named.
    pub const SPARE: u32 = 4;
    pub const GROUP_SIZE: u32 = 8;
    pub const GROUP_ID: u32 = 12;
}

/// Whether a supply of this kind lies in the block.
#[cfg(feature = "launch")]
pub fn has(kind: SupplyKind) -> bool {
    kind == SupplyKind::GroupCount || OF_DRAW.contains(&kind)
}

/// The word of the constant file at which a result's block starts, if the code reads any of it.
#[cfg(feature = "launch")]
pub fn place(result: &crate::api::Compiled) -> Option<u32> {
    result.supplies.iter().find(|supply| has(supply.kind)).map(|supply| supply.offset & !3)
}

#[derive(Default)]
pub struct Counts {
    /// A bit for each word that is supplied.
    wanted: u32,
    /// In words of the constant file. An a4xx's workgroup id comes after `end`.
    pub start: u32,
    pub end: u32,
}

impl Counts {
    /// Notes that the code reads a supply, of any kind.
    pub fn note(&mut self, kind: SupplyKind) {
        self.wanted |= match OF_DRAW.iter().position(|&other| other == kind) {
            Some(word) => 1 << word,
            None if kind == SupplyKind::GroupCount => ALL_AXES,
            None => 0,
        };
    }

    /// Puts the block at or after word `free`, which is a multiple of the upload unit.
    pub fn place(&mut self, chip: &Chip, stage: Stage, free: u32) {
        (self.start, self.end) = match (stage, chip.generation) {
            (Stage::Compute, 4) => (free, free + a4xx::GROUP_ID),
            _ if self.wanted == 0 => (free, free),
            // To an indirect draw, a place of zero means none.
            (Stage::Vertex, 6) if free == 0 => (chip.upload_unit, 2 * chip.upload_unit),
            _ => (free, free + chip.upload_unit),
        };
    }

    pub fn supply(&self, stage: Stage, constants: &mut Constants) {
        for (word, kind) in (0..).zip(OF_DRAW).filter(|(word, _)| self.wanted >> word & 1 != 0) {
            let (kind, index) = if stage == Stage::Compute { (SupplyKind::GroupCount, word) } else { (kind, 0) };
            constants.skip(self.start + word - constants.words());
            constants.append(Supply { kind, index, words: 1, ..Supply::default() });
        }
        constants.skip(self.end - constants.words());
    }
}
