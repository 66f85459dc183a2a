//! What reflection tells of a module. `scripts/check-reflection` compares it with SPIRV-Cross's on real ones.

use crate::assembler::{assemble, bytes};
use crate::shaders::*;
use kshade::api::{
    DeclaredResource, Reflection, ResourceKind, ScalarKind, Specialization, resource_flag, slot, view_type,
};
use kshade::internals::sim::case::Stage;
use kshade::{Error, ErrorCode, Request, Source, api, host};

fn reflect_source(source: Source) -> Result<Box<Reflection>, Error> {
    host::reflect(&Request { source, ..Request::default() })
}

fn reflect(stage: Stage, body: &str) -> Box<Reflection> {
    reflect_source(source(&bytes(&assemble(3, &text(stage, body))))).unwrap()
}

fn block_bytes(members: &str, decorations: &str) -> (u32, u32) {
    let body = format!(
        "%block = TypeStruct {members} [Block]; {decorations}
        %buffer = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]"
    );
    let resource = reflect(Stage::Comp, &body).resources[0];
    (resource.bytes, resource.element_bytes)
}

#[test]
fn a_block_ends_with_whichever_member_reaches_furthest() {
    let at = |offsets: &[u32]| {
        String::from_iter(offsets.iter().enumerate().map(|(it, at)| format!("MemberDecorate %block {it} Offset {at};")))
    };
    assert_eq!(block_bytes("%vec3 %float", &at(&[16, 0])), (28, 0));
    assert_eq!(block_bytes("(TypeArray %float #4 [ArrayStride 16]) %float", &at(&[0, 4])), (64, 0));
    assert_eq!(block_bytes("(TypeArray %vec4 #4 [ArrayStride 4])", &at(&[0])), (28, 0));
    assert_eq!(block_bytes("%uint (TypeRuntimeArray %vec3 [ArrayStride 16])", &at(&[0, 16])), (16, 16));
    let matrix = format!("{} MemberDecorate %block 0 MatrixStride 16;", at(&[0]));
    assert_eq!(block_bytes("(TypeMatrix %vec3 2)", &matrix), (32, 0));
    assert_eq!(block_bytes("(TypeMatrix %vec3 2)", &(matrix + "MemberDecorate %block 0 RowMajor")), (48, 0));
}

#[test]
fn a_combined_image_and_sampler_is_both() {
    let body = "%cubes = TypeArray (TypeSampledImage (TypeImage %int DimCube 0 1 0 1 Unknown)) #5
        %all = Variable UniformConstant*%cubes UniformConstant [DescriptorSet 2] [Binding 7]";
    let sampler = DeclaredResource {
        kind: ResourceKind::Sampler,
        set: 2,
        binding: 7,
        count: 5,
        flags: resource_flag::COMBINED,
        ..Default::default()
    };
    let (kind, flags) = (ResourceKind::Texture, resource_flag::COMBINED | resource_flag::INTEGER);
    let texture = DeclaredResource { kind, view_type: view_type::CUBE_ARRAY, flags, ..sampler };
    assert_eq!(*reflect(Stage::Frag, body).resources, [texture, sampler]);
}

#[test]
fn varyings_are_listed_by_vector_without_the_built_ins() {
    let body = "%transform = Variable Input*(TypeMatrix %vec3 2) Input [Location 4]
        %position = Variable Output*%vec4 Output [BuiltIn Position]
        %tag = Variable Output*%ivec2 Output [Location 9] [Component 2] [Flat]";
    let found = reflect(Stage::Vert, body);
    assert!(found.inputs.iter().map(|it| (it.location, it.length)).eq([(4, 3), (5, 3)]));
    let [tag] = found.outputs[..] else { panic!("{:?}", found.outputs) };
    assert_eq!((tag.location, u32::from(tag.slot), tag.component), (9, slot::GENERIC + 9, 2));
    assert_eq!((tag.length, tag.scalar, tag.bits, tag.flat), (2, ScalarKind::Signed, 32, true));

    let found = reflect(Stage::Tesc, "%each = Variable Input*(TypeArray %vec2 #32) Input [Location 1]");
    assert!(found.inputs.iter().map(|it| (it.location, it.length)).eq([(1, 2)]));
}

#[test]
fn sizes_follow_the_specialisation_and_defaults_do_not() {
    let body = "%count = SpecConstant %uint 3 [SpecId 11]; ExecutionModeId %main LocalSizeId %count #2 #1
        %block = TypeStruct (TypeArray %uint %count [ArrayStride 4]) [Block]; MemberDecorate %block 0 Offset 8
        %push = Variable PushConstant*%block PushConstant";
    let (module, specializations) = (module(Stage::Comp, body), &[Specialization { id: 11, bits: 6 }]);
    let found = reflect_source(Source { specializations, ..source(&module) }).unwrap();
    assert_eq!((found.workgroup_size, found.push_constant_offset, found.push_constant_bytes), ([6, 2, 1], 8, 32));
    let constant = found.specializations[0];
    assert_eq!((constant.id, constant.scalar, constant.default_words), (11, ScalarKind::Unsigned, [3, 0]));
}

#[test]
fn every_entry_point_is_listed_and_one_is_described() {
    let with_second = |name: &str| {
        let text = format!(
            r#"{PRELUDE}; EntryPoint Vertex %one "first"; EntryPoint GLCompute %one "{name}"
            ExecutionMode %one LocalSize 8 1 1
            %one = Function %void 0 (TypeFunction %void); entry: Return; FunctionEnd"#
        );
        bytes(&assemble(3, &text))
    };
    let module = with_second("second");
    let found = reflect_source(source(&module)).unwrap();
    let listed = found.entry_points.iter().map(|entry| (entry.name(), entry.stage));
    assert!(listed.eq([(&b"first"[..], api::Stage::Vertex), (b"second", api::Stage::Compute)]));
    assert_eq!((found.entry_point, found.workgroup_size), (0, [0; 3]));
    let found = reflect_source(Source { entry_point: b"second", ..source(&module) }).unwrap();
    assert_eq!((found.entry_point, found.workgroup_size), (1, [8, 1, 1]));

    assert!(reflect_source(source(&with_second(&"n".repeat(127)))).is_ok());
    assert_eq!(reflect_source(source(&with_second(&"n".repeat(128)))).unwrap_err().code, ErrorCode::Limit);
}

#[test]
fn a_module_that_is_cut_short_anywhere_in_its_declarations_is_refused() {
    let whole = module(Stage::Vert, &with_attributes("%float", "", "Store %out %a"));
    let verdicts =
        Vec::from_iter((4..=whole.len()).step_by(4).map(|end| reflect_source(source(&whole[..end])).is_ok()));
    assert!(verdicts.is_sorted() && !verdicts[verdicts.len() / 2] && verdicts[verdicts.len() - 1]);
}

#[test]
fn a_constant_may_be_computed_from_a_double() {
    let body = "Capability Float64; %double = TypeFloat 64; %wide = SpecConstant %double 0 0 [SpecId 3]
        %narrow = SpecConstantOp %float FConvert %wide";
    assert_eq!(reflect(Stage::Comp, body).specializations[0].id, 3);
}

/// A compile ignores the decoration there, and asks the driver for the resource.
#[test]
fn a_resource_that_is_marked_as_a_built_in_is_still_listed() {
    let body = "%block = TypeStruct %uint [Block]; MemberDecorate %block 0 Offset 0
        %pushed = Variable PushConstant*%block PushConstant [BuiltIn LocalInvocationIndex]
        %buffer = Variable Uniform*%block Uniform [DescriptorSet 0] [Binding 2] [BuiltIn LocalInvocationIndex]";
    let found = reflect(Stage::Comp, body);
    assert_eq!(found.push_constant_bytes, 4);
    assert!(found.resources.iter().map(|it| (it.kind, it.binding)).eq([(ResourceKind::UniformBuffer, 2)]));
}

/// A driver would be told of fewer bytes than the shader reads.
#[test]
fn a_runtime_array_may_only_end_a_buffer() {
    let cause = |members: &str, class: &str| {
        let body = format!(
            "%open = TypeRuntimeArray %uint [ArrayStride 4]; %block = TypeStruct {members} [Block]
            %it = Variable {class}*%block {class}"
        );
        let module = bytes(&assemble(3, &text(Stage::Comp, &body)));
        reflect_source(source(&module)).err().map(|error| error.cause)
    };
    assert_eq!(cause("%uint %open", "Uniform"), None);
    assert_eq!(cause("%uint %open", "PushConstant"), Some("push constants have no fixed size"));
    for members in ["%open %uint", "(TypeStruct %open)", "(TypeArray %open #2)", "(TypeRuntimeArray %open)"] {
        assert_eq!(cause(members, "Uniform"), Some("a member has no size, and is no runtime array at the end"));
    }
}
