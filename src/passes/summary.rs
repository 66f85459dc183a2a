//! What a result says about a shader on any target.

use super::{Shader, trip_count};
use crate::api::{Compiled, ResourceKind, shader_flag};
use crate::arena::Result;
use crate::ir::{Fence, Op, OpSet, Sampling, SystemValue};

/// Notes whether the source asks to run once a sample. That holds even if nothing comes of the value that asks.
pub(super) fn note_sample_shading(shader: &mut Shader) {
    shader.interface.is_per_sample |=
        shader.program.ops.intersects(const { OpSet::of(&[Op::System, Op::Interpolate]) })
            && shader.program.insts.entries().any(|(_, inst)| match inst.op {
                Op::System => inst.is_system_value(SystemValue::SampleId),
                Op::Interpolate => inst.interpolation().sampling == Sampling::Sample,
                _ => false,
            });
}

#[inline(never)]
pub(super) fn report(shader: &Shader, result: &mut Compiled) -> Result {
    let ops = shader.analysis.live_ops;
    let (loops, all_end) = if ops.contains(Op::Loop) {
        trip_count::survey(shader.cx, &shader.program, &shader.analysis)?
    } else {
        (0, true)
    };
    let waits = ops.contains(Op::Barrier)
        && shader.live().any(|(_, inst)| inst.op == Op::Barrier && inst.fence().contains(Fence::EXECUTION));
    // The result may have the first program of a chain already.
    let have_ended = result.statistics.loops == 0 || result.summary.flags & shader_flag::BOUNDED != 0;
    let flags = [
        (shader_flag::BOUNDED, have_ended && (all_end || shader.interface.is_metered)),
        (shader_flag::DISCARDS, ops.contains(Op::Demote) && !shader.interface.stage.is_geometry()),
        (shader_flag::WRITES_MEMORY, ops.intersects(OpSet::MEMORY_WRITES)),
        (shader_flag::PER_SAMPLE, shader.interface.is_per_sample),
        (shader_flag::EARLY_FRAGMENT_TESTS, shader.interface.early_fragment_tests),
        (shader_flag::USES_BARRIER, waits),
        (shader_flag::DUAL_SOURCE, shader.interface.is_dual_source),
    ];
    let earlier = result.summary.flags & !shader_flag::BOUNDED;
    result.summary.flags = flags.iter().fold(earlier, |all, &(flag, holds)| if holds { all | flag } else { all });
    result.statistics.loops += loops;
    result.summary.push_constant_bytes = push_constant_bytes(shader).max(result.summary.push_constant_bytes);
    Ok(())
}

fn push_constant_bytes(shader: &Shader) -> u32 {
    let mut resources = shader.interface.resources.entries();
    let Some((block, _)) = resources.find(|(_, resource)| resource.kind == ResourceKind::PushConstants) else {
        return 0;
    };
    let loads = shader.live().filter(|(_, inst)| inst.op == Op::LoadUniform && inst.resource() == block);
    loads.map(|(_, load)| shader.uniform_reach(load)).max().unwrap_or(0)
}
