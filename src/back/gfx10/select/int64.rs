//! Sums, differences, shifts and comparisons of 64-bit integers, on either unit.
//!
//! The result of such an op is two temps with consecutive numbers. They are independent words, and form a vector only at
//! an instruction that reads or writes all 64 bits. A `Pack` has no registers: its users read its operands.

use super::*;
use crate::ir::eval::SIGN;

/// The low and the high word, each a temp of either file or a constant.
pub(super) type Words = [Operand; 2];
/// The sources of an instruction that reads up to three values of 64 bits.
pub(super) type Sources = heapless::Vec<Operand, 6>;

impl Selector<'_, '_> {
    /// Arithmetic that takes or gives 64 bits, other than a test.
    pub(super) fn int64_alu(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let ([a, b, _], is_scalar) = (ir.args, self.is_scalar(at));
        match (ir.op, is_scalar) {
            (Op::Pack, _) => Operand::NONE,
            (Op::Truncate | Op::High, _) => {
                let [low, high] = self.words_of(a);
                self.make_register(if ir.op == Op::High { high } else { low })
            }
            (Op::IAdd | Op::ISub, _) => {
                let (a, b) = (self.words_of(a), self.words_of(b));
                let [low, _] = match (ir.op == Op::IAdd, is_scalar) {
                    (true, true) => self.scalar_carry_chain([S_ADD, S_ADDC], a, b),
                    (false, true) => self.scalar_carry_chain([S_SUB, S_SUBB], a, b),
                    (true, false) => self.vector_carry_chain([V_ADD_CO, V_ADD_CO_CI], a, b),
                    (false, false) => self.vector_carry_chain([V_SUB_CO, V_SUB_CO_CI], a, b),
                };
                low
            }
            (Op::Shl, true) => self.shift_double(S_LSHL_B64, a, b),
            (Op::UShr, true) => self.shift_double(S_LSHR_B64, a, b),
            (Op::IShr, true) => self.shift_double(S_ASHR_I64, a, b),
            (Op::Shl, false) => self.shift_double(V_LSHLREV_B64, a, b),
            (Op::UShr, false) => self.shift_double(V_LSHRREV_B64, a, b),
            (Op::IShr, false) => self.shift_double(V_ASHRREV_I64, a, b),
            _ if cfg!(feature = "float64") => self.double_alu(ir),
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    pub(super) fn words_of(&mut self, double: Value) -> Words {
        let (double, modifiers) = self.strip_modifiers(double);
        let ir = &self.shader.program[double];
        let [low, high] = match ir.constant() {
            Some(bits) => [Operand::constant(bits), ZERO],
            None if ir.op == Op::Pack => [self.operand(ir.args[0]), self.operand(ir.args[1])],
            None => [self.values[double], Operand::of(Temp(self.values[double].value.wrapping_add(1)))],
        };
        [low, if modifiers.is_empty() { high } else { self.change_signs(high, Type::Double, modifiers) }]
    }

    /// Adds an instruction that gives 64 bits, in the file of its unit.
    pub(super) fn define_double(&mut self, opcode: Opcode, sources: &[Operand]) -> Words {
        let class = if opcode.is_valu() { VGPR } else { SGPR };
        let [low, high] = [self.function.temp(class), self.function.temp(class)];
        self.function.push(inst(opcode, Traits::PURE), &[low, high.in_vector(1)], sources);
        [low, high]
    }

    /// The sources of the instruction on the low words, and of that on the high ones.
    fn scalar_word_sources(&mut self, [a_low, a_high]: Words, [b_low, b_high]: Words) -> [[Operand; 2]; 2] {
        [[a_low, b_low], [a_high, b_high]].map(|words| self.make_scalar_sources(words))
    }

    /// The carry is in SCC. The first instruction dies with the second, which so must stay even if its word is unused.
    fn scalar_carry_chain(&mut self, [first, second]: [Opcode; 2], a: Words, b: Words) -> Words {
        let [lows, highs] = self.scalar_word_sources(a, b);
        let low = self.define(inst(first, Traits::FEEDS_NEXT), SGPR, &lows);
        [low, self.define(inst(second, Traits::empty()), SGPR, &highs)]
    }

    /// The last carry is not wanted, but GFX10.1 is not known to take `null` for it.
    pub(super) fn vector_carry_chain(&mut self, [first, second]: [Opcode; 2], a: Words, b: Words) -> Words {
        let [[a_low, a_high], [b_low, b_high]] = [a, b].map(|words| words.map(|word| self.make_vector_source(word)));
        let (carry, low) = (self.function.temp(self.chip.mask()), self.function.temp(VGPR));
        self.function.push(inst(first, Traits::PURE), &[low, carry], &[a_low, b_low]);
        let high = self.function.temp(VGPR);
        self.function.push(inst(second, Traits::PURE), &[high, TEMPORARY], &[a_high, b_high, carry]);
        [low, high]
    }

    /// Adds an inline constant, or a vector of two registers of `class`.
    fn list_double(&mut self, sources: &mut Sources, double: Value, class: Class) {
        let constant = self.shader.program.wide_constant(double).and_then(|bits| i32::try_from(bits as i64).ok());
        if let Some(small) = constant.filter(|small| INLINE_INTEGERS.contains(small)) {
            _ = sources.push(Operand::constant(small as u32));
            return;
        }
        for (index, word) in (0..).zip(self.words_of(double)) {
            let register = if class == SGPR { self.make_sgpr(word) } else { self.make_vgpr(word) };
            _ = sources.push(register.in_vector(index));
        }
    }

    /// A vector shift has its count first. Its constant bus takes one value, which is left to that.
    fn shift_double(&mut self, opcode: Opcode, double: Value, count: Value) -> Operand {
        let count = match self.shader.program.constant(count) {
            Some(_) => self.shift_count(count, Type::Double),
            None => self.operand(count),
        };
        let (class, mut sources) = (if opcode.is_valu() { VGPR } else { SGPR }, Sources::new());
        if class == VGPR {
            _ = sources.push(count);
        }
        self.list_double(&mut sources, double, class);
        if class == SGPR {
            _ = sources.push(self.make_scalar_source(count));
        }
        self.define_double(opcode, &sources)[0]
    }

    /// The sources of a comparison, each in the file that it is in already.
    pub(super) fn compared_doubles(&mut self, test: &ir::Inst) -> Sources {
        if cfg!(feature = "float64") && test.op.is(ir::Traits::FLOAT) {
            return self.double_sources(self.shader.program.operands(test));
        }
        let mut sources = Sources::new();
        for &double in self.shader.program.operands(test) {
            self.list_double(&mut sources, double, if self.is_scalar(double) { SGPR } else { VGPR });
        }
        sources
    }

    /// Sets SCC for the next instruction, and returns whether it is the inverse of `test`. The scalar unit compares 64
    /// bits only for equality, so an order is the borrow of a subtraction.
    pub(super) fn set_scc_by_doubles(&mut self, test: &ir::Inst) -> bool {
        if matches!(test.op, Op::IEq | Op::INe) {
            let (opcode, sources) =
                (if test.op == Op::IEq { S_CMP_EQ_U64 } else { S_CMP_LG_U64 }, self.compared_doubles(test));
            self.function.push(inst(opcode, Traits::FEEDS_NEXT), &[], &sources);
            return false;
        }
        let [a, b] = [test.args[0], test.args[1]].map(|double| {
            let [low, high] = self.words_of(double);
            [low, if test.op.is_signed() { self.flip_sign(high) } else { high }]
        });
        let [lows, highs] = self.scalar_word_sources(a, b);
        self.function.push(inst(S_CMP_LT_U32, Traits::FEEDS_NEXT), &[], &lows);
        self.function.push(inst(S_SUBB, Traits::FEEDS_NEXT), &[TEMPORARY], &highs);
        matches!(test.op, Op::IGe | Op::UGe)
    }

    /// This puts signed words in the order of unsigned ones.
    fn flip_sign(&mut self, word: Operand) -> Operand {
        word.bits().map(|bits| Operand::constant(bits ^ SIGN)).unwrap_or_else(|| {
            let word = self.make_scalar_source(word);
            self.salu(S_XOR, &[word, Operand::constant(SIGN)])
        })
    }
}
