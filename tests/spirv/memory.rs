//! Buffer layouts, shared memory, atomics and barriers.

use crate::assembler::{assemble, bytes};
use crate::common::{Shader, exact};
use crate::shaders::*;
use kshade::internals::ir::{Fence, Flags, Op, ResourceId};
use kshade::internals::sim::case::Stage;
use serde_json::json;

fn compute(body: &str) -> Shader {
    shader(Stage::Comp, &format!("{WORDS}; {body}")).may_refuse(BEFORE_VULKAN)
}

#[test]
fn a_struct_is_copied_between_two_layouts() {
    let body = "%mat = TypeMatrix %vec2 2; %loose = TypeArray %uint #2 [ArrayStride 16]; %tight = TypeArray %uint #2 [ArrayStride 4]
        %from = TypeStruct %mat %loose [Block] [0: Offset 32] [0: ColMajor] [0: MatrixStride 16] [1: Offset 0]
        %to = TypeStruct %mat %tight [BufferBlock] [0: Offset 0] [0: RowMajor] [0: MatrixStride 8] [1: Offset 20]
        %source = Variable Uniform*%from Uniform [DescriptorSet 1] [Binding 3]
        %target = Variable Uniform*%to Uniform [DescriptorSet 0] [Binding 0]
        CopyMemory (AccessChain Uniform*%mat %target #0) (InBoundsAccessChain Uniform*%mat %source #0)
        %list = Load %loose (AccessChain Uniform*%loose %source #1)
        %copy = CompositeConstruct %tight (CompositeExtract %uint %list 0) (CompositeExtract %uint %list 1)
        Store (AccessChain Uniform*%tight %target #1) %copy";
    let mut run = dispatch([0; 7], [108, 112, 109, 113, 0, 100, 104]);
    run["buffers"]["1.3"] = json!(Vec::from_iter(100..116));
    Shader::spirv(Stage::Comp, &bytes(&assemble(0, &text(Stage::Comp, body))))
        .may_refuse(BEFORE_VULKAN)
        .run(run)
        .check();
}

#[test]
fn a_runtime_array_is_as_long_as_its_buffer_allows() {
    let body = format!(
        "%other = TypeStruct (TypeRuntimeArray %uint [ArrayStride 12]) [Block] [0: Offset 16]
        %buffers = Variable StorageBuffer*(TypeRuntimeArray %other) StorageBuffer [DescriptorSet 0] [Binding 1]
        Capability RuntimeDescriptorArray; %chosen = AccessChain StorageBuffer*%other %buffers (Load %uint {0})
        Store {0} (ArrayLength %uint %chosen 0)",
        word("#0")
    );
    let runs = [(0, 0), (1, 2)].map(|(buffer, length)| {
        let mut run = dispatch([buffer], [length]);
        (run["buffers"]["0.1[0]"], run["buffers"]["0.1[1]"]) = (json!(vec![0; 2]), json!(vec![0; 12]));
        run
    });
    runs.into_iter().fold(compute(&body).may_refuse(BUT_GFX10), Shader::run).check();
}

#[test]
fn each_atomic_in_a_buffer_and_in_shared_memory() {
    let minus_two = -2i32 as u32;
    for (atomic, operands, after) in [
        ("Load", "", 12),
        ("Exchange", "#5", 5),
        ("CompareExchange", "#0 #5 #12", 5),
        ("CompareExchange", "#0 #5 #11", 12),
        ("IIncrement", "", 13),
        ("IDecrement", "", 11),
        ("IAdd", "#5", 17),
        ("ISub", "#5", 7),
        ("SMin", "#4294967294", minus_two),
        ("UMin", "#4294967294", 12),
        ("SMax", "#4294967294", 12),
        ("UMax", "#4294967294", minus_two),
        ("And", "#6", 4),
        ("Or", "#6", 14),
        ("Xor", "#6", 10),
    ] {
        println!("{atomic}");
        let body = format!(
            "%shared = Variable Workgroup*%uint Workgroup; AtomicStore %shared #2 #0 #12; AtomicStore {0} #1 #0 #12
            Store {1} (Atomic{atomic} %uint {0} #1 #0 {operands}); Store {3} (Atomic{atomic} %uint %shared #2 #0 {operands})
            Store {2} (Load %uint %shared)",
            word("#0"),
            word("#1"),
            word("#2"),
            word("#3")
        );
        compute(&body).run(dispatch([0; 4], [after, 12, after, 12])).check();
    }
}

/// Each lane writes one component of a shared vector and one boolean, and reads those of the others.
#[test]
fn lanes_meet_in_shared_memory() {
    let body = format!(
        "ExecutionMode %main LocalSize 4 1 1; %vector = Variable Workgroup*%uvec4 Workgroup
        %flags = Variable Workgroup*(TypeArray %bool #4) Workgroup
        %lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex]); %other = ISub %uint #3 %lane
        %own = AccessChain Workgroup*%uint %vector %lane; Store %own %lane; %old = AtomicIAdd %uint %own #2 #0 #10
        Store (AccessChain Workgroup*%bool %flags %lane) (IEqual %bool %lane #1)
        MemoryBarrier #2 #264; ControlBarrier #2 #2 #264
        %seen = Load %uint (AccessChain Workgroup*%uint %vector %other)
        Store {} (Select %uint (Load %bool (AccessChain Workgroup*%bool %flags %other)) #99 %seen)",
        word("%lane")
    );
    compute(&body).run(dispatch([0; 4], [13, 12, 99, 10])).check();
}

#[test]
fn semantics_become_fences_and_coherence_reaches_the_access() {
    let body = format!(
        "{WORDS}; %v = Load %uint {0} 1; %u = Load %uint {0}; %released = AtomicIAdd %uint {0} #1 #68 #1
        ControlBarrier #3 #3 #0; MemoryBarrier #1 #2056",
        word("#0")
    );
    let seen = |body: &str| {
        let look = |shader: &kshade::internals::passes::Shader| {
            let accesses = shader.program.insts.iter().filter(|inst| inst.op != Op::Const);
            Vec::from_iter(accesses.map(|inst| (inst.op, inst.offset(), inst.flags.contains(Flags::COHERENT))))
        };
        translate(source(&module(Stage::Comp, body)), look).unwrap()
    };
    let (fence, atomic) = ((Op::Barrier, Fence::MEMORY.bits(), false), (Op::AtomicBuffer, 0, false));
    assert_eq!(seen(&body), [(Op::LoadBuffer, 0, true), (Op::LoadBuffer, 0, false), fence, atomic, fence]);
    assert_eq!(seen(&format!("{body}; MemberDecorate %block 0 Coherent"))[1], (Op::LoadBuffer, 0, true));
}

#[test]
fn variables_start_from_their_initialiser_or_from_zero() {
    let locals = "%own = Variable Function*%uint Function #3; %unset = Variable Function*%uint Function";
    let body = "%global = Variable Private*%uint Private #4; %other = Variable Output*%uint Output #6 [Location 1]
        Store %out (CompositeConstruct %uvec4 (Load %uint %own) (Load %uint %global) (Load %uint %unset) (Load %uint %other))";
    let mut run = scalars(&[], [3, 4, 0, 6]);
    run["expect"]["outputs"]["1"] = exact([6]);
    on_words(locals, body).run(run).check();
}

#[test]
fn a_word_that_is_partly_past_the_buffer_is_not_reached() {
    let last = word(&format!("(Load %uint {})", word("#0")));
    let mut run = dispatch([2, 7], [2, 0]);
    run["spare_bytes"] = json!(3);
    compute(&format!("Store {last} #9; Store {} (Load %uint {last})", word("#1"))).run(run).check();
}

/// Each access and fence of a compute shader, and whether it is coherent.
fn accesses(body: &str) -> Vec<(Op, bool)> {
    let look = |shader: &kshade::internals::passes::Shader| {
        let accesses = shader.program.insts.iter().filter(|inst| inst.op != Op::Const);
        accesses.map(|inst| (inst.op, inst.flags.contains(Flags::COHERENT))).collect()
    };
    translate(source(&module(Stage::Comp, &format!("{WORDS}; {body}"))), look).unwrap()
}

#[test]
fn each_side_of_a_copy_takes_its_own_memory_operands() {
    // Volatile is 1, Aligned 2, MakePointerAvailable 8 and MakePointerVisible 16.
    for (operands, source, target) in [
        ("", false, false),
        ("1", true, true),
        ("0 1", true, false),
        ("1 0", false, true),
        ("2 4 16 #1", true, false),
        ("10 4 #1 2 4", false, true),
    ] {
        let copy = format!("CopyMemory {} {} {operands}", word("#0"), word("#1"));
        assert_eq!(accesses(&copy), [(Op::LoadBuffer, source), (Op::StoreBuffer, target)], "{operands}");
    }
}

#[test]
fn volatile_reaches_shared_memory_and_coherent_a_parameter() {
    for (decoration, operand) in [("[Volatile]", ""), ("", "1")] {
        let body = format!(
            "%v = Variable Workgroup*%uint Workgroup {decoration}; Store %v #7
            %p = Load %uint %v {operand}; %q = Load %uint %v {operand}"
        );
        assert_eq!(accesses(&body)[1..], [(Op::LoadShared, true); 2]);
        let sum = format!("{WORDS}; {body}; Store {} (IAdd %uint %p %q)", word("#0"));
        shader(Stage::Comp, &sum).may_refuse(BEFORE_VULKAN).run(dispatch([0], [14])).check();
    }
    let call = format!(
        "%r = FunctionCall %void %f {} --- %f = Function %void 0 (TypeFunction %void StorageBuffer*%uint)
        %p = FunctionParameter StorageBuffer*%uint [Coherent]; l: %v = Load %uint %p; Return; FunctionEnd",
        word("#0")
    );
    assert_eq!(accesses(&call), [(Op::LoadBuffer, true)]);
}

#[test]
fn an_ordered_atomic_fences_its_own_storage() {
    let acquires = format!("%r = AtomicIAdd %uint {} #1 #2 #1", word("#0"));
    assert_eq!(accesses(&acquires), [(Op::AtomicBuffer, false), (Op::Barrier, false)]);
}

#[test]
fn a_dynamic_component_asks_for_no_byte_past_its_block() {
    let body = "Capability Int16; %ushort = TypeInt 16 0; %block = TypeStruct (TypeVector %ushort 2) [0: Offset 0]
        %r = Load %ushort (AccessChain PushConstant*%ushort (Variable PushConstant*%block PushConstant) #0 %x)";
    let module = module(Stage::Vert, &with_attributes("%uint", "", body));
    assert_eq!(translate(source(&module), |shader| shader.interface.resources[ResourceId(0)].bytes), Ok(4));
}

#[test]
#[cfg(feature = "gfx10")]
fn a_run_does_not_pad_a_uniform_buffer_to_gigabytes() {
    let locals = "%block = TypeStruct (TypeRuntimeArray %uvec4 [ArrayStride 16]) [Block] [0: Offset 0]
        %all = Variable Uniform*%block Uniform [DescriptorSet 1] [Binding 3]";
    let body = with_attributes("%uint", locals, "Store %out (Load %uvec4 (AccessChain Uniform*%uvec4 %all #0 %x))");
    let module = module(Stage::Vert, &body);
    let request = kshade::Request { target: kshade::Target::Gfx1030, source: source(&module), ..Default::default() };
    let error =
        kshade::internals::sim::run(&kshade::host::compile(&request).unwrap(), &Default::default()).unwrap_err();
    assert!(error.to_string().starts_with("uniform buffer 1.3 must have 2147483"), "{error}");
}
