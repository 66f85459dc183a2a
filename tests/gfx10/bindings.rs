//! Descriptors where a binding map puts them.

use super::*;
use kshade::api::{Binding, Place, ResourceKind, SupplyKind};
use kshade::internals::arena::Subject;

fn adder() -> String {
    per_lane(1, "UADD TEMP[1].x, TEMP[1].x, CONST[0][1].y")
}

fn map(uniforms: (Place, u32, u32), storage: (Place, u32, u32)) -> [Binding; 2] {
    [(ResourceKind::UniformBuffer, uniforms), (ResourceKind::StorageBuffer, storage)]
        .map(|(kind, (place, table, offset))| Binding { kind, place, table, offset, ..Binding::default() })
}

fn compile_with(bindings: &[Binding]) -> Result<Binary, kshade::Error> {
    kshade::host::compile(&Request { bindings: Some(bindings), ..request(&adder()) })
}

fn assert_adds(binary: &Binary) {
    let run = serde_json::from_value(turns(&[0, 0, 0, 0, 0, 40], &[2], &[42])).unwrap();
    let outcome = kshade::internals::sim::run(binary, &run).unwrap();
    run.expect.check(&outcome).unwrap();
}

#[test]
fn descriptors_may_be_in_any_table_at_any_offset() {
    let binary = compile_with(&map((Place::Table, 7, 2 << 20), (Place::Table, 2, 20))).unwrap();
    let tables = binary.result.supplies.iter().filter(|supply| supply.kind == SupplyKind::TableAddress);
    assert_eq!(tables.map(|supply| supply.index).sum::<u32>(), 7 + 2);
    assert_adds(&binary);
}

#[test]
fn descriptors_in_user_registers_need_no_load() {
    let binary = compile_with(&map((Place::UserRegisters, 0, 8), (Place::UserRegisters, 0, 0))).unwrap();
    assert_eq!(count(&listing_of(&binary), "s_load"), 0);
    assert_adds(&binary);
}

#[test]
fn neighbouring_descriptors_share_a_load() {
    let loads = |offset| {
        let binary = compile_with(&map((Place::Table, 0, offset), (Place::Table, 0, 16))).unwrap();
        assert_adds(&binary);
        count(&listing_of(&binary), "s_load")
    };
    assert_eq!([0, 32, 48].map(loads), [1, 1, 2]);
}

#[test]
fn a_bad_map_names_the_binding() {
    let fine = (Place::Table, 0, 0);
    let places = [(Place::Slot, 0, 0), (Place::Table, 8, 0), (Place::Table, 0, 2), (Place::Table, 0, u32::MAX - 3)];
    let registers = [2, 16, u32::MAX - 3].map(|offset| (Place::UserRegisters, 0, offset));
    let overlapping = map((Place::UserRegisters, 0, 4), (Place::UserRegisters, 0, 4)).to_vec();
    let maps = places.into_iter().chain(registers).map(|bad| map(bad, fine).to_vec());
    for bindings in maps.chain([overlapping, map(fine, fine)[..1].to_vec()]) {
        let error = compile_with(&bindings).unwrap_err();
        assert_eq!((error.code, error.subject), (ErrorCode::InvalidRequest, Subject::Binding), "{bindings:?}");
    }
}

#[test]
fn without_a_map_no_array_makes_a_table_longer_than_the_limit() {
    const LIMIT: u32 = 256 << 10;
    const MOST_BUFFERS: u32 = LIMIT / 16;
    let compile = |count: u32, bindings: Option<&[Binding]>| {
        let body = format!(
            "%block = TypeStruct %uint [Block] [0: Offset 0]; %blocks = TypeArray %block #{count}
            %all = Variable StorageBuffer*%blocks StorageBuffer [DescriptorSet 0] [Binding 0]
            %index = Load %uint (AccessChain StorageBuffer*%uint %all #0 #0)
            Store (AccessChain StorageBuffer*%uint %all %index #0) #1"
        );
        kshade::host::compile(&Request {
            bindings,
            ..request(&shaders::module(kshade::internals::sim::case::Stage::Comp, &body))
        })
    };
    let table_bytes = |binary: Binary| {
        binary.result.resources.iter().map(|it| it.binding.offset + it.binding.count * it.binding.stride).max()
    };
    assert_eq!(table_bytes(compile(MOST_BUFFERS, None).unwrap()), Some(LIMIT));
    for count in [MOST_BUFFERS + 1, 60_000] {
        let error = compile(count, None).unwrap_err();
        assert_eq!((error.code, error.number), (ErrorCode::Limit, LIMIT));
        assert!(error.to_string().contains("a binding map lifts this limit"), "{error}");
        let map = [Binding { kind: ResourceKind::StorageBuffer, place: Place::Table, count, ..Binding::default() }];
        assert_eq!(table_bytes(compile(count, Some(&map)).unwrap()), Some(count * 16));
    }
}

#[test]
fn a_shader_may_have_hundreds_of_resources() {
    const TEXTURES: u32 = 120;
    let samples = (0..TEXTURES).map(|binding| {
        format!(
            "%texture{binding} = Variable UniformConstant*%sampled UniformConstant [DescriptorSet 0] [Binding {binding}]
            %texel{binding} = ImageSampleImplicitLod %vec4 (Load %sampled %texture{binding}) %a
            Store %out (FAdd %vec4 (Load %vec4 %out) %texel{binding});"
        )
    });
    let body =
        format!("%sampled = TypeSampledImage (TypeImage %float Dim2D 0 0 0 1 Unknown); {}", String::from_iter(samples));
    let texture = |it| json!({"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": floats([it as f32; 4])});
    let textures: serde_json::Map<_, _> = (0..TEXTURES).map(|it| (format!("0.{it}"), texture(it))).collect();
    let sum = (0..TEXTURES).sum::<u32>() as f32;
    let run = shaders::coloured(json!({"inputs": {"0": floats([0.5; 4])}, "textures": textures}), [sum; 4]);
    shaders::fragment(&body).run(run).check_on(&BOTH);
}
