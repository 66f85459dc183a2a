//! Dispatches and draws, from the public calls to what their streams do in the simulator.

use super::*;
use kshade::api::launch_step::{CONTEXT, FLUSH_AFTER, FLUSH_BEFORE, PIPELINE, RESOURCES};
use kshade::api::{Bound, Range, ResourceKind, Splice, State, View, Work, topology, vk_format};
use kshade::internals::sim::case::Image;
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::machine::{Submission, Trace};
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::raster::Rasterizer;

pub const POISON: u32 = 0x7fed_bad5;

/// Block (x, y, z) stores 100 * layers + z at word 4z + 2y + x.
const LAYERS: &str = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL SV[0], BLOCK_ID\nDCL SV[1], GRID_SIZE\nDCL BUFFER[0]
    DCL TEMP[0]\nIMM UINT32 {4, 8, 16, 100}\nUMUL TEMP[0].xyz, SV[0], IMM[0]\nUADD TEMP[0].x, TEMP[0].x, TEMP[0].y
    UADD TEMP[0].x, TEMP[0].x, TEMP[0].z\nUMAD TEMP[0].y, SV[1].z, IMM[0].w, SV[0].z
    STORE BUFFER[0].x, TEMP[0].x, TEMP[0].y\nEND";
/// The position has the vertex's number, its instance's, and the two attributes. The varying has the two bases.
const NUMBERS: &str = "VERT\nDCL IN[0..1]\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL SV[2], BASEVERTEX
    DCL SV[3], BASEINSTANCE\nDCL OUT[0], POSITION\nDCL OUT[1].xy, GENERIC[0]\nMOV OUT[0].x, SV[0].x\nMOV OUT[0].y, SV[1].x
    MOV OUT[0].z, IN[0].x\nMOV OUT[0].w, IN[1].x\nMOV OUT[1].x, SV[2].x\nMOV OUT[1].y, SV[3].x\nEND";
const INDICES: [u32; 8] = [9, 4, 0xffff, 7, 1, 2, 30, 5];

pub fn compile_for(target: Target, text: &str) -> Binary {
    compile_validated(Request { target, ..request(text) }).unwrap()
}

pub fn bind(scene: &mut Scene, binding: u32, view: View) {
    let descriptor = scene.describe(&view).unwrap();
    scene.resources.push(Bound { binding, descriptor, ..Bound::default() });
}

/// Binds sixteen words of zero as the first storage buffer.
fn bind_output(scene: &mut Scene) -> u64 {
    let Range { address, bytes } = scene.map("the output", &[0; 16], Permission::ReadWrite);
    bind(scene, 0, View { kind: ResourceKind::StorageBuffer, address, bytes, ..View::default() });
    address
}

/// At an address that is a multiple of 4 and no more.
fn arguments(scene: &mut Scene, words: &[u32]) -> Range {
    let Range { address, bytes } = scene.map("the arguments", &[&[POISON; 3], words].concat(), Permission::Read);
    Range { address: address + 12, bytes: bytes - 12 }
}

fn execute(scene: &mut Scene, commands: &[u32], splices: &[Splice]) -> anyhow::Result<Trace> {
    kshade::internals::sim::execute(scene.target, Submission { commands, splices }, &mut scene.machine)
}

fn dispatch(target: Target, groups: [u32; 3], is_indirect: bool) -> anyhow::Result<Vec<u32>> {
    let mut scene = Scene::new(target, POISON);
    let output = bind_output(&mut scene);
    let work = match is_indirect {
        true => Work { indirect: arguments(&mut scene, &groups), ..Work::default() },
        false => Work { groups, ..Work::default() },
    };
    scene.launch(&[&compile_for(target, LAYERS)], work)?;
    scene.machine.memory.read_words(output, 16)
}

#[track_caller]
pub fn assert_fails<T>(result: anyhow::Result<T>, cause: &str) {
    let message = format!("{:#}", result.err().expect("it must fail"));
    assert!(message.contains(cause), "{message}");
}

#[test]
fn each_layer_of_a_grid_runs_whether_its_size_is_given_or_read() {
    for (target, is_indirect) in [(Target::Nv50, false), (Target::Nva3, false), (Target::Nva3, true)] {
        for groups @ [x, y, z] in [[2, 2, 4], [1, 2, 3], [2, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0]] {
            let expected =
                (0..16).map(|at| if at % 2 < x && at / 2 % 2 < y && at / 4 < z { 100 * z + at / 4 } else { 0 });
            assert_eq!(dispatch(target, groups, is_indirect).unwrap(), Vec::from_iter(expected), "{groups:?}");
        }
    }
    assert_fails(dispatch(Target::Nv50, [1; 3], true), "the G80 has no indirect launches");
}

#[test]
fn an_indirect_dispatch_past_its_limits_runs_nothing() {
    assert_eq!(dispatch(Target::Nva3, [1, 1, 2048], true).unwrap()[12], 204_803);
    for groups in [[1, 1, 2049], [0x1_0001, 1, 1], [1, 0x1_0001, 1], [1, 1, 0x4000_0001], [u32::MAX; 3]] {
        assert_eq!(dispatch(Target::Nva3, groups, true).unwrap(), [0; 16], "{groups:?}");
    }
}

/// Element *n* of attribute 0 is 100 + *n*. Attribute 1 steps by instance, and has 200 + *n*.
fn draw(target: Target, mut work: Work, is_indirect: bool) -> anyhow::Result<Vec<[u32; 6]>> {
    let state = State { instanced_attributes: 0b10, ..State::default() };
    let (binary, mut scene) =
        (compile_validated(Request { target, state, ..request(NUMBERS) })?, Scene::new(target, POISON));
    for (slot, first) in [(0, 100), (1, 200)] {
        let Range { address, bytes } = scene.map("vertices", &Vec::from_iter(first..first + 20), Permission::Read);
        let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32_UINT);
        bind(&mut scene, slot, View { kind, address, bytes, format, stride: 4, ..View::default() });
    }
    if work.is_indexed() {
        // The buffer starts after one index that is no part of it.
        let (size, all) = (work.index_bytes as usize, [POISON].into_iter().chain(INDICES));
        let stored = all.flat_map(|index| index.to_le_bytes().into_iter().take(size)).chain([0xee; 2]).collect();
        let address = scene.machine.memory.map("the indices", stored, Permission::Read) + size as u64;
        work.indices = Range { address, bytes: (size * INDICES.len()) as u64 };
    }
    if is_indirect {
        let offset = work.is_indexed().then_some(work.vertex_offset as u32);
        let words = [work.count, work.instances, work.first].into_iter().chain(offset).chain([work.first_instance]);
        let indirect = arguments(&mut scene, &Vec::from_iter(words));
        work = Work { indirect, count: 0, instances: 0, first: 0, vertex_offset: 0, first_instance: 0, ..work };
    }
    let vertices = scene.launch(&[&binary], work)?.vertices;
    Ok(vertices.iter().map(|vertex| std::array::from_fn(|word| vertex.varyings[&(word as u32)])).collect())
}

/// What [`draw`] gives for these vertices. Past its buffer an attribute is zero.
fn drawn(work: &Work, numbers: &[u32]) -> Vec<[u32; 6]> {
    let element = |first: u32, number: u32| if number < 20 { first + number } else { 0 };
    let vertex = |instance: u32, number: u32| {
        let attributes = [element(100, number), element(200, work.first_instance + instance)];
        [number, instance, attributes[0], attributes[1], work.base_vertex(), work.first_instance]
    };
    (0..work.instances).flat_map(|instance| numbers.iter().map(move |&number| vertex(instance, number))).collect()
}

const WAYS: [(Target, bool); 3] = [(Target::Nv50, false), (Target::Nva3, false), (Target::Nva3, true)];

#[test]
fn vertices_and_instances_count_from_their_bases() {
    for (target, is_indirect) in WAYS {
        for (count, instances) in [(3, 1), (40, 3), (1, 30), (0, 2), (2, 0)] {
            let work = Work { count, instances, first: 6, first_instance: 2, vertex_offset: 9, ..Work::default() };
            assert_eq!(draw(target, work, is_indirect).unwrap(), drawn(&work, &Vec::from_iter(6..6 + count)));
        }
    }
}

#[test]
fn indices_of_either_size_start_anywhere_and_restart_strips() {
    for ((target, is_indirect), index_bytes) in WAYS.into_iter().flat_map(|way| [(way, 2), (way, 4)]) {
        for (first, count, instances, primitive_restart) in [(0, 8, 1, 0), (1, 4, 11, 1), (3, 5, 2, 0), (4, 1, 3, 1)] {
            let work = Work { index_bytes, first, count, instances, primitive_restart, ..Work::default() };
            let work = Work { vertex_offset: -1, first_instance: 5, topology: topology::LINE_STRIP, ..work };
            let restarts = |index: u32| primitive_restart == 1 && index_bytes == 2 && index == 0xffff;
            let indices = INDICES[first as usize..][..count as usize].iter().filter(|&&index| !restarts(index));
            let numbers = Vec::from_iter(indices.map(|index| index - 1));
            assert_eq!(draw(target, work, is_indirect).unwrap(), drawn(&work, &numbers), "{work:?}");
        }
    }
}

#[test]
fn an_indirect_draw_stays_within_its_indices_and_its_room() {
    let work = Work { index_bytes: 2, first: 6, count: 4, instances: 2, ..Work::default() };
    assert_eq!(draw(Target::Nva3, work, true).unwrap(), drawn(&work, &[30, 5, 0, 0]));
    let most = Work { count: 1, instances: 2048, ..work };
    assert_eq!(draw(Target::Nva3, most, true).unwrap(), drawn(&most, &[30]));
    for (count, instances) in [(1, 2049), (8, 2048), (20_000, 1), (u32::MAX, 1), (1 << 24, 1 << 8), (1, 1 << 24 | 1)] {
        assert!(draw(Target::Nva3, Work { count, instances, ..work }, true).unwrap().is_empty(), "{count} {instances}");
    }
}

/// A textured triangle that covers a target of 2 by 2 pixels.
fn textured() -> (Scene, Vec<u32>) {
    let vertex = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nDCL CONST[0][0]\nMOV OUT[0], IN[0]
                  MAD OUT[1], IN[0], CONST[0][0], CONST[0][0]\nEND";
    let fragment = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL SAMP[0]\nDCL SVIEW[0], 2D, FLOAT
                    DCL TEMP[0]\nIMM FLT32 {3, 5, 7, 9}\nTEX TEMP[0], IN[0], SAMP[0], 2D\nMUL OUT[0], TEMP[0], IMM[0]\nEND";
    let (stages, mut scene) = ([vertex, fragment].map(compile), Scene::new(Target::Nva3, POISON));
    let texels = floats([1.0, 2.0, 3.0, 4.0].map(|texel| [texel; 4]).as_flattened());
    let image = Image { size: [2, 2, 1], texels, ..Image::default() };
    let run = json!({"buffers": {"CONST[0]": floats([0.5; 4])}, "textures": {"0.0": image}});
    let run = serde_json::from_value(run).unwrap();
    stages.iter().for_each(|stage| drop(scene.bind_run(&stage.result, &run).unwrap()));
    let corners = floats([-1.0, -1.0, 0.0, 1.0, 3.0, -1.0, 0.0, 1.0, -1.0, 3.0, 0.0, 1.0]);
    let Range { address, bytes } = scene.map("the corners", &corners, Permission::Read);
    let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32G32B32A32_SFLOAT);
    bind(&mut scene, 0, View { kind, address, bytes, format, stride: 16, ..View::default() });
    scene.machine.rasterizer = Rasterizer::Viewport([2, 2]);
    let work = Work { topology: topology::TRIANGLE_LIST, count: 3, instances: 1, ..Work::default() };
    let (commands, _) = scene.record(&[&stages[0], &stages[1]], work).unwrap();
    (scene, commands)
}

fn reds(trace: &Trace) -> Vec<Option<u32>> {
    trace
        .fragments
        .iter()
        .flat_map(|(_, pixels)| pixels)
        .map(|pixel| pixel.colors.get(&0).and_then(|it| it[0]))
        .collect()
}

/// The first methods of the packets of a subchannel that `is_right` holds without.
fn needless(commands: &[u32], subchannel: u32, is_right: impl Fn(&[u32]) -> bool) -> Vec<u32> {
    assert!(is_right(commands));
    let (mut methods, mut start) = (Vec::new(), 0);
    while let Some(&header) = commands.get(start) {
        let end = start + 1 + (header >> 18 & 0x7ff) as usize;
        if header >> 13 & 7 == subchannel && is_right(&[&commands[..start], &commands[end..]].concat()) {
            methods.push(header & 0x1ffc);
        }
        start = end;
    }
    methods.sort();
    methods.dedup();
    methods
}

#[test]
fn a_draw_fails_without_any_packet_that_it_needs() {
    let expected = Vec::from_iter(floats([3.0, 6.0, 9.0, 12.0]).into_iter().map(Some));
    let is_right = |commands: &[u32]| execute(&mut textured().0, commands, &[]).is_ok_and(|it| reds(&it) == expected);
    let needless = needless(&textured().1, 3, is_right);
    // The sampler's and the headers' flushes, those of texels, vertices and constants, the segments and the context.
    for method in [0x1330, 0x1334, 0x1338, 0x142c, 0x1440, 0x0f7c, 0x0fa4, 0x0188, 0x1400, 0x19a0, 0x1798, 0x1ac0] {
        assert!(!needless.contains(&method), "{method:#x} is among {needless:x?}");
    }
}

#[test]
fn a_dispatch_needs_each_packet_but_what_serves_other_shaders() {
    let binary = compile(LAYERS);
    let record = || {
        let mut scene = Scene::new(Target::Nva3, POISON);
        let output = bind_output(&mut scene);
        let (commands, _) = scene.record(&[&binary], Work { groups: [2, 2, 2], ..Work::default() }).unwrap();
        (scene, output, commands)
    };
    let is_right = |commands: &[u32]| {
        let (mut scene, output, _) = record();
        execute(&mut scene, commands, &[]).is_ok()
            && scene.machine.memory.read_words(output, 8).unwrap() == [[200; 4], [201; 4]].concat()
    };
    // The first SERIALIZE, where the stack and l[] are, and TEX_LIMITS, TEX_CACHE_CTL and TEX_MISC. In place of the
    // buffer's size, which CB_ADDR and CB_DATA bring, the poison is large enough.
    assert_eq!(needless(&record().2, 6, is_right), [0x110, 0x218, 0x238, 0x23c, 0x294, 0x3bc, 0x3d0, 0x3e8]);
}

#[test]
fn a_later_launch_omits_what_has_not_changed() {
    let binary = compile(LAYERS);
    let twice = |first: u32, second: u32| {
        let mut scene = Scene::new(Target::Nva3, POISON);
        let output = bind_output(&mut scene);
        let (earlier, _) = scene.record(&[&binary], Work { groups: [2, 1, 1], omit: first, ..Work::default() })?;
        let (later, _) = scene.record(&[&binary], Work { groups: [1, 1, 2], omit: second, ..Work::default() })?;
        execute(&mut scene, &[earlier, later].concat(), &[])?;
        scene.machine.memory.read_words(output, 5)
    };
    assert_eq!(twice(FLUSH_AFTER, CONTEXT | FLUSH_BEFORE | PIPELINE | RESOURCES).unwrap(), [200, 100, 0, 0, 201]);
    assert_fails(twice(CONTEXT, 0), "has no object");
    assert_fails(twice(PIPELINE, 0), "was not written");
    assert_fails(twice(0, FLUSH_AFTER), "no SERIALIZE");
}

#[test]
fn the_fifo_must_wait_for_the_commands_that_the_gpu_writes() {
    let mut scene = Scene::new(Target::Nva3, POISON);
    bind_output(&mut scene);
    let work = Work { indirect: arguments(&mut scene, &[1; 3]), ..Work::default() };
    let (mut commands, written) = scene.record(&[&compile(LAYERS)], work).unwrap();
    let semaphore = 4 << 18 | 6 << 13 | 0x10;
    while let Some(start) = commands.iter().position(|&word| word == semaphore) {
        commands[start..][..5].fill(0);
    }
    assert_fails(execute(&mut scene, &commands, &written.splices), "a semaphore");
    assert_fails(scene.record(&[&compile(LAYERS)], Work { omit: RESOURCES, ..work }), "cannot omit its resources");
}

#[test]
fn without_a_fragment_stage_the_pixels_get_zeros() {
    let (binary, mut scene) = (compile(&vertex("MOV OUT[0], IN[0]")), textured().0);
    let work = Work { topology: topology::TRIANGLE_LIST, count: 3, instances: 1, ..Work::default() };
    assert_eq!(reds(&scene.launch(&[&binary], work).unwrap()), [Some(0); 4]);
}

#[test]
fn the_comments_beside_our_own_machine_code_are_its_disassembly() {
    use kshade::internals::sim::nv50::{ProgramKind, disassemble};
    let expander = (include_str!("../../src/back/nv50/commands/expander.rs"), ProgramKind::Compute);
    let blank = (include_str!("../../src/back/nv50/commands/pipeline.rs"), ProgramKind::Fragment);
    for (source, kind) in [expander, blank] {
        let lines =
            Vec::from_iter(source.lines().filter_map(|line| line.trim().strip_prefix("0x")?.split_once(", // ")));
        assert!(lines.len() >= 4);
        for (bits, text) in lines {
            let code = u64::from_str_radix(&bits.replace('_', ""), 16).unwrap().to_le_bytes();
            let listing = disassemble(&code, kind).unwrap();
            assert!(listing.trim_end().ends_with(text), "{listing}");
        }
    }
}
