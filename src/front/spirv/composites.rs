//! Building values and taking them apart. A value is a run of scalars, so none of this needs an instruction.

use super::ids::{Kind, Operand, Vector};
use super::types::Shape;
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Op, Type};
use core::ops::Range;

/// A shuffle's way of saying that any component will do.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Translator<'_, '_, '_> {
    fn push_copy(&mut self, scalars: Range<u32>) -> Result {
        self.cx.spend(scalars.len() as u32 / 4)?;
        for index in scalars {
            self.scalars.push(self.scalars[index]);
        }
        Ok(())
    }

    /// Whether each of `scalars` is the constant zero.
    pub(super) fn is_zero(&self, scalars: Range<u32>) -> Result<bool> {
        self.cx.spend(scalars.len() as u32 / 4)?;
        Ok(self.scalars.slice(scalars).iter().all(|&scalar| self.b.program.constant(scalar) == Some(0)))
    }

    /// Zero also stands for an undefined value.
    pub(super) fn zero_value(&mut self) -> Result {
        if self.definition(self.word(0)).kind == Kind::PointerType || !self.types[self.type_operand(0)?].is_plain {
            // Optimisers leave these behind, unused.
            return Ok(());
        }
        let zeros = self.zeros(self.type_operand(0)?)?;
        self.define_result(zeros.range())
    }

    pub(super) fn construct(&mut self) -> Result {
        let (start, size) = (self.scalars.len(), self.value_size(self.result()?.0)?);
        for index in 2..self.inst.operand_count() {
            self.cx.spend(1)?;
            // The scalars of a reference are pushed as it becomes a value.
            let (end, part) = (self.scalars.len(), self.any_value(index)?);
            if self.scalars.len() == end {
                self.push_copy(part.range())?;
            }
            self.require(self.scalars.len() - start <= size, "a result does not have the size of its type")?;
        }
        self.define_pushed(start)
    }

    /// The part of `whole` that the literals from operand `first_index` on select.
    fn part(&self, mut whole: Operand, first_index: u32) -> Result<Operand> {
        for index in (first_index..self.inst.operand_count()).map(|operand| self.word(operand)) {
            let parent = &self.types[whole.ty];
            self.require(index < parent.length, "a composite has no such part")?;
            let (ty, offset) = match parent.shape {
                Shape::Struct => self.member(parent, index).map(|member| (member.ty, member.first_scalar))?,
                _ => (parent.element, index * self.types[parent.element].scalars),
            };
            whole = Operand { ty, start: whole.start + offset, len: self.types[ty].scalars };
        }
        Ok(whole)
    }

    pub(super) fn extract(&mut self) -> Result {
        self.define_result(self.part(self.operand(2)?, 3)?.range())
    }

    pub(super) fn insert(&mut self) -> Result {
        let (object, whole, start) = (self.any_value(2)?, self.operand(3)?, self.scalars.len());
        let replaced = self.part(whole, 4)?;
        self.push_copy(whole.start..replaced.start)?;
        self.push_copy(object.range())?;
        self.push_copy(replaced.range().end..whole.range().end)?;
        self.define_pushed(start)
    }

    pub(super) fn shuffle(&mut self) -> Result {
        let (first, second, start) = (self.operand(2)?, self.operand(3)?, self.scalars.len());
        self.require(self.inst.operand_count() <= 8, "a shuffle has more than four components")?;
        for operand in 4..self.inst.operand_count() {
            let index = Some(self.word(operand)).filter(|&component| component != UNDEFINED_COMPONENT).unwrap_or(0);
            self.require(index < first.len + second.len, "a shuffle names a component that does not exist")?;
            let at = if index < first.len { first.start + index } else { second.start + index - first.len };
            self.scalars.push(self.scalars[at]);
        }
        self.define_pushed(start)
    }

    #[inline(never)]
    pub(super) fn dynamic_component(&mut self, opcode: Opcode) -> Result {
        let vector = self.any_vector(2)?;
        if opcode == Opcode::VectorExtractDynamic {
            let index = self.index_operand(3)?;
            let component = self.pick(&vector, index);
            return self.define_scalars(&[component]);
        }
        let (inserted, index) = (self.scalar_of(3, self.b.program[vector.at(0)].ty())?, self.index_operand(4)?);
        let changed = Vector::from_fn(vector.width(), |component| {
            let is_chosen = self.b.with_word(Op::IEq, index, component);
            self.b.select(is_chosen, inserted, vector.at(component))
        });
        self.define_scalars(&changed)
    }

    #[inline(never)]
    pub(super) fn select(&mut self) -> Result {
        let (condition, then, otherwise) = (self.vector_of(2, Type::Bool)?, self.any_value(3)?, self.any_value(4)?);
        let fits = then.len == otherwise.len && (condition.width() == 1 || condition.width() == then.len);
        self.require(fits, "the operands differ in size")?;
        let start = self.scalars.len();
        for index in 0..then.len {
            self.cx.spend(1)?;
            let then = self.scalars[then.start + index];
            let otherwise = self.checked(self.scalars[otherwise.start + index], self.b.program[then].ty())?;
            self.scalars.push(self.b.select(condition.at(index), then, otherwise));
        }
        self.define_pushed(start)
    }
}
