//! The builder, for C. Each function is the method of that name in [`crate::builder::Builder`].
//!
//! A builder's whole state is in its buffer, and the record is checked when it is compiled. So these functions need only
//! the buffer to be valid, and take enumerants as plain numbers.
#![allow(clippy::missing_safety_doc, reason = "the one condition is stated at `CBuilder`")]

use super::CSource;
use super::span::{self, Span};
use crate::builder::record::{self, Kind};
use crate::builder::{Builder, Value};
#[cfg(doc)]
use crate::{
    api::Stage,
    api::slot,
    builder::{AtomicOp, CALL_BYTES, Conversion, Interpolation, Op, Shape, Shuffle, SystemValue, Type},
};
use core::ffi::c_void;

/// Records one shader; see docs/builder.md. No call on it fails: `kshade_compile` reports the first mistake. Each takes
/// null, a zeroed builder, or one from `kshade_begin` whose buffer is still valid and is not in use by another thread.
#[repr(C)]
pub struct CBuilder {
    pub buffer: *mut c_void,
    pub bytes: usize,
}

/// Empty if the builder or its buffer is null.
#[inline(never)]
unsafe fn buffer<'a>(b: *const CBuilder) -> &'a mut [u8] {
    // SAFETY: the caller's promise. Only bytes that the builder wrote are read.
    unsafe {
        match if b.is_aligned() { b.as_ref() } else { None } {
            Some(b) if Span::new(b.buffer, b.bytes).is_possible() => span::lend(b.buffer, b.bytes),
            _ => &mut [],
        }
    }
}

unsafe fn open<'a>(b: *const CBuilder) -> Builder<'a> {
    // SAFETY: the caller's promise, here and in every function below.
    Builder::resume(unsafe { buffer(b) })
}

/// Begins a vertex, fragment or compute shader; `stage` is a [`Stage`]. `buffer` may have any alignment and contents,
/// and needs [`CALL_BYTES`] for this and for each later call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_begin(buffer: *mut c_void, bytes: usize, stage: u32) -> CBuilder {
    let b = CBuilder { buffer, bytes };
    record::begin(unsafe { self::buffer(&b) }, stage);
    b
}

/// The record, as the source of a request. It points into the builder's buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_finish(b: *mut CBuilder) -> CSource {
    let bytes = unsafe { open(b) }.finish().bytes;
    // SAFETY: zero is a value of every field.
    CSource { bytes: bytes.as_ptr().cast(), length: bytes.len(), ..unsafe { core::mem::zeroed() } }
}

/// An integer, or the bits of a float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_word(b: *mut CBuilder, bits: u32) -> Value {
    unsafe { open(b) }.word(bits)
}

/// The float `numerator / denominator`, for a caller that may not use floats itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_ratio(b: *mut CBuilder, numerator: i32, denominator: i32) -> Value {
    unsafe { open(b) }.ratio(numerator, denominator)
}

/// A number of any [`Type`]: the low bits of `bits`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_constant(b: *mut CBuilder, ty: u32, bits: u64) -> Value {
    unsafe { open(b) }.call(Kind::Constant, 0, &[], &[ty, bits as u32, (bits >> 32) as u32])
}

/// A boolean.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_boolean(b: *mut CBuilder, value: bool) -> Value {
    unsafe { open(b) }.boolean(value)
}

/// An [`Op`] on one operand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_unary(b: *mut CBuilder, op: u32, x: Value) -> Value {
    unsafe { open(b) }.call(Kind::Arithmetic, op, &[x], &[])
}

/// An [`Op`] on two operands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_binary(b: *mut CBuilder, op: u32, x: Value, y: Value) -> Value {
    unsafe { open(b) }.call(Kind::Arithmetic, op, &[x, y], &[])
}

/// An [`Op`] on three operands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_ternary(b: *mut CBuilder, op: u32, x: Value, y: Value, z: Value) -> Value {
    unsafe { open(b) }.call(Kind::Arithmetic, op, &[x, y, z], &[])
}

/// `value` as numbers of another [`Type`], by a [`Conversion`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_convert(b: *mut CBuilder, conversion: u32, to: u32, value: Value) -> Value {
    unsafe { open(b) }.call(Kind::Convert, conversion, &[value], &[to])
}

/// Whether the float operations from now on round as written, and honour NaN and infinity. At first they need not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_exact(b: *mut CBuilder, exact: bool) {
    unsafe { open(b) }.exact(exact);
}

/// The components of `x`, then those of `y`: at most four.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_join(b: *mut CBuilder, x: Value, y: Value) -> Value {
    unsafe { open(b) }.join(x, y)
}

/// Four scalars as a vector.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_vec4(b: *mut CBuilder, x: Value, y: Value, z: Value, w: Value) -> Value {
    unsafe { open(b) }.vec4(x, y, z, w)
}

/// `count` components of a vector, from number `first` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_slice(b: *mut CBuilder, vector: Value, first: u32, count: u32) -> Value {
    unsafe { open(b) }.slice(vector, first, count)
}

/// One component of a vector.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_component(b: *mut CBuilder, vector: Value, index: u32) -> Value {
    unsafe { open(b) }.component(vector, index)
}

/// Four words with a bit for each active lane where `condition` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_ballot(b: *mut CBuilder, condition: Value) -> Value {
    unsafe { open(b) }.ballot(condition)
}

/// A boolean that holds only in the lowest active lane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_elect(b: *mut CBuilder) -> Value {
    unsafe { open(b) }.elect()
}

/// `value` in another lane of the cluster, which `how`, a `kshade_shuffle_kind`, and the word `operand` pick. A `cluster`
/// is a run of so many lanes, a power of two: four is a quad, and zero the whole subgroup.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_shuffle(
    b: *mut CBuilder,
    how: u32,
    value: Value,
    operand: Value,
    cluster: u32,
) -> Value {
    unsafe { open(b) }.call(Kind::Shuffle, how, &[value, operand], &[cluster])
}

/// `value` combined over the active lanes of the cluster. The [`Op`] is a sum, a product, a minimum, a maximum or logic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_reduce(b: *mut CBuilder, op: u32, value: Value, cluster: u32) -> Value {
    unsafe { open(b) }.call(Kind::Reduce, op, &[value], &[cluster])
}

/// Likewise over the subgroup's active lanes below this one, and this one too if `inclusive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_scan(b: *mut CBuilder, op: u32, value: Value, inclusive: bool) -> Value {
    unsafe { open(b) }.call(Kind::Scan, op, &[value], &[inclusive.into()])
}

/// The invocations of a workgroup. Call it once, before any system value; without it there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_workgroup_size(b: *mut CBuilder, x: u32, y: u32, z: u32) {
    unsafe { open(b) }.workgroup_size([x, y, z]);
}

/// A [`SystemValue`] of this stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_system(b: *mut CBuilder, which: u32) -> Value {
    unsafe { open(b) }.call(Kind::System, which, &[], &[])
}

/// The first `width` components of a vertex attribute, or of a fragment shader's input [`slot`]. A slot has one
/// [`Interpolation`], and an attribute ignores it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_input(b: *mut CBuilder, slot: u32, width: u32, interpolation: u32) -> Value {
    unsafe { open(b) }.call(Kind::Input, interpolation, &[], &[slot, width])
}

/// Writes the first components of an output [`slot`]. The last write counts; with none they are zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_output(b: *mut CBuilder, slot: u32, value: Value) {
    unsafe { open(b) }.output(slot, value);
}

/// Begins the arm that runs where `condition` holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_begin_if(b: *mut CBuilder, condition: Value) {
    unsafe { open(b) }.begin_if(condition);
}

/// Ends that arm, and begins the other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_begin_else(b: *mut CBuilder) {
    unsafe { open(b) }.begin_else();
}

/// Ends either arm. Only a variable carries a value out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_end_if(b: *mut CBuilder) {
    unsafe { open(b) }.end_if();
}

/// Begins a loop, which repeats until it is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_begin_loop(b: *mut CBuilder) {
    unsafe { open(b) }.begin_loop();
}

/// Ends a loop. Only a variable carries a value out, or round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_end_loop(b: *mut CBuilder) {
    unsafe { open(b) }.end_loop();
}

/// Leaves the innermost loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_break_if(b: *mut CBuilder, condition: Value) {
    unsafe { open(b) }.break_if(condition);
}

/// Goes to the start of the innermost loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_continue_if(b: *mut CBuilder, condition: Value) {
    unsafe { open(b) }.continue_if(condition);
}

/// Ends the invocation, with its outputs as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_return_if(b: *mut CBuilder, condition: Value) {
    unsafe { open(b) }.return_if(condition);
}

/// Drops the fragment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_discard_if(b: *mut CBuilder, condition: Value) {
    unsafe { open(b) }.discard_if(condition);
}

/// Waits for the whole workgroup, and lets it see what it has stored to shared memory. All of it must get here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_barrier(b: *mut CBuilder) {
    unsafe { open(b) }.barrier();
}

/// A variable that starts as `initial`, and keeps its type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_variable(b: *mut CBuilder, initial: Value) -> Value {
    unsafe { open(b) }.variable(initial)
}

/// An array of the invocation's own, which is zero when the shader starts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_array(b: *mut CBuilder, width: u32, length: u32) -> Value {
    unsafe { open(b) }.array(width, length)
}

/// An array that a workgroup shares, which is zero when the workgroup starts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_shared(b: *mut CBuilder, width: u32, length: u32) -> Value {
    unsafe { open(b) }.shared(width, length)
}

/// The push constants. Views of different widths all start at word 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_push_constants(b: *mut CBuilder, width: u32, length: u32) -> Value {
    unsafe { open(b) }.push_constants(width, length)
}

/// A uniform buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_uniform_buffer(
    b: *mut CBuilder,
    set: u32,
    binding: u32,
    width: u32,
    length: u32,
) -> Value {
    unsafe { open(b) }.uniform_buffer(set, binding, width, length)
}

/// A storage buffer, as long as the driver binds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_storage_buffer(b: *mut CBuilder, set: u32, binding: u32, width: u32) -> Value {
    unsafe { open(b) }.storage_buffer(set, binding, width)
}

/// The memory at a GPU address, which is two words, the low one first, and a multiple of four. Nothing bounds an access
/// to it, so the request must grant raw addresses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_pointer(b: *mut CBuilder, address: Value, width: u32) -> Value {
    unsafe { open(b) }.pointer(address, width)
}

/// A texture of a [`Shape`], whose texels are four floats or four integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_texture(b: *mut CBuilder, set: u32, binding: u32, shape: u32, integer: bool) -> Value {
    unsafe { open(b) }.call(Kind::Texture, 0, &[], &[shape, integer.into(), set, binding])
}

/// A storage image of a [`Shape`], whose texels are four floats or four integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_storage_image(
    b: *mut CBuilder,
    set: u32,
    binding: u32,
    shape: u32,
    integer: bool,
) -> Value {
    unsafe { open(b) }.call(Kind::StorageImage, 0, &[], &[shape, integer.into(), set, binding])
}

/// A sampler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_sampler(b: *mut CBuilder, set: u32, binding: u32) -> Value {
    unsafe { open(b) }.sampler(set, binding)
}

/// A variable's value, or the first element of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_get(b: *mut CBuilder, place: Value) -> Value {
    unsafe { open(b) }.get(place)
}

/// Changes a variable, or the first element of memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_set(b: *mut CBuilder, place: Value, value: Value) {
    unsafe { open(b) }.set(place, value);
}

/// An element of memory, or a texel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_load(b: *mut CBuilder, place: Value, index: Value) -> Value {
    unsafe { open(b) }.load(place, index)
}

/// Writes a whole element or texel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_store(b: *mut CBuilder, place: Value, index: Value, value: Value) {
    unsafe { open(b) }.store(place, index, value);
}

/// An [`AtomicOp`] on 32 or 64 bits of shared memory, of a storage buffer or at a pointer, or on a word of an image.
/// Gives the old value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_atomic(b: *mut CBuilder, op: u32, place: Value, index: Value, value: Value) -> Value {
    unsafe { open(b) }.call(Kind::Atomic, op, &[place, value, index], &[])
}

/// Likewise, but stores `value` only if the old one is `expected`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_compare_exchange(
    b: *mut CBuilder,
    place: Value,
    index: Value,
    value: Value,
    expected: Value,
) -> Value {
    unsafe { open(b) }.compare_exchange(place, index, value, expected)
}

/// The whole elements of memory, or an image's texels in each dimension and then its layers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_size(b: *mut CBuilder, place: Value) -> Value {
    unsafe { open(b) }.size(place)
}

/// A texel of a texture's level, or a sample of a multisampled texel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_fetch(
    b: *mut CBuilder,
    texture: Value,
    coordinates: Value,
    level_or_sample: Value,
) -> Value {
    unsafe { open(b) }.fetch(texture, coordinates, level_or_sample)
}

/// Filters a texture at float coordinates. Derivatives choose the level, so only a fragment shader can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_sample(b: *mut CBuilder, texture: Value, sampler: Value, coordinates: Value) -> Value {
    unsafe { open(b) }.sample(texture, sampler, coordinates)
}

/// Filters a texture at a level, which is a float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kshade_sample_level(
    b: *mut CBuilder,
    texture: Value,
    sampler: Value,
    coordinates: Value,
    level: Value,
) -> Value {
    unsafe { open(b) }.sample_level(texture, sampler, coordinates, level)
}
