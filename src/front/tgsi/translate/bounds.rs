//! What can be told about an address from the instructions that make it.
//!
//! TGSI does not say how much shared memory a shader has, so the size comes from the largest address it can form. The
//! table follows the program as it grows, and looks at each instruction once.

use crate::arena::{Context, Table};
use crate::ir::{Builder, Inst, Op, SystemValue, Value};

#[derive(Clone, Copy)]
pub struct Bound {
    /// The value is at most this, as an unsigned number.
    pub most: u32,
    /// So many of its low bits are zero.
    pub zeros: u32,
}

impl Default for Bound {
    fn default() -> Self {
        Self { most: u32::MAX, zeros: 0 }
    }
}

pub struct Bounds<'a>(Table<'a, Value, Bound>);

impl<'a> Bounds<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self(Table::new(cx))
    }

    pub fn of(&mut self, b: &Builder, value: Value) -> Bound {
        while self.0.next_key() <= value && b.cx.spend(1).is_ok() {
            let bound = self.derive(b, &b.program[self.0.next_key()]);
            self.0.push(bound);
        }
        self.known(value)
    }

    fn known(&self, value: Value) -> Bound {
        self.0.get(value).copied().unwrap_or_default()
    }

    fn derive(&self, b: &Builder, inst: &Inst) -> Bound {
        let operands @ [_, second, _] = inst.args;
        let [x, y, z] = operands.map(|operand| self.known(operand));
        let (most, zeros) = match (inst.op, b.program.constant(second)) {
            (Op::Const, _) => (Some(inst.bits()), inst.bits().trailing_zeros()),
            (Op::System, _) if inst.is_system_value(SystemValue::LocalId) => {
                let (_, axis) = inst.system_value();
                (b.interface.axis_length(axis).checked_sub(1), 0)
            }
            (Op::IAdd | Op::Or | Op::Xor, _) => (x.most.checked_add(y.most), x.zeros.min(y.zeros)),
            (Op::IMul, _) => (x.most.checked_mul(y.most), x.zeros + y.zeros),
            (Op::Shl, Some(count)) => (x.most.checked_mul(1 << (count % 32)), x.zeros + count % 32),
            (Op::UShr, Some(count)) => (Some(x.most >> (count % 32)), 0),
            (Op::UDiv, Some(divisor)) => (x.most.checked_div(divisor), 0),
            (Op::URem, Some(divisor)) => (divisor.checked_sub(1), 0),
            (Op::And, _) => (Some(x.most.min(y.most)), x.zeros.max(y.zeros)),
            (Op::UMin, _) => (Some(x.most.min(y.most)), x.zeros.min(y.zeros)),
            (Op::Select, _) => (Some(y.most.max(z.most)), y.zeros.min(z.zeros)),
            _ => (None, 0),
        };
        Bound { most: most.unwrap_or(u32::MAX), zeros: zeros.min(u32::BITS) }
    }
}
