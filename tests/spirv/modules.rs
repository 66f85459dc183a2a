//! The module as a whole: its bytes, versions, entry points, debug information and specialisation.

use crate::assembler::{assemble, bytes};
use crate::common::Shader;
use crate::shaders::*;
use kshade::api::{Specialization, Stage as EntryStage};
use kshade::internals::sim::case::Stage;
use kshade::{ErrorCode, Source};

fn listing(source: Source) -> String {
    translate(source, |shader| kshade::internals::ir::text::print(&shader.interface, &shader.program).to_string())
        .unwrap()
}

fn sum() -> String {
    text(Stage::Vert, &with_attributes("%float", "", "Store %out (ExtInst %vec4 %glsl FMax %a %b)"))
}

#[test]
fn byte_order_alignment_version_and_bound_change_nothing() {
    let words = assemble(0, &sum());
    let expected = listing(source(&bytes(&words)));
    let swapped = bytes(&Vec::from_iter(words.iter().map(|word| word.swap_bytes())));
    for padding in 0..4 {
        assert_eq!(listing(source(&[&[0; 4][..padding], &swapped].concat()[padding..])), expected);
    }
    for minor in 1..=6 {
        assert_eq!(listing(source(&bytes(&assemble(minor, &sum())))), expected);
    }
    let mut roomy = words;
    roomy[3] = 0x3f_ffff;
    let arena = |words: &[u32]| translate(source(&bytes(words)), |shader| shader.cx.arena_peak()).unwrap();
    assert_eq!(listing(source(&bytes(&roomy))), expected);
    assert!(arena(&roomy) < 16 << 10);
}

#[test]
fn debug_and_non_semantic_instructions_are_skipped() {
    let note = "ExtInst %void %notes 77 %file";
    let body = format!(
        r#"Extension "SPV_KHR_non_semantic_info"; %notes = ExtInstImport "NonSemantic.Notes"; %file = String "a.glsl"
        Source 4000 450 %file; Name %main "main"; Line %file 1 1; Nop; %n1 = {note}
        SelectionMerge %done 0; BranchConditional (IEqual %bool %x #0) %then %done
        then: Line %file 2 1; Branch %done
        done: Line %file 3 1; %p = Phi %uint #5 %then #6 %entry; NoLine; %q = Phi %uint #7 %then #8 %entry; %n2 = {note}
        Capability ExpectAssumeKHR; AssumeTrueKHR #true
        Store %out (CompositeConstruct %uvec4 %p %q (ExpectKHR %uint %x #0) #0) --- %n3 = {note}"#
    );
    on_words("", &body).run(scalars(&[0], [5, 7, 0])).run(scalars(&[1], [6, 8, 1])).check();
}

#[test]
fn decoration_groups_reach_variables_and_members() {
    let body = "Decorate %place DescriptorSet 2; Decorate %place Binding 5; %place = DecorationGroup
        Decorate %second Offset 4; %second = DecorationGroup; %block = TypeStruct %uint [Block]
        %buffer = Variable Uniform*%block Uniform; GroupDecorate %place %buffer; GroupMemberDecorate %second %block 0
        Store %out (CompositeInsert %uvec4 (Load %uint (AccessChain Uniform*%uint %buffer #0)) %a 0)";
    let mut run = scalars(&[], [22]);
    run["buffers"] = serde_json::json!({"2.5": [11, 22, 33, 44]});
    on_words("", body).run(run).check();
}

#[test]
fn the_request_chooses_among_entry_points() {
    let function =
        |name: &str| format!("%{name} = Function %void 0 (TypeFunction %void); {name}_: Return; FunctionEnd;");
    let module = |first: &str| {
        let text = format!(
            r#"{PRELUDE}; EntryPoint GLCompute %a "{first}"; EntryPoint GLCompute %b "main2"; EntryPoint Vertex %c "other"
            ExecutionMode %a LocalSize 2 1 1; ExecutionMode %b LocalSize 3 1 1; {}"#,
            ["a", "b", "c"].map(function).concat()
        );
        bytes(&assemble(0, &text))
    };
    let choose = |bytes: &[u8], name: &str, stage| {
        let source = Source { entry_point: name.as_bytes(), stage, ..source(bytes) };
        let chosen = translate(source, |shader| (shader.interface.stage, shader.interface.workgroup_size[0]));
        chosen.map_err(|error| error.code)
    };
    let (with_main, without) = (module("main"), module("first"));
    assert_eq!(choose(&with_main, "", EntryStage::Any), Ok((EntryStage::Compute, 2)));
    assert_eq!(choose(&with_main, "main2", EntryStage::Any), Ok((EntryStage::Compute, 3)));
    assert_eq!(choose(&without, "", EntryStage::Vertex), Ok((EntryStage::Vertex, 1)));
    assert_eq!(choose(&without, "", EntryStage::Compute), Err(ErrorCode::InvalidRequest));
    assert_eq!(choose(&without, "main", EntryStage::Any), Err(ErrorCode::InvalidRequest));
    assert_eq!(choose(&with_main, "main", EntryStage::Fragment), Err(ErrorCode::InvalidRequest));
}

#[test]
fn specialization_reaches_operations_lengths_and_branches() {
    let locals = "%n = SpecConstant %uint 2 [SpecId 7]; %on = SpecConstantFalse %bool [SpecId 8]
        %yes = SpecConstantTrue %bool [SpecId 9]; %length = SpecConstantOp %uint IAdd %n #1
        %pair = SpecConstantComposite %uvec2 %n %length; %turned = SpecConstantOp %uvec2 VectorShuffle %pair %pair 1 0
        %picked = SpecConstantOp %uint Select (SpecConstantOp %bool LogicalAnd %on %yes) #10 (SpecConstantOp %uint CompositeExtract %turned 0)
        %array = Variable Function*(TypeArray %uint %length) Function";
    let body =
        "Store (AccessChain Function*%uint %array %n) #9; SelectionMerge %done 0; BranchConditional %on %then %done
        then: Branch %done
        done: %p = Phi %uint #1 %then #0 %entry
        Store %out (CompositeConstruct %uvec4 %length %picked (Load %uint (AccessChain Function*%uint %array %x)) %p)";
    let with_runs = |shader: Shader, n: u32, [picked, on]: [u32; 2]| {
        shader.run(scalars(&[n], [n + 1, picked, 9, on])).run(scalars(&[n - 1], [n + 1, picked, 0, on])).check();
    };
    with_runs(on_words(locals, body), 2, [3, 0]);
    with_runs(on_words(locals, body).specialize(7, 5).specialize(8, 2), 5, [10, 1]);
}

#[test]
fn the_workgroup_size_can_be_specialized_both_ways() {
    let width = "%width = SpecConstant %uint 1 [SpecId 0]";
    let by_mode = format!("{width}; ExecutionModeId %main LocalSizeId %width #2 #3");
    let by_constant = format!("{width}; %size = SpecConstantComposite %uvec3 %width #2 #3 [BuiltIn WorkgroupSize]");
    for body in [by_mode, by_constant] {
        let bytes = module(Stage::Comp, &body);
        let source = Source { specializations: &[Specialization { id: 0, bits: 16 }], ..source(&bytes) };
        assert_eq!(translate(source, |shader| shader.interface.workgroup_size), Ok([16, 2, 3]));
    }
}
