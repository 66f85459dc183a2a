//! The rules that pay only if an operand dies by them. The builder cannot tell that, but a copy knows the old uses.

use super::Rebuild;
use crate::ir::{Inst, Op, Traits, Type, Value};

/// The products of a sum that is regrouped, and how far back its first may lie.
const MAX_PRODUCTS: usize = 4;
const MAX_DISTANCE: u32 = 48;
/// A smaller term may be there to keep a sum from zero, and a larger one to round it.
const ORDINARY_TERMS: core::ops::Range<u32> = (1.0f32 / 256.0).to_bits()..4096.0f32.to_bits();

impl Rebuild<'_, '_> {
    #[inline]
    fn is_private(&self, old: Value) -> bool {
        self.analysis.uses[old] == 1
    }

    #[inline]
    fn is_private_product(&self, old: Value) -> bool {
        let product = if self.old[old].op == Op::FNeg { self.old[old].args[0] } else { old };
        self.old[product].op == Op::FMul
            && !self.old[product].is_exact()
            && self.is_private(old)
            && self.is_private(product)
    }

    /// Copies the `FAdd` at `at` if it is `(a * b + c * d) + e`. As `(e + a * b) + c * d`, it is all multiply-adds.
    #[inline]
    pub(super) fn start_chain_with_term(&mut self, at: Value) -> bool {
        let [x, y, _] = self.old[at].args;
        [(x, y), (y, x)].into_iter().any(|(chain, term)| {
            let is_chain = matches!(self.old[chain].op, Op::FMad | Op::FAdd) && self.is_private(chain);
            is_chain && !self.is_private_product(term) && self.regroup(at, chain, term).is_some()
        })
    }

    #[inline(never)]
    fn regroup(&mut self, at: Value, chain: Value, term: Value) -> Option<()> {
        let old = self.old;
        let term = self.value(term);
        let is_unusual = self
            .b
            .program
            .constant(term)
            .is_some_and(|bits| !ORDINARY_TERMS.contains(&f32::from_bits(bits).abs().to_bits()));
        if old[at].is_exact() || old[at].ty() != Type::Word || is_unusual {
            return None;
        }
        // From the last on: each product, or the multiply-add that has it.
        let (mut products, mut rest) = (heapless::Vec::<Value, { MAX_PRODUCTS - 1 }>::new(), chain);
        while !self.is_private_product(rest) {
            let link = Some(&old[rest]).filter(|link| !link.is_exact() && self.is_private(rest))?;
            let (product, next) = match (link.op, link.args) {
                (Op::FMad, [.., addend]) if self.b.has(Op::FMad) => (rest, addend),
                (Op::FAdd, [x, y, _]) if self.is_private_product(y) => (y, x),
                (Op::FAdd, [x, y, _]) if self.is_private_product(x) => (x, y),
                _ => return None,
            };
            products.push(product).ok()?;
            rest = next;
        }
        let is_near =
            at.0 - rest.0 <= MAX_DISTANCE && old.insts.slice(rest.0..at.0).iter().all(|it| !it.op.is(Traits::MARKER));
        if !is_near || !self.b.interface.float_modes.is_empty() || !products.iter().any(|&it| self.may_vary(it)) {
            return None;
        }
        let first = self.value(rest);
        let mut sum = self.b.emit(Inst::new(Op::FAdd, [first, term]));
        for &product in products.iter().rev() {
            let link = match old[product].args {
                [x, y, _] if old[product].op == Op::FMad => Inst::new(Op::FMad, [self.value(x), self.value(y), sum]),
                _ => Inst::new(Op::FAdd, [self.value(product), sum]),
            };
            sum = self.b.emit(link);
        }
        self.map[at] = sum;
        Some(())
    }

    /// If not, the product may be computed once for the loop or for the draw, and is better left apart.
    fn may_vary(&self, product: Value) -> bool {
        let opening = self.loops.last().map_or(Value(0), |open| open.opening);
        let mut factors = self.old.uses(product).take(2);
        factors.any(|factor| factor >= opening && !matches!(self.old[factor].op, Op::Const | Op::LoadUniform))
    }

    /// The select that takes the place of `phi`. Where one side is such a select already, and leaves the other side as it
    /// is, their conditions are joined. All the phis of the two `If`s then share that work.
    #[inline(never)]
    pub(super) fn select_for_phi(&mut self, phi: Value, condition: Value, [then, otherwise]: [Value; 2]) -> Value {
        for (place, inner, kept) in [(0, then, otherwise), (1, otherwise, then)] {
            let Inst { op, args: [test, x, y], .. } = self.b.program[inner];
            let is_private = self.old.uses(phi).nth(place).is_some_and(|old| self.is_private(old));
            if op != Op::Select || !is_private || x != kept && y != kept {
                continue;
            }
            let changed = if y == kept { x } else { y };
            let test = if (y == kept) == (place == 0) { test } else { self.b.not(test) };
            let (op, [then, otherwise]) =
                if place == 0 { (Op::And, [changed, kept]) } else { (Op::Or, [kept, changed]) };
            let joined = self.b.binary(op, condition, test);
            return self.b.select(joined, then, otherwise);
        }
        self.b.select(condition, then, otherwise)
    }
}
