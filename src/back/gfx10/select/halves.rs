//! Bytes, halves and pairs of halves.
//!
//! A byte or a half lies in the low bits of a register. A load and `High` clear the other bits; after any other op they
//! mean nothing. A vector instruction can read either half of a source, so it looks through `High` and `Truncate`, and
//! one on pairs through a `Pack` of one word's halves. `v_fma_mix` looks through a conversion too. Those ops are still
//! selected, and die if every user did so.

use super::alu::MultiplyAdd;
use super::opcodes::{half_opcodes, vector_opcode};
use super::*;
use crate::ir::{FloatModes, dot_ops, float_ops, integer_ops, logic_ops, other_ops, word_ops};

const HALF_BITS: u32 = 16;
const BOTH_NEGATED: Constraints = NEGATED.union(HIGH_NEGATED);

impl Selector<'_, '_> {
    /// Arithmetic that takes or gives something narrower than a word, other than a test.
    pub(super) fn narrow_alu(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let ([a, b, _], is_scalar) = (ir.args, self.is_scalar(at));
        match ir.op {
            Op::Truncate | Op::Bitcast => self.register_of(a),
            Op::High if is_scalar => self.scalar_op(S_LSHR, a, HALF_BITS),
            Op::High => {
                let word = self.vgpr(a);
                self.valu(V_LSHRREV, &[Operand::constant(HALF_BITS), word])
            }
            Op::ZeroExtend | Op::SignExtend => self.extend(a, ir.op.is_signed(), is_scalar),
            Op::Pack if is_scalar => {
                let halves = self.scalar_sources([a, b]);
                self.salu(S_PACK_LL, &halves)
            }
            Op::Pack => self.pack([a, b]),
            logic_ops!() => self.word_alu(at, ir),
            Op::FConvert if ir.ty() == Type::Half => self.round_to_half(ir),
            Op::FConvert => self.widen_float(a),
            Op::FToI | Op::FToU | Op::IToF | Op::UToF if ir.ty() != self.shader.program[a].ty() => {
                self.convert_between_widths(ir)
            }
            float_ops!() | integer_ops!() | Op::FToI | Op::FToU | Op::IToF | Op::UToF => self.half_arithmetic(ir),
            Op::FToHalfBits | Op::HalfBitsToF | word_ops!() | dot_ops!() | other_ops!() => {
                self.valu(self.cannot_select(), &[])
            }
        }
    }

    /// An op that takes and gives halves, or pairs.
    fn half_arithmetic(&mut self, ir: &ir::Inst) -> Operand {
        let [a, b, _] = ir.args;
        match ir.op {
            Op::FSat => self.patch_producer(a, Modifiers::CLAMP).unwrap_or_else(|| {
                let (opcode, source) = (self.half_opcode(Op::FMax, ir.ty()), self.narrow_source(a, true));
                self.define(inst(opcode, Traits::PURE).modified(Modifiers::CLAMP), VGPR, &[source, source])
            }),
            Op::Shl | Op::UShr | Op::IShr => {
                let sources = [self.shift_count(b, Type::Half), self.half_source(a, false)];
                self.valu(self.half_opcode(ir.op, ir.ty()), &sources)
            }
            Op::FAdd if let Some(fused) = self.multiply_add(ir) => self.narrow_multiply_add(fused, ir.ty()),
            _ => self.narrow_operation(ir),
        }
    }

    fn half_opcode(&self, op: Op, ty: Type) -> Opcode {
        let opcode = half_opcodes(op).and_then(|(one, pair)| if ty == Type::HalfPair { pair } else { Some(one) });
        opcode.unwrap_or_else(|| self.cannot_select())
    }

    fn narrow_operation(&mut self, ir: &ir::Inst) -> Operand {
        let (values, mut sources) = (self.shader.program.operands(ir), [Operand::NONE; 3]);
        for (source, &value) in sources.iter_mut().zip(values) {
            *source = self.narrow_source(value, ir.op.is(ir::Traits::FLOAT));
        }
        self.valu(self.half_opcode(ir.op, ir.ty()), sources.get(..values.len()).unwrap_or_default())
    }

    fn narrow_multiply_add(&mut self, fused: MultiplyAdd, ty: Type) -> Operand {
        let mut sources = fused.operands.map(|value| self.narrow_source(value, true));
        if fused.negates_product {
            sources[0].constraints ^= if ty == Type::HalfPair { BOTH_NEGATED } else { NEGATED };
        }
        self.valu(self.half_opcode(Op::FMad, ty), &sources)
    }

    fn scalar_op(&mut self, opcode: Opcode, value: Value, constant: u32) -> Operand {
        let value = self.scalar_source(value);
        self.salu(opcode, &[value, Operand::constant(constant)])
    }

    /// A byte or a half as a word.
    fn extend(&mut self, value: Value, is_signed: bool, is_scalar: bool) -> Operand {
        let narrow = &self.shader.program[value];
        let is_zero_extended = matches!(narrow.op, Op::High | Op::LoadBuffer | Op::LoadGlobal | Op::LoadShared);
        match (is_signed, is_scalar) {
            (false, _) if is_zero_extended => self.register_of(value),
            (false, true) => self.scalar_op(S_AND, value, narrow.ty().mask() as u32),
            // Only a half gets here: no byte goes to `SignExtend` (see `Widths`).
            (true, true) => {
                let half = self.scalar_source(value);
                self.salu(S_SEXT_I16, &[half])
            }
            (_, false) => {
                let (holder, is_high) = self.holder_of(value);
                let (offset, width) = (if is_high { HALF_BITS } else { 0 }, narrow.ty().bits());
                let sources = [self.vgpr(holder), Operand::constant(offset), Operand::constant(width)];
                self.valu(if is_signed { V_BFE_I32 } else { V_BFE_U32 }, &sources)
            }
        }
    }

    /// `v_pack_b32_f16` would need no literal, but it is arithmetic on floats, and these halves may be anything.
    fn pack(&mut self, halves: [Value; 2]) -> Operand {
        let [(low, low_is_high), (high, high_is_high)] = halves.map(|half| self.holder_of(half));
        if !low_is_high && let Some(pair) = self.round_into_high_half(low, halves[1]) {
            return pair;
        }
        // Bytes 0 to 3 are those of the second source, and 4 to 7 those of the first.
        let [first, second] = [if low_is_high { 2 } else { 0 }, if high_is_high { 6 } else { 4 }];
        let bytes = Operand::constant(u32::from_le_bytes([first, first + 1, second, second + 1]));
        let sources = [self.vector_source(high), self.vector_source(low), bytes];
        self.valu_on(V_PERM, sources)
    }

    /// A word that is rounded only to be packed can be rounded straight into the register of the low half.
    fn round_into_high_half(&mut self, low: Value, high: Value) -> Option<Operand> {
        let (program, low_half) = (&self.shader.program, self.values[low]);
        let is_own = self.shader.has_one_use(low) && self.is_vgpr(low_half) && program[low].ty() == Type::Half;
        let has_usual_modes = (self.survey.float_modes - FloatModes::KEEPS_DENORMALS).is_empty();
        self.values[high].temp().filter(|_| is_own && has_usual_modes && self.shader.has_one_use(high))?;
        let rounding = self.function.insts[self.function.definition(self.values[high])?];
        if program[high].op != Op::FConvert || rounding.modifiers != 0 {
            return None;
        }
        let [a, b, c] = match (Opcode::of(&rounding), self.function.uses(&rounding)) {
            (V_FMA_MIXLO_F16, &[a, b, c]) => {
                [a, b, c].map(|source| Operand { constraints: source.constraints - Constraints::HINT, ..source })
            }
            (V_CVT_F16_F32, &[word]) => [word, Operand::constant(1f32.to_bits()), ZERO.with(NEGATED)],
            _ => return None,
        };
        let pair = self.function.temp(VGPR);
        let sources = [a, b, c, low_half.with(Constraints::TIED)];
        self.function.push(inst(V_FMA_MIXHI_F16, Traits::PURE), &[pair.with(Constraints::TIED)], &sources);
        Some(pair)
    }

    fn widen_float(&mut self, half: Value) -> Operand {
        let source = self.half_source(half, true);
        self.valu(V_CVT_F32_F16, &[source])
    }

    /// A multiply-add that nothing else needs can give a half itself. That skips one rounding.
    fn round_to_half(&mut self, ir: &ir::Inst) -> Operand {
        let word = ir.args[0];
        let has_usual_modes = (self.survey.float_modes - FloatModes::KEEPS_DENORMALS).is_empty();
        let may_fuse = has_usual_modes && !ir.is_exact() && !self.shader.program[word].is_exact();
        if let Some(at) = self.sole_producer(word).filter(|_| may_fuse) {
            let producer = &mut self.function.insts[at];
            if matches!(Opcode::of(producer), V_FMA | V_FMA_MIX_F32) && Modifiers::CLAMP.contains(modifiers(producer)) {
                producer.op = V_FMA_MIXLO_F16 as u16;
                return self.values[word];
            }
            let producer = *producer;
            if let (V_MUL_F32, 0, &[a, b]) = (Opcode::of(&producer), producer.modifiers, self.function.uses(&producer))
            {
                return self.valu(V_FMA_MIXLO_F16, &[a, b, ZERO.with(NEGATED)]);
            }
        }
        let source = self.float_source(word);
        self.valu(V_CVT_F16_F32, &[source])
    }

    /// Between a float and an integer of which one is a half: the chip converts only at one width.
    fn convert_between_widths(&mut self, ir: &ir::Inst) -> Operand {
        let (operand, reads_float) = (ir.args[0], ir.op.is(ir::Traits::FLOAT));
        let source = match ir.ty() {
            Type::Half => self.source_for(ir.op, operand),
            _ if reads_float => self.widen_float(operand),
            _ => self.extend(operand, ir.op.is_signed(), false),
        };
        let word = self.valu(vector_opcode(ir.op).unwrap_or_else(|| self.cannot_select()), &[source]);
        if ir.ty() == Type::Half && !reads_float { self.valu(V_CVT_F16_F32, &[word]) } else { word }
    }

    /// A sum, a product or both of words as one `v_fma_mix`, if an operand is a converted half.
    pub(super) fn mixed_multiply_add(&mut self, ir: &ir::Inst) -> Option<Operand> {
        let [a, b, c] = ir.args;
        let plain = |operands| MultiplyAdd { operands, negates_product: false };
        let MultiplyAdd { operands, negates_product } = match ir.op {
            Op::FMad | Op::FMul => plain([a, b, c]),
            Op::FAdd => self.multiply_add(ir).unwrap_or(plain([a, Value::NONE, b])),
            _ => return None,
        };
        let is_converted = |value| self.is_widened_half(self.strip_modifiers(value).0);
        // A literal would need a move, which costs as much as the conversion.
        let is_literal =
            |value| self.shader.program.constant(value).is_some_and(|bits| inline_constant(bits).is_none());
        if !operands.into_iter().any(|value| value.is_some() && is_converted(value))
            || operands.into_iter().any(is_literal)
        {
            return None;
        }
        // These two change no operand, not even the sign of a zero.
        let mut sources = [Operand::NONE, Operand::constant(1f32.to_bits()), ZERO.with(NEGATED)];
        for (source, value) in sources.iter_mut().zip(operands).filter(|(_, value)| value.is_some()) {
            *source = self.mixed_source(value);
        }
        if negates_product {
            sources[0].constraints ^= NEGATED;
        }
        Some(self.valu(V_FMA_MIX_F32, &sources))
    }

    fn is_widened_half(&self, word: Value) -> bool {
        let program = &self.shader.program;
        program[word].op == Op::FConvert && program.operand_type(&program[word]) == Type::Half
    }

    fn mixed_source(&mut self, value: Value) -> Operand {
        let (word, outer) = self.strip_modifiers(value);
        if !self.is_widened_half(word) {
            return self.float_source(value);
        }
        let mut source = self.half_source(self.shader.program[word].args[0], true).with(MIXED_HALF);
        if outer.contains(ABSOLUTE) {
            source.constraints = source.constraints.difference(NEGATED).union(ABSOLUTE);
        }
        source.constraints ^= outer & NEGATED;
        source
    }

    /// The value whose register holds a half, and whether it is the high half there.
    pub(super) fn holder_of(&self, half: Value) -> (Value, bool) {
        let ir = &self.shader.program[half];
        let is_part = ir.ty() == Type::Half && matches!(ir.op, Op::Truncate | Op::High);
        if is_part { (ir.args[0], ir.op == Op::High) } else { (half, false) }
    }

    fn narrow_source(&mut self, value: Value, is_float: bool) -> Operand {
        if self.shader.program[value].ty() == Type::HalfPair {
            self.pair_source(value, is_float)
        } else {
            self.half_source(value, is_float)
        }
    }

    pub(super) fn half_source(&mut self, value: Value, is_float: bool) -> Operand {
        let (half, modifiers) = if is_float { self.strip_modifiers(value) } else { (value, Constraints::empty()) };
        let inline = self.shader.program.constant(half).and_then(|bits| inline_half(bits as u16, is_float));
        let source = inline.unwrap_or_else(|| {
            let (holder, is_high) = self.holder_of(half);
            self.vgpr(holder).with(if is_high { FROM_HIGH } else { Constraints::empty() })
        });
        source.with(modifiers)
    }

    /// The value under any negations, and whether it is negated. Instructions on pairs take no absolute values.
    fn strip_negation(&self, value: Value, is_float: bool) -> (Value, bool) {
        match self.strip_modifiers(value) {
            (inner, modifiers) if is_float && !modifiers.contains(ABSOLUTE) => (inner, modifiers.contains(NEGATED)),
            _ => (value, false),
        }
    }

    fn pair_source(&mut self, value: Value, is_float: bool) -> Operand {
        let (pair, is_negated) = self.strip_negation(value, is_float);
        let ir = &self.shader.program[pair];
        let direct = match ir.constant() {
            Some(bits) => inline_pair(bits, is_float),
            None if ir.op == Op::Pack => self.swizzled([ir.args[0], ir.args[1]], is_float),
            None => None,
        };
        let mut source = direct.unwrap_or_else(|| self.vgpr(pair).with(HIGH_FROM_HIGH));
        if is_negated {
            source.constraints ^= BOTH_NEGATED;
        }
        source
    }

    /// Two halves as a source, if one register holds both.
    fn swizzled(&mut self, halves: [Value; 2], is_float: bool) -> Option<Operand> {
        let [(low, negates_low), (high, negates_high)] = halves.map(|half| self.strip_negation(half, is_float));
        let [(holder, low_is_high), (other, high_is_high)] = [low, high].map(|half| self.holder_of(half));
        (holder == other).then(|| {
            let mut source = self.vgpr(holder);
            source.constraints.set(FROM_HIGH, low_is_high);
            source.constraints.set(HIGH_FROM_HIGH, high_is_high);
            source.constraints.set(NEGATED, negates_low);
            source.constraints.set(HIGH_NEGATED, negates_high);
            source
        })
    }
}

/// An inline constant for both lanes. An inline float has zero in its high half.
fn inline_pair(bits: u32, is_float: bool) -> Option<Operand> {
    let (low, high) = (bits as u16, (bits >> HALF_BITS) as u16);
    let constant = inline_half(low, is_float)?;
    if high == low {
        return Some(constant);
    }
    (high == 0 && constant.bits().is_none()).then_some(constant.with(HIGH_FROM_HIGH))
}
