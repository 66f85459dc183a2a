//! Arithmetic and logic on words, on the scalar or the vector unit.

use super::opcodes::{THREE_OPERAND_FORMS, scalar_opcode, vector_opcode};
use super::*;
use crate::back::select::Product;
use crate::ir::FloatModes;

/// How far back to look for the instruction that can take a clamp or an output multiplier.
const PATCH_DISTANCE: u32 = 24;

/// A sum that has taken in a product.
#[derive(Clone, Copy)]
pub(super) struct MultiplyAdd {
    /// The two factors and the addend.
    pub operands: [Value; 3],
    pub negates_product: bool,
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn alu(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        match self.shader.program.working_type(ir) {
            _ if ir.ty() == Type::Bool => self.boolean(at, ir),
            Type::Word | Type::Bool => self.word_alu(at, ir),
            Type::Byte | Type::Half | Type::HalfPair => self.narrow_alu(at, ir),
            Type::Double => self.int64_alu(at, ir),
        }
    }

    /// It also serves for logic on anything narrower.
    pub(super) fn word_alu(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        if self.is_scalar(at) {
            return self.scalar_alu(ir);
        }
        if let Some(fused) = self.fuse(ir) {
            return fused;
        }
        match vector_opcode(ir.op) {
            Some(opcode) => self.vector_alu(opcode, ir.op, self.shader.program.operands(ir)),
            None if matches!(ir.op, ir::dot_ops!()) => self.dot(ir),
            None => self.vector_sequence(ir),
        }
    }

    fn scalar_alu(&mut self, ir: &ir::Inst) -> Operand {
        let [a, b, c] = ir.args;
        let opcode = scalar_opcode(ir.op).unwrap_or_else(|| self.cannot_select());
        if ir.op == Op::Select {
            let [then, otherwise] = self.scalar_sources([b, c]);
            let inverted = self.set_scc(a);
            return self.salu(opcode, &if inverted { [otherwise, then] } else { [then, otherwise] });
        }
        if ir.op == Op::IAdd {
            let (term, addend) = if self.shader.program[b].op == Op::Shl { (b, a) } else { (a, b) };
            let addend = self.scalar_source(addend);
            return self.scalar_sum(term, addend);
        }
        let first = self.scalar_source(a);
        if b.is_none() {
            return self.salu(opcode, &[first]);
        }
        let second = self.scalar_source(b);
        self.salu(opcode, &[first, second])
    }

    /// The sum takes in a shift by one to four bits, and so need not wait for it.
    pub(super) fn scalar_sum(&mut self, term: Value, addend: Operand) -> Operand {
        let (program, inst) = (&self.shader.program, &self.shader.program[term]);
        let (opcode, term) = match (inst.op == Op::Shl).then(|| program.constant(inst.args[1])).flatten() {
            Some(bits @ 1..=4) => (SHIFTED_SUMS[bits - 1], inst.args[0]),
            _ => (S_ADD, term),
        };
        let term = self.scalar_source(term);
        self.salu(opcode, &[term, addend])
    }

    pub(super) fn cannot_select(&self) -> Opcode {
        self.shader.cx.internal("an operation has no instruction");
        S_NOP
    }

    /// The sources for an op, with modifiers if it takes floats.
    pub(super) fn source_for(&mut self, op: Op, value: Value) -> Operand {
        if op.is(ir::Traits::FLOAT) { self.float_source(value) } else { self.vector_source(value) }
    }

    /// The count of a shift of `ty`, for a vector instruction.
    pub(super) fn shift_count(&mut self, count: Value, ty: Type) -> Operand {
        match self.shader.program.constant(count) {
            Some(bits) => Operand::constant(bits & (ty.bits() - 1)),
            None => self.vgpr(count),
        }
    }

    fn vector_alu(&mut self, opcode: Opcode, op: Op, values: &[Value]) -> Operand {
        let mut sources = [Operand::NONE; 3];
        for (source, &value) in sources.iter_mut().zip(values) {
            *source = self.source_for(op, value);
        }
        match sources {
            [a, b, c] if opcode == V_FMA => self.fma(a, b, c),
            _ => self.valu(opcode, sources.get(..values.len()).unwrap_or_default()),
        }
    }

    /// The short form adds into its destination.
    fn fma(&mut self, a: Operand, b: Operand, addend: Operand) -> Operand {
        self.valu(V_FMA, &[a, b, addend.with(Constraints::HINT)])
    }

    fn vector_sequence(&mut self, ir: &ir::Inst) -> Operand {
        let [a, b, c] = ir.args;
        if ir.op == Op::Select {
            let (mask, inverted) = self.mask_of(a);
            // The modifiers of a select act on the sign of a word.
            let is_word = ir.ty() == Type::Word;
            let [then, otherwise] =
                [b, c].map(|arm| if is_word { self.float_source(arm) } else { self.vector_source(arm) });
            let mask = if mask.temp().is_some() { mask } else { self.mask_op(S_MOV, &[mask]) };
            return self.valu(V_CNDMASK, &if inverted { [then, otherwise, mask] } else { [otherwise, then, mask] });
        }
        if ir.op == Op::FSat {
            return self.patch_producer(a, Modifiers::CLAMP).unwrap_or_else(|| {
                let value = self.float_source(a);
                self.define(inst(V_ADD_F32, Traits::PURE).modified(Modifiers::CLAMP), VGPR, &[ZERO, value])
            });
        }
        let value = if ir.op == Op::HalfBitsToF { self.vgpr(a) } else { self.source_for(ir.op, a) };
        match ir.op {
            Op::Shl => self.shift(V_LSHLREV, value, b),
            Op::UShr => self.shift(V_LSHRREV, value, b),
            Op::IShr => self.shift(V_ASHRREV, value, b),
            Op::IAbs => {
                let negated = self.valu(V_SUB_U32, &[ZERO, value]);
                self.valu(V_MAX_I32, &[value, negated])
            }
            Op::BitCount => self.valu(V_BCNT, &[value, ZERO]),
            Op::FindMsb => {
                // The count is all ones for zero. Taking 31 from it then stays negative, and the maximum restores it.
                let leading_zeros = self.valu(V_FFBH, &[value]);
                let position = self.valu(V_XOR, &[Operand::constant(31), leading_zeros]);
                self.valu(V_MAX_I32, &[ALL_ONES, position])
            }
            Op::FToHalfBits => {
                // The conversion leaves the high half of its register as it was.
                let half = self.valu(V_CVT_F16_F32, &[value]);
                self.valu_on(V_AND, [Operand::constant(0xffff), half])
            }
            Op::HalfBitsToF => self.valu(V_CVT_F32_F16, &[value]),
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    fn shift(&mut self, opcode: Opcode, value: Operand, count: Value) -> Operand {
        let count = self.shift_count(count, Type::Word);
        self.valu(opcode, &[count, value])
    }

    /// The instruction of `value`, if its work can be done by its one consumer instead.
    fn absorbable(&self, value: Value, op: Op) -> Option<ir::Inst> {
        let ir = self.shader.program[value];
        (ir.op == op && self.shader.has_one_use(value) && !self.is_scalar(value) && !ir.is_exact()).then_some(ir)
    }

    /// Selects `ir` together with one of its operands, where an instruction does both.
    fn fuse(&mut self, ir: &ir::Inst) -> Option<Operand> {
        if self.shader.analysis.live_ops.contains(Op::FConvert)
            && let Some(mixed) = self.mixed_multiply_add(ir)
        {
            return Some(mixed);
        }
        let [a, b, _] = ir.args;
        match ir.op {
            Op::FAdd => return self.fuse_add(ir),
            // The hardware ignores the output multiplier where it keeps denormals.
            Op::FMul if self.survey.float_modes.contains(FloatModes::KEEPS_WORD_DENORMALS) => return None,
            Op::FMul if !ir.is_exact() && !self.shader.program[a].is_exact() => {
                let multiplier = match f32::from_bits(self.shader.program.constant(b)?) {
                    2.0 => Modifiers::TIMES_2,
                    4.0 => Modifiers::TIMES_4,
                    0.5 => Modifiers::HALVED,
                    _ => return None,
                };
                return self.patch_producer(a, multiplier);
            }
            _ => {}
        }
        let orders = if ir.op.is(ir::Traits::COMMUTES) { 2 } else { 1 };
        for &(_, inner_op, opcode) in THREE_OPERAND_FORMS.iter().filter(|form| form.0 == ir.op) {
            for (inner, other) in [(a, b), (b, a)].into_iter().take(orders) {
                if let Some(inner) = self.absorbable(inner, inner_op).filter(|_| self.is_plain(inner)) {
                    return Some(self.vector_alu(opcode, ir.op, &[inner.args[0], inner.args[1], other]));
                }
            }
        }
        None
    }

    /// Whether `value` was selected as a two-source instruction, rather than fused with an operand of its own.
    fn is_plain(&self, value: Value) -> bool {
        self.producer(value).is_some_and(|at| {
            let inst = &self.function.insts[at];
            Opcode::of(inst).format() == Format::Vop2 && inst.modifiers == 0
        })
    }

    /// `sum` with the product that it alone uses, if it has one and neither must round as written.
    pub(super) fn multiply_add(&self, sum: &ir::Inst) -> Option<MultiplyAdd> {
        let [a, b, _] = sum.args;
        [(a, b), (b, a)].into_iter().filter(|_| !sum.is_exact()).find_map(|(term, addend)| {
            let Product { value, is_negated, is_private } = Product::behind(self.shader, term)?;
            let [x, y, _] = self.absorbable(value, Op::FMul)?.args;
            // A product that became its operand's output multiplier costs nothing already.
            let is_own = self.values[x] != self.values[value];
            (is_private && is_own).then_some(MultiplyAdd { operands: [x, y, addend], negates_product: is_negated })
        })
    }

    fn fuse_add(&mut self, ir: &ir::Inst) -> Option<Operand> {
        if let Some(MultiplyAdd { operands, negates_product }) = self.multiply_add(ir) {
            let [mut x, y, addend] = operands.map(|value| self.float_source(value));
            if negates_product {
                x.constraints ^= NEGATED;
            }
            return Some(self.fma(x, y, addend));
        }
        let [a, b, _] = ir.args;
        // A subtraction keeps the short encoding that a negated source would lose.
        let negation = |value| Some(self.strip_modifiers(value)).filter(|&(_, modifiers)| modifiers == NEGATED);
        let (minuend, subtrahend) = negation(b).map(|b| (a, b.0)).or(negation(a).map(|a| (b, a.0)))?;
        Some(self.vector_alu(V_SUB_F32, Op::FAdd, &[minuend, subtrahend]))
    }

    /// The position of the instruction that defines `value`, if it is near.
    fn producer(&self, value: Value) -> Option<u32> {
        let (function, temp) = (&*self.function, self.values[value].temp()?);
        let at = function.temps[temp].position;
        let is_defined_there = function.defs(function.insts.get(at)?).first()?.temp() == Some(temp);
        (is_defined_there && function.insts.len() - at <= PATCH_DISTANCE).then_some(at)
    }

    /// The same, if nothing else needs its result as it is. These ops share their operand's register, so that may be.
    pub(super) fn sole_producer(&self, value: Value) -> Option<u32> {
        let is_shared = matches!(self.shader.program[value].op, Op::Truncate | Op::High | Op::Bitcast | Op::ZeroExtend);
        self.producer(value).filter(|_| self.shader.has_one_use(value) && !is_shared)
    }

    /// Makes the instruction behind `value` scale or clamp its result, if it can.
    pub(super) fn patch_producer(&mut self, value: Value, modifier: Modifiers) -> Option<Operand> {
        let at = self.sole_producer(value)?;
        let producer = &mut self.function.insts[at];
        // The clamp comes after the multiplier.
        let (ability, compatible) = match modifier {
            Modifiers::CLAMP => (Properties::CLAMPS, Modifiers::HALVED | Modifiers::CLAMP),
            _ => (Properties::SCALES, Modifiers::empty()),
        };
        (Opcode::of(producer).is(ability) && compatible.contains(modifiers(producer))).then(|| {
            producer.modifiers |= modifier.bits();
            self.values[value]
        })
    }
}
