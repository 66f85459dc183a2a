//! Command streams, run in the simulator: the kinds of launch, the steps, and what the hardware would miss.

use super::*;
use kshade::api::{Bound, ResourceKind, Stage, View, Work, launch_step, topology, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::machine::{Submission, Trace};
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::raster::Rasterizer;

pub const DISPATCHING: [Target; 4] = [Target::A420, Target::A530, Target::A618, Target::A630];
const POISON: u32 = 0x7fed_bad5;

/// Each workgroup stores the counts of groups at its own x.
const COUNTING: &str = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 2\nDCL SV[0], GRID_SIZE\nDCL SV[1], BLOCK_ID\nDCL BUFFER[0]
    DCL TEMP[0]\nIMM[0] UINT32 {12, 0, 0, 0}\nUMUL TEMP[0].x, SV[1].xxxx, IMM[0].xxxx
    STORE BUFFER[0].xyz, TEMP[0].xxxx, SV[0]\nEND";
/// Passes on an attribute of the vertex, one of the instance, and the draw's numbers.
const TELLING: &str = "VERT\nDCL IN[0]\nDCL IN[1]\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL SV[2], BASEVERTEX
    DCL SV[3], BASEINSTANCE\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nMOV OUT[0], IN[0]\nMOV OUT[0].y, IN[1].xxxx
    MOV OUT[1].x, SV[0].xxxx\nMOV OUT[1].y, SV[1].xxxx\nMOV OUT[1].z, SV[2].xxxx\nMOV OUT[1].w, SV[3].xxxx\nEND";

pub fn scene(target: Target) -> Scene {
    Scene::new(target, POISON)
}

pub fn bind(scene: &mut Scene, binding: u32, view: &View) {
    let descriptor = scene.describe(view).unwrap();
    scene.resources.push(Bound { binding, descriptor, ..Bound::default() });
}

/// Binds a storage buffer of zeros, and gives its address.
pub fn bind_output(scene: &mut Scene, words: usize) -> u64 {
    let range = scene.map("the output", &vec![0; words], Permission::ReadWrite);
    let (address, bytes) = (range.address, range.bytes);
    bind(scene, 0, &View { kind: ResourceKind::StorageBuffer, address, bytes, ..View::default() });
    address
}

fn bind_attribute(scene: &mut Scene, location: u32, format: u32, stride: u32, words: &[u32]) {
    let range = scene.map("an attribute", words, Permission::Read);
    let (address, bytes) = (range.address, range.bytes);
    bind(
        scene,
        location,
        &View { kind: ResourceKind::VertexBuffer, address, bytes, format, stride, ..View::default() },
    );
}

fn submit(scene: &mut Scene, commands: &[u32]) -> anyhow::Result<Trace> {
    sim::execute(scene.target, Submission { commands, splices: &[] }, &mut scene.machine)
}

/// A packet of type 4 or 7: its first register or else its opcode, and all its words.
fn packets(mut commands: &[u32]) -> Vec<(u32, &[u32])> {
    let mut all = Vec::new();
    while let Some(&header) = commands.first() {
        let (number, length) = if header >> 28 == 4 {
            (header >> 8 & 0x3ffff, header & 0x7f)
        } else {
            (header >> 16 & 0x7f, header & 0x3fff)
        };
        let (packet, rest) = commands.split_at(1 + length as usize);
        all.push((number, packet));
        commands = rest;
    }
    all
}

fn registers(commands: &[u32]) -> std::collections::BTreeMap<u32, u32> {
    let writes = packets(commands).into_iter().filter(|(_, words)| words[0] >> 28 == 4);
    writes.flat_map(|(first, words)| (first..).zip(words[1..].iter().copied())).collect()
}

#[track_caller]
fn assert_fails<T>(result: anyhow::Result<T>, cause: &str) {
    let message = format!("{:#}", result.err().unwrap_or_else(|| panic!("nothing says: {cause}")));
    assert!(message.contains(cause), "{message}");
}

fn groups(x: u32) -> Work {
    Work { groups: [x, 1, 1], ..Work::default() }
}

fn points(count: u32) -> Work {
    Work { topology: topology::POINT_LIST, count, instances: 1, ..Work::default() }
}

#[test]
fn a_dispatch_takes_its_counts_from_the_work_or_from_a_record_at_any_word() {
    for (target, skipped) in DISPATCHING.into_iter().flat_map(|it| [None, Some(0), Some(1)].map(|words| (it, words))) {
        let (mut scene, mut work) = (scene(target), Work { groups: [2, 3, 4], ..Work::default() });
        let output = bind_output(&mut scene, 9);
        if let Some(skipped) = skipped {
            let mut indirect = scene.map("the record", &[vec![9; skipped], vec![2, 3, 4]].concat(), Permission::Read);
            (indirect.address, indirect.bytes) = (indirect.address + 4 * skipped as u64, 12);
            work = Work { indirect, ..Work::default() };
        }
        scene.launch(&[&compile(target, COUNTING)], work).unwrap();
        assert_eq!(scene.machine.memory.read_words(output, 9).unwrap(), [2, 3, 4, 2, 3, 4, 0, 0, 0], "{target}");
    }
}

#[test]
fn a_later_launch_may_omit_steps_and_the_first_may_not() {
    use launch_step::*;
    for target in DISPATCHING {
        let (mut scene, binary) = (scene(target), compile(target, COUNTING));
        let output = bind_output(&mut scene, 9);
        let mut record = |x, omit| scene.record(&[&binary], Work { omit, ..groups(x) }).unwrap().0;
        let both = [record(3, FLUSH_AFTER), record(2, ALL & !FLUSH_AFTER)];
        let lacking = [CONTEXT, FLUSH_BEFORE, PIPELINE, RESOURCES, FLUSH_AFTER].map(|step| record(1, step));
        assert!(both[1].len() < 50);
        submit(&mut scene, &both.concat()).unwrap();
        assert_eq!(scene.machine.memory.read_words(output, 9).unwrap(), [2, 1, 1, 2, 1, 1, 3, 1, 1], "{target}");
        let causes = ["draw-state groups", "not invalidated", "nothing wrote", "Storage 0", "still in the UCHE"];
        lacking.iter().zip(causes).for_each(|(commands, cause)| assert_fails(submit(&mut scene, commands), cause));
    }
}

#[test]
fn a_long_dispatch_has_an_event_on_each_side() {
    const LABEL: [u32; 2] = [0x7046_0001, 63];
    let rounds = "UMAD TEMP[0], TEMP[0], TEMP[0].yzwx, SV[1].x\n".repeat(200);
    let long = COUNTING.replace(
        "END",
        &format!("LOAD TEMP[0], BUFFER[0], IMM[0].xxxx\n{rounds}STORE BUFFER[0], IMM[0].xxxx, TEMP[0]\nEND"),
    );
    let mut scene = scene(Target::A618);
    bind_output(&mut scene, 8);
    let commands = scene.record(&[&compile(Target::A618, &long)], groups(1)).unwrap().0;
    submit(&mut scene, &commands).unwrap();
    let (labels, rest): (Vec<_>, Vec<_>) = packets(&commands).into_iter().map(|it| it.1).partition(|it| *it == LABEL);
    assert_eq!(labels.len(), 2);
    assert_fails(submit(&mut scene, &rest.concat()), "no event switches the context");
}

fn telling_scene() -> (Scene, Binary) {
    let state = State { instanced_attributes: 0b10, ..State::default() };
    let mut scene = scene(Target::A630);
    bind_attribute(&mut scene, 0, vk_format::R32_UINT, 4, &(100..110).collect::<Vec<_>>());
    bind_attribute(&mut scene, 1, vk_format::R32_UINT, 8, &(200..212).collect::<Vec<_>>());
    (scene, compile_validated(Request { state, ..request(Target::A630, TELLING) }).unwrap())
}

/// For each vertex: its two attributes, its index, its instance, and the two bases.
fn told(trace: &Trace) -> Vec<Vec<u32>> {
    let words = |vertex: &sim::machine::Vertex| {
        vertex.position[..2]
            .iter()
            .flatten()
            .copied()
            .chain((0..4).map(|location| vertex.varyings[&location]))
            .collect()
    };
    trace.vertices.iter().map(words).collect()
}

#[test]
fn a_draw_steps_by_vertex_and_by_instance_whether_its_counts_are_given_or_read() {
    for is_indirect in [false, true] {
        let (mut scene, binary) = telling_scene();
        let indirect = scene.map("the record", &[2, 2, 5, 3], Permission::Read);
        let direct = Work { first: 5, instances: 2, first_instance: 3, ..points(2) };
        let trace =
            scene.launch(&[&binary], if is_indirect { Work { indirect, ..points(0) } } else { direct }).unwrap();
        let expected = [[105, 206, 5, 0, 5, 3], [106, 206, 6, 0, 5, 3], [105, 208, 5, 1, 5, 3], [106, 208, 6, 1, 5, 3]];
        assert_eq!(told(&trace), expected);
    }
}

#[test]
fn an_indexed_draw_restarts_and_reads_nothing_past_its_buffers() {
    for (is_indirect, index_bytes) in [(false, 2), (false, 4), (true, 2), (true, 4)] {
        let (mut scene, binary) = telling_scene();
        let words: &[u32] = if index_bytes == 2 { &[7 | 3 << 16, 0xffff | 50 << 16] } else { &[7, 3, u32::MAX, 50] };
        let indices = scene.map("the indices", words, Permission::Read);
        let indirect = scene.map("the record", &[4, 1, 1, -2i32 as u32, 0], Permission::Read);
        let work = Work { indices, index_bytes, primitive_restart: 1, first: 1, vertex_offset: -2, ..points(3) };
        let trace = scene.launch(&[&binary], if is_indirect { Work { indirect, ..work } } else { work }).unwrap();
        // Vertex 48 is past its buffer. The record asks for an index more than there are, which reads as 0.
        let base = -2i32 as u32;
        let expected = [[101, 200, 1, 0, base, 0], [0, 200, 48, 0, base, 0], [0, 200, base, 0, base, 0]];
        assert_eq!(told(&trace), expected[..2 + usize::from(is_indirect)]);
    }
}

const CORNERS: &str = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nIMM[0] FLT32 {0.5, 0, 0, 0}
    MOV OUT[0], IN[0]\nMAD OUT[1], IN[0], IMM[0].xxxx, IMM[0].xxxx\nEND";

/// A strip of two triangles over a target of 4 by 2 pixels, with the texture of [`paints`].
fn textured_strip(target: Target) -> (Scene, [Binary; 2], Work) {
    let stages = [CORNERS, &fragment("TEX OUT[0], IN[0], SAMP[0], 2D")].map(|text| compile(target, text));
    let (mut scene, run) = (scene(target), serde_json::from_value(paints([0.0; 4], [0.0; 4])).unwrap());
    scene.bind_run(&stages[1].result, &run).unwrap();
    bind_attribute(&mut scene, 0, vk_format::R32G32_SFLOAT, 8, &floats([-1.0, -1.0, 1.0, -1.0, -1.0, 1.0, 1.0, 1.0]));
    scene.machine.rasterizer = Rasterizer::Viewport([4, 2]);
    (scene, stages, Work { topology: topology::TRIANGLE_STRIP, ..points(4) })
}

#[test]
fn a_textured_strip_covers_each_pixel_once() {
    let (mut scene, [vertex, fragment], work) = textured_strip(Target::A618);
    let mut reds = Vec::new();
    for (quad, pixels) in scene.launch(&[&vertex, &fragment], work).unwrap().fragments {
        let alive = (0..).zip(pixels).filter(|(_, pixel)| pixel.alive);
        reds.extend(alive.map(|(number, pixel)| (quad.place(number), f32::from_bits(pixel.colors[&0][0].unwrap()))));
    }
    reds.sort_by_key(|(place, _)| *place);
    assert_eq!(reds.iter().map(|it| it.1).collect::<Vec<_>>(), [1.0, 1.0, 1.0, 1.0, 5.0, 5.0, 5.0, 5.0]);
}

#[test]
fn a_draw_fails_without_a_register_that_it_needs() {
    let (mut scene, [vertex, fragment], work) = textured_strip(Target::A630);
    let commands = scene.record(&[&vertex, &fragment], work).unwrap().0;
    for (offset, name) in [
        (0xb309, "SP_TP_MODE_CNTL"),
        (0xa863, "SP_DS_CONFIG"),
        (0xa009, "VFD_ADD_OFFSET"),
        (0xa00e, "VFD_INDEX_OFFSET"),
        (0xa010, "VFD_FETCH"),
        (0xa982, "SP_xS_OBJ_START"),
        (0xa9a7, "SP_xS_TEX_COUNT"),
        (0xa9e0, "SP_xS_TEX_SAMP"),
        (0x8870, "Z_MODE"),
        (0x880d, "RENDER_COMPONENTS"),
        (0x9311, "VPC_xS_CLIP_CNTL"),
        (0x8109, "PER_SAMP_MODE"),
    ] {
        let rest: Vec<_> = packets(&commands).into_iter().filter(|it| it.0 != offset).map(|it| it.1).collect();
        assert_fails(submit(&mut scene, &rest.concat()), name);
    }
    let mut damaged = commands.clone();
    damaged[0] ^= 1 << 23;
    assert_fails(submit(&mut scene, &damaged), "parity");
}

#[test]
fn a_draw_with_no_fragment_stage_has_the_state_of_an_empty_one() {
    let text =
        "VERT\nPROPERTY NUM_CLIPDIST_ENABLED 2\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL OUT[1], PSIZE\nDCL OUT[2], LAYER
        DCL OUT[3].xy, CLIPDIST[0]\nMOV OUT[0], IN[0]\nMOV OUT[1].x, IN[0].xxxx\nMOV OUT[2].x, IN[0].yyyy
        MOV OUT[3].xy, IN[0].zwww\nEND";
    let ((mut scene, ..), [vertex, empty]) = (telling_scene(), [text, "FRAG\nEND"].map(|it| compile(Target::A630, it)));
    let [alone, linked] =
        [&[&vertex][..], &[&vertex, &empty]].map(|it| registers(&scene.record(it, points(1)).unwrap().0));
    // Addresses, and the replacement modes of varyings, of which there are none.
    let may_differ = |offset| matches!(offset, 0xa81c | 0xa983 | 0xb180 | 0xb302 | 0x9208..0x9210);
    for (offset, value) in linked.into_iter().filter(|it| !may_differ(it.0)) {
        assert_eq!(alone.get(&offset), Some(&value), "{offset:x}");
    }
}

#[test]
fn depth_is_tested_early_only_where_the_driver_and_the_shader_allow() {
    let [plain, kills] = ["", "KILL_IF IN[1]\n"].map(|kill| fragment(&format!("{kill}MOV OUT[0], IN[0]")));
    let forced = kills.replace("FRAG\n", "FRAG\nPROPERTY FS_EARLY_DEPTH_STENCIL 1\n");
    for (text, early_depth, late) in [(&plain, 1, 0), (&plain, 0, 1), (&kills, 1, 1), (&forced, 0, 0)] {
        let (mut scene, [vertex, _], work) = textured_strip(Target::A630);
        let commands = scene.record(&[&vertex, &compile(Target::A630, text)], Work { early_depth, ..work }).unwrap().0;
        assert_eq!([0x8094, 0x8870].map(|offset| registers(&commands)[&offset]), [late; 2]);
    }
}

#[test]
fn a_launch_gives_a_border_colour_in_every_format() {
    const OPAQUE_BLACK: u32 = 2;
    let (mut scene, [vertex, fragment], work) = textured_strip(Target::A630);
    let sampler = kshade::api::Sampler { address_modes: [3; 3], border_color: OPAQUE_BLACK, ..Default::default() };
    let bound = scene.resources.iter_mut().find(|it| it.descriptor.view.kind == ResourceKind::Sampler).unwrap();
    kshade::describe_sampler(Target::A630, &sampler, &mut bound.descriptor).unwrap();
    assert_eq!(bound.stage, Stage::Fragment);
    let offset = u64::from(bound.descriptor.words[2]);
    let written = registers(&scene.record(&[&vertex, &fragment], work).unwrap().0);
    let table = u64::from(written[&0xb181]) << 32 | u64::from(written[&0xb180]);
    let entry = scene.machine.memory.read_words(table + offset, 13).unwrap();
    assert_eq!((&entry[..4], entry[9], entry[12]), (&floats([0.0, 0.0, 0.0, 1.0])[..], 0x3c00_0000, 0xff00_0000));
}

#[test]
fn what_the_chips_cannot_launch_is_refused_by_name() {
    for target in [Target::A330, Target::A420, Target::A530] {
        let vertex = compile(target, "VERT\nDCL OUT[0], POSITION\nIMM[0] FLT32 {0, 0, 0, 1}\nMOV OUT[0], IMM[0]\nEND");
        assert_fails(scene(target).launch(&[&vertex], points(1)), "a draw on an Adreno before a6xx");
    }
    let (mut scene, binary) = telling_scene();
    let indirect = scene.map("the record", &[1, 1, 0, 0], Permission::Read);
    assert_fails(scene.launch(&[&binary], Work { samples: 8, ..points(1) }), "samples in a pixel");
    assert_fails(scene.launch(&[&binary], Work { indirect, draw_index: 1, ..points(1) }), "numbers an indirect draw");
}
