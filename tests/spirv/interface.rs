//! Locations, built-ins, interpolation, derivatives and tessellation.

use crate::common::{Shader, close, exact, floats};
use crate::shaders::*;
use kshade::api::{State, slot, state_flag};
use kshade::internals::ir::{DepthLayout, Interface, Op, Spacing, TessDomain, Tessellation};
use kshade::internals::sim::case::Stage;
use serde_json::{Value, json};

fn built_in(ty: &str, name: &str) -> String {
    format!("(Load {ty} (Variable Input*{ty} Input [BuiltIn {name}] [Flat]))")
}

fn built_ins(ty: &str, names: &[&str]) -> String {
    names.iter().map(|name| built_in(ty, name).replace("[Flat]", "")).collect()
}

#[test]
fn members_and_components_find_their_locations() {
    let body = "%block = TypeStruct (TypeMatrix %vec2 2) %float %float [Block] [0: Location 1] [2: Location 0] [2: Component 3]
        %out = Variable Output*%block Output; Store (Variable Output*%vec2 Output [Location 0] [Component 1]) %yz
        Store %out (CompositeConstruct %block (CompositeConstruct (TypeMatrix %vec2 2) %yz (FNegate %vec2 %yz)) %x #9.0)";
    let inputs = "%x = Load %float (Variable Input*%float Input [Location 2])
        %yz = Load %vec2 (Variable Input*%vec2 Input [Location 2] [Component 2])";
    let packed = json!({"type": "f32", "words": [null, 3f32.to_bits(), 4f32.to_bits(), 9f32.to_bits()]});
    let outputs = json!({"0": packed, "1": close([3.0, 4.0]), "2": close([-3.0, -4.0]), "3": close([1.0])});
    let run = json!({"inputs": {"2": floats([1.0, 2.0, 3.0, 4.0])}, "expect": {"outputs": outputs}});
    shader(Stage::Vert, &format!("{inputs}; {body}")).run(run).check();
}

const PER_VERTEX: &str = "%distances = TypeArray %float #2
    %per_vertex = TypeStruct %vec4 %float %distances %distances [Block] [0: BuiltIn Position] [1: BuiltIn PointSize] \
    [2: BuiltIn ClipDistance] [3: BuiltIn CullDistance]
    %gl = Variable Output*%per_vertex Output; Store (AccessChain Output*%vec4 %gl #0) %a";

#[test]
fn built_in_outputs_count_only_if_written() {
    let outputs = |body: &str| {
        let look = |shader: &kshade::internals::passes::Shader| {
            let outputs = shader.program.insts.iter().filter(|inst| inst.op == Op::Output && inst.io().pack() >= 4);
            (
                Vec::from_iter(outputs.map(|inst| inst.io().pack())),
                shader.interface.clip_distances,
                shader.interface.cull_distances,
            )
        };
        translate(source(&module(Stage::Vert, &with_attributes("%float", "", body))), look).unwrap()
    };
    let (position, first) = (Vec::from_iter(slot::POSITION * 4..slot::POSITION * 4 + 4), slot::CLIP_DISTANCE * 4);
    assert_eq!(outputs(PER_VERTEX), (position.clone(), 0, 0));
    let cull = format!("{PER_VERTEX}; Capability CullDistance; Store (AccessChain Output*%float %gl #3 #1) %x");
    assert_eq!(outputs(&cull), ([&[first, first + 1], &position[..]].concat(), 0, 2));

    let all = format!(
        "{cull}; Capability ClipDistance; Store (AccessChain Output*%float %gl #1) %y
        Store (AccessChain Output*%float %gl #2 (ConvertFToU %uint %z)) %w"
    );
    let mut run = float_run(&[[1.0, 2.0, 3.0, 4.0], [5.0; 4], [1.0; 4], [7.0; 4]], [0.0; 4]);
    run["expect"]["builtins"] = json!({
        "Position": close([1.0, 2.0, 3.0, 4.0]), "PointSize": close([5.0]),
        "ClipDistance": close([0.0, 7.0]), "CullDistance": close([0.0, 1.0])
    });
    on_floats(&all).may_refuse(BUT_GFX10).run(run).check();
}

#[test]
fn vertex_built_ins() {
    let given = json!({"VertexIndex": [13], "InstanceIndex": [25], "BaseVertex": [10], "BaseInstance": [20],
        "DrawIndex": [3], "ViewIndex": [1]});
    for (names, expected) in [
        (["VertexIndex", "InstanceIndex", "BaseVertex", "BaseInstance"], [13, 25, 10, 20]),
        (["DrawIndex", "ViewIndex", "DeviceIndex", "VertexIndex"], [3, 1, 0, 13]),
    ] {
        let body = format!(
            "Capability DrawParameters; Capability MultiView; Capability DeviceGroup
            Store %out (CompositeConstruct %uvec4 {})",
            built_ins("%uint", &names)
        );
        let mut run = scalars(&[], expected);
        run["builtins"] = given.clone();
        on_words("", &body).may_refuse(BEFORE_VULKAN).run(run).check();
    }
}

#[test]
fn compute_built_ins() {
    let vectors = ["GlobalInvocationId", "LocalInvocationId", "WorkgroupId", "NumWorkgroups"];
    let mut body = format!(
        "{WORDS}; ExecutionMode %main LocalSize 2 3 2; %last = ConstantComposite %uvec3 #3 #2 #5
        %index = CopyObject %uint {};",
        built_ins("%uint", &["LocalInvocationIndex"])
    );
    for name in vectors {
        body += &format!("%{name} = CopyObject %uvec3 {};", built_ins("%uvec3", &[name]));
    }
    body += "SelectionMerge %done 0
        BranchConditional (All %bool (IEqual (TypeVector %bool 3) %GlobalInvocationId %last)) %then %done; then: ";
    for at in 0..9 {
        let component = format!("(CompositeExtract %uint %{} {})", vectors[1 + at / 3], at % 3);
        body += &format!("Store {} {component};", word(&format!("#{at}")));
    }
    body += &format!("Store {} %index; Branch %done; done:", word("#9"));
    let mut run = dispatch([0; 10], [1, 2, 1, 1, 0, 2, 2, 1, 3, 11]);
    run["groups"] = json!([2, 1, 3]);
    shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN).run(run).check();
}

#[test]
fn fragment_built_ins() {
    let as_float = |name: &str| format!("(Select %float {} #1.0 #0.0)", built_ins("%bool", &[name]));
    let body = format!("Store %out (CompositeInsert %vec4 {} %at 3)", as_float("FrontFacing"));
    let facing = |front: u32| {
        let mut run = coloured(pixel([0.0; 4]), [2.5, 4.5, 0.25, front as f32]);
        run["builtins"]["FrontFacing"] = json!([front]);
        run
    };
    fragment(&body).run(facing(0)).run(facing(1)).check();

    // The pixel to the right is a helper, and the run's own is not.
    let asked = "(Select %float (IsHelperInvocationEXT %bool) #1.0 #0.0)";
    let body = format!(
        "Capability DemoteToHelperInvocation; %own = CompositeConstruct %vec2 {} {asked}
        Store %out (CompositeConstruct %vec4 %own (DPdx %vec2 %own))",
        as_float("HelperInvocation")
    );
    fragment(&body).may_refuse(BEFORE_VULKAN).run(coloured(pixel([0.0; 4]), [0.0, 0.0, 1.0, 1.0])).check();

    let words = ["PrimitiveId", "Layer", "ViewportIndex", "SampleId"].map(|name| built_in("%uint", name)).concat();
    let body = format!(
        "Capability Geometry; Capability MultiViewport; Capability SampleRateShading
        Store %out (ConvertUToF %vec4 (CompositeConstruct %uvec4 {words}))"
    );
    let run = json!({"builtins": {"PrimitiveId": [7], "Layer": [2], "ViewportIndex": [3], "SampleId": [1]}});
    let shader = fragment(&body).state(State { samples: 4, ..State::default() });
    shader.may_refuse(BUT_GFX10).run(coloured(run, [7.0, 2.0, 3.0, 1.0])).check();
}

#[test]
fn fragment_outputs() {
    let body = "ExecutionMode %main DepthReplacing; ExecutionMode %main DepthGreater; %mask = TypeArray %uint #1
        Store (Variable Output*%float Output [BuiltIn FragDepth]) (CompositeExtract %float %a 1)
        %covered = Load %mask (Variable Input*%mask Input [BuiltIn SampleMask] [Flat])
        Store (Variable Output*%mask Output [BuiltIn SampleMask]) %covered
        Store %out %a; Store (Variable Output*%vec4 Output [Location 0] [Index 1]) (FNegate %vec4 %a)";
    let mut run = coloured(pixel([0.5, 0.75, 0.0, 1.0]), [0.5, 0.75]);
    run["builtins"]["SampleMask"] = json!([5]);
    run["expect"]["outputs"]["1"] = close([-0.5, -0.75]);
    run["expect"]["builtins"] = json!({"FragDepth": close([0.75]), "SampleMask": exact([5])});
    fragment(body).state(State { samples: 4, ..State::default() }).may_refuse(BUT_GFX10).run(run).check();

    let early = module(Stage::Frag, "ExecutionMode %main EarlyFragmentTests; ExecutionMode %main DepthLess");
    let modes =
        translate(source(&early), |shader| (shader.interface.early_fragment_tests, shader.interface.depth_layout));
    assert_eq!(modes, Ok((true, DepthLayout::Less)));
}

/// Location 1 is `10 + 8 i + 4 j`. With perspective that is 14 at the centre, and grows by 1 and 2 a pixel.
fn varying_run(expected: f32) -> Value {
    let run = json!({
        "varyings": {"1": floats([[10.0; 4], [18.0; 4], [14.0; 4]].concat())},
        "builtins": {"SamplePositions": floats([0.5, 0.5, 0.75, 0.125])},
        "barycentrics": {
            "perspective": {"center": [0.25, 0.5], "dx": [0.125, 0.0], "dy": [0.0, 0.5]},
            "linear": {"center": [0.75, 0.125]}, "centroid": [0.25, 0.0], "sample": [0.0, 0.25]
        }
    });
    coloured(run, [expected])
}

#[test]
fn each_interpolation_mode_and_function() {
    for (qualifier, read, expected) in [
        ("", "Load %vec4 %v", 14.0),
        ("[Flat]", "Load %vec4 %v", 10.0),
        ("[NoPerspective]", "Load %vec4 %v", 16.5),
        ("[Centroid]", "Load %vec4 %v", 14.25),
        ("[Sample]", "Load %vec4 %v", 14.5),
        ("", "ExtInst %vec4 %glsl InterpolateAtCentroid %v", 14.25),
        ("[Flat]", "ExtInst %vec4 %glsl InterpolateAtCentroid %v", 10.0),
        ("[Centroid]", "ExtInst %vec4 %glsl InterpolateAtOffset %v (ConstantComposite %vec2 #-0.25 #0.25)", 14.25),
        ("", "ExtInst %vec4 %glsl InterpolateAtSample %v #1", 13.5),
        ("", "ExtInst %vec4 %glsl InterpolateAtSample %v #4294967295", 13.5),
    ] {
        println!("{qualifier} {read}");
        let body = format!(
            "Capability InterpolationFunction; Capability SampleRateShading
            %v = Variable Input*%vec4 Input [Location 1] {qualifier}; Store %out ({read})"
        );
        let shader = fragment(&body).state(State { samples: 2, ..State::default() });
        shader.may_refuse(BEFORE_VULKAN).run(varying_run(expected)).check();
    }
}

#[test]
fn a_varying_that_the_earlier_stage_lacks_is_zero() {
    let body = "Store %out (FAdd %vec4 %a (Load %vec4 (Variable Input*%vec4 Input [Location 1])))";
    let mut run = varying_run(3.0);
    run["inputs"] = json!({"0": floats([3.0; 4])});
    fragment(body).state(State { flags: state_flag::LINKED, varyings: 1, ..State::default() }).run(run).check();
}

#[test]
fn each_derivative() {
    for precision in ["", "Coarse", "Fine"] {
        let body = format!(
            "Capability DerivativeControl; %v = Dot %float %at (ConstantComposite %vec4 #3.0 #-5.0 #0.0 #0.0)
            Store %out (CompositeConstruct %vec4 (DPdx{precision} %float %v) (DPdy{precision} %float %v) \
            (Fwidth{precision} %float %v) #0.0)"
        );
        fragment(&body).may_refuse(BEFORE_VULKAN).run(coloured(pixel([0.0; 4]), [3.0, -5.0, 8.0])).check();
    }
}

/// Each lane passes its vertex on, sets one outer level and one component of a patch output, and reads its neighbour.
#[test]
fn control_lanes_share_their_outputs() {
    let body = format!(
        "ExecutionMode %main OutputVertices 2; %lane = CopyObject %uint {}; %count = ConvertUToF %float {}
        %in = Variable Input*(TypeArray %vec4 #32) Input [Location 0]
        %own = Variable Output*(TypeArray %vec4 #2) Output [Location 0]; %next = Variable Output*(TypeArray %vec4 #2) Output [Location 1]
        %outer = Variable Output*(TypeArray %float #4) Output [BuiltIn TessLevelOuter] [Patch]
        %patch = Variable Output*%vec2 Output [Location 2] [Patch]; %v = Load %vec4 (AccessChain Input*%vec4 %in %lane)
        Store (AccessChain Output*%vec4 %own %lane) %v; Store (AccessChain Output*%float %outer %lane) %count
        Store (AccessChain Output*%float %patch %lane) (CompositeExtract %float %v 3); ControlBarrier #2 #4 #0
        Store (AccessChain Output*%vec4 %next %lane) (Load %vec4 (AccessChain Output*%vec4 %own (ISub %uint #1 %lane)))",
        built_ins("%uint", &["InvocationId"]),
        built_ins("%uint", &["PatchVertices"])
    );
    let vertices = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 0.0, 0.0, 0.0, 0.0];
    let swapped = [&vertices[4..8], &vertices[..4]].concat();
    let outputs = json!({"0": close(&vertices[..8]), "1": close(swapped), "2": close([4.0, 8.0])});
    let expect = json!({"outputs": outputs, "builtins": {"TessLevelOuter": close([3.0, 3.0])}});
    let run = json!({"patch_vertices": 3, "inputs": {"0": floats(vertices)}, "expect": expect});
    shader(Stage::Tesc, &body).may_refuse(NO_TESSELLATION).run(run).check();
}

#[test]
fn an_evaluation_shader_reads_its_patch_and_states_its_modes() {
    let modes = ["Quads", "SpacingFractionalOdd", "VertexOrderCw", "PointMode"];
    let body = format!(
        "{} %block = TypeStruct %vec4 [Block] [0: BuiltIn Position]; %in = Variable Input*(TypeArray %block #32) Input
        %inner = Variable Input*(TypeArray %float #2) Input [BuiltIn TessLevelInner] [Patch]
        %which = Load %uint (Variable Input*%uint Input [Location 1] [Patch])
        Store (Variable Output*%vec4 Output [Location 0]) (CompositeConstruct %vec4 (CompositeExtract %float {} 1) \
        (Load %float (AccessChain Input*%float %inner %which)) (Load %float (AccessChain Input*%float %in %which #0 #2)) \
        (ConvertUToF %float {}))",
        modes.map(|mode| format!("ExecutionMode %main {mode};")).concat(),
        built_ins("%vec3", &["TessCoord"]),
        built_ins("%uint", &["PrimitiveId"])
    );
    let given = json!({"TessCoord": floats([0.25, 0.5, 0.0]), "TessLevelInner": floats([2.0, 3.0]), "PrimitiveId": [6],
        "Position": floats([0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 9.0, 0.0])});
    let run =
        coloured(json!({"patch_vertices": 2, "inputs": {"1": [1, 0, 0, 0]}, "builtins": given}), [0.5, 3.0, 9.0, 6.0]);
    let bytes = module(Stage::Tese, &body);
    Shader::spirv(Stage::Tese, &bytes).may_refuse(NO_TESSELLATION).run(run).check();
    let (domain, spacing) = (TessDomain::Quads, Spacing::FractionalOdd);
    let expected = Tessellation { domain, spacing, clockwise: true, points: true, output_vertices: 0 };
    assert_eq!(translate(source(&bytes), |shader| shader.interface.tessellation), Ok(expected));
}

fn fragment_interface<T>(body: &str, look: impl FnOnce(&Interface) -> T) -> Result<T, kshade::Error> {
    translate(source(&module(Stage::Frag, body)), |shader| look(&shader.interface))
}

#[test]
fn declaring_an_input_of_the_sample_asks_for_a_run_a_sample() {
    for (ty, decorations, expected) in [
        ("%int", "[Location 0] [Sample] [Flat]", true),
        ("%uint", "[BuiltIn SampleId]", true),
        ("%vec2", "[BuiltIn SamplePosition]", true),
        ("(TypeArray (TypeStruct %float %float [1: Sample]) #2)", "[Location 0]", true),
        ("(TypeArray %uint #1)", "[BuiltIn SampleMask]", false),
        ("%float", "[Location 0] [Centroid]", false),
    ] {
        let body = format!("%unread = Variable Input*{ty} Input {decorations}");
        assert_eq!(fragment_interface(&body, |interface| interface.is_per_sample), Ok(expected), "{body}");
    }
}

#[test]
fn colour_outputs_tell_their_type_and_their_source() {
    let seen = |outputs: &[(&str, &str)]| {
        let declare =
            |(ty, place): &(&str, &str)| format!("Store (Variable Output*{ty} Output {place}) (ConstantNull {ty});");
        let body: String = outputs.iter().map(declare).collect();
        fragment_interface(&body, |interface| (interface.integer_color_targets, interface.is_dual_source))
    };
    let (first, second) = (("%vec4", "[Location 0] [Index 0]"), ("%vec4", "[Location 0] [Index 1]"));
    let integers = [first, ("%uvec4", "[Location 1]"), ("(TypeArray %int #2)", "[Location 3]")];
    assert_eq!(seen(&integers), Ok((0b11010, false)));
    assert_eq!(seen(&[first, second]), Ok((0, true)));
    assert!(seen(&[first, second, ("%vec4", "[Location 1]")]).unwrap_err().cause.contains("dual-source"));
}

#[test]
fn an_initialiser_may_cover_distances_that_the_shader_does_not_use() {
    let block = "%list = TypeArray %float #1
        %block = TypeStruct %vec4 %list %list [0: BuiltIn Position] [1: BuiltIn ClipDistance] [2: BuiltIn CullDistance]
        %gl = Variable Output*%block Output (ConstantNull %block)";
    for (capabilities, expected) in [("", (0, 0)), ("Capability ClipDistance; Capability CullDistance", (1, 1))] {
        let module = module(Stage::Vert, &format!("{capabilities}; {block}"));
        let counts =
            translate(source(&module), |shader| (shader.interface.clip_distances, shader.interface.cull_distances));
        assert_eq!(counts, Ok(expected));
    }
    // Slang writes a variable of its own, and leaves the capability out.
    let alone =
        "%list = TypeArray %float #1; Store (Variable Output*%list Output [BuiltIn ClipDistance]) (ConstantNull %list)";
    assert_eq!(translate(source(&module(Stage::Vert, alone)), |shader| shader.interface.clip_distances), Ok(1));
}

/// Each lane adds to its own vertex what the other's starts with.
#[test]
fn a_control_shaders_outputs_start_from_their_initialisers() {
    let body = format!(
        "ExecutionMode %main OutputVertices 2; %lane = CopyObject %uint {}; %pair = TypeArray %float #2
        %given = Variable Output*%pair Output (ConstantComposite %pair #0.0 #3.0) [Location 0]
        %sums = Variable Output*%pair Output (ConstantNull %pair) [Location 1]
        %patch = Variable Output*%float Output #5.0 [Location 2] [Patch]; %own = AccessChain Output*%float %sums %lane
        %other = Load %float (AccessChain Output*%float %given (ISub %uint #1 %lane))
        Store %own (FAdd %float (Load %float %own) (FAdd %float %other (Load %float %patch)))",
        built_ins("%uint", &["InvocationId"])
    );
    let mut sums = close([8.0, 0.0, 0.0, 0.0, 5.0]);
    (1..4).for_each(|unwritten| sums["words"][unwritten] = Value::Null);
    let run = json!({"patch_vertices": 1, "expect": {"outputs": {"1": sums, "2": close([5.0])}}});
    let state = State { tess_modes: kshade::api::tess_mode::TRIANGLES, ..State::default() };
    shader(Stage::Tesc, &body).state(state).may_refuse(BUT_GFX10).run(run).check();
}

#[test]
fn post_depth_coverage_brings_early_tests() {
    let module = module(Stage::Frag, "Capability SampleMaskPostDepthCoverage; ExecutionMode %main PostDepthCoverage");
    let modes = translate(source(&module), |it| (it.interface.post_depth_coverage, it.interface.early_fragment_tests));
    assert_eq!(modes, Ok((true, true)));
}
