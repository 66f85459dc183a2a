//! What the walk does at control flow.
//!
//! A phi gets its location, a register or a spill slot, at the first edge that leads to it, and every edge copies its
//! values there. The copies of a `BreakIf` come before the branch, so no edge needs a block of its own: lanes that stay
//! in the loop just ignore them, and lanes that leave are inactive when the location is used for something else.

use super::RegisterSet;
use super::choose::{Shape, Window};
use super::construct::{Construct, Edge};
use super::copies::{self, Copy, Location, Sequencer};
use super::liveness::{Link, NO_REGISTER, Record};
use super::state::Allocator;
use crate::arena::{Result, Vec};
use crate::back::machine::{Constraints, Inst, Kind, Operand, Temp, Traits};
use core::ops::Range;

fn location_of_phi(phi: &Operand) -> Option<Location> {
    match phi.register {
        NO_REGISTER => None,
        slot if phi.is(Constraints::IN_SLOT) => Some(Location::Slot(slot)),
        register => Some(Location::Register(register)),
    }
}

/// Where a phi would like to be, best first.
#[derive(Clone, Copy)]
enum Choice {
    /// Where the second arm's value is, so that the arm may stay empty.
    OtherValue,
    ThisValue,
    Anywhere,
}

impl Allocator<'_, '_> {
    /// `next_construct` is the number of the construct that `marker` opens, if it opens one.
    #[inline(never)]
    pub fn cross_marker(&mut self, marker: &Inst, next_construct: u32) -> Result {
        let opens = matches!(marker.kind, Kind::If | Kind::Loop);
        let number = if opens { next_construct } else { *self.open.top() };
        let construct = self.liveness.constructs[number];
        let edge = construct.edge_from(self.function, marker);
        let may_have_presets = self.file.per_wave && marker.is(Traits::DIVERGENT);
        self.cx.spend(marker.operands().len() as u32)?;
        match marker.kind {
            Kind::If => {
                let run = self.clear_run(&construct)?;
                if may_have_presets {
                    self.preset_phis(&construct, run);
                }
                self.read_condition(marker.uses());
                self.put_aside(&construct);
                self.open.push(number);
            }
            Kind::Else => {
                self.end_arm(&edge);
                self.locate_phis(&edge, &construct, marker.kind);
                self.copy_to_phis(&edge)?;
                self.bring_back(&construct);
                if may_have_presets {
                    self.hold_preset_phis(&construct, 1);
                }
            }
            Kind::Loop => {
                self.take_values(&edge);
                self.clear_run(&construct)?;
                self.locate_phis(&edge, &construct, marker.kind);
                self.copy_to_phis(&edge)?;
                self.open.push(number);
                self.define_phis(marker);
            }
            Kind::BreakIf => self.leave_loop(marker, &edge, &construct)?,
            _ => {
                self.end_arm(&edge);
                self.copy_to_phis(&edge)?;
                self.open.pop();
                if marker.kind == Kind::EndLoop {
                    self.for_each_dying(&construct, |this, link| this.release(link.temp));
                }
                self.define_phis(marker);
            }
        }
        Ok(())
    }

    /// Before outer values are pinned: frees a run of units for the widest instruction of `construct`.
    fn clear_run(&mut self, construct: &Construct) -> Result<Range<u32>> {
        let file = u32::from(self.file_index);
        let shape = Shape { len: construct.widest[file].into(), align: 1, ceiling: self.liveness.ceiling[file] };
        let free = if shape.len == 0 { Some(0) } else { shape.first_in(&self.free) };
        let base = free.or_else(|| {
            let window = Window { shape, members: 0..0, overwritten: true, forbidden: &RegisterSet::EMPTY };
            self.cheapest(&window).filter(|&base| self.clear(&window, base).is_some())
        });
        base.map(|base| shape.at(base)).ok_or_else(|| self.cx.internal("no room for a construct's widest instruction"))
    }

    /// Locates the phis that have a preset value, outside the `run` that the arms need, and writes that value.
    fn preset_phis(&mut self, construct: &Construct, run: Range<u32>) {
        let arms = construct.arms(self.function);
        for phi in arms[0].phis.clone() {
            let values = arms.each_ref().map(|edge| self.function.operands[edge.value_for(phi)]);
            let (Some(temp), Some(preset)) = (self.temp_at(phi), values.into_iter().find(Operand::is_preset)) else {
                continue;
            };
            let (shape, mut available) = (self.shape_of(temp), self.unlocked());
            available.remove(run.clone());
            let register = self.hinted(temp, 0, shape, &available).or_else(|| self.lowest(shape, &available));
            let to = match register.filter(|_| !self.function.operands[phi].is(Constraints::IN_SLOT)) {
                Some(register) => {
                    self.place(temp, register);
                    self.note_choice(temp, register);
                    self.locked.insert(shape.at(register));
                    Location::Register(register as u16)
                }
                None => {
                    let last_use = self.record(temp).last_use.max(construct.end + 1);
                    Location::Slot(self.new_slot(temp, last_use))
                }
            };
            self.set_location(phi, to);
            copies::Machine::emit(self, &Copy { to, from: Location::Constant(preset.value), size: 0, tag: phi });
        }
        self.hold_preset_phis(construct, 0);
    }

    /// A preset phi is kept through the arm whose value it stands for. The other arm will write it, so it may use the
    /// register meanwhile.
    fn hold_preset_phis(&mut self, construct: &Construct, arm: usize) {
        let [first, second] = construct.arms(self.function);
        let edge = if arm == 0 { first } else { second };
        for phi in edge.phis.clone() {
            let location = location_of_phi(&self.function.operands[phi]);
            let (Some(temp), Some(Location::Register(register))) = (self.temp_at(phi), location) else { continue };
            if self.function.operands[edge.value_for(phi)].is_preset() {
                self.occupy(temp, register.into());
            } else {
                self.release(temp);
                self.wanted.insert(self.units(temp, register.into()));
            }
        }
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
            let from = match value.temp() {
                Some(value) => self.location_of(value),
                None if value.is_preset() => location_of_phi(&self.function.operands[phi]).unwrap_or_default(),
                None => Location::Constant(value.value),
            };
            if let Location::Register(register) = from {
                self.locked.insert(self.units(temp, register.into()));
            }
            self.copies.push(Copy { to: from, from, size: self.function.classes[temp].size, tag: phi });
        }
        self.release_dying(edge.values());
    }

    /// Takes the edge's values. The arm's own are dead by now, but it may have reloaded outer ones, which it frees.
    fn end_arm(&mut self, edge: &Edge) {
        self.take_values(edge);
        if self.slots.extent() == 0 {
            return;
        }
        let mut unit = 0;
        while let Some(temp) = self.next_movable(&mut unit) {
            self.release(temp);
        }
    }

    fn leave_loop(&mut self, marker: &Inst, edge: &Edge, construct: &Construct) -> Result {
        self.take_values(edge);
        self.locate_phis(edge, construct, marker.kind);
        for copy in self.copies.keys() {
            if let Some(Location::Register(to)) = location_of_phi(&self.function.operands[self.copies[copy].tag]) {
                self.locked.insert(u32::from(to)..u32::from(to) + u32::from(self.copies[copy].size));
            }
        }
        // What lives on in the loop must get out of the registers that are about to be written.
        for copy in self.copies.keys() {
            let Copy { from, size, tag, .. } = self.copies[copy];
            if let Some(Location::Register(to)) = location_of_phi(&self.function.operands[tag]).filter(|&to| to != from)
            {
                let shape = Shape { len: size.into(), align: 1, ceiling: u32::MAX };
                let window = Window { shape, members: 0..0, overwritten: true, forbidden: &RegisterSet::EMPTY };
                self.clear(&window, to.into()).ok_or_else(|| self.cx.internal("a loop's exit value has no room"))?;
            }
        }
        self.copy_to_phis(edge)?;
        self.read_condition(edge.values().end..marker.uses().end);
        Ok(())
    }

    /// Gives a location to each phi that has none. Each round offers all phis their next best choice.
    #[inline(never)]
    fn locate_phis(&mut self, edge: &Edge, construct: &Construct, marker: Kind) {
        let other =
            (marker == Kind::Else).then(|| construct.edge_from(self.function, &self.function.insts[construct.end]));
        let mut taken = RegisterSet::EMPTY;
        for choice in [Choice::OtherValue, Choice::ThisValue, Choice::Anywhere] {
            for copy in self.copies.keys() {
                let Copy { from, tag: phi, .. } = self.copies[copy];
                let operand = self.function.operands[phi];
                if location_of_phi(&operand).is_some() {
                    continue;
                }
                let temp = Temp(operand.value);
                let value_on = |edge: &Edge| self.function.operands[edge.value_for(phi)].temp();
                let (value, other_value) = (value_on(edge), other.as_ref().and_then(value_on));
                let (shape, available) = (self.shape_of(temp), self.free.without(&taken));
                let is_available =
                    |&register: &u32| shape.allows(register) && available.contains_all(shape.at(register));
                let register = match (choice, from) {
                    _ if operand.is(Constraints::IN_SLOT) => None,
                    (Choice::OtherValue, _) => {
                        other_value.map(|other| self.record(other).preferred.into()).filter(is_available)
                    }
                    (Choice::ThisValue, Location::Register(register)) => Some(register.into()).filter(|register| {
                        // An exit value may share its register with the loop's own use of it.
                        let is_inner = marker == Kind::BreakIf && value.is_some_and(|value| !self.is_pinned(value));
                        is_available(register) || is_inner && !taken.contains_any(shape.at(*register))
                    }),
                    (Choice::ThisValue, _) => None,
                    (Choice::Anywhere, _) => {
                        self.hinted(temp, 0, shape, &available).or_else(|| self.lowest(shape, &available))
                    }
                };
                if let Some(register) = register {
                    taken.insert(shape.at(register));
                    self.set_location(phi, Location::Register(register as u16));
                    self.note_choice(temp, register);
                } else if matches!(choice, Choice::Anywhere) {
                    let slot = self.slot_for_phi(temp, [other_value, value], construct, marker);
                    self.set_location(phi, Location::Slot(slot));
                }
            }
        }
    }

    /// The slot of one of the phi's `values` if that is free in time, or else another.
    fn slot_for_phi(&mut self, phi: Temp, values: [Option<Temp>; 2], construct: &Construct, marker: Kind) -> u16 {
        // A loop's phi may be dead long before the back edge writes its slot. Other phis have been written by now.
        let first_needed = if marker == Kind::Loop { self.position } else { construct.end };
        let last_use = self.record(phi).last_use.max(first_needed + 1);
        // The second arm reads in other lanes, or is not run.
        let free_after = if marker == Kind::Else { construct.end } else { self.position };
        let mut slots = values.into_iter().flatten().filter_map(|value| {
            let Record { slot, last_use: value_end, .. } = *self.liveness.records.get(value)?;
            let units = (slot != NO_REGISTER).then(|| self.units(phi, slot.into()))?;
            let is_ours = match marker {
                Kind::BreakIf if construct.exits == 1 => {
                    value_end <= construct.end && self.slots.share(units, self.position, last_use)
                }
                _ => self.slots.take_over(units, free_after, last_use),
            };
            is_ours.then_some(slot)
        });
        let slot = match slots.next() {
            Some(slot) => slot,
            None if marker == Kind::BreakIf => self.new_slot(phi, last_use),
            None => self.slot_for(phi, last_use),
        };
        self.slots.reserve(self.units(phi, slot.into()), construct.end);
        slot
    }

    fn set_location(&mut self, index: u32, location: Location) {
        let operand = &mut self.function.operands[index];
        if let Location::Register(number) | Location::Slot(number) = location {
            operand.register = number;
            operand.constraints.set(Constraints::IN_SLOT, location == Location::Slot(number));
        }
    }

    #[inline(never)]
    fn copy_to_phis(&mut self, edge: &Edge) -> Result {
        let mut is_needed = false;
        for copy in self.copies.keys() {
            let Copy { from, tag, .. } = self.copies[copy];
            let phi = self.function.operands[tag];
            let to = location_of_phi(&phi).ok_or_else(|| self.cx.internal("a phi has no location"))?;
            if let Location::Register(register) = to {
                self.locked.insert(self.units(Temp(phi.value), register.into()));
            }
            self.copies[copy].to = to;
            self.set_location(edge.value_for(tag), to);
            is_needed |= to != from;
        }
        if !is_needed {
            return Ok(());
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
            let last_use = self.record(temp).last_use;
            match location_of_phi(&self.function.operands[index]) {
                Some(Location::Register(register)) => _ = self.place(temp, register.into()),
                Some(Location::Slot(slot)) => {
                    self.slots.hold(self.units(temp, slot.into()), last_use);
                    self.record(temp).slot = slot;
                }
                // No edge leads here: the loop never ends, and what follows never runs.
                _ => {
                    let slot = self.new_slot(temp, last_use);
                    self.record(temp).slot = slot;
                    self.set_location(index, Location::Slot(slot));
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

    fn temporary(&mut self, copy: &Copy) -> Location {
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
