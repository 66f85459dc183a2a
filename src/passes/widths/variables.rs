//! Variables of other widths. One of 64 bits gets a twin for its high words. Where the chip computes on pairs of halves,
//! a vector of halves keeps two in each word, so that its phis, registers and scratch memory are halved too.

use super::Lowering;
use super::int64::Words;
use crate::arena::Result;
use crate::ir::{Builder, Inst, Op, OpSet, Type, Value, Variable, VariableId};
use crate::passes::rebuild::Rebuild;

#[derive(Clone, Copy, Default)]
pub(super) enum Placement {
    /// Each component is what stands for a value of its type.
    #[default]
    Plain,
    Paired,
    Twinned(VariableId),
}

impl Lowering<'_> {
    pub(super) fn place_variables(&mut self, b: &mut Builder) -> Result {
        for id in b.interface.variables.keys() {
            b.cx.spend(1)?;
            let variable = b.interface.variables[id];
            let of_words = Variable { ty: Type::Word, ..variable };
            let (placement, lowered) = match variable.ty {
                Type::Double => (Placement::Twinned(b.variable(of_words)), of_words),
                Type::Half if variable.width > 1 && self.widths.half_pair != OpSet::EMPTY => {
                    (Placement::Paired, Variable { width: variable.width.div_ceil(2), ..of_words })
                }
                ty => (Placement::Plain, if self.holds(ty) { variable } else { of_words }),
            };
            b.interface.variables[id] = lowered;
            self.variables.push(placement);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn variable_access(&mut self, r: &mut Rebuild, at: Value) {
        let old = r.old[at];
        let (variable, is_store) = (old.variable(), old.op == Op::StoreVariable);
        let access = old.with_address(r.value(old.address())).with_type(r.b.interface.variables[variable].ty);
        match self.variables[variable] {
            Placement::Plain => {
                let access = if is_store { access.storing(self.lowered(r, old.stored())) } else { access };
                let value = r.b.emit(access);
                r.define(at, value);
            }
            Placement::Twinned(twin) => self.access_both_words(r, at, [access, access.with_variable(twin)]),
            Placement::Paired => {
                let (pair, lane) = (access.with_component(old.component() / 2), old.component() % 2);
                let word = r.b.load_variable(variable, pair.offset(), pair.address());
                let mut halves = crate::arena::Fixed(r.b.unpack(word));
                if is_store {
                    halves[lane] = r.value(old.stored());
                    let word = r.b.pack(Type::Word, halves.0);
                    r.b.emit(pair.storing(word));
                }
                r.define(at, halves[lane]);
            }
        }
    }

    /// Loads or stores 64 bits by an access to each of their words.
    pub(super) fn access_both_words(&mut self, r: &mut Rebuild, at: Value, [mut low, mut high]: [Inst; 2]) {
        if low.op.is_store() {
            let words = self.words(r, r.old[at].stored());
            (low, high) = (low.storing(words.low), high.storing(words.high));
        }
        let words = Words { low: r.b.emit(low), high: r.b.emit(high) };
        self.define_words(r, at, words);
    }
}
