//! Where a patch's slots are in a memory, and the IR that reaches them.
//!
//! Patches follow each other. Each has its per-patch slots first, and then its vertices, all with 16 bytes for each slot
//! that is present. So a layout depends on its set of slots alone, and neighbouring slots stay neighbours.

use super::usage::{SLOTS, is_per_patch};
use crate::api::{ResourceKind, SupplyKind};
use crate::arena::Fixed;
use crate::ir::{Builder, Inst, Op, Preloaded, ResourceId, Value};

pub const SLOT_BYTES: u32 = 16;
const ABSENT: u8 = u8::MAX;

#[derive(Default)]
pub struct Layout {
    /// How many slots come before each in the first vertex's view of the patch.
    ranks: Fixed<u8, { SLOTS as usize }>,
    pub patch_bytes: u32,
    pub vertex_bytes: u32,
}

impl Layout {
    pub fn pack(&mut self, is_present: impl Fn(u32) -> bool) {
        let mut rank = 0;
        for per_patch in [true, false] {
            self.patch_bytes = u32::from(rank) * SLOT_BYTES;
            for slot in (0..SLOTS).filter(|&slot| is_per_patch(slot) == per_patch) {
                self.ranks[slot] = if is_present(slot) { rank } else { ABSENT };
                rank += u8::from(is_present(slot));
            }
        }
        self.vertex_bytes = u32::from(rank) * SLOT_BYTES - self.patch_bytes;
    }

    pub fn has(&self, slot: u32) -> bool {
        self.ranks[slot] != ABSENT
    }

    /// In bytes from the start of the patch, for a packed [`IoAddress`](crate::ir::IoAddress) in its first vertex.
    pub fn offset(&self, word: u32) -> u32 {
        u32::from(self.ranks[word / 4]) * SLOT_BYTES + word % 4 * 4
    }

    /// Of a whole patch.
    pub fn bytes(&self, vertices: u32) -> u32 {
        self.patch_bytes + vertices * self.vertex_bytes
    }
}

#[derive(Clone, Copy)]
enum Memory {
    Shared,
    Buffer(ResourceId),
    /// At raw addresses that all have this high word.
    Raw(Value),
}

/// Bytes of shared memory or of a ring, from `address + offset` on.
#[derive(Clone, Copy)]
pub struct Place {
    memory: Memory,
    address: Value,
    offset: u32,
}

impl Place {
    pub fn shared(address: Value) -> Self {
        Self { memory: Memory::Shared, address, offset: 0 }
    }

    /// The ring that is a buffer of this kind, from byte `start` on.
    pub fn in_buffer(b: &mut Builder, kind: ResourceKind, start: &Preloaded) -> Self {
        Self { memory: Memory::Buffer(b.resource(kind, 0, 0, 1)), address: start.read(b), offset: 0 }
    }

    /// The ring whose address the driver supplies, from byte `start` on. It must not cross a multiple of 4 GiB.
    pub fn at_supplied(b: &mut Builder, kind: SupplyKind, start: u32) -> Self {
        let [low, high] = [0, 1].map(|word| b.supplied(kind, word));
        Self { memory: Memory::Raw(high), address: b.with_word(Op::IAdd, low, start), offset: 0 }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    /// `index` may be absent. If it is not, it must be in range.
    pub fn indexed(self, b: &mut Builder, index: Value, stride: u32) -> Self {
        match b.program.constant(index) {
            Some(index) => self.plus(index.wrapping_mul(stride)),
            None if index.is_none() => self,
            None => {
                let bytes = b.with_word(Op::IMul, index, stride);
                Self { address: b.iadd(self.address, bytes), ..self }
            }
        }
    }

    /// From the start of a patch, the word that a patch access names. Its vertex must be inside the patch.
    pub fn of(self, b: &mut Builder, layout: &Layout, access: &Inst) -> Self {
        let vertex = self.indexed(b, access.vertex(), layout.vertex_bytes);
        vertex.indexed(b, access.address(), 4).plus(layout.offset(access.io().pack()))
    }

    pub fn load(self, b: &mut Builder) -> Value {
        let load = match self.memory {
            Memory::Shared => Inst::new(Op::LoadShared, [self.address]),
            Memory::Buffer(ring) => Inst::new(Op::LoadBuffer, [self.address]).with_resource(ring),
            Memory::Raw(high) => Inst::new(Op::LoadGlobal, [self.address, high]),
        };
        b.emit(load.with_offset(self.offset))
    }

    pub fn store(self, b: &mut Builder, value: Value) {
        let store = match self.memory {
            Memory::Shared => Inst::new(Op::StoreShared, [self.address, value]),
            Memory::Buffer(ring) => Inst::new(Op::StoreBuffer, [self.address, Value::NONE, value]).with_resource(ring),
            Memory::Raw(high) => Inst::new(Op::StoreGlobal, [self.address, high, value]),
        };
        b.emit(store.with_offset(self.offset));
    }

    /// Stores consecutive words, but for those that are absent.
    pub fn store_all(self, b: &mut Builder, values: &[Value]) {
        for (word, &value) in (0..).zip(values).filter(|(_, value)| value.is_some()) {
            self.plus(word * 4).store(b, value);
        }
    }
}

/// Keeps a patch access's vertex, if it has one, inside the patch.
pub fn clamp_vertex(b: &mut Builder, access: &mut Inst, vertices: Value) {
    if access.vertex().is_some() && b.program.constant(access.vertex()) != Some(0) {
        let last = b.with_word(Op::ISub, vertices, 1);
        *access = access.with_vertex(b.binary(Op::UMin, access.vertex(), last));
    }
}
