//! Atomic operations, barriers and the clock.

use super::decorations::Qualifiers;
use super::ids::{Domain, Kind};
use super::pointers::Storage;
use super::types::Shape;
use super::{Opcode, Translator};
use crate::api::Stage;
use crate::arena::Result;
use crate::ir::{AtomicOp, Fence, Inst, Type, Value};
use spirv::{MemorySemantics as Semantics, Scope};

const ORDERS_BOTH_WAYS: Semantics = Semantics::ACQUIRE_RELEASE.union(Semantics::SEQUENTIALLY_CONSISTENT);

/// The kinds of storage that `semantics` names.
fn fenced_storage(semantics: Semantics) -> Fence {
    let memory = Semantics::UNIFORM_MEMORY
        | Semantics::CROSS_WORKGROUP_MEMORY
        | Semantics::ATOMIC_COUNTER_MEMORY
        | Semantics::IMAGE_MEMORY;
    let mut fence = Fence::empty();
    fence.set(Fence::MEMORY, semantics.intersects(memory));
    fence.set(Fence::SHARED, semantics.intersects(Semantics::WORKGROUP_MEMORY | Semantics::OUTPUT_MEMORY));
    fence
}

impl Translator<'_, '_, '_> {
    pub(super) fn fence(&mut self, mut fence: Fence) {
        if !matches!(self.stage(), Stage::Compute | Stage::TessControl) {
            fence &= Fence::MEMORY;
        }
        if !fence.is_empty() {
            self.b.emit(Inst::barrier(fence));
        }
    }

    pub(super) fn barrier(&mut self, opcode: Opcode) -> Result {
        let is_control = opcode == Opcode::ControlBarrier;
        self.check_memory_scope(is_control.into())?;
        let mut fence = fenced_storage(self.semantics(u32::from(is_control) + 1)?);
        if is_control && self.waits_for_workgroup(0)? {
            let has_workgroup = matches!(self.stage(), Stage::Compute | Stage::TessControl);
            self.require(has_workgroup, "only a compute or control shader has a workgroup to wait for")?;
            // GLSL's `barrier` orders shared storage without saying so.
            fence |= Fence::EXECUTION | Fence::SHARED;
        }
        self.fence(fence);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn atomic(&mut self, opcode: Opcode) -> Result {
        let pointer = if opcode == Opcode::AtomicStore { 0 } else { 2 };
        self.check_memory_scope(pointer + 1)?;
        let mut semantics = self.semantics(pointer + 2)?;
        if opcode == Opcode::AtomicCompareExchange {
            semantics |= self.semantics(pointer + 3)?;
        }
        // An order holds for the storage of the atomic itself too.
        let target = self.definition(self.word(pointer));
        let is_shared = target.kind != Kind::Texel && self.pointer(pointer)?.storage == Storage::Shared;
        let fence = fenced_storage(semantics) | if is_shared { Fence::SHARED } else { Fence::MEMORY };
        if semantics.intersects(Semantics::RELEASE | ORDERS_BOTH_WAYS) {
            self.fence(fence);
        }
        let (atomic, operands) = self.atomic_operands(opcode)?;
        let old = match target.kind {
            Kind::Texel => self.image_atomic(target.data, atomic, operands)?,
            _ => self.memory_atomic(opcode, pointer, atomic, operands)?,
        };
        if semantics.intersects(Semantics::ACQUIRE | ORDERS_BOTH_WAYS) {
            self.fence(fence);
        }
        if opcode == Opcode::AtomicStore { Ok(()) } else { self.define_scalars(&[old]) }
    }

    /// The operation, its value and its comparand.
    fn atomic_operands(&mut self, opcode: Opcode) -> Result<(AtomicOp, [Value; 2])> {
        use Opcode::*;
        let typed = if opcode == AtomicStore { self.operand(3)?.ty } else { self.result()?.0 };
        let ty = self.type_within(typed, Domain::Integers)?;
        if ty.is_narrow() {
            return Err(self.cx.unsupported("8- and 16-bit atomics"));
        }
        let value = match opcode {
            AtomicCompareExchange => {
                return Ok((AtomicOp::CompareExchange, [self.scalar_of(6, ty)?, self.scalar_of(7, ty)?]));
            }
            AtomicLoad => self.b.constant(ty, 0),
            AtomicStore => self.scalar_of(3, ty)?,
            AtomicIIncrement => self.b.constant(ty, 1),
            AtomicIDecrement => self.b.wide_constant(ty, ty.mask()),
            AtomicISub => self.b.ineg(self.scalar_of(5, ty)?),
            _ => self.scalar_of(5, ty)?,
        };
        let atomic = match opcode {
            AtomicStore | AtomicExchange => AtomicOp::Exchange,
            AtomicSMin => AtomicOp::IMin,
            AtomicUMin => AtomicOp::UMin,
            AtomicSMax => AtomicOp::IMax,
            AtomicUMax => AtomicOp::UMax,
            AtomicAnd => AtomicOp::And,
            AtomicOr => AtomicOp::Or,
            AtomicXor => AtomicOp::Xor,
            AtomicFAddEXT => AtomicOp::FAdd,
            AtomicFMinEXT => AtomicOp::FMin,
            AtomicFMaxEXT => AtomicOp::FMax,
            _ => AtomicOp::Add,
        };
        Ok((atomic, [value, Value::NONE]))
    }

    #[inline(never)]
    fn memory_atomic(
        &mut self,
        opcode: Opcode,
        index: u32,
        atomic: AtomicOp,
        [value, comparand]: [Value; 2],
    ) -> Result<Value> {
        let (mut pointer, ty) = (self.pointer(index)?, self.b.program[value].ty());
        self.resolve_component(&mut pointer);
        pointer.qualifiers |= Qualifiers::COHERENT;
        let is_number = self.types[pointer.ty].shape == Shape::Scalar && self.types[pointer.ty].scalar == ty;
        let is_shared = matches!(pointer.storage, Storage::Buffer | Storage::Global | Storage::Shared);
        self.require(is_number && is_shared, "an atomic operation needs a number in a buffer or in shared memory")?;
        // A word moves in one piece anyway. Only a store to shared memory might fall within another lane's lock.
        let is_whole = ty == Type::Word && (pointer.storage != Storage::Shared || opcode == Opcode::AtomicLoad);
        let (mut rest, mut place, mut old) = (pointer.global(), pointer, self.b.constant(ty, 0));
        while let Some(is_meant) = self.next_place(&pointer, &mut rest, &mut place)? {
            self.begin_guard(is_meant);
            place.qualifiers -= Qualifiers::UNSHARED;
            let access = self.access(&place, opcode == Opcode::AtomicStore)?.first;
            let found = match opcode {
                Opcode::AtomicLoad if is_whole => self.b.emit(access),
                Opcode::AtomicStore if is_whole => {
                    self.b.emit(access.storing(value));
                    old
                }
                _ => self.b.atomic(access, atomic, [value, comparand]),
            };
            old = if self.end_guard(is_meant) { self.b.phi(found, old) } else { found };
        }
        Ok(old)
    }

    /// The result is 64 bits, or two words.
    #[inline(never)]
    pub(super) fn read_clock(&mut self) -> Result {
        let scope = Scope::from_u32(self.constant(2)?);
        self.require(
            matches!(scope, Some(Scope::Device | Scope::Subgroup)),
            "only a subgroup or a device has a clock",
        )?;
        let time = self.b.clock(scope == Some(Scope::Device));
        if self.types[self.result()?.0].scalar == Type::Double {
            return self.define_scalars(&[time]);
        }
        let words = self.b.unpack(time);
        self.define_scalars(&words)
    }
}
