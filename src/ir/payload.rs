//! What an instruction holds beside its operands, and which operand is which, by name. [`Op::payload`] says which
//! accessors apply to an op.

use super::{AtomicOp, ImageForm, Inst, LanePattern, Op, Payload, Reduction, ResourceId, Traits, Value, VariableId};
use crate::api::SupplyKind;
use bitflags::bitflags;

/// The components that an element of a variable has room for.
const ELEMENT_WIDTH: u32 = 4;
const ATOMIC_SHIFT: u32 = 24;

/// Constants, and what has a number.
impl Inst {
    #[inline]
    pub fn bits(&self) -> u32 {
        self.imm
    }

    #[inline]
    pub fn with_bits(self, bits: u32) -> Self {
        Self { imm: bits, ..self }
    }

    /// Its bits, if it is a constant.
    #[inline]
    pub fn constant(&self) -> Option<u32> {
        (self.op == Op::Const).then_some(self.imm)
    }

    /// Which result an `Extract` takes, which word a `Ballot` gives, or which `Clock` it is.
    pub fn index(&self) -> u32 {
        self.imm
    }

    pub fn with_index(self, index: u32) -> Self {
        Self { imm: index, ..self }
    }

    /// Of an `EmitVertex` or an `EndPrimitive`.
    pub fn stream(&self) -> u32 {
        self.index()
    }

    /// The words of a `NewArray`.
    pub fn length(&self) -> u32 {
        self.imm
    }

    pub fn with_length(self, words: u32) -> Self {
        Self { imm: words, ..self }
    }

    pub fn fence(&self) -> Fence {
        Fence::from_bits_retain(self.imm)
    }

    pub fn barrier(fence: Fence) -> Self {
        Self { imm: fence.bits(), ..Self::new(Op::Barrier, []) }
    }
}

/// The stage's interface.
impl Inst {
    /// With its component.
    pub fn system_value(&self) -> (SystemValue, u32) {
        (SystemValue::from_repr(self.imm as u8).unwrap_or_default(), self.object.into())
    }

    pub fn with_system_value(self, which: SystemValue, component: u32) -> Self {
        Self { imm: which as u32, object: component as u16, ..self }
    }

    pub fn is_system_value(&self, which: SystemValue) -> bool {
        self.op == Op::System && self.imm == which as u32
    }

    /// With its index.
    pub fn supplied(&self) -> (SupplyKind, u32) {
        (SupplyKind::from_repr(self.imm).unwrap_or_default(), self.object.into())
    }

    pub fn with_supplied(self, kind: SupplyKind, index: u32) -> Self {
        Self { imm: kind as u32, object: index as u16, ..self }
    }

    #[inline]
    pub fn io(&self) -> IoAddress {
        IoAddress::unpack(self.imm)
    }

    #[inline]
    pub fn with_io(self, address: IoAddress) -> Self {
        Self { imm: address.pack(), ..self }
    }

    pub fn interpolation(&self) -> Interpolation {
        Interpolation::unpack(self.object)
    }

    pub fn with_interpolation(self, interpolation: Interpolation) -> Self {
        Self { object: interpolation.pack(), ..self }
    }

    /// Whether an `Interpolate` has operands, for which it takes derivatives.
    pub fn is_interpolated_at_offset(&self) -> bool {
        self.args[0].is_some()
    }

    /// How many slots the array of a patch access spans, from that of [`Inst::io`].
    pub fn slot_count(&self) -> u32 {
        self.object.into()
    }

    pub fn with_slot_count(self, slots: u32) -> Self {
        Self { object: slots as u16, ..self }
    }

    pub fn vertex(&self) -> Value {
        self.args[1]
    }

    pub fn with_vertex(mut self, vertex: Value) -> Self {
        self.args[1] = vertex;
        self
    }

    /// The operand of an `Output`.
    pub fn exported(&self) -> Value {
        self.args[0]
    }
}

/// Memory.
impl Inst {
    /// The part of the address that is not constant. Absent if there is none.
    #[inline]
    pub fn address(&self) -> Value {
        self.args[0]
    }

    #[inline]
    pub fn with_address(mut self, address: Value) -> Self {
        self.args[0] = address;
        self
    }

    /// The low and the high word.
    pub fn raw_address(&self) -> [Value; 2] {
        [self.args[0], self.args[1]]
    }

    pub fn with_raw_address(self, [low, high]: [Value; 2]) -> Self {
        Self { args: [low, high, self.args[2]], ..self }
    }

    /// Which element of an array of buffers. Absent for the first.
    #[inline]
    pub fn descriptor(&self) -> Value {
        if self.op == Op::BufferSize { self.args[0] } else { self.args[1] }
    }

    /// The `NewArray` that it reaches.
    pub fn array(&self) -> Value {
        self.args[1]
    }

    /// The value of a store.
    #[inline]
    pub fn stored(&self) -> Value {
        if self.has_plain_address() { self.args[1] } else { self.args[2] }
    }

    #[inline]
    pub fn storing(mut self, value: Value) -> Self {
        *(if self.has_plain_address() { &mut self.args[1] } else { &mut self.args[2] }) = value;
        self
    }

    /// Whether a store has one operand before its value, not two.
    #[inline]
    fn has_plain_address(&self) -> bool {
        matches!(self.op, Op::StoreVariable | Op::StoreShared | Op::StoreScratch)
    }

    /// The constant part of the address, in its own units: components in a variable, a patch or a register array, and
    /// bytes elsewhere.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.imm
    }

    #[inline]
    pub fn with_offset(self, offset: u32) -> Self {
        Self { imm: offset, ..self }
    }

    /// The same access, `step` units further on.
    #[inline]
    pub fn advanced(self, step: u32) -> Self {
        Self { imm: self.imm.wrapping_add(step), ..self }
    }

    #[inline]
    pub fn resource(&self) -> ResourceId {
        ResourceId(self.object)
    }

    #[inline]
    pub fn with_resource(self, resource: ResourceId) -> Self {
        Self { object: resource.0, ..self }
    }

    /// Those that any instruction touches: a buffer or an image, and a sampler.
    #[inline]
    pub fn resources(&self) -> [ResourceId; 2] {
        let is_sampled = matches!(self.op, Op::Sample | Op::Gather | Op::QueryLod);
        let has_one =
            matches!(self.op.payload(), Payload::Resource | Payload::Buffer | Payload::BufferAtomic | Payload::Image);
        [
            if has_one { self.resource() } else { ResourceId::NONE },
            if is_sampled { self.image_form().sampler } else { ResourceId::NONE },
        ]
    }

    #[inline]
    pub fn variable(&self) -> VariableId {
        VariableId(self.object)
    }

    #[inline]
    pub fn with_variable(self, variable: VariableId) -> Self {
        Self { object: variable.0, ..self }
    }

    /// The element of a variable to which the address is added.
    #[inline]
    pub fn element(&self) -> u32 {
        self.imm / ELEMENT_WIDTH
    }

    #[inline]
    pub fn component(&self) -> u32 {
        self.imm % ELEMENT_WIDTH
    }

    pub fn with_element(self, element: u32) -> Self {
        Self { imm: element.wrapping_mul(ELEMENT_WIDTH) + self.component(), ..self }
    }

    pub fn with_component(self, component: u32) -> Self {
        Self { imm: self.imm - self.component() + component, ..self }
    }

    /// Of a `Component`: the operand that chooses.
    pub fn component_index(&self) -> Value {
        self.args[1]
    }

    /// Of a `Component`.
    pub fn vector_layout(&self) -> VectorLayout {
        VectorLayout { width: self.imm, step: self.object.into() }
    }

    pub fn with_vector_layout(self, VectorLayout { width, step }: VectorLayout) -> Self {
        Self { imm: width, object: step as u16, ..self }
    }

    /// The operation and the byte offset of an atomic that is not on an image.
    pub fn atomic(&self) -> (AtomicOp, u32) {
        (AtomicOp::from_repr((self.imm >> ATOMIC_SHIFT) as u8).unwrap_or_default(), self.imm & AtomicOp::MAX_OFFSET)
    }

    /// `offset` is at most [`AtomicOp::MAX_OFFSET`].
    pub fn with_atomic(self, op: AtomicOp, offset: u32) -> Self {
        Self { imm: (op as u32) << ATOMIC_SHIFT | offset, ..self }
    }

    pub fn image_form(&self) -> ImageForm {
        ImageForm::unpack(self.imm)
    }

    pub fn with_image_form(self, form: ImageForm) -> Self {
        Self { imm: form.pack(), ..self }
    }

    /// Whether two accesses differ only in their offset and the value that they store.
    #[inline]
    pub fn has_same_base(&self, other: &Self) -> bool {
        (self.op, self.object, self.flags, self.address()) == (other.op, other.object, other.flags, other.address())
            && (self.has_plain_address() || self.args[1] == other.args[1])
    }

    /// Whether two accesses name the same variable, resource or slots.
    #[inline]
    pub fn has_same_object(&self, other: &Self) -> bool {
        self.object == other.object
    }
}

/// Subgroups.
impl Inst {
    pub fn lane_pattern(&self) -> LanePattern {
        LanePattern::unpack(self.imm)
    }

    pub fn with_lane_pattern(self, pattern: LanePattern) -> Self {
        Self { imm: pattern.pack(), ..self }
    }

    pub fn reduction(&self) -> Reduction {
        Reduction::unpack(self.imm)
    }

    pub fn with_reduction(self, reduction: Reduction) -> Self {
        Self { imm: reduction.pack(), ..self }
    }

    /// Whether it is a reduction or a scan of floats.
    pub fn combines_floats(&self) -> bool {
        self.op.payload() == Payload::Reduction && self.reduction().op.is(Traits::FLOAT)
    }
}

/// Control flow.
impl Inst {
    /// Of a marker, a select, a vote or a `Demote`.
    #[inline]
    pub fn condition(&self) -> Value {
        self.args[0]
    }

    /// Of an `If`, its `Else`; of an `Else`, its `EndIf`; of a `Loop`, its `EndLoop`.
    #[inline]
    pub fn arm_end(&self) -> Value {
        Value(self.imm)
    }

    /// Of an `EndIf`, its `If`; of a `BreakIf` or an `EndLoop`, its `Loop`.
    #[inline]
    pub fn opening(&self) -> Value {
        Value(self.imm)
    }

    pub fn linked_to(self, marker: Value) -> Self {
        Self { imm: marker.0, ..self }
    }

    /// Of a `LoopPhi`: its value in the first round.
    pub fn first(&self) -> Value {
        self.args[0]
    }

    /// Of a `LoopPhi`: its value in the next round.
    pub fn again(&self) -> Value {
        self.args[1]
    }
}

/// The vector that a `Component` chooses from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VectorLayout {
    pub width: u32,
    /// From one component to the next, in the address's units.
    pub step: u32,
}

/// The operands of an atomic that is not on an image, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AtomicOperands {
    /// Of a raw address, the low word.
    pub address: Value,
    /// Of a raw address, the high word.
    pub descriptor: Value,
    pub value: Value,
    /// Only for `CompareExchange`.
    pub comparand: Value,
}

/// What the hardware tells a lane about itself. Some have components.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
pub enum SystemValue {
    #[default]
    /// With the base vertex added.
    VertexIndex,
    /// Without the base instance.
    InstanceId,
    PrimitiveId,
    /// x and y from the top left with centres at halves, z, and 1/w.
    FragCoord,
    /// A boolean.
    FrontFacing,
    SampleId,
    SampleMaskIn,
    LocalId,
    GroupId,
    /// The lane's number within its wave.
    LaneId,
    /// The wave's number within its workgroup.
    WaveId,
    /// The output vertex that a control shader's lane computes.
    InvocationId,
    PatchVertices,
    TessCoord,
    /// For a back end's own lowering: what the hardware puts in the register that the component numbers, of the wave or of the lane.
    WaveRegister,
    LaneRegister,
}

/// Where in the pixel an input is interpolated.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
pub enum Sampling {
    #[default]
    Center,
    Centroid,
    Sample,
    Offset,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation {
    pub sampling: Sampling,
    /// Linear in screen space: without perspective correction.
    pub linear: bool,
}

impl Interpolation {
    pub fn pack(self) -> u16 {
        self.sampling as u16 | u16::from(self.linear) << 2
    }

    pub fn unpack(bits: u16) -> Self {
        Self { sampling: Sampling::from_repr(bits as u8 & 3).unwrap_or_default(), linear: bits & 4 != 0 }
    }
}

/// One component of a [`slot`](crate::api::slot).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IoAddress {
    pub slot: u32,
    pub component: u32,
}

impl IoAddress {
    pub fn pack(self) -> u32 {
        self.slot * 4 + self.component
    }

    pub fn unpack(bits: u32) -> Self {
        Self { slot: bits / 4, component: bits % 4 }
    }
}

bitflags! {
    /// What a barrier orders.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Fence: u32 {
        /// The workgroup's lanes wait for each other.
        const EXECUTION = 1 << 0;
        /// Shared memory, and a control shader's outputs.
        const SHARED = 1 << 1;
        /// Buffers and images.
        const MEMORY = 1 << 2;
        /// With `MEMORY`: no other workgroup need see the order.
        const WITHIN_GROUP = 1 << 3;
    }
}
