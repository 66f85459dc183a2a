//! The instruction stream, which each pass writes anew.

use super::{ImageOperands, Inst, Known, Op, OpSet, Traits, Type, Value};
use crate::api::Origin;
use crate::arena::{Context, Position, Runs, Table, Vec};

pub struct Program<'a> {
    pub insts: Table<'a, Value, Inst>,
    /// What is known of each value.
    pub(super) facts: Table<'a, Value, Known>,
    /// The operands of the ops that take a list.
    pub pool: Vec<'a, Value>,
    /// The ops that occur, dead or alive, so that a pass with nothing to do costs nothing.
    pub ops: OpSet,
    /// Some value, dead or alive, is neither a word nor a boolean.
    pub has_other_widths: bool,
    /// Reads of inputs that a later arm of the same outermost construct repeats. The next copy puts them before it.
    pub repeated_inputs: Vec<'a, Value>,
    /// Where each instruction came from, if there is to be a source map.
    pub origins: Runs<'a, Origin>,
}

impl<'a> Program<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self::with_capacity(cx, 0)
    }

    #[inline]
    pub(super) fn with_capacity(cx: &'a Context<'a>, instructions: u32) -> Self {
        Self {
            facts: Table::with_capacity(cx, instructions),
            insts: Table::with_capacity(cx, instructions),
            pool: Vec::new(cx),
            ops: OpSet::EMPTY,
            has_other_widths: false,
            repeated_inputs: Vec::new(cx),
            origins: Runs::new(cx),
        }
    }

    /// Puts another program after this one. Both must name the same resources and variables.
    pub fn append(&mut self, more: &Program) {
        let (first_value, first_in_pool) = (self.insts.len(), self.pool.len());
        let moved = |value: Value| if value.is_some() { Value(value.0 + first_value) } else { value };
        for &value in more.pool.iter() {
            self.pool.push(moved(value));
        }
        for inst in more.insts.iter() {
            let [start, len, _] = inst.args;
            let args = if inst.op.is(Traits::LIST) {
                [Value(start.0 + first_in_pool), len, Value::NONE]
            } else {
                inst.args.map(moved)
            };
            let inst = if inst.op.is(Traits::MARKER) { inst.linked_to(moved(inst.arm_end())) } else { *inst };
            self.insts.push(inst.with_args(args));
        }
        if more.origins.is_kept() {
            more.origins.iter().for_each(|(first, origin)| self.origins.set_from(first + first_value, origin));
        }
        self.facts.extend_from_slice(&more.facts);
        self.ops = self.ops.union(more.ops);
        self.has_other_widths |= more.has_other_widths;
    }

    /// Adds the instruction at `at` again, with what `replace` makes of each operand that is present.
    pub fn repeat(&mut self, at: Value, replace: impl Fn(Value) -> Value) -> Value {
        let (inst, replace) = (self[at], |operand: Value| if operand.is_some() { replace(operand) } else { operand });
        let [start, len, _] = inst.args;
        let args = if inst.op.is(Traits::LIST) {
            let first = self.pool.len();
            (start.0..start.0.wrapping_add(len.0)).for_each(|index| _ = self.pool.push(replace(self.pool[index])));
            [Value(first), len, Value::NONE]
        } else {
            inst.args.map(replace)
        };
        if self.origins.is_kept() {
            self.origins.set_from(self.insts.len(), self.origins.at(at.0));
        }
        self.facts.push(self.known(at));
        self.insts.push(inst.with_args(args))
    }

    /// The origin of the instruction at `at`, which errors name from now on. `NONE` has no origin.
    pub fn visit(&self, cx: &Context, at: Value) -> Origin {
        let origin = if at.is_some() { self.origins.at(at.0) } else { Origin::default() };
        cx.set_position(if origin.in_previous == 0 { origin.position } else { Position::default() });
        origin
    }

    /// The operands of `inst`, absent ones included.
    #[inline]
    pub fn operands<'i>(&'i self, inst: &'i Inst) -> &'i [Value] {
        if inst.op.is(Traits::LIST) {
            let [start, len, _] = inst.args;
            self.pool.slice(start.0..start.0.wrapping_add(len.0))
        } else {
            inst.args.get(..inst.op.arity() as usize).unwrap_or_default()
        }
    }

    /// The operands of the instruction at `at` that are present.
    #[inline]
    pub fn uses(&self, at: Value) -> impl Iterator<Item = Value> {
        self.operands(&self[at]).iter().copied().filter(|operand| operand.is_some())
    }

    pub fn atomic_operands(&self, inst: &Inst) -> super::AtomicOperands {
        let [address, descriptor, value, comparand] =
            core::array::from_fn(|place| self.operands(inst).get(place).copied().unwrap_or_default());
        super::AtomicOperands { address, descriptor, value, comparand }
    }

    pub fn image_operands(&self, inst: &Inst) -> ImageOperands {
        ImageOperands::from_list(self.operands(inst))
    }

    /// The bits of `value`, if it is present and a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u32> {
        self.insts.get(value)?.constant()
    }

    /// [`Program::constant`], also of one that needs more than 32 bits.
    pub fn wide_constant(&self, value: Value) -> Option<u64> {
        let inst = self.insts.get(value)?;
        if inst.op != Op::Pack {
            return inst.constant().map(u64::from);
        }
        let [low, high] = [self.constant(inst.args[0])?, self.constant(inst.args[1])?].map(u64::from);
        Some(high << (inst.ty().bits() / 2) | low)
    }

    /// The number that a constant word or half stands for as a float.
    pub fn float_constant(&self, value: Value) -> Option<f32> {
        let bits = self.constant(value)?;
        match self[value].ty() {
            Type::Word => Some(f32::from_bits(bits)),
            Type::Half => Some(super::eval::from_half(bits)),
            Type::Bool | Type::Byte | Type::Double | Type::HalfPair => None,
        }
    }

    /// The type of an instruction's first operand, which a test, a conversion or a width op does not share. A word if
    /// it has none.
    #[inline]
    pub fn operand_type(&self, inst: &Inst) -> Type {
        self.operands(inst).first().and_then(|&operand| self.insts.get(operand)).map_or(Type::Word, Inst::ty)
    }

    /// Whether an instruction takes and gives only words and booleans.
    #[inline]
    pub fn is_basic(&self, inst: &Inst) -> bool {
        inst.has_basic_type() && (!self.has_other_widths || self.operand_type(inst).is_basic())
    }

    /// Whether an instruction computes on 64-bit floats, or converts to or from them.
    pub fn is_float64(&self, inst: &Inst) -> bool {
        inst.op.is_float64(inst.ty(), self.operand_type(inst))
    }

    /// The type that an instruction works on: its result's, unless only its operand is of another width than a word.
    #[inline]
    pub fn working_type(&self, inst: &Inst) -> Type {
        if inst.has_basic_type() && !self.is_basic(inst) { self.operand_type(inst) } else { inst.ty() }
    }

    /// The phis that follow an `EndIf`, a `Loop` or an `EndLoop`.
    pub fn phis(&self, marker: Value) -> impl Iterator<Item = Value> {
        (marker.next().0..self.insts.len()).map(Value).take_while(|&at| self[at].op.is(Traits::PHI))
    }

    /// Whether the loop that ends at `end` can go round, rather than only being left by jumps.
    pub fn repeats(&self, end: Value) -> bool {
        let last = &self[Value(end.0.wrapping_sub(1))];
        last.op != Op::BreakIf || self.constant(last.condition()) != Some(1)
    }

    /// Whether a `LoopPhi` never leaves its first value.
    pub fn is_idle_phi(&self, phi: Value) -> bool {
        let [first, again, _] = self[phi].args;
        again == phi || again == first
    }

    /// Whether there is any `If` or loop, dead or alive.
    pub fn has_control_flow(&self) -> bool {
        self.ops.contains(Op::EndIf) || self.ops.contains(Op::EndLoop)
    }

    /// Whether the instruction at `at` reads the other lanes of its quad.
    pub fn takes_derivatives(&self, at: Value) -> bool {
        let inst = &self[at];
        match inst.op {
            Op::DdxCoarse | Op::DdyCoarse | Op::DdxFine | Op::DdyFine | Op::QuadSwizzle | Op::QueryLod => true,
            Op::Interpolate => inst.is_interpolated_at_offset(),
            Op::Sample => {
                let has = |place: u32| self.operands(inst).get(place as usize).is_some_and(|value| value.is_some());
                !has(ImageOperands::LOD) && !has(ImageOperands::DDX)
            }
            _ => false,
        }
    }
}

impl core::ops::Index<Value> for Program<'_> {
    type Output = Inst;

    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, at: Value) -> &Inst {
        &self.insts[at]
    }
}
