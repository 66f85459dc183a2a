//! The interpreter's loads, stores and atomics. Where the IR promises that an access is in range, a stray one fails.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::emitting::Invocation;
use super::interpret::Machine;
use super::{feedback, floats, stage};
use crate::api::{Binding, ResourceKind, slot};
use crate::ir::*;
use crate::sim::case::{Image, Outcome, Run, WordMap, fixed_address};
use crate::sim::chip::POISON;

#[derive(Hash)]
pub(super) struct Memory {
    buffers: WordMap,
    pub images: BTreeMap<String, Image>,
    shared: Vec<u32>,
    scratch: Vec<Vec<u32>>,
    /// By variable, lane and word.
    variables: BTreeMap<(VariableId, usize, u32), u64>,
    /// By `NewArray` and lane.
    arrays: BTreeMap<(Value, usize), Vec<u32>>,
    /// By packed [`IoAddress`] and vertex.
    outputs: BTreeMap<(u32, u32), u32>,
    /// Of a geometry shader, by lane.
    pub invocations: BTreeMap<usize, Invocation>,
}

impl Memory {
    pub fn new(run: &Run) -> Self {
        Self {
            buffers: run.buffers.clone(),
            images: run.images.clone(),
            shared: Vec::new(),
            scratch: Vec::new(),
            variables: BTreeMap::new(),
            arrays: BTreeMap::new(),
            outputs: BTreeMap::new(),
            invocations: BTreeMap::new(),
        }
    }

    pub fn start_group(&mut self, interface: &Interface, lanes: usize, shared_word: u32) {
        self.shared = vec![shared_word; interface.shared_bytes as usize / 4];
        self.scratch = vec![vec![POISON; interface.scratch_bytes as usize / 4]; lanes];
        self.variables.clear();
    }

    pub fn collect(mut self, interface: &Interface, outcome: &mut Outcome) -> Result<()> {
        // In falling order, so that the first of two slots with one name wins.
        for (&(address, vertex), &word) in self.outputs.iter().rev() {
            stage::record_output(interface, IoAddress::unpack(address), vertex as usize, word, outcome);
        }
        self.invocations.values().for_each(|invocation| invocation.collect(interface, outcome));
        let vertex = self.outputs.iter().map(|(&(address, _), &word)| (address, word)).collect();
        let primitives = match interface.geometry.output_corners.into() {
            0 => vec![(0, vec![&vertex])],
            corners => self.invocations.values().flat_map(|invocation| invocation.primitives(corners)).collect(),
        };
        feedback::capture(&interface.captured, &primitives, &mut self.buffers)?;
        outcome.buffers = self.buffers;
        outcome.images = self.images.into_iter().map(|(key, image)| (key, image.texels)).collect();
        Ok(())
    }
}

/// The name under which a run lists one element of a resource. An index past the array gets its last element.
pub(super) fn key(run: &Run, resource: &ResourceDecl, element: u32) -> Option<String> {
    let ResourceDecl { kind, set, binding, count, .. } = *resource;
    let binding = Binding { kind, set, binding, count, ..Binding::default() };
    run.resource_key(&binding, element.min(run.resource_count(&binding) - 1))
}

/// What an access does to its word.
#[derive(Clone, Copy)]
enum Action {
    Load,
    Store(u32),
}

impl Action {
    /// Gives the old value.
    fn apply(self, word: &mut u32) -> u32 {
        match self {
            Action::Load => *word,
            Action::Store(value) => std::mem::replace(word, value),
        }
    }
}

/// What an atomic leaves in memory.
pub(super) fn after_atomic(modes: FloatModes, op: AtomicOp, ty: Type, [old, value, comparand]: [u64; 3]) -> u64 {
    match op.arithmetic() {
        Some(arithmetic) => floats::evaluate(modes, arithmetic, ty, ty, [old, value, 0]),
        None if op == AtomicOp::CompareExchange && old != comparand => old,
        None => value,
    }
}

/// What of one word an access reaches.
#[derive(Clone, Copy)]
struct Part {
    /// Zero, or the second word of 64 bits.
    word: u32,
    ty: Type,
}

impl Part {
    fn apply(self, action: Action, byte: u32, word: &mut u32) -> u32 {
        let (shift, mask) = (byte % 4 * 8, self.ty.mask() as u32);
        let mut field = *word >> shift & mask;
        let old = action.apply(&mut field);
        *word = *word & !(mask << shift) | field << shift;
        old
    }
}

fn word_at(words: &mut [u32], byte: u32) -> Result<&mut u32> {
    let size = 4 * words.len();
    words.get_mut(byte as usize / 4).with_context(|| format!("byte {byte} is outside the {size} that there are"))
}

impl Machine<'_> {
    pub(super) fn access(&mut self, at: Value, lane: usize) -> Result<u64> {
        let inst = &self.program[at];
        match inst.op {
            Op::Component => Ok(0),
            Op::LoadVariable | Op::StoreVariable => Ok(self.variable_access(inst, lane)),
            Op::AtomicBuffer | Op::AtomicGlobal | Op::AtomicShared => {
                let (old, operands) = (self.value_access(at, lane, None)?, self.program.atomic_operands(inst));
                let values = [old, self.read_wide(operands.value, lane), self.read_wide(operands.comparand, lane)];
                let new = after_atomic(self.launch.interface.float_modes, inst.atomic().0, inst.ty(), values);
                self.value_access(at, lane, Some(new))
            }
            op => self.value_access(at, lane, op.is_store().then(|| self.read_wide(inst.stored(), lane))),
        }
    }

    /// Stores the value, if there is one, and gives what was there.
    fn value_access(&mut self, at: Value, lane: usize, stored: Option<u64>) -> Result<u64> {
        let ty = self.program[at].ty();
        (0..ty.bytes().div_ceil(4)).try_fold(0, |found, word| {
            let action = stored.map_or(Action::Load, |value| Action::Store((value >> (32 * word)) as u32));
            Ok(found | u64::from(self.word_access(at, lane, Part { word, ty }, action)?) << (32 * word))
        })
    }

    /// The address of a vector, and how far on its component lies. Outside its vector, a component is not stored and
    /// reads as zero.
    fn split_address(&self, address: Value, lane: usize) -> Option<(u32, u32)> {
        match self.program.insts.get(address) {
            Some(component @ &Inst { op: Op::Component, args: [base, index, _], .. }) => {
                let (VectorLayout { width, step }, index) = (component.vector_layout(), self.read(index, lane));
                (index < width).then(|| (self.read(base, lane), index * step))
            }
            _ => Some((self.read(address, lane), 0)),
        }
    }

    fn variable_access(&mut self, inst: &Inst, lane: usize) -> u64 {
        let Some((base, component)) = self.split_address(inst.address(), lane) else { return 0 };
        let element = inst.element().wrapping_add(base);
        if element >= self.launch.interface.variables[inst.variable()].length {
            return 0;
        }
        let key = (inst.variable(), lane, 4 * element + inst.component() + component);
        if inst.op == Op::StoreVariable {
            self.memory.variables.insert(key, self.read_wide(inst.stored(), lane));
        }
        self.memory.variables.get(&key).copied().unwrap_or(0)
    }

    fn word_access(&mut self, at: Value, lane: usize, part: Part, action: Action) -> Result<u32> {
        let inst = &self.program[at];
        let operands = self.program.operands(inst);
        let operand = |place: usize| operands.get(place).copied().unwrap_or_default();
        let [first, second] = [0, 1].map(|place| self.read(operand(place), lane));
        let offset = if inst.op.is(Traits::LIST) { inst.atomic().1 } else { inst.offset() };
        let Some((base, component)) = self.split_address(operand(0), lane) else { return Ok(0) };
        let offset = offset.wrapping_add(4 * part.word);
        let address = offset.wrapping_add(base).wrapping_add(component);
        let counts_bytes = Modes::of(inst.op).intersects(Modes::SHARED | Modes::GLOBAL)
            || matches!(inst.op, Op::AtomicShared | Op::AtomicGlobal | Op::LoadScratch | Op::StoreScratch);
        let alignment = part.ty.bytes().min(4);
        ensure!(!counts_bytes || address.is_multiple_of(alignment), "byte {address} is not a multiple of {alignment}");
        let memory = &mut *self.memory;
        let word = match inst.op {
            Op::Output if lane != self.launch.observed_lane() => return Ok(0),
            Op::Output => {
                ensure!(memory.outputs.insert((inst.io().pack(), 0), first).is_none(), "the output is written twice");
                return Ok(0);
            }
            Op::LoadShared | Op::StoreShared | Op::AtomicShared => word_at(&mut memory.shared, address)?,
            Op::LoadScratch | Op::StoreScratch => word_at(&mut memory.scratch[lane], address)?,
            Op::LoadConstant => {
                let word = self.launch.interface.constants.get(address / 4);
                return word.copied().with_context(|| format!("byte {address} is outside the constants"));
            }
            Op::StoreGlobal | Op::AtomicGlobal if self.helpers[lane] => return Ok(0),
            Op::LoadGlobal | Op::StoreGlobal | Op::AtomicGlobal => {
                let address = (u64::from(second) << 32 | u64::from(first)).wrapping_add(offset.into());
                let reached = memory.buffers.iter_mut().find_map(|(key, words)| {
                    word_at(words, address.checked_sub(fixed_address(key)?)?.try_into().ok()?).ok()
                });
                reached.with_context(|| format!("no word is mapped at {address:#x}"))?
            }
            Op::NewArray => {
                memory.arrays.insert((at, lane), vec![0; inst.length() as usize]);
                return Ok(0);
            }
            Op::LoadArray | Op::StoreArray => {
                let array = memory.arrays.entry((operand(1), lane)).or_default();
                array.get_mut(address as usize).with_context(|| format!("word {address} is outside the array"))?
            }
            Op::LoadPatchInput | Op::LoadPatchOutput | Op::StorePatchOutput => {
                let slots = offset / 4..(offset / 4 + inst.slot_count().max(1)).min(slot::COUNT);
                ensure!(slots.contains(&(address / 4)), "slot {} is outside the array", address / 4);
                return Ok(self.patch_access(inst.op, address, operand(1).is_some().then_some(second), action));
            }
            Op::BufferSize => return Ok(4 * self.buffer(inst, first).len() as u32),
            _ => return Ok(self.buffer_access(inst, second, (address, part), action, lane)),
        };
        Ok(part.apply(action, if counts_bytes { address } else { 0 }, word))
    }

    fn patch_access(&mut self, op: Op, address: u32, vertex: Option<u32>, action: Action) -> u32 {
        let clamp = |count: u32| vertex.unwrap_or(0).min(count.saturating_sub(1));
        let output = (address, clamp(self.launch.interface.tessellation.output_vertices));
        match op {
            Op::LoadPatchInput => self.launch.word(IoAddress::unpack(address), clamp(self.launch.patch_vertices())),
            Op::LoadPatchOutput => self.memory.outputs.get(&output).copied().unwrap_or(0),
            _ => action.apply(self.memory.outputs.entry(output).or_default()),
        }
    }

    /// A buffer that the run does not list is empty.
    fn buffer(&self, inst: &Inst, element: u32) -> &[u32] {
        let (resource, run) = (&self.launch.interface.resources[inst.resource()], self.launch.run);
        let words = match resource.kind {
            ResourceKind::PushConstants => Some(&run.push),
            ResourceKind::ClipPlanes => run.builtins.get("ClipPlanes"),
            ResourceKind::SamplePositions => run.builtins.get("SamplePositions"),
            _ => key(run, resource, element).map(|key| &self.memory.buffers[&key]),
        };
        words.map_or(&[], Vec::as_slice)
    }

    fn buffer_access(
        &mut self,
        inst: &Inst,
        element: u32,
        (byte, part): (u32, Part),
        action: Action,
        lane: usize,
    ) -> u32 {
        let (index, byte) = (byte as usize / 4, byte - byte % part.ty.bytes().min(4));
        if matches!(action, Action::Load) || self.helpers[lane] {
            return part.apply(Action::Load, byte, &mut self.buffer(inst, element).get(index).copied().unwrap_or(0));
        }
        let (buffers, resource) = (&mut self.memory.buffers, &self.launch.interface.resources[inst.resource()]);
        let word = key(self.launch.run, resource, element).and_then(|key| buffers.get_mut(&key)?.get_mut(index));
        word.map_or(0, |word| part.apply(action, byte, word))
    }
}
