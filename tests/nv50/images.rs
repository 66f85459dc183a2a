//! Storage images: the code packs their texels, steps by the driver's layout, and stays inside them.

use super::*;
use kshade::api::SupplyKind;
use kshade::api::texel_format::{BLUE_FIRST, FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
use kshade::internals::sim::case::Run;
use kshade::internals::sim::texel::Format;

fn format(flags: u32, widths: [u32; 4]) -> u32 {
    flags | widths.iter().rfold(0, |later, width| later << WIDTH_BITS | width)
}

/// Stores the buffer's first four words to texel (1, 1, 1), and loads that texel into the next four.
fn round_trip(name: &str) -> String {
    format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL BUFFER[0]\nDCL IMAGE[0], 2D_ARRAY, PIPE_FORMAT_{name}, WR
         DCL TEMP[0]\nIMM UINT32 {{0, 1, 16, 0}}\nLOAD TEMP[0], BUFFER[0], IMM[0].x
         STORE IMAGE[0], IMM[0].y, TEMP[0], 2D_ARRAY, PIPE_FORMAT_{name}
         LOAD TEMP[0], IMAGE[0], IMM[0].y, COHERENT, 2D_ARRAY, PIPE_FORMAT_{name}
         STORE BUFFER[0], IMM[0].z, TEMP[0]\nEND"
    )
}

/// Runs a [`round_trip`] on an image of `bound` format. Gives the words that were loaded, and the image's texels.
fn run_on(mut binary: Binary, bound: u32, stored: [u32; 4]) -> (Vec<u32>, Vec<u32>) {
    binary.result.resources.iter_mut().for_each(|resource| resource.format = bound);
    let image = json!({"dim": "2DArray", "type": "u32", "size": [3, 2, 2], "texels": vec![0; 48]});
    let buffer = [stored, [7; 4]].concat();
    let run = json!({"groups": [1, 1, 1], "buffers": {"BUFFER[0]": buffer}, "images": {"IMAGE[0]": image}});
    let mut outcome = kshade::internals::sim::run(&binary, &serde_json::from_value::<Run>(run).unwrap()).unwrap();
    (outcome.buffers["BUFFER[0]"][4..].to_vec(), outcome.images.remove("IMAGE[0]").unwrap())
}

fn real(values: [f32; 4]) -> [u32; 4] {
    values.map(f32::to_bits)
}

fn whole(values: [i32; 4]) -> [u32; 4] {
    values.map(|value| value as u32)
}

/// A format's name and word, what a shader stores, and the texel's bytes as a little-endian number, worked out by hand.
fn examples() -> Vec<(&'static str, u32, [u32; 4], u128)> {
    let (nan, infinity, snorm) = (f32::NAN, f32::INFINITY, NORMALIZED | SIGNED);
    vec![
        ("R8G8B8A8_UNORM", format(NORMALIZED, [8; 4]), real([1.0, 0.5, 0.0, 0.2]), 0x3300_80ff),
        ("R8G8B8A8_UNORM", format(NORMALIZED, [8; 4]), real([-3.0, 7.0, nan, infinity]), 0xff00_ff00),
        ("B8G8R8A8_UNORM", format(NORMALIZED | BLUE_FIRST, [8; 4]), real([1.0, 0.5, 0.0, 0.2]), 0x33ff_8000),
        ("R8G8B8A8_SNORM", format(snorm, [8; 4]), real([-2.0, 2.0, nan, -0.25]), 0xe000_7f81),
        ("R8_UNORM", format(NORMALIZED, [8, 0, 0, 0]), real([0.2, 1.0, 1.0, 0.5]), 0x33),
        ("R8G8_SINT", format(SIGNED, [8, 8, 0, 0]), whole([-300, 300, 5, 5]), 0x7f80),
        ("R8G8B8A8_UINT", format(0, [8; 4]), [1, 256, 254, u32::MAX], 0xfffe_ff01),
        ("R16_SNORM", format(snorm, [16, 0, 0, 0]), real([-1.0, 1.0, 1.0, 1.0]), 0x8001),
        ("R16G16_UNORM", format(NORMALIZED, [16, 16, 0, 0]), real([0.25, 1.0, 1.0, 1.0]), 0xffff_4000),
        ("R16G16B16A16_SINT", format(SIGNED, [16; 4]), whole([-2, 40_000, -40_000, 9]), 0x0009_8000_7fff_fffe),
        ("R16G16B16A16_FLOAT", format(FLOAT, [16; 4]), real([1.0, -2.5, 1e9, 0.0]), 0x0000_7c00_c100_3c00),
        ("R32_FLOAT", format(FLOAT, [32, 0, 0, 0]), real([-1.5, 2.0, 3.0, 4.0]), 0xbfc0_0000),
        ("R32G32_SINT", format(SIGNED, [32, 32, 0, 0]), whole([i32::MIN, -1, 3, 4]), 0xffff_ffff_8000_0000),
        ("R32G32B32A32_UINT", format(0, [32; 4]), [1, 2, 3, u32::MAX], 0xffff_ffff << 96 | 3 << 64 | 2 << 32 | 1),
        ("R10G10B10A2_UNORM", format(NORMALIZED, [10, 10, 10, 2]), real([1.0, 0.0, 1.0, 0.4]), 0x7ff0_03ff),
        ("R10G10B10A2_UINT", format(0, [10, 10, 10, 2]), [5000, 1, 0, 9], 0xc000_07ff),
        ("R11G11B10_FLOAT", format(FLOAT, [11, 11, 10, 0]), real([1.0, -4.0, 2.0, 0.0]), 0x8000_03c0),
        ("R11G11B10_FLOAT", format(FLOAT, [11, 11, 10, 0]), real([1e9, infinity, 0.0, 0.0]), 0x003e_07bf),
    ]
}

#[test]
fn a_texel_is_packed_by_its_declared_format_or_else_by_the_supplied_one() {
    for (name, word, stored, packed) in examples() {
        let format = Format(word);
        let bytes = &packed.to_le_bytes()[..format.bytes()];
        assert_eq!(format.pack(&stored), bytes, "{name}");
        let (texel, blank) = (format.unpack(bytes), format.unpack(&[0; 16][..format.bytes()]));
        let mut image = [blank; 12];
        image[10] = texel;
        for (target, declared) in TESLA.iter().flat_map(|&target| [(target, name), (target, "NONE")]) {
            let binary = compile_validated(Request { target, ..request(&round_trip(declared)) }).unwrap();
            let (loaded, texels) = run_on(binary, word, stored);
            assert_eq!(texels, image.concat(), "{name} as {declared}");
            // A normalised number is a product with a rounded reciprocal.
            let slack = u32::from(word & NORMALIZED != 0);
            let is_near = loaded.iter().zip(texel).all(|(got, want)| got.abs_diff(want) <= slack);
            assert!(is_near, "{name} as {declared}: {loaded:x?}, not {texel:x?}");
        }
    }
}

#[test]
fn only_an_undeclared_format_is_asked_for_and_paid_for() {
    let asks = |binary: &Binary| binary.result.supplies.iter().any(|it| it.kind == SupplyKind::ImageFormat);
    let [bytes, words, unknown] = ["R8G8B8A8_UNORM", "R32G32B32A32_FLOAT", "NONE"].map(|it| compile(&round_trip(it)));
    assert_eq!([&bytes, &words, &unknown].map(asks), [false, false, true]);
    assert!(bytes.result.resources.iter().any(|resource| resource.format == format(NORMALIZED, [8; 4])));
    let listings = ["R8G8B8A8_UNORM", "R32G32B32A32_FLOAT"].map(|name| listing(&round_trip(name)));
    let counts = listings.each_ref().map(|listing| ["cvt", "slct"].map(|part| count(listing, part)));
    assert_eq!(counts, [[8, 0], [0, 0]], "{}", listings.concat());
}

#[test]
fn a_format_of_the_wrong_size_reaches_nothing() {
    let (loaded, texels) = run_on(compile(&round_trip("R32G32B32A32_UINT")), format(0, [8; 4]), [9; 4]);
    assert_eq!((loaded, texels), (vec![0; 4], vec![0; 48]));
}
