//! Orders copies that are meant to happen at once, in linear time.
//!
//! A copy is safe when nothing else still needs what it overwrites. When none is, the rest form cycles, and one source
//! is moved to a temporary.

use crate::arena::{Context, Key, Result, Vec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(u16),
    Slot(u16),
    Constant(u32),
}

impl Default for Location {
    fn default() -> Self {
        Self::Constant(0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Copy {
    pub to: Location,
    pub from: Location,
    /// In units.
    pub size: u8,
    /// The caller's.
    pub tag: u32,
}

impl Copy {
    /// Numbers the units at `location`. Registers and slots alternate, so that low ones of each keep a table short.
    fn units(&self, location: Location) -> impl Iterator<Item = u32> + use<> {
        let (first, count) = match location {
            Location::Register(register) => (2 * u32::from(register), self.size),
            Location::Slot(slot) => (2 * u32::from(slot) + 1, self.size),
            Location::Constant(_) => (0, 0),
        };
        (0..u32::from(count)).map(move |part| first + 2 * part)
    }
}

pub trait Machine {
    /// A value that is larger than its alignment may overlap its own destination.
    fn emit(&mut self, copy: &Copy);
    /// A place for the source of `copy` that no copy reads or writes, and that is not a temporary already.
    fn temporary(&mut self, copy: &Copy) -> Location;
}

crate::key! {
    /// A position in the list of copies, which has one for each phi at most.
    CopyId(u16)
}

/// What the copies that are still to come do with one unit.
#[derive(Clone, Copy, Default)]
struct Unit {
    writer: CopyId,
    /// How many other copies the writer must wait for.
    readers: u16,
}

/// Its tables are blank between two edges, so an edge costs only as much as it has copies.
pub struct Sequencer<'a> {
    cx: &'a Context<'a>,
    units: Vec<'a, Unit>,
    ready: Vec<'a, CopyId>,
}

impl<'a> Sequencer<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { cx, units: Vec::new(cx), ready: Vec::new(cx) }
    }

    /// Emits all of `copies`, whose destinations do not overlap, and leaves the list empty.
    pub fn run(&mut self, copies: &mut Vec<Copy>, machine: &mut impl Machine) -> Result {
        copies.retain(|copy| copy.to != copy.from);
        self.cx.spend(copies.len())?;
        self.count_readers(copies);
        self.cx.check()?;
        for index in copies.keys() {
            self.emit_ready(copies, machine);
            let (id, copy) = (CopyId(index as u16), copies[index]);
            let is_pending = copy.units(copy.to).any(|unit| self.units[unit].writer == id);
            if is_pending && copy.units(copy.from).any(|unit| self.awaited(unit, id).is_some()) {
                copies[index].from = machine.temporary(&copy);
                machine.emit(&Copy { to: copies[index].from, ..copy });
                self.finish_reading(id, &copy, copies);
            }
        }
        self.emit_ready(copies, machine);
        copies.clear();
        self.cx.check()
    }

    fn count_readers(&mut self, copies: &Vec<Copy>) {
        for (id, copy) in (0..u16::MAX).map(CopyId).zip(copies.iter()) {
            for unit in copy.units(copy.to) {
                self.units.resize(self.units.len().max(unit + 1), Unit::default());
                self.units[unit].writer = id;
            }
        }
        for (id, copy) in (0..u16::MAX).map(CopyId).zip(copies.iter()) {
            for unit in copy.units(copy.from) {
                self.awaited(unit, id).into_iter().for_each(|unit| unit.readers += 1);
            }
        }
        copies.keys().rev().for_each(|index| self.offer(CopyId(index as u16), copies));
    }

    /// The unit, if a copy other than `reader` is yet to write it.
    fn awaited(&mut self, unit: u32, reader: CopyId) -> Option<&mut Unit> {
        self.units.get_mut(unit).filter(|unit| unit.writer.is_some() && unit.writer != reader)
    }

    fn offer(&mut self, id: CopyId, copies: &Vec<Copy>) {
        let copy = copies[id.index()];
        if copy.units(copy.to).all(|unit| self.units[unit].readers == 0) {
            self.ready.push(id);
        }
    }

    fn finish_reading(&mut self, id: CopyId, copy: &Copy, copies: &Vec<Copy>) {
        for unit in copy.units(copy.from) {
            if let Some(unit) = self.awaited(unit, id) {
                unit.readers -= 1;
                let writer = unit.writer;
                self.offer(writer, copies);
            }
        }
    }

    fn emit_ready(&mut self, copies: &Vec<Copy>, machine: &mut impl Machine) {
        while let Some(id) = self.ready.pop() {
            let copy = copies[id.index()];
            machine.emit(&copy);
            self.finish_reading(id, &copy, copies);
            copy.units(copy.to).for_each(|unit| self.units[unit].writer = CopyId::NONE);
        }
    }
}
