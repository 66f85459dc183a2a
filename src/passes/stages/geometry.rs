//! The geometry stage, lowered for a chip that runs it in one program with the stage before. A family gives only its
//! [`MergedGeometry`], and sizes the group.
//!
//! ```text
//! vertex or evaluation --shared memory--> geometry --ring--> the family's way to the rasteriser
//! ```
//!
//! A wave's lanes are first vertices of the group, and after a barrier invocations on its primitives. Only the slots that
//! are read pass between the two. An invocation's part of the ring has all vertices' first words, then their second
//! ones, and so on. A word that is the same constant in every vertex takes no room there. Each stream has such a part of
//! its own.

use super::copies;
use super::layout::{Layout, Place};
use super::merged::{self, Vertex, begin_stage, end_stage};
use super::usage::{self, SLOTS, Usage, is_system};
use crate::api::{Compiled, MAX_VERTEX_STREAMS, slot};
use crate::arena::{Boxed, Result, Vec};
use crate::ir::{
    Builder, EmittedWord, Fence, Geometry, Inst, Interface, IoAddress, MergedGeometry, Op, SystemValue, Value,
};
use crate::passes::rebuild::{Rebuild, rebuild};
use crate::passes::{self, Observer, Shader};

/// The words that a vertex can have.
pub(super) const WORDS: u32 = slot::POINT_COORD * 4;
/// After each input vertex, so that neighbours start in different banks of the shared memory.
const SKEW_BYTES: u32 = 4;

/// What the emitted vertices have at one address.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Emitted {
    #[default]
    Nothing,
    Constant(u32),
    /// It differs between vertices. Once it is placed, so many words come before it in the ring.
    Varying(u32),
}

struct Plan<'a> {
    chip: &'static MergedGeometry,
    usage: Usage,
    inputs: Layout,
    /// By stream, and then by packed address.
    outputs: Vec<'a, Emitted>,
    /// The `Output`s since the last `EmitVertex`: the packed address of each, and its value.
    waiting: Vec<'a, (u32, Value)>,
}

/// Leaves no `LoadPatchInput` and no `Output` in `shader`, and fills in what `result` says about the stage. The resources
/// of `earlier` move to `earlier_set`, if there is one.
#[inline(never)]
pub fn lower<'a>(
    shader: &mut Shader<'a>,
    chip: &'static MergedGeometry,
    earlier: Option<(&mut Shader<'a>, Option<u32>)>,
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    copies::simplify_and_bypass(shader, observer)?;
    let plan = &mut *Plan::new(shader, chip, result)?;
    let mut boundary = None;
    if let Some((earlier, earlier_set)) = earlier {
        passes::simplify(earlier, observer)?;
        boundary = Some(merged::prepend(shader, earlier, earlier_set)?);
    }
    plan.connect(shader, boundary)?;
    observer.after_pass("lower geometry", &shader.interface, &shader.program);
    Ok(())
}

/// Fills in `outputs`, which has [`WORDS`] entries for each stream, or so many for all streams together.
#[inline(never)]
pub(super) fn find_emitted(shader: &Shader, outputs: &mut Vec<Emitted>) -> Result {
    let mut waiting = Vec::new(shader.cx);
    shader.cx.spend(shader.program.insts.len() / 4 + outputs.len() / 4)?;
    for (_, inst) in shader.live() {
        match inst.op {
            Op::Output => _ = waiting.push((inst.io().pack(), inst.exported())),
            Op::EmitVertex => {
                let first = if outputs.len() > WORDS { inst.stream() * WORDS } else { 0 };
                for &(word, value) in waiting.iter() {
                    let known = &mut outputs[first + word];
                    *known = match shader.program.constant(value).map(Emitted::Constant) {
                        Some(constant) if [Emitted::Nothing, constant].contains(known) => constant,
                        _ => Emitted::Varying(0),
                    };
                }
                waiting.clear();
            }
            _ => {}
        }
    }
    // A block of built-ins declares a point size that the shader may never write.
    if outputs[slot::POINT_SIZE * 4] == Emitted::Constant(0) {
        outputs[slot::POINT_SIZE * 4] = Emitted::Nothing;
    }
    Ok(())
}

impl<'a> Plan<'a> {
    #[inline(never)]
    fn new(shader: &mut Shader<'a>, chip: &'static MergedGeometry, result: &mut Compiled) -> Result<Boxed<'a, Self>> {
        let (cx, streams) = (shader.cx, if shader.interface.geometry.has_streams { MAX_VERTEX_STREAMS } else { 1 });
        let mut boxed = Boxed::new(cx, || Self {
            chip,
            usage: Usage::default(),
            inputs: Layout::default(),
            outputs: Vec::filled(cx, streams * WORDS, Emitted::Nothing),
            waiting: Vec::new(cx),
        })?;
        let plan = &mut *boxed;
        usage::of_inputs(shader, false, &mut plan.usage)?;
        plan.inputs.pack(|slot| plan.usage[slot].loaded != 0);
        let bytes = plan.inputs.vertex_bytes;
        shader.interface.geometry.input_stride = if bytes == 0 { 0 } else { (bytes + SKEW_BYTES) as u16 };

        let (words, geometry) = (plan.place_outputs(shader)?, &shader.interface.geometry);
        let summary = &mut result.summary;
        geometry.report(summary);
        summary.emitted_vertex_bytes = words * 4;
        if words * summary.emitted_vertices > chip.max_emitted_words {
            return Err(cx.over_limit("a geometry shader emits too many components in all", chip.max_emitted_words));
        }
        Ok(boxed)
    }

    /// Lists the words of each stream's vertices in the interface, and gives the number of those that go to the ring.
    fn place_outputs(&mut self, shader: &mut Shader) -> Result<u32> {
        find_emitted(shader, &mut self.outputs)?;
        let Interface { geometry, emitted, captured, .. } = &mut shader.interface;
        for (index, output) in (0..).zip(self.outputs.iter_mut()) {
            let (stream, address) = (index / WORDS, IoAddress::unpack(index % WORDS));
            let constant = match *output {
                Emitted::Nothing => continue,
                Emitted::Constant(bits) => Some(bits),
                Emitted::Varying(_) => {
                    *output = Emitted::Varying(geometry.ring_words[stream].into());
                    geometry.ring_words[stream] += 1;
                    None
                }
            };
            emitted.push(EmittedWord { stream, address, constant });
        }
        // No chip is known to take vertices of no size, in stream 0 or in any that is captured.
        for stream in captured.streams.0.into_iter().chain([0]).map(u32::from) {
            geometry.ring_words[stream] = geometry.ring_words[stream].max(1);
        }
        Ok(geometry.ring_words.0.into_iter().map(u32::from).sum())
    }

    /// The geometry shader starts at `boundary`, after the earlier stage if there is one.
    #[inline(never)]
    fn connect(&mut self, shader: &mut Shader<'a>, boundary: Option<Value>) -> Result {
        rebuild(shader, |r| {
            begin_stage(&mut r.b, true, &self.chip.vertex_lanes);
            let (mut vertex, mut next) = Vertex::compute(r, boundary)?;
            self.pass_vertex(&mut r.b, &mut vertex);
            end_stage(&mut r.b, true);
            if self.inputs.vertex_bytes != 0 {
                r.b.emit(Inst::barrier(Fence::EXECUTION | Fence::SHARED));
            }
            begin_stage(&mut r.b, true, &self.chip.invocation_lanes);
            while let Some(at) = next {
                self.copy(r, at);
                next = r.next()?;
            }
            r.b.emit(Inst::new(Op::EndEmitting, []));
            end_stage(&mut r.b, true);
            Ok(())
        })
    }

    #[inline(never)]
    fn pass_vertex(&self, b: &mut Builder, vertex: &mut Vertex) {
        let (wave, lane) = (self.chip.wave_in_group.read(b), b.system(SystemValue::LaneId, 0));
        let first = b.with_word(Op::IMul, wave, self.chip.wave_size);
        let number = b.iadd(first, lane);
        let own = input_vertex(b, number);
        for word in (0..SLOTS * 4).filter(|word| self.usage[word / 4].loaded >> (word % 4) & 1 != 0) {
            let value = vertex.word(b, word);
            own.plus(self.inputs.offset(word)).store(b, value);
        }
    }

    #[inline(never)]
    fn copy(&mut self, r: &mut Rebuild, at: Value) {
        let (inst, geometry) = (r.old[at], r.b.interface.geometry);
        let value = match inst.op {
            Op::LoadPatchInput => {
                let (load, b) = (r.translated(at), &mut *r.b);
                let number = self.vertex_in_group(b, load.vertex());
                input_vertex(b, number).indexed(b, load.address(), 4).plus(self.inputs.offset(load.io().pack())).load(b)
            }
            Op::Output => {
                self.waiting.push((inst.io().pack(), r.value(inst.exported())));
                return;
            }
            Op::EmitVertex => {
                let emit = r.translated(at);
                self.store_vertex(&mut r.b, emit.args[0], emit.stream());
                r.b.emit(emit)
            }
            _ if is_system(r.old, at, SystemValue::PrimitiveId) => self.chip.primitive_id.read(&mut r.b),
            _ if is_system(r.old, at, SystemValue::InvocationId) => match geometry.invocations() {
                1 => r.b.word(0),
                _ => self.chip.invocation.read(&mut r.b),
            },
            _ => return r.copy(at),
        };
        r.define(at, value);
    }

    /// Of the primitive's vertex `index`. Past the last vertex, it is the last.
    fn vertex_in_group(&self, b: &mut Builder, index: Value) -> Value {
        let mut number = Value::NONE;
        for (vertex, given) in
            self.chip.vertices.iter().enumerate().take(b.interface.geometry.input_vertices.into()).rev()
        {
            let (given, is_wanted) = (given.read(b), b.with_word(Op::IEq, index, vertex as u32));
            number = if number.is_none() { given } else { b.select(is_wanted, given, number) };
        }
        number
    }

    fn store_vertex(&mut self, b: &mut Builder, number: Value, stream: u32) {
        let Geometry { max_vertices, .. } = b.interface.geometry;
        let bytes = b.with_word(Op::IMul, number, 4);
        let (address, first) = b.program.constant(bytes).map_or((bytes, 0), |bytes| (Value::NONE, bytes));
        for &(word, value) in self.waiting.iter() {
            if let Emitted::Varying(place) = self.outputs[stream * WORDS + word] {
                let store = Inst::new(Op::StoreEmitted, [address, value, b.word(stream)]);
                b.emit(store.with_offset(first + place * u32::from(max_vertices) * 4));
            }
        }
        self.waiting.clear();
    }
}

/// Where the group's vertex `number` is in shared memory.
fn input_vertex(b: &mut Builder, number: Value) -> Place {
    Place::shared(b.with_word(Op::IMul, number, b.interface.geometry.input_stride.into()))
}
