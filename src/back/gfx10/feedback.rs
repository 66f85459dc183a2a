//! Transform feedback without NGG. The hardware only counts: it runs the VS stage on each vertex of each whole primitive
//! that the buffers have room for, and tells a wave where its vertices go. The shader stores them itself.
//!
//! This adds those stores to a vertex or an evaluation shader. After a geometry shader they are in the copy shader.

use super::tessellation::EVALUATION_OFFCHIP_OFFSET;
use crate::api::{MAX_FEEDBACK_BUFFERS, MAX_FEEDBACK_STRIDE, slot};
use crate::arena::{Result, Vec};
use crate::ir::{Builder, Captured, CapturedWord, Inst, Op, Preloaded, SystemValue, Value};
use crate::passes::{self, Observer, Shader, rebuild};

/// The SGPRs that follow the user data, under numbers that no other preloaded SGPR has.
pub mod sgpr {
    pub const CONFIG: u32 = 16;
    /// How many vertices the wave's stream has had before it.
    pub const WRITE_INDEX: u32 = 17;
    /// One for each buffer: the word at which its first vertex went. Only those in use take a register.
    pub const FIRST_OFFSET: u32 = 18;
}

/// In `CONFIG`, each an offset and a width: how many of the wave's first lanes are to be stored, and their stream.
pub const VERTICES_BITS: (u32, u32) = (16, 7);
pub const STREAM_BITS: (u32, u32) = (24, 2);

/// The widest store.
const RUN_WORDS: usize = 4;

/// The buffers that are in use.
pub fn buffers(captured: &Captured) -> impl Iterator<Item = u32> + Clone + use<> {
    let strides = captured.strides;
    (0..MAX_FEEDBACK_BUFFERS as u32).filter(move |&buffer| strides[buffer] != 0)
}

/// How many SGPRs the hardware fills for it.
pub fn sgpr_count(captured: &Captured) -> u32 {
    sgpr_place(captured, sgpr::FIRST_OFFSET + MAX_FEEDBACK_BUFFERS as u32)
}

/// Where an SGPR is after the user data. An evaluation shader's own comes last.
pub fn sgpr_place(captured: &Captured, number: u32) -> u32 {
    let number = if number == EVALUATION_OFFCHIP_OFFSET { u32::MAX } else { number };
    let offsets_before = buffers(captured).filter(|buffer| sgpr::FIRST_OFFSET + buffer < number).count() as u32;
    number.min(sgpr::FIRST_OFFSET).saturating_sub(sgpr::CONFIG) + offsets_before
}

/// Takes from `words` those that one store can write.
pub fn next_run<'w>(words: &mut &'w [CapturedWord]) -> Option<&'w [CapturedWord]> {
    let first = words.first()?;
    let follows = |&(word, offset): &(&CapturedWord, u32)| (word.buffer, word.offset) == (first.buffer, offset);
    let places = (0..RUN_WORDS as u32).map(|index| first.offset + 4 * index);
    let run;
    (run, *words) = words.split_at_checked(words.iter().zip(places).take_while(follows).count())?;
    Some(run)
}

/// The buffer of a `StoreCaptured`, and the byte of the vertex that it starts at.
pub fn place_of(store: &Inst) -> (u32, u32) {
    (store.index() / MAX_FEEDBACK_STRIDE, store.index() % MAX_FEEDBACK_STRIDE)
}

/// Puts the stores before the shader's outputs.
#[inline(never)]
pub fn store_vertex(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    passes::count_uses(shader)?;
    let (mut values, mut outputs) = (Vec::filled(shader.cx, slot::COUNT * 4, Value::NONE), Vec::new(shader.cx));
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            if r.old[at].op == Op::Output {
                let output = r.translated(at);
                values[output.io().pack()] = output.exported();
                outputs.push(output);
            } else {
                r.copy(at);
            }
        }
        store_all(&mut r.b, &values);
        outputs.iter().for_each(|&output| _ = r.b.emit(output));
        Ok(())
    })?;
    observer.after_pass("capture", &shader.interface, &shader.program);
    Ok(())
}

#[inline(never)]
fn store_all(b: &mut Builder, values: &Vec<Value>) {
    let vertices = Preloaded::of_wave(sgpr::CONFIG).field(VERTICES_BITS.0, VERTICES_BITS.1).read(b);
    let lane = b.system(SystemValue::LaneId, 0);
    let is_stored = b.binary(Op::ULt, lane, vertices);
    b.begin_if(is_stored);
    let mut all = Vec::new(b.cx);
    all.extend_from_slice(&b.interface.captured.words);
    let mut words = &*all;
    while let Some(run @ &[CapturedWord { buffer, offset, .. }, ..]) = next_run(&mut words) {
        let mut operands = [vertex_address(b, buffer, lane); 1 + RUN_WORDS];
        operands.iter_mut().skip(1).zip(run).for_each(|(operand, word)| *operand = values[word.address.pack()]);
        let store = Inst::new(Op::StoreCaptured, []).with_index(buffer * MAX_FEEDBACK_STRIDE + offset);
        b.emit_list(store, operands.get(..=run.len()).unwrap_or_default());
    }
    b.end_if();
}

/// In bytes. All but the lane's own part is worked out once a wave.
fn vertex_address(b: &mut Builder, buffer: u32, lane: Value) -> Value {
    let stride = b.interface.captured.strides[buffer].into();
    let [index, first_word] = [sgpr::WRITE_INDEX, sgpr::FIRST_OFFSET + buffer].map(|it| Preloaded::of_wave(it).read(b));
    let (before_wave, first_byte) = (b.with_word(Op::IMul, index, stride), b.with_word(Op::IMul, first_word, 4));
    let (wave, before_lane) = (b.iadd(before_wave, first_byte), b.with_word(Op::IMul, lane, stride));
    b.iadd(before_lane, wave)
}
