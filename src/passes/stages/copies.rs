//! Reads a patch in place of a copy of it.
//!
//! HLSL compilers copy the whole input patch into an array, and index that. Left alone, every invocation would load every
//! vertex and choose among them. This finds the columns of variables that are filled once, each element from the vertex
//! of its number, and turns their loads back into loads of the patch.

use crate::arena::{Result, Vec};
use crate::ir::{Inst, IoAddress, Op, Value};
use crate::passes::rebuild::rebuild;
use crate::passes::uses::column as column_of;
use crate::passes::{self, Observer, Shader};

/// One component of all the elements of a variable.
#[derive(Clone, Copy, Default)]
struct Column {
    /// The input word that it copies, and from how many vertices so far.
    word: u32,
    vertices: u32,
    is_no_copy: bool,
}

/// The first step of each stage that reads a patch: a copy shows only once its indices are constants.
// A frame of its own above `simplify` would count against the kernel's stack.
#[inline(always)]
pub fn simplify_and_bypass(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    passes::simplify(shader, observer)?;
    if bypass(shader)? {
        observer.after_pass("bypass patch copies", &shader.interface, &shader.program);
    }
    Ok(())
}

/// Returns whether there was any copy.
#[inline(never)]
fn bypass(shader: &mut Shader) -> Result<bool> {
    if !shader.analysis.live_ops.contains(Op::LoadVariable) {
        return Ok(false);
    }
    let columns = find(shader)?;
    let is_copy = |column: &Column| column.vertices != 0 && !column.is_no_copy;
    if !columns.iter().any(is_copy) {
        return Ok(false);
    }
    rebuild(shader, |r| {
        while let Some(at) = r.next()? {
            let load = r.old[at];
            if load.op != Op::LoadVariable || !is_copy(&columns[column_of(&load)]) {
                r.copy(at);
                continue;
            }
            let (column, index) = (columns[column_of(&load)], r.value(load.address()));
            let first = r.b.word(load.element());
            let element = if index.is_some() { r.b.iadd(index, first) } else { first };
            let vertex = r.b.clamp_index(element, column.vertices);
            let value = r.b.emit(
                Inst::new(Op::LoadPatchInput, [Value::NONE, vertex])
                    .with_io(IoAddress::unpack(column.word))
                    .with_slot_count(1),
            );
            r.define(at, value);
        }
        Ok(())
    })?;
    Ok(true)
}

#[inline(never)]
fn find<'a>(shader: &Shader<'a>) -> Result<Vec<'a, Column>> {
    let (program, variables) = (&shader.program, &shader.interface.variables);
    let (mut columns, mut depth) = (Vec::filled(shader.cx, variables.len() * 4, Column::default()), 0u32);
    for (_, inst) in shader.live() {
        shader.cx.spend(1)?;
        match inst.op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth = depth.saturating_sub(1),
            Op::LoadVariable => {
                let column = &mut columns[column_of(inst)];
                column.is_no_copy |= column.vertices != variables[inst.variable()].length;
            }
            Op::StoreVariable => {
                let (column, source) = (&mut columns[column_of(inst)], &program[inst.stored()]);
                let fills_next = depth == 0 && inst.address().is_none() && inst.element() == column.vertices;
                let is_that_vertex = source.op == Op::LoadPatchInput
                    && source.address().is_none()
                    && program.constant(source.vertex()) == Some(column.vertices)
                    && (column.vertices == 0 || source.io().pack() == column.word);
                column.is_no_copy |= !(fills_next && is_that_vertex);
                (column.word, column.vertices) = (source.io().pack(), column.vertices + 1);
            }
            _ => {}
        }
    }
    Ok(columns)
}
