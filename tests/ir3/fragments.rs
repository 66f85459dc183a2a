//! What only an a6xx's fragment shader can do to the tests that follow it, and learn of those before it.

use super::*;

#[test]
fn a_stencil_reference_is_exported() {
    let text = fragment("DCL OUT[1], STENCIL\nMOV OUT[0], IN[0]\nF2U OUT[1].y, IN[0].z");
    let mut run = paints([1.0, 2.0, 77.0, 4.0], [1.0, 2.0, 77.0, 4.0]);
    run["expect"]["outputs"]["1"] = json!({"type": "u32", "words": [null, 77]});
    check_on(&[Target::A618, Target::A630], &text, run);
    let error = kshade::host::compile(&request(Target::A530, &text)).unwrap_err();
    assert!(error.cause.contains("no stencil export"), "{error}");
}

#[cfg(feature = "spirv")]
#[test]
fn coverage_may_follow_the_depth_test() {
    const RB_RENDER_CONTROL1: u32 = 0x880a;
    let control = |modes: &str| {
        let body = format!(
            "{modes}; ExecutionMode %main EarlyFragmentTests; %mask = Variable Input*(TypeArray %uint #1) Input [BuiltIn SampleMask]
            Store (Variable Output*%uint Output [Location 0]) (Load %uint (AccessChain Input*%uint %mask #0))"
        );
        let module = shaders::module(kshade::internals::sim::case::Stage::Frag, &body);
        let binary = compile_validated(Request { source: shaders::source(&module), ..request(Target::A630, "") });
        field(&binary.unwrap(), RB_RENDER_CONTROL1, 0, 1)
    };
    let after_depth = r#"Capability SampleMaskPostDepthCoverage; Extension "SPV_KHR_post_depth_coverage"
        ExecutionMode %main PostDepthCoverage"#;
    assert_eq!([control(""), control(after_depth)], [0b01, 0b11]);
}
