//! Descriptors, by what the simulator reads through their words.

use super::streams::{POISON, assert_fails, bind};
use super::*;
use kshade::api::{Bound, Descriptor, Format, ImageLayout, Number, ResourceKind, Sampler, View, Work};
use kshade::api::{swizzle, view_type, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::texel;

/// Four different channels in any format, and no NaN.
const TEXEL: [u8; 16] =
    [0x11, 0x32, 0x23, 0x34, 0x45, 0xb6, 0x27, 0x38, 0x19, 0x3a, 0x4b, 0xbc, 0x2d, 0x3e, 0x1f, 0x41];

fn formats() -> impl Iterator<Item = (u32, Format)> {
    (0..200).filter_map(|number| Some((number, Format::from_vulkan(number)?)))
}

fn unpacked(format: Format) -> [u32; 4] {
    texel::Format(format.word()).unpack(&TEXEL[..format.bytes() as usize])
}

/// The position that a vertex shader gives its one vertex.
fn position(scene: &mut Scene, binary: &Binary) -> [u32; 4] {
    let trace = scene.launch(&[binary], Work { count: 1, first: 1, instances: 1, ..Work::default() }).unwrap();
    trace.vertices[0].position.map(Option::unwrap)
}

fn fetching(target: &str, place: &str) -> Binary {
    let head =
        format!("VERT\nDCL OUT[0], POSITION\nDCL SAMP[0]\nDCL SVIEW[0], {target}, FLOAT\nIMM UINT32 {{{place}}}");
    compile(&format!("{head}\nTXF OUT[0], IMM[0], SAMP[0], {target}\nEND"))
}

fn scene_with_sampler() -> Scene {
    let (mut scene, mut descriptor) = (Scene::new(Target::Nva3, POISON), Descriptor::default());
    kshade::describe_sampler(Target::Nva3, &Sampler::default(), &mut descriptor).unwrap();
    scene.resources.push(Bound { descriptor, ..Bound::default() });
    scene
}

/// Fetches from an image that has [`TEXEL`] at one place, and zeros elsewhere.
fn fetch(binary: &Binary, view: View, level: u32, place: [u32; 3]) -> anyhow::Result<[u32; 4]> {
    let (view, mut layout) = (View { kind: ResourceKind::Texture, ..view }, ImageLayout::default());
    kshade::lay_out_image(Target::Nva3, &view, &mut layout)?;
    let (mut bytes, size) = (vec![0; layout.bytes as usize], layout.texel_bytes as usize);
    bytes[layout.offset_of(level, place, 0) as usize..][..size].copy_from_slice(&TEXEL[..size]);
    let mut scene = scene_with_sampler();
    let address = scene.machine.memory.map("the image", bytes, Permission::Read);
    bind(&mut scene, 0, View { address, bytes: layout.bytes, ..view });
    Ok(position(&mut scene, binary))
}

#[test]
fn a_texture_of_each_format_gives_its_channels() {
    let (binary, mut served) = (fetching("2D", "37, 5, 0, 0"), 0);
    for (number, format) in formats() {
        let view = View { format: number, view_type: view_type::PLANE, size: [40, 6, 1], ..View::default() };
        let (texel, stored) = (fetch(&binary, view, 0, [37, 5, 0]), unpacked(format));
        if format.bytes() == 12 {
            assert_fails(texel, "no texels of 96 bits");
        } else if format.number == Number::Srgb {
            let texel = texel.unwrap();
            assert!((1..stored[0]).contains(&texel[0]) && texel[3] == stored[3], "format {number}");
        } else {
            assert_eq!(texel.unwrap(), stored, "format {number}");
            served += 1;
        }
    }
    assert!(served >= 40);
}

#[test]
fn an_attribute_of_each_format_gives_its_channels() {
    let binary = compile(&vertex("MOV OUT[0], IN[0]"));
    for (number, format) in formats().filter(|(_, format)| format.number != Number::Srgb) {
        let mut scene = Scene::new(Target::Nva3, POISON);
        let address = scene.machine.memory.map("vertices", [&[0; 21][..], &TEXEL].concat(), Permission::Read) + 1;
        let (kind, bytes) = (ResourceKind::VertexBuffer, 20 + u64::from(format.bytes()));
        let view = View { kind, address, bytes, format: number, stride: 20, ..View::default() };
        if number == vk_format::R5G6B5_UNORM_PACK16 {
            assert_fails(scene.describe(&view), "no vertex attributes of 5, 6 and 5 bits");
            continue;
        }
        bind(&mut scene, 0, view);
        assert_eq!(position(&mut scene, &binary), unpacked(format), "format {number}");
    }
}

#[test]
fn levels_layers_and_slices_lie_where_the_layout_says() {
    let (format, swizzle) = (vk_format::R32G32_UINT, [swizzle::G, swizzle::ONE, swizzle::R, swizzle::ZERO]);
    let view = View { format, swizzle, size: [50, 23, 9], levels: 3, ..View::default() };
    for (target, view) in [
        ("2D_ARRAY", View { view_type: view_type::PLANE_ARRAY, ..view }),
        ("3D", View { view_type: view_type::VOLUME, ..view }),
    ] {
        let texel = fetch(&fetching(target, "21, 9, 3, 1"), view, 1, [21, 9, 3]).unwrap();
        assert_eq!(texel, [0x3827_b645, 1, 0x3423_3211, 0], "{target}");
    }
    let wide = View { view_type: view_type::PLANE, size: [50, 23, 1], levels: 1, row_pitch: 1024, ..view };
    assert_eq!(fetch(&fetching("2D", "49, 22, 0, 0"), wide, 0, [49, 22, 0]).unwrap()[2], 0x3423_3211);
}

#[test]
fn null_views_read_as_zero() {
    let cases = [
        (ResourceKind::Texture, fetching("2D", "0, 0, 0, 0")),
        (ResourceKind::VertexBuffer, compile(&vertex("MOV OUT[0], IN[0]"))),
    ];
    for (kind, binary) in cases {
        let mut scene = scene_with_sampler();
        bind(&mut scene, 0, View { kind, ..View::default() });
        assert_eq!(position(&mut scene, &binary), [0; 4], "{kind:?}");
    }
}

#[test]
fn what_the_chip_cannot_describe_is_refused_by_name() {
    use ResourceKind::{StorageBuffer, StorageImage, Texture, UniformBuffer, UniformTexelBuffer, VertexBuffer};
    let buffer = View { address: 0x1_0000, bytes: 1 << 30, format: vk_format::R8_UNORM, ..View::default() };
    let image = View { kind: Texture, view_type: view_type::PLANE, size: [8, 8, 1], ..buffer };
    let layered = View { view_type: view_type::PLANE_ARRAY, ..image };
    for (view, cause) in [
        (View { kind: StorageBuffer, address: 0x1_0040, ..buffer }, "multiple of 256"),
        (View { kind: UniformBuffer, address: 1 << 40, ..buffer }, "40 bits"),
        (View { kind: UniformTexelBuffer, address: 0x1_0004, ..buffer }, "multiple of 16"),
        (View { kind: UniformTexelBuffer, ..buffer }, "texels in a buffer"),
        (View { kind: VertexBuffer, stride: 2052, ..buffer }, "from one vertex to the next"),
        (View { size: [8193, 1, 1], ..image }, "along an image's side"),
        (View { row_pitch: 96, ..image }, "steps of 64"),
        (View { format: vk_format::D16_UNORM, ..image }, "no depth of 16 bits"),
        (View { view_type: view_type::CUBE_ARRAY, size: [8, 8, 12], ..image }, "no cube arrays"),
        (View { size: [8, 8, 513], ..layered }, "slices, layers or faces"),
        (View { kind: StorageImage, size: [8, 1024, 65], ..layered }, "rows in all its layers"),
        (View { kind: StorageImage, samples: 4, ..image }, "no multisampled storage"),
    ] {
        assert_fails(Scene::new(Target::Nv50, POISON).describe(&view), cause);
    }
    let sampler = Sampler { unnormalized_coordinates: 1, ..Sampler::default() };
    let error = kshade::describe_sampler(Target::Nva3, &sampler, &mut Descriptor::default()).unwrap_err();
    assert!(error.code == ErrorCode::Unsupported && error.cause.contains("unnormalised"));
}
