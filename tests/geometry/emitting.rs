//! One primitive on every engine. The other primitives of its group get other inputs.

use crate::common::{ADRENO, EARLY_ADRENO, Shader, TESLA, close, exact, floats};
use crate::{geometry, shaders};
use kshade::api::State;
use kshade::internals::sim::case::Stage;
use serde_json::{Value, json};

/// One whose output 0 starts with these words.
fn vertex(new_strip: bool, words: impl AsRef<[u32]>) -> Value {
    json!({"new_strip": new_strip, "outputs": {"0": exact(words)}})
}

/// A run whose input 0 has these words.
fn emits(words: impl AsRef<[u32]>, vertices: impl IntoIterator<Item = Value>) -> Value {
    json!({"inputs": {"0": words.as_ref()}, "expect": {"emitted": Vec::from_iter(vertices)}})
}

#[track_caller]
fn check(shader: Shader, runs: impl IntoIterator<Item = Value>) {
    runs.into_iter().fold(shader, Shader::run).may_refuse(EARLY_ADRENO).check();
}

const ONE_EACH: &str = "DCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]\nDCL ADDR[0]";

/// Runs `body` as many times as the first vertex's x says, with the round's number in `TEMP[0].x`.
fn rounds(body: &str) -> String {
    format!(
        "{ONE_EACH}---BGNLOOP\nUSGE TEMP[0].y, TEMP[0].xxxx, IN[0][0].xxxx\nUIF TEMP[0].yyyy\nBRK\nENDIF\n{body}
        UADD TEMP[0].x, TEMP[0].xxxx, IMM[0].yyyy\nENDLOOP"
    )
}

#[test]
fn each_primitive_gives_its_vertices_and_the_last_past_its_end() {
    let primitives =
        [("POINTS", 1), ("LINES", 2), ("TRIANGLES", 3), ("LINES_ADJACENCY", 4), ("TRIANGLES_ADJACENCY", 6)];
    for (primitive, size) in primitives {
        let body = rounds("UARL ADDR[0].x, TEMP[0].xxxx\nMOV OUT[0], IN[ADDR[0].x][0]\nEMIT IMM[0].xxxx");
        let words = Vec::from_iter(7..7 + 4 * size as u32);
        let expected = (0..7).map(|at: usize| vertex(true, &words[4 * at.min(size - 1)..][..4]));
        check(Shader::tgsi(&geometry(primitive, "POINTS", 7, &body)), [emits(&words, expected)]);
    }
}

#[test]
fn nothing_is_emitted_past_the_declared_maximum() {
    for most in [0, 1, 5, 129, 256] {
        let text = geometry("POINTS", "LINE_STRIP", most, &rounds("MOV OUT[0], TEMP[0].xxxx\nEMIT IMM[0].xxxx"));
        let run = |count: u32| emits([count, 3, 0, 0], (0..count.min(most)).map(|at| vertex(at == 0, [at; 4])));
        check(Shader::tgsi(&text), [0, 1, most, most + 2].map(run));
    }
    let straight = format!("{ONE_EACH}---{}", "UADD OUT[0], OUT[0], IN[0][0]\nEMIT IMM[0].xxxx\n".repeat(3));
    let run = emits([5, 0, 0, 0], [vertex(true, [5]), vertex(true, [10])]);
    check(Shader::tgsi(&geometry("POINTS", "POINTS", 2, &straight)), [run]);
}

#[test]
fn an_invocation_that_runs_out_of_rounds_emits_no_more() {
    let body = rounds("MOV OUT[0], TEMP[0].xxxx\nEMIT IMM[0].xxxx") + "\nMOV OUT[0], IMM[0].wwww\nEMIT IMM[0].xxxx";
    let mut shader = Shader::tgsi(&geometry("POINTS", "POINTS", 3, &body));
    shader.options.grants.loop_rounds = 5;
    let run = |count: u32, ids: &[u32]| emits([count, 0, 0, 0], ids.iter().map(|&id| vertex(true, [id])));
    check(shader, [run(1, &[0, 3]), run(100, &[0, 1, 2])]);
}

#[test]
fn strips_end_where_the_data_say() {
    let body = "MOV OUT[0], TEMP[0].xxxx\nEMIT IMM[0].xxxx\nUSEQ TEMP[0].y, TEMP[0].xxxx, IN[0][0].yyyy
        UIF TEMP[0].yyyy\nENDPRIM IMM[0].xxxx\nENDPRIM IMM[0].xxxx\nENDIF";
    let run = |last: u32| emits([6, last, 1, 0], (0..6).map(|at| vertex(at == 0 || at == last + 1, [at])));
    check(Shader::tgsi(&geometry("POINTS", "TRIANGLE_STRIP", 8, &rounds(body))), [0, 2, 5].map(run));
}

#[test]
fn an_array_in_registers_is_indexed_between_two_vertices() {
    let fill: String = (1..9).map(|at| format!("UADD TEMP[{at}].x, TEMP[{}].xxxx, IN[0][0].xxxx\n", at - 1)).collect();
    let body = format!(
        "{ONE_EACH}\nDCL TEMP[1..8], ARRAY(1)\nDCL CONST[0][0]---{fill}MOV OUT[0].x, IN[0][0].xxxx\nEMIT IMM[0].xxxx
        UARL ADDR[0].x, CONST[0][0].xxxx\nUMUL OUT[0].x, TEMP[ADDR[0].x+1](1).xxxx, IN[0][0].xxxx\nEMIT IMM[0].xxxx"
    );
    let mut run = emits([3, 0, 0, 0], [vertex(true, [3]), vertex(true, [54])]);
    run["buffers"] = json!({"CONST[0]": [5, 0, 0, 0]});
    check(Shader::tgsi(&geometry("POINTS", "POINTS", 2, &body)), [run]);
}

#[test]
fn what_was_never_written_is_zero() {
    let body = format!(
        "{ONE_EACH}---EMIT IMM[0].xxxx\nUIF IN[0][0].xxxx\nMOV OUT[0].y, IN[0][0].xxxx\nENDIF\nEMIT IMM[0].xxxx"
    );
    let run = |x| emits([x, 9, 9, 9], [vertex(true, [0; 4]), vertex(true, [0, x, 0, 0])]);
    check(Shader::tgsi(&geometry("POINTS", "POINTS", 2, &body)), [0, 4].map(run));
}

#[test]
fn invocations_come_in_order_with_their_layer_viewport_and_id() {
    let word = |class, built_in| format!("Variable {class}*%uint {class} [BuiltIn {built_in}]");
    for count in [1, 3, 32] {
        let body = format!(
            "Capability MultiViewport; ExecutionMode %main Triangles; ExecutionMode %main OutputLineStrip
            ExecutionMode %main OutputVertices 2; ExecutionMode %main Invocations {count}
            %own = Load %uint ({}); %layer = {}; Store %layer %own; Store ({}) (BitwiseAnd %uint %own #7)
            Store ({}) (IAdd %uint #1 (Load %uint ({}))); EmitVertex; Store %layer #40; EmitVertex",
            word("Input", "InvocationId"),
            word("Output", "Layer"),
            word("Output", "ViewportIndex"),
            word("Output", "PrimitiveId"),
            word("Input", "PrimitiveId"),
        );
        let vertex = |own: u32, layer: u32| {
            let builtins =
                json!({"Layer": exact([layer]), "ViewportIndex": exact([own % 8]), "PrimitiveId": exact([71])});
            json!({"new_strip": layer == own, "builtins": builtins})
        };
        let emitted = Vec::from_iter((0..count).flat_map(|own| [vertex(own, own), vertex(own, 40)]));
        let run = json!({"builtins": {"PrimitiveId": [70]}, "expect": {"emitted": emitted}});
        check(shaders::shader(Stage::Geom, &body), [run]);
    }
}

#[test]
fn each_vertex_gets_its_distances_from_the_clip_planes() {
    let body = "DCL IN[][0], POSITION\nDCL OUT[0], POSITION
        ---MOV OUT[0], IN[0][0]\nEMIT IMM[0].xxxx\nMOV OUT[0], IN[1][0]\nEMIT IMM[0].xxxx";
    let vertex = |new_strip, distances| json!({"new_strip": new_strip, "builtins": {"ClipDistance": close(distances)}});
    let mut run = emits(floats([1., 2., 3., 4., 5., 6., 7., 8.]), [vertex(true, [1., 10.]), vertex(false, [5., 22.])]);
    run["builtins"] = json!({"ClipPlanes": floats([1., 0., 0., 0., 0., 1., 0., 2.])});
    let state = State { clip_planes: 0b11, ..State::default() };
    check(Shader::tgsi(&geometry("LINES", "LINE_STRIP", 2, body)).state(state), [run]);
}

#[test]
fn the_widest_vertices_pass() {
    let declare = |at| format!("DCL IN[][{at}], GENERIC[{at}]\nDCL OUT[{at}], GENERIC[{at}]\n");
    let copy =
        |from| String::from_iter((0..32).map(|at| format!("MOV OUT[{at}], IN[{from}][{at}]\n"))) + "EMIT IMM[0].xxxx\n";
    let body = format!("{}---{}{}", String::from_iter((0..32).map(declare)), copy(5), copy(2));
    let inputs =
        serde_json::Map::from_iter((0..32).map(|at| (at.to_string(), Value::from_iter(24 * at..24 * at + 24))));
    let vertex = |from: u32| {
        let outputs = (0..32).map(|at| (at.to_string(), exact([0, 1, 2, 3].map(|word| 24 * at + 4 * from + word))));
        json!({"new_strip": true, "outputs": serde_json::Map::from_iter(outputs)})
    };
    let run = json!({"inputs": inputs, "expect": {"emitted": [vertex(5), vertex(2)]}});
    check(
        Shader::tgsi(&geometry("TRIANGLES_ADJACENCY", "POINTS", 31, &body)).may_refuse(TESLA).may_refuse(ADRENO),
        [run],
    );
}
