//! What extensions add to compute shaders: blocks of shared memory, wide and float atomics, derivatives and the clock.

use crate::common::{Shader, exact, floats};
use crate::shaders::*;
use kshade::ErrorCode;
use kshade::internals::sim::case::Stage;
use serde_json::json;

fn compute(body: &str) -> Shader {
    shader(Stage::Comp, &format!("{WORDS}; {body}")).may_refuse(BEFORE_VULKAN)
}

/// Stores `results` to the words from `first` on.
fn report(first: usize, results: &[&str]) -> String {
    (first..).zip(results).map(|(at, result)| format!("Store {} ({result});", word(&format!("#{at}")))).collect()
}

const BLOCKS: &str = "Capability WorkgroupMemoryExplicitLayoutKHR";

#[test]
fn shared_blocks_lie_over_each_other() {
    let body = format!(
        "{BLOCKS}; %spaced = TypeStruct (TypeArray %uint #3 [ArrayStride 8]) [Block] [0: Offset 4]
        %rows = TypeStruct (TypeMatrix %vec2 2) [Block] [0: Offset 0] [0: RowMajor] [0: MatrixStride 16]
        %one = Variable Workgroup*%spaced Workgroup [Aliased]; %other = Variable Workgroup*%rows Workgroup [Aliased]
        Store (AccessChain Workgroup*%uint %one #0 #0) #7; Store (AccessChain Workgroup*%uint %one #0 (Load %uint {})) #9
        %m = Load (TypeMatrix %vec2 2) (AccessChain Workgroup*(TypeMatrix %vec2 2) %other #0); {}",
        word("#0"),
        report(0, &["0 0", "1 0", "1 1"].map(|at| format!("Bitcast %uint (CompositeExtract %float %m {at})")).each_ref().map(String::as_str))
    );
    compute(&body).run(dispatch([2, 0, 0], [0, 7, 9])).run(dispatch([u32::MAX, 0, 0], [0, 7, 9])).check();
    let module = module(Stage::Comp, &format!("{WORDS}; {body}"));
    assert_eq!(translate(source(&module), |shader| shader.interface.shared_bytes), Ok(24));
}

#[test]
fn a_member_cannot_reach_past_its_block() {
    let body = format!(
        "{BLOCKS}; %block = TypeStruct (TypeArray %uint #100 [ArrayStride 4]) %uint [Block] [0: Offset 0] [1: Offset 4]
        Store (AccessChain Workgroup*%uint (Variable Workgroup*%block Workgroup) #0 #50) #1"
    );
    let error = translate(source(&module(Stage::Comp, &body)), |_| ()).unwrap_err();
    assert_eq!((error.code, error.cause), (ErrorCode::InvalidSource, "the members of a shared block overlap"));
}

#[test]
fn float_atomics_gather_every_lane() {
    let body = format!(
        "ExecutionMode %main LocalSize 8 1 1; Capability AtomicFloat32AddEXT; Capability AtomicFloat32MinMaxEXT
        %floats = Variable StorageBuffer*(TypeStruct %vec3 [Block] [0: Offset 0]) StorageBuffer [Binding 1]
        %x = ConvertUToF %float (Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])); {}",
        String::from_iter(["Add", "Min", "Max"].iter().enumerate().map(|(at, name)| {
            format!("%old = AtomicF{name}EXT %float (AccessChain StorageBuffer*%float %floats #0 #{at}) #1 #0 %x;")
        }))
    );
    let expect = json!({"buffers": {"0.1": exact(floats([28.5, 0.0, 7.0]))}});
    compute(&body).run(json!({"groups": [1, 1, 1], "buffers": {"0.1": floats([0.5; 3])}, "expect": expect})).check();
}

const LONG: &str = "Capability Int64; Capability Int64Atomics; %long = TypeInt 64 0";

#[test]
fn a_wide_atomic_in_shared_memory_is_aligned_and_carries() {
    let body = format!(
        "{LONG}; %odd = Variable Workgroup*%uint Workgroup; Store %odd #1
        %sum = AccessChain Workgroup*%long (Variable Workgroup*(TypeStruct %uint %long %uint) Workgroup) #1
        AtomicStore %sum #2 #0 (Constant %long 4294967295 1); %old = AtomicIIncrement %long %sum #2 #0
        %new = Bitcast %uvec2 (AtomicLoad %long %sum #2 #0); {}",
        report(0, &["CompositeExtract %uint %new 0", "CompositeExtract %uint %new 1"])
    );
    compute(&body).may_refuse(BUT_GFX10).run(dispatch([7; 2], [0, 2])).check();
    let offsets = translate(source(&module(Stage::Comp, &format!("{WORDS}; {body}"))), |shader| {
        let atomics = shader.program.insts.iter().filter(|inst| inst.op == kshade::internals::ir::Op::AtomicShared);
        Vec::from_iter(atomics.map(|atomic| atomic.atomic().1))
    });
    assert_eq!(offsets, Ok(vec![16; 3]));
}

#[test]
fn a_wide_texel_is_two_channels() {
    let body = format!(
        "{LONG}; Capability Int64ImageEXT; %type = TypeImage %long Dim2D 0 0 0 2 R64ui; %at = ConstantNull %ivec2
        %image = Variable UniformConstant*%type UniformConstant [Binding 1] [Coherent]
        %texel = ImageTexelPointer Image*%long %image %at #0
        %old = AtomicIAdd %long %texel #1 #0 (Constant %long 2 1)
        %swapped = Bitcast %uvec2 (AtomicCompareExchange %long %texel #1 #0 #0 %old (Constant %long 1 5))
        %read = ImageRead (TypeVector %long 4) (Load %type %image) %at
        ImageWrite (Load %type %image) (ConstantComposite %ivec2 #+1 #+0) %read; {}",
        report(0, &["CompositeExtract %uint %swapped 0", "CompositeExtract %uint %swapped 1"])
    );
    let texel = [u32::MAX, 3, 0, 1];
    let mut run = dispatch([0; 2], [1, 5]);
    run["images"] =
        json!({"0.1": {"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": ([texel, [0, 0, 0, 1]].concat())}});
    run["expect"]["images"] = json!({"0.1": exact([u32::MAX, 3, 0, 1, u32::MAX, 3])});
    compute(&body).may_refuse(BUT_GFX10).run(run).check();
}

#[test]
fn derivatives_follow_the_group_and_are_zero_without_one() {
    // The value is x + 10 y, in a workgroup of 4 by 2. In a row of four, "down" is two to the right.
    for (mode, expected) in [("QuadsKHR", 110), ("LinearKHR", 102), ("", 0)] {
        let group = format!("Capability ComputeDerivativeGroup{mode}; ExecutionMode %main DerivativeGroup{mode}");
        let body = format!(
            "ExecutionMode %main LocalSize 4 2 1; {}
            %id = ConvertUToF %vec3 (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn LocalInvocationId]))
            %value = Dot %float %id (ConstantComposite %vec3 #1.0 #10.0 #0.0)
            Store {} (ConvertFToU %uint (FAdd %float (FMul %float (DPdxFine %float %value) #100.0) (DPdyFine %float %value)))",
            if mode.is_empty() { "" } else { &group },
            word("(Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex]))")
        );
        compute(&body).may_refuse(BUT_GFX10).run(dispatch([7; 8], [expected; 8])).check();
    }
}

#[test]
fn a_workgroup_of_broken_quads_has_no_derivatives() {
    use kshade::internals::ir::DerivativeGroup;
    let group = |size: &str| {
        let module = module(Stage::Comp, &format!("ExecutionMode %main DerivativeGroupQuadsKHR; {size}"));
        translate(source(&module), |shader| shader.interface.derivative_group).map_err(|error| error.code)
    };
    assert_eq!(group("ExecutionMode %main LocalSize 4 1 1"), Err(ErrorCode::InvalidSource));
    assert_eq!(group("ExecutionModeId %main LocalSizeId #4 #1 #1"), Ok(DerivativeGroup::None));
    assert_eq!(group("ExecutionModeId %main LocalSizeId #4 #2 #1"), Ok(DerivativeGroup::Quads));
}

#[test]
fn the_clock_does_not_run_backwards() {
    let body = format!(
        "{LONG}; Capability ShaderClockKHR; %before = ReadClockKHR %long #3; %after = Bitcast %long (ReadClockKHR %uvec2 #3); {}",
        report(0, &["Select %uint (ULessThanEqual %bool %before %after) #1 #0"])
    );
    compute(&body).may_refuse(BUT_GFX10).run(dispatch([7], [1])).check();
}
