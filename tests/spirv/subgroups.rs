//! Votes, ballots and lane masks, in a workgroup that fills two waves of 32 or one of 64.

use crate::shaders::*;
use kshade::api::State;
use kshade::internals::sim::case::Stage;

/// Each lane stores `result`. `%lane` is its number in the wave, `%odd` whether that is odd, and `%ballot` the ballot
/// of every third lane. `reference` gets the lane's number and the wave size.
fn check(result: &str, reference: impl Fn(u32, u32) -> u32) {
    let body = format!(
        r#"{WORDS}; ExecutionMode %main LocalSize 64 1 1; Capability GroupNonUniformVote; Capability GroupNonUniformBallot
        Capability SubgroupVoteKHR; Capability SubgroupBallotKHR; Extension "SPV_KHR_subgroup_vote"; Extension "SPV_KHR_shader_ballot"
        %lane = Load %uint (Variable Input*%uint Input [BuiltIn SubgroupLocalInvocationId])
        %odd = IEqual %bool (BitwiseAnd %uint %lane #1) #1; %third = IEqual %bool (UMod %uint %lane #3) #2
        %ballot = GroupNonUniformBallot %uvec4 #3 %third; Store {} {result}"#,
        word("(Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex]))")
    );
    println!("{result}");
    for wave_size in [32, 64] {
        let expected = Vec::from_iter((0..64).map(|index| reference(index % wave_size, wave_size)));
        let shader = shader(Stage::Comp, &body).state(State { wave_size, ..State::default() });
        let engines = kshade::internals::sim::check::Engine::all().into_iter();
        let has_these_waves =
            |engine: &_| !BUT_GFX10.iter().any(|&chip| *engine == kshade::internals::sim::check::Engine::Chip(chip));
        shader.run(dispatch([0; 64], expected)).check_on(&Vec::from_iter(engines.filter(has_these_waves)));
    }
}

fn check_test(test: &str, reference: impl Fn(u32) -> bool) {
    check(&format!("(Select %uint ({test}) #1 #0)"), |lane, _| reference(lane).into());
}

fn every_third(wave_size: u32) -> u64 {
    (2..wave_size).step_by(3).map(|lane| 1 << lane).sum()
}

#[test]
fn votes() {
    let all_lanes = "(ULessThan %bool %lane #64)";
    for (name, scope) in [("GroupNonUniform{}", "#3"), ("Subgroup{}KHR", "")] {
        for (vote, operand, expected) in [
            ("All", "%odd", false),
            ("All", all_lanes, true),
            ("Any", "%odd", true),
            ("Any", &format!("(LogicalNot %bool {all_lanes})"), false),
            ("AllEqual", "%odd", false),
            ("AllEqual", all_lanes, true),
        ] {
            check_test(&format!("{} %bool {scope} {operand}", name.replace("{}", vote)), |_| expected);
        }
    }
    check_test("GroupNonUniformAllEqual %bool #3 (CompositeConstruct %uvec2 #1 %lane)", |_| false);
    check_test("GroupNonUniformAllEqual %bool #3 (Select %float %odd #0.0 #-0.0)", |_| true);
    check_test("GroupNonUniformElect %bool #3", |lane| lane == 0);
    check("(GroupNonUniformBroadcastFirst %uint #3 (IAdd %uint %lane #7))", |_, _| 7);
    check("(SubgroupFirstInvocationKHR %uint (IAdd %uint %lane #7))", |_, _| 7);
}

#[test]
fn ballots() {
    for word in 0..3 {
        let part = |_, wave_size| (u128::from(every_third(wave_size)) >> (32 * word)) as u32;
        check(&format!("(CompositeExtract %uint %ballot {word})"), part);
        check(&format!("(CompositeExtract %uint (SubgroupBallotKHR %uvec4 %third) {word})"), part);
    }
    check_test("GroupNonUniformInverseBallot %bool #3 %ballot", |lane| lane % 3 == 2);
    check_test("GroupNonUniformBallotBitExtract %bool #3 %ballot (BitwiseXor %uint %lane #1)", |lane| {
        (lane ^ 1) % 3 == 2
    });
    check("(GroupNonUniformBallotBitCount %uint #3 Reduce %ballot)", |_, wave_size| wave_size / 3);
    check("(GroupNonUniformBallotBitCount %uint #3 InclusiveScan %ballot)", |lane, _| (lane + 1) / 3);
    check("(GroupNonUniformBallotBitCount %uint #3 ExclusiveScan %ballot)", |lane, _| lane / 3);
    check("(GroupNonUniformBallotFindLSB %uint #3 %ballot)", |_, _| 2);
    check("(GroupNonUniformBallotFindMSB %uint #3 %ballot)", |_, wave_size| every_third(wave_size).ilog2());
}

#[test]
fn built_ins() {
    let input = |ty: &str, name: &str| format!("(Load {ty} (Variable Input*{ty} Input [BuiltIn {name}]))");
    check(&input("%uint", "SubgroupSize"), |_, wave_size| wave_size);
    check(&input("%uint", "NumSubgroups"), |_, wave_size| 64 / wave_size);
    let relations =
        [("Eq", u32::eq as fn(&u32, &u32) -> bool), ("Lt", u32::lt), ("Le", u32::le), ("Gt", u32::gt), ("Ge", u32::ge)];
    for (name, holds) in relations {
        for word in 0..2 {
            let mask = input("%uvec4", &format!("Subgroup{name}Mask"));
            check(&format!("(CompositeExtract %uint {mask} {word})"), |lane, wave_size| {
                (0..wave_size)
                    .filter(|other| other / 32 == word && holds(other, &lane))
                    .map(|other| 1 << (other % 32))
                    .sum()
            });
        }
    }
}

#[test]
fn moves_by_constants_and_by_values() {
    // The second is three too, but not until the shader runs.
    for three in ["#3", "(ExtInst %uint %glsl UMin (GroupNonUniformBallotBitCount %uint #3 Reduce %ballot) #3)"] {
        let moved = |name: &str, rest: &str| format!("(GroupNonUniform{name} %uint #3 %lane {three} {rest})");
        check(&moved("Broadcast", ""), |_, _| 3);
        check(&moved("Shuffle", ""), |_, _| 3);
        check(&format!("(SubgroupReadInvocationKHR %uint %lane {three})"), |_, _| 3);
        check(&moved("ShuffleXor", ""), |lane, _| lane ^ 3);
        check(&moved("RotateKHR", ""), |lane, wave_size| (lane + 3) % wave_size);
        check(&moved("RotateKHR", "#8"), |lane, _| lane & !7 | (lane + 3) & 7);
        check(&moved("QuadBroadcast", ""), |lane, _| lane | 3);
        let within = |name, test| format!("(Select %uint ({test}) {} #0)", moved(name, ""));
        check(&within("ShuffleUp", "UGreaterThan %bool %lane #2"), |lane, _| lane.saturating_sub(3));
        check(&within("ShuffleDown", "ULessThan %bool %lane #29"), |lane, _| if lane < 29 { lane + 3 } else { 0 });
    }
    for direction in 0..3 {
        check(&format!("(GroupNonUniformQuadSwap %uint #3 %lane #{direction})"), |lane, _| lane ^ (direction + 1));
    }
    check_test("GroupNonUniformShuffle %bool #3 %third (BitwiseXor %uint %lane #5)", |lane| (lane ^ 5) % 3 == 2);
}

#[test]
fn reductions_and_scans() {
    check("(GroupNonUniformIAdd %uint #3 Reduce %lane)", |_, wave_size| (0..wave_size).sum());
    check("(GroupNonUniformIAdd %uint #3 ExclusiveScan %lane)", |lane, _| (0..lane).sum());
    check("(GroupNonUniformBitwiseXor %uint #3 InclusiveScan %lane)", |lane, _| {
        (0..=lane).fold(0, |all, one| all ^ one)
    });
    check("(GroupNonUniformUMax %uint #3 ClusteredReduce %lane #8)", |lane, _| lane | 7);
    check("(GroupNonUniformSMin %uint #3 Reduce (ISub %uint %lane #5))", |_, _| -5i32 as u32);
    let sum = "(GroupNonUniformFAdd %float #3 InclusiveScan (ConvertUToF %float %lane))";
    check(&format!("(ConvertFToU %uint {sum})"), |lane, _| (0..=lane).sum());
    check_test("GroupNonUniformLogicalOr %bool #3 ExclusiveScan %third", |lane| lane > 2);
}

#[test]
fn the_pixels_of_a_quad_exchange_their_positions() {
    let body = "%x = CompositeExtract %float %at 0; %y = CompositeExtract %float %at 1
        Store %out (CompositeConstruct %vec4 (GroupNonUniformQuadSwap %float #3 %x #0) (GroupNonUniformQuadSwap %float #3 %y #1) \
        (GroupNonUniformQuadBroadcast %float #3 %x #2) (GroupNonUniformQuadBroadcast %float #3 %y #2))";
    fragment(body).may_refuse(BUT_GFX10).run(coloured(pixel([0.0; 4]), [3.5, 5.5, 2.5, 5.5])).check();
}
