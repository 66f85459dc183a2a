//! Which work is under way and which caches are stale. Every launch takes effect at once, so the flushes and the waits
//! that the hardware would need are checked instead of imitated.

use anyhow::{Result, bail, ensure};

use super::state::{CP_COHER_START_DELAY, GE_MULTI_PRIM_IB_RESET_EN, RING_REGISTERS};
use crate::sim::gfx10::Gpu;
use crate::sim::gfx10::isa::{field, flag};

// An event's type, under its index.
const CS_PARTIAL_FLUSH: u32 = 0x407;
const VS_PARTIAL_FLUSH: u32 = 0x40f;
const PS_PARTIAL_FLUSH: u32 = 0x410;
const CACHE_FLUSH_AND_INV_TS_EVENT: u32 = 0x514;
const SO_VGTSTREAMOUT_FLUSH: u32 = 0x1f;
const VGT_FLUSH: u32 = 0x24;
const SQ_NON_EVENT: u32 = 0x26;
const FLUSH_AND_INV_DB_META: u32 = 0x2c;
const FLUSH_AND_INV_CB_META: u32 = 0x2e;

/// The bits of `GCR_CNTL` that drop a cache.
const CACHES: [(u32, &str); 5] = [(0, "instruction"), (7, "scalar"), (8, "vector"), (9, "level 1"), (14, "level 2")];
const GLK_INV: u32 = 7;
const GLV_INV: u32 = 8;
const GL2_WB: u32 = 15;
/// In the first word of `RELEASE_MEM`.
const RELEASE_GL2_WB: u32 = 21;

/// A word that is written once all work before it has left the pipe.
struct Fence {
    address: u64,
    value: u32,
    writes_back: bool,
}

/// The steps by which the command processor gets stream-out's offsets. Until the last, a draw may still move them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Offsets {
    #[default]
    Moving,
    FlagCleared,
    Flushed,
    Settled,
}

#[derive(Default)]
pub struct Order {
    offsets: Offsets,
    /// The event of the packet just before.
    pub last_event: Option<u32>,
    /// All the bits of `GCR_CNTL` so far. At first each cache holds what an earlier submission left.
    acquired: u32,
    /// An earlier submission may have ended with an NGG draw.
    has_left_ngg: bool,
    has_drawn_since_vgt_flush: bool,
    is_dispatching: bool,
    is_drawing: bool,
    holds_color_or_depth: bool,
    /// Level 2 holds stores that memory lacks.
    holds_stores: bool,
    fence: Option<Fence>,
}

impl Order {
    pub fn event(&mut self, event: u32) -> Result<()> {
        match event {
            CS_PARTIAL_FLUSH => self.is_dispatching = false,
            PS_PARTIAL_FLUSH => self.is_drawing = false,
            VGT_FLUSH => (self.has_left_ngg, self.has_drawn_since_vgt_flush) = (true, false),
            SO_VGTSTREAMOUT_FLUSH if self.offsets == Offsets::FlagCleared => self.offsets = Offsets::Flushed,
            SO_VGTSTREAMOUT_FLUSH => {}
            VS_PARTIAL_FLUSH | SQ_NON_EVENT | FLUSH_AND_INV_DB_META | FLUSH_AND_INV_CB_META => {}
            _ => bail!("event {event:#x} is not modelled"),
        }
        self.last_event = Some(event);
        Ok(())
    }

    /// Waves that are still running can fill a cache again, so it does nothing for them.
    pub fn acquire(&mut self, caches: u32, gpu: &mut Gpu) -> Result<()> {
        gpu.registers.require(CP_COHER_START_DELAY)?;
        self.acquired |= caches;
        if !self.is_dispatching && !self.is_drawing {
            self.holds_stores &= !flag(caches, GL2_WB);
            if flag(caches, GLK_INV) {
                gpu.memory.invalidate_scalar_cache();
            }
            if flag(caches, GLV_INV) {
                gpu.textures.clear();
            }
        }
        Ok(())
    }

    pub fn release(&mut self, event: u32, selects: u32, address: u64, value: u32) -> Result<()> {
        const ONE_WORD_AFTER_CONFIRMATION: u32 = 1 << 29 | 3 << 24;
        let is_known = field(event, 0, 12) == CACHE_FLUSH_AND_INV_TS_EVENT && selects == ONE_WORD_AFTER_CONFIRMATION;
        ensure!(is_known, "a release of {event:#x} with {selects:#x} is not modelled");
        self.fence = Some(Fence { address, value, writes_back: flag(event, RELEASE_GL2_WB) });
        Ok(())
    }

    pub fn wait(&mut self, test: u32, address: u64, value: u32, gpu: &mut Gpu) -> Result<()> {
        const EQUAL_IN_MEMORY: u32 = 0x13;
        ensure!(test == EQUAL_IN_MEMORY, "a wait of kind {test:#x} is not modelled");
        gpu.memory.touch(address, gpu.poison)?;
        if gpu.memory.read_words(address, 1)? == [value] {
            // A stale value ends the wait at once.
            return Ok(());
        }
        let Some(fence) = self.fence.take().filter(|fence| (fence.address, fence.value) == (address, value)) else {
            bail!("the command processor waits for ever");
        };
        (self.is_drawing, self.holds_color_or_depth) = (false, false);
        self.holds_stores &= !fence.writes_back || self.is_dispatching;
        gpu.memory.store(address, &value.to_le_bytes())
    }

    pub fn clear_offsets_flag(&mut self) {
        self.offsets = Offsets::FlagCleared;
    }

    /// A flag that was never cleared may be set already, and ends the wait at once.
    pub fn wait_for_offsets_flag(&mut self) -> Result<()> {
        ensure!(self.offsets != Offsets::FlagCleared, "the command processor waits for ever");
        if self.offsets == Offsets::Flushed {
            self.offsets = Offsets::Settled;
        }
        Ok(())
    }

    pub fn check_offsets_are_settled(&self) -> Result<()> {
        ensure!(self.offsets == Offsets::Settled, "missing flush: an earlier draw may still move stream-out's offsets");
        Ok(())
    }

    pub fn check_write(&self, register: u32, last_event: Option<u32>) -> Result<()> {
        if RING_REGISTERS.contains(&register) {
            ensure!(self.has_left_ngg && !self.has_drawn_since_vgt_flush, "the rings may move only after VGT_FLUSH");
        }
        let is_delayed = register != GE_MULTI_PRIM_IB_RESET_EN || last_event == Some(SQ_NON_EVENT);
        ensure!(is_delayed, "hazard: a change of primitive restart needs SQ_NON_EVENT before it");
        Ok(())
    }

    pub fn start_dispatch(&mut self) -> Result<()> {
        self.is_dispatching = true;
        self.start()
    }

    pub fn start_draw(&mut self) -> Result<()> {
        ensure!(self.has_left_ngg, "hazard: the first draw needs VGT_FLUSH, in case the last one used NGG");
        (self.is_drawing, self.holds_color_or_depth, self.has_drawn_since_vgt_flush) = (true, true, true);
        self.offsets = Offsets::Moving;
        self.start()
    }

    fn start(&mut self) -> Result<()> {
        if let Some((_, name)) = CACHES.iter().find(|&&(bit, _)| !flag(self.acquired, bit)) {
            bail!("missing flush: the {name} cache may hold what an earlier submission left");
        }
        // A fence does not wait for later work.
        (self.holds_stores, self.fence) = (true, None);
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        ensure!(!self.is_dispatching && !self.is_drawing, "missing wait: the stream ends while its shaders run");
        ensure!(!self.holds_color_or_depth, "missing flush: colour and depth are still in their caches");
        ensure!(!self.holds_stores, "missing flush: the shaders' stores are still in the level 2 cache");
        Ok(())
    }
}

/// `WRITE_DATA`.
pub fn write(control: u32, address: u64, value: u32, gpu: &mut Gpu) -> Result<()> {
    const TO_MEMORY_CONFIRMED: u32 = 0x10_0500;
    ensure!(control == TO_MEMORY_CONFIRMED, "a write of kind {control:#x} is not modelled");
    gpu.memory.touch(address, gpu.poison)?;
    gpu.memory.store(address, &value.to_le_bytes())
}
