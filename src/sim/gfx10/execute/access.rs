//! Executes scalar, buffer, global, scratch and LDS accesses.
//!
//! The encodings differ only in how a lane's offset becomes a [`Place`]; the loads, stores and atomics are shared.

use anyhow::{Context, Result, bail, ensure};

use super::{Group, Wave, lanes};
use crate::sim::gfx10::Chip;
use crate::sim::gfx10::descriptor::{BufferDescriptor, IDENTITY_SWIZZLE};
use crate::sim::gfx10::isa::atomic::{Atomic, Operation};
use crate::sim::gfx10::isa::format::{Format, Number};
use crate::sim::gfx10::isa::*;

/// Where up to four bytes are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Memory(u64),
    Lds(u64),
    Scratch {
        lane: usize,
        offset: u64,
    },
    /// Beyond a buffer's range: loads give zero and stores are dropped.
    Nowhere,
}

/// One lane's access, apart from its address.
#[derive(Clone, Copy)]
struct Transfer {
    access: Access,
    lane: usize,
    data: [u32; 4],
    dst: Registers,
}

impl Transfer {
    fn new(wave: &Wave, access: Access, lane: usize, data: Registers, dst: Registers) -> Self {
        Transfer { access, lane, data: wave.words(data, lane), dst }
    }
}

fn element_address(format: Format, at: Option<u64>) -> Result<Option<u64>> {
    let size = format.bytes() as u64;
    let is_aligned = at.is_none_or(|at| at.is_multiple_of(size.min(4)));
    ensure!(is_aligned, "hazard: an element of {size} bytes is misaligned, which can hang the chip");
    Ok(at)
}

impl Group<'_> {
    pub(super) fn scalar_load(&mut self, wave: &mut Wave, load: &ScalarLoad) -> Result<()> {
        match load.action {
            ScalarLoadAction::Load => return self.scalar_words(wave, load),
            ScalarLoadAction::InvalidateCache => self.memory.invalidate_scalar_cache(),
            ScalarLoadAction::Time(period) => wave.write_scalar(load.dst, self.time(wave) / period),
        }
        Ok(())
    }

    fn scalar_words(&mut self, wave: &mut Wave, load: &ScalarLoad) -> Result<()> {
        let offset = wave.read_scalar(load.scalar_offset).wrapping_add_signed(load.offset.into()) & !3;
        let (base, size) = match load.base.count {
            2 => (wave.read_scalar(load.base), None),
            _ => {
                let buffer = BufferDescriptor::parse(wave.descriptor(load.base))?;
                (buffer.address, Some(u64::from(buffer.records) * u64::from(buffer.stride.max(1))))
            }
        };
        for (index, number) in (0..).zip(load.dst.numbers()).filter(|_| load.dst.first != NULL) {
            let offset = offset.wrapping_add(4 * index);
            wave.sgprs[number as usize] = match size {
                Some(size) if offset + 4 > size => 0,
                _ => self.memory.scalar_read(base.wrapping_add(offset) & !3, load.policy.glc)?,
            };
        }
        Ok(())
    }

    pub(super) fn buffer(&mut self, wave: &mut Wave, buffer: &Buffer) -> Result<()> {
        if buffer.access == Access::InvalidateCache || wave.exec() == 0 {
            return Ok(());
        }
        let mut descriptor = BufferDescriptor::parse(wave.descriptor(buffer.descriptor))?;
        if let Some(format) = buffer.format {
            (descriptor.format, descriptor.swizzle) = (format, IDENTITY_SWIZZLE);
        }
        let scalar_offset = wave.read(buffer.scalar_offset, Type::U32, 0) as u32;
        let (taken, returned) = buffer.access.words(buffer.policy.glc);
        let [data, dst] = [taken, returned].map(|count| Registers { count, ..buffer.data });
        // A descriptor without a format is an unbound buffer.
        let format = Format::from_code(descriptor.format);
        for lane in lanes(wave.exec()) {
            let address = wave.read_vector(buffer.address, lane);
            let (index, offset) = if buffer.indexed { (address as u32, address >> 32) } else { (0, address) };
            // The immediate wraps with the VGPR, but the scalar offset does not.
            let offset = u64::from((offset as u32).wrapping_add(buffer.offset));
            let locate = |skip, bytes| descriptor.locate(lane, index, offset + skip, scalar_offset, bytes);
            match (buffer.access, format) {
                (Access::LoadFormat(channels, packing), Some(format)) => {
                    let at = element_address(format, locate(0, format.bytes() as u32))?;
                    let values = self.load_element(format, descriptor.swizzle, at)?;
                    wave.set_channels(dst, packing, format.number, lane, values.into_iter().take(channels as usize));
                }
                (Access::LoadFormat(channels, packing), None) => {
                    wave.set_channels(dst, packing, Number::Uint, lane, (0..channels).map(|_| 0));
                }
                (Access::StoreFormat(channels, packing), Some(format)) => {
                    let channel = |index| wave.channel(data, packing, format.number, index, lane);
                    let values = [0, 1, 2, 3].map(|index| if index < channels { channel(index) } else { 0 });
                    if let Some(at) = element_address(format, locate(0, format.bytes() as u32))? {
                        self.memory.store(at, &format.pack(values).to_le_bytes()[..format.bytes()])?;
                    }
                }
                _ => self.transfer(wave, Transfer::new(wave, buffer.access, lane, data, dst), |skip, bytes| {
                    locate(skip, bytes).filter(|_| format.is_some()).map_or(Place::Nowhere, Place::Memory)
                })?,
            }
        }
        Ok(())
    }

    /// The channels of an element, which is in range as a whole or not at all.
    fn load_element(&mut self, format: Format, swizzle: u32, at: Option<u64>) -> Result<[u32; 4]> {
        let mut element = [0; 16];
        if let Some(at) = at {
            element[..format.bytes()].copy_from_slice(self.memory.read(at, format.bytes())?);
        }
        let (channels, mut values) = (format.unpack(u128::from_le_bytes(element)), [0; 4]);
        for (index, value) in (0..).zip(&mut values) {
            *value = match field(swizzle, 3 * index, 3) {
                0 => 0,
                1 => format.one(),
                select @ 4.. => channels[select as usize - 4],
                _ => bail!("the descriptor has a reserved DST_SEL"),
            };
        }
        Ok(values)
    }

    pub(super) fn flat(&mut self, wave: &mut Wave, flat: &Flat) -> Result<()> {
        if flat.segment == Segment::Scratch {
            let [low, high] = wave.flat_scratch.map(u64::from);
            ensure!(!wave.scratch.is_empty(), "the launch state grants no scratch");
            let ring = (high << 32 | low).wrapping_sub(wave.scratch_offset.into());
            let is_own = self.memory.require_lent("the scratch ring", ring, self.setup.scratch_ring_bytes);
            is_own.context("FLAT_SCR is not this wave's scratch")?;
        }
        let base = wave.read_scalar(flat.scalar_address).wrapping_add_signed(flat.offset.into());
        for lane in lanes(wave.exec()) {
            let address = base.wrapping_add(wave.read_vector(flat.address, lane));
            let transfer = Transfer::new(wave, flat.access, lane, flat.data, flat.dst);
            let bytes = 4 * u64::from(flat.data.count.max(flat.dst.count));
            let may_tear = flat.segment == Segment::Flat && self.setup.wgp_mode && self.program.chip == Chip::Gfx1010;
            ensure!(!may_tear || bytes == 4 || address % bytes.next_power_of_two() == 0, "hazard: misaligned FLAT");
            self.transfer(wave, transfer, |skip, _| match flat.segment {
                Segment::Scratch => Place::Scratch { lane, offset: address.wrapping_add(skip) },
                _ => Place::Memory(address.wrapping_add(skip)),
            })?;
        }
        Ok(())
    }

    pub(super) fn lds(&mut self, wave: &mut Wave, lds: &Lds) -> Result<()> {
        let (access, offsets) = match lds.action {
            LdsAction::One { access, .. } => (access, [Some(lds.offset), None]),
            LdsAction::Two { access, stride } => (access, [0, 8].map(|low| Some(field(lds.offset, low, 8) * stride))),
            LdsAction::Count(operation) => return self.count_lanes(wave, lds, operation),
            _ => return wave.exchange(lds),
        };
        let (bytes, words) = match access {
            Access::Load { bytes, .. } | Access::Store { bytes, .. } => (bytes, bytes.div_ceil(4)),
            Access::Atomic(atomic) => (4 * atomic.words, atomic.words),
            _ => (4, 1),
        };
        for lane in lanes(wave.exec()) {
            let base = wave.word(lds.address, 0, lane);
            for (index, offset) in offsets.into_iter().flatten().enumerate() {
                let address = base.wrapping_add(offset);
                ensure!(address.is_multiple_of(bytes.next_power_of_two()), "LDS address {address:#x} is misaligned");
                let dst = Registers::new(lds.dst.first + index as u32 * words, lds.dst.count.min(words));
                let mut transfer = Transfer::new(wave, access, lane, lds.data[index], dst);
                if matches!(access, Access::Atomic(atomic) if atomic.compares()) {
                    // Unlike the other encodings, DS has the expected value first.
                    let words = words as usize;
                    transfer.data.rotate_right(words);
                    transfer.data[..words].copy_from_slice(&wave.words(lds.data[1], lane)[..words]);
                }
                self.transfer(wave, transfer, |skip, _| Place::Lds(u64::from(address) + skip))?;
            }
        }
        Ok(())
    }

    /// `ds_append` and `ds_consume`.
    fn count_lanes(&mut self, wave: &mut Wave, lds: &Lds, operation: Operation) -> Result<()> {
        ensure!(lds.offset.is_multiple_of(4), "LDS address {:#x} is misaligned", lds.offset);
        let (exec, place) = (wave.exec(), Place::Lds(lds.offset.into()));
        let old = self.load(wave, place, 4)?;
        let mut counter = [old];
        Atomic { operation, words: 1 }.apply(&mut counter, [exec.count_ones(), 0, 0, 0]);
        self.store(wave, place, 4, counter[0])?;
        // Only the upper half of a wave64 is atomic, so another wave can make what the lower half read out of date.
        let may_be_stale = self.has_several_waves && exec >> 32 != 0;
        for lane in lanes(exec) {
            *wave.word_mut(lds.dst, 0, lane) = if may_be_stale && lane < 32 { self.setup.poison } else { old };
        }
        Ok(())
    }

    /// `place` finds so many bytes, so far into the access.
    fn transfer(&mut self, wave: &mut Wave, transfer: Transfer, place: impl Fn(u64, u32) -> Place) -> Result<()> {
        let Transfer { access, lane, data, dst } = transfer;
        match access {
            Access::Load { bytes, signed, part } => {
                let size = bytes.min(4);
                for index in 0..dst.count {
                    let raw = self.load(wave, place(4 * u64::from(index), size), size)?;
                    let value = if signed { signed_field(raw, 0, 8 * size) as u32 } else { raw };
                    let register = wave.word_mut(dst, index, lane);
                    *register = part.insert(*register, value);
                }
            }
            Access::Store { bytes, part } => {
                for (skip, word) in (0..bytes.into()).step_by(4).zip(data) {
                    self.store(wave, place(skip, bytes.min(4)), bytes.min(4), word >> part.low)?;
                }
            }
            Access::Atomic(atomic) => {
                let bytes = 4 * atomic.words;
                let whole = place(0, bytes);
                let is_misaligned = matches!(whole, Place::Memory(address) if address % u64::from(bytes) != 0);
                ensure!(!is_misaligned, "an atomic is misaligned");
                let places = [whole, if whole == Place::Nowhere { whole } else { place(4, 4) }];
                let (places, mut value) = (&places[..atomic.words as usize], [0; 2]);
                for (word, &place) in value.iter_mut().zip(places) {
                    if self.tallies.contains(&place) {
                        self.unsettled.remove(&place);
                    }
                    *word = self.load(wave, place, 4)?;
                }
                (0..dst.count).for_each(|index| *wave.word_mut(dst, index, lane) = value[index as usize]);
                atomic.apply(&mut value, data);
                for (word, &place) in value.into_iter().zip(places) {
                    self.store(wave, place, 4, word)?;
                    self.tallies.extend(wave.stored.last().filter(|&&last| last == place));
                }
            }
            Access::LoadFormat(..) | Access::StoreFormat(..) | Access::InvalidateCache => {}
        }
        Ok(())
    }

    fn load(&mut self, wave: &mut Wave, place: Place, bytes: u32) -> Result<u32> {
        if !self.unsettled.is_empty()
            && let Some(&writer) = self.unsettled.get(&place).filter(|&&writer| writer != wave.index)
        {
            bail!("missing wait: the store of wave {writer} to this address was still in flight at the barrier");
        }
        let found: &[u8] = match place {
            Place::Memory(address) => {
                self.memory.touch(address, self.setup.poison)?;
                self.memory.read(address, bytes as usize)?
            }
            _ => self.on_chip(wave, place, bytes)?,
        };
        Ok(found.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    fn store(&mut self, wave: &mut Wave, place: Place, bytes: u32, value: u32) -> Result<()> {
        let needs_wait = matches!(place, Place::Lds(_)) || (matches!(place, Place::Memory(_)) && self.setup.wgp_mode);
        if needs_wait && self.has_several_waves {
            wave.stored.push(place);
            self.tallies.remove(&place);
        }
        let value = &value.to_le_bytes()[..bytes as usize];
        match place {
            Place::Memory(address) => {
                self.memory.touch(address, self.setup.poison)?;
                self.memory.store(address, value)?;
            }
            Place::Nowhere => {}
            _ => self.on_chip(wave, place, bytes)?.copy_from_slice(value),
        }
        Ok(())
    }

    /// The bytes of a place in LDS or scratch. Any other place has none.
    fn on_chip<'a>(&'a mut self, wave: &'a mut Wave, place: Place, bytes: u32) -> Result<&'a mut [u8]> {
        let per_lane = self.setup.scratch_bytes_per_lane as usize;
        let (name, space, offset) = match place {
            Place::Lds(offset) => ("LDS", &mut self.lds[..], offset),
            Place::Scratch { lane, offset } => ("scratch", &mut wave.scratch[lane * per_lane..][..per_lane], offset),
            Place::Memory(_) | Place::Nowhere => return Ok(&mut []),
        };
        let size = space.len();
        let found = space.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes as usize));
        found.with_context(|| format!("{name} address {offset:#x} is beyond the {size} bytes declared"))
    }
}

impl Wave {
    /// The DS opcodes that move data between lanes, within each half of a wave64. A lane that is off gives zero.
    fn exchange(&mut self, lds: &Lds) -> Result<()> {
        ensure!(lds.action != LdsAction::Swizzle || lds.offset < 0xe000, "the swizzles for an FFT are not modelled");
        let (exec, pattern) = (self.exec(), lds.offset as usize);
        let data = if lds.action == LdsAction::Swizzle { lds.address } else { lds.data[0] };
        let mut results = [0; 64];
        for lane in lanes(exec) {
            let partner = match lds.action {
                // A rotation, of the bits of the lane's number that the mask leaves out.
                LdsAction::Swizzle if lds.offset >= 0xc000 => {
                    let amount = pattern >> 5 & 31;
                    lane & pattern | (lane + if flag(lds.offset, 10) { 32 - amount } else { amount }) & !pattern
                }
                LdsAction::Swizzle if flag(lds.offset, 15) => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
                LdsAction::Swizzle => (lane & pattern | pattern >> 5) ^ pattern >> 10,
                _ => self.word(lds.address, 0, lane).wrapping_add(lds.offset) as usize / 4,
            };
            let partner = lane & 32 | partner & 31;
            let (from, to) = if lds.action == LdsAction::Permute { (lane, partner) } else { (partner, lane) };
            if exec >> from & 1 != 0 {
                results[to] = self.word(data, 0, from);
            }
        }
        lanes(exec).for_each(|lane| *self.word_mut(lds.dst, 0, lane) = results[lane]);
        Ok(())
    }
}
