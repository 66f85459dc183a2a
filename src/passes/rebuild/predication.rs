//! Puts memory accesses under a condition. One `If` serves a whole run of them, so that they can still be merged.

use super::Rebuild;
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
        // A chip may hold nothing narrower than a word, and no other instruction may stand among the phis.
        for at in results.clone() {
            let value = r.value(at);
            let word = r.b.resize(value, Type::Word, false);
            r.define(at, word);
        }
        let zero = r.b.word(0);
        r.b.end_if();
        for at in results.clone() {
            let word = r.value(at);
            let merged = r.b.phi(word, zero);
            r.define(at, merged);
        }
        for at in results {
            let merged = r.value(at);
            let value = r.b.resize(merged, old[at].ty(), false);
            r.define(at, value);
        }
    }
}
