//! Puts memory accesses under a condition. One `If` serves a whole run of them, so that they can still be merged.

use super::Rebuild;
use crate::arena::Vec;
use crate::ir::{Op, Type, Value};

/// What a predicated access gives is zero in the lanes that skip it.
#[derive(Default)]
pub(crate) struct Predication {
    /// The first old instruction of the run at hand.
    first: Value,
}

impl Predication {
    /// Call this before copying each instruction. It starts a run under `condition`, or ends one. Only stores,
    /// atomics and loads from raw addresses may be predicated: no other result would get its phi.
    pub fn cover(
        &mut self,
        r: &mut Rebuild,
        at: Value,
        is_predicated: bool,
        condition: impl FnOnce(&mut Rebuild) -> Value,
    ) {
        if is_predicated && self.first.is_none() {
            let condition = condition(r);
            r.b.begin_if(condition);
            self.first = at;
        } else if !is_predicated && r.old[at].op != Op::Extract {
            self.end_before(r, at);
        }
    }

    pub fn finish(&mut self, r: &mut Rebuild) {
        self.end_before(r, r.old.insts.next_key());
    }

    fn end_before(&mut self, r: &mut Rebuild, end: Value) {
        let first = core::mem::take(&mut self.first);
        if first.is_none() {
            return;
        }
        let (old, analysis) = (r.old, r.analysis);
        let gives_value = |&at: &Value| {
            matches!(old[at].op, Op::LoadGlobal | Op::AtomicBuffer | Op::AtomicGlobal | Op::Extract)
                && analysis.is_live(at)
        };
        let results = (first.0..end.0).map(Value).filter(gives_value);
        // A phi takes only words, and no other instruction may stand among the phis.
        let mut words = Vec::new(r.b.cx);
        for at in results.clone() {
            let value = r.value(at);
            if old[at].ty() == Type::Double {
                words.extend_from_slice(&r.b.unpack(value));
            } else {
                words.push(r.b.resize(value, Type::Word, false));
            }
        }
        let zero = r.b.word(0);
        r.b.end_if();
        words.iter_mut().for_each(|word| *word = r.b.phi(*word, zero));
        let mut words = words.iter().copied();
        for at in results {
            let (ty, low) = (old[at].ty(), words.next().unwrap_or(zero));
            let value = match ty {
                Type::Double => r.b.pack(ty, [low, words.next().unwrap_or(zero)]),
                _ => r.b.resize(low, ty, false),
            };
            r.define(at, value);
        }
    }
}
