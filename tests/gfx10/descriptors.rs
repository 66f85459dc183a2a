//! Descriptors of every format, read by a shader in the simulator, and the views that have none.

use super::*;
use kshade::api::{
    Bound, Descriptor, Format, ImageLayout, Number, ResourceKind, View, Work, swizzle, view_type, vk_format,
};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::gfx10::{POISON, Permission};
use kshade::internals::sim::texel;

pub fn formats() -> impl Iterator<Item = (u32, Format)> {
    (0..=vk_format::D32_SFLOAT).filter_map(|number| Some((number, Format::from_vulkan(number)?)))
}

fn describe(target: Target, view: View) -> Result<Descriptor, kshade::Error> {
    let mut descriptor = Descriptor::default();
    kshade::describe(target, &view, &mut descriptor).map(|()| descriptor)
}

/// A shader that stores the texel at `position`, of level `position[3]`.
fn fetcher(target: Target, shape: &str) -> Binary {
    let text = format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL SVIEW[0], {shape}, UINT\nDCL SAMP[0]\nDCL BUFFER[0]\nDCL TEMP[0]
         IMM UINT32 {{0, 0, 0, 0}}
         LOAD TEMP[0], BUFFER[0], IMM[0]\nTXF TEMP[0], TEMP[0], SAMP[0], {shape}\nSTORE BUFFER[0], IMM[0], TEMP[0]\nEND"
    );
    compile_validated(Request { target, ..request(&text) }).unwrap()
}

/// What `shader` reads through `view`, whose memory has `texel` at `offset` and poison elsewhere.
fn fetch(shader: &Binary, view: View, offset: u64, texel: &[u8], position: [u32; 4]) -> Vec<u32> {
    let mut scene = Scene::new(shader.result.summary.target, POISON);
    let address = scene.map("the texels", &vec![POISON; view.bytes.div_ceil(4) as usize], Permission::Read).address;
    scene.machine.memory.upload(address + offset, texel).unwrap();
    let result = scene.map("the result", &position, Permission::ReadWrite).address;
    let buffer = View { kind: ResourceKind::StorageBuffer, address: result, bytes: 16, ..View::default() };
    for view in [View { address, ..view }, buffer] {
        scene.resources.push(Bound { descriptor: scene.describe(&view).unwrap(), ..Bound::default() });
    }
    scene.launch(&[shader], Work { groups: [1; 3], ..Work::default() }).unwrap();
    scene.machine.memory.read_words(result, 4).unwrap()
}

fn fetch_from_image(shader: &Binary, view: View, texel: &[u8], position @ [x, y, z, level]: [u32; 4]) -> Vec<u32> {
    let (view, mut layout) = (View { kind: ResourceKind::Texture, ..view }, ImageLayout::default());
    kshade::lay_out_image(shader.result.summary.target, &view, &mut layout).unwrap();
    fetch(shader, View { bytes: layout.bytes, ..view }, layout.offset_of(level, [x, y, z], 0), texel, position)
}

/// The bytes of a texel whose channels differ, and what they read as.
fn sample_texel(format: Format) -> (Vec<u8>, [u32; 4]) {
    let packed = texel::Format(format.word());
    let bytes = packed.pack(&if format.is_integer() { vec![7, 5, 3, 2] } else { floats([0.25, 0.5, 0.75, 1.0]) });
    let words = packed.unpack(&bytes);
    (bytes, words)
}

#[test]
fn every_format_is_read_from_an_image_and_from_a_texel_buffer() {
    let [plane, buffer] = ["2D", "BUFFER"].map(|shape| fetcher(Target::Gfx1010, shape));
    let (mut images, mut buffers) = (0, 0);
    for (number, format) in formats().filter(|(_, format)| format.number != Number::Srgb) {
        let (bytes, words) = sample_texel(format);
        if format.bytes() != 12 {
            let view = View { format: number, view_type: view_type::PLANE, size: [70, 3, 1], ..View::default() };
            assert_eq!(fetch_from_image(&plane, view, &bytes, [69, 2, 0, 0]), words, "format {number}");
            images += 1;
        }
        if number != vk_format::R5G6B5_UNORM_PACK16 {
            let size = u64::from(format.bytes());
            let view =
                View { kind: ResourceKind::UniformTexelBuffer, format: number, bytes: 4 * size - 1, ..View::default() };
            assert_eq!(fetch(&buffer, view, 2 * size, &bytes, [2, 0, 0, 0]), words, "format {number}");
            assert_eq!(fetch(&buffer, view, 0, &bytes, [3, 0, 0, 0])[..3], [0; 3], "format {number}");
            buffers += 1;
        }
    }
    assert!(images >= 40 && buffers >= 40, "{images} and {buffers}");
}

#[test]
fn a_texture_has_its_swizzle_and_its_curve() {
    let (shader, format) = (fetcher(Target::Gfx1030, "2D"), vk_format::B8G8R8A8_SRGB);
    let swizzle = [swizzle::A, swizzle::R, swizzle::ONE, swizzle::B];
    let view = View { format, view_type: view_type::PLANE, swizzle, ..View::default() };
    let read = fetch_from_image(&shader, view, &[0, 9, 188, 51], [0; 4]);
    let hundredths = read.into_iter().map(|word| (f32::from_bits(word) * 100.0).round());
    assert_eq!(Vec::from_iter(hundredths), [20.0, 50.0, 100.0, 0.0]);
}

#[test]
fn levels_slices_and_pitches_are_where_the_layout_says() {
    let (format, texel) = (vk_format::R32_UINT, 77u32.to_le_bytes());
    for (shape, view_type, size, levels, row_pitch, position) in [
        ("2D", view_type::PLANE, [131, 9, 1], 4, 0, [64, 3, 0, 1]),
        ("2D", view_type::PLANE, [10, 9, 1], 1, 1024, [9, 8, 0, 0]),
        ("3D", view_type::VOLUME, [7, 9, 5], 3, 0, [2, 3, 1, 1]),
        ("2D_ARRAY", view_type::PLANE_ARRAY, [7, 9, 5], 3, 0, [0, 1, 4, 2]),
    ] {
        let view = View { format, view_type, size, levels, row_pitch, ..View::default() };
        assert_eq!(
            fetch_from_image(&fetcher(Target::Gfx1030, shape), view, &texel, position),
            [77, 0, 0, 1],
            "{view:?}"
        );
    }
}

#[test]
fn a_view_that_the_chip_cannot_reach_is_refused_by_name() {
    use ResourceKind::*;
    let buffer = View { kind: StorageBuffer, address: 0x1000, bytes: 1 << 30, ..View::default() };
    let attribute = View { kind: VertexBuffer, format: vk_format::R16G16_UINT, ..buffer };
    let image = View { kind: Texture, view_type: view_type::PLANE, size: [8, 8, 1], ..attribute };
    for (view, cause) in [
        (View { address: 0x1002, ..buffer }, "multiple of four"),
        (View { address: 1 << 48, ..buffer }, "48 bits"),
        (View { bytes: 1 << 32, ..buffer }, "bytes in a buffer"),
        (View { stride: 1 << 14, ..attribute }, "stride"),
        (View { stride: 5, ..attribute }, "channels are not aligned"),
        (View { kind: UniformTexelBuffer, address: 0x1002, ..attribute }, "not aligned"),
        (View { format: vk_format::R5G6B5_UNORM_PACK16, ..attribute }, "this format"),
        (View { format: vk_format::R32G32B32_SFLOAT, ..image }, "three 32-bit channels"),
        (View { samples: 4, ..image }, "several samples"),
        (View { row_pitch: 300, ..image }, "multiple of 256"),
        (View { row_pitch: 512, ..image }, "gfx1030"),
        (View { address: 0x1080, ..image }, "not aligned"),
        (View { bytes: 2047, ..image }, "more bytes"),
    ] {
        let error = describe(Target::Gfx1010, view).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
    for view in [buffer, attribute, image] {
        assert_ne!(describe(Target::Gfx1010, View { address: 0xffff_8000_0000_1000, ..view }).unwrap().words, [0; 16]);
        assert_eq!(describe(Target::Gfx1010, View { address: 0, ..view }).unwrap().words, [0; 16]);
    }
}
