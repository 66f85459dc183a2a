//! Variable pointers and chosen images: they reach what they name, and nothing outside the variable that they came from.

use crate::common::{Shader, exact, floats};
use crate::shaders::*;
use kshade::internals::ir::Op;
use kshade::internals::sim::case::Stage;
use serde_json::{Value, json};

/// `%p` and `%q` point to word 1 of two arrays of four, which are in two buffers or two shared variables. `%n` is the
/// push constant, and `%is_set` whether it is not zero. `%result` is stored to [`WORDS`], and the two arrays after it.
fn program(class: &str, locals: &str, body: &str) -> String {
    let element = |array: &str, index: usize| format!("(AccessChain %pointer {array} #0 #{index})");
    let arrays = [("%first", 1), ("%second", 2)];
    let places = || arrays.into_iter().flat_map(|(array, binding)| (0..4).map(move |index| (array, binding, index)));
    let (layout, stride) = if class == "Workgroup" { ("", "") } else { ("[Block] [0: Offset 0]", "[ArrayStride 4]") };
    let declare = |(array, binding)| format!("{array} = Variable {class}*%four {class} [Binding {binding}];");
    let fill = |(array, binding, index)| format!("Store {} #{};", element(array, index), binding * 10 + index);
    let report = |(array, binding, index): (_, usize, _)| {
        format!("Store {} (Load %uint {});", word(&format!("#{}", binding * 4 + index - 3)), element(array, index))
    };
    let (body, functions) = body.split_once("---").unwrap_or((body, ""));
    format!(
        "Capability VariablePointers; %pointer = TypePointer {class} %uint {stride}; {WORDS}
        %four = TypeStruct (TypeArray %uint #4 {stride}) {layout}; {}; {locals}; {}
        %pushed = Variable PushConstant*(TypeStruct %uint [Block] [0: Offset 0]) PushConstant
        %n = Load %uint (AccessChain PushConstant*%uint %pushed #0); %is_set = INotEqual %bool %n #0
        %p = CopyObject %pointer {}; %q = CopyObject %pointer {}; {body}; Store {} %result; {} --- {functions}",
        arrays.map(declare).concat(),
        String::from_iter(places().map(fill)),
        element("%first", 1),
        element("%second", 1),
        word("#0"),
        String::from_iter(places().map(report)),
    )
}

/// Each run has `%n`, the `%result`, and which of the eight words, if any, becomes 99.
#[track_caller]
fn check(locals: &str, body: &str, runs: &[(u32, u32, Option<usize>)]) {
    for class in ["StorageBuffer", "Workgroup"] {
        println!("{class}: {body}");
        let runs = runs.iter().map(|&(n, result, changed)| {
            let mut after = [result, 10, 11, 12, 13, 20, 21, 22, 23];
            changed.inspect(|changed| after[changed + 1] = 99);
            let mut run = dispatch([0; 9], after);
            (run["push"], run["buffers"]["0.1"], run["buffers"]["0.2"]) =
                (json!([n]), json!(vec![0; 4]), json!(vec![0; 4]));
            run
        });
        runs.fold(shader(Stage::Comp, &program(class, locals, body)).may_refuse(BEFORE_VULKAN), Shader::run).check();
    }
}

const SWAP: &str = "%result = Load %uint %r; Store %r #99";
const EITHER: &[(u32, u32, Option<usize>)] = &[(1, 11, Some(1)), (0, 21, Some(5))];

#[test]
fn a_pointer_is_selected_stored_and_returned() {
    check("", &format!("%r = Select %pointer %is_set %p %q; {SWAP}"), EITHER);
    check("", "%result = AtomicExchange %uint (Select %pointer %is_set %p %q) #1 #0 #99", EITHER);
    let table = "%pair = TypeArray %pointer #2; %table = Variable Function*%pair Function";
    let stored =
        "Store %table (CompositeConstruct %pair %q %p); %r = Load %pointer (AccessChain Function*%pointer %table %n)";
    check(table, &format!("{stored}; {SWAP}"), EITHER);
    let returned = "--- %choose = Function %pointer 0 (TypeFunction %pointer %bool %pointer %pointer)
        %c = FunctionParameter %bool; %one = FunctionParameter %pointer; %other = FunctionParameter %pointer
        start: SelectionMerge %no 0; BranchConditional %c %yes %no
        yes: ReturnValue %one
        no: ReturnValue %other; FunctionEnd";
    check("", &format!("%r = FunctionCall %pointer %choose %is_set %p %q; {SWAP} {returned}"), EITHER);
}

#[test]
fn a_loop_reaches_a_variable_that_only_its_back_edge_names() {
    let body = "Branch %head
        head: %r = Phi %pointer %p %entry %next %body; %i = Phi %uint #0 %entry %j %body; %result = Load %uint %r
        LoopMerge %done %body 0; BranchConditional (ULessThan %bool %i %n) %body %done
        body: %next = PtrAccessChain %pointer %q %i; %j = IAdd %uint %i #1; Branch %head
        done: Store %r #99";
    check("", body, &[(0, 11, Some(1)), (1, 21, Some(5)), (3, 23, Some(7))]);
}

#[test]
fn null_reads_zero_and_writes_nothing() {
    let body = format!("%r = Select %pointer %is_set %p (ConstantNull %pointer); {SWAP}");
    check("", &body, &[(1, 11, Some(1)), (0, 0, None)]);
}

#[test]
fn pointers_are_compared_and_subtracted() {
    let stepped = "%r = PtrAccessChain %pointer %p %n";
    let runs = |results: [u32; 3]| [0, 1, 2].map(|at| ([0, 2, u32::MAX][at], results[at], None));
    check("", &format!("{stepped}; %result = PtrDiff %uint %r %p"), &runs([0, 2, u32::MAX]));
    for (test, results) in [("PtrEqual %bool %r %p", [1, 0, 0]), ("PtrNotEqual %bool %r %q", [1; 3])] {
        check("", &format!("{stepped}; %result = Select %uint ({test}) #1 #0"), &runs(results));
    }
}

#[test]
fn a_pointer_without_a_stride_steps_as_its_array_does() {
    let body = format!(
        "Capability VariablePointers; {WORDS}; %spaced = TypeStruct (TypeRuntimeArray %uvec3 [ArrayStride 32]) [Block] [0: Offset 0]
        %list = Variable StorageBuffer*%spaced StorageBuffer [Binding 1]
        %far = AccessChain StorageBuffer*%uvec3 %list #0 (Load %uint {0})
        Store {0} (PtrDiff %uint %far (AccessChain StorageBuffer*%uvec3 %list #0 #2))",
        word("#0")
    );
    shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN).run(dispatch([7], [5])).check();
}

#[test]
fn no_step_and_no_forgery_leaves_the_variable() {
    let forged = "Bitcast %pointer (BitwiseXor %uvec3 (Bitcast %uvec3 (Select %pointer #true %p %p)) (CompositeConstruct %uvec3 #0 %n %n))";
    for class in ["StorageBuffer", "Workgroup"] {
        for pointer in
            ["PtrAccessChain %pointer %p %n", "Select %pointer %is_set (PtrAccessChain %pointer %p %n) %q", forged]
        {
            let body = format!(
                "%r = {pointer}; Store %r #99; %old = AtomicIAdd %uint %r #1 #0 #1; %result = CopyObject %uint #0"
            );
            let runs = [3, 4, 5, 6, 17, -2i32 as u32].into_iter().chain(STRAY_INDICES).map(|n| {
                // Anything may happen to the first array.
                let words = json!([0, null, null, null, null, 20, 21, 22, 23]);
                let buffers = json!({"0.0": vec![0; 9], "0.1": vec![0; 4], "0.2": vec![0; 4]});
                json!({"groups": [1, 1, 1], "push": [n], "buffers": buffers, "expect": {"buffers": {"0.0": {"type": "u32", "words": words}}}})
            });
            runs.fold(shader(Stage::Comp, &program(class, "", &body)).may_refuse(BEFORE_VULKAN), Shader::run).check();
        }
    }
}

#[test]
fn an_access_tries_only_the_variables_that_flow_into_it() {
    let choice = |at: u32| {
        let pointer = |binding| {
            format!("(AccessChain %pointer (Variable StorageBuffer*%block StorageBuffer [Binding {binding}]) #0 #0)")
        };
        let maybe = format!("(Select %pointer %is_set {} (ConstantNull %pointer))", pointer(at * 2 + 1));
        format!("Store (Select %pointer %is_clear {maybe} {}) #1;", pointer(at * 2 + 2))
    };
    let body = format!(
        "Capability VariablePointers; %pointer = TypePointer StorageBuffer %uint; {WORDS}
        %is_set = IEqual %bool (Load %uint {}) #1; %is_clear = IEqual %bool (Load %uint {}) #0; {}",
        word("#0"),
        word("#1"),
        String::from_iter((0..50).map(choice))
    );
    let stores = |shader: &kshade::internals::passes::Shader| {
        shader.program.insts.iter().filter(|inst| inst.op == Op::StoreBuffer).count()
    };
    assert_eq!(translate(source(&module(Stage::Comp, &body)), stores), Ok(100));
}

fn flat(value: f32) -> Value {
    json!({"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": floats([value; 4])})
}

#[test]
fn a_texture_is_chosen_by_a_select_or_a_phi() {
    let declarations =
        "%type = TypeImage %float Dim2D 0 0 0 1 Unknown; %both = TypeSampledImage %type; %sampler = TypeSampler
        %is_first = FOrdLessThan %bool (CompositeExtract %float %a 0) #0.5";
    let load =
        |ty: &str, binding| format!("(Load {ty} (Variable UniformConstant*{ty} UniformConstant [Binding {binding}]))");
    let combine = |image: &str| format!("(SampledImage %both {image} {})", load("%sampler", 3));
    for choice in [
        format!("%t = Select %both %is_first {} {}", load("%both", 1), load("%both", 2)),
        format!(
            "%t = CopyObject %both {}",
            combine(&format!("(Select %type %is_first {} {})", load("%type", 1), load("%type", 2)))
        ),
        format!("%t = Select %both %is_first {} {}", combine(&load("%type", 1)), combine(&load("%type", 2))),
        format!(
            "%one = CopyObject %both {}; SelectionMerge %m 0; BranchConditional %is_first %m %else
            else: %other = CopyObject %both {}; Branch %m; m: %t = Phi %both %one %entry %other %else",
            load("%both", 1),
            load("%both", 2)
        ),
    ] {
        println!("{choice}");
        let body =
            format!("{declarations}; {choice}; Store %out (ImageSampleImplicitLod %vec4 %t (ConstantNull %vec2))");
        let runs = [(0.0, 7.0), (1.0, 9.0)].map(|(a, expected)| {
            let mut run = pixel([a; 4]);
            run["textures"] = json!({"0.1": flat(7.0), "0.2": flat(9.0)});
            coloured(run, [expected; 4])
        });
        let shader = fragment(&body);
        let samples = translate(source(&shader.case.source_bytes().unwrap()), |shader| {
            shader.program.insts.iter().filter(|inst| inst.op == Op::Sample).count()
        });
        assert_eq!(samples, Ok(2));
        runs.into_iter().fold(shader, Shader::run).check();
    }
}

#[test]
fn only_the_chosen_image_is_written() {
    let image = |binding| format!("(Variable UniformConstant*%type UniformConstant [Binding {binding}])");
    let body = format!(
        "Capability VariablePointers; {WORDS}; %type = TypeImage %uint Dim2D 0 0 0 2 R32ui; %at = ConstantNull %ivec2
        %chosen = Select UniformConstant*%type (IEqual %bool (Load %uint {0}) #0) {1} {2}
        Store {0} (AtomicIAdd %uint (ImageTexelPointer Image*%uint %chosen %at #0) #1 #0 #1)
        ImageWrite (Load %type %chosen) (ConstantComposite %ivec2 #+1 #+0) (ConstantComposite %uvec4 #5 #0 #0 #1)",
        word("#0"),
        image(1),
        image(2)
    );
    let texels = |first, second| [first, 0, 0, 1, second, 0, 0, 1];
    let given = |first| json!({"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": texels(first, 0)});
    let runs = [(0, 10, [11, 5, 20, 0]), (1, 20, [10, 0, 21, 5])].map(|(which, old, [a, b, c, d])| {
        let mut run = dispatch([which], [old]);
        run["images"] = json!({"0.1": given(10), "0.2": given(20)});
        run["expect"]["images"] = json!({"0.1": exact(texels(a, b)), "0.2": exact(texels(c, d))});
        run
    });
    runs.into_iter().fold(shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN), Shader::run).check();
}

/// Neither has promised that no other binding writes it.
#[test]
fn every_image_of_a_choice_may_change() {
    let image = |binding| format!("(Variable UniformConstant*%type UniformConstant [Binding {binding}])");
    let body = format!(
        "Capability VariablePointers; {WORDS}; %type = TypeImage %uint Dim2D 0 0 0 2 R32ui
        %chosen = Select UniformConstant*%type (IEqual %bool (Load %uint {0}) #0) {1} {2}
        Store {0} (CompositeExtract %uint (ImageRead %uvec4 (Load %type %chosen) (ConstantNull %ivec2)) 0)",
        word("#0"),
        image(1),
        image(2)
    );
    let unchanging = translate(source(&module(Stage::Comp, &body)), |shader| {
        Vec::from_iter(shader.interface.resources.iter().map(|resource| resource.is_unchanging))
    });
    assert_eq!(unchanging.unwrap(), [false; 3]);
}

#[test]
fn a_write_to_an_undefined_image_is_dropped() {
    let body = "%type = TypeImage %uint Dim2D 0 0 0 2 R32ui
        ImageWrite (Undef %type) (ConstantNull %ivec2) (ConstantNull %uvec4)";
    let resources = translate(source(&module(Stage::Comp, body)), |shader| shader.interface.resources.len());
    assert_eq!(resources.unwrap(), 0);
}
