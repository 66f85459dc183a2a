//! What a pipeline's formats, divisors, variable counts and YCbCr conversions do to the code.

use kshade::api::{
    Attribute, Binding, Bound, ImageLayout, PipelineState, Place, Range, ResourceKind, Sampler, State, VARIABLE_COUNT,
    View, Work, YcbcrConversion, shader_flag, slot, state_flag, view_type, vk_format, ycbcr_flag, ycbcr_model,
};
use kshade::host::{self, Binary};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::memory::Permission;
use kshade::{Error, Request, Target};

use crate::{request, targets};

const POISON: u32 = 0x7fed_bad5;

fn with_draws() -> impl Iterator<Item = Target> {
    targets().filter(|target| !matches!(target, Target::A330 | Target::A420 | Target::A530))
}

fn compile(target: Target, text: &str, pipeline: &PipelineState) -> Result<Binary, Error> {
    host::compile(&Request { pipeline: Some(pipeline), ..request(target, text.as_bytes()) })
}

/// Each instance's position is its element of attribute 0.
fn positions(
    target: Target,
    attribute: Attribute,
    bytes: Vec<u8>,
    [offset, stride]: [u32; 2],
    work: Work,
) -> Vec<[u32; 4]> {
    let (mut pipeline, mut scene) = (PipelineState::default(), Scene::new(target, POISON));
    pipeline.attributes[0] = attribute;
    let binary = compile(target, "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nMOV OUT[0], IN[0]\nEND", &pipeline).unwrap();
    let length = bytes.len() as u64 - u64::from(offset);
    let address = scene.machine.memory.map("the attribute", bytes, Permission::Read) + u64::from(offset);
    let (kind, format) = (ResourceKind::VertexBuffer, attribute.format);
    let descriptor = scene.describe(&View { kind, format, address, bytes: length, stride, ..View::default() }).unwrap();
    scene.resources.push(Bound { descriptor, ..Bound::default() });
    let trace = scene.launch(&[&binary], work).unwrap_or_else(|error| panic!("{target}: {error:#}"));
    trace.vertices.iter().map(|vertex| vertex.position.map(Option::unwrap)).collect()
}

#[test]
fn instances_share_an_element_by_their_divisor() {
    for (target, divisor) in with_draws().flat_map(|it| [1, 2, 3, 7, u32::MAX].map(|divisor| (it, divisor))) {
        let attribute = Attribute { format: vk_format::R8_UINT, divisor, ..Attribute::default() };
        let work = Work { count: 1, instances: 16, first_instance: 5, ..Work::default() };
        let read: Vec<_> =
            positions(target, attribute, (100..130).collect(), [0, 1], work).iter().map(|it| it[0]).collect();
        assert_eq!(read, Vec::from_iter((0..16).map(|instance| 105 + instance / divisor)), "{target}, by {divisor}");
    }
}

#[test]
fn an_attribute_needs_only_the_alignment_of_its_channels() {
    for target in with_draws() {
        let attribute = Attribute { format: vk_format::R8G8B8A8_UINT, alignment: 1, ..Attribute::default() };
        let work = Work { count: 2, instances: 1, ..Work::default() };
        assert_eq!(
            positions(target, attribute, (0..10).collect(), [1, 5], work),
            [[1, 2, 3, 4], [6, 7, 8, 9]],
            "{target}"
        );

        let mut pipeline = PipelineState::default();
        pipeline.attributes[3] = Attribute { format: vk_format::R32_SFLOAT, alignment: 2, ..Attribute::default() };
        assert!(compile(target, "VERT\nEND", &pipeline).unwrap_err().cause.contains("size of a channel"));
    }
}

#[test]
fn what_no_target_stores_is_not_computed() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], LINEAR\nDCL OUT[0], COLOR\nDCL OUT[1], COLOR[1]\nDCL OUT[2], COLOR[2]\n\
        MOV OUT[0], IN[0]\nMUL OUT[1], IN[0], IN[0]\nADD OUT[2], IN[0], IN[0]\nEND";
    let written = |target, formats: [u32; 3], alpha_to_coverage| {
        let mut pipeline = PipelineState { has_color_formats: 1, alpha_to_coverage, ..PipelineState::default() };
        pipeline.color_formats[..3].copy_from_slice(&formats);
        let outputs = compile(target, text, &pipeline).unwrap().result.outputs;
        Vec::from_iter(outputs.iter().map(|it| (u32::from(it.slot) - slot::COLOR_TARGET, it.components)))
    };
    for target in targets() {
        let unknown = 1_000_340_000;
        // Adreno takes a colour whole, with zeros for the rest.
        let [pair, alpha] = if crate::common::ADRENO.contains(&target) { [0b1111; 2] } else { [0b1011, 0b1000] };
        assert_eq!(written(target, [vk_format::R16G16_SFLOAT, 0, unknown], 0), [(0, pair), (2, 0b1111)], "{target}");
        assert_eq!(written(target, [0, vk_format::B8G8R8A8_SRGB, 0], 1), [(0, alpha), (1, 0b1111)], "{target}");
        assert_eq!(written(target, [0; 3], 0), [], "{target}");
    }
}

#[test]
fn a_format_decides_whether_halves_are_exported() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], LINEAR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND";
    let by_mask = |half_color_targets| {
        let state = State { half_color_targets, ..State::default() };
        host::compile(&Request { state, ..request(Target::Gfx1030, text.as_bytes()) }).unwrap().output
    };
    assert_ne!(by_mask(0), by_mask(1));
    let formats = [
        (vk_format::R8G8B8A8_SRGB, 1),
        (vk_format::R16G16B16A16_SFLOAT, 1),
        (vk_format::R16G16B16A16_UNORM, 0),
        (vk_format::R8G8B8A8_UINT, 0),
        (vk_format::R32G32B32A32_SFLOAT, 0),
    ];
    for (format, mask) in formats {
        let pipeline = PipelineState { has_color_formats: 1, color_formats: [format; 8], ..PipelineState::default() };
        assert_eq!(compile(Target::Gfx1030, text, &pipeline).unwrap().output, by_mask(mask), "format {format}");
    }
}

#[test]
fn forced_sample_shading_is_as_if_the_source_asked() {
    let text = |place| format!("FRAG\nDCL IN[0], GENERIC[0], LINEAR{place}\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND");
    for target in with_draws().filter(|&target| target != Target::Nv50) {
        let [forced, asked] = [("", state_flag::SAMPLE_SHADING), (", SAMPLE", 0)].map(|(place, flags)| {
            let (state, text) = (State { samples: 4, flags, ..State::default() }, text(place));
            host::compile(&Request { state, ..request(target, text.as_bytes()) }).unwrap()
        });
        assert_ne!(forced.result.summary.flags & shader_flag::PER_SAMPLE, 0);
        assert_eq!((forced.output, forced.result.registers), (asked.output, asked.result.registers), "{target}");
    }
}

#[test]
fn an_index_stays_within_the_count_that_a_launch_binds() {
    let text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nPROPERTY CS_FIXED_BLOCK_HEIGHT 1\nPROPERTY CS_FIXED_BLOCK_DEPTH 1\n\
        DCL SV[0], BLOCK_ID\nDCL BUFFER[0..7]\nDCL ADDR[0]\nIMM[0] UINT32 {0, 1, 0, 0}\nUARL ADDR[0].x, SV[0].xxxx\n\
        ATOMUADD ADDR[0].y, BUFFER[ADDR[0].x], IMM[0].xxxx, IMM[0].yyyy\nEND";
    let map = [Binding { kind: ResourceKind::StorageBuffer, count: VARIABLE_COUNT, ..Binding::default() }];
    let binary = host::compile(&Request { bindings: Some(&map), ..request(Target::Gfx1030, text.as_bytes()) }).unwrap();
    let mut scene = Scene::new(Target::Gfx1030, POISON);
    let buffers = [0, 1, 2].map(|element| {
        let Range { address, bytes } = scene.map("a counter", &[0], Permission::ReadWrite);
        let descriptor = scene.describe(&View { kind: map[0].kind, address, bytes, ..View::default() }).unwrap();
        scene.resources.push(Bound { element, descriptor, ..Bound::default() });
        address
    });
    scene.launch(&[&binary], Work { groups: [8, 1, 1], ..Work::default() }).unwrap();
    assert_eq!(buffers.map(|address| scene.machine.memory.read_words(address, 1).unwrap()[0]), [1, 1, 6]);

    let slots = [Binding { place: Place::Slot, ..map[0] }];
    let refusal = host::compile(&Request { bindings: Some(&slots), ..request(Target::Nva3, text.as_bytes()) });
    assert!(refusal.is_err());
}

/// Samples at (0.45, 0.25) an image whose planes have these formats, and one row of these bytes.
fn sample_planes(target: Target, conversion: YcbcrConversion, planes: &[(u32, &[u8])]) -> [f32; 4] {
    let text = "VERT\nDCL OUT[0], POSITION\nDCL SAMP[0]\nDCL SVIEW[0], 2D, FLOAT\nIMM[0] FLT32 {0.45, 0.25, 0, 0}\n\
        TXL OUT[0], IMM[0], SAMP[0], 2D\nEND";
    let (mut pipeline, mut scene) = (PipelineState::default(), Scene::new(target, POISON));
    pipeline.conversions[1] = YcbcrConversion { planes: planes.len() as u32, ..conversion };
    let binary = compile(target, text, &pipeline).unwrap();
    for (element, &(format, row)) in (0..).zip(planes) {
        let size = [if element == 0 { 4 } else { 2 }, 1, 1];
        let view = View { kind: ResourceKind::Texture, view_type: view_type::PLANE, format, size, ..View::default() };
        let mut layout = ImageLayout::default();
        kshade::lay_out_image(target, &view, &mut layout).unwrap();
        let address = scene.machine.memory.map("a plane", vec![0; layout.bytes as usize], Permission::Read);
        scene.machine.memory.upload(address, row).unwrap();
        let descriptor = scene.describe(&View { address, bytes: layout.bytes, ..view }).unwrap();
        scene.resources.push(Bound { element, descriptor, ..Bound::default() });
    }
    let mut sampler = Bound::default();
    kshade::describe_sampler(target, &Sampler::default(), &mut sampler.descriptor).unwrap();
    scene.resources.push(sampler);
    let trace = scene.launch(&[&binary], Work { count: 1, instances: 1, ..Work::default() }).unwrap();
    trace.vertices[0].position.map(|word| f32::from_bits(word.unwrap()))
}

/// The codes are those of the colour bars of ITU-R BT.601 and BT.709, and of JFIF.
#[test]
fn planes_are_sampled_as_one_image() {
    use vk_format::{R8_UNORM, R8G8_UNORM, R16_UNORM, R16G16_UNORM};
    use ycbcr_flag::*;
    let of = |model, bits, flags| YcbcrConversion { model, bits, flags, ..YcbcrConversion::default() };
    let ten_bits = |codes: &[u16]| Vec::from_iter(codes.iter().flat_map(|code| (code << 6).to_le_bytes()));
    let (luma, chroma) = (ten_bits(&[0, 691, 0, 0]), ten_bits(&[167, 105, 0, 0]));
    type Planes<'p> = &'p [(u32, &'p [u8])];
    let rows: [(_, Planes, _); 5] = [
        (
            of(ycbcr_model::BT601, 8, NARROW_RANGE),
            &[(R8_UNORM, &[0, 81, 0, 0]), (R8G8_UNORM, &[90, 240, 0, 0])],
            [1., 0., 0.],
        ),
        (
            of(ycbcr_model::BT709, 0, NARROW_RANGE | CR_FIRST),
            &[(R8_UNORM, &[0, 32, 0, 0]), (R8G8_UNORM, &[118, 240, 0, 0])],
            [0., 0., 1.],
        ),
        (
            of(ycbcr_model::BT601, 8, COSITED_X),
            &[(R8_UNORM, &[0, 150, 0, 0]), (R8_UNORM, &[0, 44]), (R8_UNORM, &[0, 21])],
            [0., 1., 0.],
        ),
        (of(ycbcr_model::BT709, 10, NARROW_RANGE), &[(R16_UNORM, &luma), (R16G16_UNORM, &chroma)], [0., 1., 0.]),
        (
            of(ycbcr_model::RGB_IDENTITY, 8, 0),
            &[(R8_UNORM, &[0, 51, 0, 0]), (R8G8_UNORM, &[102, 255, 0, 0])],
            [1., 0.2, 0.4],
        ),
    ];
    for (target, (conversion, planes, [red, green, blue])) in with_draws().flat_map(|it| rows.map(|row| (it, row))) {
        let color = sample_planes(target, conversion, planes);
        let is_close = color.iter().zip([red, green, blue, 1.0]).all(|(got, want)| (got - want).abs() < 0.01);
        assert!(is_close, "{target}, {conversion:?}: {color:?}");
    }
}
