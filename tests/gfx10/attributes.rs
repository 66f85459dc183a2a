//! Vertex attributes in every format and at every alignment. The simulator fails a fetch that could hang the chip.

use super::*;
use kshade::api::{Binding, ResourceKind, State, state_flag};
use kshade::internals::back::gfx10::{FORMAT_32X4_FLOAT, can_fetch_whole, formatted_buffer_descriptor};
use kshade::internals::sim::gfx10::{AttributeLayout, Driver, POISON};

const PASS: &str = "VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[0]\nMOV OUT[0], IN[0]\nEND";
const FORMAT_8X4_UINT: u32 = 60;
const FORMAT_16X4_UINT: u32 = 69;

fn unaligned() -> Request<'static> {
    Request { state: State { flags: state_flag::UNALIGNED_ATTRIBUTES, ..State::default() }, ..request(PASS) }
}

fn fetched(binary: &Binary, format: u32, padding: u32, words: &[u32]) -> Vec<Option<u32>> {
    let mut driver = Driver::new(&binary.result, &binary.output).unwrap();
    driver.attribute_layout = AttributeLayout { format, padding };
    let run = serde_json::from_value(json!({"inputs": {"0": words}, "builtins": {"VertexIndex": [5]}})).unwrap();
    driver.run(&run, POISON).unwrap().outputs.remove(&0).unwrap()
}

#[test]
fn fetching_by_component_gives_what_one_fetch_does() {
    let [whole, split] = [request(PASS), unaligned()].map(|request| compile_validated(request).unwrap());
    for (format, words) in
        (1..=FORMAT_32X4_FLOAT).flat_map(|it| [(it, floats([0.25, 1.0, -0.5, 3.0])), (it, vec![1, 2, 3, 0])])
    {
        assert_eq!(fetched(&split, format, 0, &words), fetched(&whole, format, 0, &words), "format {format}");
    }
}

#[test]
fn an_attribute_aligned_only_to_its_channels_is_fetched_by_component() {
    let [whole, split] = [request(PASS), unaligned()].map(|request| compile_validated(request).unwrap());
    for (format, padding) in [(FORMAT_8X4_UINT, 1), (FORMAT_8X4_UINT, 2), (FORMAT_16X4_UINT, 2)] {
        assert_eq!(fetched(&split, format, padding, &[1, 2, 3, 4]), [1, 2, 3, 4].map(Some));
        assert_eq!(fetched(&whole, format, padding, &[1, 2, 3, 4]), [Some(0); 4]);
    }
}

#[test]
fn no_descriptor_is_made_for_a_fetch_that_can_hang_the_chip() {
    assert!(can_fetch_whole(0x1004, 20, FORMAT_32X4_FLOAT));
    let refused = [(0x1002, 8, FORMAT_16X4_UINT), (0x1000, 5, FORMAT_8X4_UINT), (0, 1 << 14, 1), (0, 4, 0), (0, 4, 78)];
    for (address, stride, format) in refused {
        assert!(!can_fetch_whole(address, stride, format));
        assert_eq!(formatted_buffer_descriptor(address, stride, 9, format, 4), [0; 4]);
    }
}

#[test]
fn a_map_must_have_room_for_all_four_descriptors() {
    for count in [1, 4] {
        let map = [Binding { kind: ResourceKind::VertexBuffer, count, ..Binding::default() }];
        let error = kshade::host::compile(&Request { bindings: Some(&map), ..unaligned() }).err();
        assert_eq!(error.map(|error| error.code), (count == 1).then_some(ErrorCode::InvalidRequest));
    }
}
