//! Arithmetic and logic on words, on the scalar or the vector unit.

use super::opcodes::{THREE_OPERAND_FORMS, scalar_opcode, vector_opcode};
use super::*;
use crate::back::select::Product;
use crate::ir::FloatModes;

/// How far back to look for the instruction that can take a clamp or an output multiplier.
const PATCH_DISTANCE: u32 = 24;
/// The same for an instruction whose work its user can do. Its operands then live on in its place.
const FUSE_DISTANCE: u32 = 128;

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
        if ir.op == Op::FindMsb {
            let leading_zeros = self.salu(opcode, &[first]);
            let position = self.salu(S_XOR, &[Operand::constant(31), leading_zeros]);
            return self.salu(S_MAX_I32, &[ALL_ONES, position]);
        } else if b.is_none() {
            return self.salu(opcode, &[first]);
        }
        let second = if c.is_some() { self.field_place(b, c) } else { self.scalar_source(b) };
        let sources = self.make_scalar_sources([first, second]);
        self.salu(opcode, &sources)
    }

    /// The operand of `s_bfe`, which has the width in its high half, and does not take that modulo 32.
    fn field_place(&mut self, offset: Value, width: Value) -> Operand {
        let [offset, width] = [offset, width].map(|value| self.scalar_source(value));
        let width = match (offset.bits(), width.bits()) {
            (Some(offset), Some(width)) => return Operand::constant((offset % 32) | (width % 32) << 16),
            (None, Some(width)) => Operand::constant(width % 32),
            (_, None) => self.salu(S_AND, &[width, Operand::constant(31)]),
        };
        self.salu(S_PACK_LL, &[offset, width])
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

    pub(super) fn vector_alu(&mut self, opcode: Opcode, op: Op, values: &[Value]) -> Operand {
        if !op.is(ir::Traits::FLOAT)
            && opcode.has_short_form()
            && let Some(result) = self.on_parts(opcode, values)
        {
            return result;
        }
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
    pub(super) fn fma(&mut self, a: Operand, b: Operand, addend: Operand) -> Operand {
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
        match ir.op {
            Op::Shl => return self.shift(V_LSHLREV, a, b),
            Op::UShr => return self.shift(V_LSHRREV, a, b),
            Op::IShr => return self.shift(V_ASHRREV, a, b),
            _ => {}
        }
        let value = if ir.op == Op::HalfBitsToF { self.vgpr(a) } else { self.source_for(ir.op, a) };
        match ir.op {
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

    fn shift(&mut self, opcode: Opcode, value: Value, count: Value) -> Operand {
        self.on_parts(opcode, &[count, value]).unwrap_or_else(|| {
            let sources = [self.shift_count(count, Type::Word), self.vector_source(value)];
            self.valu(opcode, &sources)
        })
    }

    /// The instruction of `value`, if its work can be done by its one consumer instead.
    pub(super) fn absorbable(&self, value: Value, op: Op) -> Option<ir::Inst> {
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
            Op::IMul => return self.cheap_product(a, b),
            Op::IAdd if let Some(fused) = self.short_multiply_add(a, b) => return Some(fused),
            Op::IAdd if let Some(sum) = self.add_scalar_shift(a, b).or_else(|| self.add_scalar_shift(b, a)) => {
                return Some(sum);
            }
            Op::Shl if let Some(address) = self.aligned_sum(a, b) => return Some(address),
            Op::Xor if let Some(inserted) = self.insert_field(a, b).or_else(|| self.insert_field(b, a)) => {
                return Some(inserted);
            }
            Op::UToF | Op::IToF => return self.convert_byte(a),
            Op::FMin | Op::IMin | Op::IMax if let Some(median) = self.median(ir) => return Some(median),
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

    /// A shift on the scalar unit is cheap, but cheaper still in the sum that alone uses it, as in an invocation's number.
    fn add_scalar_shift(&mut self, shift: Value, addend: Value) -> Option<Operand> {
        let ir::Inst { op: Op::Shl, args: [value, count, _], .. } = self.shader.program[shift] else { return None };
        let is_sum_free = !matches!(self.shader.program[addend].op, Op::IAdd | Op::Shl | Op::IMul | Op::Const);
        self.sole_producer(shift).filter(|_| self.is_scalar(shift) && is_sum_free && !self.is_scalar(addend))?;
        Some(self.vector_alu(V_LSHL_ADD, Op::IAdd, &[value, count, addend]))
    }

    /// Whether `value` was selected as a two-source instruction, rather than fused with an operand of its own.
    pub(super) fn is_plain(&self, value: Value) -> bool {
        self.producer_within(value, FUSE_DISTANCE).is_some_and(|at| {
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
        if let Some(product) = self.multiply_add(ir) {
            let addend = self.float_source(product.operands[2]);
            return Some(self.add_product(product, addend));
        }
        let [a, b, _] = ir.args;
        // A subtraction keeps the short encoding that a negated source would lose.
        let negation = |value| Some(self.strip_modifiers(value)).filter(|&(_, modifiers)| modifiers == NEGATED);
        let (minuend, subtrahend) = negation(b).map(|b| (a, b.0)).or(negation(a).map(|a| (b, a.0)))?;
        Some(self.vector_alu(V_SUB_F32, Op::FAdd, &[minuend, subtrahend]))
    }

    /// `product` with `addend` in place of its own.
    fn add_product(&mut self, product: MultiplyAdd, addend: Operand) -> Operand {
        let [mut x, y] = [product.operands[0], product.operands[1]].map(|factor| self.float_source(factor));
        if product.negates_product {
            x.constraints ^= NEGATED;
        }
        self.fma(x, y, addend)
    }

    /// A clamp between two constants. Of a NaN the instruction gives the least, as only this order does.
    fn median(&mut self, ir: &ir::Inst) -> Option<Operand> {
        let program = &self.shader.program;
        let (inner_op, opcode) = match ir.op {
            Op::FMin => (Op::FMax, V_MED3_F32),
            Op::IMin => (Op::IMax, V_MED3_I32),
            _ => (Op::IMin, V_MED3_I32),
        };
        let ([value, inner_limit, _], limit) = (self.absorbable(ir.args[0], inner_op)?.args, ir.args[1]);
        let (inner, outer) = (program.constant(inner_limit)?, program.constant(limit)?);
        let is_in_order = match ir.op {
            Op::FMin => {
                f32::from_bits(inner).total_cmp(&f32::from_bits(outer)).is_lt()
                    && program.known(inner_limit).either(program.known(limit)).is_number
            }
            Op::IMin => (inner as i32) < outer as i32,
            _ => (outer as i32) < inner as i32,
        };
        is_in_order.then(|| self.vector_alu(opcode, ir.op, &[value, inner_limit, limit]))
    }

    /// The position of the instruction that defines `value`, if it is near.
    fn producer(&self, value: Value) -> Option<u32> {
        self.producer_within(value, PATCH_DISTANCE)
    }

    /// Beyond [`PATCH_DISTANCE`] it must be in the same block, so that no work goes back into a loop.
    fn producer_within(&self, value: Value, reach: u32) -> Option<u32> {
        let (function, temp) = (&*self.function, self.values[value].temp()?);
        let at = function.temps[temp].position;
        let is_defined_there = function.defs(function.insts.get(at)?).first()?.temp() == Some(temp);
        let reach = if at > self.walk.block_start { reach } else { PATCH_DISTANCE };
        (is_defined_there && function.insts.len() - at <= reach).then_some(at)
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
