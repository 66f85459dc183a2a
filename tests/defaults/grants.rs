//! No number in a result goes past what the request grants, and the number in a refusal is enough.

use crate::shaders::*;
use crate::{chips, request};
use kshade::api::{Binding, Grants, ResourceKind, SupplyKind};
use kshade::internals::sim::case::Stage;
use kshade::{ErrorCode, Grant, Request, host};

/// A vertex shader that reads element `index` of an array of `length` words in a block of `class`.
fn reads_block(class: &str, length: u32, index: &str) -> Vec<u8> {
    let stride = if class == "Uniform" { 16 } else { 4 };
    let body = format!(
        "%block = TypeStruct (TypeArray %uint #{length} [ArrayStride {stride}]) [Block] [0: Offset 0]
        %data = Variable {class}*%block {class} [DescriptorSet 0] [Binding 0]
        %read = Load %uint (AccessChain {class}*%uint %data #0 {index}); Store %out (CompositeConstruct %uvec4 %read %x %x %x)"
    );
    module(Stage::Vert, &with_attributes("%uint", "", &body))
}

#[test]
fn push_constants_past_the_grant_are_refused() {
    for (target, index) in chips().flat_map(|target| [(target, "#99"), (target, "%x")]) {
        let module = reads_block("PushConstant", 100, index);
        let mut request = request(target, &module);
        let error = host::compile(&request).unwrap_err();
        assert_eq!((error.code, error.grant, error.number), (ErrorCode::NotGranted, Grant::PushConstantBytes, 400));
        request.grants.push_constant_bytes = error.number;
        assert_eq!(host::compile(&request).unwrap().result.summary.push_constant_bytes, 400, "{target}");
    }
}

#[test]
fn a_result_asks_for_no_push_constant_outside_the_block() {
    for (target, index) in chips().flat_map(|target| [(target, "#4"), (target, "%x"), (target, "#77")]) {
        let result = host::compile(&request(target, &reads_block("PushConstant", 5, index))).unwrap().result;
        let supplied = result.supplies.iter().filter(|supply| supply.kind == SupplyKind::PushConstants);
        let bound = result.resources.iter().filter(|resource| resource.binding.kind == ResourceKind::PushConstants);
        let ends = supplied.map(|supply| 4 * (supply.index + supply.words)).chain(bound.map(|resource| resource.bytes));
        assert_eq!((ends.max(), result.summary.push_constant_bytes), (Some(20), 20), "{target}, {index}");
    }
}

#[test]
fn a_result_tells_the_bytes_that_a_uniform_buffer_must_have() {
    for (index, bytes) in [("#2", 36), ("%x", 7 * 16 + 4), ("(BitwiseAnd %uint %x #3)", 52)] {
        for target in chips() {
            let result = host::compile(&request(target, &reads_block("Uniform", 8, index))).unwrap().result;
            let buffer = result.resources.iter().find(|resource| resource.binding.kind == ResourceKind::UniformBuffer);
            assert_eq!(buffer.unwrap().bytes, bytes, "{target}, {index}");
        }
    }
}

/// Keeps `vectors` temporaries live at once, beside an indexed array of `length`.
fn hungry(vectors: u32, length: u32) -> String {
    let each = |line: &dyn Fn(u32) -> String| (length..length + vectors).map(line).collect::<String>();
    let fill = each(&|number| format!("MAD TEMP[{number}], TEMP[{}], IN[0], IN[0].yzwx;", number - 1));
    let mix = each(&|number| format!("MAD TEMP[{number}], TEMP[{number}], TEMP[{length}].wxyz, IN[0];"));
    let sum = each(&|number| format!("ADD OUT[0], OUT[0], TEMP[{number}];"));
    let (last, count) = (length - 1, length + vectors);
    format!(
        "VERT; DCL IN[0]; DCL OUT[0], POSITION; DCL TEMP[0..{last}], ARRAY(1); DCL TEMP[{length}..{count}]; DCL ADDR[0]
         UARL ADDR[0], IN[0]; MOV TEMP[ADDR[0].x](1), IN[0]; {fill}
         BGNLOOP; BREAKC TEMP[{length}].x; {mix} ENDLOOP; MOV OUT[0], TEMP[ADDR[0].y](1); {sum} END"
    )
    .replace(';', "\n")
}

#[test]
fn the_number_of_a_refusal_suffices() {
    let mut refusals = 0;
    for (vectors, length) in [(6, 8), (14, 20), (34, 6), (40, 24)] {
        let text = hungry(vectors, length);
        for (target, (registers, scratch_bytes)) in
            chips().flat_map(|target| [(0, 0), (0, 4), (3, 0), (3, u32::MAX), (24, 0), (24, 16)].map(|it| (target, it)))
        {
            let grants = Grants { registers, scratch_bytes, ..Grants::default() };
            let (mut request, mut raised) = (Request { grants, ..request(target, text.as_bytes()) }, Vec::new());
            while let Some(error) = host::compile(&request).err().filter(|error| error.code == ErrorCode::NotGranted) {
                assert!(!raised.contains(&error.grant), "{target}, {vectors}, {grants:?}: {error}, again");
                raised.push(error.grant);
                match error.grant {
                    Grant::Registers => request.grants.registers = error.number,
                    _ => request.grants.scratch_bytes = error.number,
                }
            }
            refusals += raised.len();
            match host::compile(&request) {
                Ok(binary) => assert!(binary.result.summary.scratch_stride <= request.grants.scratch_bytes),
                Err(error) => assert!(raised.is_empty() && error.code == ErrorCode::Limit, "{target}: {error}"),
            }
        }
    }
    assert!(refusals >= 10 * chips().count(), "{refusals}");
}

#[test]
fn a_map_that_lacks_a_resource_is_told_its_kind() {
    let text = "FRAG\nDCL OUT[0], COLOR\nDCL SAMP[0]\nIMM FLT32 {0.5}\nTEX OUT[0], IMM[0].x, SAMP[0], 2D\nEND";
    for (present, missing) in [(ResourceKind::Texture, "a sampler"), (ResourceKind::Sampler, "a texture")] {
        let map = [Binding { kind: present, ..Binding::default() }];
        let request = Request { bindings: Some(&map), ..request(chips().next().unwrap(), text.as_bytes()) };
        let error = host::compile(&request).unwrap_err();
        assert!(error.cause.ends_with(missing), "{error}");
    }
}
