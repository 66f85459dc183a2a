//! What cannot be done is named.

use crate::common::EARLY_ADRENO;
use crate::shaders::{module, source};
use crate::{geometry, request};
use kshade::api::State;
use kshade::internals::sim::case::Stage;
use kshade::{ErrorCode, Request, Target, host};

#[track_caller]
fn refuses(target: Target, text: &str, previous: Option<&str>, code: ErrorCode, cause: &str) {
    let error = host::compile(&request(target, text, previous, State::default())).unwrap_err();
    assert!(error.code == code && error.cause.contains(cause), "{error}");
}

#[test]
fn the_chips_without_it_name_the_stage() {
    for &target in EARLY_ADRENO.iter().filter(|&&target| kshade::features(target).is_ok()) {
        refuses(target, &geometry("POINTS", "POINTS", 1, ""), None, ErrorCode::Unsupported, "geometry shaders");
    }
}

#[test]
fn limits_and_misuses_are_named() {
    use ErrorCode::*;
    let points = |most, rest: &str| geometry("POINTS", "POINTS", most, rest);
    let outputs = String::from_iter((0..4).map(|at| format!("DCL OUT[{at}], GENERIC[{at}]\n")));
    let moves = String::from_iter((0..4).map(|at| format!("MOV OUT[{at}], IN[0][0]\n")));
    let wide = format!("DCL IN[][0], GENERIC[0]\n{outputs}---{moves}EMIT IMM[0].xxxx");
    for (text, previous, code, cause) in [
        (points(257, ""), None, Limit, "too many vertices"),
        (points(1, "PROPERTY GS_INVOCATIONS 33---"), None, Limit, "too many invocations"),
        (points(256, &wide), None, Limit, "too many components"),
        (
            points(1, "EMIT IN[0][0].xxxx").replace("IMM[0] ", "DCL IN[][0], GENERIC[0]\nIMM[0] "),
            None,
            InvalidSource,
            "not a constant",
        ),
        (geometry("QUADS", "POINTS", 1, ""), None, InvalidSource, "cannot have this value"),
        (
            "VERT\nIMM[0] UINT32 {0, 0, 0, 0}\nEMIT IMM[0].xxxx\nEND".into(),
            None,
            InvalidSource,
            "only a geometry shader",
        ),
        (points(1, ""), Some("FRAG\nEND"), InvalidRequest, "a previous stage"),
    ] {
        refuses(Target::Gfx1010, &text, previous, code, cause);
    }
}

#[test]
fn merged_stages_share_their_float_modes_or_are_refused() {
    let text = geometry("POINTS", "POINTS", 1, "");
    let registers = |modes: &str| {
        let vertex = module(Stage::Vert, modes);
        let request =
            Request { previous: Some(source(&vertex)), ..request(Target::Gfx1010, &text, None, State::default()) };
        host::compile(&request).map(|binary| binary.result.registers.to_vec())
    };
    let with = |mode| registers(&format!("Capability {mode}; ExecutionMode %main {mode} 32"));
    assert_ne!(with("DenormPreserve").unwrap(), registers("").unwrap());
    assert!(with("RoundingModeRTZ").unwrap_err().cause.contains("round differently"));
}
