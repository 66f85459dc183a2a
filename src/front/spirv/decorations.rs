//! Decorations come before the ids that they decorate. So each undefined id keeps a list of where its decorations are,
//! and they are read when it is defined.

use super::ids::{Kind, Marks};
use super::limits::MAX_MATRIX_STRIDE;
use super::{Opcode, Translator};
use crate::arena::Result;
use bitflags::bitflags;
use spirv::Decoration;

const NO_MEMBER: u16 = u16::MAX;

/// A link in an id's list of decorations.
#[derive(Clone, Copy, Default)]
pub(super) struct Annotation {
    /// Its first literal, if it has one.
    value: u32,
    /// Counted from one.
    next: u32,
    decoration: u16,
    member: u16,
}

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Qualifiers: u16 {
        const FLAT = 1 << 0;
        const NO_PERSPECTIVE = 1 << 1;
        const CENTROID = 1 << 2;
        const SAMPLE = 1 << 3;
        const PATCH = 1 << 4;
        const COHERENT = 1 << 5;
        /// What a member takes over from its variable.
        const INHERITED = (1 << 6) - 1;
        const ROW_MAJOR = 1 << 6;
        const BUFFER_BLOCK = 1 << 7;
        /// The second source of dual-source blending.
        const SECOND_SOURCE = 1 << 8;
        // These say which of the numbers in `Decorations` are given.
        const BUILT_IN = 1 << 9;
        const LOCATION = 1 << 10;
        const OFFSET = 1 << 11;
        const SPEC_ID = 1 << 12;
    }
}

/// Those of one id or one member. Numbers that are too large for their field saturate, and are refused when used.
#[derive(Clone, Copy, Default)]
pub(super) struct Decorations {
    pub qualifiers: Qualifiers,
    pub built_in: u16,
    pub location: u16,
    pub component: u16,
    /// A member's byte offset, a variable's binding or a constant's specialisation id.
    pub number: u32,
    /// An array's or a matrix's stride, or a variable's descriptor set.
    pub stride_or_set: u32,
}

impl Decorations {
    #[inline]
    pub fn has(&self, qualifier: Qualifiers) -> bool {
        self.qualifiers.intersects(qualifier)
    }

    fn apply(&mut self, decoration: u16, value: u32) {
        let short = value.min(u16::MAX.into()) as u16;
        let Some(decoration) = Decoration::from_u32(decoration.into()) else { return };
        match decoration {
            Decoration::BuiltIn => self.built_in = short,
            Decoration::Location => self.location = short,
            Decoration::Component => self.component = short,
            Decoration::Offset | Decoration::Binding | Decoration::SpecId => self.number = value,
            Decoration::ArrayStride | Decoration::MatrixStride | Decoration::DescriptorSet => {
                self.stride_or_set = value
            }
            _ => {}
        }
        self.qualifiers |= match decoration {
            Decoration::Flat => Qualifiers::FLAT,
            Decoration::NoPerspective => Qualifiers::NO_PERSPECTIVE,
            Decoration::Centroid => Qualifiers::CENTROID,
            Decoration::Sample => Qualifiers::SAMPLE,
            Decoration::Patch => Qualifiers::PATCH,
            Decoration::Coherent | Decoration::Volatile => Qualifiers::COHERENT,
            Decoration::RowMajor => Qualifiers::ROW_MAJOR,
            Decoration::BufferBlock => Qualifiers::BUFFER_BLOCK,
            Decoration::Index if value != 0 => Qualifiers::SECOND_SOURCE,
            Decoration::BuiltIn => Qualifiers::BUILT_IN,
            Decoration::Location => Qualifiers::LOCATION,
            Decoration::Offset => Qualifiers::OFFSET,
            Decoration::SpecId => Qualifiers::SPEC_ID,
            _ => Qualifiers::empty(),
        };
    }
}

impl Translator<'_, '_, '_> {
    /// `OpDecorate` and `OpMemberDecorate`.
    #[inline(never)]
    pub(super) fn decorate(&mut self) -> Result {
        let (member, index) =
            if self.inst.is(Opcode::MemberDecorate) { (self.member_number(1)?, 2) } else { (NO_MEMBER, 1) };
        let (decoration, value) = (self.word(index), self.optional_word(index + 1).unwrap_or(0));
        if decoration == Decoration::MatrixStride as u32 {
            self.limit(value, MAX_MATRIX_STRIDE, "a matrix stride is too large")?;
        }
        // Two shaders must compute an invariant output alike, whatever else each does with the values behind it.
        self.entry.exact |= decoration == Decoration::Invariant as u32;
        self.annotate(self.word(0), Annotation { value, next: 0, decoration: decoration.min(0xffff) as u16, member })
    }

    fn member_number(&self, index: u32) -> Result<u16> {
        let member = self.word(index);
        self.require(member < NO_MEMBER.into(), "a decoration names a member that does not exist")?;
        Ok(member as u16)
    }

    #[inline]
    fn annotate(&mut self, target: u32, annotation: Annotation) -> Result {
        let latest = self.annotations.len() + 1;
        let definition = self.definition_mut(target)?;
        if definition.kind != Kind::Undefined {
            return Err(self.misplaced_instruction());
        }
        if annotation.decoration == Decoration::NoContraction as u16 {
            definition.marks |= Marks::NO_CONTRACTION;
        }
        let next = core::mem::replace(&mut definition.data, latest);
        self.annotations.push(Annotation { next, ..annotation });
        Ok(())
    }

    /// `OpGroupDecorate` and `OpGroupMemberDecorate`.
    #[inline(never)]
    pub(super) fn decorate_from_group(&mut self) -> Result {
        let (of_members, first) = (self.inst.is(Opcode::GroupMemberDecorate), self.first_annotation(self.word(0)));
        let mut index = 1;
        while let Some(target) = self.optional_word(index) {
            let member = if of_members { self.member_number(index + 1)? } else { NO_MEMBER };
            let mut link = first;
            while let Some(annotation) = self.next_annotation(&mut link)? {
                self.annotate(target, Annotation { member, ..annotation })?;
            }
            index += if of_members { 2 } else { 1 };
        }
        Ok(())
    }

    fn first_annotation(&self, id: u32) -> u32 {
        self.ids.get(id).filter(|definition| definition.kind == Kind::Undefined).map_or(0, |definition| definition.data)
    }

    #[inline]
    fn next_annotation(&self, link: &mut u32) -> Result<Option<Annotation>> {
        let Some(&annotation) = self.annotations.get(link.wrapping_sub(1)) else { return Ok(None) };
        *link = annotation.next;
        self.cx.spend(1).map(|()| Some(annotation))
    }

    /// The decorations of `id`, which is about to be defined. Those of its members go to the members from
    /// `first_member` on.
    #[inline(never)]
    pub(super) fn take_decorations(&mut self, id: u32, first_member: u32) -> Result<Decorations> {
        let (mut own, mut link) = (Decorations::default(), self.first_annotation(id));
        while let Some(Annotation { value, decoration, member, .. }) = self.next_annotation(&mut link)? {
            let decorations = match self.members.get_mut(first_member + u32::from(member)) {
                _ if member == NO_MEMBER => &mut own,
                Some(member) => &mut member.decorations,
                None => return Err(self.cx.invalid("a decoration names a member that does not exist")),
            };
            decorations.apply(decoration, value);
        }
        Ok(own)
    }

    pub(super) fn decorations_of(&mut self, id: u32) -> Result<Decorations> {
        self.take_decorations(id, self.members.len())
    }
}
