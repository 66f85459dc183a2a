//! Stream output around whole draws. `tests/feedback` has the tables and the decorations.

use super::streams::{POISON, assert_fails};
use super::*;
use kshade::api::launch_step::CONTEXT;
use kshade::api::{Capture, Feedback, FeedbackBuffer, Range, Work, topology::*};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::machine::Submission;
use kshade::internals::sim::memory::Permission;

/// What a buffer holds where nothing was captured.
const K: u32 = 0xeeee;
/// The vertex's number, its instance's, and the sum of the two.
const NUMBERS: &str = "VERT\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL OUT[0], POSITION
    MOV OUT[0].x, SV[0].xxxx\nMOV OUT[0].y, SV[1].xxxx\nUADD OUT[0].z, SV[0].xxxx, SV[1].xxxx\nEND";

/// Each capture is of `OUT[0]`: its first component and their count, a buffer and an offset.
fn table(strides: [u32; 4], captures: &[(u8, u8, u8, u32)]) -> Feedback {
    let capture = |&(first_component, components, buffer, offset)| Capture {
        output: 0,
        first_component,
        components,
        buffer,
        offset,
    };
    let mut table = Feedback { strides, ..Feedback::default() };
    table.captures.assign(&Vec::from_iter(captures.iter().map(capture))).unwrap();
    table
}

fn capturing(target: Target, text: &str, table: &Feedback) -> anyhow::Result<Binary> {
    compile_validated(Request { target, feedback: Some(table), ..request(text) })
}

/// Adds a buffer of so many words, with a word on each side that is not part of it.
fn add_buffer(scene: &mut Scene, words: usize) {
    let Range { address, bytes } = scene.map("a feedback buffer", &vec![K; words + 2], Permission::ReadWrite);
    scene.feedback.push(FeedbackBuffer { range: Range { address: address + 4, bytes: bytes - 8 }, ..<_>::default() });
}

fn add_counter(scene: &mut Scene, buffer: usize, value: u32) {
    let counter = scene.map("a counter", &[K, value, K], Permission::ReadWrite).address + 4;
    scene.feedback[buffer] = FeedbackBuffer { counter, resumes: 1, ..scene.feedback[buffer] };
}

#[track_caller]
fn between_guards(scene: &Scene, Range { address, bytes }: Range) -> Vec<u32> {
    let all = scene.machine.memory.read_words(address - 4, bytes as usize / 4 + 2).unwrap();
    let [K, inside @ .., K] = &all[..] else { panic!("a word outside was written: {all:?}") };
    inside.to_vec()
}

fn captured(scene: &Scene, buffer: usize) -> Vec<u32> {
    between_guards(scene, scene.feedback[buffer].range)
}

fn counter(scene: &Scene, buffer: usize) -> u32 {
    between_guards(scene, Range { address: scene.feedback[buffer].counter, bytes: 4 })[0]
}

fn draw(topology: u32, count: u32) -> Work {
    Work { topology, count, instances: 1, ..Work::default() }
}

#[test]
fn whole_primitives_are_written_while_there_is_room() {
    let cases: [(_, _, &[u32]); 6] = [
        (POINT_LIST, 0, &[0, 1, 2, 3, 4, 5, 6, 7]),
        (LINE_STRIP, 4, &[K, 0, 1, 1, 2, 2, 3, K]),
        (TRIANGLE_STRIP, 0, &[0, 1, 2, 1, 3, 2, K, K]),
        (LINE_LIST_WITH_ADJACENCY, 12, &[K, K, K, 1, 2, 5, 6, K]),
        (TRIANGLE_LIST_WITH_ADJACENCY, 16, &[K, K, K, K, 0, 2, 4, K]),
        (TRIANGLE_LIST, 24, &[K; 8]),
    ];
    for (&target, (topology, offset, expected)) in TESLA.iter().flat_map(|it| cases.map(|case| (it, case))) {
        let mut scene = Scene::new(target, POISON);
        add_buffer(&mut scene, 8);
        scene.feedback[0].offset = offset;
        scene
            .launch(&[&capturing(target, NUMBERS, &table([4, 0, 0, 0], &[(0, 1, 0, 0)])).unwrap()], draw(topology, 12))
            .unwrap();
        assert_eq!(captured(&scene, 0), expected, "{target}, topology {topology}");
    }
}

#[test]
fn the_shortest_buffer_stops_all_across_instances() {
    let table = table([0, 12, 0, 4], &[(0, 2, 1, 0), (0, 1, 1, 8), (2, 1, 3, 0)]);
    for &target in TESLA {
        let mut scene = Scene::new(target, POISON);
        [0, 11, 0, 9].into_iter().for_each(|words| add_buffer(&mut scene, words));
        let stages = [&capturing(target, NUMBERS, &table).unwrap(), &streams::compile_for(target, "FRAG\nEND")];
        scene.launch(&stages, Work { first: 5, instances: 3, ..draw(POINT_LIST, 2) }).unwrap();
        assert_eq!(captured(&scene, 1), [5, 0, 5, 6, 0, 6, 5, 1, 5, K, K], "{target}");
        assert_eq!(captured(&scene, 3), [5, 6, 6, K, K, K, K, K, K], "{target}");
    }
}

#[test]
fn a_lone_buffer_keeps_its_padding_and_the_next_draw_captures_nothing() {
    for &target in TESLA {
        let (mut scene, binary) =
            (Scene::new(target, POISON), capturing(target, NUMBERS, &table([0, 0, 12, 0], &[(0, 2, 2, 0)])).unwrap());
        [0, 0, 12].into_iter().for_each(|words| add_buffer(&mut scene, words));
        let (first, _) = scene.record(&[&binary], draw(POINT_LIST, 2)).unwrap();
        let buffers = std::mem::take(&mut scene.feedback);
        let (second, _) = scene.record(&[&binary], Work { omit: CONTEXT, ..draw(POINT_LIST, 2) }).unwrap();
        let submission = Submission { commands: &[first, second].concat(), splices: &[] };
        kshade::internals::sim::execute(target, submission, &mut scene.machine).unwrap();
        assert_eq!(between_guards(&scene, buffers[2].range), [0, 0, K, 1, 0, K, K, K, K, K, K, K], "{target}");
    }
}

#[test]
fn the_gt215_goes_on_from_its_counters_in_any_kind_of_draw() {
    let binary =
        capturing(Target::Nva3, NUMBERS, &table([4; 4], &[0, 1, 2, 3].map(|buffer| (0, 1, buffer, 0)))).unwrap();
    let mut scene = Scene::new(Target::Nva3, POISON);
    for buffer in 0..4 {
        add_buffer(&mut scene, 9);
        add_counter(&mut scene, buffer, 4 * buffer as u32);
    }
    let indices = scene.map("the indices", &[8, 9], Permission::Read);
    let indirect = scene.map("the counts", &[2, 1, 20, 0], Permission::Read);
    let plain = draw(POINT_LIST, 2);
    for work in [plain, Work { indices, index_bytes: 4, ..plain }, Work { indirect, ..plain }, plain] {
        scene.launch(&[&binary], work).unwrap();
    }
    assert_eq!(captured(&scene, 0), [0, 1, 8, 9, 20, 21, K, K, K]);
    assert_eq!(captured(&scene, 3), [K, K, K, 0, 1, 8, 9, 20, 21]);
    assert_eq!([0, 1, 2, 3].map(|buffer| counter(&scene, buffer)), [24, 28, 32, 36]);

    scene.feedback[1..].iter_mut().for_each(|buffer| buffer.resumes = 0);
    scene.launch(&[&binary], Work { first: 30, ..plain }).unwrap();
    assert_eq!((&captured(&scene, 0)[5..], &captured(&scene, 3)[..3]), (&[21, 30, 31, K][..], &[30, 31, K][..]));
    assert_eq!([0, 3].map(|buffer| counter(&scene, buffer)), [32, 8]);
}

#[test]
fn no_counter_leads_outside_its_buffer() {
    let binary = capturing(Target::Nva3, NUMBERS, &table([4, 0, 0, 0], &[(0, 1, 0, 0)])).unwrap();
    for (value, expected) in [(7, [K, 0, 1]), (12, [K; 3]), (16, [K; 3]), (0xffff_fffc, [K; 3])] {
        let mut scene = Scene::new(Target::Nva3, POISON);
        add_buffer(&mut scene, 3);
        add_counter(&mut scene, 0, value);
        scene.launch(&[&binary], draw(POINT_LIST, 5)).unwrap();
        assert_eq!((captured(&scene, 0), counter(&scene, 0)), (expected.to_vec(), 12), "from {value}");
    }
}

#[cfg(feature = "geometry")]
#[test]
fn after_a_geometry_shader_its_primitives_count() {
    let body = "MOV OUT[0], IN[0][0]\nEMIT IMM[0].xxxx\nUADD OUT[0], IN[0][0], IMM[0].wwww\nEMIT IMM[0].xxxx";
    let lines = geometry::geometry("POINTS", "LINE_STRIP", 2, body);
    for &target in TESLA {
        let mut scene = Scene::new(target, POISON);
        add_buffer(&mut scene, 5);
        let stages = [
            &streams::compile_for(target, geometry::NUMBERING),
            &capturing(target, &lines, &table([4, 0, 0, 0], &[(0, 1, 0, 0)])).unwrap(),
        ];
        scene.launch(&stages, draw(POINT_LIST, 9)).unwrap();
        assert_eq!(captured(&scene, 0), [0, 3, 1, 4, K], "{target}");
    }
}

#[test]
fn what_the_chip_lacks_is_named() {
    let compile = |table: Feedback| capturing(Target::Nv50, NUMBERS, &table);
    assert_fails(compile(table([8, 0, 0, 0], &[(0, 1, 0, 4)])), "no gap before or between");
    assert_fails(compile(table([12, 0, 0, 0], &[(0, 1, 0, 0), (0, 1, 0, 8)])), "no gap before or between");
    assert_fails(compile(table([4, 8, 0, 0], &[(0, 1, 0, 0), (0, 1, 1, 0)])), "no gap after");
    let repeated =
        |count: u32| compile(table([512, 0, 0, 0], &Vec::from_iter((0..count).map(|at| (0, 4, 0, 16 * at)))));
    assert_fails(repeated(17), "more components are captured");

    let mut scene = Scene::new(Target::Nv50, POISON);
    add_buffer(&mut scene, 128);
    scene.launch(&[&repeated(16).unwrap()], Work { first: 3, ..draw(POINT_LIST, 1) }).unwrap();
    assert_eq!(captured(&scene, 0)[..65], [&[3, 0, 3, 0].repeat(16)[..], &[K]].concat());
    add_counter(&mut scene, 0, 0);
    assert_fails(scene.launch(&[&repeated(1).unwrap()], draw(POINT_LIST, 1)), "the G80 has no counters");
}
