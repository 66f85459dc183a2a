//! What is particular to tessellation and geometry on a6xx: two programs in one result, a lane for each emitted vertex,
//! and rings at raw addresses. `tests/geometry`, `tests/tessellation` and `tests/feedback` have the rest.

use super::chain::compile_chain;
use super::*;
use kshade::api::{
    Bound, Launch, Range, ResourceKind, Stage, State, Uploaded, View, Work, slot, state_flag, tess_mode, topology,
};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::machine::Trace;
use kshade::internals::sim::memory::Permission;
use kshade::{ErrorCode, Linkage, host};

const TARGET: Target = Target::A630;
const POISON: u32 = 0x7fed_bad5;

/// Passes the vertex's number in `TEMP[0].x` to `body`, which has the stage's own declarations first.
fn numbered(body: &str) -> String {
    let (declarations, body) = body.split_once("---").unwrap_or(("", body));
    format!(
        "VERT\nDCL SV[0], VERTEXID\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]\nDCL ADDR[0]\n{declarations}
        MOV TEMP[0].x, SV[0].xxxx\n{body}\nMOV OUT[0].x, TEMP[0].xxxx\nEND"
    )
}

/// The same between a point and the two that it becomes. `body` must declare an `IMM[0]` whose w is zero.
fn doubling(body: &str) -> String {
    let (declarations, body) = body.split_once("---").unwrap_or(("", body));
    format!(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE POINTS\nPROPERTY GS_OUTPUT_PRIMITIVE POINTS\nPROPERTY GS_MAX_OUTPUT_VERTICES 2
        DCL IN[][0], GENERIC[0]\nDCL OUT[0], GENERIC[0]\nDCL TEMP[0]\nDCL ADDR[0]\n{declarations}
        MOV TEMP[0].x, IN[0][0].xxxx\n{body}\nMOV OUT[0].x, TEMP[0].xxxx\nEMIT IMM[0].wwww\nEMIT IMM[0].wwww\nEND"
    )
}

fn points(scene: &mut Scene, texts: [&str; 2], count: u32) -> (Binary, Vec<u32>) {
    let binary = compile_chain(TARGET, &texts, State::default(), None).remove(0);
    let work = Work { topology: topology::POINT_LIST, count, instances: 1, ..Work::default() };
    let trace = scene.launch(&[&binary], work).unwrap();
    (binary, first_words(&trace))
}

fn first_words(trace: &Trace) -> Vec<u32> {
    trace.vertices.iter().map(|vertex| vertex.varyings[&0]).collect()
}

fn bind_storage(scene: &mut Scene, stage: Stage, set: u32, words: &[u32]) -> u64 {
    let Range { address, bytes } = scene.map("a buffer", words, Permission::ReadWrite);
    let view = View { kind: ResourceKind::StorageBuffer, address, bytes, ..View::default() };
    scene.resources.push(Bound { stage, set, descriptor: scene.describe(&view).unwrap(), ..Bound::default() });
    address
}

/// Replaces `TEMP[0].x` with that element of a private array, which counts on from `first`, or from so much more than the
/// index.
fn looks_up(length: u32, first: u32, is_constant: bool) -> String {
    let start = if is_constant { "MOV TEMP[0].x, IMM[0].xxxx" } else { "UADD TEMP[0].x, TEMP[0].xxxx, IMM[0].xxxx" };
    let stores =
        (1..=length).map(|at| format!("MOV TEMP[{at}].x, TEMP[0].xxxx\nUADD TEMP[0].x, TEMP[0].xxxx, IMM[0].yyyy\n"));
    format!(
        "DCL TEMP[1..{length}], ARRAY(1)\nIMM[0] UINT32 {{{first}, 1, 0, 0}}---UARL ADDR[0].x, TEMP[0].xxxx\n{start}
        {}MOV TEMP[0].x, TEMP[ADDR[0].x+1](1).xxxx",
        String::from_iter(stores)
    )
}

#[test]
fn each_program_finds_its_own_constant_arrays() {
    // The short ones go to the constant file, and the long ones stay in the upload.
    for length in [20, 100] {
        let texts = [numbered(&looks_up(length, 7, true)), doubling(&looks_up(length, 5000, true))];
        let (binary, words) = points(&mut Scene::new(TARGET, POISON), [&texts[0], &texts[1]], 3);
        assert_eq!(words, [5007, 5007, 5008, 5008, 5009, 5009]);
        let constants = &binary.upload()[binary.result.summary.constants_offset as usize..];
        let firsts = binary.result.arrays.iter().map(|it| constants[it.offset as usize..][..4].to_vec());
        assert_eq!(Vec::from_iter(firsts), [7u32, 5000].map(u32::to_le_bytes));
    }
}

#[test]
fn each_program_has_private_memory_of_its_own() {
    let texts = [numbered(&looks_up(70, 1, false)), doubling(&looks_up(200, 100, false))];
    let (binary, words) = points(&mut Scene::new(TARGET, POISON), [&texts[0], &texts[1]], 3);
    assert_eq!(words, [102, 102, 106, 106, 110, 110]);
    // `SP_VS_PVT_MEM_PARAM` and `SP_GS_PVT_MEM_PARAM`.
    let [first, second] = [0xa81e, 0xa88f].map(|offset| 512 * field(&binary, offset, 0, 7));
    assert!(0 < first && first < second && second == binary.result.summary.scratch_stride);
}

#[test]
fn an_invocation_writes_memory_once_though_it_has_a_lane_for_each_vertex() {
    let counting = "DCL BUFFER[0]\nDCL TEMP[1]\nIMM[0] UINT32 {0, 1, 0, 0}---ATOMUADD TEMP[1].x, BUFFER[0], IMM[0].xxxx, IMM[0].yyyy";
    let mut scene = Scene::new(TARGET, POISON);
    let counters = [1, 0].map(|set| bind_storage(&mut scene, Stage::Geometry, set, &[0]));
    points(&mut scene, [&numbered(counting), &doubling(counting)], 50);
    assert_eq!(counters.map(|address| scene.machine.memory.read_words(address, 1).unwrap()), [[50]; 2]);

    // A driver may bind one buffer twice.
    let loads = [0, 1].map(|buffer| format!("LOAD TEMP[0].x, BUFFER[{buffer}], IMM[0].xxxx"));
    for reading in ["MOV TEMP[0].x, TEMP[1].xxxx", &loads[0], &loads[1]] {
        let text = doubling(&format!("DCL BUFFER[1]\n{counting}\n{reading}"));
        let error = host::compile(&request(TARGET, &text)).unwrap_err();
        assert!(error.code == ErrorCode::Unsupported && error.cause.contains("memory that it writes"), "{error}");
    }
}

/// `body` may add to `TEMP[0].x`, which starts as the first word of the vertex that the stage reads.
fn passing(head: &str, output: &str, body: &str) -> String {
    let (declarations, body) = body.split_once("---").unwrap_or(("", body));
    format!(
        "{head}\nDCL IN[][0], GENERIC[0]\nDCL TEMP[0]\nDCL ADDR[0]\n{declarations}\nMOV TEMP[0].x, IN[0][0].xxxx
        {body}\nMOV {output}.x, TEMP[0].xxxx\nEND"
    )
}

/// Of one vertex, with `CONST[0][0]` for levels.
fn control(body: &str) -> String {
    let head =
        "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 1\nDCL OUT[][0], GENERIC[0]\nDCL OUT[1], TESSOUTER\nDCL CONST[0][0..255]";
    passing(head, "OUT[1], CONST[0][0]\nMOV OUT[0][0]", body)
}

/// Of the two ends of a line.
fn evaluation(body: &str) -> String {
    let head = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 1\nPROPERTY TES_SPACING 2\nPROPERTY TES_POINT_MODE 1\nDCL OUT[0], GENERIC[0]";
    passing(head, "OUT[0]", body)
}

fn one_vertex() -> State {
    State { patch_vertices: 1, ..State::default() }
}

fn patches(count: u32) -> Work {
    Work { topology: topology::PATCH_LIST, count, instances: 1, ..Work::default() }
}

#[test]
fn a_draw_longer_than_the_rings_keeps_its_patches_apart() {
    const PATCHES: u32 = 1100;
    let id = "DCL SV[0], PRIM_ID---UADD TEMP[0].x, TEMP[0].xxxx, SV[0].xxxx";
    let reading_back =
        "DCL OUT[][2], GENERIC[5]---NOT OUT[0][2].x, TEMP[0].xxxx\nBARRIER\nNOT TEMP[0].x, OUT[0][2].xxxx";
    // Unlinked, a patch has room for every slot, and few fit. Linked, what is only read back is at the ring's far end.
    for (flags, body, patch_bytes) in
        [(0, reading_back, 96 * 16), (state_flag::LINKED, "", 16), (state_flag::LINKED, reading_back, 32)]
    {
        let state = State { varyings: 1, flags, ..one_vertex() };
        let stages = compile_chain(TARGET, &[&numbered(""), &control(body), &evaluation(id)], state, None);
        let summary = stages[0].result.summary;
        assert_eq!(summary.ring_group_bytes / summary.patches_per_group, patch_bytes);
        let mut scene = Scene::new(TARGET, POISON);
        scene.bind_words(Stage::TessControl, ResourceKind::UniformBuffer, 0, &floats([1.0; 1024])).unwrap();
        let trace = scene.launch(&Vec::from_iter(&stages), patches(PATCHES)).unwrap();
        assert!(first_words(&trace) == Vec::from_iter((0..PATCHES).flat_map(|patch| [2 * patch; 2])));
    }
}

/// The simulator fails a draw whose constants would hang the chip.
#[test]
fn five_stages_with_many_uniforms_fit_the_constant_file() {
    let sums = String::from_iter(
        (1..250).map(|at| format!("UMAD TEMP[0].x, TEMP[0].xxxx, CONST[1][{at}].xxxx, CONST[1][0].xxxx\n")),
    );
    let body = format!("DCL CONST[1][0..255]\nIMM[0] UINT32 {{0, 0, 0, 0}}---{sums}");
    let last = format!(
        "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nDCL CONST[1][0..255]\nDCL TEMP[0]
        MOV TEMP[0].x, IN[0].xxxx\n{sums}MOV OUT[0], TEMP[0].xxxx\nEND"
    );
    let texts = [numbered(&body), control(&body), evaluation(&body), doubling(&body), last];
    let stages = compile_chain(TARGET, &texts.each_ref().map(String::as_str), one_vertex(), None);
    let mut scene = Scene::new(TARGET, POISON);
    for set in [0, 1] {
        scene.bind_words(Stage::Any, ResourceKind::UniformBuffer, 1, &[1; 1024]).unwrap();
        scene.resources[set].set = set as u32;
    }
    scene.bind_words(Stage::TessControl, ResourceKind::UniformBuffer, 0, &floats([1.0; 1024])).unwrap();
    let trace = scene.launch(&Vec::from_iter(&stages), patches(1)).unwrap();
    // `HLSQ_xS_CNTL.CONSTLEN`, in fours of vec4.
    let lengths = [(0, 0xb800), (0, 0xb801), (1, 0xb802), (1, 0xb803), (2, 0xbb10)];
    assert!(lengths.map(|(stage, offset)| field(&stages[stage], offset, 0, 7)).iter().sum::<u32>() <= 128);
    assert!(!trace.vertices.is_empty() && first_words(&trace).iter().all(|&word| word == 4 * 249));
}

#[test]
fn each_of_five_stages_has_its_own_storage_slot() {
    let adding =
        "DCL BUFFER[0]\nDCL TEMP[1]\nIMM[0] UINT32 {0, 4, 0, 0}---LOAD TEMP[1].x, BUFFER[0], IMM[0].xxxx, COHERENT
        UADD TEMP[0].x, TEMP[0].xxxx, TEMP[1].xxxx";
    let last = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL BUFFER[0]\nIMM[0] UINT32 {0, 0, 0, 0}
        STORE BUFFER[0].x, IMM[0].xxxx, IN[0].xxxx\nEND";
    let texts = [&numbered(adding), &control(adding), &evaluation(adding), &doubling(adding), last];
    let stages = compile_chain(TARGET, &texts, one_vertex(), None);
    let mut scene = Scene::new(TARGET, POISON);
    let owners = [
        (Stage::TessControl, 1),
        (Stage::TessControl, 0),
        (Stage::Geometry, 1),
        (Stage::Geometry, 0),
        (Stage::Fragment, 0),
    ];
    for (place, (stage, set)) in owners.into_iter().enumerate() {
        bind_storage(&mut scene, stage, set, &[1 << (4 * place)]);
    }
    scene.bind_words(Stage::TessControl, ResourceKind::UniformBuffer, 0, &floats([1.0; 1024])).unwrap();
    let trace = scene.launch(&Vec::from_iter(&stages), patches(1)).unwrap();
    assert_eq!(first_words(&trace), [0x1111; 4]);
}

#[test]
fn a_control_shader_stores_only_what_is_read() {
    let text = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 4\nDCL IN[][0..1], GENERIC[0]\nDCL OUT[][0..1], GENERIC[0]
        DCL OUT[2], TESSOUTER\nDCL SV[0], INVOCATIONID\nDCL ADDR[0]\nUARL ADDR[0].x, SV[0].xxxx
        MOV OUT[ADDR[0].x][0], IN[ADDR[0].x][0]\nMOV OUT[ADDR[0].x][1], IN[ADDR[0].x][1]\nMOV OUT[2], IN[0][0]\nEND";
    // A quad's six levels and the patch's id, and then four words for each slot.
    for (varyings, to_rings, from_vertex) in [(0, 7, 4), (0b10, 11, 8), (0b10 | 1 << slot::TESS_LEVEL_OUTER, 15, 8)] {
        let state = State { varyings, flags: state_flag::LINKED, tess_modes: tess_mode::QUADS, ..State::default() };
        let listing = listing_of(&compile_validated(Request { state, ..request(TARGET, text) }).unwrap());
        let words = |mnemonic| -> u32 {
            let stores = listing.lines().filter(|line| line.contains(mnemonic));
            stores.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).sum()
        };
        assert_eq!((words("stg."), words("stlw.")), (to_rings, from_vertex), "{listing}");
    }
}

#[test]
fn rings_that_would_cross_4_gib_are_refused() {
    let stages = compile_chain(TARGET, &[&numbered(""), &control(""), &evaluation("")], one_vertex(), None);
    let mut linkage = Linkage::default();
    kshade::link(&stages[0].result, &stages[1].result, &mut linkage).unwrap();
    let uploaded = Vec::from_iter(stages.iter().zip([None, Some(&linkage)]).map(|(it, linkage)| Uploaded {
        result: &it.result,
        output: &it.output,
        address: 1 << 20,
        linkage,
    }));
    let work = Work { omit: kshade::api::launch_step::RESOURCES, ..patches(1) };
    let bytes = kshade::workspace_bytes(&uploaded, &work).unwrap();
    let record = |address| {
        let work = Work { workspace: Range { address, bytes }, ..work };
        host::record(&Launch { stages: &uploaded, resources: &[], push_constants: &[], feedback: &[], work }, 1 << 24)
    };
    assert!(record((1 << 32) - bytes).is_ok());
    assert!(record((1 << 32) - bytes + 4096).is_err_and(|error| error.to_string().contains("4 GiB")));
}

#[test]
fn the_lanes_of_an_invocation_cannot_vote() {
    let text = doubling("IMM[0] UINT32 {0, 0, 0, 0}---VOTE_ANY TEMP[0].x, TEMP[0].xxxx");
    let error = host::compile(&request(TARGET, &text)).unwrap_err();
    assert!(error.code == ErrorCode::Unsupported && error.cause.contains("subgroup"), "{error}");
}

#[cfg(feature = "feedback")]
#[test]
fn strips_of_two_streams_are_refused() {
    let text = doubling("DCL OUT[1].x, GENERIC[1], STREAM(1, 0, 0, 0)\nIMM[0] UINT32 {1, 0, 0, 0}---EMIT IMM[0].xxxx");
    assert!(host::compile(&request(TARGET, &text)).is_ok());
    let strips = text.replace("OUTPUT_PRIMITIVE POINTS", "OUTPUT_PRIMITIVE LINE_STRIP");
    let error = host::compile(&request(TARGET, &strips)).unwrap_err();
    assert!(error.code == ErrorCode::Unsupported && error.cause.contains("only points"), "{error}");
}

#[cfg(feature = "source-map")]
#[test]
fn the_source_map_covers_both_programs() {
    let texts = [
        numbered("INEG TEMP[0].x, TEMP[0].xxxx"),
        doubling("IMM[0] UINT32 {0, 0, 0, 0}---NOT TEMP[0].x, TEMP[0].xxxx"),
    ];
    let state = State { flags: state_flag::SOURCE_MAP, ..State::default() };
    let binary = compile_chain(TARGET, &[&texts[0], &texts[1]], state, None).remove(0);
    let summary = &binary.result.summary;
    let map = Vec::from_iter(kshade::api::MappedCode::all_of(summary, &binary.output));
    assert!(map.is_sorted_by_key(|entry| entry.code_offset));
    assert!(map.iter().all(|it| (it.origin.in_previous == 1) == (it.code_offset < summary.chained_offset)), "{map:?}");
    assert!(map.iter().any(|it| it.code_offset == summary.chained_offset), "{map:?}");
    assert_eq!([map.first(), map.last()].map(|it| it.unwrap().origin.in_previous), [1, 0]);
}

#[test]
fn what_the_chips_lack_is_named() {
    let inputs = "DCL IN[][1..33], GENERIC[1]---".to_owned()
        + &String::from_iter((1..34).map(|at| format!("UADD TEMP[0].x, TEMP[0].xxxx, IN[0][{at}].xxxx\n")));
    let state = State { patch_vertices: 32, ..State::default() };
    let error = host::compile(&Request { state, ..request(TARGET, &control(&inputs)) }).unwrap_err();
    assert_eq!((error.code, error.number), (ErrorCode::Limit, 16 << 10));
    for (&target, text) in EARLY_ADRENO.iter().flat_map(|it| [(it, control("")), (it, evaluation(""))]) {
        let error = host::compile(&request(target, &text)).unwrap_err();
        assert!(error.code == ErrorCode::Unsupported && error.cause.contains("no tessellation"), "{error}");
    }
}
