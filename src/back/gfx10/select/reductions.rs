//! Reductions and scans across a wave, in a logarithmic number of steps.
//!
//! Inactive lanes hold the operation's identity. A step combines each lane's value with one from another lane: in one
//! instruction if the operation has a short form, and otherwise after a move. Only a value of 64 bits has its second word.

use super::int64::Words;
use super::lanes::with_dpp;
use super::opcodes::{double_opcode, half_opcodes, vector_comparison, vector_opcode};
use super::*;

/// How two values become one.
#[derive(Clone, Copy)]
struct Combiner {
    op: Op,
    ty: Type,
    identity: [u32; 2],
}

impl Combiner {
    fn words(self) -> usize {
        if self.ty == Type::Double { 2 } else { 1 }
    }

    /// The instruction that takes the values whole, if there is one.
    fn opcode(self) -> Option<Opcode> {
        match self.ty {
            Type::Double => double_opcode(self.op),
            Type::Half => half_opcodes(self.op).map(|(one, _)| one).or(vector_opcode(self.op)),
            _ => vector_opcode(self.op),
        }
    }
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn combine_lanes(&mut self, ir: &ir::Inst) -> Operand {
        let (reduction, ty) = (ir.reduction(), ir.ty());
        let identity = reduction.identity(ty);
        let how = Combiner { op: reduction.op, ty, identity: [identity as u32, (identity >> 32) as u32] };
        let own = match ty {
            Type::Double => self.words_of(ir.args[0]).map(|word| self.make_vgpr(word)),
            _ => [self.vgpr(ir.args[0]), Operand::NONE],
        };
        let sequence = self.begin_whole_wave();
        let filled =
            self.each_word(how, own, |this, word, identity| this.fill_inactive_lanes(sequence, word, identity));
        let mut result = match ir.op {
            Op::Reduce => self.reduce(how, filled, reduction.cluster),
            Op::InclusiveScan => self.scan(how, filled),
            _ if (how.op, ty) == (Op::IAdd, Type::Word) => {
                let [sum, none] = self.scan(how, filled);
                [self.valu(V_SUB_U32, &[sum, filled[0]]), none]
            }
            _ => {
                let below = self.each_word(how, filled, Self::shift_up);
                self.scan(how, below)
            }
        };
        let is_uniform = ir.op == Op::Reduce && reduction.cluster >= self.chip.wave_size;
        if is_uniform {
            result = self.read_words(how, result, self.chip.wave_size - 1);
        }
        self.end_whole_wave(sequence);
        // The words of 64 bits must have consecutive numbers.
        if !is_uniform && (sequence.has_inactive_lanes || ty == Type::Double) {
            result = self.each_word(how, result, |this, word, _| this.valu(V_MOV, &[word.with(Constraints::HINT)]));
        }
        self.keep_together(sequence, how.words());
        result[0]
    }

    /// `make` gets each word, and that of the identity.
    fn each_word(&mut self, how: Combiner, value: Words, make: impl Fn(&mut Self, Operand, u32) -> Operand) -> Words {
        let low = make(self, value[0], how.identity[0]);
        [low, if how.words() == 2 { make(self, value[1], how.identity[1]) } else { Operand::NONE }]
    }

    fn read_words(&mut self, how: Combiner, value: Words, lane: u32) -> Words {
        self.each_word(how, value, |this, word, _| this.salu(V_READLANE, &[word, Operand::constant(lane)]))
    }

    /// Of a whole wave of 64, only the high half gets the result.
    fn reduce(&mut self, how: Combiner, mut value: Words, cluster: u32) -> Words {
        for distance in [1, 2, 4, 8].into_iter().take_while(|&distance| distance < cluster) {
            value = self.step(how, Dpp::xor(distance), value, value);
        }
        if cluster > ROW_LANES {
            let other_row = self.each_word(how, value, |this, word, _| this.read_other_row(word, 0));
            value = self.combine(how, other_row, value);
        }
        if cluster > HALF_LANES {
            let low_half = self.read_words(how, value, 0);
            value = self.combine(how, low_half, value);
        }
        value
    }

    fn scan(&mut self, how: Combiner, mut value: Words) -> Words {
        /// In every lane: the last of the row.
        const ROW_ENDS: u64 = u64::MAX;
        for distance in [1, 2, 4, 8] {
            value = self.step(how, Dpp::shift_up(distance), value, value);
        }
        let other_row = self.each_word(how, value, |this, word, _| this.read_other_row(word, ROW_ENDS));
        value = self.step(how, Dpp::ODD_ROWS, other_row, value);
        if self.chip.is_wave64() {
            let low_half = self.read_words(how, value, HALF_LANES - 1);
            let low_half = self.each_word(how, low_half, |this, word, _| this.make_vgpr(word));
            value = self.step(how, Dpp::HIGH_HALF, low_half, value);
        }
        value
    }

    /// Gives each lane the word of the one below. DPP stops at the end of a row, so the scalar unit carries those over.
    fn shift_up(&mut self, word: Operand, identity: u32) -> Operand {
        let mut shifted = self.move_or(Dpp::shift_up(1), word, identity);
        for lane in (1..self.chip.wave_size / ROW_LANES).map(|row| row * ROW_LANES) {
            let carried = self.salu(V_READLANE, &[word, Operand::constant(lane - 1)]);
            let sources = [carried, Operand::constant(lane), shifted.with(Constraints::TIED)];
            shifted = self.overwrite(inst(V_WRITELANE, Traits::PURE), &sources);
        }
        shifted
    }

    /// Combines `own` with `source` as `dpp` moves it. A lane that gets nothing keeps `own`.
    fn step(&mut self, how: Combiner, dpp: Dpp, source: Words, own: Words) -> Words {
        let Some(opcode) = how.opcode().filter(|opcode| opcode.has_short_form()) else {
            let moved = self.each_word(how, source, |this, word, identity| this.move_or(dpp, word, identity));
            return self.combine(how, moved, own);
        };
        let result = if dpp.reaches_all_lanes() {
            self.define(with_dpp(opcode, dpp), VGPR, &[source[0], own[0]])
        } else {
            self.overwrite(with_dpp(opcode, dpp.keeping_the_rest()), &[source[0], own[0].with(Constraints::TIED)])
        };
        [result, Operand::NONE]
    }

    /// `word` as `dpp` moves it, and `otherwise` in the lanes that get nothing.
    fn move_or(&mut self, dpp: Dpp, word: Operand, otherwise: u32) -> Operand {
        if dpp.reaches_all_lanes() || otherwise == 0 && dpp.writes_all_rows() {
            return self.define(with_dpp(V_MOV, dpp), VGPR, &[word]);
        }
        let otherwise = self.make_vgpr(Operand::constant(otherwise));
        self.overwrite(with_dpp(V_MOV, dpp.keeping_the_rest()), &[word, otherwise.with(Constraints::TIED)])
    }

    /// An instruction that writes only some lanes of its tied source.
    fn overwrite(&mut self, inst: Inst, sources: &[Operand]) -> Operand {
        let result = self.function.temp(VGPR);
        self.function.push(inst, &[result.with(Constraints::TIED)], sources);
        result
    }

    /// `a` may be in SGPRs.
    fn combine(&mut self, how: Combiner, a: Words, b: Words) -> Words {
        let as_vectors = [a[0], a[1].in_vector(1), b[0], b[1].in_vector(1)];
        match (how.opcode(), how.op) {
            (Some(opcode), _) if how.words() == 1 => [self.valu(opcode, &[a[0], b[0]]), Operand::NONE],
            (Some(opcode), _) => self.define_double(opcode, &as_vectors),
            (None, Op::IAdd) => self.vector_carry_chain([V_ADD_CO, V_ADD_CO_CI], a, b),
            (None, Op::IMul) => {
                let crossed = [self.valu(V_MUL_LO, &[a[0], b[1]]), self.valu(V_MUL_LO, &[a[1], b[0]])];
                let carried = self.valu(V_MUL_HI_U32, &[a[0], b[0]]);
                let high = self.valu(V_ADD3, &[crossed[0], crossed[1], carried]);
                [self.valu(V_MUL_LO, &[a[0], b[0]]), high]
            }
            (None, Op::IMin | Op::IMax | Op::UMin | Op::UMax) => {
                let less = if how.op.is_signed() { Op::ILt } else { Op::ULt };
                let test = vector_comparison(less, how.ty, matches!(how.op, Op::IMax | Op::UMax));
                let takes_a = self.compare(test.unwrap_or_else(|| self.cannot_select()), &as_vectors);
                [(a[0], b[0]), (a[1], b[1])].map(|(a, b)| self.valu(V_CNDMASK, &[b, a, takes_a]))
            }
            (None, logic) => {
                let opcode = vector_opcode(logic).unwrap_or_else(|| self.cannot_select());
                [[a[0], b[0]], [a[1], b[1]]].map(|sources| self.valu(opcode, &sources))
            }
        }
    }
}
