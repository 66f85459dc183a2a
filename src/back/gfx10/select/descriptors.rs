//! Finds and loads the descriptor of an access, and keeps the choice of descriptor inside its array.

use super::super::state::entry::descriptor_words;
use super::*;
use crate::api::{Binding, Place, ResourceKind, SupplyKind};
use crate::back::resources::clamp_element;
use crate::ir::ResourceId;

const SGPRS_FOR_LOOP_DESCRIPTORS: u32 = 32;
const SGPRS_FOR_EARLY_DESCRIPTORS: u32 = 36;

/// What tells one descriptor of an array from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Index {
    Fixed(u32),
    Computed(Value),
}

/// An index into an array of descriptors, and where it is.
#[derive(Clone, Copy)]
pub(super) struct Element {
    index: Index,
    pub operand: Operand,
    pub divergent: bool,
}

impl Element {
    pub const FIRST: Self = Self::at(0);

    pub const fn at(index: u32) -> Self {
        Self { index: Index::Fixed(index), operand: Operand::constant(index), divergent: false }
    }
}

impl Selector<'_, '_> {
    pub(super) fn binding(&self, entry: u32) -> Binding {
        self.result.resources.get(entry as usize).map(|resource| resource.binding).unwrap_or_default()
    }

    /// `index` may be absent.
    pub(super) fn element(&mut self, entry: u32, index: Value) -> Element {
        if index.is_none() || self.binding(entry).count == 1 {
            return Element::FIRST;
        }
        let operand = self.operand(index);
        let divergent = self.shader.is_divergent(index) && self.is_vgpr(operand);
        Element { index: Index::Computed(index), operand, divergent }
    }

    pub(super) fn descriptor(&mut self, entry: u32, element: Element) -> Operand {
        if self.binding(entry).place == Place::UserRegisters {
            return self.preloaded(Preload::supplied(SupplyKind::Descriptor, entry));
        }
        self.once(Made::Descriptor(entry as u16, element.index), |this| this.load_descriptor(entry, element))
    }

    pub(super) fn constants_descriptor(&mut self) -> Operand {
        let describe = inst(DESCRIBE_CONSTANTS, Traits::PURE).imm(self.shader.interface.constants.len() * 4);
        let entry = self.result.resources.len() as u16;
        self.once(Made::Descriptor(entry, Element::FIRST.index), |this| this.define(describe, sgprs(4), &[]))
    }

    fn load_descriptor(&mut self, entry: u32, element: Element) -> Operand {
        let binding = self.binding(entry);
        let (dynamic, fixed) = match (element.operand.bits(), binding.count.checked_sub(1)) {
            (Some(index), Some(_)) => (NULL, binding.offset + clamp_element(&binding, index) * binding.stride),
            (_, last) => {
                let supplied = || self.preloaded(Preload::supplied(SupplyKind::LastDescriptor, entry));
                let last = last.map_or_else(supplied, Operand::constant);
                let index = self.make_scalar_source(element.operand);
                let index = self.salu(S_MIN_U32, &[index, last]);
                (self.salu(S_MUL, &[index, Operand::constant(binding.stride)]), binding.offset)
            }
        };
        let (dynamic, fixed) = self.scalar_offset(dynamic, fixed);
        let (table, words) =
            (Preload::supplied(SupplyKind::TableAddress, binding.table), descriptor_words(binding.kind));
        let load = inst(SCALAR_LOADS[words.trailing_zeros()], Traits::PURE | Traits::DESCRIPTOR_LOAD).imm(fixed);
        self.define(load, sgprs(words), &[self.preloaded(table), dynamic])
    }

    /// Loads a few descriptors at the entry, where one wait serves them all, so that no later block begins with one.
    #[inline(never)]
    pub(super) fn load_descriptors_early(&mut self) {
        if !self.shader.analysis.live_ops.intersects(ir::OpSet::of(&[Op::If, Op::Loop, Op::Barrier])) {
            return;
        }
        let words_of = |binding: Binding| {
            let is_fixed = binding.count == 1 && binding.place == Place::Table;
            if is_fixed && binding.kind != ResourceKind::VertexBuffer { descriptor_words(binding.kind) } else { 0 }
        };
        let entries = 0..self.result.resources.len() as u32;
        if entries.clone().map(|entry| words_of(self.binding(entry))).sum::<u32>() <= SGPRS_FOR_EARLY_DESCRIPTORS {
            for entry in entries {
                if words_of(self.binding(entry)) != 0 {
                    self.descriptor(entry, Element::FIRST);
                }
            }
        }
    }

    /// Lists a sampler for a gather, which must pick its texels as a linear filter would: without `TRUNC_COORD`.
    pub(super) fn list_gather_sampler(&mut self, entry: u32, element: Element) {
        const TRUNC_COORD: u32 = 1 << 27;
        let first = self.once(Made::GatherSampler(entry as u16, element.index), |this| {
            let sampler = this.descriptor(entry, element);
            let first = this.salu(S_AND, &[word_of(sampler, 0), Operand::constant(!TRUNC_COORD)]);
            (1..4).for_each(|word| _ = this.salu(S_MOV, &[word_of(sampler, word)]));
            first
        });
        (0..4).for_each(|word| _ = self.uses.push(Operand::of(Temp(first.value + word)).in_vector(word)));
    }

    /// Loads before the loop at `opening` the descriptors that it would wait for in each round.
    #[inline(never)]
    pub(super) fn load_descriptors_for(&mut self, opening: Value) {
        let (shader, mut room) = (self.shader, SGPRS_FOR_LOOP_DESCRIPTORS);
        for at in (opening.0..shader.program[opening].arm_end().0).map(Value) {
            shader.cx.pace(at.0);
            let ir = &shader.program[at];
            if !shader.analysis.is_live(at) || self.survey.is_preloaded(shader, ir) {
                continue;
            }
            if ir.op == Op::LoadConstant {
                self.constants_descriptor();
            }
            for id in ir.resources().into_iter().filter(|id| id.is_some()) {
                let entry = self.survey.resources.entry(id);
                let (binding, first) = (self.binding(entry), Made::Descriptor(entry as u16, Element::FIRST.index));
                let is_loaded = self.walk.recall(self.function, first).is_some();
                if let Some(left) = room.checked_sub(descriptor_words(binding.kind))
                    && (binding.count == 1 && binding.place == Place::Table && !is_loaded)
                {
                    room = left;
                    self.descriptor(entry, Element::FIRST);
                }
            }
        }
    }

    /// `NUM_RECORDS` of the descriptor: bytes for a raw buffer, texels for a formatted one.
    pub(super) fn buffer_size(&mut self, buffer: ResourceId, index: Value) -> Operand {
        self.read_descriptor(buffer, index, |this, descriptor| this.salu(S_MOV, &[word_of(descriptor, 2)]))
    }

    pub(super) fn read_descriptor(
        &mut self,
        resource: ResourceId,
        index: Value,
        read: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let entry = self.survey.resources.entry(resource);
        let mut element = [self.element(entry, index)];
        let waterfall = self.begin_waterfall(&mut element, false);
        let descriptor = self.descriptor(entry, element[0]);
        let word = read(self, descriptor);
        let word = if element[0].divergent { self.make_vgpr(word) } else { word };
        self.end_waterfall(waterfall, word, 1)
    }
}
