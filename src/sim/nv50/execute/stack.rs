//! Control flow: a warp has one program counter, a mask of active lanes, and a stack of places to go on from.
//!
//! Lanes that break, return or exit are parked. When none is left active, entries are popped until one has lanes to
//! run: the other side of a branch, or all that waited for a join, the end of a loop or a return.

use anyhow::{Result, bail, ensure};

use super::whole_quads;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    Branch,
    Join,
    Break,
    Call,
    Quads,
}

#[derive(Clone, Copy, Hash)]
struct Entry {
    kind: EntryKind,
    address: u32,
    mask: u32,
}

#[derive(Hash)]
pub struct Flow {
    /// The address of the next instruction.
    pub address: u32,
    pub active: u32,
    /// The lanes that were started and have not exited.
    pub running: u32,
    broken: u32,
    returned: u32,
    /// The next instruction's join has just been done.
    joined: bool,
    stack: Vec<Entry>,
    capacity: usize,
}

impl Flow {
    pub fn new(address: u32, lanes: u32, capacity: usize) -> Flow {
        Flow {
            address,
            active: lanes,
            running: lanes,
            broken: 0,
            returned: 0,
            joined: false,
            stack: Vec::new(),
            capacity,
        }
    }

    pub fn finished(&self) -> bool {
        self.active == 0
    }

    /// Pushes an entry for the active lanes.
    pub fn push(&mut self, kind: EntryKind, address: u32) -> Result<()> {
        self.outside_quads()?;
        ensure!(self.stack.len() < self.capacity, "the control-flow stack overflows its {} entries", self.capacity);
        self.stack.push(Entry { kind, address, mask: self.active });
        Ok(())
    }

    /// The lanes that take a divergent branch go first.
    pub fn branch(&mut self, taken: u32, target: u32) -> Result<()> {
        self.outside_quads()?;
        if taken == 0 {
            return Ok(());
        }
        if taken != self.active {
            self.active &= !taken;
            self.push(EntryKind::Branch, self.address)?;
        }
        (self.address, self.active) = (target, taken);
        Ok(())
    }

    /// Arrives at an instruction marked `join`. True once the warp has reconverged there and can run it.
    pub fn join(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.joined) {
            return Ok(true);
        }
        let innermost = self.stack.iter().rfind(|entry| entry.kind != EntryKind::Branch);
        let expected = innermost.is_some_and(|entry| entry.kind == EntryKind::Join && entry.address == self.address);
        ensure!(expected, "the innermost stack entry is not this join's `joinat`");
        self.stop(self.active).map(|()| false)
    }

    /// Parks lanes until the innermost entry of `kind`, a break or a call, is popped.
    pub fn leave(&mut self, kind: EntryKind, lanes: u32) -> Result<()> {
        let scope = self.stack.iter().rfind(|entry| entry.kind == kind || entry.kind == EntryKind::Call);
        match (kind, scope.map(|entry| entry.kind)) {
            (EntryKind::Break, Some(EntryKind::Break)) => self.broken |= lanes,
            (EntryKind::Break, _) => bail!("no `breakaddr` is on the stack"),
            (_, Some(_)) => self.returned |= lanes,
            // Returning from the main program ends it.
            (_, None) => self.running &= !lanes,
        }
        self.stop(lanes)
    }

    pub fn exit(&mut self, lanes: u32) -> Result<()> {
        self.running &= !lanes;
        self.stop(lanes)
    }

    pub fn enable_quads(&mut self) -> Result<()> {
        self.push(EntryKind::Quads, self.address)?;
        self.active = whole_quads(self.active);
        Ok(())
    }

    pub fn restore_quads(&mut self) -> Result<()> {
        let Some(entry) = self.stack.pop_if(|entry| entry.kind == EntryKind::Quads) else {
            bail!("no `quadon` is in force")
        };
        self.active = entry.mask;
        Ok(())
    }

    fn outside_quads(&self) -> Result<()> {
        ensure!(self.stack.last().is_none_or(|entry| entry.kind != EntryKind::Quads), "control flow inside `quadon`");
        Ok(())
    }

    fn stop(&mut self, lanes: u32) -> Result<()> {
        self.outside_quads()?;
        self.active &= !lanes;
        while self.active == 0
            && let Some(entry) = self.stack.pop()
        {
            match entry.kind {
                EntryKind::Break => self.broken &= !entry.mask,
                EntryKind::Call => self.returned &= !entry.mask,
                _ => {}
            }
            self.active = entry.mask & self.running & !self.broken & !self.returned;
            (self.address, self.joined) = (entry.address, entry.kind == EntryKind::Join);
        }
        Ok(())
    }
}
