//! What only some chips have: dot products, wide image atomics, clocks, derivatives in compute shaders, and the rest.

use super::*;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, dispatch, module, scalars, shader, with_attributes, word};

const DB_SHADER_CONTROL: u32 = 0x2880c;

fn compiled(target: Target, stage: Stage, body: &str) -> Binary {
    compile_validated(Request { target, ..request(&module(stage, body)) }).unwrap()
}

#[test]
fn a_dot_product_is_one_instruction_where_the_chip_has_it() {
    let (a, b) = (u32::from_le_bytes([0x80, 0x7f, 0xff, 3]), u32::from_le_bytes([0xfe, 2, 5, 0x81]));
    let products = [
        ("UDot", 128 * 254 + 127 * 2 + 255 * 5 + 3 * 129, 1),
        ("SDot", 128 * 2 + 127 * 2 - 5 - 3 * 127, 1),
        ("SUDot", -128 * 254 + 127 * 2 - 5 + 3 * 129i32, 0),
    ];
    for (name, expected, instructions) in products {
        let capabilities =
            r#"Capability DotProduct; Capability DotProductInput4x8BitPacked; Extension "SPV_KHR_integer_dot_product""#;
        let store = format!("Store %out (CompositeInsert %uvec4 ({name} %uint %x %y 0) %a 0)");
        let body = with_attributes("%uint", capabilities, &store);
        shader(Stage::Vert, &body).run(scalars(&[a, b], [expected as u32])).check_on(&BOTH);
        let [old, new] = [Target::Gfx1010, Target::Gfx1030].map(|chip| listing_of(&compiled(chip, Stage::Vert, &body)));
        assert_eq!([count(&old, "v_mul_i32_i24"), count(&new, "v_dot4")], [4, instructions], "{old}\n{new}");
    }
}

#[test]
fn image_atomics_of_64_bits() {
    let long = |low: u32, high: u32| format!("(Constant %ulong {low} {high})");
    let store = |at: u32, name: &str, operands: String| {
        format!(
            "%old{at} = Bitcast %uvec2 (Atomic{name} %ulong %texel #1 #0 {operands})
            Store {} (CompositeExtract %uint %old{at} 0); Store {} (CompositeExtract %uint %old{at} 1);",
            word(&format!("#{at}")),
            word(&format!("#{}", at + 1))
        )
    };
    let body = format!(
        r#"{WORDS}; Capability Int64; Capability Int64Atomics; Capability Int64ImageEXT
        Extension "SPV_EXT_shader_image_int64"; %ulong = TypeInt 64 0; %type = TypeImage %ulong Dim2D 0 0 0 2 R64ui
        %image = Variable UniformConstant*%type UniformConstant [DescriptorSet 0] [Binding 1]
        %texel = ImageTexelPointer Image*%ulong %image (ConstantComposite %ivec2 #+1 #+0) #0; {}{}{}"#,
        store(0, "IAdd", long(3, 1)),
        store(2, "CompareExchange", format!("#0 {} {}", long(9, 8), long(2, 7))),
        store(4, "UMax", long(0, 9)),
    );
    let image = json!({"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": [1, 2, 0, 1, u32::MAX, 5, 0, 1]});
    let mut run = dispatch([0; 6], [u32::MAX, 5, 2, 7, 9, 8]);
    (run["images"], run["expect"]["images"]) = (json!({"0.1": image}), json!({"0.1": exact([1, 2, 0, 1, 0, 9])}));
    shader(Stage::Comp, &body).run(run).check_on(&BOTH);
}

#[test]
fn both_clocks_count_up_across_a_load() {
    for (scope, mnemonic) in [("#3", "s_memtime"), ("#1", "s_memrealtime")] {
        let body = format!(
            r#"{WORDS}; Capability Int64; Capability ShaderClockKHR; Extension "SPV_KHR_shader_clock"
            %ulong = TypeInt 64 0; %before = ReadClockKHR %ulong {scope}; Store {} (Load %uint {})
            Store {0} (Select %uint (ULessThan %bool %before (ReadClockKHR %ulong {scope})) #1 #0)"#,
            word("#0"),
            word("#1")
        );
        shader(Stage::Comp, &body).run(dispatch([7, 7], [1, 7])).check_on(&BOTH);
        assert_eq!(count(&listing_of(&compiled(Target::Gfx1030, Stage::Comp, &body)), mnemonic), 2);
    }
}

#[test]
fn a_compute_shader_takes_derivatives_in_either_grouping() {
    // Each lane's value is its index in a group of 8 by 2.
    for (grouping, slopes) in [("Linear", [1.0, 2.0]), ("Quads", [1.0, 8.0])] {
        let body = format!(
            r#"{WORDS}; Capability ComputeDerivativeGroup{grouping}KHR; Extension "SPV_KHR_compute_shader_derivatives"
            ExecutionMode %main LocalSize 8 2 1; ExecutionMode %main DerivativeGroup{grouping}KHR
            %index = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
            %value = ConvertUToF %float %index
            Store {} (Bitcast %uint (DPdx %float %value)); Store {} (Bitcast %uint (DPdy %float %value))"#,
            word("%index"),
            word("(IAdd %uint %index #16)")
        );
        let expected = floats(slopes.map(|slope| [slope; 16]).as_flattened());
        shader(Stage::Comp, &body).run(dispatch([0; 32], expected)).check_on(&BOTH);
        assert_eq!(count(&listing_of(&compiled(Target::Gfx1030, Stage::Comp, &body)), "s_wqm"), 0);
    }
}

#[test]
fn post_depth_coverage_and_stencil_export_reach_the_depth_unit() {
    const STENCIL_TEST_VAL_EXPORT_ENABLE: u32 = 1 << 1;
    const PRE_SHADER_DEPTH_COVERAGE_ENABLE: u32 = 1 << 23;
    let coverage = r#"Capability SampleMaskPostDepthCoverage; Extension "SPV_KHR_post_depth_coverage"
        ExecutionMode %main EarlyFragmentTests; ExecutionMode %main PostDepthCoverage"#;
    let stencil = r#"Capability StencilExportEXT; Extension "SPV_EXT_shader_stencil_export"
        ExecutionMode %main StencilRefReplacingEXT; Store (Variable Output*%int Output [BuiltIn FragStencilRefEXT]) #+5"#;
    let both = STENCIL_TEST_VAL_EXPORT_ENABLE | PRE_SHADER_DEPTH_COVERAGE_ENABLE;
    let bits = |body| register(&compiled(Target::Gfx1030, Stage::Frag, body), DB_SHADER_CONTROL) & both;
    assert_eq!([coverage, stencil].map(bits), [PRE_SHADER_DEPTH_COVERAGE_ENABLE, STENCIL_TEST_VAL_EXPORT_ENABLE]);
}

#[test]
fn a_compute_shader_samples_at_the_level_of_its_derivatives() {
    // Each level has its own number in every texel, and the lanes are two texels apart.
    let body = format!(
        r#"{WORDS}; Capability ComputeDerivativeGroupQuadsKHR; Extension "SPV_KHR_compute_shader_derivatives"
        ExecutionMode %main LocalSize 2 2 1; ExecutionMode %main DerivativeGroupQuadsKHR
        %both = TypeSampledImage (TypeImage %float Dim2D 0 0 0 1 Unknown)
        %texture = Load %both (Variable UniformConstant*%both UniformConstant [DescriptorSet 0] [Binding 1])
        %id = ConvertUToF %vec3 (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn LocalInvocationId]))
        %texel = ImageSampleImplicitLod %vec4 %texture (VectorTimesScalar %vec2 (VectorShuffle %vec2 %id %id 0 1) #0.5)
        Store {} (ConvertFToU %uint (CompositeExtract %float %texel 0))"#,
        word("(Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex]))")
    );
    let mips = [floats([1.0; 16]), floats([2.0; 4])];
    let mut run = dispatch([9; 4], [1; 4]);
    run["textures"] =
        json!({"0.1": {"dim": "2D", "type": "f32", "size": [4, 4, 1], "texels": floats([0.0; 64]), "mips": mips}});
    shader(Stage::Comp, &body).run(run).check_on(&BOTH);
}
