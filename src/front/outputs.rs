//! Where a shader meets its neighbours and the fixed-function state, whatever its language.
//!
//! A front end gathers the final value of each output in [`Outputs`], which applies the request's [`State`] and ends
//! the program. It reads varyings through [`fragment_input`] and [`patch_input`].
//!
//! For the two tessellation stages a request's mask of varyings describes the link between them. The outputs of the
//! evaluation and the geometry stage have a mask of their own.

use super::floats::compare;
use crate::api::{ResourceKind, Stage, State, SupplyKind, alpha_test, slot, state_flag};
use crate::arena::{Context, ErrorCode, Result, Subject, Vec};
use crate::ir::{Builder, CapturedWord, Flags, Inst, Interpolation, IoAddress, Op, Sampling, Value, VectorLayout};

/// The position that user clip planes are measured against. This slot number never leaves the front end.
pub const CLIP_VERTEX: u32 = 63;
/// Clip and cull distances together.
pub const MAX_DISTANCES: u32 = 8;
const DUAL_SOURCE_WORDS: u32 = 2 * 4;

/// The outputs that the rasteriser reads, whether or not the fragment shader does.
const RASTERIZER_READS: u64 =
    1 << slot::POSITION | 1 << slot::POINT_SIZE | 3 << slot::CLIP_DISTANCE | 1 << slot::LAYER | 1 << slot::VIEWPORT;
/// The fragment inputs that exist without an earlier stage writing them.
const RASTERIZER_WRITES: u64 = 1 << slot::POINT_COORD | 1 << slot::PRIMITIVE_ID;

/// Whether `slot` passes between this stage and its neighbour. The slots of `always` do so outside the mask too.
fn is_linked(state: &State, slot: u32, always: u64) -> bool {
    slot >= slot::COLOR_TARGET || always.checked_shr(slot).is_some_and(|bits| bits & 1 != 0) || state.may_share(slot)
}

/// The final values of a vertex, evaluation or fragment shader's outputs, or one vertex of a geometry shader.
pub struct Outputs<'a> {
    /// By packed [`IoAddress`]; `NONE` where nothing is declared.
    values: Vec<'a, Value>,
    /// Colour target 0 goes to all of the request's `color_count` targets.
    pub broadcast_color: bool,
    /// A bit for each slot that other shaders must compute alike.
    invariant: u128,
    /// The stream that the vertex goes to.
    stream: u32,
    /// By packed address, a bit for each stream that captures it. Empty without transform feedback.
    capturing_streams: Vec<'a, u8>,
}

impl<'a> Outputs<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        let (values, capturing_streams) = (Vec::filled(cx, slot::COUNT * 4, Value::NONE), Vec::new(cx));
        Self { values, broadcast_color: false, invariant: 0, stream: 0, capturing_streams }
    }

    /// Gives a declared component its final value, which is a word.
    pub fn set(&mut self, at: IoAddress, value: Value) {
        self.values[at.pack()] = value;
    }

    pub fn make_invariant(&mut self, slot: u32) {
        // User clip planes are measured against these two.
        let distances = if matches!(slot, slot::POSITION | CLIP_VERTEX) { 3 << slot::CLIP_DISTANCE } else { 0 };
        self.invariant |= 1u128.unbounded_shl(slot) | distances;
    }

    /// Declares a component, which is zero unless it is set.
    pub fn declare(&mut self, b: &mut Builder, at: IoAddress) {
        self.get_or_zero(b, at.pack());
    }

    /// Ends the program. Call it outside all control flow, once the interface has its stage and its counts of clip and
    /// cull distances. For a control or compute shader it does nothing, and for a geometry shader it only settles those counts.
    #[inline]
    pub fn emit(&mut self, b: &mut Builder, state: &State) -> Result {
        if b.interface.stage.is_geometry() { self.prepare_for_rasterizer(b, state) } else { self.write(b, state) }
    }

    /// Emits a vertex of a geometry shader, with all of the outputs that it declares.
    #[inline(never)]
    pub fn emit_vertex(&mut self, b: &mut Builder, state: &State, stream: u32) -> Result {
        let own_distances = b.interface.clip_distances;
        self.stream = stream;
        b.emit_vertex(stream, |b| self.write(b, state))?;
        // User clip planes have added theirs, and will again for the next vertex.
        b.interface.clip_distances = own_distances;
        b.cx.check()
    }

    #[inline(never)]
    fn write(&mut self, b: &mut Builder, state: &State) -> Result {
        let stage = b.interface.stage;
        match stage {
            Stage::Vertex | Stage::TessEvaluation | Stage::Geometry => self.prepare_for_rasterizer(b, state)?,
            Stage::Fragment => self.prepare_for_blending(b, state)?,
            _ => return b.cx.check(),
        }
        let state = &state.for_outputs_of(stage);
        for (slot, words) in (0..).zip(self.values.as_chunks::<4>().0) {
            if *words == [Value::NONE; 4] || slot == CLIP_VERTEX {
                continue;
            }
            let is_read = stage == Stage::Fragment || is_linked(state, slot, RASTERIZER_READS);
            let flags = if self.invariant.unbounded_shr(slot) & 1 != 0 { Flags::INVARIANT } else { Flags::empty() };
            for (component, &value) in (0..).zip(words).filter(|(_, value)| value.is_some()) {
                let at = IoAddress { slot, component };
                if self.is_sent(at, is_read) {
                    b.emit(Inst::new(Op::Output, [value]).with_io(at).with_flags(flags));
                }
            }
        }
        b.cx.check()
    }

    /// A vertex has what its stream captures. In stream 0 it also has what `is_read` later, unless that is another stream's.
    #[inline]
    fn is_sent(&self, at: IoAddress, is_read: bool) -> bool {
        if !cfg!(feature = "feedback") {
            return is_read;
        }
        let streams = self.capturing_streams.get(at.pack()).copied().unwrap_or(0);
        let is_rasterized = streams == 0 || RASTERIZER_READS.unbounded_shr(at.slot) & 1 != 0;
        streams.unbounded_shr(self.stream) & 1 != 0 || self.stream == 0 && is_read && is_rasterized
    }

    fn get_or_zero(&mut self, b: &mut Builder, address: u32) -> Value {
        if self.values[address].is_none() {
            self.values[address] = b.word(0);
        }
        self.values[address]
    }

    fn prepare_for_rasterizer(&mut self, b: &mut Builder, state: &State) -> Result {
        if b.interface.clip_distances.saturating_add(b.interface.cull_distances) > MAX_DISTANCES {
            return Err(b.cx.over_limit("too many clip and cull distances", MAX_DISTANCES));
        }
        for component in 0..4 {
            self.declare(b, IoAddress { slot: slot::POSITION, component });
        }
        let own_distances = b.interface.clip_distances;
        // A shader's own clip distances take the place of the planes.
        if state.clip_planes != 0 && b.interface.clip_distances == 0 {
            self.clip_against_planes(b, state.clip_planes)?;
        }
        for distance in 0..b.interface.clip_distances + b.interface.cull_distances {
            self.get_or_zero(b, slot::CLIP_DISTANCE * 4 + distance);
        }
        if b.interface.captured.is_on() {
            self.keep_captured(
                b,
                &state.for_outputs_of(b.interface.stage),
                b.interface.clip_distances - own_distances,
            )?;
        }
        Ok(())
    }

    /// Gives each captured word a value. User clip planes have put so many distances before the shader's own.
    #[inline(never)]
    fn keep_captured(&mut self, b: &mut Builder, state: &State, added_distances: u32) -> Result {
        b.cx.spend(b.interface.captured.words.len() / 2)?;
        if !core::mem::replace(&mut b.interface.captured.is_settled, true) {
            self.settle_captured(b, state, added_distances)?;
        }
        if let Some(stand_in) = b.interface.captured.clip_vertex_slot.map(u32::from) {
            for component in 0..4 {
                self.values[stand_in * 4 + component] = self.values[CLIP_VERTEX * 4 + component];
            }
        }
        self.capturing_streams.resize(CLIP_VERTEX * 4, 0);
        for index in b.interface.captured.words.keys() {
            let word = b.interface.captured.words[index];
            self.declare(b, word.address);
            self.capturing_streams[word.address.pack()] |= 1 << b.interface.captured.stream_of(&word);
        }
        b.cx.check()
    }

    /// Moves the captured words to where the outputs will be. A built-in that is never written is not captured, since
    /// a value for it would change what the rasteriser does.
    fn settle_captured(&self, b: &mut Builder, state: &State, added_distances: u32) -> Result {
        let (cx, captured, mut kept) = (b.cx, &mut b.interface.captured, 0);
        let is_free = |slot: u32, words: &[CapturedWord]| {
            self.values.slice(slot * 4..slot * 4 + 4) == [Value::NONE; 4]
                && !state.is_linked_to(slot)
                && words.iter().all(|word| word.address.slot != slot)
        };
        if captured.words.iter().any(|word| word.address.slot == CLIP_VERTEX) {
            cx.spend(captured.words.len())?;
            let free = (slot::GENERIC..slot::FRONT_COLOR).rfind(|&slot| is_free(slot, &captured.words));
            let free =
                free.ok_or_else(|| cx.over_limit("no varying is free to capture the clip vertex", slot::FRONT_COLOR))?;
            captured.clip_vertex_slot = Some(free as u8);
            b.interface.output_names[free] = b.interface.output_names[CLIP_VERTEX];
        }
        for index in captured.words.keys() {
            let mut word = captured.words[index];
            match word.address.slot {
                CLIP_VERTEX => word.address.slot = captured.clip_vertex_slot.unwrap_or(0).into(),
                slot::CLIP_DISTANCE..slot::POSITION => {
                    word.address = IoAddress::unpack(word.address.pack() + added_distances)
                }
                slot::POINT_COORD.. => {
                    let cause = "a capture names a slot that no vertex has";
                    return Err(cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::Slot, word.address.slot));
                }
                _ => {}
            }
            let was_distance = (slot::CLIP_DISTANCE..slot::POSITION).contains(&captured.words[index].address.slot);
            let is_lost = was_distance && word.address.slot >= slot::POSITION;
            if word.address.slot <= slot::FOG || self.values[word.address.pack()].is_some() && !is_lost {
                (captured.words[kept], kept) = (word, kept + 1);
            }
        }
        captured.words.truncate(kept);
        Ok(())
    }

    /// Plane *n* becomes clip distance *n*. One that is off gets zero, which clips nothing.
    fn clip_against_planes(&mut self, b: &mut Builder, planes: u32) -> Result {
        let (count, first) = (u32::BITS - planes.leading_zeros(), slot::CLIP_DISTANCE * 4);
        if count + b.interface.cull_distances > MAX_DISTANCES {
            return Err(b.cx.fail(ErrorCode::InvalidRequest, "more than eight clip planes and cull distances"));
        }
        for cull in (0..b.interface.cull_distances).rev() {
            self.values[first + count + cull] = core::mem::take(&mut self.values[first + cull]);
        }
        b.interface.clip_distances = count;
        let has_clip_vertex = (0..4).any(|component| self.values[CLIP_VERTEX * 4 + component].is_some());
        let source = if has_clip_vertex { CLIP_VERTEX } else { slot::POSITION };
        let vertex = [0, 1, 2, 3].map(|component| self.get_or_zero(b, source * 4 + component));
        let buffer = b.resource(ResourceKind::ClipPlanes, 0, 0, 1);
        b.declare_bytes(buffer, count * 16);
        let load = Inst::new(Op::LoadUniform, []).with_resource(buffer);
        for plane in (0..count).filter(|plane| planes >> plane & 1 != 0) {
            let equation = [0, 1, 2, 3].map(|component| b.emit(load.with_offset((plane * 4 + component) * 4)));
            self.values[first + plane] = b.dot(&vertex, &equation);
        }
        Ok(())
    }

    fn prepare_for_blending(&mut self, b: &mut Builder, state: &State) -> Result {
        let color = slot::COLOR_TARGET * 4;
        b.interface.is_dual_source |= state.has(state_flag::DUAL_SOURCE);
        if b.interface.is_dual_source {
            // Blending reads both sources whole, and there is no other target.
            for word in 0..DUAL_SOURCE_WORDS {
                self.get_or_zero(b, color + word);
            }
            self.values.slice_mut(color + DUAL_SOURCE_WORDS..slot::DEPTH * 4).fill(Value::NONE);
        }
        if state.alpha_test != alpha_test::ALWAYS {
            let alpha = if self.values[color + 3].is_some() { self.values[color + 3] } else { b.word(0) };
            test_alpha(b, state.alpha_test, alpha)?;
        }
        if self.broadcast_color && !b.interface.is_dual_source {
            if state.color_count > slot::COLOR_TARGET_COUNT {
                return Err(b.cx.fail(ErrorCode::InvalidRequest, "more than eight colour targets"));
            }
            for word in 4..state.color_count * 4 {
                self.values[color + word] = self.values[color + word % 4];
            }
        }
        if !b.interface.is_dual_source {
            for word in
                (0..u32::BITS - state.unused_colors.leading_zeros()).filter(|it| state.unused_colors >> it & 1 != 0)
            {
                self.values[color + word] = Value::NONE;
            }
        }
        b.interface.is_per_sample |= state.has(state_flag::SAMPLE_SHADING);
        Ok(())
    }
}

fn test_alpha(b: &mut Builder, function: u32, alpha: Value) -> Result {
    let reference = b.supplied(SupplyKind::AlphaReference, 0);
    let passes = match function {
        alpha_test::NEVER => b.boolean(false),
        alpha_test::LESS => compare(b, Op::FLt, alpha, reference),
        alpha_test::EQUAL => compare(b, Op::FEq, alpha, reference),
        alpha_test::LESS_OR_EQUAL => compare(b, Op::FGe, reference, alpha),
        alpha_test::GREATER => compare(b, Op::FLt, reference, alpha),
        alpha_test::NOT_EQUAL => compare(b, Op::FNe, alpha, reference),
        alpha_test::GREATER_OR_EQUAL => compare(b, Op::FGe, alpha, reference),
        _ => return Err(b.cx.fail(ErrorCode::InvalidRequest, "an unknown alpha test")),
    };
    let fails = b.not(passes);
    b.emit(Inst::new(Op::Demote, [fails]));
    Ok(())
}

/// One component of a fragment input: flat without an `interpolation`, and zero if the earlier stage lacks it. `offset`
/// is absent except for [`Sampling::Offset`].
pub fn fragment_input(
    b: &mut Builder,
    state: &State,
    at: IoAddress,
    interpolation: Option<Interpolation>,
    offset: [Value; 2],
) -> Value {
    if !is_linked(state, at.slot, RASTERIZER_WRITES) {
        return b.word(0);
    }
    let inst = match interpolation {
        Some(it) if state.has(state_flag::SAMPLE_SHADING) && it.sampling != Sampling::Offset => {
            Inst::new(Op::Interpolate, offset).with_interpolation(Interpolation { sampling: Sampling::Sample, ..it })
        }
        Some(interpolation) => Inst::new(Op::Interpolate, offset).with_interpolation(interpolation),
        None => Inst::new(Op::Input, []),
    };
    b.emit(inst.with_io(at))
}

/// Emits `load`, which is a [`Op::LoadPatchInput`]. In an evaluation shader, a slot that the control shader lacks
/// gives zero.
pub fn patch_input(b: &mut Builder, state: &State, load: Inst) -> Value {
    let (address, at) = (load.address(), load.io());
    let span = if address.is_some() { load.slot_count().max(1) } else { 1 };
    let mut slots = at.slot..(at.slot + span).min(slot::COLOR_TARGET);
    if b.interface.stage != Stage::TessEvaluation || slots.clone().all(|slot| is_linked(state, slot, 0)) {
        return b.emit(load);
    }
    // The ring has no room for the missing slots, so the others cannot be reached by arithmetic: choose among them.
    let mut value = b.word(0);
    while let Some(slot) = slots.find(|&slot| is_linked(state, slot, 0))
        && b.cx.spend(4).is_ok()
    {
        let words = plain_address(b, address);
        let word = b.with_word(Op::IAdd, words, at.pack());
        let (wanted, component) = (b.with_word(Op::UShr, word, 2), b.with_word(Op::And, word, 3));
        let candidate =
            b.emit(load.with_address(component).with_io(IoAddress { slot, component: 0 }).with_slot_count(1));
        let is_wanted = b.with_word(Op::IEq, wanted, slot);
        value = b.select(is_wanted, candidate, value);
    }
    value
}

/// `address` as a number, even if it is an [`Op::Component`].
fn plain_address(b: &mut Builder, address: Value) -> Value {
    let inst = b.program[address];
    if inst.op != Op::Component {
        return address;
    }
    let (vector, VectorLayout { width, step }) = (inst.address(), inst.vector_layout());
    let component = b.clamp_index(inst.component_index(), width);
    let offset = b.with_word(Op::IMul, component, step);
    if vector.is_some() { b.iadd(vector, offset) } else { offset }
}
