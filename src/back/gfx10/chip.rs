//! What differs between the two generations and the two wave sizes.

use super::isa::*;
use crate::api::{Request, Target};
use crate::arena::{Context, ErrorCode, Result};
use crate::back::machine::Class;

/// The VGPRs that an instruction can name.
pub const MAX_VGPRS: u32 = 256;
pub const MAX_SHARED_BYTES: u32 = 64 << 10;
pub const MAX_WORKGROUP_LANES: u32 = 1024;
/// A workgroup is spread over the four SIMDs of a workgroup processor.
const SIMDS_PER_GROUP: u32 = 4;
/// Registers times lanes in one SIMD.
const REGISTER_FILE_WORDS: u32 = 1024 * 32;

#[derive(Clone, Copy)]
pub struct Chip {
    pub wave_size: u32,
    pub generation: Generation,
    /// How many scattered address registers an image instruction may name.
    pub max_scattered_addresses: u32,
    /// Where a wave's number within its group is, in the group-info SGPR.
    pub wave_id_bits: (u32, u32),
    max_waves: u32,
    /// VGPRs are granted in blocks of this many words a wave.
    block_words: u32,
}

impl Chip {
    pub fn new(cx: &Context, request: &Request) -> Result<Self> {
        let wave_size = match request.state.wave_size {
            0 | 64 => 64,
            32 => 32,
            _ => return Err(cx.fail(ErrorCode::InvalidRequest, "the wave size must be 32 or 64")),
        };
        let generation = if request.target == Target::Gfx1010 { Generation::Gfx10_1 } else { Generation::Gfx10_3 };
        let (max_scattered_addresses, wave_id_bits, max_waves, block_words) = match generation {
            Generation::Gfx10_1 => (5, (6, 6), 20, 256),
            Generation::Gfx10_3 => (13, (20, 5), 16, 512),
        };
        Ok(Self { wave_size, generation, max_scattered_addresses, wave_id_bits, max_waves, block_words })
    }

    pub fn is_first_generation(&self) -> bool {
        self.generation == Generation::Gfx10_1
    }

    pub fn is_wave64(&self) -> bool {
        self.wave_size == 64
    }

    pub fn has_dot_products(&self) -> bool {
        !self.is_first_generation()
    }

    /// The class of a lane mask.
    pub fn mask(&self) -> Class {
        if self.is_wave64() { Class::new(SCALAR_FILE, 2, 2) } else { Class::new(SCALAR_FILE, 1, 1) }
    }

    /// The form of a 32-bit scalar opcode that works on a lane mask.
    pub fn on_mask(&self, opcode: Opcode) -> Opcode {
        if self.is_wave64() { opcode.widened() } else { opcode }
    }

    fn per_lane(&self, words: u32) -> u32 {
        if self.is_wave64() { words / 64 } else { words / 32 }
    }

    /// VGPRs are granted so many at a time. Shared ones take one such block, of which they are the halves.
    pub fn block_vgprs(&self) -> u32 {
        self.per_lane(self.block_words)
    }

    /// What a wave gets if it asks for `vgprs`. Any shared ones have the next numbers.
    pub fn granted_vgprs(&self, vgprs: u32) -> u32 {
        (vgprs.max(1) + self.block_vgprs() - 1) & !(self.block_vgprs() - 1)
    }

    /// How many waves of `vgprs` registers a SIMD holds.
    pub fn waves(&self, vgprs: u32) -> u32 {
        self.per_lane(REGISTER_FILE_WORDS).checked_div(self.granted_vgprs(vgprs)).unwrap_or(0).min(self.max_waves)
    }

    /// The most registers with which a SIMD holds `waves` waves.
    pub fn vgprs_for(&self, waves: u32) -> u32 {
        let share = self.per_lane(REGISTER_FILE_WORDS) / waves.max(1);
        (share & !(self.block_vgprs() - 1)).min(MAX_VGPRS)
    }

    /// The most registers that cost no more occupancy than `vgprs` do.
    pub fn round_to_occupancy(&self, vgprs: u32) -> u32 {
        self.vgprs_for(self.waves(vgprs))
    }

    pub fn waves_in_group(&self, lanes: u32) -> u32 {
        self.per_lane(lanes + self.wave_size - 1)
    }

    /// The VGPRs that hold so many spilled SGPRs, one in each lane.
    pub fn vgprs_for_sgpr_slots(&self, slots: u32) -> u32 {
        self.per_lane(slots + self.wave_size - 1)
    }

    /// The most registers with which a whole workgroup is resident at once.
    pub fn vgprs_for_group(&self, lanes: u32) -> u32 {
        self.vgprs_for(self.waves_in_group(lanes).div_ceil(SIMDS_PER_GROUP))
    }
}
