//! Where each value of one file is at the current point of the walk, and the three ways to change that: move, spill and
//! reload. A value is spilled when it is first evicted and keeps its slot, so later evictions cost nothing.

use super::copies::{Copy, Location, Sequencer};
use super::liveness::{Liveness, NO_REGISTER, NOWHERE, Record};
use super::{Edit, File, RegisterSet, Usage};
use crate::arena::{Context, Table, Vec};
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Temp, Traits};
use core::ops::Range;

/// The level of an array: outside everything, so that it never moves.
const ARRAY_LEVEL: u16 = 0;
/// How many slots a spill may search, on average. Up to twice this many, it always finds the lowest free one.
const SLOTS_SEARCHED: u32 = 64;

#[repr(C)]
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
    pub cooling: RegisterSet,
    pub cool_at: u32,
    /// The value in each unit that is not free.
    pub owners: Vec<'a, Temp>,
    /// The copies of the current edge.
    pub copies: Vec<'a, Copy>,
    pub sequencer: Sequencer<'a>,
    /// For each spill slot, the last position at which it is in use.
    pub slot_busy_until: Vec<'a, u32>,
    /// Where the search for a slot goes on from, and the count of spills at which it next starts from the bottom.
    slot_cursor: u32,
    next_rewind: u32,
    /// The positions of all uses, sorted by temp; made when the first victim is sought.
    use_positions: Vec<'a, u32>,
    use_ends: Table<'a, Temp, u32>,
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
            cooling: RegisterSet::EMPTY,
            cool_at: NOWHERE,
            owners: Vec::filled(cx, file.allocatable.end(), Temp::NONE),
            copies: Vec::new(cx),
            sequencer: Sequencer::new(cx),
            slot_busy_until: Vec::new(cx),
            slot_cursor: 0,
            next_rewind: 0,
            use_positions: Vec::new(cx),
            use_ends: Table::new(cx),
        }
    }

    /// The temp of operand number `index`, if it belongs to this file.
    #[inline]
    pub fn temp_at(&self, index: u32) -> Option<Temp> {
        self.function.operands[index].temp().filter(|&temp| self.owns(temp))
    }

    #[inline]
    pub fn owns(&self, temp: Temp) -> bool {
        self.function.classes[temp].file == self.file_index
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
        register..register + u32::from(self.function.classes[temp].size)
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
    }

    /// Marks `temp` as being at `register`, which is free, leaving its level as it was.
    #[inline]
    pub fn occupy(&mut self, temp: Temp, register: u32) {
        let units = self.units(temp, register);
        self.free.remove(units.clone());
        self.owners[register] = temp;
        if units.len() > 1 {
            self.owners[register] = temp;
            (register + 1..units.end).for_each(|unit| self.owners[unit] = temp);
        }
        self.record(temp).register = register as u16;
    }

    #[inline]
    pub fn place(&mut self, temp: Temp, register: u32) {
        let (units, is_array) = (self.units(temp, register), self.function.classes[temp].is_array);
        self.record(temp).level = if is_array { ARRAY_LEVEL } else { self.level() };
        self.occupy(temp, register);
        self.touch(units.clone());
        self.wanted.remove(units);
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
        if let Location::Register(register) = to {
            self.touch(self.units(temp, register.into()));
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
    #[inline(never)]
    pub fn evict(&mut self, temp: Temp) {
        if self.record(temp).slot == NO_REGISTER {
            let last_use = self.record(temp).last_use;
            let slot = self.new_slot(temp, last_use);
            self.emit_move(temp, Location::Slot(slot), self.location_of(temp));
            self.record(temp).slot = slot;
        }
        self.release(temp);
    }

    /// A slot for `temp` from now to `last_use`. Going by stream order keeps the arms of an `If` apart too.
    pub fn new_slot(&mut self, temp: Temp, last_use: u32) -> u16 {
        let class = self.function.classes[temp];
        let (size, align) = (u32::from(class.size), u32::from(class.align));
        if self.usage.spills >= self.next_rewind {
            (self.slot_cursor, self.next_rewind) = (0, self.usage.spills + self.usage.slots / SLOTS_SEARCHED);
        }
        let is_busy = |slot| self.slot_busy_until.get(slot).is_some_and(|&until| until >= self.position);
        let mut slot = (self.slot_cursor + align - 1) & !(align - 1);
        while (slot..slot + size).any(is_busy) {
            slot += align;
        }
        // A failure is recorded, and ends the walk at the next instruction.
        let _ = self.cx.spend(1 + (slot - self.slot_cursor) / 16);
        if slot + size >= NO_REGISTER.into() {
            self.cx.over_limit("too many values are live at once", NO_REGISTER.into());
            return 0;
        }
        self.usage.slots = self.usage.slots.max(slot + size);
        self.usage.spills += 1;
        self.slot_cursor = slot + size;
        self.slot_busy_until.resize(self.usage.slots, 0);
        self.slot_busy_until.slice_mut(slot..slot + size).fill(last_use);
        slot as u16
    }

    /// The position of the next use of `temp` in stream order. One that only the next round of a loop uses has none.
    pub fn next_use(&mut self, temp: Temp) -> u32 {
        if self.use_ends.is_empty() {
            self.index_uses();
        }
        let start = self.use_ends.get(Temp(temp.0.wrapping_sub(1))).copied().unwrap_or(0);
        let positions = self.use_positions.slice(start..self.use_ends[temp]);
        positions.get(positions.partition_point(|&position| position < self.position)).copied().unwrap_or(NOWHERE)
    }

    /// A counting sort of the uses by temp.
    #[cold]
    fn index_uses(&mut self) {
        let function = &*self.function;
        let temps_of = |inst| function.uses(inst).iter().filter_map(Operand::temp);
        self.use_ends.resize(function.classes.len(), 0);
        function.insts.entries().flat_map(|(_, inst)| temps_of(inst)).for_each(|temp| self.use_ends[temp] += 1);
        let total = self.use_ends.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
        self.use_positions.resize(total, 0);
        for (position, inst) in function.insts.entries() {
            for temp in temps_of(inst) {
                self.use_positions[self.use_ends[temp]] = position;
                self.use_ends[temp] += 1;
            }
        }
        let _ = self.cx.spend(total);
    }
}
