//! What is the same in a whole draw is computed once, before it.

use super::*;
use kshade::api::{State, state_flag};

/// The preamble, and the rest.
fn parts(listing: &str) -> (&str, &str) {
    listing.split_once("shpe").unwrap_or(("", listing))
}

const SCALED: &str = "MUL TEMP[0], CONST[0][0], CONST[0][1]\nRCP TEMP[0].w, TEMP[0].w\nMUL OUT[1], TEMP[0], IN[1]";

#[test]
fn arithmetic_on_uniforms_leaves_the_shader() {
    let binary = compile(Target::A630, &vertex(SCALED));
    let code = listing_of(&binary);
    let (preamble, main) = parts(&code);
    assert!(code.starts_with("shps") && preamble.contains("getone") && preamble.ends_with("(sy)(ss)"), "{code}");
    assert_eq!((count(preamble, "mul.f"), count(preamble, "rcp"), count(preamble, "stc")), (4, 1, 1), "{code}");
    assert_eq!((count(main, "mul.f"), binary.result.statistics.instructions), (4, 5), "{code}");
    let constants = floats([1.0, 2.0, 3.0, 4.0, 2.0, 2.0, 2.0, 0.5]);
    check_on(ADRENO, &vertex(SCALED), turns(floats([3.0; 4]), &constants, floats([6.0, 12.0, 18.0, 1.5])));
}

#[test]
fn there_is_none_before_a6xx_where_it_is_forbidden_or_where_it_saves_nothing() {
    let (text, state) = (vertex(SCALED), State { flags: state_flag::NO_PREAMBLE, ..State::default() });
    let forbidden = compile_validated(Request { state, ..request(Target::A630, &text) }).unwrap();
    let idle = compile(Target::A630, &vertex("MUL OUT[1], -|CONST[0][0]|, IN[1]"));
    for binary in [forbidden, idle, compile(Target::A530, &text)] {
        assert_eq!(count(&listing_of(&binary), "shps"), 0);
    }
}

#[test]
fn it_takes_work_from_arms_and_loops_but_nothing_that_changes_with_the_round() {
    let text = vertex(
        "MOV TEMP[0], CONST[0][0]\nBGNLOOP\nFSGE TEMP[1].x, TEMP[0].x, CONST[0][1].x\nUIF TEMP[1].x\nBRK\nENDIF
         SQRT TEMP[1].x, CONST[0][1].y\nSQRT TEMP[1].x, TEMP[1].x\nMUL TEMP[0].x, TEMP[0].x, TEMP[1].x\nENDLOOP
         MUL OUT[1], TEMP[0].x, IN[1]",
    );
    let code = listing(&text);
    let (preamble, main) = parts(&code);
    assert_eq!([count(preamble, "sqrt"), count(preamble, "mul.f"), count(main, "sqrt")], [2, 0, 0], "{code}");
    let constants = floats([1.0, 0.0, 0.0, 0.0, 5.0, 16.0, 0.0, 0.0]);
    check_on(ADRENO, &text, turns(floats([1.0; 4]), &constants, floats([8.0; 4])));
}

#[test]
fn results_past_the_reach_of_stc_go_through_a1_and_those_past_the_room_stay_in_the_shader() {
    let rows = (0..80).map(|row| format!("UMUL TEMP[1], CONST[0][{row}], CONST[0][{row}]\nUMAX TEMP[1], TEMP[1], IN[1]\nUADD TEMP[0], TEMP[0], TEMP[1]\n"));
    let text = vertex(&format!("MOV TEMP[0], IN[0]\n{}MOV OUT[1], TEMP[0]", rows.collect::<String>()))
        .replace("[0..15]", "[0..79]");
    let code = listing(&text);
    let (preamble, main) = parts(&code);
    assert_eq!([count(preamble, "c[a1.x"), count(preamble, "mull.u"), count(main, "mull.u")], [64, 256, 64], "{code}");
    let sums = [0, 1, 2, 3].map(|column| (0..80u32).map(|row| (4 * row + column).pow(2)).sum());
    check_on(&ADRENO[3..], &text, turns([0; 4], &Vec::from_iter(0..320), sums));
}

#[test]
fn it_fetches_what_a_uniform_selects() {
    let text = vertex(
        "DCL SAMP[0]\nDCL SVIEW[0], 2D, UINT\nUARL ADDR[0].x, CONST[0][0].x\nTXF TEMP[0], CONST[0][ADDR[0].x], SAMP[0], 2D
         UADD OUT[1], TEMP[0], IN[1]",
    );
    let code = listing(&text);
    assert_eq!(
        [count(parts(&code).0, "isam"), count(parts(&code).1, "isam"), count(&code, "mova ")],
        [1, 0, 0],
        "{code}"
    );
    let mut run = turns([10; 4], &[1, 0, 0, 0, 1, 0, 0, 0], [15, 16, 17, 18]);
    run["textures"] =
        json!({"SAMP[0]": {"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": [1, 2, 3, 4, 5, 6, 7, 8]}});
    check_on(ADRENO, &text, run);
}

#[test]
fn varyings_are_freed_after_it_where_prefetches_took_them_all() {
    let text = fragment(
        "TEX TEMP[0], IN[0], SAMP[0], 2D\nMUL TEMP[1], CONST[0][0], CONST[0][0]\nMUL OUT[0], TEMP[0], TEMP[1]",
    );
    let code = listing(&text);
    assert!(code.starts_with("shps") && parts(&code).1.contains("(ei)") && !code.contains("sam"), "{code}");
    let mut run = paints([0.25, 0.5, 0.0, 0.0], [4.0, 8.0, 12.0, 16.0]);
    run["buffers"] = json!({"CONST[0]": floats([2.0; 4])});
    check_on(ADRENO, &text, run);
}

#[cfg(feature = "spirv")]
#[test]
fn a_product_of_uniform_matrices_is_made_there_and_a_position_takes_twelve_instructions() {
    let types = "%mat4 = TypeMatrix %vec4 4
        %block = TypeStruct %mat4 %mat4 [Block] [0: Offset 0] [0: ColMajor] [0: MatrixStride 16] [1: Offset 64] [1: ColMajor] [1: MatrixStride 16]
        %pushed = Variable PushConstant*%block PushConstant";
    let matrix = |member| format!("(Load %mat4 (AccessChain PushConstant*%mat4 %pushed #{member}))");
    let body = format!(
        "%position = CompositeInsert %vec4 #1.0 %a 3
        Store %out (MatrixTimesVector %vec4 (MatrixTimesMatrix %mat4 {} {}) %position)",
        matrix(0),
        matrix(1)
    );
    let module =
        shaders::module(kshade::internals::sim::case::Stage::Vert, &shaders::with_attributes("%float", types, &body));
    let source = Source { bytes: &module, ..Source::default() };
    let code = listing_of(&compile_validated(Request { target: Target::A630, source, ..Request::default() }).unwrap());
    let (preamble, main) = parts(&code);
    assert_eq!(
        [count(preamble, "mul.f") + count(preamble, "mad.f"), count(main, "mad.f"), count(main, ".f ")],
        [64, 12, 0],
        "{code}"
    );
}
