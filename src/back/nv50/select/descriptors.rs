//! Finds the slot that an access goes to. Slots are fields of the instruction, so where an array of resources is
//! indexed by a variable, the access is repeated for each element and the right one chosen.

use super::super::isa::{Op, test};
use super::super::operand::*;
use super::{Selector, Words};
use crate::api::SupplyKind;
use crate::arena::{Fixed, Result};
use crate::back::machine::{Kind, Operand};
use crate::back::resources::clamp_element;
use crate::back::select::Select;
use crate::ir::{self, ImageOperands, ResourceId, Value};

/// One element of an array of resources.
#[derive(Clone, Copy, Default)]
pub(super) struct Element {
    /// The array's entry in the result.
    entry: u32,
    count: u32,
    index: u32,
    pub slot: u32,
}

impl Element {
    fn at(self, index: u32) -> Self {
        Self { index, slot: self.slot - self.index + index, ..self }
    }
}

/// The buffer or image of an access, and its sampler.
pub(super) type Elements = [Element; 2];

impl Selector<'_, '_> {
    /// The element that `index` names, clamped. If that is not known yet: the first, and the index.
    fn element(&self, id: ResourceId, index: Value) -> (Element, Value) {
        if id.is_none() {
            return (Element { count: 1, ..Element::default() }, Value::NONE);
        }
        let (entry, binding) = (self.survey.resources.entry(id), self.survey.resources.binding(self.result, id));
        let first = Element { entry, count: binding.count, index: 0, slot: binding.offset };
        match self.program.constant(index) {
            Some(index) => (first.at(clamp_element(&binding, index)), Value::NONE),
            None => (first, if binding.count > 1 { index } else { Value::NONE }),
        }
    }

    pub(super) fn access(&mut self, inst: &ir::Inst) -> Result<Words> {
        let operand = |place: u32| self.program.operands(inst).get(place as usize).copied().unwrap_or_default();
        let [resource, sampler] = inst.resources();
        let descriptor = match inst.op {
            ir::image_ops!() => operand(ImageOperands::IMAGE),
            ir::Op::AtomicBuffer => self.program.atomic_operands(inst).descriptor,
            _ => inst.descriptor(),
        };
        let (resource, resource_index) = self.element(resource, descriptor);
        let (sampler, sampler_index) = self.element(sampler, operand(ImageOperands::SAMPLER));
        if resource_index.is_none() && sampler_index.is_none() {
            self.access_element(inst, [resource, sampler])
        } else {
            self.access_each(inst, [resource, sampler], [resource_index, sampler_index])
        }
    }

    #[inline(never)]
    fn access_each(&mut self, inst: &ir::Inst, [resource, sampler]: Elements, indices: [Value; 2]) -> Result<Words> {
        let candidates = |element: Element, index: Value| {
            if index.is_some() { 0..element.count } else { element.index..element.index + 1 }
        };
        let is_divergent = indices.iter().any(|&index| self.shader.is_divergent(index));
        // Derivatives need the whole quad to fetch, and a uniform is cheaper to read than to skip.
        let is_speculative =
            inst.op == ir::Op::LoadUniform || is_divergent && self.program.takes_derivatives(self.walk.at);
        let (mut chosen, mut is_first) = (Fixed([Operand::constant(0); 4]), true);
        for first in candidates(resource, indices[0]) {
            let paired = first.min(sampler.count.saturating_sub(1));
            let samplers = if indices[0] == indices[1] { paired..paired + 1 } else { candidates(sampler, indices[1]) };
            for second in samplers {
                self.cx.spend(8)?;
                let elements = [resource.at(first), sampler.at(second)];
                if core::mem::take(&mut is_first) && is_speculative {
                    chosen = self.access_element(inst, elements)?;
                    continue;
                }
                let is_chosen = self.are_indexed(elements, indices);
                if !is_speculative {
                    let predicate = self.predicate(is_chosen);
                    self.marker(Kind::If, predicate, is_divergent);
                }
                let words = self.access_element(inst, elements)?;
                if is_speculative {
                    for index in (0..4).filter(|&index| !words[index].is_none()) {
                        chosen[index] = self.select_words(is_chosen, words[index], chosen[index]);
                    }
                } else {
                    self.join(&words.0, &mut chosen.0, WORD, is_divergent, Self::edge);
                }
            }
        }
        Ok(chosen)
    }

    /// Whether the indices name these elements. The last of an array stands for all beyond it too.
    #[inline(never)]
    fn are_indexed(&mut self, [resource, sampler]: Elements, indices: [Value; 2]) -> Operand {
        let mut names = |element: Element, index: Value| {
            let test = if element.index + 1 == element.count { test::EQUAL | test::GREATER } else { test::EQUAL };
            self.step(Op::ISet, test::bits(test), [self.values[index], Operand::constant(element.index)])
        };
        match indices {
            [Value::NONE, index] => names(sampler, index),
            [index, other] if other.is_none() || other == index => names(resource, index),
            [index, other] => {
                let both = [names(resource, index), names(sampler, other)];
                self.compute(Op::And, 0, both)
            }
        }
    }

    fn access_element(&mut self, inst: &ir::Inst, elements: Elements) -> Result<Words> {
        use ir::Op::*;
        let [resource, _] = elements;
        let word = match inst.op {
            LoadUniform => {
                let address = self.address(inst.address(), inst.offset());
                self.memory_operand(constant_at(resource.slot, 0), address)
            }
            BufferSize => self.property(resource, SupplyKind::BufferSize, 0),
            AtomicBuffer => {
                let [low, high] = self.buffer_atomic(inst, resource)?;
                return Ok(Fixed([low, high, Operand::NONE, Operand::NONE]));
            }
            LoadBuffer | StoreBuffer if inst.ty().is_narrow() => self.transfer_narrow(inst, resource),
            LoadBuffer | StoreBuffer => return Ok(self.transfer_group(inst, Some(resource))),
            ir::image_ops!() => return self.image(inst, elements),
            _ => self.not_lowered()?,
        };
        Ok(Fixed([word, Operand::NONE, Operand::NONE, Operand::NONE]))
    }

    /// Word number `word` of what the driver supplies about `element`.
    pub(super) fn property(&mut self, element: Element, kind: SupplyKind, word: u32) -> Operand {
        let words = match kind {
            SupplyKind::ImageLayout => 4,
            SupplyKind::ImageSize => 3,
            _ => 1,
        };
        let start = self.out.constants.supplied(kind, element.entry, element.count * words);
        constant_at(0, start + (element.index * words + word) * 4)
    }
}
