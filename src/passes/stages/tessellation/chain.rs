//! Makes the control shader the second program of a chain, and the vertex shader the first.

use super::Plan;
use crate::arena::Result;
use crate::ir::{Chain, Op, SystemValue};
use crate::passes::rebuild::rebuild;
use crate::passes::stages::chained::{Earlier, Inputs};
use crate::passes::stages::usage::is_system;
use crate::passes::{Observer, Shader};

/// A group is one wave, which has as many patches as its lanes and its memory allow.
#[inline(never)]
pub fn connect<'a>(
    shader: &mut Shader<'a>,
    plan: &mut Plan,
    chain: &'static Chain,
    (vertex, vertex_set): (&mut Earlier<'a>, Option<u32>),
    observer: &mut impl Observer,
) -> Result {
    let inputs = &*Inputs::new(shader, chain, plan.input_vertices)?;
    let lanes = plan.input_vertices.max(plan.output_vertices);
    let demands = [(chain.wave_lanes, lanes), (chain.wave_bytes, inputs.bytes())];
    plan.patches = demands.iter().filter_map(|&(room, each)| room.checked_div(each)).min().unwrap_or(1);
    inputs.feed(vertex, vertex_set, shader, observer)?;
    read_inputs(shader, chain, inputs, plan.output_vertices)
}

#[inline(never)]
fn read_inputs(shader: &mut Shader, chain: &Chain, inputs: &Inputs, output_vertices: u32) -> Result {
    rebuild(shader, |r| {
        // The hardware may start more lanes than the patch has invocations.
        let invocation = chain.invocation.read(&mut r.b);
        let takes_part = r.b.with_word(Op::ULt, invocation, output_vertices);
        r.b.begin_if(takes_part);
        while let Some(at) = r.next()? {
            if r.old[at].op == Op::LoadPatchInput {
                let load = r.translated(at);
                let value = inputs.load(&mut r.b, load);
                r.define(at, value);
            } else if is_system(r.old, at, SystemValue::InvocationId) {
                r.define(at, invocation);
            } else {
                r.copy(at);
            }
        }
        r.b.end_if();
        Ok(())
    })
}
