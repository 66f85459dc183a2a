//! Subgroups: through `s[]` in a compute shader, and by `quadop` within a quad.

use super::*;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, dispatch, shader, word};

#[test]
fn votes_and_ballots() {
    lanes::check_votes_and_ballots(&BOTH, 32);
}

#[test]
fn shuffles_read_zero_from_an_inactive_lane() {
    lanes::check_shuffles(&BOTH, 32);
}

#[test]
fn reductions_and_scans() {
    lanes::check_reductions(&BOTH, 32);
}

#[test]
fn a_lane_beyond_the_workgroup_shows_nothing_that_was_there_before() {
    lanes::check(&BOTH, 32, "GroupNonUniformBroadcast %uint #3 %x #31", |wave| {
        Some(if wave.values[22..].iter().all(Option::is_none) { wave.at(21) } else { wave.at(31) })
    });
}

#[test]
fn a_quad_passes_on_every_bit() {
    // A denormal, a NaN with a payload, minus zero and a plain number, chosen by the pixel.
    const BITS: [u32; 4] = [1, 0x7f80_1234, 1 << 31, 0x1234_5678];
    let operations = [("Swap", 0, 1), ("Swap", 1, 2), ("Swap", 2, 3), ("Broadcast", 2, 0)];
    for (operation, operand, flipped) in operations {
        let body = format!(
            "Capability GroupNonUniformQuad; %out = Variable Output*%uint Output [Location 0]
            %at = ConvertFToU %uvec4 (Load %vec4 (Variable Input*%vec4 Input [BuiltIn FragCoord]))
            %place = IAdd %uint (CompositeExtract %uint %at 0) (IMul %uint (CompositeExtract %uint %at 1) #2)
            %own = VectorExtractDynamic %uint (Load %uvec4 (Variable Input*%uvec4 Input [Location 0] [Flat])) %place
            Store %out (GroupNonUniformQuad{operation} %uint #3 %own #{operand})"
        );
        let runs = (0..4).map(|place: usize| {
            let position = floats([(place % 2) as f32 + 0.5, (place / 2) as f32 + 0.5, 0.0, 1.0]);
            let expected = BITS[if operation == "Swap" { place ^ flipped } else { operand }];
            json!({"inputs": {"0": BITS}, "builtins": {"FragCoord": position}, "expect": {"outputs": {"0": exact([expected])}}})
        });
        runs.fold(shader(Stage::Frag, &body), Shader::run).check_on(&BOTH);
    }
}

#[test]
fn a_compute_shader_takes_derivatives() {
    let before = [1.0, 3.0, 8.0, 20.0];
    for (operation, after) in [
        ("DPdxCoarse", [2.0; 4]),
        ("DPdyCoarse", [7.0; 4]),
        ("DPdxFine", [2.0, 2.0, 12.0, 12.0]),
        ("DPdyFine", [7.0, 17.0, 7.0, 17.0]),
    ] {
        let body = format!(
            r#"{WORDS}; ExecutionMode %main LocalSize 4 1 1; ExecutionMode %main DerivativeGroupLinearKHR
            Capability ComputeDerivativeGroupLinearKHR; Capability DerivativeControl; Extension "SPV_KHR_compute_shader_derivatives"
            %id = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
            Store {own} (Bitcast %uint ({operation} %float (Bitcast %float (Load %uint {own}))))"#,
            own = word("%id")
        );
        shader(Stage::Comp, &body).run(dispatch(floats(before), floats(after))).check_on(&BOTH);
    }
}

#[test]
fn the_exchange_counts_towards_the_chips_shared_memory() {
    let body = |words: u32| {
        format!(
            "{WORDS}; ExecutionMode %main LocalSize 64 1 1; Capability GroupNonUniformShuffle
            %id = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
            %shared = Variable Workgroup*(TypeArray %uint #{words}) Workgroup
            %x = Load %uint (AccessChain Workgroup*%uint %shared %id); Store {} (GroupNonUniformShuffleXor %uint #3 %x #1)",
            word("%id")
        )
    };
    let compiled = |words| {
        let bytes = shaders::module(Stage::Comp, &body(words));
        kshade::host::compile(&Request { source: shaders::source(&bytes), ..request("") })
    };
    assert_eq!(method(&compiled(4028).unwrap(), 0x3a8), 1 << 14);
    assert!(compiled(4029).unwrap_err().cause.contains("shared memory"));
}
