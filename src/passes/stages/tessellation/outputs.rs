//! Sends each output of a control shader only where it is read.
//!
//! A slot lives in a variable if [`usage`] allows that. Otherwise it lives in shared memory if this shader reads it back or must
//! gather it as a tessellation level, and else straight in the off-chip ring. At the end, each invocation copies to the
//! ring what the evaluation shader reads of its vertex, and the first does so for the patch and writes the factor ring.
//! A store that nobody reads is dropped, and its arithmetic with it.
//!
//! A chained control shader has no shared memory for this. It reads back from the ring if that has all such slots, and
//! otherwise takes its shared memory from the ring's far end, patch after patch downwards.

use super::Plan;
use crate::api::{Compiled, ResourceKind, SupplyKind, slot, tess_mode};
use crate::arena::{Boxed, Fixed, Result};
use crate::ir::{Builder, Fence, Inst, IoAddress, Op, OpSet, Program, SystemValue, Type, Value, Variable, VariableId};
use crate::passes::Shader;
use crate::passes::counted_loop::CountedLoop;
use crate::passes::rebuild::rebuild;
use crate::passes::stages::layout::{Place, SLOT_BYTES, clamp_vertex};
use crate::passes::stages::usage::{self, SLOTS, all_components, is_per_patch, is_system, reach};
use core::ops::Range;

/// Dropping a store can leave a load unused, and so another store. A longer chain than this only costs time.
const MAX_PRUNING_ROUNDS: u32 = 4;
/// If the evaluation shader may read more slots than this that are never written, a loop zeroes the whole patch.
const MAX_SLOTS_ZEROED_SINGLY: usize = 8;

/// Six levels and an id.
const MAX_FACTORS: usize = 7;
/// In the order of [`Tessellator::factors`](crate::ir::Tessellator).
const DOMAINS: [u32; 3] = [tess_mode::TRIANGLES, tess_mode::QUADS, tess_mode::ISOLINES];

impl Plan {
    /// The components of `slot` that the tessellator may read.
    fn factors_in(&self, slot: u32) -> u8 {
        match (slot, self.modes & tess_mode::DOMAINS) {
            (slot::TESS_LEVEL_OUTER, tess_mode::TRIANGLES) => 0b111,
            (slot::TESS_LEVEL_OUTER, tess_mode::ISOLINES) => 0b11,
            (slot::TESS_LEVEL_INNER, tess_mode::TRIANGLES) => 0b1,
            (slot::TESS_LEVEL_INNER, tess_mode::ISOLINES) => 0,
            (slot::TESS_LEVEL_OUTER | slot::TESS_LEVEL_INNER, _) => all_components(slot),
            _ => 0,
        }
    }

    /// The components of `slot` that anyone reads.
    fn read_in(&self, slot: u32) -> u8 {
        if self.ring.has(slot) { all_components(slot) } else { self.usage[slot].loaded | self.factors_in(slot) }
    }

    fn is_unread(&self, program: &Program, store: &Inst) -> bool {
        let (mut slots, components) = reach(program, store);
        store.op == Op::StorePatchOutput && slots.all(|slot| self.read_in(slot) & components == 0)
    }

    fn is_in_variable(&self, slot: u32) -> bool {
        self.usage[slot].shared == 0
    }

    fn is_only_in_ring(&self, slot: u32) -> bool {
        self.ring.has(slot) && !self.is_in_variable(slot) && !self.shared_outputs.has(slot)
    }
}

#[inline(never)]
pub fn lower(shader: &mut Shader, plan: &mut Plan, result: &mut Compiled) -> Result {
    drop_unread_stores(shader, plan)?;
    let mut is_shared = Fixed([false; SLOTS as usize]);
    for slot in 0..SLOTS {
        let used = plan.usage[slot];
        is_shared[slot] = used.shared != 0 && used.loaded | plan.factors_in(slot) != 0;
        if plan.ring.has(slot) && used.stored != 0 {
            let output = plan.ring_varying(slot, used.stored & all_components(slot), &shader.interface.output_names);
            result.outputs.push(shader.cx, "too many outputs", output)?;
        }
    }
    let reads_ring =
        shader.capabilities.chain().is_some() && (0..SLOTS).all(|slot| !is_shared[slot] || plan.ring.has(slot));
    plan.shared_outputs.pack(|slot| is_shared[slot] && !reads_ring);

    let live_ops = shader.analysis.live_ops;
    let unwritten = (0..SLOTS).filter(|&slot| plan.ring.has(slot) && plan.usage[slot].stored == 0).count();
    let clears_ring = unwritten > MAX_SLOTS_ZEROED_SINGLY;
    plan.synchronizes = clears_ring
        || plan.usage.0.iter().any(|used| used.shared != 0)
        || live_ops.contains(Op::Barrier) && live_ops.intersects(OpSet::MEMORY_WRITES);
    rewrite(shader, plan, clears_ring)
}

/// Leaves the plan's usage up to date.
#[inline(never)]
fn drop_unread_stores(shader: &mut Shader, plan: &mut Plan) -> Result {
    for _ in 0..MAX_PRUNING_ROUNDS {
        usage::of_outputs(shader, &mut plan.usage)?;
        if !shader.live().any(|(_, inst)| plan.is_unread(&shader.program, inst)) {
            return Ok(());
        }
        rebuild(shader, |r| {
            while let Some(at) = r.next()? {
                if !plan.is_unread(r.old, &r.old[at]) {
                    r.copy(at);
                }
            }
            Ok(())
        })?;
    }
    usage::of_outputs(shader, &mut plan.usage)
}

#[inline(never)]
fn rewrite(shader: &mut Shader, plan: &Plan, clears_ring: bool) -> Result {
    rebuild(shader, |r| {
        let storage = &mut *Storage::new(&mut r.b, plan, clears_ring)?;
        storage.start_as_zero(&mut r.b);
        while let Some(at) = r.next()? {
            let inst = &r.old[at];
            let value = match inst.op {
                Op::LoadPatchOutput | Op::StorePatchOutput => {
                    let (access, slots) = (r.translated(at), reach(r.old, inst).0);
                    storage.access(&mut r.b, access, slots)
                }
                // A patch that synchronizes is within one wave, whose accesses are in order.
                Op::Barrier if !inst.fence().contains(Fence::MEMORY) => continue,
                Op::Barrier => r.b.emit(Inst::barrier(Fence::MEMORY)),
                _ if is_system(r.old, at, SystemValue::PatchVertices) => r.b.word(plan.input_vertices),
                _ => {
                    r.copy(at);
                    continue;
                }
            };
            r.define(at, value);
        }
        storage.finish(&mut r.b);
        Ok(())
    })
}

/// Where this invocation's patch is kept.
struct Storage<'p> {
    plan: &'p Plan,
    clears_ring: bool,
    invocation: Value,
    variables: Fixed<VariableId, { SLOTS as usize }>,
    shared: Place,
    ring: Place,
}

impl<'p> Storage<'p> {
    #[inline(never)]
    fn new<'a>(b: &mut Builder<'a, '_>, plan: &'p Plan, clears_ring: bool) -> Result<Boxed<'a, Self>> {
        let (patch, vertices) = (plan.chip.control_patch.read(b), plan.output_vertices);
        let invocation = b.system(SystemValue::InvocationId, 0);
        let bytes = plan.shared_outputs.bytes(vertices);
        let shared = match b.capabilities.chain() {
            Some(chain) => {
                let first = Place::at_supplied(b, SupplyKind::OffchipRingAddress, chain.ring_bytes.wrapping_sub(bytes));
                first.indexed(b, patch, bytes.wrapping_neg())
            }
            None => Place::shared(b.with_word(Op::IMul, patch, bytes)),
        };
        let ring = plan.ring_start(b, ResourceKind::OffchipRing, |it| &it.control_ring_offset);
        let ring = ring.indexed(b, patch, plan.ring.bytes(vertices));
        Boxed::new(b.cx, || Self { plan, clears_ring, invocation, variables: Fixed::default(), shared, ring })
    }

    /// A word of the invocation's own vertex, or of the patch.
    fn own(&self, word: u32) -> Inst {
        let vertex = if is_per_patch(word / 4) { Value::NONE } else { self.invocation };
        Inst::new(Op::LoadPatchOutput, [Value::NONE, vertex]).with_io(IoAddress::unpack(word))
    }

    #[inline(never)]
    fn start_as_zero(&mut self, b: &mut Builder) {
        let (plan, zero) = (self.plan, b.word(0));
        if self.clears_ring {
            self.clear_ring(b);
        }
        for slot in 0..SLOTS {
            let used = plan.usage[slot];
            let (patch, layout) = if plan.shared_outputs.has(slot) {
                (self.shared, &plan.shared_outputs)
            } else if plan.is_only_in_ring(slot) && !self.clears_ring {
                (self.ring, &plan.ring)
            } else {
                if plan.is_in_variable(slot) && used.stored != 0 {
                    self.variables[slot] = b.variable(Variable { ty: Type::Word, width: 4, length: 1, source_id: 0 });
                }
                continue;
            };
            let unset = plan.read_in(slot) & !used.preset;
            let values = [0, 1, 2, 3].map(|component| if unset >> component & 1 != 0 { zero } else { Value::NONE });
            patch.of(b, layout, &self.own(slot * 4)).store_all(b, &values);
        }
    }

    /// The invocations take a slot each a round. Those that would pass the end write the last slot again.
    fn clear_ring(&self, b: &mut Builder) {
        let (zero, slots) = (b.word(0), self.plan.ring.bytes(self.plan.output_vertices) / SLOT_BYTES);
        let rounds = CountedLoop::begin(b);
        let slot = b.iadd(self.invocation, rounds.counter);
        let slot = b.clamp_index(slot, slots);
        self.ring.indexed(b, slot, SLOT_BYTES).store_all(b, &[zero; 4]);
        rounds.end(b, self.plan.output_vertices, slots);
    }

    /// Lowers a load or a store that can reach `slots`.
    #[inline(never)]
    fn access(&self, b: &mut Builder, mut access: Inst, slots: Range<u32>) -> Value {
        let (plan, vertices) = (self.plan, b.word(self.plan.output_vertices));
        clamp_vertex(b, &mut access, vertices);
        if access.op == Op::LoadPatchOutput {
            return self.load(b, &access);
        } else if plan.is_in_variable(slots.start) {
            b.store_variable(self.variables[slots.start], access.io().component, Value::NONE, access.stored());
            return Value::NONE;
        }
        // The slots of an array may have different places, or none. Each run in one place takes its own stores.
        let place = |slot| (plan.shared_outputs.has(slot), plan.is_only_in_ring(slot));
        let mut start = slots.start;
        while start < slots.end {
            let end = (start..slots.end).find(|&slot| place(slot) != place(start)).unwrap_or(slots.end);
            let (is_shared, in_ring) = place(start);
            let (patch, layout) = if is_shared { (self.shared, &plan.shared_outputs) } else { (self.ring, &plan.ring) };
            if (is_shared || in_ring) && (start..end) == slots {
                patch.of(b, layout, &access).store(b, access.stored());
            } else if is_shared || in_ring {
                let words = b.with_word(Op::IAdd, access.address(), access.io().pack().wrapping_sub(start * 4));
                let is_inside = b.with_word(Op::ULt, words, (end - start) * 4);
                // The index may have become a constant, and then one that is outside makes no address.
                if b.program.constant(is_inside) != Some(0) {
                    b.begin_if(is_inside);
                    let within = Inst::new(access.op, [words, access.vertex()]).with_io(IoAddress::unpack(start * 4));
                    patch.of(b, layout, &within).store(b, access.stored());
                    b.end_if();
                }
            }
            start = end;
        }
        Value::NONE
    }

    fn load(&self, b: &mut Builder, load: &Inst) -> Value {
        let (slot, layout) = (load.io().slot, &self.plan.shared_outputs);
        match self.variables[slot] {
            _ if layout.has(slot) => self.shared.of(b, layout, load).load(b),
            _ if self.plan.is_only_in_ring(slot) => self.ring.of(b, &self.plan.ring, load).load(b),
            VariableId::NONE => b.word(0),
            variable => b.load_variable(variable, load.io().component, Value::NONE),
        }
    }

    #[inline(never)]
    fn finish(&self, b: &mut Builder) {
        self.copy_to_ring(b, 0..slot::TESS_LEVEL_OUTER);
        let is_first = b.with_word(Op::IEq, self.invocation, 0);
        b.begin_if(is_first);
        self.copy_to_ring(b, slot::TESS_LEVEL_OUTER..SLOTS);
        let known = self.plan.modes & tess_mode::DOMAINS;
        for (domain, words) in
            DOMAINS.iter().zip(&self.plan.chip.factors).filter(|(domain, _)| known == 0 || known == **domain)
        {
            if known == 0 {
                let modes = b.supplied(SupplyKind::TessModes, 0);
                let bit = b.with_word(Op::And, modes, *domain);
                let is_chosen = b.with_word(Op::INe, bit, 0);
                b.begin_if(is_chosen);
            }
            self.store_factors(b, words);
            if known == 0 {
                b.end_if();
            }
        }
        b.end_if();
    }

    fn store_factors(&self, b: &mut Builder, words: &[u32]) {
        let mut values = [Value::NONE; MAX_FACTORS];
        for (value, &word) in values.iter_mut().zip(words) {
            let is_id = word == slot::PRIMITIVE_ID * 4;
            *value = if is_id { b.system(SystemValue::PrimitiveId, 0) } else { self.load(b, &self.own(word)) };
        }
        let ring = self.plan.ring_start(b, ResourceKind::FactorRing, |it| &it.factor_offset);
        let patch = self.plan.chip.control_patch.read(b);
        ring.indexed(b, patch, 4 * words.len() as u32).store_all(b, &values);
    }

    fn copy_to_ring(&self, b: &mut Builder, slots: Range<u32>) {
        let plan = self.plan;
        for slot in slots.filter(|&slot| plan.ring.has(slot) && !plan.is_only_in_ring(slot)) {
            if !self.clears_ring || plan.usage[slot].stored != 0 {
                let values = [0, 1, 2, 3].map(|component| match all_components(slot) >> component & 1 {
                    0 => Value::NONE,
                    _ => self.load(b, &self.own(slot * 4 + component)),
                });
                self.ring.of(b, &plan.ring, &self.own(slot * 4)).store_all(b, &values);
            }
        }
    }
}
