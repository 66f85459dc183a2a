//! Arithmetic, logic and comparisons, on the scalar or the vector unit.

use super::*;
use crate::ir::Type;
use relation::{EQUAL, GREATER, LESS, UNORDERED};

/// How far back to look for the instruction that can take a clamp or an output multiplier.
const PATCH_DISTANCE: u32 = 24;

fn scalar_opcode(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::ISub => S_SUB,
        Op::IMul => S_MUL,
        Op::UMulHigh => S_MUL_HI_U32,
        Op::IMulHigh => S_MUL_HI_I32,
        Op::IAbs => S_ABS,
        Op::IMin => S_MIN_I32,
        Op::IMax => S_MAX_I32,
        Op::UMin => S_MIN_U32,
        Op::UMax => S_MAX_U32,
        Op::Shl => S_LSHL,
        Op::UShr => S_LSHR,
        Op::IShr => S_ASHR,
        Op::BitCount => S_BCNT1,
        Op::BitReverse => S_BREV,
        Op::FindLsb => S_FF1,
        Op::And => S_AND,
        Op::Or => S_OR,
        Op::Xor => S_XOR,
        Op::Not => S_NOT,
        _ => return None,
    })
}

pub(super) fn scalar_comparison(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::IEq => S_CMP_EQ,
        Op::INe => S_CMP_LG,
        Op::ILt => S_CMP_LT_I32,
        Op::IGe => S_CMP_GE_I32,
        Op::ULt => S_CMP_LT_U32,
        Op::UGe => S_CMP_GE_U32,
        _ => return None,
    })
}

/// The ops that are one vector instruction, with the operands in order.
fn vector_opcode(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::FAdd => V_ADD_F32,
        Op::FMul => V_MUL_F32,
        Op::FMulLegacy => V_MUL_LEGACY,
        Op::FMad => V_FMA,
        Op::FMin => V_MIN_F32,
        Op::FMax => V_MAX_F32,
        Op::Floor => V_FLOOR,
        Op::Ceil => V_CEIL,
        Op::Trunc => V_TRUNC,
        Op::RoundEven => V_RNDNE,
        Op::Fract => V_FRACT,
        Op::Rcp => V_RCP,
        Op::Rsq => V_RSQ,
        Op::Sqrt => V_SQRT,
        Op::Exp2 => V_EXP,
        Op::Log2 => V_LOG,
        Op::SinTurns => V_SIN,
        Op::CosTurns => V_COS,
        Op::Ldexp => V_LDEXP,
        Op::FrexpMantissa => V_FREXP_MANT,
        Op::FrexpExponent => V_FREXP_EXP,
        Op::FToI => V_CVT_I32_F32,
        Op::FToU => V_CVT_U32_F32,
        Op::IToF => V_CVT_F32_I32,
        Op::UToF => V_CVT_F32_U32,
        Op::IAdd => V_ADD_U32,
        Op::ISub => V_SUB_U32,
        Op::IMul => V_MUL_LO,
        Op::UMulHigh => V_MUL_HI_U32,
        Op::IMulHigh => V_MUL_HI_I32,
        Op::IMin => V_MIN_I32,
        Op::IMax => V_MAX_I32,
        Op::UMin => V_MIN_U32,
        Op::UMax => V_MAX_U32,
        Op::UBitField => V_BFE_U32,
        Op::IBitField => V_BFE_I32,
        Op::BitReverse => V_BFREV,
        Op::FindLsb => V_FFBL,
        Op::And => V_AND,
        Op::Or => V_OR,
        Op::Xor => V_XOR,
        Op::Not => V_NOT,
        _ => return None,
    })
}

fn vector_comparison(op: Op, inverted: bool) -> Option<Opcode> {
    let (family, relation) = match op {
        Op::FLt => (V_CMP_F32, LESS),
        Op::FGe => (V_CMP_F32, GREATER | EQUAL),
        Op::FEq => (V_CMP_F32, EQUAL),
        Op::FNe => (V_CMP_F32, LESS | GREATER | UNORDERED),
        Op::IEq => (V_CMP_U32, EQUAL),
        Op::INe => (V_CMP_U32, LESS | GREATER),
        Op::ILt => (V_CMP_I32, LESS),
        Op::IGe => (V_CMP_I32, GREATER | EQUAL),
        Op::ULt => (V_CMP_U32, LESS),
        Op::UGe => (V_CMP_U32, GREATER | EQUAL),
        _ => return None,
    };
    let outcomes = LESS | EQUAL | GREATER | if family == V_CMP_F32 { UNORDERED } else { 0 };
    Some(family.plus(if inverted { relation ^ outcomes } else { relation }))
}

/// `outer(inner(a, b), c)` as one instruction on `a, b, c`.
const THREE_OPERAND_FORMS: [(Op, Op, Opcode); 9] = [
    (Op::IAdd, Op::Shl, V_LSHL_ADD),
    (Op::IAdd, Op::IAdd, V_ADD3),
    (Op::Shl, Op::IAdd, V_ADD_LSHL),
    (Op::Or, Op::Shl, V_LSHL_OR),
    (Op::Or, Op::And, V_AND_OR),
    (Op::Or, Op::Or, V_OR3),
    (Op::Xor, Op::Xor, V_XOR3),
    (Op::FMin, Op::FMin, V_MIN3_F32),
    (Op::FMax, Op::FMax, V_MAX3_F32),
];

/// Whether the result of `opcode` is a float that may be scaled and clamped.
fn takes_output_modifiers(opcode: Opcode) -> bool {
    matches!(opcode, V_ADD_F32 | V_SUB_F32 | V_SUBREV_F32 | V_MUL_F32 | V_MUL_LEGACY | V_FMA | V_MIN_F32 | V_MAX_F32)
        || matches!(opcode, V_MIN3_F32 | V_MAX3_F32 | V_CVT_F32_I32 | V_CVT_F32_U32)
        || (V_FRACT.0..=V_COS.0).contains(&opcode.0)
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn alu(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        if ir.ty() == Type::Bool {
            return self.boolean(at, ir);
        }
        if self.is_scalar(at) {
            return self.scalar_alu(ir);
        }
        if let Some(fused) = self.fuse(ir) {
            return fused;
        }
        match vector_opcode(ir.op) {
            Some(opcode) => self.vector_alu(opcode, ir.op, self.shader.program.operands(ir)),
            None => self.vector_sequence(ir),
        }
    }

    fn scalar_alu(&mut self, ir: &ir::Inst) -> Operand {
        let [a, b, c] = ir.args;
        if ir.op == Op::Select {
            let (then, mut otherwise) = (self.scalar_source(b), self.scalar_source(c));
            // An instruction has room for one literal.
            if [then, otherwise].iter().all(|arm| arm.bits().is_some_and(|bits| inline_constant(bits).is_none())) {
                otherwise = self.make_sgpr(otherwise);
            }
            let inverted = self.set_scc(a);
            return self.salu(S_CSELECT, &if inverted { [otherwise, then] } else { [then, otherwise] });
        }
        if ir.op == Op::IAdd {
            let (term, addend) = if self.shader.program[b].op == Op::Shl { (b, a) } else { (a, b) };
            let addend = self.scalar_source(addend);
            return self.scalar_sum(term, addend);
        }
        let opcode = scalar_opcode(ir.op).unwrap_or_else(|| self.cannot_select());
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
            Some(bits @ 1..=4) => (S_LSHL1_ADD.plus(bits as u16 - 1), inst.args[0]),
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
    fn source_for(&mut self, op: Op, value: Value) -> Operand {
        if op.is(ir::Traits::FLOAT) { self.float_source(value) } else { self.vector_source(value) }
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

    #[inline(never)]
    fn vector_sequence(&mut self, ir: &ir::Inst) -> Operand {
        let [a, b, c] = ir.args;
        if ir.op == Op::Select {
            let (mask, inverted) = self.mask_of(a);
            let (then, otherwise) = (self.float_source(b), self.float_source(c));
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
            Op::Shl | Op::UShr | Op::IShr => {
                let count = self.vector_source(b);
                let opcode = match ir.op {
                    Op::Shl => V_LSHLREV,
                    Op::UShr => V_LSHRREV,
                    _ => V_ASHRREV,
                };
                self.valu(opcode, &[count, value])
            }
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

    /// The instruction of `value`, if its work can be done by its one consumer instead.
    fn absorbable(&self, value: Value, op: Op) -> Option<ir::Inst> {
        let ir = self.shader.program[value];
        (ir.op == op && self.shader.has_one_use(value) && !self.is_scalar(value) && !ir.is_exact()).then_some(ir)
    }

    /// Selects `ir` together with one of its operands, where an instruction does both.
    fn fuse(&mut self, ir: &ir::Inst) -> Option<Operand> {
        let [a, b, _] = ir.args;
        match ir.op {
            Op::FAdd => return self.fuse_add(ir),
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

    fn fuse_add(&mut self, ir: &ir::Inst) -> Option<Operand> {
        let [a, b, _] = ir.args;
        for (term, addend) in [(a, b), (b, a)].into_iter().filter(|_| !ir.is_exact()) {
            let (product, modifiers) = self.strip_modifiers(term);
            let is_alone = self.shader.has_one_use(term) && !modifiers.contains(ABSOLUTE);
            // A product that became its operand's output multiplier costs nothing already.
            let is_own = |product: &ir::Inst, temp| self.values[product.args[0]] != temp;
            let temp = self.values[product];
            if let Some(product) =
                self.absorbable(product, Op::FMul).filter(|product| is_alone && is_own(product, temp))
            {
                let (mut x, y) = (self.float_source(product.args[0]), self.float_source(product.args[1]));
                x.constraints ^= modifiers;
                let addend = self.float_source(addend);
                return Some(self.fma(x, y, addend));
            }
        }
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

    /// Makes the instruction behind `value` scale or clamp its result, if nothing else needs it as it is.
    fn patch_producer(&mut self, value: Value, modifier: Modifiers) -> Option<Operand> {
        let at = self.producer(value).filter(|_| self.shader.has_one_use(value))?;
        let producer = &mut self.function.insts[at];
        // The clamp comes after the multiplier.
        let compatible =
            if modifier == Modifiers::CLAMP { Modifiers::HALVED | Modifiers::CLAMP } else { Modifiers::empty() };
        (takes_output_modifiers(Opcode::of(producer)) && compatible.contains(modifiers(producer))).then(|| {
            producer.modifiers |= modifier.bits();
            self.values[value]
        })
    }

    /// A mask for `condition`, and whether it is inverted.
    pub(super) fn mask_of(&mut self, condition: Value) -> (Operand, bool) {
        match self.shader.program[condition] {
            ir::Inst { op: Op::Not, args: [inner, ..], .. } if !self.inverts_for_free(inner) => {
                (self.operand(inner), true)
            }
            _ => match self.opposite_mask(condition) {
                Some(opposite) => (opposite, true),
                None => (self.operand(condition), false),
            },
        }
    }

    fn inverts_for_free(&self, test: Value) -> bool {
        vector_comparison(self.shader.program[test].op, true).is_some()
            && self.shader.has_one_use(test)
            && !self.is_scalar(test)
    }

    fn vector_test(&mut self, test: &ir::Inst, inverted: bool) -> Operand {
        let opcode = vector_comparison(test.op, inverted).unwrap_or_else(|| self.cannot_select());
        let (a, b) = (self.source_for(test.op, test.args[0]), self.source_for(test.op, test.args[1]));
        self.compare(opcode, a, b)
    }

    #[inline(never)]
    fn boolean(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let [a, b, c] = ir.args;
        match ir.op {
            Op::Not if self.inverts_for_free(a) => self.vector_test(&self.shader.program[a], true),
            Op::Not => {
                let mask = self.operand(a);
                self.mask_op(S_NOT, &[mask])
            }
            Op::And | Op::Or => {
                let (plain, inverting) = if ir.op == Op::And { (S_AND, S_ANDN2) } else { (S_OR, S_ORN2) };
                match (self.mask_of(a), self.mask_of(b)) {
                    ((x, false), (y, false)) => self.mask_op(plain, &[x, y]),
                    ((x, false), (y, true)) | ((y, true), (x, false)) => self.mask_op(inverting, &[x, y]),
                    (_, (y, true)) => {
                        let x = self.operand(a);
                        self.mask_op(inverting, &[x, y])
                    }
                }
            }
            Op::Xor => {
                let masks = [self.operand(a), self.operand(b)];
                self.mask_op(S_XOR, &masks)
            }
            Op::Select => {
                let (condition, then, otherwise) = (self.operand(a), self.operand(b), self.operand(c));
                let arms = [self.mask_op(S_AND, &[then, condition]), self.mask_op(S_ANDN2, &[otherwise, condition])];
                self.mask_op(S_OR, &arms)
            }
            _ if self.is_scalar(at) => {
                self.set_scc(at);
                self.mask_op(S_CSELECT, &[ALL_ONES, ZERO])
            }
            _ => self.vector_test(ir, false),
        }
    }
}
