//! The FIFO's pusher: it joins the commands and what is spliced into them, and cuts that into writes of methods.

use anyhow::{Result, bail, ensure};

use crate::sim::machine::Submission;

/// An entry of the ring has 21 bits for its length, and may not be empty.
const MAX_ENTRY_WORDS: u32 = (1 << 21) - 1;

/// What one entry of the channel's ring points at.
pub enum Entry<'a> {
    Commands(&'a [u32]),
    Memory { address: u64, words: u32 },
}

pub fn entries(Submission { commands, splices }: Submission) -> Result<Vec<Entry>> {
    let mut places = Vec::new();
    for splice in splices {
        let is_valid = (1..=MAX_ENTRY_WORDS).contains(&splice.words) && splice.address.is_multiple_of(4);
        ensure!(is_valid, "no entry of the ring can hold {splice:x?}");
        let position = |repeat| splice.position as usize + repeat * splice.period as usize;
        places.extend((0..splice.repeats as usize).map(|repeat| (position(repeat), splice)));
    }
    let (mut entries, mut done) = (Vec::new(), 0);
    for (position, splice) in places {
        ensure!((done..=commands.len()).contains(&position), "a splice at word {position} is out of order");
        entries.push(Entry::Commands(&commands[done..position]));
        entries.push(Entry::Memory { address: splice.address, words: splice.words });
        done = position;
    }
    entries.push(Entry::Commands(&commands[done..]));
    Ok(entries)
}

pub struct Write {
    pub subchannel: u32,
    pub method: u32,
    pub value: u32,
}

/// The packet that is being read.
#[derive(Default)]
pub struct Pusher {
    subchannel: u32,
    method: u32,
    step: u32,
    words_left: u32,
    awaits_length: bool,
}

impl Pusher {
    pub fn take(&mut self, word: u32) -> Result<Option<Write>> {
        if std::mem::take(&mut self.awaits_length) {
            self.words_left = word & 0xff_ffff;
        } else if self.words_left != 0 {
            let write = Write { subchannel: self.subchannel, method: self.method, value: word };
            (self.method, self.words_left) = (self.method + self.step, self.words_left - 1);
            return Ok(Some(write));
        } else {
            let (step, awaits_length) = match word & 0xe003_0003 {
                0 => (4, false),
                0x4000_0000 => (0, false),
                0x0003_0000 if word >> 18 == 0 => (0, true),
                _ => bail!("{word:#010x} starts no packet"),
            };
            let (subchannel, method, words_left) = (word >> 13 & 7, word & 0x1ffc, word >> 18 & 0x7ff);
            *self = Pusher { subchannel, method, step, words_left, awaits_length };
        }
        Ok(None)
    }

    pub fn is_between_packets(&self) -> bool {
        self.words_left == 0 && !self.awaits_length
    }
}
