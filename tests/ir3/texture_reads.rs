//! An a6xx reads the storage that cannot change through its texture cache.

use super::*;
use kshade::api::{Binding, Place, ResourceKind};
use kshade::internals::sim;
use kshade::internals::sim::case::Stage;
use kshade::{ErrorCode, host};
use shaders::{WORDS, module, word};

/// Each thread stores a word of a second buffer, which has `decorations`, plus its length.
fn copy(decorations: &str) -> Vec<u8> {
    let body = format!(
        "ExecutionMode %main LocalSize 2 1 1; {WORDS}
        %source = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 1] {decorations}
        %id = Variable Input*%uint Input [BuiltIn LocalInvocationIndex]
        %index = Load %uint %id
        %from = AccessChain StorageBuffer*%uint %source #0 (IAdd %uint %index #2)
        Store {} (IAdd %uint (Load %uint %from) (ArrayLength %uint %source 0))",
        word("%index")
    );
    module(Stage::Comp, &body)
}

fn compiled(target: Target, module: &[u8], bindings: Option<&[Binding]>) -> Result<Binary, kshade::Error> {
    host::compile(&Request {
        target,
        source: Source { bytes: module, ..Source::default() },
        bindings,
        ..Request::default()
    })
}

/// Runs it, with the second thread reading past the end, and counts the two kinds of load.
#[track_caller]
fn loads(binary: &Binary) -> [usize; 2] {
    let run = json!({"buffers": {"0.0": [0, 0], "0.1": [1, 2, 40]}, "expect": {"buffers": {"0.0": exact([43, 3])}}});
    let run: sim::case::Run = serde_json::from_value(run).unwrap();
    run.expect.check(&sim::run(binary, &run).unwrap()).unwrap();
    ["isam", "ldib"].map(|name| count(&listing_of(binary), name))
}

#[test]
fn only_a_buffer_that_cannot_change_moves_to_a_texture_slot() {
    for (decorations, place, expected) in [
        ("[NonWritable]", Place::TextureSlot, [1, 0]),
        ("", Place::Slot, [0, 1]),
        ("[NonWritable] [Coherent]", Place::Slot, [0, 1]),
    ] {
        let binary = compiled(Target::A630, &copy(decorations), None).unwrap();
        let source = binary.result.resources.iter().find(|it| it.binding.binding == 1).unwrap();
        assert_eq!((source.binding.place, loads(&binary)), (place, expected), "{decorations}");
    }
    assert_eq!(loads(&compiled(Target::A530, &copy("[NonWritable]"), None).unwrap())[0], 0);
}

#[test]
fn a_map_decides_among_the_slots_and_leaves_the_choice_in_a_set() {
    let (module, kind) = (copy("[NonWritable]"), ResourceKind::StorageBuffer);
    let map = |places: [Place; 2]| {
        let first = Binding { kind, count: 1, place: places[0], ..Binding::default() };
        [
            first,
            Binding { binding: 1, place: places[1], offset: if places[1] == Place::Table { 64 } else { 1 }, ..first },
        ]
    };
    for (places, expected) in
        [([Place::Slot; 2], [0, 1]), ([Place::Slot, Place::TextureSlot], [1, 0]), ([Place::Table; 2], [1, 0])]
    {
        assert_eq!(loads(&compiled(Target::A618, &module, Some(&map(places))).unwrap()), expected, "{places:?}");
    }
    let written = compiled(Target::A618, &module, Some(&map([Place::TextureSlot; 2]))).unwrap_err();
    assert!(written.code == ErrorCode::InvalidRequest && written.cause.contains("cannot be written"), "{written}");
}

#[test]
fn a_shader_that_writes_nothing_needs_no_promise_for_an_image_or_its_size() {
    let text = vertex(
        "DCL IMAGE[0], CUBEARRAY, PIPE_FORMAT_R32G32B32A32_UINT, WR\nRESQ TEMP[0], IMAGE[0], CUBEARRAY, PIPE_FORMAT_R32G32B32A32_UINT
         LOAD OUT[1], IMAGE[0], IN[1], CUBEARRAY, PIPE_FORMAT_R32G32B32A32_UINT\nMOV OUT[1].w, TEMP[0].z",
    );
    assert_eq!(["isam", "getsize", "ldib", "resinfo"].map(|name| count(&listing(&text), name)), [1, 1, 0, 0]);
    let mut run = turns([0, 0, 7, 0], &[], [28, 29, 30, 2]);
    run["images"] =
        json!({"IMAGE[0]": {"dim": "CubeArray", "type": "u32", "size": [1, 1, 12], "texels": Vec::from_iter(0..48)}});
    check_on(&ADRENO[2..], &text, run);
}
