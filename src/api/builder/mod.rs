//! Generates a shader by calls, for a driver that has no SPIR-V at hand.
//!
//! The calls only write a record into a buffer that the caller lends. The record is a source like any other:
//! [`compile`](crate::compile) validates it, and reports the first mistake with the number of its call. So no call
//! fails, and the caller checks once.
//!
//! ```
//! use kshade::api::Stage;
//! use kshade::builder::{Builder, Op, SystemValue};
//! use kshade::{Request, Target};
//!
//! // Doubles each word of a buffer.
//! let mut record = [0; 512];
//! let b = Builder::new(&mut record, Stage::Compute);
//! b.workgroup_size([64, 1, 1]);
//! let (words, index) = (b.storage_buffer(0, 0, 1), b.component(b.system(SystemValue::GlobalId), 0));
//! b.store(words, index, b.binary(Op::Imul, b.load(words, index), b.word(2)));
//!
//! let request = Request { target: Target::Gfx1010, source: b.finish(), ..Request::default() };
//! let binary = kshade::host::compile(&request)?;
//! assert!(binary.result.resources[0].written);
//! # Ok::<(), kshade::Error>(())
//! ```

pub(crate) mod record;
mod vocabulary;

pub use record::CALL_BYTES;
pub use vocabulary::*;

use super::{Source, Stage};
use core::cell::Cell;
use record::Kind;

/// Records one shader. Its methods take `&self`, so that calls can nest.
///
/// ```
/// # use kshade::{Request, Target, api::Stage, builder::Builder};
/// let mut record = [0; 256];
/// let b = Builder::new(&mut record, Stage::Compute);
/// b.begin_if(b.word(1));
/// b.end_if();
/// let request = Request { target: Target::Gfx1010, source: b.finish(), ..Request::default() };
/// let error = kshade::host::compile(&request).unwrap_err();
/// assert_eq!((error.position.line, error.cause), (2, "a condition is not one boolean"));
/// ```
pub struct Builder<'a> {
    buffer: Cell<&'a mut [u8]>,
}

impl<'a> Builder<'a> {
    /// Begins a vertex, fragment or compute shader. `buffer` needs [`CALL_BYTES`] for this and for each later call.
    pub fn new(buffer: &'a mut [u8], stage: Stage) -> Self {
        record::begin(buffer, stage as u32);
        Self::resume(buffer)
    }

    pub(crate) fn resume(buffer: &'a mut [u8]) -> Self {
        Self { buffer: Cell::new(buffer) }
    }

    /// The record, as the source of a request.
    pub fn finish(self) -> Source<'a> {
        Source { bytes: record::written(self.buffer.into_inner()), ..Source::default() }
    }

    pub(crate) fn call(&self, kind: Kind, variant: u32, values: &[Value], numbers: &[u32]) -> Value {
        let buffer = self.buffer.take();
        let value = record::append(buffer, kind, variant, values, numbers);
        self.buffer.set(buffer);
        value
    }

    fn on(&self, kind: Kind, values: &[Value]) -> Value {
        self.call(kind, 0, values, &[])
    }

    fn with(&self, kind: Kind, numbers: &[u32]) -> Value {
        self.call(kind, 0, &[], numbers)
    }
}

/// Constants and arithmetic.
impl Builder<'_> {
    /// An integer, or the bits of a float.
    pub fn word(&self, bits: u32) -> Value {
        self.with(Kind::Word, &[bits])
    }

    /// A float.
    pub fn float(&self, value: f32) -> Value {
        self.word(value.to_bits())
    }

    /// The float `numerator / denominator`, for a caller that may not use floats itself.
    pub fn ratio(&self, numerator: i32, denominator: i32) -> Value {
        self.with(Kind::Ratio, &[numerator as u32, denominator as u32])
    }

    /// A number of any type: the low bits of `bits`.
    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        self.with(Kind::Constant, &[ty as u32, bits as u32, (bits >> 32) as u32])
    }

    /// A boolean.
    pub fn boolean(&self, value: bool) -> Value {
        self.with(Kind::Boolean, &[value.into()])
    }

    /// An operation on one operand.
    pub fn unary(&self, op: Op, a: Value) -> Value {
        self.call(Kind::Arithmetic, op as u32, &[a], &[])
    }

    /// An operation on two operands.
    pub fn binary(&self, op: Op, a: Value, b: Value) -> Value {
        self.call(Kind::Arithmetic, op as u32, &[a, b], &[])
    }

    /// An operation on three operands.
    pub fn ternary(&self, op: Op, a: Value, b: Value, c: Value) -> Value {
        self.call(Kind::Arithmetic, op as u32, &[a, b, c], &[])
    }

    /// `value` as numbers of another type.
    pub fn convert(&self, conversion: Conversion, to: Type, value: Value) -> Value {
        self.call(Kind::Convert, conversion as u32, &[value], &[to as u32])
    }

    /// Whether the float operations from now on round as written, and honour NaN and infinity. At first they need not.
    pub fn exact(&self, exact: bool) {
        self.with(Kind::Exact, &[exact.into()]);
    }

    /// The components of `a`, then those of `b`: at most four.
    pub fn join(&self, a: Value, b: Value) -> Value {
        self.on(Kind::Join, &[a, b])
    }

    /// Four scalars as a vector.
    pub fn vec4(&self, x: Value, y: Value, z: Value, w: Value) -> Value {
        self.on(Kind::Join, &[x, y, z, w])
    }

    /// `count` components of a vector, from number `first` on.
    pub fn slice(&self, vector: Value, first: u32, count: u32) -> Value {
        self.call(Kind::Slice, 0, &[vector], &[first, count])
    }

    /// One component of a vector.
    pub fn component(&self, vector: Value, index: u32) -> Value {
        self.slice(vector, index, 1)
    }
}

/// Subgroups. A `cluster` is a run of so many lanes, a power of two; zero stands for the whole subgroup.
impl Builder<'_> {
    /// Four words with a bit for each active lane where `condition` holds.
    pub fn ballot(&self, condition: Value) -> Value {
        self.on(Kind::Ballot, &[condition])
    }

    /// A boolean that holds only in the lowest active lane.
    pub fn elect(&self) -> Value {
        self.on(Kind::Elect, &[])
    }

    /// `value` in another lane of the cluster, which the word `operand` picks. A cluster of four is a quad.
    pub fn shuffle(&self, how: Shuffle, value: Value, operand: Value, cluster: u32) -> Value {
        self.call(Kind::Shuffle, how as u32, &[value, operand], &[cluster])
    }

    /// `value` combined over the active lanes of the cluster, by a sum, a product, a minimum, a maximum or logic.
    pub fn reduce(&self, op: Op, value: Value, cluster: u32) -> Value {
        self.call(Kind::Reduce, op as u32, &[value], &[cluster])
    }

    /// Likewise over the subgroup's active lanes below this one, and this one too if `inclusive`.
    pub fn scan(&self, op: Op, value: Value, inclusive: bool) -> Value {
        self.call(Kind::Scan, op as u32, &[value], &[inclusive.into()])
    }
}

/// The stage's interface.
impl Builder<'_> {
    /// The invocations of a workgroup. Call it once, before any system value; without it there is one.
    pub fn workgroup_size(&self, size: [u32; 3]) {
        self.with(Kind::WorkgroupSize, &size);
    }

    /// A system value of this stage.
    pub fn system(&self, which: SystemValue) -> Value {
        self.call(Kind::System, which as u32, &[], &[])
    }

    /// The first `width` components of a vertex attribute, or of a fragment shader's input [`slot`](super::slot). A
    /// slot has one interpolation, and an attribute ignores it.
    pub fn input(&self, slot: u32, width: u32, interpolation: Interpolation) -> Value {
        self.call(Kind::Input, interpolation as u32, &[], &[slot, width])
    }

    /// Writes the first components of an output [`slot`](super::slot). The last write counts; with none they are zero.
    pub fn output(&self, slot: u32, value: Value) {
        self.call(Kind::Output, 0, &[value], &[slot]);
    }
}

/// Control flow. A condition is one boolean.
impl Builder<'_> {
    /// Begins the arm that runs where `condition` holds.
    pub fn begin_if(&self, condition: Value) {
        self.on(Kind::If, &[condition]);
    }

    /// Ends that arm, and begins the other.
    pub fn begin_else(&self) {
        self.on(Kind::Else, &[]);
    }

    /// Ends either arm. Only a variable carries a value out.
    pub fn end_if(&self) {
        self.on(Kind::EndIf, &[]);
    }

    /// Begins a loop, which repeats until it is left.
    pub fn begin_loop(&self) {
        self.on(Kind::Loop, &[]);
    }

    /// Ends a loop. Only a variable carries a value out, or round.
    pub fn end_loop(&self) {
        self.on(Kind::EndLoop, &[]);
    }

    /// Leaves the innermost loop.
    pub fn break_if(&self, condition: Value) {
        self.on(Kind::BreakIf, &[condition]);
    }

    /// Goes to the start of the innermost loop.
    pub fn continue_if(&self, condition: Value) {
        self.on(Kind::ContinueIf, &[condition]);
    }

    /// Ends the invocation, with its outputs as they are.
    pub fn return_if(&self, condition: Value) {
        self.on(Kind::ReturnIf, &[condition]);
    }

    /// Drops the fragment.
    pub fn discard_if(&self, condition: Value) {
        self.on(Kind::DiscardIf, &[condition]);
    }

    /// Waits for the whole workgroup, and lets it see what it has stored to shared memory. All of it must get here.
    pub fn barrier(&self) {
        self.on(Kind::Barrier, &[]);
    }
}

/// Places. Memory is an array of `length` elements, each of `width` words, from one to four, with no gaps.
/// [`Type::times`] gives the `width` for other numbers. No index reaches outside its place, unless that is a
/// [`Builder::pointer`].
impl Builder<'_> {
    /// A variable that starts as `initial`, and keeps its type.
    pub fn variable(&self, initial: Value) -> Value {
        self.on(Kind::Variable, &[initial])
    }

    /// An array of the invocation's own, which is zero when the shader starts.
    pub fn array(&self, width: u32, length: u32) -> Value {
        self.with(Kind::Array, &[width, length])
    }

    /// An array that a workgroup shares, which is zero when the workgroup starts.
    pub fn shared(&self, width: u32, length: u32) -> Value {
        self.with(Kind::Shared, &[width, length])
    }

    /// The push constants. Views of different widths all start at word 0.
    pub fn push_constants(&self, width: u32, length: u32) -> Value {
        self.with(Kind::PushConstants, &[width, length])
    }

    /// A uniform buffer.
    pub fn uniform_buffer(&self, set: u32, binding: u32, width: u32, length: u32) -> Value {
        self.with(Kind::UniformBuffer, &[width, length, set, binding])
    }

    /// A storage buffer, as long as the driver binds it.
    pub fn storage_buffer(&self, set: u32, binding: u32, width: u32) -> Value {
        self.with(Kind::StorageBuffer, &[width, 0, set, binding])
    }

    /// The memory at a GPU address, which is two words, the low one first, and a multiple of four. Nothing bounds an
    /// access to it, so the request must grant raw addresses.
    pub fn pointer(&self, address: Value, width: u32) -> Value {
        self.call(Kind::Pointer, 0, &[address], &[width])
    }

    /// A texture, whose texels are four floats or four integers.
    pub fn texture(&self, set: u32, binding: u32, shape: Shape, integer: bool) -> Value {
        self.with(Kind::Texture, &[shape as u32, integer.into(), set, binding])
    }

    /// A storage image, whose texels are four floats or four integers.
    pub fn storage_image(&self, set: u32, binding: u32, shape: Shape, integer: bool) -> Value {
        self.with(Kind::StorageImage, &[shape as u32, integer.into(), set, binding])
    }

    /// A sampler.
    pub fn sampler(&self, set: u32, binding: u32) -> Value {
        self.with(Kind::Sampler, &[0, 0, set, binding])
    }
}

/// Accesses. The index into an image is its integer coordinates.
impl Builder<'_> {
    /// A variable's value, or the first element of memory.
    pub fn get(&self, place: Value) -> Value {
        self.on(Kind::Load, &[place])
    }

    /// Changes a variable, or the first element of memory.
    pub fn set(&self, place: Value, value: Value) {
        self.call(Kind::Store, 0, &[place, value], &[]);
    }

    /// An element of memory, or a texel.
    pub fn load(&self, place: Value, index: Value) -> Value {
        self.on(Kind::Load, &[place, index])
    }

    /// Writes a whole element or texel.
    pub fn store(&self, place: Value, index: Value, value: Value) {
        self.on(Kind::Store, &[place, value, index]);
    }

    /// Changes 32 or 64 bits of shared memory, of a storage buffer or at a pointer, or a word of an image. Gives the old
    /// value.
    pub fn atomic(&self, op: AtomicOp, place: Value, index: Value, value: Value) -> Value {
        self.call(Kind::Atomic, op as u32, &[place, value, index], &[])
    }

    /// Likewise, but stores `value` only if the old one is `expected`.
    pub fn compare_exchange(&self, place: Value, index: Value, value: Value, expected: Value) -> Value {
        self.on(Kind::CompareExchange, &[place, value, index, expected])
    }

    /// The whole elements of memory, or an image's texels in each dimension and then its layers.
    pub fn size(&self, place: Value) -> Value {
        self.on(Kind::Size, &[place])
    }

    /// A texel of a texture's level, or a sample of a multisampled texel.
    pub fn fetch(&self, texture: Value, coordinates: Value, level_or_sample: Value) -> Value {
        self.on(Kind::Load, &[texture, coordinates, level_or_sample])
    }

    /// Filters a texture at float coordinates. Derivatives choose the level, so only a fragment shader can.
    pub fn sample(&self, texture: Value, sampler: Value, coordinates: Value) -> Value {
        self.on(Kind::Sample, &[texture, sampler, coordinates])
    }

    /// Filters a texture at a level, which is a float.
    pub fn sample_level(&self, texture: Value, sampler: Value, coordinates: Value, level: Value) -> Value {
        self.on(Kind::Sample, &[texture, sampler, coordinates, level])
    }
}
