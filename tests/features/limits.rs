//! A shader at each limit compiles, and one a step past it is refused.

use crate::claims::{captures, distances, emits_to};
use crate::probe::Probe;
use crate::{assert_none, by_name, chips, subgroups};
use kshade::api::{Launch, Uploaded, Work, state_flag};
use kshade::internals::sim::case::Stage::*;
use kshade::{DeviceFeatures, ErrorCode, host};

const COPY: &str = "%r = CopyObject %uint %x";
pub const GROUP_COUNT: &str = "maxComputeWorkGroupCount";

pub struct Limit {
    pub name: &'static str,
    step: u32,
    /// For an amount, and for the axis where the limit has three.
    probe: fn(&DeviceFeatures, u32, usize) -> Probe,
}

const fn limit(name: &'static str, step: u32, probe: fn(&DeviceFeatures, u32, usize) -> Probe) -> Limit {
    Limit { name, step, probe }
}

pub const ALL: [Limit; 16] = [
    limit("maxVertexInputAttributes", 1, |_, count, _| {
        Probe::whole(Vert, "attribute|location", sum_of_inputs(count, "[BuiltIn Position]"))
    }),
    limit("maxVertexOutputComponents", 4, |_, count, _| varyings(count / 4 - 1)),
    limit("maxFragmentInputComponents", 4, |_, count, _| varyings(count / 4)),
    limit("maxFragmentOutputAttachments", 1, |_, count, _| {
        Probe::whole(Frag, "colour target|location", format!("%v = Load %vec4 {}; {}", input(0), outputs(count)))
    }),
    limit("maxTessellationPatchSize", 1, |_, count, _| {
        Probe::new(Tesc, "tessellation|patch", &format!("ExecutionMode %main OutputVertices {count}; {COPY}"))
    }),
    limit("maxGeometryShaderInvocations", 1, |_, count, _| {
        // Vulkan lets each invocation emit 1,024 components.
        let modes = format!("ExecutionMode %main Invocations {count}; ExecutionMode %main OutputVertices 256");
        let position = "(Variable Output*%vec4 Output [BuiltIn Position]) (CompositeConstruct %vec4 %f %f %f %f)";
        let mut probe = Probe::new(Geom, "geometry", &format!("{modes}; Store {position}; {COPY}"));
        probe.state.flags = state_flag::FRAGMENT_LINKED;
        probe
    }),
    limit("maxGeometryOutputVertices", 1, |_, count, _| {
        Probe::new(Geom, "geometry", &format!("ExecutionMode %main OutputVertices {count}; {COPY}"))
    }),
    limit("maxTransformFeedbackStreams", 1, |_, count, _| match count {
        1 => Probe::new(Vert, "feedback", &captures(0, 4, 0)),
        _ => Probe::new(Geom, "geometry|streams", &emits_to(count - 1)),
    }),
    limit("maxTransformFeedbackBuffers", 1, |_, count, _| Probe::new(Vert, "feedback", &captures(count - 1, 4, 0))),
    limit("maxTransformFeedbackBufferDataStride", 4, |_, bytes, _| {
        Probe::new(Vert, "feedback", &captures(0, bytes, 0))
    }),
    limit("maxClipDistances", 1, |_, count, _| with_distances(count, 0)),
    limit("maxCullDistances", 1, |_, count, _| with_distances(0, count)),
    limit("maxCombinedClipAndCullDistances", 1, |_, count, _| with_distances(count / 2, count.div_ceil(2))),
    limit("maxComputeSharedMemorySize", 4, |features, bytes, _| sharing(features, bytes)),
    limit("maxComputeWorkGroupInvocations", 2, |features, lanes, _| workgroup(features, [lanes / 2, 2, 1], "")),
    limit("maxComputeWorkGroupSize", 1, |features, lanes, axis| workgroup(features, along(axis, lanes), "")),
];

fn along(axis: usize, length: u32) -> [u32; 3] {
    [0, 1, 2].map(|at| if at == axis { length } else { 1 })
}

fn input(location: u32) -> String {
    format!("(Variable Input*%vec4 Input [Location {location}])")
}

fn sum_of_inputs(count: u32, output: &str) -> String {
    let add = |sum, location| format!("(FAdd %vec4 {sum} (Load %vec4 {}))", input(location));
    format!("Store (Variable Output*%vec4 Output {output}) {}", (0..count).fold("(ConstantNull %vec4)".into(), add))
}

/// Stores `%v` in each.
fn outputs(count: u32) -> String {
    (0..count).map(|location| format!("Store (Variable Output*%vec4 Output [Location {location}]) %v;")).collect()
}

fn varyings(count: u32) -> Probe {
    let position = "Store (Variable Output*%vec4 Output [BuiltIn Position]) %v";
    let body = format!("%v = Load %vec4 {}; {position}; {}", input(0), outputs(count));
    let mut probe = Probe::whole(Vert, "varyings|result map|outputs", body);
    probe.fragment = sum_of_inputs(count, "[Location 0]");
    probe
}

fn with_distances(clipping: u32, culling: u32) -> Probe {
    let kinds = [("ClipDistance", clipping), ("CullDistance", culling)].into_iter().filter(|&(_, count)| count != 0);
    let stores = String::from_iter(kinds.map(|(kind, count)| distances(kind, count) + ";"));
    Probe::new(Vert, "distances", &(stores + COPY))
}

/// With all the subgroup operations, and the third axis of the grid, for which a chip may take room.
fn workgroup(features: &DeviceFeatures, [x, y, z]: [u32; 3], more: &str) -> Probe {
    let body = format!(
        "ExecutionMode %main LocalSize {x} {y} {z}; {}
        %layer = CompositeExtract %uint (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn WorkgroupId])) 2; {more}",
        subgroups::using(features.subgroup_supported_operations)
    );
    Probe::new(Comp, "workgroup|shared memory", &body)
}

fn sharing(features: &DeviceFeatures, bytes: u32) -> Probe {
    let accesses = format!(
        "%shared = Variable Workgroup*(TypeArray %uint #{}) Workgroup
        Store (AccessChain Workgroup*%uint %shared %r) %layer; ControlBarrier #2 #2 #264
        Store {} (Load %uint (AccessChain Workgroup*%uint %shared %x))",
        bytes / 4,
        crate::shaders::word("%r")
    );
    // The room that subgroup operations take grows with the workgroup.
    let lanes = if features.subgroup_size == 0 { 64 } else { features.max_compute_work_group_invocations };
    workgroup(features, [lanes, 1, 1], &accesses)
}

#[test]
fn each_limit_is_the_most_that_compiles() {
    let mut faults = Vec::new();
    for (target, features) in chips() {
        for Limit { name, step, probe } in ALL {
            let field = by_name(&features)[name].clone();
            for (axis, most) in field.as_array().cloned().unwrap_or(vec![field]).into_iter().enumerate() {
                let most = most.as_u64().unwrap() as u32;
                for amount in [most, most + step].into_iter().filter(|&amount| amount != 0) {
                    let name = format!("{amount} of {name}");
                    faults.extend(probe(&features, amount, axis).fault(target, &name, amount == most));
                }
            }
        }
    }
    assert_none(faults);
}

#[test]
fn the_most_workgroups_launch() {
    for (target, features) in chips() {
        let Ok(binary) = Probe::whole(Comp, "", String::new()).compile(target) else {
            assert_eq!(features.max_compute_work_group_count, [0; 3], "{target}");
            continue;
        };
        let stages = &[Uploaded { result: &binary.result, output: &binary.output, address: 0x20_0000, linkage: None }];
        for (axis, most) in features.max_compute_work_group_count.into_iter().enumerate() {
            let refusals = [most, most + 1].map(|count| {
                let mut work = Work { groups: along(axis, count), ..Work::default() };
                (work.workspace.address, work.workspace.bytes) = (0x100_0000, 1 << 24);
                host::record(&Launch { stages, work, ..Launch::default() }, 0x10_0000).err().map(|error| error.code)
            });
            assert_eq!(refusals, [None, Some(ErrorCode::Limit)], "{target}, axis {axis}");
        }
    }
}
