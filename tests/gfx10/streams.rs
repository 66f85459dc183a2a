//! Command streams, as the simulated command processor runs them.

use std::ops::Range;

use super::*;
use kshade::api::{Bound, ResourceKind, State, View, Work, launch_step, topology, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::gfx10::{POISON, Permission, packets};
use kshade::internals::sim::machine::{Submission, Trace};
use kshade::internals::sim::raster::{Quad, Rasterizer};

const TARGETS: [Target; 2] = [Target::Gfx1010, Target::Gfx1030];

/// Adds the numbers of groups to the buffer's first three words, once for each group, by way of scratch memory.
const COUNTS: &str = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1
    DCL SV[0], GRID_SIZE\nDCL SV[1], BLOCK_ID\nDCL BUFFER[0]\nDCL TEMP[0]\nDCL TEMP[1..100], ARRAY(1)
    DCL ADDR[0]\nIMM UINT32 {0, 4, 8, 0}\nUARL ADDR[0], SV[1].x\nMOV TEMP[ADDR[0].x+1](1), SV[0]\nMOV TEMP[9], IMM[0]
    MOV TEMP[0], TEMP[ADDR[0].x+1](1)\nATOMUADD TEMP[0].w, BUFFER[0], IMM[0].x, TEMP[0].x
    ATOMUADD TEMP[0].w, BUFFER[0], IMM[0].y, TEMP[0].y\nATOMUADD TEMP[0].w, BUFFER[0], IMM[0].z, TEMP[0].z\nEND";

/// The position is the vertex's index, its instance, and the first word of each attribute.
const IDS: &str = "VERT\nDCL IN[0..1]\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL OUT[0], POSITION
    DCL OUT[1], GENERIC[0]\nMOV OUT[0].x, SV[0].x\nMOV OUT[0].y, SV[1].x\nMOV OUT[0].z, IN[0].x\nMOV OUT[0].w, IN[1].x
    MOV OUT[1], IN[0].x\nEND";
const FLAT: &str = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND";
const CONTROL: &str = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 3\nDCL IN[][0], GENERIC[0]\nDCL OUT[0], TESSOUTER
    DCL OUT[1], TESSINNER\nDCL OUT[2], PATCH[0]\nIMM FLT32 {1, 1, 1, 1}\nMOV OUT[0], IMM[0]\nMOV OUT[1], IMM[0]
    MOV OUT[2], IN[2][0]\nEND";
const EVALUATION: &str = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 4\nDCL IN[0], PATCH[0]\nDCL SV[0], TESSCOORD
    DCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nMOV OUT[0], SV[0]\nMOV OUT[1], IN[0]\nEND";

fn compile(target: Target, text: &str) -> Binary {
    let state = State { instanced_attributes: 2, ..State::default() };
    compile_validated(Request { target, state, ..request(text) }).unwrap()
}

fn submit(scene: &mut Scene, commands: &[u32]) -> anyhow::Result<Trace> {
    kshade::internals::sim::execute(scene.target, Submission { commands, splices: &[] }, &mut scene.machine)
}

/// A scene for [`COUNTS`], and the address of its buffer.
fn counting(target: Target) -> (Scene, u64) {
    let mut scene = Scene::new(target, POISON);
    let address = scene.map("the counts", &[0; 3], Permission::ReadWrite).address;
    let view = View { kind: ResourceKind::StorageBuffer, address, bytes: 12, ..View::default() };
    scene.resources.push(Bound { descriptor: scene.describe(&view).unwrap(), ..Bound::default() });
    (scene, address)
}

/// Element n of attribute 0 is 100 + n, and of attribute 1 200 + n. The first primitive has one quad.
fn drawing(target: Target) -> Scene {
    let mut scene = Scene::new(target, POISON);
    for binding in [0, 1] {
        let range =
            scene.map("an attribute", &Vec::from_iter((0..20).map(|n| 100 * (binding + 1) + n)), Permission::Read);
        let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32_UINT);
        let view = View { kind, format, address: range.address, bytes: range.bytes, stride: 4, ..View::default() };
        scene.resources.push(Bound { binding, descriptor: scene.describe(&view).unwrap(), ..Bound::default() });
    }
    scene.machine.rasterizer = Rasterizer::Quads(vec![Quad { coverage: 1, ..Quad::default() }]);
    scene
}

fn positions(trace: &Trace) -> Vec<[u32; 4]> {
    trace.vertices.iter().map(|vertex| vertex.position.map(Option::unwrap)).collect()
}

#[test]
fn a_dispatch_has_its_counts_whether_they_are_direct_or_indirect() {
    for (target, is_indirect) in TARGETS.into_iter().flat_map(|target| [(target, false), (target, true)]) {
        let ((mut scene, address), shader) = (counting(target), compile(target, COUNTS));
        assert_ne!(shader.result.summary.scratch_bytes, 0);
        let work = match is_indirect {
            true => Work { indirect: scene.map("the record", &[3, 1, 2], Permission::Read), ..Work::default() },
            false => Work { groups: [3, 1, 2], ..Work::default() },
        };
        scene.launch(&[&shader], work).unwrap();
        assert_eq!(scene.machine.memory.read_words(address, 3).unwrap(), [18, 6, 12]);
    }
}

#[test]
fn an_instanced_draw_has_its_bases_in_each_of_its_four_forms() {
    for (target, form) in TARGETS.into_iter().flat_map(|target| (0..4).map(move |form| (target, form))) {
        let (mut scene, is_indexed) = (drawing(target), form & 1 != 0);
        let mut work =
            Work { count: 2, instances: 2, first: 3, vertex_offset: -1, first_instance: 5, ..Work::default() };
        if is_indexed {
            // Indices 3 and 4 are 4 and 5.
            (work.indices, work.index_bytes) = (scene.map("the indices", &[0, 4 << 16, 5], Permission::Read), 2);
        }
        if form & 2 != 0 {
            let record: &[u32] = if is_indexed { &[2, 2, 3, u32::MAX, 5] } else { &[2, 2, 3, 5] };
            let indirect = scene.map("the record", record, Permission::Read);
            work = Work { indirect, indices: work.indices, index_bytes: work.index_bytes, ..Work::default() };
        }
        let trace = scene.launch(&[&compile(target, IDS)], work).unwrap();
        assert_eq!(
            positions(&trace),
            [[3, 0, 103, 205], [4, 0, 104, 205], [3, 1, 103, 206], [4, 1, 104, 206]],
            "{work:?}"
        );
    }
}

#[test]
fn an_index_of_all_ones_restarts_a_strip_only_if_asked() {
    for (primitive_restart, first_corner) in [(0, 101), (1, 107)] {
        let (mut scene, target) = (drawing(Target::Gfx1030), Target::Gfx1030);
        let indices = scene.map("the indices", &[1, u32::MAX, 7, 8, 9], Permission::Read);
        let (topology, work) = (topology::TRIANGLE_STRIP, Work { count: 5, instances: 1, ..Work::default() });
        let work = Work { topology, indices, index_bytes: 4, primitive_restart, ..work };
        let trace = scene.launch(&[&compile(target, IDS), &compile(target, FLAT)], work).unwrap();
        assert_eq!(trace.fragments[0].1[0].colors[&0], [Some(first_corner); 4]);
    }
}

#[test]
fn an_indirect_draw_reads_no_index_outside_its_buffer() {
    for (bytes, ids) in [(8, [9, 0]), (0, [0, 0])] {
        let mut scene = drawing(Target::Gfx1010);
        let indices = kshade::api::Range { bytes, ..scene.map("the indices", &[8, 9, 10], Permission::Read) };
        let indirect = scene.map("the record", &[2, 1, 1, 0, 0], Permission::Read);
        let work = Work { indirect, indices, index_bytes: 4, ..Work::default() };
        let trace = scene.launch(&[&compile(Target::Gfx1010, IDS)], work).unwrap();
        assert_eq!(Vec::from_iter(positions(&trace).iter().map(|position| position[0])), ids);
    }
}

#[test]
fn a_count_of_zero_runs_nothing() {
    for (count, instances) in [(0, 1), (1, 0)] {
        let work = Work { count, instances, ..Work::default() };
        assert!(drawing(Target::Gfx1010).launch(&[&compile(Target::Gfx1010, IDS)], work).unwrap().vertices.is_empty());
    }
}

#[test]
fn a_tessellated_draw_passes_its_patches_through_the_workspace() {
    for target in TARGETS {
        let stages = [CONTROL, EVALUATION, FLAT].map(|text| compile(target, text));
        let work = Work { topology: topology::PATCH_LIST, count: 7, first: 2, instances: 1, ..Work::default() };
        let trace = drawing(target).launch(&stages.each_ref(), work).unwrap();
        assert_eq!(Vec::from_iter(trace.vertices.iter().map(|it| it.varyings[&0])), [104, 104, 104, 107, 107, 107]);
        assert_eq!(trace.fragments[0].1[0].colors[&0][0], Some(104));
    }
}

#[test]
fn later_launches_of_a_submission_may_omit_what_the_first_has_done() {
    use launch_step::*;
    let ((mut scene, address), shader) = (counting(Target::Gfx1010), compile(Target::Gfx1010, COUNTS));
    let [first, second] = [([1, 1, 1], FLUSH_AFTER), ([2, 1, 1], ALL & !FLUSH_AFTER)]
        .map(|(groups, omit)| scene.record(&[&shader], Work { groups, omit, ..Work::default() }).unwrap().0);
    assert!(second.len() <= 32, "{second:x?}");
    submit(&mut scene, &[first, second].concat()).unwrap();
    assert_eq!(scene.machine.memory.read_words(address, 3).unwrap(), [5, 3, 3]);

    for omit in [CONTEXT, FLUSH_BEFORE, PIPELINE, RESOURCES, FLUSH_AFTER] {
        let work = Work { groups: [1; 3], omit, ..Work::default() };
        assert!(counting(Target::Gfx1010).0.launch(&[&shader], work).is_err(), "step {omit}");
    }
}

/// The packets without which a launch gives the same, each as its opcode and its first word. `scene` also tells where
/// three words are that the launch writes, if it has any.
fn spare_packets(scene: impl Fn() -> (Scene, Option<u64>), stages: &[&Binary], work: Work) -> Vec<(u32, u32)> {
    const ONE_WORD_NOP: u32 = 0xffff_1000;
    let without = |words: Range<usize>| {
        let (mut scene, written) = scene();
        let mut commands = scene.record(stages, work).unwrap().0;
        commands[words].fill(ONE_WORD_NOP);
        let trace = submit(&mut scene, &commands).ok()?;
        Some(format!("{trace:?} {:?}", written.map(|address| scene.machine.memory.read_words(address, 3))))
    };
    let (commands, expected) = (scene().0.record(stages, work).unwrap().0, without(0..0).unwrap());
    let (mut spare, mut start) = (Vec::new(), 0);
    for packet in packets(&commands).unwrap().into_iter().filter(|packet| packet.header != ONE_WORD_NOP) {
        let end = start + 1 + packet.body.len();
        if without(start..end).is_some_and(|outcome| outcome == expected) {
            spare.push((packet.header >> 8 & 0xff, packet.body[0]));
        }
        start = end;
    }
    spare
}

const SET_CONTEXT_REG: u32 = 0x69;
const SET_SH_REG: u32 = 0x76;

fn sets_compute_register(&(opcode, first): &(u32, u32)) -> bool {
    opcode == SET_SH_REG && (0x200..0x280).contains(&first)
}

#[test]
fn a_dispatch_fails_without_any_of_its_register_writes() {
    const COMPUTE_START_X: u32 = 0x204;
    let (shader, work) = (compile(Target::Gfx1030, COUNTS), Work { groups: [1; 3], ..Work::default() });
    let scene = || {
        let (scene, address) = counting(Target::Gfx1030);
        (scene, Some(address))
    };
    let spare = spare_packets(scene, &[&shader], work).into_iter().filter(sets_compute_register);
    // The initiator overrides the start.
    assert_eq!(Vec::from_iter(spare), [(SET_SH_REG, COMPUTE_START_X)]);
}

#[test]
fn a_draw_fails_without_any_of_its_register_writes() {
    const VGT_MULTI_PRIM_IB_RESET_INDX: u32 = 0x103;
    /// `CONTEXT_CONTROL`, `WRITE_DATA`, `PFP_SYNC_ME` and `EVENT_WRITE`, which may matter only beside other work.
    const ORDERING: [u32; 4] = [0x28, 0x37, 0x42, 0x46];
    let stages = [CONTROL, EVALUATION, FLAT].map(|text| compile(Target::Gfx1030, text));
    let work = Work { topology: topology::PATCH_LIST, count: 3, instances: 1, ..Work::default() };
    let mut spare = spare_packets(|| (drawing(Target::Gfx1030), None), &stages.each_ref(), work);
    spare.retain(|packet| !sets_compute_register(packet) && !ORDERING.contains(&packet.0));
    // This draw has no indices.
    assert_eq!(spare, [(SET_CONTEXT_REG, VGT_MULTI_PRIM_IB_RESET_INDX)]);
}

#[test]
fn a_second_draw_waits_for_its_own_fence() {
    const WRITE_DATA: u32 = 0xc003_3700;
    let (mut scene, work) = (drawing(Target::Gfx1010), Work { count: 1, instances: 1, ..Work::default() });
    let mut commands = scene.record(&[&compile(Target::Gfx1010, IDS)], work).unwrap().0;
    assert_eq!(submit(&mut scene, &commands.repeat(2)).unwrap().vertices.len(), 2);
    let reset = commands.iter().position(|&word| word == WRITE_DATA).unwrap();
    commands[reset..reset + 5].fill(0xffff_1000);
    let error = submit(&mut scene, &commands).unwrap_err();
    assert!(error.to_string().contains("missing wait"), "{error}");
}
