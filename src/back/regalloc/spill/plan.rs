//! Walks forwards with the set of values that are in registers, and where they do not fit, evicts the one whose next use
//! is furthest. A use after a loop is further than any inside it, and one in the next round counts too.
//!
//! A loop begins with as many of its values in registers as fit. If one of them is evicted inside, the eviction moves
//! back to before the loop. So the back edge needs no reloads, and no estimate of the loop's pressure is needed.

use super::super::construct::{Construct, Edge};
use super::super::liveness::{Liveness, NOWHERE};
use super::{Action, Plan};
use crate::arena::{Boxed, Result, Table, Vec};
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand, Temp};
use core::ops::Range;

/// Of the loops around a point, only so many innermost ones are told apart in a distance.
const LOOPS_WEIGHED: usize = 6;
/// Distances are multiplied by these, so that values that need no store, or no load, go first.
const STORED_FACTOR: u64 = 2;
const REMATERIALIZED_FACTOR: u64 = 8;
const LOOP_EXIT_DISTANCE: u64 = REMATERIALIZED_FACTOR << u32::BITS;

#[derive(Clone, Copy, Default)]
struct Value {
    defined_at: u32,
    /// In stream order. The previous use is zero before the first.
    next_use: u32,
    previous_use: u32,
    /// The positions at which it may be read from its register: from its definition or reload to the end of that arm.
    range_start: u32,
    range_end: u32,
    /// Its index among the residents, or `NOWHERE`.
    resident_index: u32,
    /// For a phi, its operand; else `NOWHERE`.
    phi: u32,
    /// For a phi, one of the values that flow into it.
    source: Temp,
    is_stored: bool,
    /// For a phi: whether its edges bring values that are in registers, and values that are in memory.
    has_register_source: bool,
    has_memory_source: bool,
}

/// A resident as the search for a victim sees it.
#[derive(Clone, Copy, Default)]
struct Candidate {
    /// Zero for an array, which cannot be evicted.
    next_use: u32,
    distance: u64,
}

#[derive(Clone, Copy, Default)]
struct Open {
    construct: Construct,
    arm_end: u32,
}

struct Planner<'a, 'p> {
    function: &'p mut Function<'a>,
    liveness: &'p Liveness<'a>,
    plan: &'p mut Plan<'a>,
    capacity: u32,
    position: u32,
    values: Table<'a, Temp, Value>,
    /// For each operand, the position of the next later use of its temp.
    following_uses: Vec<'a, u32>,
    /// The values that are in registers, and their units.
    residents: Vec<'a, Temp>,
    pressure: u32,
    /// For the first so many residents. Evictions come in runs, as at a loop's phis, and a run needs them only once.
    candidates: Vec<'a, Candidate>,
    open: Vec<'a, Open>,
    /// The first and last position of each open loop.
    loops: Vec<'a, (u32, u32)>,
    constructs_seen: u32,
}

/// Fills `plan`, and marks the phis that are to be in spill slots.
pub(super) fn make<'a>(
    function: &mut Function<'a>,
    liveness: &Liveness<'a>,
    capacity: u32,
    plan: &mut Plan<'a>,
) -> Result {
    let cx = function.cx;
    let unseen = Value { next_use: NOWHERE, resident_index: NOWHERE, ..Value::default() };
    let planner = &mut *Boxed::new(cx, || Planner {
        values: Table::filled(cx, function.classes.len(), unseen),
        following_uses: Vec::filled(cx, function.operands.len(), NOWHERE),
        function,
        liveness,
        plan,
        capacity,
        position: 0,
        residents: Vec::new(cx),
        pressure: 0,
        candidates: Vec::new(cx),
        open: Vec::new(cx),
        loops: Vec::new(cx),
        constructs_seen: 0,
    })?;
    planner.chain_uses()?;
    for position in planner.function.insts.keys() {
        let inst = planner.function.insts[position];
        cx.spend(1 + inst.operands().len() as u32 / 4)?;
        planner.position = position;
        planner.candidates.clear();
        if inst.kind.is_marker() {
            planner.cross_marker(&inst);
        } else if inst.operands().any(|index| planner.value_at(index).is_some()) {
            planner.pass_instruction(&inst);
        }
    }
    cx.check()
}

impl Planner<'_, '_> {
    /// The temp of operand number `index`, if it belongs to this file.
    fn value_at(&self, index: u32) -> Option<Temp> {
        self.function.operands[index].temp().filter(|&temp| self.function.classes[temp].file == self.plan.file)
    }

    fn size_of(&self, value: Temp) -> u32 {
        self.function.classes[value].size.into()
    }

    fn units_of(&self, operands: impl Iterator<Item = u32>) -> u32 {
        operands.filter_map(|index| self.value_at(index)).map(|value| self.size_of(value)).sum()
    }

    fn is_rematerializable(&self, value: Temp) -> bool {
        self.plan.rematerialized_from[value] != NOWHERE
    }

    fn is_in_register(&self, value: Temp) -> bool {
        self.position < self.values[value].range_end
    }

    fn chain_uses(&mut self) -> Result {
        for position in self.function.insts.keys().rev() {
            let inst = self.function.insts[position];
            self.function.cx.spend(1)?;
            for index in inst.uses() {
                if let Some(value) = self.value_at(index) {
                    self.following_uses[index] = self.values[value].next_use;
                }
            }
            for index in inst.operands() {
                match self.value_at(index) {
                    Some(value) if index < inst.defs().end => {
                        let phi = if inst.kind.is_marker() { index } else { NOWHERE };
                        (self.values[value].defined_at, self.values[value].phi) = (position, phi);
                    }
                    Some(value) => self.values[value].next_use = position,
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// Counts `value` among the residents. If it is not in a register, a live range begins at `start`.
    fn admit(&mut self, value: Temp, start: u32) {
        if !self.is_in_register(value) {
            let end = self.open.last().map_or(NOWHERE, |open| open.arm_end + 1);
            (self.values[value].range_start, self.values[value].range_end) = (start, end);
        }
        if self.values[value].resident_index == NOWHERE {
            self.values[value].resident_index = self.residents.push(value);
            self.pressure += self.size_of(value);
        }
    }

    fn release(&mut self, value: Temp) {
        let index = core::mem::replace(&mut self.values[value].resident_index, NOWHERE);
        if index != NOWHERE {
            self.pressure -= self.size_of(value);
            if self.candidates.len() == self.residents.len() {
                self.candidates[index] = *self.candidates.top();
                self.candidates.pop();
            } else {
                self.candidates.clear();
            }
            if let Some(last) = self.residents.pop().filter(|&last| last != value) {
                (self.residents[index], self.values[last].resident_index) = (last, index);
            }
        }
    }

    /// The open loops that began with `value` in its register.
    fn loops_entered_by(&self, value: Temp) -> Range<u32> {
        let range_start = self.values[value].range_start;
        self.loops.partition_point(|&(start, _)| start < range_start) as u32..self.loops.len()
    }

    /// Whether the live range of `value` has a use to come, if only in the next round of a loop.
    fn is_needed(&self, value: Temp) -> bool {
        let Value { next_use, previous_use, range_end, .. } = self.values[value];
        let outermost = || self.loops.get(self.loops_entered_by(value).start);
        next_use < range_end
            || self.is_in_register(value) && outermost().is_some_and(|&(start, _)| previous_use > start)
    }

    /// How many instructions come before the next use of `value`. Each loop that ends first outweighs them all.
    fn distance(&self, value: Temp) -> u64 {
        let Value { defined_at, next_use, previous_use, is_stored, .. } = self.values[value];
        let (mut exits, mut instructions) = (0, next_use.saturating_sub(self.position));
        for &(start, end) in self.loops.iter().rev().take(LOOPS_WEIGHED) {
            if next_use <= end {
                break;
            } else if defined_at < start && previous_use > start {
                instructions = (end - self.position) + (previous_use - start);
                break;
            }
            exits += 1;
        }
        let is_outer = self.loops.last().is_some_and(|&(start, _)| defined_at < start);
        let factor = if self.is_rematerializable(value) {
            REMATERIALIZED_FACTOR
        } else if is_stored || is_outer {
            STORED_FACTOR
        } else {
            1
        };
        exits * LOOP_EXIT_DISTANCE + u64::from(instructions) * factor
    }

    /// Evicts values that are not read up to position `keep_until`, until `units` more would fit. Says if they do.
    fn make_room(&mut self, units: u32, keep_until: u32) -> bool {
        while self.pressure + units > self.capacity && self.function.cx.spend(1 + self.residents.len() / 4).is_ok() {
            for &value in self.residents.slice(self.candidates.len()..self.residents.len()) {
                let next_use = if self.function.classes[value].is_array { 0 } else { self.values[value].next_use };
                self.candidates.push(Candidate { next_use, distance: self.distance(value) });
            }
            let may_go = self.candidates.iter().zip(self.residents.iter()).filter(|(it, _)| it.next_use > keep_until);
            let Some((_, &victim)) = may_go.max_by_key(|(it, _)| it.distance) else { return false };
            self.evict(victim);
        }
        self.pressure + units <= self.capacity
    }

    fn evict(&mut self, value: Temp) {
        let Value { defined_at, previous_use, phi, is_stored, .. } = self.values[value];
        self.plan.evictions += 1;
        self.plan.add(self.position, Action::Evict, value);
        let loops = self.loops_entered_by(value);
        // A failure is recorded, and ends the search for room.
        let _ = self.function.cx.spend(loops.len() as u32);
        for &(start, _) in self.loops.slice(loops) {
            self.plan.add(start, Action::Evict, value);
        }
        // The edges to an exit phi are crossed in each round, so it is better stored after the loop.
        let is_exit = self.function.insts[defined_at].kind == Kind::EndLoop;
        let is_unread_phi = phi != NOWHERE && previous_use == 0;
        if is_unread_phi && (!is_exit || defined_at == self.position) {
            self.keep_in_memory(value);
        } else if !is_stored && !self.is_rematerializable(value) {
            // Store before the outermost construct that opened after the definition, so that every lane stores.
            let outermost = self.open.partition_point(|open| open.construct.start <= defined_at) as u32;
            let at = self.open.get(outermost).map_or(self.position, |open| open.construct.start);
            self.plan.add(at, Action::Store, value);
        }
        self.release(value);
        (self.values[value].is_stored, self.values[value].range_end) = (true, 0);
    }

    fn keep_in_memory(&mut self, phi: Temp) {
        self.function.operands[self.values[phi].phi].constraints |= Constraints::IN_SLOT;
        self.values[phi].is_stored = true;
    }

    /// Brings `uses` into registers, with `extra` units free beside them.
    fn load(&mut self, uses: Range<u32>, extra: u32) {
        for index in uses {
            if let Some(value) = self.value_at(index) {
                self.admit(value, self.position);
            }
        }
        self.make_room(extra, self.position);
    }

    fn pass_uses(&mut self, uses: Range<u32>) {
        self.candidates.clear();
        for index in uses {
            let Some(value) = self.value_at(index) else { continue };
            (self.values[value].previous_use, self.values[value].next_use) =
                (self.position, self.following_uses[index]);
            if self.function.operands[index].is(Constraints::KILL) || !self.is_needed(value) {
                self.release(value);
            }
        }
    }

    fn define(&mut self, index: u32) {
        if let Some(value) = self.value_at(index).filter(|_| !self.function.operands[index].is(Constraints::KILL)) {
            self.admit(value, self.position + 1);
        }
    }

    fn pass_instruction(&mut self, inst: &Inst) {
        let has = |index: u32, constraints| self.function.operands[index].is(constraints);
        let results = self.units_of(inst.defs());
        // A vector is gathered from copies of the members that live on.
        let leads_vector = |index: u32| index + 1 < inst.uses().end && has(index + 1, Constraints::ADJACENT);
        let is_gathered = |index: u32| has(index, Constraints::ADJACENT | Constraints::TIED) || leads_vector(index);
        let copies = self.units_of(inst.uses().filter(|&index| is_gathered(index) && !has(index, Constraints::KILL)));
        let early_results = if inst.defs().any(|index| has(index, Constraints::EARLY)) { results } else { 0 };
        self.load(inst.uses(), copies + early_results);
        self.pass_uses(inst.uses());
        self.make_room(results, self.position);
        inst.defs().for_each(|index| self.define(index));
    }

    fn cross_marker(&mut self, marker: &Inst) {
        let opens = matches!(marker.kind, Kind::If | Kind::Loop);
        let construct = if opens { self.liveness.constructs[self.constructs_seen] } else { self.open.top().construct };
        self.constructs_seen += u32::from(opens);
        let edge = construct.edge_from(self.function, marker);
        self.load(edge.values().end..marker.uses().end, 0);
        self.note_sources(&edge);
        if marker.kind == Kind::EndLoop {
            self.settle_loop_phis(&edge);
        }
        self.pass_uses(marker.uses());
        match marker.kind {
            Kind::If => self.begin_if(construct),
            Kind::Else => self.begin_second_arm(construct),
            Kind::Loop => self.begin_loop(construct, marker),
            Kind::EndIf | Kind::EndLoop => self.end_construct(marker),
            _ => {}
        }
    }

    fn note_sources(&mut self, edge: &Edge) {
        for index in edge.phis.clone() {
            let Some(phi) = self.value_at(index) else { continue };
            if let Some(source) = self.value_at(edge.value_for(index)) {
                let is_in_memory = self.is_in_memory(source);
                let phi = &mut self.values[phi];
                phi.source = source;
                phi.has_memory_source |= is_in_memory;
                phi.has_register_source |= !is_in_memory;
            }
        }
    }

    fn is_in_memory(&self, value: Temp) -> bool {
        !self.is_in_register(value) && !self.is_rematerializable(value)
    }

    /// A phi whose next value is in memory may as well be there: it is reloaded where it is used, and not at the edge.
    fn settle_loop_phis(&mut self, back_edge: &Edge) {
        for index in back_edge.phis.clone() {
            if let (Some(phi), Some(next)) = (self.value_at(index), self.value_at(back_edge.value_for(index)))
                && self.is_in_memory(next)
            {
                self.keep_in_memory(phi);
            }
        }
    }

    /// Assignment wants room for a construct's widest instruction before it begins.
    fn enter(&mut self, construct: Construct, extra: u32) {
        self.make_room(u32::from(construct.widest[u32::from(self.plan.file)]) + extra, self.position);
    }

    fn begin_if(&mut self, construct: Construct) {
        let [first, second] = construct.arms(self.function);
        let is_preset = |edge: &Edge, phi| self.function.operands[edge.value_for(phi)].is_preset();
        let presets = first.phis.clone().filter(|&phi| is_preset(&first, phi) || is_preset(&second, phi));
        self.enter(construct, self.units_of(presets));
        self.open.push(Open { construct, arm_end: construct.first_arm_end });
        for link in self.liveness.dying_in(&construct).filter(|link| link.second_arm_only) {
            self.release(link.temp);
        }
    }

    fn begin_second_arm(&mut self, construct: Construct) {
        self.end_arm();
        self.open.top().arm_end = construct.end;
        for link in self.liveness.dying_in(&construct) {
            if self.values[link.temp].range_end > construct.end {
                self.admit(link.temp, self.position);
            }
        }
    }

    fn begin_loop(&mut self, construct: Construct, marker: &Inst) {
        self.enter(construct, 0);
        let reserved = self.units_of(marker.defs()).max(construct.widest[u32::from(self.plan.file)].into());
        // What the loop takes from outside is loaded in the order of its uses, in place of values that it does not use.
        'body: for at in construct.start + 1..construct.end {
            for index in self.function.insts[at].uses() {
                let is_read = !self.function.operands[index].is(Constraints::EDGE);
                let is_missing =
                    |&value: &Temp| self.values[value].defined_at < construct.start && !self.is_in_register(value);
                if let Some(value) = self.value_at(index).filter(|value| is_read && is_missing(value)) {
                    if !self.make_room(self.size_of(value) + reserved, construct.end) {
                        break 'body;
                    }
                    self.admit(value, self.position);
                }
            }
            if self.function.cx.spend(1).is_err() {
                return;
            }
        }
        for &value in self.residents.iter().filter(|&&value| self.values[value].next_use < construct.end) {
            self.plan.add(self.position, Action::Load, value);
        }
        self.open.push(Open { construct, arm_end: construct.end });
        self.loops.push((construct.start, construct.end));
        self.candidates.clear();
        for index in marker.defs() {
            self.define(index);
            self.make_room(0, self.position);
        }
    }

    /// Releases the values whose live ranges end with the arm.
    fn end_arm(&mut self) {
        // A failure is recorded, and the next instruction reports it.
        let _ = self.function.cx.spend(self.residents.len() / 4);
        for index in self.residents.keys().rev() {
            let value = self.residents[index];
            if self.values[value].range_end <= self.position + 1 || !self.is_needed(value) {
                self.release(value);
            }
        }
    }

    /// The end of the arm around the innermost construct. A live range ends one past its arm, so at the top level this
    /// is one short of `NOWHERE`.
    fn enclosing_arm_end(&self) -> u32 {
        self.open.get(self.open.len().wrapping_sub(2)).map_or(NOWHERE - 1, |open| open.arm_end)
    }

    fn end_construct(&mut self, marker: &Inst) {
        if marker.kind == Kind::EndLoop {
            self.loops.pop();
        }
        self.end_arm();
        // The construct stays open while its phis make room, so that the stores for that go before it.
        self.open.top().arm_end = self.enclosing_arm_end();
        for index in marker.defs() {
            match self.value_at(index) {
                Some(phi) if self.belongs_in_memory(phi, marker) => self.keep_in_memory(phi),
                _ => self.define(index),
            }
            self.make_room(0, self.position);
        }
        self.open.pop();
    }

    /// A reload on an edge is wasted if it runs in each round, or if the value only goes on to another phi.
    fn belongs_in_memory(&self, phi: Temp, marker: &Inst) -> bool {
        let Value { source, has_memory_source, has_register_source, next_use, .. } = self.values[phi];
        if marker.kind == Kind::EndLoop {
            let source_phi = self.values.get(source).and_then(|source| self.function.operands.get(source.phi));
            return has_memory_source || source_phi.is_some_and(|phi: &Operand| phi.is(Constraints::IN_SLOT));
        }
        let only_passes = self.function.insts.get(next_use).is_some_and(|user| user.kind.is_marker());
        has_memory_source && (!has_register_source || only_passes)
    }
}
