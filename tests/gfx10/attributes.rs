//! Vertex attributes in every format and at every alignment. The simulator fails a fetch that could hang the chip.

use super::*;
use kshade::api::{Binding, ResourceKind, State, state_flag, vk_format};
use kshade::internals::back::gfx10::{
    FORMAT_32X4_FLOAT, attribute_component_descriptor, can_fetch_whole, formatted_buffer_descriptor,
};
use kshade::internals::sim::driver::Driver;
use kshade::internals::sim::gfx10::POISON;

const PASS: &str = "VERT\nDCL IN[0]\nDCL OUT[0], GENERIC[0]\nMOV OUT[0], IN[0]\nEND";
const FORMAT_8X4_UINT: u32 = 60;
const FORMAT_16X4_UINT: u32 = 69;

fn unaligned() -> Request<'static> {
    Request { state: State { flags: state_flag::UNALIGNED_ATTRIBUTES, ..State::default() }, ..request(PASS) }
}

fn fetched(binary: &Binary, format: u32, padding: u32, words: &[u32]) -> anyhow::Result<Vec<Option<u32>>> {
    let driver = Driver { attribute_format: format, attribute_padding: padding, ..Driver::new(binary) };
    let run = serde_json::from_value(json!({"inputs": {"0": words}, "builtins": {"VertexIndex": [5]}}))?;
    Ok(driver.run(&run, POISON)?.outputs.remove(&0).unwrap())
}

#[test]
fn every_format_is_fetched_whole_and_by_component() {
    let shaders = [request(PASS), unaligned()].map(|request| compile_validated(request).unwrap());
    for (number, format) in crate::descriptors::formats() {
        if format.number == kshade::api::Number::Srgb || number == vk_format::R5G6B5_UNORM_PACK16 {
            continue;
        }
        let words = if format.is_integer() { vec![1, 2, 3, 0] } else { floats([0.25, 1.0, -0.5, 3.0]) };
        let packed = kshade::internals::sim::texel::Format(format.word());
        for shader in &shaders {
            assert_eq!(fetched(shader, number, 0, &words).unwrap(), packed.unpack(&packed.pack(&words)).map(Some));
        }
    }
}

#[test]
fn an_attribute_aligned_only_to_its_channels_is_fetched_by_component() {
    use vk_format::{R8G8B8A8_UINT, R16G16B16A16_UINT};
    let [whole, split] = [request(PASS), unaligned()].map(|request| compile_validated(request).unwrap());
    for (format, padding) in [(R8G8B8A8_UINT, 1), (R8G8B8A8_UINT, 2), (R16G16B16A16_UINT, 2)] {
        assert_eq!(fetched(&split, format, padding, &[1, 2, 3, 4]).unwrap(), [1, 2, 3, 4].map(Some));
        let error = fetched(&whole, format, padding, &[1, 2, 3, 4]).unwrap_err();
        assert!(error.to_string().contains("UNALIGNED_ATTRIBUTES"), "{error}");
    }
}

#[test]
fn the_helper_for_a_component_names_its_channel_alone() {
    const FORMAT_16_UINT: u32 = 11;
    let [low, high, count, control] = attribute_component_descriptor(0x1002, 10, 9, FORMAT_16X4_UINT, 4, 2);
    assert_eq!([low, high, count, control | 1 << 9], formatted_buffer_descriptor(0x1006, 10, 9, FORMAT_16_UINT, 1));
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
