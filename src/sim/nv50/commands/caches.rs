//! Nothing on the chip is coherent. Simulated memory is, so this keeps track of where the real thing could be stale.

use std::ops::Range;

use anyhow::{Result, ensure};

/// What reads memory ahead, or keeps what it has read.
#[derive(Clone, Copy, Debug)]
pub enum Reader {
    CodeAndConstants,
    Headers,
    Samplers,
    Texels,
    Vertices,
    Fifo,
}

impl Reader {
    fn bit(self) -> u8 {
        1 << self as u8
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::CodeAndConstants => "CODE_CB_FLUSH",
            Self::Headers => "TIC_FLUSH",
            Self::Samplers => "TSC_FLUSH",
            Self::Texels => "TEX_CACHE_CTL",
            Self::Vertices => "VERTEX_ARRAY_FLUSH",
            Self::Fifo => "a semaphore",
        }
    }
}

struct Store {
    range: Range<u64>,
    is_finished: bool,
    /// A bit for each reader that has been flushed since it finished.
    seen_by: u8,
}

pub struct Caches {
    /// A bit for each reader that holds nothing from before the submission, or from another table.
    clean: u8,
    stores: Vec<Store>,
}

impl Caches {
    pub fn new() -> Self {
        Self { clean: Reader::Fifo.bit(), stores: Vec::new() }
    }

    pub fn note_store(&mut self, range: Range<u64>) {
        self.stores.retain(|earlier| earlier.range != range);
        self.stores.push(Store { range, is_finished: false, seen_by: 0 });
    }

    /// Reports are written in order, so one has ended when a later one is seen.
    pub fn note_report(&mut self, range: Range<u64>) {
        self.note_store(range);
        self.stores.last_mut().expect("it was just noted").is_finished = true;
    }

    pub fn outdate(&mut self, reader: Reader) {
        self.clean &= !reader.bit();
    }

    pub fn serialize(&mut self) {
        self.stores.iter_mut().for_each(|store| store.is_finished = true);
    }

    pub fn is_idle(&self) -> bool {
        self.stores.iter().all(|store| store.is_finished)
    }

    pub fn flush(&mut self, reader: Reader) {
        self.clean |= reader.bit();
        self.stores.iter_mut().filter(|store| store.is_finished).for_each(|store| store.seen_by |= reader.bit());
    }

    pub fn read(&self, reader: Reader, address: u64, bytes: u64) -> Result<()> {
        let remedy = reader.remedy();
        ensure!(self.clean & reader.bit() != 0, "{address:#x} is read with no {remedy} before");
        let overlaps = |store: &&Store| store.range.start < address + bytes && address < store.range.end;
        let is_seen = self.stores.iter().filter(overlaps).all(|store| store.seen_by & reader.bit() != 0);
        ensure!(is_seen, "a shader stored to {address:#x}, which is read with no SERIALIZE and {remedy} between");
        Ok(())
    }
}
