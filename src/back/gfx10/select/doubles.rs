//! 64-bit floats. They lie in two temps, as [`int64`](super::int64) values do, and negation is a source modifier.
//!
//! Scalar operand folding sees only single registers, so each instruction's use of the constant bus is settled here.
//!
//! Halves and doubles share one rounding mode. Where theirs differ, `s_round_mode` stands around each instruction here.

use super::alu::MultiplyAdd;
use super::int64::Sources;
use super::opcodes::double_opcode;
use super::*;

/// How many scalar values a vector instruction may read.
const BUS_WIDTH: u32 = 2;

impl Selector<'_, '_> {
    /// Arithmetic that takes or gives a 64-bit float, other than a test.
    #[inline(never)]
    pub(super) fn double_alu(&mut self, ir: &ir::Inst) -> Operand {
        let ([a, b, _], gives_double) = (ir.args, ir.ty() == Type::Double);
        let (opcode, sources) = match ir.op {
            Op::FConvert | Op::IToF | Op::UToF if gives_double => {
                let opcode = match ir.op {
                    Op::FConvert => V_CVT_F64_F32,
                    Op::IToF => V_CVT_F64_I32,
                    _ => V_CVT_F64_U32,
                };
                let word = self.source_for(ir.op, a);
                return self.define_double(opcode, &[word])[0];
            }
            Op::Ldexp => {
                let mut sources = self.double_sources(&[a]);
                _ = sources.push(self.vector_source(b));
                (V_LDEXP_F64, sources)
            }
            Op::FAdd if let Some(MultiplyAdd { operands, negates_product }) = self.multiply_add(ir) => {
                let mut sources = self.double_sources(&operands);
                if let Some(factor) = sources.first_mut().filter(|_| negates_product) {
                    factor.constraints ^= NEGATED;
                }
                (V_FMA_F64, sources)
            }
            op => {
                let opcode = double_opcode(op).unwrap_or_else(|| self.cannot_select());
                (opcode, self.double_sources(self.shader.program.operands(ir)))
            }
        };
        if gives_double { self.define_double(opcode, &sources)[0] } else { self.valu(opcode, &sources) }
    }

    /// Each is a constant, or a vector of two registers of the file that its words are in.
    pub(super) fn double_sources(&mut self, doubles: &[Value]) -> Sources {
        let (mut sources, mut on_bus, mut has_literal) = (Sources::new(), 0, false);
        for &double in doubles {
            let (double, modifiers) = self.strip_modifiers(double);
            let bits = self.shader.program.wide_constant(double);
            if let Some(inline) = bits.and_then(inline_double) {
                _ = sources.push(inline.with(modifiers));
                continue;
            }
            let words = self.words_of(double);
            let is_scalar = on_bus < BUS_WIDTH && !words.iter().any(|&word| self.is_vgpr(word));
            on_bus += u32::from(is_scalar);
            // A literal is the high word, and must not be taken for an inline constant.
            if is_scalar && !has_literal && words[0] == ZERO && words[1].bits().is_some() && !is_inline(&words[1]) {
                has_literal = true;
                _ = sources.push(words[1].with(modifiers));
                continue;
            }
            let [low, high] = words.map(|word| if is_scalar { self.make_sgpr(word) } else { self.make_vgpr(word) });
            _ = sources.extend_from_slice(&[low.with(modifiers), high.in_vector(1)]);
        }
        sources
    }
}
