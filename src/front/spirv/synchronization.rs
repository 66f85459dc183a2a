//! Atomic operations and barriers.

use super::decorations::Qualifiers;
use super::ids::Kind;
use super::pointers::Storage;
use super::{Opcode, Translator};
use crate::api::Stage;
use crate::arena::Result;
use crate::ir::{AtomicOp, Fence, Inst, Type, Value};
use spirv::MemorySemantics as Semantics;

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
        let is_shared = target.kind == Kind::Pointer && self.pointers[target.data].storage == Storage::Shared;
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

    fn atomic_operand(&self, index: u32) -> Result<Value> {
        let value = self.number(index)?;
        self.require_atomic_width(self.b.program[value].ty()).map(|()| value)
    }

    pub(super) fn require_atomic_width(&self, ty: Type) -> Result {
        if ty.is_basic() { Ok(()) } else { Err(self.cx.unsupported("atomics that are not 32 bits wide")) }
    }

    /// The operation, its value and its comparand.
    fn atomic_operands(&mut self, opcode: Opcode) -> Result<(AtomicOp, [Value; 2])> {
        use Opcode::*;
        let value = match opcode {
            AtomicCompareExchange => {
                return Ok((AtomicOp::CompareExchange, [self.atomic_operand(6)?, self.atomic_operand(7)?]));
            }
            AtomicLoad => self.b.word(0),
            AtomicStore => self.atomic_operand(3)?,
            AtomicIIncrement => self.b.word(1),
            AtomicIDecrement => self.b.word(u32::MAX),
            AtomicISub => self.b.ineg(self.atomic_operand(5)?),
            _ => self.atomic_operand(5)?,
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
        let mut pointer = self.scalar_address(self.pointer(index)?)?;
        pointer.qualifiers |= Qualifiers::COHERENT;
        let access = self.access(&pointer, opcode == Opcode::AtomicStore)?.first;
        // A word of a buffer moves in one piece anyway.
        if matches!(opcode, Opcode::AtomicLoad | Opcode::AtomicStore) && pointer.storage != Storage::Shared {
            return Ok(self.b.emit(if opcode == Opcode::AtomicStore { access.storing(value) } else { access }));
        }
        Ok(self.b.atomic(access, atomic, [value, comparand]))
    }
}
