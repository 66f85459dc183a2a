//! Indirect addressing, in range and out of it, and storage that was never written.

use super::*;
use kshade::internals::sim::check::{Engine, execute};

const STRAY: [i32; 3] = [-1, 4, i32::MIN];

/// The first word of `OUT[1]` must be one of `allowed`, on every engine, for each stray index in `IN[0].x`.
fn stays_inside(shader: Shader, rest: Value, allowed: &[u32]) {
    let runs = STRAY.map(|index| {
        let mut run = rest.clone();
        run["inputs"]["0"] = json!(ints([index; 4]));
        run
    });
    let shader = runs.into_iter().fold(shader, Shader::run);
    for engine in Engine::all() {
        for outcome in execute(&shader.case, engine, &shader.options).unwrap() {
            let word = outcome.outputs[&1][0].unwrap();
            assert!(allowed.contains(&word), "{engine} read {word}\n{}", shader.case.tgsi.as_ref().unwrap());
        }
    }
}

/// `TEMP[n]` is 10 + n, and the array is `TEMP[1..4]`.
fn temporaries(code: &str) -> Shader {
    let fill: String = (0..6).map(|n| format!("IMM UINT32 {{{}}}\nMOV TEMP[{n}], IMM[{n}].x\n", 10 + n)).collect();
    let declarations = "DCL TEMP[0]\nDCL TEMP[1..4], ARRAY(1), LOCAL\nDCL TEMP[5]\nDCL ADDR[0]";
    vertex(&format!("{declarations}\n{fill}UARL ADDR[0].y, IN[0].x\n{code}"))
}

fn at(index: i32, result: impl AsRef<[u32]>) -> Value {
    gives(&[ints([index; 4])], exact(result))
}

#[test]
fn an_array_is_indexed_by_register_number() {
    temporaries("MOV OUT[1], TEMP[ADDR[0].y+1](1)").run(at(0, [11; 4])).run(at(3, [14; 4])).check();
    temporaries("MOV OUT[1], TEMP[ADDR[0].y-3](1)").run(at(5, [12; 4])).check();
    temporaries("MOV TEMP[ADDR[0].y+2](1).yz, IN[0]\nMOV OUT[1], TEMP[3]")
        .run(at(1, [13, 1, 1, 13]))
        .run(at(-1, [13; 4]))
        .check();
}

#[test]
fn an_access_with_no_array_id_reaches_every_temporary() {
    temporaries("MOV OUT[1], TEMP[ADDR[0].y]").run(at(0, [10; 4])).run(at(2, [12; 4])).run(at(5, [15; 4])).check();
    temporaries("MOV TEMP[ADDR[0].y+1].x, IN[0]\nMOV OUT[1].x, TEMP[5]\nMOV OUT[1].y, TEMP[ADDR[0].y-2](1).x")
        .run(at(4, [4, 12]))
        .run(at(3, [15, 11]))
        .check();
}

#[test]
fn any_register_may_hold_the_index_even_the_destination() {
    temporaries("MOV OUT[1], TEMP[IN[0].z](1)").run(at(2, [12; 4])).check();
    temporaries("MOV TEMP[2].x, IN[0]\nMOV TEMP[TEMP[2].x](1).xy, TEMP[4]\nMOV OUT[1], TEMP[2]")
        .run(at(2, [14, 14, 12, 12]))
        .check();
}

#[test]
fn a_stray_temporary_stays_in_its_array() {
    // The second pair also indexes the whole file, which puts the array in one variable with its neighbours.
    for whole in ["", "MOV OUT[1].y, TEMP[IN[1].x]\n"] {
        let rest = json!({"inputs": {"1": [0, 0, 0, 0]}});
        let load = temporaries(&format!("{whole}MOV OUT[1].x, TEMP[ADDR[0].y+1](1)"));
        stays_inside(load, rest.clone(), &[0, 11, 12, 13, 14]);
        let store = temporaries(&format!("{whole}MOV TEMP[ADDR[0].y+1](1), IN[0]\nUADD OUT[1].x, TEMP[0], TEMP[5]"));
        stays_inside(store, rest, &[25]);
    }
    stays_inside(temporaries("MOV OUT[1], TEMP[ADDR[0].y+2]"), json!({}), &[0, 10, 11, 12, 13, 14, 15]);
}

fn constants(first: u32) -> Vec<u32> {
    (0..32).map(|word| first + word).collect()
}

#[test]
fn constants_in_both_dialects() {
    let buffers = json!({"CONST[0]": constants(100), "CONST[1]": constants(200), "CONST[2]": constants(300)});
    let shapes = [
        ("DCL CONST[0]\nDCL CONST[2..5]", "CONST[5]", 120),
        ("DCL CONST[0..7]", "CONST[IN[0].x+2]", 112),
        ("DCL CONST[2][3..7]", "CONST[2][IN[0].x+4]", 320),
        ("DCL CONST[0][0]\nDCL CONST[1][0..3]\nDCL CONST[2][0..7]", "CONST[IN[0].x+1][6]", 324),
        ("DCL CONST[1][0..3]\nDCL CONST[2][0..3]", "CONST[IN[0].y+2][IN[0].x]", 204),
    ];
    for (declarations, operand, first) in shapes {
        let mut run = gives(&[ints([1, -1, 0, 0])], exact([first + 3, first + 2, first + 1, first]));
        run["buffers"] = buffers.clone();
        let may_refuse = if operand.starts_with("CONST[IN") && operand.contains("][") { OLD_CHIPS } else { &[] };
        vertex(&format!("{declarations}\nMOV OUT[1], {operand}.wzyx")).may_refuse(may_refuse).run(run).check();
    }
}

#[test]
fn a_stray_constant_stays_in_its_declared_range() {
    let rest = json!({"buffers": {"CONST[0]": constants(100)}});
    stays_inside(vertex("DCL CONST[2..5]\nMOV OUT[1], CONST[IN[0].x+2]"), rest, &[0, 108, 112, 116, 120]);
}

#[test]
fn immediates() {
    let table = "IMM UINT32 {1, 2, 3, 4}\nIMM INT32 {5, -6}\nIMM UINT32 {7}\nIMM UINT32 {8}\nMOV OUT[1], IMM[IN[0].x]";
    vertex(table).run(at(0, [1, 2, 3, 4])).run(at(1, ints([5, -6, 0, 0]))).check();
    stays_inside(vertex(table), json!({}), &[0, 1, 5, 7, 8]);
}

#[test]
fn attributes() {
    let values = [ints([2; 4]), ints([21; 4]), ints([22; 4]), ints([23; 4])];
    vertex("MOV OUT[1], IN[IN[0].x+1]").run(gives(&values, exact([23; 4]))).check();
    let array = vertex("DCL IN[4..7], ARRAY(1)\nDCL IN[8]\nMOV OUT[1], IN[IN[0].x+4](1)\nMOV OUT[0], IN[8]");
    let attributes: Vec<_> = (0..9).map(|n| vec![20 + n; 4]).collect();
    stays_inside(array, json!({"inputs": inputs(&attributes)}), &[0, 24, 25, 26, 27]);
}

#[test]
fn varyings() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL IN[1..2].xy, ARRAY(1), GENERIC[4], PERSPECTIVE
                DCL IN[1..2].zw, ARRAY(2), GENERIC[4], PERSPECTIVE\nDCL OUT[0], COLOR
                MOV OUT[0].xy, IN[IN[0].x+1](1)\nMOV OUT[0].zw, IN[IN[0].y+1](2)\nEND";
    let values = [ints([1, 0, 0, 0]), floats([1.0, 2.0, 3.0, 4.0]), floats([5.0, 6.0, 7.0, 8.0])];
    let expect = json!({"outputs": {"0": close([5.0, 6.0, 3.0, 4.0])}});
    Shader::tgsi(text).run(json!({"inputs": inputs(&values), "expect": expect})).check();
}

#[test]
fn outputs() {
    for id in ["(1)", ""] {
        let code = format!("DCL OUT[2..5], ARRAY(1), GENERIC[1]\nMOV OUT[IN[0].x+2]{id}.xw, IN[0]\nMOV OUT[1], OUT[4]");
        let outputs = json!({"1": exact([2, 0, 0, 2]), "3": exact([0; 4]), "4": exact([2, 0, 0, 2])});
        vertex(&code).run(json!({"inputs": {"0": [2, 2, 2, 2]}, "expect": {"outputs": outputs}})).check();
    }
    let code = "DCL OUT[2..5], ARRAY(1), GENERIC[1]\nDCL OUT[6], GENERIC[5]
                MOV OUT[IN[0].x+2](1), IN[0]\nOR OUT[1], OUT[1], OUT[6]";
    stays_inside(vertex(code), json!({}), &[0]);
}

#[test]
fn what_was_never_written_is_zero() {
    let bodies = [
        "",
        "DCL TEMP[0]\nMOV OUT[1], TEMP[0]",
        "DCL ADDR[0]\nMOV OUT[1], ADDR[0]",
        "DCL TEMP[0]\nUIF IN[0].y\nMOV TEMP[0], IN[0].x\nENDIF\nMOV OUT[1], TEMP[0]",
        "DCL TEMP[0]\nBGNLOOP\nMOV OUT[1], TEMP[0]\nMOV TEMP[0], IN[0].x\nBREAKC IN[0].x\nENDLOOP",
        "DCL TEMP[0..2], ARRAY(1)\nMOV TEMP[IN[0].y](1), IN[0].x\nMOV OUT[1], TEMP[IN[0].x](1)",
        "DCL TEMP[0..11], ARRAY(1)\nMOV TEMP[IN[0].y](1), IN[0].x\nMOV OUT[1], TEMP[IN[0].x](1)",
    ];
    for body in bodies {
        vertex(body).run(gives(&[vec![2, 0, 0, 0]], exact([0; 4]))).check();
    }
}

#[test]
fn only_the_indexed_array_becomes_one() {
    let text = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL TEMP[0..39]\nDCL TEMP[40..103], ARRAY(1)
                DCL TEMP[104..120], ARRAY(2)\nMOV TEMP[3], IN[0]\nMOV TEMP[110], TEMP[3]
                MOV TEMP[IN[0].x+40](1), TEMP[110]\nMOV OUT[0], TEMP[41]\nEND";
    let variables = translated(text, State::default(), |shader| shader.interface.variables.to_vec()).unwrap();
    assert_eq!(variables.iter().map(|array| (array.source_id, array.length)).collect::<Vec<_>>(), [(40, 64)]);
}
