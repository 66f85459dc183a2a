//! Test cases: one shader stage with its inputs and expected outputs, stored as JSON lines.
//!
//! All data are words, the raw bits of 32-bit values. A simulator or interpreter takes a [`Run`] and fills an
//! [`Outcome`], which [`Expect::check`] judges.

mod image;
mod keys;
mod outcome;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use image::{Compare, Dim, Image, Wrap};
pub(crate) use keys::first_word_of;
pub use keys::{BUILT_IN_INPUTS, counter_key, feedback_key};
pub use outcome::{Emitted, Expect, Expected, ExpectedVertex, Outcome, WordType};

/// Lists of words, by the name of what they hold.
pub type WordMap<K = String> = BTreeMap<K, Vec<u32>>;

/// A shader and the runs that test it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Case {
    pub name: String,
    /// Where the shader came from.
    #[serde(default)]
    pub source: String,
    pub stage: Stage,
    /// A little-endian module in Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spirv: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tgsi: Option<String>,
    /// Specialisation constants, by ID. The others keep their defaults.
    #[serde(default)]
    pub specialization: BTreeMap<u32, u32>,
    /// The request's table for transform feedback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<Box<crate::api::Feedback>>,
    /// Feature tags. Only `subgroup`, which makes each run [`Run::alone`], `subgroup-32` and `subgroup-64` have a
    /// meaning here.
    #[serde(default)]
    pub needs: Vec<String>,
    /// A case with none is only compiled.
    #[serde(default)]
    pub runs: Vec<Run>,
    /// Any other key is the author's own.
    #[serde(flatten)]
    pub notes: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Vert,
    Tesc,
    Tese,
    Geom,
    Frag,
    Comp,
}

impl Case {
    /// Reads a file of cases, one to a line.
    pub fn load(path: &Path) -> Result<Vec<Case>> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse_lines(&text).with_context(|| format!("cannot read the cases of {}", path.display()))
    }

    /// Parses cases, one to a line.
    pub fn parse_lines(text: &str) -> Result<Vec<Case>> {
        let text = text.trim_start_matches('\u{feff}');
        let mut cases: Vec<Case> = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>()?;
        for Case { tgsi, runs, .. } in &mut cases {
            tgsi.iter().for_each(|tgsi| runs.iter_mut().for_each(|run| run.name_tgsi_builtins(tgsi)));
        }
        Ok(cases)
    }

    /// The only subgroup size at which the case is right, if it has one.
    pub fn subgroup_size(&self) -> Option<u32> {
        self.needs.iter().find_map(|tag| tag.strip_prefix("subgroup-")?.parse().ok())
    }

    /// In a case with no run, the key of a note that has the shape of one, as a misspelt `runs` has.
    pub fn misplaced_run(&self) -> Option<&str> {
        let mut notes = self.notes.iter().filter(|_| self.runs.is_empty());
        notes.find(|(_, value)| value.is_object() || value[0].is_object()).map(|(key, _)| key.as_str())
    }

    /// The SPIR-V module or TGSI text, as the compiler takes it.
    pub fn source_bytes(&self) -> Result<Vec<u8>> {
        match (&self.spirv, &self.tgsi) {
            (Some(module), None) => {
                base64::engine::general_purpose::STANDARD.decode(module).context("`spirv` is not Base64")
            }
            (None, Some(text)) => Ok(text.clone().into_bytes()),
            _ => bail!("a case needs exactly one of `spirv` and `tgsi`"),
        }
    }
}

/// One vertex, fragment, patch or dispatch, or one primitive with all invocations of a geometry shader.
///
/// Resources go by `"set.binding"` or `"set.binding[element]"` in SPIR-V, and by `"CONST[n]"`, `"BUFFER[n]"`,
/// `"SAMP[n]"` or `"IMAGE[n]"` in TGSI.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    /// Uniform and storage buffers. A key such as `"0x7fff0000"` is memory at that raw address. `"FEEDBACK[n]"` is a
    /// feedback buffer, and `"COUNTER[n]"` the word that says where in it the run starts, and then where it stopped.
    pub buffers: WordMap,
    /// Where a driver supplies the size of a buffer, it adds these bytes, which make no whole word.
    pub spare_bytes: u32,
    pub push: Vec<u32>,
    /// Four words a location; for per-vertex inputs of a patch or a primitive, four words a vertex.
    pub inputs: WordMap<u32>,
    /// Fragment inputs that vary: four words for each vertex of the triangle. Flat inputs take the first vertex.
    pub varyings: WordMap<u32>,
    pub barycentrics: Barycentrics,
    /// By SPIR-V `BuiltIn` name or TGSI semantic. For a geometry shader, `ClipDistance` has eight words a vertex.
    pub builtins: WordMap,
    /// Sampled images, uniform texel buffers and subpass inputs.
    pub textures: BTreeMap<String, Image>,
    /// Storage images and storage texel buffers.
    pub images: BTreeMap<String, Image>,
    pub groups: Option<[u32; 3]>,
    pub patch_vertices: Option<u32>,
    /// No made-up vertices or pixels share the wave, where the shader's subgroup operations would count them in.
    pub alone: bool,
    pub expect: Expect,
}

impl Run {
    /// How many workgroups a dispatch has each way: one, unless the run says.
    pub fn groups(&self) -> [u32; 3] {
        self.groups.unwrap_or([1; 3])
    }

    /// One word of a built-in input, if the run gives it.
    pub fn builtin(&self, name: &str, index: usize) -> Option<u32> {
        self.builtins.get(name)?.get(index).copied()
    }

    /// A fragment input at the three vertices of the triangle, if the run gives it.
    pub fn input_at_vertices(&self, location: u32, component: usize) -> Option<[u32; 3]> {
        match self.varyings.get(&location) {
            Some(words) => Some([*words.get(component)?, *words.get(4 + component)?, *words.get(8 + component)?]),
            None => Some([*self.inputs.get(&location)?.get(component)?; 3]),
        }
    }

    /// The centre of the fragment's pixel, its depth and 1/w.
    pub fn frag_coord(&self) -> [f32; 4] {
        let fallback = [0.5, 0.5, 0.5, 1.0];
        std::array::from_fn(|i| self.builtin("FragCoord", i).map_or(fallback[i], f32::from_bits))
    }
}

/// Splits a SPIR-V resource key into set, binding and array element.
pub fn parse_binding(key: &str) -> Option<(u32, u32, u32)> {
    let (name, element) = match key.strip_suffix(']') {
        Some(indexed) => indexed.split_once('[')?,
        None => (key, "0"),
    };
    let (set, binding) = name.split_once('.')?;
    Some((set.parse().ok()?, binding.parse().ok()?, element.parse().ok()?))
}

/// Where the fragment lies in its triangle. A varying is `v0 + i * (v1 - v0) + j * (v2 - v0)`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Barycentrics {
    pub perspective: Plane,
    pub linear: Plane,
    /// The centroid, in pixels from the pixel's centre.
    pub centroid: [f32; 2],
    /// The sample being shaded, in pixels from the pixel's centre.
    pub sample: [f32; 2],
}

/// The weights `[i, j]` at the centre of the fragment's pixel, and their change from pixel to pixel.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plane {
    pub center: [f32; 2],
    pub dx: [f32; 2],
    pub dy: [f32; 2],
}

impl Plane {
    /// The weights at `[x, y]` pixels from the centre of the fragment's pixel.
    pub fn at(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        std::array::from_fn(|k| self.center[k] + x * self.dx[k] + y * self.dy[k])
    }
}

/// Where a run puts the buffer with this key, if the key says.
pub fn fixed_address(key: &str) -> Option<u64> {
    u64::from_str_radix(key.strip_prefix("0x")?, 16).ok()
}
