//! Makes a loop around a compare-and-swap of each atomic that the chip lacks.
//!
//! The first round guesses that memory holds zero, and so needs no load. Outside a buffer or an image an atomic gives
//! zero, so there the loop ends at once. Other lanes can keep it going, so this comes before loops are metered.

use super::Shader;
use super::rebuild::{Rebuild, rebuild};
use crate::arena::Result;
use crate::ir::{AtomicOp, Builder, Capabilities, Flags, ImageForm, ImageOperands, Inst, Op, OpSet, Type};
use crate::ir::{Value, Variable};

const ATOMICS: OpSet = OpSet::of(&[Op::AtomicBuffer, Op::AtomicGlobal, Op::AtomicShared, Op::AtomicImage]);
/// Where [`AtomicOperands`](crate::ir::AtomicOperands) has the value. The comparand follows it.
const VALUE: u32 = 2;

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    if !shader.analysis.live_ops.intersects(ATOMICS)
        || !shader.live().any(|(_, inst)| lacking(&shader.capabilities, inst).is_some())
    {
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

/// The arithmetic and the type of an atomic that the chip lacks.
fn lacking(capabilities: &Capabilities, inst: &Inst) -> Option<(Op, Type)> {
    let (atomic, ty) = match inst.op {
        Op::AtomicImage => (inst.image_form().atomic, inst.image_form().atomic_type()),
        op if ATOMICS.contains(op) => (inst.atomic().0, inst.ty()),
        _ => return None,
    };
    // An exchange selects its operand.
    (!capabilities.widths.atomics.of(inst.op).has(atomic, ty)).then(|| (atomic.arithmetic().unwrap_or(Op::Select), ty))
}

fn visit(r: &mut Rebuild, at: Value) {
    let (old, inst) = (r.old, &r.old[at]);
    let atomic = if inst.op == Op::Extract { inst.args[0] } else { at };
    let Some((op, ty)) = lacking(r.b.capabilities, &old[atomic]) else { return r.copy(at) };
    let mut value = if atomic == at { retry(r, inst, op, ty) } else { r.value(atomic) };
    if atomic != at && ty == Type::Double {
        let [low, high] = r.b.unpack(value);
        value = if inst.index() == 0 { low } else { high };
    }
    r.define(at, value);
}

/// Gives the old value.
#[inline(never)]
fn retry(r: &mut Rebuild, inst: &Inst, op: Op, ty: Type) -> Value {
    let mut operands = r.old.image_operands(inst);
    operands.0.0.iter_mut().for_each(|operand| *operand = r.value(*operand));
    let b = &mut *r.b;
    let operand = match (inst.op, ty) {
        (Op::AtomicImage, Type::Double) => {
            b.pack(ty, [operands[ImageOperands::DATA], operands[ImageOperands::DATA + 1]])
        }
        (Op::AtomicImage, _) => operands[ImageOperands::DATA],
        _ => operands[VALUE],
    };
    let (seen, zero) = (b.variable(Variable { ty, width: 1, length: 1, source_id: 0 }), b.constant(ty, 0));
    b.store_variable(seen, 0, Value::NONE, zero);
    b.begin_loop();
    let expected = b.load_variable(seen, 0, Value::NONE);
    let wanted = if op == Op::Select { operand } else { b.binary(op, expected, operand) };
    let found = compare_and_swap(b, inst, &mut operands, [wanted, expected]);
    b.store_variable(seen, 0, Value::NONE, found);
    let has_swapped = b.ieq(found, expected);
    b.break_if(has_swapped, Flags::empty());
    b.end_loop();
    b.load_variable(seen, 0, Value::NONE)
}

fn compare_and_swap(b: &mut Builder, inst: &Inst, operands: &mut ImageOperands, values: [Value; 2]) -> Value {
    if inst.op != Op::AtomicImage {
        [operands[VALUE], operands[VALUE + 1]] = values;
        return b.emit_list(inst.with_atomic(AtomicOp::CompareExchange, inst.atomic().1), operands.list());
    }
    let form = ImageForm { atomic: AtomicOp::CompareExchange, ..inst.image_form() };
    for (place, value) in (0..2).zip(values) {
        if form.wide {
            let first = ImageOperands::DATA + 2 * place;
            [operands[first], operands[first + 1]] = b.unpack(value);
        } else {
            operands[ImageOperands::DATA + place] = value;
        }
    }
    let swap = b.emit_list(inst.with_image_form(form), operands.list());
    let low = b.extract(swap, 0);
    if !form.wide {
        return low;
    }
    let high = b.extract(swap, 1);
    b.pack(Type::Double, [low, high])
}
