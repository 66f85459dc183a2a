//! Where each value of one file is at the current point of the walk, and the ways to change that. A value that must be
//! evicted here, because the free units are scattered, keeps its spill slot, and is reloaded at its next use.

use super::copies::{Copy, Location, Sequencer};
use super::liveness::{Liveness, NO_REGISTER, NOWHERE, Record};
use super::slots::Slots;
use super::{Edit, File, RegisterSet, Usage};
use crate::arena::{Context, Vec};
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Temp, Traits};
use core::ops::Range;

/// The level of an array: outside everything, so that it never moves.
const ARRAY_LEVEL: u16 = 0;
/// How many phis ahead a value looks for a register or a slot.
pub(super) const PHI_LOOKAHEAD: u32 = 4;

pub(super) struct Allocator<'a, 's> {
    pub cx: &'a Context<'a>,
    pub function: &'s mut Function<'a>,
    pub liveness: &'s mut Liveness<'a>,
    edits: &'s mut Vec<'a, Edit>,
    pub file: &'s File,
    pub file_index: u8,
    pub usage: Usage,
    pub position: u32,
    /// The numbers of the open constructs.
    pub open: Vec<'a, u32>,
    pub free: RegisterSet,
    /// The units that the current instruction reads or writes: no move may land there.
    pub locked: RegisterSet,
    /// Free units that a coming value would like.
    pub wanted: RegisterSet,
    /// Those among them that are only there because they may still be read, and the position at which that ends.
    pub read_late: RegisterSet,
    pub late_reads_end: u32,
    /// The units that were last written as part of a vector. That is mostly by a load, which a move would wait for.
    pub loaded: RegisterSet,
    /// How many claims are still to come.
    pub claims_left: u32,
    /// The value in each unit that is not free.
    pub owners: Vec<'a, Temp>,
    /// The copies of the current edge.
    pub copies: Vec<'a, Copy>,
    pub sequencer: Sequencer<'a>,
    pub slots: Slots<'a>,
}

impl<'a, 's> Allocator<'a, 's> {
    pub fn new(
        function: &'s mut Function<'a>,
        liveness: &'s mut Liveness<'a>,
        edits: &'s mut Vec<'a, Edit>,
        file_index: u8,
        file: &'s File,
    ) -> Self {
        let cx = function.cx;
        Self {
            cx,
            function,
            claims_left: liveness.claims.len(),
            liveness,
            edits,
            file,
            file_index,
            usage: Usage::default(),
            position: 0,
            open: Vec::new(cx),
            free: file.allocatable,
            locked: RegisterSet::EMPTY,
            wanted: RegisterSet::EMPTY,
            read_late: RegisterSet::EMPTY,
            late_reads_end: NOWHERE,
            loaded: RegisterSet::EMPTY,
            owners: Vec::filled(cx, file.allocatable.end(), Temp::NONE),
            copies: Vec::new(cx),
            sequencer: Sequencer::new(cx),
            slots: Slots::new(cx),
        }
    }

    /// The temp of operand number `index`, if it belongs to this file.
    #[inline]
    pub fn temp_at(&self, index: u32) -> Option<Temp> {
        self.function.operands[index].temp().filter(|&temp| self.owns(temp))
    }

    #[inline]
    pub fn owns(&self, temp: Temp) -> bool {
        self.liveness.records[temp].class.file == self.file_index
    }

    #[inline]
    pub fn record(&mut self, temp: Temp) -> &mut Record {
        &mut self.liveness.records[temp]
    }

    #[inline]
    pub fn register_of(&self, temp: Temp) -> Option<u32> {
        let register = self.liveness.records[temp].register;
        (register != NO_REGISTER).then_some(register.into())
    }

    /// The units that `temp` would cover at `register`.
    #[inline]
    pub fn units(&self, temp: Temp, register: u32) -> Range<u32> {
        self.liveness.records[temp].units(register)
    }

    pub fn location_of(&self, temp: Temp) -> Location {
        let Record { register, slot, .. } = self.liveness.records[temp];
        if register != NO_REGISTER { Location::Register(register) } else { Location::Slot(slot) }
    }

    pub fn owner(&self, unit: u32) -> Option<Temp> {
        let is_taken = !self.free.contains_any(unit..unit + 1);
        self.owners.get(unit).copied().filter(|owner| is_taken && owner.is_some())
    }

    /// The units that a move may land on.
    pub fn unlocked(&self) -> RegisterSet {
        self.free.without(&self.locked)
    }

    fn level(&self) -> u16 {
        ARRAY_LEVEL + 1 + self.open.len() as u16
    }

    /// Whether `temp` got its register outside the current construct, and so must keep it.
    pub fn is_pinned(&self, temp: Temp) -> bool {
        self.liveness.records[temp].level < self.level()
    }

    #[inline]
    pub fn touch(&mut self, units: Range<u32>) {
        self.usage.footprint = self.usage.footprint.max(units.end);
        if units.end <= self.file.preferred_limit.into() {
            self.usage.below_limit = self.usage.below_limit.max(units.end);
        }
    }

    /// Marks `temp` as being at `register`, which is free, leaving its level as it was.
    pub fn occupy(&mut self, temp: Temp, register: u32) {
        let record = &mut self.liveness.records[temp];
        let units = record.units(register);
        record.register = register as u16;
        self.free.remove(units.clone());
        self.owners.slice_mut(units).fill(temp);
    }

    /// Gives `temp` a register at the current level, and returns the unit after it.
    #[inline]
    pub fn place(&mut self, temp: Temp, register: u32) -> u32 {
        let level = self.level();
        let record = self.record(temp);
        record.level = if record.class.is_array { ARRAY_LEVEL } else { level };
        record.register = register as u16;
        let units = record.units(register);
        self.touch(units.clone());
        if units.len() == 1 {
            self.free.set(register, false);
            self.wanted.set(register, false);
            self.loaded.set(register, false);
            self.owners[register] = temp;
        } else {
            self.wanted.remove(units.clone());
            self.occupy(temp, register);
        }
        units.end
    }

    #[inline]
    pub fn release(&mut self, temp: Temp) {
        if let Some(register) = self.register_of(temp) {
            self.free.insert(self.units(temp, register));
            self.record(temp).register = NO_REGISTER;
        }
    }

    /// The next value at or above `*unit` that is not pinned. Steps `unit` past it.
    pub fn next_movable(&self, unit: &mut u32) -> Option<Temp> {
        let taken = self.file.allocatable.without(&self.free);
        loop {
            *unit = taken.first_from(*unit)? + 1;
            if let Some(temp) = self.owner(*unit - 1).filter(|&temp| !self.is_pinned(temp)) {
                *unit = self.units(temp, *unit - 1).end;
                return Some(temp);
            }
        }
    }

    /// Adds a move of `temp`'s size before the current instruction.
    #[inline(never)]
    pub fn emit_move(&mut self, temp: Temp, to: Location, from: Location) {
        let operand = |location| match location {
            Location::Register(register) => Operand { register, ..Operand::of(temp) },
            Location::Slot(register) => Operand { register, ..Operand::of(temp).with(Constraints::IN_SLOT) },
            Location::Constant(bits) => Operand::constant(bits),
        };
        match to {
            Location::Register(register) => self.touch(self.units(temp, register.into())),
            _ => self.usage.spills += 1,
        }
        let inst = Inst::new(Kind::Move, 0, Traits::empty());
        let inst = self.function.with_operands(inst, &[operand(to)], &[operand(from)]);
        self.edits.push(Edit { before: self.position, inst });
    }

    /// Brings `temp` to `register`, from its register or its slot.
    pub fn relocate(&mut self, temp: Temp, register: u32) {
        self.emit_move(temp, Location::Register(register as u16), self.location_of(temp));
        self.release(temp);
        self.place(temp, register);
    }

    /// Takes `temp` out of its register.
    pub fn evict(&mut self, temp: Temp) {
        if self.record(temp).slot == NO_REGISTER {
            let last_use = self.record(temp).last_use;
            let slot = self.slot_for(temp, last_use);
            self.emit_move(temp, Location::Slot(slot), self.location_of(temp));
            self.record(temp).slot = slot;
        }
        self.release(temp);
    }

    /// A slot for `temp` from now to `last_use`: if it can be, that of the loop's phi that it flows into.
    pub fn slot_for(&mut self, temp: Temp, last_use: u32) -> u16 {
        let records = &self.liveness.records;
        let phis = core::iter::successors(records.get(records[temp].phi), |phi| records.get(phi.phi));
        // The current instruction has yet to read its operands.
        let free_after = self.position.saturating_sub(1);
        match phis.take(PHI_LOOKAHEAD as usize).map(|phi| phi.slot).find(|&slot| slot != NO_REGISTER) {
            Some(slot) if self.slots.take_over(self.units(temp, slot.into()), free_after, last_use) => slot,
            _ => self.new_slot(temp, last_use),
        }
    }

    pub fn new_slot(&mut self, temp: Temp, last_use: u32) -> u16 {
        let class = self.function.classes[temp];
        self.slots.take(class.size.into(), class.align.into(), self.position, last_use)
    }
}
