//! The request's state, and the properties that meet it.

use super::*;
use kshade::api::{alpha_test, slot, state_flag};
use kshade::internals::ir::Op;

/// The slot and component of each output, and its value if that is a constant.
pub fn outputs(text: &str, state: State) -> Vec<(u32, u32, Option<u32>)> {
    let list = |shader: &Translated| {
        let outputs = shader.program.insts.iter().filter(|inst| inst.op == Op::Output);
        let places = outputs.map(|inst| (inst.io(), shader.program.constant(inst.exported())));
        places.map(|(at, value)| (at.slot, at.component, value)).collect()
    };
    translated(text, state, list).unwrap()
}

fn slots(text: &str, state: State) -> Vec<u32> {
    let mut slots: Vec<_> = outputs(text, state).iter().map(|output| output.0).collect();
    slots.dedup();
    slots
}

fn linked(varyings: u64) -> State {
    State { flags: state_flag::LINKED, varyings, ..State::default() }
}

const COPY: &str = "FRAG\nDCL IN[0], COLOR, COLOR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND";

#[test]
fn unread_varyings_go_and_the_rasterizer_keeps_its_own() {
    let text = "VERT\nDCL OUT[0..2], GENERIC[0]\nDCL OUT[3], PSIZE\nDCL OUT[4], BCOLOR\nDCL OUT[5], CLIPDIST\nEND";
    let fixed = [slot::CLIP_DISTANCE, slot::POSITION, slot::POINT_SIZE];
    assert_eq!(slots(text, State::default()), [&[0, 1, 2, slot::BACK_COLOR][..], &fixed].concat());
    assert_eq!(slots(text, linked(0b10)), [&[1][..], &fixed].concat());
    assert!(outputs(text, State::default()).iter().all(|output| output.2 == Some(0)));
}

#[test]
fn an_unlinked_fragment_input_is_zero() {
    for (varyings, result) in [(1 << slot::FRONT_COLOR, 0.5), (1, 0.0)] {
        let run = json!({"inputs": {"0": floats([0.5; 4])}, "expect": {"outputs": {"0": close([result; 4])}}});
        Shader::tgsi(COPY).state(linked(varyings)).run(run).check();
    }
}

#[test]
fn flat_shading_touches_only_colours_with_no_mode_of_their_own() {
    for (mode, flags, result) in
        [("COLOR", 0, 2.0), ("COLOR", state_flag::FLAT_SHADING, 1.0), ("PERSPECTIVE", state_flag::FLAT_SHADING, 2.0)]
    {
        let run = json!({
            "varyings": {"0": floats([[1.0; 4], [3.0; 4], [9.0; 4]].concat())},
            "barycentrics": {"perspective": {"center": [0.5, 0.0]}},
            "expect": {"outputs": {"0": close([result; 4])}},
        });
        let text = COPY.replace("COLOR, COLOR", &format!("COLOR, {mode}"));
        Shader::tgsi(&text).state(State { flags, ..State::default() }).run(run).check();
    }
}

#[test]
fn alpha_tests() {
    use alpha_test::*;
    let kept = [
        (NEVER, [false; 4]),
        (LESS, [true, false, false, false]),
        (EQUAL, [false, true, false, false]),
        (LESS_OR_EQUAL, [true, true, false, false]),
        (GREATER, [false, false, true, false]),
        (NOT_EQUAL, [true, false, true, true]),
        (GREATER_OR_EQUAL, [false, true, true, false]),
    ];
    for (alpha_test, kept) in kept {
        let runs = [0.25, 0.5, 0.75, f32::NAN].into_iter().zip(kept).map(|(alpha, kept)| {
            let (inputs, builtins) =
                (json!({"0": floats([9.0, 9.0, 9.0, alpha])}), json!({"AlphaReference": floats([0.5])}));
            json!({"inputs": inputs, "builtins": builtins, "expect": {"discarded": !kept}})
        });
        let state = State { alpha_test, flags: state_flag::FLAT_SHADING, ..State::default() };
        runs.fold(Shader::tgsi(COPY).state(state), Shader::run).check();
    }
}

#[test]
fn one_colour_goes_to_all_targets_only_if_the_shader_says_so() {
    let (state, first) = (State { color_count: 3, ..State::default() }, slot::COLOR_TARGET);
    assert_eq!(slots(COPY, state), [first]);
    let text = "FRAG\nPROPERTY FS_COLOR0_WRITES_ALL_CBUFS 1\nDCL OUT[0], COLOR
                IMM UINT32 {0, 1, 2, 3}\nMOV OUT[0], IMM[0]\nEND";
    assert_eq!(slots(text, State::default()), [first]);
    assert_eq!(
        outputs(text, state),
        (0..12).map(|word| (first + word / 4, word % 4, Some(word % 4))).collect::<Vec<_>>()
    );
}

#[test]
fn clip_planes_measure_the_clip_vertex_or_else_the_position() {
    let planes: Vec<f32> = (0..32).map(|word| word as f32).collect();
    for (code, scale) in [("", 1.0), ("DCL OUT[2], CLIPVERTEX\nADD OUT[2], IN[0], IN[0]", 2.0)] {
        let distances = close([4.0, 0.0, 20.0, 0.0, 0.0, 44.0].map(|distance| distance * scale));
        let run = json!({
            "inputs": {"0": floats([0.0, 1.0, 0.0, 1.0])},
            "builtins": {"ClipPlanes": floats(&planes)},
            "expect": {"builtins": {"ClipDistance": distances}},
        });
        let state = State { clip_planes: 0b10_0101, ..State::default() };
        vertex(&format!("{code}\nMOV OUT[0], IN[0]")).state(state).run(run).check();
    }
}

#[test]
fn a_shader_may_replace_or_forbid_the_planes() {
    let distances = |declarations: &str, clip_planes| {
        let text = format!("VERT\n{declarations}\nIMM UINT32 {{1, 2, 3, 4}}\nMOV OUT[0], IMM[0]\nEND");
        let all = outputs(&text, State { clip_planes, ..State::default() });
        all.into_iter().filter(|output| output.0 != slot::POSITION).map(|output| output.2).collect::<Vec<_>>()
    };
    assert_eq!(distances("PROPERTY VS_PROHIBIT_UCPS 1\nDCL OUT[0], POSITION", 0xff), []);
    assert_eq!(distances("PROPERTY NUM_CLIPDIST_ENABLED 2\nDCL OUT[0], CLIPDIST", 0xff), [Some(1), Some(2)]);
    assert_eq!(distances("DCL OUT[0], CLIPDIST", 0), [1, 2, 3, 4].map(Some));
    // Cull distances follow the clip distances, whoever computes those.
    assert_eq!(distances("PROPERTY NUM_CULLDIST_ENABLED 1\nDCL OUT[0], CLIPDIST", 0b10)[2..], [Some(1)]);
    assert_eq!(distances("DCL OUT[0], CULLDIST\nDCL OUT[1].x, CLIPDIST", 0), [0, 1, 2, 3, 4].map(Some));
}

#[test]
fn the_position_follows_the_shader_s_convention() {
    let cases = [
        ("UPPER_LEFT", "HALF_INTEGER", 0, [2.5, 3.5]),
        ("LOWER_LEFT", "HALF_INTEGER", 0, [2.5, 6.5]),
        ("LOWER_LEFT", "INTEGER", 0, [2.0, 6.0]),
        ("LOWER_LEFT", "INTEGER", state_flag::BOTTOM_UP_FRAMEBUFFER, [2.0, 3.0]),
        ("UPPER_LEFT", "HALF_INTEGER", state_flag::BOTTOM_UP_FRAMEBUFFER, [2.5, 6.5]),
    ];
    for (origin, center, flags, position) in cases {
        let text = format!(
            "FRAG\nPROPERTY FS_COORD_ORIGIN {origin}\nPROPERTY FS_COORD_PIXEL_CENTER {center}
             DCL SV[0], POSITION\nDCL OUT[0], COLOR\nMOV OUT[0], SV[0]\nEND"
        );
        let builtins = json!({"FragCoord": floats([2.5, 3.5, 0.5, 1.0]), "FramebufferHeight": floats([10.0])});
        let run = json!({"builtins": builtins, "expect": {"outputs": {"0": close(position)}}});
        Shader::tgsi(&text).state(State { flags, ..State::default() }).run(run).check();
    }
}
