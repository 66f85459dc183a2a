//! The code, in units of eight bytes: one long instruction or two short ones.
//!
//! A short instruction without a partner is written in its long form, and remembered. When the next short one comes,
//! the two share a unit if either can move past the long ones between them.

use crate::arena::{Context, Vec};
use crate::back::machine::Function;
use crate::back::source_map::Placement;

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
    /// If there is to be a source map: for each half of each unit, the position of the machine instruction behind it.
    positions: Option<Vec<'a, [u32; 2]>>,
}

impl<'a> Code<'a> {
    pub fn new(function: &Function<'a>) -> Self {
        let (cx, expected) = (function.cx, function.insts.len());
        let positions = function.origins.is_kept().then(|| Vec::new(cx));
        Self { units: Vec::with_capacity(cx, expected), instructions: 0, single: None, positions }
    }

    pub fn placement(&self, cx: &'a Context<'a>) -> Placement<'a> {
        let mut placement = Placement::new(cx);
        for (unit, halves) in self.positions.iter().flat_map(Vec::entries) {
            placement.set_from(unit * 8, halves[0]);
            placement.set_from(unit * 8 + 4, halves[1]);
        }
        placement
    }

    fn positions(&mut self) -> Option<&mut Vec<'a, [u32; 2]>> {
        self.positions.as_mut().filter(|_| cfg!(feature = "source-map"))
    }

    #[inline]
    fn push_unit(&mut self, long: u64, at: u32) -> u32 {
        if let Some(positions) = self.positions() {
            positions.push([at; 2]);
        }
        self.units.push(long)
    }

    /// Nothing moves across this point. Returns the number of the next unit.
    pub fn fence(&mut self) -> u32 {
        self.single = None;
        self.units.len()
    }

    #[inline]
    pub fn push_long(&mut self, long: u64, footprint: Footprint, at: u32) {
        self.instructions += 1;
        self.push_unit(long, at);
        if let Some(single) = &mut self.single {
            single.since.reads |= footprint.reads;
            single.since.writes |= footprint.writes;
        }
    }

    #[inline]
    pub fn push_short(&mut self, short: u32, long: impl FnOnce() -> u64, footprint: Footprint, at: u32) {
        self.instructions += 1;
        if let Some(single) = self.single.take().filter(|single| self.units.len() - single.unit <= WINDOW) {
            let can_go_back = footprint.commutes_with(single.since);
            if can_go_back || single.footprint.commutes_with(single.since) {
                let unit = if can_go_back { single.unit } else { self.units.len() - 1 };
                move_down(&mut self.units, single.unit, unit);
                self.units[unit] = u64::from(short) << 32 | u64::from(single.short);
                if let Some(positions) = self.positions() {
                    move_down(positions, single.unit, unit);
                    positions[unit][1] = at;
                }
                return;
            }
        }
        self.single = Some(Single { unit: self.push_unit(long(), at), short, footprint, since: Footprint::default() });
    }
}

/// Moves the item at `from` past those up to `to`.
fn move_down<T: Copy + Default>(items: &mut Vec<T>, from: u32, to: u32) {
    (from..to).for_each(|at| (items[at], items[at + 1]) = (items[at + 1], items[at]));
}
