//! Vertex, control and evaluation shaders, which meet only in the simulated LDS and rings. Those start poisoned.

use kshade::api::{Compiled, State};
use kshade::internals::sim::case::{Outcome, Run};
use kshade::internals::sim::check::{self, Engine, Options};
use kshade::internals::sim::driver::Driver;
use kshade::internals::sim::gfx10::POISON;
use kshade::{Request, Source, Target};

use crate::{COMPONENTS, compile, linked, request};

/// Each stage's `OUT[n]` is the next one's `IN[n]`. The arithmetic is on integers, so results are exact.
struct Chain<'a> {
    vertex: &'a str,
    control: &'a [u8],
    evaluation: &'a str,
    input_vertices: u32,
    output_vertices: u32,
    /// The vertex attributes, and the resources of all stages.
    run: Run,
}

fn interpret(source: &[u8], run: Run) -> Outcome {
    let request = request(source, State::default());
    check::execute_request(request, Engine::FrontEnd, Options::default().capabilities, vec![run]).unwrap().remove(0)
}

fn or_zero(words: &[Option<u32>]) -> Vec<u32> {
    words.iter().map(|word| word.unwrap_or(0)).collect()
}

fn slots_read(result: &Compiled) -> Vec<u32> {
    result.inputs.iter().map(|input| input.slot.into()).collect()
}

impl Chain<'_> {
    fn interpret(&self) -> Outcome {
        let mut patch =
            Run { inputs: Default::default(), patch_vertices: Some(self.input_vertices), ..self.run.clone() };
        for vertex in 0..self.input_vertices as usize {
            let inputs = self.run.inputs.iter().map(|(&key, words)| (key, words[4 * vertex..][..4].to_vec())).collect();
            for (key, words) in interpret(self.vertex.as_bytes(), Run { inputs, ..self.run.clone() }).outputs {
                patch.inputs.entry(key).or_default().extend(or_zero(&words));
            }
        }
        let control = interpret(self.control, patch);
        let mut point = Run { patch_vertices: Some(self.output_vertices), ..self.run.clone() };
        point.inputs = control.outputs.iter().map(|(&key, words)| (key, or_zero(words))).collect();
        point.builtins.extend(control.builtins.iter().map(|(name, words)| (name.clone(), or_zero(words))));
        interpret(self.evaluation.as_bytes(), point)
    }

    /// With a link, each stage is told all that the other's result reports. Without, the driver supplies it.
    fn simulate(&self, target: Target, wave_size: u32, is_linked: bool) -> Outcome {
        let mut state = State { wave_size, ..State::default() };
        let alone = compile(self.evaluation, state).result;
        if is_linked {
            state = linked(State { tess_modes: alone.summary.tess_modes, ..state }, slots_read(&alone));
        }
        let previous = Some(Source { bytes: self.vertex.as_bytes(), ..Source::default() });
        let control = request(self.control, State { patch_vertices: self.input_vertices, ..state });
        let patch_vertices = if is_linked { self.output_vertices } else { 0 };
        let evaluation = request(self.evaluation.as_bytes(), State { patch_vertices, ..state });
        let [control, evaluation] = [Request { previous, ..control }, evaluation]
            .map(|request| check::compile_validated(Request { target, ..request }).unwrap());
        Driver { control: Some(&control), ..Driver::new(&evaluation) }.run(&self.run, POISON).unwrap()
    }

    /// Returns the evaluation shader's outputs.
    #[track_caller]
    fn check(&self) -> Vec<Vec<u32>> {
        let expected = self.interpret().outputs;
        let adreno = cfg!(feature = "ir3").then_some((Target::A630, 64));
        for (target, wave_size) in [(Target::Gfx1010, 64), (Target::Gfx1030, 32)].into_iter().chain(adreno) {
            for is_linked in [false, true] {
                let vertices = (self.input_vertices, self.output_vertices);
                let got = self.simulate(target, wave_size, is_linked).outputs;
                assert_eq!(got, expected, "{target}, {vertices:?} vertices, linked: {is_linked}");
            }
        }
        expected.values().map(|words| or_zero(words)).collect()
    }
}

fn run_with(vertices: u32, indices: [u32; 4]) -> Run {
    let mut run = Run::default();
    run.inputs.extend([0, 1].map(|key| (key, (0..4 * vertices).map(|word| 1000 * key + word * word + 1).collect())));
    run.buffers.insert("CONST[0]".into(), indices.into());
    run.builtins.insert("TessCoord".into(), [0.25f32, 0.125, 0.625].map(f32::to_bits).into());
    run.builtins.insert("PrimitiveId".into(), vec![77]);
    run
}

const VERTEX: &str = "VERT\nDCL IN[0..1]\nDCL OUT[0], GENERIC[0]\nDCL OUT[1], GENERIC[5]\nDCL CONST[0][0]
    UADD OUT[0], IN[0], CONST[0][0]\nUMUL OUT[1], IN[1], IN[0].wzyx\nEND";

/// Reads its own and another input vertex, an input that is never written, and after a barrier another's output.
const SHARING: &str = "DCL IN[][0], GENERIC[0]\nDCL IN[][1], GENERIC[5]\nDCL IN[][2], GENERIC[6]
    DCL OUT[][0], GENERIC[1]\nDCL OUT[][1..3], ARRAY(1), GENERIC[2]\nDCL OUT[4], PATCH[3]\nDCL OUT[5], TESSOUTER
    DCL SV[0], INVOCATIONID\nDCL SV[1], PRIM_ID\nDCL CONST[0][0]\nDCL TEMP[0]\nDCL ADDR[0..1]
    UARL ADDR[0].x, SV[0]\nUARL ADDR[1], CONST[0][0]
    UADD TEMP[0], IN[ADDR[0].x][0], IN[ADDR[1].x][1]\nUADD OUT[ADDR[0].x][0].xyz, TEMP[0], IN[0][2]
    BARRIER\nUADD OUT[ADDR[0].x][ADDR[1].y+1](1), OUT[ADDR[0].x+1][0], SV[1].x
    USEQ TEMP[0].x, SV[0].x, CONST[0][0].z\nUIF TEMP[0].x\nMOV OUT[4].yz, OUT[0][0]\nMOV OUT[5], IN[1][0]\nENDIF\nEND";

/// Needs no synchronisation, so its patches may straddle waves.
const INDEPENDENT: &str = "DCL IN[][0], GENERIC[0]\nDCL IN[][1], GENERIC[5]\nDCL OUT[][0], GENERIC[1]
    DCL OUT[4], PATCH[3]\nDCL OUT[5], TESSOUTER\nDCL SV[0], INVOCATIONID\nDCL SV[1], VERTICESIN\nDCL ADDR[0]
    UARL ADDR[0].x, SV[0]\nUADD OUT[ADDR[0].x][0], IN[ADDR[0].x][0], IN[ADDR[0].x+1][1]
    UADD OUT[4], IN[0][1], SV[1].x\nUIF SV[0].x\nELSE\nMOV OUT[5], IN[2][0]\nENDIF\nEND";

const EVALUATION: &str = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 4\nDCL IN[][0], GENERIC[1]
    DCL IN[][1..3], ARRAY(1), GENERIC[2]\nDCL IN[4], PATCH[3]\nDCL IN[][9], GENERIC[30]\nDCL SV[0], TESSCOORD
    DCL SV[1], TESSOUTER\nDCL SV[2], VERTICESIN\nDCL SV[3], PRIM_ID\nDCL OUT[0], POSITION\nDCL OUT[1..6], GENERIC[0]
    DCL CONST[0][0]\nDCL ADDR[0]\nUARL ADDR[0], CONST[0][0]\nMOV OUT[0], SV[0]\nMOV OUT[1], IN[ADDR[0].w][0]
    MOV OUT[2], IN[1][ADDR[0].y+1](1)\nUADD OUT[3], IN[0][1], IN[2][9]\nMOV OUT[4], IN[4]\nMOV OUT[5], SV[1]
    UADD OUT[6], SV[2].x, SV[3].x\nEND";

fn check_sizes(body: &str, indices: [u32; 4]) {
    for (input_vertices, output_vertices) in [(3, 3), (4, 4), (3, 16), (7, 2), (5, 6), (32, 32), (1, 1)] {
        let control = format!("TESS_CTRL\nPROPERTY TCS_VERTICES_OUT {output_vertices}\n{body}");
        let (control, run) = (control.as_bytes(), run_with(input_vertices, indices));
        let outputs =
            Chain { vertex: VERTEX, control, evaluation: EVALUATION, input_vertices, output_vertices, run }.check();
        assert!(outputs[1][0] != 0 && outputs[6][0] == output_vertices + 77, "{outputs:?}");
    }
}

#[test]
fn invocations_that_share_outputs_give_the_interpreters_values() {
    check_sizes(SHARING, [2, 1, 1, 1]);
}

#[test]
fn independent_invocations_give_the_interpreters_values() {
    check_sizes(INDEPENDENT, [2, 1, 1, 1]);
}

#[test]
fn stray_indices_stay_inside_the_patch_and_unwritten_outputs_are_zero() {
    check_sizes(SHARING, [1 << 30, 1000, 99, u32::MAX]);
}

#[test]
fn two_invocations_write_different_components_of_one_patch_output() {
    let vertex = "VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[0]\nMOV OUT[0], IN[0]\nEND";
    let evaluation =
        "TESS_EVAL\nPROPERTY TES_PRIM_MODE 7\nDCL IN[0], PATCH[0]\nDCL SV[0], TESSOUTER\nDCL OUT[0], POSITION
        DCL OUT[1], GENERIC[0]\nMOV OUT[0], IN[0]\nF2U OUT[1], SV[0]\nEND";
    let run = Run { inputs: [(0, vec![3, 30, 5, 0, 1, 10, 6, 0])].into(), ..Run::default() };
    let chain = Chain { vertex, control: COMPONENTS, evaluation, input_vertices: 2, output_vertices: 2, run };
    assert_eq!(chain.check(), [[0, 10, 0, 30], [5, 6, 0, 0]]);
}

/// The control shader's array is a copy of the patch, unless `spoil` changes it. The vertex shader's needs scratch memory.
#[test]
fn both_halves_of_a_merged_program_keep_their_arrays() {
    let vertex = "VERT\nDCL IN[0..1]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0..39], ARRAY(1)\nDCL TEMP[40]\nDCL ADDR[0]
        IMM UINT32 {31, 0, 0, 0}\nAND TEMP[40], IN[0], IMM[0].x\nUARL ADDR[0], TEMP[40]
        MOV TEMP[ADDR[0].x](1), IN[1]\nMOV TEMP[ADDR[0].y](1), IN[0]\nUADD OUT[0], TEMP[ADDR[0].x](1), TEMP[2]\nEND";
    for spoil in ["", "MOV TEMP[1].y, IN[0][0]", "UIF SV[0].x\nMOV TEMP[1], IN[2][0]\nENDIF"] {
        let control = format!(
            "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 3\nDCL IN[][0], GENERIC[0]\nDCL OUT[][0], GENERIC[1]
            DCL SV[0], INVOCATIONID\nDCL TEMP[0..2], ARRAY(1)\nDCL ADDR[0]\nUARL ADDR[0].x, SV[0]\nMOV TEMP[0], IN[0][0]
            MOV TEMP[1], IN[1][0]\nMOV TEMP[2], IN[2][0]\n{spoil}\nMOV OUT[ADDR[0].x][0], TEMP[ADDR[0].x](1)\nEND"
        );
        let run = run_with(3, [0, 0, 0, 1]);
        Chain {
            vertex,
            control: control.as_bytes(),
            evaluation: EVALUATION,
            input_vertices: 3,
            output_vertices: 3,
            run,
        }
        .check();
        let needs_lds = compile(&control, State::default()).result.summary.shared_bytes != 0;
        assert_eq!(needs_lds, !spoil.is_empty());
    }
}
