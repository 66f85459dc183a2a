//! A shader that needs one feature.

use crate::shaders::{WORDS, module, source, word};
use kshade::api::{Grants, PipelineState, State};
use kshade::host::{self, Binary};
use kshade::internals::sim::case::Stage;
use kshade::{Error, ErrorCode, Linkage, Request, Target};

const POINTS: &str = "ExecutionMode %main InputPoints; ExecutionMode %main OutputPoints";

#[derive(Clone)]
pub struct Probe {
    stage: Stage,
    body: String,
    /// Between bars: words of which a refusal must have one.
    lack: &'static str,
    pub state: State,
    pub pipeline: PipelineState,
    /// For a vertex shader: the body of the fragment shader that it is linked to.
    pub fragment: String,
}

impl Probe {
    /// `body` may read `%x`, a word that differs between lanes, or `%f`, the same as a float. It must make the word `%r`.
    pub fn new(stage: Stage, lack: &'static str, body: &str) -> Self {
        let built_in = |name| format!("Load %uint (Variable Input*%uint Input [BuiltIn {name}])");
        let output = |decoration| format!("(Variable Output*%uint Output [Location 0] {decoration})");
        let (declarations, x, out) = match stage {
            Stage::Vert => ("", built_in("VertexIndex"), output("")),
            Stage::Tesc if body.contains("OutputVertices") => ("", built_in("InvocationId"), output("[Patch]")),
            Stage::Tesc => ("ExecutionMode %main OutputVertices 3", built_in("InvocationId"), output("[Patch]")),
            Stage::Tese => ("ExecutionMode %main Quads", built_in("PrimitiveId"), output("")),
            Stage::Geom => (POINTS, built_in("PrimitiveId"), output("")),
            Stage::Frag => ("", "Load %uint (Variable Input*%uint Input [Location 0] [Flat])".into(), output("")),
            Stage::Comp => (WORDS, built_in("LocalInvocationIndex"), word("%x")),
        };
        let size = match stage {
            Stage::Comp if !body.contains("LocalSize") => "ExecutionMode %main LocalSize 16 8 1",
            Stage::Geom if !body.contains("OutputVertices") => "ExecutionMode %main OutputVertices 1",
            _ => "",
        };
        let end = if stage == Stage::Geom { "EmitVertex" } else { "" };
        let body =
            format!("{declarations}; {size}; %x = {x}; %f = ConvertUToF %float %x; {body}; Store {out} %r; {end}");
        Self::whole(stage, lack, body)
    }

    pub fn whole(stage: Stage, lack: &'static str, body: String) -> Self {
        let (state, pipeline, fragment) = Default::default();
        Self { stage, body, lack, state, pipeline, fragment }
    }

    pub fn compile(&self, target: Target) -> Result<Binary, Error> {
        let grants = Grants { raw_addresses: 1, scratch_bytes: 512, ..Grants::default() };
        let request =
            Request { target, state: self.state, pipeline: Some(&self.pipeline), grants, ..Request::default() };
        let compile = |stage, body| host::compile(&Request { source: source(&module(stage, body)), ..request });
        let binary = compile(self.stage, &self.body)?;
        if self.stage == Stage::Vert {
            kshade::link(&binary.result, &compile(Stage::Frag, &self.fragment)?.result, &mut Linkage::default())?;
        }
        Ok(binary)
    }

    /// What is wrong with `is_claimed`, if anything.
    pub fn fault(&self, target: Target, name: &str, is_claimed: bool) -> Option<String> {
        let lacks_more = match target {
            Target::A330 => Some("no compute stage|no storage buffers"),
            Target::Nv50 => Some("no atomics"),
            _ => None,
        };
        let mut words = [self.lack].into_iter().chain(lacks_more).flat_map(|it| it.split('|'));
        match self.compile(target) {
            Ok(_) if is_claimed => None,
            Ok(_) => Some(format!("{target} compiles {name}, and does not claim it")),
            Err(error) if is_claimed => Some(format!("{target} claims {name}: {error}")),
            Err(error) => {
                let is_refusal = matches!(error.code, ErrorCode::Unsupported | ErrorCode::Limit);
                let is_named = words.any(|word| !word.is_empty() && error.cause.contains(word));
                (!is_refusal || !is_named).then(|| format!("{target} does not name its lack of {name}: {error}"))
            }
        }
    }
}
