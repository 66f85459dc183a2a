//! The decorations of transform feedback. An output with an `Offset` is captured, and so is each member of a block that
//! has one. What is inside them lies tightly packed, but that whatever holds a double starts at a multiple of eight.

use super::Translator;
use super::decorations::{Decorations, Qualifiers};
use super::pointers::{Index, Pointer, Storage};
use super::types::Shape;
use crate::api::MAX_FEEDBACK_BUFFERS;
use crate::arena::Result;
use crate::front::feedback;
use crate::ir::{CapturedWord, IoAddress, Type};
use spirv::Decoration;

const DOUBLE_BYTES: u32 = 8;

/// What an output or a member says of its buffer. Numbers that are too large saturate, and are refused when used.
#[derive(Clone, Copy, Default)]
pub(super) struct Route(u8);

impl Route {
    /// The buffer and the stream each count from one, so that zero says that there is none.
    const FIELD_BITS: u32 = 3;
    const FIELD: u8 = (1 << Self::FIELD_BITS) - 1;
    const HAS_STRIDE: u8 = 1 << (2 * Self::FIELD_BITS);

    pub fn with(self, decoration: Decoration, value: u32) -> Self {
        let field = value.min(u32::from(Self::FIELD) - 1) as u8 + 1;
        Self(match decoration {
            Decoration::XfbBuffer => self.0 & !Self::FIELD | field,
            Decoration::Stream => self.0 & !(Self::FIELD << Self::FIELD_BITS) | field << Self::FIELD_BITS,
            _ => self.0 | Self::HAS_STRIDE,
        })
    }

    fn buffer(self) -> Option<u32> {
        u32::from(self.0 & Self::FIELD).checked_sub(1)
    }

    fn stream(self) -> Option<u32> {
        u32::from(self.0 >> Self::FIELD_BITS & Self::FIELD).checked_sub(1)
    }

    fn has_stride(self) -> bool {
        self.0 & Self::HAS_STRIDE != 0
    }
}

impl Translator<'_, '_, '_> {
    /// Lists the captured words, once all outputs are declared.
    #[inline(never)]
    pub(super) fn list_captures(&mut self) -> Result {
        for index in self.outputs.keys() {
            let output = self.outputs[index];
            self.seek(output.declaration)?;
            let variable = self.interface_pointer(Storage::Export, output.ty, &output.decorations)?;
            self.capture_variable(&variable, &output.decorations)?;
        }
        let captured = &mut self.b.interface.captured;
        // GLSL may give a stride to a buffer that it puts nothing in.
        for buffer in 0..MAX_FEEDBACK_BUFFERS as u32 {
            if !captured.words.iter().any(|word| word.buffer == buffer) {
                captured.strides[buffer] = 0;
            }
        }
        feedback::check_layout(self.cx, captured)
    }

    /// Each block of an array goes to the next buffer.
    #[inline(never)]
    fn capture_variable(&mut self, variable: &Pointer, own: &Decorations) -> Result {
        let (info, inner) = (self.types[variable.ty], self.types[self.innermost_type(variable.ty)]);
        let members = if inner.shape == Shape::Struct { inner.member_range() } else { 0..0 };
        self.cx.spend(members.len() as u32)?;
        if !self.members.slice(members.clone()).iter().any(|member| member.decorations.has(Qualifiers::OFFSET)) {
            return self.capture(variable, own, own, 0);
        }
        let is_array = info.shape == Shape::Array;
        if is_array && self.types[info.element].shape == Shape::Array {
            return Err(self.cx.unsupported("transform feedback from an array of arrays of blocks"));
        }
        for element in 0..if is_array { info.length } else { 1 } {
            for (index, member) in (0..).zip(members.clone()) {
                self.cx.spend(1)?;
                let (mut pointer, decorations) = (*variable, self.members[member].decorations);
                if is_array {
                    self.descend(&mut pointer, Index::Constant(element))?;
                }
                self.descend(&mut pointer, Index::Constant(index))?;
                self.capture(&pointer, &decorations, own, element)?;
            }
        }
        Ok(())
    }

    /// What `own` does not say, it takes from its `variable`.
    #[inline(never)]
    fn capture(&mut self, part: &Pointer, own: &Decorations, variable: &Decorations, buffers_before: u32) -> Result {
        let Some(first_buffer) = own.route.buffer().or(variable.route.buffer()) else { return Ok(()) };
        let (cx, buffer) = (self.cx, first_buffer.saturating_add(buffers_before));
        let is_in_variables_buffer = variable.route.buffer().is_none_or(|theirs| theirs == first_buffer);
        for source in [own, variable].into_iter().take(1 + usize::from(is_in_variables_buffer)) {
            if source.route.has_stride() {
                feedback::set_stride(cx, &mut self.b.interface.captured, buffer, source.stride_or_set)?;
            }
        }
        if !own.has(Qualifiers::OFFSET) {
            return Ok(());
        }
        let stream = own.route.stream().or(variable.route.stream()).unwrap_or(0);
        feedback::set_stream(cx, &mut self.b.interface.captured, buffer, stream)?;
        let mut offset = own.number;
        self.begin_walk(part);
        while let Some(leaf) = self.next_leaf()? {
            let info = self.types[leaf.ty];
            if leaf.storage == Storage::BuiltIn {
                return Err(self.unsupported_built_in(leaf.object));
            }
            self.require(!info.scalar.is_narrow(), "a captured output has fewer than 32 bits")?;
            self.claim_slots(&leaf)?;
            let mut begun = self.walk.iter().rev().take_while(|&&(_, next_child)| next_child == 1);
            if info.scalar == Type::Double
                || begun.any(|(whole, _)| u32::from(self.types[whole.ty].alignment) == DOUBLE_BYTES)
            {
                offset = offset.saturating_add(DOUBLE_BYTES - 1) & !(DOUBLE_BYTES - 1);
            }
            for word in 0..info.scalars * info.io_components() {
                let address = IoAddress::unpack(self.io_address(&leaf) + word);
                feedback::add(cx, &mut self.b.interface.captured, CapturedWord { address, buffer, offset })?;
                offset = offset.saturating_add(4);
            }
        }
        Ok(())
    }
}
