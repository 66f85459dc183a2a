//! The code, in units of eight bytes: one long instruction or two short ones.
//!
//! A short instruction without a partner is written in its long form, and remembered. When the next short one comes,
//! the two share a unit if either can move past the long ones between them.

use crate::arena::{Context, Vec};

/// How many long instructions a short one may pass.
const WINDOW: u32 = 12;

/// What an instruction reads and writes: a bit for each register, modulo the width of the mask.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub reads: u64,
    pub writes: u64,
}

impl Footprint {
    /// Address registers and `s[]`, together. The bit is that of the register which reads as zero.
    pub const OTHER_STATE: u64 = 1 << 63;

    fn commutes_with(self, other: Self) -> bool {
        self.writes & (other.reads | other.writes) | self.reads & other.writes == 0
    }
}

#[derive(Clone, Copy)]
struct Single {
    unit: u32,
    short: u32,
    footprint: Footprint,
    /// Of all that was written after it.
    since: Footprint,
}

pub struct Code<'a> {
    pub units: Vec<'a, u64>,
    pub instructions: u32,
    single: Option<Single>,
}

impl<'a> Code<'a> {
    pub fn new(cx: &'a Context<'a>, expected: u32) -> Self {
        Self { units: Vec::with_capacity(cx, expected), instructions: 0, single: None }
    }

    /// Nothing moves across this point. Returns the number of the next unit.
    pub fn fence(&mut self) -> u32 {
        self.single = None;
        self.units.len()
    }

    #[inline]
    pub fn push_long(&mut self, long: u64, footprint: Footprint) {
        self.instructions += 1;
        self.units.push(long);
        if let Some(single) = &mut self.single {
            single.since.reads |= footprint.reads;
            single.since.writes |= footprint.writes;
        }
    }

    #[inline]
    pub fn push_short(&mut self, short: u32, long: impl FnOnce() -> u64, footprint: Footprint) {
        self.instructions += 1;
        if let Some(single) = self.single.take().filter(|single| self.units.len() - single.unit <= WINDOW) {
            let pair = u64::from(short) << 32 | u64::from(single.short);
            if footprint.commutes_with(single.since) {
                self.units[single.unit] = pair;
                return;
            } else if single.footprint.commutes_with(single.since) {
                (single.unit + 1..self.units.len()).for_each(|unit| self.units[unit - 1] = self.units[unit]);
                *self.units.top() = pair;
                return;
            }
        }
        self.single = Some(Single { unit: self.units.push(long()), short, footprint, since: Footprint::default() });
    }
}
