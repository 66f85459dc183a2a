//! Rewrites each access to an array for its storage. No index can reach outside, and what was never written reads as zero.

use super::plan::{Array, Plan};
use crate::api::ArrayHome;
use crate::arena::{BitSet, Fixed, Result};
use crate::ir::{Builder, Inst, Op, Type, Value};
use crate::passes::counted_loop::CountedLoop;
use crate::passes::rebuild::Rebuild;
use core::ops::Range;

/// Up to this length, comparing the index with each element's number is cheaper than testing its bits.
const MAX_CHAIN_LENGTH: u32 = 5;
/// More words than this are zeroed by a loop.
const MAX_STRAIGHT_ZEROING: u32 = 32;
const BYTES_A_ROUND: u32 = 32;

pub(super) fn run(r: &mut Rebuild, plan: &mut Plan) -> Result {
    while let Some(at) = r.next()? {
        let (mut starting, mut unzeroed) = (plan.starting[at], 0..0);
        while let Some(array) = plan.arrays.get_mut(starting.wrapping_sub(1)) {
            begin_life(&mut r.b, array, &plan.written_first, &mut unzeroed);
            starting = array.next_starting;
        }
        zero_in_a_loop(&mut r.b, unzeroed);
        if !matches!(r.old[at].op, Op::LoadVariable | Op::StoreVariable) {
            r.copy(at);
            continue;
        }
        let array = plan.array_of(&r.old[at]);
        if (array.storage, r.old[at].op) == (ArrayHome::Upload, Op::StoreVariable) {
            continue;
        }
        let access = r.translated(at);
        let value = match (array.storage, access.op) {
            (ArrayHome::Upload, _) if access.address().is_none() => {
                r.b.constant(access.ty(), plan.tables.word(array, &access))
            }
            (ArrayHome::Selects, _) if access.address().is_none() => r.b.emit(access),
            (ArrayHome::Selects, Op::LoadVariable) => load_by_selects(&mut r.b, array, &access)?,
            (ArrayHome::Selects, _) => store_by_selects(&mut r.b, array, &access)?,
            _ => access_by_index(&mut r.b, array, &access),
        };
        r.define(at, value);
    }
    Ok(())
}

/// A long array in scratch memory is left to be zeroed with its neighbours, as part of `unzeroed`.
fn begin_life(b: &mut Builder, array: &mut Array, written_first: &BitSet, unzeroed: &mut Range<u32>) {
    let components = array.components;
    let is_used = |offset: &u32| components >> (offset % 4) & 1 != 0;
    if array.storage == ArrayHome::Registers {
        for component in (0..4).filter(is_used) {
            array.registers[component] = b.emit(Inst::new(Op::NewArray, []).with_length(array.length));
        }
        return;
    }
    let bytes = array.offset..array.offset + array.bytes();
    if array.words() - array.written_first <= MAX_STRAIGHT_ZEROING {
        for (byte, offset) in bytes.step_by(4).zip((0..array.length * 4).filter(is_used)) {
            if array.written_first == 0 || !written_first.contains(array.bit(offset)) {
                zero_word(b, Value::NONE, byte);
            }
        }
    } else if bytes.end == unzeroed.start {
        unzeroed.start = bytes.start;
    } else {
        zero_in_a_loop(b, core::mem::replace(unzeroed, bytes));
    }
}

fn zero_word(b: &mut Builder, address: Value, offset: u32) {
    let zero = b.word(0);
    b.emit(Inst::new(Op::StoreScratch, [address, zero]).with_offset(offset));
}

#[inline]
fn zero_in_a_loop(b: &mut Builder, bytes: Range<u32>) {
    if bytes.is_empty() {
        return;
    }
    let (in_rounds, rounds) = ((bytes.end - bytes.start) & !(BYTES_A_ROUND - 1), CountedLoop::begin(b));
    (0..BYTES_A_ROUND / 4).for_each(|word| zero_word(b, rounds.counter, bytes.start + word * 4));
    rounds.end(b, BYTES_A_ROUND, in_rounds);
    (bytes.start + in_rounds..bytes.end).step_by(4).for_each(|byte| zero_word(b, Value::NONE, byte));
}

fn element_index(b: &mut Builder, access: &Inst) -> Value {
    b.with_word(Op::IAdd, access.address(), access.element())
}

fn load_element(b: &mut Builder, array: &Array, access: &Inst, element: u32) -> Value {
    b.load_variable(array.variable, element * 4 + access.component(), Value::NONE)
}

fn load_by_selects(b: &mut Builder, array: &Array, access: &Inst) -> Result<Value> {
    let index = element_index(b, access);
    let reachable = array.length.min(b.known(index).bound.saturating_add(1));
    let mut chosen = load_element(b, array, access, 0);
    // A tree, built like a binary counter: entry n is the choice among a finished run of 2^n elements.
    let mut runs = Fixed([chosen; 16]);
    for element in 1..reachable {
        b.cx.spend(1)?;
        let mut value = load_element(b, array, access, element);
        if reachable <= MAX_CHAIN_LENGTH {
            let is_it = b.with_word(Op::IEq, index, element);
            chosen = b.ternary(Op::Select, is_it, value, chosen);
            continue;
        }
        let levels =
            if element + 1 == reachable { u32::BITS - element.leading_zeros() } else { element.trailing_ones() };
        for level in (0..levels).filter(|level| element >> level & 1 != 0) {
            let bit = b.with_word(Op::And, index, 1 << level);
            let is_set = b.with_word(Op::INe, bit, 0);
            value = b.ternary(Op::Select, is_set, value, runs[level]);
        }
        (runs[levels], chosen) = (value, value);
    }
    Ok(chosen)
}

fn store_by_selects(b: &mut Builder, array: &Array, access: &Inst) -> Result<Value> {
    let index = element_index(b, access);
    for element in 0..array.length.min(b.known(index).bound.saturating_add(1)) {
        b.cx.spend(1)?;
        let (is_it, before) = (b.with_word(Op::IEq, index, element), load_element(b, array, access, element));
        let after = b.ternary(Op::Select, is_it, access.stored(), before);
        b.store_variable(array.variable, element * 4 + access.component(), Value::NONE, after);
    }
    Ok(Value::NONE)
}

fn access_by_index(b: &mut Builder, array: &Array, access: &Inst) -> Value {
    let (mut index, mut element, component) = (access.address(), access.element(), access.component());
    if index.is_some() && b.known(index).bound.saturating_add(element) >= array.length {
        index = element_index(b, access);
        (index, element) = (b.with_word(Op::UMin, index, array.length.saturating_sub(1)), 0);
    }
    // Each of these places holds words.
    let ty = access.ty();
    let value = match ty {
        _ if access.op == Op::LoadVariable => Value::NONE,
        Type::Bool => b.select_words(access.stored(), 1, 0),
        _ => b.resize(access.stored(), Type::Word, false),
    };
    let inst = if array.storage == ArrayHome::Registers {
        let op = if value.is_some() { Op::StoreArray } else { Op::LoadArray };
        Inst::new(op, [index, array.registers[component], value]).with_offset(element)
    } else {
        let (stride, before) = (array.components.count_ones() * 4, array.components & !(u32::MAX << component));
        let address = if index.is_some() { b.with_word(Op::IMul, index, stride) } else { index };
        let load = if array.storage == ArrayHome::Upload { Op::LoadConstant } else { Op::LoadScratch };
        let op = if value.is_some() { Op::StoreScratch } else { load };
        Inst::new(op, [address, value]).with_offset(array.offset + element * stride + before.count_ones() * 4)
    };
    let result = b.emit(inst);
    match ty {
        _ if value.is_some() => result,
        Type::Bool => b.with_word(Op::INe, result, 0),
        _ => b.resize(result, ty, false),
    }
}
