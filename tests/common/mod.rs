//! Runs one shader on every engine of the build. Use it with `#[path = "../common/mod.rs"] mod common;`.
//!
//! ```ignore
//! Shader::tgsi(TEXT).run(json!({"inputs": {"0": floats([1.0; 4])}, "expect": {"outputs": {"0": close([2.0; 4])}}})).check();
//! ```
#![allow(dead_code, reason = "each test program uses a part of it")]

use base64::Engine as _;
use kshade::Target;
use kshade::api::State;
use kshade::internals::sim::case::{Case, Stage};
use kshade::internals::sim::check::{self, Engine, Options, Verdict};
use serde_json::{Value, json};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

pub const GFX10: &[Target] = &[Target::Gfx1010, Target::Gfx1030];
pub const ADRENO: &[Target] = &[Target::A330, Target::A420, Target::A530, Target::A618, Target::A630];
pub const EARLY_ADRENO: &[Target] = &[Target::A330, Target::A420, Target::A530];
/// Empty in a build without them.
pub const A6XX: &[Target] = if cfg!(feature = "ir3") { &[Target::A618, Target::A630] } else { &[] };
pub const TESLA: &[Target] = &[Target::Nv50, Target::Nva3];

#[must_use]
pub struct Shader {
    pub case: Case,
    pub options: Options,
    may_refuse: Vec<Target>,
}

impl Shader {
    fn new(stage: Stage, mut case: Value) -> Self {
        (case["name"], case["stage"]) = (json!("test"), json!(stage));
        Self { case: serde_json::from_value(case).unwrap(), options: Options::default(), may_refuse: Vec::new() }
    }

    pub fn tgsi(text: &str) -> Self {
        let stage = match text.split_whitespace().next().unwrap_or_default() {
            "VERT" => Stage::Vert,
            "TESS_CTRL" => Stage::Tesc,
            "TESS_EVAL" => Stage::Tese,
            "GEOM" => Stage::Geom,
            "FRAG" => Stage::Frag,
            "COMP" => Stage::Comp,
            other => panic!("{other} is no stage"),
        };
        Self::new(stage, json!({ "tgsi": text }))
    }

    pub fn spirv(stage: Stage, module: &[u8]) -> Self {
        Self::new(stage, json!({ "spirv": base64::engine::general_purpose::STANDARD.encode(module) }))
    }

    /// A builder's record. A case holds it as it holds a module, and the compiler tells them apart.
    pub fn record(stage: Stage, record: &[u8]) -> Self {
        Self::spirv(stage, record)
    }

    pub fn from_case(case: Case) -> Self {
        Self { case, options: Options::default(), may_refuse: Vec::new() }
    }

    /// Adds a run with its expectations, in the format of a case file.
    pub fn run(mut self, run: Value) -> Self {
        self.case.runs.push(serde_json::from_value(run).unwrap());
        self
    }

    pub fn state(mut self, state: State) -> Self {
        self.options.state = state;
        self
    }

    pub fn specialize(mut self, id: u32, bits: u32) -> Self {
        self.case.specialization.insert(id, bits);
        self
    }

    /// Lets these chips say that the shader is unsupported.
    pub fn may_refuse(mut self, targets: &[Target]) -> Self {
        self.may_refuse.extend(targets);
        self
    }

    /// Every run must pass on every engine, and on GFX10 in both wave sizes.
    #[track_caller]
    pub fn check(&self) {
        self.check_on(&Engine::all());
    }

    #[track_caller]
    pub fn check_on(&self, engines: &[Engine]) {
        if let Some(folder) = std::env::var_os("KSHADE_SAVE_SHADERS") {
            return self.save(Path::new(&folder));
        }
        let mut faults = Vec::new();
        for &engine in engines {
            let is_among = |targets: &[Target]| targets.iter().any(|&target| engine == Engine::Chip(target));
            let state = self.options.state;
            let narrow = (is_among(GFX10) && state.wave_size == 0).then_some(State { wave_size: 32, ..state });
            for state in [Some(state), narrow].into_iter().flatten() {
                match check::check(&self.case, engine, &Options { state, ..self.options }) {
                    Verdict::Passed => {}
                    Verdict::Unsupported(_) if is_among(&self.may_refuse) => {}
                    Verdict::Unsupported(why) | Verdict::Failed(why) => {
                        faults.push(format!("{engine}{}: {why}", if state.wave_size == 32 { " wave32" } else { "" }));
                    }
                }
            }
        }
        assert!(faults.is_empty(), "{}\n{}", faults.join("\n"), self.case.tgsi.as_deref().unwrap_or_default());
    }

    /// The tests' shaders use every opcode, so `scripts/fuzz` takes them as seeds.
    fn save(&self, folder: &Path) {
        let source = self.case.source_bytes().unwrap();
        let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(&source);
        std::fs::write(folder.join(format!("{name:016x}")), source).unwrap();
    }
}

/// Floats as words.
pub fn floats(values: impl AsRef<[f32]>) -> Vec<u32> {
    values.as_ref().iter().map(|value| value.to_bits()).collect()
}

/// Expects these floats, within what the chips' approximate functions allow.
pub fn close(values: impl AsRef<[f32]>) -> Value {
    json!({"type": "f32", "words": floats(values), "abs": 1e-5, "rel": 1e-4})
}

/// Expects exactly these words.
pub fn exact(words: impl AsRef<[u32]>) -> Value {
    json!({"type": "u32", "words": words.as_ref()})
}
