//! Lowers indexing into a vector, `v[i]`.
//!
//! For the storage modes and kinds of access that the target switches on, a load reads the whole vector and picks a
//! component, and a store goes to one fixed component. Every other access is left to index memory: its `Component`
//! becomes clamped address arithmetic. Variables have no addresses, so theirs are always lowered.

use super::Shader;
use super::rebuild::{Rebuild, rebuild};
use crate::arena::{Result, Vec};
use crate::ir::{Builder, Inst, Modes, Op, Traits, Value, VectorLayout};

/// An access to component `index` of a vector. `first` is the same access to component 0.
struct Access {
    first: Inst,
    index: Value,
    width: u32,
    step: u32,
}

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.program.ops.contains(Op::Component) {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            visit(r, at);
        }
        Ok(())
    })?;
    Ok(true)
}

fn visit(r: &mut Rebuild, at: Value) {
    let (old, op) = (r.old, r.old[at].op);
    if op == Op::Component {
        // Dead, unless some access is left to use it.
        let [address, index, _] = r.translated(at).args;
        let vector = old[at].vector_layout();
        let (last, step) = (r.b.word(vector.width.saturating_sub(1)), r.b.word(vector.step));
        let index = r.b.binary(Op::UMin, index, last);
        let offset = r.b.imul(index, step);
        let sum = if address.is_some() { r.b.iadd(address, offset) } else { offset };
        return r.define(at, sum);
    }
    let component = old.insts.get(old[at].address()).filter(|it| !Modes::of(op).is_empty() && it.op == Op::Component);
    let Some(component) = component else { return r.copy(at) };
    let [address, index, _] = component.args;
    let (index, switches) = (r.value(index), r.b.capabilities.vector_indexing);
    let (constant, is_store) = (r.b.program.constant(index), op.is(Traits::EFFECT));
    let is_switched_on = match (constant, is_store) {
        (Some(_), false) => switches.constant_loads,
        (None, false) => switches.dynamic_loads,
        (Some(_), true) => switches.constant_stores,
        (None, true) => switches.dynamic_stores,
    };
    if Modes::of(op) != Modes::VARIABLE && !(is_switched_on && switches.modes.contains(Modes::of(op))) {
        return r.copy(at);
    }
    let VectorLayout { width, step } = component.vector_layout();
    let access = Access { first: r.translated(at).with_address(r.value(address)), index, width, step };
    let b = &mut *r.b;
    let value = match constant {
        Some(index) if index < access.width => b.emit(access.component(index)),
        Some(_) => b.constant(access.first.ty(), 0),
        None if !is_store => access.load_and_select(b),
        None if op == Op::StoreVariable => access.rewrite_components(b),
        None => access.search_and_store(b),
    };
    r.define(at, value);
}

impl Access {
    fn component(&self, index: u32) -> Inst {
        self.first.advanced(index.wrapping_mul(self.step))
    }

    fn index_is(&self, b: &mut Builder, op: Op, constant: u32) -> Value {
        let constant = b.word(constant);
        b.binary(op, self.index, constant)
    }

    fn load_and_select(&self, b: &mut Builder) -> Value {
        let mut chosen = b.emit(self.first);
        for index in 1..self.width {
            let (is_it, value) = (self.index_is(b, Op::IEq, index), b.emit(self.component(index)));
            chosen = b.ternary(Op::Select, is_it, value, chosen);
        }
        chosen
    }

    /// Without branches. This is only for storage that no other invocation writes.
    fn rewrite_components(&self, b: &mut Builder) -> Value {
        let (element, value) = (self.first.address(), self.first.stored());
        for index in 0..self.width {
            let store = self.component(index);
            let variable = store.variable();
            let (is_it, before) =
                (self.index_is(b, Op::IEq, index), b.load_variable(variable, store.offset(), element));
            let after = b.ternary(Op::Select, is_it, value, before);
            b.store_variable(variable, store.offset(), element, after);
        }
        Value::NONE
    }

    /// A binary search of branches, with a store to one component at each leaf.
    fn search_and_store(&self, b: &mut Builder) -> Value {
        let (mut low, mut high) = (0, self.width);
        let mut outer_highs = Vec::new(b.cx);
        while low < high {
            while high - low > 1 {
                outer_highs.push(high);
                high = low.midpoint(high);
                let is_below = self.index_is(b, Op::ULt, high);
                b.begin_if(is_below);
            }
            b.emit(self.component(low));
            low = high;
            while outer_highs.last() == Some(&low) {
                outer_highs.pop();
                b.end_if();
            }
            if let Some(&outer) = outer_highs.last() {
                b.begin_else();
                high = outer;
            }
        }
        Value::NONE
    }
}
