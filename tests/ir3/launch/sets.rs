//! Bindless sets on a6xx.

use super::set_map::in_sets;
use super::*;
use kshade::api::{Binding, Place, ResourceKind};
use kshade::host;

fn mapped(target: Target, text: &str, map: &[Binding]) -> Result<Binary, kshade::Error> {
    host::compile(&Request { bindings: Some(map), ..request(target, text) })
}

/// Runs `text` with its resources close together and spread out, and gives the two listings.
fn run_in_sets(text: &str, runs: &[Value]) -> [String; 2] {
    [false, true].map(|spread| {
        let binary = mapped(Target::A618, text, &in_sets(&compile(Target::A618, text).result, spread)).unwrap();
        for run in runs {
            let run: sim::case::Run = serde_json::from_value(run.clone()).unwrap();
            run.expect.check(&sim::run(&binary, &run).unwrap()).unwrap();
        }
        listing_of(&binary)
    })
}

#[test]
fn a_sample_names_its_sets_in_the_instruction_or_in_a1() {
    let text = fragment("MUL TEMP[0], IN[0], IN[0]\nTEX OUT[0], TEMP[0], SAMP[0], 2D");
    let [close, spread] = run_in_sets(&text, &[paints([0.9, 0.5, 0.0, 0.0], [5.0, 6.0, 7.0, 8.0])]);
    assert_eq!((count(&close, "sam.base3"), count(&close, "a1.x")), (1, 0), "{close}");
    assert_eq!((count(&spread, "sam.s2en.uniform.base"), count(&spread, "a1.x")), (1, 2), "{spread}");
}

#[test]
fn a_plain_sample_is_prefetched_from_its_sets() {
    let text = fragment("TEX OUT[0], IN[0], SAMP[0], 2D");
    let listings = run_in_sets(&text, &[paints([0.75, 0.5, 0.0, 0.0], [5.0, 6.0, 7.0, 8.0])]);
    assert_eq!(listings.map(|listing| count(&listing, "sam")), [0, 0]);
}

#[test]
fn an_index_into_a_set_stays_within_its_array() {
    let text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL CONST[0][0..1]\nDCL BUFFER[0..2]\nDCL TEMP[0]\nDCL ADDR[0]
        IMM[0] UINT32 {0, 0, 0, 0}\nUARL ADDR[0].x, CONST[0][0].xxxx
        STORE BUFFER[ADDR[0].x].x, IMM[0].xxxx, CONST[0][1].xxxx\nEND";
    let runs = [(1, [0, 7, 0]), (2, [0, 0, 7]), (3, [0, 0, 7]), (u32::MAX, [0, 0, 7])].map(|(index, [a, b, c])| {
        let buffers = json!({"CONST[0]": [index, 0, 0, 0, 7], "BUFFER[0]": [0], "BUFFER[1]": [0], "BUFFER[2]": [0]});
        let expected = json!({"BUFFER[0]": exact([a]), "BUFFER[1]": exact([b]), "BUFFER[2]": exact([c])});
        json!({"buffers": buffers, "expect": {"buffers": expected}})
    });
    assert!(run_in_sets(text, &runs).iter().all(|listing| listing.contains("stib.b") && listing.contains(".base")));
}

#[test]
fn an_array_of_variable_length_ends_with_the_last_element_that_is_bound() {
    let text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL SV[0], BLOCK_ID\nDCL BUFFER[0..7]\nDCL ADDR[0]
        IMM[0] UINT32 {0, 0, 0, 0}\nUARL ADDR[0].x, SV[0].xxxx\nSTORE BUFFER[ADDR[0].x].x, IMM[0].xxxx, SV[0].xxxx\nEND";
    let kind = ResourceKind::StorageBuffer;
    let map = [Binding { kind, count: kshade::api::VARIABLE_COUNT, stride: 192, ..Binding::default() }];
    let expected = json!({"0.0[0]": exact([0]), "0.0[1]": exact([5])});
    let run = json!({"groups": [6, 1, 1], "buffers": {"0.0[0]": [9], "0.0[1]": [9]}, "expect": {"buffers": expected}});
    let run: sim::case::Run = serde_json::from_value(run).unwrap();
    run.expect.check(&sim::run(&mapped(Target::A630, text, &map).unwrap(), &run).unwrap()).unwrap();
}

#[test]
fn a_map_that_the_sets_cannot_hold_is_refused() {
    let text = fragment("TEX OUT[0], IN[0], SAMP[0], 2D\nTXB OUT[0].x, IN[1], SAMP[0], 2D");
    let texture = Binding { kind: ResourceKind::Texture, place: Place::Table, ..Binding::default() };
    let sampler = Binding { kind: ResourceKind::Sampler, offset: 64, ..texture };
    assert!(mapped(Target::A630, &text, &[texture, sampler]).is_ok());
    for (target, sampler, cause) in [
        (Target::A530, sampler, "has no descriptor tables"),
        (Target::A630, Binding { table: 5, ..sampler }, "five descriptor tables"),
        (Target::A630, Binding { offset: 96, ..sampler }, "multiples of 64"),
        (Target::A630, Binding { offset: 1 << 30, ..sampler }, "beyond the longest"),
        (Target::A630, Binding { place: Place::Slot, offset: 0, ..sampler }, "both be in slots, or both in tables"),
    ] {
        let error = mapped(target, &text, &[texture, sampler]).err().unwrap();
        assert!(error.cause.contains(cause), "{error}");
    }
}
