//! LOAD, STORE, RESQ and the atomics, on buffers, counters, shared memory and images.

use super::resources::{Descriptor, REGISTER_BYTES};
use super::{Channels, Translator};
use crate::api::ResourceKind;
use crate::arena::{Fixed, Result};
use crate::front::tgsi::opcodes::{Form, Opcode};
use crate::front::tgsi::shader::{File, Operand, Target};
use crate::ir::{AtomicOp, Dim, Flags, ImageForm, ImageOperands, Inst, Op, Value};

const WORD_BYTES: u32 = 4;
/// The IR's buffer addresses stay below this.
const BUFFER_LIMIT: u32 = 1 << 31;
/// No chip has more shared memory.
const SHARED_LIMIT: u32 = 64 << 10;

/// A resource and a place in it.
#[derive(Clone, Copy)]
struct Access {
    file: File,
    descriptor: Descriptor,
    /// In bytes.
    address: Value,
    /// For an image: the coordinates, the layer after them, and the sample in w.
    coordinates: Channels,
    target: Target,
    integer: bool,
    flags: Flags,
}

impl Access {
    /// A load or a store of its first word.
    fn inst(&self, op: Op) -> Inst {
        let inst = Inst::new(op, [self.address, self.descriptor.element]).with_flags(self.flags);
        if self.file == File::MEMORY { inst } else { inst.with_resource(self.descriptor.resource) }
    }
}

impl Translator<'_, '_, '_> {
    /// All but STORE.
    #[inline(never)]
    pub(super) fn access_memory(&mut self) -> Result<Channels> {
        let (resource, instruction) = (self.operand(0), self.instruction);
        let mut access = self.open(&resource)?;
        if instruction.opcode == Opcode::RESQ {
            return self.query(&access);
        }
        if instruction.opcode == Opcode::LOAD {
            let written = (0..4).filter(|&channel| instruction.writes(channel));
            self.locate(&mut access, &resource, written.map(|channel| resource.component(channel)).max().unwrap_or(0));
            return Ok(self.load_channels(&access, &resource));
        }
        self.locate(&mut access, &resource, 0);
        let operand = self.source(2, 0);
        let old = match instruction.opcode.signature().form {
            Form::Atomic(AtomicOp::CompareExchange) => {
                let value = self.source(3, 0);
                self.atomic(&access, AtomicOp::CompareExchange, value, operand)
            }
            Form::Atomic(op) => self.atomic(&access, op, operand, Value::NONE),
            _ => self.atomic_loop(&access, operand),
        };
        Ok(Fixed([old; 4]))
    }

    fn open(&mut self, resource: &Operand) -> Result<Access> {
        let declaration = &self.shader.declarations[resource.declaration];
        let (file, target) = (resource.file, declaration.target);
        if file == File::IMAGE && ![Target::Unknown, Target::Buffer, target].contains(&self.instruction.target) {
            return Err(self.cx.invalid("the target is not that of the image's declaration"));
        }
        let kind = match file {
            File::MEMORY => None,
            File::CONST => Some(ResourceKind::UniformBuffer),
            File::BUFFER | File::HWATOMIC => Some(ResourceKind::StorageBuffer),
            _ if target == Target::Buffer => Some(ResourceKind::StorageTexelBuffer),
            _ => Some(ResourceKind::StorageImage),
        };
        let descriptor = kind.map(|kind| self.descriptor(resource, kind)).unwrap_or_default();
        let reads_counter = file == File::HWATOMIC && self.instruction.opcode == Opcode::LOAD;
        let is_coherent = self.instruction.coherent && file != File::CONST || reads_counter;
        let flags = if is_coherent { Flags::COHERENT } else { Flags::empty() };
        Ok(Access {
            file,
            descriptor,
            address: Value::NONE,
            coordinates: Channels::default(),
            target,
            integer: declaration.integer,
            flags,
        })
    }

    /// Reads the address. One in bytes is aligned, and the words up to `last_word` from it are kept in range.
    fn locate(&mut self, access: &mut Access, resource: &Operand, last_word: u32) {
        let source = u32::from(self.instruction.opcode != Opcode::STORE);
        if access.file == File::IMAGE {
            (0..4).for_each(|channel| access.coordinates[channel] = self.source(source, channel));
            return;
        }
        if access.file == File::HWATOMIC {
            // The register names the counter. Mesa repeats its offset in the operand, which must not count twice.
            let range = self.buffer_range(resource);
            let index = self.index_within(resource, &range);
            let counter = self.b.with_word(Op::IAdd, index, range.first.into());
            access.address = self.b.with_word(Op::Shl, counter, WORD_BYTES.ilog2());
            return;
        }
        let (mut address, bytes) = (self.source(source, 0), (last_word + 1) * WORD_BYTES);
        let limit = match access.file {
            // A constant address is surely meant, so the shader is refused if there is not that much.
            File::MEMORY if self.b.program.constant(address).is_some_and(|at| at < SHARED_LIMIT) => SHARED_LIMIT,
            File::MEMORY => self.b.capabilities.shared_bytes(),
            File::CONST => u32::from(self.buffer_range(resource).end) * REGISTER_BYTES,
            _ => BUFFER_LIMIT,
        };
        let (bound, last) = (self.bounds.of(self.b, address), limit.saturating_sub(bytes) & !(WORD_BYTES - 1));
        if bound.zeros < WORD_BYTES.ilog2() {
            address = self.b.with_word(Op::And, address, !(WORD_BYTES - 1));
        }
        if bound.most > last {
            address = self.b.with_word(Op::UMin, address, last);
        }
        if access.file == File::CONST {
            address = self.within_buffer(resource, access.descriptor.element, address, bytes);
            self.b.declare_bytes(access.descriptor.resource, limit);
        } else if access.file == File::MEMORY {
            let end = (bound.most.min(last) & !(WORD_BYTES - 1)) + bytes;
            self.b.interface.shared_bytes = self.b.interface.shared_bytes.max(end);
        }
        access.address = address;
    }

    fn load_channels(&mut self, access: &Access, resource: &Operand) -> Channels {
        let load = match access.file {
            File::IMAGE => {
                let texel = self.access_image(access, Op::LoadImage, AtomicOp::default(), &Channels::default());
                return self.channels(|this, channel| this.b.extract(texel, resource.component(channel)));
            }
            File::HWATOMIC => return Fixed([self.b.emit(access.inst(Op::LoadBuffer)); 4]),
            File::MEMORY => access.inst(Op::LoadShared),
            File::CONST => access.inst(Op::LoadUniform),
            _ => access.inst(Op::LoadBuffer),
        };
        self.channels(|this, channel| this.b.emit(load.with_offset(resource.component(channel) * WORD_BYTES)))
    }

    #[inline(never)]
    pub(super) fn store(&mut self) -> Result {
        let resource = self.destination();
        let mut access = self.open(&resource)?;
        if access.file == File::IMAGE {
            // A texel is written whole.
            self.instruction.mask = 0b1111;
        }
        let data = self.channels(|this, channel| {
            let value = this.source(1, channel);
            this.saturated(value)
        });
        self.locate(&mut access, &resource, self.instruction.mask.checked_ilog2().unwrap_or(0));
        let store = match access.file {
            File::IMAGE => {
                self.access_image(&access, Op::StoreImage, AtomicOp::default(), &data);
                return Ok(());
            }
            File::MEMORY => access.inst(Op::StoreShared),
            _ => access.inst(Op::StoreBuffer),
        };
        for channel in (0..4).filter(|&channel| data[channel].is_some()) {
            self.b.emit(store.with_offset(channel * WORD_BYTES).storing(data[channel]));
        }
        Ok(())
    }

    fn query(&mut self, access: &Access) -> Result<Channels> {
        let (zero, Descriptor { resource, element }) = (self.b.word(0), access.descriptor);
        match access.file {
            File::BUFFER => {
                let size = self.b.emit(Inst::new(Op::BufferSize, [element]).with_resource(resource));
                Ok(Fixed([size, zero, zero, zero]))
            }
            File::IMAGE => Ok(self.channels(|this, channel| {
                let (op, result) = match channel {
                    3 if access.target.is_multisampled() => (Op::QuerySamples, 0),
                    _ if channel < access.target.size_count() => (Op::QuerySize, channel),
                    _ => return zero,
                };
                let query = this.access_image(access, op, AtomicOp::default(), &Channels::default());
                this.b.extract(query, result)
            })),
            _ => Err(self.cx.invalid("only a buffer or an image has a size to query")),
        }
    }

    #[inline(never)]
    fn access_image(&mut self, access: &Access, op: Op, atomic: AtomicOp, data: &Channels) -> Value {
        let (target, mut operands) = (access.target, ImageOperands::default());
        operands[ImageOperands::IMAGE] = access.descriptor.element;
        if !matches!(op, Op::QuerySize | Op::QuerySamples) {
            // A cube's faces are layers.
            let axes = if target.dim() == Dim::Cube { 2 } else { target.dim().coordinates() };
            for axis in 0..axes {
                operands[ImageOperands::COORDINATE + axis] = access.coordinates[axis];
            }
            if target.is_arrayed() || target.dim() == Dim::Cube {
                operands[ImageOperands::LAYER] = access.coordinates[axes];
            }
            if target.is_multisampled() {
                operands[ImageOperands::SAMPLE] = access.coordinates[3];
            }
        }
        (0..4).for_each(|channel| operands[ImageOperands::DATA + channel] = data[channel]);
        let form = ImageForm { integer: access.integer, atomic, ..target.form() };
        let flags = if matches!(op, Op::QuerySize | Op::QuerySamples) { Flags::empty() } else { access.flags };
        let inst = Inst::new(op, []).with_resource(access.descriptor.resource).with_image_form(form);
        self.b.emit_list(inst.with_flags(flags), operands.list())
    }

    fn atomic(&mut self, access: &Access, op: AtomicOp, value: Value, comparand: Value) -> Value {
        if access.file == File::IMAGE {
            let atomic =
                self.access_image(access, Op::AtomicImage, op, &Fixed([value, comparand, Value::NONE, Value::NONE]));
            return self.b.extract(atomic, 0);
        }
        let word = access.inst(if access.file == File::MEMORY { Op::LoadShared } else { Op::LoadBuffer });
        self.b.atomic(word, op, [value, comparand])
    }

    /// Guesses the old value until an exchange finds it. The first guess is zero, which is also what a stray address
    /// gives, so the loop ends there too.
    fn atomic_loop(&mut self, access: &Access, operand: Value) -> Value {
        let (guess, zero) = (self.new_variable(0, 1), self.b.word(0));
        self.b.store_variable(guess, 0, Value::NONE, zero);
        self.b.begin_loop();
        let expected = self.b.load_variable(guess, 0, Value::NONE);
        let updated = self.update(expected, operand);
        let found = self.atomic(access, AtomicOp::CompareExchange, updated, expected);
        self.b.store_variable(guess, 0, Value::NONE, found);
        let is_done = self.b.ieq(found, expected);
        self.b.break_if(is_done, Flags::empty());
        self.b.end_loop();
        self.b.load_variable(guess, 0, Value::NONE)
    }

    fn update(&mut self, old: Value, operand: Value) -> Value {
        let b = &mut *self.b;
        let is_increment = self.instruction.opcode == Opcode::ATOMINC_WRAP;
        let stepped = b.with_word(Op::IAdd, old, if is_increment { 1 } else { u32::MAX });
        // Counting down from zero passes the limit too.
        let (counted, restart) = if is_increment { (old, b.word(0)) } else { (stepped, operand) };
        let wraps = b.binary(Op::UGe, counted, operand);
        b.select(wraps, restart, stepped)
    }
}
