//! The subgroups' operations, stages and sizes.

use crate::claims::claim;
use crate::probe::Probe;
use crate::{assert_none, chips};
use kshade::api::stage_bit;
use kshade::api::subgroup_operation::*;
use kshade::internals::sim::case::Stage::{self, *};

pub const FIELDS: [&str; 5] =
    ["subgroupSize", "minSubgroupSize", "maxSubgroupSize", "subgroupSupportedStages", "subgroupSupportedOperations"];
const LACK: &str = "subgroup|lane numbers|tessellation|geometry";

/// Each class with its capability, and instructions that make a word.
const OPERATIONS: [(u32, &str, &str); 10] = [
    (
        BASIC,
        "",
        "Select %uint (GroupNonUniformElect %bool #3) %x
            (Load %uint (Variable Input*%uint Input [BuiltIn SubgroupLocalInvocationId]))",
    ),
    (VOTE, "Vote", "Select %uint (GroupNonUniformAllEqual %bool #3 %x) %x #1"),
    (ARITHMETIC, "Arithmetic", "GroupNonUniformIMul %uint #3 Reduce (GroupNonUniformIAdd %uint #3 ExclusiveScan %x)"),
    (
        BALLOT,
        "Ballot",
        "GroupNonUniformBallotBitCount %uint #3 InclusiveScan
            (GroupNonUniformBallot %uvec4 #3 (ULessThan %bool %x (GroupNonUniformBroadcast %uint #3 %x #5)))",
    ),
    (SHUFFLE, "Shuffle", "GroupNonUniformShuffle %uint #3 %x (Not %uint %x)"),
    (SHUFFLE_RELATIVE, "ShuffleRelative", "GroupNonUniformShuffleUp %uint #3 %x #3"),
    (CLUSTERED, "Clustered", "GroupNonUniformUMin %uint #3 ClusteredReduce %x #8"),
    (QUAD, "Quad", "GroupNonUniformQuadSwap %uint #3 %x #2"),
    (ROTATE, "RotateKHR", "GroupNonUniformRotateKHR %uint #3 %x #5"),
    (ROTATE_CLUSTERED, "RotateKHR", "GroupNonUniformRotateKHR %uint #3 %x #5 #8"),
];

/// A body that uses each of `classes`.
pub fn using(classes: u32) -> String {
    let (mut body, mut sum) = (String::new(), String::from("%x"));
    for (_, capability, result) in OPERATIONS.into_iter().filter(|(class, ..)| classes & class != 0) {
        body += &format!("Capability GroupNonUniform{capability};");
        sum = format!("(IAdd %uint {sum} ({}))", result.replace('\n', ""));
    }
    format!("{body} %r = CopyObject %uint {sum}")
}

pub fn claims() -> Vec<(String, Probe)> {
    let from_any_lane = "%r = GroupNonUniformBroadcast %uint #3 %x (GroupNonUniformBroadcastFirst %uint #3 %x)";
    let of_other_types = "Capability Int64; Capability Float16; %long = TypeInt 64 0; %half = TypeFloat 16
        %y = ConvertFToU %long (GroupNonUniformFAdd %half #3 InclusiveScan (FConvert %half %f))
        %r = UConvert %uint (GroupNonUniformShuffleXor %long #3 %y #1)";
    let converging = format!("ExecutionMode %main SubgroupUniformControlFlowKHR; {}", using(BASIC));
    vec![
        claim("subgroupQuadOperationsInAllStages", Vert, LACK, using(QUAD)),
        claim("subgroupSizeControl", Comp, LACK, using(BASIC)),
        claim("subgroupBroadcastDynamicId", Comp, LACK, from_any_lane),
        claim("shaderSubgroupExtendedTypes", Comp, LACK, of_other_types),
        claim("shaderSubgroupRotate", Comp, LACK, using(ROTATE)),
        claim("shaderSubgroupRotateClustered", Comp, LACK, using(ROTATE_CLUSTERED)),
        claim("shaderSubgroupUniformControlFlow", Comp, LACK, converging),
    ]
}

#[test]
fn each_class_of_operation_compiles_if_it_is_claimed() {
    assert_none(chips().flat_map(|(target, features)| {
        OPERATIONS.into_iter().filter_map(move |(class, ..)| {
            let is_claimed = features.subgroup_supported_operations & class != 0;
            Probe::new(Comp, LACK, &using(class)).fault(target, &format!("subgroup class {class:#x}"), is_claimed)
        })
    }));
}

#[test]
fn a_claimed_stage_has_all_the_claimed_operations() {
    const STAGES: [(u32, Stage); 6] = [
        (stage_bit::VERTEX, Vert),
        (stage_bit::TESSELLATION_CONTROL, Tesc),
        (stage_bit::TESSELLATION_EVALUATION, Tese),
        (stage_bit::GEOMETRY, Geom),
        (stage_bit::FRAGMENT, Frag),
        (stage_bit::COMPUTE, Comp),
    ];
    assert_none(chips().flat_map(|(target, features)| {
        STAGES.into_iter().filter_map(move |(bit, stage)| {
            let probe = Probe::new(stage, LACK, &using(features.subgroup_supported_operations | BASIC));
            probe.fault(target, &format!("subgroups in {stage:?}"), features.subgroup_supported_stages & bit != 0)
        })
    }));
}

#[test]
fn a_request_gets_each_claimed_size_and_no_other() {
    for (target, features) in chips() {
        let mut probe = Probe::new(Comp, LACK, &using(features.subgroup_supported_operations | BASIC));
        let mut size_for = |wave_size| {
            probe.state.wave_size = wave_size;
            probe.compile(target).map_or(0, |binary| binary.result.summary.wave_size)
        };
        assert_eq!(size_for(0), features.subgroup_size, "{target}");
        for size in [16, 32, 64, 128, 256] {
            let is_claimed = (features.min_subgroup_size..=features.max_subgroup_size).contains(&size);
            assert_eq!(size_for(size) == size, is_claimed, "{target} with {size} lanes");
        }
    }
}
