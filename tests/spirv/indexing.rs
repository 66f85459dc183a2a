//! Dynamic indices in every kind of storage: nested, and out of range. A stray array index acts as the last valid one.

use crate::common::{Shader, exact, floats};
use crate::shaders::*;
use kshade::internals::sim::case::Stage;
use serde_json::{Value, json};

/// Each index to try on an array of `length`, and the element that it must reach.
fn indices(length: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..=length).chain(STRAY_INDICES).map(move |index| (index, index.min(length - 1)))
}

/// `{ before, rows[2] of { cells[3], tail }, after }`, with the offsets of a packed layout if `is_explicit`.
fn nested(is_explicit: bool) -> String {
    let layout = |decorations| if is_explicit { decorations } else { "" };
    format!(
        "%cells = TypeArray %uint #3 {}; %row = TypeStruct %cells %uint {}; %rows = TypeArray %row #2 {}
        %table = TypeStruct %uint %rows %uint {}",
        layout("[ArrayStride 4]"),
        layout("[0: Offset 0] [1: Offset 12]"),
        layout("[ArrayStride 16]"),
        layout("[Block] [0: Offset 0] [1: Offset 4] [2: Offset 36]")
    )
}

/// The access chain of each of the ten words of [`nested`].
fn nested_words() -> Vec<String> {
    let row = |row| [0, 1, 2].map(|cell| format!("#1 #{row} #0 #{cell}")).into_iter().chain([format!("#1 #{row} #1")]);
    ["#0".to_owned()].into_iter().chain((0..2).flat_map(row)).chain(["#2".to_owned()]).collect()
}

fn nested_indices() -> impl Iterator<Item = ([u32; 2], usize)> {
    indices(2).flat_map(|(x, row)| indices(3).map(move |(y, cell)| ([x, y], (1 + row * 4 + cell) as usize)))
}

#[test]
fn private_storage_keeps_each_index_in_its_own_array() {
    for class in ["Function", "Private"] {
        let locals = format!("{}; %t = Variable {class}*%table {class}", nested(false));
        let word = |chain: &str| format!("(AccessChain {class}*%uint %t {chain})");
        let mut body = format!("Store {} #1; %bits = CopyObject %uint #0;", word("#1 %x #0 %y"));
        let mut bits = "%bits".to_owned();
        for (at, chain) in nested_words().iter().enumerate() {
            bits = format!("(BitwiseOr %uint {bits} (ShiftLeftLogical %uint (Load %uint {}) #{at}))", word(chain));
        }
        body += &format!("%written = CopyObject %uint {bits};");
        for (at, chain) in nested_words().iter().enumerate() {
            body += &format!("Store {} #{};", word(chain), 100 + at);
        }
        body += &format!("Store %out (CompositeConstruct %uvec4 %written (Load %uint {}) #0 #0)", word("#1 %x #0 %y"));
        let runs = nested_indices().map(|(inputs, at)| scalars(&inputs, [1 << at, 100 + at as u32]));
        runs.fold(on_words(&locals, &body), Shader::run).check();
    }
}

#[test]
fn uniforms_and_push_constants_keep_each_index_in_its_own_array() {
    for (class, place) in [("Uniform", "[DescriptorSet 0] [Binding 0]"), ("PushConstant", "")] {
        let body = format!(
            "{}; %t = Variable {class}*%table {class} {place}
            Store %out (CompositeInsert %uvec4 (Load %uint (AccessChain {class}*%uint %t #1 %x #0 %y)) %a 0)",
            nested(true)
        );
        let runs = nested_indices().map(|(inputs, at)| {
            let (mut run, words) = (scalars(&inputs, [100 + at as u32]), Vec::from_iter(100..112));
            (run["buffers"], run["push"]) = (json!({"0.0": words}), json!(words));
            run
        });
        runs.fold(on_words("", &body), Shader::run).check();
    }
}

/// A compute shader with `%x` and `%y` from the push constants.
fn pushed(body: &str) -> Shader {
    let inputs = "%pushed = TypeStruct %uint %uint [Block] [0: Offset 0] [1: Offset 4]
        %both = Load %pushed (Variable PushConstant*%pushed PushConstant)
        %x = CompositeExtract %uint %both 0; %y = CompositeExtract %uint %both 1";
    shader(Stage::Comp, &format!("{inputs}; {body}")).may_refuse(BEFORE_VULKAN)
}

fn pushing(inputs: [u32; 2], mut run: Value) -> Value {
    run["push"] = json!(inputs);
    run
}

#[test]
fn buffers_keep_each_index_in_its_own_array() {
    let body = format!(
        "{}; %t = Variable StorageBuffer*%table StorageBuffer [DescriptorSet 0] [Binding 0]
        %p = AccessChain StorageBuffer*%uint %t #1 %x #0 %y
        Store %p (IMul %uint (Load %uint %p) #2); %old = AtomicIAdd %uint %p #1 #0 #1",
        nested(true)
    );
    let runs = nested_indices().map(|(inputs, at)| {
        let (before, mut after) = (Vec::from_iter(100..110), Vec::from_iter(100..110));
        after[at] = after[at] * 2 + 1;
        pushing(inputs, dispatch(before, after))
    });
    runs.fold(pushed(&body), Shader::run).check();
}

#[test]
fn shared_memory_keeps_each_index_in_its_own_array() {
    let mut body = format!(
        "{WORDS}; {}; %t = Variable Workgroup*%table Workgroup; Store %t (ConstantNull %table)
        %p = AccessChain Workgroup*%uint %t #1 %x #0 %y; Store %p #5; %old = AtomicIAdd %uint %p #2 #0 (Load %uint %p);",
        nested(false)
    );
    for (at, chain) in nested_words().iter().enumerate() {
        body += &format!("Store {} (Load %uint (AccessChain Workgroup*%uint %t {chain}));", word(&format!("#{at}")));
    }
    let runs = nested_indices().map(|(inputs, at)| {
        let after: [u32; 10] = std::array::from_fn(|word| if word == at { 10 } else { 0 });
        pushing(inputs, dispatch([9; 10], after))
    });
    runs.fold(pushed(&body), Shader::run).check();
}

#[test]
fn an_index_into_a_runtime_array_cannot_wrap_round_to_what_is_before_it() {
    let body = "%block = TypeStruct %uint (TypeRuntimeArray %uint [ArrayStride 4]) [Block] [0: Offset 0] [1: Offset 4]
        %t = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]
        Store (AccessChain StorageBuffer*%uint %t #1 %x) #7; Store (AccessChain StorageBuffer*%uint %t #1 #1073741823) #8";
    let strays = [2].into_iter().chain(STRAY_INDICES).map(|index| pushing([index, 0], dispatch([1, 2, 3], [1, 2, 3])));
    strays.fold(pushed(body), Shader::run).run(pushing([1, 0], dispatch([1, 2, 3], [1, 2, 7]))).check();
}

/// The neighbours of the vector must survive, whether a stray store is dropped or lands inside.
#[test]
fn an_index_into_a_vector_stays_in_that_vector() {
    for (class, index) in [("StorageBuffer", "%x"), ("Workgroup", "%x"), ("Private", "%x"), ("Private", "#2")] {
        let (layout, place) = match class {
            "StorageBuffer" => ("[Block] [0: Offset 0] [1: Offset 8] [2: Offset 16]", "[DescriptorSet 0] [Binding 1]"),
            _ => ("", ""),
        };
        let member = |chain: &str| format!("(AccessChain {class}*%uint %t {chain})");
        let copies = ["#0 #1", "#2 #0", "#1 #0", "#1 #1"].iter().enumerate();
        let copies: String = copies
            .map(|(at, chain)| format!("Store {} (Load %uint {});", word(&format!("#{at}")), member(chain)))
            .collect();
        let body = format!(
            "{WORDS}; %three = TypeStruct %uvec2 %uvec2 %uvec2 {layout}; %t = Variable {class}*%three {class} {place}
            Store %t (ConstantNull %three); %p = CopyObject {class}*%uint {}; Store %p (IAdd %uint (Load %uint %p) #7); {copies}",
            member(&format!("#1 {index}"))
        );
        let mut shader = pushed(&body);
        for x in [0, 1, 2].into_iter().chain(STRAY_INDICES) {
            let inside = [0, 1].map(|component| if component == x { 7 } else { 0 });
            let expected = if x < 2 && index == "%x" { [[0, 0], inside].concat() } else { vec![0, 0] };
            let mut run = pushing([x, 0], dispatch([9; 4], expected));
            run["buffers"]["0.1"] = json!([9, 9, 9, 9, 9, 9]);
            shader = shader.run(run);
        }
        println!("{class} {index}");
        shader.check();
    }
}

#[test]
fn a_row_major_matrix_is_indexed_by_column_and_row() {
    let body = "%block = TypeStruct (TypeMatrix %vec3 2) [Block] [0: Offset 0] [0: RowMajor] [0: MatrixStride 16]
        %t = Variable Uniform*%block Uniform [DescriptorSet 0] [Binding 0]
        %column = Load %vec3 (AccessChain Uniform*%vec3 %t #0 %x); %one = Load %float (AccessChain Uniform*%float %t #0 %x %y)
        Store %out (Bitcast %uvec4 (CompositeConstruct %vec4 %column %one))";
    let value = |word: u32| (word as f32).to_bits();
    let runs = indices(2).zip([0, 2, 1].into_iter().cycle()).map(|((x, column), row)| {
        let mut run = scalars(&[x, row], [column, 4 + column, 8 + column, row * 4 + column].map(value));
        run["buffers"] = json!({"0.0": Vec::from_iter((0..12).map(value))});
        run
    });
    runs.fold(on_words("", body), Shader::run).check();
}

#[test]
fn inputs_and_outputs_keep_each_index_in_its_own_array() {
    let body = "%pair = TypeArray %uvec4 #2; %at = Load %uvec4 (Variable Input*%uvec4 Input [Location 0])
        %in = Variable Input*(TypeArray %pair #2) Input [Location 1]; %out = Variable Output*%pair Output [Location 1]
        Store (Variable Output*%uvec4 Output [Location 0]) %at; Store (Variable Output*%uvec4 Output [Location 3]) %at
        %x = CompositeExtract %uint %at 0; %y = CompositeExtract %uint %at 1; %z = CompositeExtract %uint %at 2
        Store (AccessChain Output*%uint %out %x #2) (Load %uint (AccessChain Input*%uint %in %x %y %z))";
    let runs = indices(2).zip(indices(2).skip(1).chain(indices(2))).zip([0, 3, 1].into_iter().cycle());
    let runs = runs.map(|(((x, row), (y, column)), z)| {
        let input = |location: u32| [0, 1, 2, 3].map(|component| location * 10 + component);
        let output =
            |element| exact([0, 0, if element == row { input(1 + row * 2 + column)[z as usize] } else { 0 }, 0]);
        json!({
            "inputs": {"0": [x, y, z, 0], "1": input(1), "2": input(2), "3": input(3), "4": input(4)},
            "expect": {"outputs": {"0": exact([x, y, z]), "1": output(0), "2": output(1), "3": exact([x, y, z])}}
        })
    });
    runs.fold(shader(Stage::Vert, body), Shader::run).check();
}

#[test]
fn an_indexed_varying_keeps_the_interpolation_of_its_member() {
    let body = "%member = TypeStruct %float %float [1: Flat]; %out = Variable Output*%vec4 Output [Location 0]
        %in = Variable Input*(TypeArray %member #2) Input [Location 1]
        %x = Load %uint (Variable Input*%uint Input [Location 0] [Flat]); %s = Load %member (AccessChain Input*%member %in %x)
        Store %out (CompositeConstruct %vec4 (CompositeExtract %float %s 0) (CompositeExtract %float %s 1) #0.0 #0.0)";
    let varying = |first: f32| floats([[first; 4], [first + 2.0; 4], [first; 4]].concat());
    let runs = indices(2).map(|(x, element)| {
        let run = json!({
            "inputs": {"0": [x, 0, 0, 0]}, "barycentrics": {"perspective": {"center": [0.5, 0.0]}},
            "varyings": {"1": varying(10.0), "2": varying(20.0), "3": varying(30.0), "4": varying(40.0)}
        });
        coloured(run, [11.0 + 20.0 * element as f32, 20.0 + 20.0 * element as f32])
    });
    runs.fold(shader(Stage::Frag, body), Shader::run).check();
}

#[test]
fn patch_storage_keeps_each_index_in_its_own_array() {
    let body = "ExecutionMode %main OutputVertices 1; %pair = TypeArray %uvec4 #2
        %at = Variable Input*(TypeArray %uvec4 #32) Input [Location 0]; %in = Variable Input*(TypeArray %pair #32) Input [Location 1]
        %out = Variable Output*%pair Output [Location 0] [Patch]; %after = Variable Output*%uvec4 Output [Location 2] [Patch]
        %x = Load %uint (AccessChain Input*%uint %at #0 #0); Store %out (ConstantNull %pair); Store %after (ConstantNull %uvec4)
        Store (AccessChain Output*%uvec4 %out %x) (Load %uvec4 (AccessChain Input*%uvec4 %in #0 %x))";
    let runs = indices(2).map(|(x, element)| {
        let output = |at: u32| exact([if at == element { 5 + at } else { 0 }; 4]);
        json!({
            "patch_vertices": 1, "inputs": {"0": [x, 0, 0, 0], "1": [5, 5, 5, 5], "2": [6, 6, 6, 6], "3": [7, 7, 7, 7]},
            "expect": {"outputs": {"0": output(0), "1": output(1), "2": output(2)}}
        })
    });
    runs.fold(shader(Stage::Tesc, body).may_refuse(NO_TESSELLATION), Shader::run).check();
}

/// glslang copies a table into a variable of its own for each read.
#[test]
fn a_constant_array_of_any_length_needs_no_scratch_memory() {
    let pair = |element: u32| [element * 7 + 1, element.wrapping_mul(0x9e37_79b9)];
    for length in [3, 20, 100, 1280] {
        let elements: String = (0..length)
            .map(pair)
            .map(|[first, second]| format!("(ConstantComposite %uvec2 #{first} #{second}) "))
            .collect();
        let locals = format!(
            "%table = TypeArray %uvec2 #{length}; %all = ConstantComposite %table {elements}
            %t = Variable Function*%table Function; %u = Variable Function*%table Function"
        );
        let body = "Store %t %all; %p = Load %uvec2 (AccessChain Function*%uvec2 %t %x)
            Store %u %all; %q = Load %uvec2 (AccessChain Function*%uvec2 %u %y); Store %out (CompositeConstruct %uvec4 %p %q)";
        let tried = indices(length).filter(|&(index, _)| index < 2 || index >= length - 1);
        let runs = tried.map(|(index, element)| scalars(&[index, 1], [pair(element), pair(1)].concat()));
        let mut shader = runs.fold(on_words(&locals, body), Shader::run);
        shader.options.grants.scratch_bytes = 0;
        shader.check();
    }
}

/// Such an array needs no clamp, and `%x + 1` may be taken apart into an address and an offset.
#[test]
fn an_array_that_is_its_whole_buffer_is_reached_through_any_sum() {
    let store = |term: u32| format!("Store {} #{};", word(&format!("(IAdd %uint %x #{term})")), 10 * term);
    let body = format!("{WORDS}; {} {} {}", store(1), store(2), store(3));
    let runs = [
        (0, [1, 10, 20, 30]),
        (-1, [10, 20, 30, 4]),
        (2, [1, 2, 3, 10]),
        (3, [1, 2, 3, 4]),
        (-4, [1, 2, 3, 4]),
        (1 << 29, [1, 2, 3, 4]),
    ];
    let runs = runs.map(|(x, after): (i32, _)| pushing([x as u32, 0], dispatch([1, 2, 3, 4], after)));
    runs.into_iter().fold(pushed(&body), Shader::run).check();
}

/// Declares `%view`, a read-only array like [`WORDS`] at binding 1.
const VIEW: &str = "%view = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 1] [NonWritable]";

fn viewed(index: &str) -> String {
    format!("(Load %uint (AccessChain StorageBuffer*%uint %view #0 {index}))")
}

fn viewing(mut run: Value) -> Value {
    run["buffers"]["0.1"] = json!([11, 12, 13]);
    run
}

#[test]
fn a_stray_load_spoils_no_word_beyond_its_sixteen_bytes() {
    let [near, far] = [viewed("%x"), viewed("(IAdd %uint %x #4)")];
    let body = format!("{WORDS}; {VIEW}; Store {} {near}; Store {} {far}", word("#1"), word("#0"));
    pushed(&body).run(viewing(pushing([-4i32 as u32, 0], dispatch([0, 0], [11])))).check();
}

#[test]
fn a_load_in_a_loop_that_never_runs_spoils_no_neighbour() {
    let next = "(IAdd %uint %x #1)";
    for (outside, inside, x, found) in [(next, "%x", u32::MAX, 11), ("#2", "#3", 0, 13)] {
        let body = format!(
            "{WORDS}; {VIEW}; %first = CopyObject %uint {}; Branch %before; before: Branch %head
            head: %i = Phi %uint #0 %before %again %next; LoopMerge %done %next 0
            BranchConditional (ULessThan %bool %i %y) %body %done
            body: Store {} {}; Branch %next
            next: %again = IAdd %uint %i #1; Branch %head; done: Store {} %first",
            viewed(outside),
            word("%i"),
            viewed(inside),
            word("#0")
        );
        pushed(&body).run(viewing(pushing([x, 0], dispatch([0], [found])))).check();
    }
}

#[test]
fn a_read_only_view_sees_what_another_view_of_its_binding_stores() {
    let read = "(Load %uint (AccessChain StorageBuffer*%uint %view #0 %x))";
    let body = format!(
        "{WORDS}; %view = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0] [NonWritable]
        Store {} (IAdd %uint {read} #1); Store {} {read}",
        word("%y"),
        word("#0")
    );
    pushed(&body).run(pushing([1, 1], dispatch([0, 5], [6, 6]))).check();
}

#[test]
fn a_buffer_is_unchanging_if_it_promises_not_to_overlap_and_is_not_written() {
    let cases = [("", false), ("[NonWritable]", true), ("[Restrict]", true), ("[NonWritable] [Aliased]", false)];
    for (decoration, is_unchanging) in cases {
        let body = format!(
            "%block = TypeStruct %uint [Block] [0: Offset 0]
            %from = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0] {decoration}
            %to = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 1] [Restrict]
            Store %to (Load %block %from)"
        );
        let found = translate(source(&module(Stage::Comp, &body)), |shader| {
            Vec::from_iter(shader.interface.resources.iter().filter(|it| it.is_unchanging).map(|it| it.binding))
        });
        assert_eq!(found.unwrap(), Vec::from_iter(is_unchanging.then_some(0)), "{decoration}");
    }
}
