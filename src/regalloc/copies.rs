//! Orders copies that are meant to happen at once.
//!
//! A copy is safe when nothing else still needs what it overwrites. When none is, the rest form cycles, and one source
//! is moved to a shelter.

use crate::arena::{Context, Result, Vec};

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
    fn overwrites_source_of(&self, other: &Self) -> bool {
        match (self.to, other.from) {
            (Location::Register(to), Location::Register(from)) | (Location::Slot(to), Location::Slot(from)) => {
                to < from + u16::from(other.size) && from < to + u16::from(self.size)
            }
            _ => false,
        }
    }
}

pub trait Machine {
    fn emit(&mut self, copy: &Copy);
    /// A place for the source of `copy` that no copy reads or writes, and that is not a shelter already.
    fn shelter(&mut self, copy: &Copy) -> Location;
}

/// Emits all of `copies`, whose destinations do not overlap, and leaves the list empty.
pub fn sequence(cx: &Context, copies: &mut Vec<Copy>, machine: &mut impl Machine) -> Result {
    copies.retain(|copy| copy.to != copy.from);
    while !copies.is_empty() {
        let (count, mut index) = (copies.len(), 0);
        while let Some(&copy) = copies.get(index) {
            cx.spend(1 + copies.len() / 32)?;
            if copies.iter().any(|other| other.to != copy.to && copy.overwrites_source_of(other)) {
                index += 1;
            } else {
                machine.emit(&copy);
                copies[index] = *copies.top();
                copies.pop();
            }
        }
        if copies.len() == count {
            let blocked = copies[0];
            let blocks = |other: &Copy| other.to != blocked.to && blocked.overwrites_source_of(other);
            let Some(blocker) = copies.iter().copied().find(blocks) else { break };
            let shelter = machine.shelter(&blocker);
            machine.emit(&Copy { to: shelter, ..blocker });
            copies.iter_mut().filter(|copy| copy.from == blocker.from).for_each(|copy| copy.from = shelter);
        }
    }
    cx.check()
}
