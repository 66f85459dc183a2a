//! The launch contract of `docs/nv50.md`, on results that are filled in by hand.

use kshade::api::*;
use kshade::internals::arena::{Context, List};
use kshade::internals::sim::case::{Image, Outcome, Run};
use kshade::internals::sim::nv50::methods::{compute::*, graphics::*};
use kshade::internals::sim::nv50::{self, Chip, Gpu, ProgramKind};

use crate::{POISON, assemble, assert_fails};

fn list<T: Copy + Default, const N: usize>(items: impl IntoIterator<Item = T>) -> List<T, N> {
    let (cx, mut list) = (Context::new(&mut [], 1, None), List::default());
    items.into_iter().for_each(|item| assert!(list.push(&cx, "table", item).is_ok()));
    list
}

fn supply(kind: SupplyKind, index: u32, words: u32, place: SupplyPlace, offset: u32) -> Supply {
    Supply { kind, index, words, place, offset, ..Supply::default() }
}

fn resource(kind: ResourceKind, binding: u32, slot: u32) -> Resource {
    let binding = Binding { kind, binding, count: 1, place: Place::Slot, offset: slot, ..Binding::default() };
    Resource { binding, read: true, written: true, bytes: 4, ..Resource::default() }
}

fn varying(slot: u32, components: u8, source_index: u8, place: u32) -> Varying {
    Varying { slot: slot as u8, components, source_index, place, ..Varying::default() }
}

struct Shader {
    compiled: Compiled,
    output: Vec<u8>,
}

impl Shader {
    /// The code is followed by one literal, 0x100, and the relocations.
    fn new(stage: Stage, listing: &str, relocations: &[u32], methods: &[(u32, u32)], supplies: &[Supply]) -> Shader {
        let (kind, space, start, allocation) = match stage {
            Stage::Vertex => (ProgramKind::Vertex, RegisterSpace::Method3d, VP_START_ID, VP_REG_ALLOC_TEMP),
            Stage::Fragment => (ProgramKind::Fragment, RegisterSpace::Method3d, FP_START_ID, FP_REG_ALLOC_TEMP),
            _ => (ProgramKind::Compute, RegisterSpace::MethodCompute, CP_START_ID, CP_REG_ALLOC_TEMP),
        };
        let mut output = assemble(kind, listing);
        let code_bytes = output.len() as u32;
        output.extend([0x100].iter().chain(relocations).flat_map(|word| word.to_le_bytes()));
        let summary = Summary {
            target: Target::Nva3,
            stage,
            code_bytes,
            constants_offset: code_bytes,
            constants_bytes: 4,
            relocations_offset: code_bytes + 4,
            relocation_count: relocations.len() as u32,
            registers: 8,
            ..Summary::default()
        };
        let writes = methods.iter().copied().chain([(allocation, 8)]);
        let address = supply(SupplyKind::CodeAddress, 0, 1, SupplyPlace::Register, start);
        let compiled = Compiled {
            summary,
            registers: list(writes.map(|(offset, value)| RegisterWrite { space, offset, mask: !0, value })),
            supplies: list(supplies.iter().copied().chain([address])),
            ..Compiled::default()
        };
        Shader { compiled, output }
    }

    fn run(&self, run: &Run) -> anyhow::Result<Outcome> {
        nv50::run(&self.compiled, &self.output, run, POISON)
    }
}

#[test]
fn a_vertex_shader_is_relocated_and_supplied() {
    let listing = "
        10000001 0423c780  mov b32 $r0 a[0x0]
        21000001 04000780  add b32 $r0 $r0 c0[0x0]
        21000001 04004780  add b32 $r0 $r0 c0[0x4]
        21000001 04800788  add b32 o[0x0] $r0 c2[0x0]
        10000205 0423c788  mov b32 o[0x4] a[0x4]
        10000409 0423c788  mov b32 o[0x8] a[0x8]
        10008003 00000780  bra 0x40
        90000003 00000000  trap
        f0000001 e0000781  exit nop";
    let methods =
        [(VP_ATTR_EN, 0x2000), (VP_ATTR_EN + 4, 0), (VP_GP_BUILTIN_ATTR_EN, 0x1011), (VP_REG_ALLOC_RESULT, 3)];
    let supplies = [
        supply(SupplyKind::Literals, 0, 1, SupplyPlace::Constant, 0),
        supply(SupplyKind::PushConstants, 1, 1, SupplyPlace::Constant, 1),
    ];
    let mut shader = Shader::new(Stage::Vertex, listing, &[0x30], &methods, &supplies);
    shader.compiled.resources = list([resource(ResourceKind::UniformBuffer, 5, 2)]);
    shader.compiled.inputs = list([varying(3, 0b10, 3, 0)]);
    shader.compiled.outputs = list([varying(slot::POINT_SIZE, 1, 255, 0), varying(7, 0b1010, 7, 1)]);
    let run = r#"{"inputs": {"3": [0, 1, 0, 0]}, "push": [0, 32], "buffers": {"0.5": [4096]},
        "builtins": {"VertexIndex": [9], "BaseVertex": [4], "InstanceIndex": [6], "BaseInstance": [1]}}"#;
    let run: Run = serde_json::from_str(run).unwrap();

    let outcome = shader.run(&run).unwrap();
    assert_eq!(outcome.builtins["PointSize"], [Some(0x1121)]);
    assert_eq!(outcome.outputs[&7], [None, Some(9), None, Some(5)]);

    shader.compiled.summary.relocation_count = 0;
    assert_fails(shader.run(&run), "no instruction starts at address 0x40");
    shader.compiled.summary.registers = 7;
    assert_fails(shader.run(&run), "fewer reported");
    (shader.compiled.summary.registers, shader.compiled.summary.scratch_stride) = (8, 16);
    assert_fails(shader.run(&run), "l[] takes 0 bytes, but 16 are reported");
}

#[test]
fn a_fragment_shader_leaves_its_results_where_the_methods_say() {
    let listing = "
        80000011 00000780  interp $r4 v[0x0]
        8001000d 00000780  interp $r3 v[0x4]
        9000060d 00000780  rcp f32 $r3 $r3
        80020601 00020780  interp $r0 v[0x8] $r3
        80030005 00040781  exit interp $r1 flat v[0xc]";
    let shader = |control| {
        let layout = [(FP_INTERPOLANT_CTRL, 0x0901_0402), (NOPERSPECTIVE_BITMAP, 0), (FP_RESULT_COUNT, 5)];
        let methods = [&layout[..], &[(FP_CONTROL, control), (FP_CTRL_UNK196C, 0x11)]].concat();
        let mut shader = Shader::new(Stage::Fragment, listing, &[], &methods, &[]);
        shader.compiled.inputs =
            list([varying(slot::POSITION, 0b1001, 255, 0), varying(0, 1, 0, 3), varying(2, 0b100, 2, 2)]);
        shader.compiled.outputs = list([varying(slot::COLOR_TARGET, 0b11, 0, 0), varying(slot::DEPTH, 1, 255, 4)]);
        shader
    };
    let mut run =
        Run { inputs: [(0, vec![7, 0, 0, 0]), (2, vec![0, 0, 0.7f32.to_bits(), 0])].into(), ..Run::default() };
    run.builtins.insert("FragCoord".into(), [3.5, 1.5, 0.0, 0.3].map(f32::to_bits).to_vec());

    let outcome = shader(1 << 8).run(&run).unwrap();
    assert_eq!(outcome.outputs[&0], [Some(0.7f32.to_bits()), Some(7)]);
    assert_eq!(outcome.builtins["FragDepth"], [Some(3.5f32.to_bits())]);
    assert_fails(shader(0).run(&run), "do not take output slot");
}

#[test]
fn each_layer_of_a_grid_is_a_launch() {
    // Layer z writes the buffer's size and the image's height into texel (0, z).
    let listing = "
        3010c809 c4300780  shl b32 $r2 b32 s[0x10] 0x10
        10000001 2400c780  ld $r0 b32 c0[0x0]
        10000405 2400c780  ld $r1 b32 c0[0x8]
        d0040401 a0800781  exit st b64 g4[$r2] $r0d";
    let block = [(BLOCKDIM_XY, 0x1_0001), (BLOCKDIM_Z, 1), (BLOCK_ALLOC, 1), (BLOCKDIM_LATCH, 1)];
    let methods = [&block[..], &[(SHARED_SIZE, 64), (USER_PARAM_COUNT, 1 << 8)]].concat();
    let supplies = [
        supply(SupplyKind::GroupLayer, 0, 1, SupplyPlace::Register, USER_PARAM),
        supply(SupplyKind::BufferSize, 0, 1, SupplyPlace::Constant, 0),
        supply(SupplyKind::ImageSize, 1, 3, SupplyPlace::Constant, 1),
    ];
    let mut shader = Shader::new(Stage::Compute, listing, &[], &methods, &supplies);
    shader.compiled.resources =
        list([resource(ResourceKind::StorageBuffer, 1, 0), resource(ResourceKind::StorageImage, 2, 4)]);
    let run = Run {
        groups: Some([1, 1, 2]),
        buffers: [("BUFFER[1]".into(), vec![5; 3])].into(),
        images: [("0.2".into(), Image { size: [1, 2, 1], texels: vec![0; 8], ..Image::default() })].into(),
        ..Run::default()
    };

    let outcome = shader.run(&run).unwrap();
    assert_eq!(outcome.images["0.2"], [12, 2, 0, 0, 12, 2, 0, 0]);
    assert_eq!(outcome.buffers["BUFFER[1]"], [5; 3]);

    shader.compiled.resources[1].written = false;
    assert_fails(shader.run(&run), "not reported as written");
    shader.compiled.resources[0].binding.offset = 4;
    assert_fails(shader.run(&run), "two resources have g4");
}

#[test]
fn the_result_map_picks_words_and_constants() {
    let mut gpu = Gpu::new(Chip::G80, &[], 0, POISON);
    gpu.methods.write(VP_RESULT_MAP_SIZE, 4);
    gpu.methods.write(VP_RESULT_MAP, 0x4140_0001);
    assert_eq!(gpu.map_results(&[Some(7), Some(8)]).unwrap(), [8, 7, 0, 1f32.to_bits()]);
    assert_fails(gpu.map_results(&[None, Some(8)]), "mapped but not written");
}
