//! The methods and the interpolation of fragment shaders.

use super::*;
use kshade::api::State;
use kshade::internals::sim::nv50::methods::graphics::*;

fn fragment(declarations: &str, body: &str) -> String {
    format!("FRAG\n{declarations}\nDCL OUT[0], COLOR\n{body}\nEND")
}

fn with_samples(text: &str, samples: u32) -> Result<Binary, kshade::Error> {
    kshade::host::compile(&Request { state: State { samples, ..State::default() }, ..request(text) })
}

#[test]
fn a_sample_input_and_the_position_are_taken_at_the_sample() {
    let inputs = "DCL IN[0], GENERIC[0], PERSPECTIVE, SAMPLE\nDCL IN[1], GENERIC[1], LINEAR, SAMPLE
                  DCL IN[2], GENERIC[2], LINEAR\nDCL IN[3], POSITION, LINEAR";
    let text =
        fragment(inputs, &String::from_iter((0..4).map(|n| format!("MOV OUT[0].{}, IN[{n}].x\n", &"xyzw"[n..=n]))));
    let corners = floats([10.0, 0.0, 0.0, 0.0, 14.0, 0.0, 0.0, 0.0, 10.0, 0.0, 0.0, 0.0]);
    let plane = json!({"dx": [1.0, 0.0], "dy": [0.0, 1.0]});
    let run = json!({
        "varyings": {"0": corners, "1": corners, "2": corners},
        "barycentrics": {"perspective": plane, "linear": plane, "sample": [0.25, 0.0], "centroid": [-0.5, 0.0]},
        "builtins": {"FragCoord": floats([4.5, 0.5, 0.0, 1.0])},
        "expect": {"outputs": {"0": close([11.0, 11.0, 10.0, 4.75])}}
    });
    Shader::tgsi(&text).state(State { samples: 4, ..State::default() }).run(run).check_on(&GT215);
}

#[test]
fn sample_shading_is_turned_on_and_off() {
    let shader = |location| fragment(&format!("DCL IN[0], GENERIC[0], PERSPECTIVE{location}"), "MOV OUT[0], IN[0]");
    let methods = |text: &str, samples| {
        let binary = with_samples(text, samples).unwrap();
        [FP_MULTISAMPLE, SAMPLE_SHADING].map(|at| method(&binary, at))
    };
    assert_eq!([2, 4, 8].map(|samples| methods(&shader(", SAMPLE"), samples)), [[2, 0x12], [2, 0x14], [2, 0x18]]);
    assert_eq!(methods(&shader(""), 4), [0, 1]);
    assert_eq!(methods(&fragment("DCL OUT[1], SAMPLEMASK\nIMM UINT32 {5}", "MOV OUT[1].x, IMM[0].x"), 4), [3, 1]);
    let error = with_samples(&shader(", SAMPLE"), 16).unwrap_err();
    assert_eq!((error.code, error.number), (ErrorCode::Limit, 8));
}

#[test]
fn a_point_has_coordinates_from_its_top_left() {
    const POINT_SPRITE_ENABLE: u32 = 0x1520;
    let binary = compile(&fragment("DCL IN[0], PCOORD, LINEAR", "MOV OUT[0], IN[0]"));
    assert_eq!([POINT_SPRITE_ENABLE, POINT_SPRITE_CTRL].map(|at| method(&binary, at)), [1, 0x10]);
}

#[test]
fn the_colour_of_a_shader_without_results_is_not_what_the_registers_held() {
    let listing = listing("FRAG\nEND");
    assert!((0..4).all(|number| count(&listing, &format!("mov b32 $r{number} $r63")) == 1), "{listing}");
}

#[test]
fn early_tests_are_refused_where_they_would_show() {
    let shader = |body| fragment("PROPERTY FS_EARLY_DEPTH_STENCIL 1\nDCL IN[0], GENERIC[0], LINEAR", body);
    assert!(with_samples(&shader("MOV OUT[0], IN[0]"), 1).is_ok());
    let error = with_samples(&shader("KILL_IF IN[0]"), 1).unwrap_err();
    assert!(error.code == ErrorCode::Unsupported && error.cause.contains("early"), "{error}");
}

#[test]
fn every_bit_of_every_method_is_ours() {
    let (vertex, fragment) = (compile(&vertex("MOV OUT[0], IN[0]")).result, compile("FRAG\nEND").result);
    let mut linkage = kshade::Linkage::default();
    kshade::link(&vertex, &fragment, &mut linkage).unwrap();
    let compute = compile(&per_lane(1, "")).result;
    let tables = [&vertex.registers, &fragment.registers, &linkage.registers, &compute.registers];
    assert!(tables.iter().all(|writes| !writes.is_empty() && writes.iter().all(|write| write.mask == u32::MAX)));
}
