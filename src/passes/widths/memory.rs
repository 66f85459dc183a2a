//! Loads and stores of other widths than a word.
//!
//! Narrow neighbours that fill an aligned half or word are served by one access, which ends where the last of them does,
//! so that a buffer's size need not be a multiple of four. A lone one keeps its width if the chip can. If not, a load
//! reads the word around it, and a store is two atomics, since another lane may be writing the rest of that word.

use super::Lowering;
use super::narrow::Reading;
use crate::arena::{Fixed, Result};
use crate::ir::{AtomicOp, Builder, Inst, Modes, Op, Traits, Type, Value};
use crate::passes::Shader;
use crate::passes::rebuild::Rebuild;

const WORD_BYTES: u32 = 4;
/// So many instructions after a load are searched for its neighbours.
const MAX_LOOKAHEAD: u32 = 48;
/// So many narrow accesses are remembered, to tell whether any have neighbours.
const RECENT: u32 = 8;

/// What lies at each byte of a word: an old load, or a new value to store.
type Neighbours = Fixed<Value, { WORD_BYTES as usize }>;

/// Narrow stores to one word, which wait in case more follow.
#[derive(Default)]
pub(super) struct PendingStores {
    /// Any one of them.
    store: Option<Inst>,
    values: Neighbours,
}

/// Whether two accesses differ only in their value, and in where they lie within four bytes.
fn are_neighbours(a: &Inst, b: &Inst) -> bool {
    a.has_same_base(b) && a.offset() / WORD_BYTES == b.offset() / WORD_BYTES && !a.is_coherent()
}

/// Whether some two narrow accesses of one block could be one.
#[inline(never)]
pub(super) fn has_neighbours(shader: &Shader) -> Result<bool> {
    let (program, mut recent, mut count) = (&shader.program, Fixed([Value::NONE; RECENT as usize]), 0);
    shader.cx.spend(program.insts.len())?;
    for (at, inst) in shader.live() {
        if inst.op.is(Traits::MARKER) {
            count = 0;
        } else if inst.ty().is_narrow() && !(Modes::of(inst.op) - Modes::VARIABLE).is_empty() {
            let fills =
                |other: &Inst| are_neighbours(other, inst) && other.offset() ^ inst.offset() == inst.ty().bytes();
            if (0..count.min(RECENT)).any(|index| fills(&program[recent[index]]))
                && program.alignment(inst.address()) > inst.ty().bytes()
            {
                return Ok(true);
            }
            (recent[count % RECENT], count) = (at, count + 1);
        }
    }
    Ok(false)
}

/// The widest access that serves the neighbour at `byte`, as its first byte and its type. A load may pass over bytes that
/// nothing asks for, but for its last.
fn widest_span(b: &Builder, access: &Inst, neighbours: &Neighbours, byte: u32) -> (u32, Type) {
    let unit = access.ty().bytes();
    let fits = |&(start, ty): &(u32, Type)| {
        let count = (start..start + ty.bytes()).filter(|&byte| neighbours[byte].is_some()).count() as u32;
        let has_last = neighbours[start + ty.bytes() - unit].is_some();
        let is_worthwhile = if access.op.is_store() { count * unit == ty.bytes() } else { count > 1 && has_last };
        is_worthwhile && b.program.alignment(access.address()) >= ty.bytes()
    };
    [(0, Type::Word), (byte & 2, Type::Half)].into_iter().find(fits).unwrap_or((byte, access.ty()))
}

/// The access to `ty` at byte `start` of the word that `access` lies in.
fn moved_to(access: Inst, start: u32, ty: Type) -> Inst {
    access.with_offset(access.offset() / WORD_BYTES * WORD_BYTES + start).with_type(ty)
}

/// The access to the whole word around a narrow one, and how many bits up in it that lies.
fn around(b: &mut Builder, access: Inst) -> (Inst, Value) {
    if b.program.alignment(access.address()) >= WORD_BYTES {
        return (moved_to(access, 0, Type::Word), b.word(access.offset() % WORD_BYTES * 8));
    }
    let exact = b.without_offset(access.with_offset(access.offset() % WORD_BYTES));
    let (aligned, within) = (b.with_word(Op::And, exact.address(), !3), b.with_word(Op::And, exact.address(), 3));
    let word = moved_to(exact.with_address(aligned).with_offset(access.offset()), 0, Type::Word);
    (word, b.with_word(Op::Shl, within, 3))
}

impl Lowering<'_> {
    #[inline(never)]
    pub(super) fn memory_access(&mut self, r: &mut Rebuild, at: Value) {
        let (ty, access) = (r.old[at].ty(), r.translated(at));
        if ty == Type::Double {
            let low = access.with_type(Type::Word);
            self.access_both_words(r, at, [low, low.advanced(WORD_BYTES)]);
        } else if access.op.is_store() {
            let (byte, value) = (access.offset() % WORD_BYTES, self.lowered(r, r.old[at].stored()));
            let joins = self.pending.store.is_some_and(|store| are_neighbours(&store, &access));
            if !joins || self.pending.values[byte].is_some() {
                self.flush_stores(&mut r.b);
            }
            (self.pending.store, self.pending.values[byte]) = (Some(access), value);
        } else if !self.served.contains(at) {
            self.load_with_neighbours(r, at, access);
        }
    }

    fn has_width_of(&self, access: &Inst) -> bool {
        access.ty() == Type::Word || self.widths.narrow_memory.contains(Modes::of(access.op))
    }

    fn load_with_neighbours(&mut self, r: &mut Rebuild, at: Value, load: Inst) {
        let (old, byte) = (r.old, load.offset() % WORD_BYTES);
        let mut neighbours = Neighbours::default();
        let later = (at.0..old.insts.len().min(at.0 + MAX_LOOKAHEAD)).map(Value);
        let in_the_way =
            if r.b.interface.is_unchanging(&load) { Traits::MARKER } else { Traits::EFFECT | Traits::MARKER };
        for other in later.take_while(|&other| !old[other].op.is(in_the_way)) {
            if r.analysis.is_live(other) && !self.served.contains(other) && are_neighbours(&old[at], &old[other]) {
                neighbours[old[other].offset() % WORD_BYTES] = other;
            }
        }
        neighbours[byte] = at;
        let (start, ty) = widest_span(&r.b, &load, &neighbours, byte);
        let loaded = self.load(&mut r.b, moved_to(load, start, ty));
        let word = r.b.resize(loaded, Type::Word, false);
        for byte in (start..start + ty.bytes()).filter(|&byte| neighbours[byte].is_some()) {
            let shifted = r.b.with_word(Op::UShr, word, (byte - start) * 8);
            let value = self.narrowed(&mut r.b, shifted, load.ty(), Reading::LowBits);
            r.define(neighbours[byte], value);
            self.served.insert(neighbours[byte]);
        }
    }

    /// A value of the load's type, or a word that has it in its low bits.
    fn load(&self, b: &mut Builder, load: Inst) -> Value {
        if self.has_width_of(&load) {
            return b.emit(load);
        }
        let (load, shift) = around(b, load);
        if load.op == Op::LoadUniform {
            b.declare_bytes(load.resource(), b.interface.resources[load.resource()].bytes.next_multiple_of(WORD_BYTES));
        }
        let word = b.emit(load);
        b.binary(Op::UShr, word, shift)
    }

    #[inline(never)]
    pub(super) fn flush_stores(&mut self, b: &mut Builder) {
        let PendingStores { store: Some(store), values } = core::mem::take(&mut self.pending) else { return };
        let mut byte = 0;
        while byte < WORD_BYTES {
            if values[byte].is_none() {
                byte += 1;
                continue;
            }
            let (start, ty) = widest_span(b, &store, &values, byte);
            let joined =
                join(b, store.ty(), values.0.get(start as usize..(start + ty.bytes()) as usize).unwrap_or_default());
            self.store(b, moved_to(store, start, ty), joined);
            byte = start + ty.bytes();
        }
    }

    /// `value` has the store's type, or is a word that has it in its low bits.
    fn store(&self, b: &mut Builder, store: Inst, value: Value) {
        if self.has_width_of(&store) {
            let value = b.resize(value, store.ty(), false);
            b.emit(store.storing(value));
            return;
        }
        let ((word, shift), mask) = (around(b, store), b.word(store.ty().mask() as u32));
        let widened = b.resize(value, Type::Word, false);
        let bits = b.and(widened, mask);
        let (own, placed) = (b.binary(Op::Shl, mask, shift), b.binary(Op::Shl, bits, shift));
        for (op, operand) in [(AtomicOp::And, b.not(own)), (AtomicOp::Or, placed)] {
            b.atomic(word, op, [operand, Value::NONE]);
        }
    }
}

/// The values of type `unit` that lie at some of these bytes, as one.
fn join(b: &mut Builder, unit: Type, bytes: &[Value]) -> Value {
    match *bytes {
        [only] | [only, Value::NONE] => only,
        [low, _, high, _] if b.program[low].ty() == Type::Half => b.pack(Type::Word, [low, high]),
        _ => (0..).zip(bytes).filter(|(_, value)| value.is_some()).fold(b.word(0), |joined, (byte, &value)| {
            let bits = b.with_word(Op::And, value, unit.mask() as u32);
            let placed = b.with_word(Op::Shl, bits, byte * 8);
            b.or(joined, placed)
        }),
    }
}
