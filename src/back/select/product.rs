//! Finds the product that a sum might take in. Whether a multiply-add then pays is for each family to say.

use crate::ir::{Op, Value};
use crate::passes::Shader;

/// A term of a sum that is an `FMul`, or the negation of one.
#[derive(Clone, Copy)]
pub struct Product {
    /// The `FMul`.
    pub value: Value,
    pub is_negated: bool,
    /// Nothing but the sum needs it, so it dies if the sum does its work.
    pub is_private: bool,
}

impl Product {
    #[inline]
    pub fn behind(shader: &Shader, term: Value) -> Option<Self> {
        Self::of(shader, term, Op::FMul)
    }

    /// The same, with another kind of product.
    #[inline]
    pub fn of(shader: &Shader, term: Value, op: Op) -> Option<Self> {
        let is_negated = shader.program[term].op == Op::FNeg;
        let value = if is_negated { shader.program[term].args[0] } else { term };
        (shader.program[value].op == op).then(|| Self {
            value,
            is_negated,
            is_private: shader.has_one_use(term) && shader.has_one_use(value),
        })
    }
}
