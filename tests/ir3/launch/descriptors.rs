//! Descriptors, read back through the simulator, which has its own tables of formats and its own rules for levels.

use super::streams::{DISPATCHING, bind, bind_output, scene};
use super::*;
use kshade::api::{Descriptor, Format, ImageLayout, ResourceKind, View, Work, swizzle, topology, view_type, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::texel;

/// As any float format, these bits are ordinary numbers.
const TEXEL: [u8; 16] =
    [0x11, 0x32, 0x23, 0x34, 0x15, 0x36, 0x27, 0x38, 0x19, 0x3a, 0x2b, 0x3b, 0x1d, 0x33, 0x2f, 0x31];

fn formats() -> impl Iterator<Item = (u32, Format)> {
    let all = (0..=vk_format::D32_SFLOAT).filter_map(|number| Some((number, Format::from_vulkan(number)?)));
    all.filter(|(_, format)| format.number != kshade::api::Number::Srgb)
}

fn seen(format: Format) -> [u32; 4] {
    texel::Format(format.word()).unpack(&TEXEL[..format.bytes() as usize])
}

fn kernel(body: &str) -> String {
    format!("COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL BUFFER[0]\nDCL TEMP[0]\n{body}\nEND")
}

fn fetching(target: &str, [x, y, z, level]: [u32; 4]) -> String {
    kernel(&format!(
        "DCL SAMP[0]\nDCL SVIEW[0], {target}, UINT\nIMM[0] UINT32 {{{x}, {y}, {z}, {level}}}\nIMM[1] UINT32 {{0, 0, 0, 0}}
         TXF TEMP[0], IMM[0], SAMP[0], {target}\nSTORE BUFFER[0], IMM[1].xxxx, TEMP[0]"
    ))
}

/// Maps an image of zeros with [`TEXEL`] at one place, and gives its view and that place's address.
fn image(scene: &mut Scene, mut view: View, [x, y, z, level]: [u32; 4]) -> Result<(View, u64), kshade::Error> {
    let mut layout = ImageLayout::default();
    kshade::lay_out_image(scene.target, &view, &mut layout)?;
    let memory = &mut scene.machine.memory;
    (view.address, view.bytes) =
        (memory.map("an image", vec![0; layout.bytes as usize], Permission::ReadWrite), layout.bytes);
    let place = view.address + layout.offset_of(level, [x, y, z], 0);
    memory.upload(place, &TEXEL[..layout.texel_bytes as usize]).unwrap();
    kshade::describe(scene.target, &view, &mut Descriptor::default()).map(|()| (view, place))
}

fn dispatch(mut scene: Scene, binary: &Binary, view: &View) -> (Scene, Vec<u32>) {
    let output = bind_output(&mut scene, 4);
    bind(&mut scene, 0, view);
    scene.launch(&[binary], Work { groups: [1; 3], ..Work::default() }).unwrap();
    let words = scene.machine.memory.read_words(output, 4).unwrap();
    (scene, words)
}

fn plane(kind: ResourceKind, format: u32) -> View {
    View { kind, format, view_type: view_type::PLANE, size: [5, 3, 1], ..View::default() }
}

#[test]
fn a_texture_has_at_least_forty_formats() {
    for target in DISPATCHING {
        let (binary, mut count) = (compile(target, &fetching("2D", [4, 2, 0, 0])), 0);
        for (number, format) in formats() {
            let mut scene = scene(target);
            let Ok((view, _)) = image(&mut scene, plane(ResourceKind::Texture, number), [4, 2, 0, 0]) else { continue };
            assert_eq!(dispatch(scene, &binary, &view).1, seen(format), "format {number} on {target}");
            count += 1;
        }
        assert!(count >= 40, "{count} on {target}");
    }
}

#[test]
fn a_storage_image_has_at_least_forty_formats() {
    let text = kernel(
        "DCL IMAGE[0], 2D, PIPE_FORMAT_NONE, WR\nDCL CONST[0][0]\nIMM[0] UINT32 {3, 1, 0, 0}
         STORE IMAGE[0], IMM[0], CONST[0][0], 2D, PIPE_FORMAT_NONE",
    );
    for target in DISPATCHING {
        let (binary, mut count) = (compile(target, &text), 0);
        for (number, format) in formats() {
            let mut scene = scene(target);
            let Ok((view, place)) = image(&mut scene, plane(ResourceKind::StorageImage, number), [3, 1, 0, 0]) else {
                continue;
            };
            scene.machine.memory.upload(place, &vec![0; format.bytes() as usize]).unwrap();
            scene.bind_words(kshade::api::Stage::Compute, ResourceKind::UniformBuffer, 0, &seen(format)).unwrap();
            let (scene, bytes) = (dispatch(scene, &binary, &view).0, format.bytes() as usize);
            assert_eq!(
                scene.machine.memory.read(place, bytes).unwrap(),
                &TEXEL[..bytes],
                "format {number} on {target}"
            );
            count += 1;
        }
        assert!(count >= 40, "{count} on {target}");
    }
}

#[test]
fn an_attribute_has_at_least_forty_formats_at_any_byte() {
    let binary = compile(Target::A618, "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nMOV OUT[0], IN[0]\nEND");
    let with_attributes: Vec<_> = formats().filter(|it| it.0 != vk_format::R5G6B5_UNORM_PACK16).collect();
    assert!(with_attributes.len() >= 40);
    for (format, channels) in with_attributes {
        let mut scene = scene(Target::A618);
        let address = scene.machine.memory.map("vertices", [&[0; 21][..], &TEXEL].concat(), Permission::Read) + 1;
        let (kind, bytes) = (ResourceKind::VertexBuffer, 20 + u64::from(channels.bytes()));
        bind(&mut scene, 0, &View { kind, address, bytes, format, stride: 20, ..View::default() });
        let work = Work { topology: topology::POINT_LIST, first: 1, count: 1, instances: 1, ..Work::default() };
        assert_eq!(scene.launch(&[&binary], work).unwrap().vertices[0].position, seen(channels).map(Some), "{format}");
    }
}

#[test]
fn the_chip_finds_every_level_where_the_layout_puts_it() {
    use view_type::*;
    let shapes = [
        ("2D", PLANE, [70, 33, 1], 7),
        ("2D_ARRAY", PLANE_ARRAY, [70, 33, 3], 4),
        ("3D", VOLUME, [100, 100, 8], 7),
        ("3D", VOLUME, [256, 128, 4], 9),
    ];
    for (target, (name, view_type, size, levels)) in
        DISPATCHING.into_iter().flat_map(|it| shapes.map(|shape| (it, shape)))
    {
        let view = View { view_type, size, levels, ..plane(ResourceKind::Texture, vk_format::R32_UINT) };
        for level in [0, 1, 2, levels - 1] {
            let ([x, y, z], mut scene) = (view.size_of_level(level).map(|side| side - 1), scene(target));
            let (view, _) = image(&mut scene, view, [x, y, z, level]).unwrap();
            let words = dispatch(scene, &compile(target, &fetching(name, [x, y, z, level])), &view).1;
            assert_eq!(words, [0x3423_3211, 0, 0, 1], "level {level} of {size:?} on {target}");
        }
    }
}

#[test]
fn a_texture_takes_a_swizzle_a_pitch_and_srgb_and_may_be_null() {
    for target in DISPATCHING {
        let binary = compile(target, &fetching("2D", [4, 2, 0, 0]));
        let swizzle = [swizzle::A, swizzle::ZERO, swizzle::R, swizzle::ONE];
        let view = View { swizzle, row_pitch: 768, ..plane(ResourceKind::Texture, vk_format::B8G8R8A8_SRGB) };
        let mut first = scene(target);
        let (view, _) = image(&mut first, view, [4, 2, 0, 0]).unwrap();
        let texel: Vec<_> = dispatch(first, &binary, &view).1.into_iter().map(f32::from_bits).collect();
        assert_eq!((texel[0], texel[1], texel[3]), (52.0 / 255.0, 0.0, 1.0));
        assert!((texel[2] - 0.0168).abs() < 1e-4, "{texel:?}");
        assert_eq!(dispatch(scene(target), &binary, &View { address: 0, ..view }).1, [0; 4]);
    }
}

#[test]
fn a_storage_buffer_starts_at_any_word_and_ends_with_its_last_whole_one() {
    let stores = ["xxxx", "yyyy", "zzzz"].map(|at| format!("STORE BUFFER[0].x, IMM[0].{at}, IMM[0].wwww\n"));
    let text = kernel(&format!("IMM[0] UINT32 {{0, 8, 16, 7}}\n{}", stores.concat()));
    for target in DISPATCHING {
        let mut scene = scene(target);
        let start = scene.map("a buffer", &[0; 6], Permission::ReadWrite).address;
        bind(
            &mut scene,
            0,
            &View { kind: ResourceKind::StorageBuffer, address: start + 4, bytes: 19, ..View::default() },
        );
        scene.launch(&[&compile(target, &text)], Work { groups: [1; 3], ..Work::default() }).unwrap();
        assert_eq!(scene.machine.memory.read_words(start, 6).unwrap(), [0, 7, 0, 7, 0, 0], "{target}");
    }
}

#[test]
fn what_a_chip_lacks_is_refused_by_name() {
    use {ResourceKind::*, Target::*, vk_format::*};
    let view = |kind, format| View { address: 1 << 20, bytes: 1 << 20, ..plane(kind, format) };
    for (target, view, cause) in [
        (A330, view(StorageBuffer, 0), "no storage buffers"),
        (A330, view(VertexBuffer, R32_UINT), "cannot bound a vertex buffer"),
        (A420, View { address: 1 << 32, ..view(UniformBuffer, 0) }, "beyond the chip's 32 or 49 bits"),
        (A420, View { samples: 2, ..view(Texture, R8_UNORM) }, "samples in a texel"),
        (A530, view(StorageImage, B8G8R8A8_UNORM), "cannot store to this format"),
        (A630, view(Texture, R32G32B32_UINT), "only in buffers"),
        (A630, view(VertexBuffer, R5G6B5_UNORM_PACK16), "no vertex attributes of this format"),
        (A630, View { address: 32, ..view(UniformBuffer, 0) }, "not aligned"),
        (A630, View { row_pitch: 96, ..view(Texture, R8_UNORM) }, "row pitch"),
        (A630, View { stride: 4096, ..view(VertexBuffer, R8_UNORM) }, "the stride of a vertex buffer"),
        (A630, View { bytes: 1 << 30, ..view(StorageBuffer, 0) }, "bytes in a storage buffer"),
    ] {
        let error = kshade::describe(target, &view, &mut Descriptor::default()).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
}
