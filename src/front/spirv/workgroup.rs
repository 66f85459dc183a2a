//! Shared variables. Each gets its address when it is first used, so an unused one takes no room. Blocks have the layout
//! that they declare, and all lie over each other at address zero.

use super::Translator;
use super::decorations::{Decorations, Qualifiers};
use super::ids::Marks;
use super::limits::MAX_SHARED_BYTES;
use super::pointers::{Global, Layout, Pointer, Storage};
use super::types::{Shape, TypeId, aligned};
use crate::api::Stage;
use crate::arena::Result;
use crate::ir::{Flags, Inst, Type};

/// Whole vectors can be moved at once if they are aligned to this.
const VECTOR_ALIGNMENT: u8 = 16;
const TOO_MANY_BYTES: &str = "too many bytes of shared memory";

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn workgroup_variable(&mut self, ty: TypeId, decorations: &Decorations) -> Result {
        let info = &self.types[ty];
        self.require(info.is_plain, "a shared variable has no size")?;
        let is_block = self.entry.has_workgroup_layout
            && info.shape == Shape::Struct
            && info.qualifiers.contains(Qualifiers::BLOCK);
        let bytes = if is_block { self.declared_size(ty)? } else { info.shared_bytes };
        let mut global = Global { count: aligned(bytes, Type::Word.bytes() as u8), ..Global::default() };
        let mut pointer = Pointer::new(Storage::Shared, ty);
        pointer.qualifiers = decorations.qualifiers & Qualifiers::INHERITED;
        pointer.layout.set(Layout::DECLARED, is_block);
        if is_block && self.definition(self.word(1)).marks.contains(Marks::INTERFACE) {
            self.limit(global.count, MAX_SHARED_BYTES, TOO_MANY_BYTES)?;
            self.b.interface.shared_bytes = self.b.interface.shared_bytes.max(global.count);
            (global.place, self.entry.has_workgroup_blocks) = (Some(0), true);
        }
        self.define_global(pointer, global)
    }

    /// Where the last part of a block ends. Each access is checked against this, in case an earlier part is longer.
    fn declared_size(&self, mut ty: TypeId) -> Result<u32> {
        let (mut bytes, mut member) = (0u32, Decorations::default());
        loop {
            let info = &self.types[ty];
            self.cx.spend(1)?;
            let (count, stride) = match info.shape {
                Shape::Struct => {
                    self.cx.spend(info.length / 4)?;
                    let members = self.members.slice(info.member_range()).iter();
                    let Some(last) = members.max_by_key(|member| member.decorations.number) else { return Ok(bytes) };
                    (ty, member, bytes) = (last.ty, last.decorations, bytes.saturating_add(last.decorations.number));
                    continue;
                }
                Shape::Array => (info.length, info.stride()),
                Shape::Matrix if member.has(Qualifiers::ROW_MAJOR) => {
                    let rows = self.types[info.element].length;
                    let extent = rows.saturating_sub(1) * member.stride_or_set + info.length * info.in_memory().bytes();
                    return Ok(bytes.saturating_add(extent));
                }
                Shape::Matrix => (info.length, member.stride_or_set),
                _ => return Ok(bytes.saturating_add(info.shared_bytes)),
            };
            (ty, bytes) = (info.element, bytes.saturating_add(count.saturating_sub(1).saturating_mul(stride)));
        }
    }

    /// Completes `access`, to the scalar or vector at `pointer`.
    #[inline]
    pub(super) fn shared_access(&mut self, pointer: &Pointer, mut access: Inst) -> Result<Inst> {
        self.require(self.stage() == Stage::Compute, "only a compute shader has shared memory")?;
        let (info, global) = (&self.types[pointer.ty], &self.globals[pointer.global()]);
        if pointer.layout.contains(Layout::DECLARED) {
            self.check_alignment(pointer)?;
            let end = u64::from(pointer.offset) + pointer.reach + u64::from(pointer.extent(info));
            self.require(end <= global.count.into(), "the members of a shared block overlap")?;
        }
        // It has no cache, so it is coherent without being asked.
        access.flags.set(Flags::COHERENT, pointer.qualifiers.contains(Qualifiers::VOLATILE));
        access = access.with_type(info.in_memory());
        Ok(access.advanced(if let Some(base) = global.place { base } else { self.place_shared_variable(pointer)? }))
    }

    #[inline(never)]
    fn place_shared_variable(&mut self, pointer: &Pointer) -> Result<u32> {
        let Global { count: bytes, ty, .. } = self.globals[pointer.global()];
        // The wider alignment wastes less than the variable's size.
        let is_of_vectors = bytes.is_multiple_of(VECTOR_ALIGNMENT.into());
        let least = self.types[ty].alignment.max(Type::Word.bytes() as u8);
        let base = aligned(self.b.interface.shared_bytes, if is_of_vectors { VECTOR_ALIGNMENT } else { least });
        self.limit(base.saturating_add(bytes), MAX_SHARED_BYTES, TOO_MANY_BYTES)?;
        self.b.interface.shared_bytes = base + bytes;
        self.globals[pointer.global()].place = Some(base);
        Ok(base)
    }
}
