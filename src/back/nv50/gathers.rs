//! The gathers that the texture unit lacks: all on the G80, and on the GT215 those that compare or take another
//! component than the first.
//!
//! Each of the four texels is sampled at its centre, where filtering gives that texel alone. So the sampler still wraps
//! and compares as it would have.

use super::chip::{Chip, Features};
use crate::arena::{Boxed, Fixed, Result};
use crate::ir::{Builder, Dim, ImageForm, ImageOperands, Inst, Op, Program, Value};
use crate::passes::{self, Observer, Rebuild, Shader};

/// The centre of each result's texel, in texels right and down from the top left of the four.
const CENTRES: [[f32; 2]; 4] = [[0.5, 1.5], [1.5, 1.5], [1.5, 0.5], [0.5, 0.5]];
/// So low that no sampler's bias lifts it above the first level.
const FIRST_LEVEL: f32 = -16.0;

/// A cube's texels are not a grid in its coordinates, so those gathers stay, to be refused.
fn is_lacking(chip: &Chip, program: &Program, inst: &Inst) -> bool {
    let form = inst.image_form();
    let compares = || program.operands(inst).get(ImageOperands::REFERENCE as usize).is_some_and(|it| it.is_some());
    (inst.op, form.dim, form.sparse) == (Op::Gather, Dim::D2, false)
        && (!chip.features.contains(Features::GATHER) || form.gather_component != 0 || compares())
}

#[inline(never)]
pub fn sample_instead(shader: &mut Shader, chip: &Chip, observer: &mut impl Observer) -> Result {
    let program = &shader.program;
    if !program.ops.contains(Op::Gather) || !program.insts.entries().any(|(_, inst)| is_lacking(chip, program, inst)) {
        return Ok(());
    }
    // The copy takes a program in the strict form.
    passes::simplify(shader, observer)?;
    passes::rebuild(shader, |r| {
        let operands = &mut *Boxed::new(r.b.cx, ImageOperands::default)?;
        while let Some(at) = r.next()? {
            match &r.old[at] {
                inst if is_lacking(chip, r.old, inst) => {}
                inst if inst.op == Op::Extract && is_lacking(chip, r.old, &r.old[inst.args[0]]) => {
                    sample_corner(r, at, operands);
                }
                _ => r.copy(at),
            }
        }
        Ok(())
    })?;
    shader.is_strict = true;
    observer.after_pass("sample gathers", &shader.interface, &shader.program);
    Ok(())
}

/// Replaces the `Extract` at `at`. Value numbering shares what the four have in common.
#[inline(never)]
fn sample_corner(r: &mut Rebuild, at: Value, operands: &mut ImageOperands) {
    let old = r.old;
    let (gather, corner) = (&old[old[at].args[0]], Fixed(CENTRES)[old[at].index()]);
    operands.0.0.fill(Value::NONE);
    for (place, &operand) in (0..).zip(old.operands(gather)) {
        operands[place] = r.value(operand);
    }
    let (b, component) = (&mut *r.b, gather.image_form().gather_component);
    let form = ImageForm { gather_component: 0, ..gather.image_form() };
    let size = first_level_size(b, gather, operands[ImageOperands::IMAGE]);
    for (axis, step) in (0..).zip(corner) {
        let (length, offset) = (b.extract(size, axis), core::mem::take(&mut operands[ImageOperands::OFFSET + axis]));
        let coordinate = &mut operands[ImageOperands::COORDINATE + axis];
        *coordinate = texel_centre(b, *coordinate, length, offset, step);
    }
    // A level that would be a fifth argument is cheap only if it is zero.
    let compares = operands.has(ImageOperands::REFERENCE);
    operands[ImageOperands::LOD] = b.float(if compares && form.arrayed { 0.0 } else { FIRST_LEVEL });
    let texel = b.image(Op::Sample, gather.resource(), form, operands);
    let value = b.extract(texel, if compares { 0 } else { component });
    r.define(at, value);
}

fn first_level_size(b: &mut Builder, gather: &Inst, element: Value) -> Value {
    let mut list = Fixed([Value::NONE; ImageOperands::LOD as usize + 1]);
    (list[ImageOperands::IMAGE], list[ImageOperands::LOD]) = (element, b.word(0));
    let form = ImageForm { gather_component: 0, ..gather.image_form() };
    b.emit_list(Inst::new(Op::QuerySize, []).with_resource(gather.resource()).with_image_form(form), &list.0)
}

/// Along one axis of `length` texels: the coordinate `step` and `offset` texels beyond the start of those gathered.
fn texel_centre(b: &mut Builder, coordinate: Value, length: Value, offset: Value, step: f32) -> Value {
    let (length, back) = (b.unary(Op::UToF, length), b.float(-0.5));
    let place = b.multiply_add(coordinate, length, back);
    let mut first = b.unary(Op::Floor, place);
    if offset.is_some() {
        let offset = b.unary(Op::IToF, offset);
        first = b.fadd(first, offset);
    }
    let centre = b.with_float(Op::FAdd, first, step);
    b.fdiv(centre, length)
}
