//! Splits off a preamble: what is the same in a whole draw or dispatch is computed once, before it, and the shader reads
//! the results as constants.
//!
//! A result is a value of [`Uniformity::Draw`] that the rest of the shader uses, and that is not free to read anyway. A
//! backward sweep chooses them while there is room, and so learns what they need and what the shader needs no more. What
//! they need is then repeated after the program's end, without its control flow, since none of it can do harm; and each
//! result becomes a `Precomputed` where it stood. So the program is not copied, and only a back end may read it from here on.

use super::{Shader, Uniformity, spend_in_batches};
use crate::arena::{BitSet, Result, Table, Vec};
use crate::ir::{Inst, Op, Traits, Type, Value};

/// Every wave has to step over a preamble, so it must save more than that.
const MIN_SAVED: usize = 2;

pub struct Preamble<'a> {
    /// Its instructions run from here to the end of the program.
    pub start: Value,
    /// The value that each `Precomputed` stands for, in order.
    pub results: Vec<'a, Value>,
}

/// `promotes_uniforms`: an operand can read a uniform at a fixed address by itself.
#[inline(never)]
pub fn split<'a>(shader: &mut Shader<'a>, promotes_uniforms: bool) -> Result<Preamble<'a>> {
    let (cx, start) = (shader.cx, shader.program.insts.next_key());
    let mut preamble = Preamble { start, results: Vec::new(cx) };
    if shader.capabilities.preamble_words == 0 || !is_worthwhile(shader, promotes_uniforms) {
        return Ok(preamble);
    }
    let (mut inner_uses, mut results) = (Table::filled(cx, start.0, 0), BitSet::new(cx, start.0));
    choose(shader, promotes_uniforms, &mut inner_uses, &mut results)?;

    let Shader { program, analysis, .. } = shader;
    let mut copies = Table::filled(cx, start.0, Value::NONE);
    for (at, &uses) in inner_uses.entries().filter(|(_, uses)| **uses != 0) {
        cx.spend(1)?;
        copies[at] = program.repeat(at, |operand| copies[operand]);
        analysis.uses.push(uses);
        analysis.uniformity.push(Uniformity::Draw);
        if results.contains(at) {
            let index = preamble.results.push(copies[at]);
            program.insts[at] = Inst::bare(Op::Precomputed).with_type(program[at].ty()).with_index(index);
        }
    }
    cx.check().map(|()| preamble)
}

/// Whether a constant in place of `inst` saves an instruction.
fn is_worth_storing(inst: &Inst, promotes_uniforms: bool) -> bool {
    match inst.op {
        Op::Const | Op::Supplied | Op::FNeg | Op::FAbs => false,
        Op::Not if inst.ty() == Type::Bool => false,
        Op::LoadUniform if promotes_uniforms && inst.address().is_none() && inst.descriptor().is_none() => false,
        // Its results are stored one by one.
        op if op.is_image() => false,
        _ => matches!(inst.ty(), Type::Word | Type::Bool | Type::Half),
    }
}

fn is_worthwhile(shader: &Shader, promotes_uniforms: bool) -> bool {
    let pairs = shader.analysis.uniformity.iter().zip(shader.program.insts.iter());
    let movable =
        pairs.filter(|&(&level, inst)| level == Uniformity::Draw && is_worth_storing(inst, promotes_uniforms));
    // A branch has to test a constant too, and a load saves a wait.
    let saving = |inst: &Inst| if inst.op.is(Traits::ALU) { usize::from(!inst.op.is(Traits::TEST)) } else { MIN_SAVED };
    movable
        .scan(0, |saved, (_, inst)| {
            *saved += saving(inst);
            Some(*saved)
        })
        .any(|saved| saved >= MIN_SAVED)
}

/// Takes the uses that leave the shader off its counts, and counts those of the preamble.
fn choose(
    shader: &mut Shader,
    promotes_uniforms: bool,
    inner_uses: &mut Table<Value, u8>,
    results: &mut BitSet<Value>,
) -> Result {
    let Shader { cx, program, analysis, capabilities, .. } = shader;
    let mut room = capabilities.preamble_words;
    for at in program.insts.keys().rev() {
        spend_in_batches(cx, at)?;
        if analysis.uniformity[at] != Uniformity::Draw {
            continue;
        }
        let is_wanted = analysis.uses[at] != 0;
        let is_result = is_wanted && room != 0 && is_worth_storing(&program[at], promotes_uniforms);
        if is_result {
            results.insert(at);
            (inner_uses[at], room) = (inner_uses[at].saturating_add(1), room - 1);
        }
        let (leaves, is_repeated) = (is_result || !is_wanted, inner_uses[at] != 0);
        for operand in program.uses(at) {
            // A count that has saturated may stand for any number.
            if leaves && analysis.uses[operand] != u8::MAX {
                analysis.uses[operand] = analysis.uses[operand].wrapping_sub(1);
            }
            inner_uses[operand] = inner_uses[operand].saturating_add(is_repeated.into());
        }
    }
    Ok(())
}
