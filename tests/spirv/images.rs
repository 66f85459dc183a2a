//! Every form of image access. A texel holds its own place, as `[x, y, z, level]`, so a result tells what was read.

use crate::common::{Shader, close, exact, floats};
use crate::shaders::*;
use kshade::Target;
use kshade::internals::sim::case::Stage;
use serde_json::{Value, json};

/// An image with three levels, eight texels wide.
fn image(dim: &str, height: u32, depth: u32) -> Value {
    let level = |level: u32| -> Vec<u32> {
        let (width, height) = (8 >> level, (height >> level).max(1));
        let depth = if dim == "3D" { (depth >> level).max(1) } else { depth };
        let texel = |at: u32| floats([at % width, at / width % height, at / width / height, level].map(|n| n as f32));
        (0..width * height * depth).flat_map(texel).collect()
    };
    json!({"dim": dim, "type": "f32", "size": [8, height, depth], "texels": level(0), "mips": [level(1), level(2)]})
}

/// A fragment shader with a combined `%texture` of `shape` (dimension, depth, arrayed, multisampled) and its `%image`.
/// `%a2` and `%a3` are the start of `%a`, `%i2` and `%i3` are those as integers, and `%w` is its end. `%moving` is `%a2`
/// plus a quarter for each pixel from the run's own, which makes it read level one.
fn sampling(shape: &str, body: &str) -> Shader {
    fragment(&format!(
        "Capability ImageQuery; %type = TypeImage %float {shape} 1 Unknown; %both = TypeSampledImage %type
        %texture = Load %both (Variable UniformConstant*%both UniformConstant [DescriptorSet 0] [Binding 1])
        %image = Image %type %texture; %x = CompositeExtract %float %a 0; %w = CompositeExtract %float %a 3
        %a2 = VectorShuffle %vec2 %a %a 0 1; %a3 = VectorShuffle %vec3 %a %a 0 1 2
        %i2 = ConvertFToS %ivec2 %a2; %i3 = ConvertFToS %ivec3 %a3; %level = ConvertFToS %int %w
        %away = FSub %vec2 (VectorShuffle %vec2 %at %at 0 1) (ConstantComposite %vec2 #2.5 #4.5)
        %moving = FAdd %vec2 %a2 (VectorTimesScalar %vec2 %away #0.25); %step = ConstantComposite %ivec2 #+1 #-1
        {body}"
    ))
}

fn with_texture(a: [f32; 4], texture: &Value, expected: impl AsRef<[f32]>) -> Value {
    let mut run = pixel(a);
    run["textures"] = json!({"0.1": texture});
    coloured(run, expected)
}

#[track_caller]
fn check(shape: &str, texture: &Value, a: [f32; 4], result: &str, expected: [f32; 4], may_refuse: &[Target]) {
    println!("{shape}: {result}");
    let (needs, result) = result.rsplit_once(';').unwrap_or(("", result));
    let shader = sampling(shape, &format!("{needs}; Store %out ({result})"));
    shader.may_refuse(may_refuse).run(with_texture(a, texture, expected)).check();
}

const PLAIN: &str = "Dim2D 0 0 0";

#[test]
fn each_way_to_choose_a_level() {
    let gradients = "(ConstantComposite %vec2 #0.5 #0.0) (ConstantComposite %vec2 #0.0 #0.125)";
    let projected = "(CompositeConstruct %vec3 (VectorTimesScalar %vec2 %moving #4.0) #4.0)";
    let (texture, a) = (image("2D", 8, 1), [0.7, 0.3, 0.0, 1.0]);
    for (result, expected) in [
        ("ImageSampleImplicitLod %vec4 %texture %a2", [5.0, 2.0, 0.0, 0.0]),
        ("ImageSampleImplicitLod %vec4 %texture %moving", [2.0, 1.0, 0.0, 1.0]),
        ("ImageSampleImplicitLod %vec4 %texture %moving BIAS %w", [1.0, 0.0, 0.0, 2.0]),
        ("ImageSampleImplicitLod %vec4 %texture %moving CONST_OFFSET %step", [3.0, 0.0, 0.0, 1.0]),
        ("ImageSampleExplicitLod %vec4 %texture %a2 LOD %w", [2.0, 1.0, 0.0, 1.0]),
        ("ImageSampleExplicitLod %vec4 %texture %a2 LOD|CONST_OFFSET #0.0 %step", [6.0, 1.0, 0.0, 0.0]),
        (&format!("ImageSampleExplicitLod %vec4 %texture %a2 GRAD {gradients}"), [1.0, 0.0, 0.0, 2.0]),
        (&format!("ImageSampleProjImplicitLod %vec4 %texture {projected}"), [2.0, 1.0, 0.0, 1.0]),
        (&format!("ImageSampleProjExplicitLod %vec4 %texture {projected} LOD #2.0"), [1.0, 0.0, 0.0, 2.0]),
    ] {
        check(PLAIN, &texture, a, result, expected, &[]);
    }
    let clamped = "Capability MinLod; ImageSampleImplicitLod %vec4 %texture %a2 MIN_LOD %w";
    check(PLAIN, &texture, a, clamped, [2.0, 1.0, 0.0, 1.0], BUT_GFX10);
}

#[test]
fn each_shape_of_texture() {
    let at = |coordinates: &str| {
        format!("Capability Sampled1D; ImageSampleExplicitLod %vec4 %texture {coordinates} LOD #1.0")
    };
    check("Dim1D 0 0 0", &image("1D", 1, 1), [0.7; 4], &at("%x"), [2.0, 0.0, 0.0, 1.0], &[]);
    check("Dim1D 0 1 0", &image("1DArray", 1, 3), [0.7, 1.6, 0.0, 0.0], &at("%a2"), [2.0, 0.0, 2.0, 1.0], &[]);
    check("Dim2D 0 1 0", &image("2DArray", 8, 3), [0.7, 0.3, 0.8, 0.0], &at("%a3"), [2.0, 1.0, 1.0, 1.0], &[]);
    check("Dim3D 0 0 0", &image("3D", 8, 8), [0.7, 0.3, 0.9, 0.0], &at("%a3"), [2.0, 1.0, 3.0, 1.0], &[]);
    let direction = [0.6, 0.2, 2.0, 1.0];
    check("DimCube 0 0 0", &image("Cube", 8, 6), direction, &at("%a3"), [2.0, 1.0, 4.0, 1.0], &[]);
    let of_cubes = format!("Capability SampledCubeArray; {}", at("%a"));
    check("DimCube 0 1 0", &image("CubeArray", 8, 12), direction, &of_cubes, [2.0, 1.0, 10.0, 1.0], BEFORE_VULKAN);
}

/// The depth is the texel's x: 5 at level zero and 2 at level one. A reference passes if it is no greater.
#[test]
fn each_form_of_depth_comparison() {
    let projected = "(CompositeConstruct %vec3 (VectorTimesScalar %vec2 %moving #4.0) #4.0) (FMul %float %w #4.0)";
    for (sample, depth) in [
        ("ImageSampleDrefImplicitLod %float %texture %moving %w", 2.0),
        ("ImageSampleDrefExplicitLod %float %texture %a2 %w LOD #0.0", 5.0),
        ("ImageSampleDrefExplicitLod %float %texture %a2 %w LOD|CONST_OFFSET #0.0 %step", 6.0),
        (&format!("ImageSampleProjDrefImplicitLod %float %texture {projected}"), 2.0),
        (&format!("ImageSampleProjDrefExplicitLod %float %texture {projected} LOD #0.0"), 5.0),
    ] {
        println!("{sample}");
        let texture = image("2D", 8, 1);
        sampling("Dim2D 1 0 0", &format!("Store %out (CompositeInsert %vec4 ({sample}) %a 0)"))
            .run(with_texture([0.7, 0.3, 0.0, depth - 0.5], &texture, [1.0]))
            .run(with_texture([0.7, 0.3, 0.0, depth + 0.5], &texture, [0.0]))
            .check();
    }
}

#[test]
fn gathers_with_each_kind_of_offset() {
    let (texture, a) = (image("2D", 8, 1), [0.5, 0.25, 0.0, 3.5]);
    let four = "(ConstantComposite (TypeArray %ivec2 #4) %step (ConstantComposite %ivec2 #-2 #+0) (ConstantNull %ivec2) \
        (ConstantComposite %ivec2 #+3 #+3))";
    for (result, expected) in [
        ("ImageGather %vec4 %texture %a2 #0", [3.0, 4.0, 4.0, 3.0]),
        ("ImageGather %vec4 %texture %a2 #1 CONST_OFFSET %step", [1.0, 1.0, 0.0, 0.0]),
        ("ImageGather %vec4 %texture %a2 #0 OFFSET (CompositeConstruct %ivec2 %level %level)", [6.0, 7.0, 7.0, 6.0]),
        (&format!("ImageGather %vec4 %texture %a2 #0 CONST_OFFSETS {four}"), [4.0, 1.0, 3.0, 6.0]),
        ("ImageDrefGather %vec4 %texture %a2 %w", [0.0, 1.0, 1.0, 0.0]),
        (&format!("ImageDrefGather %vec4 %texture %a2 %w CONST_OFFSETS {four}"), [1.0, 0.0, 0.0, 1.0]),
    ] {
        check(PLAIN, &texture, a, &format!("Capability ImageGatherExtended; {result}"), expected, BEFORE_VULKAN);
    }
}

#[test]
fn fetches() {
    let a = [2.0, 3.0, 1.0, 1.0];
    check(PLAIN, &image("2D", 8, 1), a, "ImageFetch %vec4 %image %i2", [2.0, 3.0, 0.0, 0.0], &[]);
    let moved = "ImageFetch %vec4 %image %i2 LOD|CONST_OFFSET %level %step";
    check(PLAIN, &image("2D", 8, 1), a, moved, [3.0, 2.0, 0.0, 1.0], &[]);
    check("Dim2D 0 1 0", &image("2DArray", 8, 2), a, "ImageFetch %vec4 %image %i3 LOD %level", a, &[]);

    let texels = floats((0..64).map(|word| word as f32).collect::<Vec<_>>());
    let multisampled = json!({"dim": "2D", "type": "f32", "size": [4, 2, 1], "samples": 2, "texels": texels});
    let sample = "ImageFetch %vec4 %image %i2 SAMPLE %level";
    check("Dim2D 0 0 1", &multisampled, [2.0, 1.0, 0.0, 1.0], sample, [52.0, 53.0, 54.0, 55.0], BEFORE_VULKAN);
    let count = "CompositeInsert %vec4 (ConvertSToF %float (ImageQuerySamples %int %image)) (ConstantNull %vec4) 0";
    check("Dim2D 0 0 1", &multisampled, a, count, [2.0, 0.0, 0.0, 0.0], BEFORE_VULKAN);

    let buffer = json!({"dim": "Buffer", "type": "f32", "size": [16, 1, 1], "texels": texels});
    let body = "Capability SampledBuffer; Capability ImageQuery; %type = TypeImage %float DimBuffer 0 0 0 1 Unknown
        %image = Load %type (Variable UniformConstant*%type UniformConstant [DescriptorSet 0] [Binding 1])
        %texel = ImageFetch %vec4 %image (ConvertFToS %int (CompositeExtract %float %a 0))
        Store %out (CompositeInsert %vec4 (ConvertSToF %float (ImageQuerySize %int %image)) %texel 3)";
    fragment(body).may_refuse(BEFORE_VULKAN).run(with_texture(a, &buffer, [8.0, 9.0, 10.0, 16.0])).check();
}

#[test]
fn queries() {
    let a = [0.7, 0.3, 0.0, 1.0];
    let sizes = "ConvertSToF %vec4 (CompositeConstruct %ivec4 (ImageQuerySizeLod %ivec3 %image %level) \
        (ImageQueryLevels %int %image))";
    check("Dim2D 0 1 0", &image("2DArray", 4, 5), a, sizes, [4.0, 2.0, 5.0, 3.0], BEFORE_VULKAN);
    check("Dim3D 0 0 0", &image("3D", 4, 8), a, sizes, [4.0, 2.0, 4.0, 3.0], BEFORE_VULKAN);
    let of_cubes = format!("Capability SampledCubeArray; {sizes}");
    check("DimCube 0 1 0", &image("CubeArray", 8, 12), a, &of_cubes, [4.0, 4.0, 2.0, 3.0], BEFORE_VULKAN);
    let levels = "CompositeConstruct %vec4 (ImageQueryLod %vec2 %texture %moving) #0.0 #0.0";
    check(PLAIN, &image("2D", 8, 1), a, levels, [1.0, 1.0, 0.0, 0.0], BEFORE_VULKAN);
}

#[test]
fn sparse_forms_tell_whether_the_texel_is_resident() {
    let mut holed = image("2D", 8, 1);
    holed["absent"] = json!([[5, 2, 0, 0]]);
    for (read, texel, first) in [
        ("SampleImplicitLod %pair %texture %a2", "%vec4", 5.0),
        ("SampleExplicitLod %pair %texture %a2 LOD #0.0", "%vec4", 5.0),
        ("SampleDrefImplicitLod %pair %texture %a2 %w", "%float", 1.0),
        ("SampleDrefExplicitLod %pair %texture %a2 %w LOD #0.0", "%float", 1.0),
        ("Gather %pair %texture %a2 #0", "%vec4", 5.0),
        ("DrefGather %pair %texture %a2 %w", "%vec4", 1.0),
        ("Fetch %pair %image (ConstantComposite %ivec2 #+5 #+2)", "%vec4", 5.0),
    ] {
        println!("{read}");
        let body = format!(
            "Capability SparseResidency; %pair = TypeStruct %int {texel}; %r = ImageSparse{read}
            %resident = Select %float (ImageSparseTexelsResident %bool (CompositeExtract %int %r 0)) #1.0 #0.0
            Store %out (CompositeConstruct %vec4 %resident (CompositeExtract %float %r 1 {}) %a2)",
            if texel == "%vec4" { "0" } else { "" }
        );
        let a = [0.7, 0.3, 0.0, 1.0];
        let shader = sampling(PLAIN, &body).may_refuse(BUT_GFX10).run(with_texture(a, &holed, [0.0]));
        shader.run(with_texture(a, &image("2D", 8, 1), [1.0, first])).check();
    }
}

#[test]
fn an_array_of_images_and_a_separate_sampler_pass_through_a_call() {
    let body = "%type = TypeImage %float Dim2D 0 0 0 1 Unknown; %sampler = TypeSampler
        %images = Variable UniformConstant*(TypeArray %type #2) UniformConstant [DescriptorSet 0] [Binding 1]
        %filter = Variable UniformConstant*%sampler UniformConstant [DescriptorSet 0] [Binding 2]
        %chosen = AccessChain UniformConstant*%type %images (Bitcast %uint (Load %float %index))
        Store %out (FunctionCall %vec4 %look (Load %type %chosen) %filter) ---
        %look = Function %vec4 0 (TypeFunction %vec4 %type UniformConstant*%sampler)
        %i = FunctionParameter %type; %s = FunctionParameter UniformConstant*%sampler
        start: %both = SampledImage (TypeSampledImage %type) %i (Load %sampler %s)
        ReturnValue (ImageSampleExplicitLod %vec4 %both (ConstantNull %vec2) LOD #0.0); FunctionEnd";
    let index = "%block = TypeStruct %float [Block] [0: Offset 0]
        %index = AccessChain PushConstant*%float (Variable PushConstant*%block PushConstant) #0";
    let flat = |value: f32| json!({"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": floats([value; 4])});
    let mut shader = fragment(&format!("{index}; {body}")).may_refuse(BEFORE_VULKAN);
    for (index, expected) in [(0, 7.0), (1, 9.0)] {
        let run = json!({"push": [index], "textures": {"0.1[0]": flat(7.0), "0.1[1]": flat(9.0)}});
        shader = shader.run(coloured(run, [expected; 4]));
    }
    shader.check();
}

#[test]
fn a_subpass_input_is_read_at_the_fragment() {
    let body = "Capability InputAttachment; %type = TypeImage %float DimSubpassData 0 0 0 2 Unknown
        %input = Variable UniformConstant*%type UniformConstant [DescriptorSet 0] [Binding 1] [InputAttachmentIndex 0]
        Store %out (ImageRead %vec4 (Load %type %input) (ConstantComposite %ivec2 #+0 #+0))";
    let mut attachment = image("Subpass", 8, 1);
    attachment["mips"] = json!([]);
    fragment(body).run(with_texture([0.0; 4], &attachment, [2.0, 4.0, 0.0, 0.0])).check();
}

fn storage(ty: &str, body: &str) -> Shader {
    let declaration = format!(
        "Capability ImageQuery; %type = TypeImage {ty}
        %variable = Variable UniformConstant*%type UniformConstant [DescriptorSet 0] [Binding 1]; %image = Load %type %variable"
    );
    shader(Stage::Comp, &format!("{WORDS}; {declaration}; {body}")).may_refuse(BEFORE_VULKAN)
}

#[test]
fn storage_images_are_read_and_written_by_face_and_layer() {
    for (shape, dim) in [("Dim2D 0 1", "2DArray"), ("Dim3D 0 0", "3D"), ("DimCube 0 0", "Cube")] {
        let body = "%texel = ImageRead %vec4 %image (ConstantComposite %ivec3 #+1 #+0 #+5)
            ImageWrite %image (ConstantComposite %ivec3 #+0 #+1 #+0) %texel";
        let mut texels: Vec<f32> = (0..96).map(|word| word as f32).collect();
        let before = json!({"dim": dim, "type": "f32", "size": [2, 2, 6], "texels": floats(&texels)});
        texels.copy_within(84..88, 8);
        let run = json!({"groups": [1, 1, 1], "images": {"0.1": before}, "expect": {"images": {"0.1": close(texels)}}});
        storage(&format!("%float {shape} 0 2 Rgba32f"), body).run(run).check();
    }
}

#[test]
fn image_atomics_and_sparse_reads() {
    let body = format!(
        "%at = ConstantComposite %ivec2 #+1 #+0; %texel = ImageTexelPointer Image*%uint %variable %at #0
        Store {} (AtomicIAdd %uint %texel #1 #0 #5); Store {} (AtomicCompareExchange %uint %texel #1 #0 #0 #70 #25)
        Store {} (AtomicLoad %uint %texel #1 #0); Store {} (CompositeExtract %uint (ImageQuerySize %uvec2 %image) 0)",
        word("#0"),
        word("#1"),
        word("#2"),
        word("#3")
    );
    let image = json!({"dim": "2D", "type": "u32", "size": [2, 1, 1], "texels": [10, 0, 0, 1, 20, 0, 0, 1]});
    let mut run = dispatch([0; 4], [20, 25, 70, 2]);
    (run["images"], run["expect"]["images"]) = (json!({"0.1": image}), json!({"0.1": exact([10, 0, 0, 1, 70])}));
    storage("%uint Dim2D 0 0 0 2 R32ui", &body).run(run).check();

    let body = format!(
        "Capability SparseResidency; %r = ImageSparseRead (TypeStruct %int %uvec4) %image (ConstantNull %ivec2)
        Store {} (Select %uint (ImageSparseTexelsResident %bool (CompositeExtract %int %r 0)) (CompositeExtract %uint %r 1 0) #0)",
        word("#0")
    );
    let mut run = dispatch([0], [10]);
    run["images"] = json!({"0.1": image});
    storage("%uint Dim2D 0 0 0 2 R32ui", &body).may_refuse(BUT_GFX10).run(run).check();
}

#[test]
fn a_storage_image_keeps_its_declared_format() {
    use kshade::internals::ir::{ResourceId, TexelFormat, TexelKind::*};
    let format_of = |names: &[&str]| {
        let read = |name| {
            let ty = format!("(TypeImage %float Dim2D 0 0 0 2 {name})");
            format!(
                "%r = ImageRead %vec4 (Load {ty} (Variable UniformConstant*{ty} UniformConstant)) (ConstantNull %ivec2);"
            )
        };
        let module = module(Stage::Comp, &names.iter().map(read).collect::<String>());
        translate(source(&module), |shader| shader.interface.resources[ResourceId(0)].format).unwrap()
    };
    for (name, kind, bits) in [
        ("Rgba8", Unorm, [8; 4]),
        ("Rg16Snorm", Snorm, [16, 16, 0, 0]),
        ("R11fG11fB10f", Float, [11, 11, 10, 0]),
        ("Rgb10a2ui", Uint, [10, 10, 10, 2]),
        ("R32i", Sint, [32, 0, 0, 0]),
    ] {
        assert_eq!(format_of(&[name, name]), TexelFormat { kind, bits });
    }
    assert_eq!(format_of(&["Rgba8", "R32f", "Rgba8"]), TexelFormat::UNKNOWN);
}
