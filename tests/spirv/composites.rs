//! Vectors, matrices, arrays and structs as values.

use crate::common::exact;
use crate::shaders::*;
use kshade::Request;
use kshade::internals::ir::Op;
use kshade::internals::sim::check::with_ir;

const COLUMNS: [[f32; 4]; 4] =
    [[2.0, 1.0, 0.0, 3.0], [1.0, 3.0, 2.0, 0.0], [0.0, -1.0, 4.0, 1.0], [5.0, 0.0, 1.0, 2.0]];

#[test]
fn parts_are_extracted_and_replaced() {
    let nested = "%inner = TypeArray %uvec4 #2; %outer = TypeStruct %bool %inner %uint
        %s = CompositeConstruct %outer #true (CompositeConstruct %inner %a %b) %z
        %t = CompositeInsert %outer #99 %s 1 1 2";
    let inputs = [[1, 2, 3, 4], [5, 6, 7, 8], [2, 0, 0, 0]];
    for (result, expected) in [
        ("CompositeExtract %uvec4 %t 1 1", [5, 6, 99, 8]),
        ("CompositeExtract %uvec4 (CopyObject %outer %s) 1 1", [5, 6, 7, 8]),
        ("CompositeExtract %uvec4 (CopyLogical (TypeStruct %bool %inner %uint [0: Offset 0]) %t) 1 0", [1, 2, 3, 4]),
        ("CompositeExtract %uvec4 (Select %outer (IEqual %bool %z #2) %t (ConstantNull %outer)) 1 1", [5, 6, 99, 8]),
        ("CompositeExtract %uvec4 (Select %outer (IEqual %bool %z #3) %t (ConstantNull %outer)) 1 1", [0; 4]),
        ("CompositeInsert %uvec4 (CompositeExtract %uint %t 2) (Undef %uvec4) 3", [0, 0, 0, 2]),
        ("CompositeConstruct %uvec4 %z (VectorShuffle %uvec2 %a %b 7 1) %x", [2, 8, 2, 1]),
        ("CompositeInsert %uvec4 #0 (VectorShuffle %uvec4 %a %b 4 4294967295 3 0) 1", [5, 0, 4, 1]),
        ("VectorInsertDynamic %uvec4 %a (VectorExtractDynamic %uint %b %z) %x", [1, 7, 3, 4]),
    ] {
        println!("{result}");
        on_words("", &format!("{nested}; Store %out ({result})")).run(attributes(&inputs, exact(expected))).check();
    }
}

#[test]
fn products_of_matrices_that_are_not_square() {
    let matrices = "%mat2x4 = TypeMatrix %vec4 2; %mat4x2 = TypeMatrix %vec2 4; %mat4 = TypeMatrix %vec4 4
        %m = CompositeConstruct %mat2x4 %a %b; %t = Transpose %mat4x2 %m; %v = VectorShuffle %vec2 %c %c 1 2";
    for (result, expected) in [
        ("MatrixTimesVector %vec4 %m %v", [2.0, 11.0, 8.0, -3.0]),
        ("VectorTimesMatrix %vec4 %v %t", [2.0, 11.0, 8.0, -3.0]),
        (
            "CompositeConstruct %vec4 (VectorTimesMatrix %vec2 %d %m) (CompositeExtract %vec2 %t 3)",
            [16.0, 7.0, 3.0, 0.0],
        ),
        ("CompositeExtract %vec4 (MatrixTimesMatrix %mat4 %m %t) 1", [5.0, 10.0, 6.0, 3.0]),
        ("CompositeExtract %vec4 (MatrixTimesScalar %mat2x4 %m %w) 1", [5.0, 15.0, 10.0, 0.0]),
        ("CompositeExtract %vec4 (OuterProduct %mat2x4 %a %v) 1", [8.0, 4.0, 0.0, 12.0]),
    ] {
        println!("{result}");
        on_floats(&format!("{matrices}; Store %out ({result})")).run(float_run(&COLUMNS, expected)).check();
    }
}

#[test]
fn a_vector_goes_through_the_factors_of_a_product_unless_it_is_exact() {
    let matrices = "%mat4 = TypeMatrix %vec4 4; %m = CompositeConstruct %mat4 %a %b %c %d
        %n = CompositeConstruct %mat4 %b %d %a %c; %p = MatrixTimesMatrix %mat4 (MatrixTimesMatrix %mat4 %m %n) %m";
    let (m, n) = (COLUMNS, [1, 3, 0, 2].map(|column| COLUMNS[column]));
    let dot = |a: [f32; 4], b: [f32; 4]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let times = |m: [[f32; 4]; 4], v| [0, 1, 2, 3].map(|row| dot(m.map(|column| column[row]), v));
    let product = m.map(|column| times(m, times(n, column)));
    for (result, expected, multiplications) in [
        ("MatrixTimesVector %vec4 %p %c", times(product, m[2]), 0..=48),
        ("VectorTimesMatrix %vec4 %c %p", product.map(|column| dot(column, m[2])), 0..=48),
        ("MatrixTimesVector %vec4 %p %c [NoContraction]", times(product, m[2]), 100..=144),
    ] {
        let shader = on_floats(&format!("{matrices}; %r = {result}; Store %out %r")).run(float_run(&COLUMNS, expected));
        shader.check();
        let bytes = shader.case.source_bytes().unwrap();
        let request = Request { source: source(&bytes), ..Request::default() };
        let count = with_ir(&request, true, shader.options.capabilities, &mut (), |shader, ()| {
            Ok(shader.live().filter(|(_, inst)| matches!(inst.op, Op::FMul | Op::FMad)).count())
        });
        assert!(multiplications.contains(count.as_ref().unwrap()), "{result}: {count:?}");
    }
}

#[test]
fn determinants_and_inverses_of_each_size() {
    for (size, determinant) in [(2, 5.0), (3, 24.0), (4, -174.0)] {
        let components = ["0", "1", "2", "3"][..size].join(" ");
        let part = |name: &&str| format!("(VectorShuffle %vec{size} {name} {name} {components})");
        let columns: String = ["%a", "%b", "%c", "%d"][..size].iter().map(part).collect();
        let matrix = format!("%mat = TypeMatrix %vec{size} {size}; %m = CompositeConstruct %mat {columns}");
        let body = format!("{matrix}; Store %out (CompositeInsert %vec4 (ExtInst %float %glsl Determinant %m) %a 0)");
        on_floats(&body).run(float_run(&COLUMNS, [determinant])).check();
        let body = format!(
            "{matrix}; %v = MatrixTimesVector %vec{size} %m {}
            %r = MatrixTimesVector %vec{size} (ExtInst %mat %glsl MatrixInverse %m) %v
            Store %out (VectorShuffle %vec4 %r %r 0 1 2 3)",
            part(&"(FAdd %vec4 %a %b)")
        );
        on_floats(&body).run(float_run(&COLUMNS, &[3.0, 4.0, 2.0, 3.0][..size])).check();
    }
}
