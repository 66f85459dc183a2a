//! The `LAUNCH` method. The cores work on copies of the `g[]` slots, and what they changed goes back to memory.

use anyhow::{Context, Result, ensure};

use super::super::methods::compute::GLOBAL;
use super::super::{Global, ProgramKind};
use super::Engine;
use super::textures::in_gobs;

const SLOTS: u32 = 16;
const LINEAR: u32 = 1;

/// A slot's copy, and where that came from.
struct Slot {
    number: usize,
    address: u64,
    before: Global,
}

impl Slot {
    fn address_of(&self, word: usize) -> u64 {
        let byte = 4 * word as u64;
        self.address + self.before.row_bytes.map(u64::from).map_or(byte, |row| in_gobs(row, byte % row, byte / row))
    }
}

impl Engine<'_> {
    pub(super) fn dispatch(&mut self) -> Result<()> {
        let mut slots = Vec::new();
        for number in 0..SLOTS {
            slots.extend(self.slot(number).with_context(|| format!("in g{number}[]"))?);
        }
        let code = self.code(ProgramKind::Compute)?;
        let mut gpu = self.load(&code)?;
        slots.iter().for_each(|slot| gpu.globals[slot.number] = Some(slot.before.clone()));
        gpu.launch()?;
        for slot in slots {
            let (before, after) = (&slot.before, gpu.globals[slot.number].take().unwrap_or_default());
            if after.words == before.words {
                continue;
            }
            for (index, word) in after.words.iter().enumerate().filter(|&(index, &word)| word != before.words[index]) {
                let excess = if index + 1 == before.words.len() { before.excess_bytes as usize } else { 0 };
                self.machine.memory.store(slot.address_of(index), &word.to_le_bytes()[..4 - excess])?;
            }
            self.caches.note_store(slot.address..slot.address + 4 * after.words.len() as u64);
        }
        Ok(())
    }

    fn slot(&mut self, number: u32) -> Result<Option<Slot>> {
        let first = GLOBAL + 0x20 * number;
        let Some(address) = self.compute.address(first).ok().filter(|&address| address != 0) else { return Ok(None) };
        let [pitch, limit, mode] = [8, 12, 16].map(|offset| self.compute.required(first + offset));
        let (pitch, limit, mode) = (pitch?, limit?, mode?);
        ensure!(address.is_multiple_of(256), "the address {address:#x} is not aligned");
        let mut slot = Slot { number: number as usize, address, before: Global::default() };
        if mode == LINEAR {
            ensure!(limit == 0 || limit & 0xff == 0xff, "the limit {limit:#x} does not end a block of 256 bytes");
            if self.machine.memory.require_lent("g[]", address, 1).is_ok() {
                self.commit("g[]", address, limit as usize + 1)?;
            }
            (slot.before.words, slot.before.excess_bytes) = self.mapped_words(address, limit as usize + 1);
        } else {
            let (row_bytes, rows) = ((limit & 0xffff) + 1, (limit >> 16) + 1);
            ensure!(mode == 0 && pitch == 4 * row_bytes, "only whole rows in blocks of one gob are simulated");
            slot.before.row_bytes = Some(row_bytes);
            let tiled = self.machine.memory.read_words(address, rows as usize * row_bytes as usize / 4)?;
            let word = |index| tiled.get((slot.address_of(index) - address) as usize / 4).copied();
            slot.before.words =
                (0..tiled.len()).map(word).collect::<Option<_>>().context("the rows end within a gob")?;
        }
        Ok(Some(slot))
    }
}
