//! Any series of builder calls. Most operands have the right type, so that most records compile; those must be contained.

use anyhow::Result;
use kshade::Request;
use kshade::api::{Stage, slot};
use kshade::builder::{self, AtomicOp, CALL_BYTES, Conversion, Op, SystemValue, Value};
use kshade::ffi::*;

use crate::choices::Choices;
use crate::{checked, containment, settings};

const MAX_STEPS: usize = 60;
/// The coordinates of each `Shape`.
const COORDINATES: [u32; 7] = [1, 2, 3, 3, 3, 2, 1];
const MULTISAMPLED: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Words(u32),
    Bool,
    /// Its width, and whether it may be written.
    Memory(u32, bool),
    Variable(u32),
    Texture(u32),
    Image(u32),
}

struct Session<'c, 'b> {
    choices: &'c mut Choices<'b>,
    b: *mut CBuilder,
    stage: Stage,
    /// One choice in so many is any number or any value.
    care: usize,
    values: Vec<(Type, Value)>,
    /// For each open construct: whether it is a loop, and how many values there were before it.
    open: Vec<(bool, usize)>,
    bindings: u32,
}

pub fn check(choices: &mut Choices) -> Result<()> {
    let (mut request, record) = choose(choices);
    request.source.bytes = &record;
    containment::check_request(request)
}

pub fn describe(choices: &mut Choices) -> String {
    let (mut request, record) = choose(choices);
    request.source.bytes = &record;
    checked::describe(&containment::confined(request))
}

fn choose<'a>(choices: &mut Choices) -> (Request<'a>, Vec<u8>) {
    let request = settings::plain_request(choices);
    let (stage, care) =
        (choices.pick(&[Stage::Compute, Stage::Fragment, Stage::Vertex]), choices.pick(&[0, 0, 200, 20]));
    let (skew, calls) = (choices.below(8), if choices.one_in(16) { choices.below(40) } else { 32 * MAX_STEPS });
    let mut buffer = vec![0xa5u8; skew + calls * CALL_BYTES + choices.below(CALL_BYTES)];
    let flips: Vec<_> =
        (0..choices.below(24).saturating_sub(20)).map(|_| (choices.bits() as usize, choices.byte())).collect();
    // SAFETY: the builder's buffer outlives it, and the source lies in that buffer.
    let mut record = unsafe {
        let mut builder = kshade_begin(buffer[skew..].as_mut_ptr().cast(), buffer.len() - skew, stage as u32);
        Session { choices, b: &mut builder, stage, care, values: Vec::new(), open: Vec::new(), bindings: 0 }.run();
        let source = kshade_finish(&mut builder);
        std::slice::from_raw_parts(source.bytes.cast::<u8>(), source.length).to_vec()
    };
    // A record may also come from elsewhere.
    let length = record.len();
    flips.into_iter().for_each(|(at, bits)| record[at % length] ^= bits);
    (request, record)
}

/// Calls a builder function. Any arguments are sound: only the builder must be valid.
macro_rules! call {
    ($session:ident.$function:ident($($argument:expr),*)) => {
        // SAFETY: `choose` keeps the builder and its buffer for the whole session.
        unsafe { $function($session.b, $($argument),*) }
    };
}

fn within(op: u32, ranges: &[(Op, Op)]) -> bool {
    ranges.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&op))
}

impl Session<'_, '_> {
    fn run(&mut self) {
        if self.stage == Stage::Compute {
            let [x, y, z] = [9, 3, 2].map(|most| self.number(1, most));
            call!(self.kshade_workgroup_size(x, y, z));
        }
        self.source();
        for _ in 0..MAX_STEPS {
            match self.choices.below(19) {
                _ if self.choices.is_empty() => break,
                0..5 => self.arithmetic(),
                5 => self.source(),
                6 | 7 => self.declare(),
                8..12 => self.access(),
                12..15 => self.control(),
                15 | 16 => self.other_types(),
                17 => self.subgroup(),
                _ => self.result(),
            }
        }
        while !self.open.is_empty() {
            self.close();
        }
        self.result();
    }

    fn is_careless(&mut self) -> bool {
        self.care != 0 && self.choices.one_in(self.care)
    }

    fn number(&mut self, least: u32, most: u32) -> u32 {
        if self.is_careless() { self.choices.word() } else { least + self.choices.up_to(most - least) }
    }

    /// A recent value that suits.
    fn find(&mut self, suits: impl Fn(Type) -> bool) -> Option<(Type, Value)> {
        let (any, back) = (self.is_careless(), self.choices.pick(&[0, 0, 1, 2, 5, 11]));
        let mut suited = self.values.iter().rev().filter(|value| any || suits(value.0));
        suited.clone().nth(back).or(suited.next()).copied()
    }

    fn words(&mut self, width: u32) -> Value {
        if let Some((_, value)) = self.find(|ty| ty == Type::Words(width)).filter(|_| !self.choices.one_in(6)) {
            return value;
        }
        match (width, self.find(|ty| matches!(ty, Type::Words(2..)))) {
            (2..=4, _) => call!(self.kshade_join(self.words(width - 1), self.words(1))),
            (_, Some((_, vector))) if self.choices.one_in(2) => call!(self.kshade_component(vector, self.number(0, 1))),
            _ if self.choices.one_in(4) => {
                call!(self.kshade_ratio(self.choices.word() as i32, self.number(1, 9) as i32))
            }
            _ => call!(self.kshade_word(self.choices.word())),
        }
    }

    fn condition(&mut self) -> Value {
        match self.find(|ty| ty == Type::Bool).filter(|_| self.choices.one_in(2)) {
            Some((_, value)) => value,
            None if self.choices.one_in(8) => call!(self.kshade_boolean(self.choices.one_in(2))),
            None => {
                call!(self.kshade_binary(self.number(Op::Ieq as u32, Op::Uge as u32), self.words(1), self.words(1)))
            }
        }
    }

    fn arithmetic(&mut self) {
        use Op::*;
        let last = if self.stage == Stage::Fragment { Ddy } else { Select };
        let (first, last) = if self.choices.one_in(10) { (Udot4, MixedDot2) } else { (Fadd, last) };
        let (op, width) = (self.number(first as u32, last as u32), self.choices.pick(&[1, 1, 1, 2, 4]));
        let is_test = within(op, &[(Flt, Fne), (Ieq, Uge)]);
        let width = if is_test { 1 } else { width };
        let operands = [width, width, 1].map(|width| self.words(width));
        let value = self.apply(op, operands);
        self.values.push((if is_test { Type::Bool } else { Type::Words(width) }, value));
        if self.choices.one_in(16) {
            call!(self.kshade_exact(self.choices.one_in(2)));
        }
    }

    /// `op` on as many of the operands as it takes.
    fn apply(&mut self, op: u32, [x, y, z]: [Value; 3]) -> Value {
        use Op::*;
        let within = |ranges: &[(Op, Op)]| within(op, ranges);
        if op == Select as u32 {
            call!(self.kshade_ternary(op, self.condition(), x, y))
        } else if within(&[(Fmad, Fmad), (UbitField, IbitField), (Udot4, MixedDot2)]) {
            call!(self.kshade_ternary(op, x, y, z))
        } else if within(&[(Fneg, Cos), (FloatToInt, HalfToFloat), (Iabs, Iabs), (BitCount, FindMsb), (Not, Ddy)]) {
            call!(self.kshade_unary(op, x))
        } else {
            call!(self.kshade_binary(op, x, y))
        }
    }

    /// Takes words to another type, through arithmetic, other lanes and memory, and back.
    fn other_types(&mut self) {
        use Op::{And, Fadd, Iadd, Ishr, Select, Shl, Sqrt, Umax};
        use {Conversion::*, builder::Type::*};
        let (ty, width) = (self.choices.pick(&[Bits8, Bits16, Bits64]), self.choices.pick(&[1, 1, 2, 3]));
        let is_float = ty != Bits8 && self.choices.one_in(3);
        let (there, back) = match is_float {
            true => {
                self.choices.pick(&[(FloatToFloat, FloatToFloat), (IntToFloat, FloatToInt), (UintToFloat, FloatToUint)])
            }
            false => self.choices.pick(&[(UintToUint, IntToInt), (IntToInt, UintToFloat), (FloatToInt, UintToUint)]),
        };
        let (element, ty) = (self.number(ty.times(width), ty.times(width)), self.number(ty as u32, ty as u32));
        let [x, mut y, z] =
            [width, width, 1].map(|width| call!(self.kshade_convert(there as u32, ty, self.words(width))));
        if self.choices.one_in(3) {
            y = call!(self.kshade_constant(ty, u64::from(self.choices.word()) << 32 | u64::from(self.choices.word())));
        }
        let (first, last) =
            if is_float { (Fadd, Sqrt) } else { self.choices.pick(&[(Iadd, Umax), (Shl, Ishr), (And, Select)]) };
        let (op, y) = (self.number(first as u32, last as u32), if first == Shl { self.words(1) } else { y });
        let mut value = self.apply(op, [x, y, z]);
        self.bindings += 1;
        let place = match self.choices.below(6) {
            0 => Some(call!(self.kshade_storage_buffer(0, self.bindings, element))),
            1 => Some(call!(self.kshade_array(element, self.number(1, 20)))),
            2 if self.stage == Stage::Compute => Some(call!(self.kshade_shared(element, self.number(1, 20)))),
            _ => None,
        };
        if let Some(place) = place {
            call!(self.kshade_store(place, self.words(1), value));
            value = call!(self.kshade_load(place, self.words(1)));
        } else if self.choices.one_in(3) {
            value = self.across_lanes(value, if is_float { Fadd } else { Iadd });
        }
        let words = call!(self.kshade_convert(self.number(back as u32, back as u32), Bits32 as u32, value));
        self.values.push((Type::Words(width), words));
        if self.choices.one_in(4) {
            let halves = call!(self.kshade_convert(Bitcast as u32, Bits16 as u32, self.words(2)));
            let words = call!(self.kshade_convert(UintToUint as u32, Bits32 as u32, halves));
            self.values.push((Type::Words(4), words));
        }
    }

    fn across_lanes(&mut self, value: Value, op: Op) -> Value {
        let (op, cluster) = (self.number(op as u32, op as u32), self.choices.pick(&[0, 0, 1, 4, 16, 256]));
        match self.choices.below(5) {
            0 | 1 => call!(self.kshade_shuffle(self.number(0, 3), value, self.words(1), self.number(cluster, cluster))),
            2 => call!(self.kshade_reduce(op, value, self.number(cluster, cluster))),
            3 => call!(self.kshade_scan(op, value, self.choices.one_in(2))),
            _ => call!(self.kshade_unary(Op::ReadFirst as u32, value)),
        }
    }

    fn subgroup(&mut self) {
        use {Op::*, SystemValue::*};
        let given = match self.choices.below(8) {
            0 => (Type::Words(4), call!(self.kshade_ballot(self.condition()))),
            1 => (Type::Bool, call!(self.kshade_elect())),
            2 => (Type::Bool, call!(self.kshade_unary(self.number(Any as u32, All as u32), self.condition()))),
            3 => (Type::Words(1), call!(self.kshade_system(self.number(LaneId as u32, SubgroupSize as u32)))),
            4 => {
                let (condition, op) = (self.condition(), self.choices.pick(&[And, Or, Xor]));
                (Type::Bool, self.across_lanes(condition, op))
            }
            _ => {
                let (word, op) = (self.words(1), self.choices.pick(&[Iadd, Imul, Imin, Umax, Xor, Fadd, Fmul, Fmin]));
                (Type::Words(1), self.across_lanes(word, op))
            }
        };
        self.values.push(given);
    }

    /// A value that the compiler cannot know.
    fn source(&mut self) {
        use SystemValue::*;
        let (slot, width) = (self.number(0, 3), self.number(1, 4));
        let (which, ty) = match self.stage {
            Stage::Compute => (self.choices.pick(&[GlobalId, LocalId, GroupId, GroupCount]), Type::Words(3)),
            _ if !self.choices.one_in(3) => {
                let input = call!(self.kshade_input(slot, width, slot));
                return self.values.push((Type::Words(width), input));
            }
            Stage::Vertex => (self.choices.pick(&[VertexIndex, InstanceIndex]), Type::Words(1)),
            _ => {
                self.choices.pick(&[(FragCoord, Type::Words(4)), (FrontFacing, Type::Bool), (SampleId, Type::Words(1))])
            }
        };
        let value = call!(self.kshade_system(self.number(which as u32, which as u32)));
        self.values.push((ty, value));
    }

    fn result(&mut self) {
        if self.stage == Stage::Compute {
            let buffer = call!(self.kshade_storage_buffer(1, 0, 1));
            return call!(self.kshade_store(buffer, self.words(1), self.words(1)));
        }
        let (slot, width) = match self.stage {
            Stage::Vertex => self.choices.pick(&[
                (slot::POSITION, 4),
                (0, 4),
                (1, 2),
                (slot::POINT_SIZE, 1),
                (slot::CLIP_DISTANCE, 2),
            ]),
            _ => self.choices.pick(&[(slot::COLOR_TARGET, 4), (slot::COLOR_TARGET + 2, 1), (slot::DEPTH, 1)]),
        };
        call!(self.kshade_output(self.number(slot, slot), self.words(width)));
    }

    fn declare(&mut self) {
        self.bindings += 1;
        let (width, length, shape) = (self.number(1, 4), self.number(1, 40), self.number(0, 6));
        let (binding, integer) = (self.number(self.bindings, self.bindings), self.choices.one_in(2));
        let declared = match self.choices.below(10) {
            0 | 1 => (Type::Variable(width), call!(self.kshade_variable(self.words(width)))),
            2 if self.stage == Stage::Compute => (Type::Memory(width, true), call!(self.kshade_shared(width, length))),
            3 => (Type::Memory(width, false), call!(self.kshade_push_constants(width, length))),
            4 => (Type::Memory(width, false), call!(self.kshade_uniform_buffer(0, binding, width, length))),
            5 => (Type::Memory(width, true), call!(self.kshade_storage_buffer(0, binding, width))),
            6 => (Type::Texture(shape), call!(self.kshade_texture(0, binding, shape, integer))),
            7 => (Type::Image(shape % 4), call!(self.kshade_storage_image(0, binding, shape % 4, true))),
            8 if self.is_careless() => (Type::Memory(width, true), call!(self.kshade_pointer(self.words(2), width))),
            _ => (Type::Memory(width, true), call!(self.kshade_array(width, length))),
        };
        self.values.push(declared);
    }

    fn access(&mut self) {
        let Some((ty, place)) = self.find(|ty| !matches!(ty, Type::Words(_) | Type::Bool)) else {
            return self.declare();
        };
        let (axes, width, is_writable) = match ty {
            Type::Memory(width, is_writable) => (1, width, is_writable),
            Type::Texture(shape) | Type::Image(shape) => (COORDINATES[shape as usize % 7], 4, ty == Type::Image(shape)),
            Type::Variable(width) if self.choices.one_in(2) => return call!(self.kshade_set(place, self.words(width))),
            Type::Variable(width) | Type::Words(width) => {
                return self.values.push((Type::Words(width), call!(self.kshade_get(place))));
            }
            Type::Bool => return,
        };
        let index = self.words(axes);
        let (width, value) = match (self.choices.below(12), ty) {
            (0..5, _) if is_writable => return call!(self.kshade_store(place, index, self.words(width))),
            (5, Type::Image(_) | Type::Memory(1, true)) => {
                let last = if matches!(ty, Type::Image(_)) { AtomicOp::Exchange } else { AtomicOp::Fmax };
                (1, call!(self.kshade_atomic(self.number(0, last as u32), place, index, self.words(1))))
            }
            (6, Type::Image(_)) => (1, call!(self.kshade_compare_exchange(place, index, self.words(1), self.words(1)))),
            (7, _) => (1, call!(self.kshade_component(kshade_size(self.b, place), 0))),
            (0..3, Type::Texture(..MULTISAMPLED)) if self.stage == Stage::Fragment => {
                (4, call!(self.kshade_sample(place, kshade_sampler(self.b, 1, 1), index)))
            }
            (0..6, Type::Texture(..MULTISAMPLED)) => {
                (4, call!(self.kshade_sample_level(place, kshade_sampler(self.b, 1, 1), index, self.words(1))))
            }
            (_, Type::Texture(..=MULTISAMPLED)) => (4, call!(self.kshade_fetch(place, index, self.words(1)))),
            _ => (width, call!(self.kshade_load(place, index))),
        };
        self.values.push((Type::Words(width), value));
    }

    fn control(&mut self) {
        let is_in_loop = self.open.iter().any(|&(is_loop, _)| is_loop) || self.is_careless();
        match self.choices.below(12) {
            0..3 => {
                call!(self.kshade_begin_if(self.condition()));
                self.open.push((false, self.values.len()));
            }
            3 | 4 => {
                call!(self.kshade_begin_loop());
                self.open.push((true, self.values.len()));
            }
            5 | 6 if is_in_loop => call!(self.kshade_break_if(self.condition())),
            7 if is_in_loop => call!(self.kshade_continue_if(self.condition())),
            8 if self.stage == Stage::Fragment => call!(self.kshade_discard_if(self.condition())),
            8 if self.stage == Stage::Compute => call!(self.kshade_barrier()),
            9 if self.choices.one_in(3) => call!(self.kshade_return_if(self.condition())),
            _ => self.close(),
        }
    }

    fn close(&mut self) {
        let Some((is_loop, values)) = self.open.pop() else { return };
        if !self.is_careless() {
            self.values.truncate(values);
        }
        if is_loop != self.is_careless() {
            return call!(self.kshade_end_loop());
        }
        if self.choices.one_in(3) {
            call!(self.kshade_begin_else());
            self.access();
            self.values.truncate(values);
        }
        call!(self.kshade_end_if());
    }
}
