//! The operands that modify an instruction: memory operands, memory semantics, scopes, and the controls of loops,
//! selections and functions. A bit or a number that is not named here is refused.

use super::decorations::Qualifiers;
use super::{Opcode, Translator};
use crate::arena::Result;
use bitflags::Flags;
use spirv::{FunctionControl, LoopControl, MemoryAccess, MemorySemantics, Scope, SelectionControl};

/// Each makes the access coherent.
const COHERENT_ACCESSES: MemoryAccess = MemoryAccess::VOLATILE
    .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::NON_PRIVATE_POINTER);
const ACCESS_HINTS: MemoryAccess = MemoryAccess::ALIGNED.union(MemoryAccess::NONTEMPORAL);

// A control is a hint or a promise, which changes no result.
const LOOP_HINTS: LoopControl = LoopControl::UNROLL
    .union(LoopControl::DONT_UNROLL)
    .union(LoopControl::DEPENDENCY_INFINITE)
    .union(LoopControl::DEPENDENCY_LENGTH)
    .union(LoopControl::MIN_ITERATIONS)
    .union(LoopControl::MAX_ITERATIONS)
    .union(LoopControl::ITERATION_MULTIPLE)
    .union(LoopControl::PEEL_COUNT)
    .union(LoopControl::PARTIAL_COUNT);
const SELECTION_HINTS: SelectionControl = SelectionControl::FLATTEN.union(SelectionControl::DONT_FLATTEN);
const FUNCTION_HINTS: FunctionControl = FunctionControl::INLINE
    .union(FunctionControl::DONT_INLINE)
    .union(FunctionControl::PURE)
    .union(FunctionControl::CONST);

impl Translator<'_, '_, '_> {
    /// `bits` as a mask, if all of them are `known`.
    #[inline]
    pub(super) fn mask<M: Flags<Bits = u32>>(&self, bits: u32, known: M, otherwise: &'static str) -> Result<M> {
        if bits & !known.bits() == 0 { Ok(M::from_bits_retain(bits)) } else { Err(self.cx.unsupported(otherwise)) }
    }

    /// Of the current merge instruction or `OpFunction`.
    pub(super) fn check_control(&self, opcode: Opcode) -> Result {
        match opcode {
            Opcode::LoopMerge => self.mask(self.word(2), LOOP_HINTS, "a vendor's or unknown loop control").map(drop),
            Opcode::SelectionMerge => {
                self.mask(self.word(1), SELECTION_HINTS, "an unknown selection control").map(drop)
            }
            _ => self.mask(self.word(2), FUNCTION_HINTS, "OptNoneEXT, or an unknown function control").map(drop),
        }
    }

    /// What the memory operands from `index` on ask of an access, and the index after them.
    pub(super) fn memory_operands(&self, mut index: u32) -> Result<(Qualifiers, u32)> {
        let known = COHERENT_ACCESSES | ACCESS_HINTS;
        let mask = self.mask(self.word(index), known, "an aliasing scope, or an unknown memory operand")?;
        index += 1 + u32::from(mask.contains(MemoryAccess::ALIGNED));
        for scoped in [MemoryAccess::MAKE_POINTER_AVAILABLE, MemoryAccess::MAKE_POINTER_VISIBLE] {
            if mask.contains(scoped) {
                self.check_memory_scope(index)?;
                index += 1;
            }
        }
        let mut qualifiers = Qualifiers::empty();
        qualifiers.set(Qualifiers::COHERENT, mask.intersects(COHERENT_ACCESSES));
        qualifiers.set(Qualifiers::VOLATILE, mask.contains(MemoryAccess::VOLATILE));
        Ok((qualifiers, index))
    }

    /// Each of the bits that name no order and no storage asks for what every fence and atomic does here.
    pub(super) fn semantics(&self, index: u32) -> Result<MemorySemantics> {
        use MemorySemantics as S;
        let orders = S::ACQUIRE | S::RELEASE | S::ACQUIRE_RELEASE | S::SEQUENTIALLY_CONSISTENT;
        let of_device = S::UNIFORM_MEMORY | S::CROSS_WORKGROUP_MEMORY | S::ATOMIC_COUNTER_MEMORY | S::IMAGE_MEMORY;
        let of_group = S::SUBGROUP_MEMORY | S::WORKGROUP_MEMORY | S::OUTPUT_MEMORY;
        let implied = S::MAKE_AVAILABLE | S::MAKE_VISIBLE | S::VOLATILE;
        self.mask(self.constant(index)?, orders | of_device | of_group | implied, "unknown memory semantics")
    }

    /// Memory is ordered for the whole device, which serves each narrower scope too.
    pub(super) fn check_memory_scope(&self, index: u32) -> Result {
        use Scope::*;
        match Scope::from_u32(self.constant(index)?) {
            Some(Device | QueueFamily | Workgroup | Subgroup | Invocation) => Ok(()),
            Some(CrossDevice) => Err(self.cx.unsupported("the memory scope CrossDevice")),
            Some(ShaderCallKHR) => Err(self.cx.unsupported("the memory scope ShaderCallKHR")),
            None => Err(self.cx.unsupported("an unknown scope")),
        }
    }

    /// Whether a barrier of the execution scope at `index` must wait. The lanes of a subgroup are in step anyway.
    pub(super) fn waits_for_workgroup(&self, index: u32) -> Result<bool> {
        use Scope::*;
        match Scope::from_u32(self.constant(index)?) {
            // Old versions of glslang say `Device` for GLSL's `barrier`.
            Some(Workgroup | Device) => Ok(true),
            Some(Subgroup | Invocation) => Ok(false),
            Some(CrossDevice | QueueFamily | ShaderCallKHR) => {
                Err(self.cx.unsupported("a barrier of the scope CrossDevice, QueueFamily or ShaderCallKHR"))
            }
            None => Err(self.cx.unsupported("an unknown scope")),
        }
    }
}
