//! Whole draws, from the command stream to the pixels.

use crate::common::{A6XX, GFX10, floats};
use crate::{compile, geometry};
use kshade::Target;
use kshade::api::{ResourceKind, Stage, State, Work, topology::*};
use kshade::host::Binary;
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::gfx10::POISON;
use kshade::internals::sim::machine::Trace;
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::raster::Rasterizer;

const NUMBERING: &str = "VERT\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL OUT[0], GENERIC[0]
    MOV OUT[0].x, SV[0].xxxx\nMOV OUT[0].y, SV[1].xxxx\nEND";

/// Emits a point for each vertex of the primitive: its x and y, the primitive's id, and a z that `earlier` may write.
fn listing(target: Target, primitive: &str, size: u32, earlier: &str, state: State) -> Binary {
    let each = (0..size).map(|at| format!("MOV OUT[0].xyw, IN[{at}][0].xyzz\nEMIT IMM[0].xxxx\n"));
    let body = "DCL IN[][0], GENERIC[0]\nDCL IN[1], PRIM_ID\nDCL OUT[0], GENERIC[0]---MOV OUT[0].z, IN[1].xxxx\n";
    compile(
        target,
        &geometry(primitive, "POINTS", size, &(body.to_owned() + &String::from_iter(each))),
        Some(earlier),
        state,
    )
}

fn words(trace: &Trace) -> Vec<[u32; 4]> {
    trace.vertices.iter().map(|vertex| [0, 1, 2, 3].map(|word| vertex.varyings[&word])).collect()
}

fn draw(topology: u32, count: u32) -> Work {
    Work { topology, count, instances: 1, ..Work::default() }
}

#[test]
fn each_topology_gives_its_primitives() {
    let cases: [(_, _, _, _, &[u32]); 10] = [
        (POINT_LIST, "POINTS", 1, 2, &[0, 1]),
        (LINE_LIST, "LINES", 2, 5, &[0, 1, 2, 3]),
        (LINE_STRIP, "LINES", 2, 3, &[0, 1, 1, 2]),
        (TRIANGLE_LIST, "TRIANGLES", 3, 7, &[0, 1, 2, 3, 4, 5]),
        (TRIANGLE_STRIP, "TRIANGLES", 3, 4, &[0, 1, 2, 1, 3, 2]),
        (TRIANGLE_FAN, "TRIANGLES", 3, 4, &[1, 2, 0, 2, 3, 0]),
        (LINE_LIST_WITH_ADJACENCY, "LINES_ADJACENCY", 4, 8, &[0, 1, 2, 3, 4, 5, 6, 7]),
        (LINE_STRIP_WITH_ADJACENCY, "LINES_ADJACENCY", 4, 5, &[0, 1, 2, 3, 1, 2, 3, 4]),
        (TRIANGLE_LIST_WITH_ADJACENCY, "TRIANGLES_ADJACENCY", 6, 6, &[0, 1, 2, 3, 4, 5]),
        (TRIANGLE_STRIP_WITH_ADJACENCY, "TRIANGLES_ADJACENCY", 6, 8, &[0, 1, 2, 6, 4, 3, 2, 5, 6, 7, 4, 0]),
    ];
    for (&target, (topology, primitive, size, count, ids)) in
        GFX10.iter().chain(A6XX).flat_map(|it| cases.map(|case| (it, case)))
    {
        let binary = listing(target, primitive, size, NUMBERING, State::default());
        let trace = Scene::new(target, POISON).launch(&[&binary], draw(topology, count)).unwrap();
        let expected = Vec::from_iter((0..).zip(ids).map(|(at, &id)| [id, 0, at / size, 0]));
        assert_eq!(words(&trace), expected, "{target}, topology {topology}");
    }
}

#[test]
fn a_long_draw_fills_many_groups_directly_or_not() {
    const COUNT: u32 = 900;
    let lists = [
        (POINT_LIST, "POINTS", 1),
        (TRIANGLE_LIST, "TRIANGLES", 3),
        (TRIANGLE_LIST_WITH_ADJACENCY, "TRIANGLES_ADJACENCY", 6),
    ];
    for (&target, (topology, primitive, size)) in GFX10.iter().chain(A6XX).flat_map(|it| lists.map(|list| (it, list))) {
        let binary = listing(target, primitive, size, NUMBERING, State::default());
        let expected = Vec::from_iter((0..2 * COUNT).map(|at| [10 + at % COUNT, at / COUNT, at % COUNT / size, 0]));
        let mut scene = Scene::new(target, POISON);
        let indirect = scene.map("the counts", &[COUNT, 2, 10, 5], Permission::Read);
        for work in [Work { first: 10, instances: 2, ..draw(topology, COUNT) }, Work { indirect, ..draw(topology, 0) }]
        {
            assert!(words(&scene.launch(&[&binary], work).unwrap()) == expected, "{target}, {primitive}");
        }
    }
}

#[test]
fn a_point_becomes_a_triangle_of_pixels() {
    let vertex = "VERT\nDCL CONST[0][0]\nDCL OUT[0], GENERIC[3]\nMOV OUT[0], CONST[0][0]\nEND";
    let corners = ["xxzw", "yxzw", "xyzw"].map(|corner| format!("MOV OUT[0], IMM[1].{corner}\nEMIT IMM[0].xxxx\n"));
    let body =
        "DCL IN[][0], GENERIC[3]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[5]\nDCL OUT[2], PRIM_ID\nDCL CONST[0][0]
        ---IMM[1] FLT32 {-1.0, 3.0, 0.0, 1.0}\nADD OUT[1], IN[0][0], CONST[0][0]\nMOV OUT[2].x, IMM[0].wwww\n";
    let text = geometry("POINTS", "TRIANGLE_STRIP", 3, &(body.to_owned() + &corners.concat()));
    let fragment = "FRAG\nDCL IN[0], GENERIC[5], PERSPECTIVE\nDCL IN[1], PRIM_ID, CONSTANT\nDCL OUT[0], COLOR
        MOV OUT[0].xyz, IN[0]\nU2F OUT[0].w, IN[1].xxxx\nEND";
    for (&target, wave_size) in GFX10.iter().flat_map(|it| [(it, 32), (it, 64)]).chain(A6XX.iter().map(|it| (it, 128)))
    {
        let state = State { wave_size, ..State::default() };
        let stages = [compile(target, &text, Some(vertex), state), compile(target, fragment, None, state)];
        assert_eq!(stages.each_ref().map(|it| it.result.summary.wave_size), [64, wave_size]);
        let mut scene = Scene::new(target, POISON);
        scene.machine.rasterizer = Rasterizer::Viewport([4, 2]);
        for (set, added) in [[10., 20., 30., 0.], [1., 2., 3., 0.]].into_iter().enumerate() {
            scene.bind_words(Stage::Geometry, ResourceKind::UniformBuffer, 0, &floats(added)).unwrap();
            scene.resources[set].set = set as u32;
        }
        let trace = scene.launch(&stages.each_ref(), draw(POINT_LIST, 1)).unwrap();
        let colors =
            Vec::from_iter(trace.fragments.iter().flat_map(|(_, pixels)| pixels).map(|pixel| pixel.colors[&0]));
        assert_eq!(colors, [[11., 22., 33., 3.].map(|it: f32| Some(it.to_bits())); 8], "{target}");
    }
}

const CONTROL: &str = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 2\nDCL SV[0], INVOCATIONID\nDCL IN[][0], GENERIC[0]
    DCL OUT[][0], GENERIC[0]\nDCL OUT[1], TESSOUTER\nDCL OUT[2], TESSINNER\nDCL ADDR[0]\nIMM[0] FLT32 {1.0, 1.0, 1.0, 1.0}
    UARL ADDR[0].x, SV[0].xxxx\nMOV OUT[ADDR[0].x][0], IN[ADDR[0].x][0]\nMOV OUT[1], IMM[0]\nMOV OUT[2], IMM[0]\nEND";

/// Of triangles. It gives u, v and the x of the patch's second vertex.
const EVALUATION: &str = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 4\nPROPERTY TES_SPACING 2\nDCL SV[0], TESSCOORD
    DCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nF2U OUT[0].xy, SV[0]\nMOV OUT[0].z, IN[1][0].xxxx\nEND";

#[test]
fn it_follows_an_evaluation_shader() {
    const PATCHES: u32 = 150;
    let state = State { patch_vertices: 2, ..State::default() };
    for &target in GFX10.iter().chain(A6XX) {
        let stages =
            [compile(target, CONTROL, Some(NUMBERING), state), listing(target, "TRIANGLES", 3, EVALUATION, state)];
        let trace = Scene::new(target, POISON).launch(&stages.each_ref(), draw(PATCH_LIST, 2 * PATCHES)).unwrap();
        let mut found = words(&trace);
        found.chunks_mut(3).for_each(|triangle| triangle.sort());
        let corners = |patch| [[0, 0], [0, 1], [1, 0]].map(|[u, v]| [u, v, patch, 2 * patch + 1]);
        assert_eq!(found, Vec::from_iter((0..PATCHES).flat_map(corners)), "{target}");
    }
}

#[test]
fn primitives_of_another_kind_are_refused() {
    let (target, state) = (Target::Gfx1010, State { patch_vertices: 2, ..State::default() });
    let refusal = |stages: &[&Binary], topology| {
        Scene::new(target, POISON).launch(stages, draw(topology, 6)).unwrap_err().to_string()
    };
    let [after_vertex, after_evaluation] = [NUMBERING, EVALUATION].map(|it| listing(target, "LINES", 2, it, state));
    assert!(refusal(&[&after_vertex], TRIANGLE_LIST).contains("the primitives that the geometry shader reads"));
    let control = compile(target, CONTROL, Some(NUMBERING), state);
    assert!(refusal(&[&control, &after_evaluation], PATCH_LIST).contains("than the tessellator makes"));
    assert!(refusal(&[&compile(target, NUMBERING, None, state), &after_vertex], LINE_LIST).contains("`previous`"));
}
