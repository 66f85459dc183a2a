//! From registers to resources, and the reading of constant buffers.
//!
//! TGSI does not say which resources form an array. So an indirect operand may name any of the unbroken run of declared
//! numbers around its constant part, and that run is one array to the back end.

use super::Translator;
use crate::api::ResourceKind;
use crate::front::tgsi::shader::{Declaration, File, MAX_SMALL_FILE, Operand};
use crate::ir::{Inst, Op, ResourceDecl, ResourceId, TexelFormat, Value};
use core::ops::Range;

pub const REGISTER_BYTES: u32 = 16;
/// A buffer of atomic counters is a storage buffer, whose binding comes after those of all BUFFER registers.
pub const FIRST_COUNTER_BINDING: u32 = MAX_SMALL_FILE;

/// A resource, or an element of an array of them.
#[derive(Clone, Copy, Default)]
pub struct Descriptor {
    pub resource: ResourceId,
    pub element: Value,
}

impl Translator<'_, '_, '_> {
    /// The number of the resource that `operand` names, and the register that is added to it.
    fn resource_subscript(&self, operand: &Operand) -> (u32, Operand) {
        match operand.file.has_buffers() {
            true => (operand.dimension as u32, self.indirect(operand).dimension),
            false => (operand.index as u32, self.indirect(operand).index),
        }
    }

    /// The resources that `operand` may name. Constant buffer 0 holds the loose uniforms, and is in no array of blocks.
    #[inline(never)]
    fn reachable(&self, operand: &Operand) -> Range<u32> {
        let (number, register) = self.resource_subscript(operand);
        if register.file == File::NULL {
            return number..number + 1;
        }
        let is_loose = |other| operand.file == File::CONST && other == 0;
        let run = self.shader.run_around(operand.file, number, |other, _| !is_loose(other));
        // A failure is recorded, and ends the translation at the next instruction.
        let _ = self.cx.spend(run.len() as u32 / 2);
        run
    }

    #[inline(never)]
    pub(super) fn descriptor(&mut self, operand: &Operand, kind: ResourceKind) -> Descriptor {
        let ((number, register), run) = (self.resource_subscript(operand), self.reachable(operand));
        let format = if operand.file == File::IMAGE { self.common_format(run.clone()) } else { TexelFormat::UNKNOWN };
        let binding = run.start + if operand.file == File::HWATOMIC { FIRST_COUNTER_BINDING } else { 0 };
        let count = run.end - run.start;
        let resource = self.b.declare_resource(&ResourceDecl {
            kind,
            set: 0,
            binding,
            count,
            bytes: 0,
            format,
            is_unchanging: false,
        });
        let element = if count > 1 { self.subscript(&register, (number - run.start) as i32) } else { Value::NONE };
        Descriptor { resource, element }
    }

    /// The format of `images`, if they all have the same.
    fn common_format(&self, images: Range<u32>) -> TexelFormat {
        let formats = images.map(|image| self.shader.declaration_of(File::IMAGE, image).format);
        formats.reduce(|first, other| if first == other { first } else { TexelFormat::UNKNOWN }).unwrap_or_default()
    }

    /// The registers that are declared in any of the buffers that a CONST or HWATOMIC operand may name.
    pub(super) fn buffer_range(&self, operand: &Operand) -> Declaration {
        let mut range = self.shader.declarations[operand.declaration];
        for other in self.reachable(operand).map(|buffer| self.shader.declaration_of(operand.file, buffer)) {
            (range.first, range.end) = (range.first.min(other.first), range.end.max(other.end));
        }
        range
    }

    /// Keeps a byte `address` that is within the longest of the operand's constant buffers within the one at `element`
    /// too. From the address, `reach` bytes are needed.
    pub(super) fn within_buffer(&mut self, operand: &Operand, element: Value, address: Value, reach: u32) -> Value {
        let (run, shader) = (self.reachable(operand), self.shader);
        let bytes = |buffer| u32::from(shader.declaration_of(File::CONST, buffer).end) * REGISTER_BYTES;
        let last = |buffer| bytes(buffer).saturating_sub(reach);
        let least = run.clone().map(last).min().unwrap_or(0);
        let mut limit = Value::NONE;
        for buffer in run.clone().filter(|&buffer| last(buffer) != least) {
            let _ = self.cx.spend(4);
            let (own, other) = (self.b.word(last(buffer)), if limit.is_some() { limit } else { self.b.word(least) });
            let is_named = self.b.with_word(Op::IEq, element, buffer - run.start);
            limit = self.b.select(is_named, own, other);
        }
        if limit.is_some() { self.b.binary(Op::UMin, address, limit) } else { address }
    }

    /// A CONST operand with no index register.
    #[inline]
    pub(super) fn read_constant(&mut self, operand: &Operand, component: u32) -> Value {
        let buffer = self.b.resource(ResourceKind::UniformBuffer, 0, operand.dimension as u32, 1);
        let offset = operand.index as u32 * REGISTER_BYTES + component * 4;
        self.b.declare_bytes(buffer, offset + 4);
        self.b.emit(Inst::new(Op::LoadUniform, []).with_resource(buffer).with_offset(offset))
    }

    #[inline(never)]
    pub(super) fn read_indexed_constant(&mut self, operand: &Operand, component: u32) -> Value {
        let (buffer, range) = (self.descriptor(operand, ResourceKind::UniformBuffer), self.buffer_range(operand));
        let (index, start) = (self.index_within(operand, &range), u32::from(range.first) * REGISTER_BYTES);
        let address = self.b.with_word(Op::Shl, index, REGISTER_BYTES.ilog2());
        let address = self.within_buffer(operand, buffer.element, address, start + REGISTER_BYTES);
        self.b.declare_bytes(buffer.resource, u32::from(range.end) * REGISTER_BYTES);
        let load = Inst::new(Op::LoadUniform, [address, buffer.element]).with_resource(buffer.resource);
        self.b.emit(load.with_offset(start + component * 4))
    }
}
