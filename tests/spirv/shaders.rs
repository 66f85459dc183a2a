//! The frame around each test's instructions.

use crate::assembler::{assemble, bytes};
use crate::common::{Shader, close, exact, floats};
use kshade::internals::ir::{Form, verify};
use kshade::internals::sim::case::Stage;
use kshade::internals::sim::check::{Options, with_ir};
use kshade::{Error, Request, Source, Target};
use serde_json::{Value, json};

/// Chips without storage buffers, storage images or subgroups, or with only some of each.
pub const BEFORE_VULKAN: &[Target] = &[Target::A330, Target::A420, Target::A530, Target::Nv50, Target::Nva3];
/// Every chip but GFX10.
pub const BUT_GFX10: &[Target] =
    &[Target::A330, Target::A420, Target::A530, Target::A618, Target::A630, Target::Nv50, Target::Nva3];
/// The chips that cannot tessellate.
pub const NO_TESSELLATION: &[Target] = BEFORE_VULKAN;

/// Indices that are outside every array in these tests: minus one, 2^31, and one that wraps to zero when scaled.
pub const STRAY_INDICES: [u32; 3] = [u32::MAX, 1 << 31, 1 << 30];

pub const PRELUDE: &str = r#"Capability Shader; MemoryModel Logical GLSL450; %glsl = ExtInstImport "GLSL.std.450"
    %void = TypeVoid; %bool = TypeBool; %float = TypeFloat 32; %uint = TypeInt 32 0; %int = TypeInt 32 1
    %vec2 = TypeVector %float 2; %vec3 = TypeVector %float 3; %vec4 = TypeVector %float 4
    %uvec2 = TypeVector %uint 2; %uvec3 = TypeVector %uint 3; %uvec4 = TypeVector %uint 4
    %ivec2 = TypeVector %int 2; %ivec3 = TypeVector %int 3; %ivec4 = TypeVector %int 4; %bvec4 = TypeVector %bool 4
"#;

/// A module whose `main` is `body`. What follows a line of three dashes comes after `main`.
pub fn text(stage: Stage, body: &str) -> String {
    let (model, modes) = match stage {
        Stage::Vert => ("Vertex", ""),
        Stage::Tesc => ("TessellationControl", "Capability Tessellation"),
        Stage::Tese => ("TessellationEvaluation", "Capability Tessellation"),
        Stage::Geom => ("Geometry", "Capability Geometry"),
        Stage::Frag => ("Fragment", "ExecutionMode %main OriginUpperLeft"),
        Stage::Comp if body.contains("LocalSize") => ("GLCompute", ""),
        Stage::Comp => ("GLCompute", "ExecutionMode %main LocalSize 1 1 1"),
    };
    let (body, functions) = body.split_once("---").unwrap_or((body, ""));
    format!(
        r#"{PRELUDE}; EntryPoint {model} %main "main"; {modes}
        %main = Function %void 0 (TypeFunction %void); entry: {body}; Return; FunctionEnd; {functions}"#
    )
}

pub fn module(stage: Stage, body: &str) -> Vec<u8> {
    bytes(&assemble(5, &text(stage, body)))
}

pub fn shader(stage: Stage, body: &str) -> Shader {
    Shader::spirv(stage, &module(stage, body))
}

/// The body of a vertex shader that has its four attributes in `%a` to `%d`, and their first components in `%x` to `%w`.
/// All are of `%float` or all of `%uint`, as is the vector `%out`. `locals` declares function variables.
pub fn with_attributes(scalar: &str, locals: &str, body: &str) -> String {
    let vector = if scalar == "%float" { "%vec4" } else { "%uvec4" };
    let mut all = format!("{locals}; %out = Variable Output*{vector} Output [Location 0];");
    for (location, (whole, first)) in [("%a", "%x"), ("%b", "%y"), ("%c", "%z"), ("%d", "%w")].into_iter().enumerate() {
        all += &format!("{whole} = Load {vector} (Variable Input*{vector} Input [Location {location}]);");
        all += &format!("{first} = CompositeExtract {scalar} {whole} 0;");
    }
    all + body
}

pub fn on_floats(body: &str) -> Shader {
    shader(Stage::Vert, &with_attributes("%float", "", body))
}

pub fn on_words(locals: &str, body: &str) -> Shader {
    shader(Stage::Vert, &with_attributes("%uint", locals, body))
}

/// A run with these attributes, and zero for the others.
pub fn attributes(inputs: &[[u32; 4]], expected: Value) -> Value {
    let input = |location: usize| inputs.get(location).copied().unwrap_or_default();
    let inputs = json!({"0": input(0), "1": input(1), "2": input(2), "3": input(3)});
    json!({"inputs": inputs, "expect": {"outputs": {"0": expected}}})
}

pub fn float_run(inputs: &[[f32; 4]], expected: impl AsRef<[f32]>) -> Value {
    attributes(&inputs.iter().map(|input| input.map(f32::to_bits)).collect::<Vec<_>>(), close(expected))
}

/// A run that gives `%x` to `%w`.
pub fn scalars(inputs: &[u32], expected: impl AsRef<[u32]>) -> Value {
    attributes(&inputs.iter().map(|&input| [input; 4]).collect::<Vec<_>>(), exact(expected))
}

/// `%out` of a [`fragment`] shader, as the expectation of `run`.
pub fn coloured(mut run: Value, expected: impl AsRef<[f32]>) -> Value {
    run["expect"] = json!({"outputs": {"0": close(expected)}});
    run
}

/// A fragment shader with a `%vec4` `%out`, `%a` from location 0, and its position in `%at`.
pub fn fragment(body: &str) -> Shader {
    let frame = "%out = Variable Output*%vec4 Output [Location 0]; %in = Variable Input*%vec4 Input [Location 0]
        %a = Load %vec4 %in; %at = Load %vec4 (Variable Input*%vec4 Input [BuiltIn FragCoord])";
    shader(Stage::Frag, &format!("{frame}; {body}"))
}

/// A run of a [`fragment`] shader at pixel (2, 4).
pub fn pixel(a: [f32; 4]) -> Value {
    json!({"inputs": {"0": floats(a)}, "builtins": {"FragCoord": floats([2.5, 4.5, 0.25, 1.0])}})
}

/// Declares `%words`, a runtime array in the storage buffer at binding 0.
pub const WORDS: &str = "%block = TypeStruct (TypeRuntimeArray %uint [ArrayStride 4]) [Block] [0: Offset 0]
    %words = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]";

/// A pointer to an element of [`WORDS`].
pub fn word(index: &str) -> String {
    format!("(AccessChain StorageBuffer*%uint %words #0 {index})")
}

pub fn dispatch(before: impl AsRef<[u32]>, after: impl AsRef<[u32]>) -> Value {
    json!({"groups": [1, 1, 1], "buffers": {"0.0": before.as_ref()}, "expect": {"buffers": {"0.0": exact(after)}}})
}

/// Runs the front end alone. If it accepts the source, the IR must be valid, and `look` sees it.
pub fn translate<T>(source: Source, look: impl FnOnce(&kshade::internals::passes::Shader) -> T) -> Result<T, Error> {
    let request = Request { source, ..Request::default() };
    let translated = with_ir(&request, false, Options::default().capabilities, &mut (), |shader, ()| {
        verify(&shader.interface, &shader.program, Form::Loose).map(|()| look(shader))
    });
    translated.map_err(|error| *error.downcast_ref().unwrap_or_else(|| panic!("{error:#}")))
}

pub fn source(bytes: &[u8]) -> Source<'_> {
    Source { bytes, ..Source::default() }
}
