//! Builds the instructions of categories 5 and 6, whose operands are runs of registers.
//!
//! The allocator could make the copies that a run needs, but it would put them right before the instruction, six slots
//! too late. So a copy that is sure to be needed is made here, where the scheduler sees it. For that each temp has a
//! position: its place in the first vector that it stood in.

use super::super::isa::Form;
use super::super::locations::span;
use super::super::operand::*;
use super::reuse::Derived;
use super::{Selector, Words};
use crate::back::machine::{Class, Constraints, Inst, Operand, Traits};

/// Keeps the positions of two vectors apart.
const POSITIONS_PER_VECTOR: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct VectorPosition {
    /// Zero if it has none.
    number: u32,
    /// Only its definition put it there, so the vector can still grow.
    is_open: bool,
}

impl Selector<'_, '_> {
    fn position(&self, member: Operand) -> VectorPosition {
        let temp = member.temp().filter(|_| self.is_register(member));
        temp.and_then(|temp| self.positions.get(temp).copied()).unwrap_or_default()
    }

    fn set_position(&mut self, member: Operand, position: VectorPosition) {
        if let Some(temp) = member.temp() {
            self.positions.resize(self.positions.len().max(temp.0.wrapping_add(1)), VectorPosition::default());
            self.positions[temp] = position;
        }
    }

    fn new_positions(&mut self) -> u32 {
        self.next_position = self.next_position.wrapping_add(POSITIONS_PER_VECTOR);
        self.next_position
    }

    /// Adds a vector to the list. Its first member gets the constraints of `head`.
    pub(super) fn add_run(&mut self, members: &[Operand], head: Constraints) {
        if let [only] = members {
            let only = self.register(*only).with(head);
            self.list.push(only);
            return;
        }
        // Two outputs cannot share registers.
        if !head.is_empty() && members.iter().all(|member| member.temp().is_none()) {
            return self.add_constants(members, head);
        }
        let positioned = |(index, &member): (u32, &Operand)| {
            Some(self.position(member))
                .filter(|position| position.number != 0)
                .map(|position| (position.number.wrapping_sub(index), position.is_open))
        };
        let is_whole = |base| (0..).zip(members).all(|member| positioned(member).is_some_and(|(own, _)| own == base));
        let kept = (0..).zip(members).filter_map(positioned).find(|&(base, is_open)| is_open || is_whole(base));
        let base = kept.map_or_else(|| self.new_positions(), |(base, _)| base);
        for (index, &member) in (0..).zip(members) {
            let number = base.wrapping_add(index);
            let may_stay = self.is_register(member) && [0, number].contains(&self.position(member).number);
            let member = if may_stay { member } else { self.copy(member) };
            self.set_position(member, VectorPosition { number, is_open: false });
            self.list.push(if index == 0 { member.with(head) } else { member.in_vector(index) });
        }
    }

    /// The same vector is often stored in several places.
    fn add_constants(&mut self, members: &[Operand], head: Constraints) {
        let sum = members
            .iter()
            .fold(0u32, |sum, member| sum.wrapping_mul(31).wrapping_add(member.value))
            .wrapping_add(members.len() as u32)
            << 4;
        let how = |index: u32| Derived::Member(sum | index);
        let is_known = (0..).zip(members).all(|(index, &member)| self.recall(member, how(index)).is_some());
        let base = self.new_positions();
        for (index, &member) in (0..).zip(members) {
            let register = self.recall(member, how(index)).filter(|_| is_known).unwrap_or_else(|| {
                let register = self.copy(member);
                self.set_position(register, VectorPosition { number: base.wrapping_add(index), is_open: false });
                self.walk.remember(self.function, (member, how(index)), register);
                register
            });
            self.list.push(if index == 0 { register.with(head) } else { register.in_vector(index) });
        }
    }

    pub(super) fn add_vector(&mut self, members: &[Operand], field: Field) {
        self.add_run(members, Operand::NONE.in_field(field).constraints);
    }

    /// Temps for the components up to the last in `mask`, and the same as a vector of definitions.
    pub(super) fn new_vector(&mut self, class: Class, mask: u32) -> (Words, Words) {
        let (mut temps, mut defs) = (Words::default(), Words::default());
        let base = if span(mask) > 1 { self.new_positions() } else { 0 };
        for index in 0..span(mask).min(4) {
            temps[index] = self.function.temp(class);
            defs[index] = temps[index].in_vector(index).with(if mask >> index & 1 == 0 {
                UNWRITTEN
            } else {
                Constraints::empty()
            });
            if base != 0 {
                self.set_position(temps[index], VectorPosition { number: base.wrapping_add(index), is_open: true });
            }
        }
        (temps, defs)
    }

    /// Adds an instruction that uses the list, and writes the components in `mask`.
    pub(super) fn issue(&mut self, form: Form, bits: u64, traits: Traits, mask: u32) -> Words {
        self.issue_as(WORD, form, bits, traits, mask)
    }

    /// The same, with results of any class.
    pub(super) fn issue_as(&mut self, class: Class, form: Form, bits: u64, traits: Traits, mask: u32) -> Words {
        let (temps, mut defs) = self.new_vector(class, mask);
        self.list.iter_mut().for_each(|source| *source = source.with(Constraints::LATE));
        let is_tied = self.list.iter().any(|operand| operand.is(Constraints::TIED));
        defs[0] = match form {
            _ if is_tied => defs[0].with(Constraints::TIED),
            Form::SplitGradients => defs[0].in_field(Field::Bit32).with(Constraints::EARLY),
            _ => defs[0].in_field(Field::Bit32),
        };
        self.push_listed(form.inst(bits, traits), defs.0.get(..span(mask) as usize).unwrap_or_default());
        temps
    }

    pub(super) fn push_listed(&mut self, inst: Inst, defs: &[Operand]) {
        self.function.push(inst, defs, &self.list);
        self.list.clear();
    }
}
