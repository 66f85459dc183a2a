//! What is particular to each stage: system values, interpolation, discards and patches.

use super::*;

fn fragment(body: &str) -> Shader {
    Shader::tgsi(&format!("FRAG\nDCL OUT[0], COLOR\nDCL TEMP[0]\n{body}\nEND"))
}

/// `IN[0]` is `(i, j, 2i, 2j)` for the weights i and j, and `IN[1]` is ten more.
fn triangle(result: [f32; 4]) -> Value {
    let corners = [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0, 2.0];
    json!({
        "varyings": {"0": floats(corners), "1": floats(corners.map(|value| value + 10.0))},
        "barycentrics": {
            "perspective": {"center": [0.25, 0.5], "dx": [0.125, 0.0], "dy": [0.0, 0.25]},
            "linear": {"center": [0.5, 0.125], "dx": [0.25, 0.0], "dy": [0.0, 0.125]},
            "centroid": [0.25, -0.25],
            "sample": [-0.25, 0.25],
        },
        "expect": {"outputs": {"0": close(result)}},
    })
}

fn weights(i: f32, j: f32) -> [f32; 4] {
    [i, j, 2.0 * i, 2.0 * j]
}

#[test]
fn vertex_system_values() {
    let builtins =
        json!({"VertexIndex": [17], "BaseVertex": [5], "InstanceIndex": [9], "BaseInstance": [2], "DrawIndex": [3]});
    let values = [
        ("VERTEXID", 17),
        ("VERTEXID_NOBASE", 12),
        ("BASEVERTEX", 5),
        ("INSTANCEID", 7),
        ("BASEINSTANCE", 2),
        ("DRAWID", 3),
    ];
    for (semantic, value) in values {
        let mut run = gives(&[], exact([value; 4]));
        run["builtins"] = builtins.clone();
        vertex(&format!("DCL SV[2], {semantic}\nMOV OUT[1], SV[2].x")).run(run).check();
    }
}

#[test]
fn declared_interpolation() {
    let modes = [
        ("PERSPECTIVE", weights(0.25, 0.5), &[][..]),
        ("COLOR", weights(0.25, 0.5), &[]),
        ("LINEAR", weights(0.5, 0.125), &[]),
        ("CONSTANT", weights(0.0, 0.0), &[]),
        ("PERSPECTIVE, CENTROID", weights(0.28125, 0.4375), &[]),
        ("LINEAR, SAMPLE", weights(0.4375, 0.15625), OLD_CHIPS),
    ];
    for (mode, result, may_refuse) in modes {
        let shader = fragment(&format!("DCL IN[0], TEXCOORD[2], {mode}\nMOV OUT[0], IN[0]"));
        shader.state(State { samples: 2, ..State::default() }).may_refuse(may_refuse).run(triangle(result)).check();
    }
}

#[test]
fn interpolation_opcodes() {
    let declarations = "DCL IN[0..1], ARRAY(1), GENERIC[0], PERSPECTIVE\nIMM FLT32 {-0.25, 0.25}\nIMM INT32 {1, 77}";
    let cases = [
        ("INTERP_CENTROID OUT[0], IN[0]", weights(0.28125, 0.4375)),
        ("INTERP_OFFSET OUT[0], -IN[0].yxwz, IMM[0]", weights(-0.5625, -0.21875)),
        ("INTERP_SAMPLE OUT[0], IN[0], IMM[1].x", weights(0.28125, 0.5625)),
        ("INTERP_SAMPLE OUT[0], IN[0], IMM[1].y", weights(0.28125, 0.5625)),
        (
            "FSLT TEMP[0], IN[0], IN[1]\nINTERP_CENTROID OUT[0], IN[TEMP[0].x+2](1)",
            [10.28125, 10.4375, 10.5625, 10.875],
        ),
    ];
    for (code, result) in cases {
        let mut run = triangle(result);
        run["builtins"] = json!({"SamplePositions": floats([0.25, 0.25, 0.75, 0.75])});
        let shader = fragment(&format!("{declarations}\n{code}")).state(State { samples: 2, ..State::default() });
        shader.may_refuse(OLD_CHIPS).run(run).check();
    }
}

#[test]
fn derivatives_survive_a_discard_of_the_neighbours() {
    let discards = ["", "KILL_IF TEMP[0].x", "FSLT TEMP[0], TEMP[0], IMM[0].y\nUIF TEMP[0].x\nDEMOTE\nENDIF"];
    for (discard, suffix) in discards.into_iter().zip(["_FINE", "", ""]) {
        // The lanes to the right of the pixel have i above 0.3.
        let body = format!(
            "DCL IN[0], GENERIC[0], PERSPECTIVE\nIMM FLT32 {{0.3, 0}}\nSUB TEMP[0], IMM[0].x, IN[0].x\n{discard}
             DDX{suffix} OUT[0].xz, IN[0]\nDDY{suffix} OUT[0].yw, IN[0]"
        );
        fragment(&body).run(triangle(weights(0.125, 0.25))).check();
    }
}

#[test]
fn discards() {
    let run =
        |input: [f32; 4], discarded: bool| json!({"inputs": {"0": floats(input)}, "expect": {"discarded": discarded}});
    let input = "DCL IN[0], GENERIC[0], CONSTANT";
    fragment(&format!("{input}\nKILL_IF IN[0].xyww"))
        .run(run([0.0, -0.0, -1.0, 1.0], false))
        .run(run([0.0, 1.0, 1.0, -1.0], true))
        .check();
    // The loop has no way out but the kill.
    for code in ["KILL", "DEMOTE", "BGNLOOP\nKILL\nENDLOOP"] {
        let shader = fragment(&format!("{input}\nIF IN[0].x\n{code}\nENDIF"));
        shader.run(run([0.0; 4], false)).run(run([1.0; 4], true)).check();
    }
}

#[test]
fn fragment_system_values() {
    let builtins = json!({
        "FragCoord": floats([2.5, 3.5, 0.25, 0.5]), "FrontFacing": [0], "PointCoord": floats([0.25, 0.75]),
        "SampleId": [1], "SampleMask": [2], "SamplePositions": floats([0.25, 0.25, 0.75, 0.625]), "PrimitiveId": [6],
    });
    let cases = [
        ("IN[0], POSITION, LINEAR", close([2.5, 3.5, 0.25, 0.5]), &[][..]),
        ("SV[0], POSITION", close([2.5, 3.5, 0.25, 0.5]), &[]),
        ("IN[0], FACE, CONSTANT", close([-1.0, 0.0, 0.0, 1.0]), &[]),
        ("SV[0], FACE", exact([0, 0, 0, 1]), &[]),
        ("SV[0], PCOORD", close([0.25, 0.75, 0.0, 1.0]), &[]),
        ("SV[0], PRIM_ID", exact([6]), OLD_CHIPS),
        ("SV[0], SAMPLEID", exact([1]), OLD_CHIPS),
        ("SV[0], SAMPLEMASK", exact([2]), OLD_CHIPS),
        ("SV[0], SAMPLEPOS", close([0.75, 0.625]), OLD_CHIPS),
        ("SV[0], HELPER_INVOCATION", exact([0]), OLD_CHIPS),
    ];
    for (declaration, result, may_refuse) in cases {
        fragment(&format!("DCL {declaration}\nMOV OUT[0], {}", &declaration[..5]))
            .state(State { samples: 2, ..State::default() })
            .may_refuse(may_refuse)
            .run(json!({"builtins": builtins, "expect": {"outputs": {"0": result}}}))
            .check();
    }
}

#[test]
fn a_demotion_changes_read_helper_but_not_the_system_value() {
    // The neighbour to the right is demoted, and the difference to it shows what it reads.
    let body = "DCL IN[0], GENERIC[0], PERSPECTIVE\nIMM FLT32 {0.3, 1}\nFSLT TEMP[0], IMM[0].x, IN[0].x
                UIF TEMP[0].x\nDEMOTE\nENDIF\nREAD_HELPER TEMP[0]\nAND TEMP[0], TEMP[0], IMM[0].y
                MOV OUT[0].x, TEMP[0]\nDDX_FINE OUT[0].y, TEMP[0]";
    fragment(body).may_refuse(OLD_CHIPS).run(triangle([0.0, 1.0, 0.0, 0.0])).check();
    let text = "FRAG\nDCL SV[0], HELPER_INVOCATION\nDCL OUT[0], COLOR\nDEMOTE\nMOV OUT[0], SV[0]\nEND";
    let ops = translated(text, State::default(), |shader| {
        shader.program.insts.iter().map(|inst| inst.op).collect::<Vec<_>>()
    });
    let place = |op| ops.as_ref().unwrap().iter().rposition(|&other| other == op).unwrap();
    assert!(place(kshade::internals::ir::Op::IsHelper) < place(kshade::internals::ir::Op::Demote));
}

#[test]
fn depth_stencil_and_mask_come_from_their_own_components() {
    use kshade::api::slot;
    let text = "FRAG\nDCL OUT[0], POSITION\nDCL OUT[1], STENCIL\nDCL OUT[2], SAMPLEMASK\nDCL OUT[3].x, COLOR[2]
                IMM UINT32 {1, 2, 3, 4}\nMOV OUT[0], IMM[0]\nMOV OUT[1], IMM[0]\nMOV OUT[2], IMM[0]\nEND";
    let wanted = [(slot::COLOR_TARGET + 2, 0), (slot::DEPTH, 3), (slot::STENCIL, 2), (slot::SAMPLE_MASK, 1)];
    assert_eq!(state::outputs(text, State::default()), wanted.map(|(slot, word)| (slot, 0, Some(word))));
}

#[test]
fn a_control_shader_reads_its_patch_and_its_neighbours() {
    let text = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 2\nDCL IN[][0..1], ARRAY(1), GENERIC[0]\nDCL SV[0], INVOCATIONID
        DCL SV[1], VERTICESIN\nDCL OUT[][0], GENERIC[3]\nDCL OUT[1..2], ARRAY(1), PATCH\nDCL OUT[3], TESSOUTER
        DCL OUT[4], TESSINNER\nDCL ADDR[0..1]\nIMM FLT32 {1, 2, 3, 4}\nUARL ADDR[1].x, SV[0]\nINEG ADDR[0].x, SV[0]
        MOV OUT[ADDR[1].x][0], IN[ADDR[1].x+1][ADDR[1].x](1)\nBARRIER
        UADD OUT[ADDR[1].x+1](1), OUT[ADDR[0].x+1][0], SV[1].x\nMOV OUT[3], IMM[0]\nMOV OUT[4], IMM[0]\nEND";
    let patch = |first: u32| (first..first + 12).collect::<Vec<_>>();
    let outputs = json!({
        "0": exact([104, 105, 106, 107, 208, 209, 210, 211]), "1": exact([211, 212, 213, 214]),
        "2": exact([107, 108, 109, 110]), "3": close([1.0, 2.0, 3.0]), "4": close([1.0]),
    });
    let run = json!({"patch_vertices": 3, "inputs": inputs(&[patch(100), patch(200)]), "expect": {"outputs": outputs}});
    Shader::tgsi(text).may_refuse(NO_TESSELLATION).run(run).check();
}

const EVALUATION: &str = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 4\nPROPERTY TES_SPACING 2\nPROPERTY TES_VERTEX_ORDER_CW 1
    DCL IN[][0..2], ARRAY(1), GENERIC[0]\nDCL IN[3], PATCH[1]\nDCL SV[0], TESSCOORD\nDCL SV[1], TESSOUTER
    DCL SV[2], TESSINNER\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[7]\nDCL ADDR[0]\nUARL ADDR[0], IN[3]
    MOV OUT[1], IN[ADDR[0].y][ADDR[0].x](1)\nMOV OUT[0].xy, SV[0]\nMOV OUT[0].z, SV[1]\nMOV OUT[0].w, SV[2].x\nEND";

fn evaluates(register: i32, vertex: i32, result: [u32; 4]) -> Value {
    let patch = |first: u32| (first..first + 12).collect::<Vec<_>>();
    json!({
        "patch_vertices": 3,
        "inputs": inputs(&[patch(100), patch(200), patch(300), ints([register, vertex, 0, 0])]),
        "builtins": {
            "TessCoord": floats([0.25, 0.5, 0.25]),
            "TessLevelOuter": floats([1.0, 2.0, 3.0, 4.0]),
            "TessLevelInner": floats([5.0, 6.0]),
        },
        "expect": {"outputs": {"0": close([0.25, 0.5, 3.0, 5.0]), "1": exact(result)}},
    })
}

#[test]
fn an_evaluation_shader_stays_inside_its_patch() {
    let runs = [(1, 1, 204), (-1, 0, 300), (3, 3, 308), (i32::MIN, i32::MIN, 308)]
        .map(|(register, vertex, first)| evaluates(register, vertex, [0, 1, 2, 3].map(|component| first + component)));
    runs.into_iter().fold(Shader::tgsi(EVALUATION).may_refuse(NO_TESSELLATION), Shader::run).check();
}

#[test]
fn an_evaluation_shader_reads_unlinked_slots_as_zero() {
    use kshade::api::{slot, state_flag};
    let varyings = 0b101 | 1 << slot::TESS_LEVEL_OUTER | 1 << slot::TESS_LEVEL_INNER;
    Shader::tgsi(EVALUATION)
        .state(State { flags: state_flag::LINKED, varyings, patch_varyings: 0b10, ..State::default() })
        .may_refuse(NO_TESSELLATION)
        .run(evaluates(1, 1, [0; 4]))
        .run(evaluates(2, 1, [304, 305, 306, 307]))
        .check();
}

#[test]
fn properties_reach_the_interface() {
    use kshade::internals::ir::{DepthLayout, Spacing, TessDomain, Tessellation};
    let tessellation = translated(EVALUATION, State::default(), |shader| shader.interface.tessellation);
    let (domain, spacing) = (TessDomain::Triangles, Spacing::Equal);
    assert_eq!(tessellation, Ok(Tessellation { domain, spacing, clockwise: true, ..Tessellation::default() }));
    let text = "FRAG\nPROPERTY FS_EARLY_DEPTH_STENCIL 1\nPROPERTY FS_DEPTH_LAYOUT 3\nEND";
    let depth = translated(text, State::default(), |shader| {
        (shader.interface.early_fragment_tests, shader.interface.depth_layout)
    });
    assert_eq!(depth, Ok((true, DepthLayout::Less)));
}

#[test]
fn with_no_array_id_an_index_stays_among_the_varyings_that_continue_its_own() {
    let apart = "DCL IN[][0], GENERIC[0]\nDCL IN[][1], GENERIC[1]\nDCL IN[][2], GENERIC[2]";
    let overlapping = "DCL IN[][0..2], GENERIC[0]\nDCL IN[][1], GENERIC[1]";
    let with_gap = "DCL IN[][0], GENERIC[5]\nDCL IN[][1], GENERIC[1]\nDCL IN[][2], GENERIC[2]";
    for (declarations, before) in [(apart, 104), (overlapping, 104), (with_gap, 304)] {
        let text = EVALUATION.replace("DCL IN[][0..2], ARRAY(1), GENERIC[0]", declarations).replace(".x](1)", ".x+1]");
        let runs = [(0, 204), (1, 304), (2, 304), (-1, before)]
            .map(|(register, first)| evaluates(register, 1, [0, 1, 2, 3].map(|component| first + component)));
        runs.into_iter().fold(Shader::tgsi(&text).may_refuse(NO_TESSELLATION), Shader::run).check();
    }
}

#[test]
fn a_control_shader_indexes_its_outputs_with_no_array_id() {
    let text =
        "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 1\nDCL IN[][0], GENERIC[0]\nDCL OUT[0], PATCH\nDCL OUT[1], PATCH[1]
        DCL OUT[2], TESSOUTER\nDCL ADDR[0]\nIMM FLT32 {1, 2, 3, 4}\nMOV OUT[2], IMM[0]\nUARL ADDR[0].x, IN[0][0]
        MOV OUT[ADDR[0].x], IN[0][0]\nEND";
    let runs = [(0, "0"), (1, "1"), (2, "1")].map(|(index, written)| {
        let outputs = json!({written: exact([index, 6, 7, 8]), "2": close([1.0, 2.0, 3.0])});
        json!({"patch_vertices": 1, "inputs": {"0": [index, 6, 7, 8]}, "expect": {"outputs": outputs}})
    });
    runs.into_iter().fold(Shader::tgsi(text).may_refuse(NO_TESSELLATION), Shader::run).check();
}

#[test]
fn the_highest_generics_take_the_slots_of_texcoord_and_an_edge_flag_takes_none() {
    use kshade::api::slot;
    let text = "VERT\nDCL OUT[0].x, GENERIC[40]\nDCL OUT[1].x, EDGEFLAG\nDCL OUT[2].x, GENERIC[47]
        IMM UINT32 {1, 2, 3}\nMOV OUT[0].x, IMM[0].x\nMOV OUT[1].x, IMM[0].y\nMOV OUT[2].x, IMM[0].z\nEND";
    let mut outputs = state::outputs(text, State::default());
    outputs.retain(|output| output.0 != slot::POSITION);
    assert_eq!(outputs, [(slot::TEXCOORD, 0, Some(1)), (slot::TEXCOORD + 7, 0, Some(3))]);
    fragment("DCL IN[0], GENERIC[40], PERSPECTIVE\nMOV OUT[0], IN[0]").run(triangle(weights(0.25, 0.5))).check();
}

#[test]
fn declaring_an_input_of_the_sample_asks_for_a_run_a_sample() {
    for (declaration, expected) in [
        ("IN[0], GENERIC[0], CONSTANT, SAMPLE", true),
        ("IN[0], POSITION, LINEAR, SAMPLE", true),
        ("SV[0], SAMPLEID", true),
        ("SV[0], SAMPLEPOS", true),
        ("SV[0], SAMPLEMASK", false),
    ] {
        let text = format!("FRAG\nDCL {declaration}\nEND");
        assert_eq!(translated(text, State::default(), |shader| shader.interface.is_per_sample), Ok(expected));
    }
}

#[test]
fn the_request_says_that_two_colours_are_the_sources_of_one_blend() {
    use kshade::api::{slot, state_flag};
    let text = "FRAG\nDCL OUT[0].x, COLOR\nDCL OUT[1], COLOR[1]\nDCL OUT[2], COLOR[2]\nEND";
    let state = State { flags: state_flag::DUAL_SOURCE, ..State::default() };
    assert_eq!(translated(text, state, |shader| shader.interface.is_dual_source), Ok(true));
    let slots = Vec::from_iter(state::outputs(text, state).iter().map(|output| output.0 - slot::COLOR_TARGET));
    assert_eq!(slots, [0, 0, 0, 0, 1, 1, 1, 1]);
}
