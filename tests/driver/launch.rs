//! What a launch refuses, on every chip, and that it then leaves no stream.

use kshade::api::{
    Bound, Descriptor, ImageLayout, Launch, Range, ResourceKind, Sampler, Stage, Stream, Uploaded, View, Work, Written,
    launch_step, topology, view_type, vk_format,
};
use kshade::host::{self, Binary};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::memory::Permission;
use kshade::{Error, ErrorCode, Linkage, Subject, Target};

use crate::{record, request, targets};

const DATA_ADDRESS: u64 = 0x10_0000;
const UNTOUCHED: u32 = 0xa5a5_a5a5;

fn with_compute() -> impl Iterator<Item = Target> {
    targets().filter(|&target| target != Target::A330)
}

fn with_draws() -> impl Iterator<Item = Target> {
    with_compute().filter(|target| !matches!(target, Target::A420 | Target::A530))
}

/// Stores word 15 of uniform buffer 1.2 and push constant 3 in buffer 0.5.
fn copier(target: Target) -> Binary {
    let source = record(Stage::Compute, |b| {
        b.workgroup_size([1; 3]);
        let out = b.storage_buffer(0, 5, 1);
        b.store(out, b.word(0), b.load(b.uniform_buffer(1, 2, 1, 16), b.word(15)));
        b.store(out, b.word(8), b.load(b.push_constants(1, 4), b.word(3)));
    });
    host::compile(&request(target, &source)).unwrap()
}

fn bound(target: Target, kind: ResourceKind, [set, binding]: [u32; 2], Range { address, bytes }: Range) -> Bound {
    let mut bound = Bound { set, binding, ..Bound::default() };
    kshade::describe(target, &View { kind, address, bytes, ..View::default() }, &mut bound.descriptor).unwrap();
    bound
}

fn uploaded(binary: &Binary) -> Uploaded<'_> {
    Uploaded { result: &binary.result, output: &binary.output, address: 0x20_0000, linkage: None }
}

/// A launch that is in order, for a test to spoil.
struct Parts {
    resources: Vec<Bound>,
    push_constants: Vec<u8>,
    work: Work,
    room: [usize; 2],
}

impl Parts {
    fn new(target: Target) -> Self {
        let resources = vec![
            bound(target, ResourceKind::UniformBuffer, [1, 2], Range { address: 0x30_0000, bytes: 64 }),
            bound(target, ResourceKind::StorageBuffer, [0, 5], Range { address: 0x40_0000, bytes: 8 }),
        ];
        let workspace = Range { address: 0x4000_0000, bytes: 1 << 30 };
        let work = Work { workspace, groups: [1; 3], count: 3, instances: 1, ..Work::default() };
        Self { resources, push_constants: vec![0; 16], work, room: [4096; 2] }
    }

    fn launch(&self, stages: &[Uploaded]) -> Result<Written, Error> {
        let launch = Launch {
            stages,
            resources: &self.resources,
            push_constants: &self.push_constants,
            feedback: &[],
            work: self.work,
        };
        let ([mut commands, mut data], mut written) =
            (self.room.map(|words| vec![UNTOUCHED; words]), Written::default());
        let mut stream = Stream { commands: &mut commands, data: &mut data, data_address: DATA_ADDRESS };
        let outcome = kshade::launch(&launch, &mut stream, &mut written);
        let rest = commands[written.command_words as usize..].iter().chain(&data[written.data_words as usize..]);
        assert!(rest.into_iter().all(|&word| word == UNTOUCHED || outcome.is_err() && word == 0), "{outcome:?}");
        assert!(outcome.is_ok() || written == Written::default());
        outcome.map(|()| written)
    }
}

#[test]
fn a_dispatch_that_lacks_something_is_refused() {
    type Spoil = fn(&mut Parts);
    let rows: [(Spoil, &str, Subject, u32); 9] = [
        (|it| _ = it.resources.remove(0), "lacks a uniform buffer", Subject::Binding, 0x1_0002),
        (|it| it.resources[1].stage = Stage::Vertex, "lacks a storage buffer", Subject::Binding, 5),
        (|it| it.resources[0].range = 60, "shorter than the shader's block", Subject::Binding, 0x1_0002),
        (|it| it.resources[1].dynamic_offset = 256, "leaves its buffer", Subject::Binding, 5),
        (|it| it.resources[1].descriptor.target = Target::A330, "another target", Subject::Binding, 5),
        (|it| _ = it.push_constants.pop(), "push constants are too short", Subject::Needed, 16),
        (|it| it.work.indirect = Range { address: 256, bytes: 8 }, "indirect buffer is too short", Subject::Needed, 12),
        (|it| it.work.groups[1] = 1 << 16, "workgroups in one dimension", Subject::Limit, 65535),
        (|it| it.work.omit = launch_step::ALL + 1, "no step", Subject::None, 0),
    ];
    for target in with_compute() {
        let binary = copier(target);
        Parts::new(target).launch(&[uploaded(&binary)]).unwrap();
        for (spoil, cause, subject, number) in rows {
            let mut parts = Parts::new(target);
            spoil(&mut parts);
            let error = parts.launch(&[uploaded(&binary)]).unwrap_err();
            assert!(error.cause.contains(cause), "{target}: {error}");
            assert_eq!((error.subject, error.number), (subject, number), "{target}: {error}");
        }
    }
}

#[test]
fn a_buffer_that_is_too_small_gets_no_stream_and_learns_its_size() {
    for target in with_compute() {
        let (binary, mut parts) = (copier(target), Parts::new(target));
        let written = parts.launch(&[uploaded(&binary)]).unwrap();
        let needed = [written.command_words, written.data_words];
        parts.room = needed.map(|words| words as usize);
        assert_eq!(parts.launch(&[uploaded(&binary)]), Ok(written));
        for (buffer, words) in needed.into_iter().enumerate().filter(|&(_, words)| words != 0) {
            for room in [0, words / 2, words - 1] {
                parts.room = needed.map(|words| words as usize);
                parts.room[buffer] = room as usize;
                let error = parts.launch(&[uploaded(&binary)]).unwrap_err();
                assert_eq!((error.code, error.number), (ErrorCode::OutputTooSmall, words), "{target}");
            }
        }
    }
}

#[test]
fn a_draw_that_lacks_something_is_refused() {
    let vertex = "VERT\nDCL IN[2]\nDCL OUT[0], POSITION\nMOV OUT[0], IN[2]\nEND";
    let fragment = "FRAG\nDCL OUT[0], COLOR\nIMM[0] FLT32 {1, 0, 0, 1}\nMOV OUT[0], IMM[0]\nEND";
    for target in with_draws() {
        let [vertex, fragment] =
            [vertex, fragment].map(|text| host::compile(&request(target, text.as_bytes())).unwrap());
        let (mut linkage, mut parts) = (Linkage::default(), Parts::new(target));
        kshade::link(&vertex.result, &fragment.result, &mut linkage).unwrap();
        let stages = [uploaded(&vertex), Uploaded { linkage: Some(&linkage), ..uploaded(&fragment) }];
        let refusal = |parts: &Parts, stages: &[Uploaded]| parts.launch(stages).unwrap_err().cause;
        assert!(refusal(&parts, &stages).contains("vertex attribute"));

        let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R8G8B8A8_UNORM);
        let view = View { kind, format, address: 0x50_0000, bytes: 12, stride: 4, ..View::default() };
        parts.resources[0] = Bound { binding: 2, ..Bound::default() };
        kshade::describe(target, &view, &mut parts.resources[0].descriptor).unwrap();
        parts.launch(&stages).unwrap();
        parts.launch(&stages[..1]).unwrap();
        assert!(refusal(&parts, &[stages[0], uploaded(&fragment)]).contains("linkage"));
        assert!(refusal(&parts, &[stages[1], stages[0]]).contains("order"));
        assert!(refusal(&parts, &[Uploaded { address: 0x20_0080, ..stages[0] }]).contains("multiple of 256"));

        let indexed = Work { index_bytes: 2, first: 2, indices: Range { address: 0x60_0000, bytes: 10 }, ..parts.work };
        parts.work = indexed;
        parts.launch(&stages).unwrap();
        parts.work = Work { first: 3, ..indexed };
        assert!(refusal(&parts, &stages).contains("index buffer is too short"));
        parts.work = Work { topology: topology::PATCH_LIST, ..indexed };
        assert!(refusal(&parts, &stages).contains("patches"));
    }
}

#[test]
fn a_dynamic_offset_moves_a_buffer_and_its_range_bounds_it() {
    for target in with_compute() {
        let mut scene = Scene::new(target, 0xdead_beef);
        let uniforms = scene.map("the uniforms", &Vec::from_iter(0..128), Permission::Read);
        let out = scene.map("the result", &[7; 80], Permission::ReadWrite);
        scene.resources = vec![
            Bound { dynamic_offset: 256, range: 4, ..bound(target, ResourceKind::StorageBuffer, [0, 5], out) },
            Bound { dynamic_offset: 256, ..bound(target, ResourceKind::UniformBuffer, [1, 2], uniforms) },
        ];
        scene.push_constants = vec![1; 16];
        scene.launch(&[&copier(target)], Work { groups: [1; 3], ..Work::default() }).unwrap();
        let words = scene.machine.memory.read_words(out.address, 80).unwrap();
        // The stray store is dropped, or lands inside.
        assert!(matches!(words[64], 79 | 0x0101_0101), "{target}: {words:?}");
        assert_eq!([&words[..64], &words[65..]].concat(), [7; 79]);
    }
}

#[test]
fn a_view_that_breaks_a_rule_gets_no_descriptor() {
    let image = View {
        kind: ResourceKind::Texture,
        format: vk_format::R8G8B8A8_UNORM,
        view_type: view_type::PLANE,
        size: [8, 8, 0],
        address: 0x10_0000,
        bytes: 1 << 20,
        ..View::default()
    };
    let rows = [
        (View { format: 1000, ..image }, "format"),
        (View { bytes: 255, ..image }, "more bytes"),
        (View { address: 0x10_0002, ..image }, "not aligned"),
        (View { levels: 5, ..image }, "more levels"),
        (View { view_type: view_type::CUBE, ..image }, "does not fit its type"),
        (View { size: [8, 1 << 20, 0], ..image }, "side"),
        (View { swizzle: [0, 7, 0, 0], ..image }, "swizzle"),
        (View { kind: ResourceKind::StorageImage, format: vk_format::R8_SRGB, ..image }, "sRGB"),
        (View { kind: ResourceKind::FactorRing, ..image }, "kind"),
        (View { address: u64::MAX - 255, ..image }, "last address"),
    ];
    for target in targets() {
        let (mut descriptor, mut layout) = (Descriptor::default(), ImageLayout::default());
        kshade::lay_out_image(target, &View { levels: 4, ..image }, &mut layout).unwrap();
        assert!(layout.offset_of(3, [0; 3], 0) + 4 <= layout.bytes && layout.offset_of(0, [7, 7, 0], 0) >= 252);
        for (view, cause) in rows {
            kshade::describe(target, &image, &mut descriptor).unwrap();
            let error = kshade::describe(target, &view, &mut descriptor).unwrap_err();
            assert!(error.cause.contains(cause), "{target}: {error}");
            assert_eq!(descriptor, Descriptor::default());
        }
        for sampler in [Sampler { min_lod: 1, ..Sampler::default() }, Sampler { compare_op: 8, ..Sampler::default() }] {
            assert!(kshade::describe_sampler(target, &sampler, &mut descriptor).is_err());
        }
    }
}
