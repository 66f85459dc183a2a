//! What a fragment shader gets from the rasteriser, and what it must tell the blender and the depth unit.

use super::*;
use crate::shaders::{coloured, fragment, module};
use kshade::api::{State, shader_flag};
use kshade::internals::sim::case::Stage;

const SPI_SHADER_COL_FORMAT: u32 = 0x28714;
const CB_SHADER_MASK: u32 = 0x2823c;
const DB_SHADER_CONTROL: u32 = 0x2880c;
const DUAL_QUAD_DISABLE: u32 = 1 << 15;

fn colour_state(source: &[u8], state: State) -> [u32; 2] {
    let binary = compile_validated(Request { state, ..request(source) }).unwrap();
    [SPI_SHADER_COL_FORMAT, CB_SHADER_MASK].map(|offset| register(&binary, offset))
}

#[test]
fn colour_formats_skip_absent_targets() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR[1]\nDCL OUT[1], COLOR[3]
        KILL_IF IN[0].x\nMOV OUT[0], IN[0]\nMOV OUT[1], IN[0].wzyx\nEND";
    let state = State { half_color_targets: 1 << 3, ..State::default() };
    let binary = compile_validated(Request { state, ..request(text) }).unwrap();
    assert_eq!([SPI_SHADER_COL_FORMAT, CB_SHADER_MASK].map(|offset| register(&binary, offset)), [0x49, 0xf0f0]);
    assert_eq!(register(&binary, DB_SHADER_CONTROL), 1 << 4 | 1 << 6 | DUAL_QUAD_DISABLE);
    let outputs = json!({"0": close([1.0, 2.0, 3.0, 0.5]), "1": close([0.5, 3.0, 2.0, 1.0])});
    let run = json!({"inputs": {"0": floats([1.0, 2.0, 3.0, 0.5])}, "expect": {"outputs": outputs}});
    Shader::tgsi(text).state(state).run(run).check_on(&BOTH);
}

#[test]
fn a_shader_without_outputs_can_discard() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nKILL_IF IN[0].w\nEND";
    let run = |alpha: f32| json!({"inputs": {"0": floats([alpha; 4])}, "expect": {"discarded": alpha < 0.0}});
    Shader::tgsi(text).run(run(-1.0)).run(run(1.0)).check_on(&BOTH);
    assert_eq!(colour_state(text.as_bytes(), State::default()), [1, 0]);
    assert_eq!(colour_state(b"FRAG\nEND", State::default()), [0, 0]);
}

#[test]
fn only_the_first_generation_turns_dual_quads_off() {
    let control =
        |target| register(&compile_validated(Request { target, ..request("FRAG\nEND") }).unwrap(), DB_SHADER_CONTROL);
    assert_eq!([Target::Gfx1010, Target::Gfx1030].map(|it| control(it) & DUAL_QUAD_DISABLE), [DUAL_QUAD_DISABLE, 0]);
}

#[test]
fn the_centroid_of_a_fully_covered_pixel_is_its_centre() {
    let plane = json!({"center": [0.25, 0.25], "dx": [0.5, 0.0], "dy": [0.0, 0.5]});
    let run = |is_covered: bool, centroid: f32| {
        let varying = floats([[0.0; 4], [8.0; 4], [0.0; 4]].as_flattened());
        let run = json!({
            "varyings": {"0": varying, "1": varying},
            "builtins": {"FullyCoveredEXT": [u32::from(is_covered)]},
            "barycentrics": {"perspective": plane, "linear": plane, "centroid": [centroid, 0.0]},
        });
        coloured(run, [2.0, 2.0 + 4.0 * centroid])
    };
    for mode in ["PERSPECTIVE", "LINEAR"] {
        let text = format!(
            "FRAG\nDCL IN[0], GENERIC[0], {mode}\nDCL IN[1], GENERIC[1], {mode}, CENTROID\nDCL OUT[0], COLOR
            MOV OUT[0].x, IN[0]\nMOV OUT[0].y, IN[1]\nEND"
        );
        let state = State { samples: 4, ..State::default() };
        Shader::tgsi(&text).state(state).run(run(true, 0.0)).run(run(false, 0.25)).check_on(&BOTH);
    }
}

#[test]
fn dual_sources_come_together_and_in_one_format() {
    let source = |index| format!("Store (Variable Output*%vec4 Output [Location 0] [Index {index}]) %a;");
    for sources in [source(0) + &source(1), source(1)] {
        let module =
            module(Stage::Frag, &format!("%a = Load %vec4 (Variable Input*%vec4 Input [Location 0]); {sources}"));
        for (half_color_targets, formats) in [(0, 0x99), (1, 0x44), (2, 0x99)] {
            let state = State { half_color_targets, ..State::default() };
            Shader::spirv(Stage::Frag, &module)
                .state(state)
                .run(json!({"inputs": {"0": floats([0.5; 4])}}))
                .check_on(&BOTH);
            assert_eq!(colour_state(&module, state), [formats, 0xff]);
        }
        assert_ne!(compile_validated(request(&module)).unwrap().result.summary.flags & shader_flag::DUAL_SOURCE, 0);
    }
}

#[test]
fn integers_are_never_packed_as_halves() {
    let body = "%in = Variable Input*%uvec4 Input [Location 0] [Flat]
        Store (Variable Output*%uvec4 Output [Location 0]) (Load %uvec4 %in)";
    let (state, words) = (State { half_color_targets: 1, ..State::default() }, [1, 255, 70_000, u32::MAX]);
    let run = json!({"inputs": {"0": words}, "expect": {"outputs": {"0": exact(words)}}});
    Shader::spirv(Stage::Frag, &module(Stage::Frag, body)).state(state).run(run).check_on(&BOTH);
}

#[test]
fn a_component_that_is_not_written_is_exported_as_zero() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], LINEAR\nDCL OUT[0].y, COLOR\nMOV OUT[0].y, IN[0]\nEND";
    let run = coloured(json!({"inputs": {"0": floats([0.5; 4])}}), [0.0, 0.5, 0.0, 0.0]);
    Shader::tgsi(text).run(run).check_on(&BOTH);
}

#[test]
fn whatever_asks_for_sample_shading_moves_the_position_and_narrows_the_mask() {
    let causes = [
        ("", [2.5, 4.5, 15.0]),
        ("%unused = Load %int (Variable Input*%int Input [BuiltIn SampleId] [Flat])", [2.75, 4.25, 4.0]),
        ("%unused = Load %int (Variable Input*%int Input [Location 1] [Flat] [Sample])", [2.75, 4.25, 4.0]),
    ];
    for (cause, expected) in causes {
        let body = format!(
            "Capability SampleRateShading; {cause}
            %one = TypeArray %int #1; %masks = Variable Input*%one Input [BuiltIn SampleMask]
            %mask = ConvertSToF %float (Load %int (AccessChain Input*%int %masks #0))
            Store %out (CompositeInsert %vec4 %mask %at 2)"
        );
        let builtins = json!({"FragCoord": floats([2.5, 4.5, 0.0, 1.0]), "SampleId": [2], "SampleMask": [15]});
        let run = coloured(json!({"builtins": builtins, "barycentrics": {"sample": [0.25, -0.25]}}), expected);
        fragment(&body).state(State { samples: 4, ..State::default() }).run(run).check_on(&BOTH);
    }
}
