//! The features that a chip either has or lacks.

use crate::probe::Probe;
use crate::shaders::{WORDS, word};
use crate::{assert_none, by_name, chips, subgroups};
use kshade::internals::sim::case::Stage::{self, *};

type Claims = Vec<(String, Probe)>;

/// No chip may refuse it, unless it has no compute stage, no storage or no atomics at all.
const NEVER: &str = "";
/// For a probe that is about something else than its result.
const COPY: &str = "%r = CopyObject %uint %x";

pub fn all() -> Claims {
    [
        stages(),
        numbers(),
        float_controls(),
        narrow_storage(),
        memory(),
        atomics(),
        images(),
        arrays(),
        subgroups::claims(),
    ]
    .concat()
}

#[test]
fn a_chip_compiles_what_it_claims_and_names_what_it_lacks() {
    let claims = all();
    assert_none(chips().flat_map(|(target, features)| {
        let fields = by_name(&features);
        claims.iter().filter_map(move |(name, probe)| probe.fault(target, name, fields[name].as_bool().unwrap()))
    }));
}

pub const ACCELERATED: [(&str, &str); 2] = [
    ("integerDotProduct4x8BitPackedUnsignedAccelerated", "UDot"),
    ("integerDotProduct4x8BitPackedSignedAccelerated", "SDot"),
];

#[test]
fn an_accelerated_dot_product_is_one_instruction() {
    for ((target, features), (name, opcode)) in chips().flat_map(|chip| ACCELERATED.map(|row| (chip, row))) {
        let [dot, sum] = [format!("{opcode} %uint %x (Not %uint %x) 0"), "Bitcast %uint %f".into()].map(|result| {
            let probe = Probe::new(Vert, NEVER, &format!("Capability DotProduct; %r = {result}"));
            probe.compile(target).unwrap().result.statistics.instructions
        });
        assert_eq!(dot <= sum + 1, by_name(&features)[name], "{target}, {name}: {dot} instructions beside {sum}");
    }
}

pub fn claim(name: &str, stage: Stage, lack: &'static str, body: impl AsRef<str>) -> (String, Probe) {
    (name.into(), Probe::new(stage, lack, body.as_ref()))
}

/// Stores `value` in an output.
fn writes(ty: &str, decorations: &str, value: &str) -> String {
    format!("Store (Variable Output*{ty} Output {decorations}) {value}; {COPY}")
}

/// Captures an output to one buffer.
pub fn captures(buffer: u32, stride: u32, offset: u32) -> String {
    let decorations = format!("[Location 1] [XfbBuffer {buffer}] [XfbStride {stride}] [Offset {offset}]");
    format!("Capability TransformFeedback; ExecutionMode %main Xfb; {}", writes("%uint", &decorations, "%x"))
}

/// Captures from a geometry shader, which emits to one stream.
pub fn emits_to(stream: u32) -> String {
    format!("Capability GeometryStreams; {}; EmitStreamVertex #{stream}", captures(0, 4, 0))
}

/// Writes so many distances of a kind.
pub fn distances(kind: &str, count: u32) -> String {
    let values = vec!["%f"; count as usize].join(" ");
    format!(
        "Capability {kind}; %{kind} = TypeArray %float #{count}
        Store (Variable Output*%{kind} Output [BuiltIn {kind}]) (CompositeConstruct %{kind} {values})"
    )
}

fn stages() -> Claims {
    let read = |name| format!("(Load %uint (Variable Input*%uint Input [BuiltIn {name}]))");
    let if_odd = |action| {
        format!(
            "SelectionMerge %end 0; BranchConditional (IEqual %bool (BitwiseAnd %uint %x #1) #1) %odd %end
            odd: {action}; end:"
        )
    };
    let (_, mut per_sample) = claim(
        "",
        Frag,
        "sample",
        format!(
            "Capability SampleRateShading; Capability InterpolationFunction
            %own = Load %float (Variable Input*%float Input [Location 1] [Sample])
            %other = ExtInst %float %glsl InterpolateAtSample (Variable Input*%float Input [Location 2]) %x
            %r = IAdd %uint {} (Bitcast %uint (FAdd %float %own %other))",
            read("SampleId")
        ),
    );
    per_sample.state.samples = 4;
    let derivative = |group| {
        format!(
            "Capability ComputeDerivativeGroup{group}KHR; ExecutionMode %main DerivativeGroup{group}KHR
            %r = Bitcast %uint (DPdx %float %f)"
        )
    };
    // Every chip that tessellates has a geometry stage too.
    let (sizing_stage, point_size) =
        if cfg!(feature = "geometry") { (Geom, "GeometryPointSize") } else { (Tese, "TessellationPointSize") };
    let layered = |built_in| writes("%uint", &format!("[BuiltIn {built_in}]"), "%x");
    vec![
        claim("geometryShader", Geom, "geometry", COPY),
        claim("transformFeedback", Vert, "transform feedback|no gap", captures(0, 8, 4)),
        claim("geometryStreams", Geom, "geometry|streams|transform feedback", emits_to(1)),
        claim("tessellationShader", Tesc, "tessellation", COPY),
        claim(
            "shaderTessellationAndGeometryPointSize",
            sizing_stage,
            "tessellation|geometry",
            format!("Capability {point_size}; {}", writes("%float", "[BuiltIn PointSize]", "%f")),
        ),
        claim(
            "shaderDrawParameters",
            Vert,
            NEVER,
            format!(
                "Capability DrawParameters; %r = IAdd %uint {} (IMul %uint {} {})",
                read("BaseVertex"),
                read("BaseInstance"),
                read("DrawIndex")
            ),
        ),
        claim("shaderClipDistance", Vert, "distances", format!("{}; {COPY}", distances("ClipDistance", 1))),
        claim("shaderCullDistance", Vert, "distances", format!("{}; {COPY}", distances("CullDistance", 1))),
        claim("shaderOutputLayer", Vert, "layer", format!("Capability ShaderLayer; {}", layered("Layer"))),
        claim(
            "shaderOutputViewportIndex",
            Vert,
            "viewport",
            format!("Capability ShaderViewportIndex; {}", layered("ViewportIndex")),
        ),
        ("sampleRateShading".into(), per_sample),
        claim("dualSrcBlend", Frag, "dual-source", writes("%uint", "[Location 0] [Index 1]", "%x")),
        claim(
            "shaderDemoteToHelperInvocation",
            Frag,
            "helper|coverage",
            format!(
                "Capability DemoteToHelperInvocation; {} %r = Select %uint (IsHelperInvocationEXT %bool) #1 %x",
                if_odd("DemoteToHelperInvocation; Branch %end")
            ),
        ),
        claim("shaderTerminateInvocation", Frag, NEVER, format!("{} {COPY}", if_odd("TerminateInvocation"))),
        claim(
            "shaderStencilExport",
            Frag,
            "stencil export",
            format!("Capability StencilExportEXT; {}", writes("%uint", "[BuiltIn FragStencilRefEXT]", "%x")),
        ),
        claim(
            "postDepthCoverage",
            Frag,
            "post-depth coverage",
            format!(
                "Capability SampleMaskPostDepthCoverage; ExecutionMode %main EarlyFragmentTests
                ExecutionMode %main PostDepthCoverage; {COPY}"
            ),
        ),
        claim("computeDerivativeGroupQuads", Comp, "derivatives", derivative("Quads")),
        claim("computeDerivativeGroupLinear", Comp, "derivatives", derivative("Linear")),
    ]
}

/// Declares the type `%t`, and computes `%r` in it.
fn on_floats(bits: u32) -> String {
    let capability = if bits == 32 { String::new() } else { format!("Capability Float{bits}; %t = TypeFloat {bits}") };
    let ty = if bits == 32 { "%float" } else { "%t" };
    format!("{capability}; %y = ConvertUToF {ty} %x; %r = ConvertFToU %uint (FAdd {ty} (FMul {ty} %y %y) %y)")
}

fn numbers() -> Claims {
    let integer = |bits| {
        let body = format!(
            "Capability Int{bits}; %t = TypeInt {bits} 0; %y = UConvert %t %x
            %r = UConvert %uint (UDiv %t (IMul %t %y %y) (Not %t %y))"
        );
        claim(&format!("shaderInt{bits}"), Vert, NEVER, body)
    };
    let clock =
        |scope| format!("Capability ShaderClockKHR; %r = CompositeExtract %uint (ReadClockKHR %uvec2 #{scope}) 0");
    vec![
        integer(8),
        integer(16),
        integer(64),
        claim("shaderFloat16", Vert, NEVER, on_floats(16)),
        claim("shaderFloat64", Vert, "64-bit floats", on_floats(64)),
        claim(
            "shaderIntegerDotProduct",
            Vert,
            NEVER,
            "Capability DotProduct; Capability DotProductInput4x8BitPacked; %r = SUDotAccSat %uint %x (Not %uint %x) %x 0",
        ),
        claim(
            "shaderExpectAssume",
            Vert,
            NEVER,
            "Capability ExpectAssumeKHR; AssumeTrueKHR (ULessThan %bool %x #9); %r = ExpectKHR %uint %x #1",
        ),
        claim(
            "shaderMaximalReconvergence",
            Vert,
            NEVER,
            format!("ExecutionMode %main MaximallyReconvergesKHR; {COPY}"),
        ),
        claim("shaderSubgroupClock", Vert, "clock", clock(3)),
        claim("shaderDeviceClock", Vert, "clock", clock(1)),
        claim(
            "shaderFloatControls2",
            Vert,
            NEVER,
            format!("Capability FloatControls2; ExecutionModeId %main FPFastMathDefault %float #0; {}", on_floats(32)),
        ),
    ]
}

fn float_controls() -> Claims {
    let modes = [
        ("SignedZeroInfNanPreserve", "64-bit floats"),
        ("DenormPreserve", "64-bit floats|preserve denormals"),
        ("DenormFlushToZero", "64-bit floats"),
        ("RoundingModeRTE", "64-bit floats"),
        ("RoundingModeRTZ", "64-bit floats|toward zero"),
    ];
    let at_each_width = |(mode, lack)| {
        [16, 32, 64].map(|bits| {
            let body = format!("Capability {mode}; ExecutionMode %main {mode} {bits}; {}", on_floats(bits));
            claim(&format!("shader{mode}Float{bits}"), Vert, lack, body)
        })
    };
    modes.into_iter().flat_map(at_each_width).collect()
}

/// Declares a block of sixteen `ty`, and points `%{class}` at one of them.
fn element(class: &str, ty: &str, bits: u32) -> String {
    let place = match class {
        "Uniform" => "[DescriptorSet 0] [Binding 1]",
        "StorageBuffer" => "[DescriptorSet 0] [Binding 2]",
        _ => "",
    };
    format!(
        "%block{class} = TypeStruct (TypeArray {ty} #16 [ArrayStride {}]) [Block] [0: Offset 0]
        %{class} = AccessChain {class}*{ty} (Variable {class}*%block{class} {class} {place}) #0 %x",
        bits / 8
    )
}

fn narrow_storage() -> Claims {
    let at_width = |bits: u32| {
        let body = |capability: &str, from: &str, to: Option<&str>| {
            let target = to.filter(|&to| to != from).map(|to| element(to, "%t", bits)).unwrap_or_default();
            let store = to.map(|to| format!("Store %{to} (UConvert %t (Not %uint %r))")).unwrap_or_default();
            format!(
                "Capability {capability}; %t = TypeInt {bits} 0; {}; {target}; %r = UConvert %uint (Load %t %{from}); {store}",
                element(from, "%t", bits)
            )
        };
        let access = format!("StorageBuffer{bits}BitAccess");
        let (both, push) = (format!("UniformAnd{access}"), format!("StoragePushConstant{bits}"));
        let shared = format!("WorkgroupMemoryExplicitLayout{bits}BitAccess");
        let field = |capability: &str| capability[..1].to_lowercase() + &capability[1..];
        [
            claim(&field(&access), Comp, NEVER, body(&access, "StorageBuffer", Some("StorageBuffer"))),
            claim(&field(&both), Comp, NEVER, body(&both, "Uniform", Some("StorageBuffer"))),
            claim(&field(&push), Vert, NEVER, body(&push, "PushConstant", None)),
            claim(&field(&shared), Comp, NEVER, body(&format!("{shared}KHR"), "Workgroup", Some("Workgroup"))),
        ]
    };
    let varying = "Capability StorageInputOutput16; %half = TypeFloat 16
        %r = Bitcast %uint (FConvert %float (Load %half (Variable Input*%half Input [Location 1])))
        Store (Variable Output*%half Output [Location 1]) (FConvert %half %f)";
    [8, 16].into_iter().flat_map(at_width).chain([claim("storageInputOutput16", Vert, NEVER, varying)]).collect()
}

fn stores_and_atomics() -> String {
    format!("{WORDS}; Store {} %x; %r = AtomicIAdd %uint {} #1 #0 %x", word("%x"), word("#0"))
}

pub const VERTEX_STORES: &str = "vertexPipelineStoresAndAtomics";

/// The claim is for every stage before the rasteriser that the chip has, so the most demanding one decides.
#[test]
fn stores_before_the_rasteriser_are_claimed_if_each_stage_has_them() {
    assert_none(chips().flat_map(|(target, it)| {
        let body = stores_and_atomics();
        let stages = [
            (true, Vert, body.clone()),
            (it.tessellation_shader, Tesc, body.clone()),
            (it.tessellation_shader, Tese, body.clone()),
            (it.geometry_shader, Geom, format!("ExecutionMode %main OutputVertices 3; {body}")),
        ];
        let is_claimed = it.vertex_pipeline_stores_and_atomics;
        let present = stages.into_iter().filter(|stage| stage.0);
        let faults = Vec::from_iter(present.map(|(_, stage, body)| {
            Probe::new(stage, "storage buffers|an atomic's result", &body).fault(target, VERTEX_STORES, is_claimed)
        }));
        let is_borne_out = !is_claimed && faults.iter().any(Option::is_none);
        faults.into_iter().flatten().filter(move |_| !is_borne_out)
    }));
}

fn memory() -> Claims {
    let either = |capability, class, first: &str, second: &str| {
        format!(
            "Capability {capability}; %p = Select {class}*%uint (ULessThan %bool %x #3) {first} {second}
            %r = Load %uint %p; Store %p %x"
        )
    };
    let shared = "(Variable Workgroup*%uint Workgroup)";
    // The atomic acquires and releases buffers, and makes them available and visible.
    let ordered = |capability, scope| {
        format!(
            "Capability VulkanMemoryModel; Capability {capability}; %r = AtomicIAdd %uint {} #{scope} #24648 %x",
            word("#0")
        )
    };
    vec![
        claim("fragmentStoresAndAtomics", Frag, "storage buffers", stores_and_atomics()),
        claim(
            "scalarBlockLayout",
            Vert,
            NEVER,
            "%packed = TypeStruct (TypeArray %uvec3 #9 [ArrayStride 12]) [Block] [0: Offset 4]
            %uniforms = Variable Uniform*%packed Uniform [DescriptorSet 0] [Binding 1]
            %r = CompositeExtract %uint (Load %uvec3 (AccessChain Uniform*%uvec3 %uniforms #0 %x)) 2",
        ),
        claim(
            "variablePointersStorageBuffer",
            Comp,
            NEVER,
            either("VariablePointersStorageBuffer", "StorageBuffer", &word("#1"), &word("%x")),
        ),
        claim("variablePointers", Comp, NEVER, either("VariablePointers", "Workgroup", shared, shared)),
        claim(
            "bufferDeviceAddress",
            Vert,
            "address",
            "Capability PhysicalStorageBufferAddresses
            %r = Load %uint (Bitcast PhysicalStorageBuffer*%uint (CompositeConstruct %uvec2 %x #1)) 2 4",
        ),
        claim("vulkanMemoryModel", Comp, NEVER, ordered("Shader", 5)),
        claim("vulkanMemoryModelDeviceScope", Comp, NEVER, ordered("VulkanMemoryModelDeviceScope", 1)),
        claim(
            "shaderZeroInitializeWorkgroupMemory",
            Comp,
            NEVER,
            "%r = Load %uint (Variable Workgroup*%uint Workgroup (ConstantNull %uint))",
        ),
        claim(
            "workgroupMemoryExplicitLayout",
            Comp,
            NEVER,
            format!(
                "Capability WorkgroupMemoryExplicitLayoutKHR; {}; %r = Load %uint %Workgroup",
                element("Workgroup", "%uint", 32)
            ),
        ),
    ]
}

/// Declares `%variable`, and loads `%image` from it. `form` is the operands of its type.
fn image(form: &str) -> String {
    format!(
        "%type = TypeImage {form}; %variable = Variable UniformConstant*%type UniformConstant [DescriptorSet 0] [Binding 1]
        %image = Load %type %variable; %at = Bitcast %ivec2 (CompositeConstruct %uvec2 %x %x)"
    )
}

fn atomics() -> Claims {
    const LACK: &str = "64-bit atomics|64-bit floats";
    let mut claims = Vec::new();
    for (place, class) in [("Buffer", "StorageBuffer"), ("Shared", "Workgroup"), ("Image", "Image")] {
        let pointer = |ty, bits, format| match class {
            "Image" => {
                let image = image(&format!("{ty} Dim2D 0 0 0 2 {format}"));
                format!("{image}; %Image = ImageTexelPointer Image*{ty} %variable %at #0")
            }
            _ => element(class, ty, bits),
        };
        let body = format!(
            "Capability Int64; Capability Int64Atomics; Capability Int64ImageEXT; %t = TypeInt 64 0; {}
            %r = UConvert %uint (AtomicUMax %t %{class} #1 #0 (UConvert %t %x))",
            pointer("%t", 64, "R64ui")
        );
        claims.push(claim(&format!("shader{place}Int64Atomics"), Comp, LACK, body));
        let widths = [(32, "%float", ""), (64, "%t", "Capability Float64; %t = TypeFloat 64")];
        for (bits, ty, declaration) in widths.into_iter().filter(|&(bits, ..)| place != "Image" || bits == 32) {
            for (kind, opcode) in [("Atomics", "Exchange"), ("AtomicAdd", "FAddEXT"), ("AtomicMinMax", "FMinEXT")] {
                let body = format!(
                    "Capability AtomicFloat{bits}AddEXT; Capability AtomicFloat{bits}MinMaxEXT; {declaration}; {}
                    %r = ConvertFToU %uint (Atomic{opcode} {ty} %{class} #1 #0 (ConvertUToF {ty} %x))",
                    pointer(ty, bits, "R32f")
                );
                claims.push(claim(&format!("shader{place}Float{bits}{kind}"), Comp, LACK, body));
            }
        }
    }
    claims
}

fn images() -> Claims {
    const FIRST: &str = "%r = Bitcast %uint (CompositeExtract %float %texel 0)";
    let sampling = |capability: &str, shape: &str, texel: &str| {
        format!(
            "Capability {capability}; %both = TypeSampledImage (TypeImage %float {shape} 1 Unknown)
            %texture = Load %both (Variable UniformConstant*%both UniformConstant [DescriptorSet 0] [Binding 1])
            %st = CompositeConstruct %vec2 %f %f; {texel}; {FIRST}"
        )
    };
    let flat = |capability, texel| sampling(capability, "Dim2D 0 0 0", texel);
    let cubes = "%texel = ImageSampleImplicitLod %vec4 %texture (CompositeConstruct %vec4 %st %st)";
    let gathers = "%step = ConstantComposite %ivec2 #+1 #-7; %steps = ConstantComposite (TypeArray %ivec2 #4) %step %step %step %step
        %moved = ImageGather %vec4 %texture %st #0 OFFSET (ConvertFToS %ivec2 %st)
        %texel = FAdd %vec4 %moved (ImageGather %vec4 %texture %st #2 CONST_OFFSETS %steps)";
    let sparse = "%pair = ImageSparseSampleImplicitLod (TypeStruct %int %vec4) %texture %st
        %is_resident = ImageSparseTexelsResident %bool (CompositeExtract %int %pair 0)
        %texel = Select %vec4 %is_resident (CompositeExtract %vec4 %pair 1) (ConstantNull %vec4)";
    let clamped = "%texel = ImageSampleExplicitLod %vec4 %texture %st GRAD|MIN_LOD %st %st %f";
    let (name, mut planes) = claim(
        "samplerYcbcrConversion",
        Frag,
        "YCbCr",
        flat("Shader", "%texel = ImageSampleImplicitLod %vec4 %texture %st"),
    );
    (planes.pipeline.conversions[0].binding, planes.pipeline.conversions[0].planes) = (1, 2);

    let storage = |name: &str, lack, form: &str, texel: &str, sample: &str| {
        let image = image(&format!("%float Dim2D 0 0 {form}"));
        let body = format!(
            "Capability {name}; {image}; %texel = {texel} {sample}; ImageWrite %image %at %texel {sample}; {FIRST}"
        );
        claim(&format!("shader{name}"), Comp, lack, body)
    };
    let read = "ImageRead %vec4 %image %at";
    vec![
        claim("imageCubeArray", Frag, "cube arrays", sampling("SampledCubeArray", "DimCube 0 1 0", cubes)),
        claim("shaderImageGatherExtended", Frag, "gather", flat("ImageGatherExtended", gathers)),
        claim("shaderResourceResidency", Frag, "sparse", flat("SparseResidency", sparse)),
        claim("shaderResourceMinLod", Frag, "clamp the level", flat("MinLod", clamped)),
        (name, planes),
        storage("StorageImageExtendedFormats", "R32", "0 2 Rg16Snorm", read, ""),
        storage("StorageImageMultisample", "multisampled", "1 2 R32f", read, "SAMPLE %x"),
        storage("StorageImageReadWithoutFormat", "R32", "0 2 Unknown", read, ""),
        storage("StorageImageWriteWithoutFormat", NEVER, "0 2 Unknown", "CompositeConstruct %vec4 %f %f %f %f", ""),
    ]
}

fn arrays() -> Claims {
    const BLOCK: &str = "TypeStruct %uint [Block] [0: Offset 0]";
    let texel =
        |opcode| format!("CompositeExtract %uint ({opcode} %uvec4 (Load %one %chosen) (ConstantNull %ivec2)) 0");
    let member = |class| format!("Load %uint (AccessChain {class}*%uint %chosen #0)");
    let kinds = [
        ("UniformBuffer", Frag, "Uniform", BLOCK, member("Uniform")),
        ("SampledImage", Frag, "UniformConstant", "TypeImage %uint Dim2D 0 0 0 1 Unknown", texel("ImageFetch")),
        ("StorageBuffer", Comp, "StorageBuffer", BLOCK, member("StorageBuffer")),
        ("StorageImage", Comp, "UniformConstant", "TypeImage %uint Dim2D 0 0 0 2 R32ui", texel("ImageRead")),
    ];
    let uniform = "(Load %uint (AccessChain PushConstant*%uint (Variable PushConstant*%push PushConstant) #0))";
    let mut claims = Vec::new();
    for (kind, stage, class, ty, read) in kinds {
        let body = |capability: &str, array, index| {
            format!(
                "Capability {capability}; %push = {BLOCK}; %one = {ty}; %all = {array}
                %chosen = AccessChain {class}*%one (Variable {class}*%all {class} [DescriptorSet 0] [Binding 1]) {index}; %r = {read}"
            )
        };
        for (how, index) in [("Dynamic", uniform), ("NonUniform", "%x")] {
            let capability = format!("{kind}Array{how}Indexing");
            claims.push(claim(
                &format!("shader{capability}"),
                stage,
                NEVER,
                body(&capability, "TypeArray %one #3", index),
            ));
        }
        if kind == "SampledImage" {
            let body = body("RuntimeDescriptorArray", "TypeRuntimeArray %one", uniform);
            claims.push(claim("runtimeDescriptorArray", stage, "unsized", body));
        }
    }
    claims
}
