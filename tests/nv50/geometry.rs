//! Whole chains of stages, from the command stream to the pixels. `tests/geometry` has what one primitive emits.

use super::streams::{POISON, assert_fails, bind, compile_for};
use super::*;
use kshade::api::launch_step::CONTEXT;
use kshade::api::{Range, ResourceKind, Stage, View, Work, topology::*, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::machine::{Submission, Trace};
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::raster::Rasterizer;

pub const NUMBERING: &str = "VERT\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL OUT[0], GENERIC[0]
    MOV OUT[0].x, SV[0].xxxx\nMOV OUT[0].y, SV[1].xxxx\nEND";

/// It reads `GENERIC[0]` and writes `OUT[0]`, and its stream is `IMM[0].xxxx`. `body` may start with declarations.
pub fn geometry(input: &str, output: &str, max_vertices: u32, body: &str) -> String {
    format!(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE {input}\nPROPERTY GS_OUTPUT_PRIMITIVE {output}
        PROPERTY GS_MAX_OUTPUT_VERTICES {max_vertices}\nDCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]
        DCL ADDR[0]\nIMM[0] UINT32 {{0, 1, 2, 3}}\n{body}\nEND"
    )
}

/// Emits a point for each vertex of the primitive: its x and y, the primitive's id, and a z that nothing writes.
fn listing_shader(primitive: &str, size: u32) -> String {
    let each = (0..size).map(|at| format!("MOV OUT[0].xyw, IN[{at}][0].xyzz\nEMIT IMM[0].xxxx\n"));
    geometry(
        primitive,
        "POINTS",
        size,
        &format!("DCL IN[1], PRIM_ID\nMOV OUT[0].z, IN[1].xxxx\n{}", String::from_iter(each)),
    )
}

/// Those of a shader that writes no position.
fn words(trace: &Trace) -> Vec<[u32; 4]> {
    trace.vertices.iter().map(|vertex| [0, 1, 2, 3].map(|word| vertex.varyings[&word])).collect()
}

fn draw(topology: u32, count: u32) -> Work {
    Work { topology, count, instances: 1, ..Work::default() }
}

fn launch(scene: &mut Scene, stages: &[&str], work: Work) -> anyhow::Result<Trace> {
    let binaries = Vec::from_iter(stages.iter().map(|text| compile_for(scene.target, text)));
    scene.launch(&Vec::from_iter(&binaries), work)
}

#[test]
fn each_topology_gives_its_primitives() {
    let cases: [(_, _, _, _, &[u32]); 7] = [
        (POINT_LIST, "POINTS", 1, 2, &[0, 1]),
        (LINE_STRIP, "LINES", 2, 3, &[0, 1, 1, 2]),
        (TRIANGLE_LIST, "TRIANGLES", 3, 7, &[0, 1, 2, 3, 4, 5]),
        (TRIANGLE_FAN, "TRIANGLES", 3, 4, &[1, 2, 0, 2, 3, 0]),
        (LINE_LIST_WITH_ADJACENCY, "LINES_ADJACENCY", 4, 8, &[0, 1, 2, 3, 4, 5, 6, 7]),
        (LINE_STRIP_WITH_ADJACENCY, "LINES_ADJACENCY", 4, 5, &[0, 1, 2, 3, 1, 2, 3, 4]),
        (TRIANGLE_STRIP_WITH_ADJACENCY, "TRIANGLES_ADJACENCY", 6, 8, &[0, 1, 2, 6, 4, 3, 2, 5, 6, 7, 4, 0]),
    ];
    for (&target, (topology, primitive, size, count, ids)) in TESLA.iter().flat_map(|it| cases.map(|case| (it, case))) {
        let stages = [NUMBERING, &listing_shader(primitive, size)];
        let trace = launch(&mut Scene::new(target, POISON), &stages, draw(topology, count)).unwrap();
        let expected = Vec::from_iter((0..).zip(ids).map(|(at, &id)| [id, 0, at / size, 0]));
        assert_eq!(words(&trace), expected, "{target}, topology {topology}");
    }
}

#[test]
fn a_long_draw_fills_many_warps_directly_or_not() {
    const COUNT: u32 = 300;
    let expected = Vec::from_iter((0..2 * COUNT).map(|at| [10 + at % COUNT, at / COUNT, at % COUNT / 3, 0]));
    for (target, is_indirect) in [(Target::Nv50, false), (Target::Nva3, false), (Target::Nva3, true)] {
        let mut scene = Scene::new(target, POISON);
        let work = match is_indirect {
            true => Work {
                indirect: scene.map("the counts", &[COUNT, 2, 10, 5], Permission::Read),
                ..draw(TRIANGLE_LIST, 0)
            },
            false => Work { first: 10, instances: 2, ..draw(TRIANGLE_LIST, COUNT) },
        };
        assert!(
            words(&launch(&mut scene, &[NUMBERING, &listing_shader("TRIANGLES", 3)], work).unwrap()) == expected,
            "{target}"
        );
    }
}

/// The three files are what Mesa 25.0.7 gives softpipe for one program. Its geometry shader makes a triangle of each of
/// the first `CONST[0][0].x` ends of a line, as large as the second attribute says, in layer 1 or 2. The colour is the
/// end's position times one more than the line's id, and for alpha that id plus 7.
#[test]
fn a_program_as_mesa_emits_it_draws_its_layers() {
    let stages = [
        include_str!("mesa/sprites.vert.tgsi"),
        include_str!("mesa/sprites.geom.tgsi"),
        include_str!("mesa/sprites.frag.tgsi"),
    ];
    let places = [0.25, 0.5, 0.75, 1.0].map(|z| [-1.0, -1.0, z, 1.0]);
    for (&target, ends) in TESLA.iter().flat_map(|it| [1, 2].map(|ends| (it, ends))) {
        let mut scene = Scene::new(target, POISON);
        scene.machine.rasterizer = Rasterizer::Viewport([2, 2]);
        for (slot, elements) in (0..).zip([places, [[4.0; 4]; 4]]) {
            let Range { address, bytes } =
                scene.map("an attribute", &floats(elements.as_flattened()), Permission::Read);
            let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32G32B32A32_SFLOAT);
            bind(&mut scene, slot, View { kind, address, bytes, format, stride: 16, ..View::default() });
        }
        scene.bind_words(Stage::Geometry, ResourceKind::UniformBuffer, 0, &[ends, 0, 0, 0]).unwrap();
        let trace = launch(&mut scene, &stages, draw(LINE_LIST, 4)).unwrap();

        let triangles = || (0..2).flat_map(|line| (0..ends).map(move |end| (line, end)));
        let layers = Vec::from_iter(trace.vertices.iter().map(|vertex| vertex.layer));
        assert_eq!(layers, Vec::from_iter(triangles().flat_map(|(_, end)| [Some(end + 1); 3])), "{target}");
        let color = |(line, end): (u32, u32)| {
            let ([x, y, z, _], scale) = (places[(2 * line + end) as usize], line as f32 + 1.0);
            [[x * scale, y * scale, z * scale, line as f32 + 7.0].map(|it| Some(it.to_bits())); 4]
        };
        let colors =
            Vec::from_iter(trace.fragments.iter().map(|(_, pixels)| pixels.each_ref().map(|it| it.colors[&0])));
        assert_eq!(colors, Vec::from_iter(triangles().map(color)), "{target}");
    }
}

#[test]
fn a_fragment_reads_the_layer_the_viewport_and_the_id_that_were_emitted() {
    let corners = ["xxzw", "yxzw", "xyzw"].map(|corner| format!("MOV OUT[1], IMM[1].{corner}\nEMIT IMM[0].xxxx\n"));
    let body = "DCL OUT[1], POSITION\nDCL OUT[2], LAYER\nDCL OUT[3], VIEWPORT_INDEX\nDCL OUT[4], PRIM_ID
        IMM[1] FLT32 {-1.0, 3.0, 0.0, 1.0}\nMOV OUT[2].x, IMM[0].yyyy\nMOV OUT[3].x, IMM[0].zzzz\nMOV OUT[4].x, IMM[0].wwww\n";
    let fragment = "FRAG\nDCL IN[0], LAYER, CONSTANT\nDCL IN[1], VIEWPORT_INDEX, CONSTANT\nDCL IN[2], PRIM_ID, CONSTANT
        DCL IN[3], GENERIC[9], CONSTANT\nDCL OUT[0], COLOR\nMOV OUT[0].x, IN[0].xxxx\nMOV OUT[0].y, IN[1].xxxx
        MOV OUT[0].z, IN[2].xxxx\nMOV OUT[0].w, IN[3].xxxx\nEND";
    let stages =
        [NUMBERING, &geometry("POINTS", "TRIANGLE_STRIP", 3, &(body.to_owned() + &corners.concat())), fragment];
    for &target in TESLA {
        let mut scene = Scene::new(target, POISON);
        scene.machine.rasterizer = Rasterizer::Viewport([2, 2]);
        let trace = launch(&mut scene, &stages, draw(POINT_LIST, 1)).unwrap();
        assert_eq!((trace.vertices[0].layer, trace.vertices[0].viewport), (Some(1), Some(2)));
        assert_eq!(trace.fragments[0].1[0].colors[&0], [1, 2, 3, 0].map(Some), "{target}");
    }
}

#[test]
fn the_vertex_shader_keeps_its_local_memory_beside_two_stages_that_have_none() {
    let vertex = "VERT\nDCL SV[0], VERTEXID\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0..19], ARRAY(1)\nDCL ADDR[0]
        UARL ADDR[0].x, SV[0].xxxx\nMOV TEMP[ADDR[0].x](1), SV[0].xxxx\nMOV OUT[0], TEMP[2]\nEND";
    let stages = [vertex, &listing_shader("POINTS", 1), "FRAG\nEND"];
    assert_ne!(compile(vertex).result.summary.scratch_bytes, 0);
    let trace = launch(&mut Scene::new(Target::Nva3, POISON), &stages, draw(POINT_LIST, 3)).unwrap();
    assert_eq!(words(&trace), [[0; 4], [0, 0, 1, 0], [2; 4]]);
}

#[test]
fn the_next_pipeline_turns_the_stage_off() {
    let (vertex, layered) =
        (compile(NUMBERING), geometry("POINTS", "POINTS", 1, "DCL OUT[1], LAYER\nEMIT IMM[0].xxxx"));
    let mut scene = Scene::new(Target::Nva3, POISON);
    let (first, _) = scene.record(&[&vertex, &compile(&layered)], draw(POINT_LIST, 1)).unwrap();
    let (second, _) = scene.record(&[&vertex], Work { omit: CONTEXT, ..draw(POINT_LIST, 1) }).unwrap();
    let submission = Submission { commands: &[first, second].concat(), splices: &[] };
    let trace = kshade::internals::sim::execute(scene.target, submission, &mut scene.machine).unwrap();
    assert_eq!((trace.emitted.len(), trace.vertices[0].layer, trace.vertices[1].layer), (1, Some(0), None));
}

#[test]
fn an_invocation_does_not_find_what_the_last_one_stored() {
    for length in [6, 40] {
        let body = format!(
            "PROPERTY GS_INVOCATIONS 3\nDCL SV[0], INVOCATIONID\nDCL TEMP[1..{length}], ARRAY(1)
            UADD TEMP[0].x, SV[0].xxxx, IN[0][0].xxxx\nUARL ADDR[0].x, TEMP[0].xxxx\nMOV TEMP[ADDR[0].x+1](1).x, IMM[0].wwww
            MOV OUT[0].x, TEMP[2].xxxx\nMOV OUT[0].y, TEMP[3].xxxx\nEMIT IMM[0].xxxx"
        );
        let emitted = [[3, 0], [0, 3], [0, 0]].map(|words| json!({"new_strip": true, "outputs": {"0": exact(words)}}));
        let run = json!({"inputs": {"0": [1, 0, 0, 0]}, "expect": {"emitted": emitted}});
        Shader::tgsi(&geometry("POINTS", "LINE_STRIP", 1, &body)).run(run).check_on(&BOTH);
    }
}

#[test]
fn an_index_stays_within_its_primitive_and_its_array() {
    let body = "DCL IN[][1..3], ARRAY(1), GENERIC[1]\nDCL IN[][4], GENERIC[4]\nUARL ADDR[0].xy, IN[0][0]
        MOV OUT[0].x, IN[ADDR[0].x][ADDR[0].y+1](1).yyyy\nMOV OUT[0].y, IN[0][4].yyyy\nEMIT IMM[0].xxxx";
    let run = |(vertex, element, word): (u32, u32, u32)| {
        let mut inputs = json!({"0": [vertex, element, 0, 0, 0, 0, 0, 0]});
        (1..5).for_each(|at| inputs[at.to_string()] = json!(Vec::from_iter(10 * at..10 * at + 8)));
        json!({"inputs": inputs, "expect": {"emitted": [{"new_strip": true, "outputs": {"0": exact([word, 41])}}]}})
    };
    let runs = [(0, 0, 11), (1, 1, 25), (0, 2, 31), (2, 0, 15), (u32::MAX, 3, 35), (1 << 14, 1 << 14, 35)].map(run);
    runs.into_iter().fold(Shader::tgsi(&geometry("LINES", "POINTS", 1, body)), Shader::run).check_on(&BOTH);
}

#[test]
fn a_result_goes_straight_to_its_vertex_and_to_no_earlier_one() {
    let body =
        "ADD TEMP[0].x, IN[0][0].xxxx, IN[0][0].xxxx\nMUL OUT[0].x, IN[0][0].xxxx, IN[0][0].xxxx\nEMIT IMM[0].xxxx
        MOV OUT[0].x, TEMP[0].xxxx\nEMIT IMM[0].xxxx";
    let text = geometry("POINTS", "POINTS", 2, body);
    assert_eq!(count(&listing(&text), "mul rn f32 o[0x0] p[$a1]"), 1, "{}", listing(&text));
    let emitted = [9.0, 6.0].map(|x| json!({"new_strip": true, "outputs": {"0": close([x])}}));
    let run = json!({"inputs": {"0": floats([3.0; 4])}, "expect": {"emitted": emitted}});
    Shader::tgsi(&text).run(run).check_on(&BOTH);
}

#[test]
fn what_the_chip_lacks_is_named() {
    let points =
        |most, body| geometry("POINTS", "POINTS", most, &format!("{body}\nMOV OUT[0], IN[0][0]\nEMIT IMM[0].xxxx"));
    let refusal = |request| kshade::host::compile(&request).err().map_or("", |error| error.cause);
    let (most, too_many) = (points(128, "PROPERTY GS_INVOCATIONS 2"), points(86, "PROPERTY GS_INVOCATIONS 3"));
    assert_eq!(refusal(request(&most)), "");
    assert!(refusal(request(&too_many)).contains("too many components in all of its invocations"));
    assert!(refusal(Request { previous: Some(request(NUMBERING).source), ..request(&most) }).contains("previous"));

    let scene = &mut Scene::new(Target::Nva3, POISON);
    assert_fails(launch(scene, &[&most], draw(POINT_LIST, 1)), "not in an order that can run");
    assert_fails(
        launch(scene, &[NUMBERING, &most], draw(LINE_LIST, 2)),
        "the primitives that the geometry shader reads",
    );
    assert_fails(
        launch(scene, &["VERT\nDCL OUT[0], VIEWPORT_INDEX\nEND"], draw(POINT_LIST, 1)),
        "from a vertex shader",
    );
}
