//! What one vertex, or one primitive of a geometry shader, leaves in the buffers.

use crate::common::{Shader, TESLA, exact, floats};
use crate::shaders::{module, shader, source, with_attributes};
use crate::{KEPT, chips, engines, table};
use kshade::api::{Feedback, State, slot, state_flag};
use kshade::internals::sim::case::Stage;
use kshade::{Request, host};
use serde_json::{Value, json};

const XFB: &str = "Capability TransformFeedback; ExecutionMode %main Xfb";
const K: u32 = KEPT;
/// They refuse a table that skips a word.
const GAPLESS: &[kshade::Target] = TESLA;

/// A run whose feedback buffers, which start as [`KEPT`], must end as `buffers`.
fn run(mut run: Value, buffers: &[&[u32]]) -> Value {
    for (number, words) in buffers.iter().enumerate().filter(|(_, words)| !words.is_empty()) {
        run["buffers"][format!("FEEDBACK[{number}]")] = json!(vec![KEPT; words.len()]);
        run["expect"]["buffers"][format!("FEEDBACK[{number}]")] = exact(words);
    }
    run
}

fn inputs() -> Value {
    json!({"inputs": {"0": [1, 2, 3, 4], "1": [5, 6, 7, 8]}})
}

fn with_table(text: &str, table: Feedback) -> Shader {
    let mut shader = Shader::tgsi(text);
    shader.case.feedback = Some(Box::new(table));
    shader
}

/// No later stage reads anything.
fn unread() -> State {
    State { flags: state_flag::LINKED | state_flag::FRAGMENT_LINKED, ..State::default() }
}

const COPYING: &str =
    "VERT\nDCL IN[0]\nDCL IN[1]\nDCL OUT[0], GENERIC[7]\nDCL OUT[1], POSITION\nDCL OUT[2].xy, GENERIC[2]
    IMM[0] UINT32 {0, 9, 0, 0}\nMOV OUT[0], IN[0]\nMOV OUT[1], IN[1]\nMOV OUT[2].xy, IMM[0]\nEND";

#[test]
fn a_table_names_registers_and_leaves_gaps_alone() {
    let captures = [(0, 1, 3, 0, 4), (1, 0, 4, 2, 0), (2, 0, 3, 0, 20), (0, 1, 1, 3, 0)];
    let expected = run(inputs(), &[&[K, 2, 3, 4, K, 0, 9, 0, K, K], &[], &[5, 6, 7, 8], &[2, K]]);
    for state in [State::default(), unread()] {
        let table = table(&[(36, 0), (0, 0), (16, 0), (4, 0)], &captures);
        with_table(COPYING, table).state(state).run(expected.clone()).may_refuse(GAPLESS).check_on(&engines(|_| true));
    }
}

#[test]
fn without_buffers_a_shader_draws_as_any_other() {
    let mut run = inputs();
    run["expect"] = json!({"outputs": {"0": exact([1, 2, 3, 4])}});
    with_table(COPYING, table(&[(16, 0)], &[(0, 0, 4, 0, 0)])).run(run).check_on(&engines(|_| true));
}

#[test]
fn a_vertex_goes_to_no_buffer_unless_all_have_room() {
    let table = table(&[(16, 0), (16, 0)], &[(0, 0, 4, 0, 0), (1, 0, 4, 1, 0)]);
    with_table(COPYING, table).run(run(inputs(), &[&[K; 8], &[K; 3]])).check_on(&engines(|_| true));
}

#[test]
fn built_ins_are_captured_where_clip_planes_move_them() {
    let text = "VERT\nDCL IN[0]\nDCL IN[1]\nDCL OUT[0], POSITION\nDCL OUT[1], CLIPVERTEX\nDCL OUT[2].xy, CULLDIST[0]
        DCL OUT[3], PSIZE\nMOV OUT[0], IN[0]\nMOV OUT[1], IN[1]\nMOV OUT[2].xy, IN[0].wzyx\nMOV OUT[3].x, IN[1].yyyy\nEND";
    let table = table(&[(28, 0)], &[(1, 0, 4, 0, 0), (2, 0, 2, 0, 16), (3, 0, 1, 0, 24)]);
    let given = json!({"inputs": {"0": floats([1.0, 2.0, 3.0, 4.0]), "1": floats([5.0, 6.0, 7.0, 8.0])}});
    for clip_planes in [0, 0b101] {
        with_table(text, table)
            .state(State { clip_planes, ..unread() })
            .run(run(given.clone(), &[&floats([5.0, 6.0, 7.0, 8.0, 4.0, 3.0, 6.0])]))
            .check_on(&engines(|it| it.shader_cull_distance));
    }
}

/// A vector, and a block with an array, a member that is not captured, and a struct that holds a 64-bit number.
fn decorated() -> String {
    let body = "%long = TypeInt 64 0; %pair = TypeArray %uint #2; %inner = TypeStruct %uint %long
        %outer = TypeStruct %uint %inner; %block = TypeStruct %pair %uint %outer [Block]
        MemberDecorate %block 0 Offset 0; MemberDecorate %block 2 Offset 8
        %first = Variable Output*%uvec4 Output [Location 1] [XfbBuffer 2] [XfbStride 20] [Offset 4]
        %second = Variable Output*%block Output [Location 2] [XfbBuffer 0] [XfbStride 32]
        %inside = CompositeConstruct %inner %y (Bitcast %long (VectorShuffle %uvec2 %a %a 2 3))
        Store %first %b; Store %out %a
        Store %second (CompositeConstruct %block (CompositeConstruct %pair %x #9) #7 (CompositeConstruct %outer #6 %inside))";
    format!("{XFB}; Capability Int64; {}", with_attributes("%uint", "", body))
}

#[test]
fn decorations_lay_out_blocks_arrays_and_structs() {
    shader(Stage::Vert, &decorated())
        .state(unread())
        .run(run(inputs(), &[&[1, 9, 6, K, 5, K, 3, 4], &[], &[K, 5, 6, 7, 8]]))
        .may_refuse(GAPLESS)
        .check_on(&engines(|_| true));
}

#[test]
fn reflection_and_the_result_tell_the_table_and_a_request_replaces_it() {
    let module = module(Stage::Vert, &decorated());
    let request = Request { source: source(&module), ..Request::default() };
    let captures =
        [(1, 0, 4, 2, 4), (2, 0, 1, 0, 0), (3, 0, 1, 0, 4), (5, 0, 1, 0, 8), (6, 0, 1, 0, 16), (7, 0, 2, 0, 24)];
    let declared = table(&[(32, 0), (0, 0), (20, 0)], &captures);
    assert_eq!(host::reflect(&request).unwrap().feedback, declared);
    for target in chips(|_| true).into_iter().filter(|target| !GAPLESS.contains(target)) {
        let result = |feedback| host::compile(&Request { target, feedback, ..request }).unwrap().result.feedback;
        let (own, none) = (table(&[(8, 0)], &[(slot::POSITION as u8, 2, 2, 0, 0)]), Feedback::default());
        assert_eq!([result(None), result(Some(&own)), result(Some(&none))], [declared, own, none], "{target}");
    }
}

#[test]
fn each_block_of_an_array_has_its_own_buffer() {
    let body = "%block = TypeStruct %uint [Block]; MemberDecorate %block 0 Offset 0; %both = TypeArray %block #2
        %blocks = Variable Output*%both Output [Location 1] [XfbBuffer 1] [XfbStride 4]
        Store %blocks (CompositeConstruct %both (CompositeConstruct %block %x) (CompositeConstruct %block %y))";
    shader(Stage::Vert, &format!("{XFB}; {}", with_attributes("%uint", "", body)))
        .run(run(inputs(), &[&[], &[1, K], &[5]]))
        .check_on(&engines(|_| true));
}

#[test]
fn an_evaluation_shader_captures_its_points() {
    let text =
        "TESS_EVAL\nPROPERTY TES_PRIM_MODE 7\nPROPERTY TES_POINT_MODE 1\nDCL IN[][0], GENERIC[0]\nDCL SV[0], TESSCOORD
        DCL OUT[0], GENERIC[0]\nMOV OUT[0].xy, SV[0]\nMOV OUT[0].zw, IN[1][0]\nEND";
    let given = json!({"patch_vertices": 2, "inputs": {"0": [0, 0, 0, 0, 0, 0, 7, 8]}, "builtins": {"TessCoord": floats([0.25, 0.5])}});
    with_table(text, table(&[(16, 0)], &[(0, 0, 4, 0, 0)]))
        .state(State { flags: state_flag::FRAGMENT_LINKED, ..State::default() })
        .run(run(given, &[&[0.25f32.to_bits(), 0.5f32.to_bits(), 7, 8, K, K, K, K]]))
        .check_on(&engines(|it| it.tessellation_shader));
}

/// Emits the numbers in `script` to stream 0 as `OUT[0].x`, and cuts the strip at each zero.
#[cfg(feature = "geometry")]
fn strips(output: &str, script: &[u32]) -> String {
    let step = |(index, &number): (usize, &u32)| match number {
        0 => "ENDPRIM IMM[0].xxxx\n".into(),
        _ => format!("UADD OUT[0].x, IN[0][0].xxxx, IMM[{}].xxxx\nEMIT IMM[0].xxxx\n", index + 1),
    };
    let immediates = (1..).zip(script).map(|(index, number)| format!("IMM[{index}] UINT32 {{{number}, 0, 0, 0}}\n"));
    format!(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE POINTS\nPROPERTY GS_OUTPUT_PRIMITIVE {output}\nPROPERTY GS_MAX_OUTPUT_VERTICES 12
        DCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nIMM[0] UINT32 {{0, 0, 0, 0}}\n{}{}END",
        String::from_iter(immediates),
        String::from_iter(script.iter().enumerate().map(step))
    )
}

#[cfg(feature = "geometry")]
#[test]
fn a_geometry_shaders_strips_become_whole_primitives() {
    let script = [1, 2, 3, 4, 0, 5, 0, 6, 7, 8];
    let cases: [(_, &[u32]); 3] = [
        ("POINTS", &[1, 2, 3, 4, 5, 6, 7, 8, K]),
        ("LINE_STRIP", &[1, 2, 2, 3, 3, 4, 6, 7, K]),
        ("TRIANGLE_STRIP", &[1, 2, 3, 2, 4, 3, 6, 7, 8, K, K, K]),
    ];
    for (output, expected) in cases {
        with_table(&strips(output, &script), table(&[(4, 0)], &[(0, 0, 1, 0, 0)]))
            .state(unread())
            .run(run(json!({"inputs": {"0": [0, 0, 0, 0]}}), &[expected]))
            .check_on(&engines(|it| it.geometry_shader));
    }
}

#[cfg(feature = "geometry")]
#[test]
fn each_stream_has_its_own_outputs_and_all_share_the_maximum() {
    let text = "GEOM\nPROPERTY GS_INPUT_PRIMITIVE POINTS\nPROPERTY GS_OUTPUT_PRIMITIVE POINTS
        PROPERTY GS_MAX_OUTPUT_VERTICES 7\nPROPERTY GS_INVOCATIONS 2\nDCL IN[][0], GENERIC[0]\nDCL SV[0], INVOCATIONID
        DCL OUT[0], GENERIC[0]\nDCL OUT[1], GENERIC[1], STREAM(1, 1, 3, 3)\nDCL TEMP[0]\nIMM[0] UINT32 {0, 1, 2, 3}
        IMM[1] UINT32 {100, 0, 0, 0}\nUMAD TEMP[0], SV[0].xxxx, IMM[1].xxxx, IN[0][0]\nBGNLOOP
        MOV OUT[0], TEMP[0]\nEMIT IMM[0].xxxx\nMOV OUT[1], TEMP[0].yxzw\nMOV OUT[1].w, IMM[0].wwww
        EMIT IMM[0].yyyy\nENDPRIM IMM[0].yyyy\nEMIT IMM[0].wwww
        UADD TEMP[0], TEMP[0], IMM[0].yyyy\nUMOD TEMP[0].w, TEMP[0].xxxx, IMM[1].xxxx
        USGE TEMP[0].w, TEMP[0].wwww, IN[0][0].wwww\nUIF TEMP[0].wwww\nBRK\nENDIF\nENDLOOP\nEND";
    let table = table(&[(4, 0), (8, 1), (8, 3)], &[(0, 0, 1, 0, 0), (1, 0, 2, 1, 0), (1, 2, 2, 2, 0)]);
    let buffers: [&[u32]; 3] =
        [&[10, 11, 12, 110, 111, 112, K], &[20, 10, 21, 11, 120, 110, 121, 111, K, K], &[30, 3, 31, 3, 130, 3, K]];
    let mut run = run(json!({"inputs": {"0": [10, 20, 30, 14]}}), &buffers);
    let rasterized = [10, 11, 12, 110, 111, 112].map(|x| json!({"new_strip": true, "outputs": {"0": exact([x])}}));
    run["expect"]["emitted"] = json!(rasterized);
    with_table(text, table).run(run).check_on(&engines(|it| it.geometry_streams));
}

#[cfg(feature = "geometry")]
#[test]
fn spirv_names_its_streams() {
    let body = "Capability GeometryStreams; ExecutionMode %main InputPoints; ExecutionMode %main OutputPoints
        ExecutionMode %main OutputVertices 3
        %x = Load %uint (AccessChain Input*%uint (Variable Input*(TypeArray %uint #1) Input [Location 0]) #0)
        %first = Variable Output*%uint Output [Location 0] [XfbBuffer 0] [XfbStride 4] [Offset 0]
        %second = Variable Output*%uint Output [Location 0] [Component 1] [Stream 2] [XfbBuffer 1] [XfbStride 4] [Offset 0]
        Store %second %x; EmitStreamVertex #2; EndStreamPrimitive #2; Store %first #5; EmitStreamVertex #0
        Store %second #6; EmitStreamVertex #2";
    shader(Stage::Geom, &format!("{XFB}; {body}"))
        .run(run(inputs(), &[&[5, K], &[1, 6, K]]))
        .check_on(&engines(|it| it.geometry_streams));
}
