//! Decorations come before the ids that they decorate. So each undefined id keeps a list of where its decorations are,
//! and they are read when it is defined.

use super::feedback::Route;
use super::ids::{Kind, Marks};
use super::limits::MAX_MATRIX_STRIDE;
use super::{Opcode, Translator};
use crate::arena::Result;
use bitflags::bitflags;
use spirv::{Decoration, FPRoundingMode};

const NO_MEMBER: u16 = u16::MAX;

/// What a decoration asks for.
#[derive(Clone, Copy, Default)]
struct Effect {
    qualifiers: Qualifiers,
    /// For what is decorated inside a function, whose list is gone by then.
    marks: Marks,
    field: Field,
}

/// The field of [`Decorations`] that takes a decoration's literal.
#[derive(Clone, Copy, Default)]
enum Field {
    #[default]
    None,
    BuiltIn,
    Location,
    Component,
    Number,
    StrideOrSet,
    FeedbackBuffer,
    FeedbackStride,
    Stream,
}

/// A link in an id's list of decorations.
#[derive(Clone, Copy, Default)]
pub(super) struct Annotation {
    /// Its first literal, if it has one.
    value: u32,
    /// Counted from one.
    next: u32,
    effect: Effect,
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
        const VOLATILE = 1 << 6;
        /// What a member takes over from its variable.
        const INHERITED = ((1 << 7) - 1) | 1 << 15;
        const ROW_MAJOR = 1 << 7;
        const BUFFER_BLOCK = 1 << 8;
        /// The second source of dual-source blending.
        const SECOND_SOURCE = 1 << 9;
        // These say which of the numbers in `Decorations` are given.
        const BUILT_IN = 1 << 10;
        const LOCATION = 1 << 11;
        const OFFSET = 1 << 12;
        const SPEC_ID = 1 << 13;
        const BLOCK = 1 << 14;
        /// Of an output.
        const INVARIANT = 1 << 15;
        /// Of a buffer, which is never an output: no store through another variable changes it.
        const UNSHARED = 1 << 15;
    }
}

/// Those of one id or one member. Numbers that are too large for their field saturate, and are refused when used.
#[derive(Clone, Copy, Default)]
pub(super) struct Decorations {
    pub qualifiers: Qualifiers,
    pub built_in: u16,
    pub location: u16,
    pub component: u8,
    pub route: Route,
    /// A member's or a captured output's byte offset, a variable's binding or a constant's specialisation id.
    pub number: u32,
    /// The stride of an array, a matrix or a feedback buffer, or a variable's descriptor set.
    pub stride_or_set: u32,
}

impl Decorations {
    #[inline]
    pub fn has(&self, qualifier: Qualifiers) -> bool {
        self.qualifiers.intersects(qualifier)
    }

    fn apply(&mut self, effect: Effect, value: u32) {
        let short = value.min(u16::MAX.into()) as u16;
        match effect.field {
            Field::None => {}
            Field::BuiltIn => self.built_in = short,
            Field::Location => self.location = short,
            Field::Component => self.component = value.min(u8::MAX.into()) as u8,
            Field::Number => self.number = value,
            Field::StrideOrSet => self.stride_or_set = value,
            _ if !cfg!(feature = "feedback") => {}
            Field::FeedbackBuffer => self.route = self.route.with(Decoration::XfbBuffer, value),
            Field::Stream => self.route = self.route.with(Decoration::Stream, value),
            Field::FeedbackStride => {
                (self.route, self.stride_or_set) = (self.route.with(Decoration::XfbStride, value), value)
            }
        }
        self.qualifiers |= effect.qualifiers;
    }
}

/// Whether a decoration changes no result.
fn has_no_meaning(decoration: Decoration) -> bool {
    use Decoration::*;
    match decoration {
        // What holds without saying, and what the offsets and strides say again.
        ColMajor | GLSLShared | GLSLPacked | AliasedPointer | NonUniform => true,
        // Permissions and promises that nothing here uses.
        RelaxedPrecision | RestrictPointer | NonReadable | Uniform | UniformId | Alignment | AlignmentId
        | MaxByteOffset | MaxByteOffsetId | NoSignedWrap | NoUnsignedWrap => true,
        // Notes for the driver and for tools.
        InputAttachmentIndex | CounterBuffer | UserSemantic | UserTypeGOOGLE => true,
        _ => false,
    }
}

impl Translator<'_, '_, '_> {
    /// `OpDecorate`, `OpMemberDecorate`, and their forms with ids and strings.
    #[inline(never)]
    pub(super) fn decorate(&mut self, opcode: Opcode) -> Result {
        let is_of_member = matches!(opcode, Opcode::MemberDecorate | Opcode::MemberDecorateString);
        let (member, index) = if is_of_member { (self.member_number(1)?, 2) } else { (NO_MEMBER, 1) };
        let (number, value) = (self.word(index), self.optional_word(index + 1).unwrap_or(0));
        let unknown = || self.unsupported_decoration("an unknown decoration", number);
        let decoration = Decoration::from_u32(number).ok_or_else(unknown)?;
        if has_no_meaning(decoration) {
            return Ok(());
        }
        let effect = self.effect_of(decoration, value)?;
        let has_literals = matches!(opcode, Opcode::Decorate | Opcode::MemberDecorate);
        self.require(has_literals, "the decoration takes no id and no string")?;
        self.annotate(self.word(0), Annotation { value, next: 0, effect, member })
    }

    /// Of a decoration that is honoured. Any other is refused.
    fn effect_of(&mut self, decoration: Decoration, value: u32) -> Result<Effect> {
        use {Decoration::*, Qualifiers as Q};
        let qualifies = |qualifiers| Effect { qualifiers, ..Effect::default() };
        let sets = |field, qualifiers| Effect { field, qualifiers, ..Effect::default() };
        let marks = |marks| Effect { marks, ..Effect::default() };
        Ok(match decoration {
            Flat => qualifies(Q::FLAT),
            NoPerspective => qualifies(Q::NO_PERSPECTIVE),
            Centroid => qualifies(Q::CENTROID),
            Sample => qualifies(Q::SAMPLE),
            Patch => qualifies(Q::PATCH),
            RowMajor => qualifies(Q::ROW_MAJOR),
            Block => qualifies(Q::BLOCK),
            BufferBlock => qualifies(Q::BUFFER_BLOCK),
            Coherent | Volatile => {
                let qualifiers = if decoration == Volatile { Q::COHERENT | Q::VOLATILE } else { Q::COHERENT };
                self.entry.coherence |= qualifiers;
                Effect { qualifiers, ..marks(Marks::COHERENT) }
            }
            Index => {
                self.require(value <= 1, "blending has only two sources")?;
                qualifies(if value == 1 { Q::SECOND_SOURCE } else { Q::empty() })
            }
            BuiltIn => sets(Field::BuiltIn, Q::BUILT_IN),
            Location => sets(Field::Location, Q::LOCATION),
            Component => sets(Field::Component, Q::empty()),
            Offset => sets(Field::Number, Q::OFFSET),
            SpecId => sets(Field::Number, Q::SPEC_ID),
            Binding => sets(Field::Number, Q::empty()),
            ArrayStride | DescriptorSet => sets(Field::StrideOrSet, Q::empty()),
            XfbBuffer if cfg!(feature = "feedback") => sets(Field::FeedbackBuffer, Q::empty()),
            XfbStride if cfg!(feature = "feedback") => sets(Field::FeedbackStride, Q::empty()),
            Stream if cfg!(feature = "feedback") => sets(Field::Stream, Q::empty()),
            MatrixStride => {
                self.limit(value, MAX_MATRIX_STRIDE, "a matrix stride is too large")?;
                sets(Field::StrideOrSet, Q::empty())
            }
            Invariant => {
                // Two shaders must compute the output alike, whatever else each does with the values behind it.
                self.b.interface.has_invariants = true;
                qualifies(Q::INVARIANT)
            }
            NonWritable | Restrict => qualifies(Q::UNSHARED),
            Aliased => {
                self.entry.has_aliases = true;
                Effect::default()
            }
            NoContraction => marks(Marks::EXACT),
            FPFastMathMode => marks(if self.is_exact_under(value)? { Marks::EXACT } else { Marks::empty() }),
            Decoration::FPRoundingMode => marks(self.rounding_mark(value)?),
            _ => return Err(self.unsupported_decoration("a decoration", decoration as u32)),
        })
    }

    fn rounding_mark(&self, mode: u32) -> Result<Marks> {
        Ok(match FPRoundingMode::from_u32(mode).ok_or_else(|| self.cx.unsupported("an unknown rounding mode"))? {
            FPRoundingMode::RTE => Marks::ROUNDS_TO_EVEN,
            FPRoundingMode::RTZ => Marks::ROUNDS_TO_ZERO,
            FPRoundingMode::RTP => Marks::ROUNDS_UP,
            FPRoundingMode::RTN => Marks::ROUNDS_DOWN,
        })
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
        definition.marks |= annotation.effect.marks;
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
        while let Some(Annotation { value, effect, member, .. }) = self.next_annotation(&mut link)? {
            let decorations = match self.members.get_mut(first_member + u32::from(member)) {
                _ if member == NO_MEMBER => &mut own,
                _ if effect.qualifiers.contains(Qualifiers::SECOND_SOURCE) => {
                    return Err(self.cx.invalid("only a variable has an index"));
                }
                Some(member) => &mut member.decorations,
                None => return Err(self.cx.invalid("a decoration names a member that does not exist")),
            };
            decorations.apply(effect, value);
        }
        Ok(own)
    }

    pub(super) fn decorations_of(&mut self, id: u32) -> Result<Decorations> {
        self.take_decorations(id, self.members.len())
    }
}
