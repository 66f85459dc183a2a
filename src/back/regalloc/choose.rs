//! Which registers to take. Coalescing is done here, by hints alone: a value goes where its phi, its vector or its fixed
//! use will want it, if that place is free. A hint that fails costs a copy and nothing else.

use super::RegisterSet;
use super::liveness::{NO_REGISTER, NOWHERE};
use super::state::{Allocator, PHI_LOOKAHEAD};
use crate::back::machine::{Class, Constraints, Function, Operand, Temp};
use core::ops::Range;

/// How many of the coming claims a value keeps clear of.
const CLAIMS_HEEDED: usize = 40;
/// In the cost of a window, a move outweighs any distance to a last use.
const MOVE_COST: u64 = 1 << 40;

/// A run of units to find.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub len: u32,
    pub align: u32,
    pub ceiling: u32,
}

impl Shape {
    #[inline]
    pub fn of(class: Class) -> Self {
        Self { len: class.size.into(), align: class.align.into(), ceiling: class.ceiling.into() }
    }

    /// The shape of the vector that starts at `operands.start`, and its operands.
    #[inline]
    pub fn of_vector(function: &Function, operands: Range<u32>, vector_align: u16) -> (Self, Range<u32>) {
        let member = |operand: &Operand| Self::of(function.classes[Temp(operand.value)]);
        let (mut shape, mut end) = (member(&function.operands[operands.start]), operands.start + 1);
        let rest = function.operands.slice(end..operands.end).iter();
        for next in rest.take_while(|operand| operand.is(Constraints::ADJACENT)).map(member) {
            (shape.len, shape.ceiling, end) = (shape.len + next.len, shape.ceiling.min(next.ceiling), end + 1);
        }
        if end > operands.start + 1 && vector_align > 1 {
            shape.align = shape.align.max(shape.len.next_power_of_two().min(vector_align.into()));
        }
        (shape, operands.start..end)
    }

    /// The shape that suits both.
    pub fn covering(self, other: Self) -> Self {
        let (len, align) = (self.len.max(other.len), self.align.max(other.align));
        Self { len, align, ceiling: self.ceiling.min(other.ceiling) }
    }

    pub fn at(&self, base: u32) -> Range<u32> {
        base..base + self.len
    }

    pub fn allows(&self, base: u32) -> bool {
        base & (self.align - 1) == 0 && base + self.len <= self.ceiling
    }

    pub fn first_in(&self, units: &RegisterSet) -> Option<u32> {
        units.first_run(self.len, self.align).filter(|&base| self.allows(base))
    }
}

/// A window to clear, and what is known about filling it.
pub(super) struct Window<'w> {
    pub shape: Shape,
    /// The uses that it will hold. Those already in place may stay.
    pub members: Range<u32>,
    /// The instruction overwrites the window, so only members that die may stay.
    pub overwritten: bool,
    pub forbidden: &'w RegisterSet,
}

impl Allocator<'_, '_> {
    #[inline]
    pub fn shape_of(&self, temp: Temp) -> Shape {
        Shape::of(self.liveness.records[temp].class)
    }

    pub fn shape_of_vector(&self, operands: Range<u32>) -> (Shape, Range<u32>) {
        Shape::of_vector(self.function, operands, self.file.vector_align)
    }

    /// Up to here, a higher register costs nothing.
    fn cheap_end(&self) -> u32 {
        self.usage.footprint.max(self.file.preferred_limit.into())
    }

    /// The lowest run among `available`, keeping off wanted units where that is cheap.
    #[inline]
    pub fn lowest(&self, shape: Shape, available: &RegisterSet) -> Option<u32> {
        if self.file.scarce_below != 0
            && let Some(base) = self.above_scarce(shape, available)
        {
            return Some(base);
        }
        let lowest = shape.first_in(available)?;
        if !self.wanted.contains_any(shape.at(lowest)) {
            return Some(lowest);
        }
        let unwanted = shape.first_in(&available.without(&self.wanted));
        unwanted.filter(|base| base + shape.len <= self.cheap_end()).or(Some(lowest))
    }

    #[inline(never)]
    fn above_scarce(&self, shape: Shape, available: &RegisterSet) -> Option<u32> {
        let scarce = u32::from(self.file.scarce_below);
        // What the hardware preloads may have a short field for its register.
        if self.position == 0 || scarce + shape.len > self.cheap_end().min(shape.ceiling) {
            return None;
        }
        let mut plentiful = available.without(&self.wanted);
        plentiful.remove(0..scarce);
        shape.first_in(&plentiful).filter(|base| base + shape.len <= self.cheap_end())
    }

    /// The same for `temp`, keeping also off the registers that will be claimed while it lives.
    #[inline]
    pub fn lowest_for(&self, temp: Temp, shape: Shape, available: &RegisterSet) -> Option<u32> {
        let unclaimed = if self.claims_left == 0 { None } else { self.unclaimed(temp, shape, available) };
        unclaimed.or_else(|| self.lowest(shape, available))
    }

    #[inline(never)]
    fn unclaimed(&self, temp: Temp, shape: Shape, available: &RegisterSet) -> Option<u32> {
        let (claims, last_use) = (&self.liveness.claims, self.liveness.records[temp].last_use);
        let coming = claims.slice(0..self.claims_left).iter().rev();
        let mut rivals = coming.take(CLAIMS_HEEDED).take_while(|claim| claim.at < last_use).peekable();
        rivals.peek()?;
        let mut left = *available;
        for claim in rivals.filter(|claim| self.owns(claim.temp)) {
            left.remove(self.units(claim.temp, claim.register.into()));
        }
        self.lowest(shape, &left).filter(|base| base + shape.len <= self.cheap_end())
    }

    /// Where the results `defs` would like to start, if `window` can be there without moving other values.
    pub fn base_for_results(&mut self, defs: Range<u32>, window: &Window) -> Option<u32> {
        let mut offset = 0;
        for temp in defs.map(|index| Temp(self.function.operands[index].value)) {
            let preferred = self.liveness.records[temp].preferred;
            if preferred != NO_REGISTER {
                let base = u32::from(preferred).checked_sub(offset)?;
                return (self.cost(window, base, false)? <= window.members.len() as u64 * MOVE_COST).then_some(base);
            }
            offset += self.shape_of(temp).len;
        }
        None
    }

    /// Where among `available` the run of `shape` should start, given that `temp` is `offset` units into it.
    #[inline]
    pub fn hinted(&mut self, temp: Temp, offset: u32, shape: Shape, available: &RegisterSet) -> Option<u32> {
        let base_for = |register: u32| {
            register.checked_sub(offset).filter(|&base| shape.allows(base) && available.contains_all(shape.at(base)))
        };
        let mut member = temp;
        for _ in 0..PHI_LOOKAHEAD {
            let record = *self.liveness.records.get(member)?;
            let preferred = Some(record.preferred).filter(|&register| register != NO_REGISTER);
            if let Some(base) = preferred.and_then(|register| base_for(register.into())) {
                return Some(base);
            }
            if record.constrained_use != NOWHERE
                && let Some(base) = self.place_in_vector(record.constrained_use, available).and_then(base_for)
            {
                return Some(base);
            }
            member = record.phi;
        }
        None
    }

    /// The register that would put operand number `index` right within its vector.
    fn place_in_vector(&mut self, index: u32, available: &RegisterSet) -> Option<u32> {
        let operands = &self.function.operands;
        let first = (0..=index).rev().find(|&at| !operands[at].is(Constraints::ADJACENT))?;
        let (shape, members) = self.shape_of_vector(first..operands.len());
        let offset = if index == first { 0 } else { self.shape_of_vector(first..index).0.len };
        if operands[first].is(Constraints::FIXED) {
            return Some(u32::from(operands[first].register) + offset);
        }
        let mut member_offset = 0;
        for member in members.map(|at| Temp(operands[at].value)) {
            let base = self
                .register_of(member)
                .or_else(|| self.promised(member))
                .and_then(|register| register.checked_sub(member_offset));
            let fits = |&base: &u32| shape.allows(base) && available.contains_any(base + offset..base + offset + 1);
            if let Some(base) = base.filter(fits) {
                return Some(base + offset);
            }
            member_offset += self.shape_of(member).len;
        }
        // The first member to be defined finds room for all, and asks others to keep off it.
        let (base, shape) = self.room_for_results(first, shape, available).or_else(|| {
            Some((self.lowest(shape, available).filter(|base| base + offset <= self.cheap_end())?, shape))
        })?;
        self.wanted.insert(shape.at(base));
        Some(base + offset)
    }

    /// If results overwrite the vector of `shape` that starts at operand `first`: cheap room for them too.
    fn room_for_results(&self, first: u32, shape: Shape, available: &RegisterSet) -> Option<(u32, Shape)> {
        let is_tied = |&at: &u32| self.function.operands[at].is(Constraints::TIED);
        let results = (0..Some(first).filter(is_tied)?).rev().find(is_tied)?;
        let shape = shape.covering(self.shape_of_vector(results..first).0);
        Some((self.lowest(shape, available).filter(|base| base + shape.len <= self.cheap_end())?, shape))
    }

    /// Where a phi that is not defined yet will be, going by the values that flow into it.
    fn promised(&self, temp: Temp) -> Option<u32> {
        let record = &self.liveness.records[temp];
        (record.preferred != NO_REGISTER && record.slot == NO_REGISTER).then_some(record.preferred.into())
    }

    /// Tells the phis that `temp` flows into where `temp` went.
    #[inline]
    pub fn note_choice(&mut self, temp: Temp, register: u32) {
        let record = self.record(temp);
        record.preferred = register as u16;
        let mut next = record.phi;
        for _ in 0..PHI_LOOKAHEAD {
            let Some(phi) = self.liveness.records.get_mut(next).filter(|phi| phi.preferred == NO_REGISTER) else {
                break;
            };
            (phi.preferred, next) = (register as u16, phi.phi);
        }
    }

    /// The member of `window` that is at `unit` already, where it belongs if the window starts at `base`.
    pub fn member_at(&self, window: &Window, base: u32, unit: u32) -> Option<Operand> {
        let mut register = base;
        window.members.clone().map(|index| self.function.operands[index]).find(|operand| {
            let (temp, start) = (Temp(operand.value), register);
            register += self.shape_of(temp).len;
            (start..register).contains(&unit) && self.register_of(temp) == Some(start)
        })
    }

    /// Whether there is such a member, and it needs no copy elsewhere to outlive the instruction.
    pub fn has_staying_member(&self, window: &Window, base: u32, unit: u32) -> bool {
        self.member_at(window, base, unit).is_some_and(|member| !window.overwritten || member.is(Constraints::KILL))
    }

    /// What it takes to have `window` at `base`, if that can be done. With `weigh_uses`, values that die soon
    /// cost more to displace.
    fn cost(&mut self, window: &Window, base: u32, weigh_uses: bool) -> Option<u64> {
        let units = window.shape.at(base);
        if !window.shape.allows(base)
            || !self.file.allocatable.contains_all(units.clone())
            || window.forbidden.contains_any(units.clone())
        {
            return None;
        }
        let mut cost = window.members.len() as u64 * MOVE_COST;
        let mut previous = None;
        for unit in units {
            let owner = self.owner(unit);
            let is_new = core::mem::replace(&mut previous, owner) != owner;
            match owner.filter(|_| is_new) {
                None => {}
                Some(_) if self.has_staying_member(window, base, unit) => cost -= MOVE_COST,
                Some(temp) if self.is_pinned(temp) => return None,
                // It is copied out, not in.
                Some(_) if self.member_at(window, base, unit).is_some() => {}
                Some(temp) if weigh_uses => cost += MOVE_COST + u64::from(NOWHERE - self.record(temp).last_use),
                Some(_) => cost += MOVE_COST,
            }
        }
        Some(cost)
    }

    /// The cheapest place for `window`: around members that are already right, in free units, or else wherever the
    /// values in the way live longest.
    #[inline(never)]
    pub fn cheapest(&mut self, window: &Window) -> Option<u32> {
        let free = self.lowest(window.shape, &self.free.without(window.forbidden));
        let mut best = free.map(|base| {
            let growth = (base + window.shape.len).saturating_sub(self.cheap_end());
            (window.members.len() as u64 * MOVE_COST + u64::from(growth) * MOVE_COST / 2, base)
        });
        let mut consider = |this: &mut Self, base: u32, weigh_uses| {
            if let Some(cost) =
                this.cost(window, base, weigh_uses).filter(|&cost| best.is_none_or(|best| cost < best.0))
            {
                best = Some((cost, base));
            }
        };
        let mut offset = 0;
        for index in window.members.clone() {
            let temp = Temp(self.function.operands[index].value);
            if let Some(base) = self.register_of(temp).and_then(|register| register.checked_sub(offset)) {
                consider(self, base, false);
            }
            offset += self.shape_of(temp).len;
        }
        if free.is_none() {
            let _ = self.cx.spend(self.owners.len() * window.shape.len / 3);
            (0..self.owners.len()).for_each(|base| consider(self, base, true));
        }
        best.map(|(_, base)| base)
    }

    /// `base`, unless that is costly and a few moves would make room for `window` where it is not.
    pub fn within_preferred_limit(&mut self, window: &Window, base: u32) -> u32 {
        let (end, len) = (self.cheap_end(), window.shape.len);
        if base + len <= end || self.file.moves_to_keep_limit == 0 {
            return base;
        }
        // A failure is recorded, and the next instruction reports it.
        let _ = self.cx.spend(end * len / 3);
        let (mut spare, mut best) = (self.unlocked(), (u64::from(self.file.moves_to_keep_limit) * MOVE_COST + 1, base));
        spare.remove(end..RegisterSet::CAPACITY);
        let in_flight = self.loaded.without(&self.free);
        for low in (0..(end + 1).saturating_sub(len)).filter(|&low| !in_flight.contains_any(low..low + len)) {
            if let Some(cost) = self.cost(window, low, false).filter(|&cost| cost < best.0)
                && cost <= u64::from(spare.without(&RegisterSet::of(window.shape.at(low))).count()) * MOVE_COST
            {
                best = (cost, low);
            }
        }
        best.1
    }

    /// The lowest place for `window`, whatever is in the way.
    pub fn lowest_possible(&mut self, window: &Window) -> Option<u32> {
        (0..self.owners.len()).find(|&base| self.cost(window, base, false).is_some())
    }
}
