//! What the walk does at control flow.
//!
//! A phi gets its *home*, a register or a spill slot, at the first edge that leads to it, and every edge copies its
//! values there. The copies of a `BreakIf` come before the branch, so no edge needs a block of its own: lanes that stay
//! in the loop just ignore them, and lanes that leave are inactive when the home is used for something else.

use super::RegisterSet;
use super::choose::{Shape, Window};
use super::copies::{self, Copy, Location, Sequencer};
use super::liveness::{Construct, Link, NO_REGISTER};
use super::state::Allocator;
use crate::arena::{Result, Vec};
use crate::back::machine::{Constraints, Inst, Kind, Operand, Temp};
use core::ops::Range;

fn home_of(phi: &Operand) -> Option<Location> {
    match phi.register {
        NO_REGISTER => None,
        slot if phi.is(Constraints::IN_SLOT) => Some(Location::Slot(slot)),
        register => Some(Location::Register(register)),
    }
}

/// The operands of one edge.
struct Edge {
    /// The definitions of the phis.
    phis: Range<u32>,
    /// Where the first of this edge's values is; they are in the same order.
    values: u32,
}

impl Edge {
    fn new(from: &Inst, to: &Inst) -> Self {
        Self { phis: to.defs(), values: from.uses().start }
    }

    fn value_for(&self, phi: u32) -> u32 {
        self.values + (phi - self.phis.start)
    }

    fn values(&self) -> Range<u32> {
        self.values..self.value_for(self.phis.end)
    }
}

impl Allocator<'_, '_> {
    /// `next_construct` is the number of the construct that `marker` opens, if it opens one.
    #[inline(never)]
    pub fn cross_marker(&mut self, marker: &Inst, next_construct: u32) -> Result {
        let opens = matches!(marker.kind, Kind::If | Kind::Loop);
        let number = if opens { next_construct } else { *self.open.top() };
        let construct = self.liveness.constructs[number];
        let (start, end) = (self.function.insts[construct.start], self.function.insts[construct.end]);
        self.cx.spend(marker.operands().len() as u32)?;
        match marker.kind {
            Kind::If => {
                self.make_room(&construct)?;
                self.read_condition(marker.uses());
                self.put_aside(&construct);
                self.open.push(number);
            }
            Kind::Else => {
                let edge = Edge::new(marker, &end);
                self.end_arm(&edge);
                self.choose_homes(&edge, Some(Edge::new(&end, &end)), construct.end);
                self.copy_to_homes(&edge)?;
                self.bring_back(&construct);
            }
            Kind::Loop => {
                let edge = Edge::new(marker, marker);
                self.take_values(&edge);
                self.make_room(&construct)?;
                self.choose_homes(&edge, None, construct.end);
                self.copy_to_homes(&edge)?;
                self.open.push(number);
                self.define_phis(marker);
            }
            Kind::BreakIf => self.leave_loop(marker, &end, construct.end)?,
            _ => {
                let edge = Edge::new(marker, if marker.kind == Kind::EndIf { marker } else { &start });
                self.end_arm(&edge);
                self.copy_to_homes(&edge)?;
                self.open.pop();
                if marker.kind == Kind::EndLoop {
                    self.for_each_dying(&construct, |this, link| this.release(link.temp));
                }
                self.define_phis(marker);
            }
        }
        Ok(())
    }

    /// Before outer values are pinned: spills those that the construct can best do without, and clears a run for its
    /// widest instruction.
    #[inline(never)]
    fn make_room(&mut self, construct: &Construct) -> Result {
        let file = u32::from(self.file_index);
        let growth = u32::from(construct.growth[file]);
        while self.free.count() < growth {
            let (mut unit, mut victim) = (0, None);
            while let Some(temp) = self.next_movable(&mut unit) {
                victim = victim.max(Some((self.next_use(temp), temp)));
            }
            self.cx.spend(unit / 4)?;
            // A value that the construct uses is worth its register unless it leaves the inner ones under half.
            let is_cramped = self.free.count() < self.file.allocatable.count() / 2;
            let Some((_, temp)) = victim.filter(|&(next_use, _)| next_use > construct.end || is_cramped) else { break };
            self.evict(temp);
        }
        let shape = Shape { len: construct.widest[file].into(), align: 1, ceiling: self.liveness.ceiling[file] };
        if shape.len == 0 || shape.first_in(&self.free).is_some() {
            return Ok(());
        }
        let window = Window { shape, members: 0..0, overwritten: true, forbidden: &RegisterSet::EMPTY };
        let cleared = self.cheapest(&window).and_then(|base| self.clear(&window, base));
        cleared.ok_or_else(|| self.cx.internal("no room for a construct's widest instruction"))
    }

    fn for_each_dying(&mut self, construct: &Construct, mut visit: impl FnMut(&mut Self, &mut Link)) {
        let mut index = construct.dying;
        while let Some(mut link) = self.liveness.links.get(index).copied() {
            if self.owns(link.temp) {
                visit(self, &mut link);
                self.liveness.links[index] = link;
            }
            index = link.next;
        }
    }

    /// Notes where the second arm's values are. The first arm may use their registers once it has no need of them.
    fn put_aside(&mut self, construct: &Construct) {
        self.for_each_dying(construct, |this, link| {
            link.register = this.record(link.temp).register;
            if let (true, Some(register)) = (link.second_arm_only, this.register_of(link.temp)) {
                this.wanted.insert(this.units(link.temp, register));
                this.release(link.temp);
            }
        });
    }

    fn bring_back(&mut self, construct: &Construct) {
        self.for_each_dying(construct, |this, link| {
            if link.register != NO_REGISTER {
                this.occupy(link.temp, link.register.into());
            }
        });
    }

    /// A spilled condition is reloaded for the branch alone.
    fn read_condition(&mut self, operands: Range<u32>) {
        for index in operands.clone() {
            let Some(temp) = self.temp_at(index) else { continue };
            let register = self.register_of(temp).unwrap_or_else(|| {
                let register = self.passing_register(temp);
                self.emit_move(temp, Location::Register(register), self.location_of(temp));
                register.into()
            });
            self.function.operands[index].register = register as u16;
        }
        self.release_dying(operands);
    }

    /// A register for `temp` to pass through.
    fn passing_register(&self, temp: Temp) -> u16 {
        self.shape_of(temp).first_in(&self.unlocked()).map_or(self.file.spare, |free| free as u16)
    }

    /// Lists where the edge's values are, locks those registers, and frees the values that die.
    fn take_values(&mut self, edge: &Edge) {
        self.copies.clear();
        for phi in edge.phis.clone() {
            let Some(temp) = self.temp_at(phi) else { continue };
            let value = self.function.operands[edge.value_for(phi)];
            let from = value.temp().map_or(Location::Constant(value.value), |value| self.location_of(value));
            if let Location::Register(register) = from {
                self.locked.insert(self.units(temp, register.into()));
            }
            self.copies.push(Copy { to: from, from, size: self.function.classes[temp].size, tag: phi });
        }
        self.release_dying(edge.values());
    }

    /// Takes the edge's values, and frees all that the arm put in registers.
    fn end_arm(&mut self, edge: &Edge) {
        self.take_values(edge);
        let mut unit = 0;
        while let Some(temp) = self.next_movable(&mut unit) {
            self.release(temp);
        }
    }

    fn leave_loop(&mut self, marker: &Inst, end: &Inst, end_position: u32) -> Result {
        let edge = Edge::new(marker, end);
        self.take_values(&edge);
        self.choose_homes(&edge, None, end_position);
        for copy in self.copies.keys() {
            if let Some(Location::Register(home)) = home_of(&self.function.operands[self.copies[copy].tag]) {
                self.locked.insert(u32::from(home)..u32::from(home) + u32::from(self.copies[copy].size));
            }
        }
        // What lives on in the loop must get out of the homes that are about to be written.
        for copy in self.copies.keys() {
            let Copy { from, size, tag, .. } = self.copies[copy];
            if let Some(Location::Register(home)) = home_of(&self.function.operands[tag]).filter(|&home| home != from) {
                let shape = Shape { len: size.into(), align: 1, ceiling: u32::MAX };
                let window = Window { shape, members: 0..0, overwritten: true, forbidden: &RegisterSet::EMPTY };
                self.clear(&window, home.into()).ok_or_else(|| self.cx.internal("a loop's exit value has no home"))?;
            }
        }
        self.copy_to_homes(&edge)?;
        self.read_condition(edge.values().end..marker.uses().end);
        Ok(())
    }

    /// Gives a home to each phi that has none. Each round offers all phis their next best choice: where the `other`
    /// edge's value is, so that its arm may stay empty; where this edge's value is; any register; a slot.
    #[inline(never)]
    fn choose_homes(&mut self, edge: &Edge, other: Option<Edge>, construct_end: u32) {
        let is_exit = self.function.insts[self.position].kind == Kind::BreakIf;
        let mut taken = RegisterSet::EMPTY;
        for round in 0..3 {
            for copy in self.copies.keys() {
                let Copy { from, tag: phi, .. } = self.copies[copy];
                if home_of(&self.function.operands[phi]).is_some() {
                    continue;
                }
                let temp = Temp(self.function.operands[phi].value);
                let value_on = |edge: &Edge| self.function.operands[edge.value_for(phi)].temp();
                let (value, other_value) = (value_on(edge), other.as_ref().and_then(value_on));
                let (shape, available) = (self.shape_of(temp), self.free.without(&taken));
                let is_available = |&register: &u32| available.contains_all(shape.at(register));
                let register = match (round, from) {
                    (0, _) => other_value.map(|other| self.record(other).preferred.into()).filter(is_available),
                    (1, Location::Register(register)) => Some(register.into()).filter(|register| {
                        // An exit value may share its register with the loop's own use of it.
                        let is_inner = is_exit && value.is_some_and(|value| !self.is_pinned(value));
                        is_available(register) || is_inner && !taken.contains_any(shape.at(*register))
                    }),
                    (1, _) => None,
                    // A value that is in memory and stays there needs no copy at all.
                    (_, Location::Slot(_)) if available.count() < self.file.allocatable.count() / 2 => None,
                    _ => self.hinted(temp, 0, shape, &available).or_else(|| self.lowest(shape, &available)),
                };
                if let Some(register) = register {
                    taken.insert(shape.at(register));
                    self.function.operands[phi].register = register as u16;
                    self.note_choice(temp, register);
                } else if round == 2 {
                    let until = self.record(temp).last_use.max(construct_end + 1);
                    let inherited = self.inherit_slot(other_value, construct_end, until);
                    let inherited = inherited.or_else(|| self.inherit_slot(value, self.position, until));
                    self.function.operands[phi].register = inherited.unwrap_or_else(|| self.new_slot(temp, until));
                    self.function.operands[phi].constraints |= Constraints::IN_SLOT;
                }
            }
        }
    }

    /// Takes over the slot of `value`, if that is last used at `dying_at`.
    fn inherit_slot(&mut self, value: Option<Temp>, dying_at: u32, until: u32) -> Option<u16> {
        let (value, slot) = (value?, self.record(value?).slot);
        self.slot_busy_until.get(slot.into()).filter(|&&busy_until| busy_until == dying_at)?;
        self.slot_busy_until.slice_mut(self.units(value, slot.into())).fill(until);
        Some(slot)
    }

    #[inline(never)]
    fn copy_to_homes(&mut self, edge: &Edge) -> Result {
        for copy in self.copies.keys() {
            let phi = self.function.operands[self.copies[copy].tag];
            let home = home_of(&phi).ok_or_else(|| self.cx.internal("a phi has no home"))?;
            if let Location::Register(register) = home {
                self.locked.insert(self.units(Temp(phi.value), register.into()));
            }
            self.copies[copy].to = home;
            let value = &mut self.function.operands[edge.value_for(self.copies[copy].tag)];
            value.register = phi.register;
            value.constraints |= phi.constraints & Constraints::IN_SLOT;
        }
        // They are taken out for a while, since the machine that they drive is all of `self`.
        let mut pending = core::mem::replace(&mut self.copies, Vec::new(self.cx));
        let mut sequencer = core::mem::replace(&mut self.sequencer, Sequencer::new(self.cx));
        let sequenced = sequencer.run(&mut pending, self);
        (self.copies, self.sequencer) = (pending, sequencer);
        sequenced
    }

    fn define_phis(&mut self, marker: &Inst) {
        for index in marker.defs() {
            let Some(temp) = self.temp_at(index) else { continue };
            match home_of(&self.function.operands[index]) {
                Some(Location::Register(register)) => self.place(temp, register.into()),
                Some(Location::Slot(slot)) => self.record(temp).slot = slot,
                // No edge leads here: the loop never ends, and what follows never runs.
                _ => {
                    let slot = self.new_slot(temp, u32::MAX);
                    self.record(temp).slot = slot;
                    let phi = &mut self.function.operands[index];
                    (phi.register, phi.constraints) = (slot, phi.constraints | Constraints::IN_SLOT);
                }
            }
        }
        self.release_dying(marker.defs());
    }
}

impl copies::Machine for Allocator<'_, '_> {
    fn emit(&mut self, copy: &Copy) {
        let temp = Temp(self.function.operands[copy.tag].value);
        if let (Location::Slot(_), Location::Slot(_) | Location::Constant(_)) = (copy.to, copy.from) {
            let passing = Location::Register(self.passing_register(temp));
            self.emit_move(temp, passing, copy.from);
            self.emit_move(temp, copy.to, passing);
        } else {
            self.emit_move(temp, copy.to, copy.from);
        }
    }

    fn shelter(&mut self, copy: &Copy) -> Location {
        let temp = Temp(self.function.operands[copy.tag].value);
        match self.shape_of(temp).first_in(&self.unlocked()) {
            Some(register) => {
                self.locked.insert(self.units(temp, register));
                Location::Register(register as u16)
            }
            None => Location::Slot(self.new_slot(temp, self.position)),
        }
    }
}
