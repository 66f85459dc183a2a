//! The registers of a wave. A name is resolved once to a [`Cell`], which settles aliasing and the footprint.

use anyhow::{Result, bail, ensure};

use super::isa::Reg;

/// A set of the threads of a wave, a bit each.
pub type Lanes = u128;

/// The lanes of a set, lowest first.
pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

/// The registers that a shader declares, in vec4.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub full: u32,
    pub half: u32,
    /// Halves `2k` and `2k + 1` lie inside full register `k`.
    pub merged: bool,
}

/// A word of the file, or half of one.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub name: Reg,
    /// Where it starts, in halves.
    first_half: usize,
}

impl Cell {
    /// The 16-bit units that the cell covers.
    pub fn halves(self) -> std::ops::Range<usize> {
        self.first_half..self.first_half + if self.name.half { 1 } else { 2 }
    }
}

// The file starts with the registers outside the footprint. These offsets are in halves.
const SHARED_AT: usize = 0;
const ADDRESS_AT: usize = SHARED_AT + 2 * Reg::SHARED_COUNT as usize;
const PREDICATE_AT: usize = ADDRESS_AT + 2;
const NONE_AT: usize = PREDICATE_AT + 2 * 4;
const FULL_AT: usize = NONE_AT + 2;

impl Footprint {
    /// The size of the file, in halves.
    pub fn halves(&self) -> usize {
        FULL_AT + 8 * self.full as usize + 4 * self.half as usize
    }

    /// Every register once. Halves that lie inside full registers go by those.
    pub fn cells(&self) -> Vec<Cell> {
        let halves = (0..if self.merged { 0 } else { 4 * self.half as u16 }).map(Reg::half);
        let names = (0..Reg::NONE).map(Reg::full).chain(halves).chain([Reg::A0, Reg::A1]);
        names.filter_map(|name| self.cell(name).ok()).collect()
    }

    pub fn cell(&self, name: Reg) -> Result<Cell> {
        let (number, width) = (usize::from(name.number), if name.half { 1 } else { 2 });
        let first_half = if name.number < Reg::FIRST_SHARED {
            let (base, size) = match name.half && !self.merged {
                true => (FULL_AT + 8 * self.full as usize, 4 * self.half),
                false => (FULL_AT, 8 * self.full),
            };
            let Footprint { full, half, .. } = self;
            ensure!(
                number * width < size as usize,
                "{name} lies beyond the footprint of {full} full and {half} half vec4"
            );
            base + number * width
        } else if name.is_shared() {
            SHARED_AT + (number - usize::from(Reg::FIRST_SHARED)) * width
        } else if name == Reg::A0 || name == Reg::A1 {
            ADDRESS_AT + number % 4
        } else if name.is_predicate() && !name.half {
            PREDICATE_AT + 2 * (number % 4)
        } else if name.number == Reg::NONE {
            NONE_AT
        } else {
            bail!("there is no register {name}")
        };
        Ok(Cell { name, first_half })
    }
}

/// Every register of every thread. A shared register is kept once for each thread, all alike.
#[derive(Hash)]
pub struct RegisterFile {
    width: usize,
    words: Vec<u32>,
}

impl RegisterFile {
    pub fn new(footprint: &Footprint, width: usize, poison: u32) -> RegisterFile {
        RegisterFile { width, words: vec![poison; footprint.halves() / 2 * width] }
    }

    #[inline]
    pub fn get(&self, cell: Cell, lane: usize) -> u32 {
        let word = self.words[cell.first_half / 2 * self.width + lane];
        if cell.name.half { word >> (cell.first_half % 2 * 16) & 0xffff } else { word }
    }

    #[inline]
    pub fn set(&mut self, cell: Cell, lane: usize, value: u32) {
        let word = &mut self.words[cell.first_half / 2 * self.width + lane];
        let shift = cell.first_half % 2 * 16;
        *word = if cell.name.half { *word & !(0xffff << shift) | (value & 0xffff) << shift } else { value };
    }

    pub fn set_all(&mut self, cell: Cell, value: u32) {
        (0..self.width).for_each(|lane| self.set(cell, lane, value));
    }
}
