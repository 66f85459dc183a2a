//! The walk, and what it does at an ordinary instruction: bring the uses into registers, lay out the vectors, free what
//! dies, and place the definitions.
//!
//! Each vector gets a window of registers, from which other values are moved or spilled. If an early choice leaves no
//! room for a later one, the instruction starts over in an emptied file and packs from the bottom, which always fits.

use super::RegisterSet;
use super::choose::{Shape, Window};
use super::copies::Location;
use super::liveness::{CONSTRAINED, CONSTRAINED_USE, NO_REGISTER, NOWHERE, Record};
use super::state::Allocator;
use crate::arena::Result;
use crate::back::machine::{Constraints, Inst, Kind, Operand, Temp};
use core::ops::Range;

/// For how many instructions a register is left alone after a late read, and after a late write.
const LATE_READ_SPAN: u32 = 12;
const LATE_WRITE_SPAN: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    Cheapest,
    Packed,
}

#[inline]
fn release_dead(record: &mut Record, free: &mut RegisterSet, wanted: &mut RegisterSet) {
    let units = record.units(record.register.into());
    record.register = NO_REGISTER;
    if record.class.size == 1 {
        free.set(units.start, true);
    } else {
        free.insert(units.clone());
    }
    // A phi's other values would like this register.
    if record.phi.is_some() {
        wanted.insert(units);
    }
}

impl Allocator<'_, '_> {
    pub fn run(&mut self) -> Result {
        let mut constructs_seen = 0;
        for position in self.function.insts.keys() {
            self.cx.spend(1)?;
            let demands = self.liveness.demands[position];
            if !demands.touches(self.file_index) {
                continue;
            }
            self.position = position;
            if position >= self.late_reads_end {
                (self.wanted, self.late_reads_end) =
                    (self.wanted.without(&core::mem::take(&mut self.read_late)), NOWHERE);
            }
            while self.liveness.claims.get(self.claims_left.wrapping_sub(1)).is_some_and(|claim| claim.at <= position) {
                self.claims_left -= 1;
            }
            let inst = self.function.insts[position];
            if inst.kind.is_marker() {
                self.locked = RegisterSet::EMPTY;
                self.cross_marker(&inst, constructs_seen)?;
                constructs_seen += u32::from(matches!(inst.kind, Kind::If | Kind::Loop));
            } else if inst.kind == Kind::Move {
                self.assign_spill(&inst)?;
            } else if !demands.is_constrained() && self.slots.extent() == 0 || self.needs_no_moves(&inst) {
                self.assign_in_place(&inst)?;
            } else {
                self.assign_constrained(&inst)?;
            }
        }
        self.usage.slots = self.slots.extent();
        self.cx.check()
    }

    /// A store or a reload from the spilling pass.
    fn assign_spill(&mut self, inst: &Inst) -> Result {
        let (to, from) = (inst.defs().start, inst.uses().start);
        let Some(temp) = self.temp_at(to) else { return Ok(()) };
        self.assign_constrained(inst)?;
        if self.function.operands[to].is(Constraints::IN_SLOT) {
            let last_use = self.record(temp).last_use;
            let slot = self.slot_for(temp, last_use);
            (self.function.operands[to].register, self.record(temp).slot) = (slot, slot);
            self.usage.spills += 1;
        } else {
            self.function.operands[from].register = self.record(Temp(self.function.operands[from].value)).slot;
        }
        Ok(())
    }

    /// Whether the uses are where `inst` needs them, and its definitions can be placed after them or alone.
    #[inline(never)]
    fn needs_no_moves(&self, inst: &Inst) -> bool {
        let defs = self.function.defs(inst);
        let binding =
            if defs.len() == 1 { Constraints::FIXED | Constraints::TIED } else { CONSTRAINED - Constraints::ADJACENT };
        if defs.iter().any(|def| def.is(binding) && def.temp().is_some_and(|temp| self.owns(temp))) {
            return false;
        }
        let (mut leader, mut previous_end) = (None, 0);
        for (index, operand) in inst.uses().zip(self.function.uses(inst)) {
            let Some(record) = operand.temp().map(|temp| &self.liveness.records[temp]) else { continue };
            if record.class.file != self.file_index {
                continue;
            }
            let register = u32::from(record.register);
            let is_right = if operand.is(Constraints::ADJACENT) {
                let is_aligned = |(first, base)| self.shape_of_vector(first..inst.uses().end).0.allows(base);
                register == previous_end && leader.take().is_none_or(is_aligned)
            } else {
                leader = (self.file.vector_align > 1 && !operand.is(Constraints::FIXED)).then_some((index, register));
                !operand.is(Constraints::FIXED) || record.register == operand.register
            };
            if !is_right || record.register == NO_REGISTER {
                return false;
            }
            previous_end = record.units(register).end;
        }
        true
    }

    /// The common case, in which no use has to move.
    #[inline]
    fn assign_in_place(&mut self, inst: &Inst) -> Result {
        let index = inst.defs().start;
        let own_def = match self.function.defs(inst) {
            &[def] => def.temp().filter(|&temp| self.owns(temp)).map(|temp| (def, temp)),
            _ => None,
        };
        let mut early_register = None;
        if let Some((def, temp)) = own_def.filter(|(def, _)| def.is(Constraints::EARLY)) {
            early_register = self.register_for(inst, temp, def.constraints);
            if early_register.is_none() {
                return self.assign_constrained(inst);
            }
        }
        let seen = self.pass_uses(inst);
        let Some((def, temp)) = own_def else {
            return if inst.defs().len() > 1 { self.assign_defs_beside_uses(inst) } else { Ok(()) };
        };
        let Some(register) = early_register.or_else(|| self.register_for(inst, temp, def.constraints | seen)) else {
            return self.assign_defs_beside_uses(inst);
        };
        self.define_one(index, register);
        if def.is(Constraints::KILL) {
            self.release_dying(inst.defs());
        }
        Ok(())
    }

    /// Gives the uses their registers, and frees those that die. Returns all their constraints.
    #[inline]
    fn pass_uses(&mut self, inst: &Inst) -> Constraints {
        let mut seen = Constraints::empty();
        for operand in self.function.operands.slice_mut(inst.uses()) {
            let Some(temp) = operand.temp() else { continue };
            let record = &mut self.liveness.records[temp];
            if record.class.file == self.file_index {
                (operand.register, seen) = (record.register, seen | operand.constraints);
                // Of several uses of one temp, the last has the flag.
                if operand.is(Constraints::KILL) {
                    release_dead(record, &mut self.free, &mut self.wanted);
                }
            }
        }
        if seen.contains(Constraints::LATE | Constraints::KILL) {
            self.avoid_late_reads(inst);
        }
        seen
    }

    /// A free register for `temp`, the only definition of `inst`, unless it is an array. `seen` has the constraints of the
    /// operands that may hint at one.
    #[inline]
    fn register_for(&mut self, inst: &Inst, temp: Temp, seen: Constraints) -> Option<u32> {
        let record = &self.liveness.records[temp];
        let shape = Shape::of(record.class);
        if record.class.is_array {
            None
        } else if record.preferred != NO_REGISTER || record.constrained_use != NOWHERE || record.phi.is_some() {
            self.preferred_for(inst, inst.defs(), shape, &{ self.free })
        } else {
            let hinted = seen
                .contains(Constraints::HINT)
                .then(|| self.by_operand_hint(inst, inst.defs().start, shape, &self.free));
            hinted.flatten().or_else(|| self.lowest_for(temp, shape, &self.free))
        }
    }

    /// After [`Allocator::pass_uses`], for definitions that may need values moved out of their way.
    #[inline(never)]
    fn assign_defs_beside_uses(&mut self, inst: &Inst) -> Result {
        if inst.defs().all(|index| self.temp_at(index).is_none()) {
            return Ok(());
        }
        self.locked = RegisterSet::EMPTY;
        for index in inst.uses() {
            if let Some(temp) = self.temp_at(index) {
                self.locked.insert(self.units(temp, self.function.operands[index].register.into()));
            }
        }
        self.assign_defs(inst)
    }

    #[inline(never)]
    fn assign_constrained(&mut self, inst: &Inst) -> Result {
        if self.assign_uses(inst, Strategy::Cheapest).is_none() {
            let mut unit = 0;
            while let Some(temp) = self.next_movable(&mut unit) {
                self.evict(temp);
            }
            let packed = self.assign_uses(inst, Strategy::Packed);
            packed.ok_or_else(|| self.cx.internal("an instruction's operands do not fit"))?;
        }
        self.avoid_late_reads(inst);
        self.release_dying(inst.uses());
        self.assign_defs(inst)
    }

    fn assign_defs(&mut self, inst: &Inst) -> Result {
        self.place_defs(inst).ok_or_else(|| self.cx.internal("an instruction's results do not fit"))?;
        self.release_dying(inst.defs());
        Ok(())
    }

    #[inline]
    pub fn release_dying(&mut self, operands: Range<u32>) {
        let dying = Constraints::TEMP | Constraints::KILL;
        for operand in
            self.function.operands.slice(operands).iter().filter(|operand| operand.constraints.contains(dying))
        {
            let record = &mut self.liveness.records[Temp(operand.value)];
            if record.class.file == self.file_index && record.register != NO_REGISTER {
                release_dead(record, &mut self.free, &mut self.wanted);
            }
        }
    }

    /// Asks others to keep off the registers that `inst` frees and has yet to read.
    fn avoid_late_reads(&mut self, inst: &Inst) {
        for index in inst.uses() {
            let operand = self.function.operands[index];
            if let Some(temp) =
                self.temp_at(index).filter(|_| operand.constraints.contains(Constraints::LATE | Constraints::KILL))
            {
                self.leave_alone(self.units(temp, operand.register.into()), LATE_READ_SPAN);
            }
        }
    }

    /// Takes the next vector of this file off the front of `operands`. Most have one member.
    fn next_vector(&self, operands: &mut Range<u32>) -> Option<(Operand, Shape, Range<u32>)> {
        let is_in_slot = |index: u32| self.function.operands[index].is(Constraints::IN_SLOT);
        let first = operands.find(|&index| self.temp_at(index).is_some() && !is_in_slot(index))?;
        let (shape, members) = self.shape_of_vector(first..operands.end);
        operands.start = members.end;
        Some((self.function.operands[first], shape, members))
    }

    /// Places and locks the uses: fixed ones, then vectors, then the rest. Tied and early definitions get their
    /// registers too. Returns `None` if something did not fit.
    #[inline(never)]
    fn assign_uses(&mut self, inst: &Inst, strategy: Strategy) -> Option<()> {
        self.locked = RegisterSet::EMPTY;
        let (mut defs, mut tied_def) = (inst.defs(), None);
        while let Some((def, shape, members)) = self.next_vector(&mut defs) {
            if def.is(Constraints::FIXED) {
                self.locked.insert(shape.at(def.register.into()));
            } else if def.is(Constraints::TIED) {
                tied_def = Some((members.start, members.end, shape));
            }
        }
        if self.function.uses(inst).iter().any(|operand| operand.is(Constraints::FIXED)) {
            self.settle_fixed_uses(inst)?;
        }
        for round in 0..3 {
            if round == 2 && strategy == Strategy::Cheapest {
                // Plain uses that are in registers stay there, out of the way of reloads and early definitions.
                for index in inst.uses() {
                    let temp = self.temp_at(index).filter(|_| !self.function.operands[index].is(CONSTRAINED_USE));
                    if let Some((temp, register)) = temp.and_then(|temp| Some((temp, self.register_of(temp)?))) {
                        self.locked.insert(self.units(temp, register));
                    }
                }
            }
            let mut uses = inst.uses();
            while let Some((operand, shape, members)) = self.next_vector(&mut uses) {
                let tied_def = tied_def.filter(|_| operand.is(Constraints::TIED));
                match (round, operand.is(Constraints::FIXED), tied_def, members.len()) {
                    (0, true, ..) => {
                        self.fill_window(shape, members, Some(operand.register.into()), false, strategy)?
                    }
                    (1, false, Some((def, defs_end, def_shape)), _) => {
                        let shape = shape.covering(def_shape);
                        let base = self.tied_base(def..defs_end, shape, members.clone(), strategy);
                        let base = self.fill_window(shape, members, base, true, strategy)?;
                        self.function.operands[def].register = base as u16;
                        base
                    }
                    (1, false, None, 2..) => self.fill_window(shape, members, None, false, strategy)?,
                    (2, false, None, 1) => self.assign_plain_use(members.start, Temp(operand.value), strategy)?,
                    _ => continue,
                };
            }
        }
        let has_early_def = self.function.defs(inst).iter().any(|def| def.is(Constraints::EARLY));
        if has_early_def { self.reserve_early_defs(inst, strategy) } else { Some(()) }
    }

    fn tied_base(&mut self, defs: Range<u32>, shape: Shape, members: Range<u32>, strategy: Strategy) -> Option<u32> {
        let forbidden = self.locked;
        let window = Window { shape, members, overwritten: true, forbidden: &forbidden };
        self.base_for_results(defs, &window).filter(|_| strategy == Strategy::Cheapest)
    }

    /// Moves the dying values that are wanted in fixed registers there, each as soon as its place is free. Taken in
    /// the order of the operands, most would first have to be moved out of another's way.
    fn settle_fixed_uses(&mut self, inst: &Inst) -> Option<()> {
        let mut is_moving = true;
        while core::mem::take(&mut is_moving) {
            self.cx.spend(inst.uses().len() as u32 / 4).ok()?;
            for index in inst.uses() {
                let operand = self.function.operands[index];
                let is_wanted = operand.constraints.contains(Constraints::FIXED | Constraints::KILL);
                if let Some(temp) = self.temp_at(index).filter(|&temp| is_wanted && !self.is_pinned(temp))
                    && self.unlocked().contains_all(self.units(temp, operand.register.into()))
                    && !self.is_where_fixed(inst, temp)
                {
                    self.relocate(temp, operand.register.into());
                    is_moving = true;
                }
            }
        }
        Some(())
    }

    fn is_where_fixed(&self, inst: &Inst, temp: Temp) -> bool {
        let is_met = |operand: &Operand| self.register_of(temp) == Some(operand.register.into());
        let mut uses = self.function.uses(inst).iter();
        uses.any(|operand| operand.is(Constraints::FIXED) && operand.temp() == Some(temp) && is_met(operand))
    }

    fn reserve_early_defs(&mut self, inst: &Inst, strategy: Strategy) -> Option<()> {
        let mut defs = inst.defs();
        while let Some((def, shape, members)) = self.next_vector(&mut defs) {
            if def.is(Constraints::EARLY) && !def.is(Constraints::FIXED | Constraints::TIED) {
                let preferred = match strategy {
                    Strategy::Cheapest => self.preferred_for(inst, members.clone(), shape, &self.unlocked()),
                    Strategy::Packed => None,
                };
                let base = self.fill_window(shape, 0..0, preferred, true, strategy)?;
                self.function.operands[members.start].register = base as u16;
            }
        }
        Some(())
    }

    fn assign_plain_use(&mut self, index: u32, temp: Temp, strategy: Strategy) -> Option<u32> {
        let register = match self.register_of(temp) {
            Some(register) => register,
            None => {
                let register = self.fill_window(self.shape_of(temp), 0..0, None, false, strategy)?;
                self.relocate(temp, register);
                register
            }
        };
        self.locked.insert(self.units(temp, register));
        self.function.operands[index].register = register as u16;
        Some(register)
    }

    /// Finds, clears and locks a window, and copies `members` into it. The copies last only for this instruction.
    #[inline(never)]
    fn fill_window(
        &mut self,
        shape: Shape,
        members: Range<u32>,
        fixed: Option<u32>,
        overwritten: bool,
        strategy: Strategy,
    ) -> Option<u32> {
        let forbidden = self.locked;
        let window = Window { shape, members: members.clone(), overwritten, forbidden: &forbidden };
        let base = match (fixed, strategy) {
            (Some(base), _) => base,
            (None, Strategy::Cheapest) => self.cheapest(&window)?,
            (None, Strategy::Packed) => self.lowest_possible(&window)?,
        };
        // A member that must make way because it lives on leaves its bits behind, so it needs no copy back.
        for index in members.clone() {
            self.function.operands[index].register = self.record(Temp(self.function.operands[index].value)).register;
        }
        self.clear(&window, base)?;
        let mut register = base;
        for index in members {
            let temp = Temp(self.function.operands[index].value);
            if core::mem::replace(&mut self.function.operands[index].register, register as u16) != register as u16 {
                self.emit_move(temp, Location::Register(register as u16), self.location_of(temp));
            }
            register = self.units(temp, register).end;
        }
        Some(base)
    }

    /// Locks the window at `base`, and moves or spills the values that are in the way.
    pub fn clear(&mut self, window: &Window, base: u32) -> Option<()> {
        self.locked.insert(window.shape.at(base));
        if self.free.contains_all(window.shape.at(base)) {
            return Some(());
        }
        for unit in window.shape.at(base) {
            if let Some(temp) = self.owner(unit).filter(|_| !self.has_staying_member(window, base, unit)) {
                if self.is_pinned(temp) {
                    return None;
                }
                match self.lowest_for(temp, self.shape_of(temp), &self.unlocked()) {
                    Some(register) => self.relocate(temp, register),
                    None => self.evict(temp),
                }
            }
        }
        Some(())
    }

    /// A definition may take the register of a use that dies, or of one that can be copied elsewhere first.
    fn place_defs(&mut self, inst: &Inst) -> Option<()> {
        let mut defs = inst.defs();
        while let Some((def, shape, members)) = self.next_vector(&mut defs) {
            let mut window = Window { shape, members: 0..0, overwritten: true, forbidden: &RegisterSet::EMPTY };
            let below_arrays = RegisterSet::of(0..self.liveness.array_floor[u32::from(self.file_index)]);
            let base = if def.is(Constraints::FIXED | Constraints::TIED | Constraints::EARLY) {
                def.register.into()
            } else if self.function.classes[Temp(def.value)].is_array {
                // Arrays never move, so they pile up at the bottom where they split no free run.
                window.forbidden = &below_arrays;
                self.lowest_possible(&window)?
            } else {
                let free = self.free;
                let base =
                    self.preferred_for(inst, members.clone(), shape, &free).or_else(|| self.cheapest(&window))?;
                self.within_preferred_limit(&window, base)
            };
            self.clear(&window, base)?;
            self.define(members.clone(), base);
            if members.len() > 1 {
                self.note_load(members, shape.at(base));
            }
        }
        Some(())
    }

    /// A word that nothing reads is written late all the same, so the next value to take its register would wait.
    fn note_load(&mut self, members: Range<u32>, units: Range<u32>) {
        self.loaded.insert(units);
        for index in members {
            let operand = self.function.operands[index];
            if operand.is(Constraints::KILL) {
                self.leave_alone(self.units(Temp(operand.value), operand.register.into()), LATE_WRITE_SPAN);
            }
        }
    }

    fn leave_alone(&mut self, units: Range<u32>, span: u32) {
        self.read_late.insert(units.clone());
        self.wanted.insert(units);
        self.late_reads_end = self.position + span;
    }

    /// The best free place for the definitions `members`.
    #[inline]
    fn preferred_for(&mut self, inst: &Inst, members: Range<u32>, shape: Shape, free: &RegisterSet) -> Option<u32> {
        let mut offset = 0;
        for index in members.clone() {
            let temp = Temp(self.function.operands[index].value);
            if let Some(base) = self.hinted(temp, offset, shape, free) {
                return Some(base);
            }
            offset += self.shape_of(temp).len;
        }
        let hint = self.by_operand_hint(inst, members.start, shape, free);
        hint.or_else(|| self.lowest_for(Temp(self.function.operands[members.start].value), shape, free))
    }

    /// The register that definition number `def`, or else one of the uses, hints at.
    #[inline]
    fn by_operand_hint(&self, inst: &Inst, def: u32, shape: Shape, free: &RegisterSet) -> Option<u32> {
        let hinted = |operand: &Operand| {
            let base = u32::from(operand.register);
            let is_hint = operand.is(Constraints::HINT) && operand.temp().is_some_and(|temp| self.owns(temp));
            (is_hint && shape.allows(base) && free.contains_all(shape.at(base))).then_some(base)
        };
        hinted(&self.function.operands[def]).or_else(|| self.function.uses(inst).iter().find_map(hinted))
    }

    fn define(&mut self, members: Range<u32>, register: u32) {
        members.fold(register, |register, index| self.define_one(index, register));
    }

    /// Returns the unit after it.
    #[inline]
    fn define_one(&mut self, index: u32, register: u32) -> u32 {
        let operand = &mut self.function.operands[index];
        operand.register = register as u16;
        let temp = Temp(operand.value);
        self.note_choice(temp, register);
        self.place(temp, register)
    }
}
