//! The geometry stage, lowered for a chip that has no instruction to emit with. It starts a lane for each vertex that
//! an invocation may emit. All of them run the whole shader, and each ends as a vertex shader would, with the outputs of
//! the vertex that is its own. A lane whose vertex never comes is killed.
//!
//! A lane takes every vertex up to its own, and so ends with that. The first then needs no test, and a word that has not
//! changed since the vertex before costs nothing. Only the first lane of an invocation writes memory.

use super::chained::{Earlier, Inputs};
use super::copies;
use super::geometry::{self, Emitted, WORDS};
use super::usage::is_system;
use crate::api::{Compiled, slot};
use crate::arena::{Boxed, Result, Vec};
use crate::ir::{Builder, Chain, Inst, IoAddress, Op, OpSet, SystemValue, Type, Value, Variable, VariableId};
use crate::passes::rebuild::{Predication, Rebuild, rebuild};
use crate::passes::{Observer, Shader};

/// The components of the variable in which a lane follows the invocation: how many vertices that has emitted, the flags
/// of the next one, and those of the lane's own.
const EMITTED: u32 = 0;
const NEXT_FLAGS: u32 = 1;
const OWN_FLAGS: u32 = 2;

/// One word of the lane's vertex.
#[derive(Clone, Copy, Default)]
struct Kept {
    /// An `Output` of it, if there is any.
    output: Option<Inst>,
    /// Its bits, if all vertices have the same. Otherwise it has a variable.
    constant: Option<u32>,
    variable: VariableId,
}

struct Replay<'a> {
    chain: &'static Chain,
    inputs: Boxed<'a, Inputs>,
    /// By packed address.
    words: Vec<'a, Kept>,
    progress: VariableId,
    /// The words of the `Output`s since the last `EmitVertex`, and their values.
    waiting: Vec<'a, (VariableId, Value)>,
}

/// Leaves `shader` with the outputs of one vertex, and `earlier` as the program that jumps to it.
#[inline(never)]
pub fn lower<'a>(
    shader: &mut Shader<'a>,
    chain: &'static Chain,
    (earlier, earlier_set): (&mut Earlier<'a>, Option<u32>),
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    copies::simplify_and_bypass(shader, observer)?;
    if shader.interface.geometry.max_vertices > 1 {
        check_lanes_agree(shader)?;
    }
    check_streams(shader)?;
    shader.interface.geometry.report(&mut result.summary);
    let (cx, vertices) = (shader.cx, shader.interface.geometry.input_vertices.into());
    let (inputs, words) = (Inputs::new(shader, chain, vertices)?, find_words(shader)?);
    inputs.feed(earlier, earlier_set, shader, observer)?;
    Replay { chain, inputs, words, progress: VariableId::NONE, waiting: Vec::new(cx) }.rewrite(shader)?;
    observer.after_pass("lower geometry", &shader.interface, &shader.program);
    Ok(())
}

/// The lanes of an invocation must go the same way, so nothing may depend on their wave, or on what the first of them writes.
#[inline(never)]
fn check_lanes_agree(shader: &Shader) -> Result {
    const ACROSS_LANES: OpSet =
        OpSet::of(&[Op::Any, Op::All, Op::Ballot, Op::Elect, Op::ReadFirst]).union(OpSet::LANES);
    let ops = shader.analysis.live_ops;
    if ops.intersects(ACROSS_LANES) {
        return Err(shader.cx.unsupported("subgroup operations in a geometry shader that emits several vertices"));
    } else if !ops.intersects(OpSet::MEMORY_WRITES) {
        return Ok(());
    }
    shader.cx.spend(shader.program.insts.len())?;
    let reads_back = |(at, inst): (Value, &Inst)| match inst.op {
        // Different resources may overlap.
        Op::LoadBuffer | Op::LoadGlobal | Op::LoadImage => !shader.interface.is_unchanging(inst),
        // An effect counts as one use.
        op => OpSet::MEMORY_WRITES.contains(op) && !shader.has_one_use(at),
    };
    if shader.live().any(reads_back) {
        let cause =
            "a geometry shader that emits several vertices and may read memory that it writes, or an atomic's result";
        return Err(shader.cx.unsupported(cause));
    }
    Ok(())
}

/// The lanes' vertices make strips in the order of the lanes, whatever their streams.
fn check_streams(shader: &Shader) -> Result {
    let geometry = &shader.interface.geometry;
    if !geometry.has_streams || geometry.output_corners == 1 {
        return Ok(());
    }
    let mut streams =
        shader.live().filter(|(_, it)| matches!(it.op, Op::EmitVertex | Op::EndPrimitive)).map(|it| it.1.stream());
    let first = streams.next();
    match streams.all(|stream| Some(stream) == first) {
        true => Ok(()),
        false => Err(shader.cx.unsupported("the chip emits only points to several vertex streams")),
    }
}

#[inline(never)]
fn find_words<'a>(shader: &Shader<'a>) -> Result<Vec<'a, Kept>> {
    let mut found = Vec::filled(shader.cx, WORDS, Emitted::Nothing);
    geometry::find_emitted(shader, &mut found)?;
    let mut words = Vec::filled(shader.cx, WORDS, Kept::default());
    // The hardware needs the position and all that is captured, even of a stream that gets no vertex.
    let position = (0..4).map(|component| IoAddress { slot: slot::POSITION, component });
    for at in position.chain(shader.interface.captured.words.iter().map(|word| word.address)) {
        words[at.pack()] =
            Kept { output: Some(Inst::new(Op::Output, []).with_io(at)), constant: Some(0), ..Kept::default() };
    }
    for (_, output) in shader.live().filter(|(_, inst)| inst.op == Op::Output) {
        let constant = match found[output.io().pack()] {
            Emitted::Nothing => continue,
            Emitted::Constant(bits) => Some(bits),
            Emitted::Varying(_) => None,
        };
        words[output.io().pack()] = Kept { output: Some(*output), constant, ..Kept::default() };
    }
    Ok(words)
}

fn variable(b: &mut Builder, width: u8) -> VariableId {
    b.variable(Variable { ty: Type::Word, width, length: 1, source_id: 0 })
}

/// Assigns to a component of a variable where `condition` holds.
fn assign_if(b: &mut Builder, condition: Value, variable: VariableId, component: u32, value: Value) {
    let before = b.load_variable(variable, component, Value::NONE);
    let after = b.select(condition, value, before);
    b.store_variable(variable, component, Value::NONE, after);
}

impl<'a> Replay<'a> {
    #[inline(never)]
    fn rewrite(&mut self, shader: &mut Shader<'a>) -> Result {
        rebuild(shader, |r| {
            self.begin(&mut r.b);
            let (mut writes, has_copies) = (Predication::default(), r.b.interface.geometry.max_vertices > 1);
            while let Some(at) = r.next()? {
                writes.cover(r, at, has_copies && OpSet::MEMORY_WRITES.contains(r.old[at].op), |r| {
                    let own = self.chain.own_vertex.read(&mut r.b);
                    r.b.with_word(Op::IEq, own, 0)
                });
                self.copy(r, at);
            }
            writes.finish(r);
            self.end(&mut r.b);
            Ok(())
        })
    }

    fn begin(&mut self, b: &mut Builder) {
        for kept in self.words.iter_mut().filter(|kept| kept.output.is_some() && kept.constant.is_none()) {
            kept.variable = variable(b, 1);
        }
        self.progress = variable(b, 3);
        self.set_next_flags(b, self.chain.starts_strip);
    }

    fn set_next_flags(&self, b: &mut Builder, flags: u32) {
        let flags = b.word(flags);
        b.store_variable(self.progress, NEXT_FLAGS, Value::NONE, flags);
    }

    #[inline(never)]
    fn copy(&mut self, r: &mut Rebuild, at: Value) {
        let inst = &r.old[at];
        let value = match inst.op {
            Op::LoadPatchInput => {
                let load = r.translated(at);
                self.inputs.load(&mut r.b, load)
            }
            Op::Output => {
                let variable = self.words[inst.io().pack()].variable;
                if variable.is_some() {
                    self.waiting.push((variable, r.value(inst.exported())));
                }
                return;
            }
            Op::EmitVertex => {
                let emit = r.translated(at);
                return self.take_vertex(&mut r.b, &emit);
            }
            Op::EndPrimitive => return self.set_next_flags(&mut r.b, self.chain.starts_strip),
            _ if is_system(r.old, at, SystemValue::InvocationId) => match r.b.interface.geometry.invocations() {
                1 => r.b.word(0),
                _ => self.chain.invocation.read(&mut r.b),
            },
            _ => return r.copy(at),
        };
        r.define(at, value);
    }

    fn take_vertex(&mut self, b: &mut Builder, emit: &Inst) {
        // The instruction numbers the vertex within its stream.
        let number = if b.interface.geometry.has_streams {
            b.load_variable(self.progress, EMITTED, Value::NONE)
        } else {
            emit.args[0]
        };
        let own = self.chain.own_vertex.read(b);
        let is_taken =
            if b.program.constant(number) == Some(0) { b.boolean(true) } else { b.binary(Op::UGe, own, number) };
        self.waiting.iter().for_each(|&(variable, value)| assign_if(b, is_taken, variable, 0, value));
        self.waiting.clear();
        let flags = b.load_variable(self.progress, NEXT_FLAGS, Value::NONE);
        let flags = b.with_word(Op::Or, flags, emit.stream());
        assign_if(b, is_taken, self.progress, OWN_FLAGS, flags);
        // Each point is a primitive of its own.
        if b.interface.geometry.output_corners > 1 {
            self.set_next_flags(b, 0);
        }
        let emitted = b.with_word(Op::IAdd, number, 1);
        b.store_variable(self.progress, EMITTED, Value::NONE, emitted);
    }

    #[inline(never)]
    fn end(&self, b: &mut Builder) {
        let (own, emitted) = (self.chain.own_vertex.read(b), b.load_variable(self.progress, EMITTED, Value::NONE));
        let has_no_vertex = b.binary(Op::UGe, own, emitted);
        b.emit(Inst::new(Op::Demote, [has_no_vertex]));
        for kept in self.words.iter() {
            let Some(output) = kept.output else { continue };
            let value = match kept.constant {
                Some(bits) => b.word(bits),
                None => b.load_variable(kept.variable, 0, Value::NONE),
            };
            b.emit(output.with_args([value, Value::NONE, Value::NONE]));
        }
        // As in Mesa, a killed lane carries no strip on.
        let (flags, no_strip) =
            (b.load_variable(self.progress, OWN_FLAGS, Value::NONE), b.word(self.chain.starts_strip));
        let flags = b.select(has_no_vertex, no_strip, flags);
        b.emit(Inst::new(Op::Output, [flags]).with_io(IoAddress { slot: self.chain.flags_slot, component: 0 }));
    }
}
